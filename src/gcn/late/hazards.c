/* Makes final code safe on the hardware: it cures the hazards of hazards.def, breaks the memory
 * clauses that could not be replayed, and avoids one erratum of gfx90a. Nothing may move
 * afterwards.
 *
 * A block starts from the union of the threats that its predecessors leave, and blocks are swept
 * until that no longer grows. A cure only makes distances longer, so it never harms. */
#include "gcn/abi.h"
#include "gcn/late/clauses.h"
#include "gcn/late/delays.h"
#include "gcn/late/motion.h"
#include "gcn/late/threats.h"
#include "isa/layout.h"
#include "object/asm.h"

enum { DEPCTR_ALL_SGPRS = DEPCTR_VALU_SGPRS | DEPCTR_VALU_VCC | DEPCTR_SCALAR_RESULTS };
enum { LONGEST_NOP = 8, LARGEST_TUPLE = 32 };

typedef struct BlockState {
    bool is_stale;
    Threats threats;
    Insertions insertions;
} BlockState;

typedef struct Pass {
    MFunction *function;
    Hazards hazards;
    Threats threats, trial;
    Insertions *insertions;
    bool fills;      /* only in the first sweep, so that the code settles */
    bool is_indexed; /* between s_set_gpr_idx_on and off */
} Pass;

static void copy_threats(const Pass *pass, Threats *to, const Threats *from) {
    to->count = 0;
    for (uint32_t i = 0; i < from->count; i++)
        vec_push(pass->function->scratch, to, from->at[i]);
}

static void insert(Pass *pass, Insertion insertion) {
    IsaInst inst = late_instruction(insertion);
    vec_push(pass->function->scratch, pass->insertions, insertion);
    hazards_issue(&pass->hazards, &pass->threats, &inst);
}

/* An s_nop that is there already grows instead. */
static void insert_nops(Pass *pass, const CodeVec *code, uint32_t before, unsigned count) {
    const CodeInst *last = before ? &code->at[before - 1] : NULL;
    bool is_free = !pass->insertions->count || vec_last(pass->insertions).before + 1 < before;
    unsigned present = 0;
    if (last && last->inst.op == S_NOP && is_free &&
        (unsigned)last->inst.mods.offset + count < LONGEST_NOP) {
        present = (unsigned)last->inst.mods.offset + 1;
        vec_push(pass->function->scratch, pass->insertions, (Insertion){.before = before - 1});
    }
    hazards_age(&pass->threats, count);
    for (count += present; count; count -= MIN(count, LONGEST_NOP))
        vec_push(pass->function->scratch, pass->insertions,
                 (Insertion){before, S_NOP, 0, (int32_t)MIN(count, LONGEST_NOP) - 1});
}

static void insert_depctr(Pass *pass, uint32_t before, unsigned fields) {
    insert(pass, (Insertion){before, S_WAITCNT_DEPCTR, 0, (int32_t)(DEPCTR_NONE & ~fields)});
}

static void cure(Pass *pass, const CodeVec *code, uint32_t before, Conflict conflict) {
    if (!pass->hazards.counts_valu) {
        insert_nops(pass, code, before, conflict.distance);
        return;
    }
    /* The hardware drops a v_nop too early to separate v_cmpx from v_permlane. */
    if (conflict.kinds & 1U << THREAT_CMPX) {
        const IsaInst *inst = &code->at[before].inst;
        bool is_own = inst->operand_count > 1 && isa_is_vgpr(inst->operands[1].reg);
        Insertion move = {before, V_MOV_B32, is_own ? inst->operands[1].reg : REG_VGPR0, 0};
        IsaInst copy = late_instruction(move);
        if (hazards_check(&pass->hazards, &pass->threats, &copy).kinds)
            insert_depctr(pass, before, DEPCTR_VECTOR_RESULTS);
        insert(pass, move);
    } else if (conflict.kinds & 1U << THREAT_WMMA_RESULT) {
        insert(pass, (Insertion){before, V_NOP, 0, 0});
    }
    if (conflict.kinds & (1U << THREAT_TRANSCENDENTAL | 1U << THREAT_BEFORE_EXEC))
        insert_depctr(pass, before, DEPCTR_VECTOR_RESULTS);
}

/* An indexed instruction may touch any register of the tuples that its operands start. */
static const IsaInst *widen(Pass *pass, const IsaInst *inst, IsaInst *wide) {
    bool is_relative = late_is_indexed(inst);
    if (inst->op == S_SET_GPR_IDX_ON || inst->op == S_SET_GPR_IDX_OFF)
        pass->is_indexed = inst->op == S_SET_GPR_IDX_ON;
    if (!is_relative && !pass->is_indexed)
        return inst;
    *wide = *inst;
    for (unsigned i = 0; i < wide->operand_count; i++)
        if (isa_is_vgpr(wide->operands[i].reg))
            wide->operands[i].dwords = LARGEST_TUPLE;
    return wide;
}

