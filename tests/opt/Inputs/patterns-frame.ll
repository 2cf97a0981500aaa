; The kernel around the statements of patterns.py. A lane has 512 bytes of %data: its global row, and
; at 128, 256 and 384 the places for its hash and for its other two rows.
@rows = internal addrspace(3) global [8 x [128 x i8]] undef, align 16

define amdgpu_kernel void @main(ptr addrspace(1) %data, ptr addrspace(4) %table, i32 %u) {
entry:
  %private = alloca [96 x i8], align 8, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %small = and i32 %id, 3
  %uniform.small = and i32 %u, 3
  %global = getelementptr inbounds [512 x i8], ptr addrspace(1) %data, i32 %id
  %local = getelementptr inbounds [128 x i8], ptr addrspace(3) @rows, i32 %id
  %as.integer = ptrtoint ptr addrspace(1) %global to i64
  %flat = inttoptr i64 %as.integer to ptr
  %hash.place = getelementptr i8, ptr addrspace(1) %global, i32 128
  %local.place = getelementptr i8, ptr addrspace(1) %global, i32 256
  %private.place = getelementptr i8, ptr addrspace(1) %global, i32 384
  call void @llvm.memcpy.p3.p1.i32(ptr addrspace(3) align 8 %local, ptr addrspace(1) align 8 %local.place, i32 96, i1 false)
  call void @llvm.memcpy.p5.p1.i32(ptr addrspace(5) align 8 %private, ptr addrspace(1) align 8 %private.place, i32 96, i1 false)
; BODY
  store i32 %hash, ptr addrspace(1) %hash.place
  call void @llvm.memcpy.p1.p3.i32(ptr addrspace(1) align 8 %local.place, ptr addrspace(3) align 8 %local, i32 96, i1 false)
  call void @llvm.memcpy.p1.p5.i32(ptr addrspace(1) align 8 %private.place, ptr addrspace(5) align 8 %private, i32 96, i1 false)
  ret void
}
