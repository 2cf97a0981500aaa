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

/* Closes the gaps of the removals, and returns how many insertions are left. */
static uint32_t remove_marked(CodeVec *code, Insertions *insertions) {
    uint32_t kept = 0, removed = 0, moved = 0;
    for (uint32_t i = 0; i <= insertions->count; i++) {
        Insertion insertion =
            i < insertions->count ? insertions->at[i] : (Insertion){.before = code->count};
        if (insertion.op != ISA_INVALID) {
            insertion.before -= removed;
            insertions->at[kept++] = insertion;
            continue;
        }
        if (removed)
            memmove(code->at + moved - removed, code->at + moved,
                    (insertion.before - moved) * sizeof(CodeInst));
        moved = insertion.before + 1;
        removed += i < insertions->count;
    }
    code->count -= removed;
    return kept;
}

/* It works from the end, in place if there is room, and else leaves room for the later passes. */
void late_apply(MFunction *function, MBlock *block, Insertions *insertions) {
    CodeVec *code = &block->code;
    uint32_t count = insertions->count ? remove_marked(code, insertions) : 0, end = code->count;
    const CodeInst *old = code->at;
    if (end + count > code->capacity) {
        code->capacity = end + count + end / 8 + 2;
        code->at = NEW_RAW(function->arena, CodeInst, code->capacity);
    }
    code->count += count;
    for (uint32_t location = 0; count; count--) {
        Insertion insertion = insertions->at[count - 1];
        if (insertion.before < end) {
            location = old[insertion.before].location;
            memmove(code->at + insertion.before + count, old + insertion.before,
                    (end - insertion.before) * sizeof(CodeInst));
        }
        end = insertion.before;
        code->at[end + count - 1] =
            (CodeInst){.inst = late_instruction(insertion), .location = location};
    }
    if (old != code->at && end)
        memcpy(code->at, old, end * sizeof(CodeInst));
}
