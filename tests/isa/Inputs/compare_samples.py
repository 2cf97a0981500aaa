"""compare_samples.py CPU FEATURES SAMPLES: hold random instructions of every row against llvm-mc.

LLVM must assemble our text to our bytes. It then prints them in its own way, with symbolic
formats, swizzles and the like, and both assemblers must agree on that text too.
"""

import re
import struct
import subprocess
import sys

cpu, features, count = sys.argv[1:]
flags = [f"-mcpu={cpu}", f"-mattr={features}"]


def through_llvm(text):
    command = ["llvm-mc", "-triple=amdgcn", "-show-encoding", *flags]
    listing = subprocess.run(command, input=text, text=True, stdout=subprocess.PIPE).stdout
    return [
        (line, bytes(int(byte, 16) for byte in encoding.split(",")))
        for line, encoding in re.findall(r"^(.*); encoding: \[(.*)\]", listing, re.M)
    ]


samples = subprocess.check_output(["isa-samples", cpu, features, count], text=True)
theirs = through_llvm(samples)
assert len(theirs) > 1000
for sample, (_, encoding) in zip(samples.splitlines(), theirs, strict=True):
    words = [int(word, 16) for word in sample.split(";")[1].split()]
    assert struct.pack(f"<{len(words)}I", *words) == encoding, f"{sample}: {encoding.hex()}"

# LLVM cannot read all that it prints, so take what is left after a second round.
text = "".join(f"{line}\n" for line, _ in through_llvm("\n".join(line for line, _ in theirs)))
command = ["wavec", *flags, "-x", "assembler", "-", "-o", "-"]
elf = subprocess.check_output(command, input=text.encode())
dump = ["llvm-objcopy", "--dump-section=.text=-", "-", "/dev/null"]
code = subprocess.check_output(dump, input=elf)
for line, encoding in through_llvm(text):
    assert code.startswith(encoding), f"{line}: {code[:len(encoding)].hex()}, not {encoding.hex()}"
    code = code[len(encoding):]
assert not code
