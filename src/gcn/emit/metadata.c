/* The notes: HSA metadata (AMDGPUUsage, "Code Object V3 Metadata" and later), that of PAL, and the
 * name of the target. Keys are added in sorted order where that is easy, which is fastest. For an
 * object, each kernel's tree is packed at once, and its many hidden arguments never become a tree.
 */
#include "gcn/emit/output.h"

typedef struct HiddenArgument {
    char kind[26];
    uint8_t size;
    uint8_t offset;
    uint8_t offset_v4; /* NOT_IN_V4 if code object 4 lacks it */
    uint8_t when;
    char attribute[29]; /* says that it is not needed */
} HiddenArgument;

enum { NOT_IN_V4 = 255, USUAL_KERNEL_BYTES = 4096 };
enum { WHEN_ALLOWED, WHEN_PRINTF, WHEN_DYNAMIC_LDS, WHEN_NO_APERTURES };

static const HiddenArgument hidden_arguments[] = {
    {"hidden_block_count_x", 4, 0, NOT_IN_V4, WHEN_ALLOWED, ""},
    {"hidden_block_count_y", 4, 4, NOT_IN_V4, WHEN_ALLOWED, ""},
    {"hidden_block_count_z", 4, 8, NOT_IN_V4, WHEN_ALLOWED, ""},
    {"hidden_group_size_x", 2, 12, NOT_IN_V4, WHEN_ALLOWED, ""},
    {"hidden_group_size_y", 2, 14, NOT_IN_V4, WHEN_ALLOWED, ""},
    {"hidden_group_size_z", 2, 16, NOT_IN_V4, WHEN_ALLOWED, ""},
    {"hidden_remainder_x", 2, 18, NOT_IN_V4, WHEN_ALLOWED, ""},
    {"hidden_remainder_y", 2, 20, NOT_IN_V4, WHEN_ALLOWED, ""},
    {"hidden_remainder_z", 2, 22, NOT_IN_V4, WHEN_ALLOWED, ""},
    {"hidden_global_offset_x", 8, 40, 0, WHEN_ALLOWED, ""},
    {"hidden_global_offset_y", 8, 48, 8, WHEN_ALLOWED, ""},
    {"hidden_global_offset_z", 8, 56, 16, WHEN_ALLOWED, ""},
    {"hidden_grid_dims", 2, 64, NOT_IN_V4, WHEN_ALLOWED, ""},
    {"hidden_printf_buffer", 8, 72, 24, WHEN_PRINTF, ""},
    {"hidden_hostcall_buffer", 8, 80, 24, WHEN_ALLOWED, "amdgpu-no-hostcall-ptr"},
    {"hidden_multigrid_sync_arg", 8, 88, 48, WHEN_ALLOWED, "amdgpu-no-multigrid-sync-arg"},
    {"hidden_heap_v1", 8, 96, NOT_IN_V4, WHEN_ALLOWED, "amdgpu-no-heap-ptr"},
    {"hidden_default_queue", 8, 104, 32, WHEN_ALLOWED, "amdgpu-no-default-queue"},
    {"hidden_completion_action", 8, 112, 40, WHEN_ALLOWED, "amdgpu-no-completion-action"},
    {"hidden_dynamic_lds_size", 4, 120, NOT_IN_V4, WHEN_DYNAMIC_LDS, ""},
    {"hidden_private_base", 4, 192, NOT_IN_V4, WHEN_NO_APERTURES, ""},
    {"hidden_shared_base", 4, 196, NOT_IN_V4, WHEN_NO_APERTURES, ""},
    {"hidden_queue_ptr", 8, 200, NOT_IN_V4, WHEN_ALLOWED, "amdgpu-no-queue-ptr"},
};

static inline Document *add(Output *output, Document *parent, const char *key, DocumentKind kind) {
    return document_add(output->nodes, parent, str_of(key), kind);
}

static inline void add_number(Output *output, Document *parent, const char *key, uint64_t number) {
    add(output, parent, key, DOCUMENT_UNSIGNED)->number = number;
}

static void add_bool(Output *output, Document *parent, const char *key, bool value) {
    add(output, parent, key, DOCUMENT_BOOL)->number = value;
}

