/* The bit fields of the encodings, from the "Microcode Formats" chapter of each manual. */
#include "isa/layout.h"

/* clang-format off */
#define BITS(field, high, low) [FIELD_##field] = {low, (high) - (low) + 1}
#define BIT(field, at) BITS(field, at, at)

static const Layout sop1 = {0xbe800000, 9, 1,
    {BITS(DST, 22, 16), BITS(OP, 15, 8), BITS(SRC0, 7, 0)}};
static const Layout sop2 = {0x80000000, 2, 1,
    {BITS(OP, 29, 23), BITS(DST, 22, 16), BITS(SRC1, 15, 8), BITS(SRC0, 7, 0)}};
static const Layout sopk = {0xb0000000, 4, 1,
    {BITS(OP, 27, 23), BITS(DST, 22, 16), BITS(OFFSET, 15, 0)}};
static const Layout sopc = {0xbf000000, 9, 1,
    {BITS(OP, 22, 16), BITS(SRC1, 15, 8), BITS(SRC0, 7, 0)}};
static const Layout sopp = {0xbf800000, 9, 1, {BITS(OP, 22, 16), BITS(OFFSET, 15, 0)}};

#define SMEM BITS(OP, 25, 18), BITS(DATA, 12, 6), BITS(BASE, 5, 0), BITS(OFFSET, 52, 32),          \
    BITS(SOFFSET, 63, 57)
static const Layout smem9 = {0xc0000000, 6, 2,
    {SMEM, BIT(HAS_OFFSET, 17), BIT(GLC, 16), BIT(HAS_SOFFSET, 14)}};
static const Layout smem11 = {0xf4000000, 6, 2, {SMEM, BIT(GLC, 14), BIT(DLC, 13)}};

static const Layout vop1 = {0x7e000000, 7, 1,
    {BITS(DST, 24, 17), BITS(OP, 16, 9), BITS(SRC0, 8, 0)}};
static const Layout vop2 = {0x00000000, 1, 1,
    {BITS(OP, 30, 25), BITS(DST, 24, 17), BITS(SRC1, 16, 9), BITS(SRC0, 8, 0)}};
static const Layout vopc = {0x7c000000, 7, 1,
    {BITS(OP, 24, 17), BITS(SRC1, 16, 9), BITS(SRC0, 8, 0)}};

#define THREE_SOURCES BITS(DST, 7, 0), BITS(SRC0, 40, 32), BITS(SRC1, 49, 41), BITS(SRC2, 58, 50)
#define MODIFIERS BIT(CLAMP, 15), BITS(ABS, 10, 8), BITS(NEG, 63, 61)
#define VOP3 THREE_SOURCES, MODIFIERS, BITS(OP, 25, 16), BITS(OP_SEL, 14, 11), BITS(SDST, 14, 8),  \
    BITS(OMOD, 60, 59)
static const Layout vop3_9 = {0xd0000000, 6, 2, {VOP3}};
static const Layout vop3_11 = {0xd4000000, 6, 2, {VOP3}};

#define VOP3P THREE_SOURCES, MODIFIERS, BITS(OP, 22, 16), BITS(OP_SEL, 13, 11),                    \
    BITS(OP_SEL_HI, 60, 59), BIT(OP_SEL_HI2, 14)
static const Layout vop3p9 = {0xd3800000, 9, 2, {VOP3P}};
static const Layout vop3p11 = {0xcc000000, 9, 2, {VOP3P}};

#define MFMA THREE_SOURCES, BITS(OP, 22, 16), BITS(ABID, 14, 11), BITS(CBSZ, 10, 8),               \
    BITS(ACC_FACTORS, 60, 59), BITS(BLGP, 63, 61)
static const Layout mfma908 = {0xd3800000, 9, 2, {MFMA}};
static const Layout mfma90a = {0xd3800000, 9, 2, {MFMA, BIT(ACC, 15)}};

static const Layout dual = {0xc8000000, 6, 2,
    {BITS(OP, 25, 22), BITS(DST, 63, 56), BITS(SRC0, 8, 0), BITS(SRC1, 16, 9),
     BITS(Y_OP, 21, 17), BITS(Y_DST, 55, 49), BITS(Y_SRC0, 40, 32), BITS(Y_SRC1, 48, 41)}};

