/* Pointer arithmetic and the casts between address spaces. A flat address whose upper dword is the
 * aperture of the local or private space has an address of that space below it. The null pointer
 * of those two is all ones. Where scratch is part of global memory, a flat address of it is
 * instead the wave's base, plus the private address, plus the lane in its upper bits. */
#include "opt/legalize/legalize.h"

Inst *legal_widen_address(Legalizer *l, Inst *address) {
    uint32_t high = 0;
    attribute_numbers(l->function, "amdgpu-32bit-address-high-bits", &high, 1);
    return legal_pair(l, address, legal_i32(l, high));
}

static Inst *aperture(Legalizer *l, uint32_t space) {
    return build(&l->builder, &(Recipe){.op = OP_APERTURE, .type = &type_i32, .imm = space});
}

static bool has_aperture(const Type *pointer) {
    return pointer->space == SPACE_LOCAL || pointer->space == SPACE_PRIVATE;
}

static bool is_in_global_scratch(const Legalizer *l, uint32_t space) {
    return space == SPACE_PRIVATE && legal_has(l, FEATURE_GLOBAL_SCRATCH);
}

static Inst *scratch_base(Legalizer *l) {
    return build(&l->builder, &(Recipe){.op = OP_SCRATCH_BASE, .type = &type_i64});
}

static Inst *to_flat(Legalizer *l, Inst *pointer, uint32_t space) {
    enum { LANE_SHIFT = 20 };
    if (!is_in_global_scratch(l, space))
        return legal_pair(l, pointer, aperture(l, space));
    Inst *lane = legal_op2(l, OP_MBCNT_LO, legal_i32(l, UINT32_MAX), legal_i32(l, 0));
    return legal_op2(l, OP_ADD, scratch_base(l),
                     legal_pair(l, pointer, legal_op_const(l, OP_SHL, lane, LANE_SHIFT)));
}

static Inst *is_in_space(Legalizer *l, Inst *pointer, uint32_t space) {
    enum { SCRATCH_BITS = 26 };
    Inst *high = legal_word(l, pointer, 1);
    if (!is_in_global_scratch(l, space))
        return legal_compare(l, ICMP_EQ, high, aperture(l, space));
    high = legal_op2(l, OP_XOR, high, legal_word(l, scratch_base(l), 1));
    return legal_compare_const(l, ICMP_ULT, high, 1U << SCRATCH_BITS);
}

static Inst *cast_space(Legalizer *l, const Operation *operation) {
    const Type *from = operation->types[0], *to = operation->type;
    Inst *pointer = operation->args[0], *null = legal_i32(l, UINT32_MAX);
    bool may_be_null = operation->op == OP_ADDRSPACECAST;
    if (from == to || (from->bits == 64 && to->bits == 64))
        return pointer;
    if (from->space == SPACE_FLAT && has_aperture(to)) {
        Inst *low = legal_word(l, pointer, 0);
        if (is_in_global_scratch(l, to->space))
            low = legal_op2(l, OP_SUB, low, legal_word(l, scratch_base(l), 0));
        return may_be_null ? legal_select(l, legal_compare_const(l, ICMP_NE, pointer, 0), low, null)
                           : low;
    }
    if (has_aperture(from) && to->space == SPACE_FLAT) {
        Inst *flat = to_flat(l, pointer, from->space);
        if (!may_be_null || pointer->high_zeros || pointer->low_zeros)
            return flat;
        return legal_select(l, legal_compare(l, ICMP_NE, pointer, null), flat,
                            ir_const(l->function, &type_i64, 0));
    }
    if (from->space == SPACE_CONSTANT32 && to->bits == 64)
        return legal_widen_address(l, pointer);
    if (from->bits == 64 && to->space == SPACE_CONSTANT32)
        return legal_word(l, pointer, 0);
    if (from->bits > 64 || to->bits > 64)
        ir_fail(l->function, l->source, "there is no cast from address space %u to %u", from->space,
                to->space);
    /* The spaces share no address, so the result is poison. */
    return legal_filled(l, to, true);
}

/* Only the index bits, which are the lowest, take part. */
static Inst *on_index_bits(Legalizer *l, Op op, const Operation *operation) {
    Number pointer = {operation->args[0], operation->type->bits};
    unsigned bits = operation->type->index_bits;
    Number other = {operation->args[1], operation->types[1]->bits};
    other = number_resize(l, other, bits, op == OP_ADD ? EXTEND_SIGN : EXTEND_ZERO);
    if (bits == pointer.bits) {
        uint32_t flags = op == OP_ADD ? legal_offset_flags(operation->flags, other.at) : 0;
        return number_op_flags(l, op, pointer, other, flags).at;
    }
    Number index = number_op(l, op, number_resize(l, pointer, bits, EXTEND_ANY), other);
    Number upper = number_op_const(l, OP_XOR, number_mask(l, pointer.bits, bits), -1);
    upper = number_op(l, OP_AND, pointer, upper);
    return number_op(l, OP_OR, upper, number_resize(l, index, pointer.bits, EXTEND_ZERO)).at;
}

Inst *legal_pointer(Legalizer *l, const Operation *operation) {
    switch (operation->op) {
    case OP_PTRADD:
        return on_index_bits(l, OP_ADD, operation);
    case OP_PTRMASK:
        return on_index_bits(l, OP_AND, operation);
    case OP_IS_SHARED:
    case OP_IS_PRIVATE:
        if (operation->types[0]->bits != 64)
            legal_unsupported(l);
        return is_in_space(l, operation->args[0],
                           operation->op == OP_IS_SHARED ? SPACE_LOCAL : SPACE_PRIVATE);
    default:
        return cast_space(l, operation);
    }
}
