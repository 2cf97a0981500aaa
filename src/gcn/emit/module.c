/* emit_module: the end of the code, variables, aliases, constructor tables and notes. */
#include "gcn/emit/output.h"
#include "object/asm.h"

/* The instruction prefetcher reads some cache lines beyond the last instruction. */
static void pad_code_end(Output *output) {
    enum { NOP_LINES = 16, CODE_END_LINES = 3 };
    const Target *target = &output->module->target;
    bool has_code_end = isa_has(target, S_CODE_END);
    if (!output->function_count || (target->os != OS_HSA && target->os != OS_PAL) ||
        !(has_code_end || target_has(target, FEATURE_UNIFIED_VGPRS)))
        return;
    uint32_t line = target_has(target, FEATURE_VOPD) ? 128 : 64; /* longer from RDNA 3 on */
    uint32_t dwords = line / 4 * (has_code_end ? CODE_END_LINES : NOP_LINES);
    uint32_t words[ISA_MAX_DWORDS];
    isa_encode(target, &(IsaInst){.op = has_code_end ? S_CODE_END : S_NOP}, words);
    output_switch(output, output_plain_section(".text", SECTION_ALLOC | SECTION_EXECUTE));
    if (!output->object) {
        buffer_printf(&output->text, "\t.p2alignl %u, %u\n\t.fill %u, 4, %u\n",
                      trailing_zeros(line), words[0], dwords, words[0]);
        return;
    }
    uint64_t size = output->object_section->data.length;
    dwords += (uint32_t)(align_up(size, line) - size) / 4;
    for (char *at = buffer_extend(&output->object_section->data, 4 * (size_t)dwords); dwords--;
         at += 4)
        memcpy(at, words, 4);
    output_align(output, line);
}

static bool is_stored(const Global *global) {
    return global->kind == GLOBAL_VARIABLE && !global->is_declaration &&
           !abi_in_data_share(global) && global->linkage != LINKAGE_AVAILABLE_EXTERNALLY &&
           !str_is(global->section, "llvm.metadata") &&
           !(global->linkage == LINKAGE_APPENDING && str_starts_with(global->name, "llvm."));
}

static bool is_zero(const Global *global) {
    for (uint64_t i = 0; global->data && i < global->type->size; i++)
        if (global->data[i])
            return false;
    return !global->addresses.count;
}

static bool is_writable(const Global *global) {
    return !global->is_constant || global->addresses.count;
}

/* `writable` has the named sections that any variable needs to write. */
static Section data_section(const Output *output, const Global *global, const StrMap *writable) {
    bool is_bss = !global->is_constant && is_zero(global);
    const char *name = is_bss                    ? ".bss"
                       : !global->is_constant    ? ".data"
                       : global->addresses.count ? ".data.rel.ro"
                                                 : ".rodata";
    Section section = output_plain_section(name, SECTION_ALLOC);
    section.group = global->comdat;
    if (global->section.length)
        section.name = global->section;
    else if (global->comdat.length)
        section.name = str_format(output->arena, "%s.%.*s", name, STR_ARG(global->name));
    if (is_writable(global) || str_map_get(writable, section.name))
        section.flags |= SECTION_WRITE;
    if (str_is(section.name, ".bss") || str_starts_with(section.name, ".bss.")) {
        if (!is_zero(global))
            fail(output->module->context, "'%.*s' has a value, but is in the section %.*s",
                 STR_ARG(global->name), STR_ARG(section.name));
        section.type = SECTION_NOBITS;
    }
    return section;
}

static void emit_unplaced(Output *output, Str name, uint16_t special, uint64_t size,
                          uint32_t align) {
    if (output->object) {
        ObjectSymbol *symbol = object_symbol(output->object, name);
        symbol->special = special;
        symbol->value = align;
        symbol->size = size;
        return;
    }
    buffer_text(&output->text, special == SYMBOL_COMMON ? "\t.comm\t" : "\t.amdgpu_lds\t");
    output_print_name(&output->text, name);
    buffer_printf(&output->text, ",%llu,%u\n", (unsigned long long)size,
                  special == SYMBOL_COMMON ? trailing_zeros(align) : align);
}

/* Each kernel has its own address for the variable, so only a linker that lays out LDS can help. */
static void declare_lds(Output *output, const Global *variable) {
    if (output->names[variable->index].at)
        return;
    Str name = output_name(output, variable);
    uint32_t align = MAX(variable->align, variable->type->align);
    if (output->object)
        object_symbol(output->object, name)->binding = SYMBOL_GLOBAL;
    output_type(output, name, SYMBOL_OBJECT);
    emit_unplaced(output, name, SYMBOL_IN_LDS, variable->type->size, MAX(align, 1));
}

static void emit_address(Output *output, const Global *global, const DataAddress *address) {
    if (output->module->abi->is_discarded[address->target->index]) {
        output_zeros(output, address->size);
        return;
    }
    if (abi_in_data_share(address->target))
        declare_lds(output, address->target);
    if (address->size != 4 && address->size != 8)
        fail(output->module->context,
             "the initializer of '%.*s' uses the address of '%.*s' in a way that no relocation can",
             STR_ARG(global->name), STR_ARG(address->target->name));
    if (address->minus && address->minus != global) {
        output_difference(output, address);
        return;
    }
    uint64_t addend = (uint64_t)address->addend + (address->minus ? address->offset : 0);
    output_address(output, output_name(output, address->target), (int64_t)addend, address->size,
                   address->minus);
}

