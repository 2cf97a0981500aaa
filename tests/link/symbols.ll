; Every kind of symbol, section and relocation links as with lld, and the result runs.
; RUN: rm -rf %t && split-file %s %t && cd %t
; RUN: wavec -mcpu=gfx942 -filetype=obj main.ll && wavec -mcpu=gfx942:xnack- -filetype=obj more.ll
; RUN: wavec -mcpu=gfx1100 -filetype=obj main.ll -o rdna.o
; RUN: llc -mcpu=gfx942 -filetype=obj main.ll -o llc.o
; RUN: wavec -mcpu=gfx942 -filetype=obj < /dev/null > empty.o
; RUN: wavec -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx1100 -filetype=obj data.ll
; RUN: clang -x cl -g -O2 -nogpulib --target=amdgcn-amd-amdhsa -mcpu=gfx942 -emit-llvm -c lines.cl
; RUN: wavec -filetype=obj lines.bc
; RUN: %python %S/Inputs/same_as_lld.py main.o more.o main.o,more.o more.o,main.o,lines.o rdna.o \
; RUN:   llc.o empty.o data.o

; Objects, IR and assembly mix.
; RUN: wavec -filetype=hsaco main.o more.o 2>&1 | FileCheck %s --implicit-check-not=warning
; CHECK: wavec: warning: 'absent' is not defined, so the runtime has to supply it
; RUN: wavec -mcpu=gfx942 -filetype=hsaco main.ll more.o -o mixed.hsaco
; RUN: wavec -mcpu=gfx942 -filetype=hsaco main.ll more.ll -o ir.hsaco
; RUN: wavec -mcpu=gfx942 main.ll && wavec -mcpu=gfx942 more.ll
; RUN: wavec -filetype=hsaco main.s more.s -o assembly.hsaco
; RUN: for code in main mixed ir assembly; do \
; RUN:   wavec-run $code.hsaco sum --grid 1 --block 1 print:array:u32:2 | grep -x 'arg0: 1234567' \
; RUN:   || exit; done

; RUN: wavec -mcpu=gfx942 -filetype=obj hidden.ll
; RUN: wavec -mcpu=gfx942:xnack+ -filetype=obj lines.bc -o xnack.o
; RUN: wavec -mcpu=gfx942 -filetype=obj -amdhsa-code-object-version=5 more.ll -o five.o
; RUN: head -c 700 main.o > cut.o && echo old > out
; RUN: for inputs in 'more.o more.o' hidden.o 'more.o rdna.o' 'more.o xnack.o' 'main.o five.o' \
; RUN:   main.hsaco cut.o /bin/sh; do not wavec -filetype=hsaco $inputs -o out; done 2>&1 \
; RUN:   | FileCheck %s --check-prefix=ERROR
; RUN: grep -x old out
; ERROR: more.o: error: '{{.*}}' is defined in more.o too
; ERROR: hidden.o: error: 'nowhere' is not defined
; ERROR: rdna.o: error: it is for another processor
; ERROR: xnack.o: error: it is for another processor, or other settings of xnack
; ERROR: five.o: error: it has another system or code object version
; ERROR: main.hsaco: error: it is linked already
; ERROR: cut.o: error: the object is truncated or corrupt
; ERROR: /bin/sh: error: only amdgcn objects can be linked

;--- main.ll
target triple = "amdgcn-amd-amdhsa"
$shared = comdat any
@table = addrspace(4) constant [4 x i32] [i32 1, i32 3, i32 7, i32 9]
@protected = protected addrspace(1) global i32 60
@zeros = addrspace(1) global [8 x i32] zeroinitializer, align 4096
@hidden = hidden addrspace(1) global i32 500
@internal = internal addrspace(1) global [2 x i32] [i32 0, i32 4000]
@outside = external addrspace(1) global i32
@absent = extern_weak addrspace(1) global i32
@replaced = weak addrspace(1) global i32 1
@common = common addrspace(1) global i32 0
@named = addrspace(1) global i32 5, section "mine"
@__start_mine = external addrspace(1) global i32
@__stop_mine = external addrspace(1) global i32
@addresses = addrspace(4) externally_initialized constant [7 x ptr addrspace(1)] [
  ptr addrspace(1) @protected,
  ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @internal, i32 1),
  ptr addrspace(1) @outside, ptr addrspace(1) @zeros, ptr addrspace(1) @absent,
  ptr addrspace(1) @__start_mine, ptr addrspace(1) @__stop_mine]
@llvm.global_ctors = appending global [2 x {i32, ptr, ptr}] [
  {i32, ptr, ptr} {i32 65535, ptr @late, ptr null}, {i32, ptr, ptr} {i32 9, ptr @early, ptr null}]

define void @late() {
  store i32 1, ptr addrspace(1) @zeros
  ret void
}

define internal void @early() {
  store i32 1, ptr addrspace(1) @common
  ret void
}

define linkonce_odr i32 @shared(i32 %x) noinline comdat {
  %y = load volatile i32, ptr addrspace(1) @hidden
  %z = add i32 %x, %y
  ret i32 %z
}

define internal i32 @through(i32 %i) noinline {
  %slot = getelementptr ptr addrspace(1), ptr addrspace(4) @addresses, i32 %i
  %address = load volatile ptr addrspace(1), ptr addrspace(4) %slot
  %value = load i32, ptr addrspace(1) %address
  ret i32 %value
}

define amdgpu_kernel void @sum(ptr addrspace(1) %out) {
  %i = load i32, ptr addrspace(1) %out
  %at = getelementptr i32, ptr addrspace(4) @table, i32 %i
  %a = load i32, ptr addrspace(4) %at
  %b = call i32 @through(i32 0)
  %c = call i32 @shared(i32 %a)
  %d = call i32 @through(i32 1)
  %e = call i32 @through(i32 2)
  %f = load i32, ptr addrspace(1) @replaced
  %bc = add i32 %b, %c
  %de = add i32 %d, %e
  %most = add i32 %bc, %de
  %all = add i32 %most, %f
  store i32 %all, ptr addrspace(1) %out
  ret void
}

;--- more.ll
target triple = "amdgcn-amd-amdhsa"
$shared = comdat any
@outside = addrspace(1) global i32 30000
@replaced = addrspace(1) global i32 1200000
@common = common addrspace(1) global [4 x i64] zeroinitializer
@own = internal addrspace(1) global i32 500
@keep = addrspace(1) global ptr @shared

define linkonce_odr i32 @shared(i32 %x) noinline comdat {
  %y = load volatile i32, ptr addrspace(1) @own
  %z = add i32 %x, %y
  ret i32 %z
}

;--- data.ll
; Here the addends are in the data.
@pair = internal addrspace(1) global [2 x i32] zeroinitializer
@second = addrspace(1) global ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @pair, i32 1)

;--- hidden.ll
declare hidden void @nowhere()

define amdgpu_kernel void @k() {
  call void @nowhere()
  ret void
}

;--- lines.cl
kernel void lines(global int *p) {
    p[0] = p[1] * 3;
}
