/* The addressing modes of each space. The ranges of the offset fields are asked of the encoder. */
#include "gcn/select/memory.h"

#include "gcn/abi.h"

static bool is_sum(const Inst *value) {
    return value->op == OP_ADD || (value->op == OP_OR && (value->flags & FLAG_EXACT));
}

/* A value without the constant that is added to it, or NULL if it is all constant. */
static const Inst *split_offset(const Inst *value, int64_t *offset) {
    const Inst *constant = is_sum(value) ? ir_arg(value, 1) : value;
    *offset = constant->op == OP_CONST ? sign_extend(constant->imm, constant->type->bits) : 0;
    return constant->op != OP_CONST ? value : constant == value ? NULL : ir_arg(value, 0);
}

static bool sum_never_wraps(const Inst *sum) {
    return sum->op == OP_OR || (sum->flags & FLAG_NUW) ||
           (ir_arg(sum, 0)->high_zeros && ir_arg(sum, 1)->high_zeros);
}

/* The i32 that an i64 extends with zeros, or OPERAND_NONE. */
static MOperand narrowed(Selector *s, const Inst *value) {
    bool is_narrow = value->high_zeros >= 32 || (value->op == OP_CONCAT && value->arg_count == 2 &&
                                                 ir_is_const(ir_arg(value, 1), 0));
    return is_narrow ? select_part(s, select_address_value(s, value), 0, 1) : operand_none();
}

/* gfx1250's manual says that a vector offset is unsigned, and LLVM that it is signed. */
static bool needs_clear_sign(const Selector *s) {
    return target_has(s->target, FEATURE_FLAT_SCALAR_BASE);
}

static bool is_below_two_gigabytes(const Inst *narrow) {
    return narrow->high_zeros > 32 ||
           (narrow->op == OP_CONCAT && ir_arg(narrow, 0)->type->bits == 32 &&
            ir_arg(narrow, 0)->high_zeros);
}

/* Splits a sum into a scalar i64 and a narrow rest, if it is one. */
static const Inst *scalar_base(Selector *s, const Inst *sum, MOperand *rest) {
    for (unsigned i = 0; is_sum(sum) && i < 2; i++) {
        const Inst *base = ir_arg(sum, i);
        const Inst *other = ir_arg(sum, 1 - i);
        if (select_is_vector(base) || (needs_clear_sign(s) && !is_below_two_gigabytes(other)))
            continue;
        *rest = narrowed(s, other);
        if (rest->kind != OPERAND_NONE)
            return base;
    }
    *rest = operand_none();
    return NULL;
}

/* A base plus the part of an offset that the instruction cannot hold; neighbours share it. */
static MOperand far_base(Selector *s, const Inst *base, int64_t distance) {
    if (!distance)
        return select_address_value(s, base);
    Bank bank = select_is_vector(base) ? BANK_VGPR : BANK_SGPR;
    uint64_t key = (uint64_t)base->id << 32 | (uint32_t)distance;
    MOperand sum = select_shared(s, key, FORM_FAR_BASE, bank)->operand;
    if (sum.kind != OPERAND_NONE)
        return sum;
    MOperand constant = operand_const(s->target, (int32_t)distance, 2);
    sum = select_add64(s, bank == BANK_VGPR, select_address_value(s, base), constant);
    select_shared(s, key, FORM_FAR_BASE, bank)->operand = sum;
    return sum;
}

/* Likewise for the index beside a scalar base, where that takes one instruction and cannot wrap. */
static MOperand far_index(Selector *s, MOperand index, uint32_t distance) {
    index = select_in(s, BANK_VGPR, index);
    uint64_t key = (uint64_t)index.value << 32 | distance;
    uint32_t form = FORM_FAR_INDEX | index.offset;
    MOperand sum = select_shared(s, key, form, BANK_VGPR)->operand;
    if (sum.kind == OPERAND_NONE) {
        sum = ALU(s, V_ADD_NC_U32, select_number(distance), index);
        select_shared(s, key, form, BANK_VGPR)->operand = sum;
    }
    return sum;
}

