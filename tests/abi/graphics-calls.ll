; amdgpu_gfx functions: scalar and stack arguments, results in kept VGPRs, kept SGPRs, a tail call.
; RUN: %on-each -- test --grid 2 --block 2 print:i32:2 i32:1000 | FileCheck %s
; CHECK: arg0: 4130 4132

; With llc's code in the middle. It takes this convention only outside HSA.
; DEFINE: %{flags} = -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx906 -filetype=obj
; RUN: llvm-extract -func=middle %s | llc %{flags} -o %t.middle.o
; RUN: llvm-extract -delete -func=middle %s | wavec %{flags} -o %t.rest.o
; RUN: ld.lld -r %t.middle.o %t.rest.o -o %t.o
; RUN: wavec-run %t.o test --grid 2 --block 2 print:i32:2 i32:1000 | FileCheck %s

; RUN: wavec -mcpu=gfx900 %s -o - | FileCheck %s --check-prefix=JUMP
; JUMP-LABEL: {{^}}forward:
; JUMP-NOT: s_swappc
; JUMP: s_setpc_b64 s[40:41]

define amdgpu_gfx <48 x i32> @wide(i32 inreg %scalar, <32 x i32> %vector, i32 %on_stack) noinline {
  call void asm sideeffect "s_mov_b32 s4, 0\0As_mov_b32 s70, 0", "~{s4},~{s70}"()
  %last = extractelement <32 x i32> %vector, i32 31
  %sum = add i32 %last, %scalar
  %one = insertelement <48 x i32> zeroinitializer, i32 %sum, i32 41
  %two = insertelement <48 x i32> %one, i32 %on_stack, i32 47
  ret <48 x i32> %two
}

define amdgpu_gfx i32 @leaf(i32 %value) noinline {
  %result = shl i32 %value, 1
  ret i32 %result
}

define amdgpu_gfx i32 @forward(i32 %value) noinline {
  %more = add i32 %value, 5
  %result = tail call amdgpu_gfx i32 @leaf(i32 %more)
  ret i32 %result
}

define amdgpu_gfx i32 @middle(i32 inreg %scalar, i32 %value) noinline {
  %vector = insertelement <32 x i32> zeroinitializer, i32 %value, i32 31
  %all = call amdgpu_gfx <48 x i32> @wide(i32 inreg %scalar, <32 x i32> %vector, i32 60)
  %sum = extractelement <48 x i32> %all, i32 41
  %sixty = extractelement <48 x i32> %all, i32 47
  %both = add i32 %sum, %sixty
  %three = add i32 %both, %scalar
  %result = call amdgpu_gfx i32 @forward(i32 %three)
  ret i32 %result
}

define amdgpu_kernel void @test(ptr addrspace(1) %out, i32 %thousand) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %result = call amdgpu_gfx i32 @middle(i32 inreg %thousand, i32 %id)
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %at
  ret void
}
