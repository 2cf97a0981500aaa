/* What tells a graphics driver how to start a stage of its pipeline: register values in the section
 * .AMDGPU.config, or PAL's metadata (AMDGPUUsage, "AMDPAL"). The latter adds to what the front end
 * left in the module. A kernel is a compute stage.
 */
#include "gcn/emit/output.h"
#include "object/load.h"

/* Registers, by their number; .AMDGPU.config has their addresses, in bytes. */
enum {
    DISPATCH_INITIATOR = 0x2e00,
    PS_INPUT_ENA = 0xa1b3,
    PS_INPUT_ADDR = 0xa1b4,
    PS_IN_CONTROL = 0xa1b6,
    SPI_TMPRING_SIZE = 0xa1ba,
    SHADER_STAGES_EN = 0xa2d5
};

/* The compute stage's RSRC1. All stages agree on the fields below bit 24. */
enum { REGISTER_COUNTS = 0x3ff, COMMON_FIELDS = 0xffffff, WGP_MODE = 29, MEMORY_ORDERED = 30 };

typedef struct Stage {
    char name[4];
    uint8_t convention;
    uint16_t rsrc1;                   /* RSRC2 follows it */
    uint8_t memory_ordered, wgp_mode; /* their bits in RSRC1, or 0 */
    uint16_t wave32_register;
    uint8_t wave32_bit;
} Stage;

static const Stage stages[] = {
    {".cs", CONVENTION_CS, 0x2e12, MEMORY_ORDERED, WGP_MODE, DISPATCH_INITIATOR, 15},
    {".ps", CONVENTION_PS, 0x2c0a, 25, 0, PS_IN_CONTROL, 15},
    {".vs", CONVENTION_VS, 0x2c4a, 27, 0, SHADER_STAGES_EN, 23},
    {".gs", CONVENTION_GS, 0x2c8a, 25, 27, SHADER_STAGES_EN, 22},
    {".es", CONVENTION_ES, 0x2cca, 0, 0, 0, 0},
    {".hs", CONVENTION_HS, 0x2d0a, 24, 26, SHADER_STAGES_EN, 21},
    {".ls", CONVENTION_LS, 0x2d4a, 0, 0, 0, 0}};

static const char pixel_inputs[][22] = {
    ".persp_sample_ena",  ".persp_center_ena",  ".persp_centroid_ena",  ".persp_pull_model_ena",
    ".linear_sample_ena", ".linear_center_ena", ".linear_centroid_ena", ".line_stipple_tex_ena",
    ".pos_x_float_ena",   ".pos_y_float_ena",   ".pos_z_float_ena",     ".pos_w_float_ena",
    ".front_face_ena",    ".ancillary_ena",     ".sample_coverage_ena", ".pos_fixed_pt_ena"};

static const Stage *stage_of(const Function *function) {
    for (size_t i = 1; i < COUNT_OF(stages); i++)
        if (stages[i].convention == function->convention)
            return &stages[i];
    return &stages[0];
}

bool emit_is_graphics_stage(const Function *function) {
    return stage_of(function) != &stages[0];
}

static unsigned pixel_lds_granule(const Target *target) {
    return emit_lds_granule(target) << isa_has(target, S_SENDMSG_RTN_B32);
}

/* A pixel shader's RSRC2 says how much LDS it needs beside its attributes. */
static uint32_t pixel_lds_field(const KernelFacts *shader) {
    unsigned granule = pixel_lds_granule(shader->function->target);
    return ((shader->info->lds_bytes + granule - 1) / granule & UINT8_MAX) << 8;
}

static void put_pair(Output *output, uint32_t address, uint32_t value) {
    output_bytes(output, (uint32_t[]){address, value}, 2 * sizeof value);
}

void emit_stage_config(Output *output, const KernelFacts *shader, uint32_t rsrc1,
                       uint32_t scratch) {
    const Stage *stage = stage_of(shader->info->function);
    put_pair(output, 4U * stage->rsrc1, rsrc1 & REGISTER_COUNTS);
    put_pair(output, 4 * SPI_TMPRING_SIZE, scratch);
    if (stage->convention != CONVENTION_PS)
        return;
    put_pair(output, 4 * (stage->rsrc1 + 1U), pixel_lds_field(shader));
    put_pair(output, 4 * PS_INPUT_ENA, shader->info->shader.enabled_inputs);
    put_pair(output, 4 * PS_INPUT_ADDR, shader->info->shader.placed_inputs);
}

/* ---- PAL ---- */

static Document *as_kind(Document *node, DocumentKind kind) {
    if (node->kind != kind) {
        node->kind = (uint8_t)kind;
        node->first = node->last = NULL;
        node->number = node->count = 0;
    }
    return node;
}

static Document *member(Output *output, Document *map, Str key, DocumentKind kind) {
    Document *node = document_find(map, key);
    return node ? as_kind(node, kind) : document_add(output->arena, map, key, kind);
}

static Document *map_in(Output *output, Document *map, const char *key) {
    return member(output, map, str_of(key), DOCUMENT_MAP);
}

