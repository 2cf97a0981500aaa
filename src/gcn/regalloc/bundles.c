/* Live ranges and coalescing.
 *
 * One forward pass gives each unit its segments and lists the affinities: tied operands, copies and
 * phis. These are then merged into bundles, tied operands first and then the deepest loops first,
 * wherever the columns that would overlap hold no different values at the same time. Segment lists
 * run backwards and affinities forwards, so a merge seldom walks far.
 */
#include "gcn/regalloc/plan.h"
#include "isa/layout.h"

enum {
    MAX_DEPTH = 6,
    SIZE_PRIORITIES = 3,
    PRIORITY_SHORTER = 0, /* saves no copy, but lets a v_fmac pair with its neighbour */
    PRIORITY_TIED = (MAX_DEPTH + 1) * SIZE_PRIORITIES + 1,
    MAX_STEPS = 2048, /* of one interference test; */
    FEW_STEPS = 32,   /* likewise, once all have taken more than these: */
    SPARE_STEPS = 1 << 16,
    STEPS_PER_SEGMENT = 8,
    MAX_GROWN_WIDTH = 8,
    MAX_CLAUSE_SOURCES = 32
};

typedef struct Affinity {
    Dword first, second;
} Affinity;
typedef VEC(Affinity) AffinityVec;

typedef struct Ranger {
    Plan *plan;
    MFunction *function;
    const Liveness *liveness;
    uint32_t *heads; /* by unit: its segments */
    uint32_t position, block_start;
    /* Of the last block of the lane graph, and of the wave graph. */
    uint32_t ends[2];
    const LiveSet *last_out[2];
    AffinityVec affinities[PRIORITY_TIED + 1];

    uint32_t last_half;  /* the last result of an instruction that VOPD can take */
    const MInst *clause; /* the last load, unless something else has come since */
    MOperand clause_sources[MAX_CLAUSE_SOURCES]; /* those of its clause that have died */
    unsigned clause_source_count;
} Ranger;

static Segment *head_segment(const Ranger *ranger, uint32_t unit) {
    return &ranger->plan->segments.at[ranger->heads[unit]];
}

static void open_segment(Ranger *ranger, uint32_t unit, uint32_t start, uint32_t end) {
    Plan *plan = ranger->plan;
    vec_push(ranger->function->scratch, &plan->segments,
             (Segment){start, end, plan->value[unit], ranger->heads[unit]});
    ranger->heads[unit] = plan->segments.count - 1;
}

static void add_affinity(Ranger *ranger, unsigned priority, MOperand first, MOperand second) {
    vec_push(ranger->function->scratch, &ranger->affinities[priority],
             (Affinity){{first.value, first.offset}, {second.value, second.offset}});
}

/* Of a copy of this many dwords in the block. */
static unsigned copy_priority(const MBlock *block, unsigned dwords) {
    return MIN(block_loop_depth(block), MAX_DEPTH) * SIZE_PRIORITIES + MIN(dwords, SIZE_PRIORITIES);
}

static bool same_class(const Ranger *ranger, MOperand first, MOperand second) {
    return first.kind == OPERAND_TEMP && second.kind == OPERAND_TEMP &&
           operand_class(ranger->function, first) == operand_class(ranger->function, second);
}

static Bundle *begin_bundle(Ranger *ranger, MOperand result) {
    Plan *plan = ranger->plan;
    Bundle *bundle = &plan->bundles[result.value];
    if (bundle->parent)
        return bundle;
    const Temp *temp = mir_temp(ranger->function, result);
    RegClass class = temp_class(temp);
    *bundle = (Bundle){.parent = result.value,
                       .width = temp->dwords,
                       .class = (uint8_t)class,
                       .alignment =
                           (uint8_t)class_alignment(ranger->function->target, class, temp->dwords),
                       .hint = REG_NONE,
                       .base = REG_NONE,
                       .columns = &ranger->heads[ranger->liveness->first_unit[result.value]]};
    plan->temps.at[plan->temps.count++] = result.value;
    return bundle;
}

static void define(Ranger *ranger, MOperand result, uint32_t start, uint32_t end) {
    begin_bundle(ranger, result);
    uint32_t first = live_unit(ranger->liveness, result);
    for (uint32_t unit = first; unit < first + result.dwords; unit++)
        open_segment(ranger, unit, start, end);
}

