#!/usr/bin/env python3
"""Runs wavec's and llc's objects on the same made-up arguments, and compares what they store.

The input is a corpus folder, or a table of LLVM cases (file, triple, cpu, mattr). A case's kernels
run as compiled for its own triple where the emulator can start them so; otherwise it is compiled
for HSA, with a harness for each plain function. Shaders go to run_shaders.py. A run counts only if
it stores something.
"""

import argparse
import os
import re
import shlex
import statistics
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import run_shaders
from wavetest import compare, harness, inputs, irtext, metadata, programs
from wavetest.irtext import Function, Module
from wavetest.programs import CompileError, Dispatch
from wavetest.store import cached

HSA = "amdgcn-amd-amdhsa"
SHADER = re.compile(r"\bamdgpu_(ps|vs|gs|hs|es|ls|cs\w*)\b")
OLD_NAMES = {
    "gfx700": "bonaire|hawaii|kabini|kaveri|mullins",
    "gfx803": "carrizo|fiji|iceland|stoney|tonga.*|polaris.*",
}
ROWS = {
    "gfx125x": "gfx125",
    "cdna": "gfx(908|90a|94|95|9-4)",
    **{f"gfx{number}": f"gfx{number}" for number in (6, 7, 8, 9, 10, 11, 12)},
}
EMPTY_ASSEMBLY = re.compile(r'\basm [a-z ]*"\s*(;[^"]*)?", "=[^"]*"\(\)')
STRICT_FAULTS = re.compile(r"a hazard|before the wait|before wave|is illegal|the descriptor")
EXPLANATIONS = Path(__file__).with_name("differences.txt")
PINNED = "equal once nothing is left unspecified"
STORES_NOTHING = "it stores nothing"
EQUAL = ("equal", PINNED)
FAILURES = ("differs", "wavec faults", "wavec fails", "llc faults")


@dataclass
class Job:
    name: str
    group: str
    path: Path
    cpu: str
    features: str | None  # None for a file of a corpus
    triple: str = HSA

    @property
    def processor(self) -> str:
        """By its number, or one like it for an old or a missing name."""
        if self.cpu.startswith("gfx"):
            return self.cpu
        known = [name for name, old in OLD_NAMES.items() if re.fullmatch(old, self.cpu)]
        return known[0] if known else "gfx700" if "amdhsa" in self.triple else "gfx600"

    def for_hsa(self) -> "Job":
        """Keeps the processor, and the features whose defaults depend on the system."""
        if "amdhsa" in self.triple:
            return self
        has_addr64 = self.processor.startswith(("gfx6", "gfx7"))
        defaults = ["-unaligned-access-mode", *["-flat-for-global"] * has_addr64]
        features = ",".join(filter(None, [*defaults, self.features]))
        return replace(self, triple=HSA, cpu=self.cpu or self.processor, features=features)


@dataclass
class Verdict:
    kind: str  # "equal", "not run", or one of FAILURES
    function: str = ""
    detail: str = ""
    executed: int = 0
    total: int = 0

    @property
    def reason(self) -> str:
        return self.detail if self.kind == "not run" else self.kind


@dataclass
class Objects:
    theirs: bytes
    ours: bytes


