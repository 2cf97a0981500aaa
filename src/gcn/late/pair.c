/* Joins two independent vector instructions into one VOPD instruction, in wave32 on RDNA 3.
 *
 * For each instruction that can be a half, it looks a short way ahead for a partner such that one
 * of the two can move to the other. Each has a few equivalent forms, which read its sources through
 * different ports, so that most bank conflicts can be avoided. */
#include "gcn/late/motion.h"
#include "isa/layout.h"

enum { MOST_FORMS = 2 };

typedef struct Forms {
    unsigned count;
    IsaInst at[MOST_FORMS];
} Forms;

static void add_form(const Target *target, Forms *forms, const IsaInst *form) {
    if (isa_dual_opcode(form->op) != ISA_NOT_DUAL && isa_fits_short(target, form))
        forms->at[forms->count++] = *form;
}

static bool may_be_half(const CodeInst *code) {
    const IsaInst *inst = &code->inst;
    bool is_sum = inst->op == V_FMA_F32 && inst->operands[3].reg == inst->operands[0].reg &&
                  !inst->operands[3].mods;
    unsigned format = isa_info(inst->op)->format;
    return (is_sum || ((format == FMT_VOP1 || format == FMT_VOP2) &&
                       isa_dual_opcode(inst->op) != ISA_NOT_DUAL)) &&
           inst->mods.encoding <= ENC_LONG &&
           inst->operand_count == isa_info(inst->op)->operand_count;
}

static void find_forms(const Target *target, const IsaInst *inst, Forms *forms) {
    IsaInst form = *inst;
    forms->count = 0;
    form.op = form.op == V_FMA_F32 ? V_FMAC_F32 : form.op;
    add_form(target, forms, &form);
    if (form.op == V_MOV_B32) {
        form.op = V_ADD_NC_U32;
        form.operand_count = 3;
        form.operands[2] = code_reg(REG_INLINE_ZERO, 1);
    }
    form.op = isa_info(form.op)->commuted;
    IsaOperand first = form.operands[1];
    form.operands[1] = form.operands[2];
    form.operands[2] = first;
    if (isa_is_vgpr(first.reg))
        add_form(target, forms, &form);
}

static bool banks_differ(const IsaInst *a, const IsaInst *b) {
    for (unsigned i = 1; i < MIN(a->operand_count, b->operand_count); i++) {
        unsigned one = a->operands[i].reg, other = b->operands[i].reg;
        if (isa_is_vgpr(one) && isa_is_vgpr(other) && (one ^ other) % (i < 3 ? 4 : 2) == 0)
            return false;
    }
    return true;
}

static bool join(const Target *target, const Forms *first, const Forms *second, IsaInst *dual) {
    for (unsigned i = 0; i < first->count * second->count; i++) {
        const IsaInst *a = &first->at[i / second->count], *b = &second->at[i % second->count];
        bool is_x = isa_dual_opcode(a->op) < ISA_DUAL_X_OPCODES;
        if (!banks_differ(a, b) || (!is_x && isa_dual_opcode(b->op) >= ISA_DUAL_X_OPCODES))
            continue;
        isa_join_dual(is_x ? a : b, is_x ? b : a, dual);
        if (!isa_check(target, dual))
            return true;
    }
    return false;
}

/* Both halves read before either writes, so the later one may overwrite a source of the earlier. */
static bool can_share(const IsaInst *earlier, const IsaInst *later) {
    unsigned result = earlier->operands[0].reg;
    if ((result ^ later->operands[0].reg) % 2 == 0)
        return false;
    for (unsigned i = 1; i < later->operand_count; i++)
        if (later->operands[i].reg == result)
            return false;
    return earlier->literal == later->literal || !isa_has_literal(earlier) ||
           !isa_has_literal(later);
}

static bool reads_registers(const IsaInst *inst) {
    return inst->op != V_MOV_B32 || late_register(inst->operands[1].reg) < LATE_REGISTERS;
}

/* An instruction does not move up across a memory access, which it could then delay by waiting for
 * its sources. The one that moved leaves ISA_INVALID behind. */
static void pair_one(const Target *target, CodeVec *code, const bool *is_half, uint32_t index) {
    IsaInst *own = &code->at[index].inst, dual;
    Forms forms = {.count = 0}, others;
    bool can_sink = true, has_access = false;
    uint32_t end = MIN(code->count, index + MOTION_WINDOW), known = index + 1;
    for (uint32_t i = index + 1; i < end && !motion_is_fixed(code, i); i++) {
        IsaInst *other = &code->at[i].inst;
        has_access |= !!(isa_info(other->op)->flags & ISA_LOADS);
        if (!is_half[i] || !other->op || other->mods.encoding == ENC_DUAL || !can_share(own, other))
            continue;
        can_sink = can_sink && motion_passes(code, own, known, i);
        known = i;
        bool can_rise =
            (!has_access || !reads_registers(other)) && motion_passes(code, other, index + 1, i);
        if (!can_rise && !can_sink)
            continue;
        if (!forms.count)
            find_forms(target, own, &forms);
        find_forms(target, other, &others);
        if (join(target, &forms, &others, &dual)) {
            *(can_rise ? own : other) = dual;
            *(can_rise ? other : own) = (IsaInst){.op = ISA_INVALID};
            return;
        }
    }
}

void pair_instructions(MFunction *function) {
    const Target *target = function->target;
    if (!target_has(target, FEATURE_VOPD) || target->wave_size != 32)
        return;
    VEC(bool) is_half = {0};
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        CodeVec *code = &function->blocks.at[b]->code;
        vec_reserve(function->scratch, &is_half, code->count);
        for (uint32_t i = 0; i < code->count; i++)
            is_half.at[i] = may_be_half(&code->at[i]) && !motion_is_fixed(code, i);
        uint32_t kept = 0;
        for (uint32_t i = 0; i < code->count; i++) {
            const CodeInst *next = &code->at[i];
            if (is_half.at[i] && next->inst.op && next->inst.mods.encoding != ENC_DUAL)
                pair_one(target, code, is_half.at, i);
            if ((next->inst.op || !is_half.at[i]) && kept++ != i)
                code->at[kept - 1] = *next;
        }
        code->count = kept;
    }
}
