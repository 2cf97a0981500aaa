/* The buffer intrinsics, and loads straight into LDS. */
#include "gcn/passes.h"
#include "gcn/select/intrinsics.h"
#include "ir/text.h"

/* The bits of an intrinsic's cache policy, which has a hint and a scope from RDNA 4 on. */
enum { POLICY_GLC = 1, POLICY_SLC = 2, POLICY_DLC = 4, POLICY_SC1 = 16 };
enum { POLICY_HINT = 7, POLICY_SCOPE_SHIFT = 3, HINT_RETURNS = 1, HINT_CASCADES = 4 };
#define POLICY_VOLATILE (UINT32_C(1) << 31)

/* A buffer instruction's operands: a result, vaddr, srsrc, soffset, and data. */
enum { RESULT, ADDRESS, DESCRIPTOR, SCALAR_OFFSET, DATA, BUFFER_OPERANDS };

typedef struct Access {
    MOperand operands[BUFFER_OPERANDS + 1];
    IsaMods mods;
    unsigned spread; /* the number of 16-bit channels, where each takes a whole register */
} Access;

/* Whether an atomic returns follows from its uses, and one that does cannot cascade. */
uint32_t intrinsic_cache_bits(const Target *target, const MInst *inst, uint64_t policy) {
    unsigned op =
        mir_is_pseudo(inst->op) ? inst->operands[inst->operand_count - 1].value : inst->op;
    bool is_atomic = (isa_info(op)->flags & ISA_OPTIONAL_RESULT) != 0;
    if (target_has(target, FEATURE_TEMPORAL_HINTS)) {
        uint32_t hint = policy & POLICY_HINT;
        if (is_atomic)
            hint &= ~(uint32_t)(HINT_RETURNS | (inst->def_count ? HINT_CASCADES : 0));
        return hint << INST_TH_SHIFT | (policy >> POLICY_SCOPE_SHIFT & 3) << INST_SCOPE_SHIFT;
    }
    bool has_dlc = target_has(target, FEATURE_WORKGROUP_PROCESSOR);
    return ((policy & POLICY_GLC) && !is_atomic ? INST_GLC : 0) |
           (policy & POLICY_SLC ? INST_SLC : 0) |
           ((policy & POLICY_DLC) && has_dlc ? INST_DLC : 0) |
           ((policy & POLICY_SC1) && target_has(target, FEATURE_SCOPE_BITS) ? INST_SC1 : 0);
}

void intrinsic_describe_access(Selector *s, MInst *inst, uint64_t policy) {
    MemAccess *mem = NEW(s->machine->arena, MemAccess);
    *mem = (MemAccess){.size = 16, .align = 1, .space = SPACE_BUFFER_RESOURCE};
    mem->flags = policy & POLICY_VOLATILE ? MEM_VOLATILE : 0;
    inst->mem = mem;
    inst->mods.flags |= intrinsic_cache_bits(s->target, inst, policy);
    if (op_is(s->inst->op, OPF_EFFECT))
        inst->flags |= MINST_ORDERED;
}

static MInst *finish_access(Selector *s, MInst *inst, const Access *access) {
    uint32_t flags = inst->mods.flags;
    inst->mods = access->mods;
    inst->mods.flags |= flags;
    intrinsic_describe_access(s, inst, select_immediate(s, s->inst->arg_count - 1));
    return inst;
}

static MOperand descriptor(Selector *s, uint32_t arg) {
    if (!select_scalar_args(s->inst))
        ir_fail(s->function, s->inst, "a buffer's descriptor must have 128 bits");
    return select_in(s, BANK_SGPR, select_arg(s, arg));
}

/* The two arguments that must be uniform say where the others are: an index, if there is room for
 * one, and the vector offset come right before the scalar offset. */
static Access find_access(Selector *s, uint32_t skipped) {
    uint32_t uniform = select_scalar_args(s->inst);
    uint32_t first = trailing_zeros(uniform);
    uint32_t last = 63 - leading_zeros(uniform);
    Access access = {.operands[DESCRIPTOR] = descriptor(s, first)};
    access.operands[SCALAR_OFFSET] = select_scalar_offset(s, select_arg(s, last));
    MOperand parts[2];
    uint32_t count = 0;
    if (last - first - skipped == 3) {
        parts[count++] = select_arg(s, last - 2);
        access.mods.flags |= INST_IDXEN;
    }
    parts[count] = select_arg(s, last - 1);
    if (!skipped)
        parts[count] =
            select_buffer_offset(s, ir_arg(s->inst, last - 1), true, &access.mods.offset);
    if (parts[count].kind != OPERAND_NONE) {
        count++;
        access.mods.flags |= INST_OFFEN;
    }
    access.operands[ADDRESS] =
        count ? select_in(s, BANK_VGPR, select_concat(s, BANK_VGPR, count, parts)) : operand_none();
    return access;
}

