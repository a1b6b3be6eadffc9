"""What the calls on matrices share: their runtime, their type, their tiles, and the wait at their end."""

import os
import threading
from types import TracebackType
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._errors import UsageError, failure_behind
from ._runtime import Runtime, wait_past_failures

Shape = tuple[int, int]

# Below this, pinning memory and giving it back would cost more than it saves.
_FEWEST_PINNED_ENTRIES = 1 << 22


def matrix_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """Returns the type in which NumPy's linear algebra would work on such entries."""
    given = np.dtype(dtype)
    if given.kind in "biu":
        return np.dtype(float)
    if given.char not in "fdFD":
        raise TypeError(f"array type {given} is unsupported in linalg")
    return np.dtype(given.char)


class _Local:
    """The runtime for calls on arrays alone. Each process has its own, so such calls are not collective."""

    runtime: Runtime | None = None
    lock = threading.Lock()

    @classmethod
    def get(cls) -> Runtime:
        with cls.lock:
            cls.runtime = cls.runtime or Runtime(local=True)
            return cls.runtime

    @classmethod
    def forget(cls) -> None:
        cls.runtime, cls.lock = None, threading.Lock()


os.register_at_fork(after_in_child=_Local.forget)


class Call:
    """One call of the linear algebra, for a `with` statement, whose end waits for the tasks.

    With no runtime, it works on arrays alone. Its matrices then lie in NumPy's memory, so results need no copy, and
    the runtime holds no memory between calls. Large matrices for a GPU lie in the runtime's own memory instead, which
    is pinned, and which the call's end gives back.
    """

    def __init__(self, runtime: Runtime | None, dtype: np.dtype[Any], layout: _native.Layout | None = None) -> None:
        self.runtime = runtime or _Local.get()
        self.native = self.runtime._native
        self.dtype = dtype
        self._is_local = runtime is None
        self._layout = layout
        self._borrowers = self.runtime._life.matrices_in_use
        self._homes: dict[_native.Matrix, NDArray[Any]] = {}
        self._pinned: list[_native.Matrix] = []
        self._fills_gpu = False

    def __enter__(self) -> Self:
        if self.native.is_inside_task():
            raise UsageError("a tiled matrix cannot be used inside a task: pass its tiles as operands")
        self.runtime._matrix_lock.acquire()
        try:
            # An earlier call may have been interrupted.
            if self._is_local and self._borrowers:
                wait_past_failures(self.native)
        except BaseException:
            self.runtime._matrix_lock.release()
            raise
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        try:
            if error is None:
                # The wait would bring them back from the GPU.
                self._discard_pinned()
                self.native.wait()
                self._release()
            else:
                self._clean_up_after(error)
        except BaseException as late:
            self._clean_up_after(late)
            raise
        finally:
            self._homes.clear()
            self.runtime._matrix_lock.release()

    def _clean_up_after(self, error: BaseException) -> None:
        # Any other error may be an interruption, or one that other ranks do not share. The next call then cleans up.
        if failure_behind(error) is not None or (self._is_local and isinstance(error, ValueError | MemoryError)):
            self._discard_pinned()
            wait_past_failures(self.native)
            self._release()

    def _discard_pinned(self) -> None:
        for matrix in self._pinned:
            _native.discard(self.native, matrix)

    def _release(self) -> None:
        """Follows a wait."""
        self._borrowers.clear()
        self._pinned.clear()
        if self._fills_gpu:
            _native.release_memory(self.native)

    def choose_tiles(self, algorithm: int, shape: Shape, tile: int | None = None) -> None:
        """Does nothing if the call has the tiles of one of its arguments."""
        self._layout = self._layout or _native.choose_layout(self.native, self.dtype.char, algorithm, shape, tile)

    def new(self, shape: Shape, dtype: np.dtype[Any] | None = None) -> _native.Matrix:
        """Returns an unwritten matrix."""
        if self._is_local and not self._note_size(shape):
            home = np.empty(shape, self.dtype, "F")
            matrix = self._wrap(home)
            self._homes[matrix] = home
            return matrix
        assert self._layout is not None
        matrix = _native.make_matrix(self.native, (dtype or self.dtype).char, shape, self._layout, None)
        if self._is_local:
            self._pinned.append(matrix)
        return matrix

    def copy(self, source: _native.Matrix) -> _native.Matrix:
        """Returns a new matrix of the call's type, with all the entries that the view stands for."""
        if source.type() + self.dtype.char in ("fD", "dF"):
            # A conversion changes only one of the precision and the kind.
            between = self.new(source.shape(), np.dtype(self.dtype.char.lower()))
            _native.copy(self.native, source, between)
            source = between
        target = self.new(source.shape())
        _native.copy(self.native, source, target)
        return target

    def view(self, source: NDArray[Any] | _native.Matrix) -> _native.Matrix:
        """Returns a matrix of the call's type, to be read. It copies only what BLAS could not read in place."""
        if isinstance(source, _native.Matrix):
            return source if source.type() == self.dtype.char else self.copy(source)
        array = source.astype(self.dtype, copy=False)
        if self.runtime.ranks > 1:
            self._require_alike(array)
        if _is_column_major(array):
            return self._wrap(array)
        if _is_column_major(array.T):
            return self._wrap(array.T).transposed()
        return self._wrap(array.copy("F"))

    def array(self, matrix: _native.Matrix) -> NDArray[Any]:
        """Returns the entries on every rank. They are complete once the call has ended."""
        if matrix in self._homes:
            return self._homes[matrix]
        array = np.empty(matrix.shape(), matrix.type(), "F")
        _native.gather(self.native, matrix, array)
        return array

    def _require_alike(self, array: NDArray[Any]) -> None:
        """Each rank supplies only its own tiles. This compares a sample, and allows for different rounding."""
        places = np.linspace(0, array.size - 1, 256).astype(int)
        sample = np.nan_to_num(array.flat[places].astype(complex).view(float), posinf=0, neginf=0)
        highest, negated_lowest = np.reshape(self.native.largest_of_ranks([*sample, *-sample]), (2, -1))
        tolerance = np.sqrt(np.finfo(self.dtype).eps) * max(highest.max(), negated_lowest.max())
        if (highest + negated_lowest).max() > tolerance:
            raise ValueError("the array differs between the ranks, which must all give the same one")

    def _note_size(self, shape: tuple[int, ...]) -> bool:
        """Returns whether it is that of a large matrix for a GPU, in a call on arrays alone."""
        is_large = self._is_local and "cuda" in self.runtime.workers and shape[0] * shape[1] >= _FEWEST_PINNED_ENTRIES
        self._fills_gpu |= is_large
        return is_large

    def _wrap(self, array: NDArray[Any]) -> _native.Matrix:
        self._note_size(array.shape)
        assert self._layout is not None
        matrix = _native.make_matrix(self.native, self.dtype.char, array.shape, self._layout, array)
        self._borrowers.append(matrix)
        return matrix


def _is_column_major(array: NDArray[Any]) -> bool:
    (rows, columns), (down, across), size = array.shape, array.strides, array.itemsize
    has_leading_dimension = columns == 1 or (across % size == 0 and rows <= across // size < 2**31)
    return array.flags.aligned and (rows == 1 or down == size) and has_leading_dimension
