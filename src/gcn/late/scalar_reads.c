/* A forward data flow on bit sets. A block starts from the union of what its predecessors leave,
 * and blocks are swept until that no longer grows. */
#include "gcn/late/scalar_reads.h"
#include "isa/layout.h"
#include "object/asm.h"

/* Sets of SGPRs: those that the vector ALU has read, then the writes to them that are in flight. */
enum { WATCHED, FROM_SALU, FROM_VALU, VCC_FROM_VALU, SETS, SET_WORDS = LATE_VGPR0 / 64 };

/* The field of s_wait_alu that waits for each. */
static const uint16_t fields[SETS] = {0, DEPCTR_SCALAR_RESULTS, DEPCTR_VALU_SGPRS, DEPCTR_VALU_VCC};

typedef struct State {
    uint64_t sets[SETS][SET_WORDS];
} State;

typedef struct BlockState {
    bool is_stale;
    State state;
    Insertions insertions;
} BlockState;

#define for_each_sgpr(index, operand)                                                              \
    for (unsigned index = (operand).reg;                                                           \
         (index) < REG_M0 && (index) < (unsigned)(operand).reg + (operand).dwords; (index)++)

static void complete(State *state, unsigned waited) {
    for (unsigned set = FROM_SALU; set < SETS; set++)
        if (waited & fields[set])
            memset(state->sets[set], 0, sizeof state->sets[set]);
}

static unsigned in_flight(const State *state) {
    unsigned waited = 0;
    for (unsigned set = FROM_SALU; set < SETS; set++)
        waited |= state->sets[set][0] | state->sets[set][1] ? fields[set] : 0;
    return waited;
}

/* The scalar ALU does wait for a write of the vector ALU. That says nothing of the others, since
 * the register may be watched on another path only. */
static unsigned read_operand(State *state, IsaOperand operand, bool is_vector) {
    unsigned waited = 0;
    for_each_sgpr (reg, operand) {
        for (unsigned set = FROM_SALU; set < SETS; set++) {
            if (bitset_has(state->sets[set], reg) && !is_vector && set != FROM_SALU)
                bitset_remove(state->sets[set], reg);
            else if (bitset_has(state->sets[set], reg))
                waited |= fields[set];
        }
        if (is_vector) {
            bitset_add(state->sets[WATCHED], reg);
            bitset_add(state->sets[WATCHED], reg ^ 1);
        }
    }
    return waited;
}

/* Returns the fields that must be waited for before the instruction, and assumes that they are. */
static unsigned run(State *state, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    bool is_vector = late_is_vector_alu(info);
    if (inst->op == S_WAITCNT_DEPCTR)
        for (unsigned set = FROM_SALU; set < SETS; set++)
            complete(state, inst->mods.offset & fields[set] ? 0 : fields[set]);
    if (info->format == FMT_SMEM || (info->format >= FMT_BUFFER && info->format <= FMT_IMAGE))
        complete(state, UINT16_MAX);
    if (!is_vector && info->format > FMT_SOPP)
        return 0;
    unsigned waited =
        info->flags & ISA_READS_VCC ? read_operand(state, code_reg(REG_VCC, 2), false) : 0;
    for (unsigned i = inst->def_count; i < inst->operand_count; i++)
        waited |= read_operand(state, inst->operands[i], is_vector);
    /* A scalar result is never far off, so any wait takes those along. */
    waited |= waited ? in_flight(state) & DEPCTR_SCALAR_RESULTS : 0;
    complete(state, waited);
    for (unsigned i = 0; i < inst->def_count; i++) {
        for_each_sgpr (reg, inst->operands[i]) {
            unsigned set = !is_vector               ? FROM_SALU
                           : reg / 2 == REG_VCC / 2 ? VCC_FROM_VALU
                                                    : FROM_VALU;
            if (bitset_has(state->sets[WATCHED], reg))
                bitset_add(state->sets[set], reg);
        }
    }
    return waited;
}

static void watch_all(State *state) {
    memset(state->sets[WATCHED], UINT8_MAX, sizeof state->sets[WATCHED]);
}

/* Neither a statement nor the other side of a jump knows of our writes. */
static unsigned visit(State *state, const CodeInst *code) {
    bool jumps =
        code->kind == CODE_CALL || (code->kind == CODE_RETURN && code->inst.op != S_ENDPGM);
    if (!jumps && code->kind != CODE_ASM)
        return run(state, &code->inst);
    unsigned waited = in_flight(state);
    complete(state, waited);
    if (jumps) {
        watch_all(state);
        run(state, &code->inst);
        return waited;
    }
    const Fragment *fragment = code->assembly->fragment;
    for (uint32_t i = 0; fragment && i < fragment->count; i++) {
        State before = *state;
        if (!run(state, &fragment->insts[i]))
            continue;
        for (unsigned set = FROM_SALU; set < SETS; set++)
            for (unsigned word = 0; word < SET_WORDS; word++)
                state->sets[set][word] |= before.sets[set][word];
    }
    return waited;
}

static void merge(BlockState *next, const State *state) {
    for (unsigned set = 0; set < SETS; set++) {
        for (unsigned word = 0; word < SET_WORDS; word++) {
            next->is_stale |= !!(state->sets[set][word] & ~next->state.sets[set][word]);
            next->state.sets[set][word] |= state->sets[set][word];
        }
    }
}

static void visit_block(MFunction *function, BlockState *states, const MBlock *block) {
    BlockState *own = &states[block->index];
    State state = own->state;
    own->is_stale = false;
    own->insertions.count = 0;
    for (uint32_t i = 0; i < block->code.count; i++) {
        unsigned waited = visit(&state, &block->code.at[i]);
        if (waited)
            vec_push(function->scratch, &own->insertions,
                     (Insertion){i, S_WAITCNT_DEPCTR, 0, (int32_t)(DEPCTR_NONE & ~waited)});
    }
    for (uint32_t i = 0; i < block->wave_succs.count; i++)
        merge(&states[block->wave_succs.at[i]->index], &state);
}

void scalar_reads_protect(MFunction *function) {
    const MBlockVec *blocks = &function->blocks;
    BlockState *states = NEW_ARRAY(function->scratch, BlockState, blocks->count);
    for (uint32_t b = 0; b < blocks->count; b++)
        states[b].is_stale = true;
    if (!function->is_entry)
        watch_all(&states[0].state);
    for (bool again = true; again;) {
        again = false;
        for (uint32_t b = 0; b < blocks->count; b++) {
            again |= states[b].is_stale;
            if (states[b].is_stale)
                visit_block(function, states, blocks->at[b]);
        }
    }
    for (uint32_t b = 0; b < blocks->count; b++)
        late_apply(function, blocks->at[b], &states[b].insertions);
}
