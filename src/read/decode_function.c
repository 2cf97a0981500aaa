/* Function bodies in bitcode. An operand is its distance back from the next value's number. */
#include "read/decoder.h"

enum {
    CODE_BLOCK_COUNT = 1,
    CODE_BINARY = 2,
    CODE_CAST = 3,
    CODE_EXTRACT_ELEMENT = 6,
    CODE_INSERT_ELEMENT = 7,
    CODE_SHUFFLE = 8,
    CODE_RETURN = 10,
    CODE_BRANCH = 11,
    CODE_SWITCH = 12,
    CODE_INVOKE = 13,
    CODE_UNREACHABLE = 15,
    CODE_PHI = 16,
    CODE_ALLOCA = 19,
    CODE_LOAD = 20,
    CODE_VA_ARG = 23,
    CODE_EXTRACT_VALUE = 26,
    CODE_INSERT_VALUE = 27,
    CODE_COMPARE = 28,
    CODE_SELECT = 29,
    CODE_INDIRECT_BRANCH = 31,
    CODE_LOCATION_AGAIN = 33,
    CODE_CALL = 34,
    CODE_LOCATION = 35,
    CODE_FENCE = 36,
    CODE_OLD_ATOMIC = 38,
    CODE_RESUME = 39,
    CODE_ATOMIC_LOAD = 41,
    CODE_GEP = 43,
    CODE_STORE = 44,
    CODE_ATOMIC_STORE = 45,
    CODE_CMPXCHG = 46,
    CODE_LANDING_PAD = 47,
    CODE_OPERAND_BUNDLE = 55,
    CODE_NEGATE = 56,
    CODE_CALL_BRANCH = 57,
    CODE_FREEZE = 58,
    CODE_ATOMIC = 59,
    CODE_FIRST_NOTE = 60, /* from here to the last: users of block addresses, and debug records */
    CODE_LAST_NOTE = 66
};

/* ---- Operands ---- */

static Inst *value_ahead(Decoder *d, uint32_t id, const Type *type) {
    Slot *slot = decoder_slot(d, &d->values, id);
    if (!slot->value)
        slot->value = reader_placeholder(d->reader, type);
    return slot->value;
}

static inline Inst *defined_value(Decoder *d, uint32_t id) {
    const Slot *slot = &d->values.at[id];
    return slot->value ? slot->value : constant_value(d->reader, slot->constant);
}

/* `type` serves only a value that is not defined yet. */
static inline Inst *value_at(Decoder *d, uint32_t id, const Type *type) {
    return id < d->values.defined ? defined_value(d, id) : value_ahead(d, id, type);
}

static inline uint32_t take_id(Decoder *d) {
    return d->values.defined - (uint32_t)decoder_take(d);
}

static inline Inst *take_value_of(Decoder *d, const Type *type) {
    return value_at(d, take_id(d), type);
}

/* Its type follows if it is not defined yet. */
static inline Inst *take_value(Decoder *d) {
    uint32_t id = take_id(d);
    return id < d->values.defined ? defined_value(d, id) : value_ahead(d, id, decoder_take_type(d));
}

static Constant *constant_at(const Decoder *d, uint32_t id) {
    return id < d->values.defined ? d->values.at[id].constant : NULL;
}

static Block *take_block(Decoder *d) {
    const BlockVec *blocks = &d->reader->function->blocks;
    uint64_t index = decoder_take(d);
    if (index >= blocks->count)
        decoder_fail(d, "a block is not defined");
    return blocks->at[index];
}

/* Room for as many as the record has left, and one more. */
static Inst **operand_list(Decoder *d) {
    vec_reserve(d->reader->temporary, &d->args, decoder_left(d) + 1);
    return d->args.at;
}

/* ---- Instructions ---- */

static inline Inst *operation(Decoder *d, Op op, const Type *type, uint64_t imm, uint32_t count,
                              Inst *const *args) {
    unsigned flags = decoder_left(d) ? decoder_flags(op, decoder_take(d)) : 0;
    return reader_operation(d->reader, op, flags, type, imm, count, args);
}

