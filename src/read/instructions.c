/* Builds our instructions from LLVM's, and checks each against the verifier's type rules. */
#include "read/reader.h"

Inst *reader_append(Reader *reader, Op op, const Type *type, uint32_t count, Inst *const *args) {
    Inst *inst = ir_new_inline(reader->function, op, type, count, args);
    if (__builtin_expect(reader->in_prologue, 0)) {
        Block *entry = reader->function->blocks.at[0];
        ir_insert(entry, reader->prologue ? reader->prologue->next : entry->first, inst);
        return reader->prologue = inst;
    }
    Block *block = reader->block;
    inst->location = reader->location;
    inst->block = block;
    inst->prev = block->last;
    *(block->last ? &block->last->next : &block->first) = inst;
    return block->last = reader->last = inst;
}

static _Noreturn void reject(Reader *reader, const Inst *inst, const char *problem) {
    Buffer types = {.arena = reader->temporary};
    ir_print_type(inst->type, &types);
    buffer_text(&types, " (");
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        buffer_text(&types, i ? ", " : "");
        ir_print_type(ir_arg(inst, i)->type, &types);
    }
    reader_fail(reader, "invalid '%s': %s; the types are '%.*s)'", op_table[inst->op].text, problem,
                (int)types.length, types.at);
}

Inst *reader_check(Reader *reader, Inst *inst) {
    if (!inst->type->bits && inst->type != &type_void)
        reader_check_value_type(reader, inst->type);
    const char *problem = ir_generic_problem(reader->function, inst);
    if (problem && (!reader->is_dump || ir_legal_problem(inst)))
        reject(reader, inst, problem);
    return inst;
}

unsigned reader_allowed_flags(Op op) {
    switch (op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_SHL:
    case OP_TRUNC:
    case OP_PTRADD:
        return FLAG_NUW | FLAG_NSW;
    case OP_UDIV:
    case OP_SDIV:
    case OP_LSHR:
    case OP_ASHR:
    case OP_OR:
    case OP_ZEXT:
    case OP_UITOFP:
        return FLAG_EXACT;
    case OP_FCMP:
    case OP_SELECT:
    case OP_PHI:
    case OP_CALL:
    case OP_FPTRUNC:
    case OP_FPEXT:
        return FLAG_FAST;
    default:
        return op >= OP_FADD && op <= OP_FNEG ? FLAG_FAST : 0;
    }
}

/* `scalar`, or a vector of it as long as `shape`. */
static const Type *shaped_like(Reader *reader, const Type *scalar, const Type *shape) {
    return shape->kind == KIND_VECTOR ? reader_vector_type(reader, scalar, shape->count) : scalar;
}

/* Byte types are cast to and from pointers by bitcast. So, once, were pointers of other spaces. */
static Op meaning_of_bitcast(const Reader *reader, const Type *from, const Type *to) {
    bool from_pointer = type_scalar(from)->kind == KIND_POINTER;
    bool to_pointer = type_scalar(to)->kind == KIND_POINTER;
    if (from_pointer && to_pointer && reader->numbering == NUMBERING_PRIVATE_0)
        return OP_ADDRSPACECAST;
    if (from_pointer != to_pointer && reader->has_byte_types && from->bits == to->bits)
        return from_pointer ? OP_PTRTOINT : OP_INTTOPTR;
    return OP_BITCAST;
}

/* The most common of all needs no other check. */
static bool is_plain_arithmetic(Op op, uint32_t count, Inst *const *args) {
    if (!op_is_binary(op) || count != 2 || args[0]->type != args[1]->type)
        return false;
    const Type *scalar = type_scalar(args[0]->type);
    return op < OP_FADD ? scalar->kind == KIND_INT : type_is_float(scalar);
}

