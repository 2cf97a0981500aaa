; A loop and a skipped block that are longer than a branch can reach. Each statement is 40 KB.
; RUN: %on-each -- test --grid 4 --block 4 print:iota:u32:4 | FileCheck %s
; CHECK: arg0: 30 21 12 13
; RUN: %same-object %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100

define internal void @pad() alwaysinline {
  call void asm sideeffect ".rept 10000\0As_nop 0\0A.endr", ""()
  call void asm sideeffect ".rept 10000\0As_nop 0\0A.endr", ""()
  call void asm sideeffect ".rept 10000\0As_nop 0\0A.endr", ""()
  call void asm sideeffect ".rept 10000\0As_nop 0\0A.endr", ""()
  ret void
}

define amdgpu_kernel void @test(ptr addrspace(1) %data) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  br label %loop
loop:
  %i = phi i32 [%id, %entry], [%next, %latch]
  %never = icmp eq i32 %i, 100
  br i1 %never, label %skipped, label %latch
skipped:
  call void @pad()
  store volatile i32 999, ptr addrspace(1) %at
  br label %latch
latch:
  call void @pad()
  %old = load volatile i32, ptr addrspace(1) %at
  %new = add i32 %old, 10
  store volatile i32 %new, ptr addrspace(1) %at
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %done
done:
  ret void
}
