#!/usr/bin/env python3
"""Runs the piglit programs of a corpus, whose opening comments hold their expected values.

Succeeds if llc's objects pass at least 95% of the tests, and wavec's pass all that llc's pass.
On cypress and cayman, where llc cannot compile many of them, 100 tests are enough for llc.
"""

import argparse
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path

from wavetest import metadata, numbers, programs
from wavetest.programs import Argument, Buffer, Dispatch

TYPES = {
    "char": "i8",
    "uchar": "u8",
    "short": "i16",
    "ushort": "u16",
    "int": "i32",
    "uint": "u32",
    "long": "i64",
    "ulong": "u64",
    "half": "f16",
    "float": "f32",
    "double": "f64",
}
ARGUMENT = re.compile(
    r"(\d+)\s+(buffer\s+)?([a-z]+)(\d*)(?:\[(\d+)\])?\s+(.*?)"
    r"(?:\s+tolerance\s+(\S+)(\s+ulp)?)?\s*"
)
REQUIRED_SHARE = 0.95
VLIW_CPUS, REQUIRED_ON_VLIW = ("cypress", "cayman"), 100
Section = dict[str, list[str]]


@dataclass
class Values:
    """An arg_in or arg_out line. None stands for padding, and for a value that is not given."""

    index: int
    is_buffer: bool
    kind: str
    items: list[float | None]
    is_null: bool
    tolerance: float
    in_ulps: bool

    @cached_property
    def data(self) -> bytes:
        return numbers.pack(self.kind, (0 if item is None else item for item in self.items))

    def mismatch(self, data: bytes) -> str | None:
        if data == self.data:
            return None
        pairs = zip(
            self.items, numbers.unpack(self.kind, self.data), numbers.unpack(self.kind, data)
        )
        for position, (given, expected, actual) in enumerate(pairs):
            unit = numbers.ulp(self.kind, expected) if self.in_ulps else 1
            if given is not None and not numbers.close(expected, actual, self.tolerance * unit):
                return f"argument {self.index}[{position}] is {actual}, not {expected}"
        return None


def parse_number(kind: str, text: str) -> float:
    if kind in numbers.FLOATS:
        return float.fromhex(text) if "x" in text.lower() else float(text)
    return int(text, 8 if re.fullmatch(r"-?0[0-7]+", text) else 0)


@lru_cache(maxsize=64)
def parse_values(line: str) -> Values:
    match = ARGUMENT.fullmatch(line)
    if not match:
        raise ValueError(f"cannot read the argument '{line[:60]}'")
    index, is_buffer, name, width_text, length, text, tolerance, in_ulps = match.groups()
    kind, width, words = TYPES[name], int(width_text or 1), text.split()
    is_null = text.upper() == "NULL"
    given = [
        parse_number(kind, word)
        for word in words
        if word.upper() not in ("NULL", "REPEAT", "RANDOM")
    ]
    items: list[float | None] = []
    for position in range(int(length or 1) * width):
        items.append(given[position % len(given)] if given else None)
        if width == 3 and position % 3 == 2:
            items.append(None)
    return Values(
        int(index), bool(is_buffer), kind, items, is_null, float(tolerance or 0), bool(in_ulps)
    )


def read_tests(source: Path) -> list[Section]:
    """Each [test] section, completed by the [config] section."""
    comment = re.search(r"/\*!(.*?)!\*/", source.read_text(errors="replace"), re.S)
    text = re.sub(r"#.*", "", comment[1] if comment else "")
    config: Section = {}
    tests: list[Section] = []
    section = config
    for line in re.sub(r"\\[ \t]*\n", " ", text).splitlines():
        if line.strip() == "[test]":
            section = {}
            tests.append(section)
        elif ":" in line:
            key, value = line.split(":", 1)
            section.setdefault(key.strip(), []).append(value.strip())
    return [config | test for test in tests]


def needs_images(test: Section) -> bool:
    lines = test.get("arg_in", []) + test.get("arg_out", [])
    return any(line.split()[1] in ("image", "sampler") for line in lines)


def make_dispatch(test: Section) -> Dispatch:
    def sizes(key: str, default: str) -> list[int]:
        return [int(word) for word in test.get(key, [default])[-1].split()][:dimensions]

    dimensions = int(test.get("dimensions", ["1"])[-1])
    grid = sizes("global_size", "1 1 1")
    block = sizes("local_size", "0")
    if not all(block):
        block = [max(d for d in range(1, 65) if grid[0] % d == 0)] + [1] * (dimensions - 1)
    arguments: dict[int, Argument] = {}
    for values in map(parse_values, test.get("arg_out", [])):
        arguments[values.index] = Buffer(b"\xcd" * len(values.data))
    for values in map(parse_values, test.get("arg_in", [])):
        if not values.is_buffer:
            arguments[values.index] = values.data
        elif values.is_null and values.index not in arguments:
            arguments[values.index] = f"null:{len(values.data)}"
        else:
            # Several programs read an eighth element from a buffer of seven.
            padding = bytes(numbers.size_of(values.kind) * (len(values.items) == 7))
            arguments[values.index] = Buffer(values.data + padding)
    offset = ",".join(map(str, sizes("global_offset", "0")))
    return Dispatch(
        test["kernel_name"][-1],
        grid,
        block,
        [arguments[index] for index in sorted(arguments)],
        ["--offset", offset],
    )