/* ---- Loads and stores ---- */

#define FOUR(stem) {stem##_X, stem##_XY, stem##_XYZ, stem##_XYZW}

/* RDNA numbers the valid pairs of a data format and a number format in their order. An upgraded
 * intrinsic may still give the two apart. */
static uint8_t typed_format(const Selector *s) {
    static const uint8_t number_formats[2][16] = {
        {0, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0xbf, 0xbf, 0x3f, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0},
        {0, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0x80, 0x80, 0x33, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0}};
    uint64_t format = select_immediate(s, s->inst->arg_count - 2);
    if (!(format & FORMAT_IS_SPLIT) || !target_has(s->target, FEATURE_WORKGROUP_PROCESSOR))
        return format & 0x7f;
    const uint8_t *valid = number_formats[target_has(s->target, FEATURE_HALF_REGISTERS)];
    unsigned data = format & 15, number = format >> 4 & 7;
    if (!(valid[data] >> number & 1))
        ir_fail(s->function, s->inst, "%s has no data format %u with number format %u",
                s->target->processor->name, data, number);
    unsigned unified = 1 + population(valid[data] & low_bits(number));
    while (data--)
        unified += population(valid[data]);
    return (uint8_t)unified;
}

/* The instruction that converts the channels of this type, or ISA_INVALID if it moves plain bytes.
 */
static unsigned format_opcode(Selector *s, Access *access, unsigned op, const Type *type) {
    static const uint16_t opcodes[2][2][2][4] = {
        {{FOUR(BUFFER_LOAD_FORMAT), FOUR(BUFFER_LOAD_D16_FORMAT)},
         {FOUR(BUFFER_STORE_FORMAT), FOUR(BUFFER_STORE_D16_FORMAT)}},
        {{FOUR(TBUFFER_LOAD_FORMAT), FOUR(TBUFFER_LOAD_D16_FORMAT)},
         {FOUR(TBUFFER_STORE_FORMAT), FOUR(TBUFFER_STORE_D16_FORMAT)}}};
    bool is_typed = isa_info(op)->format == FMT_TBUFFER;
    Str suffix = intrinsic_suffix(s);
    if (!is_typed && !intrinsic_consume(&suffix, "format"))
        return ISA_INVALID;
    if (is_typed)
        access->mods.format = typed_format(s);
    bool is_d16 = type_scalar(type)->bits == 16;
    unsigned channels = type->bits / (is_d16 ? 16 : 32);
    if (channels < 1 || channels > 4 || type_scalar(type)->bits < 16)
        select_unsupported(s);
    access->spread = is_d16 && target_has(s->target, FEATURE_UNPACKED_D16) ? channels : 0;
    return opcodes[is_typed][(isa_info(op)->flags & ISA_STORES) != 0][is_d16][channels - 1];
}

MOperand intrinsic_gather_halves(Selector *s, MOperand spread) {
    MOperand parts[2];
    for (unsigned i = 0; i < spread.dwords; i++) {
        MOperand half = select_part(s, spread, i, 1);
        parts[i / 2] =
            i % 2 ? ALU(s, V_PERM_B32, half, parts[i / 2], select_number(0x05040100)) : half;
    }
    return select_concat(s, BANK_VGPR, (spread.dwords + 1U) / 2, parts);
}

MOperand intrinsic_spread_halves(Selector *s, MOperand packed, unsigned count) {
    MOperand parts[4];
    for (unsigned i = 0; i < count; i++) {
        MOperand pair = select_part(s, packed, i / 2, 1);
        parts[i] = i % 2 ? ALU(s, V_LSHRREV_B32, select_number(16), pair) : pair;
    }
    return select_concat(s, BANK_VGPR, count, parts);
}

/* The bytes that the next instruction takes of those that are left. */
static unsigned piece_size(unsigned left) {
    return left >= 4 ? MIN(left & ~3U, 16) : left;
}

