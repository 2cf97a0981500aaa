/* Atomics that the processor lacks, in terms of those that it has.
 *
 * Private memory has one user, so a plain load and store will do; a 64-bit flat atomic must test
 * for it, since the hardware drops those there. Bytes and halves are updated within their dword.
 * The rest is a loop around a compare-and-swap. Afterwards every atomic is one instruction of the
 * processor.
 */
#include "isa/isa.h"
#include "opt/expand/expand.h"

/* The instruction in each space, for an operation that only some processors have. */
typedef struct RareAtomic {
    uint8_t atomic, format, size;
    uint16_t local, global, flat, buffer;
} RareAtomic;

#define IN_MEMORY(name) GLOBAL_ATOMIC_##name, FLAT_ATOMIC_##name, BUFFER_ATOMIC_##name
static const RareAtomic rare_atomics[] = {
    {ATOMIC_USUB_COND, KIND_INT, 4, DS_COND_SUB_U32, IN_MEMORY(COND_SUB_U32)},
    {ATOMIC_USUB_SAT, KIND_INT, 4, DS_SUB_CLAMP_U32, IN_MEMORY(CSUB_U32)},
    {ATOMIC_FADD, KIND_FLOAT, 4, DS_ADD_F32, IN_MEMORY(ADD_F32)},
    {ATOMIC_FADD, KIND_DOUBLE, 8, DS_ADD_F64, IN_MEMORY(ADD_F64)},
    {ATOMIC_FADD, KIND_HALF, 4, DS_PK_ADD_F16, IN_MEMORY(PK_ADD_F16)},
    {ATOMIC_FADD, KIND_BFLOAT, 4, DS_PK_ADD_BF16, IN_MEMORY(PK_ADD_BF16)},
    {ATOMIC_FMIN, KIND_FLOAT, 4, DS_MIN_F32, IN_MEMORY(MIN_F32)},
    {ATOMIC_FMIN, KIND_DOUBLE, 8, DS_MIN_F64, IN_MEMORY(MIN_F64)},
    {ATOMIC_FMAX, KIND_FLOAT, 4, DS_MAX_F32, IN_MEMORY(MAX_F32)},
    {ATOMIC_FMAX, KIND_DOUBLE, 8, DS_MAX_F64, IN_MEMORY(MAX_F64)}};

static bool is_data_share(const MemAccess *mem) {
    return mem->space == SPACE_LOCAL || mem->space == SPACE_REGION;
}

/* Fine-grained and remote memory take only the atomics that the bus has. */
static bool reaches_memory(const Function *function, const MemAccess *mem) {
    if ((mem->flags & MEM_NO_FINE_GRAINED) || target_has(function->target, FEATURE_VLIW))
        return true;
    return target_has(function->target, FEATURE_ATOMIC_FADD_FINE_GRAINED) &&
           (mem->scope != SCOPE_SYSTEM || (mem->flags & MEM_NO_REMOTE));
}

static bool has_rare_atomic(const Function *function, const MemAccess *mem, bool result_used) {
    const Target *target = function->target;
    const RareAtomic *row = rare_atomics;
    const RareAtomic *end = row + COUNT_OF(rare_atomics);
    while (row < end &&
           (row->atomic != mem->atomic || row->format != mem->format || row->size != mem->size))
        row++;
    if (row == end)
        return false;
    if (is_data_share(mem))
        return isa_has(target, row->local);
    unsigned op = mem->space == SPACE_BUFFER_POINTER         ? row->buffer
                  : mem->space == SPACE_FLAT                 ? row->flat
                  : target_has(target, FEATURE_GLOBAL_INSTS) ? row->global
                  : target_has(target, FEATURE_ADDR64)       ? row->buffer
                                                             : row->flat;
    if (!isa_has(target, op) || !reaches_memory(function, mem))
        return false;
    if (mem->atomic != ATOMIC_FADD)
        return true;
    if (result_used && !target_has(target, FEATURE_ATOMIC_FADD_RETURN))
        return false;
    /* The float add flushes denormals on the processors that have no flat form of it. */
    return mem->format != KIND_FLOAT || isa_has(target, FLAT_ATOMIC_ADD_F32) ||
           function->mode.flush_f32 || (mem->flags & MEM_IGNORE_DENORMALS);
}