int32_t select_offset_limit(Selector *s, Unit unit) {
    static const uint16_t probes[] = {FLAT_LOAD_B32, GLOBAL_LOAD_B32, SCRATCH_LOAD_B32};
    static const int32_t limits[] = {1 << 23, 4096, 2048};
    int32_t *limit = &s->offset_limits[unit];
    MOperand operands[] = {operand_reg(REG_VGPR0, 1),
                           operand_reg(REG_VGPR0 + 2, unit == UNIT_SCRATCH ? 1 : 2),
                           operand_none()};
    for (unsigned i = 0; !*limit; i++) {
        if (i == COUNT_OF(limits))
            *limit = 1;
        else if (select_fits(s, probes[unit], 1, 3, operands, (IsaMods){.offset = limits[i] - 1}))
            *limit = limits[i];
    }
    return *limit;
}

static const Inst *wide_address(Selector *s, const Inst *address) {
    CHECK(s->machine->context, address->type->bits == 64);
    return address;
}

/* Like split_offset, for a 64-bit address and an offset that a few more bytes leave an i32. */
static const Inst *split_wide(Selector *s, const Inst *address, int64_t *offset) {
    const Inst *base = split_offset(wide_address(s, address), offset);
    if (base && *offset == sign_extend((uint64_t)*offset, 31))
        return base;
    *offset = 0;
    return address;
}

void select_global_base(Selector *s, const Inst *address, MOperand operands[2]) {
    MOperand rest = select_number(0);
    const Inst *scalar = select_is_vector(address) ? scalar_base(s, address, &rest) : address;
    operands[0] = select_in(s, BANK_VGPR, scalar ? rest : select_address_value(s, address));
    operands[1] =
        scalar ? select_in(s, BANK_SGPR, select_address_value(s, scalar)) : operand_none();
}

/* The field is signed, and what it cannot hold is a multiple of its range. */
static Address global_address(Selector *s, const Inst *address, uint32_t extra) {
    int64_t offset;
    const Inst *base = split_wide(s, address, &offset);
    int32_t limit = select_offset_limit(s, UNIT_GLOBAL);
    offset += extra;
    int32_t near = (int32_t)((offset + limit) & (2 * limit - 1)) - limit;
    int64_t far = offset - near;
    MOperand rest = select_number(far > 0 ? (uint32_t)far : 0);
    const Inst *scalar = select_is_vector(base) ? scalar_base(s, base, &rest) : base;
    if (scalar && scalar != base && far > 0 && !needs_clear_sign(s) &&
        is_below_two_gigabytes(ir_arg(base, ir_arg(base, 0) == scalar))) {
        rest = far_index(s, rest, (uint32_t)far);
        far = 0;
    }
    if (scalar == base && far > 0)
        far = 0;
    if (far && !scalar && address->uses == 1 && base->uses == 1) {
        base = address;
        near = (int32_t)extra;
        far = 0;
    }
    Address result = {.unit = UNIT_GLOBAL, .count = 2, .mods.offset = near};
    result.operands[0] = select_in(s, BANK_VGPR, scalar ? rest : far_base(s, base, far));
    result.operands[1] =
        scalar ? select_in(s, BANK_SGPR, far_base(s, scalar, far)) : operand_none();
    return result;
}

/* The hardware tells the space from the register alone, so the sum must stay within its object. */
static Address flat_address(Selector *s, const Inst *address, uint32_t extra) {
    int64_t offset;
    const Inst *base = split_wide(s, address, &offset);
    int32_t limit = select_offset_limit(s, UNIT_FLAT);
    if (offset < 0 || offset + extra >= limit ||
        !(address->flags & (FLAG_NSW | FLAG_NUW | FLAG_EXACT))) {
        base = address;
        offset = 0;
    }
    offset += extra;
    int32_t near = offset < limit ? (int32_t)offset : 0;
    MOperand pointer = select_in(s, BANK_VGPR, far_base(s, base, offset - near));
    return (Address){UNIT_FLAT, 2, {pointer, operand_none()}, {.offset = near}};
}

