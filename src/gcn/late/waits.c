/* Inserts the s_waitcnt instructions that results of memory accesses need, and drops the soft waits
 * that wait for nothing.
 *
 * Each kind of event has a timeline, and each register the number of the last event that will write
 * it. If a timeline retires in order and N of its events follow the one we need, a count of N
 * proves that it is done, whatever else shares the counter; otherwise only 0 does. Blocks start
 * from the union of what their predecessors leave pending, kept as a sparse list, and are swept
 * until that no longer grows. Only then is the code changed. */
#include "gcn/late/insert.h"
#include "object/asm.h"

typedef enum Counter { COUNTER_VM, COUNTER_LGKM, COUNTER_STORE, COUNTERS } Counter;

typedef enum Timeline {
    TIME_VECTOR, /* without a store counter, stores too */
    TIME_SAMPLE,
    TIME_LDS,
    TIME_ANY_VM,   /* flat accesses, write-backs */
    TIME_ANY_LGKM, /* flat and scalar accesses, messages */
    TIME_STORE,
    TIMELINES,
    FIRST_UNORDERED = TIME_ANY_VM
} Timeline;

static const uint8_t counter_of[TIMELINES] = {COUNTER_VM, COUNTER_VM,   COUNTER_LGKM,
                                              COUNTER_VM, COUNTER_LGKM, COUNTER_STORE};

/* Beside the registers: the LDS that a vector load writes, and memory that a scalar load reads. */
enum { SLOT_LDS = LATE_REGISTERS, SLOT_SCALAR_SOURCE, SLOTS, SLOT_WORDS = (SLOTS + 63) / 64 };

enum {
    NO_WAIT = UINT8_MAX,
    OLDEST = 63,     /* no counter tells older events apart */
    MERGE_REACH = 6, /* a wait joins one that is at most this many ALU instructions before it */
    LOOP_SCAN = 4096
};

typedef struct Wait {
    uint8_t counts[COUNTERS];
} Wait;

static const Wait no_wait = {{NO_WAIT, NO_WAIT, NO_WAIT}};

typedef struct Pending {
    uint16_t slot;
    uint8_t timeline;
    uint8_t age; /* later events of its timeline */
} Pending;

typedef struct BlockState {
    bool is_reached, is_stale;
    uint8_t outstanding[TIMELINES];
    VEC(Pending) pending; /* sorted by slot, then timeline */
    Insertions insertions;
    uint64_t *loop_inputs; /* of a loop header: what the loop uses, and does not load itself */
} BlockState;

typedef struct Pass {
    MFunction *function;
    const Target *target;
    IsaWaits limits;
    BlockState *blocks;

    uint32_t issued[TIMELINES], done[TIMELINES];
    uint64_t marked[SLOT_WORDS]; /* slots that may have a pending event */
    uint32_t events[SLOTS][TIMELINES];

    Insertions *insertions;
    Wait open;        /* the wait that is being gathered, */
    uint32_t open_at; /* and the instruction that it will come before */
    bool is_open;
} Pass;

static void tighten(Wait *wait, unsigned counter, unsigned count) {
    wait->counts[counter] = (uint8_t)MIN(wait->counts[counter], count);
}

static bool is_empty(Wait wait) {
    return !memcmp(&wait, &no_wait, sizeof wait);
}

/* Events of the timeline `kept` need no wait. */
static void require_slot(Pass *pass, Wait *wait, unsigned slot, unsigned kept) {
    if (!bitset_has(pass->marked, slot))
        return;
    bool is_pending = false;
    for (unsigned time = 0; time < TIMELINES; time++) {
        uint32_t event = pass->events[slot][time];
        if (event <= pass->done[time])
            continue;
        is_pending = true;
        unsigned most = (counter_of[time] == COUNTER_VM ? pass->limits.vm : pass->limits.lgkm) - 1U;
        if (time != kept)
            tighten(wait, counter_of[time],
                    time >= FIRST_UNORDERED ? 0 : MIN(pass->issued[time] - event, most));
    }
    if (!is_pending)
        bitset_remove(pass->marked, slot);
}

static void require_operand(Pass *pass, Wait *wait, IsaOperand operand, unsigned kept) {
    for_each_late_register(slot, operand) require_slot(pass, wait, slot, kept);
}

