"""Kinds of task, and the tasks that calling one makes."""

import _ctypes
import ctypes
import functools
import inspect
import itertools
from collections.abc import Callable, Sequence
from typing import Any, Literal, Self

from ._handle import Handle
from ._loans import Loan
from ._modes import In, Mode, Reduce, Scratch

CompiledKernel = ctypes.CFUNCTYPE(
    ctypes.c_bool, ctypes.POINTER(ctypes.c_void_p), ctypes.POINTER(ctypes.c_int64), ctypes.POINTER(ctypes.c_double)
)
"""The type of a compiled kernel, `bool kernel(void** data, const int64_t* shapes, const double* values)`.

`data` has the address of each operand, and `shapes` their shapes one after another. Returning false fails the task.
"""

Device = Literal["cpu", "cuda"]
Parameter = Mode | type[Reduce] | Sequence[Mode | type[Reduce]]


class Task:
    """A codelet with its arguments. Nothing runs until it is given to `Runtime.submit`."""

    __slots__ = ("_address", "_loans", "_modes", "_name", "_numbers", "_objects", "_operands")

    def __init__(
        self,
        name: str,
        operands: list[Any],
        loans: list[Loan],
        modes: tuple[int, ...],
        objects: tuple[object, object, tuple[object, ...], dict[str, object]],
        address: int = 0,
        numbers: Sequence[float] = (),
    ) -> None:
        self._name = name
        self._operands = operands
        self._loans = loans
        self._modes = modes
        self._objects = objects
        self._address = address
        self._numbers = numbers

    def __repr__(self) -> str:
        return f"<orrery.Task {self._name}, to be given to Runtime.submit>"


class Codelet:
    """A kind of task, which `codelet` makes. Calling it with handles and then any values makes a `Task`."""

    def __init__(
        self, kernel: Any, parameters: Sequence[Parameter], name: str | None = None, device: Device = "cpu"
    ) -> None:
        self._name = str(name or getattr(kernel, "__name__", "task"))
        self._is_list = [isinstance(parameter, Sequence) for parameter in parameters]
        self._has_lists = any(self._is_list)
        self._modes = [_mode_of(parameter) for parameter in parameters]
        self._codes = tuple(mode._code for mode in self._modes)
        self._address = _address_of(kernel)
        self.__doc__ = None if self._address else kernel.__doc__
        self._cpu = kernel if device == "cpu" else None
        self._cuda: Any = None
        if device == "cuda":
            self.cuda(kernel)

    def __repr__(self) -> str:
        return f"<orrery.Codelet {self._name}>"

    def cuda(self, kernel: Callable[..., object]) -> Self:
        """A decorator that gives the codelet a kernel for NVIDIA GPUs, and returns the codelet.

        The kernel is a Python function that gets a `GpuArray` for each operand, and only enqueues work. Meanwhile the
        task's stream is the current one in CuPy and PyTorch.
        """
        if _address_of(kernel):
            raise TypeError("a CUDA kernel must be a Python function, which may launch compiled code")
        self._cuda = kernel
        return self

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Task:
        count = len(self._codes)
        if len(arguments) < count:
            raise TypeError(f"{self._name} takes {count} operands, but was given {len(arguments)}")
        handles: Sequence[Any] = arguments[:count]
        values = arguments[count:]
        cpu, cuda, modes, codes = self._cpu, self._cuda, self._modes, self._codes
        if self._has_lists:
            groups = [list(one) if is_list else [one] for one, is_list in zip(handles, self._is_list, strict=True)]
            lengths = [len(group) if is_list else None for group, is_list in zip(groups, self._is_list, strict=True)]
            cpu, cuda = (
                None if kernel is None else functools.partial(_call_with_lists, kernel, lengths)
                for kernel in (cpu, cuda)
            )
            handles = [handle for group in groups for handle in group]
            modes = [mode for mode, group in zip(modes, groups, strict=True) for _ in group]
            codes = tuple(mode._code for mode in modes)
        operands, loans = [], []
        for position, handle in enumerate(handles):
            if not isinstance(handle, Handle):
                raise TypeError(
                    f"an operand of {self._name} must be a handle, such as Runtime.borrow gives, "
                    f"not {type(handle).__name__}"
                )
            if not handle._is_writable and modes[position] not in (In, Scratch):
                handle._require_writable()
            operands.append(handle._data)
            if handle._loan is not None:
                loans.append(handle._loan)
        objects = cpu, cuda, values, keywords
        if not self._address:
            return Task(self._name, operands, loans, codes, objects)
        if keywords:
            raise TypeError(f"the compiled kernel {self._name} takes no keywords")
        if not all(handle._is_contiguous for handle in handles):
            raise ValueError(f"the compiled kernel {self._name} needs arrays that are aligned and C-contiguous")
        return Task(self._name, operands, loans, codes, objects, self._address, [float(value) for value in values])


def codelet(*parameters: Parameter, name: str | None = None, device: Device = "cpu") -> Callable[[Any], Codelet]:
    """Returns a decorator that makes a `Codelet` of a kernel.

    The kernel is a Python function, a `CompiledKernel`, or a Numba `cfunc` of that signature. A Python function gets a
    NumPy view of each operand, which is valid only until it returns, and then the task's other arguments.

    Args:
        parameters: The access mode of each operand. A mode in a list, such as `[In]`, stands for any number of them.
        name: Identifies the tasks in messages, traces and performance models. By default it is the kernel's.
        device: With "cuda", the kernel is one for GPUs, as `Codelet.cuda` takes it, and the tasks run only there.
    """
    if device not in ("cpu", "cuda"):
        raise ValueError(f"the device of a kernel must be 'cpu' or 'cuda', not {device!r}")
    for parameter in parameters:
        _mode_of(parameter)
    return lambda kernel: Codelet(kernel, parameters, name, device)


def _mode_of(parameter: object) -> Mode:
    mode = parameter[0] if isinstance(parameter, list | tuple) and len(parameter) == 1 else parameter
    if mode is Reduce:
        return Reduce()
    if not isinstance(mode, Mode):
        raise TypeError(f"codelet takes access modes, as in @codelet(In, InOut) or @codelet(), not {parameter!r}")
    return mode


def _address_of(kernel: Any) -> int:
    """Returns 0 for a Python function."""
    if not callable(kernel):
        raise TypeError(f"a kernel must be a function, not {type(kernel).__name__}")
    if inspect.isgeneratorfunction(kernel) or inspect.iscoroutinefunction(kernel) or inspect.isasyncgenfunction(kernel):
        raise TypeError("a kernel cannot be a generator or an async function, since calling it would not run its body")
    # A Numba cfunc holds its pointer under this name.
    pointer = getattr(kernel, "ctypes", kernel)
    if not isinstance(pointer, _ctypes.CFuncPtr):
        return 0
    address = ctypes.cast(pointer, ctypes.c_void_p).value
    wanted: object = (CompiledKernel._restype_, CompiledKernel._argtypes_)
    if address is None or (pointer.restype, tuple(pointer.argtypes or ())) != wanted:
        raise TypeError("a compiled kernel must be declared as bool kernel(void**, int64_t*, double*)")
    return address


def _call_with_lists(kernel: Callable[..., object], lengths: list[int | None], /, *flat: Any, **keywords: Any) -> None:
    rest = iter(flat)
    operands = [next(rest) if length is None else list(itertools.islice(rest, length)) for length in lengths]
    kernel(*operands, *rest, **keywords)