static bool has_atomic(const Function *function, const MemAccess *mem, bool result_used) {
    if (mem->size != 4 && mem->size != 8)
        return false;
    switch (mem->atomic) {
    case ATOMIC_XCHG:
    case ATOMIC_ADD:
        return true;
    case ATOMIC_SUB:
    case ATOMIC_AND:
    case ATOMIC_OR:
    case ATOMIC_XOR:
    case ATOMIC_UINC_WRAP:
    case ATOMIC_UDEC_WRAP:
    case ATOMIC_MAX:
    case ATOMIC_MIN:
    case ATOMIC_UMAX:
    case ATOMIC_UMIN:
        /* PCI Express has only add, swap and compare-and-swap. */
        return is_data_share(mem) || (mem->flags & MEM_NO_REMOTE) || reaches_memory(function, mem);
    default:
        return has_rare_atomic(function, mem, result_used);
    }
}

static Inst *build_new_value(Builder *builder, AtomicOp atomic, Inst *old, Inst *value) {
    static const uint16_t plain[ATOMIC_OP_COUNT] = {
        [ATOMIC_ADD] = OP_ADD,          [ATOMIC_SUB] = OP_SUB,
        [ATOMIC_AND] = OP_AND,          [ATOMIC_OR] = OP_OR,
        [ATOMIC_XOR] = OP_XOR,          [ATOMIC_MAX] = OP_SMAX,
        [ATOMIC_MIN] = OP_SMIN,         [ATOMIC_UMAX] = OP_UMAX,
        [ATOMIC_UMIN] = OP_UMIN,        [ATOMIC_FADD] = OP_FADD,
        [ATOMIC_FSUB] = OP_FSUB,        [ATOMIC_FMAX] = OP_MAXNUM,
        [ATOMIC_FMIN] = OP_MINNUM,      [ATOMIC_USUB_SAT] = OP_USUB_SAT,
        [ATOMIC_FMAXIMUM] = OP_MAXIMUM, [ATOMIC_FMINIMUM] = OP_MINIMUM};
    Inst *zero = ir_zero(builder->function, old->type);
    Inst *condition;
    switch (atomic) {
    case ATOMIC_XCHG:
        return value;
    case ATOMIC_NAND:
        return build_binary_const(builder, OP_XOR, build_binary(builder, OP_AND, old, value),
                                  UINT64_MAX);
    case ATOMIC_UINC_WRAP:
        condition = build_compare(builder, ICMP_UGE, old, value);
        return build_select(builder, condition, zero, build_binary_const(builder, OP_ADD, old, 1));
    case ATOMIC_UDEC_WRAP:
        /* 0 - 1 wraps to the largest value, so one comparison serves both limits. */
        old = build_binary_const(builder, OP_SUB, old, 1);
        return build_binary(builder, OP_UMIN, old, value);
    case ATOMIC_USUB_COND:
        condition = build_compare(builder, ICMP_UGE, old, value);
        return build_select(builder, condition, build_binary(builder, OP_SUB, old, value), old);
    default:
        return build_binary(builder, (Op)plain[atomic], old, value);
    }
}

/* An atomicrmw, or a cmpxchg if `expected` is set; either gives the old value. */
typedef struct Update {
    MemAccess mem;
    Inst *pointer, *expected, *value;
    bool result_used;
} Update;

static Inst *build_native(Builder *builder, const Update *update) {
    Function *function = builder->function;
    const Type *type = update->value->type;
    uint64_t mem = (uintptr_t)arena_copy(function->arena, &update->mem, sizeof update->mem);
    if (!update->expected)
        return build(builder, &(Recipe){OP_ATOMIC, 0, type, mem, 2,
                                        (Inst *[]){update->pointer, update->value}});
    type = type_struct(&function->module->types, (const Type *[]){type, &type_i1}, 2, false);
    Inst *args[] = {update->pointer, update->expected, update->value};
    return build_extract_value(builder,
                               build(builder, &(Recipe){OP_CMPXCHG, 0, type, mem, 3, args}), 0);
}

