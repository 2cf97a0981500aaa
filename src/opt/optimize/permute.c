/* Trees of shifts, masks and ors that only move whole bytes of at most two dwords become one
 * v_perm_b32. Each byte of the root is traced down through the operations that nothing else uses.
 */
#include "isa/isa.h"
#include "opt/optimize/optimize.h"

enum { MAX_DEPTH = 6, SELECT_ZERO = 12, MAX_ABSORBED = 24 };

/* Byte `index` of `value`, or zero if that is NULL. */
typedef struct Byte {
    Inst *value;
    unsigned index;
} Byte;

typedef struct Tracer {
    const Inst *root;
    const Inst *absorbed[MAX_ABSORBED];
    uint32_t count;
} Tracer;

static bool is_known_zero(const Inst *value, unsigned index) {
    if (value->op == OP_CONST)
        return !(value->imm >> index * 8 & 0xff);
    return value->op == OP_UNDEF || index * 8 >= value->type->bits - value->high_zeros ||
           index * 8 + 8 <= value->low_zeros;
}

static Byte trace(Tracer *tracer, Inst *value, unsigned index, unsigned depth);

static Byte zero_byte(void) {
    return (Byte){NULL, 0};
}

/* The byte within the arguments of `inst`, or that of `inst` itself. */
static Byte trace_operation(Tracer *tracer, Inst *inst, unsigned index, unsigned depth) {
    Byte own = {inst, index};
    Inst *first = ir_arg(inst, 0);
    const Inst *last = ir_arg(inst, inst->arg_count - 1);
    unsigned size = inst->type->bits / 8;
    unsigned moved = last->op == OP_CONST && last->imm % 8 == 0 && last->imm < 32
                         ? (unsigned)last->imm / 8
                         : size;
    unsigned chosen = last->op == OP_CONST ? last->imm >> index * 8 & 0xff : 0x80;
    switch (inst->op) {
    case OP_AND:
        return chosen == 0xff ? trace(tracer, first, index, depth) : chosen ? own : zero_byte();
    case OP_SHL:
        return moved >= size   ? own
               : index < moved ? zero_byte()
                               : trace(tracer, first, index - moved, depth);
    case OP_LSHR:
        return moved >= size           ? own
               : index + moved >= size ? zero_byte()
                                       : trace(tracer, first, index + moved, depth);
    case OP_FSHR:
        return moved >= size
                   ? own
                   : trace(tracer, ir_arg(inst, index + moved < 4), (index + moved) % 4, depth);
    case OP_PERM:
        return chosen < 8              ? trace(tracer, ir_arg(inst, chosen < 4), chosen % 4, depth)
               : chosen == SELECT_ZERO ? zero_byte()
                                       : own;
    case OP_ZEXT:
        return first->type != &type_i16 ? own
               : index >= 2             ? zero_byte()
                                        : trace(tracer, first, index, depth);
    case OP_SLICE:
        return first->type != &type_i32
                   ? own
                   : trace(tracer, first, index + (unsigned)inst->imm / 8, depth);
    case OP_CONCAT:
        return trace(tracer, ir_arg(inst, index / 2), index % 2, depth);
    default: {
        Byte left = trace(tracer, first, index, depth);
        Byte right = trace(tracer, ir_arg(inst, 1), index, depth);
        return !left.value ? right : !right.value ? left : own;
    }
    }
}

static bool moves_bytes(const Inst *inst) {
    return inst->op == OP_AND || inst->op == OP_OR || inst->op == OP_SHL || inst->op == OP_LSHR ||
           inst->op == OP_FSHR || inst->op == OP_PERM || inst->op == OP_ZEXT ||
           inst->op == OP_SLICE || inst->op == OP_CONCAT;
}

static void absorb(Tracer *tracer, const Inst *inst) {
    bool is_free =
        inst->op == OP_SLICE || (inst->op == OP_CONCAT && ir_arg(inst, 1)->op == OP_UNDEF);
    for (uint32_t i = 0; i < tracer->count; i++)
        is_free |= tracer->absorbed[i] == inst;
    if (!is_free && tracer->count < MAX_ABSORBED)
        tracer->absorbed[tracer->count++] = inst;
}

static Byte trace(Tracer *tracer, Inst *value, unsigned index, unsigned depth) {
    if (is_known_zero(value, index))
        return zero_byte();
    if (!depth || !moves_bytes(value) || value->block != tracer->root->block)
        return (Byte){value, index};
    uint32_t before = tracer->count;
    Byte byte = trace_operation(tracer, value, index, depth - 1);
    /* What another user keeps alive is not saved, nor is anything under it. */
    if (byte.value == value || (value->uses > 1 && value != tracer->root && value->op != OP_SLICE))
        tracer->count = before;
    else
        absorb(tracer, value);
    return byte;
}

static Inst *as_dword(Builder *builder, Inst *value) {
    if (value->op == OP_CONST)
        return ir_const(builder->function, &type_i32, value->imm);
    return value->type == &type_i32
               ? value
               : build_halves(builder, value, ir_undef(builder->function, &type_i16));
}

/* x << K | y >> 32 - K */
static Inst *funnel_shift(Builder *builder, const Inst *root) {
    for (uint32_t i = 0; root->op == OP_OR && i < 2; i++) {
        const Inst *high = ir_arg(root, i);
        const Inst *low = ir_arg(root, 1 - i);
        uint64_t left;
        uint64_t right;
        if (match_const_op(high, OP_SHL, &left) && match_const_op(low, OP_LSHR, &right) &&
            left + right == 32)
            return build_ternary(builder, OP_FSHR, ir_arg(high, 0), ir_arg(low, 0), ir_arg(low, 1));
    }
    return NULL;
}

Inst *optimize_permute(Builder *builder, Inst *root) {
    if (!ir_is_divergent(root))
        return NULL;
    Inst *funnel = funnel_shift(builder, root);
    if (funnel || (!moves_bytes(ir_arg(root, 0)) && !moves_bytes(ir_arg(root, 1))))
        return funnel;
    Tracer tracer;
    tracer.root = root;
    tracer.count = 0;
    Inst *sources[2] = {NULL, NULL};
    uint32_t selectors = 0;
    for (unsigned index = 0; index < 4; index++) {
        Byte byte = trace(&tracer, root, index, MAX_DEPTH);
        unsigned side = sources[0] && sources[0] != byte.value;
        if (byte.value == root || (byte.value && sources[side] && sources[side] != byte.value))
            return NULL;
        sources[side] = byte.value ? byte.value : sources[side];
        selectors |= (byte.value ? side * 4 + byte.index : SELECT_ZERO) << index * 8;
    }
    if (!sources[0] || sources[0]->op == OP_CONST)
        return NULL;
    if (selectors == 0x03020100 && sources[0]->type == &type_i32)
        return sources[0];
    /* An or takes a shift or a mask along, and a selector that cannot be a literal needs a move. */
    uint32_t least = root->op == OP_OR || root->op == OP_AND || root->op == OP_LSHR ? 3 : 2;
    if (tracer.count < least || !isa_has(builder->function->target, V_PERM_B32))
        return NULL;
    Inst *low = as_dword(builder, sources[0]);
    Inst *high = sources[1] ? as_dword(builder, sources[1]) : low;
    return build_ternary(builder, OP_PERM, high, low,
                         ir_const(builder->function, &type_i32, selectors));
}
