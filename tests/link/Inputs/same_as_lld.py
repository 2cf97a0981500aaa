"""Links objects with wavec and with lld, and compares the results.

usage: same_as_lld.py OBJECT[,OBJECT...]...
Everything that is loaded must be the same, byte for byte and at the same addresses. Of the rest,
the symbols must be the same in any order, and so must the decoded line tables.
"""

import re
import struct
import subprocess
import sys
import tempfile
from difflib import unified_diff
from pathlib import Path

LOAD, HEADER_BYTES = 1, 64


def describe(path):
    def shown(program, *flags):
        text = subprocess.check_output([program, *flags, path], text=True, errors="replace")
        return [line for line in text.splitlines() if str(path) not in line]

    lines = shown("llvm-readelf-22", "-W", "-h", "-l", "-d", "-r", "-n", "--dyn-syms", "-S")
    unloaded = r"section headers|string table index|^ +None |\] \S+ +\w+ +0{16} "
    lines = [line for line in lines if not re.search(unloaded, line)]
    symbols = [line.split(":", 1)[-1] for line in shown("llvm-readelf-22", "-W", "-s")]
    data = path.read_bytes()
    (count,) = struct.unpack_from("<H", data, 56)
    segments = [struct.unpack_from("<I4xQ16xQ", data, HEADER_BYTES + 56 * i) for i in range(count)]
    loaded = [data[max(at, HEADER_BYTES):at + size] for kind, at, size in segments if kind == LOAD]
    has_lines = b".debug_line" in data
    tables = shown("llvm-dwarfdump-22", "--debug-line", "--debug-ranges") if has_lines else []
    return lines + sorted(symbols) + tables, loaded


def differences(objects):
    with tempfile.TemporaryDirectory() as folder:
        theirs, ours = Path(folder, "lld"), Path(folder, "wavec")
        subprocess.run(["ld.lld-22", "-shared", *objects, "-o", theirs], check=True)
        subprocess.run(["wavec", "-filetype=hsaco", *objects, "-o", ours], check=True)
        (their_text, their_bytes), (our_text, our_bytes) = describe(theirs), describe(ours)
    assert any(" LOAD " in line for line in their_text)
    found = list(unified_diff(their_text, our_text, "lld", "wavec", lineterm="", n=0))
    return found + ["the loaded bytes differ"] * (their_bytes != our_bytes)


failures = 0
for group in sys.argv[1:]:
    if found := differences(group.split(",")):
        failures += 1
        print(group, *found[:30], sep="\n")
print(f"{len(sys.argv) - 1 - failures} of {len(sys.argv) - 1} agree with lld")
sys.exit(failures > 0)
