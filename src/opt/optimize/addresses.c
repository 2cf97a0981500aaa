/* Addresses in the shapes that instructions take: a base plus a constant, and a uniform base plus a
 * 32-bit offset for each lane.
 *
 * Each address is read as a sum of scaled values and a constant, looking through extensions where
 * the arithmetic cannot wrap. Addresses with the same terms form a family. One that an earlier
 * access of its family dominates becomes that access's address plus a constant; that the earlier
 * access ran is what proves that its own arithmetic did not wrap.
 */
#include "opt/optimize/optimize.h"

enum { MAX_TERMS = 8, MAX_DEPTH = 8, MAX_VISITS = 32 };

typedef enum Extension {
    SAME_WIDTH,
    WITH_ZEROS,
    WITH_SIGN,
    WRAPPED /* a part of a small index, whose sum is right only modulo 2^32 */
} Extension;

typedef struct Term {
    Inst *value;
    uint64_t scale;
    Extension extension;
} Term;

typedef struct Sum {
    uint64_t constant;
    uint32_t count, visits;
    bool shallow; /* only 64-bit operations on divergent values are taken apart */
    bool overflowed, has_wrapped;
    Function *function;
    Term terms[MAX_TERMS];
} Sum;

typedef struct Family {
    const Block *block; /* of the access that leads it */
    Inst *address;
    uint64_t constant;
    uint32_t count;
    Term terms[];
} Family;

/* In the order of the values' ids, so that equal sums have equal lists. */
static void add_term(Sum *sum, Term term) {
    if (term.extension == WITH_SIGN && match_not_negative(term.value))
        term.extension = WITH_ZEROS;
    uint32_t at = 0;
    while (at < sum->count && sum->terms[at].value->id < term.value->id)
        at++;
    if (at < sum->count && sum->terms[at].value == term.value &&
        sum->terms[at].extension == term.extension) {
        sum->terms[at].scale += term.scale;
    } else if (sum->count == MAX_TERMS) {
        sum->overflowed = true;
    } else {
        memmove(&sum->terms[at + 1], &sum->terms[at], (sum->count++ - at) * sizeof term);
        sum->terms[at] = term;
    }
}

static uint64_t extended(const Inst *constant, Extension extension) {
    return extension == WITH_ZEROS ? constant->imm
                                   : (uint64_t)sign_extend(constant->imm, constant->type->bits);
}

/* Whether the extension of the result is the operation on extended arguments; which may change it.
 */
static bool distributes(const Inst *inst, Extension *extension) {
    if (*extension == SAME_WIDTH || *extension == WRAPPED || inst->op == OP_OR)
        return true;
    if (inst->flags & (*extension == WITH_ZEROS ? FLAG_NUW : FLAG_NSW))
        return true;
    if (!match_not_negative(inst) || !(inst->flags & (FLAG_NUW | FLAG_NSW)))
        return false;
    *extension = *extension == WITH_ZEROS ? WITH_SIGN : WITH_ZEROS;
    return true;
}

static void collect(Sum *sum, Term term, unsigned depth);

/* Two indices within 2^30 of zero that differ by a small constant modulo 2^32 differ by just that.
 * So one such index may be taken apart, if it goes into the sum whole. */
static bool collect_wrapped(Sum *sum, Term term, unsigned depth) {
    if (sum->shallow || sum->has_wrapped || term.extension != WITH_SIGN ||
        (match_sign_bits(term.value) < 2 && !term.value->mark) || term.value->type != &type_i32)
        return false;
    Sum inner = {.visits = sum->visits, .has_wrapped = true};
    collect(&inner, (Term){term.value, 1, WRAPPED}, depth);
    sum->visits = inner.visits;
    if (inner.overflowed || inner.constant != (uint64_t)sign_extend(inner.constant, 30))
        return false;
    for (uint32_t i = 0; i < inner.count; i++)
        add_term(sum, inner.terms[i]);
    /* This term stands for the scale of the whole. */
    add_term(sum, (Term){ir_const(sum->function, &type_i32, 1), term.scale, WRAPPED});
    sum->constant += term.scale * inner.constant;
    return sum->has_wrapped = true;
}

