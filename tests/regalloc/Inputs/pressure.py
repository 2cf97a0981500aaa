"""Runs random programs that keep many values live, and compares their results with a model.

The programs have what makes allocation hard: variables that trade places in branches and loops,
tuples that are taken apart and put together, uniform and divergent exits, and calls. A program is
a tree of statements over numbered variables, of which the first ones stay uniform.
"""

import argparse
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

LANES = 64
MASK = 0xFFFFFFFF
TABLE = [(2654435761 * (i + 1) >> 3) & MASK for i in range(96)]
OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "xor": lambda a, b: a ^ b,
    "mul": lambda a, b: a * b,
}


@dataclass
class Statement:
    kind: str
    variables: list[int]
    number: int = 0
    bodies: list[list["Statement"]] = field(default_factory=list)


@dataclass
class Generator:
    rng: random.Random
    uniform: int
    total: int
    calls: bool

    def pick(self, count: int, uniform: bool) -> list[int]:
        return self.rng.sample(range(self.uniform) if uniform else range(self.uniform, self.total),
                               count)

    def statement(self, depth: int, converged: bool) -> Statement:
        rng = self.rng
        uniform = converged and rng.random() < 0.35
        source = rng.randrange(self.uniform if uniform else self.total)
        kinds = [*OPERATIONS, "rotate", "rotate", "constant", "load", "wide", "select"]
        kinds += [] if uniform else ["exchange"] + ["call"] * self.calls
        kind = rng.choice(kinds + ["if", "if", "loop"] * (depth > 0))
        if kind in ("if", "loop"):
            bodies = [self.body(rng.randrange(6), depth - 1, uniform) for _ in range(2)]
            return Statement(kind, self.pick(2, uniform), rng.randrange(8), bodies)
        count = rng.choice([2, 3, 4, 8]) if kind in ("rotate", "load") else 4
        return Statement(kind, [source, *self.pick(count, uniform)], rng.choice([0, 7, 12345678]))

    def body(self, length: int, depth: int, converged: bool) -> list[Statement]:
        return [self.statement(depth, converged) for _ in range(length)]


@dataclass
class Model:
    """Runs statements for one lane."""

    program: "Program"
    stored: list[int]
    values: list[int] = field(default_factory=list)

    def function(self, body: list[Statement], seeds: list[int]) -> list[int]:
        outer, uniform = self.values, self.program.uniform
        self.values = TABLE[:uniform]
        self.values += [(seeds[i % 4] + i) & MASK for i in range(uniform, self.program.total)]
        self.run(body)
        sums = [sum(self.values[i::4]) for i in range(4)]
        self.values = outer
        return sums

    def compute(self, s: Statement, source: int, old: list[int]) -> list[int]:
        if s.kind in OPERATIONS:
            return [OPERATIONS[s.kind](old[1], source) ^ old[2]]
        if s.kind == "rotate":
            return old[1:] + old[:1]
        if s.kind == "constant":
            return [s.number]
        if s.kind == "load":
            return TABLE[source % 64:][:len(old)]
        if s.kind == "wide":
            total = (old[0] | old[1] << 32) + (old[2] | old[3] << 32) << (source & 7)
            return [total, total >> 32]
        if s.kind == "select":
            return [old[2] if source < old[1] else old[3]]
        if s.kind == "exchange":
            result, self.stored = self.stored, old
            return [result[2], result[0]]
        return self.function(self.program.callee, old)

    def run(self, body: list[Statement]) -> None:
        for s in body:
            first, *targets = s.variables
            if s.kind == "if":
                self.run(s.bodies[self.values[first] >> s.number & 1])
            elif s.kind == "loop":
                for _ in range((self.values[first] & 3) + 1):
                    self.run(s.bodies[0])
                    if self.values[targets[0]] >> s.number & 7 == 0:
                        break
                    self.run(s.bodies[1])
            else:
                results = self.compute(s, self.values[first], [self.values[i] for i in targets])
                for target, value in zip(targets, results):
                    self.values[target] = value & MASK


