/* Turns parallel copies between any locations into instructions. None of them changes SCC.
 *
 * Moves whose target nothing reads go first. What remains are cycles, which are swapped in place or
 * broken with a spare register. Neighbours in the resulting sequence merge into wider instructions.
 */
#include "gcn/regalloc/lower.h"

static bool is_lane(const Lowering *lowering, uint32_t location) {
    return location >= REG_COUNT && location < lowering->allocation->regions[CLASS_STACK].first;
}

static bool is_memory(const Lowering *lowering, uint32_t location) {
    return location >= lowering->allocation->regions[CLASS_STACK].first;
}

static bool is_slot(const Lowering *lowering, uint32_t location) {
    return location >= REG_COUNT || location - lowering->first_slot_agpr < lowering->slot_agprs;
}

static bool is_whole(const Lowering *lowering, uint32_t location) {
    return region_allows(&lowering->allocation->regions[CLASS_WHOLE], location);
}

static uint32_t frame_offset(const Lowering *lowering, uint32_t location) {
    uint32_t slot = location - lowering->allocation->regions[CLASS_STACK].first;
    return lowering->slot_offset + (slot - lowering->slot_agprs) * SLOT_BYTES;
}

static uint16_t home_of(const Lowering *lowering, uint32_t location) {
    uint32_t slot = location - lowering->allocation->regions[CLASS_STACK].first;
    return (uint16_t)(slot < lowering->slot_agprs ? lowering->first_slot_agpr + slot : location);
}

void lower_write_lane(Lowering *lowering, unsigned vgpr, unsigned lane, unsigned sgpr) {
    LOWER(lowering, V_WRITELANE_B32, 1, code_reg(vgpr, 1), code_reg(sgpr, 1),
          code_reg(REG_INLINE_ZERO + lane, 1), code_reg(vgpr, 1));
}

void lower_read_lane(Lowering *lowering, unsigned sgpr, unsigned vgpr, unsigned lane) {
    LOWER(lowering, V_READLANE_B32, 1, code_reg(sgpr, 1), code_reg(vgpr, 1),
          code_reg(REG_INLINE_ZERO + lane, 1));
}

/* The scalar goes through the private memory of lane 0, whichever lanes are active. */
static void access_scalar_memory(Lowering *lowering, bool stores, unsigned sgpr, uint32_t offset) {
    unsigned dwords = target_mask_dwords(lowering->target), op = MASK_OP(lowering->target, S_MOV);
    unsigned vgpr = lower_spare_vgpr(lowering, SPARE_LANE);
    IsaOperand exec = code_reg(REG_EXEC, dwords);
    IsaOperand saved = code_reg(lower_spare_sgpr(lowering, SPARE_EXEC), dwords);
    if (stores)
        lower_write_lane(lowering, vgpr, 0, sgpr);
    LOWER(lowering, op, 1, saved, exec);
    LOWER(lowering, op, 1, exec, code_reg(REG_INLINE_ZERO + 1, dwords));
    lowering->address_spare = SPARE_ADDRESS;
    frame_access(lowering, stores, vgpr, 1, offset);
    lowering->address_spare = SPARE_STOPOVER;
    LOWER(lowering, op, 1, exec, saved);
    if (!stores)
        lower_read_lane(lowering, sgpr, vgpr, 0);
}

static void access_lane(Lowering *lowering, bool stores, unsigned sgpr, uint32_t location) {
    const U32Vec *vgprs = &lowering->allocation->lane_vgprs;
    unsigned slot = location - REG_COUNT, lanes = lowering->target->wave_size;
    if (slot >= vgprs->count * lanes)
        access_scalar_memory(lowering, stores, sgpr,
                             lowering->lane_offset + (slot - vgprs->count * lanes) * SLOT_BYTES);
    else if (stores)
        lower_write_lane(lowering, vgprs->at[slot / lanes], slot % lanes, sgpr);
    else
        lower_read_lane(lowering, sgpr, vgprs->at[slot / lanes], slot % lanes);
    lowering->function->sgpr_spills += stores;
}

static void emit_plain(Lowering *lowering, unsigned op, Move move, unsigned dwords) {
    CodeInst *added =
        LOWER(lowering, op, 1, code_reg(move.to, dwords), code_reg(move.from, dwords));
    added->inst.literal = move.from == REG_LITERAL ? move.bits : 0;
}

static bool is_inline(unsigned reg) {
    return (reg >= REG_INLINE_ZERO && reg < REG_SHARED_BASE) ||
           (reg >= REG_INLINE_HALF && reg < REG_VCCZ);
}

/* The next register that a move must pass through, or REG_NONE. */
static unsigned stopover(Lowering *lowering, Move move) {
    bool unified = target_has(lowering->target, FEATURE_UNIFIED_VGPRS);
    if (is_lane(lowering, move.to))
        return move.from < REG_VGPR0 && move.from != REG_LITERAL
                   ? REG_NONE
                   : lower_spare_sgpr(lowering, SPARE_STOPOVER);
    if (is_lane(lowering, move.from))
        return move.to < REG_M0 ? REG_NONE : lower_spare_sgpr(lowering, SPARE_STOPOVER);
    bool direct = true;
    if (is_memory(lowering, move.to))
        direct = reg_is_vgpr(move.from) || (unified && reg_is_agpr(move.from));
    else if (reg_is_agpr(move.to))
        direct =
            reg_is_vgpr(move.from) || is_inline(move.from) || (unified && move.from != REG_LITERAL);
    return direct ? REG_NONE : lower_spare_vgpr(lowering, SPARE_STOPOVER);
}

