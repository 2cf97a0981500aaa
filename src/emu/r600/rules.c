/* Decodes a program before it runs, and checks the rules of groups and clauses that hold whatever
 * the data. The sections named are those of the Evergreen manual. */
#include <stdio.h>

#include "emu/r600/machine.h"

enum { CYCLES = 3 };

typedef struct Checker {
    Dispatch *dispatch;
    const R600Chip *chip;
    uint32_t address;
    const R600Control *control;
    /* Of the clause so far. */
    unsigned forwarded; /* the units that have left a result */
    unsigned queued;
    bool has_index, has_predicate;
    /* Of the group. */
    uint32_t ports[CYCLES][R600_CHANNELS]; /* 1 + the register that is read, or 0 */
    uint32_t constants[R600_CHANNELS];
    unsigned constant_count;
} Checker;

static _Noreturn PRINTF_LIKE(2, 3) void broken(const Checker *checker, const char *format, ...) {
    FORMAT_MESSAGE(text, format);
    Dispatch *dispatch = checker->dispatch;
    dispatch->run->faulted = true;
    fail(dispatch->context, "%.*s at slot %u: %s", STR_ARG(dispatch->program->name),
         checker->address, text);
}

static void check_register(const Checker *checker, uint32_t number) {
    if (number >= checker->dispatch->program->registers)
        broken(checker, "T%u is used, but the program declares %u registers", number,
               checker->dispatch->program->registers);
}

/* 4.7.5: two pairs of channels. R600 reads any four channels. */
static void check_constant(Checker *checker, const R600Source *source) {
    const R600Lock *lock = &checker->control->locks[(source->select - SOURCE_CACHE) / 32];
    if (lock->lines > 2 || source->relative)
        broken(checker, "indexed constants are not supported");
    if (source->select % 32 >= lock->lines * R600_LINE)
        broken(checker, "a constant is read from a cache line that the clause has not locked");
    bool in_pairs = checker->chip->family != FAMILY_R600;
    uint32_t key = source->select * R600_CHANNELS + (source->channel & (in_pairs ? 2 : 3));
    for (unsigned i = 0; i < checker->constant_count; i++)
        if (checker->constants[i] == key)
            return;
    if (checker->constant_count == (in_pairs ? 2 : 4))
        broken(checker, "the group reads more constants than there are ports");
    checker->constants[checker->constant_count++] = key;
}

static bool is_forwarded(const R600Source *source) {
    return source->select == SOURCE_PREVIOUS_VECTOR || source->select == SOURCE_PREVIOUS_SCALAR;
}

static bool is_constant(const R600Source *source) {
    return (source->select >= SOURCE_CACHE && source->select < SOURCE_CACHE_END) ||
           (source->select >= SOURCE_ZERO && source->select <= SOURCE_LITERAL);
}

static void check_source(Checker *checker, const R600Source *source) {
    uint32_t select = source->select;
    if (select < SOURCE_CACHE) {
        check_register(checker, select);
    } else if (select < SOURCE_CACHE_END) {
        check_constant(checker, source);
    } else if (is_forwarded(source)) {
        unsigned unit = select == SOURCE_PREVIOUS_SCALAR ? R600_TRANS : source->channel;
        if (!(checker->forwarded >> unit & 1))
            broken(checker, "PV or PS is read, but the group before left no result there");
    } else if (select == SOURCE_QUEUE || select == SOURCE_QUEUE_POP) {
        if (!checker->queued)
            broken(checker, "the LDS queue is read, but the clause has put nothing in it");
    } else if (!is_constant(source) && select != SOURCE_WAVE_ID && select != SOURCE_ENGINE_ID) {
        broken(checker, "the operand %u is not supported", select);
    }
}

/* 4.7.9: in each of three cycles, each channel is read from one register. The fifth unit reads its
 * constants in the first cycles. */
