/* The steps of `optimize`. Each needs a shaped function in legal form and keeps it so. */
#ifndef WAVEC_OPT_OPTIMIZE_OPTIMIZE_H
#define WAVEC_OPT_OPTIMIZE_OPTIMIZE_H

#include "ir/cfg.h"
#include "opt/match.h"
#include "opt/simplify.h"

/* These build without a simplifier, and leave the tidying to optimize_simplify. */
void optimize_branches(Function *function);
void optimize_phis(Function *function);
void optimize_demanded_bits(Function *function);
void optimize_inductions(Function *function);
void optimize_addresses(Function *function);
void optimize_strides(Function *function);
void optimize_recurrences(Function *function);
void optimize_atomics(Function *function);

/* These come after it, since it would undo some of their work, and need exact use counts. */
void optimize_merge_accesses(Function *function);
void optimize_combine(Function *function);
void optimize_placement(Function *function, bool arguments_stay);
/* If a kernel has few arguments, hidden ones included, loads them all in its first block, so that
 * it waits for them once. Returns whether they were few. */
bool optimize_gather_arguments(Function *function);

/* A new phi for a dword of this one. */
Inst *optimize_phi_half(Function *function, const Inst *phi, uint32_t bit_offset);

/* For optimize_combine: one permute or funnel shift in place of a tree that moves bytes, or NULL.
 */
Inst *optimize_permute(Builder *builder, Inst *root);

/* For a step that must see the old values until it ends. */
typedef struct OptimizeReplacement {
    Inst *old, *value;
} OptimizeReplacement;
typedef VEC(OptimizeReplacement) OptimizeReplacements;

static inline void optimize_replace_all(const OptimizeReplacements *replacements) {
    for (uint32_t i = 0; i < replacements->count; i++)
        ir_replace(replacements->at[i].old, replacements->at[i].value);
}

static inline bool optimize_is_pure(const Inst *inst) {
    return !op_is(inst->op, OPF_IMPURE) && inst->op != OP_PHI && !(inst->flags & FLAG_STRICT);
}

/* Whether it only names registers or modifies an operand, and so is rarely an instruction. */
static inline bool optimize_is_free(const Inst *inst) {
    return inst->op == OP_SLICE || inst->op == OP_CONCAT || inst->op == OP_EXTRACT_VALUE ||
           inst->op == OP_FNEG || inst->op == OP_FABS;
}

static inline uint32_t optimize_dwords(const Inst *value) {
    return MAX((value->type->bits + 31) / 32, 1);
}

static inline bool optimize_is_scalar_load(const Inst *inst) {
    const MemAccess *mem = inst->mem;
    if (inst->op != OP_LOAD || ir_is_divergent(inst) || !mem_is_simple(mem) || mem->align < 4)
        return false;
    return mem->space == SPACE_CONSTANT ||
           (mem->space == SPACE_GLOBAL && (mem->flags & (MEM_INVARIANT | MEM_NOT_CLOBBERED)));
}

/* What is known of `old` holds for the equal value that replaces it. */
static inline void optimize_inherit_facts(Inst *value, const Inst *old) {
    if (!value->block)
        return;
    value->high_zeros = MAX(value->high_zeros, old->high_zeros);
    value->sign_bits = MAX(value->sign_bits, old->sign_bits);
    value->low_zeros = MAX(value->low_zeros, old->low_zeros);
}

/* The alignment of what lies `offset` bytes from an address with this one. */
static inline uint32_t optimize_align_at(uint32_t align, int64_t offset) {
    uint64_t both = align | (uint64_t)offset;
    return (uint32_t)(both & -both);
}

static inline Inst *optimize_offset(Builder *builder, Inst *address, int64_t offset,
                                    uint32_t flags) {
    Inst *args[] = {address, ir_const(builder->function, address->type, (uint64_t)offset)};
    return offset ? build(builder, &(Recipe){OP_ADD, flags, address->type, 0, 2, args}) : address;
}

#endif
