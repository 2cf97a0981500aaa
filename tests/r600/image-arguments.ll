; An image's size and format follow it among the arguments, as in llc.
; DEFINE: %{run} = wavec-run %t.o k --grid 1 --block 1 u32:0 i32:640,480,1 u32:7 u32:8 \
; DEFINE:   u32:0 i32:1,2,3 u32:4 u32:5 print:i32:3 | FileCheck %s
; RUN: wavec -mtriple=r600 -mcpu=juniper -filetype=obj %s -o %t.o && %{run}
; RUN: llc -mtriple=r600 -mcpu=juniper -filetype=obj %s -o %t.o && %{run}
; CHECK: arg8: 480 5 1

define amdgpu_kernel void @k(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr addrspace(1) %out) {
  %size = call [3 x i32] @llvm.OpenCL.image.get.size.2d(ptr addrspace(1) %a)
  %height = extractvalue [3 x i32] %size, 1
  store i32 %height, ptr addrspace(1) %out
  %format = call [2 x i32] @llvm.OpenCL.image.get.format.2d(ptr addrspace(1) %b)
  %order = extractvalue [2 x i32] %format, 1
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %order, ptr addrspace(1) %second
  %id = call i32 @llvm.OpenCL.image.get.resource.id.2d(ptr addrspace(1) %b)
  %third = getelementptr i32, ptr addrspace(1) %out, i32 2
  store i32 %id, ptr addrspace(1) %third
  ret void
}

declare [3 x i32] @llvm.OpenCL.image.get.size.2d(ptr addrspace(1))
declare [2 x i32] @llvm.OpenCL.image.get.format.2d(ptr addrspace(1))
declare i32 @llvm.OpenCL.image.get.resource.id.2d(ptr addrspace(1))

!opencl.kernels = !{!0}
!0 = !{ptr @k, !1, !2, !3, !4, !5}
!1 = !{!"kernel_arg_addr_space", i32 1, i32 1, i32 1}
!2 = !{!"kernel_arg_access_qual", !"read_only", !"read_only", !"none"}
!3 = !{!"kernel_arg_type", !"image2d_t", !"image2d_t", !"int*"}
!4 = !{!"kernel_arg_base_type", !"image2d_t", !"image2d_t", !"int*"}
!5 = !{!"kernel_arg_type_qual", !"", !"", !""}
