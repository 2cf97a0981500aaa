/* Runs the rules of hazards.def. A producer leaves threats in a short list, where they age and
 * expire; a consumer is compared with those whose rules name one of its classes. */
#include "gcn/late/threats.h"
#include "isa/layout.h"

enum {
    IS_SALU = 1 << 0,
    IS_VALU = 1 << 1, /* but not MFMA */
    IS_VMEM = 1 << 2,
    IS_DS = 1 << 3,
    IS_XDL = 1 << 4, /* before CDNA 3, also those on single-precision factors */
    IS_SGEMM = 1 << 5,
    IS_DGEMM = 1 << 6,
    IS_MFMA = IS_XDL | IS_SGEMM | IS_DGEMM,
    IS_WMMA = 1 << 7,
    IS_DPP = 1 << 8,
    IS_NOT_TRANSCENDENTAL = 1 << 9,
    IS_DIV_FMAS = 1 << 10,
    IS_DOUBLE_FMA = 1 << 11,
    IS_AGPR_READ = 1 << 12,
    IS_AGPR_WRITE = 1 << 13,
    IS_PERMLANE = 1 << 14,
    SELECTS_LANE = 1 << 15,
    READS_ONE_LANE = 1 << 16,
    READS_M0_EARLY = 1 << 17,
    IS_GETREG_OR_SETREG = 1 << 18,
    IS_TRAP_RETURN = 1 << 19
};

typedef enum Touch {
    NEVER,
    ANY,
    READS,
    WRITES,
    TOUCHES,
    RUNS_UNDER, /* the threat is EXEC */
    READS_LANE,
    READS_MASK,
    READS_BUT_CARRY,
    READS_FACTOR, /* or the index of a sparse matrix */
    READS_SUM,
    READS_OTHER_SUM, /* unless it is the very result of an instruction of the same kind */
    BREAKS_CHAIN,
    READS_WITH_NEWER,
    SAME_FIELD
} Touch;

enum {
    CDNA1 = 1 << GEN_GFX908,
    CDNA2 = 1 << GEN_GFX90A,
    CDNA3 = 1 << GEN_GFX942,
    CDNA = CDNA1 | CDNA2 | CDNA3,
    GFX9 = 1 << GEN_GFX9 | CDNA,
    RDNA3 = 1 << GEN_GFX11
};

enum { FOREVER = UINT8_MAX, HARDWARE_REGISTER_ID = 63 };

