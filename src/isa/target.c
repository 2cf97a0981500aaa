/* Makes a target from a triple, a processor and features, and computes its occupancy. */
#include "isa/target.h"

#include <stdio.h>

static const char feature_spellings[FEATURE_COUNT][48] = {
#define FEATURE(name, spelling) spelling,
#include "isa/features.def"
#undef FEATURE
};

static const uint8_t spelling_lengths[FEATURE_COUNT] = {
#define FEATURE(name, spelling) sizeof(spelling) - 1,
#include "isa/features.def"
#undef FEATURE
};

/* FEATURE_COUNT if there is none. A function's attributes list dozens, so this must be quick. */
static unsigned find_feature(Str name) {
    if (!name.length || name.length >= sizeof feature_spellings[0])
        return FEATURE_COUNT;
    const uint8_t *at = spelling_lengths, *end = at + FEATURE_COUNT;
    for (; (at = memchr(at, (int)name.length, (size_t)(end - at))) != NULL; at++)
        if (!memcmp(feature_spellings[at - spelling_lengths], name.at, name.length))
            return (unsigned)(at - spelling_lengths);
    return FEATURE_COUNT;
}

static void set_feature(Target *target, Feature feature, bool on) {
    if (on)
        bitset_add(target->features.words, feature);
    else
        bitset_remove(target->features.words, feature);
}

static bool processor_has(const Target *target, Feature feature) {
    return bitset_has(target->processor->features.words, feature);
}

typedef struct Triple {
    TargetOs os;
    bool is_r600;
    const Processor *processor; /* that the architecture's version names, or NULL */
} Triple;

/* "9.42" is gfx942. "10.3" and "11" are generic processors, or else the first of the family. */
static const Processor *processor_by_version(Str version) {
    Str minor = version, major = str_split(&minor, '.');
    char name[32];
    if (version.length > 8)
        return NULL;
    snprintf(name, sizeof name, "gfx%.*s%s%.*s-generic", STR_ARG(major), minor.length ? "-" : "",
             STR_ARG(minor));
    const Processor *generic = processor_by_name(str_of(name));
    if (generic)
        return generic;
    const Processor *processor;
    for (unsigned i = 0; (processor = processor_at(i)) != NULL && processor->major; i++) {
        snprintf(name, sizeof name, "%u.%u%x", processor->major, processor->minor,
                 processor->stepping);
        Str rest = str_of(name);
        if (str_equal(str_split(&rest, '.'), major) && minor.length <= rest.length &&
            (!minor.length || !memcmp(rest.at, minor.at, minor.length)))
            return processor;
    }
    return NULL;
}

static Triple read_triple(Context *context, Str text) {
    Str rest = text, architecture = str_split(&rest, '-');
    Triple triple = {.is_r600 = str_is(architecture, "r600")};
    if (str_consume(&architecture, "amdgpu")) {
        triple.processor = architecture.length ? processor_by_version(architecture) : NULL;
        if (architecture.length && !triple.processor)
            fail(context, "unknown target triple '%.*s': no processor has the version '%.*s'",
                 STR_ARG(text), STR_ARG(architecture));
    } else if (!triple.is_r600 && !str_is(architecture, "amdgcn")) {
        fail(context,
             "unknown target triple '%.*s': expected amdgcn, amdgpu or r600. IR for another target "
             "has that target's address spaces and calls, so compile the source again, as with "
             "clang --target=amdgcn-amd-amdhsa",
             STR_ARG(text));
    }
    while (rest.length && triple.os == OS_NONE) {
        Str part = str_split(&rest, '-');
        triple.os = str_starts_with(part, "amdhsa")   ? OS_HSA
                    : str_starts_with(part, "mesa3d") ? OS_MESA
                    : str_starts_with(part, "amdpal") ? OS_PAL
                                                      : OS_NONE;
    }
    return triple;
}

/* Without a name it is the oldest that the system supports, as in llc. */
static const Processor *find_processor(Context *context, Str name, Triple triple) {
    bool is_hsa = str_is(name, "generic-hsa");
    if (!name.length || is_hsa || str_is(name, "generic")) {
        if (triple.processor)
            return triple.processor;
        name = str_of(triple.is_r600                  ? "r600"
                      : is_hsa || triple.os == OS_HSA ? "gfx700"
                                                      : "gfx600");
    }
    const Processor *processor = processor_by_name(name);
    if (!processor)
        fail(context, "unknown processor '%.*s' (-mcpu=help lists them)", STR_ARG(name));
    if (triple.is_r600 != (processor->generation == GEN_R600))
        fail(context, "processor '%.*s' needs the %s architecture in the triple", STR_ARG(name),
             triple.is_r600 ? "amdgcn" : "r600");
    return processor;
}

