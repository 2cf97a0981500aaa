/* The implicit inputs, and the intrinsics that read them. Each is built once, in the entry block.
 */
#include "gcn/abi/lower.h"

enum { PACKED_IDS_REGISTER = REG_VGPR0 + 31 };

const InputInfo abi_input_table[INPUT_COUNT] = {
    [INPUT_DISPATCH_PTR] = {"amdgpu-no-dispatch-ptr", 2, 4},
    [INPUT_QUEUE_PTR] = {"amdgpu-no-queue-ptr", 2, 6},
    [INPUT_KERNARG_PTR] = {"amdgpu-no-implicitarg-ptr", 2, 8},
    [INPUT_DISPATCH_ID] = {"amdgpu-no-dispatch-id", 2, 10},
    [INPUT_FLAT_SCRATCH] = {"amdgpu-no-flat-scratch-init", 2, REG_NONE},
    [INPUT_WORKGROUP_X] = {"amdgpu-no-workgroup-id-x", 1, 12},
    [INPUT_WORKGROUP_Y] = {"amdgpu-no-workgroup-id-y", 1, 13},
    [INPUT_WORKGROUP_Z] = {"amdgpu-no-workgroup-id-z", 1, 14},
    [INPUT_LDS_KERNEL_ID] = {"amdgpu-no-lds-kernel-id", 1, 15},
    [INPUT_WORKITEM_X] = {"amdgpu-no-workitem-id-x", 1, PACKED_IDS_REGISTER},
    [INPUT_WORKITEM_Y] = {"amdgpu-no-workitem-id-y", 1, PACKED_IDS_REGISTER},
    [INPUT_WORKITEM_Z] = {"amdgpu-no-workitem-id-z", 1, PACKED_IDS_REGISTER},
};

InputSet abi_allowed_inputs(const Attributes *attributes) {
    InputSet allowed = ALL_INPUTS;
    for (uint32_t i = 0; i < attributes->count; i++) {
        Str key = attributes->strings[i].key;
        if (key.length >= sizeof abi_input_table->attribute || !str_starts_with(key, "amdgpu-no-"))
            continue;
        for (unsigned input = 0; input < INPUT_COUNT; input++) {
            const char *name = abi_input_table[input].attribute;
            if (name[key.length - 1] == key.at[key.length - 1] && str_is(key, name))
                allowed &= ~input_bit(input);
        }
    }
    return allowed;
}

InputSet abi_call_allowed_inputs(const Inst *call) {
    const Inst *target = ir_arg(call, 0);
    InputSet allowed = abi_allowed_inputs(call->call->attributes);
    if (target->op == OP_GLOBAL && target->global->function)
        allowed &= abi_allowed_inputs(target->global->function->attributes);
    return allowed;
}

Input abi_aperture_input(const Module *module) {
    bool is_hidden = module->options.code_object_version >= 5 && module->target.os != OS_MESA;
    return is_hidden ? INPUT_KERNARG_PTR : INPUT_QUEUE_PTR;
}

bool abi_trap_needs_queue(const Target *target) {
    return target->os == OS_HSA && target_has(target, FEATURE_TRAP_HANDLER) &&
           !target_has(target, FEATURE_APERTURE_REGISTERS);
}

InputSet abi_inputs_of_op(unsigned op) {
    switch (op) {
    case OP_WORKITEM_ID_X:
    case OP_WORKITEM_ID_Y:
    case OP_WORKITEM_ID_Z:
        return input_bit(INPUT_WORKITEM_X + op - OP_WORKITEM_ID_X);
    case OP_WORKGROUP_ID_X:
    case OP_WORKGROUP_ID_Y:
    case OP_WORKGROUP_ID_Z:
        return input_bit(INPUT_WORKGROUP_X + op - OP_WORKGROUP_ID_X);
    case OP_CLUSTER_ID_X:
    case OP_CLUSTER_ID_Y:
    case OP_CLUSTER_ID_Z:
        return input_bit(INPUT_WORKGROUP_X + op - OP_CLUSTER_ID_X);
    case OP_DISPATCH_PTR:
        return input_bit(INPUT_DISPATCH_PTR);
    case OP_DISPATCH_ID:
        return input_bit(INPUT_DISPATCH_ID);
    case OP_QUEUE_PTR:
        return input_bit(INPUT_QUEUE_PTR);
    case OP_IMPLICITARG_PTR:
        return input_bit(INPUT_KERNARG_PTR);
    case OP_LDS_KERNEL_ID:
        return input_bit(INPUT_LDS_KERNEL_ID);
    default:
        return 0;
    }
}

