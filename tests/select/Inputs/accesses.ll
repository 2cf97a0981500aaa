; For differential.test: accesses whose instructions differ between generations and systems.

define amdgpu_kernel void @indexed(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %skip) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <2 x i32>, ptr addrspace(1) %in, i32 %lane
  %pair = load <2 x i32>, ptr addrspace(1) %from
  %index = add i32 %lane, %skip
  %to = getelementptr [5000 x i8], ptr addrspace(1) %out, i32 %index, i32 4200
  store <2 x i32> %pair, ptr addrspace(1) %to
  %old = atomicrmw add ptr addrspace(1) %out, i32 %lane syncscope("agent") monotonic
  ret void
}

define i32 @on_the_stack(i32 %value, i32 %which) {
  %array = alloca [2 x i32], addrspace(5)
  %second = getelementptr i32, ptr addrspace(5) %array, i32 1
  store volatile i32 %value, ptr addrspace(5) %array
  store volatile i32 %which, ptr addrspace(5) %second
  %index = and i32 %which, 1
  %at = getelementptr i32, ptr addrspace(5) %array, i32 %index
  %found = load volatile i32, ptr addrspace(5) %at
  ret i32 %found
}
