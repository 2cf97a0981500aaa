/* The forms that source values take (see legalize.h), and the conversions between them. Nothing is
 * cached: a conversion is built where it is needed, and value numbering finds the repeats. The
 * readers bound how deeply types nest, and with that the recursion here. */
#include "opt/legalize/legalize.h"

static Inst *new_record(Legalizer *l, unsigned form, uint32_t count, Inst **items) {
    Inst *record = NEW(l->function->scratch, Inst);
    record->op = (uint16_t)form;
    record->arg_count = count;
    record->args = items;
    return record;
}

Inst *legal_list(Legalizer *l, uint32_t count, Inst **items) {
    return new_record(l, FORM_LIST, count, items);
}

Inst *legal_list_of_two(Legalizer *l, Inst *first, Inst *second) {
    Inst **items = legal_array(l, 2);
    items[0] = first;
    items[1] = second;
    return legal_list(l, 2, items);
}

Inst *legal_bundle(Legalizer *l, uint32_t count, Inst **pieces) {
    if (count == 1)
        return pieces[0];
    Inst *bundle = new_record(l, FORM_BUNDLE, count, pieces);
    bundle->imm = pieces[0]->type->bits / 32;
    return bundle;
}

Inst *legal_from_words(Legalizer *l, unsigned bits, Inst **words) {
    if (bits > 64)
        return legal_bundle(l, words_for(bits), words);
    if (bits > 32)
        return legal_pair(l, words[0], words[1]);
    if (bits == 16)
        return build_slice(&l->builder, &type_i16, words[0], 0);
    if (bits == 1)
        return legal_compare_const(l, ICMP_NE, legal_op_const(l, OP_AND, words[0], 1), 0);
    return words[0];
}

Inst *legal_word(Legalizer *l, Inst *packed, unsigned index) {
    if (packed->op == FORM_BUNDLE) {
        unsigned stride = (unsigned)packed->imm;
        if (stride == 1)
            return packed->args[index];
        packed = packed->args[index / stride];
        index %= stride;
    }
    if (packed->type == &type_i32)
        return packed;
    if (packed->op == OP_CONCAT && packed->type == &type_i64)
        return ir_arg(packed, index);
    if (packed->type == &type_i16)
        return legal_pair(l, packed, ir_undef(l->function, &type_i16));
    if (packed->type == &type_i1)
        return legal_cast(l, OP_ZEXT, &type_i32, packed);
    return build_slice(&l->builder, &type_i32, packed, index * 32);
}

Inst *legal_span(Legalizer *l, Inst *packed, unsigned first, unsigned count) {
    if (count == 1)
        return legal_word(l, packed, first);
    const Type *type = type_int(&l->function->module->types, count * 32);
    if (packed->op != FORM_BUNDLE)
        return build_slice(&l->builder, type, packed, first * 32);
    unsigned stride = (unsigned)packed->imm;
    if (first % stride + count <= stride)
        return build_slice(&l->builder, type, packed->args[first / stride], first % stride * 32);
    if (first % stride == 0 && count % stride == 0)
        return legal_emit(l, OP_CONCAT, type, 0, count / stride, packed->args + first / stride);
    Inst *words[LARGEST_TUPLE];
    for (unsigned i = 0; i < count; i++)
        words[i] = legal_word(l, packed, first + i);
    return legal_emit(l, OP_CONCAT, type, 0, count, words);
}

/* A dword whose lowest `bits` bits are those at `offset`. */
static Inst *word_at(Legalizer *l, Inst *packed, unsigned offset, unsigned bits) {
    Inst *low = legal_word(l, packed, offset / 32);
    unsigned shift = offset % 32;
    if (shift + bits <= 32)
        return legal_op_const(l, OP_LSHR, low, shift);
    return legal_op3(l, OP_FSHR, legal_word(l, packed, offset / 32 + 1), low, legal_i32(l, shift));
}