/* Modes can be switched either way. Hardware that the processor lacks cannot be switched on, nor
 * can that be switched off which changes the meaning of code. */
static bool can_switch(const Target *target, Feature feature) {
    switch (feature) {
    case FEATURE_CU_MODE:
    case FEATURE_TRAP_HANDLER:
    case FEATURE_UNALIGNED_ACCESS:
    case FEATURE_WAITS_AT_BARRIER:
    case FEATURE_PRECISE_MEMORY:
    case FEATURE_WAVE64:
    case FEATURE_FAST_FMA32:
    case FEATURE_UNALIGNED_SCRATCH:
        return true;
    case FEATURE_DYNAMIC_VGPRS:
        return processor_has(target, FEATURE_SPLIT_COUNTERS);
    case FEATURE_ARCHITECTED_SGPRS:
        return processor_has(target, FEATURE_GLOBAL_INSTS) &&
               !processor_has(target, FEATURE_ARCHITECTED_SGPRS);
    case FEATURE_HALF_REGISTERS:
    case FEATURE_CMPX_EXEC_ONLY:
    case FEATURE_STORE_COUNTER:
    case FEATURE_PACKED_WORKITEM_IDS:
    case FEATURE_ARCHITECTED_FLAT_SCRATCH:
        return false;
    case FEATURE_FLAT_SCRATCH:
        return processor_has(target, FEATURE_GLOBAL_INSTS);
    case FEATURE_FLAT_FOR_GLOBAL:
        return processor_has(target, FEATURE_FLAT);
    case FEATURE_TRUE16:
        return processor_has(target, FEATURE_HALF_REGISTERS);
    case FEATURE_TG_SPLIT:
        return processor_has(target, FEATURE_UNIFIED_VGPRS);
    default:
        return processor_has(target, feature);
    }
}

static void apply_feature(Context *context, Target *target, Str name, bool on) {
    unsigned feature = find_feature(name);
    if (feature == FEATURE_WAVE32 && on && !processor_has(target, FEATURE_WAVE32))
        fail(context, "%s has no wavefronts of 32 lanes", target->processor->name);
    if (feature == FEATURE_COUNT || !can_switch(target, (Feature)feature))
        return;
    set_feature(target, (Feature)feature, on);
    if (feature == FEATURE_WAVE32 && on)
        set_feature(target, FEATURE_WAVE64, false);
    else if (feature == FEATURE_XNACK)
        target->xnack = on ? ID_ON : ID_OFF;
    else if (feature == FEATURE_SRAMECC)
        target->sramecc = on ? ID_ON : ID_OFF;
}

/* The settings of a target id: "sramecc+:xnack-". */
static void apply_id(Context *context, Target *target, Str settings) {
    while (settings.length) {
        Str setting = str_split(&settings, ':');
        Str name = {setting.at, setting.length - (setting.length != 0)};
        bool known = (str_is(name, "xnack") && target->xnack != ID_UNSUPPORTED) ||
                     (str_is(name, "sramecc") && target->sramecc != ID_UNSUPPORTED);
        if (!known || (name.at[name.length] != '+' && name.at[name.length] != '-'))
            fail(context, "%s has no setting '%.*s'", target->processor->name, STR_ARG(setting));
        apply_feature(context, target, name, name.at[name.length] == '+');
    }
}

Target target_create(Context *context, Str triple, Str cpu, Str features) {
    Triple parts = read_triple(context, triple);
    Target target = {.os = (uint8_t)parts.os};
    target.processor = find_processor(context, str_split(&cpu, ':'), parts);
    target.features = target.processor->features;
    target.generation = target.processor->generation;
    if (parts.is_r600) {
        target.wave_size = 64;
        return target;
    }
    target.xnack = target_has(&target, FEATURE_XNACK) ? ID_ANY : ID_UNSUPPORTED;
    target.sramecc = target_has(&target, FEATURE_SRAMECC) ? ID_ANY : ID_UNSUPPORTED;
    set_feature(&target, FEATURE_UNALIGNED_ACCESS, target.os == OS_HSA);
    set_feature(&target, FEATURE_TRAP_HANDLER, target.os == OS_HSA);
    if (target.os == OS_HSA && !target_has(&target, FEATURE_GLOBAL_INSTS))
        set_feature(&target, FEATURE_FLAT_FOR_GLOBAL, target_has(&target, FEATURE_FLAT));
    apply_id(context, &target, cpu);
    while (features.length) {
        Str name = str_split(&features, ',');
        bool off = str_consume(&name, "-");
        str_consume(&name, "+");
        apply_feature(context, &target, name, !off);
    }

    bool wide = target_has(&target, FEATURE_WAVE64) || !processor_has(&target, FEATURE_WAVE32);
    target.wave_size = wide ? 64 : 32;
    set_feature(&target, FEATURE_WAVE32, !wide);
    set_feature(&target, FEATURE_WAVE64, wide);
    if (!processor_has(&target, FEATURE_WORKGROUP_PROCESSOR) ||
        processor_has(&target, FEATURE_CU_MODE))
        set_feature(&target, FEATURE_CU_MODE, true);
    if (processor_has(&target, FEATURE_ARCHITECTED_FLAT_SCRATCH))
        set_feature(&target, FEATURE_FLAT_SCRATCH, true);
    return target;
}

