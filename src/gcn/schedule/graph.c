/* Builds a block's dependence graph in linear time: edges for values, and for memory with a capped
 * look-back, beyond which a store orders everything. */
#include "gcn/schedule/graph.h"

enum { MOST_OPEN_STORES = 16, MOST_OPEN_LOADS = 48 };

typedef enum Role {
    ROLE_FREE,
    ROLE_READS,
    ROLE_WRITES,
    ROLE_ORDERED, /* among all accesses */
    ROLE_BORDER   /* nothing passes it */
} Role;

typedef struct Access {
    uint32_t node;
    const MInst *inst;
} Access;
typedef VEC(Access) AccessVec;

struct GraphBuilder {
    MFunction *function;
    Arena *arena;
    uint32_t *numbers; /* by the function's unit: `first_number` plus its index in this block */
    uint32_t first_number;
    uint32_t *replaces; /* by temporary: the loop's phi that takes it over the back edge, or 0 */
    VEC(Node) nodes;
    U32Vec preds, marks, starts;
    VEC(Use) uses;
    VEC(Unit) units;
    AccessVec loads, stores;
    uint32_t ordered, border, m0_writer; /* the last such node, plus 1 */
    uint16_t classes;
};

GraphBuilder *schedule_graph_builder(MFunction *function) {
    GraphBuilder *builder = NEW(function->scratch, GraphBuilder);
    builder->function = function;
    builder->arena = function->scratch;
    builder->numbers = NEW_ARRAY(builder->arena, uint32_t, function->liveness->unit_count);
    builder->first_number = 1;
    builder->replaces = NEW_ARRAY(builder->arena, uint32_t, function->temps.count);
    for (uint32_t i = 0; i < function->loops.count; i++)
        for (MInst **phi = function->loops.at[i]->header->insts.at; (*phi)->op == M_PHI; phi++)
            if ((*phi)->operands[2].kind == OPERAND_TEMP)
                builder->replaces[(*phi)->operands[2].value] = (*phi)->operands[0].value;
    return builder;
}

/* The row's flags, with what the operands add to them. */
static uint32_t flags_of(const MInst *inst) {
    uint32_t flags =
        mir_op_flags(inst->op) | (inst->mods.flags & (INST_LDS | INST_GDS) ? ISA_READS_M0 : 0);
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        unsigned reg = inst->operands[i].reg;
        if (inst->operands[i].kind != OPERAND_REG || reg == REG_NULL)
            continue;
        if (i < inst->def_count)
            flags |= reg == REG_M0 ? ISA_WRITES_M0 : ISA_WRITES_EXEC;
        else if (reg == REG_M0 || reg == REG_SCC)
            flags |= reg == REG_M0 ? ISA_READS_M0 : ISA_READS_SCC;
    }
    return flags;
}

/* Fills `starts` with each node's first instruction, and `flags` for each instruction. */
static void find_nodes(GraphBuilder *builder, const MInstVec *insts, uint32_t *flags) {
    uint32_t first = 0;
    while (insts->at[first]->op == M_PHI || insts->at[first]->op == M_ENTRY)
        first++;
    U32Vec *starts = &builder->starts;
    vec_reserve(builder->arena, starts, insts->count + 1);
    starts->count = 0;
    uint32_t scc_writer = first;
    uint32_t m0_writer = first;
    for (uint32_t i = first; i < insts->count; i++) {
        flags[i] = flags_of(insts->at[i]);
        uint32_t joins = (insts->at[i]->flags & MINST_GLUED) && i > first ? i - 1 : i;
        joins = flags[i] & ISA_READS_SCC ? MIN(joins, scc_writer) : joins;
        joins = flags[i] & ISA_READS_M0 ? MIN(joins, m0_writer) : joins;
        starts->at[starts->count++] = i;
        while (vec_last(starts) > joins)
            starts->count--;
        scc_writer = flags[i] & ISA_WRITES_SCC ? i : scc_writer;
        m0_writer = flags[i] & ISA_WRITES_M0 ? i : m0_writer;
    }
    starts->at[starts->count] = insts->count;
}

/* `pred` is a node plus 1, or 0. */
static void depend(GraphBuilder *builder, uint32_t node, uint32_t pred) {
    if (!pred || builder->marks.at[pred - 1] == node)
        return;
    builder->marks.at[pred - 1] = node;
    builder->nodes.at[pred - 1].succ_count++;
    vec_push(builder->arena, &builder->preds, pred - 1);
}

