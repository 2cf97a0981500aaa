; RUN: wavec -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s -o - | FileCheck %s
; RUN: %compile | FileCheck %s --check-prefix=CDNA
declare i32 @llvm.amdgcn.workitem.id.x()

; The sum of (~i * s + id) << 1 over i = 0, 3, 6, for s = id + 2^30, without a product in the loop.
; RUN: %run linear --grid 3 --block 3 print:u32:3 u32:9 u32:1073741824 \
; RUN:   | grep -x 'arg0: 0 4294967278 4294967260'
; CHECK-LABEL: linear:
; CHECK:       {{^}}.LBB
; CHECK-NOT:   {{v_mul|v_mad}}
; CHECK:       s_cbranch
define amdgpu_kernel void @linear(ptr addrspace(1) %out, i32 %n, i32 %big) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %s = add i32 %id, %big
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %not = xor i32 %i, -1
  %product = mul i32 %not, %s
  %moved = add i32 %product, %id
  %term = shl i32 %moved, 1
  %more = add i32 %sum, %term
  %next = add i32 %i, 3
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %done
done:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %more, ptr addrspace(1) %at
  ret void
}

; Lanes leave at different times, each with the value of its own last iteration: 2 * id * (id + s).
; RUN: %run leaving --grid 4 --block 4 print:u32:4 u32:100 | grep -x 'arg0: 0 202 408 618'
define amdgpu_kernel void @leaving(ptr addrspace(1) %out, i32 %s) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %factor = add i32 %id, %s
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = add i32 %i, %id
  %product = mul i32 %sum, %factor
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %id
  br i1 %again, label %loop, label %done
done:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %product, ptr addrspace(1) %at
  ret void
}

; Indices that also address LDS cannot wrap, so their global loads merge.
; RUN: %run small_index --grid 1 --block 1 print:u32:1 iota:u32:16 u32:2 u32:1 | grep -x 'arg0: 12'
; CDNA-LABEL: small_index:
; CDNA:       s_load_dwordx2 {{.*}}0x0{{$}}
; CDNA-NOT:   s_load_dword {{.*}}0x0{{$}}
; CDNA:       s_endpgm
@lds = internal addrspace(3) global [16 x i32] poison
define amdgpu_kernel void @small_index(ptr addrspace(1) noalias %out, ptr addrspace(4) %in, i32 %a, i32 %b) {
  %even = shl i32 %a, 1
  %odd = or disjoint i32 %even, 1
  %i = sub i32 %even, %b
  %j = sub i32 %odd, %b
  %lds.i = getelementptr inbounds i32, ptr addrspace(3) @lds, i32 %i
  %lds.j = getelementptr inbounds i32, ptr addrspace(3) @lds, i32 %j
  store volatile i32 0, ptr addrspace(3) %lds.i
  store volatile i32 0, ptr addrspace(3) %lds.j
  %in.i = getelementptr i32, ptr addrspace(4) %in, i32 %i
  %in.j = getelementptr i32, ptr addrspace(4) %in, i32 %j
  %x = load i32, ptr addrspace(4) %in.i
  %y = load i32, ptr addrspace(4) %in.j
  %r = mul i32 %x, %y
  store i32 %r, ptr addrspace(1) %out
  ret void
}

; Selects between a scalar and 0 share one spread condition.
; RUN: %run spread --grid 2 --block 2 print:u32:4 u32:5 u32:6 | grep -x 'arg0: 0 0 5 6'
; CDNA-LABEL: spread:
; CDNA:       v_cndmask
; CDNA-NOT:   v_cndmask
; CDNA:       s_endpgm
define amdgpu_kernel void @spread(ptr addrspace(1) %out, i32 %a, i32 %b) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = icmp eq i32 %id, 0
  %x = select i1 %first, i32 0, i32 %a
  %y = select i1 %first, i32 0, i32 %b
  %at = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %id
  %next = getelementptr i32, ptr addrspace(1) %at, i32 1
  store i32 %x, ptr addrspace(1) %at
  store i32 %y, ptr addrspace(1) %next
  ret void
}
