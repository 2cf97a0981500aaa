"""Compares what the driver is told with llc's output, apart from the counts of registers."""

import io
import struct

from wavetest import metadata, programs

PROGRAM_BITS = 1
STAGES = ["cs", "ps", "vs", "gs", "hs", "es", "ls"]
RSRC1 = {0x2E12, 0x2C0A, 0x2C4A, 0x2C8A, 0x2CCA, 0x2D0A, 0x2D4A}
VERSION_3 = r"""!amdgpu.pal.metadata.msgpack = !{!0}
!0 = !{!"\82\AEamdpal.version\92\03\00\A3own\C3"}"""
BODY = """(i32 inreg %a, <2 x float> %unused, <2 x float> %center, float %x) {
  %y = extractelement <2 x float> %center, i32 1
  store volatile float %y, ptr addrspace(3) @lds
  ret void
}
"""
INPUTS = [
    ("<2 x float> %a, float %x", ""),
    (", ".join(f"float %u{i}" for i in range(11)) + ", float %x", ""),
    (", ".join(f"float %u{i}" for i in range(8)) + ", float %x", '"InitialPSInputAddr"="20"'),
]


def config(code):
    sections = metadata.sections(code)
    (section,) = (s for s in sections if s.kind == PROGRAM_BITS and not s.flags and s.size)
    pairs = struct.iter_unpack("<II", code[section.offset:][: section.size])
    return [(key, value >> 10 if key // 4 in RSRC1 else value) for key, value in pairs]


def without_counts(node):
    if isinstance(node, list):
        return [without_counts(item) for item in node]
    if not isinstance(node, dict):
        return node
    return {
        key: value >> 10 if key in RSRC1 else without_counts(value)
        for key, value in node.items()
        if key not in (".sgpr_count", ".vgpr_count")
    }


def pal(code):
    packed = code.partition(b"AMDGPU\0\0")[2]
    return without_counts(metadata.read_value(io.BytesIO(packed)))


def check(text, read, *flags):
    theirs, ours = (
        read(programs.compile_with(compiler, text.encode(), *flags))
        for compiler in ("llc", "wavec")
    )
    assert theirs and theirs == ours, f"{flags}\n{text}\nllc:   {theirs}\nwavec: {ours}"


MODULE = "@lds = internal addrspace(3) global [700 x float] poison\n" + "".join(
    f"define amdgpu_{stage} void @{stage}{BODY}" for stage in STAGES
)
for cpu in (f"-mcpu=gfx{number}" for number in (600, 803, 900, 1030, 1100, 1201)):
    check(MODULE, config, "-mtriple=amdgcn-mesa-mesa3d", cpu)
    check(MODULE, pal, "-mtriple=amdgcn--amdpal", cpu)
for cpu in ("-mcpu=gfx1100", "-mcpu=gfx1201"):
    check(MODULE + VERSION_3, pal, "-mtriple=amdgcn--amdpal", cpu)
for parameters, attribute in INPUTS:
    shader = f"define amdgpu_ps float @ps({parameters}) {attribute} {{ ret float %x }}"
    check(shader, config, "-mtriple=amdgcn", "-mcpu=gfx900")
    check(shader, pal, "-mtriple=amdgcn--amdpal", "-mcpu=gfx900")
