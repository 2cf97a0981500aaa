/* Orders the instructions of each block, before spilling.
 *
 * Every block is first put into an order of low pressure. The worst of them, with LDS and the
 * attributes, fixes the occupancy. All blocks may then spend the registers of that occupancy on
 * starting loads early, and the registers that this took on filling short stalls.
 */
#include "gcn/passes.h"
#include "gcn/schedule/graph.h"

/* Room that assignment needs beyond the pressure, for the gaps between aligned tuples. */
static int32_t less_slack(unsigned registers) {
    return (int32_t)(registers - 2 - registers / 32);
}

static Demand plan_occupancy(MFunction *function, Demand peak) {
    const Target *target = function->target;
    unsigned vectors = (unsigned)peak.dwords[DEMAND_VECTOR];
    unsigned limit = function->limit[BANK_VGPR];
    /* A separate file of accumulators limits the occupancy on its own. */
    unsigned accumulators = 0;
    for (uint32_t b = 0; b < function->blocks.count; b++)
        accumulators = MAX(accumulators, function->liveness->blocks[b].peak.dwords[BANK_AGPR]);
    bool separate = !target_has(target, FEATURE_UNIFIED_VGPRS);
    if (separate)
        vectors = MAX(vectors - MIN(vectors, accumulators), accumulators);
    else
        limit = MIN(limit + accumulators, function->vector_limit);
    unsigned waves = target_waves_for_vgprs(target, MIN(MAX(vectors, 1), limit));
    waves = MAX(1, MIN(waves, function->max_waves));
    function->planned_waves = (uint8_t)waves;
    unsigned scalars = MIN(function->limit[BANK_SGPR], target_sgprs_for_waves(target, waves));
    vectors = MIN(limit, target_vgprs_for_waves(target, waves));
    return (Demand){{(int32_t)(scalars - scalars / 6),
                     less_slack(vectors) + (int32_t)(separate ? accumulators : 0)}};
}

static void apply_order(MFunction *function, const Graph *graph, Arena *work) {
    MInstVec *insts = &graph->block->insts;
    MInst **old = arena_copy(work, insts->at, insts->count * sizeof(MInst *));
    uint32_t place = graph->nodes[0].first_inst;
    bool changed = false;
    for (uint32_t i = 0; i < graph->count; i++) {
        const Node *node = &graph->nodes[graph->order[i]];
        changed |= graph->order[i] != i;
        for (uint32_t at = node->first_inst; at < node[1].first_inst; at++)
            insts->at[place++] = old[at];
    }
    if (changed)
        liveness_measure(function, graph->block);
    arena_reset(work);
}

static void raise_peak(Demand *peak, Demand demand) {
    for (unsigned file = 0; file < DEMAND_COUNT; file++)
        peak->dwords[file] = MAX(peak->dwords[file], demand.dwords[file]);
}

void schedule(MFunction *function) {
    Arena *work = arena_create(function->context);
    GraphBuilder *builder = schedule_graph_builder(function);
    VEC(Graph) graphs = {0};
    Demand peak = {{0, 0}};
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        MBlock *block = function->blocks.at[b];
        const uint32_t *dwords = function->liveness->blocks[b].peak.dwords;
        if (block->wave_only || block->insts.count < 3) {
            raise_peak(&peak, (Demand){{(int32_t)dwords[BANK_SGPR],
                                        (int32_t)(dwords[BANK_VGPR] + dwords[BANK_AGPR])}});
            continue;
        }
        vec_push(function->scratch, &graphs, schedule_graph(builder, block));
        schedule_for_pressure(&vec_last(&graphs), work);
        raise_peak(&peak, vec_last(&graphs).peak);
    }
    Demand budget = plan_occupancy(function, peak);
    for (uint32_t i = 0; i < graphs.count; i++) {
        schedule_loads(&graphs.at[i], work, budget);
        raise_peak(&peak, graphs.at[i].peak);
    }
    enum { SPARE_FOR_STALLS = 1 };
    budget.dwords[DEMAND_VECTOR] =
        MIN(budget.dwords[DEMAND_VECTOR], peak.dwords[DEMAND_VECTOR] + SPARE_FOR_STALLS);
    for (uint32_t i = 0; i < graphs.count; i++) {
        schedule_stalls(&graphs.at[i], work, budget);
        apply_order(function, &graphs.at[i], work);
    }
}
