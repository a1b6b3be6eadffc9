"""Handles, codelets and failures."""

import contextlib
import ctypes
import gc
import inspect
import sys
import threading
import traceback
import weakref
from typing import Any

import numpy as np
import pytest
import threadpoolctl
from numpy.testing import assert_array_equal
from support import Array

import orrery
from orrery import Commute, In, InOut, Out, PartlyOut, Reduce, Runtime, Scratch

pytestmark = pytest.mark.ranks


@orrery.codelet(In, InOut)
def add(a: Array, b: Array, factor: float = 1) -> None:
    b += factor * a


@orrery.codelet(InOut)
def fail(_: Array, error: Exception) -> None:
    raise error


def test_a_kernel_views_the_borrowed_memory_itself(rt: Runtime) -> None:
    array = np.arange(24.0).reshape(4, 6)[::-1, 1::2]
    seen: list[object] = []
    look = orrery.codelet(In)(lambda a: seen.extend([a.ctypes.data, a.strides, a.flags.writeable]))
    rt.submit(look(rt.borrow(array)))
    rt.wait()
    assert seen == [array.ctypes.data, array.strides, False]


@pytest.mark.parametrize("dtype", ["?", "i1", ">u4", "f2", "G", "M8[s]", "S3", [("a", "i2"), ("b", "f8", 2)]])
@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (5,), (2, 3, 1, 2, 2)])
def test_any_plain_array_reaches_every_rank(rt: Runtime, dtype: Any, shape: tuple[int, ...]) -> None:
    values = np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)
    handle = rt.create(shape, dtype, owner=rt.ranks - 1)
    rt.put(handle, values)
    assert_array_equal(np.asarray(rt.get(handle), dtype), values, strict=True)


def test_each_mode_gives_the_view_that_it_promises(rt: Runtime) -> None:
    @orrery.codelet([In], Scratch, Out, PartlyOut, Commute)
    def mix(terms: list[Array], room: Array, total: Array, partial: Array, count: Array, *, scale: int) -> None:
        room[...] = sum(terms)
        total[...] = scale * room
        partial[1] = len(terms)
        count += 1

    room, total, partial, count = rt.create(3), rt.create(3), rt.create(2), rt.borrow(np.array(0))
    for terms in [], [rt.borrow(np.arange(3.0)), rt.borrow(np.ones(3))]:
        rt.submit(mix(terms, room, total, partial, count, scale=10))
    assert (rt.get(total).tolist(), rt.get(partial)[1], rt.get(count)) == ([10, 20, 30], 2, 2)


def test_a_task_runs_on_the_owner_or_the_given_rank(rt: Runtime) -> None:
    note_rank = orrery.codelet(Out)(lambda place: place.fill(rt.rank))
    places = rt.create(rt.ranks + 1, int, owner=0)
    parts = places.split(block=1, owners=range(rt.ranks))
    for part in parts[:-1]:
        rt.submit(note_rank(part))
    rt.submit(note_rank(parts[-1]), rank=rt.ranks - 1)
    assert rt.get(places).tolist() == [*range(rt.ranks), rt.ranks - 1]
    assert [part.owner for part in parts] == [*range(rt.ranks), 0]


def test_parts_of_several_axes_are_in_c_order_and_see_their_halos(rt: Runtime) -> None:
    grid = np.arange(24).reshape(4, 6)
    parts = rt.borrow(grid).split((2, 3), halo=(1, 0), periodic=True)
    assert parts[1].cuts == (orrery.Cut(0, 2, 1, 1), orrery.Cut(2, 2, 0, 0))
    assert_array_equal(rt.get(parts[1]), grid[[3, 0, 1, 2], 2:4])
    assert_array_equal(rt.get(parts[5])[parts[5].cuts[0].own], grid[2:, 4:])


def test_a_reproducible_sum_has_the_bits_of_a_single_worker(rt: Runtime) -> None:
    def total(runtime: Runtime) -> float:
        result = runtime.create(owner=0)
        contribute = orrery.codelet(Reduce(reproducible=True))(lambda into, term: np.add(into, term, out=into))
        for number, term in enumerate(np.random.default_rng(1).lognormal(0, 9, 50)):
            runtime.submit(contribute(result, term), rank=number % runtime.ranks)
        return float(runtime.get(result))

    with Runtime(local=True, cpus=1) as alone:
        assert total(rt) == total(alone)


def test_what_a_task_submits_takes_its_place(rt: Runtime) -> None:
    @orrery.codelet(InOut)
    def count(view: Array, handle: orrery.Handle, first: int) -> None:
        if len(view) == 1:
            view[0] = first
            return
        for part in handle.split(2):
            rt.submit(count(part, part, first + part.cuts[0].offset))

    numbers = rt.borrow(np.zeros(13))
    rt.submit(count(numbers, numbers, 0))
    assert rt.get(numbers).tolist() == list(range(13))


