/* Appends generic instructions, through the simplifier where one is attached. */
#ifndef WAVEC_IR_BUILD_H
#define WAVEC_IR_BUILD_H

#include "ir/ir.h"

/* An instruction that does not exist yet. */
typedef struct Recipe {
    Op op;
    uint32_t flags;
    const Type *type;
    uint64_t imm; /* the bits of Inst's union */
    uint32_t count;
    Inst *const *args;
} Recipe;

typedef struct Builder Builder;
struct Builder {
    Function *function;
    Block *block;
    Inst *before; /* NULL: at the end of the block */
    uint32_t location;
    /* Gives the value of a recipe: an old one, a constant, or a new one from build_raw. */
    Inst *(*simplify)(Builder *builder, const Recipe *recipe);
    struct Simplifier *simplifier;
};

static inline Builder builder_before(Function *function, Inst *inst) {
    return (Builder){
        .function = function, .block = inst->block, .before = inst, .location = inst->location};
}

static inline Builder builder_at_end(Function *function, Block *block) {
    return (Builder){.function = function, .block = block};
}

/* In no block, and with its arguments still to be set. It keeps no alias scopes, which hold within
 * one run of one function, and is no tail call. */
Inst *ir_copy(Function *function, const Inst *inst);

/* Always a new instruction. Its divergence bit is derived, or set if the recipe's flags have it. */
Inst *build_raw(Builder *builder, const Recipe *recipe);

/* The result need not be new, so do not change it. */
static inline Inst *build(Builder *builder, const Recipe *recipe) {
    return builder->simplify ? builder->simplify(builder, recipe) : build_raw(builder, recipe);
}

Inst *build_unary(Builder *builder, Op op, const Type *type, Inst *a);
/* These have the type of `a`. */
Inst *build_binary(Builder *builder, Op op, Inst *a, Inst *b);
Inst *build_binary_const(Builder *builder, Op op, Inst *a, uint64_t b);
Inst *build_ternary(Builder *builder, Op op, Inst *a, Inst *b, Inst *c);

Inst *build_compare(Builder *builder, Predicate predicate, Inst *a, Inst *b);
Inst *build_select(Builder *builder, Inst *condition, Inst *if_true, Inst *if_false);
Inst *build_extract_value(Builder *builder, Inst *aggregate, uint32_t index);
Inst *build_slice(Builder *builder, const Type *type, Inst *whole, uint32_t bit_offset);
Inst *build_concat(Builder *builder, uint32_t count, Inst *const *parts);
/* These copy the access. */
Inst *build_load(Builder *builder, const Type *type, Inst *address, const MemAccess *mem);
Inst *build_store(Builder *builder, Inst *address, Inst *value, const MemAccess *mem);

/* At the start of the block, with `count` arguments still to be set. */
Inst *build_phi(Function *function, Block *block, const Type *type, uint32_t count);
/* These end the block and add its edges. */
void build_jump(Builder *builder, Block *target);
void build_branch(Builder *builder, Inst *condition, Block *if_true, Block *if_false);

#endif
