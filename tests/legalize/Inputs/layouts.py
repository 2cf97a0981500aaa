"""Runs vectors of many shapes through lane operations, phis, memory and long arithmetic.

Usage: layouts.py FOLDER GROUP WAVEC-OPTION...   A value is modelled as the integer of its bits.
"""

import functools
import math
import operator
import pathlib
import random
import subprocess
import sys

ITEMS = 4
SLOT = 512
SHAPES = [
    ("i1", 1, [1, 5, 32, 40]),
    ("i4", 4, [4, 9]),
    ("i8", 8, [1, 2, 3, 4, 7, 8, 16, 40]),
    ("i16", 16, [1, 2, 3, 4, 8, 24]),
    ("half", 16, [2, 5]),
    ("i24", 24, [3]),
    ("i32", 32, [2, 3, 5, 8, 9, 16, 32, 33]),
    ("float", 32, [7]),
    ("i48", 48, [1, 3]),
    ("double", 64, [2, 3, 8]),
    ("ptr addrspace(3)", 32, [2]),
    ("i96", 96, [2]),
]
generator = random.Random(1)


class Shape:
    def __init__(self, element, bits, count):
        self.element, self.bits, self.count = element, bits, count
        self.type = f"<{count} x {element}>"
        self.size = (bits * count + 7) // 8

    def lanes(self, value):
        return [value >> i * self.bits & (1 << self.bits) - 1 for i in range(self.count)]

    def join(self, lanes):
        return sum(lane << i * self.bits for i, lane in enumerate(lanes))


# Each check gives a body that makes %r, the type and bits of %r, and a model of it. A body has the
# vectors %a and %b, their address %p, and the index %i.


def extract(s):
    return (f"%r = extractelement {s.type} %a, i32 %i", s.element, s.bits, lambda a, b, i: a[i])


def insert(s):
    body = f"""%e = extractelement {s.type} %b, i32 {s.count - 1}
    %r = insertelement {s.type} %a, {s.element} %e, i32 %i"""
    return body, s.type, s.bits * s.count, lambda a, b, i: s.join(a[:i] + b[-1:] + a[i + 1:])


def shuffle(s):
    start = generator.randrange(s.count) // 4 * 4
    mask = [generator.randrange(2 * s.count) for _ in range(generator.choice([2, 4, 7]))]
    if generator.random() < 0.3:
        mask = list(range(start, start + s.count))
    text = ", ".join(f"i32 {index}" for index in mask)
    body = f"%r = shufflevector {s.type} %a, {s.type} %b, <{len(mask)} x i32> <{text}>"
    return (body, f"<{len(mask)} x {s.element}>", s.bits * len(mask),
            lambda a, b, i: s.join([(a + b)[index] for index in mask]))


def loop(s):
    """Copies lanes 0 to i of b into a, one each turn, inside an aggregate."""
    both = f"{{i32, [1 x {s.type}]}}"
    body = f"""%start = insertvalue {both} zeroinitializer, {s.type} %a, 1, 0
    br label %turn
    turn:
    %state = phi {both} [%start, %entry], [%next, %turn]
    %source = phi {s.type} [%b, %entry], [%kept, %turn]
    %n = extractvalue {both} %state, 0
    %old = extractvalue {both} %state, 1, 0
    %e = extractelement {s.type} %source, i32 %n
    %kept = insertelement {s.type} %source, {s.element} zeroinitializer, i32 %n
    %new = insertelement {s.type} %old, {s.element} %e, i32 %n
    %m = add i32 %n, 1
    %counted = insertvalue {both} %state, i32 %m, 0
    %next = insertvalue {both} %counted, {s.type} %new, 1, 0
    %more = icmp ult i32 %n, %i
    br i1 %more, label %turn, label %done
    done:
    %odd = trunc i32 %i to i1
    %r = select i1 %odd, {s.type} %kept, {s.type} %new"""
    return (body, s.type, s.bits * s.count,
            lambda a, b, i: s.join(([0] * (i + 1) + b[i + 1:]) if i % 2 else b[:i + 1] + a[i + 1:]))


