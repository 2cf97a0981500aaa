/* Nests the blocks of a shaped function as ifs and loops, without copying any, and selects them in
 * that order. It takes one walk down the dominator tree.
 *
 * A block with one way in becomes an arm of its predecessor's if. Any other follows its dominator,
 * or the loop that its dominator is in, with its siblings in the function's order. Lanes that are
 * bound for it simply run to there: through the ends of ifs, and by a break out of each loop. If
 * lanes that are bound elsewhere come by too, a flag guards it. Every such block and every loop
 * gets a flag, and those that nothing tests are dead code.
 *
 * The copies for the phis of both targets precede a branch, so an edge needs no block. That is safe
 * since a phi is dead before its block, except on a loop's back edge, which is always a jump.
 */
#include "ir/cfg.h"
#include "r600/select/selector.h"

typedef enum TaskKind { TASK_BLOCK, TASK_FOLLOWERS, TASK_STEP, TASK_END_LOOP } TaskKind;

typedef struct Task {
    TaskKind kind;
    const Block *block;
    uint32_t number; /* a StepKind; or for followers, the edges that were pending before them */
} Task;

typedef struct Place {
    const Block *followers, *after_loop, *sibling;
    uint32_t flag; /* set in the lanes that are bound for the block */
} Place;

typedef struct Level {
    uint32_t pending; /* edges whose target, directly in this loop, is still to come */
    uint32_t flag;    /* set in the lanes that leave the next loop too */
    bool is_left_far;
} Level;

typedef struct Walk {
    Selector *s;
    Place *places; /* by block */
    Level *levels; /* by 1 + the loop's index */
    VEC(Task) tasks;
} Walk;

static bool is_header(const Block *block) {
    return block->loop && block->loop->header == block;
}

/* A header stands for its loop, within the next one. */
static const Loop *level_of(const Block *block) {
    return is_header(block) ? block->loop->parent : block->loop;
}

static uint32_t loop_number(const Loop *loop) {
    return loop ? loop->index + 1 : 0;
}

static bool is_arm(const Block *block) {
    return is_header(block) || (block->preds.count == 1 && block->preds.at[0]->loop == block->loop);
}

static void find_followers(Walk *walk) {
    const Function *function = walk->s->function;
    for (uint32_t i = function->blocks.count; --i;) {
        const Block *block = function->blocks.at[i], *leader = block->dominator;
        if (is_arm(block))
            continue;
        const Block **list = &walk->places[leader->index].followers;
        for (const Loop *loop = leader->loop; loop != block->loop; loop = loop->parent)
            list = &walk->places[loop->header->index].after_loop;
        walk->places[i].sibling = *list;
        *list = block;
    }
}

static void push_task(Walk *walk, TaskKind kind, const Block *block, uint32_t number) {
    vec_push(walk->s->function->scratch, &walk->tasks, (Task){kind, block, number});
}

static void append_step(Selector *s, Step step) {
    vec_push(s->machine->arena, &s->machine->steps, step);
    vec_push(s->function->scratch, &s->block_loops, loop_number(s->loop));
}

static void close_block(Selector *s) {
    append_step(s, (Step){STEP_BLOCK, s->block_start, s->machine->nodes.count - s->block_start,
                          .arrivals = s->machine->arrivals.count});
    s->block_start = s->machine->nodes.count;
}

static void add_step(Selector *s, StepKind kind) {
    close_block(s);
    append_step(s, (Step){.kind = (uint8_t)kind});
    if (kind != STEP_IF)
        s->has_unacknowledged =
            s->has_written || ((s->loop || kind == STEP_LOOP) && s->writes_global);
}

/* ---- Variables ---- */

static void assign(Selector *s, uint32_t variable, Operand source) {
    r600_define(s, r600_new_node(s, NODE_ALU, R600_MOV, &source, 1), 0, variable);
}

static uint32_t new_flag(Selector *s) {
    uint32_t flag = r600_new_value(s);
    s->machine->values.at[flag].role = ROLE_FLAG;
    assign(s, flag, literal(0));
    return flag;
}

/* Suggests that the source be computed in the variable. `loop` is that of a back edge, or NULL. */
static void suggest(Selector *s, uint32_t variable, Operand source, const Loop *loop) {
    Value *value = source.kind == OPERAND_VALUE ? value_of(s->machine, source) : NULL;
    if (!value || value->role != ROLE_VALUE || !value->definition || value->is_carried)
        return;
    bool is_here = value->block == s->machine->steps.count;
    if (is_here || (loop && s->block_loops.at[value->block] == loop_number(loop))) {
        value->hint = variable;
        value->is_carried = loop != NULL;
    }
}

