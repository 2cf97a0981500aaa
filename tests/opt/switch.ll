; RUN: %run sparse --grid 16 --block 16 print:array:i32:-9,-1,0,1,2,3,4,5,7,8,9,100,101,1000,1001,50 \
; RUN:   | FileCheck --check-prefix=SPARSE %s
; RUN: %run exhaustive --grid 8 --block 8 print:iota:i32:8 | FileCheck --check-prefix=FULL %s
; RUN: %run wide --grid 3 --block 3 print:iota:i32:3 | FileCheck --check-prefix=WIDE %s

; SPARSE: arg0: -9 10 20 20 20 30 4 20 40 50 9 30 101 60 1001 50
define amdgpu_kernel void @sparse(ptr addrspace(1) %data) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %at
  switch i32 %x, label %end [
    i32 -1, label %a  i32 0, label %b  i32 1, label %b  i32 2, label %b  i32 3, label %c
    i32 5, label %b  i32 7, label %d  i32 8, label %e  i32 9, label %end  i32 100, label %c
    i32 1000, label %f ]
a:
  br label %end
b:
  %twenty = phi i32 [20, %entry], [20, %entry], [20, %entry], [20, %entry]
  br label %end
c:
  br label %end
d:
  br label %end
e:
  br label %end
f:
  br label %end
end:
  %r = phi i32 [%x, %entry], [%x, %entry], [10, %a], [%twenty, %b], [30, %c], [40, %d], [50, %e],
               [60, %f]
  store i32 %r, ptr addrspace(1) %at
  ret void
}

; FULL: arg0: 7 8 7 9 7 8 7 9
define amdgpu_kernel void @exhaustive(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %at
  %low = trunc i32 %x to i2
  switch i2 %low, label %never [i2 0, label %a  i2 1, label %b  i2 2, label %a  i2 3, label %c]
never:
  unreachable
a:
  br label %end
b:
  br label %end
c:
  br label %end
end:
  %r = phi i32 [7, %a], [8, %b], [9, %c]
  store i32 %r, ptr addrspace(1) %at
  ret void
}

; WIDE: arg0: 0 5 2
define amdgpu_kernel void @wide(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = zext i32 %id to i128
  %high = shl i128 %x, 64
  switch i128 %high, label %end [i128 18446744073709551616, label %one  i128 2, label %one]
one:
  store i32 5, ptr addrspace(1) %at
  br label %end
end:
  ret void
}
