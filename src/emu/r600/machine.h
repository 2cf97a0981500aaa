/* The state of a dispatch on R600 to Cayman. Every dword of a register or of LDS also has the set
 * of its bits that are undefined. */
#ifndef WAVEC_EMU_R600_MACHINE_H
#define WAVEC_EMU_R600_MACHINE_H

#include "emu/emu.h"
#include "isa/r600/isa.h"
#include "object/r600.h"

enum { MOST_LANES = 64, NO_LANE = MOST_LANES, QUEUE_DEPTH = 16 };

#define for_each_lane(lane, mask)                                                                  \
    for (uint64_t rest_ = (mask), lane = trailing_zeros(rest_); rest_;                             \
         rest_ &= rest_ - 1, (lane) = trailing_zeros(rest_))

/* One dword of each lane. */
typedef struct Column {
    uint32_t bits[MOST_LANES];
    uint32_t undefined[MOST_LANES]; /* means nothing in the lanes that are not `suspect` */
    uint64_t suspect;
} Column;

static inline uint32_t column_undefined(const Column *column, uint64_t lane) {
    return column->suspect >> lane & 1 ? column->undefined[lane] : 0;
}

static inline void column_set(Column *column, uint64_t lane, uint32_t bits, uint32_t undefined) {
    column->bits[lane] = bits;
    column->undefined[lane] = undefined;
    column->suspect = (column->suspect & ~(UINT64_C(1) << lane)) | (uint64_t)(undefined != 0)
                                                                       << lane;
}

/* A group whose rules have been checked. */
typedef struct CheckedGroup {
    R600Group code;
    uint32_t address;
    uint8_t units[R600_UNITS];
} CheckedGroup;

typedef struct Clause {
    R600Control control;
    VEC(CheckedGroup) groups;
    R600Fetch *fetches;
} Clause;

typedef struct Region {
    uint32_t address, size;
    uint8_t *data;
    size_t argument;
} Region;

typedef struct Dispatch {
    Context *context;
    Arena *arena;
    EmuRun *run;
    const R600Chip *chip;
    R600Object object;
    const R600Program *program;
    VEC(Clause) clauses; /* one for each control flow instruction */
    Buffer arguments;    /* constant buffer 0 */
    VEC(Region) regions;
    uint32_t lds_bytes;
    uint8_t *lds, *lds_undefined;
    uint32_t group[3];
    uint64_t groups_run, instructions, stored_bytes;
    uint64_t coverage[R600_OP_COUNT];
} Dispatch;

/* What a push or the start of a loop saved. */
typedef struct Frame {
    uint64_t active;
    uint64_t broken, continued; /* of a loop */
    bool is_loop;
} Frame;

typedef struct Wavefront {
    Dispatch *dispatch;
    unsigned index; /* in its workgroup */
    Column (*registers)[R600_CHANNELS];
    uint64_t active;
    VEC(Frame) stack;
    uint32_t counter;      /* the control flow instruction */
    uint32_t resume_group; /* in its clause, after a barrier */
    uint32_t address;      /* of what runs, for messages */
    bool has_ended;

    /* These last until the end of an ALU clause. */
    Column previous[R600_UNITS], address_register, queue[QUEUE_DEPTH];
    unsigned queue_first, queue_count;
    uint64_t predicate, next_active;

    const CheckedGroup *last_group;

    Column returns;          /* its part of the return buffer */
    uint64_t unacknowledged; /* the elements of that which are on their way */
} Wavefront;

/* ---- launch.c ---- */

/* `lane` may be NO_LANE. */
_Noreturn void r600_fault(const Wavefront *wave, uint64_t lane, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Gives the dword. Faults if it has undefined bits, unless that check is off. */
uint32_t r600_defined(const Wavefront *wave, const Column *column, uint64_t lane, const char *what);

/* ---- rules.c ---- */

/* Decodes the program, and faults if it breaks a rule that holds whatever the data. */
void r600_check_program(Dispatch *dispatch);

/* ---- control.c ---- */

/* Until the wave ends or comes to a barrier. */
void r600_run_wave(Wavefront *wave);

/* ---- alu.c ---- */

/* From wave->resume_group. Returns false at a barrier. */
bool r600_run_alu_clause(Wavefront *wave, const Clause *clause);

/* ---- operations.c ---- */

/* An instruction whose lanes are independent. A test gives all ones where it holds. */
void r600_compute(const R600Chip *chip, unsigned op, bool in_fifth_unit,
                  const Column *const sources[3], uint64_t lanes, Column *result);
/* DOT4 or CUBE. */
void r600_reduce(unsigned op, const Column *sources[R600_UNITS][3], Column results[R600_CHANNELS]);
void r600_modify_result(const R600Alu *alu, Column *result);

/* ---- memory.c ---- */

void r600_access_lds(Wavefront *wave, unsigned op, const Column *const sources[3], uint64_t lanes,
                     Column *result);
void r600_run_fetch(Wavefront *wave, const R600Fetch *fetch);
void r600_run_write(Wavefront *wave, const R600Control *control);

#endif
