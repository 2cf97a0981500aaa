/* Image loads, stores, atomics and samples, on linear images of one level whose rows are packed.
 * The faces of a cube, and the samples of a multisampled image, are stored as layers are.
 * The resource and sampler layouts are those of Vega 8.4 and RDNA 3 10.5 and 10.6. */
#include "emu/access.h"

typedef enum ImageType {
    IMAGE_1D = 8,
    IMAGE_2D,
    IMAGE_3D,
    IMAGE_CUBE,
    IMAGE_1D_ARRAY,
    IMAGE_2D_ARRAY,
    IMAGE_2D_SAMPLES,
    IMAGE_2D_SAMPLES_ARRAY
} ImageType;

/* A sampler's clamp field; adding one to the last three mirrors once around zero. */
enum { CLAMP_WRAP, CLAMP_MIRROR, CLAMP_EDGE, CLAMP_HALF_BORDER = 4, CLAMP_BORDER = 6 };
enum { BORDER_OPAQUE_BLACK = 1, BORDER_WHITE };
enum { AXES = 4, CUBE_FACES = 6, FILTER_STEPS = 256 };

typedef struct Image {
    Wave *wave;
    const Step *step;
    uint64_t base;
    int64_t extents[AXES]; /* by coordinate, so the layers of a 1D array come second */
    unsigned coordinates, filtered_axes;
    unsigned given_coordinates, given_axes; /* in the address, whatever the resource has */
    bool is_cube;
    TexelFormat format;
    uint32_t sampler[4];
} Image;

/* By ImageType, and by the dimension that an instruction names. */
static const struct {
    uint8_t coordinates, filtered_axes;
} shapes[] = {{1, 1}, {2, 2}, {3, 3}, {3, 2}, {2, 1}, {3, 2}, {3, 2}, {4, 2}};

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
        return (Image){wave, step, .coordinates = 1, .given_coordinates = 1};
    if (type < IMAGE_1D)
        emu_wave_fault(wave, NO_LANE, "the resource has the type %u, which is no image's", type);
    unsigned given = rdna ? step->inst.mods.image.dim % COUNT_OF(shapes) : type - IMAGE_1D;
    image.filtered_axes = shapes[type - IMAGE_1D].filtered_axes;
    image.coordinates = shapes[type - IMAGE_1D].coordinates;
    image.given_axes = shapes[given].filtered_axes;
    image.given_coordinates = shapes[given].coordinates;
    image.is_cube = type == IMAGE_CUBE;
    if (type >= IMAGE_2D_SAMPLES)
        image.extents[image.coordinates - 1] = INT64_C(1) << (words[3] >> (large ? 15 : 16) & 3);
    if (type == IMAGE_1D_ARRAY)
        image.extents[1] = image.extents[2];
    if (step->info->flags & ISA_SAMPLES)
        emu_access_read_resource(wave, *step_source(step, 1), image.sampler);
    return image;
}

/* A dword of the address, which is one tuple or several registers. Only `bits` of it matter. */
static uint32_t read_address(const Image *image, unsigned lane, unsigned dword, uint32_t bits) {
    const Step *step = image->step;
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
        if ((vgpr_get(vgpr, lane, VALUE) ^ vgpr_get(vgpr, lane, TWIN)) & bits)
            emu_wave_require_defined(image->wave, lane_bit(lane), "an image coordinate");
        return vgpr_get(vgpr, lane, VALUE) & bits;
    }
    return 0;
}

/* An item of a run that starts at a dword of the address. A sample's half becomes a float. */
static uint32_t read_item(const Image *image, unsigned lane, unsigned first, unsigned item,
                          bool halves) {
    if (!halves)
        return read_address(image, lane, first + item, UINT32_MAX);
    unsigned shift = item % 2 * 16;
    uint32_t half = read_address(image, lane, first + item / 2, 0xffffU << shift) >> shift;
    return image->step->info->flags & ISA_SAMPLES ? number_widen_half(half) : half;
}