static Inst *decode_arithmetic(Decoder *d, uint32_t code) {
    Inst *args[3] = {take_value(d)};
    const Type *type = args[0]->type;
    switch (code) {
    case CODE_BINARY:
        args[1] = take_value_of(d, type);
        return operation(d, decoder_binary_op(d, decoder_take(d), type), NULL, 0, 2, args);
    case CODE_CAST:
        type = decoder_take_type(d);
        return operation(d, decoder_cast_op(d, decoder_take(d)), type, 0, 1, args);
    case CODE_COMPARE: {
        args[1] = take_value_of(d, type);
        uint64_t predicate = decoder_take(d);
        return operation(d, predicate < ICMP_EQ ? OP_FCMP : OP_ICMP, NULL, predicate, 2, args);
    }
    case CODE_SELECT:
        args[1] = args[0];
        args[2] = take_value_of(d, type);
        args[0] = take_value(d);
        return operation(d, OP_SELECT, NULL, 0, 3, args);
    case CODE_EXTRACT_ELEMENT:
        args[1] = take_value(d);
        return operation(d, OP_EXTRACT_ELEMENT, NULL, 0, 2, args);
    case CODE_INSERT_ELEMENT:
        args[1] = take_value_of(d, type_scalar(type));
        args[2] = take_value(d);
        return operation(d, OP_INSERT_ELEMENT, NULL, 0, 3, args);
    case CODE_SHUFFLE:
        args[1] = take_value_of(d, type);
        return reader_shuffle(d->reader, args[0], args[1], constant_at(d, take_id(d)));
    case CODE_NEGATE:
        decoder_take(d);
        return operation(d, OP_FNEG, NULL, 0, 1, args);
    case CODE_FREEZE:
        return operation(d, OP_FREEZE, NULL, 0, 1, args);
    default:
        args[1] = code == CODE_INSERT_VALUE ? take_value(d) : NULL;
        return reader_member(d->reader, args[0], args[1], decoder_left(d),
                             d->stream.record.at + d->next);
    }
}

static Inst *decode_gep(Decoder *d) {
    unsigned flags = decoder_flags(OP_PTRADD, decoder_take(d));
    const Type *source = decoder_take_type(d);
    Inst **args = operand_list(d);
    uint32_t count = 0;
    do
        args[count++] = take_value(d);
    while (decoder_left(d));
    return reader_gep(d->reader, flags, source, count, args);
}

static Inst *decode_phi(Decoder *d) {
    const Type *type = decoder_take_type(d);
    uint32_t count = decoder_left(d) / 2;
    Incoming *incoming = NEW_RAW(d->reader->local, Incoming, count);
    for (uint32_t i = 0; i < count; i++) {
        incoming[i].value = value_at(d, d->values.defined - (uint32_t)decoder_take_signed(d), type);
        incoming[i].block = take_block(d);
    }
    unsigned flags = decoder_flags(OP_PHI, decoder_take_optional(d));
    return reader_phi(d->reader, type, flags, count, incoming);
}

static Inst *decode_alloca(Decoder *d) {
    const Type *type = decoder_take_type(d);
    const Type *count_type = decoder_take_type(d);
    Inst *elements = value_at(d, (uint32_t)decoder_take(d), count_type);
    uint64_t packed = decoder_take(d);
    uint32_t align = decoder_alignment(d, (packed & 31) | (packed >> 8 & 7) << 5);
    uint64_t space = decoder_left(d) ? older_space(d->reader, decoder_take(d)) : d->stack_space;
    return reader_alloca(d->reader, type, elements, align, space);
}

static void take_synchronization(Decoder *d, MemAccess *access) {
    uint64_t ordering = decoder_take(d);
    uint64_t index = decoder_take(d);
    if (!ordering || ordering > ORDER_SEQ_CST || index >= d->scopes.count)
        decoder_fail(d, "an ordering or a synchronization scope is not defined");
    const ScopeName *scope = &d->scopes.at[index];
    if (!scope->is_known)
        reader_fail(d->reader, "there is no synchronization scope '%.*s'", STR_ARG(scope->name));
    access->ordering = (uint8_t)ordering;
    access->scope = scope->access.scope;
    access->flags |= scope->access.flags;
}

static Inst *decode_load_or_store(Decoder *d, Op op, bool is_atomic) {
    Inst *args[2] = {take_value(d)};
    const Type *type = op == OP_LOAD ? decoder_take_type(d) : &type_void;
    if (op == OP_STORE)
        args[1] = take_value(d);
    MemAccess access = {.align = decoder_alignment(d, decoder_take(d))};
    access.flags = decoder_take(d) ? MEM_VOLATILE : 0;
    if (is_atomic)
        take_synchronization(d, &access);
    return reader_memory(d->reader, op, type, op == OP_LOAD ? 1 : 2, args, &access);
}

