/* The hazards of RDNA. The manuals name only that of WMMA (RDNA 3, 7.9); the others are errata that
 * LLVM works around. They count vector instructions, and s_nop does not cure them. */
#include "emu/hazards.h"
#include "isa/operands.h"

/* Fields of s_waitcnt_depctr; zero waits for all writes of that kind. */
enum { DEPCTR_SCALAR_WRITES = 1, DEPCTR_MEMORY_READS = 0x1c, DEPCTR_VECTOR_WRITES = 0xf000 };

enum {
    TRANSCENDENTAL_REACH = 6,
    FORWARDING_REACH = 5,
    FORWARDING_GAP = 2,
    MASK_WRITE_REACH = 8 /* undocumented; a guess on the short side */
};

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
    for (unsigned i = inst->def_count; step->unit == UNIT_VECTOR && i < inst->operand_count; i++) {
        IsaOperand source = inst->operands[i];
        if (source.reg < REG_EXEC && step->info->slots[i].type == ISA_MASK &&
            source.reg != REG_NULL)
            history->mask = source;
        else if (source.reg < REG_EXEC || source.reg == REG_LITERAL)
            history->mask.dwords = 0;
    }
    for (unsigned i = 0; step->unit == UNIT_VECTOR && i < inst->def_count; i++)
        if (isa_overlap(inst->operands[i], history->mask))
            history->mask.dwords = 0;
}

static void check_vector(const Wave *wave, const RdnaHistory *history, const Step *step) {
    const Step *last = history->last_vector, *working = history->last_working;
    unsigned op = step->inst.op, factors = 3U << step->inst.def_count;
    if (last && step->info->flags & last->info->flags & ISA_MATRIX &&
        written_sources(last, step, true) & factors)
        fault(wave, "a vector instruction must follow", last);
    if ((op == V_PERMLANE16_B32 || op == V_PERMLANEX16_B32 || op == V_PERMLANE64_B32) && working &&
        is_among(&wave->machine->target, RDNA1 | RDNA3_AND_4) &&
        working->info->flags & ISA_WRITES_EXEC)
        fault(wave, "a vector instruction other than v_nop must follow", working);
    if (history->transcendentals & low_bits(history->recent_count) &&
        target_has(&wave->machine->target, FEATURE_TRANS_USE_HAZARD))
        check_transcendental_use(wave, history, step);
    if (wave->machine->lanes == 64 && is_among(&wave->machine->target, RDNA3) &&
        history->exec_changes & low_bits(history->recent_count))
        check_partial_forwarding(wave, history, step);
}

/* ---- RDNA 1 ---- */

static bool is_wait(const Step *step, unsigned op, unsigned field) {
    return step->inst.op == op && !(step->inst.mods.offset & field);
}

/* Adds the scalar registers among some operands to a set, or says whether it holds any of them. */
static bool meets(uint64_t set[2], const IsaOperand *operands, unsigned count, bool adds) {
    bool found = false;
    for (unsigned i = 0; i < count; i++)
        for (unsigned dword = 0; isa_is_scalar(operands[i].reg) && dword < operands[i].dwords;
             dword++) {
            found |= bitset_has(set, operands[i].reg + dword);
            if (adds)
                bitset_add(set, operands[i].reg + dword);
        }
    return found;
}

/* One unit can overwrite a scalar register that another has yet to read. */
static void check_scalar_overwrites(const Wave *wave, RdnaHistory *history, const Step *step) {
    const IsaInst *inst = &step->inst;
    bool vector = step->unit == UNIT_VECTOR,
         memory = step->unit == UNIT_LDS || step->unit == UNIT_MEMORY;
    bool writes_exec = step->info->flags & ISA_WRITES_EXEC;
    const IsaOperand exec = {REG_EXEC, 1, 0};
    uint64_t *unread = vector ? history->unread_by_scalar_loads : history->unread_by_memory;
    if (!memory && meets(unread, inst->operands, inst->def_count, false))
        fault(wave, "a scalar register is overwritten too soon after",
              vector ? history->scalar_load : history->memory);
    if (vector && writes_exec && history->exec_reader)
        fault(wave, "s_waitcnt_depctr must follow the read of EXEC by", history->exec_reader);
    if (vector || is_wait(step, S_WAITCNT, 0xffff) ||
        is_wait(step, S_WAITCNT_DEPCTR, DEPCTR_MEMORY_READS))
        memset(history->unread_by_memory, 0, sizeof history->unread_by_memory);
    if (step->unit == UNIT_SCALAR &&
        (step->info->format != FMT_SOPP ? inst->op != S_WAITCNT_VSCNT
                                        : is_wait(step, S_WAITCNT, 0x3f00)))
        memset(history->unread_by_scalar_loads, 0, sizeof history->unread_by_scalar_loads);
    if (vector ? inst->def_count && !isa_is_vector(inst->operands[inst->def_count - 1].reg)
               : is_wait(step, S_WAITCNT_DEPCTR, DEPCTR_SCALAR_WRITES))
        history->exec_reader = NULL;
    uint64_t exec_set[2] = {0, UINT64_C(3) << REG_EXEC % 64};
    if (step->unit == UNIT_SCALAR && step->info->format != FMT_SOPP &&
        (step->info->flags & ISA_READS_EXEC ||
         meets(exec_set, step_source(step, 0), step_source_count(step), false)))
        history->exec_reader = step;
    if (memory) {
        meets(history->unread_by_memory, step_source(step, 0), step_source_count(step), true);
        meets(history->unread_by_memory, &exec, 1, true);
        history->memory = step;
    } else if (step->unit == UNIT_SCALAR_MEMORY) {
        meets(history->unread_by_scalar_loads, step_source(step, 0), step_source_count(step), true);
        history->scalar_load = step;
    }
}

/* A branch between an LDS access and one to vector memory needs a wait for stores. */
static void check_branch_between_spaces(const Wave *wave, RdnaHistory *history, const Step *step) {
    if (is_wait(step, S_WAITCNT_VSCNT, 0xffff) || step->inst.op == S_SETPC_B64 ||
        step->inst.op == S_SWAPPC_B64)
        history->access = NULL;
    history->branched |= !!(step->info->flags & ISA_BRANCH);
    if (step->unit != UNIT_LDS && (step->unit != UNIT_MEMORY || step->info->format == FMT_FLAT))
        return;
    if (history->access && history->branched && history->access->unit != step->unit)
        fault(wave, "s_waitcnt_vscnt must come with the branch after", history->access);
    history->access = step;
    history->branched = false;
}

void emu_hazards_check_rdna(const Wave *wave, RdnaHistory *history, const Step *step) {
    const IsaInst *inst = &step->inst;
    if (is_among(&wave->machine->target, RDNA1)) {
        check_scalar_overwrites(wave, history, step);
        check_branch_between_spaces(wave, history, step);
    }
    if (wave->machine->lanes == 64 && is_among(&wave->machine->target, RDNA3))
        check_mask_write(wave, history, step);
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
    } else if (step->info->flags & ISA_WRITES_EXEC ||
               (inst->def_count && inst->operands[0].reg / 2 == REG_EXEC / 2)) {
        history->exec_changes |= 1;
    }
}