/* Unless it is empty. */
static inline void add_string(Output *output, Document *parent, const char *key, Str text) {
    if (text.length)
        add(output, parent, key, DOCUMENT_STRING)->string = text;
}

static const Metadata *item_of(const Metadata *node, uint32_t index, MetadataKind kind) {
    const Metadata *item = node && index < node->count ? node->items[index] : NULL;
    return item && item->kind == kind ? item : NULL;
}

static Str string_of(const Metadata *node, uint32_t index) {
    const Metadata *item = item_of(node, index, METADATA_STRING);
    return item ? item->string : (Str){0};
}

static void add_numbers(Output *output, Document *parent, const char *key, const Metadata *node,
                        uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!item_of(node, i, METADATA_INT))
            return;
    Document *array = add(output, parent, key, DOCUMENT_ARRAY);
    for (uint32_t i = 0; i < count; i++)
        add_number(output, array, "", node->items[i]->value);
}

/* ---- Arguments ---- */

/* OpenCL's description of each argument. */
typedef struct ArgumentNotes {
    const Metadata *names, *types, *base_types, *access, *qualifiers;
} ArgumentNotes;

static bool has_word(Str words, const char *word) {
    while (words.length)
        if (str_is(str_split(&words, ' '), word))
            return true;
    return false;
}

static const char *value_kind(const Type *type, Str base_type, Str qualifiers) {
    if (has_word(qualifiers, "pipe"))
        return "pipe";
    if (str_is(base_type, "sampler_t"))
        return "sampler";
    if (str_is(base_type, "queue_t"))
        return "queue";
    bool is_image = str_consume(&base_type, "image1d_") || str_consume(&base_type, "image2d_") ||
                    str_consume(&base_type, "image3d_");
    if (is_image && base_type.length && base_type.at[base_type.length - 1] == 't')
        return "image";
    if (type->kind != KIND_POINTER)
        return "by_value";
    return type->space == SPACE_LOCAL ? "dynamic_shared_pointer" : "global_buffer";
}

static void add_argument(Output *output, Document *list, const AbiFunction *info,
                         const ArgumentNotes *notes, uint32_t index) {
    static const char spaces[][9] = {"generic", "global", "region", "local", "constant", "private"};
    static const char flags[][13] = {".is_const", ".is_pipe", ".is_restrict", ".is_volatile"};
    const ParamInfo *param = &info->function->param_info[index];
    const Type *type = abi_kernarg_type(info->function, index);
    Str qualifiers = string_of(notes->qualifiers, index), access = string_of(notes->access, index);
    Str kind = str_of(value_kind(type, string_of(notes->base_types, index), qualifiers));
    Document *map = add(output, list, "", DOCUMENT_MAP);
    if (str_is(access, "read_only") || str_is(access, "write_only") || str_is(access, "read_write"))
        add_string(output, map, ".access", access);
    if (info->function->type->fields[index]->kind == KIND_POINTER &&
        (param->flags & ATTR_NO_ALIAS) && (param->flags & (ATTR_NO_WRITE | ATTR_NO_READ)))
        add_string(output, map, ".actual_access",
                   param->flags & ATTR_NO_WRITE ? STR("read_only") : STR("write_only"));
    if ((str_is(kind, "global_buffer") || str_is(kind, "dynamic_shared_pointer")) &&
        type->space < COUNT_OF(spaces))
        add_string(output, map, ".address_space", str_of(spaces[type->space]));
    for (size_t i = 0; qualifiers.length && i < COUNT_OF(flags); i++)
        if (has_word(qualifiers, flags[i] + strlen(".is_")))
            add_bool(output, map, flags[i], true);
    add_string(output, map, ".name",
               item_of(notes->names, index, METADATA_STRING) ? string_of(notes->names, index)
                                                             : param->name);
    add_number(output, map, ".offset", info->kernarg.offsets[index]);
    if (type->kind == KIND_POINTER && type->space == SPACE_LOCAL)
        add_number(output, map, ".pointee_align", MAX(param->align, 1));
    add_number(output, map, ".size", type->size);
    add_string(output, map, ".type_name", string_of(notes->types, index));
    add_string(output, map, ".value_kind", kind);
}

