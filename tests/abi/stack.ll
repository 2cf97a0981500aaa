; Objects whose lifetimes do not meet share their bytes; one that lives around the loop does not.
; RUN: %on-each -- shared --grid 3 --block 3 print:u32:3 | FileCheck %s --check-prefix=SHARED
; SHARED: arg0: 1033 1033 1033
; RUN: wavec -mcpu=gfx942 %s -o - | FileCheck %s
; CHECK-LABEL: .amdhsa_kernel shared
; CHECK: .amdhsa_private_segment_fixed_size 1200

; Each lane asks for another size, twice, around a call that has a frame of its own.
; RUN: %on-each -- dynamic --grid 5 --block 5 print:u32:5 | FileCheck %s --check-prefix=DYNAMIC
; RUN: %on-each -amdhsa-code-object-version=4 -- dynamic --grid 5 --block 5 print:u32:5 \
; RUN:   | FileCheck %s --check-prefix=DYNAMIC
; DYNAMIC: arg0: 12 12 12 12 12

define internal void @set(ptr addrspace(5) %array, i32 %index, i32 %value) alwaysinline {
  %at = getelementptr i32, ptr addrspace(5) %array, i32 %index
  store volatile i32 %value, ptr addrspace(5) %at
  ret void
}

define internal i32 @get(ptr addrspace(5) %array, i32 %index) alwaysinline {
  %at = getelementptr i32, ptr addrspace(5) %array, i32 %index
  %value = load volatile i32, ptr addrspace(5) %at
  ret i32 %value
}

define amdgpu_kernel void @shared(ptr addrspace(1) %out) {
entry:
  %a = alloca [200 x i32], addrspace(5)
  %b = alloca [150 x i32], addrspace(5)
  %kept = alloca [100 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %latch]
  %sum = phi i32 [0, %entry], [%sum.b, %latch]
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %a)
  call void @set(ptr addrspace(5) %a, i32 %id, i32 1)
  %from.a = call i32 @get(ptr addrspace(5) %a, i32 %id)
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %a)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %b)
  call void @set(ptr addrspace(5) %b, i32 %id, i32 10)
  %from.b = call i32 @get(ptr addrspace(5) %b, i32 %id)
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %b)
  %sum.a = add i32 %sum, %from.a
  %sum.b = add i32 %sum.a, %from.b
  %first = icmp eq i32 %i, 0
  br i1 %first, label %begin, label %latch
begin:
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %kept)
  call void @set(ptr addrspace(5) %kept, i32 %id, i32 1000)
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %done
done:
  %from.kept = call i32 @get(ptr addrspace(5) %kept, i32 %id)
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %kept)
  %total = add i32 %sum.b, %from.kept
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %total, ptr addrspace(1) %at
  ret void
}

define internal void @scribble() noinline {
  %array = alloca [64 x i32], addrspace(5)
  call void @llvm.memset.p5.i32(ptr addrspace(5) %array, i8 -1, i32 256, i1 true)
  ret void
}

; 3 + 4 + 5, and nothing for the alignment and for the stack that was given back.
define internal i32 @grow(i32 %last) noinline {
  %fixed = alloca i32, align 128, addrspace(5)
  %count = add i32 %last, 1
  call void @set(ptr addrspace(5) %fixed, i32 0, i32 5)
  %before = call ptr addrspace(5) @llvm.stacksave.p5()
  %a = alloca i32, i32 %count, addrspace(5)
  %b = alloca i32, i32 %count, align 64, addrspace(5)
  call void @set(ptr addrspace(5) %a, i32 %last, i32 3)
  call void @set(ptr addrspace(5) %b, i32 0, i32 0)
  call void @set(ptr addrspace(5) %b, i32 %last, i32 4)
  call void @scribble()
  %from.a = call i32 @get(ptr addrspace(5) %a, i32 %last)
  %from.b = call i32 @get(ptr addrspace(5) %b, i32 %last)
  call void @llvm.stackrestore.p5(ptr addrspace(5) %before)
  %after = call ptr addrspace(5) @llvm.stacksave.p5()
  %from.fixed = call i32 @get(ptr addrspace(5) %fixed, i32 0)
  %leaks = icmp ne ptr addrspace(5) %before, %after
  %leak = select i1 %leaks, i32 100, i32 0
  %address = ptrtoint ptr addrspace(5) %b to i32
  %misalignment = and i32 %address, 63
  %s1 = add i32 %from.a, %from.b
  %s2 = add i32 %s1, %from.fixed
  %s3 = add i32 %s2, %leak
  %s4 = add i32 %s3, %misalignment
  ret i32 %s4
}

define amdgpu_kernel void @dynamic(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %last = mul i32 %id, 9
  %count = add i32 %last, 1
  %own = alloca i32, i32 %count, addrspace(5)
  call void @set(ptr addrspace(5) %own, i32 %last, i32 0)
  %result = call i32 @grow(i32 %last)
  %zero = call i32 @get(ptr addrspace(5) %own, i32 %last)
  %sum = add i32 %result, %zero
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %at
  ret void
}
