"""Runs the small assembly programs of a test file on the emulator.

    CASE name: CPU... [with DIRECTIVE=VALUE...] [run OPTION...]
      instructions
    GIVES expression | FAULTS text | PASSES

A program starts with its lane in v0 and a buffer of 0, 1, 2... in s[2:3]. GIVES compares v1 of
each lane with a Python expression of `lane`. A line that ends in "; needed: TEXT" is also removed
in a second run, which must fault with that text.
"""

import math
import re
import subprocess
import sys
from pathlib import Path

from wavetest import numbers, programs

PROGRAM = """
.text
.set .wave64, {wave64}
.globl test
.p2align 8
.type test,@function
test:
  s_load_dwordx2 s[2:3], s[0:1], 0
  s_load_dwordx2 s[30:31], s[0:1], {second}
  v_lshlrev_b32 v31, 2, v0
  {wait}
  s_nop 7
{body}
{store}
  s_endpgm
.size test, .-test
.rodata
.p2align 6
.amdhsa_kernel test
{directives}
.end_amdhsa_kernel
"""
STORE = "s_nop 15\ns_nop 3\ns_mov_b64 exec, -1\nglobal_store_dword v31, v1, s[30:31]"
CASE = re.compile(
    r"^CASE (.*?): (.*?)(?: with (.*?))?(?: run (.*?))?\n(.*?)^(GIVES|FAULTS|PASSES) ?([^\n]*)",
    re.M | re.S,
)


def bits(kind):
    return lambda value: int.from_bytes(numbers.pack_one(kind, value), "little")


def run(cpu, settings, options, body, stores):
    processor, wave64, _ = cpu.partition("w64")
    lanes = 32 if processor.startswith("gfx1") and not wave64 else 64
    directives = {
        "user_sgpr_kernarg_segment_ptr": 1,
        "system_sgpr_workgroup_id_x": 0,
        "next_free_vgpr": 96,
        "next_free_sgpr": 32,
        "group_segment_fixed_size": 1024,
        "float_denorm_mode_32": 3,
    }
    if processor in ("gfx90a", "gfx942", "gfx950"):
        directives["accum_offset"] = 64
    directives.update(setting.split("=") for setting in settings.split())
    store = STORE.replace("b64 exec", "b32 exec_lo") if lanes == 32 else STORE
    text = PROGRAM.format(
        wait="s_wait_kmcnt 0" if processor.startswith("gfx12") else "s_waitcnt lgkmcnt(0)",
        second=2 if processor[:4] in ("gfx6", "gfx7") else 8,
        wave64=int(lanes == 64),
        body=body,
        store=store * stores,
        directives="\n".join(f".amdhsa_{name} {value}" for name, value in directives.items()),
    )
    code = subprocess.run(
        [
            "llvm-mc",
            "-triple=amdgcn-amd-amdhsa",
            f"-mcpu={processor}",
            "-filetype=obj",
            *["-mattr=+wavefrontsize64"] * bool(wave64),
        ],
        input=text.encode(),
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    buffers = [programs.Buffer(numbers.pack("u32", range(256))), programs.Buffer(bytes(1024))]
    outcome = programs.run(
        code, programs.Dispatch("test", [lanes], [lanes], buffers), *options.split()
    )
    return outcome, numbers.unpack("u32", outcome.buffers[1])[:lanes]


def problems(cpu, settings, options, body, kind, expected, stores=False):
    outcome, values = run(cpu, settings, options, body, stores or kind == "GIVES")
    if kind == "FAULTS":
        if outcome.status != programs.FAULT or expected not in outcome.message:
            yield f"expected the fault '{expected}', but got '{outcome.message}'"
    elif outcome.status:
        yield outcome.message
    elif kind == "GIVES":
        names = {
            **vars(math),
            "f32": bits("f32"),
            "f16": bits("f16"),
            "f64": bits("f64"),
            "lanes": len(values),
        }
        wanted = [eval(expected, {**names, "lane": lane}) % 2**32 for lane in range(len(values))]
        yield from [
            f"lane {lane} has {value:#x}, not {right:#x}"
            for lane, (value, right) in enumerate(zip(values, wanted))
            if value != right
        ][:1]
    for needed in re.finditer(r"^.*; needed: (.*)", body, re.M):
        shorter = re.sub("; needed.*", "", body[: needed.start()] + body[needed.end():])
        yield from problems(cpu, settings, options, shorter, "FAULTS", needed[1], kind == "GIVES")


def main():
    text = Path(sys.argv[1]).read_text()
    cases = CASE.findall(text)
    assert cases and len(cases) == len(re.findall("^CASE", text, re.M))
    found = [
        f"{name} on {cpu}: {problem}"
        for name, cpus, *rest in cases
        for cpu in cpus.split()
        for problem in problems(cpu, *rest)
    ]
    sys.exit("\n".join(found) or None)


main()
