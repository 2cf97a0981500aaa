/* Image loads, stores, atomics and samples, on linear images of one level whose rows are packed.
 * The resource and sampler layouts are those of Vega 8.4 and RDNA 3 10.5 and 10.6. */
#include "emu/access.h"

typedef enum ImageType {
    IMAGE_1D = 8,
    IMAGE_2D,
    IMAGE_3D,
    IMAGE_CUBE,
    IMAGE_1D_ARRAY,
    IMAGE_2D_ARRAY
} ImageType;

/* A sampler's clamp field; adding one to the last three mirrors once around zero. */
enum { CLAMP_WRAP, CLAMP_MIRROR, CLAMP_EDGE, CLAMP_HALF_BORDER = 4, CLAMP_BORDER = 6 };
enum { BORDER_OPAQUE_BLACK = 1, BORDER_WHITE };
enum { AXES = 3, FILTER_STEPS = 256 };

typedef struct Image {
    Wave *wave;
    const Step *step;
    uint64_t base;
    int64_t extents[AXES]; /* by coordinate, so the layers of a 1D array come second */
    unsigned coordinates, filtered_axes;
    TexelFormat format;
    uint32_t sampler[4];
} Image;

static Image read_image(Wave *wave, const Step *step) {
    uint32_t words[8] = {0};
    emu_access_read_resource(wave, *step_source(step, 0), words);
    bool rdna = target_has(&wave->machine->target, FEATURE_IMAGE_DIM);
    ImageType type = words[3] >> 28;
    bool large = is_among(&wave->machine->target, SINCE_RDNA4);
    uint32_t side = large ? 0xffff : 0x3fff;
    Image image = {wave, step, (words[0] | (uint64_t)(words[1] & 0xff) << 32) << 8,
                   .extents = {1 + ((rdna ? words[1] >> 30 | words[2] << 2 : words[2]) & side),
                               1 + (words[2] >> 14 & side), 1 + (words[4] & 0x1fff)}};
    unsigned format = rdna ? words[1] >> (large ? 17 : 20) & 0xff
                           : (words[1] >> 20 & 15) | (words[1] >> 26 & 7) << 4;
    image.format = texel_format(wave, format, words[3] & 0xfff);
    if (!type) /* an unbound image has no texels */
        return (Image){wave, step, .coordinates = 1};
    if (type < IMAGE_1D || type == IMAGE_CUBE || type > IMAGE_2D_ARRAY)
        emu_wave_fault(wave, NO_LANE, "the emulator does not implement images of type %u", type);
    bool layered = type >= IMAGE_1D_ARRAY;
    image.filtered_axes = 1 + type - (layered ? IMAGE_1D_ARRAY : IMAGE_1D);
    image.coordinates = image.filtered_axes + layered;
    if (type == IMAGE_1D_ARRAY)
        image.extents[1] = image.extents[2];
    if (step->info->flags & ISA_SAMPLES)
        emu_access_read_resource(wave, *step_source(step, 1), image.sampler);
    return image;
}

/* An item of the address, which is one tuple or several registers. */
static uint32_t read_coordinate(const Image *image, unsigned lane, unsigned item) {
    const Step *step = image->step;
    bool halves = step->inst.mods.flags & INST_A16;
    unsigned dword = halves ? item / 2 : item, shift = halves ? item % 2 * 16 : 0;
    for (unsigned i = 2; i < step_source_count(step); i++) {
        IsaOperand operand = *step_source(step, i);
        if (dword >= operand.dwords &&
            !target_has(&image->wave->machine->target, FEATURE_IMAGE_DIM)) {
            /* Here the encoding leaves the length of the tuple to the resource. */
            operand.dwords = dword + 1;
            emu_wave_check_registers(image->wave, operand);
            emu_waits_check_operand(image->wave, operand);
        }
        if (dword >= operand.dwords) {
            dword -= operand.dwords;
            continue;
        }
        const Vgpr *vgpr = wave_vgpr(image->wave, operand.reg) + dword;
        uint32_t mask = halves ? 0xffff : UINT32_MAX,
                 word = vgpr_get(vgpr, lane, VALUE) >> shift & mask;
        if (word != (vgpr_get(vgpr, lane, TWIN) >> shift & mask))
            emu_wave_require_defined(image->wave, lane_bit(lane), "an image coordinate");
        return halves && step->info->flags & ISA_SAMPLES ? number_widen_half(word) : word;
    }
    return 0;
}

static bool locate(const Image *image, const int64_t texel[AXES], Place *place) {
    uint64_t index = 0;
    for (unsigned axis = image->coordinates; axis--;) {
        if (texel[axis] < 0 || texel[axis] >= image->extents[axis])
            return false;
        index = index * image->extents[axis] + texel[axis];
    }
    *place = (Place){image->base + index * texel_bytes(image->format), SPACE_GLOBAL};
    return true;
}

