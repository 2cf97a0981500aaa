/* What selection leaves until registers are assigned: the code of its pseudo-instructions, and the
 * limit of LDS in M0. */
#include "gcn/select/select.h"

/* The operands that s_set_gpr_idx_on makes relative. */
enum { INDEX_SOURCE0 = 1, INDEX_RESULT = 8 };

static IsaOperand first_dword(MOperand operand) {
    return code_reg(operand.reg, 1);
}

static void lower_index(MFunction *function, const MInst *inst, CodeVec *code) {
    Arena *arena = function->arena;
    bool writes = inst->op == M_INDEX_WRITE;
    IsaOperand to = first_dword(inst->operands[0]);
    IsaOperand from = first_dword(inst->operands[writes ? 3 : 1]);
    IsaOperand index = first_dword(inst->operands[2]);
    if (to.reg >= REG_VGPR0 && !isa_has(function->target, V_MOVRELS_B32)) {
        CODE_APPEND(arena, code, S_SET_GPR_IDX_ON, 0, index)->inst.mods.offset =
            writes ? INDEX_RESULT : INDEX_SOURCE0;
        CODE_APPEND(arena, code, V_MOV_B32, 1, to, from)->flags = CODE_GLUED;
        code_append(arena, code, S_SET_GPR_IDX_OFF, 0, 0, NULL)->flags = CODE_GLUED;
        return;
    }
    static const uint16_t moves[2][2] = {{S_MOVRELS_B32, S_MOVRELD_B32},
                                         {V_MOVRELS_B32, V_MOVRELD_B32}};
    CODE_APPEND(arena, code, S_MOV_B32, 1, code_reg(REG_M0, 1), index);
    CODE_APPEND(arena, code, moves[to.reg >= REG_VGPR0][writes], 1, to, from);
}

static void lower_wrapped(MFunction *function, const MInst *inst, CodeVec *code) {
    uint32_t last = inst->operand_count - 1;
    uint32_t count = last - (inst->op == M_MERGE_LOAD);
    CodeInst *real = code_append(function->arena, code, inst->operands[last].value, 0, 0, NULL);
    real->inst.def_count = 1;
    real->inst.operand_count = (uint8_t)count;
    real->inst.mods = inst->mods;
    real->mem = inst->mem;
    for (uint32_t i = 0; i < count; i++) {
        const MOperand *operand = &inst->operands[i];
        real->inst.operands[i] = (IsaOperand){operand->reg, operand->dwords, operand->mods};
    }
    if (inst->op == M_COMPARE_SWAP)
        real->inst.operands[0].dwords /= 2;
}

void select_lower_pseudo(MFunction *function, const MInst *inst, CodeVec *code) {
    uint32_t first = code->count;
    if (inst->op == M_MERGE_LOAD || inst->op == M_COMPARE_SWAP) {
        lower_wrapped(function, inst, code);
    } else {
        CHECK(function->context, inst->op == M_INDEX_READ || inst->op == M_INDEX_WRITE);
        lower_index(function, inst, code);
    }
    for (uint32_t i = first; i < code->count; i++)
        code->at[i].location = inst->location;
}

static bool writes_m0(const CodeInst *code) {
    if (code->kind == CODE_CALL || code->kind == CODE_ASM)
        return true;
    return code->kind != CODE_FENCE &&
           ((isa_info(code->inst.op)->flags & ISA_WRITES_M0) ||
            (code->inst.def_count && code->inst.operands[0].reg == REG_M0));
}

static bool is_bounded_by_m0(const CodeInst *code) {
    const IsaInfo *info = isa_info(code->inst.op);
    return code->kind == CODE_PLAIN && info->format == FMT_DS &&
           (info->flags & (ISA_LOADS | ISA_STORES)) && !(info->flags & ISA_READS_M0) &&
           !(code->inst.mods.flags & INST_GDS);
}

static void open_lds_in(MFunction *function, MBlock *block, bool opens_first) {
    bool is_open = false;
    CodeVec old = block->code;
    block->code = (CodeVec){0};
    for (uint32_t i = 0; i < old.count || opens_first; i++) {
        if (opens_first || (!is_open && is_bounded_by_m0(&old.at[i]))) {
            unsigned all_ones = isa_inline_constant(function->target, UINT32_MAX, ISA_B32);
            CODE_APPEND(function->arena, &block->code, S_MOV_B32, 1, code_reg(REG_M0, 1),
                        code_reg(all_ones, 1));
            is_open = true;
            opens_first = false;
        }
        if (i < old.count) {
            is_open &= !writes_m0(&old.at[i]);
            vec_push(function->arena, &block->code, old.at[i]);
        }
    }
}

void select_open_lds(MFunction *function) {
    bool uses_lds = false;
    bool changes_m0 = false;
    for (uint32_t b = 0;
         b < function->blocks.count && target_has(function->target, FEATURE_LDS_NEEDS_M0); b++) {
        const CodeVec *code = &function->blocks.at[b]->code;
        for (uint32_t i = 0; i < code->count; i++) {
            uses_lds |= is_bounded_by_m0(&code->at[i]);
            changes_m0 |= writes_m0(&code->at[i]);
        }
    }
    for (uint32_t b = 0; uses_lds && b < (changes_m0 ? function->blocks.count : 1); b++)
        open_lds_in(function, function->blocks.at[b], !changes_m0);
}
