/* Fuses operations where use counts say that it pays, into forms that the simplifier would rather
 * not see: fused multiply-adds, 64-bit multiply-adds for scaled indices, bit fields and permutes.
 *
 * A backward sweep, so that a tree is seen from its root and what it leaves dead goes at once.
 * Before it, the users of merged loads are simplified, which makes slices of slices and the like
 * fold.
 */
#include "isa/isa.h"
#include "opt/optimize/optimize.h"

/* ---- After merging ---- */

static bool has_marked_argument(const Inst *inst) {
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (ir_arg(inst, i)->mark)
            return true;
    return false;
}

static void refold_merged(Function *function) {
    Builder builder = builder_at_end(function, NULL);
    InstVec marked = {0};
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            Inst *value = inst;
            bool moves_bits = inst->op == OP_SLICE || inst->op == OP_CONCAT || inst->op == OP_UBFE;
            if (moves_bits && (inst->mark || (marked.count && has_marked_argument(inst)))) {
                if (!builder.simplifier)
                    simplifier_attach(&builder);
                builder.block = block;
                builder.before = inst;
                builder.location = inst->location;
                value = build(&builder, &(Recipe){inst->op, 0, inst->type, inst->imm,
                                                  inst->arg_count, inst->args});
                optimize_inherit_facts(value, inst);
                ir_replace(inst, value);
                value->mark = 1;
            }
            if (value->mark)
                vec_push(function->scratch, &marked, value);
        }
    }
    while (marked.count)
        vec_pop(&marked)->mark = 0;
    if (builder.simplifier)
        ir_remove_dead(function);
}

/* ---- Floats ---- */

/* The fused operation that may stand for this product and sum, or OP_COUNT. */
static Op fusion_of(const Function *function, const Inst *sum, const Inst *product) {
    bool packed = sum->op == OP_PK_FADD;
    if (product->op != (packed ? OP_PK_FMUL : OP_FMUL) ||
        ((sum->flags | product->flags) & FLAG_STRICT))
        return OP_COUNT;
    const Target *target = function->target;
    bool single = sum->type == &type_i32 && !packed;
    if ((sum->flags & product->flags & FLAG_CONTRACT) &&
        (!single || target_has(target, FEATURE_FAST_FMA32)))
        return packed ? OP_PK_FMA : OP_FMA;
    /* v_mad_f32 rounds twice, as the two operations do, but always flushes denormals. */
    return single && function->mode.flush_f32 && isa_has(target, V_MAD_F32) ? OP_FMAD : OP_COUNT;
}

static Inst *negated(Builder *builder, Op negation, Inst *value) {
    if (value->op == negation)
        return ir_arg(value, 0);
    if (value->op == OP_CONST && negation == OP_FNEG)
        return ir_const(builder->function, value->type,
                        value->imm ^ UINT64_C(1) << (value->type->bits - 1));
    return build_unary(builder, negation, value->type, value);
}

static Inst *contract(Builder *builder, const Inst *sum) {
    Op negation = sum->op == OP_PK_FADD ? OP_PK_FNEG : OP_FNEG;
    const Inst *product = NULL;
    uint32_t side = 0;
    for (uint32_t i = 0; i < 2; i++) {
        const Inst *term = ir_arg(sum, i);
        term = term->op == negation ? ir_arg(term, 0) : term;
        /* A product from outside the loop is no work inside it. */
        if (fusion_of(builder->function, sum, term) == OP_COUNT ||
            (term->block->loop != sum->block->loop && term->uses > 1))
            continue;
        if (!product || term->uses < product->uses) {
            product = term;
            side = i;
        }
    }
    if (!product || (product->uses > 1 && product->block != sum->block))
        return NULL;
    Inst *args[] = {ir_arg(product, 0), ir_arg(product, 1), ir_arg(sum, 1 - side)};
    if ((ir_arg(sum, side) != product) != (sum->op == OP_FSUB && side == 1)) {
        uint32_t factor = args[1]->op == OP_CONST || args[1]->op == negation;
        args[factor] = negated(builder, negation, args[factor]);
    }
    if (sum->op == OP_FSUB && side == 0)
        args[2] = negated(builder, negation, args[2]);
    Op op = fusion_of(builder->function, sum, product);
    return build(builder,
                 &(Recipe){op, sum->flags & product->flags & FLAG_FAST, sum->type, 0, 3, args});
}

