// What OpenCL says of kernels and arguments reaches the metadata as it does through llc.
// RUN: clang -target amdgcn-amd-amdhsa -nogpulib -cl-std=CL2.0 -cl-kernel-arg-info -O1 -emit-llvm -c \
// RUN:   -Xclang -mcode-object-version=none %s -o %t.bc
// DEFINE: %{compare} = %python %S/Inputs/like_llc.py %t.bc %t -mtriple=amdgcn-amd-amdhsa
// RUN: %{compare} -mcpu=gfx900 -amdhsa-code-object-version=4
// RUN: %{compare} -mcpu=gfx90a -mattr=+xnack,-sramecc -amdhsa-code-object-version=5
// RUN: %{compare} -mcpu=gfx1100 -mattr=+cumode
// RUN: %same-object %t.bc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906 -amdhsa-code-object-version=4
// RUN: %same-object %t.bc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -mattr=+xnack,-sramecc,+tgsplit
// RUN: %same-object %t.bc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+wavefrontsize64

typedef struct {
    int a;
    char b;
} Pair;

__attribute__((reqd_work_group_size(64, 2, 1), vec_type_hint(uint4))) kernel void
described(global const int *restrict in, global volatile int *y, local float4 *on, Pair pair,
          read_only image2d_t image, sampler_t sampler, constant short *n, read_only pipe int null) {
    *y = *in + pair.b + *n + *(constant int *)__builtin_amdgcn_implicitarg_ptr();
}

__attribute__((work_group_size_hint(8, 8, 1))) kernel void prints(int value) {
    printf("value: %d\n", value);
}
