/* Makes every call of a defined function one that the inliner takes. Nothing is linked at run time,
 * so no definition can be replaced. */
#include "r600/code.h"

const Global *r600_resolve_alias(const Module *module, const Global *global, uint32_t *offset) {
    for (uint32_t steps = 0; global->kind == GLOBAL_ALIAS; steps++) {
        if (!global->addresses.count || steps > module->globals.count)
            return NULL;
        *offset += (uint32_t)global->addresses.at[0].addend;
        global = global->addresses.at[0].target;
    }
    return global;
}

static void ask_for_inlining(Function *function, Inst *call) {
    const Inst *target = ir_arg(call, 0);
    uint32_t offset = 0;
    const Global *callee = target->op == OP_GLOBAL
                               ? r600_resolve_alias(function->module, target->global, &offset)
                               : NULL;
    if (!callee || !callee->function || offset)
        return;
    callee->function->global->is_odr = true;
    ir_set_arg(call, 0, ir_global(function, callee->function->global));
    Attributes *attributes =
        arena_copy(function->arena, call->call->attributes, sizeof *attributes);
    attributes->flags = (attributes->flags | ATTR_ALWAYS_INLINE) & ~(uint32_t)ATTR_NO_INLINE;
    call->call->attributes = attributes;
}

void r600_prepare_module(Module *module) {
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Function *function = module->globals.at[i]->function;
        if (!function)
            continue;
        for_each_block (block, function)
            for_each_inst (inst, block)
                if (inst->op == OP_CALL)
                    ask_for_inlining(function, inst);
    }
}
