/* Sets of generations, for what the emulator knows by itself and not from the compiler's features.
 */
#ifndef WAVEC_EMU_GENERATIONS_H
#define WAVEC_EMU_GENERATIONS_H

#include "isa/target.h"

enum {
    GCN1 = 1 << GEN_GFX6,
    GCN2 = 1 << GEN_GFX7,
    GCN3 = 1 << GEN_GFX8,
    EARLY_GCN = GCN1 | GCN2 | GCN3,
    CDNA1 = 1 << GEN_GFX908,
    CDNA2 = 1 << GEN_GFX90A,
    CDNA4 = 1 << GEN_GFX950,
    CDNA3_AND_4 = 1 << GEN_GFX942 | CDNA4,
    UNIFIED_CDNA = CDNA2 | CDNA3_AND_4,
    CDNA = CDNA1 | UNIFIED_CDNA,
    VEGA_AND_CDNA = 1 << GEN_GFX9 | CDNA,
    GCN = EARLY_GCN | VEGA_AND_CDNA,
    RDNA1 = 1 << GEN_GFX10,
    RDNA1_AND_2 = RDNA1 | 1 << GEN_GFX103,
    RDNA3 = 1 << GEN_GFX11 | 1 << GEN_GFX115,
    RDNA4 = 1 << GEN_GFX12,
    CDNA5 = 1 << GEN_GFX1250,
    SINCE_RDNA4 = RDNA4 | CDNA5,
    SINCE_RDNA3 = RDNA3 | SINCE_RDNA4
};

static inline bool is_among(const Target *target, unsigned generations) {
    return generations >> target->generation & 1;
}

#endif