Inst *abi_input(Lowering *lowering, unsigned input, const Type *type) {
    Function *function = lowering->function;
    void **slot = word_map_slot(function->scratch, &lowering->inputs, input + 1);
    if (!*slot) {
        Inst *value = ir_new(function, OP_INPUT, type, 0, NULL);
        value->imm = input;
        if ((input >= INPUT_WORKITEM_X && input <= INPUT_WORKITEM_Z) ||
            input >= INPUT_REGISTER + REG_VGPR0)
            value->flags |= FLAG_DIVERGENT;
        ir_insert(function->blocks.at[0], function->blocks.at[0]->first, value);
        *slot = value;
    }
    return *slot;
}

static unsigned bits_below(uint64_t bound) {
    return 64 - leading_zeros(bound - 1);
}

static unsigned workitem_id_bits(const Function *function, unsigned dimension) {
    uint32_t size = function->workgroup_size[dimension];
    return bits_below(size ? size : function->max_workgroup_size);
}

static bool has_packed_ids(const Lowering *lowering) {
    return !function_is_kernel(lowering->function) ||
           target_has(lowering->target, FEATURE_PACKED_WORKITEM_IDS);
}

/* The register of a kernel has zeros above the last id that the hardware is asked for. */
static Inst *packed_ids(Lowering *lowering, InputSet wanted) {
    Inst *ids = abi_input(lowering, INPUT_WORKITEM_X, &type_i32);
    if (!function_is_kernel(lowering->function))
        return ids;
    lowering->info->entry.enabled |= wanted;
    unsigned bits = workitem_id_bits(lowering->function, 0);
    InputSet enabled = lowering->info->inputs;
    if (lowering->target->os != OS_HSA)
        enabled |= abi_allowed_inputs(lowering->function->attributes);
    for (unsigned i = 1; i < 3; i++)
        if (enabled >> (INPUT_WORKITEM_X + i) && workitem_id_bits(lowering->function, i))
            bits = i * WORKITEM_ID_BITS + workitem_id_bits(lowering->function, i);
    ids->high_zeros = (uint8_t)(32 - bits);
    return ids;
}

static Inst *workitem_id(Lowering *lowering, Input input) {
    unsigned dimension = input - INPUT_WORKITEM_X;
    unsigned bits = workitem_id_bits(lowering->function, dimension);
    if (!bits)
        return ir_const(lowering->function, &type_i32, 0);
    if (!has_packed_ids(lowering)) {
        Inst *id = abi_input(lowering, input, &type_i32);
        id->high_zeros = (uint8_t)(32 - bits);
        return id;
    }
    Inst *id = packed_ids(lowering, input_bit(input));
    if (!dimension && 32U - id->high_zeros <= bits)
        return id;
    if (dimension)
        id = build_binary_const(&lowering->entry, OP_LSHR, id,
                                (uint64_t)dimension * WORKITEM_ID_BITS);
    return build_binary_const(&lowering->entry, OP_AND, id, low_bits(bits));
}

Inst *abi_packed_workitem_ids(Lowering *lowering, InputSet wanted) {
    if (has_packed_ids(lowering))
        return packed_ids(lowering, wanted);
    Inst *ids = NULL;
    for (unsigned i = 0; i < 3; i++) {
        if (!(wanted & input_bit(INPUT_WORKITEM_X + i)))
            continue;
        Inst *id = abi_system_value(lowering, INPUT_WORKITEM_X + i);
        if (i)
            id = build_binary_const(&lowering->entry, OP_SHL, id, (uint64_t)i * WORKITEM_ID_BITS);
        ids = ids ? build_binary(&lowering->entry, OP_OR, ids, id) : id;
    }
    return ids;
}

