; Two conditional stores of one loaded value. A wait before the second would drain the first.
; RUN: wavec -mcpu=gfx942 %s -o - | FileCheck %s
; CHECK: global_load_dword
; CHECK: s_waitcnt vmcnt(0)
; CHECK-NOT: vmcnt
; CHECK: global_store_dword
; CHECK-NOT: vmcnt
; CHECK: global_store_dword
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n, i32 %m) #0 {
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %x.p = getelementptr i32, ptr addrspace(1) %in, i32 %tid
  %x = load i32, ptr addrspace(1) %x.p
  %c0 = icmp ult i32 %tid, %n
  br i1 %c0, label %first, label %mid
first:
  %x.q = getelementptr i32, ptr addrspace(1) %out, i32 %tid
  store i32 %x, ptr addrspace(1) %x.q
  br label %mid
mid:
  %c1 = icmp ult i32 %tid, %m
  br i1 %c1, label %second, label %end
second:
  %j = add i32 %tid, 256
  %q = getelementptr i32, ptr addrspace(1) %out, i32 %j
  store i32 %x, ptr addrspace(1) %q
  br label %end
end:
  ret void
}

attributes #0 = { nounwind "amdgpu-flat-work-group-size"="1,256" }
