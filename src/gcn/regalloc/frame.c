/* The stack frame: access to it, and the prologue and epilogues of a callable function.
 *
 * After the locals come the spill slots, the caller's whole-wave VGPRs and its other vector
 * registers. The caller's SGPRs and frame pointer are kept in lanes of a further VGPR.
 */
#include "gcn/abi.h"
#include "gcn/regalloc/lower.h"

enum { STACK_ALIGNMENT = 16, MAX_ACCESS_DWORDS = 4 };

static bool uses_flat_scratch(const Target *target) {
    return target_has(target, FEATURE_FLAT_SCRATCH);
}

unsigned frame_access_width(const Target *target) {
    return uses_flat_scratch(target) ? MAX_ACCESS_DWORDS : 1;
}

/* What an offset adds to the stack or frame pointer. */
static uint32_t pointer_distance(const Target *target, uint32_t bytes) {
    return uses_flat_scratch(target) ? bytes : bytes * target->wave_size;
}

static void add_constant(Lowering *lowering, unsigned to, unsigned from, uint32_t bits) {
    unsigned constant = isa_inline_constant(lowering->target, bits, ISA_B32);
    CodeInst *added =
        LOWER(lowering, S_ADD_I32, 1, code_reg(to, 1), code_reg(from, 1), code_reg(constant, 1));
    added->inst.literal = constant == REG_LITERAL ? bits : 0;
}

static IsaInst access_inst(const MFunction *function, bool stores, IsaOperand data, unsigned base,
                           uint32_t offset) {
    static const uint16_t scratch_ops[2][MAX_ACCESS_DWORDS] = {
        {SCRATCH_LOAD_B32, SCRATCH_LOAD_B64, SCRATCH_LOAD_B96, SCRATCH_LOAD_B128},
        {SCRATCH_STORE_B32, SCRATCH_STORE_B64, SCRATCH_STORE_B96, SCRATCH_STORE_B128}};
    IsaInst inst = {.def_count = !stores, .mods.offset = (int32_t)offset};
    if (!stores)
        inst.operands[inst.operand_count++] = data;
    inst.operands[inst.operand_count++] = code_reg(REG_NONE, 0);
    if (uses_flat_scratch(function->target)) {
        inst.op = scratch_ops[stores][data.dwords - 1];
        inst.operands[inst.operand_count++] = code_reg(base, base != REG_NONE);
    } else {
        inst.op = stores ? BUFFER_STORE_B32 : BUFFER_LOAD_B32;
        inst.operands[inst.operand_count++] = code_reg(function->scratch_descriptor, 4);
        inst.operands[inst.operand_count++] =
            code_reg(base == REG_NONE ? REG_INLINE_ZERO : base, 1);
    }
    if (stores)
        inst.operands[inst.operand_count++] = data;
    return inst;
}

/* Puts the frame's base plus an offset into a spare SGPR. */
static unsigned far_address(Lowering *lowering, uint32_t offset) {
    unsigned address = lower_spare_sgpr(lowering, lowering->address_spare);
    uint32_t distance = pointer_distance(lowering->target, offset);
    if (lowering->frame_base == REG_NONE) {
        lower_constant(lowering, address, distance);
        return address;
    }
    IsaOperand reg = code_reg(address, 1), zero = code_reg(REG_INLINE_ZERO, 1);
    if (!lower_scc_is_live(lowering)) {
        add_constant(lowering, address, lowering->frame_base, distance);
        return address;
    }
    /* SCC waits in the lowest bit, which the aligned address does not need. */
    LOWER(lowering, S_ADDC_U32, 1, reg, code_reg(lowering->frame_base, 1), code_reg(REG_LITERAL, 1))
        ->inst.literal = distance;
    LOWER(lowering, S_BITCMP1_B32, 0, reg, zero);
    LOWER(lowering, S_BITSET0_B32, 1, reg, zero, reg);
    return address;
}

void frame_access(Lowering *lowering, bool stores, unsigned reg, unsigned dwords, uint32_t offset) {
    const Target *target = lowering->target;
    IsaOperand data = code_reg(reg, dwords);
    IsaInst inst = access_inst(lowering->function, stores, data, lowering->frame_base, offset);
    if (isa_check(target, &inst))
        inst = access_inst(lowering->function, stores, data, far_address(lowering, offset), 0);
    vec_push(lowering->function->arena, lowering->code,
             (CodeInst){.inst = inst, .mem = lowering->slot_access});
}

