/* Folds of the operations that take values apart, join them and extend them. */
#include "opt/simplify/fold.h"

static Inst *slice_constant(const Node *node) {
    uint64_t words[NODE_MAX_ARGS / 2] = {0};
    uint32_t first = (uint32_t)node->imm / 64;
    unsigned shift = node->imm % 64;
    for (uint32_t i = 0; i < bitset_words(node->width); i++) {
        words[i] = ir_const_word(node->a, first + i) >> shift;
        if (shift)
            words[i] |= ir_const_word(node->a, first + i + 1) << (64 - shift);
    }
    return ir_const_wide(node->builder->function, node->type, words);
}

static Inst *slice_concat(const Node *node) {
    Builder *builder = node->builder;
    const Inst *whole = node->a;
    uint32_t begin = (uint32_t)node->imm;
    uint32_t end = begin + node->width;
    if (whole->type->bits == whole->arg_count * 32 && node->width == 32)
        return ir_arg(whole, begin / 32);
    Inst *parts[NODE_MAX_ARGS];
    uint32_t count = 0;
    for (uint32_t i = 0, at = 0; at < end; i++) {
        Inst *part = ir_arg(whole, i);
        uint32_t from = MAX(at, begin);
        uint32_t to = MIN(at + part->type->bits, end);
        if (from < to) {
            const Type *type = type_int(&builder->function->module->types, to - from);
            parts[count++] = build_slice(builder, type, part, from - at);
        }
        at += part->type->bits;
    }
    return build_concat(builder, count, parts);
}

static Inst *fold_slice_of_dword(Node *node) {
    Builder *builder = node->builder;
    Inst *a = node->a;
    uint32_t offset = (uint32_t)node->imm;
    uint64_t constant;
    if ((a->op == OP_ZEXT || a->op == OP_SEXT) && !offset) {
        Inst *source = ir_arg(a, 0);
        return FOLDED(SLICE_EXTENSION, source->type == &type_i16
                                           ? source
                                           : build_unary(builder, a->op, &type_i16, source));
    }
    bool moved =
        offset ? match_const_op(a, OP_SHL, &constant)
               : match_const_op(a, OP_LSHR, &constant) || match_const_op(a, OP_ASHR, &constant);
    if (moved && constant == 16)
        return FOLDED(SLICE_SHIFT, build_slice(builder, &type_i16, ir_arg(a, 0), 16 - offset));
    if (a->op == OP_SBFE && !offset && ir_is_const(ir_arg(a, 1), 0) &&
        ir_is_const(ir_arg(a, 2), 16))
        return FOLDED(SLICE_EXTENSION, build_slice(builder, &type_i16, ir_arg(a, 0), 0));
    if (a->op != OP_AND && a->op != OP_OR)
        return NULL;
    for (unsigned i = 0; i < 2; i++) {
        KnownBits known = node_known(node, ir_arg(a, i));
        if ((uint16_t)((a->op == OP_AND ? known.ones : known.zeros) >> offset) == UINT16_MAX)
            return FOLDED(SLICE_MASK, build_slice(builder, &type_i16, ir_arg(a, 1 - i), offset));
    }
    return NULL;
}

Inst *fold_slice(Node *node) {
    Builder *builder = node->builder;
    Inst *a = node->a;
    uint32_t offset = (uint32_t)node->imm;
    if (a->type == node->type)
        return a;
    if (a->op == OP_UNDEF)
        return FOLDED(SLICE_UNDEFINED, ir_undef(builder->function, node->type));
    if (node->width > NODE_MAX_ARGS * 32)
        return NULL;
    if (a->op == OP_CONST)
        return FOLDED(CONSTANT, slice_constant(node));
    if (node->width == 16 && a->type->bits > 32) {
        Inst *dword = build_slice(builder, &type_i32, a, offset & ~31U);
        return FOLDED(SLICE_DWORD_FIRST, build_slice(builder, &type_i16, dword, offset & 31));
    }
    if (a->op == OP_CONCAT)
        return FOLDED(SLICE_CONCAT, slice_concat(node));
    if (node->width == 16)
        return fold_slice_of_dword(node);
    if (a->op != OP_SLICE)
        return NULL;
    return FOLDED(SLICE_SLICE,
                  build_slice(builder, node->type, ir_arg(a, 0), (uint32_t)a->imm + offset));
}

/* The parts are constants of whole dwords, or undefined. */
static Inst *concat_constants(const Node *node) {
    uint64_t words[NODE_MAX_ARGS / 2] = {0};
    uint32_t dword = 0;
    for (uint32_t i = 0; i < node->count; i++) {
        const Inst *part = node->args[i];
        for (uint32_t at = 0; at < part->type->bits / 32; at++, dword++) {
            uint64_t word = part->op == OP_CONST ? ir_const_word(part, at / 2) : 0;
            words[dword / 2] |= (word >> at % 2 * 32 & UINT32_MAX) << dword % 2 * 32;
        }
    }
    return ir_const_wide(node->builder->function, node->type, words);
}

/* The slice that the parts are, where undefined ones may be anything; or NULL. */
static Inst *rejoin(const Node *node) {
    Inst *source = NULL;
    uint64_t begin = 0;
    uint32_t at = 0;
    for (uint32_t i = 0; i < node->count; at += node->args[i++]->type->bits) {
        const Inst *part = node->args[i];
        if (part->op == OP_UNDEF)
            continue;
        if (part->op != OP_SLICE || part->imm < at ||
            (source && (ir_arg(part, 0) != source || part->imm - at != begin)))
            return NULL;
        source = ir_arg(part, 0);
        begin = part->imm - at;
    }
    if (!source || begin % 32 || begin + node->width > source->type->bits)
        return NULL;
    return build_slice(node->builder, node->type, source, (uint32_t)begin);
}

