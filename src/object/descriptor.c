/* Encodes and prints kernel descriptors, from the table in descriptor.def. */
#include "object/descriptor.h"

typedef enum Presence {
    ALWAYS,
    OWN_SCRATCH, /* the kernel sets its scratch registers up itself */
    OWN_FLAT_SCRATCH,
    ARCHITECTED_SCRATCH,
    PRELOAD,
    RDNA,
    UNIFIED,
    IEEE,
    PACKED,
    PREFETCH,
    SHARED_VGPRS,
    RDNA4,
    TWO_MODES, /* a workgroup has one compute unit, or two */
    CLUSTERS,
    NO_CLUSTERS
} Presence;

enum { INIT_BUG_SGPRS = 96 };

static const struct Field {
    char name[48];
    uint16_t bit;
    uint8_t width, initial, presence;
} fields[KD_COUNT] = {
#define FIELD(name, text, bit, width, initial, where) {text, bit, width, initial, where},
#include "object/descriptor.def"
#undef FIELD
};

bool descriptor_has(const Target *target, DescriptorField field) {
    enum { NONE = FEATURE_COUNT };
    static const struct {
        uint8_t with, without;
    } features[] = {
        [ALWAYS] = {NONE, NONE},
        [OWN_SCRATCH] = {NONE, FEATURE_ARCHITECTED_FLAT_SCRATCH},
        [OWN_FLAT_SCRATCH] = {FEATURE_FLAT, FEATURE_ARCHITECTED_FLAT_SCRATCH},
        [ARCHITECTED_SCRATCH] = {FEATURE_ARCHITECTED_FLAT_SCRATCH, NONE},
        [PRELOAD] = {FEATURE_KERNARG_PRELOAD, NONE},
        [RDNA] = {FEATURE_WORKGROUP_PROCESSOR, NONE},
        [UNIFIED] = {FEATURE_UNIFIED_VGPRS, NONE},
        [IEEE] = {FEATURE_IEEE_MODE, NONE},
        [PACKED] = {FEATURE_PACKED_16BIT, NONE},
        [PREFETCH] = {FEATURE_VOPD, FEATURE_SPLIT_COUNTERS}, /* it came with VOPD */
        [SHARED_VGPRS] = {FEATURE_WORKGROUP_PROCESSOR, FEATURE_SPLIT_COUNTERS},
        [RDNA4] = {FEATURE_SPLIT_COUNTERS, NONE},
        [TWO_MODES] = {FEATURE_WORKGROUP_PROCESSOR, FEATURE_CLUSTERS},
        [CLUSTERS] = {FEATURE_CLUSTERS, NONE},
        [NO_CLUSTERS] = {NONE, FEATURE_CLUSTERS},
    };
    unsigned with = features[fields[field].presence].with;
    unsigned without = features[fields[field].presence].without;
    return (with == NONE || target_has(target, with)) &&
           (without == NONE || !target_has(target, without));
}

Descriptor descriptor_defaults(const Target *target) {
    Descriptor descriptor;
    for (unsigned i = 0; i < KD_COUNT; i++)
        descriptor.fields[i] = fields[i].initial;
    descriptor.fields[KD_WAVE32] = target->wave_size == 32;
    descriptor.fields[KD_TG_SPLIT] = target_has(target, FEATURE_TG_SPLIT);
    descriptor.fields[KD_WORKGROUP_PROCESSOR_MODE] = !target_has(target, FEATURE_CU_MODE);
    descriptor.fields[KD_RESERVE_XNACK_MASK] = target->xnack == ID_ANY || target->xnack == ID_ON;
    return descriptor;
}

DescriptorField descriptor_find(const Target *target, Str name) {
    unsigned field = 0;
    while (field < KD_COUNT && !(str_is(name, fields[field].name) && descriptor_has(target, field)))
        field++;
    return (DescriptorField)field;
}

/* gfx6 and gfx7 have no XNACK mask, and count the extra pairs among their 104 registers. */
static bool has_early_sgprs(const Target *target) {
    return target_has(target, FEATURE_ADDR64);
}

/* Before RDNA the three pairs lie above the others in a fixed order, so each needs those below. */
static unsigned extra_sgprs(const Target *target, const uint32_t *values) {
    if (target_has(target, FEATURE_WORKGROUP_PROCESSOR))
        return values[KD_RESERVE_VCC] ? 2 : 0;
    if (target_has(target, FEATURE_ARCHITECTED_FLAT_SCRATCH) ||
        (values[KD_RESERVE_FLAT_SCRATCH] && target_has(target, FEATURE_FLAT)))
        return has_early_sgprs(target) ? 4 : 6;
    return values[KD_RESERVE_XNACK_MASK] ? 4 : values[KD_RESERVE_VCC] ? 2 : 0;
}

unsigned descriptor_most_sgprs(const Target *target) {
    if (target_has(target, FEATURE_SGPR_INIT_BUG))
        return INIT_BUG_SGPRS - 6;
    unsigned pairs = target_has(target, FEATURE_FLAT) ? 2 : 1;
    return target->processor->sgprs - (has_early_sgprs(target) ? 2 * pairs : 0);
}

unsigned descriptor_sgpr_count(const Target *target, const Descriptor *descriptor) {
    unsigned count =
        descriptor->fields[KD_NEXT_FREE_SGPR] + extra_sgprs(target, descriptor->fields);
    return target_has(target, FEATURE_SGPR_INIT_BUG) ? MAX(count, INIT_BUG_SGPRS) : count;
}

