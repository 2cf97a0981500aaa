/* Runs the rules of hazards.def. A producer leaves threats in a short list, where they age and
 * expire; a consumer is compared with those whose rules name one of its classes. */
#include "gcn/late/threats.h"
#include "isa/layout.h"

typedef enum Touch {
    ANY,
    READS,
    WRITES,
    TOUCHES,
    RUNS_UNDER, /* the threat is EXEC */
    READS_LANE,
    READS_MASK,
    READS_BUT_CARRY,
    READS_FACTOR, /* or a scale, or the index of a sparse matrix */
    READS_SUM,
    READS_OTHER_SUM, /* unless it is the very result of an instruction of the same kind */
    BREAKS_CHAIN,
    READS_WITH_NEWER,
    SAME_FIELD
} Touch;

/* Sets of processors: generations, and what only some of their members or modes have. */
enum {
    GCN1 = 1 << GEN_GFX6,
    CDNA1 = 1 << GEN_GFX908,
    CDNA2 = 1 << GEN_GFX90A,
    CDNA3 = 1 << GEN_GFX942,
    CDNA4 = 1 << GEN_GFX950,
    CDNA3_4 = CDNA3 | CDNA4,
    CDNA2_4 = CDNA2 | CDNA3_4,
    CDNA = CDNA1 | CDNA2_4,
    GCN = GCN1 | 1 << GEN_GFX7 | 1 << GEN_GFX8 | 1 << GEN_GFX9 | CDNA,
    RDNA1 = 1 << GEN_GFX10,
    RDNA2 = 1 << GEN_GFX103,
    RDNA3 = 1 << GEN_GFX11 | 1 << GEN_GFX115,
    RDNA4 = 1 << GEN_GFX12,
    CDNA5 = 1 << GEN_GFX1250,
    RDNA3_WAVE64 = 1 << GEN_COUNT,
    TRANS_USE = 2 << GEN_COUNT
};

enum { FOREVER = UINT8_MAX, HARDWARE_REGISTER_ID = 63, LONG_IMAGE_ADDRESSES = 6 };

typedef struct Rule {
    Classes consumers;
    uint32_t processors;
    uint8_t kind, touch;
    uint8_t distances[4];
} Rule;

