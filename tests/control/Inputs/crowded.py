"""usage: crowded.py SHAPE [--expected]

Prints a program in which lanes wait for over a hundred blocks at once, or what it gives for 256
lanes. The function `body` has the shape. The kernel `k` calls it three times in a loop, or holds it
if the shape's name ends in "-inline".
"""

import sys
from collections.abc import Iterator

COUNT = 120
MASK = 2**32 - 1
KEEP = "call void asm sideeffect \"\", \"\"()"


def nested_ifs() -> Iterator[str]:
    for i in range(COUNT):
        yield f"b{i}:\n  %c{i} = icmp ugt i32 %x, {i}\n  br i1 %c{i}, label %b{i + 1}, label %e{i}"
        yield f"e{i}:\n  {KEEP}\n  br label %j{i}"
    yield f"b{COUNT}:\n  br label %j{COUNT}\nj{COUNT}:\n  %r{COUNT} = add i32 %x, 0"
    for i in reversed(range(COUNT)):
        yield f"  br label %j{i}\nj{i}:\n  %p{i} = phi i32 [ %r{i + 1}, %j{i + 1} ], [ 7, %e{i} ]"
        yield f"  %m{i} = mul i32 %p{i}, 3\n  %r{i} = add i32 %m{i}, {i}"
    yield "  ret i32 %r0"


def nested_ifs_model(x: int) -> int:
    value = x if x >= COUNT else 7
    for i in reversed(range(min(x + 1, COUNT))):
        value = (value * 3 + i) & MASK
    return value


def loop_exits() -> Iterator[str]:
    yield "entry:\n  br label %top\ntop:\n  %y = phi i32 [ %x, %entry ], [ %next, %latch ]"
    for i in range(COUNT):
        yield f"  %c{i} = icmp eq i32 %y, {i}\n  br i1 %c{i}, label %e{i}, label %b{i}"
        yield f"e{i}:\n  {KEEP}\n  %r{i} = mul i32 %x, {i + 2}\n  ret i32 %r{i}\nb{i}:"
    yield "  br label %latch\nlatch:\n  %next = sub i32 %y, 50\n  br label %top"


def loop_exits_model(x: int) -> int:
    y = x
    while y >= COUNT:
        y -= 50
    return x * (y + 2)


def fall_through() -> Iterator[str]:
    cases = " ".join(f"i32 {2 * i}, label %b{i}" for i in range(COUNT))
    yield f"entry:\n  switch i32 %x, label %b{COUNT} [ {cases} ]"
    for i in range(COUNT + 1):
        before = f", [ %r{i - 1}, %b{i - 1} ]" if i else ""
        yield f"b{i}:\n  %p{i} = phi i32 [ %x, %entry ]{before}\n  {KEEP}"
        yield f"  %m{i} = mul i32 %p{i}, 3\n  %r{i} = add i32 %m{i}, {i}"
        yield f"  br label %b{i + 1}" if i < COUNT else f"  ret i32 %r{i}"


def fall_through_model(x: int) -> int:
    for i in range(x // 2 if x % 2 == 0 and x < 2 * COUNT else COUNT, COUNT + 1):
        x = (x * 3 + i) & MASK
    return x


def nested_loops() -> Iterator[str]:
    """Each loop goes round again for one value of the count, so lanes leave at different times."""
    yield "entry:\n  br label %h0"
    for i in range(COUNT):
        before = f"[ %v{i - 1}, %h{i - 1} ]" if i else "[ %x, %entry ]"
        yield f"h{i}:\n  %v{i} = phi i32 {before}, [ %w{i}, %l{i} ]\n  br label %h{i + 1}"
    yield f"h{COUNT}:\n  %w{COUNT} = add i32 %v{COUNT - 1}, 1"
    for i in reversed(range(COUNT)):
        yield f"  br label %l{i}\nl{i}:\n  %w{i} = add i32 %w{i + 1}, 2"
        yield f"  %c{i} = icmp eq i32 %w{i}, {3 * (COUNT - i)}"
        yield f"  br i1 %c{i}, label %h{i}, label %x{i}\nx{i}:"
    yield "  ret i32 %w0"


def nested_loops_model(x: int) -> int:
    x, i = x + 1, COUNT - 1
    while i >= 0:
        x += 2
        x, i = (x + 1, COUNT - 1) if x == 3 * (COUNT - i) else (x, i - 1)
    return x


SHAPES = {"nested-ifs": (nested_ifs, nested_ifs_model),
          "loop-exits": (loop_exits, loop_exits_model),
          "fall-through": (fall_through, fall_through_model),
          "nested-loops": (nested_loops, nested_loops_model)}
KERNEL = """define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %again
again:
  %turn = phi i32 [ 0, %entry ], [ %next, %again ]
  %old = phi i32 [ 0, %entry ], [ %sum, %again ]
  %x = xor i32 %id, %turn
  %r = call i32 @body(i32 %x)
  %sum = add i32 %old, %r
  %next = add i32 %turn, 77
  %more = icmp ult i32 %next, 200
  br i1 %more, label %again, label %done
done:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %at
  ret void
}"""


def main() -> None:
    write, model = SHAPES[sys.argv[1].removesuffix("-inline")]
    if "--expected" in sys.argv:
        print("arg0:", *(sum(model(i ^ turn) for turn in (0, 77, 154)) & MASK for i in range(256)))
        return
    inlining = "alwaysinline" if sys.argv[1].endswith("-inline") else "noinline"
    print('target triple = "amdgcn-amd-amdhsa"\ndeclare i32 @llvm.amdgcn.workitem.id.x()')
    print(f"define internal i32 @body(i32 %x) {inlining} {{", *write(), "}", KERNEL, sep="\n")


if __name__ == "__main__":
    main()
