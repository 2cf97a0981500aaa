/* Orders the instructions of each block, before spilling.
 *
 * Every block is first put into an order of low pressure. The worst of them, with LDS and the
 * attributes, fixes the occupancy. All blocks may then spend the registers of that occupancy on
 * starting loads early, and the registers that this took on filling short stalls.
 */
#include "gcn/passes.h"
#include "gcn/schedule/graph.h"

typedef struct Scheduler {
    MFunction *function;
    Arena *work;
    VEC(Graph) graphs;
    Demand peak;
    int32_t apart;  /* accumulators in a file of their own, which the occupancy counts apart */
    unsigned limit; /* on the other vector registers */
} Scheduler;

/* The pressure that fits these registers, given the gaps between aligned tuples. */
static int32_t less_slack(unsigned registers) {
    return (int32_t)(registers - 2 - registers / 32);
}

static int32_t registers_for(const Scheduler *scheduler, unsigned waves) {
    return (int32_t)MIN(scheduler->limit,
                        target_vgprs_for_waves(scheduler->function->target, waves));
}

/* 0 if this pressure spills. */
static unsigned waves_for(const Scheduler *scheduler, int32_t vectors) {
    if (vectors - scheduler->apart > (int32_t)scheduler->limit)
        return 0;
    unsigned needed = (unsigned)MAX(MAX(vectors - scheduler->apart, scheduler->apart), 1);
    unsigned waves = target_waves_for_vgprs(scheduler->function->target, needed);
    return MAX(1, MIN(waves, scheduler->function->max_waves));
}

/* The most pressure that a block may keep without costing a wave. */
static int32_t allowance(const Scheduler *scheduler) {
    int32_t peak = scheduler->peak.dwords[DEMAND_VECTOR];
    unsigned waves = MAX(1, waves_for(scheduler, peak));
    int32_t fitting = less_slack((unsigned)registers_for(scheduler, waves)) + scheduler->apart;
    return waves_for(scheduler, peak) ? MAX(peak, fitting) : fitting;
}

static Graph copy_of(const Scheduler *scheduler, const Graph *graph) {
    Arena *scratch = scheduler->function->scratch;
    Graph other = *graph;
    other.order = arena_copy(scratch, graph->order, graph->count * sizeof *graph->order);
    other.pressure = NEW_RAW(scratch, Demand, graph->count + 1);
    return other;
}

static void lower_pressure(Scheduler *scheduler, Graph *graph) {
    for (unsigned kind = ORDER_LIFTED; kind < PRESSURE_ORDER_COUNT; kind++) {
        int32_t peak = graph->peak.dwords[DEMAND_VECTOR];
        if (peak <= allowance(scheduler))
            break;
        Graph other = copy_of(scheduler, graph);
        schedule_for_pressure(&other, scheduler->work, kind);
        if (other.peak.dwords[DEMAND_VECTOR] < peak)
            *graph = other;
    }
    scheduler->peak = demand_max(scheduler->peak, graph->peak);
}

/* A strategy must not cost a wave, and groups must not cause spills. */
static void follow_hints(Scheduler *scheduler, Graph *graph) {
    Graph other = copy_of(scheduler, graph);
    other.nodes = arena_copy(scheduler->function->scratch, graph->nodes,
                             (graph->count + 1) * sizeof *graph->nodes);
    int32_t most = schedule_hints(&other, scheduler->work)
                       ? less_slack(scheduler->limit) + scheduler->apart
                       : allowance(scheduler);
    if (other.peak.dwords[DEMAND_VECTOR] <= MAX(most, graph->peak.dwords[DEMAND_VECTOR]))
        *graph = other;
    scheduler->peak = demand_max(scheduler->peak, graph->peak);
}

/* The graphs by falling pressure, and otherwise in their order. */
static Graph **sort_graphs(const Scheduler *scheduler) {
    Arena *scratch = scheduler->function->scratch;
    Graph *graphs = scheduler->graphs.at;
    uint32_t count = scheduler->graphs.count;
    int32_t most = 0;
    for (uint32_t i = 0; i < count; i++)
        most = MAX(most, graphs[i].peak.dwords[DEMAND_VECTOR]);
    uint32_t *ends = NEW_ARRAY(scratch, uint32_t, most + 1);
    for (uint32_t i = 0; i < count; i++)
        ends[graphs[i].peak.dwords[DEMAND_VECTOR]]++;
    for (int32_t peak = most; peak--;)
        ends[peak] += ends[peak + 1];
    Graph **sorted = NEW_RAW(scratch, Graph *, count);
    for (uint32_t i = count; i--;)
        sorted[--ends[graphs[i].peak.dwords[DEMAND_VECTOR]]] = &graphs[i];
    return sorted;
}

