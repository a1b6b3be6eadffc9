"""Orrery runs a sequential loop of tasks on every core and MPI rank.

`Runtime` runs tasks that `codelet` defines, on NumPy arrays. `orrery.linalg` has dense linear algebra on arrays and on
distributed `TiledMatrix` objects.
"""

from . import _native, linalg
from ._checkpoints import Checkpoints
from ._codelet import Codelet, CompiledKernel, Task, codelet
from ._errors import CheckpointError, Error, InputError, SettingError, TaskError, UsageError
from ._gpu import GpuArray
from ._handle import Cut, Handle
from ._matrix import TiledMatrix, fromfunction, load, save, tiled
from ._modes import Commute, In, InOut, Mode, Out, PartlyOut, Reduce, Scratch
from ._report import Report
from ._runtime import ANY_RANK, Recording, Runtime

__version__ = _native.VERSION

__all__ = [
    "ANY_RANK",
    "CheckpointError",
    "Checkpoints",
    "Codelet",
    "Commute",
    "CompiledKernel",
    "Cut",
    "Error",
    "GpuArray",
    "Handle",
    "In",
    "InOut",
    "InputError",
    "Mode",
    "Out",
    "PartlyOut",
    "Recording",
    "Reduce",
    "Report",
    "Runtime",
    "Scratch",
    "SettingError",
    "Task",
    "TaskError",
    "TiledMatrix",
    "UsageError",
    "codelet",
    "fromfunction",
    "linalg",
    "load",
    "save",
    "tiled",
]
