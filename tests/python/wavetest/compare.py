"""Compares what two runs with open memory have stored."""

import math
import re

from wavetest import numbers

Words = dict[str, int]  # by "@SPACE+ADDRESS": a dword, with the mask of its undefined bits above it
INEXACT = re.compile(
    r"\b(?:fast|afn|arcp|reassoc|contract|nsz|nnan|ninf)\b|fpmath|fp-math\"=\"true|"
    r"llvm\.(?:fmuladd|exp|log|pow|sin|cos|sqrt)|\bfrem\b|atomicrmw (?:volatile )?f(?:add|sub)"
)
OWN_WINDOWS = (0x2002, 0x2003, 0x10000, 0x20000)  # the upper dword of such addresses
TOLERANCES = {"f16": 4e-3, "bf16": 2e-2, "f32": 1e-3, "f64": 1e-6}


def stored_words(counts: dict[str, int], with_lds: bool) -> Words:
    return {
        name: value
        for name, value in counts.items()
        if name[0] == "@" and (with_lds or not name.startswith("@lds+"))
    }


def unchanged_words(counts: dict[str, int]) -> Words:
    """Those that a store left as they were. The other compiler may have dropped it."""
    return {name: value for name, value in counts.items() if "unchanged" + name in counts}


def has_one_lds_layout(text: str) -> bool:
    """Each compiler orders LDS variables as it likes, and may add some for allocas."""
    return len(re.findall(r"^@.* addrspace\(3\) global", text, re.M)) < 2 and " alloca " not in text


def float_kinds(text: str) -> list[str]:
    return [
        kind
        for name, kind in (("float", "f32"), ("double", "f64"), ("half", "f16"), ("bfloat", "bf16"))
        if re.search(rf"\b{name}\b", text)
    ]


def bytes_at(words: Words, name: str, size: int) -> bytes:
    space, address = name.rsplit("+", 1)
    first = int(address, 16) // size * size
    return b"".join(
        (words.get(f"{space}+{at:x}", 0) & 0xFFFFFFFF).to_bytes(4, "little")
        for at in range(first, first + size, 4)
    )


def is_own_address(words: Words, name: str) -> bool:
    """Of code, a variable, LDS or the stack, all of which a compiler places as it likes."""
    return int.from_bytes(bytes_at(words, name, 8)[4:], "little") in OWN_WINDOWS


def floats_agree(kind: str, theirs: bytes, ours: bytes, inexact: bool) -> bool:
    """NaNs are all alike. Integers look like denormals, which therefore get no tolerance."""
    smallest = math.ldexp(1, numbers.FLOATS[kind][1])
    for expected, actual in zip(numbers.unpack(kind, theirs), numbers.unpack(kind, ours)):
        size = max(abs(expected), abs(actual))
        tolerance = TOLERANCES[kind] * max(size, 0.1) if inexact and size >= smallest else 0
        if not numbers.close(expected, actual, tolerance):
            return False
        if not inexact and size == 0 and math.copysign(1, expected) != math.copysign(1, actual):
            return False
    return True


def differences(theirs: Words, ours: Words, code: str, inexact: bool = False) -> list[str]:
    """Bits that are undefined in `theirs` may be anything. `code` is the IR that ran."""
    found, kinds, inexact = [], float_kinds(code), inexact or bool(INEXACT.search(code))
    for name in sorted(theirs.keys() | ours.keys()) if theirs != ours else ():
        expected, actual = theirs.get(name), ours.get(name)
        if expected is not None and (expected >> 32 or actual is not None):
            undefined = sum(
                0xFF << shift for shift in range(0, 32, 8) if expected >> 32 + shift & 0xFF
            )
            if actual is None or not ((expected ^ actual) | actual >> 32) & 0xFFFFFFFF & ~undefined:
                continue
            if int(name.rsplit("+", 1)[1], 16) % 8 == 0 and all(
                is_own_address(words, name) for words in (theirs, ours)
            ):
                continue
            sizes = {kind: max(numbers.size_of(kind), 4) for kind in kinds}
            if not actual >> 32 and any(
                floats_agree(
                    kind, bytes_at(theirs, name, size), bytes_at(ours, name, size), inexact
                )
                for kind, size in sizes.items()
            ):
                continue
        elif actual is not None and actual >> 32:
            continue
        found.append(f"{name} is {describe(actual)}, not {describe(expected)}")
    return found


def describe(word: int | None) -> str:
    return "untouched" if word is None else "undefined" if word >> 32 else f"{word:#010x}"