static bool collect_operands(Sum *sum, Term term, unsigned depth) {
    const Inst *inst = term.value;
    Inst *first = inst->arg_count >= 2 ? ir_arg(inst, 0) : NULL;
    Inst *second = inst->arg_count >= 2 ? ir_arg(inst, 1) : NULL;
    if (inst->op == OP_CONCAT && inst->type == &type_i64) {
        if (!ir_is_const(second, 0) && !match_sign_of(second, first))
            return false;
        collect(sum, (Term){first, term.scale, second->op == OP_CONST ? WITH_ZEROS : WITH_SIGN},
                depth);
    } else if (match_sum(inst) || inst->op == OP_SUB) {
        if (!distributes(inst, &term.extension))
            return collect_wrapped(sum, term, depth);
        collect(sum, (Term){first, term.scale, term.extension}, depth);
        collect(sum, (Term){second, inst->op == OP_SUB ? -term.scale : term.scale, term.extension},
                depth);
    } else if (inst->op == OP_SHL || inst->op == OP_MUL) {
        if (second->op != OP_CONST || !distributes(inst, &term.extension))
            return false;
        uint64_t factor = inst->op == OP_MUL
                              ? extended(second, term.extension)
                              : UINT64_C(1) << (second->imm & (inst->type->bits - 1));
        collect(sum, (Term){first, term.scale * factor, term.extension}, depth);
    } else if ((inst->op == OP_MAD_U64 || inst->op == OP_MAD_I64) && second->op == OP_CONST) {
        Extension extension = inst->op == OP_MAD_U64 ? WITH_ZEROS : WITH_SIGN;
        collect(sum, (Term){first, term.scale * extended(second, extension), extension}, depth);
        collect(sum, (Term){ir_arg(inst, 2), term.scale, SAME_WIDTH}, depth);
    } else {
        return false;
    }
    return true;
}

static void collect(Sum *sum, Term term, unsigned depth) {
    const Inst *value = term.value;
    bool stays = sum->shallow && (term.extension != SAME_WIDTH || !ir_is_divergent(value));
    if (value->op == OP_CONST)
        sum->constant += term.scale * extended(value, term.extension);
    else if (stays || !depth || ++sum->visits > MAX_VISITS ||
             !collect_operands(sum, term, depth - 1))
        add_term(sum, term);
}

static bool read_sum(Function *function, Sum *sum, Inst *address, bool shallow) {
    sum->constant = sum->count = sum->visits = 0;
    sum->shallow = shallow;
    sum->overflowed = sum->has_wrapped = false;
    sum->function = function;
    collect(sum, (Term){address, 1, SAME_WIDTH}, MAX_DEPTH);
    return !sum->overflowed && sum->count;
}

/* ---- Uniform terms first ---- */

static Inst *build_scaled(Builder *builder, Inst *value, uint64_t scale) {
    if (value->type == &type_i64)
        return build_shift(builder, OP_SHL, value, trailing_zeros(scale));
    return build_binary_const(builder, OP_MUL, value, scale);
}

/* Whether the divergent terms add up to less than 2^32. */
static bool has_short_offset(const Sum *sum) {
    uint64_t reach = 0;
    for (uint32_t i = 0; i < sum->count; i++) {
        const Term *term = &sum->terms[i];
        if (!ir_is_divergent(term->value))
            continue;
        uint64_t largest = low_bits(term->value->type->bits - term->value->high_zeros);
        if (term->extension == WITH_SIGN || term->scale > UINT32_MAX || largest > UINT32_MAX)
            return false;
        reach += largest * term->scale;
        if (reach > UINT32_MAX)
            return false;
    }
    return true;
}

static bool is_worth_rebuilding(const Sum *sum, bool is_short) {
    uint32_t uniform = 0;
    bool varies = false;
    for (uint32_t i = 0; i < sum->count; i++) {
        const Term *term = &sum->terms[i];
        bool divergent = ir_is_divergent(term->value);
        if (!is_power_of_two(term->scale) && !(divergent && is_short))
            return false;
        uniform += !divergent;
        varies |= !divergent && term->value->op == OP_PHI && term->scale == 1;
    }
    return uniform && uniform < sum->count && sum->count > 2 &&
           (is_short || (varies && uniform > 1));
}

/* Adds the terms of one kind to `total`, in its width. */
static Inst *add_terms(Builder *builder, const Sum *sum, bool divergent, Inst *total) {
    for (uint32_t i = 0; i < sum->count; i++) {
        Term term = sum->terms[i];
        if (ir_is_divergent(term.value) != divergent)
            continue;
        if (total->type == &type_i32)
            term.value = build_low(builder, term.value);
        else if (term.extension != SAME_WIDTH)
            term.value = build_widened(builder, term.value, term.extension == WITH_SIGN);
        total = build_binary(builder, OP_ADD, total, build_scaled(builder, term.value, term.scale));
    }
    return total;
}