static bool locate_lane(const Image *image, unsigned lane, Place *place) {
    int64_t texel[AXES];
    for (unsigned axis = 0; axis < image->coordinates; axis++)
        texel[axis] = read_coordinate(image, lane, axis);
    unsigned op = image->step->inst.op;
    bool levelled = op == IMAGE_LOAD_MIP || op == IMAGE_STORE_MIP;
    return locate(image, texel, place) &&
           !(levelled && read_coordinate(image, lane, image->coordinates));
}

/* The texel that a clamp mode gives; outside the image for the border. */
static int64_t clamp_texel(int64_t texel, int64_t extent, unsigned mode) {
    if (mode <= CLAMP_MIRROR && extent) {
        int64_t period = extent << mode, wrapped = (texel % period + period) % period;
        return wrapped < extent ? wrapped : period - 1 - wrapped;
    }
    if (mode % 2 && texel < 0)
        texel = -1 - texel;
    return mode < CLAMP_HALF_BORDER ? MAX(MIN(texel, extent - 1), 0) : texel;
}

static Data fetch(const Image *image, unsigned lane, const int64_t first[AXES], unsigned corner) {
    int64_t texel[AXES];
    for (unsigned axis = 0; axis < image->coordinates; axis++)
        texel[axis] = clamp_texel(first[axis] + (corner >> axis & 1), image->extents[axis],
                                  axis < image->filtered_axes ? image->sampler[0] >> 3 * axis & 7
                                                              : CLAMP_EDGE);
    Place place;
    bool inside = locate(image, texel, &place);
    Data data = texel_load(image->wave, image->format, inside ? &place : NULL, lane);
    unsigned border = image->sampler[3] >> 30;
    for (unsigned i = 0; !inside && i < MAX_ACCESS_DWORDS; i++)
        if (border == BORDER_WHITE || (border == BORDER_OPAQUE_BLACK && i == 3))
            data.words[VALUE][i] = data.words[TWIN][i] =
                texel_is_integer(image->format) ? 1 : float_bits(1);
    return data;
}

/* Where a sample falls: its first texel, and how far it lies towards the next ones. */
typedef struct Footprint {
    int64_t first[AXES];
    double fractions[AXES];
    float reference; /* of a comparing sample */
} Footprint;

/* The address holds offsets, a bias, a reference and derivatives before the coordinates, where the
 * instruction has them. With one level, the bias and the derivatives change nothing. */
static Footprint find_footprint(const Image *image, unsigned lane, bool centred) {
    unsigned traits = image->step->info->traits, item = 0, axes = image->filtered_axes;
    bool normalized = !(image->sampler[0] >> 15 & 1 || image->step->inst.mods.flags & INST_UNORM);
    uint32_t offsets = traits & TRAIT_OFFSET ? read_coordinate(image, lane, item++) : 0;
    item += !!(traits & TRAIT_BIAS);
    Footprint footprint = {.reference = traits & TRAIT_COMPARE
                                            ? float_from_bits(read_coordinate(image, lane, item++))
                                            : 0};
    if (traits & TRAIT_GRADIENTS)
        item += 2 * (traits & TRAIT_G16 ? (axes + 1) / 2 : axes);
    for (unsigned axis = 0; axis < image->coordinates; axis++) {
        double at = float_from_bits(read_coordinate(image, lane, item + axis));
        if (axis >= axes)
            at = rint(at);
        else
            at = at * (normalized ? (double)image->extents[axis] : 1) - (centred ? 0.5 : 0) +
                 (double)sign_extend(offsets >> 8 * axis, 6);
        footprint.first[axis] = number_to_integer(floor(at), 32, true);
        footprint.fractions[axis] =
            isfinite(at) ? floor((at - floor(at)) * FILTER_STEPS) / FILTER_STEPS : 0;
    }
    return footprint;
}

/* A comparing sample sees 1 or 0 in place of each texel. */
static Data fetch_compared(const Image *image, unsigned lane, const Footprint *footprint,
                           unsigned corner) {
    Data texel = fetch(image, lane, footprint->first, corner);
    if (!(image->step->info->traits & TRAIT_COMPARE))
        return texel;
    float depth = float_from_bits(texel.words[VALUE][0]), reference = footprint->reference;
    unsigned relation = (reference < depth) | (reference == depth) << 1 | (reference > depth) << 2;
    uint32_t word = float_bits(relation & image->sampler[0] >> 12 ? 1 : 0);
    return (Data){{{word, word, word, word}, {word, word, word, word}}};
}

static Data gather(const Image *image, unsigned lane) {
    static const uint8_t corners[] = {2, 3, 1, 0};
    Footprint footprint = find_footprint(image, lane, true);
    unsigned component = trailing_zeros(image->step->inst.mods.image.dmask) % MAX_ACCESS_DWORDS;
    Data result;
    for (unsigned i = 0; i < COUNT_OF(corners); i++) {
        Data texel = fetch_compared(image, lane, &footprint, corners[i]);
        for (Copy copy = VALUE; copy <= TWIN; copy++)
            result.words[copy][i] = texel.words[copy][component];
    }
    return result;
}

