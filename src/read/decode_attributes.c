/* Attributes in bitcode: groups, each for one place in a signature, and lists of groups. */
#include "read/decoder.h"

enum {
    FORM_WORD = 0,
    FORM_NUMBER = 1,
    FORM_KEY = 3,
    FORM_KEY_AND_VALUE = 4,
    FORM_WITHOUT_TYPE = 5,
    FORM_TYPE = 6,
    FORM_RANGE = 7,
    FORM_RANGES = 8
};

enum {
    CODE_ALIGN = 1,
    CODE_IN_ALLOCA = 38,
    CODE_MEMORY = 86,
    CODE_RANGE = 92,
    CODE_DENORMALS = 106
};

/* clang-format off */
static const uint32_t flags_by_code[] = {
    [2] = ATTR_ALWAYS_INLINE, [3] = ATTR_BYVAL, [5] = ATTR_INREG, [6] = ATTR_OPT_SIZE,
    [7] = ATTR_NAKED, [9] = ATTR_NO_ALIAS, [14] = ATTR_NO_INLINE, [17] = ATTR_NO_RETURN,
    [19] = ATTR_OPT_SIZE, [20] = ATTR_NO_READ | ATTR_NO_WRITE, [21] = ATTR_NO_WRITE,
    [24] = ATTR_SIGN_EXT, [29] = ATTR_SRET, [34] = ATTR_ZERO_EXT, [37] = ATTR_OPT_NONE,
    [39] = ATTR_NON_NULL, [43] = ATTR_CONVERGENT, [48] = ATTR_NO_RECURSE, [52] = ATTR_NO_READ,
    [54] = ATTR_STRICT_FP, [69] = ATTR_BYREF};
/* clang-format on */

typedef struct Group {
    uint32_t place; /* 0 is the result, the parameters follow, and the last is the function */
    Annotation annotation;
    const Attributes *attributes;
} Group;

static Str take_terminated(Decoder *d) {
    const uint64_t *start = d->stream.record.at + d->next;
    const uint64_t *end = start + decoder_left(d);
    const uint64_t *at = start;
    while (at < end && *at)
        at++;
    Str text = decoder_take_string(d, (uint64_t)(at - start));
    decoder_take(d);
    return text;
}

static void take_range(Decoder *d, uint64_t bits, Annotation *annotation) {
    if (bits <= 64) {
        uint64_t lower = decoder_take_signed(d);
        annotation_set_range(annotation, (uint32_t)bits, lower, decoder_take_signed(d));
        return;
    }
    uint64_t sizes = decoder_take(d);
    for (uint64_t words = (sizes & UINT32_MAX) + (sizes >> 32); words; words--)
        decoder_take(d);
}

/* Each kind of memory has a bit for reading and one for writing. The top byte is a version. */
static uint32_t memory_flags(uint64_t effects) {
    uint64_t reads = UINT64_C(0x55555555555555);
    return (effects & reads ? 0 : ATTR_NO_READ) | (effects & reads << 1 ? 0 : ATTR_NO_WRITE);
}

static void take_coded_attribute(Decoder *d, uint64_t form, AttributeSet *set) {
    Annotation *annotation = &set->annotation;
    ParamInfo *info = &annotation->info;
    uint64_t code = decoder_take(d);
    uint32_t flags = code < COUNT_OF(flags_by_code) ? flags_by_code[code] : 0;
    bool needs_type = flags & (ATTR_BYVAL | ATTR_BYREF | ATTR_SRET);
    if (flags == ATTR_SRET) /* it had no type before LLVM 12, and none is needed */
        info->pointee = &type_i8;
    else if (needs_type && form != FORM_TYPE)
        reader_fail(d->reader, "'byval' lacks its type, as in bitcode from before LLVM 9; give the "
                               "text, which 'llvm-dis' writes");
    if (code == CODE_IN_ALLOCA)
        reader_fail(d->reader, "the attribute 'inalloca' is not supported");
    info->flags |= flags;
    if (form == FORM_NUMBER) {
        uint64_t number = decoder_take(d);
        if (code == CODE_ALIGN)
            info->align = reader_alignment(d->reader, number);
        else if (code == CODE_MEMORY)
            info->flags |= memory_flags(number);
        else if (code == CODE_DENORMALS)
            attributes_add_denormals(d->reader, set, number);
    } else if (form == FORM_TYPE) {
        info->pointee = decoder_take_type(d);
        if (needs_type)
            reader_size_of(d->reader, info->pointee);
    } else if (form == FORM_RANGE) {
        take_range(d, decoder_take(d), code == CODE_RANGE ? annotation : &(Annotation){0});
    } else if (form == FORM_RANGES) {
        uint64_t count = decoder_take(d);
        for (uint64_t bits = decoder_take(d); count; count--)
            take_range(d, bits, &(Annotation){0});
    } else if (form != FORM_WORD && form != FORM_WITHOUT_TYPE) {
        decoder_fail(d, "an attribute has an unknown form");
    }
}

void decode_attribute_groups(Decoder *d) {
    Reader *reader = d->reader;
    BitBlock block = bitstream_enter(&d->stream);
    while (decoder_record(d, &block)) {
        uint64_t id = decoder_take(d);
        Group *group = NEW(reader->temporary, Group);
        AttributeSet set = {0};
        group->place = (uint32_t)decoder_take(d);
        while (decoder_left(d)) {
            uint64_t form = decoder_take(d);
            if (form == FORM_KEY || form == FORM_KEY_AND_VALUE) {
                Str key = take_terminated(d);
                attributes_add_string(reader, &set, key,
                                      form == FORM_KEY ? (Str){0} : take_terminated(d));
            } else {
                take_coded_attribute(d, form, &set);
            }
        }
        group->annotation = set.annotation;
        if (group->place == UINT32_MAX)
            group->attributes = attributes_finish(reader, &set);
        *word_map_slot(reader->temporary, &d->attribute_groups, id) = group;
    }
}

static const Group *take_group(Decoder *d) {
    const Group *group = word_map_get(&d->attribute_groups, decoder_take(d));
    if (!group)
        decoder_fail(d, "an attribute group is not defined");
    return group;
}

void decode_attribute_lists(Decoder *d) {
    Arena *arena = d->reader->temporary;
    BitBlock block = bitstream_enter(&d->stream);
    uint64_t places = 0;
    while (decoder_record(d, &block)) {
        AttributeList list = attributes_none;
        while (decoder_left(d)) {
            uint32_t place = take_group(d)->place;
            list.count = place == UINT32_MAX ? list.count : MAX(list.count, place);
        }
        /* Each is for a signature or a call, whose parameters take bits of their own. */
        places += list.count;
        if (places > d->stream.size)
            decoder_fail(d, "there are attributes for too many parameters");
        list.params = NEW_ARRAY(arena, Annotation, list.count);
        for (d->next = 0; decoder_left(d);) {
            const Group *group = take_group(d);
            if (group->attributes)
                list.function = group->attributes;
            else
                *(group->place ? &list.params[group->place - 1] : &list.result) = group->annotation;
        }
        vec_push(arena, &d->attribute_lists, list);
    }
}

const AttributeList *decoder_take_attributes(Decoder *d) {
    uint64_t index = decoder_take(d);
    if (index > d->attribute_lists.count)
        decoder_fail(d, "an attribute list is not defined");
    return index ? &d->attribute_lists.at[index - 1] : &attributes_none;
}
