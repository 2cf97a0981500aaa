/* Moves matrix accumulators to AGPRs, where the file is unified and the VGPRs do not suffice.
 *
 * A web is the results of matrix instructions with the phis and copies that join them. It changes
 * its bank as a whole, so it is never copied around a loop. The webs that need the fewest copies
 * for their size go first, until the VGPRs have room.
 */
#include <stdlib.h>

#include "gcn/regalloc/regalloc.h"

enum { HEADROOM = 24 /* VGPRs to free beyond the need, for scheduling and alignment */ };

typedef struct Web {
    uint32_t parent;
    uint32_t widest; /* result of a matrix instruction; 0 if it has none */
    uint32_t size;   /* dwords at the start of the fullest block */
    uint64_t cost;
    bool moves;
} Web;

typedef struct Mover {
    MFunction *function;
    uint32_t temp_count;
    Web *webs;
    MInstVec insts;
    MInstVec *at_ends; /* by block: copies for phis */
} Mover;

static bool is_mfma(const MInst *inst) {
    return !mir_is_pseudo(inst->op) && isa_info(inst->op)->format == FMT_MFMA;
}

static bool is_constant_copy(const MInst *inst) {
    for (uint32_t i = inst->def_count; i < inst->operand_count; i++)
        if (inst->operands[i].kind != OPERAND_CONST && inst->operands[i].kind != OPERAND_UNDEF)
            return false;
    return inst_is_copy(inst) && inst->def_count == 1;
}

static bool is_vgpr(const MFunction *function, MOperand operand) {
    return operand.kind == OPERAND_TEMP && operand_class(function, operand) == CLASS_VGPR;
}

static bool passes_values(const MInst *inst) {
    return inst->def_count == 1 && (inst->op == M_PHI || inst_is_free_copy(inst));
}

/* The web of a VGPR temporary that could as well be defined in AGPRs, or NULL. */
static Web *web_of(const Mover *mover, MOperand operand) {
    if (!is_vgpr(mover->function, operand) || operand.value >= mover->temp_count)
        return NULL;
    const MInst *def = mir_temp(mover->function, operand)->def;
    if (!is_mfma(def) && (!passes_values(def) || is_constant_copy(def)))
        return NULL;
    Web *webs = mover->webs;
    uint32_t at = operand.value;
    while (webs[at].parent != at)
        at = webs[at].parent = webs[webs[at].parent].parent;
    return &webs[at];
}

/* Whether a source must be in the bank of the result, or had better be. */
static bool follows_result(const MInst *inst, uint32_t index) {
    return passes_values(inst) ||
           (is_mfma(inst) && (inst->operands[index].flags & (OPERAND_TIED | OPERAND_MAY_SHARE)));
}

static bool accepts_agpr(const MInst *inst, uint32_t index) {
    if (mir_is_pseudo(inst->op))
        return inst_is_free_copy(inst);
    const IsaInfo *info = isa_info(inst->op);
    bool stores_one_value = (info->flags & ISA_STORES) && !(info->flags & ISA_LOADS) &&
                            !(info->traits & TRAIT_TWO_OFFSETS) && info->format != FMT_IMAGE;
    return (is_mfma(inst) || stores_one_value) && (info->slots[index].accepts & ACCEPT_AGPR);
}

static void join_webs(Mover *mover, const MBlock *block, MInst *inst) {
    (void)block;
    Web *web = inst->def_count ? web_of(mover, inst->operands[0]) : NULL;
    if (web && is_mfma(inst))
        web->widest = MAX(web->widest, inst->operands[0].dwords);
    for (uint32_t i = 1; web && i < inst->operand_count; i++) {
        Web *other = follows_result(inst, i) ? web_of(mover, inst->operands[i]) : NULL;
        if (other) {
            other->parent = web->parent;
            web->widest = MAX(web->widest, other->widest);
        }
    }
}

static void count_copies(Mover *mover, const MBlock *block, MInst *inst) {
    uint64_t weight = UINT64_C(1) << 3 * MIN(block_loop_depth(block), 8);
    Web *result = inst->def_count ? web_of(mover, inst->operands[0]) : NULL;
    for (uint32_t i = inst->def_count; i < inst->operand_count; i++) {
        MOperand source = inst->operands[i];
        Web *web = web_of(mover, source);
        if (result && follows_result(inst, i)) {
            if (!web && is_vgpr(mover->function, source) &&
                !is_constant_copy(mir_temp(mover->function, source)->def))
                result->cost += weight * source.dwords;
        } else if (web && !accepts_agpr(inst, i)) {
            web->cost += weight * source.dwords;
        }
    }
}

static void visit_insts(Mover *mover, void (*visit)(Mover *, const MBlock *, MInst *)) {
    for (uint32_t b = 0; b < mover->function->blocks.count; b++) {
        const MBlock *block = mover->function->blocks.at[b];
        for (uint32_t i = 0; i < block->insts.count; i++)
            visit(mover, block, block->insts.at[i]);
    }
}

static void measure_webs(Mover *mover, const MBlock *block) {
    const MFunction *function = mover->function;
    const Liveness *liveness = function->liveness;
    const LiveSet *in = liveness->blocks[block->index].in[0];
    for (uint32_t i = 0, temp = 1; i < in->count; i++) {
        while (liveness->first_unit[temp + 1] <= in->units[i])
            temp++;
        Web *web = web_of(mover, (MOperand){.kind = OPERAND_TEMP, .value = temp});
        if (web)
            web->size++;
    }
    for (uint32_t i = 0; block->insts.at[i]->op == M_PHI; i++) {
        Web *web = web_of(mover, block->insts.at[i]->operands[0]);
        if (web)
            web->size += block->insts.at[i]->operands[0].dwords;
    }
}

