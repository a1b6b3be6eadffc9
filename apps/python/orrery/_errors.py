"""The exceptions, and how one that a kernel raises reaches every rank."""

import base64
import contextlib
import pickle
import traceback

from numpy.linalg import LinAlgError


class Error(Exception):
    """The base class of Orrery's exceptions."""


class UsageError(Error):
    """A call was refused because the program misused it. The call has changed nothing."""


class SettingError(Error):
    """A setting has a value that is not allowed, or that this machine cannot honour."""


class InputError(Error):
    """A matrix file cannot be read or written."""


class CheckpointError(Error):
    """A folder of checkpoints cannot be used, or its checkpoints are not this program's."""


class TaskError(Error):
    """A task has failed. If its kernel raised an exception, this is that exception's `__cause__`.

    `codelet` names the task, `file` and `line` say where it was submitted, and `rank` where it ran. `cause` is the
    kernel's traceback, or the runtime's own explanation.
    """

    def __init__(self, codelet: str, file: str, line: int, rank: int, cause: str) -> None:
        super().__init__(codelet, file, line, rank, cause)
        self.codelet, self.file, self.line, self.rank, self.cause = codelet, file, line, rank, cause

    def __str__(self) -> str:
        place = f" ({self.file}:{self.line})" if self.line else ""
        return f"task '{self.codelet}'{place} failed on rank {self.rank}: {self.cause}"


# A failure travels between ranks as text, so the pickled exception follows its traceback after this mark.
_PICKLE_MARK = "\npickled: "
_MOST_PICKLED_BYTES = 1 << 20


def describe(error: BaseException) -> str:
    """Returns the cause of the failure of a task whose kernel has raised `error`."""
    text = "its kernel raised an exception.\n" + "".join(traceback.format_exception(error)).rstrip()
    text = text.encode(errors="backslashreplace").decode().replace("\0", "\\0")
    pickled = b""
    with contextlib.suppress(Exception):
        pickled = pickle.dumps(error)
    return text + _PICKLE_MARK + (base64.b64encode(pickled).decode() if len(pickled) <= _MOST_PICKLED_BYTES else "")


def from_failure(codelet: str, file: str, line: int, rank: int, cause: str, is_numerical: bool) -> BaseException:
    """Returns what a wait raises for a failed task."""
    text, mark, pickled = cause.rpartition(_PICKLE_MARK)
    failure = TaskError(codelet, file, line, rank, text if mark else cause)
    error: object = LinAlgError(cause) if is_numerical else None
    if mark:
        with contextlib.suppress(Exception):
            error = pickle.loads(base64.b64decode(pickled))
    if not isinstance(error, BaseException):
        return failure
    error.__cause__ = failure
    return error


def failure_behind(error: BaseException) -> TaskError | None:
    """Returns the failure of a task that `error` reports, if it reports one."""
    return next((one for one in (error.__cause__, error) if isinstance(one, TaskError)), None)