static Inst *decode_atomic(Decoder *d, uint32_t code) {
    enum { ELEMENTWISE = 1 << 5 }; /* an atomic update of the whole is that too */
    Op op = code == CODE_CMPXCHG ? OP_CMPXCHG : OP_ATOMIC;
    MemAccess access = {0};
    Inst *args[3] = {take_value(d)};
    args[1] = code == CODE_OLD_ATOMIC ? take_value_of(d, &type_i32) : take_value(d);
    if (op == OP_CMPXCHG) {
        args[2] = take_value_of(d, args[1]->type);
    } else {
        uint64_t atomic = decoder_take(d) & ~(uint64_t)ELEMENTWISE;
        if (atomic >= ATOMIC_OP_COUNT)
            reader_fail(d->reader, "this operation of 'atomicrmw' is not supported");
        access.atomic = (uint8_t)atomic;
    }
    access.flags = decoder_take(d) ? MEM_VOLATILE : 0;
    take_synchronization(d, &access);
    if (op == OP_CMPXCHG) {
        access.ordering = reader_merge_orderings(d->reader, access.ordering, decoder_take(d));
        decoder_take(d); /* weak */
    }
    access.align = decoder_alignment(d, decoder_take_optional(d));
    return op == OP_CMPXCHG ? reader_memory(d->reader, op, NULL, 3, args, &access)
                            : reader_memory(d->reader, op, args[1]->type, 2, args, &access);
}

/* From the function type on. */
static Inst *decode_callee_and_arguments(Decoder *d, CallSite site) {
    Reader *reader = d->reader;
    const Type *type = site.info.type = decoder_take_type(d);
    if (type->kind != KIND_FUNCTION || type->count >= decoder_left(d))
        decoder_fail(d, "a call does not fit its type");
    site.type = type->element;
    site.args = operand_list(d);
    Constant *target = constant_at(d, take_id(d));
    if (target && (target->kind == CONSTANT_INTRINSIC || target->kind == CONSTANT_ASM)) {
        site.target = target;
        if (target->kind == CONSTANT_INTRINSIC && intrinsic_is_dropped(target->intrinsic))
            return reader_call(reader, &site);
    } else {
        d->next--;
        site.args[site.count++] = take_value(d);
    }
    for (uint32_t i = 0; i < type->count; i++) {
        Inst *arg = type->fields[i] == &type_metadata
                        ? metadata_value(reader, decoder_node(d, take_id(d)))
                        : take_value_of(d, type->fields[i]);
        if (arg->type != type->fields[i])
            reader_fail(reader, "invalid 'call': an argument has the wrong type");
        site.args[site.count++] = arg;
    }
    while (decoder_left(d))
        site.args[site.count++] = take_value(d);
    return reader_call(reader, &site);
}

static Inst *decode_call(Decoder *d) {
    enum { TAIL = 1 << 0, MUST_TAIL = 1 << 14, HAS_FLAGS = 1 << 17 };
    CallSite site = {.attributes = decoder_take_attributes(d)};
    uint64_t markers = decoder_take(d);
    site.info.convention = markers >> 1 & 1023;
    site.info.must_tail = markers & MUST_TAIL;
    site.info.tail = markers & (TAIL | MUST_TAIL);
    site.flags = markers & HAS_FLAGS ? decoder_flags(OP_CALL, decoder_take(d)) : 0;
    return decode_callee_and_arguments(d, site);
}

static Inst *decode_branching_call(Decoder *d, bool is_invoke) {
    CallSite site = {.attributes = decoder_take_attributes(d)};
    BlockVec targets = {0};
    site.info.convention = decoder_take(d) >> !is_invoke & 1023;
    vec_push(d->reader->local, &targets, take_block(d));
    for (uint64_t others = is_invoke ? 1 : decoder_take(d); others; others--)
        vec_push(d->reader->local, &targets, take_block(d));
    Inst *result = decode_callee_and_arguments(d, site);
    reader_continue_at(d->reader, targets.count, targets.at);
    return result;
}

