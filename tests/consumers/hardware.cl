// The hardware test, on a mock of the HSA runtime. This file is its corpus.
// REQUIRES: mock-hsa
// RUN: rm -rf %t && mkdir -p %t/gfx90a/piglit && cp %s %t/gfx90a/piglit/reverse.cl
// RUN: clang -O2 -nogpulib --target=amdgcn-amd-amdhsa -mcpu=gfx90a -emit-llvm -c %s \
// RUN:   -o %t/gfx90a/piglit/reverse.bc
// RUN: check() { %python %root/tests/python/run_hardware.py %t "$@"; }

// RUN: WAVEC_HSA_RUNTIME=%t/none.so check | grep -x 'hardware-test: skipped, as .* not load: .*'
// RUN: export WAVEC_HSA_RUNTIME=$WAVEC_BUILD/tests/libmock-hsa.so
// RUN: check | grep -x 'hardware-test: skipped, as the ROCm runtime finds no GPU'

// RUN: MOCK_GPU=gfx90a check --only reverse | FileCheck %s
// CHECK: gfx90a: 1 tests, llc passes 1, wavec passes 1
// CHECK: 1 of 1 functions run equal
// CHECK: hardware-test: {{[1-9][0-9]*}} launches on gfx90a, 0 suites failed

// RUN: mkdir %t/gfx942 && MOCK_GPU=gfx942 check --only cumsum | grep '1 of 1 kernels are right'

// What counts is what the GPU stores.
// RUN: (! MOCK_GPU=gfx942 MOCK_FAULTY=1 check --only cumsum) | FileCheck %s --check-prefix=FAULTY
// FAULTY: cumsum: result 0 is
// FAULTY: 1 suites failed

/*!
[test]
kernel_name: reverse
dimensions: 2
global_size: 4 2 0
local_size: 4 1 0
arg_in: 0 buffer int[8] 1 2 3 4 5 6 7 8
arg_in: 1 buffer int[64] NULL
arg_in: 2 int 100
arg_out: 0 buffer int[8] 104 103 102 101 108 107 106 105
!*/
kernel void reverse(global int *values, local int *shared, int more) {
    int i = __builtin_amdgcn_workitem_id_x(), size = __builtin_amdgcn_workgroup_size_x();
    int at = (__builtin_amdgcn_workgroup_id_x() + __builtin_amdgcn_workgroup_id_y()) * size + i;
    shared[i] = values[at];
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    values[at] = shared[size - 1 - i] + more;
}
