/* Gives each value its register, by a linear scan of each channel.
 *
 * A value lives from its first mention to its last, and to the end of any loop that it enters from
 * outside. A lane that has left a loop or skips an arm writes nothing there, so that is enough. The
 * members of a bundle get their register together, when the first of them starts.
 *
 * The variable of a phi has holes, each of which other values can fill. In a loop's header it is
 * free from its last read to the write for the next iteration. Elsewhere, the lanes that have
 * written it rest from the end of that block until the phi's, so it is free in between.
 */
#include "r600/machine.h"

typedef struct Range Range;
struct Range {
    uint32_t start, end;
    uint32_t loop, block; /* 1 + one of each that it must outlast, or 0 */
    Range *next;
};

typedef struct Life Life;
struct Life {
    Range first, *last;            /* the latter is NULL until it starts */
    uint32_t own_loop, inner_loop; /* of a header's variable, and the last in that which reads it */
    const Range *coming;           /* once it has a register */
    Life *below;                   /* in whose hole it lies */
    bool is_assigned;
};

/* A channel of a register. */
typedef struct Cell {
    uint32_t busy_until;
    Life *returning; /* the one whose hole ends next */
} Cell;

typedef struct Span {
    uint32_t start, end; /* the latter is 0 while it is open */
} Span;

typedef struct Scan {
    R600Function *machine;
    Arena *scratch;
    Life *lives;  /* by value */
    U32Vec order; /* the values, by start */
    VEC(Span) loops;
    U32Vec open_loops, block_ends;
    uint32_t time;
    Cell cells[USABLE_REGISTERS][R600_CHANNELS];
} Scan;

enum { INPUT_TIME = 1 };

typedef enum Mention { MENTION_READ, MENTION_WRITE } Mention;

static void add_range(Scan *scan, Life *life, uint32_t time, uint32_t loop) {
    life->last = life->last->next = NEW(scan->scratch, Range);
    *life->last = (Range){time, time, .loop = loop};
}

/* There is no hole if lanes may leave the loop in it and read the old value afterwards. */
static void mention_in_loop(Scan *scan, Life *life, uint32_t time, Mention how, bool is_itself) {
    if (how == MENTION_WRITE) {
        life->first.loop = life->inner_loop;
        add_range(scan, life, time, life->own_loop);
    } else if (is_itself && life->first.next) {
        life->first = (Range){life->first.start, time, .loop = life->last->loop};
        life->last = &life->first;
    }
    const U32Vec *open = &scan->open_loops;
    for (uint32_t i = open->count; i && open->at[i - 1] >= life->own_loop; i--)
        life->inner_loop = open->at[i - 1] + 1;
}

static void mention(Scan *scan, uint32_t id, uint32_t time, Mention how) {
    const Value *value = home_of(scan->machine, id);
    Life *life = &scan->lives[value->home];
    bool is_written_for_merge = value->role == ROLE_MERGE && how == MENTION_WRITE;
    if (!life->last) {
        life->first.start = value->bundle && value->bundle->is_input ? INPUT_TIME : time;
        life->last = &life->first;
        life->own_loop = scan->loops.count + 1;
        vec_push(scan->scratch, &scan->order, value->home);
    } else if (value->role == ROLE_LOOP) {
        mention_in_loop(scan, life, time, how, id == value->home);
    } else if (is_written_for_merge && life->last->block != scan->block_ends.count) {
        add_range(scan, life, time, 0);
    }
    Range *range = life->last;
    range->end = MAX(range->end, time);
    range->block = is_written_for_merge ? scan->block_ends.count : range->block;
    if (range->loop && !scan->loops.at[range->loop - 1].end)
        return;
    const U32Vec *open = &scan->open_loops;
    for (uint32_t i = open->count; i && scan->loops.at[open->at[i - 1]].start > range->start; i--)
        range->loop = open->at[i - 1] + 1;
}

static void mention_sources(Scan *scan, const Slot *slot, unsigned count, uint32_t time) {
    for (unsigned i = 0; i < count; i++)
        if (slot->sources[i].kind == OPERAND_VALUE)
            mention(scan, slot->sources[i].number, time, MENTION_READ);
}

/* A group reads at one time and writes at the next. The fetches of a clause overlap, so they all
 * write before any reads. */