static const struct {
    uint16_t generations;
    uint8_t kind, touch;
    uint32_t consumers;
    uint8_t distances[4];
} rules[] = {
#define ALWAYS(distance) {distance, distance, distance, distance}
#define BY_PASSES(...) {__VA_ARGS__}
#define HAZARD(generations, kind, consumers, touch, ...)                                           \
    {generations, THREAT_##kind, touch, consumers, __VA_ARGS__},
#include "gcn/late/hazards.def"
};

_Static_assert(COUNT_OF(rules) <= 64, "Hazards.kinds has one bit for each rule");

void hazards_init(Hazards *hazards, const Target *target, Arena *arena) {
    *hazards = (Hazards){target, arena, .counts_valu = RDNA3 >> target->generation & 1};
    for (unsigned i = 0; i < COUNT_OF(rules); i++) {
        unsigned kind = rules[i].kind;
        bool needs_wave64 = kind == THREAT_VALU_VECTOR || kind >= THREAT_BEFORE_EXEC;
        if (!(rules[i].generations >> target->generation & 1) ||
            (needs_wave64 && target->wave_size != 64))
            continue;
        hazards->kinds[kind].rules |= UINT64_C(1) << i;
        hazards->kinds[kind].consumers |= rules[i].touch == NEVER ? 0 : rules[i].consumers;
        for (unsigned speed = 0; speed < 4; speed++) {
            uint8_t *life = &hazards->kinds[kind].lives[speed];
            *life = MAX(*life, rules[i].distances[speed]);
        }
    }
}

static uint32_t matrix_class(const Target *target, const IsaInfo *info) {
    if (info->flags & ISA_DOUBLE)
        return IS_DGEMM;
    bool is_single = info->slots[0].type == ISA_F32 && info->slots[1].dwords == 1;
    return is_single && target->generation == GEN_GFX942 ? IS_SGEMM : IS_XDL;
}

static uint32_t particular_classes(unsigned op) {
    switch (op) {
    case V_DIV_FMAS_F32:
    case V_DIV_FMAS_F64:
        return IS_DIV_FMAS;
    case V_FMA_F64:
    case V_FMAC_F64:
        return IS_DOUBLE_FMA;
    case V_ACCVGPR_READ_B32:
        return IS_AGPR_READ;
    case V_ACCVGPR_WRITE_B32:
        return IS_AGPR_WRITE;
    case V_PERMLANE16_B32:
    case V_PERMLANEX16_B32:
    case V_PERMLANE64_B32:
        return IS_PERMLANE;
    case V_READLANE_B32:
        return SELECTS_LANE | READS_ONE_LANE;
    case V_WRITELANE_B32:
        return SELECTS_LANE;
    case V_READFIRSTLANE_B32:
        return READS_ONE_LANE;
    case S_GETREG_B32:
    case S_SETREG_B32:
    case S_SETREG_IMM32_B32:
        return IS_GETREG_OR_SETREG;
    case S_RFE_B64:
    case S_RFE_RESTORE_B64:
        return IS_TRAP_RETURN;
    default:
        return 0;
    }
}

static uint32_t classes_of(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    uint32_t classes = particular_classes(inst->op);
    if (info->format == FMT_MFMA)
        return matrix_class(target, info) | IS_NOT_TRANSCENDENTAL;
    if (late_is_vector_alu(info))
        return classes | IS_VALU | (isa_is_dpp(inst->mods.encoding) ? IS_DPP : 0) |
               (info->flags & ISA_TRANSCENDENTAL ? 0 : IS_NOT_TRANSCENDENTAL) |
               (info->flags & ISA_MATRIX ? IS_WMMA : 0);
    if ((info->flags & ISA_READS_M0 && !(info->flags & ISA_WRITES_M0)) ||
        inst->mods.flags & (INST_LDS | INST_GDS))
        classes |= READS_M0_EARLY;
    if (info->format <= FMT_SOPP)
        return classes | IS_SALU;
    return classes | (info->format == FMT_DS ? IS_DS : info->format == FMT_SMEM ? 0 : IS_VMEM);
}

static bool any_overlaps(const IsaInst *inst, unsigned first, unsigned end, IsaOperand registers) {
    for (unsigned i = first; i < end; i++)
        if (isa_overlap(inst->operands[i], registers))
            return true;
    return false;
}

static bool reads(const IsaInst *inst, IsaOperand registers) {
    return any_overlaps(inst, inst->def_count, inst->operand_count, registers);
}

static bool continues_sum(const Target *target, const IsaInst *inst, IsaOperand sum,
                          const Threat *threat) {
    return sum.reg == threat->registers.reg && sum.dwords == threat->registers.dwords &&
           matrix_class(target, isa_info(inst->op)) == matrix_class(target, isa_info(threat->op)) &&
           isa_matrix_passes(target, inst->op) == isa_matrix_passes(target, threat->op);
}

static bool reads_another(const Threats *threats, const IsaInst *inst, const Threat *threat) {
    for (const Threat *other = threats->at; other < threats->at + threats->count; other++)
        if (other != threat && other->age <= threat->age &&
            (other->kind == THREAT_VALU_VECTOR || other->kind == THREAT_BEFORE_EXEC) &&
            reads(inst, other->registers))
            return true;
    return false;
}

static bool touches(const Hazards *hazards, const Threats *threats, const IsaInst *inst,
                    const Threat *threat, Touch touch) {
    IsaOperand registers = threat->registers;
    unsigned first = inst->def_count, end = inst->operand_count;
    switch (touch) {
    case READS:
        return reads(inst, registers);
    case WRITES:
        return any_overlaps(inst, 0, first, registers);
    case TOUCHES:
        return any_overlaps(inst, 0, end, registers);
    case RUNS_UNDER:
        return isa_overlap(code_reg(REG_EXEC, 2), registers);
    case READS_LANE:
        return isa_overlap(inst->operands[2], registers);
    case READS_MASK:
        return isa_overlap(inst->operands[4], registers);
    case READS_BUT_CARRY:
        return any_overlaps(
            inst, first, first == 2 && isa_info(inst->op)->format == FMT_VOP2 ? 4 : end, registers);
    case READS_FACTOR:
        return any_overlaps(inst, 1, end - 1, registers);
    case READS_SUM:
        return isa_overlap(inst->operands[end - 1], registers);
    case READS_OTHER_SUM:
        return isa_overlap(inst->operands[end - 1], registers) &&
               !continues_sum(hazards->target, inst, inst->operands[end - 1], threat);
    case BREAKS_CHAIN:
        return inst->op == threat->op ? any_overlaps(inst, 1, 3, registers)
                                      : any_overlaps(inst, 0, end, registers);
    case READS_WITH_NEWER:
        return reads(inst, registers) && reads_another(threats, inst, threat);
    case SAME_FIELD:
        return (inst->mods.offset & HARDWARE_REGISTER_ID) == registers.reg;
    default:
        return touch == ANY;
    }
}

Conflict hazards_check(const Hazards *hazards, const Threats *threats, const IsaInst *inst) {
    Conflict conflict = {0};
    uint32_t classes = threats->count ? classes_of(hazards->target, inst) : 0;
    for (uint32_t i = 0; i < threats->count; i++) {
        const Threat *threat = &threats->at[i];
        if (!(hazards->kinds[threat->kind].consumers & classes))
            continue;
        for (uint64_t rest = hazards->kinds[threat->kind].rules; rest; rest &= rest - 1) {
            unsigned rule = trailing_zeros(rest), distance = rules[rule].distances[threat->speed];
            if (rules[rule].consumers & classes && distance > threat->age &&
                touches(hazards, threats, inst, threat, (Touch)rules[rule].touch)) {
                conflict.distance = MAX(conflict.distance, distance - threat->age);
                conflict.kinds |= 1U << threat->kind;
            }
        }
    }
    return conflict;
}

/* Ages the threats, and ends those that are too old or of the given kinds. */
static void advance(Threats *threats, unsigned distance, uint32_t ended) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < threats->count; i++) {
        Threat threat = threats->at[i];
        unsigned age = threat.life == FOREVER ? 0 : threat.age + distance;
        threat.age = (uint8_t)age;
        if (age < threat.life && !(ended >> threat.kind & 1))
            threats->at[kept++] = threat;
    }
    threats->count = kept;
}

