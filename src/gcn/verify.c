/* Checks the rules of gcn/mir.h: both graphs, phis and terminators, operands, SSA dominance on the
 * graph that each temporary follows, SCC, and that each instruction can be encoded.
 *
 * From spilling on, check_allocation takes over the values, and only the form is checked here.
 */
#include <stdio.h>

#include "gcn/text.h"

typedef struct Tree {
    uint32_t *parent, *begin, *end;
} Tree;

typedef struct Definition {
    const MBlock *block;
    uint32_t place;
} Definition;

typedef struct Verifier {
    const MFunction *function;
    MirStage stage;
    const MBlock *block;
    const MInst *inst;
    Tree trees[2];           /* dominators of the lane graph, and of the wave graph */
    Definition *definitions; /* by temporary */
} Verifier;

static _Noreturn PRINTF_LIKE(2, 3) void reject(const Verifier *verifier, const char *format, ...) {
    FORMAT_MESSAGE(text, format);
    Buffer where = {.arena = verifier->function->scratch};
    buffer_printf(&where, "b%u", verifier->block->index);
    if (verifier->inst) {
        buffer_text(&where, ", '");
        mir_print_inst(verifier->function, verifier->inst, &where);
        buffer_char(&where, '\'');
    }
    ir_fail_at(verifier->function->function, verifier->inst ? verifier->inst->location : 0,
               "%.*s: %s", (int)where.length, where.at, text);
}

static const MBlockVec *preds_of(const MBlock *block, bool wave) {
    return wave ? &block->wave_preds : &block->preds;
}

static const MBlockVec *succs_of(const MBlock *block, bool wave) {
    return wave ? &block->wave_succs : &block->succs;
}

static bool is_listed(const MFunction *function, const MBlock *block) {
    return block->index < function->blocks.count && function->blocks.at[block->index] == block;
}

static void check_edges(Verifier *verifier, bool wave) {
    const MFunction *function = verifier->function;
    const char *graph = wave ? "wave" : "lane";
    uint32_t *incoming = NEW_ARRAY(function->scratch, uint32_t, function->blocks.count);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const MBlock *block = verifier->block = function->blocks.at[b];
        const MBlockVec *succs = succs_of(block, wave);
        if (block->index != b || succs->count > 2)
            reject(verifier, "wrong index, or more than two %s successors", graph);
        for (uint32_t i = 0; i < succs->count; i++) {
            const MBlock *succ = succs->at[i];
            if (!is_listed(function, succ) || (!wave && (succ->wave_only || block->wave_only)))
                reject(verifier, "a %s edge joins a block that cannot have it", graph);
            incoming[succ->index]++;
            if (succ->index <= b && !(succ->loop && succ->loop->header == succ))
                reject(verifier, "a %s edge goes back to b%u, which is no header", graph,
                       succ->index);
            if (verifier->stage < MIR_CODE && succs->count > 1 && preds_of(succ, wave)->count > 1)
                reject(verifier, "the %s edge to b%u is critical", graph, succ->index);
        }
    }
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const MBlock *block = verifier->block = function->blocks.at[b];
        const MBlockVec *preds = preds_of(block, wave);
        bool matches = preds->count == incoming[b];
        for (uint32_t i = 0; i < preds->count; i++) {
            const MBlockVec *succs = succs_of(preds->at[i], wave);
            matches &= succs->count && (succs->at[0] == block || vec_last(succs) == block);
        }
        if (!matches)
            reject(verifier, "its %s predecessors do not match their successors", graph);
        if (verifier->stage == MIR_CODE || (!wave && block->wave_only))
            continue;
        if (b ? !preds->count || preds->at[0]->index >= b : preds->count != 0)
            reject(verifier, "the %s graph does not enter it from before", graph);
        if (block->loop && block->loop->header == block &&
            (preds->count != 2 || preds->at[1]->index < b ||
             preds->at[1]->index > block->loop->last->index))
            reject(verifier, "a header needs one %s entry and one back edge", graph);
    }
}

