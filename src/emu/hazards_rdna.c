/* The hazards of RDNA. The manuals name those of WMMA (RDNA 3, 7.9), and RDNA 4's of scalar
 * registers; the others are errata that LLVM works around. s_nop cures none of them. */
#include "emu/hazards.h"
#include "isa/operands.h"

/* Fields of s_waitcnt_depctr; zero waits for all writes of that kind. */
enum {
    DEPCTR_SCALAR_WRITES = 1,
    DEPCTR_VCC_WRITES = 2, /* by the vector unit, as the next but one */
    DEPCTR_MEMORY_READS = 0x1c,
    DEPCTR_SGPR_WRITES = 0xe00,
    DEPCTR_VECTOR_WRITES = 0xf000
};

enum {
    TRANSCENDENTAL_REACH = 6,
    FORWARDING_REACH = 5,
    FORWARDING_GAP = 2,
    MASK_WRITE_REACH = 8 /* undocumented; a guess on the short side */
};

struct RdnaRoles {
    ScalarSet reads, writes;
    IsaOperand mask;  /* the lane mask that a vector instruction reads */
    bool reads_other; /* it reads another scalar register or a literal, and after any mask */
    bool writes_exec;
};

static inline ScalarSet either(ScalarSet a, ScalarSet b) {
    return (ScalarSet){{a.words[0] | b.words[0], a.words[1] | b.words[1]}};
}

static inline ScalarSet both(ScalarSet a, ScalarSet b) {
    return (ScalarSet){{a.words[0] & b.words[0], a.words[1] & b.words[1]}};
}

static inline bool meet(ScalarSet a, ScalarSet b) {
    return ((a.words[0] & b.words[0]) | (a.words[1] & b.words[1])) != 0;
}

#define NO_SCALARS ((ScalarSet){{0, 0}})
#define ONLY_EXEC ((ScalarSet){{0, UINT64_C(3) << REG_EXEC % 64}})
#define ONLY_VCC ((ScalarSet){{0, UINT64_C(3) << REG_VCC % 64}})
#define ALL_BUT_VCC ((ScalarSet){{UINT64_MAX, ~(UINT64_C(3) << REG_VCC % 64)}})

void emu_hazards_classify_rdna(Machine *machine, Step *step) {
    const IsaInst *inst = &step->inst;
    RdnaRoles *roles = NEW(machine->arena, RdnaRoles);
    for (unsigned i = 0; i < inst->operand_count; i++) {
        IsaOperand operand = inst->operands[i];
        for (unsigned dword = 0; isa_is_scalar(operand.reg) && dword < operand.dwords; dword++)
            bitset_add(i < inst->def_count ? roles->writes.words : roles->reads.words,
                       operand.reg + dword);
        if (i < inst->def_count || (operand.reg >= REG_EXEC && operand.reg != REG_LITERAL))
            continue;
        bool is_mask = i < COUNT_OF(step->info->slots) && step->info->slots[i].type == ISA_MASK &&
                       isa_is_scalar(operand.reg);
        roles->mask = is_mask ? operand : (IsaOperand){0};
        roles->reads_other = !is_mask;
    }
    if (step->info->flags & ISA_READS_VCC)
        roles->reads.words[1] |= low_bits(machine->lanes / 32) << REG_VCC % 64;
    roles->writes_exec = step->info->flags & ISA_WRITES_EXEC || meet(roles->writes, ONLY_EXEC);
    step->rdna_roles = roles;
}

/* Exports and interpolation are not. */
static bool is_vector_memory(const Step *step) {
    return step->unit == UNIT_MEMORY && step->info->format <= FMT_IMAGE;
}

static bool is_wait(const Step *step, unsigned op, unsigned field) {
    return step->inst.op == op && !(step->inst.mods.offset & field);
}

static _Noreturn void fault(const Wave *wave, const char *what, const Step *first) {
    emu_wave_fault(wave, NO_LANE, "a hazard: %s %s", what, emu_step_describe(wave->machine, first));
}

static const Step *recent(const RdnaHistory *history, unsigned back) {
    return history->recent[(history->newest + back) % RDNA_WINDOW];
}