Inst *legal_lane(Legalizer *l, const Type *type, Inst *vector, unsigned index) {
    if (vector->op == FORM_LIST)
        return vector->args[index];
    unsigned bits = type->element->bits;
    if (bits == 32)
        return legal_word(l, vector, index);
    if (bits == 64)
        return legal_span(l, vector, index * 2, 2);
    if (bits == type->bits)
        return vector;
    if (bits == 16)
        return build_slice(&l->builder, &type_i16, legal_word(l, vector, index / 2),
                           index % 2 * 16);
    if (bits == 1) {
        Inst *word = legal_word(l, vector, index / 32);
        return legal_compare_const(l, ICMP_NE, legal_op_const(l, OP_AND, word, 1U << index % 32),
                                   0);
    }
    if (bits < 32)
        return word_at(l, vector, index * bits, bits);
    Inst **words = legal_array(l, words_for(bits));
    for (unsigned done = 0; done < bits; done += 32)
        words[done / 32] = word_at(l, vector, index * bits + done, MIN(32, bits - done));
    return legal_from_words(l, bits, words);
}

Inst **legal_lanes(Legalizer *l, const Type *type, Inst *vector) {
    Inst **lanes = legal_array(l, type->count);
    for (unsigned i = 0; i < type->count; i++)
        lanes[i] = legal_lane(l, type, vector, i);
    return lanes;
}

/* ---- Packing bytes ---- */

enum { PERMUTE_ZERO = 0x0c };

/* Byte `index` of `word`; no word means undefined. */
typedef struct Byte {
    Inst *word;
    unsigned index;
} Byte;

static Byte trace_byte(Inst *lane) {
    if (lane->op == OP_UNDEF)
        return (Byte){0};
    if (lane->op == OP_LSHR || lane->op == OP_ASHR) {
        const Inst *shift = ir_arg(lane, 1);
        if (shift->op == OP_CONST && shift->imm % 8 == 0 && shift->imm < 32)
            return (Byte){ir_arg(lane, 0), (unsigned)shift->imm / 8};
    }
    return (Byte){lane, 0};
}

/* Whether moving the byte to `place` by a shift leaves the other bytes zero. */
static bool shifts_cleanly(Byte byte, unsigned place) {
    return !byte.word || byte.word->op == OP_CONST ||
           (byte.index == 0 && (place == 3 || byte.word->high_zeros >= 24));
}

static Inst *pack_bytes_by_shifts(Legalizer *l, const Byte *bytes) {
    Inst *result = legal_i32(l, 0);
    for (unsigned place = 0, last; place < 4; place = last + 1) {
        Byte byte = bytes[place];
        last = place;
        if (!byte.word)
            continue;
        while (last < 3 && bytes[last + 1].word == byte.word &&
               bytes[last + 1].index == bytes[last].index + 1)
            last++;
        Inst *moved = byte.index > place
                          ? legal_op_const(l, OP_LSHR, byte.word, (byte.index - place) * 8)
                          : legal_op_const(l, OP_SHL, byte.word, (place - byte.index) * 8);
        uint64_t mask = low_bits(last * 8 + 8) & ~low_bits(place * 8);
        result = legal_op2(l, OP_OR, legal_op_const(l, OP_AND, moved, mask), result);
    }
    return result;
}

/* Each permutation takes in one more source, and the first takes two. */
static Inst *pack_bytes_by_permutes(Legalizer *l, Byte *bytes) {
    Inst *low = NULL;
    for (unsigned i = 0; !low; i++)
        low = bytes[i].word;
    for (bool more = true; more;) {
        Inst *high = NULL;
        uint32_t selector = 0;
        more = false;
        for (unsigned i = 0; i < 4; i++) {
            Byte byte = bytes[i];
            unsigned choice = PERMUTE_ZERO;
            if (byte.word == low) {
                choice = byte.index;
            } else if (byte.word && !ir_is_const(byte.word, 0)) {
                high = high ? high : byte.word;
                choice = byte.word == high ? byte.index + 4 : choice;
                more |= byte.word != high;
            }
            selector |= choice << i * 8;
        }
        Inst *merged = legal_op3(l, OP_PERM, high ? high : low, low, legal_i32(l, selector));
        for (unsigned i = 0; i < 4; i++)
            if (bytes[i].word && (bytes[i].word == low || bytes[i].word == high))
                bytes[i] = (Byte){merged, i};
        low = merged;
    }
    return low;
}