/* A type of the intrinsic as it was declared. */
static const Type *declared_type(const Selector *s, bool is_result) {
    const Type *function = s->inst->callee->type;
    const Type *type = is_result ? function->element : function->fields[0];
    return type->kind == KIND_STRUCT ? type->fields[0] : type;
}

/* Makes room in the offset field for the later pieces of a long or odd access. */
static void prepare_pieces(Selector *s, Access *access, unsigned size) {
    if (size % 4 == 3)
        select_unsupported(s);
    if (piece_size(size) == size || access->mods.offset + size <= select_buffer_offset_max(s))
        return;
    MOperand *scalar = &access->operands[SCALAR_OFFSET];
    *scalar = ALU(s, S_ADD_I32, *scalar, select_number((uint32_t)access->mods.offset));
    access->mods.offset = 0;
}

MInst *intrinsic_emit_load(Selector *s, unsigned op, uint32_t count, const MOperand *operands,
                           bool has_status) {
    if (!has_status || !isa_has(s->target, op))
        return select_emit(s, op, 1, count, operands);
    MOperand all[ISA_MAX_OPERANDS];
    for (unsigned i = 0; i < operands[0].dwords; i++)
        all[i] = select_number(0);
    MOperand zeros = select_tied(s, select_concat(s, BANK_VGPR, operands[0].dwords, all));
    memcpy(all, operands, count * sizeof *all);
    all[count] = zeros;
    all[count + 1] = operand_const(s->target, (int32_t)op, 1);
    return select_emit(s, M_MERGE_LOAD, 1, count + 2, all);
}

void intrinsic_define_with_status(Selector *s, MOperand data, MOperand status) {
    select_define_fields(s, (MOperand[]){data, status}, 2);
}

static MOperand load_piece(Selector *s, Access *access, unsigned op) {
    bool has_status = s->inst->type->kind == KIND_STRUCT;
    unsigned dwords =
        (access->spread ? access->spread : isa_info(op)->slots[0].dwords) + has_status;
    access->operands[RESULT] = mir_new_temp(s->machine, BANK_VGPR, dwords);
    access->mods.flags |= has_status ? INST_TFE : 0;
    if (has_status && target_has(s->target, FEATURE_UNIFIED_VGPRS))
        select_unsupported(s);
    finish_access(s, intrinsic_emit_load(s, op, DATA, access->operands, has_status), access);
    return access->operands[RESULT];
}

static MOperand load_bytes(Selector *s, Access *access, unsigned size) {
    MOperand parts[32];
    uint32_t count = 0;
    prepare_pieces(s, access, size);
    for (unsigned piece; size; size -= piece, access->mods.offset += (int32_t)piece) {
        piece = piece_size(size);
        parts[count++] = load_piece(s, access, select_access(UNIT_BUFFER, false, piece));
    }
    return select_concat(s, BANK_VGPR, count, parts);
}

void intrinsic_buffer_load(Selector *s, unsigned op) {
    const Type *type = declared_type(s, true);
    Access access = find_access(s, 0);
    op = format_opcode(s, &access, op, type);
    unsigned size = (unsigned)type_store_size(type);
    if (s->inst->type->kind == KIND_STRUCT && !op && piece_size(size) != size)
        select_unsupported(s);
    MOperand result = op ? load_piece(s, &access, op) : load_bytes(s, &access, size);
    bool has_status = s->inst->type->kind == KIND_STRUCT;
    MOperand data = select_part(s, result, 0, result.dwords - has_status);
    if (access.spread)
        data = intrinsic_gather_halves(s, data);
    if (has_status)
        intrinsic_define_with_status(s, data, select_part(s, result, result.dwords - 1U, 1));
    else
        select_define(s, data);
}

static void store_piece(Selector *s, Access *access, unsigned op, MOperand data) {
    access->operands[DATA] = select_in_vector(s, data);
    finish_access(s, select_emit(s, op, 0, DATA, access->operands + ADDRESS), access);
}

void intrinsic_buffer_store(Selector *s, unsigned op) {
    const Type *type = declared_type(s, false);
    Access access = find_access(s, 0);
    op = format_opcode(s, &access, op, type);
    if (op) {
        MOperand data = select_arg(s, 0);
        store_piece(s, &access, op,
                    access.spread ? intrinsic_spread_halves(s, data, access.spread) : data);
        return;
    }
    unsigned size = (unsigned)type_store_size(type);
    prepare_pieces(s, &access, size);
    for (unsigned done = 0, piece; done < size;
         done += piece, access.mods.offset += (int32_t)piece) {
        piece = piece_size(size - done);
        store_piece(s, &access, select_access(UNIT_BUFFER, true, piece),
                    select_part(s, select_arg(s, 0), done / 4, (piece + 3) / 4));
    }
}

