/* Turns orderings, scopes, volatile and nontemporal into cache bits, cache operations and soft
 * waits, by the code sequences of AMDGPUUsage, "Memory Model". Afterwards no CODE_FENCE is left.
 *
 * A release writes back what the scope's other members cannot see yet, and waits for all earlier
 * accesses. An acquire waits for its own access, and invalidates the caches that are narrower than
 * its scope. An atomic access itself goes past those caches. */
#include "gcn/late/insert.h"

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

typedef struct CacheOp {
    uint16_t op;
    uint8_t bits;
} CacheOp;

typedef struct Model {
    uint8_t atomic_bits[ACCESS_KINDS][LEVELS];
    uint8_t volatile_bits[ACCESS_KINDS], nontemporal_bits[ACCESS_KINDS];
    uint8_t waits_from; /* below this level, vector accesses become visible in their order */
    CacheOp write_back[LEVELS], invalidate[LEVELS][2];
} Model;

/* clang-format off */
static const Model vega = {
    .atomic_bits = {{0, 0, GLC, GLC, GLC}},
    .volatile_bits = {GLC, 0}, .nontemporal_bits = {GLC | SLC, GLC | SLC},
    .waits_from = LEVEL_SPLIT_GROUP,
    .invalidate = {[LEVEL_AGENT] = {{BUFFER_WBINVL1_VOL, 0}},
                   [LEVEL_SYSTEM] = {{BUFFER_WBINVL1_VOL, 0}}}};

static const Model cdna2 = {
    .atomic_bits = {{0, 0, GLC, GLC, GLC}},
    .volatile_bits = {GLC, 0}, .nontemporal_bits = {GLC | SLC, GLC | SLC},
    .waits_from = LEVEL_SPLIT_GROUP,
    .write_back = {[LEVEL_SYSTEM] = {BUFFER_WBL2, 0}},
    .invalidate = {[LEVEL_SPLIT_GROUP] = {{BUFFER_WBINVL1_VOL, 0}},
                   [LEVEL_AGENT] = {{BUFFER_WBINVL1_VOL, 0}},
                   [LEVEL_SYSTEM] = {{BUFFER_INVL2, 0}, {BUFFER_WBINVL1_VOL, 0}}}};

static const Model cdna3 = {
    .atomic_bits = {{0, SC0, SC0, SC1, SC0 | SC1}, {0, SC0, SC0, SC1, SC0 | SC1},
                    {0, 0, 0, 0, SC1}},
    .volatile_bits = {SC0 | SC1, SC0 | SC1}, .nontemporal_bits = {NT, NT},
    .waits_from = LEVEL_SPLIT_GROUP,
    .write_back = {[LEVEL_AGENT] = {BUFFER_WBL2, SC1}, [LEVEL_SYSTEM] = {BUFFER_WBL2, SC0 | SC1}},
    .invalidate = {[LEVEL_SPLIT_GROUP] = {{BUFFER_INV, SC0}},
                   [LEVEL_AGENT] = {{BUFFER_INV, SC1}},
                   [LEVEL_SYSTEM] = {{BUFFER_INV, SC0 | SC1}}}};

static const Model rdna3 = {
    .atomic_bits = {{0, 0, GLC, GLC, GLC}},
    .volatile_bits = {GLC | DLC, DLC}, .nontemporal_bits = {SLC | DLC, GLC | SLC | DLC},
    .waits_from = LEVEL_GROUP,
    .invalidate = {[LEVEL_SPLIT_GROUP] = {{BUFFER_GL0_INV, 0}},
                   [LEVEL_AGENT] = {{BUFFER_GL1_INV, 0}, {BUFFER_GL0_INV, 0}},
                   [LEVEL_SYSTEM] = {{BUFFER_GL1_INV, 0}, {BUFFER_GL0_INV, 0}}}};

static const Model *const models[GEN_COUNT] = {
    [GEN_GFX9] = &vega, [GEN_GFX908] = &vega, [GEN_GFX90A] = &cdna2, [GEN_GFX942] = &cdna3,
    [GEN_GFX11] = &rdna3};
/* clang-format on */

/* Kinds of memory, and kinds of earlier accesses to wait for. */
enum {
    IN_GLOBAL = 1,
    IN_LDS = 2,
    IN_GDS = 4,
    IN_PRIVATE = 8,
    SHARED = IN_GLOBAL | IN_LDS | IN_GDS
};
enum { LOADS = 1, STORES = 2 };

typedef struct Order {
    Level level;
    unsigned accessed, ordered; /* kinds of memory */
    bool crosses;               /* it orders accesses to one kind against those to another */
    bool acquires, releases;
} Order;

