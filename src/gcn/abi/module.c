/* abi_prepare_module: one scan of every body gives the call graph, the implicit inputs and the LDS
 * variables in use. Tarjan's algorithm then orders the functions, callees first, and each gets the
 * needs of its callees. Kernels come last, when all that they might call is compiled.
 */
#include "gcn/abi/lower.h"

/* Optimizers rule these out even for kernels that read them. */
enum { ALWAYS_IN_KERNELS = 1 << INPUT_WORKGROUP_X | 1 << INPUT_WORKITEM_X };

typedef struct Scan {
    Module *module;
    AbiFunction *info;
    uint32_t *seen; /* by global: the last function that named it, plus 1 */
    InstVec pending, chains;
} Scan;

bool abi_is_exact(const Global *global) {
    return !global->is_declaration && global->linkage <= LINKAGE_PRIVATE;
}

Global *abi_resolve_alias(Global *global, int64_t *offset) {
    enum { LONGEST_CHAIN = 64 }; /* ends a cycle */
    for (unsigned i = 0; i < LONGEST_CHAIN && global->kind == GLOBAL_ALIAS; i++) {
        if (!global->addresses.count || !(abi_is_exact(global) || abi_in_data_share(global)))
            break;
        *offset = (int64_t)((uint64_t)*offset + (uint64_t)global->addresses.at[0].addend);
        global = global->addresses.at[0].target;
    }
    return global;
}

AbiFunction *abi_callee(const Module *module, Global *global) {
    int64_t offset = 0;
    global = abi_resolve_alias(global, &offset);
    bool replaceable = !abi_is_exact(global) && !global->is_odr;
    return offset || replaceable ? NULL : module->abi->functions[global->index];
}

Str abi_symbol_name(const Module *module, const Global *global) {
    Str name = global->name;
    if (str_consume(&name, "\1") || global->linkage != LINKAGE_PRIVATE)
        return name;
    return str_format(module->arena, ".L%.*s", STR_ARG(name));
}

static bool is_runtime_handle(const Global *global) {
    return global && str_is(global->section, ".amdgpu.kernel.runtime.handle");
}

const Global *abi_runtime_handle(const Global *kernel) {
    const Metadata *node = metadata_find(&kernel->metadata, "associated");
    const Global *handle = node && node->count && node->items[0] ? node->items[0]->global : NULL;
    return is_runtime_handle(handle) ? handle : NULL;
}

void abi_export_handles(Module *module) {
    abi_outline_whole_wave(module);
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Global *global = module->globals.at[i];
        if (is_runtime_handle(global)) {
            global->linkage = LINKAGE_EXTERNAL;
            global->is_dso_local = false;
        } else if (global->function && abi_runtime_handle(global)) {
            global->linkage = LINKAGE_EXTERNAL;
            global->visibility = VISIBILITY_PROTECTED;
        }
    }
}

static void name_unnamed_globals(Module *module) {
    uint32_t number = 0;
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Global *global = module->globals.at[i];
        while (!global->name.length) {
            Str name = str_format(module->arena, "__unnamed_%u", ++number);
            void **slot = str_map_slot(module->arena, &module->globals_by_name, name);
            if (!*slot) {
                *slot = global;
                global->name = name;
            }
        }
    }
}

/* ---- The scan ---- */

static bool first_sight(Scan *scan, const Global *global) {
    uint32_t stamp = scan->info->function->global->index + 1;
    bool first = scan->seen[global->index] != stamp;
    scan->seen[global->index] = stamp;
    return first;
}

static void note_address_taken(const Module *module, Global *global) {
    AbiFunction *target = module->abi->functions[abi_resolve_alias(global, &(int64_t){0})->index];
    if (target)
        target->is_address_taken = true;
}

static void scan_global(Scan *scan, Global *global) {
    global = abi_resolve_alias(global, &(int64_t){0});
    if (!abi_in_data_share(global))
        note_address_taken(scan->module, global);
    else if (first_sight(scan, global))
        vec_push(scan->module->arena, &scan->info->lds, (LdsUse){.variable = global});
}

