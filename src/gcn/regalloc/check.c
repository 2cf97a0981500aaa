/* Runs the assigned code on symbolic values, and fails unless every source reads the value that it
 * named before spilling and meets its constraints.
 *
 * A value is a constant or the unit that first computed it; copies pass values on. The proof is by
 * induction: each block starts from the locations that the allocator claims for it, and must leave
 * the claims of its successors true, on the lane graph for vectors and on the wave graph for the
 * rest. It trusts neither liveness nor the plan, since what is not claimed holds nothing.
 */
#include "gcn/regalloc/regalloc.h"
#include "gcn/text.h"

typedef uint64_t Value;
enum { VALUE_NOTHING = 0 };
static const Value VALUE_CONSTANT = UINT64_C(1) << 32, VALUE_ANY = UINT64_MAX;

typedef struct Snapshot {
    MInstVec *blocks; /* copies of the instructions */
} Snapshot;

typedef struct Checker {
    const MFunction *function;
    const Allocation *allocation;
    const Liveness *liveness;
    Value *values;      /* by unit */
    const MInst **phis; /* by temporary: the phi that defined it before spilling */
    uint32_t *phi_blocks;
    Value *contents; /* by location */
    U32Vec filled;
    VEC(Value) moved;
    const MBlock *block;
    const MInst *inst;
} Checker;

void check_take_snapshot(MFunction *function) {
    Snapshot *snapshot = function->allocation->snapshot = NEW(function->arena, Snapshot);
    snapshot->blocks = NEW_ARRAY(function->arena, MInstVec, function->blocks.count);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const MInstVec *insts = &function->blocks.at[b]->insts;
        for (uint32_t i = 0; i < insts->count; i++) {
            size_t size = sizeof(MInst) + insts->at[i]->operand_count * sizeof(MOperand);
            vec_push(function->arena, &snapshot->blocks[b],
                     arena_copy(function->arena, insts->at[i], size));
        }
    }
}

static _Noreturn void reject(const Checker *checker, const char *problem, uint32_t location) {
    Buffer text = {.arena = checker->function->scratch};
    mir_print_inst(checker->function, checker->inst, &text);
    ir_fail_at(checker->function->function, checker->inst->location,
               "wrong register allocation in b%u: %s (location %u): %.*s", checker->block->index,
               problem, location, (int)MIN(text.length, 400), text.at);
}

static Value value_of(const Checker *checker, MOperand dword) {
    if (dword.kind == OPERAND_TEMP)
        return checker->values[live_unit(checker->liveness, dword)];
    return dword.kind == OPERAND_CONST ? VALUE_CONSTANT | dword.value : VALUE_ANY;
}

static void trace_copy(Checker *checker, const MInst *copy) {
    const Target *target = checker->function->target;
    const MOperand *end = copy->operands + copy->def_count;
    DwordCursor results = {copy->operands, 0}, sources = {end, 0};
    while (results.operand < end) {
        MOperand result = cursor_next(target, &results), source = cursor_next(target, &sources);
        if (result.kind == OPERAND_TEMP && source.kind != OPERAND_REG)
            checker->values[live_unit(checker->liveness, result)] = value_of(checker, source);
    }
}

static Dword origin_of(const Checker *checker, uint32_t temp, unsigned offset) {
    const Allocation *allocation = checker->allocation;
    if (temp < allocation->first_spill_temp)
        return (Dword){temp, offset};
    Dword origin = allocation->origins.at[temp - allocation->first_spill_temp];
    return (Dword){origin.temp, origin.offset + offset};
}

static void trace_values(Checker *checker) {
    const MFunction *function = checker->function;
    const uint32_t *first_unit = checker->liveness->first_unit;
    for (uint32_t unit = 0; unit < checker->liveness->unit_count; unit++)
        checker->values[unit] = unit;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const MInstVec *insts = &checker->allocation->snapshot->blocks[b];
        for (uint32_t i = 0; i < insts->count; i++) {
            const MInst *inst = insts->at[i];
            if (inst_is_copy(inst))
                trace_copy(checker, inst);
            if (inst->op == M_PHI) {
                checker->phis[inst->operands[0].value] = inst;
                checker->phi_blocks[inst->operands[0].value] = b;
            }
        }
    }
    for (uint32_t temp = checker->allocation->first_spill_temp; temp < function->temps.count;
         temp++) {
        for (unsigned i = 0; i < function->temps.at[temp].dwords; i++) {
            Dword origin = origin_of(checker, temp, i);
            checker->values[first_unit[temp] + i] =
                checker->values[first_unit[origin.temp] + origin.offset];
        }
    }
}

