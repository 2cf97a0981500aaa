; c[i] = a[i] + b[i] for each i below n, in workgroups of 256.
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.workitem.id.x()
declare i32 @llvm.amdgcn.workgroup.id.x()

define amdgpu_kernel void @add(ptr addrspace(1) %c, ptr addrspace(1) %a, ptr addrspace(1) %b, i32 %n) {
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 8
  %i = add i32 %first, %item
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %work, label %done
work:
  %index = zext i32 %i to i64
  %at.a = getelementptr inbounds float, ptr addrspace(1) %a, i64 %index
  %at.b = getelementptr inbounds float, ptr addrspace(1) %b, i64 %index
  %at.c = getelementptr inbounds float, ptr addrspace(1) %c, i64 %index
  %x = load float, ptr addrspace(1) %at.a
  %y = load float, ptr addrspace(1) %at.b
  %sum = fadd float %x, %y
  store float %sum, ptr addrspace(1) %at.c
  br label %done
done:
  ret void
}
