/* Accesses through buffer fat pointers become the raw buffer intrinsics.
 *
 * Such a pointer stays a 160-bit value, a resource above a 32-bit offset, so phis, selects and
 * arithmetic need nothing here, and the simplifier finds the two parts again. The intrinsics have
 * no ordering of their own, so fences stand around the atomic ones.
 */
#include "opt/expand/waves.h"
#include "opt/match.h"

enum { OFFSET_BITS = 32, POLICY_STREAMING = 2, MAX_NESTING = 64 };
static const uint32_t policy_volatile = UINT32_C(1) << 31;

typedef struct BufferAccess {
    Builder builder;
    const MemAccess *mem;
    Inst *resource, *offset;
} BufferAccess;

static const Type *pointer_bits_type(const Builder *builder) {
    TypeTable *types = &builder->function->module->types;
    return type_int(types, type_pointer(types, SPACE_BUFFER_POINTER)->bits);
}

static BufferAccess begin_access(Function *function, Inst *inst, Inst *pointer) {
    BufferAccess access = {.builder = builder_before(function, inst), .mem = inst->mem};
    Builder *builder = &access.builder;
    Inst *bits = expand_to_bits(builder, pointer);
    Inst *upper =
        expand_resize(builder, &type_i128, build_binary_const(builder, OP_LSHR, bits, OFFSET_BITS));
    access.resource = expand_from_bits(
        builder, type_pointer(&function->module->types, SPACE_BUFFER_RESOURCE), upper);
    access.offset = expand_resize(builder, &type_i32, bits);
    return access;
}

/* The temporal hints of loads and stores have other numbers than the older bit. */
static uint32_t streaming_policy(const BufferAccess *access, bool updates) {
    enum { HINT_NONTEMPORAL = 1, HINT_LAST_USE = 3 };
    uint32_t flags = access->mem->flags;
    if (updates || !target_has(access->builder.function->target, FEATURE_TEMPORAL_HINTS))
        return flags & MEM_NONTEMPORAL ? POLICY_STREAMING : 0;
    if ((flags & MEM_LAST_USE) && access->builder.before->op == OP_LOAD)
        return HINT_LAST_USE;
    return flags & MEM_NONTEMPORAL ? HINT_NONTEMPORAL : 0;
}

/* The bits that make an atomic reach the cache that its whole scope shares. */
static uint32_t scope_policy(const BufferAccess *access) {
    enum { ENGINE = 1 << 3, DEVICE = 2 << 3, SYSTEM = 3 << 3, SC1 = 16 };
    const Target *target = access->builder.function->target;
    unsigned scope = access->mem->scope;
    if (!target_has(target, FEATURE_TEMPORAL_HINTS))
        return scope == SCOPE_SYSTEM && target_has(target, FEATURE_SCOPE_BITS) ? SC1 : 0;
    if (scope < SCOPE_WORKGROUP ||
        (scope == SCOPE_WORKGROUP && target_has(target, FEATURE_CU_MODE)))
        return 0;
    return scope == SCOPE_SYSTEM ? SYSTEM : scope == SCOPE_AGENT ? DEVICE : ENGINE;
}

/* `args` has `count` data operands, and room for the four that follow them. */
static Inst *build_access(BufferAccess *access, Op op, const char *name, const Type *type,
                          uint32_t count, Inst **args, uint64_t at) {
    Builder *builder = &access->builder;
    bool updates = count && type != &type_void;
    bool is_coherent = !updates && !mem_is_simple(access->mem);
    uint32_t policy = (is_coherent ? policy_volatile : 0) | streaming_policy(access, updates) |
                      (updates ? scope_policy(access) : 0);
    Inst *sum[] = {access->offset, ir_const(builder->function, &type_i32, at)};
    args[count++] = access->resource;
    args[count++] =
        at ? build(builder, &(Recipe){OP_ADD, FLAG_NUW, &type_i32, 0, 2, sum}) : access->offset;
    args[count++] = ir_const(builder->function, &type_i32, 0);
    args[count++] = ir_const(builder->function, &type_i32, policy);
    return expand_intrinsic(builder, op, name, type, count, args);
}

