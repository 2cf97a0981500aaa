/* Starts loads early. Each move is checked against the pressure over all the stretch that
 * it passes, so the order cannot run into a corner. Linear, since moves have a bounded reach. */
#include "gcn/schedule/graph.h"

enum { LONGEST_HOIST = 384, LARGEST_CONE = 32 };

static void add_pressure(Graph *graph, uint32_t from, uint32_t to, Demand gain) {
    for (uint32_t i = from; (gain.dwords[0] || gain.dwords[1]) && i < to; i++)
        graph->pressure[i] = demand_sum(graph->pressure[i], gain);
}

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

/* How many instructions are to come between a load and its first use. */
static uint32_t reach_of(const Node *load) {
    unsigned classes = load->timing.classes;
    return classes & IS_MEMORY ? 160 : classes & IS_SCALAR_LOAD ? 96 : 24;
}

static void hoist(Graph *graph, Placing *placings, uint32_t load, Demand budget, uint32_t *visits) {
    uint32_t from = placings[load].slot;
    uint32_t reach = reach_of(&graph->nodes[load]);
    if ((graph->nodes[load].timing.classes & IS_MEMORY) && from > load)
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
    while (slot > from - reach && demand_fits(graph->pressure[slot - 1], gain, budget))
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
    uint32_t ready = placing->slot + (pred->timing.classes & IS_SCALAR_LOAD ? 0 : reach_of(pred));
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