static void emit_contents(Output *output, const Global *global) {
    uint64_t done = 0;
    for (uint32_t i = 0; i <= global->addresses.count; i++) {
        const DataAddress *address = i < global->addresses.count ? &global->addresses.at[i] : NULL;
        uint64_t end = address ? address->offset : global->type->size;
        if (global->data && output->section.type != SECTION_NOBITS)
            output_bytes(output, global->data + done, end - done);
        else
            output_zeros(output, end - done);
        if (address) {
            emit_address(output, global, address);
            done = end + address->size;
        }
    }
}

static void emit_variable(Output *output, const Global *global, const StrMap *writable) {
    enum { WIDEST_ACCESS = 16 };
    uint64_t size = global->type->size;
    uint32_t align = global->align ? global->align : MAX(global->type->align, 1);
    if (!global->align && size > WIDEST_ACCESS && !global->section.length)
        align = MAX(align, WIDEST_ACCESS);
    Str name = output_name(output, global);
    output_type(output, name, SYMBOL_OBJECT);
    if (global->linkage == LINKAGE_COMMON) {
        emit_unplaced(output, name, SYMBOL_COMMON, MAX(size, 1), align);
        return;
    }
    output_switch(output, data_section(output, global, writable));
    output_align(output, align);
    output_label(output, name);
    emit_contents(output, global);
    output_size(output, name, size);
}

static void emit_alias(Output *output, const Global *alias) {
    const Module *module = output->module;
    const Global *target = alias;
    uint64_t offset = 0;
    for (uint32_t i = 0;
         target->kind == GLOBAL_ALIAS && target->addresses.count && i < module->globals.count;
         i++) {
        offset += (uint64_t)target->addresses.at[0].addend;
        target = target->addresses.at[0].target;
    }
    if (!(is_stored(target) && target->linkage != LINKAGE_COMMON) &&
        !module->abi->functions[target->index])
        fail(module->context, "the alias '%.*s' leads to no definition", STR_ARG(alias->name));
    Str name = output_name(output, alias), target_name = output_name(output, target);
    bool is_function = target->kind == GLOBAL_FUNCTION;
    output_type(output, name, is_function ? SYMBOL_FUNCTION : SYMBOL_OBJECT);
    output_alias(output, name, target_name, offset);
    if (!is_function)
        output_size(output, name, alias->type->size);
}

/* Each entry is a priority, a function and a datum. The linker sorts by the section's number. */
static void emit_constructor_table(Output *output, const char *table, const char *section,
                                   uint32_t type) {
    enum { DEFAULT_PRIORITY = 65535 };
    const Global *global = str_map_get(&output->module->globals_by_name, str_of(table));
    if (!abi_is_constructor_table(global))
        return;
    const Type *entry = global->type->element;
    for (uint32_t i = 0; i < global->addresses.count; i++) {
        const DataAddress *address = &global->addresses.at[i];
        uint32_t priority = 0;
        if (address->offset % entry->size != entry->offsets[1])
            continue;
        if (global->data)
            memcpy(&priority, global->data + address->offset - entry->offsets[1], sizeof priority);
        Str name = priority >= DEFAULT_PRIORITY
                       ? str_of(section)
                       : str_format(output->arena, "%s.%u", section, priority);
        output_switch(output,
                      (Section){name, .type = type, .flags = SECTION_ALLOC | SECTION_WRITE});
        output_align(output, address->size);
        emit_address(output, global, address);
    }
}

static void emit_globals(Output *output) {
    const Module *module = output->module;
    StrMap writable = {0};
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Global *global = module->globals.at[i];
        if (is_stored(global) && global->section.length && is_writable(global))
            *str_map_slot(module->scratch, &writable, global->section) = global;
    }
    for (uint32_t i = 0; i < module->globals.count; i++)
        if (is_stored(module->globals.at[i]))
            emit_variable(output, module->globals.at[i], &writable);
    for (uint32_t i = 0; i < module->globals.count; i++)
        if (module->globals.at[i]->kind == GLOBAL_ALIAS &&
            !abi_in_data_share(module->globals.at[i]))
            emit_alias(output, module->globals.at[i]);
    emit_constructor_table(output, "llvm.global_ctors", ".init_array", SECTION_INIT_ARRAY);
    emit_constructor_table(output, "llvm.global_dtors", ".fini_array", SECTION_FINI_ARRAY);
}

Str emit_module(Module *module) {
    Output *output = output_of(module);
    pad_code_end(output);
    emit_globals(output);
    if (output->lines)
        emit_end_lines(output);
    output_switch(output, output_plain_section(".note.GNU-stack", 0));
    emit_notes(output);
    if (output->object)
        return object_write(output->object);
    Str text = {output->text.at, output->text.length};
    if (module->options.file_type == FILE_ASSEMBLY)
        return text;
    return asm_object(module->arena, &module->target, module->options.code_object_version, text);
}
