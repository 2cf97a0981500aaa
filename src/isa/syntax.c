/* The words and the operand order of LLVM's assembly syntax. */
#include "isa/syntax.h"

enum {
    GFX7 = 1 << GEN_GFX7,
    GFX8 = 1 << GEN_GFX8,
    GCN = 1 << GEN_GFX6 | GFX7 | GFX8,
    CDNA3 = 1 << GEN_GFX942 | 1 << GEN_GFX950,
    VEGA = 1 << GEN_GFX9 | 1 << GEN_GFX908,
    GFX9 = VEGA | 1 << GEN_GFX90A | CDNA3,
    GFX101 = 1 << GEN_GFX10,
    GFX103 = 1 << GEN_GFX103,
    GFX10 = GFX101 | GFX103,
    GFX11 = 1 << GEN_GFX11 | 1 << GEN_GFX115,
    GFX1250 = 1 << GEN_GFX1250,
    GFX12 = 1 << GEN_GFX12 | GFX1250,
    TO_GFX9 = GCN | GFX9,
    TO_GFX10 = TO_GFX9 | GFX10,
    TO_GFX11 = TO_GFX10 | GFX11,
    FROM_GFX11 = GFX11 | GFX12,
    RDNA = GFX10 | FROM_GFX11,
    FROM_GFX9 = GFX9 | RDNA,
    ALL = TO_GFX9 | RDNA
};

/* clang-format off */
#define PAIR(name, reg, generations) {name, (reg) | REGISTER_PAIR, generations},                   \
    {name "_lo", reg, generations}, {name "_hi", (reg) + 1, generations}
#define SOURCE(name, reg, generations) {"src_" name, reg, generations}, {name, reg, generations}
const Name isa_register_names[] = {
    PAIR("vcc", REG_VCC, ALL), PAIR("exec", REG_EXEC, ALL), {"m0", REG_M0, ALL},
    {"null", REG_NULL, RDNA}, PAIR("flat_scratch", REG_FLAT_SCRATCH, GFX8 | GFX9),
    PAIR("flat_scratch", 104, GFX7), PAIR("xnack_mask", REG_XNACK_MASK, GFX8 | GFX9),
    PAIR("tba", 108, GCN), PAIR("tma", 110, GCN),
    SOURCE("flat_scratch_base_lo", REG_SCRATCH_BASE, GFX1250),
    SOURCE("flat_scratch_base_hi", REG_SCRATCH_BASE + 1, GFX1250),
    SOURCE("shared_base", REG_SHARED_BASE, FROM_GFX9),
    SOURCE("shared_limit", REG_SHARED_LIMIT, FROM_GFX9),
    SOURCE("private_base", REG_PRIVATE_BASE, FROM_GFX9),
    SOURCE("private_limit", REG_PRIVATE_LIMIT, FROM_GFX9),
    SOURCE("pops_exiting_wave_id", REG_EXITING_WAVE, GFX9 | GFX10),
    SOURCE("vccz", REG_VCCZ, TO_GFX10), SOURCE("execz", REG_EXECZ, TO_GFX10),
    SOURCE("scc", REG_SCC, ALL), SOURCE("lds_direct", REG_LDS_DIRECT, GCN | VEGA | GFX10),
    {"", 0, 0}};

const Name isa_flag_names[] = {
    {"unorm", FIELD_UNORM, ALL}, {"sc0", FIELD_GLC, CDNA3}, {"glc", FIELD_GLC, TO_GFX11},
    {"nt", FIELD_SLC, CDNA3}, {"slc", FIELD_SLC, ALL & ~CDNA3}, {"dlc", FIELD_DLC, ALL},
    {"nv", FIELD_NV, GFX1250},
    {"sc1", FIELD_SC1, CDNA3}, {"r128", FIELD_R128, ALL}, {"a16", FIELD_A16, ALL},
    {"lds", FIELD_LDS, ALL}, {"tfe", FIELD_TFE, ALL}, {"lwe", FIELD_LWE, ALL},
    {"da", FIELD_DA, ALL}, {"d16", FIELD_D16, ALL}, {"gds", FIELD_GDS, ALL},
    {"idxen", FIELD_IDXEN, ALL}, {"offen", FIELD_OFFEN, ALL}, {"addr64", FIELD_ADDR64, ALL},
    {"clamp", FIELD_CLAMP, ALL}, {"done", FIELD_DONE, ALL}, {"compr", FIELD_COMPRESSED, ALL},
    {"vm", FIELD_VALID_MASK, ALL}, {"row_en", FIELD_ROW, ALL}, {"high", FIELD_HIGH, ALL},
    {"scale_offset", FIELD_SCALE_OFFSET, GFX1250}, {"", 0, 0}};

