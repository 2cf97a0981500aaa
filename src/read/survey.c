/* The first reading of LLVM text, which sees only the tokens outside all brackets. */
#include "read/parser.h"

typedef struct Findings {
    Token triple, layout;
    bool has_typed_pointers, has_old_intrinsics;
} Findings;

/* Without a data layout, typed pointers number the spaces as in LLVM 3.5 unless something is later
 * than that. An old intrinsic outweighs the later conventions and intrinsics, which came first. */
static Numbering guess_numbering(Reader *reader, Str input, bool has_old_intrinsics) {
    for (Lexer lexer = lexer_start(reader, input); lexer.token.kind; lexer_next(&lexer)) {
        Str text = lexer.token.text;
        bool is_later = lexer.token.kind == TOKEN_WORD ? str_starts_with(text, "amdgpu_")
                                                       : lexer.token.kind == TOKEN_GLOBAL &&
                                                             str_starts_with(text, "llvm.amdgcn.");
        if ((is_later && !has_old_intrinsics) || lexer_at_word(&lexer, "ptr"))
            return NUMBERING_TODAY;
        if (lexer_accept_word(&lexer, "addrspace") && lexer_accept(&lexer, '(') &&
            str_is(lexer.token.text, "5"))
            return NUMBERING_TODAY;
    }
    return NUMBERING_PRIVATE_0;
}

/* The lexer is past the token. */
static void note(Parser *p, const Token *token, Findings *findings) {
    Lexer *lexer = &p->lexer;
    Symbol *defined = NULL;
    if (token->kind == TOKEN_GROUP && lexer_accept(lexer, '=')) {
        defined = parser_symbol(&p->groups, token);
    } else if (token->kind == TOKEN_LOCAL && lexer_accept(lexer, '=')) {
        defined = lexer_accept_word(lexer, "type") ? parser_define(p, &p->types, token) : NULL;
    } else if (token->kind == TOKEN_GLOBAL) {
        findings->has_old_intrinsics |=
            str_starts_with(token->text, "llvm.SI.") || str_starts_with(token->text, "llvm.AMD");
    } else if (token->kind == TOKEN_WORD && lexer->token.kind == '=') {
        lexer_next(lexer);
        if (str_is(token->text, "triple"))
            findings->triple = lexer->token;
        else if (str_is(token->text, "datalayout"))
            findings->layout = lexer->token;
    }
    findings->has_typed_pointers |= token->kind == '*';
    if (defined)
        defined->source = arena_copy(p->reader->temporary, lexer, sizeof *lexer);
}

GroupVec parser_survey(Parser *p, Str input) {
    Reader *reader = p->reader;
    Lexer *lexer = &p->lexer;
    Findings findings = {0};
    GroupVec groups = {0};
    for (*lexer = lexer_start(reader, input); lexer->token.kind;) {
        Token token = lexer->token;
        if (token.kind != '{' && token.kind != '(' && token.kind != '[') {
            lexer_next(lexer);
            note(p, &token, &findings);
            continue;
        }
        bool is_node = token.text.at > input.at && token.text.at[-1] == '!';
        lexer_skip_group(lexer);
        if (token.kind == '{' && !is_node)
            vec_push(reader->temporary, &groups, (Group){token.text.at, *lexer});
    }
    bool is_typed = (findings.has_typed_pointers || lexer->has_skipped_star) && !reader->is_dump;
    lexer_blame(lexer, &findings.triple);
    format_set_triple(reader,
                      findings.triple.kind == TOKEN_STRING ? findings.triple.text : (Str){0});
    lexer_blame(lexer, &findings.layout);
    if (findings.layout.text.length)
        reader->numbering = (uint8_t)older_numbering(reader, findings.layout.text, is_typed);
    else if (is_typed)
        reader->numbering = (uint8_t)guess_numbering(reader, input, findings.has_old_intrinsics);
    return groups;
}
