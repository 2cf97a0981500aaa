"""Checks that llvm-mc makes the same object of wavec's assembly as wavec writes itself: the same
header flags, section contents, relocations and global symbols.

usage: same_object.py TEMPORARY FILE -mtriple=TRIPLE -mcpu=CPU [FLAG...]
"""

import struct
import subprocess
import sys

SYMBOLS, STRINGS, RELA, NOBITS, REL, GROUP = 2, 3, 4, 8, 9, 17


def describe(path):
    with open(path, "rb") as file:
        data = file.read()
    table, = struct.unpack_from("<Q", data, 40)
    count, names = struct.unpack_from("<HH", data, 60)
    sections = [struct.unpack_from("<IIQQQQIIQQ", data, table + 64 * i) for i in range(count)]

    def contents(section):
        return data[section[4]:section[4] + section[5]]

    def string(index, offset):
        return contents(sections[index])[offset:].partition(b"\0")[0]

    def section_name(index):
        return string(names, sections[index][0]) if 0 < index < count else index

    symtab = next(section for section in sections if section[1] == SYMBOLS)
    symbols = [(string(symtab[6], name), info, other, section_name(place), value, size)
               for name, info, other, place, value, size
               in struct.iter_unpack("<IBBHQQ", contents(symtab))]
    facts = {"header": (data[7:9], data[48:52])}
    facts.update({symbol[0]: symbol for symbol in symbols if symbol[1] >> 4})
    for index, section in enumerate(sections):
        name, kind = section_name(index), section[1]
        if kind in (SYMBOLS, STRINGS, GROUP) or not section[5] or b".debug_line" in name:
            continue
        if kind not in (RELA, REL):
            facts[name] = (kind, section[2], section[5] if kind == NOBITS else contents(section))
            continue
        facts[name] = []
        for entry in struct.iter_unpack("<QIIq" if kind == RELA else "<QII", contents(section)):
            offset, relocation, symbol, addend = (*entry, 0)[:4]
            target, info, _, place, value, _ = symbols[symbol]
            where = (target, addend) if info >> 4 else (place, value + addend)
            facts[name].append((offset, relocation, where))
    return facts


def main():
    stem, source, flags = sys.argv[1], sys.argv[2], sys.argv[3:]
    subprocess.run(["wavec", *flags, source, "-o", stem + ".s"], check=True)
    subprocess.run(["wavec", *flags, "-filetype=obj", source, "-o", stem + ".o"], check=True)
    target = [flag.replace("-mtriple", "-triple") for flag in flags if flag.startswith("-m")]
    subprocess.run(["llvm-mc", *target, "-filetype=obj", stem + ".s", "-o", stem + ".mc.o"],
                   check=True)
    ours, theirs = describe(stem + ".o"), describe(stem + ".mc.o")
    for key in {**ours, **theirs}:
        if ours.get(key) != theirs.get(key):
            sys.exit(f"{key} differs:\n{str(ours.get(key))[:400]}\n{str(theirs.get(key))[:400]}")


if __name__ == "__main__":
    main()