static bool is_needed(const AbiFunction *info, const HiddenArgument *argument) {
    const Function *function = info->function;
    switch (argument->when) {
    case WHEN_PRINTF:
        return metadata_find(&function->module->metadata, "llvm.printf.fmts");
    case WHEN_DYNAMIC_LDS:
        for (uint32_t i = 0; i < function->type->count; i++)
            if (function->type->fields[i]->kind == KIND_POINTER &&
                function->type->fields[i]->space == SPACE_LOCAL)
                return true;
        return info->has_dynamic_lds;
    case WHEN_NO_APERTURES:
        return !target_has(function->target, FEATURE_APERTURE_REGISTERS);
    default:
        return !argument->attribute[0] ||
               !attribute_find(function->attributes, argument->attribute);
    }
}

typedef struct HiddenList {
    Output *output;
    Document *list;
    Buffer packed;
    uint32_t count; /* of those that are packed */
} HiddenList;

static void add_hidden(HiddenList *hidden, uint32_t offset, uint32_t size, const char *kind) {
    Output *output = hidden->output;
    if (!output->object) {
        Document *map = add(output, hidden->list, "", DOCUMENT_MAP);
        add_number(output, map, ".offset", offset);
        add_number(output, map, ".size", size);
        add_string(output, map, ".value_kind", str_of(kind));
        return;
    }
    hidden->count++;
    buffer_str(&hidden->packed, STR("\x83\xa7.offset")); /* a map of three, and a key */
    document_pack_unsigned(&hidden->packed, offset);
    buffer_str(&hidden->packed, STR("\xa5.size"));
    document_pack_unsigned(&hidden->packed, size);
    buffer_str(&hidden->packed, STR("\xab.value_kind"));
    document_pack_string(&hidden->packed, str_of(kind));
}

/* Code object 4 lists every slot of 8 bytes. */
static void add_hidden_v4(HiddenList *hidden, const AbiFunction *info) {
    enum { SLOT = 8, LAST_OFFSET = 48 };
    for (uint32_t at = 0; at <= LAST_OFFSET && at + SLOT <= info->kernarg.hidden_bytes;
         at += SLOT) {
        const char *kind = "hidden_none";
        for (size_t i = COUNT_OF(hidden_arguments); i--;)
            if (hidden_arguments[i].offset_v4 == at && is_needed(info, &hidden_arguments[i]))
                kind = hidden_arguments[i].kind;
        add_hidden(hidden, info->kernarg.hidden_offset + at, SLOT, kind);
    }
}

static void add_hidden_arguments(Output *output, Document *list, const AbiFunction *info) {
    enum { USUAL_BYTES = 1280 };
    HiddenList hidden = {output, list, .packed.arena = output->nodes};
    bool is_v4 = output->module->options.code_object_version < 5;
    if (output->object)
        buffer_grow(&hidden.packed, USUAL_BYTES);
    if (is_v4)
        add_hidden_v4(&hidden, info);
    for (size_t i = 0; !is_v4 && i < COUNT_OF(hidden_arguments); i++) {
        const HiddenArgument *argument = &hidden_arguments[i];
        if (is_needed(info, argument))
            add_hidden(&hidden, info->kernarg.hidden_offset + argument->offset, argument->size,
                       argument->kind);
    }
    if (hidden.count)
        document_add_packed(output->nodes, list, (Str){hidden.packed.at, hidden.packed.length},
                            hidden.count);
}

static void add_arguments(Output *output, Document *kernel, const AbiFunction *info) {
    const Function *function = info->function;
    const MetadataList *attached = &function->global->metadata;
    ArgumentNotes notes = {metadata_find(attached, "kernel_arg_name"),
                           metadata_find(attached, "kernel_arg_type"),
                           metadata_find(attached, "kernel_arg_base_type"),
                           metadata_find(attached, "kernel_arg_access_qual"),
                           metadata_find(attached, "kernel_arg_type_qual")};
    Document *list = add(output, kernel, ".args", DOCUMENT_ARRAY);
    for (uint32_t i = 0; i < function->type->count; i++)
        if (!(function->param_info[i].flags & ATTR_HIDDEN_ARGUMENT))
            add_argument(output, list, info, &notes, i);
    if (info->kernarg.hidden_bytes)
        add_hidden_arguments(output, list, info);
}