static void require_counter(const Pass *pass, Wait *wait, Counter counter, unsigned count) {
    for (unsigned time = 0; time < TIMELINES; time++)
        if (counter_of[time] == counter && pass->issued[time] > pass->done[time])
            tighten(wait, counter, count);
}

static void require_all(const Pass *pass, Wait *wait, bool with_stores) {
    require_counter(pass, wait, COUNTER_VM, 0);
    require_counter(pass, wait, COUNTER_LGKM, 0);
    if (with_stores)
        require_counter(pass, wait, COUNTER_STORE, 0);
}

static Timeline vector_timeline(const Pass *pass, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    if (!inst->def_count && !late_loads_into_lds(inst) &&
        target_has(pass->target, FEATURE_STORE_COUNTER))
        return TIME_STORE;
    if (info->format == FMT_FLAT || !inst->operand_count)
        return TIME_ANY_VM;
    bool samples = info->flags & ISA_SAMPLES || inst->op == IMAGE_MSAA_LOAD;
    bool is_ray = inst->op == IMAGE_BVH_INTERSECT_RAY || inst->op == IMAGE_BVH64_INTERSECT_RAY;
    return is_ray ? TIME_ANY_VM : samples ? TIME_SAMPLE : TIME_VECTOR;
}

static void require_assembly(Pass *pass, Wait *wait, const CodeAsm *assembly) {
    for (uint32_t i = 0; i < assembly->operand_count; i++)
        require_operand(pass, wait, assembly->operands[i], TIMELINES);
    if (assembly->call)
        for_each_bit (reg, assembly->call->clobbers.words, REG_SET_WORDS)
            require_operand(pass, wait, code_reg(reg, 1), TIMELINES);
    const Fragment *fragment = assembly->fragment;
    for (uint32_t i = 0; fragment && i < fragment->count; i++)
        for (unsigned j = 0; j < fragment->insts[i].operand_count; j++)
            require_operand(pass, wait, fragment->insts[i].operands[j], TIMELINES);
}

/* What must be done before the instruction. Vector loads of one kind write registers in order. */
static void require(Pass *pass, Wait *wait, const CodeInst *code) {
    const IsaInst *inst = &code->inst;
    const IsaInfo *info = isa_info(inst->op);
    if (code->kind == CODE_ASM) {
        require_assembly(pass, wait, code->assembly);
        return;
    }
    bool is_vector = late_is_vector_memory(info);
    unsigned own = is_vector ? vector_timeline(pass, inst) : TIMELINES;
    for (unsigned i = 0; i < inst->operand_count; i++)
        require_operand(pass, wait, inst->operands[i],
                        i < inst->def_count && own < FIRST_UNORDERED ? own : TIMELINES);
    if (late_is_vector_alu(info) && !(info->flags & ISA_READS_M0))
        return;
    if (info->flags & ISA_READS_VCC)
        require_operand(pass, wait, code_reg(REG_VCC, 2), TIMELINES);
    if (late_is_indexed(inst))
        for_each_bit (slot, pass->marked, LATE_REGISTERS / 64)
            require_slot(pass, wait, slot, TIMELINES);
    if ((info->format == FMT_DS || info->format == FMT_FLAT) &&
        info->flags & (ISA_LOADS | ISA_STORES))
        require_slot(pass, wait, SLOT_LDS, TIMELINES);
    if (is_vector && info->flags & ISA_STORES && info->format != FMT_SCRATCH &&
        !(code->kind == CODE_PLAIN && code->mem && code->mem->space == SPACE_PRIVATE))
        require_slot(pass, wait, SLOT_SCALAR_SOURCE, TIMELINES);
    if (code->kind == CODE_RETURN && inst->op == S_SETPC_B64)
        require_all(pass, wait, false);
    if (inst->op == S_BARRIER && !target_has(pass->target, FEATURE_BACK_OFF_BARRIER) &&
        !target_has(pass->target, FEATURE_WAITS_AT_BARRIER))
        require_all(pass, wait, true);
}

