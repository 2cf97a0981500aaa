"""usage: patterns.py FOLDER FIRST COUNT

Random kernels made of what the optimizer looks for: neighbouring and overlapping accesses, byte
shuffles, strided indices, wide counters and short branches. Each must store the same at -O3 as
at -O0. A lane has a row of its own in global, local and private memory.
"""

import random
import subprocess
import sys
from pathlib import Path

LANES, ROW = 8, 256
SIZES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "<3 x i32>": 12, "<4 x i32>": 16}
MASKS = [0xff, 0xff00, 0xffff, 0xff0000, 0xffffff, 0xff00ff00, 0xffff0000, 0xff000000, 1, 31]


class Kernel:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines, self.block, self.count = [], "entry", 0
        self.values = ["%id", "%u"]
        self.indices = ["%small", "%uniform.small"]
        self.rows = self.random.sample(
            [("%global", 1), ("%local", 3), ("%private", 5), ("%flat", 0), ("%table", 4)], 2)

    def pick(self, *choices):
        return self.random.choice(choices)

    def name(self, prefix="%v"):
        self.count += 1
        return f"{prefix}{self.count}"

    def emit(self, text):
        name = self.name()
        self.lines.append(f"  {name} = {text}")
        return name

    def start(self, label):
        self.lines.append(f"{label}:")
        self.block = label

    def value(self):
        return self.pick(*self.values[-6:], *self.values[:2])

    def wide(self):
        low = self.emit(f"{self.pick('zext', 'sext')} i32 {self.value()} to i64")
        return self.pick(low, self.emit(f"mul i64 {low}, 6364136223846793005"))

    def keep(self, kind, value):
        if kind.startswith("<"):
            for index in self.random.sample(range(int(kind[1])), 2):
                self.keep("i32", self.emit(f"extractelement {kind} {value}, i32 {index}"))
        elif kind == "i64":
            shift = f"{self.pick('lshr', 'ashr', 'shl')} i64 {value}, {self.pick(0, 0, 5, 30, 32)}"
            self.values.append(self.emit(f"trunc i64 {self.emit(shift)} to i32"))
        elif kind == "i32":
            self.values.append(value)
        else:
            self.values.append(self.emit(f"{self.pick('zext', 'sext')} {kind} {value} to i32"))

    def data(self, kind):
        if kind.startswith("<"):
            vector = "zeroinitializer"
            for index in range(int(kind[1])):
                vector = self.emit(
                    f"insertelement {kind} {vector}, i32 {self.value()}, i32 {index}")
            return vector
        if kind in ("i32", "i64"):
            return self.value() if kind == "i32" else self.wide()
        return self.emit(f"trunc i32 {self.value()} to {kind}")

    def accesses(self):
        """An element from 0 to 7, plus an index from 0 to 3 or not; within 96 bytes."""
        row, space = self.pick(*self.rows)
        pointer, kind = f"ptr addrspace({space})", self.pick(*SIZES, "i32", "i32")
        unit = self.pick(min(SIZES[kind] & -SIZES[kind], 4), min(SIZES[kind] & -SIZES[kind], 8))
        index = self.pick("0", *self.indices)
        for element in self.random.choices(range(8), k=self.random.randint(1, 7)):
            at = self.emit(f"add {self.pick('nsw', 'nsw nuw', '')} i32 {index}, {element}")
            at = self.emit(f"{self.pick('sext', 'zext')} i32 {at} to i64")
            address = self.emit(f"getelementptr inbounds [{unit} x i8], {pointer} {row}, i64 {at}")
            if space == 4 or self.pick(0, 1):
                self.keep(kind, self.emit(f"load {kind}, {pointer} {address}, align {unit}"))
            else:
                data = self.data(kind)
                self.lines.append(f"  store {kind} {data}, {pointer} {address}, align {unit}")

    def bits(self):
        parts = []
        for _ in range(self.random.randint(2, 4)):
            shift = f"{self.pick('shl', 'lshr', 'ashr')} i32 {self.value()}"
            moved = self.emit(f"{shift}, {self.pick(0, 8, 8, 16, 24, 3)}")
            parts.append(self.pick(moved, self.emit(f"and i32 {moved}, {self.pick(*MASKS)}")))
        total, combine = parts.pop(), self.pick("or", "or", "add", "mul", "xor")
        for part in parts:
            total = self.emit(f"{combine} i32 {total}, {part}")
        self.values.append(self.pick(total, self.emit(f"and i32 {total}, {self.pick(*MASKS)}")))

    def strides(self):
        start, stride, base = self.value(), self.value(), self.value()
        shift = self.pick(0, 2)
        for step in self.random.choices(range(-2, 5), k=3):
            operands = [self.emit(f"add i32 {start}, {step}"), stride]
            self.random.shuffle(operands)
            product = self.emit(f"mul i32 {', '.join(operands)}")
            total = self.emit(f"add i32 {self.emit(f'shl i32 {product}, {shift}')}, {base}")
            self.values.append(self.pick(total, total, product))

    def arm(self, label, join, depth):
        known = len(self.values)
        self.start(label)
        self.statements(self.pick(0, 0, 1), depth + 1)
        result = self.pick(self.value(), self.emit(f"add i32 {self.value()}, 3"))
        self.lines.append(f"  br label %{join}")
        del self.values[known:]
        return f"[{result}, %{self.block}]"

    def branch(self, depth):
        bit = self.emit(f"and i32 {self.value()}, {self.pick(1, 2, 16)}")
        test = self.emit(f"icmp {self.pick('eq', 'ne')} i32 {bit}, 0")
        first, join = self.name("b"), self.name("b")
        second = self.pick(join, self.name("b"))
        direct = f"[{self.pick(0, self.value())}, %{self.block}]"
        self.lines.append(f"  br i1 {test}, label %{first}, label %{second}")
        incoming = self.arm(first, join, depth)
        other = direct if second == join else self.arm(second, join, depth)
        self.start(join)
        self.values.append(self.emit(f"phi i32 {incoming}, {other}"))

    def loop(self, depth):
        """Up to four rounds, with a 64-bit counter and two pointers."""
        limit, step, first = self.pick(*self.indices), self.wide(), self.wide()
        starts = [self.emit(f"getelementptr i32, ptr addrspace(1) %global, i32 {index}")
                  for index in self.indices]
        carried = [("i32", 0, "add i32 {}, 1"), ("i64", first, f"add i64 {{}}, {step}"),
                   *[("ptr addrspace(1)", start, "getelementptr i32, ptr addrspace(1) {}, i32 3")
                     for start in starts]]
        before, header, latch, end = self.block, self.name("b"), self.name("b"), self.name("b")
        self.lines.append(f"  br label %{header}")
        self.start(header)
        nexts = [self.name() for _ in carried]
        phis = [self.emit(f"phi {kind} [{start}, %{before}], [{following}, %{latch}]")
                for (kind, start, _), following in zip(carried, nexts)]
        self.keep("i64", phis[1])
        for pointer in phis[2:]:
            self.keep("i32", self.emit(f"load i32, ptr addrspace(1) {pointer}"))
        self.statements(2, depth + 1)
        self.lines.append(f"  br label %{latch}")
        self.start(latch)
        for (_, _, update), phi, following in zip(carried, phis, nexts):
            self.lines.append(f"  {following} = {update.format(phi)}")
        more = self.emit(f"icmp ult i32 {phis[0]}, {limit}")
        self.lines.append(f"  br i1 {more}, label %{header}, label %{end}")
        self.start(end)

    def statements(self, count, depth):
        for _ in range(count):
            if depth < 2 and self.random.random() < 0.25:
                self.pick(self.branch, self.branch, self.loop)(depth)
            else:
                self.pick(self.accesses, self.accesses, self.bits, self.strides)()

    def text(self):
        self.statements(8, 0)
        total = "0"
        for value in self.values:
            if self.random.random() < 0.7:
                value = self.pick(value, self.emit(f"and i32 {value}, {self.pick(*MASKS)}"))
                total = self.emit(f"add i32 {self.emit(f'mul i32 {total}, 31')}, {value}")
        return Path(__file__).with_name("patterns-frame.ll").read_text().replace(
            "; BODY", "\n".join([*self.lines, f"  %hash = add i32 {total}, 0"]))


def stored(source, cpu, level, seed):
    code = source.with_suffix(f".{level}.o")
    subprocess.run(["wavec", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={cpu}", f"-O{level}", source,
                    "-verify-machineinstrs", "-filetype=obj", "-o", code], check=True)
    noise = random.Random(seed)
    words = ",".join(str(noise.getrandbits(32)) for _ in range(LANES * 2 * ROW // 4))
    return subprocess.check_output(
        ["wavec-run", code, "main", "--grid", str(LANES), "--block", str(LANES),
         f"print:array:u32:{words}", f"array:u32:{words}", f"u32:{noise.getrandbits(32)}"])


def main():
    folder, first, count = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    folder.mkdir(exist_ok=True)
    source = folder / "kernel.ll"
    for seed in range(first, first + count):
        source.write_text(Kernel(seed).text())
        cpu = ("gfx900", "gfx942", "gfx1100")[seed % 3]
        if stored(source, cpu, 0, seed) != stored(source, cpu, 3, seed):
            sys.exit(f"seed {seed}, on {cpu}: {source} stores other values at -O3")
    print(count, "kernels agree")


main()
