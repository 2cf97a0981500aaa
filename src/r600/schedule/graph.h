/* The dependences between the nodes of one block. */
#ifndef WAVEC_R600_SCHEDULE_GRAPH_H
#define WAVEC_R600_SCHEDULE_GRAPH_H

#include "r600/machine.h"

typedef struct Dependence {
    uint32_t to, next; /* the latter is 1 + an index, or 0 */
    bool may_share_group;
} Dependence;

typedef struct Vertex {
    const Node *node;
    uint32_t successors; /* a list of dependences */
    uint32_t waiting;    /* predecessors that have not been placed */
    uint32_t height;     /* groups to the end of the block */
    bool feeds_fetch, is_placed;
} Vertex;

/* The accesses to a value or a Resource since it was last written. */
typedef struct History {
    uint32_t block;
    uint32_t writer;  /* 1 + a vertex, or 0 */
    uint32_t readers; /* a list of dependences, whose `to` is the reader */
} History;

typedef struct Graph {
    const R600Function *machine;
    Vertex *vertices;
    uint32_t count, block;
    VEC(Dependence) dependences;
    History *values;
    History resources[ORDER_COUNT];
} Graph;

/* For the blocks of this function, one after another. */
Graph r600_graph_create(const R600Function *machine);
void r600_graph_build(Graph *graph, const Step *block);

#endif
