/* Where the fields of each encoding lie, and what the encoder, decoder, checker, printer and parser
 * all need to know about an instruction's shape. */
#ifndef WAVEC_ISA_LAYOUT_H
#define WAVEC_ISA_LAYOUT_H

#include "isa/operands.h"
#include "isa/tables.h"

typedef enum Field {
    /* In the order of the INST_* bits. */
    FIELD_CLAMP,
    FIELD_GLC,
    FIELD_SLC,
    FIELD_DLC,
    FIELD_SC1,
    FIELD_OFFEN,
    FIELD_IDXEN,
    FIELD_ADDR64,
    FIELD_LDS,
    FIELD_GDS,
    FIELD_TFE,
    FIELD_LWE,
    FIELD_UNORM,
    FIELD_DA,
    FIELD_R128,
    FIELD_A16,
    FIELD_D16,
    FIELD_NV,
    FIELD_BOUND_CTRL,
    FIELD_FETCH_INACTIVE,
    FIELD_TH0,
    FIELD_TH1,
    FIELD_TH2,
    FIELD_SCOPE0,
    FIELD_SCOPE1,
    FIELD_DONE,
    FIELD_COMPRESSED,
    FIELD_VALID_MASK,
    FIELD_ROW,
    FIELD_HIGH,
    FIELD_SCALE_OFFSET,

    FIELD_OP,
    FIELD_OP_HIGH, /* what does not fit FIELD_OP */
    FIELD_DST,
    FIELD_SDST,
    FIELD_SRC0,
    FIELD_SRC1,
    FIELD_SRC2,
    FIELD_OFFSET,
    FIELD_ABS, /* neg_hi of a packed instruction */
    FIELD_NEG,
    FIELD_OP_SEL,
    FIELD_OP_SEL_HI,
    FIELD_OP_SEL_HI2,
    FIELD_OMOD,
    FIELD_ACC,         /* the data, or a matrix's result and accumulator, are in AGPRs */
    FIELD_ACC_FACTORS, /* one bit for each factor of a matrix */
    FIELD_CBSZ,
    FIELD_ABID,
    FIELD_BLGP,

    FIELD_ADDRESS,
    FIELD_DATA,
    FIELD_DATA1,
    FIELD_BASE, /* a scalar address or a descriptor */
    FIELD_SOFFSET,
    FIELD_SAMPLER,
    FIELD_HAS_OFFSET,
    FIELD_HAS_SOFFSET,
    FIELD_HAS_ADDRESS,
    FIELD_SEGMENT,
    FIELD_FORMAT,
    FIELD_DMASK,
    FIELD_DIM,
    FIELD_NSA,
    FIELD_ADDRESSES, /* the second to the fourth, where they are part of the layout */
    FIELD_ADDRESS4,
    FIELD_RAW,
    FIELD_RAW_HIGH,

    FIELD_DST_SELECT,
    FIELD_DST_UNUSED,
    FIELD_HAS_SDST,
    FIELD_CONTROL,
    FIELD_ROW_MASK,
    FIELD_BANK_MASK,
    /* Each of these has one for source 0, then one for source 1. */
    FIELD_SELECT0,
    FIELD_SELECT1,
    FIELD_MODS0,
    FIELD_MODS1,
    FIELD_SCALAR0,
    FIELD_SCALAR1,

    FIELD_Y_OP,
    FIELD_Y_DST,
    FIELD_Y_SRC0,
    FIELD_Y_SRC1,
    FIELD_Y_SRC2,
    FIELD_Y_NEG,
    FIELD_COUNT
} Field;

enum { FLAG_COUNT = FIELD_OP };
_Static_assert(INST_SCALE_OFFSET == 1 << FIELD_SCALE_OFFSET, "the flags are out of step");

typedef struct Layout {
    uint32_t pattern, mask; /* of the first dword */
    uint8_t dwords;
    struct {
        uint8_t at, width; /* a width of 0: the encoding lacks the field */
    } fields[FIELD_COUNT];
} Layout;

