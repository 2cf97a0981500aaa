/* MFMA, SMFMAC and WMMA. The shape and the types come from the opcode's name, and the layouts from
 * the matrix chapters of the CDNA 3 and RDNA 3 manuals. Each result is summed in double precision
 * and rounded once; with single or double operands, once for each term, as a chain of FMAs. */
#include <stdlib.h>

#include "emu/machine.h"

typedef enum MatrixType {
    MATRIX_F64,
    MATRIX_F32,
    MATRIX_XF32,
    MATRIX_I32,
    MATRIX_F16,
    MATRIX_BF16,
    MATRIX_I8,
    MATRIX_IU8,
    MATRIX_IU4,
    MATRIX_FP8,
    MATRIX_BF8,
    MATRIX_TYPE_COUNT
} MatrixType;

static const struct {
    char name[5];
    uint8_t bits;
} matrix_types[] = {{"f64", 64}, {"f32", 32}, {"xf32", 32}, {"i32", 32}, {"f16", 16}, {"bf16", 16},
                    {"i8", 8},   {"iu8", 8},  {"iu4", 4},   {"fp8", 8},  {"bf8", 8}};

enum { MAX_ITEMS = 32, MAX_RESULT_DWORDS = 32, WMMA_SIZE = 16 };

typedef struct Product {
    const Wave *wave;
    const Step *step;
    MatrixShape shape;
    Copy copy;
    unsigned items; /* of B, in each lane */
    double a[MAX_LANES][MAX_ITEMS], b[MAX_LANES][MAX_ITEMS];
} Product;

static uint64_t read_bits(const Product *product, unsigned source, unsigned lane, unsigned item,
                          unsigned bits) {
    const Step *step = product->step;
    IsaOperand operand = *step_source(step, source);
    if (!is_vector_register(operand.reg)) {
        IsaType type = step->info->slots[1 + source].type;
        return emu_scalar_read(product->wave, operand, type, product->copy) & low_bits(bits);
    }
    const Vgpr *vgpr = wave_vgpr(product->wave, operand.reg) + item * bits / 32;
    uint64_t word = vgpr_get(vgpr, lane, product->copy) >> item * bits % 32 & low_bits(bits);
    return bits == 64 ? word | (uint64_t)vgpr_get(vgpr + 1, lane, product->copy) << 32 : word;
}

static double read_item(const Product *product, unsigned source, MatrixType type, unsigned lane,
                        unsigned item) {
    unsigned width = matrix_types[type].bits, mods = step_source(product->step, source)->mods;
    uint64_t bits = read_bits(product, source, lane, item, width);
    double sign = source < 2 && mods & (item & 1 ? MOD_NEG_HI : MOD_NEG) ? -1 : 1;
    switch (type) {
    case MATRIX_F64:
        return double_from_bits(bits);
    case MATRIX_F32:
        return float_from_bits(bits);
    case MATRIX_XF32:
        return float_from_bits(bits & ~low_bits(13));
    case MATRIX_F16:
        return sign * float_from_bits(number_widen_half(bits));
    case MATRIX_BF16:
        return sign * float_from_bits(bits << 16);
    case MATRIX_FP8:
    case MATRIX_BF8:
        if (is_among(&product->wave->machine->target, CDNA4 | RDNA4))
            return number_decode(bits, type == MATRIX_FP8 ? SHAPE_FP8 : SHAPE_BF8);
        return number_from_byte(bits, type == MATRIX_FP8 ? SHAPE_FP8 : SHAPE_BF8);
    case MATRIX_IU8:
    case MATRIX_IU4:
        return mods & MOD_NEG ? (double)sign_extend(bits, width) : (double)bits;
    default:
        return (double)sign_extend(bits, width);
    }
}

/* The lane from which the blgp field makes `lane` take its part of B. */
static unsigned broadcast_lane(unsigned pattern, unsigned lane) {
    if (pattern >= 4)
        return lane % 16 + 16 * (pattern - 4);
    return pattern == 3 ? (lane + 16) % 64 : pattern ? lane % 32 + 32 * (pattern - 1) : lane;
}