/* ---- Atomics ---- */

MInst *intrinsic_emit_atomic(Selector *s, unsigned op, uint32_t count, MOperand *operands,
                             uint32_t data_index) {
    if (!s->inst->uses && !select_atomic_must_return(op))
        return select_emit(s, op, 0, count - 1, operands + 1);
    operands[0] = mir_new_temp(s->machine, BANK_VGPR, operands[data_index].dwords);
    operands[data_index].flags |= OPERAND_TIED;
    bool compares = operands[0].dwords > select_dwords(s, s->inst->type);
    operands[count] = operand_const(s->target, (int32_t)op, 1);
    MInst *inst = select_emit(s, compares ? M_COMPARE_SWAP : op, 1, count + compares, operands);
    inst->mods.flags |= INST_GLC;
    select_define(s, select_part(s, operands[0], 0, select_dwords(s, s->inst->type)));
    return inst;
}

static unsigned named_atomic(const Selector *s) {
    static const struct {
        char name[16];
        uint8_t atomic;
    } names[] = {{"swap", ATOMIC_XCHG},
                 {"add", ATOMIC_ADD},
                 {"sub.clamp.u32", ATOMIC_USUB_SAT},
                 {"cond.sub.u32", ATOMIC_USUB_COND},
                 {"sub", ATOMIC_SUB},
                 {"smin", ATOMIC_MIN},
                 {"umin", ATOMIC_UMIN},
                 {"smax", ATOMIC_MAX},
                 {"umax", ATOMIC_UMAX},
                 {"and", ATOMIC_AND},
                 {"or", ATOMIC_OR},
                 {"xor", ATOMIC_XOR},
                 {"inc", ATOMIC_UINC_WRAP},
                 {"dec", ATOMIC_UDEC_WRAP},
                 {"fadd", ATOMIC_FADD},
                 {"fmin", ATOMIC_FMIN},
                 {"fmax", ATOMIC_FMAX}};
    Str suffix = intrinsic_suffix(s);
    for (unsigned i = 0; i < COUNT_OF(names); i++)
        if (intrinsic_consume(&suffix, names[i].name))
            return names[i].atomic;
    select_unsupported(s);
}

void intrinsic_buffer_atomic(Selector *s, unsigned op) {
    bool compares = op == BUFFER_ATOMIC_CMPSWAP_B32;
    unsigned atomic = compares ? ATOMIC_COMPARE : named_atomic(s);
    op = select_buffer_atomic(s, atomic, s->inst->type->bits / 8,
                              type_scalar(declared_type(s, true))->kind);
    if (atomic == ATOMIC_FADD && s->inst->uses &&
        !target_has(s->target, FEATURE_ATOMIC_FADD_RETURN))
        select_unsupported(s);
    Access access = find_access(s, 0);
    MOperand data =
        select_concat(s, BANK_VGPR, 1 + compares, (MOperand[]){select_arg(s, 0), select_arg(s, 1)});
    access.operands[DATA] = select_in(s, BANK_VGPR, data);
    finish_access(s, intrinsic_emit_atomic(s, op, BUFFER_OPERANDS, access.operands, DATA), &access);
}

/* ---- Into LDS: the offset moves both the source and the address in M0 ---- */

static unsigned lds_load_size(const Selector *s) {
    uint64_t size = select_immediate(s, 2);
    bool is_wide = (size == 12 || size == 16) && isa_has(s->target, GLOBAL_LOAD_LDS_DWORDX4);
    if (size != 1 && size != 2 && size != 4 && !is_wide)
        select_unsupported(s);
    return (unsigned)size;
}

static void emit_to_lds(Selector *s, unsigned op, uint32_t count, Access *access, int64_t least) {
    int64_t offset = sign_extend(select_immediate(s, s->inst->arg_count - 2), 32);
    if (offset < least || offset > (least ? -least - 1 : select_buffer_offset_max(s)))
        ir_fail(s->function, s->inst, "the offset of %s is out of range",
                op_table[s->inst->op].text);
    access->mods.offset = (int32_t)offset;
    access->mods.flags |= isa_info(op)->traits & TRAIT_LDS ? 0 : INST_LDS;
    select_set_m0(s, select_arg(s, 1));
    MInst *inst =
        finish_access(s, select_emit(s, op, 0, count, access->operands + ADDRESS), access);
    inst->flags |= MINST_GLUED;
    inst->mem = NULL;
}

