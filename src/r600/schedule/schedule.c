/* Packs each block into groups and clauses, from its start, and gives each value its channel.
 *
 * A group takes the ready nodes with the longest way to go that fit. Only those within a window
 * from the oldest open node count, which bounds both the time and the registers: the window narrows
 * as the fullest channel fills. Fetches and writes wait until the ALU runs short of work.
 *
 * A value that is copied to a variable takes that variable's place, if nothing needs the old one
 * any more. The copy then has no instruction.
 */
#include "r600/schedule/graph.h"
#include "r600/schedule/group.h"

#define NO_VERTEX UINT32_MAX

enum { LARGEST_GROUP = R600_UNITS + R600_LITERALS / 2, MOST_FAILURES = 12 };

typedef struct Usage {
    uint32_t left, left_in_block; /* operands that are still to read the value */
    bool is_live;
} Usage;

typedef struct Scheduler {
    R600Function *machine;
    Arena *scratch;
    Graph graph;
    Usage *usages; /* by value */
    unsigned live[R600_CHANNELS];
    StepVec steps;

    U32Vec ready;    /* ALU nodes, highest first */
    U32Vec others;   /* the rest, oldest first */
    U32Vec finished; /* in the open group or clause, with successors still to release */
    uint32_t oldest, admitted, window_end, remaining;

    Group group;
    uint32_t clause_start, clause_size;
    uint32_t opened, opening; /* the nodes whose opener is in the last group, and in this one */
    bool indexed_write, follows_indexed_write, has_kill;
} Scheduler;

/* ---- Which nodes are ready ---- */

static void make_ready(Scheduler *s, uint32_t index) {
    const Vertex *vertices = s->graph.vertices;
    bool is_alu = vertices[index].node->kind == NODE_ALU;
    U32Vec *list = is_alu ? &s->ready : &s->others;
    uint32_t at = list->count;
    vec_push(s->scratch, list, index);
    for (; at; at--) {
        uint32_t other = list->at[at - 1];
        if (is_alu && vertices[other].height != vertices[index].height
                ? vertices[other].height > vertices[index].height
                : other < index)
            break;
        list->at[at] = other;
    }
    list->at[at] = index;
}

static void move_window(Scheduler *s) {
    enum { FEW = 24, MANY = 64, WIDE = 256, MEDIUM = 48, NARROW = 6 };
    const Vertex *vertices = s->graph.vertices;
    while (s->oldest < s->graph.count && vertices[s->oldest].is_placed)
        s->oldest++;
    unsigned fullest = 0;
    for (unsigned i = 0; i < R600_CHANNELS; i++) {
        bool in_frame = i >= R600_CHANNELS - s->machine->frame_width;
        fullest = MAX(fullest, s->live[i] + (in_frame ? s->machine->frame_rows * 3 / 4 : 0));
    }
    s->window_end = MIN(s->oldest + (fullest < FEW    ? WIDE
                                     : fullest < MANY ? MEDIUM
                                                      : NARROW),
                        s->graph.count);
    for (; s->admitted < s->window_end; s->admitted++)
        if (!vertices[s->admitted].waiting)
            make_ready(s, s->admitted);
}

/* Whether the node has no instruction: a fence, or a copy within one place. */
static bool is_free(const Scheduler *s, const Node *node) {
    if (node->kind != NODE_ALU || node->op != R600_MOV || node_has_opener(node))
        return node->kind == NODE_ALU && node->op == R600_NOP;
    return node->results[0] && node->sources[0].kind == OPERAND_VALUE &&
           value_of(s->machine, node->sources[0])->home == node->results[0];
}

/* Those that may share its group, or else the rest. */
static void release_successors(Scheduler *s, uint32_t index, bool in_group) {
    const Graph *graph = &s->graph;
    for (uint32_t at = graph->vertices[index].successors; at;
         at = graph->dependences.at[at - 1].next) {
        Dependence *dependence = &graph->dependences.at[at - 1];
        Vertex *successor = &graph->vertices[dependence->to];
        if (in_group && successor->node->op == R600_MOV && is_free(s, successor->node))
            dependence->may_share_group = true;
        if (dependence->may_share_group == in_group && !--successor->waiting &&
            dependence->to < s->admitted)
            make_ready(s, dependence->to);
    }
}

