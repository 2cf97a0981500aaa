/* Adds the wave graph, and all that is done with EXEC, by the plan of gcn/wave_plan.h.
 *
 * A lane block whose lanes are not simply kept gets a wave-only gate, which sets EXEC and may skip
 * it. Every lane block gets its lanes, even an empty one, since register allocation may put copies
 * there; simplify_branches removes what stays unused. Linear in the blocks that masks live across.
 */
#include "gcn/passes.h"
#include "gcn/wave_plan.h"
#include "gcn/wave_variable.h"

typedef struct Site {
    MBlock *block;
    MBlock *gate;       /* or NULL */
    MBlock *leaves;     /* the block that takes its jump: itself, unless it checks EXEC */
    MInst *terminator;  /* taken off until the masks are in place */
    MOperand saved;     /* its lanes, if something asked for them */
    WaveVariable lanes; /* LANES_GATHERED */
    WaveVariable *phis; /* for each of its phis, if it has a gate */
    uint32_t phi_count;
} Site;

typedef struct Wave {
    MFunction *function;
    const WaveStep *steps;
    Site *sites;      /* by lane index, which MBlock.index is until the end */
    MBlockVec blocks; /* the new order */
    VEC(WaveVariable *) variables;
    MOperand marks; /* for LANES_MARKED: in each lane, the block that it waits for */
} Wave;

static MBuilder at_end(Wave *wave, MBlock *block) {
    return (MBuilder){wave->function, &block->insts, 0};
}

static MBlock *new_wave_block(Wave *wave, MLoop *loop) {
    MBlock *block = mir_new_block(wave->function);
    block->wave_only = true;
    block->loop = loop;
    return block;
}

static void place(Wave *wave, MBlock *block) {
    vec_push(wave->function->arena, &wave->blocks, block);
}

/* The predecessors of a block without a gate are filled in later, in the order of its phis. */
static void add_edge(Wave *wave, MBlock *from, MBlock *to) {
    vec_push(wave->function->arena, &from->wave_succs, to);
    if (to->wave_only || wave->sites[to->index].gate)
        vec_push(wave->function->arena, &to->wave_preds, from);
}

static void terminate(Wave *wave, MBlock *block, unsigned op) {
    MBuilder builder = at_end(wave, block);
    mir_emit(&builder, op, 0, 0, NULL);
}

static MBlock *way_in(const Wave *wave, uint32_t index) {
    return wave->sites[index].gate ? wave->sites[index].gate : wave->sites[index].block;
}

/* A wave-only block on the edge from a block with two successors; the caller ends it. */
static MBlock *add_side_edge(Wave *wave, MBlock *from, MBlock *to) {
    MBlock *middle = new_wave_block(wave, from->loop);
    place(wave, middle);
    add_edge(wave, from, middle);
    add_edge(wave, middle, to);
    return middle;
}

static void save_lanes(Wave *wave, uint32_t index) {
    Site *site = &wave->sites[index];
    if (site->saved.kind == OPERAND_NONE) {
        const Target *target = wave->function->target;
        site->saved = mir_new_mask(wave->function);
        MOperand operands[] = {site->saved, operand_exec(target)};
        MInst *save = mir_new(wave->function, MASK_OP(target, S_MOV), 1, 2, operands);
        if (site->terminator->op == M_BRANCH_SCC)
            wave_insert_after_exec(wave->function, site->block, save);
        else if (site->terminator->op == M_BRANCH_MASK)
            vec_push(wave->function->arena, &wave->sites[index + 1].gate->insts, save);
        else
            vec_push(wave->function->arena, &site->block->insts, save);
    }
}

