; random-kernels: seed=54291 mcpu=gfx1251 wave=32 O=3 sgprs=0 vgprs=0 block=32 groups=2 stride=80 mattr=+cumode,+enable-flat-scratch,+flat-for-global
attributes #0 = { nounwind "denormal-fp-math-f32"="preserve-sign" }
@table = internal addrspace(4) constant [16 x i32] [i32 1599708335, i32 1074008495, i32 1455338270, i32 931217457, i32 530193348, i32 273013713, i32 359268748, i32 1221281443, i32 2097515233, i32 1579624269, i32 1921400662, i32 33069955, i32 1422066800, i32 764669948, i32 911100180, i32 587995516], align 16
@shared = internal addrspace(3) global [2048 x i8] poison, align 16
define amdgpu_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %counters, i32 %zero, i32 %choices, i16 %p0, i16 %p1, i32 %p2) #0 {
b0:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %v0 = call i32 @llvm.amdgcn.workgroup.id.x()
  %v1 = mul i32 %v0, 32
  %v2 = add i32 %v1, %item
  %v3 = mul i32 %v2, -1640531535
  %v4 = lshr i32 %v3, 7
  %own = getelementptr inbounds [80 x i8], ptr addrspace(1) %out, i32 %v2
  %stride = add i32 80, 0
  %group = getelementptr [2560 x i8], ptr addrspace(1) %out, i32 %v0
  %v5 = getelementptr inbounds [64 x i8], ptr addrspace(3) @shared, i32 %item
  %v6 = insertelement <4 x i32> <i32 1, i32 58, i32 1691071048, i32 256>, i32 %item, i32 0
  %v7 = shufflevector <4 x i32> %v6, <4 x i32> poison, <4 x i32> zeroinitializer
  %v8 = mul <4 x i32> %v7, splat (i32 1)
  store <4 x i32> %v8, ptr addrspace(3) %v5, align 16
  %v9 = mul <4 x i32> %v7, splat (i32 305419889)
  %v10 = getelementptr inbounds i8, ptr addrspace(3) %v5, i32 16
  store <4 x i32> %v9, ptr addrspace(3) %v10, align 16
  %v11 = mul <4 x i32> %v7, splat (i32 610839777)
  %v12 = getelementptr inbounds i8, ptr addrspace(3) %v5, i32 32
  store <4 x i32> %v11, ptr addrspace(3) %v12, align 16
  %v13 = mul <4 x i32> %v7, splat (i32 916259665)
  %v14 = getelementptr inbounds i8, ptr addrspace(3) %v5, i32 48
  store <4 x i32> %v13, ptr addrspace(3) %v14, align 16
  %v15 = and i32 %item, 2047
  %v16 = sext i32 %v15 to i64
  %v17 = getelementptr inbounds [4 x i8], ptr addrspace(1) %in, i64 %v16
  %v18 = getelementptr inbounds i8, ptr addrspace(1) %v17, i32 5556
  %v19 = load i32, ptr addrspace(1) %v18, align 4
  %v20 = and i32 %v19, 1023
  %v21 = getelementptr [8 x i8], ptr addrspace(1) %in, i32 %v20
  %v22 = getelementptr inbounds i8, ptr addrspace(1) %v21, i32 3928
  %v23 = load i40, ptr addrspace(1) %v22, align 8
  %v24 = trunc i40 %v23 to i36
  %v25 = addrspacecast ptr addrspace(1) %own to ptr
  %v26 = lshr i32 %choices, 23
  %v27 = and i32 %v26, 1
  %v28 = trunc i32 %v27 to i1
  %v29 = xor i1 %v28, -1
  br i1 %v29, label %b2, label %b1
b1:
  %v30 = getelementptr inbounds i8, ptr addrspace(3) %v5, i32 32
  %v31 = addrspacecast ptr addrspace(3) %v30 to ptr
  br label %b2
b2:
  %v32 = phi ptr [ %v25, %b0 ], [ %v31, %b1 ]
  %v33 = load i32, ptr %v32, align 4
  %v34 = zext i32 %v33 to i36
  %v35 = xor i36 %v24, %v34
  %v36 = trunc i16 %p0 to i1
  br i1 %v36, label %b3, label %b5
b3:
  %v37 = lshr i32 %choices, 20
  %v38 = and i32 %v37, 1
  %v39 = trunc i32 %v38 to i1
  %v40 = xor i1 %v39, -1
  br i1 %v40, label %b5, label %b6
b6:
  %v41 = getelementptr inbounds i8, ptr addrspace(3) %v5, i32 32
  %v42 = addrspacecast ptr addrspace(3) %v41 to ptr
  %v43 = trunc i32 %p2 to i1
  %v44 = lshr i16 %p0, 15
  %v45 = ashr i16 %p1, 15
  %v46 = select i1 %v43, i16 %v44, i16 %v45
  %v47 = icmp ugt i16 %v46, %p0
  br i1 %v47, label %b7, label %b8
b7:
  %v48 = getelementptr inbounds i8, ptr addrspace(1) %own, i32 48
  %v49 = addrspacecast ptr addrspace(1) %v48 to ptr
  br label %b8
b8:
  %v50 = phi ptr [ %v42, %b6 ], [ %v49, %b7 ]
  %v51 = load i40, ptr %v50, align 8
  %v52 = trunc i40 %v51 to i36
  %v53 = xor i36 %v35, %v52
  br label %b4
b5:
  br label %b4
b4:
  %v54 = phi i36 [ %v53, %b8 ], [ %v35, %b5 ]
  %v55 = getelementptr inbounds i8, ptr addrspace(1) %own, i32 64
  store i32 %v19, ptr addrspace(1) %v55, align 4
  %v56 = sext i36 %v54 to i40
  %v57 = getelementptr inbounds i8, ptr addrspace(1) %own, i32 72
  store i40 %v56, ptr addrspace(1) %v57, align 8
  ret void
}
