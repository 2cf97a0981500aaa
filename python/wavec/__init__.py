"""Compiles LLVM IR for AMD GPUs, and runs the result on an emulator.

Calls release the interpreter's lock, so threads compile in parallel.
"""

import ctypes
import itertools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _library
from ._library import c as _c

__all__ = [
    "Code",
    "Diagnostic",
    "Error",
    "Fault",
    "Kernel",
    "Local",
    "Run",
    "compile",
    "library_path",
    "processors",
    "run",
]
__version__: str = _c.wavec_version().decode()

# Text or bytes are the input itself; a path names a file.
Source = str | bytes | os.PathLike[str]
Setting = str | int | None


@dataclass(frozen=True)
class Diagnostic:
    severity: str  # "error" or "warning"
    file: str
    line: int  # from 1; 0 if unknown
    column: int
    text: str


@dataclass(frozen=True)
class Kernel:
    """As wavec_kernel of wavec.h."""

    name: str
    sgprs: int
    vgprs: int
    agprs: int
    sgpr_spills: int
    vgpr_spills: int
    scratch_bytes: int
    dynamic_stack: int
    lds_bytes: int
    code_bytes: int
    instructions: int
    wave_size: int
    occupancy: int
    max_occupancy: int
    limit: str


@dataclass(frozen=True)
class Code:
    data: bytes  # a code object, an object or assembly
    kernels: dict[str, Kernel]
    warnings: list[Diagnostic]
    messages: str  # the warnings, and any dumps
    report: str  # an HTML page, with report=True


@dataclass(frozen=True)
class Run:
    printed: str  # by the kernel's printf
    counts: dict[str, int]  # of what ran
    messages: str


@dataclass(frozen=True)
class Local:
    """An argument that is so many bytes of LDS."""

    size: int


class Error(Exception):
    """Bad input, or a bad option."""

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = list(diagnostics)


class Fault(Error):
    """The kernel did something that it may not."""


def _decode(text: bytes) -> str:
    return text.decode(errors="backslashreplace")


def _items(accessor: Callable[[int], Any]) -> Iterator[Any]:
    return itertools.takewhile(bool, map(accessor, itertools.count()))


def _bytes(accessor: Callable[..., int], *arguments: int) -> bytes:
    size = ctypes.c_size_t()
    start = accessor(*arguments, ctypes.byref(size))
    return ctypes.string_at(start, size.value)


def _diagnostics(result: int) -> list[Diagnostic]:
    records = (item.contents for item in _items(lambda i: _c.wavec_result_diagnostic(result, i)))
    return [
        Diagnostic(
            ("error", "warning")[r.severity], _decode(r.file), r.line, r.column, _decode(r.text)
        )
        for r in records
    ]


def _kernel(record: _library.Kernel) -> Kernel:
    numbers = {name: getattr(record, name) for name in _library.KERNEL_NUMBERS}
    return Kernel(name=_decode(record.name), limit=_decode(record.limit), **numbers)


@contextmanager
def _call(
    function: Callable[..., int], settings: Mapping[str, Setting], *arguments: object
) -> Iterator[int]:
    """Gives the result of a call that succeeded, and frees it afterwards."""
    options = _c.wavec_options_new()
    result = 0
    try:
        for name, value in settings.items():
            text = str(int(value) if isinstance(value, bool) else value)
            if value is not None and _c.wavec_options_set(
                options, name.replace("_", "-").encode(), text.encode()
            ):
                raise MemoryError
        result = function(options, *arguments)
        if not result:
            raise MemoryError
        status = _c.wavec_result_status(result)
        if status != _library.OK:
            kind = Fault if status == _library.FAULT else Error
            raise kind(_decode(_c.wavec_result_messages(result)).rstrip(), _diagnostics(result))
        yield result
    finally:
        _c.wavec_result_free(result)
        _c.wavec_options_free(options)


def _input(source: Source, kind: int) -> _library.Input:
    if isinstance(source, os.PathLike):
        name, data = os.fsencode(source), Path(source).read_bytes()
    else:
        name, data = b"<input>", source.encode() if isinstance(source, str) else source
    return _library.Input(name, data, len(data), kind)


def processors() -> list[str]:
    return [name.decode() for name in _items(_c.wavec_processor_name)]


