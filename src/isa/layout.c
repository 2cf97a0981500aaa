/* The bit fields of the encodings, from the "Microcode Formats" chapter of each manual. */
#include "isa/layout.h"

/* clang-format off */
#define BITS(field, high, low) [FIELD_##field] = {low, (high) - (low) + 1}
#define BIT(field, at) BITS(field, at, at)
#define TOP(count) (UINT32_MAX << (32 - (count)))

static const Layout sop1 = {0xbe800000, TOP(9), 1,
    {BITS(DST, 22, 16), BITS(OP, 15, 8), BITS(SRC0, 7, 0)}};
static const Layout sop2 = {0x80000000, TOP(2), 1,
    {BITS(OP, 29, 23), BITS(DST, 22, 16), BITS(SRC1, 15, 8), BITS(SRC0, 7, 0)}};
static const Layout sopk = {0xb0000000, TOP(4), 1,
    {BITS(OP, 27, 23), BITS(DST, 22, 16), BITS(OFFSET, 15, 0)}};
static const Layout sopc = {0xbf000000, TOP(9), 1,
    {BITS(OP, 22, 16), BITS(SRC1, 15, 8), BITS(SRC0, 7, 0)}};
static const Layout sopp = {0xbf800000, TOP(9), 1, {BITS(OP, 22, 16), BITS(OFFSET, 15, 0)}};

#define SMEM BITS(OP, 25, 18), BITS(DATA, 12, 6), BITS(BASE, 5, 0), BITS(OFFSET, 52, 32),          \
    BITS(SOFFSET, 63, 57)
static const Layout smem6 = {0xc0000000, TOP(5), 1,
    {BITS(OP, 26, 22), BITS(DATA, 21, 15), BITS(BASE, 14, 9), BIT(HAS_OFFSET, 8),
     BITS(OFFSET, 7, 0)}};
static const Layout smem8 = {0xc0000000, TOP(6), 2,
    {BITS(OP, 25, 18), BIT(HAS_OFFSET, 17), BIT(GLC, 16), BITS(DATA, 12, 6), BITS(BASE, 5, 0),
     BITS(OFFSET, 51, 32)}};
static const Layout smem10 = {0xf4000000, TOP(6), 2, {SMEM, BIT(GLC, 16), BIT(DLC, 14)}};
#define SMEM12 BITS(OP, 18, 13), BITS(DATA, 12, 6), BITS(BASE, 5, 0), BIT(SCOPE0, 21),             \
    BIT(SCOPE1, 22), BIT(TH0, 23), BIT(TH1, 24), BITS(OFFSET, 55, 32), BITS(SOFFSET, 63, 57)
static const Layout smem12 = {0xf4000000, TOP(6), 2, {SMEM12}};
static const Layout smem1250 = {0xf4000000, TOP(6), 2,
    {SMEM12, BIT(NV, 20), BIT(SCALE_OFFSET, 56)}};
static const Layout smem9 = {0xc0000000, TOP(6), 2,
    {SMEM, BIT(HAS_OFFSET, 17), BIT(GLC, 16), BIT(HAS_SOFFSET, 14)}};
static const Layout smem11 = {0xf4000000, TOP(6), 2, {SMEM, BIT(GLC, 14), BIT(DLC, 13)}};

static const Layout vop1 = {0x7e000000, TOP(7), 1,
    {BITS(DST, 24, 17), BITS(OP, 16, 9), BITS(SRC0, 8, 0)}};
static const Layout vop2 = {0x00000000, TOP(1), 1,
    {BITS(OP, 30, 25), BITS(DST, 24, 17), BITS(SRC1, 16, 9), BITS(SRC0, 8, 0)}};
static const Layout vopc = {0x7c000000, TOP(7), 1,
    {BITS(OP, 24, 17), BITS(SRC1, 16, 9), BITS(SRC0, 8, 0)}};

#define THREE_SOURCES BITS(DST, 7, 0), BITS(SRC0, 40, 32), BITS(SRC1, 49, 41), BITS(SRC2, 58, 50)
#define MODIFIERS BIT(CLAMP, 15), BITS(ABS, 10, 8), BITS(NEG, 63, 61)
#define VOP3 THREE_SOURCES, MODIFIERS, BITS(OP, 25, 16), BITS(OP_SEL, 14, 11), BITS(SDST, 14, 8),  \
    BITS(OMOD, 60, 59)
