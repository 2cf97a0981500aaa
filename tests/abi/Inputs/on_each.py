"""Compiles a test for each family of processors, runs a kernel of it, and prints what it printed.
Every processor must print the same, so one set of CHECK lines serves them all.

usage: on_each.py FILE TEMPORARY [--but=PROCESSOR] [FLAG...] -- KERNEL RUN-ARGUMENT...
"""

import subprocess
import sys

TARGETS = [["-mcpu=gfx700"], ["-mcpu=gfx803"], ["-mcpu=gfx900"],
           ["-mcpu=gfx90a", "-mattr=+enable-flat-scratch"], ["-mcpu=gfx942"],
           ["-mcpu=gfx1010", "-mattr=+enable-flat-scratch,+wavefrontsize64"], ["-mcpu=gfx1030"],
           ["-mcpu=gfx1100"], ["-mcpu=gfx1100", "-mattr=+wavefrontsize64", "-O0"],
           ["-mcpu=gfx900", "-O0", "-stress-vgprs=12", "-stress-sgprs=16"],
           ["-mcpu=gfx1250"], ["-mcpu=gfx1201"]]


def main():
    source, stem = sys.argv[1:3]
    split = sys.argv.index("--")
    outputs = []
    flags = [flag for flag in sys.argv[3:split] if not flag.startswith("--but=")]
    for target in TARGETS:
        if target[0].replace("-mcpu=", "--but=") in sys.argv:
            continue
        subprocess.run(["wavec", "-mtriple=amdgcn-amd-amdhsa", *target, *flags,
                        "-verify-machineinstrs", "-filetype=obj", source, "-o", stem + ".o"],
                       check=True)
        subprocess.run(["ld.lld", "-shared", stem + ".o", "-o", stem + ".so"], check=True)
        run = subprocess.run(["wavec-run", stem + ".so", *sys.argv[split + 1:]],
                             stdout=subprocess.PIPE, text=True)
        outputs.append(run.stdout)
        if run.returncode or outputs[-1] != outputs[0]:
            sys.exit(f"{' '.join(target)} printed\n{outputs[-1]}and the first\n{outputs[0]}")
    print(outputs[0], end="")


main()
