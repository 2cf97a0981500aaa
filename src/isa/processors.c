/* The processors, with their features and limits. */
#include "isa/target.h"

/* clang-format off */
#define GCN(F)                                                                                     \
    F(WAVE64) F(CU_MODE) F(IEEE_MODE) F(IMAGES) F(GDS) F(GWS) F(MOVREL) F(MAD_MAC_F32) F(EXPORTS)  \
    F(NULL_EXPORT) F(LDS_NEEDS_M0) F(SCRATCH_RANGE_CHECK) F(MIN_MAX_KEEP_DENORMALS)                \
    F(TRIG_REDUCED_RANGE)
#define GFX6(F) GCN(F) F(ADDR64) F(DS_OFFSET_BUG)
#define GFX600(F) GFX6(F) F(FAST_FMA32)
#define GFX7(F) GCN(F) F(ADDR64) F(FLAT) F(UNALIGNED_BUFFER)
#define GFX701(F) GFX7(F) F(FAST_FMA32)
#define GFX702(F) GFX701(F) F(LDS_16_BANKS)
#define GFX703(F) GFX7(F) F(LDS_16_BANKS)
#define SINCE_GFX8(F)                                                                              \
    F(FLAT) F(UNALIGNED_BUFFER) F(INSTS_16BIT) F(DPP) F(INLINE_INVERSE_TAU) F(INTEGER_CLAMP)
#define GFX8_AND_9(F)                                                                              \
    F(SDWA) F(DPP_BROADCAST) F(VGPR_INDEX_MODE) F(ZEROES_HIGH_16) F(SCALAR_STORES)
#define GFX8(F) GCN(F) SINCE_GFX8(F) GFX8_AND_9(F) F(FLAT_FOR_GLOBAL)
#define GFX803(F) GFX8(F) F(UNPACKED_D16)
#define GFX801(F) GFX803(F) F(FAST_FMA32) F(XNACK)
#define GFX802(F) GFX803(F) F(SGPR_INIT_BUG)
#define GFX810(F) GFX8(F) F(XNACK) F(LDS_16_BANKS) F(STORE_D16_BUG) F(GATHER_D16_BUG)

#define SINCE_GFX9(F)                                                                              \
    SINCE_GFX8(F) F(PACKED_16BIT) F(FAST_FMA32) F(GLOBAL_INSTS) F(APERTURE_REGISTERS) F(OP_SEL)    \
    F(UNALIGNED_SCRATCH) F(IMAGE_A16) F(MERGED_SHADERS)
#define GFX9(F)                                                                                    \
    SINCE_GFX9(F) GFX8_AND_9(F) F(WAVE64) F(CU_MODE) F(XNACK) F(GWS) F(IEEE_MODE) F(SDWA_SCALAR)   \
    F(NEGATIVE_SCRATCH_OFFSET_BUG)
#define GRAPHICS9(F) F(IMAGES) F(GDS) F(MAD_MAC_F32) F(EXPORTS) F(NULL_EXPORT) F(GATHER_D16_BUG)
#define VEGA(F) GFX9(F) GRAPHICS9(F)
#define GFX900(F) VEGA(F) F(MAD_MIX)
#define GFX904(F) VEGA(F) F(FMA_MIX)
#define DOTS(F) F(DOT1) F(DOT2) F(DOT7) F(DOT10)
#define DEEP_LEARNING(F) F(FMA_MIX) F(FMAC) DOTS(F) F(SRAMECC)
#define GFX906(F) VEGA(F) DEEP_LEARNING(F)
#define CDNA(F) GFX9(F) DEEP_LEARNING(F) F(DOT3) F(DOT4) F(DOT5) F(DOT6) F(AGPRS)
#define GFX908(F) CDNA(F) GRAPHICS9(F) F(MFMA_INLINE_BUG)
#define CDNA2(F)                                                                                   \
    CDNA(F) F(UNIFIED_VGPRS) F(ALIGNED_VGPRS) F(PACKED_FP32) F(PACKED_WORKITEM_IDS) F(DPP_DOUBLE)  \
    F(KERNARG_PRELOAD) F(BACK_OFF_BARRIER) F(ATOMIC_FADD_RETURN)
#define GFX90A(F) CDNA2(F) F(IMAGES) F(MAD_MAC_F32)
#define OWN_SCRATCH(F)                                                                             \
    F(FLAT_SCRATCH) F(ARCHITECTED_FLAT_SCRATCH) F(SCRATCH_BOTH_ADDRESSES) F(SCRATCH_NO_ADDRESS)