static void set_flag(Selector *s, uint32_t flag, Operand condition) {
    Value *value = &s->machine->values.at[flag];
    if (value->block == s->machine->steps.count)
        value->definition->kind = NODE_REMOVED;
    assign(s, flag, condition);
}

static void open_flags(Walk *walk, const Block *first) {
    for (const Block *block = first; block; block = walk->places[block->index].sibling)
        walk->places[block->index].flag = new_flag(walk->s);
}

/* Whether no branch writes its phis together with those of another block. */
static bool has_own_copies(const Block *block) {
    for (uint32_t i = 0; i < block->preds.count; i++) {
        const BlockVec *succs = &block->preds.at[i]->succs;
        for (uint32_t j = 0; j < succs->count; j++)
            if (succs->at[j] != block && succs->at[j]->first->op == OP_PHI)
                return false;
    }
    return true;
}

/* A phi that only its block's edge hands on to another is that one's variable, so nested ifs need
 * no more variables than one. */
static void share_variables(Selector *s) {
    for (uint32_t index = s->function->blocks.count; index--;) {
        const Block *block = s->function->blocks.at[index];
        if (is_header(block) || block->first->op != OP_PHI)
            continue;
        for (uint32_t i = 0; i < block->preds.count; i++) {
            const Block *from = block->preds.at[i];
            if (is_header(from) || from->first->op != OP_PHI || !has_own_copies(from))
                continue;
            for_each_phi (phi, block) {
                const Inst *arg = ir_arg(phi, i);
                if (arg->op == OP_PHI && arg->block == from && arg->uses == 1)
                    s->parts[arg->id] = r600_parts(s, phi);
            }
        }
    }
}

/* On a back edge, the old value of one phi may be the new one of another. */
static void copy_phis(Selector *s, const Block *from, uint32_t successor) {
    const Block *to = from->succs.at[successor];
    if (to->first->op != OP_PHI)
        return;
    uint32_t edge = ir_pred_index(from, successor);
    const Loop *loop = to->index <= from->index ? to->loop : NULL;
    VEC(Operand) copies = {0};
    for_each_phi (phi, to) {
        for (uint32_t i = 0; i < dword_count(phi->type); i++) {
            Operand variable = r600_parts(s, phi)[i],
                    source = r600_plain(s, r600_parts(s, ir_arg(phi, edge))[i]);
            if (operands_equal(variable, source))
                continue;
            if (loop && source.kind == OPERAND_VALUE &&
                value_of(s->machine, source)->role != ROLE_VALUE)
                source = r600_copy(s, source);
            vec_push(s->function->scratch, &copies, variable);
            vec_push(s->function->scratch, &copies, source);
        }
    }
    for (uint32_t i = 0; i < copies.count; i += 2) {
        suggest(s, copies.at[i].number, copies.at[i + 1], loop);
        assign(s, copies.at[i].number, copies.at[i + 1]);
    }
}

/* ---- Edges ---- */

typedef enum EdgeKind { EDGE_ARM, EDGE_ONWARD, EDGE_EXIT } EdgeKind;

/* Does all for the edge that the lanes can do before they part. */
static EdgeKind prepare_edge(Walk *walk, const Block *from, uint32_t successor, Operand taken) {
    Selector *s = walk->s;
    const Block *to = from->succs.at[successor];
    copy_phis(s, from, successor);
    if (is_arm(to))
        return to->index > from->index ? EDGE_ARM : EDGE_ONWARD;
    walk->levels[loop_number(to->loop)].pending++;
    set_flag(s, walk->places[to->index].flag, taken);
    if (to->loop == from->loop)
        return EDGE_ONWARD;
    for (const Loop *loop = from->loop; loop->parent != to->loop; loop = loop->parent) {
        Level *level = &walk->levels[loop_number(loop)];
        level->is_left_far = true;
        set_flag(s, level->flag, taken);
    }
    return EDGE_EXIT;
}

static void break_if(Selector *s, Operand condition, bool inverted) {
    r600_test(s, condition, inverted);
    add_step(s, STEP_IF);
    add_step(s, STEP_BREAK);
    add_step(s, STEP_END_IF);
}

static void begin_if(Walk *walk, Operand condition, bool inverted) {
    r600_test(walk->s, condition, inverted);
    add_step(walk->s, STEP_IF);
    push_task(walk, TASK_STEP, NULL, STEP_END_IF);
}