static void release_finished(Scheduler *s) {
    while (s->finished.count)
        release_successors(s, vec_pop(&s->finished), false);
}

static void finish(Scheduler *s, uint32_t index) {
    const Node *node = s->graph.vertices[index].node;
    for (unsigned i = 0; i < node->source_count; i++) {
        if (node->sources[i].kind != OPERAND_VALUE)
            continue;
        uint32_t home = value_of(s->machine, node->sources[i])->home;
        Usage *usage = &s->usages[home];
        usage->left_in_block--;
        if (!--usage->left && usage->is_live) {
            usage->is_live = false;
            s->live[s->machine->values.at[home].channel]--;
        }
    }
    s->graph.vertices[index].is_placed = true;
    s->remaining--;
    vec_push(s->scratch, &s->finished, index);
    release_successors(s, index, true);
}

/* ---- Places of results ---- */

static unsigned channels_of(const Value *value) {
    return value->channel == NO_CHANNEL ? VECTOR_UNITS : 1U << value->channel;
}

static unsigned load_of(const Scheduler *s, unsigned channel) {
    bool in_frame = channel >= R600_CHANNELS - s->machine->frame_width;
    return s->live[channel] + (in_frame ? s->machine->frame_rows : 0);
}

/* Once registers get scarce, a free unit is no reason to fill the fuller channels. */
static unsigned roomy_channels(const Scheduler *s, unsigned channels) {
    enum { SCARCE = 72, SLACK = 4 };
    unsigned least = UINT32_MAX, roomy = 0;
    for (unsigned i = 0; i < R600_CHANNELS; i++)
        least = channels >> i & 1 ? MIN(least, load_of(s, i)) : least;
    for (unsigned i = 0; i < R600_CHANNELS; i++)
        roomy |= (unsigned)(load_of(s, i) <= MAX(least + SLACK, SCARCE)) << i;
    return channels & roomy;
}

/* Many instructions need x, so it comes last. */
static unsigned emptiest_channel(const Scheduler *s, unsigned channels) {
    unsigned best = trailing_zeros(channels), least = UINT32_MAX;
    for (unsigned i = R600_CHANNELS; i--;) {
        unsigned load = load_of(s, i) + (i ? 0 : 4);
        if ((channels >> i & 1) && load < least) {
            best = i;
            least = load;
        }
    }
    return best;
}

static void settle(Scheduler *s, uint32_t id, uint32_t home, unsigned channel) {
    Usage *usage = &s->usages[home];
    s->machine->values.at[id].home = home;
    s->machine->values.at[home].channel = (uint8_t)channel;
    if (home != id) {
        usage->left += s->usages[id].left;
        usage->left_in_block += s->usages[id].left_in_block;
    }
    s->live[channel] += !usage->is_live;
    usage->is_live = true;
}

/* The variable that the result can be computed in, or the result itself; 0 if it should wait for
 * the other readers of that variable. */
static uint32_t choose_home(const Scheduler *s, const Node *node, bool may_wait) {
    uint32_t id = node->results[0];
    const Value *value = &s->machine->values.at[id],
                *variable = &s->machine->values.at[value->hint];
    if (!value->hint || !variable->readers || value->bundle ||
        !(channels_of(value) & channels_of(variable)))
        return id;
    if (!value->is_carried)
        return value->leaves_block ? id : value->hint;
    const Usage *usage = &s->usages[value->hint];
    uint32_t own = 0;
    for (unsigned i = 0; i < node->source_count; i++)
        own += node->sources[i].kind == OPERAND_VALUE && node->sources[i].number == value->hint;
    if (usage->left == own)
        return value->hint;
    return may_wait && usage->left == usage->left_in_block ? 0 : id;
}

/* ---- ALU clauses ---- */

