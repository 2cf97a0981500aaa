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

static inline void note_operand(Lowering *lowering, unsigned reg, unsigned dwords) {
    unsigned last = reg + dwords - 1;
    /* Testing first keeps each operand from waiting for the store of the one before. */
    if (last < REG_COUNT && !bitset_has(lowering->last_named.words, last))
        bitset_add(lowering->last_named.words, last);
}

static inline void note_result(const Lowering *lowering, unsigned reg, unsigned dwords) {
    uint64_t *written = lowering->function->written.words;
    if (reg >= REG_COUNT)
        return;
    written[reg / 64] |= low_bits(dwords) << reg % 64;
    if (reg % 64 + dwords > 64)
        written[reg / 64 + 1] |= low_bits(dwords) >> (64 - reg % 64);
}

void lower_note_registers(Lowering *lowering, const CodeVec *code, uint32_t first) {
    for (uint32_t i = first; i < code->count; i++) {
        const IsaInst *inst = &code->at[i].inst;
        for (unsigned k = 0; k < inst->operand_count; k++)
            note_operand(lowering, inst->operands[k].reg, inst->operands[k].dwords);
        for (unsigned k = 0; k < inst->def_count; k++)
            note_result(lowering, inst->operands[k].reg, inst->operands[k].dwords);
    }
}

/* The operands of a pseudo-instruction that its code does not show. */
static void note_hidden_operands(Lowering *lowering, const MInst *inst) {
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand operand = inst->operands[i];
        if (operand.kind != OPERAND_TEMP)
            continue;
        note_operand(lowering, operand.reg, operand.dwords);
        if (i < inst->def_count && inst->op != M_ENTRY)
            note_result(lowering, operand.reg, operand.dwords);
    }
    for (unsigned word = 0; inst->op == M_ASM && word < REG_SET_WORDS; word++) {
        lowering->last_named.words[word] |= inst->call->clobbers.words[word];
        lowering->function->written.words[word] |= inst->call->clobbers.words[word];
    }
}

uint32_t lower_bank_end(const RegSet *set, uint32_t first, uint32_t end) {
    for (; end > first; end = (end - 1) & ~63U) {
        uint64_t bits = set->words[(end - 1) / 64] & low_bits((end - 1) % 64 + 1);
        if (bits)
            return ((end - 1) | 63) + 1 - leading_zeros(bits) - first;
    }
    return 0;
}

static void count_registers(const Lowering *lowering) {
    MFunction *function = lowering->function;
    const uint32_t ends[BANK_COUNT] = {function->target->processor->sgprs, REG_AGPR0, REG_COUNT};
    for (unsigned bank = 0; bank < BANK_COUNT; bank++) {
        uint32_t first = lowering->allocation->regions[bank].first;
        uint32_t count = lower_bank_end(&lowering->last_named, first, ends[bank]);
        function->used[bank] = (uint16_t)MAX(function->used[bank], count);
    }
    function->uses_vcc |= bitset_has(lowering->last_named.words, REG_VCC) ||
                          bitset_has(lowering->last_named.words, REG_VCC + 1);
}

static void use_accumulating_form(const Target *target, IsaInst *inst) {
    IsaOperand *operands = inst->operands;
    if (operands[0].reg != operands[3].reg || !isa_has(target, accumulating_form(inst->op)) ||
        (operands[0].mods | operands[1].mods | operands[2].mods | operands[3].mods) ||
        inst->mods.encoding != ENC_AUTO || inst->mods.flags || inst->mods.omod)
        return;
    if (!reg_is_vgpr(operands[2].reg)) {
        IsaOperand first = operands[1];
        if (!reg_is_vgpr(first.reg))
            return;
        operands[1] = operands[2];
        operands[2] = first;
    }
    inst->op = accumulating_form(inst->op);
}

static CodeInst *append(Lowering *lowering, unsigned op, CodeKind kind) {
    CodeInst *added = code_append_bare(lowering->function->arena, lowering->code, op);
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
    uint32_t literal = 0;
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        const MOperand *operand = &inst->operands[i];
        real->operands[i] = (IsaOperand){operand->reg, operand->dwords, operand->mods};
        literal = operand->reg == REG_LITERAL ? operand->value : literal;
        note_operand(lowering, operand->reg, operand->dwords);
    }
    for (uint32_t i = 0; i < inst->def_count; i++)
        note_result(lowering, inst->operands[i].reg, inst->operands[i].dwords);
    real->literal = literal;
    added->location = inst->location;
    added->mem = inst->mem;
    added->flags = inst->flags & MINST_SOFT_WAIT ? CODE_SOFT_WAIT : 0;
    if (accumulating_form(inst->op))
        use_accumulating_form(lowering->target, real);
}

static void lower_copy(Lowering *lowering, const MInst *inst) {
    const MOperand *result = inst->operands, *source = result + inst->def_count;
    MoveVec *moves = &lowering->moves;
    for (unsigned at = 0; source < inst->operands + inst->operand_count; source++) {
        vec_reserve(lowering->function->scratch, moves, moves->count + source->dwords);
        for (unsigned k = 0; k < source->dwords; k++) {
            uint16_t to = (uint16_t)(result->reg + at), from = (uint16_t)(source->reg + k);
            uint32_t bits = k ? (uint32_t)((int32_t)source->value >> 31) : source->value;
            if (source->kind == OPERAND_CONST)
                moves->at[moves->count++] = (Move){to, REG_LITERAL, bits};
            else if (source->kind != OPERAND_UNDEF && to != from)
                moves->at[moves->count++] = (Move){to, from, 0};
            if (++at == result->dwords) {
                result++;
                at = 0;
            }
        }
    }
    if (moves->count)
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

static void lower_mark(Lowering *lowering, const MInst *inst) {
    unsigned number = isa_inline_constant(lowering->target, inst->mods.raw, ISA_B32);
    LOWER(lowering, V_MOV_B32, 1, code_reg(inst->operands[0].reg, 1), code_reg(number, 1))
        ->inst.literal = number == REG_LITERAL ? inst->mods.raw : 0;
}

static void lower_pseudo(Lowering *lowering, const MInst *inst) {
    MFunction *function = lowering->function;
    switch (inst->op) {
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
    case M_MARK_LANES:
        lower_mark(lowering, inst);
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
    note_hidden_operands(lowering, inst);
}

static void lower_block(Lowering *lowering, MBlock *block) {
    CodeVec *code = lowering->code = &block->code;
    lowering->block = block;
    uint32_t phis = block_phi_count(block), count = block->insts.count - phis;
    uint32_t room = count + count / 8 + (count > 1 || vec_last(&block->insts)->op != M_JUMP);
    *code = (CodeVec){NEW_RAW(lowering->function->arena, CodeInst, room), 0, room};
    for (lowering->index = phis; lowering->index < block->insts.count; lowering->index++) {
        const MInst *inst = block->insts.at[lowering->index];
        if (!mir_is_pseudo(inst->op)) {
            lower_real(lowering, inst);
            continue;
        }
        uint32_t first = code->count;
        lower_pseudo(lowering, inst);
        for (uint32_t i = first; i < code->count; i++)
            code->at[i].location = inst->location;
        lower_note_registers(lowering, code, first);
    }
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
    count_registers(&lowering);
    frame_finish(&lowering);
    count_registers(&lowering);
}
