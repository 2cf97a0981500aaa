/* VOPD and VOPD3: which operations can be their halves, and the rules that a pair must keep. From
 * the "Dual Issue VALU" sections of the manuals. */
#include "isa/check.h"

/* HALF(opcode, operation, then the halves that it can be: in the VOPD of RDNA 3 and 4, in that of
 * gfx1250, and in VOPD3). v_dual_dot2acc_f32_bf16 has no VOP2 twin: it is v_dot2_f32_bf16 that adds
 * to its own result. In VOPD3, v_dual_bitop2 takes the place of v_dual_and. */
/* clang-format off */
#define HALVES(HALF)                                                                               \
    HALF(0,  V_FMAC_F32,         XY, XY, XY)                                                       \
    HALF(1,  V_FMAAK_F32,        XY, XY, NO)                                                       \
    HALF(2,  V_FMAMK_F32,        XY, XY, NO)                                                       \
    HALF(3,  V_MUL_F32,          XY, XY, XY)                                                       \
    HALF(4,  V_ADD_F32,          XY, XY, XY)                                                       \
    HALF(5,  V_SUB_F32,          XY, XY, XY)                                                       \
    HALF(6,  V_SUBREV_F32,       XY, XY, XY)                                                       \
    HALF(7,  V_MUL_DX9_ZERO_F32, XY, XY, XY)                                                       \
    HALF(8,  V_MOV_B32,          XY, XY, XY)                                                       \
    HALF(9,  V_CNDMASK_B32,      XY, XY, XY)                                                       \
    HALF(10, V_MAX_F32,          XY, XY, XY)                                                       \
    HALF(11, V_MIN_F32,          XY, XY, XY)                                                       \
    HALF(12, V_DOT2ACC_F32_F16,  XY, NO, NO)                                                       \
    HALF(13, V_DOT2_F32_BF16,    XY, NO, NO)                                                       \
    HALF(16, V_ADD_NC_U32,       Y,  Y,  XY)                                                       \
    HALF(17, V_LSHLREV_B32,      Y,  Y,  XY)                                                       \
    HALF(18, V_AND_B32,          Y,  NO, Y)                                                        \
    HALF(19, V_FMA_F32,          NO, NO, XY)                                                       \
    HALF(20, V_SUB_NC_U32,       NO, Y,  XY)                                                       \
    HALF(21, V_LSHRREV_B32,      NO, Y,  XY)                                                       \
    HALF(22, V_ASHRREV_I32,      NO, Y,  XY)                                                       \
    HALF(23, V_MAX_I32,          NO, Y,  Y)                                                        \
    HALF(24, V_MIN_I32,          NO, Y,  Y)                                                        \
    HALF(32, V_FMA_F64,          NO, NO, X)                                                        \
    HALF(33, V_ADD_F64,          NO, NO, X)                                                        \
    HALF(34, V_MUL_F64,          NO, NO, X)                                                        \
    HALF(35, V_MAX_F64,          NO, NO, X)                                                        \
    HALF(36, V_MIN_F64,          NO, NO, X)
/* clang-format on */
#define OP_BY_OPCODE(opcode, op, ...) [opcode] = (op),
#define HALVES_BY_OPCODE(opcode, op, ...) [opcode] = {__VA_ARGS__},
#define OPCODE_BY_OP(opcode, op, ...) [op] = (opcode) + 1,

enum { NO, X, Y, XY };
enum { BITOP2_OPCODE = 18 };

static const uint16_t ops[DUAL_OPCODES] = {HALVES(OP_BY_OPCODE)};
static const uint8_t allowed_halves[DUAL_OPCODES][3] = {HALVES(HALVES_BY_OPCODE)};
static const uint8_t opcodes[ISA_OP_COUNT] = {HALVES(OPCODE_BY_OP)};

unsigned isa_dual_op(unsigned opcode, bool is_long) {
    if (is_long && opcode == BITOP2_OPCODE)
        return V_BITOP3_B32;
    return opcode < DUAL_OPCODES ? ops[opcode] : ISA_INVALID;
}

unsigned isa_any_dual_opcode(unsigned op) {
    return op == V_BITOP3_B32 ? BITOP2_OPCODE : (uint8_t)(opcodes[op] - 1);
}

unsigned isa_dual_opcode(unsigned op) {
    unsigned opcode = opcodes[op] - 1U;
    return opcode <= BITOP2_OPCODE ? opcode : ISA_NOT_DUAL;
}

void isa_split_dual(const IsaInst *dual, IsaInst halves[2]) {
    unsigned middle = dual->mods.dual.first_source;
    for (unsigned i = 0; i < 2; i++) {
        unsigned first = i ? middle : 2, count = (i ? dual->operand_count : middle) - first;
        halves[i] = (IsaInst){.op = i ? dual->mods.dual.op : dual->op,
                              .def_count = 1,
                              .operand_count = (uint8_t)(1 + count),
                              .literal = dual->literal,
                              .mods.encoding = dual->mods.dual.is_long ? ENC_LONG : ENC_SHORT,
                              .operands = {dual->operands[i]}};
        memcpy(halves[i].operands + 1, dual->operands + first, count * sizeof(IsaOperand));
    }
    halves[1].mods.raw = (uint32_t)dual->mods.offset;
}