static void fill(Checker *checker, uint32_t location, Value value) {
    if (location >= checker->allocation->regions[CLASS_STACK].end)
        reject(checker, "there is no such location", location);
    if (!checker->contents[location])
        vec_push(checker->function->scratch, &checker->filled, location);
    checker->contents[location] = value;
}

static void expect(const Checker *checker, uint32_t location, Value value, const char *problem) {
    if (value != VALUE_ANY && (location >= checker->allocation->regions[CLASS_STACK].end ||
                               checker->contents[location] != value))
        reject(checker, problem, location);
}

/* A class must keep to its own locations, since the others follow another graph or hold slots. */
static void check_class(const Checker *checker, unsigned class, uint32_t location) {
    const Allocation *allocation = checker->allocation;
    bool is_vcc = class == CLASS_SGPR && (location == REG_VCC || location == REG_VCC + 1);
    if (!is_vcc && !region_allows(&allocation->regions[class], location))
        reject(checker, "a value is outside its class", location);
}

static void run_move(Checker *checker, const MInst *move) {
    const Target *target = checker->function->target;
    const MOperand *end = move->operands + move->def_count;
    DwordCursor results = {move->operands, 0}, sources = {end, 0};
    checker->moved.count = 0;
    while (results.operand < end) {
        MOperand result = cursor_next(target, &results), source = cursor_next(target, &sources);
        Value value = value_of(checker, source);
        if (source.kind == OPERAND_TEMP)
            expect(checker, source.reg, value, "a copy reads another value");
        if (source.kind == OPERAND_REG)
            value = result.kind == OPERAND_TEMP ? value_of(checker, result)
                                                : checker->contents[source.reg];
        vec_push(checker->function->scratch, &checker->moved, value);
    }
    results = (DwordCursor){move->operands, 0};
    for (uint32_t i = 0; i < checker->moved.count; i++)
        fill(checker, cursor_next(target, &results).reg, checker->moved.at[i]);
}

static bool overlaps(MOperand first, MOperand second) {
    return first.kind == OPERAND_TEMP && second.kind == OPERAND_TEMP &&
           first.reg < second.reg + second.dwords && second.reg < first.reg + first.dwords;
}

static void check_overlaps(const Checker *checker, const MInst *inst, uint32_t index) {
    MOperand result = inst->operands[index];
    for (uint32_t i = index + 1; i < inst->operand_count; i++) {
        MOperand other = inst->operands[i];
        bool shares = (other.flags & (OPERAND_TIED | OPERAND_MAY_SHARE)) && other.reg == result.reg;
        bool forbidden =
            i < inst->def_count || ((result.flags & OPERAND_EARLY_CLOBBER) && !shares &&
                                    !(result.flags & other.flags & OPERAND_FIXED));
        if (forbidden && overlaps(result, other))
            reject(checker, "a result overlaps another operand", other.reg);
    }
}

static void check_operand(const Checker *checker, const MInst *before, uint32_t index) {
    const MFunction *function = checker->function;
    const MInst *inst = checker->inst;
    MOperand operand = inst->operands[index], wanted = before->operands[index];
    unsigned class = operand_class(function, wanted);
    if (wanted.flags & OPERAND_FIXED) {
        if (operand.reg != wanted.reg)
            reject(checker, "a fixed operand is elsewhere", operand.reg);
        return;
    }
    if (operand.reg % class_alignment(function->target, class, wanted.dwords))
        reject(checker, "a tuple is not aligned", operand.reg);
    if ((wanted.flags & OPERAND_TIED) && operand.reg != inst->operands[wanted.tie].reg)
        reject(checker, "a tied source is not where its result is", operand.reg);
    for (unsigned i = 0; i < wanted.dwords; i++) {
        check_class(checker, class, operand.reg + i);
        if (inst->op == M_ASM && bitset_has(inst->call->clobbers.words, operand.reg + i))
            reject(checker, "an operand is in a clobbered register", operand.reg + i);
    }
}

static void run_inst(Checker *checker, const MInst *before) {
    const MInst *inst = checker->inst;
    if (inst->op != before->op || inst->operand_count != before->operand_count)
        reject(checker, "the instructions have changed", 0);
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        if (before->operands[i].kind != OPERAND_TEMP)
            continue;
        check_operand(checker, before, i);
        const Value *values = &checker->values[live_unit(checker->liveness, before->operands[i])];
        for (unsigned k = 0; k < before->operands[i].dwords && i >= inst->def_count; k++)
            expect(checker, inst->operands[i].reg + k, values[k], "a source holds another value");
    }
    if (inst_has_clobbers(inst))
        for_each_bit (reg, inst->call->clobbers.words, REG_SET_WORDS)
            checker->contents[reg] = VALUE_NOTHING;
    for (uint32_t i = 0; i < inst->def_count; i++) {
        MOperand result = before->operands[i];
        check_overlaps(checker, inst, i);
        for (unsigned k = 0; k < result.dwords && result.kind == OPERAND_TEMP; k++)
            fill(checker, inst->operands[i].reg + k,
                 checker->values[live_unit(checker->liveness, result) + k]);
    }
}