static Inst *decode_switch(Decoder *d) {
    const Type *type = decoder_take_type(d);
    Inst **args = operand_list(d);
    Block **targets = NEW_RAW(d->reader->local, Block *, decoder_left(d));
    uint32_t count = 0;
    do {
        args[count] = count ? value_at(d, (uint32_t)decoder_take(d), type) : take_value_of(d, type);
        targets[count++] = take_block(d);
    } while (decoder_left(d));
    return reader_terminator(d->reader, OP_SWITCH, count, args, count, targets);
}

static Inst *decode_branch(Decoder *d) {
    Block *targets[2] = {take_block(d)};
    if (!decoder_left(d))
        return reader_terminator(d->reader, OP_JUMP, 0, NULL, 1, targets);
    targets[1] = take_block(d);
    Inst *condition = take_value_of(d, &type_i1);
    return reader_terminator(d->reader, OP_BRANCH, 1, &condition, 2, targets);
}

static Inst *decode_instruction(Decoder *d, uint32_t code) {
    Reader *reader = d->reader;
    MemAccess access = {0};
    Inst *arg;
    switch (code) {
    case CODE_BINARY:
    case CODE_CAST:
    case CODE_COMPARE:
    case CODE_SELECT:
    case CODE_EXTRACT_ELEMENT:
    case CODE_INSERT_ELEMENT:
    case CODE_SHUFFLE:
    case CODE_NEGATE:
    case CODE_FREEZE:
    case CODE_EXTRACT_VALUE:
    case CODE_INSERT_VALUE:
        return decode_arithmetic(d, code);
    case CODE_GEP:
        return decode_gep(d);
    case CODE_PHI:
        return decode_phi(d);
    case CODE_CALL:
        return decode_call(d);
    case CODE_ALLOCA:
        return decode_alloca(d);
    case CODE_LOAD:
    case CODE_ATOMIC_LOAD:
        return decode_load_or_store(d, OP_LOAD, code == CODE_ATOMIC_LOAD);
    case CODE_STORE:
    case CODE_ATOMIC_STORE:
        return decode_load_or_store(d, OP_STORE, code == CODE_ATOMIC_STORE);
    case CODE_ATOMIC:
    case CODE_OLD_ATOMIC:
    case CODE_CMPXCHG:
        return decode_atomic(d, code);
    case CODE_FENCE:
        take_synchronization(d, &access);
        return reader_memory(reader, OP_FENCE, &type_void, 0, NULL, &access);
    case CODE_VA_ARG:
        arg = take_value_of(d, decoder_take_type(d));
        return reader_memory(reader, OP_VA_ARG, decoder_take_type(d), 1, &arg,
                             &(MemAccess){.align = 1});
    case CODE_BRANCH:
        return decode_branch(d);
    case CODE_SWITCH:
        return decode_switch(d);
    case CODE_RETURN:
        arg = decoder_left(d) ? take_value(d) : NULL;
        return reader_terminator(reader, OP_RETURN, arg != NULL, &arg, 0, NULL);
    case CODE_UNREACHABLE:
    case CODE_RESUME:
        return reader_terminator(reader, OP_UNREACHABLE, 0, NULL, 0, NULL);
    case CODE_INVOKE:
    case CODE_CALL_BRANCH:
        return decode_branching_call(d, code == CODE_INVOKE);
    case CODE_LANDING_PAD:
        return reader_placeholder(reader, decoder_take_type(d));
    case CODE_INDIRECT_BRANCH:
        reader_fail(reader, "the instruction 'indirectbr' is not supported");
    default:
        reader_fail(reader, "the instruction with the code %u is not supported", code);
    }
}

/* ---- The body ---- */

typedef struct Body {
    uint32_t blocks_begun;
    uint32_t first_id; /* of what the latest instruction became */
    uint32_t location; /* the latest debug location */
} Body;

static inline void define_value(Decoder *d, Inst *value) {
    SlotTable *values = &d->values;
    if (values->defined < values->count) {
        Slot *slot = &values->at[values->defined];
        if (slot->value)
            reader_define(d->reader, slot->value, value);
        slot->value = value;
    } else {
        vec_push(d->reader->temporary, values, (Slot){.value = value});
    }
    values->defined++;
}

