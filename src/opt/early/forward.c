/* Gives a load the value that an earlier store or load of its place had.
 *
 * Each block ends with a short list of the accesses whose values memory still holds. A block starts
 * with what all its earlier predecessors agree on. One that a later block leads to starts with
 * nothing, unless no block from there to here writes.
 */
#include "opt/early/early.h"
#include "opt/match.h"

enum { MOST_KNOWN = 24, MOST_PREDS = 8 };

typedef struct Content {
    const Inst *access;
    Inst *value;
    Place place;
} Content;

typedef struct Contents {
    uint32_t count;
    const Content *at[MOST_KNOWN]; /* the oldest first */
} Contents;

struct Forwarder {
    Function *function;
    Contents **at_end;        /* by block; NULL until it is entered */
    uint32_t *writers_before; /* by block: how many earlier ones may change memory */
    Contents *now;
};

static bool is_plain(const Inst *inst) {
    return (inst->op == OP_LOAD || inst->op == OP_STORE) && mem_is_simple(inst->mem);
}

/* Any effect may be the one that shows what other lanes or waves have written. */
static bool may_change_memory(const Inst *inst) {
    if (inst->op == OP_LOAD)
        return !is_plain(inst);
    return op_is(inst->op, OPF_WRITES | OPF_EFFECT) && inst->op != OP_ALLOCA;
}

Forwarder *forwarder_create(Function *function) {
    uint32_t count = function->blocks.count;
    Forwarder *forwarder = NEW(function->scratch, Forwarder);
    *forwarder = (Forwarder){function, NEW_ARRAY(function->scratch, Contents *, count),
                             NEW_ARRAY(function->scratch, uint32_t, count + 1), NULL};
    for_each_block (block, function) {
        const Inst *inst = block->first;
        while (inst && !may_change_memory(inst))
            inst = inst->next;
        forwarder->writers_before[block->index + 1] =
            forwarder->writers_before[block->index] + (inst != NULL);
    }
    return forwarder;
}

static void keep_common(Contents *contents, const Contents *others) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < contents->count; i++)
        for (uint32_t j = 0; j < others->count; j++)
            if (contents->at[i] == others->at[j])
                contents->at[kept++] = contents->at[i];
    contents->count = kept;
}

/* Whether a straight line of blocks that do not write leads from the block to its predecessor. In
 * any other loop some block may lie beyond that predecessor in the order. */
static bool returns_unchanged(const Forwarder *forwarder, const Block *block, const Block *pred) {
    const uint32_t *writers = forwarder->writers_before;
    for (unsigned length = 0; length < MOST_PREDS; length++, pred = pred->preds.at[0]) {
        if (writers[pred->index + 1] != writers[pred->index])
            return false;
        if (pred == block || pred->preds.count != 1)
            return pred == block;
    }
    return false;
}

void forwarder_enter(Forwarder *forwarder, const Block *block) {
    Contents *contents = NEW_RAW(forwarder->function->scratch, Contents, 1);
    bool is_first = true;
    contents->count = 0;
    for (uint32_t i = 0; i < block->preds.count && block->preds.count <= MOST_PREDS; i++) {
        const Contents *incoming = forwarder->at_end[block->preds.at[i]->index];
        if (!incoming && !returns_unchanged(forwarder, block, block->preds.at[i])) {
            contents->count = 0;
            break;
        }
        if (incoming && is_first)
            *contents = *incoming;
        else if (incoming)
            keep_common(contents, incoming);
        is_first &= !incoming;
    }
    forwarder->now = forwarder->at_end[block->index] = contents;
}

/* Whether only pointers that are derived from it reach its memory, of those that are such too. All
 * LDS without a size is one array. */
static bool is_identified(const Function *function, const Inst *object) {
    if (object->op == OP_GLOBAL)
        return object->global->kind == GLOBAL_VARIABLE && !object->global->is_declaration &&
               object->global->type->size;
    return object->op == OP_ALLOCA ||
           (object->op == OP_PARAM && (function->param_info[object->imm].flags & ATTR_NO_ALIAS));
}

static bool are_apart(const Function *function, const Inst *a, const Inst *b) {
    if (a == b || !is_identified(function, a))
        return false;
    return is_identified(function, b) || (b->op == OP_PARAM && a->op != OP_GLOBAL);
}

static bool may_overlap(const Function *function, const Content *a, const Content *b) {
    const MemAccess *first = a->access->mem;
    const MemAccess *second = b->access->mem;
    if (a->place.base == b->place.base)
        return a->place.offset < b->place.offset + second->size &&
               b->place.offset < a->place.offset + first->size;
    /* Alias scopes are left out: they hold only within one iteration of a loop. */
    return mem_may_alias(&(MemAccess){.space = first->space},
                         &(MemAccess){.space = second->space}) &&
           !are_apart(function, a->place.object, b->place.object) &&
           !are_apart(function, b->place.object, a->place.object);
}

static void remember(Forwarder *forwarder, const Content *content) {
    Contents *now = forwarder->now;
    if (now->count == MOST_KNOWN)
        memmove(now->at, now->at + 1, --now->count * sizeof(Content *));
    now->at[now->count++] = arena_copy(forwarder->function->scratch, content, sizeof *content);
}

/* A load whose !range or !align fails is only poison, which a later load need not share. */
static Inst *reuse(const Content *known, const Inst *load) {
    Inst *value = known->value;
    if (value == known->access) {
        value->high_zeros = MIN(value->high_zeros, load->high_zeros);
        value->sign_bits = MIN(value->sign_bits, load->sign_bits);
        value->low_zeros = MIN(value->low_zeros, load->low_zeros);
    }
    return value;
}

Inst *forwarder_see(Forwarder *forwarder, Inst *inst) {
    Contents *now = forwarder->now;
    if (!is_plain(inst)) {
        now->count = may_change_memory(inst) ? 0 : now->count;
        return NULL;
    }
    Content content = {inst, inst->op == OP_LOAD ? inst : ir_arg(inst, 1),
                       early_place(ir_arg(inst, 0))};
    uint32_t kept = 0;
    for (uint32_t i = 0; i < now->count; i++) {
        const Content *known = now->at[i];
        if (inst->op == OP_STORE) {
            if (!may_overlap(forwarder->function, known, &content))
                now->at[kept++] = known;
        } else if (known->place.base == content.place.base &&
                   known->place.offset == content.place.offset &&
                   known->value->type == inst->type &&
                   known->access->mem->space == inst->mem->space) {
            return reuse(known, inst);
        }
    }
    now->count = inst->op == OP_STORE ? kept : now->count;
    remember(forwarder, &content);
    return NULL;
}
