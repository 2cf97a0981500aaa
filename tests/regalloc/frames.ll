; RUN: %run-each -- far --grid 4 --block 4 print:iota:u32:4 | FileCheck %s --check-prefix=FAR
; FAR: arg0: 1256 1277 1298 1319
; RUN: %run-each -- clobbered --grid 4 --block 4 print:iota:u32:4 u32:5 \
; RUN:   | FileCheck %s --check-prefix=CLOBBERED
; CLOBBERED: arg0: 0 148 2 164

; Spill slots and saved registers lie beyond the reach of an offset field.
define internal i32 @large_frame(i32 %x, <8 x i64> inreg %wide) noinline {
  %array = alloca [5000 x i32], addrspace(5)
  %at = getelementptr i32, ptr addrspace(5) %array, i32 %x
  store volatile i32 %x, ptr addrspace(5) %at
  %one = insertelement <20 x i32> poison, i32 %x, i32 0
  %all = shufflevector <20 x i32> %one, <20 x i32> poison, <20 x i32> zeroinitializer
  %values = add <20 x i32> %all, <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8, i32 9, i32 10, i32 11, i32 12, i32 13, i32 14, i32 15, i32 16, i32 17, i32 18, i32 19>
  %kept = call <16 x i32> asm sideeffect "", "=v,0"(<16 x i32> splat (i32 66))
  %far = getelementptr i32, ptr addrspace(5) %array, i32 4000
  store volatile <20 x i32> %values, ptr addrspace(5) %far, align 4
  %back = load volatile <20 x i32>, ptr addrspace(5) %far, align 4
  %loaded = load volatile i32, ptr addrspace(5) %at
  call void asm sideeffect "", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7},~{v8},~{v9},~{v10},~{v11},~{v12},~{v13},~{v14},~{v15},~{v16},~{v17},~{v18},~{v19},~{v20},~{v21},~{v22},~{v23},~{v24},~{v25},~{v26},~{v27},~{v28},~{v29},~{v30},~{v31},~{v32},~{v33},~{v34},~{v35},~{v36},~{v37},~{v38},~{v39},~{v40},~{v41},~{v42},~{v43},~{v44},~{v45},~{v46},~{v47},~{s4},~{s5},~{s6},~{s7},~{s8},~{s9},~{s10},~{s11},~{s12},~{s13},~{s14},~{s15},~{s16},~{s17},~{s18},~{s19},~{s20},~{s21},~{s22},~{s23},~{s24},~{s25},~{s26},~{s27},~{s28},~{s29},~{s40}"()
  %total = call i64 @llvm.vector.reduce.add(<8 x i64> %wide)
  %high = lshr i64 %total, 32
  %carries = trunc i64 %high to i32
  %a = call i32 @llvm.vector.reduce.add(<20 x i32> %back)
  %b = call i32 @llvm.vector.reduce.add(<16 x i32> %kept)
  %ab = add i32 %a, %b
  %abc = add i32 %ab, %carries
  %result = add i32 %abc, %loaded
  ret i32 %result
}

; 21 * x + 190 + 16 * 66 + 10
define amdgpu_kernel void @far(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %at
  %y = call i32 @large_frame(i32 %x, <8 x i64> inreg splat (i64 5368709120))
  store i32 %y, ptr addrspace(1) %at
  ret void
}