static bool is_half(const Step *step, unsigned operand) {
    return step->inst.mods.encoding != ENC_DUAL && step->info->format != FMT_VOP3P &&
           (step->info->slots[operand].type == ISA_B16 ||
            step->info->slots[operand].type == ISA_F16);
}

static bool are_other_halves(const Step *writer, unsigned result, const Step *reader,
                             unsigned source) {
    return is_half(writer, result) && is_half(reader, source) &&
           (writer->inst.operands[result].mods ^ reader->inst.operands[source].mods) & MOD_HI;
}

/* The sources of `reader` that `writer` writes, as a set of operands. */
static unsigned written_sources(const Step *writer, const Step *reader, bool vectors) {
    unsigned sources = 0;
    for (unsigned i = reader->inst.def_count; i < reader->inst.operand_count; i++)
        for (unsigned def = 0; def < writer->inst.def_count; def++)
            if (isa_overlap(writer->inst.operands[def], reader->inst.operands[i]) &&
                isa_is_vector(reader->inst.operands[i].reg) == vectors &&
                !are_other_halves(writer, def, reader, i))
                sources |= 1U << i;
    return sources;
}

static void check_transcendental_use(const Wave *wave, const RdnaHistory *history,
                                     const Step *step) {
    unsigned reach = MIN(history->recent_count, TRANSCENDENTAL_REACH);
    for (unsigned back = 0, seen = 0; back < reach && seen < 2; back++) {
        const Step *first = recent(history, back);
        if (!(first->info->flags & ISA_TRANSCENDENTAL))
            continue;
        if (written_sources(first, step, true))
            fault(wave, "s_waitcnt_depctr must wait for the result of", first);
        seen++;
    }
}

/* In wave64, two sources cannot both be forwarded if EXEC changed between their writes. */
static void check_partial_forwarding(const Wave *wave, const RdnaHistory *history,
                                     const Step *step) {
    unsigned newest = 0, found = 0;
    for (unsigned back = 0, changed = 0; back < history->recent_count; back++) {
        unsigned sources = written_sources(recent(history, back), step, true) & ~found;
        changed |= found && history->exec_changes >> back & 1;
        if (sources && changed && newest < FORWARDING_REACH && back - newest - 1 <= FORWARDING_GAP)
            fault(wave, "EXEC changes between the writes of two sources, after",
                  recent(history, back));
        if (sources && !found)
            newest = back;
        found |= sources;
    }
}

/* In wave64 a lane mask is read in two halves, and the second may undo a later scalar write. */
static void check_mask_write(const Wave *wave, RdnaHistory *history, const Step *step) {
    const IsaInst *inst = &step->inst;
    if (inst->op == S_WAITCNT_DEPCTR && !(inst->mods.offset & DEPCTR_SCALAR_WRITES)) {
        history->mask_writer = NULL;
        history->mask.dwords = 0;
    }
    if (history->mask_writer && history->since_mask_write++ < MASK_WRITE_REACH &&
        written_sources(history->mask_writer, step, false))
        fault(wave, "s_waitcnt_depctr must follow the write of a lane mask by",
              history->mask_writer);
    if (step->unit == UNIT_SCALAR && inst->def_count && history->mask.dwords &&
        isa_overlap(history->mask, inst->operands[0])) {
        history->mask_writer = step;
        history->since_mask_write = 0;
    }
    if (step->unit != UNIT_VECTOR)
        return;
    if (step->rdna_roles->mask.dwords || step->rdna_roles->reads_other)
        history->mask = step->rdna_roles->mask;
    if (history->mask.dwords && bitset_has(step->rdna_roles->writes.words, history->mask.reg))
        history->mask.dwords = 0;
}