/* A location follows its instruction. */
static void decode_location(Decoder *d, Body *body, bool is_new) {
    Reader *reader = d->reader;
    if (is_new) {
        Location location = {.source_line = (uint32_t)decoder_take(d)};
        location.source_column = (uint32_t)decoder_take(d);
        location.source_file = metadata_source_file(reader, decoder_node(d, decoder_take(d) - 1));
        body->location = reader_add_location(reader, location);
    }
    for (Inst *inst = reader->last; inst && inst != reader->prologue && inst->id >= body->first_id;
         inst = inst->prev)
        inst->location = body->location;
}

static void decode_block_count(Decoder *d, const BitBlock *block) {
    Function *function = d->reader->function;
    uint64_t count = decoder_take(d);
    if (function->blocks.count || d->stream.position > block->end ||
        count > (block->end - d->stream.position) / block->width)
        decoder_fail(d, "the number of blocks is wrong");
    vec_reserve(function->arena, &function->blocks, count);
    while (count--)
        ir_new_block(function);
}

static inline void decode_record(Decoder *d, Body *body, const BitBlock *block) {
    Reader *reader = d->reader;
    Function *function = reader->function;
    uint32_t code = d->stream.record.code;
    d->next = 0;
    if (code == CODE_LOCATION || code == CODE_LOCATION_AGAIN) {
        decode_location(d, body, code == CODE_LOCATION);
    } else if (code == CODE_BLOCK_COUNT) {
        decode_block_count(d, block);
    } else if (code != CODE_OPERAND_BUNDLE && (code < CODE_FIRST_NOTE || code > CODE_LAST_NOTE)) {
        if (!reader->block) {
            if (body->blocks_begun == function->blocks.count)
                decoder_fail(d, "an instruction is outside all blocks");
            reader->block = function->blocks.at[body->blocks_begun++];
        }
        reader->last = NULL;
        body->first_id = function->value_count;
        Inst *value = decode_instruction(d, code);
        vec_push(reader->temporary, &d->instructions, reader->last);
        if (value && value->type != &type_void)
            define_value(d, value);
    }
}

/* Only a kernel's parameters keep theirs. */
static void decode_value_names(Decoder *d, uint32_t first_parameter) {
    enum { CODE_VALUE_NAME = 1 };
    Function *function = d->reader->function;
    BitBlock block = bitstream_enter(&d->stream);
    for (const Record *record; (record = decoder_record(d, &block));) {
        uint64_t index = decoder_take(d) - first_parameter;
        if (record->code == CODE_VALUE_NAME && index < function->type->count)
            function->param_info[index].name = decoder_take_string(d, decoder_left(d));
    }
    StrMap taken = {0};
    for (uint32_t i = 0; i < function->type->count; i++) {
        ParamInfo *info = &function->param_info[i];
        void **slot = str_map_slot(d->reader->local, &taken, info->name);
        if (*slot && info->name.length)
            decoder_fail(d, "two parameters have one name");
        *slot = info;
    }
}

void decode_function(Decoder *d, Function *function) {
    Reader *reader = d->reader;
    uint32_t module_values = d->values.defined;
    uint32_t module_nodes = d->nodes.defined;
    Body body = {0};
    reader_begin_function(reader, function);
    d->instructions.count = 0;
    for (uint32_t i = 0; i < function->type->count; i++)
        define_value(d, function->params[i]);
    BitBlock block = bitstream_enter(&d->stream);
    for (Entry entry; (entry = bitstream_next(&d->stream, &block)) != ENTRY_END;) {
        uint32_t id = d->stream.record.code;
        if (entry == ENTRY_RECORD)
            decode_record(d, &body, &block);
        else if (id == BLOCK_CONSTANTS)
            decode_constants(d);
        else if (id == BLOCK_METADATA)
            decode_metadata(d);
        else if (id == BLOCK_ATTACHMENTS)
            decode_attachments(d);
        else if (id == BLOCK_VALUE_NAMES && function_is_kernel(function))
            decode_value_names(d, module_values);
        else
            bitstream_skip(&d->stream);
    }
    if (reader->block || !body.blocks_begun || body.blocks_begun < function->blocks.count)
        decoder_fail(d, "a block does not end");
    if (d->values.count > d->values.defined)
        decoder_fail(d, "a value is not defined");
    d->values.count = d->values.defined = module_values;
    d->nodes.count = d->nodes.defined = module_nodes;
    reader_end_function(reader);
}
