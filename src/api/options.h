/* The compiler's options, one table for the library and the command line. */
#ifndef WAVEC_API_OPTIONS_H
#define WAVEC_API_OPTIONS_H

#include "api/objects.h"
#include "api/pipeline.h"

/* The order of each enum is that of the option's words. */
typedef enum OutputType { OUTPUT_ASM, OUTPUT_OBJ, OUTPUT_HSACO, OUTPUT_NULL } OutputType;
typedef enum Language { LANGUAGE_IR, LANGUAGE_ASSEMBLER } Language;
typedef enum StatsFormat { STATS_NONE, STATS_TEXT, STATS_JSON } StatsFormat;
typedef enum Contraction { CONTRACT_ON, CONTRACT_OFF, CONTRACT_FAST } Contraction;

enum { OLDEST_CODE_OBJECT = 4, NEWEST_CODE_OBJECT = 6 };

typedef struct Choices {
    Str triple, arch, cpu, features;
    Str denormals, denormals_f32;
    unsigned output_type, language, stats, contraction;
    bool disassemble, report, report_sources, inline_all;
    Options options;
    PipelineRequest request;
} Choices;

typedef enum OptionKind {
    OPTION_TEXT,
    OPTION_LIST,
    OPTION_SWITCH,
    OPTION_NUMBER,
    OPTION_WORD,       /* one of those in `value`, as its index */
    OPTION_WORD_TEXT,  /* likewise, as text */
    OPTION_NO_EFFECT,  /* what it asks for holds anyway */
    OPTION_NOT_APPLIED /* one of llc's, which gets a warning */
} OptionKind;

typedef struct Option {
    const char *name;
    const char *value; /* how the help shows it; NULL if it needs none */
    OptionKind kind;
    uint16_t offset; /* in Choices */
    uint16_t least, most;
    const char *help; /* NULL if the help leaves it out */
} Option;

/* NULL past the last. */
const Option *option_at(size_t index);
/* NULL if there is none; a misspelling of ours does not pass as a tuning flag of llc. */
const Option *option_find(Str name);

/* The search for the name that a user meant. Start with all zeros but `typed`. */
typedef struct Suggestion {
    Str typed;
    const char *name; /* NULL while none is close */
    unsigned distance;
} Suggestion;

void suggestion_consider(Suggestion *suggestion, const char *name);
Suggestion option_suggest(Str typed);

/* Fails on an unknown name or a bad value. `settings` may be NULL. */
Choices options_read(Arena *arena, const wavec_options *settings);
/* Gives the module's functions what the options say of float arithmetic and inlining. */
void options_apply_to_functions(Module *module, const Choices *choices);

#endif