static uint32_t unit_index(GraphBuilder *builder, uint32_t unit) {
    if (builder->numbers[unit] < builder->first_number) {
        builder->numbers[unit] = builder->first_number + builder->units.count;
        bool is_scalar = builder->function->liveness->unit_bank[unit] == BANK_SGPR;
        vec_push(builder->arena, &builder->units,
                 (Unit){.file = is_scalar ? DEMAND_SCALAR : DEMAND_VECTOR});
    }
    return builder->numbers[unit] - builder->first_number;
}

/* A result that is to take over a value's register stays behind that value's earlier users, or it
 * would need a copy. Only the first such result is held back, which keeps this linear. */
static void follow_users(GraphBuilder *builder, uint32_t node, uint32_t first_unit) {
    uint32_t number = builder->numbers[first_unit];
    Unit *unit =
        number >= builder->first_number ? &builder->units.at[number - builder->first_number] : NULL;
    if (!unit || unit->is_replaced)
        return;
    unit->is_replaced = true;
    for (uint32_t at = unit->last_use; at; at = builder->uses.at[at - 1].previous)
        depend(builder, node, builder->uses.at[at - 1].node + 1);
}

static void add_values(GraphBuilder *builder, uint32_t node, const MInst *inst) {
    const Liveness *liveness = builder->function->liveness;
    for (uint32_t i = inst->operand_count; i--;) {
        MOperand operand = inst->operands[i];
        if (operand.kind != OPERAND_TEMP)
            continue;
        uint32_t first = live_unit(liveness, operand);
        if (operand.flags & OPERAND_TIED)
            follow_users(builder, node, first);
        if (i < inst->def_count && builder->replaces[operand.value])
            follow_users(builder, node, liveness->first_unit[builder->replaces[operand.value]]);
        for (uint32_t dword = 0; dword < operand.dwords; dword++) {
            uint32_t index = unit_index(builder, first + dword);
            Unit *unit = &builder->units.at[index];
            if (i < inst->def_count)
                unit->def = node + 1;
            if (unit->def == node + 1 ||
                (unit->last_use && builder->uses.at[unit->last_use - 1].node == node))
                continue;
            depend(builder, node, unit->def);
            if (unit->def)
                builder->nodes.at[node].sources |= UINT32_C(1) << (unit->def - 1) % 32;
            vec_push(builder->arena, &builder->uses, (Use){index, node, unit->last_use});
            unit->last_use = builder->uses.count;
            unit->use_count++;
        }
    }
}

static unsigned address_operands(const MInst *inst) {
    const IsaInfo *info = mir_is_pseudo(inst->op) ? NULL : isa_info(inst->op);
    if (!info || (info->traits & TRAIT_NO_ADDRESS) || (inst->mods.flags & INST_LDS))
        return 0;
    switch (info->format) {
    case FMT_DS:
        return 1;
    case FMT_FLAT:
    case FMT_GLOBAL:
    case FMT_SCRATCH:
        return 2;
    case FMT_BUFFER:
        return inst->mem->space == SPACE_PRIVATE ? 3 : 0;
    default:
        return 0;
    }
}

/* The bytes from its address that an access touches, with the gap between those of a pair. */
static void find_extent(const MInst *inst, int64_t *begin, int64_t *end) {
    *begin = inst->mods.offset;
    *end = *begin + inst->mem->size;
    if (!(isa_info(inst->op)->traits & TRAIT_TWO_OFFSETS))
        return;
    int64_t first = inst->mods.offset & 0xff, second = inst->mods.offset >> 8 & 0xff;
    int64_t gap = (int64_t)inst->mem->pair_offsets[1] - inst->mem->pair_offsets[0];
    int64_t stride = first == second ? 0 : gap / (second - first);
    *begin = MIN(first, second) * stride;
    *end = stride ? MAX(first, second) * stride + inst->mem->size / 2 : INT64_MAX;
}

