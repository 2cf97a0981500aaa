/* How many registers a function may use, and which ones a call keeps. */
#include "gcn/abi/state.h"
#include "object/descriptor.h"

enum {
    BANK_REGISTERS = 256,
    CONVENTION_SGPRS = 48, /* the fixed ones, and some room beside them */
    SPARE_REGISTERS = 4    /* beyond a fixed operand, for the allocator's own needs */
};

unsigned abi_bank_base(Bank bank) {
    return bank == BANK_SGPR ? 0 : bank == BANK_VGPR ? REG_VGPR0 : REG_AGPR0;
}

bool abi_is_allocatable(const Target *target, unsigned reg) {
    return reg < target->processor->sgprs || reg == REG_VCC || reg == REG_VCC + 1 ||
           (reg >= REG_VGPR0 && reg < REG_VGPR0 + BANK_REGISTERS) ||
           (reg >= REG_AGPR0 && reg < REG_COUNT);
}

Bank abi_bank_of(unsigned reg) {
    return reg >= REG_AGPR0 ? BANK_AGPR : reg >= REG_VGPR0 ? BANK_VGPR : BANK_SGPR;
}

/* A request that the workgroup size or LDS contradicts is ignored, as llc ignores it. */
void abi_read_waves(AbiFunction *info) {
    const Function *function = info->function;
    const Target *target = function->target;
    unsigned most = target_waves_for_lds(target, info->lds_bytes, function->max_workgroup_size);
    most = MAX(MIN(most, target->processor->max_waves), 1);
    unsigned least = MIN(target_waves_for_workgroup(target, function->max_workgroup_size), most);
    uint32_t asked[2] = {0, target->processor->max_waves};
    attribute_numbers(function, "amdgpu-waves-per-eu", asked, 2);
    if (asked[0] >= least && asked[0] <= most && asked[0] <= asked[1] &&
        asked[1] <= target->processor->max_waves) {
        least = asked[0];
        most = MIN(most, asked[1]);
    }
    info->min_waves = (uint8_t)MAX(least, 1);
    info->max_waves = (uint8_t)most;
}

static void add_range(RegSet *set, unsigned first, unsigned end) {
    for (unsigned count; first < end; first += count) {
        count = MIN(end - first, 64 - first % 64);
        set->words[first / 64] |= low_bits(count) << first % 64;
    }
}

void abi_add_registers(RegSet *to, const RegSet *from) {
    for (unsigned i = 0; i < REG_SET_WORDS; i++)
        to->words[i] |= from->words[i];
}

static RegSet stack_registers(const Target *target, unsigned descriptor, bool has_stack) {
    RegSet set = {0};
    if (abi_has_buffer_scratch(target))
        add_range(&set, descriptor, descriptor + 4);
    if (has_stack)
        add_range(&set, REG_STACK_POINTER, REG_FRAME_POINTER + 1);
    return set;
}

/* The stripes of eight leave both kinds of register to a function of any size. */
RegSet abi_preserved(const Target *target, uint32_t convention) {
    enum { STRIPE = 8, FIRST_VGPR = 40, FIRST_AGPR = 32 };
    unsigned sgprs = target->processor->sgprs;
    RegSet set = {0};
    if (abi_is_graphics_convention(convention)) {
        add_range(&set, 4, REG_RETURN_ADDRESS);
        add_range(&set, 64, sgprs);
    } else {
        add_range(&set, REG_FRAME_POINTER + 1, 40);
        for (unsigned reg = 48; reg < 96; reg += 2 * STRIPE)
            add_range(&set, reg, reg + STRIPE);
        add_range(&set, 96, sgprs);
    }
    for (unsigned reg = FIRST_VGPR; reg < BANK_REGISTERS; reg += 2 * STRIPE)
        set.words[(REG_VGPR0 + reg) / 64] |= low_bits(STRIPE) << reg % 64;
    if (target_has(target, FEATURE_UNIFIED_VGPRS))
        add_range(&set, REG_AGPR0 + FIRST_AGPR, REG_AGPR0 + BANK_REGISTERS);
    return set;
}

RegSet abi_clobbered(const Target *target, uint32_t convention) {
    RegSet set = {0};
    add_range(&set, 0, target->processor->sgprs);
    add_range(&set, REG_VCC, REG_VCC + 2);
    add_range(&set, REG_VGPR0, REG_VGPR0 + BANK_REGISTERS);
    if (target_has(target, FEATURE_AGPRS))
        add_range(&set, REG_AGPR0, REG_AGPR0 + BANK_REGISTERS);
    RegSet preserved = abi_preserved(target, convention),
           stack = stack_registers(target, REG_SCRATCH_DESCRIPTOR, true);
    for (unsigned i = 0; i < REG_SET_WORDS; i++)
        set.words[i] &= ~(preserved.words[i] | stack.words[i]);
    return set;
}

static unsigned sgpr_limit(const MFunction *function, const AbiFunction *info) {
    enum { FEWEST = 16, EXTRA = 6 }; /* the attribute counts VCC, flat scratch and the XNACK mask */
    const Target *target = function->target;
    unsigned limit =
        MIN(descriptor_most_sgprs(target), target_sgprs_for_waves(target, info->min_waves));
    uint32_t asked = 0;
    attribute_numbers(function->function, "amdgpu-num-sgpr", &asked, 1);
    if (asked > EXTRA)
        limit = MIN(limit, asked - EXTRA);
    return MAX(limit, FEWEST);
}

