/* Follows llvm.amdgcn.sched.group.barrier and iglp.opt, within each stretch between two borders.
 *
 * The groups take their instructions in turn, each from those before its own barrier that depend on
 * no instruction which another group may want. All else comes just before the first that needs it,
 * or last. A strategy is a pair of groups that repeats. Later steps leave the members in place.
 */
#include "gcn/schedule/graph.h"

enum { MOST_TRIED = 256 };

typedef struct Group {
    uint32_t classes, size;
    uint32_t before; /* its members are nodes below this */
} Group;

/* By iglp.opt's number: two for matrix products, and two for attention. */
static const Group strategies[][2] = {
    {{IS_LDS, 2, UINT32_MAX}, {IS_MATRIX, 1, UINT32_MAX}},
    {{IS_LDS | IS_MEMORY, 1, UINT32_MAX}, {IS_MATRIX, 1, UINT32_MAX}},
    {{IS_TRANSCENDENTAL, 1, UINT32_MAX}, {IS_MATRIX, 1, UINT32_MAX}},
    {{IS_TRANSCENDENTAL, 1, UINT32_MAX}, {IS_MATRIX, 1, UINT32_MAX}},
};

typedef struct Arranger {
    Graph *graph;
    const uint32_t *old, *succs, *first_succ;
    uint32_t *places, *blocks; /* by node; the latter counts the predecessors that hold it back */
    uint32_t *next_pred, *path;
    bool *is_placed, *is_released;
    uint64_t *available; /* by place: wanted, and held back by nothing */
    uint32_t begin, end, placed;
    uint32_t wanted; /* classes */
} Arranger;

/* The node holds nothing back any more, and nor do the unwanted ones that only it did. */
static void release(Arranger *arranger, uint32_t root) {
    const Graph *graph = arranger->graph;
    uint32_t depth = 0;
    for (arranger->path[depth++] = root; depth;) {
        uint32_t node = arranger->path[--depth];
        arranger->is_released[node] = true;
        for (uint32_t i = 0; i < graph->nodes[node].succ_count; i++) {
            uint32_t succ = arranger->succs[arranger->first_succ[node] + i];
            if (arranger->places[succ] >= arranger->end || --arranger->blocks[succ])
                continue;
            if (graph->nodes[succ].timing.classes & arranger->wanted)
                bitset_add(arranger->available, arranger->places[succ]);
            else
                arranger->path[depth++] = succ;
        }
    }
}

static void place_with_preds(Arranger *arranger, uint32_t root) {
    Graph *graph = arranger->graph;
    uint32_t depth = 0, first = arranger->placed;
    arranger->is_placed[root] = true;
    for (arranger->path[depth++] = root; depth;) {
        uint32_t top = arranger->path[depth - 1];
        if (arranger->next_pred[top] == graph->nodes[top + 1].first_pred) {
            graph->order[arranger->placed++] = arranger->path[--depth];
            continue;
        }
        uint32_t pred = graph->preds[arranger->next_pred[top]++];
        if (!arranger->is_placed[pred])
            arranger->path[depth++] = pred;
        arranger->is_placed[pred] = true;
    }
    for (uint32_t place = first; place < arranger->placed; place++) {
        bitset_remove(arranger->available, arranger->places[graph->order[place]]);
        if (!arranger->is_released[graph->order[place]])
            release(arranger, graph->order[place]);
    }
}

static bool take_member(Arranger *arranger, const Group *group, bool insists) {
    while (arranger->begin < arranger->end && arranger->is_placed[arranger->old[arranger->begin]])
        arranger->begin++;
    for (unsigned pass = 0; pass <= insists; pass++) {
        uint32_t place = arranger->begin;
        for (unsigned tried = 0; tried < MOST_TRIED; tried++, place++) {
            if (!pass)
                place = bitset_next(arranger->available, bitset_words(arranger->end), place);
            if (place >= arranger->end)
                break;
            uint32_t index = arranger->old[place];
            Node *node = &arranger->graph->nodes[index];
            if (!arranger->is_placed[index] && index < group->before &&
                (node->timing.classes & group->classes)) {
                node->kind = NODE_STAYS;
                place_with_preds(arranger, index);
                return true;
            }
        }
    }
    return false;
}

