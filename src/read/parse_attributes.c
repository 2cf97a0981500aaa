/* The text of attributes and calling conventions. */
#include "read/parser.h"

/* LLVM's attributes beyond attribute_spellings. Most say nothing that we use. */
static const char other_attributes[] =
    "align alignstack allocalign allockind allocptr allocsize argmemonly builtin captures cold "
    "coro_elide_safe coro_only_destroy_when_complete dead_on_return dead_on_unwind dereferenceable "
    "dereferenceable_or_null disable_sanitizer_instrumentation elementtype fn_ret_thunk_extern hot "
    "hybrid_patchable immarg inaccessiblemem_or_argmemonly inaccessiblememonly initializes "
    "inlinehint jumptable memory mustprogress nest nobuiltin nocallback nocapture nocf_check "
    "nocreateundeforpoison nodivergencesource noduplicate noext nofpclass nofree noimplicitfloat "
    "nomerge nonlazybind noprofile noredzone nosanitize_bounds nosanitize_coverage nosync noundef "
    "nounwind null_pointer_is_valid optdebug optforfuzzing presplitcoroutine range returned "
    "returns_twice safestack sanitize_address sanitize_alloc_token sanitize_hwaddress "
    "sanitize_memory sanitize_memtag sanitize_numerical_stability sanitize_realtime "
    "sanitize_realtime_blocking sanitize_thread sanitize_type shadowcallstack skipprofile "
    "speculatable speculative_load_hardening ssp sspreq sspstrong swiftasync swifterror swiftself "
    "uwtable vscale_range willreturn writable";

static const Spelling no_flag = {"", 0};

void parser_learn_attributes(Parser *p) {
    Arena *arena = p->reader->temporary;
    for (const Spelling *row = attribute_spellings; row->word[0]; row++)
        *str_map_slot(arena, &p->attributes, str_of(row->word)) = (void *)row;
    for (Str rest = str_of(other_attributes); rest.length;)
        *str_map_slot(arena, &p->attributes, str_split(&rest, ' ')) = (void *)&no_flag;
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

static void parse_attribute_value(Parser *p, Str word, uint32_t flag, Annotation *annotation) {
    Lexer *lexer = &p->lexer;
    ParamInfo *info = &annotation->info;
    info->flags |= flag;
    if (str_is(word, "align")) {
        bool is_enclosed = !lexer_accept(lexer, '=') && lexer_accept(lexer, '(');
        info->align = reader_alignment(p->reader, lexer_unsigned(lexer));
        if (is_enclosed)
            lexer_expect(lexer, ')');
    } else if ((flag & (ATTR_BYVAL | ATTR_BYREF | ATTR_SRET)) || str_is(word, "elementtype")) {
        lexer_expect(lexer, '(');
        info->pointee = parse_type(p);
        if (flag)
            reader_size_of(p->reader, info->pointee);
        lexer_expect(lexer, ')');
    } else if (str_is(word, "memory")) {
        info->flags |= parse_memory_effects(p);
    } else if (str_is(word, "range")) {
        parse_range(p, annotation);
    } else if (!flag && lexer->token.kind == '(') {
        lexer_skip_group(lexer);
    } else if (str_is(word, "alignstack") && lexer_accept(lexer, '=')) {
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

/* False if there is none. */
static bool parse_attribute(Parser *p, AttributeSet *set) {
    Lexer *lexer = &p->lexer;
    Str word = lexer->token.text;
    if (lexer_accept(lexer, TOKEN_STRING)) {
        attributes_add_string(p->reader, set, word,
                              lexer_accept(lexer, '=') ? lexer_string(lexer) : (Str){0});
        return true;
    }
    const Spelling *row =
        lexer->token.kind == TOKEN_WORD ? str_map_get(&p->attributes, word) : NULL;
    if (!row)
        return p->reader->is_dump && parse_dump_attribute(p, &set->annotation);
    lexer_next(lexer);
    parse_attribute_value(p, word, row->value, &set->annotation);
    return true;
}

Annotation parse_annotation(Parser *p) {
    AttributeSet set = {0};
    while (parse_attribute(p, &set)) {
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
        while (parse_attribute(p, &set)) {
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
        } else if (!parse_attribute(p, &set)) {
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