/* ---- Kernels ---- */

static Str opencl_type_name(Arena *arena, const Type *type, bool is_signed) {
    static const char integers[][6] = {"char", "short", "int", "long"};
    const Type *scalar = type_scalar(type);
    Buffer name = {.arena = arena};
    if (scalar->kind != KIND_INT) {
        buffer_text(&name, scalar->kind == KIND_HALF     ? "half"
                           : scalar->kind == KIND_FLOAT  ? "float"
                           : scalar->kind == KIND_DOUBLE ? "double"
                                                         : "unknown");
    } else {
        buffer_text(&name, is_signed ? "" : "u");
        if (is_power_of_two(scalar->bits) && scalar->bits >= 8 && scalar->bits <= 64)
            buffer_text(&name, integers[trailing_zeros(scalar->bits) - 3]);
        else
            buffer_printf(&name, "i%u", scalar->bits);
    }
    if (type->kind == KIND_VECTOR)
        buffer_decimal(&name, (int64_t)type->count);
    return (Str){name.at, name.length};
}

static void add_cluster_size(Output *output, Document *map, const Function *function) {
    enum { VARIABLE_SIZE = 1024 };
    uint32_t sizes[3] = {0};
    if (!target_has(function->target, FEATURE_CLUSTERS) ||
        attribute_numbers(function, "amdgpu-cluster-dims", sizes, 3) != 3 || !sizes[0] ||
        sizes[0] == VARIABLE_SIZE)
        return;
    Document *list = add(output, map, ".cluster_dims", DOCUMENT_ARRAY);
    for (unsigned i = 0; i < COUNT_OF(sizes); i++)
        add_number(output, list, "", sizes[i]);
}

static void add_source_attributes(Output *output, Document *map, const Function *function) {
    static const char counts[][22] = {".max_num_workgroups_x", ".max_num_workgroups_y",
                                      ".max_num_workgroups_z"};
    const MetadataList *attached = &function->global->metadata;
    const Global *handle = abi_runtime_handle(function->global);
    if (handle)
        add_string(output, map, ".device_enqueue_symbol", abi_symbol_name(output->module, handle));
    if (attribute_find(function->attributes, "device-init"))
        add_string(output, map, ".kind", STR("init"));
    else if (attribute_find(function->attributes, "device-fini"))
        add_string(output, map, ".kind", STR("fini"));
    const Metadata *version =
        item_of(metadata_find(&output->module->metadata, "opencl.ocl.version"), 0, METADATA_NODE);
    if (version && version->count >= 2) {
        add_string(output, map, ".language", STR("OpenCL C"));
        add_numbers(output, map, ".language_version", version, 2);
    }
    add_cluster_size(output, map, function);
    uint32_t most[3] = {0};
    attribute_numbers(function, "amdgpu-max-num-workgroups", most, 3);
    for (unsigned i = 0; i < 3; i++)
        if (most[i] && most[i] != UINT32_MAX)
            add_number(output, map, counts[i], most[i]);
    add_numbers(output, map, ".reqd_workgroup_size",
                metadata_find(attached, "reqd_work_group_size"), 3);
    add_numbers(output, map, ".workgroup_size_hint",
                metadata_find(attached, "work_group_size_hint"), 3);
    const Metadata *hint = metadata_find(attached, "vec_type_hint");
    if (item_of(hint, 1, METADATA_INT) && hint->items[0] && hint->items[0]->type)
        add_string(output, map, ".vec_type_hint",
                   opencl_type_name(output->arena, hint->items[0]->type, hint->items[1]->value));
    const Str *uniform = attribute_find(function->attributes, "uniform-work-group-size");
    if (uniform && !str_is(*uniform, "false") && output->module->options.code_object_version >= 5)
        add_number(output, map, ".uniform_work_group_size", 1);
}

static Document *kernel_list(Output *output) {
    if (!output->metadata) {
        output->metadata = add(output, NULL, "", DOCUMENT_MAP);
        output->kernels = add(output, output->metadata, "amdhsa.kernels", DOCUMENT_ARRAY);
    }
    return output->kernels;
}

