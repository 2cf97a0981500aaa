/* How many registers hold a live value at each instruction of the final code.
 *
 * This is a backward data-flow analysis along the wave's jumps, repeated until it settles. It is a
 * picture, and nothing relies on it: a write to some lanes counts as a write to all, and the
 * registers that carry a call's arguments are not seen.
 */
#include "gcn/report/parts.h"

enum { ENTRY_SGPRS = 32, ENTRY_VGPRS = 3 }; /* those that may hold a kernel's inputs */

typedef struct Analysis {
    const MFunction *function;
    RegSet *live_in;
    uint32_t first_write[REG_COUNT]; /* the instruction's number; before it, none holds a value */
    Pressure *pressure;
} Analysis;

typedef struct Operands {
    const IsaOperand *at;
    uint32_t def_count, count;
} Operands;

static Operands operands_of(const CodeInst *code) {
    if (code->kind == CODE_ASM)
        return (Operands){code->assembly->operands, code->assembly->def_count,
                          code->assembly->operand_count};
    return (Operands){code->inst.operands, code->inst.def_count, code->inst.operand_count};
}

/* One past the operand's last register; a constant has none. */
static unsigned end_of(IsaOperand operand) {
    bool is_numbered = operand.reg < REG_VCC + 2 || operand.reg >= REG_VGPR0;
    return is_numbered ? MIN((unsigned)operand.reg + operand.dwords, REG_COUNT) : 0;
}

static void mark(RegSet *set, const IsaOperand *operands, uint32_t count, bool is_live) {
    for (uint32_t i = 0; i < count; i++)
        for (unsigned reg = operands[i].reg; reg < end_of(operands[i]); reg++)
            (is_live ? bitset_add : bitset_remove)(set->words, reg);
}

static void find_first_writes(Analysis *analysis) {
    const MFunction *function = analysis->function;
    bool has_inputs_anywhere = !function_is_kernel(function->function);
    for (unsigned reg = 0; reg < REG_COUNT; reg++) {
        bool is_input = reg < ENTRY_SGPRS || (reg >= REG_VGPR0 && reg < REG_VGPR0 + ENTRY_VGPRS);
        analysis->first_write[reg] = is_input || has_inputs_anywhere ? 0 : UINT32_MAX;
    }
    for (uint32_t i = 0, number = 0; i < function->blocks.count; i++) {
        const CodeVec *block = &function->blocks.at[i]->code;
        for (uint32_t j = 0; j < block->count; j++, number++) {
            Operands operands = operands_of(&block->at[j]);
            for (const IsaOperand *def = operands.at; def != operands.at + operands.def_count;
                 def++)
                for (unsigned reg = def->reg; reg < end_of(*def); reg++)
                    analysis->first_write[reg] = MIN(analysis->first_write[reg], number);
        }
    }
}

static void record(const Analysis *analysis, const RegSet *live, uint32_t number) {
    Pressure pressure = {0};
    for_each_bit (reg, live->words, REG_SET_WORDS) {
        Bank bank = reg >= REG_AGPR0 ? BANK_AGPR : reg >= REG_VGPR0 ? BANK_VGPR : BANK_SGPR;
        pressure.registers[bank] += analysis->first_write[reg] <= number;
    }
    analysis->pressure[number] = pressure;
}

/* Gives whether a block's live registers changed. */
static bool sweep(const Analysis *analysis, uint32_t number) {
    const MFunction *function = analysis->function;
    bool changed = false;
    RegSet live = {0};
    for (uint32_t i = function->blocks.count; i--;) {
        const CodeVec *block = &function->blocks.at[i]->code;
        for (uint32_t j = block->count; j--;) {
            const CodeInst *code = &block->at[j];
            if (code->kind == CODE_RETURN ||
                (code->kind == CODE_BRANCH && code->inst.op == S_BRANCH))
                live = (RegSet){0};
            for (unsigned word = 0; code->kind == CODE_BRANCH && word < REG_SET_WORDS; word++)
                live.words[word] |= analysis->live_in[code->target->index].words[word];
            Operands operands = operands_of(code);
            mark(&live, operands.at, operands.def_count, true);
            if (analysis->pressure)
                record(analysis, &live, --number);
            mark(&live, operands.at, operands.def_count, false);
            mark(&live, operands.at + operands.def_count, operands.count - operands.def_count,
                 true);
        }
        changed |= memcmp(&analysis->live_in[i], &live, sizeof live) != 0;
        analysis->live_in[i] = live;
    }
    return changed;
}

Pressure *report_pressure(const MFunction *function, uint32_t count) {
    Analysis *analysis = NEW(function->scratch, Analysis);
    analysis->function = function;
    analysis->live_in = NEW_ARRAY(function->scratch, RegSet, function->blocks.count);
    find_first_writes(analysis);
    while (sweep(analysis, count)) {
    }
    analysis->pressure = NEW_ARRAY(function->scratch, Pressure, count + 1);
    sweep(analysis, count);
    return analysis->pressure;
}