static bool is_worth_ordering(const MBlock *block) {
    return !block->wave_only && block->insts.count >= 3;
}

static void build_graphs(Scheduler *scheduler) {
    MFunction *function = scheduler->function;
    GraphBuilder *builder = schedule_graph_builder(function);
    unsigned accumulators = 0;
    uint32_t count = 0;
    for (uint32_t b = 0; b < function->blocks.count; b++)
        count += is_worth_ordering(function->blocks.at[b]);
    vec_reserve(function->scratch, &scheduler->graphs, count);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        MBlock *block = function->blocks.at[b];
        const uint32_t *dwords = function->liveness->blocks[b].peak.dwords;
        accumulators = MAX(accumulators, dwords[BANK_AGPR]);
        if (!is_worth_ordering(block)) {
            Demand own = {
                {(int32_t)dwords[BANK_SGPR], (int32_t)(dwords[BANK_VGPR] + dwords[BANK_AGPR])}};
            scheduler->peak = demand_max(scheduler->peak, own);
            continue;
        }
        vec_push(function->scratch, &scheduler->graphs, schedule_graph(builder, block));
        schedule_for_pressure(&vec_last(&scheduler->graphs), scheduler->work, ORDER_SUNK);
    }
    scheduler->limit = function->limit[BANK_VGPR];
    if (target_has(function->target, FEATURE_UNIFIED_VGPRS))
        scheduler->limit = MIN(scheduler->limit + accumulators, function->vector_limit);
    else
        scheduler->apart = (int32_t)accumulators;
}

static Demand plan_occupancy(Scheduler *scheduler) {
    MFunction *function = scheduler->function;
    unsigned waves = MAX(1, waves_for(scheduler, scheduler->peak.dwords[DEMAND_VECTOR]));
    function->planned_waves = (uint8_t)waves;
    unsigned scalars =
        MIN(function->limit[BANK_SGPR], target_sgprs_for_waves(function->target, waves));
    return (Demand){{(int32_t)(scalars - scalars / 6),
                     less_slack((unsigned)registers_for(scheduler, waves)) + scheduler->apart}};
}

static void apply_order(const Graph *graph, Arena *work) {
    MInstVec *insts = &graph->block->insts;
    MInst **old = arena_copy(work, insts->at, insts->count * sizeof(MInst *));
    uint32_t place = graph->nodes[0].first_inst;
    for (uint32_t i = 0; i < graph->count; i++) {
        const Node *node = &graph->nodes[graph->order[i]];
        for (uint32_t at = node->first_inst; at < node[1].first_inst; at++)
            insts->at[place++] = old[at];
    }
    arena_reset(work);
}

void schedule(MFunction *function) {
    Scheduler scheduler = {.function = function, .work = arena_create(function->context)};
    build_graphs(&scheduler);
    Graph *graphs = scheduler.graphs.at;
    uint32_t count = scheduler.graphs.count;
    Graph **sorted = sort_graphs(&scheduler);
    for (uint32_t i = 0; i < count; i++)
        lower_pressure(&scheduler, sorted[i]);
    for (uint32_t i = 0; i < count; i++)
        if (sorted[i]->classes & IS_HINT)
            follow_hints(&scheduler, sorted[i]);
    Demand budget = plan_occupancy(&scheduler);
    for (uint32_t i = 0; i < count; i++) {
        schedule_loads(&graphs[i], scheduler.work, budget);
        scheduler.peak = demand_max(scheduler.peak, graphs[i].peak);
    }
    int32_t peak = scheduler.peak.dwords[DEMAND_VECTOR];
    bool pipelined = target_has(function->target, FEATURE_WORKGROUP_PROCESSOR);
    budget.dwords[DEMAND_VECTOR] =
        MAX(peak, MIN(budget.dwords[DEMAND_VECTOR], peak + 1 + (pipelined ? 2 + peak / 6 : 0)));
    for (uint32_t i = 0; i < count; i++) {
        schedule_stalls(&graphs[i], scheduler.work, budget);
        apply_order(&graphs[i], scheduler.work);
    }
}
