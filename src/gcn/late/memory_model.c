/* Turns orderings, scopes, volatile and nontemporal into cache bits, cache operations and soft
 * waits, by the code sequences of AMDGPUUsage, "Memory Model". Afterwards no CODE_FENCE is left.
 *
 * A release writes back what the scope's other members cannot see yet, and waits for all earlier
 * accesses. An acquire waits for its own access, and invalidates the caches that are narrower than
 * its scope. An atomic access itself goes past those caches. */
#include "gcn/late/counters.h"

/* The scopes that the caches tell apart. A workgroup is split if its waves can run on two compute
 * units, which have a first-level cache each. */
typedef enum Level {
    LEVEL_WAVE,
    LEVEL_GROUP,
    LEVEL_SPLIT_GROUP,
    LEVEL_AGENT,
    LEVEL_SYSTEM,
    LEVELS
} Level;

enum { ACCESS_LOAD, ACCESS_STORE, ACCESS_UPDATE, ACCESS_KINDS };
enum {
    GLC = INST_GLC,
    SLC = INST_SLC,
    DLC = INST_DLC,
    SC0 = INST_GLC,
    SC1 = INST_SC1,
    NT = INST_SLC
};

/* RDNA 4 has a scope and a temporal hint instead. */
enum {
    SE = 1 << INST_SCOPE_SHIFT,
    DEV = 2 << INST_SCOPE_SHIFT,
    SYS = 3 << INST_SCOPE_SHIFT,
    TH_NT = 1 << INST_TH_SHIFT,
    TH_LU = 3 << INST_TH_SHIFT
};

typedef struct CacheOp {
    uint16_t op;
    uint32_t bits;
} CacheOp;

typedef struct Model {
    uint32_t atomic_bits[ACCESS_KINDS][LEVELS];
    uint32_t volatile_bits[ACCESS_KINDS], nontemporal_bits[ACCESS_KINDS], last_use_bits;
    bool hints_volatile; /* a volatile access can be nontemporal as well */
    /* Below these levels, vector accesses become visible in their order, and need no wait. */
    uint8_t release_from, acquire_from;
    CacheOp write_back[LEVELS], invalidate[LEVELS][2];
} Model;

/* clang-format off */
#define GCN_ACCESSES                                                                               \
    .atomic_bits = {{0, 0, GLC, GLC, GLC}},                                                     \
    .volatile_bits = {GLC, 0}, .nontemporal_bits = {GLC | SLC, GLC | SLC},                         \
    .release_from = LEVEL_SPLIT_GROUP, .acquire_from = LEVEL_SPLIT_GROUP

static const Model gcn1 = {
    GCN_ACCESSES,
    .invalidate = {[LEVEL_AGENT] = {{BUFFER_WBINVL1, 0}}, [LEVEL_SYSTEM] = {{BUFFER_WBINVL1, 0}}}};

static const Model gcn2 = {
    GCN_ACCESSES,
    .invalidate = {[LEVEL_AGENT] = {{BUFFER_WBINVL1_VOL, 0}},
                   [LEVEL_SYSTEM] = {{BUFFER_WBINVL1_VOL, 0}}}};

static const Model cdna2 = {
    GCN_ACCESSES,
    .write_back = {[LEVEL_SYSTEM] = {BUFFER_WBL2, 0}},
    .invalidate = {[LEVEL_SPLIT_GROUP] = {{BUFFER_WBINVL1_VOL, 0}},
                   [LEVEL_AGENT] = {{BUFFER_WBINVL1_VOL, 0}},
                   [LEVEL_SYSTEM] = {{BUFFER_INVL2, 0}, {BUFFER_WBINVL1_VOL, 0}}}};

static const Model cdna3 = {
    .atomic_bits = {{0, SC0, SC0, SC1, SC0 | SC1}, {0, SC0, SC0, SC1, SC0 | SC1},
                    {[LEVEL_SYSTEM] = SC1}},
    .volatile_bits = {SC0 | SC1, SC0 | SC1}, .nontemporal_bits = {NT, NT},
    .release_from = LEVEL_SPLIT_GROUP, .acquire_from = LEVEL_SPLIT_GROUP,
    .write_back = {[LEVEL_AGENT] = {BUFFER_WBL2, SC1}, [LEVEL_SYSTEM] = {BUFFER_WBL2, SC0 | SC1}},
    .invalidate = {[LEVEL_SPLIT_GROUP] = {{BUFFER_INV, SC0}},
                   [LEVEL_AGENT] = {{BUFFER_INV, SC1}},
                   [LEVEL_SYSTEM] = {{BUFFER_INV, SC0 | SC1}}}};

