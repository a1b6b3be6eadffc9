"""Checkpoint and restart."""

import os
from collections.abc import Mapping
from types import TracebackType
from typing import Self

from . import _native
from ._errors import CheckpointError
from ._handle import Handle
from ._matrix import TiledMatrix
from ._runtime import Runtime

DataSet = Mapping[str, Handle | TiledMatrix]


class Checkpoints:
    """The checkpoints of one problem, in a folder that all ranks share. The newest two are kept.

    Every call is collective. Closing it, or its runtime, finishes the last save and unlocks the folder.

    Args:
        runtime: The runtime of the data.
        folder: It is made if need be.
        problem: Any text that tells this computation from others. A folder that has another's is refused.
    """

    def __init__(self, runtime: Runtime, folder: str | os.PathLike[str], problem: str) -> None:
        self._runtime = runtime
        self._native = _native.Checkpoints(runtime._native, os.fsencode(folder), problem)
        self._open = runtime._life.checkpoints
        self._open.append(self._native)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if error is None:
            self.close()
        else:
            self._let_go()

    def save(self, data: DataSet, state: str = "") -> None:
        """Starts to save the data as the tasks so far leave it, with rank 0's `state`. It does not wait for tasks."""
        if not isinstance(state, str):
            raise TypeError(f"the state of a checkpoint must be a str, not {type(state).__name__}")
        with self._runtime._matrix_lock:
            self._native.save(_entries(data), state)

    def restore(self, data: DataSet) -> str | None:
        """Overwrites the data from the newest whole checkpoint, and returns its state; or None if there is none."""
        entries = _entries(data)
        for value in data.values():
            if isinstance(value, Handle):
                value._require_writable()
        with self._runtime._matrix_lock:
            return self._native.restore(entries)

    def finish(self) -> None:
        """Waits until the last save is committed. Raises `CheckpointError` if it has failed."""
        with self._runtime._matrix_lock:
            if not self._native.finish():
                raise CheckpointError("the last save has failed, and the earlier checkpoints are as they were")

    def close(self) -> None:
        """Calls `finish`, and unlocks the folder. A second call does nothing."""
        if self._native in self._open:
            try:
                self.finish()
            finally:
                self._let_go()

    def _let_go(self) -> None:
        with self._runtime._matrix_lock:
            if self._native in self._open:
                self._open.remove(self._native)
                self._native.close()


def _entries(data: DataSet) -> list[tuple[str, _native.Data | _native.Matrix, str]]:
    entries: list[tuple[str, _native.Data | _native.Matrix, str]] = []
    for name, value in data.items():
        if not isinstance(name, str) or not isinstance(value, Handle | TiledMatrix):
            raise TypeError(f"a checkpoint takes names with handles or tiled matrices, not {name!r}: {type(value)}")
        entries.append((name, value._used() if isinstance(value, Handle) else value._whole(), str(value.dtype)))
    return entries