/* A block of a loop reaches its latch, so at most one of its edges leaves the loop. */
static void take_branch(Walk *walk, const Block *block) {
    Selector *s = walk->s;
    Operand condition = arg_word(s, 0), inverse = OP1(NOT_INT, condition);
    EdgeKind kinds[] = {prepare_edge(walk, block, 0, condition),
                        prepare_edge(walk, block, 1, inverse)};
    if (kinds[0] == EDGE_EXIT || kinds[1] == EDGE_EXIT) {
        bool stays = kinds[0] == EDGE_EXIT;
        CHECK(s->function->context, kinds[stays] != EDGE_EXIT);
        break_if(s, condition, !stays);
        if (kinds[stays] == EDGE_ARM)
            push_task(walk, TASK_BLOCK, block->succs.at[stays], 0);
    } else if (kinds[0] == EDGE_ARM || kinds[1] == EDGE_ARM) {
        bool first = kinds[0] != EDGE_ARM;
        begin_if(walk, condition, first);
        if (kinds[0] == kinds[1]) {
            push_task(walk, TASK_BLOCK, block->succs.at[1], 0);
            push_task(walk, TASK_STEP, NULL, STEP_ELSE);
        }
        push_task(walk, TASK_BLOCK, block->succs.at[first], 0);
    }
}

static void take_jump(Walk *walk, const Block *block) {
    EdgeKind kind = prepare_edge(walk, block, 0, literal(UINT32_MAX));
    CHECK(walk->s->function->context, kind != EDGE_EXIT);
    if (kind == EDGE_ARM)
        push_task(walk, TASK_BLOCK, block->succs.at[0], 0);
    else if (block->succs.count == 2)
        walk->levels[loop_number(block->loop)].pending++;
}

/* ---- Blocks ---- */

static void queue_followers(Walk *walk, const Block *first, const Loop *level) {
    open_flags(walk, first);
    if (first)
        push_task(walk, TASK_FOLLOWERS, first, walk->levels[loop_number(level)].pending);
}

static void visit_block(Walk *walk, const Block *block) {
    Selector *s = walk->s;
    if (is_header(block)) {
        queue_followers(walk, walk->places[block->index].after_loop, level_of(block));
        walk->levels[loop_number(block->loop)].flag = new_flag(s);
        push_task(walk, TASK_END_LOOP, block, 0);
        add_step(s, STEP_LOOP);
        s->loop = block->loop;
    } else {
        for_each_phi (phi, block)
            for (uint32_t i = 0; i < dword_count(phi->type); i++)
                vec_push(s->machine->arena, &s->machine->arrivals, r600_parts(s, phi)[i].number);
    }
    r600_select_block(s, block);
    s->inst = block->last;
    queue_followers(walk, walk->places[block->index].followers, block->loop);
    if (block->succs.count == 2 && block->succs.at[0] != block->succs.at[1])
        take_branch(walk, block);
    else if (block->succs.count)
        take_jump(walk, block);
}

static void visit_follower(Walk *walk, const Block *block, uint32_t pending_before) {
    const Place *place = &walk->places[block->index];
    uint32_t *pending = &walk->levels[loop_number(block->loop)].pending;
    *pending -= block->preds.count;
    if (place->sibling)
        push_task(walk, TASK_FOLLOWERS, place->sibling, pending_before);
    if (*pending > pending_before)
        begin_if(walk, value_operand(place->flag), false);
    push_task(walk, TASK_BLOCK, block, 0);
}

static void end_loop(Walk *walk, const Loop *loop) {
    const Level *level = &walk->levels[loop_number(loop)];
    add_step(walk->s, STEP_END_LOOP);
    walk->s->loop = loop->parent;
    if (level->is_left_far)
        break_if(walk->s, value_operand(level->flag), false);
}

void r600_select_structure(Selector *s) {
    const Function *function = s->function;
    Walk walk = {s, NEW_ARRAY(function->scratch, Place, function->blocks.count),
                 .levels = NEW_ARRAY(function->scratch, Level, function->loops.count + 1)};
    find_followers(&walk);
    share_variables(s);
    push_task(&walk, TASK_BLOCK, function->blocks.at[0], 0);
    while (walk.tasks.count) {
        Task task = vec_pop(&walk.tasks);
        if (task.kind == TASK_BLOCK)
            visit_block(&walk, task.block);
        else if (task.kind == TASK_FOLLOWERS)
            visit_follower(&walk, task.block, task.number);
        else if (task.kind == TASK_END_LOOP)
            end_loop(&walk, task.block->loop);
        else
            add_step(s, (StepKind)task.number);
    }
    close_block(s);
}
