/* Inserts the waits that memory accesses, exports and messages need, and drops the soft waits that
 * wait for nothing.
 *
 * Each instruction requires some events of timelines.h to be done, and issues others. Blocks start
 * from the union of what their predecessors leave pending, and are swept until that no longer
 * grows. Only then is the code changed. */
#include "gcn/late/sweep.h"
#include "gcn/late/timelines.h"
#include "isa/layout.h"
#include "object/asm.h"

enum {
    MERGE_REACH = 6, /* a wait joins one that is at most this many ALU instructions before it */
    /* How many instructions are searched for uses: in a loop, a conditional part, and after it. */
    LOOP_SCAN = 4096,
    PART_SCAN = 12,
    JOIN_SCAN = 64
};

enum {
    ALL_COUNTERS = (1 << COUNTERS) - 1,
    /* What a function waits for when it starts, and before it returns. A jump itself waits for
     * translations, as LLVM's convention assumes. */
    CALL_COUNTERS = ALL_COUNTERS & ~(1 << COUNTER_STORE | 1 << COUNTER_TRANSLATION)
};

/* What sets a generation apart. */
enum {
    READS_STORE_DATA_LATE = 1, /* under the export counter */
    HALVES_MISS_VCCZ = 2,      /* a write of half of VCC does not update VCCZ */
    LOADS_SPOIL_VCCZ = 4,      /* a scalar load can corrupt it as it completes */
    HAS_GS_DONE = 8,           /* a message that must follow the shader's stores */
    WRITES_IN_ANY_ORDER = 16,  /* only the counter of vector loads is in order */
    DRAINS_FOR_SYSTEM = 32,    /* before a plain store at system scope */
    GCN = HALVES_MISS_VCCZ | HAS_GS_DONE
};

static const uint8_t quirks[GEN_COUNT] = {[GEN_GFX6] =
                                              GCN | LOADS_SPOIL_VCCZ | READS_STORE_DATA_LATE,
                                          [GEN_GFX7] = GCN | LOADS_SPOIL_VCCZ,
                                          [GEN_GFX8] = GCN,
                                          [GEN_GFX9] = GCN,
                                          [GEN_GFX908] = GCN,
                                          [GEN_GFX90A] = GCN,
                                          [GEN_GFX942] = GCN,
                                          [GEN_GFX950] = GCN,
                                          [GEN_GFX10] = HAS_GS_DONE,
                                          [GEN_GFX103] = HAS_GS_DONE,
                                          [GEN_GFX12] = WRITES_IN_ANY_ORDER | DRAINS_FOR_SYSTEM,
                                          [GEN_GFX1250] = WRITES_IN_ANY_ORDER};

enum { MESSAGE_ID = 15, MESSAGE_GS_DONE = 3 };

typedef struct BlockState {
    Border border;
    Insertions insertions;
    uint64_t *loop_inputs; /* of a loop header: what the loop uses, and does not load itself */
} BlockState;

typedef struct Pass {
    MFunction *function;
    const Target *target;
    unsigned quirks;
    BlockState *blocks;
    Sweep sweep;
    Timelines *timelines;
    const Counters *counters;

    Insertions *insertions;
    Wait open;        /* the wait that is being gathered, */
    uint32_t open_at; /* and the instruction that it will come before */
    bool is_open;
    bool is_vccz_right;
} Pass;

static const MemAccess *memory_of(const CodeInst *code) {
    return code->kind == CODE_PLAIN ? code->mem : NULL;
}

static bool is_constant_memory(const MemAccess *mem) {
    return mem && (mem->flags & MEM_INVARIANT || mem->space == SPACE_CONSTANT ||
                   mem->space == SPACE_CONSTANT32);
}

/* Before gfx9, flat instructions also serve for addresses that are known to be global. */
static bool may_reach_lds(const CodeInst *code) {
    const MemAccess *mem = memory_of(code);
    return isa_info(code->inst.op)->format == FMT_FLAT &&
           (!mem || mem->space == SPACE_FLAT || mem->space == SPACE_LOCAL);
}

