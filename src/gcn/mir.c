/* Creating machine functions, blocks, temporaries and instructions. */
#include "gcn/mir.h"

const uint32_t mir_pseudo_flags[] = {
#define PSEUDO(name, text, flags) flags,
#include "gcn/pseudos.def"
#undef PSEUDO
};

static const char *const pseudo_names[] = {
#define PSEUDO(name, text, flags) text,
#include "gcn/pseudos.def"
#undef PSEUDO
};

const char *mir_op_name(unsigned op) {
    return mir_is_pseudo(op) ? pseudo_names[op - ISA_OP_COUNT] : isa_info(op)->name;
}

MOperand operand_const(const Target *target, int32_t value, unsigned dwords) {
    unsigned reg = dwords == 1 ? isa_inline_constant(target, (uint32_t)value, ISA_B32)
                               : isa_inline_constant(target, (uint64_t)(int64_t)value, ISA_B64);
    return operand_packed((MOperand){.value = (uint32_t)value,
                                     .reg = (uint16_t)reg,
                                     .kind = OPERAND_CONST,
                                     .dwords = (uint8_t)dwords});
}

MOperand operand_slice(const Target *target, MOperand whole, unsigned offset, unsigned dwords) {
    if (whole.kind == OPERAND_CONST && dwords != whole.dwords) {
        int32_t value = (int32_t)whole.value;
        return operand_const(target, offset ? value >> 31 : value, dwords);
    }
    if (whole.kind == OPERAND_TEMP)
        whole.offset = (uint8_t)(whole.offset + offset);
    if (whole.kind != OPERAND_CONST && whole.reg != REG_NONE)
        whole.reg = (uint16_t)(whole.reg + offset);
    whole.dwords = (uint8_t)dwords;
    return operand_packed(whole);
}

/* Its first wave edges lie right after it. */
MBlock *mir_new_block(MFunction *function) {
    enum { ROOM = 2 };
    struct Roomy {
        MBlock block;
        MBlock *preds[ROOM], *succs[ROOM];
    } *added = NEW_RAW(function->arena, struct Roomy, 1);
    added->block =
        (MBlock){.wave_preds = {added->preds, 0, ROOM}, .wave_succs = {added->succs, 0, ROOM}};
    return &added->block;
}

static MBlockVec mirror_edges(MFunction *function, const BlockVec *edges) {
    MBlockVec mirrored = {NEW_RAW(function->arena, MBlock *, edges->count), edges->count,
                          edges->count};
    for (uint32_t i = 0; i < edges->count; i++)
        mirrored.at[i] = function->blocks.at[edges->at[i]->index];
    return mirrored;
}

void mir_mirror_blocks(MFunction *function) {
    const Function *source = function->function;
    Arena *arena = function->arena;
    vec_reserve(arena, &function->blocks, source->blocks.count);
    for_each_block (block, source) {
        vec_push(arena, &function->blocks, mir_new_block(function));
        vec_last(&function->blocks)->index = block->index;
    }
    for (uint32_t i = 0; i < source->loops.count; i++) {
        const Loop *loop = source->loops.at[i];
        MLoop *mirrored = NEW(arena, MLoop);
        *mirrored = (MLoop){.header = function->blocks.at[loop->header->index],
                            .last = function->blocks.at[loop->latch->index],
                            .parent = loop->parent ? function->loops.at[loop->parent->index] : NULL,
                            .depth = loop->depth,
                            .divergent_exit = loop->divergent_exit};
        vec_push(arena, &function->loops, mirrored);
    }
    for_each_block (block, source) {
        MBlock *mirrored = function->blocks.at[block->index];
        mirrored->loop = block->loop ? function->loops.at[block->loop->index] : NULL;
        mirrored->preds = mirror_edges(function, &block->preds);
        mirrored->succs = mirror_edges(function, &block->succs);
    }
}

MFunction *mir_create(Function *function) {
    MFunction *machine = NEW(function->arena, MFunction);
    machine->function = function;
    machine->target = function->target;
    machine->options = &function->module->options;
    machine->context = function->context;
    machine->arena = function->arena;
    machine->scratch = function->scratch;
    vec_push(machine->arena, &machine->temps, (Temp){0});
    return machine;
}

static inline MOperand new_temp(MFunction *function, Bank bank, unsigned dwords, uint8_t flags) {
    uint32_t number = function->temps.count;
    vec_push(function->arena, &function->temps,
             (Temp){(uint8_t)bank, (uint8_t)dwords, flags, NULL});
    return operand_packed((MOperand){
        .value = number, .reg = REG_NONE, .kind = OPERAND_TEMP, .dwords = (uint8_t)dwords});
}

MOperand mir_new_temp(MFunction *function, Bank bank, unsigned dwords) {
    return new_temp(function, bank, dwords, 0);
}

MOperand mir_new_mask(MFunction *function) {
    return new_temp(function, BANK_SGPR, target_mask_dwords(function->target), TEMP_MASK);
}

MInst *mir_new(MFunction *function, unsigned op, uint32_t def_count, uint32_t operand_count,
               const MOperand *operands) {
    MInst *inst = mir_allocate(function, op, def_count, operand_count);
    for (uint32_t i = 0; i < operand_count; i++)
        inst->operands[i] = operands ? operands[i] : operand_none();
    if (!operands || !def_count)
        return inst;
    for (uint32_t i = 0; i < def_count; i++)
        if (operands[i].kind == OPERAND_TEMP)
            mir_temp(function, operands[i])->def = inst;
    uint32_t flags = mir_op_flags(op);
    if (flags & ISA_EARLY_CLOBBER)
        inst->operands[0].flags |= OPERAND_EARLY_CLOBBER;
    if ((flags & ISA_TIED) && operand_count > def_count) {
        inst->operands[operand_count - 1].flags |= OPERAND_TIED;
        inst->operands[operand_count - 1].tie = 0;
    }
    return inst;
}

MInst *mir_emit(MBuilder *builder, unsigned op, uint32_t def_count, uint32_t operand_count,
                const MOperand *operands) {
    MInst *inst = mir_new(builder->function, op, def_count, operand_count, operands);
    inst->location = builder->location;
    vec_push(builder->function->arena, builder->insts, inst);
    return inst;
}

MOperand mir_copy(MBuilder *builder, Bank bank, MOperand source) {
    MOperand result = mir_new_temp(builder->function, bank, source.dwords);
    MIR_EMIT(builder, M_COPY, 1, result, source);
    return result;
}

CodeInst *code_append(Arena *arena, CodeVec *code, unsigned op, unsigned def_count,
                      unsigned operand_count, const IsaOperand *operands) {
    CodeInst *added = code_append_bare(arena, code, op);
    added->inst.def_count = (uint8_t)def_count;
    added->inst.operand_count = (uint8_t)operand_count;
    for (unsigned i = 0; i < operand_count; i++)
        added->inst.operands[i] = operands[i];
    return added;
}

void inst_add_pinned(const MInst *inst, RegSet *pinned) {
    for (unsigned word = 0; word < REG_SET_WORDS && inst_has_clobbers(inst); word++)
        pinned->words[word] |= inst->call->clobbers.words[word];
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand operand = inst->operands[i];
        if (operand.kind == OPERAND_TEMP && (operand.flags & OPERAND_FIXED))
            for (unsigned k = 0; k < operand.dwords; k++)
                bitset_add(pinned->words, operand.reg + k);
    }
}