static Tree find_dominators(const MFunction *function, bool wave) {
    uint32_t count = function->blocks.count;
    Tree tree = {NEW_ARRAY(function->scratch, uint32_t, count),
                 NEW_ARRAY(function->scratch, uint32_t, count),
                 NEW_ARRAY(function->scratch, uint32_t, count)};
    for (uint32_t b = 1; b < count; b++) {
        const MBlockVec *preds = preds_of(function->blocks.at[b], wave);
        uint32_t common = preds->count ? preds->at[0]->index : 0;
        for (uint32_t i = preds->count; i--;) {
            uint32_t other = preds->at[i]->index;
            while (other < b && other != common) {
                if (other > common)
                    other = tree.parent[other];
                else
                    common = tree.parent[common];
            }
        }
        tree.parent[b] = common;
    }
    for (uint32_t b = count; --b;)
        tree.end[tree.parent[b]] += ++tree.end[b];
    tree.end[0] = 1;
    for (uint32_t b = 1; b < count; b++) {
        tree.begin[b] = tree.end[tree.parent[b]];
        tree.end[tree.parent[b]] += tree.end[b];
        tree.end[b] = tree.begin[b] + 1;
    }
    return tree;
}

static bool follows_wave(const Verifier *verifier, MOperand operand) {
    return verifier->stage > MIR_SELECTED &&
           temp_follows_wave(mir_temp(verifier->function, operand));
}

static void check_operand_form(const Verifier *verifier, MOperand operand, bool is_result) {
    const MFunction *function = verifier->function;
    if (is_result && (operand.kind == OPERAND_CONST || operand.kind == OPERAND_UNDEF))
        reject(verifier, "a result is no register");
    if (operand.kind == OPERAND_UNDEF && !mir_is_pseudo(verifier->inst->op))
        reject(verifier, "only a pseudo-instruction takes an undefined operand");
    if ((operand.flags & OPERAND_TIED) && (is_result || operand.tie >= verifier->inst->def_count))
        reject(verifier, "an operand is tied to no result");
    if (operand.kind != OPERAND_TEMP)
        return;
    const Temp *temp = mir_temp(function, operand);
    if (!operand.dwords || operand.offset + operand.dwords > temp->dwords)
        reject(verifier, "a slice is outside %%%u", operand.value);
    if (verifier->stage < MIR_SPILLED && is_result && operand.dwords != temp->dwords)
        reject(verifier, "a result is not all of %%%u", operand.value);
    if (verifier->block->wave_only && !temp_follows_wave(temp))
        reject(verifier, "a wave-only block uses the vector value %%%u", operand.value);
}

/* Registers that are as aligned as any instruction asks, and the same only for the same value. */
static unsigned example_register(const Verifier *verifier, uint32_t index) {
    enum { SCALAR_STEP = 16, VECTOR_STEP = 32, VECTOR_PLACES = 8 };
    const MOperand *operands = verifier->inst->operands;
    MOperand operand = operands[index];
    if (operand.flags & OPERAND_FIXED)
        return operand.reg;
    if ((operand.flags & OPERAND_TIED) && operands[operand.tie].kind == OPERAND_TEMP) {
        operand = operands[operand.tie];
        if (operand.flags & OPERAND_FIXED)
            return operand.reg;
    }
    Bank bank = mir_temp(verifier->function, operand)->bank;
    unsigned place = 0;
    for (const MOperand *at = operands;
         at->kind != OPERAND_TEMP || at->value != operand.value || at->offset != operand.offset;
         at++)
        place += at->kind == OPERAND_TEMP && mir_temp(verifier->function, *at)->bank == bank;
    if (bank == BANK_SGPR)
        return place * SCALAR_STEP;
    return (bank == BANK_VGPR ? REG_VGPR0 : REG_AGPR0) + place % VECTOR_PLACES * VECTOR_STEP;
}