static void set_number(Output *output, Document *map, const char *key, uint64_t number) {
    member(output, map, str_of(key), DOCUMENT_UNSIGNED)->number = number;
}

static void set_bool(Output *output, Document *map, const char *key, bool value) {
    member(output, map, str_of(key), DOCUMENT_BOOL)->number = value;
}

static Document *pipeline_of(Output *output) {
    Document *list = member(output, output->metadata, STR("amdpal.pipelines"), DOCUMENT_ARRAY);
    return list->first ? as_kind(list->first, DOCUMENT_MAP)
                       : document_add(output->arena, list, STR(""), DOCUMENT_MAP);
}

static void add_register_bits(Output *output, uint32_t number, uint32_t bits) {
    Document *registers = map_in(output, pipeline_of(output), ".registers");
    Document *node = registers->first;
    while (node && (node->key.at || node->key_number != number))
        node = node->next;
    node = node ? node : document_add_numbered(output->arena, registers, number, DOCUMENT_UNSIGNED);
    as_kind(node, DOCUMENT_UNSIGNED)->number |= bits;
}

static const Metadata *first_item(const Module *module, const char *name) {
    const Metadata *node = metadata_find(&module->metadata, name);
    node = node && node->count ? node->items[0] : NULL;
    return node && node->kind == METADATA_NODE && node->count ? node : NULL;
}

static Document *add_unpacked(Output *output, Document *parent, const MetadataNode *key,
                              const MetadataNode *node) {
    static const uint8_t kinds[] = {[NODE_BOOL] = DOCUMENT_BOOL,
                                    [NODE_NUMBER] = DOCUMENT_UNSIGNED,
                                    [NODE_TEXT] = DOCUMENT_STRING,
                                    [NODE_LIST] = DOCUMENT_ARRAY,
                                    [NODE_MAP] = DOCUMENT_MAP};
    if (node->kind == NODE_NIL || (!parent && node->kind != NODE_MAP) ||
        (key && key->kind != NODE_TEXT && key->kind != NODE_NUMBER))
        fail(output->module->context, "!amdgpu.pal.metadata.msgpack is not PAL's metadata");
    Document *added =
        key && key->kind == NODE_NUMBER
            ? document_add_numbered(output->arena, parent, (uint64_t)key->number, kinds[node->kind])
            : document_add(output->arena, parent, key ? key->text : STR(""), kinds[node->kind]);
    added->number = (uint64_t)node->number;
    added->string = node->text;
    return added;
}

static Document *unpack(Output *output, Str bytes) {
    typedef struct Open {
        const MetadataNode *node;
        Document *document;
    } Open;
    const MetadataNode *root = load_metadata(output->arena, bytes);
    VEC(Open) open = {0};
    vec_push(output->arena, &open, (Open){root, add_unpacked(output, NULL, NULL, root)});
    for (uint32_t next = 0; next < open.count; next++) {
        Open parent = open.at[next];
        bool is_map = parent.node->kind == NODE_MAP;
        for (uint32_t i = is_map; i < parent.node->count; i += 1U + is_map) {
            const MetadataNode *item = &parent.node->items[i];
            Document *added = add_unpacked(output, parent.document, is_map ? item - 1 : NULL, item);
            vec_push(output->arena, &open, (Open){item, added});
        }
    }
    return open.at[0].document;
}

static void begin_metadata(Output *output) {
    if (output->metadata)
        return;
    const Metadata *packed = first_item(output->module, "amdgpu.pal.metadata.msgpack");
    if (packed && packed->items[0] && packed->items[0]->string.length) {
        output->metadata = unpack(output, packed->items[0]->string);
        return;
    }
    output->metadata = document_add(output->arena, NULL, STR(""), DOCUMENT_MAP);
    const Metadata *pairs = first_item(output->module, "amdgpu.pal.metadata");
    pipeline_of(output);
    for (uint32_t i = 0; pairs && i + 1 < pairs->count; i += 2)
        if (pairs->items[i] && pairs->items[i + 1])
            add_register_bits(output, (uint32_t)pairs->items[i]->value,
                              (uint32_t)pairs->items[i + 1]->value);
}

/* From version 3 on, the metadata names fields in the place of registers. */
static bool names_fields(const Output *output) {
    const Document *version = document_find(output->metadata, STR("amdpal.version"));
    return version && version->first && version->first->number >= 3;
}

static void set_registers(Output *output, const KernelFacts *shader, uint32_t rsrc1,
                          uint32_t rsrc2) {
    const Stage *stage = stage_of(shader->info->function);
    if (stage != &stages[0]) {
        rsrc1 = (rsrc1 & COMMON_FIELDS) |
                (stage->memory_ordered && (rsrc1 >> MEMORY_ORDERED & 1)) << stage->memory_ordered |
                (stage->wgp_mode && (rsrc1 >> WGP_MODE & 1)) << stage->wgp_mode;
        rsrc2 = shader->info->entry.has_scratch;
    }
    if (stage->convention == CONVENTION_PS) {
        rsrc2 |= pixel_lds_field(shader);
        add_register_bits(output, PS_INPUT_ENA, shader->info->shader.enabled_inputs);
        add_register_bits(output, PS_INPUT_ADDR, shader->info->shader.placed_inputs);
    }
    add_register_bits(output, stage->rsrc1, rsrc1);
    add_register_bits(output, stage->rsrc1 + 1U, rsrc2);
    if (shader->function->target->wave_size == 32 && stage->wave32_register &&
        function_is_shader(shader->info->function))
        add_register_bits(output, stage->wave32_register, 1U << stage->wave32_bit);
}

