/* The output file. It is always built as an object, with the programs and then the variables in
 * .text. The assembly is a listing of that object. */
#include "gcn/report/report.h"
#include "isa/r600/isa.h"
#include "object/object.h"
#include "object/r600.h"
#include "r600/code.h"

enum { PROGRAM_ALIGNMENT = 256, DATA_ALIGNMENT = 16, LARGEST_DATA = 1 << 28 };

typedef struct Emitter {
    Module *module;
    const R600Chip *chip;
    Object *object;
    ObjectSection *text, *config;
    Buffer listing; /* without an arena, unless it is wanted */
} Emitter;

static ObjectSymbol *symbol_of(const Emitter *e, const Global *global) {
    Str name = global->name;
    if (!name.length)
        name = str_format(e->module->arena, "__unnamed_%u", global->index);
    if (!str_consume(&name, "\1") && global->linkage == LINKAGE_PRIVATE)
        name = str_format(e->module->arena, ".L%.*s", STR_ARG(name));
    ObjectSymbol *symbol = object_symbol(e->object, name);
    bool is_local = global->linkage == LINKAGE_INTERNAL || global->linkage == LINKAGE_PRIVATE;
    symbol->binding = is_local                              ? SYMBOL_LOCAL
                      : global->linkage == LINKAGE_EXTERNAL ? SYMBOL_GLOBAL
                                                            : SYMBOL_WEAK;
    symbol->visibility = global->visibility == VISIBILITY_HIDDEN      ? SYMBOL_HIDDEN
                         : global->visibility == VISIBILITY_PROTECTED ? SYMBOL_PROTECTED
                                                                      : SYMBOL_DEFAULT;
    return symbol;
}

static ObjectSymbol *define(Emitter *e, const Global *global, uint32_t alignment, uint64_t size) {
    buffer_align(&e->text->data, alignment);
    e->text->align = MAX(e->text->align, alignment);
    ObjectSymbol *symbol = symbol_of(e, global);
    symbol->section = e->text;
    symbol->type = global->function ? SYMBOL_FUNCTION : SYMBOL_OBJECT;
    symbol->value = e->text->data.length;
    symbol->size = size;
    if (!e->listing.arena)
        return symbol;
    if (symbol->binding != SYMBOL_LOCAL)
        buffer_printf(&e->listing, "\t.%s %.*s\n",
                      symbol->binding == SYMBOL_WEAK ? "weak" : "globl", STR_ARG(symbol->name));
    buffer_printf(&e->listing, "\t.p2align %u\n%.*s:\n", trailing_zeros(alignment),
                  STR_ARG(symbol->name));
    return symbol;
}

static void relocate(Emitter *e, const ObjectSymbol *within, uint64_t offset, const Global *target,
                     int64_t addend) {
    ObjectSymbol *symbol = symbol_of(e, target);
    vec_push(e->module->arena, &e->text->relocations,
             (ObjectRelocation){within->value + offset, R_AMDGPU_ABS32, symbol, addend});
    if (e->listing.arena)
        buffer_printf(&e->listing, "\t.reloc %.*s+%llu, R_AMDGPU_ABS32, %.*s%+lld\n",
                      STR_ARG(within->name), (unsigned long long)offset, STR_ARG(symbol->name),
                      (long long)addend);
}

static void configure(Emitter *e, uint32_t name, uint32_t value) {
    buffer_little_endian(&e->config->data, (uint64_t)value << 32 | name, 8);
    if (e->listing.arena)
        buffer_printf(&e->listing, "\t.long %u\n\t.long %u\n", name, value);
}

static uint32_t resources_register(const R600Chip *chip, uint32_t convention) {
    if (!r600_has_compute(chip))
        return convention == CONVENTION_PS ? CONFIG_OLD_PIXEL : CONFIG_OLD_VERTEX;
    return convention == CONVENTION_PS   ? CONFIG_PIXEL
           : convention == CONVENTION_VS ? CONFIG_VERTEX
           : convention == CONVENTION_GS ? CONFIG_GEOMETRY
                                         : CONFIG_COMPUTE;
}

static void report(const Emitter *e, const R600Code *code) {
    Report *report = e->module->report;
    if (!report || !function_is_entry(code->global->function))
        return;
    vec_push(report->arena, &report->kernels,
             (wavec_kernel){.name = str_copy(report->arena, code->global->name).at,
                            .vgprs = code->registers,
                            .code_bytes = (unsigned)code->bytes.length,
                            .instructions = code->instructions,
                            .lds_bytes = code->lds_bytes,
                            .wave_size = e->chip->wave_size,
                            .limit = "none"});
}

