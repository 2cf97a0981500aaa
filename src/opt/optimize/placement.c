/* Moves pure instructions out of loops, and down to the block that dominates their uses, as far as
 * registers allow.
 *
 * There is no liveness yet, so each move is judged by the ranges that it makes longer and shorter.
 * A loop may gain a few registers by hoisting; sinking must not cost any.
 */
#include "opt/nest.h"
#include "opt/optimize/optimize.h"

enum {
    VECTOR_WEIGHT = 4, /* of a vector register, where a scalar one has 1 */
    HOISTING_BUDGET = 8 * VECTOR_WEIGHT,
    ARGUMENT_BUDGET = 40, /* scalar registers */
    SHARES = 12,
    MAX_CLIMB = 64
};

static int weight_of(const Inst *value) {
    if (!value->block)
        return 0;
    if (value->type == &type_i1)
        return 2;
    return (int)optimize_dwords(value) * (ir_is_divergent(value) ? VECTOR_WEIGHT : 1);
}

static bool is_speculatable(const Inst *inst) {
    if (inst->op == OP_LOAD)
        return (inst->mem->flags & MEM_SPECULATABLE) && (inst->mem->flags & MEM_INVARIANT);
    return optimize_is_pure(inst) && inst->op != OP_GETPC;
}

/* The outermost loop that defines none of the arguments, or NULL. */
static const Loop *invariant_loop(const Function *function, const Nest *nest, const Inst *inst) {
    uint32_t latest = 0;
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (ir_arg(inst, i)->block)
            latest = MAX(latest, ir_arg(inst, i)->block->index);
    const NestLevel *level = nest_outermost_without(nest, latest);
    return level ? function->blocks.at[level->first]->loop : NULL;
}

static int hoisting_cost(const Inst *inst) {
    /* An offset will be folded into its access wherever it stands. */
    bool is_offset =
        inst->op == OP_ADD && inst->type == &type_i64 && ir_arg(inst, 1)->op == OP_CONST;
    if (is_offset || (optimize_is_free(inst) && inst->op != OP_CONCAT))
        return 0;
    int cost = weight_of(inst);
    for (uint32_t i = 0; i < inst->arg_count; i++)
        cost -= ir_arg(inst, i)->uses == 1 ? weight_of(ir_arg(inst, i)) : 0;
    return cost;
}

static void hoist(Function *function) {
    int *spent = NEW_ARRAY(function->scratch, int, function->loops.count);
    Nest nest = {0};
    for_each_block (block, function) {
        nest_advance(&nest, block->index);
        if (block->loop && block->loop->header == block)
            vec_push(function->scratch, &nest,
                     (NestLevel){block->index, block->loop->latch->index});
        for (Inst *inst = block->loop ? block->first : NULL, *next; inst; inst = next) {
            next = inst->next;
            const Loop *loop = is_speculatable(inst) ? invariant_loop(function, &nest, inst) : NULL;
            int cost = loop ? hoisting_cost(inst) : 0;
            if (!loop || (cost > 0 && spent[loop->index] + cost > HOISTING_BUDGET))
                continue;
            spent[loop->index] += cost;
            ir_unlink(inst);
            ir_insert(loop_preheader(loop), loop_preheader(loop)->last, inst);
        }
    }
}

/* Two halves take a register each until they are packed, so that is done where they are made. */
static void lift_packs(Function *function) {
    for_each_block (block, function) {
        for (Inst *inst = block->first, *next; inst; inst = next) {
            next = inst->next;
            if (inst->op != OP_CONCAT || inst->type != &type_i32 || inst->arg_count != 2)
                continue;
            const Inst *low = ir_arg(inst, 0), *high = ir_arg(inst, 1);
            Block *home = low->block;
            if (!home || home == block || home != high->block || home->loop != block->loop ||
                low->uses != 1 || high->uses != 1)
                continue;
            ir_unlink(inst);
            ir_insert(home, home->last, inst);
        }
    }
}

/* The base of the kernel's arguments, if `inst` loads some at a constant offset from it. */
static Inst *argument_base(const Inst *inst, uint64_t *offset) {
    if (!optimize_is_scalar_load(inst) || inst->mem->space != SPACE_CONSTANT)
        return NULL;
    Inst *address = ir_arg(inst, 0);
    *offset = 0;
    Inst *base = match_const_op(address, OP_ADD, offset) ? ir_arg(address, 0) : address;
    return base->op == OP_INPUT ? base : NULL;
}