static void scan_args(Scan *scan, const Inst *inst, uint32_t first) {
    for (;; inst = vec_pop(&scan->pending), first = 0) {
        for (uint32_t i = first; i < inst->arg_count; i++) {
            Inst *arg = ir_arg(inst, i);
            if (arg->op == OP_GLOBAL)
                scan_global(scan, arg->global);
            else if (abi_may_hide_global(arg))
                vec_push(scan->module->scratch, &scan->pending, arg);
        }
        if (!scan->pending.count)
            return;
    }
}

static AbiFunction *note_callee(Scan *scan, const Inst *inst) {
    const Inst *target = ir_arg(inst, 0);
    AbiFunction *info = scan->info;
    AbiFunction *callee = target->op == OP_GLOBAL ? abi_callee(scan->module, target->global) : NULL;
    if (callee && function_is_entry(callee->function))
        ir_fail(info->function, inst, "a %s cannot be called",
                function_is_kernel(callee->function) ? "kernel" : "shader");
    if (callee && first_sight(scan, callee->function->global))
        vec_push(scan->module->arena, &info->callees, callee);
    return callee;
}

static void scan_call(Scan *scan, const Inst *inst) {
    AbiFunction *info = scan->info;
    const AbiFunction *callee = note_callee(scan, inst);
    InputSet given = abi_allowed_inputs(info->function->attributes) | ALWAYS_IN_KERNELS;
    if (!callee || !abi_is_exact(callee->function->global))
        info->inputs |= abi_call_allowed_inputs(inst) & given;
    if (inst->call->type->variadic)
        info->inputs |= input_bit(INPUT_FLAT_SCRATCH);
    info->calls_unknown |= !callee && !abi_calls_nothing(scan->module, inst);
    scan_args(scan, inst, callee != NULL);
}

/* As in "{v40}" or "{s[4:7]}". */
static bool names_numbered_register(Str constraints) {
    for (size_t i = 0; i + 2 < constraints.length; i++)
        if (constraints.at[i] == '{' && strchr("0123456789[", constraints.at[i + 2]))
            return true;
    return false;
}

static void scan_asm(Scan *scan, const Inst *inst) {
    Abi *abi = scan->module->abi;
    Str constraints = inst->call->constraints;
    scan->info->has_assembly = true;
    scan->info->names_registers |= names_numbered_register(constraints);
    abi->needs_assembler |= !abi_asm_is_self_contained(inst);
    abi->uses_agprs |= constraints.length && memchr(constraints.at, 'a', constraints.length);
}

static bool names_flat_scratch(const Inst *name) {
    const Metadata *node = name->op == OP_METADATA ? name->metadata : NULL;
    return node && node->count && node->items[0] &&
           str_starts_with(node->items[0]->string, "flat_scratch");
}

/* A flat atomic may be expanded to a test of its address space. */
static bool may_need_aperture(const Inst *inst) {
    switch (inst->op) {
    case OP_ADDRSPACECAST:
    case OP_CAST_NONNULL:
        return type_scalar(ir_arg(inst, 0)->type)->bits == 32;
    case OP_IS_SHARED:
    case OP_IS_PRIVATE:
        return true;
    case OP_CALL:
        return inst->call->type->variadic;
    case OP_ATOMIC:
    case OP_CMPXCHG:
        return ir_arg(inst, 0)->type->space == SPACE_FLAT;
    default:
        return false;
    }
}

