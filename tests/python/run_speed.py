#!/usr/bin/env python3
"""Measures the emulator, with all checks on, on the Triton kernels of a corpus.

Each kernel's problem is repeated along the grid's unused third axis. The rate is the count of
wave-instructions over the processor time of wavec-run, its start included.
"""

import argparse
import resource
import statistics
import sys
from pathlib import Path

import run_triton
from wavetest import programs


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def rate(options: argparse.Namespace, path: Path) -> float:
    code = programs.corpus_object(options, options.compiler, path)
    dispatch = run_triton.make_dispatch(code, run_triton.make_problem(path.stem))
    once = programs.run(code, dispatch)
    if once.status:
        sys.exit(f"{programs.corpus_name(path)}: {once.message}")
    repeats = max(options.instructions // once.counts["instructions"], 1)
    dispatch.grid = [*[*dispatch.grid, 1][:2], repeats]
    start = children_seconds()
    count = programs.run(code, dispatch).counts["instructions"]
    return count / (children_seconds() - start) / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    programs.add_corpus_options(parser)
    parser.add_argument("--compiler", choices=("wavec", "llc"), default="wavec")
    parser.add_argument("--instructions", type=int, default=2_000_000, help="for each kernel")
    options = parser.parse_args()
    rates = []
    for path in programs.corpus_files(options, "triton"):
        rates.append(rate(options, path))
        print(f"{rates[-1]:6.1f}  {programs.corpus_name(path)}", flush=True)
    print(
        f"million wave-instructions a second: {min(rates):.1f} at least, "
        f"{statistics.geometric_mean(rates):.1f} in the geometric mean"
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
