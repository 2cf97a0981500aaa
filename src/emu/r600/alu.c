/* Runs an ALU clause. All instructions of a group read their operands before any of them writes. */
#include "emu/r600/machine.h"

#define SIGN UINT32_C(0x80000000)

typedef struct Issue {
    Wavefront *wave;
    const R600Control *control;
    const CheckedGroup *group;
    const Column *sources[R600_UNITS][3];
    uint64_t lanes[R600_UNITS];
    Column made[R600_UNITS][3]; /* the operands that are not simply a register */
    Column results[R600_UNITS];
    bool pops;
} Issue;

static const Column *fill(Column *column, uint32_t bits, bool is_undefined) {
    for (unsigned lane = 0; lane < MOST_LANES; lane++)
        column->bits[lane] = bits;
    column->suspect = is_undefined ? UINT64_MAX : 0;
    if (is_undefined)
        memset(column->undefined, 0xff, sizeof column->undefined);
    return column;
}

/* Only constant buffer 0 is bound. What lies beyond it is undefined. */
static const Column *read_constant(const Issue *issue, const R600Source *source, Column *column) {
    const Buffer *arguments = &issue->wave->dispatch->arguments;
    const R600Lock *lock = &issue->control->locks[(source->select - SOURCE_CACHE) / 32];
    size_t index = lock->first_line * R600_LINE + source->select % 32;
    size_t offset = (index * R600_CHANNELS + source->channel) * 4;
    uint32_t bits = 0;
    bool exists = !lock->buffer && offset < arguments->length;
    if (exists)
        memcpy(&bits, arguments->at + offset, sizeof bits);
    return fill(column, bits, !exists);
}

static uint32_t indexed(const Wavefront *wave, uint32_t base, uint64_t lane) {
    uint32_t number = base + r600_defined(wave, &wave->address_register, lane, "a register index");
    if (number >= wave->dispatch->program->registers)
        r600_fault(wave, lane, "T[%d] is beyond the %u registers that the program declares",
                   (int)number, wave->dispatch->program->registers);
    return number;
}

/* Evergreen manual, 4.11: a result reaches the next group only if both name it the same way. */
static void check_adjacent(const Wavefront *wave, const R600Source *source, uint64_t lanes) {
    const R600Group *before = &wave->last_group->code;
    for (unsigned i = 0; i < before->count; i++) {
        const R600Alu *writer = &before->slots[i];
        if (!writer->writes || writer->channel != source->channel ||
            writer->relative == source->relative)
            continue;
        for_each_lane (lane, lanes) {
            uint32_t index = wave->address_register.bits[lane];
            if (writer->target + writer->relative * index ==
                source->select + source->relative * index)
                r600_fault(wave, lane,
                           "a hazard: a register that the group before wrote is read, "
                           "and only one of the two is indexed");
        }
    }
}

static const Column *read_register(const Wavefront *wave, const R600Source *source, uint64_t lanes,
                                   Column *column) {
    if (wave->last_group && (wave->dispatch->run->checks & EMU_CHECK_HAZARDS))
        check_adjacent(wave, source, lanes);
    if (!source->relative)
        return &wave->registers[source->select][source->channel];
    fill(column, 0, false);
    for_each_lane (lane, lanes) {
        const Column *from = &wave->registers[indexed(wave, source->select, lane)][source->channel];
        column_set(column, lane, from->bits[lane], column_undefined(from, lane));
    }
    return column;
}

