/* Binds a dispatch's arguments as Mesa's OpenCL driver did, and runs its workgroups one after
 * another. The waves of a group run in a seeded order, each until it ends or comes to a barrier.
 *
 * The object does not describe the arguments, so their sizes decide the layout: a pointer has four
 * bytes, and a value is aligned to the largest power of two that divides its size. */
#include <inttypes.h>
#include <stdio.h>

#include "emu/r600/machine.h"
#include "emu/r600/r600.h"
#include "support/map.h"

enum {
    MOST_ITEMS = 1024,
    GUARD_BYTES = 1 << 20,
    LARGEST_ALIGNMENT = 128,
    MOST_ARGUMENT_BYTES = 1 << 16
};

void r600_fault(const Wavefront *wave, uint64_t lane, const char *format, ...) {
    FORMAT_MESSAGE(text, format);
    const Dispatch *dispatch = wave->dispatch;
    dispatch->run->faulted = true;
    Str in_lane =
        lane == NO_LANE ? STR("") : str_format(dispatch->arena, ", lane %u", (unsigned)lane);
    fail(dispatch->context, "%.*s at slot %u, workgroup (%u,%u,%u), wave %u%s: %s",
         STR_ARG(dispatch->program->name), wave->address, dispatch->group[0], dispatch->group[1],
         dispatch->group[2], wave->index, in_lane.at, text);
}

uint32_t r600_defined(const Wavefront *wave, const Column *column, uint64_t lane,
                      const char *what) {
    if (column_undefined(column, lane) && (wave->dispatch->run->checks & EMU_CHECK_UNDEFINED))
        r600_fault(wave, lane, "%s is undefined", what);
    return column->bits[lane];
}

typedef struct Shape {
    uint32_t grid[3], block[3], groups[3];
    uint32_t dimensions, items;
} Shape;

static Shape read_shape(const Dispatch *dispatch) {
    const wavec_dispatch *request = dispatch->run->dispatch;
    Shape shape = {.dimensions = 1, .items = 1};
    for (unsigned axis = 0; axis < 3; axis++) {
        shape.grid[axis] = MAX(request->grid[axis], 1);
        shape.block[axis] = MAX(request->block[axis], 1);
        shape.items *= MIN(shape.block[axis], MOST_ITEMS + 1);
        if (shape.items > MOST_ITEMS)
            fail(dispatch->context, "a workgroup has at most %d work-items", MOST_ITEMS);
        if (shape.grid[axis] % shape.block[axis])
            fail(dispatch->context, "on %s the grid must be a multiple of the workgroup",
                 dispatch->chip->name);
        shape.groups[axis] = shape.grid[axis] / shape.block[axis];
        shape.dimensions = request->grid[axis] ? axis + 1 : shape.dimensions;
    }
    return shape;
}

static void append_dwords(Buffer *buffer, const uint32_t *dwords, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        buffer_little_endian(buffer, dwords[i], 4);
}

static uint32_t place_buffer(Dispatch *dispatch, const wavec_argument *argument, size_t index) {
    const Region *last = dispatch->regions.count ? &vec_last(&dispatch->regions) : NULL;
    uint64_t address =
        align_up(last ? (uint64_t)last->address + last->size : 0, GUARD_BYTES) + GUARD_BYTES;
    if (argument->size > UINT32_MAX || address + argument->size > UINT32_MAX)
        fail(dispatch->context, "the buffers do not fit in 32 bits of address");
    vec_push(dispatch->arena, &dispatch->regions,
             (Region){(uint32_t)address, (uint32_t)argument->size, argument->data, index});
    return (uint32_t)address;
}

static uint32_t place_local(Dispatch *dispatch, size_t size, unsigned align) {
    uint32_t address = (uint32_t)align_up(dispatch->lds_bytes, size ? align : 1);
    if (size > R600_LDS_BYTES || address + size > R600_LDS_BYTES)
        fail(dispatch->context, "the workgroup needs more than %d bytes of LDS", R600_LDS_BYTES);
    dispatch->lds_bytes = address + (uint32_t)size;
    return address;
}

static void bind_argument(Dispatch *dispatch, Buffer *out, size_t index) {
    const wavec_argument *argument = &dispatch->run->dispatch->arguments[index];
    size_t size = argument->size;
    if (size && !argument->data && argument->kind != WAVEC_ARGUMENT_LOCAL)
        fail(dispatch->context, "argument %zu has no data", index);
    if (argument->kind == WAVEC_ARGUMENT_VALUE) {
        if (!size || size > MOST_ARGUMENT_BYTES)
            fail(dispatch->context, "argument %zu cannot have %zu bytes", index, size);
        buffer_align(out, MIN(size & -size, LARGEST_ALIGNMENT));
        buffer_bytes(out, argument->data, size);
        return;
    }
    if (argument->kind != WAVEC_ARGUMENT_BUFFER && argument->kind != WAVEC_ARGUMENT_LOCAL)
        fail(dispatch->context, "on %s every buffer must be a parameter", dispatch->chip->name);
    uint32_t address = argument->kind == WAVEC_ARGUMENT_BUFFER
                           ? place_buffer(dispatch, argument, index)
                           : place_local(dispatch, size, LARGEST_ALIGNMENT);
    buffer_align(out, 4);
    append_dwords(out, &address, 1);
}