def library_path(consumer: str) -> str:
    """The library that "triton" or "tinygrad" loads in place of LLVM."""
    return _library.locate(f"libwavec-{consumer}.so")


def compile(
    *sources: Source,
    mcpu: str | None = None,
    filetype: str = "hsaco",
    libraries: Sequence[Source] = (),
    **options: Setting,
) -> Code:
    """Links and compiles the sources. The options are wavec's flags, with _ for -."""
    inputs = [_input(source, _library.INPUT_MODULE) for source in sources]
    inputs += [_input(library, _library.INPUT_LIBRARY) for library in libraries]
    array = (_library.Input * len(inputs))(*inputs)
    settings: dict[str, Setting] = {"mcpu": mcpu, "filetype": filetype, **options}
    with _call(_c.wavec_compile_inputs, settings, array, len(inputs)) as result:
        kernels = [
            _kernel(item.contents) for item in _items(lambda i: _c.wavec_result_kernel(result, i))
        ]
        return Code(
            _bytes(_c.wavec_result_data, result),
            {kernel.name: kernel for kernel in kernels},
            _diagnostics(result),
            _decode(_c.wavec_result_messages(result)),
            _bytes(_c.wavec_result_text, result, _library.TEXT_REPORT).decode(),
        )


def _memory(index: int, argument: Any) -> tuple[int, "ctypes.Array[ctypes.c_char]"]:
    """An argument's kind, and its bytes: its own if they may be written, else a copy."""
    if type(argument) in (bool, int, float):
        raise TypeError(
            f"argument {index} needs a width: give, say, numpy.int32(1) or ctypes.c_float(1)"
        )
    view = memoryview(argument)
    array = ctypes.c_char * view.nbytes
    if not view.ndim:
        return _library.ARGUMENT_VALUE, array.from_buffer_copy(view)
    if not view.c_contiguous:
        raise ValueError(f"argument {index} is not contiguous, in C's order")
    share = array.from_buffer_copy if view.readonly else array.from_buffer
    return _library.ARGUMENT_BUFFER, share(view)


def _unsigned(name: str, value: int) -> int:
    if not 0 <= value < 1 << 32:
        raise ValueError(f"{name} cannot be {value}")
    return value


def _axes(name: str, sizes: int | Sequence[int]) -> "ctypes.Array[ctypes.c_uint]":
    axes = sizes if isinstance(sizes, Sequence) else [sizes]
    if not 1 <= len(axes) <= 3:
        raise ValueError(f"{name} must have one to three axes")
    return (ctypes.c_uint * 3)(*(_unsigned(name, size) for size in axes))


def run(
    code: Code | bytes,
    kernel: str,
    *arguments: object,
    grid: int | Sequence[int],
    block: int | Sequence[int],
    lds: int = 0,
    **options: Setting,
) -> Run:
    """Runs a kernel on the emulator. `grid` counts work-items.

    An array, or any other buffer, is global memory that the kernel changes in place. A scalar of
    numpy or ctypes, or a ctypes structure, is passed by value. The options are wavec-run's.
    """
    records = (_library.Argument * len(arguments))()
    memories = []
    for index, argument in enumerate(arguments):
        if isinstance(argument, Local):
            size = _unsigned("Local", argument.size)
            records[index] = _library.Argument(_library.ARGUMENT_LOCAL, None, size)
            continue
        kind, memory = _memory(index, argument)
        memories.append(memory)
        records[index] = _library.Argument(kind, ctypes.addressof(memory), len(memory))
    sizes = _axes("grid", grid), _axes("block", block), _unsigned("lds", lds)
    dispatch = _library.Dispatch(kernel.encode(), *sizes, records, len(records))
    data = code.data if isinstance(code, Code) else code
    with _call(_c.wavec_run, options, b"<code>", data, len(data), dispatch) as result:
        lines = _decode(_bytes(_c.wavec_result_data, result)).splitlines()
        return Run(
            _decode(_bytes(_c.wavec_result_text, result, _library.TEXT_PRINTF)),
            {name: int(count, 0) for name, count in (line.rsplit(" ", 1) for line in lines)},
            _decode(_c.wavec_result_messages(result)),
        )
