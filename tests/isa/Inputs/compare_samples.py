"""compare_samples.py CPU FEATURES SAMPLES: hold random instructions of every row against llvm-mc.

LLVM must assemble our text to our bytes, and from gfx8 on disassemble those bytes to the same
mnemonic. It also prints them in its own way, with symbolic formats, swizzles and the like, and
both assemblers must agree on that text too. The CPU "all" stands for every amdgcn processor.
"""

import re
import struct
import subprocess
import sys


def llvm(flags, text):
    command = ["llvm-mc", "-triple=amdgcn", *flags]
    return subprocess.run(command, input=text, text=True, stdout=subprocess.PIPE).stdout


def through_llvm(flags, text):
    listing = llvm(["-show-encoding", *flags], text)
    return [
        (line, bytes(int(byte, 16) for byte in encoding.split(",")))
        for line, encoding in re.findall(r"^(.*); encoding: \[(.*)\]", listing, re.M)
    ]


def mnemonics(listing):
    return [re.sub("_e32|_e64", "", name) for name in re.findall(r"^\s*([a-z]\w+)", listing, re.M)]


def compare(cpu, features, count):
    flags = [f"-mcpu={cpu}", f"-mattr={features}"]
    samples = subprocess.check_output(["isa-samples", cpu, features, count], text=True)
    theirs = through_llvm(flags, samples)
    assert len(theirs) > 500
    for sample, (_, encoding) in zip(samples.splitlines(), theirs, strict=True):
        words = [int(word, 16) for word in sample.split(";")[1].split()]
        assert struct.pack(f"<{len(words)}I", *words) == encoding, f"{sample}: {encoding.hex()}"

    printed = "\n".join(line for line, _ in theirs)
    if not cpu.startswith(("gfx6", "gfx7")):
        listed = "".join(f"{list(encoding)}\n" for _, encoding in theirs)
        decoded = mnemonics(llvm(["--disassemble", *flags], listed))
        for name, again in zip(mnemonics(printed), decoded, strict=True):
            # The two multiplications have one opcode on gfx8.
            assert again == name or name == "v_mul_lo_i32", f"{name} is disassembled as {again}"

    # LLVM cannot read all that it prints, so take what is left after a second round.
    text = "".join(f"{line}\n" for line, _ in through_llvm(flags, printed))
    command = ["wavec", *flags, "-x", "assembler", "-", "-o", "-"]
    elf = subprocess.check_output(command, input=text.encode())
    dump = ["llvm-objcopy", "--dump-section=.text=-", "-", "/dev/null"]
    code = subprocess.check_output(dump, input=elf)
    for line, encoding in through_llvm(flags, text):
        ours, code = code[:len(encoding)], code[len(encoding):]
        assert ours == encoding, f"{line}: {ours.hex()}, not {encoding.hex()}"
    assert not code


names = [sys.argv[1]]
if names == ["all"]:
    names = re.findall(r"gfx\S+", subprocess.check_output(["wavec", "-mcpu=help"], text=True))
for name in names:
    print(name, flush=True)
    compare(name, *sys.argv[2:])
