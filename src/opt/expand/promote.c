/* Allocas that are only loaded and stored become SSA values.
 *
 * One that is always accessed whole, as one type, is a variable of that type. One that is accessed
 * at constant offsets is a variable for each field, or for each dword where the accesses disagree
 * on the fields. One with a computed offset is a vector of dwords; those compete for a share of the
 * registers, the most used first. Phis go at the iterated dominance frontiers of the stores, but
 * not where no load can follow, and one walk down the dominator tree rewrites the accesses. Where
 * the phis would be out of all proportion to the function, the allocas stay.
 */
#include <stdlib.h>

#include "ir/cfg.h"
#include "opt/expand/expand.h"

enum { MAX_SPLIT_DWORDS = 256, MAX_VECTOR_DWORDS = 32, REGISTER_SHARE = 4, CALLEE_VGPRS = 32 };

enum { LEAST_STEPS = 1 << 21, STEPS_PER_VALUE = 16 };

typedef enum Layout { IN_MEMORY, AS_WHOLE, AS_FIELDS, AS_DWORDS, AS_VECTOR } Layout;

/* What a byte of an alloca belongs to. */
typedef struct Field {
    const Type *type; /* NULL if no access touches it */
    uint32_t start, variable;
} Field;

typedef struct Slot {
    Inst *alloca;
    uint32_t dwords;
    uint32_t unknown_uses; /* of it and of the pointers into it */
    uint32_t accesses;
    uint32_t first_variable;
    const Type *whole_type; /* of every access so far */
    bool is_partial, is_indexed, is_irregular, has_overlaps;
    Field *fields; /* by byte */
    uint32_t variable_count;
    Layout layout;
} Slot;

typedef struct Pointer {
    Slot *slot;
    uint32_t offset;
    bool is_indexed;
} Pointer;

typedef struct Variable {
    const Type *type;
    Inst *value; /* where the walk is */
    BlockVec stores;
    bool is_accessed;
    uint32_t loads_end;  /* the index after the last block that reads it */
    const Block *origin; /* where it is written whole before all else, if there is such a block */
} Variable;

typedef struct Assignment {
    Variable *variable;
    Inst *value;
    const Block *block;
} Assignment;
typedef VEC(Assignment) AssignmentVec;

/* An edge into a block with new phis. */
typedef struct Edge {
    const Block *to;
    uint32_t pred;
} Edge;
typedef VEC(Edge) EdgeVec;

typedef struct Promotion {
    Function *function;
    VEC(Slot *) slots;
    Pointer *pointers; /* by value */
    InstVec accesses;
    VEC(Variable) variables;
    AssignmentVec *phis; /* by block */
    EdgeVec *edges;      /* by the block that they leave */
    int64_t allowance;   /* of steps in finding the phis */
    AssignmentVec undo;
} Promotion;

/* ---- Which allocas ---- */

static const Type *accessed_type(const Inst *access) {
    return access->op == OP_STORE ? ir_arg(access, 1)->type : access->type;
}

static bool is_marker(const Inst *inst) {
    return inst->op == OP_LIFETIME_START || inst->op == OP_LIFETIME_END;
}

static void note_access(Promotion *promotion, Inst *access, const Pointer *pointer) {
    Slot *slot = pointer->slot;
    if (!is_marker(access) && !mem_is_simple(access->mem))
        return;
    slot->unknown_uses--;
    vec_push(promotion->function->scratch, &promotion->accesses, access);
    if (is_marker(access))
        return;
    const Type *type = accessed_type(access);
    uint64_t size = type_store_size(type);
    slot->accesses++;
    slot->is_partial |=
        pointer->is_indexed || pointer->offset || (slot->whole_type && slot->whole_type != type);
    slot->whole_type = type;
    slot->is_indexed |= pointer->is_indexed;
    slot->is_irregular |= !type->bits || type->bits > MAX_VECTOR_DWORDS * 32;
    if (pointer->is_indexed)
        slot->is_irregular |=
            access->mem->align < MIN(size, 4) || size > slot->dwords * UINT64_C(4);
    else
        slot->is_irregular |= pointer->offset + size > slot->dwords * UINT64_C(4);
}

