/* Relocations. A distance within the code object is final; an address goes to the loader, which
 * can only write it into data, the global offset table among them. */
#include "object/link/linker.h"

typedef enum Formula { FORMULA_NONE, FORMULA_ADDRESS, FORMULA_DISTANCE, FORMULA_SLOT } Formula;

/* From AMDGPUUsage, "Relocation Records". `bits` is the range of a value that is not cut in two. */
static const struct {
    uint8_t formula, size, shift, bits;
} rules[] = {[R_AMDGPU_ABS32_LO] = {FORMULA_ADDRESS, 4, 0, 64},
             [R_AMDGPU_ABS32_HI] = {FORMULA_ADDRESS, 4, 32, 64},
             [R_AMDGPU_ABS64] = {FORMULA_ADDRESS, 8, 0, 64},
             [R_AMDGPU_REL32] = {FORMULA_DISTANCE, 4, 0, 32},
             [R_AMDGPU_REL64] = {FORMULA_DISTANCE, 8, 0, 64},
             [R_AMDGPU_ABS32] = {FORMULA_ADDRESS, 4, 0, 33},
             [R_AMDGPU_GOTPCREL] = {FORMULA_SLOT, 4, 0, 32},
             [R_AMDGPU_GOTPCREL32_LO] = {FORMULA_SLOT, 4, 0, 64},
             [R_AMDGPU_GOTPCREL32_HI] = {FORMULA_SLOT, 4, 32, 64},
             [R_AMDGPU_REL32_LO] = {FORMULA_DISTANCE, 4, 0, 64},
             [R_AMDGPU_REL32_HI] = {FORMULA_DISTANCE, 4, 32, 64},
             [R_AMDGPU_REL16] = {FORMULA_DISTANCE, 2, 2, 18}};

typedef struct Use {
    const Piece *piece;
    uint64_t offset, type;
    LinkSymbol *symbol;
    int64_t addend;
} Use;

static _Noreturn void fail_use(const Linker *linker, const Use *use, const char *problem) {
    linker->context->file = use->piece->file->name;
    fail(linker->context, "'%.*s' %s (at offset %llu of %.*s)", STR_ARG(use->symbol->name), problem,
         (unsigned long long)use->offset, STR_ARG(use->piece->name));
}

static Use read_use(const Linker *linker, const Piece *piece, Elf64_Rela entry) {
    Use use = {piece, entry.r_offset, ELF64_R_TYPE(entry.r_info), NULL, entry.r_addend};
    if (ELF64_R_SYM(entry.r_info) >= piece->file->symbols.count)
        fail(linker->context, "a relocation of %s names no symbol", piece->file->name);
    use.symbol = piece->file->symbols.at[ELF64_R_SYM(entry.r_info)];
    if (use.type >= COUNT_OF(rules) || !rules[use.type].size)
        fail_use(linker, &use, "has a relocation of an unknown type");
    unsigned size = rules[use.type].size;
    if (use.offset > piece->bytes.length || size > piece->bytes.length - use.offset)
        fail_use(linker, &use, "has a relocation outside its section");
    if (!piece->has_addends && use.type != R_AMDGPU_REL16) {
        uint64_t stored = 0;
        memcpy(&stored, piece->bytes.at + use.offset, size);
        use.addend = sign_extend(stored, 8 * size);
    }
    return use;
}

static void for_each_use (Linker *linker, void (*visit)(Linker *, const Use *)) {
    for (uint32_t i = 0; i < linker->pieces.count; i++) {
        const Piece *piece = linker->pieces.at[i];
        size_t size = piece->has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
        for (size_t at = 0; at < piece->relocations.length; at += size) {
            Elf64_Rela entry = {0};
            memcpy(&entry, piece->relocations.at + at, size);
            if (!ELF64_R_TYPE(entry.r_info))
                continue;
            Use use = read_use(linker, piece, entry);
            visit(linker, &use);
        }
    }
}

/* Whether only the loader knows its address. */
static bool moves(const LinkSymbol *symbol) {
    return symbol->place == PLACE_PIECE ||
           (symbol->place == PLACE_UNDEFINED && link_is_preemptible(symbol));
}

static bool is_for_loader(const Use *use) {
    return use->piece->section->rank != RANK_UNLOADED &&
           rules[use->type].formula == FORMULA_ADDRESS && moves(use->symbol);
}

