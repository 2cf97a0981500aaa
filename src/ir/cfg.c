/* Reverse postorder and dominators, by the semi-NCA algorithm of Georgiadis. Near linear.
 *
 * The search jumps about the graph, so it works on a dense copy of the edges, which stays in the
 * cache much longer than the blocks do.
 */
#include "ir/cfg.h"

/* A block, by its old index. Each list of edges ends where the next one starts. */
typedef struct Vertex {
    uint32_t first_succ, first_pred;
    uint32_t number; /* of its node, or 0 if it is unreachable */
} Vertex;

/* A reachable block, by its number in the preorder of the search, from 1. */
typedef struct Node {
    uint32_t vertex, next_succ;
    uint32_t parent, ancestor, semi, label, dominator;
    uint32_t place;                /* in the new order */
    uint32_t tree_begin, tree_end; /* as in Block */
} Node;

typedef struct Graph {
    Vertex *vertices;
    U32Vec edges;
    Node *nodes;
    uint32_t count;      /* of nodes */
    uint32_t *postorder; /* of nodes */
} Graph;

static void copy_edges(Graph *graph, Arena *arena, const BlockVec *edges) {
    vec_reserve(arena, &graph->edges, (uint64_t)graph->edges.count + edges->count);
    for (uint32_t i = 0; i < edges->count; i++)
        graph->edges.at[graph->edges.count++] = edges->at[i]->index;
}

static Graph copy_graph(const Function *function) {
    Arena *scratch = function->scratch;
    uint32_t total = function->blocks.count;
    Graph graph = {.vertices = NEW_RAW(scratch, Vertex, total + 1),
                   .nodes = NEW_RAW(scratch, Node, total + 1),
                   .postorder = NEW_RAW(scratch, uint32_t, total)};
    vec_reserve(scratch, &graph.edges, (uint64_t)total * 4);
    for_each_block (block, function) {
        graph.vertices[block->index] =
            (Vertex){graph.edges.count, graph.edges.count + block->succs.count, 0};
        copy_edges(&graph, scratch, &block->succs);
        copy_edges(&graph, scratch, &block->preds);
    }
    graph.vertices[total].first_succ = graph.edges.count;
    return graph;
}

static uint32_t add_node(Graph *graph, uint32_t vertex, uint32_t parent) {
    uint32_t number = graph->vertices[vertex].number = ++graph->count;
    graph->nodes[number] = (Node){.vertex = vertex,
                                  .next_succ = graph->vertices[vertex].first_pred,
                                  .parent = parent,
                                  .ancestor = parent,
                                  .semi = parent,
                                  .label = number,
                                  .tree_end = 1};
    return number;
}

/* Last successor first, so that the first one comes first in the order. */
static void search(Graph *graph) {
    uint32_t finished = 0;
    for (uint32_t at = add_node(graph, 0, 0); at;) {
        Node *node = &graph->nodes[at];
        if (node->next_succ == graph->vertices[node->vertex].first_succ) {
            graph->postorder[finished++] = at;
            at = node->parent;
            continue;
        }
        uint32_t succ = graph->edges.at[--node->next_succ];
        if (!graph->vertices[succ].number)
            at = add_node(graph, succ, at);
    }
}

static void drop_unreachable(Function *function, const Vertex *vertices) {
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        Block *block = function->blocks.at[b];
        while (!vertices[b].number && block->succs.count)
            ir_remove_edge(block, block->succs.count - 1);
    }
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        Block *block = function->blocks.at[b];
        while (!vertices[b].number && block->last)
            ir_remove(block->last);
    }
}

/* The smallest semidominator on the path to `start` through the nodes above `done`. */
static uint32_t evaluate(Node *nodes, uint32_t start, uint32_t done, uint32_t *stack) {
    uint32_t depth = 0;
    for (uint32_t at = start; nodes[at].ancestor > done; at = nodes[at].ancestor)
        stack[depth++] = at;
    while (depth) {
        Node *node = &nodes[stack[--depth]];
        node->label = MIN(node->label, nodes[node->ancestor].label);
        node->ancestor = nodes[node->ancestor].ancestor;
    }
    return nodes[start].label;
}

static void find_dominators(const Graph *graph, uint32_t *stack) {
    Node *nodes = graph->nodes;
    for (uint32_t i = graph->count; i > 1; i--) {
        const Vertex *vertex = &graph->vertices[nodes[i].vertex];
        for (uint32_t edge = vertex->first_pred; edge < vertex[1].first_succ; edge++) {
            uint32_t pred = graph->vertices[graph->edges.at[edge]].number;
            if (!pred)
                continue;
            uint32_t semi = pred <= i ? pred : evaluate(nodes, pred, i, stack);
            nodes[i].semi = MIN(nodes[i].semi, semi);
        }
        nodes[i].label = nodes[i].semi;
    }
    for (uint32_t i = 2; i <= graph->count; i++) {
        uint32_t dominator = nodes[i].parent;
        while (dominator > nodes[i].semi)
            dominator = nodes[dominator].dominator;
        nodes[i].dominator = dominator;
    }
}

/* Children are numbered in block order. `tree_end` holds the subtree's size, then a cursor. */
static void number_tree(const Graph *graph) {
    Node *nodes = graph->nodes;
    for (uint32_t i = graph->count; i > 1; i--)
        nodes[nodes[i].dominator].tree_end += nodes[i].tree_end;
    nodes[0].tree_end = 0;
    for (uint32_t place = 0; place < graph->count; place++) {
        Node *node = &nodes[graph->postorder[graph->count - 1 - place]];
        node->place = place;
        node->tree_begin = nodes[node->dominator].tree_end;
        nodes[node->dominator].tree_end += node->tree_end;
        node->tree_end = node->tree_begin + 1;
    }
}

static void arrange_blocks(Function *function, const Graph *graph) {
    uint32_t total = function->blocks.count;
    Block **old = arena_copy(function->scratch, function->blocks.at, total * sizeof(Block *));
    function->blocks.count = graph->count;
    for (uint32_t b = 0; b < total; b++) {
        if (!graph->vertices[b].number)
            continue;
        const Node *node = &graph->nodes[graph->vertices[b].number];
        Block *block = function->blocks.at[node->place] = old[b];
        block->index = node->place;
        block->dominator = b ? old[graph->nodes[node->dominator].vertex] : NULL;
        block->tree_begin = node->tree_begin;
        block->tree_end = node->tree_end;
    }
}

void cfg_analyze(Function *function) {
    if (function->blocks.count == 1) {
        Block *only = function->blocks.at[0];
        only->dominator = NULL;
        only->tree_begin = 0;
        only->tree_end = 1;
        return;
    }
    Graph graph = copy_graph(function);
    search(&graph);
    if (graph.count < function->blocks.count)
        drop_unreachable(function, graph.vertices);
    find_dominators(&graph, NEW_RAW(function->scratch, uint32_t, graph.count));
    number_tree(&graph);
    arrange_blocks(function, &graph);
}
