"""What needs a process of its own: signals, exits, forks, mpi4py and the command."""

import os
import shutil
import signal
import subprocess
import sys
import textwrap
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import orrery
from orrery import InOut, Runtime

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np, orrery
from orrery import In, InOut, Runtime
increment = orrery.codelet(InOut)(lambda a: np.add(a, 1, out=a))
"""


def run(program: str, ranks: int = 0) -> subprocess.CompletedProcess[str]:
    launcher = ["mpirun", "-np", str(ranks), "--bind-to", "none"] if ranks else []
    if ranks and (os.environ.get("TEST_WITHOUT_MPI") or not shutil.which("mpirun")):
        pytest.skip("there is no MPI")
    # With an environment given, the child does not inherit what MPI has set in this process.
    return subprocess.run(
        [*launcher, sys.executable, "-c", PRELUDE + textwrap.dedent(program)],
        env=os.environ | {"ORRERY_QUIET": "1"},
        capture_output=True,
        text=True,
        timeout=100,
        check=False,
    )


def assert_prints(program: str, expected: str, ranks: int = 0) -> None:
    done = run(program, ranks)
    assert (done.returncode, done.stdout, done.stderr) == (0, expected, "")


@pytest.fixture
def gate() -> Iterator[threading.Event]:
    event = threading.Event()
    yield event
    event.set()


def interrupt_and_wait(_: object, gate: threading.Event) -> None:
    """A kernel that gives the main thread time to block."""
    gate.wait(0.1)
    os.kill(os.getpid(), signal.SIGINT)
    gate.wait()


@pytest.mark.parametrize("call", ["wait", "get", "submit", "linalg"])
def test_ctrl_c_interrupts_a_wait_and_the_tasks_go_on(call: str, gate: threading.Event) -> None:
    increment = orrery.codelet(InOut)(lambda a: np.add(a, 1, out=a))
    with Runtime(local=True, cpus=2, window=64) as rt:
        matrix = orrery.tiled(rt, [[0.0]])
        tile, submitted = matrix.tile(0, 0), 1
        try:
            with pytest.raises(KeyboardInterrupt):
                rt.submit(orrery.codelet(InOut)(interrupt_and_wait)(tile, gate))
                rt.submit(increment(tile))
                while call == "submit":
                    rt.submit(increment(tile))
                    submitted += 1
                calls: dict[str, Any] = {
                    "wait": rt.wait,
                    "get": lambda: rt.get(tile),
                    "linalg": lambda: matrix @ matrix,
                }
                calls[call]()
        finally:
            gate.set()
        assert np.asarray(matrix) == submitted


def test_an_exception_that_leaves_the_runtime_cancels_its_tasks() -> None:
    ran: list[int] = []
    started = threading.Event()

    @orrery.codelet(InOut)
    def step(_: object, number: int) -> None:
        started.set()
        threading.Event().wait(0.05)
        ran.append(number)

    with pytest.raises(KeyError), Runtime(local=True, cpus=1) as rt:
        token = rt.borrow(np.zeros(1))
        for number in range(10000):
            rt.submit(step(token, number))
        started.wait()
        raise KeyError
    assert ran == list(range(len(ran)))
    assert 0 < len(ran) < 10000


def test_a_forgotten_runtime_finishes_and_stops_when_the_next_starts() -> None:
    array = np.zeros(1)
    rt = Runtime(local=True, cpus=3)
    rt.put(rt.borrow(array), 1)
    with_workers = len(os.listdir("/proc/self/task"))
    rt = None  # type: ignore[assignment]
    with Runtime(local=True, cpus=1):
        assert len(os.listdir("/proc/self/task")) < with_workers
    assert array == 1


def test_an_exit_finishes_the_tasks_despite_daemon_threads() -> None:
    program = """
        def solve():
            while True:
                orrery.linalg.inv(np.eye(50))
        threading.Thread(target=solve, daemon=True).start()
        rt = Runtime(local=True)
        rt.submit(orrery.codelet()(lambda: (time.sleep(0.1), print("finished")))())
    """
    done = run(program)
    assert (done.returncode, done.stdout) == (0, "finished\n")


def test_an_uncaught_exception_does_not_wait_for_the_tasks() -> None:
    done = run("""
        rt = Runtime(local=True, cpus=2)
        for _ in range(10000):
            rt.submit(orrery.codelet()(time.sleep)(0.1))
        raise KeyError("given up")
    """)
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "KeyError: 'given up'")


def test_a_forked_child_computes_and_leaves_its_parent_alone() -> None:
    program = """
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        orrery.linalg.inv(np.eye(2))
        with Runtime(local=True, cpus=2) as rt:
            count = rt.borrow(np.zeros(()))
            for _ in range(1000):
                rt.submit(increment(count))
            child = os.fork()
            if child == 0:
                try:
                    rt.wait()
                except orrery.UsageError:
                    print(orrery.linalg.inv([[4]]))
                sys.exit(3)
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), rt.get(count))
    """
    assert_prints(program, "[[0.25]]\n3 1000.0\n")


@pytest.mark.parametrize("first", ["from mpi4py import MPI", "Runtime().close()"])
def test_mpi4py_shares_the_job(first: str) -> None:
    pytest.importorskip("mpi4py")
    program = f"""
        {first}
        from mpi4py import MPI
        world = MPI.COMM_WORLD
        rt = Runtime(world.Split(world.rank // 2), cpus=1)
        count = rt.borrow(np.zeros(()), owner=0)
        for rank in range(rt.ranks):
            rt.submit(increment(count), rank=rank)
        counts = world.gather(float(rt.get(count)))
        if world.rank == 0:
            print(counts)
    """
    assert_prints(program, "[2.0, 2.0, 1.0]\n", ranks=3)


@pytest.mark.parametrize("start", ["with Runtime(cpus=1) as rt:", "if rt := Runtime(cpus=1):"])
def test_an_exception_on_one_rank_ends_the_job_and_is_shown(start: str) -> None:
    program = f"""
        {start}
            data = rt.borrow(np.zeros(4), owner=0)
            if rt.rank == 1:
                raise KeyError("only here")
            rt.submit(increment(data), rank=1)
            rt.wait()
    """
    done = run(program, ranks=2)
    assert done.returncode != 0
    assert "KeyError: 'only here'" in done.stderr


def test_the_report_shows_the_run(tmp_path: Path) -> None:
    with Runtime(local=True, cpus=1, trace=tmp_path / "run.json") as rt:
        for _ in range(5):
            rt.put(rt.create(), 1)
    report = rt.report()
    assert "5 tasks on 1 worker" in str(report)
    assert report._repr_html_().startswith('<iframe srcdoc="&lt;!')
    with pytest.raises(orrery.InputError, match="absent"):
        orrery.Report(tmp_path / "absent.json")


def test_the_package_has_the_command() -> None:
    command = [sys.executable, "-m", "orrery", "--version"]
    assert orrery.__version__ in subprocess.run(command, capture_output=True, text=True, check=True).stdout
