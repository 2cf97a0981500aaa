"""wavec for releases of Triton that lack TRITON_AMD_CODEGEN_PATH, such as 3.6.

The two functions call libwavec-triton.so as later releases do.
"""

import ctypes
import importlib
from ctypes import byref, c_char_p, c_size_t, c_uint8, c_uint32, c_void_p
from typing import Any

from . import Error, library_path

TRIPLE = "amdgcn-amd-amdhsa"
_c = ctypes.CDLL(library_path("triton"))
_c.triton_amdgpu_revision.restype = c_char_p


class _Options(ctypes.Structure):
    _fields_ = [
        ("version", c_uint32),
        ("texts", c_char_p * 6),  # the triple, processor and features, then three for LLVM
        ("switches", c_uint8 * 5),  # the first allows fused multiply-adds
    ]


def _translate(function: Any, text: str, *arguments: object) -> bytes:
    data, output, size, error = text.encode(), c_void_p(), c_size_t(), c_char_p()
    try:
        if function(
            data, c_size_t(len(data)), *arguments, byref(output), byref(size), byref(error)
        ):
            raise Error((error.value or b"out of memory").decode(errors="replace").rstrip())
        return ctypes.string_at(output, size.value)
    finally:
        _c.triton_amdgpu_free(output)
        _c.triton_amdgpu_free(error)


def to_assembly(ir: str, processor: str, features: str = "", fuse: bool = True) -> str:
    texts = TRIPLE.encode(), processor.encode(), features.encode(), b"", b"", b""
    return _translate(_c.triton_amdgpu_compile, ir, byref(_Options(1, texts, (fuse,)))).decode()


def to_object(assembly: str, processor: str, features: str = "") -> bytes:
    target = TRIPLE.encode(), processor.encode(), features.encode()
    return _translate(_c.triton_amdgpu_assemble, assembly, *target)


def install() -> None:
    """Makes this process's Triton compile for AMD GPUs with wavec. Call it before any launch."""
    backend: Any = importlib.import_module("triton.backends.amd.compiler")
    if hasattr(backend, "get_amd_codegen_path"):
        backend.knobs.amd.codegen_path = library_path("triton")
        return
    with_llvm, llvm_key = backend.llvm.translate_to_asm, backend.HIPBackend.hash

    def translate(
        ir: str, triple: str, processor: str, features: str, flags: Any, fuse: bool, *rest: Any
    ) -> Any:
        if not triple.startswith("amdg"):
            return with_llvm(ir, triple, processor, features, flags, fuse, *rest)
        return to_assembly(ir, processor, features, fuse)

    backend.llvm.translate_to_asm = translate
    backend.amd.assemble_amdgcn = to_object
    # The cache must not hand out what LLVM compiled.
    revision = _c.triton_amdgpu_revision().decode()
    backend.HIPBackend.hash = lambda self: f"{llvm_key(self)}-{revision}"
