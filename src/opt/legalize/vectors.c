/* Operations that move lanes or combine them. Constant positions only rearrange lists. A dynamic
 * index chooses among units, which are lanes or, for short elements, dwords: by selects, or by
 * relative addressing where there are many and the index is uniform. */
#include "opt/legalize/legalize.h"

enum { MOST_SELECTED_WORDS = 8 };

bool legal_indexes_registers(const Type *vector, const Inst *index) {
    unsigned bits = vector->element->bits, words = words_for(vector->bits);
    return index->op != OP_CONST && !ir_is_divergent(index) && words > MOST_SELECTED_WORDS &&
           words <= LARGEST_TUPLE && bits >= 8 && bits <= 64 && is_power_of_two(bits);
}

static Inst *index_of(Legalizer *l, uint32_t position) {
    Number index = {legal_arg(l, l->source, position), ir_arg(l->source, position)->type->bits};
    return number_resize(l, index, 32, EXTEND_ZERO).at;
}

/* A tree of selects on the bits of the index, or for few candidates a chain. Destroys `units`. */
static Inst *choose_unit(Legalizer *l, Inst **units, unsigned count, unsigned bits, Inst *index) {
    unsigned level = 0;
    for (; count > 4 || (level && count > 1); level++, count = (count + 1) / 2) {
        Inst *odd =
            count == 2
                ? legal_compare_const(l, ICMP_UGE, index, 1U << level)
                : legal_compare_const(l, ICMP_NE, legal_op_const(l, OP_AND, index, 1U << level), 0);
        for (unsigned i = 0; i < count; i += 2)
            units[i / 2] = i + 1 == count ? units[i]
                                          : number_select(l, odd, (Number){units[i + 1], bits},
                                                          (Number){units[i], bits})
                                                .at;
    }
    Number chosen = {units[0], bits};
    for (unsigned i = 1; i < count; i++)
        chosen = number_select(l, legal_compare_const(l, ICMP_EQ, index, i),
                               (Number){units[i], bits}, chosen);
    return chosen.at;
}

static Inst **words_of(Legalizer *l, Inst *packed, unsigned count) {
    Inst **words = legal_array(l, count);
    for (unsigned i = 0; i < count; i++)
        words[i] = legal_word(l, packed, i);
    return words;
}

static Inst *read_register(Legalizer *l, Inst *tuple, Inst *index) {
    return legal_emit(l, OP_INDEX_READ, &type_i32, 0, 2, (Inst *[]){tuple, index});
}

static bool shares_words(const Type *type) {
    return (type->element->bits == 8 || type->element->bits == 16) && type->count > 1;
}

static Inst *bit_offset_of(Legalizer *l, const Type *type, Inst *index) {
    return legal_op_const(l, OP_SHL, index, trailing_zeros(type->element->bits));
}

static Inst *word_index_of(Legalizer *l, const Type *type, Inst *index) {
    unsigned bits = type->element->bits;
    return bits == 64 ? legal_op_const(l, OP_SHL, index, 1)
                      : legal_op_const(l, OP_LSHR, index, trailing_zeros(32 / bits));
}

static Inst *extract_dynamic(Legalizer *l, const Type *type, Inst *vector, Inst *index) {
    unsigned bits = type->element->bits, count = words_for(type->bits);
    bool relative = legal_indexes_registers(type, index);
    if (!relative && !shares_words(type))
        return choose_unit(l, legal_lanes(l, type, vector), (unsigned)type->count, bits, index);
    Inst *packed = legal_pack(l, type, vector), *word;
    if (count <= 2) {
        word =
            legal_op2(l, OP_LSHR, legal_span(l, packed, 0, count), bit_offset_of(l, type, index));
        return number_resize(l, (Number){word, count * 32}, bits, EXTEND_ANY).at;
    }
    Inst *place = word_index_of(l, type, index);
    Inst *tuple = relative ? legal_span(l, packed, 0, count) : NULL;
    word = relative ? read_register(l, tuple, place)
                    : choose_unit(l, words_of(l, packed, count), count, 32, place);
    if (bits == 64)
        return legal_pair(l, word, read_register(l, tuple, legal_op_const(l, OP_ADD, place, 1)));
    if (bits < 32)
        word = legal_op2(l, OP_LSHR, word, bit_offset_of(l, type, index));
    return legal_from_words(l, bits, &word);
}

/* The element in every position of a dword. */
static Inst *repeated(Legalizer *l, Inst *element) {
    return element->type == &type_i16 ? legal_pair(l, element, element)
                                      : legal_permute(l, element, 0);
}