static Inst *cluster_field(Lowering *lowering, unsigned field) {
    Inst *value = abi_input(lowering, INPUT_CLUSTER + field, &type_i32);
    value->high_zeros = 28;
    return value;
}

/* Where workgroups may come in clusters, the usual register has the id of the cluster. */
static Inst *clustered_id(Lowering *lowering, Input input) {
    unsigned axis = input - INPUT_WORKGROUP_X;
    Builder *builder = &lowering->entry;
    Inst *cluster = abi_input(lowering, input, &type_i32);
    uint32_t sizes[3] = {0};
    bool is_known = attribute_numbers(lowering->function, "amdgpu-cluster-dims", sizes, 3) == 3;
    if (is_known && sizes[axis] <= 1)
        return cluster;
    Inst *size =
        build_binary_const(builder, OP_ADD, cluster_field(lowering, CLUSTER_LAST_X + axis), 1);
    Inst *id = build_binary(builder, OP_ADD, build_binary(builder, OP_MUL, cluster, size),
                            cluster_field(lowering, CLUSTER_WORKGROUP_X + axis));
    if (is_known)
        return id;
    Inst *is_alone = build_compare(builder, ICMP_EQ, cluster_field(lowering, CLUSTER_NUMBER),
                                   ir_const(lowering->function, &type_i32, 0));
    return build_select(builder, is_alone, cluster, id);
}

static Inst *workgroup_id(Lowering *lowering, Input input) {
    uint32_t counts[3] = {0};
    attribute_numbers(lowering->function, "amdgpu-max-num-workgroups", counts, 3);
    uint32_t count = counts[input - INPUT_WORKGROUP_X];
    if (count == 1)
        return ir_const(lowering->function, &type_i32, 0);
    if (target_has(lowering->target, FEATURE_CLUSTERS))
        return clustered_id(lowering, input);
    Inst *id = abi_input(lowering, input, &type_i32);
    if (count)
        id->high_zeros = (uint8_t)(32 - bits_below(count));
    return id;
}

static Inst *lds_kernel_id(Lowering *lowering) {
    Function *function = lowering->function;
    if (!function_is_kernel(function))
        return abi_input(lowering, INPUT_LDS_KERNEL_ID, &type_i32);
    const Metadata *id = metadata_find(&function->global->metadata, "llvm.amdgcn.lds.kernel.id");
    return id && id->count == 1 && id->items[0] ? ir_const(function, &type_i32, id->items[0]->value)
                                                : ir_undef(function, &type_i32);
}

static Inst *build_system_value(Lowering *lowering, Input input) {
    const Type *type = input <= INPUT_KERNARG_PTR   ? type_pointer(lowering->types, SPACE_CONSTANT)
                       : input == INPUT_DISPATCH_ID ? &type_i64
                                                    : &type_i32;
    if (!(lowering->info->inputs & input_bit(input)) &&
        !abi_is_architected(lowering->target, input))
        return ir_undef(lowering->function, type);
    if (input >= INPUT_WORKITEM_X)
        return workitem_id(lowering, input);
    if (input == INPUT_LDS_KERNEL_ID)
        return lds_kernel_id(lowering);
    if (input >= INPUT_WORKGROUP_X)
        return workgroup_id(lowering, input);
    Inst *value = abi_input(lowering, input, type);
    if (input == INPUT_KERNARG_PTR && function_is_kernel(lowering->function))
        return abi_offset_pointer(&lowering->entry, value, lowering->info->kernarg.hidden_offset);
    if (input != INPUT_DISPATCH_ID)
        value->low_zeros = 2;
    return value;
}

Inst *abi_system_value(Lowering *lowering, Input input) {
    if (!lowering->system_values[input])
        lowering->system_values[input] = build_system_value(lowering, input);
    return lowering->system_values[input];
}