static void survey(Promotion *promotion, Inst *inst) {
    Function *function = promotion->function;
    if (inst->op == OP_ALLOCA && !inst->block->index && ir_arg(inst, 0)->op == OP_CONST) {
        Slot *slot = NEW(function->scratch, Slot);
        *slot =
            (Slot){inst, (uint32_t)((ir_arg(inst, 0)->imm + 3) / 4), .unknown_uses = inst->uses};
        vec_push(function->scratch, &promotion->slots, slot);
        promotion->pointers[inst->id].slot = slot;
        return;
    }
    bool is_access = inst->op == OP_LOAD || inst->op == OP_STORE || is_marker(inst);
    if (!is_access && (inst->op != OP_PTRADD || inst->type->kind != KIND_POINTER))
        return;
    Pointer pointer = promotion->pointers[ir_arg(inst, 0)->id];
    if (!pointer.slot)
        return;
    if (is_access) {
        note_access(promotion, inst, &pointer);
        return;
    }
    const Inst *offset = ir_arg(inst, 1);
    pointer.is_indexed |= offset->op != OP_CONST;
    pointer.offset += offset->op == OP_CONST ? (uint32_t)offset->imm : 0;
    pointer.slot->unknown_uses += inst->uses - 1;
    promotion->pointers[inst->id] = pointer;
}

static uint32_t register_budget(const Function *function) {
    enum { VLIW_DWORDS = 8 }; /* more are better indexed in place */
    if (target_has(function->target, FEATURE_VLIW))
        return VLIW_DWORDS;
    if (!function_is_kernel(function))
        return CALLEE_VGPRS;
    const Target *target = function->target;
    uint32_t waves = target_waves_for_workgroup(target, function->max_workgroup_size);
    uint32_t asked[2] = {0};
    attribute_numbers(function, "amdgpu-waves-per-eu", asked, 2);
    waves = MIN(MAX(waves, asked[0]), target->processor->max_waves);
    return MAX(target_vgprs_for_waves(target, MAX(waves, 1)) / REGISTER_SHARE,
               MAX_VECTOR_DWORDS / 2);
}

static int most_used_first(const void *a, const void *b) {
    const Slot *first = *(const Slot *const *)a;
    const Slot *second = *(const Slot *const *)b;
    if (first->accesses != second->accesses)
        return first->accesses < second->accesses ? 1 : -1;
    return first->alloca->id > second->alloca->id ? 1 : -1;
}

static void add_variables(Promotion *promotion, Slot *slot, Layout layout, const Type *type,
                          uint32_t count) {
    Function *function = promotion->function;
    slot->layout = layout;
    slot->first_variable = promotion->variables.count - slot->variable_count;
    slot->variable_count += count;
    while (count--)
        vec_push(function->scratch, &promotion->variables,
                 (Variable){.type = type, .value = ir_undef(function, type)});
}

static const Pointer *pointer_of(const Promotion *promotion, const Inst *access) {
    return &promotion->pointers[ir_arg(access, 0)->id];
}

static void note_field(Promotion *promotion, const Inst *access) {
    const Pointer *pointer = pointer_of(promotion, access);
    Slot *slot = pointer->slot;
    if (is_marker(access) || !slot->is_partial || slot->is_indexed || slot->is_irregular ||
        slot->has_overlaps || slot->unknown_uses || slot->dwords > MAX_SPLIT_DWORDS)
        return;
    if (!slot->fields)
        slot->fields = NEW_ARRAY(promotion->function->scratch, Field, slot->dwords * 4);
    const Type *type = accessed_type(access);
    Field *field = &slot->fields[pointer->offset];
    if (field->type == type && field->start == pointer->offset)
        return;
    for (uint64_t i = 0; i < type_store_size(type); i++) {
        slot->has_overlaps |= field[i].type != NULL;
        field[i] = (Field){type, pointer->offset, 0};
    }
}

