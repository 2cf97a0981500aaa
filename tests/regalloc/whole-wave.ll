; Code that runs in all lanes must not touch the registers or slots of the lanes that wait. Here the
; odd lanes sum their quad of x + 1, with 100 for each even lane, amid more values than fit.

; RUN: %run-each -- quads --grid 8 --block 8 print:iota:u32:128 | FileCheck %s
; CHECK: arg0: 120 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 642 17
; CHECK-SAME: 31 632 33
; CHECK-SAME: 47 1154 49
; CHECK-SAME: 63 1144 65
; CHECK-SAME: 79 1794 81

define amdgpu_kernel void @quads(ptr addrspace(1) %data) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <16 x i32>, ptr addrspace(1) %data, i32 %id
  %values = load volatile <16 x i32>, ptr addrspace(1) %at
  %odd = trunc i32 %id to i1
  br i1 %odd, label %sum, label %done
sum:
  %first = extractelement <16 x i32> %values, i32 0
  %x = add i32 %first, 1
  %again = load volatile <16 x i32>, ptr addrspace(1) %at
  store volatile <16 x i32> %again, ptr addrspace(1) %at
  %all = call i32 @llvm.amdgcn.set.inactive(i32 %x, i32 100)
  %swapped = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %all, i32 177, i32 15, i32 15, i1 false)
  %pairs = add i32 %all, %swapped
  %crossed = call i32 @llvm.amdgcn.update.dpp(i32 0, i32 %pairs, i32 78, i32 15, i32 15, i1 false)
  %quad = add i32 %pairs, %crossed
  %total = call i32 @llvm.amdgcn.strict.wwm(i32 %quad)
  %written = call i32 @llvm.amdgcn.writelane(i32 -1, i32 0, i32 %total)
  br label %done
done:
  %extra = phi i32 [0, %entry], [%written, %sum]
  %own = call i32 @llvm.vector.reduce.add(<16 x i32> %values)
  %result = add i32 %own, %extra
  store volatile i32 %result, ptr addrspace(1) %at
  ret void
}