const Name isa_hardware_registers[] = {
    {"HW_REG_MODE", 1, ALL}, {"HW_REG_STATUS", 2, ALL}, {"HW_REG_TRAPSTS", 3, TO_GFX11},
    {"HW_REG_HW_ID", 4, TO_GFX9}, {"HW_REG_GPR_ALLOC", 5, ALL}, {"HW_REG_LDS_ALLOC", 6, ALL},
    {"HW_REG_IB_STS", 7, ALL}, {"HW_REG_SH_MEM_BASES", 15, GFX9 | GFX10 | GFX11},
    {"HW_REG_TBA_LO", 16, GFX9 | GFX10}, {"HW_REG_TBA_HI", 17, GFX9 | GFX10},
    {"HW_REG_TMA_LO", 18, GFX9 | GFX10}, {"HW_REG_TMA_HI", 19, GFX9 | GFX10},
    {"HW_REG_XCC_ID", 20, CDNA3}, {"HW_REG_FLAT_SCR_LO", 20, GFX10 | GFX11},
    {"HW_REG_FLAT_SCR_HI", 21, GFX10 | GFX11}, {"HW_REG_XNACK_MASK", 22, GFX101},
    {"HW_REG_HW_ID1", 23, RDNA}, {"HW_REG_HW_ID2", 24, RDNA}, {"HW_REG_POPS_PACKER", 25, GFX10},
    {"HW_REG_SHADER_CYCLES", 29, GFX103 | GFX11}, {"HW_REG_STATE_PRIV", 4, GFX12},
    {"HW_REG_EXCP_FLAG_PRIV", 17, GFX12}, {"HW_REG_EXCP_FLAG_USER", 18, GFX12},
    {"HW_REG_TRAP_CTRL", 19, GFX12}, {"HW_REG_SCRATCH_BASE_LO", 20, GFX12},
    {"HW_REG_SCRATCH_BASE_HI", 21, GFX12}, {"HW_REG_SHADER_CYCLES_LO", 29, GFX12},
    {"HW_REG_SHADER_CYCLES_HI", 30, GFX12}, {"HW_REG_DVGPR_ALLOC_LO", 31, GFX12},
    {"HW_REG_DVGPR_ALLOC_HI", 32, GFX12}, {"HW_REG_PERF_SNAPSHOT_DATA", 10, GFX12},
    {"HW_REG_PERF_SNAPSHOT_PC_LO", 18, GFX11}, {"HW_REG_PERF_SNAPSHOT_PC_HI", 19, GFX11},
    {"HW_REG_PERF_SNAPSHOT_DATA", 27, GFX11},
    {"HW_REG_PERF_SNAPSHOT_PC_LO", 11, GFX12}, {"HW_REG_PERF_SNAPSHOT_PC_HI", 12, GFX12},
    {"HW_REG_PERF_SNAPSHOT_DATA1", 15, GFX12}, {"HW_REG_PERF_SNAPSHOT_DATA2", 16, GFX12},
    {"HW_REG_WAVE_SCHED_MODE", 26, GFX12}, {"HW_REG_IB_STS2", 28, GFX1250},
    {"HW_REG_XNACK_STATE_PRIV", 33, GFX1250}, {"HW_REG_XNACK_MASK", 34, GFX1250}, {"", 0, 0}};

