/* The order of the optimizer's steps, and the one that simplifies every instruction again.
 *
 * Each step runs once and is linear. The input has usually been through LLVM's optimizer, so the
 * work is what legalization exposes and what depends on divergence.
 */
#include "opt/optimize/optimize.h"
#include "opt/passes.h"

typedef struct Sweep {
    Builder builder;
    WordMap invariant_loads; /* by address and size */
    bool has_constant_branch;
} Sweep;

/* An argument from later in the order has not been visited, but what is known of it still holds. */
static Inst *simplify_phi(Inst *phi) {
    Inst *only = NULL;
    bool several = false;
    bool undefined = false;
    uint8_t high_zeros = UINT8_MAX;
    uint8_t sign_bits = UINT8_MAX;
    uint8_t low_zeros = UINT8_MAX;
    for (uint32_t i = 0; i < phi->arg_count; i++) {
        Inst *arg = ir_arg(phi, i);
        if (arg == phi)
            continue;
        const Inst *step = match_other_operand(arg, OP_ADD, phi);
        high_zeros = MIN(high_zeros, arg->high_zeros);
        sign_bits = MIN(sign_bits, arg->sign_bits);
        low_zeros = MIN(low_zeros, step ? step->low_zeros : arg->low_zeros);
        undefined |= arg->op == OP_UNDEF;
        if (arg->op != OP_UNDEF) {
            several |= only && only != arg;
            only = arg;
        }
    }
    if (!only)
        return ir_arg(phi, 0);
    if (!several && (!undefined || !only->block ||
                     (only->block != phi->block && block_dominates(only->block, phi->block))))
        return only;
    phi->high_zeros = MAX(phi->high_zeros, high_zeros);
    phi->sign_bits = MAX(phi->sign_bits, sign_bits);
    phi->low_zeros = MAX(phi->low_zeros, low_zeros);
    return phi;
}

/* A load whose !range or !align fails is only poison, which a later load need not share. */
static bool promises_more(const Inst *a, const Inst *b) {
    return a->high_zeros > b->high_zeros || a->sign_bits > MAX(b->sign_bits, 1) ||
           a->low_zeros > b->low_zeros;
}

static Inst *number_load(Sweep *sweep, Inst *load) {
    uint64_t key = (uint64_t)ir_arg(load, 0)->id << 32 | load->mem->size << 1 |
                   !!(load->mem->flags & MEM_SIGN_EXTEND);
    void **slot = word_map_slot(sweep->builder.function->scratch, &sweep->invariant_loads, key);
    Inst *earlier = *slot;
    if (earlier && earlier->type == load->type && earlier->mem->space == load->mem->space &&
        block_dominates(earlier->block, load->block) && !promises_more(earlier, load))
        return earlier;
    return *slot = load;
}

/* The scalar unit loads only dwords. The aligned one around a constant byte is constant too. */
static Inst *widen_load(Sweep *sweep, const Inst *load) {
    Builder *builder = &sweep->builder;
    MemAccess mem = *load->mem;
    Inst *address = ir_arg(load, 0);
    uint64_t offset = 0;
    Inst *base = match_const_op(address, OP_ADD, &offset) ? ir_arg(address, 0) : address;
    uint32_t skipped = mem.align >= 4 ? 0 : offset % 4;
    if (mem.size >= 4 || mem.space != SPACE_CONSTANT || ir_is_divergent(load) ||
        (mem.align < 4 && base->low_zeros < 2) || skipped + mem.size > 4)
        return NULL;
    Op extract = mem.flags & MEM_SIGN_EXTEND ? OP_SBFE : OP_UBFE;
    mem.flags &= ~MEM_SIGN_EXTEND;
    mem.size = 4;
    mem.align = MAX(mem.align, 4);
    address = optimize_offset(builder, base, (int64_t)(offset - skipped), FLAG_NUW);
    Inst *dword = number_load(sweep, build_load(builder, &type_i32, address, &mem));
    Inst *field =
        build_field(builder, extract, dword, skipped * UINT64_C(8), load->mem->size * UINT64_C(8));
    optimize_inherit_facts(field, load->type == &type_i32 ? load : field);
    return build_slice(builder, load->type, field, 0);
}

static Inst *simplify_instruction(Sweep *sweep, Inst *inst) {
    if (inst->op == OP_PHI)
        return simplify_phi(inst);
    sweep->builder.before = inst;
    sweep->builder.location = inst->location;
    Inst *value = simplify_existing(&sweep->builder, inst);
    if (inst->op == OP_BRANCH)
        sweep->has_constant_branch |= ir_arg(inst, 0)->op == OP_CONST;
    if (inst->op == OP_LOAD && (inst->mem->flags & MEM_INVARIANT) && mem_is_simple(inst->mem))
        return (value = widen_load(sweep, inst)) ? value : number_load(sweep, inst);
    return value;
}

/* Returns whether a branch has become constant. */
static bool optimize_simplify(Function *function) {
    Sweep sweep = {.builder = builder_at_end(function, NULL)};
    uint32_t first_id = function->value_count;
    for_each_block (block, function)
        for_each_inst (inst, block)
            first_id = MIN(first_id, inst->id);
    simplifier_attach_to_existing(&sweep.builder, first_id);
    for_each_block (block, function) {
        sweep.builder.block = block;
        for_each_inst (inst, block) {
            if (inst->uses || ir_has_effect(inst))
                ir_replace(inst, simplify_instruction(&sweep, inst));
            else
                ir_remove(inst);
        }
    }
    arena_reset(function->scratch);
    ir_remove_dead(function);
    return sweep.has_constant_branch;
}

static void run_step(Function *function, void (*step)(Function *)) {
    step(function);
    arena_reset(function->scratch);
}

void optimize(Function *function) {
    bool has_scalar_unit = !target_has(function->target, FEATURE_VLIW);
    run_step(function, optimize_branches);
    if (has_scalar_unit)
        run_step(function, optimize_atomics);
    run_step(function, optimize_phis);
    run_step(function, optimize_demanded_bits);
    run_step(function, optimize_inductions);
    run_step(function, optimize_addresses);
    run_step(function, optimize_strides);
    run_step(function, optimize_recurrences);
    if (optimize_simplify(function)) {
        run_step(function, optimize_branches);
        optimize_simplify(function);
    }
    bool gathered =
        has_scalar_unit && function->blocks.count > 1 && optimize_gather_arguments(function);
    run_step(function, optimize_merge_accesses);
    run_step(function, optimize_combine);
    optimize_placement(function, gathered);
}