/* MODS is sext, neg, abs here, and neg, abs with DPP. */
static const Layout sdwa = {0, 0, 1,
    {BITS(SRC0, 7, 0), BITS(DST_SELECT, 10, 8), BITS(DST_UNUSED, 12, 11), BIT(CLAMP, 13),
     BITS(OMOD, 15, 14), BITS(SDST, 14, 8), BIT(HAS_SDST, 15),
     BITS(SELECT0, 18, 16), BITS(MODS0, 21, 19), BIT(SCALAR0, 23),
     BITS(SELECT1, 26, 24), BITS(MODS1, 29, 27), BIT(SCALAR1, 31)}};
#define DPP BITS(SRC0, 7, 0), BITS(CONTROL, 16, 8), BIT(BOUND_CTRL, 19), BITS(MODS0, 21, 20),      \
    BITS(MODS1, 23, 22), BITS(BANK_MASK, 27, 24), BITS(ROW_MASK, 31, 28)
static const Layout dpp9 = {0, 0, 1, {DPP}};
static const Layout dpp11 = {0, 0, 1, {DPP, BIT(FETCH_INACTIVE, 18)}};
static const Layout dpp8 = {0, 0, 1, {BITS(SRC0, 7, 0), BITS(CONTROL, 31, 8)}};

#define VECTOR_OPERANDS BITS(ADDRESS, 39, 32), BITS(DATA, 47, 40)
#define DS VECTOR_OPERANDS, BITS(OFFSET, 15, 0), BITS(DATA1, 55, 48), BITS(DST, 63, 56)
#define DS9 DS, BITS(OP, 24, 17), BIT(GDS, 16)
static const Layout ds9 = {0xd8000000, 6, 2, {DS9}};
static const Layout ds90a = {0xd8000000, 6, 2, {DS9, BIT(ACC, 25)}};
static const Layout ds11 = {0xd8000000, 6, 2, {DS, BITS(OP, 25, 18), BIT(GDS, 17)}};

#define FLAT VECTOR_OPERANDS, BITS(OP, 24, 18), BITS(OFFSET, 12, 0), BITS(BASE, 54, 48),           \
    BITS(DST, 63, 56)
#define FLAT9 FLAT, BIT(SLC, 17), BIT(GLC, 16), BITS(SEGMENT, 15, 14)
static const Layout flat9 = {0xdc000000, 6, 2, {FLAT9, BIT(LDS, 13)}};
static const Layout flat90a = {0xdc000000, 6, 2, {FLAT9, BIT(LDS, 13), BIT(ACC, 55)}};
static const Layout flat942 = {0xdc000000, 6, 2,
    {FLAT9, BIT(HAS_ADDRESS, 13), BIT(SC1, 25), BIT(ACC, 55)}};
static const Layout flat11 = {0xdc000000, 6, 2,
    {FLAT, BITS(SEGMENT, 17, 16), BIT(SLC, 15), BIT(GLC, 14), BIT(DLC, 13), BIT(HAS_ADDRESS, 55)}};

#define BUFFER VECTOR_OPERANDS, BITS(OFFSET, 11, 0), BIT(GLC, 14), BITS(BASE, 52, 48),             \
    BITS(SOFFSET, 63, 56)
#define BUFFER9 BUFFER, BIT(IDXEN, 13), BIT(OFFEN, 12)
#define BUFFER11 BUFFER, BIT(DLC, 13), BIT(SLC, 12), BIT(TFE, 53), BIT(OFFEN, 54), BIT(IDXEN, 55)
#define UNTYPED9 BUFFER9, BITS(OP, 24, 18), BIT(SLC, 17), BIT(LDS, 16)
#define TYPED BITS(FORMAT, 25, 19), BITS(OP, 18, 15)
static const Layout buffer9 = {0xe0000000, 6, 2, {UNTYPED9, BIT(TFE, 55)}};
static const Layout buffer90a = {0xe0000000, 6, 2, {UNTYPED9, BIT(ACC, 55)}};
static const Layout buffer942 = {0xe0000000, 6, 2, {UNTYPED9, BIT(SC1, 15), BIT(ACC, 55)}};
static const Layout buffer11 = {0xe0000000, 6, 2, {BUFFER11, BITS(OP, 25, 18)}};
static const Layout tbuffer9 = {0xe8000000, 6, 2, {BUFFER9, TYPED, BIT(SLC, 54)}};
static const Layout tbuffer90a = {0xe8000000, 6, 2, {BUFFER9, TYPED, BIT(SLC, 54), BIT(ACC, 55)}};
static const Layout tbuffer942 = {0xe8000000, 6, 2,
    {BUFFER9, TYPED, BIT(SLC, 54), BIT(SC1, 53), BIT(ACC, 55)}};