/* AGPRs that cost no saving and no occupancy beyond what the limits allow. */
static void find_slot_agprs(Lowering *lowering) {
    const MFunction *function = lowering->function;
    const Allocation *allocation = lowering->allocation;
    uint32_t first = lower_bank_end(&lowering->taken, REG_AGPR0, REG_COUNT);
    uint32_t end = function->limit[BANK_AGPR];
    if (target_has(lowering->target, FEATURE_UNIFIED_VGPRS)) {
        uint32_t vgprs = (uint32_t)align_up(allocation->vgpr_share, UNIFIED_GRANULE);
        end = MIN(end, function->vector_limit - MIN(vgprs, function->vector_limit));
    }
    if (function->options->stress_vgprs)
        end = MIN(end, first + function->options->stress_vgprs / 2);
    lowering->first_slot_agpr = REG_AGPR0 + first;
    for (uint32_t reg = REG_AGPR0 + first; reg < REG_AGPR0 + end; reg++) {
        if (lowering->slot_agprs == allocation->stack_slots ||
            bitset_has(allocation->pinned.words, reg) ||
            bitset_has(function->reserved.words, reg) ||
            (!function->is_entry && bitset_has(function->callee_saved.words, reg)))
            break;
        lowering->slot_agprs++;
    }
}

void frame_place_slots(Lowering *lowering) {
    MFunction *function = lowering->function;
    Frame *frame = &function->frame;
    if (lowering->allocation->stack_slots)
        find_slot_agprs(lowering);
    uint32_t slots = lowering->allocation->stack_slots - lowering->slot_agprs;
    lowering->slot_offset = (uint32_t)align_up(frame->local_bytes, SLOT_BYTES);
    lowering->lane_offset = lowering->slot_offset + slots * SLOT_BYTES;
    uint32_t lanes = lowering->allocation->lane_vgprs.count * lowering->target->wave_size;
    frame->bytes = lowering->lane_offset +
                   (lowering->allocation->regions[CLASS_LANE].count - lanes) * SLOT_BYTES;
    lowering->frame_base = function->is_entry          ? REG_NONE
                           : frame->uses_frame_pointer ? REG_FRAME_POINTER
                                                       : REG_STACK_POINTER;
    MemAccess *access = NEW(function->arena, MemAccess);
    *access = (MemAccess){
        .size = MAX_ACCESS_DWORDS * SLOT_BYTES, .align = SLOT_BYTES, .space = SPACE_PRIVATE};
    lowering->slot_access = access;
}

typedef struct Saves {
    RegSet passed; /* arguments, results and the targets of returns */
    U32Vec whole, vectors, scalars;
    U32Vec lane_vgprs;      /* for `scalars`, and after them the frame pointer */
    unsigned frame_pointer; /* an SGPR that holds the caller's at both ends of the function */
    bool frame_pointer_in_lane;
    unsigned exec;    /* SGPRs that are free at both ends */
    bool parks_lanes; /* `lane_vgprs` do not survive the body, and wait in the frame */
    uint32_t whole_offset, vector_offset, parked_offset;
} Saves;

static void add_registers(RegSet *set, const MInst *inst) {
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand operand = inst->operands[i];
        for (unsigned k = 0; k < operand.dwords && operand.kind == OPERAND_TEMP; k++)
            bitset_add(set->words, operand.reg + k);
    }
}

/* Aligned SGPRs that belong to nobody on entry and on return. It adds them to `busy`. */
static unsigned take_volatile(const Lowering *lowering, RegSet *busy, unsigned dwords) {
    const MFunction *function = lowering->function;
    for (unsigned reg = 0; reg <= REG_VCC; reg += dwords) {
        bool free = reg == REG_VCC || reg + dwords <= function->limit[BANK_SGPR];
        for (unsigned i = reg; i < reg + dwords; i++)
            free = free && !bitset_has(busy->words, i) &&
                   !bitset_has(function->reserved.words, i) &&
                   !bitset_has(function->callee_saved.words, i);
        for (unsigned i = reg; free && i < reg + dwords; i++)
            bitset_add(busy->words, i);
        if (free)
            return reg;
    }
    ir_fail_at(function->function, 0, "ran out of registers for the prologue");
}

/* A VGPR that the body may use as well. */
static unsigned borrow_vgpr(const Lowering *lowering, const Saves *saves) {
    RegSet busy = saves->passed;
    for (uint32_t i = 0; i < saves->whole.count; i++)
        bitset_add(busy.words, saves->whole.at[i]);
    for (unsigned reg = REG_VGPR0; reg < REG_VGPR0 + lowering->allocation->vgpr_share; reg++)
        if (!bitset_has(busy.words, reg))
            return reg;
    ir_fail_at(lowering->function->function, 0, "ran out of registers for the prologue");
}

