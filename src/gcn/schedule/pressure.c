/* Orders of low register pressure. No one heuristic suits every block, so there are several, each
 * linear; the later ones keep less of what the source's order meant. */
#include "gcn/schedule/graph.h"

void schedule_measure(Graph *graph, Arena *work) {
    uint32_t *seen = NEW_ARRAY(work, uint32_t, graph->unit_count);
    Demand live = graph->peak = graph->pressure[0] = graph->start;
    for (uint32_t i = 0; i < graph->count; i++) {
        uint32_t node = graph->order[i];
        for_each_use (use, graph, node) {
            const Unit *unit = &graph->units[use->unit];
            live.dwords[unit->file] -= ++seen[use->unit] == unit->use_count;
        }
        live = graph->pressure[i + 1] = demand_sum(live, graph->nodes[node].defined);
        graph->peak = demand_max(graph->peak, live);
    }
}

typedef struct Waiting {
    Demand cost;     /* what placing it does to the pressure on the side that is not ordered yet */
    uint32_t blocks; /* neighbours that must be placed first */
    bool queued;
} Waiting;

typedef struct Sweep {
    Waiting *waiting;
    uint32_t *queue;
    uint32_t queue_count;
} Sweep;

static void offer(Sweep *sweep, uint32_t node) {
    Waiting *waiting = &sweep->waiting[node];
    int32_t vectors = waiting->cost.dwords[DEMAND_VECTOR];
    if (waiting->queued || waiting->blocks || vectors > 0 ||
        (!vectors && waiting->cost.dwords[DEMAND_SCALAR] > 0))
        return;
    waiting->queued = true;
    sweep->queue[sweep->queue_count++] = node;
}

/* From the end of the block: whatever can sink without raising the pressure does so at once, and
 * otherwise the order holds. The result is never worse than it was. */
static void sink(Graph *graph, Arena *work) {
    Sweep sweep = {NEW_RAW(work, Waiting, graph->count), NEW_RAW(work, uint32_t, graph->count), 0};
    bool *live = NEW_ARRAY(work, bool, graph->unit_count);
    for (uint32_t n = 0; n < graph->count; n++) {
        const Node *node = &graph->nodes[n];
        Demand cost = {{-node->defined.dwords[0], -node->defined.dwords[1]}};
        for_each_use (use, graph, n)
            cost.dwords[graph->units[use->unit].file] += !graph->units[use->unit].lives_on;
        sweep.waiting[n] = (Waiting){cost, node->succ_count, false};
        if (n + 1 < graph->count && node->kind != NODE_STAYS)
            offer(&sweep, n);
    }
    sweep.waiting[graph->count - 1].queued = true;
    sweep.queue[sweep.queue_count++] = graph->count - 1;
    const uint32_t *old = arena_copy(work, graph->order, graph->count * sizeof *old);
    uint32_t latest = graph->count - 1;
    for (uint32_t place = graph->count; place--;) {
        while (!sweep.queue_count && sweep.waiting[old[latest]].queued)
            latest--;
        uint32_t node = sweep.queue_count ? sweep.queue[--sweep.queue_count] : old[latest];
        sweep.waiting[node].queued = true;
        graph->order[place] = node;
        for_each_use (use, graph, node) {
            const Unit *unit = &graph->units[use->unit];
            if (unit->lives_on || live[use->unit])
                continue;
            live[use->unit] = true;
            for (uint32_t at = unit->last_use; at; at = graph->uses[at - 1].previous) {
                uint32_t user = graph->uses[at - 1].node;
                sweep.waiting[user].cost.dwords[unit->file]--;
                if (graph->nodes[user].kind != NODE_STAYS)
                    offer(&sweep, user);
            }
        }
        for_each_pred (pred, graph, node) {
            sweep.waiting[*pred].blocks--;
            if (graph->nodes[*pred].kind != NODE_STAYS)
                offer(&sweep, *pred);
        }
    }
}

uint32_t *schedule_successors(const Graph *graph, Arena *work, uint32_t *first) {
    uint32_t total = 0;
    for (uint32_t n = 0; n < graph->count; n++)
        first[n] = total += graph->nodes[n].succ_count;
    uint32_t *succs = NEW_RAW(work, uint32_t, total);
    for (uint32_t n = 0; n < graph->count; n++)
        for_each_pred (pred, graph, n)
            succs[--first[*pred]] = n;
    return succs;
}

