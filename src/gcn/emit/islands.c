/* Branch relaxation without registers. A branch reaches 2^15 dwords; one that must go further jumps
 * to an s_branch on the way, and from there on. These hops gather in islands, which the code around
 * them jumps over. Instructions are only added, so waits and hazard distances stay safe.
 *
 * Thousands of hops would crowd the islands until nothing reaches. Then each far branch goes to the
 * next island, and from there by a computed jump through SGPRs that the function does not use.
 */
#include "gcn/emit/output.h"
#include "object/asm.h"

/* In dwords. The rest of a branch's range is left for the islands that it passes. */
enum { ISLAND_SPACING = 4096, SAFE_REACH = 28000, MOST_HOPS = 2000 };
/* Likewise for computed jumps, which may make the code ten times as long. */
enum { CLOSE_SPACING = 512, CLOSE_REACH = 2048 };

typedef struct Island {
    MBlock *before; /* the block that follows it */
    uint32_t position;
    MBlockVec hops;
    WordMap by_target;
} Island;

typedef struct Relaxer {
    MFunction *function;
    MBlockVec blocks; /* split where an island may go */
    U32Vec positions; /* of each of those */
    VEC(Island) islands;
    U32Vec branch_ends; /* the position after each branch */
    unsigned pair;      /* for computed jumps, or REG_NONE */
} Relaxer;

static uint32_t dwords_of(const Target *target, const CodeInst *code) {
    uint32_t words[ISA_MAX_DWORDS];
    return code->kind == CODE_ASM ? (code->assembly->fragment->size + 3) / 4
                                  : isa_encode(target, &code->inst, words);
}

static void add_block(Relaxer *relaxer, MBlock *block, uint32_t position) {
    block->index = relaxer->blocks.count;
    vec_push(relaxer->function->scratch, &relaxer->blocks, block);
    vec_push(relaxer->function->scratch, &relaxer->positions, position);
}

static MBlock *split_block(MFunction *function, MBlock *block, uint32_t first) {
    MBlock *rest = mir_new_block(function);
    uint32_t count = block->code.count - first;
    rest->code = (CodeVec){block->code.at + first, count, count};
    block->code.count = block->code.capacity = first;
    return rest;
}

static void choose_islands(Relaxer *relaxer) {
    enum { CLAUSE_LENGTH_MASK = 63 };
    MFunction *function = relaxer->function;
    uint32_t position = 0, last_island = 0, in_clause = 0;
    uint32_t spacing = relaxer->pair == REG_NONE ? ISLAND_SPACING : CLOSE_SPACING;
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        MBlock *block = function->blocks.at[i];
        add_block(relaxer, block, position);
        for (uint32_t j = 0; j < block->code.count; j++) {
            const CodeInst *code = &block->code.at[j];
            uint32_t dwords = dwords_of(function->target, code);
            if (position + dwords - last_island > spacing && !in_clause &&
                !(code->flags & CODE_GLUED)) {
                block = split_block(function, block, j);
                j = 0;
                add_block(relaxer, block, position);
                vec_push(function->scratch, &relaxer->islands,
                         (Island){block, .position = position});
                last_island = position;
            }
            in_clause -= in_clause > 0;
            if (code->kind == CODE_PLAIN && code->inst.op == S_CLAUSE)
                in_clause = (uint32_t)(code->inst.mods.offset & CLAUSE_LENGTH_MASK) + 1;
            position += dwords;
            if (code->kind == CODE_BRANCH)
                vec_push(function->scratch, &relaxer->branch_ends, position);
        }
    }
}

static MBlock *jump_block(MFunction *function, MBlock *target) {
    MBlock *block = mir_new_block(function);
    CodeInst *jump = code_append(function->arena, &block->code, S_BRANCH, 0, 0, NULL);
    jump->kind = CODE_BRANCH;
    jump->target = target;
    return block;
}

/* The processors with this erratum also need a wait at a branch between an LDS and a vector memory
 * access, and this branch is new. */
static MBlock *bypass_block(MFunction *function, MBlock *target) {
    MBlock *block = jump_block(function, target);
    if (target_has(function->target, FEATURE_BRANCH_3F_BUG)) {
        CodeInst jump = vec_pop(&block->code);
        CODE_APPEND(function->arena, &block->code, S_WAITCNT_VSCNT, 0, code_reg(REG_NULL, 1));
        vec_push(function->arena, &block->code, jump);
    }
    return block;
}

static uint32_t distance(uint32_t a, uint32_t b) {
    return a > b ? a - b : b - a;
}

/* The island within reach that is nearest to the goal; NULL if none is nearer than `from`. */
static Island *best_island(const Relaxer *relaxer, uint32_t from, uint32_t goal) {
    uint32_t low = from - MIN(from, SAFE_REACH), first = 0;
    for (uint32_t end = relaxer->islands.count; first < end;) {
        uint32_t middle = (first + end) / 2;
        if (relaxer->islands.at[middle].position < low)
            first = middle + 1;
        else
            end = middle;
    }
    Island *best = NULL;
    for (uint32_t i = first; i < relaxer->islands.count; i++) {
        Island *island = &relaxer->islands.at[i];
        if (distance(island->position, from) > SAFE_REACH)
            break;
        if (distance(island->position, goal) < distance(best ? best->position : from, goal))
            best = island;
    }
    return best;
}