void emit_kernel_metadata(Output *output, const KernelFacts *kernel) {
    const AbiFunction *info = kernel->info;
    const Function *function = info->function;
    const Target *target = function->target;
    const uint32_t *fields = kernel->descriptor.fields;
    bool from_v5 = output->module->options.code_object_version >= 5;
    Str name = output_name(output, function->global);
    Document *list = kernel_list(output);
    output->nodes = output->object ? kernel->function->scratch : output->arena;
    Document *map = add(output, output->object ? NULL : list, "", DOCUMENT_MAP);
    if (target_has(target, FEATURE_AGPRS))
        add_number(output, map, ".agpr_count", info->usage.registers[BANK_AGPR]);
    add_arguments(output, map, info);
    add_number(output, map, ".group_segment_fixed_size", info->lds_bytes);
    add_number(output, map, ".kernarg_segment_align", info->kernarg.align);
    add_number(output, map, ".kernarg_segment_size", info->kernarg.bytes);
    add_number(output, map, ".max_flat_workgroup_size", function->max_workgroup_size);
    add_string(output, map, ".name", name);
    add_number(output, map, ".private_segment_fixed_size", info->usage.stack_bytes);
    add_number(output, map, ".sgpr_count", kernel->sgprs);
    add_number(output, map, ".sgpr_spill_count", kernel->function->sgpr_spills);
    Buffer symbol = {.arena = output->nodes};
    buffer_str(&symbol, name);
    buffer_text(&symbol, ".kd");
    add_string(output, map, ".symbol", (Str){symbol.at, symbol.length});
    if (from_v5)
        add_bool(output, map, ".uses_dynamic_stack", fields[KD_DYNAMIC_STACK]);
    add_number(output, map, ".vgpr_count", kernel->vgprs);
    add_number(output, map, ".vgpr_spill_count", kernel->function->vgpr_spills);
    add_number(output, map, ".wavefront_size", target->wave_size);
    if (from_v5 && descriptor_has(target, KD_WORKGROUP_PROCESSOR_MODE))
        add_number(output, map, ".workgroup_processor_mode", fields[KD_WORKGROUP_PROCESSOR_MODE]);
    add_source_attributes(output, map, function);
    output->nodes = output->arena;
    if (!output->object)
        return;
    Buffer packed = {.arena = kernel->function->scratch};
    buffer_grow(&packed, USUAL_KERNEL_BYTES);
    document_write_msgpack(map, &packed);
    document_add_packed(output->arena, list,
                        (Str){arena_copy(output->arena, packed.at, packed.length), packed.length},
                        1);
}

static void finish_hsa_metadata(Output *output) {
    const Module *module = output->module;
    kernel_list(output);
    const Metadata *formats = metadata_find(&module->metadata, "llvm.printf.fmts");
    Document *list =
        formats ? add(output, output->metadata, "amdhsa.printf", DOCUMENT_ARRAY) : NULL;
    for (uint32_t i = 0; formats && i < formats->count; i++)
        add_string(output, list, "", string_of(item_of(formats, i, METADATA_NODE), 0));
    add_string(output, output->metadata, "amdhsa.target", output->target_id);
    Document *version = add(output, output->metadata, "amdhsa.version", DOCUMENT_ARRAY);
    add_number(output, version, "", 1);
    add_number(output, version, "", module->options.code_object_version < 5 ? 1 : 2);
}

void emit_notes(Output *output) {
    bool is_hsa = output->module->target.os == OS_HSA;
    if (is_hsa)
        finish_hsa_metadata(output);
    else if (output->object)
        object_add_note(output->object, "AMD", NOTE_ISA_NAME, output->target_id);
    else
        buffer_printf(&output->text, "\t.amd_amdgpu_isa \"%.*s\"\n", STR_ARG(output->target_id));
    if (!output->metadata)
        return;
    if (output->object) {
        Buffer packed = {.arena = output->module->scratch};
        document_write_msgpack(output->metadata, &packed);
        object_add_note(output->object, "AMDGPU", NOTE_METADATA, (Str){packed.at, packed.length});
        return;
    }
    const char *directive = is_hsa ? "amdgpu_metadata" : "amdgpu_pal_metadata";
    buffer_printf(&output->text, "\t.%s\n", directive);
    document_write_yaml(output->metadata, &output->text);
    buffer_printf(&output->text, "\t.end_%s\n", directive);
}
