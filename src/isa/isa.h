/* One machine instruction with physical registers: its table row, encoding, decoding and text.
 *
 * An opcode stands for one operation on every generation and in every encoding. It is named after
 * the RDNA 3 mnemonic (GLOBAL_LOAD_B32, V_ADD_NC_U32, V_ADD_CO_CI_U32, S_AND_NOT1_B64, DS_LOAD_B32,
 * V_CLZ_I32_U32), or, where RDNA 3 lacks it, after the CDNA 3 mnemonic, or else the newest one.
 *
 * Operands have one order on all generations: the results, then the sources.
 *   ALU       as in the VOP3 or scalar assembly syntax. Carries, compare results and the mask of
 *             v_cndmask are always explicit; so is the VCC source of v_div_fmas, as a fourth. The
 *             constant of v_fmaak and v_fmamk is a literal source in its place.
 *   SOPK/SOPP the 16-bit immediate, or a branch distance in dwords, is in mods.offset.
 *   SMEM      [sdst]  sbase, soffset, [sdata]
 *   FLAT      [vdst]  vaddr, saddr, [vdata]               also GLOBAL and SCRATCH
 *   BUFFER    [vdst]  vaddr, srsrc, soffset, [vdata]      also TBUFFER
 *   DS        [vdst]  [addr], [data0], [data1]
 *   IMAGE     [vdst]  srsrc, ssamp or vdata, address...   one tuple, or several registers (NSA)
 *   EXPORT    four sources; mods.offset is the target, and mods.raw the enable mask
 *   v_interp  mods.raw is the parameter of v_interp_mov, or wait_exp
 *   TENSOR    the four groups of the descriptor
 *   LDS_DIRECT mods.raw is wait_vdst, plus 16 * wait_vm_vsrc
 * A bracketed slot exists only if the instruction has it (an atomic has vdst only if it returns);
 * any other slot that is unused or "off" holds REG_NONE. An instruction that also reads its result
 * register (ISA_TIED: v_fmac, v_writelane, s_addk, s_cmov, s_bitset, d16 loads) has that register
 * once more as its last source. EXEC, SCC, M0 and MODE are otherwise implicit, in the row's flags.
 *
 * A buffer load with INST_LDS has no result; before CDNA 3, so has a global or scratch one. The
 * operands of v_swap are a, b <- b, a. MOD_HI on sources 0 and 1 of v_permlane16 says "fetch
 * inactive" and "bound control". v_cvt_sr_fp8 has the low bit of its byte index in MOD_HI of the
 * tied source. MOD_NEG on an integer source of v_dot4_i32_iu8 or v_wmma says that it is signed.
 * On gfx12, the byte index of v_cvt_f32_fp8 is 2 * MOD_HI + MOD_SEL_HI of its source, and the index
 * key of v_swmmac is MOD_HI of source 0, plus 2 * that of source 1. The vdata of an ISA_ASYNC copy
 * is its LDS address. The dual and bvh8 ray intersections also rewrite their third and fourth
 * addresses, which are therefore their results 1 and 2; so does ds_bvh_stack its address. From
 * gfx10.3 on, a sample may lack its result, if its sampler only records feedback.
 */
#ifndef WAVEC_ISA_ISA_H
#define WAVEC_ISA_ISA_H

#include "isa/opcodes.h" /* generated: typedef enum IsaOp { ISA_INVALID, ..., ISA_OP_COUNT } */
#include "isa/target.h"