/* The other side of a call or return knows nothing of our threats. It does expect fresh results in
 * VGPRs, and VCC and the jump's own registers are dead there. */
static Conflict check_jump(const Pass *pass, const CodeInst *code) {
    Conflict conflict = {0};
    unsigned passed = pass->hazards.counts_valu ? 0 : code->kind == CODE_CALL ? 2 : 1;
    for (uint32_t i = 0; i < pass->threats.count; i++) {
        const Threat *threat = &pass->threats.at[i];
        IsaOperand registers = threat->registers;
        bool is_dead = isa_overlap(registers, code_reg(REG_VCC, 2)) ||
                       isa_overlap(registers, code->inst.operands[code->inst.def_count]) ||
                       isa_overlap(registers, code_reg(REG_RETURN_ADDRESS, 2));
        if (threat->kind == THREAT_VALU_VECTOR || (threat->kind == THREAT_VALU_SCALAR && is_dead) ||
            threat->age + passed >= threat->life)
            continue;
        conflict.distance = MAX(conflict.distance, threat->life - threat->age - passed);
        conflict.kinds |= 1U << threat->kind;
    }
    return conflict;
}

static void arrive(Pass *pass) {
    pass->threats.count = 0;
    for (unsigned first = REG_VGPR0; first < REG_VGPR0 + 256; first += 128) {
        Threat threat = hazards_threat(&pass->hazards, THREAT_VALU_VECTOR, code_reg(first, 128), 0);
        threat.age = 1;
        hazards_add(&pass->hazards, &pass->threats, threat);
    }
}

/* Hazards within the statement are its author's; those across its borders are ours. */
static void visit_assembly(Pass *pass, const CodeVec *code, uint32_t index) {
    const Fragment *fragment = code->at[index].assembly->fragment;
    Conflict worst = {0};
    copy_threats(pass, &pass->trial, &pass->threats);
    for (uint32_t i = 0; fragment && i < fragment->count && pass->trial.count; i++) {
        const IsaInst *inst = &fragment->insts[i];
        Conflict conflict = hazards_check(&pass->hazards, &pass->trial, inst);
        worst = (Conflict){MAX(worst.distance, conflict.distance), worst.kinds | conflict.kinds};
        hazards_age(&pass->trial,
                    !pass->hazards.counts_valu || late_is_vector_alu(isa_info(inst->op)));
    }
    if (worst.kinds)
        cure(pass, code, index, worst);
    for (uint32_t i = 0; fragment && i < fragment->count; i++)
        hazards_issue(&pass->hazards, &pass->threats, &fragment->insts[i]);
    if (worst.kinds & 1U << THREAT_MASK_READ)
        insert_depctr(pass, index + 1, DEPCTR_ALL_SGPRS);
}

static bool is_harmless(const void *argument, const IsaInst *inst) {
    const Pass *pass = argument;
    return (!pass->hazards.counts_valu || late_is_vector_alu(isa_info(inst->op))) &&
           !hazards_check(&pass->hazards, &pass->threats, inst).kinds;
}

/* A mask that is overwritten too early is cured by a wait for the new value. */
static void visit(Pass *pass, CodeVec *code, uint32_t index) {
    enum { MASK = 1U << THREAT_MASK_READ };
    const CodeInst *next = &code->at[index];
    if (next->kind == CODE_ASM) {
        visit_assembly(pass, code, index);
        return;
    }
    IsaInst wide;
    const IsaInst *inst = widen(pass, &next->inst, &wide);
    bool jumps = next->kind == CODE_CALL || (next->kind == CODE_RETURN && inst->op == S_SETPC_B64);
    Conflict conflict =
        jumps ? check_jump(pass, next) : hazards_check(&pass->hazards, &pass->threats, inst);
    /* A later instruction that is useful can stand where a nop would. */
    if (conflict.kinds && !(conflict.kinds & MASK) && pass->fills && !pass->is_indexed &&
        motion_fill(code, index, is_harmless, pass))
        conflict = (Conflict){0};
    if (conflict.kinds)
        cure(pass, code, index, conflict);
    /* No wait can follow a jump in time, but reading any other SGPR displaces the mask. */
    if (conflict.kinds & MASK && jumps)
        insert(pass, (Insertion){index, V_CMP_EQ_U32, REG_STACK_POINTER, 0});
    hazards_issue(&pass->hazards, &pass->threats, inst);
    if (conflict.kinds & MASK && !jumps)
        insert_depctr(pass, index + 1,
                      late_is_vector_alu(isa_info(inst->op)) ? DEPCTR_ALL_SGPRS
                                                             : DEPCTR_SCALAR_RESULTS);
    if (next->kind == CODE_CALL)
        arrive(pass);
}

