/* The processors that we compile for, and the names of those that we do not yet. */
#include "isa/processors.h"

/* clang-format off */
#define COMMON(F)                                                                                  \
    F(INSTS_16BIT) F(PACKED_16BIT) F(FAST_FMA32) F(DPP) F(FLAT) F(GLOBAL_INSTS) F(GWS)             \
    F(APERTURE_REGISTERS) F(UNALIGNED_SCRATCH) F(IEEE_MODE)
#define GFX9(F)                                                                                    \
    COMMON(F) F(WAVE64) F(XNACK) F(SDWA) F(DPP_BROADCAST) F(VGPR_INDEX_MODE) F(ZEROES_HIGH_16)     \
    F(SCALAR_STORES) F(NEGATIVE_SCRATCH_OFFSET_BUG) F(CU_MODE)
#define VEGA(F) GFX9(F) F(IMAGES) F(GDS) F(MAD_MAC_F32)
#define GFX900(F) VEGA(F) F(MAD_MIX)
#define GFX904(F) VEGA(F) F(FMA_MIX)
#define DEEP_LEARNING(F) F(FMA_MIX) F(FMAC) F(DOT1) F(DOT2) F(DOT7) F(DOT10) F(SRAMECC)
#define GFX906(F) VEGA(F) DEEP_LEARNING(F)
#define CDNA(F) GFX9(F) DEEP_LEARNING(F) F(DOT3) F(DOT4) F(DOT5) F(DOT6) F(AGPRS)
#define GFX908(F) CDNA(F) F(IMAGES) F(GDS) F(MAD_MAC_F32) F(MFMA_INLINE_BUG)
#define CDNA2(F)                                                                                   \
    CDNA(F) F(UNIFIED_VGPRS) F(ALIGNED_VGPRS) F(PACKED_FP32) F(PACKED_WORKITEM_IDS) F(DPP_DOUBLE)  \
    F(KERNARG_PRELOAD) F(BACK_OFF_BARRIER) F(ATOMIC_FADD_RETURN)
#define GFX90A(F) CDNA2(F) F(IMAGES) F(MAD_MAC_F32)
#define CDNA3(F)                                                                                   \
    CDNA2(F) F(FLAT_SCRATCH) F(ARCHITECTED_FLAT_SCRATCH) F(SCRATCH_BOTH_ADDRESSES) F(SCOPE_BITS)   \
    F(ATOMIC_FADD_FINE_GRAINED)
#define GFX942(F) CDNA3(F) F(FP8) F(XF32)
#define RDNA3(F)                                                                                   \
    COMMON(F) F(WAVE32) F(TRUE16) F(HALF_REGISTERS) F(DPP8) F(DPP_VOP3) F(VOPD) F(VOP3_LITERAL)    \
    F(TWO_CONSTANT_BUS) F(NULL_REGISTER) F(FLAT_SCRATCH) F(ARCHITECTED_FLAT_SCRATCH) F(IMAGES)     \
    F(IMAGE_DIM) F(IMAGE_NSA) F(GDS) F(MOVREL) F(STORE_COUNTER) F(WORKGROUP_PROCESSOR) F(FMAC)     \
    F(PACKED_WORKITEM_IDS) F(CMPX_EXEC_ONLY) F(SCRATCH_BOTH_ADDRESSES) F(ATOMIC_FADD_RETURN)       \
    F(FMA_MIX) F(DOT5) F(DOT7) F(DOT8) F(DOT9) F(DOT10) F(SCRATCH_SWIZZLE_BUG) F(MAD_OVERLAP_BUG)  \
    F(TRAP2_NOP_BUG) F(TRANS_USE_HAZARD) F(BACK_OFF_BARRIER)
#define GFX1100(F) RDNA3(F) F(USER_SGPR_INIT16_BUG)

#define IN_WORD(name, word) ((uint64_t)(FEATURE_##name / 64 == (word)) << FEATURE_##name % 64)
#define IN_WORD0(name) | IN_WORD(name, 0)
#define IN_WORD1(name) | IN_WORD(name, 1)
#define SET(list) {{0 list(IN_WORD0), 0 list(IN_WORD1)}}

