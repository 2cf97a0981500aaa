/* The vector intrinsics that have no operation of their own. They become shuffles, masked accesses,
 * or a step for each element. Every instruction is checked as it is built, so only what would
 * mislead the code here is checked before. */
#include "read/reader.h"

#define BUILD(op, type, ...)                                                                       \
    reader_build(reader, op, type, sizeof((Inst *[]){__VA_ARGS__}) / sizeof(Inst *),               \
                 (Inst *[]){__VA_ARGS__})

/* Each element costs a few instructions. */
static uint32_t length_of(Reader *reader, const CallSite *site, const Type *type) {
    enum { WORDS_FOR_EACH = 64 };
    if (type->kind != KIND_VECTOR)
        intrinsic_reject(reader, site);
    reader_spend(reader, type->count * WORDS_FOR_EACH);
    return (uint32_t)type->count;
}

static Inst *dword(Reader *reader, uint64_t value) {
    return ir_const(reader->function, &type_i32, value);
}

static Inst *element(Reader *reader, Inst *vector, uint32_t index) {
    return BUILD(OP_EXTRACT_ELEMENT, NULL, vector, dword(reader, index));
}

static Inst *is_below(Reader *reader, Inst *a, Inst *b) {
    return reader_operation(reader, OP_ICMP, 0, NULL, ICMP_ULT, 2, (Inst *[]){a, b});
}

/* 0, 1, 2 and so on, of the type of `like`. */
static Inst *steps(Reader *reader, const Inst *like, uint32_t count) {
    return reader_build(reader, OP_STEPVECTOR, reader_vector_type(reader, like->type, count), 0,
                        NULL);
}

/* Element i is that of `a` and `b`, end to end, at first + i * stride. */
static Inst *stride_through(Reader *reader, Inst *a, Inst *b, uint32_t count, uint64_t first,
                            uint32_t stride) {
    int32_t *indices = NEW_RAW(reader->arena, int32_t, count);
    for (uint32_t i = 0; i < count; i++)
        indices[i] = (int32_t)MIN(first + (uint64_t)i * stride, INT32_MAX);
    return reader_permute(reader, a, b, count, indices);
}

/* ---- Shuffles ---- */

/* `sign` is -1 where the offset counts from the end of the first vector. */
static Inst *splice(Reader *reader, CallSite *site, int sign) {
    uint32_t count = length_of(reader, site, site->type);
    const Inst *offset = site->args[2];
    if (offset->op != OP_CONST || offset->type != &type_i32)
        intrinsic_reject(reader, site);
    int64_t first = sign * sign_extend(offset->imm, 32);
    first += first < 0 || sign < 0 ? count : 0;
    if (first < 0)
        intrinsic_reject(reader, site);
    return stride_through(reader, site->args[0], site->args[1], count, (uint64_t)first, 1);
}

static Inst *interleave(Reader *reader, CallSite *site, int ways) {
    uint32_t count = length_of(reader, site, site->type);
    int32_t *indices = NEW_RAW(reader->arena, int32_t, count);
    for (int32_t i = 0; i < (int32_t)count; i++)
        indices[i] = i / ways + i % ways * ((int32_t)count / ways);
    return reader_permute(reader, site->args[0], site->args[1], count, indices);
}

static Inst *deinterleave(Reader *reader, CallSite *site, int ways) {
    Inst *whole = site->args[0];
    uint32_t count = length_of(reader, site, whole->type) / (uint32_t)ways;
    reader_check_value_type(reader, site->type);
    Inst *result = ir_undef(reader->function, site->type);
    for (uint64_t i = 0; i < (uint64_t)ways; i++)
        result = reader_member(
            reader, result, stride_through(reader, whole, whole, count, i, (uint32_t)ways), 1, &i);
    return result;
}

/* ---- Masks ---- */

static Inst *active_lane_mask(Reader *reader, CallSite *site, int op) {
    Inst *offsets = steps(reader, site->args[0], length_of(reader, site, site->type));
    Inst *base = reader_spread(reader, site->args[0], site->type);
    Inst *indices = BUILD((Op)op, offsets->type, base, offsets);
    return is_below(reader, indices, reader_spread(reader, site->args[1], site->type));
}