#define CDNA3(F) CDNA2(F) OWN_SCRATCH(F) F(SCOPE_BITS) F(ATOMIC_FADD_FINE_GRAINED)
#define GFX942(F) CDNA3(F) F(FP8) F(FP8_CONVERSION) F(XF32)
#define GFX950(F) CDNA3(F) F(FP8) F(FP8_CONVERSION)

#define GRAPHICS10(F) F(IMAGES) F(IMAGE_DIM) F(IMAGE_NSA) F(EXPORTS)
#define SINCE_GFX10(F)                                                                             \
    SINCE_GFX9(F) F(WAVE32) F(DPP8) F(VOP3_LITERAL) F(TWO_CONSTANT_BUS) F(NULL_REGISTER) F(MOVREL) \
    F(STORE_COUNTER) F(WORKGROUP_PROCESSOR) F(FMAC) F(FMA_MIX) F(CMPX_EXEC_ONLY) F(BACK_OFF_BARRIER)
#define GFX10(F)                                                                                   \
    SINCE_GFX10(F) GRAPHICS10(F) F(GDS) F(GWS) F(IEEE_MODE) F(SDWA) F(SDWA_SCALAR) F(NULL_EXPORT)
#define GFX1010(F)                                                                                 \
    GFX10(F) F(XNACK) F(SCALAR_STORES) F(MAD_MAC_F32) F(LDS_MISALIGNED_BUG) F(FLAT_OFFSET_BUG)     \
    F(UNALIGNED_NEGATIVE_SCRATCH_BUG) F(BRANCH_3F_BUG)
#define GFX1011(F) GFX1010(F) DOTS(F) F(DOT5) F(DOT6)
#define GFX1013(F) GFX1010(F) F(RAYS)
#define RDNA2(F)                                                                                   \
    GFX10(F) DOTS(F) F(DOT5) F(DOT6) F(RAYS) F(SHADER_CYCLES) F(SCRATCH_NO_ADDRESS)
#define SINCE_GFX11(F)                                                                             \
    SINCE_GFX10(F) OWN_SCRATCH(F) F(HALF_REGISTERS) F(DPP_VOP3) F(VOPD) F(PACKED_WORKITEM_IDS)     \
    F(ATOMIC_FADD_RETURN) F(DOT7) F(DOT8)
#define RDNA3_AND_4(F) SINCE_GFX11(F) GRAPHICS10(F) F(RAYS) F(PARTIAL_NSA) F(DOT9) F(DOT10)
#define GFX11(F)                                                                                   \
    RDNA3_AND_4(F) F(GDS) F(GWS) F(IEEE_MODE) F(DOT5) F(SHADER_CYCLES) F(SCRATCH_SWIZZLE_BUG)      \
    F(TRUE16)
#define RDNA3(F) GFX11(F) F(MAD_OVERLAP_BUG) F(TRAP2_NOP_BUG) F(TRANS_USE_HAZARD)
#define GFX1100(F) RDNA3(F) F(USER_SGPR_INIT16_BUG)
#define ANY_GFX11(F) GFX1100(F) F(EXPORT_PRIORITY_BUG)
#define GFX115(F) GFX11(F) F(SCALAR_FLOAT) F(DPP_SCALAR_SOURCE) F(EXPORT_PRIORITY_BUG)
#define SINCE_GFX12(F)                                                                             \
    F(SCALAR_FLOAT) F(DPP_SCALAR_SOURCE) F(FP8_CONVERSION) F(SPLIT_COUNTERS) F(TEMPORAL_HINTS)     \
    F(ARCHITECTED_SGPRS) F(RESTRICTED_SOFFSET) F(ATOMIC_FADD_FINE_GRAINED)
#define RDNA4(F) RDNA3_AND_4(F) SINCE_GFX12(F)
#define GFX1250(F)                                                                                 \
    SINCE_GFX11(F) SINCE_GFX12(F) F(WAVE32_ONLY) F(CU_MODE) F(XNACK) F(SRAMECC) F(ALIGNED_VGPRS)   \
    F(PACKED_FP32) F(PACKED_FP32_ONE_SGPR) F(KERNARG_PRELOAD) F(LITERAL64) F(LONG_VOPD)            \
    F(EXTENDED_VGPRS) F(TRANSLATION_COUNTER) F(FLAT_SCALAR_BASE) F(GLOBAL_SCRATCH) F(CLUSTERS)     \
    F(LONG_BUFFER_RECORDS) F(FP8_E5M3) F(WIDE_BF16_CONSTANTS)