#define RDNA_CACHES                                                                                \
    .release_from = LEVEL_GROUP, .acquire_from = LEVEL_SPLIT_GROUP,                              \
    .invalidate = {[LEVEL_SPLIT_GROUP] = {{BUFFER_GL0_INV, 0}},                                    \
                   [LEVEL_AGENT] = {{BUFFER_GL1_INV, 0}, {BUFFER_GL0_INV, 0}},                     \
                   [LEVEL_SYSTEM] = {{BUFFER_GL1_INV, 0}, {BUFFER_GL0_INV, 0}}}

static const Model rdna1 = {
    .atomic_bits = {{0, 0, GLC, GLC | DLC, GLC | DLC}},
    .volatile_bits = {GLC | DLC, 0}, .nontemporal_bits = {SLC, GLC | SLC},
    RDNA_CACHES};

static const Model rdna3 = {
    .atomic_bits = {{0, 0, GLC, GLC, GLC}},
    .volatile_bits = {GLC | DLC, DLC}, .nontemporal_bits = {SLC | DLC, GLC | SLC | DLC},
    RDNA_CACHES};

static const Model rdna4 = {
    .atomic_bits = {{0, 0, SE, DEV, SYS}, {0, 0, SE, DEV, SYS}, {0, 0, SE, DEV, SYS}},
    .volatile_bits = {SYS, SYS}, .nontemporal_bits = {TH_NT, TH_NT}, .last_use_bits = TH_LU,
    .hints_volatile = true, .release_from = LEVEL_GROUP, .acquire_from = LEVEL_SPLIT_GROUP,
    .write_back = {[LEVEL_SYSTEM] = {GLOBAL_WB, SYS}},
    .invalidate = {[LEVEL_SPLIT_GROUP] = {{GLOBAL_INV, SE}},
                   [LEVEL_AGENT] = {{GLOBAL_INV, DEV}},
                   [LEVEL_SYSTEM] = {{GLOBAL_INV, SYS}}}};

static const Model cdna5 = {
    .atomic_bits = {{0, 0, 0, DEV, SYS}, {0, 0, 0, DEV, SYS}, {0, 0, 0, DEV, SYS}},
    .volatile_bits = {SYS, SYS}, .nontemporal_bits = {TH_NT, TH_NT}, .last_use_bits = TH_LU,
    .hints_volatile = true, .release_from = LEVEL_GROUP, .acquire_from = LEVEL_GROUP,
    .write_back = {[LEVEL_AGENT] = {GLOBAL_WB, DEV}, [LEVEL_SYSTEM] = {GLOBAL_WB, SYS}},
    .invalidate = {[LEVEL_AGENT] = {{GLOBAL_INV, DEV}}, [LEVEL_SYSTEM] = {{GLOBAL_INV, SYS}}}};

static const Model *const models[GEN_COUNT] = {
    [GEN_GFX6] = &gcn1, [GEN_GFX7] = &gcn2, [GEN_GFX8] = &gcn2, [GEN_GFX9] = &gcn2,
    [GEN_GFX908] = &gcn2, [GEN_GFX90A] = &cdna2, [GEN_GFX942] = &cdna3, [GEN_GFX950] = &cdna3,
    [GEN_GFX10] = &rdna1, [GEN_GFX103] = &rdna1, [GEN_GFX11] = &rdna3, [GEN_GFX115] = &rdna3,
    [GEN_GFX12] = &rdna4, [GEN_GFX1250] = &cdna5};
/* clang-format on */

/* Kinds of memory, and kinds of earlier accesses to wait for. */
enum {
    IN_GLOBAL = 1,
    IN_LDS = 2,
    IN_GDS = 4,
    IN_PRIVATE = 8,
    SHARED = IN_GLOBAL | IN_LDS | IN_GDS
};
enum {
    LOADS = 1 << COUNTER_LOAD,
    STORES = 1 << COUNTER_STORE,
    ALL_LOADS = LOADS | 1 << COUNTER_SAMPLE | 1 << COUNTER_RAY
};

typedef struct Order {
    Level level;
    unsigned accessed, ordered; /* kinds of memory */
    bool crosses;               /* it orders accesses to one kind against those to another */
    bool acquires, releases;
} Order;

typedef struct Lowering {
    MFunction *function;
    const Model *model;
    Counters counters;
    CodeVec code;
    const CodeInst *source;
} Lowering;

static unsigned memory_of(const CodeInst *code) {
    const IsaInfo *info = isa_info(code->inst.op);
    if (code->kind == CODE_FENCE)
        return SHARED;
    if (info->format == FMT_DS)
        return code->inst.mods.flags & INST_GDS || info->traits & TRAIT_GDS ? IN_GDS : IN_LDS;
    if (info->format == FMT_FLAT && code->mem->space == SPACE_FLAT)
        return IN_GLOBAL | IN_LDS | IN_PRIVATE;
    return code->mem->space == SPACE_PRIVATE ? IN_PRIVATE : IN_GLOBAL;
}

