/* Operations that apply to each lane of a vector on its own: on whole dwords where the operation is
 * bitwise, on pairs where the processor has a packed form, and otherwise lane by lane. */
#include "opt/legalize/legalize.h"

static Op packed_integer_op(Op op) {
    static const uint16_t forms[][2] = {
        {OP_ADD, OP_PK_ADD},           {OP_SUB, OP_PK_SUB},           {OP_MUL, OP_PK_MUL},
        {OP_SHL, OP_PK_SHL},           {OP_LSHR, OP_PK_LSHR},         {OP_ASHR, OP_PK_ASHR},
        {OP_SMIN, OP_PK_SMIN},         {OP_SMAX, OP_PK_SMAX},         {OP_UMIN, OP_PK_UMIN},
        {OP_UMAX, OP_PK_UMAX},         {OP_UADD_SAT, OP_PK_UADD_SAT}, {OP_SADD_SAT, OP_PK_SADD_SAT},
        {OP_USUB_SAT, OP_PK_USUB_SAT}, {OP_SSUB_SAT, OP_PK_SSUB_SAT}, {OP_ABS, OP_ABS}};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (forms[i][0] == op)
            return forms[i][1];
    return OP_COUNT;
}

/* The operation on a pair of lanes, or OP_COUNT. One that is not OP_PK_* needs more work. */
static Op packed_op(const Legalizer *l, const Inst *source) {
    const Type *element = source->type->element;
    bool is_half = element == &type_half && legal_has(l, FEATURE_PACKED_16BIT);
    if (element == &type_i16 && legal_has(l, FEATURE_PACKED_16BIT))
        return packed_integer_op(source->op);
    if (!is_half && !(element == &type_float && legal_has(l, FEATURE_PACKED_FP32)))
        return OP_COUNT;
    Op native = legal_native_float_op(l, source->op, element, source->flags);
    if (native == OP_COUNT && (source->op == OP_MINIMUMNUM || source->op == OP_MAXIMUMNUM))
        return is_half ? source->op : OP_COUNT;
    switch (native) {
    case OP_FADD:
        return OP_PK_FADD;
    case OP_FSUB:
        return OP_FSUB;
    case OP_FMUL:
        return OP_PK_FMUL;
    case OP_FMA:
        return OP_PK_FMA;
    case OP_FNEG:
        return OP_PK_FNEG;
    case OP_FMIN:
        return is_half ? OP_PK_FMIN : OP_COUNT;
    case OP_FMAX:
        return is_half ? OP_PK_FMAX : OP_COUNT;
    case OP_MINIMUM:
        return is_half ? OP_PK_MINIMUM : OP_COUNT;
    case OP_MAXIMUM:
        return is_half ? OP_PK_MAXIMUM : OP_COUNT;
    case OP_CANONICALIZE:
        return is_half ? OP_CANONICALIZE : OP_COUNT;
    default:
        return OP_COUNT;
    }
}

static Inst *emit_packed(Legalizer *l, Op op, uint32_t flags, uint32_t count, Inst **args) {
    const Type *type = args[0]->type;
    if (op == OP_FSUB) {
        args[1] = legal_cast(l, OP_PK_FNEG, type, args[1]);
        op = OP_PK_FADD;
    } else if (op == OP_MINIMUMNUM || op == OP_MAXIMUMNUM) {
        for (uint32_t i = 0; i < count; i++)
            args[i] = emit_packed(l, OP_CANONICALIZE, 0, 1, &args[i]);
        op = op == OP_MINIMUMNUM ? OP_PK_FMIN : OP_PK_FMAX;
    } else if (op == OP_ABS) {
        return legal_op2(l, OP_PK_SMAX, args[0], legal_op2(l, OP_PK_SUB, legal_i32(l, 0), args[0]));
    } else if (op == OP_CANONICALIZE) {
        return legal_emit(l, OP_PK_FMUL, type, flags | FLAG_STRICT, 2,
                          (Inst *[]){args[0], legal_i32(l, 0x3c003c00)});
    }
    return legal_emit(l, op, type, flags & (FLAG_FAST | FLAG_STRICT), count, args);
}

static Inst *pair_at(Legalizer *l, const Type *type, Inst *vector, unsigned index) {
    if (vector->op == FORM_LIST)
        return legal_pair(l, vector->args[index * 2], vector->args[index * 2 + 1]);
    unsigned words = type->element->bits / 16;
    return legal_span(l, vector, index * words, words);
}