static void scan_inst(Scan *scan, Inst *inst) {
    AbiFunction *info = scan->info;
    if (!target_has(info->function->target, FEATURE_APERTURE_REGISTERS) && may_need_aperture(inst))
        info->inputs |= input_bit(abi_aperture_input(scan->module));
    switch (inst->op) {
    case OP_CALL_WHOLE_WAVE:
        scan_call(scan, abi_rewrite_whole_wave_call(info->function, inst));
        return;
    case OP_CALL:
        scan_call(scan, inst);
        return;
    case OP_CHAIN:
        note_callee(scan, inst);
        vec_push(scan->module->scratch, &scan->chains, inst);
        break;
    case OP_TRAP:
    case OP_UBSAN_TRAP:
        if (abi_trap_needs_queue(info->function->target))
            info->inputs |= input_bit(abi_aperture_input(scan->module));
        break;
    case OP_IMAGE_STORE:
    case OP_IMAGE_GATHER:
        info->has_images = true;
        break;
    case OP_ASM:
        scan_asm(scan, inst);
        break;
    case OP_ALLOCA:
        abi_make_alloca_uniform(info->function, inst);
        break;
    case OP_READ_REGISTER:
    case OP_READ_VOLATILE_REGISTER:
        info->reads_flat_scratch |= names_flat_scratch(ir_arg(inst, 0));
        info->inputs |= info->reads_flat_scratch ? input_bit(INPUT_FLAT_SCRATCH) : 0;
        break;
    case OP_MFMA:
    case OP_SMFMAC:
        scan->module->abi->uses_agprs = true;
        break;
    case OP_ADDRSPACECAST:
    case OP_CAST_NONNULL:
        if (type_scalar(ir_arg(inst, 0)->type)->space == SPACE_PRIVATE)
            info->inputs |= input_bit(INPUT_FLAT_SCRATCH);
        break;
    default:
        info->inputs |= abi_inputs_of_op(inst->op);
        break;
    }
    if (abi_may_name_global(inst))
        scan_args(scan, inst, 0);
}

/* Code that is compiled apart has half of a unified file for AGPRs, unless an attribute says none.
 */
static bool meets_foreign_agprs(const AbiFunction *info) {
    const Function *function = info->function;
    if (!info->calls_unknown && (function_is_entry(function) || abi_is_local(function->global)))
        return false;
    uint32_t agprs[2] = {1, 0};
    attribute_numbers(function, "amdgpu-agpr-alloc", agprs, 2);
    return agprs[0] || agprs[1];
}

/* Whether it has functions to point to, and names nothing that another object could define. */
static bool is_closed(const Module *module) {
    bool has_targets = false;
    for (uint32_t i = 0; i < module->globals.count; i++) {
        const Global *global = module->globals.at[i];
        const AbiFunction *info = module->abi->functions[i];
        has_targets |= info && info->is_address_taken && !function_is_entry(info->function);
        if (global->is_declaration
                ? !abi_in_data_share(global)
                : !abi_is_exact(global) && global->linkage != LINKAGE_APPENDING &&
                      (!global->is_odr || global->linkage == LINKAGE_AVAILABLE_EXTERNALLY))
            return false;
    }
    return has_targets;
}

static void scan_module(Module *module, const FunctionVec *functions) {
    Scan scan = {module, .seen = NEW_ARRAY(module->scratch, uint32_t, module->globals.count)};
    for (uint32_t i = 0; i < functions->count; i++) {
        scan.info = abi_function(functions->at[i]);
        for_each_block (block, functions->at[i])
            for_each_inst (inst, block)
                scan_inst(&scan, inst);
        if (scan.chains.count)
            abi_rewrite_chains(scan.info, &scan.chains);
        scan.chains.count = 0;
        module->abi->uses_agprs |= meets_foreign_agprs(scan.info);
    }
    for (uint32_t i = 0; i < module->globals.count; i++) {
        const Global *global = module->globals.at[i];
        for (uint32_t j = 0; global->linkage != LINKAGE_APPENDING && j < global->addresses.count;
             j++) {
            const DataAddress *address = &global->addresses.at[j];
            note_address_taken(module, address->target);
            module->abi->needs_assembler |= address->minus && address->minus != global;
        }
    }
    module->abi->is_closed = is_closed(module);
}

