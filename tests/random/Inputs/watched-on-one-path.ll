; random-kernels: seed=128392 mcpu=gfx1200 wave=64 O=3 sgprs=0 vgprs=0 block=64 groups=1 stride=16 mattr=+enable-flat-scratch
attributes #0 = { nounwind "denormal-fp-math-f32"="preserve-sign" }
define internal <1 x i32> @f68(i32 %p0) noinline #0 {
b0:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %v0 = sitofp i32 %p0 to float
  %v1 = insertelement <16 x float> <float 0xC048E0DD40000000, float 0x3FE0000000000000, float 0xC0464845C0000000, float 0x8000000000000000, float 0xC046EF6E80000000, float 0x405D0DD300000000, float 0x41E0000000000000, float 0x4010000000000000, float 0x3F10000000000000, float 0x7FF0000000000000, float 0xFFF0000000000000, float 0x40504A8380000000, float 0xC05001CBC0000000, float 0xC0349A2220000000, float 0x40554BD880000000, float 0x40446EBC40000000>, float %v0, i32 0
  %v2 = shufflevector <16 x float> %v1, <16 x float> poison, <16 x i32> zeroinitializer
  %v3 = uitofp i32 %item to float
  %v4 = insertelement <16 x float> splat (float 0x403C8DE2C0000000), float %v3, i32 0
  %v5 = shufflevector <16 x float> %v4, <16 x float> poison, <16 x i32> zeroinitializer
  %v6 = shufflevector <16 x float> %v5, <16 x float> %v2, <16 x i32> <i32 22, i32 29, i32 22, i32 29, i32 26, i32 27, i32 6, i32 19, i32 0, i32 4, i32 14, i32 19, i32 17, i32 25, i32 29, i32 7>
  %v7 = xor i32 %p0, %p0
  %v8 = fmul <16 x float> %v6, %v6
  %v9 = call <16 x float> @llvm.fabs(<16 x float> %v8)
  %v10 = fcmp olt <16 x float> %v9, splat (float 0x39B0000000000000)
  %v11 = select <16 x i1> %v10, <16 x float> splat (float 0x0000000000000000), <16 x float> %v8
  %v12 = fsub <16 x float> %v6, %v11
  %v13 = shufflevector <16 x float> %v12, <16 x float> %v12, <1 x i32> <i32 24>
  %v14 = call <1 x float> @llvm.fabs(<1 x float> %v13)
  %v15 = fcmp olt <1 x float> %v14, splat (float 0x39B0000000000000)
  %v16 = select <1 x i1> %v15, <1 x float> splat (float 0x0000000000000000), <1 x float> %v13
  %v17 = fcmp ord <1 x float> %v16, %v16
  %v18 = select <1 x i1> %v17, <1 x float> %v16, <1 x float> splat (float 0x401C000000000000)
  %v19 = bitcast <1 x float> %v18 to <1 x i32>
  %v20 = sub <1 x i32> splat (i32 -1583285423), %v19
  %v21 = bitcast i32 %v7 to <1 x i32>
  %v22 = xor <1 x i32> %v20, %v21
  ret <1 x i32> %v22
}
@table = internal addrspace(4) constant [16 x i32] [i32 362233200, i32 388373048, i32 745512820, i32 996792450, i32 1296596672, i32 579538584, i32 995927984, i32 322635806, i32 1934500229, i32 2098394933, i32 316837546, i32 97117539, i32 459863158, i32 1156355474, i32 1973819257, i32 754412332], align 16
define amdgpu_kernel void @test(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %counters, i32 %zero, i32 %choices, i32 %p0, <3 x i16> %p1, i8 %p2) #0 {
b0:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %v0 = call i32 @llvm.amdgcn.workgroup.id.x()
  %v1 = mul i32 %v0, 64
  %v2 = add i32 %v1, %item
  %v3 = mul i32 %v2, -1640531535
  %v4 = lshr i32 %v3, 7
  %own = getelementptr inbounds [16 x i8], ptr addrspace(1) %out, i32 %v2
  %stride = add i32 16, 0
  %group = getelementptr [1024 x i8], ptr addrspace(1) %out, i32 %v0
  %v5 = sext i8 %p2 to i32
  %v6 = insertelement <1 x i32> splat (i32 28), i32 %v5, i32 0
  %v7 = shufflevector <1 x i32> %v6, <1 x i32> poison, <1 x i32> zeroinitializer
  %v8 = sub i32 %p0, -1
  %v9 = and i32 %v0, 4095
  %v10 = getelementptr inbounds [4 x i8], ptr addrspace(1) %in, i32 %v9
  %v11 = load i32, ptr addrspace(1) %v10, align 4
  %v12 = trunc i8 %p2 to i1
  %v13 = insertelement <1 x i1> <i1 -1>, i1 %v12, i32 0
  %v14 = shufflevector <1 x i1> %v13, <1 x i1> poison, <1 x i32> zeroinitializer
  %v15 = ashr <1 x i32> %v7, splat (i32 11)
  %v16 = select <1 x i1> %v14, <1 x i32> %v7, <1 x i32> %v15
  %v17 = mul <1 x i32> %v16, splat (i32 42)
  %v18 = shufflevector <1 x i32> %v17, <1 x i32> splat (i32 356131358), <1 x i32> <i32 1>
  %v19 = sub <1 x i32> %v7, %v18
  %v20 = call i32 @llvm.ushl.sat(i32 %v8, i32 28)
  %v21 = call i32 @llvm.bitreverse(i32 %v20)
  %v22 = add i32 %v11, %v21
  %v23 = and i32 %v22, 7
  %v24 = icmp ult i32 %v23, 1
  br i1 %v24, label %b1, label %b2
