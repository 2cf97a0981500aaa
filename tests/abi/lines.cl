// Line tables: valid, the same through assembly text, and leading from a store to its line.
// RUN: clang -target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -g -O1 -emit-llvm -c %s -o %t.bc
// RUN: %same-object %t.bc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
// RUN: llvm-dwarfdump --verify %t.o %t.mc.o
// RUN: ld.lld -shared %t.o -o %t.so
// RUN: llvm-dwarfdump --verify %t.so
// RUN: llvm-objdump -d -l %t.so | FileCheck %s
// RUN: ld.lld -shared %t.mc.o -o %t.mc.so
// RUN: llvm-objdump -d -l %t.mc.so | FileCheck %s

// Module-level assembly sends the object through wavec's own assembler.
// RUN: clang -target amdgcn-amd-amdhsa -mcpu=gfx942 -nogpulib -g -O1 -emit-llvm -c -DASSEMBLY %s -o %t.bc
// RUN: wavec -filetype=obj %t.bc -o %t.o
// RUN: ld.lld -shared %t.o -o %t.so
// RUN: llvm-dwarfdump --verify %t.so
// RUN: llvm-objdump -d -l %t.so | FileCheck %s
#ifdef ASSEMBLY
__asm__(".set answer, 42");
#endif

// CHECK-LABEL: <square>:
// CHECK: lines.cl:[[@LINE+3]]
// CHECK: v_mul_f32
__attribute__((noinline)) float square(float x) {
    return x * x;
}

// CHECK-LABEL: <test>:
// CHECK: lines.cl:[[@LINE+4]]
// CHECK: global_store_dword
kernel void test(global float *data) {
    float value = square(data[1]);
    data[0] = value;
}
