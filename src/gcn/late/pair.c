/* Joins two independent vector instructions into one VOPD instruction, in wave32 from RDNA 3 on.
 *
 * For each instruction that can be a half, it looks a short way ahead for a partner such that one
 * of the two can move to the other. Each has a few equivalent forms, which read its sources through
 * different ports, so that most bank conflicts can be avoided. */
#include "gcn/late/motion.h"
#include "isa/check.h"

enum { MOST_FORMS = 2 };

typedef struct Forms {
    unsigned count;
    IsaInst at[MOST_FORMS];
} Forms;

/* What the search needs to know of an instruction. The masks have a bit for each register, modulo
 * 64, so only where they meet must the operands be compared. */
typedef struct Summary {
    uint64_t written, touched;
    bool is_half, is_fixed, loads;
} Summary;

static void add_form(const Target *target, Forms *forms, const IsaInst *form) {
    if (isa_dual_opcode(form->op) != ISA_NOT_DUAL && isa_fits_short(target, form))
        forms->at[forms->count++] = *form;
}

static bool may_be_half(const CodeInst *code) {
    const IsaInst *inst = &code->inst;
    bool is_sum = inst->op == V_FMA_F32 && inst->operands[3].reg == inst->operands[0].reg &&
                  !inst->operands[3].mods;
    return (is_sum || (isa_dual_opcode(inst->op) != ISA_NOT_DUAL && inst->op != V_DOT2_F32_BF16)) &&
           !inst->mods.flags && !inst->mods.omod && inst->mods.encoding <= ENC_LONG &&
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

/* Either may be the X half. Where VOPD3 exists, it takes the pairs that VOPD cannot. */
static bool join(const Target *target, const Forms *first, const Forms *second, IsaInst *dual) {
    for (unsigned i = 0; i < first->count * second->count; i++) {
        const IsaInst *a = &first->at[i / second->count], *b = &second->at[i % second->count];
        bool is_x = isa_dual_opcode(a->op) < ISA_DUAL_X_OPCODES;
        bool fits_short = is_x || isa_dual_opcode(b->op) < ISA_DUAL_X_OPCODES;
        bool has_long = target_has(target, FEATURE_LONG_VOPD);
        bool are_moves =
            a->op == V_MOV_B32 && b->op == V_MOV_B32 && target_has(target, FEATURE_SPLIT_COUNTERS);
        if ((!banks_differ(a, b) && !are_moves) || (!fits_short && !has_long))
            continue;
        isa_join_dual(is_x ? a : b, is_x ? b : a, dual);
        if (!isa_check_dual(target, dual))
            return true;
        dual->mods.dual.is_long = true;
        if (has_long && !isa_check_dual(target, dual))
            return true;
    }
    return false;
}

/* Both halves read before either writes, so the later one may overwrite a source of the earlier. */
static bool can_share(const Target *target, const IsaInst *earlier, const IsaInst *later) {
    unsigned result = earlier->operands[0].reg;
    if ((result ^ later->operands[0].reg) % 2 == 0 && !target_has(target, FEATURE_LONG_VOPD))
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

static Summary summarize(const CodeVec *code, uint32_t index) {
    const IsaInst *inst = &code->at[index].inst;
    uint32_t flags = isa_info(inst->op)->flags;
    Summary summary = {.is_fixed = motion_is_fixed(code, index), .loads = flags & ISA_LOADS};
    summary.is_half = !summary.is_fixed && may_be_half(&code->at[index]);
    for (unsigned i = 0; i < inst->operand_count; i++) {
        unsigned reg = inst->operands[i].reg;
        uint64_t ones = low_bits(inst->operands[i].dwords);
        summary.touched |= late_register(reg) < LATE_REGISTERS
                               ? ones << reg % 64 | ones >> (63 - reg % 64) >> 1
                               : 0;
        summary.written = i < inst->def_count ? summary.touched : summary.written;
        if (reg == REG_SCC || (reg >= REG_M0 && reg < REG_INLINE_ZERO && reg != REG_NULL))
            flags |= ISA_WRITES_EXEC;
    }
    /* The implicit registers have no bits, so these meet every mask. */
    if (flags & ISA_WRITES_EXEC)
        summary.written = summary.touched = UINT64_MAX;
    return summary;
}

static bool may_depend(const Summary *one, const Summary *other) {
    return (one->written & other->touched) | (one->touched & other->written) ||
           one->written == UINT64_MAX;
}

/* Whether the instruction at `own` can pass those from `first` up to `end`. */
static bool passes(const CodeVec *code, const Summary *summaries, uint32_t own, uint32_t first,
                   uint32_t end) {
    for (uint32_t i = first; i < end; i++)
        if (may_depend(&summaries[own], &summaries[i]) &&
            motion_depends(&code->at[own].inst, &code->at[i].inst))
            return false;
    return true;
}

/* The pair takes the place of one half, and the other leaves ISA_INVALID behind. */
static void replace(CodeVec *code, Summary *summaries, uint32_t kept, uint32_t moved,
                    const IsaInst *dual) {
    code->at[kept].inst = *dual;
    code->at[moved].inst = (IsaInst){.op = ISA_INVALID};
    summaries[kept] = (Summary){.written = summaries[kept].written | summaries[moved].written,
                                .touched = summaries[kept].touched | summaries[moved].touched};
    summaries[moved] = (Summary){0};
}

/* An instruction does not move up across a memory access, which it could then delay by waiting for
 * its sources. */
static void pair_one(const Target *target, CodeVec *code, Summary *summaries, uint32_t index) {
    const IsaInst *own = &code->at[index].inst;
    IsaInst dual;
    Forms forms, others;
    forms.count = 0;
    bool can_sink = true, has_access = false;
    uint32_t end = MIN(code->count, index + MOTION_WINDOW), known = index + 1;
    for (uint32_t i = index + 1; i < end && !summaries[i].is_fixed; i++) {
        const IsaInst *other = &code->at[i].inst;
        has_access |= summaries[i].loads;
        if (!summaries[i].is_half || !can_share(target, own, other))
            continue;
        can_sink = can_sink && passes(code, summaries, index, known, i);
        known = i;
        bool can_rise =
            (!has_access || !reads_registers(other)) && passes(code, summaries, i, index + 1, i);
        if (!can_rise && !can_sink)
            continue;
        if (!forms.count)
            find_forms(target, own, &forms);
        find_forms(target, other, &others);
        if (join(target, &forms, &others, &dual)) {
            replace(code, summaries, can_rise ? index : i, can_rise ? i : index, &dual);
            return;
        }
    }
}

void pair_instructions(MFunction *function) {
    const Target *target = function->target;
    if (!target_has(target, FEATURE_VOPD) || target->wave_size != 32)
        return;
    VEC(Summary) summaries = {0};
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        CodeVec *code = &function->blocks.at[b]->code;
        vec_reserve(function->scratch, &summaries, code->count);
        for (uint32_t i = 0; i < code->count; i++)
            summaries.at[i] = summarize(code, i);
        uint32_t kept = 0;
        for (uint32_t i = 0; i < code->count; i++) {
            if (summaries.at[i].is_half)
                pair_one(target, code, summaries.at, i);
            if ((code->at[i].inst.op || code->at[i].kind != CODE_PLAIN) && kept++ != i)
                code->at[kept - 1] = code->at[i];
        }
        code->count = kept;
    }
}