static Inst *pack_bytes(Legalizer *l, Inst *const *lanes, unsigned count) {
    Byte bytes[4] = {{0}};
    Inst *first = NULL;
    bool in_place = true, clean = true, divergent = false;
    for (unsigned i = 0; i < count; i++) {
        Byte byte = bytes[i] = trace_byte(lanes[i]);
        if (!byte.word)
            continue;
        first = first ? first : byte.word;
        in_place &= byte.word == first && byte.index == i;
        clean &= shifts_cleanly(byte, i);
        divergent |= ir_is_divergent(byte.word);
    }
    if (in_place)
        return first ? first : ir_undef(l->function, &type_i32);
    if (clean || !divergent || !isa_has(l->function->target, V_PERM_B32))
        return pack_bytes_by_shifts(l, bytes);
    return pack_bytes_by_permutes(l, bytes);
}

/* ---- Packing ---- */

static void pack_any_width(Legalizer *l, const Type *type, Inst *const *lanes, Inst **words) {
    unsigned bits = type->element->bits;
    for (unsigned i = 0; i < words_for(type->bits); i++)
        words[i] = legal_i32(l, 0);
    for (unsigned i = 0; i < type->count; i++) {
        if (lanes[i]->op == OP_UNDEF)
            continue;
        Inst *lane = number_clean(l, (Number){lanes[i], bits}, EXTEND_ZERO);
        for (unsigned done = 0; done < bits; done += 32) {
            unsigned offset = i * bits + done, shift = offset % 32;
            Inst *piece = legal_word(l, lane, done / 32);
            Inst **word = &words[offset / 32];
            word[0] = legal_op2(l, OP_OR, legal_op_const(l, OP_SHL, piece, shift), word[0]);
            if (shift + MIN(32, bits - done) > 32)
                word[1] = legal_op_const(l, OP_LSHR, piece, 32 - shift);
        }
    }
}

static Inst **pack_words(Legalizer *l, const Type *type, Inst **lanes) {
    unsigned bits = type->element->bits, count = (unsigned)type->count;
    if (bits == 32)
        return lanes;
    Inst **words = legal_array(l, words_for(type->bits));
    if (bits == 16) {
        for (unsigned i = 0; i < count; i += 2)
            words[i / 2] =
                i + 1 < count ? legal_pair(l, lanes[i], lanes[i + 1]) : legal_word(l, lanes[i], 0);
    } else if (bits == 8) {
        for (unsigned i = 0; i < count; i += 4)
            words[i / 4] = pack_bytes(l, lanes + i, MIN(4, count - i));
    } else {
        pack_any_width(l, type, lanes, words);
    }
    return words;
}

/* A vector of two dwords comes back as a bundle, which no scalar of its size may be. */
Inst *legal_pack(Legalizer *l, const Type *type, Inst *value) {
    if (value->op != FORM_LIST)
        return value;
    if (type->count == 1)
        return value->args[0];
    if (type->element->bits == 64)
        return legal_bundle(l, value->arg_count, value->args);
    Inst **words = pack_words(l, type, value->args);
    return type->bits > 32 ? legal_bundle(l, words_for(type->bits), words)
                           : legal_from_words(l, type->bits, words);
}

/* ---- Constants ---- */

static Inst *filled_scalar(Legalizer *l, const Type *type, bool undefined) {
    return undefined ? ir_undef(l->function, type) : ir_const(l->function, type, 0);
}

Inst *legal_filled(Legalizer *l, const Type *type, bool undefined) {
    if (type->kind == KIND_VECTOR || type_is_aggregate(type)) {
        Inst **items = legal_array(l, type->count);
        for (uint32_t i = 0; i < type->count; i++)
            items[i] = i && type_member(type, i) == type_member(type, i - 1)
                           ? items[i - 1]
                           : legal_filled(l, type_member(type, i), undefined);
        return legal_list(l, (uint32_t)type->count, items);
    }
    if (!type->bits)
        ir_fail(l->function, l->source, "values of this type are not supported");
    if (type->bits <= 64)
        return filled_scalar(l, container_for(type->bits), undefined);
    Inst **words = legal_array(l, words_for(type->bits));
    for (unsigned i = 0; i < words_for(type->bits); i++)
        words[i] = filled_scalar(l, &type_i32, undefined);
    return legal_from_words(l, type->bits, words);
}

