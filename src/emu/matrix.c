/* MFMA, SMFMAC, WMMA and SWMMAC. The operands are widened to doubles, item by item for all lanes,
 * so that the columns of B and of the result lie side by side. Each result is summed in double
 * precision and rounded once; with single or double factors, once for each term, as by FMAs. */
#include "emu/matrix.h"

enum { MAX_RESULT_DWORDS = 32, TILE_COLUMNS = 16, SCALED_BLOCK = 32 };

typedef double Numbers[MAX_LANES];

typedef struct Product {
    _Alignas(32) Numbers factors[2][MATRIX_MAX_ITEMS];
    Numbers sums[MAX_RESULT_DWORDS];
    const Wave *wave;
    const Step *step;
    const MatrixPlan *plan;
    uint64_t lanes;
    Copy copy;
} Product;

/* ---- Reading ---- */

static inline const uint32_t *read_dword(const Product *product, unsigned source, unsigned dword,
                                         uint32_t *buffer) {
    const Step *step = product->step;
    IsaOperand operand = *step_source(step, source);
    if (!is_vector_register(operand.reg)) {
        IsaType type = step->info->slots[1 + source].type;
        uint64_t value = emu_scalar_read(product->wave, operand, type, product->copy);
        uint32_t word = type == ISA_F64                           ? value >> 32 * (dword % 2)
                        : type == ISA_PK_F16 || type == ISA_PK_BF16 ? (value & 0xffff) * 0x10001
                                                                    : value;
        for_whole_groups (group, lane, product->lanes)
            buffer[lane] = word;
        return buffer;
    }
    const Vgpr *vgpr = wave_vgpr(product->wave, operand.reg) + dword;
    if (product->copy == VALUE || !vgpr->undefined)
        return vgpr->lanes[VALUE];
    for_each_lane (lane, product->lanes)
        buffer[lane] = vgpr_get(vgpr, lane, TWIN);
    return buffer;
}

static double decode_small(const Product *product, MatrixType type, uint32_t bits) {
    static const FloatShape shapes[] = {{4, 3}, {5, 2}, {2, 3}, {3, 2}, {2, 1}};
    return is_among(&product->wave->machine->target, CDNA4 | SINCE_RDNA4)
               ? number_decode(bits, shapes[type])
               : number_from_byte(bits, shapes[type]);
}

#define WIDEN(expression)                                                                          \
    do {                                                                                           \
        for_whole_groups (group, lane, lanes) {                                                    \
            uint32_t word = words[lane] >> shift;                                                  \
            numbers[lane] = (expression);                                                          \
        }                                                                                          \
    } while (0)

/* One item of every lane. `negates` instead says of an integer that it is signed. */
VECTORIZED static void read_item(const Product *product, unsigned source, MatrixFactor factor,
                                 unsigned item, bool negates, double *numbers) {
    Words buffers[2];
    uint64_t lanes = product->lanes;
    unsigned dword = item * factor.bits / 32, shift = item * factor.bits % 32;
    const uint32_t *words = read_dword(product, source, dword, buffers[0]), *next = words;
    if (shift + factor.bits > 32)
        next = read_dword(product, source, dword + 1, buffers[1]);
    uint32_t sign = negates ? FLOAT_SIGN : 0, covered = low_bits(factor.bits);
    uint32_t top = negates || factor.type < MATRIX_IU8 ? covered / 2 + 1 : 0;
    switch (factor.type) {
    case MATRIX_F64:
        WIDEN(double_from_bits(word | (uint64_t)(next[lane] ^ sign) << 32));
        break;
    case MATRIX_F32:
    case MATRIX_XF32:
        covered = factor.type == MATRIX_XF32 ? ~0x1fffU : UINT32_MAX;
        WIDEN(float_from_bits((word & covered) ^ sign));
        break;
    case MATRIX_F16:
        WIDEN(float_from_bits(number_widen_half(word) ^ sign));
        break;
    case MATRIX_BF16:
        WIDEN(float_from_bits(word << 16 ^ sign));
        break;
    case MATRIX_I32:
    case MATRIX_I8:
    case MATRIX_IU8:
    case MATRIX_IU4:
        WIDEN((int32_t)(((word & covered) ^ top) - top));
        break;
    default:
        WIDEN(decode_small(product, factor.type, (word | next[lane] << 1 << (31 - shift)) & covered));
    }
}