b1:
  %v25 = call <1 x i32> @f68(i32 %v8)
  %v26 = add <1 x i32> %v19, %v25
  br label %b2
b2:
  %v27 = phi <1 x i32> [ %v19, %b0 ], [ %v26, %b1 ]
  %v28 = and i32 %v0, 32767
  %v29 = and i32 %v8, 32767
  %v30 = mul nuw nsw i32 %v28, %v29
  %v31 = call i32 @llvm.amdgcn.wave.reduce.umax.i32(i32 %v30, i32 0)
  %v32 = sub i32 %v22, %v31
  %v33 = getelementptr inbounds i8, ptr addrspace(1) %in, i32 13056
  %v34 = load <16 x float>, ptr addrspace(1) %v33, align 16
  %v35 = call <16 x float> @llvm.fabs(<16 x float> %v34)
  %v36 = fcmp olt <16 x float> %v35, splat (float 0x39B0000000000000)
  %v37 = select <16 x i1> %v36, <16 x float> splat (float 0x0000000000000000), <16 x float> %v34
  %v38 = fcmp ord <16 x float> %v37, %v37
  %v39 = select <16 x i1> %v38, <16 x float> %v37, <16 x float> splat (float 0x401C000000000000)
  %v40 = extractelement <16 x float> %v39, i32 15
  %v41 = call float @llvm.fabs(float %v40)
  %v42 = fcmp olt float %v41, 0x39B0000000000000
  %v43 = select i1 %v42, float 0x0000000000000000, float %v40
  %v44 = fcmp ord float %v43, %v43
  %v45 = select i1 %v44, float %v43, float 0x401C000000000000
  %v46 = bitcast float %v45 to i32
  %v47 = sub i32 %v32, %v46
  %v48 = getelementptr inbounds i8, ptr addrspace(1) %v33, i32 64
  %v49 = load <16 x float>, ptr addrspace(1) %v48, align 16
  %v50 = call <16 x float> @llvm.fabs(<16 x float> %v49)
  %v51 = fcmp olt <16 x float> %v50, splat (float 0x39B0000000000000)
  %v52 = select <16 x i1> %v51, <16 x float> splat (float 0x0000000000000000), <16 x float> %v49
  %v53 = fcmp ord <16 x float> %v52, %v52
  %v54 = select <16 x i1> %v53, <16 x float> %v52, <16 x float> splat (float 0x401C000000000000)
  %v55 = shufflevector <16 x float> %v54, <16 x float> %v54, <1 x i32> <i32 28>
  %v56 = call <1 x float> @llvm.fabs(<1 x float> %v55)
  %v57 = fcmp olt <1 x float> %v56, splat (float 0x39B0000000000000)
  %v58 = select <1 x i1> %v57, <1 x float> splat (float 0x0000000000000000), <1 x float> %v55
  %v59 = fcmp ord <1 x float> %v58, %v58
  %v60 = select <1 x i1> %v59, <1 x float> %v58, <1 x float> splat (float 0x401C000000000000)
  %v61 = bitcast <1 x float> %v60 to <1 x i32>
  %v62 = xor <1 x i32> %v27, %v61
  %v63 = getelementptr inbounds i8, ptr addrspace(1) %v33, i32 128
  %v64 = load <16 x float>, ptr addrspace(1) %v63, align 16
  %v65 = call <16 x float> @llvm.fabs(<16 x float> %v64)
  %v66 = fcmp olt <16 x float> %v65, splat (float 0x39B0000000000000)
  %v67 = select <16 x i1> %v66, <16 x float> splat (float 0x0000000000000000), <16 x float> %v64
  %v68 = fcmp ord <16 x float> %v67, %v67
  %v69 = select <16 x i1> %v68, <16 x float> %v67, <16 x float> splat (float 0x401C000000000000)
  %v70 = shufflevector <16 x float> %v69, <16 x float> %v69, <1 x i32> <i32 26>
  %v71 = call <1 x float> @llvm.fabs(<1 x float> %v70)
  %v72 = fcmp olt <1 x float> %v71, splat (float 0x39B0000000000000)
  %v73 = select <1 x i1> %v72, <1 x float> splat (float 0x0000000000000000), <1 x float> %v70
  %v74 = fcmp ord <1 x float> %v73, %v73
  %v75 = select <1 x i1> %v74, <1 x float> %v73, <1 x float> splat (float 0x401C000000000000)
  %v76 = bitcast <1 x float> %v75 to <1 x i32>
  %v77 = sub <1 x i32> %v7, %v76
  %v78 = xor i32 %v47, %p0
  %v79 = call i32 @llvm.fshr(i32 %v78, i32 %v78, i32 2147483647)
  %v80 = add i32 %v8, %v79
  %v81 = and <1 x i32> %v62, splat (i32 9)
  %v82 = ashr <1 x i32> %v77, %v81
  %v83 = xor <1 x i32> %v62, %v82
  %v84 = trunc i32 %v47 to i1
  %v85 = select i1 %v84, i32 -1065254578, i32 %v80
  %v86 = call i32 @llvm.amdgcn.permlanex16(i32 %v80, i32 %v85, i32 1674031964, i32 %choices, i1 false, i1 0)
  %v87 = bitcast i32 %v86 to <1 x i32>
  %v88 = add <1 x i32> %v83, %v87
  %v89 = and i32 %v80, 3
  %v90 = sub i32 %v89, 1
  %v91 = xor i32 %v90, %zero
  %v92 = add i32 %v91, 1
  %v93 = mul i32 %v92, 2
  %v94 = add i32 %v93, 1
  %v95 = getelementptr [4 x i8], ptr addrspace(4) @table, i32 %v94
  %v96 = getelementptr [4 x i8], ptr addrspace(4) %v95, i32 0
  %v97 = load float, ptr addrspace(4) %v96, align 4
  %v98 = call float @llvm.fabs(float %v97)
  %v99 = fcmp olt float %v98, 0x39B0000000000000
  %v100 = select i1 %v99, float 0x0000000000000000, float %v97
  %v101 = fcmp ord float %v100, %v100
  %v102 = select i1 %v101, float %v100, float 0x401C000000000000
  %v103 = call float @llvm.fabs(float %v102)
  %v104 = fcmp olt float %v103, 0x39B0000000000000
  %v105 = select i1 %v104, float 0x0000000000000000, float %v102
  %v106 = fcmp ord float %v105, %v105
  %v107 = select i1 %v106, float %v105, float 0x401C000000000000
  %v108 = bitcast float %v107 to i32
  %v109 = xor i32 %v80, %v108
  %v110 = add i32 %v91, 5
  %v111 = mul i32 %v110, 2
  %v112 = add i32 %v111, 1
  %v113 = getelementptr [4 x i8], ptr addrspace(4) @table, i32 %v112
  %v114 = getelementptr [4 x i8], ptr addrspace(4) %v113, i32 0
  %v115 = load float, ptr addrspace(4) %v114, align 4
  %v116 = call float @llvm.fabs(float %v115)
  %v117 = fcmp olt float %v116, 0x39B0000000000000
  %v118 = select i1 %v117, float 0x0000000000000000, float %v115
  %v119 = fcmp ord float %v118, %v118
  %v120 = select i1 %v119, float %v118, float 0x401C000000000000
  %v121 = call float @llvm.fabs(float %v120)
  %v122 = fcmp olt float %v121, 0x39B0000000000000
  %v123 = select i1 %v122, float 0x0000000000000000, float %v120
  %v124 = fcmp ord float %v123, %v123
  %v125 = select i1 %v124, float %v123, float 0x401C000000000000
  %v126 = bitcast float %v125 to <1 x i32>
  %v127 = sub <1 x i32> %v88, %v126
  %v128 = and i32 %v79, 3
  %v129 = sub i32 %v128, 40
  %v130 = xor i32 %v129, %zero
  %v131 = add nsw i32 %v130, 43
  %v132 = mul nsw i32 %v131, 2
  %v133 = getelementptr inbounds [4 x i8], ptr addrspace(4) @table, i32 %v132
  %v134 = getelementptr inbounds [4 x i8], ptr addrspace(4) %v133, i32 1
  %v135 = load float, ptr addrspace(4) %v134, align 4
  %v136 = call float @llvm.fabs(float %v135)
  %v137 = fcmp olt float %v136, 0x39B0000000000000
  %v138 = select i1 %v137, float 0x0000000000000000, float %v135
  %v139 = fcmp ord float %v138, %v138
  %v140 = select i1 %v139, float %v138, float 0x401C000000000000
  %v141 = call float @llvm.fabs(float %v140)
  %v142 = fcmp olt float %v141, 0x39B0000000000000
  %v143 = select i1 %v142, float 0x0000000000000000, float %v140
  %v144 = fcmp ord float %v143, %v143
  %v145 = select i1 %v144, float %v143, float 0x401C000000000000
  %v146 = bitcast float %v145 to <1 x i32>
  %v147 = sub <1 x i32> %v77, %v146
  %v148 = add nsw i32 %v130, 43
  %v149 = mul nsw i32 %v148, 2
  %v150 = add nsw i32 %v149, 0
  %v151 = getelementptr inbounds [4 x i8], ptr addrspace(4) @table, i32 %v150
  %v152 = getelementptr inbounds [4 x i8], ptr addrspace(4) %v151, i32 0
  %v153 = load float, ptr addrspace(4) %v152, align 4
  %v154 = call float @llvm.fabs(float %v153)
  %v155 = fcmp olt float %v154, 0x39B0000000000000
  %v156 = select i1 %v155, float 0x0000000000000000, float %v153
  %v157 = fcmp ord float %v156, %v156
  %v158 = select i1 %v157, float %v156, float 0x401C000000000000
  %v159 = call float @llvm.fabs(float %v158)
  %v160 = fcmp olt float %v159, 0x41F0000000000000
  %v161 = select i1 %v160, float %v159, float 0x0000000000000000
  %v162 = fptoui float %v161 to i32
  %v163 = sub i32 %v109, %v162
  %v164 = getelementptr inbounds i8, ptr addrspace(4) @table, i32 18
  %v165 = load <1 x i32>, ptr addrspace(4) %v164, align 2
  %v166 = extractelement <1 x i32> %v165, i32 0
  %v167 = add i32 %v163, %v166
  %v168 = sitofp i32 %v167 to float
  %v169 = insertelement <16 x float> <float 0xBFF0000000000000, float 0xC010000000000000, float 0x40EFFC0000000000, float 0x405B847020000000, float 0x0000000000000000, float 0x46293E5940000000, float 0x46293E5940000000, float 0x46293E5940000000, float 0x0000000000000000, float 0x40362D2300000000, float 0x41E0000000000000, float 0x0000000000000000, float 0x3FB99999A0000000, float 0x3E70000000000000, float 0xBFF0000000000000, float 0x8000000000000000>, float %v168, i32 0
  %v170 = shufflevector <16 x float> %v169, <16 x float> poison, <16 x i32> zeroinitializer
  %v171 = shufflevector <16 x float> %v170, <16 x float> %v170, <1 x i32> <i32 11>
  %v172 = call <1 x float> @llvm.fabs(<1 x float> %v171)
  %v173 = fcmp olt <1 x float> %v172, splat (float 0x39B0000000000000)
  %v174 = select <1 x i1> %v173, <1 x float> splat (float 0x0000000000000000), <1 x float> %v171
  %v175 = fcmp ord <1 x float> %v174, %v174
  %v176 = select <1 x i1> %v175, <1 x float> %v174, <1 x float> splat (float 0x401C000000000000)
  %v177 = bitcast <1 x float> %v176 to <1 x i32>
  %v178 = sub <1 x i32> %v147, %v177
  %v179 = shl i32 %v20, 16
  %v180 = insertelement <1 x i32> poison, i32 %v179, i64 0
  %v181 = ashr i32 %v167, 24
  %v182 = ashr i32 %v21, 0
  %v183 = call i32 @llvm.ushl.sat(i32 %v182, i32 2)
  %v184 = add i32 %v181, %v183
  %v185 = sub i32 %v167, %v184
  %v186 = call i32 @llvm.smin(i32 %v47, i32 29)
  %v187 = shl i32 %v31, 0
  %v188 = xor i32 %v185, %v187
  %v189 = icmp ule i32 %v186, %v188
  %v190 = xor i1 %v189, -1
  br i1 %v190, label %b4, label %b3
