/* Intrinsics of the whole wave that need control flow. */
#include "opt/expand/waves.h"

#include "isa/isa.h"

Inst *expand_intrinsic(Builder *builder, Op op, const char *name, const Type *type, uint32_t count,
                       Inst **args) {
    Function *function = builder->function;
    const Type *types[8];
    for (uint32_t i = 0; i < count; i++)
        types[i] = args[i]->type;
    Global *callee = NEW(function->arena, Global);
    callee->kind = GLOBAL_FUNCTION;
    callee->is_declaration = true;
    callee->name = str_of(name ? name : op_table[op].text);
    callee->type = type_function(&function->module->types, type, types, count, false);
    return build(builder, &(Recipe){op, 0, type, (uintptr_t)callee, count, args});
}

static Inst *on_barrier(Builder *builder, Op op, int32_t barrier) {
    const Type *type = op == OP_BARRIER_WAIT ? &type_i16 : &type_i32;
    Inst *number = ir_const(builder->function, type, (uint64_t)barrier & low_bits(type->bits));
    return expand_intrinsic(builder, op, NULL,
                            op == OP_BARRIER_SIGNAL_FIRST ? &type_i1 : &type_void, 1, &number);
}

/* The cluster's barrier counts workgroups, so the first wave of each signals for all of them. */
void expand_cluster_barrier(Function *function, Inst *inst) {
    enum { WORKGROUP = -1, CLUSTER = -3 };
    if (function->target->generation != GEN_GFX1250)
        return;
    Builder builder = builder_before(function, inst);
    Inst *is_first = on_barrier(&builder, OP_BARRIER_SIGNAL_FIRST, WORKGROUP);
    on_barrier(&builder, OP_BARRIER_WAIT, WORKGROUP);
    Fork fork = expand_fork(&builder, is_first);
    on_barrier(&fork.if_true, OP_BARRIER_SIGNAL, CLUSTER);
    on_barrier(&builder, OP_BARRIER_WAIT, CLUSTER);
    ir_remove(inst);
}

/* Before gfx9, a request that meets a context switch is dropped, and only sets the flag for a
 * memory violation. The wave must repeat it. */
void expand_wave_sync(Function *function, Inst *inst) {
    enum { MEMORY_VIOLATION = 3 | 8 << 6 }; /* as s_getreg names that bit of TRAPSTS */
    if (!target_has(function->target, FEATURE_LDS_NEEDS_M0))
        return;
    Builder builder = builder_before(function, inst);
    Inst *args[] = {ir_const(function, &type_i32, MEMORY_VIOLATION),
                    ir_const(function, &type_i32, 0)};
    Repeat loop = expand_repeat(&builder, args[1]);
    expand_intrinsic(&loop.body, OP_SETREG, NULL, &type_void, 2, args);
    ir_unlink(inst);
    ir_insert(loop.body.block, loop.body.before, inst);
    Inst *flag = expand_intrinsic(&loop.body, OP_GETREG, NULL, &type_i32, 1, args);
    expand_repeat_while(&loop, build_compare(&loop.body, ICMP_NE, flag, args[1]), flag);
}
