/* Turns assigned machine IR into physical code, block by block, and counts the registers. */
#include "gcn/regalloc/lower.h"

#include "gcn/abi.h"
#include "gcn/select/select.h"

static bool are_unused(const Lowering *lowering, unsigned first, unsigned dwords,
                       const RegSet *avoided, bool frugal) {
    const MFunction *function = lowering->function;
    for (unsigned reg = first; reg < first + dwords; reg++)
        if (bitset_has(lowering->taken.words, reg) || bitset_has(function->reserved.words, reg) ||
            (avoided && bitset_has(avoided->words, reg)) ||
            (frugal && bitset_has(function->callee_saved.words, reg)))
            return false;
    return true;
}

unsigned lower_take_unused(Lowering *lowering, Bank bank, unsigned dwords, const RegSet *avoided) {
    const MFunction *function = lowering->function;
    unsigned first = lowering->allocation->regions[bank].first, end = first + function->limit[bank];
    for (int frugal = !function->is_entry; frugal >= 0; frugal--) {
        for (unsigned reg = first; reg + dwords <= end; reg += dwords) {
            if (!are_unused(lowering, reg, dwords, avoided, frugal))
                continue;
            for (unsigned i = 0; i < dwords; i++)
                bitset_add(lowering->taken.words, reg + i);
            return reg;
        }
    }
    return REG_NONE;
}

static unsigned take_spare(Lowering *lowering, uint16_t *spare, Bank bank, unsigned dwords) {
    if (*spare == REG_NONE)
        *spare = (uint16_t)lower_take_unused(lowering, bank, dwords, NULL);
    if (*spare == REG_NONE)
        ir_fail_at(lowering->function->function, 0, "ran out of registers to copy values through");
    return *spare;
}

unsigned lower_spare_sgpr(Lowering *lowering, Spare spare) {
    return take_spare(lowering, &lowering->spare_pairs[spare / 2], BANK_SGPR, 2) + spare % 2;
}

unsigned lower_spare_vgpr(Lowering *lowering, Spare spare) {
    return take_spare(lowering, &lowering->spare_vgprs[spare], BANK_VGPR, 1);
}

bool lower_scc_is_live(const Lowering *lowering) {
    enum { LOOK_AHEAD = 256 };
    const MBlock *block = lowering->block;
    for (uint32_t i = lowering->index; block && i < block->insts.count; i++) {
        uint32_t flags = mir_op_flags(block->insts.at[i]->op);
        if ((flags & ISA_READS_SCC) || i > lowering->index + LOOK_AHEAD)
            return true;
        if (flags & ISA_WRITES_SCC)
            break;
    }
    return false;
}

static inline void note_register(MFunction *function, unsigned reg, unsigned dwords) {
    unsigned end = reg + dwords;
    if (reg_is_vgpr(reg))
        function->used[BANK_VGPR] = (uint16_t)MAX(function->used[BANK_VGPR], end - REG_VGPR0);
    else if (reg == REG_VCC || reg == REG_VCC + 1)
        function->uses_vcc = true;
    else if (reg < function->target->processor->sgprs)
        function->used[BANK_SGPR] = (uint16_t)MAX(function->used[BANK_SGPR], end);
    else if (reg_is_agpr(reg))
        function->used[BANK_AGPR] = (uint16_t)MAX(function->used[BANK_AGPR], end - REG_AGPR0);
}

static inline void note_operand(MFunction *function, unsigned reg, unsigned dwords,
                                bool is_result) {
    note_register(function, reg, dwords);
    for (unsigned i = 0; is_result && reg < REG_COUNT && i < dwords; i++)
        bitset_add(function->written.words, reg + i);
}

void lower_note_registers(Lowering *lowering, const CodeVec *code, uint32_t first) {
    for (uint32_t i = first; i < code->count; i++) {
        const IsaInst *inst = &code->at[i].inst;
        for (unsigned k = 0; k < inst->operand_count; k++)
            note_operand(lowering->function, inst->operands[k].reg, inst->operands[k].dwords,
                         k < inst->def_count);
    }
}

/* The operands of a pseudo-instruction that its code does not show. */
static void note_hidden_operands(MFunction *function, const MInst *inst) {
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand operand = inst->operands[i];
        if (operand.kind == OPERAND_TEMP)
            note_operand(function, operand.reg, operand.dwords,
                         i < inst->def_count && inst->op != M_ENTRY);
    }
    if (inst->op == M_ASM)
        for_each_bit (reg, inst->call->clobbers.words, REG_SET_WORDS)
            note_operand(function, reg, 1, true);
}