Inst *abi_queue_for_trap(Lowering *lowering) {
    enum { HIDDEN_QUEUE = 200 };
    const Type *type = type_pointer(lowering->types, SPACE_CONSTANT);
    if (function_is_kernel(lowering->function))
        return abi_input(lowering, INPUT_QUEUE_PTR, type);
    Input input = abi_aperture_input(lowering->function->module);
    Inst *pointer = abi_system_value(lowering, input);
    if (pointer->op == OP_UNDEF)
        return ir_const(lowering->function, type, 0);
    return input == INPUT_QUEUE_PTR
               ? pointer
               : abi_load_memory(&lowering->entry, type, pointer, HIDDEN_QUEUE, 8);
}

static Inst *cluster_value(Lowering *lowering, const Inst *inst) {
    if (!target_has(lowering->target, FEATURE_CLUSTERS))
        ir_fail(lowering->function, inst, "%s does not support %s",
                lowering->target->processor->name, op_table[inst->op].text);
    if (inst->op <= OP_CLUSTER_ID_Z)
        return abi_input(lowering, INPUT_WORKGROUP_X + inst->op - OP_CLUSTER_ID_X, &type_i32);
    return cluster_field(lowering, inst->op - OP_CLUSTER_WORKGROUP_X);
}

/* A number that the driver fills in, as the symbol of this name. */
static Inst *relocated_constant(Lowering *lowering, Builder *builder, const Inst *inst) {
    const Metadata *node = ir_arg(inst, 0)->metadata;
    const Metadata *name = node && node->count ? node->items[0] : NULL;
    if (!name || name->kind != METADATA_STRING || !name->string.length)
        ir_fail(lowering->function, inst, "llvm.amdgcn.reloc.constant needs a symbol's name");
    Global *symbol = NEW(lowering->function->arena, Global);
    *symbol = (Global){.name = name->string,
                       .index = UINT32_MAX,
                       .is_declaration = true,
                       .space = SPACE_CONSTANT32,
                       .type = &type_i32};
    Inst *value = ir_new(lowering->function, OP_GLOBAL,
                         type_pointer(lowering->types, SPACE_CONSTANT32), 0, NULL);
    value->global = symbol;
    return abi_build(builder, OP_ADDRESS, &type_i32, RELOC_ABS32_LO, 1, &value);
}

Inst *abi_lower_intrinsic(Lowering *lowering, Builder *builder, const Inst *inst) {
    Function *function = lowering->function;
    bool in_kernel = function_is_kernel(function);
    const Type *flat = type_pointer(lowering->types, SPACE_FLAT);
    if (inst->op >= OP_CLUSTER_ID_X && inst->op <= OP_CLUSTER_WORKGROUP_FLAT)
        return cluster_value(lowering, inst);
    InputSet inputs = abi_inputs_of_op(inst->op);
    if (inputs)
        return abi_system_value(lowering, trailing_zeros(inputs));
    switch (inst->op) {
    case OP_KERNARG_PTR:
        if (!in_kernel)
            return ir_const(function, inst->type, 0);
        return abi_input(lowering, INPUT_KERNARG_PTR,
                         type_pointer(lowering->types, SPACE_CONSTANT));
    case OP_GROUP_STATIC_SIZE:
        return ir_const(function, &type_i32, lowering->info->lds_bytes);
    case OP_RELOC_CONSTANT:
        return relocated_constant(lowering, builder, inst);
    case OP_RETURN_ADDRESS:
        if (function_is_entry(function) || !ir_is_const(ir_arg(inst, 0), 0))
            return ir_const(function, inst->type, 0);
        return abi_input(lowering, INPUT_REGISTER + REG_RETURN_ADDRESS, flat);
    case OP_FRAME_ADDRESS:
        return ir_is_const(ir_arg(inst, 0), 0) ? abi_frame_address(lowering, 0)
                                               : ir_const(function, inst->type, 0);
    default:
        if (!in_kernel || lowering->target->os == OS_HSA)
            ir_fail(function, inst, "%s is only for kernels, and not for the amdhsa triple",
                    op_table[inst->op].text);
        return abi_load_kernarg(lowering, &type_i32, (uint64_t)4 * (inst->op - OP_LEGACY_GROUPS_X));
    }
}