b3:
  br label %b4
b4:
  %v191 = trunc i32 %v47 to i1
  %v192 = call i64 @llvm.amdgcn.ballot(i1 %v191)
  %v193 = trunc i64 %v192 to i32
  %v194 = xor i32 %v47, %v193
  %v195 = xor i32 %v182, 256
  %v196 = call i32 @llvm.amdgcn.wave.reduce.umax.i32(i32 %v195, i32 0)
  %v197 = xor i32 %v194, %v196
  %v198 = ashr <1 x i32> %v177, splat (i32 16)
  %v199 = extractelement <1 x i32> %v198, i32 0
  %v200 = trunc i32 %v199 to i1
  %v201 = trunc i32 %v197 to i1
  %v202 = trunc i32 %v185 to i1
  %v203 = or i1 %v201, %v202
  %v204 = mul i1 %v200, %v203
  br i1 %v204, label %b5, label %b8
b5:
  %v205 = phi i32 [ %v185, %b4 ], [ %v220, %b11 ]
  %v206 = phi i32 [ 0, %b4 ], [ %v232, %b11 ]
  %v207 = call <1 x i32> @f68(i32 %v206)
  %v208 = bitcast <1 x i32> %v207 to i32
  %v209 = xor i32 %v205, %v208
  %v210 = shl i32 %v196, 15
  %v211 = and i32 %v210, 24
  %v212 = call <1 x i32> @f68(i32 %v211)
  %v213 = bitcast <1 x i32> %v212 to i32
  %v214 = sub i32 %v209, %v213
  %v215 = add i32 %v206, 1
  %v216 = lshr i32 %choices, 16
  %v217 = and i32 %v216, 1
  %v218 = trunc i32 %v217 to i1
  %v219 = xor i1 %v218, -1
  br i1 %v219, label %b6, label %b7
