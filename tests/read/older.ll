; The spellings of LLVM 15 to 21 that LLVM 22 no longer writes.
; RUN: wavec -mcpu=gfx900 -stop-after=read %s -o - | FileCheck %s

%list = type { %list addrspace(1)*, i32 }
@a = addrspace(1) global i32 0

; CHECK-LABEL: @expressions(
; CHECK: %1 = icmp eq ptr addrspace(1) @a, null
; CHECK: %4 = select i1 %1, i64 %3, i64 0
define i64 @expressions(i32 %x) readnone argmemonly {
  ret i64 select (i1 icmp eq (i32 addrspace(1)* @a, i32 addrspace(1)* null),
                  i64 shl (i64 ptrtoint (i32 addrspace(1)* @a to i64), i64 1), i64 0)
}

; CHECK-LABEL: @intrinsics(
; CHECK-NEXT: b0:
; CHECK-NEXT: call void @llvm.lifetime.start(ptr addrspace(5) %0)
; CHECK-NEXT: @llvm.masked.load(ptr addrspace(1) %1, <2 x i1> %2, <2 x i32> undef), access(align=4)
; CHECK-NEXT: call float @llvm.ldexp(float 1.0, i32 2)
; CHECK-NEXT: bitcast <2 x i16> zeroinitializer to <2 x bfloat>
; CHECK-NEXT: atomicrmw fadd ptr addrspace(1) %1, <2 x bfloat> %{{.*}} syncscope("agent") seq_cst
define void @intrinsics(ptr addrspace(5) nocapture %p, %list addrspace(1)* %l, <2 x i1> %m) {
  call void @llvm.lifetime.start.p5(i64 4, ptr addrspace(5) %p)
  call void @llvm.dbg.value(metadata ptr addrspace(5) %p, metadata !0, metadata !DIExpression())
  %a = call <2 x i32> @llvm.masked.load.v2i32.p1(ptr addrspace(1) %l, i32 4, <2 x i1> %m, <2 x i32> undef)
  %b = call float @llvm.amdgcn.ldexp.f32(float 1.0, i32 2)
  %c = call <2 x i16> @llvm.amdgcn.global.atomic.fadd.v2bf16.p1(ptr addrspace(1) %l, <2 x i16> zeroinitializer)
  ret void
}

; CHECK: !llvm.module.flags = !{!0, !1}
; CHECK: !1 = !{i32 1, !"amdhsa_code_object_version", i32 500}
!llvm.module.flags = !{!1}
!llvm.module.flags = !{!0}
!1 = !{i32 1, !"wchar_size", i32 4}
!0 = !{i32 1, !"amdgpu_code_object_version", i32 500}
