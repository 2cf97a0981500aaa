/* What the files of the legalizer share.
 *
 * Every source value maps to one Inst, in a form that follows from the source type:
 *  - A scalar of up to 64 bits is a legal value of its container type: i1, i16, or else the
 *    smaller of i32 and i64 that holds it. Bits above the source width are junk, and are cleaned
 *    only where an operation looks at them.
 *  - A longer scalar is a legal tuple, or a bundle of legal pieces.
 *  - A vector is a list of its lanes, or is packed like the integer of its size. It keeps the form
 *    in which it was made, and a user that needs the other converts it.
 *  - An aggregate is a list of its members.
 * Lists and bundles are records in scratch memory, which never reach a block.
 */
#ifndef WAVEC_OPT_LEGALIZE_LEGALIZE_H
#define WAVEC_OPT_LEGALIZE_LEGALIZE_H

#include "opt/hardware.h"
#include "opt/simplify.h"

enum {
    FORM_LIST = OP_AGGREGATE,
    FORM_BUNDLE = OP_BITCAST, /* every piece but the last has `imm` dwords */
    LARGEST_TUPLE = 32        /* dwords */
};

typedef struct Legalizer {
    Builder builder;
    Function *function;
    bool is_hasty;         /* at -O0 */
    const Inst *source;    /* the instruction at hand */
    uint32_t strict;       /* its FLAG_STRICT, which every float operation inherits */
    uint32_t source_count; /* ids below this are source values */
    Inst **values;         /* by source id */
    struct Survey *survey;
    InstVec parts; /* a stack for legal_scatter */
} Legalizer;

/* One lane of an elementwise instruction. */
typedef struct Operation {
    Op op;
    uint32_t flags;
    uint32_t lane;
    uint64_t imm;
    const Type *type; /* of the result; a struct stands for two results of its scalar types */
    const Type *types[3];
    Inst *args[3];
} Operation;

/* An integer of any width. */
typedef struct Number {
    Inst *at;
    unsigned bits;
} Number;

typedef enum Extension { EXTEND_ANY, EXTEND_ZERO, EXTEND_SIGN } Extension;

/* How a vector is cut into legal values. */
typedef enum Shape { SHAPE_LANES, SHAPE_WORDS, SHAPE_WHOLE } Shape;

/* ---- emit.c: legal operations. Unless it is given, the type is that of `a` ---- */

Inst *legal_emit(Legalizer *l, Op op, const Type *type, uint32_t flags, uint32_t count,
                 Inst *const *args);
Inst *legal_cast(Legalizer *l, Op op, const Type *type, Inst *a);
Inst *legal_op2(Legalizer *l, Op op, Inst *a, Inst *b);
Inst *legal_op3(Legalizer *l, Op op, Inst *a, Inst *b, Inst *c);
/* The constant has the type that `op` wants. */
Inst *legal_op_const(Legalizer *l, Op op, Inst *a, uint64_t b);
Inst *legal_compare(Legalizer *l, Predicate predicate, Inst *a, Inst *b);
Inst *legal_compare_const(Legalizer *l, Predicate predicate, Inst *a, uint64_t b);
Inst *legal_select(Legalizer *l, Inst *condition, Inst *if_true, Inst *if_false);
/* Two i16 or two i32. */
Inst *legal_pair(Legalizer *l, Inst *low, Inst *high);
/* OP_ADD_CARRY or OP_SUB_BORROW. Replaces `*carry`, which may be NULL at first. */
Inst *legal_carry_op(Legalizer *l, Op op, Inst *a, Inst *b, Inst **carry);

/* a * b + addend, of two i32 and an i64, on the vector unit. */
Inst *legal_mad_carry(Legalizer *l, Inst *a, Inst *b, Inst *addend, Inst **carry);

/* Float operations, which round as they are written. */
Inst *real_op1(Legalizer *l, Op op, Inst *a);
Inst *real_op2(Legalizer *l, Op op, Inst *a, Inst *b);
Inst *real_op_const(Legalizer *l, Op op, Inst *a, double b);
Inst *real_fma(Legalizer *l, Inst *a, Inst *b, Inst *c);
/* c - a * b */
Inst *real_residual(Legalizer *l, Inst *a, Inst *b, Inst *c);
Inst *real_cast(Legalizer *l, Op op, const Type *type, Inst *a);
Inst *real_compare_const(Legalizer *l, Predicate predicate, Inst *a, double b);
/* In the format that the legal type stands for. */
Inst *real_const(Legalizer *l, const Type *type, double value);