/* ---- Integers ---- */

/* One multiply-add in place of an extension, a shift and a 64-bit addition. */
static Inst *scaled_index(Builder *builder, const Inst *sum, uint32_t side) {
    enum { LARGEST_INLINE_SHIFT = 6 };
    Inst *base = ir_arg(sum, 1 - side);
    const Inst *index = ir_arg(sum, side);
    uint64_t shift = 0;
    uint32_t sharers = index->uses;
    if (match_const_op(index, OP_SHL, &shift))
        index = ir_arg(index, 0);
    /* Only CDNA 2 and later multiply at the full rate. */
    if (!target_has(builder->function->target, FEATURE_UNIFIED_VGPRS) && (!shift || sharers > 2))
        return NULL;
    if (!isa_has(builder->function->target, V_MAD_U64_U32) || index->op != OP_CONCAT ||
        !ir_is_divergent(index) || base->op == OP_CONST || shift > LARGEST_INLINE_SHIFT)
        return NULL;
    Inst *low = ir_arg(index, 0);
    bool is_unsigned = ir_is_const(ir_arg(index, 1), 0);
    /* A uniform base and a dword are an addressing mode. */
    if (is_unsigned ? !shift && !ir_is_divergent(base) : !match_sign_of(ir_arg(index, 1), low))
        return NULL;
    Inst *args[] = {low, ir_const(builder->function, &type_i32, UINT64_C(1) << shift), base};
    return build(builder,
                 &(Recipe){is_unsigned ? OP_MAD_U64 : OP_MAD_I64, 0, &type_i64, 0, 3, args});
}

/* The operand without a mask or extension that a 24-bit multiply applies itself; or NULL. */
static Inst *operand_of_24_bits(Inst *value, bool is_signed) {
    uint64_t constant;
    if (is_signed ? match_const_op(value, OP_SBFE, &constant) && !constant &&
                        ir_is_const(ir_arg(value, 2), 24)
                  : match_const_op(value, OP_AND, &constant) && constant == 0xffffff)
        return ir_arg(value, 0);
    return (is_signed ? match_sign_bits(value) > 8 : value->high_zeros >= 8) ? value : NULL;
}

static Inst *multiply_24(Builder *builder, const Inst *product) {
    for (unsigned is_signed = 0; is_signed < 2; is_signed++) {
        Inst *a = operand_of_24_bits(ir_arg(product, 0), is_signed);
        Inst *b = operand_of_24_bits(ir_arg(product, 1), is_signed);
        if (a && b && (a != ir_arg(product, 0) || b != ir_arg(product, 1)))
            return build_binary(builder, is_signed ? OP_MUL_I24 : OP_MUL_U24, a, b);
    }
    return NULL;
}

static Inst *bit_field(Builder *builder, const Inst *inst) {
    const Inst *inner = ir_arg(inst, 0);
    uint64_t outer;
    uint64_t constant;
    if (!match_const_op(inst, inst->op, &outer))
        return NULL;
    if (inst->op == OP_AND) {
        if (!is_power_of_two(outer + 1) || !match_const_op(inner, OP_LSHR, &constant))
            return NULL;
        return build_field(builder, OP_UBFE, ir_arg(inner, 0), constant, population(outer));
    }
    if (inner->uses > 1 || !outer)
        return NULL;
    if (match_const_op(inner, OP_SHL, &constant) && constant < outer)
        return build_field(builder, OP_UBFE, ir_arg(inner, 0), outer - constant, 32 - outer);
    if (match_const_op(inner, OP_AND, &constant) && is_power_of_two((constant >> outer) + 1))
        return build_field(builder, OP_UBFE, ir_arg(inner, 0), outer,
                           population(constant >> outer));
    return NULL;
}

