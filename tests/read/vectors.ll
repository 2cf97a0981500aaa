; The vector intrinsics that the reader expresses by others.
; RUN: wavec -mcpu=gfx942 -verify-machineinstrs -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o k --grid 1 --block 1 print:i32:52 iota:i32:8 i32:3 | FileCheck %s

; CHECK:      arg0: 1 2 3 4 3 4 5 6 0 4 1 5 1 3 5 7
; CHECK-SAME: {{^}} 4 0 1 2 1 2 3 0 5 6 7 3 1 1 0 0
; CHECK-SAME: {{^}} 4 5 3 7 4 1 2 7 0 5 6 0 0 1 2 0 1 111 0 0
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %three) {
  %all = load <8 x i32>, ptr addrspace(1) %in, align 4
  %a = call <4 x i32> @llvm.vector.extract(<8 x i32> %all, i64 0)
  %b = call <4 x i32> @llvm.vector.extract(<8 x i32> %all, i64 4)
  %mask = icmp ne <4 x i32> %a, zeroinitializer
  %v0 = call <4 x i32> @llvm.vector.splice.v4i32(<4 x i32> %a, <4 x i32> %b, i32 1)
  %v1 = call <4 x i32> @llvm.vector.splice.v4i32(<4 x i32> %a, <4 x i32> %b, i32 -1)
  %woven = call <8 x i32> @llvm.vector.interleave2(<4 x i32> %a, <4 x i32> %b)
  %v2 = call <4 x i32> @llvm.vector.extract(<8 x i32> %woven, i64 0)
  %parted = call { <4 x i32>, <4 x i32> } @llvm.vector.deinterleave2(<8 x i32> %all)
  %v3 = extractvalue { <4 x i32>, <4 x i32> } %parted, 1
  %v4 = call <4 x i32> @llvm.masked.expandload(ptr addrspace(1) align 16 %in, <4 x i1> %mask, <4 x i32> %b)
  %v6 = call <4 x i32> @llvm.experimental.vector.compress(<4 x i32> %b, <4 x i1> %mask, <4 x i32> %a)
  %active = call <4 x i1> @llvm.get.active.lane.mask(i32 1, i32 %three)
  %v7 = zext <4 x i1> %active to <4 x i32>
  %quotients = call <4 x i32> @llvm.vp.udiv(<4 x i32> %b, <4 x i32> %a, <4 x i1> %mask, i32 %three)
  %v8 = call <4 x i32> @llvm.vp.merge(<4 x i1> %mask, <4 x i32> %quotients, <4 x i32> %b, i32 %three)
  %loaded = call <4 x i32> @llvm.vp.load(ptr addrspace(1) align 4 %in, <4 x i1> %mask, i32 %three)
  %less = call <4 x i1> @llvm.vp.icmp(<4 x i32> %a, <4 x i32> %b, metadata !"ult", <4 x i1> %mask, i32 4)
  %both = and <4 x i1> %mask, %less
  %v9 = call <4 x i32> @llvm.vp.merge(<4 x i1> %both, <4 x i32> %loaded, <4 x i32> %b, i32 %three)
  %smaller = call <4 x i32> @llvm.vp.umin(<4 x i32> %a, <4 x i32> %b, <4 x i1> %mask, i32 %three)
  %first = call i32 @llvm.experimental.cttz.elts(<4 x i1> %mask, i1 false)
  %sum = call i32 @llvm.vp.reduce.add(i32 100, <4 x i32> %b, <4 x i1> %mask, i32 %three)
  %p0 = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 0
  store <4 x i32> %v0, ptr addrspace(1) %p0
  %p1 = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 1
  store <4 x i32> %v1, ptr addrspace(1) %p1
  %p2 = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 2
  store <4 x i32> %v2, ptr addrspace(1) %p2
  %p3 = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 3
  store <4 x i32> %v3, ptr addrspace(1) %p3
  %p4 = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 4
  store <4 x i32> %v4, ptr addrspace(1) %p4
  %p5 = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 5
  %p6 = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 6
  store <4 x i32> %v6, ptr addrspace(1) %p6
  %p7 = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 7
  store <4 x i32> %v7, ptr addrspace(1) %p7
  %p8 = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 8
  store <4 x i32> %v8, ptr addrspace(1) %p8
  %p9 = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 9
  store <4 x i32> %v9, ptr addrspace(1) %p9
  %p10 = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 10
  %p11 = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 11
  %p12 = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 12
  call void @llvm.masked.compressstore(<4 x i32> %a, ptr addrspace(1) align 4 %p5, <4 x i1> %mask)
  call void @llvm.vp.store(<4 x i32> %b, ptr addrspace(1) align 4 %p10, <4 x i1> %mask, i32 %three)
  call void @llvm.vp.store(<4 x i32> %smaller, ptr addrspace(1) align 4 %p11, <4 x i1> %mask, i32 %three)
  %half = insertelement <2 x i32> poison, i32 %first, i32 0
  %pair = insertelement <2 x i32> %half, i32 %sum, i32 1
  store <2 x i32> %pair, ptr addrspace(1) %p12
  ret void
}