static Inst *with_scalar_base(Function *function, Inst *access) {
    Inst *address = ir_arg(access, 0);
    unsigned space = access->mem->space;
    Sum sum;
    if ((space != SPACE_GLOBAL && space != SPACE_CONSTANT) || !ir_is_divergent(address) ||
        !read_sum(function, &sum, address, true))
        return address;
    bool is_short = has_short_offset(&sum);
    if (!is_worth_rebuilding(&sum, is_short))
        return address;
    Builder builder = builder_before(function, access);
    address = add_terms(&builder, &sum, false, ir_const(function, &type_i64, 0));
    if (is_short) {
        Inst *offset = add_terms(&builder, &sum, true, ir_const(function, &type_i32, 0));
        address = build_binary(&builder, OP_ADD, address, build_widened(&builder, offset, false));
    } else {
        address = add_terms(&builder, &sum, true, address);
    }
    return optimize_offset(&builder, address, (int64_t)sum.constant, 0);
}

/* ---- Families ---- */

static uint64_t hash_terms(const Sum *sum, unsigned space) {
    uint64_t hash = space;
    for (uint32_t i = 0; i < sum->count; i++)
        hash = hash_mix(hash_mix(hash, sum->terms[i].value->id),
                        sum->terms[i].scale + sum->terms[i].extension);
    return hash;
}

static bool has_terms(const Family *family, const Sum *sum) {
    for (uint32_t i = 0; i < sum->count && family->count == sum->count; i++) {
        const Term *a = &family->terms[i];
        const Term *b = &sum->terms[i];
        if (a->value != b->value || a->scale != b->scale || a->extension != b->extension)
            return false;
    }
    return family->count == sum->count;
}

/* Flat and scratch offsets must be known not to wrap, which only the step up between two valid
 * addresses is. */
static bool follow(Function *function, Inst *access, const Family *family, const Sum *sum) {
    Inst *address = ir_arg(access, 0);
    int64_t distance = sign_extend(sum->constant - family->constant, address->type->bits);
    bool upwards_only = access->mem->space == SPACE_FLAT || access->mem->space == SPACE_PRIVATE;
    if (!block_dominates(family->block, access->block) ||
        !loop_contains(family->block->loop, access->block) || distance != (int32_t)distance ||
        (upwards_only && distance < 0))
        return false;
    uint64_t offset;
    if (!upwards_only && match_const_op(address, OP_ADD, &offset) &&
        (ir_arg(address, 0) == family->address ||
         (family->address->op == OP_ADD && ir_arg(address, 0) == ir_arg(family->address, 0))))
        return true;
    Builder builder = builder_before(function, access);
    ir_set_arg(access, 0,
               optimize_offset(&builder, family->address, distance,
                               upwards_only ? FLAG_NUW | FLAG_NSW : 0));
    return true;
}

static void improve_address(Function *function, WordMap *families, Inst *access) {
    Sum sum;
    if (!read_sum(function, &sum, ir_arg(access, 0), false))
        return;
    void **slot = word_map_slot(function->scratch, families, hash_terms(&sum, access->mem->space));
    Family *family = *slot;
    if (!family || !has_terms(family, &sum)) {
        family = *slot = arena_alloc(function->scratch, sizeof(Family) + sum.count * sizeof(Term));
        family->count = sum.count;
        memcpy(family->terms, sum.terms, sum.count * sizeof(Term));
    } else if (follow(function, access, family, &sum)) {
        return;
    }
    family->block = access->block;
    family->constant = sum.constant;
    family->address = with_scalar_base(function, access);
    ir_set_arg(access, 0, family->address);
}

/* An index that is scaled without overflow for an access is small in the rest of that block, since
 * the access would be undefined otherwise. */
static void note_small_index(Function *function, InstVec *marked, const Inst *access) {
    const Inst *address = ir_arg(access, 0);
    for (uint32_t i = 0; address->type == &type_i32 && i <= (address->op == OP_ADD); i++) {
        const Inst *scaled = address->op == OP_ADD ? ir_arg(address, i) : address;
        uint64_t count;
        if (!match_const_op(scaled, OP_SHL, &count) || !(scaled->flags & FLAG_NSW) || !(count % 32))
            continue;
        Inst *index = ir_arg(scaled, 0);
        if (index->block) {
            index->mark = 1;
            vec_push(function->scratch, marked, index);
        }
    }
}

void optimize_addresses(Function *function) {
    WordMap families = {0};
    InstVec marked = {0};
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            if (!match_access(inst))
                continue;
            note_small_index(function, &marked, inst);
            improve_address(function, &families, inst);
        }
        while (marked.count)
            vec_pop(&marked)->mark = 0;
    }
}
