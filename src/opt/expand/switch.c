/* A switch becomes a binary search over runs of neighbouring cases, with short chains of range
 * tests at its leaves. Each target is entered through one new block, so its phis keep one argument
 * for the whole switch. Takes n log n time. */
#include <stdlib.h>

#include "opt/expand/expand.h"

enum { LONGEST_CHAIN = 3, LONGEST_UNION = 8 };

typedef struct Run {
    uint64_t low, high;
    Block *target;
} Run;

/* Runs `begin` to `end` are to be told apart in `block`, where the value lies from `low` to `high`.
 */
typedef struct Search {
    Block *block;
    uint32_t begin, end;
    uint64_t low, high;
} Search;

typedef struct Lowering {
    Builder builder;
    Inst *value;
    Run *runs;
    Block *otherwise; /* NULL if it is never taken */
} Lowering;

/* Leaves `target` one edge from `entry` in place of all those from `source`. */
static void redirect_preds(Block *target, const Block *source, Block *entry) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < target->preds.count; i++) {
        Block *pred = target->preds.at[i];
        bool dropped = pred == source && !entry;
        for_each_phi (phi, target) {
            if (dropped)
                ir_arg(phi, i)->uses--;
            else
                phi->args[kept] = phi->args[i];
        }
        if (!dropped)
            target->preds.at[kept++] = pred == source ? entry : pred;
        entry = pred == source ? NULL : entry;
    }
    target->preds.count = kept;
    for_each_phi (phi, target)
        phi->arg_count = kept;
}

/* Takes the block's edges away, and gives the block to go to for each. */
static Block **detach_targets(Function *function, Block *block) {
    WordMap entries = {0};
    Block **targets = NEW_RAW(function->scratch, Block *, block->succs.count);
    for (uint32_t i = 0; i < block->succs.count; i++) {
        Block *target = block->succs.at[i];
        void **slot = word_map_slot(function->scratch, &entries, target->index);
        if (!*slot) {
            Block *entry = *slot = ir_new_block(function);
            ir_insert(entry, NULL, ir_new(function, OP_JUMP, &type_void, 0, NULL));
            vec_push(function->arena, &entry->succs, target);
            redirect_preds(target, block, entry);
        }
        targets[i] = *slot;
    }
    block->succs.count = 0;
    return targets;
}

static int compare_runs(const void *a, const void *b) {
    uint64_t first = ((const Run *)a)->low;
    uint64_t second = ((const Run *)b)->low;
    return (first > second) - (first < second);
}

/* Sorts single cases and joins them. Without a default, a gap belongs to the run before it. */
static uint32_t join_runs(Run *runs, uint32_t count, bool fill_gaps) {
    qsort(runs, count, sizeof *runs, compare_runs);
    uint32_t joined = 0;
    for (uint32_t i = 0; i < count; i++) {
        Run *last = joined ? &runs[joined - 1] : NULL;
        if (last && last->target == runs[i].target && (fill_gaps || last->high + 1 == runs[i].low))
            last->high = runs[i].high;
        else
            runs[joined++] = runs[i];
    }
    return joined;
}

static Inst *compare_with(Lowering *lowering, Predicate predicate, Inst *value, uint64_t bound) {
    Builder *builder = &lowering->builder;
    return build_compare(builder, predicate, value,
                         ir_const(builder->function, value->type, bound));
}

static Inst *test_run(Lowering *lowering, const Search *search, const Run *run) {
    Inst *value = lowering->value;
    if (run->low == run->high)
        return compare_with(lowering, ICMP_EQ, value, run->low);
    if (run->high == search->high)
        return compare_with(lowering, ICMP_UGE, value, run->low);
    if (run->low == search->low)
        return compare_with(lowering, ICMP_ULE, value, run->high);
    value = build_binary_const(&lowering->builder, OP_SUB, value, run->low);
    return compare_with(lowering, ICMP_ULE, value, run->high - run->low);
}

/* Goes to `target` if the condition holds, and else on to a new block. */
static void branch_off(Builder *builder, Inst *condition, Block *target) {
    Block *rest = ir_new_block(builder->function);
    build_branch(builder, condition, target, rest);
    builder->block = rest;
}

static void build_chain(Lowering *lowering, Search search) {
    Builder *builder = &lowering->builder;
    Inst *earlier = NULL;
    for (uint32_t i = search.begin; i < search.end; i++) {
        const Run *run = &lowering->runs[i];
        bool is_last = i + 1 == search.end;
        bool covers = run->low == search.low && run->high == search.high;
        if (is_last && (covers || !lowering->otherwise)) {
            build_jump(builder, run->target);
            return;
        }
        Inst *test = test_run(lowering, &search, run);
        test = earlier ? build_binary(builder, OP_OR, earlier, test) : test;
        earlier = !is_last && run[1].target == run->target ? test : NULL;
        if (!earlier)
            branch_off(builder, test, run->target);
        if (run->low == search.low && !earlier)
            search.low = run->high + 1;
    }
    build_jump(builder, lowering->otherwise);
}

static bool suits_chain(const Lowering *lowering, const Search *search) {
    uint32_t count = search->end - search->begin;
    uint32_t branches = 1;
    for (uint32_t i = 1; i < count && count <= LONGEST_UNION; i++)
        branches += lowering->runs[search->begin + i].target !=
                    lowering->runs[search->begin + i - 1].target;
    return count <= LONGEST_UNION && branches <= LONGEST_CHAIN;
}

static void build_search(Lowering *lowering, uint32_t count) {
    Function *function = lowering->builder.function;
    Search pending[64];
    uint32_t depth = 0;
    pending[depth++] =
        (Search){lowering->builder.block, 0, count, 0, low_bits(lowering->value->type->bits)};
    while (depth) {
        Search search = pending[--depth];
        lowering->builder.block = search.block;
        if (suits_chain(lowering, &search)) {
            build_chain(lowering, search);
            continue;
        }
        uint32_t middle = search.begin + (search.end - search.begin) / 2;
        uint64_t pivot = lowering->runs[middle].low;
        Search below = {ir_new_block(function), search.begin, middle, search.low, pivot - 1};
        Search above = {ir_new_block(function), middle, search.end, pivot, search.high};
        Inst *is_below = compare_with(lowering, ICMP_ULT, lowering->value, pivot);
        build_branch(&lowering->builder, is_below, below.block, above.block);
        pending[depth++] = above;
        pending[depth++] = below;
    }
}

void expand_switch(Function *function, Inst *inst) {
    Lowering lowering = {.builder = builder_at_end(function, inst->block),
                         .value = ir_arg(inst, 0)};
    Builder *builder = &lowering.builder;
    builder->location = inst->location;
    bool has_default = inst->block->succs.at[0]->first->op != OP_UNREACHABLE;
    Block **targets = detach_targets(function, inst->block);
    ir_unlink(inst);
    bool is_wide = lowering.value->type->bits > 64;
    lowering.runs = NEW_RAW(function->scratch, Run, inst->arg_count);
    uint32_t count = 0;
    for (uint32_t i = 1; i < inst->arg_count; i++) {
        Inst *label = ir_arg(inst, i);
        if (is_wide)
            branch_off(builder, build_compare(builder, ICMP_EQ, lowering.value, label), targets[i]);
        else if (targets[i] != targets[0])
            lowering.runs[count++] = (Run){label->imm, label->imm, targets[i]};
    }
    lowering.otherwise = has_default || !count ? targets[0] : NULL;
    build_search(&lowering, join_runs(lowering.runs, count, !lowering.otherwise));
    ir_remove(inst);
}
