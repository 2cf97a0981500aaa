/* Gives every LDS and GDS variable a constant address, so that no code needs a table.
 *
 * A variable that a function names has one address in all kernels that reach the function: the
 * lowest that is free in each of them. A kernel's other variables follow, and then dynamic LDS,
 * which is every variable of size 0. Kernels whose functions use that all start it at one address.
 * Named barriers are variables of a third space, whose unit is a barrier.
 */
#include <stdlib.h>

#include "gcn/abi/state.h"

/* The address of barrier 1 has its number in bits 4 to 8, and marks that say what it is. */
enum { FIRST_BARRIER = 0x802010, MOST_BARRIERS = 16 };

typedef struct Variable {
    VEC(AbiFunction *) kernels; /* that reach it through a function */
    bool is_placed;             /* at `address`, in every kernel */
    uint32_t address;
} Variable;

typedef struct Layout {
    Module *module;
    const FunctionVec *order;
    Variable *variables; /* by the global's index */
    VEC(LdsUse) shared;
    VEC(AbiFunction *) pending;
    uint32_t visit;
} Layout;

static bool is_dynamic(const Global *variable) {
    return variable->space == SPACE_LOCAL && !variable->type->size;
}

static bool is_barrier(const Global *variable) {
    const Type *type = variable->type;
    while (type_is_aggregate(type) && type->count)
        type = type_member(type, 0);
    return type == &type_named_barrier;
}

/* Larger variables are aligned for the widest accesses. */
static void check_and_align(const Function *function, Global *variable) {
    if (variable->kind != GLOBAL_VARIABLE)
        ir_fail(function, NULL, "'%.*s' is in LDS, but is no variable", STR_ARG(variable->name));
    if (!variable->is_declaration && !variable->is_undefined && variable->type->size)
        ir_fail(function, NULL, "the LDS variable '%.*s' cannot have an initializer",
                STR_ARG(variable->name));
    if (!variable->align)
        variable->align = MAX(variable->type->align, 1);
    if (is_barrier(variable))
        variable->align = NAMED_BARRIER_BYTES;
    while (variable->align < 16 && variable->align < variable->type->size)
        variable->align *= 2;
}