Inst *reader_operation(Reader *reader, Op op, unsigned flags, const Type *type, uint64_t imm,
                       uint32_t count, Inst *const *args) {
    if (is_plain_arithmetic(op, count, args)) {
        Inst *inst = reader_append(reader, op, args[0]->type, 2, args);
        inst->flags = (uint16_t)flags;
        return inst;
    }
    if (op == OP_ICMP || op == OP_FCMP)
        type = shaped_like(reader, &type_i1, args[0]->type);
    else if (op == OP_EXTRACT_ELEMENT)
        type = type_scalar(args[0]->type);
    else if (op == OP_BITCAST && type == args[0]->type && type->bits && !reader->is_dump)
        return args[0];
    else if (op == OP_BITCAST)
        op = meaning_of_bitcast(reader, args[0]->type, type);
    else if (!op_is_cast(op))
        type = args[op == OP_SELECT]->type;
    Inst *inst = reader_append(reader, op, type, count, args);
    inst->flags = (uint16_t)flags;
    inst->imm = imm;
    return reader_check(reader, inst);
}

Inst *reader_build(Reader *reader, Op op, const Type *type, uint32_t count, Inst *const *args) {
    if (!op_is_intrinsic(op))
        return reader_operation(reader, op, 0, type, 0, count, args);
    CallSite site = {.type = type,
                     .attributes = &attributes_none,
                     .count = count,
                     .args = arena_copy(reader->local, args, count * sizeof(Inst *))};
    return intrinsic_call_operation(reader, op, &site);
}

/* ---- getelementptr ---- */

Inst *reader_spread(Reader *reader, Inst *value, const Type *shape) {
    if (shape->kind != KIND_VECTOR || value->type->kind == KIND_VECTOR)
        return value;
    const Type *type = shaped_like(reader, value->type, shape);
    uint32_t count = (uint32_t)shape->count;
    reader_spend(reader, count);
    Inst *vector = value->op == OP_CONST ? ir_new(reader->function, OP_AGGREGATE, type, count, NULL)
                                         : reader_append(reader, OP_AGGREGATE, type, count, NULL);
    for (uint32_t i = 0; i < count; i++)
        ir_set_arg(vector, i, value);
    return vector;
}

static Inst *constant_like(Reader *reader, const Type *type, uint64_t value) {
    return reader_spread(reader, ir_const(reader->function, type_scalar(type), value), type);
}

static Inst *append_binary(Reader *reader, Op op, unsigned flags, Inst *a, Inst *b) {
    Inst *inst = reader_append(reader, op, a->type, 2, (Inst *[]){a, b});
    inst->flags = (uint16_t)flags;
    return inst;
}

static Inst *resize(Reader *reader, Inst *value, const Type *scalar, Op extension) {
    uint32_t bits = type_scalar(value->type)->bits;
    if (bits == scalar->bits)
        return value;
    return reader_append(reader, bits < scalar->bits ? extension : OP_TRUNC,
                         shaped_like(reader, scalar, value->type), 1, &value);
}

static Inst *scale(Reader *reader, Inst *value, uint64_t factor, unsigned flags) {
    factor &= low_bits(type_scalar(value->type)->bits);
    if (factor == 1)
        return value;
    bool shifts = is_power_of_two(factor);
    return append_binary(
        reader, shifts ? OP_SHL : OP_MUL, flags, value,
        constant_like(reader, value->type, shifts ? trailing_zeros(factor) : factor));
}

/* Whether the index is one constant, in all its elements. */
static bool constant_index(const Inst *index, uint64_t *value) {
    *value = 0;
    if (index->op == OP_AGGREGATE) {
        for (uint32_t i = 1; i < index->arg_count; i++)
            if (index->args[i] != index->args[0])
                return false;
        index = index->args[0];
    }
    if (index->op == OP_CONST)
        *value = (uint64_t)sign_extend(ir_const_word(index, 0), MIN(index->type->bits, 64));
    return index->op == OP_CONST || index->op == OP_ZERO;
}