static const Layout vop3_6 = {0xd0000000, TOP(6), 2,
    {THREE_SOURCES, BITS(OP, 25, 17), BIT(CLAMP, 11), BITS(ABS, 10, 8), BITS(SDST, 14, 8),
     BITS(OMOD, 60, 59), BITS(NEG, 63, 61)}};
static const Layout vop3_9 = {0xd0000000, TOP(6), 2, {VOP3}};
static const Layout vop3_11 = {0xd4000000, TOP(6), 2, {VOP3}};

#define VOP3P THREE_SOURCES, MODIFIERS, BITS(OP_SEL, 13, 11), BITS(OP_SEL_HI, 60, 59),             \
    BIT(OP_SEL_HI2, 14)
static const Layout vop3p9 = {0xd3800000, TOP(9), 2, {VOP3P, BITS(OP, 22, 16)}};
static const Layout vop3p11 = {0xcc000000, TOP(8), 2, {VOP3P, BITS(OP, 23, 16)}};

#define MFMA THREE_SOURCES, BITS(OP, 22, 16), BITS(ABID, 14, 11), BITS(CBSZ, 10, 8),               \
    BITS(ACC_FACTORS, 60, 59), BITS(BLGP, 63, 61)
static const Layout mfma908 = {0xd3800000, TOP(9), 2, {MFMA}};
static const Layout mfma90a = {0xd3800000, TOP(9), 2, {MFMA, BIT(ACC, 15)}};

static const Layout dual = {0xc8000000, TOP(6), 2,
    {BITS(OP, 25, 22), BITS(DST, 63, 56), BITS(SRC0, 8, 0), BITS(SRC1, 16, 9),
     BITS(Y_OP, 21, 17), BITS(Y_DST, 55, 49), BITS(Y_SRC0, 40, 32), BITS(Y_SRC1, 48, 41)}};
static const Layout long_dual = {0xcf000000, TOP(8), 3,
    {BITS(OP, 23, 18), BITS(DST, 71, 64), BITS(SRC0, 8, 0), BITS(SRC1, 55, 48), BITS(SRC2, 63, 56),
     BITS(NEG, 43, 41), BITS(Y_OP, 17, 12), BITS(Y_DST, 95, 88), BITS(Y_SRC0, 40, 32),
     BITS(Y_SRC1, 79, 72), BITS(Y_SRC2, 87, 80), BITS(Y_NEG, 46, 44)}};

/* MODS is sext, neg, abs here, and neg, abs with DPP. */
static const Layout sdwa = {0, 0, 1,
    {BITS(SRC0, 7, 0), BITS(DST_SELECT, 10, 8), BITS(DST_UNUSED, 12, 11), BIT(CLAMP, 13),
     BITS(OMOD, 15, 14), BITS(SDST, 14, 8), BIT(HAS_SDST, 15),
     BITS(SELECT0, 18, 16), BITS(MODS0, 21, 19), BIT(SCALAR0, 23),
     BITS(SELECT1, 26, 24), BITS(MODS1, 29, 27), BIT(SCALAR1, 31)}};
static const Layout sdwa8 = {0, 0, 1,
    {BITS(SRC0, 7, 0), BITS(DST_SELECT, 10, 8), BITS(DST_UNUSED, 12, 11), BIT(CLAMP, 13),
     BITS(SELECT0, 18, 16), BITS(MODS0, 21, 19), BITS(SELECT1, 26, 24), BITS(MODS1, 29, 27)}};
#define DPP BITS(SRC0, 7, 0), BITS(CONTROL, 16, 8), BIT(BOUND_CTRL, 19), BITS(MODS0, 21, 20),      \
    BITS(MODS1, 23, 22), BITS(BANK_MASK, 27, 24), BITS(ROW_MASK, 31, 28)
static const Layout dpp9 = {0, 0, 1, {DPP}};
static const Layout dpp11 = {0, 0, 1, {DPP, BIT(FETCH_INACTIVE, 18)}};
static const Layout dpp8 = {0, 0, 1, {BITS(SRC0, 7, 0), BITS(CONTROL, 31, 8)}};

