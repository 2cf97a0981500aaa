#!/usr/bin/env python3
"""Runs each shader of some cases as wavec and as llc compile it, and compares the two waves.

Both get the same made-up registers and open memory, with all lanes on and with some. They must
agree on each lane's exports in order, on the messages, the results and what is stored. A run counts
only if llc's code gets through it and shows something. A disagreement is excused if it vanishes
once both compilers get the IR with undef, poison and fast math pinned down, or if
shader_differences.txt gives its reason.
"""

import argparse
import csv
import re
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

from wavetest import compare, harness, irtext, programs, shader_inputs, shaders
from wavetest.irtext import Function, Module
from wavetest.programs import Outcome
from wavetest.shader_inputs import STAGE, Processor
from wavetest.store import cached

Verdict = tuple[str, str, str]  # the kind, the function and a detail
FAILURES = ("differs", "wavec faults", "wavec fails")
EXPLANATIONS = Path(__file__).with_name("shader_differences.txt")
FIRST_PARAMETER = 32
NOTHING = "it shows nothing"
RUN_OPTIONS = ["--open-memory", "--steps=100000"]


@dataclass
class Subject:
    module: Module
    processor: Processor
    theirs: bytes
    ours: bytes


def observed(outcome: Outcome, results: shader_inputs.Results, with_lds: bool) -> compare.Words:
    """Lanes that branch apart may export in either order, so each lane's exports are numbered.
    Parameters are numbered by themselves, since llc moves positions ahead of them."""
    words = {
        name: results.significant(name.partition("+")[0], value)
        for name, value in compare.stored_words(outcome.counts, with_lds).items()
        if not name.startswith("@export")
    }
    seen: Counter[tuple[str, int]] = Counter()
    exports = shaders.exports(outcome)
    for export in exports:
        kind = "parameter" if export.target >= FIRST_PARAMETER else "export"
        for lane, values in export.lanes.items():
            prefix = f"@{kind}{seen[kind, lane]}"
            words[f"{prefix}+{4 * lane:x}"] = export.target << 8 | export.mask << 1 | export.done
            for channel, word in enumerate(values):
                if word is not None:
                    words[f"{prefix}.{channel}+{4 * lane:x}"] = word
            seen[kind, lane] += 1
    if any(export.done for export in exports):
        words["@done+0"] = 1
    words.update({f"@{k}+0": v for k, v in outcome.counts.items() if k.startswith("message")})
    return words


def judge_shader(subject: Subject, function: Function) -> tuple[str, str]:
    module = subject.module
    results = shader_inputs.Results(module.result(function), subject.processor)
    text, with_lds = module.reachable_text(function), compare.has_one_lds_layout(module.text)
    verdict = "not run", NOTHING
    for run in range(len(shader_inputs.STYLES)):
        if run >= shader_inputs.USUAL_RUNS and (verdict[0] == "equal" or verdict[1] == NOTHING):
            break
        wave = shader_inputs.make_wave(module, function, subject.processor, run)
        wave.results = results.counts
        lenient = "--no-check=undefined-stores,waits,hazards,replay"
        theirs = shaders.run(subject.theirs, wave, *RUN_OPTIONS, lenient)
        expected = observed(theirs, results, with_lds)
        if theirs.status and verdict[0] != "equal":
            reason = re.sub(r"\b(0x\w+|-?\d+)\b|'.*?'", "_", theirs.message.split(" in '")[0])
            verdict = "not run", reason
        if theirs.status or all(word >> 32 for word in expected.values()):
            continue
        ours = shaders.run(subject.ours, wave, *RUN_OPTIONS, "--no-check=undefined-stores")
        if ours.status:
            return "wavec faults", ours.message
        actual = observed(ours, results, with_lds)
        unchanged = compare.unchanged_words(theirs.counts) | compare.unchanged_words(ours.counts)
        if found := compare.differences(unchanged | expected, unchanged | actual, text):
            return "differs", f"run {run}: {found[0]} ({len(found)} differences)"
        verdict = "equal", ""
    return verdict


def judge_text(
    options: argparse.Namespace, text: str, processor: Processor, names: list[str]
) -> list[Verdict]:
    source, flags = text.encode("latin-1"), processor.flags
    theirs = cached(
        options.llc_objects,
        source + " ".join(flags).encode(),
        lambda: programs.compile_with("llc", source, *flags),
    )
    ours = programs.compile_with("wavec", source, *flags, *options.flag)
    subject = Subject(Module(text), processor, theirs, ours)
    verdicts = []
    for function in subject.module.functions:
        if function.name not in names:
            continue
        try:
            kind, detail = judge_shader(subject, function)
        except irtext.Unsupported as error:
            kind, detail = "not run", str(error)
        verdicts.append((kind, function.name, detail))
    return verdicts


