/* The wave graph gives every lane block its lanes, before it is known which blocks stay empty. A
 * backward dataflow over the scalar registers finds what that left unused. Each block is first
 * reduced to its removable instructions, with one summary for each run of others between them. */
#include "gcn/masks.h"

/* Registers below 128, with SCC in the place of the null register. */
typedef struct Scalars {
    uint64_t low, high;
} Scalars;

typedef struct Effect {
    Scalars reads, writes;
    CodeInst *removable;
} Effect;

static Scalars scalars_of(unsigned reg, unsigned dwords) {
    if (reg >= 128)
        return (Scalars){0, 0};
    uint64_t bits = low_bits(dwords);
    if (reg >= 64)
        return (Scalars){0, bits << (reg - 64)};
    return (Scalars){bits << reg, reg ? bits >> (64 - reg) : 0};
}

static Scalars either(Scalars a, Scalars b) {
    return (Scalars){a.low | b.low, a.high | b.high};
}

static Scalars without(Scalars a, Scalars b) {
    return (Scalars){a.low & ~b.low, a.high & ~b.high};
}

static bool overlap(Scalars a, Scalars b) {
    return (a.low & b.low) || (a.high & b.high);
}

static Scalars source_scalars(IsaOperand operand) {
    switch (operand.reg) {
    case REG_SCC:
        return scalars_of(REG_NULL, 1);
    case REG_VCCZ:
        return scalars_of(REG_VCC, 2);
    case REG_EXECZ:
        return scalars_of(REG_EXEC, 2);
    default:
        return scalars_of(operand.reg, operand.dwords);
    }
}

static bool may_read_anything(const CodeInst *code) {
    const IsaInfo *info = isa_info(code->inst.op);
    if (code->kind == CODE_RETURN)
        return code->inst.op != S_ENDPGM;
    return code->kind == CODE_CALL || code->kind == CODE_ASM || code->inst.op == S_TRAP ||
           (info->format == FMT_SOP1 && (info->flags & ISA_READS_M0));
}

static Effect effect_of(const Target *target, const CodeInst *code) {
    Effect effect = {{0, 0}, {0, 0}, NULL};
    Scalars exec = scalars_of(REG_EXEC, target_mask_dwords(target));
    if (may_read_anything(code))
        return (Effect){.reads = {UINT64_MAX, UINT64_MAX}, .writes = exec};
    if (code->kind == CODE_FENCE || code->kind == CODE_RETURN)
        return effect;
    const IsaInst *inst = &code->inst;
    for (unsigned i = 0; i < inst->operand_count; i++) {
        IsaOperand operand = inst->operands[i];
        if (operand.reg >= REG_VGPR0 || operand.reg == REG_NULL)
            continue;
        if (i < inst->def_count)
            effect.writes = either(effect.writes, scalars_of(operand.reg, operand.dwords));
        else
            effect.reads = either(effect.reads, source_scalars(operand));
    }
    uint32_t flags = isa_info(inst->op)->flags;
    if ((flags & ISA_READS_EXEC) || (flags & (ISA_SIDE_EFFECT | ISA_BRANCH)) == ISA_SIDE_EFFECT)
        effect.reads = either(effect.reads, exec);
    if (flags & ISA_READS_VCC)
        effect.reads = either(effect.reads, scalars_of(REG_VCC, 2));
    if (flags & ISA_READS_SCC)
        effect.reads = either(effect.reads, scalars_of(REG_NULL, 1));
    if (flags & ISA_WRITES_SCC)
        effect.writes = either(effect.writes, scalars_of(REG_NULL, 1));
    if (flags & ISA_WRITES_EXEC)
        effect.writes = either(effect.writes, exec);
    return effect;
}

static bool is_narrowing(const Target *target, unsigned op) {
    return op == MASK_OP(target, S_AND) || op == MASK_OP(target, S_AND_NOT1);
}

static bool is_removable(const Target *target, const CodeVec *code, uint32_t index) {
    const CodeInst *at = &code->at[index];
    unsigned op = at->inst.op;
    if (at->kind != CODE_PLAIN || (op != S_MOV_B32 && op != S_MOV_B64 &&
                                   op != MASK_OP(target, S_OR) && !is_narrowing(target, op)))
        return false;
    unsigned reg = at->inst.operands[0].reg;
    return (reg < target->processor->sgprs || reg == REG_VCC || reg == REG_EXEC) &&
           !(at->flags & CODE_GLUED) && (index + 1 == code->count || !(at[1].flags & CODE_GLUED));
}

typedef VEC(Effect) EffectVec;

typedef struct Sweep {
    MFunction *function;
    EffectVec effects; /* of the blocks in hand */
    uint32_t *first;   /* by block, in `effects` */
    Scalars *live_in;  /* by block */
} Sweep;

static void summarize(MFunction *function, MBlock *block, EffectVec *effects) {
    bool open = false;
    for (uint32_t i = 0; i < block->code.count; i++) {
        Effect effect = effect_of(function->target, &block->code.at[i]);
        if (is_removable(function->target, &block->code, i))
            effect.removable = &block->code.at[i];
        if (open && !effect.removable) {
            Effect *run = &vec_last(effects);
            run->reads = either(run->reads, without(effect.reads, run->writes));
            run->writes = either(run->writes, effect.writes);
        } else {
            vec_push(function->scratch, effects, effect);
        }
        open = !effect.removable;
    }
}

