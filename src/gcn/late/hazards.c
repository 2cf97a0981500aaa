/* Makes final code safe on the hardware: it cures the hazards of hazards.def, breaks the memory
 * clauses that could not be replayed, and avoids the other errata. Nothing may move
 * afterwards.
 *
 * A block starts from the union of the threats that its predecessors leave, and blocks are swept
 * until that no longer grows. A cure only makes distances longer, so it never harms. */
#include "gcn/abi.h"
#include "gcn/late/clauses.h"
#include "gcn/late/errata.h"
#include "gcn/late/hints.h"
#include "gcn/late/motion.h"
#include "gcn/late/scalar_reads.h"
#include "gcn/late/sweep.h"
#include "gcn/late/threats.h"
#include "isa/layout.h"
#include "object/asm.h"

enum { DEPCTR_ALL_SGPRS = DEPCTR_VALU_SGPRS | DEPCTR_VALU_VCC | DEPCTR_SCALAR_RESULTS };
enum { LONGEST_NOP = 8, LARGEST_TUPLE = 32 };

typedef struct BlockState {
    Threats threats;
    Insertions insertions;
} BlockState;

typedef struct Pass {
    MFunction *function;
    Hazards hazards;
    Threats threats, trial;
    Insertions *insertions;
    Sweep sweep;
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
    if (last && last->inst.op == S_NOP && last->kind == CODE_PLAIN && is_free &&
        (unsigned)last->inst.mods.offset + count < LONGEST_NOP) {
        present = (unsigned)last->inst.mods.offset + 1;
        vec_push(pass->function->scratch, pass->insertions, (Insertion){.before = before - 1});
    }
    hazards_age(&pass->hazards, &pass->threats, IS_ANY, count);
    for (count += present; count; count -= MIN(count, LONGEST_NOP))
        vec_push(pass->function->scratch, pass->insertions,
                 (Insertion){before, S_NOP, 0, (int32_t)MIN(count, LONGEST_NOP) - 1});
}

static void insert_depctr(Pass *pass, uint32_t before, unsigned fields) {
    unsigned none = isa_depctr_none(pass->function->target);
    insert(pass, (Insertion){before, S_WAITCNT_DEPCTR, 0, (int32_t)(none & ~fields)});
}

static inline Conflict check(const Pass *pass, const IsaInst *inst) {
    Conflict conflict = {0};
    if (pass->threats.count)
        hazards_check(&pass->hazards, &pass->threats, inst, &conflict);
    return conflict;
}

/* A move of a register to itself, which may need a wait of its own. */
static void insert_vector_move(Pass *pass, const IsaInst *next, uint32_t before) {
    bool is_own = next->operand_count > 1 && isa_is_vgpr(next->operands[1].reg);
    Insertion move = {before, V_MOV_B32, is_own ? next->operands[1].reg : REG_VGPR0, 0};
    IsaInst copy = late_instruction(move);
    if (check(pass, &copy).cures & CURE_VECTOR_RESULTS)
        insert_depctr(pass, before, DEPCTR_VECTOR_RESULTS);
    insert(pass, move);
}

