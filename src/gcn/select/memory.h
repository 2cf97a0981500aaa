/* Addressing and opcodes that ordinary accesses share with the memory intrinsics. */
#ifndef WAVEC_GCN_SELECT_MEMORY_H
#define WAVEC_GCN_SELECT_MEMORY_H

#include "gcn/select/selector.h"

enum { BUFFER_OFFSET_MAX = 4095, DS_OFFSET_MAX = 0xffff };
/* Compare and exchange, as a further AtomicOp. */
enum { ATOMIC_COMPARE = ATOMIC_OP_COUNT };

/* A kind of vector memory instruction. */
typedef enum Unit { UNIT_FLAT, UNIT_GLOBAL, UNIT_SCRATCH, UNIT_BUFFER, UNIT_DS, UNIT_COUNT } Unit;

/* The address operands of an instruction, in their order. */
typedef struct Address {
    Unit unit;
    uint32_t count;
    MOperand operands[3];
    IsaMods mods;
} Address;

/* ---- addresses.c ---- */

/* Of the current access, `extra` bytes on. Only a 64-bit address can have any. */
Address select_address(Selector *s, uint32_t extra);
/* Likewise of any address in a space. */
Address select_address_in(Selector *s, unsigned space, const Inst *address, uint32_t extra);
/* Likewise for the scalar unit: of the aligned `unit` bytes that the current load starts in. */
Address select_scalar_address(Selector *s, unsigned unit, uint32_t extra);
/* Where in an aligned dword a load starts, or -1 if that is unknown or a narrow one leaves it. */
int select_place_in_dword(const Inst *load);
/* A power of two: an instruction of this FLAT kind holds the offsets from 0 to below it. */
int32_t select_offset_limit(Selector *s, Unit unit);
/* A mask: the largest offset of a buffer instruction. */
uint32_t select_buffer_offset_max(const Selector *s);
/* Fills in vaddr and saddr of a GLOBAL instruction that has no offset to spare. */
void select_global_base(Selector *s, const Inst *address, MOperand operands[2]);
/* These split a 32-bit address into the instruction's offset and a rest in any bank. A buffer's
 * rest is OPERAND_NONE if it is zero. */
MOperand select_ds_address(Selector *s, const Inst *address, int32_t *offset);
MOperand select_buffer_offset(Selector *s, const Inst *address, bool may_wrap, int32_t *offset);
/* A value as a buffer instruction can take it for its scalar offset. */
MOperand select_scalar_offset(Selector *s, MOperand offset);

/* ---- memory.c ---- */

unsigned select_access(Unit unit, bool is_store, unsigned size);
bool select_is_scalar_load(const Selector *s, const Inst *load);
/* The scalar load of this many bytes, or the next larger one; ISA_INVALID if there is none of 1 or
 * 2 bytes. */
unsigned select_scalar_load(const Selector *s, bool is_buffer, unsigned size, bool with_sign);
bool select_atomic_must_return(unsigned op);
unsigned select_buffer_atomic(const Selector *s, unsigned atomic, unsigned size, unsigned format);

#endif
