/* The state and the parts of the instruction selector.
 *
 * Selection goes forward and gives every generic value a machine operand. A rule that fuses several
 * operations reads through the inner ones, whose own instructions a last backward sweep drops.
 *
 * An i1 is a lane mask of one of two kinds. With TEMP_MASK only its active lanes count. Without, it
 * is uniform and holds 0 or -1, so it serves as a mask too; SCC is a cache of one such value.
 */
#ifndef WAVEC_GCN_SELECT_SELECTOR_H
#define WAVEC_GCN_SELECT_SELECTOR_H

#include "gcn/mir.h"

/* Inst.mark, from assign_banks. A value with neither bank's bit is computed by the scalar unit. */
enum {
    MARK_VECTOR = 1,
    MARK_ACCUMULATOR = 2, /* in AGPRs; it has MARK_VECTOR too */
    MARK_WANTS_SCALAR = 4,
    MARK_WANTS_ACCUMULATOR = 8,
    MARK_INACTIVE_LANES = 16, /* these two are whole_wave.c's */
    MARK_IN_EXPRESSION = 32,
    MARK_MAY_BE_SCALAR = 64 /* some user takes it as it is */
};

/* A further OperandKind: the generic value whose id is `value`. The instruction that takes it may
 * still look into its definition, for a modifier or an inline constant. */
enum { OPERAND_VALUE = 0x80 };

typedef struct Value {
    const Inst *inst;
    MOperand operand;     /* of a struct, `value` is the place of its first field in `fields` */
    uint32_t used_dwords; /* of an image load */
} Value;

/* A copy or a constant that later instructions may use again. */
typedef struct Shared {
    uint64_t key;
    uint32_t form;
    uint32_t position; /* of its last use */
    const Block *block;
    MOperand operand;
} Shared;

/* The first variant of a rule that is worth trying for instructions of one look. */
typedef struct Shortcut {
    uint32_t look;
    uint16_t group, variant; /* the former is 0 where there is none */
} Shortcut;

enum { SHARED_COUNT = 256, SHORTCUT_BITS = 8 };
/* What a Shared holds; the low byte tells apart sizes or slices of one key. */
enum {
    FORM_COPY = 1 << 8,
    FORM_CONSTANT = 2 << 8,
    FORM_SPLAT = 3 << 8,
    FORM_FAR_BASE = 4 << 8,
    FORM_FAR_INDEX = 5 << 8,
    FORM_DESCRIPTOR = 6 << 8
};

/* The field of s_getreg and s_setreg. */
#define HWREG(id, offset, size) ((id) | (offset) << 6 | ((size) - 1) << 11)
enum { HWREG_MODE = 1, HWREG_DENORMALS_F32 = HWREG(HWREG_MODE, 4, 2) };

typedef struct Selector {
    MBuilder builder;
    MFunction *machine;
    Function *function;
    const Target *target;
    const Block *block;
    const Inst *inst;
    Value *values;
    VEC(MOperand) fields;
    uint32_t scc;        /* the uniform i1 temporary that SCC holds, or 0 */
    uint32_t position;   /* counts the generic instructions */
    MOperand saved_exec; /* within a whole-wave expression */
    bool knows_used_dwords, knows_whole_wave, has_mode_changes;
    uint8_t *hoisted_dwords;  /* by loop: the constants that were put before it */
    int32_t offset_limits[3]; /* of flat, global and scratch instructions, once known */
    const Inst *deferred;     /* an address that the current access may do without */
    uint32_t *hits;
    Shortcut *shortcuts;
    Shared shared[SHARED_COUNT];
} Selector;

static inline bool select_is_vector(const Inst *value) {
    return (value->mark & MARK_VECTOR) != 0;
}

static inline unsigned select_dwords(const Selector *s, const Type *type) {
    return type->bits == 1 ? target_mask_dwords(s->target) : (type->bits + 31) / 32;
}

static inline MOperand select_value(Selector *s, const Inst *value) {
    s->values[value->id].inst = value;
    return operand_packed((MOperand){.value = value->id,
                                     .kind = OPERAND_VALUE,
                                     .dwords = (uint8_t)select_dwords(s, value->type)});
}

static inline MOperand select_arg(Selector *s, uint32_t index) {
    return select_value(s, ir_arg(s->inst, index));
}