static void emit_program(Emitter *e, const R600Code *code) {
    const Function *function = code->global->function;
    if (e->listing.arena)
        buffer_text(&e->listing, "\t.section .AMDGPU.config\n");
    configure(e, resources_register(e->chip, function->convention),
              code->registers | code->stack_entries << CONFIG_STACK_SHIFT);
    configure(e, CONFIG_SHADER_CONTROL, code->kills ? CONFIG_KILLS : 0);
    if (!function_is_shader(function) || function->convention == CONVENTION_CS)
        configure(e, CONFIG_LDS_DWORDS, (code->lds_bytes + 3) / 4);
    if (e->listing.arena)
        buffer_text(&e->listing, "\t.text\n");
    const ObjectSymbol *symbol =
        define(e, code->global, MAX(code->global->align, PROGRAM_ALIGNMENT), code->bytes.length);
    buffer_str(&e->text->data, code->bytes);
    if (e->listing.arena)
        r600_print_program(e->chip, code->bytes, &e->listing);
    for (uint32_t i = 0; i < code->symbols.count; i++)
        relocate(e, symbol, code->symbols.at[i].offset,
                 e->module->globals.at[code->symbols.at[i].global], 0);
    report(e, code);
}

static void list_bytes(Buffer *listing, const Global *global) {
    enum { IN_LINE = 16 };
    if (!global->data)
        buffer_printf(listing, "\t.zero %llu\n", (unsigned long long)global->type->size);
    for (uint64_t i = 0; global->data && i < global->type->size; i++)
        buffer_printf(listing, "%s%u%s", i % IN_LINE ? ", " : "\t.byte ", global->data[i],
                      i % IN_LINE == IN_LINE - 1 || i + 1 == global->type->size ? "\n" : "");
}

/* A load may take in all of the aligned block that it starts in. */
static void emit_variable(Emitter *e, const Global *global) {
    uint64_t size = global->type->size;
    uint32_t alignment = MAX(MAX(global->align, global->type->align), 4);
    if (e->text->data.length + size + alignment > LARGEST_DATA)
        fail(e->module->context, "the variable '%.*s' is too large", STR_ARG(global->name));
    const ObjectSymbol *symbol = define(e, global, alignment, size);
    if (global->data)
        buffer_bytes(&e->text->data, global->data, size);
    else
        object_append_zeros(e->text, size);
    buffer_align(&e->text->data, MAX(alignment, DATA_ALIGNMENT));
    if (e->listing.arena)
        list_bytes(&e->listing, global);
    for (uint32_t i = 0; i < global->addresses.count; i++) {
        const DataAddress *address = &global->addresses.at[i];
        if (address->size != 4 || address->minus || address->target->space == SPACE_LOCAL)
            fail(e->module->context,
                 "the initializer of '%.*s' has an address that cannot be relocated",
                 STR_ARG(global->name));
        relocate(e, symbol, address->offset, address->target, address->addend);
    }
}

static void emit_alias(Emitter *e, const Global *alias) {
    uint32_t offset = 0;
    const Global *target = r600_resolve_alias(e->module, alias, &offset);
    const ObjectSymbol *original =
        target && target->space != SPACE_LOCAL ? symbol_of(e, target) : NULL;
    if (!original || !original->section)
        fail(e->module->context, "the alias '%.*s' has no address", STR_ARG(alias->name));
    ObjectSymbol *symbol = symbol_of(e, alias);
    symbol->section = original->section;
    symbol->value = original->value + offset;
    symbol->type = offset ? SYMBOL_NOTYPE : original->type;
    symbol->size = offset ? 0 : original->size;
    if (e->listing.arena)
        buffer_printf(&e->listing, "\t.set %.*s, %.*s+%u\n", STR_ARG(symbol->name),
                      STR_ARG(original->name), offset);
}

Str r600_emit_module(Module *module, const R600Code *const *codes, uint32_t count) {
    if (module->assembly.length)
        fail(module->context, "module-level assembly is not supported on the r600 architecture");
    Emitter e = {module, r600_chip(module->target.processor->elf_machine),
                 .object = object_create(module->arena, &module->target,
                                         module->options.code_object_version)};
    e.text = object_section(e.object, STR(".text"), STR(""), SECTION_PROGBITS,
                            SECTION_ALLOC | SECTION_EXECUTE);
    e.config = object_section(e.object, STR(".AMDGPU.config"), STR(""), SECTION_PROGBITS, 0);
    e.listing.arena = module->options.file_type == FILE_ASSEMBLY ? module->arena : NULL;
    for (uint32_t i = 0; i < count; i++)
        emit_program(&e, codes[i]);
    for (uint32_t i = 0; i < module->globals.count; i++) {
        const Global *global = module->globals.at[i];
        if (global->kind == GLOBAL_VARIABLE && !global->is_declaration &&
            global->space != SPACE_LOCAL && !str_starts_with(global->name, "llvm."))
            emit_variable(&e, global);
    }
    for (uint32_t i = 0; i < module->globals.count; i++)
        if (module->globals.at[i]->kind == GLOBAL_ALIAS)
            emit_alias(&e, module->globals.at[i]);
    return e.listing.arena ? (Str){e.listing.at ? e.listing.at : "", e.listing.length}
                           : object_write(e.object);
}
