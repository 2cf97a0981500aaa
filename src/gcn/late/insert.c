#include "gcn/late/insert.h"

IsaInst late_instruction(Insertion insertion) {
    const IsaInfo *info = isa_info(insertion.op);
    IsaInst inst = {.op = insertion.op,
                    .def_count = info->def_count,
                    .operand_count = info->operand_count,
                    .mods.offset = insertion.immediate};
    for (unsigned i = 0; i < info->operand_count; i++)
        inst.operands[i] = info->slots[i].type == ISA_MASK
                               ? code_reg(REG_NULL, 1)
                               : code_reg(insertion.reg, info->slots[i].dwords);
    if (insertion.op == S_MOV_B32 && insertion.reg == REG_NULL)
        inst.operands[1].reg = REG_INLINE_ZERO;
    return inst;
}

void late_apply(MFunction *function, MBlock *block, const Insertions *insertions) {
    if (!insertions->count)
        return;
    const CodeVec old = block->code;
    uint32_t capacity = old.count + insertions->count, copied = 0;
    CodeVec code = {NEW_RAW(function->arena, CodeInst, capacity), 0, capacity};
    for (uint32_t i = 0; i <= insertions->count; i++) {
        uint32_t end = i < insertions->count ? insertions->at[i].before : old.count;
        if (end > copied) {
            memcpy(code.at + code.count, old.at + copied, (end - copied) * sizeof(CodeInst));
            code.count += end - copied;
            copied = end;
        }
        if (i < insertions->count && insertions->at[i].op == ISA_INVALID)
            copied++;
        else if (i < insertions->count)
            code.at[code.count++] =
                (CodeInst){.inst = late_instruction(insertions->at[i]),
                           .location = end < old.count ? old.at[end].location : 0};
    }
    block->code = code;
}
