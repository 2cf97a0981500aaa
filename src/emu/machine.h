/* The emulator's state, and what its parts offer each other.
 *
 * Undefined values are found by running on two sets of garbage. Every register, and every byte of
 * LDS and scratch, has a value and a twin; they start out different, and a write makes them equal.
 * An instruction whose sources differ from their twins runs on both. A value is undefined exactly
 * where it differs from its twin, so masking or selecting garbage away is never reported.
 */
#ifndef WAVEC_EMU_MACHINE_H
#define WAVEC_EMU_MACHINE_H

#include "emu/emu.h"
#include "emu/generations.h"
#include "emu/numbers.h"
#include "isa/isa.h"
#include "object/load.h"
#include "support/map.h"

enum { SCALAR_REGISTERS = REG_INLINE_ZERO, BANK_SIZE = 256 };

/* Which of the two sets of values an instruction runs on. */
typedef enum Copy { VALUE, TWIN } Copy;

typedef struct Machine Machine;
typedef struct Wave Wave;
typedef struct Step Step;
typedef struct Shader Shader;
typedef struct Printing Printing;

/* ---- Memory ---- */

/* Each region has a window of addresses to itself. It starts just below a multiple of 4 GiB, so
 * that address arithmetic which drops a carry goes wrong. */
enum { REGION_SHIFT = 33, REGION_LEAD = 256, IMAGE_LEAD = 1 << 16 };
enum { REGION_IMAGE = 1, REGION_KERNARGS, REGION_PACKET, REGION_QUEUE, REGION_ARGUMENTS };
#define FIRST_WINDOW (UINT64_C(0x2000) << 32)
#define SCRATCH_ADDRESS (UINT64_C(0x7000) << 32)
#define SHARED_APERTURE (UINT64_C(0x10000) << 32)
#define PRIVATE_APERTURE (UINT64_C(0x20000) << 32)
/* On gfx1250 a flat address names private memory by this, a lane and an offset (CDNA 5, 10.2). */
#define SCRATCH_BASE (UINT64_C(1) << 60 | 0x1000)
enum { SCRATCH_APERTURE_SHIFT = 58, SCRATCH_LANE_SHIFT = 52 };

typedef struct Region {
    const char *name;
    uint64_t address, size, writable_from;
    uint8_t *bytes;
} Region;

typedef enum Space { SPACE_GLOBAL, SPACE_LDS, SPACE_PRIVATE, SPACE_GDS } Space;

typedef struct Place {
    uint64_t address;
    Space space;
} Place;

/* Host memory behind a place. `twin` is NULL where all values are defined. */
typedef struct Bytes {
    uint8_t *value, *twin;
    unsigned size; /* less than asked for where an aligned load runs past the end of a buffer */
} Bytes;

/* Faults unless the lane may touch the bytes. A private access must lie within one dword. */
Bytes emu_memory_bytes(Wave *wave, Place place, unsigned lane, unsigned size, bool writes);
/* `stored` is NULL for a load. */
void emu_races_check(const Wave *wave, Place place, unsigned lane, Bytes bytes,
                     const uint8_t *stored);
/* The place that a flat address names. */
Place emu_memory_flat_place(const Wave *wave, unsigned lane, uint64_t address);
/* Where the wave's private memory lies in the global address space. */
uint64_t emu_memory_scratch_address(const Wave *wave);
void emu_memory_fill_undefined(uint8_t *value, uint8_t *twin, size_t size);
/* The symbol that holds an offset of the image, or NULL. */
const LoadedSymbol *emu_memory_symbol(const Machine *machine, uint64_t offset);

static inline uint64_t region_address(size_t index) {
    uint64_t lead = index == REGION_IMAGE ? IMAGE_LEAD : REGION_LEAD;
    return FIRST_WINDOW + ((uint64_t)index << REGION_SHIFT) + (UINT64_C(1) << 32) - lead;
}

static inline uint64_t region_index(uint64_t address) {
    return (address - FIRST_WINDOW) >> REGION_SHIFT;
}

/* A bit for each buffer, and one for LDS. Several may share a bit. */
static inline uint64_t place_area(Place place) {
    return place.space == SPACE_GLOBAL ? UINT64_C(2) << region_index(place.address) % 63 : 1;
}

