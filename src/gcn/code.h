/* Physical code: what a block holds after register allocation, ready to encode or print.
 *
 * Only the wave edges matter now, and they may be critical. Jumps are explicit: a block ends in a
 * conditional branch, an s_branch, both, or neither, and falls into the next block otherwise.
 */
#ifndef WAVEC_GCN_CODE_H
#define WAVEC_GCN_CODE_H

#include "ir/ir.h"
#include "isa/isa.h"

/* The ELF numbers. */
typedef enum Relocation {
    RELOC_NONE = 0,
    RELOC_ABS32_LO = 1,
    RELOC_ABS32_HI = 2,
    RELOC_GOTPCREL32_LO = 8,
    RELOC_GOTPCREL32_HI = 9,
    RELOC_REL32_LO = 10,
    RELOC_REL32_HI = 11
} Relocation;

typedef enum CodeKind {
    CODE_PLAIN,  /* an access may have `mem` */
    CODE_BRANCH, /* to `target` */
    CODE_SYMBOL, /* the literal is `global` under `relocation`, and inst.literal is the addend */
    CODE_CALL,   /* s_swappc, with `call` */
    CODE_RETURN, /* s_endpgm, a return's or tail call's s_setpc, or see abi_falls_through */
    CODE_FENCE,  /* no instruction, only `mem`; gone after lower_memory_model */
    CODE_ASM     /* no instruction, only `assembly` */
} CodeKind;

/* CodeInst.flags */
enum {
    CODE_GLUED = 1,     /* nothing may come between it and the instruction before */
    CODE_SOFT_WAIT = 2, /* a wait that insert_waits may weaken */
    CODE_SPILL = 4,     /* these two end a move to or from a spill slot */
    CODE_RELOAD = 8
};

/* One inline assembly statement, with its operands filled in. */
typedef struct CodeAsm {
    Str text;
    struct Fragment *fragment;  /* assembled */
    const IsaOperand *operands; /* the statement's register results, then its sources */
    uint32_t def_count, operand_count;
    const struct MCall *call;
} CodeAsm;

typedef struct CodeInst {
    IsaInst inst;
    uint8_t kind, flags, relocation;
    uint32_t location;
    union {
        const MemAccess *mem;
        struct MBlock *target;
        const Global *global;
        const struct MCall *call;
        const CodeAsm *assembly;
    };
} CodeInst;

typedef VEC(CodeInst) CodeVec;

/* These append a CODE_PLAIN without modifiers. The pointer is good until the next append. */
static inline CodeInst *code_append_bare(Arena *arena, CodeVec *code, unsigned op) {
    vec_reserve(arena, code, (uint64_t)code->count + 1);
    CodeInst *added = &code->at[code->count++];
    *added = (CodeInst){.inst.op = (uint16_t)op};
    return added;
}

CodeInst *code_append(Arena *arena, CodeVec *code, unsigned op, unsigned def_count,
                      unsigned operand_count, const IsaOperand *operands);
#define CODE_APPEND(arena, code, op, def_count, ...)                                               \
    code_append(arena, code, op, def_count,                                                        \
                sizeof((IsaOperand[]){__VA_ARGS__}) / sizeof(IsaOperand),                          \
                (IsaOperand[]){__VA_ARGS__})

static inline IsaOperand code_reg(unsigned reg, unsigned dwords) {
    return (IsaOperand){(uint16_t)reg, (uint8_t)dwords, 0};
}

#endif
