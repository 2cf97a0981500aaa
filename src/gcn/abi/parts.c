/* Takes values apart into the registers that carry them, and puts them together again.
 *
 * An aggregate is its leaves in order. A scalar takes whole dwords. A vector of 16-bit elements is
 * packed in pairs; any other vector is its elements, so that a byte takes a register of its own.
 * A processor without 16-bit instructions packs nothing, and passes a 16-bit float as a float.
 */
#include "gcn/abi/lower.h"

/* The walks over aggregates recurse; abi_leaves has checked the depth before any other starts. */
enum { DEEPEST_TYPE = 64, MOST_LEAVES = 1 << 20 };

typedef struct LeafWalk {
    Function *function;
    LeafVec leaves;
    uint32_t visited;
} LeafWalk;

/* NOLINTNEXTLINE(misc-no-recursion) */
static void add_leaves(LeafWalk *walk, const Type *type, uint64_t offset, unsigned depth) {
    if (depth > DEEPEST_TYPE || ++walk->visited > MOST_LEAVES)
        ir_fail(walk->function, NULL, "an argument or result has too many members");
    if (type_is_aggregate(type)) {
        for (uint64_t i = 0; i < type->count; i++)
            add_leaves(walk, type_member(type, i), offset + type_member_offset(type, i), depth + 1);
    } else if (type->bits) {
        vec_push(walk->function->scratch, &walk->leaves, (Leaf){type, offset});
    } else if (type->kind != KIND_VOID) {
        ir_fail(walk->function, NULL, "an argument or result has a type without a size");
    }
}

