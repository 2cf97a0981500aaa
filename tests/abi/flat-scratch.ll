; A kernel that reads flat_scratch has it set up, as llc's has.
; DEFINE: %{flags} = -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj %s -o %t.o
; DEFINE: %{run} = wavec-run %t.o test --grid 1 --block 1 print:x32:1
; RUN: llc %{flags} && %{run} > %t.llc
; RUN: wavec %{flags} && %{run} | diff - %t.llc

define amdgpu_kernel void @test(ptr addrspace(1) %out) {
  %local = alloca i32, addrspace(5)
  store volatile i32 0, ptr addrspace(5) %local
  %base = call i32 @llvm.read_register.i32(metadata !{!"flat_scratch_hi"})
  store i32 %base, ptr addrspace(1) %out
  ret void
}
