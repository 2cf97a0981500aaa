; Kernels give the same values from wavec and from llc, on both widths of VLIW.
; DEFINE: %{compile} =
; DEFINE: %{check} = %{compile} -mtriple=r600 -filetype=obj %s -o %t.o \
; DEFINE:   && wavec-run %t.o arguments --grid 4,2 --block 2,1 --offset 5,6 print:i32:8 \
; DEFINE:        i8:-3 i16:1000 i64:0x500000007 i32:10,20,30,40 > %t.out \
; DEFINE:   && wavec-run %t.o bytes --grid 4 --block 4 print:array:u8:9,9,9,9,9,9,9,9 \
; DEFINE:        print:i16:4 >> %t.out \
; DEFINE:   && wavec-run %t.o mirror --grid 130 --block 130 print:i32:1 local:520 >> %t.out \
; DEFINE:   && wavec-run %t.o indexed --grid 4 --block 4 print:array:i32:0,11,5,2 >> %t.out \
; DEFINE:   && wavec-run %t.o collatz --grid 6 --block 6 print:array:i32:1,2,3,6,7,27 >> %t.out \
; DEFINE:   && wavec-run %t.o vectors --grid 1 --block 1 print:f32:5 f32:1,-4,2,0.5 >> %t.out \
; DEFINE:   && FileCheck %s < %t.out
; REDEFINE: %{compile} = llc -mcpu=cypress
; RUN: %{check}
; REDEFINE: %{compile} = llc -mcpu=cayman
; RUN: %{check}
; REDEFINE: %{compile} = wavec -mcpu=cypress -verify-machineinstrs
; RUN: %{check}
; REDEFINE: %{compile} = wavec -mcpu=cayman -verify-machineinstrs
; RUN: %{check}
; REDEFINE: %{compile} = wavec -mcpu=cedar -O0
; RUN: %{check}

; CHECK: arg0: -3 1000 5 30 2 4 2 6
define amdgpu_kernel void @arguments(ptr addrspace(1) %out, i8 %a, i16 %b, i64 %c, <4 x i32> %d) {
  %a32 = sext i8 %a to i32
  %b32 = zext i16 %b to i32
  %c.high = lshr i64 %c, 32
  %c32 = trunc i64 %c.high to i32
  %d2 = extractelement <4 x i32> %d, i32 2
  %groups = call i32 @llvm.r600.read.ngroups.y()
  %size = call i32 @llvm.r600.read.global.size.x()
  %implicit = call ptr addrspace(7) @llvm.r600.implicitarg.ptr()
  %dimensions = load i32, ptr addrspace(7) %implicit
  %offset.at = getelementptr i32, ptr addrspace(7) %implicit, i32 2
  %offset = load i32, ptr addrspace(7) %offset.at
  %v0 = insertelement <8 x i32> poison, i32 %a32, i32 0
  %v1 = insertelement <8 x i32> %v0, i32 %b32, i32 1
  %v2 = insertelement <8 x i32> %v1, i32 %c32, i32 2
  %v3 = insertelement <8 x i32> %v2, i32 %d2, i32 3
  %v4 = insertelement <8 x i32> %v3, i32 %groups, i32 4
  %v5 = insertelement <8 x i32> %v4, i32 %size, i32 5
  %v6 = insertelement <8 x i32> %v5, i32 %dimensions, i32 6
  %v7 = insertelement <8 x i32> %v6, i32 %offset, i32 7
  store <8 x i32> %v7, ptr addrspace(1) %out
  ret void
}

@table = private addrspace(4) constant [4 x i8] c"\01\FE\03\80"

; A constant initializer, extending loads, and masked writes that leave their neighbours alone.
; CHECK-NEXT: arg0: 9 1 254 3 128 9 9 9
; CHECK-NEXT: arg1: 1 -2 3 -128
define amdgpu_kernel void @bytes(ptr addrspace(1) %bytes, ptr addrspace(1) %shorts) {
  %i = call i32 @llvm.r600.read.tidig.x()
  %from = getelementptr i8, ptr addrspace(4) @table, i32 %i
  %byte = load i8, ptr addrspace(4) %from
  %next = add i32 %i, 1
  %byte.at = getelementptr i8, ptr addrspace(1) %bytes, i32 %next
  store i8 %byte, ptr addrspace(1) %byte.at
  %short = sext i8 %byte to i16
  %short.at = getelementptr i16, ptr addrspace(1) %shorts, i32 %i
  store i16 %short, ptr addrspace(1) %short.at
  ret void
}