static void check_ports(Checker *checker, const R600Alu *alu, bool is_fifth) {
    static const char vector_cycles[][4] = {"012", "021", "120", "102", "201", "210"};
    static const char scalar_cycles[][4] = {"210", "122", "212", "221"};
    if (alu->swizzle >= (is_fifth ? COUNT_OF(scalar_cycles) : COUNT_OF(vector_cycles)))
        broken(checker, "there is no bank swizzle %u for this unit", alu->swizzle);
    const char *cycles = (is_fifth ? scalar_cycles : vector_cycles)[alu->swizzle];
    unsigned count = r600_ops[alu->op].sources, constants = 0;
    for (unsigned i = 0; is_fifth && i < count; i++)
        constants += is_constant(&alu->sources[i]);
    if (constants > 2)
        broken(checker, "the fifth unit reads three constants");
    for (unsigned i = 0; i < count; i++) {
        const R600Source *source = &alu->sources[i];
        unsigned cycle = (unsigned)(cycles[i] - '0');
        if (cycle < constants && (source->select < SOURCE_CACHE || is_forwarded(source)))
            broken(checker, "the fifth unit reads a register in the cycle of a constant");
        bool repeats = i == 1 && !is_fifth && source->select == source[-1].select &&
                       source->channel == source[-1].channel;
        if (source->select >= SOURCE_CACHE || repeats)
            continue;
        uint32_t *port = &checker->ports[cycle][source->channel];
        uint32_t key = 1 + source->select + source->relative * R600_REGISTERS;
        if (*port && *port != key)
            broken(checker, "two registers need the read port of channel %c in cycle %u",
                   "XYZW"[source->channel], cycle);
        *port = key;
    }
}

static bool same_operands(const R600Alu *a, const R600Alu *b) {
    return !memcmp(a->sources, b->sources, r600_ops[a->op].sources * sizeof(R600Source));
}

static void check_unit(const Checker *checker, const CheckedGroup *group, unsigned index) {
    const R600Alu *slots = group->code.slots, *alu = &slots[index];
    const char *name = r600_ops[alu->op].name;
    char allowed = r600_units(checker->chip, alu->op);
    if (allowed == 'X' && group->units[index])
        broken(checker, "%s is not in slot x", name);
    unsigned needed = allowed == '3' ? 3 : allowed == '4' || allowed == 'R' ? 4 : 0;
    for (unsigned i = 0; i < needed; i++)
        if (i >= group->code.count || slots[i].op != alu->op || group->units[i] != i ||
            (allowed != 'R' && !same_operands(alu, &slots[i])))
            broken(checker, "%s must fill the first %u slots of its group", name, needed);
    if (alu->op == R600_MBCNT_32LO_ACCUM_PREV_INT &&
        (index + 1 == group->code.count || alu[1].op != R600_MBCNT_32HI_INT ||
         group->units[index + 1] != group->units[index] + 1))
        broken(checker, "%s needs MBCNT_32HI_INT in the next slot", name);
    for (unsigned i = 0; alu->writes && i < index; i++)
        if (slots[i].writes && slots[i].target == alu->target && slots[i].channel == alu->channel &&
            slots[i].relative == alu->relative && (slots[i].predicate ^ alu->predicate) != 1)
            broken(checker, "two instructions of the group write the same register");
}

typedef struct Effects {
    unsigned results, tests;
    bool pops, pushes, indexes, sets_index, sets_predicate;
} Effects;

static void check_instruction(Checker *checker, const R600Alu *alu, unsigned unit,
                              Effects *effects) {
    const R600OpInfo *info = &r600_ops[alu->op];
    bool takes_modifiers =
        info->kind == ALU_FLOAT || info->kind == ALU_TEST_FLOAT || info->kind == ALU_KILL;
    bool indexes = alu->writes && alu->relative;
    for (unsigned i = 0; i < info->sources; i++) {
        const R600Source *source = &alu->sources[i];
        check_source(checker, source);
        if ((source->negate || source->absolute) && !takes_modifiers)
            broken(checker, "%s has a float modifier on an integer", info->name);
        indexes |= source->relative;
        effects->pops |= source->select == SOURCE_QUEUE_POP;
    }
    check_ports(checker, alu, unit == R600_TRANS);
    if (alu->writes)
        check_register(checker, alu->target);
    if (indexes && (alu->index_mode || !checker->has_index))
        broken(checker, "a register is indexed, but the clause has not set AR");
    if (alu->predicate == 1 || (alu->predicate && !checker->has_predicate))
        broken(checker, "an instruction is predicated, but the clause has not set the predicate");
    if ((alu->updates_mask || alu->updates_predicate) && !r600_is_test(alu->op))
        broken(checker, "%s computes no predicate", info->name);
    if (info->kind == ALU_KILL)
        broken(checker, "only a pixel shader can kill");
    effects->indexes |= indexes;
    effects->sets_index |= alu->op == R600_MOVA_INT;
    effects->sets_predicate |= alu->updates_predicate;
    effects->pushes |= info->kind == ALU_LDS_RETURN;
    effects->tests += r600_is_test(alu->op);
    effects->results |= (unsigned)(info->kind != ALU_NO_RESULT && !r600_is_lds(alu->op)) << unit;
}