/* Layouts beside those of the formats. The last three are a further dword. */
enum {
    LAYOUT_SAMPLE = FMT_COUNT,
    LAYOUT_DUAL,
    LAYOUT_LONG_DUAL,
    LAYOUT_SDWA,
    LAYOUT_DPP,
    LAYOUT_DPP8,
    LAYOUT_COUNT
};

/* The encodings of one generation. */
typedef struct Family {
    const Layout *layouts[LAYOUT_COUNT];
    uint16_t long_vop1;   /* what VOP3 adds to a VOP1 opcode */
    uint16_t long_interp; /* likewise, or 0 if interpolation has no long form */
    uint8_t no_address;   /* the code of "off" as a scalar address */
    uint8_t first_ttmp;
    uint8_t image_addresses; /* the most that can be given apart */
    bool counts_dwords;      /* in the offset of a scalar load */
    bool swaps_m0_and_null;
    bool compares_last; /* ds_cmpstore has the expected value as its second datum */
} Family;

extern const Family isa_families[GEN_COUNT];

static inline const Family *isa_family(const Target *target) {
    return &isa_families[target->generation];
}

/* Codes of source 0 that announce a further dword. */
enum { CODE_DPP8 = 0xe9, CODE_DPP8_FETCH = 0xea, CODE_SDWA = 0xf9, CODE_DPP = 0xfa };
/* DPP controls; those below the first are a quad_perm. */
enum {
    DPP_ROW_SHL = 0x100,
    DPP_ROW_SHR = 0x110,
    DPP_ROW_ROR = 0x120,
    DPP_WAVE_SHL = 0x130,
    DPP_WAVE_ROL = 0x134,
    DPP_WAVE_SHR = 0x138,
    DPP_WAVE_ROR = 0x13c,
    DPP_ROW_MIRROR = 0x140,
    DPP_ROW_HALF_MIRROR,
    DPP_ROW_BCAST15,
    DPP_ROW_BCAST31,
    DPP_ROW_SHARE = 0x150,
    DPP_ROW_XMASK = 0x160
};
/* Fields of s_waitcnt_depctr; all ones waits for nothing. */
enum {
    DEPCTR_SCALAR_RESULTS = 1,
    DEPCTR_VALU_VCC = 2,
    DEPCTR_VALU_SGPRS = 0xe00,
    DEPCTR_VECTOR_RESULTS = 0xf000,
    DEPCTR_NONE = 0xff9f
};
/* RDNA 1 lacks the field hold_cnt. */
static inline unsigned isa_depctr_none(const Target *target) {
    return target->generation == GEN_GFX10 ? DEPCTR_NONE & ~0x80U : DEPCTR_NONE;
}

enum { DIM_2D_MSAA = 6 };
/* A scaled matrix instruction is one that loads the scales, then the plain one. The table has it
 * under the plain one's opcode plus SCALED_OPCODE, or twice that if the scales have 64 bits. */
enum { SCALED_OPCODE = 0x100 };
enum { CODE_LITERAL64 = 0xfe };
/* On gfx10.3, the scalar address of a scratch access that has neither address. */
enum { CODE_NO_ADDRESS = 0x7f };
enum { LONG_VOP2 = 0x100, DUAL_OPCODES = 37, NSA_ADDRESSES = 13, REG_LAST_INTEGER = 208 };

/* The operation that has this opcode in VOPD or VOPD3, or ISA_INVALID; and the inverse, or
 * ISA_NOT_DUAL. */
unsigned isa_dual_op(unsigned opcode, bool is_long);
unsigned isa_any_dual_opcode(unsigned op);

/* Between our register numbers below 256 and the hardware's, both ways. */
static inline unsigned isa_swap_code(const Family *family, unsigned code) {
    if (family->layouts[LAYOUT_LONG_DUAL] && (code == REG_LITERAL64 || code == CODE_LITERAL64))
        return code ^ REG_LITERAL64 ^ CODE_LITERAL64;
    return family->swaps_m0_and_null && code / 2 == REG_M0 / 2 ? code ^ 1 : code;
}

static inline bool isa_is_half(unsigned type) {
    return type == ISA_B16 || type == ISA_F16 || type == ISA_BF16;
}