static Inst *count_on(Reader *reader, Inst *sum, Inst *condition) {
    return BUILD(OP_ADD, NULL, sum, BUILD(OP_ZEXT, &type_i32, condition));
}

/* For each element of the mask, how many before it are set. */
static Inst *ranks(Reader *reader, const CallSite *site, Inst *mask) {
    uint32_t count = length_of(reader, site, mask->type);
    Inst **sums = NEW_RAW(reader->local, Inst *, count);
    sums[0] = dword(reader, 0);
    for (uint32_t i = 1; i < count; i++)
        sums[i] = count_on(reader, sums[i - 1], element(reader, mask, i - 1));
    return reader_append(reader, OP_AGGREGATE, reader_vector_type(reader, &type_i32, count), count,
                         sums);
}

/* expandload takes a pointer, a mask and a fallback; compressstore a value, a pointer and a mask.
 */
static Inst *packed_access(Reader *reader, CallSite *site, int op) {
    unsigned pointer = op == OP_MASKED_SCATTER;
    const Type *data = type_scalar(pointer ? site->args[0]->type : site->type);
    Inst *args[] = {site->args[pointer], ranks(reader, site, site->args[pointer + 1])};
    site->args[pointer] = reader_gep(reader, 0, data, 2, args);
    Inst *access = intrinsic_call_operation(reader, (Op)op, site);
    access->mem->align = MIN(access->mem->align, data->align);
    return access;
}

static Inst *compress(Reader *reader, CallSite *site, int op) {
    Inst *places = ranks(reader, site, site->args[1]);
    Inst *result = site->args[2];
    for (uint32_t i = 0; i < places->type->count; i++) {
        Inst *value = element(reader, site->args[0], i);
        Inst *changed = BUILD((Op)op, NULL, result, value, places->args[i]);
        result = BUILD(OP_SELECT, NULL, element(reader, site->args[1], i), changed, result);
    }
    return result;
}

static Inst *first_set(Reader *reader, CallSite *site, int predicate) {
    Inst *vector = site->args[0];
    uint32_t count = length_of(reader, site, vector->type);
    if (site->type->kind != KIND_INT)
        intrinsic_reject(reader, site);
    Inst *args[] = {vector, ir_zero(reader->function, vector->type)};
    Inst *mask = reader_operation(reader, OP_ICMP, 0, NULL, (uint64_t)predicate, 2, args);
    Inst *result = ir_const(reader->function, site->type, count);
    while (count--)
        result = BUILD(OP_SELECT, NULL, element(reader, mask, count),
                       ir_const(reader->function, site->type, count), result);
    return result;
}

/* ---- Vector predication: the last argument is the number of elements that count ---- */

static Inst *take_length(Reader *reader, CallSite *site, Inst *mask) {
    Inst *length = site->args[--site->count];
    Inst *indices = steps(reader, length, length_of(reader, site, mask->type));
    return BUILD(OP_AND, NULL, mask,
                 is_below(reader, indices, reader_spread(reader, length, mask->type)));
}

static Inst *take_mask(Reader *reader, CallSite *site) {
    Inst *mask = take_length(reader, site, site->args[site->count - 2]);
    site->count--;
    return mask;
}

void vector_unpredicate(Reader *reader, Op op, CallSite *site) {
    if (site->count < 3)
        intrinsic_reject(reader, site);
    if (op < OP_UDIV || op > OP_SREM) {
        site->count -= 2;
        return;
    }
    Inst *mask = take_mask(reader, site);
    Inst **divisor = &site->args[site->count - 1];
    if (type_scalar((*divisor)->type)->kind != KIND_INT)
        intrinsic_reject(reader, site);
    Inst *one = ir_const(reader->function, type_scalar((*divisor)->type), 1);
    *divisor = BUILD(OP_SELECT, NULL, mask, *divisor, reader_spread(reader, one, mask->type));
}

static Inst *predicated_select(Reader *reader, CallSite *site, int op) {
    Inst *mask = take_length(reader, site, site->args[0]);
    return BUILD((Op)op, NULL, mask, site->args[1], site->args[2]);
}

