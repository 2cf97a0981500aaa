/* A list scheduler that keeps the order which there is until that would stall. The first later node
 * that is ready then goes ahead, if the registers allow it over all the stretch that it passes.
 * Linear, since the stretch and the number of nodes that it tries are bounded.
 */
#include "gcn/schedule/graph.h"

enum { LONGEST_STRETCH = 256, MOST_TRIED = 24, RUN = 8 };

typedef struct Entry {
    uint32_t place; /* in the old order */
    uint32_t blocks, start;
} Entry;

typedef struct Filler {
    const Graph *graph;
    const uint32_t *old;
    Entry *entries;
    uint64_t *ready; /* by place: its predecessors are all placed, and it is not */
    Demand *highest; /* the old pressure of each RUN places */
    Demand borrowed; /* by the nodes that have gone ahead of `first` */
    uint32_t first;  /* the first place whose node is not placed */
    uint32_t now, pipes[PIPE_COUNT];
} Filler;

static uint32_t start_of(const Filler *filler, uint32_t node) {
    uint32_t start = MAX(filler->entries[node].start, filler->now);
    return MAX(start, filler->pipes[filler->graph->nodes[node].timing.pipe]);
}

static uint32_t choose(const Filler *filler, Demand budget) {
    const Graph *graph = filler->graph;
    uint32_t best = filler->old[filler->first], best_start = start_of(filler, best);
    uint32_t end = MIN(graph->count - 1, filler->first + LONGEST_STRETCH);
    uint32_t place = filler->first, run = place / RUN;
    Demand highest = graph->pressure[place];
    for (unsigned tried = 0; best_start > filler->now && tried < MOST_TRIED; tried++) {
        place = bitset_next(filler->ready, bitset_words(end), place + 1);
        if (place >= end)
            break;
        uint32_t other = filler->old[place], start = start_of(filler, other);
        if (start >= best_start || graph->nodes[other].kind == NODE_STAYS)
            continue;
        for (; run <= place / RUN; run++)
            highest = demand_max(highest, filler->highest[run]);
        if (demand_fits(demand_sum(highest, filler->borrowed), graph->nodes[other].gain, budget)) {
            best = other;
            best_start = start;
        }
    }
    return best;
}

static void issue(Filler *filler, uint32_t index, const uint32_t *succs) {
    const Node *node = &filler->graph->nodes[index];
    uint32_t start = start_of(filler, index);
    bitset_remove(filler->ready, filler->entries[index].place);
    filler->entries[index].blocks = UINT32_MAX;
    filler->now = start + node->timing.slots;
    if (node->timing.pipe)
        filler->pipes[node->timing.pipe] = start + node->timing.busy;
    for (uint32_t i = 0; i < node->succ_count; i++) {
        Entry *succ = &filler->entries[succs[i]];
        succ->start = MAX(succ->start, start + schedule_delay(filler->graph, index, succs[i]));
        if (!--succ->blocks)
            bitset_add(filler->ready, succ->place);
    }
}

static void advance(Filler *filler) {
    const Graph *graph = filler->graph;
    for (filler->first++; filler->first < graph->count; filler->first++) {
        if (filler->entries[filler->old[filler->first]].blocks != UINT32_MAX)
            break;
        Demand gain = graph->nodes[filler->old[filler->first]].gain;
        filler->borrowed =
            demand_sum(filler->borrowed, (Demand){{-gain.dwords[0], -gain.dwords[1]}});
    }
}

/* Returns whether the order has changed. */
static bool fill(Filler *filler, Arena *work, Demand budget) {
    const Graph *graph = filler->graph;
    uint32_t *first_succ = NEW_RAW(work, uint32_t, graph->count);
    const uint32_t *succs = schedule_successors(graph, work, first_succ);
    for (uint32_t place = 0; place < graph->count; place++) {
        const Node *node = &graph->nodes[filler->old[place]];
        filler->entries[filler->old[place]] =
            (Entry){place, node[1].first_pred - node->first_pred, 0};
        if (node[1].first_pred == node->first_pred)
            bitset_add(filler->ready, place);
        filler->highest[place / RUN] =
            demand_max(filler->highest[place / RUN], graph->pressure[place]);
    }
    bool changed = false;
    for (uint32_t place = 0; place < graph->count; place++) {
        uint32_t node = graph->order[place] = choose(filler, budget);
        issue(filler, node, succs + first_succ[node]);
        if (node == filler->old[filler->first]) {
            advance(filler);
        } else {
            filler->borrowed = demand_sum(filler->borrowed, graph->nodes[node].gain);
            changed = true;
        }
    }
    return changed;
}

void schedule_stalls(Graph *graph, Arena *work, Demand budget) {
    size_t size = graph->count * sizeof *graph->order;
    Demand most = demand_max(budget, graph->peak);
    Filler filler = {.graph = graph,
                     .old = arena_copy(work, graph->order, size),
                     .entries = NEW_RAW(work, Entry, graph->count),
                     .ready = NEW_ARRAY(work, uint64_t, bitset_words(graph->count)),
                     .highest = NEW_ARRAY(work, Demand, graph->count / RUN + 1)};
    if (fill(&filler, work, budget)) {
        /* What is borrowed is an estimate, since the nodes that free registers may be passed first.
         */
        schedule_measure(graph, work);
        if (graph->peak.dwords[DEMAND_SCALAR] > most.dwords[DEMAND_SCALAR] + 3 ||
            graph->peak.dwords[DEMAND_VECTOR] > most.dwords[DEMAND_VECTOR] + 1)
            memcpy(graph->order, filler.old, size);
    }
    arena_reset(work);
}
