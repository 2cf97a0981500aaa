/* Which object each access touches, and which loads nothing can have written before them.
 *
 * Needs a shaped function, still with its parameters and allocas. A pointer's object follows it
 * through offsets, casts, selects and phis. The objects that may have been written then flow
 * forward as a bit mask, in one sweep: a loop's header gets all that the loop writes. If a write
 * may precede a barrier, a second sweep shows it after every barrier.
 */
#include "ir/cfg.h"
#include "opt/match.h"
#include "opt/passes.h"

enum {
    UNKNOWN_OBJECT,
    /* Global variables, and what parameters without `noalias` point to. */
    COMMON_OBJECT,
    DYNAMIC_LDS_OBJECT,
    FIRST_OBJECT,
    NO_OBJECT_YET = UINT16_MAX,
    MAX_SWEEPS = 8
};

typedef struct Origin {
    uint16_t object;
    bool is_constant;
} Origin;

typedef struct Analysis {
    Function *function;
    Origin *origins; /* by value */
    uint16_t next_object;
} Analysis;

static uint16_t new_object(Analysis *analysis) {
    return analysis->next_object < NO_OBJECT_YET ? analysis->next_object++ : UNKNOWN_OBJECT;
}

static Origin origin_of_param(Analysis *analysis, const Inst *param) {
    uint32_t flags = analysis->function->param_info[param->imm].flags;
    if (flags & ATTR_NO_ALIAS)
        return (Origin){new_object(analysis),
                        (flags & ATTR_NO_WRITE) && function_is_entry(analysis->function)};
    bool may_be_lds = param->type->space == SPACE_LOCAL || param->type->space == SPACE_REGION ||
                      param->type->space == SPACE_FLAT;
    return (Origin){may_be_lds ? UNKNOWN_OBJECT : COMMON_OBJECT, false};
}

static Origin origin_of_global(Analysis *analysis, const Global *global) {
    if (global->kind != GLOBAL_VARIABLE)
        return (Origin){UNKNOWN_OBJECT, false};
    if (global->space != SPACE_LOCAL)
        return (Origin){COMMON_OBJECT, global->is_constant};
    bool is_dynamic = global->is_declaration || !global->type->size;
    return (Origin){is_dynamic ? DYNAMIC_LDS_OBJECT : new_object(analysis), false};
}

/* Parameters and globals are numbered when first seen. */
static Origin origin_of(Analysis *analysis, const Inst *value) {
    Origin *origin = &analysis->origins[value->id];
    if (origin->object != NO_OBJECT_YET || value->block || value->op == OP_UNDEF)
        return *origin;
    if (value->op == OP_PARAM)
        return *origin = origin_of_param(analysis, value);
    if (value->op == OP_GLOBAL)
        return *origin = origin_of_global(analysis, value->global);
    return *origin = (Origin){UNKNOWN_OBJECT, false};
}

static Origin derive_origin(Analysis *analysis, const Inst *inst) {
    Origin origin = analysis->origins[inst->id];
    if (inst->op == OP_ALLOCA)
        return origin.object == NO_OBJECT_YET ? (Origin){new_object(analysis), false} : origin;
    if (inst->op == OP_PTRADD || inst->op == OP_ADDRSPACECAST || inst->op == OP_PTRMASK)
        return origin_of(analysis, ir_arg(inst, 0));
    if (inst->op != OP_PHI && inst->op != OP_SELECT)
        return (Origin){UNKNOWN_OBJECT, false};
    for (uint32_t i = inst->op == OP_SELECT; i < inst->arg_count; i++) {
        Origin other = origin_of(analysis, ir_arg(inst, i));
        if (origin.object == NO_OBJECT_YET)
            origin = other;
        else if (other.object != NO_OBJECT_YET)
            origin = (Origin){origin.object == other.object ? origin.object : UNKNOWN_OBJECT,
                              origin.is_constant && other.is_constant};
    }
    return origin;
}

/* Whether the origins have settled. */
static bool find_origins(Analysis *analysis, const InstVec *pointers) {
    for (unsigned sweep = 0; sweep < MAX_SWEEPS; sweep++) {
        bool changed = false;
        for (uint32_t i = 0; i < pointers->count; i++) {
            Origin *origin = &analysis->origins[pointers->at[i]->id];
            Origin derived = derive_origin(analysis, pointers->at[i]);
            changed |=
                derived.object != origin->object || derived.is_constant != origin->is_constant;
            *origin = derived;
        }
        if (!changed || !analysis->function->loops.count)
            return true;
    }
    return false;
}