; No VGPR survives, so neither its own scalars nor the caller's can wait in a lane.
define i32 @leaves_nothing(i32 %x, i32 inreg %n) noinline #0 {
  %scaled = mul i32 %n, 3
  call void asm sideeffect "v_mov_b32 v0, -1\0Av_mov_b32 v1, -1\0Av_mov_b32 v2, -1\0Av_mov_b32 v40, -1\0Av_mov_b32 v41, -1\0As_mov_b32 s4, -1\0As_mov_b32 s16, -1\0As_mov_b32 s34, -1\0As_mov_b32 s35, -1\0As_mov_b32 s36, -1", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7},~{v8},~{v9},~{v10},~{v11},~{v12},~{v13},~{v14},~{v15},~{v16},~{v17},~{v18},~{v19},~{v20},~{v21},~{v22},~{v23},~{v24},~{v25},~{v26},~{v27},~{v28},~{v29},~{v30},~{v31},~{v32},~{v33},~{v34},~{v35},~{v36},~{v37},~{v38},~{v39},~{v40},~{v41},~{v42},~{v43},~{v44},~{v45},~{v46},~{v47},~{v48},~{v49},~{v50},~{v51},~{v52},~{v53},~{v54},~{v55},~{v56},~{v57},~{v58},~{v59},~{v60},~{v61},~{v62},~{v63},~{v64},~{v65},~{v66},~{v67},~{v68},~{v69},~{v70},~{v71},~{v72},~{v73},~{v74},~{v75},~{v76},~{v77},~{v78},~{v79},~{v80},~{v81},~{v82},~{v83},~{v84},~{v85},~{v86},~{v87},~{v88},~{v89},~{v90},~{v91},~{v92},~{v93},~{v94},~{v95},~{v96},~{v97},~{v98},~{v99},~{v100},~{v101},~{v102},~{v103},~{v104},~{v105},~{v106},~{v107},~{v108},~{v109},~{v110},~{v111},~{v112},~{v113},~{v114},~{v115},~{v116},~{v117},~{v118},~{v119},~{v120},~{v121},~{v122},~{v123},~{v124},~{v125},~{v126},~{v127},~{v128},~{v129},~{v130},~{v131},~{v132},~{v133},~{v134},~{v135},~{v136},~{v137},~{v138},~{v139},~{v140},~{v141},~{v142},~{v143},~{v144},~{v145},~{v146},~{v147},~{v148},~{v149},~{v150},~{v151},~{v152},~{v153},~{v154},~{v155},~{v156},~{v157},~{v158},~{v159},~{v160},~{v161},~{v162},~{v163},~{v164},~{v165},~{v166},~{v167},~{v168},~{v169},~{v170},~{v171},~{v172},~{v173},~{v174},~{v175},~{v176},~{v177},~{v178},~{v179},~{v180},~{v181},~{v182},~{v183},~{v184},~{v185},~{v186},~{v187},~{v188},~{v189},~{v190},~{v191},~{v192},~{v193},~{v194},~{v195},~{v196},~{v197},~{v198},~{v199},~{v200},~{v201},~{v202},~{v203},~{v204},~{v205},~{v206},~{v207},~{v208},~{v209},~{v210},~{v211},~{v212},~{v213},~{v214},~{v215},~{v216},~{v217},~{v218},~{v219},~{v220},~{v221},~{v222},~{v223},~{v224},~{v225},~{v226},~{v227},~{v228},~{v229},~{v230},~{v231},~{v232},~{v233},~{v234},~{v235},~{v236},~{v237},~{v238},~{v239},~{v240},~{v241},~{v242},~{v243},~{v244},~{v245},~{v246},~{v247},~{v248},~{v249},~{v250},~{v251},~{v252},~{v253},~{v254},~{v255},~{s4},~{s5},~{s6},~{s7},~{s8},~{s9},~{s10},~{s11},~{s12},~{s13},~{s14},~{s15},~{s16},~{s17},~{s18},~{s19},~{s20},~{s21},~{s22},~{s23},~{s24},~{s25},~{s26},~{s27},~{s28},~{s29},~{s30},~{s31},~{s34},~{s35},~{s36},~{s37},~{s38},~{s39},~{s40},~{s41},~{s42},~{s43},~{s44},~{s45},~{s46},~{s47},~{s48},~{s49},~{s50},~{s51},~{s52},~{s53},~{s54},~{s55},~{s56},~{s57},~{s58},~{s59},~{s60},~{s61},~{s62},~{s63},~{s64},~{s65},~{s66},~{s67},~{s68},~{s69},~{s70},~{s71},~{s72},~{s73},~{s74},~{s75},~{s76},~{s77},~{s78},~{s79},~{s80},~{s81},~{s82},~{s83},~{s84},~{s85},~{s86},~{s87},~{s88},~{s89},~{s90},~{s91},~{s92},~{s93},~{s94},~{s95},~{s96},~{s97},~{s98},~{s99},~{s100},~{s101},~{vcc}"()
  %result = add i32 %x, %scaled
  ret i32 %result
}

; The even lanes wait with their values while the odd ones call: 8 * x + 140.
define amdgpu_kernel void @clobbered(ptr addrspace(1) %data, i32 %n) #0 {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %at
  %odd = trunc i32 %id to i1
  br i1 %odd, label %call, label %done
call:
  %y = call i32 @leaves_nothing(i32 %x, i32 inreg %n)
  %seven = mul i32 %y, 7
  %rest = add i32 %seven, %x
  %more = mul i32 %n, 7
  %z = add i32 %rest, %more
  br label %done
done:
  %result = phi i32 [%x, %entry], [%z, %call]
  store i32 %result, ptr addrspace(1) %at
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,64" }

; RUN: %run-each -- tied --grid 1 --block 1 print:iota:u32:64 u32:3 | FileCheck %s --check-prefix=TIED
; TIED: arg0: 0 1 2 99 4 5 {{.*}} 30 31 0 1 2 3 4 5 {{.*}} 30 31{{$}}

; A tuple and its changed copy do not both fit into 64 VGPRs, so the tuple waits in the frame.
define amdgpu_kernel void @tied(ptr addrspace(1) %data, i32 %index) #1 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <32 x i32>, ptr addrspace(1) %data, i32 %id
  %next = getelementptr <32 x i32>, ptr addrspace(1) %at, i32 1
  %tuple = load volatile <32 x i32>, ptr addrspace(1) %at
  %changed = insertelement <32 x i32> %tuple, i32 99, i32 %index
  store volatile <32 x i32> %changed, ptr addrspace(1) %at
  store volatile <32 x i32> %tuple, ptr addrspace(1) %next
  ret void
}