static const Layout tbuffer11 = {0xe8000000, 6, 2, {BUFFER11, TYPED}};

#define IMAGE VECTOR_OPERANDS, BITS(DMASK, 11, 8), BITS(BASE, 52, 48)
#define IMAGE9 IMAGE, BIT(SLC, 25), BITS(OP, 24, 18), BIT(LWE, 17), BIT(A16, 15), BIT(DA, 14),     \
    BIT(GLC, 13), BIT(UNORM, 12), BITS(SAMPLER, 57, 53), BIT(D16, 63)
static const Layout image9 = {0xf0000000, 6, 2, {IMAGE9, BIT(TFE, 16)}};
static const Layout image90a = {0xf0000000, 6, 2, {IMAGE9, BIT(ACC, 16)}};
static const Layout image11 = {0xf0000000, 6, 2,
    {IMAGE, BITS(OP, 25, 18), BIT(D16, 17), BIT(A16, 16), BIT(R128, 15), BIT(GLC, 14), BIT(DLC, 13),
     BIT(SLC, 12), BIT(UNORM, 7), BITS(DIM, 4, 2), BIT(NSA, 0), BIT(TFE, 53), BIT(LWE, 54),
     BITS(SAMPLER, 62, 58)}};

#define ALU [FMT_SOP1] = &sop1, [FMT_SOP2] = &sop2, [FMT_SOPK] = &sopk, [FMT_SOPC] = &sopc,        \
    [FMT_SOPP] = &sopp, [FMT_VOP1] = &vop1, [FMT_VOP2] = &vop2, [FMT_VOPC] = &vopc
#define MEMORY(ds, flat, buffer, tbuffer, image) [FMT_DS] = (ds), [FMT_FLAT] = (flat),             \
    [FMT_GLOBAL] = (flat), [FMT_SCRATCH] = (flat), [FMT_BUFFER] = (buffer),                        \
    [FMT_TBUFFER] = (tbuffer), [FMT_IMAGE] = (image)
#define GFX9(...) {.long_vop1 = 0x140, .no_address = 0x7f, .layouts = {ALU, [FMT_SMEM] = &smem9,   \
    [FMT_VOP3] = &vop3_9, [FMT_VOP3P] = &vop3p9, [LAYOUT_SDWA] = &sdwa, [LAYOUT_DPP] = &dpp9,      \
    __VA_ARGS__}}

const Family isa_families[GEN_COUNT] = {
    [GEN_GFX9] = GFX9(MEMORY(&ds9, &flat9, &buffer9, &tbuffer9, &image9)),
    [GEN_GFX908] = GFX9(MEMORY(&ds9, &flat9, &buffer9, &tbuffer9, &image9), [FMT_MFMA] = &mfma908),
    [GEN_GFX90A] = GFX9(MEMORY(&ds90a, &flat90a, &buffer90a, &tbuffer90a, &image90a),
                        [FMT_MFMA] = &mfma90a),
    [GEN_GFX942] = GFX9(MEMORY(&ds90a, &flat942, &buffer942, &tbuffer942, NULL),
                        [FMT_MFMA] = &mfma90a),
    [GEN_GFX11] = {.long_vop1 = 0x180, .no_address = 0x7c, .swaps_m0_and_null = true,
                   .compares_last = true,
                   .layouts = {ALU, MEMORY(&ds11, &flat11, &buffer11, &tbuffer11, &image11),
                               [FMT_SMEM] = &smem11, [FMT_VOP3] = &vop3_11, [FMT_VOP3P] = &vop3p11,
                               [LAYOUT_DUAL] = &dual, [LAYOUT_DPP] = &dpp11,
                               [LAYOUT_DPP8] = &dpp8}},
};
/* clang-format on */
