#!/usr/bin/env python3
"""Assemble files with wavec and with llvm-mc, and compare the two objects.

Each input is a .s file or a folder of them; a file names its target with .amdgcn_target. The
sections that a loader reads must hold the same bytes and relocations, and the same symbols must be
exported.
"""

import argparse
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

SHT_SYMTAB, SHT_RELA, SHT_NOTE, SHT_NOBITS = 2, 4, 7, 8
SHF_ALLOC = 2
TARGET = re.compile(r'\.(?:amdgcn_target|amd_amdgpu_isa)\s+"([^"]*)--([^":]*)([^"]*)"')


def describe(elf: bytes) -> dict[str, object]:
    """The facts of an object that matter, by a name for each."""
    table, flags = struct.unpack_from("<QI", elf, 0x28)
    count, names = struct.unpack_from("<HH", elf, 0x3C)
    headers = [struct.unpack_from("<IIQQQQIIQQ", elf, table + 64 * i) for i in range(count)]

    def contents(index: int) -> bytes:
        offset, size = headers[index][4:6]
        return elf[offset:offset + size]

    def text(index: int, offset: int) -> str:
        start = headers[index][4] + offset
        return elf[start:elf.index(b"\0", start)].decode(errors="replace")

    def section(index: int) -> str:
        return text(names, headers[index][0]) if index < count else str(index)

    facts: dict[str, object] = {"header": (elf[7:9], flags)}
    places = []
    for index, header in enumerate(headers):
        if header[1] != SHT_SYMTAB:
            continue
        for name, info, other, home, value, size in struct.iter_unpack("<IBBHQQ", contents(index)):
            places.append((text(header[6], name), 0) if info >> 4 else (section(home), value))
            if info >> 4:
                facts["symbol " + places[-1][0]] = (info, other, section(home), value, size)
    for index, header in enumerate(headers):
        if (header[2] & SHF_ALLOC or header[1] == SHT_NOTE) and header[5]:
            data = header[5] if header[1] == SHT_NOBITS else contents(index)
            facts["section " + section(index)] = (header[1:3], header[8], data)
        elif header[1] == SHT_RELA and headers[header[7]][2] & SHF_ALLOC:
            facts["relocations " + section(header[7])] = sorted(
                (offset, kind, places[symbol][0], places[symbol][1] + addend)
                for offset, kind, symbol, addend in struct.iter_unpack("<QIIq", contents(index))
            )
    return facts


def compare(path: Path, wavec: str, llvm_mc: str, features: str) -> str:
    """What differs; empty if nothing does."""
    target = TARGET.search(path.read_text(errors="replace"))
    if not target:
        return "it names no target"
    settings = [part[-1] + part[:-1] for part in target[3].split(":") if part]
    flags = [f"-mcpu={target[2]}", "-mattr=" + ",".join([*settings, features]), "-filetype=obj"]
    objects = []
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "out.o")
        for command in [wavec, f"-mtriple={target[1]}"], [llvm_mc, f"-triple={target[1]}"]:
            run = subprocess.run([*command, *flags, path, "-o", output], capture_output=True)
            if run.returncode:
                return f"{command[0]}: {run.stderr.decode(errors='replace')[:300]}"
            objects.append(describe(output.read_bytes()))
    ours, theirs = objects
    return ", ".join(key for key in {**ours, **theirs} if ours.get(key) != theirs.get(key))[:300]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path)
    parser.add_argument("--wavec", default="wavec")
    parser.add_argument("--llvm-mc", default="llvm-mc-22")
    parser.add_argument("--mattr", default="")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth file")
    options = parser.parse_args()
    files = [
        path
        for given in options.inputs
        for path in (sorted(given.rglob("*.s")) if given.is_dir() else [given])
    ][::options.every]
    different = 0
    for path in files:
        if problem := compare(path, options.wavec, options.llvm_mc, options.mattr):
            print(f"{path}: {problem}")
            different += 1
    print(f"{len(files) - different} of {len(files)} files give the same object")
    return 1 if different or not files else 0


if __name__ == "__main__":
    sys.exit(main())
