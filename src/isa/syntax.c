/* The words and the operand order of LLVM's assembly syntax. */
#include "isa/syntax.h"

enum {
    CDNA3 = 1 << GEN_GFX942,
    CDNA2 = 1 << GEN_GFX90A,
    GFX9 = 1 << GEN_GFX9 | 1 << GEN_GFX908 | CDNA2 | CDNA3,
    GFX11 = 1 << GEN_GFX11,
    ALL = GFX9 | GFX11
};

/* clang-format off */
const Name isa_register_names[] = {
    {"vcc", REG_VCC | REGISTER_PAIR, ALL}, {"vcc_lo", REG_VCC, ALL}, {"vcc_hi", REG_VCC + 1, ALL},
    {"exec", REG_EXEC | REGISTER_PAIR, ALL}, {"exec_lo", REG_EXEC, ALL},
    {"exec_hi", REG_EXEC + 1, ALL}, {"m0", REG_M0, ALL}, {"null", REG_NULL, GFX11},
    {"flat_scratch", REG_FLAT_SCRATCH | REGISTER_PAIR, GFX9},
    {"flat_scratch_lo", REG_FLAT_SCRATCH, GFX9}, {"flat_scratch_hi", REG_FLAT_SCRATCH + 1, GFX9},
    {"xnack_mask", REG_XNACK_MASK | REGISTER_PAIR, GFX9},
    {"xnack_mask_lo", REG_XNACK_MASK, GFX9}, {"xnack_mask_hi", REG_XNACK_MASK + 1, GFX9},
    {"src_shared_base", REG_SHARED_BASE, ALL}, {"src_shared_limit", REG_SHARED_LIMIT, ALL},
    {"src_private_base", REG_PRIVATE_BASE, ALL}, {"src_private_limit", REG_PRIVATE_LIMIT, ALL},
    {"src_vccz", REG_VCCZ, GFX9}, {"src_execz", REG_EXECZ, GFX9}, {"src_scc", REG_SCC, ALL},
    {"shared_base", REG_SHARED_BASE, ALL}, {"shared_limit", REG_SHARED_LIMIT, ALL},
    {"private_base", REG_PRIVATE_BASE, ALL}, {"private_limit", REG_PRIVATE_LIMIT, ALL},
    {"vccz", REG_VCCZ, GFX9}, {"execz", REG_EXECZ, GFX9}, {"scc", REG_SCC, ALL}, {"", 0, 0}};

const Name isa_flag_names[] = {
    {"unorm", FIELD_UNORM, ALL}, {"sc0", FIELD_GLC, CDNA3}, {"glc", FIELD_GLC, ALL},
    {"nt", FIELD_SLC, CDNA3}, {"slc", FIELD_SLC, ALL & ~CDNA3}, {"dlc", FIELD_DLC, ALL},
    {"sc1", FIELD_SC1, CDNA3},  {"r128", FIELD_R128, ALL},
    {"a16", FIELD_A16, ALL}, {"lds", FIELD_LDS, ALL}, {"tfe", FIELD_TFE, ALL},
    {"lwe", FIELD_LWE, ALL}, {"da", FIELD_DA, ALL}, {"d16", FIELD_D16, ALL},
    {"gds", FIELD_GDS, ALL}, {"idxen", FIELD_IDXEN, ALL}, {"offen", FIELD_OFFEN, ALL},
    {"clamp", FIELD_CLAMP, ALL}, {"", 0, 0}};

const Name isa_hardware_registers[] = {
    {"HW_REG_MODE", 1, ALL}, {"HW_REG_STATUS", 2, ALL}, {"HW_REG_TRAPSTS", 3, ALL},
    {"HW_REG_HW_ID", 4, GFX9}, {"HW_REG_GPR_ALLOC", 5, ALL}, {"HW_REG_LDS_ALLOC", 6, ALL},
    {"HW_REG_IB_STS", 7, ALL}, {"HW_REG_SH_MEM_BASES", 15, ALL}, {"HW_REG_TBA_LO", 16, GFX9},
    {"HW_REG_TBA_HI", 17, GFX9}, {"HW_REG_TMA_LO", 18, GFX9}, {"HW_REG_TMA_HI", 19, GFX9},
    {"HW_REG_XCC_ID", 20, CDNA3},
    {"HW_REG_FLAT_SCR_LO", 20, GFX11}, {"HW_REG_FLAT_SCR_HI", 21, GFX11},
    {"HW_REG_HW_ID1", 23, GFX11}, {"HW_REG_HW_ID2", 24, GFX11},
    {"HW_REG_SHADER_CYCLES", 29, GFX11}, {"", 0, 0}};

