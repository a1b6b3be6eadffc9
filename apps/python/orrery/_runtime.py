"""The runtime, and its life within the interpreter's."""

from __future__ import annotations

import atexit
import operator
import os
import sys
import threading
import traceback
import weakref
from collections.abc import Callable, Iterable
from types import TracebackType
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._codelet import Task, codelet
from ._errors import UsageError, failure_behind
from ._gpu import GpuMemory, SupportsDLPack, is_on_gpu
from ._handle import Handle
from ._loans import Loan, Loans
from ._modes import Out
from ._report import Report

ANY_RANK: int = _native.ANY_RANK
"""As a task's rank: leaves the choice to the performance models."""


class Communicator(Protocol):
    """A communicator of mpi4py."""

    def py2f(self) -> int: ...


class Recording:
    """The tasks of a loop's body, as `Runtime.record` returns them. It keeps their data alive."""

    def __init__(self, calls: _native.Recording, loans: set[Loan]) -> None:
        self._calls = calls
        self._loans = loans


class Runtime:
    """Runs tasks as if one after another, in the order of submission. Use it in a `with` statement, or call `close`.

    Starting and closing are collective, as are `wait` and all calls on data that has an owner: every rank makes them,
    in one order. Any thread or task may submit tasks on rank-local data.

    Args:
        comm: The ranks, as a communicator of mpi4py. By default they are all the ranks of the job.
        local: If true, this process is the only rank, and MPI is not used.
        settings: Any setting by its name in lower case, such as `cpus=4` or `trace="run.json"`.

    Attributes:
        rank: This process's number, counting from 0.
        ranks: How many ranks there are.
        workers: The kind of each of this rank's workers, such as "cpu" or "cuda".
        settings: The value of each setting, as text.
    """

    def __init__(
        self, comm: Communicator | None = None, *, local: bool = False, **settings: int | str | os.PathLike[str] | None
    ) -> None:
        if comm is None:
            communicator = _native.NO_COMMUNICATOR if local else _native.WORLD_COMMUNICATOR
        elif local or not hasattr(comm, "py2f"):
            raise TypeError("comm must be a communicator of mpi4py, and cannot be given with local=True")
        else:
            communicator = comm.py2f()
        _close_forgotten()
        given = [
            f"ORRERY_{name.upper()}={int(value) if isinstance(value, bool) else value}"
            for name, value in settings.items()
            if value is not None
        ]
        self._native = _native.Runtime(communicator, given)
        self.rank, self.ranks = self._native.position()
        self.workers = tuple(self._native.workers())
        self.settings = {name.removeprefix("ORRERY_").lower(): text for name, text in self._native.settings().items()}
        self._trace = None if self.settings["trace"] == "none" else os.path.abspath(self.settings["trace"])
        self._life = _Life(self)
        self._loans = Loans(self._native)
        # A tiled matrix is for one thread at a time.
        self._matrix_lock = threading.RLock()

    def __repr__(self) -> str:
        state = f"{len(self.workers)} workers" if self._life in _open else "closed"
        return f"<orrery.Runtime: rank {self.rank} of {self.ranks}, {state}>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if error is None or (isinstance(error, SystemExit) and not error.code):
            self.close()
        else:
            self._life.close_after(error)

    def close(self) -> None:
        """Waits for all tasks as `wait` does, and stops the workers. A second call does nothing."""
        self._life.close()

    def borrow(self, array: NDArray[Any] | SupportsDLPack, *, owner: int | None = None) -> Handle:
        """Returns a handle to the array's own memory: a NumPy array of any strides, or a C-contiguous one on a GPU.

        After `wait`, the array has the tasks' results. While the handle lives, change it only through tasks or `put`.
        Borrowing any of its entries again waits for this handle's tasks and ends its use, unless both are read-only.

        Args:
            array: It is kept alive for as long as tasks need it. If it is read-only, tasks may only read it.
            owner: Makes the data distributed. Every rank gives an array of one shape, and the owner's has the contents.
        """
        if is_on_gpu(array):
            memory = GpuMemory(array)
            data, loan = self._loans.borrow(memory, self._rank_or_none(owner))
            return Handle(self, data, memory.shape, memory.dtype, loan=loan)
        if not isinstance(array, np.ndarray) or isinstance(array, np.ma.MaskedArray):
            raise TypeError(f"only a NumPy array or an array on a GPU can be borrowed, not {type(array).__name__}")
        flags = array.flags
        if owner is not None and not flags.writeable:
            raise ValueError("an array that has an owner must be writable, since copies arrive in it")
        # A view of our own cannot be reshaped, and keeps the array from being resized.
        data, loan = self._loans.borrow(array.view(_plain(array.dtype), np.ndarray), self._rank_or_none(owner))
        is_contiguous = flags.c_contiguous and flags.aligned
        return Handle(
            self, data, array.shape, array.dtype, loan=loan, is_writable=flags.writeable, is_contiguous=is_contiguous
        )

    def create(self, shape: int | Iterable[int] = (), dtype: DTypeLike = float, *, owner: int | None = None) -> Handle:
        """Returns a handle to an unwritten array in the runtime's memory. With an `owner` it is distributed."""
        sizes = tuple(operator.index(size) for size in (shape if isinstance(shape, Iterable) else [shape]))
        entry = _plain(np.dtype(dtype))
        return Handle(self, self._native.create(sizes, entry, self._rank_or_none(owner)), sizes, entry)

    def submit(self, task: Task, *, priority: int = 0, rank: int | None = None) -> None:
        """Adds a task, which runs after the earlier ones with which it conflicts. It blocks only if the window is full.

        Args:
            task: What calling a codelet has returned.
            priority: Among tasks that are ready, a higher one runs first.
            rank: Where the task runs, or `ANY_RANK`. By default it runs on the owner of the data that it writes.
        """
        if not isinstance(task, Task):
            raise TypeError(f"submit takes what calling a codelet returns, not {type(task).__name__}")
        for loan in task._loans:
            self._loans.use(loan)
        _native.submit(
            self._native,
            task._name,
            task._operands,
            task._modes,
            task._objects,
            task._address,
            task._numbers,
            priority,
            rank,
        )

    def wait(self) -> None:
        """Waits for all tasks. If one has failed since the last wait, raises its exception on every rank."""
        try:
            self._native.wait()
        except BaseException as error:
            self._loans.waits += failure_behind(error) is not None
            raise
        self._loans.waits += 1

    def get(self, handle: Handle) -> Any:
        """Waits for the tasks that write the data, and returns a copy: an array, or a scalar for the shape `()`.

        It is collective for distributed data, and every rank gets the copy.
        """
        array = np.empty(_checked(handle).shape, handle.dtype)
        self._native.read_into(handle._used(), array)
        return array[()] if array.ndim == 0 else array

    def put(self, handle: Handle, values: ArrayLike) -> None:
        """Submits a task that overwrites the data with a copy of `values`, which are broadcast to its shape."""
        copy = np.array(values, _checked(handle).dtype)
        self.submit(_put(handle, np.broadcast_to(copy, handle.shape)))

    def discard(self, handle: Handle) -> None:
        """Frees the contents after the tasks so far. The data is then as if never written."""
        self._native.discard(_checked(handle)._used())

    def migrate(self, handle: Handle, owner: int) -> None:
        """Makes another rank the owner of distributed data."""
        self._native.migrate(_checked(handle)._used(), operator.index(owner))

    def record(self, body: Callable[[], object]) -> Recording:
        """Calls `body` once, and keeps the tasks that it submits, which run as usual. It must not wait or borrow."""
        loans: set[Loan] = set()
        outer, self._loans.recorded = self._loans.recorded, loans
        try:
            return Recording(self._native.record(body), loans)
        finally:
            self._loans.recorded = outer

    def replay(self, recording: Recording) -> None:
        """Has the effect of submitting the recorded tasks again, with the same handles and values."""
        if not isinstance(recording, Recording):
            raise TypeError(f"replay takes what record returns, not {type(recording).__name__}")
        for loan in recording._loans:
            self._loans.use(loan)
        self._native.replay(recording._calls)

    def report(self) -> Report:
        """Returns the report on the run. The runtime must have had the setting `trace`, and must be closed."""
        if self._trace is None or self._life in _open:
            raise UsageError('a report needs a runtime that was started with trace="FILE", and has been closed')
        return Report(self._trace)

    def _rank_or_none(self, rank: int | None) -> int | None:
        return None if rank is None else operator.index(rank)


