#!/usr/bin/env python3
"""Runs each shader of some cases as wavec and as llc compile it, and compares the two waves.

Both get the same made-up registers and open memory, with all lanes on and with some. They must
agree on each lane's exports in order, on the messages, the results and what is stored. A run counts
only if llc's code gets through it and shows something. A disagreement is excused if it vanishes
once both compilers get the IR with undef, poison and fast math pinned down.
"""

import argparse
import csv
import re
import struct
import sys
from collections import Counter
from pathlib import Path

from wavetest import compare, harness, inputs, irtext, programs, shaders
from wavetest.irtext import Function, Leaf, Module, Type
from wavetest.programs import Outcome

STAGE = re.compile(r"\bamdgpu_([cpvghel]s)\b")
EXEC_MASKS = [(1 << 64) - 1, 0xF0FF_1248_0F73_F9FF]
IMAGE_TYPES = {"1d": 8, "2d": 9, "3d": 10, "1darray": 12, "2darray": 13}


def register_leaves(kind: Type) -> list[list[Leaf]]:
    """What each register holds. The leaves of a wider value are repeated, a dword further on."""
    registers: list[list[Leaf]] = []
    for leaf in kind.leaves:
        if leaf.bits == 16 and leaf.offset % 32 and re.search(r"<\d+ x", kind.text) and registers:
            registers[-1].append(leaf)
        else:
            starts = range(leaf.offset, leaf.offset + leaf.bits, 32)
            registers += [[Leaf(start, leaf.bits, leaf.kind)] for start in starts]
    return registers


def make_value(maker: inputs.Maker, function: Function, kind: Type, rdna: bool) -> bytes:
    """Vectors of four and of eight dwords are resources, where the function uses any."""
    image = re.search(r"amdgcn\.image\..*?\.(\dd(?:array)?)\.", function.body)
    if image and kind.text == "<8 x i32>":
        resource = bytearray(inputs.image_resource(maker.pointer(), rdna)[:32])
        resource[15] = IMAGE_TYPES.get(image[1], 9) << 4
        return bytes(resource)
    if kind.text == "<4 x i32>" and "buffer." in function.body:
        return maker.leaf(Leaf(0, 128, "ptr8")).to_bytes(16, "little")
    return bytes(16) if image and kind.text == "<4 x i32>" else maker.value(kind)


def make_wave(module: Module, function: Function, stage: str, lanes: int, run: int) -> shaders.Wave:
    maker = inputs.Maker(inputs.CASE_STYLES[run], function)
    wave = shaders.Wave(function.name.strip('"'), stage, lanes, maker.arguments)
    wave.attributes, wave.exec_mask = inputs.pattern(maker.style, "f32", 1), EXEC_MASKS[run]
    rdna = "gfx1" in module.text.partition("\n")[0]
    for parameter in module.parameters(function):
        is_scalar = "inreg" in parameter.attributes
        values = [
            int.from_bytes(make_value(maker, function, parameter.type, rdna), "little")
            for _ in range(1 if is_scalar else lanes)
        ]
        for leaves in register_leaves(parameter.type):
            bits = min(sum(leaf.bits for leaf in leaves), 32)
            words = [value >> leaves[0].offset & (1 << bits) - 1 for value in values]
            if is_scalar:
                wave.arguments.append(struct.pack("<I", *words))
            else:
                wave.vgprs.append(words)
    return wave


def result_widths(module: Module, function: Function) -> dict[str, int]:
    """The bits that count in each register of the result, by its name in the report."""
    widths: dict[str, int] = {}
    counts: Counter[str] = Counter()
    for leaves in register_leaves(module.result(function)):
        bank = "v" if leaves[0].kind in ("f16", "bf16", "f32") else "s"
        widths[f"@{bank}{counts[bank]}"] = min(sum(leaf.bits for leaf in leaves), 32)
        counts[bank] += 1
    return widths


def observed(outcome: Outcome, widths: dict[str, int], with_lds: bool) -> compare.Words:
    """Lanes that branch apart may export in either order, so each lane's exports are numbered."""
    words = {}
    for name, value in compare.stored_words(outcome.counts, with_lds).items():
        if not name.startswith("@export"):
            mask = (1 << widths.get(name.partition("+")[0], 32)) - 1
            words[name] = value & (mask | mask << 32)
    seen: Counter[int] = Counter()
    for export in shaders.exports(outcome):
        for lane, values in export.lanes.items():
            prefix = f"@export{seen[lane]}"
            words[f"{prefix}+{4 * lane:x}"] = export.target << 8 | export.mask << 1 | export.done
            for channel, word in enumerate(values):
                if word is not None:
                    words[f"{prefix}.{channel}+{4 * lane:x}"] = word
            seen[lane] += 1
    words["@done+0"] = any(export.done for export in shaders.exports(outcome))
    words.update({f"@{k}+0": v for k, v in outcome.counts.items() if k.startswith("message")})
    return words


