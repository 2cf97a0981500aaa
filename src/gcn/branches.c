/* Lays out the jumps of physical code. Both graphs had a block on every edge that might need
 * copies; those that got none are jumped through, runs of blocks are joined, and each block then
 * ends in as few branches as its place allows. The order of the blocks stays. Linear. */
#include "gcn/masks.h"
#include "gcn/passes.h"

typedef struct Ending {
    MBlock *taken, *otherwise; /* either may be NULL */
    MBlock *alias;             /* where a jump to the block really goes */
    uint32_t location;
    uint32_t entries;
    uint16_t condition; /* the branch to `taken` */
    bool stays;         /* a loop's header, or the block before it */
} Ending;

static unsigned inverted(unsigned branch) {
    static const uint16_t pairs[][2] = {{S_CBRANCH_SCC0, S_CBRANCH_SCC1},
                                        {S_CBRANCH_EXECZ, S_CBRANCH_EXECNZ},
                                        {S_CBRANCH_VCCZ, S_CBRANCH_VCCNZ}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (pairs[i][0] == branch || pairs[i][1] == branch)
            return pairs[i][pairs[i][0] == branch];
    return ISA_INVALID;
}

static void take_branches(MBlock *block, Ending *ending) {
    while (block->code.count && vec_last(&block->code).kind == CODE_BRANCH) {
        const CodeInst *branch = &vec_pop(&block->code);
        ending->location = branch->location;
        if (branch->inst.op == S_BRANCH) {
            ending->otherwise = branch->target;
        } else {
            ending->taken = branch->target;
            ending->condition = branch->inst.op;
        }
    }
}

static MBlock *resolved(const Ending *endings, MBlock *block) {
    return block && endings[block->index].alias ? endings[block->index].alias : block;
}

/* Backwards, so that a later block's alias is known. A back edge goes to a block that stays. */
static void thread_jumps(const MFunction *function, Ending *endings) {
    for (uint32_t b = function->blocks.count; b--;) {
        Ending *ending = &endings[b];
        ending->taken = resolved(endings, ending->taken);
        ending->otherwise = resolved(endings, ending->otherwise);
        if (ending->taken == ending->otherwise)
            ending->taken = NULL;
        if (b && !ending->stays && !ending->taken && !function->blocks.at[b]->code.count)
            ending->alias = ending->otherwise;
    }
    endings[0].entries = 1;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        if (endings[b].entries && endings[b].taken)
            endings[endings[b].taken->index].entries++;
        if (endings[b].entries && endings[b].otherwise)
            endings[endings[b].otherwise->index].entries++;
    }
}

static void append_code(Arena *arena, CodeVec *code, const CodeVec *more) {
    if (!code->count) {
        *code = *more;
    } else if (more->count) {
        vec_reserve(arena, code, (uint64_t)code->count + more->count);
        memcpy(code->at + code->count, more->at, more->count * sizeof(CodeInst));
        code->count += more->count;
    }
}

static bool is_header(const MBlock *block) {
    return block->loop && block->loop->header == block;
}

static MBlockVec join_blocks(MFunction *function, Ending *endings) {
    MBlockVec kept = {0};
    vec_reserve(function->arena, &kept, function->blocks.count);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        MBlock *block = function->blocks.at[b];
        MBlock *previous = kept.count ? vec_last(&kept) : NULL;
        Ending *before = previous ? &endings[previous->index] : NULL;
        if (!endings[b].entries)
            continue;
        if (before && !before->taken && before->otherwise == block && endings[b].entries == 1 &&
            previous->loop == block->loop && !is_header(block)) {
            append_code(function->arena, &previous->code, &block->code);
            *before = endings[b];
        } else {
            kept.at[kept.count++] = block;
        }
    }
    return kept;
}

static void add_edge(MFunction *function, MBlock *block, MBlock *target) {
    vec_push(function->arena, &block->wave_succs, target);
    vec_push(function->arena, &target->wave_preds, block);
}

static void add_branch(MFunction *function, MBlock *block, unsigned op, MBlock *target,
                       uint32_t location) {
    CodeInst *branch = code_append(function->arena, &block->code, op, 0, 0, NULL);
    branch->kind = CODE_BRANCH;
    branch->target = target;
    branch->location = location;
}

static void put_branches(MFunction *function, MBlock *block, Ending ending, const MBlock *next) {
    if (ending.taken && ending.taken == next && inverted(ending.condition)) {
        ending.condition = (uint16_t)inverted(ending.condition);
        MBlock *target = ending.otherwise;
        ending.otherwise = ending.taken;
        ending.taken = target;
    }
    if (ending.taken) {
        add_branch(function, block, ending.condition, ending.taken, ending.location);
        add_edge(function, block, ending.taken);
    }
    if (!ending.otherwise)
        return;
    const CodeVec *rest = &ending.otherwise->code;
    bool only_ends = rest->count == 1 && rest->at[0].kind == CODE_RETURN && !ending.taken &&
                     rest->at[0].inst.op == S_ENDPGM;
    if (ending.otherwise != next && only_ends) {
        vec_push(function->arena, &block->code, rest->at[0]);
        return;
    }
    if (ending.otherwise != next)
        add_branch(function, block, S_BRANCH, ending.otherwise, ending.location);
    add_edge(function, block, ending.otherwise);
}

void simplify_branches(MFunction *function) {
    uint32_t count = function->blocks.count;
    Ending *endings = NEW_ARRAY(function->scratch, Ending, count);
    bool has_masks = false;
    for (uint32_t b = 0; b < count; b++)
        has_masks |= function->blocks.at[b]->wave_only;
    has_masks &= function->options->level > 0;
    if (has_masks)
        masks_remove_dead(function);
    for (uint32_t b = 0; b < count; b++) {
        MBlock *block = function->blocks.at[b];
        take_branches(block, &endings[b]);
        if (is_header(block))
            endings[b].stays = endings[block->wave_preds.at[0]->index].stays = true;
        block->preds.count = block->succs.count = 0;
        block->wave_preds.count = block->wave_succs.count = 0;
    }
    thread_jumps(function, endings);
    MBlockVec kept = join_blocks(function, endings);
    for (uint32_t b = 0; b < kept.count; b++) {
        MBlock *block = kept.at[b];
        if (has_masks)
            masks_fuse(function->target, &block->code);
        if (function_is_shader(function->function))
            masks_reuse_m0(function->target, &block->code);
        put_branches(function, block, endings[block->index],
                     b + 1 < kept.count ? kept.at[b + 1] : NULL);
    }
    for (uint32_t b = 0; b < kept.count; b++) {
        kept.at[b]->index = b;
        kept.at[b]->wave_only = false;
        if (kept.at[b]->loop)
            kept.at[b]->loop->last = kept.at[b];
    }
    for (uint32_t i = function->loops.count; i--;) {
        const MLoop *loop = function->loops.at[i];
        if (loop->parent && loop->last->index > loop->parent->last->index)
            loop->parent->last = loop->last;
    }
    function->blocks = kept;
}