static void emit_direct(Lowering *lowering, Move move, unsigned dwords) {
    if (is_lane(lowering, move.to)) {
        access_lane(lowering, true, move.from, move.to);
    } else if (is_lane(lowering, move.from)) {
        access_lane(lowering, false, move.to, move.from);
    } else if (is_memory(lowering, move.to)) {
        frame_access(lowering, true, move.from, dwords, frame_offset(lowering, move.to));
        lowering->function->vgpr_spills += dwords;
    } else if (is_memory(lowering, move.from)) {
        frame_access(lowering, false, move.to, dwords, frame_offset(lowering, move.from));
    } else if (reg_is_agpr(move.to)) {
        emit_plain(lowering, reg_is_agpr(move.from) ? V_ACCVGPR_MOV_B32 : V_ACCVGPR_WRITE_B32, move,
                   1);
    } else if (reg_is_vgpr(move.to)) {
        emit_plain(lowering, reg_is_agpr(move.from) ? V_ACCVGPR_READ_B32 : V_MOV_B32, move, 1);
    } else if (move.from == REG_LITERAL && (int32_t)move.bits == (int16_t)move.bits) {
        LOWER(lowering, S_MOVK_I32, 1, code_reg(move.to, 1))->inst.mods.offset = (int32_t)move.bits;
    } else {
        CHECK(lowering->function->context, move.from < REG_VGPR0);
        emit_plain(lowering, S_MOV_B32, move, 1);
    }
    vec_last(lowering->code).flags |= (is_slot(lowering, move.to) ? CODE_SPILL : 0) |
                                      (is_slot(lowering, move.from) ? CODE_RELOAD : 0);
}

/* Opens or closes a stretch in which all lanes are active. */
static void set_all_lanes(Lowering *lowering, bool opens) {
    unsigned dwords = target_mask_dwords(lowering->target), op = MASK_OP(lowering->target, S_MOV);
    IsaOperand exec = code_reg(REG_EXEC, dwords);
    IsaOperand saved = code_reg(lower_spare_sgpr(lowering, SPARE_STOPOVER), dwords);
    if (opens)
        LOWER(lowering, op, 1, saved, exec);
    LOWER(lowering, op, 1, exec,
          opens ? code_reg(isa_inline_constant(lowering->target, UINT64_MAX, ISA_B64), dwords)
                : saved);
}

static void emit_single(Lowering *lowering, Move move) {
    if (move.from == REG_LITERAL)
        move.from = (uint16_t)isa_inline_constant(lowering->target, move.bits, ISA_B32);
    /* From an ordinary value, only the active lanes matter. */
    bool all_lanes =
        is_whole(lowering, move.to) &&
        (is_whole(lowering, move.from) || is_inline(move.from) || move.from == REG_LITERAL);
    if (all_lanes)
        set_all_lanes(lowering, true);
    for (unsigned between; (between = stopover(lowering, move)) != REG_NONE;) {
        emit_direct(lowering, (Move){(uint16_t)between, move.from, move.bits}, 1);
        move.from = (uint16_t)between;
    }
    emit_direct(lowering, move, 1);
    if (all_lanes)
        set_all_lanes(lowering, false);
}

void lower_move(Lowering *lowering, unsigned to, unsigned from) {
    emit_single(lowering, (Move){(uint16_t)to, (uint16_t)from, 0});
}

void lower_constant(Lowering *lowering, unsigned to, uint32_t bits) {
    emit_single(lowering, (Move){(uint16_t)to, REG_LITERAL, bits});
}

static bool emit_pair(Lowering *lowering, Move low, Move high) {
    const Target *target = lowering->target;
    if (low.to % 2 || high.to != low.to + 1 || low.to >= REG_AGPR0 || low.to == REG_M0 ||
        is_whole(lowering, low.to) || is_whole(lowering, high.to))
        return false;
    if (low.from == REG_LITERAL && high.from == REG_LITERAL) {
        uint64_t bits = (uint64_t)high.bits << 32 | low.bits;
        low.from = (uint16_t)isa_inline_constant(target, bits, ISA_B64);
        if (low.from == REG_LITERAL && bits >> 31)
            return false;
    } else if (low.from % 2 || high.from != low.from + 1 || low.from == REG_M0 ||
               (low.from >= REG_INLINE_ZERO && !reg_is_vgpr(low.from))) {
        return false;
    }
    if (low.to < REG_VGPR0 || isa_has(target, V_MOV_B64)) {
        emit_plain(lowering, low.to < REG_VGPR0 ? S_MOV_B64 : V_MOV_B64, low, 2);
        return true;
    }
    if (!isa_has(target, V_PK_MOV_B32) || high.from == REG_LITERAL)
        return false;
    IsaOperand first = {low.from, 2, 0}, second = {low.from, 2, MOD_HI | MOD_SEL_HI};
    LOWER(lowering, V_PK_MOV_B32, 1, code_reg(low.to, 2), first, second);
    return true;
}