void isa_join_dual(const IsaInst *x, const IsaInst *y, IsaInst *dual) {
    IsaInst both = {.op = x->op, .def_count = 2, .operand_count = 2};
    both.mods.encoding = ENC_DUAL;
    both.mods.offset = y->op == V_BITOP3_B32 ? (int32_t)y->mods.raw : 0;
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

/* `half` is X or Y. */
static bool can_be_half(const Target *target, bool is_long, unsigned half, unsigned op) {
    unsigned opcode = isa_any_dual_opcode(op);
    unsigned kind = is_long ? 2 : target_has(target, FEATURE_LONG_VOPD);
    return op && isa_dual_op(opcode, is_long) == op && allowed_halves[opcode][kind] & half;
}

static const char *check_half(const Target *target, IsaInst half, bool is_long) {
    const IsaInfo *info = isa_info(half.op);
    for (unsigned i = 0; i < half.operand_count; i++) {
        IsaOperand operand = half.operands[i];
        REQUIRE(!(operand.mods & ~(is_long ? MOD_NEG : 0)), "VOPD takes no such modifier");
        if (is_long && half.op == V_BITOP3_B32 && i == 3)
            REQUIRE(operand.reg == REG_INLINE_ZERO, "v_dual_bitop2 has two sources");
        else if (is_long && i > 1 && info->slots[i].type != ISA_MASK)
            REQUIRE(isa_is_vgpr(operand.reg), "only a first source of VOPD can be scalar");
    }
    REQUIRE(!is_long || !isa_has_literal(&half), "VOPD3 takes no literal");
    REQUIRE(!isa_has_source(&half, REG_LITERAL64), "VOPD takes no literal of 64 bits");
    if (info->flags & ISA_DOT)
        half.op = V_FMAC_F32;
    return isa_check_vector_alu(target, &half);
}

/* Whether two halves can read these through one port of the register file. */
static bool can_share_port(const Target *target, IsaOperand x, IsaOperand y, unsigned banks) {
    if (!isa_is_vgpr(x.reg) || !isa_is_vgpr(y.reg))
        return true;
    if (x.reg == y.reg && x.dwords == y.dwords && target_has(target, FEATURE_LONG_VOPD))
        return true;
    return (x.reg ^ y.reg) % banks >= x.dwords;
}

static const char *check_banks(const Target *target, const IsaInst halves[2], bool is_long) {
    IsaOperand x = halves[0].operands[0], y = halves[1].operands[0];
    if (is_long)
        REQUIRE(!isa_overlap(x, y), "the results of VOPD3 must differ");
    else
        REQUIRE((x.reg ^ y.reg) & 1, "one result of VOPD must be even and the other odd");
    /* From gfx12 on, the second of two moves reads through the third port. */
    if (halves[0].op == V_MOV_B32 && halves[1].op == V_MOV_B32 &&
        target_has(target, FEATURE_SPLIT_COUNTERS))
        return NULL;
    for (unsigned i = 1; i < MIN(halves[0].operand_count, halves[1].operand_count); i++)
        REQUIRE(can_share_port(target, halves[0].operands[i], halves[1].operands[i],
                               i < 3 || is_long ? 4 : 2),
                "the halves of VOPD must read different VGPR banks");
    return NULL;
}

const char *isa_check_dual(const Target *target, const IsaInst *inst) {
    bool is_long = inst->mods.dual.is_long;
    REQUIRE(target_has(target, FEATURE_VOPD) && target->wave_size == 32,
            "VOPD needs wave32 on RDNA 3");
    REQUIRE(!is_long || target_has(target, FEATURE_LONG_VOPD), "the processor lacks VOPD3");
    REQUIRE(inst->mods.dual.op < ISA_OP_COUNT && can_be_half(target, is_long, X, inst->op) &&
                can_be_half(target, is_long, Y, inst->mods.dual.op),
            "these operations cannot be paired");
    unsigned middle = 1U + isa_info(inst->op)->operand_count;
    REQUIRE(inst->def_count == 2 && inst->mods.dual.first_source == middle &&
                inst->operand_count + 1U == middle + isa_info(inst->mods.dual.op)->operand_count,
            "wrong number of operands");
    REQUIRE(!inst->mods.omod, "VOPD takes no such modifier");
    IsaInst halves[2];
    isa_split_dual(inst, halves);
    for (unsigned i = 0; i < 2; i++) {
        if (isa_info(halves[i].op)->flags & (ISA_TIED | ISA_DOT))
            REQUIRE(halves[i].operands[3].reg == halves[i].operands[0].reg,
                    "the last source must be the result's register");
        PASS(check_half(target, halves[i], is_long));
    }
    PASS(check_banks(target, halves, is_long));
    return isa_check_constant_bus(target, inst);
}