attributes #1 = { "amdgpu-flat-work-group-size"="1,1024" }

; RUN: %run-each -- condition --grid 2 --block 2 print:iota:u32:2 u32:0 \
; RUN:   | FileCheck %s --check-prefix=TAKEN
; TAKEN: arg0: 100 101
; RUN: %run-each -- condition --grid 2 --block 2 print:iota:u32:2 u32:1 \
; RUN:   | FileCheck %s --check-prefix=UNTAKEN
; UNTAKEN: arg0: 0 1
; RUN: wavec -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s -o - | FileCheck %s --check-prefix=SCC
; SCC-LABEL: {{^}}stores_before_branch:
; SCC: s_bitcmp1_b32

; The far address of a slot is computed between a comparison and its branch.
define internal i32 @stores_before_branch(i32 %x, i32 inreg %n) noinline #0 {
entry:
  %array = alloca [5000 x i32], addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %array
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %crowded, label %done
crowded:
  call void asm sideeffect "", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6},~{v7},~{v8},~{v9},~{v10},~{v11},~{v12},~{v13},~{v14},~{v15},~{v16},~{v17},~{v18},~{v19},~{v20},~{v21},~{v22},~{v23},~{v24},~{v25},~{v26},~{v27},~{v28},~{v29},~{v30},~{v31},~{v32},~{v33},~{v34},~{v35},~{v36},~{v37},~{v38},~{v39},~{v40},~{v41},~{v42},~{v43},~{v44},~{v45},~{v46},~{v47},~{v48},~{v49},~{v50},~{v51},~{v52},~{v53},~{v54},~{v55},~{v56},~{v57},~{v58},~{v59},~{v60},~{v61},~{v62},~{v63},~{v64},~{v65},~{v66},~{v67},~{v68},~{v69},~{v70},~{v71},~{v72},~{v73},~{v74},~{v75},~{v76},~{v77},~{v78},~{v79},~{v80},~{v81},~{v82},~{v83},~{v84},~{v85},~{v86},~{v87},~{v88},~{v89},~{v90},~{v91},~{v92},~{v93},~{v94},~{v95},~{v96},~{v97},~{v98},~{v99},~{v100},~{v101},~{v102},~{v103},~{v104},~{v105},~{v106},~{v107},~{v108},~{v109},~{v110},~{v111},~{v112},~{v113},~{v114},~{v115},~{v116},~{v117},~{v118},~{v119},~{v120},~{v121},~{v122},~{v123},~{v124},~{v125},~{v126},~{v127},~{v128},~{v129},~{v130},~{v131},~{v132},~{v133},~{v134},~{v135},~{v136},~{v137},~{v138},~{v139},~{v140},~{v141},~{v142},~{v143},~{v144},~{v145},~{v146},~{v147},~{v148},~{v149},~{v150},~{v151},~{v152},~{v153},~{v154},~{v155},~{v156},~{v157},~{v158},~{v159},~{v160},~{v161},~{v162},~{v163},~{v164},~{v165},~{v166},~{v167},~{v168},~{v169},~{v170},~{v171},~{v172},~{v173},~{v174},~{v175},~{v176},~{v177},~{v178},~{v179},~{v180},~{v181},~{v182},~{v183},~{v184},~{v185},~{v186},~{v187},~{v188},~{v189},~{v190},~{v191},~{v192},~{v193},~{v194},~{v195},~{v196},~{v197},~{v198},~{v199},~{v200},~{v201},~{v202},~{v203},~{v204},~{v205},~{v206},~{v207},~{v208},~{v209},~{v210},~{v211},~{v212},~{v213},~{v214},~{v215},~{v216},~{v217},~{v218},~{v219},~{v220},~{v221},~{v222},~{v223},~{v224},~{v225},~{v226},~{v227},~{v228},~{v229},~{v230},~{v231},~{v232},~{v233},~{v234},~{v235},~{v236},~{v237},~{v238},~{v239},~{v240},~{v241},~{v242},~{v243},~{v244},~{v245},~{v246},~{v247},~{v248},~{v249},~{v250},~{v251},~{v252},~{v253},~{v254},~{v255}"()
  %more = add i32 %x, 100
  br label %done
done:
  %result = phi i32 [%x, %entry], [%more, %crowded]
  ret i32 %result
}

define amdgpu_kernel void @condition(ptr addrspace(1) %data, i32 %n) #0 {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %x = load i32, ptr addrspace(1) %at
  %y = call i32 @stores_before_branch(i32 %x, i32 inreg %n)
  store i32 %y, ptr addrspace(1) %at
  ret void
}