static inline Inst *legal_i32(Legalizer *l, uint32_t value) {
    return ir_const(l->function, &type_i32, value);
}

static inline bool legal_has(const Legalizer *l, Feature feature) {
    return target_has(l->function->target, feature);
}

static inline bool legal_is_vliw(const Legalizer *l) {
    return hardware_is_vliw(l->function->target);
}

/* Whether these dwords are multiplied by a unit that can add 64 bits to the product. */
static inline bool legal_has_multiply_add(const Legalizer *l, const Inst *a, const Inst *b) {
    return (ir_is_divergent(a) || ir_is_divergent(b)) &&
           isa_has(l->function->target, V_MAD_U64_U32);
}

static inline unsigned words_for(unsigned bits) {
    return (bits + 31) / 32;
}

/* `bits` is at most 64. */
static inline const Type *container_for(unsigned bits) {
    return bits > 32 ? &type_i64 : bits == 16 ? &type_i16 : bits == 1 ? &type_i1 : &type_i32;
}

static inline Inst **legal_array(Legalizer *l, size_t count) {
    return NEW_RAW(l->function->scratch, Inst *, count);
}

_Noreturn void legal_unsupported(Legalizer *l);

/* ---- values.c: the forms of values ---- */

Inst *legal_constant(Legalizer *l, Inst *constant);

/* The form of argument `index` of a source instruction. */
static inline Inst *legal_arg(Legalizer *l, const Inst *source, uint32_t index) {
    Inst *arg = ir_arg(source, index);
    Inst *value = l->values[arg->id];
    return value ? value : legal_constant(l, arg);
}

/* These keep `items`. */
Inst *legal_list(Legalizer *l, uint32_t count, Inst **items);
Inst *legal_bundle(Legalizer *l, uint32_t count, Inst **pieces);
Inst *legal_list_of_two(Legalizer *l, Inst *first, Inst *second);
/* The packed form of `bits` bits, given in dwords. */
Inst *legal_from_words(Legalizer *l, unsigned bits, Inst **words);

/* Dwords of a packed value, as one legal value. */
Inst *legal_word(Legalizer *l, Inst *packed, unsigned index);
Inst *legal_span(Legalizer *l, Inst *packed, unsigned first, unsigned count);
Inst *legal_lane(Legalizer *l, const Type *type, Inst *vector, unsigned index);
/* A new array of all lanes. */
Inst **legal_lanes(Legalizer *l, const Type *type, Inst *vector);
Inst *legal_pack(Legalizer *l, const Type *type, Inst *value);
/* An undefined or zero value of any type. */
Inst *legal_filled(Legalizer *l, const Type *type, bool undefined);

/* Pushes the legal values that hold `value` onto l->parts. */
void legal_scatter(Legalizer *l, const Type *type, Inst *value, Shape shape);
/* The inverse; advances `*parts`. */
Inst *legal_gather(Legalizer *l, const Type *type, Inst ***parts, Shape shape);

/* ---- survey.c: how values are used, found out the first time that someone asks ---- */

/* `first` has the first source instruction of each block. */
void legal_prepare_survey(Legalizer *l, Inst *const *first);
bool legal_phi_stays_whole(Legalizer *l, const Inst *phi);
bool legal_load_wants_sign(Legalizer *l, const Inst *load);

/* ---- numbers.c and limbs.c: basic integer arithmetic ---- */

Number number_const(Legalizer *l, unsigned bits, int64_t value);
/* The lowest `count` bits set. */
Number number_mask(Legalizer *l, unsigned bits, unsigned count);
/* The same number with the rest of its container, or of its last dword, made clean. */
Inst *number_clean(Legalizer *l, Number a, Extension extension);
Number number_resize(Legalizer *l, Number a, unsigned bits, Extension extension);
/* Addition, subtraction, multiplication, logic, shifts, minima and maxima. */
Number number_op(Legalizer *l, Op op, Number a, Number b);
Number number_op_flags(Legalizer *l, Op op, Number a, Number b, uint32_t flags);
Number number_op_const(Legalizer *l, Op op, Number a, int64_t b);
Inst *number_compare(Legalizer *l, Predicate predicate, Number a, Number b);
Inst *number_compare_const(Legalizer *l, Predicate predicate, Number a, int64_t b);
Number number_select(Legalizer *l, Inst *condition, Number if_true, Number if_false);
/* `sign` is an i32 that is 0 or -1. */
Number number_negate_if(Legalizer *l, Number a, Inst *sign);
Inst *number_sign(Legalizer *l, Number a);
/* a * b + addend, all i64; `addend` may be NULL. */
Inst *legal_multiply_64(Legalizer *l, Inst *a, Inst *b, Inst *addend);

