/* Makes the graph reducible without copying blocks, which convergent operations would forbid.
 *
 * All edges to the entries of a cycle go to a hub instead, which takes over the entries' phis and
 * dispatches on a selector. The selector is an ordinary value, so a uniform cycle stays scalar.
 * Cycles are strongly connected components, found again inside each one without its header: the
 * cost is the size times the depth of nesting.
 */
#include "opt/shape.h"

typedef struct Node {
    uint32_t region; /* only edges within one region count */
    uint32_t number, low, next_succ;
} Node;

typedef struct Search {
    Function *function;
    VEC(Node) nodes; /* by block */
    VEC(BlockVec) regions;
    BlockVec path, stack;
    uint32_t counter;
} Search;

static Node *node_of(Search *search, const Block *block) {
    while (search->nodes.count <= block->index)
        vec_push(search->function->scratch, &search->nodes, (Node){.region = UINT32_MAX});
    return &search->nodes.at[block->index];
}

/* The entry's phis get the edges that start at `first` among the hub's, and are undefined on the
 * others. */
static void move_phis(Function *function, Block *entry, Block *hub, uint32_t first) {
    for_each_phi (old, entry) {
        Inst *phi = build_phi(function, hub, old->type, hub->preds.count);
        for (uint32_t i = 0; i < hub->preds.count; i++) {
            bool own = i >= first && i - first < old->arg_count;
            ir_set_arg(phi, i, own ? ir_arg(old, i - first) : ir_undef(function, old->type));
        }
        ir_replace(old, phi);
    }
}

static void build_hub(Function *function, const BlockVec *entries) {
    Block *hub = ir_new_block(function);
    Inst *selector = build_phi(function, hub, &type_i32, 0);
    for (uint32_t e = 0; e < entries->count; e++) {
        Block *entry = entries->at[e];
        for (uint32_t p = 0; p < entry->preds.count; p++) {
            Block *pred = entry->preds.at[p];
            if (pred->succs.count > 1)
                pred = shape_split_edge(function, entry, p);
            pred->succs.at[0] = hub;
            vec_push(function->arena, &hub->preds, pred);
            ir_add_arg(function, selector, ir_const(function, &type_i32, e));
        }
    }
    for (uint32_t e = 0, first = 0; e < entries->count; e++) {
        move_phis(function, entries->at[e], hub, first);
        first += entries->at[e]->preds.count;
        entries->at[e]->preds.count = 0;
    }
    Builder builder = builder_at_end(function, hub);
    for (uint32_t e = 0; e + 1 < entries->count; e++) {
        Block *rest = e + 2 < entries->count ? ir_new_block(function) : entries->at[e + 1];
        Inst *taken = build_compare(&builder, ICMP_EQ, selector, ir_const(function, &type_i32, e));
        build_branch(&builder, taken, entries->at[e], rest);
        builder.block = rest;
    }
}

static bool is_entry(Search *search, const Block *block, uint32_t region) {
    for (uint32_t i = 0; i < block->preds.count; i++)
        if (node_of(search, block->preds.at[i])->region != region)
            return true;
    return false;
}

/* Takes the component that starts at `root` off the stack. Without its entries it is a region. */
static void close_component(Search *search, const Block *root) {
    Arena *scratch = search->function->scratch;
    uint32_t region = search->regions.count;
    BlockVec members = {0};
    do {
        vec_push(scratch, &members, vec_pop(&search->stack));
        *node_of(search, vec_last(&members)) = (Node){.region = region};
    } while (vec_last(&members) != root);
    BlockVec entries = {0};
    BlockVec inner = {0};
    for (uint32_t i = members.count; members.count > 1 && i--;)
        vec_push(scratch, is_entry(search, members.at[i], region) ? &entries : &inner,
                 members.at[i]);
    for (uint32_t i = 0; i < entries.count; i++)
        node_of(search, entries.at[i])->region = UINT32_MAX;
    vec_push(scratch, &search->regions, inner);
    if (entries.count > 1)
        build_hub(search->function, &entries);
}

static void visit(Search *search, Block *block) {
    Node *node = node_of(search, block);
    node->number = node->low = ++search->counter;
    vec_push(search->function->scratch, &search->path, block);
    vec_push(search->function->scratch, &search->stack, block);
}

/* Tarjan's algorithm. A finished component has left the region. */
static void find_components(Search *search, Block *start, uint32_t region) {
    visit(search, start);
    while (search->path.count) {
        Block *block = vec_last(&search->path);
        Node node = *node_of(search, block);
        if (node.next_succ < block->succs.count) {
            Block *succ = block->succs.at[node_of(search, block)->next_succ++];
            Node other = *node_of(search, succ);
            if (other.region == region && !other.number)
                visit(search, succ);
            else if (other.region == region)
                node_of(search, block)->low = MIN(node.low, other.number);
            continue;
        }
        search->path.count--;
        if (node.low == node.number) {
            close_component(search, block);
        } else {
            Node *parent = node_of(search, vec_last(&search->path));
            parent->low = MIN(parent->low, node.low);
        }
    }
}

void shape_irreducible_cycles(Function *function) {
    Search search = {.function = function};
    BlockVec all = {0};
    for_each_block (block, function) {
        vec_push(function->scratch, &all, block);
        node_of(&search, block)->region = 0;
    }
    vec_push(function->scratch, &search.regions, all);
    for (uint32_t region = 0; region < search.regions.count; region++) {
        BlockVec blocks = search.regions.at[region];
        for (uint32_t i = 0; i < blocks.count; i++)
            if (node_of(&search, blocks.at[i])->region == region)
                find_components(&search, blocks.at[i], region);
    }
}
