/* Shrinks a case by editing the lines of the generator's regular text. An edit may well give
 * nonsense: the reader or the interpreter then refuses it, and it is dropped. */
#include "case.h"

typedef VEC(Str) Lines;

typedef struct Shrinker {
    Arena *arena, *scratch;
    const Harness *harness;
    Settings *settings;
    Outcome *outcome;
    Lines lines;
    bool progressed;
} Shrinker;

/* ---- Lines and names ---- */

static size_t find(Str text, const char *part) {
    size_t at = 0;
    while (at < text.length && !str_starts_with((Str){text.at + at, text.length - at}, part))
        at++;
    return at;
}

static bool contains(Str text, const char *part) {
    return find(text, part) < text.length;
}

static Str after(Str text, size_t count) {
    return (Str){text.at + MIN(count, text.length), text.length - MIN(count, text.length)};
}

/* The next local or global name, which is taken off with all before it; empty at the end. */
static Str next_name(Str *text) {
    while (text->length && *text->at != '%' && *text->at != '@')
        *text = after(*text, 1);
    Str name = {text->at, text->length > 0};
    while (name.length < text->length && !strchr(" ,()]", name.at[name.length]))
        name.length++;
    *text = after(*text, name.length);
    return name;
}

static Str defined_name(Str line) {
    bool defines = str_starts_with(line, "  %") || str_starts_with(line, "@");
    return defines ? next_name(&line) : (Str){0};
}

static bool is_label(Str line) {
    return line.length && line.at[line.length - 1] == ':';
}

static bool names_label(Str name, Str label) {
    return name.length == label.length && !memcmp(name.at + 1, label.at, label.length - 1);
}

static bool is_terminator(Str line) {
    return str_starts_with(line, "  br ") || str_starts_with(line, "  switch ") ||
           str_starts_with(line, "  ret ");
}

static Lines split(Arena *arena, Str text) {
    Lines lines = {0};
    while (text.length)
        vec_push(arena, &lines, str_split(&text, '\n'));
    return lines;
}

static Str join(Arena *arena, const Lines *lines) {
    Buffer text = {.arena = arena};
    for (uint32_t i = 0; i < lines->count; i++) {
        buffer_str(&text, lines->at[i]);
        buffer_bytes(&text, "\n", lines->at[i].length > 0);
    }
    return (Str){text.at, text.length};
}

/* The lines of a function's body. */
typedef struct Span {
    uint32_t begin, end;
} Span;

static Span function_around(const Lines *lines, uint32_t line) {
    Span span = {line, line};
    while (span.begin && !str_starts_with(lines->at[span.begin - 1], "define"))
        span.begin--;
    while (span.end < lines->count && !str_is(lines->at[span.end], "}"))
        span.end++;
    return span;
}

static void substitute(Arena *arena, Lines *lines, Span span, Str name, Str replacement) {
    for (uint32_t i = span.begin; i < span.end; i++) {
        Str rest = lines->at[i];
        for (Str found; (found = next_name(&rest)).length;) {
            if (!str_equal(found, name))
                continue;
            Str before = {lines->at[i].at, (size_t)(found.at - lines->at[i].at)};
            lines->at[i] = str_format(arena, "%.*s%.*s%.*s", STR_ARG(before), STR_ARG(replacement),
                                      STR_ARG(rest));
            rest = after(lines->at[i], before.length + replacement.length);
        }
    }
}

/* ---- Tidying: what no edit should leave behind ---- */

typedef struct Chunk {
    uint32_t label, terminator;
    bool is_reached;
} Chunk;

typedef VEC(Chunk) Chunks;

static unsigned count_edges(const Lines *lines, const Chunk *from, Str label) {
    unsigned count = 0;
    Str rest = lines->at[from->terminator];
    for (Str name; (name = next_name(&rest)).length;)
        count += names_label(name, label);
    return count;
}

/* Gives it one entry for each edge that is left. */
static Str repair_phi(Arena *arena, const Lines *lines, const Chunks *chunks, Str label, Str phi) {
    Buffer text = {.arena = arena};
    size_t head = find(phi, " [ ");
    buffer_str(&text, (Str){phi.at, head});
    for (uint32_t c = 0; c < chunks->count; c++) {
        const Chunk *from = &chunks->at[c];
        unsigned edges = from->is_reached ? count_edges(lines, from, label) : 0;
        for (Str rest = after(phi, head); edges && rest.length;) {
            rest = after(rest, find(rest, " [ "));
            Str entry = {rest.at, MIN(find(rest, " ]") + 2, rest.length)};
            rest = after(rest, entry.length);
            Str source = after(entry, find(entry, ", %b"));
            for (bool fits = names_label(next_name(&source), lines->at[from->label]); fits && edges;
                 edges--)
                buffer_printf(&text, "%s%.*s", text.length > head ? "," : "", STR_ARG(entry));
        }
    }
    return (Str){text.at, text.length};
}

