"""Makes up the registers and resources of a shader, and readies a case's IR for running it."""

import re
import struct
from collections import Counter
from dataclasses import dataclass

from wavetest import harness, inputs, numbers, programs, shaders
from wavetest.irtext import Function, Leaf, Module, Type

STAGE = re.compile(r"\bamdgpu_([cpvghel]s)\b")
SOME_LANES = 0xF0FF_1248_0F73_F9FF
# The first two always run. The others suit shaders whose numbers are offsets or loop counts.
STYLES = [
    *inputs.CASE_STYLES[:2],
    inputs.Style((0, 8, 16), 1, True, 1, 64),
    inputs.Style((1, 2), 3, False, 1, 64),
]
USUAL_RUNS = 2
IMAGE_SIZE = 40
# The emulator has neither faces nor samples, so layers take their place.
IMAGE_TYPES = {"1d": 8, "2d": 9, "3d": 10, "1darray": 12}
LAYERED_IMAGE = 13
OLD_NAMES = {
    "gfx7": "bonaire|hawaii|kabini|kaveri|mullins",
    "gfx8": "carrizo|fiji|iceland|stoney|tonga|polaris",
    "cdna": "gfx(908|90a|94|95|9-4)",
    "gfx125x": "gfx125",
}


@dataclass(frozen=True)
class Processor:
    triple: str
    cpu: str
    features: str

    @property
    def family(self) -> str:
        """The row of bench/score."""
        for family, names in OLD_NAMES.items():
            if re.match(names, self.cpu):
                return family
        number = re.match(r"gfx(1\d(?=\d\d|-)|\d)", self.cpu)
        return number[0] if number else "gfx6"

    @property
    def is_rdna(self) -> bool:
        return self.family.startswith("gfx1")

    @property
    def has_halves(self) -> bool:
        """Without them, each 16-bit value has a register, and a float there has 32 bits."""
        return self.family not in ("gfx6", "gfx7")

    @property
    def lanes(self) -> int:
        return 32 if self.is_rdna and "+wavefrontsize64" not in self.features else 64

    @property
    def flags(self) -> list[str]:
        """PAL's metadata describes only one shader of each stage, and HSA has none."""
        triple = self.triple if "mesa3d" in self.triple else "amdgcn"
        return [f"-mtriple={triple}", f"-mcpu={self.cpu or 'gfx600'}", f"-mattr={self.features}"]


def register_leaves(kind: Type, processor: Processor) -> list[list[Leaf]]:
    """What each register holds. The leaves of a wider value are repeated, a dword further on."""
    registers: list[list[Leaf]] = []
    packs = processor.has_halves and re.search(r"<\d+ x", kind.text)
    for leaf in kind.leaves:
        if leaf.bits == 16 and leaf.offset % 32 and packs and registers:
            registers[-1].append(leaf)
        else:
            starts = range(leaf.offset, leaf.offset + leaf.bits, 32)
            registers += [[Leaf(start, leaf.bits, leaf.kind)] for start in starts]
    return registers


def convert(word: int, source: str, wanted: str) -> int:
    value = numbers.unpack(source, word.to_bytes(numbers.size_of(source), "little"))[0]
    return int.from_bytes(numbers.pack_one(wanted, value), "little")


def is_widened(leaves: list[Leaf], processor: Processor) -> bool:
    return leaves[0].kind in ("f16", "bf16") and not processor.has_halves


class Results:
    """The registers of a shader's result, by their names in the emulator's report."""

    def __init__(self, kind: Type, processor: Processor) -> None:
        self.processor = processor
        self.registers: dict[str, list[Leaf]] = {}
        counts: Counter[str] = Counter()
        for leaves in register_leaves(kind, processor):
            bank = "v" if leaves[0].kind in ("f16", "bf16", "f32") else "s"
            self.registers[f"@{bank}{counts[bank]}"] = leaves
            counts[bank] += 1
        self.counts = counts["s"], counts["v"]

    def significant(self, name: str, word: int) -> int:
        leaves = self.registers.get(name)
        if not leaves:
            return word
        if is_widened(leaves, self.processor) and not word >> 32:
            return convert(word, "f32", leaves[0].kind)
        mask = (1 << min(sum(leaf.bits for leaf in leaves), 32)) - 1
        return word & (mask | mask << 32)


def buffer_resource(address: int, body: str, processor: Processor) -> int:
    """Four floats a record, where it has a format or a stride."""
    stride = 16 if re.search(r"\.struct\.", body) else 0
    fields = {"gfx10": 0x3104D, "gfx11": 0x3003F, "gfx12": 0x3003F}.get(processor.family, 0x77)
    return address | stride << 48 | inputs.POINTER_SPACING << 64 | (fields << 12 | 0o7654) << 96


