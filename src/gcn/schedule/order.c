/* The three steps that order a block. The first lowers the register pressure; the other two spend
 * registers on latency, and check each move against the pressure over all the stretch that it
 * passes, so they cannot run into a corner. All are linear, since moves have a bounded reach. */
#include "gcn/schedule/graph.h"

enum { LONGEST_HOIST = 384, LARGEST_CONE = 32, STALL_WINDOW = 12 };

#define for_each_pred(pred, graph, node)                                                           \
    for (const uint32_t *pred = (graph)->preds + (graph)->nodes[node].first_pred,                  \
                        *pred##_end = (graph)->preds + (graph)->nodes[(node) + 1].first_pred;      \
         pred < pred##_end; pred++)
#define for_each_use(use, graph, node)                                                             \
    for (const Use *use = (graph)->uses + (graph)->nodes[node].first_use,                          \
                   *use##_end = (graph)->uses + (graph)->nodes[(node) + 1].first_use;              \
         use < use##_end; use++)

static Demand sum(Demand a, Demand b) {
    return (Demand){{a.dwords[0] + b.dwords[0], a.dwords[1] + b.dwords[1]}};
}

static Demand larger(Demand a, Demand b) {
    return (Demand){{MAX(a.dwords[0], b.dwords[0]), MAX(a.dwords[1], b.dwords[1])}};
}

static bool fits(Demand pressure, Demand gain, Demand budget) {
    return (gain.dwords[0] <= 0 || pressure.dwords[0] + gain.dwords[0] <= budget.dwords[0]) &&
           (gain.dwords[1] <= 0 || pressure.dwords[1] + gain.dwords[1] <= budget.dwords[1]);
}

static void add_pressure(Graph *graph, uint32_t from, uint32_t to, Demand gain) {
    for (uint32_t i = from; (gain.dwords[0] || gain.dwords[1]) && i < to; i++)
        graph->pressure[i] = sum(graph->pressure[i], gain);
}

static void measure(Graph *graph, Arena *work) {
    uint32_t *seen = NEW_ARRAY(work, uint32_t, graph->unit_count);
    Demand live = graph->peak = graph->pressure[0] = graph->start;
    for (uint32_t i = 0; i < graph->count; i++) {
        uint32_t node = graph->order[i];
        for_each_use (use, graph, node) {
            const Unit *unit = &graph->units[use->unit];
            live.dwords[unit->file] -= ++seen[use->unit] == unit->use_count;
        }
        live = graph->pressure[i + 1] = sum(live, graph->nodes[node].defined);
        graph->peak = larger(graph->peak, live);
    }
}

/* ---- Pressure ---- */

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
 * otherwise the order of the block holds. The result is never worse than that order. */
static void sink(Graph *graph, Arena *work) {
    Sweep sweep = {NEW_RAW(work, Waiting, graph->count), NEW_RAW(work, uint32_t, graph->count), 0};
    bool *live = NEW_ARRAY(work, bool, graph->unit_count);
    for (uint32_t n = 0; n < graph->count; n++) {
        const Node *node = &graph->nodes[n];
        Demand cost = {{-node->defined.dwords[0], -node->defined.dwords[1]}};
        for_each_use (use, graph, n)
            cost.dwords[graph->units[use->unit].file] += !graph->units[use->unit].lives_on;
        /* What has no user here and costs nothing, such as a store, stays in its turn. */
        sweep.waiting[n] = (Waiting){cost, node->succ_count, false};
        if (n + 1 < graph->count && node->kind != NODE_STAYS)
            offer(&sweep, n);
    }
    sweep.waiting[graph->count - 1].queued = true;
    sweep.queue[sweep.queue_count++] = graph->count - 1;
    uint32_t latest = graph->count;
    for (uint32_t place = graph->count; place--;) {
        while (!sweep.queue_count && sweep.waiting[latest - 1].queued)
            latest--;
        uint32_t node = sweep.queue_count ? sweep.queue[--sweep.queue_count] : latest - 1;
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

/* Each node's successors, as a range of the result that starts at first[node]. */
static uint32_t *list_successors(const Graph *graph, Arena *work, uint32_t *first) {
    uint32_t total = 0;
    for (uint32_t n = 0; n < graph->count; n++)
        first[n] = total += graph->nodes[n].succ_count;
    uint32_t *succs = NEW_RAW(work, uint32_t, total);
    for (uint32_t n = 0; n < graph->count; n++)
        for_each_pred (pred, graph, n)
            succs[--first[*pred]] = n;
    return succs;
}

static void offer_if_it_frees(Sweep *sweep, uint32_t node) {
    if (sweep->waiting[node].cost.dwords[DEMAND_VECTOR] < 0)
        offer(sweep, node);
}

/* The mirror image: whatever frees vector registers comes as early as it can. */
static void lift(Graph *graph, Arena *work) {
    Sweep sweep = {NEW_RAW(work, Waiting, graph->count), NEW_RAW(work, uint32_t, graph->count), 0};
    uint32_t *first = NEW_RAW(work, uint32_t, graph->count);
    uint32_t *succs = list_successors(graph, work, first);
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
        offer_if_it_frees(&sweep, n);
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
                offer_if_it_frees(&sweep, users[use->unit]);
            }
        }
        for (uint32_t i = 0; i < graph->nodes[node].succ_count; i++) {
            sweep.waiting[succs[first[node] + i]].blocks--;
            offer_if_it_frees(&sweep, succs[first[node] + i]);
        }
    }
}

void schedule_for_pressure(Graph *graph, Arena *work) {
    sink(graph, work);
    lift(graph, work);
    measure(graph, work);
    arena_reset(work);
}

/* ---- Loads ---- */

/* A node in slot S comes after the first S nodes of the old order; its own is one past its place.
 */
typedef struct Placing {
    uint32_t slot;
    uint32_t earliest;  /* the first slot that it can have without a new stall */
    uint32_t first_use; /* the slot of the first node that waits for it, or 0 */
    uint32_t visit;
} Placing;

/* Collects the load and all that it needs from after `slot`. Gives 0 if that is too much. */
static unsigned find_cone(const Graph *graph, Placing *placings, uint32_t load, uint32_t slot,
                          uint32_t visit, uint32_t cone[LARGEST_CONE]) {
    unsigned count = 0;
    cone[count++] = load;
    for (unsigned i = 0; i < count; i++) {
        for_each_pred (pred, graph, cone[i]) {
            if (placings[*pred].slot <= slot || placings[*pred].visit == visit)
                continue;
            if (count == LARGEST_CONE)
                return 0;
            placings[*pred].visit = visit;
            cone[count++] = *pred;
        }
    }
    return count;
}

static void hoist(Graph *graph, Placing *placings, uint32_t load, Demand budget, uint32_t *visits) {
    uint32_t from = placings[load].slot;
    uint32_t reach = MAX(graph->nodes[load].latency, from > load ? from - load : 0);
    reach = MIN(MIN(reach, LONGEST_HOIST), from - MIN(from, placings[load].earliest));
    uint32_t cone[LARGEST_CONE];
    unsigned count = 0;
    while (reach && !(count = find_cone(graph, placings, load, from - reach, ++*visits, cone)))
        reach /= 2;
    Demand gain = {{0, 0}};
    for (unsigned i = 0; i < count; i++)
        gain = sum(gain, graph->nodes[cone[i]].gain);
    gain = larger(gain, graph->nodes[load].gain);
    uint32_t slot = from;
    while (slot > from - reach && fits(graph->pressure[slot - 1], gain, budget))
        slot--;
    for (unsigned i = 0; i < count; i++) {
        Placing *placing = &placings[cone[i]];
        add_pressure(graph, slot, placing->slot, graph->nodes[cone[i]].gain);
        placing->slot = MIN(placing->slot, slot);
    }
}

static uint32_t earliest_after(const Node *pred, const Placing *placing) {
    if (pred->kind == NODE_ALU)
        return placing->earliest;
    uint32_t ready = placing->slot + pred->latency - 1;
    return MAX(placing->slot, placing->first_use ? MIN(placing->first_use - 1, ready) : ready);
}

/* Each load moves up with its address arithmetic, by its latency or to where the source had it. */
void schedule_loads(Graph *graph, Arena *work, Demand budget) {
    Placing *placings = NEW_ARRAY(work, Placing, graph->count);
    uint32_t visits = 0;
    for (uint32_t i = 0; i < graph->count; i++) {
        uint32_t node = graph->order[i];
        Placing *placing = &placings[node];
        placing->slot = i + 1;
        for_each_pred (pred, graph, node) {
            if (!placings[*pred].first_use)
                placings[*pred].first_use = i + 1;
            placing->earliest =
                MAX(placing->earliest, earliest_after(&graph->nodes[*pred], &placings[*pred]));
        }
        if (graph->nodes[node].kind == NODE_LOAD)
            hoist(graph, placings, node, budget, &visits);
    }
    if (visits) {
        uint32_t *ends = NEW_ARRAY(work, uint32_t, graph->count + 1);
        const uint32_t *old = arena_copy(work, graph->order, graph->count * sizeof *old);
        for (uint32_t n = 0; n < graph->count; n++)
            ends[placings[n].slot]++;
        for (uint32_t slot = 1; slot <= graph->count; slot++)
            ends[slot] += ends[slot - 1];
        for (uint32_t i = graph->count; i--;)
            graph->order[--ends[placings[old[i]].slot]] = old[i];
        measure(graph, work);
    }
    arena_reset(work);
}

/* ---- Stalls ---- */

/* `ready` is UINT32_MAX for a node that is not placed yet. */
static uint32_t start_time(const Graph *graph, const uint32_t *ready, uint32_t node) {
    uint32_t time = 0;
    for_each_pred (pred, graph, node)
        time = MAX(time, ready[*pred]);
    return time;
}

/* Where the next node would stall, an independent one from just behind it goes first. */
void schedule_stalls(Graph *graph, Arena *work, Demand budget) {
    uint32_t *ready =
        memset(NEW_RAW(work, uint32_t, graph->count), 0xff, graph->count * sizeof *ready);
    uint32_t *order = graph->order;
    uint32_t now = 0;
    for (uint32_t i = 0; i < graph->count; i++) {
        uint32_t start = start_time(graph, ready, order[i]);
        Demand highest = graph->pressure[i];
        for (uint32_t j = i + 1; start > now && j < MIN(graph->count, i + STALL_WINDOW); j++) {
            uint32_t other = order[j];
            const Node *node = &graph->nodes[other];
            highest = larger(highest, graph->pressure[j]);
            if (node->kind != NODE_ALU || start_time(graph, ready, other) > now ||
                !fits(highest, node->gain, budget))
                continue;
            for (; j > i; j--) {
                order[j] = order[j - 1];
                graph->pressure[j] = sum(graph->pressure[j - 1], node->gain);
            }
            order[i] = other;
            start = now;
        }
        now = MAX(now, start);
        ready[order[i]] = now++ + graph->nodes[order[i]].latency;
    }
    arena_reset(work);
}