static Level level_of(const Target *target, unsigned scope, unsigned memory) {
    if (!(memory & SHARED) || scope < SCOPE_WORKGROUP)
        return LEVEL_WAVE;
    if (scope == SCOPE_WORKGROUP || memory == IN_LDS) {
        bool is_split = target_has(target, FEATURE_TG_SPLIT) ||
                        (target_has(target, FEATURE_WORKGROUP_PROCESSOR) &&
                         !target_has(target, FEATURE_CU_MODE));
        return is_split ? LEVEL_SPLIT_GROUP : LEVEL_GROUP;
    }
    return scope == SCOPE_SYSTEM && memory != IN_GDS ? LEVEL_SYSTEM : LEVEL_AGENT;
}

static Order order_of(const Target *target, const CodeInst *code) {
    const MemAccess *mem = code->mem;
    unsigned accessed = memory_of(code), ordering = mem->ordering;
    unsigned named = (mem->flags & MEM_FENCE_GLOBAL ? IN_GLOBAL : 0U) |
                     (mem->flags & MEM_FENCE_LOCAL ? IN_LDS : 0U);
    bool crosses = !(mem->flags & MEM_ONE_SPACE);
    return (Order){.level = level_of(target, mem->scope, accessed),
                   .accessed = accessed,
                   .ordered = named     ? named
                              : crosses ? SHARED
                                        : accessed & SHARED,
                   .crosses = crosses,
                   .acquires = ordering == ORDER_ACQUIRE || ordering >= ORDER_ACQ_REL,
                   .releases = ordering >= ORDER_RELEASE};
}

static CodeInst *append(Lowering *lowering, Insertion insertion) {
    vec_push(
        lowering->function->scratch, &lowering->code,
        (CodeInst){.inst = late_instruction(insertion), .location = lowering->source->location});
    return &vec_last(&lowering->code);
}

static void append_cache_op(Lowering *lowering, CacheOp cache_op) {
    unsigned os = lowering->function->target->os;
    /* Graphics drivers do not mark coherent memory as volatile. */
    if (cache_op.op == BUFFER_WBINVL1_VOL && (os == OS_MESA || os == OS_PAL))
        cache_op.op = BUFFER_WBINVL1;
    if (cache_op.op != ISA_INVALID)
        append(lowering, (Insertion){.op = cache_op.op})->inst.mods.flags = cache_op.bits;
}

/* With `mem`, the waits are marked as those of a release. */
static void append_drain(Lowering *lowering, unsigned kinds, const MemAccess *mem) {
    Insertion waits[COUNTERS];
    Wait wait = counters_drain(&lowering->counters, kinds);
    unsigned count = counters_encode(&lowering->counters, wait, waits);
    if (!count && mem && !lowering->counters.is_split) {
        IsaWaits none = {NO_WAIT, NO_WAIT, NO_WAIT};
        waits[count++] =
            (Insertion){0, S_WAITCNT, 0, isa_pack_waits(lowering->counters.target, none)};
    }
    for (unsigned i = 0; i < count; i++) {
        CodeInst *code = append(lowering, waits[i]);
        code->flags = CODE_SOFT_WAIT;
        code->mem = mem;
    }
}

/* LDS and GDS each serve all waves in one order, so they need a wait only against other memory. */
static void append_waits(Lowering *lowering, Order order, unsigned memory, unsigned accesses) {
    const Model *model = lowering->model;
    bool vector = memory & (IN_GLOBAL | IN_PRIVATE) &&
                  order.level >= (order.releases ? model->release_from : model->acquire_from);
    /* A workgroup that is split over compute units has no LDS. */
    bool in_lds = memory & IN_LDS && order.level >= LEVEL_GROUP &&
                  !target_has(lowering->function->target, FEATURE_TG_SPLIT);
    bool local = order.crosses && (in_lds || (memory & IN_GDS && order.level >= LEVEL_SPLIT_GROUP));
    append_drain(lowering, (vector ? accesses : 0) | (local ? 1U << COUNTER_LDS : 0),
                 in_lds && order.releases ? lowering->source->mem : NULL);
}

static void append_release(Lowering *lowering, Order order) {
    if (order.ordered & IN_GLOBAL)
        append_cache_op(lowering, lowering->model->write_back[order.level]);
    append_waits(lowering, order, order.ordered, ALL_LOADS | STORES);
}

static void append_invalidation(Lowering *lowering, Order order) {
    for (unsigned i = 0; i < 2 && order.ordered & IN_GLOBAL; i++)
        append_cache_op(lowering, lowering->model->invalidate[order.level][i]);
}