static void retire(Pass *pass, Wait wait) {
    for (unsigned time = 0; time < TIMELINES; time++) {
        unsigned count = wait.counts[counter_of[time]];
        if (count != NO_WAIT && (!count || time < FIRST_UNORDERED) &&
            pass->issued[time] - pass->done[time] > count)
            pass->done[time] = pass->issued[time] - count;
    }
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
    const uint8_t *counts = pass->open.counts;
    if (!pass->is_open)
        return;
    pass->is_open = false;
    IsaWaits waits = {counts[COUNTER_VM], NO_WAIT, counts[COUNTER_LGKM]};
    if (waits.vm != NO_WAIT || waits.lgkm != NO_WAIT)
        insert(pass, (Insertion){pass->open_at, S_WAITCNT, 0, isa_pack_waits(pass->target, waits)});
    if (counts[COUNTER_STORE] != NO_WAIT)
        insert(pass, (Insertion){pass->open_at, S_WAITCNT_VSCNT, REG_NULL, counts[COUNTER_STORE]});
}

/* Joining an earlier wait costs at most the few instructions between the two. */
static void add_wait(Pass *pass, uint32_t before, Wait wait) {
    if (is_empty(wait))
        return;
    if (pass->is_open && before - pass->open_at > MERGE_REACH)
        close_wait(pass);
    if (!pass->is_open) {
        pass->open = no_wait;
        pass->open_at = before;
        pass->is_open = true;
    }
    for (unsigned counter = 0; counter < COUNTERS; counter++)
        tighten(&pass->open, counter, wait.counts[counter]);
    retire(pass, wait);
}

static Wait wait_of(const Pass *pass, const IsaInst *inst) {
    Wait wait = no_wait;
    if (inst->op == S_WAITCNT_VSCNT) {
        tighten(&wait, COUNTER_STORE, (uint32_t)inst->mods.offset);
        return wait;
    }
    IsaWaits waits = isa_unpack_waits(pass->target, inst->mods.offset);
    if (waits.vm != pass->limits.vm)
        wait.counts[COUNTER_VM] = waits.vm;
    if (waits.lgkm != pass->limits.lgkm)
        wait.counts[COUNTER_LGKM] = waits.lgkm;
    return wait;
}

/* A soft wait that has `mem` is part of a release, which covers loads into LDS as well. */
static void visit_wait(Pass *pass, uint32_t index, const CodeInst *code) {
    Wait asked = wait_of(pass, &code->inst), needed = no_wait;
    if (!(code->flags & CODE_SOFT_WAIT)) {
        retire(pass, asked);
        return;
    }
    for (unsigned counter = 0; counter < COUNTERS; counter++)
        require_counter(pass, &needed, (Counter)counter, asked.counts[counter]);
    if (code->mem)
        require_slot(pass, &needed, SLOT_LDS, TIMELINES);
    add_wait(pass, index, needed);
    insert(pass, (Insertion){.before = index});
}

static void mark(Pass *pass, unsigned slot, Timeline time, uint32_t event) {
    pass->events[slot][time] = event;
    bitset_add(pass->marked, slot);
}

static void issue(Pass *pass, const IsaInst *inst, Timeline time) {
    pass->issued[time]++;
    if (inst->def_count)
        for_each_late_register(slot, inst->operands[0]) mark(pass, slot, time, pass->issued[time]);
}

/* The statement must wait for its own results, but a later fence must wait for its accesses. */
static void issue_assembly(Pass *pass, const Fragment *fragment) {
    bool accesses = !fragment;
    for (uint32_t i = 0; fragment && i < fragment->count; i++)
        accesses |= !!(isa_info(fragment->insts[i].op)->flags & (ISA_LOADS | ISA_STORES));
    pass->issued[TIME_ANY_VM] += accesses;
    pass->issued[TIME_ANY_LGKM] += accesses;
    pass->issued[TIME_STORE] += accesses && target_has(pass->target, FEATURE_STORE_COUNTER);
}

/* A function starts by waiting for everything but stores, and so does it end. */
static void cross_call(Pass *pass) {
    retire(pass, (Wait){{0, 0, NO_WAIT}});
    pass->issued[TIME_STORE] += target_has(pass->target, FEATURE_STORE_COUNTER);
}

