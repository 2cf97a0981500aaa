/* The tables that rulegen makes of the .rules files. */
#ifndef WAVEC_GCN_SELECT_RULES_H
#define WAVEC_GCN_SELECT_RULES_H

#include "ir/ir.h"

enum { RULE_MAX_NODES = 16, RULE_CLASSES = 8, RULE_ANY_IMM = 255 };

/* `bits` is 1, 16, 32 or 64. */
static inline unsigned rule_class(bool is_vector, unsigned bits) {
    return 4U * is_vector + (bits == 64 ? 3 : bits / 16);
}

typedef enum StepKind {
    STEP_ANY,
    STEP_SAME,     /* the value that is in `slot` already */
    STEP_CONSTANT, /* any */
    STEP_NUMBER,
    STEP_FUSED, /* an operation in the root's block and bank, with no other use */
    STEP_SHARED /* any operation `op` */
} StepKind;

/* Looks at argument `arg` of the node in slot `parent`, and keeps it in `slot`. The root is in 0.
 */
typedef struct RuleStep {
    uint8_t kind, parent, arg, slot;
    uint8_t bits; /* 0 for any */
    uint8_t arg_count, imm;
    uint16_t op;
    int64_t number;
} RuleStep;

/* One order of a pattern's commutative operands. */
typedef struct RuleVariant {
    uint16_t rule, first_step;
    uint8_t step_count;
    uint8_t arg_count, imm; /* of the root */
} RuleVariant;

/* What an instruction looks like from its root, in one word: a quick way to pass over variants.
 * Each of the first two arguments has a field with its operation and whether it could be fused. */
enum {
    LOOK_OP = 0x3ff,
    LOOK_FUSABLE = 0x400,
    LOOK_ARG_BITS = 11,
    LOOK_CLASS_SHIFT = 2 * LOOK_ARG_BITS, /* two bits, of the first argument */
    LOOK_IMM_SHIFT = LOOK_CLASS_SHIFT + 2
};
_Static_assert((int)OP_COUNT <= (int)LOOK_OP, "an operation must fit its field");

typedef struct RuleLook {
    uint32_t mask, bits;
} RuleLook;

typedef enum ActionKind {
    ACTION_NODE,
    ACTION_NUMBER,
    ACTION_INSTRUCTION,
    ACTION_HELPER
} ActionKind;

/* One step of a result, in postfix order: it takes `count` operands and gives one. */
typedef struct RuleAction {
    uint8_t kind, count;
    uint16_t opcodes[2]; /* in wave32 and wave64 */
    uint32_t value;      /* the slot, the number, the INST_* flags or the helper */
} RuleAction;

typedef struct Rule {
    uint16_t first_action;
    uint16_t instructions; /* the set of its actions that are ACTION_INSTRUCTION */
    uint8_t action_count, guards;
} Rule;

extern const RuleStep select_rule_steps[];
extern const RuleVariant select_rule_variants[];
extern const RuleLook select_rule_looks[]; /* one for each variant */
/* The first variant of each operation * RULE_CLASSES + class. */
extern const uint16_t select_rule_index[];
extern const unsigned select_rule_count;

#endif