/* The generic value behind an operand, or NULL. */
static inline const Inst *select_generic(const Selector *s, MOperand operand) {
    return operand.kind == OPERAND_VALUE ? s->values[operand.value].inst : NULL;
}

/* A constant whose encoding is still open. In a slot of two dwords it is sign-extended. */
static inline MOperand select_number(uint32_t bits) {
    return operand_packed(
        (MOperand){.value = bits, .reg = REG_LITERAL, .kind = OPERAND_CONST, .dwords = 1});
}

static inline bool select_is_in(const Selector *s, MOperand operand, Bank bank) {
    return operand.kind == OPERAND_TEMP && mir_temp(s->machine, operand)->bank == bank;
}

/* ---- select.c ---- */

/* Makes `inst` the current instruction, and selects it. */
void select_one(Selector *s, const Inst *inst);
/* The value of an address, which is selected now if it was deferred. */
MOperand select_address_value(Selector *s, const Inst *address);
void select_define(Selector *s, MOperand result);
void select_define_fields(Selector *s, const MOperand *fields, uint32_t count);
/* The error for an operation that the processor lacks. */
_Noreturn void select_unsupported(const Selector *s);
/* Argument `index` of the current instruction, which must be a constant. */
uint64_t select_immediate(const Selector *s, uint32_t index);

/* ---- banks.c ---- */

void select_assign_banks(Selector *s);

/* ---- operands.c: all take operands of any kind ---- */

/* Appends an instruction as it is. Fails if the processor lacks it. */
MInst *select_emit(Selector *s, unsigned op, uint32_t def_count, uint32_t count,
                   const MOperand *operands);
#define EMIT(s, op, def_count, ...)                                                                \
    select_emit(s, op, def_count, sizeof((MOperand[]){__VA_ARGS__}) / sizeof(MOperand),            \
                (MOperand[]){__VA_ARGS__})

/* A source in VGPRs that is tied to the first result. */
MOperand select_tied(Selector *s, MOperand old);
/* Glues the block's instructions from index `first` on to the one before them. */
void select_glue(Selector *s, uint32_t first);

/* An operand that a pseudo-instruction can take. */
MOperand select_resolve(Selector *s, MOperand operand);
/* Whether it is a constant of at most two dwords. An i16 or i1 is sign-extended to its dwords. */
bool select_constant(const Selector *s, MOperand operand, uint64_t *bits);
bool select_is_number(const Selector *s, MOperand operand, uint64_t number);
MOperand select_part(Selector *s, MOperand whole, unsigned offset, unsigned dwords);
MOperand select_concat(Selector *s, Bank bank, uint32_t count, const MOperand *parts);
/* In the scalar bank unless a part is not. */
MOperand select_pair(Selector *s, MOperand low, MOperand high);
/* A new temporary of the bank, which nothing else shares. */
MOperand select_move(Selector *s, Bank bank, MOperand operand);
/* A temporary of the bank that an instruction can name. To the scalar bank it must be uniform. */
MOperand select_in(Selector *s, Bank bank, MOperand operand);
/* Likewise in either vector bank, where memory and matrix instructions allow that. */
MOperand select_in_vector(Selector *s, MOperand operand);
/* The entry for a key. It is good if its operand is not OPERAND_NONE; else fill that in. */
Shared *select_shared(Selector *s, uint64_t key, uint32_t form, Bank bank);
void select_forget_shared(Selector *s);

/* Puts a uniform i1 into SCC. */
void select_to_scc(Selector *s, MOperand condition);
/* SCC as a uniform i1. */
MOperand select_from_scc(Selector *s);
/* A uniform i1 of the kind that holds 0 or -1. */
MOperand select_uniform_bool(Selector *s, MOperand condition);

/* ---- alu.c ---- */

/* An ALU instruction from its sources. It folds modifiers and constants, moves what the slots and
 * the constant bus do not allow, and makes the results. An instruction that reads SCC has that
 * condition as a further source. A source's `mods` apply on top of its value. */
MInst *select_alu_inst(Selector *s, unsigned op, uint32_t flags, uint32_t count,
                       const MOperand *sources);
/* Its first result, or OPERAND_NONE. */
MOperand select_alu(Selector *s, unsigned op, uint32_t flags, uint32_t count,
                    const MOperand *sources);