static Inst *blend(Legalizer *l, Inst *mask, Inst *inside, Inst *outside) {
    Inst *kept = legal_op2(l, OP_AND, outside, legal_op_const(l, OP_XOR, mask, UINT32_MAX));
    return legal_op2(l, OP_OR, legal_op2(l, OP_AND, inside, mask), kept);
}

static Inst *lane_mask(Legalizer *l, const Type *type, const Type *container, Inst *index) {
    Inst *ones = ir_const(l->function, container, low_bits(type->element->bits));
    return legal_op2(l, OP_SHL, ones, bit_offset_of(l, type, index));
}

static Inst *insert_relative(Legalizer *l, const Type *type, Inst *vector, Inst *element,
                             Inst *index) {
    Inst *tuple = legal_span(l, legal_pack(l, type, vector), 0, words_for(type->bits));
    Inst *place = word_index_of(l, type, index);
    if (shares_words(type)) {
        Inst *old = read_register(l, tuple, place), *mask = lane_mask(l, type, &type_i32, index);
        element = blend(l, mask, repeated(l, element), old);
    }
    for (unsigned i = 0; i < words_for(type->element->bits); i++) {
        Inst *word = legal_word(l, element, i);
        tuple = legal_op3(l, OP_INDEX_WRITE, tuple, legal_op_const(l, OP_ADD, place, i), word);
    }
    return tuple;
}

static Inst *insert_dynamic(Legalizer *l, const Type *type, Inst *vector, Inst *element,
                            Inst *index) {
    unsigned bits = type->element->bits, count = words_for(type->bits);
    if (legal_indexes_registers(type, index))
        return insert_relative(l, type, vector, element, index);
    if (!shares_words(type)) {
        Inst **lanes = legal_lanes(l, type, vector);
        for (unsigned i = 0; i < type->count; i++)
            lanes[i] = number_select(l, legal_compare_const(l, ICMP_EQ, index, i),
                                     (Number){element, bits}, (Number){lanes[i], bits})
                           .at;
        return legal_list(l, (uint32_t)type->count, lanes);
    }
    Inst **words = words_of(l, legal_pack(l, type, vector), count);
    Inst *masks = lane_mask(l, type, count == 2 ? &type_i64 : &type_i32, index);
    element = repeated(l, element);
    for (unsigned i = 0; i < count; i++) {
        Inst *mask = count <= 2 ? legal_word(l, masks, i) : masks;
        Inst *changed = blend(l, mask, element, words[i]);
        Inst *here =
            count > 2 ? legal_compare_const(l, ICMP_EQ, word_index_of(l, type, index), i) : NULL;
        words[i] = here ? legal_select(l, here, changed, words[i]) : changed;
    }
    return count > 1 ? legal_bundle(l, count, words) : legal_from_words(l, type->bits, words);
}

static Inst *extract(Legalizer *l) {
    const Type *type = ir_arg(l->source, 0)->type;
    Inst *vector = legal_arg(l, l->source, 0), *index = index_of(l, 1);
    if (index->op != OP_CONST)
        return extract_dynamic(l, type, vector, index);
    return index->imm < type->count ? legal_lane(l, type, vector, (unsigned)index->imm)
                                    : legal_filled(l, type->element, true);
}

/* A link in a chain of insertions takes over the list of the link before it. */
static Inst *insert(Legalizer *l) {
    const Inst *source = l->source, *before = ir_arg(source, 0);
    const Type *type = source->type;
    Inst *vector = legal_arg(l, source, 0), *element = legal_arg(l, source, 1);
    Inst *index = index_of(l, 2);
    if (index->op != OP_CONST)
        return insert_dynamic(l, type, vector, element, index);
    if (before->op != OP_INSERT_ELEMENT || before->uses != 1 || vector->op != FORM_LIST)
        vector = legal_list(l, (uint32_t)type->count, legal_lanes(l, type, vector));
    if (index->imm < type->count)
        vector->args[index->imm] = element;
    return vector;
}

/* Where lane `lane` of the result comes from, counting on through the second argument; or -1. */
static int64_t origin_of(const Inst *source, uint32_t lane) {
    switch (source->op) {
    case OP_SHUFFLE:
        return source->mask[lane];
    case OP_VECTOR_REVERSE:
        return (int64_t)source->type->count - 1 - lane;
    case OP_VECTOR_EXTRACT: {
        uint64_t count = ir_arg(source, 0)->type->count,
                 first = ir_const_word(ir_arg(source, 1), 0);
        return first < count && first + lane < count ? (int64_t)(first + lane) : -1;
    }
    default: {
        uint64_t within = lane - ir_const_word(ir_arg(source, 2), 0);
        return within < ir_arg(source, 1)->type->count ? (int64_t)(source->type->count + within)
                                                       : lane;
    }
    }
}

