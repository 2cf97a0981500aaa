/* A freeze has no legal form: legalization passes its operand on. That is right only if the operand
 * is one definite value, about which nothing false is claimed. So everything that poison could
 * reach a freeze from loses the flags and ranges that would make it, and undefined inputs become
 * zero. Each instruction is visited once. */
#include "opt/passes.h"

static void define_mask(Function *function, Inst *shuffle) {
    int32_t *mask = NEW_RAW(function->arena, int32_t, shuffle->type->count);
    for (uint32_t i = 0; i < shuffle->type->count; i++)
        mask[i] = MAX(shuffle->mask[i], 0);
    shuffle->mask = mask;
}

void define_frozen_values(Function *function, InstVec *frozen) {
    for (uint32_t next = 0; next < frozen->count; next++) {
        Inst *inst = frozen->at[next];
        inst->flags &= ~(FLAG_NUW | FLAG_NSW | FLAG_EXACT | FLAG_NNAN | FLAG_NINF);
        inst->high_zeros = inst->sign_bits = inst->low_zeros = 0;
        if (inst->op == OP_SHUFFLE)
            define_mask(function, inst);
        /* Poison in an address or an argument of these is undefined behaviour already. */
        if (op_is(inst->op, OPF_MEMORY))
            continue;
        for (uint32_t i = 0; i < inst->arg_count; i++) {
            Inst *arg = ir_arg(inst, i);
            if (arg->op == OP_UNDEF) {
                ir_set_arg(inst, i, ir_zero(function, arg->type));
            } else if (!arg->mark && arg->op != OP_CONST && arg->op != OP_FREEZE) {
                arg->mark = 1;
                vec_push(function->scratch, frozen, arg);
            }
        }
    }
    for (uint32_t i = 0; i < frozen->count; i++)
        frozen->at[i]->mark = 0;
}
