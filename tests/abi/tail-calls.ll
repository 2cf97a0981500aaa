; Tail calls that exchange arguments on the stack, leave a frame behind, and go through a pointer.
; RUN: %on-each -- test --grid 3 --block 3 print:i32:3 | FileCheck %s --check-prefix=VALUES
; VALUES: arg0: 700 701 702

; RUN: wavec -mcpu=gfx900 %s -o - | FileCheck %s
; CHECK-NOT: s_swappc
; CHECK-LABEL: {{^}}per_lane:
; CHECK: s_swappc

define i32 @subtract(<32 x i32> %in_registers, i32 %a, i32 %b) noinline {
  %difference = sub i32 %a, %b
  ret i32 %difference
}

define i32 @exchange(<32 x i32> %in_registers, i32 %a, i32 %b) noinline {
  %local = alloca i32, addrspace(5)
  store volatile i32 %a, ptr addrspace(5) %local
  %again = load volatile i32, ptr addrspace(5) %local
  %result = musttail call i32 @subtract(<32 x i32> %in_registers, i32 %b, i32 %again)
  ret i32 %result
}

@target = addrspace(4) constant ptr @exchange

define i32 @uniform(<32 x i32> %in_registers, i32 %a, i32 %b) noinline {
  %function = load ptr, ptr addrspace(4) @target
  %result = tail call i32 %function(<32 x i32> %in_registers, i32 %a, i32 %b)
  ret i32 %result
}

define i32 @per_lane(<32 x i32> %in_registers, ptr %function, i32 %a, i32 %b) noinline {
  %result = tail call i32 %function(<32 x i32> %in_registers, i32 %a, i32 %b)
  ret i32 %result
}

define amdgpu_kernel void @test(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  %function = select i1 %odd, ptr @uniform, ptr @exchange
  %b = add i32 %id, 1000
  %result = call i32 @per_lane(<32 x i32> zeroinitializer, ptr %function, i32 300, i32 %b)
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %at
  ret void
}