const Name isa_messages[] = {
    {"MSG_INTERRUPT", 1, ALL}, {"MSG_GS", 2, TO_GFX10}, {"MSG_GS_DONE", 3, TO_GFX10},
    {"MSG_HS_TESSFACTOR", 2, FROM_GFX11}, {"MSG_DEALLOC_VGPRS", 3, FROM_GFX11},
    {"MSG_SAVEWAVE", 4, GFX8 | GFX9 | GFX10}, {"MSG_STALL_WAVE_GEN", 5, GFX9 | GFX10 | GFX11},
    {"MSG_HALT_WAVES", 6, GFX9 | GFX10 | GFX11}, {"MSG_ORDERED_PS_DONE", 7, GFX9 | GFX10},
    {"MSG_EARLY_PRIM_DEALLOC", 8, GFX9}, {"MSG_GS_ALLOC_REQ", 9, FROM_GFX9},
    {"MSG_GET_DOORBELL", 10, GFX9 | GFX10}, {"MSG_GET_DDID", 11, GFX10},
    {"MSG_SYSMSG", 15, ALL}, {"MSG_RTN_GET_DOORBELL", 128, FROM_GFX11},
    {"MSG_RTN_GET_DDID", 129, FROM_GFX11}, {"MSG_RTN_GET_TMA", 130, FROM_GFX11},
    {"MSG_RTN_GET_REALTIME", 131, FROM_GFX11}, {"MSG_RTN_SAVE_WAVE", 132, FROM_GFX11},
    {"MSG_RTN_GET_TBA", 133, FROM_GFX11}, {"MSG_RTN_GET_TBA_TO_PC", 134, FROM_GFX11},
    {"MSG_RTN_GET_SE_AID_ID", 135, GFX12}, {"MSG_SAVEWAVE_HAS_TDM", 10, GFX1250},
    {"MSG_RTN_GET_CLUSTER_BARRIER_STATE", 136, GFX1250}, {"", 0, 0}};

/* After TH_LOAD_ or TH_STORE_, and after TH_ATOMIC_. At system scope, 3 is BYPASS. */
const Name isa_load_hints[] = {
    {"RT", 0, ALL}, {"NT", 1, ALL}, {"HT", 2, ALL}, {"LU", 3, ALL}, {"NT_RT", 4, ALL},
    {"RT_NT", 5, ALL}, {"NT_HT", 6, ALL}, {"NT_WB", 7, ALL}, {"WB", 3, ALL}, {"BYPASS", 3, ALL},
    {"", 0, 0}};
const Name isa_atomic_hints[] = {
    {"RT", 0, ALL}, {"RETURN", 1, ALL}, {"RT_RETURN", 1, ALL}, {"NT", 2, ALL},
    {"NT_RETURN", 3, ALL}, {"CASCADE_RT", 4, ALL}, {"CASCADE_NT", 6, ALL}, {"", 0, 0}};
const Name isa_scopes[] = {
    {"SCOPE_CU", 0, ALL}, {"SCOPE_SE", 1, ALL}, {"SCOPE_DEV", 2, ALL}, {"SCOPE_SYS", 3, ALL},
    {"", 0, 0}};

/* The value is the first target, plus 256 times the count of those that have a number. */
const Name isa_export_groups[] = {
    {"mrtz", 8, ALL}, {"mrt", 0x800, ALL}, {"null", 9, TO_GFX10}, {"pos", 0x40c, TO_GFX9},
    {"pos", 0x50c, RDNA}, {"prim", 20, RDNA}, {"dual_src_blend", 0x215, FROM_GFX11},
    {"param", 0x2020, TO_GFX10}, {"", 0, 0}};
const Name isa_interp_parameters[] = {{"p10", 0, ALL}, {"p20", 1, ALL}, {"p0", 2, ALL}, {"", 0, 0}};

const Name isa_matrix_formats[] = {
    {"MATRIX_FMT_FP8", 0, ALL}, {"MATRIX_FMT_BF8", 1, ALL}, {"MATRIX_FMT_FP6", 2, ALL},
    {"MATRIX_FMT_BF6", 3, ALL}, {"MATRIX_FMT_FP4", 4, ALL}, {"", 0, 0}};
const Name isa_scale_rows[] = {
    {"MATRIX_SCALE_ROW0", 0, ALL}, {"MATRIX_SCALE_ROW1", 1, ALL}, {"", 0, 0}};
const Name isa_scale_formats[] = {
    {"MATRIX_SCALE_FMT_E8", 0, ALL}, {"MATRIX_SCALE_FMT_E5M3", 1, ALL},
    {"MATRIX_SCALE_FMT_E4M3", 2, ALL}, {"", 0, 0}};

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
    {"wave_shl", DPP_WAVE_SHL, TO_GFX9}, {"wave_rol", DPP_WAVE_ROL, TO_GFX9},
    {"wave_shr", DPP_WAVE_SHR, TO_GFX9}, {"wave_ror", DPP_WAVE_ROR, TO_GFX9},
    {"row_mirror", DPP_ROW_MIRROR, ALL}, {"row_half_mirror", DPP_ROW_HALF_MIRROR, ALL},
    {"row_bcast", DPP_ROW_BCAST15, TO_GFX9}, {"row_newbcast", DPP_ROW_SHARE, TO_GFX9},
    {"row_share", DPP_ROW_SHARE, RDNA}, {"row_xmask", DPP_ROW_XMASK, RDNA}, {"", 0, 0}};