void intrinsic_buffer_to_lds(Selector *s, unsigned op) {
    op = select_access(UNIT_BUFFER, false, lds_load_size(s));
    Access access = find_access(s, 2);
    emit_to_lds(s, op, 3, &access, 0);
}

void intrinsic_global_to_lds(Selector *s, unsigned op) {
    static const uint16_t opcodes[2][5] = {{GLOBAL_LOAD_U8, GLOBAL_LOAD_U16, GLOBAL_LOAD_B32},
                                           {GLOBAL_LOAD_LDS_UBYTE, GLOBAL_LOAD_LDS_USHORT,
                                            GLOBAL_LOAD_LDS_DWORD, GLOBAL_LOAD_LDS_DWORDX3,
                                            GLOBAL_LOAD_LDS_DWORDX4}};
    unsigned size = lds_load_size(s);
    op = opcodes[isa_has(s->target, GLOBAL_LOAD_LDS_DWORD)][size <= 4 ? size / 2 : size / 4];
    if (ir_arg(s->inst, 0)->type->bits != 64)
        select_unsupported(s);
    Access access = {0};
    select_global_base(s, ir_arg(s->inst, 0), access.operands + ADDRESS);
    emit_to_lds(s, op, 2, &access, -select_offset_limit(s, UNIT_GLOBAL));
}

/* ---- Scalar loads ---- */

/* The offset of a scalar buffer load: what the instruction can hold, and the rest in an SGPR. */
static MOperand scalar_buffer_index(Selector *s, int32_t *offset) {
    const Inst *whole = ir_arg(s->inst, 1);
    MOperand index = operand_none();
    *offset = (int32_t)whole->imm;
    if (whole->op != OP_CONST)
        index = select_buffer_offset(s, whole, false, offset);
    MOperand probe[] = {operand_reg(0, 1), operand_reg(4, 4),
                        index.kind == OPERAND_NONE ? index : operand_reg(8, 1)};
    /* The low bits of each term are dropped. */
    bool splits = index.kind == OPERAND_NONE || *offset % 4 == 0;
    if (*offset < 0 || !splits ||
        !select_fits(s, S_BUFFER_LOAD_B32, 1, 3, probe, (IsaMods){.offset = *offset})) {
        index = select_arg(s, 1);
        *offset = 0;
    }
    return index.kind == OPERAND_NONE ? index : select_in(s, BANK_SGPR, index);
}

/* A divergent offset takes the vector unit. */
void intrinsic_scalar_buffer_load(Selector *s, unsigned op) {
    const Type *type = declared_type(s, true);
    unsigned size = (unsigned)type_store_size(type);
    size = size > 2 ? (size + 3) & ~3U : size;
    Access access = {.operands[DESCRIPTOR] = descriptor(s, 0)};
    if (size > 64 || s->inst->type->kind == KIND_STRUCT)
        select_unsupported(s);
    op = select_scalar_load(s, true, size, false);
    if (select_is_vector(s->inst) || !op) {
        MOperand index = select_buffer_offset(s, ir_arg(s->inst, 1), false, &access.mods.offset);
        access.mods.flags = index.kind == OPERAND_NONE ? 0 : INST_OFFEN;
        access.operands[ADDRESS] = access.mods.flags ? select_in(s, BANK_VGPR, index) : index;
        access.operands[SCALAR_OFFSET] = select_scalar_offset(s, select_number(0));
        select_define(s, load_bytes(s, &access, size));
        return;
    }
    MOperand index = scalar_buffer_index(s, &access.mods.offset);
    MOperand result = mir_new_temp(s->machine, BANK_SGPR, isa_info(op)->slots[0].dwords);
    MInst *inst =
        finish_access(s, EMIT(s, op, 1, result, access.operands[DESCRIPTOR], index), &access);
    /* The older encoding, SMRD, has no cache bits. */
    bool has_glc = isa_has(s->target, S_ATC_PROBE);
    inst->mods.flags &= has_glc ? INST_GLC | INST_DLC | INST_SCOPE : 0;
    select_define(s, select_part(s, result, 0, (size + 3) / 4));
}
