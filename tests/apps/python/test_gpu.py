"""Kernels and arrays on a GPU."""

import gc
import weakref
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import Array, assert_close, positive_definite, random_matrix

import orrery
from orrery import GpuArray, In, InOut, Out, Runtime, linalg

# About 20 ms, which is long enough for a missing wait to give a wrong result.
SLOW_INCREMENT = """extern "C" __global__ void increment(double* x) {
  for (long long start = clock64(); clock64() - start < 40000000;) {}
  x[threadIdx.x] += 1;
}"""


@pytest.fixture
def increment(cupy: Any) -> Any:
    kernel = cupy.RawKernel(SLOW_INCREMENT, "increment")
    kernel.compile()
    return lambda x: kernel((1,), (x.size,), (x,))


@orrery.codelet(InOut)
def double(x: Array) -> None:
    x *= 2


def test_a_task_for_a_gpu_is_refused_without_one() -> None:
    with Runtime(local=True, cpus=1, cuda=0) as rt, pytest.raises(orrery.UsageError, match="'fill'"):
        rt.submit(orrery.codelet(Out, name="fill", device="cuda")(print)(rt.create(3)))


def test_a_codelet_for_both_runs_on_cpus_without_one() -> None:
    x = np.ones(3)
    both = orrery.codelet([InOut])(lambda parts: [part.fill(5) for part in parts]).cuda(lambda parts: 1 / 0)
    with Runtime(local=True, cpus=1, cuda=0) as rt:
        rt.submit(both(rt.borrow(x).split(3)))
    assert_array_equal(x, 5)


def test_other_devices_and_compiled_cuda_kernels_are_refused() -> None:
    with pytest.raises(ValueError, match="'cpu' or 'cuda'"):
        orrery.codelet(In, device="gpu")  # type: ignore[arg-type]
    with pytest.raises(TypeError, match="must be a Python function"):
        orrery.codelet(In, device="cuda")(orrery.CompiledKernel(lambda *_: True))


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f2", "f4", "c16"])
def test_cupy_and_torch_use_a_borrowed_array_in_place(rt: Runtime, cupy: Any, torch: Any, dtype: str) -> None:
    array, seen = cupy.zeros((3, 4), dtype), []

    @orrery.codelet(InOut, device="cuda")
    def fill(x: GpuArray) -> None:
        views = cupy.from_dlpack(x), cupy.asarray(x), torch.from_dlpack(x)
        seen.append({x.address, views[0].data.ptr, views[1].data.ptr, views[2].data_ptr()})
        seen.append({x.stream, cupy.cuda.get_current_stream().ptr, torch.cuda.current_stream().cuda_stream})
        for row, view in enumerate(views):
            view[row, row] = 1

    rt.submit(fill(rt.borrow(array)))
    rt.wait()
    assert seen[0] == {array.data.ptr}
    assert len(seen[1]) == 1
    assert_array_equal(array.get(), np.eye(3, 4, dtype=dtype), strict=True)


@pytest.mark.parametrize("where", ["task", "other", "default"])
def test_work_on_any_stream_is_a_part_of_the_task(rt: Runtime, cupy: Any, increment: Any, where: str) -> None:
    other = cupy.cuda.Stream(non_blocking=True) if where == "other" else cupy.cuda.Stream.null
    view = cupy.asarray if where == "default" else cupy.from_dlpack

    @orrery.codelet(InOut, device="cuda")
    def slowly(x: GpuArray) -> None:
        with cupy.cuda.get_current_stream() if where == "task" else other:
            increment(view(x))

    @orrery.codelet(InOut, device="cuda")
    def triple(x: GpuArray) -> None:
        cupy.from_dlpack(x)[...] *= 3

    handle = rt.borrow(np.zeros(8))
    for codelet in [triple, slowly, triple, slowly, double, slowly]:
        rt.submit(codelet(handle))
    assert_array_equal(rt.get(handle), 9)


def test_each_view_on_another_stream_follows_the_kernels_work(rt: Runtime, cupy: Any, increment: Any) -> None:
    other = cupy.cuda.Stream(non_blocking=True)

    @orrery.codelet(InOut, device="cuda")
    def in_turns(x: GpuArray) -> None:
        with other:
            cupy.from_dlpack(x)
        increment(cupy.from_dlpack(x))
        with other:
            cupy.from_dlpack(x)[...] *= 3

    handle = rt.borrow(np.zeros(8))
    for _ in range(2):
        rt.submit(in_turns(handle))
    assert_array_equal(rt.get(handle), 12)


def test_a_kernel_follows_the_programs_work_on_the_default_stream(rt: Runtime, cupy: Any, increment: Any) -> None:
    @orrery.codelet(Out, device="cuda")
    def copy(x: GpuArray, source: Any) -> None:
        cupy.from_dlpack(x)[...] = source

    handle, source = rt.create(8), cupy.zeros(8)
    for count in (1, 2):
        increment(source)
        rt.submit(copy(handle, source))
        assert_array_equal(rt.get(handle), count)


def test_a_replay_calls_its_kernels_each_time(cupy: Any) -> None:
    calls: list[None] = []

    @orrery.codelet(InOut, device="cuda")
    def step(x: GpuArray) -> None:
        calls.append(None)
        cupy.from_dlpack(x)[...] += cupy.ones(x.shape)

    with Runtime(local=True) as rt:
        handle = rt.borrow(np.zeros(8))
        recording = rt.record(lambda: rt.submit(step(handle)))
        for _ in range(9):
            rt.replay(recording)
        assert_array_equal(rt.get(handle), 10)
    assert len(calls) == 10