const Name isa_depctr_fields[] = {
    {"depctr_hold_cnt", 0x80, ALL & ~GFX101}, {"depctr_sa_sdst", 0x1, ALL},
    {"depctr_va_vdst", 0xf000, ALL},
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

const Name *isa_export_group(const Target *target, unsigned place) {
    for (const Name *group = isa_export_groups; group->text[0]; group++)
        if (place - group->value % 256U < MAX(group->value / 256U, 1) &&
            group->generations >> target->generation & 1)
            return group;
    return NULL;
}

Str isa_dual_name(const Target *target, unsigned op) {
    const IsaForm *form = isa_form(target, op);
    Str name = form->exists ? isa_mnemonic(form->mnemonic) : str_of(isa_info(op)->name);
    if (op == V_BITOP3_B32)
        return STR("_bitop2_b32");
    return op == V_DOT2_F32_BF16 ? STR("_dot2acc_f32_bf16") : (Str){name.at + 1, name.length - 1};
}

unsigned isa_dual_text_operands(unsigned op, bool is_long) {
    bool hides_third =
        op == V_DOT2_F32_BF16 || op == V_BITOP3_B32 || (op == V_CNDMASK_B32 && !is_long);
    return hides_third ? 3 : TEXT_MAX_OPERANDS;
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
    case S_BARRIER_LEAVE:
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
    bool is_swap = isa_is_swap(info);
    add(order, is_setreg, TEXT_IMMEDIATE);
    for (unsigned i = hides_exec; i < isa_named_end(info); i++) {
        add(order, !is_swap || i != 1, i);
        add(order, inst->op == V_INTERP_MOV_F32, TEXT_PARAMETER);
        add(order, info->traits & TRAIT_ATTRIBUTE && i == MIN(isa_named_end(info), 2U) - 1,
            TEXT_ATTRIBUTE);
    }
    if (info->format <= FMT_SOPP)
        add(order, !is_setreg && isa_immediate_kind(inst->op) != IMMEDIATE_NONE, TEXT_IMMEDIATE);
}

unsigned isa_text_order(const Target *target, const IsaInst *inst,
                        uint8_t indices[TEXT_MAX_OPERANDS]) {
    const IsaInfo *info = isa_info(inst->op);
    Order order = {indices, 0};
    unsigned first = inst->def_count, sources = isa_named_end(info) - info->def_count;
    bool has_data = isa_is_store(info);
    unsigned data = has_data ? first + isa_data_source(info) : 0;
    bool reversed = info->traits & TRAIT_COMPARE_STORE && !isa_family(target)->compares_last;
    switch (info->format) {
    case FMT_SMEM:
        if (info->traits & TRAIT_PREFETCH) {
            add(&order, info->slots[0].dwords, 0);
            add(&order, true, TEXT_OFFSET);
            add(&order, true, TEXT_SCALAR_OFFSET);
            add(&order, true, TEXT_PROBE);
            break;
        }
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
        add(&order, info->flags & ISA_ASYNC && !has_data, 2);
        add(&order, sources && !(info->traits & TRAIT_NO_ADDRESS), first);
        add(&order, has_data, data);
        add(&order, sources && info->format != FMT_FLAT, first + 1);
        add(&order, info->format == FMT_FLAT && target_has(target, FEATURE_FLAT_SCALAR_BASE),
            TEXT_OPTIONAL + first + 1);
        break;
    case FMT_TENSOR:
        for (unsigned i = 0; i < 4; i++)
            add(&order, true, i < 2 ? i : TEXT_OPTIONAL + i);
        break;
    case FMT_BUFFER:
    case FMT_TBUFFER:
        add(&order, has_data || first, data);
        for (unsigned i = !!(info->traits & TRAIT_LDS); i < MIN(sources, 3); i++)
            add(&order, true, first + i);
        break;
    case FMT_IMAGE:
        add(&order, true, first || has_data ? data : TEXT_OFF);
        add(&order, true, TEXT_ADDRESSES);
        add(&order, true, first);
        add(&order, info->flags & ISA_SAMPLES, first + 1);
        break;
    case FMT_EXPORT:
        add(&order, true, TEXT_EXPORT_TARGET);
        for (unsigned i = 0; i < 4; i++)
            add(&order, true, inst->mods.flags & INST_COMPRESSED ? i / 2 : i);
        break;
    default:
        order_alu(target, inst, &order);
    }
    return order.count;
}
