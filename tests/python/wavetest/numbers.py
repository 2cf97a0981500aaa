"""Arrays of numbers as bytes. Types are named as for wavec-run: u8, i32, f16, bf16 and so on."""

import math
import struct
from collections.abc import Iterable

CODES = {
    "u8": "B",
    "i8": "b",
    "u16": "H",
    "i16": "h",
    "u32": "I",
    "i32": "i",
    "u64": "Q",
    "i64": "q",
    "f16": "e",
    "f32": "f",
    "f64": "d",
}
# Of each float type: the bits of its mantissa, and its lowest normal exponent.
FLOATS = {"f16": (10, -14), "bf16": (7, -126), "f32": (23, -126), "f64": (52, -1022)}


def size_of(kind: str) -> int:
    return int(kind.lstrip("uibf")) // 8


def pack_one(kind: str, value: float) -> bytes:
    """Integers wrap; floats round to nearest, and overflow to infinity."""
    if kind not in FLOATS:
        return (int(value) % (1 << 8 * size_of(kind))).to_bytes(size_of(kind), "little")
    if kind == "bf16":
        bits = int.from_bytes(pack_one("f32", value), "little")
        return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).to_bytes(2, "little")
    try:
        return struct.pack("<" + CODES[kind], value)
    except OverflowError:
        return struct.pack("<" + CODES[kind], math.copysign(math.inf, value))


def pack(kind: str, values: Iterable[float]) -> bytes:
    return b"".join(pack_one(kind, value) for value in values)


def unpack(kind: str, data: bytes) -> list[float]:
    if kind == "bf16":
        return unpack("f32", b"".join(b"\0\0" + data[i:i + 2] for i in range(0, len(data), 2)))
    return list(struct.unpack_from(f"<{len(data) // size_of(kind)}{CODES[kind]}", data))


def rounded(kind: str, values: Iterable[float]) -> list[float]:
    return unpack(kind, pack(kind, values))


def ulp(kind: str, value: float) -> float:
    mantissa, lowest = FLOATS[kind]
    return math.ldexp(1, max(math.frexp(value)[1] - 1 if value else lowest, lowest) - mantissa)


def close(expected: float, actual: float, tolerance: float) -> bool:
    """Any NaN equals any other."""
    if not math.isfinite(expected) or not math.isfinite(actual):
        return expected == actual or (math.isnan(expected) and math.isnan(actual))
    return abs(expected - actual) <= tolerance