def test_threads_submit_through_a_small_window() -> None:
    totals = [np.zeros(1) for _ in range(3)]
    with Runtime(local=True, cpus=2, window=8) as runtime:

        def work(total: Array) -> None:
            handle = runtime.borrow(total)
            for _ in range(300):
                runtime.submit(add(runtime.borrow(np.ones(1)), handle))

        threads = [threading.Thread(target=work, args=[total]) for total in totals]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert np.concatenate(totals).tolist() == [300] * 3


def test_a_ctypes_kernel_gets_addresses_shapes_and_values(rt: Runtime) -> None:
    def kernel(data: Any, shapes: Any, values: Any) -> bool:
        source, target = (ctypes.cast(data[i], ctypes.POINTER(ctypes.c_double)) for i in range(2))
        for i in range(shapes[0] * shapes[1]):
            target[i] = values[0] * source[i]
        return bool(shapes[2] == 6 and values[0] > 0)

    scale = orrery.codelet(In, Out)(orrery.CompiledKernel(kernel))
    source, target = rt.borrow(np.arange(6.0).reshape(2, 3)), rt.create(6)
    rt.submit(scale(source, target, 2))
    assert rt.get(target).tolist() == [0, 2, 4, 6, 8, 10]
    rt.submit(scale(source, target, -1))
    with pytest.raises(orrery.TaskError, match="returned false"):
        rt.wait()
    with pytest.raises(ValueError, match="C-contiguous"):
        scale(rt.borrow(np.ones((2, 3), order="F")), target, 1)


def test_compiled_code_runs_while_python_holds_the_gil() -> None:
    libc, flag = ctypes.PyDLL(None), np.zeros(1)
    numba = pytest.importorskip("numba")

    @orrery.codelet(InOut)
    @numba.cfunc("boolean(CPointer(voidptr), CPointer(int64), CPointer(float64))")  # type: ignore[untyped-decorator]
    def mark(data: Any, shapes: Any, values: Any) -> bool:
        numba.carray(data[0], shapes[0], np.float64)[0] = values[0]
        return True

    with Runtime(local=True, cpus=1) as runtime:
        interval = sys.getswitchinterval()
        sys.setswitchinterval(1000)
        try:
            handle = runtime.borrow(flag)
            runtime.wait()
            runtime.submit(mark(handle, 0))
            runtime.submit(mark(handle, 7))
            while flag[0] != 7:
                libc.usleep(100)  # A PyDLL keeps the GIL.
        finally:
            sys.setswitchinterval(interval)
    assert flag[0] == 7


def test_numpys_blas_has_one_thread_only_inside_tasks(rt: Runtime) -> None:
    def counts() -> set[int]:
        return {library["num_threads"] for library in threadpoolctl.threadpool_info()}

    inside: list[set[int]] = []
    with threadpoolctl.threadpool_limits(2):
        rt.submit(orrery.codelet()(lambda: inside.append(counts()))())
        rt.wait()
        assert (inside, counts()) == ([{1}], {2})


def test_an_exception_is_raised_on_every_rank_with_its_traceback(rt: Runtime) -> None:
    data, other = rt.borrow(np.ones(2), owner=rt.ranks - 1), rt.borrow(np.ones(2), owner=0)
    line = inspect.getframeinfo(inspect.currentframe() or pytest.fail()).lineno + 1
    rt.submit(fail(data, KeyError("no such key", 5)))
    rt.submit(add(data, other))
    with pytest.raises(KeyError) as raised:
        rt.wait()
    failure = raised.value.__cause__
    assert raised.value.args == ("no such key", 5)
    assert isinstance(failure, orrery.TaskError)
    assert (failure.codelet, failure.file, failure.line, failure.rank) == ("fail", __file__, line, rt.ranks - 1)
    assert "in fail\n    raise error\n" in "".join(traceback.format_exception(raised.value))

    with pytest.raises(KeyError):
        rt.get(other)
    rt.put(other, 3)
    assert rt.get(other).tolist() == [3, 3]
    with contextlib.suppress(KeyError):
        rt.wait()


def test_an_exception_that_cannot_be_pickled_becomes_a_task_error(rt: Runtime) -> None:
    rt.submit(fail(rt.borrow(np.ones(1), owner=0), ValueError("odd \0\udc80 text", threading.Lock())))
    with pytest.raises(orrery.TaskError, match="ValueError: .*odd"):
        rt.wait()


@pytest.mark.parametrize(
    ("kernel", "error", "message"),
    [
        (lambda a, kept: a.fill(1), ValueError, "read-only"),
        (lambda a, kept: kept.append(a[1:]), orrery.TaskError, "kept a view"),
        (lambda a, kept: kept[0].wait(), orrery.UsageError, "inside a task"),
        (lambda a, kept: kept[0].close(), orrery.UsageError, "inside a task"),
        (lambda a: None, TypeError, "positional argument"),
    ],
)
def test_a_kernels_mistake_fails_its_task(rt: Runtime, kernel: Any, error: type[Exception], message: str) -> None:
    rt.submit(orrery.codelet(In)(kernel)(rt.borrow(np.zeros(3)), [rt]))
    with pytest.raises(error, match=message):
        rt.wait()


