"""Random pixel shaders with kill, demote, derivatives, stores and exports under branches and loops,
against a model that runs the lanes in step.

A statement is a tuple. The shader keeps one integer a lane, `x`; its conditions test a bit of the
lane's input, of a uniform argument, or of a loop's counter plus the input.
"""

import random
import struct
import sys

from wavetest import programs, shaders

TARGETS = [
    (64, "-mtriple=amdgcn", "-mcpu=gfx900"),
    (32, "-mtriple=amdgcn-mesa-mesa3d", "-mcpu=gfx1100"),
    (64, "-mtriple=amdgcn--amdpal", "-mcpu=gfx1100", "-mattr=+wavefrontsize64"),
    (64, "-mtriple=amdgcn-mesa-mesa3d", "-mcpu=gfx900", "-O0"),
    (64, "-mtriple=amdgcn", "-mcpu=gfx803"),
    (64, "-mtriple=amdgcn", "-mcpu=gfx1010", "-mattr=+wavefrontsize64"),
    (32, "-mtriple=amdgcn-mesa-mesa3d", "-mcpu=gfx1030"),
    (32, "-mtriple=amdgcn--amdpal", "-mcpu=gfx1201"),
]
SLOTS = 16
WORD = 0xFFFFFFFF


def make_block(source, kinds, depth, whole):
    """`whole` says that all lanes of a quad are here, so that a derivative has a value."""
    block = []
    for _ in range(source.randint(1, 4)):
        kind = source.choice(kinds + ["if", "uniform", "loop"] * (depth < 3))
        if kind in ("if", "uniform", "loop"):
            inner = whole and kind == "uniform"
            count = 1 if kind == "loop" else 2
            arms = [make_block(source, kinds, depth + 1, inner) for _ in range(count)]
            block.append((kind, source.randrange(30), *arms))
        elif kind != "derive" or whole:
            block.append((kind, source.randrange(SLOTS)))
    return block


class Writer:
    def __init__(self):
        self.lines, self.count = [], 0

    def name(self):
        self.count += 1
        return f"n{self.count}"

    def add(self, text):
        name = "%" + self.name()
        self.lines.append(f"{name} = {text}")
        return name

    def bits(self, value, shift, mask):
        return self.add(f"and i32 {self.add(f'lshr i32 {value}, {shift}')}, {mask}")

    def update(self, addend):
        x = self.add(f"mul i32 {self.add('load i32, ptr addrspace(5) %x')}, 3")
        self.lines.append(f"store i32 {self.add(f'add i32 {x}, {addend}')}, ptr addrspace(5) %x")

    def block(self, block):
        for kind, n, *arms in block:
            getattr(self, "put_" + kind)(n, *arms)

    def put_if(self, n, first, second, value="%in"):
        labels = [self.name() for _ in range(3)]
        condition = self.add(f"icmp ne i32 {self.bits(value, n, 1)}, 0")
        self.lines.append(f"br i1 {condition}, label %{labels[0]}, label %{labels[1]}")
        for label, arm in zip(labels, (first, second)):
            self.lines.append(label + ":")
            self.block(arm)
            self.lines.append(f"br label %{labels[2]}")
        self.lines.append(labels[2] + ":")

    def put_uniform(self, n, first, second):
        self.put_if(n, first, second, "%uniform")

    def put_loop(self, n, body):
        before, head, latch, after, step = (self.name() for _ in range(5))
        self.lines += [f"br label %{before}", before + ":", f"br label %{head}", head + ":"]
        counter = self.add(f"phi i32 [0, %{before}], [%{step}, %{latch}]")
        self.block(body)
        self.lines += [f"br label %{latch}", latch + ":", f"%{step} = add i32 {counter}, 1"]
        again = self.add(f"icmp ult i32 {counter}, {self.bits('%in', n, 3)}")
        self.lines += [f"br i1 {again}, label %{head}, label %{after}", after + ":"]

    def put_kill(self, n, name="kill"):
        stays = self.add(f"icmp ne i32 {self.bits('%in', 2 * n, 3)}, 0")
        self.lines.append(f"call void @llvm.amdgcn.{name}(i1 {stays})")

    def put_demote(self, n):
        self.put_kill(n, "wqm.demote")

    def put_add(self, n):
        self.update(n)

    def put_derive(self, n):
        x = self.add("load i32, ptr addrspace(5) %x")
        other = self.add(f"call i32 @llvm.amdgcn.mov.dpp(i32 {x}, i32 27, i32 15, i32 15, i1 1)")
        self.update(self.add(f"call i32 @llvm.amdgcn.wqm(i32 {other})"))

    def put_live(self, n):
        self.update(self.add(f"zext i1 {self.add('call i1 @llvm.amdgcn.live.mask()')} to i32"))

    def place(self, n):
        index = self.add(f"add i32 %lane, {64 * n}")
        return self.add(f"getelementptr i32, ptr addrspace(1) %out, i32 {index}")

    def put_store(self, n):
        x = self.add("load i32, ptr addrspace(5) %x")
        self.lines.append(f"store i32 {x}, ptr addrspace(1) {self.place(n)}")

    def put_count(self, n):
        self.add(f"atomicrmw add ptr addrspace(1) %out, i32 {n + 1} syncscope(\"agent\") monotonic")

    def put_export(self, n, done=0):
        x = self.add("load i32, ptr addrspace(5) %x")
        rest = f"i32 poison, i32 poison, i32 poison, i1 {done}, i1 {done}"
        self.lines.append(f"call void @llvm.amdgcn.exp(i32 {n % 8}, i32 1, i32 {x}, {rest})")


