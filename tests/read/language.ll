; What LLVM's constructs become. Text, its bitcode and the dump itself must all give one dump.
; RUN: wavec -mcpu=gfx942 -stop-after=read %s -o %t.text
; RUN: FileCheck %s < %t.text
; RUN: opt %s -o %t.bc
; RUN: wavec -mcpu=gfx942 -stop-after=read %t.bc -o %t.bitcode
; RUN: diff %t.text %t.bitcode
; RUN: wavec -mcpu=gfx942 -stop-after=read %t.text -o %t.again
; RUN: diff %t.text %t.again

source_filename = "language"
target triple = "amdgcn-amd-amdhsa"
; CHECK: module asm ".set answer, 42"
module asm ".set answer, 42"

%outer = type { i8, %inner, [3 x i64] }
%inner = type <{ i8, i32 }>
$group = comdat any

; CHECK: @bytes = private dso_local addrspace(4) constant [4 x i8] bytes "a\22\5C\00", align 2
@bytes = private unnamed_addr addrspace(4) constant [4 x i8] c"a\22\\\00", align 2
; CHECK: @mixed = weak_odr dso_local hidden addrspace(1) global {i8, <{i8, i32}>, [3 x i64]}
; CHECK-SAME: bytes "\01\02\FF\FF\FF\FF\00\00\03{{(\\00)+}}\00\00\00\00\01\00\00\00"
; CHECK-SAME: section ".mine", comdat($group)
@mixed = weak_odr hidden addrspace(1) global %outer { i8 1, %inner <{ i8 2, i32 -1 }>,
    [3 x i64] [i64 3, i64 0, i64 4294967296] }, section ".mine", comdat($group)
; CHECK: @bits = addrspace(1) global <4 x i3> bytes "\D1\0E"
@bits = addrspace(1) global <4 x i3> <i3 1, i3 2, i3 3, i3 7>
; CHECK: @floats = {{.*}} bytes "\00<\80\BF\00\00\C0?"
@floats = addrspace(1) global { half, bfloat, float } { half 1.0, bfloat -1.0, float 1.5 }
; CHECK: @links = {{.*}}\FF\FF\FF\FF", address(0, 8, 16, @mixed), address(8, 4, 0, @bits, @bytes)
@links = addrspace(1) global { ptr, i32, ptr addrspace(3) } {
    ptr addrspacecast (ptr addrspace(1) getelementptr (%outer, ptr addrspace(1) @mixed, i32 0, i32 2, i32 1) to ptr),
    i32 trunc (i64 sub (i64 ptrtoint (ptr addrspace(1) @bits to i64), i64 ptrtoint (ptr addrspace(4) @bytes to i64)) to i32),
    ptr addrspace(3) addrspacecast (ptr null to ptr addrspace(3)) }
; CHECK: @resource = addrspace(1) global ptr addrspace(8) zeroinitializer
@resource = addrspace(1) global ptr addrspace(8) addrspacecast (ptr null to ptr addrspace(8))
; CHECK: @"local memory" = internal dso_local addrspace(3) global [64 x i32] undef
@"local memory" = internal addrspace(3) global [64 x i32] poison
@second = alias i8, getelementptr (i8, ptr addrspace(1) @mixed, i64 1)