static Inst *build_updated(Builder *builder, const Update *update, Inst *old) {
    if (!update->expected)
        return build_new_value(builder, update->mem.atomic, old, update->value);
    return build_select(builder, build_compare(builder, ICMP_EQ, old, update->expected),
                        update->value, old);
}

static MemAccess plain_access(MemAccess mem) {
    mem.ordering = ORDER_NONE;
    mem.scope = SCOPE_THREAD;
    mem.atomic = 0;
    mem.flags &= ~MEM_ONE_SPACE;
    return mem;
}

static Inst *update_private(Builder *builder, const Update *update) {
    MemAccess mem = plain_access(update->mem);
    Inst *old = build_load(builder, update->value->type, update->pointer, &mem);
    build_store(builder, update->pointer, build_updated(builder, update, old), &mem);
    return old;
}

/* The aligned dword or qword that holds the value, and the value's place in it. */
typedef struct Word {
    Update swap;
    const Type *type;
    Inst *shift; /* NULL if the value fills it */
} Word;

static Word find_word(Builder *builder, const Update *update) {
    Function *function = builder->function;
    Word word = {.swap = {.mem = update->mem, .pointer = update->pointer},
                 .type = update->mem.size == 8 ? &type_i64 : &type_i32};
    word.swap.mem.format = KIND_INT;
    word.swap.mem.size = word.swap.mem.align = word.type->bits / 8;
    if (update->mem.size >= 4)
        return word;
    word.shift = ir_const(function, &type_i32, 0);
    if (update->mem.align >= 4)
        return word;
    const Type *pointer_type = update->pointer->type;
    const Type *index_type = type_int(&function->module->types, pointer_type->index_bits);
    word.swap.pointer = build_binary(builder, OP_PTRMASK, update->pointer,
                                     ir_const(function, index_type, ~UINT64_C(3)));
    Inst *address = build_unary(builder, OP_PTRTOINT, &type_i32, update->pointer);
    word.shift =
        build_binary_const(builder, OP_SHL, build_binary_const(builder, OP_AND, address, 3), 3);
    return word;
}

static Inst *read_field(Builder *builder, const Word *word, const Type *type, Inst *bits) {
    if (word->shift)
        bits = expand_resize(builder, type_int(&builder->function->module->types, type->bits),
                             build_binary(builder, OP_LSHR, bits, word->shift));
    return expand_from_bits(builder, type, bits);
}

static Inst *place_field(Builder *builder, const Word *word, Inst *value) {
    return build_binary(builder, OP_SHL,
                        expand_resize(builder, &type_i32, expand_to_bits(builder, value)),
                        word->shift);
}

static Inst *build_other_bits(Builder *builder, const Word *word, const Type *type) {
    Inst *field =
        place_field(builder, word, ir_const(builder->function, &type_i32, low_bits(type->bits)));
    return build_binary_const(builder, OP_XOR, field, UINT64_MAX);
}

static Inst *update_in_loop(Builder *builder, const Update *update, Word word) {
    const Type *type = update->value->type;
    Inst *others = word.shift ? build_other_bits(builder, &word, type) : NULL;
    /* The first value is only a guess, which the swap checks. */
    MemAccess guess = plain_access(word.swap.mem);
    Repeat loop = expand_repeat(builder, build_load(builder, word.type, word.swap.pointer, &guess));
    Builder *body = &loop.body;
    Inst *updated = build_updated(body, update, read_field(body, &word, type, loop.carried));
    word.swap.expected = loop.carried;
    word.swap.value =
        others ? build_binary(body, OP_OR, build_binary(body, OP_AND, loop.carried, others),
                              place_field(body, &word, updated))
               : expand_to_bits(body, updated);
    word.swap.mem.atomic = 0;
    Inst *found = build_native(body, &word.swap);
    expand_repeat_while(&loop, build_compare(body, ICMP_NE, found, loop.carried), found);
    return read_field(builder, &word, type, found);
}

static bool is_native(const Function *function, const Update *update) {
    return update->expected ? update->mem.size >= 4
                            : has_atomic(function, &update->mem, update->result_used);
}