def write_shader(name, block, returns):
    writer = Writer()
    writer.block(block)
    if returns:
        x = writer.add(f"bitcast i32 {writer.add('load i32, ptr addrspace(5) %x')} to float")
        both = writer.add(f"insertvalue {{i32, float}} poison, float {x}, 1")
        both = writer.add(f"insertvalue {{i32, float}} {both}, i32 %uniform, 0")
        writer.lines.append(f"ret {{i32, float}} {both}")
    else:
        writer.put_export(0, 1)
        writer.lines.append("ret void")
    return (
        f"define amdgpu_ps {'{i32, float}' if returns else 'void'} @{name}(ptr addrspace(1) inreg "
        '%out, i32 inreg %uniform, i32 %in, i32 %lane) "InitialPSInputAddr"="3" {\n'
        "%x = alloca i32, addrspace(5)\nstore i32 %in, ptr addrspace(5) %x\n"
        + "\n".join(writer.lines)
        + "\n}\n"
    )


class Model:
    """Helpers run to the end here; what they compute after the last derivative is never seen."""

    def __init__(self, inputs, uniform, live):
        self.inputs, self.uniform, self.live = inputs, uniform, set(live)
        self.x, self.killed = list(inputs), set()
        self.memory = [0] * (64 * (SLOTS + 1))
        self.exports = {lane: [] for lane in live}

    def run(self, block, lanes):
        for kind, n, *arms in block:
            lanes = lanes - self.killed
            dropped = {lane for lane in lanes if not self.inputs[lane] >> 2 * n & 3}
            if kind in ("if", "uniform"):
                values = self.inputs if kind == "if" else [self.uniform] * 64
                taken = {lane for lane in lanes if values[lane] >> n & 1}
                self.run(arms[0], taken)
                self.run(arms[1], lanes - taken)
            elif kind == "loop":
                for trip in range(4):
                    staying = {lane for lane in lanes if self.inputs[lane] >> n & 3 >= trip}
                    self.run(arms[0], staying)
            elif kind in ("kill", "demote"):
                self.live -= dropped
                self.killed |= dropped if kind == "kill" else set()
            else:
                self.compute(kind, n, lanes)

    def compute(self, kind, n, lanes):
        old = list(self.x)
        for lane in lanes:
            addends = {"add": n, "derive": old[lane ^ 3], "live": lane in self.live}
            if kind in addends:
                self.x[lane] = old[lane] * 3 + addends[kind] & WORD
            elif lane in self.live and kind == "store":
                self.memory[64 * (n + 1) + lane] = old[lane]
            elif lane in self.live and kind == "count":
                self.memory[0] += n + 1
            elif lane in self.live:
                self.exports[lane].append((n % 8, old[lane]))


def check(code, name, block, returns, lanes, source):
    inputs = [source.getrandbits(32) for _ in range(lanes)]
    uniform = source.getrandbits(32)
    mask = source.choice([-1, source.getrandbits(64) | 1, 1 << source.randrange(lanes)])
    live = shaders.lanes_of(mask & (1 << lanes) - 1)
    model = Model(inputs, uniform, live)
    model.run(block, {lane ^ i for lane in live for i in range(4)})
    arguments = [programs.Buffer(bytes(4 * len(model.memory))), struct.pack("<I", uniform)]
    vgprs = [inputs, range(64, 64 + lanes)]
    wave = shaders.Wave(name, "ps", lanes, arguments, vgprs, exec_mask=mask % 2**64, results=(1, 1))
    outcome = shaders.run(code, wave)
    assert not outcome.status, outcome.message
    assert outcome.buffers[0] == struct.pack(f"<{len(model.memory)}I", *model.memory), "memory"
    exports = shaders.exports(outcome)
    for lane in live:
        seen = [(e.target, e.lanes[lane][0]) for e in exports if lane in e.lanes and not e.done]
        assert seen == model.exports[lane], f"the exports of lane {lane}"
    final = {lane: model.x[lane] for lane in model.live}
    if returns and final:
        assert shaders.returned_vgpr(outcome, 0) == final and outcome.counts["@s0+0"] == uniform
        assert not any(export.done for export in exports)
    else:
        assert [export.done for export in exports].count(True) == 1 and exports[-1].done
        assert {lane: values[0] for lane, values in exports[-1].lanes.items()} == final
        assert "result-lanes" not in outcome.counts
    return bool(final)


def main():
    count, seed = (int(word) for word in sys.argv[1:3])
    source = random.Random(seed)
    common = ["add", "store", "count", "export", "live"]
    styles = [["kill", "kill", "demote"], ["derive"] * 2, ["derive", "demote"] * 2]
    survived = []
    for lanes, *flags in TARGETS:
        blocks = [make_block(source, common + styles[i % 3], 0, True) for i in range(count)]
        text = "".join(write_shader(f"s{i}", block, i % 2) for i, block in enumerate(blocks))
        code = programs.compile_with("wavec", text.encode(), "-verify-machineinstrs", *flags)
        for i, block in enumerate(blocks):
            try:
                survived.append(check(code, f"s{i}", block, i % 2, lanes, source))
            except AssertionError:
                print(";", *flags, block, "\n" + write_shader(f"s{i}", block, i % 2))
                raise
    assert any(survived) and not all(survived), "some waves must lose all lanes, and some not"


main()
