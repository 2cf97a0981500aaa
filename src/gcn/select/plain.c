/* The short way to an ALU instruction. Most take their sources as they are: registers in a bank
 * that the slot accepts, with nothing to fold, and constants that need no move. For those this
 * gives just what a draft would, at a fraction of the cost. */
#include "gcn/select/draft.h"

enum { MOST_SOURCES = 3 };

typedef struct Plain {
    unsigned op;
    const IsaInfo *info;
    const MOperand *sources[MOST_SOURCES];
    MOperand constants[MOST_SOURCES];
    unsigned vgprs; /* a bit for each source */
    unsigned bus_reads, literals;
} Plain;

static inline bool begin(const Selector *s, Plain *plain, unsigned op, unsigned count) {
    const IsaInfo *info = plain->info = isa_info(op);
    plain->op = op;
    plain->vgprs = plain->bus_reads = plain->literals = 0;
    return info->format <= FMT_VOP3 && count <= MOST_SOURCES &&
           info->def_count + count == info->operand_count &&
           !(info->flags & (ISA_TIED | ISA_EARLY_CLOBBER | ISA_SHORT_ONLY)) &&
           isa_has(s->target, op);
}

static inline bool add_constant(const Selector *s, Plain *plain, unsigned index, uint32_t bits) {
    const IsaSlot *slot = &plain->info->slots[plain->info->def_count + index];
    if ((slot->type != ISA_B32 && slot->type != ISA_F32) || !(slot->accepts & ACCEPT_INLINE))
        return false;
    unsigned reg = REG_INLINE_ZERO + bits;
    if (bits > 31) {
        reg = isa_inline_constant(s->target, bits, slot->type);
        if (draft_is_short_count(plain->op, index) ||
            (reg == REG_LITERAL && !(slot->accepts & ACCEPT_LITERAL)))
            return false;
        plain->literals += reg == REG_LITERAL;
    }
    plain->constants[index] = operand_packed(
        (MOperand){.value = bits, .reg = (uint16_t)reg, .kind = OPERAND_CONST, .dwords = 1});
    plain->sources[index] = &plain->constants[index];
    return true;
}

static inline bool add_operand(const Selector *s, Plain *plain, unsigned index,
                               const MOperand *operand) {
    if (operand->kind != OPERAND_TEMP)
        return operand->kind == OPERAND_CONST && operand->dwords == 1 &&
               add_constant(s, plain, index, operand->value);
    unsigned bank = mir_temp(s->machine, *operand)->bank;
    uint64_t bits;
    if (!(plain->info->slots[plain->info->def_count + index].accepts & draft_acceptance(bank)) ||
        (operand->dwords > 1 &&
         (operand->dwords > 2 || operand->offset % 2 || select_constant(s, *operand, &bits))))
        return false;
    plain->sources[index] = operand;
    plain->vgprs |= (unsigned)(bank == BANK_VGPR) << index;
    plain->bus_reads += bank == BANK_SGPR;
    return true;
}

static inline bool add_value(const Selector *s, Plain *plain, unsigned index, const Inst *value) {
    if (value->op == OP_CONST)
        return value->type == &type_i32 && add_constant(s, plain, index, (uint32_t)value->imm);
    if (draft_may_fold(value) && plain->info->format > FMT_SOPP &&
        draft_would_fold(s, plain->info, value))
        return false;
    return add_operand(s, plain, index, &s->values[value->id].operand);
}

/* Puts a VGPR second where it can. False if a source must move. */
static inline bool arrange_vector(const Selector *s, Plain *plain, unsigned count) {
    unsigned reads = plain->bus_reads + plain->literals;
    if (reads > 1 && reads > select_bus_limit(s, plain->op))
        return false;
    unsigned commuted = plain->info->commuted;
    if (count > 1 && (plain->vgprs & 3) == 1 && commuted && isa_has(s->target, commuted)) {
        const MOperand *first = plain->sources[0];
        plain->sources[0] = plain->sources[1];
        plain->sources[1] = first;
        plain->vgprs ^= 3;
        plain->op = commuted;
    }
    return !plain->literals || target_has(s->target, FEATURE_VOP3_LITERAL) ||
           (isa_form(s->target, plain->op)->format == FMT_VOP2 && plain->info->operand_count == 3 &&
            plain->vgprs == 2);
}

static MInst *finish(Selector *s, Plain *plain, unsigned count) {
    const IsaInfo *info = plain->info;
    if (plain->literals > 1 || (info->format > FMT_SOPP && !arrange_vector(s, plain, count)))
        return NULL;
    MInst *inst = mir_allocate(s->machine, plain->op, info->def_count, info->operand_count);
    inst->location = s->builder.location;
    MOperand *operand = inst->operands;
    for (const IsaSlot *slot = info->slots; slot < info->slots + info->def_count; slot++) {
        *operand++ = operand_packed(select_new_result(s, slot));
        vec_last(&s->machine->temps).def = inst;
    }
    for (unsigned i = 0; i < count; i++)
        operand[i] = *plain->sources[i];
    select_finish_alu(s, inst);
    s->scc = info->flags & ISA_WRITES_SCC ? 0 : s->scc;
    vec_push(s->machine->arena, s->builder.insts, inst);
    return inst;
}

MInst *select_plain_values(Selector *s, unsigned op, unsigned count, const Inst *const *values) {
    Plain plain;
    if (!begin(s, &plain, op, count))
        return NULL;
    for (unsigned i = 0; i < count; i++)
        if (!add_value(s, &plain, i, values[i]))
            return NULL;
    return finish(s, &plain, count);
}

MInst *select_plain_operands(Selector *s, unsigned op, unsigned count, const MOperand *sources) {
    Plain plain;
    if (!begin(s, &plain, op, count))
        return NULL;
    for (unsigned i = 0; i < count; i++) {
        const Inst *value = select_generic(s, sources[i]);
        if (sources[i].mods ||
            !(value ? add_value(s, &plain, i, value) : add_operand(s, &plain, i, &sources[i])))
            return NULL;
    }
    return finish(s, &plain, count);
}