#define SOURCES(...)                                                                               \
    sizeof((MOperand[]){__VA_ARGS__}) / sizeof(MOperand), (MOperand[]) {                           \
        __VA_ARGS__                                                                                \
    }
#define ALU_WITH(s, op, flags, ...) select_alu(s, op, flags, SOURCES(__VA_ARGS__))
#define ALU(s, op, ...) ALU_WITH(s, op, 0, __VA_ARGS__)
#define ALU_INST(s, op, ...) select_alu_inst(s, op, 0, SOURCES(__VA_ARGS__))

/* A result of an instruction, as a source for others. */
static inline MOperand select_result(const MInst *inst, unsigned index) {
    MOperand result = inst->operands[index];
    result.flags = result.mods = 0;
    return operand_packed(result);
}

/* The opcode, or the one that select_alu puts in its place; ISA_INVALID if there is neither. */
static inline unsigned select_available(const Selector *s, unsigned op) {
    if (isa_has(s->target, op))
        return op;
    return op == V_ADD_NC_U32 ? V_ADD_CO_U32 : op == V_SUB_NC_U32 ? V_SUB_CO_U32 : ISA_INVALID;
}

/* Takes fneg and fabs of this width off a value, into `mods`. */
const Inst *select_strip_signs(const Inst *value, unsigned width, bool has_abs, uint8_t *mods);
/* Whether the processor can encode this, whatever registers the temporaries get. */
bool select_fits(const Selector *s, unsigned op, uint32_t def_count, uint32_t count,
                 const MOperand *operands, IsaMods mods);

/* ---- plain.c ---- */

/* As select_alu_inst without flags, but NULL where the sources need any work. */
MInst *select_plain_values(Selector *s, unsigned op, unsigned count, const Inst *const *values);
MInst *select_plain_operands(Selector *s, unsigned op, unsigned count, const MOperand *sources);

/* ---- rules.c ---- */

/* The value of the first rule that matches, or OPERAND_NONE. */
MOperand select_by_rules(Selector *s, const Inst *inst);
bool select_has_scalar_rule(const Selector *s, const Inst *inst);

/* ---- compound.c: operations that take several instructions or give several results ---- */

/* False if the current instruction is not one of them. */
bool select_compound(Selector *s);
/* And, or or xor of two dwords, folded where a constant allows. */
MOperand select_logic(Selector *s, Op op, bool is_vector, MOperand a, MOperand b);
MOperand select_add64(Selector *s, bool is_vector, MOperand a, MOperand b);
/* `first` on the low dwords of two i64, then `second` with its carry on the high ones. */
MOperand select_carry_chain(Selector *s, unsigned first, unsigned second, MOperand a, MOperand b);
/* In the instruction that defines `result`. */
void select_fix_last_source(Selector *s, MOperand result, unsigned reg);

/* ---- halves.c ---- */

/* A generic i16 as an i32. */
MOperand select_zero_extend(Selector *s, MOperand half);
/* Two generic i16 that the current instruction uses, as one dword, made by that one's unit. */
MOperand select_pack_halves(Selector *s, const Inst *first, const Inst *second);
/* The current instruction, which is the slice of an upper half. */
MOperand select_upper_half(Selector *s);

/* ---- memory.c and addresses.c ---- */

void select_memory(Selector *s);
/* The load that gives an i16 and nothing else, if it could fill half a register and keep the rest.
 */
MInst *select_lone_half_load(const Selector *s, const Inst *half);
/* Makes it do so. `other` is a VGPR that is defined before it, or OPERAND_NONE for junk. */
MOperand select_load_into_half(MInst *load, bool is_high, MOperand other);
void select_set_m0(Selector *s, MOperand value);

/* ---- intrinsics.c ---- */

/* False if the table has no row for the current instruction. */
bool select_intrinsic(Selector *s);

/* ---- lanes.c ---- */

/* Of an OP_UPDATE_DPP or OP_MOV_DPP. */
IsaMods select_dpp_mods(const Selector *s, const Inst *move);

static inline bool select_dpp_writes_all(IsaMods mods) {
    return (mods.flags & INST_BOUND_CTRL) && (mods.dpp.row_mask & mods.dpp.bank_mask) == 15;
}

/* ---- tidy.c ---- */

void select_tidy(Selector *s);

#endif
