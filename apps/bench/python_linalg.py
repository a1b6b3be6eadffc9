"""Prints the time of a routine, and a number that checks its result.

usage: python_linalg.py orrery|scipy cholesky|solve_pos|solve N    from and to NumPy
       python_linalg.py torch|cupy solve_pos N                     on a GPU, from and to NumPy
       python_linalg.py orrery tiled N                             Cholesky, under mpirun
       python_linalg.py dask tiled N WORKERS CHUNK
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np


def entries(i: Any, j: Any) -> Any:
    """Of a positive definite matrix."""
    return 1 / (1.0 + abs(i - j)) + 20 * (i == j)


def matrix_of(n: int) -> Any:
    """Its `entries`, which depend only on their distance from the diagonal."""
    row = entries(0, np.arange(1 - n, n))
    return np.lib.stride_tricks.sliding_window_view(row, n)[::-1].copy()


def measure(n: int, routine: Callable[[], Any]) -> tuple[float, Any]:
    """Returns the median time of the calls after the first, and a result."""
    result, times = routine(), []
    for _ in range(501 if n < 1000 else 1):
        del result
        start = time.perf_counter()
        result = routine()
        times.append(time.perf_counter() - start)
    return float(np.median(times)), result


def on_arrays(system: str, name: str, n: int) -> tuple[float, float]:
    linalg = __import__(f"{system}.linalg").linalg
    a, b = matrix_of(n), np.ones(n)
    # SciPy at its best: it checks no entry, looks for no structure, and gets the order that it need not transpose.
    options: dict[str, Any] = {"check_finite": False} if system == "scipy" or name != "cholesky" else {}
    if name == "cholesky":
        seconds, factor = measure(n, lambda: linalg.cholesky(a.T, lower=True, **options))
        return seconds, np.trace(factor)
    if system == "scipy" and n >= 1000:
        # For a large matrix these are quicker than its `solve`.
        if name == "solve_pos":
            seconds, x = measure(n, lambda: linalg.cho_solve(linalg.cho_factor(a.T, True, **options), b, **options))
        else:
            seconds, x = measure(n, lambda: linalg.lu_solve(linalg.lu_factor(a.T, **options), b, **options))
        return seconds, x.sum()
    options |= {"assume_a": "pos", "lower": True} if name == "solve_pos" else {"assume_a": "gen"}
    seconds, x = measure(n, lambda: linalg.solve(a.T, b, **options))
    return seconds, x.sum()


def solve_with_torch(a: Any, b: Any) -> Any:
    import torch

    factor = torch.linalg.cholesky(torch.from_numpy(a).cuda().mT)
    return torch.cholesky_solve(torch.from_numpy(b).cuda()[:, None], factor).cpu().numpy()


def solve_with_cupy(a: Any, b: Any) -> Any:
    import cupy
    import cupyx.lapack

    return cupyx.lapack.posv(cupy.asarray(a).T, cupy.asarray(b)).get()


def on_gpu_peer(system: str, n: int) -> tuple[float, float]:
    a, b = matrix_of(n), np.ones(n)
    solve = solve_with_torch if system == "torch" else solve_with_cupy
    seconds, x = measure(n, lambda: solve(a, b))
    return seconds, x.sum()


def tiled_with_orrery(n: int) -> tuple[float, float]:
    import orrery

    with orrery.Runtime() as rt:
        a = orrery.fromfunction(rt, entries, (n, n))
        seconds, factor = measure(n, lambda: orrery.linalg.cholesky(a))
        check = (factor.T @ np.ones(n)).sum()
    if rt.rank != 0:
        sys.exit()
    return seconds, check


def tiled_with_dask(n: int, workers: int, chunk: int) -> tuple[float, float]:
    import dask.array
    import distributed

    def settled(array: Any) -> Any:
        array = array.persist()
        distributed.wait(array)
        return array

    with distributed.Client(n_workers=workers, threads_per_worker=1, memory_limit=None, dashboard_address=None):
        a = settled(dask.array.fromfunction(entries, shape=(n, n), chunks=chunk, dtype=float))
        times: list[float] = []
        for _ in range(2):
            # Under a new name, or the factor would be taken from the last round.
            fresh = settled(a + 1e-300 * len(times))
            start = time.perf_counter()
            factor = settled(dask.array.linalg.cholesky(fresh, lower=True))
            times.append(time.perf_counter() - start)
        return times[-1], factor.sum().compute()


if __name__ == "__main__":
    system, name, order, *rest = sys.argv[1:]
    if system in ("torch", "cupy"):
        seconds, check = on_gpu_peer(system, int(order))
    elif name != "tiled":
        seconds, check = on_arrays(system, name, int(order))
    elif system == "orrery":
        seconds, check = tiled_with_orrery(int(order))
    else:
        seconds, check = tiled_with_dask(int(order), *map(int, rest))
    print(f'{{"milliseconds":{seconds * 1e3},"per_second":{1 / seconds},"check":{check}}}')
