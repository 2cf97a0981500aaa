"""memory_model.py CPU FEATURES [TRIPLE]: every kind of access and fence has llc's code sequence.

The emulator has no caches, so only this shows a missing invalidation, write-back or cache bit. Each
function holds one operation, after a statement that leaves accesses of every kind in flight. At
-O0 llc keeps all waits of the memory model. The two must have the same accesses and cache
operations, with the same bits, and the same counters must be busy at each of them and at the end.
"""

import itertools
import re
import subprocess
import sys

cpu, features = sys.argv[1:3]
triple = sys.argv[3] if len(sys.argv) > 3 else "amdgcn-amd-amdhsa"
major = int(cpu[3:-2])
POINTERS = {"global": "ptr addrspace(1) %g", "local": "ptr addrspace(3) %l", "flat": "ptr %f"}
SCOPES = ["singlethread", "wavefront", "workgroup", "cluster", "agent", ""]
SCOPES += ["wavefront-one-as", "workgroup-one-as", "agent-one-as", "one-as"]
if cpu.startswith("gfx125"):
    SCOPES.remove("cluster")  # We take it for the agent, which is wider.
# What a wait for each counter drains, where several share one.
DRAINS = {
    "vmcnt": {"load", "sample"} | ({"store"} if major < 10 else set()),
    "lgkmcnt": {"lds"},
    "vscnt": {"store"},
    "loadcnt": {"load"},
    "storecnt": {"store"},
    "samplecnt": {"sample"},
    "dscnt": {"lds"},
}
BITS = r"\b(?:[gsd]lc|sc[01]|nt|scc|scope:\w+|th:\w+)\b"


def operations():
    pointers = [text for space, text in POINTERS.items() if space != "flat" or major > 6]
    for p in [*pointers, "ptr addrspace(5) %p"]:
        for how, hint in itertools.product(["", "volatile"], ["", ", !nontemporal !0"]):
            yield f"%r = load {how} i32, {p}{hint}"
            yield f"store {how} i32 %v, {p}{hint}"
        yield f"%r = load i32, {p}, !amdgpu.last.use !{{}}"
    for scope in SCOPES:
        for p, order in itertools.product(pointers, ["monotonic", "acquire", "release", "seq_cst"]):
            how = f'syncscope("{scope}") {order}'
            yield from [f"%r = load atomic i32, {p} {how}, align 4"] * (order != "release")
            yield from [f"store atomic i32 %v, {p} {how}, align 4"] * (order != "acquire")
            yield f"%r = atomicrmw xchg {p}, i32 %v {how}"
            yield from [f"atomicrmw add {p}, i32 %v {how}"] * (order in ("acquire", "seq_cst"))
        yield f'cmpxchg {pointers[0]}, i32 %v, i32 %v syncscope("{scope}") release acquire'
        for order in ["acquire", "release", "acq_rel"]:
            for spaces in ["", ", !mmra !1", ", !mmra !2"]:
                yield f'fence syncscope("{scope}") {order}{spaces}'


def module(bodies):
    arguments = ", ".join([*POINTERS.values(), "ptr addrspace(5) %p", "i32 %v"])
    busy = "ds_read_b32 v9, v9"
    if cpu.startswith("gfx120"):
        busy += "\\0Aimage_load v9, v9, s[0:7] dmask:1 dim:1D"
    functions = "".join(
        f"""define i32 @f{i}({arguments}) {{
  call void asm sideeffect "{busy}\\0As_sleep 1", "~{{memory}}"()
  {body}
  call void asm sideeffect "s_sleep 2", "~{{memory}}"()
  ret i32 {"%r" if "%r" in body else 0}
}}
"""
        for i, body in enumerate(bodies)
    )
    return f"""{functions}!0 = !{{i32 1}}
!1 = !{{!"amdgpu-synchronize-as", !"local"}}
!2 = !{{!"amdgpu-synchronize-as", !"global"}}
"""


def steps(code):
    """Each access or cache operation, with its bits and what is in flight before it."""
    busy = {"load", "store", "lds"} | (set() if cpu.startswith("gfx125") else {"sample"})
    for name, rest in re.findall(r"^\s+(\w+)(.*)", code, re.M):
        if name.startswith("s_wait"):
            named = re.findall(r"(\w+)\(0\)", rest) + name.split("_")
            busy = busy.difference(*(DRAINS.get(counter, ()) for counter in named))
        elif name.startswith(("global_", "buffer_", "flat_", "scratch_", "ds_")):
            bits = sorted(re.findall(BITS, rest))
            kind = re.search("load|read|store|write|atomic|$", name)[0]
            yield "lds" if name.startswith("ds_") else kind or name, bits, sorted(busy)
            returns = kind == "load" or (kind == "atomic" and re.search("glc|sc0|RETURN", rest))
            if name.startswith(("ds_", "flat_")):
                busy.add("lds")
            if not name.startswith("ds_") and (kind or "wbl2" in name or name == "global_wb"):
                busy.add("load" if returns else "store")
    yield "end", [], sorted(busy)


def sequences(compiler, level, features, text):
    command = [compiler, level, f"-mtriple={triple}", f"-mcpu={cpu}", f"-mattr={features}"]
    output = subprocess.check_output([*command, "-o", "-", "-"], input=text, text=True)
    found = re.findall(r"^f(\d+):.*?s_sleep 1(.*?)s_sleep 2", output, re.M | re.S)
    return {int(index): list(steps(code)) for index, code in found}


bodies = list(operations())
ours = sequences("wavec", "-O3", features, module(bodies))
theirs = sequences("llc", "-O0", features, module(bodies))
wrong = [i for i in range(len(bodies)) if ours[i] != theirs[i]]
for i in wrong:
    print(bodies[i], ours[i], theirs[i], sep="\n  ")
print(f"{len(wrong)} of {len(bodies)} differ")
sys.exit(bool(wrong))
