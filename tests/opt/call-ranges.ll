; The range of an intrinsic's call does not hold for an equal call elsewhere.
; RUN: %run k --grid 1 --block 1 print:i32:1 i32:256 | FileCheck %s
; CHECK: arg0: 16

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %id = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 %x)
  %c = icmp ult i32 %id, 16
  br i1 %c, label %small, label %end
small:
  %a = call noundef range(i32 0, 16) i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 %x)
  store volatile i32 %a, ptr addrspace(1) %out
  br label %end
end:
  %h = lshr i32 %id, 4
  store i32 %h, ptr addrspace(1) %out
  ret void
}