/* The lanes that take one side of a divergent branch. In the gate after it, EXEC is still whole. */
static void emit_side(Wave *wave, MBlock *where, MOperand result, uint32_t branch, bool taken) {
    const Target *target = wave->function->target;
    MOperand saved = wave->sites[branch].saved;
    if (saved.kind == OPERAND_NONE)
        saved = operand_exec(target);
    MOperand condition = wave->sites[branch].terminator->operands[0];
    MBuilder builder = at_end(wave, where);
    MIR_EMIT(&builder, taken ? MASK_OP(target, S_AND) : MASK_OP(target, S_AND_NOT1), 1, result,
             saved, condition);
}

static MOperand new_side(Wave *wave, MBlock *where, const MBlock *pred, const MBlock *succ) {
    MOperand lanes = mir_new_mask(wave->function);
    emit_side(wave, where, lanes, pred->index, pred->succs.at[0] == succ);
    return lanes;
}

/* Appends an instruction whose last operand is the variable. */
static void emit_read(Wave *wave, WaveVariable *variable, MBlock *block, unsigned op,
                      MOperand result) {
    MBuilder builder = at_end(wave, block);
    MInst *inst = MIR_EMIT(&builder, op, 1, result, operand_none());
    vec_push(wave->function->scratch, &variable->reads, (WaveAccess){block, inst, 1, NULL});
    vec_push(wave->function->scratch, &wave->variables, variable);
}

/* No gate has the number 0. */
static void mark_lanes(Wave *wave, MBlock *where, uint32_t number) {
    MBuilder builder = at_end(wave, where);
    MIR_EMIT(&builder, M_MARK_LANES, 0, wave->marks)->mods.raw = number;
}

static void take_marked_lanes(Wave *wave, MBlock *gate, uint32_t index) {
    const Target *target = wave->function->target;
    MBuilder builder = at_end(wave, gate);
    MOperand exec = operand_exec(target), lanes = mir_new_mask(wave->function);
    MOperand number = mir_copy(&builder, BANK_SGPR, operand_const(target, (int32_t)index, 1));
    MIR_EMIT(&builder, MASK_OP(target, S_MOV), 1, exec, operand_const(target, -1, exec.dwords));
    MIR_EMIT(&builder, V_CMP_EQ_U32, 1, lanes, number, wave->marks);
    MIR_EMIT(&builder, MASK_OP(target, S_MOV), 1, exec, lanes);
    if (gate->loop)
        mark_lanes(wave, gate, 0);
}

static void build_gate(Wave *wave, uint32_t index) {
    const WaveStep *step = &wave->steps[index];
    Site *site = &wave->sites[index];
    const Target *target = wave->function->target;
    MOperand exec = operand_exec(target);
    for (uint32_t i = 0; i < site->phi_count; i++) {
        MInst *phi = site->block->insts.at[i];
        if (site->phis[i].start)
            emit_read(wave, &site->phis[i], site->gate, M_COPY, phi->operands[0]);
    }
    if (step->source == LANES_SPLIT) {
        bool taken = site->block->preds.at[0]->succs.at[0] == site->block;
        emit_side(wave, site->gate, exec, step->anchor, taken);
    } else if (step->source == LANES_RESTORED) {
        MBuilder builder = at_end(wave, site->gate);
        MIR_EMIT(&builder, MASK_OP(target, S_MOV), 1, exec, wave->sites[step->anchor].saved);
    } else if (step->source == LANES_MARKED) {
        take_marked_lanes(wave, site->gate, index);
    } else {
        emit_read(wave, &site->lanes, site->gate, MASK_OP(target, S_MOV), exec);
    }
    place(wave, site->gate);
    add_edge(wave, site->gate, site->block);
    terminate(wave, site->gate, step->skips ? M_BRANCH_EXEC : M_JUMP);
    if (step->skips)
        terminate(wave, add_side_edge(wave, site->gate, way_in(wave, step->rejoin)), M_JUMP);
}

static bool is_constant(MOperand operand, int32_t value) {
    return operand.kind == OPERAND_CONST && (int32_t)operand.value == value;
}