static void append_access(Lowering *lowering, unsigned bits) {
    const MemAccess *mem = lowering->source->mem;
    /* A replay of an earlier access would repeat this one too. */
    if (late_is_vector_memory(isa_info(lowering->source->inst.op)) &&
        (mem->ordering >= ORDER_MONOTONIC ? isa_info(lowering->source->inst.op)->flags & ISA_STORES
                                          : mem->flags & MEM_VOLATILE))
        append_drain(lowering, 1U << COUNTER_TRANSLATION, NULL);
    vec_push(lowering->function->scratch, &lowering->code, *lowering->source);
    if (late_is_vector_memory(isa_info(lowering->source->inst.op)))
        vec_last(&lowering->code).inst.mods.flags |= bits;
}

/* The atomic that an acquiring fence pairs with may have been one without a result. */
static void lower_fence(Lowering *lowering, Order order) {
    if (order.releases)
        append_release(lowering, order);
    else
        append_waits(lowering, order, order.ordered, LOADS | STORES);
    if (order.acquires)
        append_invalidation(lowering, order);
}

static void lower_atomic(Lowering *lowering, Order order, unsigned kind) {
    if (order.releases && kind == ACCESS_LOAD)
        append_waits(lowering, order, order.ordered, ALL_LOADS | STORES);
    else if (order.releases)
        append_release(lowering, order);
    append_access(lowering, lowering->model->atomic_bits[kind][order.level]);
    if (order.acquires && kind != ACCESS_STORE) {
        append_waits(lowering, order, order.accessed,
                     lowering->source->inst.def_count ? LOADS : STORES);
        append_invalidation(lowering, order);
    }
}

static unsigned hint_bits(const Model *model, const MemAccess *mem, unsigned kind) {
    if (mem->flags & MEM_LAST_USE && kind == ACCESS_LOAD && model->last_use_bits)
        return model->last_use_bits;
    return mem->flags & MEM_NONTEMPORAL ? model->nontemporal_bits[kind] : 0;
}

static void lower(Lowering *lowering) {
    const CodeInst *code = lowering->source;
    uint32_t flags = isa_info(code->inst.op)->flags;
    Order order = order_of(lowering->function->target, code);
    const Model *model = lowering->model;
    unsigned kind = !(flags & ISA_STORES) || late_loads_into_lds(&code->inst) ? ACCESS_LOAD
                    : flags & ISA_LOADS                                       ? ACCESS_UPDATE
                                                                              : ACCESS_STORE;
    if (code->kind == CODE_FENCE) {
        lower_fence(lowering, order);
    } else if (code->mem->ordering >= ORDER_MONOTONIC) {
        lower_atomic(lowering, order, kind);
    } else if (code->mem->flags & MEM_VOLATILE) {
        unsigned hints = model->hints_volatile ? hint_bits(model, code->mem, kind) : 0;
        append_access(lowering, model->volatile_bits[kind] | hints);
        append_waits(lowering, (Order){.level = LEVEL_SYSTEM}, order.accessed,
                     kind == ACCESS_LOAD || code->inst.def_count ? ALL_LOADS : STORES);
    } else {
        append_access(lowering, hint_bits(model, code->mem, kind));
    }
}

static bool needs_lowering(const CodeInst *code) {
    if (code->kind != CODE_PLAIN || !code->mem)
        return code->kind == CODE_FENCE;
    return isa_info(code->inst.op)->format >= FMT_DS &&
           (code->mem->ordering >= ORDER_MONOTONIC ||
            code->mem->flags & (MEM_VOLATILE | MEM_NONTEMPORAL | MEM_LAST_USE));
}

/* Code that must move gets some room for the waits that are still to come. */
static void replace_rest(MFunction *function, CodeVec *code, uint32_t kept, const CodeVec *rest) {
    uint32_t count = kept + rest->count;
    if (count > code->capacity) {
        CodeVec roomier = {0};
        vec_reserve(function->arena, &roomier, (uint64_t)count + count / 8 + 1);
        memcpy(roomier.at, code->at, kept * sizeof(CodeInst));
        *code = roomier;
    }
    if (rest->count)
        memcpy(code->at + kept, rest->at, rest->count * sizeof(CodeInst));
    code->count = count;
}

void lower_memory_model(MFunction *function) {
    Lowering lowering = {.function = function, .model = models[function->target->generation]};
    CHECK(function->context, lowering.model);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        CodeVec *code = &function->blocks.at[b]->code;
        uint32_t first = 0;
        while (first < code->count && !needs_lowering(&code->at[first]))
            first++;
        if (first == code->count)
            continue;
        if (!lowering.source)
            lowering.counters = counters_of(function->target);
        lowering.code.count = 0;
        vec_reserve(function->scratch, &lowering.code, code->count - first);
        for (uint32_t i = first; i < code->count; i++) {
            lowering.source = &code->at[i];
            if (needs_lowering(lowering.source))
                lower(&lowering);
            else
                vec_push(function->scratch, &lowering.code, code->at[i]);
        }
        replace_rest(function, code, first, &lowering.code);
    }
}