void hazards_age(Threats *threats, unsigned distance) {
    advance(threats, distance, 0);
}

bool hazards_add(const Hazards *hazards, Threats *threats, Threat threat) {
    if (threat.age >= threat.life)
        return false;
    for (uint32_t i = 0; i < threats->count; i++) {
        Threat *old = &threats->at[i];
        if (old->kind == threat.kind && old->registers.reg == threat.registers.reg &&
            old->registers.dwords == threat.registers.dwords && old->op == threat.op) {
            bool is_worse = threat.age < old->age || threat.is_followed < old->is_followed;
            old->age = MIN(old->age, threat.age);
            old->is_followed &= threat.is_followed;
            return is_worse;
        }
    }
    vec_push(hazards->arena, threats, threat);
    return true;
}

Threat hazards_threat(const Hazards *hazards, ThreatKind kind, IsaOperand registers, unsigned op) {
    unsigned passes = op ? isa_matrix_passes(hazards->target, op) : 0;
    unsigned speed = passes ? trailing_zeros(passes) - 1 : 0;
    return (Threat){.registers = registers,
                    .op = (uint16_t)op,
                    .kind = (uint8_t)kind,
                    .speed = (uint8_t)speed,
                    .life = hazards->kinds[kind].lives[speed]};
}

/* `op` is 0 where no rule asks for it. */
static void add(const Hazards *hazards, Threats *threats, ThreatKind kind, IsaOperand registers,
                unsigned op) {
    if (hazards->kinds[kind].rules)
        hazards_add(hazards, threats, hazards_threat(hazards, kind, registers, op));
}

