"""Runs the cases of a test file, each as one wave on each of its processors.

    CASE NAME: TYPE [on PROCESSOR...]
      instructions that define %r, which have the values of KERNEL below
    GIVES EXPRESSION    Python, for each lane: a, b, c, u, v, x, y, z and lane; A, B, C and X are
                        the lists of all lanes, W their number, and F the floats of %buf
    SHOWS PATTERN       a regular expression that the assembly must match
    LIKE MNEMONIC       its instructions must be llc's, but for register numbers
    NO-RUN              the emulator lacks the instruction, or the result is not defined

Without GIVES, or with --llc, the result and %buf must be as llc's code leaves them. On those of
PROCESSORS that a case with "only" in place of "on" does not list, the compiler must refuse it by
name.
"""

import argparse
import random
import re
import struct
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

PROCESSORS = ["gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx1100", "gfx1100w64"]
USUAL = ["gfx900", "gfx942", "gfx1100", "gfx1100w64"]
GROUPS = {
    "gfx9": PROCESSORS[:5],
    "gfx11": PROCESSORS[5:],
    "cdna": PROCESSORS[2:5],
    "gfx906+": PROCESSORS[1:],
    "gcn": ["gfx600", "gfx700", "gfx803"],
    "gfx8+": ["gfx803", "gfx1010", "gfx1201"],
    "gfx12": ["gfx1201", "gfx1201w64"],
    "others": ["gfx600", "gfx700", "gfx803", "gfx1010", "gfx1201"],
    "usual": USUAL,
}
STRIDE = 128
UNIFORM = (0x9E3779B9, 5)

GLOBALS = """
@lds = addrspace(3) global [1024 x i32] undef, align 16
!0 = !{!"m0"}
!1 = !{!"exec"}
!2 = !{!"exec_lo"}
!3 = !{!"flat_scratch"}
!4 = !{}
"""

KERNEL = """
define amdgpu_kernel void @test%(number)d(ptr addrspace(1) %%out, ptr addrspace(1) %%buf,
    ptr addrspace(1) %%words, ptr addrspace(1) %%floats, ptr addrspace(1) %%halves,
    i32 %%u, i32 %%v) {
entry:
  %%lane = call i32 @llvm.amdgcn.workitem.id.x()
  %%to = getelementptr [128 x i8], ptr addrspace(1) %%out, i32 %%lane
  %%in = getelementptr [128 x i8], ptr addrspace(1) %%words, i32 %%lane
  %%f = getelementptr [128 x i8], ptr addrspace(1) %%floats, i32 %%lane
  %%h = getelementptr [128 x i8], ptr addrspace(1) %%halves, i32 %%lane
  %%abc = load <4 x i32>, ptr addrspace(1) %%in
  %%a = extractelement <4 x i32> %%abc, i32 0
  %%b = extractelement <4 x i32> %%abc, i32 1
  %%c = extractelement <4 x i32> %%abc, i32 2
  %%xyz = load <4 x float>, ptr addrspace(1) %%f
  %%x = extractelement <4 x float> %%xyz, i32 0
  %%y = extractelement <4 x float> %%xyz, i32 1
  %%z = extractelement <4 x float> %%xyz, i32 2
  %%offset = mul i32 %%lane, 32
  %%rsrc = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %%buf, i16 0,
      i64 4096, i32 %(flags)d)
  %%rows = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %%buf, i16 32,
      i64 128, i32 %(row_flags)d)
  %%rsrc.bits = ptrtoint ptr addrspace(8) %%rsrc to i128
  %%rsrc4 = bitcast i128 %%rsrc.bits to <4 x i32>
  %%rows.bits = ptrtoint ptr addrspace(8) %%rows to i128
  %%rows4 = bitcast i128 %%rows.bits to <4 x i32>
  %%buf.bits = ptrtoint ptr addrspace(1) %%buf to i64
  %%buf.page = lshr i64 %%buf.bits, 8
  %%image.base = or i64 %%buf.page, %(image_format)d
  %%image.words = insertelement <4 x i64> <i64 0, i64 %(image_shape)d, i64 0, i64 0>,
      i64 %%image.base, i32 0
  %%image = bitcast <4 x i64> %%image.words to <8 x i32>
%(body)s
  store %(type)s %%r, ptr addrspace(1) %%to
  ret void
}
"""