/* To write where an unused part of a load is still to arrive would take a wait. */
static void hold_unused_parts(Ranger *ranger, uint32_t temp, uint32_t end) {
    const uint32_t *first_unit = ranger->liveness->first_unit;
    ranger->plan->bundles[temp].flags &= (uint8_t)~BUNDLE_IN_FLIGHT;
    for (uint32_t unit = first_unit[temp]; unit < first_unit[temp + 1]; unit++) {
        Segment *segment = head_segment(ranger, unit);
        if (!segment->next && segment->start >= ranger->block_start)
            segment->end = MAX(segment->end, end);
    }
}

static void extend(Ranger *ranger, MOperand source, uint32_t end) {
    if (ranger->plan->bundles[source.value].flags & BUNDLE_IN_FLIGHT)
        hold_unused_parts(ranger, source.value, ranger->position);
    uint32_t first = live_unit(ranger->liveness, source);
    for (uint32_t unit = first; unit < first + source.dwords; unit++) {
        Segment *segment = head_segment(ranger, unit);
        segment->end = MAX(segment->end, end);
    }
}

/* A fixed operand holds its registers for an instant, and is free to be elsewhere otherwise. */
static void pin(Ranger *ranger, MOperand operand, uint32_t position) {
    Plan *plan = ranger->plan;
    vec_push(ranger->function->scratch, &plan->pins,
             (Pin){position, operand.reg, operand.dwords, NULL});
    Bundle *bundle = begin_bundle(ranger, operand);
    if (bundle->hint == REG_NONE && operand.reg >= operand.offset)
        bundle->hint = (uint16_t)(operand.reg - operand.offset);
}

static void range_copy(Ranger *ranger, const MBlock *block, const MInst *inst) {
    const Target *target = ranger->function->target;
    uint32_t written = ranger->position + 1;
    DwordCursor results = {inst->operands, 0}, sources = {inst->operands + inst->def_count, 0};
    while (results.operand < inst->operands + inst->def_count) {
        bool begins_run = !results.offset || !sources.offset;
        unsigned run = MIN(results.operand->dwords, sources.operand->dwords);
        MOperand result = cursor_next(target, &results), source = cursor_next(target, &sources);
        if (source.kind == OPERAND_TEMP)
            extend(ranger, source, written);
        if (same_class(ranger, result, source)) {
            uint32_t *value = ranger->plan->value;
            value[live_unit(ranger->liveness, result)] = value[live_unit(ranger->liveness, source)];
            if (begins_run)
                add_affinity(ranger, copy_priority(block, run), result, source);
        }
        if (result.kind == OPERAND_TEMP)
            define(ranger, result, written, written);
    }
}

static bool has_short_carry(const Target *target, unsigned op) {
    return (op == V_ADD_CO_U32 || op == V_SUB_CO_U32 || op == V_SUBREV_CO_U32) &&
           !target_has(target, FEATURE_WORKGROUP_PROCESSOR);
}

/* Masks in VCC allow the short encodings, and a sum in place of its addend allows v_fmac. */
static void note_encodings(Ranger *ranger, const MInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    Bundle *bundles = ranger->plan->bundles;
    if ((info->flags & ISA_LOADS) && inst->def_count && inst->operands[0].kind == OPERAND_TEMP) {
        bundles[inst->operands[0].value].flags |= BUNDLE_IN_FLIGHT;
    } else if (info->format == FMT_VOPC || info->format == FMT_VOP2 ||
               has_short_carry(ranger->function->target, inst->op)) {
        for (uint32_t i = 0; i < inst->operand_count && i < COUNT_OF(info->slots); i++)
            if (info->slots[i].type == ISA_MASK && inst->operands[i].kind == OPERAND_TEMP)
                bundles[inst->operands[i].value].flags |= BUNDLE_LIKES_VCC;
    } else if (accumulating_form(inst->op) && (inst->operands[3].flags & OPERAND_KILL) &&
               same_class(ranger, inst->operands[0], inst->operands[3]) &&
               !inst->operands[3].offset) {
        bundles[inst->operands[0].value].partner = inst->operands[3].value;
        if (target_has(ranger->function->target, FEATURE_VOPD) && inst->op == V_FMA_F32)
            add_affinity(ranger, PRIORITY_SHORTER, inst->operands[0], inst->operands[3]);
    }
}