/* A sparse A holds two of each four items, and a register says which. */
static void read_sparse_row(Product *product, unsigned lane) {
    const IsaMods *mods = &product->step->inst.mods;
    unsigned stored = product->items / 2, sets = 16 / stored;
    unsigned first = mods->matrix.cbsz ? 0 : mods->matrix.abid % sets * stored;
    memset(product->a[lane], 0, sizeof product->a[lane]);
    for (unsigned item = 0; item < stored; item++)
        product->a[lane][item / 2 * 4 + read_bits(product, 2, lane, first + item, 2)] +=
            read_item(product, 0, product->shape.a, lane, item);
}

static void read_factors(Product *product) {
    MatrixShape shape = product->shape;
    bool mfma = product->step->info->format == FMT_MFMA;
    unsigned pattern = mfma ? product->step->inst.mods.matrix.blgp : 0;
    /* For doubles, the field negates the operands instead. */
    bool negates = shape.a == MATRIX_F64;
    for (unsigned lane = 0; lane < product->wave->machine->lanes; lane++) {
        if (shape.sparse)
            read_sparse_row(product, lane);
        for (unsigned item = 0; item < product->items; item++) {
            if (!shape.sparse)
                product->a[lane][item] = read_item(product, 0, shape.a, lane, item);
            unsigned from = negates ? lane : broadcast_lane(pattern, lane);
            double b = read_item(product, 1, shape.b, from, item);
            product->b[lane][item] = negates && (pattern ^ pattern >> 1) & 1 ? -b : b;
        }
    }
}

static double accumulate(const Product *product, double sum, unsigned a_lane, unsigned b_lane) {
    const double *a = product->a[a_lane], *b = product->b[b_lane];
    if (product->shape.a == MATRIX_F64)
        return fma(a[0], b[0], sum);
    if (product->shape.a == MATRIX_F32)
        return fmaf((float)a[0], (float)b[0], (float)sum);
    for (unsigned item = 0; item < product->items; item++)
        sum += a[item] * b[item];
    return sum;
}

static double mfma_result(const Product *product, unsigned lane, unsigned item) {
    MatrixShape shape = product->shape;
    const IsaMods *mods = &product->step->inst.mods;
    unsigned size = shape.size, groups = MAX_LANES / size, group = lane / size, block, row;
    if (size == 4) {
        block = group % shape.blocks;
        row = shape.result == MATRIX_F64 ? group / shape.blocks : item;
    } else {
        unsigned run = shape.result == MATRIX_F64 ? 1 : 4, per_block = size / groups;
        block = item / per_block;
        row = (item % per_block / run * groups + group) * run + item % run;
    }
    unsigned a_block = block;
    if (!shape.sparse && shape.result != MATRIX_F64 && mods->matrix.cbsz)
        a_block = ((block & ~low_bits(mods->matrix.cbsz)) | mods->matrix.abid) % shape.blocks;
    double sum = read_item(product, shape.sparse ? 3 : 2, shape.result, lane, item);
    if (shape.result == MATRIX_F64 && mods->matrix.blgp & 4)
        sum = -sum;
    for (unsigned first = 0; first < MAX_LANES; first += size * shape.blocks)
        sum = accumulate(product, sum, first + a_block * size + row,
                         first + block * size + lane % size);
    return sum;
}

static double wmma_result(const Product *product, unsigned lane, unsigned item) {
    unsigned mods = step_source(product->step, 2)->mods, type = product->shape.result;
    unsigned row = item * (product->wave->machine->lanes / WMMA_SIZE) + lane / WMMA_SIZE;
    unsigned addend = matrix_types[type].bits == 16 ? 2 * item + !!(mods & MOD_HI) : item;
    double sum = read_item(product, 2, type, lane, addend);
    sum = mods & (MOD_NEG_HI | MOD_ABS) ? fabs(sum) : sum;
    return accumulate(product, mods & MOD_NEG ? -sum : sum, lane - lane % WMMA_SIZE + row, lane);
}