/* Emits several of the moves as one instruction, if it can, and tells how many. */
static unsigned emit_merged(Lowering *lowering, const Move *moves, uint32_t count) {
    Move first = moves[0];
    bool stores = is_memory(lowering, first.to);
    if (!stores && !is_memory(lowering, first.from))
        return count > 1 && emit_pair(lowering, first, moves[1]) ? 2 : 0;
    unsigned reg = stores ? first.from : first.to, dwords = 1;
    if (!reg_is_vgpr(reg) || (reg % 2 && target_has(lowering->target, FEATURE_ALIGNED_VGPRS)))
        return 0;
    while (dwords < MIN(count, frame_access_width(lowering->target)) &&
           moves[dwords].to == first.to + dwords && moves[dwords].from == first.from + dwords)
        dwords++;
    emit_direct(lowering, first, dwords);
    return dwords;
}

static void flush_sequence(Lowering *lowering) {
    MoveVec *sequence = &lowering->sequence;
    for (uint32_t i = 0; i < sequence->count;) {
        unsigned merged = emit_merged(lowering, &sequence->at[i], sequence->count - i);
        if (!merged)
            emit_single(lowering, sequence->at[i]);
        i += MAX(merged, 1);
    }
    sequence->count = 0;
}

static void emit_swap(Lowering *lowering, unsigned first, unsigned second) {
    IsaOperand a = code_reg(first, 1), b = code_reg(second, 1);
    bool all_lanes = is_whole(lowering, first) && is_whole(lowering, second);
    if (all_lanes)
        set_all_lanes(lowering, true);
    if (isa_has(lowering->target, V_SWAP_B32)) {
        LOWER(lowering, V_SWAP_B32, 2, a, b, b, a);
    } else {
        for (unsigned step = 0; step < 3; step++)
            LOWER(lowering, V_XOR_B32, 1, step == 1 ? b : a, a, b);
    }
    if (all_lanes)
        set_all_lanes(lowering, false);
}

static Move take_move_to(Lowering *lowering, uint32_t location) {
    Move move = lowering->moves.at[lowering->writer[location] - 1];
    lowering->writer[location] = 0;
    lowering->readers[move.from]--;
    return move;
}

static void emit_cycle(Lowering *lowering, uint32_t start) {
    bool swaps = true;
    for (uint32_t at = start, length = 0; at != start || !length; length++) {
        swaps &= reg_is_vgpr(at);
        at = lowering->moves.at[lowering->writer[at] - 1].from;
    }
    unsigned spare = REG_NONE;
    if (!swaps) {
        bool scalar = start < REG_VGPR0 || is_lane(lowering, start);
        spare = scalar ? lower_spare_sgpr(lowering, SPARE_CYCLE)
                       : lower_spare_vgpr(lowering, SPARE_CYCLE);
        lower_move(lowering, spare, start);
    }
    for (uint32_t at = start; lowering->writer[at];) {
        Move move = take_move_to(lowering, at);
        if (!swaps)
            lower_move(lowering, move.to, move.from == start ? spare : move.from);
        else if (move.from != start)
            emit_swap(lowering, move.to, move.from);
        at = move.from;
    }
}

void lower_parallel_copy(Lowering *lowering) {
    Arena *scratch = lowering->function->scratch;
    MoveVec *moves = &lowering->moves;
    U32Vec *ready = &lowering->ready;
    if (moves->count == 1) {
        const Move *only = &moves->at[--moves->count];
        if (only->to != only->from)
            emit_single(lowering, (Move){home_of(lowering, only->to), home_of(lowering, only->from),
                                         only->bits});
        return;
    }
    for (uint32_t i = 0; i < moves->count; i++) {
        Move *move = &moves->at[i];
        *move = (Move){home_of(lowering, move->to), home_of(lowering, move->from), move->bits};
        if (move->to == move->from)
            continue;
        lowering->readers[move->from]++;
        lowering->writer[move->to] = (uint16_t)(i + 1);
    }
    ready->count = 0;
    for (uint32_t i = 0; i < moves->count; i++)
        if (lowering->writer[moves->at[i].to] && !lowering->readers[moves->at[i].to])
            vec_push(scratch, ready, moves->at[i].to);
    for (uint32_t i = 0; i < ready->count; i++) {
        Move move = take_move_to(lowering, ready->at[i]);
        vec_push(scratch, &lowering->sequence, move);
        if (!lowering->readers[move.from] && lowering->writer[move.from])
            vec_push(scratch, ready, move.from);
    }
    flush_sequence(lowering);
    for (uint32_t i = 0; i < moves->count; i++)
        if (lowering->writer[moves->at[i].to])
            emit_cycle(lowering, moves->at[i].to);
    moves->count = 0;
}
