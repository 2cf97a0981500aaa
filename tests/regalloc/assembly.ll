; No move may come between statements that leave a load in flight or EXEC changed, at -O0 either.
; RUN: wavec -O0 -mcpu=gfx900 -verify-machineinstrs -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o waits --grid 4 --block 4 print:iota:u32:8 | FileCheck %s --check-prefix=WAITS
; RUN: wavec-run %t.o narrows --grid 4 --block 4 print:u32:4 | FileCheck %s --check-prefix=NARROWS
target triple = "amdgcn-amd-amdhsa"

; WAITS: arg0: 4 6 8 10 4 5 6 7
define amdgpu_kernel void @waits(ptr addrspace(1) %o) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %o, i32 %id
  %a = call i32 asm sideeffect "global_load_dword $0, $1, off", "=&v,v"(ptr addrspace(1) %p)
  %b = call i32 asm sideeffect "global_load_dword $0, $1, off offset:16", "=&v,v"(ptr addrspace(1) %p)
  %w = call {i32, i32} asm sideeffect "s_waitcnt vmcnt(0)", "=v,=v,0,1,~{memory}"(i32 %a, i32 %b)
  %x = extractvalue {i32, i32} %w, 0
  %y = extractvalue {i32, i32} %w, 1
  %z = add i32 %x, %y
  store i32 %z, ptr addrspace(1) %p
  ret void
}

; NARROWS: arg0: 200 202 204 206
define amdgpu_kernel void @narrows(ptr addrspace(1) %o) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %o, i32 %id
  %x = add i32 %id, 100
  %e = call i64 asm sideeffect "s_mov_b64 $0, exec\0As_mov_b64 exec, 1", "=s"()
  %y = call i32 asm sideeffect "s_mov_b64 exec, $2\0Av_mov_b32 $0, $1", "=v,v,s"(i32 %x, i64 %e)
  %z = add i32 %x, %y
  store i32 %z, ptr addrspace(1) %p
  ret void
}