static Timeline vector_timeline(const Pass *pass, const CodeInst *code) {
    const IsaInst *inst = &code->inst;
    const IsaInfo *info = isa_info(inst->op);
    bool has_store_counter = pass->counters->limits[COUNTER_STORE];
    if (!inst->def_count && !late_loads_into_lds(inst) && has_store_counter)
        return TIME_STORE;
    if (may_reach_lds(code))
        return TIME_ANY_VECTOR;
    if (info->format != FMT_IMAGE)
        return TIME_VECTOR;
    if (isa_is_ray(inst->op))
        return TIME_RAY;
    return info->flags & ISA_SAMPLES || inst->op == IMAGE_MSAA_LOAD ? TIME_SAMPLE : TIME_VECTOR;
}

static inline void require_operand(Pass *pass, Wait *wait, IsaOperand operand, unsigned times) {
    if (timelines_marks_of(pass->timelines, operand))
        for_each_late_register (slot, operand)
            timelines_require(pass->timelines, wait, slot, times);
}

static void require_drained(const Pass *pass, Wait *wait, unsigned kinds) {
    timelines_require_counts(pass->timelines, wait, counters_drain(pass->counters, kinds));
}

static void require_assembly(Pass *pass, Wait *wait, const CodeAsm *assembly) {
    for (uint32_t i = 0; i < assembly->operand_count; i++)
        require_operand(pass, wait, assembly->operands[i], TIMES_ALL);
    if (assembly->call)
        for_each_bit (reg, assembly->call->clobbers.words, REG_SET_WORDS)
            require_operand(pass, wait, code_reg(reg, 1), TIMES_ALL);
    const Fragment *fragment = assembly->fragment;
    for (uint32_t i = 0; fragment && i < fragment->count; i++) {
        const IsaInst *inst = &fragment->insts[i];
        for (unsigned j = 0; j < inst->operand_count; j++)
            require_operand(pass, wait, inst->operands[j], TIMES_ALL);
        if (isa_info(inst->op)->flags & ISA_WRITES_EXEC)
            require_operand(pass, wait, code_reg(REG_EXEC, 2), TIMES_ALL);
    }
}

/* The timelines whose events must be done before the instruction overwrites their registers. Plain
 * vector loads write in order, and so do those from LDS. */
static unsigned times_before_writing(const Pass *pass, const CodeInst *code) {
    if (isa_info(code->inst.op)->format == FMT_DS && !(code->inst.mods.flags & INST_GDS))
        return TIMES_ALL & ~(1U << TIME_LDS);
    if (!late_is_vector_memory(isa_info(code->inst.op)))
        return TIMES_ALL;
    bool follows =
        !(pass->quirks & WRITES_IN_ANY_ORDER) && vector_timeline(pass, code) == TIME_VECTOR;
    return TIMES_ALL & ~((unsigned)follows << TIME_VECTOR);
}

static void require_for_access(Pass *pass, Wait *wait, const CodeInst *code) {
    const IsaInfo *info = isa_info(code->inst.op);
    const MemAccess *mem = memory_of(code);
    if (info->format == FMT_DS || may_reach_lds(code))
        timelines_require(pass->timelines, wait, SLOT_LDS, TIMES_ALL);
    if (!late_is_vector_memory(info) || !(info->flags & ISA_STORES))
        return;
    if (info->format != FMT_SCRATCH && !(mem && mem->space == SPACE_PRIVATE))
        timelines_require(pass->timelines, wait, SLOT_SCALAR_SOURCE, TIMES_ALL);
    if (pass->quirks & DRAINS_FOR_SYSTEM && !(info->flags & ISA_LOADS) &&
        (code->inst.mods.flags & INST_SCOPE) == INST_SCOPE && !(mem && mem->ordering))
        require_drained(pass, wait, ALL_COUNTERS & ~(1U << COUNTER_LDS | 1U << COUNTER_EXPORT));
}

static void require_for_control(Pass *pass, Wait *wait, const CodeInst *code) {
    const IsaInst *inst = &code->inst;
    if (isa_info(inst->op)->flags & ISA_READS_VCC) {
        require_operand(pass, wait, code_reg(REG_VCC, 2), TIMES_OF_RESULTS);
        if (pass->quirks & LOADS_SPOIL_VCCZ && pass->timelines->busy & 1U << TIME_SCALAR)
            require_drained(pass, wait, 1U << COUNTER_SCALAR);
    }
    if (code->kind == CODE_RETURN && inst->op != S_ENDPGM)
        require_drained(pass, wait, CALL_COUNTERS);
    if (inst->op == S_BARRIER && !target_has(pass->target, FEATURE_BACK_OFF_BARRIER) &&
        !target_has(pass->target, FEATURE_WAITS_AT_BARRIER))
        require_drained(pass, wait, ALL_COUNTERS);
    if ((inst->op == S_SENDMSG || inst->op == S_SENDMSGHALT) && pass->quirks & HAS_GS_DONE &&
        (inst->mods.offset & MESSAGE_ID) == MESSAGE_GS_DONE)
        require_drained(pass, wait, 1U << COUNTER_LOAD | 1U << COUNTER_STORE);
}