/* One numbering for all generations; below 256 it is the source operand code of gfx10. */
enum {
    REG_FLAT_SCRATCH = 102, /* these two only where the processor has fewer SGPRs; 104 on gfx7 */
    REG_XNACK_MASK = 104,
    REG_VCC = 106,
    REG_TTMP0 = 108,
    REG_M0 = 124,
    REG_NULL = 125,
    REG_EXEC = 126,
    REG_INLINE_ZERO = 128,  /* 128..192 are 0..64, 193..208 are -1..-16 */
    REG_SCRATCH_BASE = 230, /* and 231 */
    REG_LITERAL64 = 232,    /* see isa_literal64 */
    REG_SHARED_BASE = 235,
    REG_SHARED_LIMIT = 236,
    REG_PRIVATE_BASE = 237,
    REG_PRIVATE_LIMIT = 238,
    REG_EXITING_WAVE = 239,
    REG_INLINE_HALF = 240, /* 0.5, -0.5, 1, -1, 2, -2, 4, -4, 1/(2 pi) */
    REG_VCCZ = 251,
    REG_EXECZ = 252,
    REG_SCC = 253,
    REG_LDS_DIRECT = 254,
    REG_LITERAL = 255,
    REG_VGPR0 = 256,
    REG_AGPR0 = REG_VGPR0 + 1024,
    REG_COUNT = REG_AGPR0 + 256,
    REG_NONE = 0xffff
};

/* Operand modifiers. */
enum {
    MOD_NEG = 1,     /* of a packed source: neg_lo */
    MOD_ABS = 2,     /* also of a v_fma_mix source */
    MOD_SEXT = 4,    /* SDWA */
    MOD_HI = 8,      /* op_sel, or ".h": a 16-bit source or result is the upper half */
    MOD_NEG_HI = 16, /* packed */
    MOD_SEL_HI = 32  /* op_sel_hi, as encoded: a plain packed source has it set */
};

typedef struct IsaOperand {
    uint16_t reg;
    uint8_t dwords;
    uint8_t mods;
} IsaOperand;

/* Instruction modifiers. */
enum {
    INST_CLAMP = 1 << 0,
    INST_GLC = 1 << 1, /* sc0 on CDNA 3; set on an atomic exactly when it returns */
    INST_SLC = 1 << 2, /* nt on CDNA 3 */
    INST_DLC = 1 << 3,
    INST_SC1 = 1 << 4, /* scc on CDNA 2 */
    INST_OFFEN = 1 << 5,
    INST_IDXEN = 1 << 6,
    INST_ADDR64 = 1 << 7,
    INST_LDS = 1 << 8,
    INST_GDS = 1 << 9,
    INST_TFE = 1 << 10,
    INST_LWE = 1 << 11,
    INST_UNORM = 1 << 12,
    INST_DA = 1 << 13,
    INST_R128 = 1 << 14,
    INST_A16 = 1 << 15,
    INST_D16 = 1 << 16,
    INST_NV = 1 << 17,
    INST_BOUND_CTRL = 1 << 18,
    INST_FETCH_INACTIVE = 1 << 19,
    /* With FEATURE_TEMPORAL_HINTS, as encoded; but that an atomic returns is still INST_GLC. */
    INST_TH_SHIFT = 20,
    INST_TH = 7 << INST_TH_SHIFT,
    INST_SCOPE_SHIFT = 23,
    INST_SCOPE = 3 << INST_SCOPE_SHIFT,
    INST_DONE = 1 << 25, /* these four of an export */
    INST_COMPRESSED = 1 << 26,
    INST_VALID_MASK = 1 << 27,
    INST_ROW = 1 << 28,
    INST_HIGH = 1 << 29,        /* the upper half of an attribute */
    INST_SCALE_OFFSET = 1 << 30 /* the offset register counts in the size of the data */
};

typedef enum IsaEncoding {
    ENC_AUTO,  /* the encoder takes the shortest of ENC_SHORT and ENC_LONG that fits */
    ENC_SHORT, /* VOP1, VOP2, VOPC; and any format that has one encoding only */
    ENC_LONG,  /* VOP3 */
    ENC_SDWA,
    ENC_DPP,
    ENC_DPP8,
    ENC_LONG_DPP,
    ENC_LONG_DPP8,
    ENC_DUAL /* VOPD and VOPD3 */
} IsaEncoding;

