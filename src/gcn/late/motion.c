#include "gcn/late/motion.h"

/* The first three are the flags of reading; each flag of writing is the next bit. */
enum { IMPLICIT_READS = ISA_READS_SCC | ISA_READS_EXEC | ISA_READS_M0 };
_Static_assert(IMPLICIT_READS << 1 == (ISA_WRITES_SCC | ISA_WRITES_EXEC | ISA_WRITES_M0),
               "out of step");

bool motion_is_fixed(const CodeVec *code, uint32_t index) {
    const CodeInst *inst = &code->at[index];
    return inst->kind != CODE_PLAIN || inst->flags & CODE_GLUED || late_is_indexed(&inst->inst) ||
           isa_info(inst->inst.op)->flags & (ISA_SIDE_EFFECT | ISA_WRITES_MODE) ||
           isa_info(inst->inst.op)->format >= FMT_EXPORT || late_has_own_wait(&inst->inst) ||
           (index + 1 < code->count && inst[1].flags & CODE_GLUED);
}

/* Its use of SCC, EXEC and M0, whether the operands name them or not. */
static uint32_t special_flags(const IsaInst *inst) {
    uint32_t flags = isa_info(inst->op)->flags;
    /* Before gfx9, M0 bounds every access that can reach LDS. */
    unsigned format = isa_info(inst->op)->format;
    if (inst->mods.flags & INST_LDS || format == FMT_DS || format == FMT_FLAT)
        flags |= ISA_READS_M0;
    for (unsigned i = 0; i < inst->operand_count; i++) {
        unsigned reg = inst->operands[i].reg;
        if (reg < REG_M0 || reg > REG_SCC)
            continue;
        uint32_t read = reg == REG_M0             ? ISA_READS_M0
                        : reg / 2 == REG_EXEC / 2 ? ISA_READS_EXEC
                        : reg == REG_SCC          ? ISA_READS_SCC
                                                  : 0;
        flags |= read << (i < inst->def_count);
    }
    return flags;
}

static bool writes_operand_of(const IsaInst *writer, const IsaInst *other) {
    for (unsigned i = 0; i < writer->def_count; i++)
        for (unsigned j = 0; j < other->operand_count; j++)
            if (isa_overlap(writer->operands[i], other->operands[j]))
                return true;
    return false;
}

bool motion_depends(const IsaInst *one, const IsaInst *other) {
    if (writes_operand_of(one, other) || writes_operand_of(other, one))
        return true;
    uint32_t a = special_flags(one), b = special_flags(other);
    return ((a >> 1 & (b | b >> 1)) | (b >> 1 & a)) & IMPLICIT_READS;
}

bool motion_passes(const CodeVec *code, const IsaInst *inst, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; i++)
        if (motion_depends(inst, &code->at[i].inst))
            return false;
    return true;
}

static bool is_alu(const CodeInst *code) {
    unsigned format = isa_info(code->inst.op)->format;
    return format != FMT_SMEM && format <= FMT_VOP3P && code->kind != CODE_ASM;
}

/* One that stands between two accesses may be what keeps their clauses apart. */
static bool is_spare(const CodeVec *code, uint32_t index) {
    const CodeInst *own = &code->at[index];
    return is_alu(own) && (is_alu(own - 1) || (index + 1 < code->count && is_alu(own + 1)));
}

bool motion_fill(CodeVec *code, uint32_t index, bool (*accepts)(const void *, const IsaInst *),
                 const void *argument) {
    uint32_t end = MIN(code->count, index + MOTION_WINDOW);
    for (uint32_t i = index; i < end && !motion_is_fixed(code, i); i++) {
        CodeInst filler = code->at[i];
        if (i > index && is_spare(code, i) && motion_passes(code, &filler.inst, index, i) &&
            accepts(argument, &filler.inst)) {
            memmove(code->at + index + 1, code->at + index, (i - index) * sizeof filler);
            code->at[index] = filler;
            return true;
        }
    }
    return false;
}
