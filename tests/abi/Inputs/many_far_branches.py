"""Prints a kernel whose many loops are each longer than a branch can reach.

Loop `i` runs again once if the argument is `i`. The kernel stores how many loops it has entered.
"""

DEPTH = 2500
print("define amdgpu_kernel void @test(ptr addrspace(1) %out, i32 %again) {\nh0:")
print("  %n0 = add i32 0, 0\n  br label %h1")
for i in range(1, DEPTH + 1):
    print(f"h{i}:\n  %p{i} = phi i32 [%n{i - 1}, %h{i - 1}], [%n{DEPTH}, %l{i}]")
    print(f"  %n{i} = add i32 %p{i}, 1")
    print(f"  br label %{'l' if i == DEPTH else 'h'}{min(i + 1, DEPTH)}")
for i in range(DEPTH, 0, -1):
    print(f"l{i}:")
    for _ in range(10 if i == DEPTH else 0):
        print('  call void asm sideeffect ".fill 4000, 4, 0xbf800000", ""()')
    print(f"  %k{i} = mul i32 %again, %n{DEPTH}\n  %c{i} = icmp eq i32 %k{i}, {i * DEPTH}")
    print(f"  br i1 %c{i}, label %h{i}, label %l{i - 1}")
print(f"l0:\n  store i32 %n{DEPTH}, ptr addrspace(1) %out\n  ret void\n}}")