static void add_fields(Promotion *promotion, Slot *slot) {
    for (uint32_t i = 0; i < slot->dwords * 4; i++) {
        slot->fields[i].variable = promotion->variables.count;
        if (slot->fields[i].type && slot->fields[i].start == i)
            add_variables(promotion, slot, AS_FIELDS, slot->fields[i].type, 1);
    }
}

static void choose_layouts(Promotion *promotion, bool takes_indexed) {
    Function *function = promotion->function;
    uint32_t budget = takes_indexed ? register_budget(function) : 0;
    for (uint32_t i = 0; i < promotion->accesses.count; i++)
        note_field(promotion, promotion->accesses.at[i]);
    qsort(promotion->slots.at, promotion->slots.count, sizeof(Slot *), most_used_first);
    for (uint32_t i = 0; i < promotion->slots.count; i++) {
        Slot *slot = promotion->slots.at[i];
        if (slot->unknown_uses || (slot->accesses && slot->dwords > MAX_SPLIT_DWORDS))
            continue;
        if (!slot->is_partial) {
            add_variables(promotion, slot, AS_WHOLE, slot->accesses ? slot->whole_type : &type_i32,
                          1);
        } else if (slot->is_irregular) {
            continue;
        } else if (!slot->is_indexed && !slot->has_overlaps) {
            add_fields(promotion, slot);
        } else if (!slot->is_indexed) {
            add_variables(promotion, slot, AS_DWORDS, &type_i32, slot->dwords);
        } else if (takes_indexed && slot->dwords <= MIN(budget, MAX_VECTOR_DWORDS)) {
            budget -= slot->dwords;
            add_variables(promotion, slot, AS_VECTOR,
                          type_vector(&function->module->types, &type_i32, slot->dwords), 1);
        }
    }
}

/* ---- Phis ---- */

typedef struct Span {
    uint32_t first, count;
} Span;

static Span dwords_touched(const Pointer *pointer, const Inst *access) {
    uint32_t lead = pointer->is_indexed ? 0 : pointer->offset % 4;
    return (Span){pointer->offset / 4,
                  (lead + (uint32_t)type_store_size(accessed_type(access)) + 3) / 4};
}

static Span variables_touched(const Pointer *pointer, const Inst *access) {
    const Slot *slot = pointer->slot;
    if (is_marker(access) || (slot->layout != AS_DWORDS && slot->layout != AS_FIELDS))
        return (Span){slot->first_variable, slot->variable_count};
    if (slot->layout == AS_FIELDS)
        return (Span){slot->fields[pointer->offset].variable, 1};
    Span span = dwords_touched(pointer, access);
    return (Span){slot->first_variable + span.first, span.count};
}

/* The accesses come in block order, so one that dominates all others is the first. */
static void note_use(Promotion *promotion, const Inst *access) {
    const Pointer *pointer = pointer_of(promotion, access);
    Span span = variables_touched(pointer, access);
    Layout layout = pointer->slot->layout;
    bool reads = access->op == OP_LOAD ||
                 (access->op == OP_STORE &&
                  (layout == AS_VECTOR ||
                   (layout == AS_DWORDS &&
                    (pointer->offset % 4 || type_store_size(accessed_type(access)) % 4))));
    for (uint32_t i = 0; i < span.count; i++) {
        Variable *variable = &promotion->variables.at[span.first + i];
        if (!variable->is_accessed && !reads)
            variable->origin = access->block;
        else if (variable->origin && !block_dominates(variable->origin, access->block))
            variable->origin = NULL;
        variable->is_accessed = true;
        variable->loads_end = reads ? access->block->index + 1 : variable->loads_end;
        if (access->op != OP_LOAD &&
            (!variable->stores.count || vec_last(&variable->stores) != access->block))
            vec_push(promotion->function->scratch, &variable->stores, access->block);
    }
}

