/* Helper lanes, kill and demote, as ordinary control flow in a shaped shader.
 *
 * A shader that takes derivatives starts in whole quads, and an i1 says which lanes are live. While
 * a derivative can still be reached, each effect is put under a branch on that. After the last one
 * the helpers leave. A lane that leaves or is killed branches to the exit, so no rejoin point can
 * bring it back, and the later passes need to know nothing of this. Where the whole wave is
 * together and some lane is sure to remain, EXEC is narrowed in place instead.
 *
 * A function that returns to a caller keeps all its lanes to the end, where abi_lower finds those
 * that go on in a last OP_KEEP_LANES.
 *
 * One walk decides, and the blocks are then split from the last to the first, which is linear.
 */
#include "opt/quads.h"

#include "ir/cfg.h"
#include "opt/passes.h"

enum { TARGET_COLOR = 0, TARGET_DEPTH = 8, TARGET_NULL = 9, TARGET_BLEND = 21 };
enum { MESSAGE_ID = 15, MESSAGE_GS_DONE = 3 };

/* Before `first`, the lanes without `condition` go to the exit, or else past `last`. */
typedef struct Split {
    Inst *condition, *first, *last;
} Split;

typedef struct Answer {
    Inst *query, *live;
} Answer;

typedef struct Place {
    Inst *last_derivative;
    bool needs_quads, needs_quads_after; /* a derivative follows its start, or its end */
    Inst *live_in, *live;                /* at its start and its end */
} Place;

typedef struct Quads {
    Function *function;
    Place *places;
    Block *exit; /* or NULL */
    Inst *always, *started;
    bool has_kills, has_demotes, has_queries, has_leavers;
    Inst *last_message; /* of a geometry shader: it is done */
    bool sends_always;  /* all lanes get there, but for kills */
    VEC(Split) splits;
    VEC(Answer) answers;
} Quads;

static bool has_implicit_derivatives(const Inst *inst) {
    for (Str name = inst->callee->name; name.length;) {
        Str word = str_split(&name, '.');
        if (str_is(word, "l") || str_is(word, "lz") || str_is(word, "d") || str_is(word, "cd"))
            return false;
    }
    return true;
}

static bool needs_quads(const Function *function, const Inst *inst) {
    bool samples = inst->op >= OP_IMAGE_SAMPLE && inst->op <= OP_IMAGE_GETLOD;
    return inst->op == OP_WHOLE_QUAD ||
           (function->convention == CONVENTION_PS &&
            (inst->op == OP_STRICT_WHOLE_QUAD || (samples && has_implicit_derivatives(inst))));
}

/* What a helper must not do. A call or assembly with a result may be part of a derivative. */
static bool is_visible(const Inst *inst) {
    if (inst->op == OP_CALL)
        return inst->type->kind == KIND_VOID;
    if (inst->op == OP_STORE || inst->op == OP_ATOMIC || inst->op == OP_CMPXCHG)
        return ir_arg(inst, 0)->type->space != SPACE_PRIVATE;
    return (inst->op >= OP_EXPORT && inst->op <= OP_EXPORT_ROW) ||
           (op_is(inst->op, OPF_WRITES) && op_is(inst->op, OPF_OPAQUE) &&
            !op_is(inst->op, OPF_UNIFORM | OPF_ABI));
}

/* LDS belongs to the wave, and old drivers take derivatives through it: helpers store there too. */
static bool is_lds_store(const Inst *inst) {
    return inst->op == OP_STORE && ir_arg(inst, 0)->type->space == SPACE_LOCAL;
}

static Inst *add(Builder *builder, Op op, const Type *type, uint32_t count, Inst *const *args) {
    return build_raw(builder, &(Recipe){.op = op, .type = type, .count = count, .args = args});
}

/* The two sources of a blend are shuffled between neighbours, whether those are live or not. */
static void compute_blend_in_quads(Quads *quads, Inst *export) {
    enum { FIRST_SOURCE = 2, CHANNELS = 4 };
    if (ir_const_word(ir_arg(export, 0), 0) - TARGET_BLEND > 1)
        return;
    Builder builder = builder_before(quads->function, export);
    for (uint32_t i = FIRST_SOURCE; i < FIRST_SOURCE + CHANNELS; i++) {
        Inst *source = ir_arg(export, i);
        if (!source->block)
            continue;
        source = add(&builder, OP_STRICT_WHOLE_QUAD, source->type, 1, &source);
        ir_set_arg(export, i, source);
        quads->places[export->block->index].last_derivative = source;
    }
}

