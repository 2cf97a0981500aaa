; The statistics name what limits occupancy, and agree with the metadata and with llc's comments.
; RUN: wavec -mcpu=gfx942 -filetype=null --stats %s | FileCheck %s
; CHECK:      vgprs agprs sgprs spills v/s scratch lds code waves limit kernel
; CHECK-NEXT: 0/0 0 0 4 8/8 none free
; CHECK-NEXT: 168 40 {{.*}} 3/8 vgprs vectors
; CHECK-NEXT: 7/8 sgprs scalars
; CHECK-NEXT: 0 20000 {{[0-9]+}} 3/8 lds memory
; CHECK-NEXT: 6/8 workgroup-size group
; CHECK-NEXT: 2/8 waves-per-eu asked
; CHECK-NEXT: + 0 {{.*}} recursive
; CHECK-NOT:  {{.}}

; RUN: wavec -mcpu=gfx942 -filetype=hsaco --stats=json %s -o %t.hsaco > %t.json
; RUN: %python %S/Inputs/same_as_metadata.py %t.json %t.hsaco
; RUN: wavec -mcpu=gfx1100 -filetype=obj --stats=json -stress-vgprs=24 -o - \
; RUN:   %root/bench/triton/gfx1100/triton/sort.bc > %t.o 2> %t.json
; RUN: %python %S/Inputs/same_as_metadata.py %t.json %t.o

; RUN: wavec -mcpu=gfx942 %s -o - | FileCheck %s --check-prefix=COMMENT
; RUN: llc -mcpu=gfx942 %s -o - | FileCheck %s --check-prefix=COMMENT
; COMMENT-LABEL: {{^}}vectors:
; COMMENT: ; Kernel info:
; COMMENT: ; codeLenInByte = 4
; COMMENT: ; TotalNumSgprs: {{[0-9]+}}
; COMMENT: ; NumVgprs: 128
; COMMENT: ; NumAgprs: 40
; COMMENT: ; TotalNumVgprs: 168
; COMMENT: ; ScratchSize: 0
; COMMENT: ; LDSByteSize: 0 bytes/workgroup (compile time only)
; COMMENT: ; Occupancy: 3
; COMMENT-LABEL: {{^}}scalars:
; COMMENT: ; Occupancy: 7
; COMMENT-LABEL: {{^}}memory:
; COMMENT: ; Occupancy: 3

target triple = "amdgcn-amd-amdhsa"
@lds = addrspace(3) global [5000 x i32] poison

define amdgpu_kernel void @free() #0 {
  ret void
}

define amdgpu_kernel void @vectors() #0 {
  call void asm sideeffect "", "~{v127},~{a39}"()
  ret void
}

define amdgpu_kernel void @scalars() #0 {
  call void asm sideeffect "", "~{s99}"()
  ret void
}

define amdgpu_kernel void @memory() #0 {
  store volatile i32 0, ptr addrspace(3) @lds
  ret void
}

define amdgpu_kernel void @group() "amdgpu-flat-work-group-size"="768,768" {
  ret void
}

define amdgpu_kernel void @asked() #0 "amdgpu-waves-per-eu"="1,2" {
  ret void
}

define void @again(ptr addrspace(1) %p) noinline {
  call void @again(ptr addrspace(1) %p)
  store volatile i32 0, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @recursive(ptr addrspace(1) %p) #0 {
  call void @again(ptr addrspace(1) %p)
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="256,256" }