LeafVec abi_leaves(Function *function, const Type *type) {
    LeafWalk walk = {.function = function};
    add_leaves(&walk, type, 0, 0);
    return walk.leaves;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static Inst *gather(Builder *builder, const Type *type, Inst *const **next) {
    if (!type_is_aggregate(type))
        return *(*next)++;
    if (!type->count)
        return ir_undef(builder->function, type);
    Inst **members = NEW_RAW(builder->function->scratch, Inst *, type->count);
    for (uint64_t i = 0; i < type->count; i++)
        members[i] = gather(builder, type_member(type, i), next);
    return abi_build(builder, OP_AGGREGATE, type, 0, (uint32_t)type->count, members);
}

Inst *abi_from_leaves(Builder *builder, const Type *type, Inst *const *leaves) {
    return gather(builder, type, &leaves);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void scatter(Builder *builder, Inst *value, InstVec *leaves) {
    if (!type_is_aggregate(value->type)) {
        vec_push(builder->function->scratch, leaves, value);
        return;
    }
    for (uint32_t i = 0; i < value->type->count; i++)
        scatter(builder, build_extract_value(builder, value, i), leaves);
}

static TypeTable *types_of(const Builder *builder) {
    return &builder->function->module->types;
}

static const Type *dwords_type(const Builder *builder, uint32_t count) {
    return count == 1 ? &type_i32 : type_vector(types_of(builder), &type_i32, count);
}

static Inst *cast(Builder *builder, Op op, const Type *type, Inst *value) {
    return value->type == type ? value : build_unary(builder, op, type, value);
}

/* The type itself, with integers in the place of pointers. */
static const Type *without_pointers(const Builder *builder, const Type *type) {
    if (type_scalar(type)->kind != KIND_POINTER)
        return type;
    const Type *integer = type_int(types_of(builder), type_scalar(type)->bits);
    return type->kind == KIND_VECTOR ? type_vector(types_of(builder), integer, type->count)
                                     : integer;
}

/* Which register has this dword of a value. LLVM passes buffer fat pointers as their resources and
 * then their offsets, while the bits of each have the offset lowest. */
static uint32_t register_of_dword(const Type *type, uint32_t dword) {
    enum { RESOURCE_DWORDS = 4, POINTER_DWORDS = 5 };
    if (!abi_is_fat_pointer(type))
        return dword;
    uint32_t pointer = dword / POINTER_DWORDS, within = dword % POINTER_DWORDS;
    uint32_t pointers = type->bits / 32 / POINTER_DWORDS;
    return within ? pointer * RESOURCE_DWORDS + within - 1 : pointers * RESOURCE_DWORDS + pointer;
}

Inst *abi_from_dwords(Builder *builder, const Type *type, Inst *const *dwords, uint32_t count,
                      uint32_t shift) {
    if (abi_is_fat_pointer(type)) {
        Inst **ordered = NEW_RAW(builder->function->scratch, Inst *, count);
        for (uint32_t i = 0; i < count; i++)
            ordered[i] = dwords[register_of_dword(type, i)];
        dwords = ordered;
    }
    Inst *value = count == 1 ? dwords[0]
                             : abi_build(builder, OP_AGGREGATE, dwords_type(builder, count), 0,
                                         count, dwords);
    if (type->bits != count * 32) {
        value = cast(builder, OP_BITCAST, type_int(types_of(builder), (uint64_t)count * 32), value);
        if (shift)
            value = build_binary_const(builder, OP_LSHR, value, shift);
        value = cast(builder, OP_TRUNC, type_int(types_of(builder), type->bits), value);
    }
    value = cast(builder, OP_BITCAST, without_pointers(builder, type), value);
    return cast(builder, OP_INTTOPTR, type, value);
}

static Inst *element_of(Builder *builder, Inst *vector, uint32_t index) {
    Inst *args[] = {vector, ir_const(builder->function, &type_i32, index)};
    return abi_build(builder, OP_EXTRACT_ELEMENT, vector->type->element, 0, 2, args);
}

/* Whether each element starts a register, although that is not how they lie in memory. */
static bool is_spread(const Function *function, const Type *type) {
    if (type->kind != KIND_VECTOR || type->element->bits % 32 == 0)
        return false;
    return type->element->bits != 16 || !target_has(function->target, FEATURE_INSTS_16BIT);
}

static bool is_widened(const Function *function, const Type *scalar) {
    return type_is_float(scalar) && scalar->bits == 16 &&
           !target_has(function->target, FEATURE_INSTS_16BIT);
}

U32Vec abi_part_widths(Function *function, const Type *type) {
    U32Vec widths = {0};
    LeafVec leaves = abi_leaves(function, type);
    for (uint32_t i = 0; i < leaves.count; i++) {
        const Type *leaf = leaves.at[i].type;
        uint64_t pieces = is_spread(function, leaf) ? leaf->count : 1;
        uint32_t bits =
            is_widened(function, type_scalar(leaf)) ? 32 : (uint32_t)(leaf->bits / pieces);
        for (uint64_t piece = 0; piece < pieces; piece++)
            for (uint32_t done = 0; done < bits; done += 32)
                vec_push(function->scratch, &widths, MIN(bits - done, 32));
    }
    return widths;
}

static void split_packed(Builder *builder, Inst *value, uint32_t flags, InstVec *parts) {
    Arena *scratch = builder->function->scratch;
    if (is_widened(builder->function, value->type))
        value = build_unary(builder, OP_FPEXT, &type_float, value);
    const Type *type = value->type;
    uint32_t bits = type->bits, count = (bits + 31) / 32;
    value = cast(builder, OP_PTRTOINT, without_pointers(builder, value->type), value);
    if (bits % 32) {
        value = cast(builder, OP_BITCAST, type_int(types_of(builder), bits), value);
        if (count > 1 || bits == 1 || (flags & (ATTR_SIGN_EXT | ATTR_ZERO_EXT)))
            value = cast(builder, flags & ATTR_SIGN_EXT ? OP_SEXT : OP_ZEXT,
                         type_int(types_of(builder), (uint64_t)count * 32), value);
    }
    if (value->type->bits >= 32)
        value = cast(builder, OP_BITCAST, dwords_type(builder, count), value);
    vec_reserve(scratch, parts, (uint64_t)parts->count + count);
    for (uint32_t i = 0; i < count; i++)
        parts->at[parts->count + register_of_dword(type, i)] =
            count == 1 ? value : element_of(builder, value, i);
    parts->count += count;
}

void abi_split(Builder *builder, Inst *value, uint32_t flags, InstVec *parts) {
    InstVec leaves = {0};
    if (type_is_aggregate(value->type))
        abi_leaves(builder->function, value->type);
    scatter(builder, value, &leaves);
    for (uint32_t i = 0; i < leaves.count; i++) {
        Inst *leaf = leaves.at[i];
        if (!is_spread(builder->function, leaf->type)) {
            split_packed(builder, leaf, flags, parts);
            continue;
        }
        for (uint32_t j = 0; j < leaf->type->count; j++)
            split_packed(builder, element_of(builder, leaf, j), flags, parts);
    }
}

static Inst *join_packed(Builder *builder, const Type *type, Inst *const **next) {
    uint32_t count = (type->bits + 31) / 32;
    *next += count;
    if (is_widened(builder->function, type) && type == &type_bfloat)
        return abi_from_dwords(builder, type, *next - 1, 1, 16);
    if (is_widened(builder->function, type))
        return build_unary(builder, OP_FPTRUNC, type,
                           abi_from_dwords(builder, &type_float, *next - 1, 1, 0));
    return abi_from_dwords(builder, type, *next - count, count, 0);
}

Inst *abi_join(Builder *builder, const Type *type, Inst *const *parts) {
    Function *function = builder->function;
    LeafVec leaves = abi_leaves(function, type);
    Inst **values = NEW_RAW(function->scratch, Inst *, leaves.count);
    for (uint32_t i = 0; i < leaves.count; i++) {
        const Type *leaf = leaves.at[i].type;
        if (!is_spread(function, leaf)) {
            values[i] = join_packed(builder, leaf, &parts);
            continue;
        }
        Inst **elements = NEW_RAW(function->scratch, Inst *, leaf->count);
        for (uint32_t j = 0; j < leaf->count; j++)
            elements[j] = join_packed(builder, leaf->element, &parts);
        values[i] = abi_build(builder, OP_AGGREGATE, leaf, 0, (uint32_t)leaf->count, elements);
    }
    return abi_from_leaves(builder, type, values);
}