/* Whether a 16-bit operand's type is the instruction's own, and not a matter of op_sel_hi. */
static inline bool isa_slot_is_half(const IsaInfo *info, unsigned slot) {
    return slot < info->operand_count && isa_is_half(info->slots[slot].type) &&
           info->format != FMT_VOP3P;
}

/* Whether a short encoding names a half with this operand, where registers have halves. */
static inline bool isa_names_half(unsigned op, unsigned slot) {
    return isa_is_half(isa_info(op)->slots[slot].type) ||
           (slot == 1 && (op == V_CVT_PK_F32_FP8 || op == V_CVT_PK_F32_BF8));
}

/* Whether the slot takes neg and abs rather than sext. */
static inline bool isa_slot_is_float(const IsaInfo *info, unsigned slot) {
    unsigned type = info->slots[slot].type;
    if (type == ISA_MASK || type == ISA_TUPLE)
        return false;
    return info->traits & TRAIT_FLOAT_MODIFIERS || (type > ISA_B64 && type != ISA_PK_B16);
}

static inline bool isa_is_dpp(unsigned encoding) {
    return encoding >= ENC_DPP && encoding <= ENC_LONG_DPP8;
}

static inline bool isa_is_dpp8(unsigned encoding) {
    return encoding == ENC_DPP8 || encoding == ENC_LONG_DPP8;
}

static inline bool isa_is_long(unsigned encoding) {
    return encoding == ENC_LONG || encoding == ENC_LONG_DPP || encoding == ENC_LONG_DPP8;
}

static inline bool isa_is_accvgpr_move(unsigned op) {
    return op == V_ACCVGPR_READ_B32 || op == V_ACCVGPR_WRITE_B32;
}

/* These have mods.offset in the field of their next source. */
static inline bool isa_has_immediate_source(unsigned op) {
    return op == S_SENDMSG_RTN_B32 || op == S_SENDMSG_RTN_B64 || op == S_SET_GPR_IDX_ON;
}

static inline bool isa_immediate_is_signed(const IsaInfo *info) {
    return info->flags & ISA_BRANCH || (info->format == FMT_SOPK && strstr(info->name, "_i32"));
}

/* These have op_sel for the tied source too. */
static inline bool isa_selects_byte(unsigned op) {
    return isa_info(op)->traits & TRAIT_BYTE_SELECT;
}

/* VOP3P instructions whose op_sel_hi is all ones, whatever the operands say. */
static inline bool isa_lacks_op_sel_hi(unsigned op) {
    const IsaInfo *info = isa_info(op);
    return isa_is_accvgpr_move(op) || info->flags & ISA_MATRIX || info->traits & TRAIT_SCALED ||
           (info->flags & ISA_DOT && info->slots[1].type == ISA_B32);
}

/* False for an atomic that does not return, and for a load into LDS. */
static inline bool isa_has_result(const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    if (info->flags & ISA_OPTIONAL_RESULT)
        return inst->mods.flags & INST_GLC;
    if (info->flags & ISA_SAMPLES)
        return inst->def_count;
    return info->def_count && !(inst->mods.flags & INST_LDS);
}

/* Their dmask is 15, and they have these flags, none of which the text shows. */
enum { RAY_FLAGS = INST_UNORM | INST_R128 };
static inline uint32_t isa_ray_flags(const Target *target) {
    return target_has(target, FEATURE_TEMPORAL_HINTS) ? INST_R128 : RAY_FLAGS;
}

static inline bool isa_is_ray(unsigned op) {
    return op == IMAGE_BVH_INTERSECT_RAY || op == IMAGE_BVH64_INTERSECT_RAY ||
           op == IMAGE_BVH_DUAL_INTERSECT_RAY || op == IMAGE_BVH8_INTERSECT_RAY;
}

/* Whether the text has an operand of data, and the hints are those of a store. */
static inline bool isa_is_store(const IsaInfo *info) {
    return (info->flags & ISA_STORES && !(info->traits & TRAIT_LDS));
}

/* The WMMA of gfx1250, and the instructions that load its scales. */
static inline bool isa_takes_matrix_modifiers(const IsaInfo *info) {
    return info->format == FMT_VOP3P && (info->traits & (TRAIT_REUSE | TRAIT_SCALED) ||
                                         info == isa_info(V_WMMA_F32_16X16X128_F8F6F4));
}

