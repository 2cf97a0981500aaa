"""Takes the Triton kernels through libwavec-triton.so, and checks their results.

With --real, Triton itself compiles them from their source; otherwise its recorded IR is used.
"""

import argparse
import subprocess
import sys
from pathlib import Path

import run_triton
import wavec
import wavec.triton
from wavetest import programs

KERNELS = Path(__file__).resolve().parents[3] / "bench/triton"


def from_recorded_ir(path):
    cpu = path.parts[-3]
    ir = subprocess.check_output(["llvm-dis-22", path, "-o", "-"], text=True)
    return wavec.compile(wavec.triton.to_object(wavec.triton.to_assembly(ir, cpu), cpu)).data


def from_source(path):
    import triton
    import triton_kernels
    from triton.backends.compiler import GPUTarget

    cpu = path.parts[-3]
    _, function, types, constants, waves = next(
        kernel for kernel in triton_kernels.KERNELS if kernel[0] == path.stem
    )
    kernel = triton.compile(
        triton_kernels.source(function, types.split(), constants),
        GPUTarget("hip", cpu, triton_kernels.WAVE_SIZES[cpu]),
        {"num_warps": waves},
    )
    assert "; Occupancy: " in kernel.asm["amdgcn"] and "; MemoryBound" not in kernel.asm["amdgcn"]
    return kernel.asm["hsaco"]


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("only", help="a regular expression for CPU/triton/NAME")
parser.add_argument("--real", action="store_true")
options = parser.parse_args()
if options.real:
    sys.path.append(str(KERNELS))
    wavec.triton.install()
build = from_source if options.real else from_recorded_ir
programs.corpus_object = lambda options, compiler, path: build(path)
sys.argv[1:] = [str(KERNELS), "--only", options.only]
sys.exit(run_triton.main())
