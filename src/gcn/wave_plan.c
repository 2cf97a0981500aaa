/* Runs the sweep of opt/rejoin.h over the lane graph, and picks the cheapest way to each block's
 * lanes. It relies on the order of shape_cfg: what a block dominates follows it without a gap. */
#include "gcn/wave_plan.h"

#include "opt/nest.h"

/* Code that may run without lanes is not skipped if it costs less than a taken branch. */
enum { MOST_UNSKIPPED_COST = 12, LDS_STORE_COST = 4, HARMFUL = MOST_UNSKIPPED_COST + 1 };

/* A function in which more blocks would hold a mask at once keeps only a few of them: each would
 * cost time in every block that it lives across, and then be spilled. */
enum { MOST_MASKS = 96, FEW_MASKS = 8 };

static bool branches_apart(const MBlock *block) {
    return vec_last(&block->insts)->op == M_BRANCH_MASK;
}

static void enter_nest(const MFunction *function, Nest *nest, const MBlock *block,
                       bool divergent_exit) {
    const MLoop *loop = block->loop;
    nest_advance(nest, block->index);
    if (loop && loop->header == block && loop->divergent_exit == divergent_exit)
        vec_push(function->scratch, nest, (NestLevel){block->index, loop->last->index});
}

static void await_exits(const MFunction *function, RejoinSweep *sweep) {
    Nest nest = {0};
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const MBlock *block = function->blocks.at[b];
        enter_nest(function, &nest, block, true);
        for (uint32_t i = 0; nest.count && i < block->succs.count; i++) {
            const NestLevel *left = nest_outermost_without(&nest, block->succs.at[i]->index);
            if (left)
                rejoin_add(sweep, left->first, block->succs.at[i]->index);
        }
    }
}

static void sweep_blocks(const MFunction *function, WaveStep *steps) {
    RejoinSweep sweep = rejoin_begin(function->scratch, function->blocks.count);
    if (function->loops.count)
        await_exits(function, &sweep);
    Nest uniform = {0};
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const MBlock *block = function->blocks.at[b];
        MBlock *const *succs = block->succs.at;
        enter_nest(function, &uniform, block, false);
        uint32_t rejoin = steps[b].rejoin = rejoin_enter(&sweep, b);
        steps[b].source = sweep.awaited[b] ? LANES_GATHERED : LANES_KEPT;
        for (uint32_t i = 0; i < block->succs.count; i++) {
            bool apart = branches_apart(block);
            if (succs[i]->index > b && (!apart || i))
                rejoin_leave(&sweep, rejoin, succs[i]->index, succs[apart ? 0 : i]->index);
            const NestLevel *left = nest_outermost_without(&uniform, succs[i]->index);
            CHECK(function->context, !left || (!apart && rejoin > left->last));
        }
    }
}

/* Out of the loops that have ended before `block`. By header, `outside` is how far that has led. */
static const MBlock *leave_loops(const MBlock **outside, const MBlock *anchor,
                                 const MBlock *block) {
    const MBlock *end = anchor;
    while (!mloop_contains(end->loop, block)) {
        const MBlock *header = end->loop->header;
        if (!outside[header->index])
            outside[header->index] = header->preds.at[0];
        end = outside[header->index];
    }
    while (anchor != end) {
        const MBlock **known = &outside[anchor->loop->header->index];
        anchor = *known;
        *known = end;
    }
    return end;
}

static uint32_t find_dominator(const WaveStep *steps, const MBlock *block) {
    uint32_t least = block->index;
    uint32_t anchor = 0;
    for (uint32_t i = 0; i < block->preds.count; i++) {
        uint32_t pred = block->preds.at[i]->index;
        least = MIN(least, pred);
        anchor = pred < block->index ? MAX(anchor, pred) : anchor;
    }
    while (anchor > least)
        anchor = steps[anchor].anchor;
    return anchor;
}

static uint32_t last_successor(const MBlock *block) {
    uint32_t last = 0;
    for (uint32_t i = 0; i < block->succs.count; i++)
        last = MAX(last, block->succs.at[i]->index);
    return last;
}

/* All of the anchor's lanes arrive unless an edge from the anchor or after it passes the block. */
static void choose_sources(const MFunction *function, WaveStep *steps) {
    MBlockVec passing = {0};
    const MBlock **outside = NEW_ARRAY(function->scratch, const MBlock *,
                                       function->loops.count ? function->blocks.count : 0);
    for (uint32_t b = 1; b < function->blocks.count; b++) {
        const MBlock *block = function->blocks.at[b];
        vec_push(function->scratch, &passing, function->blocks.at[b - 1]);
        while (passing.count && last_successor(vec_last(&passing)) <= b)
            passing.count--;
        WaveStep *step = &steps[b];
        const MBlock *dominator = function->blocks.at[find_dominator(steps, block)];
        step->anchor = leave_loops(outside, dominator, block)->index;
        if (branches_apart(block->preds.at[0]) && block->preds.at[0]->index == step->anchor)
            step->source = LANES_SPLIT;
        else if (step->source == LANES_GATHERED &&
                 (!passing.count || vec_last(&passing)->index < step->anchor))
            step->source = LANES_RESTORED;
    }
}

