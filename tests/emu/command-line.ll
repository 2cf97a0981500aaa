; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj %s -o %t.o
; DEFINE: %{scale} = scale --grid 4 --block 4
; RUN: wavec-run %t.o %{scale} print:f32:4 array:i32:1,-2,3,4 f32:0.5 | FileCheck %s
; CHECK: arg0: 0.5 -1 1.5 2

; A linked object, the other kinds of triple, and files.
; RUN: ld.lld -shared %t.o -o %t.so
; RUN: wavec-run %t.so %{scale} print:f32:4 array:i32:1,-2,3,4 f32:0.5 | FileCheck %s
; RUN: llc -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx900 -filetype=obj %s -o %t.mesa.o
; RUN: wavec-run %t.mesa.o %{scale} print:f32:4 array:i32:1,-2,3,4 f32:0.5 | FileCheck %s
; RUN: llc -mtriple=amdgcn -mcpu=gfx900 -filetype=obj %s -o %t.bare.o
; RUN: wavec-run %t.bare.o %{scale} print:f32:4 array:i32:1,-2,3,4 f32:0.5 | FileCheck %s
; RUN: wavec-run %t.o %{scale} out:%t.bin:16 iota:i32:4 f32:1
; RUN: wavec-run %t.o %{scale} inout:%t.bin in:%t.bin f32:0x1p-20
; RUN: od -An -tf4 %t.bin | FileCheck %s --check-prefix=FILE
; FILE: 0 1016 1024 1028

; The last workgroup of a grid may be smaller.
; RUN: wavec-run %t.o mirror --grid 6 --block 4 print:u32:8 local:16 --seed 7 \
; RUN:   | FileCheck %s --check-prefix=MIRROR
; MIRROR: arg0: 1 0 3 2 5 4 0 0

; RUN: wavec-run %t.o %{scale} zeros:f32:4 iota:i32:4 f32:2 --trace --coverage --cycles 2>&1 \
; RUN:   | FileCheck %s --check-prefix=REPORT
; REPORT: w0 {{[0-9a-f]+}} exec=0000000f v_mul_f32{{.*}} ; [ 00000000 40000000 40800000 40c00000 ]
; REPORT: stored-bytes 16
; REPORT: cycles-alone {{[3-9][0-9][0-9]$}}
; REPORT: waves-per-simd 16
; REPORT: code-executed [[COUNT:[0-9]+]]
; REPORT: code-total [[COUNT]]

; RUN: wavec-run %t.o %{scale} zeros:f32:1 array:i32:1,2 f32:1 --open-memory \
; RUN:   | FileCheck %s --check-prefix=OPEN
; OPEN: @+{{.*}}08 [[#0x3f800000]]
; OPEN: @+{{.*}}0c [[#0x40000000]]

; RUN: (wavec-run %t.o %{scale} zeros:f32:3 iota:i32:4 f32:1 || echo status $?) 2>&1 \
; RUN:   | FileCheck %s --check-prefix=FAULT
; FAULT: error: a store of 4 bytes at offset 12 is outside the 12 bytes of argument 0
; FAULT-NEXT: in 'global_store_b32 {{.*}}' at scale+0x
; FAULT-NEXT: workgroup (0, 0, 0), wave 0, lane 3
; FAULT-NEXT: status 3

; RUN: head -c 300 %t.o > %t.cut.o
; RUN: (set +x; for words in "%t.o absent --grid 1 --block 1" "%s %{scale}" "%t.cut.o %{scale}" \
; RUN:      "%t.o %{scale}" "%t.o %{scale} u64:0 u64:0 f64:1" "%t.o %{scale} u8:256" \
; RUN:      "%t.o %{scale} --no-check nothing" "%t.o scale --grid 0 --block 1" \
; RUN:      "%t.o scale --grid 1 --block 2000" "%t.o mirror --grid 1 --block 1 u64:0 local:70000"; \
; RUN:  do wavec-run $words || echo status $?; done) 2>&1 \
; RUN:   | FileCheck %s --check-prefix=ERROR --implicit-check-not='status {{[^1]}}'
; ERROR: error: there is no kernel 'absent'
; ERROR: error: not an ELF file
; ERROR: error: the code object is truncated or corrupt
; ERROR: error: the kernel takes more than 0 arguments
; ERROR: error: argument 2 has 8 bytes, but the kernel takes 4
; ERROR: error: '256' is not a number of its type
; ERROR: error: there is no check 'nothing'
; ERROR: error: '0' is not a valid size
; ERROR: error: a workgroup of this kernel has at most 1024 work-items
; ERROR: error: the workgroup needs 70000 bytes of LDS, but gfx1100 has 65536
; ERROR-NEXT: status 1

define amdgpu_kernel void @scale(ptr addrspace(1) %out, ptr addrspace(1) %in, float %factor) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %lane
  %to = getelementptr float, ptr addrspace(1) %out, i32 %lane
  %integer = load i32, ptr addrspace(1) %from
  %real = sitofp i32 %integer to float
  %scaled = fmul float %real, %factor
  store float %scaled, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @mirror(ptr addrspace(1) %out, ptr addrspace(3) %shared) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 2
  %id = add i32 %first, %lane
  %mine = getelementptr i32, ptr addrspace(3) %shared, i32 %lane
  store i32 %id, ptr addrspace(3) %mine
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %other = xor i32 %lane, 1
  %theirs = getelementptr i32, ptr addrspace(3) %shared, i32 %other
  %value = load i32, ptr addrspace(3) %theirs
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %value, ptr addrspace(1) %to
  ret void
}
