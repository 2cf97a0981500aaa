/* One forward pass over the variable's span. The graph is reducible and its loops are contiguous,
 * so a header needs a phi exactly when an update lies in its range. */
#include "gcn/wave_variable.h"

static void insert_at(MFunction *function, MBlock *block, uint32_t place, MInst *inst) {
    MInstVec *insts = &block->insts;
    vec_push(function->arena, insts, inst);
    memmove(insts->at + place + 1, insts->at + place, (insts->count - 1 - place) * sizeof(MInst *));
    insts->at[place] = inst;
}

void wave_insert_after_exec(MFunction *function, MBlock *block, MInst *inst) {
    uint32_t place = 0;
    while (place < block->insts.count &&
           (block->insts.at[place]->op == M_PHI || block->insts.at[place]->op == M_ENTRY))
        place++;
    for (uint32_t i = place; function_is_shader(function->function) && i < block->insts.count;
         i++) {
        const MInst *other = block->insts.at[i];
        if (other->op == MASK_OP(function->target, S_AND) && other->operands[0].reg == REG_EXEC)
            place = i + 1;
    }
    insert_at(function, block, place, inst);
}

void wave_variable_add(MFunction *function, WaveVariable *variable, MBlock *block, MOperand lanes) {
    MBuilder builder = {function, &block->insts, 0};
    MInst *update = MIR_EMIT(&builder, MASK_OP(function->target, S_OR), 1, mir_new_mask(function),
                             lanes, operand_none());
    vec_push(function->scratch, &variable->updates, (WaveAccess){block, update, 2, update});
}

static MOperand add_phi(MFunction *function, MBlock *block, const MOperand *values) {
    MInst *phi = mir_new(function, M_PHI, 1, block->wave_preds.count + 1, NULL);
    phi->operands[0] = mir_new_mask(function);
    mir_temp(function, phi->operands[0])->def = phi;
    for (uint32_t i = 0; i < block->wave_preds.count; i++)
        phi->operands[i + 1] = values[block->wave_preds.at[i]->index];
    insert_at(function, block, 0, phi);
    return phi->operands[0];
}

static MOperand value_at_start(MFunction *function, MBlock *block, const MOperand *values) {
    MOperand first = values[block->wave_preds.at[0]->index];
    for (uint32_t i = 1; i < block->wave_preds.count; i++) {
        const MBlock *pred = block->wave_preds.at[i];
        if (pred->index < block->index && values[pred->index].value != first.value)
            return add_phi(function, block, values);
    }
    return first;
}

static MOperand apply(MFunction *function, WaveAccess access, MOperand value, MOperand zero) {
    MInst *inst = access.inst;
    inst->operands[access.operand] = value;
    if (value.value == zero.value && inst == access.update) {
        inst->op =
            inst->operands[1].kind == OPERAND_REG ? MASK_OP(function->target, S_MOV) : M_COPY;
        inst->operand_count = 2;
    }
    return access.update->operands[0];
}

void wave_variable_resolve(MFunction *function, WaveVariable *variable, MOperand *values) {
    const Target *target = function->target;
    MOperand zero = mir_new_mask(function);
    MOperand operands[] = {zero, operand_const(target, 0, zero.dwords)};
    MInst *clear = mir_new(function, MASK_OP(target, S_MOV), 1, 2, operands);
    MBlock *start = variable->start;
    uint32_t place = start->insts.count - 1;
    while (place && (start->insts.at[place]->flags & MINST_GLUED))
        place--;
    insert_at(function, start, place, clear);
    values[start->index] = zero;

    uint32_t end = variable->updates.count ? vec_last(&variable->updates).block->index : 0;
    for (uint32_t i = 0; i < variable->reads.count; i++)
        end = MAX(end, variable->reads.at[i].block->index);
    const WaveAccess *update = variable->updates.at;
    uint32_t left = variable->updates.count;
    VEC(MOperand) header_phis = {0};
    MBlockVec headers = {0};
    for (uint32_t b = start->index + 1; b <= end; b++) {
        MBlock *block = function->blocks.at[b];
        const MLoop *loop = block->loop;
        if (loop && loop->header == block && left && update->block->index <= loop->last->index) {
            values[b] = add_phi(function, block, values);
            vec_push(function->scratch, &header_phis, values[b]);
            vec_push(function->scratch, &headers, block);
            end = MAX(end, loop->last->index);
        } else {
            values[b] = value_at_start(function, block, values);
        }
        for (; left && update->block == block; update++, left--)
            values[b] = apply(function, *update, values[b], zero);
    }
    for (uint32_t i = 0; i < headers.count; i++)
        mir_temp(function, header_phis.at[i])->def->operands[2] =
            values[headers.at[i]->wave_preds.at[1]->index];
    for (uint32_t i = 0; i < variable->reads.count; i++) {
        WaveAccess read = variable->reads.at[i];
        MOperand *operand = &read.inst->operands[read.operand];
        operand->kind = OPERAND_TEMP;
        operand->value = values[read.block->index].value;
        operand->dwords = operand->dwords ? operand->dwords : zero.dwords;
    }
}