static void use_accumulating_form(const Target *target, IsaInst *inst) {
    IsaInst shorter = *inst;
    IsaOperand *operands = shorter.operands;
    shorter.op = accumulating_form(inst->op);
    if (operands[0].reg != operands[3].reg || !isa_has(target, shorter.op) ||
        (operands[0].mods | operands[1].mods | operands[2].mods | operands[3].mods) ||
        inst->mods.encoding != ENC_AUTO)
        return;
    if (!reg_is_vgpr(operands[2].reg)) {
        operands[1] = inst->operands[2];
        operands[2] = inst->operands[1];
    }
    if (reg_is_vgpr(operands[2].reg) && !inst->mods.flags && !inst->mods.omod)
        *inst = shorter;
}

static CodeInst *append(Lowering *lowering, unsigned op, CodeKind kind) {
    CodeInst *added = code_append(lowering->function->arena, lowering->code, op, 0, 0, NULL);
    added->kind = (uint8_t)kind;
    return added;
}

static void lower_real(Lowering *lowering, const MInst *inst) {
    CHECK(lowering->function->context, inst->operand_count <= ISA_MAX_OPERANDS);
    CodeInst *added = append(lowering, inst->op, CODE_PLAIN);
    IsaInst *real = &added->inst;
    real->def_count = (uint8_t)inst->def_count;
    real->operand_count = (uint8_t)inst->operand_count;
    real->mods = inst->mods;
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand operand = inst->operands[i];
        real->operands[i] = (IsaOperand){operand.reg, operand.dwords, operand.mods};
        if (operand.kind == OPERAND_CONST && operand.reg == REG_LITERAL)
            real->literal = operand.value;
    }
    added->mem = inst->mem;
    added->flags = inst->flags & MINST_SOFT_WAIT ? CODE_SOFT_WAIT : 0;
    if (accumulating_form(inst->op))
        use_accumulating_form(lowering->target, real);
}

static void lower_copy(Lowering *lowering, const MInst *inst) {
    const MOperand *end = inst->operands + inst->def_count;
    DwordCursor results = {inst->operands, 0}, sources = {end, 0};
    while (results.operand < end) {
        MOperand result = cursor_next(lowering->target, &results);
        MOperand source = cursor_next(lowering->target, &sources);
        Move move = {result.reg, source.kind == OPERAND_CONST ? REG_LITERAL : source.reg,
                     source.value};
        if (source.kind != OPERAND_UNDEF)
            vec_push(lowering->function->scratch, &lowering->moves, move);
    }
    lower_parallel_copy(lowering);
}

static void add_symbol(CodeInst *code, const MInst *inst, unsigned relocation, int32_t bias) {
    code->kind = CODE_SYMBOL;
    code->relocation = (uint8_t)relocation;
    code->global = inst->global;
    code->inst.literal = (uint32_t)inst->mods.offset + (uint32_t)bias;
}

static void lower_address(Lowering *lowering, const MInst *inst) {
    /* How far each literal is from the end of s_getpc. */
    enum { LOW_DISTANCE = 4, HIGH_DISTANCE = 12 };
    unsigned reg = inst->operands[0].reg, relocation = inst->mods.raw;
    IsaOperand low = code_reg(reg, 1), high = code_reg(reg + 1, 1);
    IsaOperand literal = code_reg(REG_LITERAL, 1);
    if (relocation == RELOC_ABS32_LO || relocation == RELOC_ABS32_HI) {
        add_symbol(LOWER(lowering, S_MOV_B32, 1, low, literal), inst, relocation, 0);
        return;
    }
    LOWER(lowering, S_GETPC_B64, 1, code_reg(reg, 2));
    int32_t extension = abi_pc_needs_extension(lowering->target) ? 4 : 0;
    if (extension)
        LOWER(lowering, S_SEXT_I32_I16, 1, high, high)->flags = CODE_GLUED;
    add_symbol(LOWER(lowering, S_ADD_U32, 1, low, low, literal), inst, relocation,
               LOW_DISTANCE + extension);
    vec_last(lowering->code).flags = CODE_GLUED;
    add_symbol(LOWER(lowering, S_ADDC_U32, 1, high, high, literal), inst, relocation + 1,
               HIGH_DISTANCE + extension);
    vec_last(lowering->code).flags = CODE_GLUED;
}

static void lower_call(Lowering *lowering, const MInst *inst) {
    CodeInst *added = LOWER(lowering, S_SWAPPC_B64, 1, code_reg(REG_RETURN_ADDRESS, 2),
                            code_reg(inst->operands[inst->def_count].reg, 2));
    added->kind = CODE_CALL;
    added->call = inst->call;
}

