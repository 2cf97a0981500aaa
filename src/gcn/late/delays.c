/* Adds s_delay_alu hints on RDNA 3. Without one, an instruction whose source is not ready stalls
 * the ALU for all waves; with one, other waves run meanwhile. A hint takes an instruction's room,
 * so it is given only where it saves the most: in innermost loops, for a result that the very next
 * vector instruction reads. */
#include "gcn/late/delays.h"

enum { VALU_DEP_1 = 1, SKIP_SHIFT = 4, SECOND_SHIFT = 7, LONGEST_SKIP = 5 };

static bool reads_result(const IsaInst *inst, const IsaInst *producer) {
    for (unsigned i = 0; i < producer->def_count; i++)
        for (unsigned j = inst->def_count; j < inst->operand_count; j++)
            if (isa_is_vector(producer->operands[i].reg) &&
                isa_overlap(producer->operands[i], inst->operands[j]))
                return true;
    return false;
}

static void hint_block(MFunction *function, MBlock *block, Insertions *hints) {
    const IsaInst *producer = NULL;
    bool has_room = false; /* the last hint can take a second instruction */
    hints->count = 0;
    for (uint32_t i = 0; i < block->code.count; i++) {
        const CodeInst *code = &block->code.at[i];
        const IsaInfo *info = isa_info(code->inst.op);
        has_room &= code->kind == CODE_PLAIN;
        if (info->format <= FMT_SOPC && code->kind == CODE_PLAIN)
            continue;
        bool is_vector = late_is_vector_alu(info);
        if (is_vector && producer && !(code->flags & CODE_GLUED) &&
            reads_result(&code->inst, producer)) {
            uint32_t skip = has_room ? i - vec_last(hints).before : UINT32_MAX;
            has_room = skip > LONGEST_SKIP;
            if (has_room)
                vec_push(function->scratch, hints, (Insertion){i, S_DELAY_ALU, 0, VALU_DEP_1});
            else
                vec_last(hints).immediate |=
                    (int32_t)(skip << SKIP_SHIFT | VALU_DEP_1 << SECOND_SHIFT);
        }
        producer =
            is_vector && !(info->flags & (ISA_TRANSCENDENTAL | ISA_MATRIX)) ? &code->inst : NULL;
    }
    late_apply(function, block, hints);
}

void delays_insert(MFunction *function) {
    const MBlockVec *blocks = &function->blocks;
    bool *has_inner = NEW_ARRAY(function->scratch, bool, blocks->count);
    Insertions hints = {0};
    for (uint32_t b = 0; b < blocks->count; b++) {
        const MLoop *loop = blocks->at[b]->loop;
        if (loop && loop->parent)
            has_inner[loop->parent->header->index] = true;
    }
    for (uint32_t b = 0; b < blocks->count; b++)
        if (blocks->at[b]->loop && !has_inner[blocks->at[b]->loop->header->index])
            hint_block(function, blocks->at[b], &hints);
}
