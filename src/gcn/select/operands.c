/* Operands: parts and tuples, moves between banks, sharing of those moves, and booleans. */
#include "gcn/select/selector.h"
#include "ir/cfg.h"

/* How many generic instructions after its last use a copy is still worth its register. */
enum { VECTOR_REACH = 96, SCALAR_REACH = 400 };
enum { MAX_TUPLE = 32, MAX_HOIST_STEPS = 8, MAX_HOISTED_DWORDS = 12 };

MInst *select_emit(Selector *s, unsigned op, uint32_t def_count, uint32_t count,
                   const MOperand *operands) {
    if (!mir_is_pseudo(op) && !isa_has(s->target, op))
        select_unsupported(s);
    if (mir_op_flags(op) & ISA_WRITES_SCC)
        s->scc = 0;
    return mir_emit(&s->builder, op, def_count, count, operands);
}

MOperand select_tied(Selector *s, MOperand old) {
    old = select_resolve(s, old);
    if (!select_is_in(s, old, BANK_VGPR))
        old = select_move(s, BANK_VGPR, old);
    old.flags |= OPERAND_TIED;
    return old;
}

void select_glue(Selector *s, uint32_t first) {
    for (uint32_t i = first; i < s->builder.insts->count; i++)
        s->builder.insts->at[i]->flags |= MINST_GLUED;
}

bool select_constant(const Selector *s, MOperand operand, uint64_t *bits) {
    if (operand.kind == OPERAND_VALUE) {
        const Value *value = &s->values[operand.value];
        unsigned width = value->inst->type->bits;
        if (value->inst->op == OP_CONST) {
            *bits = (uint64_t)sign_extend(value->inst->imm, MIN(width, 64));
            *bits &= low_bits(32U * operand.dwords);
            return width <= 64;
        }
        operand = value->operand;
    }
    if (operand.kind == OPERAND_CONST) {
        *bits = operand.dwords == 1 ? operand.value : (uint64_t)sign_extend(operand.value, 32);
        return true;
    }
    if (operand.kind != OPERAND_TEMP || operand.dwords != 2)
        return false;
    const MInst *def = mir_temp(s->machine, operand)->def;
    if (!def || def->op != M_CONCAT || def->operand_count != 3 || def->operands[0].dwords != 2 ||
        def->operands[1].kind != OPERAND_CONST || def->operands[2].kind != OPERAND_CONST)
        return false;
    *bits = def->operands[1].value | (uint64_t)def->operands[2].value << 32;
    return true;
}

bool select_is_number(const Selector *s, MOperand operand, uint64_t number) {
    uint64_t bits;
    return select_constant(s, operand, &bits) && bits == number;
}

static MOperand constant_dword(const Selector *s, const Inst *constant, unsigned index) {
    uint64_t word = ir_const_word(constant, index / 2);
    return operand_const(s->target, (int32_t)(word >> (32 * (index % 2))), 1);
}

static MOperand constant_part(Selector *s, const Inst *constant, unsigned offset, unsigned dwords) {
    if (constant->type->bits < 32)
        return operand_const(s->target, (int32_t)sign_extend(constant->imm, constant->type->bits),
                             dwords);
    MOperand parts[MAX_TUPLE];
    parts[0] = constant_dword(s, constant, offset);
    for (unsigned i = 1; i < dwords; i++)
        parts[i] = constant_dword(s, constant, offset + i);
    if (dwords == 1 || (dwords == 2 && (int32_t)parts[1].value == (int32_t)parts[0].value >> 31))
        return operand_const(s->target, (int32_t)parts[0].value, dwords);
    return select_concat(s, BANK_SGPR, dwords, parts);
}

MOperand select_resolve(Selector *s, MOperand operand) {
    if (operand.kind == OPERAND_CONST)
        return operand_const(s->target, (int32_t)operand.value, operand.dwords);
    if (operand.kind != OPERAND_VALUE)
        return operand;
    const Value *value = &s->values[operand.value];
    if (value->inst->op == OP_CONST)
        return constant_part(s, value->inst, 0, operand.dwords);
    if (value->inst->op == OP_UNDEF)
        return operand_undef(operand.dwords);
    return value->operand;
}