static BlockVec *find_frontiers(Promotion *promotion) {
    Function *function = promotion->function;
    BlockVec *frontiers = NEW_ARRAY(function->scratch, BlockVec, function->blocks.count);
    for_each_block (block, function) {
        for (uint32_t i = 0; i < block->preds.count && promotion->allowance > 0; i++) {
            for (Block *at = block->preds.at[i]; at != block->dominator; at = at->dominator) {
                BlockVec *frontier = &frontiers[at->index];
                if (frontier->count && vec_last(frontier) == block)
                    break;
                vec_push(function->scratch, frontier, block);
                promotion->allowance--;
            }
        }
    }
    return frontiers;
}

/* For each block, an index that no block which control can reach from it is below. */
static uint32_t *find_earliest_reached(const Function *function) {
    uint32_t count = function->blocks.count;
    uint32_t *earliest = NEW_RAW(function->scratch, uint32_t, count);
    for (uint32_t b = count, lowest = count; b--;) {
        const BlockVec *succs = &function->blocks.at[b]->succs;
        for (uint32_t i = 0; i < succs->count; i++)
            lowest = MIN(lowest, succs->at[i]->index);
        earliest[b] = MIN(lowest, b);
    }
    for (uint32_t b = 0; b < count; b++)
        earliest[b] = earliest[earliest[b]];
    return earliest;
}

static bool may_be_live(const Variable *variable, const Block *join, const uint32_t *earliest) {
    return earliest[join->index] < variable->loads_end &&
           (!variable->origin ||
            (variable->origin != join && block_dominates(variable->origin, join)));
}

/* Lists them, without their instructions. False if there are too many. */
static bool plan_phis(Promotion *promotion) {
    Function *function = promotion->function;
    for (uint32_t i = 0; i < promotion->accesses.count; i++)
        note_use(promotion, promotion->accesses.at[i]);
    BlockVec *frontiers = find_frontiers(promotion);
    const uint32_t *earliest = find_earliest_reached(function);
    promotion->phis = NEW_ARRAY(function->scratch, AssignmentVec, function->blocks.count);
    uint32_t *visitor = NEW_ARRAY(function->scratch, uint32_t, function->blocks.count);
    for (uint32_t i = 0; i < promotion->variables.count && promotion->allowance > 0; i++) {
        Variable *variable = &promotion->variables.at[i];
        while (variable->stores.count && variable->loads_end) {
            uint32_t index = vec_pop(&variable->stores)->index;
            for (uint32_t at = 0; visitor[index] != i + 1 && at < frontiers[index].count; at++) {
                Block *join = frontiers[index].at[at];
                AssignmentVec *phis = &promotion->phis[join->index];
                promotion->allowance--;
                if ((phis->count && vec_last(phis).variable == variable) ||
                    !may_be_live(variable, join, earliest))
                    continue;
                promotion->allowance -= join->preds.count;
                vec_push(function->scratch, phis, (Assignment){variable, NULL, join});
                vec_push(function->scratch, &variable->stores, join);
            }
            visitor[index] = i + 1;
        }
    }
    return promotion->allowance > 0;
}

static void place_phis(Promotion *promotion) {
    Function *function = promotion->function;
    promotion->edges = NEW_ARRAY(function->scratch, EdgeVec, function->blocks.count);
    for_each_block (block, function) {
        const AssignmentVec *phis = &promotion->phis[block->index];
        for (uint32_t i = 0; i < phis->count; i++)
            phis->at[i].value =
                build_phi(function, block, phis->at[i].variable->type, block->preds.count);
        for (uint32_t i = 0; phis->count && i < block->preds.count; i++)
            vec_push(function->scratch, &promotion->edges[block->preds.at[i]->index],
                     (Edge){block, i});
    }
}

/* ---- Rewriting ---- */

static void assign(Promotion *promotion, const Block *block, Variable *variable, Inst *value) {
    vec_push(promotion->function->scratch, &promotion->undo,
             (Assignment){variable, variable->value, block});
    variable->value = value;
}

/* The dwords that an access touches. */
typedef struct Window {
    Promotion *promotion;
    Builder builder;
    Variable *variables; /* the slot's */
    Span span;
    Inst *index; /* of the first dword, in a vector */
    Inst *shift; /* of the value within the dwords, or NULL for none */
} Window;

