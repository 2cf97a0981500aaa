/* What legal form may ask of the processor, where the generations differ. */
#ifndef WAVEC_OPT_HARDWARE_H
#define WAVEC_OPT_HARDWARE_H

#include "ir/type.h"
#include "isa/isa.h"

/* R600 to Cayman. They have no doubles, and only those with FEATURE_FAST_FMA32 a fused
 * multiply-add. */
static inline bool hardware_is_vliw(const Target *target) {
    return target_has(target, FEATURE_VLIW);
}

/* The first generation lacks the rounding of doubles and the 12-byte accesses. Its frexp fails on
 * infinities, its div_scale flag on doubles, and its LDS checks bounds before it adds an offset. */
static inline bool hardware_is_first_generation(const Target *target) {
    return !isa_has(target, V_TRUNC_F64);
}

/* The minimum and maximum of IEEE 754-2019, which give NaN if either operand is one. */
static inline bool hardware_has_minimum(const Target *target, unsigned bits) {
    return isa_has(target, bits == 64 ? V_MINIMUM_F64 : V_MINIMUM3_F32);
}

/* LDS and flat accesses of more than a dword then go wrong unless they are naturally aligned. */
static inline bool hardware_misplaces_long_lds(const Target *target) {
    return target_has(target, FEATURE_LDS_MISALIGNED_BUG) && !target_has(target, FEATURE_CU_MODE);
}

/* The most bytes that one vector memory or data share instruction should move. The data shares are
 * slow where they are not naturally aligned, and have two-address forms instead. */
static inline uint32_t hardware_largest_access(const Target *target, unsigned space,
                                               uint32_t align) {
    bool unaligned = target_has(target, FEATURE_UNALIGNED_ACCESS);
    bool unaligned_scratch = unaligned && target_has(target, FEATURE_UNALIGNED_SCRATCH);
    switch (space) {
    case SPACE_LOCAL:
        return MIN(align, isa_has(target, DS_LOAD_B128) ? 16U : 8U);
    case SPACE_REGION:
        return MIN(align, 8);
    case SPACE_PRIVATE:
        if (!target_has(target, FEATURE_FLAT_SCRATCH))
            return MIN(align, 4);
        return align >= 4 || unaligned_scratch ? 16 : align;
    case SPACE_FLAT:
        if (hardware_misplaces_long_lds(target))
            return MIN(align, 16);
        return align >= 4 || unaligned_scratch ? 16 : align;
    default:
        return align >= 4 || (unaligned && !hardware_is_first_generation(target)) ? 16 : align;
    }
}

#endif