static bool is_constant_memory(const MemAccess *mem) {
    return mem && (mem->flags & MEM_INVARIANT || mem->space == SPACE_CONSTANT ||
                   mem->space == SPACE_CONSTANT32);
}

static void issue_events(Pass *pass, const CodeInst *code) {
    const IsaInst *inst = &code->inst;
    const IsaInfo *info = isa_info(inst->op);
    if (code->kind == CODE_ASM) {
        issue_assembly(pass, code->assembly->fragment);
    } else if (code->kind == CODE_CALL) {
        cross_call(pass);
    } else if (info->format == FMT_SMEM || inst->op == S_SENDMSG_RTN_B32 ||
               inst->op == S_SENDMSG_RTN_B64) {
        issue(pass, inst, TIME_ANY_LGKM);
        if (info->flags & ISA_LOADS &&
            !is_constant_memory(code->kind == CODE_PLAIN ? code->mem : NULL))
            mark(pass, SLOT_SCALAR_SOURCE, TIME_ANY_LGKM, pass->issued[TIME_ANY_LGKM]);
    } else if (info->format == FMT_DS) {
        issue(pass, inst, TIME_LDS);
    } else if (late_is_vector_memory(info) && (inst->operand_count || inst->op == BUFFER_WBL2)) {
        Timeline time = vector_timeline(pass, inst);
        issue(pass, inst, time);
        if (info->format == FMT_FLAT)
            issue(pass, inst, TIME_ANY_LGKM);
        if (late_loads_into_lds(inst))
            mark(pass, SLOT_LDS, time, pass->issued[time]);
    }
}

static void insert_full_wait(Pass *pass, uint32_t before) {
    insert(pass, (Insertion){before, S_WAITCNT, 0, isa_pack_waits(pass->target, (IsaWaits){0})});
    retire(pass, (Wait){{0, 0, NO_WAIT}});
}

static void visit(Pass *pass, const CodeVec *block, uint32_t index) {
    const CodeInst *code = &block->at[index];
    const IsaInst *inst = &code->inst;
    const IsaInfo *info = isa_info(inst->op);
    if (inst->op == S_WAITCNT || inst->op == S_WAITCNT_VSCNT) {
        visit_wait(pass, index, code);
        return;
    }
    if (!(code->flags & CODE_GLUED)) {
        Wait wait = no_wait;
        require(pass, &wait, code);
        for (uint32_t i = index + 1; i < block->count && block->at[i].flags & CODE_GLUED; i++)
            require(pass, &wait, &block->at[i]);
        add_wait(pass, index, wait);
    }
    bool is_alu = info->format <= FMT_VOP3P && info->format != FMT_SMEM && code->kind != CODE_ASM;
    if (is_alu && !(info->flags & (ISA_SIDE_EFFECT | ISA_MATRIX)))
        return;
    close_wait(pass);
    issue_events(pass, code);
    /* GDS reads its data late, under the export counter; that is too rare to track. */
    if (inst->mods.flags & INST_GDS || info->traits & TRAIT_GDS)
        insert_full_wait(pass, index + 1);
    if (info->flags & (ISA_LOADS | ISA_STORES) &&
        target_has(pass->target, FEATURE_PRECISE_MEMORY)) {
        Wait wait = no_wait;
        require_all(pass, &wait, true);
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
                for_each_late_register(slot, inst->operands[j])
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
        Wait wait = no_wait;
        for_each_bit (slot, pass->marked, LATE_REGISTERS / 64)
            if (bitset_has(loop_inputs(pass, next), slot))
                require_slot(pass, &wait, slot, TIMELINES);
        add_wait(pass, before, wait);
    }
}

/* Starts each timeline anew above all earlier events, so that no slot needs clearing. */
static void enter(Pass *pass, const BlockState *state) {
    memset(pass->marked, 0, sizeof pass->marked);
    for (unsigned time = 0; time < TIMELINES; time++) {
        pass->done[time] = pass->issued[time];
        pass->issued[time] += state->outstanding[time];
    }
    for (uint32_t i = 0; i < state->pending.count; i++) {
        Pending pending = state->pending.at[i];
        mark(pass, pending.slot, (Timeline)pending.timeline,
             pass->issued[pending.timeline] - pending.age);
    }
}