static void check_encodable(const Verifier *verifier) {
    const MInst *inst = verifier->inst;
    IsaInst example = {.op = inst->op,
                       .def_count = (uint8_t)inst->def_count,
                       .operand_count = (uint8_t)inst->operand_count,
                       .mods = inst->mods};
    if (inst->operand_count > ISA_MAX_OPERANDS)
        reject(verifier, "too many operands");
    bool has_literal = false;
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand operand = inst->operands[i];
        unsigned reg = operand.kind == OPERAND_TEMP ? example_register(verifier, i) : operand.reg;
        example.operands[i] = (IsaOperand){(uint16_t)reg, operand.dwords, operand.mods};
        if (operand.kind != OPERAND_CONST || reg != REG_LITERAL)
            continue;
        if (has_literal && example.literal != operand.value)
            reject(verifier, "two different literals");
        has_literal = true;
        example.literal = operand.value;
    }
    const char *problem = isa_check(verifier->function->target, &example);
    if (problem)
        reject(verifier, "%s", problem);
}

static void check_moves(const Verifier *verifier) {
    const MInst *inst = verifier->inst;
    unsigned dwords[2] = {0, 0};
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand operand = inst->operands[i];
        dwords[i >= inst->def_count] += operand.dwords;
        if (i < inst->def_count || operand.kind != OPERAND_TEMP)
            continue;
        MOperand result = inst->operands[inst->op == M_COPY ? i - inst->def_count : 0];
        if (result.kind != OPERAND_TEMP)
            continue;
        Bank from = mir_temp(verifier->function, operand)->bank;
        Bank to = mir_temp(verifier->function, result)->bank;
        if (from != to && (to == BANK_SGPR || inst->op == M_PHI))
            reject(verifier, "%%%u is in the wrong bank", operand.value);
        if (inst->op != M_CONCAT && inst->op != M_SPLIT && operand.dwords != result.dwords)
            reject(verifier, "%%%u has the wrong size", operand.value);
    }
    if (inst->op != M_PHI && dwords[0] != dwords[1])
        reject(verifier, "results and sources differ in size");
}

static bool is_terminator(unsigned op) {
    return mir_is_pseudo(op) && (mir_op_flags(op) & ISA_BRANCH);
}

static void check_terminator(const Verifier *verifier) {
    unsigned op = verifier->inst->op;
    bool wave = verifier->stage > MIR_SELECTED;
    unsigned expected = op == M_RETURN ? 0 : op == M_JUMP ? 1 : 2;
    if (succs_of(verifier->block, wave)->count != expected ||
        op == (wave ? M_BRANCH_MASK : M_BRANCH_EXEC))
        reject(verifier, "it does not fit the block's successors");
    if (op == M_BRANCH_MASK && verifier->inst->operand_count != 1)
        reject(verifier, "a divergent branch takes one mask");
}

static void check_inst_form(const Verifier *verifier) {
    const MInst *inst = verifier->inst;
    for (uint32_t i = 0; i < inst->operand_count; i++)
        check_operand_form(verifier, inst->operands[i], i < inst->def_count);
    if (is_terminator(inst->op))
        check_terminator(verifier);
    if (inst->op == M_KEEP_MASK &&
        (verifier->stage > MIR_SELECTED || inst->def_count != 1 || inst->operand_count != 2))
        reject(verifier, "keep_mask takes one mask, before the wave graph");
    if (inst->op == M_PHI &&
        (inst->def_count != 1 || inst->operands[0].kind != OPERAND_TEMP ||
         inst->operand_count - 1 !=
             preds_of(verifier->block, follows_wave(verifier, inst->operands[0]))->count))
        reject(verifier, "a phi needs one source for each predecessor");
    if (inst->op == M_COPY && inst->operand_count != 2 * inst->def_count)
        reject(verifier, "a copy needs one source for each result");
    if (verifier->stage >= MIR_SPILLED)
        return;
    if (inst->op == M_PHI || inst->op == M_COPY || inst->op == M_CONCAT || inst->op == M_SPLIT)
        check_moves(verifier);
    if (!mir_is_pseudo(inst->op))
        check_encodable(verifier);
}

