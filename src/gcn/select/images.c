/* The image intrinsics.
 *
 * The name gives the opcode and the dimension. The arguments are: the data of a store or atomic,
 * the channel mask, the addresses, the descriptor, a sampler with its flag, the status request, and
 * the cache policy. A load fetches only the channels that are used.
 */
#include "gcn/passes.h"
#include "gcn/select/intrinsics.h"

enum { MAX_ADDRESSES = 16, MAX_SEPARATE_ADDRESSES = 5 };

/* In the order of the instruction's field. */
static const struct {
    char name[12];
    uint8_t coordinates, gradients;
    bool is_array;
} dimensions[] = {{"1d", 1, 1, false},     {"2d", 2, 2, false},        {"3d", 3, 3, false},
                  {"cube", 3, 2, true},    {"1darray", 2, 1, true},    {"2darray", 3, 2, true},
                  {"2dmsaa", 3, 2, false}, {"2darraymsaa", 4, 2, true}};

typedef struct Image {
    unsigned op, dimension;
    uint32_t first_address, descriptor; /* arguments */
    IsaMods mods;
    uint32_t address_count;
    MOperand addresses[MAX_ADDRESSES];
} Image;

static bool consume_dimension(Str *name, unsigned *dimension) {
    for (*dimension = 0; *dimension < COUNT_OF(dimensions); ++*dimension)
        if (intrinsic_consume(name, dimensions[*dimension].name))
            return true;
    return false;
}

/* The mnemonic is the family's, with the words between that and the dimension. */
static void read_name(Selector *s, Image *image, unsigned family, bool drops_level) {
    Buffer name = {.arena = s->machine->scratch};
    buffer_text(&name, family == IMAGE_ATOMIC_ADD ? "image_atomic" : isa_info(family)->name);
    Str rest = intrinsic_suffix(s);
    if (s->inst->op == OP_IMAGE_PREFETCH) {
        rest = s->inst->callee->name;
        intrinsic_consume(&rest, op_table[OP_IMAGE_SAMPLE].text);
    }
    if (family == IMAGE_MSAA_LOAD_X && !intrinsic_consume(&rest, "x"))
        select_unsupported(s);
    /* gfx12 has new names for two old atomics. */
    if (intrinsic_consume(&rest, "min.flt"))
        buffer_text(&name, "_fmin");
    else if (intrinsic_consume(&rest, "max.flt"))
        buffer_text(&name, "_fmax");
    while (!consume_dimension(&rest, &image->dimension)) {
        Str word = str_split(&rest, '.');
        if (!word.length)
            select_unsupported(s);
        if (drops_level && str_is(word, "mip"))
            continue;
        buffer_char(&name, '_');
        buffer_str(&name, drops_level && str_is(word, "l") ? STR("lz") : word);
    }
    image->op = isa_find((Str){name.at, name.length});
    if (image->op == ISA_INVALID)
        select_unsupported(s);
}

static void use_g16(Selector *s, Image *image) {
    Str name = str_format(s->machine->scratch, "%s_g16", isa_info(image->op)->name);
    image->op = isa_find(name);
    if (image->op == ISA_INVALID)
        select_unsupported(s);
}

/* Adds `count` arguments from `*arg` on, 16-bit ones in pairs. */
static void add_addresses(Selector *s, Image *image, uint32_t *arg, uint32_t count) {
    uint32_t end = *arg + count;
    if (end > image->descriptor || image->address_count + count > MAX_ADDRESSES)
        select_unsupported(s);
    while (*arg < end) {
        Inst *first = ir_arg(s->inst, (*arg)++);
        bool is_pair = first->type->bits == 16 && *arg < end;
        image->addresses[image->address_count++] =
            is_pair ? select_pack_halves(s, first, ir_arg(s->inst, (*arg)++))
                    : select_arg(s, *arg - 1);
    }
}

static void find_addresses(Selector *s, Image *image, uint32_t end) {
    uint32_t traits = isa_info(image->op)->traits;
    uint32_t arg = image->first_address;
    for (uint32_t trait = TRAIT_OFFSET; trait <= TRAIT_COMPARE; trait *= 2)
        add_addresses(s, image, &arg, (traits & trait) != 0);
    bool has_a16 = ir_arg(s->inst, end - 1)->type->bits == 16;
    if (traits & TRAIT_GRADIENTS) {
        bool has_g16 = ir_arg(s->inst, arg)->type->bits == 16;
        if (has_g16 && isa_has(s->target, IMAGE_SAMPLE_D_G16))
            use_g16(s, image);
        else if (has_g16 != has_a16)
            select_unsupported(s);
        for (unsigned direction = 0; direction < 2; direction++)
            add_addresses(s, image, &arg, dimensions[image->dimension].gradients);
    }
    unsigned coordinates = dimensions[image->dimension].coordinates + ((traits & TRAIT_LEVEL) != 0);
    if (arg + (image->op == IMAGE_GET_RESINFO ? 1 : coordinates) != end)
        select_unsupported(s);
    add_addresses(s, image, &arg, end - arg);
    if (has_a16 && !target_has(s->target, FEATURE_IMAGE_A16))
        select_unsupported(s);
    image->mods.flags |= has_a16 ? INST_A16 : 0;
}

