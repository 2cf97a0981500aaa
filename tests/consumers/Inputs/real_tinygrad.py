"""Runs tensor programs in tinygrad, with wavec as its LLVM and the emulator as its GPU.

tinygrad's NULL device does all the work up to the launch. Here it gets memory, and a launch.
"""

import argparse
import ctypes
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import wavec

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("cpu")
parser.add_argument("--every", type=int, default=1, help="take one program in so many")
parser.add_argument("--count", action="store_true", help="compare instructions with opt and llc")
parser.add_argument("--save", type=Path, help="a folder for the IR")
options = parser.parse_args()
os.environ.setdefault("LLVM_PATH", wavec.library_path("tinygrad"))
os.environ.update(DEV=f"NULL:AMDLLVM:{options.cpu}", CACHELEVEL="0", PARALLEL="0")

from tinygrad import Tensor, dtypes  # noqa: E402
from tinygrad.runtime import ops_null  # noqa: E402
from tinygrad.runtime.support.compiler_llvm import AMDLLVMCompiler  # noqa: E402
from tinygrad.runtime.support.elf import elf_loader  # noqa: E402

REL64 = 5
compiled = {}


class Allocator(ops_null.NullAllocator):
    def _alloc(self, size, options):
        return memoryview(bytearray(size))

    def _copyin(self, dest, src):
        dest[:] = src.cast("B")

    def _copyout(self, dest, src):
        dest[:] = src

    def _offset(self, buf, size, offset):
        return buf[offset:offset + size]


class Program(ops_null.NullProgram):
    def __init__(self, device, elf):
        super().__init__(device, elf)
        self.code = elf.lib
        # What the loader of tinygrad's AMD device insists on.
        _, sections, relocations = elf_loader(elf.lib)
        constants = next(section for section in sections if section.name == ".rodata")
        assert [(at - constants.header.sh_addr, kind) for at, _, kind, _ in relocations] == [
            (16, REL64)
        ]

    def __call__(self, *buffers, global_size, local_size, vals=(), **_):
        block = local_size or (1, 1, 1)
        grid = [groups * size for groups, size in zip(global_size, block)]
        wavec.run(
            self.code, self.name, *buffers, *map(ctypes.c_int32, vals), grid=grid, block=block
        )


def recording_compile(self, source, original=AMDLLVMCompiler.compile):
    compiled[source] = original(self, source)
    return compiled[source]


ops_null.NullAllocator, ops_null.NullProgram = Allocator, Program
AMDLLVMCompiler.compile = recording_compile


def softmax(x):
    weights = np.exp(x - x.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def convolve(x, w):
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))
    return np.einsum("nchwij,ocij->nohw", windows, w)


def halves(x):
    return x.astype(np.float16).astype(np.float32)


# The inputs' shapes, the program, and the same in numpy.
PROGRAMS = {
    "elementwise": (
        [(40, 33)] * 2,
        lambda a, b: (a * b + 2).relu() / (b * b + 1),
        lambda a, b: np.maximum(a * b + 2, 0) / (b * b + 1),
    ),
    "matmul": ([(48, 40), (40, 56)], lambda a, b: a @ b, lambda a, b: a @ b),
    "tensor-cores": (
        [(64, 64)] * 2,
        lambda a, b: a.half().realize().matmul(b.half().realize(), dtype=dtypes.float),
        lambda a, b: halves(a) @ halves(b),
    ),
    "softmax": ([(12, 300)], lambda a: a.softmax(), softmax),
    "sum": ([(4096,)], lambda a: a.sum(), lambda a: a.sum()),
    "convolution": ([(2, 4, 12, 12), (8, 4, 3, 3)], lambda x, w: x.conv2d(w, padding=1), convolve),
    "layer-norm": (
        [(8, 256)],
        lambda a: a.layernorm(),
        lambda a: (a - a.mean(-1, keepdims=True)) / np.sqrt(a.var(-1, keepdims=True) + 1e-5),
    ),
    "attention": (
        [(2, 32, 16)] * 3,
        lambda q, k, v: q.scaled_dot_product_attention(k, v),
        lambda q, k, v: softmax(q @ k.transpose(0, 2, 1) / 4) @ v,
    ),
    "functions": (
        [(500,)],
        lambda a: (a * 9).sin() + a.tanh() + (a.abs() + 1).log().sqrt(),
        lambda a: np.sin(a * 9) + np.tanh(a) + np.sqrt(np.log(abs(a) + 1)),
    ),
    "pool": (
        [(2, 3, 16, 16)],
        lambda a: a.max_pool2d(),
        lambda a: a.reshape(2, 3, 8, 2, 8, 2).max((3, 5)),
    ),
    "cumsum": ([(3, 200)], lambda a: a.cumsum(1), lambda a: a.cumsum(1)),
    "argmax": ([(9, 130)], lambda a: a.argmax(1), lambda a: a.argmax(1)),
    "pad": (
        [(17, 23)],
        lambda a: a.T.pad(((1, 2), (3, 0))).flip(0) + 1,
        lambda a: np.pad(a.T, ((1, 2), (3, 0)))[::-1] + 1,
    ),
    "integers": (
        [(300,)],
        lambda a: (a * 1000).int() // 7 % 13 ^ 5,
        lambda a: (a * 1000).astype(np.int32) // 7 % 13 ^ 5,
    ),
}


def instructions(code):
    text = wavec.compile(code, disassemble=True).data.decode()
    words = re.findall(r"^\s+([a-z]+_\w+)", text, re.M)
    return len(words) - words[::-1].index("s_endpgm")


def with_llvm(source):
    target = ["-mtriple=amdgcn-amd-amdhsa", f"-mcpu={options.cpu}", "-mattr=+cumode"]
    optimized = subprocess.check_output(
        ["opt-22", "-O2", "-disable-verify", *target], input=source.encode()
    )
    return subprocess.check_output(["llc-22", "-filetype=obj", *target], input=optimized)


random = np.random.default_rng(1)
for name, (shapes, program, reference) in list(PROGRAMS.items())[:: options.every]:
    inputs = [random.uniform(-1, 1, shape).astype(np.float32) for shape in shapes]
    result = program(*map(Tensor, inputs)).numpy()
    np.testing.assert_allclose(result, reference(*inputs), rtol=1e-4, atol=1e-4, err_msg=name)
    print(f"{name}: right", flush=True)

counts = []
for index, (source, code) in enumerate(compiled.items()):
    name = f"{index:02}-" + re.search(r"amdgpu_kernel void @(\w+)", source)[1]
    if options.save:
        options.save.mkdir(parents=True, exist_ok=True)
        (options.save / f"{name}.ll").write_text(source)
    if options.count:
        counts.append((instructions(code), instructions(with_llvm(source))))
        print(f"{counts[-1][0]:6} {counts[-1][1]:6}  {name}")
if counts:
    ours, theirs = map(sum, zip(*counts))
    print(f"{len(counts)} kernels, {ours / theirs:.2f} times the instructions of opt -O2 and llc")
    sys.exit(ours > 1.1 * theirs)