static Inst *scalar_constant(Legalizer *l, Inst *constant) {
    unsigned bits = constant->type->bits;
    if (bits <= 64) {
        const Type *type = container_for(bits);
        return type == constant->type ? constant : ir_const(l->function, type, constant->imm);
    }
    Inst **words = legal_array(l, words_for(bits));
    for (unsigned i = 0; i < words_for(bits); i++)
        words[i] = legal_i32(l, (uint32_t)(ir_const_word(constant, i / 2) >> i % 2 * 32));
    return legal_from_words(l, bits, words);
}

static Inst *constant_form(Legalizer *l, Inst *constant) {
    switch (constant->op) {
    case OP_CONST:
        return scalar_constant(l, constant);
    case OP_UNDEF:
    case OP_ZERO:
        return legal_filled(l, constant->type, constant->op == OP_UNDEF);
    case OP_AGGREGATE: {
        Inst **items = legal_array(l, constant->arg_count);
        for (uint32_t i = 0; i < constant->arg_count; i++)
            items[i] = legal_arg(l, constant, i);
        return legal_list(l, constant->arg_count, items);
    }
    case OP_GLOBAL:
    case OP_METADATA:
        return constant;
    default:
        ir_fail(l->function, l->source, "'%s' has no value in legal form",
                op_table[constant->op].text);
    }
}

/* Also makes the form of an OP_AGGREGATE in a block. */
Inst *legal_constant(Legalizer *l, Inst *constant) {
    return l->values[constant->id] = constant_form(l, constant);
}

/* ---- Cutting into legal values ---- */

static bool is_held_in_words(const Type *type, Shape shape) {
    if (type->kind != KIND_VECTOR)
        return type->bits > 64;
    unsigned bits = type->element->bits;
    return shape == SHAPE_WORDS && type->count > 1 && (bits == 8 || bits == 16);
}

void legal_scatter(Legalizer *l, const Type *type, Inst *value, Shape shape) {
    Arena *scratch = l->function->scratch;
    if (shape == SHAPE_WHOLE) {
        Inst *packed = legal_pack(l, type, value);
        vec_push(scratch, &l->parts, legal_span(l, packed, 0, words_for(type->bits)));
    } else if (is_held_in_words(type, shape)) {
        Inst *packed = legal_pack(l, type, value);
        for (unsigned i = 0; i < words_for(type->bits); i++)
            vec_push(scratch, &l->parts, legal_word(l, packed, i));
    } else if (type->kind == KIND_VECTOR) {
        for (unsigned i = 0; i < type->count; i++)
            legal_scatter(l, type->element, legal_lane(l, type, value, i), shape);
    } else if (type_is_aggregate(type)) {
        for (unsigned i = 0; i < type->count; i++)
            legal_scatter(l, type_member(type, i), value->args[i], shape);
    } else {
        vec_push(scratch, &l->parts, value);
    }
}

Inst *legal_gather(Legalizer *l, const Type *type, Inst ***parts, Shape shape) {
    if (shape != SHAPE_WHOLE && is_held_in_words(type, shape)) {
        unsigned count = words_for(type->bits);
        Inst **words = arena_copy(l->function->scratch, *parts, count * sizeof(Inst *));
        *parts += count;
        return count > 1 ? legal_bundle(l, count, words) : legal_from_words(l, type->bits, words);
    }
    if (shape == SHAPE_WHOLE || (type->kind != KIND_VECTOR && !type_is_aggregate(type)))
        return *(*parts)++;
    Inst **items = legal_array(l, type->count);
    for (unsigned i = 0; i < type->count; i++)
        items[i] = legal_gather(l, type_member(type, i), parts, shape);
    return legal_list(l, (uint32_t)type->count, items);
}