MOperand select_scalar_offset(Selector *s, MOperand offset) {
    offset = select_resolve(s, offset);
    bool is_inline = offset.kind == OPERAND_CONST && offset.reg != REG_LITERAL;
    if (is_inline && !target_has(s->target, FEATURE_RESTRICTED_SOFFSET))
        return offset;
    return is_inline && !offset.value ? operand_reg(REG_NULL, 1) : select_in(s, BANK_SGPR, offset);
}

/* A buffer without bounds that starts at `base`, or at 0 if that is NULL. */
static MOperand open_descriptor(Selector *s, const Inst *base) {
    enum { ANY_FORMAT = 0xf000, TRANSLATED = 1 << 24, UNCACHED = 2 << 27 };
    /* HSA's addresses are the host's, and gfx8 must then keep them out of its cache. */
    uint32_t flags = ANY_FORMAT;
    if (s->target->os == OS_HSA)
        flags |= TRANSLATED | (target_has(s->target, FEATURE_ADDR64) ? 0 : UNCACHED);
    uint64_t key = base ? base->id + UINT64_C(1) : 0;
    MOperand descriptor = select_shared(s, key, FORM_DESCRIPTOR, BANK_SGPR)->operand;
    if (descriptor.kind == OPERAND_NONE) {
        MOperand start = base ? select_address_value(s, base) : operand_const(s->target, 0, 2);
        descriptor = select_concat(s, BANK_SGPR,
                                   SOURCES(start, select_number(UINT32_MAX), select_number(flags)));
        select_shared(s, key, FORM_DESCRIPTOR, BANK_SGPR)->operand = descriptor;
    }
    return descriptor;
}

/* Global memory by a buffer instruction: the scalar term is the buffer's base. The result has no
 * operands if that would take a 64-bit vector address, and the processor has none. */
static Address buffer_global_address(Selector *s, const Inst *address, uint32_t extra) {
    int64_t offset;
    const Inst *vector = split_wide(s, address, &offset);
    if (offset < 0) {
        vector = address;
        offset = 0;
    }
    offset += extra;
    /* The base has only 48 bits, so it must be a pointer and no signed distance. */
    MOperand index = operand_none();
    const Inst *scalar = select_is_vector(vector) ? scalar_base(s, vector, &index) : vector;
    if (scalar)
        vector = scalar == vector ? NULL : ir_arg(vector, ir_arg(vector, 0) == scalar);
    Address result = {.unit = UNIT_BUFFER, .count = 3, .operands[0] = operand_none()};
    if (scalar && vector && is_below_two_gigabytes(vector)) {
        result.operands[0] = select_in(s, BANK_VGPR, index);
        result.mods.flags = INST_OFFEN;
    } else if (vector && target_has(s->target, FEATURE_ADDR64)) {
        result.operands[0] = select_in(s, BANK_VGPR, select_address_value(s, vector));
        result.mods.flags = INST_ADDR64;
    } else if (vector) {
        return (Address){0};
    }
    result.operands[1] = open_descriptor(s, scalar);
    result.mods.offset = (int32_t)(offset & BUFFER_OFFSET_MAX);
    result.operands[2] =
        select_scalar_offset(s, select_number((uint32_t)(offset - result.mods.offset)));
    return result;
}

/* Takes an offset of 0 to `limit`, which is a mask, out of a 32-bit address. */
static MOperand split_unsigned(Selector *s, const Inst *address, uint32_t limit, bool may_wrap,
                               int32_t *taken) {
    int64_t offset;
    const Inst *base = split_offset(address, &offset);
    *taken = 0;
    if (!base) {
        *taken = (int32_t)(offset & limit);
        return select_number((uint32_t)offset & ~limit);
    }
    if (offset <= 0 || offset > limit || !(may_wrap || sum_never_wraps(address)))
        return select_address_value(s, address);
    *taken = (int32_t)offset;
    return select_address_value(s, base);
}