/* What must be done before the instruction. */
static void require(Pass *pass, Wait *wait, const CodeInst *code) {
    const IsaInst *inst = &code->inst;
    const IsaInfo *info = isa_info(inst->op);
    if (code->kind == CODE_ASM) {
        require_assembly(pass, wait, code->assembly);
        return;
    }
    unsigned before_writing = times_before_writing(pass, code);
    /* A load of one half does not read the other. */
    bool keeps_half = (info->flags & (ISA_LOADS | ISA_TIED)) == (ISA_LOADS | ISA_TIED);
    for (unsigned i = 0; i + keeps_half < inst->operand_count; i++)
        require_operand(pass, wait, inst->operands[i],
                        i < inst->def_count ? before_writing : TIMES_OF_RESULTS);
    if (info->flags & ISA_WRITES_EXEC)
        require_operand(pass, wait, code_reg(REG_EXEC, 2), TIMES_ALL);
    if (late_is_indexed(inst))
        for_each_bit (slot, pass->timelines->marked, LATE_REGISTERS / 64)
            timelines_require(pass->timelines, wait, slot, TIMES_ALL);
    if (info->flags & (ISA_LOADS | ISA_STORES))
        require_for_access(pass, wait, code);
    else if (info->format <= FMT_SOPP)
        require_for_control(pass, wait, code);
    else if (info->traits & TRAIT_PREFETCH)
        require_drained(pass, wait, 1U << COUNTER_TRANSLATION);
}

static void insert(Pass *pass, Insertion insertion) {
    Insertions *all = pass->insertions;
    vec_push(pass->function->scratch, all, insertion);
    /* A gathered wait comes before the removal of the soft ones that it replaces. */
    uint32_t at = all->count - 1;
    for (; insertion.op && at && all->at[at - 1].op == ISA_INVALID &&
           all->at[at - 1].before >= insertion.before;
         at--)
        all->at[at] = all->at[at - 1];
    all->at[at] = insertion;
}

static void close_wait(Pass *pass) {
    if (!pass->is_open)
        return;
    pass->is_open = false;
    Insertion waits[COUNTERS];
    unsigned count = counters_encode(pass->counters, pass->open, waits);
    for (unsigned i = 0; i < count; i++) {
        waits[i].before = pass->open_at;
        insert(pass, waits[i]);
    }
}

/* Joining an earlier wait costs at most the few instructions between the two. */
static void add_wait(Pass *pass, uint32_t before, Wait wait) {
    if (wait_is_none(wait))
        return;
    if (wait.counts[COUNTER_TRANSLATION] != NO_WAIT)
        timelines_weaken_translation(pass->timelines, &wait);
    if (pass->is_open && before - pass->open_at > MERGE_REACH)
        close_wait(pass);
    if (!pass->is_open) {
        pass->open = wait_none();
        pass->open_at = before;
        pass->is_open = true;
    }
    for (unsigned counter = 0; counter < COUNTERS; counter++)
        wait_tighten(&pass->open, counter, wait.counts[counter]);
    timelines_retire(pass->timelines, wait);
}

/* A soft wait that has `mem` is part of a release, which also covers loads into LDS, and scalar
 * loads of memory that can change. */
static void visit_wait(Pass *pass, uint32_t index, const CodeInst *code, Wait asked) {
    if (!(code->flags & CODE_SOFT_WAIT)) {
        timelines_retire(pass->timelines, asked);
        return;
    }
    Wait needed = wait_none();
    timelines_require_counts(pass->timelines, &needed, asked);
    if (code->mem) {
        timelines_require(pass->timelines, &needed, SLOT_LDS, TIMES_ALL);
        timelines_require(pass->timelines, &needed, SLOT_SCALAR_SOURCE, TIMES_ALL);
    }
    add_wait(pass, index, needed);
    insert(pass, (Insertion){.before = index});
}

static void mark_operand(Pass *pass, IsaOperand operand, Timeline time) {
    for_each_late_register (slot, operand)
        timelines_mark(pass->timelines, slot, time);
}

