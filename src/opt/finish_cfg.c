/* The last changes to the graph, after which the divergence bits are final: critical edges are
 * split, values that outlive a divergent loop get an OP_LOOP_EXIT, and an instruction that needs a
 * uniform argument but has a divergent one gets a waterfall loop. Linear.
 */
#include "ir/cfg.h"
#include "opt/passes.h"
#include "opt/shape.h"

static void insert_after(Inst *definition, Inst *inst) {
    Block *block = definition->block;
    ir_insert(block, definition->op == OP_PHI ? ir_first_non_phi(block) : definition->next, inst);
}

/* A phi of one value would count as divergent where lanes rejoin. */
static void remove_trivial_phis(Block *block) {
    for_each_phi (phi, block) {
        Inst *only = NULL;
        uint32_t i = 0;
        for (; i < phi->arg_count; i++) {
            Inst *arg = ir_arg(phi, i);
            if (arg != phi && only && arg != only)
                break;
            only = arg == phi ? only : arg;
        }
        if (only && i == phi->arg_count)
            ir_replace(phi, only);
    }
}

static void split_critical_edges(Function *function) {
    uint32_t count = function->blocks.count;
    for (uint32_t b = 1; b < count; b++) {
        Block *block = function->blocks.at[b];
        remove_trivial_phis(block);
        for (uint32_t i = 0; block->preds.count > 1 && i < block->preds.count; i++)
            if (block->preds.at[i]->succs.count > 1)
                shape_split_edge(function, block, i);
    }
}

/* Several results are no value that a phi or a loop exit could carry, so each is read at once.
 * Gives whether some instruction needs a uniform argument. */
static bool gather_results(Function *function, uint32_t (*scalar_args)(const Inst *inst)) {
    bool has_scalar_args = false;
    for_each_block (block, function) {
        for (Inst *inst = block->first, *next; inst; inst = next) {
            next = inst->next;
            has_scalar_args |= !op_is(inst->op, OPF_ELEMENTWISE) && scalar_args(inst);
            if (inst->op != OP_EXTRACT_VALUE || !ir_arg(inst, 0)->block)
                continue;
            ir_unlink(inst);
            insert_after(ir_arg(inst, 0), inst);
        }
    }
    return has_scalar_args;
}

bool shape_leaves_divergent_loop(const Inst *value, const Block *use) {
    const Loop *loop = value->block ? value->block->loop : NULL;
    for (; !loop_contains(loop, use); loop = loop->parent)
        if (loop->divergent_exit)
            return true;
    return false;
}

static void add_loop_exits(Function *function) {
    bool any = false;
    for (uint32_t i = 0; i < function->loops.count; i++)
        any |= function->loops.at[i]->divergent_exit;
    if (!any)
        return;
    Inst **exits = NEW_ARRAY(function->scratch, Inst *, function->value_count);
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            for (uint32_t i = 0; i < inst->arg_count; i++) {
                Inst *arg = ir_arg(inst, i);
                if (arg->op == OP_LOOP_EXIT || !shape_leaves_divergent_loop(arg, block))
                    continue;
                if (!exits[arg->id]) {
                    exits[arg->id] = ir_new(function, OP_LOOP_EXIT, arg->type, 1, &arg);
                    exits[arg->id]->flags = FLAG_DIVERGENT;
                    exits[arg->id]->location = arg->location;
                    insert_after(arg, exits[arg->id]);
                }
                ir_set_arg(inst, i, exits[arg->id]);
            }
        }
    }
}

/* The first active lane's value. `matches` narrows to the lanes that have the same. */
static Inst *first_lane_value(Builder *builder, Inst *value, Inst **matches) {
    enum { MOST_DWORDS = 32 };
    Inst *parts[MOST_DWORDS];
    uint32_t dwords = value->type->bits / 32;
    CHECK(builder->function->context, dwords && dwords <= MOST_DWORDS);
    for (uint32_t i = 0; i < dwords; i++)
        parts[i] = build_unary(builder, OP_READFIRSTLANE, &type_i32,
                               build_slice(builder, &type_i32, value, i * 32));
    for (uint32_t i = 0; i < dwords; i += 2) {
        Inst *first = build_concat(builder, MIN(2, dwords - i), parts + i);
        Inst *same = build_compare(builder, ICMP_EQ, first,
                                   build_slice(builder, first->type, value, i * 32));
        *matches = *matches ? build_binary(builder, OP_AND, *matches, same) : same;
    }
    return build_concat(builder, dwords, parts);
}