static const Rule rules[] = {
#define ALWAYS(distance) {distance, distance, distance, distance}
#define BY_PASSES(...) {__VA_ARGS__}
#define HAZARD(processors, kind, consumers, touch, ...)                                            \
    {consumers, processors, THREAT_##kind, touch, __VA_ARGS__},
#include "gcn/late/hazards.def"
};

static const struct {
    Classes aged_by, ended_by;
    uint16_t cure;
} behaviours[THREAT_KINDS] = {
#define THREAT(name, ...) {__VA_ARGS__},
#include "gcn/late/threats.def"
};

void hazards_init(Hazards *hazards, const Target *target, Arena *arena) {
    uint32_t own = 1U << target->generation;
    own |= (own & RDNA3 && target->wave_size == 64 ? RDNA3_WAVE64 : 0U) |
           (target_has(target, FEATURE_TRANS_USE_HAZARD) ? TRANS_USE : 0U);
    *hazards = (Hazards){target, arena, .is_interlocked = !(own & GCN)};
    for (unsigned i = 0, count = 0; i < COUNT_OF(rules); i++) {
        if (!(rules[i].processors & own))
            continue;
        CHECK(arena->context, count < COUNT_OF(hazards->rules));
        ThreatRules *kind = &hazards->kinds[rules[i].kind];
        kind->rules |= UINT64_C(1) << count;
        hazards->rules[count++] = (uint8_t)i;
        kind->consumers |= rules[i].consumers;
        kind->aged_by = own & GCN ? IS_ANY : behaviours[rules[i].kind].aged_by;
        kind->ended_by = own & GCN ? 0 : behaviours[rules[i].kind].ended_by;
        kind->cure = own & GCN ? CURE_NOPS : behaviours[rules[i].kind].cure;
        for (unsigned speed = 0; speed < 4; speed++)
            kind->lives[speed] = MAX(kind->lives[speed], rules[i].distances[speed]);
    }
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

static bool writes(const IsaInst *inst, IsaOperand registers) {
    return any_overlaps(inst, 0, inst->def_count, registers) ||
           (isa_info(inst->op)->flags & ISA_WRITES_EXEC &&
            isa_overlap(code_reg(REG_EXEC, 2), registers));
}

/* The operand that a matrix instruction adds its product to. */
static unsigned sum_index(const IsaInst *inst) {
    return isa_info(inst->op)->flags & ISA_TIED ? inst->operand_count - 1U : 3;
}

static bool continues_sum(const Target *target, const IsaInst *inst, IsaOperand sum,
                          const Threat *threat) {
    return sum.reg == threat->registers.reg && sum.dwords == threat->registers.dwords &&
           classes_of_matrix(target, inst->op) == classes_of_matrix(target, threat->op) &&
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
        return writes(inst, registers);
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
        return any_overlaps(inst, 1, sum_index(inst), registers) ||
               any_overlaps(inst, sum_index(inst) + 1, end, registers);
    case READS_SUM:
        return isa_overlap(inst->operands[sum_index(inst)], registers);
    case READS_OTHER_SUM:
        return isa_overlap(inst->operands[sum_index(inst)], registers) &&
               !continues_sum(hazards->target, inst, inst->operands[sum_index(inst)], threat);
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

void hazards_note(const Hazards *hazards, Conflict *conflict, const Threat *threat,
                  unsigned missing) {
    const ThreatRules *kind = &hazards->kinds[threat->kind];
    if (kind->cure & (CURE_NOPS | CURE_VECTOR_NOPS))
        conflict->distance = MAX(conflict->distance, missing);
    conflict->cures |= kind->cure;
    conflict->helpers |= kind->aged_by | kind->ended_by;
}

void hazards_check(const Hazards *hazards, const Threats *threats, const IsaInst *inst,
                   Conflict *conflict) {
    Classes classes = threats->count ? classes_of(hazards->target, inst) : 0;
    for (uint32_t i = 0; i < threats->count; i++) {
        const Threat *threat = &threats->at[i];
        if (!(hazards->kinds[threat->kind].consumers & classes))
            continue;
        for (uint64_t rest = hazards->kinds[threat->kind].rules; rest; rest &= rest - 1) {
            const Rule *rule = &rules[hazards->rules[trailing_zeros(rest)]];
            unsigned distance = rule->distances[threat->speed];
            if (rule->consumers & classes && distance > threat->age &&
                touches(hazards, threats, inst, threat, (Touch)rule->touch))
                hazards_note(hazards, conflict, threat, distance - threat->age);
        }
    }
}

static inline void age_all(const Hazards *hazards, Threats *threats, Classes classes,
                           unsigned count) {
    Threat *kept = threats->at, *end = kept + threats->count;
    for (const Threat *threat = kept; threat < end; threat++) {
        const ThreatRules *kind = &hazards->kinds[threat->kind];
        unsigned age = threat->age + (kind->aged_by & classes ? count : 0);
        if (age < threat->life && !(kind->ended_by & classes)) {
            *kept = *threat;
            kept++->age = (uint8_t)age;
        }
    }
    threats->count = (uint32_t)(kept - threats->at);
}

void hazards_age(const Hazards *hazards, Threats *threats, Classes classes, unsigned count) {
    if (threats->count)
        age_all(hazards, threats, classes, count);
}

static inline Threat *find(const Threats *threats, unsigned kind, IsaOperand registers,
                           unsigned op) {
    for (uint32_t i = 0; i < threats->count; i++) {
        Threat *old = &threats->at[i];
        if (old->registers.reg == registers.reg && old->kind == kind &&
            old->registers.dwords == registers.dwords && old->op == op)
            return old;
    }
    return NULL;
}

bool hazards_add(const Hazards *hazards, Threats *threats, Threat threat) {
    if (threat.age >= threat.life)
        return false;
    Threat *old = find(threats, threat.kind, threat.registers, threat.op);
    if (!old) {
        vec_push(hazards->arena, threats, threat);
        return true;
    }
    bool is_worse = threat.age < old->age || threat.is_followed < old->is_followed;
    old->age = MIN(old->age, threat.age);
    old->is_followed &= threat.is_followed;
    return is_worse;
}

Threat hazards_threat(const Hazards *hazards, ThreatKind kind, IsaOperand registers, unsigned op) {
    unsigned passes = op ? isa_matrix_passes(hazards->target, op) : 0;
    unsigned speed = passes ? trailing_zeros(passes) - 1 : 0;
    /* gfx1251 takes up to twice as long. */
    speed += passes && hazards->is_interlocked && target_has(hazards->target, FEATURE_DPP_DOUBLE);
    return (Threat){.registers = registers,
                    .op = (uint16_t)op,
                    .kind = (uint8_t)kind,
                    .speed = (uint8_t)speed,
                    .life = hazards->kinds[kind].lives[speed]};
}

/* As hazards_add, for the commonest threats: new ones without an `op`. */
static void add_fresh(const Hazards *hazards, Threats *threats, ThreatKind kind,
                      IsaOperand registers) {
    Threat *threat = find(threats, kind, registers, 0);
    if (!threat) {
        vec_reserve(hazards->arena, threats, threats->count + 1);
        threat = &threats->at[threats->count++];
    }
    *threat = (Threat){registers, .kind = (uint8_t)kind, .life = hazards->kinds[kind].lives[0]};
}

/* `op` is 0 where no rule asks for it. */
static inline void add(const Hazards *hazards, Threats *threats, ThreatKind kind,
                       IsaOperand registers, unsigned op) {
    if (!hazards->kinds[kind].rules)
        return;
    if (op)
        hazards_add(hazards, threats, hazards_threat(hazards, kind, registers, op));
    else
        add_fresh(hazards, threats, kind, registers);
}

/* Gives the threats of one kind that are young enough a second kind. */
static void prolong(const Hazards *hazards, Threats *threats, ThreatKind from, ThreatKind kind,
                    unsigned oldest) {
    for (uint32_t i = 0, count = threats->count; i < count; i++) {
        Threat threat = hazards_threat(hazards, kind, threats->at[i].registers, 0);
        threat.age = threats->at[i].age;
        if (threats->at[i].kind == from && threat.age <= oldest)
            hazards_add(hazards, threats, threat);
    }
}

static void add_scalar_sources(const Hazards *hazards, Threats *threats, ThreatKind kind,
                               const IsaInst *inst) {
    for (unsigned i = inst->def_count; hazards->kinds[kind].rules && i < inst->operand_count; i++)
        if (isa_is_scalar(inst->operands[i].reg) && inst->operands[i].reg != REG_NULL)
            add(hazards, threats, kind, inst->operands[i], 0);
}

static bool shifts_result(const IsaInst *inst) {
    if (inst->mods.encoding == ENC_SDWA)
        return inst->mods.sdwa.dst != SDWA_DWORD;
    /* The scaled conversions of CDNA 4 that keep a part of their result register. */
    const IsaInfo *info = isa_info(inst->op);
    if (info->flags & ISA_TIED && str_starts_with(str_of(info->name), "v_cvt_scalef32"))
        return true;
    return inst->operands[0].mods & MOD_HI || inst->op == V_FMA_MIXHI_F16 ||
           (isa_selects_byte(inst->op) && inst->operands[3].mods & MOD_HI);
}

static void issue_matrix(const Hazards *hazards, Threats *threats, const IsaInst *inst) {
    Classes class = classes_of_matrix(hazards->target, inst->op);
    ThreatKind kind = class == IS_XDL     ? THREAT_XDL_RESULT
                      : class == IS_SGEMM ? THREAT_SGEMM_RESULT
                                          : THREAT_DGEMM_RESULT;
    IsaOperand sum = inst->operands[sum_index(inst)];
    if (class == IS_DGEMM)
        prolong(hazards, threats, THREAT_VALU_VECTOR, THREAT_DELAYED_RESULT, 1);
    add(hazards, threats, kind, inst->operands[0], inst->op);
    if (class == IS_XDL && isa_is_vector(sum.reg))
        add(hazards, threats, THREAT_XDL_SUM, sum, inst->op);
}

static void follow_transcendentals(const Hazards *hazards, Threats *threats) {
    for (uint32_t i = 0; i < threats->count; i++) {
        Threat *threat = &threats->at[i];
        if (threat->kind == THREAT_TRANSCENDENTAL && threat->is_followed)
            threat->life = 0;
        threat->is_followed = true;
    }
    hazards_age(hazards, threats, 0, 0);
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
    hazards_age(hazards, threats, 0, 0);
    IsaOperand mask = inst->operands[info->operand_count - 1];
    bool reads_mask = info->slots[info->operand_count - 1].type == ISA_MASK && mask.reg < REG_M0;
    for (unsigned half = 0; reads_mask && half < 2; half++)
        add(hazards, threats, THREAT_MASK_READ, code_reg(mask.reg + half, 1), 0);
}

static void issue_vector(const Hazards *hazards, Threats *threats, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    bool is_first_cdna = hazards->target->generation == GEN_GFX908;
    if (is_first_cdna && isa_is_accvgpr_move(inst->op))
        prolong(hazards, threats, THREAT_VALU_VECTOR, THREAT_DELAYED_RESULT, 1);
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
        if (hazards->is_interlocked)
            follow_transcendentals(hazards, threats);
        add(hazards, threats, THREAT_TRANSCENDENTAL, inst->operands[0], 0);
        add(hazards, threats, THREAT_SLOW_RESULT, inst->operands[0], 0);
        if (isa_is_vector(inst->operands[1].reg))
            add(hazards, threats, THREAT_SLOW_SOURCE, inst->operands[1], 0);
    }
    for (unsigned i = 1; info->flags & ISA_MATRIX && i < inst->operand_count; i++)
        if (isa_is_vector(inst->operands[i].reg))
            add(hazards, threats, THREAT_WMMA_SOURCE, inst->operands[i], inst->op);
    if (info->flags & (ISA_DOT | ISA_MATRIX))
        add(hazards, threats, info->flags & ISA_DOT ? THREAT_DOT_RESULT : THREAT_WMMA_RESULT,
            inst->operands[0], inst->op);
    if (hazards->kinds[THREAT_SHIFTED_RESULT].rules && shifts_result(inst))
        add(hazards, threats, THREAT_SHIFTED_RESULT, inst->operands[0], 0);
    if (is_first_cdna && inst->op == V_ACCVGPR_READ_B32)
        add(hazards, threats, THREAT_DELAYED_RESULT, inst->operands[0], 0);
}

static void issue_scalar(const Hazards *hazards, Threats *threats, const IsaInst *inst) {
    uint32_t flags = isa_info(inst->op)->flags;
    if (flags & ISA_WRITES_M0 || any_overlaps(inst, 0, inst->def_count, code_reg(REG_M0, 1)))
        add(hazards, threats, THREAT_SALU_M0, code_reg(REG_M0, 1), 0);
    if (inst->def_count)
        add(hazards, threats, THREAT_SALU_SCALAR, inst->operands[0], 0);
    if (flags & ISA_BRANCH && hazards->kinds[THREAT_LDS_ACCESS].rules) {
        prolong(hazards, threats, THREAT_LDS_ACCESS, THREAT_LDS_AND_BRANCH, 0);
        prolong(hazards, threats, THREAT_VMEM_ACCESS, THREAT_VMEM_AND_BRANCH, 0);
    }
    if (hazards->kinds[THREAT_BEFORE_EXEC].rules && writes(inst, code_reg(REG_EXEC, 2)))
        prolong(hazards, threats, THREAT_VALU_VECTOR, THREAT_BEFORE_EXEC, 2);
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

static void issue_access(const Hazards *hazards, Threats *threats, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    IsaOperand none = code_reg(REG_NONE, 0);
    if (late_is_vector_memory(info) && info->flags & ISA_STORES)
        issue_store(hazards, threats, inst);
    if (!hazards->is_interlocked)
        return;
    add(hazards, threats, THREAT_ACCESS_VECTOR, none, 0);
    add_scalar_sources(hazards, threats, THREAT_ACCESS_SCALAR, inst);
    add(hazards, threats, THREAT_ACCESS_SCALAR, code_reg(REG_EXEC, 2), 0);
    if (info->flags & ISA_READS_M0 || inst->mods.flags & (INST_LDS | INST_GDS))
        add(hazards, threats, THREAT_ACCESS_SCALAR, code_reg(REG_M0, 1), 0);
    if (info->format != FMT_FLAT)
        add(hazards, threats, info->format == FMT_DS ? THREAT_LDS_ACCESS : THREAT_VMEM_ACCESS, none,
            0);
    if (info->format == FMT_IMAGE &&
        inst->operand_count - inst->def_count - 2 >= LONG_IMAGE_ADDRESSES)
        add(hazards, threats, THREAT_LONG_IMAGE, none, 0);
    if (info->format != FMT_DS && info->flags & ISA_LOADS && info->flags & ISA_STORES)
        add(hazards, threats, THREAT_ATOMIC, none, 0);
}

void hazards_issue(const Hazards *hazards, Threats *threats, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    IsaOperand exec = code_reg(REG_EXEC, 2);
    if (threats->count)
        age_all(hazards, threats,
                hazards->is_interlocked ? classes_of(hazards->target, inst) : IS_ANY,
                inst->op == S_NOP ? (inst->mods.offset & 15) + 1U : 1);
    if (hazards->kinds[THREAT_MASK_READ].rules && inst->def_count && info->format != FMT_SMEM)
        track_masks(hazards, threats, inst);
    if (hazards->kinds[THREAT_EXEC_READ].rules && !late_is_vector_alu(info) &&
        (info->flags & ISA_READS_EXEC || reads(inst, exec)))
        add(hazards, threats, THREAT_EXEC_READ, exec, 0);
    if (info->format == FMT_MFMA)
        issue_matrix(hazards, threats, inst);
    else if (late_is_vector_alu(info))
        issue_vector(hazards, threats, inst);
    else if (info->format <= FMT_SOPP)
        issue_scalar(hazards, threats, inst);
    else if (info->format == FMT_SMEM)
        add_scalar_sources(hazards, threats, THREAT_SMEM_SOURCE, inst);
    else if (info->format <= FMT_IMAGE)
        issue_access(hazards, threats, inst);
}