/* Gives what was loaded, or stores `value` if there is one. */
static Inst *transfer_bits(BufferAccess *access, const Type *type, Inst *value, uint64_t offset) {
    Builder *builder = &access->builder;
    Function *function = builder->function;
    uint64_t bytes = type_store_size(type);
    const Type *whole = type_int(&function->module->types, bytes * 8);
    Inst *bits = value ? expand_resize(builder, whole, expand_to_bits(builder, value))
                       : ir_const(function, whole, 0);
    for (uint64_t at = 0, size; at < bytes; at += size) {
        size = expand_piece_size(bytes - at);
        const Type *piece_type = expand_piece_type(builder, size);
        Inst *args[5];
        if (value) {
            Inst *piece = expand_resize(builder, type_int(&function->module->types, size * 8),
                                        build_binary_const(builder, OP_LSHR, bits, at * 8));
            args[0] = expand_from_bits(builder, piece_type, piece);
            build_access(access, OP_RAW_PTR_STORE, NULL, &type_void, 1, args, offset + at);
        } else {
            Inst *piece =
                build_access(access, OP_RAW_PTR_LOAD, NULL, piece_type, 0, args, offset + at);
            piece = expand_resize(builder, whole, expand_to_bits(builder, piece));
            bits = build_binary(builder, OP_OR, bits,
                                build_binary_const(builder, OP_SHL, piece, at * 8));
        }
    }
    return value
               ? value
               : expand_from_bits(
                     builder, type,
                     expand_resize(builder, type_int(&function->module->types, type->bits), bits));
}

static Inst *transfer(BufferAccess *access, const Type *type, Inst *value, uint64_t offset,
                      unsigned depth) {
    Builder *builder = &access->builder;
    if (type->bits)
        return transfer_bits(access, type, value, offset);
    if (!type_is_aggregate(type) || depth > MAX_NESTING || type->size > TYPE_MAX_INT_BITS ||
        type->count > TYPE_MAX_INT_BITS)
        ir_fail(builder->function, builder->before, "a buffer cannot hold a value of this type");
    if (!type->size)
        return ir_undef(builder->function, type);
    Inst **members = NEW_RAW(builder->function->scratch, Inst *, type->count);
    for (uint32_t i = 0; i < type->count; i++)
        members[i] = transfer(access, type_member(type, i),
                              value ? build_extract_value(builder, value, i) : NULL,
                              offset + type_member_offset(type, i), depth + 1);
    return value ? value
                 : expand_operation(builder, OP_AGGREGATE, type, (uint32_t)type->count, members);
}

static Inst *update(BufferAccess *access, const Inst *inst) {
#define NAME(suffix) "llvm.amdgcn.raw.ptr.buffer.atomic." suffix
    static const char names[ATOMIC_OP_COUNT][48] = {[ATOMIC_XCHG] = NAME("swap"),
                                                    [ATOMIC_ADD] = NAME("add"),
                                                    [ATOMIC_SUB] = NAME("sub"),
                                                    [ATOMIC_AND] = NAME("and"),
                                                    [ATOMIC_OR] = NAME("or"),
                                                    [ATOMIC_XOR] = NAME("xor"),
                                                    [ATOMIC_MAX] = NAME("smax"),
                                                    [ATOMIC_MIN] = NAME("smin"),
                                                    [ATOMIC_UMAX] = NAME("umax"),
                                                    [ATOMIC_UMIN] = NAME("umin"),
                                                    [ATOMIC_FADD] = NAME("fadd"),
                                                    [ATOMIC_FMAX] = NAME("fmax"),
                                                    [ATOMIC_FMIN] = NAME("fmin"),
                                                    [ATOMIC_UINC_WRAP] = NAME("inc"),
                                                    [ATOMIC_UDEC_WRAP] = NAME("dec"),
                                                    [ATOMIC_USUB_COND] = NAME("cond.sub.u32"),
                                                    [ATOMIC_USUB_SAT] = NAME("sub.clamp.u32")};
#undef NAME
    Builder *builder = &access->builder;
    Inst *args[6] = {ir_arg(inst, inst->arg_count - 1)};
    const Type *type = args[0]->type;
    if (inst->op == OP_ATOMIC)
        return build_access(access, OP_RAW_PTR_ATOMIC, names[inst->mem->atomic], type, 1, args, 0);
    Inst *expected = args[1] = ir_arg(inst, 1);
    Inst *old = build_access(access, OP_RAW_PTR_CMPSWAP, NULL, type, 2, args, 0);
    Inst *fields[] = {old, build_compare(builder, ICMP_EQ, old, expected)};
    return expand_operation(builder, OP_AGGREGATE, inst->type, 2, fields);
}

