/* The text of attributes and calling conventions. */
#include "read/parser.h"

/* LLVM's attributes beyond attribute_spellings, the common ones first. Most say nothing that we
 * use. Any other gets a warning. */
static const char other_attributes[] =
    " noundef align nounwind captures nocapture memory range willreturn nofree nosync nocallback "
    "speculatable mustprogress immarg dereferenceable nocreateundeforpoison nofpclass "
    "alignstack allocalign allockind allocptr allocsize argmemonly builtin cold "
    "coro_elide_safe coro_only_destroy_when_complete dead_on_return dead_on_unwind denormal_fpenv "
    "dereferenceable_or_null disable_sanitizer_instrumentation elementtype flatten "
    "fn_ret_thunk_extern hot hybrid_patchable inaccessiblemem_or_argmemonly inaccessiblememonly "
    "initializes inlinehint jumptable nest nobuiltin nocf_check nodivergencesource noduplicate "
    "noext nofreeobj noimplicitfloat noipa nomerge nonlazybind nooutline noprofile noredzone "
    "nosanitize_bounds nosanitize_coverage null_pointer_is_valid optdebug optforfuzzing "
    "presplitcoroutine returned returns_twice safestack sanitize_address sanitize_alloc_token "
    "sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_numerical_stability "
    "sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type shadowcallstack "
    "skipprofile speculative_load_hardening ssp sspreq sspstrong swiftasync swifterror swiftself "
    "uwtable vscale_range writable ";

/* Beside types and operations, the words that may follow attributes. */
static const char other_words[] =
    " tail true false null poison undef zeroinitializer splat comdat section addrspace define "
    "declare attributes musttail notail none c dso_local_equivalent no_cfi blockaddress target "
    "distinct partition gc prefix prologue personality to invoke callbr resume landingpad "
    "indirectbr module source_filename uselistorder uselistorder_bb declared source ";

/* The list has a space before and after each word. */
static bool is_listed(const char *list, Str word) {
    for (const char *at = list; (at = strchr(at + 1, word.at[0]));)
        if (at[-1] == ' ' && !strncmp(at, word.at, word.length) && at[word.length] == ' ')
            return true;
    return false;
}

void parse_triple(Parser *p, uint32_t numbers[3]) {
    for (unsigned i = 0; i < 3; i++) {
        lexer_expect(&p->lexer, i ? ',' : '(');
        numbers[i] = (uint32_t)lexer_unsigned(&p->lexer);
    }
    lexer_expect(&p->lexer, ')');
}

void parse_source_location(Parser *p, Location *location) {
    uint32_t numbers[3];
    parse_triple(p, numbers);
    if (numbers[0] > p->reader->module->source_files.count)
        reader_fail(p->reader, "there is no source file %u", numbers[0]);
    location->source_file = numbers[0];
    location->source_line = numbers[1];
    location->source_column = numbers[2];
}

/* What no kind of memory permits. Kinds that are not named have the default, which starts as none.
 */
static uint32_t parse_memory_effects(Parser *p) {
    static const Spelling effects[] = {{"none", ATTR_NO_READ | ATTR_NO_WRITE},
                                       {"read", ATTR_NO_WRITE},
                                       {"write", ATTR_NO_READ},
                                       {"readwrite", 0},
                                       {"", 0}};
    Lexer *lexer = &p->lexer;
    uint32_t flags = ATTR_NO_READ | ATTR_NO_WRITE;
    lexer_expect(lexer, '(');
    do {
        lexer_accept(lexer, TOKEN_LABEL);
        const Spelling *effect = lexer_accept_one_of(lexer, effects);
        if (!effect)
            lexer_expected(lexer, "none, read, write or readwrite");
        flags &= effect->value;
    } while (lexer_accept(lexer, ','));
    lexer_expect(lexer, ')');
    return flags;
}

static void parse_range(Parser *p, Annotation *annotation) {
    lexer_expect(&p->lexer, '(');
    const Constant *lower = parse_typed_constant(p);
    lexer_expect(&p->lexer, ',');
    const Constant *upper = parse_constant(p, lower->type);
    lexer_expect(&p->lexer, ')');
    if (lower->kind == CONSTANT_SCALAR && upper->kind == CONSTANT_SCALAR)
        annotation_set_range(annotation, lower->type->bits, lower->imm, upper->imm);
}