const Name isa_messages[] = {
    {"MSG_INTERRUPT", 1, ALL}, {"MSG_GS", 2, GFX9}, {"MSG_GS_DONE", 3, GFX9},
    {"MSG_HS_TESSFACTOR", 2, GFX11}, {"MSG_DEALLOC_VGPRS", 3, GFX11}, {"MSG_SAVEWAVE", 4, GFX9},
    {"MSG_STALL_WAVE_GEN", 5, ALL}, {"MSG_HALT_WAVES", 6, ALL}, {"MSG_ORDERED_PS_DONE", 7, GFX9},
    {"MSG_EARLY_PRIM_DEALLOC", 8, GFX9}, {"MSG_GS_ALLOC_REQ", 9, ALL},
    {"MSG_GET_DOORBELL", 10, GFX9}, {"MSG_SYSMSG", 15, GFX9}, {"MSG_RTN_GET_DOORBELL", 128, GFX11},
    {"MSG_RTN_GET_DDID", 129, GFX11}, {"MSG_RTN_GET_TMA", 130, GFX11},
    {"MSG_RTN_GET_REALTIME", 131, GFX11}, {"MSG_RTN_SAVE_WAVE", 132, GFX11},
    {"MSG_RTN_GET_TBA", 133, GFX11}, {"MSG_RTN_GET_TBA_TO_PC", 134, GFX11}, {"", 0, 0}};

const Name isa_sdwa_selects[] = {
    {"BYTE_0", 0, ALL}, {"BYTE_1", 1, ALL}, {"BYTE_2", 2, ALL}, {"BYTE_3", 3, ALL},
    {"WORD_0", 4, ALL}, {"WORD_1", 5, ALL}, {"DWORD", 6, ALL}, {"", 0, 0}};

const Name isa_sdwa_unused[] = {
    {"UNUSED_PAD", 0, ALL}, {"UNUSED_SEXT", 1, ALL}, {"UNUSED_PRESERVE", 2, ALL}, {"", 0, 0}};

const Name isa_dimensions[] = {
    {"1D", 0, ALL}, {"2D", 1, ALL}, {"3D", 2, ALL}, {"CUBE", 3, ALL}, {"1D_ARRAY", 4, ALL},
    {"2D_ARRAY", 5, ALL}, {"2D_MSAA", 6, ALL}, {"2D_MSAA_ARRAY", 7, ALL}, {"", 0, 0}};

const Name isa_delay_dependencies[] = {
    {"NO_DEP", 0, ALL}, {"VALU_DEP_1", 1, ALL}, {"VALU_DEP_2", 2, ALL}, {"VALU_DEP_3", 3, ALL},
    {"VALU_DEP_4", 4, ALL}, {"TRANS32_DEP_1", 5, ALL}, {"TRANS32_DEP_2", 6, ALL},
    {"TRANS32_DEP_3", 7, ALL}, {"FMA_ACCUM_CYCLE_1", 8, ALL}, {"SALU_CYCLE_1", 9, ALL},
    {"SALU_CYCLE_2", 10, ALL}, {"SALU_CYCLE_3", 11, ALL}, {"", 0, 0}};

const Name isa_delay_skips[] = {
    {"SAME", 0, ALL}, {"NEXT", 1, ALL}, {"SKIP_1", 2, ALL}, {"SKIP_2", 3, ALL}, {"SKIP_3", 4, ALL},
    {"SKIP_4", 5, ALL}, {"", 0, 0}};

const Name isa_dpp_controls[] = {
    {"row_shl", DPP_ROW_SHL, ALL}, {"row_shr", DPP_ROW_SHR, ALL}, {"row_ror", DPP_ROW_ROR, ALL},
    {"wave_shl", DPP_WAVE_SHL, GFX9}, {"wave_rol", DPP_WAVE_ROL, GFX9},
    {"wave_shr", DPP_WAVE_SHR, GFX9}, {"wave_ror", DPP_WAVE_ROR, GFX9},
    {"row_mirror", DPP_ROW_MIRROR, ALL}, {"row_half_mirror", DPP_ROW_HALF_MIRROR, ALL},
    {"row_bcast", DPP_ROW_BCAST15, GFX9}, {"row_newbcast", DPP_ROW_SHARE, GFX9},
    {"row_share", DPP_ROW_SHARE, GFX11}, {"row_xmask", DPP_ROW_XMASK, GFX11}, {"", 0, 0}};

const Name isa_depctr_fields[] = {
    {"depctr_hold_cnt", 0x80, ALL}, {"depctr_sa_sdst", 0x1, ALL}, {"depctr_va_vdst", 0xf000, ALL},
    {"depctr_va_sdst", 0xe00, ALL}, {"depctr_va_ssrc", 0x100, ALL}, {"depctr_va_vcc", 0x2, ALL},
    {"depctr_vm_vsrc", 0x1c, ALL}, {"", 0, 0}};
/* clang-format on */

const Name *isa_name_of(const Target *target, const Name *names, unsigned value) {
    for (; names->text[0]; names++)
        if (names->value == value && names->generations >> target->generation & 1)
            return names;
    return NULL;
}