static void issue_results(Pass *pass, const IsaInst *inst, Timeline time) {
    timelines_issue(pass->timelines, time);
    for (unsigned i = 0; i < inst->def_count; i++)
        mark_operand(pass, inst->operands[i], time);
}

static void issue_sources(Pass *pass, const IsaInst *inst, Timeline time) {
    timelines_issue(pass->timelines, time);
    for (unsigned i = inst->def_count; i < inst->operand_count; i++)
        mark_operand(pass, inst->operands[i], time);
    if (isa_info(inst->op)->flags & ISA_READS_EXEC)
        mark_operand(pass, code_reg(REG_EXEC, target_mask_dwords(pass->target)), time);
}

/* The statement must wait for its own results, but a later fence must wait for its accesses. */
static void issue_assembly(Pass *pass, const Fragment *fragment) {
    bool accesses = !fragment, has_images = false;
    for (uint32_t i = 0; fragment && i < fragment->count; i++) {
        const IsaInst *inst = &fragment->insts[i];
        const IsaInfo *info = isa_info(inst->op);
        accesses |= !!(info->flags & (ISA_LOADS | ISA_STORES));
        has_images |= info->format == FMT_IMAGE;
        if (info->format == FMT_EXPORT)
            issue_sources(pass, inst, TIME_ANY_EXPORT);
    }
    unsigned times = (accesses ? 1U << TIME_ANY_VECTOR | 1U << TIME_ANY_LDS | 1U << TIME_STORE |
                                     1U << TIME_SCALAR
                               : 0) |
                     (has_images ? 1U << TIME_SAMPLE | 1U << TIME_RAY : 0);
    /* These events have no known place in any order. */
    pass->timelines->busy |= times;
}

/* Only stores can be outstanding on the other side of a call or return. */
static void cross_call(Pass *pass) {
    timelines_retire(pass->timelines,
                     counters_drain(pass->counters, CALL_COUNTERS | 1U << COUNTER_TRANSLATION));
    if (pass->counters->limits[COUNTER_STORE])
        timelines_issue(pass->timelines, TIME_STORE);
}

static void issue_scalar_access(Pass *pass, const CodeInst *code) {
    issue_results(pass, &code->inst, TIME_SCALAR);
    if (isa_info(code->inst.op)->flags & ISA_LOADS && !is_constant_memory(memory_of(code)))
        timelines_mark(pass->timelines, SLOT_SCALAR_SOURCE, TIME_SCALAR);
}

static void issue_vector_access(Pass *pass, const CodeInst *code) {
    const IsaInst *inst = &code->inst;
    const IsaInfo *info = isa_info(inst->op);
    Timeline time = vector_timeline(pass, code);
    issue_results(pass, inst, time);
    if (may_reach_lds(code))
        issue_results(pass, inst, TIME_ANY_LDS);
    if (late_loads_into_lds(inst))
        timelines_mark(pass->timelines, SLOT_LDS, time);
    if (pass->quirks & READS_STORE_DATA_LATE && info->flags & ISA_STORES) {
        timelines_issue(pass->timelines, TIME_STORE_DATA);
        mark_operand(pass, inst->operands[inst->def_count + isa_data_source(info)],
                     TIME_STORE_DATA);
    }
}

/* Exports to one kind of target keep their order. */
static Timeline export_timeline(const IsaInst *inst) {
    enum { DEPTH = 8, POSITION0 = 12, POSITIONS = 5, PARAMETER0 = 32 };
    unsigned target = inst->mods.offset & 63;
    return target <= DEPTH                  ? TIME_PIXEL
           : target >= PARAMETER0           ? TIME_PARAMETER
           : target - POSITION0 < POSITIONS ? TIME_POSITION
                                            : TIME_ANY_EXPORT;
}

/* Those that count as events, of the instructions that are no accesses. */
static Timeline timeline_of_control(unsigned op) {
    switch (op) {
    case S_SENDMSG:
    case S_SENDMSGHALT:
    case S_SENDMSG_RTN_B32:
    case S_SENDMSG_RTN_B64:
    case S_GET_BARRIER_STATE:
    case S_BARRIER_SIGNAL_ISFIRST:
        return TIME_SCALAR;
    case GLOBAL_WB:
    case GLOBAL_WBINV:
        return TIME_STORE;
    case GLOBAL_INV:
    case BUFFER_WBL2:
        return TIME_ANY_VECTOR;
    default:
        return TIMELINES;
    }
}