/* ---- The order ---- */

typedef struct Visit {
    AbiFunction *info;
    uint32_t next_callee;
} Visit;

typedef struct Sorter {
    Arena *arena;
    VEC(Visit) path;
    FunctionVec open, order;
    uint32_t visits;
} Sorter;

static void enter(Sorter *sorter, AbiFunction *info) {
    info->visit = info->lowest = ++sorter->visits;
    vec_push(sorter->arena, &sorter->path, (Visit){info, 0});
    vec_push(sorter->arena, &sorter->open, info->function);
}

/* Takes the root and all that is open above it: they reach each other, and share their needs. */
static void close_cycle(Sorter *sorter, AbiFunction *root) {
    InputSet inputs = 0;
    bool reaches_unknown = false;
    AbiFunction *last = root;
    for (AbiFunction *member = NULL; member != root; last = member) {
        member = abi_function(vec_pop(&sorter->open));
        member->position = sorter->order.count;
        vec_push(sorter->arena, &sorter->order, member->function);
        last->next_in_cycle = member;
        inputs |= member->inputs;
        reaches_unknown |= member->calls_unknown;
        for (uint32_t i = 0; i < member->callees.count; i++) {
            inputs |= member->callees.at[i]->inputs;
            reaches_unknown |= member->callees.at[i]->reaches_unknown;
            member->is_recursive |= member->callees.at[i] == member;
        }
    }
    AbiFunction *member = root;
    do {
        member->is_recursive |= member->next_in_cycle != member;
        member->inputs = inputs;
        member->reaches_unknown = reaches_unknown;
        if (!function_is_entry(member->function))
            member->inputs &= abi_allowed_inputs(member->function->attributes);
        member->lowest = UINT32_MAX;
        member = member->next_in_cycle;
    } while (member != root);
}

static void sort_from(Sorter *sorter, AbiFunction *root) {
    enter(sorter, root);
    while (sorter->path.count) {
        Visit *visit = &vec_last(&sorter->path);
        AbiFunction *info = visit->info;
        if (visit->next_callee == info->callees.count) {
            sorter->path.count--;
            if (info->lowest == info->visit)
                close_cycle(sorter, info);
            continue;
        }
        AbiFunction *callee = info->callees.at[visit->next_callee];
        if (!callee->visit) {
            enter(sorter, callee);
            continue;
        }
        info->lowest = MIN(info->lowest, callee->lowest);
        visit->next_callee++;
    }
}

static FunctionVec sort_functions(Module *module, const FunctionVec *functions) {
    Sorter sorter = {.arena = module->arena};
    for (int kernels = 0; kernels < 2; kernels++) {
        for (uint32_t i = 0; i < functions->count; i++) {
            Function *function = functions->at[i];
            if (function_is_entry(function) == kernels && !abi_function(function)->visit)
                sort_from(&sorter, abi_function(function));
        }
    }
    return sorter.order;
}

/* The functions of a cycle get their usage together, when the last of them is emitted. */
AbiOrder abi_function_order(const Function *function) {
    const AbiFunction *info = abi_function(function);
    AbiOrder order = {.alone = info->has_assembly};
    bool needs_all = info->has_assembly || info->calls_unknown || info->is_recursive;
    for (uint32_t i = 0; i < info->callees.count; i++) {
        const AbiFunction *callee = info->callees.at[i];
        needs_all |= callee->is_recursive || callee->reaches_unknown;
        order.after = MAX(order.after, callee->position + 1);
    }
    order.after = needs_all ? info->position : order.after;
    return order;
}

/* A callee need not keep any register if every call of it knows what it changes, and no caller has
 * promised to keep registers itself, or has assembly that may leave a value in one. */
