; A frozen value is one value, whatever its operand's flags and ranges claim.
; RUN: wavec -mcpu=gfx942 -verify-machineinstrs -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o wraps --grid 1 --block 1 print:u32:1 iota:u32:8 array:i32:-1 \
; RUN:   | FileCheck %s --check-prefix=WRAPS
; RUN: wavec-run %t.o claims --grid 1 --block 1 print:u32:3 array:u32:1000 \
; RUN:   | FileCheck %s --check-prefix=CLAIMS

; WRAPS: arg0: 2
; CLAIMS: arg0: 1 1 0

; The index is below 8 where it is used, but only as a whole.
define amdgpu_kernel void @wraps(ptr addrspace(1) %out, ptr addrspace(1) %table, ptr addrspace(1) %in) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %in, i32 %item
  %x = load i32, ptr addrspace(1) %at
  %sum = add nuw i32 %x, 3
  %index = freeze i32 %sum
  %inside = icmp ult i32 %index, 8
  br i1 %inside, label %read, label %end

read:
  %long = zext i32 %index to i64
  %entry = getelementptr i32, ptr addrspace(1) %table, i64 %long
  %value = load i32, ptr addrspace(1) %entry
  store i32 %value, ptr addrspace(1) %out
  br label %end

end:
  ret void
}

define amdgpu_kernel void @claims(ptr addrspace(1) %out, ptr addrspace(1) %in) {
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %in, i32 %item
  %x = load i32, ptr addrspace(1) %at, !range !0
  %ranged = freeze i32 %x
  %low = and i32 %ranged, 255
  %r0 = icmp ult i32 %low, 256
  %hidden = call i32 asm "", "=v,0"(i32 %low)
  %really = icmp ult i32 %hidden, 256
  %agree = icmp eq i1 %r0, %really
  %first = zext i1 %agree to i32
  store i32 %first, ptr addrspace(1) %out

  %joined = or disjoint i32 %hidden, 8
  %frozen = freeze i32 %joined
  %next = add i32 %frozen, %item
  %copy = call i32 asm "", "=v,0"(i32 %frozen)
  %same = icmp eq i32 %next, %copy
  %second = zext i1 %same to i32
  %out.1 = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %second, ptr addrspace(1) %out.1
  %never = icmp eq i32 %item, 5
  br i1 %never, label %side, label %end

side:
  %loaded = load volatile i32, ptr addrspace(1) %in
  br label %end

end:
  %maybe = phi i32 [poison, %entry], [%loaded, %side]
  %defined = freeze i32 %maybe
  %out.2 = getelementptr i32, ptr addrspace(1) %out, i32 2
  store i32 %defined, ptr addrspace(1) %out.2
  ret void
}

!0 = !{i32 0, i32 256}
