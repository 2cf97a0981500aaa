"""libwavec through ctypes: the structs and functions of wavec.h."""

import ctypes
import os
from ctypes import POINTER, c_char_p, c_int, c_size_t, c_uint, c_void_p
from pathlib import Path
from typing import Any

OK, FAULT = 0, 3
INPUT_MODULE, INPUT_LIBRARY = range(2)
ARGUMENT_VALUE, ARGUMENT_BUFFER, ARGUMENT_LOCAL = range(3)
TEXT_STATS, TEXT_REPORT, TEXT_PRINTF = range(3)
KERNEL_NUMBERS = (
    "sgprs vgprs agprs sgpr_spills vgpr_spills scratch_bytes dynamic_stack lds_bytes code_bytes "
    "instructions wave_size occupancy max_occupancy"
).split()


class Input(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("data", c_char_p), ("size", c_size_t), ("kind", c_int)]


class Diagnostic(ctypes.Structure):
    _fields_ = [
        ("severity", c_int),
        ("file", c_char_p),
        ("line", c_uint),
        ("column", c_uint),
        ("text", c_char_p),
    ]


class Kernel(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        *((name, c_uint) for name in KERNEL_NUMBERS),
        ("limit", c_char_p),
    ]


class Argument(ctypes.Structure):
    _fields_ = [("kind", c_int), ("data", c_void_p), ("size", c_size_t)]


class Dispatch(ctypes.Structure):
    _fields_ = [
        ("kernel", c_char_p),
        ("grid", c_uint * 3),
        ("block", c_uint * 3),
        ("lds", c_uint),
        ("arguments", POINTER(Argument)),
        ("argument_count", c_size_t),
        ("offset", c_uint * 3),
    ]


# The result's type, then the parameters'.
_SIGNATURES: dict[str, list[Any]] = {
    "version": [c_char_p],
    "processor_name": [c_char_p, c_size_t],
    "options_new": [c_void_p],
    "options_set": [c_int, c_void_p, c_char_p, c_char_p],
    "options_free": [None, c_void_p],
    "result_status": [c_int, c_void_p],
    "result_data": [c_void_p, c_void_p, POINTER(c_size_t)],
    "result_text": [c_void_p, c_void_p, c_int, POINTER(c_size_t)],
    "result_messages": [c_char_p, c_void_p],
    "result_diagnostic": [POINTER(Diagnostic), c_void_p, c_size_t],
    "result_kernel": [POINTER(Kernel), c_void_p, c_size_t],
    "result_free": [None, c_void_p],
    "compile_inputs": [c_void_p, c_void_p, POINTER(Input), c_size_t],
    "run": [c_void_p, c_void_p, c_char_p, c_char_p, c_size_t, POINTER(Dispatch)],
}


def locate(name: str) -> str:
    """A library's path: in WAVEC_LIBRARY_DIR, in the wheel, or beside lib/python3/dist-packages.
    Otherwise it is the bare name, for the system to find."""
    package = Path(__file__).resolve().parent
    if chosen := os.environ.get("WAVEC_LIBRARY_DIR"):
        return str(Path(chosen, name).resolve())
    folders = [package, *(folder.parent for folder in package.parents if folder.name == "python3")]
    return next((str(folder / name) for folder in folders if (folder / name).exists()), name)


def _load() -> ctypes.CDLL:
    library = ctypes.CDLL(locate("libwavec.so.0"))
    for name, (result, *parameters) in _SIGNATURES.items():
        function = getattr(library, f"wavec_{name}")
        function.restype, function.argtypes = result, parameters
    return library


c = _load()
