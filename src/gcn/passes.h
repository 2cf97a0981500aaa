/* The passes of the GCN back end, in the order they run. Each may use the scratch arena. */
#ifndef WAVEC_GCN_PASSES_H
#define WAVEC_GCN_PASSES_H

#include "gcn/mir.h"

/* The arguments of a legal instruction that must be uniform, as a bit mask. */
uint32_t select_scalar_args(const Inst *inst);
/* Assigns banks and selects instructions. Blocks, lane edges and loops are already there, one for
 * each of the generic function's, in the same order; abi_begin_function has run. Afterwards every
 * instruction can be encoded, whatever registers its temporaries get. */
void select_instructions(MFunction *function);

void build_wave_cfg(MFunction *function);

/* The allocator of -O0. It chooses all registers and slots at once, or gives false and leaves the
 * function to the full one. After quick_assign, the code is as assign_registers leaves it. */
bool quick_choose(MFunction *function);
void quick_assign(MFunction *function);

/* Splits tuples whose parts die apart, drops dead code, and sets MFunction.liveness. */
void analyze_liveness(MFunction *function);
/* Reorders within blocks only. It leaves OPERAND_KILL stale. */
void schedule(MFunction *function);
void spill_registers(MFunction *function);
void assign_registers(MFunction *function);
/* Fails unless each source of the assigned code gets the value that it had before spilling. */
void check_allocation(MFunction *function);
/* Fills each block's `code`, with prologue and epilogue. Every edge has an explicit branch. */
void lower_to_code(MFunction *function);

/* Threads and drops jumps and empty blocks, and tidies the mask operations around them. The lane
 * edges are gone afterwards. Loops keep their header and the block before it, even if empty. */
void simplify_branches(MFunction *function);
void lower_memory_model(MFunction *function);
void pair_instructions(MFunction *function);
void insert_waits(MFunction *function);
void resolve_hazards(MFunction *function);

#endif
