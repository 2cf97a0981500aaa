/* The passes of each back end, in their order. */
#ifndef WAVEC_API_PASSES_H
#define WAVEC_API_PASSES_H

#include "gcn/mir.h"
#include "r600/r600.h"

enum {
    OPTIONAL = 1,    /* an optimization: -O0 skips it */
    LEGAL = 2,       /* leaves legal form */
    NEEDS_SHAPE = 4, /* these say what must run first when the pass runs alone on a dump */
    NEEDS_ABI = 8,
    NEEDS_PREVIOUS = 16,
    NOT_QUICK = 32 /* has nothing to do where the quick allocator has succeeded */
};

typedef struct Pass {
    const char *name;
    const char *alias; /* the name of the matching stage of LLVM's GlobalISel */
    void (*generic)(Function *function);
    void (*machine)(MFunction *function);
    void (*vliw)(R600Function *function);
    uint8_t flags;
    uint8_t stage; /* MirStage that a machine pass leaves */
} Pass;

/* The first two work on the whole module. Then each function goes through all the rest. */
enum { PASS_READ, PASS_INLINE, FIRST_FUNCTION_PASS, MOST_PASSES = 63 };

typedef struct PassTable {
    const Pass *at;
    unsigned count;
} PassTable;

PassTable passes_for(const Target *target);

#endif
