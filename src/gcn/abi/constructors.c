/* The kernels that the runtime launches to run global constructors and destructors. Each walks the
 * table that the linker gathers from all objects, destructors backwards.
 */
#include "gcn/abi/lower.h"

typedef struct Table {
    const char *source, *kernel, *attribute, *start, *end;
    bool is_backwards;
} Table;

bool abi_is_constructor_table(const Global *global) {
    if (!global || global->kind != GLOBAL_VARIABLE || global->type->kind != KIND_ARRAY)
        return false;
    const Type *entry = global->type->element;
    return global->addresses.count && entry->kind == KIND_STRUCT && entry->count >= 2 &&
           entry->fields[0] == &type_i32 && entry->fields[1]->bits == 64;
}

static Inst *linker_symbol(Function *function, const char *name) {
    Module *module = function->module;
    Global *global = str_map_get(&module->globals_by_name, str_of(name));
    if (!global) {
        global = module_add_global(module, GLOBAL_VARIABLE, str_of(name));
        global->is_declaration = global->is_constant = true;
        global->space = SPACE_GLOBAL;
        global->type = type_array(&module->types, &type_i64, 0);
    }
    if (global->space != SPACE_GLOBAL)
        fail(module->context, "'%s' must be in address space 1", name);
    return ir_global(function, global);
}

static Function *declare_kernel(Module *module, const Table *table) {
    Global *global = module_add_global(module, GLOBAL_FUNCTION, str_of(table->kernel));
    global->linkage = LINKAGE_WEAK;
    global->is_odr = true;
    global->type = type_function(&module->types, &type_void, NULL, 0, false);
    Function *function = module_add_function(module, global, global->type);
    StringAttribute kind = {str_of(table->attribute), STR("")};
    Attributes attributes = {.count = 1, .strings = arena_copy(module->arena, &kind, sizeof kind)};
    global->is_declaration = false;
    function->convention = CONVENTION_KERNEL;
    function->attributes = arena_copy(module->arena, &attributes, sizeof attributes);
    function->target = &module->target;
    function->mode = (FloatMode){.ieee = true, .dx10_clamp = true};
    function->max_workgroup_size = 1;
    return function;
}

static void add_kernel(Module *module, const Table *table) {
    static const Attributes no_attributes;
    if (!abi_is_constructor_table(str_map_get(&module->globals_by_name, str_of(table->source))) ||
        str_map_get(&module->globals_by_name, str_of(table->kernel)))
        return;
    Function *function = declare_kernel(module, table);
    Block *entry = ir_new_block(function), *head = ir_new_block(function);
    Block *body = ir_new_block(function), *exit = ir_new_block(function);
    Inst *first = linker_symbol(function, table->is_backwards ? table->end : table->start);
    Inst *last = linker_symbol(function, table->is_backwards ? table->start : table->end);
    Builder builder = builder_at_end(function, entry);
    build_jump(&builder, head);
    builder.block = head;
    Inst *cursor = build_phi(function, head, first->type, 2);
    build_branch(&builder, build_compare(&builder, ICMP_NE, cursor, last), body, exit);
    builder.block = body;
    const Type *pointer = type_pointer(&module->types, SPACE_FLAT);
    Inst *next =
        abi_offset_pointer(&builder, cursor, table->is_backwards ? -pointer->size : pointer->size);
    Inst *callee =
        abi_load_memory(&builder, pointer, table->is_backwards ? next : cursor, 0, pointer->align);
    CallInfo call = {.type = function->type, .attributes = &no_attributes};
    abi_build(&builder, OP_CALL, &type_void, 0, 1, &callee)->call =
        arena_copy(module->arena, &call, sizeof call);
    build_jump(&builder, head);
    ir_set_arg(cursor, 0, first);
    ir_set_arg(cursor, 1, next);
    builder.block = exit;
    abi_build(&builder, OP_RETURN, &type_void, 0, 0, NULL);
}

void abi_add_constructor_kernels(Module *module) {
    add_kernel(module, &(Table){"llvm.global_ctors", "amdgcn.device.init", "device-init",
                                "__init_array_start", "__init_array_end", false});
    add_kernel(module, &(Table){"llvm.global_dtors", "amdgcn.device.fini", "device-fini",
                                "__fini_array_start", "__fini_array_end", true});
}
