"""Calls libwavec-tinygrad.so as tinygrad calls LLVM, and runs the kernel r_4_8 of a file."""

import ctypes
import sys
from array import array
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path

import wavec

library = ctypes.CDLL(wavec.library_path("tinygrad"))
error = c_char_p()


def call(name, *arguments):
    function = getattr(library, f"LLVM{name}")
    function.restype = c_void_p
    return c_void_p(function(*arguments))


def check(name, *arguments):
    if getattr(library, f"LLVM{name}")(*arguments):
        raise RuntimeError(error.value.decode())


def compile_(triple, cpu, source):
    for part in ("Target", "TargetInfo", "TargetMC", "AsmParser", "AsmPrinter"):
        call(f"InitializeAMDGPU{part}")
    target, module, output = c_void_p(), c_void_p(), c_void_p()
    check("GetTargetFromTriple", triple, byref(target), byref(error))
    machine = call("CreateTargetMachine", target, triple, cpu, b"+cumode", 2, 2, 0)
    passes, context = call("CreatePassBuilderOptions"), call("ContextCreate")
    for switch in ("LoopUnrolling", "LoopVectorization", "SLPVectorization", "VerifyEach"):
        call(f"PassBuilderOptionsSet{switch}", passes, 1)

    @ctypes.CFUNCTYPE(None, c_void_p, c_void_p)
    def handler(diagnostic, _):
        text = ctypes.string_at(call("GetDiagInfoDescription", c_void_p(diagnostic)))
        diagnostics.append((library.LLVMGetDiagInfoSeverity(c_void_p(diagnostic)), text))

    diagnostics = []
    call("ContextSetDiagnosticHandler", context, handler, None)
    text = call("CreateMemoryBufferWithMemoryRangeCopy", source, c_size_t(len(source)), b"src")
    check("ParseIRInContext", context, text, byref(module), byref(error))
    check("VerifyModule", module, 2, byref(error))
    assert not call("RunPasses", module, b"default<O2>", machine, passes)
    assert ctypes.string_at(call("PrintModuleToString", module)) == source
    check("TargetMachineEmitToMemoryBuffer", machine, module, 1, byref(error), byref(output))
    code = ctypes.string_at(call("GetBufferStart", output), call("GetBufferSize", output).value)
    call("DisposeModule", module)
    call("DisposeMemoryBuffer", output)
    call("DisposePassBuilderOptions", passes)
    call("ContextDispose", context)
    return code, diagnostics


def failure(*arguments):
    try:
        compile_(*arguments)
    except RuntimeError as caught:
        return str(caught)


HSA = b"amdgcn-amd-amdhsa"
for cpu in (b"gfx942", b"gfx1100"):
    code, diagnostics = compile_(HSA, cpu, Path(sys.argv[1]).read_bytes())
    total = array("f", [0])
    wavec.run(code, "r_4_8", total, array("f", range(32)), grid=4, block=4)
    assert total[0] == sum(i * i for i in range(32)) and not diagnostics, (total, diagnostics)
    assert b"s_swappc" not in wavec.compile(code, disassemble=True).data

assert failure(HSA, b"gfx942", b"\nnonsense").startswith("src:2:1: error: ")
assert "AMD GPUs only" in failure(b"x86_64-none-unknown-elf", b"znver2", b"")
((severity, text),) = compile_(HSA, b"gfx942", b'target triple = "x86_64-linux"')[1]
assert severity == 1 and b"x86_64" in text