#define VECTOR_OPERANDS BITS(ADDRESS, 39, 32), BITS(DATA, 47, 40)
#define DS VECTOR_OPERANDS, BITS(OFFSET, 15, 0), BITS(DATA1, 55, 48), BITS(DST, 63, 56)
#define DS9 DS, BITS(OP, 24, 17), BIT(GDS, 16)
static const Layout ds9 = {0xd8000000, TOP(6), 2, {DS9}};
static const Layout ds90a = {0xd8000000, TOP(6), 2, {DS9, BIT(ACC, 25)}};
static const Layout ds11 = {0xd8000000, TOP(6), 2, {DS, BITS(OP, 25, 18), BIT(GDS, 17)}};

#define FLAT VECTOR_OPERANDS, BITS(OP, 24, 18), BITS(OFFSET, 12, 0), BITS(BASE, 54, 48),           \
    BITS(DST, 63, 56)
#define FLAT9 FLAT, BIT(SLC, 17), BIT(GLC, 16), BITS(SEGMENT, 15, 14)
static const Layout flat7 = {0xdc000000, TOP(6), 2,
    {VECTOR_OPERANDS, BITS(OP, 24, 18), BIT(SLC, 17), BIT(GLC, 16), BITS(DST, 63, 56)}};
static const Layout flat10 = {0xdc000000, TOP(6), 2,
    {VECTOR_OPERANDS, BITS(OP, 24, 18), BIT(SLC, 17), BIT(GLC, 16), BITS(SEGMENT, 15, 14),
     BIT(LDS, 13), BIT(DLC, 12), BITS(OFFSET, 11, 0), BITS(BASE, 54, 48), BITS(DST, 63, 56)}};
static const Layout flat9 = {0xdc000000, TOP(6), 2, {FLAT9, BIT(LDS, 13)}};
static const Layout flat90a = {0xdc000000, TOP(6), 2, {FLAT9, BIT(LDS, 13), BIT(ACC, 55)}};
static const Layout flat942 = {0xdc000000, TOP(6), 2,
    {FLAT9, BIT(HAS_ADDRESS, 13), BIT(SC1, 25), BIT(ACC, 55)}};
static const Layout flat11 = {0xdc000000, TOP(6), 2,
    {FLAT, BITS(SEGMENT, 17, 16), BIT(SLC, 15), BIT(GLC, 14), BIT(DLC, 13), BIT(HAS_ADDRESS, 55)}};

#define BUFFER VECTOR_OPERANDS, BITS(OFFSET, 11, 0), BIT(GLC, 14), BITS(BASE, 52, 48),             \
    BITS(SOFFSET, 63, 56)
#define BUFFER9 BUFFER, BIT(IDXEN, 13), BIT(OFFEN, 12)
#define BUFFER11 BUFFER, BIT(DLC, 13), BIT(SLC, 12), BIT(TFE, 53), BIT(OFFEN, 54), BIT(IDXEN, 55)
#define UNTYPED9 BUFFER9, BITS(OP, 24, 18), BIT(SLC, 17), BIT(LDS, 16)
#define TYPED BITS(FORMAT, 25, 19), BITS(OP, 18, 15)
static const Layout buffer9 = {0xe0000000, TOP(6), 2, {UNTYPED9, BIT(TFE, 55)}};
static const Layout buffer90a = {0xe0000000, TOP(6), 2, {UNTYPED9, BIT(ACC, 55)}};
static const Layout buffer942 = {0xe0000000, TOP(6), 2, {UNTYPED9, BIT(SC1, 15), BIT(ACC, 55)}};
static const Layout buffer11 = {0xe0000000, TOP(6), 2, {BUFFER11, BITS(OP, 25, 18)}};
static const Layout tbuffer9 = {0xe8000000, TOP(6), 2, {BUFFER9, TYPED, BIT(SLC, 54)}};
static const Layout tbuffer90a = {0xe8000000, TOP(6), 2,
    {BUFFER9, TYPED, BIT(SLC, 54), BIT(ACC, 55)}};
static const Layout tbuffer942 = {0xe8000000, TOP(6), 2,
    {BUFFER9, TYPED, BIT(SLC, 54), BIT(SC1, 53), BIT(ACC, 55)}};