@sum = internal addrspace(3) global i32 poison

; Three waves exchange values through both kinds of LDS. The sum of i * (129 - i) is 357760.
; CHECK-NEXT: arg0: 357760
define amdgpu_kernel void @mirror(ptr addrspace(1) %out, ptr addrspace(3) %shared) {
  %i = call i32 @llvm.r600.read.tidig.x()
  %own = getelementptr i32, ptr addrspace(3) %shared, i32 %i
  store i32 %i, ptr addrspace(3) %own
  store i32 0, ptr addrspace(3) @sum
  call void @llvm.r600.group.barrier()
  %j = sub i32 129, %i
  %other = getelementptr i32, ptr addrspace(3) %shared, i32 %j
  %theirs = load i32, ptr addrspace(3) %other
  %product = mul i32 %i, %theirs
  atomicrmw add ptr addrspace(3) @sum, i32 %product monotonic
  call void @llvm.r600.group.barrier()
  %sum = load i32, ptr addrspace(3) @sum
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

; CHECK-NEXT: arg0: 0 121 25 4
define amdgpu_kernel void @indexed(ptr addrspace(1) %data) {
entry:
  %squares = alloca [20 x i32], addrspace(5)
  br label %fill
fill:
  %n = phi i32 [ 0, %entry ], [ %next, %fill ]
  %square = mul i32 %n, %n
  %at = getelementptr i32, ptr addrspace(5) %squares, i32 %n
  store volatile i32 %square, ptr addrspace(5) %at
  %next = add i32 %n, 1
  %more = icmp ult i32 %next, 20
  br i1 %more, label %fill, label %look
look:
  %i = call i32 @llvm.r600.read.tidig.x()
  %own = getelementptr i32, ptr addrspace(1) %data, i32 %i
  %index = load i32, ptr addrspace(1) %own
  %from = getelementptr i32, ptr addrspace(5) %squares, i32 %index
  %found = load volatile i32, ptr addrspace(5) %from
  store i32 %found, ptr addrspace(1) %own
  ret void
}

; CHECK-NEXT: arg0: 0 1 7 8 16 111
define amdgpu_kernel void @collatz(ptr addrspace(1) %data) {
entry:
  %i = call i32 @llvm.r600.read.tidig.x()
  %own = getelementptr i32, ptr addrspace(1) %data, i32 %i
  %start = load i32, ptr addrspace(1) %own
  br label %test
test:
  %n = phi i32 [ %start, %entry ], [ %next, %latch ]
  %steps = phi i32 [ 0, %entry ], [ %more, %latch ]
  %is.done = icmp eq i32 %n, 1
  br i1 %is.done, label %done, label %step
step:
  %is.odd = trunc i32 %n to i1
  br i1 %is.odd, label %odd, label %even
odd:
  %thrice = mul i32 %n, 3
  %up = add i32 %thrice, 1
  store volatile i32 %up, ptr addrspace(1) %own
  br label %latch
even:
  %down = lshr i32 %n, 1
  br label %latch
latch:
  %next = phi i32 [ %up, %odd ], [ %down, %even ]
  %more = add i32 %steps, 1
  br label %test
done:
  store i32 %steps, ptr addrspace(1) %own
  ret void
}

; The major axis is -y: face 3.
; CHECK-NEXT: arg0: -2 1 -8 3 21.25
define amdgpu_kernel void @vectors(ptr addrspace(1) %out, <4 x float> %v) {
  %cube = call <4 x float> @llvm.r600.cube(<4 x float> %v)
  store <4 x float> %cube, ptr addrspace(1) %out
  %dot = call float @llvm.r600.dot4(<4 x float> %v, <4 x float> %v)
  %last = getelementptr float, ptr addrspace(1) %out, i32 4
  store float %dot, ptr addrspace(1) %last
  ret void
}