def check_shader(module: Module, function: Function, codes: list[bytes], lanes: int) -> str | None:
    """What differs; empty if nothing does, and None if no run counts."""
    stage = STAGE.search(function.prefix)
    widths, text = result_widths(module, function), module.reachable_text(function)
    verdict = None
    for run in range(len(EXEC_MASKS)):
        wave = make_wave(module, function, stage[1] if stage else "", lanes, run)
        scalars = sum(name[1] == "s" for name in widths)
        wave.results = (scalars, len(widths) - scalars)
        options = ["--open-memory", "--steps=100000", "--no-check=undefined-stores"]
        theirs = shaders.run(codes[0], wave, *options, "--no-check=waits,hazards,replay")
        expected = observed(theirs, widths, compare.has_one_lds_layout(module.text))
        if theirs.status or not (len(expected) > 1 or expected["@done+0"]):
            continue
        ours = shaders.run(codes[1], wave, *options)
        if ours.status:
            return ours.message
        actual = observed(ours, widths, compare.has_one_lds_layout(module.text))
        unchanged = compare.unchanged_words(theirs.counts) | compare.unchanged_words(ours.counts)
        if found := compare.differences(unchanged | expected, unchanged | actual, text):
            return f"run {run}: {found[0]} ({len(found)} differences)"
        verdict = ""
    return verdict


def check_module(text: str, flags: list[str], names: set[str], most: int) -> dict[str, str]:
    """All inputs of a pixel shader get registers, so that both compilers agree on their places."""
    text = re.sub(r'"InitialPSInputAddr"="\w+"', '"placed"', text)
    text = re.sub(
        r"^(define .*amdgpu_ps .*\)(?: \w*unnamed_addr)?)( .*\{)$",
        r'\1 "InitialPSInputAddr"="65535"\2',
        text,
        flags=re.M,
    )
    module = Module(f"; {' '.join(flags)}\n{text}")
    functions = [f for f in module.functions if STAGE.search(f.prefix) and not f.is_empty]
    functions = [f for f in functions if not names or f.name in names]
    functions = functions[:: -(-len(functions) // most) or 1]
    source = module.pruned(functions).text.encode("latin-1")
    codes = [programs.compile_with(compiler, source, *flags) for compiler in ("llc", "wavec")]
    wide = not re.search(r"gfx1\d(\d\d|-)", " ".join(flags)) or "+wavefrontsize64" in flags[-1]
    verdicts = {}
    for function in functions:
        try:
            verdict = check_shader(module, function, codes, 64 if wide else 32)
        except irtext.Unsupported:
            continue
        if verdict is not None:
            verdicts[function.name] = verdict
    return verdicts


def check_case(path: Path, flags: list[str], most: int) -> dict[str, str]:
    text = irtext.print_module(path.read_bytes())
    verdicts = check_module(text, flags, set(), most)
    if failed := {name for name, verdict in verdicts.items() if verdict}:
        pinned = check_module(harness.pin_down(text), flags, failed, most)
        verdicts.update({name: pinned.get(name, "") for name in failed})
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="a table of file, triple, cpu and mattr")
    parser.add_argument("--only", default="", help="a regular expression for 'FILE CPU'")
    parser.add_argument("--every", type=int, default=1, help="take one case in so many")
    parser.add_argument("--shaders", type=int, default=1000, help="the most to run of each case")
    parser.add_argument("--at-least", type=int, default=1, help="shaders that must run equal")
    options = parser.parse_args()
    with options.cases.open() as table:
        rows = [
            row
            for row in csv.DictReader(table, delimiter="\t")
            if re.search(options.only, f"{row['file']} {row['cpu']}")
            and STAGE.search((options.cases.parent / row["file"]).read_text("latin-1"))
        ]
    totals: Counter[str] = Counter()
    for row in rows[:: options.every]:
        flags = [f"-mtriple={row['triple']}", f"-mcpu={row['cpu']}", f"-mattr={row['mattr']}"]
        try:
            verdicts = check_case(options.cases.parent / row["file"], flags, options.shaders)
        except programs.CompileError:
            totals["cases that do not compile"] += 1
            continue
        for name, verdict in verdicts.items():
            totals["shaders that differ" if verdict else "equal shaders"] += 1
            if verdict:
                print(row["file"], *flags, f"{name}: {verdict}", flush=True)
        kind = "cases that differ" if any(verdicts.values()) else "equal cases"
        totals[kind if verdicts else "cases without a run"] += 1
    print(", ".join(f"{count} {name}" for name, count in sorted(totals.items())))
    return bool(totals["shaders that differ"]) or totals["equal shaders"] < options.at_least


if __name__ == "__main__":
    sys.exit(main())
