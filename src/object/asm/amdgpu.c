/* The directives of this target: its id, kernel descriptors and headers, and metadata. */
#include "object/asm/assembler.h"

enum { HEADER_BYTES = 256 };

static const struct {
    char name[45];
    uint8_t byte, bit, width;
} code_fields[] = {
#define CODE_FIELD(name, byte, bit, width) {name, byte, bit, width},
#include "object/asm/kernel_code.def"
};

/* "amdgcn-amd-amdhsa--gfx90a:xnack-" */
static bool split_target_id(Str id, Str *triple, Str *cpu) {
    *cpu = id;
    for (unsigned part = 0; part < 4; part++)
        str_split(cpu, '-');
    if (cpu->length)
        *triple = (Str){id.at, (size_t)(cpu->at - id.at) - 1};
    while (cpu->length && triple->length && triple->at[triple->length - 1] == '-')
        triple->length--;
    return cpu->length;
}

bool asm_find_target(Str text, Str *triple, Str *cpu) {
    while (text.length) {
        Str line = str_split(&text, '\n');
        while (str_consume(&line, " ") || str_consume(&line, "\t"))
            continue;
        if (str_consume(&line, ".amdgcn_target") || str_consume(&line, ".amd_amdgpu_isa")) {
            str_split(&line, '"');
            return split_target_id(str_split(&line, '"'), triple, cpu);
        }
    }
    return false;
}

/* The file may settle xnack and sramecc where the command line leaves them open. */
static Str read_target(Assembler *assembler) {
    Str id = asm_string(assembler), triple, cpu;
    Target *own = &assembler->object->target;
    if (!split_target_id(id, &triple, &cpu))
        asm_fail(assembler, "malformed target id");
    Str settings = cpu;
    bool matches = str_is(str_split(&settings, ':'), own->processor->name);
    Target named = matches ? target_create(assembler->context, triple, cpu, STR("")) : *own;
    if (!matches || named.os != own->os || (own->xnack != ID_ANY && named.xnack != own->xnack) ||
        (own->sramecc != ID_ANY && named.sramecc != own->sramecc))
        asm_fail(assembler, "the file is for %.*s, which is not the chosen target", STR_ARG(id));
    own->xnack = named.xnack;
    own->sramecc = named.sramecc;
    return id;
}

/* The first word of the block's next statement; empty at its closing directive. */
static Str next_field(Assembler *assembler, const char *closing) {
    asm_expect_end(assembler);
    while (asm_next_statement(assembler)) {
        Str word = asm_word(assembler);
        if (asm_condition(assembler, word) || (word.length && asm_macro(assembler, word)))
            continue;
        if (word.length)
            return str_is(word, closing) ? STR("") : word;
        asm_expect_end(assembler);
    }
    asm_fail(assembler, "%s is missing", closing);
}

static void read_kernel(Assembler *assembler) {
    static const uint8_t blank[DESCRIPTOR_BYTES] = {0};
    Symbol *code = asm_symbol(assembler, asm_name(assembler));
    KernelBlock *kernel = NEW(assembler->arena, KernelBlock);
    kernel->line = assembler->line;
    for (Str word; (word = next_field(assembler, ".end_amdhsa_kernel")).length;) {
        Str name = word;
        DescriptorField field =
            str_consume(&name, ".amdhsa_") ? descriptor_find(assembler->target, name) : KD_COUNT;
        if (field == KD_COUNT)
            asm_fail(assembler, "%s has no descriptor field '%.*s'",
                     assembler->target->processor->name, STR_ARG(word));
        if (kernel->fields[field].count)
            asm_fail(assembler, "'%.*s' is given twice", STR_ARG(word));
        kernel->fields[field] = asm_keep(assembler, asm_expression(assembler, false));
    }
    bool needs_offset = target_has(assembler->target, FEATURE_UNIFIED_VGPRS);
    if (!kernel->fields[KD_NEXT_FREE_VGPR].count || !kernel->fields[KD_NEXT_FREE_SGPR].count ||
        (needs_offset && !kernel->fields[KD_ACCUM_OFFSET].count))
        asm_fail(assembler, "the kernel needs .amdhsa_next_free_vgpr%s and .amdhsa_next_free_sgpr",
                 needs_offset ? ", .amdhsa_accum_offset" : "");
    kernel->section = assembler->section;
    kernel->offset = asm_output(assembler, DESCRIPTOR_BYTES)->length;
    asm_define_label(assembler, asm_symbol(assembler, str_format(assembler->arena, "%.*s.kd",
                                                                 STR_ARG(code->name))));
    descriptor_add(assembler->object, assembler->section, asm_entry(assembler, code), blank);
    vec_push(assembler->arena, &assembler->kernels, kernel);
}

