#!/usr/bin/env python3
"""Assemble each instruction of LLVM's assembler tests with llvm-mc and with wavec, and compare.

A file is tried for every processor and feature list of its RUN lines. Only the lines that llvm-mc
accepts count. Bytes that it leaves to a relocation match any.
"""

import argparse
import hashlib
import re
import subprocess
import sys
import tarfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

INSTRUCTION = re.compile(r"[a-z]\w*(?:\s|$)(?!\s*=)", re.I)
ASSIGNMENT = re.compile(r"(\.set\s+\w+\s*,|[a-z_]\w*\s*=)[^:]*$", re.I)


def targets(text: str) -> list[tuple[str, str]]:
    found = set()
    for run in re.findall(r"RUN:.*llvm-mc([^|\n]*)", text):
        cpu = re.search(r"-mcpu[= ](\S+)", run)
        features = ",".join(re.findall(r"-mattr[= ]\"?([^\s\"]+)", run))
        if "amdgcn" in run and "disassemble" not in run:
            found.add((cpu[1] if cpu else "gfx600", features))
    return sorted(found)


def statements(text: str) -> Iterator[str]:
    """The instructions and assignments, without comments and blocks of other text."""
    text = re.sub(r"(?ms)^\s*\.(macro|amd_kernel_code_t|amdgpu_\w*metadata).*?^\s*\.end", "", text)
    for line in text.splitlines():
        line = re.split("//|;", line)[0].strip()
        if ASSIGNMENT.match(line) or INSTRUCTION.match(line):
            yield line


def their_bytes(command: list[str], lines: list[str], cache: Path | None) -> dict[int, str]:
    """By the index of the line, in hexadecimal, with dots for what is unknown."""
    text = "".join(f"line{index}:\n{line}\n" for index, line in enumerate(lines))
    key = hashlib.sha256(f"{command}{text}".encode()).hexdigest()
    if cache and (cache / key).exists():
        return {int(line.split()[0]): line.split()[1] for line in (cache / key).open()}
    run = subprocess.run(command, input=text, capture_output=True, text=True, errors="replace")
    refused = {int(line) // 2 - 1 for line in re.findall(r":(\d+):\d+: error", run.stderr)}
    found = {
        int(index): re.sub("[01bA]*A[01A]*", "..", encoding).replace("0x", "").replace(",", "")
        for index, encoding in re.findall(r"^line(\d+):\n.*encoding: \[(.*)\]", run.stdout, re.M)
        if int(index) not in refused
    }
    if cache:
        cache.mkdir(parents=True, exist_ok=True)
        (cache / key).write_text("".join(f"{index} {code}\n" for index, code in found.items()))
    return found


def our_bytes(command: list[str], lines: list[str], wanted: dict[int, str]) -> list[str]:
    text = "".join(
        f"{line}\n" if index in wanted else f"={line}\n"
        for index, line in enumerate(lines)
        if index in wanted or ASSIGNMENT.match(line)
    )
    run = subprocess.run(command, input=text, capture_output=True, text=True)
    return [run.stderr.strip()] * len(wanted) if run.returncode else run.stdout.splitlines()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help="a tar file of .s files")
    parser.add_argument("--isa-lines", default="isa-lines")
    parser.add_argument("--llvm-mc", default="llvm-mc-22")
    parser.add_argument("--cache", type=Path, help="a folder for llvm-mc's results")
    parser.add_argument("--only", default="", help="a pattern for the files' names")
    parser.add_argument("--least", type=float, default=99.5, help="percentage needed to pass")
    options = parser.parse_args()
    counts: Counter[bool] = Counter()
    with tarfile.open(options.archive) as archive:
        for member in archive:
            file = archive.extractfile(member) if re.search(options.only, member.name) else None
            text = file.read().decode(errors="replace") if file else ""
            lines = list(statements(text))
            for cpu, features in targets(text) if lines else []:
                flags = ["-triple=amdgcn", "-show-encoding", f"-mcpu={cpu}", f"-mattr={features}"]
                theirs = their_bytes([options.llvm_mc, *flags], lines, options.cache)
                ours = our_bytes([options.isa_lines, cpu, features], lines, theirs)
                for (index, expected), got in zip(theirs.items(), ours, strict=True):
                    same = expected == got or ("." in expected and re.fullmatch(expected, got))
                    counts[bool(same)] += 1
                    if not same:
                        print(member.name, cpu, features, lines[index], expected, got, sep="\t")
    share = 100 * counts[True] / max(counts.total(), 1)
    print(f"{counts[True]} of {counts.total()} lines give the same bytes ({share:.3f}%)")
    return 0 if share >= options.least else 1


if __name__ == "__main__":
    sys.exit(main())