static const Column *locate(Issue *issue, const R600Source *source, uint64_t lanes,
                            Column *column) {
    const Wavefront *wave = issue->wave;
    if (source->select < SOURCE_CACHE)
        return read_register(wave, source, lanes, column);
    if (source->select < SOURCE_CACHE_END)
        return read_constant(issue, source, column);
    switch (source->select) {
    case SOURCE_QUEUE_POP:
        issue->pops = true;
        /* fall through */
    case SOURCE_QUEUE:
        return &wave->queue[wave->queue_first];
    case SOURCE_WAVE_ID:
        return fill(column, wave->index, false);
    case SOURCE_ENGINE_ID:
        return fill(column, 0, false);
    case SOURCE_LITERAL:
        return fill(column, issue->group->code.literals[source->channel], false);
    case SOURCE_PREVIOUS_VECTOR:
        return &wave->previous[source->channel];
    case SOURCE_PREVIOUS_SCALAR:
        return &wave->previous[R600_TRANS];
    default:
        return fill(column, r600_inline_constants[source->select - SOURCE_ZERO], false);
    }
}

static void read_operands(Issue *issue, unsigned index) {
    const Wavefront *wave = issue->wave;
    const R600Alu *alu = &issue->group->code.slots[index];
    uint64_t lanes = wave->active;
    if (alu->predicate)
        lanes &= alu->predicate == PREDICATE_ONE ? wave->predicate : ~wave->predicate;
    issue->lanes[index] = lanes;
    for (unsigned i = 0; i < 3; i++) {
        const R600Source *source = &alu->sources[i];
        Column *made = &issue->made[index][i];
        if (i >= r600_ops[alu->op].sources) {
            issue->sources[index][i] = i ? issue->sources[index][0] : fill(made, 0, false);
            continue;
        }
        const Column *column = locate(issue, source, lanes, made);
        if (source->negate || source->absolute) {
            if (column != made)
                *made = *column;
            for (unsigned lane = 0; lane < MOST_LANES; lane++)
                made->bits[lane] =
                    (made->bits[lane] & ~(source->absolute * SIGN)) ^ source->negate * SIGN;
            column = made;
        }
        issue->sources[index][i] = column;
    }
}

static void count_lanes_below(Issue *issue, unsigned index, bool high) {
    const Column *mask = issue->sources[index][0];
    for (unsigned lane = 0; lane < MOST_LANES; lane++) {
        uint32_t count =
            population(mask->bits[lane] & (uint32_t)(low_bits(lane) >> (high ? 32 : 0)));
        column_set(&issue->results[index], lane,
                   high ? count : count + issue->results[index + 1].bits[lane],
                   column_undefined(mask, lane) ? UINT32_MAX : 0);
    }
}

static void execute(Issue *issue, unsigned index) {
    Wavefront *wave = issue->wave;
    const R600Chip *chip = wave->dispatch->chip;
    const R600Alu *alu = &issue->group->code.slots[index];
    Column *result = &issue->results[index];
    if (r600_is_lds(alu->op))
        r600_access_lds(wave, alu->op, issue->sources[index], issue->lanes[index], result);
    else if (alu->op == R600_MBCNT_32HI_INT || alu->op == R600_MBCNT_32LO_ACCUM_PREV_INT)
        count_lanes_below(issue, index, alu->op == R600_MBCNT_32HI_INT);
    else if (r600_units(chip, alu->op) != 'R')
        r600_compute(chip, alu->op, issue->group->units[index] == R600_TRANS, issue->sources[index],
                     issue->lanes[index], result);
    else if (index == R600_CHANNELS - 1)
        r600_reduce(alu->op, issue->sources, issue->results);
    if (alu->scale || alu->clamp)
        r600_modify_result(alu, result);
}

static void copy_lanes(Column *to, const Column *from, uint64_t lanes) {
    if (lanes == UINT64_MAX)
        memcpy(to->bits, from->bits, sizeof to->bits);
    else
        for_each_lane (lane, lanes)
            to->bits[lane] = from->bits[lane];
    for_each_lane (lane, lanes & from->suspect)
        to->undefined[lane] = from->undefined[lane];
    to->suspect = (to->suspect & ~lanes) | (from->suspect & lanes);
}