static Window open_window(Promotion *promotion, Inst *access, const Pointer *pointer) {
    Function *function = promotion->function;
    const Slot *slot = pointer->slot;
    Window window = {promotion,
                     builder_before(function, access),
                     &promotion->variables.at[slot->first_variable],
                     dwords_touched(pointer, access),
                     NULL,
                     NULL};
    if (!pointer->is_indexed) {
        window.index =
            slot->layout == AS_VECTOR ? ir_const(function, &type_i32, window.span.first) : NULL;
        window.shift =
            pointer->offset % 4 ? ir_const(function, &type_i32, pointer->offset % 4 * 8) : NULL;
        return window;
    }
    /* The alloca is about to become address 0. */
    Builder *builder = &window.builder;
    Inst *offset = build_unary(builder, OP_PTRTOINT, &type_i32, ir_arg(access, 0));
    window.index = build_binary_const(builder, OP_LSHR, offset, 2);
    if (access->mem->align < 4)
        window.shift =
            build_binary_const(builder, OP_SHL, build_binary_const(builder, OP_AND, offset, 3), 3);
    return window;
}

static Inst *index_in(Window *window, uint32_t dword) {
    Inst *index = window->index;
    if (index->op == OP_CONST)
        return ir_const(window->builder.function, &type_i32, index->imm + dword);
    return dword ? build_binary_const(&window->builder, OP_ADD, index, dword) : index;
}

static Inst *read_window(Window *window) {
    Builder *builder = &window->builder;
    Inst *dwords[MAX_VECTOR_DWORDS + 1];
    for (uint32_t i = 0; i < window->span.count; i++)
        dwords[i] =
            window->index
                ? expand_operation(builder, OP_EXTRACT_ELEMENT, &type_i32, 2,
                                   (Inst *[]){window->variables->value, index_in(window, i)})
                : window->variables[window->span.first + i].value;
    if (window->span.count == 1)
        return dwords[0];
    const Type *type =
        type_vector(&builder->function->module->types, &type_i32, window->span.count);
    return expand_to_bits(
        builder, expand_operation(builder, OP_AGGREGATE, type, window->span.count, dwords));
}

static void write_window(Window *window, Inst *bits) {
    Builder *builder = &window->builder;
    Function *function = builder->function;
    uint32_t count = window->span.count;
    if (count > 1)
        bits = expand_from_bits(builder, type_vector(&function->module->types, &type_i32, count),
                                bits);
    for (uint32_t i = 0; i < count; i++) {
        Inst *dword = count == 1
                          ? bits
                          : expand_operation(builder, OP_EXTRACT_ELEMENT, &type_i32, 2,
                                             (Inst *[]){bits, ir_const(function, &type_i32, i)});
        Variable *variable = &window->variables[window->index ? 0 : window->span.first + i];
        if (window->index)
            dword = build_ternary(builder, OP_INSERT_ELEMENT, variable->value, dword,
                                  index_in(window, i));
        assign(window->promotion, builder->block, variable, dword);
    }
}

static Inst *shift_in(Window *window, Op op, Inst *bits) {
    if (!window->shift)
        return bits;
    return build_binary(&window->builder, op, bits,
                        expand_resize(&window->builder, bits->type, window->shift));
}

static Inst *load_from(Window window, const Type *type) {
    Inst *bits = shift_in(&window, OP_LSHR, read_window(&window));
    const Type *integer = type_int(&window.builder.function->module->types, type->bits);
    return expand_from_bits(&window.builder, type, expand_resize(&window.builder, integer, bits));
}

