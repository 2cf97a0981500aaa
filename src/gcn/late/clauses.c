#include "gcn/late/clauses.h"
#include "gcn/late/motion.h"
#include "object/asm.h"

enum { NO_CLAUSE, SCALAR_CLAUSE, VECTOR_CLAUSE };

static unsigned kind_of(const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    return info->format == FMT_SMEM      ? SCALAR_CLAUSE
           : late_is_vector_memory(info) ? VECTOR_CLAUSE
                                         : NO_CLAUSE;
}

static bool overwrites_own_source(const IsaInst *inst) {
    for (unsigned i = inst->def_count; inst->def_count && i < inst->operand_count; i++)
        if (isa_overlap(inst->operands[0], inst->operands[i]))
            return true;
    return false;
}

bool clause_forbids(const Clause *clause, const IsaInst *inst) {
    if (!clause->has_results || clause->kind != kind_of(inst))
        return false;
    if (clause->is_spoiled || isa_info(inst->op)->flags & ISA_STORES || overwrites_own_source(inst))
        return true;
    for (unsigned i = 0; i < inst->operand_count; i++)
        for_each_late_register (reg, inst->operands[i])
            if (bitset_has(i < inst->def_count ? clause->read : clause->written, reg))
                return true;
    return false;
}

void clause_add(Clause *clause, const IsaInst *inst) {
    unsigned kind = kind_of(inst);
    if (kind != clause->kind)
        *clause = (Clause){.kind = (uint8_t)kind};
    for (unsigned i = inst->operand_count; kind && i--;) {
        for_each_late_register (reg, inst->operands[i]) {
            clause->is_spoiled |= i < inst->def_count && bitset_has(clause->read, reg);
            bitset_add(i < inst->def_count ? clause->written : clause->read, reg);
        }
    }
    clause->has_results |= kind && inst->def_count;
}

static bool accepts_any(const void *argument, const IsaInst *inst) {
    (void)argument;
    (void)inst;
    return true;
}

/* A clause goes on into the next block, where the code falls into it. */
void clauses_break(MFunction *function) {
    Clause clause = {0};
    Insertions insertions = {0};
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        MBlock *block = function->blocks.at[b];
        insertions.count = 0;
        for (uint32_t i = 0; i < block->code.count; i++) {
            const CodeInst *code = &block->code.at[i];
            if (code->kind != CODE_ASM && !kind_of(&code->inst) && !clause.kind)
                continue;
            const Fragment *fragment = code->kind == CODE_ASM ? code->assembly->fragment : NULL;
            const IsaInst *insts = fragment ? fragment->insts : &code->inst;
            uint32_t count = fragment ? fragment->count : 1;
            if (count && clause_forbids(&clause, insts)) {
                if (!function->options->level || !motion_fill(&block->code, i, accepts_any, NULL))
                    vec_push(function->scratch, &insertions, (Insertion){i, S_NOP, 0, 0});
                clause = (Clause){0};
            }
            for (uint32_t j = 0; j < count; j++)
                clause_add(&clause, &insts[j]);
        }
        late_apply(function, block, &insertions);
    }
}