enum { SDWA_BYTE0, SDWA_BYTE1, SDWA_BYTE2, SDWA_BYTE3, SDWA_WORD0, SDWA_WORD1, SDWA_DWORD };
enum { SDWA_UNUSED_PAD, SDWA_UNUSED_SEXT, SDWA_UNUSED_PRESERVE };

/* All that is neither opcode nor operand. All zeros means "no modifier". */
typedef struct IsaMods {
    /* Bytes; offset0 | offset1 << 8 for two-address DS; the SOPK/SOPP field; or the truth table of
     * VOPD3. */
    int32_t offset;
    uint32_t flags;
    uint8_t encoding;
    uint8_t omod;
    union {
        struct {
            uint16_t control;
            uint8_t row_mask, bank_mask;
        } dpp;
        uint32_t dpp8;
        struct {
            uint8_t dst, unused, src0, src1;
        } sdwa;
        struct {
            uint8_t dmask, dim;
        } image;
        struct {
            uint8_t cbsz, abid, blgp;  /* cbsz and blgp are the formats of f8f6f4, in WMMA too */
            uint8_t reuse : 2;         /* WMMA: a bit for each factor */
            uint8_t scale_formats : 4; /* WMMA: two bits for each factor */
        } matrix;
        struct {
            uint16_t op;          /* of the Y half, whose result is operand 1 */
            uint8_t first_source; /* index of the Y half's first source */
            bool is_long;         /* VOPD3 */
        } dual;
        uint8_t format; /* TBUFFER, as encoded */
        uint32_t literal_high;
        uint32_t raw;
    };
} IsaMods;

enum { ISA_MAX_OPERANDS = 16, ISA_MAX_DWORDS = 5 };

typedef struct IsaInst {
    uint16_t op;
    uint8_t def_count, operand_count;
    uint32_t literal; /* the value of every REG_LITERAL operand */
    IsaMods mods;
    IsaOperand operands[ISA_MAX_OPERANDS];
} IsaInst;

/* The value of every REG_LITERAL64 operand. Only the scalar and short vector encodings have one. */
static inline uint64_t isa_literal64(const IsaInst *inst) {
    return (uint64_t)inst->mods.literal_high << 32 | inst->literal;
}

typedef enum IsaFormat {
    FMT_SOP1,
    FMT_SOP2,
    FMT_SOPK,
    FMT_SOPC,
    FMT_SOPP,
    FMT_SMEM,
    FMT_VOP1, /* these three also have a VOP3 form, unless ISA_SHORT_ONLY */
    FMT_VOP2,
    FMT_VOPC,
    FMT_VOP3,
    FMT_VOP3P,
    FMT_MFMA,
    FMT_DS,
    FMT_FLAT,
    FMT_GLOBAL,
    FMT_SCRATCH,
    FMT_BUFFER,
    FMT_TBUFFER,
    FMT_IMAGE,
    FMT_EXPORT,
    FMT_INTERP,
    FMT_LDS_DIRECT,
    FMT_TENSOR,
    FMT_COUNT
} IsaFormat;

/* What an operand holds: it decides the inline constants, the literal's meaning and modifiers. */
typedef enum IsaType {
    ISA_B16,
    ISA_B32,
    ISA_B64,
    ISA_F16,
    ISA_BF16,
    ISA_F32,
    ISA_F64,
    ISA_PK_B16,
    ISA_PK_F16,
    ISA_PK_BF16,
    ISA_PK_F32,
    ISA_MASK, /* one or two dwords, by the wave size */
    ISA_TUPLE
} IsaType;

/* What may stand in an operand. */
enum { ACCEPT_SGPR = 1, ACCEPT_VGPR = 2, ACCEPT_AGPR = 4, ACCEPT_INLINE = 8, ACCEPT_LITERAL = 16 };

typedef struct IsaSlot {
    uint8_t type;
    uint8_t accepts; /* in the most permissive encoding, on the most permissive processor */
    uint8_t dwords;  /* 0 if modifiers or the wave size decide */
    bool halves;     /* `dwords` is for wave32, and wave64 needs half as many */
} IsaSlot;

