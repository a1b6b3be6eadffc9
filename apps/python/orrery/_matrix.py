"""Distributed matrices, and the ways to make and to save one."""

from __future__ import annotations

import itertools
import operator
import os
from collections.abc import Callable
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._call import Call, Shape, matrix_dtype
from ._codelet import codelet
from ._errors import UsageError
from ._handle import Handle
from ._modes import Out
from ._runtime import Runtime


class TiledMatrix:
    """A dense matrix whose tiles are spread over the ranks. `load`, `tiled` and `fromfunction` make one.

    `A.T` and slices such as `A[:100, 5:]` are views, and copy nothing. `A @ B`, `numpy.asarray(A)` and the functions of
    `orrery.linalg` are collective, and wait for all tasks. Any rank may drop a matrix at any time.
    """

    # NumPy's operators then leave `array @ A` to us, instead of gathering A.
    __array_ufunc__ = None
    ndim = 2

    def __init__(self, runtime: Runtime, view: _native.Matrix, *, is_view: bool = False) -> None:
        self.runtime = runtime
        self.shape = view.shape()
        self.dtype: np.dtype[Any] = np.dtype(view.type())
        self._view = view
        self._is_view = is_view

    def __repr__(self) -> str:
        return f"<orrery.TiledMatrix of shape {self.shape} and dtype {self.dtype}, in tiles of {self.tile_size}>"

    @property
    def size(self) -> int:
        """The number of entries."""
        return self.shape[0] * self.shape[1]

    @property
    def T(self) -> TiledMatrix:
        """A view of the transpose."""
        return TiledMatrix(self.runtime, self._view.transposed(), is_view=True)

    @property
    def tile_size(self) -> int:
        """The side of a tile. Those of the last row and column may be smaller."""
        return self._view.layout().tile

    @property
    def tiles(self) -> Shape:
        """The numbers of rows and columns of tiles."""
        rows, columns = self._whole().shape()
        return -(-rows // self.tile_size), -(-columns // self.tile_size)

    def tile(self, i: int, j: int) -> Handle:
        """Returns the handle of a tile, for your own tasks. Their kernels see it in Fortran order."""
        whole, side = self._whole(), self.tile_size
        i, j = operator.index(i), operator.index(j)
        if not (0 <= i < self.tiles[0] and 0 <= j < self.tiles[1]):
            raise IndexError(f"there is no tile ({i}, {j}) among {self.tiles[0]} x {self.tiles[1]}")
        if self.runtime._native.is_inside_task():
            raise UsageError("a tiled matrix cannot be used inside a task: pass its tiles as operands")
        with self.runtime._matrix_lock:
            data = whole.tile(self.runtime._native, i, j)
        shape = min(side, self.shape[0] - i * side), min(side, self.shape[1] - j * side)
        return _Tile(self.runtime, data, shape, self.dtype)

    def copy(self) -> TiledMatrix:
        """Returns a whole matrix with the same entries and tile size, also of a view. It is collective."""
        with Call(self.runtime, self.dtype, self._view.layout()) as call:
            return TiledMatrix(self.runtime, call.copy(self._view))

    def __getitem__(self, key: slice | tuple[slice, slice]) -> TiledMatrix:
        slices = key if isinstance(key, tuple) else (key, slice(None))
        if len(slices) != 2 or not all(isinstance(one, slice) for one in slices):
            raise IndexError("a tiled matrix takes one or two slices, as in A[i:i + 1, :]")
        rows, columns = (range(size)[one] for size, one in zip(self.shape, slices, strict=True))
        if not rows or not columns or rows.step != 1 or columns.step != 1:
            raise IndexError("a slice of a tiled matrix must have a step of 1, and cannot be empty")
        block = self._view.block(rows.start, columns.start, len(rows), len(columns))
        return TiledMatrix(self.runtime, block, is_view=True)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a tiled matrix cannot become an array without a copy")
        with Call(self.runtime, self.dtype) as call:
            array = call.array(self._view)
        return array if dtype is None else array.astype(dtype, copy=False)

    @overload
    def __matmul__(self, other: TiledMatrix) -> TiledMatrix: ...
    @overload
    def __matmul__(self, other: NDArray[Any]) -> NDArray[Any]: ...
    def __matmul__(self, other: Any) -> Any:
        from .linalg import matmul

        return matmul(self, other)

    def __rmatmul__(self, other: NDArray[Any]) -> NDArray[Any]:
        from .linalg import matmul

        return matmul(other, self)

    def _whole(self) -> _native.Matrix:
        if self._is_view:
            raise ValueError("a view has no tiles of its own: use the whole matrix, or the view's copy()")
        return self._view


class _Tile(Handle):
    __slots__ = ()

    def split(self, *arguments: Any, **keywords: Any) -> list[Handle]:
        raise UsageError("a tile of a matrix cannot be split")


def tiled(runtime: Runtime, array: ArrayLike, *, tile: int | None = None) -> TiledMatrix:
    """Returns a tiled copy of an array that every rank has. A `tile` is the side of a tile, in place of the default."""
    source = np.asarray(array)
    with Call(_checked_runtime(runtime), matrix_dtype(source.dtype)) as call:
        call.choose_tiles(_native.ANY, _checked_shape(source.shape), _checked_tile(tile))
        return TiledMatrix(runtime, call.copy(call.view(source)))


def fromfunction(
    runtime: Runtime,
    function: Callable[[NDArray[np.int64], NDArray[np.int64]], ArrayLike],
    shape: Shape,
    *,
    dtype: DTypeLike = float,
    tile: int | None = None,
) -> TiledMatrix:
    """Returns the matrix whose entries are `function(i, j)`. Each rank computes its own tiles, as tasks.

    `i` is a column of row numbers, and `j` a row of column numbers. The result is broadcast to the tile's shape.
    """
    shape = _checked_shape(shape)
    if np.dtype(dtype) != matrix_dtype(dtype):
        raise TypeError(f"a tiled matrix holds real or complex floating-point numbers, not {np.dtype(dtype)}")
    with Call(_checked_runtime(runtime), matrix_dtype(dtype)) as call:
        call.choose_tiles(_native.ANY, shape, _checked_tile(tile))
        matrix = TiledMatrix(runtime, call.new(shape))
        side = matrix.tile_size
        for i, j in itertools.product(*map(range, matrix.tiles)):
            runtime.submit(_generate(matrix.tile(i, j), function, i * side, j * side))
        return matrix


@codelet(Out, name="fromfunction")
def _generate(tile: NDArray[Any], function: Callable[..., ArrayLike], row: int, column: int) -> None:
    i, j = np.ogrid[row : row + tile.shape[0], column : column + tile.shape[1]]
    np.copyto(tile, function(i, j))


def load(
    runtime: Runtime, path: str | os.PathLike[str], *, dtype: DTypeLike | None = None, tile: int | None = None
) -> TiledMatrix:
    """Reads a matrix from a NumPy, HDF5, Matrix Market or delimited text file that every rank can see.

    By default it has the file's type, or float64 if that is not a floating-point type. A vector becomes a column.
    """
    wanted = None if dtype is None else matrix_dtype(dtype).char
    with Call(_checked_runtime(runtime), np.dtype(float)) as call:
        return TiledMatrix(runtime, _native.load(call.native, os.fsencode(path), wanted, _checked_tile(tile)))


def save(path: str | os.PathLike[str], matrix: TiledMatrix) -> None:
    """Writes a matrix as `.npy`, `.h5`, `.csv`, or for any other ending as Matrix Market."""
    if not isinstance(matrix, TiledMatrix):
        raise TypeError(f"save takes a tiled matrix, not {type(matrix).__name__}")
    with Call(matrix.runtime, matrix.dtype) as call:
        _native.save(call.native, os.fsencode(path), matrix._view)


def _checked_runtime(runtime: Runtime) -> Runtime:
    if not isinstance(runtime, Runtime):
        raise TypeError(f"the first argument must be a Runtime, not {type(runtime).__name__}")
    return runtime


def _checked_shape(shape: tuple[int, ...]) -> Shape:
    if len(shape) != 2 or min(shape) < 1:
        raise ValueError(f"a tiled matrix has two axes of at least one entry, not the shape {tuple(shape)}")
    return operator.index(shape[0]), operator.index(shape[1])


def _checked_tile(tile: int | None) -> int | None:
    if tile is not None and tile < 1:
        raise ValueError(f"tile must be at least 1, not {tile}")
    return None if tile is None else operator.index(tile)