class Writer:
    """Writes statements as LLVM IR; `names` has the present SSA name of each variable."""

    def __init__(self, frame_bytes: int) -> None:
        self.lines = ["entry:"]
        if frame_bytes:
            self.lines += [f"  %frame = alloca [{frame_bytes} x i8], addrspace(5)",
                           "  store volatile i8 0, ptr addrspace(5) %frame"]
        self.block = "entry"
        self.names: list[str] = []
        self.count = 0

    def fresh(self) -> str:
        self.count += 1
        return f"v{self.count}"

    def emit(self, text: str) -> str:
        name = "%" + self.fresh()
        self.lines.append(f"  {name} = {text}")
        return name

    def leave(self, branch: str, label: str) -> tuple[str, list[str]]:
        """Ends the block and starts another. Returns the old block with its names."""
        left = (self.block, self.names[:])
        self.lines += [f"  br {branch}", f"{label}:"]
        self.block = label
        return left

    def pack(self, parts: list[str]) -> str:
        vector = "poison"
        for i, part in enumerate(parts):
            vector = self.emit(f"insertelement <{len(parts)} x i32> {vector}, i32 {part}, i32 {i}")
        return vector

    def unpack(self, vector: str, count: int) -> list[str]:
        return [self.emit(f"extractelement <{count} x i32> {vector}, i32 {i}")
                for i in range(count)]

    def load(self, index: str, count: int) -> list[str]:
        address = self.emit(f"getelementptr i32, ptr addrspace(4) %table, i32 {index}")
        return self.unpack(self.emit(f"load <{count} x i32>, ptr addrspace(4) {address}, align 4"),
                           count)

    def wide(self, source: str, old: list[str]) -> list[str]:
        a, b = (self.emit(f"bitcast <2 x i32> {self.pack(old[i:i + 2])} to i64") for i in (0, 2))
        shift = self.emit(f"zext i32 {self.emit(f'and i32 {source}, 7')} to i64")
        total = self.emit(f"shl i64 {self.emit(f'add i64 {a}, {b}')}, {shift}")
        return self.unpack(self.emit(f"bitcast i64 {total} to <2 x i32>"), 2)

    def compute(self, s: Statement, source: str, old: list[str]) -> list[str]:
        if s.kind in OPERATIONS:
            return [self.emit(f"xor i32 {self.emit(f'{s.kind} i32 {old[1]}, {source}')}, {old[2]}")]
        if s.kind == "rotate":
            return old[1:] + old[:1]
        if s.kind == "constant":
            return [str(s.number)]
        if s.kind == "load":
            return self.load(self.emit(f"and i32 {source}, 63"), len(old))
        if s.kind == "wide":
            return self.wide(source, old)
        if s.kind == "select":
            less = self.emit(f"icmp ult i32 {source}, {old[1]}")
            return [self.emit(f"select i1 {less}, i32 {old[2]}, i32 {old[3]}")]
        if s.kind == "exchange":
            parts = self.unpack(self.emit("load <4 x i32>, ptr addrspace(1) %own, align 4"), 4)
            self.lines.append(f"  store <4 x i32> {self.pack(old)}, ptr addrspace(1) %own, align 4")
            return [parts[2], parts[0]]
        pointers = "ptr addrspace(4) inreg %table, ptr addrspace(1) %own"
        call = f"call <4 x i32> @callee({pointers}, <4 x i32> {self.pack(old)})"
        return self.unpack(self.emit(call), 4)

    def bits_are_zero(self, variable: int, mask: int) -> str:
        return self.emit(f"icmp eq i32 {self.emit(f'and i32 {self.names[variable]}, {mask}')}, 0")

    def join(self, first: tuple[str, list[str]], second: tuple[str, list[str]]) -> None:
        self.names = [a if a == b else self.emit(f"phi i32 [{a}, %{first[0]}], [{b}, %{second[0]}]")
                      for a, b in zip(first[1], second[1])]

    def branch(self, s: Statement) -> None:
        yes, no, end = self.fresh(), self.fresh(), self.fresh()
        condition = self.bits_are_zero(s.variables[0], 1 << s.number)
        _, before = self.leave(f"i1 {condition}, label %{yes}, label %{no}", yes)
        self.write(s.bodies[0])
        first = self.leave(f"label %{end}", no)
        self.names = before
        self.write(s.bodies[1])
        self.join(first, self.leave(f"label %{end}", end))

    def loop(self, s: Statement) -> None:
        header, rest, end = self.fresh(), self.fresh(), self.fresh()
        self.names.append(self.emit(f"and i32 {self.names[s.variables[0]]}, 3"))
        entry, before = self.leave(f"label %{header}", header)
        self.names = ["%" + self.fresh() for _ in before]
        phis, place, counter = self.names[:], len(self.lines), len(before) - 1
        self.write(s.bodies[0])
        stops = self.bits_are_zero(s.variables[1], 7 << s.number)
        early = self.leave(f"i1 {stops}, label %{end}, label %{rest}", rest)
        self.write(s.bodies[1])
        done = self.bits_are_zero(counter, 3)
        self.names[counter] = self.emit(f"sub i32 {self.names[counter]}, 1")
        late = self.leave(f"i1 {done}, label %{end}, label %{header}", end)
        self.lines[place:place] = [f"  {phi} = phi i32 [{a}, %{entry}], [{b}, %{late[0]}]"
                                   for phi, a, b in zip(phis, before, late[1])]
        self.join(early, late)
        self.names.pop()

    def write(self, body: list[Statement]) -> None:
        for s in body:
            first, *targets = s.variables
            if s.kind == "if":
                self.branch(s)
            elif s.kind == "loop":
                self.loop(s)
            else:
                results = self.compute(s, self.names[first], [self.names[i] for i in targets])
                for target, name in zip(targets, results):
                    self.names[target] = name

    def start(self, uniform: int, total: int, seeds: list[str]) -> None:
        self.names = [name for i in range(0, uniform, 8) for name in self.load(str(i), 8)][:uniform]
        self.names += [self.emit(f"add i32 {seeds[i % 4]}, {i}") for i in range(uniform, total)]

    def sums(self) -> str:
        sums = self.names[:4]
        for i in range(4, len(self.names)):
            sums[i % 4] = self.emit(f"add i32 {sums[i % 4]}, {self.names[i]}")
        return self.pack(sums)