static void check_vector(const Wave *wave, const RdnaHistory *history, const Step *step) {
    const Step *last = history->last_vector, *working = history->last_working;
    unsigned op = step->inst.op, factors = step->info->flags & ISA_TIED ? 14 : 6;
    if (last && step->info->flags & last->info->flags & ISA_MATRIX &&
        written_sources(last, step, true) & factors)
        fault(wave, "a vector instruction must follow", last);
    if (working && working->info->flags & ISA_WRITES_EXEC &&
        (op == V_PERMLANE16_B32 || op == V_PERMLANEX16_B32 || op == V_PERMLANE64_B32 ||
         op == V_PERMLANE16_VAR_B32 || op == V_PERMLANEX16_VAR_B32) &&
        is_among(&wave->machine->target, RDNA1 | SINCE_RDNA3))
        fault(wave, "a vector instruction other than v_nop must follow", working);
    /* On gfx1250 the next instruction runs beside a transcendental one (CDNA 5, 5.7.2). */
    if (last && (last->info->flags & ~step->info->flags) & ISA_TRANSCENDENTAL &&
        is_among(&wave->machine->target, CDNA5) &&
        (written_sources(last, step, true) || written_sources(step, last, true)))
        fault(wave, "a vector instruction must follow", last);
    if (history->transcendentals & low_bits(history->recent_count) &&
        target_has(&wave->machine->target, FEATURE_TRANS_USE_HAZARD))
        check_transcendental_use(wave, history, step);
    if (wave->machine->lanes == 64 && is_among(&wave->machine->target, RDNA3) &&
        history->exec_changes & low_bits(history->recent_count))
        check_partial_forwarding(wave, history, step);
}

/* ---- RDNA 1 ---- */

/* One unit can overwrite a scalar register that another has yet to read. */
static void check_scalar_overwrites(const Wave *wave, RdnaHistory *history, const Step *step) {
    const IsaInst *inst = &step->inst;
    const RdnaRoles *roles = step->rdna_roles;
    bool vector = step->unit == UNIT_VECTOR,
         memory = step->unit == UNIT_LDS || is_vector_memory(step);
    if (meet(vector ? history->unread_by_scalar_loads : history->unread_by_memory, roles->writes))
        fault(wave, "a scalar register is overwritten too soon after",
              vector ? history->scalar_load : history->memory);
    if (vector && step->info->flags & ISA_WRITES_EXEC && history->exec_reader)
        fault(wave, "s_waitcnt_depctr must follow the read of EXEC by", history->exec_reader);
    if (vector || is_wait(step, S_WAITCNT, 0xffff) ||
        is_wait(step, S_WAITCNT_DEPCTR, DEPCTR_MEMORY_READS))
        history->unread_by_memory = NO_SCALARS;
    if (step->unit == UNIT_SCALAR &&
        (step->info->format != FMT_SOPP ? inst->op != S_WAITCNT_VSCNT
                                        : is_wait(step, S_WAITCNT, 0x3f00)))
        history->unread_by_scalar_loads = NO_SCALARS;
    if (vector ? inst->def_count && !isa_is_vector(inst->operands[inst->def_count - 1].reg)
               : is_wait(step, S_WAITCNT_DEPCTR, DEPCTR_SCALAR_WRITES))
        history->exec_reader = NULL;
    if (step->unit == UNIT_SCALAR && step->info->format != FMT_SOPP &&
        (step->info->flags & ISA_READS_EXEC || meet(roles->reads, ONLY_EXEC)))
        history->exec_reader = step;
    if (memory) {
        history->unread_by_memory = either(history->unread_by_memory, roles->reads);
        bitset_add(history->unread_by_memory.words, REG_EXEC);
        history->memory = step;
    } else if (step->unit == UNIT_SCALAR_MEMORY) {
        history->unread_by_scalar_loads = either(history->unread_by_scalar_loads, roles->reads);
        history->scalar_load = step;
    }
}

/* A branch between an LDS access and one to vector memory needs a wait for stores. */
static void check_branch_between_spaces(const Wave *wave, RdnaHistory *history, const Step *step) {
    if (is_wait(step, S_WAITCNT_VSCNT, 0xffff) || step->inst.op == S_SETPC_B64 ||
        step->inst.op == S_SWAPPC_B64)
        history->access = NULL;
    history->branched |= !!(step->info->flags & ISA_BRANCH);
    if (step->unit != UNIT_LDS && (!is_vector_memory(step) || step->info->format == FMT_FLAT))
        return;
    if (history->access && history->branched && history->access->unit != step->unit)
        fault(wave, "s_waitcnt_vscnt must come with the branch after", history->access);
    history->access = step;
    history->branched = false;
}

/* ---- RDNA 4 ---- */

