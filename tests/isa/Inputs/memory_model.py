"""memory_model.py CPU FEATURES: cache bits and operations are llc's for each ordering and scope.

Waits are compared where they must be: what is still in flight at each access or cache operation.
"""

import itertools
import re
import subprocess
import sys

SCOPES = ["wavefront", "workgroup", "agent", "", "agent-one-as"]
P = "ptr addrspace(1) %p"
bodies = [
    f"%v = load volatile i32, {P}",
    f"store volatile i32 1, {P}",
    f"%v = load atomic i32, {P} monotonic, align 4",
    f"%v = atomicrmw xchg {P}, i32 1 monotonic",
    f"%v = load i32, {P}, !nontemporal !0",
    f"store i32 1, {P}, !nontemporal !0",
]
for scope, order in itertools.product(SCOPES, ["acquire", "release", "seq_cst"]):
    how = f'syncscope("{scope}") {order}'
    bodies += [f"%v = atomicrmw xchg {P}, i32 1 {how}", f"atomicrmw xchg {P}, i32 1 {how}"]
    bodies += [f"%v = load atomic i32, {P} {how}, align 4"] * (order != "release")
    bodies += [f"store atomic i32 1, {P} {how}, align 4"] * (order != "acquire")
    bodies += [f"fence {how}"]
module = "!0 = !{i32 1}\n" + "".join(
    f"""define i32 @f{i}({P}, ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(3) %l) {{
  store i32 2, ptr addrspace(1) %a
  store i32 2, ptr addrspace(3) %l
  {body}
  store i16 3, ptr addrspace(1) %b
  ret i32 {"%v" if "%v" in body else 0}
}}
"""
    for i, body in enumerate(bodies)
)


def sequences(compiler):
    command = [compiler, "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={sys.argv[1]}", "-o", "-", "-"]
    text = subprocess.check_output([*command, f"-mattr={sys.argv[2]}"], input=module, text=True)
    found = {}
    for index, code in re.findall(r"^f(\d+):(.*?)s_setpc", text, re.M | re.S):
        steps, pending = [], set()
        for name, rest in re.findall(r"^\t(\w+)(.*)", code, re.M):
            if name.startswith(("global_", "buffer_")):
                bits = re.findall(r"\b(?:[gsd]lc|sc[01]|nt)\b", rest)
                steps.append((name, bits, set(pending)))
                returns = "load" in name or "atomic" in name and {"glc", "sc0"} & set(bits)
                if "inv" not in name:
                    pending.add("vmcnt" if returns or "gfx9" in sys.argv[1] else "vscnt")
            elif name.startswith("ds_"):
                pending.add("lgkmcnt")
            elif name.startswith("s_waitcnt"):
                pending -= set(re.findall(r"(\w+)\(0\)", rest)) | {name[-5:]}
        found[int(index)] = steps
    return [found[i] for i in range(len(bodies))]


wrong = 0
for body, ours, theirs in zip(bodies, sequences("wavec"), sequences("llc")):
    is_ordered = any(word in body for word in ("acquire", "release", "seq_cst"))
    same = sorted(step[:2] for step in ours) == sorted(step[:2] for step in theirs)
    if same and is_ordered and "wavefront" not in body:
        # The LDS store may come anywhere before the last access.
        same = all(a[:2] == b[:2] and a[2] - {"lgkmcnt"} <= b[2] for a, b in zip(ours, theirs))
        same &= "one-as" in body or ours[-1][2] <= theirs[-1][2]
    if not same:
        print(body, ours, theirs, sep="\n  ")
        wrong += 1
sys.exit(wrong != 0)