static void close_clause(Scheduler *s) {
    R600Function *machine = s->machine;
    if (s->clause_size) {
        Step step = {STEP_ALU, s->clause_start, .count = machine->slots.count - s->clause_start};
        memcpy(step.locks, s->group.limits.locks, sizeof step.locks);
        vec_push(machine->arena, &s->steps, step);
    }
    s->group = (Group){.machine = machine};
    s->clause_size = 0;
    s->follows_indexed_write = false;
}

static void close_group(Scheduler *s) {
    R600Function *machine = s->machine;
    Group *group = &s->group;
    release_finished(s);
    if (!group->used)
        return;
    if (!s->clause_size)
        s->clause_start = machine->slots.count;
    for (unsigned units = group->used; units; units &= units - 1)
        vec_push(machine->arena, &machine->slots, group->slots[trailing_zeros(units)]);
    vec_last(&machine->slots).ends_group = true;
    s->clause_size += population(group->used) + (group->limits.literal_count + 1U) / 2;
    r600_group_advance(group);
    s->follows_indexed_write = s->indexed_write;
    s->opened = s->opening;
    s->opening = NO_VERTEX;
    if (s->has_kill || s->clause_size + LARGEST_GROUP > R600_CLAUSE_SLOTS)
        close_clause(s);
    s->indexed_write = s->has_kill = false;
}

/* Gives the channel of the result, or NO_CHANNEL. */
static unsigned add_wide(Scheduler *s, Slot slot, unsigned units, unsigned channels) {
    const Node *node = slot.node;
    if (!(channels & units))
        units = VECTOR_UNITS;
    if (units & s->group.used)
        return NO_CHANNEL;
    unsigned count = population(units), channel = emptiest_channel(s, channels & units);
    Slot slots[R600_CHANNELS];
    for (unsigned i = 0; i < count; i++) {
        slots[i] = slot;
        slots[i].unit = slots[i].channel = (uint8_t)i;
        slots[i].result = node->op == R600_CUBE ? node->results[i] : i == channel ? slot.result : 0;
        slots[i].sources += node->source_count > 3 ? 2 * i : 0;
    }
    if (node->op == R600_MBCNT_32LO_ACCUM_PREV_INT)
        slots[1].op = R600_MBCNT_32HI_INT;
    return r600_group_add(&s->group, slots, count) ? channel : NO_CHANNEL;
}

/* What could be in either kind of unit is in the fifth only if that of its channel is taken. */
static unsigned add_narrow(Scheduler *s, Slot slot, unsigned units, unsigned channels) {
    unsigned used = s->group.used, free = units & channels & ~used;
    if (free) {
        slot.unit = slot.channel = (uint8_t)emptiest_channel(s, free);
        if (r600_group_add(&s->group, &slot, 1))
            return slot.channel;
    }
    channels &= units == TRANS_UNIT ? VECTOR_UNITS : used;
    if (!(units & ~used & TRANS_UNIT) || !channels)
        return NO_CHANNEL;
    slot.unit = R600_TRANS;
    slot.channel = (uint8_t)emptiest_channel(s, channels);
    return r600_group_add(&s->group, &slot, 1) ? slot.channel : NO_CHANNEL;
}

/* The node's own instruction, without its opener. */
static bool add_instruction(Scheduler *s, const Node *node, bool may_wait) {
    const Value *values = s->machine->values.at;
    uint32_t id = node->results[0];
    uint32_t home = id && node->op != R600_CUBE ? choose_home(s, node, may_wait) : id;
    if (id && !home)
        return false;
    unsigned channels = id ? channels_of(&values[id]) & channels_of(&values[home]) : VECTOR_UNITS;
    if (node->cell.kind)
        channels = 1U << node->cell.channel;
    else if (id)
        channels = roomy_channels(s, channels);
    bool is_wide;
    unsigned units = r600_group_units_for(s->machine->chip, node->op, &is_wide);
    Slot slot = {node, node->sources, home, .op = node->op};
    if (node_has_opener(node)) {
        slot.sources += r600_ops[node->opener].sources;
        units &= VECTOR_UNITS;
    }
    unsigned channel =
        is_wide ? add_wide(s, slot, units, channels) : add_narrow(s, slot, units, channels);
    if (channel == NO_CHANNEL)
        return false;
    for (unsigned i = 0; i < R600_CHANNELS; i++)
        if (node->results[i])
            settle(s, node->results[i], i ? node->results[i] : home,
                   node->op == R600_CUBE ? i : channel);
    s->indexed_write |= node->cell.kind && node_has_opener(node);
    s->has_kill |= node->op == R600_KILLGT;
    return true;
}