static const MInst *concat_behind(const Selector *s, MOperand operand) {
    const MInst *def = operand.kind == OPERAND_TEMP ? mir_temp(s->machine, operand)->def : NULL;
    return def && def->op == M_CONCAT ? def : NULL;
}

MOperand select_part(Selector *s, MOperand whole, unsigned offset, unsigned dwords) {
    const Inst *generic = select_generic(s, whole);
    if (generic && generic->op == OP_CONST && generic->type->bits >= 32)
        return constant_part(s, generic, offset, dwords);
    MOperand part = operand_slice(s->target, select_resolve(s, whole), offset, dwords);
    for (const MInst *concat; (concat = concat_behind(s, part));) {
        const MOperand *source = concat->operands + 1;
        unsigned skipped = 0;
        for (; skipped + source->dwords <= part.offset; source++)
            skipped += source->dwords;
        if (part.offset + dwords > skipped + source->dwords)
            break;
        part = operand_slice(s->target, *source, part.offset - skipped, dwords);
    }
    return operand_packed(part);
}

/* ---- Sharing ---- */

static Shared *find_entry(Selector *s, uint64_t key, uint32_t form, Bank bank) {
    form = form << 2 | bank;
    Shared *entry = &s->shared[hash_mix(form, key) >> 40 & (SHARED_COUNT - 1)];
    uint32_t reach = bank == BANK_SGPR ? SCALAR_REACH : VECTOR_REACH;
    if (!entry->block || entry->key != key || entry->form != form ||
        s->position - entry->position > reach)
        *entry = (Shared){.key = key, .form = form, .block = s->block, .operand = operand_none()};
    entry->position = s->position;
    return entry;
}

static bool is_available(const Selector *s, const Block *home) {
    return block_dominates(home, s->block) && loop_contains(home->loop, s->block);
}

Shared *select_shared(Selector *s, uint64_t key, uint32_t form, Bank bank) {
    Shared *entry = find_entry(s, key, form, bank);
    if (!is_available(s, entry->block)) {
        entry->block = s->block;
        entry->operand = operand_none();
    }
    return entry;
}

void select_forget_shared(Selector *s) {
    s->position += SCALAR_REACH + 1;
}

/* ---- Constants in registers ---- */

/* The block for a scalar constant that is in `home` and that the current block needs too: one that
 * dominates both, before their loops as long as those have registers to spare. NULL if it is far.
 */
static const Block *constant_home(Selector *s, const Block *home, unsigned dwords) {
    for (unsigned steps = 0; !is_available(s, home); home = home->dominator)
        if (++steps > MAX_HOIST_STEPS)
            return NULL;
    while (home->loop && s->hoisted_dwords[home->loop->index] + dwords <= MAX_HOISTED_DWORDS) {
        s->hoisted_dwords[home->loop->index] += (uint8_t)dwords;
        home = loop_preheader(home->loop);
    }
    return home;
}

/* Moves a definition to the end of an earlier block, and leaves an empty copy in its place. */
static void hoist(Selector *s, MInst *def, const Block *home) {
    MInstVec *insts = &s->machine->blocks.at[home->index]->insts;
    MInst *moved = mir_new(s->machine, def->op, 1, def->operand_count, def->operands);
    def->op = M_COPY;
    def->def_count = def->operand_count = 0;
    vec_push(s->machine->arena, insts, vec_last(insts));
    insts->at[insts->count - 2] = moved;
}

static bool has_sources(const MInst *def, uint32_t count, const MOperand *sources) {
    for (uint32_t i = 0; i < count && def->operand_count == count + 1; i++)
        if (memcmp(&def->operands[i + 1], &sources[i], sizeof *sources) != 0)
            return false;
    return def->operand_count == count + 1;
}

