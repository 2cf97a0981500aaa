/* Which values may differ between lanes.
 *
 * Needs a shaped function. Everything starts uniform. Divergence flows along arguments; into the
 * phis of a block that lanes may wait for (opt/rejoin.h); and into the users, beyond a loop that
 * lanes leave at different times, of the values that it defines.
 *
 * One pass in block order settles all that depends on no phi or loop, and links the rest to their
 * arguments. The sweep over the blocks then repeats until nothing changes, usually twice.
 */
#include "ir/cfg.h"
#include "opt/nest.h"
#include "opt/passes.h"
#include "opt/rejoin.h"

typedef struct Link {
    Inst *user;
    uint32_t next;
} Link;

/* A use beyond the innermost loop of its definition. */
typedef struct Escape {
    Inst *user;
    const Loop *loop;
} Escape;

enum { SETTLED, NO_USERS }; /* the other values of Analysis.users are links */

typedef struct Analysis {
    Function *function;
    uint32_t *users; /* by value: those that are uniform so far */
    VEC(Link) links;
    VEC(Escape) escapes; /* in block order */
    InstVec work;
    Nest nest;          /* of the loops that lanes leave together, or of the others */
    const Loop **above; /* by loop: its parent, or further out past uniform loops that have ended */
    bool has_divergent_exits;
    bool changed;
} Analysis;

static void diverge(Analysis *analysis, Inst *first) {
    Arena *scratch = analysis->function->scratch;
    vec_push(scratch, &analysis->work, first);
    while (analysis->work.count) {
        Inst *inst = vec_pop(&analysis->work);
        if (ir_is_divergent(inst))
            continue;
        inst->flags |= FLAG_DIVERGENT;
        analysis->changed |= op_is(inst->op, OPF_TERMINATOR);
        for (uint32_t at = analysis->users[inst->id]; at > NO_USERS;
             at = analysis->links.at[at].next)
            vec_push(scratch, &analysis->work, analysis->links.at[at].user);
    }
}

/* `user` is uniform so far. */
static void link_arguments(Analysis *analysis, Inst *user) {
    Arena *scratch = analysis->function->scratch;
    uint32_t *users = analysis->users;
    for (uint32_t i = 0; i < user->arg_count; i++) {
        Inst *arg = ir_arg(user, i);
        bool escapes = arg->block && !loop_contains(arg->block->loop, user->block);
        if (escapes)
            vec_push(scratch, &analysis->escapes, (Escape){user, arg->block->loop});
        if (users[arg->id] != SETTLED) {
            vec_push(scratch, &analysis->links, (Link){user, users[arg->id]});
            users[arg->id] = analysis->links.count - 1;
        }
        if ((escapes || users[arg->id] != SETTLED) && users[user->id] == SETTLED)
            users[user->id] = NO_USERS;
    }
}

static void derive_block(Analysis *analysis, Block *block) {
    for_each_inst (inst, block) {
        if (inst->op == OP_PHI) {
            inst->flags &= ~FLAG_DIVERGENT;
            analysis->users[inst->id] = NO_USERS;
        } else if (ir_derives_divergence(inst)) {
            inst->flags |= FLAG_DIVERGENT;
        } else {
            inst->flags &= ~FLAG_DIVERGENT;
            if (analysis->function->blocks.count > 1 && !op_is(inst->op, OPF_UNIFORM | OPF_PINNED))
                link_arguments(analysis, inst);
        }
    }
}

static bool has_divergent_argument(const Inst *inst) {
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (ir_is_divergent(ir_arg(inst, i)))
            return true;
    return false;
}

static void derive_phis(Analysis *analysis) {
    for_each_block (block, analysis->function) {
        for_each_phi (phi, block) {
            if (has_divergent_argument(phi))
                diverge(analysis, phi);
            else
                link_arguments(analysis, phi);
        }
    }
}

static void enter_nest(Analysis *analysis, const Block *block, bool divergent_exit) {
    const Loop *loop = block->loop;
    nest_advance(&analysis->nest, block->index);
    if (loop && loop->header == block && loop->divergent_exit == divergent_exit)
        vec_push(analysis->function->scratch, &analysis->nest,
                 (NestLevel){block->index, loop->latch->index});
}

