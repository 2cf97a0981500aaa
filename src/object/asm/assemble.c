/* The assembler's entry points: the loop over statements, and the values that are left for the
 * end. */
#include "object/asm/assembler.h"

static void read_statement(Assembler *assembler) {
    while (asm_peek(assembler)) {
        bool is_quoted = *assembler->at == '"';
        Str word = is_quoted ? STR("") : asm_word(assembler);
        if ((assembler->conditions.count || str_starts_with(word, ".")) &&
            asm_peek(assembler) != ':' && asm_condition(assembler, word))
            return;
        if (assembler->conditions.count && !vec_last(&assembler->conditions).is_active)
            return;
        if (!word.length)
            word = asm_name(assembler);
        uint64_t number;
        if (asm_accept(assembler, ':')) {
            bool is_number = !is_quoted && asm_is_digit(word.at[0]) && str_to_u64(word, &number);
            asm_define_label(assembler, is_number ? asm_local_label(assembler, number, true)
                                                  : asm_symbol(assembler, word));
            continue;
        }
        if (asm_accept(assembler, '='))
            asm_assign(assembler, word);
        else if (asm_macro(assembler, word))
            return;
        else if (word.at[0] == '.')
            asm_directive(assembler, word);
        else
            asm_instruction(assembler, word);
        asm_expect_end(assembler);
    }
}

static void read_text(Assembler *assembler, const char *part, Str text) {
    assembler->part = part;
    assembler->line = assembler->sources.count = 0;
    vec_push(assembler->arena, &assembler->sources, (Source){.rest = text});
    while (asm_next_statement(assembler))
        read_statement(assembler);
    assembler->line_start = NULL;
}

static Assembler *create(Arena *arena, const Target *target, unsigned version) {
    Assembler *assembler = NEW(arena, Assembler);
    assembler->arena = arena;
    assembler->context = arena->context;
    assembler->target = target;
    assembler->object = object_create(arena, target, version);
    assembler->section = object_section(assembler->object, STR(".text"), STR(""), SECTION_PROGBITS,
                                        SECTION_ALLOC | SECTION_EXECUTE);
    assembler->section->align = 4;
    return assembler;
}

static void patch(const Fixup *fixup, uint64_t bits) {
    for (unsigned i = 0; i < fixup->size; i++)
        fixup->section->data.at[fixup->offset + i] = (char)(bits >> i * 8);
}

static bool is_temporary(const Symbol *symbol) {
    return str_starts_with(symbol->name, ".L");
}

/* Whether no linker can put another definition in its place. */
static bool is_near(const Fixup *fixup, const Symbol *symbol) {
    return symbol->section == fixup->section &&
           (!symbol->entry || symbol->entry->binding == SYMBOL_LOCAL);
}

static void add_relocation(Assembler *assembler, const Fixup *fixup, unsigned type, Value value) {
    Symbol *symbol = value.plus;
    if (is_temporary(symbol) && !symbol->section && !symbol->is_assigned && !assembler->fragment)
        asm_fail(assembler, "the label '%.*s' is not defined", STR_ARG(symbol->name));
    vec_push(assembler->arena, &fixup->section->relocations,
             (ObjectRelocation){fixup->offset, type, asm_entry(assembler, symbol), value.number});
}

static void resolve_branch(Assembler *assembler, const Fixup *fixup, Value value) {
    if (value.minus || value.relocation)
        asm_fail(assembler, "a branch needs a label or a number");
    if (value.plus && !is_near(fixup, value.plus)) {
        add_relocation(assembler, fixup, R_AMDGPU_REL16, value);
        return;
    }
    if (value.plus)
        value.number =
            (int64_t)((uint64_t)value.number + value.plus->offset - fixup->offset - 4) / 4;
    if (value.number < INT16_MIN || value.number > (value.plus ? INT16_MAX : UINT16_MAX))
        asm_fail(assembler, "the branch cannot reach so far");
    patch(fixup, (uint64_t)value.number);
}