static void wait_for_writes(RdnaHistory *history, unsigned fields) {
    if (!(fields & DEPCTR_SCALAR_WRITES))
        history->scalar_writes = NO_SCALARS;
    if (!(fields & DEPCTR_VCC_WRITES))
        history->vector_writes = both(history->vector_writes, ALL_BUT_VCC);
    if (!(fields & DEPCTR_SGPR_WRITES))
        history->vector_writes = both(history->vector_writes, ONLY_VCC);
}

/* Once the vector unit has read a pair of scalar registers, each write to the pair must be waited
 * for before it is read (RDNA 4, 5.7). As LLVM has it, memory instructions wait by themselves, so
 * does the scalar unit for the vector one, and a run of ds_nop makes the vector unit forget. */
static void check_cached_scalars(const Wave *wave, RdnaHistory *history, const Step *step) {
    const uint64_t even = UINT64_MAX / 3;
    const RdnaRoles *roles = step->rdna_roles;
    history->lds_nops = step->inst.op == DS_NOP ? history->lds_nops + 1 : 0;
    if (history->lds_nops == wave->machine->lanes / 8)
        history->cached = NO_SCALARS;
    if (step->unit == UNIT_MEMORY || step->unit == UNIT_SCALAR_MEMORY) {
        wait_for_writes(history, 0);
        return;
    }
    if (step->inst.op == S_WAITCNT_DEPCTR)
        wait_for_writes(history, step->inst.mods.offset);
    ScalarSet reads = both(roles->reads, history->cached);
    if (step->unit == UNIT_SCALAR)
        wait_for_writes(history, ~((meet(reads, ONLY_VCC) ? DEPCTR_VCC_WRITES : 0U) |
                                   (meet(reads, ALL_BUT_VCC) ? DEPCTR_SGPR_WRITES : 0U)));
    if (meet(reads, either(history->scalar_writes, history->vector_writes)))
        emu_wave_fault(wave, NO_LANE, "a hazard: s_wait_alu must wait for the %s unit's write",
                       meet(reads, history->scalar_writes) ? "scalar" : "vector");
    for (unsigned i = 0; step->unit == UNIT_VECTOR && i < 2; i++) {
        uint64_t pairs = (roles->reads.words[i] | roles->reads.words[i] >> 1) & even;
        history->cached.words[i] |= 3 * pairs & low_bits(i ? REG_M0 % 64 : 64);
    }
    ScalarSet writes =
        step->inst.op == S_SWAPPC_B64 ? NO_SCALARS : both(roles->writes, history->cached);
    if (step->unit == UNIT_VECTOR) {
        if (meet(writes, ONLY_VCC))
            history->scalar_writes = both(history->scalar_writes, ALL_BUT_VCC);
        history->vector_writes = either(history->vector_writes, writes);
    } else {
        if (meet(writes, ONLY_VCC))
            history->vector_writes = both(history->vector_writes, ALL_BUT_VCC);
        history->scalar_writes = either(history->scalar_writes, writes);
    }
}

void emu_hazards_check_rdna(const Wave *wave, RdnaHistory *history, const Step *step) {
    const IsaInst *inst = &step->inst;
    if (is_among(&wave->machine->target, RDNA1)) {
        check_scalar_overwrites(wave, history, step);
        check_branch_between_spaces(wave, history, step);
    }
    if (wave->machine->lanes == 64 && is_among(&wave->machine->target, RDNA3))
        check_mask_write(wave, history, step);
    if (is_among(&wave->machine->target, RDNA4))
        check_cached_scalars(wave, history, step);
    if (step->unit == UNIT_VECTOR) {
        check_vector(wave, history, step);
        history->recent[--history->newest % RDNA_WINDOW] = history->last_vector = step;
        history->last_working = inst->op == V_NOP ? history->last_working : step;
        history->recent_count = MIN(history->recent_count + 1, RDNA_WINDOW);
        history->exec_changes <<= 1;
        history->transcendentals =
            history->transcendentals << 1 | !!(step->info->flags & ISA_TRANSCENDENTAL);
    } else if (step->unit == UNIT_LDS || step->unit == UNIT_MEMORY ||
               (inst->op == S_WAITCNT_DEPCTR && !(inst->mods.offset & DEPCTR_VECTOR_WRITES))) {
        history->recent_count = 0;
    } else if (step->rdna_roles->writes_exec) {
        history->exec_changes |= 1;
    }
}
