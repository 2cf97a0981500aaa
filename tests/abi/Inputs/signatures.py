"""Calls between two halves of a program with random signatures, each half by wavec or by llc.

Every argument and result is read from a table at a place that depends on the lane. The receiver
reads the same place and compares. The kernel's buffer counts the comparisons that held and those
that did not, so a disagreement on any register or stack slot shows.

usage: signatures.py FOLDER SEED FLAGS...
"""

import os
import random
import subprocess
import sys

LANES = 70
TABLE_BYTES = 4096
SCALARS = {"i1": 1, "i8": 8, "i16": 16, "i24": 24, "i32": 32, "i48": 48, "i64": 64, "i128": 128,
           "half": 16, "bfloat": 16, "float": 32, "double": 64, "ptr": 64, "ptr addrspace(3)": 32,
           "ptr addrspace(7)": 160}
ELEMENTS = ["i8", "i16", "i32", "i64", "half", "bfloat", "float", "double", "ptr addrspace(1)"]
BITS = {**SCALARS, "ptr addrspace(1)": 64}


def random_type(rng, depth=0):
    roll = rng.random()
    if roll < 0.15 and depth < 2:
        return ("struct", [random_type(rng, depth + 1) for _ in range(rng.randint(1, 4))])
    if roll < 0.22 and depth < 2:
        return ("array", [random_type(rng, depth + 1)] * rng.randint(1, 3))
    if roll < 0.55:
        return ("vector", rng.choice(ELEMENTS), rng.choice([2, 3, 4, 5, 8]))
    return ("scalar", rng.choice(list(SCALARS)))


def spell(t):
    if t[0] == "struct":
        return "{" + ", ".join(map(spell, t[1])) + "}"
    if t[0] == "array":
        return f"[{len(t[1])} x {spell(t[1][0])}]"
    return f"<{t[2]} x {t[1]}>" if t[0] == "vector" else t[1]