/* An access to open memory must lie within one page. */
enum { OPEN_PAGE_BYTES = 256 };
typedef struct OpenMemory OpenMemory;
typedef struct LocalArgument {
    uint32_t offset, size;
} LocalArgument;

OpenMemory *emu_open_memory_create(Machine *machine);
Bytes emu_open_memory_bytes(Wave *wave, uint64_t address, unsigned size, bool writes);
void emu_open_memory_fill_lds(const Machine *machine);
void emu_open_memory_report(const Machine *machine, Buffer *out);

/* The value of something never written; its twin is the complement. As a number it is large. */
static inline uint32_t garbage(uint32_t index) {
    return 0x7b000000 | (index + 1) * 0x9e3779b1U >> 8;
}

/* ---- Decoded instructions ---- */

typedef enum Unit { UNIT_SCALAR, UNIT_VECTOR, UNIT_SCALAR_MEMORY, UNIT_LDS, UNIT_MEMORY } Unit;

typedef enum AtomicOp {
    ATOMIC_NONE,
    ATOMIC_SWAP,
    ATOMIC_COMPARE_SWAP,
    ATOMIC_ADD,
    ATOMIC_SUB,
    ATOMIC_REVERSE_SUB,
    ATOMIC_CLAMPED_SUB,
    ATOMIC_CONDITIONAL_SUB,
    ATOMIC_INCREMENT,
    ATOMIC_DECREMENT,
    ATOMIC_MIN,
    ATOMIC_MAX,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_MASK_OR,
    ATOMIC_WRAP,
    ATOMIC_ARRIVE
} AtomicOp;

typedef enum Element {
    ELEMENT_UNSIGNED,
    ELEMENT_SIGNED,
    ELEMENT_FLOAT,
    ELEMENT_HALVES,
    ELEMENT_BFLOATS
} Element;

/* What a memory instruction moves. */
typedef struct Access {
    uint8_t size; /* bytes for each lane and address */
    uint8_t element, atomic;
    uint8_t pair_stride;     /* of a two-address LDS instruction, in elements; otherwise 0 */
    uint8_t components;      /* of a formatted access; otherwise 0 */
    uint8_t transposed_bits; /* of an element, in a transposing load; otherwise 0 */
    bool loads, stores, d16, high, by_lane, to_lds;
} Access;

typedef struct ScaledConversion {
    FloatShape result, source;
    uint8_t count, sources; /* numbers, and the operands that they alternate between */
    bool stochastic;
} ScaledConversion;

typedef struct LanePlan LanePlan;
typedef struct MatrixPlan MatrixPlan;
typedef struct HazardRoles HazardRoles;
typedef struct RdnaRoles RdnaRoles;
typedef void Execute(Wave *wave, const Step *step);

enum { WATCHED_WORDS = 4 };

struct Step {
    Execute *execute;
    uint64_t address;
    const IsaInfo *info;
    union {
        HazardRoles *roles;
        const RdnaRoles *rdna_roles;
    };
    uint8_t size, unit;
    uint8_t wait_states;
    uint8_t vgpr_banks; /* under which it was decoded */
    /* The registers that it names, as words of a wave's `busy` set. */
    bool watches_all;
    uint8_t watched_count, watched_words[WATCHED_WORDS];
    uint64_t watched[WATCHED_WORDS];
    IsaInst inst;
    union {
        const LanePlan *plan;
        struct {
            uint64_t constants[2]; /* of the sources that are no register, and of SOPK */
            uint8_t variables;     /* a bit for each other source */
            uint8_t width;
            bool saves_exec;
        } scalar;
        Access access;
        const MatrixPlan *matrix;
        ScaledConversion scaled;
        struct Step *halves; /* of a VOPD instruction; or the vector form of a scalar one */
    };
};

/* Decodes the instruction at the wave's program counter. */
Step *emu_step_decode(Wave *wave);
/* "TEXT at SYMBOL+OFFSET". */
const char *emu_step_describe(const Machine *machine, const Step *step);
/* Counts the instructions of the functions that the run has entered, and marks those that ran. */
void emu_step_report_coverage(const Machine *machine, Buffer *out);

static inline const IsaOperand *step_source(const Step *step, unsigned index) {
    return &step->inst.operands[step->inst.def_count + index];
}