static void note_neighbour(Ranger *ranger, const MInst *inst) {
    unsigned op = inst->op == V_FMA_F32 ? V_FMAC_F32 : inst->op == M_COPY ? V_MOV_B32 : inst->op;
    MOperand result = inst->operands[0];
    if (mir_is_pseudo(op) || isa_dual_opcode(op) == ISA_NOT_DUAL || result.kind != OPERAND_TEMP ||
        operand_class(ranger->function, result) != CLASS_VGPR)
        return;
    ranger->plan->bundles[result.value].neighbour = ranger->last_half;
    ranger->last_half = result.value;
}

static void range_inst(Ranger *ranger, const MInst *inst) {
    uint32_t read = ranger->position, written = read + 1;
    bool early = false;
    for (uint32_t i = 0; i < inst->def_count; i++) {
        MOperand result = inst->operands[i];
        if (result.kind != OPERAND_TEMP)
            continue;
        early |= (result.flags & OPERAND_EARLY_CLOBBER) != 0;
        if (result.flags & OPERAND_FIXED)
            pin(ranger, result, written);
        define(ranger, result, written + !!(result.flags & OPERAND_FIXED), written + 1);
    }
    for (uint32_t i = inst->def_count; i < inst->operand_count; i++) {
        MOperand source = inst->operands[i];
        if (source.kind != OPERAND_TEMP)
            continue;
        if (source.flags & OPERAND_FIXED) {
            pin(ranger, source, read);
            extend(ranger, source, read);
        } else if ((source.flags & OPERAND_KILL) &&
                   source_shares_result(ranger->function, inst, source)) {
            extend(ranger, source, written);
            add_affinity(ranger, PRIORITY_TIED, inst->operands[source.tie], source);
        } else if (source.flags & OPERAND_TIED) {
            /* It is copied to the result's place beforehand. */
            uint32_t first = live_unit(ranger->liveness, inst->operands[source.tie]);
            for (unsigned k = 0; k < inst->operands[source.tie].dwords; k++)
                head_segment(ranger, first + k)->start = read;
            extend(ranger, source, read);
        } else {
            extend(ranger, source, written + early);
        }
    }
    if (inst_has_clobbers(inst))
        vec_push(ranger->function->scratch, &ranger->plan->pins,
                 (Pin){.position = written, .set = &inst->call->clobbers});
    else if (!mir_is_pseudo(inst->op))
        note_encodings(ranger, inst);
}

static bool is_replayed_load(const MInst *inst) {
    return !mir_is_pseudo(inst->op) && inst->def_count && (isa_info(inst->op)->flags & ISA_LOADS) &&
           isa_info(inst->op)->format != FMT_DS && inst->operands[0].kind == OPERAND_TEMP;
}

/* With XNACK a run of loads is replayed as a whole, so it takes an s_nop if one overwrites the
 * address of another. The addresses are kept to the end of the run while that costs no register. */
static void protect_clause(Ranger *ranger, const MInst *inst) {
    const MFunction *function = ranger->function;
    RegClass class = operand_class(function, inst->operands[0]);
    bool continues =
        ranger->clause && operand_class(function, ranger->clause->operands[0]) == class;
    unsigned count = continues ? ranger->clause_source_count : 0, earlier = count, held = 0;
    for (uint32_t i = inst->def_count; i < inst->operand_count && count < MAX_CLAUSE_SOURCES; i++) {
        MOperand source = inst->operands[i];
        if ((source.flags & (OPERAND_KILL | OPERAND_TIED)) == OPERAND_KILL &&
            same_class(ranger, source, inst->operands[0]))
            ranger->clause_sources[count++] = source;
    }
    for (unsigned i = 0; i < count; i++)
        held += ranger->clause_sources[i].dwords;
    const Allocation *allocation = function->allocation;
    uint32_t room = class == CLASS_SGPR ? allocation->regions[class].goal * 7 / 8
                                        : allocation->usage.peak[class];
    if (continues && allocation->pressure_at[inst->operands[0].value] + held > room) {
        count -= earlier;
        memmove(ranger->clause_sources, ranger->clause_sources + earlier, count * sizeof(MOperand));
    } else if (continues) {
        /* This also keeps the first load off its own address. */
        for (unsigned i = 0; i < count; i++)
            extend(ranger, ranger->clause_sources[i], ranger->position + POSITIONS_PER_INST);
    }
    ranger->clause = inst;
    ranger->clause_source_count = count;
}