static bool is_negated(const Product *product, unsigned source, unsigned item) {
    const MatrixPlan *plan = product->plan;
    if (plan->family == MATRIX_MFMA)
        return plan->result == MATRIX_F64 && product->step->inst.mods.matrix.blgp >> source & 1;
    bool second = source < 2 && plan->factors[source].bits == 16 && item % 2;
    return step_source(product->step, source)->mods & (second ? MOD_NEG_HI : MOD_NEG);
}

static void read_sparse(Product *product) {
    const Step *step = product->step;
    MatrixFactor factor = product->plan->factors[0];
    unsigned stored = factor.items / 2, key = step->inst.mods.matrix.cbsz ? 0 : step->inst.mods.matrix.abid;
    if (product->plan->family != MATRIX_MFMA)
        key = !!(step_source(step, 0)->mods & MOD_HI) + 2 * !!(step_source(step, 1)->mods & MOD_HI);
    Words buffer;
    const uint32_t *indices = read_dword(product, 2, 0, buffer);
    memset(product->factors[0], 0, factor.items * sizeof(Numbers));
    for (unsigned item = 0; item < stored; item++) {
        Numbers numbers;
        read_item(product, 0, factor, item, is_negated(product, 0, item), numbers);
        unsigned shift = 2 * (key * stored + item) % 32;
        for_each_lane (lane, product->lanes)
            product->factors[0][item / 2 * 4 + (indices[lane] >> shift & 3)][lane] += numbers[lane];
    }
}

/* The blgp field makes each lane take its part of B from another. */
static void broadcast_b(Product *product, unsigned pattern) {
    for (unsigned item = 0; item < product->plan->factors[1].items; item++) {
        Numbers own;
        memcpy(own, product->factors[1][item], sizeof own);
        for (unsigned lane = 0; lane < MAX_LANES; lane++)
            product->factors[1][item][lane] = own[pattern >= 4   ? lane % 16 + 16 * (pattern - 4)
                                                  : pattern == 3 ? (lane + 16) % 64
                                                                 : lane % 32 + 32 * (pattern - 1)];
    }
}

/* Each lane has a power of two for one block of its row or column (CDNA 4, 7.2). */
static void apply_scales(Product *product, unsigned side) {
    const MatrixPlan *plan = product->plan;
    IsaOperand operand = *step_source(product->step, 3 + side);
    unsigned shift = (operand.mods & MOD_HI ? 8 : 0) + (operand.mods & MOD_SEL_HI ? 16 : 0);
    Words buffer;
    const uint32_t *words = read_dword(product, 3 + side, 0, buffer);
    for (unsigned k = 0; k < plan->depth; k++)
        for (unsigned row = 0; row < plan->size; row++) {
            uint32_t word = words[k / SCALED_BLOCK * plan->size + row];
            uint64_t exponent = word >> (operand.reg >= REG_INLINE_HALF && operand.reg < REG_VGPR0 ? 23 : shift) & 0xff;
            unsigned place = plan->places[side][k];
            product->factors[side][place / MAX_LANES][place % MAX_LANES + row] *=
                exponent == 0xff ? NAN : double_from_bits((exponent + 1023 - 127) << 52);
        }
}

static void read_factors(Product *product) {
    const MatrixPlan *plan = product->plan;
    const Step *step = product->step;
    if (plan->sparse)
        read_sparse(product);
    for (unsigned side = plan->sparse; side < 2; side++)
        for (unsigned item = 0; item < plan->factors[side].items; item++)
            read_item(product, side, plan->factors[side], item, is_negated(product, side, item),
                      product->factors[side][item]);
    for (unsigned side = 0; step->info->traits & TRAIT_SCALED && side < 2; side++)
        apply_scales(product, side);
    /* Where the format is not fixed, the field gives that; for doubles it negates. */
    if (plan->family == MATRIX_MFMA && step->inst.mods.matrix.blgp && step->info->slots[2].dwords &&
        plan->result != MATRIX_F64)
        broadcast_b(product, step->inst.mods.matrix.blgp);
}