/* A temporary of constant or undefined parts, which are operands[1] on. */
static MOperand shared_constant(Selector *s, Bank bank, unsigned dwords, uint32_t count,
                                MOperand *operands) {
    uint64_t key = 0;
    for (uint32_t i = 1; i < count; i++)
        key = hash_mix(key + 1, operands[i].value);
    Shared *entry = find_entry(s, key, FORM_CONSTANT | dwords, bank);
    MInst *def =
        entry->operand.kind == OPERAND_TEMP ? mir_temp(s->machine, entry->operand)->def : NULL;
    def = def && has_sources(def, count - 1, operands + 1) ? def : NULL;
    if (def && is_available(s, entry->block))
        return entry->operand;
    bool may_hoist = bank == BANK_SGPR && s->saved_exec.kind == OPERAND_NONE;
    const Block *home = def && may_hoist ? constant_home(s, entry->block, dwords) : NULL;
    if (!home) {
        entry->operand = operands[0] = mir_new_temp(s->machine, bank, dwords);
        def = mir_emit(&s->builder, count == 2 ? M_COPY : M_CONCAT, 1, count, operands);
        home = may_hoist ? constant_home(s, s->block, dwords) : s->block;
    }
    if (home != s->block)
        hoist(s, def, home);
    entry->block = home;
    return entry->operand;
}

/* ---- Tuples and moves ---- */

static bool follows(MOperand first, MOperand second) {
    return first.kind == second.kind &&
           (first.kind == OPERAND_UNDEF ||
            (first.kind == OPERAND_TEMP && first.value == second.value &&
             first.offset + first.dwords == second.offset));
}

static MOperand join(Selector *s, Bank bank, uint32_t count, const MOperand *parts,
                     bool may_share) {
    MOperand operands[MAX_TUPLE + 1];
    uint32_t filled = 1;
    unsigned dwords = 0;
    for (uint32_t i = 0; i < count; i++) {
        MOperand part = select_resolve(s, parts[i]);
        may_share &= part.kind == OPERAND_CONST || part.kind == OPERAND_UNDEF;
        dwords += part.dwords;
        CHECK(s->machine->context, dwords <= MAX_TUPLE);
        if (bank == BANK_SGPR && part.kind == OPERAND_TEMP && !select_is_in(s, part, BANK_SGPR))
            part = select_in(s, BANK_SGPR, part);
        if (filled > 1 && follows(operands[filled - 1], part))
            operands[filled - 1].dwords += part.dwords;
        else
            operands[filled++] = operand_packed(part);
    }
    if (filled == 2)
        return operands[1];
    if (may_share)
        return shared_constant(s, bank, dwords, filled, operands);
    operands[0] = mir_new_temp(s->machine, bank, dwords);
    mir_emit(&s->builder, M_CONCAT, 1, filled, operands);
    return operands[0];
}

MOperand select_concat(Selector *s, Bank bank, uint32_t count, const MOperand *parts) {
    return join(s, bank, count, parts, bank == BANK_SGPR);
}

MOperand select_pair(Selector *s, MOperand low, MOperand high) {
    MOperand parts[] = {select_resolve(s, low), select_resolve(s, high)};
    bool is_vector = false;
    for (unsigned i = 0; i < 2; i++)
        is_vector |= parts[i].kind == OPERAND_TEMP && !select_is_in(s, parts[i], BANK_SGPR);
    return select_concat(s, is_vector ? BANK_VGPR : BANK_SGPR, 2, parts);
}

static bool is_aligned(const Selector *s, MOperand operand, Bank bank) {
    if (operand.dwords == 1)
        return true;
    if (bank == BANK_SGPR)
        return operand.offset % (operand.dwords == 2 ? 2 : 4) == 0;
    return operand.offset % 2 == 0 || !target_has(s->target, FEATURE_ALIGNED_VGPRS);
}

MOperand select_move(Selector *s, Bank bank, MOperand operand) {
    bool leaves_vector =
        bank == BANK_SGPR && operand.kind == OPERAND_TEMP && !select_is_in(s, operand, BANK_SGPR);
    if (operand.dwords == 1 && leaves_vector)
        return ALU(s, V_READFIRSTLANE_B32, operand);
    if (leaves_vector || concat_behind(s, operand)) {
        MOperand parts[MAX_TUPLE];
        for (unsigned i = 0; i < operand.dwords; i++)
            parts[i] = select_part(s, operand, i, 1);
        MOperand joined = join(s, bank, operand.dwords, parts, false);
        if (select_is_in(s, joined, bank) && is_aligned(s, joined, bank))
            return joined;
        operand = joined;
    }
    return mir_copy(&s->builder, bank, operand);
}