/* The level or the clamp counts as one more. */
static uint32_t read_coordinate(const Image *image, unsigned lane, unsigned first, unsigned axis) {
    return read_item(image, lane, first, axis, image->step->inst.mods.flags & INST_A16);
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

/* `later` is added to the last coordinate. */
static bool locate_lane(const Image *image, unsigned lane, unsigned later, Place *place) {
    int64_t texel[AXES] = {0};
    for (unsigned axis = 0; axis < MIN(image->coordinates, image->given_coordinates); axis++)
        texel[axis] = read_coordinate(image, lane, 0, axis);
    texel[image->coordinates - 1] += later;
    return locate(image, texel, place) &&
           !(image->step->info->traits & TRAIT_LEVEL &&
             read_coordinate(image, lane, 0, image->given_coordinates));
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

static uint64_t digest_unless_zero(uint64_t digest, unsigned place, uint32_t bits) {
    return bits & ~FLOAT_SIGN ? hash_mix(hash_mix(digest, place), bits) : digest;
}

/* Reads the bias, the derivatives and the level, which change nothing where there is one level. In
 * open memory they move the sample by a few texels instead, so that a misplaced one shows. Leaves
 * `first` at the coordinates. */
static unsigned read_detail(const Image *image, unsigned lane, unsigned *first) {
    const Step *step = image->step;
    unsigned traits = step->info->traits, axes = image->given_axes;
    bool halves = step->inst.mods.flags & INST_A16, open = image->wave->machine->open;
    bool packed = traits & TRAIT_G16 || (halves && !image->wave->machine->is_rdna);
    unsigned bias = !!(traits & TRAIT_OFFSET), direction = packed ? (axes + 1) / 2 : axes;
    unsigned slopes = population(traits & (TRAIT_OFFSET | TRAIT_BIAS | TRAIT_COMPARE));
    *first = slopes + (traits & TRAIT_GRADIENTS ? 2 * direction : 0);
    if (!open)
        return 0;
    uint64_t digest =
        traits & TRAIT_BIAS ? digest_unless_zero(0, 1, read_item(image, lane, bias, 0, halves)) : 0;
    for (unsigned i = 0; traits & TRAIT_GRADIENTS && i < 2 * axes; i++)
        digest = digest_unless_zero(
            digest, 2 + i, read_item(image, lane, slopes + i / axes * direction, i % axes, packed));
    uint32_t level =
        traits & TRAIT_LEVEL ? read_coordinate(image, lane, *first, image->given_coordinates) : 0;
    return digest_unless_zero(digest, 0, level & FLOAT_SIGN ? 0 : level) >> 32 & 7;
}

/* In texels. Those of a cube's face run from 1 to 2, and eight layers make one cube. */
static double read_position(const Image *image, unsigned lane, unsigned first, unsigned axis) {
    bool normalized = !(image->sampler[0] >> 15 & 1 || image->step->inst.mods.flags & INST_UNORM);
    if (axis >= image->given_coordinates)
        return 0;
    double at = float_from_bits(read_coordinate(image, lane, first, axis));
    if (axis < image->filtered_axes)
        return (at - image->is_cube) * (normalized ? (double)image->extents[axis] : 1);
    return rint(at) - (image->is_cube ? (8 - CUBE_FACES) * floor(rint(at) / 8) : 0);
}

/* The address holds offsets, a bias, a reference and derivatives before the coordinates, where the
 * instruction has them. */
static Footprint find_footprint(const Image *image, unsigned lane, bool centred) {
    unsigned traits = image->step->info->traits, first, nudge = read_detail(image, lane, &first);
    uint32_t offsets = traits & TRAIT_OFFSET ? read_address(image, lane, 0, UINT32_MAX) : 0;
    Footprint footprint = {0};
    if (traits & TRAIT_COMPARE)
        footprint.reference = float_from_bits(read_address(
            image, lane, population(traits & (TRAIT_OFFSET | TRAIT_BIAS)), UINT32_MAX));
    for (unsigned axis = 0; axis < image->coordinates; axis++) {
        double at = read_position(image, lane, first, axis);
        if (axis < image->filtered_axes)
            at += (double)sign_extend(offsets >> 8 * axis, 6) - (centred ? 0.5 : 0) +
                  (axis ? 0 : nudge);
        footprint.first[axis] = number_to_integer(floor(at), 32, true);
        footprint.fractions[axis] =
            isfinite(at) ? floor((at - floor(at)) * FILTER_STEPS) / FILTER_STEPS : 0;
    }
    return footprint;
}

/* The level that is used, then the one that the longer side of the quad's footprint asks for. */
static Data find_level(const Image *image, unsigned lane) {
    double squares[2] = {0};
    unsigned corner = lane & ~3U;
    for (unsigned side = 0; side < 2; side++)
        for (unsigned axis = 0; axis < image->filtered_axes; axis++) {
            double distance = read_position(image, corner + 1 + side, 0, axis) -
                              read_position(image, corner, 0, axis);
            squares[side] += distance * distance;
        }
    uint32_t level = float_bits((float)(log2(fmax(squares[0], squares[1])) / 2));
    return (Data){{{0, level}, {0, level}}};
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

/* One component of four samples. */
static Data gather_samples(const Image *image, unsigned lane) {
    unsigned component = trailing_zeros(image->step->inst.mods.image.dmask) % MAX_ACCESS_DWORDS;
    Data result;
    for (unsigned i = 0; i < MAX_ACCESS_DWORDS; i++) {
        Place place;
        Data texel = texel_load(image->wave, image->format,
                                locate_lane(image, lane, i, &place) ? &place : NULL, lane);
        for (Copy copy = VALUE; copy <= TWIN; copy++)
            result.words[copy][i] = texel.words[copy][component];
    }
    return result;
}

static Data read_texel(const Image *image, unsigned lane) {
    Place place;
    if (image->step->inst.op == IMAGE_GET_LOD)
        return find_level(image, lane);
    if (image->step->inst.op == IMAGE_MSAA_LOAD)
        return gather_samples(image, lane);
    if (image->step->info->traits & TRAIT_GATHERS)
        return gather(image, lane);
    if (image->step->info->flags & ISA_SAMPLES)
        return sample(image, lane);
    if (image->step->access.loads)
        return texel_load(image->wave, image->format,
                          locate_lane(image, lane, 0, &place) ? &place : NULL, lane);
    Data sizes = {{{1, 1, 1, 1}, {1, 1, 1, 1}}};
    for (unsigned axis = 0; axis < MIN(image->coordinates, 3); axis++)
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
        if (!locate_lane(image, lane, 0, &place)) {
            data = (Data){0};
        } else if (access.atomic) {
            data = emu_access_atomic(wave, access, place, lane, &data);
        } else {
            data = halves ? texel_unpack(wave, image->format, &data) : data;
            data = rearrange(&data, mask, true);
            texel_store(wave, image->format, place, lane, &data);
        }
    } else {
        data = read_texel(image, lane);
        data = rearrange(&data, step->info->traits & TRAIT_GATHERS ? 15 : mask, false);
        data = halves ? texel_pack(wave, image->format, &data) : data;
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
    const char *name = step->info->name;
    if (!strstr(name, "_pck") && !strstr(name, "_bvh") && step->inst.op != IMAGE_GATHER4H)
        step->execute = execute;
}