static Inst *predicated_access(Reader *reader, CallSite *site, int op) {
    Inst *mask = take_mask(reader, site);
    site->args[site->count++] = mask;
    if (op == OP_MASKED_LOAD || op == OP_MASKED_GATHER) {
        length_of(reader, site, site->type);
        site->args[site->count++] = ir_undef(reader->function, site->type);
    }
    return intrinsic_call_operation(reader, (Op)op, site);
}

static Inst *predicated_reduction(Reader *reader, CallSite *site, int op) {
    Inst *mask = take_mask(reader, site);
    Inst *result = site->args[0];
    for (uint32_t i = 0; i < mask->type->count; i++) {
        Inst *next = BUILD((Op)op, result->type, result, element(reader, site->args[1], i));
        result = BUILD(OP_SELECT, NULL, element(reader, mask, i), next, result);
    }
    return result;
}

/* ---- The table ---- */

static const struct {
    char name[26]; /* after "llvm." or "llvm.experimental." */
    uint8_t count; /* of its arguments */
    int16_t detail;
    Inst *(*build)(Reader *reader, CallSite *site, int detail);
} rows[] = {
    {"cttz.elts", 2, ICMP_NE, first_set},
    {"get.active.lane.mask", 2, OP_UADD_SAT, active_lane_mask},
    {"masked.compressstore", 3, OP_MASKED_SCATTER, packed_access},
    {"masked.expandload", 3, OP_MASKED_GATHER, packed_access},
    {"vector.compress", 3, OP_INSERT_ELEMENT, compress},
    {"vector.deinterleave2", 1, 2, deinterleave},
    {"vector.deinterleave3", 1, 3, deinterleave},
    {"vector.deinterleave4", 1, 4, deinterleave},
    {"vector.interleave2", 2, 2, interleave},
    {"vector.splice", 3, 1, splice},
    {"vector.splice.left", 3, 1, splice},
    {"vector.splice.right", 3, -1, splice},
    {"vp.gather", 3, OP_MASKED_GATHER, predicated_access},
    {"vp.load", 3, OP_MASKED_LOAD, predicated_access},
    {"vp.merge", 4, OP_SELECT, predicated_select},
    {"vp.reduce.add", 4, OP_ADD, predicated_reduction},
    {"vp.reduce.and", 4, OP_AND, predicated_reduction},
    {"vp.reduce.fadd", 4, OP_FADD, predicated_reduction},
    {"vp.reduce.fmax", 4, OP_MAXNUM, predicated_reduction},
    {"vp.reduce.fmaximum", 4, OP_MAXIMUM, predicated_reduction},
    {"vp.reduce.fmin", 4, OP_MINNUM, predicated_reduction},
    {"vp.reduce.fminimum", 4, OP_MINIMUM, predicated_reduction},
    {"vp.reduce.fmul", 4, OP_FMUL, predicated_reduction},
    {"vp.reduce.mul", 4, OP_MUL, predicated_reduction},
    {"vp.reduce.or", 4, OP_OR, predicated_reduction},
    {"vp.reduce.smax", 4, OP_SMAX, predicated_reduction},
    {"vp.reduce.smin", 4, OP_SMIN, predicated_reduction},
    {"vp.reduce.umax", 4, OP_UMAX, predicated_reduction},
    {"vp.reduce.umin", 4, OP_UMIN, predicated_reduction},
    {"vp.reduce.xor", 4, OP_XOR, predicated_reduction},
    {"vp.scatter", 4, OP_MASKED_SCATTER, predicated_access},
    {"vp.select", 4, OP_SELECT, predicated_select},
    {"vp.store", 4, OP_MASKED_STORE, predicated_access},
};

unsigned vector_find_intrinsic(Str name) {
    str_consume(&name, "experimental.");
    for (unsigned i = 0; name.length && i < COUNT_OF(rows); i++)
        if (rows[i].name[0] == name.at[0] && str_is(name, rows[i].name))
            return i + 1;
    return 0;
}

Inst *vector_call_intrinsic(Reader *reader, unsigned row, CallSite *site) {
    if (site->count != rows[row - 1].count)
        intrinsic_reject(reader, site);
    Inst *value = rows[row - 1].build(reader, site, rows[row - 1].detail);
    if (value->type != site->type)
        intrinsic_reject(reader, site);
    return value;
}
