/* Expands the arithmetic that takes a loop or a long routine, inline, while blocks may still be
 * added. A function that has none is only looked at. Each block is scanned backwards, so that a
 * split moves no instruction twice. */
#include "opt/arithmetic/arithmetic.h"

#include "opt/hardware.h"
#include "opt/passes.h"

typedef Inst *Expansion(Builder *b, const Recipe *lane);

static bool lacks_format(const Target *target, const Type *type) {
    type = type_scalar(type);
    return type == &type_fp128 || (type == &type_double && hardware_is_vliw(target));
}

/* Legalization would make these of doubles or of fused multiply-adds. */
static bool is_beyond_vliw(const Target *target, const Inst *inst) {
    const Type *type = type_scalar(inst->type);
    if (inst->op == OP_FMA)
        return type != &type_float || !target_has(target, FEATURE_FAST_FMA32);
    return inst->op == OP_FREM ||
           ((inst->op == OP_UITOFP || inst->op == OP_SITOFP) && type == &type_bfloat);
}

/* What is only done to the bits of a float is left to legalization. */
static bool needs_integers(const Target *target, const Inst *inst) {
    switch (inst->op) {
    case OP_SELECT:
    case OP_FREEZE:
    case OP_FNEG:
    case OP_FABS:
    case OP_COPYSIGN:
    case OP_ARITHMETIC_FENCE:
        return false;
    default:
        if (!op_is(inst->op, OPF_ELEMENTWISE) && inst->op != OP_FREXP && inst->op != OP_MODF)
            return false;
        return lacks_format(target, inst->type) || lacks_format(target, ir_arg(inst, 0)->type) ||
               (hardware_is_vliw(target) && is_beyond_vliw(target, inst));
    }
}

static bool is_extended_dword(const Inst *value) {
    return value->op == OP_ZEXT && ir_arg(value, 0)->type->bits <= 32;
}

/* Legalization does better with a constant, a power of two, and operands that are known to fit. */
static bool has_shortcut(const Inst *division) {
    const Inst *x = ir_arg(division, 0), *y = ir_arg(division, 1);
    return division->type == &type_i64 && y->op != OP_CONST && y->op != OP_SHL &&
           !(is_extended_dword(x) && is_extended_dword(y));
}

static Expansion *expansion_for(const Target *target, const Inst *inst) {
    switch (inst->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_SHL:
    case OP_LSHR:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_ICMP:
    case OP_PTRADD:
    case OP_LOAD:
    case OP_STORE:
    case OP_PHI:
    case OP_ZEXT:
    case OP_SEXT:
    case OP_TRUNC:
    case OP_SELECT:
        return NULL;
    case OP_UDIV:
    case OP_SDIV:
    case OP_UREM:
    case OP_SREM:
        if (type_scalar(inst->type)->bits > 64)
            return arith_long_division;
        return has_shortcut(inst) ? arith_division_shortcut : NULL;
    case OP_FREM:
        return needs_integers(target, inst) ? arith_in_integers : arith_float_remainder;
    case OP_WAVE_REDUCE:
        return arith_wave_reduction;
    case OP_CLMUL:
        return arith_carryless_product;
    case OP_POWI:
        if (ir_arg(inst, 1)->op == OP_CONST)
            return NULL;
        /* fall through */
    case OP_EXP:
    case OP_EXP2:
    case OP_EXP10:
    case OP_LOG:
    case OP_LOG2:
    case OP_LOG10:
    case OP_SIN:
    case OP_COS:
    case OP_SINCOS:
    case OP_POW:
        if (needs_integers(target, inst))
            return arith_in_integers;
        return type_scalar(ir_arg(inst, 0)->type) == &type_double ? arith_double_function : NULL;
    default:
        if (inst->op >= OP_UMUL_FIX && inst->op <= OP_SDIV_FIX_SAT)
            return arith_fixed_point;
        return needs_integers(target, inst) ? arith_in_integers : NULL;
    }
}

static Inst *expand_lane(Builder *b, Expansion *expansion, const Inst *inst, const Type *type,
                         Inst *index) {
    Inst *args[3];
    CHECK(b->function->context, inst->arg_count <= COUNT_OF(args));
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        args[i] = ir_arg(inst, i);
        if (index && args[i]->type->kind == KIND_VECTOR)
            args[i] = build(b, &(Recipe){OP_EXTRACT_ELEMENT, 0, args[i]->type->element, 0, 2,
                                         (Inst *[]){args[i], index}});
    }
    return expansion(b, &(Recipe){inst->op, inst->flags, type, inst->imm, inst->arg_count, args});
}