static const Layout tbuffer11 = {0xe8000000, TOP(6), 2, {BUFFER11, TYPED}};

#define IMAGE VECTOR_OPERANDS, BITS(DMASK, 11, 8), BITS(BASE, 52, 48)
#define IMAGE9 IMAGE, BIT(SLC, 25), BITS(OP, 24, 18), BIT(LWE, 17), BIT(A16, 15), BIT(DA, 14),     \
    BIT(GLC, 13), BIT(UNORM, 12), BITS(SAMPLER, 57, 53), BIT(D16, 63)
static const Layout image9 = {0xf0000000, TOP(6), 2, {IMAGE9, BIT(TFE, 16)}};
static const Layout image90a = {0xf0000000, TOP(6), 2, {IMAGE9, BIT(ACC, 16)}};
static const Layout image11 = {0xf0000000, TOP(6), 2,
    {IMAGE, BITS(OP, 25, 18), BIT(D16, 17), BIT(A16, 16), BIT(R128, 15), BIT(GLC, 14), BIT(DLC, 13),
     BIT(SLC, 12), BIT(UNORM, 7), BITS(DIM, 4, 2), BIT(NSA, 0), BIT(TFE, 53), BIT(LWE, 54),
     BITS(SAMPLER, 62, 58)}};

#define BUFFER6 BUFFER9, BIT(SLC, 54), BIT(TFE, 55)
static const Layout buffer6 = {0xe0000000, TOP(6), 2,
    {BUFFER6, BITS(OP, 24, 18), BIT(LDS, 16), BIT(ADDR64, 15)}};
static const Layout tbuffer6 = {0xe8000000, TOP(6), 2,
    {BUFFER6, BITS(FORMAT, 25, 19), BITS(OP, 18, 16), BIT(ADDR64, 15)}};
static const Layout buffer10 = {0xe0000000, TOP(6), 2,
    {BUFFER6, BITS(OP, 25, 18), BIT(LDS, 16), BIT(DLC, 15)}};
static const Layout tbuffer10 = {0xe8000000, TOP(6), 2,
    {BUFFER6, BITS(FORMAT, 25, 19), BITS(OP, 18, 16), BIT(OP_HIGH, 53), BIT(DLC, 15)}};

#define IMAGE6 IMAGE, BIT(SLC, 25), BITS(OP, 24, 18), BIT(LWE, 17), BIT(TFE, 16), BIT(R128, 15),   \
    BIT(GLC, 13), BIT(UNORM, 12), BITS(SAMPLER, 57, 53)
static const Layout image6 = {0xf0000000, TOP(6), 2, {IMAGE6, BIT(DA, 14)}};
static const Layout image8 = {0xf0000000, TOP(6), 2, {IMAGE6, BIT(DA, 14), BIT(D16, 63)}};
static const Layout image10 = {0xf0000000, TOP(6), 2,
    {IMAGE6, BIT(DLC, 7), BITS(DIM, 5, 3), BITS(NSA, 2, 1), BIT(OP_HIGH, 0), BIT(A16, 62),
     BIT(D16, 63)}};

static const Layout ds12 = {0xd8000000, TOP(6), 2, {DS, BITS(OP, 25, 18)}};
#define HINTS BIT(SCOPE0, 50), BIT(SCOPE1, 51), BIT(TH0, 52), BIT(TH1, 53), BIT(TH2, 54)
#define VMEM12 HINTS, BITS(ADDRESS, 71, 64)
#define FLAT12 VMEM12, BITS(SEGMENT, 25, 24), BITS(OP, 21, 14), BITS(BASE, 6, 0),                  \
    BITS(DST, 39, 32), BIT(HAS_ADDRESS, 49), BITS(DATA, 62, 55), BITS(OFFSET, 95, 72)
static const Layout flat12 = {0xec000000, TOP(6), 3, {FLAT12}};
static const Layout flat1250 = {0xec000000, TOP(6), 3, {FLAT12, BIT(NV, 7), BIT(SCALE_OFFSET, 48)}};
#define RESOURCE12 VMEM12, BITS(DATA, 39, 32), BITS(BASE, 49, 41)
#define BUFFER12 RESOURCE12, BITS(SOFFSET, 6, 0), BIT(TFE, 22), BITS(FORMAT, 61, 55),              \
    BIT(OFFEN, 62), BIT(IDXEN, 63), BITS(OFFSET, 94, 72)
