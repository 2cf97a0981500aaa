; Phis, tuples and their parts coalesce, so that these functions need next to no moves.

; RUN: wavec -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -verify-machineinstrs %s -o - \
; RUN:   | FileCheck %s --implicit-check-not='{{v_mov|v_swap}}'

; A tuple is taken apart and put together around a loop, in place.
; CHECK-LABEL: {{^}}in_place:
define void @in_place(ptr addrspace(1) %data, i32 inreg %count) {
entry:
  %start = load <4 x i32>, ptr addrspace(1) %data
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %tuple = phi <4 x i32> [%start, %entry], [%changed, %loop]
  %part = extractelement <4 x i32> %tuple, i32 2
  %sum = add i32 %part, %i
  %changed = insertelement <4 x i32> %tuple, i32 %sum, i32 2
  store volatile <4 x i32> %changed, ptr addrspace(1) %data
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}

; Three results that trade places make a cycle, which takes two swaps.
; CHECK-LABEL: {{^}}rotate:
; CHECK-COUNT-2: v_swap_b32
define <3 x i32> @rotate(<3 x i32> %x) {
  %y = shufflevector <3 x i32> %x, <3 x i32> poison, <3 x i32> <i32 1, i32 2, i32 0>
  ret <3 x i32> %y
}

; The constant is set before the branch, so only one side needs its lanes.
; CHECK-LABEL: {{^}}one_side:
; CHECK: v_mov_b32_e32 v{{[0-9]+}}, 7
; CHECK: saveexec
; CHECK-NOT: s_andn2
; CHECK: s_setpc
define void @one_side(ptr addrspace(1) %data, i32 %x) {
entry:
  %wanted = icmp ne i32 %x, 0
  br i1 %wanted, label %load, label %done
load:
  %loaded = load volatile i32, ptr addrspace(1) %data
  br label %done
done:
  %value = phi i32 [7, %entry], [%loaded, %load]
  store i32 %value, ptr addrspace(1) %data
  ret void
}
