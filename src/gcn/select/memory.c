/* Loads, stores, atomics and fences, with the addressing modes of each space.
 *
 * Cache bits and waits are not set here: lower_memory_model derives them from each `mem`.
 */
#include "gcn/select/memory.h"

#include "gcn/abi.h"

/* A column of the tables below. */
typedef enum Unit { UNIT_FLAT, UNIT_GLOBAL, UNIT_SCRATCH, UNIT_BUFFER, UNIT_DS, UNIT_COUNT } Unit;

#define EVERY_UNIT(stem) {FLAT_##stem, GLOBAL_##stem, SCRATCH_##stem, BUFFER_##stem, DS_##stem}

/* By size_row. */
static const uint16_t loads[][UNIT_COUNT] = {
    EVERY_UNIT(LOAD_U8),  EVERY_UNIT(LOAD_U16),  EVERY_UNIT(LOAD_B32), EVERY_UNIT(LOAD_B64),
    EVERY_UNIT(LOAD_B96), EVERY_UNIT(LOAD_B128), EVERY_UNIT(LOAD_I8),  EVERY_UNIT(LOAD_I16)};
static const uint16_t stores[][UNIT_COUNT] = {
    EVERY_UNIT(STORE_B8),
    EVERY_UNIT(STORE_B16),
    EVERY_UNIT(STORE_B32),
    EVERY_UNIT(STORE_B64),
    EVERY_UNIT(STORE_B96),
    EVERY_UNIT(STORE_B128),
    {FLAT_STORE_D16_HI_B8, GLOBAL_STORE_D16_HI_B8, SCRATCH_STORE_D16_HI_B8, BUFFER_STORE_D16_HI_B8,
     DS_STORE_B8_D16_HI},
    {FLAT_STORE_D16_HI_B16, GLOBAL_STORE_D16_HI_B16, SCRATCH_STORE_D16_HI_B16,
     BUFFER_STORE_D16_HI_B16, DS_STORE_B16_D16_HI}};