@dataclass
class Subject:
    """A function, in both objects."""

    options: argparse.Namespace
    objects: Objects
    code: str  # its IR, and that of what it may call
    with_lds: bool
    inexact: bool  # beyond what its IR permits

    def stored(self, outcome: programs.Outcome) -> compare.Words:
        return compare.stored_words(outcome.counts, self.with_lds)

    def attempt(self, dispatch: Dispatch) -> tuple[Verdict, int]:
        """Also gives the map of our instructions that ran."""
        steps = self.options.steps
        # docs/emulator.md lists the two faults of llc's that these checks find.
        lenient = ["--seed=0", "--no-check=barriers,replay"]
        strict = ["--seed=0", *["--no-check=barriers"] * (" fence " not in self.code)]
        theirs = programs.run(self.objects.theirs, dispatch, *lenient, f"--steps={steps}")
        expected = self.stored(theirs)
        if STRICT_FAULTS.search(theirs.message) and not re.search(r"\basm\b", self.code):
            return Verdict("llc faults", detail=theirs.message), 0
        if theirs.status or all(word >> 32 for word in expected.values()):
            reason = re.sub(r"\b(0x\w+|-?\d+)\b|'.*?'", "_", theirs.message.split(" in '")[0])
            return Verdict("not run", detail=reason or STORES_NOTHING), 0
        ours = (
            theirs
            if self.options.llc_only
            else programs.run(self.objects.ours, dispatch, *strict, f"--steps={10 * steps}")
        )
        actual = compare.unchanged_words(theirs.counts) | self.stored(ours)
        wanted = compare.unchanged_words(ours.counts) | expected
        found = []
        if not ours.status:
            found = compare.differences(wanted, actual, self.code, self.inexact)
        if not ours.status and not found:
            return Verdict("equal", total=ours.counts["code-total"]), ours.counts["code-map"]
        if (
            not STRICT_FAULTS.search(ours.message)
            and programs.run(self.objects.theirs, dispatch, *lenient, "--races").status
        ):
            if dispatch.grid != [1]:
                verdict, ran = self.attempt(replace(dispatch, grid=[1]))
                if verdict.kind != "not run":
                    return verdict, ran
            return Verdict("not run", detail="it has a data race"), 0
        if EMPTY_ASSEMBLY.search(harness.feed_assembly(self.code)) and not STRICT_FAULTS.search(
            ours.message
        ):
            return (
                Verdict(
                    "not run", detail="it uses registers that inline assembly only claims to write"
                ),
                0,
            )
        if self.options.keep:
            self.keep(dispatch)
        if ours.status:
            return Verdict("wavec faults", detail=ours.message), 0
        return Verdict("differs", detail=f"{len(found)} of {len(expected)} words; {found[0]}"), 0

    def judge(self, dispatches: Iterator[Dispatch]) -> Verdict:
        best, covered, equal_runs = Verdict("not run"), 0, 0
        for dispatch in dispatches:
            verdict, ran = self.attempt(dispatch)
            if verdict.kind in FAILURES:
                return verdict
            covered |= ran
            equal_runs += verdict.kind == "equal"
            if verdict.total > best.total or not (best.total or best.detail):
                best = verdict
            best.executed = min(covered.bit_count(), best.total)
            if equal_runs >= 2 and best.executed >= 0.8 * best.total:
                break
        return best

    def keep(self, dispatch: Dispatch) -> None:
        folder = self.options.keep / dispatch.kernel[:80]
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "llc.o").write_bytes(self.objects.theirs)
        (folder / "wavec.o").write_bytes(self.objects.ours)
        words = shlex.join(programs.command_line(dispatch, folder.resolve()))
        (folder / "run").write_text(
            "# usage: sh run OBJECT [OPTION...]\n"
            f'{programs.BUILD}/wavec-run "$@" --seed=0 {words}\n'
        )


def cached_llc(folder: Path | None, text: bytes, flags: list[str]) -> bytes:
    def make() -> bytes:
        try:
            return programs.compile_with("llc", text, *flags)
        except CompileError as error:
            return str(error).encode()

    code = cached(folder, text + " ".join(flags).encode(), make)
    if not code.startswith(b"\x7fELF"):
        raise CompileError(code.decode())
    return code


def read_module(folder: Path | None, path: Path) -> Module:
    source = path.read_bytes()
    text = cached(folder, source, lambda: irtext.print_module(source).encode("latin-1"))
    # llc refuses this convention for HSA.
    return Module(text.decode("latin-1").replace(" amdgpu_gfx ", " "))


