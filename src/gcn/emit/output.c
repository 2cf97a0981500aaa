/* Sections, symbols and data, as an object or as assembly text. */
#include "gcn/emit/output.h"

#include <ctype.h>

static void print_prologue(Output *output) {
    const Module *module = output->module;
    if (module->target.os == OS_HSA || module->target.os == OS_PAL)
        buffer_printf(&output->text, "\t.amdgcn_target \"%.*s\"\n", STR_ARG(output->target_id));
    if (module->target.os == OS_HSA)
        buffer_printf(&output->text, "\t.amdhsa_code_object_version %u\n",
                      module->options.code_object_version);
    if (module->assembly.length)
        buffer_printf(&output->text, "\t.text\n%.*s\n", STR_ARG(module->assembly));
}

Output *output_of(Module *module) {
    if (module->abi->output)
        return module->abi->output;
    Arena *arena = module->arena;
    Output *output = module->abi->output = NEW(arena, Output);
    *output = (Output){.module = module,
                       .arena = arena,
                       .nodes = arena,
                       .text.arena = arena,
                       .names = NEW_ARRAY(arena, Str, module->globals.count),
                       .target_id = object_target_id(arena, module->triple, &module->target)};
    if (module->options.file_type != FILE_ASSEMBLY && !module->abi->needs_assembler)
        output->object = object_create(arena, &module->target, module->options.code_object_version);
    else
        print_prologue(output);
    output_switch(output, output_plain_section(".text", SECTION_ALLOC | SECTION_EXECUTE));
    emit_begin_lines(output);
    return output;
}

void output_print_name(Buffer *out, Str name) {
    bool plain = name.length && !isdigit((unsigned char)name.at[0]);
    for (size_t i = 0; plain && i < name.length; i++)
        plain = isalnum((unsigned char)name.at[i]) || name.at[i] == '_' || name.at[i] == '.' ||
                (i && name.at[i] == '$');
    if (plain) {
        buffer_str(out, name);
        return;
    }
    buffer_char(out, '"');
    for (size_t i = 0; i < name.length; i++) {
        if (name.at[i] == '"' || name.at[i] == '\\' || name.at[i] == '\n')
            buffer_char(out, '\\');
        buffer_char(out, name.at[i] == '\n' ? 'n' : name.at[i]);
    }
    buffer_char(out, '"');
}

static void print_directive(Output *output, const char *directive, Str name, const char *rest) {
    buffer_char(&output->text, '\t');
    buffer_text(&output->text, directive);
    buffer_char(&output->text, '\t');
    output_print_name(&output->text, name);
    buffer_text(&output->text, rest);
}

Section output_plain_section(const char *name, uint32_t flags) {
    return (Section){.name = str_of(name), .type = SECTION_PROGBITS, .flags = flags};
}

static void print_section(Output *output, Section section) {
    Buffer *text = &output->text;
    if (str_is(section.name, ".text") && !section.group.length) {
        buffer_text(text, "\t.text\n");
        return;
    }
    const char *type = section.type == SECTION_NOBITS       ? "nobits"
                       : section.type == SECTION_INIT_ARRAY ? "init_array"
                       : section.type == SECTION_FINI_ARRAY ? "fini_array"
                                                            : "progbits";
    print_directive(output, ".section", section.name, ",\"");
    buffer_printf(text, "%s%s%s%s\",@%s", section.flags & SECTION_ALLOC ? "a" : "",
                  section.flags & SECTION_WRITE ? "w" : "",
                  section.flags & SECTION_EXECUTE ? "x" : "", section.group.length ? "G" : "",
                  type);
    if (section.group.length) {
        buffer_char(text, ',');
        output_print_name(text, section.group);
        buffer_text(text, ",comdat");
    }
    buffer_char(text, '\n');
}

void output_switch(Output *output, Section section) {
    if (str_equal(output->section.name, section.name) &&
        str_equal(output->section.group, section.group))
        return;
    output->section = section;
    if (output->object)
        output->object_section = object_section(output->object, section.name, section.group,
                                                section.type, section.flags);
    else
        print_section(output, section);
}

void output_align(Output *output, uint32_t alignment) {
    enum { LARGEST = 1 << 24 };
    if (alignment > LARGEST)
        fail(output->module->context, "an alignment of %u bytes is too large", alignment);
    if (output->object)
        object_align(output->object_section, alignment);
    else if (alignment > 1)
        buffer_printf(&output->text, "\t.p2align\t%u\n", trailing_zeros(alignment));
}

static unsigned binding_of(const Global *global) {
    switch (global->linkage) {
    case LINKAGE_INTERNAL:
    case LINKAGE_PRIVATE:
        return SYMBOL_LOCAL;
    case LINKAGE_WEAK:
    case LINKAGE_LINKONCE:
    case LINKAGE_EXTERN_WEAK:
        return SYMBOL_WEAK;
    default:
        return SYMBOL_GLOBAL;
    }
}