def test_a_view_in_garbage_has_not_been_kept(rt: Runtime) -> None:
    @orrery.codelet(Out)
    def litter(view: Array) -> None:
        cycle: list[object] = [view]
        cycle.append(cycle)
        view[...] = 4

    handle = rt.create()
    rt.submit(litter(handle))
    assert rt.get(handle) == 4


def test_dropping_a_handle_neither_waits_nor_frees_what_a_task_needs(rt: Runtime) -> None:
    go, source, target = threading.Event(), np.full(10**5, 2.0), np.zeros(10**5)
    alive = weakref.ref(source)
    handle = rt.borrow(source)
    rt.submit(orrery.codelet(InOut)(lambda _: go.wait())(handle))
    rt.submit(add(handle, rt.borrow(target)))
    del source, handle
    gc.collect()
    assert alive() is not None
    go.set()
    rt.wait()
    assert alive() is None
    assert (target == 2).all()


def test_split_data_lives_until_every_rank_has_dropped_it(rt: Runtime) -> None:
    array = np.zeros(6)
    alive = weakref.ref(array)
    parts = rt.borrow(array, owner=0).split(3, owners=range(rt.ranks))
    rt.put(parts[1], 1)
    del array
    if rt.rank != 0:
        parts.clear()
    rt.wait()
    rt.wait()
    assert alive() is not None
    parts.clear()
    rt.wait()
    rt.wait()
    assert alive() is None


def test_a_loop_that_never_waits_frees_its_temporaries(rt: Runtime) -> None:
    contribute = orrery.codelet(Reduce)(lambda total: np.add(total, 1, out=total))
    arrays = []
    for _ in range(40):
        array = np.zeros(2**20)
        arrays.append(weakref.ref(array))
        total = rt.borrow(array, owner=0)
        rt.submit(contribute(total))
        assert rt.get(total)[-1] == 1
    assert sum(alive() is not None for alive in arrays) <= 20


def test_misuse_is_refused_at_the_call(rt: Runtime) -> None:
    frozen = np.broadcast_to(1.0, 3)
    handle = rt.borrow(np.ones(3))
    with Runtime(local=True, cpus=1) as closed:
        foreign = closed.create(3)
    refusals: list[tuple[Any, type[Exception], str]] = [
        (lambda: add(handle), TypeError, "takes 2 operands"),
        (lambda: add(frozen, handle), TypeError, "must be a handle"),
        (lambda: add(handle, rt.borrow(frozen).split(1)[0]), ValueError, "read-only"),
        (lambda: rt.borrow(frozen, owner=0), ValueError, "writable"),
        (lambda: rt.borrow(np.array([None])), TypeError, "plain bytes"),
        (lambda: rt.create(-1), orrery.UsageError, "no data of size"),
        (lambda: rt.create((2**40, 2**40)), orrery.UsageError, "no data of size"),
        (lambda: rt.create(owner=rt.ranks), orrery.UsageError, "no rank"),
        (lambda: rt.submit(add(foreign, handle)), orrery.UsageError, "another runtime"),
        (lambda: rt.record(rt.wait), orrery.UsageError, "body of record"),
        (closed.wait, orrery.UsageError, "closed"),
        (lambda: handle.split(0), ValueError, "at least 1"),
        (lambda: handle.split(2, block=2), TypeError, "exactly one"),
        (lambda: handle.split(2, axis=1), ValueError, "out of bounds"),
        (lambda: handle.split(sizes=[1, 1]), orrery.UsageError, "add up"),
        (lambda: np.sum(handle), TypeError, "not an array"),
        (lambda: orrery.codelet(print), TypeError, "access modes"),  # type: ignore[arg-type]
        (lambda: orrery.codelet()(ctypes.CDLL(None).puts), TypeError, "must be declared"),
        (lambda: Reduce(np.maximum), ValueError, "no identity"),
        (lambda: Runtime(local=True, cpu=1), orrery.SettingError, "no setting ORRERY_CPU"),
        (lambda: Runtime(local=True, cpus="many"), orrery.SettingError, "many"),
        (rt.report, orrery.UsageError, "trace="),
    ]
    for call, error, message in refusals:
        with pytest.raises(error, match=message):
            call()
    assert rt.get(handle).tolist() == [1, 1, 1]


def test_a_kernel_whose_body_would_not_run_is_refused() -> None:
    async def coroutine() -> None: ...

    for kernel in coroutine, lambda: (yield):
        with pytest.raises(TypeError, match="generator or an async function"):
            orrery.codelet()(kernel)
