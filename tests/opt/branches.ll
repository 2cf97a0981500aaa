; RUN: %run nested --grid 6 --block 6 print:array:i32:-5,0,3,4,10,11 | FileCheck --check-prefix=NESTED %s
; RUN: %run guarded --grid 6 --block 6 print:array:i32:-5,0,3,4,10,11 | FileCheck --check-prefix=GUARDED %s
; RUN: %compile | FileCheck --check-prefix=CODE %s

; NESTED: arg0: 5 0 4 2 5 12
; CODE-LABEL: nested:
; CODE-NOT: exec
; CODE: s_endpgm
define amdgpu_kernel void @nested(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %at
  %negative = icmp slt i32 %x, 0
  br i1 %negative, label %flip, label %test
flip:
  %flipped = sub i32 0, %x
  br label %end
test:
  %odd = trunc i32 %x to i1
  br i1 %odd, label %up, label %down
up:
  %next = add i32 %x, 1
  br label %end
down:
  %half = lshr i32 %x, 1
  br label %end
end:
  %r = phi i32 [%flipped, %flip], [%next, %up], [%half, %down]
  store i32 %r, ptr addrspace(1) %at
  ret void
}

; Two tests and one that is always true guard a store.
; GUARDED: arg0: -5 0 99 99 10 11
; CODE-LABEL: guarded:
; CODE: exec
; CODE-NOT: v_cmp
; CODE: s_endpgm
define amdgpu_kernel void @guarded(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %at
  %positive = icmp sgt i32 %x, 0
  br i1 %positive, label %second, label %end
second:
  %twice = shl i32 %x, 1
  %large = icmp ugt i32 %twice, 16
  br i1 %large, label %end, label %third
third:
  %in.range = icmp ult i32 %id, 4096
  br i1 %in.range, label %store, label %end
store:
  store i32 99, ptr addrspace(1) %at
  br label %end
end:
  ret void
}
