"""Reads the sections and the MessagePack metadata of a well-formed code object."""

import io
import struct
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

NOTE_SECTION = 7
EXECUTABLE = 4
METADATA_NOTE = 32


@dataclass
class Section:
    kind: int
    flags: int
    offset: int
    size: int


def sections(code: bytes) -> list[Section]:
    (start,) = struct.unpack_from("<Q", code, 40)
    (count,) = struct.unpack_from("<H", code, 60)
    return [Section(*struct.unpack_from("<4xIQ8xQQ", code, start + 64 * i)) for i in range(count)]


def read_value(stream: io.BytesIO) -> Any:
    def number(size: int, signed: bool = False) -> int:
        return int.from_bytes(stream.read(size), "big", signed=signed)

    tag = number(1)
    if tag < 0x80 or tag >= 0xE0:
        return tag - 256 * (tag >= 0xE0)
    if tag < 0x90 or tag in (0xDE, 0xDF):
        count = tag - 0x80 if tag < 0x90 else number(2 << tag - 0xDE)
        return dict((read_value(stream), read_value(stream)) for _ in range(count))
    if tag < 0xA0 or tag in (0xDC, 0xDD):
        count = tag - 0x90 if tag < 0xA0 else number(2 << tag - 0xDC)
        return [read_value(stream) for _ in range(count)]
    if tag < 0xC0 or tag >= 0xD9:
        length = tag - 0xA0 if tag < 0xC0 else number(1 << tag - 0xD9)
        return stream.read(length).decode(errors="replace")
    if tag >= 0xCC:
        return number(1 << tag % 4, signed=tag >= 0xD0)
    return {0xC0: None, 0xC2: False, 0xC3: True}[tag]


@lru_cache(maxsize=2)
def kernels(code: bytes) -> dict[str, dict[str, Any]]:
    """The entries of amdhsa.kernels, by name."""
    found = {}
    for section in sections(code):
        at = section.offset
        while section.kind == NOTE_SECTION and at < section.offset + section.size:
            name_size, size, kind = struct.unpack_from("<III", code, at)
            at += 12 + (name_size + 3 & ~3)
            if kind == METADATA_NOTE:
                document = read_value(io.BytesIO(code[at:at + size]))
                found.update({entry[".name"]: entry for entry in document["amdhsa.kernels"]})
            at += size + 3 & ~3
    return found