def spread(functions: list[Function], count: int) -> list[Function]:
    return functions[:: -(-len(functions) // count) or 1]


def compile_both(options: argparse.Namespace, job: Job, text: str | None) -> Objects:
    """Of the job's file, or of a text made from it."""
    if text is None:
        theirs = programs.corpus_object(options, "llc", job.path)
        return Objects(
            theirs,
            theirs if options.llc_only else programs.corpus_object(options, "wavec", job.path),
        )
    source, cpu = text.encode("latin-1"), job.cpu or job.processor
    flags = [f"-mtriple={job.triple}", f"-mcpu={cpu}", f"-mattr={job.features or ''}", "-O3"]
    theirs = cached_llc(options.llc_objects, source, flags)
    return Objects(
        theirs,
        theirs
        if options.llc_only
        else programs.compile_with("wavec", source, *flags, *options.flag),
    )


def judge_function(
    options: argparse.Namespace, job: Job, module: Module, function: Function, objects: Objects
) -> Verdict:
    is_case = job.features is not None
    name = harness.PREFIX * (not function.is_kernel) + function.name.strip('"')
    code = module.reachable_text(function)
    with_lds = is_case and compare.has_one_lds_layout(module.text)
    # There llc computes with bfloat as with float, and cuts off the rest without rounding.
    inexact = job.group in ("gfx6", "gfx7") and "bfloat" in code
    subject = Subject(options, objects, code, with_lds, inexact)
    try:
        kernel = (
            metadata.kernels(objects.theirs).get(name)
            if "amdhsa" in job.triple
            else inputs.describe_kernel(module, function)
        )
        if not kernel and not function.is_kernel:
            harness.kernel_for(module, function, job.processor)
        if not kernel:
            raise irtext.Unsupported("llc emits no kernel")
        verdict = subject.judge(
            inputs.kernel_dispatch(module, function, kernel, job.processor, style)
            if function.is_kernel
            else inputs.harness_dispatch(module, function, name, style)
            for style in (inputs.CASE_STYLES if is_case else inputs.STYLES)
        )
    except irtext.Unsupported as error:
        verdict = Verdict("not run", detail=str(error))
    return replace(verdict, function=function.name)


def may_be_unspecified(verdict: Verdict) -> bool:
    return verdict.kind == "differs" or (
        verdict.kind == "wavec faults" and "never written" in verdict.detail
    )


@cache
def explanations() -> list[tuple[str, str]]:
    lines = (line.partition("  # ") for line in EXPLANATIONS.read_text().splitlines())
    return [(pattern.strip(), reason) for pattern, _, reason in lines if reason]


def explained(job: Job, verdict: Verdict) -> Verdict:
    for pattern, reason in explanations() if verdict.kind in FAILURES else []:
        if re.search(pattern, f"{job.name} @{verdict.function}"):
            return Verdict("not run", verdict.function, f"explained: {reason}")
    return verdict


def judge_functions(
    options: argparse.Namespace, job: Job, module: Module, chosen: list[Function]
) -> list[Verdict]:
    text = None
    if job.features is not None:
        module = module.pruned(chosen)
        text = harness.add_harnesses(module, [f for f in chosen if not f.is_kernel], job.processor)
    chosen = [function for function in chosen if re.search(options.function, function.name)]
    if not chosen:
        return []

    def retry(
        chooses: Callable[[Verdict], bool], changed: Callable[[str], str]
    ) -> dict[int, Verdict]:
        indices = [i for i, verdict in enumerate(verdicts) if chooses(verdict)]
        again = compile_both(options, job, changed(text or module.text)) if indices else objects
        return {i: judge_function(options, job, module, chosen[i], again) for i in indices}

    verdicts: list[Verdict] = []
    try:
        objects = compile_both(options, job, text)
        verdicts = [judge_function(options, job, module, f, objects) for f in chosen]
        if options.observe:
            observed = retry(lambda v: v.detail == STORES_NOTHING, harness.observe_comparisons)
            verdicts = [observed.get(i, verdict) for i, verdict in enumerate(verdicts)]
        for i, verdict in retry(may_be_unspecified, harness.pin_down).items():
            if verdict.kind == "equal":
                verdicts[i] = replace(verdict, kind=PINNED, detail=verdicts[i].detail)
    except CompileError as error:
        if not str(error).startswith("llc"):
            verdicts.append(Verdict("wavec fails", detail=str(error)))
        elif not verdicts:
            verdicts.append(Verdict("not run", str(error), "llc fails"))
    return [explained(job, verdict) for verdict in verdicts]


def judge_shaders(options: argparse.Namespace, job: Job) -> list[Verdict]:
    found = run_shaders.judge_case(options, job.path, job.triple, job.cpu, job.features or "")
    return [explained(job, Verdict(*verdict)) for verdict in found]


def is_settled(verdicts: list[Verdict]) -> bool:
    return any(verdict.kind != "not run" for verdict in verdicts)


def judge_case(options: argparse.Namespace, job: Job, module: Module) -> list[Verdict]:
    """Tries one way after another to run something of the case."""
    functions = [f for f in module.functions if not f.is_empty]
    plain = [f for f in functions if not SHADER.search(f.prefix)]
    of_shaders = judge_shaders(options, job) if len(plain) < len(functions) else []
    chosen = spread(plain, options.functions)
    others = spread([f for f in plain if f not in chosen], 4 * options.functions)
    attempts = [(job.for_hsa(), chosen), (job.for_hsa(), others)]
    # Only HSA's objects tell the emulator their wave size.
    needs_hsa = re.search("amdhsa|amdpal|wavefrontsize64", f"{job.triple} {job.features}")
    if not needs_hsa and all(f.is_kernel for f in chosen):
        attempts.insert(0, (job, chosen))
    verdicts: list[Verdict] = []
    for variant, batch in attempts:
        verdicts = (judge_functions(options, variant, module, batch) if batch else []) or verdicts
        if is_settled(verdicts + of_shaders):
            break
    return verdicts + of_shaders


def judge_file(options: argparse.Namespace, job: Job) -> list[Verdict]:
    module = read_module(options.llc_objects, job.path)
    if not module.text:
        return [Verdict("not run", detail="invalid IR")]
    if job.features is None:
        kernels = [f for f in module.functions if f.is_kernel and not f.is_empty]
        verdicts = judge_functions(options, job, module, spread(kernels, options.functions))
    else:
        verdicts = judge_case(options, job, module)
    return verdicts or [Verdict("not run", detail="it has no code")]


def find_jobs(options: argparse.Namespace) -> list[Job]:
    if options.corpus.is_dir():
        return [
            Job(programs.corpus_name(path), "/".join(path.parts[-3:-1]), path, path.parts[-3], None)
            for path in programs.corpus_files(options)
        ]
    jobs = []
    for line in options.corpus.read_text().splitlines()[1:]:
        file, triple, cpu, features = line.split("\t")
        name = f"{file} {cpu} {features}".strip()
        job = Job(name, "", options.corpus.parent / file, cpu, features, triple)
        job.group = next(row for row, names in ROWS.items() if re.match(names, job.processor))
        is_wanted = not options.cpu or cpu in options.cpu or job.group in options.cpu
        if triple.startswith("amdgcn") and is_wanted and re.search(options.only, name):
            jobs.append(job)
    return jobs[:: options.every]


def summarize(group: str, files: list[list[Verdict]]) -> None:
    verdicts = [verdict for file in files for verdict in file]
    counts = Counter(verdict.kind for verdict in verdicts)
    kinds = [{verdict.kind for verdict in file} for file in files]
    equal_files = sum(not found.isdisjoint(EQUAL) and found.isdisjoint(FAILURES) for found in kinds)
    shares = [verdict.executed / verdict.total for verdict in verdicts if verdict.total]
    print(
        f"{group}: {equal_files} of {len(files)} files ({equal_files / len(files):.1%}) and "
        f"{counts['equal'] + counts[PINNED]} of {len(verdicts)} "
        f"functions run equal; {sum(shares) / max(len(shares), 1):.0%} of a "
        "function's instructions run"
    )
    functions = Counter(verdict.reason for verdict in verdicts if verdict.kind != "equal")
    # A file without an equal run is listed under its most common reason.
    whole = Counter(
        statistics.mode(verdict.reason for verdict in file)
        for file, found in zip(files, kinds)
        if found.isdisjoint(EQUAL)
    )
    for reason, count in functions.most_common():
        print(f"  {count:5} functions {whole[reason]:4} files: {reason}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    programs.add_corpus_options(parser)
    parser.add_argument("--functions", type=int, default=12, help="the most to run of each file")
    parser.add_argument("--function", default="", help="a regular expression for their names")
    parser.add_argument("--steps", type=int, default=500000, help="the step limit of llc's code")
    parser.add_argument("--keep", type=Path, help="a folder for the files of each failure")
    parser.add_argument(
        "--observe",
        action="store_true",
        help="make kernels that store nothing store the values that they compare",
    )
    parser.add_argument("--llc-only", action="store_true", help="check only the emulator")
    parser.add_argument("--verbose", action="store_true", help="also list what does not run")
    options = parser.parse_args()
    os.environ["LLVM_DISABLE_SYMBOLIZATION"] = "1"  # where llc crashes, that is slow
    jobs = find_jobs(options)
    groups = defaultdict(list)
    with ProcessPoolExecutor(options.jobs) as pool:
        for job, verdicts in zip(jobs, pool.map(partial(judge_file, options), jobs)):
            groups[job.group].append(verdicts)
            for verdict in verdicts:
                if verdict.kind in FAILURES or (options.verbose and verdict.kind != "equal"):
                    print(
                        f"{verdict.kind}: {job.name} @{verdict.function[:120]}: {verdict.detail}",
                        flush=True,
                    )
    for group, files in sorted(groups.items()):
        summarize(group, files)
    kinds = {verdict.kind for files in groups.values() for file in files for verdict in file}
    return 0 if "equal" in kinds and kinds.isdisjoint(FAILURES) else 1


if __name__ == "__main__":
    sys.exit(main())