enum {
    ISA_READS_SCC = 1 << 0,
    ISA_WRITES_SCC = 1 << 1,
    ISA_READS_EXEC = 1 << 2, /* every instruction that works per lane */
    ISA_WRITES_EXEC = 1 << 3,
    ISA_READS_VCC = 1 << 4, /* s_cbranch_vccz and vccnz */
    ISA_READS_M0 = 1 << 5,
    ISA_WRITES_M0 = 1 << 6,
    ISA_WRITES_MODE = 1 << 7,
    ISA_LOADS = 1 << 8,
    ISA_STORES = 1 << 9, /* an atomic has both */
    ISA_SIDE_EFFECT = 1 << 10,
    ISA_BRANCH = 1 << 11, /* mods.offset is a distance */
    ISA_TIED = 1 << 12,
    ISA_EARLY_CLOBBER = 1 << 13, /* the result must not overlap a source */
    ISA_SHORT_ONLY = 1 << 14,
    ISA_TRANSCENDENTAL = 1 << 15,
    ISA_MATRIX = 1 << 16, /* MFMA, SMFMAC, WMMA */
    ISA_DOT = 1 << 17,
    ISA_DOUBLE = 1 << 18,     /* runs at the double-precision rate */
    ISA_CROSS_LANE = 1 << 19, /* readlane, writelane, permlane, swizzle, permute */
    ISA_SAMPLES = 1 << 20,
    ISA_OPTIONAL_RESULT = 1 << 21, /* an atomic that returns if it has INST_GLC */
    ISA_OVERWRITES_DATA = 1 << 22, /* its result starts at the first register of its data */
    ISA_ASYNC = 1 << 23 /* only asynccnt counts it, and the program waits for that itself */
};

/* The modifiers and encodings that a row has. isa_check knows on which processors. */
enum {
    TRAIT_CLAMP = 1 << 0,
    TRAIT_OMOD = 1 << 1,
    TRAIT_OP_SEL = 1 << 2,
    TRAIT_FLOAT_MODIFIERS = 1 << 3, /* neg and abs, though the sources are plain bits */
    TRAIT_MIXED = 1 << 4,           /* v_fma_mix: MOD_SEL_HI says that a source has 16 bits */
    TRAIT_NO_SDWA = 1 << 5,
    TRAIT_NO_DPP = 1 << 6,
    TRAIT_PACKED_DPP = 1 << 7, /* a VOP3P instruction that does have DPP */
    TRAIT_TWO_OFFSETS = 1 << 8,
    TRAIT_COMPARE_STORE = 1 << 9, /* before RDNA 3, its data are encoded in the other order */
    TRAIT_NO_ADDRESS = 1 << 10,
    TRAIT_GDS = 1 << 11, /* always has INST_GDS */
    TRAIT_LDS = 1 << 12, /* loads into LDS */
    TRAIT_GATHERS = 1 << 13,
    /* What an image address holds beside its coordinates, in its order. */
    TRAIT_OFFSET = 1 << 14,
    TRAIT_BIAS = 1 << 15,
    TRAIT_COMPARE = 1 << 16,
    TRAIT_GRADIENTS = 1 << 17,
    TRAIT_G16 = 1 << 18,
    TRAIT_LEVEL = 1 << 19,       /* mip, lod or clamp, after the coordinates */
    TRAIT_ATTRIBUTE = 1 << 20,   /* mods.offset is attribute * 4 + channel */
    TRAIT_TRUTH_TABLE = 1 << 21, /* it is in mods.raw */
    TRAIT_SCALED = 1 << 22,      /* two scales come last. In MFMA, MOD_HI is the low bit of a
                                    scale's byte index, and MOD_SEL_HI the high one; in WMMA,
                                    MOD_HI chooses row 1 */
    TRAIT_PREFETCH = 1 << 23,    /* mods.raw is the length */
    TRAIT_SCALE_SELECT = 1 << 24 /* it is in mods.raw */
};