uint64_t reader_gep_step(Reader *reader, const Type **type, uint64_t index, bool is_first) {
    const Type *outer = *type;
    if (is_first)
        return index * reader_size_of(reader, outer);
    if (outer->kind == KIND_STRUCT ? index >= outer->count : !outer->element)
        reader_fail(reader, "invalid 'getelementptr': '%s' has no such member",
                    reader_type_name(reader, outer));
    *type = type_member(outer, index);
    return type_member_offset(outer, index);
}

/* The type whose shape the result has. */
static const Type *gep_shape(Reader *reader, uint32_t count, Inst *const *args) {
    const Type *shape = args[0]->type;
    if (type_scalar(shape)->kind != KIND_POINTER)
        reader_fail(reader, "invalid 'getelementptr': the base must be a pointer");
    for (uint32_t i = 1; i < count; i++) {
        const Type *type = args[i]->type;
        if (type_scalar(type)->kind != KIND_INT)
            reader_fail(reader, "invalid 'getelementptr': an index must be an integer");
        if (type->kind != KIND_VECTOR)
            continue;
        if (shape->kind == KIND_VECTOR && shape->count != type->count)
            reader_fail(reader, "invalid 'getelementptr': its vectors differ in length");
        shape = type;
    }
    return shape;
}

/* Offsets are added in LLVM's order, since the flags speak of each partial sum. */
Inst *reader_gep(Reader *reader, unsigned flags, const Type *source, uint32_t count,
                 Inst *const *args) {
    const Type *shape = gep_shape(reader, count, args);
    Inst *pointer = reader_spread(reader, args[0], shape);
    unsigned bits = type_scalar(pointer->type)->index_bits;
    const Type *offset_type = bits == 64 ? &type_i64 : type_int(&reader->module->types, bits);
    flags &= FLAG_NUW | FLAG_NSW;
    uint64_t offset = 0;
    for (uint32_t i = 1; i <= count; i++) {
        uint64_t index;
        if (i < count && constant_index(args[i], &index)) {
            offset += reader_gep_step(reader, &source, index, i == 1);
            continue;
        }
        if (offset & low_bits(bits)) {
            Inst *constant = ir_const(reader->function, offset_type, offset);
            pointer = append_binary(reader, OP_PTRADD, flags, pointer,
                                    reader_spread(reader, constant, shape));
        }
        offset = 0;
        if (i == count)
            break;
        if (i > 1 && source->kind == KIND_STRUCT)
            reader_fail(reader, "invalid 'getelementptr': a struct's index must be a constant");
        uint64_t stride = reader_gep_step(reader, &source, 1, i == 1);
        if (!stride)
            continue;
        Inst *scaled = scale(reader, resize(reader, args[i], offset_type, OP_SEXT), stride, flags);
        pointer =
            append_binary(reader, OP_PTRADD, flags, pointer, reader_spread(reader, scaled, shape));
    }
    return pointer;
}

/* ---- Vectors and aggregates ---- */

Inst *reader_shuffle(Reader *reader, Inst *a, Inst *b, const Constant *mask) {
    if (!mask || mask->type->kind != KIND_VECTOR || mask->type->element != &type_i32)
        reader_fail(reader, "invalid 'shufflevector': the mask must be a constant vector of i32");
    reader_spend(reader, mask->type->count);
    int32_t *indices = NEW_RAW(reader->arena, int32_t, mask->type->count);
    for (uint32_t i = 0; i < mask->type->count; i++) {
        uint64_t index;
        bool is_defined = constant_element(reader, mask, i, &index);
        indices[i] = is_defined ? (int32_t)MIN(index, INT32_MAX) : -1;
    }
    return reader_permute(reader, a, b, mask->type->count, indices);
}

Inst *reader_permute(Reader *reader, Inst *a, Inst *b, uint64_t count, const int32_t *indices) {
    const Type *type = reader_vector_type(reader, type_scalar(a->type), count);
    Inst *inst = reader_append(reader, OP_SHUFFLE, type, 2, (Inst *[]){a, b});
    inst->mask = indices;
    return reader_check(reader, inst);
}

