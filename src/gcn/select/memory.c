/* Loads, stores, atomics and fences.
 *
 * Cache bits and waits are not set here: lower_memory_model derives them from each `mem`.
 */
#include "gcn/select/memory.h"

#include "gcn/select/intrinsics.h"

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
    {ATOMIC_USUB_SAT, 4, KIND_INT, VECTOR_MEMORY(CSUB_U32), DS_SUB_CLAMP_U32, DS_SUB_CLAMP_RTN_U32},
    ATOMIC(ATOMIC_USUB_COND, 4, KIND_INT, COND_SUB, U32),
    ATOMIC(ATOMIC_FADD, 4, KIND_FLOAT, ADD, F32),
    ATOMIC(ATOMIC_FADD, 8, KIND_DOUBLE, ADD, F64),
    ATOMIC(ATOMIC_FADD, 4, KIND_HALF, PK_ADD, F16),
    ATOMIC(ATOMIC_FADD, 4, KIND_BFLOAT, PK_ADD, BF16),
    ATOMIC(ATOMIC_FMIN, 4, KIND_FLOAT, MIN, F32),
    ATOMIC(ATOMIC_FMIN, 8, KIND_DOUBLE, MIN, F64),
    ATOMIC(ATOMIC_FMAX, 4, KIND_FLOAT, MAX, F32),
    ATOMIC(ATOMIC_FMAX, 8, KIND_DOUBLE, MAX, F64),
};

static unsigned size_row(unsigned size) {
    return size <= 2 ? size - 1 : size / 4 + 1;
}

