/* The hazards of gfx9 and CDNA, checked on the path that a wave really takes.
 *
 * Decoding finds the roles that an instruction's operands play, and so the rules of hazards.def in
 * which it can come first or second. Running compares it with the instructions shortly before it.
 * None of this is shared with the compiler, so that one misreading cannot hide in both.
 */
#include "emu/hazards.h"

#include "emu/matrix.h"
#include "isa/operands.h"

typedef enum Role {
    SET_REGISTER,
    HARDWARE_REGISTER,
    SALU_RESULT,
    EARLY_M0,
    VALU_RESULT, /* these are not of matrix instructions */
    VALU_SCALAR_RESULT,
    VALU_SOURCE,
    VALU_CONSTANT,
    ZERO_FLAG,
    LANE_SELECT,
    LANE_SOURCE,
    LANE_ACCESS_EXEC,
    DIVISION_FLAG,
    DPP_EXEC,
    DPP_SOURCE,
    SHIFTED_RESULT,
    TRANSCENDENTAL_RESULT,
    DOT_RESULT,
    ACCUMULATOR_READ_RESULT,
    ACCUMULATOR_READ_SOURCE,
    ACCUMULATOR_WRITE_RESULT,
    ACCUMULATOR_WRITE_SOURCE,
    MEMORY_SOURCE,
    MEMORY_SCALAR_SOURCE,
    WIDE_STORE_DATA,
    VECTOR_USE, /* any operand of a VALU instruction, or a source of a memory one */
    MATRIX_EXEC,
    MATRIX_FACTOR,
    MATRIX_ADDEND,
    XDL_ADDEND, /* XDL, SGEMM and DGEMM are the matrix pipes; on CDNA 3, f32 runs in the second */
    GEMM_ADDEND,
    XDL_RESULT,
    SGEMM_RESULT,
    SMALL_DGEMM_RESULT,
    LARGE_DGEMM_RESULT,
    TWO_PASS_RESULT,
    LONG_XDL_RESULT,
    SWAP_OPERAND,
    SCALAR_LOAD_SOURCE,
    ROLE_COUNT
} Role;

typedef enum Exemption { NEVER, SAME_TUPLE, SAME_ACCUMULATION, BOTH_TRANSCENDENTAL } Exemption;

enum { PASSES = 128, LONGEST_DISTANCE = 20, LONGEST_WITHOUT_MATRICES = 5, HISTORY_SIZE = 64 };

typedef struct Rule {
    uint32_t generations;
    uint8_t first, second, wait_states, exemption;
} Rule;

static const Rule rules[] = {
#define RULE(...) {__VA_ARGS__},
#include "emu/hazards.def"
};
_Static_assert(COUNT_OF(rules) <= 64, "a set of rules is one word");

/* A set of operands has a bit for each explicit one, and these for the implicit ones. */
enum { SLOT_EXEC = 8, SLOT_M0, SLOT_VCC, SLOT_HARDWARE };

struct HazardRoles {
    uint64_t first_in, second_in; /* sets of rules */
    uint8_t passes, vcc_dwords;   /* that it writes */
    uint8_t cleared; /* of hazards with so many instructions that precede it in the code */
    /* Likewise, where it came so many instructions after this jump. */
    uint8_t jump_reach, cleared_straight;
    const Step *cleared_jump;
    uint16_t operands[ROLE_COUNT];
};

struct History {
    const Step *steps[HISTORY_SIZE];
    uint64_t count;
    uint64_t straight, next_address; /* instructions since the last jump */
    const Step *jump;                /* the last one, if a long straight run led to it */
    const Step *spoiled_zero_flag;
    RdnaHistory rdna;
};

/* ---- Roles ---- */

typedef struct OperandSets {
    unsigned results, sources, vectors, scalars;
} OperandSets;

static unsigned source_bit(const Step *step, unsigned index) {
    return 1U << (step->inst.def_count + index);
}

