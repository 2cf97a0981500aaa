#!/usr/bin/env python3
"""Shows that the emulator's checks bite: removes one wait or no-op at a time from a kernel's
assembly, and expects the run to fail. Only instructions that ran are removed.

Compilers also wait where the path that ran did not need it. Such a survivor is explained from the
text of the assembly alone. Succeeds if at least 95% of the other mutants fail.
"""

import argparse
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

from wavetest import compare, inputs, irtext, metadata, programs
from wavetest.programs import Dispatch

REMOVABLE = re.compile(r"\s+(s_waitcnt\w*|s_wait_\w*cnt|s_wait_alu|s_nop|v_nop)\b")
LOAD = re.compile(
    r"\s+(s_(buffer_)?load|ds_|(global|flat|scratch|t?buffer|image)_(load|sample|atomic))"
)
ORDERED = re.compile(
    r"\s+(s_barrier|buffer_(gl\d_)?inv|buffer_wb|global_(inv|wb)|\w+_atomic_|s_sendmsg)"
    r"|.* (glc|sc[01]|scope:\w+)\b"
)
NEAR_COUNTER = re.compile("lgkm|dscnt|kmcnt")
REQUIRED_SHARE = 0.95
NEARBY = 3


def assemble(lines: list[str], cpu: str) -> bytes:
    text = "\n".join(lines).encode()
    return programs.compile_with("wavec", text, f"-mcpu={cpu}", "-x", "assembler")


def site_offsets(lines: list[str], cpu: str) -> tuple[bytes, dict[int, int]]:
    """The object, and the offset in it of each line that could be removed."""
    code = assemble(
        [
            f"site.{index}:{line}" if REMOVABLE.match(line) else line
            for index, line in enumerate(lines)
        ],
        cpu,
    )
    symbols = subprocess.check_output(["llvm-nm-22", "-"], input=code).decode()
    return code, {
        int(index): int(offset, 16) for offset, index in re.findall(r"(\w+) t site\.(\d+)", symbols)
    }


def explain(lines: list[str], site: int) -> str | None:
    """Why the path that ran may not have needed this line."""
    waits = "wait" in lines[site] and "depctr" not in lines[site] and "alu" not in lines[site]
    around = lines[max(site - NEARBY, 0):site + NEARBY + 1]
    before = next(line for line in reversed(lines[:site]) if not REMOVABLE.match(line))
    after = next(line for line in lines[site:] if not REMOVABLE.match(line))
    if re.match(r"[^.\s].*:", before) or "s_setpc" in after:
        return "the calling convention waits at entry and return"
    if waits and (re.search("vscnt|storecnt", lines[site]) or any(map(ORDERED.match, around))):
        return "it orders memory for other waves"
    if waits and "_d16" in lines[site + 1]:
        return "loads of a register's two halves return in order"
    if (
        not waits
        and "_dpp" in lines[site + 1]
        and lines[site + 1].count(lines[site + 1].split()[1]) == 1
    ):
        return "DPP does not read the lanes of its result that it keeps"
    if "s_sendmsg" in lines[site + 1]:
        return "it precedes the release of the VGPRs"
    for line in reversed(lines[0 if waits else max(site - 8, 0):site]):
        if line.endswith(":"):
            return "it follows a join, and another path may need it"
        is_near = line.lstrip().startswith(("s_", "ds_"))
        if waits and LOAD.match(line) and is_near == bool(NEAR_COUNTER.search(lines[site])):
            break
    return None


def find_run(
    code: bytes, module: irtext.Module, cpu: str
) -> Iterator[tuple[Dispatch, programs.Outcome]]:
    """The passing runs of the first kernel that has any."""
    kernels = metadata.kernels(code)
    for function in (f for f in module.functions if f.name in kernels):
        found = False
        for style in inputs.STYLES:
            dispatch = inputs.kernel_dispatch(module, function, kernels[function.name], cpu, style)
            dispatch.options += ["--steps=300000"]
            outcome = programs.run(code, dispatch)
            if not outcome.status and compare.stored_words(outcome.counts, False):
                found = True
                yield dispatch, outcome
        if found:
            return


def assembly(options: argparse.Namespace, path: Path) -> list[str]:
    cached = options.llc_objects and options.llc_objects / f"{programs.corpus_name(path)}.s"
    if options.compiler == "llc" and cached and cached.exists():
        text = cached.read_text()
    else:
        text = programs.compile_with(
            options.compiler, path, f"-mcpu={path.parts[-3]}", "-O3", *options.flag, output="asm"
        ).decode()
    lines = (re.sub(r"\s*;.*", "", line) if '"' not in line else line for line in text.splitlines())
    return [line for line in lines if line.strip() and not re.match(r"\s*\.(cfi|loc)", line)]


def faults(code: bytes, dispatch: Dispatch) -> bool:
    return programs.run(code, dispatch).status == programs.FAULT


def mutate(options: argparse.Namespace, path: Path) -> list[tuple[str, str]]:
    """A verdict for each mutant, and where it differs."""
    cpu, lines = path.parts[-3], assembly(options, path)
    code, offsets = site_offsets(lines, cpu)
    module = irtext.Module(irtext.print_module(path.read_bytes()))
    runs = find_run(code, module, cpu)
    first = next(runs, None)
    if not first:
        return []
    dispatch, original = first
    others = cache(lambda: [other for other, _ in runs])
    sites = [
        site for site, offset in offsets.items() if original.counts["code-map"] >> offset // 4 & 1
    ]
    verdicts = []
    for site in random.Random(path.name).sample(sorted(sites), min(len(sites), options.mutants)):
        mutant = assemble(lines[:site] + lines[site + 1:], cpu)
        fails = faults(mutant, dispatch) or any(faults(mutant, other) for other in others())
        verdict = "fails" if fails else explain(lines, site) or "survives"
        verdicts.append((verdict, " | ".join(map(str.strip, lines[site - 2:site + 3]))))
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    programs.add_corpus_options(parser)
    parser.add_argument("--compiler", choices=("wavec", "llc"), default="wavec")
    parser.add_argument("--mutants", type=int, default=8, help="the most for each file")
    parser.add_argument("--verbose", action="store_true", help="show explained survivors too")
    options = parser.parse_args()
    files = programs.corpus_files(options)
    counts: Counter[str] = Counter()
    with ProcessPoolExecutor(options.jobs) as pool:
        for path, verdicts in zip(files, pool.map(partial(mutate, options), files)):
            counts.update(verdict for verdict, _ in verdicts)
            for verdict, context in verdicts:
                if verdict == "survives" or (options.verbose and verdict != "fails"):
                    print(f"{verdict}: {programs.corpus_name(path)}: {context}", flush=True)
    total, failed, survived = counts.total(), counts.pop("fails", 0), counts.pop("survives", 0)
    print(f"{failed} of {total} mutants fail; {survived} survive unexplained")
    for reason, count in counts.most_common():
        print(f"  {count:5} survive because {reason}")
    return 0 if failed and failed >= REQUIRED_SHARE * (failed + survived) else 1


if __name__ == "__main__":
    sys.exit(main())