class Body:
    """The instructions of one function."""

    def __init__(self):
        self.lines = ["%lane = call i32 @llvm.amdgcn.workitem.id.x()",
                      "%row = mul i32 %lane, 16",
                      "%mine = getelementptr i8, ptr addrspace(4) @table, i32 %row"]
        self.checks = 0

    def value(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def load(self, t, place, uniform=False):
        """Each member has a place of its own, so padding and layout play no part."""
        if t[0] in ("struct", "array"):
            whole = "poison"
            for i, member in enumerate(t[1]):
                part = self.load(member, place + 16 * i + 16, uniform)
                whole = self.value(f"insertvalue {spell(t)} {whole}, {spell(member)} {part}, {i}")
            return whole
        base = "@table" if uniform else "%mine"
        address = self.value(f"getelementptr i8, ptr addrspace(4) {base}, i32 {place}")
        if t[0] == "scalar" and t[1] in ("i1", "i24", "i48"):
            wide = self.value(f"load i64, ptr addrspace(4) {address}, align 16")
            return self.value(f"trunc i64 {wide} to {t[1]}")
        return self.value(f"load {spell(t)}, ptr addrspace(4) {address}, align 16")

    def compare(self, t, a, b):
        if t[0] in ("struct", "array"):
            for i, member in enumerate(t[1]):
                self.compare(member, *(self.value(f"extractvalue {spell(t)} {x}, {i}")
                                       for x in (a, b)))
        elif t[0] == "vector":
            for i in range(t[2]):
                self.compare(("scalar", t[1]), *(
                    self.value(f"extractelement {spell(t)} {x}, i32 {i}") for x in (a, b)))
        else:
            cast = "ptrtoint" if t[1].startswith("ptr") else "bitcast"
            a, b = (self.value(f"{cast} {t[1]} {x} to i{BITS[t[1]]}") for x in (a, b))
            wrong = self.value(f"icmp ne i{BITS[t[1]]} {a}, {b}")
            self.lines.append(f"call void @count(ptr addrspace(1) %out, i1 {wrong})")
            self.checks += 1

    def text(self):
        return "\n  ".join(self.lines)


class Signature:
    def __init__(self, rng, has_inreg, has_variadic):
        self.params = []
        for _ in range(rng.choice([1, 3, 6, 14])):
            t, roll, attribute = random_type(rng), rng.random(), ""
            if t[0] == "scalar" and t[1] in ("i1", "i8", "i16") and roll < 0.6:
                attribute = rng.choice(["signext", "zeroext"])
            elif t[0] == "scalar" and t[1] in ("i32", "i64", "float", "ptr") and roll < 0.4:
                attribute = "inreg" if has_inreg else ""
            elif roll > 0.88:
                attribute = "byval"
            self.params.append((t, attribute, rng.randrange(64) * 16))
        self.variadic = [(("scalar", rng.choice(["i32", "i64", "double"])), rng.randrange(64) * 16)
                         for _ in range(rng.choice([0, 0, 0, 3]) * has_variadic)]
        self.result = random_type(rng)
        if rng.random() < 0.15:
            self.result = ("array", [("vector", "i32", 8)] * 5)
        self.place = rng.randrange(64) * 16

    def spell_params(self, values):
        texts = [f"ptr addrspace(5) byval({spell(t)}) {value}" if attribute == "byval"
                 else f"{spell(t)} {attribute} {value}"
                 for (t, attribute, _), value in zip(self.params, values)]
        return ", ".join(["ptr addrspace(1) %out"] + texts)

    def head(self, name):
        params = self.spell_params([f"%p{i}" for i in range(len(self.params))])
        return f"{spell(self.result)} @{name}({params}{', ...' if self.variadic else ''})"


def add_call(body, signature, callee):
    values = []
    for t, attribute, place in signature.params:
        value = body.load(t, place, attribute == "inreg")
        if attribute == "byval":
            copy = body.value(f"alloca {spell(t)}, addrspace(5)")
            body.lines.append(f"store {spell(t)} {value}, ptr addrspace(5) {copy}")
            value = copy
        values.append(value)
    arguments, result = signature.spell_params(values), spell(signature.result)
    if signature.variadic:
        arguments += "".join(f", {t[1]} {body.load(t, place)}" for t, place in signature.variadic)
        fixed = ["ptr addrspace(5)" if a == "byval" else spell(t) for t, a, _ in signature.params]
        result += f" (ptr addrspace(1), {', '.join(fixed)}, ...)"
    got = body.value(f"call {result} @{callee}({arguments})")
    body.compare(signature.result, got, body.load(signature.result, signature.place))


def define(signatures, index):
    """Each function calls the next before it looks at its own arguments, which so must survive."""
    signature, body = signatures[index], Body()
    if index % 3 != 2:
        add_call(body, signatures[index + 1], f"f{index + 1}")
    for i, (t, attribute, place) in enumerate(signature.params):
        value = f"%p{i}"
        if attribute == "byval":
            value = body.value(f"load {spell(t)}, ptr addrspace(5) {value}")
        body.compare(t, value, body.load(t, place, attribute == "inreg"))
    if signature.variadic:
        cursor = body.value("alloca ptr, addrspace(5)")
        flat = body.value(f"addrspacecast ptr addrspace(5) {cursor} to ptr")
        body.lines.append(f"call void @llvm.va_start.p0(ptr {flat})")
        address = body.value(f"load ptr, ptr {flat}")
        for t, place in signature.variadic:
            body.compare(t, body.value(f"load {t[1]}, ptr {address}, align 4"), body.load(t, place))
            address = body.value(f"getelementptr i8, ptr {address}, i32 {BITS[t[1]] // 8}")
    result = body.load(signature.result, signature.place)
    body.lines.append(f"ret {spell(signature.result)} {result}")
    return f"define {signature.head(f'f{index}')} {{\n  {body.text()}\n}}\n", body.checks


def generate(seed, has_inreg, has_variadic):
    rng = random.Random(seed)
    signatures = [Signature(rng, has_inreg, has_variadic) for _ in range(6)]
    # No half is a NaN, which would be quieted where halves travel as floats.
    choices = [byte for byte in range(256) if byte & 0x7c != 0x7c]
    table = "".join(f"\\{rng.choice(choices):02x}" for _ in range(TABLE_BYTES))
    common = f"""
@table = internal addrspace(4) constant [{TABLE_BYTES} x i8] c"{table}", align 16
define internal void @count(ptr addrspace(1) %out, i1 %wrong) alwaysinline {{
  %index = zext i1 %wrong to i32
  %counter = getelementptr i32, ptr addrspace(1) %out, i32 %index
  %old = atomicrmw add ptr addrspace(1) %counter, i32 1 syncscope("agent") monotonic
  ret void
}}
"""
    halves, checks = [common, common], 0
    for i, signature in enumerate(signatures):
        text, count = define(signatures, i)
        halves[1 - i % 2] += text
        halves[i % 2] += f"declare {signature.head(f'f{i}')}\n"
        checks += count
    body = Body()
    for i in (0, 3):
        add_call(body, signatures[i], f"f{i}")
    halves[0] += (f"define amdgpu_kernel void @test(ptr addrspace(1) %out) {{\n  ;room\n"
                  f"  {body.text()}\n  ret void\n}}\n")
    return halves, (checks + body.checks) * LANES


def main():
    folder, seed, flags = sys.argv[1], int(sys.argv[2]), sys.argv[3:]
    os.makedirs(folder, exist_ok=True)
    # With buffer scratch, llc's callers put inreg arguments over the scratch descriptor.
    # Before gfx9, llc's variadic functions look for the aperture through a null pointer.
    has_inreg = flags[-1][6:] not in ("gfx700", "gfx900", "gfx1030")
    halves, checks = generate(seed, has_inreg, flags != ["-mcpu=gfx700"])
    # llc sizes a kernel by its own module alone, so it is told to make room for the other half.
    vgprs = {"gfx1030": 128, "gfx1100": 192, "gfx1201": 192}.get(flags[0][6:], 64)
    agprs = ",~{a63}" if flags[0] in ("-mcpu=gfx90a", "-mcpu=gfx942") else ""
    sgpr = 99 if flags[0] == "-mcpu=gfx700" else 101
    room = f'call void asm sideeffect "", "~{{v{vgprs - 1}}},~{{s{sgpr}}},~{{vcc}}{agprs}"()'
    for i, text in enumerate(halves):
        for compiler, extra in ((["wavec", "-verify-machineinstrs"], ""), (["llc"], room)):
            stem = f"{folder}/{compiler[0]}{i}"
            with open(stem + ".ll", "w") as file:
                file.write(text.replace(";room", extra))
            subprocess.run([*compiler, "-mtriple=amdgcn-amd-amdhsa", *flags, "-filetype=obj",
                            stem + ".ll", "-o", stem + ".o"], check=True)
    for first, second in (("wavec", "wavec"), ("wavec", "llc"), ("llc", "wavec")):
        linked = f"{folder}/{first}-{second}.so"
        subprocess.run(["ld.lld", "-shared", f"{folder}/{first}0.o", f"{folder}/{second}1.o", "-o",
                        linked], check=True)
        printed = subprocess.run(
            ["wavec-run", linked, "test", "--grid", str(LANES), "--block", str(LANES),
             "print:u32:2"], check=True, stdout=subprocess.PIPE, text=True).stdout
        if printed.split() != ["arg0:", str(checks), "0"]:
            sys.exit(f"{linked}: expected {checks} right and 0 wrong, but got {printed}")


main()