static void find_scalar_roles(const Step *step, OperandSets sets, uint16_t *roles) {
    unsigned op = step->inst.op;
    bool sets_register = op == S_SETREG_B32 || op == S_SETREG_IMM32_B32;
    roles[SALU_RESULT] = sets.results;
    roles[SET_REGISTER] = sets_register << SLOT_HARDWARE;
    roles[HARDWARE_REGISTER] = (sets_register || op == S_GETREG_B32) << SLOT_HARDWARE;
    if (step->info->flags & ISA_READS_M0 && !(step->info->flags & ISA_WRITES_M0))
        roles[EARLY_M0] = 1 << SLOT_M0;
}

static void find_matrix_roles(const Target *target, const Step *step, HazardRoles *found) {
    uint16_t *roles = found->operands;
    bool sparse = step->info->flags & ISA_TIED, wide = step->info->flags & ISA_DOUBLE;
    bool single =
        is_among(target, CDNA3_AND_4) && str_is(str_of(strrchr(step->info->name, '_')), "_f32");
    found->passes = matrix_passes(target, step);
    roles[MATRIX_EXEC] = 1 << SLOT_EXEC;
    roles[MATRIX_ADDEND] = source_bit(step, 2 + sparse);
    roles[MATRIX_FACTOR] = roles[MATRIX_ADDEND] - source_bit(step, 0);
    roles[wide || single ? GEMM_ADDEND : XDL_ADDEND] = roles[MATRIX_ADDEND];
    Role dgemm = step->inst.operands[0].dwords == 2 ? SMALL_DGEMM_RESULT : LARGE_DGEMM_RESULT;
    roles[wide ? dgemm : single ? SGEMM_RESULT : XDL_RESULT] = 1;
    roles[LONG_XDL_RESULT] = roles[XDL_RESULT] && found->passes > 2;
    roles[TWO_PASS_RESULT] = found->passes == 2 && !single;
}

static void find_vector_roles(const Step *step, OperandSets sets, uint16_t *roles) {
    const IsaInst *inst = &step->inst;
    unsigned op = inst->op, flags = step->info->flags;
    unsigned results = sets.results & sets.vectors, sources = sets.sources & sets.vectors;
    bool sdwa = inst->mods.encoding == ENC_SDWA;
    bool carries = op == V_ADD_CO_CI_U32 || op == V_SUB_CO_CI_U32 || op == V_SUBREV_CO_CI_U32;
    roles[VALU_RESULT] = results;
    roles[VALU_SOURCE] = sources | (sdwa && inst->mods.sdwa.unused == SDWA_UNUSED_PRESERVE &&
                                            inst->mods.sdwa.dst != SDWA_DWORD
                                        ? results
                                        : 0);
    roles[VECTOR_USE] = sets.vectors;
    roles[VALU_SCALAR_RESULT] = (sets.results & sets.scalars) | !!(flags & ISA_WRITES_EXEC)
                                                                    << SLOT_EXEC;
    roles[VALU_CONSTANT] = sets.sources & sets.scalars & ~(carries ? source_bit(step, 2) : 0);
    roles[TRANSCENDENTAL_RESULT] = flags & ISA_TRANSCENDENTAL ? results : 0;
    roles[DOT_RESULT] = flags & ISA_DOT ? results : 0;
    if (sdwa ? inst->mods.sdwa.dst != SDWA_DWORD : inst->operands[0].mods & MOD_HI)
        roles[SHIFTED_RESULT] = results;
    if (inst->mods.encoding == ENC_DPP) {
        roles[DPP_EXEC] = 1 << SLOT_EXEC;
        roles[DPP_SOURCE] = sources;
    }
    if (flags & ISA_CROSS_LANE) {
        roles[LANE_SELECT] = source_bit(step, 1) & sets.scalars;
        roles[LANE_SOURCE] = source_bit(step, 0) & sets.vectors;
        roles[LANE_ACCESS_EXEC] = 1 << SLOT_EXEC;
    }
    if (op == V_PERMLANE16_SWAP_B32 || op == V_PERMLANE32_SWAP_B32)
        roles[SWAP_OPERAND] = sources;
    if (op == V_DIV_FMAS_F32 || op == V_DIV_FMAS_F64)
        roles[DIVISION_FLAG] = source_bit(step, 3);
    if (op == V_ACCVGPR_READ_B32 || op == V_ACCVGPR_WRITE_B32) {
        bool reads = op == V_ACCVGPR_READ_B32;
        roles[reads ? ACCUMULATOR_READ_RESULT : ACCUMULATOR_WRITE_RESULT] = results;
        roles[reads ? ACCUMULATOR_READ_SOURCE : ACCUMULATOR_WRITE_SOURCE] = sources;
    }
    for (unsigned i = inst->def_count; i < inst->operand_count; i++)
        roles[ZERO_FLAG] |= (inst->operands[i].reg == REG_VCCZ) << SLOT_VCC |
                            (inst->operands[i].reg == REG_EXECZ) << SLOT_EXEC;
}