def image_resource(address: int, body: str, processor: Processor) -> int:
    dimension = re.search(r"amdgcn\.image\.[\w.]*?\.(\dd\w*|cube)\.", body)
    last, kind = IMAGE_SIZE - 1, IMAGE_TYPES.get(dimension[1] if dimension else "", LAYERED_IMAGE)
    is_atomic = ".image.atomic." in body
    if processor.is_rdna:
        number = 20 if is_atomic else 77 if processor.family == "gfx10" else 63
        shift = 17 if processor.family == "gfx12" else 20
        form, width = number << shift | last % 4 << 30, last >> 2
    else:
        form, width = (4 << 20 | 4 << 26 if is_atomic else 14 << 20 | 7 << 26), last
    words = (address >> 8 | form << 32, width | last << 14, 0o7654 | kind << 28, last)
    return int.from_bytes(struct.pack("<Q3I", *words), "little")


def make_value(maker: inputs.Maker, function: Function, kind: Type, processor: Processor) -> int:
    """Vectors of four and of eight dwords are resources, where the function uses any."""
    body = function.body
    if kind.text == "<8 x i32>" and ".image." in body:
        return image_resource(maker.pointer(), body, processor)
    if kind.text == "ptr addrspace(8)" or (kind.text == "<4 x i32>" and "buffer." in body):
        return buffer_resource(maker.pointer(), body, processor)
    if kind.text == "<4 x i32>" and ".image." in body:
        return 0
    return int.from_bytes(maker.value(kind), "little")


def make_wave(module: Module, function: Function, processor: Processor, run: int) -> shaders.Wave:
    maker, stage = inputs.Maker(STYLES[run], function), STAGE.search(function.prefix)
    if ".image." in function.body:
        maker.arguments[0] = programs.Buffer(inputs.pattern(maker.style, "f32", 0), extra=True)
    lanes = processor.lanes
    text = module.reachable_text(function)
    features = re.search(r"\+wavefrontsize(\d\d)", text)
    lanes = int(features[1]) if features and processor.is_rdna else lanes
    wave = shaders.Wave(function.name.strip('"'), stage[1] if stage else "", lanes, maker.arguments)
    wave.attributes = inputs.pattern(maker.style, "f32", 1)
    if run % 2 and not re.search(r"\.(?:wmma|swmmac|s?mfma|read\.tr|load\.tr)", function.body):
        wave.exec_mask = SOME_LANES
    if size := re.search(r'"amdgpu-flat-work-group-size"="\d+,(\d+)"', text):
        wave.exec_mask &= (1 << int(size[1])) - 1
    for parameter in module.parameters(function):
        is_scalar = "inreg" in parameter.attributes
        values = [
            make_value(maker, function, parameter.type, processor)
            for _ in range(1 if is_scalar else lanes)
        ]
        for leaves in register_leaves(parameter.type, processor):
            bits = min(sum(leaf.bits for leaf in leaves), 32)
            words = [value >> leaves[0].offset & (1 << bits) - 1 for value in values]
            if is_widened(leaves, processor):
                words = [convert(word, leaves[0].kind, "f32") for word in words]
            if is_scalar:
                wave.arguments.append(struct.pack("<I", *words))
            else:
                wave.vgprs.append(words)
    return wave


def give_resources(text: str, processor: Processor) -> str:
    """Cases leave a descriptor undefined, or load it through a made-up pointer, where only the
    instructions matter. Each becomes a real one, in the first buffer."""
    address = programs.argument_address(0) + (1 << 20)

    def constant(kind: str) -> str:
        if kind == "ptr addrspace(8)":
            return f"inttoptr (i128 {buffer_resource(address, text, processor)} to {kind})"
        count = int(kind[1])
        make = image_resource if count == 8 else buffer_resource
        bits = make(address, text, processor)
        return "<" + ", ".join(f"i32 {bits >> 32 * i & 0xFFFFFFFF}" for i in range(count)) + ">"

    def replace_operand(found: re.Match[str]) -> str:
        is_real = found[2] and found[2] not in loaded
        return found[0] if is_real else f"{found[1]} {constant(found[1])}"

    def replace(line: re.Match[str]) -> str:
        kinds = r"<8 x i32>" if ".image." in line[0] else r"<4 x i32>|ptr addrspace\(8\)"
        head, _, arguments = line[0].partition("(")
        data = int(bool(re.search(r"\.store|\.atomic\.(?!buffer)", head)))
        arguments = arguments[:data] + re.sub(
            rf"({kinds}) (?:undef|poison|null|zeroinitializer|(%[-\w.]+))(?=,)",
            replace_operand,
            arguments[data:],
        )
        return f"{head}({arguments}"

    loaded = set(re.findall(r"(%[-\w.]+) = load (?:<[48] x i32>|ptr addrspace\(8\)),", text))
    return re.sub(r"@llvm\.amdgcn\.[\w.]*(?:buffer|image)\.[\w.]*\(.*", replace, text)


def prepare(module: Module, processor: Processor) -> str:
    """All inputs of a pixel shader get registers, so that both compilers agree on their places."""
    text = harness.feed_assembly(harness.close_module(module))
    text = re.sub(r"^target (?:triple|datalayout) .*", "", text, flags=re.M)
    text = re.sub(r'"InitialPSInputAddr"="\w+"', '"placed"', text)
    text = re.sub(
        r"^(define .*amdgpu_ps .*\)(?: \w*unnamed_addr)?)( .*\{)$",
        r'\1 "InitialPSInputAddr"="65535"\2',
        text,
        flags=re.M,
    )
    return give_resources(text, processor)
