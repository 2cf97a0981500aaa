"""covered.py SOURCE TESTS: fails if a row of the selector's intrinsic table is in no case."""

import re
import sys
from pathlib import Path

from cases import read_cases

TABLES = ("intrinsics", "matrices", "shaders")


def main() -> int:
    source, tests = map(Path, sys.argv[1:])
    operations = "".join(path.read_text() for path in source.glob("ir/*.def"))
    names = dict(re.findall(r'OP\((\w+), "([^"]*)"', operations))
    rows = re.findall(
        r'^(?:ROW|ROW_OR|ROW_AND|SCALAR|MEMBER)\((\w+), (?:"(.*)")?',
        "".join((source / f"gcn/select/{n}.def").read_text() for n in TABLES),
        re.M,
    )
    cases = [case for path in tests.glob("*.test") for case in read_cases(path)]
    text = "\n".join(line for case in cases for line in case.body)
    text += "".join(p.read_text() for p in tests.glob("../graphics/**/*") if p.is_file())
    text = re.sub(r"(image\.sample)[\w.]*?\.nortn", r"\1.nortn", text)  # as its row names it
    wanted = [names[op] + ("." + member if member else "") for op, member in rows]
    wanted = [name for name in wanted if name.startswith("llvm.")]
    wanted.remove("llvm.amdgcn.wave.id")  # needs a feature that no case can ask for
    missing = [name for name in wanted if not re.search(f"@{re.escape(name)}[.(]", text)]
    print(f"{len(wanted)} intrinsics; in no case: {missing}")
    return int(bool(missing) or not wanted)


if __name__ == "__main__":
    sys.exit(main())