const Name *isa_named(const Target *target, const Name *names, Str text) {
    for (; text.length && names->text[0]; names++)
        if (names->text[0] == text.at[0] && str_is(text, names->text) &&
            names->generations >> target->generation & 1)
            return names;
    return NULL;
}

Immediate isa_immediate_kind(unsigned op) {
    const IsaInfo *info = isa_info(op);
    switch (op) {
    case S_WAITCNT:
        return IMMEDIATE_WAITS;
    case S_WAITCNT_DEPCTR:
        return IMMEDIATE_DEPCTR;
    case S_DELAY_ALU:
        return IMMEDIATE_DELAY;
    case S_GETREG_B32:
    case S_SETREG_B32:
    case S_SETREG_IMM32_B32:
        return IMMEDIATE_HARDWARE_REGISTER;
    case S_SENDMSG:
    case S_SENDMSGHALT:
    case S_SENDMSG_RTN_B32:
    case S_SENDMSG_RTN_B64:
        return IMMEDIATE_MESSAGE;
    case S_SET_GPR_IDX_ON:
    case S_SET_GPR_IDX_MODE:
        return IMMEDIATE_INDEX_MODE;
    case S_ENDPGM:
        return IMMEDIATE_OPTIONAL;
    case S_BARRIER:
    case S_CODE_END:
    case S_ENDPGM_ORDERED_PS_DONE:
    case S_ENDPGM_SAVED:
    case S_ICACHE_INV:
    case S_SET_GPR_IDX_OFF:
    case S_TTRACEDATA:
    case S_WAIT_IDLE:
    case S_WAKEUP:
        return IMMEDIATE_NONE;
    default:
        if (info->flags & ISA_BRANCH)
            return IMMEDIATE_BRANCH;
        return info->format == FMT_SOPK || info->format == FMT_SOPP ? IMMEDIATE_NUMBER
                                                                    : IMMEDIATE_NONE;
    }
}

typedef struct Order {
    uint8_t *at;
    unsigned count;
} Order;

static void add(Order *order, bool condition, unsigned index) {
    if (condition)
        order->at[order->count++] = (uint8_t)index;
}

static void order_alu(const Target *target, const IsaInst *inst, Order *order) {
    const IsaInfo *info = isa_info(inst->op);
    bool is_setreg = inst->op == S_SETREG_B32 || inst->op == S_SETREG_IMM32_B32;
    bool hides_exec = info->format == FMT_VOPC && info->flags & ISA_WRITES_EXEC &&
                      target_has(target, FEATURE_CMPX_EXEC_ONLY);
    bool is_swap = info->flags & ISA_TIED && info->def_count == 2;
    add(order, is_setreg, TEXT_IMMEDIATE);
    for (unsigned i = hides_exec; i < isa_named_end(info); i++)
        add(order, !is_swap || i != 1, i);
    if (info->format <= FMT_SOPP)
        add(order, !is_setreg && isa_immediate_kind(inst->op) != IMMEDIATE_NONE, TEXT_IMMEDIATE);
}

unsigned isa_text_order(const Target *target, const IsaInst *inst,
                        uint8_t indices[TEXT_MAX_OPERANDS]) {
    const IsaInfo *info = isa_info(inst->op);
    Order order = {indices, 0};
    unsigned first = inst->def_count, sources = isa_named_end(info) - info->def_count;
    bool has_data = info->flags & ISA_STORES && !(info->traits & TRAIT_LDS);
    unsigned data = has_data ? first + isa_data_source(info) : 0;
    bool reversed = info->traits & TRAIT_COMPARE_STORE && !isa_family(target)->compares_last;
    switch (info->format) {
    case FMT_SMEM:
        add(&order, has_data || first, data);
        add(&order, inst->op == S_ATC_PROBE || inst->op == S_ATC_PROBE_BUFFER, TEXT_PROBE);
        add(&order, sources, first);
        add(&order, sources, TEXT_SCALAR_OFFSET);
        break;
    case FMT_DS:
        add(&order, first, 0);
        for (unsigned i = 0; i < sources; i++)
            add(&order, true, first + (reversed && i ? 3 - i : i));
        break;
    case FMT_FLAT:
    case FMT_GLOBAL:
    case FMT_SCRATCH:
        add(&order, first, 0);
        add(&order, !(info->traits & TRAIT_NO_ADDRESS), first);
        add(&order, has_data, data);
        add(&order, info->format != FMT_FLAT, first + 1);
        break;
    case FMT_BUFFER:
    case FMT_TBUFFER:
        add(&order, has_data || first, data);
        for (unsigned i = !!(info->traits & TRAIT_LDS); i < MIN(sources, 3); i++)
            add(&order, true, first + i);
        break;
    case FMT_IMAGE:
        add(&order, true, data);
        add(&order, true, TEXT_ADDRESSES);
        add(&order, true, first);
        add(&order, info->flags & ISA_SAMPLES, first + 1);
        break;
    default:
        order_alu(target, inst, &order);
    }
    return order.count;
}
