"""Just enough of LLVM's text form to find functions and lay out their parameters."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

FLOAT_KINDS = {"half": "f16", "bfloat": "bf16", "float": "f32", "double": "f64"}
POINTER_BITS = {2: 32, 3: 32, 5: 32, 6: 32, 7: 160, 8: 128, 9: 192}
NAME = r'(?:"[^"]*"|[-\w.$]+)'
TYPE_START = re.compile(
    rf"(?<![\w(])(?:[<\[{{%]|(?:void|ptr|i\d+|fp128|{'|'.join(FLOAT_KINDS)})\b)"
)
DEFINITION = re.compile(rf"^define ([^@\n]*)@({NAME})\((.*?)\{{$(.*?)^\}}", re.M | re.S)


class Unsupported(Exception):
    pass


@dataclass(frozen=True)
class Leaf:
    offset: int  # both in bits
    bits: int
    kind: str  # a float type of wavec-run, "int", or "ptr" and an address space


@dataclass
class Type:
    text: str
    size: int
    alignment: int
    leaves: list[Leaf]


@dataclass
class Parameter:
    type: Type
    attributes: str
    pointee: Type | None  # of byref, byval and sret


@dataclass
class Function:
    name: str  # as written, perhaps in quotes
    prefix: str  # linkage, calling convention and result
    parameter_text: str
    body: str

    @property
    def is_kernel(self) -> bool:
        return "amdgpu_kernel" in self.prefix or "spir_kernel" in self.prefix

    @property
    def is_empty(self) -> bool:
        return bool(re.fullmatch(r"\s*(\S+:\s*)?ret void\s*", self.body))


def print_module(source: bytes) -> str:
    """Text or bitcode as LLVM prints it for HSA, with intrinsics declared; empty if invalid."""
    command = ["opt-22", "-S", "-mtriple=amdgcn-amd-amdhsa", "-o", "-"]
    return subprocess.run(command, input=source, capture_output=True, check=False).stdout.decode(
        "latin-1"
    )


def round_up(value: int, alignment: int) -> int:
    return -(-value // alignment) * alignment


def power_of_two(value: int) -> int:
    return 1 << max(value - 1, 0).bit_length()


def split_list(text: str) -> Iterator[str]:
    """The items before the first bracket that closes without having opened."""
    depth, start = 0, 0
    for match in re.finditer(r'"[^"]*"|[][(){}<>,]', text + ")"):
        depth += (match[0] in "([{<") - (match[0] in ")]}>")
        if depth < 0 or (depth == 0 and match[0] == ","):
            if item := text[start:match.start()].strip():
                yield item
            start = match.end()
        if depth < 0:
            return


def shifted(leaves: list[Leaf], bits: int) -> list[Leaf]:
    return [Leaf(leaf.offset + bits, leaf.bits, leaf.kind) for leaf in leaves]


def structure(text: str, members: list[Type], packed: bool = False) -> Type:
    size, alignment, leaves = 0, 1, []
    for member in members:
        if not packed:
            size, alignment = round_up(size, member.alignment), max(alignment, member.alignment)
        leaves += shifted(member.leaves, 8 * size)
        size += member.size
    return Type(text, round_up(size, alignment), alignment, leaves)


def closing(text: str) -> int:
    """The length of the bracketed group that the text starts with."""
    depth = 0
    for match in re.finditer(r'"[^"]*"|[][{}<>]', text):
        depth += (match[0] in "[{<") - (match[0] in "]}>")
        if not depth:
            return match.end()
    raise Unsupported("unbalanced brackets")


class Module:
    def __init__(self, text: str) -> None:
        self.text = text
        self.named = dict(re.findall(rf"^(%{NAME}) = type (.*)", text, re.M))
        self.functions = [
            Function(match[2], match[1], match[3], match[4]) for match in DEFINITION.finditer(text)
        ]

    def read_type(self, text: str) -> Type:
        """The type that the text starts with."""
        if match := re.match(rf"%{NAME}", text):
            known = self.read_type(self.named[match[0]])
            return Type(match[0], known.size, known.alignment, known.leaves)
        if text[0] in "[{<":
            return self.read_aggregate(text[: closing(text)])
        match = re.match(r"ptr(?: addrspace\((\d+)\))?|i(\d+)|\w+", text)
        if match and match[0].startswith("ptr"):
            bits, kind = POINTER_BITS.get(int(match[1] or 0), 64), f"ptr{match[1] or 0}"
        elif match and match[2]:
            bits, kind = int(match[2]), "int"
        elif match and match[0] in FLOAT_KINDS:
            kind = FLOAT_KINDS[match[0]]
            bits = int(kind[-2:])
        elif match and match[0] == "void":
            return Type("void", 0, 1, [])
        else:
            raise Unsupported("a type without made-up values")
        alignment = power_of_two((bits + 7) // 8)
        alignment = min(alignment, 8) if kind == "int" else alignment
        return Type(
            match[0], round_up((bits + 7) // 8, alignment), alignment, [Leaf(0, bits, kind)]
        )

    def read_aggregate(self, text: str) -> Type:
        match = re.match(r"[<\[]\s*(\d+) x\s+", text)
        if not match:
            members = split_list(text[text.index("{") + 1:])
            return structure(text, [self.read_type(member) for member in members], text[0] == "<")
        count, element = int(match[1]), self.read_type(text[match.end():])
        if count * len(element.leaves) > 4096:
            raise Unsupported("a huge parameter")
        if text[0] == "[":
            return structure(text, [element] * count)
        bits = element.leaves[0].bits
        size = power_of_two((count * bits + 7) // 8)
        return Type(
            text, size, size, [Leaf(i * bits, bits, element.leaves[0].kind) for i in range(count)]
        )

    def parameters(self, function: Function) -> list[Parameter]:
        found = []
        for item in split_list(function.parameter_text):
            if item == "...":
                raise Unsupported("variadic")
            kind = self.read_type(item)
            attributes = re.sub(rf"\s*%{NAME}$", "", item[len(kind.text):])
            pointee = re.search(r"\b(?:byref|byval|sret)\((.*)", attributes)
            found.append(
                Parameter(kind, attributes, self.read_type(pointee[1]) if pointee else None)
            )
        return found

    def reachable(self, text: str) -> list[Function]:
        """The functions that a text names, those that they name, and so on."""
        unseen = {function.name: function for function in self.functions}
        found, texts = [], [text]
        while texts:
            for name in re.findall(rf"@({NAME})", texts.pop()):
                if function := unseen.pop(name, None):
                    found.append(function)
                    texts.append(function.body)
        return found

    def pruned(self, roots: list[Function]) -> "Module":
        """Without the functions that neither the roots nor any variable needs."""
        names = DEFINITION.sub("", self.text) + "".join(f" @{root.name}" for root in roots)
        kept = {function.name for function in self.reachable(names)}
        return Module(
            DEFINITION.sub(
                lambda match: match[0] * (match[2] in kept or match[2].isdigit()), self.text
            )
        )

    def reachable_text(self, function: Function) -> str:
        """The text of the function, of those that it may call, and of their attributes."""
        found = self.reachable(f"@{function.name}")
        text = "\n".join(f.prefix + f.parameter_text + f.body for f in found)
        groups = set(re.findall(r"#\d+", text))
        return text + "".join(
            line
            for group, line in re.findall(r"^attributes (#\d+)(.*)", self.text, re.M)
            if group in groups
        )

    def result(self, function: Function) -> Type:
        start = TYPE_START.search(function.prefix)
        if not start:
            raise Unsupported("a type without made-up values")
        return self.read_type(function.prefix[start.start():])