static void range_phi(Ranger *ranger, const MBlock *block, const MInst *phi) {
    MOperand result = phi->operands[0];
    const MBlockVec *preds = class_preds(operand_class(ranger->function, result), block);
    define(ranger, result, ranger->position, ranger->position);
    for (uint32_t i = 0; i < preds->count; i++)
        if (same_class(ranger, result, phi->operands[i + 1]))
            add_affinity(ranger, copy_priority(preds->at[i], result.dwords), result,
                         phi->operands[i + 1]);
}

/* A unit that was live at the end of the graph's last block goes on in the same segment. */
static void resume_segments(Ranger *ranger, const LiveSet *in, bool wave) {
    if (in == ranger->last_out[wave])
        return;
    for_each_live (unit, in)
        if (head_segment(ranger, *unit)->end != ranger->ends[wave])
            open_segment(ranger, *unit, ranger->position, ranger->position);
}

static void range_block(Ranger *ranger, const MBlock *block) {
    const LiveBlock *live = &ranger->liveness->blocks[block->index];
    uint32_t phis = block_phi_count(block);
    ranger->block_start = ranger->position;
    bool pairs = target_has(ranger->function->target, FEATURE_VOPD) &&
                 ranger->function->target->wave_size == 32;
    bool replays = target_has(ranger->function->target, FEATURE_XNACK);
    for (unsigned wave = block->wave_only; wave < 2; wave++)
        resume_segments(ranger, live->in[wave], wave);
    for (uint32_t i = 0; i < phis; i++)
        range_phi(ranger, block, block->insts.at[i]);
    for (uint32_t i = phis; i < block->insts.count; i++) {
        const MInst *inst = block->insts.at[i];
        ranger->position += POSITIONS_PER_INST;
        if (inst_is_free_copy(inst))
            range_copy(ranger, block, inst);
        else
            range_inst(ranger, inst);
        if (pairs && inst->def_count)
            note_neighbour(ranger, inst);
        if (replays && is_replayed_load(inst))
            protect_clause(ranger, inst);
        else if (!inst_is_copy(inst))
            ranger->clause = NULL;
    }
    ranger->position += POSITIONS_PER_INST;
    for (unsigned wave = block->wave_only; wave < 2; wave++) {
        for_each_live (unit, live->out[wave])
            head_segment(ranger, *unit)->end = ranger->position;
        ranger->ends[wave] = ranger->position;
        ranger->last_out[wave] = live->out[wave];
    }
}

Bundle *plan_find_bundle(const Plan *plan, uint32_t temp, int *offset) {
    Bundle *bundles = plan->bundles;
    *offset = 0;
    while (bundles[temp].parent != temp) {
        Bundle *bundle = &bundles[temp];
        const Bundle *parent = &bundles[bundle->parent];
        bundle->offset = (int16_t)(bundle->offset + parent->offset);
        bundle->parent = parent->parent;
        *offset += bundle->offset;
        temp = bundle->parent;
    }
    return &bundles[temp];
}

static bool columns_interfere(Plan *plan, uint32_t first, uint32_t second) {
    const Segment *segments = plan->segments.at;
    unsigned most = plan->steps_left > 0 ? MAX_STEPS : FEW_STEPS;
    for (unsigned steps = 0; first && second; steps++, plan->steps_left--) {
        const Segment *a = &segments[first], *b = &segments[second];
        bool overlap = MAX(a->start, b->start) < MIN(a->end, b->end);
        if (steps > most || (overlap && a->value != b->value))
            return true;
        if (a->start > b->start || (a->start == b->start && a->end > b->end))
            first = a->next;
        else
            second = b->next;
    }
    return false;
}

static uint32_t merge_columns(Segment *segments, uint32_t first, uint32_t second) {
    uint32_t head = 0, *link = &head;
    Segment *last = NULL;
    while (first || second) {
        uint32_t *from = segments[first].end >= segments[second].end && first ? &first : &second;
        Segment *segment = &segments[*from];
        bool fuses = last && segment->value == last->value && segment->end >= last->start;
        if (!fuses && !(first && second) && segment->start < segment->end)
            break;
        uint32_t taken = *from;
        *from = segment->next;
        if (fuses) {
            last->start = MIN(last->start, segment->start);
        } else if (segment->start < segment->end) {
            *link = taken;
            link = &segment->next;
            last = segment;
        }
    }
    *link = first ? first : second;
    return head;
}