/* `half` is ORDER_ACQUIRE or ORDER_RELEASE. */
static void build_fence(BufferAccess *access, Ordering half) {
    if (access->mem->ordering != half && access->mem->ordering < ORDER_ACQ_REL)
        return;
    MemAccess *mem = NEW(access->builder.function->arena, MemAccess);
    *mem = (MemAccess){
        .ordering = half, .scope = access->mem->scope, .flags = access->mem->flags & MEM_ONE_SPACE};
    build(&access->builder, &(Recipe){OP_FENCE, 0, &type_void, (uintptr_t)mem, 0, NULL});
}

static void rewrite_access(Function *function, Inst *inst) {
    BufferAccess access = begin_access(function, inst, ir_arg(inst, 0));
    build_fence(&access, ORDER_RELEASE);
    Inst *stored = inst->op == OP_STORE ? ir_arg(inst, 1) : NULL;
    Inst *result = inst->op == OP_LOAD || stored
                       ? transfer(&access, stored ? stored->type : inst->type, stored, 0, 0)
                       : update(&access, inst);
    build_fence(&access, ORDER_ACQUIRE);
    if (stored)
        ir_remove(inst);
    else
        ir_replace(inst, result);
}

static void rewrite_load_to_lds(Function *function, Inst *inst) {
    BufferAccess access = begin_access(function, inst, ir_arg(inst, 0));
    Inst *args[] = {access.resource,
                    ir_arg(inst, 1),
                    ir_arg(inst, 2),
                    access.offset,
                    ir_const(function, &type_i32, 0),
                    ir_arg(inst, 3),
                    ir_arg(inst, 4)};
    expand_intrinsic(&access.builder, OP_RAW_PTR_LOAD_LDS, NULL, &type_void, COUNT_OF(args), args);
    ir_remove(inst);
}

/* A resource, or a null pointer of any space, with offset 0. */
static void rewrite_cast(Function *function, Inst *inst) {
    Builder builder = builder_before(function, inst);
    Inst *source = ir_arg(inst, 0);
    if (source->type->space != SPACE_BUFFER_RESOURCE && !ir_is_const(source, 0) &&
        source->op != OP_UNDEF)
        ir_fail(function, inst, "only a buffer resource can be cast to a buffer fat pointer");
    Inst *bits =
        expand_resize(&builder, pointer_bits_type(&builder), expand_to_bits(&builder, source));
    ir_replace(inst, expand_from_bits(&builder, inst->type,
                                      build_binary_const(&builder, OP_SHL, bits, OFFSET_BITS)));
}

static bool is_fat(const Type *type) {
    return type->kind == KIND_POINTER && type->space == SPACE_BUFFER_POINTER;
}

void expand_buffer_pointers(Function *function) {
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            bool is_access = match_access(inst);
            if (is_access && is_fat(ir_arg(inst, 0)->type))
                rewrite_access(function, inst);
            else if (inst->op == OP_LOAD_TO_LDS && is_fat(ir_arg(inst, 0)->type))
                rewrite_load_to_lds(function, inst);
            else if (inst->op == OP_ADDRSPACECAST && is_fat(inst->type))
                rewrite_cast(function, inst);
        }
    }
}
