/* The generator's state. A function has a fixed set of variables, which statements assign and
 * which become phis at joins; in the end all of them reach the output. Every operation is guarded
 * so that its result is defined. */
#ifndef RANDOM_KERNELS_GENERATOR_H
#define RANDOM_KERNELS_GENERATOR_H

#include "case.h"

/* Each program uses a random subset, which makes rare combinations common. */
#define FEATURES(X)                                                                                \
    X(BRANCHES, "branches")                                                                        \
    X(LOOPS, "loops")                                                                              \
    X(SWITCHES, "switches")                                                                        \
    X(IRREDUCIBLE, "irreducible")                                                                  \
    X(EXITS, "exits")                                                                              \
    X(NARROW, "narrow")                                                                            \
    X(WIDE, "wide")                                                                                \
    X(ODD, "odd")                                                                                  \
    X(FLOATS, "floats")                                                                            \
    X(VECTORS, "vectors")                                                                          \
    X(DIVISION, "division")                                                                        \
    X(INTRINSICS, "intrinsics")                                                                    \
    X(PRIVATE, "private")                                                                          \
    X(LDS, "lds")                                                                                  \
    X(FLAT, "flat")                                                                                \
    X(BUFFERS, "buffers")                                                                          \
    X(COPIES, "copies")                                                                            \
    X(ATOMICS, "atomics")                                                                          \
    X(LANES, "lanes")                                                                              \
    X(CALLS, "calls")                                                                              \
    X(PRESSURE, "pressure")

typedef enum Use {
#define X(name, text) USE_##name,
    FEATURES(X)
#undef X
        USE_COUNT
} Use;

enum { MOST_VARIABLES = 64, MOST_TYPES = 8, MOST_AREAS = 8, AREA_BYTES = 64 };

typedef struct Value {
    const Type *type;
    const char *text;
    bool is_uniform; /* likely to be; only a hint */
} Value;

typedef VEC(Value) ValueVec;

/* Memory that is initialized, and that no other work-item writes. */
typedef struct Area {
    Value base;
    uint32_t size;
    const Type *element; /* of all accesses, or NULL for any */
    bool is_writable, takes_atomics;
} Area;

typedef struct Edge {
    unsigned from;
    Value variables[];
} Edge;

typedef struct Label {
    unsigned number;
    VEC(const Edge *) edges;
    uint64_t phis; /* a set of variables */
    Value *phi_values;
    Buffer text;
} Label;

#define BYVAL "byval([64 x i8]) align 16"

typedef struct Callee {
    const Type *type;
    bool copies;             /* its pointer parameter is byval */
    const char *name, *twin; /* the twin has the same type, or is NULL */
} Callee;

/* What holds at the place where code is being added. */
typedef struct Region {
    uint64_t writable; /* the variables that may be assigned */
    unsigned depth;
    bool all_arrive; /* every work-item of the group does, so there may be a barrier */
    bool converges;  /* the set of active lanes is beyond doubt */
    Label *next_round, *exits[2];
    Value round; /* of the innermost loop: 0 to 3 */
} Region;

typedef struct Generator {
    Arena *arena;
    TypeTable types;
    WordMap type_names;
    uint64_t random;
    Settings *settings;
    Target target;
    unsigned features;
    const Type *palette[MOST_TYPES];
    unsigned palette_count;
    VEC(Callee) callees;
    bool flushes; /* float denormals, which the program then removes itself */
    bool has_barriers, has_ticket, has_own_area;
    Buffer module;

    /* Of the current function. */
    const Type *result; /* NULL in the kernel */
    VEC(Label *) labels;
    Label *label;
    unsigned names, label_count;
    int fuel; /* statements */
    Value variables[MOST_VARIABLES];
    unsigned variable_count;
    uint64_t uniform_variables;
    ValueVec pool; /* other values that dominate this place */
    Area areas[MOST_AREAS];
    unsigned area_count;
    Value item, out, shared;
    Region region;
    bool wants_uniform;
} Generator;

static inline unsigned below(Generator *g, uint64_t limit) {
    return random_under(&g->random, limit);
}

static inline bool one_in(Generator *g, unsigned odds) {
    return !below(g, odds);
}

static inline bool has(const Generator *g, Use feature) {
    return g->features >> feature & 1;
}

/* It has no flat, buffer or cross-lane operations, no 64-bit atomics, no indirect calls and no
 * denormal floats, and its private memory is in registers. */
static inline bool for_vliw(const Generator *g) {
    return target_has(&g->target, FEATURE_VLIW);
}

#define ANY_OF(g, array) ((array)[below(g, COUNT_OF(array))])

/* ---- expressions.c ---- */

/* In `format`, $t is a Type, $v a Value, $w a Value after its type, $s a string and $u an
 * unsigned. A line with a type is an instruction with that result. */
Value emit(Generator *g, const Type *type, const char *format, ...);
void append_text(Generator *g, Buffer *out, const char *format, ...);
const Type *shaped_like(Generator *g, const Type *element, const Type *shape);
Value number(Generator *g, const Type *type, uint64_t value);
Value binary(Generator *g, const char *op, Value a, Value b);
Value binary_number(Generator *g, const char *op, Value a, uint64_t b);
Value convert(Generator *g, Value value, const Type *type);
Value without_nans(Generator *g, Value value);
/* A value that depends on both, of the type of the first. */
Value blend(Generator *g, Value a, Value b);
Value expression(Generator *g, const Type *type, unsigned depth);
Value condition(Generator *g);
/* An i32 below `limit`. */
Value small_index(Generator *g, unsigned limit);
const Type *any_type(Generator *g);

/* ---- effects.c ---- */

void assign(Generator *g, Value value);
void output(Generator *g, Value value);
void add_kernel_areas(Generator *g);
void add_private_area(Generator *g);
Value load_input(Generator *g, const Type *type);
/* A pointer to `size` bytes that can be written, aligned to 16; without a type if there is none. */
Value writable_pointer(Generator *g, unsigned size, bool is_flat);
/* Loads or stores a value of at most 16 bytes. */
void access_at(Generator *g, Value pointer);
/* A statement without control flow. */
void simple_statement(Generator *g);

#endif
