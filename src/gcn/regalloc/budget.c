/* Divides the register files among the classes.
 *
 * Whole-wave values and lane slots get VGPRs of their own, because a register that is free on the
 * lane graph may hold the value of a waiting lane. A few registers at the top are held back, so
 * that lowering always finds unused ones for its own needs.
 */
#include "gcn/regalloc/regalloc.h"
#include "object/descriptor.h"

enum {
    STRESS_VGPRS_PER_LANE_VGPR = 8,
    MOST_SPARE_SGPRS = 6,
    MANY_BLOCKS = 4096,   /* their far branches may need a pair of SGPRs for computed jumps, */
    PLENTY_OF_SGPRS = 48, /* which is taken only from this many */
    SPARE_VGPRS = 2,      /* to pass a value between slots or AGPRs, and to break a cycle */
    SAVE_AREA_VGPRS = 3,  /* their lanes hold the caller's SGPRs */
    ALIGNMENT_SLACK = 8,  /* enough to align all the operands of an instruction */
    MAX_UNIFIED_SLACK = 8 /* AGPRs beyond their demand, if the VGPRs can do without */
};

static const uint16_t bank_first[BANK_COUNT] = {0, REG_VGPR0, REG_AGPR0};

static void remove_register(Region *region, unsigned reg) {
    bitset_remove(region->allowed.words, reg);
    region->count--;
    while (region->end > region->first && !bitset_has(region->allowed.words, region->end - 1))
        region->end--;
}

static void shrink_to(Region *region, uint32_t count) {
    while (region->count > count)
        remove_register(region, region->end - 1);
}

static void cut_at(Region *region, uint32_t index) {
    if (!index)
        *region = (Region){.first = region->first, .end = region->first};
    while (region->end > region->first + index)
        remove_register(region, region->end - 1);
}

/* Takes out the highest registers that are not in `avoided`. */
static void hold_back(Region *region, const RegSet *avoided, unsigned count) {
    for (uint32_t reg = region->end; count && reg-- > region->first;) {
        if (region_allows(region, reg) && !bitset_has(avoided->words, reg)) {
            remove_register(region, reg);
            count--;
        }
    }
}

void budget_begin(MFunction *function) {
    Allocation *allocation = function->allocation = NEW(function->arena, Allocation);
    for (unsigned bank = 0; bank < BANK_COUNT; bank++) {
        Region *region = &allocation->regions[bank];
        region->first = region->end = bank_first[bank];
        for (uint32_t index = 0; index < function->limit[bank]; index += 64) {
            uint32_t word = (region->first + index) / 64;
            uint64_t bits =
                low_bits(function->limit[bank] - index) & ~function->reserved.words[word];
            region->allowed.words[word] = bits;
            region->count += population(bits);
            region->end = bits ? word * 64 + 64 - leading_zeros(bits) : region->end;
        }
    }
}

/* The fewest registers with which every instruction can still be given its operands. */
static uint32_t least_registers(const MFunction *function, RegClass class) {
    uint32_t most = 0;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const MInstVec *insts = &function->blocks.at[b]->insts;
        for (uint32_t i = 0; i < insts->count; i++) {
            const MInst *inst = insts->at[i];
            uint32_t dwords = 0, tuples = 0;
            for (uint32_t k = 0; k < inst->operand_count && inst->op != M_PHI; k++) {
                MOperand operand = inst->operands[k];
                if (operand.kind != OPERAND_TEMP || operand_class(function, operand) != class)
                    continue;
                dwords += operand.dwords;
                tuples += operand.dwords > 1;
                if ((operand.flags & OPERAND_FIXED) && operand.reg != REG_VCC)
                    most = MAX(most, (operand.reg + operand.dwords + 3U) % REG_VGPR0);
            }
            most = MAX(most, dwords + MIN(2 * tuples, ALIGNMENT_SLACK));
        }
    }
    return most + 2;
}

static void apply_stress(MFunction *function, RegClass class, unsigned count) {
    if (count)
        shrink_to(&function->allocation->regions[class],
                  MAX(count, least_registers(function, class)));
}

/* Scalars that find no lane in half of the unpinned VGPRs are spilled to memory. */
static uint32_t most_lane_vgprs(const MFunction *function) {
    const Allocation *allocation = function->allocation;
    const Region *vgprs = &allocation->regions[CLASS_VGPR];
    uint32_t count = 0, stress = function->options->stress_vgprs;
    for (uint32_t word = vgprs->first / 64; word * 64 < vgprs->end; word++)
        count += population(vgprs->allowed.words[word] & ~allocation->pinned.words[word]);
    count = (count - MIN(count, SAVE_AREA_VGPRS + allocation->usage.demand[CLASS_WHOLE])) / 2;
    return stress ? MIN(count, stress / STRESS_VGPRS_PER_LANE_VGPR) : count;
}

