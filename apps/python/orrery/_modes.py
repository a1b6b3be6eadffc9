"""The access modes, which say what a kernel does with each operand."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native


class Mode:
    """An access mode, such as `In`. The order of tasks, and their messages, follow from the modes."""

    def __init__(self, name: str, code: int) -> None:
        self._name = name
        self._code = code

    def __repr__(self) -> str:
        return self._name


In = Mode("In", _native.READ)
"""The kernel only reads the operand, through a read-only view."""
Out = Mode("Out", _native.WRITE)
"""The kernel overwrites the whole operand, and does not read its old contents."""
InOut = Mode("InOut", _native.READ_WRITE)
"""The kernel reads and writes the operand."""
PartlyOut = Mode("PartlyOut", _native.UPDATE)
"""Like `InOut`, but the data need not have been written before."""
Commute = Mode("Commute", _native.COMMUTE)
"""Like `InOut`, but consecutive such tasks run one at a time in any order."""
Scratch = Mode("Scratch", _native.SCRATCH)
"""The kernel gets a private workspace with the operand's shape and dtype."""


class Reduce(Mode):
    """The mode of a contribution to a reduction. Consecutive such tasks run in parallel.

    The kernel gets an accumulator, and must combine its contribution with what is there.

    Args:
        operator: An associative and commutative ufunc, or any function that can be called as `operator(a, b, out=a)`.
        identity: The value that changes nothing. By default it is the ufunc's own.
        reproducible: Whether to merge the contributions in an order that depends on the order of submission alone.
    """

    def __init__(
        self, operator: Callable[..., object] = np.add, identity: complex | None = None, *, reproducible: bool = False
    ) -> None:
        if not callable(operator):
            raise TypeError(f"the operator of a reduction must be a function, not {operator!r}")
        name = getattr(operator, "__name__", repr(operator))
        self._operator = operator
        self._identity = getattr(operator, "identity", None) if identity is None else identity
        if self._identity is None:
            raise ValueError(f"{name} has no identity of its own: give one, as in Reduce(np.maximum, -np.inf)")
        # Tasks join one reduction only if they have the same reducer.
        key = (operator, repr(self._identity), reproducible)
        if key not in _reducers:
            _reducers[key] = _native.add_reducer(self, reproducible)
        super().__init__(f"Reduce({name})", _native.REDUCE + _reducers[key])

    def _set_identity(self, value: NDArray[Any]) -> None:
        value[...] = self._identity

    def _combine(self, contribution: NDArray[Any], total: NDArray[Any]) -> None:
        self._operator(total, contribution, out=total)


_reducers: dict[object, int] = {}
