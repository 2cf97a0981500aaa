"""Makes up arguments for a kernel, to be run with open memory."""

import math
import random
import re
import struct
from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import Any

from wavetest import harness, irtext, numbers, programs
from wavetest.irtext import Function, Leaf, Module, Type
from wavetest.programs import Argument, Buffer, Dispatch

PATTERN_BYTES = 8 * 509
POINTER_SPACING = 1 << 22
LDS_BYTES = 65536
IMAGE_SIZE = 24
OPENCL_KINDS = {"char": "i8", "short": "i16", "int": "i32", "long": "i64", **irtext.FLOAT_KINDS}


@dataclass(frozen=True)
class Style:
    """Small numbers make sense as sizes and indices; wide ones exercise arithmetic."""

    scalars: tuple[int, ...]  # none: any bits
    elements: int  # integers in memory are below this; 0: any bits
    signed: bool
    workgroups: int
    lanes: int


STYLES = [
    Style((16,), 8, False, 2, 64),
    Style((1, 8, 32), 0, True, 1, 64),
    Style((0, 1, 1, 2, 3, 4), 3, True, 1, 64),
    Style((1, 64, 128, 200), 32, False, 2, 64),
    Style((1,), 2, False, 1, 1),
    Style((0, 1, 5, 24, 37), 100, True, 1, 64),
    Style((1, 4, 200), 1, False, 1, 64),
]
CASE_STYLES = [STYLES[5], Style((), 0, True, 1, 64), *STYLES[2:5]]


