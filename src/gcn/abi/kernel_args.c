/* A kernel's arguments: their layout, and their values as invariant loads or preloaded SGPRs.
 * Every load is of whole, aligned dwords, so that it can be scalar.
 */
#include "gcn/abi/lower.h"

enum { SEGMENT_ALIGN = 16, LEGACY_BYTES = 36 };

const Type *abi_kernarg_type(const Function *function, uint32_t index) {
    const ParamInfo *param = &function->param_info[index];
    const Type *type = function->type->fields[index];
    if ((param->flags & ATTR_BYREF) && param->pointee)
        return param->pointee;
    if (!abi_is_fat_pointer(type))
        return type;
    TypeTable *types = &function->module->types;
    const Type *parts[] = {type_pointer(types, SPACE_BUFFER_RESOURCE), &type_i32};
    for (size_t i = 0; type->kind == KIND_VECTOR && i < COUNT_OF(parts); i++)
        parts[i] = type_vector(types, parts[i], type->count);
    return type_struct(types, parts, COUNT_OF(parts), false);
}

static uint32_t hidden_bytes(const Function *function) {
    enum { MESA_BYTES = 16, VERSION_4_BYTES = 56, LATER_BYTES = 256 };
    if (!(abi_allowed_inputs(function->attributes) & input_bit(INPUT_KERNARG_PTR)))
        return 0;
    if (function->target->os == OS_MESA)
        return MESA_BYTES;
    uint32_t bytes =
        function->module->options.code_object_version < 5 ? VERSION_4_BYTES : LATER_BYTES;
    attribute_numbers(function, "amdgpu-implicitarg-num-bytes", &bytes, 1);
    return bytes;
}

/* Parameters marked as hidden arguments come last, and overlay the hidden block. */
static void lay_out(Function *function, KernargLayout *layout) {
    uint64_t base = function->target->os == OS_NONE ? LEGACY_BYTES : 0;
    uint32_t hidden_align = function->target->os == OS_HSA ? 8 : 4;
    uint64_t next = 0, explicit_bytes = 0;
    layout->offsets = NEW_RAW(function->arena, uint32_t, function->type->count);
    layout->align = 4;
    layout->hidden_bytes = hidden_bytes(function);
    for (uint32_t i = 0; i < function->type->count; i++) {
        const ParamInfo *param = &function->param_info[i];
        const Type *type = abi_kernarg_type(function, i);
        uint32_t align = (param->flags & ATTR_BYREF) && param->align ? param->align : type->align;
        bool hidden = param->flags & ATTR_HIDDEN_ARGUMENT;
        if (hidden && next == explicit_bytes)
            next = align_up(next, hidden_align);
        next = align_up(next, MAX(align, 1));
        layout->offsets[i] = (uint32_t)(base + next);
        next += type->size;
        if (next + layout->hidden_bytes > INT32_MAX)
            ir_fail(function, NULL, "the kernel's arguments take more than 2 GB");
        if (!hidden) {
            explicit_bytes = next;
            layout->align = MAX(layout->align, align);
        }
    }
    layout->hidden_offset = (uint32_t)(base + align_up(explicit_bytes, hidden_align));
    layout->bytes = (uint32_t)align_up(
        layout->hidden_bytes ? layout->hidden_offset + layout->hidden_bytes : base + explicit_bytes,
        4);
    function->kernarg_bytes = layout->bytes;
    if (layout->hidden_bytes)
        layout->align = MAX(layout->align, hidden_align);
}

/* The leading `inreg` arguments, as far as there are registers. */
static uint32_t preloaded_dwords(const Function *function, const KernargLayout *layout) {
    if (!target_has(function->target, FEATURE_KERNARG_PRELOAD) || function->target->os != OS_HSA)
        return 0;
    uint32_t dwords = 0;
    for (uint32_t i = 0; i < function->type->count; i++) {
        uint32_t flags = function->param_info[i].flags;
        const Type *type = function->type->fields[i];
        bool wanted = (flags & ATTR_INREG) || i < function->module->options.kernarg_preload_count;
        uint64_t end = (layout->offsets[i] + type_store_size(type) + 3) / 4;
        if (!wanted || (flags & ATTR_BYREF) || type_is_aggregate(type) ||
            end > abi_free_user_sgprs(function))
            break;
        dwords = (uint32_t)end;
    }
    return dwords;
}

/* The place in the segment of a load of a block count, group size or remainder; else 0. */
static uint64_t hidden_load_offset(const KernargLayout *layout, const Inst *inst) {
    enum { SIZES_END = 24 };
    if (inst->op != OP_LOAD || inst->type->kind != KIND_INT || inst->type->bits > 32 ||
        (inst->mem->flags & MEM_VOLATILE) || inst->mem->ordering)
        return 0;
    const Inst *base = ir_arg(inst, 0);
    uint64_t offset = 0;
    if (base->op == OP_PTRADD && ir_arg(base, 1)->op == OP_CONST) {
        offset = ir_arg(base, 1)->imm;
        base = ir_arg(base, 0);
    }
    bool is_size = offset < SIZES_END && offset + type_store_size(inst->type) <= SIZES_END;
    return base->op == OP_IMPLICITARG_PTR && is_size ? layout->hidden_offset + offset : 0;
}

