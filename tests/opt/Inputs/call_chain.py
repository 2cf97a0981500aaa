"""usage: call_chain.py LENGTH

Prints a kernel that adds the numbers up to LENGTH to the lane's, by a chain of functions.
"""

import sys

length = int(sys.argv[1])
print(f"""target triple = "amdgcn-amd-amdhsa"
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @k(ptr addrspace(1) %out) {{
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %r = call i32 @f{length}(i32 %id)
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %at
  ret void
}}
define internal i32 @f0(i32 %x) alwaysinline {{
  %never = icmp eq i32 %x, -1
  br i1 %never, label %again, label %done
again:
  %r = call i32 @f{length}(i32 %x)
  ret i32 %r
done:
  ret i32 %x
}}""")
for i in range(1, length + 1):
    print(f"""define internal i32 @f{i}(i32 %x) alwaysinline {{
  %y = add i32 %x, {i}
  %r = call i32 @f{i - 1}(i32 %y)
  ret i32 %r
}}""")