static bool ends_geometry(const Function *function, const Inst *inst) {
    return inst->op == OP_SENDMSG && function->convention == CONVENTION_GS &&
           (ir_const_word(ir_arg(inst, 0), 0) & MESSAGE_ID) == MESSAGE_GS_DONE &&
           target_has(function->target, FEATURE_NULL_EXPORT);
}

static void survey(Quads *quads) {
    Function *function = quads->function;
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            bool kills = inst->op == OP_KILL || inst->op == OP_DEMOTE;
            if (kills && ir_is_const(ir_arg(inst, 0), 1))
                ir_remove(inst);
            else if (needs_quads(function, inst))
                quads->places[block->index].last_derivative = inst;
            else
                quads->has_kills |= kills;
            quads->has_demotes |= inst->op == OP_DEMOTE;
            quads->has_queries |= inst->op == OP_PS_LIVE || inst->op == OP_LIVE_MASK;
            quads->last_message = ends_geometry(function, inst) ? inst : quads->last_message;
            if (inst->op == OP_EXPORT && function->convention == CONVENTION_PS)
                compute_blend_in_quads(quads, inst);
        }
        quads->exit = block->last->op == OP_RETURN ? block : quads->exit;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t b = function->blocks.count; b--;) {
            const Block *block = function->blocks.at[b];
            Place *place = &quads->places[b];
            for (uint32_t i = 0; i < block->succs.count; i++)
                place->needs_quads_after |= quads->places[block->succs.at[i]->index].needs_quads;
            bool needs = place->needs_quads_after || place->last_derivative;
            changed |= needs && !place->needs_quads && block->loop && block->loop->header == block;
            place->needs_quads = needs;
        }
    }
}

static Inst *ballot(Builder *builder, Inst *condition) {
    Function *function = builder->function;
    const Type *mask = type_int(&function->module->types, function->target->wave_size);
    return add(builder, OP_BALLOT, mask, 1, &condition);
}

static bool has_whole_wave(const Quads *quads, const Block *block) {
    return !block->loop && quads->exit && block_dominates(block, quads->exit);
}

static void leave_unless(Quads *quads, Inst *condition, Inst *before) {
    Function *function = quads->function;
    if (has_whole_wave(quads, before->block) && !quads->has_kills && function_is_entry(function)) {
        Builder builder = builder_before(function, before);
        add(&builder, OP_KEEP_LANES, &type_void, 1, &condition);
        return;
    }
    vec_push(function->scratch, &quads->splits, (Split){condition, before, NULL});
    quads->has_leavers = true;
}

static void guard(Quads *quads, Inst *live, Inst *inst) {
    Split *previous = quads->splits.count ? &vec_last(&quads->splits) : NULL;
    if (previous && previous->last && previous->last == inst->prev && !previous->last->uses)
        previous->last = inst;
    else
        vec_push(quads->function->scratch, &quads->splits, (Split){live, inst, inst});
}

/* A quad leaves once all four of its lanes are here, and none is live. */
static Inst *demote(Quads *quads, Inst *inst, Inst *live) {
    Builder builder = builder_before(quads->function, inst);
    live = build_binary(&builder, OP_AND, live, ir_arg(inst, 0));
    Inst *dead = ballot(&builder, build_binary(&builder, OP_XOR, live, quads->always));
    Inst *others = build_binary_const(&builder, OP_XOR, dead, UINT64_MAX);
    Inst *staying = add(&builder, OP_MASK_WQM, others->type, 1, &others);
    leave_unless(quads, add(&builder, OP_INVERSE_BALLOT, &type_i1, 1, &staying), inst);
    return live;
}

static bool is_header(const Block *block) {
    return block->loop && block->loop->header == block;
}

static Inst *live_at_start(Quads *quads, Block *block) {
    if (!block->index)
        return quads->started;
    Inst *first = quads->places[block->preds.at[0]->index].live;
    bool differs = is_header(block) && quads->has_demotes && first != quads->always;
    for (uint32_t i = 1; i < block->preds.count && !is_header(block); i++)
        differs |= quads->places[block->preds.at[i]->index].live != first;
    if (!differs || !quads->has_demotes)
        return differs ? quads->started : first;
    Inst *phi = build_phi(quads->function, block, &type_i1, block->preds.count);
    for (uint32_t i = 0; i < (is_header(block) ? 1 : block->preds.count); i++)
        ir_set_arg(phi, i, quads->places[block->preds.at[i]->index].live);
    return phi;
}