static void scan(Linker *linker, const Use *use) {
    LinkSymbol *symbol = use->symbol;
    const LinkSection *section = use->piece->section;
    Formula formula = rules[use->type].formula;
    if (section->rank == RANK_UNLOADED) {
        if (formula == FORMULA_SLOT)
            fail_use(linker, use, "is used through a table, in a section that is not loaded");
        return;
    }
    symbol->is_used = true;
    symbol->needs_slot |= formula == FORMULA_SLOT;
    if (symbol->place == PLACE_DROPPED)
        fail_use(linker, use, "is in a section that was dropped");
    if (symbol->place == PLACE_LDS)
        fail_use(linker, use, "is in LDS, where only a kernel's own module can place it");
    bool may_be_absent = link_is_preemptible(symbol) || symbol->binding == STB_WEAK;
    if (symbol->place == PLACE_UNDEFINED && (!may_be_absent || formula == FORMULA_DISTANCE))
        fail_use(linker, use, "is not defined; add the input or the -link-library that has it");
    if (symbol->place == PLACE_ABSOLUTE && formula == FORMULA_DISTANCE)
        fail_use(linker, use, "is a number, and has no fixed distance from the code");
    if (!is_for_loader(use))
        return;
    if (use->type != R_AMDGPU_ABS64 || !(section->header.sh_flags & SHF_WRITE))
        fail_use(linker, use,
                 "has an address that a loader can only put in 8 bytes of writable data");
    vec_push(linker->arena, &linker->late_addresses,
             (LateAddress){section, use->piece->offset + use->offset, symbol, use->addend});
}

static void add_slots(Linker *linker, const LinkSymbolVec *symbols, Buffer *table) {
    for (uint32_t i = 0; i < symbols->count; i++) {
        LinkSymbol *symbol = symbols->at[i];
        if (!symbol->needs_slot)
            continue;
        if (!linker->got)
            linker->got = link_add_section(
                linker, STR(".got"), RANK_RELOCATED,
                (Elf64_Shdr){.sh_type = SHT_PROGBITS, .sh_flags = SHF_WRITE, .sh_addralign = 8});
        symbol->slot = (uint32_t)table->length;
        if (moves(symbol))
            vec_push(linker->arena, &linker->late_addresses,
                     (LateAddress){linker->got, symbol->slot, symbol, 0});
        buffer_little_endian(table, moves(symbol) ? 0 : link_address(symbol), 8);
        linker->got->header.sh_size = table->length;
        linker->got->contents = table->at;
    }
}

void link_scan_relocations(Linker *linker) {
    for_each_use (linker, scan)
        ;
    Buffer table = {.arena = linker->arena};
    add_slots(linker, &linker->globals, &table);
    add_slots(linker, &linker->locals, &table);
    for (uint32_t i = 0; i < linker->globals.count; i++) {
        const LinkSymbol *symbol = linker->globals.at[i];
        if (symbol->place == PLACE_UNDEFINED && symbol->is_used && link_is_preemptible(symbol))
            warn(linker->context, "'%.*s' is not defined, so the runtime has to supply it",
                 STR_ARG(symbol->name));
    }
}

static void apply(Linker *linker, const Use *use) {
    if (is_for_loader(use))
        return;
    const Elf64_Shdr *section = &use->piece->section->header;
    uint64_t offset = use->piece->offset + use->offset;
    Formula formula = rules[use->type].formula;
    uint64_t value = formula == FORMULA_SLOT ? linker->got->header.sh_addr + use->symbol->slot
                                             : link_address(use->symbol);
    if (use->symbol->place != PLACE_DROPPED)
        value += (uint64_t)use->addend;
    if (formula != FORMULA_ADDRESS)
        value -= section->sh_addr + offset + (use->type == R_AMDGPU_REL16 ? sizeof(uint32_t) : 0);
    if (sign_extend(value, rules[use->type].bits) != (int64_t)value)
        fail_use(linker, use, "is out of reach");
    value >>= rules[use->type].shift;
    memcpy(linker->image + section->sh_offset + offset, &value, rules[use->type].size);
}

void link_apply_relocations(Linker *linker) {
    for_each_use (linker, apply)
        ;
}