/* RESULTS, or RESULTS|INPUTS, as two bits each. */
static uint64_t parse_denormal_mode(Lexer *lexer) {
    static const Spelling kinds[] = {
        {"ieee", 0}, {"preservesign", 1}, {"positivezero", 2}, {"dynamic", 3}, {"", 0}};
    const Spelling *results = lexer_accept_one_of(lexer, kinds);
    const Spelling *inputs = lexer_accept(lexer, '|') ? lexer_accept_one_of(lexer, kinds) : results;
    if (!results || !inputs)
        lexer_expected(lexer, "ieee, preservesign, positivezero or dynamic");
    return results->value | inputs->value << 2;
}

/* (MODE), (float: MODE) or (MODE, float: MODE) */
static uint64_t parse_denormal_modes(Lexer *lexer) {
    lexer_expect(lexer, '(');
    uint64_t all = lexer->token.kind == TOKEN_LABEL ? 0 : parse_denormal_mode(lexer);
    lexer_accept(lexer, ',');
    uint64_t floats = str_is(lexer->token.text, "float") && lexer_accept(lexer, TOKEN_LABEL)
                          ? parse_denormal_mode(lexer)
                          : all;
    lexer_expect(lexer, ')');
    return all | floats << 4;
}

/* Before LLVM 12 it could be left to the typed pointer that has the attribute. */
static const Type *parse_attribute_type(Parser *p) {
    if (p->lexer.token.kind != '(' && p->pointee)
        return parser_pointee(p, reader_pointer_type(p->reader, SPACE_PRIVATE));
    lexer_expect(&p->lexer, '(');
    const Type *type = parse_type(p);
    lexer_expect(&p->lexer, ')');
    return type;
}

static void parse_attribute_value(Parser *p, Str word, uint32_t flag, AttributeSet *set) {
    Lexer *lexer = &p->lexer;
    Annotation *annotation = &set->annotation;
    ParamInfo *info = &annotation->info;
    info->flags |= flag;
    if (str_is(word, "align")) {
        bool is_enclosed = !lexer_accept(lexer, '=') && lexer_accept(lexer, '(');
        info->align = reader_alignment(p->reader, lexer_unsigned(lexer));
        if (is_enclosed)
            lexer_expect(lexer, ')');
    } else if ((flag & (ATTR_BYVAL | ATTR_BYREF | ATTR_SRET)) || str_is(word, "elementtype")) {
        info->pointee = parse_attribute_type(p);
        if (flag)
            reader_size_of(p->reader, info->pointee);
    } else if (str_is(word, "denormal_fpenv")) {
        attributes_add_denormals(p->reader, set, parse_denormal_modes(lexer));
    } else if (str_is(word, "memory")) {
        info->flags |= parse_memory_effects(p);
    } else if (str_is(word, "range")) {
        parse_range(p, annotation);
    } else if (!flag && lexer->token.kind == '(') {
        lexer_skip_group(lexer);
    } else if (!flag && lexer_accept(lexer, '=')) {
        lexer_unsigned(lexer);
    }
}

static bool parse_dump_attribute(Parser *p, Annotation *annotation) {
    if (lexer_accept_word(&p->lexer, "divergent"))
        return annotation->divergent = true;
    if (!lexer_accept_word(&p->lexer, "known"))
        return false;
    uint32_t known[3];
    parse_triple(p, known);
    annotation->high_zeros = (uint8_t)known[0];
    annotation->sign_bits = (uint8_t)known[1];
    annotation->low_zeros = (uint8_t)known[2];
    return true;
}

/* One that is newer than we are is skipped, unless it looks like a calling convention. On another
 * line than what it would describe, a word is rather the start of something else. */
static bool is_unknown_attribute(Parser *p, bool is_in_group) {
    enum { MOST_WARNINGS = 8 };
    const Lexer *lexer = &p->lexer;
    Str word = lexer->token.text;
    if (!is_in_group && (lexer->consumed < lexer->line_start || is_listed(other_words, word) ||
                         parser_operation(p) != OP_FORWARD))
        return false;
    bool is_convention = (word.length > 2 && !memcmp(word.at + word.length - 2, "cc", 2)) ||
                         str_starts_with(word, "amdgpu_") || str_starts_with(word, "ptx_") ||
                         str_starts_with(word, "x86_");
    if (is_convention || str_is(word, "inalloca") || str_is(word, "preallocated")) {
        lexer_blame(lexer, &lexer->token);
        reader_fail(p->reader, "the %s '%.*s' is not supported",
                    is_convention ? "calling convention" : "attribute", STR_ARG(word));
    }
    void **slot = str_map_slot(p->reader->temporary, &p->unknown_attributes, word);
    if (!*slot && p->unknown_attributes.table.count <= MOST_WARNINGS)
        warn(p->reader->context, "the attribute '%.*s' on line %u is unknown, and is ignored",
             STR_ARG(word), lexer->token.line);
    *slot = p;
    return true;
}

