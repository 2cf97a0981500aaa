"""Checks that wavec's metadata and exported symbols are llc's, but for what depends on the code.

usage: like_llc.py FILE TEMPORARY FLAG...
"""

import difflib
import re
import subprocess
import sys

OF_THE_CODE = re.compile(r"\.[asv]gpr_(spill_)?count|_segment_fixed_size|uses_dynamic_stack|NT_AMD")


def describe(compiler, source, stem, flags):
    subprocess.run([compiler, *flags, "-filetype=obj", source, "-o", stem], check=True)
    notes = subprocess.check_output(["llvm-readelf", "--notes", stem], text=True)
    symbols = subprocess.check_output(["llvm-readelf", "--symbols", stem], text=True)
    lines = [line for line in notes.splitlines() if not OF_THE_CODE.search(line)]
    exported = re.findall(r"(\w+ +(?:GLOBAL|WEAK) +\w+) +(UND|COM|)\d* (.*)", symbols)
    return lines + sorted(map(" ".join, exported))


def main():
    source, stem, flags = sys.argv[1], sys.argv[2], sys.argv[3:]
    theirs, ours = (describe(name, source, f"{stem}.{name}.o", flags) for name in ("llc", "wavec"))
    if ours != theirs:
        sys.exit("\n".join(difflib.unified_diff(theirs, ours, "llc", "wavec", lineterm="")))


main()
