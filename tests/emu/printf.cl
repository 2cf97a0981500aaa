// OpenCL's printf, whose records go to a buffer. Those before a fault are printed too.
// RUN: clang -cl-std=CL2.0 -target amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib -O2 -c -emit-llvm %s \
// RUN:   -Xclang -finclude-default-header -o %t.bc
// RUN: wavec -mcpu=gfx1100 -filetype=obj %t.bc -o %t.o
// RUN: wavec-run %t.o show --grid 4 --block 2 f32:1.5 | FileCheck %s --match-full-lines
// RUN: not wavec-run %t.o fail --grid 1 --block 1 zeros:i32:1 2>&1 | FileCheck %s --check-prefix FAIL

// The device library's allocator: the buffer starts with the bytes in use, and its size.
__attribute__((used)) global char *__printf_alloc(uint bytes) {
    global uint *buffer = ((global uint *constant *)__builtin_amdgcn_implicitarg_ptr())[9];
    uint offset = __sync_fetch_and_add(buffer, bytes);
    return offset + 8 + bytes <= buffer[1] ? (global char *)buffer + 8 + offset : 0;
}

// CHECK: item 0: -1 ffffffff 100% [  1.50] [words ] x
// CHECK-NEXT: item 1: 0 0 100% [  3.00] [words ] x
// CHECK-NEXT: 1,2,3 0.5,1.5 -5000000000 255,1
// CHECK-NEXT: item 0: -1 ffffffff 100% [  1.50] [words ] x
kernel void show(float scale) {
    int item = __builtin_amdgcn_workitem_id_x();
    printf("item %d: %d %x 100%% [%6.2f] [%-6s] %c\n", item, item - 1, item - 1, scale * (item + 1),
           "words", 'x');
    if (item == 0)
        printf("%v3d %v2hlg %ld %v2hhu\n", (int3)(1, 2, 3), (float2)(0.5f, scale), -5000000000L,
               (uchar2)(255, 1));
}

// FAIL: before 7
// FAIL: error: a store of 4 bytes at offset 4
kernel void fail(global volatile int *out) {
    printf("before %d\n", 7);
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
    out[1] = 0;
}