@dataclass
class Program:
    uniform: int
    total: int
    body: list[Statement]
    callee: list[Statement]
    frame_bytes: int  # enough of them put the slots beyond the reach of an offset field

    def text(self) -> str:
        callee, kernel = Writer(self.frame_bytes), Writer(self.frame_bytes)
        callee.start(self.uniform, self.total, callee.unpack("%given", 4))
        callee.write(self.callee)
        callee.lines.append(f"  ret <4 x i32> {callee.sums()}")
        lane = kernel.emit("call i32 @llvm.amdgcn.workitem.id.x()")
        kernel.lines.append(f"  %own = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 {lane}")
        kernel.start(self.uniform, self.total, kernel.load(lane, 4))
        kernel.write(self.body)
        kernel.lines.append(f"  store <4 x i32> {kernel.sums()}, ptr addrspace(1) %own, align 4")
        return "\n".join([
            "define internal <4 x i32> @callee(ptr addrspace(4) inreg %table, "
            "ptr addrspace(1) %own, <4 x i32> %given) noinline {", *callee.lines, "}",
            "define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(4) %table) {",
            *kernel.lines, "  ret void", "}", "declare i32 @llvm.amdgcn.workitem.id.x()", ""])

    def expected(self) -> list[int]:
        return [value & MASK for lane in range(LANES)
                for value in Model(self, [0] * 4).function(self.body, TABLE[lane:lane + 4])]


def generate(seed: int) -> Program:
    rng = random.Random(seed)
    uniform = rng.choice([8, 16, 40, 96])
    total = uniform + rng.choice([8, 16, 40, 140])
    callee = Generator(rng, uniform, total, False).body(8, 2, True)
    body = Generator(rng, uniform, total, seed % 3 == 0).body(25, 3, True)
    return Program(uniform, total, body, callee, rng.choice([0, 4000, 5000]))


def check(program: Program, flags: list[str], folder: Path) -> str:
    """What went wrong, if anything."""
    source, code = folder / "program.ll", folder / "program.o"
    source.write_text(program.text())
    commands = [
        ["wavec", "-mtriple=amdgcn-amd-amdhsa", "-verify-machineinstrs", "-filetype=obj", *flags,
         str(source), "-o", str(code)],
        ["wavec-run", str(code), "k", "--grid", str(LANES), "--block", str(LANES),
         f"print:u32:{4 * LANES}", "array:u32:" + ",".join(map(str, TABLE))]]
    for command in commands:
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode:
            return f"{command[0]} exits with {result.returncode}: {result.stderr}"
    right = [int(word) for word in result.stdout.split()[1:]] == program.expected()
    return "" if right else "wrong result"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="programs to run; 0 prints the first one")
    options, flags = parser.parse_known_args()
    if not options.count:
        print(generate(options.first).text())
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.first, options.first + options.count):
            if problem := check(generate(seed), flags, Path(folder)):
                print(f"seed {seed}: {problem.strip()}")
                failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
