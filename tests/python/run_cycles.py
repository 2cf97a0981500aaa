#!/usr/bin/env python3
"""Compares the estimated cycles of wavec's and llc's code, kernel by kernel.

Triton's kernels run on the problems of run_triton.py. The others run on made-up arguments, in the
style with which most of llc's instructions run; a kernel counts if that is over half of them, and
if it stores something.
"""

import argparse
import hashlib
import json
import pickle
import statistics
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import run_triton
from wavetest import inputs, irtext, metadata, programs
from wavetest.programs import Dispatch, Outcome

STEP_LIMIT = 300000
LDS_SIZES = (0, 1024, 4096, 8192, 16384, 32768, 65536)
LEAST_SHARE, ENOUGH_SHARE = 0.5, 0.8


@dataclass
class Trial:
    """A kernel's arguments, and what llc's code takes with them."""

    dispatch: Dispatch
    counts: dict[str, int]


@dataclass
class Row:
    file: str
    kernel: str
    ours: dict[str, int]
    theirs: dict[str, int]

    @property
    def ratio(self) -> float:
        return self.ours["cycles"] / self.theirs["cycles"]


def estimate(code: bytes, dispatch: Dispatch, steps: int) -> Outcome:
    return programs.run(
        code, dispatch, "--cycles", "--seed=0", "--no-check=barriers,replay", f"--steps={steps}"
    )


def figures(outcome: Outcome) -> dict[str, int]:
    return {name: n for name, n in outcome.counts.items() if name.startswith(("cycles", "waves-"))}


def with_least_lds(code: bytes, dispatch: Dispatch, steps: int) -> tuple[Dispatch, Outcome]:
    """The runners give a kernel plenty of dynamic LDS, which would hide its real occupancy."""
    options = [word for word in dispatch.options if word == "--open-memory"]
    has_pointers = any(is_lds_pointer(argument) for argument in dispatch.arguments)
    for size in LDS_SIZES[has_pointers:]:
        lean = replace(
            dispatch,
            arguments=[f"local:{size}" if is_lds_pointer(a) else a for a in dispatch.arguments],
            options=[*options, f"--lds={0 if has_pointers else size}"],
        )
        outcome = estimate(code, lean, steps)
        if not outcome.status or "LDS" not in outcome.message:
            break
    return lean, outcome


def is_lds_pointer(argument: programs.Argument) -> bool:
    return isinstance(argument, str) and argument.startswith("local:")


def best_trial(code: bytes, dispatches: list[Dispatch]) -> list[Trial]:
    best, best_share = [], LEAST_SHARE
    for roomy in dispatches:
        dispatch, outcome = with_least_lds(code, roomy, STEP_LIMIT)
        if outcome.status or not any(name[0] == "@" for name in outcome.counts):
            continue
        share = outcome.counts["code-map"].bit_count() / outcome.counts["code-total"]
        if share > best_share:
            best, best_share = [Trial(dispatch, figures(outcome))], share
        if share > ENOUGH_SHARE:
            break
    return best


def make_trials(options: argparse.Namespace, path: Path) -> list[Trial]:
    code = programs.corpus_object(options, "llc", path)
    if path.parent.name == "triton":
        dispatch = run_triton.make_dispatch(code, run_triton.make_problem(path.stem))
        dispatch, outcome = with_least_lds(code, dispatch, 1000 * STEP_LIMIT)
        return [Trial(dispatch, figures(outcome))]
    module = irtext.Module(irtext.print_module(path.read_bytes()))
    described = metadata.kernels(code)
    kernels = [function for function in module.functions if function.name.strip('"') in described]
    trials = []
    for function in kernels[:: -(-len(kernels) // options.kernels) or 1]:
        make = partial(
            inputs.kernel_dispatch, module, function, described[function.name.strip('"')],
            path.parts[-3],
        )
        trials += best_trial(code, [make(style) for style in inputs.STYLES])
    return trials


def cached_trials(options: argparse.Namespace, path: Path) -> list[Trial]:
    if not options.cache:
        return make_trials(options, path)
    key = hashlib.sha256(f"{path.parts[-3]} {options.kernels}".encode() + path.read_bytes())
    file = options.cache / key.hexdigest()
    if not file.exists():
        options.cache.mkdir(parents=True, exist_ok=True)
        file.write_bytes(pickle.dumps(make_trials(options, path)))
    trials: list[Trial] = pickle.loads(file.read_bytes())
    return trials


def measure(options: argparse.Namespace, path: Path) -> list[Row]:
    trials = cached_trials(options, path)
    code = programs.corpus_object(options, "wavec", path) if trials else b""
    rows = []
    for trial in trials:
        outcome = estimate(code, trial.dispatch, 1000 * STEP_LIMIT)
        if outcome.status:
            print(f"{programs.corpus_name(path)} {trial.dispatch.kernel}: {outcome.message}")
        rows.append(
            Row(programs.corpus_name(path), trial.dispatch.kernel, figures(outcome), trial.counts)
        )
    return rows


def report(rows: list[Row], worst: int) -> None:
    for row in sorted(rows, key=lambda row: -row.ratio)[:worst]:
        details = "  ".join(
            f"{name.removeprefix('cycles-')} {row.ours[name]}/{row.theirs[name]}"
            for name in ("cycles-alone", "cycles-busiest-pipe", "waves-per-simd")
        )
        print(f"{row.ratio:5.2f} {row.file} {row.kernel[:40]}  {details}")
    groups = defaultdict(list)
    for row in rows:
        groups[row.file.rpartition("/")[0]].append(row)
    print(f"{'':24}{'kernels':>10}{'cycles':>10}{'worst':>10}{'alone':>10}")
    for name, part in [*sorted(groups.items()), ("all", rows)]:
        ratios = [row.ratio for row in part]
        alone = [row.ours["cycles-alone"] / row.theirs["cycles-alone"] for row in part]
        print(f"{name:24}{len(part):10}{statistics.geometric_mean(ratios):10.3f}"
              f"{max(ratios):10.3f}{statistics.geometric_mean(alone):10.3f}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    programs.add_corpus_options(parser)
    parser.add_argument("--also", type=Path, action="append", default=[], help="another corpus")
    parser.add_argument("--kernels", type=int, default=2, help="the most to run of each file")
    parser.add_argument("--worst", type=int, default=10, help="how many kernels to list")
    parser.add_argument("--cache", type=Path, help="a folder for the arguments and llc's side")
    parser.add_argument("--json", type=Path, help="write each kernel's ratio here")
    options = parser.parse_args()
    files = []
    for options.corpus in [options.corpus, *options.also]:
        files += programs.corpus_files(options)
    with ProcessPoolExecutor(options.jobs) as pool:
        rows = [row for part in pool.map(partial(measure, options), files) for row in part]
    measured = [row for row in rows if "cycles" in row.ours and "cycles" in row.theirs]
    if measured:
        report(measured, options.worst)
    if options.json:
        ratios = {f"{row.file} {row.kernel}": row.ratio for row in measured}
        options.json.write_text(json.dumps(ratios, indent=1))
    return 0 if measured and len(measured) == len(rows) else 1


if __name__ == "__main__":
    sys.exit(main())