static void issue_events(Pass *pass, const CodeInst *code) {
    const IsaInst *inst = &code->inst;
    const IsaInfo *info = isa_info(inst->op);
    if (code->kind == CODE_ASM)
        issue_assembly(pass, code->assembly->fragment);
    else if (code->kind == CODE_CALL)
        cross_call(pass);
    else if (info->format == FMT_SMEM)
        issue_scalar_access(pass, code);
    else if (info->format == FMT_DS)
        issue_results(pass, inst, TIME_LDS);
    else if (late_is_vector_memory(info) && inst->operand_count)
        issue_vector_access(pass, code);
    else if (info->format == FMT_EXPORT)
        issue_sources(pass, inst, export_timeline(inst));
    else if (info->format == FMT_LDS_DIRECT)
        issue_results(pass, inst, TIME_LDS_DIRECT);
    else if (timeline_of_control(inst->op) != TIMELINES)
        issue_results(pass, inst, timeline_of_control(inst->op));
}

/* An access can be replayed until its addresses are translated. A change between scalar and vector
 * accesses waits for that by itself. */
static void issue_translation(Pass *pass, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    bool is_plain = info->flags & (ISA_LOADS | ISA_STORES) && !(info->flags & ISA_ASYNC);
    if (info->format == FMT_SMEM) {
        timelines_retire_one(pass->timelines, TIME_VECTOR_SOURCES, is_plain ? 0 : NO_WAIT);
        issue_sources(pass, inst, is_plain ? TIME_SCALAR_SOURCES : TIME_ANY_SOURCES);
    } else if (late_is_vector_memory(info) && is_plain) {
        timelines_retire_one(pass->timelines, TIME_SCALAR_SOURCES, 0);
        issue_sources(pass, inst, TIME_VECTOR_SOURCES);
    } else if (info->format > FMT_DS && inst->operand_count) {
        issue_sources(pass, inst, TIME_ANY_SOURCES);
    }
}

static void insert_full_wait(Pass *pass, uint32_t before) {
    add_wait(pass, before, counters_drain(pass->counters, CALL_COUNTERS));
}

/* Where VCCZ may be wrong, a branch on it first writes VCC anew. */
static void track_vccz(Pass *pass, const CodeInst *code, uint32_t index) {
    const IsaInst *inst = &code->inst;
    const IsaInfo *info = isa_info(inst->op);
    if (info->flags & ISA_READS_VCC && !pass->is_vccz_right) {
        close_wait(pass);
        insert(pass, (Insertion){index, S_MOV_B64, REG_VCC, 0});
        pass->is_vccz_right = true;
    }
    for (unsigned i = 0; i < inst->def_count; i++)
        if (inst->operands[i].reg / 2 == REG_VCC / 2)
            pass->is_vccz_right = inst->operands[i].dwords == 2 && info->format != FMT_SMEM;
    bool is_loading = info->format == FMT_SMEM || pass->timelines->busy & 1U << TIME_SCALAR;
    if (code->kind == CODE_ASM || code->kind == CODE_CALL ||
        (is_loading && pass->quirks & LOADS_SPOIL_VCCZ))
        pass->is_vccz_right = false;
}

/* On RDNA 3 and 4, interpolation has a wait on the export counter built in. */
static void fold_wait(Pass *pass, IsaInst *inst, Wait *wait) {
    inst->mods.raw = MIN(inst->mods.raw, wait->counts[COUNTER_EXPORT]);
    wait->counts[COUNTER_EXPORT] = NO_WAIT;
    Wait own = wait_none();
    if (inst->mods.raw < pass->counters->limits[COUNTER_EXPORT])
        wait_tighten(&own, COUNTER_EXPORT, inst->mods.raw);
    timelines_retire(pass->timelines, own);
}

/* Plain arithmetic on registers that nothing is pending for, as most instructions are. */
static bool is_unconcerned(const Pass *pass, const CodeVec *block, uint32_t index) {
    const CodeInst *code = &block->at[index];
    const IsaInfo *info = isa_info(code->inst.op);
    bool is_arithmetic = info->format <= FMT_SOPC || late_is_vector_alu(info);
    if (!is_arithmetic || code->kind != CODE_PLAIN ||
        (index + 1 < block->count && code[1].flags & CODE_GLUED) ||
        info->flags & (ISA_SIDE_EFFECT | ISA_MATRIX | ISA_WRITES_EXEC | ISA_READS_M0) ||
        late_has_own_wait(&code->inst) || code->inst.def_count > 1 ||
        code->inst.operands[0].reg / 2 == REG_VCC / 2)
        return false;
    if (!pass->timelines->busy)
        return true;
    uint64_t pending = 0;
    for (unsigned i = 0; i < code->inst.operand_count; i++)
        pending |= timelines_marks_of(pass->timelines, code->inst.operands[i]);
    return !pending;
}