static void hold_back_pair(Region *region) {
    for (uint32_t reg = region->end & ~1U; reg >= 2; reg -= 2) {
        if (region_allows(region, reg - 1) && region_allows(region, reg - 2)) {
            remove_register(region, reg - 1);
            remove_register(region, reg - 2);
            return;
        }
    }
}

/* An attribute's limit yields where a single instruction needs more. */
static void stretch_scalars(MFunction *function, uint32_t wanted) {
    Region *region = &function->allocation->regions[CLASS_SGPR];
    while (region->count < wanted &&
           function->limit[BANK_SGPR] < descriptor_most_sgprs(function->target)) {
        unsigned reg = function->limit[BANK_SGPR]++;
        if (bitset_has(function->reserved.words, reg))
            continue;
        bitset_add(region->allowed.words, reg);
        region->count++;
        region->end = reg + 1;
    }
}

void budget_scalars(MFunction *function) {
    Allocation *allocation = function->allocation;
    Region *region = &allocation->regions[CLASS_SGPR];
    uint32_t demand = allocation->usage.demand[CLASS_SGPR];
    allocation->most_lane_vgprs = most_lane_vgprs(function);
    if (demand + MOST_SPARE_SGPRS > region->count)
        stretch_scalars(function, least_registers(function, CLASS_SGPR) + MOST_SPARE_SGPRS);
    hold_back_pair(region);
    /* Spilling to memory takes two more pairs. A phi may need a slot beside that of its source. */
    if ((demand > region->count || function->options->stress_sgprs || function->parked_scalars) &&
        2 * demand + function->parked_scalars >
            allocation->most_lane_vgprs * function->target->wave_size) {
        hold_back_pair(region);
        hold_back_pair(region);
    }
    if (function->blocks.count > MANY_BLOCKS && region->count > PLENTY_OF_SGPRS)
        hold_back_pair(region);
    apply_stress(function, CLASS_SGPR, function->options->stress_sgprs);
}

/* Takes the lowest run of VGPRs that no instruction pins. */
static uint32_t set_apart(MFunction *function, uint32_t count, unsigned alignment) {
    Allocation *allocation = function->allocation;
    Region *region = &allocation->regions[CLASS_VGPR];
    for (uint32_t first = region->first; first + count <= region->end; first += alignment) {
        uint32_t run = 0;
        while (run < count && region_allows(region, first + run) &&
               !bitset_has(allocation->pinned.words, first + run))
            run++;
        if (run < count)
            continue;
        for (uint32_t i = 0; i < count; i++)
            remove_register(region, first + i);
        return first;
    }
    return 0;
}

static void set_apart_whole(MFunction *function) {
    Allocation *allocation = function->allocation;
    Region *whole = &allocation->regions[CLASS_WHOLE];
    uint32_t count = allocation->usage.demand[CLASS_WHOLE];
    if (!count)
        return;
    unsigned alignment = class_alignment(function->target, CLASS_WHOLE, 2);
    count = (uint32_t)align_up(count, alignment);
    /* Calls leave only short runs. */
    for (uint32_t run = count; whole->count < count;) {
        run = MIN(run, count - whole->count);
        uint32_t first = set_apart(function, run, alignment);
        if (!first && run <= alignment)
            ir_fail_at(function->function, 0, "ran out of registers for whole-wave values");
        for (uint32_t reg = first; first && reg < first + run; reg++) {
            bitset_add(whole->allowed.words, reg);
            whole->first = whole->count++ ? MIN(whole->first, reg) : reg;
            whole->end = MAX(whole->end, reg + 1);
        }
        run -= first ? 0 : alignment;
    }
}

static bool lanes_suffice(const MFunction *function) {
    const Allocation *allocation = function->allocation;
    return allocation->lane_vgprs.count * function->target->wave_size >=
           allocation->usage.demand[CLASS_LANE];
}

static void set_apart_lanes(MFunction *function) {
    Allocation *allocation = function->allocation;
    while (!lanes_suffice(function) && allocation->lane_vgprs.count < allocation->most_lane_vgprs) {
        uint32_t reg = set_apart(function, 1, 1);
        if (!reg)
            return;
        vec_push(function->arena, &allocation->lane_vgprs, reg);
    }
}