/* A group cannot both set AR and use it. */
static bool add_opener(Scheduler *s, uint32_t index) {
    const Node *node = s->graph.vertices[index].node;
    bool uses_index =
        s->opened != NO_VERTEX && s->graph.vertices[s->opened].node->opener == R600_MOVA_INT;
    if ((s->group.used & 1) || s->has_kill ||
        s->clause_size + 2 * LARGEST_GROUP > R600_CLAUSE_SLOTS ||
        (uses_index && node->opener == R600_MOVA_INT) ||
        !r600_group_add(&s->group, &(Slot){node, node->sources, .op = node->opener}, 1))
        return false;
    s->opening = index;
    return true;
}

/* A test ends its block, and a kill its clause. What is written through AR is not forwarded to a
 * direct read. */
static bool must_wait(const Scheduler *s, const Node *node) {
    if (r600_is_test(node->op))
        return s->remaining > 1 || s->has_kill;
    if (node->op == R600_KILLGT)
        return s->opening != NO_VERTEX;
    return s->follows_indexed_write && (node->reads >> ORDER_FRAME & 1) && !node_has_opener(node);
}

static bool is_full(const Scheduler *s) {
    return s->group.used ==
           (s->machine->chip->family == FAMILY_CAYMAN ? VECTOR_UNITS : VECTOR_UNITS | TRANS_UNIT);
}

static bool has_room_for(const Scheduler *s, const Node *node) {
    bool is_wide;
    unsigned units = r600_group_units_for(
        s->machine->chip, node_has_opener(node) ? node->opener : node->op, &is_wide);
    if (is_wide)
        return !(units & s->group.used);
    unsigned channels = node->results[0] && !node_has_opener(node)
                            ? channels_of(&s->machine->values.at[node->results[0]])
                            : VECTOR_UNITS;
    return units & (channels | TRANS_UNIT) & ~s->group.used;
}

static void remove_at(U32Vec *list, uint32_t at) {
    memmove(&list->at[at], &list->at[at + 1], (--list->count - at) * sizeof *list->at);
}

/* Returns whether anything was placed. */
static bool sweep(Scheduler *s, bool may_wait) {
    bool placed = false;
    for (uint32_t at = 0, failures = 0; at < s->ready.count && failures < MOST_FAILURES; at++) {
        uint32_t index = s->ready.at[at];
        const Node *node = s->graph.vertices[index].node;
        if (index >= s->window_end)
            continue;
        if (!is_free(s, node)) {
            if (is_full(s) || must_wait(s, node) || !has_room_for(s, node))
                continue;
            if (!(node_has_opener(node) ? add_opener(s, index)
                                        : add_instruction(s, node, may_wait))) {
                failures += s->group.used != 0;
                continue;
            }
        }
        remove_at(&s->ready, at--);
        if (index != s->opening)
            finish(s, index);
        placed = true;
    }
    return placed;
}

static bool fill_group(Scheduler *s, bool may_wait) {
    bool placed = s->opened != NO_VERTEX;
    if (placed) {
        bool fits = add_instruction(s, s->graph.vertices[s->opened].node, false);
        CHECK(s->machine->function->context, fits);
        finish(s, s->opened);
    }
    while (sweep(s, may_wait)) {
        placed = true;
        if (is_full(s) && s->remaining > R600_UNITS)
            break;
    }
    close_group(s);
    return placed;
}

/* ---- Fetches and writes ---- */