/* Packed bytes and halves stay packed if whole dwords of one argument move. */
static Inst *rearrange_words(Legalizer *l) {
    const Inst *source = l->source;
    const Type *type = source->type;
    int64_t per_word = 32 / type->element->bits,
            first_count = (int64_t)ir_arg(source, 0)->type->count;
    if (type->bits % 32 || first_count % per_word)
        return NULL;
    for (uint32_t i = 0; i < type->count; i++) {
        int64_t origin = origin_of(source, i), within = i % per_word;
        if (origin < 0 || origin % per_word != within ||
            (within && origin != origin_of(source, i - 1) + 1) ||
            legal_arg(l, source, origin >= first_count)->op == FORM_LIST)
            return NULL;
    }
    Inst **words = legal_array(l, type->bits / 32);
    for (uint32_t i = 0; i < type->bits / 32; i++) {
        int64_t origin = origin_of(source, i * (uint32_t)per_word);
        bool second = origin >= first_count;
        words[i] = legal_word(l, legal_arg(l, source, second),
                              (unsigned)((second ? origin - first_count : origin) / per_word));
    }
    return legal_bundle(l, type->bits / 32, words);
}

static Inst *rearrange(Legalizer *l) {
    const Inst *source = l->source;
    const Type *type = source->type;
    for (uint32_t i = 0; i < (source->op == OP_VECTOR_INSERT ? 2U : 1U); i++)
        if (type->kind != KIND_VECTOR || ir_arg(source, i)->type->kind != KIND_VECTOR ||
            ir_arg(source, i)->type->element != type->element)
            legal_unsupported(l);
    Inst *packed = shares_words(type) ? rearrange_words(l) : NULL;
    if (packed)
        return packed;
    int64_t first_count = (int64_t)ir_arg(source, 0)->type->count;
    Inst **lanes = legal_array(l, type->count);
    for (uint32_t i = 0; i < type->count; i++) {
        int64_t origin = origin_of(source, i);
        bool second = origin >= first_count;
        lanes[i] = origin < 0
                       ? legal_filled(l, type->element, true)
                       : legal_lane(l, ir_arg(source, second)->type, legal_arg(l, source, second),
                                    (unsigned)(second ? origin - first_count : origin));
    }
    return legal_list(l, (uint32_t)type->count, lanes);
}

static Inst *steps(Legalizer *l) {
    const Type *type = l->source->type;
    if (type->kind != KIND_VECTOR)
        legal_unsupported(l);
    Inst **lanes = legal_array(l, type->count);
    for (uint32_t i = 0; i < type->count; i++)
        lanes[i] = number_const(l, type->element->bits, i).at;
    return legal_list(l, (uint32_t)type->count, lanes);
}

Inst *legal_vector(Legalizer *l) {
    switch (l->source->op) {
    case OP_EXTRACT_ELEMENT:
        return extract(l);
    case OP_INSERT_ELEMENT:
        return insert(l);
    case OP_STEPVECTOR:
        return steps(l);
    default:
        return rearrange(l);
    }
}

/* A chain, which the selector shortens with three-operand forms; in lane order, as floats need. */
Inst *legal_reduction(Legalizer *l) {
    static const uint16_t steps_by_reduction[] = {
        OP_ADD,  OP_MUL,  OP_AND,  OP_OR,     OP_XOR,    OP_SMIN,    OP_SMAX,   OP_UMIN,
        OP_UMAX, OP_FADD, OP_FMUL, OP_MINNUM, OP_MAXNUM, OP_MINIMUM, OP_MAXIMUM};
    const Inst *source = l->source;
    uint32_t last = source->arg_count - 1;
    const Type *type = ir_arg(source, last)->type, *element = source->type;
    if (type->kind != KIND_VECTOR || type->element != element)
        legal_unsupported(l);
    Inst *vector = legal_arg(l, source, last);
    Operation step = {.op = steps_by_reduction[source->op - OP_REDUCE_ADD],
                      .flags = source->flags & FLAG_FAST,
                      .type = element,
                      .types = {element, element}};
    step.args[0] = last ? legal_arg(l, source, 0) : legal_lane(l, type, vector, 0);
    for (unsigned i = last ? 0 : 1; i < type->count; i++) {
        step.args[1] = legal_lane(l, type, vector, i);
        step.args[0] = legal_scalar(l, &step);
    }
    return step.args[0];
}