static void route(Relaxer *relaxer, CodeInst *branch, uint32_t position) {
    MFunction *function = relaxer->function;
    MBlock *target = branch->target;
    uint32_t goal = relaxer->positions.at[target->index];
    while (distance(position, goal) > SAFE_REACH) {
        Island *island = best_island(relaxer, position, goal);
        if (!island)
            return;
        void **hop = word_map_slot(function->scratch, &island->by_target, target->index + 1);
        if (*hop) {
            branch->target = *hop;
            return;
        }
        *hop = branch->target = jump_block(function, target);
        vec_push(function->scratch, &island->hops, branch->target);
        branch = &branch->target->code.at[0];
        position = island->position;
    }
}

/* gfx12 must wait before it reads an SGPR that the vector unit has read since its last write. */
static void wait_for_sgprs(MFunction *function, CodeVec *code) {
    enum { SCALAR_WRITES = 0xff9e };
    if (target_has(function->target, FEATURE_SPLIT_COUNTERS))
        code_append(function->arena, code, S_WAITCNT_DEPCTR, 0, 0, NULL)->inst.mods.offset =
            SCALAR_WRITES;
}

/* The first addition is a CODE_BRANCH, whose literal emit_function fills in. */
static MBlock *computed_jump(const Relaxer *relaxer, MBlock *target, bool is_backward) {
    MFunction *function = relaxer->function;
    Arena *arena = function->arena;
    MBlock *block = mir_new_block(function);
    CodeVec *code = &block->code;
    IsaOperand low = code_reg(relaxer->pair, 1), high = code_reg(relaxer->pair + 1, 1);
    unsigned sign = isa_inline_constant(function->target, is_backward ? UINT32_MAX : 0, ISA_B32);
    CODE_APPEND(arena, code, S_GETPC_B64, 1, code_reg(relaxer->pair, 2));
    wait_for_sgprs(function, code);
    CodeInst *sum = CODE_APPEND(arena, code, S_ADD_U32, 1, low, low, code_reg(REG_LITERAL, 1));
    sum->kind = CODE_BRANCH;
    sum->target = target;
    if (abi_pc_needs_extension(function->target)) {
        CODE_APPEND(arena, code, S_SEXT_I32_I16, 1, high, high);
        wait_for_sgprs(function, code);
    }
    CODE_APPEND(arena, code, S_ADDC_U32, 1, high, high, code_reg(sign, 1));
    wait_for_sgprs(function, code);
    CODE_APPEND(arena, code, S_SETPC_B64, 0, code_reg(relaxer->pair, 2));
    return block;
}

static void route_computed(Relaxer *relaxer, CodeInst *branch, uint32_t position, Island *island) {
    MFunction *function = relaxer->function;
    MBlock *target = branch->target;
    uint32_t goal = relaxer->positions.at[target->index];
    if (distance(position, goal) <= CLOSE_REACH)
        return;
    void **hop = word_map_slot(function->scratch, &island->by_target, target->index + 1);
    if (!*hop) {
        *hop = computed_jump(relaxer, target, goal < island->position);
        vec_push(function->scratch, &island->hops, (MBlock *)*hop);
    }
    branch->target = *hop;
}

/* Nothing is live in SCC between blocks. */
static unsigned take_unused_pair(MFunction *function) {
    for (unsigned reg = (unsigned)align_up(function->used[BANK_SGPR], 2);
         reg + 2 <= function->limit[BANK_SGPR]; reg += 2) {
        if (bitset_has(function->callee_saved.words, reg) ||
            bitset_has(function->reserved.words, reg))
            continue;
        function->used[BANK_SGPR] = (uint16_t)(reg + 2);
        bitset_add(function->written.words, reg);
        bitset_add(function->written.words, reg + 1);
        return reg;
    }
    return REG_NONE;
}

static void append(MFunction *function, MBlock *block) {
    block->index = function->blocks.count;
    vec_push(function->arena, &function->blocks, block);
}

void emit_add_islands(MFunction *function, uint64_t far_dwords) {
    Relaxer relaxer = {.function = function, .pair = REG_NONE};
    if (far_dwords / SAFE_REACH > MOST_HOPS)
        relaxer.pair = take_unused_pair(function);
    choose_islands(&relaxer);
    const uint32_t *end = relaxer.branch_ends.at;
    uint32_t near = 0;
    for (uint32_t i = 0; i < relaxer.blocks.count && relaxer.islands.count; i++) {
        CodeVec *code = &relaxer.blocks.at[i]->code;
        if (near + 1 < relaxer.islands.count &&
            relaxer.islands.at[near + 1].before == relaxer.blocks.at[i])
            near++;
        for (uint32_t j = 0; j < code->count; j++) {
            if (code->at[j].kind == CODE_BRANCH && relaxer.pair == REG_NONE)
                route(&relaxer, &code->at[j], *end++);
            else if (code->at[j].kind == CODE_BRANCH)
                route_computed(&relaxer, &code->at[j], *end++, &relaxer.islands.at[near]);
        }
    }
    function->blocks = (MBlockVec){0};
    for (uint32_t i = 0, next = 0; i < relaxer.blocks.count; i++) {
        MBlock *block = relaxer.blocks.at[i];
        if (next < relaxer.islands.count && relaxer.islands.at[next].before == block) {
            const MBlockVec *hops = &relaxer.islands.at[next++].hops;
            if (hops->count)
                append(function, bypass_block(function, block));
            for (uint32_t j = 0; j < hops->count; j++)
                append(function, hops->at[j]);
        }
        append(function, block);
    }
}
