; Code that runs in the lanes that its caller has off. Those lanes hold values of their own.
; RUN: %on-each -- function --grid 4 --block 4 print:i32:4 | FileCheck %s --check-prefix=FUNCTION
; RUN: %on-each -- call --grid 4 --block 4 print:i32:4 | FileCheck %s --check-prefix=CALL
; RUN: %on-each -- blocks --grid 4 --block 4 print:i32:4 | FileCheck %s --check-prefix=BLOCKS
; RUN: %on-each -- quads --grid 4 --block 4 print:i32:4 | FileCheck %s --check-prefix=QUADS
; RUN: %on-each -- kills --grid 4 --block 4 print:i32:4 | FileCheck %s --check-prefix=KILLS

define internal amdgpu_gfx_whole_wave i32 @neighbour(i1 %active, i32 %value) {
  %own = select i1 %active, i32 %value, i32 50
  %other = call i32 @llvm.amdgcn.ds.swizzle(i32 %own, i32 32945)
  %sum = add i32 %own, %other
  ret i32 %sum
}

; FUNCTION: arg0: 0 57 14 71
define amdgpu_kernel void @function(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %seven = mul i32 %id, 7
  %odd = trunc i32 %id to i1
  br i1 %odd, label %some, label %all
some:
  %sum = call i32 (ptr, ...) @llvm.amdgcn.call.whole.wave(ptr @neighbour, i32 %seven)
  br label %all
all:
  %result = phi i32 [%seven, %entry], [%sum, %some]
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %at
  ret void
}

define amdgpu_gfx i32 @square(i32 %value) noinline {
  call void asm sideeffect "v_mov_b32 v1, 0\0Av_mov_b32 v2, 0\0Av_mov_b32 v3, 0", "~{v1},~{v2},~{v3}"()
  %result = mul i32 %value, %value
  ret i32 %result
}

; CALL: arg0: 0 26 2 34
define amdgpu_kernel void @call(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %some, label %all
some:
  %filled = call i32 @llvm.amdgcn.set.inactive(i32 %id, i32 5)
  %own = call amdgpu_gfx i32 @square(i32 %filled)
  %other = call i32 @llvm.amdgcn.ds.swizzle(i32 %own, i32 32945)
  %both = add i32 %own, %other
  %sum = call i32 @llvm.amdgcn.strict.wwm(i32 %both)
  br label %all
all:
  %result = phi i32 [%id, %entry], [%sum, %some]
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %at
  ret void
}

; Lane 0 is off at set.inactive, and only lane 1 is on at strict.wwm. It reads lanes 0 and 2.
; BLOCKS: arg0: 0 1022 0 0
define amdgpu_kernel void @blocks(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %number = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %first = icmp eq i32 %id, 0
  br i1 %first, label %end, label %three
three:
  %ten = mul i32 %id, 10
  %filled = call i32 @llvm.amdgcn.set.inactive(i32 %ten, i32 1000)
  %one = icmp eq i32 %id, 1
  br i1 %one, label %alone, label %end
alone:
  %numbered = add i32 %filled, %number
  %left = call i32 @llvm.amdgcn.ds.swizzle(i32 %numbered, i32 32768)
  %right = call i32 @llvm.amdgcn.ds.swizzle(i32 %numbered, i32 32938)
  %both = add i32 %left, %right
  %sum = call i32 @llvm.amdgcn.strict.wwm(i32 %both)
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %at
  br label %end
end:
  ret void
}

define i32 @next_lane() noinline {
  %number = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 100)
  %other = call i32 @llvm.amdgcn.ds.swizzle(i32 %number, i32 32945)
  %result = call i32 @llvm.amdgcn.wqm(i32 %other)
  ret i32 %result
}

; QUADS: arg0: 0 100 2 102
define amdgpu_kernel void @quads(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %some, label %all
some:
  %next = call i32 @next_lane()
  br label %all
all:
  %result = phi i32 [%id, %entry], [%next, %some]
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %at
  ret void
}

define void @keep(i1 %stays) noinline {
  call void @llvm.amdgcn.kill(i1 %stays)
  ret void
}

; KILLS: arg0: 0 0 9 9
define amdgpu_kernel void @kills(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %stays = icmp ugt i32 %id, 1
  call void @keep(i1 %stays)
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 9, ptr addrspace(1) %at
  ret void
}