/* The mirror image: whatever costs no register comes as early as it can. */
static void lift(Graph *graph, Arena *work) {
    Sweep sweep = {NEW_RAW(work, Waiting, graph->count), NEW_RAW(work, uint32_t, graph->count), 0};
    uint32_t *first = NEW_RAW(work, uint32_t, graph->count);
    uint32_t *succs = schedule_successors(graph, work, first);
    uint32_t *seen = NEW_ARRAY(work, uint32_t, graph->unit_count);
    uint32_t *users =
        NEW_ARRAY(work, uint32_t, graph->unit_count); /* those left, combined by xor */
    const uint32_t *old = arena_copy(work, graph->order, graph->count * sizeof *old);
    for (uint32_t n = graph->count; n--;) {
        const Node *node = &graph->nodes[n];
        for_each_use (use, graph, n)
            users[use->unit] ^= n;
        sweep.waiting[n] =
            (Waiting){node->gain, node[1].first_pred - node->first_pred, n + 1 == graph->count};
        offer(&sweep, n);
    }
    for (uint32_t place = 0; place + 1 < graph->count; place++) {
        while (!sweep.queue_count && sweep.waiting[*old].queued)
            old++;
        uint32_t node = sweep.queue_count ? sweep.queue[--sweep.queue_count] : *old;
        sweep.waiting[node].queued = true;
        graph->order[place] = node;
        for_each_use (use, graph, node) {
            const Unit *unit = &graph->units[use->unit];
            users[use->unit] ^= node;
            if (++seen[use->unit] + 1 == unit->use_count && !unit->lives_on) {
                sweep.waiting[users[use->unit]].cost.dwords[unit->file]--;
                offer(&sweep, users[use->unit]);
            }
        }
        for (uint32_t i = 0; i < graph->nodes[node].succ_count; i++) {
            sweep.waiting[succs[first[node] + i]].blocks--;
            offer(&sweep, succs[first[node] + i]);
        }
    }
}

/* By the longest path to the end. Chains that share their inputs, as in a matrix product, then
 * advance side by side, and each input dies early. */
static void order_by_height(Graph *graph, Arena *work) {
    uint32_t last = graph->count - 1;
    uint32_t *heights = NEW_ARRAY(work, uint32_t, graph->count);
    uint32_t *ends = NEW_ARRAY(work, uint32_t, graph->count + 1);
    for (uint32_t n = last; n--;) {
        ends[heights[n]]++;
        for_each_pred (pred, graph, n)
            heights[*pred] = MAX(heights[*pred], heights[n] + 1);
    }
    for (uint32_t height = graph->count; height--;)
        ends[height] += ends[height + 1];
    for (uint32_t n = last; n--;)
        graph->order[--ends[heights[n]]] = n;
}

/* Each result is finished before the next is begun. That suits independent chains which the source
 * has interleaved, such as the elements of a vector. */
static void order_by_depth(Graph *graph, Arena *work) {
    uint32_t *next_pred = NEW_RAW(work, uint32_t, graph->count);
    uint32_t *path = NEW_RAW(work, uint32_t, graph->count);
    bool *seen = NEW_ARRAY(work, bool, graph->count);
    uint32_t placed = 0;
    for (uint32_t root = 0; root < graph->count; root++) {
        const Node *node = &graph->nodes[root];
        next_pred[root] = node[1].first_pred;
        if (node->succ_count && node->kind != NODE_STAYS)
            continue;
        uint32_t depth = 0;
        path[depth++] = root;
        seen[root] = true;
        while (depth) {
            uint32_t top = path[depth - 1];
            if (next_pred[top] == graph->nodes[top].first_pred) {
                graph->order[placed++] = path[--depth];
                continue;
            }
            uint32_t pred = graph->preds[--next_pred[top]];
            if (!seen[pred])
                path[depth++] = pred;
            seen[pred] = true;
        }
    }
}

void schedule_for_pressure(Graph *graph, Arena *work, PressureOrder kind) {
    if (kind == ORDER_BY_HEIGHT)
        order_by_height(graph, work);
    if (kind == ORDER_BY_DEPTH)
        order_by_depth(graph, work);
    if (kind != ORDER_LIFTED)
        sink(graph, work);
    if (kind != ORDER_SUNK) {
        lift(graph, work);
        sink(graph, work);
    }
    schedule_measure(graph, work);
    arena_reset(work);
}