static void find_memory_roles(const Step *step, OperandSets sets, uint16_t *roles) {
    const IsaInfo *info = step->info;
    unsigned data = isa_data_source(info);
    roles[MEMORY_SOURCE] = roles[VECTOR_USE] = sets.sources & sets.vectors;
    if (step->inst.mods.flags & (INST_GDS | INST_LDS) || info->traits & TRAIT_LDS ||
        (step->unit == UNIT_LDS && info->traits & TRAIT_NO_ADDRESS))
        roles[EARLY_M0] = 1 << SLOT_M0;
    if (step->unit == UNIT_LDS)
        return;
    roles[MEMORY_SCALAR_SOURCE] = sets.sources & sets.scalars;
    bool buffer = info->format == FMT_BUFFER || info->format == FMT_TBUFFER;
    if (info->flags & ISA_STORES && info->format != FMT_IMAGE && data < step_source_count(step) &&
        step_source(step, data)->dwords > 2 && !(buffer && sets.scalars & source_bit(step, 2)))
        roles[WIDE_STORE_DATA] = source_bit(step, data);
}

void emu_hazards_classify(Machine *machine, Step *step) {
    const IsaInst *inst = &step->inst;
    if (machine->is_rdna) {
        emu_hazards_classify_rdna(machine, step);
        return;
    }
    OperandSets sets = {.results = low_bits(inst->def_count)};
    sets.sources = low_bits(inst->operand_count) - sets.results;
    for (unsigned i = 0; i < inst->operand_count; i++) {
        sets.vectors |= isa_is_vector(inst->operands[i].reg) << i;
        sets.scalars |= isa_is_scalar(inst->operands[i].reg) << i;
    }
    HazardRoles *roles = NEW(machine->arena, HazardRoles);
    if (step->unit == UNIT_SCALAR)
        find_scalar_roles(step, sets, roles->operands);
    else if (step->info->flags & ISA_MATRIX)
        find_matrix_roles(&machine->target, step, roles);
    else if (step->unit == UNIT_VECTOR)
        find_vector_roles(step, sets, roles->operands);
    else if (step->unit == UNIT_SCALAR_MEMORY)
        roles->operands[SCALAR_LOAD_SOURCE] = sets.sources & sets.scalars;
    else
        find_memory_roles(step, sets, roles->operands);
    for (unsigned i = 0; i < COUNT_OF(rules); i++)
        if (is_among(&machine->target, rules[i].generations)) {
            roles->first_in |= (uint64_t)!!roles->operands[rules[i].first] << i;
            roles->second_in |= (uint64_t)!!roles->operands[rules[i].second] << i;
        }
    for (unsigned i = 0; i < inst->def_count; i++)
        if (inst->operands[i].reg / 2 == REG_VCC / 2)
            roles->vcc_dwords = inst->operands[i].dwords;
    step->roles = roles;
}

/* ---- Checking ---- */

static const Step *step_before(const History *history, unsigned back) {
    return history->steps[(history->count - 1 - back) % HISTORY_SIZE];
}

