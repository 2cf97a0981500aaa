; An export reads its registers until a wait proves that it is done.
; RUN: llvm-mc -triple=amdgcn -mcpu=gfx900 -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o waits --grid 2 --block 2 --shader vs | FileCheck %s
; RUN: not wavec-run %t.o hurries --grid 2 --block 2 --shader vs 2>&1 | FileCheck %s --check-prefix=FAULT

; CHECK: export0.target 12
; CHECK: export0.lanes 0x3
; CHECK: @export0.0+4 7
; FAULT: v0 is overwritten before the wait for 'exp pos0 v0, off, off, off done'
.macro shader name, count
.type \name, @function
\name:
  v_mov_b32 v0, 7
  exp pos0 v0, off, off, off done
  s_waitcnt expcnt(\count)
  v_mov_b32 v0, 8
  s_endpgm
.size \name, . - \name
.endm
shader waits, 0
shader hurries, 1