/* gfx12 has two encodings, and only that of samples has the bits "unorm" and "lwe". */
static bool has_sample_fields(const Selector *s, unsigned op) {
    return !target_has(s->target, FEATURE_TEMPORAL_HINTS) || (isa_info(op)->flags & ISA_SAMPLES) ||
           op == IMAGE_MSAA_LOAD;
}

/* One tuple, or several registers and a tuple of the rest. Gives the count of operands. */
static uint32_t place_addresses(Selector *s, const Image *image, MOperand *operands) {
    uint32_t count = image->address_count;
    bool must_separate = target_has(s->target, FEATURE_TEMPORAL_HINTS);
    uint32_t most = MAX_SEPARATE_ADDRESSES - (must_separate && has_sample_fields(s, image->op));
    uint32_t separate =
        must_separate || target_has(s->target, FEATURE_IMAGE_NSA) ? MIN(count, most) - 1 : 0;
    if (count > most && !target_has(s->target, FEATURE_PARTIAL_NSA))
        separate = 0;
    for (uint32_t i = 0; i < separate; i++)
        operands[i] = select_in(s, BANK_VGPR, image->addresses[i]);
    operands[separate] = select_in(
        s, BANK_VGPR, select_concat(s, BANK_VGPR, count - separate, image->addresses + separate));
    return separate + 1;
}

static void find_used_dwords(Selector *s) {
    s->knows_used_dwords = true;
    for_each_block (block, s->function) {
        for_each_inst (inst, block) {
            uint32_t used = UINT32_MAX;
            if (inst->op == OP_SLICE)
                used = (uint32_t)low_bits(select_dwords(s, inst->type)) << inst->imm / 32;
            for (uint32_t i = 0; i < inst->arg_count; i++)
                s->values[ir_arg(inst, i)->id].used_dwords |= used;
        }
    }
}

/* Drops from the mask the channels whose dwords in the result are not `used`. */
static unsigned used_channels(unsigned mask, unsigned used) {
    unsigned kept = 0;
    for (; mask; mask &= mask - 1, used >>= 1)
        kept |= used & 1 ? mask & (0 - mask) : 0;
    return kept;
}

static MInst *emit_load(Selector *s, Image *image, uint32_t count, MOperand *operands) {
    bool is_struct = s->inst->type->kind == KIND_STRUCT;
    bool has_status = (image->mods.flags & (INST_TFE | INST_LWE)) != 0;
    bool is_d16 = (image->mods.flags & INST_D16) != 0;
    bool gathers = (isa_info(image->op)->traits & TRAIT_GATHERS) || image->op == IMAGE_MSAA_LOAD;
    unsigned wanted = select_dwords(s, is_struct ? s->inst->type->fields[0] : s->inst->type);
    unsigned mask = image->mods.image.dmask;
    unsigned used = (unsigned)low_bits(gathers ? 4 : population(mask));
    if (wanted > 4)
        select_unsupported(s);
    if (!gathers && !is_d16 && !is_struct) {
        if (!s->knows_used_dwords)
            find_used_dwords(s);
        used &= s->values[s->inst->id].used_dwords & low_bits(wanted);
        mask = used_channels(mask, used);
    }
    image->mods.image.dmask = (uint8_t)(mask ? mask : 1);
    bool is_packed = is_d16 && !target_has(s->target, FEATURE_UNPACKED_D16);
    unsigned dwords = (MAX(population(used), 1) + is_packed) >> is_packed;
    operands[0] = mir_new_temp(s->machine, BANK_VGPR, dwords + has_status);
    MInst *inst = intrinsic_emit_load(s, image->op, count, operands, has_status);
    MOperand loaded = select_part(s, operands[0], 0, dwords);
    if (is_d16 && !is_packed)
        loaded = intrinsic_gather_halves(s, loaded);
    MOperand parts[4];
    for (unsigned i = 0, next = 0; i < wanted; i++)
        parts[i] = (used >> i & 1) && next < loaded.dwords ? select_part(s, loaded, next++, 1)
                                                           : operand_undef(1);
    MOperand data = select_concat(s, BANK_VGPR, wanted, parts);
    if (is_struct)
        intrinsic_define_with_status(
            s, data, has_status ? select_part(s, operands[0], dwords, 1) : select_number(0));
    else
        select_define(s, data);
    return inst;
}