/* Functions that call each other must agree on where the one file is divided. */
static void divide_unified_file(MFunction *function, const AbiFunction *info, unsigned total) {
    unsigned vgprs = MIN(total, BANK_REGISTERS), agprs = vgprs;
    if (!function->is_entry || info->callees.count || info->calls_unknown) {
        if (function->function->module->abi->uses_agprs)
            vgprs = (unsigned)align_up(total / 2, 4);
        agprs = total - vgprs;
    }
    function->limit[BANK_VGPR] = (uint16_t)vgprs;
    function->limit[BANK_AGPR] = (uint16_t)agprs;
}

static void set_vector_limits(MFunction *function, const AbiFunction *info) {
    enum { FEWEST = 8 };
    const Target *target = function->target;
    bool unified = target_has(target, FEATURE_UNIFIED_VGPRS);
    unsigned total = target_vgprs_for_waves(target, info->min_waves);
    uint32_t asked = 0;
    if (attribute_numbers(function->function, "amdgpu-num-vgpr", &asked, 1) && asked) {
        /* Fewer registers than the highest occupancy needs would gain nothing. */
        unsigned useful = info->max_waves < target->processor->max_waves
                              ? target_vgprs_for_waves(target, info->max_waves + 1U) + 1
                              : FEWEST;
        total = MIN(total, MAX(MIN(asked, total) * (unified ? 2 : 1), useful));
    }
    unsigned block = abi_dynamic_vgprs(function->function);
    total = MAX(block ? MIN(total, DYNAMIC_VGPR_BLOCKS * block) : total, FEWEST);
    function->vector_limit = (uint16_t)total;
    function->limit[BANK_VGPR] = (uint16_t)MIN(total, BANK_REGISTERS);
    if (unified)
        divide_unified_file(function, info, total);
    else if (target_has(target, FEATURE_AGPRS))
        function->limit[BANK_AGPR] = function->limit[BANK_VGPR];
}

/* A caller may need VGPRs whose lanes hold its spilled scalars through the call. These cost the
 * callee something only if it comes close to its limit. */
static void keep_only_last_vgprs(MFunction *function) {
    enum { KEPT = 16 };
    RegSet kept = {0};
    unsigned count = 0;
    for (unsigned reg = REG_VGPR0 + function->limit[BANK_VGPR];
         reg-- > REG_VGPR0 && count < KEPT;) {
        if (bitset_has(function->callee_saved.words, reg)) {
            bitset_add(kept.words, reg);
            count++;
        }
    }
    function->callee_saved = kept;
}

/* The lanes that a function turns on itself belong to its caller. What a chain function keeps, it
 * keeps for the next one. */
static void choose_saved_registers(MFunction *function, const AbiFunction *info) {
    const Function *source = function->function;
    unsigned end = REG_VGPR0 + BANK_REGISTERS;
    if (function_is_chain(source)) {
        if (source->convention == CONVENTION_CS_CHAIN_PRESERVE && info->chain.extras)
            add_range(&function->callee_saved, REG_CHAIN_VGPRS, end);
        return;
    }
    function->callee_saved = abi_preserved(function->target, source->convention);
    if (info->shader.first_lanes || info->shader.has_helpers)
        add_range(&function->callee_saved, REG_VGPR0, end);
    else if (!info->keeps_registers)
        keep_only_last_vgprs(function);
    for (uint32_t i = 0; i < info->returns.result_count; i++)
        bitset_remove(function->callee_saved.words, info->returns.regs[i]);
}

void abi_set_limits(MFunction *function) {
    const Function *source = function->function;
    const AbiFunction *info = abi_function(source);
    bool has_stack = !function->is_entry || info->frame.has_calls || info->frame.is_dynamic;
    function->max_waves = MAX(info->max_waves, info->min_waves);
    function->limit[BANK_SGPR] =
        (uint16_t)MAX(sgpr_limit(function, info), has_stack ? CONVENTION_SGPRS : 0);
    set_vector_limits(function, info);
    function->reserved = stack_registers(function->target, function->scratch_descriptor, has_stack);
    if (!function->is_entry)
        choose_saved_registers(function, info);
}

void abi_require_register(MFunction *function, unsigned reg, unsigned dwords) {
    Bank bank = abi_bank_of(reg);
    unsigned most = bank == BANK_SGPR ? function->target->processor->sgprs : BANK_REGISTERS;
    unsigned end = reg - abi_bank_base(bank) + dwords;
    if (end > most || end + SPARE_REGISTERS <= function->limit[bank])
        return;
    if (bank == BANK_SGPR)
        most = MAX(end, descriptor_most_sgprs(function->target));
    unsigned added =
        MAX(MIN(end + SPARE_REGISTERS, most), function->limit[bank]) - function->limit[bank];
    function->limit[bank] = (uint16_t)(function->limit[bank] + added);
    if (bank != BANK_SGPR)
        function->vector_limit = (uint16_t)MIN(function->vector_limit + added, 2 * BANK_REGISTERS);
}