static void check_group(Checker *checker, const CheckedGroup *group) {
    Effects effects = {0};
    memset(checker->ports, 0, sizeof checker->ports);
    checker->constant_count = 0;
    for (unsigned i = 0; i < group->code.count; i++) {
        check_unit(checker, group, i);
        check_instruction(checker, &group->code.slots[i], group->units[i], &effects);
    }
    if (effects.tests > 1)
        broken(checker, "the group sets two predicates");
    if (effects.indexes && effects.sets_index)
        broken(checker, "the group both sets and uses AR");
    checker->queued += (unsigned)effects.pushes - effects.pops;
    if (checker->queued > QUEUE_DEPTH)
        broken(checker, "the LDS queue overflows");
    checker->forwarded = effects.results;
    checker->has_index |= effects.sets_index;
    checker->has_predicate |= effects.sets_predicate;
}

static void read_alu_clause(Checker *checker, Clause *clause) {
    Dispatch *dispatch = checker->dispatch;
    uint32_t end = r600_clause_end(&clause->control);
    for (uint32_t address = clause->control.address; address < end;) {
        CheckedGroup group = {.address = checker->address = address};
        if (!r600_decode_group(checker->chip, dispatch->program->code, &address, end, &group.code))
            broken(checker, "the group has an unknown instruction, or does not end in its clause");
        if (!r600_group_units(checker->chip, &group.code, group.units))
            broken(checker, "two instructions of the group need the same unit");
        check_group(checker, &group);
        vec_push(dispatch->arena, &clause->groups, group);
    }
    if (checker->queued)
        broken(checker, "the clause ends with a result in the LDS queue");
}

/* The fetches of a clause overlap, so none may use the result of another. */
static void read_fetch_clause(Checker *checker, Clause *clause) {
    const R600Control *control = &clause->control;
    uint8_t written[R600_REGISTERS] = {0};
    if (control->count >= checker->chip->fetch_limit)
        broken(checker, "the clause has more than %u fetches", checker->chip->fetch_limit);
    if (control->address % 2)
        broken(checker, "the fetch clause is not aligned to 16 bytes");
    clause->fetches = NEW_RAW(checker->dispatch->arena, R600Fetch, control->count + 1);
    for (uint32_t i = 0; i <= control->count; i++) {
        R600Fetch *fetch = &clause->fetches[i];
        checker->address = control->address + 2 * i;
        r600_decode_fetch(checker->dispatch->program->code, checker->address, fetch);
        check_register(checker, fetch->source);
        check_register(checker, fetch->target);
        for (unsigned j = 0; j < (fetch->op == FETCH_VERTEX ? 1 : R600_CHANNELS); j++)
            if (written[fetch->source] >> fetch->source_selects[j] & 1)
                broken(checker, "a fetch takes its address from another of the same clause");
        for (unsigned j = 0; j < R600_CHANNELS; j++)
            written[fetch->target] |= (uint8_t)((fetch->target_selects[j] != SELECT_NONE) << j);
    }
}

void r600_check_program(Dispatch *dispatch) {
    Str code = dispatch->program->code;
    Checker checker = {.dispatch = dispatch};
    if (dispatch->program->registers > R600_REGISTERS)
        broken(&checker, "the program declares more than %d registers", R600_REGISTERS);
    for (bool ended = false; !ended;) {
        Clause clause = {0};
        checker = (Checker){dispatch, dispatch->chip, dispatch->clauses.count,
                            .control = &clause.control};
        if (checker.address >= code.length / 8)
            broken(&checker, "the program has no end");
        if (!r600_decode_control(checker.chip, r600_slot_at(code, checker.address),
                                 &clause.control))
            broken(&checker, "the control flow instruction is unknown");
        if (r600_clause_end(&clause.control) > code.length / 8)
            broken(&checker, "the clause lies beyond the program");
        unsigned form = r600_controls[clause.control.op].form;
        if (form == CF_FORM_ALU) {
            read_alu_clause(&checker, &clause);
        } else if (form == CF_FORM_FETCH) {
            read_fetch_clause(&checker, &clause);
        } else if (form != CF_FORM_FLOW) {
            check_register(&checker, clause.control.data);
            check_register(&checker, clause.control.index);
        }
        if (clause.control.condition || clause.control.burst || clause.control.relative)
            broken(&checker, "conditions, bursts and indexed writes are not supported");
        ended = r600_ends_program(&clause.control);
        vec_push(dispatch->arena, &dispatch->clauses, clause);
    }
}