/* Gives the recent VGPR results a second threat. */
static void prolong(const Hazards *hazards, Threats *threats, ThreatKind kind, unsigned oldest) {
    for (uint32_t i = 0, count = threats->count; i < count; i++) {
        Threat threat = hazards_threat(hazards, kind, threats->at[i].registers, 0);
        threat.age = threats->at[i].age;
        if (threats->at[i].kind == THREAT_VALU_VECTOR && threat.age <= oldest)
            hazards_add(hazards, threats, threat);
    }
}

static bool shifts_result(const IsaInst *inst) {
    if (inst->mods.encoding == ENC_SDWA)
        return inst->mods.sdwa.dst != SDWA_DWORD;
    return inst->operands[0].mods & MOD_HI || inst->op == V_FMA_MIXHI_F16 ||
           (isa_selects_byte(inst->op) && inst->operands[3].mods & MOD_HI);
}

static void issue_matrix(const Hazards *hazards, Threats *threats, const IsaInst *inst) {
    uint32_t class = matrix_class(hazards->target, isa_info(inst->op));
    ThreatKind kind = class == IS_XDL     ? THREAT_XDL_RESULT
                      : class == IS_SGEMM ? THREAT_SGEMM_RESULT
                                          : THREAT_DGEMM_RESULT;
    IsaOperand sum = inst->operands[inst->operand_count - 1];
    if (class == IS_DGEMM)
        prolong(hazards, threats, THREAT_DELAYED_RESULT, 1);
    add(hazards, threats, kind, inst->operands[0], inst->op);
    if (class == IS_XDL && isa_is_vector(sum.reg))
        add(hazards, threats, THREAT_XDL_SUM, sum, inst->op);
}

static void follow_transcendentals(Threats *threats) {
    for (uint32_t i = 0; i < threats->count; i++) {
        Threat *threat = &threats->at[i];
        if (threat->kind == THREAT_TRANSCENDENTAL && threat->is_followed)
            threat->life = 0;
        threat->is_followed = true;
    }
    hazards_age(threats, 0);
}

/* A register that is overwritten has had its cure, and starts afresh. */
static void track_masks(const Hazards *hazards, Threats *threats, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    for (uint32_t i = 0; i < threats->count; i++) {
        Threat *threat = &threats->at[i];
        if (threat->kind == THREAT_MASK_READ &&
            any_overlaps(inst, 0, inst->def_count, threat->registers))
            threat->life = 0;
    }
    hazards_age(threats, 0);
    IsaOperand mask = inst->operands[info->operand_count - 1];
    bool reads_mask = info->slots[info->operand_count - 1].type == ISA_MASK && mask.reg < REG_M0;
    for (unsigned half = 0; reads_mask && half < 2; half++)
        add(hazards, threats, THREAT_MASK_READ, code_reg(mask.reg + half, 1), 0);
}

static void issue_vector(const Hazards *hazards, Threats *threats, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    bool is_first_cdna = hazards->target->generation == GEN_GFX908;
    if (is_first_cdna && isa_is_accvgpr_move(inst->op))
        prolong(hazards, threats, THREAT_DELAYED_RESULT, 1);
    for (unsigned i = 0; i < inst->def_count; i++) {
        IsaOperand result = inst->operands[i];
        if (isa_is_scalar(result.reg))
            add(hazards, threats, THREAT_VALU_SCALAR, result, 0);
        else if (isa_is_vector(result.reg))
            add(hazards, threats,
                is_first_cdna && isa_is_agpr(result.reg) ? THREAT_AGPR_WRITE : THREAT_VALU_VECTOR,
                result, 0);
    }
    if (info->flags & ISA_WRITES_EXEC) {
        add(hazards, threats, THREAT_VALU_SCALAR, code_reg(REG_EXEC, 2), 0);
        add(hazards, threats, THREAT_CMPX, code_reg(REG_EXEC, 2), 0);
    }
    if (!inst->def_count || !isa_is_vector(inst->operands[0].reg))
        return;
    if (info->flags & ISA_TRANSCENDENTAL) {
        if (hazards->counts_valu)
            follow_transcendentals(threats);
        add(hazards, threats, THREAT_TRANSCENDENTAL, inst->operands[0], 0);
    }
    if (info->flags & (ISA_DOT | ISA_MATRIX))
        add(hazards, threats, info->flags & ISA_DOT ? THREAT_DOT_RESULT : THREAT_WMMA_RESULT,
            inst->operands[0], inst->op);
    if (shifts_result(inst))
        add(hazards, threats, THREAT_SHIFTED_RESULT, inst->operands[0], 0);
    if (is_first_cdna && inst->op == V_ACCVGPR_READ_B32)
        add(hazards, threats, THREAT_DELAYED_RESULT, inst->operands[0], 0);
}