static bool may_overlap(const MInst *a, const MInst *b) {
    if (!mem_may_alias(a->mem, b->mem))
        return false;
    unsigned count = address_operands(a);
    if (!count || count != address_operands(b) ||
        isa_info(a->op)->format != isa_info(b->op)->format)
        return true;
    for (unsigned i = 0; i < count; i++) {
        MOperand x = a->operands[a->def_count + i];
        MOperand y = b->operands[b->def_count + i];
        if (x.kind != y.kind || x.value != y.value || x.offset != y.offset || x.reg != y.reg)
            return true;
    }
    int64_t begins[2], ends[2];
    find_extent(a, &begins[0], &ends[0]);
    find_extent(b, &begins[1], &ends[1]);
    return begins[0] < ends[1] && begins[1] < ends[0];
}

/* A NULL `inst` overlaps all. */
static void depend_on_accesses(GraphBuilder *builder, uint32_t node, const MInst *inst,
                               const AccessVec *accesses) {
    for (uint32_t i = 0; i < accesses->count; i++)
        if (!inst || may_overlap(inst, accesses->at[i].inst))
            depend(builder, node, accesses->at[i].node + 1);
}

static void add_order(GraphBuilder *builder, uint32_t node, Role role, const MInst *access) {
    depend(builder, node, builder->border);
    if (role == ROLE_FREE)
        return;
    if (role == ROLE_WRITES &&
        (builder->stores.count >= MOST_OPEN_STORES || builder->loads.count >= MOST_OPEN_LOADS))
        role = ROLE_ORDERED;
    depend(builder, node, builder->ordered);
    depend_on_accesses(builder, node, role < ROLE_ORDERED ? access : NULL, &builder->stores);
    if (role != ROLE_READS)
        depend_on_accesses(builder, node, role < ROLE_ORDERED ? access : NULL, &builder->loads);
    if (role < ROLE_ORDERED) {
        vec_push(builder->arena, role == ROLE_READS ? &builder->loads : &builder->stores,
                 (Access){node, access});
        return;
    }
    builder->loads.count = builder->stores.count = 0;
    builder->ordered = node + 1;
    if (role != ROLE_BORDER)
        return;
    for (uint32_t earlier = builder->border; earlier < node; earlier++)
        if (!builder->nodes.at[earlier].succ_count)
            depend(builder, node, earlier + 1);
    builder->border = node + 1;
}

static Role role_of(const MInst *inst, uint32_t flags) {
    if ((flags & ISA_WRITES_EXEC) || inst->op == M_CALL || inst->op == M_SCHED_BARRIER ||
        inst->op == S_SETPRIO)
        return ROLE_BORDER;
    if (inst->op == M_SCHED_GROUP || inst->op == M_SCHED_STRATEGY)
        return ROLE_FREE;
    if ((inst->flags & MINST_ORDERED) ||
        (flags & (ISA_SIDE_EFFECT | ISA_WRITES_MODE)) == ISA_SIDE_EFFECT)
        return ROLE_ORDERED;
    if (!(flags & (ISA_LOADS | ISA_STORES)))
        return ROLE_FREE;
    if (!inst->mem || !mem_is_simple(inst->mem) || (inst->mods.flags & INST_LDS))
        return ROLE_ORDERED;
    if (flags & ISA_STORES)
        return ROLE_WRITES;
    return inst->mem->flags & MEM_INVARIANT ? ROLE_FREE : ROLE_READS;
}

/* The instructions of a node run one after another. */
static void add_timing(Timing *node, Timing inst) {
    node->classes |= inst.classes;
    node->latency = (uint16_t)MAX(node->latency, node->slots + inst.latency);
    node->slots = (uint8_t)MIN(node->slots + inst.slots, UINT8_MAX);
    if (inst.pipe) {
        node->pipe = inst.pipe;
        node->busy = inst.busy;
    }
}

