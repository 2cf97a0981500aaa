/* The short way to an ALU instruction. Most take their sources as they are: registers in a bank
 * that the slot accepts, with nothing to fold, and constants that need no move. For those this
 * gives just what select_alu would, at a fraction of the cost. */
#include "gcn/select/draft.h"

enum { MOST_SOURCES = 3 };

typedef struct Plain {
    const MOperand *sources[MOST_SOURCES];
    MOperand constants[MOST_SOURCES];
    unsigned vgprs; /* a bit for each source */
    unsigned bus_reads, literals;
} Plain;

static inline bool add_constant(const Selector *s, Plain *plain, unsigned index,
                                const IsaSlot *slot, const Inst *value) {
    if (value->type != &type_i32 || (slot->type != ISA_B32 && slot->type != ISA_F32) ||
        !(slot->accepts & ACCEPT_INLINE))
        return false;
    unsigned reg = REG_INLINE_ZERO + (unsigned)value->imm;
    if (value->imm > 31) {
        /* A third source may be a count, of which select_alu keeps five bits. */
        reg = isa_inline_constant(s->target, value->imm, slot->type);
        if (index == 2 || (reg == REG_LITERAL && !(slot->accepts & ACCEPT_LITERAL)))
            return false;
        plain->literals += reg == REG_LITERAL;
    }
    plain->constants[index] = operand_packed((MOperand){
        .value = (uint32_t)value->imm, .reg = (uint16_t)reg, .kind = OPERAND_CONST, .dwords = 1});
    plain->sources[index] = &plain->constants[index];
    return true;
}

static inline bool add_register(const Selector *s, Plain *plain, unsigned index,
                                const IsaInfo *info, const Inst *value) {
    const MOperand *operand = plain->sources[index] = &s->values[value->id].operand;
    if (operand->kind != OPERAND_TEMP)
        return false;
    unsigned bank = mir_temp(s->machine, *operand)->bank;
    uint64_t bits;
    if (!(info->slots[info->def_count + index].accepts & draft_acceptance(bank)) ||
        (operand->dwords > 1 &&
         (operand->dwords > 2 || operand->offset % 2 || select_constant(s, *operand, &bits))))
        return false;
    plain->vgprs |= (unsigned)(bank == BANK_VGPR) << index;
    plain->bus_reads += bank == BANK_SGPR;
    return info->format <= FMT_SOPP || !draft_may_fold(value) || !draft_would_fold(s, info, value);
}

/* Puts a VGPR second where it can. Gives the opcode then, or ISA_INVALID if a source must move. */
static inline unsigned arrange_vector(const Selector *s, Plain *plain, unsigned op,
                                      unsigned count) {
    unsigned reads = plain->bus_reads + plain->literals;
    if (reads > 1 && reads > select_bus_limit(s, op))
        return ISA_INVALID;
    unsigned commuted = isa_info(op)->commuted;
    if (count > 1 && (plain->vgprs & 3) == 1 && commuted && isa_has(s->target, commuted)) {
        const MOperand *first = plain->sources[0];
        plain->sources[0] = plain->sources[1];
        plain->sources[1] = first;
        plain->vgprs ^= 3;
        op = commuted;
    }
    if (!plain->literals || target_has(s->target, FEATURE_VOP3_LITERAL))
        return op;
    bool is_short = isa_form(s->target, op)->format == FMT_VOP2 && count == 2 && plain->vgprs == 2;
    return is_short ? op : ISA_INVALID;
}

MInst *select_plain_alu(Selector *s, unsigned op, unsigned count, const Inst *const *values) {
    const IsaInfo *info = isa_info(op);
    unsigned defs = info->def_count;
    if (info->format > FMT_VOP3 || defs > 1 || count > MOST_SOURCES ||
        (info->flags & (ISA_TIED | ISA_EARLY_CLOBBER | ISA_READS_SCC | ISA_SHORT_ONLY)) ||
        !isa_has(s->target, op))
        return NULL;
    Plain plain;
    plain.vgprs = plain.bus_reads = plain.literals = 0;
    for (unsigned i = 0; i < count; i++)
        if (values[i]->op == OP_CONST
                ? !add_constant(s, &plain, i, &info->slots[defs + i], values[i])
                : !add_register(s, &plain, i, info, values[i]))
            return NULL;
    if (info->format > FMT_SOPP)
        op = arrange_vector(s, &plain, op, count);
    if (op == ISA_INVALID || plain.literals > 1)
        return NULL;
    MInst *inst = mir_allocate(s->machine, op, defs, defs + count);
    inst->location = s->builder.location;
    inst->flags = select_strictness(s);
    for (unsigned i = 0; i < count; i++)
        inst->operands[defs + i] = *plain.sources[i];
    if (defs) {
        inst->operands[0] = select_new_result(s, info->slots);
        vec_last(&s->machine->temps).def = inst;
    }
    s->scc = info->flags & ISA_WRITES_SCC ? 0 : s->scc;
    vec_push(s->machine->arena, s->builder.insts, inst);
    return inst;
}
