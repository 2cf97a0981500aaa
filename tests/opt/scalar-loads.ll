; A uniform load is scalar only where nothing in the kernel can have written its memory before it.
; RUN: %run around_loop --grid 1 --block 1 print:array:i32:1,0,0,0 u32:3 | FileCheck %s
; RUN: %compile | FileCheck --check-prefix=CODE %s

; CODE-LABEL: separate:
; CODE-NOT: global_load
; CODE: s_endpgm
define amdgpu_kernel void @separate(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  store i32 1, ptr addrspace(1) %out
  %v = load i32, ptr addrspace(1) %in
  %next = getelementptr i32, ptr addrspace(1) %out, i32 9
  store i32 %v, ptr addrspace(1) %next
  ret void
}

; CODE-LABEL: after_store:
; CODE: global_load_dword
define amdgpu_kernel void @after_store(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  store i32 1, ptr addrspace(1) %out
  %v = load i32, ptr addrspace(1) %in
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; CODE-LABEL: after_acquire:
; CODE: global_load_dword
define amdgpu_kernel void @after_acquire(ptr addrspace(1) noalias %out, ptr addrspace(1) %in) {
  fence syncscope("agent") acquire
  %v = load i32, ptr addrspace(1) %in
  store i32 %v, ptr addrspace(1) %out
  ret void
}

; CHECK: arg0: 1 2 4 8
; CODE-LABEL: around_loop:
; CODE: global_load_dword
define amdgpu_kernel void @around_loop(ptr addrspace(1) noalias %data, i32 %count) {
entry:
  br label %loop
loop:
  %p = phi ptr addrspace(1) [%data, %entry], [%next, %loop]
  %left = phi i32 [%count, %entry], [%fewer, %loop]
  %v = load i32, ptr addrspace(1) %p
  %twice = add i32 %v, %v
  %next = getelementptr i32, ptr addrspace(1) %p, i32 1
  store i32 %twice, ptr addrspace(1) %next
  %fewer = sub i32 %left, 1
  %more = icmp ne i32 %fewer, 0
  br i1 %more, label %loop, label %end
end:
  ret void
}

; A flat argument is a global pointer, and the work-group's size is half a dword of a scalar load.
; CODE-LABEL: flat_argument:
; CODE-NOT: {{flat_|global_load}}
; CODE: global_store_short
define amdgpu_kernel void @flat_argument(ptr %out) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %size.y = getelementptr i8, ptr addrspace(4) %hidden, i32 14
  %v = load i16, ptr addrspace(4) %size.y
  store i16 %v, ptr %out
  ret void
}

; A load past the end of the arguments does not join the others in the first block.
; RUN: %run past_arguments --grid 1 --block 1 print:u32:1 u32:1 | grep -x 'arg0: 3'
define amdgpu_kernel void @past_arguments(ptr addrspace(1) %out, i32 %version) {
entry:
  %newer = icmp eq i32 %version, 7
  br i1 %newer, label %read, label %done
read:
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %far = getelementptr i8, ptr addrspace(4) %hidden, i64 4096
  %v = load i32, ptr addrspace(4) %far
  br label %done
done:
  %r = phi i32 [%v, %read], [3, %entry]
  store i32 %r, ptr addrspace(1) %out
  ret void
}
