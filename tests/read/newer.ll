; The spellings of LLVM 23 and 24, and attributes and metadata from later still.
; RUN: wavec -filetype=obj %s -o %t.o 2>&1 | FileCheck %s --check-prefix=WARN
; RUN: wavec-run %t.o k --grid 1 --block 1 print:x32:16 f32:1e-40 | FileCheck %s
; RUN: wavec %s -o - | FileCheck %s --check-prefix=CODE
target triple = "amdgpu9.42-amd-amdhsa"

; CODE: .amdgcn_target "{{.*}}gfx942:sramecc+:xnack-"
; CODE-DAG: .set first, 1
; CODE-DAG: .amdhsa_float_denorm_mode_32 0
; CODE-DAG: .amdhsa_float_denorm_mode_16_64 3
module asm(target_cpu: "gfx942")
    ".set first, 1"
    ".set second, 2"

@floats = addrspace(4) constant <{ [10 x float], [2 x half], [2 x bfloat], double }> <{
  [10 x float] [float f0x3F3504F3, float 1.000000e-01, float 0x1.8p+1, float -0x1.p-149, float +inf,
                float -inf, float +qnan, float -nan(0x5), float +snan(0x1), float 1.00000006],
  [2 x half] [half f0x3C01, half 1.000980e+00], [2 x bfloat] [bfloat -qnan, bfloat 3.140630e+00],
  double +snan(0x2) }>

; CHECK: arg0: 3f3504f3 3dcccccd 40400000 80000001 7f800000 ff800000 7fc00000 ffc00005 7f800001
; CHECK-SAME: 3f800001 3c013c01 4049ffc0 00000002 7ff00000 00000000 40e00000
; WARN: warning: the attribute 'from_the_future' on line [[#@LINE+2]] is unknown, and is ignored
; WARN: warning: the attribute 'sized' on line [[#]] is unknown
define amdgpu_kernel void @k(ptr addrspace(1) from_the_future(1, 2) %out, float %tiny) nooutline #0 {
  %all = load <14 x b32>, ptr addrspace(4) @floats, align 4, !from.the.future !2
  store <14 x b32> %all, ptr addrspace(1) %out, align 4
  %bytes = bitcast ptr addrspace(1) %out to b64
  %same = bitcast b64 %bytes to ptr addrspace(1)
  %at = getelementptr float, ptr addrspace(1) %same, i32 14
  %flushed = fadd float %tiny, %tiny
  %seven = uitofp nneg nsz i32 7 to float
  %first = insertelement <2 x float> poison, float %flushed, i32 0
  %both = insertelement <2 x float> %first, float %seven, i32 1
  store <2 x float> %both, ptr addrspace(1) %at, align 4
  ret void
}

attributes #0 = { noipa sized=4 denormal_fpenv(ieee|ieee, float: preservesign) }

!llvm.module.flags = !{!0, !1}
!0 = !{i32 1, !"amdgpu.xnack", i32 0}
!1 = !{i32 1, !"amdgpu.sramecc", i32 1}
!2 = !DIFromTheFuture(name: "x", nodes: !{!2})