static const Layout buffer12 = {0xc4000000, TOP(6), 3, {BUFFER12, BITS(OP, 21, 14)}};
static const Layout buffer1250 = {0xc4000000, TOP(6), 3, {BUFFER12, BITS(OP, 21, 14), BIT(NV, 7)}};
static const Layout tbuffer12 = {0xc4200000, TOP(6) | 0x3c0000, 3, {BUFFER12, BITS(OP, 17, 14)}};
#define IMAGE12 RESOURCE12, BITS(DIM, 2, 0), BIT(R128, 4), BIT(D16, 5), BIT(A16, 6),               \
    BITS(OP, 21, 14), BITS(DMASK, 25, 22), BITS(ADDRESSES, 95, 72)
static const Layout image12 = {0xd0000000, TOP(6), 3,
    {IMAGE12, BIT(TFE, 55), BITS(ADDRESS4, 63, 56)}};
static const Layout sample12 = {0xe4000000, TOP(6), 3,
    {IMAGE12, BIT(TFE, 3), BIT(UNORM, 13), BIT(LWE, 40), BITS(SAMPLER, 63, 55)}};
/* An image instruction of one channel and two dimensions, whose fifth address is null. */
static const Layout tensor = {0xd0400001, TOP(10) | 7, 3,
    {HINTS, BIT(NV, 7), BITS(OP, 21, 14), BITS(ADDRESSES, 95, 64), BITS(ADDRESS4, 63, 56)}};

#define EXPORT BITS(RAW, 3, 0), BITS(OFFSET, 9, 4), BIT(DONE, 11), BITS(DATA, 63, 32)
#define EXPORT6 EXPORT, BIT(COMPRESSED, 10), BIT(VALID_MASK, 12)
static const Layout export6 = {0xf8000000, TOP(6), 2, {EXPORT6}};
static const Layout export8 = {0xc4000000, TOP(6), 2, {EXPORT6}};
static const Layout export11 = {0xf8000000, TOP(6), 2, {EXPORT, BIT(ROW, 13)}};
#define INTERP BITS(DST, 25, 18), BITS(OP, 17, 16), BITS(OFFSET, 15, 8), BITS(SRC0, 7, 0)
static const Layout interp6 = {0xc8000000, TOP(6), 1, {INTERP}};
static const Layout interp8 = {0xd4000000, TOP(6), 1, {INTERP}};
static const Layout interp11 = {0xcd000000, TOP(8), 2,
    {THREE_SOURCES, BITS(OP, 22, 16), BIT(CLAMP, 15), BITS(OP_SEL, 14, 11), BITS(RAW, 10, 8),
     BITS(NEG, 63, 61)}};
#define DIRECT BITS(OP, 21, 20), BITS(RAW, 19, 16), BITS(OFFSET, 15, 8), BITS(DST, 7, 0)
static const Layout direct11 = {0xce000000, TOP(8), 1, {DIRECT}};
static const Layout direct12 = {0xce000000, TOP(8), 1, {DIRECT, BIT(RAW_HIGH, 23)}};

#define ALU [FMT_SOP1] = &sop1, [FMT_SOP2] = &sop2, [FMT_SOPK] = &sopk, [FMT_SOPC] = &sopc,        \
    [FMT_SOPP] = &sopp, [FMT_VOP1] = &vop1, [FMT_VOP2] = &vop2, [FMT_VOPC] = &vopc
#define MEMORY(smem, ds, flat, buffer, tbuffer, image) [FMT_SMEM] = (smem), [FMT_DS] = (ds),       \
    [FMT_FLAT] = (flat), [FMT_GLOBAL] = (flat), [FMT_SCRATCH] = (flat), [FMT_BUFFER] = (buffer),   \
    [FMT_TBUFFER] = (tbuffer), [FMT_IMAGE] = (image)