static void visit(Pass *pass, const CodeVec *block, uint32_t index) {
    const CodeInst *code = &block->at[index];
    const IsaInst *inst = &code->inst;
    const IsaInfo *info = isa_info(inst->op);
    Wait wait;
    if (info->flags & ISA_SIDE_EFFECT && counters_decode(pass->counters, inst, &wait)) {
        visit_wait(pass, index, code, wait);
        return;
    }
    if (pass->timelines->busy && !(code->flags & CODE_GLUED)) {
        wait = wait_none();
        require(pass, &wait, code);
        for (uint32_t i = index + 1; i < block->count && block->at[i].flags & CODE_GLUED; i++)
            require(pass, &wait, &block->at[i]);
        if (late_has_own_wait(inst))
            fold_wait(pass, &block->at[index].inst, &wait);
        add_wait(pass, index, wait);
    }
    if (pass->quirks & HALVES_MISS_VCCZ)
        track_vccz(pass, code, index);
    bool is_alu = info->format <= FMT_VOP3P && info->format != FMT_SMEM && code->kind != CODE_ASM;
    if (is_alu && !(info->flags & (ISA_SIDE_EFFECT | ISA_MATRIX)) && code->kind != CODE_CALL)
        return;
    close_wait(pass);
    if (pass->counters->limits[COUNTER_TRANSLATION])
        issue_translation(pass, inst);
    if (!(info->flags & ISA_ASYNC))
        issue_events(pass, code);
    /* GDS reads its data late, and a barrier sets SCC late; they are too rare to track. */
    bool is_rare = inst->mods.flags & INST_GDS || info->traits & TRAIT_GDS ||
                   (info->flags & ISA_WRITES_SCC && timeline_of_control(inst->op) != TIMELINES);
    if (is_rare)
        insert_full_wait(pass, index + 1);
    if (info->flags & (ISA_LOADS | ISA_STORES) &&
        target_has(pass->target, FEATURE_PRECISE_MEMORY)) {
        wait = wait_none();
        require_drained(pass, &wait, ALL_COUNTERS);
        add_wait(pass, index + 1, wait);
    }
}

static const uint64_t *loop_inputs(Pass *pass, const MBlock *header) {
    BlockState *state = &pass->blocks[header->index];
    if (state->loop_inputs)
        return state->loop_inputs;
    uint64_t loaded[SLOT_WORDS] = {0};
    uint32_t budget = LOOP_SCAN;
    state->loop_inputs = NEW_ARRAY(pass->function->scratch, uint64_t, SLOT_WORDS);
    for (uint32_t b = header->index; b <= header->loop->last->index && budget; b++) {
        const CodeVec *code = &pass->function->blocks.at[b]->code;
        for (uint32_t i = 0; i < code->count && budget; i++, budget--) {
            const IsaInst *inst = &code->at[i].inst;
            for (unsigned j = 0; j < inst->operand_count; j++) {
                bool is_load = j < inst->def_count && isa_info(inst->op)->flags & ISA_LOADS;
                for_each_late_register (slot, inst->operands[j])
                    bitset_add(is_load ? loaded : state->loop_inputs, slot);
            }
        }
    }
    for (unsigned word = 0; word < SLOT_WORDS; word++)
        state->loop_inputs[word] &= ~loaded[word];
    return state->loop_inputs;
}

/* Inside a loop, a wait for something from before it would also hold up every later iteration. */
static void wait_before_loops(Pass *pass, const MBlock *block, uint32_t before) {
    for (uint32_t i = 0; i < block->wave_succs.count; i++) {
        const MBlock *next = block->wave_succs.at[i];
        if (next->index <= block->index || !next->loop || next->loop->header != next)
            continue;
        Wait wait = wait_none();
        for_each_bit (slot, pass->timelines->marked, LATE_REGISTERS / 64)
            if (bitset_has(loop_inputs(pass, next), slot))
                timelines_require(pass->timelines, &wait, slot, TIMES_OF_RESULTS);
        add_wait(pass, before, wait);
    }
}

