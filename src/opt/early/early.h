/* The optimizer for IR that has been through no other. It works on the generic IR, while calls are
 * inlined, and does only what the passes over legal form cannot: it turns memory into values, and
 * removes control flow that constants decide. */
#ifndef WAVEC_OPT_EARLY_EARLY_H
#define WAVEC_OPT_EARLY_EARLY_H

#include "ir/build.h"

/* Whether a function keeps scalars in allocas, as only unoptimized IR does. Costs a few steps
 * unless it starts with small allocas. */
bool early_has_stack_variables(Function *function);
/* Whether it jumps through empty blocks, which no optimizer leaves. Costs a step for each block. */
bool early_has_idle_blocks(const Function *function);

/* All the steps below, for a bounded number of rounds. It resets function->scratch. */
void early_optimize(Function *function);

/* Each step needs analyzed blocks (ir/cfg.h), leaves them so, and says whether it changed much. */

/* Folds and numbers values, forwards stores to loads and removes dead code. */
bool early_sweep(Function *function);
/* Joins straight lines of blocks, and bypasses empty ones. */
void early_join_blocks(Function *function);
/* Turns branches with short arms into selects. */
bool early_form_selects(Function *function);
/* Sends an edge past a branch that it decides. May leave new allocas to be promoted. */
bool early_thread_branches(Function *function);
/* Unrolls small loops with a constant count, at the cost of `budget` instructions. */
bool early_unroll(Function *function, uint32_t *budget);

/* ---- fold.c ---- */

enum { EARLY_MAX_ARGS = 3 };

/* The instruction's value if it had these arguments, which are constants or NULL; or NULL. */
Inst *early_evaluate(Function *function, const Inst *inst, Inst *const *args);
/* A simpler value than the instruction, which it may also change in place; or NULL. */
Inst *early_fold(Function *function, Inst *inst);
/* The successor that a branch or a switch takes on this constant. */
uint32_t early_taken_successor(const Inst *terminator, const Inst *constant);

/* A pointer as a constant offset from another, and the object that it lies in, as far as that
 * shows.
 */
typedef struct Place {
    const Inst *base, *object;
    int64_t offset;
} Place;

Place early_place(const Inst *pointer);

/* selects.c: like early_fold, for an instruction with at least two arguments. */
Inst *early_fold_selects(Function *function, Inst *inst);

/* ---- forward.c ---- */

typedef struct Forwarder Forwarder;

Forwarder *forwarder_create(Function *function);
/* The blocks are to be entered in order, and their instructions seen in order. */
void forwarder_enter(Forwarder *forwarder, const Block *block);
/* For any instruction that touches memory. Gives the value of a load, if that is known. */
Inst *forwarder_see(Forwarder *forwarder, Inst *inst);

/* ---- branches.c ---- */

/* Makes the block jump to this one of its successors. */
void early_keep_successor(Function *function, Block *block, uint32_t kept);

#endif
