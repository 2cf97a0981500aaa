/* The passes over the generic IR, in the order they run. Each may use function->scratch. */
#ifndef WAVEC_OPT_PASSES_H
#define WAVEC_OPT_PASSES_H

#include "ir/build.h"

/* Inlines what must be, optimizes what has been through no optimizer, and drops the internal
 * functions and variables that nothing uses: they leave Module.globals, which is numbered again. */
void inline_calls(Module *module);

/* All that adds source-level blocks or rewrites memory wholesale. Afterwards there is no switch,
 * memory or masked intrinsic, buffer pointer, or atomic that the processor lacks; allocas that can
 * be are values. */
void expand_operations(Function *function);
/* Arithmetic that needs loops or branches: wide division, frem, software floats. */
void expand_arithmetic(Function *function);
/* Its last step: makes the operands of these freezes safe to stand for them. Adds to the list. */
void define_frozen_values(Function *function, InstVec *frozen);

/* Afterwards the function is shaped, with dominators and loops known:
 *  - every block is reachable, at most one returns, and none ends in `unreachable`;
 *  - every cycle is a loop whose header has two predecessors, the preheader and then the latch,
 *    both ending in a jump;
 *  - blocks are in a topological order of the forward edges, each loop contiguous with its latch
 *    last, and so is what a block dominates within its loop. A return is last. */
void shape_cfg(Function *function);

/* Sets each access's `object`, and what can be proved of its flags and alignment. */
void analyze_memory(Function *function);

/* Sets FLAG_DIVERGENT and Loop.divergent_exit in a shaped function. */
void analyze_uniformity(Function *function);

/* To legal form (ir/legal_ops.def). Leaves the blocks alone. */
void legalize(Function *function);

/* Legal form to better legal form. If it changes edges, it ends with shape_cfg. */
void optimize(Function *function);

/* Makes the divergence bits final. Afterwards no edge is critical, and a value that is used beyond
 * a loop with a divergent exit goes through an OP_LOOP_EXIT, which follows its definition.
 * `scalar_args` gives the arguments that must be uniform, as a bit mask; a waterfall loop is built
 * around an instruction where they are not. */
void finish_cfg(Function *function, uint32_t (*scalar_args)(const Inst *inst));

#endif