static void find_register_keepers(const FunctionVec *order) {
    for (uint32_t i = order->count; i--;) {
        AbiFunction *info = abi_function(order->at[i]);
        if (!function_is_entry(info->function))
            info->keeps_registers |= !abi_is_local(info->function->global) ||
                                     info->is_address_taken || info->is_recursive ||
                                     info->function->convention == CONVENTION_GFX_WHOLE_WAVE;
        for (uint32_t j = 0; j < info->callees.count; j++)
            info->callees.at[j]->keeps_registers |= info->keeps_registers || info->names_registers;
    }
}

/* A function must fit the register budget of every kernel that may call it. */
static void inherit_occupancy(const FunctionVec *order) {
    uint8_t of_unknown_callers = 0;
    for (uint32_t i = 0; i < order->count; i++)
        abi_read_waves(abi_function(order->at[i]));
    for (uint32_t i = order->count; i--;) {
        AbiFunction *info = abi_function(order->at[i]);
        if (info->is_address_taken && !function_is_entry(info->function))
            info->min_waves = MAX(info->min_waves, of_unknown_callers);
        if (info->calls_unknown)
            of_unknown_callers = MAX(of_unknown_callers, info->min_waves);
        for (uint32_t j = 0; j < info->callees.count; j++)
            info->callees.at[j]->min_waves = MAX(info->callees.at[j]->min_waves, info->min_waves);
    }
}

static FunctionVec choose_functions(Module *module) {
    Abi *abi = module->abi;
    FunctionVec functions = {0};
    const Attributes *supported = NULL;
    for (uint32_t i = 0; i < module->globals.count; i++) {
        const Global *global = module->globals.at[i];
        Function *function = global->function;
        if (!function || !function->blocks.count || global->linkage == LINKAGE_AVAILABLE_EXTERNALLY)
            continue;
        Str missing = function->attributes == supported ? (Str){0} : abi_missing_feature(function);
        if (missing.length) {
            if (function_is_entry(function))
                warn(module->context,
                     "the kernel '%.*s' is left out: it needs %.*s, which %s lacks",
                     STR_ARG(global->name), STR_ARG(missing), module->target.processor->name);
            abi->is_discarded[i] = true;
            continue;
        }
        supported = function->attributes;
        abi->functions[i] = NEW(module->arena, AbiFunction);
        abi->functions[i]->function = function;
        vec_push(module->scratch, &functions, function);
    }
    return functions;
}

/* One function that needs XNACK or ECC on, or off, decides for the whole object. */
static void settle_target_id(Module *module, const FunctionVec *functions) {
    Target *whole = &module->target;
    for (uint32_t i = 0; i < functions->count; i++) {
        const Target *own = functions->at[i]->target;
        whole->xnack = whole->xnack == ID_ANY ? own->xnack : whole->xnack;
        whole->sramecc = whole->sramecc == ID_ANY ? own->sramecc : whole->sramecc;
        if ((own->xnack != ID_ANY && own->xnack != whole->xnack) ||
            (own->sramecc != ID_ANY && own->sramecc != whole->sramecc))
            ir_fail(functions->at[i], NULL,
                    "its xnack or sramecc setting differs from the module's");
    }
}

FunctionVec abi_prepare_module(Module *module) {
    abi_rewrite_printf(module);
    abi_add_constructor_kernels(module);
    name_unnamed_globals(module);
    Abi *abi = module->abi = NEW(module->arena, Abi);
    abi->functions = NEW_ARRAY(module->arena, AbiFunction *, module->globals.count);
    abi->is_discarded = NEW_ARRAY(module->arena, bool, module->globals.count);
    abi->needs_assembler = module->assembly.length > 0;
    abi->asm_definitions.arena = module->arena;
    buffer_str(&abi->asm_definitions, module->assembly);
    FunctionVec functions = choose_functions(module);
    settle_target_id(module, &functions);
    scan_module(module, &functions);
    FunctionVec order = sort_functions(module, &functions);
    abi_lay_out_lds(module, &order);
    find_register_keepers(&order);
    inherit_occupancy(&order);
    return order;
}