static void issue_scalar(const Hazards *hazards, Threats *threats, const IsaInst *inst) {
    uint32_t flags = isa_info(inst->op)->flags;
    if (flags & ISA_WRITES_M0 || any_overlaps(inst, 0, inst->def_count, code_reg(REG_M0, 1)))
        add(hazards, threats, THREAT_SALU_M0, code_reg(REG_M0, 1), 0);
    if (hazards->kinds[THREAT_BEFORE_EXEC].rules &&
        (flags & ISA_WRITES_EXEC || any_overlaps(inst, 0, inst->def_count, code_reg(REG_EXEC, 2))))
        prolong(hazards, threats, THREAT_BEFORE_EXEC, 2);
    if (inst->op == S_SETREG_B32 || inst->op == S_SETREG_IMM32_B32)
        add(hazards, threats, THREAT_HARDWARE_REGISTER,
            code_reg(inst->mods.offset & HARDWARE_REGISTER_ID, 1), 0);
}

static void issue_store(const Hazards *hazards, Threats *threats, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    const IsaOperand *sources = inst->operands + inst->def_count;
    if (info->format == FMT_IMAGE || info->traits & TRAIT_LDS)
        return;
    bool has_scalar_offset = info->format >= FMT_BUFFER && isa_is_scalar(sources[2].reg);
    IsaOperand data = sources[isa_data_source(info)];
    if (data.dwords > 2 && !has_scalar_offset)
        add(hazards, threats, THREAT_STORE_DATA, data, 0);
}

/* On RDNA 3, a memory instruction waits for all vector results as s_waitcnt_depctr does. */
static void count_vector_alu(Threats *threats, const IsaInst *inst) {
    enum {
        RESULTS = 1U << THREAT_TRANSCENDENTAL | 1U << THREAT_VALU_VECTOR | 1U << THREAT_BEFORE_EXEC
    };
    const IsaInfo *info = isa_info(inst->op);
    bool is_depctr = inst->op == S_WAITCNT_DEPCTR;
    if (inst->op == V_NOP)
        advance(threats, 0, 1U << THREAT_WMMA_RESULT);
    else if (late_is_vector_alu(info))
        advance(threats, 1, 0);
    else if (info->format >= FMT_DS || (is_depctr && !(inst->mods.offset & DEPCTR_VECTOR_RESULTS)))
        advance(threats, 0, RESULTS);
}

void hazards_issue(const Hazards *hazards, Threats *threats, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    if (hazards->counts_valu)
        count_vector_alu(threats, inst);
    else
        advance(threats, inst->op == S_NOP ? (inst->mods.offset & 15) + 1U : 1, 0);
    if (hazards->kinds[THREAT_MASK_READ].rules && inst->def_count && info->format != FMT_SMEM)
        track_masks(hazards, threats, inst);
    if (info->format == FMT_MFMA)
        issue_matrix(hazards, threats, inst);
    else if (late_is_vector_alu(info))
        issue_vector(hazards, threats, inst);
    else if (info->format <= FMT_SOPC)
        issue_scalar(hazards, threats, inst);
    else if (late_is_vector_memory(info) && info->flags & ISA_STORES)
        issue_store(hazards, threats, inst);
}
