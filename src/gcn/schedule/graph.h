/* A block's dependences and values, and the three steps that order it. */
#ifndef WAVEC_GCN_SCHEDULE_GRAPH_H
#define WAVEC_GCN_SCHEDULE_GRAPH_H

#include "gcn/regalloc/liveness.h"

/* VGPRs and AGPRs count together. */
enum { DEMAND_SCALAR, DEMAND_VECTOR, DEMAND_COUNT };

typedef struct Demand {
    int32_t dwords[DEMAND_COUNT];
} Demand;

static inline Demand demand_sum(Demand a, Demand b) {
    return (Demand){{a.dwords[0] + b.dwords[0], a.dwords[1] + b.dwords[1]}};
}

static inline Demand demand_max(Demand a, Demand b) {
    return (Demand){{MAX(a.dwords[0], b.dwords[0]), MAX(a.dwords[1], b.dwords[1])}};
}

/* In instructions. */
enum { SCALAR_MEMORY_LATENCY = 96, LDS_LATENCY = 24, MEMORY_LATENCY = 160 };

typedef enum NodeKind {
    NODE_ALU,
    NODE_LOAD,
    NODE_STAYS /* a store, an effect or the terminator: it is never hoisted */
} NodeKind;

/* Instructions that move as one: those glued together, and a writer of SCC or M0 with all up to
 * its last reader. Each list of a node ends where that of the next node starts. */
typedef struct Node {
    uint32_t first_inst, first_pred, first_use;
    uint32_t succ_count;
    Demand defined;   /* results that something uses */
    Demand gain;      /* the most that it adds to the pressure by coming earlier */
    uint16_t latency; /* in instructions, until a user does not stall */
    uint8_t kind;
} Node;

/* One dword of a temporary that the block mentions. */
typedef struct Unit {
    uint32_t def;       /* its node, plus 1; 0 if it comes from outside */
    uint32_t last_use;  /* in Graph.uses, plus 1 */
    uint32_t use_count; /* nodes; and one more if it lives on */
    uint8_t file;
    bool lives_on, is_replaced;
} Unit;

typedef struct Use {
    uint32_t unit, node;
    uint32_t previous; /* of the same unit, plus 1 */
} Use;

typedef struct Graph {
    MBlock *block;
    uint32_t count; /* of nodes, the terminator last; one more ends their lists */
    Node *nodes;
    uint32_t *preds;
    Use *uses;
    Unit *units;
    uint32_t unit_count;
    Demand start;
    uint32_t *order;
    Demand *pressure; /* after each number of nodes in `order`, from 0 to `count` */
    Demand peak;
} Graph;

#define for_each_pred(pred, graph, node)                                                           \
    for (const uint32_t *pred = (graph)->preds + (graph)->nodes[node].first_pred,                  \
                        *pred##_end = (graph)->preds + (graph)->nodes[(node) + 1].first_pred;      \
         pred < pred##_end; pred++)
#define for_each_use(use, graph, node)                                                             \
    for (const Use *use = (graph)->uses + (graph)->nodes[node].first_use,                          \
                   *use##_end = (graph)->uses + (graph)->nodes[(node) + 1].first_use;              \
         use < use##_end; use++)

typedef struct GraphBuilder GraphBuilder;

GraphBuilder *schedule_graph_builder(MFunction *function);
/* In the order of the block. */
Graph schedule_graph(GraphBuilder *builder, MBlock *block);

/* Sets `pressure` and `peak` for the order. */
void schedule_measure(Graph *graph, Arena *work);

typedef enum PressureOrder {
    ORDER_SUNK, /* these two improve the order that there is */
    ORDER_LIFTED,
    ORDER_BY_HEIGHT,
    ORDER_BY_DEPTH,
    PRESSURE_ORDER_COUNT
} PressureOrder;

/* The steps. Each keeps `pressure` up to date, and leaves `work` empty. */
void schedule_for_pressure(Graph *graph, Arena *work, PressureOrder kind);
void schedule_loads(Graph *graph, Arena *work, Demand budget);
void schedule_stalls(Graph *graph, Arena *work, Demand budget);

#endif
