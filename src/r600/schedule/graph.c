/* Builds the graph of a block in one sweep, and finds the heights in another. A group reads before
 * it writes, so a write may share the group of an earlier read. */
#include "r600/schedule/graph.h"

enum { FETCH_HEIGHT = 6 };

Graph r600_graph_create(const R600Function *machine) {
    Arena *scratch = machine->function->scratch;
    return (Graph){machine, NEW_RAW(scratch, Vertex, machine->nodes.count),
                   .values = NEW_ARRAY(scratch, History, machine->values.count)};
}

static void link_to(Graph *graph, uint32_t *list, uint32_t to, bool may_share_group) {
    vec_push(graph->machine->function->scratch, &graph->dependences,
             (Dependence){to, *list, may_share_group});
    *list = graph->dependences.count;
}

static void depend(Graph *graph, uint32_t from, uint32_t to, bool may_share_group) {
    Vertex *first = &graph->vertices[from], *second = &graph->vertices[to];
    if (from == to)
        return;
    link_to(graph, &first->successors, to,
            may_share_group && first->node->kind == NODE_ALU && second->node->kind == NODE_ALU);
    second->waiting++;
}

static History *current(const Graph *graph, History *history) {
    if (history->block != graph->block)
        *history = (History){.block = graph->block};
    return history;
}

/* An LDS instruction has slot x to itself, and so follows one that was in an earlier group. Cells
 * are written together if their order shows that they differ. */
static bool may_share_with_writer(const Node *writer, const Node *node, Resource resource) {
    if (resource == ORDER_LDS)
        return node->op != R600_GROUP_BARRIER &&
               (node_has_opener(writer) || writer->op == R600_NOP || node->op == R600_NOP);
    if (resource != ORDER_FRAME || !node->writes || node_has_opener(writer) ||
        node_has_opener(node))
        return false;
    return writer->cell.number * R600_CHANNELS + node->cell.channel <
           node->cell.number * R600_CHANNELS + writer->cell.channel;
}

static void note_write(Graph *graph, History *history, uint32_t index) {
    bool is_barrier = graph->vertices[index].node->op == R600_GROUP_BARRIER;
    for (uint32_t at = history->readers; at; at = graph->dependences.at[at - 1].next)
        depend(graph, graph->dependences.at[at - 1].to, index, !is_barrier);
    history->readers = 0;
    history->writer = index + 1;
}

static void add_resources(Graph *graph, uint32_t index) {
    const Node *node = graph->vertices[index].node;
    for (unsigned resource = 0; resource < ORDER_COUNT; resource++) {
        if (!((node->reads | node->writes) >> resource & 1))
            continue;
        History *history = current(graph, &graph->resources[resource]);
        if (history->writer && !node->may_pass_writes)
            depend(
                graph, history->writer - 1, index,
                may_share_with_writer(graph->vertices[history->writer - 1].node, node, resource));
        if (node->writes >> resource & 1)
            note_write(graph, history, index);
        else
            link_to(graph, &history->readers, index, false);
    }
}

static void add_values(Graph *graph, uint32_t index) {
    const Node *node = graph->vertices[index].node;
    for (unsigned i = 0; i < node->source_count; i++) {
        if (node->sources[i].kind != OPERAND_VALUE)
            continue;
        History *history = current(graph, &graph->values[node->sources[i].number]);
        if (history->writer) {
            depend(graph, history->writer - 1, index, false);
            graph->vertices[history->writer - 1].feeds_fetch |= node->kind == NODE_FETCH;
        }
        if (value_of(graph->machine, node->sources[i])->role != ROLE_VALUE)
            link_to(graph, &history->readers, index, false);
    }
    for (unsigned i = 0; i < R600_CHANNELS; i++) {
        if (!node->results[i])
            continue;
        History *history = current(graph, &graph->values[node->results[i]]);
        if (history->writer)
            depend(graph, history->writer - 1, index, false);
        note_write(graph, history, index);
    }
}

void r600_graph_build(Graph *graph, const Step *block) {
    graph->block++;
    graph->count = block->count;
    graph->dependences.count = 0;
    for (uint32_t i = 0; i < block->count; i++) {
        graph->vertices[i] = (Vertex){.node = graph->machine->nodes.at[block->first + i]};
        add_values(graph, i);
        if (graph->vertices[i].node->reads | graph->vertices[i].node->writes)
            add_resources(graph, i);
    }
    for (uint32_t i = block->count; i--;) {
        Vertex *vertex = &graph->vertices[i];
        for (uint32_t at = vertex->successors; at; at = graph->dependences.at[at - 1].next)
            vertex->height =
                MAX(vertex->height, graph->vertices[graph->dependences.at[at - 1].to].height);
        if (vertex->node->kind != NODE_CONTROL)
            vertex->height += vertex->node->kind == NODE_FETCH ? FETCH_HEIGHT
                                                               : 1U + node_has_opener(vertex->node);
    }
}