@codelet(Out, name="put")
def _put(target: NDArray[Any], values: NDArray[Any]) -> None:
    target[...] = values


def _checked(handle: Handle) -> Handle:
    if not isinstance(handle, Handle):
        raise TypeError(f"a handle is needed, not {type(handle).__name__}")
    return handle


def _plain(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.hasobject or dtype.itemsize == 0 or dtype.subdtype is not None:
        raise TypeError(f"the entries of a handle must be plain bytes of a fixed size, which {dtype!r} is not")
    return dtype


class _Life:
    """What it takes to close a runtime. It outlives the `Runtime`, since garbage collection cannot be collective."""

    def __init__(self, runtime: Runtime) -> None:
        self.native = runtime._native
        self.rank, self.ranks = runtime.rank, runtime.ranks
        self.runtime = weakref.ref(runtime)
        self.checkpoints: list[_native.Checkpoints] = []
        self.matrices_in_use: list[_native.Matrix] = []
        """Those that borrow arrays, until a wait has shown that their tasks are done."""
        _open[self] = None

    def close(self) -> None:
        if self not in _open:
            return
        if self.native.is_inside_task():
            raise UsageError("close() is not allowed inside a task")
        try:
            self.native.wait()
            for checkpoints in self.checkpoints:
                checkpoints.finish()
        except BaseException as error:
            self.close_after(error)
            raise
        self._end(after_error=False)

    def close_after(self, error: BaseException) -> None:
        if self not in _open:
            return
        if self.ranks == 1:
            self.native.cancel()
            wait_past_failures(self.native)
            self._end(after_error=False)
            return
        # If the other ranks do not leave too, the job may be ended before the interpreter has shown the cause.
        cause = f"orrery: rank {self.rank} is leaving because of this:\n" + "".join(traceback.format_exception(error))
        notice = threading.Timer(1, lambda: print(cause, end="", file=sys.stderr, flush=True))
        notice.start()
        try:
            self._end(after_error=True)
        finally:
            notice.cancel()

    def _end(self, *, after_error: bool) -> None:
        while self.checkpoints:
            self.checkpoints.pop().close()
        self.native.close(after_error)
        del _open[self]
        self.matrices_in_use.clear()


def wait_past_failures(native: _native.Runtime) -> None:
    """Waits for tasks whose outcome no longer matters."""
    try:
        native.wait()
    except BaseException as error:
        if failure_behind(error) is None:
            raise


# In the order in which they were started.
_open: dict[_Life, None] = {}


def _close_forgotten() -> None:
    """Stops the workers of runtimes that nothing refers to, such as that of a notebook's cell that is run again."""
    for life in list(_open):
        if life.ranks == 1 and life.runtime() is None and not life.native.is_inside_task():
            _close_and_report(life)


def _close_and_report(life: _Life) -> None:
    try:
        life.close()
    except Exception as error:  # noqa: BLE001
        print("orrery: as a runtime that the program left open was closed:", file=sys.stderr)
        traceback.print_exception(error)


@atexit.register
def _close_at_exit() -> None:
    # After an uncaught exception, the process fails with its runtimes open, which ends the job at once.
    has_failed = hasattr(sys, "last_value") and not hasattr(sys, "ps1")
    try:
        for life in reversed(list(_open)):
            if has_failed:
                life.native.cancel()
            else:
                _close_and_report(life)
    finally:
        _native.end_callbacks()


# A child has none of its parent's workers, so it has nothing to close.
os.register_at_fork(after_in_child=_open.clear)