static void await_exits(Analysis *analysis, RejoinSweep *sweep) {
    analysis->nest.count = 0;
    for_each_block (block, analysis->function) {
        enter_nest(analysis, block, true);
        for (uint32_t i = 0; analysis->nest.count && i < block->succs.count; i++) {
            uint32_t succ = block->succs.at[i]->index;
            const NestLevel *left = nest_outermost_without(&analysis->nest, succ);
            if (left)
                rejoin_add(sweep, left->first, succ);
        }
    }
}

/* Some lanes go to `target` while others stay at `other`, so they part in the loops between. */
static void diverge_exits(Analysis *analysis, uint32_t target, uint32_t other) {
    Nest *nest = &analysis->nest;
    NestLevel *first = nest_outermost_without(nest, target), *level = first;
    if (!first)
        return;
    NestLevel *end = nest->at + nest->count;
    for (; level < end && other <= level->last; level++) {
        analysis->function->blocks.at[level->first]->loop->divergent_exit = true;
        analysis->changed = analysis->has_divergent_exits = true;
        nest->count--;
    }
    if (level != first)
        memmove(first, level, (size_t)(end - level) * sizeof *level);
}

static void diverge_escape(Analysis *analysis, Escape escape) {
    const Block *block = escape.user->block;
    const Loop **above = analysis->above, *top = escape.loop;
    while (!loop_contains(top, block) && !top->divergent_exit)
        top = above[top->index];
    for (const Loop *loop = escape.loop, *next; loop != top && loop->latch->index < block->index;
         loop = next) {
        next = above[loop->index];
        above[loop->index] = top;
    }
    if (!loop_contains(top, block))
        diverge(analysis, escape.user);
}

static void leave_block(Analysis *analysis, RejoinSweep *sweep, Block *block, uint32_t rejoin) {
    bool divergent = ir_is_divergent(block->last);
    for (uint32_t i = 0; i < block->succs.count; i++) {
        const Block *succ = block->succs.at[i];
        if (succ->index <= block->index)
            continue;
        uint32_t other = divergent ? block->succs.at[0]->index : succ->index;
        if (!divergent || i)
            rejoin_leave(sweep, rejoin, succ->index, other);
        diverge_exits(analysis, succ->index, divergent ? block->index : rejoin);
    }
}

static void sweep_blocks(Analysis *analysis, uint32_t first_phi_escape) {
    Function *function = analysis->function;
    RejoinSweep sweep = rejoin_begin(function->scratch, function->blocks.count);
    if (analysis->has_divergent_exits)
        await_exits(analysis, &sweep);
    analysis->nest.count = 0;
    analysis->above = NEW_RAW(function->scratch, const Loop *, function->loops.count);
    for (uint32_t i = 0; i < function->loops.count; i++)
        analysis->above[i] = function->loops.at[i]->parent;
    uint32_t cursors[2] = {0, first_phi_escape};
    uint32_t ends[2] = {first_phi_escape, analysis->escapes.count};
    for_each_block (block, function) {
        enter_nest(analysis, block, false);
        if (sweep.awaited[block->index] && block->preds.count > 1)
            for_each_phi (phi, block)
                diverge(analysis, phi);
        for (unsigned run = 0; run < 2; run++) {
            const Escape *escapes = analysis->escapes.at;
            while (cursors[run] < ends[run] && escapes[cursors[run]].user->block == block)
                diverge_escape(analysis, escapes[cursors[run]++]);
        }
        leave_block(analysis, &sweep, block, rejoin_enter(&sweep, block->index));
    }
}

void analyze_uniformity(Function *function) {
    Analysis analysis = {.function = function,
                         .users = NEW_ARRAY(function->scratch, uint32_t, function->value_count)};
    vec_reserve(function->scratch, &analysis.links, NO_USERS + 1);
    analysis.links.count = NO_USERS + 1;
    for_each_block (block, function)
        derive_block(&analysis, block);
    uint32_t first_phi_escape = analysis.escapes.count;
    derive_phis(&analysis);
    for (uint32_t i = 0; i < function->loops.count; i++)
        function->loops.at[i]->divergent_exit = false;
    do {
        analysis.changed = false;
        sweep_blocks(&analysis, first_phi_escape);
    } while (analysis.changed);
}