/* Helpers that are no longer needed stay only as long as that is harmless, and saves a branch. */
static bool ends_helpers(const Quads *quads, const Inst *inst) {
    const Block *block = inst->block;
    if (inst->op == OP_RETURN && !inst->arg_count && function_is_entry(quads->function) &&
        !quads->has_kills)
        return false;
    return has_whole_wave(quads, block) || is_visible(inst) ||
           (inst->op == OP_JUMP && is_header(block->succs.at[0]));
}

static void walk(Quads *quads, Block *block) {
    Place *place = &quads->places[block->index];
    Inst *live = place->live_in = live_at_start(quads, block);
    bool needed = place->needs_quads;
    for (Inst *inst = ir_first_non_phi(block); inst; inst = inst->next) {
        if (!needed && live != quads->always && ends_helpers(quads, inst)) {
            leave_unless(quads, live, inst);
            live = quads->always;
        }
        if (inst->op == OP_DEMOTE && needed)
            live = demote(quads, inst, live);
        else if (inst->op == OP_KILL || inst->op == OP_DEMOTE)
            leave_unless(quads, ir_arg(inst, 0), inst);
        else if (live != quads->always && is_visible(inst) && !is_lds_store(inst))
            guard(quads, live, inst);
        else if (inst->op == OP_LIVE_MASK || inst->op == OP_PS_LIVE)
            vec_push(quads->function->scratch, &quads->answers,
                     (Answer){inst, inst->op == OP_PS_LIVE ? quads->started : live});
        needed &= inst != place->last_derivative || place->needs_quads_after;
    }
    place->live = live;
    const Loop *loop = block->loop;
    if (loop && loop->latch == block && quads->has_demotes && place->needs_quads)
        ir_set_arg(quads->places[loop->header->index].live_in, 1, live);
}

/* A block of the return alone, with a first phi that tells the lanes that got there alive. */
static Block *split_exit(Quads *quads) {
    Function *function = quads->function;
    const Type *type = function->type->element;
    Block *exit = ir_new_block(function);
    Builder builder = builder_at_end(function, exit);
    Inst *result = type->kind == KIND_VOID ? NULL : build_phi(function, exit, type, 0);
    Inst *alive = build_phi(function, exit, &type_i1, 0);
    add(&builder, OP_RETURN, &type_void, result != NULL, &result);
    if (!quads->exit)
        return exit;
    Inst *old = quads->exit->last;
    ir_add_arg(function, alive, quads->always);
    if (result)
        ir_add_arg(function, result, ir_arg(old, 0));
    builder = builder_at_end(function, quads->exit);
    build_jump(&builder, exit);
    return exit;
}

static void apply_split(Quads *quads, Split split, Block *exit) {
    Function *function = quads->function;
    Block *head = split.first->block;
    Block *other = split.last ? ir_split_block(function, split.last->next) : exit;
    Builder builder = builder_at_end(function, head);
    builder.location = split.first->location;
    if (split.last)
        build_jump(&builder, other);
    build_branch(&builder, split.condition, ir_split_block(function, split.first), other);
    if (!split.last) {
        for_each_phi (phi, exit)
            ir_add_arg(function, phi,
                       phi == exit->first ? ir_const(function, &type_i1, 0)
                                          : ir_undef(function, phi->type));
    } else if (split.last->uses) {
        Inst *old = split.last;
        Inst *copy = ir_new(function, old->op, old->type, old->arg_count, old->args);
        copy->imm = old->imm;
        copy->flags = old->flags;
        copy->location = old->location;
        ir_insert(old->block, old, copy);
        Inst *phi = build_phi(function, other, old->type, 2);
        ir_set_arg(phi, 0, copy);
        ir_set_arg(phi, 1, ir_undef(function, old->type));
        ir_replace(old, phi);
    }
}

/* A pixel shader must export something with "done", unless the driver has said that it has no
 * targets, which RDNA allows. EXEC then tells the valid pixels, so it must be empty. */
