/* Gives each value its register, by a linear scan of each channel.
 *
 * A value lives from its first mention to its last, and to the end of any loop that it enters from
 * outside. A lane that has left a loop or skips an arm writes nothing there, so that is enough. The
 * members of a bundle get their register together, when the first of them starts. The variable of a
 * loop has a hole, from its last read to the write for the next iteration, which others can fill.
 */
#include "r600/machine.h"

typedef struct Interval {
    uint32_t start, end;
    uint32_t loop; /* 1 + the last that it must outlast, or 0 */
    uint32_t own_loop, inner_loop; /* likewise: a variable's own, and the last in it that reads it */
    uint32_t hole_start, hole_end; /* 0 without a hole */
    uint32_t below;                /* the value in whose hole it lies, or 0 */
    bool is_assigned;
} Interval;

/* A channel of a register. */
typedef struct Cell {
    uint32_t busy_until;
    uint32_t returning; /* the value whose hole ends next, or 0 */
} Cell;

typedef struct Span {
    uint32_t start, end;
} Span;

typedef struct Scan {
    R600Function *machine;
    Arena *scratch;
    Interval *intervals; /* by value */
    U32Vec order;        /* the values, by start */
    VEC(Span) loops;
    U32Vec open_loops;
    uint32_t time;
    Cell cells[USABLE_REGISTERS][R600_CHANNELS];
} Scan;

enum { INPUT_TIME = 1 };

static uint32_t end_with_loop(const Scan *scan, uint32_t end, uint32_t loop) {
    return MAX(end, loop ? scan->loops.at[loop - 1].end : 0);
}

/* Lanes that leave the loop within the hole must not need the old value. */
static void find_hole(Scan *scan, Interval *interval, uint32_t time, bool writes, bool reads_itself) {
    if (!interval->start) {
        interval->own_loop = scan->loops.count + 1;
    } else if (writes) {
        interval->hole_start = end_with_loop(scan, interval->end, interval->inner_loop);
        interval->hole_end = time;
    } else if (reads_itself) {
        interval->hole_end = 0;
    }
    for (uint32_t i = scan->open_loops.count; i-- && scan->open_loops.at[i] >= interval->own_loop;)
        interval->inner_loop = scan->open_loops.at[i] + 1;
}

static void mention(Scan *scan, uint32_t value, uint32_t time, bool writes) {
    uint32_t home = scan->machine->values.at[value].home;
    Interval *interval = &scan->intervals[home];
    if (scan->machine->values.at[home].is_of_loop)
        find_hole(scan, interval, time, writes, value == home);
    if (!interval->start) {
        const Bundle *bundle = scan->machine->values.at[home].bundle;
        interval->start = bundle && bundle->is_input ? INPUT_TIME : time;
        vec_push(scan->scratch, &scan->order, home);
    }
    interval->end = MAX(interval->end, time);
    for (uint32_t i = scan->open_loops.count; i-- && scan->loops.at[scan->open_loops.at[i]].start > interval->start;)
        interval->loop = scan->open_loops.at[i] + 1;
}

static void mention_sources(Scan *scan, const Slot *slot, unsigned count, uint32_t time) {
    for (unsigned i = 0; i < count; i++)
        if (slot->sources[i].kind == OPERAND_VALUE)
            mention(scan, slot->sources[i].number, time, false);
}

/* A group reads at one time and writes at the next. The fetches of a clause overlap, so they all
 * write before any reads. */
static void scan_clause(Scan *scan, const Step *step) {
    for (uint32_t i = 0; i < step->count; i++) {
        const Slot *slot = &scan->machine->slots.at[step->first + i];
        if (step->kind == STEP_ALU) {
            mention_sources(scan, slot, r600_ops[slot->op].sources, scan->time);
            if (slot->result)
                mention(scan, slot->result, scan->time + 1, true);
            scan->time += slot->ends_group ? 2 : 0;
            continue;
        }
        mention_sources(scan, slot, slot->node->source_count, scan->time + 1);
        for (unsigned j = 0; j < R600_CHANNELS; j++)
            if (slot->node->results[j])
                mention(scan, slot->node->results[j], scan->time, true);
    }
}

