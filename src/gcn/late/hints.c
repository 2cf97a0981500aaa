/* Adds the two hints of RDNA. Neither changes a result, and each takes an instruction's room, so
 * they are given only where they save the most.
 *
 * s_clause keeps other waves from coming between a run of loads, which mostly share cache lines.
 * Without s_delay_alu, an instruction whose source is not ready stalls the ALU for all waves; with
 * it, they run meanwhile. A clock follows each block to find those stalls. */
#include "gcn/late/hints.h"

enum {
    SHORTEST_CLAUSE = 4,
    LONGEST_CLAUSE = 32,
    /* In cycles. */
    VECTOR_LATENCY = 5,
    TRANSCENDENTAL_LATENCY = 10,
    LOOP_STALL = 3, /* the least that gets a hint in a loop, */
    LONG_STALL = 4, /* and in a block of at least LONG_BLOCK instructions */
    LONG_BLOCK = 96
};

/* The fields of s_delay_alu. */
enum { SKIP_SHIFT = 4, SECOND_SHIFT = 7, LONGEST_SKIP = 5, TRANSCENDENTAL_CODES = 4 };

/* The last vector instruction that wrote a VGPR. */
typedef struct Result {
    uint32_t ready;
    uint32_t number : 31; /* among those of its unit */
    uint32_t unit : 1;    /* 1 for the transcendental one */
} Result;

typedef struct Pass {
    MFunction *function;
    Insertions hints;
    uint32_t clock, issued[2];
    bool has_room; /* the last hint is a delay that can take a second instruction */
    Result results[LATE_AGPR0 - LATE_VGPR0];
} Pass;

static void add_delay(Pass *pass, uint32_t index, unsigned code) {
    uint32_t skip = pass->has_room ? index - vec_last(&pass->hints).before : UINT32_MAX;
    pass->has_room = skip > LONGEST_SKIP;
    if (pass->has_room)
        vec_push(pass->function->scratch, &pass->hints,
                 (Insertion){index, S_DELAY_ALU, 0, (int32_t)code});
    else
        vec_last(&pass->hints).immediate |= (int32_t)(skip << SKIP_SHIFT | code << SECOND_SHIFT);
}

/* The first register of a tuple stands for all. */
static void visit_vector(Pass *pass, const CodeInst *code, uint32_t index, unsigned least_stall) {
    const IsaInst *inst = &code->inst;
    Result latest = {.ready = pass->clock};
    for (unsigned i = inst->def_count; i < inst->operand_count; i++) {
        unsigned vgpr = inst->operands[i].reg - (unsigned)REG_VGPR0;
        if (vgpr < COUNT_OF(pass->results) && pass->results[vgpr].ready > latest.ready)
            latest = pass->results[vgpr];
    }
    unsigned distance = pass->issued[latest.unit] - latest.number;
    if (latest.ready - pass->clock >= least_stall && distance < TRANSCENDENTAL_CODES &&
        !(code->flags & CODE_GLUED))
        add_delay(pass, index, distance + latest.unit * TRANSCENDENTAL_CODES);
    pass->clock = latest.ready;
    uint32_t flags = isa_info(inst->op)->flags;
    bool unit = (flags & (ISA_TRANSCENDENTAL | ISA_DOUBLE)) == ISA_TRANSCENDENTAL;
    Result result = {pass->clock + (unit ? TRANSCENDENTAL_LATENCY : VECTOR_LATENCY),
                     pass->issued[unit]++ & INT32_MAX, unit};
    for (unsigned i = 0; i < inst->def_count && !(flags & ISA_MATRIX); i++)
        if (inst->operands[i].reg - (unsigned)REG_VGPR0 < COUNT_OF(pass->results))
            pass->results[inst->operands[i].reg - REG_VGPR0] = result;
    pass->clock += pass->function->target->wave_size / 32U;
}

/* Plain loads of one format. Images stay out, as RDNA 1 hangs on some clauses of them. */
static uint32_t clause_length(const CodeVec *code, uint32_t first) {
    unsigned format = isa_info(code->at[first].inst.op)->format;
    uint32_t end = first;
    for (; end < code->count && end - first < LONGEST_CLAUSE && format != FMT_IMAGE; end++) {
        const CodeInst *next = &code->at[end];
        const IsaInfo *info = isa_info(next->inst.op);
        if (next->kind != CODE_PLAIN || next->flags & CODE_GLUED || info->format != format ||
            !next->inst.def_count || info->flags & (ISA_STORES | ISA_SIDE_EFFECT))
            break;
    }
    return end - first;
}

static void hint_block(Pass *pass, MBlock *block) {
    const CodeVec *code = &block->code;
    unsigned least_stall = block->loop ? LOOP_STALL : code->count >= LONG_BLOCK ? LONG_STALL : 0;
    if (!isa_has(pass->function->target, S_DELAY_ALU))
        least_stall = 0;
    pass->hints.count = 0;
    pass->has_room = false;
    pass->clock += TRANSCENDENTAL_LATENCY;
    for (uint32_t i = 0; i < code->count; i++) {
        const CodeInst *next = &code->at[i];
        const IsaInfo *info = isa_info(next->inst.op);
        if (late_is_vector_alu(info)) {
            if (least_stall)
                visit_vector(pass, next, i, least_stall);
            continue;
        }
        /* An access or a wait outlasts the results. */
        bool is_brief = info->format <= FMT_SOPC && next->kind == CODE_PLAIN;
        pass->clock += is_brief ? 1 : TRANSCENDENTAL_LATENCY;
        pass->has_room &= is_brief;
        uint32_t length = late_is_vector_memory(info) ? clause_length(code, i) : 0;
        if (length >= SHORTEST_CLAUSE)
            vec_push(pass->function->scratch, &pass->hints,
                     (Insertion){i, S_CLAUSE, 0, (int32_t)length - 1});
        i += length - !!length;
    }
    late_apply(pass->function, block, &pass->hints);
}

void hints_insert(MFunction *function) {
    if (!isa_has(function->target, S_CLAUSE))
        return;
    Pass pass = {.function = function};
    for (uint32_t b = 0; b < function->blocks.count; b++)
        hint_block(&pass, function->blocks.at[b]);
}
