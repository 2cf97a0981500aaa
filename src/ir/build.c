#include "ir/build.h"

#include "ir/text.h"

Inst *build_raw(Builder *builder, const Recipe *recipe) {
    Inst *inst =
        ir_new_inline(builder->function, recipe->op, recipe->type, recipe->count, recipe->args);
    inst->flags = (uint16_t)recipe->flags;
    inst->imm = recipe->imm;
    inst->location = builder->location;
    if (ir_derives_divergence(inst))
        inst->flags |= FLAG_DIVERGENT;
    ir_insert(builder->block, builder->before, inst);
    return inst;
}

Inst *ir_copy(Function *function, const Inst *inst) {
    Inst *copy = ir_new(function, inst->op, inst->type, inst->arg_count, NULL);
    copy->flags = inst->flags;
    copy->high_zeros = inst->high_zeros;
    copy->sign_bits = inst->sign_bits;
    copy->low_zeros = inst->low_zeros;
    copy->location = inst->location;
    copy->imm = inst->imm;
    Payload payload = op_payload(inst->op);
    if (payload == PAYLOAD_CALL) {
        copy->call = arena_copy(function->arena, inst->call, sizeof *inst->call);
        copy->call->tail = copy->call->must_tail = false;
    }
    unsigned accesses = payload == PAYLOAD_TWO_ACCESSES ? 2 : payload == PAYLOAD_ACCESS;
    if (accesses)
        copy->mem = arena_copy(function->arena, inst->mem, accesses * sizeof *inst->mem);
    for (unsigned i = 0; i < accesses; i++)
        copy->mem[i].scopes = copy->mem[i].noalias = 0;
    return copy;
}

#define BUILD(op, type, imm, ...)                                                                  \
    build(builder, &(Recipe){op, 0, type, imm, sizeof((Inst *[]){__VA_ARGS__}) / sizeof(Inst *),   \
                             (Inst *[]){__VA_ARGS__}})

Inst *build_unary(Builder *builder, Op op, const Type *type, Inst *a) {
    return BUILD(op, type, 0, a);
}

Inst *build_binary(Builder *builder, Op op, Inst *a, Inst *b) {
    return BUILD(op, a->type, 0, a, b);
}

Inst *build_binary_const(Builder *builder, Op op, Inst *a, uint64_t b) {
    return BUILD(op, a->type, 0, a, ir_const(builder->function, a->type, b));
}

Inst *build_ternary(Builder *builder, Op op, Inst *a, Inst *b, Inst *c) {
    return BUILD(op, a->type, 0, a, b, c);
}

Inst *build_compare(Builder *builder, Predicate predicate, Inst *a, Inst *b) {
    const Type *type = &type_i1;
    if (a->type->kind == KIND_VECTOR)
        type = type_vector(&builder->function->module->types, type, a->type->count);
    return BUILD(predicate < ICMP_EQ ? OP_FCMP : OP_ICMP, type, predicate, a, b);
}

Inst *build_select(Builder *builder, Inst *condition, Inst *if_true, Inst *if_false) {
    return BUILD(OP_SELECT, if_true->type, 0, condition, if_true, if_false);
}

Inst *build_extract_value(Builder *builder, Inst *aggregate, uint32_t index) {
    return BUILD(OP_EXTRACT_VALUE, type_member(aggregate->type, index), index, aggregate);
}

Inst *build_slice(Builder *builder, const Type *type, Inst *whole, uint32_t bit_offset) {
    return type == whole->type ? whole : BUILD(OP_SLICE, type, bit_offset, whole);
}

Inst *build_concat(Builder *builder, uint32_t count, Inst *const *parts) {
    if (count == 1)
        return parts[0];
    uint64_t bits = 0;
    for (uint32_t i = 0; i < count; i++)
        bits += parts[i]->type->bits;
    const Type *type = type_int(&builder->function->module->types, bits);
    return build(builder, &(Recipe){OP_CONCAT, 0, type, 0, count, parts});
}

static uint64_t own_access(Builder *builder, const MemAccess *mem) {
    return (uintptr_t)arena_copy(builder->function->arena, mem, sizeof *mem);
}

Inst *build_load(Builder *builder, const Type *type, Inst *address, const MemAccess *mem) {
    return BUILD(OP_LOAD, type, own_access(builder, mem), address);
}

Inst *build_store(Builder *builder, Inst *address, Inst *value, const MemAccess *mem) {
    return BUILD(OP_STORE, &type_void, own_access(builder, mem), address, value);
}

Inst *build_phi(Function *function, Block *block, const Type *type, uint32_t count) {
    Inst *phi = ir_new(function, OP_PHI, type, count, NULL);
    ir_insert(block, block->first, phi);
    return phi;
}

void build_jump(Builder *builder, Block *target) {
    build_raw(builder, &(Recipe){.op = OP_JUMP, .type = &type_void});
    ir_add_edge(builder->function, builder->block, target);
}

void build_branch(Builder *builder, Inst *condition, Block *if_true, Block *if_false) {
    build_raw(builder, &(Recipe){OP_BRANCH, 0, &type_void, 0, 1, &condition});
    ir_add_edge(builder->function, builder->block, if_true);
    ir_add_edge(builder->function, builder->block, if_false);
}