/* Selecting a value or 0 by one bit is an and with that bit, spread. */
static Inst *mask_by_bit(Builder *builder, const Inst *select) {
    const Inst *test = ir_arg(select, 0);
    uint64_t zero;
    uint64_t bit;
    if (!match_const_op(test, OP_ICMP, &zero) || zero || test->imm > ICMP_NE || test->uses > 1 ||
        !match_const_op(ir_arg(test, 0), OP_AND, &bit) || !is_power_of_two(bit) ||
        ir_arg(test, 0)->type != &type_i32 ||
        !ir_is_const(ir_arg(select, test->imm == ICMP_EQ ? 1 : 2), 0) || !ir_is_divergent(select))
        return NULL;
    Inst *mask = build_field(builder, OP_SBFE, ir_arg(ir_arg(test, 0), 0), trailing_zeros(bit), 1);
    return build_binary(builder, OP_AND, mask, ir_arg(select, test->imm == ICMP_EQ ? 2 : 1));
}

/* Where v_cndmask cannot read a scalar beside its mask, selecting one or 0 is an and with the
 * condition, spread; the selects of a block that follow each other share that. */
static Inst *mask_by_condition(Builder *builder, Inst *select, Inst **spread) {
    Inst *test = ir_arg(select, 0);
    uint32_t side = ir_is_const(ir_arg(select, 1), 0) ? 2 : 1;
    Inst *value = ir_arg(select, side);
    const Target *target = builder->function->target;
    if (test->uses < 2 || !ir_is_divergent(test) || ir_is_divergent(value) ||
        value->op == OP_CONST || !ir_is_const(ir_arg(select, 3 - side), 0) ||
        target_has(target, FEATURE_TWO_CONSTANT_BUS) || target_has(target, FEATURE_VLIW))
        return NULL;
    Inst *kept = ir_const(builder->function, &type_i32, side == 1 ? UINT32_MAX : 0);
    if (*spread && ir_arg(*spread, 0) == test && ir_arg(*spread, 1) == kept) {
        ir_unlink(*spread);
        ir_insert(select->block, select, *spread);
    } else {
        *spread = build_select(builder, test, kept,
                               ir_const(builder->function, &type_i32, side == 1 ? 0 : UINT32_MAX));
    }
    return build_binary(builder, OP_AND, *spread, value);
}

static Inst *signed_load(const Inst *field) {
    Inst *load = ir_arg(field, 0);
    if (load->op != OP_LOAD || load->uses > 1 || load->mem->size > 2 ||
        !ir_is_const(ir_arg(field, 1), 0) ||
        !ir_is_const(ir_arg(field, 2), load->mem->size * UINT64_C(8)))
        return NULL;
    load->mem->flags |= MEM_SIGN_EXTEND;
    load->high_zeros = load->sign_bits = 0;
    return load;
}

static Inst *combine_dword(Builder *builder, Inst *inst, Inst **spread) {
    Inst *value;
    switch (inst->op) {
    case OP_AND:
    case OP_LSHR:
        return (value = optimize_permute(builder, inst)) ? value : bit_field(builder, inst);
    case OP_OR:
    case OP_SHL:
    case OP_FSHR:
    case OP_PERM:
    case OP_CONCAT:
        return optimize_permute(builder, inst);
    case OP_MUL:
        return ir_is_divergent(inst) ? multiply_24(builder, inst) : NULL;
    case OP_SBFE:
        return signed_load(inst);
    case OP_SELECT:
        return (value = mask_by_bit(builder, inst)) ? value
                                                    : mask_by_condition(builder, inst, spread);
    default:
        return NULL;
    }
}

static Inst *combine(Builder *builder, Inst *inst, Inst **spread) {
    Inst *value;
    if (inst->op == OP_FADD || inst->op == OP_FSUB || inst->op == OP_PK_FADD)
        return contract(builder, inst);
    if (inst->op == OP_ADD && inst->type == &type_i64)
        return (value = scaled_index(builder, inst, 1)) ? value : scaled_index(builder, inst, 0);
    return inst->type == &type_i32 ? combine_dword(builder, inst, spread) : NULL;
}

void optimize_combine(Function *function) {
    refold_merged(function);
    for (uint32_t index = function->blocks.count; index--;) {
        Inst *spread = NULL;
        for (Inst *inst = function->blocks.at[index]->last, *previous; inst; inst = previous) {
            previous = inst->prev;
            if (!inst->uses && !ir_has_effect(inst)) {
                ir_remove(inst);
                continue;
            }
            Builder builder = builder_before(function, inst);
            Inst *value = combine(&builder, inst, &spread);
            if (value) {
                optimize_inherit_facts(value, inst);
                ir_replace(inst, value);
            }
        }
    }
}