static uint64_t encode_result(const Product *product, double sum, uint32_t old) {
    const Step *step = product->step;
    switch (product->shape.result) {
    case MATRIX_F64:
        return double_bits(sum);
    case MATRIX_F32:
        return float_bits((float)sum);
    case MATRIX_I32:
        return step->inst.mods.flags & INST_CLAMP ? number_to_integer(sum, 32, true) : (int64_t)sum;
    }
    uint32_t half =
        product->shape.result == MATRIX_F16 ? half_from_double(sum) : bfloat_from_double(sum);
    return step_source(step, 2)->mods & MOD_HI ? (old & 0xffff) | half << 16
                                               : (old & 0xffff0000) | half;
}

static void multiply(Product *product, uint32_t words[][MAX_LANES]) {
    IsaOperand result = product->step->inst.operands[0];
    const Vgpr *old = wave_vgpr(product->wave, result.reg);
    unsigned item_dwords = product->shape.result == MATRIX_F64 ? 2 : 1;
    bool mfma = product->step->info->format == FMT_MFMA;
    read_factors(product);
    for (unsigned item = 0; item < result.dwords / item_dwords; item++)
        for (unsigned lane = 0; lane < product->wave->machine->lanes; lane++) {
            double sum = mfma ? mfma_result(product, lane, item) : wmma_result(product, lane, item);
            uint64_t bits = encode_result(product, sum, vgpr_get(old + item, lane, product->copy));
            for (unsigned dword = 0; dword < item_dwords; dword++)
                words[item * item_dwords + dword][lane] = bits >> 32 * dword;
        }
}

static void execute(Wave *wave, const Step *step) {
    Product product;
    MatrixShape shape = step->matrix;
    product.wave = wave;
    product.step = step;
    product.shape = shape;
    product.items = step->info->format == FMT_MFMA
                        ? shape.depth * shape.size * shape.blocks / MAX_LANES
                        : shape.depth;
    bool undefined = false;
    for (unsigned i = matrix_types[shape.result].bits > 16; i < step->inst.operand_count; i++) {
        IsaOperand operand = step->inst.operands[i];
        for (unsigned dword = 0; is_vector_register(operand.reg) && dword < operand.dwords; dword++)
            undefined |= wave_vgpr(wave, operand.reg)[dword].undefined != 0;
    }
    uint32_t words[2][MAX_RESULT_DWORDS][MAX_LANES];
    for (product.copy = VALUE; product.copy <= (undefined ? TWIN : VALUE); product.copy++)
        multiply(&product, words[product.copy]);
    /* Matrix instructions ignore EXEC. */
    IsaOperand result = step->inst.operands[0];
    for (unsigned dword = 0; dword < result.dwords; dword++)
        emu_vgpr_write(wave->machine, wave_vgpr(wave, result.reg) + dword, wave->machine->all_lanes,
                       words[VALUE][dword], undefined ? words[TWIN][dword] : NULL);
}

static MatrixType find_type(Str name) {
    MatrixType type = 0;
    while (type < MATRIX_TYPE_COUNT && !str_is(name, matrix_types[type].name))
        type++;
    return type;
}

/* The name is v_KIND_RESULT_MxNxK, perhaps a count of blocks, then the types of A and B. */
void emu_matrix_prepare(Step *step) {
    Str name = str_of(step->info->name);
    str_split(&name, '_');
    MatrixShape shape = {.sparse = str_is(str_split(&name, '_'), "smfmac"), .blocks = 1};
    shape.result = find_type(str_split(&name, '_'));
    char *rest;
    shape.size = strtoul(name.at, &rest, 10);
    shape.depth = strtoul(strchr(rest + 1, 'x') + 1, &rest, 10);
    for (name = str_of(rest); name.length;) {
        Str word = str_split(&name, '_');
        shape.b = find_type(word);
        if (!name.length && shape.b != MATRIX_FP8 && shape.b != MATRIX_BF8)
            shape.a = shape.b;
        else if (name.length)
            shape.a = shape.b;
    }
    if (shape.a == MATRIX_TYPE_COUNT || shape.b == MATRIX_TYPE_COUNT)
        return;
    unsigned results = step->inst.operands[0].dwords / (shape.result == MATRIX_F64 ? 2 : 1);
    if (step->info->format == FMT_MFMA)
        shape.blocks = results * MAX_LANES / (shape.size * shape.size);
    step->matrix = shape;
    if (shape.depth * shape.size * shape.blocks <= MAX_ITEMS * MAX_LANES)
        step->execute = execute;
}