static IsaOperand operand_in(const Step *step, unsigned slot) {
    static const IsaOperand implicit[] = {{REG_EXEC, 2, 0}, {REG_M0, 1, 0}, {REG_VCC, 2, 0}};
    /* Any numbering serves, as hardware registers meet only each other. */
    if (slot == SLOT_HARDWARE)
        return (IsaOperand){step->inst.mods.offset & 63, 1, 0};
    return slot < SLOT_EXEC ? step->inst.operands[slot] : implicit[slot - SLOT_EXEC];
}

static bool is_exempt(Exemption exemption, const Step *first, const Step *second, unsigned slot) {
    IsaOperand result = first->inst.operands[0], used = operand_in(second, slot);
    switch (exemption) {
    case NEVER:
        break;
    case SAME_TUPLE:
        return result.reg == used.reg && result.dwords == used.dwords;
    case SAME_ACCUMULATION:
        return first->inst.op == second->inst.op && slot != 1 && slot != 2;
    case BOTH_TRANSCENDENTAL:
        return second->info->flags & ISA_TRANSCENDENTAL;
    }
    return false;
}

static bool conflicts(const Rule *rule, const Step *first, const Step *second) {
    for_each_lane (from, first->roles->operands[rule->first])
        for_each_lane (to, second->roles->operands[rule->second])
            if (isa_overlap(operand_in(first, from), operand_in(second, to)) &&
                !is_exempt(rule->exemption, first, second, to))
                return true;
    return false;
}

/* A matrix instruction that another has continued is held to that one's distances alone. */
static bool is_continued(const History *history, unsigned back) {
    const Step *first = step_before(history, back);
    while (first->roles->passes && back--) {
        const Step *later = step_before(history, back);
        if (later->roles->passes && isa_overlap(later->inst.operands[0], first->inst.operands[0]))
            return true;
    }
    return false;
}

static void check_distances(const Wave *wave, const Step *step, unsigned reach) {
    const History *history = wave->history;
    for (unsigned back = 0, distance = 0; distance < reach && back < history->count; back++) {
        const Step *first = step_before(history, back);
        for_each_lane (index, first->roles->first_in & step->roles->second_in) {
            const Rule *rule = &rules[index];
            int needed = rule->wait_states;
            if (needed > LONGEST_DISTANCE)
                needed += first->roles->passes - PASSES;
            if ((int)distance < needed && conflicts(rule, first, step) &&
                (rule->first == XDL_ADDEND || !is_continued(history, back)))
                emu_wave_fault(wave, NO_LANE,
                               "a hazard: %d wait states must follow %s, but only %u do", needed,
                               emu_step_describe(wave->machine, first), distance);
        }
        distance += first->wait_states;
    }
}

static bool overwrites_source(const Step *writer, const Step *reader) {
    unsigned end = reader->inst.operand_count - !!(reader->info->flags & ISA_TIED);
    for (unsigned i = reader->inst.def_count; writer->inst.def_count && i < end; i++)
        if (isa_overlap(writer->inst.operands[0], reader->inst.operands[i]))
            return true;
    return false;
}

/* After a page fault, XNACK replays a whole run of memory instructions of one kind, so none of them
 * may overwrite what itself or an earlier one reads (Vega, "Scalar Memory Operations"). */
static void check_replay(const Wave *wave, const Step *step) {
    const History *history = wave->history;
    /* llc looks only a few instructions back. Its code gets away with that unless XNACK is on. */
    unsigned reach = wave->machine->target.xnack == ID_ON ? HISTORY_SIZE : LONGEST_WITHOUT_MATRICES;
    for (unsigned back = 0; back < MIN(history->count, reach); back++) {
        const Step *earlier = step_before(history, back);
        if (earlier->unit != step->unit)
            return;
        if (earlier->inst.def_count &&
            (overwrites_source(step, earlier) || overwrites_source(step, step) ||
             overwrites_source(earlier, earlier)))
            emu_wave_fault(wave, NO_LANE, "a hazard: the clause with %s overwrites its own source",
                           emu_step_describe(wave->machine, earlier));
    }
}