static int compare_webs(const void *first, const void *second) {
    const Web *a = *(Web *const *)first, *b = *(Web *const *)second;
    uint64_t left = a->cost * b->size, right = b->cost * a->size;
    return left != right ? (left > right) - (left < right) : (a > b) - (a < b);
}

static bool choose_webs(Mover *mover, uint32_t wanted, uint32_t room) {
    VEC(Web *) webs = {0};
    for (uint32_t temp = 1; temp < mover->temp_count; temp++) {
        Web *web = &mover->webs[temp];
        web->size = MAX(web->size, web->widest);
        if (web->parent == temp && web->widest)
            vec_push(mover->function->scratch, &webs, web);
    }
    if (webs.count)
        qsort((void *)webs.at, webs.count, sizeof(Web *), compare_webs);
    uint32_t moved = 0;
    for (uint32_t i = 0; i < webs.count && moved < wanted; i++) {
        webs.at[i]->moves = moved + webs.at[i]->size <= room;
        moved += webs.at[i]->moves ? webs.at[i]->size : 0;
    }
    return moved != 0;
}

/* Makes a source read a copy in another bank. A constant is made anew. */
static MInst *copy_to_bank(MFunction *function, MOperand *source, Bank bank) {
    const MInst *def = mir_temp(function, *source)->def;
    MOperand read = {.value = source->value,
                     .reg = REG_NONE,
                     .kind = OPERAND_TEMP,
                     .offset = source->offset,
                     .dwords = source->dwords};
    MOperand copy = mir_new_temp(function, bank, source->dwords);
    MInst *inst;
    if (is_constant_copy(def)) {
        inst = mir_new(function, M_CONCAT, 1, 1U + source->dwords, NULL);
        DwordCursor parts = {def->operands + 1, 0};
        for (unsigned i = 0; i < source->offset + source->dwords; i++)
            inst->operands[i < source->offset ? 0 : 1 + i - source->offset] =
                cursor_next(function->target, &parts);
        inst->operands[0] = copy;
        mir_temp(function, copy)->def = inst;
    } else {
        inst = mir_new(function, M_COPY, 1, 2, (MOperand[]){copy, read});
    }
    source->value = copy.value;
    source->offset = 0;
    return inst;
}

static void fix_sources(Mover *mover, const MBlock *block, MInst *inst) {
    MFunction *function = mover->function;
    for (uint32_t i = inst->def_count; i < inst->operand_count; i++) {
        MOperand *source = &inst->operands[i];
        if (source->kind != OPERAND_TEMP || inst_is_free_copy(inst))
            continue;
        Bank bank = mir_temp(function, *source)->bank, wanted = bank;
        if (follows_result(inst, i))
            wanted = mir_temp(function, inst->operands[0])->bank;
        else if (source->value < mover->temp_count && mover->webs[source->value].moves &&
                 !accepts_agpr(inst, i))
            wanted = BANK_VGPR;
        if (wanted == bank)
            continue;
        MInst *copy = copy_to_bank(function, source, wanted);
        copy->location = inst->location;
        copy->flags = inst->flags & MINST_GLUED;
        if (inst->op == M_PHI)
            vec_push(function->scratch, &mover->at_ends[block->preds.at[i - 1]->index], copy);
        else
            vec_push(function->scratch, &mover->insts, copy);
    }
    vec_push(function->scratch, &mover->insts, inst);
}

static void move_webs(Mover *mover) {
    MFunction *function = mover->function;
    for (uint32_t temp = 1; temp < mover->temp_count; temp++) {
        MOperand whole = {.kind = OPERAND_TEMP, .value = temp};
        const Web *web = function->temps.at[temp].def ? web_of(mover, whole) : NULL;
        mover->webs[temp].moves = web && web->moves;
        if (web && web->moves)
            function->temps.at[temp].bank = BANK_AGPR;
    }
    mover->at_ends = NEW_ARRAY(function->scratch, MInstVec, function->blocks.count);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        MBlock *block = function->blocks.at[b];
        mover->insts.count = 0;
        for (uint32_t i = 0; i < block->insts.count; i++)
            fix_sources(mover, block, block->insts.at[i]);
        block_replace_insts(function, block, 0, &mover->insts);
    }
    for (uint32_t b = 0; b < function->blocks.count; b++)
        for (uint32_t i = 0; i < mover->at_ends[b].count; i++)
            block_add_last(function, function->blocks.at[b], mover->at_ends[b].at[i]);
}

bool move_accumulators(MFunction *function) {
    if (!target_has(function->target, FEATURE_UNIFIED_VGPRS))
        return false;
    const LiveBlock *live = function->liveness->blocks;
    uint32_t fullest = 0, agprs = 0;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        agprs = MAX(agprs, live[b].peak.dwords[BANK_AGPR]);
        if (live[b].peak.dwords[BANK_VGPR] > live[fullest].peak.dwords[BANK_VGPR])
            fullest = b;
    }
    uint32_t peak = live[fullest].peak.dwords[BANK_VGPR], limit = function->limit[BANK_VGPR];
    uint32_t room = MIN(function->limit[BANK_AGPR],
                        function->vector_limit - MIN(limit, function->vector_limit));
    if (peak <= limit || agprs >= room)
        return false;
    Mover mover = {.function = function,
                   .temp_count = function->temps.count,
                   .webs = NEW_ARRAY(function->scratch, Web, function->temps.count)};
    for (uint32_t temp = 0; temp < mover.temp_count; temp++)
        mover.webs[temp].parent = temp;
    visit_insts(&mover, join_webs);
    visit_insts(&mover, count_copies);
    measure_webs(&mover, function->blocks.at[fullest]);
    if (!choose_webs(&mover, peak + HEADROOM - limit, room - agprs))
        return false;
    move_webs(&mover);
    return true;
}