static unsigned key_of(Pending pending) {
    return pending.slot * (unsigned)TIMELINES + pending.timeline;
}

static uint32_t list_pending(const Pass *pass, Pending *list) {
    uint32_t count = 0;
    for_each_bit (slot, pass->marked, SLOT_WORDS) {
        for (unsigned time = 0; time < TIMELINES; time++) {
            uint32_t event = pass->events[slot][time];
            uint32_t age = time < FIRST_UNORDERED ? MIN(pass->issued[time] - event, OLDEST) : 0;
            if (event > pass->done[time])
                list[count++] = (Pending){(uint16_t)slot, (uint8_t)time, (uint8_t)age};
        }
    }
    return count;
}

/* Only the registers' ages matter beyond "something is outstanding", which keeps loops from
 * counting up to the limit one sweep at a time. */
static void merge(Pass *pass, BlockState *state, const Pending *list, uint32_t count) {
    Pending merged[SLOTS * TIMELINES];
    uint32_t length = 0, old = 0, added = 0;
    bool changed = !state->is_reached;
    while (old < state->pending.count || added < count) {
        unsigned old_key = old < state->pending.count ? key_of(state->pending.at[old]) : UINT32_MAX;
        unsigned added_key = added < count ? key_of(list[added]) : UINT32_MAX;
        bool is_new = added_key < old_key ||
                      (added_key == old_key && list[added].age < state->pending.at[old].age);
        Pending pending = is_new ? list[added] : state->pending.at[old];
        uint8_t *outstanding = &state->outstanding[pending.timeline];
        *outstanding = (uint8_t)MAX(*outstanding, pending.age + 1);
        merged[length++] = pending;
        changed |= is_new;
        old += old_key <= added_key;
        added += added_key <= old_key;
    }
    for (unsigned time = 0; time < TIMELINES; time++) {
        if (pass->issued[time] > pass->done[time] && !state->outstanding[time]) {
            state->outstanding[time] = 1;
            changed = true;
        }
    }
    if (changed && length) {
        state->pending.count = 0;
        vec_reserve(pass->function->scratch, &state->pending, length);
        memcpy(state->pending.at, merged, length * sizeof(Pending));
        state->pending.count = length;
    }
    state->is_reached = true;
    state->is_stale |= changed;
}

static void visit_block(Pass *pass, const MBlock *block) {
    BlockState *state = &pass->blocks[block->index];
    const CodeVec *code = &block->code;
    state->is_stale = false;
    state->insertions.count = 0;
    pass->insertions = &state->insertions;
    enter(pass, state);
    if (!block->index && !pass->function->is_entry) {
        insert_full_wait(pass, 0);
        cross_call(pass);
    }
    uint32_t end = code->count;
    while (end && code->at[end - 1].kind == CODE_BRANCH)
        end--;
    for (uint32_t i = 0; i < end; i++)
        visit(pass, code, i);
    wait_before_loops(pass, block, end);
    for (uint32_t i = end; i < code->count; i++)
        visit(pass, code, i);
    close_wait(pass);

    Pending list[SLOTS * TIMELINES];
    uint32_t count = list_pending(pass, list);
    for (uint32_t i = 0; i < block->wave_succs.count; i++)
        merge(pass, &pass->blocks[block->wave_succs.at[i]->index], list, count);
}

void insert_waits(MFunction *function) {
    const MBlockVec *blocks = &function->blocks;
    Pass *pass = NEW(function->scratch, Pass);
    pass->function = function;
    pass->target = function->target;
    pass->limits = isa_unpack_waits(function->target, -1);
    pass->blocks = NEW_ARRAY(function->scratch, BlockState, blocks->count);
    for (uint32_t b = 0; b < blocks->count; b++)
        pass->blocks[b].is_stale = true;
    for (bool again = true; again;) {
        again = false;
        for (uint32_t b = 0; b < blocks->count; b++) {
            if (pass->blocks[b].is_stale) {
                pass->blocks[b].is_reached = again = true;
                visit_block(pass, blocks->at[b]);
            }
        }
    }
    for (uint32_t b = 0; b < blocks->count; b++)
        late_apply(function, blocks->at[b], &pass->blocks[b].insertions);
}