uint32_t select_buffer_offset_max(const Selector *s) {
    return target_has(s->target, FEATURE_RESTRICTED_SOFFSET) ? 0x7fffff : BUFFER_OFFSET_MAX;
}

MOperand select_buffer_offset(Selector *s, const Inst *address, bool may_wrap, int32_t *offset) {
    MOperand base = split_unsigned(s, address, select_buffer_offset_max(s), may_wrap, offset);
    uint64_t bits;
    return select_constant(s, base, &bits) && !bits ? operand_none() : base;
}

/* The stack or frame pointer that a private address is, or OPERAND_NONE. */
static MOperand stack_register(const Selector *s, const Inst *address) {
    unsigned reg = address ? abi_stack_register(s->machine, address) : REG_NONE;
    return reg == REG_NONE ? operand_none() : operand_reg(reg, 1);
}

/* Those two registers count the bytes of the whole wave, as the scalar offset does. */
static Address buffer_scratch_address(Selector *s, const Inst *address) {
    Address result = {UNIT_BUFFER,
                      3,
                      {operand_none(), operand_reg(s->machine->scratch_descriptor, 4),
                       operand_const(s->target, 0, 1)},
                      {0}};
    int64_t offset;
    MOperand stack = stack_register(s, split_offset(address, &offset));
    if (stack.kind != OPERAND_NONE && offset >= 0 && offset <= BUFFER_OFFSET_MAX) {
        result.operands[2] = stack;
        result.mods.offset = (int32_t)offset;
        return result;
    }
    MOperand base = select_buffer_offset(
        s, address, !target_has(s->target, FEATURE_SCRATCH_RANGE_CHECK), &result.mods.offset);
    if (base.kind != OPERAND_NONE) {
        result.operands[0] = select_in(s, BANK_VGPR, base);
        result.mods.flags = INST_OFFEN;
    }
    return result;
}

static MOperand scalar_scratch_address(Selector *s, MOperand address) {
    MOperand stack = stack_register(s, select_generic(s, address));
    return stack.kind == OPERAND_NONE ? select_in(s, BANK_SGPR, address) : stack;
}

/* Before RDNA 4 each register of a scratch address is unsigned, so only sums that cannot wrap come
 * apart. */
static Address scratch_address(Selector *s, const Inst *address) {
    Address result = {UNIT_SCRATCH, 2, {operand_none(), operand_none()}, {0}};
    bool has_both = target_has(s->target, FEATURE_SCRATCH_BOTH_ADDRESSES);
    bool is_signed = target_has(s->target, FEATURE_TEMPORAL_HINTS);
    MOperand base = split_unsigned(s, address, (uint32_t)select_offset_limit(s, UNIT_SCRATCH) - 1,
                                   is_signed, &result.mods.offset);
    const Inst *sum = select_generic(s, base);
    if (!sum && !base.value && target_has(s->target, FEATURE_SCRATCH_NO_ADDRESS))
        return result;
    if (!sum || !select_is_vector(sum)) {
        result.operands[1] = scalar_scratch_address(s, base);
        return result;
    }
    for (unsigned i = 0; i < 2 && has_both && is_sum(sum) && (is_signed || sum_never_wraps(sum));
         i++) {
        const Inst *scalar = ir_arg(sum, i);
        const Inst *vector = ir_arg(sum, 1 - i);
        bool is_safe = !target_has(s->target, FEATURE_SCRATCH_SWIZZLE_BUG) ||
                       vector->low_zeros >= 2 ||
                       (scalar->low_zeros >= 2 && !(result.mods.offset & 3));
        if (is_safe && !select_is_vector(scalar) && scalar->op != OP_CONST) {
            result.operands[1] = scalar_scratch_address(s, select_address_value(s, scalar));
            base = select_address_value(s, vector);
            break;
        }
    }
    result.operands[0] = select_in(s, BANK_VGPR, base);
    return result;
}

