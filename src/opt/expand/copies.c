/* memcpy, memmove and memset, and the masked loads and stores.
 *
 * A short constant length becomes loads and stores of up to 16 bytes, which the legalizer splits as
 * their alignment needs. Any other gets a loop over such pieces, and then deals with the last
 * bytes. A memmove runs the same steps in reverse when its destination is above its source.
 */
#include "opt/expand/expand.h"

enum { PIECE = 16, LONGEST_UNROLLED = 256, LONGEST_UNROLLED_MOVE = 128, PIECES_IN_FLIGHT = 4 };

typedef struct Copy {
    Inst *to, *from; /* `from` is NULL for a memset */
    Inst *pattern;   /* of a memset: its byte four times */
    Inst *length;
    const MemAccess *mem; /* of the destination, then of the source */
    bool overlaps;
} Copy;

uint64_t expand_piece_size(uint64_t left) {
    return left >= 4 ? MIN(left & ~UINT64_C(3), PIECE) : MIN(left, 2);
}

const Type *expand_piece_type(Builder *builder, uint64_t size) {
    TypeTable *types = &builder->function->module->types;
    return size <= 4 ? type_int(types, size * 8) : type_vector(types, &type_i32, size / 4);
}

MemAccess expand_piece_access(const MemAccess *whole, uint64_t size, uint64_t multiple) {
    MemAccess mem = *whole;
    mem.size = (uint32_t)size;
    uint64_t common = MAX(whole->align, 1) | multiple;
    mem.align = (uint32_t)(common & -common);
    return mem;
}

static Inst *fetch_piece(Builder *builder, const Copy *copy, Inst *offset, uint64_t size,
                         uint64_t multiple) {
    const Type *type = expand_piece_type(builder, size);
    if (copy->from) {
        MemAccess mem = expand_piece_access(&copy->mem[1], size, multiple);
        return build_load(builder, type, expand_pointer_add(builder, copy->from, offset), &mem);
    }
    if (size <= 4)
        return expand_resize(builder, type, copy->pattern);
    Inst *dwords[] = {copy->pattern, copy->pattern, copy->pattern, copy->pattern};
    return expand_operation(builder, OP_AGGREGATE, type, (uint32_t)size / 4, dwords);
}

static void store_piece(Builder *builder, const Copy *copy, Inst *offset, Inst *piece,
                        uint64_t multiple) {
    MemAccess mem = expand_piece_access(copy->mem, piece->type->bits / 8, multiple);
    build_store(builder, expand_pointer_add(builder, copy->to, offset), piece, &mem);
}

static Inst *length_constant(const Builder *builder, const Copy *copy, uint64_t value) {
    return ir_const(builder->function, copy->length->type, value);
}

static void copy_unrolled(Builder *builder, const Copy *copy, uint64_t begin, uint64_t end) {
    Inst *pieces[LONGEST_UNROLLED_MOVE / PIECE + 3];
    uint32_t limit = copy->overlaps ? COUNT_OF(pieces) : PIECES_IN_FLIGHT;
    while (begin < end) {
        uint32_t count = 0;
        for (uint64_t at = begin; at < end && count < limit;) {
            uint64_t size = expand_piece_size(end - at);
            pieces[count++] =
                fetch_piece(builder, copy, length_constant(builder, copy, at), size, at);
            at += size;
        }
        for (uint32_t i = 0; i < count; i++) {
            store_piece(builder, copy, length_constant(builder, copy, begin), pieces[i], begin);
            begin += pieces[i]->type->bits / 8;
        }
    }
}

/* Copies from `begin` to `end` in pieces of `size`. */
static void copy_loop(Builder *builder, const Copy *copy, Inst *begin, Inst *end, uint64_t size,
                      bool backwards) {
    Fork fork;
    if (end->op != OP_CONST) {
        fork = expand_fork(builder, build_compare(builder, ICMP_NE, begin, end));
        builder = &fork.if_true;
    }
    Repeat loop = expand_repeat(builder, backwards ? end : begin);
    Inst *next = build_binary_const(&loop.body, backwards ? OP_SUB : OP_ADD, loop.carried, size);
    Inst *offset = backwards ? next : loop.carried;
    store_piece(&loop.body, copy, offset, fetch_piece(&loop.body, copy, offset, size, size), size);
    expand_repeat_while(&loop, build_compare(&loop.body, ICMP_NE, next, backwards ? begin : end),
                        next);
}

static void copy_in_loops(Builder *builder, const Copy *copy, bool backwards) {
    Inst *length = copy->length;
    uint64_t mask = ~(uint64_t)(PIECE - 1);
    Inst *whole = length->op == OP_CONST ? length_constant(builder, copy, length->imm & mask)
                                         : build_binary_const(builder, OP_AND, length, mask);
    for (unsigned step = 0; step < 2; step++) {
        if (step == backwards)
            copy_loop(builder, copy, length_constant(builder, copy, 0), whole, PIECE, backwards);
        else if (length->op == OP_CONST)
            copy_unrolled(builder, copy, whole->imm, length->imm);
        else
            copy_loop(builder, copy, whole, length, 1, backwards);
    }
}

static Inst *build_is_above(Builder *builder, Inst *to, Inst *from) {
    if (to->type != from->type) {
        const Type *flat = type_pointer(&builder->function->module->types, SPACE_FLAT);
        to = to->type == flat ? to : build_unary(builder, OP_ADDRSPACECAST, flat, to);
        from = from->type == flat ? from : build_unary(builder, OP_ADDRSPACECAST, flat, from);
    }
    return build_compare(builder, ICMP_UGT, to, from);
}