@dataclass
class Case:
    number: int
    name: str
    type: str
    processors: list[str]
    is_exclusive: bool
    body: list[str] = field(default_factory=list)
    shows: list[str] = field(default_factory=list)
    gives: str = ""
    like: str = ""
    runs: bool = True


def alternatives(text: str) -> list[str]:
    """Writes out {{one|other}}; all such lists of a case advance together."""
    first = re.search(r"{{(.*?)}}", text, re.S)
    return [
        re.sub(r"{{(.*?)}}", lambda m: m[1].split("|")[i].strip(), text, flags=re.S)
        for i in range(first[1].count("|") + 1 if first else 1)
    ]


def read_cases(path: Path) -> list[Case]:
    cases: list[Case] = []
    for section in path.read_text().split("\nCASE ")[1:]:
        for text in alternatives(section):
            head, *lines = text.split("\n")
            match = re.fullmatch(r"(\S+): (.*?)(?: (on|only) (.*))?", head)
            assert match, head
            names = match[4].split() if match[4] else USUAL
            processors = [p for name in names for p in GROUPS.get(name, [name])]
            case = Case(len(cases), match[1], match[2], processors, match[3] == "only")
            for line in lines:
                if line.startswith("GIVES "):
                    case.gives = line[6:]
                elif line.startswith("SHOWS "):
                    case.shows.append(line[6:])
                elif line.startswith("LIKE "):
                    case.like = line[5:]
                elif line == "NO-RUN":
                    case.runs = False
                elif not line.startswith("#"):
                    case.body.append(line)
            cases.append(case)
    return cases


def is_rdna(processor: str) -> bool:
    return processor.startswith("gfx1")


def wave_size(processor: str) -> int:
    return 32 if is_rdna(processor) and not processor.endswith("w64") else 64


def kernel(case: Case, processor: str) -> str:
    """The descriptors are of four floats for each element; the image has 16 by 16 of them."""
    rdna = is_rdna(processor)
    four_floats = 77 if processor.startswith("gfx10") else 63
    flags = 0xFAC | (four_floats << 12 if rdna else 7 << 12 | 14 << 15)
    return KERNEL % {
        "number": case.number,
        "body": "\n".join(case.body).replace("iW", f"i{wave_size(processor)}"),
        "type": case.type.replace("iW", f"i{wave_size(processor)}"),
        "flags": flags | (3 << 28 if rdna else 0),
        "row_flags": flags,
        "image_format": (four_floats << 20 | 3 << 30 if rdna else 14 << 20 | 7 << 26) << 32,
        "image_shape": (3 if rdna else 15) | 15 << 14 | (0xFAC | 9 << 28) << 32,
    }


def compile_cases(
    compiler: str, cases: list[Case], processor: str, output: str, kind: str
) -> subprocess.CompletedProcess[str]:
    command = [compiler, "-mtriple=amdgcn-amd-amdhsa", "-mcpu=" + processor.removesuffix("w64")]
    command += ["-mattr=+wavefrontsize64"] if processor.endswith("w64") else []
    command += ["-verify-machineinstrs", "-filetype=" + kind, "-o", output]
    module = GLOBALS + "".join(kernel(case, processor) for case in cases)
    return subprocess.run(command, input=module, text=True, capture_output=True)