static void visit_block(Pass *pass, BlockState *states, MBlock *block) {
    BlockState *state = &states[block->index];
    state->is_stale = false;
    state->insertions.count = 0;
    pass->insertions = &state->insertions;
    copy_threats(pass, &pass->threats, &state->threats);
    if (!block->index && !pass->function->is_entry)
        arrive(pass);
    CodeVec *code = &block->code;
    for (uint32_t i = 0; i < code->count; i++) {
        visit(pass, code, i);
        /* A conditional branch leaves before the jump that follows it. */
        bool is_last = i + 1 == code->count;
        if (code->at[i].kind == CODE_BRANCH && !is_last) {
            BlockState *target = &states[code->at[i].target->index];
            for (uint32_t t = 0; t < pass->threats.count; t++)
                target->is_stale |=
                    hazards_add(&pass->hazards, &target->threats, pass->threats.at[t]);
        }
    }
    for (uint32_t i = 0; i < block->wave_succs.count; i++) {
        BlockState *next = &states[block->wave_succs.at[i]->index];
        for (uint32_t t = 0; t < pass->threats.count; t++)
            next->is_stale |= hazards_add(&pass->hazards, &next->threats, pass->threats.at[t]);
    }
}

static bool shifts_by_last_register(const MFunction *function, const IsaInst *inst) {
    unsigned count = inst->operands[1].reg - (unsigned)REG_VGPR0;
    return (inst->op == V_LSHLREV_B64 || inst->op == V_LSHRREV_B64 || inst->op == V_ASHRREV_I64) &&
           isa_is_vgpr(inst->operands[1].reg) && count % 8 == 7 &&
           count + 1 >= function->used[BANK_VGPR];
}

static void swap_pairs(MFunction *function, CodeVec *code, unsigned one, unsigned other) {
    for (unsigned i = 0; i < 2; i++) {
        IsaOperand a = code_reg(one + i, 1), b = code_reg(other + i, 1);
        CODE_APPEND(function->arena, code, V_SWAP_B32, 2, a, b, b, a);
    }
}

/* On gfx90a a 64-bit shift reads a wrong count from the last allocated VGPR. So that register and
 * the one below it change places with a low pair for the time of the shift. */
static void avoid_last_register(MFunction *function, MBlock *block) {
    const CodeVec old = block->code;
    bool is_needed = false;
    for (uint32_t i = 0; i < old.count; i++)
        is_needed |= shifts_by_last_register(function, &old.at[i].inst);
    if (is_needed)
        block->code = (CodeVec){0};
    for (uint32_t i = 0; is_needed && i < old.count; i++) {
        CodeInst shift = old.at[i];
        IsaOperand *operands = shift.inst.operands;
        if (!shifts_by_last_register(function, &shift.inst)) {
            vec_push(function->arena, &block->code, shift);
            continue;
        }
        unsigned high = operands[1].reg - 1U, low = REG_VGPR0;
        while (low == operands[0].reg || low == operands[2].reg)
            low += 2;
        for (unsigned j = 0; j < 3; j++)
            if (operands[j].reg / 2U == high / 2)
                operands[j].reg = (uint16_t)(low + operands[j].reg % 2U);
        code_append(function->arena, &block->code, S_WAITCNT, 0, 0, NULL);
        swap_pairs(function, &block->code, low, high);
        vec_push(function->arena, &block->code, shift);
        swap_pairs(function, &block->code, low, high);
    }
}

/* An address that is relative to s_getpc grows by what now lies between the two. */
static void correct_addresses(CodeVec *code) {
    uint32_t added = 0;
    for (uint32_t i = 0; i < code->count; i++) {
        CodeInst *next = &code->at[i];
        if (next->inst.op == S_GETPC_B64)
            added = 0;
        else if (next->inst.op == S_WAITCNT_DEPCTR)
            added += 4;
        else if (next->kind == CODE_SYMBOL && next->relocation >= RELOC_GOTPCREL32_LO)
            next->inst.literal += added;
    }
}

void resolve_hazards(MFunction *function) {
    const MBlockVec *blocks = &function->blocks;
    BlockState *states = NEW_ARRAY(function->scratch, BlockState, blocks->count);
    Pass pass = {.function = function};
    hazards_init(&pass.hazards, function->target, function->scratch);
    for (uint32_t b = 0; b < blocks->count; b++) {
        states[b].is_stale = true;
        if (function->target->generation == GEN_GFX90A)
            avoid_last_register(function, blocks->at[b]);
    }
    if (target_has(function->target, FEATURE_XNACK))
        clauses_break(function);
    pass.fills = function->options->level > 0;
    for (bool again = true; again; pass.fills = false) {
        again = false;
        for (uint32_t b = 0; b < blocks->count; b++) {
            again |= states[b].is_stale;
            if (states[b].is_stale)
                visit_block(&pass, states, blocks->at[b]);
        }
    }
    for (uint32_t b = 0; b < blocks->count; b++) {
        late_apply(function, blocks->at[b], &states[b].insertions);
        if (pass.hazards.kinds[THREAT_MASK_READ].rules)
            correct_addresses(&blocks->at[b]->code);
    }
    if (function->options->level > 0 && isa_has(function->target, S_DELAY_ALU))
        delays_insert(function);
}