static bool put_bits(uint8_t *bytes, unsigned first, unsigned width, uint64_t value) {
    if (value > low_bits(width))
        return false;
    value <<= first % 8;
    for (uint8_t *at = bytes + first / 8; value; value >>= 8)
        *at++ |= (uint8_t)value;
    return true;
}

static uint64_t granules_less_one(uint64_t count, unsigned granule) {
    return count ? (count - 1) / granule : 0;
}

static uint32_t enabled_user_sgprs(const uint32_t *values) {
    uint32_t pairs = values[KD_DISPATCH_PTR] + values[KD_QUEUE_PTR] + values[KD_KERNARG_PTR] +
                     values[KD_DISPATCH_ID] + values[KD_FLAT_SCRATCH_INIT];
    return 4 * values[KD_PRIVATE_SEGMENT_BUFFER] + 2 * pairs +
           values[KD_SGPR_PRIVATE_SEGMENT_SIZE] + values[KD_PRELOAD_LENGTH];
}

static DescriptorField encode_register_counts(const Target *target, const Descriptor *descriptor,
                                              uint8_t *bytes) {
    enum { RSRC3 = 44 * 8, RSRC1 = DESCRIPTOR_RSRC1 * 8, SGPR_GRANULE = 8 };
    const uint32_t *values = descriptor->fields;
    bool unified = descriptor_has(target, KD_ACCUM_OFFSET);
    unsigned granule = unified || (descriptor_has(target, KD_WAVE32) && values[KD_WAVE32]) ? 8 : 4;
    granule <<= target_has(target, FEATURE_EXTENDED_VGPRS);
    if (!put_bits(bytes, RSRC1, 6, granules_less_one(values[KD_NEXT_FREE_VGPR], granule)))
        return KD_NEXT_FREE_VGPR;
    unsigned count = descriptor_sgpr_count(target, descriptor);
    if (target_has(target, FEATURE_SGPR_INIT_BUG) && count != INIT_BUG_SGPRS)
        return KD_NEXT_FREE_SGPR;
    uint64_t sgprs = granules_less_one(count, SGPR_GRANULE);
    if (!target_has(target, FEATURE_WORKGROUP_PROCESSOR) && !put_bits(bytes, RSRC1 + 6, 4, sgprs))
        return KD_NEXT_FREE_SGPR;
    uint32_t offset = values[KD_ACCUM_OFFSET];
    if (unified && (offset % 4 || !offset || !put_bits(bytes, RSRC3, 6, offset / 4 - 1)))
        return KD_ACCUM_OFFSET;
    return KD_COUNT;
}

const char *descriptor_encode(const Target *target, const Descriptor *descriptor,
                              uint8_t bytes[DESCRIPTOR_BYTES]) {
    memset(bytes, 0, DESCRIPTOR_BYTES);
    for (unsigned i = 0; i < KD_COUNT; i++) {
        uint32_t value = descriptor->fields[i];
        if (i == KD_USER_SGPR_COUNT || i == KD_WIDE_USER_SGPR_COUNT)
            value = MAX(value, enabled_user_sgprs(descriptor->fields));
        if (fields[i].width && descriptor_has(target, i) &&
            !put_bits(bytes, fields[i].bit, fields[i].width, value))
            return fields[i].name;
    }
    DescriptorField bad = encode_register_counts(target, descriptor, bytes);
    return bad == KD_COUNT ? NULL : fields[bad].name;
}

void descriptor_print(const Target *target, const Descriptor *descriptor, unsigned version,
                      Str name, Buffer *out) {
    buffer_printf(out, "\t.amdhsa_kernel %.*s\n", STR_ARG(name));
    for (unsigned i = 0; i < KD_COUNT; i++) {
        /* The target id decides on the XNACK mask. */
        if (!descriptor_has(target, i) || i == KD_RESERVE_XNACK_MASK ||
            (i == KD_DYNAMIC_STACK && version < 5))
            continue;
        buffer_text(out, "\t\t.amdhsa_");
        buffer_text(out, fields[i].name);
        buffer_char(out, ' ');
        buffer_decimal(out, descriptor->fields[i]);
        buffer_char(out, '\n');
    }
    buffer_text(out, "\t.end_amdhsa_kernel\n");
}

void descriptor_add(Object *object, ObjectSection *section, ObjectSymbol *kernel,
                    const uint8_t bytes[DESCRIPTOR_BYTES]) {
    enum { ENTRY_OFFSET = 16 };
    Buffer name = {.arena = object->arena};
    buffer_str(&name, kernel->name);
    buffer_text(&name, ".kd");
    ObjectSymbol *symbol = object_symbol(object, (Str){name.at, name.length});
    if (symbol->section || symbol->special)
        fail(object->arena->context, "the symbol '%.*s' is defined twice", STR_ARG(symbol->name));
    symbol->section = section;
    symbol->value = section->data.length;
    symbol->size = DESCRIPTOR_BYTES;
    symbol->type = SYMBOL_OBJECT;
    symbol->binding = kernel->binding;
    symbol->visibility = kernel->visibility;
    if (kernel->visibility == SYMBOL_DEFAULT)
        kernel->visibility = SYMBOL_PROTECTED;
    vec_push(
        object->arena, &section->relocations,
        (ObjectRelocation){symbol->value + ENTRY_OFFSET, R_AMDGPU_REL64, kernel, ENTRY_OFFSET});
    buffer_bytes(&section->data, bytes, DESCRIPTOR_BYTES);
}