Inst *reader_member(Reader *reader, Inst *aggregate, Inst *member, uint32_t count,
                    const uint64_t *indices) {
    Inst *levels[READ_MAX_DEPTH + 1];
    levels[0] = aggregate;
    if (!count)
        reader_fail(reader, "a member of an aggregate needs an index");
    for (uint32_t i = 0; i < count; i++) {
        const Type *type = levels[i]->type;
        if (i == READ_MAX_DEPTH || !type_is_aggregate(type) || indices[i] >= type->count)
            reader_fail(reader, "'%s' has no member %llu", reader_type_name(reader, type),
                        (unsigned long long)indices[i]);
        if (member && i + 1 == count)
            break;
        levels[i + 1] =
            reader_append(reader, OP_EXTRACT_VALUE, type_member(type, indices[i]), 1, &levels[i]);
        levels[i + 1]->imm = indices[i];
    }
    if (!member)
        return levels[count];
    while (count--)
        member = reader_operation(reader, OP_INSERT_VALUE, 0, NULL, indices[count], 2,
                                  (Inst *[]){levels[count], member});
    return member;
}

/* ---- Memory ---- */

Inst *reader_alloca(Reader *reader, const Type *type, Inst *elements, uint32_t align,
                    uint64_t space) {
    uint64_t size = reader_size_of(reader, type);
    if (space != SPACE_PRIVATE && space != SPACE_FLAT)
        reader_fail(reader, "an alloca must be in addrspace(%d), or flat", SPACE_PRIVATE);
    if (elements && elements->type->kind != KIND_INT)
        reader_fail(reader, "invalid 'alloca': the number of elements must be an integer");
    bool is_fixed = !elements || elements->op == OP_CONST;
    uint64_t count = elements && is_fixed ? ir_const_word(elements, 0) : 1;
    if (size && count > UINT32_MAX / size)
        reader_fail(reader, "an alloca must be smaller than 4 GiB");
    Inst *bytes = is_fixed ? ir_const(reader->function, &type_i32, size * count)
                           : scale(reader, resize(reader, elements, &type_i32, OP_ZEXT), size, 0);
    Inst *inst =
        reader_append(reader, OP_ALLOCA, reader_pointer_type(reader, SPACE_PRIVATE), 1, &bytes);
    inst->imm = align ? align : type->align;
    if (space == SPACE_PRIVATE)
        return inst;
    return reader_append(reader, OP_ADDRSPACECAST, reader_pointer_type(reader, SPACE_FLAT), 1,
                         &inst);
}

Inst *reader_memory(Reader *reader, Op op, const Type *type, uint32_t count, Inst *const *args,
                    const MemAccess *access) {
    if (!type)
        type = reader_struct_type(reader, (const Type *[]){args[1]->type, &type_i1}, 2, false);
    Inst *inst = reader_append(reader, op, type, count, args);
    MemAccess *mem = inst->mem = NEW_RAW(reader->arena, MemAccess, 1);
    *mem = ir_plain_access(inst, 0);
    if (access->align)
        mem->align = access->align;
    else if (op == OP_LOAD || op == OP_STORE)
        mem->align = op == OP_LOAD ? type->align : args[1]->type->align;
    else if (is_power_of_two(mem->size))
        mem->align = mem->size;
    mem->flags = access->flags;
    mem->ordering = access->ordering;
    mem->atomic = access->atomic;
    if (access->ordering)
        mem->scope = access->scope;
    return reader->is_dump ? inst : reader_check(reader, inst);
}

bool reader_find_scope(Str name, MemAccess *access) {
    Str suffix = name.length > strlen("one-as") ? STR("-one-as") : STR("one-as");
    if (name.length >= suffix.length &&
        str_equal((Str){name.at + name.length - suffix.length, suffix.length}, suffix)) {
        access->flags |= MEM_ONE_SPACE;
        name.length -= suffix.length;
    }
    const Spelling *scope = spelling_find(scope_spellings, name);
    access->scope = (uint8_t)(scope ? scope->value : SCOPE_SYSTEM);
    return scope || !name.length;
}

