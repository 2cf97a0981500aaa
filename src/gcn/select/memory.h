/* Addressing and opcodes that ordinary accesses share with the memory intrinsics. */
#ifndef WAVEC_GCN_SELECT_MEMORY_H
#define WAVEC_GCN_SELECT_MEMORY_H

#include "gcn/select/selector.h"

enum { FLAT_OFFSET_LIMIT = 4096, BUFFER_OFFSET_MAX = 4095 };
/* Compare and exchange, as a further AtomicOp. */
enum { ATOMIC_COMPARE = ATOMIC_OP_COUNT };

/* Fills in vaddr and saddr of a GLOBAL instruction that has no offset to spare. */
void select_global_base(Selector *s, const Inst *address, MOperand operands[2]);
/* These split a 32-bit address into the instruction's offset and a rest in any bank. A buffer's
 * rest is OPERAND_NONE if it is zero. */
MOperand select_ds_address(Selector *s, const Inst *address, int32_t *offset);
MOperand select_buffer_offset(Selector *s, const Inst *address, bool may_wrap, int32_t *offset);

unsigned select_buffer_access(bool is_store, unsigned size);
unsigned select_buffer_atomic(const Selector *s, unsigned atomic, unsigned size, unsigned format);

#endif