/* RDNA 3 keeps a 16-bit result in one half of each register. */
static unsigned stored_item(const Product *product, unsigned item) {
    bool spread = product->plan->family == MATRIX_WMMA_REPEATED && product->plan->result_bits == 16;
    return spread ? 2 * item + !!(step_source(product->step, 2)->mods & MOD_HI) : item;
}

static void read_addend(Product *product) {
    const MatrixPlan *plan = product->plan;
    unsigned source = plan->sparse ? 3 : 2, mods = step_source(product->step, source)->mods;
    bool is_real = plan->addend != MATRIX_I32, negates = is_real && is_negated(product, source, 0);
    MatrixFactor layout = {plan->addend, plan->result_bits, 0, 0, 0};
    for (unsigned item = 0; item < plan->result_items; item++) {
        double *sums = product->sums[item];
        read_item(product, source, layout, stored_item(product, item), negates, sums);
        for_each_lane (lane, is_real && mods & (MOD_NEG_HI | MOD_ABS) ? product->lanes : 0)
            sums[lane] = copysign(sums[lane], negates ? -1 : 1);
    }
}

/* ---- Multiplying ---- */

/* The lanes at which the row of A and the first column of B for some results start. */
typedef struct Corner {
    unsigned a, b;
} Corner;

static Corner mfma_corner(const Product *product, unsigned item, unsigned group) {
    const MatrixPlan *plan = product->plan;
    const IsaMods *mods = &product->step->inst.mods;
    unsigned size = plan->size, groups = MAX_LANES >> trailing_zeros(size), block, row;
    if (size == 4) {
        block = group % plan->blocks;
        row = plan->result == MATRIX_F64 ? group / plan->blocks : item;
    } else {
        unsigned per_block = size * size / MAX_LANES, within = item & (per_block - 1);
        block = item >> trailing_zeros(per_block);
        row = plan->result == MATRIX_F64 ? within * groups + group
                                         : (within / 4 * groups + group) * 4 + item % 4;
    }
    unsigned a_block = block;
    if (plan->blocks > 1 && plan->result != MATRIX_F64 && mods->matrix.cbsz)
        a_block = ((block & ~low_bits(mods->matrix.cbsz)) | mods->matrix.abid) % plan->blocks;
    return (Corner){a_block * size + row, block * size};
}

/* `group` counts the runs of lanes that hold one row of the result. */
static inline Corner find_corner(const Product *product, unsigned item, unsigned group) {
    unsigned groups = product->wave->machine->lanes / TILE_COLUMNS;
    if (product->plan->family == MATRIX_MFMA)
        return mfma_corner(product, item, group);
    if (product->plan->family == MATRIX_WMMA_REPEATED)
        return (Corner){group * TILE_COLUMNS + item * groups + group, group * TILE_COLUMNS};
    return (Corner){group % 2 * 8 + group / 2 * 4 + item, 0};
}

/* Two rows at a time keep the host's registers full. */
VECTORIZED static void add_tile(const MatrixPlan *plan, const double *first_a,
                                const double *second_a, const double *b, double *restrict first,
                                double *restrict second) {
    for (unsigned k = 0; k < plan->depth; k++) {
        double upper = first_a[plan->places[0][k]], lower = second_a[plan->places[0][k]];
        const double *columns = b + plan->places[1][k];
#pragma GCC unroll 4
        for (size_t column = 0; column < TILE_COLUMNS; column++) {
            first[column] += upper * columns[column];
            second[column] += lower * columns[column];
        }
    }
}

VECTORIZED static void add_row(const MatrixPlan *plan, const double *a, const double *b,
                               double *restrict sums) {
    for (unsigned k = 0; k < plan->depth; k++) {
        double factor = a[plan->places[0][k]];
        const double *columns = b + plan->places[1][k];
        for (unsigned column = 0; column < plan->size; column++)
            sums[column] = plan->factors[0].type == MATRIX_F32
                               ? fmaf((float)factor, (float)columns[column], (float)sums[column])
                               : fma(factor, columns[column], sums[column]);
    }
}