static void store_to(Window window, Inst *value) {
    Builder *builder = &window.builder;
    const Type *type =
        type_int(&builder->function->module->types, window.span.count * UINT64_C(32));
    Inst *bits =
        shift_in(&window, OP_SHL, expand_resize(builder, type, expand_to_bits(builder, value)));
    uint32_t stored = (uint32_t)type_store_size(value->type) * 8;
    if (stored < type->bits) {
        uint64_t field[MAX_VECTOR_DWORDS / 2 + 1] = {0};
        for (uint32_t at = 0; at < stored; at += 64)
            field[at / 64] = low_bits(stored - at);
        Inst *mask = shift_in(&window, OP_SHL, ir_const_wide(builder->function, type, field));
        memset(field, 0xff, sizeof field);
        mask = build_binary(builder, OP_XOR, mask, ir_const_wide(builder->function, type, field));
        bits = build_binary(builder, OP_OR,
                            build_binary(builder, OP_AND, read_window(&window), mask), bits);
    }
    write_window(&window, bits);
}

static void rewrite(Promotion *promotion, Inst *access, const Pointer *pointer) {
    Span span = variables_touched(pointer, access);
    Variable *variables = &promotion->variables.at[span.first];
    bool is_whole = pointer->slot->layout == AS_WHOLE || pointer->slot->layout == AS_FIELDS;
    if (access->op == OP_LOAD) {
        ir_replace(access, is_whole
                               ? variables->value
                               : load_from(open_window(promotion, access, pointer), access->type));
        return;
    }
    if (is_marker(access))
        for (uint32_t i = 0; i < span.count; i++)
            assign(promotion, access->block, &variables[i],
                   ir_undef(promotion->function, variables[i].type));
    else if (is_whole)
        assign(promotion, access->block, variables, ir_arg(access, 1));
    else
        store_to(open_window(promotion, access, pointer), ir_arg(access, 1));
    ir_remove(access);
}

static void rewrite_block(Promotion *promotion, Block *block) {
    while (promotion->undo.count && !block_dominates(vec_last(&promotion->undo).block, block)) {
        Assignment earlier = vec_pop(&promotion->undo);
        earlier.variable->value = earlier.value;
    }
    const AssignmentVec *phis = &promotion->phis[block->index];
    for (uint32_t i = 0; i < phis->count; i++)
        assign(promotion, block, phis->at[i].variable, phis->at[i].value);
    for_each_inst (inst, block) {
        if (!inst->mark)
            continue;
        inst->mark = 0;
        rewrite(promotion, inst, pointer_of(promotion, inst));
    }
    const EdgeVec *edges = &promotion->edges[block->index];
    for (uint32_t i = 0; i < edges->count; i++) {
        phis = &promotion->phis[edges->at[i].to->index];
        for (uint32_t at = 0; at < phis->count; at++)
            ir_set_arg(phis->at[at].value, edges->at[i].pred, phis->at[at].variable->value);
    }
}

bool expand_promote_allocas(Function *function, bool takes_indexed) {
    Promotion promotion = {.function = function,
                           .pointers = NEW_ARRAY(function->scratch, Pointer, function->value_count),
                           .allowance =
                               LEAST_STEPS + (int64_t)function->value_count * STEPS_PER_VALUE};
    for_each_block (block, function)
        for_each_inst (inst, block)
            survey(&promotion, inst);
    if (promotion.slots.count)
        choose_layouts(&promotion, takes_indexed);
    if (!promotion.variables.count || !plan_phis(&promotion))
        return false;
    place_phis(&promotion);
    for (uint32_t i = 0; i < promotion.accesses.count; i++) {
        Inst *access = promotion.accesses.at[i];
        access->mark = pointer_of(&promotion, access)->slot->layout != IN_MEMORY;
    }
    Block **preorder = NEW_RAW(function->scratch, Block *, function->blocks.count);
    for_each_block (block, function)
        preorder[block->tree_begin] = block;
    for (uint32_t i = 0; i < function->blocks.count; i++)
        rewrite_block(&promotion, preorder[i]);
    for (uint32_t i = 0; i < promotion.slots.count; i++) {
        Inst *alloca = promotion.slots.at[i]->alloca;
        if (promotion.slots.at[i]->layout != IN_MEMORY)
            ir_replace(alloca, ir_const(function, alloca->type, 0));
    }
    ir_remove_dead(function);
    return true;
}