static void set_fields(Output *output, const KernelFacts *shader, Document *map, uint32_t rsrc1) {
    const Target *target = shader->function->target;
    const AbiFunction *info = shader->info;
    set_bool(output, map, ".debug_mode", false);
    set_bool(output, map, ".scratch_en", info->entry.has_scratch);
    if (target_has(target, FEATURE_IEEE_MODE))
        set_bool(output, map, ".ieee_mode", info->function->mode.ieee);
    set_bool(output, map, ".wgp_mode", rsrc1 >> WGP_MODE & 1);
    set_bool(output, map, ".mem_ordered", rsrc1 >> MEMORY_ORDERED & 1);
    set_bool(output, map, ".forward_progress", rsrc1 >> 31);
    set_number(output, map, ".lds_size", align_up(info->lds_bytes, 512));
    if (!emit_is_graphics_stage(info->function)) {
        if (abi_dynamic_vgprs(info->function))
            set_bool(output, map_in(output, pipeline_of(output), ".compute_registers"),
                     ".dynamic_vgpr_en", true);
        set_bool(output, map, ".trap_present", target_has(target, FEATURE_TRAP_HANDLER));
        set_number(output, map, ".excp_en", 0);
    }
    if (info->function->convention != CONVENTION_PS)
        return;
    Document *graphics = map_in(output, pipeline_of(output), ".graphics_registers");
    set_number(output, graphics, ".ps_extra_lds_size",
               align_up(info->lds_bytes, pixel_lds_granule(target)));
    for (unsigned i = 0; i < COUNT_OF(pixel_inputs); i++) {
        set_bool(output, map_in(output, graphics, ".spi_ps_input_ena"), pixel_inputs[i],
                 info->shader.enabled_inputs >> i & 1);
        set_bool(output, map_in(output, graphics, ".spi_ps_input_addr"), pixel_inputs[i],
                 info->shader.placed_inputs >> i & 1);
    }
}

/* A pipeline has each stage once: it is the module's first function of that kind. Any other is
 * listed as a function. */
void emit_pal_stage(Output *output, const KernelFacts *shader, uint32_t rsrc1, uint32_t rsrc2) {
    const Stage *stage = stage_of(shader->info->function);
    if (output->stages >> (stage - stages) & 1) {
        emit_pal_function(output, shader->function);
        return;
    }
    output->stages |= 1U << (stage - stages);
    begin_metadata(output);
    Document *map =
        map_in(output, map_in(output, pipeline_of(output), ".hardware_stages"), stage->name);
    member(output, map, STR(".entry_point"), DOCUMENT_STRING)->string =
        str_format(output->arena, "_amdgpu_%s_main", stage->name + 1);
    member(output, map, STR(".entry_point_symbol"), DOCUMENT_STRING)->string =
        output_name(output, shader->info->function->global);
    set_number(output, map, ".scratch_memory_size",
               align_up(shader->info->usage.stack_bytes, STACK_ALIGN));
    set_number(output, map, ".sgpr_count", shader->sgprs);
    set_number(output, map, ".vgpr_count", shader->vgprs);
    if (target_has(shader->function->target, FEATURE_AGPRS))
        set_number(output, map, ".agpr_count", shader->info->usage.registers[BANK_AGPR]);
    if (abi_saved_vgpr_bytes(shader->info->function))
        set_number(output, map, ".dynamic_vgpr_saved_count",
                   abi_saved_vgpr_bytes(shader->info->function) / 4);
    if (names_fields(output))
        set_fields(output, shader, map, rsrc1);
    else
        set_registers(output, shader, rsrc1, rsrc2);
}

void emit_pal_function(Output *output, const MFunction *function) {
    const AbiFunction *info = abi_function(function->function);
    begin_metadata(output);
    Document *map = member(output, map_in(output, pipeline_of(output), ".shader_functions"),
                           output_name(output, function->function->global), DOCUMENT_MAP);
    set_number(output, map, ".backend_stack_size", function->frame.bytes);
    set_number(output, map, ".lds_size", info->lds_bytes);
    set_number(output, map, ".sgpr_count",
               info->usage.registers[BANK_SGPR] + (info->usage.uses_vcc ? 2U : 0));
    set_number(output, map, ".stack_frame_size_in_bytes", function->frame.bytes);
    set_number(output, map, ".vgpr_count",
               MAX(info->usage.registers[BANK_VGPR], info->shader.vgprs));
}