static void scan_clause(Scan *scan, const Step *step) {
    for (uint32_t i = 0; i < step->count; i++) {
        const Slot *slot = &scan->machine->slots.at[step->first + i];
        if (step->kind == STEP_ALU) {
            mention_sources(scan, slot, r600_ops[slot->op].sources, scan->time);
            if (slot->result)
                mention(scan, slot->result, scan->time + 1, MENTION_WRITE);
            scan->time += slot->ends_group ? 2 : 0;
            continue;
        }
        mention_sources(scan, slot, slot->node->source_count, scan->time + 1);
        for (unsigned j = 0; j < R600_CHANNELS; j++)
            if (slot->node->results[j])
                mention(scan, slot->node->results[j], scan->time, MENTION_WRITE);
    }
    vec_last(&scan->block_ends) = scan->time + 1;
}

static void scan_steps(Scan *scan) {
    const R600Function *machine = scan->machine;
    uint32_t arrived = 0;
    for (uint32_t i = 0; i < machine->steps.count; i++) {
        const Step *step = &machine->steps.at[i];
        scan->time += 2;
        if (step->kind == STEP_BLOCK) {
            vec_push(scan->scratch, &scan->block_ends, scan->time);
            for (; arrived < step->arrivals; arrived++)
                if (scan->lives[machine->arrivals.at[arrived]].last)
                    mention(scan, machine->arrivals.at[arrived], scan->time, MENTION_WRITE);
        } else if (step->kind == STEP_LOOP) {
            vec_push(scan->scratch, &scan->open_loops, scan->loops.count);
            vec_push(scan->scratch, &scan->loops, (Span){scan->time, 0});
        } else if (step->kind == STEP_END_LOOP) {
            scan->loops.at[vec_pop(&scan->open_loops)].end = scan->time;
        } else if (step->count) {
            scan_clause(scan, step);
        }
    }
}

static void settle_ends(const Scan *scan, Life *life) {
    for (Range *range = &life->first; range; range = range->next) {
        if (range->loop)
            range->end = MAX(range->end, scan->loops.at[range->loop - 1].end);
        if (range->block)
            range->end = MAX(range->end, scan->block_ends.at[range->block - 1]);
    }
}

/* Gives the cell to the next range of the life that is on top. */
static void advance(Cell *cell) {
    Life *life = cell->returning;
    cell->busy_until = MAX(cell->busy_until, life->coming->end);
    life->coming = life->coming->next;
    if (!life->coming)
        cell->returning = life->below;
}

static void occupy(Scan *scan, uint32_t id, unsigned number) {
    Value *value = &scan->machine->values.at[id];
    Cell *cell = &scan->cells[number][value->channel];
    Life *life = &scan->lives[id];
    value->number = (uint8_t)number;
    scan->machine->registers = MAX(scan->machine->registers, number + 1);
    life->is_assigned = true;
    life->coming = &life->first;
    life->below = cell->returning;
    cell->returning = life;
    advance(cell);
}

static bool has_room(Cell *cell, const Life *life) {
    while (cell->returning && cell->returning->coming->start <= life->first.start)
        advance(cell);
    return cell->busy_until < life->first.start &&
           (!cell->returning || life->last->end < cell->returning->coming->start);
}

static bool is_free_for(Scan *scan, unsigned number, const uint32_t *members, unsigned count) {
    for (unsigned i = 0; i < count; i++) {
        const Life *life = &scan->lives[members[i]];
        unsigned channel = scan->machine->values.at[members[i]].channel;
        if (life->last && !has_room(&scan->cells[number][channel], life))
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
            ir_fail(scan->machine->function, NULL, "it needs more than the %d registers of %s",
                    USABLE_REGISTERS, scan->machine->chip->name);
    for (unsigned i = 0; i < count; i++)
        if (scan->lives[members[i]].last)
            occupy(scan, members[i], number);
}

void r600_assign(R600Function *machine) {
    Arena *scratch = machine->function->scratch;
    Scan scan = {machine, scratch, NEW_ARRAY(scratch, Life, machine->values.count),
                 .time = INPUT_TIME + 1};
    scan_steps(&scan);
    machine->registers = MAX(machine->input_registers + machine->frame_rows, 1);
    for (uint32_t row = 0; row < machine->frame_rows; row++)
        for (unsigned i = R600_CHANNELS - machine->frame_width; i < R600_CHANNELS; i++)
            scan.cells[machine->input_registers + row][i].busy_until = UINT32_MAX;
    for (uint32_t i = 0; i < scan.order.count; i++) {
        uint32_t id = scan.order.at[i];
        settle_ends(&scan, &scan.lives[id]);
        if (scan.lives[id].first.start == INPUT_TIME)
            occupy(&scan, id, machine->values.at[id].number);
    }
    for (uint32_t i = 0; i < scan.order.count; i++)
        if (!scan.lives[scan.order.at[i]].is_assigned)
            assign(&scan, scan.order.at[i]);
}
