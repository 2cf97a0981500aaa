; A local callee saves almost nothing, so what its caller keeps must avoid all that it changes, even when
; the caller's scalars are spilled to the lanes of a VGPR.
; RUN: %on-each -- test --grid 3 --block 3 print:u32:3 u32:1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16 | FileCheck %s
; CHECK: arg0: 136 138 140

; RUN: wavec -mcpu=gfx1100 %s -o - | FileCheck %s --check-prefix=SAVES
; SAVES-LABEL: {{^}}greedy:
; SAVES-NOT: scratch_store
; SAVES-LABEL: {{^}}exported:
; SAVES: scratch_store

define internal i32 @greedy(i32 %x) noinline {
  call void asm sideeffect "v_mov_b32 v40, -1\0Av_mov_b32 v63, -1\0As_mov_b64 s[34:35], -1\0As_mov_b64 s[96:97], -1",
      "~{v[1:63]},~{s[4:29]},~{s[34:101]}"()
  ret i32 %x
}

define void @exported() noinline {
  call void asm sideeffect "v_mov_b32 v40, -1", "~{v40}"()
  ret void
}

define amdgpu_kernel void @test(ptr addrspace(1) %out, [16 x i32] %given) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = extractvalue [16 x i32] %given, 0
  %last = extractvalue [16 x i32] %given, 15
  %pair = call i32 asm sideeffect "s_add_u32 $0, $1, $2", "=s,s,s,~{scc}"(i32 %first, i32 %last)
  %back = call i32 @greedy(i32 %id)
  call void @exported()
  %sum = shl i32 %pair, 3
  %with_id = add i32 %sum, %id
  %total = add i32 %with_id, %back
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %total, ptr addrspace(1) %at
  ret void
}
