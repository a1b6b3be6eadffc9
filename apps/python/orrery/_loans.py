"""Keeps two handles from using one array's memory at once.

Tasks are ordered by their handles, so those on two handles to the same memory would race. Garbage collection cannot
wait for the earlier handle's tasks, so the later borrow does.
"""

import bisect
import threading
import weakref
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from . import _native
from ._errors import UsageError
from ._gpu import GpuMemory

Memory = NDArray[Any] | GpuMemory


class Loan:
    """One borrowing of an array, which its handle shares with its parts."""

    def __init__(self, view: Memory, data: _native.Data) -> None:
        # The runtime keeps the view until the data's last task is done.
        self.view = weakref.ref(view)
        self.data = data.weak()
        self.low, self.high = _bounds(view)
        self.is_retired = False
        self.last_use = -1


class Loans:
    """The loans of one runtime that have not been retired."""

    def __init__(self, runtime: _native.Runtime) -> None:
        self.waits = 0
        """How many waits for all tasks have ended."""
        self.recorded: set[Loan] | None = None
        """While tasks are being recorded, the loans that they use."""
        self._runtime = runtime
        self._lock = threading.Lock()
        # By the bit length of their extent and then by their address, so that a search looks only at neighbours.
        self._by_size: dict[int, list[Loan]] = {}
        self._until_sweep = 0

    def use(self, loan: Loan | None) -> None:
        """Call it before each use of data. Data that is not borrowed has no loan."""
        if loan is None:
            return
        if loan.is_retired:
            raise UsageError(
                "the handle's memory has been borrowed again: use only the latest handle and its parts, "
                "or borrow read-only views, which may overlap"
            )
        loan.last_use = self.waits
        if self.recorded is not None:
            self.recorded.add(loan)

    def borrow(self, view: Memory, owner: int | None) -> tuple[_native.Data, Loan]:
        """Retires the loans that conflict with the view, once their results are in the memory."""
        with self._lock:
            rivals = [loan for loan in self._neighbours(view) if _conflict(loan.view(), view)]
        for loan in rivals:
            if loan.last_use == self.waits:
                self._runtime.settle(loan.data)
        runtime = self._runtime
        data = runtime.borrow_from_gpu(view, owner) if isinstance(view, GpuMemory) else runtime.borrow(view, owner)
        new = Loan(view, data)
        with self._lock:
            for loan in rivals:
                if not loan.is_retired and loan in (peers := self._peers(loan)):
                    peers.remove(loan)
                loan.is_retired = True
            self._sweep()
            bisect.insort(self._peers(new), new, key=_address)
        return data, new

    def _peers(self, loan: Loan) -> list[Loan]:
        return self._by_size.setdefault((loan.high - loan.low).bit_length(), [])

    def _neighbours(self, view: Memory) -> Iterator[Loan]:
        low, high = _bounds(view)
        for bits, loans in self._by_size.items():
            first, end = (bisect.bisect_left(loans, address, key=_address) for address in (low - 2**bits, high))
            yield from loans[first:end]

    def _sweep(self) -> None:
        """Forgets the loans whose data is gone, each time that the number of loans may have doubled."""
        self._until_sweep -= 1
        if self._until_sweep < 0:
            for loans in self._by_size.values():
                loans[:] = [loan for loan in loans if loan.view() is not None]
            self._until_sweep = sum(map(len, self._by_size.values()))


def _address(loan: Loan) -> int:
    return loan.low


def _bounds(view: Memory) -> tuple[int, int]:
    """CUDA gives the host and the GPUs one address space."""
    return (view.address, view.address + view.nbytes) if isinstance(view, GpuMemory) else byte_bounds(view)


def _conflict(old: Memory | None, new: Memory) -> bool:
    if old is None:
        return False
    if isinstance(old, GpuMemory) or isinstance(new, GpuMemory):
        lows, highs = zip(_bounds(old), _bounds(new), strict=True)
        return bool(max(lows) < min(highs))
    return (old.flags.writeable or new.flags.writeable) and np.shares_memory(old, new)
