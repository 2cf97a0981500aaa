// What the early optimizer leaves of IR that no pass has seen, and that it still runs right.
// RUN: clang --target=amdgcn-amd-amdhsa -nogpulib -O2 -Xclang -disable-llvm-passes -emit-llvm -c %s -o %t.bc
// RUN: wavec -mcpu=gfx942 -stop-after=inline %t.bc -o - | FileCheck %s \
// RUN:   --implicit-check-not=alloca --implicit-check-not=@dot --implicit-check-not=@weights
// RUN: %S/Inputs/run-everywhere %t.bc %t k --grid 4 --block 4 print:i32:8 iota:i32:16 i32:3 \
// RUN:   | FileCheck %s --check-prefix=VALUES
// VALUES: arg0: 20 60 100 140 2 9 9 9

typedef struct {
    __global const int *row;
    int sum;
} Cursor;

static __constant int weights[] = {1, 2, 3, 4};

static void dot(Cursor *cursor) {
    int products[4];
    for (int i = 0; i < 4; i++)
        products[i] = cursor->row[i] * weights[i];
    for (int i = 0; i < 4; i++)
        cursor->sum += products[i];
}

static __attribute__((noinline)) int kept(int x) {
    return x + 1;
}

// The two counted loops are gone, and the stored sum is not loaded again.
// CHECK-LABEL: define {{.*}} @k(
// CHECK-NOT:     br
// CHECK-COUNT-4: load i32, ptr addrspace(1)
// CHECK-NOT:     load
// CHECK:         store
// CHECK-NOT:     load
// CHECK:         phi i32 [ 0,
// CHECK-NOT:     load
// CHECK:         call i32 @kept(
// CHECK-LABEL: define {{.*}} @kept(
__kernel void k(__global int *out, __global const int *in, int count) {
    int id = __builtin_amdgcn_workitem_id_x();
    Cursor cursor = {in + 4 * id, 0};
    dot(&cursor);
    out[id] = cursor.sum;
    int4 limited = (int4)(out[id]) < 50 ? (int4)(1) : (int4)(8);
    int last = 0;
#pragma nounroll
    for (int i = 0; i < 3; i++)
        last ^= count & i;
    out[4 + id] = kept(limited.y + last - 3);
}