static inline unsigned step_source_count(const Step *step) {
    return step->inst.operand_count - step->inst.def_count;
}

static inline bool is_vector_register(unsigned reg) {
    return reg >= REG_VGPR0 && reg < REG_COUNT;
}

static inline bool is_constant(unsigned reg) {
    return reg == REG_LITERAL || reg == REG_LITERAL64 ||
           (reg >= REG_INLINE_ZERO && reg < REG_SCRATCH_BASE) ||
           (reg >= REG_INLINE_HALF && reg < REG_VCCZ);
}

uint64_t emu_step_constant(const Machine *machine, const Step *step, unsigned reg, IsaType type);

/* Each sets `execute`, and what that needs, if it implements the instruction. */
void emu_scalar_prepare(const Machine *machine, Step *step);
void emu_control_prepare(Step *step);
void emu_vector_prepare(Machine *machine, Step *step);
void emu_cross_lane_prepare(Step *step);
void emu_matrix_prepare(Machine *machine, Step *step);
void emu_scaled_prepare(Step *step);
void emu_scalar_float_prepare(Machine *machine, Step *step);
void emu_stand_in_prepare(const Machine *machine, Step *step);
void emu_access_prepare(Step *step);

/* ---- Waves ---- */

typedef struct Vgpr {
    uint64_t undefined;
    /* By Copy; a twin counts only in the `undefined` lanes. */
    _Alignas(32) uint32_t lanes[2][MAX_LANES];
} Vgpr;

typedef enum WaveState { WAVE_RUNNING, WAVE_AT_BARRIER, WAVE_ENDED } WaveState;

/* Memory instructions complete in issue order within a queue; scalar ones in any order. */
typedef enum Queue {
    QUEUE_MEMORY,
    QUEUE_STORES,
    QUEUE_LDS,
    QUEUE_SCALAR,
    QUEUE_SAMPLES,
    QUEUE_SOURCES, /* an instruction leaves it once it has no more need of its sources */
    QUEUE_ASYNC,
    QUEUE_RAYS,
    QUEUE_COUNT
} Queue;

typedef struct QueueCounts {
    uint64_t issued[QUEUE_COUNT], completed[QUEUE_COUNT];
} QueueCounts;

enum { BUSY_WORDS = (SCALAR_REGISTERS + 4 * BANK_SIZE) / 64 + 1 };

typedef struct Scoreboard Scoreboard;
typedef struct StoreLog StoreLog;
typedef struct History History;
typedef struct Timing Timing;

struct Wave {
    Machine *machine;
    const Step *step; /* the one that runs */
    uint64_t pc;
    uint32_t sgprs[2][SCALAR_REGISTERS + 1]; /* by Copy */
    uint32_t mode;
    uint32_t flat_scratch[2]; /* where it is a hardware register */
    bool scc[2];
    uint8_t vgpr_banks; /* as s_set_vgpr_msb has them */
    Vgpr *vgprs;        /* the allocated VGPRs, then the AGPRs */
    uint8_t *scratch[2];
    uint32_t scratch_ready; /* bytes of each lane that hold at least garbage */
    unsigned index;         /* in its workgroup */
    WaveState state;
    bool has_signalled, barrier_complete; /* the second until the wave has waited for it */
    bool ends_turn;                       /* it has ended, slept, or used a barrier */
    QueueCounts counts;
    uint64_t busy[BUSY_WORDS]; /* the scalar, then the vector registers that await memory */
    Scoreboard *scoreboard;
    StoreLog *stores;
    History *history;
};

struct Machine {
    Context *context;
    Arena *arena;
    EmuRun *run;
    LoadedObject *object;
    LoadedKernel kernel;
    Printing *printing; /* NULL unless the kernel could print */
    Shader *shader;     /* NULL for a kernel */
    Target target;
    bool is_rdna;
    unsigned lanes;
    uint64_t all_lanes;
    unsigned checks;

    VEC(Region) regions;
    VEC(LocalArgument) locals;
    OpenMemory *open; /* NULL unless memory is open */
    uint8_t *lds[2];
    uint64_t streamout[16]; /* the registers of ds_add_gs_reg_rtn */
    uint8_t *gds;           /* NULL until it is used */
    uint32_t lds_bytes, private_bytes;
    const LoadedSymbol *last_function; /* where the last instruction was decoded */
    Step **steps;                      /* by dword of the image */

