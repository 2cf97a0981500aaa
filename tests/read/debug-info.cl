// Source lines survive both readers, and variables' locations do not get in the way.
// RUN: clang -target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -O1 -g -emit-llvm -c %s -o %t.bc
// RUN: llvm-dis %t.bc -o %t.ll
// RUN: wavec -stop-after=read %t.bc -o %t.bitcode
// RUN: wavec -stop-after=read %t.ll -o %t.text
// RUN: diff %t.bitcode %t.text
// RUN: FileCheck %s < %t.text

// CHECK: source "{{.*}}debug-info.cl"
// CHECK: define {{.*}} @scale({{.*}} source(1, [[@LINE+1]], 0)
int scale(global int *data, int factor) {
    // CHECK: load i32, {{.*}} source(1, [[@LINE+1]], 17)
    int value = data[1];
    // CHECK: mul nsw i32 {{.*}} source(1, [[@LINE+1]], 18)
    return value * factor;
}
