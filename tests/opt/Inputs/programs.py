"""programs.py FOLDER FIRST COUNT: random C kernels, as clang leaves them before any pass.

Each must store the same at -O3, where the early optimizer runs, as at -O0, where it does not. They
are made of what it rewrites: scoped variables, structures, pointers to locals, calls, counted loops
with other exits, and accesses to memory that may overlap.
"""

import random
import subprocess
import sys
from pathlib import Path

PRELUDE = """
typedef unsigned u;
typedef struct { u a; unsigned char b; unsigned short c; u *p; u d[3]; } S;
static const u table[4] = {3, 0xffffffff, 17, 64};
static void swap(u *x, u *y) { u t = *x; *x = *y; *y = t; }
static S turn(S s, u k) { s.d[k % 3] += s.a; s.b ^= k; *s.p += s.c; return s; }
typedef int V __attribute__((ext_vector_type(2)));
static u blend(V a, V b) {
    V m = a < b, n = a > b + 1, r = ((a ^ b) & m >> 31) ^ b, s = (a & n) | (~n & (b + 3));
    return r.x + s.y + (a.y >= b.x ? b.x : a.y) + ((u)a.x > (u)b.y ? (u)a.x : (u)b.y);
}
static _Bool odd(u x) { return x & 1; }
static u pick(const u *v, u n, u k) {
    for (u i = 0; i < n; i++) { u x = v[i]; if (x % 4 == k % 4) return x; }
    return n;
}
"""


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = 0
        self.helpers = 0

    def index(self, scope, size):
        r = self.random
        return r.choice([str(r.randrange(size)), f"{r.choice(scope)} % {size}"])

    def place(self, scope):
        r = self.random
        return r.choice([
            r.choice([name for name in scope if name[0] != "i"]), "s.a", "s.b", "s.c", "*s.p", "*q",
            f"s.d[{self.index(scope, 3)}]", f"v[{self.index(scope, 4)}]",
            f"g[{self.index(scope, 4)}]", f"h[{self.index(scope, 2)}]",
            f"((unsigned char *)v)[{self.index(scope, 16)}]",
        ])

    def value(self, scope, depth=2):
        r = self.random
        if not depth or r.random() < 0.2:
            return r.choice([f"{r.randrange(9)}u", r.choice(scope), f"(u){self.place(scope)}"])
        a, b = self.value(scope, depth - 1), self.value(scope, depth - 1)
        return r.choice([
            f"({a} {r.choice('+-*&|^')} {b})", f"({a} >> {b} % 32)", f"({a} / ({b} | 1))",
            f"(u)({a} {r.choice(['<', '==', '&&', '||'])} {b})", f"(u)((int){a} / 3 < (int){b})",
            f"(odd({a}) ? {b} : {r.choice(scope)})", f"table[{a} % 4]", f"pick(v, 4, {a})",
            f"blend((V){{{a} % 9 - 4, x % 5}}, (V){{{b} % 7 - 3, y % 3 - 1}})",
        ])

    def loop(self, scope, depth):
        r = self.random
        self.names += 1
        i = f"i{self.names}"
        bound = r.choice([str(r.randrange(5)), f"{r.choice(scope)} % 4"])
        body = self.block([*scope, i, i], depth - 1, True)
        return r.choice([
            f"for (u {i} = 0; {i} < {bound}; {i}++) {body}",
            f"for (u {i} = 0; {i} < {bound} && {self.value(scope, 1)}; {i}++) {body}",
            f"{{ u {i} = 3; do {body} while (--{i}); x += {i}; }}",
            f"{{ u {i} = 0; for (; {i} < 3; {i}++) {body} y ^= {i}; }}",
        ])

    def statement(self, scope, depth, in_loop):
        r = self.random
        kind = r.randrange(12 if depth else 7)
        value = self.value(scope)
        if kind < 3:
            return f"{self.place(scope)} {r.choice(['=', '+=', '^='])} {value};"
        if kind == 3:
            pointers = ["&x", "&y", "q", "s.p", "&v[1]", "g + 1", "h"]
            a, b = r.choice(pointers), r.choice(pointers)
            return r.choice([f"swap({a}, {b});", f"q = {a};", f"s.p = {a};"])
        if kind == 4:
            return r.choice([f"{{ u k = {value}; s = turn(s, k); }}", "{ S t = s; t.a++; s = t; }"])
        if kind == 5 and self.helpers:
            return f"{{ u k = f{r.randrange(self.helpers)}(x, {value}, q, g, h); y += k; }}"
        if kind < 7:
            jump = r.choice(["break", "continue"] * in_loop + [f"return {r.choice(scope)} + s.a"])
            return f"if ({value} % 4 == 1) {jump};"
        if kind < 10:
            return self.loop(scope, depth)
        a, b = self.block(scope, depth - 1, in_loop), self.block(scope, depth - 1, in_loop)
        if kind == 10:
            return f"if ({value}) {a} else {b}"
        return f"switch ({value} % 4) {{ case 0: {a} case 2: {b} break; default: x++; }}"

    def block(self, scope, depth, in_loop):
        self.names += 1
        name = f"t{self.names}"
        lines = [f"u {name} = {self.value(scope, 1)};"]
        for _ in range(self.random.randint(1, 3)):
            lines.append(self.statement([*scope, name], depth, in_loop))
        return "{\n" + "\n".join(lines) + "\n}"

    def program(self):
        text = PRELUDE
        for _ in range(2):
            body = "".join(self.block(["x", "y"], 2, False) for _ in range(self.helpers + 1))
            text += f"""static u f{self.helpers}(u x, u y, u *q, u *g, u *h) {{
                u v[4] = {{1, 2, 3, 4}}; S s = {{x, 1, 2, &y}}; {body}
                return x + 3 * y + 5 * *q + s.a + s.b + s.c + s.d[1] + v[0] + 7 * v[1]
                    + v[3]; }}\n"""
            self.helpers += 1
        return text + """__attribute__((amdgpu_kernel)) void k(u *out, u step) {
            u id = __builtin_amdgcn_workitem_id_x(), z = 5, *g = out + 8 * id;
            u result = f1(id, step, &z, g, g + step); g[6] = result; g[7] = z; }"""


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def main():
    folder, first, count = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(first, first + count):
        source, bitcode, code = (folder / f"case.{end}" for end in ("c", "bc", "o"))
        source.write_text(Writer(seed).program())
        run("clang-22", "--target=amdgcn-amd-amdhsa", "-mcpu=" + ("gfx942", "gfx1100")[seed % 2],
            "-nogpulib", "-w", "-O2", "-Xclang", "-disable-llvm-passes", "-emit-llvm", "-c", source,
            "-o", bitcode)
        outputs = set()
        for level in ("-O0", "-O3"):
            run("wavec", level, "-verify-machineinstrs", "-filetype=obj", bitcode, "-o", code)
            outputs.add(run("wavec-run", code, "k", "--grid", "8", "--block", "8", "--no-check",
                            "undefined-stores", "print:iota:u32:64", "u32:2"))
        if len(outputs) > 1:
            sys.exit(f"seed {seed}: -O0 and -O3 differ; see {source}")
    print(f"{count} programs agree")


main()