static void multiply(Product *product) {
    const MatrixPlan *plan = product->plan;
    const double *a = (const double *)product->factors[0], *b = (const double *)product->factors[1];
    unsigned size = plan->size, type = plan->factors[0].type;
    bool tiled = size >= TILE_COLUMNS && type != MATRIX_F32 && type != MATRIX_F64;
    for (unsigned item = 0; item < plan->result_items; item += 1U + tiled)
        for (unsigned group = 0; group * size < product->wave->machine->lanes; group++) {
            Corner corner = find_corner(product, item, group);
            unsigned lane = group * size, next = tiled ? find_corner(product, item + 1, group).a : 0;
            if (!tiled)
                add_row(plan, a + corner.a, b + corner.b, product->sums[item] + lane);
            for (unsigned column = 0; tiled && column < size; column += TILE_COLUMNS)
                add_tile(plan, a + corner.a, a + next, b + corner.b + column,
                         product->sums[item] + lane + column,
                         product->sums[item + 1] + lane + column);
        }
}

/* ---- Writing ---- */

VECTORIZED static void encode_item(const Product *product, unsigned item, Words *dwords) {
    const double *sums = product->sums[item];
    uint64_t lanes = product->lanes;
    unsigned type = product->plan->result, first = stored_item(product, item) * product->plan->result_bits;
    uint32_t *words = dwords[first / 32];
    if (type == MATRIX_F32) {
        for_whole_groups (group, lane, lanes)
            words[lane] = float_bits((float)sums[lane]);
        return;
    }
    for_each_lane (lane, lanes) {
        double sum = sums[lane];
        if (type == MATRIX_F64) {
            words[lane] = (uint32_t)double_bits(sum);
            dwords[first / 32 + 1][lane] = double_bits(sum) >> 32;
        } else if (type == MATRIX_I32) {
            words[lane] = product->step->inst.mods.flags & INST_CLAMP ? number_to_integer(sum, 32, true)
                                                                      : (int64_t)sum;
        } else {
            uint32_t half = type == MATRIX_F16 ? half_from_double(sum) : bfloat_from_double(sum);
            bool follows = first % 32 && product->plan->family != MATRIX_WMMA_REPEATED;
            words[lane] = (follows ? words[lane] : 0) | half << first % 32;
        }
    }
}

static bool reads_undefined(const Wave *wave, const Step *step) {
    for (unsigned i = 1; i < step->inst.operand_count; i++) {
        IsaOperand operand = step->inst.operands[i];
        if (!is_vector_register(operand.reg))
            continue;
        const Vgpr *vgprs = wave_vgpr(wave, operand.reg);
        for (unsigned dword = 0; dword < operand.dwords; dword++)
            if (vgprs[dword].undefined)
                return true;
    }
    return false;
}

static void execute(Wave *wave, const Step *step) {
    Machine *machine = wave->machine;
    const MatrixPlan *plan = step->matrix;
    if (!machine->product)
        machine->product = emu_allocate_aligned(machine, sizeof(Product));
    Product *product = machine->product;
    product->wave = wave;
    product->step = step;
    product->plan = plan;
    product->lanes = machine->all_lanes; /* matrix instructions ignore EXEC */
    bool undefined = reads_undefined(wave, step);
    _Alignas(32) Words words[2][MAX_RESULT_DWORDS];
    for (product->copy = VALUE; product->copy <= (undefined ? TWIN : VALUE); product->copy++) {
        read_factors(product);
        read_addend(product);
        multiply(product);
        for (unsigned item = 0; item < plan->result_items; item++)
            encode_item(product, item, words[product->copy]);
    }
    IsaOperand result = step->inst.operands[0];
    bool halves = plan->family == MATRIX_WMMA_REPEATED && plan->result_bits == 16;
    uint32_t bits = halves ? 0xffffU << 16 * stored_item(product, 0) : UINT32_MAX;
    for (unsigned dword = 0; dword < result.dwords; dword++)
        emu_vgpr_write(wave_vgpr(wave, result.reg) + dword, machine->all_lanes, bits,
                       words[VALUE][dword], undefined ? words[TWIN][dword] : NULL);
}

/* A kernel tends to have one kind, so the last plan is kept. */
void emu_matrix_prepare(Machine *machine, Step *step) {
    const Step *last = machine->last_matrix;
    bool same = last && last->inst.op == step->inst.op && last->inst.mods.raw == step->inst.mods.raw;
    step->matrix = same ? last->matrix : emu_matrix_plan(machine, step);
    machine->last_matrix = step;
    if (step->matrix)
        step->execute = execute;
}
