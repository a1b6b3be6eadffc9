"""Prints the time of an empty Python task, from the making of the first to the end of the last.

usage: python_tasks.py orrery|dask independent|chain WORKERS
"""

import sys
import time

import numpy as np

TASKS = 20000


def nothing(*_: object) -> None:
    pass


def with_orrery(is_chain: bool, workers: int) -> float:
    import orrery

    with orrery.Runtime(local=True, cpus=workers) as rt:
        empty = orrery.codelet(*[orrery.InOut] * is_chain)(nothing)
        operands = [rt.borrow(np.zeros(1))] * is_chain
        start = time.perf_counter()
        for _ in range(TASKS):
            rt.submit(empty(*operands))
        rt.wait()
        return time.perf_counter() - start


def with_dask(is_chain: bool, workers: int) -> float:
    """A plain graph given to the scheduler itself, without the cost of `delayed`."""
    import dask.threaded

    dask.threaded.get({"start": (nothing,)}, "start", num_workers=workers)
    start = time.perf_counter()
    graph = {f"t{i}": (nothing, f"t{i - 1}") if is_chain and i > 0 else (nothing,) for i in range(TASKS)}
    dask.threaded.get(graph, f"t{TASKS - 1}" if is_chain else list(graph), num_workers=workers)
    return time.perf_counter() - start


if __name__ == "__main__":
    system, shape, count = sys.argv[1:]
    seconds = min({"orrery": with_orrery, "dask": with_dask}[system](shape == "chain", int(count)) for _ in range(2))
    print(f'{{"microseconds":{seconds / TASKS * 1e6}}}')