def signed(value, bits):
    return value - (value >> bits - 1 << bits)


def reduce(s):
    if not s.element.startswith("i"):
        return None
    models = {"umax": max, "add": sum, "mul": math.prod,
              "smin": lambda a: min(signed(lane, s.bits) for lane in a),
              "xor": lambda a: functools.reduce(operator.xor, a)}
    name = generator.choice(sorted(models))
    body = f"%r = call {s.element} @llvm.vector.reduce.{name}.v{s.count}{s.element}({s.type} %a)"
    return body, s.element, s.bits, lambda a, b, i: models[name](a) % 2**s.bits


def long_arithmetic(text, model):
    """An operation on integers beyond the host's: x, a shorter y, and a count n."""

    def check(s):
        t = s.element
        body = f"""%x = extractelement {s.type} %a, i32 0
        %whole = extractelement {s.type} %b, i32 0
        %n = urem {t} %whole, {s.bits}
        %shorter = ashr {t} %whole, %n
        %y = or {t} %shorter, 1
        %r = {text.replace("T", t)}"""

        def expected(a, b, i):
            n = b[0] % s.bits
            y = signed(b[0], s.bits) >> n | 1
            return model(a[0], y % 2**s.bits, n, s.bits) % 2**s.bits

        return body, t, s.bits, expected

    return check


def signed_remainder(x, y, n, bits):
    x = signed(x, bits)
    return abs(x) % abs(signed(y, bits)) * (-1 if x < 0 else 1)


LONG_OPERATIONS = {
    "mul T %x, %y": lambda x, y, n, bits: x * y,
    "sub T %x, %y": lambda x, y, n, bits: x - y,
    "udiv T %x, %y": lambda x, y, n, bits: x // y,
    "srem T %x, %y": signed_remainder,
    "udiv T %x, 1180591620717411303424": lambda x, y, n, bits: x >> 70,
    "shl T %x, %n": lambda x, y, n, bits: x << n,
    "call T @llvm.ctlz.T(T %y, i1 false)": lambda x, y, n, bits: bits - y.bit_length(),
    "call T @llvm.fshr.T(T %x, T %y, T %whole)": lambda x, y, n, bits: (x << bits | y) >> n,
    "call T @llvm.smax.T(T %x, T %y)": lambda x, y, n, bits: max(signed(x, bits), signed(y, bits)),
}


def through(space):
    """Stores a at an offset that has only some alignment, then b after it, and loads a again."""

    def check(s):
        align = generator.choice([1, 2, 4, 8, 16])
        base = {
            "global": "getelementptr i8, ptr addrspace(1) %q, i32 176",
            "local": f"getelementptr [{SLOT} x i8], ptr addrspace(3) @shared, i32 %item",
            "private": f"alloca [{SLOT} x i8], align 16, addrspace(5)",
            "flat": "addrspacecast ptr addrspace(3) %local to ptr",
        }[space]
        pointer = f"ptr addrspace({dict(flat=0, local=3, private=5).get(space, 1)})"
        body = f"""%local = getelementptr [{SLOT} x i8], ptr addrspace(3) @shared, i32 %item
        %base = {base}
        %zero = lshr i32 %i, 20
        %offset = add i32 %zero, {align % 16}
        %at = getelementptr i8, {pointer} %base, i32 %offset
        %after = getelementptr i8, {pointer} %at, i32 {s.size}
        store volatile {s.type} %b, {pointer} %after, align 1
        store volatile {s.type} %a, {pointer} %at, align {align}
        %x = load volatile {s.type}, {pointer} %at, align {align}
        %y = load volatile {s.type}, {pointer} %after, align 1
        %odd = trunc i32 %item to i1
        %r = select i1 %odd, {s.type} %y, {s.type} %x"""
        return body, s.type, s.bits * s.count, None

    return check