#define GFX1251(F) GFX1250(F) F(DPP_DOUBLE)

#define VLIW(F) F(VLIW)
#define VLIW_FMA(F) VLIW(F) F(FAST_FMA32)

#define IN_WORD(name, word) ((uint64_t)(FEATURE_##name / 64 == (word)) << FEATURE_##name % 64)
#define IN_WORD0(name) | IN_WORD(name, 0)
#define IN_WORD1(name) | IN_WORD(name, 1)
#define IN_WORD2(name) | IN_WORD(name, 2)
#define SET(list) {{0 list(IN_WORD0), 0 list(IN_WORD1), 0 list(IN_WORD2)}}

static const Processor processors[] = {
    /* name            generation  ELF   version  generic SGPRs waves VGPRs granule LDS */
    {"gfx600",          GEN_GFX6,   0x20, 6, 0, 0,  0, 104, 10, 256, 4,  32768, SET(GFX600)},
    {"gfx601",          GEN_GFX6,   0x21, 6, 0, 1,  0, 104, 10, 256, 4,  32768, SET(GFX6)},
    {"gfx602",          GEN_GFX6,   0x3a, 6, 0, 2,  0, 104, 10, 256, 4,  32768, SET(GFX6)},
    {"gfx700",          GEN_GFX7,   0x22, 7, 0, 0,  0, 104, 10, 256, 4,  65536, SET(GFX7)},
    {"gfx701",          GEN_GFX7,   0x23, 7, 0, 1,  0, 104, 10, 256, 4,  65536, SET(GFX701)},
    {"gfx702",          GEN_GFX7,   0x24, 7, 0, 2,  0, 104, 10, 256, 4,  65536, SET(GFX702)},
    {"gfx703",          GEN_GFX7,   0x25, 7, 0, 3,  0, 104, 10, 256, 4,  65536, SET(GFX703)},
    {"gfx704",          GEN_GFX7,   0x26, 7, 0, 4,  0, 104, 10, 256, 4,  65536, SET(GFX7)},
    {"gfx705",          GEN_GFX7,   0x3b, 7, 0, 5,  0, 104, 10, 256, 4,  65536, SET(GFX703)},
    {"gfx801",          GEN_GFX8,   0x28, 8, 0, 1,  0, 102, 10, 256, 4,  65536, SET(GFX801)},
    {"gfx802",          GEN_GFX8,   0x29, 8, 0, 2,  0, 102, 10, 256, 4,  65536, SET(GFX802)},
    {"gfx803",          GEN_GFX8,   0x2a, 8, 0, 3,  0, 102, 10, 256, 4,  65536, SET(GFX803)},
    {"gfx805",          GEN_GFX8,   0x3c, 8, 0, 5,  0, 102, 10, 256, 4,  65536, SET(GFX802)},
    {"gfx810",          GEN_GFX8,   0x2b, 8, 1, 0,  0, 102, 10, 256, 4,  65536, SET(GFX810)},
    {"gfx900",          GEN_GFX9,   0x2c, 9, 0, 0,  0, 102, 10, 256, 4,  65536, SET(GFX900)},
    {"gfx902",          GEN_GFX9,   0x2d, 9, 0, 2,  0, 102, 10, 256, 4,  65536, SET(GFX900)},
    {"gfx904",          GEN_GFX9,   0x2e, 9, 0, 4,  0, 102, 10, 256, 4,  65536, SET(GFX904)},
    {"gfx906",          GEN_GFX9,   0x2f, 9, 0, 6,  0, 102, 10, 256, 4,  65536, SET(GFX906)},
    {"gfx909",          GEN_GFX9,   0x31, 9, 0, 9,  0, 102, 10, 256, 4,  65536, SET(GFX900)},
    {"gfx90c",          GEN_GFX9,   0x32, 9, 0, 12, 0, 102, 10, 256, 4,  65536, SET(GFX900)},
    {"gfx908",          GEN_GFX908, 0x30, 9, 0, 8,  0, 102, 10, 256, 4,  65536, SET(GFX908)},
    {"gfx90a",          GEN_GFX90A, 0x3f, 9, 0, 10, 0, 102, 8,  512, 8,  65536, SET(GFX90A)},
    {"gfx942",          GEN_GFX942, 0x4c, 9, 4, 2,  0, 102, 8,  512, 8,  65536, SET(GFX942)},
    {"gfx950",          GEN_GFX950, 0x4f, 9, 5, 0,  0, 102, 8,  512, 8,  163840, SET(GFX950)},
    {"gfx1010",         GEN_GFX10,  0x33, 10, 1, 0, 0, 106, 20, 512, 4,  65536, SET(GFX1010)},
    {"gfx1011",         GEN_GFX10,  0x34, 10, 1, 1, 0, 106, 20, 512, 4,  65536, SET(GFX1011)},
    {"gfx1012",         GEN_GFX10,  0x35, 10, 1, 2, 0, 106, 20, 512, 4,  65536, SET(GFX1011)},
    {"gfx1013",         GEN_GFX10,  0x42, 10, 1, 3, 0, 106, 20, 512, 4,  65536, SET(GFX1013)},
    {"gfx1030",         GEN_GFX103, 0x36, 10, 3, 0, 0, 106, 16, 512, 8,  65536, SET(RDNA2)},
    {"gfx1031",         GEN_GFX103, 0x37, 10, 3, 1, 0, 106, 16, 512, 8,  65536, SET(RDNA2)},
    {"gfx1032",         GEN_GFX103, 0x38, 10, 3, 2, 0, 106, 16, 512, 8,  65536, SET(RDNA2)},
    {"gfx1033",         GEN_GFX103, 0x39, 10, 3, 3, 0, 106, 16, 512, 8,  65536, SET(RDNA2)},
    {"gfx1034",         GEN_GFX103, 0x3e, 10, 3, 4, 0, 106, 16, 512, 8,  65536, SET(RDNA2)},
    {"gfx1035",         GEN_GFX103, 0x3d, 10, 3, 5, 0, 106, 16, 512, 8,  65536, SET(RDNA2)},
    {"gfx1036",         GEN_GFX103, 0x45, 10, 3, 6, 0, 106, 16, 512, 8,  65536, SET(RDNA2)},
    {"gfx1100",         GEN_GFX11,  0x41, 11, 0, 0, 0, 106, 16, 768, 12, 65536, SET(GFX1100)},
    {"gfx1101",         GEN_GFX11,  0x46, 11, 0, 1, 0, 106, 16, 768, 12, 65536, SET(RDNA3)},
    {"gfx1102",         GEN_GFX11,  0x47, 11, 0, 2, 0, 106, 16, 512, 8,  65536, SET(GFX1100)},
    {"gfx1103",         GEN_GFX11,  0x44, 11, 0, 3, 0, 106, 16, 512, 8,  65536, SET(RDNA3)},
    {"gfx1150",         GEN_GFX115, 0x43, 11, 5, 0, 0, 106, 16, 512, 8,  65536, SET(GFX115)},
    {"gfx1151",         GEN_GFX115, 0x4a, 11, 5, 1, 0, 106, 16, 768, 12, 65536, SET(GFX115)},
    {"gfx1152",         GEN_GFX115, 0x55, 11, 5, 2, 0, 106, 16, 512, 8,  65536, SET(GFX115)},
    {"gfx1153",         GEN_GFX115, 0x58, 11, 5, 3, 0, 106, 16, 512, 8,  65536, SET(GFX115)},
    {"gfx1200",         GEN_GFX12,  0x48, 12, 0, 0, 0, 106, 16, 768, 12, 65536, SET(RDNA4)},
    {"gfx1201",         GEN_GFX12,  0x4e, 12, 0, 1, 0, 106, 16, 768, 12, 65536, SET(RDNA4)},
    {"gfx1250",        GEN_GFX1250, 0x49, 12, 5, 0, 0, 106, 16, 512, 8,  327680, SET(GFX1250)},
    {"gfx1251",        GEN_GFX1250, 0x5a, 12, 5, 1, 0, 106, 16, 512, 8,  327680, SET(GFX1251)},
    {"gfx9-generic",    GEN_GFX9,   0x51, 9, 0, 0,  1, 102, 10, 256, 4,  65536, SET(VEGA)},
    {"gfx9-4-generic",  GEN_GFX942, 0x5f, 9, 4, 0,  1, 102, 8,  512, 8,  65536, SET(CDNA3)},
    {"gfx10-1-generic", GEN_GFX10,  0x52, 10, 1, 0, 1, 106, 20, 512, 4,  65536, SET(GFX1010)},
    {"gfx10-3-generic", GEN_GFX103, 0x53, 10, 3, 0, 1, 106, 16, 512, 8,  65536, SET(RDNA2)},
    {"gfx11-generic",   GEN_GFX11,  0x54, 11, 0, 3, 1, 106, 16, 512, 8,  65536, SET(ANY_GFX11)},
    {"gfx12-generic",   GEN_GFX12,  0x59, 12, 0, 0, 1, 106, 16, 768, 12, 65536, SET(RDNA4)},
    {"r600",            GEN_R600,   0x01, 0, 0, 0,  0, 0,   10, 256, 4,  32768, SET(VLIW)},
    {"r630",            GEN_R600,   0x02, 0, 0, 0,  0, 0,   10, 256, 4,  32768, SET(VLIW)},
    {"rs880",           GEN_R600,   0x03, 0, 0, 0,  0, 0,   10, 256, 4,  32768, SET(VLIW)},
    {"rv670",           GEN_R600,   0x04, 0, 0, 0,  0, 0,   10, 256, 4,  32768, SET(VLIW)},
    {"rv710",           GEN_R600,   0x05, 0, 0, 0,  0, 0,   10, 256, 4,  32768, SET(VLIW)},
    {"rv730",           GEN_R600,   0x06, 0, 0, 0,  0, 0,   10, 256, 4,  32768, SET(VLIW)},
    {"rv770",           GEN_R600,   0x07, 0, 0, 0,  0, 0,   10, 256, 4,  32768, SET(VLIW)},
    {"cedar",           GEN_R600,   0x08, 0, 0, 0,  0, 0,   10, 256, 4,  32768, SET(VLIW)},
    {"cypress",         GEN_R600,   0x09, 0, 0, 0,  0, 0,   10, 256, 4,  32768, SET(VLIW_FMA)},
    {"juniper",         GEN_R600,   0x0a, 0, 0, 0,  0, 0,   10, 256, 4,  32768, SET(VLIW)},
    {"redwood",         GEN_R600,   0x0b, 0, 0, 0,  0, 0,   10, 256, 4,  32768, SET(VLIW)},
    {"sumo",            GEN_R600,   0x0c, 0, 0, 0,  0, 0,   10, 256, 4,  32768, SET(VLIW)},
    {"barts",           GEN_R600,   0x0d, 0, 0, 0,  0, 0,   10, 256, 4,  32768, SET(VLIW)},
    {"caicos",          GEN_R600,   0x0e, 0, 0, 0,  0, 0,   10, 256, 4,  32768, SET(VLIW)},
    {"cayman",          GEN_R600,   0x0f, 0, 0, 0,  0, 0,   10, 256, 4,  32768, SET(VLIW_FMA)},
    {"turks",           GEN_R600,   0x10, 0, 0, 0,  0, 0,   10, 256, 4,  32768, SET(VLIW)},
};
/* clang-format on */