void output_declare(Output *output, const Global *global, Str name) {
    static const uint8_t visibilities[] = {[VISIBILITY_DEFAULT] = SYMBOL_DEFAULT,
                                           [VISIBILITY_HIDDEN] = SYMBOL_HIDDEN,
                                           [VISIBILITY_PROTECTED] = SYMBOL_PROTECTED};
    unsigned binding = binding_of(global);
    if (output->object) {
        ObjectSymbol *symbol = object_symbol(output->object, name);
        symbol->binding = (uint8_t)binding;
        symbol->visibility = visibilities[global->visibility];
        return;
    }
    if (global->visibility != VISIBILITY_DEFAULT)
        print_directive(output, global->visibility == VISIBILITY_HIDDEN ? ".hidden" : ".protected",
                        name, "\n");
    if (binding == SYMBOL_WEAK || (binding == SYMBOL_GLOBAL && !global->is_declaration))
        print_directive(output, binding == SYMBOL_WEAK ? ".weak" : ".globl", name, "\n");
}

Str output_name(Output *output, const Global *global) {
    if (global->index >= output->module->globals.count)
        return global->name;
    Str *name = &output->names[global->index];
    if (!name->at) {
        *name = abi_symbol_name(output->module, global);
        output_declare(output, global, *name);
    }
    return *name;
}

void emit_symbol_reference(Module *module, const Global *global, Buffer *out) {
    output_print_name(out, output_name(output_of(module), global));
}

void output_label(Output *output, Str name) {
    if (!output->object) {
        output_print_name(&output->text, name);
        buffer_text(&output->text, ":\n");
        return;
    }
    ObjectSymbol *symbol = object_symbol(output->object, name);
    if (symbol->section)
        fail(output->module->context, "the symbol '%.*s' is defined twice", STR_ARG(name));
    symbol->section = output->object_section;
    symbol->value = object_section_size(symbol->section);
}

void output_alias(Output *output, Str name, Str target, uint64_t offset) {
    if (output->object) {
        const ObjectSymbol *original = object_symbol(output->object, target);
        ObjectSymbol *symbol = object_symbol(output->object, name);
        symbol->section = original->section;
        symbol->value = original->value + offset;
        symbol->size = original->size;
        symbol->type = symbol->type ? symbol->type : original->type;
        return;
    }
    print_directive(output, ".set", name, ", ");
    output_print_name(&output->text, target);
    if (offset)
        buffer_printf(&output->text, "%+lld", (long long)offset);
    buffer_char(&output->text, '\n');
}

void output_type(Output *output, Str name, unsigned type) {
    if (output->object)
        object_symbol(output->object, name)->type = (uint8_t)type;
    else if (type == SYMBOL_HSA_KERNEL)
        print_directive(output, ".amdgpu_hsa_kernel", name, "\n");
    else
        print_directive(output, ".type", name,
                        type == SYMBOL_OBJECT ? ",@object\n" : ",@function\n");
}

void output_size(Output *output, Str name, uint64_t size) {
    if (output->object) {
        object_symbol(output->object, name)->size = size;
        return;
    }
    print_directive(output, ".size", name, ", ");
    buffer_printf(&output->text, "%llu\n", (unsigned long long)size);
}

/* Dwords where they fill a line, else bytes. */
static void print_bytes(Buffer *text, const uint8_t *data, uint64_t size) {
    enum { PER_LINE = 8 };
    while (size) {
        unsigned width = size >= 4 ? 4 : 1;
        buffer_text(text, width == 4 ? "\t.long\t" : "\t.byte\t");
        for (unsigned i = 0; i < PER_LINE && size >= width; i++, size -= width) {
            uint32_t value = 0;
            for (unsigned j = 0; j < width; j++)
                value |= (uint32_t)*data++ << 8 * j;
            buffer_text(text, i ? ", " : "");
            buffer_decimal(text, value);
        }
        buffer_char(text, '\n');
    }
}

void output_bytes(Output *output, const void *data, uint64_t size) {
    if (output->object)
        buffer_bytes(&output->object_section->data, data, size);
    else
        print_bytes(&output->text, data, size);
}

void output_zeros(Output *output, uint64_t size) {
    if (output->object)
        object_append_zeros(output->object_section, size);
    else if (size)
        buffer_printf(&output->text, "\t.zero\t%llu\n", (unsigned long long)size);
}

void output_number(Output *output, uint64_t value, unsigned size) {
    uint8_t bytes[sizeof value];
    for (unsigned i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
    output_bytes(output, bytes, size);
}

void output_address(Output *output, Str name, int64_t addend, unsigned size, bool is_relative) {
    if (output->object) {
        ObjectSection *section = output->object_section;
        uint32_t type = is_relative ? (size == 8 ? R_AMDGPU_REL64 : R_AMDGPU_REL32)
                                    : (size == 8 ? R_AMDGPU_ABS64 : R_AMDGPU_ABS32);
        vec_push(output->arena, &section->relocations,
                 (ObjectRelocation){section->data.length, type, object_symbol(output->object, name),
                                    addend});
        object_append_zeros(section, size);
        return;
    }
    print_directive(output, size == 8 ? ".quad" : ".long", name, is_relative ? "-." : "");
    if (addend)
        buffer_printf(&output->text, "%+lld", (long long)addend);
    buffer_char(&output->text, '\n');
}

void output_difference(Output *output, const DataAddress *address) {
    Str plus = output_name(output, address->target), minus = output_name(output, address->minus);
    print_directive(output, address->size == 8 ? ".quad" : ".long", plus, "-");
    output_print_name(&output->text, minus);
    buffer_printf(&output->text, "%+lld\n", (long long)address->addend);
}
