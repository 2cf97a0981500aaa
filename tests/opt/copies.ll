; In @move each lane works on 256 bytes of its own, and prints a hash of them.
; RUN: %python %S/Inputs/copies.py > %t.expected
; RUN: %run move --grid 12 --block 12 print:u32:12 | diff - %t.expected
; RUN: %run short --grid 1 --block 1 print:iota:u8:24 | FileCheck --check-prefix=SHORT %s
; RUN: %run long --grid 1 --block 1 print:u32:6 iota:u32:100 | FileCheck --check-prefix=LONG %s
; RUN: %run masked --grid 1 --block 1 print:iota:i32:12 u32:5 | FileCheck --check-prefix=MASKED %s

@rows = internal addrspace(3) global [12 x [256 x i8]] undef, align 16

; Lane n moves 7n bytes from offset 40 to offset 30 + 2n, then sets 5n bytes from 150 to n.
define amdgpu_kernel void @move(ptr addrspace(1) %out) {
entry:
  %n = call i32 @llvm.amdgcn.workitem.id.x()
  %row = getelementptr [256 x i8], ptr addrspace(3) @rows, i32 %n
  br label %fill
fill:
  %i = phi i32 [0, %entry], [%i.next, %fill]
  %to.fill = getelementptr i8, ptr addrspace(3) %row, i32 %i
  %byte = trunc i32 %i to i8
  store i8 %byte, ptr addrspace(3) %to.fill
  %i.next = add i32 %i, 1
  %filled = icmp eq i32 %i.next, 256
  br i1 %filled, label %work, label %fill
work:
  %from = getelementptr i8, ptr addrspace(3) %row, i32 40
  %base = getelementptr i8, ptr addrspace(3) %row, i32 30
  %to = getelementptr i16, ptr addrspace(3) %base, i32 %n
  %moved = mul i32 %n, 7
  call void @llvm.memmove.p3.p3.i32(ptr addrspace(3) %to, ptr addrspace(3) %from, i32 %moved, i1 false)
  %tail = getelementptr i8, ptr addrspace(3) %row, i32 150
  %set = mul i32 %n, 5
  %value = trunc i32 %n to i8
  call void @llvm.memset.p3.i32(ptr addrspace(3) %tail, i8 %value, i32 %set, i1 false)
  br label %hash
hash:
  %j = phi i32 [0, %work], [%j.next, %hash]
  %sum = phi i32 [0, %work], [%sum.next, %hash]
  %to.hash = getelementptr i32, ptr addrspace(3) %row, i32 %j
  %dword = load i32, ptr addrspace(3) %to.hash
  %scaled = mul i32 %sum, 31
  %sum.next = add i32 %scaled, %dword
  %j.next = add i32 %j, 1
  %hashed = icmp eq i32 %j.next, 64
  br i1 %hashed, label %end, label %hash
end:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %n
  store i32 %sum.next, ptr addrspace(1) %at
  ret void
}

; SHORT: arg0: 0 1 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 255 255 23
define amdgpu_kernel void @short(ptr addrspace(1) %data) {
  %to = getelementptr i8, ptr addrspace(1) %data, i32 2
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) align 2 %to, ptr addrspace(1) align 4 %data, i64 19, i1 false)
  %end = getelementptr i8, ptr addrspace(1) %data, i32 21
  call void @llvm.memset.p1.i64(ptr addrspace(1) %end, i8 -1, i64 2, i1 false)
  ret void
}

; LONG: arg0: 88 89 90 91 92 16843009
define amdgpu_kernel void @long(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %copy = alloca [100 x i32], addrspace(5)
  call void @llvm.memset.p5.i64(ptr addrspace(5) align 4 %copy, i8 1, i64 400, i1 false)
  call void @llvm.memcpy.p5.p1.i64(ptr addrspace(5) align 4 %copy, ptr addrspace(1) align 4 %in, i64 372, i1 false)
  %tail = getelementptr i32, ptr addrspace(5) %copy, i32 88
  call void @llvm.memcpy.p1.p5.i64(ptr addrspace(1) align 4 %out, ptr addrspace(5) align 4 %tail, i64 24, i1 false)
  ret void
}

; MASKED: arg0: 0 1 2 3 0 -2 2 7 8 2 10 0
define amdgpu_kernel void @masked(ptr addrspace(1) %data, i32 %bits) {
  %four = trunc i32 %bits to i4
  %mask = bitcast i4 %four to <4 x i1>
  %v = call <4 x i32> @llvm.masked.load.v4i32.p1(ptr addrspace(1) align 4 %data, <4 x i1> %mask, <4 x i32> <i32 -1, i32 -2, i32 -3, i32 -4>)
  %second = getelementptr i32, ptr addrspace(1) %data, i32 4
  call void @llvm.masked.store.v4i32.p1(<4 x i32> %v, ptr addrspace(1) align 4 %second, <4 x i1> <i1 1, i1 1, i1 1, i1 0>)
  %places = getelementptr i32, ptr addrspace(1) %data, <4 x i32> <i32 11, i32 10, i32 9, i32 8>
  call void @llvm.masked.scatter.v4i32.v4p1(<4 x i32> %v, <4 x ptr addrspace(1)> align 4 %places, <4 x i1> %mask)
  ret void
}