static Inst *copy_into(Builder *builder, Inst *inst) {
    Inst *copy = build_raw(builder, &(Recipe){inst->op, inst->flags, inst->type, inst->imm,
                                              inst->arg_count, inst->args});
    copy->high_zeros = inst->high_zeros;
    copy->sign_bits = inst->sign_bits;
    copy->low_zeros = inst->low_zeros;
    return copy;
}

/* `old` now means `value` for the lanes that came to `join` through its predecessor 1. */
static void merge_result(Function *function, Block *join, Inst *old, Inst *value) {
    Inst *phi = build_phi(function, join, old->type, 2);
    ir_set_arg(phi, 0, ir_undef(function, old->type));
    ir_set_arg(phi, 1, value);
    ir_replace(old, phi);
}

/* The lanes that match leave only after the join, which keeps the instruction inside the loop. */
static void build_waterfall(Function *function, Inst *inst, uint32_t args) {
    if (op_is(inst->op, OPF_TERMINATOR))
        ir_fail(function, inst, "an operand of '%s' must be uniform", op_table[inst->op].text);
    Builder builder = builder_at_end(function, inst->block);
    builder.location = inst->location;
    Block *rest = ir_split_block(function, inst);
    Block *header = ir_new_block(function);
    Block *body = ir_new_block(function);
    Block *join = ir_new_block(function);
    build_jump(&builder, header);
    builder.block = header;
    Inst *matches = NULL;
    for (; args; args &= args - 1) {
        uint32_t index = trailing_zeros(args);
        ir_set_arg(inst, index, first_lane_value(&builder, ir_arg(inst, index), &matches));
    }
    build_branch(&builder, matches, body, join);
    builder.block = body;
    Inst *copy = copy_into(&builder, inst);
    /* Its results follow it, with their loop exits among them. */
    for (Inst *part = inst->next; part->op == OP_EXTRACT_VALUE || part->op == OP_LOOP_EXIT;
         part = part->next)
        if (part->op == OP_EXTRACT_VALUE && ir_arg(part, 0) == inst)
            merge_result(function, join, part, copy_into(&builder, part));
    if (inst->type->kind == KIND_STRUCT || !inst->uses)
        ir_replace(inst, copy);
    else
        merge_result(function, join, inst, copy);
    build_jump(&builder, join);
    builder.block = join;
    build_branch(&builder, matches, rest, header);
}

static bool add_waterfalls(Function *function, uint32_t (*scalar_args)(const Inst *inst)) {
    uint32_t count = function->blocks.count;
    for (uint32_t b = 0; b < count; b++) {
        for (Inst *inst = function->blocks.at[b]->last, *previous; inst; inst = previous) {
            previous = inst->prev;
            uint32_t divergent = 0;
            for (uint32_t args = scalar_args(inst); args; args &= args - 1)
                if (ir_is_divergent(ir_arg(inst, trailing_zeros(args))))
                    divergent |= args & -args;
            if (divergent)
                build_waterfall(function, inst, divergent);
        }
    }
    return function->blocks.count != count;
}

void finish_cfg(Function *function, uint32_t (*scalar_args)(const Inst *inst)) {
    bool has_scalar_args = gather_results(function, scalar_args);
    for (;;) {
        uint32_t count = function->blocks.count;
        split_critical_edges(function);
        if (function->blocks.count != count)
            shape_order(function);
        analyze_uniformity(function);
        add_loop_exits(function);
        if (!has_scalar_args || !add_waterfalls(function, scalar_args))
            return;
        shape_cfg(function);
    }
}
