"""Compiles a test for each family of processors, runs a kernel of it, and prints what it printed.
Every processor must print the same, so one set of CHECK lines serves them all.

usage: on_each.py FILE TEMPORARY [FLAG...] -- KERNEL RUN-ARGUMENT...
"""

import subprocess
import sys

TARGETS = [["-mcpu=gfx900"], ["-mcpu=gfx90a", "-mattr=+enable-flat-scratch"], ["-mcpu=gfx942"],
           ["-mcpu=gfx1100"], ["-mcpu=gfx1100", "-mattr=+wavefrontsize64", "-O0"]]


def main():
    source, stem = sys.argv[1:3]
    split = sys.argv.index("--")
    outputs = []
    for target in TARGETS:
        subprocess.run(["wavec", "-mtriple=amdgcn-amd-amdhsa", *target, *sys.argv[3:split],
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