b6:
  %v220 = phi i32 [ %v214, %b5 ]
  %v221 = phi i32 [ %v215, %b5 ]
  %v222 = sitofp i1 %v200 to float
  %v223 = zext i1 %v204 to i32
  %v224 = bitcast i32 %v223 to float
  %v225 = call float @llvm.fabs(float %v224)
  %v226 = fcmp olt float %v225, 0x39B0000000000000
  %v227 = select i1 %v226, float 0x0000000000000000, float %v224
  %v228 = fcmp ord float %v227, %v227
  %v229 = select i1 %v228, float %v227, float 0x401C000000000000
  %v230 = fcmp ueq float %v222, %v229
  %v231 = xor i1 %v230, -1
  br i1 %v231, label %b11, label %b10
b10:
  br label %b11
b11:
  %v232 = add i32 %v221, 1
  %v233 = lshr i32 %choices, 11
  %v234 = and i32 %v233, 1
  %v235 = trunc i32 %v234 to i1
  %v236 = icmp ult i32 %v232, 7
  %v237 = and i1 %v235, %v236
  %v238 = xor i1 %v237, -1
  br i1 %v238, label %b7, label %b5
b7:
  %v239 = phi i32 [ %v214, %b5 ], [ %v220, %b11 ]
  %v240 = phi i32 [ %v215, %b5 ], [ %v232, %b11 ]
  %v241 = add i32 %v240, 1
  %v242 = shufflevector <1 x i32> %v180, <1 x i32> %v180, <1 x i32> <i32 1>
  %v243 = and i32 %v239, 0
  %v244 = extractelement <1 x i32> %v242, i32 %v243
  %v245 = trunc i32 %v244 to i1
  %v246 = xor i1 %v245, -1
  br i1 %v246, label %b8, label %b9
b8:
  %v247 = phi i32 [ %v185, %b4 ], [ %v239, %b7 ]
  %v248 = phi i32 [ 0, %b4 ], [ %v241, %b7 ]
  %v249 = add i32 %v248, 1
  %v250 = and i32 %v197, 7
  %v251 = icmp ult i32 %v250, 7
  br i1 %v251, label %b9, label %b9
b9:
  %v252 = phi i32 [ %v239, %b7 ], [ %v247, %b8 ], [ %v247, %b8 ]
  %v253 = phi i32 [ %v241, %b7 ], [ %v249, %b8 ], [ %v249, %b8 ]
  store <1 x i32> %v127, ptr addrspace(1) %own, align 4
  %v254 = getelementptr inbounds i8, ptr addrspace(1) %own, i32 4
  store <1 x i32> %v180, ptr addrspace(1) %v254, align 4
  %v255 = getelementptr inbounds i8, ptr addrspace(1) %own, i32 8
  store i32 %v252, ptr addrspace(1) %v255, align 4
  %v256 = getelementptr inbounds i8, ptr addrspace(1) %own, i32 12
  store i32 %v197, ptr addrspace(1) %v256, align 4
  ret void
}