/* Any other access may fault if it is scalar, or is waited for though it moves nothing. */
static bool is_lds_store(const MInst *inst) {
    return !mir_is_pseudo(inst->op) && isa_info(inst->op)->format == FMT_DS && !inst->def_count;
}

static unsigned cost_without_lanes(const MInst *inst) {
    uint32_t flags = mir_op_flags(inst->op);
    if (inst->op == M_PHI || inst->op == M_JUMP || inst->op == M_CONCAT || inst->op == M_SPLIT)
        return 0;
    if (flags & (ISA_SIDE_EFFECT | ISA_CROSS_LANE | ISA_MATRIX | ISA_WRITES_MODE | ISA_WRITES_EXEC))
        return HARMFUL;
    if (flags & (ISA_LOADS | ISA_STORES))
        return is_lds_store(inst) ? LDS_STORE_COST : HARMFUL;
    return inst->op == M_BRANCH_MASK || (flags & (ISA_TRANSCENDENTAL | ISA_DOUBLE)) ? 3 : 1;
}

static void choose_skips(const MFunction *function, WaveStep *steps) {
    uint64_t *before = NEW_ARRAY(function->scratch, uint64_t, function->blocks.count + 1);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const MBlock *block = function->blocks.at[b];
        unsigned cost = block->loop && block->loop->header == block ? HARMFUL : 0;
        for (uint32_t i = 0; i < block->insts.count && cost < HARMFUL; i++)
            cost += cost_without_lanes(block->insts.at[i]);
        before[b + 1] = before[b] + cost;
    }
    for (uint32_t b = 1; b < function->blocks.count; b++) {
        WaveStep *step = &steps[b];
        const MLoop *loop = function->blocks.at[b]->loop;
        bool leaves = loop && step->rejoin > loop->last->index;
        if (step->source == LANES_KEPT || step->source == LANES_RESTORED ||
            step->rejoin == REJOIN_NONE || (leaves && !loop->divergent_exit))
            continue;
        uint32_t end = leaves ? loop->last->index + 1 : step->rejoin;
        step->skips = before[end] - before[b] > MOST_UNSKIPPED_COST;
        if (leaves && !step->skips)
            steps[loop->last->index].checks_exec = true;
    }
}

/* Whether block `index` needs a mask to live from its anchor on. */
static bool holds_mask(const WaveStep *steps, uint32_t index) {
    return steps[index].source != LANES_KEPT && steps[index].anchor + 1 < index;
}

static bool has_too_many_masks(const MFunction *function, const WaveStep *steps) {
    uint32_t count = function->blocks.count, held = 0;
    if (count <= MOST_MASKS)
        return false;
    uint32_t *begun = NEW_ARRAY(function->scratch, uint32_t, count);
    for (uint32_t b = count; b-- && held <= MOST_MASKS;) {
        held -= begun[b];
        if (holds_mask(steps, b)) {
            held++;
            begun[steps[b].anchor]++;
        }
    }
    return held > MOST_MASKS;
}

/* The marks cannot be spilled, so clobbers and fixed operands must leave some VGPRs alone. */
static bool has_room_for_marks(const MFunction *function) {
    enum { ENOUGH = 8 };
    RegSet pinned = function->reserved;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const MInstVec *insts = &function->blocks.at[b]->insts;
        for (uint32_t i = 0; i < insts->count; i++)
            inst_add_pinned(insts->at[i], &pinned);
    }
    unsigned room = 0;
    for (unsigned reg = REG_VGPR0; reg < REG_VGPR0 + (unsigned)function->limit[BANK_VGPR]; reg++)
        room += !bitset_has(pinned.words, reg);
    return room >= ENOUGH;
}

/* The blocks that are reached first keep their masks, each in the place that has been free for the
 * shortest time. */
static void choose_marks(const MFunction *function, WaveStep *steps) {
    uint32_t free_from[FEW_MASKS] = {0};
    for (uint32_t b = 1; b < function->blocks.count; b++) {
        if (!holds_mask(steps, b))
            continue;
        uint32_t *best = NULL;
        for (uint32_t *place = free_from; place < free_from + FEW_MASKS; place++)
            if (*place <= steps[b].anchor && (!best || *place > *best))
                best = place;
        if (best)
            *best = b;
        else
            steps[b].source = LANES_MARKED;
    }
}

WaveStep *wave_plan(const MFunction *function) {
    WaveStep *steps = NEW_ARRAY(function->scratch, WaveStep, function->blocks.count);
    sweep_blocks(function, steps);
    choose_sources(function, steps);
    choose_skips(function, steps);
    if (has_too_many_masks(function, steps) && has_room_for_marks(function))
        choose_marks(function, steps);
    return steps;
}
