// The page quotes source lines, marks waits and spills, and counts live registers.
// RUN: clang -g -O2 -nogpulib --target=amdgcn-amd-amdhsa -mcpu=gfx942 -emit-llvm -c %s -o %t.bc
// RUN: wavec -filetype=null --report=%t.html %t.bc
// RUN: %python %S/Inputs/page_text.py %t.html | FileCheck %s
// CHECK: for gfx942
// CHECK: live vgprs, at most {{3[2-9]}}
// CHECK: spills: 0
// CHECK: page.cl:[[#LINE:]] float16 a = p[i], b = p[i + 64];
// CHECK: wait s_waitcnt
// CHECK: p[i] = a * b;

// RUN: wavec -filetype=null --report=%t.html -report-sources=0 -stress-vgprs=24 %t.bc
// RUN: %python %S/Inputs/page_text.py %t.html \
// RUN:   | FileCheck %s --check-prefix=SPILLS --implicit-check-not=float16
// SPILLS: live vgprs, at most {{2[0-4]$}}
// SPILLS: spill {{v_accvgpr_write|scratch_store}}
// SPILLS: reload {{v_accvgpr_read|scratch_load}}

// Without debug information, the lines are those of the IR.
// RUN: wavec -mcpu=gfx942 -filetype=null --report=- %root/examples/saxpy.ll \
// RUN:   | grep -E 'IR:[0-9]+  %%sum = call float @llvm.fma'

kernel void product(volatile global float16 *p) {
    int i = __builtin_amdgcn_workitem_id_x();
    float16 a = p[i], b = p[i + 64];
    __builtin_amdgcn_s_barrier();
    p[i + 128] = a + b;
    p[i] = a * b;
}