/* Whether cbsz and blgp give the formats, and so the sizes, of the factors. */
static inline bool isa_has_factor_formats(const IsaInfo *info) {
    return info->flags & ISA_MATRIX && !info->slots[1].dwords;
}

/* The instruction that loads the scales of a scaled one. */
static inline unsigned isa_scale_loader(const IsaInfo *info) {
    if (info->format == FMT_MFMA)
        return V_MFMA_LD_SCALE_B32;
    return info->slots[info->operand_count - 1].dwords == 1 ? V_WMMA_LD_SCALE_PAIRED_B32
                                                            : V_WMMA_LD_SCALE16_PAIRED_B64;
}

/* Their SDWA form selects a part of the source, and always writes the whole result. */
static inline bool isa_lacks_sdwa_result(unsigned op) {
    return isa_info(op)->needs == FEATURE_FP8_CONVERSION;
}

/* Scalar memory instructions that have mods.raw in the field of their data. */
static inline bool isa_has_raw_data(unsigned op) {
    return op == S_ATC_PROBE || op == S_ATC_PROBE_BUFFER || isa_info(op)->traits & TRAIT_PREFETCH;
}

static inline unsigned isa_buffer_address_dwords(const IsaInst *inst) {
    return inst->mods.flags & INST_ADDR64
               ? 2
               : population(inst->mods.flags & (INST_OFFEN | INST_IDXEN));
}

static inline bool isa_is_swap(const IsaInfo *info) {
    return info->flags & ISA_TIED && info->def_count == 2;
}

/* On gfx12 these choose a byte of their source with op_sel. */
static inline bool isa_reads_byte(unsigned op) {
    return op == V_CVT_F32_FP8 || op == V_CVT_F32_BF8 || op == V_CVT_F16_FP8 || op == V_CVT_F16_BF8;
}

static inline bool isa_is_short_only(const Target *target, unsigned op) {
    uint32_t flags = isa_info(op)->flags;
    return flags & ISA_SHORT_ONLY ||
           (flags & ISA_CROSS_LANE && isa_form(target, op)->format == FMT_VOP2);
}

/* Whether it has the encoding of those with a sampler, where that is one of its own. */
static inline bool isa_has_sample_layout(const Target *target, unsigned op) {
    return isa_family(target)->layouts[LAYOUT_SAMPLE] &&
           (isa_info(op)->flags & ISA_SAMPLES || op == IMAGE_MSAA_LOAD);
}

/* The size of one of several image addresses, when `rest` dwords are left. */
unsigned isa_address_part_dwords(const Target *target, unsigned op, unsigned part, unsigned rest);
/* The size of an ALU instruction's operand. */
unsigned isa_operand_dwords(const Target *target, const IsaInst *inst, unsigned slot);

/* Where the sources end that the encoding and the text name: before a tied one, or the VCC of
 * v_div_fmas. An index of a slot. */
static inline unsigned isa_named_end(const IsaInfo *info) {
    unsigned end = info->operand_count - (info->flags & ISA_TIED ? 1U : 0U);
    return info->format == FMT_VOP3 ? MIN(end, info->def_count + 3U) : end;
}

/* The size of a slot where no modifier has a say. */
static inline unsigned isa_slot_dwords(const Target *target, const IsaSlot *slot) {
    if (slot->dwords)
        return slot->halves && target->wave_size == 64 ? slot->dwords / 2U : slot->dwords;
    return slot->type == ISA_MASK ? target_mask_dwords(target) : 256U / target->wave_size;
}

/* Whether a vector ALU instruction fits the VOP1, VOP2 or VOPC encoding as it is. */
bool isa_fits_short(const Target *target, const IsaInst *inst);
/* Its encoding, with ENC_AUTO decided. */
IsaEncoding isa_encoding(const Target *target, const IsaInst *inst);
/* Copies results to the sources that repeat them, and data to a result that replaces it. */
void isa_fill_repeats(IsaInst *inst);

#endif
