; RUN: %run bytes --grid 1 --block 1 print:array:x32:0x44332211,0x88776655 | FileCheck --check-prefix=BYTES %s
; RUN: %run low_half --grid 2 --block 2 print:array:x64:0x1ffffffff,0x1234567890 | FileCheck --check-prefix=LOW %s
; RUN: %run rows --grid 2 --block 2 print:i32:2 iota:i32:64 u32:10 | FileCheck --check-prefix=ROWS %s
; RUN: %run wraps --grid 1 --block 1 print:iota:i32:8 u32:4294967295 | FileCheck --check-prefix=WRAPS %s
; RUN: %run fused --grid 1 --block 1 print:array:f32:3,5,7 | FileCheck --check-prefix=FUSED %s
; RUN: %compile | FileCheck --check-prefix=CODE %s

; BYTES: arg0: 11880033
; CODE-LABEL: bytes:
; CODE: v_perm_b32
; CODE-NEXT: global_store
define amdgpu_kernel void @bytes(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i64, ptr addrspace(1) %data, i32 %id
  %v = load <2 x i32>, ptr addrspace(1) %at
  %x = extractelement <2 x i32> %v, i32 0
  %y = extractelement <2 x i32> %v, i32 1
  %top = shl i32 %x, 24
  %y.down = lshr i32 %y, 8
  %second = and i32 %y.down, u0xff0000
  %x.down = lshr i32 %x, 16
  %bottom = and i32 %x.down, 255
  %upper = or i32 %top, %second
  %r = or i32 %upper, %bottom
  store i32 %r, ptr addrspace(1) %at
  ret void
}

; Only a dword of the 64-bit result is stored.
; LOW: arg0: 000000011ffffffe 00000012579be019
; CODE-LABEL: low_half:
; CODE-NOT: {{_b64|_u64}}
; CODE: s_endpgm
define amdgpu_kernel void @low_half(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i64, ptr addrspace(1) %data, i32 %id
  %x = load i64, ptr addrspace(1) %at
  %down = lshr i64 %x, 4
  %sum = add i64 %down, %x
  %low = trunc i64 %sum to i32
  store i32 %low, ptr addrspace(1) %at
  ret void
}

; Rows id + 1, id + 2 and id + 4 of a matrix need one multiplication.
; ROWS: arg0: 70 100
; CODE-LABEL: rows:
; CODE: v_mul_lo_u32
; CODE-NOT: v_mul_lo_u32
; CODE: s_endpgm
define amdgpu_kernel void @rows(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %width) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %r1 = add i32 %id, 2
  %r2 = add i32 %id, 1
  %r3 = add i32 %id, 4
  %i1 = mul i32 %r1, %width
  %i2 = mul i32 %width, %r2
  %i3 = mul i32 %r3, %width
  %p1 = getelementptr i32, ptr addrspace(1) %in, i32 %i1
  %p2 = getelementptr i32, ptr addrspace(1) %in, i32 %i2
  %p3 = getelementptr i32, ptr addrspace(1) %in, i32 %i3
  %v1 = load i32, ptr addrspace(1) %p1
  %v2 = load i32, ptr addrspace(1) %p2
  %v3 = load i32, ptr addrspace(1) %p3
  %two = add i32 %v1, %v2
  %sum = add i32 %two, %v3
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %at
  ret void
}

; An index that wraps is not its neighbour's plus a constant.
; WRAPS: arg0: 0 9 2 3 4 5 6 8
define amdgpu_kernel void @wraps(ptr addrspace(1) %data, i32 %last) {
  %far = zext i32 %last to i64
  %base = getelementptr i32, ptr addrspace(1) %data, i64 -4294967288
  %first = getelementptr i32, ptr addrspace(1) %base, i64 %far
  store i32 8, ptr addrspace(1) %first
  %wrapped = add i32 %last, 2
  %near = zext i32 %wrapped to i64
  %second = getelementptr i32, ptr addrspace(1) %data, i64 %near
  store i32 9, ptr addrspace(1) %second
  ret void
}

; FUSED: arg0: -8 14 7
; CODE-LABEL: fused:
; CODE-NOT: v_mul_f32
; CODE: s_endpgm
define amdgpu_kernel void @fused(ptr addrspace(1) %data) {
  %v = load <3 x float>, ptr addrspace(1) %data
  %a = extractelement <3 x float> %v, i32 0
  %b = extractelement <3 x float> %v, i32 1
  %c = extractelement <3 x float> %v, i32 2
  %ab = fmul contract float %a, %b
  %first = fsub contract float %c, %ab
  %ca = fmul contract float %c, %a
  %second = fsub contract float %ca, %c
  store float %first, ptr addrspace(1) %data
  %next = getelementptr float, ptr addrspace(1) %data, i32 1
  store float %second, ptr addrspace(1) %next
  ret void
}
