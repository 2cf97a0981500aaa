; A compute shader goes along two chain functions. Each takes other lanes, and the first uses the
; stack, calls a function, and has arguments where the descriptor and the stack pointer belong.
; DEFINE: %{cpu} =
; DEFINE: %{check} = wavec -mtriple=amdgcn -mcpu=%{cpu} -verify-machineinstrs -filetype=obj %s -o %t.o \
; DEFINE:   && wavec-run %t.o start --shader cs --grid 32 --block 32 --exec 0xf --vgprs 2 \
; DEFINE:     print:i32:4 i32:100 extra:iota:i32:32 | FileCheck %s
; REDEFINE: %{cpu} = gfx1030
; RUN: %{check}
; REDEFINE: %{cpu} = gfx1100
; RUN: %{check}
; REDEFINE: %{cpu} = gfx1201
; RUN: %{check}

; Lane 3 is off in @middle, and lanes 0 and 3 are on in @last. Lane 3 keeps its own number, which
; the others read.
; CHECK: arg0: 2133 0 0 3

%scalars = type {ptr addrspace(1), <32 x i32>}

define amdgpu_cs void @start(ptr addrspace(1) inreg %out, i32 inreg %hundred, i32 %lane) {
  %stops = icmp eq i32 %hundred, 0
  br i1 %stops, label %stop, label %go
stop:
  ret void
go:
  %one = insertvalue %scalars poison, ptr addrspace(1) %out, 0
  %first = insertelement <32 x i32> zeroinitializer, i32 %hundred, i32 0
  %many = insertelement <32 x i32> %first, i32 1000, i32 30
  %two = insertvalue %scalars %one, <32 x i32> %many, 1
  %pair = insertelement <2 x i32> poison, i32 %lane, i32 0
  %both = insertelement <2 x i32> %pair, i32 %lane, i32 1
  call void (ptr, i32, %scalars, <2 x i32>, i32, ...) @llvm.amdgcn.cs.chain(ptr @middle, i32 7, %scalars inreg %two, <2 x i32> %both, i32 0)
  unreachable
}

define amdgpu_gfx i32 @twice(i32 %value) noinline {
  %result = shl i32 %value, 1
  ret i32 %result
}

define amdgpu_cs_chain void @middle(%scalars inreg %in, i32 %lane, i32 %value) {
  %slot = alloca i32, addrspace(5)
  %many = extractvalue %scalars %in, 1
  %thousand = extractelement <32 x i32> %many, i32 30
  store volatile i32 %thousand, ptr addrspace(5) %slot
  %loaded = load volatile i32, ptr addrspace(5) %slot
  %doubled = call amdgpu_gfx i32 @twice(i32 %loaded)
  %hundred = extractelement <32 x i32> %many, i32 0
  %sum = add i32 %doubled, %hundred
  %all = call i32 @llvm.amdgcn.set.inactive.chain.arg(i32 0, i32 %value)
  %third = call i32 @llvm.amdgcn.readlane(i32 %all, i32 3)
  %three = call i32 @llvm.amdgcn.strict.wwm(i32 %third)
  %eleven = mul i32 %three, 11
  %total = add i32 %sum, %eleven
  %pair = insertelement <2 x i32> poison, i32 %lane, i32 0
  %both = insertelement <2 x i32> %pair, i32 %total, i32 1
  call void (ptr, i32, %scalars, <2 x i32>, i32, ...) @llvm.amdgcn.cs.chain(ptr @last, i32 9, %scalars inreg %in, <2 x i32> %both, i32 0)
  unreachable
}

define amdgpu_cs_chain_preserve void @last(%scalars inreg %in, i32 %lane, i32 %value) {
  %out = extractvalue %scalars %in, 0
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %value, ptr addrspace(1) %at
  ret void
}