static void find_intervals(Scan *scan) {
    const R600Function *machine = scan->machine;
    for (uint32_t i = 0; i < machine->steps.count; i++) {
        const Step *step = &machine->steps.at[i];
        scan->time += 2;
        if (step->kind == STEP_LOOP) {
            vec_push(scan->scratch, &scan->open_loops, scan->loops.count);
            vec_push(scan->scratch, &scan->loops, (Span){scan->time, 0});
        } else if (step->kind == STEP_END_LOOP) {
            scan->loops.at[vec_pop(&scan->open_loops)].end = scan->time;
        } else {
            scan_clause(scan, step);
        }
    }
    for (uint32_t i = 0; i < scan->order.count; i++) {
        Interval *interval = &scan->intervals[scan->order.at[i]];
        interval->end = end_with_loop(scan, interval->end, interval->loop);
    }
}

static void occupy(Scan *scan, uint32_t id, unsigned number) {
    Value *value = &scan->machine->values.at[id];
    Interval *interval = &scan->intervals[id];
    value->number = (uint8_t)number;
    interval->is_assigned = true;
    Cell *cell = &scan->cells[number][value->channel];
    cell->busy_until = interval->end;
    if (interval->hole_end > interval->hole_start) {
        cell->busy_until = interval->hole_start;
        interval->below = cell->returning;
        cell->returning = id;
    }
    scan->machine->registers = MAX(scan->machine->registers, number + 1);
}

static bool has_room(const Scan *scan, Cell *cell, const Interval *interval) {
    const Interval *next = &scan->intervals[cell->returning];
    for (; cell->returning && next->hole_end <= interval->start; next = &scan->intervals[cell->returning]) {
        cell->busy_until = next->end;
        cell->returning = next->below;
    }
    return cell->busy_until < interval->start && (!cell->returning || interval->end < next->hole_end);
}

static bool is_free_for(Scan *scan, unsigned number, const uint32_t *members, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        const Interval *interval = &scan->intervals[members[i]];
        if (interval->start && !has_room(scan, &scan->cells[number][scan->machine->values.at[members[i]].channel], interval))
            return false;
    }
    return true;
}

static void assign(Scan *scan, uint32_t id) {
    const Bundle *bundle = scan->machine->values.at[id].bundle;
    const uint32_t *members = bundle ? bundle->members : &id;
    unsigned count = bundle ? bundle->count : 1, number = 0;
    while (!is_free_for(scan, number, members, count))
        if (++number == USABLE_REGISTERS)
            ir_fail(scan->machine->function, NULL, "it needs more than the %d registers of %s", USABLE_REGISTERS, scan->machine->chip->name);
    for (unsigned i = 0; i < count; i++)
        if (scan->intervals[members[i]].start)
            occupy(scan, members[i], number);
}

void r600_assign(R600Function *machine) {
    Arena *scratch = machine->function->scratch;
    Scan scan = {machine, scratch, NEW_ARRAY(scratch, Interval, machine->values.count), .time = INPUT_TIME + 1};
    find_intervals(&scan);
    machine->registers = MAX(machine->input_registers + machine->frame_rows, 1);
    for (uint32_t row = 0; row < machine->frame_rows; row++)
        for (unsigned i = R600_CHANNELS - machine->frame_width; i < R600_CHANNELS; i++)
            scan.cells[machine->input_registers + row][i].busy_until = UINT32_MAX;
    for (uint32_t i = 0; i < scan.order.count; i++)
        if (scan.intervals[scan.order.at[i]].start == INPUT_TIME)
            occupy(&scan, scan.order.at[i], machine->values.at[scan.order.at[i]].number);
    for (uint32_t i = 0; i < scan.order.count; i++)
        if (!scan.intervals[scan.order.at[i]].is_assigned)
            assign(&scan, scan.order.at[i]);
}
