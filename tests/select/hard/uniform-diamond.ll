; A uniform if/else needs one scalar branch and no flag register or second test.
; RUN: wavec -mcpu=gfx942 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: wavec -mcpu=gfx942 -filetype=obj %s -o %t.o
; RUN: (wavec-run %t.o k --grid 1 --block 1 print:u32:1 array:u32:77 i32:4 i32:5 && \
; RUN:  wavec-run %t.o k --grid 1 --block 1 print:u32:1 array:u32:77 i32:3 i32:5) \
; RUN:   | FileCheck %s --check-prefix=VALUE

; CHECK:      s_cmp_
; CHECK-NEXT: s_cbranch_scc
; CHECK-NOT:  {{s_cmp|s_cbranch|s_cselect|exec|vcc}}
; CHECK:      s_endpgm
; VALUE:      77
; VALUE-NEXT: 15

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %tab, i32 %mode, i32 %v) #0 {
  %c = icmp sgt i32 %mode, 3
  br i1 %c, label %fetch, label %calc
fetch:
  %a = load volatile i32, ptr addrspace(1) %tab
  br label %end
calc:
  %b = mul i32 %v, %mode
  store volatile i32 %b, ptr addrspace(1) %tab
  br label %end
end:
  %r = phi i32 [ %a, %fetch ], [ %b, %calc ]
  store i32 %r, ptr addrspace(1) %out
  ret void
}

attributes #0 = { nounwind "amdgpu-flat-work-group-size"="1,256" }
