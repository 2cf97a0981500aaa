/* The interpreter's state. A pointer is an object's number, from 1, above a 32-bit offset. */
#ifndef RANDOM_KERNELS_MACHINE_H
#define RANDOM_KERNELS_MACHINE_H

#include "case.h"
#include "scalars.h"

enum { MOST_LANES = 64, MOST_LEAVES = 128, MOST_STEPS = 200000, MOST_CALL_DEPTH = 16 };
enum { FARTHEST = 1 << 24 }; /* that a pointer may step outside its object */
enum { NOBODY = 0, SEVERAL = UINT16_MAX };

/* Who has touched a byte of LDS or of the output since the last barrier. Work-items count from 1.
 */
typedef struct Visitors {
    uint16_t writer, reader;
} Visitors;

typedef struct Object {
    uint8_t *bytes;
    bool *undefined;
    Visitors *visitors;
    uint32_t size, align;
    bool is_read_only;
} Object;

typedef struct Machine {
    Arena *arena;
    const Settings *settings;
    VEC(Object) objects;
    uint32_t *object_of;     /* by global */
    uint32_t shared_objects; /* those before the first alloca */
    const Inst *ticket;
    Bits ticket_step;
    uint16_t counter_uses[COUNTER_BYTES]; /* the operation and size that each byte has seen */
    uint32_t group, steps;
} Machine;

/* A call of a function by a wave. Its values are rows of a cell for each lane, a row per leaf. */
typedef struct Frame {
    Machine *machine;
    const Function *function;
    uint32_t first_item, lanes, depth;
    Cell **values;     /* by id */
    Cell **phi_inputs; /* by id: what each lane brings along its edge */
    uint64_t *waiting; /* by block */
    uint64_t active, alive;
    const Inst *at;
    Cell *result;
} Frame;

#define for_each_lane(lane, f)                                                                     \
    for (uint64_t rest_ = (f)->active, lane; rest_ && (lane = trailing_zeros(rest_), true);        \
         rest_ &= rest_ - 1)

static inline _Noreturn void undefined(const Frame *f, const char *what) {
    ir_fail(f->function, f->at, "%s", what);
}

typedef struct Place {
    uint8_t *bytes;
    bool *undefined; /* NULL in a buffer */
    uint32_t object, offset;
} Place;

/* ---- interpret.c ---- */

uint32_t leaf_count(const Frame *f, const Type *type);
Bits pointer_to(uint32_t object);
Cell *rows_of(const Frame *f, const Inst *value);
Cell *operand(const Frame *f, uint32_t index);
Bits known_bits(const Frame *f, Cell cell);

/* ---- memory.c ---- */

uint32_t add_object(Machine *m, uint64_t size, uint32_t align);
Place locate(const Frame *f, uint64_t lane, Cell pointer, uint64_t size, uint32_t align,
             bool writes);
Cell load_cell(Place place, uint32_t offset, uint32_t size);
void store_cell(const Frame *f, Place place, uint32_t offset, uint32_t size, Cell cell);
uint32_t element_size(const Frame *f, const Type *type);
void load_or_store(const Frame *f);
void copy_or_set(const Frame *f);
void update(const Frame *f, Cell *out);
void add_offsets(const Frame *f, Cell *out);

#endif