/* Whether two 16-bit lanes can be an operand as they are: both halves of one register will do. */
static bool share_register(const Inst *low, const Inst *high) {
    if (!low->block || !high->block)
        return (!low->block && !high->block) || low->op == OP_UNDEF || high->op == OP_UNDEF;
    return low == high ||
           (low->op == OP_SLICE && high->op == OP_SLICE && ir_arg(low, 0) == ir_arg(high, 0));
}

/* Packing costs an instruction for each operand, and saves one. */
static bool worth_packing(const Type *type, Inst *const *vectors, uint32_t count) {
    unsigned loose = 0;
    for (uint32_t i = 0; type->element->bits == 16 && i < count; i++)
        loose += vectors[i]->op == FORM_LIST &&
                 !share_register(vectors[i]->args[0], vectors[i]->args[1]);
    return loose <= 1;
}

static Inst *one_lane(Legalizer *l, Operation *operation, Inst *const *vectors, unsigned lane) {
    operation->lane = lane;
    for (uint32_t i = 0; i < l->source->arg_count; i++) {
        const Type *type = ir_arg(l->source, i)->type;
        operation->args[i] =
            type->kind == KIND_VECTOR ? legal_lane(l, type, vectors[i], lane) : vectors[i];
    }
    return legal_scalar(l, operation);
}

static Inst *by_pairs(Legalizer *l, Op op, Operation *operation, Inst *const *vectors) {
    const Type *type = l->source->type;
    unsigned pairs = (unsigned)type->count / 2;
    uint32_t count = op == OP_ABS ? 1 : l->source->arg_count;
    Inst **pieces = legal_array(l, pairs + 1);
    for (unsigned pair = 0; pair < pairs; pair++) {
        Inst *args[3] = {0};
        for (uint32_t i = 0; i < count; i++)
            args[i] = pair_at(l, type, vectors[i], pair);
        pieces[pair] = emit_packed(l, op, operation->flags, count, args);
    }
    if (type->count % 2)
        pieces[pairs] = legal_word(l, one_lane(l, operation, vectors, pairs * 2), 0);
    return legal_bundle(l, pairs + type->count % 2, pieces);
}

/* Whether the instruction treats all bits alike, or only moves the signs of 16-bit floats. */
static bool is_bitwise(const Inst *source) {
    const Type *element = source->type->element;
    switch (source->op) {
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return element->bits > 1 && element->bits < 32;
    case OP_FNEG:
        return element == &type_bfloat;
    case OP_FABS:
    case OP_COPYSIGN:
        return element->bits == 16;
    case OP_BSWAP:
        return element->bits == 16;
    default:
        return false;
    }
}

static Inst *bitwise_word(Legalizer *l, Op op, Inst *a, Inst *b) {
    const uint32_t signs = 0x80008000, swap_in_halves = 0x02030001;
    switch (op) {
    case OP_FNEG:
        return legal_op_const(l, OP_XOR, a, signs);
    case OP_FABS:
        return legal_op_const(l, OP_AND, a, ~signs);
    case OP_COPYSIGN:
        a = legal_op_const(l, OP_AND, a, ~signs);
        return legal_op2(l, OP_OR, a, legal_op_const(l, OP_AND, b, signs));
    case OP_BSWAP:
        return legal_permute(l, a, swap_in_halves);
    default:
        return legal_op2(l, op, a, b);
    }
}

static Inst *by_words(Legalizer *l, Inst *const *vectors) {
    const Inst *source = l->source;
    const Type *type = source->type;
    Inst *a = legal_pack(l, type, vectors[0]);
    Inst *b = source->arg_count > 1 ? legal_pack(l, type, vectors[1]) : a;
    unsigned count = words_for(type->bits);
    Inst **words = legal_array(l, count);
    for (unsigned i = 0; i < count; i++) {
        Inst *word = legal_word(l, a, i);
        words[i] = bitwise_word(l, source->op, word, legal_word(l, b, i));
    }
    return count > 1 ? legal_bundle(l, count, words) : legal_from_words(l, type->bits, words);
}