static void drop_unreachable(Arena *arena, Lines *lines, Span span) {
    Chunks chunks = {0};
    for (uint32_t i = span.begin; i < span.end; i++) {
        if (is_label(lines->at[i]))
            vec_push(arena, &chunks, (Chunk){i, i, !chunks.count});
        else if (chunks.count && is_terminator(lines->at[i]))
            vec_last(&chunks).terminator = i;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t to = 0; to < chunks.count; to++)
            for (uint32_t from = 0; from < chunks.count && !chunks.at[to].is_reached; from++)
                if (chunks.at[from].is_reached &&
                    count_edges(lines, &chunks.at[from], lines->at[chunks.at[to].label]))
                    changed = chunks.at[to].is_reached = true;
    }
    for (uint32_t c = 0; c < chunks.count; c++) {
        Chunk chunk = chunks.at[c];
        for (uint32_t i = chunk.label; i <= chunk.terminator; i++) {
            if (!chunk.is_reached)
                lines->at[i].length = 0;
            else if (contains(lines->at[i], " = phi "))
                lines->at[i] =
                    repair_phi(arena, lines, &chunks, lines->at[chunk.label], lines->at[i]);
        }
    }
}

static bool has_effect(Str line) {
    return !defined_name(line).length || contains(line, "atomicrmw") || contains(line, "cmpxchg") ||
           (contains(line, "call ") && !contains(line, "@llvm."));
}

static void drop_unused(Arena *arena, Lines *lines, Span span) {
    StrMap used = {0};
    bool *is_live = NEW_ARRAY(arena, bool, lines->count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = span.end; i-- > span.begin;) {
            Str rest = lines->at[i];
            if (is_live[i] || (!has_effect(rest) && !str_map_get(&used, defined_name(rest))))
                continue;
            changed = is_live[i] = true;
            for (Str name; (name = next_name(&rest)).length;)
                *str_map_slot(arena, &used, name) = lines;
        }
    }
    for (uint32_t i = span.begin; i < span.end; i++)
        lines->at[i].length = is_live[i] ? lines->at[i].length : 0;
}

/* ---- Edits ---- */

static Lines draft(Shrinker *s) {
    Lines copy = s->lines;
    arena_reset(s->scratch);
    copy.at = arena_copy(s->scratch, copy.at, copy.count * sizeof(Str));
    return copy;
}

static bool still_fails(Shrinker *s, const Settings *settings, Str text) {
    Outcome outcome;
    check_case_apart(s->harness, settings, text, &outcome);
    if (!outcomes_match(&outcome, s->outcome))
        return false;
    *s->outcome = outcome;
    return s->progressed = true;
}

/* Lines that go become empty, so that the others keep their places. */
static bool attempt(Shrinker *s, Lines *lines, uint32_t edited) {
    if (str_starts_with(s->lines.at[edited], "  "))
        drop_unused(s->scratch, lines, function_around(lines, edited));
    if (!still_fails(s, s->settings, join(s->scratch, lines)))
        return false;
    for (uint32_t i = 0; i < lines->count; i++)
        if (lines->at[i].at != s->lines.at[i].at || !lines->at[i].length)
            s->lines.at[i] = str_copy(s->arena, lines->at[i]);
    return true;
}

static bool is_removable(Str line) {
    return str_starts_with(line, "  ") && !is_terminator(line) && has_effect(line) &&
           (!defined_name(line).length || contains(line, "atomicrmw"));
}

/* Runs of statements with effects, from long to short. */
static void remove_effects(Shrinker *s) {
    for (unsigned run = 27; run; run /= 3) {
        for (uint32_t i = s->lines.count; i;) {
            Lines lines = draft(s);
            uint32_t last = 0;
            for (unsigned taken = 0;
                 i && taken < run && !(last && str_starts_with(lines.at[i], "define"));) {
                if (is_removable(lines.at[--i])) {
                    lines.at[last = i].length = 0;
                    taken++;
                }
            }
            if (last)
                attempt(s, &lines, last);
        }
    }
}