bool optimize_gather_arguments(Function *function) {
    Block *entry = function->blocks.at[0];
    const Inst *segment = NULL;
    InstVec later = {0};
    uint32_t dwords = 0;
    uint64_t offset;
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            const Inst *base = argument_base(inst, &offset);
            segment = base && !segment && (inst->mem->flags & MEM_SPECULATABLE) ? base : segment;
            if (!base || base != segment)
                continue;
            dwords += optimize_dwords(inst);
            /* A load past the end may fault, so it stays behind its condition. */
            uint32_t bytes = function->kernarg_bytes;
            if (block != entry && offset < bytes && inst->mem->size <= bytes - offset)
                vec_push(function->scratch, &later, inst);
        }
    }
    if (dwords > ARGUMENT_BUDGET)
        return false;
    Builder builder = builder_before(function, entry->last);
    for (uint32_t i = 0; i < later.count; i++) {
        Inst *load = later.at[i];
        Inst *base = argument_base(load, &offset);
        ir_set_arg(load, 0, optimize_offset(&builder, base, (int64_t)offset, FLAG_NUW));
        ir_unlink(load);
        ir_insert(entry, entry->last, load);
    }
    return true;
}

/* Where the uses of a value that have been seen so far are. */
typedef struct Uses {
    Block *dominator;
    uint32_t fixed; /* how many of them stay in its own block */
    uint32_t last;  /* the index of the latest block */
} Uses;

static void note_use(Uses *uses, const Inst *value, Block *block) {
    if (!value->block)
        return;
    Uses *own = &uses[value->id];
    Block *common = own->dominator && block != value->block ? own->dominator : block;
    for (unsigned steps = 0; !block_dominates(common, block); steps++)
        common = steps < MAX_CLIMB ? common->dominator : value->block;
    own->dominator = common;
    own->fixed += block == value->block;
    own->last = MAX(own->last, block->index);
}

static Block *sinking_target(const Uses *uses, const Inst *inst) {
    Block *target = uses[inst->id].dominator;
    const Loop *home = inst->block->loop;
    bool is_invariant =
        inst->op == OP_LOAD && optimize_is_scalar_load(inst) && (inst->mem->flags & MEM_INVARIANT);
    if (!target || target == inst->block || !(is_invariant || is_speculatable(inst)) ||
        !loop_contains(home, target))
        return NULL;
    while (target->loop != home)
        target = loop_preheader(target->loop);
    /* A back edge with code of its own takes a second jump. */
    if (home && target == home->latch && target->first == target->last && target->preds.count == 1)
        target = target->preds.at[0]->loop == home ? target->preds.at[0] : inst->block;
    /* An argument that would live longer is paid for by all its users, in the hope that they
     * follow. */
    int cost = 0;
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        const Inst *arg = ir_arg(inst, i);
        if (uses[arg->id].last < target->index)
            cost += weight_of(arg) * SHARES / (int)MIN(arg->uses - uses[arg->id].fixed, SHARES);
    }
    return target != inst->block && cost <= weight_of(inst) * SHARES ? target : NULL;
}

static void sink(Function *function, bool arguments_stay) {
    Uses *uses = NEW_ARRAY(function->scratch, Uses, function->value_count);
    Inst **starts = NEW_RAW(function->scratch, Inst *, function->blocks.count);
    for_each_block (block, function) {
        for_each_phi (phi, block)
            for (uint32_t i = 0; i < phi->arg_count; i++)
                note_use(uses, ir_arg(phi, i), block->preds.at[i]);
    }
    for (uint32_t index = function->blocks.count; index--;) {
        Block *block = function->blocks.at[index];
        for (Inst *inst = block->last, *previous; inst && inst->op != OP_PHI; inst = previous) {
            previous = inst->prev;
            bool stays = arguments_stay && argument_base(inst, &(uint64_t){0});
            Block *target = stays ? NULL : sinking_target(uses, inst);
            if (target) {
                ir_unlink(inst);
                ir_insert(target, starts[target->index], inst);
            }
            starts[inst->block->index] = inst;
            for (uint32_t i = 0; i < inst->arg_count; i++)
                note_use(uses, ir_arg(inst, i), inst->block);
        }
    }
}

void optimize_placement(Function *function, bool arguments_stay) {
    if (function->loops.count)
        hoist(function);
    if (function->blocks.count > 1) {
        lift_packs(function);
        sink(function, arguments_stay);
    }
}