void select_set_m0(Selector *s, MOperand value) {
    value = select_resolve(s, value);
    if (value.kind != OPERAND_CONST)
        value = select_in(s, BANK_SGPR, value);
    EMIT(s, S_MOV_B32, 1, operand_reg(REG_M0, 1), value);
}

MOperand select_ds_address(Selector *s, const Inst *address, int32_t *offset) {
    return split_unsigned(s, address, DS_OFFSET_MAX, !target_has(s->target, FEATURE_DS_OFFSET_BUG),
                          offset);
}

Address select_address_in(Selector *s, unsigned space, const Inst *address, uint32_t extra) {
    Address result = {0};
    switch (space) {
    case SPACE_FLAT:
        return flat_address(s, address, extra);
    case SPACE_PRIVATE:
        return target_has(s->target, FEATURE_FLAT_SCRATCH) ? scratch_address(s, address)
                                                           : buffer_scratch_address(s, address);
    case SPACE_LOCAL:
    case SPACE_REGION:
        result = (Address){.unit = UNIT_DS, .count = 1};
        result.operands[0] =
            select_in(s, BANK_VGPR, select_ds_address(s, address, &result.mods.offset));
        return result;
    default:
        if (target_has(s->target, FEATURE_GLOBAL_INSTS))
            return global_address(s, address, extra);
        if (!target_has(s->target, FEATURE_FLAT_FOR_GLOBAL) || !target_has(s->target, FEATURE_FLAT))
            result = buffer_global_address(s, address, extra);
        return result.count ? result : flat_address(s, address, extra);
    }
}

Address select_address(Selector *s, uint32_t extra) {
    return select_address_in(s, s->inst->mem->space, ir_arg(s->inst, 0), extra);
}

int select_place_in_dword(const Inst *load) {
    if (load->mem->align >= 4)
        return 0;
    int64_t offset;
    const Inst *base = split_offset(ir_arg(load, 0), &offset);
    bool is_known = base && base->low_zeros >= 2 && offset >= 0 && offset <= INT32_MAX;
    return is_known && (offset % 4 == 0 || offset % 4 + load->mem->size <= 4) ? (int)(offset % 4)
                                                                              : -1;
}

static bool scalar_load_fits(const Selector *s, bool has_index, int64_t offset) {
    MOperand operands[] = {operand_reg(0, 1), operand_reg(2, 2),
                           has_index ? operand_reg(4, 1) : operand_none()};
    return offset <= INT32_MAX &&
           select_fits(s, S_LOAD_B32, 1, 3, operands, (IsaMods){.offset = (int32_t)offset});
}

/* The scalar unit drops the low bits of each term, so every term must be aligned. */
Address select_scalar_address(Selector *s, unsigned unit, uint32_t extra) {
    enum { ALWAYS_FITS = 1020 };
    const Inst *address = wide_address(s, ir_arg(s->inst, 0));
    int64_t offset;
    const Inst *base = split_offset(address, &offset);
    MOperand index = operand_none();
    offset -= unit == 4 ? select_place_in_dword(s->inst) : 0;
    if (!base || offset < 0 || offset > INT32_MAX || offset % unit) {
        base = address;
        offset = 0;
    }
    offset += extra;
    if (offset > ALWAYS_FITS && !scalar_load_fits(s, false, offset)) {
        index = select_number((uint32_t)offset);
        offset = 0;
    } else if (is_sum(base) &&
               MAX(ir_arg(base, 0)->low_zeros, ir_arg(base, 1)->low_zeros) >= unit / 2 &&
               (!offset || scalar_load_fits(s, true, offset))) {
        const Inst *inner = scalar_base(s, base, &index);
        base = inner ? inner : base;
    }
    Address result = {.count = 2, .mods.offset = (int32_t)offset};
    result.operands[0] = select_in(s, BANK_SGPR, select_address_value(s, base));
    result.operands[1] = index.kind == OPERAND_NONE ? index : select_in(s, BANK_SGPR, index);
    return result;
}