static Inst *flatten(const Node *node) {
    Inst *parts[NODE_MAX_ARGS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < node->count; i++) {
        Inst *part = node->args[i];
        if (part->op != OP_CONCAT || part->type == &type_i32) {
            parts[count++] = part;
            continue;
        }
        for (uint32_t inner = 0; inner < part->arg_count; inner++)
            parts[count++] = ir_arg(part, inner);
    }
    return build(node->builder, &(Recipe){OP_CONCAT, 0, node->type, 0, count, parts});
}

static Inst *fold_concat_of_halves(Node *node) {
    Builder *builder = node->builder;
    Inst *a = node->a;
    Inst *b = node->b;
    if (ir_is_const(b, 0) || (a->op == OP_CONST && b->op == OP_UNDEF))
        return FOLDED(CONCAT_EXTENDS, build_unary(builder, OP_ZEXT, &type_i32, a));
    if (b->op == OP_UNDEF && a->op == OP_SLICE && a->imm == 16)
        return FOLDED(CONCAT_EXTENDS, build_shift(builder, OP_LSHR, ir_arg(a, 0), 16));
    if (!ir_is_const(a, 0) && a->op != OP_UNDEF)
        return NULL;
    if (b->op == OP_SLICE && b->imm == 16)
        return FOLDED(CONCAT_EXTENDS,
                      build_binary_const(builder, OP_AND, ir_arg(b, 0), 0xffff0000));
    Inst *wide = build_halves(builder, b, ir_undef(builder->function, &type_i16));
    return FOLDED(CONCAT_EXTENDS, build_shift(builder, OP_SHL, wide, 16));
}

Inst *fold_concat(Node *node) {
    uint32_t undefined = 0;
    uint32_t constants = 0;
    bool nested = false;
    for (uint32_t i = 0; i < node->count; i++) {
        const Inst *part = node->args[i];
        undefined += part->op == OP_UNDEF;
        constants += part->op == OP_CONST;
        nested |= part->op == OP_CONCAT && part->type != &type_i32;
    }
    if (undefined == node->count)
        return FOLDED(CONCAT_UNDEFINED, ir_undef(node->builder->function, node->type));
    if (node->width > NODE_MAX_ARGS * 32)
        return NULL;
    Inst *whole = rejoin(node);
    if (whole)
        return FOLDED(CONCAT_REJOINS, whole);
    if (node->width == 32)
        return fold_concat_of_halves(node);
    if (constants == node->count)
        return FOLDED(CONSTANT, concat_constants(node));
    return nested ? FOLDED(CONCAT_FLATTENS, flatten(node)) : NULL;
}

/* Bits `offset` and up of the half that `slice` takes, extended as the node does. */
static Inst *extend_field(const Node *node, const Inst *slice, uint64_t offset) {
    return build_field(node->builder, node->op == OP_ZEXT ? OP_UBFE : OP_SBFE, ir_arg(slice, 0),
                       slice->imm + offset, 16 - offset);
}

static bool is_half_of_dword(const Inst *value) {
    return value->op == OP_SLICE && ir_arg(value, 0)->type == &type_i32;
}

Inst *fold_extend(Node *node) {
    Builder *builder = node->builder;
    Inst *a = node->a;
    uint64_t constant;
    if (a->type != &type_i16)
        return NULL;
    if (is_half_of_dword(a))
        return FOLDED(EXTEND_SLICE, extend_field(node, a, 0));
    if (a->op == OP_ZEXT || a->op == node->op)
        return FOLDED(EXTEND_TWICE, build_unary(builder, a->op, node->type, ir_arg(a, 0)));
    if (node->op == OP_SEXT && match_not_negative(a))
        return FOLDED(UNSIGNED_FORM, build_unary(builder, OP_ZEXT, node->type, a));
    if (node->op == OP_ZEXT && match_const_op(a, OP_AND, &constant)) {
        Inst *source = ir_arg(a, 0);
        Inst *wide = source->op == OP_LSHR && is_half_of_dword(ir_arg(source, 0))
                         ? build_unary(builder, OP_ZEXT, node->type, source)
                         : build_halves(builder, source, ir_undef(builder->function, &type_i16));
        return FOLDED(EXTEND_MASKED, build_binary_const(builder, OP_AND, wide, constant));
    }
    if (match_const_op(a, node->op == OP_ZEXT ? OP_LSHR : OP_ASHR, &constant) && constant < 16 &&
        is_half_of_dword(ir_arg(a, 0)))
        return FOLDED(EXTEND_SHIFTED, extend_field(node, ir_arg(a, 0), constant));
    return NULL;
}

Inst *fold_index(Node *node) {
    Builder *builder = node->builder;
    Inst *tuple = node->a;
    uint32_t dwords = tuple->type->bits / 32;
    if (node->op == OP_INDEX_READ && tuple->op == OP_INDEX_WRITE && ir_arg(tuple, 1) == node->b)
        return FOLDED(INDEX_FORWARDS, ir_arg(tuple, 2));
    if (node->b->op != OP_CONST || node->b->imm >= dwords || dwords > NODE_MAX_ARGS)
        return NULL;
    uint32_t index = (uint32_t)node->b->imm;
    if (node->op == OP_INDEX_READ)
        return FOLDED(INDEX_CONSTANT, build_slice(builder, &type_i32, tuple, index * 32));
    Inst *parts[NODE_MAX_ARGS];
    for (uint32_t i = 0; i < dwords; i++)
        parts[i] = i == index ? node->c : build_slice(builder, &type_i32, tuple, i * 32);
    return FOLDED(INDEX_CONSTANT, build_concat(builder, dwords, parts));
}