static Data sample(const Image *image, unsigned lane) {
    bool linear = image->sampler[2] >> 20 & 1 && !texel_is_integer(image->format);
    Footprint footprint = find_footprint(image, lane, linear);
    if (!linear)
        return fetch_compared(image, lane, &footprint, 0);
    double sums[MAX_ACCESS_DWORDS] = {0};
    for (unsigned corner = 0; corner < 1U << image->filtered_axes; corner++) {
        double weight = 1;
        for (unsigned axis = 0; axis < image->filtered_axes; axis++)
            weight *=
                corner >> axis & 1 ? footprint.fractions[axis] : 1 - footprint.fractions[axis];
        Data texel = fetch_compared(image, lane, &footprint, corner);
        for (unsigned i = 0; weight != 0 && i < MAX_ACCESS_DWORDS; i++)
            sums[i] += weight * float_from_bits(texel.words[VALUE][i]);
    }
    Data result;
    for (unsigned i = 0; i < MAX_ACCESS_DWORDS; i++)
        result.words[VALUE][i] = result.words[TWIN][i] = float_bits((float)sums[i]);
    return result;
}

/* Registers hold only the components of the mask, one after another. */
static Data rearrange(const Data *from, unsigned mask, bool spreads) {
    Data to = {0};
    unsigned count = 0;
    for_each_lane (component, mask & 15) {
        for (Copy copy = VALUE; copy <= TWIN; copy++)
            to.words[copy][spreads ? component : count] =
                from->words[copy][spreads ? count : component];
        count++;
    }
    return to;
}

static Data read_texel(const Image *image, unsigned lane) {
    Place place;
    if (image->step->info->traits & TRAIT_GATHERS)
        return gather(image, lane);
    if (image->step->info->flags & ISA_SAMPLES)
        return sample(image, lane);
    if (image->step->access.loads)
        return texel_load(image->wave, image->format,
                          locate_lane(image, lane, &place) ? &place : NULL, lane);
    Data sizes = {{{1, 1, 1, 1}, {1, 1, 1, 1}}};
    for (unsigned axis = 0; axis < image->coordinates; axis++)
        sizes.words[VALUE][axis] = sizes.words[TWIN][axis] = image->extents[axis];
    return sizes;
}

static void image_lane(const Image *image, unsigned lane) {
    Wave *wave = image->wave;
    const Step *step = image->step;
    Access access = step->access;
    unsigned mask = step->inst.mods.image.dmask;
    bool halves = step->inst.mods.flags & INST_D16;
    Place place;
    Data data;
    if (access.stores || access.atomic) {
        data = emu_access_read_registers(wave, *step_source(step, 1), lane);
        if (!locate_lane(image, lane, &place)) {
            data = (Data){0};
        } else if (access.atomic) {
            data = emu_access_atomic(wave, access, place, lane, &data);
        } else {
            data = halves ? texel_unpack(image->format, &data) : data;
            data = rearrange(&data, mask, true);
            texel_store(wave, image->format, place, lane, &data);
        }
    } else {
        data = read_texel(image, lane);
        data = rearrange(&data, step->info->traits & TRAIT_GATHERS ? 15 : mask, false);
        data = halves ? texel_pack(image->format, &data) : data;
    }
    emu_access_deliver(wave, step, lane, &data);
}

static void execute(Wave *wave, const Step *step) {
    if (wave_exec(wave)) {
        Image image = read_image(wave, step);
        for_each_lane (lane, wave_exec(wave))
            image_lane(&image, lane);
    }
    emu_waits_issue(wave, 1U << emu_access_queue(wave, step));
}

void emu_image_prepare(Step *step) {
    Access *access = &step->access;
    unsigned operands = access->atomic == ATOMIC_COMPARE_SWAP ? 2 : 1;
    access->size = population(step->inst.mods.image.dmask) > operands ? 8 : 4;
    unsigned op = step->inst.op;
    bool implemented = access->atomic || op == IMAGE_LOAD || op == IMAGE_LOAD_MIP ||
                       op == IMAGE_STORE || op == IMAGE_STORE_MIP || op == IMAGE_GET_RESINFO;
    /* 16-bit coordinates are not laid out here together with what comes before them. */
    unsigned prefixed =
        step->info->traits & (TRAIT_OFFSET | TRAIT_BIAS | TRAIT_COMPARE | TRAIT_GRADIENTS);
    if (step->info->flags & ISA_SAMPLES)
        implemented = op != IMAGE_GET_LOD && op != IMAGE_GATHER4H && op != IMAGE_MSAA_LOAD &&
                      !(prefixed && step->inst.mods.flags & INST_A16);
    step->execute = implemented ? execute : NULL;
}
