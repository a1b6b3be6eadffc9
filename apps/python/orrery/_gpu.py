"""Arrays in a GPU's memory: those that kernels get, and those that the program lends.

Orrery imports no GPU library. Arrays travel by DLPack, and streams are ordered through the CUDA driver.
"""

import contextlib
import ctypes
import functools
import importlib
import math
import sys
from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np

from . import _native
from ._errors import Error

# DLPack's numbers for kinds of memory, and for NumPy's kinds of entry.
_CUDA, _CUDA_MANAGED = 2, 13
_TYPE_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
# DLPack and the driver have the same number for the legacy default stream.
_DEFAULT_STREAM = 1


class SupportsDLPack(Protocol):
    """An array of a library such as CuPy or PyTorch."""

    def __dlpack__(self) -> object: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...


class GpuArray:
    """An operand as a CUDA kernel gets it. `cupy.from_dlpack` and `torch.from_dlpack` view it with no copy.

    It and its views are valid only until the kernel returns.

    Attributes:
        address: That of the first entry, in the GPU's memory.
        shape: The sizes, with the halo of a part.
        strides: In bytes. A tile of a matrix is in Fortran order, and all else in C order.
        dtype: The type of the entries.
        stream: The task's `cudaStream_t`, as an integer.
    """

    __slots__ = ("_launch", "address", "dtype", "shape", "stream", "strides")

    def __init__(
        self, launch: "Launch", address: int, shape: tuple[int, ...], strides: tuple[int, ...], dtype: str
    ) -> None:
        self._launch = launch
        self.address, self.shape, self.strides, self.dtype = address, shape, strides, np.dtype(dtype)
        self.stream = launch.stream

    def __repr__(self) -> str:
        return f"<orrery.GpuArray of shape {self.shape} and dtype {self.dtype}>"

    def __array__(self, dtype: object = None, copy: object = None) -> Any:
        raise TypeError("the operand is on a GPU: view it with cupy.from_dlpack or torch.from_dlpack")

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CUDA, self._launch.device

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> object:
        dtype = self.dtype
        if dtype.kind not in _TYPE_CODES or dtype.char in "gG" or not dtype.isnative:
            raise BufferError(f"DLPack has no type for entries of {dtype}")
        if stream != -1:
            self._launch.include(stream or _DEFAULT_STREAM)
        steps = [stride // dtype.itemsize for stride in self.strides]
        entry = _TYPE_CODES[dtype.kind], 8 * dtype.itemsize
        tensor = _native.gpu_tensor(self, self.address, self.shape, steps, entry, self._launch.device)
        return tensor.__dlpack__(**options)

    @property
    def __cuda_array_interface__(self) -> dict[str, object]:
        # This protocol does not tell which stream the consumer will use.
        self._launch.include(_DEFAULT_STREAM)
        return {
            "version": 3,
            "data": (self.address, False),
            "shape": self.shape,
            "strides": self.strides,
            "typestr": self.dtype.str,
            "descr": self.dtype.descr,
            "stream": None,
        }


class Launch:
    """One call of a CUDA kernel, on the thread that drives the GPU."""

    def __init__(self, stream: int) -> None:
        # A graph would keep the addresses of the kernel's temporaries. A replay that fails here runs task by task.
        if _ask_driver("cuStreamIsCapturing", ctypes.c_void_p(stream)) != 0:
            raise Error("a Python kernel cannot be a part of a CUDA graph")
        self.stream = stream
        self.device = _ask_driver("cuCtxGetDevice")
        self._others: set[int] = set()

    def array(self, address: int, shape: tuple[int, ...], strides: tuple[int, ...], dtype: str) -> GpuArray:
        return GpuArray(self, address, shape, strides, dtype)

    def include(self, stream: int) -> None:
        """Makes what the kernel will enqueue on another stream a part of the task."""
        if stream != self.stream:
            _order(self.stream, stream)
            self._others.add(stream)

    def run(self, kernel: Callable[..., object], /, *arguments: object, **keywords: object) -> None:
        # The kernel may use arrays that the program has filled on the default stream.
        _order(_DEFAULT_STREAM, self.stream)
        try:
            with self._as_current_stream():
                kernel(*arguments, **keywords)
        finally:
            for other in self._others:
                _order(other, self.stream)

    @contextlib.contextmanager
    def _as_current_stream(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            # Another thread may still be importing the library, and `import_module` waits for that.
            if "cupy" in sys.modules:
                cuda = importlib.import_module("cupy").cuda
                # CuPy 14 deprecates the only way that CuPy 13 has.
                is_recent = hasattr(cuda.Stream, "from_external")
                stack.enter_context(cuda.Stream.from_external(self) if is_recent else cuda.ExternalStream(self.stream))
            if "torch" in sys.modules and (cuda := importlib.import_module("torch").cuda).is_available():
                stack.enter_context(cuda.stream(cuda.ExternalStream(self.stream, self.device)))
            yield

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.stream


class GpuMemory:
    """The memory of a GPU array that the program lends. It keeps the array alive."""

    def __init__(self, array: SupportsDLPack) -> None:
        # The import would get round the library's refusal, as of a tensor that is conjugated or requires a gradient.
        array.__dlpack__()
        self._tensor, self.address, shape, steps, (code, bits) = _native.take_tensor(array)
        kind = next((kind for kind, known in _TYPE_CODES.items() if known == code), None)
        if kind is None:
            raise TypeError(f"NumPy has no type for entries of {getattr(array, 'dtype', 'that array')}")
        self.shape = tuple(shape)
        self.dtype = np.dtype(f"{kind}{bits // 8}")
        self.nbytes = math.prod(shape) * self.dtype.itemsize
        if self.nbytes and any(size > 1 and steps[at] != math.prod(shape[at + 1 :]) for at, size in enumerate(shape)):
            raise ValueError("a GPU array must be C-contiguous to be borrowed")


def is_on_gpu(array: object) -> bool:
    return hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] in (_CUDA, _CUDA_MANAGED)


@functools.cache
def _driver() -> ctypes.PyDLL:
    """Its calls here return at once, so they keep the GIL."""
    return ctypes.PyDLL("libcuda.so.1")


def _call_driver(function: str, *arguments: object) -> None:
    if (status := getattr(_driver(), function)(*arguments)) != 0:
        raise Error(f"{function} has failed with the CUDA error {status}")


def _ask_driver(function: str, *arguments: object) -> int:
    answer = ctypes.c_int()
    _call_driver(function, *arguments, ctypes.byref(answer))
    return answer.value


def _order(earlier: int, later: int) -> None:
    """Makes one stream's future work wait for the other's work so far."""
    event, without_timing = ctypes.c_void_p(), 2
    _call_driver("cuEventCreate", ctypes.byref(event), without_timing)
    try:
        _call_driver("cuEventRecord", event, ctypes.c_void_p(earlier))
        _call_driver("cuStreamWaitEvent", ctypes.c_void_p(later), event, 0)
    finally:
        _call_driver("cuEventDestroy_v2", event)