def make_number(source: random.Random, style: Style, kind: str, bits: int, limit: int) -> int:
    if kind in numbers.FLOATS:
        value = source.uniform(-2 if style.signed else 0.05, 2 if style.signed else 1)
        if not style.elements:
            value = math.ldexp(value, source.randrange(-6, 12))
        return int.from_bytes(numbers.pack_one(kind, value), "little")
    if limit:
        return source.randrange(limit) % (1 << bits)
    return (
        source.getrandbits(source.choice((bits, bits, bits // 2 + 1, 4))) ^ -(source.random() < 0.2)
    ) % (1 << bits)


@cache
def pattern(style: Style, kind: str, seed: int) -> bytes:
    source, size = random.Random(seed), numbers.size_of(kind)
    return b"".join(
        make_number(source, style, kind, 8 * size, style.elements).to_bytes(size, "little")
        for _ in range(PATTERN_BYTES // size)
    )


@cache
def supply(style: Style, kind: str, bits: int) -> list[int]:
    source = random.Random(f"{kind} {bits}")
    return [make_number(source, style, kind, bits, 0) for _ in range(1021)]


def loaded_kind(body: str) -> str:
    """The type of number that a function loads most often."""
    names = Counter(
        re.findall(
            r"load (?:volatile |atomic )*(?:<\d+ x )?(half|bfloat|float|double|i8|i16|i32|i64)\b",
            body,
        )
    )
    name = names.most_common(1)[0][0] if names else "i32"
    return irtext.FLOAT_KINDS.get(name, name)


def image_resource(address: int, rdna: bool) -> bytes:
    """Four floats a texel, followed by what the OpenCL library keeps after the resource."""
    last, select_and_type = IMAGE_SIZE - 1, 0o7654 | 9 << 28
    layout = (63 << 20 | last % 4 << 30, last >> 2) if rdna else (14 << 20 | 7 << 26, last)
    return struct.pack(
        "<12I",
        address >> 8 & 0xFFFFFFFF,
        address >> 40 | layout[0],
        layout[1] | last << 14,
        select_and_type,
        0,
        0,
        0,
        0,
        0,
        0,
        IMAGE_SIZE,
        0,
    )


class Maker:
    """The arguments of one run. The first is the memory that pointers within values point to."""

    def __init__(self, style: Style, function: Function) -> None:
        self.style, self.kind = style, loaded_kind(function.body)
        self.source = random.Random(f"{function.name} {style}")
        self.arguments: list[Argument] = [Buffer(pattern(style, self.kind, 0), extra=True)]
        self.pointers = 0
        self.local_bytes = 0

    def pointer(self) -> int:
        self.pointers += 1
        return programs.argument_address(0) + self.pointers % 1000 * POINTER_SPACING

    def leaf(self, leaf: Leaf) -> int:
        if leaf.kind in ("ptr7", "ptr8"):
            resource = self.pointer() | POINTER_SPACING << 64 | 0x31027FAC << 96
            return resource << 32 * (leaf.kind == "ptr7")
        if leaf.kind.startswith("ptr"):
            return self.pointer() if leaf.bits == 64 else 0
        if leaf.kind == "int" and self.style.scalars:
            return self.source.choice(self.style.scalars) % (1 << leaf.bits)
        return self.source.choice(supply(self.style, leaf.kind, leaf.bits))

    def value(self, kind: Type) -> bytes:
        return sum(self.leaf(leaf) << leaf.offset for leaf in kind.leaves).to_bytes(
            kind.size, "little"
        )

    def add_buffer(self, type_name: str) -> None:
        match = re.match(r"(?:u|unsigned )?([a-z]+)\d*\*", type_name)
        kind = OPENCL_KINDS.get(match[1], self.kind) if match else self.kind
        self.arguments.append(Buffer(pattern(self.style, kind, len(self.arguments))))

    def add_image(self, cpu: str, has_resource: bool) -> None:
        address = programs.argument_address(len(self.arguments))
        self.arguments.append(Buffer(pattern(self.style, "f32", len(self.arguments)), extra=True))
        self.arguments.append(
            Buffer(
                image_resource(address, len(cpu) > len("gfx900"))
                if has_resource
                else struct.pack("<IIQ", IMAGE_SIZE, IMAGE_SIZE, address)
            )
        )

    def add_parameter(
        self, parameter: irtext.Parameter, described: dict[str, Any], cpu: str
    ) -> None:
        kind, type_name = described[".value_kind"], described.get(".type_name", "")
        if kind == "image" or "image" in type_name:
            self.add_image(cpu, kind == "image")
        elif kind == "sampler":
            self.arguments.append(Buffer(struct.pack("<4I", 0o222 | 1 << 15, 0, 0, 0)))
        elif kind == "dynamic_shared_pointer":
            self.arguments.append(f"local:{self.local_bytes}")
        elif kind == "global_buffer" and described[".size"] == 8:
            self.add_buffer(type_name)
        else:
            value = self.value(parameter.pointee or parameter.type)
            self.arguments.append(value.ljust(described[".size"], b"\0")[: described[".size"]])


def describe_kernel(module: Module, function: Function) -> dict[str, Any]:
    """What the metadata would say, for an object that has none."""
    kinds = {"ptr0": "global_buffer", "ptr1": "global_buffer", "ptr4": "global_buffer"}
    kinds["ptr3"] = "dynamic_shared_pointer"
    described = []
    for parameter in module.parameters(function):
        kind = parameter.pointee or parameter.type
        name = kinds.get(kind.leaves[0].kind) if kind.text.startswith("ptr") else None
        described.append({".value_kind": name or "by_value", ".size": kind.size})
    text = module.reachable_text(function)
    limit = re.search(r'"amdgpu-flat-work-group-size"="\d+, *(\d+)', text)
    return {
        ".name": function.name.strip('"'),
        ".args": described,
        ".group_segment_fixed_size": LDS_BYTES // 4,
        ".max_flat_workgroup_size": int(limit[1]) if limit else 1024,
    }


def kernel_dispatch(
    module: Module, function: Function, kernel: dict[str, Any], cpu: str, style: Style
) -> Dispatch:
    maker = Maker(style, function)
    described = [
        entry for entry in kernel.get(".args", []) if not entry[".value_kind"].startswith("hidden_")
    ]
    parameters = [
        p for p in module.parameters(function) if "amdgpu-hidden-argument" not in p.attributes
    ]
    # Half of the free LDS is shared out, since the other compiler may need more for itself.
    locals_count = sum(entry[".value_kind"] == "dynamic_shared_pointer" for entry in described)
    lds_bytes = LDS_BYTES // 2 if cpu.startswith("gfx6") else LDS_BYTES
    free = max(lds_bytes - kernel[".group_segment_fixed_size"], 0) // 2
    maker.local_bytes = free // max(locals_count, 1) // 256 * 256
    for parameter, entry in zip(parameters, described):
        maker.add_parameter(parameter, entry, cpu)
    # A HIP kernel states its workgroup size only as a limit.
    limit = kernel[".max_flat_workgroup_size"]
    exact = limit < 1024 and kernel.get(".language") != "OpenCL C" or function.name.startswith("_Z")
    block = kernel.get(".reqd_workgroup_size") or [min(limit, 256 if exact else style.lanes)]
    if block == [64] and kernel.get(".language") and "workitem.id.y" in function.body:
        block = [8, 8]
    return Dispatch(
        kernel[".name"],
        [block[0] * style.workgroups, *block[1:]],
        block,
        maker.arguments,
        ["--open-memory", f"--lds={0 if locals_count else free}"],
    )


@cache
def records(style: Style, leaves: tuple[Leaf, ...], size: int) -> bytes:
    """The arguments of each lane. Many functions have the same parameters."""
    maker, record = Maker(style, Function("", "", "", "")), Type("", size, 1, list(leaves))
    return b"".join(maker.value(record) for _ in range(style.lanes))


def harness_dispatch(module: Module, function: Function, name: str, style: Style) -> Dispatch:
    maker = Maker(style, function)
    record = harness.record_type(module.parameters(function))
    maker.arguments.append(Buffer(records(style, tuple(record.leaves), record.size)))
    maker.add_buffer("")
    maker.arguments.append(f"local:{2 * 64 * harness.LOCAL_BYTES}")
    return Dispatch(name, [style.lanes], [style.lanes], maker.arguments, ["--open-memory"])
