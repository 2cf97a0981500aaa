/* A block's dependences and values, and the steps that order it. */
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

static inline bool demand_fits(Demand pressure, Demand gain, Demand budget) {
    return (gain.dwords[0] <= 0 || pressure.dwords[0] + gain.dwords[0] <= budget.dwords[0]) &&
           (gain.dwords[1] <= 0 || pressure.dwords[1] + gain.dwords[1] <= budget.dwords[1]);
}

/* What an instruction is. The low bits are those of the masks of llvm.amdgcn.sched.*. */
enum {
    IS_ALU = 0x1,
    IS_VECTOR_ALU = 0x2,
    IS_SCALAR_ALU = 0x4,
    IS_MATRIX = 0x8,
    IS_MEMORY = 0x10,
    IS_MEMORY_READ = 0x20,
    IS_MEMORY_WRITE = 0x40,
    IS_LDS = 0x80,
    IS_LDS_READ = 0x100,
    IS_LDS_WRITE = 0x200,
    IS_TRANSCENDENTAL = 0x400,
    IS_IN_MASKS = 0x7ff,
    IS_SCALAR_LOAD = 0x800,
    IS_HINT = 0x1000,
    IS_BORDER = 0x2000
};

/* Times are in the slots in which a wave can issue an instruction. */
typedef struct Timing {
    uint16_t classes;
    uint16_t latency; /* from its start until a user does not stall */
    uint8_t slots;    /* until the next instruction can start */
    uint8_t pipe;     /* 0 unless it keeps a pipe busy for longer, */
    uint8_t busy;     /* and for how long */
} Timing;

enum { PIPE_MATRIX = 1, PIPE_TRANSCENDENTAL, PIPE_COUNT };

Timing schedule_timing(const MFunction *function, const MInst *inst, uint32_t flags);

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
    uint32_t sources; /* a bit for each node that gives it a value, by its number modulo 32 */
    Demand defined;   /* results that something uses */
    Demand gain;      /* the most that it adds to the pressure by coming earlier */
    Timing timing;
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
    uint16_t classes; /* of all its nodes */
} Graph;

#define for_each_pred(pred, graph, node)                                                           \
    for (const uint32_t *pred = (graph)->preds + (graph)->nodes[node].first_pred,                  \
                        *pred##_end = (graph)->preds + (graph)->nodes[(node) + 1].first_pred;      \
         pred < pred##_end; pred++)
#define for_each_use(use, graph, node)                                                             \
    for (const Use *use = (graph)->uses + (graph)->nodes[node].first_use,                          \
                   *use##_end = (graph)->uses + (graph)->nodes[(node) + 1].first_use;              \
         use < use##_end; use++)

/* How long after the start of a node its successor can start. */
static inline uint32_t schedule_delay(const Graph *graph, uint32_t node, uint32_t succ) {
    const Timing *first = &graph->nodes[node].timing;
    if (!(graph->nodes[succ].sources >> node % 32 & 1))
        return 0;
    /* A sum goes straight on to the next matrix instruction. */
    return first->pipe == PIPE_MATRIX && graph->nodes[succ].timing.pipe == PIPE_MATRIX
               ? first->busy
               : first->latency;
}

typedef struct GraphBuilder GraphBuilder;

GraphBuilder *schedule_graph_builder(MFunction *function);
/* In the order of the block. */
Graph schedule_graph(GraphBuilder *builder, MBlock *block);

/* Each node's successors, as a range of the result that starts at first[node]. */
uint32_t *schedule_successors(const Graph *graph, Arena *work, uint32_t *first);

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
/* Returns whether the block asks for its order, rather than names a strategy. */
bool schedule_hints(Graph *graph, Arena *work);
void schedule_loads(Graph *graph, Arena *work, Demand budget);
void schedule_stalls(Graph *graph, Arena *work, Demand budget);

#endif