#define GFX6(flat) {.long_vop1 = 0x180, .first_ttmp = 112, .counts_dwords = true,                  \
    .layouts = {ALU, MEMORY(&smem6, &ds11, flat, &buffer6, &tbuffer6, &image6),                    \
                [FMT_VOP3] = &vop3_6, [FMT_EXPORT] = &export6, [FMT_INTERP] = &interp6}}
#define GFX8 ALU, [FMT_VOP3] = &vop3_9, [LAYOUT_DPP] = &dpp9, [FMT_EXPORT] = &export8,             \
    [FMT_INTERP] = &interp8
#define GFX9(...) {.long_vop1 = 0x140, .long_interp = 0x270, .no_address = 0x7f,                   \
    .first_ttmp = REG_TTMP0,                                                                       \
    .layouts = {GFX8, [FMT_VOP3P] = &vop3p9, [LAYOUT_SDWA] = &sdwa, __VA_ARGS__}}
#define VEGA MEMORY(&smem9, &ds9, &flat9, &buffer9, &tbuffer9, &image9)
#define CDNA3 GFX9(MEMORY(&smem9, &ds90a, &flat942, &buffer942, &tbuffer942, NULL),                \
                   [FMT_MFMA] = &mfma90a)
#define RDNA ALU, [FMT_VOP3] = &vop3_11, [FMT_VOP3P] = &vop3p11, [LAYOUT_DPP] = &dpp11,            \
    [LAYOUT_DPP8] = &dpp8
#define GFX10 {.long_vop1 = 0x180, .no_address = 0x7d, .first_ttmp = REG_TTMP0,                    \
    .image_addresses = 13, .long_interp = 0x200,                                                   \
    .layouts = {RDNA, MEMORY(&smem10, &ds11, &flat10, &buffer10, &tbuffer10, &image10),            \
                [LAYOUT_SDWA] = &sdwa, [FMT_EXPORT] = &export6, [FMT_INTERP] = &interp6}}
#define SINCE_GFX11(...) {.long_vop1 = 0x180, .no_address = 0x7c, .first_ttmp = REG_TTMP0,         \
    .image_addresses = 5, .swaps_m0_and_null = true, .compares_last = true,                        \
    .layouts = {RDNA, [LAYOUT_DUAL] = &dual, [FMT_EXPORT] = &export11, [FMT_INTERP] = &interp11,   \
                __VA_ARGS__}}
#define GFX11 SINCE_GFX11(MEMORY(&smem11, &ds11, &flat11, &buffer11, &tbuffer11, &image11),        \
                          [FMT_LDS_DIRECT] = &direct11)

const Family isa_families[GEN_COUNT] = {
    [GEN_GFX6] = GFX6(NULL),
    [GEN_GFX7] = GFX6(&flat7),
    [GEN_GFX8] = {.long_vop1 = 0x140, .long_interp = 0x270, .first_ttmp = 112,
                  .layouts = {GFX8, MEMORY(&smem8, &ds9, &flat7, &buffer9, &tbuffer9, &image8),
                              [LAYOUT_SDWA] = &sdwa8}},
    [GEN_GFX9] = GFX9(VEGA),
    [GEN_GFX908] = GFX9(VEGA, [FMT_MFMA] = &mfma908),
    [GEN_GFX90A] = GFX9(MEMORY(&smem9, &ds90a, &flat90a, &buffer90a, &tbuffer90a, &image90a),
                        [FMT_MFMA] = &mfma90a),
    [GEN_GFX942] = CDNA3,
    [GEN_GFX950] = CDNA3,
    [GEN_GFX10] = GFX10,
    [GEN_GFX103] = GFX10,
    [GEN_GFX11] = GFX11,
    [GEN_GFX115] = GFX11,
    [GEN_GFX12] = SINCE_GFX11(MEMORY(&smem12, &ds12, &flat12, &buffer12, &tbuffer12, &image12),
                              [LAYOUT_SAMPLE] = &sample12, [FMT_LDS_DIRECT] = &direct12),
    [GEN_GFX1250] = SINCE_GFX11(MEMORY(&smem1250, &ds12, &flat1250, &buffer1250, NULL, NULL),
                                [FMT_TENSOR] = &tensor, [LAYOUT_LONG_DUAL] = &long_dual),
};
/* clang-format on */
