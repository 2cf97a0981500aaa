/* The handlers that intrinsics.def names. Each selects the current instruction. */
#ifndef WAVEC_GCN_SELECT_INTRINSICS_H
#define WAVEC_GCN_SELECT_INTRINSICS_H

#include "gcn/select/memory.h"
#include "gcn/select/shaders.h"

/* clang-format off */
#define INTRINSIC_HANDLERS(X)                                                                      \
    /* arithmetic.c */                                                                             \
    X(plain) X(either_width) X(from_fp8) X(to_fp8) X(signed_dot) X(mixed_dot)                      \
    X(convert) X(scaled) X(block_scaled) X(unsigned_fp8) X(truth_table) X(tanh)                    \
    /* matrices.c */                                                                               \
    X(mfma) X(smfmac) X(wmma) X(wmma_tied) X(wmma_signed) X(wmma_signed_reusing) X(wmma_negating)  \
    X(wmma_small) X(wmma_formats) X(wmma_scaled) X(swmmac) X(swmmac_signed)                        \
    X(swmmac_signed_reusing)                                                                       \
    /* lanes.c */                                                                                  \
    X(read_lane) X(write_lane) X(ballot) X(inverse_ballot) X(quad_vote) X(dpp) X(dpp8)             \
    X(permlane) X(permlane_groups) X(permlane64) X(swizzle) X(permute) X(swap_rows)                \
    /* barriers.c */                                                                               \
    X(barrier) X(barrier_signal) X(barrier_wait) X(barrier_state) X(named_barrier)                 \
    X(barrier_leave) X(schedule_hint)                                                              \
    /* state.c */                                                                                  \
    X(control) X(wait_for_export) X(sleep_for) X(trap) X(cycle_counter) X(steady_counter)          \
    X(program_counter) X(read_register) X(write_register)                                          \
    X(setreg) X(get_rounding) X(set_rounding) X(get_environment) X(set_environment)                \
    X(append) X(ordered_count) X(wave_sync) X(wave_number)                                         \
    X(scratch_base)                                                                                \
    /* buffers.c */                                                                                \
    X(buffer_load) X(buffer_store) X(buffer_atomic) X(buffer_to_lds) X(global_to_lds)              \
    X(scalar_buffer_load)                                                                          \
    /* transfers.c */                                                                              \
    X(plain_access) X(hinted_access) X(returning_atomic) X(cooperative_atomic) X(async_copy)       \
    X(tensor_copy) X(scalar_prefetch)                                                              \
    SHADER_HANDLERS(X)
/* clang-format on */

#define DECLARE_HANDLER(name) void intrinsic_##name(Selector *s, unsigned op);
INTRINSIC_HANDLERS(DECLARE_HANDLER)
#undef DECLARE_HANDLER

/* What follows the text of the operation in the name of the current intrinsic, after a dot. */
Str intrinsic_suffix(const Selector *s);
/* Removes a dotted word, or several, from the start of a name if they are there. */
bool intrinsic_consume(Str *name, const char *words);
/* The string in a metadata argument, or an empty one. */
Str intrinsic_metadata_name(const Inst *arg);
/* Argument `index` of the current intrinsic, which must be a constant of at most `most`. */
unsigned intrinsic_immediate(const Selector *s, uint32_t index, unsigned most);
/* An ordered instruction with an immediate field, and with a result if its row has one. */
MInst *intrinsic_emit_control(Selector *s, unsigned op, uint64_t field);

/* The cache bits of an instruction, from the policy that an intrinsic gives. */
uint32_t intrinsic_cache_bits(const Target *target, const MInst *inst, uint64_t policy);
/* Gives a buffer or image instruction its `mem`, and the cache bits of an intrinsic's argument. */
void intrinsic_describe_access(Selector *s, MInst *inst, uint64_t policy);
/* Emits a buffer or image atomic from its sources, and defines the result if there is a use. The
 * operands need room for one more. */
MInst *intrinsic_emit_atomic(Selector *s, unsigned op, uint32_t count, MOperand *operands,
                             uint32_t data_index);
/* Between up to four 16-bit channels in a register each, and the same in pairs. */
MOperand intrinsic_gather_halves(Selector *s, MOperand spread);
MOperand intrinsic_spread_halves(Selector *s, MOperand packed, unsigned count);
/* Defines the current struct of data and status. */
void intrinsic_define_with_status(Selector *s, MOperand data, MOperand status);
/* Bits in SGPRs as a divergent i1. */
MOperand intrinsic_as_mask(Selector *s, MOperand bits);
/* A load with a status dword starts from a result of zeros. */
MInst *intrinsic_emit_load(Selector *s, unsigned op, uint32_t count, const MOperand *operands,
                           bool has_status);

#endif
