; What llc does not compile for these processors, or compiles wrongly.
; DEFINE: %{flags} =
; DEFINE: %{check} = wavec -mtriple=r600 %{flags} -verify-machineinstrs -filetype=obj %s -o %t.o \
; DEFINE:   && wavec-run %t.o tickets --grid 100 --block 100 print:i32:2 print:f32:1 > %t.out \
; DEFINE:   && wavec-run %t.o large --grid 3 --block 3 print:array:i32:0,151,299 >> %t.out \
; DEFINE:   && wavec-run %t.o references --grid 3 --block 3 print:i32:3 i32:5,6,7 >> %t.out \
; DEFINE:   && wavec-run %t.o exact --grid 1 --block 1 print:x32:4 f32:3 f64:0.1 >> %t.out \
; DEFINE:   && wavec-run %t.o flat --grid 2 --block 2 print:i32:2 >> %t.out \
; DEFINE:   && FileCheck %s < %t.out
; REDEFINE: %{flags} = -mcpu=cypress
; RUN: %{check}
; REDEFINE: %{flags} = -mcpu=cayman
; RUN: %{check}
; REDEFINE: %{flags} = -mcpu=cedar -O0
; RUN: %{check}

; An atomic's result, and a loop of compare-and-swap.
; CHECK: arg0: 100 4950
; CHECK-NEXT: arg1: 50
define amdgpu_kernel void @tickets(ptr addrspace(1) %counts, ptr addrspace(1) %real) {
  %ticket = atomicrmw add ptr addrspace(1) %counts, i32 1 monotonic
  %sum = getelementptr i32, ptr addrspace(1) %counts, i32 1
  atomicrmw add ptr addrspace(1) %sum, i32 %ticket monotonic
  atomicrmw fadd ptr addrspace(1) %real, float 0.5 monotonic
  ret void
}

; More private memory than one channel holds.
; CHECK-NEXT: arg0: 1000 1151 1299
define amdgpu_kernel void @large(ptr addrspace(1) %data) {
entry:
  %array = alloca [300 x i32], addrspace(5)
  br label %fill
fill:
  %n = phi i32 [ 0, %entry ], [ %next, %fill ]
  %at = getelementptr i32, ptr addrspace(5) %array, i32 %n
  %value = add i32 %n, 1000
  store i32 %value, ptr addrspace(5) %at
  %next = add i32 %n, 1
  %more = icmp ult i32 %next, 300
  br i1 %more, label %fill, label %look
look:
  %i = call i32 @llvm.r600.read.tidig.x()
  %own = getelementptr i32, ptr addrspace(1) %data, i32 %i
  %index = load i32, ptr addrspace(1) %own
  %from = getelementptr i32, ptr addrspace(5) %array, i32 %index
  %found = load i32, ptr addrspace(5) %from
  store i32 %found, ptr addrspace(1) %own
  ret void
}

@hundreds = internal addrspace(4) constant [3 x i32] [i32 100, i32 200, i32 300]
@reversed = internal addrspace(4) constant [3 x ptr addrspace(4)] [
  ptr addrspace(4) getelementptr (i32, ptr addrspace(4) @hundreds, i32 2),
  ptr addrspace(4) getelementptr (i32, ptr addrspace(4) @hundreds, i32 1),
  ptr addrspace(4) @hundreds]

define internal i32 @element(ptr addrspace(4) %array, i32 %i) noinline {
  %at = getelementptr i32, ptr addrspace(4) %array, i32 %i
  %value = load i32, ptr addrspace(4) %at
  ret i32 %value
}

; One function reads from the arguments and from the code.
; CHECK-NEXT: arg0: 305 206 107
define amdgpu_kernel void @references(ptr addrspace(1) %out, ptr addrspace(4) byref([3 x i32]) %in) {
  %i = call i32 @llvm.r600.read.tidig.x()
  %pointer.at = getelementptr ptr addrspace(4), ptr addrspace(4) @reversed, i32 %i
  %pointer = load ptr addrspace(4), ptr addrspace(4) %pointer.at
  %a = call i32 @element(ptr addrspace(4) %pointer, i32 0)
  %b = call i32 @element(ptr addrspace(4) %in, i32 %i)
  %sum = add i32 %a, %b
  %own = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 %sum, ptr addrspace(1) %own
  ret void
}

; 5 / 3, whose product with the rounded reciprocal is an ulp more; the root of 3; 0.1 + 0.2.
; CHECK-NEXT: arg0: {{(0x)?}}3fd55555 {{(0x)?}}3fddb3d7 {{(0x)?}}33333334 {{(0x)?}}3fd33333
define amdgpu_kernel void @exact(ptr addrspace(1) %out, float %x, double %y) {
  %quotient = fdiv float 5.0, %x
  store float %quotient, ptr addrspace(1) %out
  %root = call float @llvm.sqrt.f32(float %x)
  %second = getelementptr float, ptr addrspace(1) %out, i32 1
  store float %root, ptr addrspace(1) %second
  %sum = fadd double %y, 0.2
  %third = getelementptr float, ptr addrspace(1) %out, i32 2
  store double %sum, ptr addrspace(1) %third
  ret void
}

@shared = internal addrspace(3) global [2 x i32] poison

; Flat pointers into each memory, one of them kept in another. None of them is null.
; CHECK-NEXT: arg0: 30 31
define amdgpu_kernel void @flat(ptr %out) {
  %array = alloca [2 x i32], addrspace(5)
  %slot = alloca ptr, addrspace(5)
  %i = call i32 @llvm.r600.read.tidig.x()
  %private = addrspacecast ptr addrspace(5) %array to ptr
  %private.own = getelementptr i32, ptr %private, i32 %i
  %slot.flat = addrspacecast ptr addrspace(5) %slot to ptr
  store volatile ptr %private.own, ptr %slot.flat
  %kept = load volatile ptr, ptr %slot.flat
  %local = getelementptr i32, ptr addrspacecast (ptr addrspace(3) @shared to ptr), i32 %i
  %is.null = icmp eq ptr %kept, null
  %ten = select i1 %is.null, i32 0, i32 10
  store volatile i32 %ten, ptr %kept
  %twenty = add i32 %i, 20
  store volatile i32 %twenty, ptr %local
  %a = load volatile i32, ptr %private.own
  %back = addrspacecast ptr %local to ptr addrspace(3)
  %b = load volatile i32, ptr addrspace(3) %back
  %sum = add i32 %a, %b
  %own = getelementptr i32, ptr %out, i32 %i
  store i32 %sum, ptr %own
  ret void
}
