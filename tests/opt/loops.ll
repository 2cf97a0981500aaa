; RUN: %run pointers --grid 2 --block 2 print:i32:2 iota:i32:32 u32:8 u32:3 | FileCheck --check-prefix=POINTERS %s
; RUN: %run counters --grid 2 --block 2 print:x64:4 u64:0xc0000001 | FileCheck --check-prefix=COUNTERS %s
; RUN: %run quotients --grid 2 --block 2 print:u32:2 u32:7 | FileCheck --check-prefix=QUOTIENTS %s
; RUN: %compile | FileCheck --check-prefix=CODE %s

; Two pointers for each lane become one scalar offset.
; POINTERS: arg0: 54 60
; CODE-LABEL: pointers:
; CODE: {{^}}.LBB
; CODE-NOT: {{_u64|_i64}}
; CODE: s_cbranch
define amdgpu_kernel void @pointers(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %stride, i32 %count) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %other = xor i32 %id, 2
  %p0 = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %q0 = getelementptr i32, ptr addrspace(1) %in, i32 %other
  br label %loop
loop:
  %p = phi ptr addrspace(1) [%p0, %entry], [%p.next, %loop]
  %q = phi ptr addrspace(1) [%q0, %entry], [%q.next, %loop]
  %sum = phi i32 [0, %entry], [%sum.next, %loop]
  %i = phi i32 [0, %entry], [%i.next, %loop]
  %a = load i32, ptr addrspace(1) %p
  %b = load i32, ptr addrspace(1) %q
  %both = add i32 %a, %b
  %sum.next = add i32 %sum, %both
  %p.next = getelementptr i32, ptr addrspace(1) %p, i32 %stride
  %q.next = getelementptr i32, ptr addrspace(1) %q, i32 %stride
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i.next, %count
  br i1 %more, label %loop, label %end
end:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum.next, ptr addrspace(1) %at
  ret void
}

; The upper half of %narrow is never read. That of %step is, but only through %wide's next value.
; COUNTERS: arg0: 0000000040000003 0000000240000003 0000000040000004 0000000240000006
define amdgpu_kernel void @counters(ptr addrspace(1) %out, i64 %increment) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = zext i32 %id to i64
  br label %loop
loop:
  %narrow = phi i64 [%first, %entry], [%narrow.next, %loop]
  %step = phi i64 [%first, %entry], [%step.next, %loop]
  %wide = phi i64 [0, %entry], [%wide.next, %loop]
  %i = phi i32 [0, %entry], [%i.next, %loop]
  %narrow.next = add i64 %narrow, %increment
  %step.next = add i64 %step, %increment
  %wide.next = add i64 %wide, %step
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i, 3
  br i1 %more, label %loop, label %end
end:
  %at = getelementptr [2 x i64], ptr addrspace(1) %out, i32 %id
  %low = trunc i64 %narrow to i32
  store i32 %low, ptr addrspace(1) %at
  %second = getelementptr i64, ptr addrspace(1) %at, i32 1
  store i64 %wide, ptr addrspace(1) %second
  ret void
}

; The divisor's reciprocal leaves the loop.
; QUOTIENTS: arg0: 12 13
; CODE-LABEL: quotients:
; CODE: v_rcp
; CODE: {{^}}.LBB
; CODE-NOT: v_rcp
; CODE: s_endpgm
define amdgpu_kernel void @quotients(ptr addrspace(1) %out, i32 %divisor) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %x = phi i32 [%id, %entry], [%x.next, %loop]
  %sum = phi i32 [0, %entry], [%sum.next, %loop]
  %quotient = udiv i32 %x, %divisor
  %sum.next = add i32 %sum, %quotient
  %x.next = add i32 %x, 10
  %more = icmp ult i32 %x.next, 50
  br i1 %more, label %loop, label %end
end:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum.next, ptr addrspace(1) %at
  ret void
}