static void straighten(Shrinker *s, uint32_t line) {
    Str rest = s->lines.at[line];
    if (!is_terminator(rest) || str_starts_with(rest, "  br label"))
        return;
    while ((rest = after(rest, find(rest, "label %"))).length) {
        Str target = next_name(&rest);
        Lines lines = draft(s);
        lines.at[line] = str_format(s->scratch, "  br label %.*s", STR_ARG(target));
        drop_unreachable(s->scratch, &lines, function_around(&lines, line));
        if (attempt(s, &lines, line))
            return;
    }
}

static bool replace_value(Shrinker *s, uint32_t line, Str replacement) {
    Lines lines = draft(s);
    Str name = defined_name(lines.at[line]);
    lines.at[line].length = 0;
    substitute(s->scratch, &lines, function_around(&lines, line), name, replacement);
    return attempt(s, &lines, line);
}

static void simplify_value(Shrinker *s, uint32_t line) {
    Str rest = s->lines.at[line];
    if (!str_starts_with(rest, "  %"))
        return;
    Str name = next_name(&rest);
    if (replace_value(s, line, STR("zeroinitializer")))
        return;
    for (Str operand; (operand = next_name(&rest)).length;)
        if (operand.at[1] != 'b' && !str_starts_with(operand, "@llvm") &&
            !str_equal(operand, name) && replace_value(s, line, operand))
            return;
    if (!replace_value(s, line, STR("1")))
        replace_value(s, line, STR("%item"));
}

/* Joins a block to the one above it, if that jumps to it. */
static void merge_blocks(Shrinker *s, uint32_t line) {
    if (!is_label(s->lines.at[line]))
        return;
    Lines lines = draft(s);
    uint32_t jump = line - 1;
    while (jump && !lines.at[jump].length)
        jump--;
    Str rest = lines.at[jump];
    Str name = next_name(&rest);
    if (!str_starts_with(lines.at[jump], "  br label") || !names_label(name, lines.at[line]))
        return;
    uint32_t label = jump;
    while (label && !is_label(lines.at[label]))
        label--;
    Span span = function_around(&lines, line);
    lines.at[jump].length = lines.at[line].length = 0;
    for (uint32_t i = span.begin; i < span.end; i++)
        if (count_edges(&lines, &(Chunk){.terminator = i}, s->lines.at[line]) &&
            is_terminator(lines.at[i]))
            return;
    substitute(
        s->scratch, &lines, span, name,
        str_format(s->scratch, "%%%.*s", (int)lines.at[label].length - 1, lines.at[label].at));
    attempt(s, &lines, jump);
}

static void remove_global(Shrinker *s, uint32_t line) {
    bool is_function = str_starts_with(s->lines.at[line], "define");
    if (!is_function && !str_starts_with(s->lines.at[line], "@"))
        return;
    Lines lines = draft(s);
    uint32_t last = is_function ? function_around(&lines, line).end : line;
    for (uint32_t i = line; i <= last && i < lines.count; i++)
        lines.at[i].length = 0;
    attempt(s, &lines, line);
}

static void try_setting(Shrinker *s, unsigned *setting, unsigned value) {
    unsigned old = *setting;
    *setting = value;
    if (old == value || !still_fails(s, s->settings, join(s->scratch, &s->lines)))
        *setting = old;
}

static void simplify_settings(Shrinker *s) {
    Settings *settings = s->settings;
    try_setting(s, &settings->groups, 1);
    try_setting(s, &settings->sgprs, 0);
    try_setting(s, &settings->vgprs, 0);
    try_setting(s, &settings->level, 0);
    for (unsigned block = 1; block < settings->block; block *= 4)
        try_setting(s, &settings->block, block);
}

Str shrink_case(Arena *arena, const Harness *harness, Settings *settings, Str kernel,
                Outcome *outcome) {
    static void (*const edits[])(Shrinker *, uint32_t) = {straighten, remove_global, simplify_value,
                                                          merge_blocks};
    Shrinker s = {arena,   arena_create(arena->context), harness, settings,
                  outcome, split(arena, kernel),         true};
    while (s.progressed) {
        s.progressed = false;
        simplify_settings(&s);
        remove_effects(&s);
        for (size_t e = 0; e < COUNT_OF(edits); e++)
            for (uint32_t line = s.lines.count; line--;)
                edits[e](&s, line);
    }
    return join(arena, &s.lines);
}
