/* The table of options, and their way from named strings into Choices. */
#include "api/options.h"

#define TEXT(member) OPTION_TEXT, offsetof(Choices, member), 0, 0
#define LIST(member) OPTION_LIST, offsetof(Choices, member), 0, 0
#define SWITCH(member) NULL, OPTION_SWITCH, offsetof(Choices, member), 0, 0
#define NUMBER(member, least, most) OPTION_NUMBER, offsetof(Choices, member), least, most
#define WORD(words, member) words, OPTION_WORD, offsetof(Choices, member), 0, 0
#define DENORMALS(member)                                                                          \
    "ieee|preserve-sign|positive-zero|dynamic", OPTION_WORD_TEXT, offsetof(Choices, member), 0, 0

static const Option option_table[] = {
    {"mcpu", "CPU", TEXT(cpu),
     "a processor or target id, such as gfx942:xnack-; 'help' lists them"},
    {"mtriple", "TRIPLE", TEXT(triple), "in place of the module's, such as amdgcn-amd-amdhsa"},
    {"march", "ARCH", TEXT(arch), "in place of the triple's first part: amdgcn or r600"},
    {"mattr", "+A,-B", LIST(features), "features to turn on and off, such as +wavefrontsize64"},
    {"O", "0..3", NUMBER(options.level, 0, 3), "-O0 compiles fastest; the others are the default"},
    {"j", "N", NUMBER(request.threads, 1, 256), "compile on N threads; the output is the same"},
    {"filetype", WORD("asm|obj|hsaco|null", output_type),
     "assembly (the default), an object, a linked code object, or nothing"},
    {"x", WORD("ir|assembler", language), "the input's language; a .s file is assembly"},
    {"disassemble", SWITCH(disassemble),
     "write an object's code as assembly, to stdout by default"},
    {"stats", WORD("none|text|json", stats), NULL},
    {"report", SWITCH(report), NULL},
    {"report-sources", SWITCH(report_sources), "=0 keeps the report from reading source files"},
    {"fp-contract", WORD("on|off|fast", contraction),
     "fast fuses a * b + c even without the flag 'contract'"},
    {"denormal-fp-math", DENORMALS(denormals), "for the functions that have no such attribute"},
    {"denormal-fp-math-f32", DENORMALS(denormals_f32), "likewise, for float alone"},
    {"amdhsa-code-object-version", "N",
     NUMBER(options.code_object_version, OLDEST_CODE_OBJECT, NEWEST_CODE_OBJECT),
     "4, 5 or 6, unless the module says"},
    {"amdgpu-kernarg-preload-count", "N", NUMBER(options.kernarg_preload_count, 0, 1024),
     "preload this many kernel arguments into registers"},
    {"amdgpu-early-inline-all", SWITCH(inline_all),
     "inline every function but the 'noinline' ones"},
    {"verify-machineinstrs", SWITCH(options.verify),
     "check the IR after every pass, and the register allocation"},
    {"print-after", "PASSES", LIST(request.print_after),
     "print the IR to stderr after these passes, or 'all'"},
    {"stop-after", "PASS", TEXT(request.stop_after), "write the IR after this pass as the output"},
    {"run-pass", "PASSES", LIST(request.run_pass),
     "run these passes and those they need, and write the IR"},
    {"skip-pass", "PASSES", LIST(request.skip_pass), "leave out these optimizations"},
    {"time-passes", SWITCH(request.time_passes), "print each pass's CPU time to stderr"},
    {"stress-sgprs", "N", NUMBER(options.stress_sgprs, 0, 128),
     "allocate from only N scalar registers, to test spilling"},
    {"stress-vgprs", "N", NUMBER(options.stress_vgprs, 0, 1024), "likewise for vector registers"},
    {"global-isel", NULL, .kind = OPTION_NO_EFFECT},
    {"global-isel-abort", "N", .kind = OPTION_NO_EFFECT},
    {"new-reg-bank-select", NULL, .kind = OPTION_NO_EFFECT},
    {"relocation-model", "MODEL", .kind = OPTION_NO_EFFECT},
    {"asm-verbose", NULL, .kind = OPTION_NO_EFFECT},
};

/* llc has hundreds of flags that steer its own passes, and each release adds some. They are known
 * by their beginnings, and those that take a value by their endings. */