void asm_finish_kernel(Assembler *assembler, const KernelBlock *kernel) {
    Descriptor descriptor = descriptor_defaults(&assembler->object->target);
    for (unsigned field = 0; field < KD_COUNT; field++) {
        Value value;
        if (!kernel->fields[field].count)
            continue;
        if (!asm_evaluate(assembler, kernel->fields[field], true, &value) || value.plus ||
            value.minus || (uint64_t)value.number > UINT32_MAX)
            asm_fail_on(assembler, kernel->line,
                        "a field of the descriptor is not a number of 32 bits");
        descriptor.fields[field] = (uint32_t)value.number;
    }
    const char *bad = descriptor_encode(assembler->target, &descriptor,
                                        (uint8_t *)kernel->section->data.at + kernel->offset);
    if (bad)
        asm_fail_on(assembler, kernel->line, "the value of .amdhsa_%s is out of range", bad);
}

static void set_code_field(Assembler *assembler, uint8_t *header, Str name, int64_t number) {
    for (size_t i = 0; i < COUNT_OF(code_fields); i++) {
        if (!str_is(name, code_fields[i].name))
            continue;
        if (!asm_fits(number, code_fields[i].width))
            asm_fail(assembler, "the value of %.*s is out of range", STR_ARG(name));
        for (unsigned bit = 0; bit < code_fields[i].width; bit++) {
            unsigned at = code_fields[i].byte * 8U + code_fields[i].bit + bit;
            header[at / 8] = (uint8_t)((header[at / 8] & ~(1U << at % 8)) |
                                       ((uint64_t)number >> bit & 1) << at % 8);
        }
        return;
    }
    asm_fail(assembler, "amd_kernel_code_t has no field '%.*s'", STR_ARG(name));
}

static void read_kernel_code(Assembler *assembler) {
    const Target *target = assembler->target;
    bool is_rdna = target_has(target, FEATURE_WORKGROUP_PROCESSOR);
    const struct {
        const char *name;
        int value;
    } defaults[] = {{"amd_code_version_major", 1},
                    {"amd_code_version_minor", 2},
                    {"amd_machine_kind", 1},
                    {"amd_machine_version_major", target->processor->major},
                    {"amd_machine_version_minor", target->processor->minor},
                    {"amd_machine_version_stepping", target->processor->stepping},
                    {"kernel_code_entry_byte_offset", HEADER_BYTES},
                    {"enable_wgp_mode", !target_has(target, FEATURE_CU_MODE)},
                    {"enable_mem_ordered", is_rdna},
                    {"enable_fwd_progress", is_rdna},
                    {"enable_wavefront_size32", target->wave_size == 32},
                    {"kernarg_segment_alignment", 4},
                    {"group_segment_alignment", 4},
                    {"private_segment_alignment", 4},
                    {"wavefront_size", target->wave_size == 32 ? 5 : 6},
                    {"call_convention", -1}};
    uint8_t header[HEADER_BYTES] = {0};
    for (size_t i = 0; i < COUNT_OF(defaults); i++)
        set_code_field(assembler, header, str_of(defaults[i].name), defaults[i].value);
    for (Str name; (name = next_field(assembler, ".end_amd_kernel_code_t")).length;) {
        asm_expect(assembler, '=');
        set_code_field(assembler, header, name, asm_number(assembler, INT64_MIN, INT64_MAX));
    }
    buffer_bytes(asm_output(assembler, sizeof header), header, sizeof header);
}

static void read_metadata(Assembler *assembler, const char *closing) {
    Buffer packed = {.arena = assembler->arena};
    asm_expect_end(assembler);
    document_write_msgpack(asm_yaml(assembler, closing), &packed);
    object_add_note(assembler->object, "AMDGPU", NOTE_METADATA, (Str){packed.at, packed.length});
}

bool asm_target_directive(Assembler *assembler, Str word) {
    if (str_is(word, ".amdgcn_target"))
        read_target(assembler);
    else if (str_is(word, ".amd_amdgpu_isa"))
        object_add_note(assembler->object, "AMD", NOTE_ISA_NAME, read_target(assembler));
    else if (str_is(word, ".amdhsa_code_object_version"))
        assembler->object->version = (unsigned)asm_number(assembler, 4, 6);
    else if (str_is(word, ".amdhsa_kernel"))
        read_kernel(assembler);
    else if (str_is(word, ".amd_kernel_code_t"))
        read_kernel_code(assembler);
    else if (str_is(word, ".amdgpu_hsa_kernel"))
        asm_entry(assembler, asm_symbol(assembler, asm_name(assembler)))->type = SYMBOL_HSA_KERNEL;
    else if (str_is(word, ".amdgpu_metadata"))
        read_metadata(assembler, ".end_amdgpu_metadata");
    else if (str_is(word, ".amdgpu_pal_metadata"))
        read_metadata(assembler, ".end_amdgpu_pal_metadata");
    else
        return false;
    return true;
}