class Bench:
    def __init__(self, folder: Path, cases: list[Case], always_llc: bool) -> None:
        self.folder = folder
        self.cases = cases
        self.compared = [case for case in cases if always_llc or not case.gives]
        generator = random.Random(1)
        self.words = [generator.getrandbits(32) for _ in range(16 * STRIDE)]
        self.floats = [generator.randrange(-32, 33) / 4 for _ in range(32 * STRIDE)]
        (folder / "words").write_bytes(struct.pack("<2048I", *self.words))
        (folder / "floats").write_bytes(struct.pack("<4096f", *self.floats))
        (folder / "halves").write_bytes(struct.pack("<4096e", *self.floats))

    def object_of(self, compiler: str, case: Case, processor: str) -> str:
        """llc is slow to start, so it gets all the cases of a processor at once."""
        path = self.folder / f"{compiler}-{processor}.o"
        cases = [c for c in self.compared if processor in c.processors and c.runs]
        if compiler == "wavec" or not path.exists():
            cases = [case] if compiler == "wavec" else cases
            compiled = compile_cases(compiler, cases, processor, str(path), "obj")
            assert not compiled.returncode, f"{compiler}: {compiled.stderr[:600]}"
        return str(path)

    def llc_assembly(self, processor: str) -> str:
        path = self.folder / f"llc-{processor}.s"
        if not path.exists():
            cases = [c for c in self.cases if processor in c.processors and c.like]
            compiled = compile_cases("llc", cases, processor, str(path), "asm")
            assert not compiled.returncode, f"llc: {compiled.stderr[:600]}"
        return path.read_text()

    def run(self, compiler: str, case: Case, processor: str) -> bytes:
        at = self.folder
        (at / "buf").write_bytes((at / "floats").read_bytes()[:4096])
        lanes = str(wave_size(processor))
        command = ["wavec-run", self.object_of(compiler, case, processor), f"test{case.number}"]
        command += ["--grid", lanes, "--block", lanes]
        command += [f"out:{at}/out:{64 * STRIDE}", f"inout:{at}/buf"]
        command += [f"in:{at}/{name}" for name in ("words", "floats", "halves")]
        command += [f"u32:{n}" for n in UNIFORM]
        ran = subprocess.run(command, text=True, capture_output=True)
        if ran.returncode:
            raise AssertionError(f"{compiler}: {ran.stderr}")
        return (at / "out").read_bytes() + (at / "buf").read_bytes()

    def check_values(self, case: Case, lanes: int, output: bytes) -> None:
        columns = {name: self.words[i::32][:lanes] for i, name in enumerate("ABC")}
        numbers = {name: self.floats[i::32][:lanes] for i, name in enumerate("XYZ")}
        size = 8 if case.type == "i64" or (case.type == "iW" and lanes == 64) else 4
        names: dict[str, object] = {"W": lanes, "u": UNIFORM[0], "v": UNIFORM[1], "parts": parts}
        names |= {"F": self.floats}
        expression = compile(case.gives, case.name, "eval")
        for lane in range(lanes):
            names["lane"] = lane
            for name, column in (*columns.items(), *numbers.items()):
                names |= {name: column, name.lower(): column[lane]}
            value = eval(expression, names)
            if isinstance(value, float):
                expected = struct.pack("<f", value)
            else:
                expected = (value % 256**size).to_bytes(size, "little")
            actual = output[lane * STRIDE:][:size]
            assert actual == expected, f"lane {lane}: {actual[::-1].hex()}, not {value}"

    def check(self, case: Case, processor: str) -> None:
        if processor not in case.processors:
            refusal = compile_cases("wavec", [case], processor, "-", "asm").stderr
            assert re.search(processor.removesuffix("w64") + " does not support", refusal), refusal
            return
        if case.shows or case.like or not case.runs:
            compiled = compile_cases("wavec", [case], processor, "-", "asm")
            assert not compiled.returncode, compiled.stderr
            for pattern in case.shows:
                assert re.search(pattern, compiled.stdout), f"no match for {pattern}"
            if case.like:
                ours = instructions(compiled.stdout, case)
                theirs = instructions(self.llc_assembly(processor), case)
                assert ours and ours == theirs, f"{ours} is not llc's {theirs}"
        if case.runs:
            output = self.run("wavec", case, processor)
            if case.gives:
                self.check_values(case, wave_size(processor), output)
            if case in self.compared:
                assert output == self.run("llc", case, processor), "it differs from llc's"


def instructions(assembly: str, case: Case) -> list[str]:
    body = assembly.split(f"\ntest{case.number}:")[1].split("s_endpgm")[0]
    lines = re.findall(rf"^\s+({case.like}[^;\n]*)", body, re.M)
    return [re.sub(r"\b[sva](\d+|\[\d+:\d+\])(\.l)?|_e32|_e64", "", line).strip() for line in lines]


def parts(word: int, bits: int, signed: bool = False) -> list[int]:
    fields = [word >> shift & (1 << bits) - 1 for shift in range(0, 32, bits)]
    return [n - (n >> bits - 1 << bits if signed else 0) for n in fields]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--llc", action="store_true")
    arguments = parser.parse_args()
    cases = read_cases(arguments.file)
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), cases, arguments.llc)
        for case in cases:
            for processor in dict.fromkeys(PROCESSORS * case.is_exclusive + case.processors):
                try:
                    bench.check(case, processor)
                except AssertionError as error:
                    print(f"{case.name} on {processor}: {str(error).strip()}")
                    failures += 1
    print(f"{len(cases)} cases, {failures} failures")
    return int(failures > 0 or not cases)


if __name__ == "__main__":
    sys.exit(main())