/* From the end of a block to its start. With `remove`, dead instructions become ISA_INVALID. */
static Scalars walk_back(const Sweep *sweep, const MBlock *block, bool remove) {
    const Effect *effects = sweep->effects.at;
    Scalars live = {0, 0};
    for (uint32_t i = 0; i < block->wave_succs.count; i++)
        live = either(live, sweep->live_in[block->wave_succs.at[i]->index]);
    for (uint32_t i = sweep->first[block->index + 1]; i-- > sweep->first[block->index];) {
        if (!effects[i].removable || overlap(live, effects[i].writes))
            live = either(without(live, effects[i].writes), effects[i].reads);
        else if (remove)
            effects[i].removable->inst.op = ISA_INVALID;
    }
    return live;
}

static void drop_removed(CodeVec *code) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < code->count; i++) {
        if (code->at[i].kind == CODE_PLAIN && code->at[i].inst.op == ISA_INVALID)
            continue;
        if (kept != i)
            code->at[kept] = code->at[i];
        kept++;
    }
    code->count = kept;
}

/* The blocks from `begin` to `end`, which hold whole loops. All later ones are done. */
static void clean_stretch(Sweep *sweep, uint32_t begin, uint32_t end) {
    MBlock **blocks = sweep->function->blocks.at;
    sweep->effects.count = sweep->first[begin] = 0;
    for (uint32_t b = begin; b < end; b++) {
        summarize(sweep->function, blocks[b], &sweep->effects);
        sweep->first[b + 1] = sweep->effects.count;
    }
    for (bool changed = blocks[begin]->loop != NULL; changed;) {
        changed = false;
        for (uint32_t b = end; b-- > begin;) {
            Scalars live = walk_back(sweep, blocks[b], false);
            changed |= blocks[b]->loop->header == blocks[b] &&
                       overlap(without(live, sweep->live_in[b]), live);
            sweep->live_in[b] = live;
        }
    }
    for (uint32_t b = end; b-- > begin;) {
        sweep->live_in[b] = walk_back(sweep, blocks[b], true);
        drop_removed(&blocks[b]->code);
    }
}

void masks_remove_dead(MFunction *function) {
    uint32_t count = function->blocks.count;
    Sweep sweep = {function, .first = NEW_RAW(function->scratch, uint32_t, count + 1),
                   .live_in = NEW_ARRAY(function->scratch, Scalars, count)};
    for (uint32_t end = count, begin; end; end = begin) {
        const MLoop *loop = function->blocks.at[end - 1]->loop;
        while (loop && loop->parent)
            loop = loop->parent;
        begin = loop ? loop->header->index : end - 1;
        clean_stretch(&sweep, begin, end);
    }
}

/* `save` copies EXEC. Until EXEC changes, the copy's readers can read EXEC itself. */
static bool fuse_save(const Target *target, CodeInst *save, const CodeInst *end) {
    enum { WINDOW = 12 };
    IsaOperand copy = save->inst.operands[0];
    IsaOperand exec = save->inst.operands[1];
    for (CodeInst *at = save + 1; at < end && at - save < WINDOW; at++) {
        IsaInst *inst = &at->inst;
        if (at->kind == CODE_PLAIN && is_narrowing(target, inst->op) &&
            inst->operands[1].reg == copy.reg && inst->operands[2].reg != copy.reg) {
            unsigned fused = inst->op == MASK_OP(target, S_AND)
                                 ? MASK_OP(target, S_AND_SAVEEXEC)
                                 : MASK_OP(target, S_AND_NOT0_SAVEEXEC);
            if (inst->operands[0].reg == REG_EXEC && isa_has(target, fused)) {
                inst->op = (uint16_t)fused;
                inst->operands[0] = copy;
                inst->operands[1] = inst->operands[2];
                inst->operand_count = 2;
                return true;
            }
            inst->operands[1] = exec;
        }
        Effect effect = effect_of(target, at);
        if (overlap(effect.reads, scalars_of(copy.reg, copy.dwords)))
            return false;
        if (overlap(effect.writes, scalars_of(copy.reg, copy.dwords)))
            return !overlap(without(scalars_of(copy.reg, copy.dwords), effect.writes),
                            scalars_of(copy.reg, copy.dwords));
        if (overlap(effect.writes, scalars_of(exec.reg, exec.dwords)))
            return false;
    }
    return false;
}

void masks_fuse(const Target *target, CodeVec *code) {
    bool any = false;
    for (uint32_t i = 0; i < code->count; i++) {
        CodeInst *at = &code->at[i];
        if (at->inst.op == MASK_OP(target, S_MOV) && at->inst.operands[1].reg == REG_EXEC &&
            is_removable(target, code, i) && fuse_save(target, at, code->at + code->count)) {
            at->inst.op = ISA_INVALID;
            any = true;
        }
    }
    if (any)
        drop_removed(code);
}

void masks_reuse_m0(const Target *target, CodeVec *code) {
    unsigned held = REG_NONE;
    for (CodeInst *at = code->at, *end = at + code->count; at != end; at++) {
        const IsaOperand *operands = at->inst.operands;
        if (at->kind == CODE_PLAIN && at->inst.op == S_MOV_B32 && operands[0].reg == REG_M0) {
            if (operands[1].reg == held)
                at->inst.op = ISA_INVALID;
            held = operands[1].reg < REG_VCC ? operands[1].reg : REG_NONE;
        } else if (held != REG_NONE &&
                   (at->kind != CODE_PLAIN || (isa_info(at->inst.op)->flags & ISA_WRITES_M0) ||
                    may_read_anything(at) ||
                    overlap(effect_of(target, at).writes,
                            either(scalars_of(held, 1), scalars_of(REG_M0, 1))))) {
            held = REG_NONE;
        }
    }
    drop_removed(code);
}