MOperand select_in(Selector *s, Bank bank, MOperand operand) {
    operand = select_resolve(s, operand);
    if (select_is_in(s, operand, bank) && is_aligned(s, operand, bank))
        return operand;
    if (operand.kind == OPERAND_UNDEF && operand.dwords <= 2)
        operand = operand_const(s->target, 0, operand.dwords);
    if (operand.kind == OPERAND_CONST)
        return shared_constant(s, bank, operand.dwords, 2, (MOperand[]){operand, operand});
    if (operand.kind != OPERAND_TEMP)
        return select_move(s, bank, operand);
    uint64_t key = (uint64_t)operand.value << 8 | operand.offset;
    uint32_t form = FORM_COPY | operand.dwords;
    Shared *entry = select_shared(s, key, form, bank);
    /* The first active lane may be another one in another block. */
    if (entry->operand.kind != OPERAND_NONE && (bank != BANK_SGPR || entry->block == s->block))
        return entry->operand;
    MOperand moved = select_move(s, bank, operand);
    entry = select_shared(s, key, form, bank);
    entry->operand = moved;
    entry->block = s->block;
    return moved;
}

MOperand select_in_vector(Selector *s, MOperand operand) {
    operand = select_resolve(s, operand);
    bool stays =
        select_is_in(s, operand, BANK_AGPR) && target_has(s->target, FEATURE_UNIFIED_VGPRS);
    return select_in(s, stays ? BANK_AGPR : BANK_VGPR, operand);
}

/* ---- Booleans ---- */

static bool is_lane_mask(const Selector *s, MOperand operand) {
    return operand.kind == OPERAND_TEMP && (mir_temp(s->machine, operand)->flags & TEMP_MASK);
}

/* Computing it again costs no more than testing the saved result, which then need not be saved. */
static bool is_worth_repeating(const Selector *s, const Inst *value) {
    if (!value || select_is_vector(value) ||
        (value->op != OP_ICMP && value->op != OP_AND && value->op != OP_OR && value->op != OP_XOR))
        return false;
    if (value->uses == 1 && value->block == s->block)
        return true;
    const Inst *a = ir_arg(value, 0);
    return a->type->bits == 32 && a->op != OP_AND &&
           (value->block == s->block || ir_arg(value, 1)->op == OP_CONST);
}

static void repeat(Selector *s, const Inst *value) {
    const Inst *user = s->inst;
    s->inst = value;
    select_by_rules(s, value);
    s->inst = user;
}

void select_to_scc(Selector *s, MOperand condition) {
    const Inst *generic = select_generic(s, condition);
    MOperand saved = select_resolve(s, condition);
    if (saved.kind == OPERAND_TEMP && saved.value == s->scc)
        return;
    if (is_worth_repeating(s, generic))
        repeat(s, generic);
    else if (is_lane_mask(s, saved))
        ALU(s, MASK_OP(s->target, S_AND), saved, operand_exec(s->target));
    else
        ALU(s, S_CMP_LG_U32, select_part(s, saved, 0, 1), select_number(0));
    s->scc = saved.kind == OPERAND_TEMP ? saved.value : 0;
}

MOperand select_from_scc(Selector *s) {
    unsigned dwords = target_mask_dwords(s->target);
    MOperand result = mir_new_temp(s->machine, BANK_SGPR, dwords);
    MIR_EMIT(&s->builder, MASK_OP(s->target, S_CSELECT), 1, result,
             operand_const(s->target, -1, dwords), operand_const(s->target, 0, dwords));
    s->scc = result.value;
    return result;
}

MOperand select_uniform_bool(Selector *s, MOperand condition) {
    condition = select_resolve(s, condition);
    if (!is_lane_mask(s, condition))
        return condition;
    select_to_scc(s, condition);
    return select_from_scc(s);
}
