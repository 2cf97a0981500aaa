/* Refuses R600 input until the passes exist. */
#include "r600/r600.h"

static _Noreturn void refuse(Context *context) {
    fail(context, "compiling for the r600 architecture is not supported yet");
}

void r600_prepare_module(Module *module) {
    refuse(module->context);
}

void r600_lower_abi(Function *function) {
    refuse(function->context);
}

R600Function *r600_create(Function *function) {
    refuse(function->context);
}

void r600_select(R600Function *function) {
    (void)function;
}

void r600_schedule(R600Function *function) {
    (void)function;
}

void r600_assign(R600Function *function) {
    (void)function;
}

void r600_print(const R600Function *function, Buffer *text) {
    (void)function;
    refuse(text->arena->context);
}

const R600Code *r600_encode(R600Function *function, Arena *arena) {
    (void)function;
    refuse(arena->context);
}

Str r600_emit_module(Module *module, const R600Code *const *codes, uint32_t count) {
    (void)codes;
    (void)count;
    refuse(module->context);
}