static void bind_arguments(Dispatch *dispatch, const Shape *shape) {
    const wavec_dispatch *request = dispatch->run->dispatch;
    Buffer explicit = {.arena = dispatch->arena};
    place_local(dispatch, dispatch->program->lds_bytes, 4);
    place_local(dispatch, request->lds, 4);
    for (size_t i = 0; i < request->argument_count; i++)
        bind_argument(dispatch, &explicit, i);
    buffer_align(&explicit, 4);
    Buffer *out = &dispatch->arguments;
    append_dwords(out, shape->groups, 3);
    append_dwords(out, shape->grid, 3);
    append_dwords(out, shape->block, 3);
    buffer_bytes(out, explicit.at, explicit.length);
    append_dwords(out, &shape->dimensions, 1);
    append_dwords(out, request->offset, 3);
}

static void make_undefined(Column *column) {
    memset(column, 0xff, sizeof *column);
    memset(column->bits, 0xcd, sizeof column->bits);
}

/* T0 has the work-item's ids, and T1 the workgroup's. */
static void start_wave(Wavefront *wave, const Shape *shape) {
    const Dispatch *dispatch = wave->dispatch;
    uint32_t first = wave->index * dispatch->chip->wave_size;
    wave->active = low_bits(MIN(shape->items - first, dispatch->chip->wave_size));
    wave->counter = wave->resume_group = wave->stack.count = 0;
    wave->has_ended = false;
    wave->unacknowledged = 0;
    make_undefined(&wave->returns);
    for (unsigned i = 0; i < MAX(dispatch->program->registers, 2); i++)
        for (unsigned channel = 0; channel < R600_CHANNELS; channel++)
            make_undefined(&wave->registers[i][channel]);
    for_each_lane (lane, wave->active) {
        uint32_t item = first + (uint32_t)lane;
        for (unsigned axis = 0; axis < 3; item /= shape->block[axis++]) {
            column_set(&wave->registers[0][axis], lane, item % shape->block[axis], 0);
            column_set(&wave->registers[1][axis], lane, dispatch->group[axis], 0);
        }
    }
}

static void run_workgroup(Dispatch *dispatch, const Shape *shape, Wavefront *waves,
                          unsigned count) {
    memset(dispatch->lds, 0xcd, dispatch->lds_bytes);
    memset(dispatch->lds_undefined, 0xff, dispatch->lds_bytes);
    for (unsigned i = 0; i < count; i++)
        start_wave(&waves[i], shape);
    for (unsigned ended = 0; ended < count;) {
        uint64_t seed = dispatch->run->seed;
        uint64_t first = seed ? hash_mix(seed, dispatch->groups_run) % count : 0;
        const Wavefront *waiting = NULL;
        ended = 0;
        for (unsigned i = 0; i < count; i++) {
            Wavefront *wave = &waves[(first + i) % count];
            if (!wave->has_ended)
                r600_run_wave(wave);
            ended += wave->has_ended;
            waiting = wave->has_ended ? waiting : wave;
        }
        if (waiting && ended && (dispatch->run->checks & EMU_CHECK_BARRIERS))
            r600_fault(waiting, NO_LANE, "another wave has ended without coming to this barrier");
    }
}

static const R600Program *find_program(const Dispatch *dispatch) {
    const char *name = dispatch->run->dispatch->kernel;
    for (uint32_t i = 0; i < dispatch->object.programs.count; i++)
        if (str_is(dispatch->object.programs.at[i].name, name))
            return &dispatch->object.programs.at[i];
    fail(dispatch->context, "there is no kernel '%s'", name);
}

static void report(const Dispatch *dispatch) {
    Buffer *out = &dispatch->run->report;
    buffer_printf(out, "instructions %" PRIu64 "\ngroups %" PRIu64 "\nstored-bytes %" PRIu64 "\n",
                  dispatch->instructions, dispatch->groups_run, dispatch->stored_bytes);
    for (unsigned op = 0; dispatch->run->coverage && op < R600_OP_COUNT; op++)
        if (dispatch->coverage[op])
            buffer_printf(out, "%s %" PRIu64 "\n", r600_ops[op].name, dispatch->coverage[op]);
}

void r600_emulate(Context *context, EmuRun *run) {
    Arena *arena = arena_create(context);
    Dispatch *dispatch = NEW(arena, Dispatch);
    *dispatch = (Dispatch){context, arena, run, .object = r600_load(arena, run->object),
                           .arguments = {.arena = arena}};
    dispatch->chip = dispatch->object.chip;
    run->report = (Buffer){.arena = arena};
    if (run->cycles || run->open_memory || run->races || run->shader.stage.length)
        fail(context, "the options cycles, open-memory, races and shader are not supported on %s",
             dispatch->chip->name);
    dispatch->program = find_program(dispatch);
    Shape shape = read_shape(dispatch);
    bind_arguments(dispatch, &shape);
    r600_check_program(dispatch);
    dispatch->lds = NEW_RAW(arena, uint8_t, dispatch->lds_bytes);
    dispatch->lds_undefined = NEW_RAW(arena, uint8_t, dispatch->lds_bytes);
    unsigned count = (shape.items + dispatch->chip->wave_size - 1) / dispatch->chip->wave_size;
    Wavefront *waves = NEW_ARRAY(arena, Wavefront, count);
    for (unsigned i = 0; i < count; i++) {
        waves[i].dispatch = dispatch;
        waves[i].index = i;
        waves[i].registers =
            arena_alloc(arena, MAX(dispatch->program->registers, 2) * sizeof *waves->registers);
    }
    for (unsigned axis = 0; axis < 3;) {
        run_workgroup(dispatch, &shape, waves, count);
        for (axis = 0; axis < 3 && ++dispatch->group[axis] == shape.groups[axis]; axis++)
            dispatch->group[axis] = 0;
    }
    report(dispatch);
}