/* What the lanes of `pred` owe `succ` on their way: themselves, and their bits of its mask phis. */
static void contribute(Wave *wave, MBlock *where, const MBlock *pred, const MBlock *succ,
                       uint32_t edge) {
    MFunction *function = wave->function;
    Site *site = &wave->sites[succ->index];
    MOperand lanes = operand_exec(function->target);
    /* Where the lanes follow from a branch, an empty block then need not have them in EXEC. */
    const MBlock *branch = NULL;
    if (wave->sites[pred->index].terminator->op == M_BRANCH_MASK) {
        branch = pred;
    } else if (wave->steps[pred->index].source == LANES_SPLIT && !pred->insts.count &&
               pred->succs.count == 1 &&
               wave->sites[pred->preds.at[0]->index].saved.kind != OPERAND_NONE) {
        branch = pred->preds.at[0];
    }
    for (uint32_t i = 0; i <= site->phi_count; i++) {
        WaveVariable *variable = i < site->phi_count ? &site->phis[i] : &site->lanes;
        MOperand bits = i < site->phi_count ? succ->insts.at[i]->operands[edge + 1]
                                            : operand_const(function->target, -1, lanes.dwords);
        if (!variable->start || bits.kind == OPERAND_UNDEF || is_constant(bits, 0))
            continue;
        if (branch && lanes.kind == OPERAND_REG)
            lanes = new_side(wave, where, branch, branch == pred ? succ : pred);
        MOperand added = lanes;
        if (!is_constant(bits, -1)) {
            MBuilder builder = at_end(wave, where);
            added = mir_new_mask(function);
            MIR_EMIT(&builder, MASK_OP(function->target, S_AND), 1, added, lanes, bits);
        }
        wave_variable_add(function, variable, where, added);
    }
    if (wave->steps[succ->index].source != LANES_MARKED)
        return;
    if (branch == pred)
        emit_side(wave, where, operand_exec(function->target), pred->index,
                  pred->succs.at[0] == succ);
    mark_lanes(wave, where, succ->index);
}

static void leave_latch(Wave *wave, Site *site, const WaveStep *step) {
    MBlock *block = site->block;
    MBlock *back = site->leaves = new_wave_block(wave, block->loop);
    site->terminator->op = M_BRANCH_EXEC;
    add_edge(wave, block, back);
    terminate(wave, add_side_edge(wave, block, way_in(wave, step->rejoin)), M_JUMP);
    place(wave, back);
    add_edge(wave, back, block->succs.at[0]);
    terminate(wave, back, M_JUMP);
}

/* `edge` is the block's place among the predecessors of its only successor. */
static void leave_block(Wave *wave, uint32_t index, uint32_t edge) {
    const WaveStep *step = &wave->steps[index];
    Site *site = &wave->sites[index];
    MBlock *block = site->block;
    MBlock *const *succs = block->succs.at;
    if (step->checks_exec) {
        leave_latch(wave, site, step);
    } else if (site->terminator->op == M_BRANCH_MASK) {
        MBlock *gate = wave->sites[index + 1].gate;
        CHECK(wave->function->context, MIN(succs[0]->index, succs[1]->index) == index + 1);
        contribute(wave, gate, block, succs[succs[0]->index == index + 1], 0);
        add_edge(wave, block, gate);
    } else {
        for (uint32_t i = 0; i < block->succs.count; i++) {
            MBlock *next = way_in(wave, MIN(succs[i]->index, step->rejoin));
            if (block->succs.count > 1 && next->wave_only) {
                MBlock *middle = add_side_edge(wave, block, next);
                contribute(wave, middle, block, succs[i], 0);
                terminate(wave, middle, M_JUMP);
            } else {
                contribute(wave, block, block, succs[i], edge);
                add_edge(wave, block, next);
            }
        }
    }
}