static Inst *expand(Builder *b, Expansion *expansion, const Inst *inst) {
    const Type *type = inst->type;
    bool has_two = type->kind == KIND_STRUCT && type->count == 2;
    const Type *types[] = {has_two ? type->fields[0] : type, has_two ? type->fields[1] : type};
    if (types[0]->kind != KIND_VECTOR)
        return expand_lane(b, expansion, inst, type, NULL);
    const Type *elements[] = {types[0]->element, type_scalar(types[1])};
    const Type *lane_type =
        has_two ? type_struct(&b->function->module->types, elements, 2, false) : elements[0];
    Inst *results[] = {ir_undef(b->function, types[0]), ir_undef(b->function, types[1])};
    for (uint32_t lane = 0; lane < types[0]->count; lane++) {
        Inst *index = ir_const(b->function, &type_i32, lane);
        Inst *value = expand_lane(b, expansion, inst, lane_type, index);
        for (unsigned i = 0; i <= has_two; i++)
            results[i] = build_ternary(b, OP_INSERT_ELEMENT, results[i],
                                       has_two ? build_extract_value(b, value, i) : value, index);
    }
    return has_two ? arith_two(b, type, results[0], results[1]) : results[0];
}

/* A value that inactive lanes compute too cannot pass through the shortcut's phi. */
static bool allows_shortcuts(const Function *function) {
    for_each_block (block, function)
        for_each_inst (inst, block)
            if (inst->op == OP_WHOLE_WAVE || inst->op == OP_OLD_WHOLE_WAVE ||
                inst->op == OP_STRICT_WHOLE_QUAD)
                return false;
    return function->module->options.level != 0;
}

/* A chain of scalar operations, which are then expanded in their turn. */
static Inst *unroll_reduction(Builder *b, const Inst *inst) {
    static const uint16_t ops[] = {OP_FADD, OP_FMUL, OP_MINNUM, OP_MAXNUM, OP_MINIMUM, OP_MAXIMUM};
    Inst *vector = ir_arg(inst, inst->arg_count - 1);
    Inst *result = inst->arg_count == 2 ? ir_arg(inst, 0) : NULL;
    for (uint32_t lane = 0; lane < vector->type->count; lane++) {
        Inst *args[] = {vector, ir_const(b->function, &type_i32, lane)};
        Inst *element = build(b, &(Recipe){OP_EXTRACT_ELEMENT, 0, inst->type, 0, 2, args});
        result =
            result ? build_binary(b, ops[inst->op - OP_REDUCE_FADD], result, element) : element;
    }
    return result;
}

static bool reduces_soft_floats(const Target *target, const Inst *inst) {
    if (inst->op < OP_REDUCE_FADD || inst->op > OP_REDUCE_FMAXIMUM)
        return false;
    const Type *vector = ir_arg(inst, inst->arg_count - 1)->type;
    return vector->kind == KIND_VECTOR && vector->element == inst->type &&
           lacks_format(target, vector);
}

void expand_arithmetic(Function *function) {
    enum { UNKNOWN, ALLOWED, BARRED } shortcuts = UNKNOWN;
    InstVec frozen = {0};
    for (uint32_t index = function->blocks.count; index--;) {
        for (Inst *inst = function->blocks.at[index]->last, *before; inst; inst = before) {
            before = inst->prev;
            if (inst->op == OP_FREEZE)
                vec_push(function->scratch, &frozen, inst);
            if (reduces_soft_floats(function->target, inst)) {
                Builder builder = builder_before(function, inst);
                before = unroll_reduction(&builder, inst);
                ir_replace(inst, before);
                continue;
            }
            Expansion *expansion = expansion_for(function->target, inst);
            if (expansion == arith_division_shortcut && shortcuts == UNKNOWN)
                shortcuts = allows_shortcuts(function) ? ALLOWED : BARRED;
            if (!expansion || (expansion == arith_division_shortcut && shortcuts == BARRED))
                continue;
            Builder builder = builder_before(function, inst);
            ir_replace(inst, expand(&builder, expansion, inst));
        }
    }
    define_frozen_values(function, &frozen);
}