/* gfx90a reads a pair for the amount of a 64-bit shift, and fails if that leaves the allocation.
 * The manual does not say so; LLVM avoids it. */
static void check_shift_amount(const Wave *wave, const Step *step) {
    const Machine *machine = wave->machine;
    unsigned op = step->inst.op;
    if ((op == V_LSHLREV_B64 || op == V_LSHRREV_B64 || op == V_ASHRREV_I64) &&
        is_among(&machine->target, CDNA2) &&
        step_source(step, 0)->reg + 1U == REG_VGPR0 + machine->kernel.vgprs + machine->kernel.agprs)
        emu_wave_fault(wave, NO_LANE, "a hazard: the shift amount is in the last allocated VGPR");
}

/* VCCZ does not follow a write to one half of VCC, and before gfx8 a scalar load spoils it until
 * VCC is written with none in flight. The manuals say neither; LLVM works around both. */
static void check_zero_flag(const Wave *wave, const Step *step) {
    History *history = wave->history;
    bool early = is_among(&wave->machine->target, GCN1 | GCN2);
    if (step->info->flags & ISA_READS_VCC && history->spoiled_zero_flag)
        emu_wave_fault(wave, NO_LANE, "a hazard: VCC must be written as a whole after %s",
                       emu_step_describe(wave->machine, history->spoiled_zero_flag));
    if (step->roles->vcc_dwords == 1 || (early && step->unit == UNIT_SCALAR_MEMORY))
        history->spoiled_zero_flag = step;
    else if (step->roles->vcc_dwords &&
             !(early && wave->counts.issued[QUEUE_SCALAR] > wave->counts.completed[QUEUE_SCALAR]))
        history->spoiled_zero_flag = NULL;
}

/* What passed once passes again after the same instructions. */
static void check_unless_known(const Wave *wave, const Step *step) {
    const History *history = wave->history;
    HazardRoles *roles = step->roles;
    unsigned reach = wave->machine->has_matrices ? LONGEST_DISTANCE : LONGEST_WITHOUT_MATRICES;
    bool after_jump = history->straight < reach;
    if (after_jump ? history->jump && roles->cleared_jump == history->jump &&
                         roles->cleared_straight == history->straight && roles->jump_reach >= reach
                   : roles->cleared >= reach)
        return;
    check_distances(wave, step, reach);
    check_shift_amount(wave, step);
    if (after_jump) {
        roles->cleared_jump = history->jump;
        roles->cleared_straight = history->straight;
        roles->jump_reach = reach;
    } else {
        roles->cleared = reach;
    }
}

void emu_hazards_check(Wave *wave, const Step *step) {
    History *history = wave->history;
    if (wave->machine->is_rdna) {
        emu_hazards_check_rdna(wave, &history->rdna, step);
        return;
    }
    if (step->address != history->next_address)
        history->jump = history->count && history->straight >= LONGEST_DISTANCE
                            ? step_before(history, 0)
                            : NULL;
    history->straight = step->address == history->next_address ? history->straight + 1 : 0;
    history->next_address = step->address + step->size;
    if (step->roles->second_in)
        check_unless_known(wave, step);
    if (step->roles->vcc_dwords || step->info->flags & ISA_READS_VCC ||
        step->unit == UNIT_SCALAR_MEMORY)
        check_zero_flag(wave, step);
    unsigned xnack = wave->machine->target.xnack;
    if ((step->unit == UNIT_SCALAR_MEMORY || step->unit == UNIT_MEMORY) &&
        (xnack == ID_ON || xnack == ID_ANY) && wave->machine->checks & EMU_CHECK_REPLAY)
        check_replay(wave, step);
    history->steps[history->count++ % HISTORY_SIZE] = step;
}

void emu_hazards_reset(Wave *wave) {
    if (!wave->history)
        wave->history = NEW_RAW(wave->machine->arena, History, 1);
    wave->history->count = wave->history->next_address = 0;
    wave->history->jump = wave->history->spoiled_zero_flag = NULL;
    wave->history->rdna = (RdnaHistory){0};
}