/* If all arguments are preloaded, so are the hidden sizes that the kernel reads and that fit. */
static void preload_hidden(Lowering *lowering) {
    Function *function = lowering->function;
    KernargLayout *layout = &lowering->info->kernarg;
    uint32_t count = (uint32_t)function->type->count;
    if (!layout->preloaded || !layout->hidden_bytes ||
        function->module->options.code_object_version < 5 ||
        4 * layout->preloaded <
            layout->offsets[count - 1] + type_store_size(abi_kernarg_type(function, count - 1)))
        return;
    for_each_block (block, function) {
        for (Inst *inst = block->first, *next; inst; inst = next) {
            next = inst->next;
            uint64_t offset = hidden_load_offset(layout, inst);
            uint32_t end = offset ? (uint32_t)(offset + type_store_size(inst->type) + 3) / 4 : 0;
            if (!offset || end > abi_free_user_sgprs(function) || 4 * end > layout->bytes)
                continue;
            layout->preloaded = MAX(layout->preloaded, end);
            ir_replace(inst, abi_load_kernarg(lowering, inst->type, offset));
        }
    }
}

static Inst *segment_address(Lowering *lowering, uint64_t offset) {
    Inst *segment =
        abi_input(lowering, INPUT_KERNARG_PTR, type_pointer(lowering->types, SPACE_CONSTANT));
    segment->low_zeros = (uint8_t)trailing_zeros(SEGMENT_ALIGN);
    return abi_offset_pointer(&lowering->entry, segment, offset);
}

static Inst *load_aligned(Lowering *lowering, const Type *type, uint64_t offset) {
    MemAccess mem = {.size = type->bits / 8,
                     .align = (uint32_t)1 << trailing_zeros(offset | SEGMENT_ALIGN),
                     .flags = MEM_INVARIANT | MEM_NOT_CLOBBERED | MEM_SPECULATABLE,
                     .space = SPACE_CONSTANT};
    return build_load(&lowering->entry, type, segment_address(lowering, offset), &mem);
}

Inst *abi_load_kernarg(Lowering *lowering, const Type *type, uint64_t offset) {
    uint32_t first = (uint32_t)(offset / 4), shift = offset % 4 * 8;
    uint32_t count = (shift + type->bits + 31) / 32;
    bool preloaded = first + count <= lowering->info->kernarg.preloaded;
    if (!preloaded && !shift && type->bits % 32 == 0)
        return load_aligned(lowering, type, offset);
    if (preloaded && type->bits == 64 && offset % 8 == 0)
        return abi_input(lowering, INPUT_PRELOADED + first, type);
    Inst **dwords = NEW_RAW(lowering->function->scratch, Inst *, count);
    for (uint32_t i = 0; i < count; i++)
        dwords[i] = preloaded ? abi_input(lowering, INPUT_PRELOADED + first + i, &type_i32)
                              : load_aligned(lowering, &type_i32, (uint64_t)4 * (first + i));
    return abi_from_dwords(&lowering->entry, type, dwords, count, shift);
}

/* A buffer fat pointer lies there as in any memory, not as in registers. */
static Inst *leaf_value(Lowering *lowering, const Type *type, uint64_t offset) {
    if (!abi_is_fat_pointer(type))
        return abi_load_kernarg(lowering, type, offset);
    const Type *bits = type_int(lowering->types, type_scalar(type)->bits);
    if (type->kind == KIND_VECTOR)
        bits = type_vector(lowering->types, bits, type->count);
    return build_unary(&lowering->entry, OP_INTTOPTR, type,
                       abi_load_kernarg(lowering, bits, offset));
}

static Inst *argument_value(Lowering *lowering, const Type *type, uint64_t offset) {
    if (!type_is_aggregate(type))
        return leaf_value(lowering, type, offset);
    LeafVec leaves = abi_leaves(lowering->function, type);
    Inst **values = NEW_RAW(lowering->function->scratch, Inst *, leaves.count);
    for (uint32_t i = 0; i < leaves.count; i++)
        values[i] = leaf_value(lowering, leaves.at[i].type, offset + leaves.at[i].offset);
    return abi_from_leaves(&lowering->entry, type, values);
}

void abi_lower_kernel_args(Lowering *lowering) {
    Function *function = lowering->function;
    KernargLayout *layout = &lowering->info->kernarg;
    if (function->type->element->kind != KIND_VOID || function->type->variadic)
        ir_fail(function, NULL, "a kernel cannot return a value or be variadic");
    lay_out(function, layout);
    layout->preloaded = preloaded_dwords(function, layout);
    for (uint32_t i = 0; i < function->type->count; i++) {
        Inst *param = function->params[i];
        const ParamInfo *info = &function->param_info[i];
        if (info->flags & (ATTR_BYVAL | ATTR_SRET))
            ir_fail(function, NULL, "a kernel's argument cannot be byval or sret");
        if (!param->uses)
            continue;
        Inst *value = info->flags & ATTR_BYREF
                          ? segment_address(lowering, layout->offsets[i])
                          : argument_value(lowering, param->type, layout->offsets[i]);
        if (value->type == param->type && (value->op == OP_LOAD || value->op == OP_INPUT) &&
            !(info->flags & ATTR_BYREF)) {
            value->high_zeros = param->high_zeros;
            value->sign_bits = param->sign_bits;
            value->low_zeros = (uint8_t)MAX(param->low_zeros, trailing_zeros(MAX(info->align, 1)));
        }
        abi_replace(&lowering->entry, param, value);
    }
    preload_hidden(lowering);
}
