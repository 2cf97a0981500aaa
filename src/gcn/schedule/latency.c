/* Spends registers on latency. Each move is checked against the pressure over all the stretch that
 * it passes, so the order cannot run into a corner. Linear, since moves have a bounded reach. */
#include "gcn/schedule/graph.h"

enum { LONGEST_HOIST = 384, LARGEST_CONE = 32, STALL_WINDOW = 12 };

static bool fits(Demand pressure, Demand gain, Demand budget) {
    return (gain.dwords[0] <= 0 || pressure.dwords[0] + gain.dwords[0] <= budget.dwords[0]) &&
           (gain.dwords[1] <= 0 || pressure.dwords[1] + gain.dwords[1] <= budget.dwords[1]);
}

static void add_pressure(Graph *graph, uint32_t from, uint32_t to, Demand gain) {
    for (uint32_t i = from; (gain.dwords[0] || gain.dwords[1]) && i < to; i++)
        graph->pressure[i] = demand_sum(graph->pressure[i], gain);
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
    uint32_t reach = graph->nodes[load].latency;
    if (reach == MEMORY_LATENCY && from > load)
        reach = MAX(reach, from - load);
    reach = MIN(MIN(reach, LONGEST_HOIST), from - MIN(from, placings[load].earliest));
    uint32_t cone[LARGEST_CONE];
    unsigned count = 0;
    while (reach && !(count = find_cone(graph, placings, load, from - reach, ++*visits, cone)))
        reach /= 2;
    Demand gain = {{0, 0}};
    for (unsigned i = 0; i < count; i++)
        gain = demand_sum(gain, graph->nodes[cone[i]].gain);
    gain = demand_max(gain, graph->nodes[load].gain);
    uint32_t slot = from;
    while (slot > from - reach && fits(graph->pressure[slot - 1], gain, budget))
        slot--;
    for (unsigned i = 0; i < count; i++) {
        Placing *placing = &placings[cone[i]];
        add_pressure(graph, slot, placing->slot, graph->nodes[cone[i]].gain);
        placing->slot = MIN(placing->slot, slot);
        for_each_pred (pred, graph, cone[i])
            placings[*pred].first_use = MIN(placings[*pred].first_use, slot + 1);
    }
}

static uint32_t earliest_after(const Node *pred, const Placing *placing) {
    if (pred->kind == NODE_ALU)
        return placing->earliest;
    if (pred->kind == NODE_STAYS)
        return placing->slot;
    /* One wait covers all scalar loads, and it comes early; other loads do not stay behind for it.
     * A later slot than the load's own leaves that to the loads that need no wait. */
    uint32_t ready = placing->slot + (pred->latency == SCALAR_MEMORY_LATENCY ? 0 : pred->latency);
    return MAX(placing->slot + 1, MIN(placing->first_use - 1, ready));
}

/* Each load moves up with its address arithmetic, by its latency; one from memory also to where the
 * source had it, which may be a prefetch. */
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
        schedule_measure(graph, work);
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
            highest = demand_max(highest, graph->pressure[j]);
            if (node->kind != NODE_ALU || start_time(graph, ready, other) > now ||
                !fits(highest, node->gain, budget))
                continue;
            for (; j > i; j--) {
                order[j] = order[j - 1];
                graph->pressure[j] = demand_sum(graph->pressure[j - 1], node->gain);
            }
            order[i] = other;
            start = now;
        }
        now = MAX(now, start);
        ready[order[i]] = now++ + graph->nodes[order[i]].latency;
    }
    arena_reset(work);
}