/* Gives the AGPRs what they need of a unified file, but at most half of it if both want more. */
static void split_unified_file(MFunction *function) {
    Allocation *allocation = function->allocation;
    Region *vgprs = &allocation->regions[CLASS_VGPR], *agprs = &allocation->regions[CLASS_AGPR];
    const uint32_t *demand = allocation->usage.demand;
    uint32_t total = function->vector_limit, wanted = demand[CLASS_AGPR];
    for_each_bit (reg, allocation->pinned.words, REG_SET_WORDS)
        if (wanted && reg >= REG_AGPR0 && !bitset_has(allocation->clobbered.words, reg))
            wanted = MAX(wanted, reg - REG_AGPR0 + 1);
    uint32_t others = demand[CLASS_VGPR] + vgprs->end - vgprs->first - vgprs->count + SPARE_VGPRS;
    others = (uint32_t)align_up(others, UNIFIED_GRANULE);
    if (wanted && wanted + others < total)
        wanted += MIN((total - wanted - others) / 2, MAX_UNIFIED_SLACK);
    else if (wanted)
        wanted = MIN(wanted, MAX(total / 2, total - MIN(others, total)));
    cut_at(agprs, (uint32_t)align_up(wanted, UNIFIED_GRANULE));
    uint32_t rest = (total - MIN(agprs->end - agprs->first, total)) & ~(UNIFIED_GRANULE - 1U);
    allocation->vgpr_share = MIN(allocation->vgpr_share, rest);
    cut_at(vgprs, rest);
}

void budget_vectors(MFunction *function) {
    Allocation *allocation = function->allocation;
    Region *vgprs = &allocation->regions[CLASS_VGPR];
    const uint32_t *demand = allocation->usage.demand;
    allocation->vgpr_share = function->limit[BANK_VGPR];
    set_apart_whole(function);
    set_apart_lanes(function);
    if (target_has(function->target, FEATURE_UNIFIED_VGPRS))
        split_unified_file(function);
    if (!function->is_entry)
        hold_back(vgprs, &allocation->pinned, SAVE_AREA_VGPRS);
    if (!lanes_suffice(function))
        shrink_to(vgprs, vgprs->count - MIN(vgprs->count, 1));
    if (demand[CLASS_AGPR] || demand[CLASS_WHOLE] || demand[CLASS_VGPR] > vgprs->count ||
        function->options->stress_vgprs)
        shrink_to(vgprs, vgprs->count - MIN(vgprs->count, SPARE_VGPRS));
    apply_stress(function, CLASS_VGPR, function->options->stress_vgprs);
    apply_stress(function, CLASS_AGPR, function->options->stress_vgprs);
}

/* The index after the registers that hold `dwords` values when they are packed. */
static uint32_t packed_end(const Region *region, uint32_t dwords) {
    uint32_t reg = region->first;
    for (; dwords && reg < region->end; reg++)
        dwords -= region_allows(region, reg);
    return reg - region->first;
}

static void set_goal(Region *region, uint32_t index) {
    region->goal = MIN(region->end, region->first + index);
}

/* The goal is the end of the best occupancy step that the pressure allows. */
static void set_goals(MFunction *function) {
    Allocation *allocation = function->allocation;
    const Target *target = function->target;
    uint32_t need[BANK_COUNT];
    for (unsigned bank = 0; bank < BANK_COUNT; bank++)
        need[bank] = packed_end(&allocation->regions[bank], allocation->usage.peak[bank]);
    bool unified = target_has(target, FEATURE_UNIFIED_VGPRS) && need[BANK_AGPR];
    uint32_t vgprs = (uint32_t)align_up(need[BANK_VGPR], UNIFIED_GRANULE);
    uint32_t vectors = unified ? vgprs + need[BANK_AGPR] : MAX(need[BANK_VGPR], need[BANK_AGPR]);
    unsigned waves = MIN(target_waves_for_vgprs(target, vectors),
                         target_waves_for_sgprs(target, need[BANK_SGPR]));
    waves = MAX(MIN(waves, function->max_waves), 1);
    uint32_t step = MAX(target_vgprs_for_waves(target, waves), vectors);
    uint32_t vgpr_goal = unified ? (step - need[BANK_AGPR]) & ~(UNIFIED_GRANULE - 1U) : step;
    set_goal(&allocation->regions[CLASS_SGPR], target_sgprs_for_waves(target, waves));
    set_goal(&allocation->regions[CLASS_VGPR], vgpr_goal);
    set_goal(&allocation->regions[CLASS_AGPR], unified ? step - vgpr_goal : step);
}

void budget_finish(MFunction *function) {
    Allocation *allocation = function->allocation;
    Region *lanes = &allocation->regions[CLASS_LANE], *stack = &allocation->regions[CLASS_STACK];
    lanes->count = allocation->lane_vgprs.count * function->target->wave_size;
    lanes->count = MAX(lanes->count, allocation->usage.demand[CLASS_LANE]);
    lanes->first = REG_COUNT;
    lanes->end = stack->first = lanes->first + lanes->count;
    uint32_t slots = allocation->usage.demand[CLASS_STACK];
    if (stack->first + slots > LOCATION_LIMIT)
        ir_fail_at(function->function, 0, "too many values are live at once");
    stack->end = MIN(stack->first + slots + slots / 4, LOCATION_LIMIT);
    stack->count = stack->end - stack->first;
    for (unsigned class = 0; class < CLASS_COUNT; class++)
        allocation->regions[class].goal = allocation->regions[class].end;
    set_goals(function);
}