typedef struct IsaInfo {
    uint32_t flags, traits;
    uint16_t commuted; /* the opcode that gives the same with two first sources swapped, or 0 */
    uint8_t format;
    uint8_t needs;                    /* a Feature, or FEATURE_COUNT */
    uint8_t def_count, operand_count; /* of an atomic: when it returns */
    IsaSlot slots[6];
    char name[42]; /* the opcode's, in lower case; a pointer would need a relocation */
} IsaInfo;

extern const IsaInfo isa_table[ISA_OP_COUNT];

static inline const IsaInfo *isa_info(unsigned op) {
    return &isa_table[op];
}

/* An opcode on one generation. */
typedef struct IsaForm {
    uint16_t opcode;
    uint16_t mnemonic;
    uint8_t format;
    uint8_t passes;
    bool exists;
} IsaForm;

extern const IsaForm isa_forms[GEN_COUNT][ISA_OP_COUNT];

static inline const IsaForm *isa_form(const Target *target, unsigned op) {
    return &isa_forms[target->generation][op];
}

static inline bool isa_has(const Target *target, unsigned op) {
    if (op >= ISA_OP_COUNT || !isa_form(target, op)->exists)
        return false;
    unsigned needs = isa_info(op)->needs;
    return needs == FEATURE_COUNT || target_has(target, (Feature)needs);
}

/* By an opcode's name; ISA_INVALID if there is none. */
IsaOp isa_find(Str name);
/* Passes of four cycles that a matrix instruction takes on this processor. */
unsigned isa_matrix_passes(const Target *target, unsigned op);

/* Dwords of an image instruction's data, and of its address. Without FEATURE_IMAGE_DIM the address
 * is counted as of a one-dimensional image, since only the descriptor knows better. */
unsigned isa_image_data_dwords(const IsaInst *inst);
unsigned isa_image_address_dwords(const Target *target, const IsaInst *inst);

/* Dwords of the data of a d16 format or image access with FEATURE_UNPACKED_D16; otherwise 0. */
unsigned isa_unpacked_dwords(const Target *target, const IsaInst *inst);

/* The counts of s_waitcnt. One above its field's range means "do not wait". */
typedef struct IsaWaits {
    uint8_t vm, exp, lgkm;
} IsaWaits;
int32_t isa_pack_waits(const Target *target, IsaWaits waits);
IsaWaits isa_unpack_waits(const Target *target, int32_t field);

/* The inline constant whose value in an operand of this type is `bits`, or REG_LITERAL. */
unsigned isa_inline_constant(const Target *target, uint64_t bits, IsaType type);
/* The bits that an inline constant or the literal gives an operand of this type. The literal of an
 * ISA_B64 is zero-extended here; signed operations extend its sign instead. */
uint64_t isa_constant_value(const Target *target, unsigned reg, uint32_t literal, IsaType type);

/* Why the processor cannot encode or run the instruction, or NULL: operand kinds, sizes and
 * alignment, the constant bus, literals, offset ranges, modifiers. */
const char *isa_check(const Target *target, const IsaInst *inst);
/* The same without the errata: what an assembler takes. */
const char *isa_check_encoding(const Target *target, const IsaInst *inst);
/* Dwords written, or 0 if a field does not fit. */
unsigned isa_encode(const Target *target, const IsaInst *inst, uint32_t words[ISA_MAX_DWORDS]);
/* Dwords read, or 0 if they are no instruction. The encoding is never ENC_AUTO. */
unsigned isa_decode(const Target *target, const uint32_t *words, size_t count, IsaInst *inst);
/* In LLVM's syntax, without a newline. `symbol`, unless empty, is printed in place of the literal
 * or of the branch distance. */
void isa_print(const Target *target, const IsaInst *inst, Str symbol, Buffer *out);

#endif