static void lower_return(Lowering *lowering, const MInst *inst) {
    if (abi_falls_through(lowering->function)) {
        append(lowering, S_NOP, CODE_RETURN);
        return;
    }
    if (lowering->function->is_entry) {
        append(lowering, S_ENDPGM, CODE_RETURN);
        return;
    }
    CodeInst *added = LOWER(lowering, S_SETPC_B64, 0, code_reg(inst->operands[0].reg, 2));
    added->kind = CODE_RETURN;
    added->call = inst->call;
}

static void lower_branch(Lowering *lowering, unsigned conditional) {
    const MBlockVec *succs = &lowering->block->wave_succs;
    if (conditional)
        append(lowering, conditional, CODE_BRANCH)->target = succs->at[0];
    append(lowering, S_BRANCH, CODE_BRANCH)->target = vec_last(succs);
}

static void lower_pseudo(Lowering *lowering, const MInst *inst) {
    MFunction *function = lowering->function;
    switch (inst->op) {
    case M_PHI:
    case M_SCHED_BARRIER:
    case M_SCHED_GROUP:
    case M_SCHED_STRATEGY:
    case M_WAVE_BARRIER:
        return;
    case M_COPY:
    case M_CONCAT:
    case M_SPLIT:
    case M_MOVE:
        lower_copy(lowering, inst);
        return;
    case M_FENCE:
        append(lowering, ISA_INVALID, CODE_FENCE)->mem = inst->mem;
        return;
    case M_JUMP:
        lower_branch(lowering, ISA_INVALID);
        return;
    case M_BRANCH_SCC:
        lower_branch(lowering, S_CBRANCH_SCC1);
        return;
    case M_BRANCH_EXEC:
        lower_branch(lowering, S_CBRANCH_EXECNZ);
        return;
    case M_ENTRY:
        break;
    case M_ADDRESS:
        lower_address(lowering, inst);
        break;
    case M_CALL:
        lower_call(lowering, inst);
        break;
    case M_RETURN:
        lower_return(lowering, inst);
        break;
    case M_ASM:
        abi_lower_asm(function, inst, lowering->code);
        break;
    default:
        select_lower_pseudo(function, inst, lowering->code);
    }
    note_hidden_operands(function, inst);
}

static void lower_block(Lowering *lowering, MBlock *block) {
    CodeVec *code = lowering->code = &block->code;
    lowering->block = block;
    vec_reserve(lowering->function->arena, code, block->insts.count + block->insts.count / 8 + 1);
    for (lowering->index = 0; lowering->index < block->insts.count; lowering->index++) {
        const MInst *inst = block->insts.at[lowering->index];
        uint32_t first = code->count;
        if (mir_is_pseudo(inst->op))
            lower_pseudo(lowering, inst);
        else
            lower_real(lowering, inst);
        for (uint32_t i = first; i < code->count; i++)
            code->at[i].location = inst->location;
    }
    lower_note_registers(lowering, code, 0);
}

static void hoist_moves(MFunction *function) {
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        MInstVec *insts = &function->blocks.at[i]->insts;
        if (!function->allocation->hoisted[i])
            continue;
        block_add_last(function, function->allocation->hoisted[i], insts->at[0]);
        memmove((void *)insts->at, (const void *)(insts->at + 1), --insts->count * sizeof(MInst *));
    }
}

void lower_to_code(MFunction *function) {
    Allocation *allocation = function->allocation;
    uint32_t locations = allocation->regions[CLASS_STACK].first + allocation->stack_slots;
    Lowering lowering = {.function = function,
                         .target = function->target,
                         .allocation = allocation,
                         .taken = allocation->occupied,
                         .spare_pairs = {REG_NONE, REG_NONE, REG_NONE},
                         .spare_vgprs = {REG_NONE, REG_NONE, REG_NONE},
                         .readers = NEW_ARRAY(function->scratch, uint16_t, locations),
                         .writer = NEW_ARRAY(function->scratch, uint16_t, locations)};
    for (uint32_t i = 0; i < allocation->lane_vgprs.count; i++)
        bitset_add(lowering.taken.words, allocation->lane_vgprs.at[i]);
    for (unsigned word = 0; word < REG_SET_WORDS; word++)
        lowering.taken.words[word] |= allocation->regions[CLASS_WHOLE].allowed.words[word];
    if (allocation->hoisted)
        hoist_moves(function);
    frame_place_slots(&lowering);
    for (uint32_t i = 0; i < function->blocks.count; i++)
        lower_block(&lowering, function->blocks.at[i]);
    frame_finish(&lowering);
}