static MOperand store_data(Selector *s, const Image *image) {
    bool is_d16 = (image->mods.flags & INST_D16) != 0;
    unsigned channels = MAX(population(image->mods.image.dmask), 1);
    unsigned dwords = (channels + is_d16) >> is_d16;
    MOperand parts[4];
    for (unsigned i = 0; i < dwords; i++)
        parts[i] =
            i < select_arg(s, 0).dwords ? select_part(s, select_arg(s, 0), i, 1) : select_number(0);
    MOperand data = select_concat(s, BANK_VGPR, dwords, parts);
    if (is_d16 && target_has(s->target, FEATURE_UNPACKED_D16))
        data = intrinsic_spread_halves(s, data, channels);
    return select_in(s, BANK_VGPR, data);
}

static Image decode_image(Selector *s, unsigned family) {
    const Inst *inst = s->inst;
    Image image = {.descriptor = trailing_zeros(select_scalar_args(inst))};
    read_name(s, &image, family, false);
    bool samples = (isa_info(image.op)->flags & ISA_SAMPLES) || family == IMAGE_GET_LOD;
    image.first_address = family == IMAGE_STORE || image.op == IMAGE_ATOMIC_CMPSWAP ? 2 : 1;
    if (image.descriptor <= image.first_address ||
        image.descriptor + (samples ? 5 : 3) != inst->arg_count ||
        ir_arg(inst, image.descriptor)->type->bits != 256 ||
        (samples && ir_arg(inst, image.descriptor + 1)->type->bits != 128))
        select_unsupported(s);
    uint32_t end = image.descriptor;
    unsigned with_level = image.op;
    if (ir_is_const(ir_arg(inst, end - 1), 0))
        read_name(s, &image, family, true);
    find_addresses(s, &image, end - (image.op != with_level));
    uint64_t status = select_immediate(s, inst->arg_count - 2);
    bool has_fields = has_sample_fields(s, image.op);
    image.mods.flags |= (status & 1 ? INST_TFE : 0) | (status & 2 && has_fields ? INST_LWE : 0);
    if (((status & 1) && target_has(s->target, FEATURE_UNIFIED_VGPRS)) ||
        (status && op_is(inst->op, OPF_WRITES)))
        select_unsupported(s);
    if (samples ? select_immediate(s, image.descriptor + 2) : has_fields)
        image.mods.flags |= INST_UNORM;
    if (target_has(s->target, FEATURE_IMAGE_DIM))
        image.mods.image.dim = (uint8_t)image.dimension;
    else if (dimensions[image.dimension].is_array)
        image.mods.flags |= INST_DA;
    if (family != IMAGE_ATOMIC_ADD) {
        const Type *type =
            family == IMAGE_STORE ? inst->callee->type->fields[0] : inst->callee->type->element;
        type = type->kind == KIND_STRUCT ? type->fields[0] : type;
        image.mods.flags |= type_scalar(type)->bits == 16 ? INST_D16 : 0;
        if ((image.mods.flags & INST_D16) &&
            (family == IMAGE_GET_LOD || family == IMAGE_GET_RESINFO ||
             !target_has(s->target, FEATURE_INSTS_16BIT)))
            select_unsupported(s);
        image.mods.image.dmask = select_immediate(s, image.first_address - 1) & 15;
    }
    return image;
}

void intrinsic_image(Selector *s, unsigned op) {
    Image image = decode_image(s, op);
    MOperand operands[4 + MAX_SEPARATE_ADDRESSES];
    bool samples = image.descriptor + 5 == s->inst->arg_count;
    operands[1] = select_in(s, BANK_SGPR, select_arg(s, image.descriptor));
    operands[2] =
        samples ? select_in(s, BANK_SGPR, select_arg(s, image.descriptor + 1)) : operand_none();
    uint32_t count = 3 + place_addresses(s, &image, operands + 3);
    MInst *inst;
    if (op == IMAGE_STORE) {
        operands[2] = store_data(s, &image);
        inst = select_emit(s, image.op, 0, count - 1, operands + 1);
    } else if (s->inst->op == OP_IMAGE_PREFETCH) {
        if (!target_has(s->target, FEATURE_RAYS))
            select_unsupported(s);
        inst = select_emit(s, image.op, 0, count - 1, operands + 1);
    } else if (op == IMAGE_ATOMIC_ADD) {
        MOperand data[] = {select_arg(s, 0), select_arg(s, 1)};
        operands[2] =
            select_in(s, BANK_VGPR, select_concat(s, BANK_VGPR, image.first_address, data));
        image.mods.image.dmask = (uint8_t)low_bits(operands[2].dwords);
        inst = intrinsic_emit_atomic(s, image.op, count, operands, 2);
    } else {
        inst = emit_load(s, &image, count, operands);
    }
    image.mods.flags |= inst->mods.flags;
    inst->mods = image.mods;
    intrinsic_describe_access(s, inst, select_immediate(s, s->inst->arg_count - 1));
}