static unsigned current_attribute(Parser *p) {
    Keyword *keyword = parser_keyword(p);
    if (keyword->attribute == UNKNOWN_ROW) {
        Str word = p->lexer.token.text;
        const Spelling *row = spelling_find(attribute_spellings, word);
        keyword->attribute = (uint8_t)(row ? row - attribute_spellings
                                       : is_listed(other_attributes, word) ? OTHER_ROW
                                                                           : NO_ROW);
    }
    return keyword->attribute;
}

/* False if there is none. */
static bool parse_attribute(Parser *p, AttributeSet *set, bool is_in_group) {
    Lexer *lexer = &p->lexer;
    Str word = lexer->token.text;
    if (lexer_accept(lexer, TOKEN_STRING)) {
        attributes_add_string(p->reader, set, word,
                              lexer_accept(lexer, '=') ? lexer_string(lexer) : (Str){0});
        return true;
    }
    if (lexer->token.kind != TOKEN_WORD || parser_at_type(p))
        return false;
    if (p->reader->is_dump && parse_dump_attribute(p, &set->annotation))
        return true;
    unsigned row = current_attribute(p);
    if (row == NO_ROW && !is_unknown_attribute(p, is_in_group))
        return false;
    lexer_next(lexer);
    parse_attribute_value(p, word, row < OTHER_ROW ? attribute_spellings[row].value : 0, set);
    return true;
}

Annotation parse_annotation(Parser *p) {
    AttributeSet set = {0};
    while (parse_attribute(p, &set, false)) {
    }
    return set.annotation;
}

/* As in LLVM, a group that is not defined is empty. */
const Attributes *parse_attribute_group(Parser *p, Symbol *group) {
    if (group->attributes)
        return group->attributes;
    AttributeSet set = {0};
    if (group->source) {
        Lexer here = p->lexer;
        p->lexer = *group->source;
        lexer_expect(&p->lexer, '{');
        while (parse_attribute(p, &set, true)) {
        }
        if (p->lexer.token.kind != '}')
            lexer_expected(&p->lexer, "an attribute");
        p->lexer = here;
    }
    group->align = set.annotation.info.align;
    return group->attributes = attributes_finish(p->reader, &set);
}

static void merge(Parser *p, AttributeSet *set, const Attributes *attributes) {
    set->annotation.info.flags |= attributes->flags;
    for (uint32_t i = 0; i < attributes->count; i++)
        attributes_add_string(p->reader, set, attributes->strings[i].key,
                              attributes->strings[i].value);
}

/* Those that have just one group share it. */
const Attributes *parse_function_attributes(Parser *p, uint32_t *align) {
    Lexer *lexer = &p->lexer;
    AttributeSet set = {0};
    const Attributes *shared = NULL;
    for (;;) {
        if (lexer->token.kind == TOKEN_GROUP && lexer->token.is_numbered) {
            Symbol *group = parser_symbol(&p->groups, &lexer->token);
            if (shared)
                merge(p, &set, shared);
            shared = parse_attribute_group(p, group);
            *align = MAX(*align, group->align);
            lexer_next(lexer);
        } else if (!parse_attribute(p, &set, false)) {
            break;
        }
    }
    *align = MAX(*align, set.annotation.info.align);
    if (shared && !set.annotation.info.flags && !set.strings.count)
        return shared;
    if (shared)
        merge(p, &set, shared);
    return attributes_finish(p->reader, &set);
}

uint32_t parse_convention(Parser *p) {
    enum { LARGEST = 1023 };
    Lexer *lexer = &p->lexer;
    if (parser_at_type(p))
        return CONVENTION_C;
    const Spelling *named = lexer_accept_one_of(lexer, convention_spellings);
    Str word = lexer->token.text;
    uint64_t number = 0;
    if (named || lexer->token.kind != TOKEN_WORD || !str_consume(&word, "cc"))
        return named ? named->value : CONVENTION_C;
    if (word.length && !str_to_u64(word, &number))
        lexer_expected(lexer, "a calling convention");
    lexer_next(lexer);
    number = word.length ? number : lexer_unsigned(lexer);
    if (number > LARGEST)
        reader_fail(p->reader, "there is no such calling convention");
    return (uint32_t)number;
}