static Inst *by_lanes(Legalizer *l, Operation *operation, Inst *const *vectors, uint32_t count) {
    Inst **lanes = legal_array(l, count);
    for (unsigned i = 0; i < count; i++)
        lanes[i] = one_lane(l, operation, vectors, i);
    if (l->source->type->kind == KIND_VECTOR)
        return legal_list(l, count, lanes);
    Inst **seconds = legal_array(l, count);
    for (unsigned i = 0; i < count; i++) {
        seconds[i] = lanes[i]->args[1];
        lanes[i] = lanes[i]->args[0];
    }
    Inst *first = legal_list(l, count, lanes);
    return legal_list_of_two(l, first, legal_list(l, count, seconds));
}

static Inst *on_vectors(Legalizer *l, Operation *operation) {
    const Inst *source = l->source;
    const Type *type = source->type;
    Inst *vectors[3] = {operation->args[0], operation->args[1], operation->args[2]};
    if (type->kind != KIND_VECTOR)
        return by_lanes(l, operation, vectors, (uint32_t)type->fields[0]->count);
    if (type->count == 1)
        return by_lanes(l, operation, vectors, 1);
    bool any_packed = vectors[0]->op != FORM_LIST || (vectors[1] && vectors[1]->op != FORM_LIST);
    if (any_packed && is_bitwise(source))
        return by_words(l, vectors);
    Op packed = packed_op(l, source);
    bool only_sign = packed == OP_PK_FNEG && !any_packed;
    if (packed != OP_COUNT && !only_sign && worth_packing(type, vectors, source->arg_count))
        return by_pairs(l, packed, operation, vectors);
    return by_lanes(l, operation, vectors, (uint32_t)type->count);
}

/* The minimum or maximum that a select of 16-bit vectors spells out, or OP_COUNT. */
static Op selected_extreme(const Inst *select) {
    const Inst *test = ir_arg(select, 0), *a = ir_arg(select, 1), *b = ir_arg(select, 2);
    if (test->op != OP_ICMP || test->imm < ICMP_UGT || type_scalar(select->type) != &type_i16)
        return OP_COUNT;
    bool in_order = ir_arg(test, 0) == a && ir_arg(test, 1) == b;
    if (!in_order && (ir_arg(test, 0) != b || ir_arg(test, 1) != a))
        return OP_COUNT;
    static const uint16_t extremes[] = {OP_UMAX, OP_UMIN, OP_SMAX, OP_SMIN};
    return extremes[(test->imm - ICMP_UGT) / 2 ^ !in_order];
}

static bool is_negative_zero(const Inst *value) {
    uint32_t count = value->op == OP_AGGREGATE ? value->arg_count : 1;
    for (uint32_t i = 0; i < count; i++) {
        const Inst *lane = value->op == OP_AGGREGATE ? ir_arg(value, i) : value;
        if (lane->type->bits > 64 || !ir_is_const(lane, UINT64_C(1) << (lane->type->bits - 1)))
            return false;
    }
    return true;
}

/* An operation that does the same with all arguments but the first, or OP_COUNT. */
static Op shorter_spelling(const Legalizer *l, const Inst *source) {
    if (source->op == OP_SELECT)
        return selected_extreme(source);
    if (source->op != OP_FSUB || l->strict || !is_negative_zero(ir_arg(source, 0)))
        return OP_COUNT;
    const FloatMode *mode = &l->function->mode;
    bool may_flush = mode->flush_f32 || mode->dynamic_f32 || mode->flush_f16_f64;
    return may_flush ? OP_COUNT : OP_FNEG;
}

static Inst *apply(Legalizer *l) {
    const Inst *source = l->source;
    const Type *type = source->type;
    Operation operation = {
        .op = source->op, .flags = source->flags, .imm = source->imm, .type = type_scalar(type)};
    CHECK(l->function->context, source->arg_count && source->arg_count <= 3);
    for (uint32_t i = 0; i < source->arg_count; i++) {
        operation.args[i] = legal_arg(l, source, i);
        operation.types[i] = type_scalar(ir_arg(source, i)->type);
    }
    if (type->kind == KIND_STRUCT)
        type = type->fields[0];
    return type->kind == KIND_VECTOR ? on_vectors(l, &operation) : legal_scalar(l, &operation);
}

Inst *legal_elementwise(Legalizer *l) {
    const Inst *source = l->source;
    Op shorter = shorter_spelling(l, source);
    if (shorter == OP_COUNT)
        return apply(l);
    Inst respelled = *source;
    respelled.op = (uint16_t)shorter;
    respelled.args++;
    respelled.arg_count--;
    l->source = &respelled;
    Inst *value = apply(l);
    l->source = source;
    return value;
}
