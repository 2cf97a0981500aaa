/* The parts of expand_operations, and the control flow that they build in the middle of a block. */
#ifndef WAVEC_OPT_EXPAND_EXPAND_H
#define WAVEC_OPT_EXPAND_EXPAND_H

#include "ir/build.h"

/* Each of these takes a builder that stands before an instruction, and leaves it before that same
 * instruction, in the block where control goes on. */

typedef struct Fork {
    Builder if_true, if_false;
    Block *join;
} Fork;

Fork expand_fork(Builder *builder, Inst *condition);
Inst *expand_join(Function *function, const Fork *fork, Inst *if_true, Inst *if_false);

/* A loop that runs at least once, with one value carried around it. */
typedef struct Repeat {
    Builder body;
    Inst *carried;
} Repeat;

Repeat expand_repeat(Builder *builder, Inst *first);
void expand_repeat_while(const Repeat *repeat, Inst *condition, Inst *next);

/* Between a scalar or a vector, and the integer of its width. */
Inst *expand_to_bits(Builder *builder, Inst *value);
Inst *expand_from_bits(Builder *builder, const Type *type, Inst *bits);
/* Truncates or extends with zeros. */
Inst *expand_resize(Builder *builder, const Type *type, Inst *integer);
/* The offset may be an integer of any width. */
Inst *expand_pointer_add(Builder *builder, Inst *pointer, Inst *offset);
Inst *expand_operation(Builder *builder, Op op, const Type *type, uint32_t count,
                       Inst *const *args);

/* The bytes of the next access of up to 16, where `left` remain; and the type to move them in. */
uint64_t expand_piece_size(uint64_t left);
const Type *expand_piece_type(Builder *builder, uint64_t size);
/* `multiple` divides the offset of the piece. */
MemAccess expand_piece_access(const MemAccess *whole, uint64_t size, uint64_t multiple);

/* These replace the instruction, where it needs that. */
void expand_switch(Function *function, Inst *inst);
void expand_memory_intrinsic(Function *function, Inst *inst);
void expand_masked_access(Function *function, Inst *inst);
void expand_atomic(Function *function, Inst *inst);

/* These work on a whole function whose blocks are analyzed (ir/cfg.h), and leave dead code. */
void expand_infer_spaces(Function *function);
/* Says whether it promoted any. Those with computed offsets stay unless `takes_indexed`. */
bool expand_promote_allocas(Function *function, bool takes_indexed);
/* Whether it goes through a flat pointer that expand_infer_spaces could replace. */
bool expand_may_infer_space(const Inst *inst);

/* After the expansions above, which may leave accesses through such pointers. */
void expand_buffer_pointers(Function *function);

#endif