static void add_node(GraphBuilder *builder, const MInstVec *insts, const uint32_t *flags) {
    uint32_t index = builder->nodes.count++;
    Node *node = &builder->nodes.at[index];
    *node = (Node){.first_inst = builder->starts.at[index],
                   .first_pred = builder->preds.count,
                   .first_use = builder->uses.count};
    if (index == builder->starts.count)
        return;
    builder->marks.at[index] = index;
    Role role = ROLE_FREE;
    const MInst *access = NULL;
    uint32_t all = 0;
    unsigned mode_writes = 0;
    for (uint32_t i = node->first_inst; i < builder->starts.at[index + 1]; i++) {
        const MInst *inst = insts->at[i];
        add_values(builder, index, inst);
        Role own = role_of(inst, flags[i]);
        if (own != ROLE_FREE) {
            role = role == ROLE_FREE ? own : MAX(MAX(role, own), ROLE_ORDERED);
            access = inst;
        }
        add_timing(&node->timing, schedule_timing(builder->function, inst, flags[i]));
        mode_writes += (flags[i] & ISA_WRITES_MODE) != 0;
        if ((flags[i] & ISA_WRITES_MODE) && (inst->flags & MINST_ORDERED))
            role = ROLE_BORDER;
        all |= flags[i];
    }
    /* A glued sequence that changes the mode twice has put it back. */
    if (mode_writes % 2)
        role = ROLE_BORDER;
    if (all & (ISA_READS_M0 | ISA_WRITES_M0)) {
        depend(builder, index, builder->m0_writer);
        builder->m0_writer = index + 1;
    }
    if (index + 1 < builder->starts.count)
        add_order(builder, index, role, access);
    if (role == ROLE_BORDER || index + 1 == builder->starts.count)
        node->timing.classes |= IS_BORDER;
    builder->classes |= node->timing.classes;
    if (role >= ROLE_WRITES || (node->timing.classes & (IS_BORDER | IS_HINT)))
        node->kind = NODE_STAYS;
    else
        node->kind = all & ISA_LOADS ? NODE_LOAD : NODE_ALU;
}

static void note_live_out(const GraphBuilder *builder, Graph *graph, const LiveSet *out) {
    for_each_live (live, out) {
        uint32_t number = builder->numbers[*live];
        if (number < builder->first_number)
            continue;
        Unit *unit = &graph->units[number - builder->first_number];
        unit->use_count += !unit->lives_on;
        unit->lives_on = true;
    }
}

static void count_demands(GraphBuilder *builder, Graph *graph) {
    const LiveBlock *live = &builder->function->liveness->blocks[graph->block->index];
    note_live_out(builder, graph, live->out[0]);
    note_live_out(builder, graph, live->out[1]);
    graph->start.dwords[DEMAND_SCALAR] = (int32_t)live->exit.dwords[BANK_SGPR];
    graph->start.dwords[DEMAND_VECTOR] =
        (int32_t)(live->exit.dwords[BANK_VGPR] + live->exit.dwords[BANK_AGPR]);
    for (uint32_t i = 0; i < graph->unit_count; i++) {
        const Unit *unit = &graph->units[i];
        if (!unit->use_count)
            continue;
        graph->start.dwords[unit->file] += !unit->def - unit->lives_on;
        if (unit->def) {
            graph->nodes[unit->def - 1].defined.dwords[unit->file]++;
            graph->nodes[unit->def - 1].gain.dwords[unit->file]++;
        }
        if (unit->use_count == 1 && !unit->lives_on)
            graph->nodes[graph->uses[unit->last_use - 1].node].gain.dwords[unit->file]--;
    }
}

#define KEEP(builder, vec) arena_copy((builder)->arena, (vec).at, (vec).count * sizeof *(vec).at)

Graph schedule_graph(GraphBuilder *builder, MBlock *block) {
    builder->first_number += builder->units.count;
    builder->nodes.count = builder->preds.count = builder->uses.count = builder->units.count = 0;
    builder->loads.count = builder->stores.count = 0;
    builder->ordered = builder->border = builder->m0_writer = builder->classes = 0;
    uint32_t *flags = NEW_RAW(builder->arena, uint32_t, block->insts.count);
    find_nodes(builder, &block->insts, flags);
    uint32_t count = builder->starts.count;
    builder->nodes.at = NEW_RAW(builder->arena, Node, count + 1);
    vec_reserve(builder->arena, &builder->marks, count);
    for (uint32_t i = 0; i <= count; i++)
        add_node(builder, &block->insts, flags);
    Graph graph = {.block = block,
                   .count = count,
                   .nodes = builder->nodes.at,
                   .preds = KEEP(builder, builder->preds),
                   .uses = KEEP(builder, builder->uses),
                   .units = KEEP(builder, builder->units),
                   .unit_count = builder->units.count,
                   .order = flags,
                   .classes = builder->classes,
                   .pressure = NEW_RAW(builder->arena, Demand, count + 1)};
    count_demands(builder, &graph);
    for (uint32_t i = 0; i < count; i++)
        graph.order[i] = i;
    return graph;
}