/* Adds the registers that at most `budget` instructions from this block on read. It stops at the
 * first load if `until_load`, and else at the end of the function. */
static void scan_reads(const MFunction *function, uint32_t first, uint32_t budget, bool until_load,
                       uint64_t *reads) {
    uint64_t written[SLOT_WORDS] = {0};
    for (uint32_t b = first; b < (until_load ? first + 1 : function->blocks.count) && budget; b++) {
        const CodeVec *code = &function->blocks.at[b]->code;
        for (uint32_t i = 0; i < code->count && --budget; i++) {
            const IsaInst *inst = &code->at[i].inst;
            for (unsigned j = inst->operand_count; j--;) {
                for_each_late_register (slot, inst->operands[j]) {
                    if (j < inst->def_count || !bitset_has(written, slot))
                        bitset_add(j < inst->def_count ? written : reads, slot);
                }
            }
            if (until_load && isa_info(inst->op)->flags & ISA_LOADS)
                return;
        }
        budget -= budget && !code->count;
    }
}

/* What a conditional part needs at once, and the code after it needs too, is waited for before the
 * branch. The second wait would otherwise also cover all that the part has issued. */
static void wait_before_branch(Pass *pass, const MBlock *block, uint32_t before) {
    if (!pass->timelines->busy || before + 1 != block->code.count || block->wave_succs.count != 2)
        return;
    uint32_t join = block->code.at[before].target->index;
    uint64_t inside[SLOT_WORDS] = {0}, after[SLOT_WORDS] = {0};
    bool is_needed = false;
    if (join <= block->index + 1 || pass->function->blocks.at[join]->loop != block->loop)
        return;
    scan_reads(pass->function, block->index + 1, PART_SCAN, true, inside);
    for (unsigned word = 0; word < SLOT_WORDS; word++)
        is_needed |= !!(inside[word] &= pass->timelines->marked[word]);
    if (!is_needed)
        return;
    scan_reads(pass->function, join, JOIN_SCAN, false, after);
    Wait wait = wait_none();
    for_each_bit (slot, inside, SLOT_WORDS)
        if (bitset_has(after, slot))
            timelines_require(pass->timelines, &wait, slot, TIMES_OF_RESULTS);
    add_wait(pass, before, wait);
}

static void visit_block(Pass *pass, const MBlock *block) {
    BlockState *state = &pass->blocks[block->index];
    const CodeVec *code = &block->code;
    Arena *arena = pass->function->scratch;
    state->insertions.count = 0;
    pass->insertions = &state->insertions;
    pass->is_vccz_right = false;
    timelines_enter(pass->timelines, &state->border);
    if (!block->index && !pass->function->is_entry) {
        insert_full_wait(pass, 0);
        cross_call(pass);
    }
    uint32_t end = code->count;
    while (end && code->at[end - 1].kind == CODE_BRANCH)
        end--;
    for (uint32_t i = 0; i < end; i++)
        if (!is_unconcerned(pass, code, i))
            visit(pass, code, i);
    wait_before_loops(pass, block, end);
    if (pass->function->options->level)
        wait_before_branch(pass, block, end);
    for (uint32_t i = end; i < code->count; i++)
        visit(pass, code, i);
    close_wait(pass);

    timelines_leave(pass->timelines, arena);
    for (uint32_t i = 0; i < block->wave_succs.count; i++) {
        uint32_t next = block->wave_succs.at[i]->index;
        if (timelines_merge(pass->timelines, arena, &pass->blocks[next].border))
            sweep_mark(&pass->sweep, next);
    }
}

void insert_waits(MFunction *function) {
    const MBlockVec *blocks = &function->blocks;
    Pass pass = {.function = function,
                 .target = function->target,
                 .quirks = quirks[function->target->generation],
                 .blocks = NEW_ARRAY(function->scratch, BlockState, blocks->count),
                 .timelines = timelines_create(function->scratch, function->target)};
    pass.counters = &pass.timelines->counters;
    pass.sweep = sweep_begin(function);
    for (uint32_t b; sweep_take(&pass.sweep, &b);)
        visit_block(&pass, blocks->at[b]);
    for (uint32_t b = 0; b < blocks->count; b++)
        late_apply(function, blocks->at[b], &pass.blocks[b].insertions);
}