static const char tuning_beginnings[] =
    "amdgpu-|r600-|enable-|disable-|misched|regalloc|sched-|pre-RA-sched|post-RA-scheduler|"
    "fast-isel|combiner-|tail-|tailcallopt|machine-|greedy-|join-|split-spill-|sink-|lsr-|licm-|"
    "loop-|unroll-|inline-|slp-|vectorize-|jump-|align-|structurizecfg-|sgpr-regalloc|vgpr-"
    "regalloc|"
    "wwm-regalloc|optimize-regalloc|verify-|pass-remarks|print-after-all|print-before|"
    "function-sections|data-sections|unique-section-names|addrsig|code-model|frame-pointer|"
    "float-abi|exception-model|thread-model|debugger-tune|dwarf-version|stack-size-section|"
    "trap-unreachable|no-trap-after-noreturn|show-mc-encoding|asm-show-inst|color";
static const char value_endings[] =
    "-threshold|-limit|-strategy|-count|-size|-ratio|-depth|-cutoff|-model|-version|-tune|"
    "float-abi|frame-pointer|pre-RA-sched|print-before|regalloc";

const Option *option_at(size_t index) {
    return index < COUNT_OF(option_table) ? &option_table[index] : NULL;
}

/* Levenshtein's distance, where a swap of neighbours is one edit. */
static unsigned edit_distance(Str a, Str b) {
    enum { LONGEST = 48 };
    uint8_t table[LONGEST + 1][LONGEST + 1];
    if (a.length > LONGEST || b.length > LONGEST)
        return LONGEST;
    for (size_t i = 0; i <= a.length; i++) {
        for (size_t j = 0; j <= b.length; j++) {
            int best = (int)MAX(i, j);
            if (i && j)
                best = MIN(table[i - 1][j - 1] + (a.at[i - 1] != b.at[j - 1]),
                           MIN(table[i - 1][j], table[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a.at[i - 1] == b.at[j - 2] && a.at[i - 2] == b.at[j - 1])
                best = MIN(best, table[i - 2][j - 2] + 1);
            table[i][j] = (uint8_t)best;
        }
    }
    return table[a.length][b.length];
}

void suggestion_consider(Suggestion *suggestion, const char *name) {
    unsigned distance = edit_distance(suggestion->typed, str_of(name));
    bool is_close = distance <= (strlen(name) + 1) / 3 && distance < suggestion->typed.length;
    if (is_close && (!suggestion->name || distance < suggestion->distance))
        *suggestion = (Suggestion){suggestion->typed, name, distance};
}

Suggestion option_suggest(Str typed) {
    Suggestion suggestion = {.typed = typed};
    for (size_t i = 0; i < COUNT_OF(option_table); i++)
        suggestion_consider(&suggestion, option_table[i].name);
    return suggestion;
}

static bool has_part(Str name, Str parts, bool at_end) {
    while (parts.length) {
        Str part = str_split(&parts, '|');
        if (part.length <= name.length &&
            str_equal(part, (Str){name.at + (at_end ? name.length - part.length : 0), part.length}))
            return true;
    }
    return false;
}

const Option *option_find(Str name) {
    enum { SLIP = 2 };
    static const Option tuning[] = {{"", NULL, .kind = OPTION_NOT_APPLIED},
                                    {"", "VALUE", .kind = OPTION_NOT_APPLIED}};
    for (size_t i = 0; i < COUNT_OF(option_table); i++)
        if (str_is(name, option_table[i].name))
            return &option_table[i];
    Suggestion meant = option_suggest(name);
    if ((meant.name && meant.distance <= SLIP) || !has_part(name, str_of(tuning_beginnings), false))
        return NULL;
    return &tuning[has_part(name, str_of(value_endings), true)];
}

static unsigned word_index(Arena *arena, const Option *option, Str value) {
    Buffer known = {.arena = arena};
    Str words = str_of(option->value);
    for (unsigned index = 0; words.length; index++)
        if (str_equal(str_split(&words, '|'), value))
            return index;
    for (words = str_of(option->value); words.length;) {
        Str word = str_split(&words, '|');
        buffer_printf(&known, "%s%.*s",
                      !known.length  ? ""
                      : words.length ? ", "
                                     : " or ",
                      STR_ARG(word));
    }
    fail(arena->context, "-%s takes %.*s, not '%s'", option->name, (int)known.length, known.at,
         value.at);
}

static void apply(Arena *arena, const Option *option, const Setting *setting, void *field) {
    Str *text = field, value = str_of(setting->value);
    uint64_t number;
    switch (option->kind) {
    case OPTION_NO_EFFECT:
        break;
    case OPTION_NOT_APPLIED:
        warn(arena->context, "-%s tunes llc, and is ignored", setting->name);
        break;
    case OPTION_LIST:
        *text =
            text->length ? str_format(arena, "%.*s,%.*s", STR_ARG(*text), STR_ARG(value)) : value;
        break;
    case OPTION_WORD:
        *(unsigned *)field = word_index(arena, option, value);
        break;
    case OPTION_WORD_TEXT:
        word_index(arena, option, value);
        *text = value;
        break;
    case OPTION_TEXT:
        *text = value;
        break;
    case OPTION_SWITCH:
        *(bool *)field = str_is(value, "1") || str_is(value, "true");
        if (!*(bool *)field && !str_is(value, "0") && !str_is(value, "false"))
            fail(arena->context, "-%s takes 0 or 1, not '%s'", option->name, value.at);
        break;
    case OPTION_NUMBER:
        if (!str_to_u64(value, &number) || number < option->least || number > option->most)
            fail(arena->context, "-%s takes a number from %u to %u, not '%s'", option->name,
                 option->least, option->most, value.at);
        *(unsigned *)field = (unsigned)number;
        break;
    }
}

Choices options_read(Arena *arena, const wavec_options *settings) {
    Choices choices = {.options.level = 2};
    for (const Setting *at = settings ? settings->first : NULL; at; at = at->next) {
        const Option *option = option_find(str_of(at->name));
        const char *meant = option ? NULL : option_suggest(str_of(at->name)).name;
        if (meant)
            fail(arena->context, "there is no option -%s; did you mean -%s?", at->name, meant);
        if (!option)
            fail(arena->context, "there is no option -%s", at->name);
        apply(arena, option, at, (char *)&choices + option->offset);
    }
    choices.options.file_type = choices.output_type == OUTPUT_ASM    ? FILE_ASSEMBLY
                                : choices.output_type == OUTPUT_NULL ? FILE_NULL
                                                                     : FILE_OBJECT;
    return choices;
}

/* ---- The options that stand for attributes and flags ---- */

/* A function's own attribute comes first, and so wins. */
static const Attributes *with_defaults(Arena *arena, const Attributes *own,
                                       const Choices *choices) {
    Attributes *all = arena_copy(arena, own, sizeof *own);
    StringAttribute *strings = NEW_RAW(arena, StringAttribute, own->count + 2);
    for (uint32_t i = 0; i < own->count; i++)
        strings[i] = own->strings[i];
    if (choices->denormals.length)
        strings[all->count++] = (StringAttribute){STR("denormal-fp-math"), choices->denormals};
    if (choices->denormals_f32.length)
        strings[all->count++] =
            (StringAttribute){STR("denormal-fp-math-f32"), choices->denormals_f32};
    all->strings = strings;
    if (choices->inline_all && !(own->flags & ATTR_NO_INLINE))
        all->flags |= ATTR_ALWAYS_INLINE;
    return all;
}

static void allow_contraction(const Function *function) {
    for_each_block (block, function)
        for_each_inst (inst, block)
            if ((inst->op == OP_FADD || inst->op == OP_FSUB || inst->op == OP_FMUL) &&
                !(inst->flags & FLAG_STRICT))
                inst->flags |= FLAG_CONTRACT;
}

void options_apply_to_functions(Module *module, const Choices *choices) {
    bool has_defaults =
        choices->inline_all || choices->denormals.length || choices->denormals_f32.length;
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Function *function = module->globals.at[i]->function;
        if (!function || module->globals.at[i]->is_declaration)
            continue;
        if (has_defaults)
            function->attributes = with_defaults(module->arena, function->attributes, choices);
        if (choices->contraction == CONTRACT_FAST)
            allow_contraction(function);
    }
}
