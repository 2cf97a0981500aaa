#include "api/passes.h"

#include "gcn/abi.h"
#include "gcn/passes.h"
#include "gcn/select/select.h"
#include "gcn/text.h"
#include "opt/passes.h"
#include "opt/quads.h"

static void finish_gcn_cfg(Function *function) {
    finish_cfg(function, select_scalar_args);
}

static void select_function(MFunction *function) {
    mir_mirror_blocks(function);
    abi_begin_function(function);
    select_instructions(function);
}

static void begin_allocation(MFunction *function) {
    function->is_quick = !function->options->level && quick_choose(function);
    if (!function->is_quick)
        analyze_liveness(function);
}

static void assign_and_check(MFunction *function) {
    (function->is_quick ? quick_assign : assign_registers)(function);
    if (function->options->verify)
        check_allocation(function);
}

static void lower_function(MFunction *function) {
    lower_to_code(function);
    abi_complete_code(function);
    function->has_code = true;
}

static const Pass gcn_passes[] = {
    {"read", "irtranslator", .flags = 0},
    {"inline", .flags = 0},
    {"expand", .generic = expand_operations},
    {"expand-arithmetic", .generic = expand_arithmetic},
    {"shape-cfg", .generic = shape_cfg},
    {"lower-quads", .generic = lower_quads, .flags = NEEDS_SHAPE},
    {"analyze-memory", .generic = analyze_memory, .flags = OPTIONAL | NEEDS_SHAPE},
    {"abi-lower", .generic = abi_lower, .flags = NEEDS_SHAPE | NEEDS_ABI},
    {"uniformity", .generic = analyze_uniformity, .flags = OPTIONAL | NEEDS_SHAPE},
    {"legalize", "legalizer", .generic = legalize, .flags = LEGAL | NEEDS_SHAPE},
    {"optimize", .generic = optimize, .flags = LEGAL | OPTIONAL | NEEDS_SHAPE},
    {"finish-cfg", "regbankselect", .generic = finish_gcn_cfg, .flags = LEGAL | NEEDS_SHAPE},
    {"select", "instruction-select", .machine = select_function, .flags = NEEDS_SHAPE | NEEDS_ABI,
     .stage = MIR_SELECTED},
    {"wave-cfg", .machine = build_wave_cfg, .stage = MIR_WAVE},
    {"liveness", .machine = begin_allocation, .stage = MIR_WAVE},
    {"schedule", .machine = schedule, .flags = OPTIONAL | NEEDS_PREVIOUS | NOT_QUICK,
     .stage = MIR_WAVE},
    {"spill", .machine = spill_registers, .flags = NEEDS_PREVIOUS | NOT_QUICK,
     .stage = MIR_SPILLED},
    {"assign", .machine = assign_and_check, .flags = NEEDS_PREVIOUS, .stage = MIR_ASSIGNED},
    {"lower", .machine = lower_function, .flags = NEEDS_PREVIOUS | NEEDS_ABI, .stage = MIR_CODE},
    {"simplify-branches", .machine = simplify_branches, .stage = MIR_CODE},
    {"open-lds", .machine = select_open_lds, .stage = MIR_CODE},
    {"memory-model", .machine = lower_memory_model, .stage = MIR_CODE},
    {"pair", .machine = pair_instructions, .flags = OPTIONAL, .stage = MIR_CODE},
    {"waits", .machine = insert_waits, .stage = MIR_CODE},
    {"hazards", .machine = resolve_hazards, .stage = MIR_CODE},
};

static const Pass r600_passes[] = {
    {"read", "irtranslator", .flags = 0},
    {"inline", .flags = 0},
    {"expand", .generic = expand_operations},
    {"expand-arithmetic", .generic = expand_arithmetic},
    {"shape-cfg", .generic = shape_cfg},
    {"analyze-memory", .generic = analyze_memory, .flags = OPTIONAL | NEEDS_SHAPE},
    {"abi-lower", .generic = r600_lower_abi, .flags = NEEDS_SHAPE | NEEDS_ABI},
    {"legalize", "legalizer", .generic = legalize, .flags = LEGAL | NEEDS_SHAPE},
    {"optimize", .generic = optimize, .flags = LEGAL | OPTIONAL | NEEDS_SHAPE},
    {"select", "instruction-select", .vliw = r600_select, .flags = NEEDS_SHAPE | NEEDS_ABI},
    {"schedule", .vliw = r600_schedule, .flags = NEEDS_PREVIOUS},
    {"assign", .vliw = r600_assign, .flags = NEEDS_PREVIOUS},
};

PassTable passes_for(const Target *target) {
    if (target_has(target, FEATURE_VLIW))
        return (PassTable){r600_passes, COUNT_OF(r600_passes)};
    return (PassTable){gcn_passes, COUNT_OF(gcn_passes)};
}