static void prepare_site(Wave *wave, uint32_t index) {
    MFunction *function = wave->function;
    const WaveStep *step = &wave->steps[index];
    Site *site = &wave->sites[index];
    MBlock *block = site->block = function->blocks.at[index];
    site->terminator = vec_pop(&block->insts);
    site->leaves = block;
    if (step->source == LANES_KEPT)
        return;
    site->gate = new_wave_block(wave, block->loop);
    MBlock *anchor = function->blocks.at[step->anchor];
    if (step->source == LANES_GATHERED)
        site->lanes.start = anchor;
    while (site->phi_count < block->insts.count && block->insts.at[site->phi_count]->op == M_PHI)
        site->phi_count++;
    site->phis = NEW_ARRAY(function->scratch, WaveVariable, site->phi_count);
    for (uint32_t i = 0; i < site->phi_count; i++) {
        const Temp *temp = mir_temp(function, block->insts.at[i]->operands[0]);
        CHECK(function->context, !temp_follows_wave(temp) || (temp->flags & TEMP_MASK));
        if (temp->flags & TEMP_MASK)
            site->phis[i].start = anchor;
    }
}

static void finish_site(Wave *wave, Site *site) {
    MBlock *block = site->block;
    if (site->terminator->op == M_BRANCH_MASK)
        terminate(wave, block, M_JUMP);
    else
        vec_push(wave->function->arena, &block->insts, site->terminator);
    for (uint32_t i = 0; !site->gate && i < block->preds.count; i++)
        vec_push(wave->function->arena, &block->wave_preds,
                 wave->sites[block->preds.at[i]->index].leaves);
    uint32_t kept = 0;
    for (uint32_t i = 0; site->phi_count && i < block->insts.count; i++)
        if (i >= site->phi_count || !site->phis[i].start)
            block->insts.at[kept++] = block->insts.at[i];
    block->insts.count = site->phi_count ? kept : block->insts.count;
}

static void prepare_marks(Wave *wave, const MBlock *block) {
    MFunction *function = wave->function;
    if (wave->marks.kind == OPERAND_NONE) {
        wave->marks = mir_new_temp(function, BANK_VGPR, 1);
        mir_temp(function, wave->marks)->flags = TEMP_WHOLE_WAVE;
        MOperand operands[] = {wave->marks, operand_const(function->target, 0, 1)};
        wave_insert_after_exec(function, function->blocks.at[0],
                               mir_new(function, M_COPY, 1, 2, operands));
    }
    /* Marking one side of a branch changes EXEC before the other side has taken its lanes. */
    uint32_t pred = block->preds.at[0]->index;
    if (wave->sites[pred].terminator->op == M_BRANCH_MASK)
        save_lanes(wave, pred);
}

static void build_graph(Wave *wave) {
    MFunction *function = wave->function;
    uint32_t count = function->blocks.count;
    uint32_t *edges = NEW_ARRAY(function->scratch, uint32_t, count);
    uint64_t expected = count;
    for (uint32_t b = 0; b < count; b++) {
        prepare_site(wave, b);
        expected += (wave->sites[b].gate != NULL) + wave->steps[b].skips;
        for (uint32_t i = 0; i < function->blocks.at[b]->preds.count; i++)
            edges[function->blocks.at[b]->preds.at[i]->index] = i;
    }
    vec_reserve(function->arena, &wave->blocks, expected);
    for (uint32_t b = 0; b < count; b++) {
        const WaveStep *step = &wave->steps[b];
        if (step->source == LANES_RESTORED ||
            (step->source == LANES_SPLIT && step->anchor + 1 != b))
            save_lanes(wave, step->anchor);
        else if (step->source == LANES_MARKED)
            prepare_marks(wave, function->blocks.at[b]);
    }
    for (uint32_t b = 0; b < count; b++) {
        if (wave->sites[b].gate)
            build_gate(wave, b);
        place(wave, wave->sites[b].block);
        leave_block(wave, b, edges[b]);
    }
    for (uint32_t b = 0; b < count; b++)
        finish_site(wave, &wave->sites[b]);
    for (uint32_t i = 0; i < function->loops.count; i++)
        function->loops.at[i]->last = wave->sites[function->loops.at[i]->last->index].leaves;
    function->blocks = wave->blocks;
    for (uint32_t b = 0; b < function->blocks.count; b++)
        function->blocks.at[b]->index = b;
}