static Inst *build_pattern(Builder *builder, Inst *byte) {
    if (byte->op == OP_CONST)
        return ir_const(builder->function, &type_i32, byte->imm * 0x01010101);
    return build_binary_const(builder, OP_MUL, expand_resize(builder, &type_i32, byte), 0x01010101);
}

/* Counting in 32 bits is cheaper, and no copy that involves a 32-bit space needs more. */
static Inst *build_length(Builder *builder, const Copy *copy, Inst *length) {
    if (length->type->kind != KIND_INT)
        ir_fail(builder->function, builder->before, "the length of a copy must be an integer");
    bool is_short = length->type->bits <= 32 || copy->to->type->index_bits == 32 ||
                    (copy->from && copy->from->type->index_bits == 32) ||
                    (length->op == OP_CONST && ir_const_word(length, 0) <= UINT32_MAX);
    return expand_resize(builder, is_short ? &type_i32 : &type_i64, length);
}

void expand_memory_intrinsic(Function *function, Inst *inst) {
    Builder builder = builder_before(function, inst);
    Copy copy = {.to = ir_arg(inst, 0), .mem = inst->mem};
    if (inst->op == OP_MEMSET || inst->op == OP_MEMSET_INLINE)
        copy.pattern = build_pattern(&builder, ir_arg(inst, 1));
    else
        copy.from = ir_arg(inst, 1);
    copy.overlaps =
        inst->op == OP_MEMMOVE && mem_may_alias(&(MemAccess){.space = inst->mem[0].space},
                                                &(MemAccess){.space = inst->mem[1].space});
    copy.length = build_length(&builder, &copy, ir_arg(inst, 2));
    uint64_t longest = copy.overlaps ? LONGEST_UNROLLED_MOVE : LONGEST_UNROLLED;
    if (copy.length->op == OP_CONST && copy.length->imm <= longest) {
        copy_unrolled(&builder, &copy, 0, copy.length->imm);
    } else if (copy.overlaps) {
        Fork fork = expand_fork(&builder, build_is_above(&builder, copy.to, copy.from));
        copy_in_loops(&fork.if_true, &copy, true);
        copy_in_loops(&fork.if_false, &copy, false);
    } else {
        copy_in_loops(&builder, &copy, false);
    }
    ir_remove(inst);
}

/* ---- Masked accesses: each element under its own condition ---- */

static Inst *element_of(Builder *builder, Inst *vector, uint32_t index) {
    Function *function = builder->function;
    if (vector->op == OP_AGGREGATE)
        return ir_arg(vector, index);
    if (vector->op == OP_ZERO)
        return ir_zero(function, vector->type->element);
    Inst *args[] = {vector, ir_const(function, &type_i32, index)};
    return expand_operation(builder, OP_EXTRACT_ELEMENT, vector->type->element, 2, args);
}

typedef struct Masked {
    Inst *pointers, *mask;
    Inst *data; /* to store, or to give where the mask is clear */
    bool loads, scattered;
} Masked;

static Inst *access_element(Builder *builder, const Masked *masked, const MemAccess *whole,
                            uint32_t index) {
    const Type *type = masked->data->type->element;
    uint64_t size = type_store_size(type);
    uint64_t offset = masked->scattered ? 0 : index * size;
    MemAccess mem = expand_piece_access(whole, size, offset);
    Inst *pointer = masked->scattered
                        ? element_of(builder, masked->pointers, index)
                        : expand_pointer_add(builder, masked->pointers,
                                             ir_const(builder->function, &type_i32, offset));
    if (masked->loads)
        return build_load(builder, type, pointer, &mem);
    return build_store(builder, pointer, element_of(builder, masked->data, index), &mem);
}

static bool is_well_formed(const Masked *masked) {
    const Type *data = masked->data->type;
    const Type *mask = masked->mask->type;
    const Type *pointers = masked->pointers->type;
    return data->kind == KIND_VECTOR && mask->kind == KIND_VECTOR && mask->element == &type_i1 &&
           mask->count == data->count && type_scalar(pointers)->kind == KIND_POINTER &&
           (masked->scattered ? pointers->kind == KIND_VECTOR && pointers->count == data->count
                              : data->element->bits % 8 == 0);
}

void expand_masked_access(Function *function, Inst *inst) {
    bool loads = inst->op == OP_MASKED_LOAD || inst->op == OP_MASKED_GATHER;
    Masked masked = {ir_arg(inst, loads ? 0 : 1), ir_arg(inst, loads ? 1 : 2),
                     ir_arg(inst, loads ? 2 : 0), loads,
                     inst->op == OP_MASKED_GATHER || inst->op == OP_MASKED_SCATTER};
    if (!is_well_formed(&masked))
        ir_fail(function, inst, "%s is not supported on these types", op_table[inst->op].text);
    Builder builder = builder_before(function, inst);
    uint32_t count = (uint32_t)masked.data->type->count;
    Inst **elements = NEW_RAW(function->scratch, Inst *, count);
    for (uint32_t i = 0; i < count; i++) {
        Inst *enabled = element_of(&builder, masked.mask, i);
        elements[i] = loads ? element_of(&builder, masked.data, i) : NULL;
        if (ir_is_const(enabled, 1)) {
            elements[i] = access_element(&builder, &masked, inst->mem, i);
        } else if (enabled->op != OP_CONST) {
            Fork fork = expand_fork(&builder, enabled);
            Inst *element = access_element(&fork.if_true, &masked, inst->mem, i);
            if (loads)
                elements[i] = expand_join(function, &fork, element, elements[i]);
        }
    }
    if (loads)
        ir_replace(inst, expand_operation(&builder, OP_AGGREGATE, inst->type, count, elements));
    else
        ir_remove(inst);
}