static void settle_fetched(Scheduler *s, const Node *node) {
    const Value *values = s->machine->values.at;
    for (unsigned i = 0; i < R600_CHANNELS; i++) {
        uint32_t id = node->results[i];
        if (!id)
            continue;
        uint32_t home = i ? id : choose_home(s, node, false);
        unsigned channels = channels_of(&values[id]) & channels_of(&values[home]);
        for (unsigned j = 0; values[id].bundle && j < values[id].bundle->count; j++) {
            const Value *member = &values[values[id].bundle->members[j]];
            if (member != &values[id] && member->channel != NO_CHANNEL)
                channels &= ~channels_of(member);
        }
        settle(s, id, home, emptiest_channel(s, channels));
    }
}

/* One clause of all ready fetches of a kind; or if there is none, one write. */
static bool flush_others(Scheduler *s) {
    R600Function *machine = s->machine;
    Step step = {STEP_FETCH, .first = machine->slots.count};
    bool are_textures = false;
    for (uint32_t at = 0; at < s->others.count && s->others.at[at] < s->window_end; at++) {
        uint32_t index = s->others.at[at];
        const Node *node = s->graph.vertices[index].node;
        bool is_texture = node->kind == NODE_FETCH && node->fetch->op != FETCH_VERTEX;
        if (step.count && (node->kind != NODE_FETCH || is_texture != are_textures))
            continue;
        if (!step.count)
            close_clause(s);
        are_textures = is_texture;
        step.kind = node->kind == NODE_FETCH ? STEP_FETCH : STEP_CONTROL;
        remove_at(&s->others, at--);
        vec_push(machine->arena, &machine->slots, (Slot){node, node->sources, .ends_group = true});
        settle_fetched(s, node);
        finish(s, index);
        if (++step.count == machine->chip->fetch_limit || step.kind == STEP_CONTROL)
            break;
    }
    if (step.count)
        vec_push(machine->arena, &s->steps, step);
    release_finished(s);
    return step.count;
}

/* Whether the next group would be thin, and can be made fuller by what waits outside the ALU. */
static bool should_flush(const Scheduler *s) {
    const Vertex *vertices = s->graph.vertices;
    if (!s->others.count || s->opened != NO_VERTEX)
        return false;
    unsigned count = 0;
    for (uint32_t at = 0; at < s->ready.count; at++)
        if (s->ready.at[at] < s->window_end &&
            (vertices[s->ready.at[at]].feeds_fetch || ++count == R600_CHANNELS))
            return false;
    for (uint32_t at = 0; at < s->others.count; at++)
        if (vertices[s->others.at[at]].height)
            return true;
    return s->window_end < s->graph.count;
}

static void schedule_block(Scheduler *s, const Step *block) {
    r600_graph_build(&s->graph, block);
    for (uint32_t i = 0; i < block->count; i++) {
        const Node *node = s->graph.vertices[i].node;
        for (unsigned j = 0; j < node->source_count; j++)
            if (node->sources[j].kind == OPERAND_VALUE)
                s->usages[value_of(s->machine, node->sources[j])->home].left_in_block++;
    }
    s->oldest = s->admitted = 0;
    for (s->remaining = block->count; s->remaining;) {
        move_window(s);
        if ((should_flush(s) && flush_others(s)) || fill_group(s, true) || flush_others(s) ||
            fill_group(s, false))
            continue;
        /* A new clause has room, and all of the constant cache. */
        CHECK(s->machine->function->context, s->clause_size);
        close_clause(s);
    }
    close_clause(s);
}

void r600_schedule(R600Function *machine) {
    Arena *scratch = machine->function->scratch;
    Scheduler s = {machine,
                   scratch,
                   r600_graph_create(machine),
                   NEW_ARRAY(scratch, Usage, machine->values.count),
                   .group = {.machine = machine},
                   .opened = NO_VERTEX,
                   .opening = NO_VERTEX};
    for (uint32_t i = 0; i < machine->values.count; i++)
        s.usages[i].left = machine->values.at[i].readers;
    vec_reserve(machine->arena, &machine->slots, machine->nodes.count + machine->nodes.count / 2);
    for (uint32_t i = 0; i < machine->steps.count; i++) {
        const Step *step = &machine->steps.at[i];
        vec_push(machine->arena, &s.steps, (Step){step->kind, .arrivals = step->arrivals});
        if (step->count)
            schedule_block(&s, step);
    }
    machine->steps = s.steps;
}