/* Loads into the low half, and into the high half. */
#define INTO_HALVES(type, ds_type)                                                                 \
    {                                                                                              \
        {FLAT_LOAD_D16_##type, GLOBAL_LOAD_D16_##type, SCRATCH_LOAD_D16_##type,                    \
         BUFFER_LOAD_D16_##type, DS_LOAD_##ds_type##_D16},                                         \
        {                                                                                          \
            FLAT_LOAD_D16_HI_##type, GLOBAL_LOAD_D16_HI_##type, SCRATCH_LOAD_D16_HI_##type,        \
                BUFFER_LOAD_D16_HI_##type, DS_LOAD_##ds_type##_D16_HI                              \
        }                                                                                          \
    }
static const uint16_t half_loads[][2][UNIT_COUNT] = {INTO_HALVES(U8, U8), INTO_HALVES(I8, I8),
                                                     INTO_HALVES(B16, U16)};
/* The rows for sizes 1 and 2 that extend the sign, or that store from the upper half. */
enum { OTHER_NARROW_ROW = 6 };

typedef struct AtomicRow {
    uint8_t atomic, size, format;
    uint16_t flat, global, buffer, ds, ds_returning;
} AtomicRow;

#define VECTOR_MEMORY(stem) FLAT_ATOMIC_##stem, GLOBAL_ATOMIC_##stem, BUFFER_ATOMIC_##stem
#define ATOMIC(atomic, size, format, stem, type)                                                   \
    {atomic, size, format, VECTOR_MEMORY(stem##_##type), DS_##stem##_##type, DS_##stem##_RTN_##type}
#define INTEGER(atomic, stem, sign)                                                                \
    ATOMIC(atomic, 4, KIND_INT, stem, sign##32), ATOMIC(atomic, 8, KIND_INT, stem, sign##64)

static const AtomicRow atomics[] = {
    {ATOMIC_XCHG, 4, KIND_INT, VECTOR_MEMORY(SWAP_B32), 0, DS_STOREXCHG_RTN_B32},
    {ATOMIC_XCHG, 8, KIND_INT, VECTOR_MEMORY(SWAP_B64), 0, DS_STOREXCHG_RTN_B64},
    {ATOMIC_COMPARE, 4, KIND_INT, VECTOR_MEMORY(CMPSWAP_B32), DS_CMPSTORE_B32, DS_CMPSTORE_RTN_B32},
    {ATOMIC_COMPARE, 8, KIND_INT, VECTOR_MEMORY(CMPSWAP_B64), DS_CMPSTORE_B64, DS_CMPSTORE_RTN_B64},
    INTEGER(ATOMIC_ADD, ADD, U),
    INTEGER(ATOMIC_SUB, SUB, U),
    INTEGER(ATOMIC_AND, AND, B),
    INTEGER(ATOMIC_OR, OR, B),
    INTEGER(ATOMIC_XOR, XOR, B),
    INTEGER(ATOMIC_MAX, MAX, I),
    INTEGER(ATOMIC_MIN, MIN, I),
    INTEGER(ATOMIC_UMAX, MAX, U),
    INTEGER(ATOMIC_UMIN, MIN, U),
    INTEGER(ATOMIC_UINC_WRAP, INC, U),
    INTEGER(ATOMIC_UDEC_WRAP, DEC, U),
    {ATOMIC_USUB_SAT, 4, KIND_INT, 0, GLOBAL_ATOMIC_CSUB_U32, BUFFER_ATOMIC_CSUB_U32, 0, 0},
    ATOMIC(ATOMIC_FADD, 4, KIND_FLOAT, ADD, F32),
    ATOMIC(ATOMIC_FADD, 8, KIND_DOUBLE, ADD, F64),
    ATOMIC(ATOMIC_FADD, 4, KIND_HALF, PK_ADD, F16),
    ATOMIC(ATOMIC_FADD, 4, KIND_BFLOAT, PK_ADD, BF16),
    ATOMIC(ATOMIC_FMIN, 4, KIND_FLOAT, MIN, F32),
    ATOMIC(ATOMIC_FMIN, 8, KIND_DOUBLE, MIN, F64),
    ATOMIC(ATOMIC_FMAX, 4, KIND_FLOAT, MAX, F32),
    ATOMIC(ATOMIC_FMAX, 8, KIND_DOUBLE, MAX, F64),
};

/* The address operands of an instruction, in their order. */
typedef struct Address {
    Unit unit;
    uint32_t count;
    MOperand operands[3];
    IsaMods mods;
} Address;

enum { SMEM_OFFSET_MAX = (1 << 20) - 1, DS_OFFSET_MAX = 0xffff };

static unsigned size_row(unsigned size) {
    return size <= 2 ? size - 1 : size / 4 + 1;
}

unsigned select_buffer_access(bool is_store, unsigned size) {
    return (is_store ? stores : loads)[size_row(size)][UNIT_BUFFER];
}

static const AtomicRow *find_atomic(const Selector *s, unsigned atomic, unsigned size,
                                    unsigned format) {
    for (const AtomicRow *row = atomics; row < atomics + COUNT_OF(atomics); row++)
        if (row->atomic == atomic && row->size == size &&
            (row->format == KIND_INT || row->format == format))
            return row;
    select_unsupported(s);
}

unsigned select_buffer_atomic(const Selector *s, unsigned atomic, unsigned size, unsigned format) {
    return find_atomic(s, atomic, size, format)->buffer;
}

/* ---- Addresses ---- */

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
    return is_narrow ? select_part(s, select_value(s, value), 0, 1) : operand_none();
}

/* Splits a sum into a scalar i64 and a narrow rest, if it is one. */
static const Inst *scalar_base(Selector *s, const Inst *sum, MOperand *rest) {
    for (unsigned i = 0; is_sum(sum) && i < 2; i++) {
        const Inst *base = ir_arg(sum, i);
        *rest = select_is_vector(base) ? operand_none() : narrowed(s, ir_arg(sum, 1 - i));
        if (rest->kind != OPERAND_NONE)
            return base;
    }
    *rest = operand_none();
    return NULL;
}

/* A base plus the part of an offset that the instruction cannot hold; neighbours share it. */
static MOperand far_base(Selector *s, const Inst *base, int64_t distance) {
    if (!distance)
        return select_value(s, base);
    Bank bank = select_is_vector(base) ? BANK_VGPR : BANK_SGPR;
    uint64_t key = (uint64_t)base->id << 32 | (uint32_t)distance;
    MOperand sum = select_shared(s, key, FORM_FAR_BASE, bank)->operand;
    if (sum.kind != OPERAND_NONE)
        return sum;
    MOperand constant = operand_const(s->target, (int32_t)distance, 2);
    sum = select_add64(s, bank == BANK_VGPR, select_value(s, base), constant);
    select_shared(s, key, FORM_FAR_BASE, bank)->operand = sum;
    return sum;
}

static bool is_below_two_gigabytes(const Inst *narrow) {
    return narrow->high_zeros > 32 ||
           (narrow->op == OP_CONCAT && ir_arg(narrow, 0)->type->bits == 32 &&
            ir_arg(narrow, 0)->high_zeros);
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

/* The part of an offset that fits a signed field, with the rest a multiple of its range. */
static int32_t near_part(int64_t offset) {
    return (int32_t)((offset + FLAT_OFFSET_LIMIT) & (2 * FLAT_OFFSET_LIMIT - 1)) -
           FLAT_OFFSET_LIMIT;
}

static const Inst *wide_address(Selector *s, const Inst *address) {
    CHECK(s->machine->context, address->type->bits == 64);
    return address;
}

void select_global_base(Selector *s, const Inst *address, MOperand operands[2]) {
    MOperand rest = select_number(0);
    const Inst *scalar = select_is_vector(address) ? scalar_base(s, address, &rest) : address;
    operands[0] = select_in(s, BANK_VGPR, scalar ? rest : select_value(s, address));
    operands[1] = scalar ? select_in(s, BANK_SGPR, select_value(s, scalar)) : operand_none();
}

/* Fills in vaddr and saddr, and gives the offset. */
static int32_t global_address(Selector *s, const Inst *address, MOperand operands[2]) {
    int64_t offset;
    const Inst *base = split_offset(wide_address(s, address), &offset);
    if (!base || offset != sign_extend((uint64_t)offset, 31)) {
        base = address;
        offset = 0;
    }
    int32_t near = near_part(offset);
    int64_t far = offset - near;
    MOperand rest = select_number(far > 0 ? (uint32_t)far : 0);
    const Inst *scalar = select_is_vector(base) ? scalar_base(s, base, &rest) : base;
    if (scalar && scalar != base && far > 0 &&
        is_below_two_gigabytes(ir_arg(base, ir_arg(base, 0) == scalar))) {
        rest = far_index(s, rest, (uint32_t)far);
        far = 0;
    }
    if (scalar == base && far > 0)
        far = 0;
    if (far && !scalar && address->uses == 1 && base->uses == 1) {
        base = address;
        near = 0;
        far = 0;
    }
    operands[0] = select_in(s, BANK_VGPR, scalar ? rest : far_base(s, base, far));
    operands[1] = scalar ? select_in(s, BANK_SGPR, far_base(s, scalar, far)) : operand_none();
    return near;
}

/* The hardware tells the space from the register alone, so the sum must stay within its object. */
static Address flat_address(Selector *s, const Inst *address) {
    int64_t offset;
    const Inst *base = split_offset(wide_address(s, address), &offset);
    if (!base || offset < 0 || offset >= FLAT_OFFSET_LIMIT ||
        !(address->flags & (FLAG_NSW | FLAG_NUW | FLAG_EXACT))) {
        base = address;
        offset = 0;
    }
    return (Address){UNIT_FLAT,
                     2,
                     {select_in(s, BANK_VGPR, select_value(s, base)), operand_none()},
                     {.offset = (int32_t)offset}};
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
        return select_value(s, address);
    *taken = (int32_t)offset;
    return select_value(s, base);
}

MOperand select_buffer_offset(Selector *s, const Inst *address, bool may_wrap, int32_t *offset) {
    MOperand base = split_unsigned(s, address, BUFFER_OFFSET_MAX, may_wrap, offset);
    uint64_t bits;
    return select_constant(s, base, &bits) && !bits ? operand_none() : base;
}

static Address buffer_scratch_address(Selector *s, const Inst *address) {
    Address result = {UNIT_BUFFER,
                      3,
                      {operand_none(), operand_reg(s->machine->scratch_descriptor, 4),
                       operand_const(s->target, 0, 1)},
                      {0}};
    MOperand base = select_buffer_offset(s, address, true, &result.mods.offset);
    if (base.kind != OPERAND_NONE) {
        result.operands[0] = select_in(s, BANK_VGPR, base);
        result.mods.flags = INST_OFFEN;
    }
    return result;
}

/* Each register of a scratch address is unsigned, so only sums that cannot wrap come apart. */
static Address scratch_address(Selector *s, const Inst *address) {
    Address result = {UNIT_SCRATCH, 2, {operand_none(), operand_none()}, {0}};
    bool has_both = target_has(s->target, FEATURE_SCRATCH_BOTH_ADDRESSES);
    MOperand base = split_unsigned(s, address, FLAT_OFFSET_LIMIT - 1, false, &result.mods.offset);
    const Inst *sum = select_generic(s, base);
    if (!sum && !base.value && has_both)
        return result;
    if (!sum || !select_is_vector(sum)) {
        result.operands[1] = select_in(s, BANK_SGPR, base);
        return result;
    }
    for (unsigned i = 0; i < 2 && has_both && is_sum(sum) && sum_never_wraps(sum); i++) {
        const Inst *scalar = ir_arg(sum, i);
        const Inst *vector = ir_arg(sum, 1 - i);
        bool is_safe = !target_has(s->target, FEATURE_SCRATCH_SWIZZLE_BUG) ||
                       vector->low_zeros >= 2 ||
                       (scalar->low_zeros >= 2 && !(result.mods.offset & 3));
        if (is_safe && !select_is_vector(scalar) && scalar->op != OP_CONST) {
            result.operands[1] = select_in(s, BANK_SGPR, select_value(s, scalar));
            base = select_value(s, vector);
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
    return split_unsigned(s, address, DS_OFFSET_MAX, true, offset);
}

static Address find_address(Selector *s, const Inst *address, unsigned space) {
    Address result = {0};
    switch (space) {
    case SPACE_FLAT:
        return flat_address(s, address);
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
        result = (Address){.unit = UNIT_GLOBAL, .count = 2};
        result.mods.offset = global_address(s, address, result.operands);
        return result;
    }
}

/* ---- Accesses ---- */

/* With SRAM ECC such a load would not keep the other half. */
static bool may_fill_half(const Selector *s, const Inst *load) {
    return load->op == OP_LOAD && load->mem->size <= 2 && load->uses == 1 &&
           mem_is_simple(load->mem) && load->mem->space != SPACE_REGION &&
           !target_has(s->target, FEATURE_SRAMECC) && isa_has(s->target, DS_LOAD_U16_D16) &&
           s->saved_exec.kind == OPERAND_NONE;
}

/* `result` and the data may be OPERAND_NONE. */
static MInst *emit_access(Selector *s, unsigned op, MOperand result, const Address *address,
                          MOperand data, MOperand more_data) {
    MOperand operands[6];
    uint32_t def_count = result.kind != OPERAND_NONE;
    uint32_t count = def_count;
    operands[0] = result;
    for (uint32_t i = 0; i < address->count; i++)
        operands[count++] = address->operands[i];
    if (data.kind != OPERAND_NONE)
        operands[count++] = data;
    if (more_data.kind != OPERAND_NONE)
        operands[count++] = more_data;
    bool is_region = s->inst->mem->space == SPACE_REGION;
    if (is_region && !target_has(s->target, FEATURE_GDS))
        ir_fail(s->function, s->inst, "%s has no global data share", s->target->processor->name);
    /* M0 holds the base and the size of the window. */
    if (is_region)
        select_set_m0(s, select_number(DS_OFFSET_MAX));
    /* Beyond its operands, a narrow load keeps a tied source for select_load_into_half. */
    bool has_spare = def_count && may_fill_half(s, s->inst);
    if (has_spare)
        operands[count] = mir_copy(&s->builder, BANK_VGPR, operand_undef(1));
    MInst *inst = select_emit(s, op, def_count, count + has_spare, operands);
    inst->operand_count = count;
    inst->mods = address->mods;
    inst->mem = s->inst->mem;
    if (is_region) {
        inst->mods.flags |= INST_GDS;
        inst->flags |= MINST_GLUED;
    }
    return inst;
}

/* Where in an aligned dword a load starts, or -1 if that is unknown or a narrow one leaves it. */
static int place_in_dword(const Inst *load) {
    if (load->mem->align >= 4)
        return 0;
    int64_t offset;
    const Inst *base = split_offset(ir_arg(load, 0), &offset);
    bool is_known = base && base->low_zeros >= 2 && offset >= 0 && offset <= UINT32_MAX;
    return is_known && (offset % 4 == 0 || offset % 4 + load->mem->size <= 4) ? (int)(offset % 4)
                                                                              : -1;
}

bool select_load_is_scalar(const Inst *load) {
    const MemAccess *mem = load->mem;
    if (ir_is_divergent(load) || mem->ordering != ORDER_NONE || place_in_dword(load) < 0)
        return false;
    if (mem->space == SPACE_CONSTANT || mem->space == SPACE_CONSTANT32)
        return true;
    return mem->space == SPACE_GLOBAL && !(mem->flags & MEM_VOLATILE) &&
           (mem->flags & (MEM_INVARIANT | MEM_NOT_CLOBBERED));
}

static MOperand scalar_dwords(Selector *s, MOperand base, MOperand index, int32_t offset,
                              unsigned dwords) {
    static const uint16_t opcodes[] = {S_LOAD_B32, S_LOAD_B64, S_LOAD_B128, S_LOAD_B256,
                                       S_LOAD_B512};
    MOperand result = mir_new_temp(s->machine, BANK_SGPR, dwords);
    MInst *inst = EMIT(s, opcodes[trailing_zeros(dwords)], 1, result, base, index);
    inst->mods.offset = offset;
    inst->mem = s->inst->mem;
    /* If it spans two pages, one part may arrive before the other is replayed from the same base.
     */
    if (target_has(s->target, FEATURE_XNACK) && s->inst->mem->align < 4 * dwords)
        inst->operands[0].flags |= OPERAND_EARLY_CLOBBER;
    return result;
}

/* The scalar unit drops the two low bits of each term of an address, so every term must be aligned.
 */
static MOperand scalar_load(Selector *s) {
    const MemAccess *mem = s->inst->mem;
    const Inst *address = wide_address(s, ir_arg(s->inst, 0));
    int64_t offset;
    const Inst *base = split_offset(address, &offset);
    MOperand index = operand_none();
    int place = place_in_dword(s->inst);
    offset -= place;
    if (!base || offset < 0 || offset > UINT32_MAX || offset % 4) {
        base = address;
        offset = 0;
    }
    if (offset > SMEM_OFFSET_MAX - 8) {
        index = select_number((uint32_t)offset);
        offset = 0;
    } else if (is_sum(base) && MAX(ir_arg(base, 0)->low_zeros, ir_arg(base, 1)->low_zeros) >= 2) {
        const Inst *inner = scalar_base(s, base, &index);
        base = inner ? inner : base;
    }
    MOperand pointer = select_in(s, BANK_SGPR, select_value(s, base));
    if (index.kind != OPERAND_NONE)
        index = select_in(s, BANK_SGPR, index);
    unsigned dwords = (mem->size + 3) / 4;
    if (dwords == 3 && mem->align >= 16)
        return select_part(s, scalar_dwords(s, pointer, index, (int32_t)offset, 4), 0, 3);
    MOperand result = scalar_dwords(s, pointer, index, (int32_t)offset, dwords == 3 ? 2 : dwords);
    if (dwords == 3)
        return select_pair(s, result, scalar_dwords(s, pointer, index, (int32_t)offset + 8, 1));
    if (mem->size >= 4)
        return result;
    return ALU(s, mem->flags & MEM_SIGN_EXTEND ? S_BFE_I32 : S_BFE_U32, result,
               select_number(8 * mem->size << 16 | 8 * (uint32_t)place));
}

/* Beyond 16 bytes, which only a load that was meant for the scalar unit has. */
static MOperand long_load(Selector *s) {
    MOperand parts[4];
    uint32_t count = s->inst->mem->size / 16;
    bool is_ds = s->inst->mem->space == SPACE_LOCAL || s->inst->mem->space == SPACE_REGION;
    CHECK(s->machine->context, !is_ds && s->inst->mem->space != SPACE_PRIVATE && count <= 4);
    Address address = {.unit = s->inst->mem->space == SPACE_FLAT ? UNIT_FLAT : UNIT_GLOBAL,
                       .count = 2,
                       .operands = {select_in(s, BANK_VGPR, select_arg(s, 0)), operand_none()}};
    for (uint32_t i = 0; i < count; i++, address.mods.offset += 16) {
        parts[i] = mir_new_temp(s->machine, BANK_VGPR, 4);
        emit_access(s, loads[size_row(16)][address.unit], parts[i], &address, operand_none(),
                    operand_none());
    }
    return select_concat(s, BANK_VGPR, count, parts);
}

static MOperand load(Selector *s) {
    const MemAccess *mem = s->inst->mem;
    if (select_load_is_scalar(s->inst))
        return scalar_load(s);
    if (mem->size > 16)
        return long_load(s);
    Address address = find_address(s, ir_arg(s->inst, 0), mem->space);
    bool extends_sign = mem->size <= 2 && (mem->flags & MEM_SIGN_EXTEND);
    unsigned row = size_row(mem->size) + (extends_sign ? OTHER_NARROW_ROW : 0);
    MOperand result = mir_new_temp(s->machine, BANK_VGPR, (mem->size + 3) / 4);
    emit_access(s, loads[row][address.unit], result, &address, operand_none(), operand_none());
    return result;
}

MInst *select_lone_half_load(const Selector *s, const Inst *half) {
    const Inst *load =
        half->op == OP_SLICE && !half->imm && half->uses == 1 ? ir_arg(half, 0) : half;
    if (!may_fill_half(s, load) || load->block != s->block || select_load_is_scalar(load))
        return NULL;
    return mir_temp(s->machine, s->values[load->id].operand)->def;
}

MOperand select_load_into_half(MInst *load, bool is_high, MOperand other) {
    unsigned format = isa_info(load->op)->format;
    Unit unit = format == FMT_DS ? UNIT_DS : UNIT_FLAT + (format - FMT_FLAT);
    unsigned row = load->mem->size == 2 ? 2 : (load->mem->flags & MEM_SIGN_EXTEND) != 0;
    load->op = half_loads[row][is_high][unit];
    if (other.kind != OPERAND_NONE)
        load->operands[load->operand_count] = other;
    load->operands[load->operand_count++].flags |= OPERAND_TIED;
    return load->operands[0];
}

/* The dword whose upper half a narrow store takes, or OPERAND_NONE. */
static MOperand holder_of_upper_half(Selector *s, const Inst *value) {
    if (value->op == OP_SLICE && value->imm == 0 && ir_arg(value, 0)->type->bits == 32)
        value = ir_arg(value, 0);
    bool is_shift = (value->op == OP_LSHR || value->op == OP_ASHR) && value->type->bits == 32 &&
                    ir_is_const(ir_arg(value, 1), 16);
    if (!is_shift && (value->op != OP_SLICE || value->imm % 32 == 0))
        return operand_none();
    return select_part(s, select_value(s, ir_arg(value, 0)),
                       is_shift ? 0 : (unsigned)value->imm / 32, 1);
}

static void store(Selector *s) {
    const MemAccess *mem = s->inst->mem;
    Address address = find_address(s, ir_arg(s->inst, 0), mem->space);
    unsigned row = size_row(mem->size);
    MOperand data = operand_none();
    if (mem->size <= 2 && isa_has(s->target, stores[row + OTHER_NARROW_ROW][address.unit]))
        data = holder_of_upper_half(s, ir_arg(s->inst, 1));
    if (data.kind == OPERAND_NONE)
        data = select_arg(s, 1);
    else
        row += OTHER_NARROW_ROW;
    emit_access(s, stores[row][address.unit], operand_none(), &address, select_in_vector(s, data),
                operand_none());
}

/* Two offsets of 8 bits count elements, or 64 of them. */
static bool encode_pair(const MemAccess *mem, int64_t extra, bool *is_strided, int32_t *encoded) {
    for (unsigned stride = 1; stride <= 64; stride *= 64) {
        int64_t unit = (int64_t)stride * mem->size / 2;
        int64_t first = mem->pair_offsets[0] + extra;
        int64_t second = mem->pair_offsets[1] + extra;
        if (MIN(first, second) < 0 || first % unit || second % unit ||
            MAX(first, second) / unit > 255)
            continue;
        *is_strided = stride > 1;
        *encoded = (int32_t)(first / unit | second / unit << 8);
        return true;
    }
    return false;
}

static void access_pair(Selector *s) {
    static const uint16_t opcodes[2][2][2] = {{{DS_LOAD_2ADDR_B32, DS_LOAD_2ADDR_STRIDE64_B32},
                                               {DS_LOAD_2ADDR_B64, DS_LOAD_2ADDR_STRIDE64_B64}},
                                              {{DS_STORE_2ADDR_B32, DS_STORE_2ADDR_STRIDE64_B32},
                                               {DS_STORE_2ADDR_B64, DS_STORE_2ADDR_STRIDE64_B64}}};
    const MemAccess *mem = s->inst->mem;
    Address address = {.unit = UNIT_DS, .count = 1};
    int32_t extra;
    bool is_strided = false;
    MOperand base = select_ds_address(s, ir_arg(s->inst, 0), &extra);
    if (!encode_pair(mem, extra, &is_strided, &address.mods.offset)) {
        base = select_arg(s, 0);
        CHECK(s->machine->context, encode_pair(mem, 0, &is_strided, &address.mods.offset));
    }
    address.operands[0] = select_in(s, BANK_VGPR, base);
    bool is_store = s->inst->op == OP_STORE_PAIR;
    unsigned op = opcodes[is_store][mem->size == 16][is_strided];
    if (is_store) {
        MOperand first = select_in(s, BANK_VGPR, select_arg(s, 1));
        emit_access(s, op, operand_none(), &address, first,
                    select_in(s, BANK_VGPR, select_arg(s, 2)));
    } else {
        MOperand result = mir_new_temp(s->machine, BANK_VGPR, mem->size / 4);
        emit_access(s, op, result, &address, operand_none(), operand_none());
        select_define(s, result);
    }
}

static void atomic(Selector *s) {
    const Inst *inst = s->inst;
    const MemAccess *mem = inst->mem;
    bool compares = inst->op == OP_CMPXCHG;
    const AtomicRow *row =
        find_atomic(s, compares ? ATOMIC_COMPARE : mem->atomic, mem->size, mem->format);
    Address address = find_address(s, ir_arg(inst, 0), mem->space);
    CHECK(s->machine->context, mem->space != SPACE_PRIVATE);
    bool is_ds = address.unit == UNIT_DS;
    bool returns = inst->uses || (is_ds && !row->ds) || row->atomic == ATOMIC_USUB_SAT;
    MOperand data = select_arg(s, compares ? 2 : 1);
    MOperand expected = operand_none();
    if (compares && is_ds)
        expected = select_in(s, BANK_VGPR, select_arg(s, 1));
    else if (compares)
        data = select_concat(s, BANK_VGPR, 2, (MOperand[]){data, select_arg(s, 1)});
    unsigned op = is_ds ? (returns ? row->ds_returning : row->ds)
                        : (address.unit == UNIT_FLAT ? row->flat : row->global);
    MOperand result = returns ? mir_new_temp(s->machine, BANK_VGPR, mem->size / 4) : operand_none();
    address.mods.flags |= returns && !is_ds ? INST_GLC : 0;
    emit_access(s, op, result, &address, select_in(s, BANK_VGPR, data), expected);
    select_define(s, result);
}

void select_memory(Selector *s) {
    switch (s->inst->op) {
    case OP_LOAD:
        select_define(s, load(s));
        break;
    case OP_STORE:
        store(s);
        break;
    case OP_LOAD_PAIR:
    case OP_STORE_PAIR:
        access_pair(s);
        break;
    case OP_FENCE:
        select_emit(s, M_FENCE, 0, 0, NULL)->mem = s->inst->mem;
        break;
    default:
        atomic(s);
    }
}