static bool fill_group(Arranger *arranger, const Group *group, bool insists) {
    uint32_t taken = 0;
    while (taken < group->size && take_member(arranger, group, insists))
        taken++;
    return taken != 0;
}

static const MInst *hint_of(const Graph *graph, uint32_t node) {
    const MInst *inst = graph->block->insts.at[graph->nodes[node].first_inst];
    return inst->op == M_SCHED_GROUP || inst->op == M_SCHED_STRATEGY ? inst : NULL;
}

static void find_available(Arranger *arranger) {
    const Graph *graph = arranger->graph;
    for (uint32_t place = arranger->begin; place < arranger->end; place++)
        for_each_pred (pred, graph, arranger->old[place])
            arranger->blocks[arranger->old[place]] += !arranger->is_placed[*pred];
    for (uint32_t place = arranger->begin; place < arranger->end; place++) {
        uint32_t node = arranger->old[place];
        if (arranger->blocks[node] || arranger->is_released[node])
            continue;
        if (graph->nodes[node].timing.classes & arranger->wanted)
            bitset_add(arranger->available, place);
        else
            release(arranger, node);
    }
}

/* The stretch has the same nodes in every order. Returns whether it has groups. */
static bool arrange_stretch(Arranger *arranger) {
    const Graph *graph = arranger->graph;
    const Group *strategy = NULL;
    uint32_t first = arranger->begin, grouped = 0;
    for (uint32_t node = first; node < arranger->end; node++) {
        const MInst *hint = hint_of(graph, node);
        if (hint && hint->op == M_SCHED_GROUP)
            grouped |= (uint32_t)hint->mods.offset & IS_IN_MASKS;
        else if (hint && (uint32_t)hint->mods.offset < COUNT_OF(strategies))
            strategy = strategies[hint->mods.offset];
    }
    arranger->wanted = grouped || !strategy ? grouped : strategy[0].classes | strategy[1].classes;
    find_available(arranger);
    for (uint32_t node = first; grouped && node < arranger->end; node++) {
        const MInst *hint = hint_of(graph, node);
        if (hint && hint->op == M_SCHED_GROUP)
            fill_group(arranger,
                       &(Group){(uint32_t)hint->mods.offset & IS_IN_MASKS, hint->mods.raw, node},
                       true);
    }
    for (bool goes_on = strategy && !grouped; goes_on;) {
        goes_on = fill_group(arranger, &strategy[0], false);
        goes_on |= fill_group(arranger, &strategy[1], false);
    }
    for (uint32_t place = first; place <= arranger->end; place++)
        if (!arranger->is_placed[arranger->old[place]])
            place_with_preds(arranger, arranger->old[place]);
    return grouped != 0;
}

bool schedule_hints(Graph *graph, Arena *work) {
    uint32_t count = graph->count;
    uint32_t *first_succ = NEW_RAW(work, uint32_t, count);
    Arranger arranger = {.graph = graph,
                         .old = arena_copy(work, graph->order, count * sizeof *graph->order),
                         .succs = schedule_successors(graph, work, first_succ),
                         .first_succ = first_succ,
                         .places = NEW_RAW(work, uint32_t, count),
                         .blocks = NEW_ARRAY(work, uint32_t, count),
                         .next_pred = NEW_RAW(work, uint32_t, count),
                         .path = NEW_RAW(work, uint32_t, count),
                         .is_placed = NEW_ARRAY(work, bool, count),
                         .is_released = NEW_ARRAY(work, bool, count),
                         .available = NEW_ARRAY(work, uint64_t, bitset_words(count))};
    for (uint32_t i = 0; i < count; i++) {
        arranger.places[arranger.old[i]] = i;
        arranger.next_pred[i] = graph->nodes[i].first_pred;
    }
    bool has_groups = false;
    for (; arranger.end < count; arranger.end++) {
        if (graph->nodes[arranger.end].timing.classes & IS_BORDER) {
            has_groups |= arrange_stretch(&arranger);
            arranger.begin = arranger.end + 1;
        }
    }
    schedule_measure(graph, work);
    arena_reset(work);
    return has_groups;
}
