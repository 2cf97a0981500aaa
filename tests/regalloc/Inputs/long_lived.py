"""usage: long_lived.py [--expected]

Prints a kernel in which 700 vectors and 400 scalars live through 300 branches, twice over and in a
loop; or what it gives for 64 lanes and n = 5. Every fourth vector is one dword of a tuple of 16.
"""

import sys
from collections.abc import Iterator

VECTORS, SCALARS, BRANCHES = 700, 400, 300
NAMES = [f"v{i}" for i in range(VECTORS)] + [f"s{i}" for i in range(SCALARS)]
MASK = 2**32 - 1
TUPLE = "<16 x i32>"


def stage(p: str, start: str) -> Iterator[str]:
    """Goes from `start` to %{p}.sum. The empty statements keep values where they are made."""
    for i in range(VECTORS):
        yield f"  %{p}.x{i} = add i32 {start}, {i}"
        if i % 4:
            yield f'  %{p}.v{i} = call i32 asm sideeffect "", "=v,0"(i32 %{p}.x{i})'
            continue
        place = f"i32 {i // 4 % 16}"
        yield f"  %{p}.u{i} = insertelement {TUPLE} zeroinitializer, i32 %{p}.x{i}, {place}"
        yield f'  %{p}.w{i} = call {TUPLE} asm sideeffect "", "=v,0"({TUPLE} %{p}.u{i})'
        yield f"  %{p}.v{i} = extractelement {TUPLE} %{p}.w{i}, {place}"
    for i in range(SCALARS):
        yield f"  %{p}.y{i} = add i32 %turn, {3 * i}"
        yield f'  %{p}.s{i} = call i32 asm sideeffect "", "=s,0"(i32 %{p}.y{i})'
    yield f"  br label %{p}.b0\n{p}.b0:\n  %{p}.a0 = add i32 %id, 0"
    for i in range(BRANCHES):
        yield f"  %{p}.c{i} = icmp ult i32 %id, {i % 70}"
        yield f"  br i1 %{p}.c{i}, label %{p}.t{i}, label %{p}.b{i + 1}\n{p}.t{i}:"
        yield f'  call void asm sideeffect "", ""()\n  br label %{p}.b{i + 1}\n{p}.b{i + 1}:'
        yield f"  %{p}.p{i} = phi i32 [ %{p}.v{i}, %{p}.t{i} ], [ %{p}.s{i}, %{p}.b{i} ]"
        yield f"  %{p}.a{i + 1} = add i32 %{p}.a{i}, %{p}.p{i}"
    for i, name in enumerate(NAMES, BRANCHES):
        yield f"  %{p}.m{i} = mul i32 %{p}.a{i}, 3"
        yield f"  %{p}.a{i + 1} = xor i32 %{p}.m{i}, %{p}.{name}"
    last = f"%{p}.a{BRANCHES + len(NAMES)}"
    yield f'  %{p}.sum = call i32 asm sideeffect "", "=v,0"(i32 {last})'
    yield f"  br i1 %{p}.c1, label %{p}.side, label %{p}.end\n{p}.side:"
    yield f'  call void asm sideeffect "", ""()\n  br label %{p}.end\n{p}.end:'


def model(lane: int, turn: int, start: int) -> int:
    vectors = [start + i for i in range(VECTORS)]
    scalars = [turn + 3 * i for i in range(SCALARS)]
    value = lane + sum(vectors[i] if lane < i % 70 else scalars[i] for i in range(BRANCHES))
    for other in vectors + scalars:
        value = (value * 3 ^ other) & MASK
    return value


def result(lane: int) -> int:
    value = lane
    for turn in (5, 5, 6, 6):
        value = model(lane, turn, value)
    return value


if "--expected" in sys.argv:
    print("arg0:", *map(result, range(64)))
else:
    print("""target triple = "amdgcn-amd-amdhsa"
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %again
again:
  %turn = phi i32 [ %n, %entry ], [ %next, %latch ]
  %old = phi i32 [ %id, %entry ], [ %q.sum, %latch ]""",
          *stage("p", "%old"), *stage("q", "%p.sum"), """  br label %latch
latch:
  %next = add i32 %turn, 1
  %more = icmp ult i32 %next, 7
  br i1 %more, label %again, label %done
done:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %q.sum, ptr addrspace(1) %at
  ret void
}""", sep="\n")