uint8_t reader_merge_orderings(Reader *reader, uint64_t success, uint64_t failure) {
    if (success < ORDER_MONOTONIC || success > ORDER_SEQ_CST ||
        (failure != ORDER_MONOTONIC && failure != ORDER_ACQUIRE && failure != ORDER_SEQ_CST))
        reader_fail(reader, "invalid 'cmpxchg': it cannot have these orderings");
    if (success == ORDER_RELEASE && failure == ORDER_ACQUIRE)
        return ORDER_ACQ_REL;
    return (uint8_t)MAX(success, failure);
}

/* ---- Control ---- */

Inst *reader_phi(Reader *reader, const Type *type, unsigned flags, uint32_t count,
                 const Incoming *incoming) {
    const Inst *previous = reader->block->last;
    if ((previous && previous->op != OP_PHI) || !reader->block->index)
        reader_fail(reader, "phis must come first in their block, and not in the entry block");
    reader_check_value_type(reader, type);
    for (uint32_t i = 0; i < count; i++)
        if (incoming[i].value->type != type)
            reader_fail(reader, "invalid 'phi': an incoming value has the wrong type");
    Inst *phi = reader_append(reader, OP_PHI, type, count, NULL);
    phi->flags = (uint16_t)flags;
    vec_push(reader->temporary, &reader->phis, (PendingPhi){phi, incoming});
    return phi;
}

static void check_cases(Reader *reader, const Inst *inst) {
    StrMap seen = {0};
    for (uint32_t i = 1; i < inst->arg_count; i++) {
        Inst *value = inst->args[i];
        const void *words = value->type->bits > 64 ? value->words : &value->imm;
        Str key = {words, bitset_words(value->type->bits) * sizeof(uint64_t)};
        void **slot = str_map_slot(reader->local, &seen, key);
        if (*slot)
            reader_fail(reader, "invalid 'switch': two cases have the same value");
        *slot = value;
    }
}

Inst *reader_terminator(Reader *reader, Op op, uint32_t count, Inst *const *args,
                        uint32_t target_count, Block *const *targets) {
    Inst *inst = reader_check(reader, reader_append(reader, op, &type_void, count, args));
    if (op == OP_SWITCH)
        check_cases(reader, inst);
    for (uint32_t i = 0; i < target_count; i++)
        ir_add_edge(reader->function, reader->block, targets[i]);
    reader->block = NULL;
    return inst;
}

void reader_continue_at(Reader *reader, uint32_t count, Block *const *targets) {
    Inst **args = NEW_RAW(reader->local, Inst *, count);
    for (uint32_t i = 0; i < count; i++)
        args[i] = ir_const(reader->function, &type_i32, i);
    reader_terminator(reader, OP_SWITCH, count, args, count, targets);
}

Inst *reader_call(Reader *reader, CallSite *site) {
    const AttributeList *attributes = site->attributes;
    const Constant *target = site->target;
    if (target && target->kind == CONSTANT_INTRINSIC)
        return intrinsic_call(reader, target->intrinsic, site);
    CallInfo *call = arena_copy(reader->arena, &site->info, sizeof site->info);
    if (target) {
        call->side_effects = target->call->side_effects;
        call->text = target->call->text;
        call->constraints = target->call->constraints;
    }
    uint32_t first = !target;
    ParamInfo *params = NEW_ARRAY(reader->arena, ParamInfo, site->count - first);
    for (uint32_t i = 0; i < MIN(attributes->count, site->count - first); i++)
        params[i] = attributes->params[i].info;
    call->params = site->is_lowered ? NULL : params;
    call->attributes = attributes->function;
    call->result = attributes->result.info;
    Inst *inst =
        reader_append(reader, target ? OP_ASM : OP_CALL, site->type, site->count, site->args);
    inst->flags = (uint16_t)site->flags;
    inst->call = call;
    annotation_apply(reader, &attributes->result, inst);
    return reader_check(reader, inst);
}