/* The same on dwords, for numbers of more than 32 bits. */
Number limbs_op(Legalizer *l, Op op, Number a, Number b);
/* OP_ADD_CARRY or OP_SUB_BORROW over whole dwords. */
Number limbs_carry_op(Legalizer *l, Op op, Number a, Number b, Inst **carry);
Inst *limbs_compare(Legalizer *l, Predicate predicate, Number a, Number b);

/* ---- fallbacks.c ---- */

/* OP_PERM of one dword. */
Inst *legal_permute(Legalizer *l, Inst *word, uint32_t selector);
/* OP_FLOOR, OP_CEIL, OP_FTRUNC or OP_ROUNDEVEN. */
Inst *legal_round_double(Legalizer *l, Op op, Inst *x);
Inst *legal_float_of_same_class(Legalizer *l, Inst *half);

static inline bool legal_lacks_rounding(const Legalizer *l, Op op, unsigned bits) {
    return bits == 64 && op >= OP_FLOOR && op <= OP_NEARBYINT &&
           hardware_is_first_generation(l->function->target);
}

/* ---- Operations on scalars ---- */

Inst *legal_scalar(Legalizer *l, const Operation *operation);
Inst *legal_integer(Legalizer *l, const Operation *operation);
Inst *legal_divide(Legalizer *l, Op op, Number a, Number b, uint32_t flags);
/* An i32; junk for 0 unless `zero_counts`. */
Inst *legal_leading_zeros(Legalizer *l, Number a, bool zero_counts);

Inst *legal_float(Legalizer *l, const Operation *operation);
Inst *legal_float_divide(Legalizer *l, const Operation *operation);
Inst *legal_square_root(Legalizer *l, Inst *x, uint32_t flags);
Inst *legal_elementary(Legalizer *l, const Operation *operation);
Inst *legal_copy_sign(Legalizer *l, Number magnitude, Number sign);
/* Whether the f32 may be a denormal that counts. */
bool legal_may_be_denormal(const Legalizer *l, const Inst *x);
/* The operation that `op`, on floats of `type`, is on the hardware; OP_COUNT if it takes more. */
Op legal_native_float_op(const Legalizer *l, Op op, const Type *type, uint32_t flags);

Inst *legal_convert(Legalizer *l, const Operation *operation);
Inst *legal_float_resize(Legalizer *l, Inst *x, const Type *from, const Type *to, uint32_t flags);
Inst *legal_from_integer(Legalizer *l, Number a, Extension extension, const Type *to);

/* The flags of the sum that a ptradd with these flags is. */
static inline uint32_t legal_offset_flags(uint32_t flags, const Inst *offset) {
    return (flags & FLAG_NUW) || ((flags & FLAG_NSW) && offset->high_zeros) ? FLAG_NUW : 0;
}

Inst *legal_pointer(Legalizer *l, const Operation *operation);
/* The 64-bit form of an address in SPACE_CONSTANT32. */
Inst *legal_widen_address(Legalizer *l, Inst *address);

/* ---- Whole instructions, taken from l->source ---- */

Inst *legal_elementwise(Legalizer *l);
/* These two give NULL unless an add, or an icmp that looks for its carry, has a special form. */
Inst *legal_special_sum(Legalizer *l);
Inst *legal_carry_of_sum(Legalizer *l);
Inst *legal_vector(Legalizer *l);
Inst *legal_reduction(Legalizer *l);
/* Whether a dynamic index into this vector uses OP_INDEX_READ or OP_INDEX_WRITE. */
bool legal_indexes_registers(const Type *vector, const Inst *index);
Inst *legal_memory(Legalizer *l);
Inst *legal_intrinsic(Legalizer *l);

#endif