static void widen(Plan *plan, Bundle *bundle, unsigned width) {
    uint32_t *columns = NEW_ARRAY(plan->function->scratch, uint32_t, width);
    memcpy(columns, bundle->columns, bundle->width * sizeof *columns);
    bundle->columns = columns;
    bundle->width = (uint8_t)width;
}

/* Makes column 0 of `inner` column `shift` of `outer`. */
static void try_merge(Plan *plan, Bundle *outer, Bundle *inner, unsigned shift) {
    unsigned width = MAX(outer->width, shift + inner->width);
    unsigned phase = (inner->phase - shift) & (inner->alignment - 1U);
    if (width > MAX(MAX(outer->width, inner->width), MAX_GROWN_WIDTH) ||
        ((phase ^ outer->phase) & (MIN(outer->alignment, inner->alignment) - 1U)))
        return;
    for (unsigned i = 0; i < inner->width && shift + i < outer->width; i++)
        if (columns_interfere(plan, outer->columns[shift + i], inner->columns[i]))
            return;
    if (width > outer->width)
        widen(plan, outer, width);
    for (unsigned i = 0; i < inner->width; i++)
        outer->columns[shift + i] =
            merge_columns(plan->segments.at, outer->columns[shift + i], inner->columns[i]);
    if (inner->alignment > outer->alignment) {
        outer->alignment = inner->alignment;
        outer->phase = (uint8_t)phase;
    }
    if (outer->hint == REG_NONE && inner->hint != REG_NONE && inner->hint >= shift)
        outer->hint = (uint16_t)(inner->hint - shift);
    if (!outer->partner && width == inner->width)
        outer->partner = inner->partner;
    outer->flags |= inner->flags;
    inner->parent = outer->parent;
    inner->offset = (int16_t)shift;
}

static void coalesce(Plan *plan, Affinity affinity) {
    int first_offset, second_offset;
    Bundle *first = plan_find_bundle(plan, affinity.first.temp, &first_offset);
    Bundle *second = plan_find_bundle(plan, affinity.second.temp, &second_offset);
    int shift = second_offset + affinity.second.offset - first_offset - affinity.first.offset;
    if (first == second)
        return;
    if (shift >= 0)
        try_merge(plan, second, first, (unsigned)shift);
    else
        try_merge(plan, first, second, (unsigned)-shift);
}

void plan_bundles(Plan *plan) {
    MFunction *function = plan->function;
    Arena *scratch = function->scratch;
    uint32_t units = function->liveness->unit_count;
    Ranger ranger = {.plan = plan,
                     .function = function,
                     .liveness = function->liveness,
                     .heads = NEW_ARRAY(scratch, uint32_t, units)};
    plan->bundles = NEW_ARRAY(scratch, Bundle, function->temps.count);
    plan->value = NEW_RAW(scratch, uint32_t, units);
    plan->end = NEW_RAW(scratch, uint32_t, units);
    for (uint32_t unit = 0; unit < units; unit++)
        plan->value[unit] = unit;
    vec_reserve(scratch, &plan->temps, function->temps.count);
    vec_reserve(scratch, &plan->segments, units + units / 4);
    vec_push(scratch, &plan->segments, (Segment){0});
    for (uint32_t i = 0; i < function->blocks.count; i++)
        if (!block_is_idle(function->blocks.at[i]))
            range_block(&ranger, function->blocks.at[i]);
    plan->position_count = ranger.position + 1;
    for (uint32_t unit = 0; unit < units; unit++)
        plan->end[unit] = head_segment(&ranger, unit)->end;
    plan->steps_left = SPARE_STEPS + (int64_t)plan->segments.count * STEPS_PER_SEGMENT;
    for (unsigned priority = COUNT_OF(ranger.affinities); priority--;)
        for (uint32_t i = 0; i < ranger.affinities[priority].count; i++)
            coalesce(plan, ranger.affinities[priority].at[i]);
}