unsigned select_access(Unit unit, bool is_store, unsigned size) {
    return (is_store ? stores : loads)[size_row(size)][unit];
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

bool select_atomic_must_return(unsigned op) {
    for (const AtomicRow *row = atomics; row < atomics + COUNT_OF(atomics); row++)
        if (row->atomic == ATOMIC_USUB_SAT || row->atomic == ATOMIC_USUB_COND)
            if (op == row->flat || op == row->global || op == row->buffer)
                return true;
    return false;
}

unsigned select_scalar_load(const Selector *s, bool is_buffer, unsigned size, bool with_sign) {
    static const struct {
        uint8_t size;
        uint16_t opcodes[2][2];
    } rows[] = {
#define SCALAR_LOAD(size, plain, with_sign)                                                        \
    {                                                                                              \
        size, {                                                                                    \
            {S_LOAD_##plain, S_LOAD_##with_sign}, {                                                \
                S_BUFFER_LOAD_##plain, S_BUFFER_LOAD_##with_sign                                   \
            }                                                                                      \
        }                                                                                          \
    }
        SCALAR_LOAD(1, U8, I8),      SCALAR_LOAD(2, U16, I16),   SCALAR_LOAD(4, B32, B32),
        SCALAR_LOAD(8, B64, B64),    SCALAR_LOAD(12, B96, B96),  SCALAR_LOAD(16, B128, B128),
        SCALAR_LOAD(32, B256, B256), SCALAR_LOAD(64, B512, B512)};
    for (unsigned i = 0; i < COUNT_OF(rows) && (size > 2 || rows[i].size <= size); i++)
        if (rows[i].size >= size && isa_has(s->target, rows[i].opcodes[is_buffer][with_sign]))
            return rows[i].opcodes[is_buffer][with_sign];
    return ISA_INVALID;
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

/* Whether the scalar unit has a load of just these bytes. */
static bool has_narrow_load(const Selector *s, const MemAccess *mem) {
    return mem->size <= 2 && mem->align >= mem->size && isa_has(s->target, S_LOAD_U8);
}

bool select_is_scalar_load(const Selector *s, const Inst *load) {
    const MemAccess *mem = load->mem;
    if (ir_is_divergent(load) || mem->ordering != ORDER_NONE ||
        (select_place_in_dword(load) < 0 && !has_narrow_load(s, mem)))
        return false;
    if (mem->space == SPACE_CONSTANT || mem->space == SPACE_CONSTANT32)
        return true;
    return mem->space == SPACE_GLOBAL && !(mem->flags & MEM_VOLATILE) &&
           (mem->flags & (MEM_INVARIANT | MEM_NOT_CLOBBERED));
}

static MOperand scalar_bytes(Selector *s, unsigned size, uint32_t extra) {
    unsigned op = select_scalar_load(s, false, size, (s->inst->mem->flags & MEM_SIGN_EXTEND) != 0);
    Address address = select_scalar_address(s, MIN(size, 4), extra);
    MOperand result = mir_new_temp(s->machine, BANK_SGPR, (size + 3) / 4);
    MInst *inst = EMIT(s, op, 1, result, address.operands[0], address.operands[1]);
    inst->mods = address.mods;
    inst->mem = s->inst->mem;
    /* If it spans two pages, one part may arrive before the other is replayed from the same base.
     */
    if (target_has(s->target, FEATURE_XNACK) && s->inst->mem->align < size)
        inst->operands[0].flags |= OPERAND_EARLY_CLOBBER;
    return result;
}

static MOperand scalar_load(Selector *s) {
    const MemAccess *mem = s->inst->mem;
    if (mem->size == 12 && !isa_has(s->target, S_LOAD_B96)) {
        if (mem->align >= 16)
            return select_part(s, scalar_bytes(s, 16, 0), 0, 3);
        MOperand first = scalar_bytes(s, 8, 0);
        return select_pair(s, first, scalar_bytes(s, 4, 8));
    }
    if (mem->size >= 4 || has_narrow_load(s, mem))
        return scalar_bytes(s, mem->size, 0);
    MOperand result = scalar_bytes(s, 4, 0);
    return ALU(s, mem->flags & MEM_SIGN_EXTEND ? S_BFE_I32 : S_BFE_U32, result,
               select_number(8 * mem->size << 16 | 8 * (uint32_t)select_place_in_dword(s->inst)));
}

/* Beyond 16 bytes, which only a load that was meant for the scalar unit has. */
static MOperand long_load(Selector *s) {
    MOperand parts[4];
    uint32_t count = s->inst->mem->size / 16;
    bool is_ds = s->inst->mem->space == SPACE_LOCAL || s->inst->mem->space == SPACE_REGION;
    CHECK(s->machine->context, !is_ds && s->inst->mem->space != SPACE_PRIVATE && count <= 4);
    for (uint32_t i = 0; i < count; i++) {
        Address address = select_address(s, 16 * i);
        parts[i] = mir_new_temp(s->machine, BANK_VGPR, 4);
        emit_access(s, loads[size_row(16)][address.unit], parts[i], &address, operand_none(),
                    operand_none());
    }
    return select_concat(s, BANK_VGPR, count, parts);
}

static MOperand load(Selector *s) {
    const MemAccess *mem = s->inst->mem;
    if (select_is_scalar_load(s, s->inst))
        return scalar_load(s);
    if (mem->size > 16)
        return long_load(s);
    Address address = select_address(s, 0);
    bool extends_sign = mem->size <= 2 && (mem->flags & MEM_SIGN_EXTEND);
    unsigned row = size_row(mem->size) + (extends_sign ? OTHER_NARROW_ROW : 0);
    MOperand result = mir_new_temp(s->machine, BANK_VGPR, (mem->size + 3) / 4);
    emit_access(s, loads[row][address.unit], result, &address, operand_none(), operand_none());
    return result;
}

MInst *select_lone_half_load(const Selector *s, const Inst *half) {
    const Inst *load =
        half->op == OP_SLICE && !half->imm && half->uses == 1 ? ir_arg(half, 0) : half;
    if (!may_fill_half(s, load) || load->block != s->block || select_is_scalar_load(s, load))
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
    Address address = select_address(s, 0);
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

static void buffer_atomic(Selector *s, unsigned op, const Address *address, MOperand data) {
    MOperand operands[6] = {
        {0}, address->operands[0], address->operands[1], address->operands[2], data};
    MInst *inst = intrinsic_emit_atomic(s, op, 5, operands, 4);
    inst->mods.offset = address->mods.offset;
    inst->mods.flags |= address->mods.flags;
    inst->mem = s->inst->mem;
}

static void atomic(Selector *s) {
    const Inst *inst = s->inst;
    const MemAccess *mem = inst->mem;
    bool compares = inst->op == OP_CMPXCHG;
    const AtomicRow *row =
        find_atomic(s, compares ? ATOMIC_COMPARE : mem->atomic, mem->size, mem->format);
    Address address = select_address(s, 0);
    CHECK(s->machine->context, mem->space != SPACE_PRIVATE);
    bool is_ds = address.unit == UNIT_DS;
    bool returns =
        inst->uses || (is_ds && !row->ds) || (!is_ds && select_atomic_must_return(row->global));
    MOperand data = select_arg(s, compares ? 2 : 1);
    MOperand expected = operand_none();
    if (compares && is_ds)
        expected = select_in(s, BANK_VGPR, select_arg(s, 1));
    else if (compares)
        data = select_concat(s, BANK_VGPR, 2, (MOperand[]){data, select_arg(s, 1)});
    unsigned op = is_ds ? (returns ? row->ds_returning : row->ds)
                        : (address.unit == UNIT_FLAT ? row->flat : row->global);
    if (address.unit == UNIT_BUFFER) {
        buffer_atomic(s, row->buffer, &address, select_in(s, BANK_VGPR, data));
        return;
    }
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
