; RUN: %run bytes --grid 64 --block 64 print:array:u8:1,2,255,0,9,5,100,7 | FileCheck --check-prefix=BYTES %s
; RUN: %run floats --grid 64 --block 64 print:array:f32:0,100,-5 print:array:f16:1,2 | FileCheck --check-prefix=FLOATS %s
; RUN: %run swap --grid 1 --block 1 print:array:u16:1,2,0,0,0,0 | FileCheck --check-prefix=SWAP %s
; RUN: %run flat --grid 4 --block 4 print:u64:5 | FileCheck --check-prefix=FLAT %s
; RUN: %run counter --grid 8 --block 8 print:array:i32:100,4 print:i32:16 | FileCheck --check-prefix=COUNTER %s
; RUN: %compile | FileCheck --check-prefix=CODE %s

; BYTES: arg0: 65 2 192 63 9 9 0 7
define amdgpu_kernel void @bytes(ptr addrspace(1) %p) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %b = trunc i32 %id to i8
  %not = xor i8 %b, -1
  %p2 = getelementptr i8, ptr addrspace(1) %p, i32 2
  %p3 = getelementptr i8, ptr addrspace(1) %p, i32 3
  %p5 = getelementptr i8, ptr addrspace(1) %p, i32 5
  %p6 = getelementptr i8, ptr addrspace(1) %p, i32 6
  atomicrmw add ptr addrspace(1) %p, i8 1 syncscope("agent") monotonic
  atomicrmw and ptr addrspace(1) %p2, i8 %not syncscope("agent") monotonic
  atomicrmw umax ptr addrspace(1) %p3, i8 %b monotonic
  atomicrmw uinc_wrap ptr addrspace(1) %p5, i8 9 monotonic
  atomicrmw usub_sat ptr addrspace(1) %p6, i8 2 monotonic
  ret void
}

; FLOATS: arg0: 2016 36 63
; FLOATS: arg1: 1 66
define amdgpu_kernel void @floats(ptr addrspace(1) %p, ptr addrspace(1) %halves) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %x = uitofp i32 %id to float
  %p1 = getelementptr float, ptr addrspace(1) %p, i32 1
  %p2 = getelementptr float, ptr addrspace(1) %p, i32 2
  %h1 = getelementptr half, ptr addrspace(1) %halves, i32 1
  atomicrmw fadd ptr addrspace(1) %p, float %x syncscope("agent") monotonic
  atomicrmw fsub ptr addrspace(1) %p1, float 1.0 seq_cst
  atomicrmw fmax ptr addrspace(1) %p2, float %x monotonic, !amdgpu.no.fine.grained.memory !{}
  atomicrmw fadd ptr addrspace(1) %h1, half 1.0 monotonic
  ret void
}

; SWAP: arg0: 1 7 2 1 1 0
define amdgpu_kernel void @swap(ptr addrspace(1) %p) {
  %p1 = getelementptr i16, ptr addrspace(1) %p, i32 1
  %hit = cmpxchg ptr addrspace(1) %p1, i16 2, i16 7 monotonic monotonic
  %miss = cmpxchg ptr addrspace(1) %p, i16 2, i16 8 monotonic monotonic
  %a = extractvalue {i16, i1} %hit, 0
  %b = extractvalue {i16, i1} %hit, 1
  %c = extractvalue {i16, i1} %miss, 0
  %d = extractvalue {i16, i1} %miss, 1
  %b16 = zext i1 %b to i16
  %d16 = zext i1 %d to i16
  %v0 = insertelement <4 x i16> poison, i16 %a, i32 0
  %v1 = insertelement <4 x i16> %v0, i16 %b16, i32 1
  %v2 = insertelement <4 x i16> %v1, i16 %c, i32 2
  %v3 = insertelement <4 x i16> %v2, i16 %d16, i32 3
  %p2 = getelementptr i16, ptr addrspace(1) %p, i32 2
  store <4 x i16> %v3, ptr addrspace(1) %p2, align 4
  ret void
}

; Odd lanes update their own stack, even ones the last element of the output.
; FLAT: arg0: 10 15 10 15 10
define amdgpu_kernel void @flat(ptr addrspace(1) %out) {
  %own = alloca i64, addrspace(5)
  store i64 10, ptr addrspace(5) %own
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  %last = getelementptr i64, ptr addrspace(1) %out, i32 4
  %shared = addrspacecast ptr addrspace(1) %last to ptr
  %private = addrspacecast ptr addrspace(5) %own to ptr
  %p = select i1 %odd, ptr %private, ptr %shared
  atomicrmw add ptr %p, i64 5 seq_cst
  %r = load i64, ptr addrspace(5) %own
  %at = getelementptr i64, ptr addrspace(1) %out, i32 %id
  store i64 %r, ptr addrspace(1) %at
  ret void
}

; One lane acts for all the odd ones.
; COUNTER: arg0: 112 9
; COUNTER: arg1: 0 0 100 4 0 0 103 9 0 0 106 9 0 0 109 9
; CODE-LABEL: counter:
; CODE: v_mbcnt_hi
; CODE: global_atomic_add
; CODE: v_readfirstlane
define amdgpu_kernel void @counter(ptr addrspace(1) %p, ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %count, label %end
count:
  %sum = atomicrmw add ptr addrspace(1) %p, i32 3 syncscope("agent") monotonic
  %p1 = getelementptr i32, ptr addrspace(1) %p, i32 1
  %most = atomicrmw max ptr addrspace(1) %p1, i32 9 syncscope("agent") monotonic
  %at = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %at
  %next = getelementptr i32, ptr addrspace(1) %at, i32 1
  store i32 %most, ptr addrspace(1) %next
  br label %end
end:
  ret void
}

; A counter is uniform in its loop, but not after lanes have left at different times: 1 + 2 + 3 + 4.
; RUN: %run after_loop --grid 4 --block 4 print:u32:1 | grep -x 'arg0: 10'
define amdgpu_kernel void @after_loop(ptr addrspace(1) %sum) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %again = icmp ult i32 %i, %id
  br i1 %again, label %loop, label %done
done:
  %old = atomicrmw add ptr addrspace(1) %sum, i32 %next syncscope("agent") monotonic
  ret void
}