    uint32_t grid[3], block[3], group[3];
    Wave *waves;
    unsigned wave_count; /* of the workgroup that runs */
    uint64_t executed, decoded, stored_bytes, random;
    unsigned sgprs_named, sgprs_extra; /* the most that any decoded instruction needs */
    WordMap unsettled;                 /* stores that other waves may not see yet, by dword */
    uint64_t unsettled_areas;          /* where those may lie, by place_area */
    uint32_t barrier_signals, barriers_passed;
    uint64_t changes;  /* counts what could end another wave's spinning */
    Vgpr *saved_vgprs; /* for finding waves that are stuck */
    bool has_matrices; /* some decoded instruction is one */
    const Step *last_matrix;
    struct Product *product; /* the room in which matrices are multiplied */
    Timing *timing;          /* NULL unless cycles are counted */
    WordMap shadows;         /* who has touched each dword in this interval between barriers */
    Buffer trace;
};

#define NO_LANE MAX_LANES
/* Ends the run, naming the wave's instruction and, unless NO_LANE, the lane. */
_Noreturn void emu_wave_fault(const Wave *wave, unsigned lane, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Faults if any of `lanes` is set, and undefined values are checked. */
void emu_wave_require_defined(const Wave *wave, uint64_t lanes, const char *what);
/* Runs at most `length` instructions. */
void emu_wave_take_turn(Wave *wave, uint64_t length);
/* As vector registers are. */
void *emu_allocate_aligned(Machine *machine, size_t size);
/* Room for the vector registers of one wave. */
Vgpr *emu_vgprs_create(Machine *machine);
/* Runs the waves of the workgroup to their ends. */
void emu_workgroup_run(Machine *machine);
/* Fills the kernel arguments, the dispatch packet and the queue, and maps the buffers. */
void emu_arguments_bind(Machine *machine);

static inline uint64_t wave_pair(const Wave *wave, unsigned reg, Copy copy) {
    return wave->sgprs[copy][reg] | (uint64_t)wave->sgprs[copy][reg + 1] << 32;
}

static inline uint64_t wave_exec(const Wave *wave) {
    return wave_pair(wave, REG_EXEC, VALUE) & wave->machine->all_lanes;
}

static inline unsigned vgpr_index(const Machine *machine, unsigned reg) {
    return reg >= REG_AGPR0 ? machine->kernel.vgprs + reg - REG_AGPR0 : reg - REG_VGPR0;
}

static inline Vgpr *wave_vgpr(const Wave *wave, unsigned reg) {
    return &wave->vgprs[vgpr_index(wave->machine, reg)];
}

static inline uint32_t vgpr_get(const Vgpr *vgpr, unsigned lane, Copy copy) {
    return vgpr->lanes[copy & vgpr->undefined >> lane][lane];
}

static inline void vgpr_set(Vgpr *vgpr, unsigned lane, uint32_t value, uint32_t twin) {
    vgpr->lanes[VALUE][lane] = value;
    vgpr->lanes[TWIN][lane] = twin;
    vgpr->undefined = (vgpr->undefined & ~lane_bit(lane)) | (uint64_t)(value != twin) << lane;
}

/* Writes some bits of some lanes. `twins` is NULL where all values are defined. */
void emu_vgpr_write(Vgpr *vgpr, uint64_t lanes, uint32_t bits, const uint32_t *values,
                    const uint32_t *twins);
/* Makes all of a wave's vector registers undefined. */
void emu_vgprs_forget(Wave *wave);

/* What is no register: a constant of the running instruction, an aperture, SCC and the like. */
uint64_t emu_scalar_read_special(const Wave *wave, IsaOperand operand, IsaType type, Copy copy);

/* Any scalar operand of one or two dwords. */
static inline uint64_t emu_scalar_read(const Wave *wave, IsaOperand operand, IsaType type,
                                       Copy copy) {
    if (operand.reg >= SCALAR_REGISTERS || operand.reg == REG_NULL)
        return emu_scalar_read_special(wave, operand, type, copy);
    return operand.dwords == 2 ? wave_pair(wave, operand.reg, copy)
                               : wave->sgprs[copy][operand.reg];
}

void emu_scalar_write(Wave *wave, IsaOperand operand, const uint64_t values[2]);
/* The same, where the value steers the instruction and so must be defined. */
uint64_t emu_scalar_read_defined(const Wave *wave, IsaOperand operand, const char *what);
uint32_t emu_wave_m0(const Wave *wave);
/* Faults unless the descriptor allocates these registers. */
void emu_wave_check_registers(const Wave *wave, IsaOperand operand);

/* The lane that `lane` reads under the DPP control of an instruction, or NO_LANE. */
unsigned emu_cross_lane_source(const IsaMods *mods, unsigned lane);

/* ---- printf ---- */

/* Each gives the value of its hidden argument. */
uint64_t emu_printf_map_buffer(Machine *machine);
uint64_t emu_printf_map_hostcalls(Machine *machine);
/* Prints and empties the buffer. */
void emu_printf_drain(Machine *machine);
/* Answers the hostcalls that are ready, after the wave's turn. */
void emu_printf_serve(Wave *wave);

/* ---- Shaders ---- */

LoadedKernel emu_shader_load(Machine *machine);
/* Sets the registers that the wave starts with. */
void emu_shader_launch(Wave *wave, const uint32_t scratch_resource[4]);
/* The bytes of the argument that an option names. */
Str emu_shader_buffer(const Machine *machine, uint64_t number, const char *option);
void emu_shader_prepare(const Machine *machine, Step *step);
void emu_interpolate_prepare(Step *step);
/* Before each instruction. The first ends a wave that has run off its shader with results. */
bool emu_shader_falls_through(Wave *wave);
void emu_shader_step(Wave *wave, const Step *step);

/* ---- Waits and hazards ---- */

Scoreboard *emu_waits_create(Machine *machine);
void emu_waits_prepare(const Machine *machine, Step *step);

static inline bool wave_touches_busy(const Wave *wave, const Step *step) {
    uint64_t touched = step->watches_all;
    for (unsigned i = 0; i < step->watched_count; i++)
        touched |= wave->busy[step->watched_words[i]] & step->watched[i];
    return touched != 0;
}

/* Faults if the instruction touches a register that a load has yet to write. */
void emu_waits_check(const Wave *wave, const Step *step);
void emu_waits_check_operand(const Wave *wave, IsaOperand operand);
/* Records the running instruction, and the registers that it loads, in the queues of a bit set. */
void emu_waits_issue(Wave *wave, unsigned queues);
/* Records a scalar load, which reads its bytes only when it is waited for. */
void emu_waits_issue_scalar(Wave *wave, IsaOperand result, Bytes bytes);
/* Before each instruction on gfx1250, some of which wait for XCNT by themselves. */
void emu_waits_translate(Wave *wave, const Step *step);
/* Ends the wave. */
void emu_waits_finish(Wave *wave);
void emu_waits_execute(Wave *wave, const Step *step);

StoreLog *emu_stores_create(Machine *machine);
/* Records stores of the running instruction, which comes next in the queue, for some lanes. */
void emu_stores_note(Wave *wave, Space space, const uint64_t *addresses, uint64_t lanes,
                     unsigned size, Queue queue);
/* Faults if an earlier store to these bytes should be visible, but was not waited for. */
void emu_stores_check(const Wave *wave, Place place, unsigned lane, unsigned size);
void emu_stores_reach_barrier(Wave *wave);
void emu_stores_pass_barrier(Wave *wave);
/* After a wait. */
void emu_stores_retire(Wave *wave);

void emu_barriers_execute(Wave *wave, const Step *step);
/* Completes the barrier if it can be. */
void emu_barriers_update(Machine *machine);
/* Faults if no wave will ever go on. Runs each for a while. */
void emu_barriers_check_progress(Machine *machine);

void emu_hazards_reset(Wave *wave);
void emu_hazards_classify(Machine *machine, Step *step);
void emu_hazards_check(Wave *wave, const Step *step);

/* ---- The cycle model ---- */

Timing *emu_cycles_create(Machine *machine, unsigned wave_count);
/* Accounts for an instruction that has just run. */
void emu_cycles_step(const Wave *wave, const Step *step);
/* At a barrier, and at the end of a workgroup. */
void emu_cycles_synchronize(const Machine *machine);
void emu_cycles_report(const Machine *machine, Buffer *out);

#endif