static Inst *update_shared(Builder *builder, const Update *update) {
    if (is_native(builder->function, update))
        return build_native(builder, update);
    AtomicOp atomic = update->mem.atomic;
    bool changes_nothing =
        (atomic == ATOMIC_OR || atomic == ATOMIC_XOR) && ir_is_const(update->value, 0);
    if (update->mem.size >= 4 && (atomic == ATOMIC_SUB || changes_nothing)) {
        Update addition = *update;
        addition.mem.atomic = ATOMIC_ADD;
        addition.value = build_binary(
            builder, OP_SUB, ir_zero(builder->function, update->value->type), update->value);
        return build_native(builder, &addition);
    }
    Word word = find_word(builder, update);
    bool is_bitwise =
        !update->expected && (atomic == ATOMIC_AND || atomic == ATOMIC_OR || atomic == ATOMIC_XOR);
    if (!is_bitwise || !word.shift || !has_atomic(builder->function, &word.swap.mem, true))
        return update_in_loop(builder, update, word);
    const Type *type = update->value->type;
    word.swap.value = place_field(builder, &word, update->value);
    if (atomic == ATOMIC_AND)
        word.swap.value =
            build_binary(builder, OP_OR, word.swap.value, build_other_bits(builder, &word, type));
    return read_field(builder, &word, type, build_native(builder, &word.swap));
}

static bool may_be_dropped(const Function *function, const MemAccess *mem) {
    return !target_has(function->target, FEATURE_VLIW) && mem->space == SPACE_FLAT &&
           mem->size == 8 && !(mem->flags & MEM_NOT_PRIVATE);
}

static Inst *update_anywhere(Builder *builder, Update update) {
    Function *function = builder->function;
    if (update.mem.space == SPACE_PRIVATE)
        return update_private(builder, &update);
    if (!may_be_dropped(function, &update.mem))
        return update_shared(builder, &update);
    Fork fork = expand_fork(builder, build_unary(builder, OP_IS_PRIVATE, &type_i1, update.pointer));
    update.mem.flags |= MEM_NOT_PRIVATE;
    Inst *shared = update_shared(&fork.if_false, &update);
    const Type *type = type_pointer(&function->module->types, SPACE_PRIVATE);
    update.pointer = build_unary(&fork.if_true, OP_CAST_NONNULL, type, update.pointer);
    update.mem.space = SPACE_PRIVATE;
    return expand_join(function, &fork, update_private(&fork.if_true, &update), shared);
}

/* Where scratch is part of global memory, other lanes may reach it by a flat address. */
static void go_through_flat(Function *function, Inst *inst) {
    Builder builder = builder_before(function, inst);
    const Type *flat = type_pointer(&function->module->types, SPACE_FLAT);
    ir_set_arg(inst, 0, build_unary(&builder, OP_CAST_NONNULL, flat, ir_arg(inst, 0)));
    inst->mem->space = SPACE_FLAT;
}

void expand_atomic(Function *function, Inst *inst) {
    MemAccess *mem = inst->mem;
    if (mem->space == SPACE_PRIVATE && mem->size <= 4 && mem->align >= mem->size &&
        target_has(function->target, FEATURE_GLOBAL_SCRATCH))
        go_through_flat(function, inst);
    bool is_private = mem->space == SPACE_PRIVATE;
    if (!is_private && (mem->size > 8 || !is_power_of_two(mem->size) || mem->align < mem->size))
        ir_fail(function, inst, "an atomic access of %u bytes, aligned to %u, is not supported",
                mem->size, mem->align);
    if (inst->op == OP_LOAD || inst->op == OP_STORE) {
        *mem = is_private ? plain_access(*mem) : *mem;
        return;
    }
    Update update = {*mem, ir_arg(inst, 0), inst->op == OP_CMPXCHG ? ir_arg(inst, 1) : NULL,
                     ir_arg(inst, inst->arg_count - 1), inst->uses > 0};
    if (!is_private && !may_be_dropped(function, mem) && is_native(function, &update))
        return;
    Builder builder = builder_before(function, inst);
    Inst *old = update_anywhere(&builder, update);
    if (update.expected) {
        Inst *fields[] = {old, build_compare(&builder, ICMP_EQ, old, update.expected)};
        old = expand_operation(&builder, OP_AGGREGATE, inst->type, 2, fields);
    }
    ir_replace(inst, old);
}
