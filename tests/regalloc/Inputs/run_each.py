"""usage: run_each.py SOURCE OBJECT [FLAG...] -- KERNEL ARGUMENT...

Compiles for each processor, with and without spills, and runs the kernel. Prints its output if all
runs agree.
"""

import subprocess
import sys

PROCESSORS = ["gfx900", "gfx908", "gfx90a", "gfx942", "gfx1100"]
STRESS = [[], ["-stress-vgprs=8", "-stress-sgprs=12"]]


def main() -> int:
    source, code, *rest = sys.argv[1:]
    flags, arguments = rest[:rest.index("--")], rest[rest.index("--") + 1:]
    outputs = {}
    for processor in [f for f in flags if f.startswith("gfx")] or PROCESSORS:
        for stress in STRESS:
            options = [f"-mcpu={processor}", *stress, *(f for f in flags if f.startswith("-"))]
            subprocess.run(["wavec", "-mtriple=amdgcn-amd-amdhsa", "-verify-machineinstrs",
                            "-filetype=obj", *options, source, "-o", code], check=True)
            result = subprocess.run(["wavec-run", code, *arguments], stdout=subprocess.PIPE,
                                    text=True, check=False)
            outputs[" ".join(options)] = "fault\n" if result.returncode else result.stdout
    if len(set(outputs.values())) > 1:
        sys.exit("".join(f"{options}: {output}" for options, output in outputs.items()))
    print(outputs.popitem()[1], end="")
    return 0


if __name__ == "__main__":
    sys.exit(main())