static void plan_scalar_saves(Lowering *lowering, Saves *saves) {
    MFunction *function = lowering->function;
    RegSet busy = saves->passed, kept = lowering->allocation->pinned;
    if (function->frame.uses_frame_pointer) {
        for (unsigned word = 0; word < REG_SET_WORDS; word++)
            kept.words[word] |= function->callee_saved.words[word];
        saves->frame_pointer = lower_take_unused(lowering, BANK_SGPR, 1, &kept);
        saves->frame_pointer_in_lane = saves->frame_pointer == REG_NONE;
        if (saves->frame_pointer_in_lane)
            saves->frame_pointer = take_volatile(lowering, &busy, 1);
        bitset_add(busy.words, saves->frame_pointer);
    }
    uint32_t lanes = saves->scalars.count + saves->frame_pointer_in_lane;
    while (saves->lane_vgprs.count * lowering->target->wave_size < lanes) {
        unsigned reg = lower_take_unused(lowering, BANK_VGPR, 1, &lowering->allocation->pinned);
        saves->parks_lanes |= reg == REG_NONE;
        if (reg == REG_NONE)
            reg = borrow_vgpr(lowering, saves);
        vec_push(function->scratch, &saves->lane_vgprs, reg);
        vec_push(function->scratch, &saves->whole, reg);
    }
    /* The spares of the body may hold what is saved, or be saved themselves. */
    saves->exec = take_volatile(lowering, &busy, target_mask_dwords(lowering->target));
    lowering->spare_pairs[0] = (uint16_t)take_volatile(lowering, &busy, 1);
}

static Saves plan_saves(Lowering *lowering) {
    MFunction *function = lowering->function;
    const Allocation *allocation = lowering->allocation;
    Saves saves = {0};
    RegSet returned = {{0}}, whole = allocation->regions[CLASS_WHOLE].allowed;
    for (uint32_t i = 0; i < function->blocks.count; i++)
        if (vec_last(&function->blocks.at[i]->insts)->op == M_RETURN)
            add_registers(&returned, vec_last(&function->blocks.at[i]->insts));
    saves.passed = returned;
    const MInstVec *first = &function->blocks.at[0]->insts;
    for (uint32_t i = 0; i < first->count; i++)
        if (first->at[i]->op == M_ENTRY)
            add_registers(&saves.passed, first->at[i]);
    for (uint32_t i = 0; i < allocation->lane_vgprs.count; i++)
        bitset_add(whole.words, allocation->lane_vgprs.at[i]);
    if (lowering->spare_vgprs[SPARE_LANE] != REG_NONE)
        bitset_add(whole.words, lowering->spare_vgprs[SPARE_LANE]);
    RegSet changed = function->written;
    for (unsigned word = 0; word < REG_SET_WORDS; word++)
        changed.words[word] |= allocation->clobbered.words[word];
    for_each_bit (reg, changed.words, REG_SET_WORDS) {
        if (bitset_has(whole.words, reg))
            vec_push(function->scratch, &saves.whole, reg);
        else if (bitset_has(function->callee_saved.words, reg) &&
                 !bitset_has(returned.words, reg) && !bitset_has(function->reserved.words, reg))
            vec_push(function->scratch, reg < REG_VGPR0 ? &saves.scalars : &saves.vectors, reg);
    }
    plan_scalar_saves(lowering, &saves);
    saves.whole_offset = function->frame.bytes;
    saves.vector_offset = saves.whole_offset + saves.whole.count * SLOT_BYTES;
    saves.parked_offset = saves.vector_offset + saves.vectors.count * SLOT_BYTES;
    function->frame.bytes =
        saves.parked_offset + (saves.parks_lanes ? saves.lane_vgprs.count * SLOT_BYTES : 0);
    return saves;
}

static void transfer_vectors(Lowering *lowering, bool stores, const U32Vec *regs, uint32_t offset) {
    const Target *target = lowering->target;
    for (uint32_t i = 0, dwords; i < regs->count; i += dwords) {
        unsigned reg = regs->at[i];
        bool aligned = reg % 2 == 0 || !target_has(target, FEATURE_ALIGNED_VGPRS);
        for (dwords = 1; aligned && dwords < frame_access_width(target); dwords++)
            if (i + dwords == regs->count || regs->at[i + dwords] != reg + dwords)
                break;
        if (reg_is_agpr(reg) && !target_has(target, FEATURE_UNIFIED_VGPRS))
            ir_fail_at(lowering->function->function, 0, "this processor cannot save AGPRs");
        frame_access(lowering, stores, reg, dwords, offset + i * SLOT_BYTES);
    }
}