def judge_shaders(
    options: argparse.Namespace, module: Module, processor: Processor, chosen: list[Function]
) -> list[Verdict]:
    text = shader_inputs.prepare(module.pruned(chosen), processor)
    verdicts = judge_text(options, text, processor, [function.name for function in chosen])
    again = [name for kind, name, why in verdicts if kind in FAILURES or "never written" in why]
    if not again:
        return verdicts
    pinned = judge_text(options, harness.pin_down(text), processor, again)
    return [verdict for verdict in verdicts if verdict[1] not in again] + pinned


def explained(row: str, verdict: Verdict) -> Verdict:
    for line in EXPLANATIONS.read_text().splitlines() if verdict[0] in FAILURES else ():
        pattern, _, reason = line.partition("  # ")
        if reason and line[0] != "#" and re.search(pattern.strip(), f"{row} @{verdict[1]}"):
            return "not run", verdict[1], f"explained: {reason}"
    return verdict


def judge_case(
    options: argparse.Namespace, path: Path, triple: str, cpu: str, mattr: str
) -> list[Verdict]:
    """Takes a few shaders from all over the file, and as many more if none of those runs."""
    source, processor = path.read_bytes(), Processor(triple, cpu, mattr)
    cache = options.llc_objects
    text = cached(cache, source, lambda: irtext.print_module(source).encode("latin-1"))
    module = Module(text.decode("latin-1"))
    functions = [f for f in module.functions if STAGE.search(f.prefix) and not f.is_empty]
    functions = [f for f in functions if re.search(getattr(options, "function", ""), f.name)]
    stride = -(-len(functions) // getattr(options, "shaders", 4))
    verdicts: list[Verdict] = []
    try:
        for first in range(min(stride, 2)):
            verdicts += judge_shaders(options, module, processor, functions[first::stride])
            if any(kind != "not run" for kind, _, _ in verdicts):
                break
    except programs.CompileError as error:
        if str(error).startswith("wavec"):
            return [("wavec fails", "", str(error))]
        return [("not run", str(error), "llc fails")]
    row = f"{path.name} {cpu} {mattr}".strip()
    return [explained(row, v) for v in verdicts] or [("not run", "", "it has no shader with code")]


def report(cases: dict[str, list[list[Verdict]]]) -> None:
    reasons: Counter[str] = Counter()
    for family, verdict_lists in sorted(cases.items()):
        equal = shaders_equal = 0
        for verdicts in verdict_lists:
            kinds = [kind for kind, _, _ in verdicts]
            equal += "equal" in kinds and not set(kinds) & set(FAILURES)
            shaders_equal += kinds.count("equal")
            if set(kinds) == {"not run"}:
                reasons[verdicts[0][2]] += 1
        print(f"{family}: {equal} of {len(verdict_lists)} cases, {shaders_equal} shaders run equal")
    for reason, count in reasons.most_common():
        print(f"  {count:4} cases do not run: {reason}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="a table of file, triple, cpu and mattr")
    parser.add_argument("--only", default="", help="a regular expression for 'FILE CPU'")
    parser.add_argument("--function", default="", help="a regular expression for shaders' names")
    parser.add_argument("--every", type=int, default=1, help="take one case in so many")
    parser.add_argument("--shaders", type=int, default=4, help="the most to run of each case")
    parser.add_argument("--at-least", type=int, default=1, help="shaders that must run equal")
    parser.add_argument("--llc-objects", type=Path, help="a cache of llc's output")
    parser.add_argument("--flag", action="append", default=[], help="passed to wavec")
    parser.add_argument("--verbose", action="store_true", help="also list cases that do not run")
    options = parser.parse_args()
    with options.cases.open() as table:
        rows = [
            row
            for row in csv.DictReader(table, delimiter="\t")
            if re.search(options.only, f"{row['file']} {row['cpu']}")
            and not row["triple"].startswith("r600")
            and STAGE.search((options.cases.parent / row["file"]).read_text("latin-1"))
        ]
    cases = defaultdict(list)
    totals: Counter[str] = Counter()
    for row in rows[:: options.every]:
        target = row["triple"], row["cpu"], row["mattr"]
        verdicts = judge_case(options, options.cases.parent / row["file"], *target)
        cases[Processor(*target).family].append(verdicts)
        kinds = Counter(kind for kind, _, _ in verdicts)
        totals += kinds
        for kind, function, detail in verdicts:
            if kind in FAILURES or (options.verbose and not kinds["equal"]):
                print(f"{kind}: {row['file']}", *target[1:], f"@{function}: {detail}", flush=True)
    report(cases)
    return any(totals[kind] for kind in FAILURES) or totals["equal"] < options.at_least


if __name__ == "__main__":
    sys.exit(main())
