/* The choice between encodings, and the two halves of a VOPD instruction. */
#include "isa/layout.h"

/* v_dual_dot2acc_f32_bf16 has no VOP2 twin: it is v_dot2_f32_bf16 that adds to its own result. */
const uint16_t isa_dual_ops[DUAL_OPCODES] = {
    V_FMAC_F32,        V_FMAAK_F32,        V_FMAMK_F32,         V_MUL_F32,     V_ADD_F32, V_SUB_F32,
    V_SUBREV_F32,      V_MUL_DX9_ZERO_F32, V_MOV_B32,           V_CNDMASK_B32, V_MAX_F32, V_MIN_F32,
    V_DOT2ACC_F32_F16, V_DOT2_F32_BF16,    [16] = V_ADD_NC_U32, V_LSHLREV_B32, V_AND_B32};

unsigned isa_dual_opcode(unsigned op) {
    for (unsigned opcode = 0; opcode < DUAL_OPCODES; opcode++)
        if (op && isa_dual_ops[opcode] == op)
            return opcode;
    return ISA_NOT_DUAL;
}

void isa_split_dual(const IsaInst *dual, IsaInst halves[2]) {
    unsigned middle = dual->mods.dual.first_source;
    for (unsigned i = 0; i < 2; i++) {
        unsigned first = i ? middle : 2, count = (i ? dual->operand_count : middle) - first;
        halves[i] = (IsaInst){.op = i ? dual->mods.dual.op : dual->op,
                              .def_count = 1,
                              .operand_count = (uint8_t)(1 + count),
                              .literal = dual->literal,
                              .mods.encoding = ENC_SHORT,
                              .operands = {dual->operands[i]}};
        memcpy(halves[i].operands + 1, dual->operands + first, count * sizeof(IsaOperand));
    }
}

void isa_join_dual(const IsaInst *x, const IsaInst *y, IsaInst *dual) {
    IsaInst both = {.op = x->op, .def_count = 2, .operand_count = 2};
    both.mods.encoding = ENC_DUAL;
    both.mods.dual.op = y->op;
    both.mods.dual.first_source = (uint8_t)(1 + isa_info(x->op)->operand_count);
    for (unsigned i = 0; i < 2; i++) {
        const IsaInst *half = i ? y : x;
        both.operands[i] = half->operands[0];
        for (unsigned source = 1; source < isa_info(half->op)->operand_count; source++) {
            both.operands[both.operand_count++] = half->operands[source];
            if (half->operands[source].reg == REG_LITERAL)
                both.literal = half->literal;
        }
    }
    *dual = both;
}

static bool operand_fits_short(const Target *target, const IsaInst *inst, unsigned index) {
    const IsaInfo *info = isa_info(inst->op);
    IsaOperand operand = inst->operands[index];
    if (info->slots[index].type == ISA_MASK) {
        bool is_exec = info->flags & ISA_WRITES_EXEC && target_has(target, FEATURE_CMPX_EXEC_ONLY);
        return operand.reg == (is_exec ? REG_EXEC : REG_VCC);
    }
    if (!isa_is_vector(operand.reg))
        return !operand.mods && (index <= info->def_count || isa_is_short_only(target, inst->op));
    if (isa_is_half(info->slots[index].type) && target_has(target, FEATURE_HALF_REGISTERS))
        return operand.reg < REG_VGPR0 + 128 && !(operand.mods & ~MOD_HI);
    return !operand.mods;
}

bool isa_fits_short(const Target *target, const IsaInst *inst) {
    if (isa_form(target, inst->op)->format > FMT_VOPC || inst->mods.flags || inst->mods.omod)
        return false;
    for (unsigned i = 0, end = isa_named_end(isa_info(inst->op)); i < end; i++)
        if (!operand_fits_short(target, inst, i))
            return false;
    return true;
}

IsaEncoding isa_encoding(const Target *target, const IsaInst *inst) {
    unsigned format = isa_form(target, inst->op)->format;
    IsaEncoding encoding = (IsaEncoding)inst->mods.encoding;
    if (encoding > ENC_LONG)
        return encoding;
    if (format < FMT_VOP1 || format > FMT_VOP3)
        return format == FMT_SMEM && encoding == ENC_LONG ? ENC_LONG : ENC_SHORT;
    if (format == FMT_VOP3)
        return ENC_LONG;
    if (encoding != ENC_AUTO)
        return encoding;
    bool is_short = isa_is_short_only(target, inst->op) || isa_fits_short(target, inst);
    return is_short ? ENC_SHORT : ENC_LONG;
}

/* From RDNA 3 on, a ray is given as node, extent and vectors of three. */
unsigned isa_address_part_dwords(const Target *target, unsigned op, unsigned part, unsigned rest) {
    if (!target_has(target, FEATURE_PARTIAL_NSA))
        return 1;
    if (isa_is_ray(op))
        return part > 1 ? 3 : 1U + (!part && op == IMAGE_BVH64_INTERSECT_RAY);
    return part + 1 + isa_has_sample_layout(target, op) == isa_family(target)->image_addresses
               ? rest
               : 1;
}

/* The factors of an f8f6f4 matrix are as large as the formats in cbsz and blgp make them. */
unsigned isa_operand_dwords(const Target *target, const IsaInst *inst, unsigned slot) {
    const IsaInfo *info = isa_info(inst->op);
    if (info->format != FMT_MFMA || info->slots[slot].dwords)
        return isa_slot_dwords(target, &info->slots[slot]);
    unsigned format = slot == 1 ? inst->mods.matrix.cbsz : inst->mods.matrix.blgp;
    return format < 2 ? 8 : format < 4 ? 6 : 4;
}

void isa_fill_repeats(IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    if (!inst->def_count)
        return;
    if (info->flags & ISA_TIED)
        inst->operands[info->operand_count - 1] = inst->operands[0];
    if (isa_is_swap(info))
        inst->operands[1] = inst->operands[2];
    if (info->flags & ISA_OVERWRITES_DATA) {
        inst->operands[0] = inst->operands[isa_data_source(info) + 1];
        bool compares = inst->op == IMAGE_ATOMIC_CMPSWAP || inst->op == IMAGE_ATOMIC_FCMPSWAP;
        unsigned dwords = info->slots[0].dwords;
        inst->operands[0].dwords =
            (uint8_t)(dwords ? dwords : inst->operands[0].dwords / (compares ? 2U : 1U));
    }
}