typedef struct Lowering {
    MFunction *function;
    const Model *model;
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
        bool is_split =
            target_has(target, FEATURE_TG_SPLIT) || !target_has(target, FEATURE_CU_MODE);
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

static CodeInst *append(Lowering *lowering, unsigned op) {
    IsaOperand null = code_reg(REG_NULL, 1);
    CodeInst *code = code_append(lowering->function->arena, &lowering->code, op, 0,
                                 isa_info(op)->operand_count, &null);
    code->location = lowering->source->location;
    return code;
}

static void append_cache_op(Lowering *lowering, CacheOp cache_op) {
    unsigned os = lowering->function->target->os;
    /* Graphics drivers do not mark coherent memory as volatile. */
    if (cache_op.op == BUFFER_WBINVL1_VOL && (os == OS_MESA || os == OS_PAL))
        cache_op.op = BUFFER_WBINVL1;
    if (cache_op.op != ISA_INVALID)
        append(lowering, cache_op.op)->inst.mods.flags = cache_op.bits;
}

/* LDS and GDS each serve all waves in one order, so they need a wait only against other memory. */
static void append_waits(Lowering *lowering, Order order, unsigned memory, unsigned accesses) {
    const Target *target = lowering->function->target;
    bool is_split = target_has(target, FEATURE_STORE_COUNTER);
    bool vector = memory & (IN_GLOBAL | IN_PRIVATE) && order.level >= lowering->model->waits_from;
    bool in_lds = memory & IN_LDS && order.level >= LEVEL_GROUP;
    bool local = order.crosses && (in_lds || (memory & IN_GDS && order.level >= LEVEL_SPLIT_GROUP));
    IsaWaits waits = {.vm = vector && (accesses & LOADS || !is_split) ? 0 : UINT8_MAX,
                      .exp = UINT8_MAX,
                      .lgkm = local ? 0 : UINT8_MAX};
    CodeInst *wait = append(lowering, S_WAITCNT);
    wait->inst.mods.offset = isa_pack_waits(target, waits);
    wait->flags = CODE_SOFT_WAIT;
    if (in_lds && order.releases)
        wait->mem = lowering->source->mem;
    if (vector && is_split && accesses & STORES)
        append(lowering, S_WAITCNT_VSCNT)->flags = CODE_SOFT_WAIT;
}

static void append_release(Lowering *lowering, Order order) {
    if (order.ordered & IN_GLOBAL)
        append_cache_op(lowering, lowering->model->write_back[order.level]);
    append_waits(lowering, order, order.ordered, LOADS | STORES);
}

static void append_invalidation(Lowering *lowering, Order order) {
    for (unsigned i = 0; i < 2 && order.ordered & IN_GLOBAL; i++)
        append_cache_op(lowering, lowering->model->invalidate[order.level][i]);
}

static void append_access(Lowering *lowering, unsigned bits) {
    vec_push(lowering->function->arena, &lowering->code, *lowering->source);
    if (late_is_vector_memory(isa_info(lowering->source->inst.op)))
        vec_last(&lowering->code).inst.mods.flags |= bits;
}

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
        append_waits(lowering, order, order.ordered, LOADS | STORES);
    else if (order.releases)
        append_release(lowering, order);
    append_access(lowering, lowering->model->atomic_bits[kind][order.level]);
    if (order.acquires && kind != ACCESS_STORE) {
        append_waits(lowering, order, order.accessed,
                     lowering->source->inst.def_count ? LOADS : STORES);
        append_invalidation(lowering, order);
    }
}

static void lower(Lowering *lowering) {
    const CodeInst *code = lowering->source;
    uint32_t flags = isa_info(code->inst.op)->flags;
    Order order = order_of(lowering->function->target, code);
    unsigned kind = !(flags & ISA_STORES) || late_loads_into_lds(&code->inst) ? ACCESS_LOAD
                    : flags & ISA_LOADS                                       ? ACCESS_UPDATE
                                                                              : ACCESS_STORE;
    if (code->kind == CODE_FENCE) {
        lower_fence(lowering, order);
    } else if (code->mem->ordering >= ORDER_MONOTONIC) {
        lower_atomic(lowering, order, kind);
    } else if (code->mem->flags & MEM_VOLATILE) {
        append_access(lowering, lowering->model->volatile_bits[kind]);
        append_waits(lowering, (Order){.level = LEVEL_SYSTEM}, order.accessed,
                     kind == ACCESS_LOAD || code->inst.def_count ? LOADS : STORES);
    } else {
        append_access(lowering, lowering->model->nontemporal_bits[kind]);
    }
}

static bool needs_lowering(const CodeInst *code) {
    if (code->kind != CODE_PLAIN || !code->mem)
        return code->kind == CODE_FENCE;
    return isa_info(code->inst.op)->format >= FMT_DS &&
           (code->mem->ordering >= ORDER_MONOTONIC ||
            code->mem->flags & (MEM_VOLATILE | MEM_NONTEMPORAL));
}

void lower_memory_model(MFunction *function) {
    const Model *model = models[function->target->generation];
    CHECK(function->context, model);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        CodeVec *code = &function->blocks.at[b]->code;
        uint32_t first = 0;
        while (first < code->count && !needs_lowering(&code->at[first]))
            first++;
        if (first == code->count)
            continue;
        Lowering lowering = {function, model, {0}, NULL};
        vec_reserve(function->arena, &lowering.code, (uint64_t)code->count + code->count / 8 + 8);
        for (uint32_t i = 0; i < code->count; i++) {
            lowering.source = &code->at[i];
            if (needs_lowering(lowering.source))
                lower(&lowering);
            else
                append_access(&lowering, 0);
        }
        *code = lowering.code;
    }
}
