/* The generic IR as text, and its verifier. */
#ifndef WAVEC_IR_TEXT_H
#define WAVEC_IR_TEXT_H

#include "ir/ir.h"

/* In LLVM's syntax, extended for our own operations, so that read_module reads it back. `stage`
 * names the pass that ran last. docs/input.md describes the extensions. */
void ir_print_module(const Module *module, const char *stage, Buffer *out);
void ir_print_function(const Function *function, Buffer *out);
/* One line, numbered as in the function's dump. Takes time in proportion to the function. */
void ir_print_inst(const Function *function, const Inst *inst, Buffer *out);
void ir_print_type(const Type *type, Buffer *out);

/* Fails unless edges, phis, types, use counts and dominance are right; with `legal`, also unless
 * the function is in legal form. It changes nothing. */
void ir_verify(const Function *function, bool legal);

/* What is wrong with the operands or the result of one instruction, or NULL. */
const char *ir_generic_problem(const Function *function, const Inst *inst);
const char *ir_legal_problem(const Inst *inst);

/* ---- The vocabulary that the printer and the readers share ---- */

/* The member of Inst's union that an instruction in a block has. */
typedef enum Payload {
    PAYLOAD_IMM,
    PAYLOAD_ACCESS,
    PAYLOAD_TWO_ACCESSES,
    PAYLOAD_CALL,
    PAYLOAD_CALLEE,
    PAYLOAD_MASK
} Payload;

Payload op_payload(unsigned op);

static inline bool op_is_intrinsic(unsigned op) {
    const char *text = op_table[op].text;
    return text[0] == 'l' && text[1] == 'l';
}

/* The operation whose text this is, or OP_FORWARD. */
Op op_named(Str text);

/* In the format of a typed buffer store: the low bits are a data and a number format, as before
 * gfx10, whatever the processor. */
enum { FORMAT_IS_SPLIT = 1 << 16 };

static inline bool op_is_binary(unsigned op) {
    return op >= OP_ADD && op <= OP_FREM;
}

static inline bool op_is_cast(unsigned op) {
    return op >= OP_TRUNC && op <= OP_BITCAST;
}

/* Access `index` of a memory instruction, as far as its types alone describe it. */
MemAccess ir_plain_access(const Inst *inst, unsigned index);

/* A list ends with an empty word. Where two words have one value, the first is printed. */
typedef struct Spelling {
    char word[28];
    uint32_t value;
} Spelling;

extern const Spelling flag_spellings[], int_predicate_spellings[], float_predicate_spellings[],
    ordering_spellings[], scope_spellings[], atomic_spellings[], access_flag_spellings[],
    attribute_spellings[], linkage_spellings[], visibility_spellings[], convention_spellings[];

const Spelling *spelling_find(const Spelling *list, Str word);
/* The empty string if there is none. */
const char *spelling_of(const Spelling *list, uint32_t value);

/* The numbers of a MemAccess: NAME, then its member. */
#define ACCESS_FIELDS(X)                                                                           \
    X("size", size)                                                                                \
    X("align", align)                                                                              \
    X("space", space)                                                                              \
    X("ordering", ordering)                                                                        \
    X("scope", scope)                                                                              \
    X("atomic", atomic)                                                                            \
    X("format", format)                                                                            \
    X("object", object)                                                                            \
    X("scopes", scopes)                                                                            \
    X("noalias", noalias)                                                                          \
    X("first", pair_offsets[0])                                                                    \
    X("second", pair_offsets[1])

#endif
