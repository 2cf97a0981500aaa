// The kernel of a block and its handle are exported, and the metadata ties them together.
// RUN: clang -target amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -cl-std=CL2.0 -O1 -emit-llvm -c %s -o %t.bc
// RUN: wavec -mcpu=gfx900 %t.bc -o - | FileCheck %s
// CHECK: .device_enqueue_symbol: {{.*}}block_invoke_kernel.runtime.handle
// RUN: %python %S/Inputs/like_llc.py %t.bc %t -mcpu=gfx900

kernel void parent(global int *out, int value) {
    queue_t queue;
    ndrange_t range = {1};
    enqueue_kernel(queue, 0, range, ^{ *out = value; });
}
