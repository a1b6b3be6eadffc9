"""Handles to data, and their splits."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from . import _native
from ._loans import Loan

if TYPE_CHECKING:
    from ._runtime import Runtime

T = TypeVar("T")


class Cut(NamedTuple):
    """Where a part lies along one axis. Its own entries are those outside its halo."""

    offset: int
    """The position of its first own entry among its parent's own entries."""
    size: int
    """The number of its own entries."""
    before: int
    """The number of halo entries at the start of its view."""
    after: int
    """The number of halo entries at the end of its view."""

    @property
    def own(self) -> slice:
        """The own entries in a kernel's view of the part."""
        return slice(self.before, self.before + self.size)


class Handle:
    """Refers to an array that tasks use. `Runtime.borrow`, `Runtime.create` and `split` make handles.

    The data lives until its last handle and its last task are gone. Any rank may drop a handle at any time.

    Attributes:
        shape: The shape of a kernel's view, which includes the halo of a part.
        dtype: The type of the entries.
        cuts: For a part, a `Cut` for each axis. Otherwise it is empty.
    """

    __slots__ = ("__weakref__", "_data", "_is_contiguous", "_is_writable", "_loan", "cuts", "dtype", "runtime", "shape")

    def __init__(
        self,
        runtime: Runtime,
        data: _native.Data,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        cuts: tuple[Cut, ...] = (),
        *,
        loan: Loan | None = None,
        is_writable: bool = True,
        is_contiguous: bool = True,
    ) -> None:
        self.runtime = runtime
        self.shape = shape
        self.dtype = dtype
        self.cuts = cuts
        self._data = data
        self._loan = loan
        self._is_writable = is_writable
        self._is_contiguous = is_contiguous

    def __repr__(self) -> str:
        return f"<orrery.Handle of shape {self.shape} and dtype {self.dtype}>"

    def __array__(self, dtype: object = None, copy: object = None) -> Any:
        raise TypeError("a handle is not an array: pass it to a task, or read it with Runtime.get")

    @property
    def owner(self) -> int | None:
        """The rank that owns the data, or None if it is rank-local. A single rank owns all data."""
        return self._data.owner()

    def split(
        self,
        parts: int | Sequence[int] | None = None,
        *,
        block: int | Sequence[int] | None = None,
        sizes: Sequence[int] | None = None,
        axis: int | Sequence[int] | None = None,
        halo: int | Sequence[int] = 0,
        periodic: bool | Sequence[bool] = False,
        owners: Iterable[int] = (),
        corners: bool = True,
    ) -> list[Handle]:
        """Cuts the data into parts, which are handles too, and returns them in C order.

        The whole and its parts may all be used at any time: each sees what tasks have written through the others. The
        call is collective if the data or its parts have owners. Give one of `parts`, `block` and `sizes`.

        Args:
            parts: The number of parts, or one number for each axis to cut.
            block: The size of a part, or one size for each axis to cut. The last part may be smaller.
            sizes: The size of each part along a single axis.
            axis: The axes to cut. By default they are the first ones.
            halo: How many neighbouring entries each part also sees on either side, for all those axes or for each.
            periodic: Whether the halo continues at the other end of the whole, for all those axes or for each.
            owners: The ranks to which the parts are dealt in turn. By default they stay with the whole.
            corners: Whether to update the entries that are in the halo along more than one axis.
        """
        if sum(how is not None for how in (parts, block, sizes)) != 1:
            raise TypeError("split needs exactly one of parts, block and sizes")
        amounts: Any = parts if parts is not None else block
        if axis is None:
            axis = range(len(amounts) if isinstance(amounts, Sequence) else 1)
        chosen = normalize_axis_tuple(tuple(axis) if isinstance(axis, Sequence) else axis, len(self.shape))
        if sizes is not None and (len(chosen) != 1 or len(sizes) == 0):
            raise ValueError("sizes must list at least one size, along a single axis")
        axes: list[tuple[int, int, list[int], int, bool]] = [(0, 0, [], 0, False)] * len(self.shape)
        for one, amount, width, wraps in zip(
            chosen, _for_each(amounts, chosen), _for_each(halo, chosen), _for_each(periodic, chosen), strict=True
        ):
            if sizes is None and operator.index(amount) < 1:
                raise ValueError(f"the number and the size of parts must be at least 1, not {amount}")
            axes[one] = (
                0 if parts is None else operator.index(amount),
                0 if block is None else operator.index(amount),
                [] if sizes is None else [operator.index(size) for size in sizes],
                operator.index(width),
                bool(wraps),
            )
        ranks = [operator.index(rank) for rank in owners]
        result = []
        for data, places in self.runtime._native.split(self._used(), axes, ranks, bool(corners)):
            cuts = tuple(Cut(*place) for place in places)
            shape = tuple(cut.before + cut.size + cut.after for cut in cuts)
            result.append(
                Handle(self.runtime, data, shape, self.dtype, cuts, loan=self._loan, is_writable=self._is_writable)
            )
        return result

    def _used(self) -> _native.Data:
        self.runtime._loans.use(self._loan)
        return self._data

    def _require_writable(self) -> None:
        if not self._is_writable:
            raise ValueError("the handle borrows a read-only array")


def _for_each(value: T | Sequence[T], axes: Sequence[int]) -> Sequence[T]:
    if not isinstance(value, Sequence):
        return [value] * len(axes)
    if len(value) != len(axes):
        raise ValueError(f"{value} does not have one entry for each of the {len(axes)} axes to cut")
    return value
