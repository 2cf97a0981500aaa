/* What the simplifier's driver shares with its folds.
 *
 * A fold looks at a Node and gives its value, or NULL. Use counts mean nothing while a function is
 * being built, so a fold must pay whether or not the values that it looks through have other uses.
 * Nothing is concluded from flags that can make poison: two equal values are merged whatever their
 * flags.
 */
#ifndef WAVEC_OPT_SIMPLIFY_FOLD_H
#define WAVEC_OPT_SIMPLIFY_FOLD_H

#include "opt/match.h"
#include "opt/simplify.h"

typedef enum Fold {
#define FOLD(name) FOLD_##name,
#include "opt/simplify/folds.def"
#undef FOLD
    FOLD_COUNT
} Fold;

enum { NODE_MAX_ARGS = 32 };

typedef struct Numbered {
    uint32_t hash, id;
} Numbered;

struct Simplifier {
    KnownBits *known; /* by id, less `first_id` */
    Inst **values;    /* likewise */
    uint32_t first_id, capacity;
    Numbered *table; /* ids count from 1 here */
    uint32_t table_mask, table_count;
    uint32_t depth; /* of folds that are building their results */
    uint32_t hits[FOLD_COUNT];
};

/* A recipe in normal form, with what is known of its result. */
typedef struct Node {
    Builder *builder;
    const Type *type;
    Op op;
    uint32_t flags, count, width;
    uint64_t imm;
    uint64_t ones; /* `width` bits */
    KnownBits known;
    unsigned sign_bits;
    union {
        Inst *args[NODE_MAX_ARGS];
        struct {
            Inst *a, *b, *c; /* NULL where there are fewer */
        };
    };
} Node;

/* Counts the fold of the variable `node`, and gives its result. */
#define FOLDED(name, value) (node->builder->simplifier->hits[FOLD_##name]++, (value))

static inline KnownBits known_of(const Simplifier *simplifier, const Inst *value) {
    unsigned width = value->type->bits;
    if (width - 1 >= 64)
        return (KnownBits){0, 0};
    uint64_t ones = UINT64_MAX >> (64 - width);
    if (value->op == OP_CONST)
        return (KnownBits){~value->imm & ones, value->imm};
    uint32_t index = value->id - simplifier->first_id;
    KnownBits known = index < simplifier->capacity ? simplifier->known[index] : (KnownBits){0, 0};
    if (!(value->low_zeros | value->high_zeros))
        return known;
    known.zeros |= low_bits(value->low_zeros) & ones;
    known.zeros |= value->high_zeros >= width ? ones : ones & ~(ones >> value->high_zeros);
    return known;
}

static inline KnownBits node_known(const Node *node, const Inst *value) {
    return known_of(node->builder->simplifier, value);
}

/* The bits that may be set, which is also the largest unsigned value. */
static inline uint64_t node_possible(const Node *node, const Inst *value) {
    return ~node_known(node, value).zeros & low_bits(value->type->bits);
}

static inline Inst *node_const(const Node *node, uint64_t bits) {
    return ir_const(node->builder->function, node->type, bits);
}

static inline Inst *node_dword(const Node *node, uint32_t bits) {
    return ir_const(node->builder->function, &type_i32, bits);
}

/* The node with another operation and arguments, keeping its type and flags. */
Inst *node_rebuild(const Node *node, Op op, Inst *a, Inst *b, Inst *c);

typedef struct SignedRange {
    int64_t low, high;
} SignedRange;

SignedRange known_signed_range(const Node *node, const Inst *value);
/* Sets `known` and `sign_bits`, and adds the flags that they prove. */
void known_bits_infer(Node *node);

/* Whether the operation could be done on constant arguments, all of at most 64 bits. */
bool fold_evaluate(const Node *node, uint64_t *result);

Inst *fold_add(Node *node);
Inst *fold_sub(Node *node);
Inst *fold_mul(Node *node);
Inst *fold_mul_24(Node *node);
Inst *fold_mul_high(Node *node);
Inst *fold_mad(Node *node);
Inst *fold_carry_result(Node *node);
Inst *fold_min_max(Node *node);
Inst *fold_saturating(Node *node);
Inst *fold_abs(Node *node);
/* For a 64-bit add, sub or shl. */
Inst *fold_narrow(Node *node);

Inst *fold_logic(Node *node);
Inst *fold_shift(Node *node);
Inst *fold_field(Node *node);
Inst *fold_funnel(Node *node);
Inst *fold_perm(Node *node);

Inst *fold_slice(Node *node);
Inst *fold_concat(Node *node);
Inst *fold_extend(Node *node);
Inst *fold_index(Node *node);

Inst *fold_icmp(Node *node);
Inst *fold_select(Node *node);

Inst *fold_sign(Node *node);
Inst *fold_float_arithmetic(Node *node);
Inst *fold_canonicalize(Node *node);
Inst *fold_fcmp(Node *node);
Inst *fold_int_to_float(Node *node);
Inst *fold_rounding(Node *node);

#endif