static const Processor processors[] = {
    /* name            generation  ELF   version  generic SGPRs waves VGPRs granule LDS */
    {"gfx900",         GEN_GFX9,   0x2c, 9, 0, 0,  0, 102, 10, 256, 4,  65536, SET(GFX900)},
    {"gfx902",         GEN_GFX9,   0x2d, 9, 0, 2,  0, 102, 10, 256, 4,  65536, SET(GFX900)},
    {"gfx904",         GEN_GFX9,   0x2e, 9, 0, 4,  0, 102, 10, 256, 4,  65536, SET(GFX904)},
    {"gfx906",         GEN_GFX9,   0x2f, 9, 0, 6,  0, 102, 10, 256, 4,  65536, SET(GFX906)},
    {"gfx908",         GEN_GFX908, 0x30, 9, 0, 8,  0, 102, 10, 256, 4,  65536, SET(GFX908)},
    {"gfx909",         GEN_GFX9,   0x31, 9, 0, 9,  0, 102, 10, 256, 4,  65536, SET(GFX900)},
    {"gfx90a",         GEN_GFX90A, 0x3f, 9, 0, 10, 0, 102, 8,  512, 8,  65536, SET(GFX90A)},
    {"gfx90c",         GEN_GFX9,   0x32, 9, 0, 12, 0, 102, 10, 256, 4,  65536, SET(GFX900)},
    {"gfx942",         GEN_GFX942, 0x4c, 9, 4, 2,  0, 102, 8,  512, 8,  65536, SET(GFX942)},
    {"gfx1100",        GEN_GFX11,  0x41, 11, 0, 0, 0, 106, 16, 768, 12, 65536, SET(GFX1100)},
    {"gfx1101",        GEN_GFX11,  0x46, 11, 0, 1, 0, 106, 16, 768, 12, 65536, SET(RDNA3)},
    {"gfx1102",        GEN_GFX11,  0x47, 11, 0, 2, 0, 106, 16, 512, 8,  65536, SET(GFX1100)},
    {"gfx1103",        GEN_GFX11,  0x44, 11, 0, 3, 0, 106, 16, 512, 8,  65536, SET(RDNA3)},
    {"gfx9-generic",   GEN_GFX9,   0x51, 9, 0, 0,  1, 102, 10, 256, 4,  65536, SET(VEGA)},
    {"gfx9-4-generic", GEN_GFX942, 0x5f, 9, 4, 0,  1, 102, 8,  512, 8,  65536, SET(CDNA3)},
    {"gfx11-generic",  GEN_GFX11,  0x54, 11, 0, 3, 1, 106, 16, 512, 8,  65536, SET(GFX1100)},
};
/* clang-format on */

_Static_assert(FEATURE_COUNT <= sizeof(FeatureSet) * 8, "FeatureSet needs another word");

static const char planned[] =
    "generic generic-hsa gfx600 tahiti gfx601 pitcairn verde gfx602 hainan oland gfx700 kaveri "
    "gfx701 hawaii gfx702 gfx703 kabini mullins gfx704 bonaire gfx705 gfx801 carrizo gfx802 "
    "iceland tonga gfx803 fiji polaris10 polaris11 gfx805 tongapro gfx810 stoney gfx950 gfx1010 "
    "gfx1011 gfx1012 gfx1013 gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx1150 "
    "gfx1151 gfx1152 gfx1153 gfx1200 gfx1201 gfx1250 gfx1251 gfx10-1-generic gfx10-3-generic "
    "gfx12-generic r600 r630 rs880 rv670 rv710 rv730 rv770 cedar cypress juniper redwood sumo "
    "barts caicos cayman turks";

const Processor *processor_at(unsigned index) {
    return index < COUNT_OF(processors) ? &processors[index] : NULL;
}

const Processor *processor_by_name(Str name) {
    for (size_t i = 0; i < COUNT_OF(processors); i++)
        if (str_is(name, processors[i].name))
            return &processors[i];
    return NULL;
}

const Processor *processor_by_elf_machine(unsigned machine) {
    for (size_t i = 0; i < COUNT_OF(processors); i++)
        if (processors[i].elf_machine == machine)
            return &processors[i];
    return NULL;
}

bool processor_is_planned(Str name) {
    for (Str rest = str_of(planned); rest.length;)
        if (str_equal(str_split(&rest, ' '), name))
            return true;
    return false;
}