static void cure(Pass *pass, const CodeVec *code, uint32_t before, Conflict conflict) {
    unsigned cures = conflict.cures;
    unsigned fields = (cures & CURE_VECTOR_RESULTS ? DEPCTR_VECTOR_RESULTS : 0U) |
                      (cures & CURE_SCALAR_RESULTS ? DEPCTR_SCALAR_RESULTS : 0U) |
                      (cures & CURE_ACCESS_SOURCES ? DEPCTR_ACCESS_SOURCES : 0U);
    if (cures & CURE_NOPS)
        insert_nops(pass, code, before, conflict.distance);
    for (unsigned i = 0; cures & CURE_VECTOR_NOPS && i < conflict.distance; i++)
        insert(pass, (Insertion){before, V_NOP, 0, 0});
    if (cures & CURE_VECTOR_MOVE)
        insert_vector_move(pass, &code->at[before].inst, before);
    if (cures & CURE_SCALAR_MOVE)
        insert(pass, (Insertion){before, S_MOV_B32, REG_NULL, 0});
    if (cures & CURE_STORES)
        insert(pass, (Insertion){before, S_WAITCNT_VSCNT, REG_NULL, 0});
    if (fields)
        insert_depctr(pass, before, fields);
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

/* The threats that both sides of a call or return take for granted. Of the accesses, only
 * vector stores can still be running. */
static bool is_expected(unsigned kind) {
    return kind == THREAT_VALU_VECTOR || kind == THREAT_ACCESS_VECTOR || kind == THREAT_EXEC_READ ||
           kind == THREAT_ACCESS_SCALAR ||
           (kind >= THREAT_LDS_ACCESS && kind <= THREAT_VMEM_AND_BRANCH);
}

static void arrive(Pass *pass) {
    const Hazards *hazards = &pass->hazards;
    pass->threats.count = 0;
    for (unsigned first = REG_VGPR0; first < REG_VGPR0 + 256; first += 128) {
        Threat threat = hazards_threat(hazards, THREAT_VALU_VECTOR, code_reg(first, 128), 0);
        threat.age = 1;
        hazards_add(hazards, &pass->threats, threat);
    }
    static const uint8_t kinds[] = {THREAT_ACCESS_VECTOR, THREAT_ACCESS_SCALAR,
                                    THREAT_VMEM_AND_BRANCH};
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        hazards_add(hazards, &pass->threats,
                    hazards_threat(hazards, (ThreatKind)kinds[i], code_reg(0, REG_INLINE_ZERO), 0));
    hazards_add(hazards, &pass->threats,
                hazards_threat(hazards, THREAT_EXEC_READ, code_reg(REG_EXEC, 2), 0));
}

/* The other side knows nothing of our other threats. VCC and the jump's own registers are dead
 * there, and the jump and a callee's first wait are wait states. */
static Conflict check_jump(const Pass *pass, const CodeInst *code) {
    Conflict conflict = {0};
    const IsaInst *inst = &code->inst;
    unsigned wait_states = code->kind == CODE_CALL ? 2 : 1;
    for (uint32_t i = 0; i < pass->threats.count; i++) {
        const Threat *threat = &pass->threats.at[i];
        IsaOperand registers = threat->registers;
        unsigned passed = pass->hazards.kinds[threat->kind].aged_by & IS_ANY ? wait_states : 0;
        bool is_dead = threat->kind == THREAT_VALU_SCALAR &&
                       (isa_overlap(registers, code_reg(REG_VCC, 2)) ||
                        isa_overlap(registers, inst->operands[inst->def_count]) ||
                        isa_overlap(registers, code_reg(REG_RETURN_ADDRESS, 2)));
        /* A jump outlasts a transcendental instruction. */
        is_dead |= threat->kind == THREAT_SLOW_RESULT || threat->kind == THREAT_SLOW_SOURCE;
        if (!is_dead && !is_expected(threat->kind) && threat->age + passed < threat->life)
            hazards_note(&pass->hazards, &conflict, threat, threat->life - threat->age - passed);
    }
    return conflict;
}

/* Hazards within the statement are its author's; those across its borders are ours. */
static void visit_assembly(Pass *pass, const CodeVec *code, uint32_t index) {
    const Hazards *hazards = &pass->hazards;
    const Fragment *fragment = code->at[index].assembly->fragment;
    Conflict conflict = {0};
    copy_threats(pass, &pass->trial, &pass->threats);
    for (uint32_t i = 0; fragment && i < fragment->count && pass->trial.count; i++) {
        hazards_check(hazards, &pass->trial, &fragment->insts[i], &conflict);
        hazards_age(hazards, &pass->trial, classes_of(hazards->target, &fragment->insts[i]), 1);
    }
    cure(pass, code, index, conflict);
    for (uint32_t i = 0; fragment && i < fragment->count; i++)
        hazards_issue(hazards, &pass->threats, &fragment->insts[i]);
    if (conflict.cures & CURE_AFTERWARDS)
        insert_depctr(pass, index + 1, DEPCTR_ALL_SGPRS);
}

typedef struct Vacancy {
    const Pass *pass;
    Classes helpers;
} Vacancy;

static bool is_helpful(const void *argument, const IsaInst *inst) {
    const Vacancy *vacancy = argument;
    return classes_of(vacancy->pass->hazards.target, inst) & vacancy->helpers &&
           !check(vacancy->pass, inst).cures;
}

/* On most of RDNA, plain vector arithmetic leaves no threat, so it matters only if there is one. */
static bool is_harmless(const Pass *pass, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    return !pass->threats.count && !pass->hazards.kinds[THREAT_VALU_VECTOR].rules &&
           late_is_vector_alu(info) &&
           !(info->flags & (ISA_TRANSCENDENTAL | ISA_MATRIX | ISA_WRITES_EXEC));
}

static void visit(Pass *pass, CodeVec *code, uint32_t index) {
    const CodeInst *next = &code->at[index];
    if (next->kind == CODE_ASM) {
        visit_assembly(pass, code, index);
        return;
    }
    if (is_harmless(pass, &next->inst))
        return;
    IsaInst wide;
    const IsaInst *inst = widen(pass, &next->inst, &wide);
    /* A driver's epilog that a shader falls into expects any threat, as after llc's code. */
    bool jumps = next->kind == CODE_CALL || (next->kind == CODE_RETURN && inst->op == S_SETPC_B64);
    Conflict conflict = jumps ? check_jump(pass, next) : check(pass, inst);
    bool waits_after = conflict.cures & CURE_AFTERWARDS;
    /* A later instruction that is useful can stand where the cure would. */
    if (conflict.cures &&
        (waits_after || !pass->fills || pass->is_indexed ||
         !motion_fill(code, index, is_helpful, &(Vacancy){pass, conflict.helpers})))
        cure(pass, code, index, conflict);
    /* No wait can follow a jump in time, but reading any other SGPR displaces the mask. */
    if (waits_after && jumps)
        insert(pass, (Insertion){index, V_CMP_EQ_U32, REG_STACK_POINTER, 0});
    hazards_issue(&pass->hazards, &pass->threats, inst);
    if (waits_after && !jumps)
        insert_depctr(pass, index + 1,
                      late_is_vector_alu(isa_info(inst->op)) ? DEPCTR_ALL_SGPRS
                                                             : DEPCTR_SCALAR_RESULTS);
    if (next->kind == CODE_CALL)
        arrive(pass);
}

static void hand_on(Pass *pass, BlockState *states, const MBlock *next) {
    for (uint32_t t = 0; t < pass->threats.count; t++)
        if (hazards_add(&pass->hazards, &states[next->index].threats, pass->threats.at[t]))
            sweep_mark(&pass->sweep, next->index);
}

static void visit_block(Pass *pass, BlockState *states, MBlock *block) {
    BlockState *state = &states[block->index];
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
        if (code->at[i].kind == CODE_BRANCH && !is_last)
            hand_on(pass, states, code->at[i].target);
    }
    for (uint32_t i = 0; i < block->wave_succs.count; i++)
        hand_on(pass, states, block->wave_succs.at[i]);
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
    errata_avoid(function);
    unsigned generation = function->target->generation;
    if (target_has(function->target, FEATURE_XNACK) &&
        !target_has(function->target, FEATURE_TRANSLATION_COUNTER))
        clauses_break(function);
    pass.sweep = sweep_begin(function);
    for (uint32_t b; sweep_take(&pass.sweep, &b);) {
        pass.fills = function->options->level > 0 && !pass.sweep.is_repeat;
        visit_block(&pass, states, blocks->at[b]);
    }
    for (uint32_t b = 0; b < blocks->count; b++)
        late_apply(function, blocks->at[b], &states[b].insertions);
    if (generation == GEN_GFX12)
        scalar_reads_protect(function);
    if (generation == GEN_GFX12 || pass.hazards.kinds[THREAT_MASK_READ].rules)
        for (uint32_t b = 0; b < blocks->count; b++)
            correct_addresses(&blocks->at[b]->code);
    if (function->options->level > 0)
        hints_insert(function);
}