static int compare_uses(const void *first, const void *second) {
    const Global *a = ((const LdsUse *)first)->variable;
    const Global *b = ((const LdsUse *)second)->variable;
    if (is_dynamic(a) != is_dynamic(b))
        return is_dynamic(a) ? 1 : -1;
    if (a->align != b->align)
        return a->align > b->align ? -1 : 1;
    bool a_fills = a->type->size % a->align == 0;
    if (a_fills != (b->type->size % b->align == 0))
        return a_fills ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static uint32_t *top_of(AbiFunction *kernel, const Global *variable) {
    if (is_barrier(variable))
        return &kernel->barrier_bytes;
    return variable->space == SPACE_LOCAL ? &kernel->lds_bytes : &kernel->gds_bytes;
}

static void occupy(AbiFunction *kernel, const Global *variable, uint64_t address) {
    uint64_t end = address + variable->type->size;
    uint32_t limit = kernel->function->target->processor->lds_bytes;
    if (is_barrier(variable) && end > (uint64_t)MOST_BARRIERS * NAMED_BARRIER_BYTES)
        ir_fail(kernel->function, NULL, "it needs more than %d named barriers", MOST_BARRIERS);
    if (end > limit)
        ir_fail(kernel->function, NULL, "local memory (%llu bytes) exceeds the limit (%u)",
                (unsigned long long)end, limit);
    uint32_t *top = top_of(kernel, variable);
    *top = MAX(*top, (uint32_t)end);
    kernel->has_dynamic_lds |= is_dynamic(variable);
}

static bool has_fixed_address(const Global *variable, uint32_t *address) {
    const Metadata *range = metadata_find(&variable->metadata, "absolute_symbol");
    if (!range || range->count != 2 || !range->items[0] || !range->items[1] ||
        range->items[1]->value != range->items[0]->value + 1)
        return false;
    *address = (uint32_t)range->items[0]->value - (is_barrier(variable) ? FIRST_BARRIER : 0);
    return true;
}

static void reach(Layout *layout, AbiFunction *info) {
    if (info->visit == layout->visit || function_is_entry(info->function))
        return;
    info->visit = layout->visit;
    info->has_no_kernel = false;
    vec_push(layout->module->scratch, &layout->pending, info);
}

static void note_shared_uses(Layout *layout, AbiFunction *kernel, const AbiFunction *info) {
    Arena *scratch = layout->module->scratch;
    for (uint32_t i = 0; i < info->lds.count; i++) {
        Variable *variable = &layout->variables[info->lds.at[i].variable->index];
        if (!variable->kernels.count)
            vec_push(scratch, &layout->shared, info->lds.at[i]);
        if (!variable->kernels.count || vec_last(&variable->kernels) != kernel)
            vec_push(scratch, &variable->kernels, kernel);
    }
}

static void find_shared_variables(Layout *layout, AbiFunction *kernel) {
    bool unknown_seen = false;
    layout->visit++;
    for (AbiFunction *info = kernel;; info = vec_pop(&layout->pending)) {
        if (info != kernel)
            note_shared_uses(layout, kernel, info);
        for (uint32_t i = 0; i < info->callees.count; i++)
            reach(layout, info->callees.at[i]);
        for (uint32_t i = 0; info->calls_unknown && !unknown_seen && i < layout->order->count;
             i++) {
            AbiFunction *other = abi_function(layout->order->at[i]);
            if (other->is_address_taken || !abi_is_local(other->function->global))
                reach(layout, other);
        }
        unknown_seen |= info->calls_unknown;
        if (!layout->pending.count)
            return;
    }
}

static void place_shared(Layout *layout, const Global *global, uint64_t lowest) {
    Variable *variable = &layout->variables[global->index];
    if (!variable->is_placed) {
        for (uint32_t i = 0; i < variable->kernels.count; i++)
            lowest = MAX(lowest, *top_of(variable->kernels.at[i], global));
        variable->address = (uint32_t)align_up(lowest, global->align);
        variable->is_placed = true;
    }
    for (uint32_t i = 0; i < variable->kernels.count; i++)
        occupy(variable->kernels.at[i], global, variable->address);
}

/* The dynamic variables are sorted by falling alignment, so the first decides for all. */
static void place_own(const Layout *layout, AbiFunction *kernel) {
    for (uint32_t i = 0; i < kernel->lds.count; i++) {
        LdsUse *use = &kernel->lds.at[i];
        const Variable *variable = &layout->variables[use->variable->index];
        bool is_shared_here = false;
        for (uint32_t j = 0; j < variable->kernels.count; j++)
            is_shared_here |= variable->kernels.at[j] == kernel;
        if (is_shared_here && !is_dynamic(use->variable))
            use->address = variable->address;
        else if (!has_fixed_address(use->variable, &use->address))
            use->address = (uint32_t)align_up(*top_of(kernel, use->variable), use->variable->align);
        occupy(kernel, use->variable, use->address);
    }
}

static void place_shared_dynamic(Layout *layout, uint32_t first) {
    uint64_t address = 0;
    uint32_t align = layout->shared.at[first].variable->align;
    for (uint32_t i = first; i < layout->shared.count; i++) {
        const Variable *variable = &layout->variables[layout->shared.at[i].variable->index];
        for (uint32_t j = 0; j < variable->kernels.count; j++) {
            const AbiFunction *kernel = variable->kernels.at[j];
            address = MAX(address, kernel->lds_bytes);
            for (uint32_t k = 0; k < kernel->lds.count; k++)
                align = MAX(align, kernel->lds.at[k].variable->align);
        }
    }
    for (uint32_t i = first; i < layout->shared.count; i++)
        place_shared(layout, layout->shared.at[i].variable, align_up(address, align));
}

/* Gives whether a function that is no kernel uses LDS. */
static bool prepare_uses(Layout *layout) {
    bool in_functions = false;
    for (uint32_t i = 0; i < layout->order->count; i++) {
        Function *function = layout->order->at[i];
        AbiFunction *info = abi_function(function);
        info->visit = 0;
        info->owns_lds = function_is_entry(function);
        attribute_numbers(function, "amdgpu-lds-size", &info->lds_bytes, 1);
        attribute_numbers(function, "amdgpu-gds-size", &info->gds_bytes, 1);
        for (uint32_t j = 0; j < info->lds.count; j++) {
            Global *global = info->lds.at[j].variable;
            Variable *variable = &layout->variables[global->index];
            variable->is_placed = has_fixed_address(global, &variable->address);
            if (!variable->is_placed)
                check_and_align(function, global);
            else if (function_is_entry(function))
                occupy(info, global, variable->address);
            global->align = MAX(global->align, 1);
            info->has_no_kernel |= !function_is_entry(function) && !variable->is_placed;
        }
        if (info->lds.count > 1)
            qsort(info->lds.at, info->lds.count, sizeof(LdsUse), compare_uses);
        in_functions |= info->lds.count && !function_is_entry(function);
    }
    return in_functions;
}

static void record_addresses(const Layout *layout, AbiFunction *info) {
    for (uint32_t i = 0; i < info->lds.count; i++) {
        LdsUse *use = &info->lds.at[i];
        if (!info->owns_lds)
            use->address = layout->variables[use->variable->index].address;
        else if (is_dynamic(use->variable) && !has_fixed_address(use->variable, &use->address))
            use->address = info->lds_bytes;
        if (is_barrier(use->variable))
            use->address += FIRST_BARRIER;
    }
}

void abi_lay_out_lds(Module *module, const FunctionVec *order) {
    Layout layout = {.module = module,
                     .order = order,
                     .variables = NEW_ARRAY(module->scratch, Variable, module->globals.count)};
    bool in_functions = prepare_uses(&layout);
    for (uint32_t i = 0; in_functions && i < order->count; i++)
        if (function_is_entry(order->at[i]))
            find_shared_variables(&layout, abi_function(order->at[i]));
    if (layout.shared.count)
        qsort(layout.shared.at, layout.shared.count, sizeof(LdsUse), compare_uses);
    uint32_t next = 0;
    for (; next < layout.shared.count && !is_dynamic(layout.shared.at[next].variable); next++)
        place_shared(&layout, layout.shared.at[next].variable, 0);
    for (uint32_t i = 0; i < order->count; i++) {
        AbiFunction *info = abi_function(order->at[i]);
        /* A driver gives a pipeline the most LDS that any of its functions asks for. */
        if (info->has_no_kernel && abi_is_pipeline_function(info->function)) {
            info->has_no_kernel = false;
            info->owns_lds = true;
        }
        if (info->owns_lds)
            place_own(&layout, info);
    }
    if (next < layout.shared.count)
        place_shared_dynamic(&layout, next);
    for (uint32_t i = 0; i < order->count; i++)
        record_addresses(&layout, abi_function(order->at[i]));
}
