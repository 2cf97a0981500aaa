"""Runs one wave of a shader, and reads its exports and results from the report."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field

from wavetest import programs
from wavetest.programs import Argument, Buffer, Dispatch, Outcome


@dataclass
class Wave:
    name: str
    stage: str
    lanes: int
    arguments: list[Argument] = field(default_factory=list)  # they fill the SGPRs
    vgprs: list[Sequence[int]] = field(default_factory=list)  # a dword for each lane
    attributes: bytes = bytes(4)
    exec_mask: int = (1 << 64) - 1
    results: tuple[int, int] = (0, 0)  # SGPRs and VGPRs


@dataclass
class Export:
    target: int
    mask: int
    done: bool
    lanes: dict[int, list[int | None]]  # a value for each channel that is on


def lanes_of(mask: int) -> list[int]:
    return [lane for lane in range(64) if mask >> lane & 1]


def run(code: bytes, wave: Wave, *options: str) -> Outcome:
    registers = b"".join(struct.pack(f"<{wave.lanes}I", *values) for values in wave.vgprs)
    extras = [Buffer(registers or bytes(4), extra=True), Buffer(wave.attributes, extra=True)]
    settings = {
        "shader": wave.stage,
        "wave-size": wave.lanes,
        "exec": wave.exec_mask,
        "vgprs": len(wave.arguments),
        "attributes": len(wave.arguments) + 1,
        "result-sgprs": wave.results[0],
        "result-vgprs": wave.results[1],
    }
    words = [f"--{name}={value}" for name, value in settings.items()] + list(options)
    arguments = [*wave.arguments, *extras]
    return programs.run(code, Dispatch(wave.name, [wave.lanes], [wave.lanes], arguments, words))


def exports(outcome: Outcome) -> list[Export]:
    found: list[Export] = []
    counts = outcome.counts
    while f"export{len(found)}.target" in counts:
        name = f"export{len(found)}."
        lanes = {
            lane: [counts.get(f"@{name}{channel}+{4 * lane:x}") for channel in range(4)]
            for lane in lanes_of(counts[name + "lanes"])
        }
        target, mask, done = (counts[name + key] for key in ("target", "mask", "done"))
        found.append(Export(target, mask, bool(done), lanes))
    return found


def returned_vgpr(outcome: Outcome, number: int) -> dict[int, int]:
    """By lane; empty if the wave ended instead."""
    lanes = lanes_of(outcome.counts.get("result-lanes", 0))
    return {lane: outcome.counts[f"@v{number}+{4 * lane:x}"] for lane in lanes}