def test_halos_and_splits_of_a_tensor(rt: Runtime, torch: Any) -> None:
    @orrery.codelet(In, Out, device="cuda")
    def shift(old: GpuArray, new: GpuArray) -> None:
        torch.from_dlpack(new)[1:-1, 1:-1] = torch.from_dlpack(old)[:-2, 2:]

    start = np.arange(48.0).reshape(6, 8)
    tensors = torch.tensor(start, device="cuda"), torch.zeros(6, 8, dtype=torch.float64, device="cuda")
    a, b = (rt.borrow(tensor).split((2, 2), halo=1, periodic=True) for tensor in tensors)
    for old, new in [*zip(a, b, strict=True), *zip(b, a, strict=True)]:
        rt.submit(shift(old, new))
    rt.wait()
    assert_array_equal(tensors[0].cpu().numpy(), np.roll(start, (2, -2), (0, 1)))


@pytest.mark.ranks
def test_a_tile_is_in_fortran_order(rt: Runtime, cupy: Any) -> None:
    @orrery.codelet(InOut, device="cuda")
    def clear_first_row(tile: GpuArray) -> None:
        cupy.from_dlpack(tile)[0] = 0

    matrix = orrery.tiled(rt, np.ones((5, 7)), tile=4)
    rt.submit(clear_first_row(matrix.tile(0, 1)))
    assert_array_equal(np.argwhere(np.asarray(matrix) == 0), [[0, 4], [0, 5], [0, 6]])


@pytest.mark.parametrize("keeps_handles", [False, True])
def test_borrowing_an_array_again_loses_no_update(rt: Runtime, cupy: Any, keeps_handles: bool) -> None:
    array, kept = cupy.ones(8), []
    for first in (0, 0, 4, 0):
        handles = rt.borrow(array[first:]).split(2)
        for handle in handles:
            rt.submit(double(handle))
        kept += handles if keeps_handles else []
        del handles, handle
    rt.wait()
    assert_array_equal(array.get(), [8] * 4 + [16] * 4)
    for retired in kept[:1]:
        with pytest.raises(orrery.UsageError, match="borrowed again"):
            rt.submit(double(retired))


def test_a_borrowed_tensor_lives_as_long_as_its_tasks(rt: Runtime, torch: Any) -> None:
    tensor = torch.ones(1000, device="cuda")
    storage, handle = weakref.ref(tensor.untyped_storage()), rt.borrow(tensor)
    del tensor
    gc.collect()
    rt.submit(double(handle))
    assert_array_equal(rt.get(handle), 2)
    assert storage() is not None
    del handle
    rt.wait()
    assert storage() is None


def test_arrays_that_cannot_be_borrowed_are_refused(rt: Runtime, cupy: Any, torch: Any) -> None:
    for gappy in (cupy.ones(8)[::2], cupy.ones((2, 3)).T):
        with pytest.raises(ValueError, match="C-contiguous"):
            rt.borrow(gappy)
    with pytest.raises(TypeError, match="bfloat16"):
        rt.borrow(torch.ones(2, dtype=torch.bfloat16, device="cuda"))
    with pytest.raises(BufferError, match="conjugate"):
        rt.borrow(torch.ones(2, dtype=torch.complex64, device="cuda").conj())
    with pytest.raises(BufferError, match="gradient"):
        rt.borrow(torch.ones(2, device="cuda", requires_grad=True))
    with Runtime(local=True, cpus=1, cuda=0) as without, pytest.raises(orrery.UsageError, match="not on a CUDA device"):
        without.borrow(cupy.ones(2))
    assert rt.get(rt.borrow(cupy.ones((0, 3)))).shape == (0, 3)


@pytest.mark.ranks
def test_mistakes_in_a_kernel_are_raised_by_wait(rt: Runtime, cupy: Any) -> None:
    kept = []
    for kernel, error, text in [
        (lambda x: 1 / 0, ZeroDivisionError, "zero"),
        (np.asarray, TypeError, "from_dlpack"),
        (lambda x: kept.append(cupy.from_dlpack(x)[1:]), orrery.TaskError, "has kept a view"),
    ]:
        rt.submit(orrery.codelet(Out, device="cuda")(kernel)(rt.create(4, owner=0)))
        with pytest.raises(error, match=text):
            rt.wait()


def test_large_linear_algebra_gives_the_gpus_memory_back(cupy: Any) -> None:
    generator = np.random.default_rng(1)
    a, b = positive_definite(generator, (4100, 4100)), random_matrix(generator, (4100, 3))
    expected = np.linalg.solve(a, b)

    def calls() -> int:
        assert_close(linalg.solve(a, b, assume_a="pos"), expected)
        assert_close(linalg.solve(a, b), expected)
        assert_close(linalg.cholesky(a), np.linalg.cholesky(a))
        with pytest.raises(linalg.LinAlgError):
            linalg.cholesky(-a)
        return int(cupy.cuda.runtime.memGetInfo()[0])

    free, larger = calls(), np.kron(np.eye(3), a)
    for call in (linalg.inv, lambda large: linalg.matmul(large, large[:, :300])):
        call(larger)
        # The libraries keep the kernels that they have loaded.
        assert free - cupy.cuda.runtime.memGetInfo()[0] < larger.nbytes / 2
