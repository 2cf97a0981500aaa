"""late.py FILE: run the late passes on each case of the file, and compare with what it expects.

A case starts with "== CPU[,FEATURES] PASSES: title". Its other lines are assembly: those that start
with "+" must be added by the passes, those with "-" removed, and the rest must stay.
"""

import difflib
import re
import subprocess
import sys


def run(target, passes, lines):
    cpu, _, features = target.partition(",")
    text = "\n".join(lines if lines[0].startswith("function") else ["kernel:", *lines])
    command = ["late-passes", cpu, features, passes, "-"]
    return subprocess.check_output(command, input=text, text=True).splitlines()


with open(sys.argv[1]) as file:
    cases = re.findall(r"^== (\S+) (\S+): (.*)\n((?:.+\n)+)", file.read(), re.M)
failed = not cases
for target, passes, title, body in cases:
    lines = body.splitlines()
    ours = run(target, passes, [line.lstrip("- ") for line in lines if line[0] != "+"])
    expected = run(target, "none", [line.lstrip("+ ") for line in lines if line[0] != "-"])
    if ours != expected:
        print(title, *difflib.unified_diff(expected, ours, lineterm=""), sep="\n")
        failed = True
sys.exit(failed)