static void check_edge(const Checker *checker, const MBlock *succ, bool wave) {
    const Liveness *liveness = checker->liveness;
    const PlacementVec *entry = &checker->allocation->entries[succ->index];
    uint32_t edge = block_edge_index(wave ? &succ->wave_preds : &succ->preds, checker->block);
    uint32_t at = 0;
    for (; at < live_in_count(&liveness->blocks[succ->index]); at++)
        if (class_follows_wave(liveness->unit_class[entry->at[at].unit]) == wave)
            expect(checker, entry->at[at].location, checker->values[entry->at[at].unit],
                   "a successor expects another value");
    for (uint32_t i = 0; succ->insts.at[i]->op == M_PHI; i++) {
        MOperand result = succ->insts.at[i]->operands[0];
        for (unsigned k = 0; k < result.dwords; k++) {
            Placement placement = entry->at[at++];
            if (placement.location == REG_NONE ||
                class_follows_wave(liveness->unit_class[placement.unit]) != wave)
                continue;
            Dword origin = origin_of(checker, result.value, result.offset + k);
            const MInst *phi = checker->phis[origin.temp];
            Value value = checker->values[placement.unit];
            if (phi && checker->phi_blocks[origin.temp] == succ->index)
                value = value_of(checker, operand_slice(checker->function->target,
                                                        phi->operands[1 + edge], origin.offset, 1));
            expect(checker, placement.location, value, "a phi gets another value");
        }
    }
}

static void assume_claims(Checker *checker) {
    const PlacementVec *entry = &checker->allocation->entries[checker->block->index];
    while (checker->filled.count)
        checker->contents[vec_pop(&checker->filled)] = VALUE_NOTHING;
    for (uint32_t i = 0; i < entry->count; i++) {
        Placement placement = entry->at[i];
        Value value = checker->values[placement.unit];
        if (placement.location == REG_NONE || value == VALUE_ANY)
            continue;
        unsigned class = checker->liveness->unit_class[placement.unit];
        /* The quick allocator keeps ordinary temporaries in slots. */
        unsigned slots = class == CLASS_SGPR ? CLASS_LANE : CLASS_STACK;
        bool is_in_slot = checker->function->is_quick && placement.location >= REG_COUNT;
        check_class(checker, is_in_slot ? slots : class, placement.location);
        if (!class_preds(class, checker->block)->count)
            reject(checker, "a value comes from nowhere", placement.location);
        fill(checker, placement.location, value);
    }
}

static void check_block(Checker *checker, const MBlock *block) {
    const MInstVec *before = &checker->allocation->snapshot->blocks[block->index];
    uint32_t next = 0;
    checker->block = block;
    checker->inst = block->insts.at[0];
    assume_claims(checker);
    for (uint32_t i = block_phi_count(block); i < block->insts.count; i++) {
        checker->inst = block->insts.at[i];
        if (checker->inst->op == M_MOVE) {
            run_move(checker, checker->inst);
            continue;
        }
        while (next + 1 < before->count &&
               (before->at[next]->op == M_PHI || inst_is_free_copy(before->at[next])))
            next++;
        run_inst(checker, before->at[MIN(next, before->count - 1)]);
        next++;
    }
    for (uint32_t i = 0; i < block->succs.count; i++)
        check_edge(checker, block->succs.at[i], false);
    for (uint32_t i = 0; i < block->wave_succs.count; i++)
        check_edge(checker, block->wave_succs.at[i], true);
}

void check_allocation(MFunction *function) {
    Arena *scratch = function->scratch;
    const Allocation *allocation = function->allocation;
    CHECK(function->context, allocation->snapshot != NULL);
    Checker checker = {.function = function,
                       .allocation = allocation,
                       .liveness = function->liveness,
                       .values = NEW_RAW(scratch, Value, function->liveness->unit_count),
                       .phis = NEW_ARRAY(scratch, const MInst *, function->temps.count),
                       .phi_blocks = NEW_RAW(scratch, uint32_t, function->temps.count),
                       .contents = NEW_ARRAY(scratch, Value, allocation->regions[CLASS_STACK].end)};
    trace_values(&checker);
    for (uint32_t i = 0; i < function->blocks.count; i++)
        check_block(&checker, function->blocks.at[i]);
}
