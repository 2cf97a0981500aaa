/* Processors, their features and limits, and the target that a triple and options choose. */
#ifndef WAVEC_ISA_TARGET_H
#define WAVEC_ISA_TARGET_H

#include "support/bits.h"
#include "support/text.h"

typedef enum Feature {
#define FEATURE(name, spelling) FEATURE_##name,
#include "isa/features.def"
#undef FEATURE
    FEATURE_COUNT
} Feature;

typedef struct FeatureSet {
    uint64_t words[3];
} FeatureSet;

/* A column of the instruction table. It indexes tables; passes test features instead. */
typedef enum Generation {
    GEN_GFX6,
    GEN_GFX7,
    GEN_GFX8,
    GEN_GFX9,
    GEN_GFX908,
    GEN_GFX90A,
    GEN_GFX942,
    GEN_GFX950,
    GEN_GFX10,
    GEN_GFX103,
    GEN_GFX11,
    GEN_GFX115,
    GEN_GFX12,
    GEN_GFX1250,
    GEN_R600, /* has none of the table's instructions */
    GEN_COUNT
} Generation;

typedef struct Processor {
    char name[16];
    uint8_t generation;
    uint8_t elf_machine; /* EF_AMDGPU_MACH */
    uint8_t major, minor, stepping;
    uint8_t generic_version; /* 0 unless a generic processor */
    uint8_t sgprs;           /* addressable, without VCC */
    uint8_t max_waves;       /* per SIMD */
    uint16_t vgpr_file;      /* registers per lane of a SIMD, in wave64 */
    uint8_t vgpr_granule;    /* unit of allocation, in wave64 */
    uint32_t lds_bytes;      /* the most that one workgroup can have */
    FeatureSet features;
} Processor;

typedef enum TargetOs { OS_NONE, OS_HSA, OS_MESA, OS_PAL } TargetOs;
/* The values are those of the ELF header's flags. */
typedef enum IdSetting { ID_UNSUPPORTED, ID_ANY, ID_OFF, ID_ON } IdSetting;

typedef struct Target {
    const Processor *processor;
    FeatureSet features;
    uint8_t generation;
    uint8_t wave_size;
    uint8_t os;
    uint8_t xnack, sramecc; /* IdSetting */
} Target;

static inline bool target_has(const Target *target, Feature feature) {
    return bitset_has(target->features.words, feature);
}

/* Dwords in a lane mask. */
static inline unsigned target_mask_dwords(const Target *target) {
    return target->wave_size / 32U;
}

/* NULL past the last one, and for what is unknown. */
const Processor *processor_at(unsigned index);
const Processor *processor_by_name(Str name);
const Processor *processor_by_elf_machine(unsigned machine);

/* The triple's architecture is amdgcn, r600, or amdgpu with an optional version, as in amdgpu9.42,
 * that stands in for an empty `cpu`. That may be a target id; `features` is "+a,-b" as in -mattr,
 * where later entries win. Fails on an unknown triple or processor. Features that we do not know
 * are skipped. */
Target target_create(Context *context, Str triple, Str cpu, Str features);

/* Waves per SIMD that this many vector registers allow; with a unified file, of both banks. */
unsigned target_waves_for_vgprs(const Target *target, unsigned vgprs);
/* The inverse: the most vector registers that still allow `waves`. */
unsigned target_vgprs_for_waves(const Target *target, unsigned waves);
/* Likewise for scalar registers, not counting VCC and the other extra ones. */
unsigned target_waves_for_sgprs(const Target *target, unsigned sgprs);
unsigned target_sgprs_for_waves(const Target *target, unsigned waves);
unsigned target_waves_for_lds(const Target *target, unsigned lds_bytes, unsigned workgroup_size);
/* Waves per SIMD that one workgroup of this size needs to be resident. */
unsigned target_waves_for_workgroup(const Target *target, unsigned workgroup_size);

#endif