_Static_assert(FEATURE_COUNT <= sizeof(FeatureSet) * 8, "FeatureSet needs another word");

static const char old_names[][2][sizeof processors->name] = {
    {"tahiti", "gfx600"},    {"pitcairn", "gfx601"}, {"verde", "gfx601"},
    {"hainan", "gfx602"},    {"oland", "gfx602"},    {"kaveri", "gfx700"},
    {"hawaii", "gfx701"},    {"kabini", "gfx703"},   {"mullins", "gfx703"},
    {"bonaire", "gfx704"},   {"carrizo", "gfx801"},  {"iceland", "gfx802"},
    {"tonga", "gfx802"},     {"fiji", "gfx803"},     {"polaris10", "gfx803"},
    {"polaris11", "gfx803"}, {"tongapro", "gfx805"}, {"stoney", "gfx810"}};

const Processor *processor_at(unsigned index) {
    return index < COUNT_OF(processors) ? &processors[index] : NULL;
}

const Processor *processor_by_name(Str name) {
    char padded[sizeof processors->name] = {0};
    if (!name.length || name.length >= sizeof padded || memchr(name.at, 0, name.length))
        return NULL;
    memcpy(padded, name.at, name.length);
    for (size_t i = 0; i < COUNT_OF(old_names); i++)
        if (!memcmp(padded, old_names[i][0], sizeof padded))
            memcpy(padded, old_names[i][1], sizeof padded);
    for (size_t i = 0; i < COUNT_OF(processors); i++)
        if (!memcmp(padded, processors[i].name, sizeof padded))
            return &processors[i];
    return NULL;
}

const Processor *processor_by_elf_machine(unsigned machine) {
    for (size_t i = 0; i < COUNT_OF(processors); i++)
        if (processors[i].elf_machine == machine)
            return &processors[i];
    return NULL;
}