GROUPS = {
    "lanes": (SHAPES, [extract, insert, shuffle, shuffle, loop, reduce]),
    "memory": (SHAPES, [through(space) for space in ["global", "local", "private", "flat"]]),
    "long": ([(f"i{bits}", bits, [1]) for bits in (129, 160, 256, 500)],
             [long_arithmetic(*row) for row in LONG_OPERATIONS.items()]),
}


def function(name, s, check, uniform):
    body, result, _, _ = check
    align = generator.choice([1, 4, 8, 16, 64])
    return f"""
define internal void @{name}(ptr addrspace(4) %in, ptr addrspace(1) %q, i32 %item) alwaysinline {{
entry:
    %p = getelementptr [{SLOT} x i8], ptr addrspace(4) %in, i32 {0 if uniform else "%item"}
    %a = load {s.type}, ptr addrspace(4) %p, align {align}
    %p.b = getelementptr i8, ptr addrspace(4) %p, i32 192
    %b = load {s.type}, ptr addrspace(4) %p.b, align {align}
    %p.i = getelementptr i8, ptr addrspace(4) %p, i32 384
    %any = load i32, ptr addrspace(4) %p.i
    %i = urem i32 %any, {s.count}
    {body}
    store {result} %r, ptr addrspace(1) %q, align 16
    ret void
}}"""


def run(folder, shape, makers, options):
    checks = [(check, uniform) for uniform in (False, True) for make in makers
              if (check := make(shape))]
    text = [f"@shared = addrspace(3) global [{ITEMS * SLOT} x i8] poison, align 16"]
    text += [function(f"f{n}", shape, *check) for n, check in enumerate(checks)]
    text += ["define amdgpu_kernel void @k(ptr addrspace(4) %in, ptr addrspace(1) %out) {",
             "%item = call i32 @llvm.amdgcn.workitem.id.x()"]
    for n in range(len(checks)):
        text += [f"%q{n} = getelementptr [{ITEMS} x [{SLOT} x i8]], ptr addrspace(1) %out, "
                 f"i32 {n}, i32 %item",
                 f"call void @f{n}(ptr addrspace(4) %in, ptr addrspace(1) %q{n}, i32 %item)"]
    data = generator.randbytes(ITEMS * SLOT)
    (folder / "k.ll").write_text("\n".join(text + ["ret void", "}", ""]))
    (folder / "in").write_bytes(data)
    subprocess.run(["wavec", "-verify-machineinstrs", "-filetype=obj", *options, "k.ll", "-o",
                    "k.o"], cwd=folder, check=True)
    subprocess.run(["wavec-run", "k.o", "k", "--grid", str(ITEMS), "--block", str(ITEMS), "in:in",
                    f"out:out:{len(checks) * ITEMS * SLOT}"], cwd=folder, check=True)
    out = (folder / "out").read_bytes()
    for n, ((_, _, bits, model), uniform) in enumerate(checks):
        for item in range(ITEMS):
            slot = int.from_bytes(data[0 if uniform else item * SLOT:][:SLOT], "little")
            a, b = shape.lanes(slot), shape.lanes(slot >> 192 * 8)
            index = (slot >> 384 * 8) % 2**32 % shape.count
            expected = model(a, b, index) if model else shape.join(b if item % 2 else a)
            got = int.from_bytes(out[(n * ITEMS + item) * SLOT:][:SLOT], "little") % 2**bits
            assert got == expected, f"{shape.type} f{n}, item {item}: {got:x} is not {expected:x}"


def main():
    folder = pathlib.Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    shapes, makers = GROUPS[sys.argv[2]]
    for element, bits, counts in shapes:
        for count in counts:
            run(folder, Shape(element, bits, count), makers, sys.argv[3:])


main()