/* A symbol in a literal is relative to the literal, unless its specifier says otherwise. */
static void resolve_value(Assembler *assembler, const Fixup *fixup, Value value) {
    bool is_relative = fixup->kind == FIXUP_LITERAL || value.minus;
    if (value.minus && (!value.plus || value.minus->section != fixup->section))
        asm_fail(assembler, "no relocation can express this difference");
    if (value.minus)
        value.number = (int64_t)((uint64_t)value.number + fixup->offset - value.minus->offset);
    if (value.plus && is_relative && !value.relocation && is_near(fixup, value.plus))
        value = (Value){.number =
                            (int64_t)((uint64_t)value.number + value.plus->offset - fixup->offset)};
    if (!value.plus) {
        if (!asm_fits(value.number, fixup->size * 8U))
            asm_fail(assembler, "the value does not fit %u bits", fixup->size * 8U);
        patch(fixup, (uint64_t)value.number);
        return;
    }
    if (fixup->size < 4)
        asm_fail(assembler, "no relocation has %u bits", fixup->size * 8U);
    unsigned narrow = is_relative ? R_AMDGPU_REL32 : R_AMDGPU_ABS32;
    unsigned wide = is_relative ? R_AMDGPU_REL64 : R_AMDGPU_ABS64;
    add_relocation(assembler, fixup,
                   value.relocation   ? value.relocation
                   : fixup->size == 4 ? narrow
                                      : wide,
                   value);
}

static void resolve(Assembler *assembler, const Fixup *fixup) {
    Value value;
    assembler->line = fixup->line;
    if (!asm_evaluate(assembler, fixup->expression, true, &value))
        asm_fail(assembler, "no relocation can express this value");
    if (fixup->kind == FIXUP_BRANCH)
        resolve_branch(assembler, fixup, value);
    else if (fixup->kind != FIXUP_SIZE)
        resolve_value(assembler, fixup, value);
    else if (value.plus || value.minus)
        asm_fail(assembler, "the size is not a number");
    else
        asm_entry(assembler, fixup->symbol)->size = (uint64_t)value.number;
}

/* An assigned symbol is a number or an alias. One that is neither is left out, unless it is used.
 */
static void export_assigned(Assembler *assembler, Symbol *symbol) {
    Value value;
    assembler->line = symbol->line;
    bool is_known = asm_evaluate(assembler, symbol->definition, true, &value) && !value.minus &&
                    (!value.plus || value.plus->section);
    if (!is_known && symbol->entry)
        asm_fail(assembler, "the symbol '%.*s' is neither a number nor a place",
                 STR_ARG(symbol->name));
    if (!is_known || (is_temporary(symbol) && !symbol->entry))
        return;
    ObjectSymbol *entry = asm_entry(assembler, symbol);
    entry->value = (uint64_t)value.number + (value.plus ? value.plus->offset : 0);
    entry->section = value.plus ? value.plus->section : NULL;
    entry->special = value.plus ? 0 : SYMBOL_ABSOLUTE;
    if (value.plus && value.plus->entry && !value.number) {
        entry->type = entry->type ? entry->type : value.plus->entry->type;
        entry->size = entry->size ? entry->size : value.plus->entry->size;
    }
}

Str asm_object(Arena *arena, const Target *target, unsigned version, Str text) {
    Assembler *assembler = create(arena, target, version);
    read_text(assembler, NULL, text);
    for (uint32_t i = 0; i < assembler->fixups.count; i++)
        resolve(assembler, &assembler->fixups.at[i]);
    for (uint32_t i = 0; i < assembler->kernels.count; i++)
        asm_finish_kernel(assembler, assembler->kernels.at[i]);
    for (uint32_t i = 0; i < assembler->symbols.count; i++) {
        Symbol *symbol = assembler->symbols.at[i];
        if (symbol->is_assigned)
            export_assigned(assembler, symbol);
        else if (symbol->entry || (symbol->section && !is_temporary(symbol)))
            asm_entry(assembler, symbol);
    }
    return object_write(assembler->object);
}

Fragment *asm_fragment(Arena *arena, const Target *target, Str prelude, Str text) {
    Assembler *assembler = create(arena, target, 5);
    ObjectSection *section = object_section(assembler->object, STR(".text.statement"), STR(""),
                                            SECTION_PROGBITS, SECTION_ALLOC | SECTION_EXECUTE);
    assembler->fragment = section;
    read_text(assembler, "the module's assembly", prelude);
    assembler->section = section;
    assembler->fixups.count = 0;
    read_text(assembler, "inline assembly", text);
    bool is_complete = true;
    for (uint32_t i = 0; i < assembler->fixups.count; i++) {
        const Fixup *fixup = &assembler->fixups.at[i];
        Value value;
        if (fixup->section == section && asm_evaluate(assembler, fixup->expression, false, &value))
            resolve(assembler, fixup);
        else
            is_complete = false;
    }
    Fragment *fragment = NEW(arena, Fragment);
    *fragment = (Fragment){(const uint8_t *)section->data.at, (uint32_t)section->data.length,
                           assembler->insts.at, assembler->insts.count,
                           is_complete && !section->relocations.count};
    return fragment;
}