static void export_nothing(Builder *builder) {
    Function *function = builder->function;
    uint32_t color = 1, depth = 0;
    attribute_numbers(function, "amdgpu-color-export", &color, 1);
    attribute_numbers(function, "amdgpu-depth-export", &depth, 1);
    if (!color && !depth && target_has(function->target, FEATURE_WORKGROUP_PROCESSOR))
        return;
    unsigned target = target_has(function->target, FEATURE_NULL_EXPORT) ? TARGET_NULL
                      : color                                           ? TARGET_COLOR
                                                                        : TARGET_DEPTH;
    Inst *none = ir_undef(function, &type_i32), *yes = ir_const(function, &type_i1, 1);
    Inst *args[] = {ir_const(function, &type_i32, target),
                    ir_const(function, &type_i32, 0),
                    none,
                    none,
                    none,
                    none,
                    yes,
                    yes};
    Inst *no = ir_const(function, &type_i1, 0);
    add(builder, OP_KEEP_LANES, &type_void, 1, &no);
    add(builder, OP_EXPORT, &type_void, COUNT_OF(args), args);
}

/* A geometry shader must say that it is done even if no lane is left. */
static void move_last_message(const Quads *quads, Block *exit) {
    Inst *message = quads->last_message;
    const Block *home = ir_arg(message, 1)->block;
    if (!quads->sends_always || (home && home->index))
        ir_fail(quads->function, message,
                "a geometry shader that kills lanes must send its last message outside all control "
                "flow, and with an argument of its own");
    ir_unlink(message);
    ir_insert(exit, exit->last, message);
}

/* The driver's epilog gets only the live lanes, and does not run without any. */
static void finish_exit(const Quads *quads, Block *exit) {
    Function *function = quads->function;
    Inst *alive = exit->first, *end = exit->last;
    bool exports =
        function->convention == CONVENTION_PS && target_has(function->target, FEATURE_EXPORTS);
    if (quads->last_message)
        move_last_message(quads, exit);
    if (quads->has_kills && function_is_entry(function) && (exports || end->arg_count)) {
        Block *rest = ir_split_block(function, end), *empty = ir_new_block(function);
        Builder builder = builder_at_end(function, exit);
        Inst *lanes = ballot(&builder, alive);
        Inst *any = build_compare(&builder, ICMP_NE, lanes, ir_const(function, lanes->type, 0));
        build_branch(&builder, any, rest, empty);
        builder = builder_at_end(function, empty);
        if (exports)
            export_nothing(&builder);
        add(&builder, OP_ENDPGM, &type_void, 0, NULL);
        build_jump(&builder, rest);
    }
    Builder builder = builder_before(function, end);
    if (end->arg_count || !function_is_entry(function))
        add(&builder, OP_KEEP_LANES, &type_void, 1, &alive);
}

static void rewrite(Quads *quads) {
    Function *function = quads->function;
    Inst *old_return = quads->exit ? quads->exit->last : NULL;
    Block *exit = quads->has_leavers ? split_exit(quads) : NULL;
    for (uint32_t i = quads->splits.count; i--;)
        apply_split(quads, quads->splits.at[i], exit);
    for (uint32_t i = 0; i < quads->answers.count; i++)
        ir_replace(quads->answers.at[i].query, quads->answers.at[i].live);
    for_each_block (block, function)
        for_each_inst (inst, block)
            if (inst->op == OP_KILL || inst->op == OP_DEMOTE || (exit && inst == old_return))
                ir_remove(inst);
    if (exit)
        finish_exit(quads, exit);
    if (quads->splits.count)
        shape_cfg(function);
}

static bool names_helpers(const Function *function) {
    for_each_block (block, function)
        for_each_inst (inst, block)
            if ((inst->op >= OP_KILL && inst->op <= OP_PS_LIVE) || inst->op == OP_WHOLE_QUAD)
                return true;
    return false;
}

void lower_quads(Function *function) {
    if (!function_is_shader(function) && !names_helpers(function))
        return;
    Quads quads = {function, NEW_ARRAY(function->scratch, Place, function->blocks.count),
                   .always = ir_const(function, &type_i1, 1)};
    survey(&quads);
    quads.started = quads.always;
    quads.sends_always = quads.last_message && has_whole_wave(&quads, quads.last_message->block);
    if (function_is_chain(function) && (quads.places[0].needs_quads || quads.has_kills))
        ir_fail(function, NULL, "a chain function can have no helper lanes, and kill none");
    if (quads.places[0].needs_quads) {
        Builder builder = builder_before(function, function->blocks.at[0]->first);
        quads.started = add(&builder, OP_INIT_QUADS, &type_i1, 0, NULL);
    } else if (!quads.has_kills && !quads.has_queries) {
        return;
    }
    for_each_block (block, function)
        walk(&quads, block);
    rewrite(&quads);
}
