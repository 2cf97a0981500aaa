; RUN: %run indexed --grid 6 --block 6 print:i32:6 | FileCheck --check-prefix=INDEXED %s
; RUN: %run bytes --grid 8 --block 8 print:x32:8 | FileCheck --check-prefix=BYTES %s
; RUN: %run pieces --grid 2 --block 2 print:x64:2 | FileCheck --check-prefix=PIECES %s
; RUN: %compile | FileCheck --check-prefix=CODE %s

; CODE-NOT: scratch_{{load|store}}

; A table of squares, filled in a loop and read backwards through a flat pointer.
; INDEXED: arg0: 25 16 9 4 1 0
define amdgpu_kernel void @indexed(ptr addrspace(1) %out) {
entry:
  %table = alloca [6 x i32], addrspace(5)
  %counter = alloca i32, addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %table)
  store i32 0, ptr addrspace(5) %counter
  br label %fill
fill:
  %i = load i32, ptr addrspace(5) %counter
  %slot = getelementptr i32, ptr addrspace(5) %table, i32 %i
  %square = mul i32 %i, %i
  store i32 %square, ptr addrspace(5) %slot
  %next = add i32 %i, 1
  store i32 %next, ptr addrspace(5) %counter
  %more = icmp ult i32 %next, 6
  br i1 %more, label %fill, label %read
read:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %back = sub i32 5, %id
  %flat = addrspacecast ptr addrspace(5) %table to ptr
  %from = getelementptr i32, ptr %flat, i32 %back
  %r = load i32, ptr %from
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %table)
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %at
  ret void
}

; Each lane overwrites one byte, and reads the dword at byte 2.
; BYTES: arg0: 55443322 55443322 554433ee 5544ee22 55ee3322 ee443322 55443322 55443322
define amdgpu_kernel void @bytes(ptr addrspace(1) %out) {
  %buffer = alloca [8 x i8], align 8, addrspace(5)
  store i64 u0x7766554433221100, ptr addrspace(5) %buffer
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %byte = getelementptr i8, ptr addrspace(5) %buffer, i32 %id
  store i8 u0xee, ptr addrspace(5) %byte
  %middle = getelementptr i8, ptr addrspace(5) %buffer, i32 2
  %r = load i32, ptr addrspace(5) %middle, align 2
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %at
  ret void
}

; PIECES: arg0: 3f80000011111111 3f80002222111111
define amdgpu_kernel void @pieces(ptr addrspace(1) %out) {
  %buffer = alloca [12 x i8], align 8, addrspace(5)
  call void @llvm.memset.p5.i32(ptr addrspace(5) %buffer, i8 17, i32 12, i1 false)
  %upper = getelementptr i8, ptr addrspace(5) %buffer, i32 4
  store float 1.0, ptr addrspace(5) %upper
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %straddle, label %end
straddle:
  %across = getelementptr i8, ptr addrspace(5) %buffer, i32 3
  store i16 u0x2222, ptr addrspace(5) %across, align 1
  br label %end
end:
  %r = load i64, ptr addrspace(5) %buffer
  %at = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %at
  ret void
}