/* The result of a test is 0.0 where it holds, and 1.0 elsewhere. */
static void apply_test(Wavefront *wave, const R600Alu *alu, uint64_t lanes, Column *result) {
    uint64_t holds = 0;
    for_each_lane (lane, lanes) {
        holds |= (uint64_t)(r600_defined(wave, result, lane, "a condition") & 1) << lane;
        result->bits[lane] = r600_inline_constants[!(holds >> lane & 1)];
    }
    if (alu->updates_predicate)
        wave->predicate = (wave->predicate & ~lanes) | holds;
    if (alu->updates_mask)
        wave->next_active = (wave->next_active & ~lanes) | holds;
}

static void write_result(Issue *issue, unsigned index) {
    Wavefront *wave = issue->wave;
    const R600Alu *alu = &issue->group->code.slots[index];
    Column *result = &issue->results[index];
    uint64_t lanes = issue->lanes[index];
    if (r600_is_test(alu->op))
        apply_test(wave, alu, lanes, result);
    if (alu->op == R600_MOVA_INT)
        copy_lanes(&wave->address_register, result, lanes);
    if (r600_ops[alu->op].kind == ALU_LDS_RETURN)
        wave->queue[(wave->queue_first + wave->queue_count++) % QUEUE_DEPTH] = *result;
    copy_lanes(&wave->previous[issue->group->units[index]], result, lanes);
    if (alu->writes && !alu->relative)
        copy_lanes(&wave->registers[alu->target][alu->channel], result, lanes);
    for_each_lane (lane, alu->writes && alu->relative ? lanes : 0)
        column_set(&wave->registers[indexed(wave, alu->target, lane)][alu->channel], lane,
                   result->bits[lane], column_undefined(result, lane));
}

/* Shows the result in the first lane that runs. */
static void trace(const Issue *issue, unsigned index) {
    const CheckedGroup *group = issue->group;
    uint64_t lane = trailing_zeros(issue->lanes[index]) % MOST_LANES;
    Buffer text = {.arena = issue->wave->dispatch->arena};
    buffer_printf(&text, "%12u %c: ", group->address, "xyzwt"[group->units[index]]);
    r600_print_alu(&group->code.slots[index], group->code.literals, &text);
    buffer_printf(&text, " ; lane %u: 0x%x%s\n", (unsigned)lane, issue->results[index].bits[lane],
                  column_undefined(&issue->results[index], lane) ? " undefined" : "");
    context_log(issue->wave->dispatch->context, text.at, text.length);
}

static void run_group(Issue *issue) {
    Wavefront *wave = issue->wave;
    Dispatch *dispatch = wave->dispatch;
    const R600Group *code = &issue->group->code;
    wave->address = issue->group->address;
    issue->pops = false;
    for (unsigned i = 0; i < code->count; i++)
        read_operands(issue, i);
    for (unsigned i = code->count; i--;)
        execute(issue, i);
    wave->queue_first = (wave->queue_first + issue->pops) % QUEUE_DEPTH;
    wave->queue_count -= issue->pops;
    for (unsigned i = 0; i < code->count; i++) {
        if (dispatch->run->trace)
            trace(issue, i);
        write_result(issue, i);
        dispatch->coverage[code->slots[i].op]++;
    }
    wave->last_group = issue->group;
    dispatch->groups_run++;
    dispatch->instructions += code->count;
}

bool r600_run_alu_clause(Wavefront *wave, const Clause *clause) {
    Issue issue;
    issue.wave = wave;
    issue.control = &clause->control;
    memset(issue.results, 0, sizeof issue.results);
    if (!wave->resume_group) {
        wave->predicate = wave->next_active = wave->active;
        wave->last_group = NULL;
    }
    while (wave->resume_group < clause->groups.count) {
        issue.group = &clause->groups.at[wave->resume_group++];
        run_group(&issue);
        if (issue.group->code.slots[0].op == R600_GROUP_BARRIER)
            return false;
    }
    wave->resume_group = 0;
    wave->active = wave->next_active;
    return true;
}