static void describe_access(Analysis *analysis, const Inst *inst, bool settled) {
    MemAccess *mem = inst->mem;
    Origin origin = origin_of(analysis, ir_arg(inst, 0));
    if (!settled || origin.object == NO_OBJECT_YET)
        origin = (Origin){UNKNOWN_OBJECT, false};
    mem->object = origin.object;
    bool is_constant =
        origin.is_constant || mem->space == SPACE_CONSTANT || mem->space == SPACE_CONSTANT32;
    if (inst->op == OP_LOAD && mem_is_simple(mem) && is_constant)
        mem->flags |= MEM_INVARIANT;
}

static uint64_t objects_of(const MemAccess *mem) {
    return mem->object ? UINT64_C(1) << mem->object % 64 : UINT64_MAX;
}

/* The objects in global memory that an instruction may write, or that it may show to have been
 * written from beyond the workgroup. */
static uint64_t objects_written(const Inst *inst) {
    if (match_access(inst) || inst->op == OP_FENCE) {
        const MemAccess *mem = inst->mem;
        bool acquires = mem->ordering >= ORDER_ACQUIRE && mem->ordering != ORDER_RELEASE;
        bool is_global =
            inst->op == OP_FENCE || mem_may_alias(mem, &(MemAccess){.space = SPACE_GLOBAL});
        if (acquires && mem->scope > SCOPE_WORKGROUP && is_global)
            return UINT64_MAX;
        return is_global && inst->op != OP_LOAD && inst->op != OP_FENCE ? objects_of(mem) : 0;
    }
    if (inst->op == OP_CALL && (inst->call->attributes->flags & ATTR_NO_WRITE))
        return 0;
    return op_is(inst->op, OPF_WRITES) && inst->op != OP_WAITCNT ? UINT64_MAX : 0;
}

/* Whether one wave of a workgroup may hand its writes to another here. */
static bool synchronizes(const Inst *inst) {
    if (match_access(inst) || inst->op == OP_FENCE)
        return inst->mem->ordering >= ORDER_ACQUIRE;
    return op_is(inst->op, OPF_EFFECT) && op_is(inst->op, OPF_CONVERGENT);
}

static uint64_t objects_changed(const Inst *inst, uint64_t handed_over) {
    return objects_written(inst) | (handed_over && synchronizes(inst) ? handed_over : 0);
}

/* Waves may meet at different barriers, so each shows all of `handed_over`. Gives the objects that
 * may have been written before any of them. */
static uint64_t find_unclobbered_loads(Function *function, const InstVec *effects,
                                       uint64_t handed_over) {
    uint64_t *written = NEW_ARRAY(function->scratch, uint64_t, function->blocks.count);
    for (uint32_t i = 0; i < effects->count; i++) {
        const Loop *loop = effects->at[i]->block->loop;
        if (loop)
            written[loop->header->index] |= objects_changed(effects->at[i], handed_over);
    }
    for (uint32_t i = function->loops.count; i--;) {
        const Loop *loop = function->loops.at[i];
        if (loop->parent)
            written[loop->parent->header->index] |= written[loop->header->index];
    }
    uint32_t next = 0;
    uint64_t before_barriers = 0;
    for_each_block (block, function) {
        uint64_t so_far = written[block->index];
        for (; next < effects->count && effects->at[next]->block == block; next++) {
            const Inst *inst = effects->at[next];
            if (inst->op == OP_LOAD && inst->mem->space == SPACE_GLOBAL &&
                mem_is_simple(inst->mem)) {
                inst->mem->flags &= handed_over ? ~MEM_NOT_CLOBBERED : UINT16_MAX;
                inst->mem->flags |= so_far & objects_of(inst->mem) ? 0 : MEM_NOT_CLOBBERED;
            }
            so_far |= objects_changed(inst, handed_over);
            before_barriers |= so_far && synchronizes(inst) ? so_far : 0;
        }
        for (uint32_t i = 0; i < block->succs.count; i++)
            written[block->succs.at[i]->index] |= so_far;
    }
    return before_barriers;
}

void analyze_memory(Function *function) {
    Analysis analysis = {function, NEW_RAW(function->scratch, Origin, function->value_count),
                         FIRST_OBJECT};
    for (uint32_t i = 0; i < function->value_count; i++)
        analysis.origins[i] = (Origin){NO_OBJECT_YET, false};
    InstVec pointers = {0};
    InstVec effects = {0};
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            if (inst->type->kind == KIND_POINTER)
                vec_push(function->scratch, &pointers, inst);
            if (op_is(inst->op, OPF_MEMORY))
                vec_push(function->scratch, &effects, inst);
        }
    }
    bool settled = find_origins(&analysis, &pointers);
    for (uint32_t i = 0; i < effects.count; i++)
        if (match_access(effects.at[i]))
            describe_access(&analysis, effects.at[i], settled);
    uint64_t handed_over =
        function_is_entry(function) ? find_unclobbered_loads(function, &effects, 0) : 0;
    if (handed_over)
        find_unclobbered_loads(function, &effects, handed_over);
}
