// Bitcode and text with typed pointers, from clang 14, optimized and not.
// REQUIRES: clang-14
// DEFINE: %{clang} = clang-14 --target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -emit-llvm %s -o %t.in
// DEFINE: %{check} = wavec -verify-machineinstrs -filetype=obj %t.in -o %t.o && \
// DEFINE:   wavec-run %t.o k --grid 4 --block 4 print:i32:5 | FileCheck %s
// RUN: %{clang} -O2 -c && %{check}
// RUN: %{clang} -O0 -g -c && %{check}
// RUN: %{clang} -O0 -S && grep -q 'addrspace(1)\*' %t.in && %{check}
// CHECK: arg0: 21 15 9 7 4

typedef struct {
    int weights[6];
    __global int *place;
} Item;

__constant int primes[] = {2, 3, 5, 7};

__attribute__((noinline)) Item scaled(Item item, int factor) {
    item.weights[factor] *= factor;
    return item;
}

__kernel void k(__global int *out) {
    __local int shared[4];
    int id = __builtin_amdgcn_workitem_id_x();
    shared[id] = primes[id];
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup");
    __builtin_amdgcn_s_barrier();
    Item item = scaled((Item){{0, 0, 0, 1}, out + id}, id);
    int copy;
    __asm__("v_mov_b32 %0, %1" : "=v"(copy) : "v"(shared[3 - id]));
    *item.place = 3 * copy + (item.weights[id] == 3);
    __sync_fetch_and_add(out + 4, 1);
}