def resolve_nulls(code: bytes, dispatch: Dispatch) -> None:
    """A NULL buffer is LDS of that size for a local pointer, and otherwise the null pointer."""
    parameters = metadata.kernels(code).get(dispatch.kernel, {}).get(".args", [])
    for index, (argument, parameter) in enumerate(zip(dispatch.arguments, parameters)):
        if isinstance(argument, str):
            is_local = parameter[".value_kind"] == "dynamic_shared_pointer"
            dispatch.arguments[index] = argument.replace("null", "local") if is_local else "u64:0"


def resolve_nulls_by_source(path: Path, dispatch: Dispatch) -> None:
    """The same for the objects that have no metadata, and pointers of 32 bits."""
    command = ["llvm-dis-22", str(path), "-o", "-"]
    text = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    head = re.search(rf"^define .*@{dispatch.kernel}\((.*)", text, re.M)
    parameters = re.split(r" %[\w.]+[,)]", head[1]) if head else []
    for index, (argument, parameter) in enumerate(zip(dispatch.arguments, parameters)):
        if isinstance(argument, str):
            is_local = "addrspace(3)" in parameter
            dispatch.arguments[index] = argument.replace("null", "local") if is_local else "u32:0"


def failure(path: Path, code: bytes, test: Section, *options: str) -> str | None:
    try:
        dispatch = make_dispatch(test)
    except (ValueError, KeyError) as error:
        return f"the test is malformed: {error}"
    if any(isinstance(argument, str) for argument in dispatch.arguments):
        if path.parts[-3] in VLIW_CPUS:
            resolve_nulls_by_source(path, dispatch)
        else:
            resolve_nulls(code, dispatch)
    outcome = programs.run(code, dispatch, *options)
    if outcome.status:
        return outcome.message
    for values in map(parse_values, test.get("arg_out", [])):
        if mismatch := values.mismatch(outcome.buffers[values.index]):
            return mismatch
    return None


def judge(options: argparse.Namespace, path: Path) -> Iterator[tuple[str, str]]:
    """Gives a verdict for each test, with the reason of a failure."""
    tests = [test for test in read_tests(path.with_suffix(".cl")) if not needs_images(test)]

    @cache
    def compiled(compiler: str) -> bytes | str:
        try:
            return programs.corpus_object(options, compiler, path)
        except programs.CompileError as error:
            return str(error)

    def verdict(compiler: str, test: Section) -> tuple[str, str] | None:
        code = compiled(compiler)
        if isinstance(code, str):
            return f"{compiler} fails", f"{programs.corpus_name(path)}: {code}"
        name = f"{programs.corpus_name(path)} {test.get('kernel_name', [''])[-1]}"
        # Padding is undefined, and wavec may store it where llc does not.
        padded = any(
            re.match(r"\d+\s+buffer\s+[a-z]+3\[", line) for line in test.get("arg_out", [])
        )
        reason = failure(path, code, test, *["--no-check", "undefined-stores"] * padded)
        return (f"{compiler} fails", f"{name}: {reason}") if reason else None

    for test in tests:
        ours = None if options.llc_only else verdict("wavec", test)
        theirs = verdict("llc", test) if ours or not options.llc_on_failure else None
        yield theirs or ours or ("pass", "")


def judge_all(options: argparse.Namespace, path: Path) -> list[tuple[str, str]]:
    return list(judge(options, path))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    programs.add_corpus_options(parser)
    parser.add_argument("--llc-only", action="store_true", help="check only the emulator")
    parser.add_argument(
        "--llc-on-failure", action="store_true", help="try llc only where wavec fails"
    )
    options = parser.parse_args()
    files = programs.corpus_files(options, "piglit")
    totals: dict[str, Counter[str]] = {}
    with ProcessPoolExecutor(options.jobs) as pool:
        for path, verdicts in zip(files, pool.map(partial(judge_all, options), files)):
            totals.setdefault(path.parts[-3], Counter()).update(verdict for verdict, _ in verdicts)
            for verdict, reason in dict.fromkeys(verdicts):
                if reason:
                    print(f"{verdict}: {reason}", flush=True)
    succeeded = bool(totals)
    for cpu, counts in totals.items():
        total, good = counts.total(), counts.total() - counts["llc fails"]
        print(
            f"{cpu}: {total} tests, wavec passes {counts['pass']}, both fail {total - good}"
            if options.llc_on_failure
            else f"{cpu}: {total} tests, llc passes {good}"
            + ("" if options.llc_only else f", wavec passes {counts['pass']} of those")
        )
        required = REQUIRED_SHARE * total
        if cpu in VLIW_CPUS:
            required = min(required, REQUIRED_ON_VLIW)
        succeeded &= good >= required and not counts["wavec fails"]
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main())
