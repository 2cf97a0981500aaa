/* What the files of the checker share. Each check returns the rule that is broken, or NULL. */
#ifndef WAVEC_ISA_CHECK_H
#define WAVEC_ISA_CHECK_H

#include "isa/syntax.h"

#define REQUIRE(condition, message)                                                                \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return message;                                                                        \
    } while (0)

#define PASS(check)                                                                                \
    do {                                                                                           \
        const char *problem_ = check;                                                              \
        if (problem_)                                                                              \
            return problem_;                                                                       \
    } while (0)

static inline bool isa_is_inline(unsigned reg) {
    return (reg >= REG_INLINE_ZERO && reg <= REG_LAST_INTEGER) ||
           (reg >= REG_INLINE_HALF && reg <= REG_INLINE_HALF + 8);
}

/* These can be read as SGPRs are, but not written. */
static inline bool isa_is_scalar_source(unsigned reg) {
    return (reg >= REG_SHARED_BASE && reg <= REG_EXITING_WAVE) || reg / 2 == REG_SCRATCH_BASE / 2 ||
           (reg >= REG_VCCZ && reg <= REG_SCC);
}

/* check.c */
const char *isa_check_operand(const Target *target, IsaOperand operand, unsigned accepts,
                              unsigned dwords);
/* The operands of an ALU instruction, whose sizes the table fixes. */
const char *isa_check_slots(const Target *target, const IsaInst *inst);

/* check_vector.c */
const char *isa_check_constant_bus(const Target *target, const IsaInst *inst);
const char *isa_check_vector_alu(const Target *target, const IsaInst *inst);
const char *isa_check_matrix(const Target *target, const IsaInst *inst);

/* check_memory.c */
const char *isa_check_memory(const Target *target, const IsaInst *inst);

/* dual.c */
const char *isa_check_dual(const Target *target, const IsaInst *inst);

#endif