; CHECK-LABEL: @literals(
; CHECK-NEXT: b0:
; CHECK-NEXT: store i128 u0xFFFFFFFFFFFFFFFEFFFFFFFFFFFFFFFF,
; CHECK-NEXT: store i64 -9223372036854775808,
; CHECK-NEXT: store i8 -1,
; CHECK-NEXT: store float 0x3FB99999A0000000,
; CHECK-NEXT: store float 0x7FF4000020000000,
; CHECK-NEXT: store double 0xBF547AE147AE147B,
; CHECK-NEXT: store half 0xH0001,
; CHECK-NEXT: store fp128 0xL00000000000000013FFF000000000000,
; CHECK-NEXT: store <2 x i16> <i16 7, i16 7>,
; CHECK-NEXT: store {i32, <2 x float>} {i32 undef, <2 x float> zeroinitializer},
define void @literals(ptr %p) {
  store i128 -18446744073709551617, ptr %p
  store i64 u0x8000000000000000, ptr %p
  store i8 255, ptr %p
  store float 0x3FB99999A0000000, ptr %p
  store float 0x7FF4000020000000, ptr %p
  store double -1.25e-03, ptr %p
  store half 0x3E70000000000000, ptr %p
  store fp128 0xL00000000000000013FFF000000000000, ptr %p
  store <2 x i16> splat (i16 7), ptr %p
  store { i32, <2 x float> } { i32 poison, <2 x float> <float 0.0, float 0.0> }, ptr %p
  ret void
}

; CHECK-LABEL: @addresses(
; CHECK-NEXT: b0:
; CHECK-NEXT: %3 = ptradd ptr addrspace(3) of (ptr addrspace(3) @"local memory", i32 20)
; CHECK-NEXT: %4 = ptradd nsw ptr of (ptr %0, i64 40)
; CHECK-NEXT: %5 = sext i16 %1 to i64
; CHECK-NEXT: %6 = shl nsw i64 %5, 3
; CHECK-NEXT: %7 = ptradd nsw ptr of (ptr %4, i64 %6)
; CHECK-NEXT: %8 = aggregate <2 x ptr> of (ptr %7, ptr %7)
; CHECK-NEXT: %9 = mul nuw <2 x i64> %2, <i64 5, i64 5>
; CHECK-NEXT: %10 = ptradd nuw <2 x ptr> of (<2 x ptr> %8, <2 x i64> %9)
; CHECK-NEXT: %11 = zext i16 %1 to i32
; CHECK-NEXT: %12 = mul i32 %11, 12
; CHECK-NEXT: %13 = alloca i8, i32 %12, align 4, addrspace(5)
; CHECK-NEXT: store <2 x ptr> %10, ptr addrspace(3) %3, align 16
define void @addresses(ptr %p, i16 %i, <2 x i64> %v) {
  %a = getelementptr inbounds %outer, ptr %p, i32 1, i32 2, i16 %i
  %same = getelementptr %outer, ptr %a, i64 0, i32 0
  %b = getelementptr nuw %inner, ptr %same, <2 x i64> %v
  %c = alloca [3 x i32], i16 %i, align 4, addrspace(5)
  store <2 x ptr> %b, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @"local memory", i32 5)
  ret void
}

; CHECK-LABEL: @arithmetic(
; CHECK: or disjoint i32 %0, 1
; CHECK: trunc nuw i32 %3 to i8
; CHECK: uitofp nneg i8 %4 to float
; CHECK: fdiv nnan arcp ulp1 ulp2 ulp2.5 float %5, %1
; CHECK: fcmp fast ult float %6, 2.0
; CHECK: %8 = select nsz i1 %7, float %6, float %1
; CHECK: shufflevector <2 x float> %10, <2 x float> undef, <3 x i32> <i32 1, i32 undef, i32 0>
; CHECK-NEXT: %12 = extractvalue {i8, [2 x float]} %2, 1
; CHECK-NEXT: %13 = insertvalue [2 x float] %12, float %8, 0
; CHECK-NEXT: %14 = insertvalue {i8, [2 x float]} %2, [2 x float] %13, 1
define { i8, [2 x float] } @arithmetic(i32 %x, float %y, { i8, [2 x float] } %s) {
  %a = or disjoint i32 %x, 1
  %b = trunc nuw i32 %a to i8
  %c = uitofp nneg i8 %b to float
  %d = fdiv nnan arcp float %c, %y, !fpmath !{float 2.5}
  %e = fcmp fast ult float %d, 2.0
  %f = select nsz i1 %e, float %d, float %y
  %g = fneg float %f
  %h = insertelement <2 x float> poison, float %g, i64 1
  %i = shufflevector <2 x float> %h, <2 x float> poison, <3 x i32> <i32 1, i32 poison, i32 0>
  %j = insertvalue { i8, [2 x float] } %s, float %f, 1, 0
  ret { i8, [2 x float] } %j
}

; Blocks are put in order, and those that nothing reaches are dropped.
; CHECK-LABEL: @control(
; CHECK:      b1:
; CHECK-NEXT:   %1 = phi i32 [ 0, %b0 ], [ 0, %b0 ], [ %2, %b1 ]
; CHECK-NEXT:   %2 = add i32 %1, 1
; CHECK:      b2:
; CHECK-NEXT:   %4 = phi i32 [ %0, %b0 ], [ %2, %b1 ]
; CHECK-NEXT:   ret i32 %4
; CHECK-NEXT: }
define i32 @control(i32) {
  switch i32 %0, label %loop [ i32 1, label %loop  i32 2, label %"the end" ]
loop:
  %i = phi i32 [ %next, %loop ], [ 0, %1 ], [ 0, %1 ]
  %next = add i32 %i, 1
  icmp ult i32 %next, %0
  br i1 %2, label %loop, label %"the end"
"the end":
  %r = phi i32 [ %0, %1 ], [ %next, %loop ], [ %self, %dead ]
  ret i32 %r
dead:
  %self = add i32 %self, 1
  br label %"the end"
}

; CHECK-LABEL: @memory(
; CHECK: load i32, ptr addrspace(1) %0, align 4, access(nontemporal invariant scopes=1 noalias=2), known(24, 24, 0)
; CHECK: store atomic volatile i32 %2, ptr %1 syncscope("agent-one-as") release, align 4
; CHECK: atomicrmw fadd ptr %1, float 1.0 syncscope("one-as") monotonic, align 4, access(no_remote not_private)
; CHECK: cmpxchg ptr %1, i64 1, i64 2 acq_rel monotonic, align 8
; CHECK: fence syncscope("workgroup") acquire, access(fence_local)
; CHECK: @llvm.memcpy({{.*}}, i64 9, i1 true), access(volatile align=8), access(volatile align=2)
define void @memory(ptr addrspace(1) %g, ptr %p) {
  %a = load i32, ptr addrspace(1) %g, !range !{i32 0, i32 4, i32 100, i32 256}, !invariant.load !{},
      !alias.scope !{!1}, !noalias !{!2}, !nontemporal !{i32 1}
  store atomic volatile i32 %a, ptr %p syncscope("agent-one-as") release, align 4
  %b = atomicrmw fadd ptr %p, float 1.0 syncscope("one-as") monotonic,
      !amdgpu.no.remote.memory !{}, !noalias.addrspace !{i32 5, i32 6}
  %c = cmpxchg weak ptr %p, i64 1, i64 2 release acquire
  fence syncscope("workgroup") acquire, !mmra !{!"amdgpu-synchronize-as", !"local"}
  call void @llvm.memcpy.p0.p1.i64(ptr align 8 %p, ptr addrspace(1) align 2 %g, i64 9, i1 true)
  ret void
}

; CHECK-LABEL: declare zeroext i8 @callee(ptr addrspace(5) byval(i64) align 8 known(0, 0, 3) %0, ...) readonly
declare zeroext i8 @callee(ptr addrspace(5) byval(i64) align 8, ...) memory(argmem: read)

; CHECK-LABEL: define amdgpu_kernel void @calls(ptr addrspace(1) noalias %out, i32 known(0, 30, 0) %n)
; CHECK-SAME: convergent "a"="1" "b" !reqd_work_group_size ![[SIZE:[0-9]+]] {
; CHECK-NEXT: b0:
; CHECK-NEXT: %0 = call i32 @llvm.amdgcn.workitem.id.x(), known(26, 26, 0)
; CHECK-NEXT: %1 = tail call zeroext i8 (ptr addrspace(5), ...) @callee(ptr addrspace(5) byval(i64) null, i32 inreg %0)
; CHECK-NEXT: %2 = call i32 asm sideeffect "v_mov_b32 $0, $1", "=v,s"(i32 %n)
; CHECK-NEXT: %3 = fadd strict float 1.0, 2.0
; CHECK-NEXT: %4 = fcmp strict olt float %3, 0.0
; CHECK-NEXT: %5 = call strict float @llvm.trunc(float %3)
; CHECK-NEXT: %6 = call i64 @llvm.read_register.i64(metadata !{!"exec"})
; CHECK-NEXT: %7 = atomicrmw uinc_wrap ptr addrspace(1) %out, i32 %2 syncscope("agent") monotonic, align 4, access(no_fine_grained)
; CHECK-NEXT: ret void
define amdgpu_kernel void @calls(ptr addrspace(1) noalias %out, i32 range(i32 -4, 4) %n) #0 "a"="1"
    !reqd_work_group_size !{i32 64, i32 1, i32 1} {
  %token = call token @llvm.experimental.convergence.entry()
  %id = call range(i32 0, 64) i32 @llvm.amdgcn.workitem.id.x()
  %likely = call i32 @llvm.expect.i32(i32 %id, i32 0)
  call void @llvm.assume(i1 true) [ "nonnull"(ptr addrspace(1) %out) ]
  %a = tail call zeroext i8 (ptr addrspace(5), ...) @callee(ptr addrspace(5) byval(i64) null, i32 inreg %likely)
  %b = call i32 asm sideeffect "v_mov_b32 $0, $1", "=v,s"(i32 %n)
  %c = call float @llvm.experimental.constrained.fadd.f32(float 1.0, float 2.0, metadata !"round.dynamic", metadata !"fpexcept.strict")
  %d = call i1 @llvm.experimental.constrained.fcmps.f32(float %c, float 0.0, metadata !"olt", metadata !"fpexcept.strict")
  %e = call float @llvm.experimental.constrained.trunc.f32(float %c, metadata !"fpexcept.strict")
  %f = call i64 @llvm.read_register.i64(metadata !{!"exec"})
  %g = call i32 @llvm.amdgcn.atomic.inc.i32.p1(ptr addrspace(1) %out, i32 %b, i32 2, i32 0, i1 false)
  ret void
}

declare i32 @llvm.amdgcn.atomic.inc.i32.p1(ptr addrspace(1), i32, i32, i32, i1)

; CHECK: @second = addrspace(1) alias i8, address(0, 8, 1, @mixed)
; CHECK: ![[SIZE]] = !{i32 64, i32 1, i32 1}
attributes #0 = { convergent nounwind "b" }

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = distinct !{!2, !0}
