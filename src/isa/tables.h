/* What isagen derives from the instruction tables, beside isa_table. */
#ifndef WAVEC_ISA_TABLES_H
#define WAVEC_ISA_TABLES_H

#include "isa/isa.h"

/* Further traits, which only the checker asks for. */
enum {
    TRAIT_LDS_FLAG = 1 << 25,  /* a load that may have INST_LDS */
    TRAIT_FLOAT_ADD = 1 << 26, /* returns only with FEATURE_ATOMIC_FADD_RETURN */
    TRAIT_MUST_RETURN = 1 << 27,
    TRAIT_NO_D16 = 1 << 28,
    TRAIT_BYTE_SELECT = 1 << 29, /* it has op_sel for the tied source too */
    TRAIT_REUSE = 1 << 30        /* WMMA that may keep its factors for the next */
};

/* One spelling of an opcode. The array is sorted by text. */
typedef struct IsaMnemonic {
    uint32_t offset;
    uint16_t op, length;
} IsaMnemonic;

/* A generation's opcodes, sorted by IsaForm.opcode. */
typedef struct IsaOrder {
    uint16_t ops[ISA_OP_COUNT];
    uint16_t count;
} IsaOrder;

extern const IsaOrder isa_orders[GEN_COUNT];
extern const IsaMnemonic isa_mnemonics[];
extern const unsigned isa_mnemonic_count;
extern const char isa_mnemonic_text[];

static inline Str isa_mnemonic(unsigned index) {
    return (Str){isa_mnemonic_text + isa_mnemonics[index].offset, isa_mnemonics[index].length};
}

/* The first mnemonic that is not before `name`. */
unsigned isa_mnemonic_search(Str name);
/* The processor's instruction with this format and opcode, or ISA_INVALID. */
IsaOp isa_by_opcode(const Target *target, IsaFormat format, unsigned opcode);

#endif