/* kept = kept & ~exec | mask & exec. The variable starts before the block's loop, until a use shows
 * that it must outlive more loops. */
static void expand_keeps(Wave *wave, MBlock *block, WaveVariable **by_temp) {
    MFunction *function = wave->function;
    const Target *target = function->target;
    MInstVec old = block->insts;
    block->insts = (MInstVec){0};
    MBuilder builder = at_end(wave, block);
    for (uint32_t i = 0; i < old.count; i++) {
        MInst *inst = old.at[i];
        if (inst->op != M_KEEP_MASK) {
            vec_push(function->arena, &block->insts, inst);
            continue;
        }
        CHECK(function->context, block->loop);
        MOperand others = mir_new_mask(function);
        MOperand own = mir_new_mask(function);
        MOperand exec = operand_exec(target);
        MInst *read = MIR_EMIT(&builder, MASK_OP(target, S_AND_NOT1), 1, others, exec, exec);
        MIR_EMIT(&builder, MASK_OP(target, S_AND), 1, own, inst->operands[1], exec);
        MInst *update =
            MIR_EMIT(&builder, MASK_OP(target, S_OR), 1, mir_new_mask(function), others, own);
        WaveVariable *variable = by_temp[inst->operands[0].value] =
            NEW(function->scratch, WaveVariable);
        variable->start = block->loop->header->preds.at[0];
        vec_push(function->scratch, &variable->updates, (WaveAccess){block, read, 1, update});
        vec_push(function->scratch, &wave->variables, variable);
    }
}

static void read_keeps(Wave *wave, MBlock *block, WaveVariable **by_temp, uint32_t temp_count) {
    for (uint32_t i = 0; i < block->insts.count; i++) {
        MInst *inst = block->insts.at[i];
        for (uint32_t o = inst->def_count; o < inst->operand_count; o++) {
            MOperand operand = inst->operands[o];
            if (operand.kind != OPERAND_TEMP || operand.value >= temp_count ||
                !by_temp[operand.value])
                continue;
            WaveVariable *variable = by_temp[operand.value];
            MBlock *where = inst->op == M_PHI ? block->wave_preds.at[o - 1] : block;
            vec_push(wave->function->scratch, &variable->reads, (WaveAccess){where, inst, o, NULL});
            while (!mloop_contains(variable->start->loop, block))
                variable->start = variable->start->loop->header->preds.at[0];
        }
    }
}

static bool has_keep(const MBlock *block) {
    for (uint32_t i = 0; block->loop && i < block->insts.count; i++)
        if (block->insts.at[i]->op == M_KEEP_MASK)
            return true;
    return false;
}

static void lower_keeps(Wave *wave) {
    MFunction *function = wave->function;
    uint32_t temp_count = function->temps.count;
    WaveVariable **by_temp = NULL;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        if (!has_keep(function->blocks.at[b]))
            continue;
        by_temp = by_temp ? by_temp : NEW_ARRAY(function->scratch, WaveVariable *, temp_count);
        expand_keeps(wave, function->blocks.at[b], by_temp);
    }
    for (uint32_t b = 0; by_temp && b < function->blocks.count; b++)
        read_keeps(wave, function->blocks.at[b], by_temp, temp_count);
}

void build_wave_cfg(MFunction *function) {
    Wave wave = {.function = function,
                 .steps = wave_plan(function),
                 .sites = NEW_ARRAY(function->scratch, Site, function->blocks.count)};
    build_graph(&wave);
    lower_keeps(&wave);
    MOperand *values = NEW_ARRAY(function->scratch, MOperand, function->blocks.count);
    for (uint32_t i = 0; i < wave.variables.count; i++)
        wave_variable_resolve(function, wave.variables.at[i], values);
}