static unsigned divide_up(unsigned value, unsigned divisor) {
    return (value + divisor - 1) / divisor;
}

static unsigned clamp_waves(const Target *target, unsigned waves) {
    return MAX(1, MIN(waves, target->processor->max_waves));
}

static unsigned vgpr_granules(const Target *target) {
    return target->processor->vgpr_file / target->processor->vgpr_granule;
}

static unsigned vgpr_granule(const Target *target) {
    return target->processor->vgpr_granule * 64U / target->wave_size;
}

unsigned target_waves_for_vgprs(const Target *target, unsigned vgprs) {
    unsigned granules = divide_up(MAX(vgprs, 1), vgpr_granule(target));
    return clamp_waves(target, vgpr_granules(target) / granules);
}

unsigned target_vgprs_for_waves(const Target *target, unsigned waves) {
    unsigned vgprs = vgpr_granules(target) / clamp_waves(target, waves) * vgpr_granule(target);
    return MIN(vgprs, target_has(target, FEATURE_UNIFIED_VGPRS) ? 512U : 256U);
}

/* Before RDNA the waves of a SIMD share one file of SGPRs, and each also keeps VCC, FLAT_SCRATCH
 * and XNACK_MASK there. On RDNA each wave has a full set. */
typedef struct SgprFile {
    unsigned size, granule, extra, most;
} SgprFile;

static SgprFile sgpr_file(const Target *target) {
    enum { FIXED_SGPRS = 96 };
    if (target_has(target, FEATURE_ADDR64))
        return (SgprFile){512, 8, processor_has(target, FEATURE_FLAT) ? 4 : 2, 100};
    return (SgprFile){800, 1, 6, target_has(target, FEATURE_SGPR_INIT_BUG) ? FIXED_SGPRS - 6 : 102};
}

unsigned target_waves_for_sgprs(const Target *target, unsigned sgprs) {
    SgprFile file = sgpr_file(target);
    if (target_has(target, FEATURE_WORKGROUP_PROCESSOR))
        return target->processor->max_waves;
    return clamp_waves(target, file.size / (unsigned)align_up(sgprs + file.extra, file.granule));
}

unsigned target_sgprs_for_waves(const Target *target, unsigned waves) {
    SgprFile file = sgpr_file(target);
    if (target_has(target, FEATURE_WORKGROUP_PROCESSOR))
        return target->processor->sgprs;
    unsigned sgprs = file.size / clamp_waves(target, waves) / file.granule * file.granule;
    return MIN(sgprs - file.extra, file.most);
}

/* The SIMDs among which a workgroup's waves are spread. */
static unsigned simd_count(const Target *target) {
    bool half = target_has(target, FEATURE_CU_MODE) && !processor_has(target, FEATURE_CU_MODE);
    return half ? 2 : 4;
}

unsigned target_waves_for_lds(const Target *target, unsigned lds_bytes, unsigned workgroup_size) {
    enum { BARRIERS = 16 };
    unsigned units = target_has(target, FEATURE_CU_MODE) ? 1 : 2;
    unsigned waves = divide_up(MAX(workgroup_size, 1), target->wave_size);
    unsigned groups = target->processor->max_waves * simd_count(target) / waves;
    if (waves > 1)
        groups = MIN(groups, BARRIERS * units);
    if (lds_bytes)
        groups = MIN(groups, target->processor->lds_bytes * units / lds_bytes);
    return clamp_waves(target, divide_up(groups * waves, simd_count(target)));
}

unsigned target_waves_for_workgroup(const Target *target, unsigned workgroup_size) {
    return divide_up(divide_up(MAX(workgroup_size, 1), target->wave_size), simd_count(target));
}