static void check_block_form(Verifier *verifier) {
    const MInstVec *insts = &verifier->block->insts;
    bool has_scc = false;
    verifier->inst = NULL;
    if (!insts->count)
        reject(verifier, "it has no terminator");
    for (uint32_t i = 0; i < insts->count; i++) {
        const MInst *inst = verifier->inst = insts->at[i];
        if (is_terminator(inst->op) != (i + 1 == insts->count))
            reject(verifier, "a terminator must come last, and only there");
        if (inst->op == M_PHI && i && insts->at[i - 1]->op != M_PHI)
            reject(verifier, "phis must come first");
        check_inst_form(verifier);
        if ((mir_op_flags(inst->op) & ISA_READS_SCC) && !has_scc && verifier->stage < MIR_SPILLED)
            reject(verifier, "nothing before it in the block writes SCC");
        has_scc |= (mir_op_flags(inst->op) & ISA_WRITES_SCC) != 0;
        for (uint32_t d = 0; d < inst->def_count && verifier->stage < MIR_SPILLED; d++) {
            if (inst->operands[d].kind != OPERAND_TEMP)
                continue;
            Definition *definition = &verifier->definitions[inst->operands[d].value];
            if (definition->block || mir_temp(verifier->function, inst->operands[d])->def != inst)
                reject(verifier, "%%%u has another definition", inst->operands[d].value);
            *definition = (Definition){verifier->block, i};
        }
    }
}

static void check_uses(Verifier *verifier) {
    const MBlock *block = verifier->block;
    for (uint32_t i = 0; i < block->insts.count; i++) {
        const MInst *inst = verifier->inst = block->insts.at[i];
        for (uint32_t o = inst->def_count; o < inst->operand_count; o++) {
            MOperand operand = inst->operands[o];
            if (operand.kind != OPERAND_TEMP)
                continue;
            Definition definition = verifier->definitions[operand.value];
            bool wave = follows_wave(verifier, operand);
            bool is_phi = inst->op == M_PHI;
            const MBlock *use =
                is_phi ? preds_of(block, follows_wave(verifier, inst->operands[0]))->at[o - 1]
                       : block;
            const Tree *tree = &verifier->trees[wave];
            if (!definition.block ||
                tree->begin[use->index] < tree->begin[definition.block->index] ||
                tree->begin[use->index] >= tree->end[definition.block->index] ||
                (!is_phi && definition.block == block && definition.place >= i))
                reject(verifier, "no definition of %%%u dominates it on the %s graph",
                       operand.value, wave ? "wave" : "lane");
        }
    }
}

static void check_code(const Verifier *verifier) {
    const MFunction *function = verifier->function;
    const MBlock *block = verifier->block;
    for (uint32_t i = 0; i < block->code.count; i++) {
        const CodeInst *code = &block->code.at[i];
        if (code->kind == CODE_FENCE || code->kind == CODE_ASM)
            continue;
        const char *problem = isa_check(function->target, &code->inst);
        if (problem) {
            Buffer text = {.arena = function->scratch};
            isa_print(function->target, &code->inst, (Str){0}, &text);
            reject(verifier, "'%.*s': %s", (int)text.length, text.at, problem);
        }
        if (code->kind == CODE_BRANCH &&
            !(block->wave_succs.count && (block->wave_succs.at[0] == code->target ||
                                          vec_last(&block->wave_succs) == code->target)))
            reject(verifier, "a branch goes to a block that is no successor");
    }
}

void mir_verify(const MFunction *function, MirStage stage) {
    Verifier verifier = {.function = function, .stage = stage};
    if (stage < MIR_CODE)
        check_edges(&verifier, false);
    if (stage > MIR_SELECTED)
        check_edges(&verifier, true);
    if (stage < MIR_SPILLED) {
        verifier.definitions = NEW_ARRAY(function->scratch, Definition, function->temps.count);
        for (unsigned wave = 0; wave <= (stage > MIR_SELECTED); wave++)
            verifier.trees[wave] = find_dominators(function, wave);
    }
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        verifier.block = function->blocks.at[b];
        if (stage == MIR_CODE)
            check_code(&verifier);
        else
            check_block_form(&verifier);
    }
    for (uint32_t b = 0; stage < MIR_SPILLED && b < function->blocks.count; b++) {
        verifier.block = function->blocks.at[b];
        check_uses(&verifier);
    }
}