static void transfer_whole(Lowering *lowering, bool stores, const Saves *saves, const U32Vec *regs,
                           uint32_t offset) {
    if (!regs->count)
        return;
    const Target *target = lowering->target;
    unsigned dwords = target_mask_dwords(target);
    IsaOperand saved = code_reg(saves->exec, dwords);
    LOWER(lowering, MASK_OP(target, S_OR_SAVEEXEC), 1, saved,
          code_reg(isa_inline_constant(target, UINT64_MAX, ISA_B64), dwords));
    transfer_vectors(lowering, stores, regs, offset);
    LOWER(lowering, MASK_OP(target, S_MOV), 1, code_reg(REG_EXEC, dwords), saved);
}

static void transfer_scalars(Lowering *lowering, bool stores, const Saves *saves) {
    unsigned lanes = lowering->target->wave_size;
    for (uint32_t i = 0; i < saves->scalars.count + saves->frame_pointer_in_lane; i++) {
        unsigned reg = i < saves->scalars.count ? saves->scalars.at[i] : saves->frame_pointer;
        if (stores)
            lower_write_lane(lowering, saves->lane_vgprs.at[i / lanes], i % lanes, reg);
        else
            lower_read_lane(lowering, reg, saves->lane_vgprs.at[i / lanes], i % lanes);
    }
}

static void emit_prologue(Lowering *lowering, const Saves *saves) {
    const Frame *frame = &lowering->function->frame;
    if (frame->uses_frame_pointer) {
        lower_move(lowering, saves->frame_pointer, REG_FRAME_POINTER);
        lower_move(lowering, REG_FRAME_POINTER, REG_STACK_POINTER);
    }
    transfer_whole(lowering, true, saves, &saves->whole, saves->whole_offset);
    transfer_vectors(lowering, true, &saves->vectors, saves->vector_offset);
    transfer_scalars(lowering, true, saves);
    if (saves->parks_lanes)
        transfer_whole(lowering, true, saves, &saves->lane_vgprs, saves->parked_offset);
    if (frame->uses_frame_pointer && frame->bytes)
        add_constant(lowering, REG_STACK_POINTER, REG_STACK_POINTER,
                     pointer_distance(lowering->target, frame->bytes));
}

static void emit_epilogue(Lowering *lowering, const Saves *saves) {
    transfer_vectors(lowering, false, &saves->vectors, saves->vector_offset);
    if (saves->parks_lanes)
        transfer_whole(lowering, false, saves, &saves->lane_vgprs, saves->parked_offset);
    transfer_scalars(lowering, false, saves);
    transfer_whole(lowering, false, saves, &saves->whole, saves->whole_offset);
    if (lowering->function->frame.uses_frame_pointer) {
        lower_move(lowering, REG_STACK_POINTER, REG_FRAME_POINTER);
        lower_move(lowering, REG_FRAME_POINTER, saves->frame_pointer);
    }
}

static void prepend(Lowering *lowering, CodeVec *start) {
    CodeVec *code = &lowering->function->blocks.at[0]->code;
    if (!start->count)
        return;
    vec_reserve(lowering->function->arena, code, code->count + start->count);
    memmove(code->at + start->count, code->at, code->count * sizeof(CodeInst));
    memcpy(code->at, start->at, start->count * sizeof(CodeInst));
    code->count += start->count;
    lower_note_registers(lowering, start, 0);
}

static void forget_restored(MFunction *function, const U32Vec *regs) {
    for (uint32_t i = 0; i < regs->count; i++)
        bitset_remove(function->written.words, regs->at[i]);
}

void frame_finish(Lowering *lowering) {
    MFunction *function = lowering->function;
    Frame *frame = &function->frame;
    CodeVec start = {0};
    lowering->block = NULL;
    if (function->is_entry) {
        if (frame->has_calls || frame->is_dynamic)
            frame->bytes = (uint32_t)align_up(frame->bytes, STACK_ALIGNMENT);
        abi_entry_prologue(function, &start);
        prepend(lowering, &start);
        return;
    }
    Saves saves = plan_saves(lowering);
    if (frame->uses_frame_pointer)
        frame->bytes = (uint32_t)align_up(frame->bytes, STACK_ALIGNMENT);
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        MBlock *block = function->blocks.at[i];
        if (vec_last(&block->insts)->op != M_RETURN)
            continue;
        CodeInst jump = vec_pop(&block->code);
        uint32_t first = block->code.count;
        lowering->code = &block->code;
        emit_epilogue(lowering, &saves);
        lower_note_registers(lowering, &block->code, first);
        vec_push(function->arena, &block->code, jump);
    }
    lowering->code = &start;
    emit_prologue(lowering, &saves);
    prepend(lowering, &start);
    forget_restored(function, &saves.whole);
    forget_restored(function, &saves.vectors);
    forget_restored(function, &saves.scalars);
    bitset_remove(function->written.words, REG_STACK_POINTER);
    bitset_remove(function->written.words, REG_FRAME_POINTER);
}
