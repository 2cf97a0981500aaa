/* MFMA, SMFMAC, WMMA and SWMMAC. The factors are widened to floats, item by item for all lanes, so
 * that the columns of B and of the result lie side by side. Products of narrow types are exact;
 * they are summed in single precision, and then added to C. Single, double and scaled factors go
 * term by term, as a chain of FMAs. */
#include "emu/matrix.h"

enum { MAX_RESULT_DWORDS = 32, TILE_ROWS = 4, TILE_COLUMNS = 16 };

typedef float Numbers[MAX_LANES];

typedef struct Product {
    _Alignas(32) Numbers factors[2][MATRIX_MAX_ITEMS];
    Numbers dots[MAX_RESULT_DWORDS];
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
        uint32_t word = type == ISA_F64                             ? value >> 32 * (dword % 2)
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

static float decode_small(const Product *product, MatrixType type, uint32_t bits) {
    static const FloatShape shapes[] = {{4, 3}, {5, 2}, {2, 3}, {3, 2}, {2, 1}};
    return is_among(&product->wave->machine->target, CDNA4 | SINCE_RDNA4)
               ? (float)number_decode(bits, shapes[type])
               : number_from_byte(bits, shapes[type]);
}

#define WIDEN(expression)                                                                          \
    do {                                                                                           \
        for_whole_groups (group, lane, lanes) {                                                    \
            uint32_t word = words[lane] >> shift;                                                  \
            numbers[lane] = (expression);                                                          \
        }                                                                                          \
    } while (0)

static inline bool is_negated(const Product *product, unsigned source, unsigned item) {
    const MatrixPlan *plan = product->plan;
    if (plan->family == MATRIX_MFMA)
        return plan->result == MATRIX_F64 && product->step->inst.mods.matrix.blgp >> source & 1;
    bool second = source < 2 && plan->factors[source].bits == 16 && item % 2;
    return step_source(product->step, source)->mods & (second ? MOD_NEG_HI : MOD_NEG);
}

/* One item of every lane. Negation instead says of an integer that it is signed. */
static inline void read_item(const Product *product, unsigned side, unsigned item,
                             float *restrict numbers) {
    Words buffers[2];
    MatrixFactor factor = product->plan->factors[side];
    uint64_t lanes = product->lanes;
    unsigned dword = item * factor.bits / 32, shift = item * factor.bits % 32;
    const uint32_t *words = read_dword(product, side, dword, buffers[0]), *next = words;
    uint32_t sign = is_negated(product, side, item) ? FLOAT_SIGN : 0;
    uint32_t covered = factor.type == MATRIX_XF32 ? ~0x1fffU : low_bits(factor.bits);
    uint32_t top = sign || factor.type == MATRIX_I8 ? covered / 2 + 1 : 0;
    switch (factor.type) {
    case MATRIX_F32:
    case MATRIX_XF32:
        WIDEN(float_from_bits((word & covered) ^ sign));
        break;
    case MATRIX_F16:
        WIDEN(float_from_bits(number_widen_half(word) ^ sign));
        break;
    case MATRIX_BF16:
        WIDEN(float_from_bits(word << 16 ^ sign));
        break;
    case MATRIX_I8:
    case MATRIX_IU8:
    case MATRIX_IU4:
        WIDEN((float)(int32_t)(((word & covered) ^ top) - top));
        break;
    default:
        if (shift + factor.bits > 32)
            next = read_dword(product, side, dword + 1, buffers[1]);
        WIDEN(
            decode_small(product, factor.type, (word | next[lane] << 1 << (31 - shift)) & covered));
    }
}

VECTORIZED static void read_items(const Product *product, unsigned side, unsigned count,
                                  Numbers *items) {
    for (unsigned item = 0; item < count; item++)
        read_item(product, side, item, items[item]);
}

static void read_sparse(Product *product) {
    const Step *step = product->step;
    MatrixFactor factor = product->plan->factors[0];
    unsigned stored = factor.items / 2,
             key = step->inst.mods.matrix.cbsz ? 0 : step->inst.mods.matrix.abid;
    if (product->plan->family != MATRIX_MFMA)
        key = !!(step_source(step, 0)->mods & MOD_HI) + 2 * !!(step_source(step, 1)->mods & MOD_HI);
    Words buffer;
    memset(product->factors[0], 0, factor.items * sizeof(Numbers));
    read_items(product, 0, stored, product->dots);
    for (unsigned item = 0; item < stored; item++) {
        const uint32_t *indices = read_dword(product, 2, item / 16, buffer);
        unsigned shift = 2 * (key * stored + item) % 32;
        for_each_lane (lane, product->lanes)
            product->factors[0][item / 2 * 4 + (indices[lane] >> shift & 3)][lane] +=
                product->dots[item][lane];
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

static void read_factors(Product *product) {
    const MatrixPlan *plan = product->plan;
    const Step *step = product->step;
    if (plan->sparse)
        read_sparse(product);
    for (unsigned side = plan->sparse; side < 2; side++)
        read_items(product, side, plan->factors[side].items, product->factors[side]);
    /* Where the format of B is not fixed, the field gives that. */
    if (plan->family == MATRIX_MFMA && step->inst.mods.matrix.blgp && step->info->slots[2].dwords)
        broadcast_b(product, step->inst.mods.matrix.blgp);
}

static uint32_t read_lane(const Product *product, unsigned source, unsigned dword, unsigned lane) {
    IsaOperand operand = *step_source(product->step, source);
    Words buffer;
    return is_vector_register(operand.reg)
               ? vgpr_get(wave_vgpr(product->wave, operand.reg) + dword, lane, product->copy)
               : read_dword(product, source, dword, buffer)[0];
}

static double read_double(const Product *product, unsigned source, unsigned item, unsigned lane) {
    uint64_t high = read_lane(product, source, 2 * item + 1, lane);
    return double_from_bits((read_lane(product, source, 2 * item, lane) | high << 32) ^
                            (uint64_t)is_negated(product, source, 0) << 63);
}

/* In MFMA a lane has the scale of one block of its row or column, and that of a constant float is
 * its exponent (CDNA 4, 7.2). In WMMA it has those of all blocks (CDNA 5, 7.12.6.2). */
static uint8_t scale_bits(const Product *product, unsigned side, unsigned row, unsigned block) {
    IsaOperand operand = *step_source(product->step, 3 + side);
    if (product->plan->family == MATRIX_MFMA) {
        unsigned shift = (operand.mods & MOD_HI ? 8 : 0) + (operand.mods & MOD_SEL_HI ? 16 : 0);
        return read_lane(product, 3 + side, 0, block * product->plan->size + row) >>
               (operand.reg >= REG_INLINE_HALF && operand.reg < REG_VCCZ ? 23 : shift);
    }
    if (!is_vector_register(operand.reg))
        return operand.reg == REG_INLINE_ZERO ? 127 : read_lane(product, 3 + side, 0, 0);
    return read_lane(product, 3 + side, block / 4, row + (operand.mods & MOD_HI ? 16 : 0)) >>
           block % 4 * 8;
}

static double read_scale(const Product *product, unsigned side, unsigned row, unsigned k) {
    uint64_t bits = scale_bits(product, side, row, k / product->plan->scaled_block);
    unsigned format = product->step->inst.mods.matrix.scale_formats >> 2 * side & 3;
    if (format)
        return format == 1 ? number_from_unsigned_byte(bits) : number_decode(bits, SHAPE_FP8);
    return bits == 0xff ? NAN : double_from_bits((bits + 1023 - 127) << 52);
}

/* The bit of the registers at which an item of C or D starts. RDNA 3 keeps one of 16 bits in a half
 * of each register. */
static inline unsigned result_place(const Product *product, unsigned item) {
    if (product->plan->family != MATRIX_WMMA_REPEATED)
        return item * product->plan->result_bits;
    return 32 * item + (step_source(product->step, 2)->mods & MOD_HI ? 16 : 0);
}

static inline unsigned addend_source(const Product *product) {
    return product->plan->sparse ? 3 : 2;
}

static inline uint32_t modify_addend(uint32_t bits, unsigned mods) {
    return (bits & ~(ones_if(mods & (MOD_NEG_HI | MOD_ABS)) & FLOAT_SIGN)) ^
           (ones_if(mods & MOD_NEG) & FLOAT_SIGN);
}

static double read_addend(const Product *product, unsigned item, unsigned lane) {
    unsigned source = addend_source(product), place = result_place(product, item);
    unsigned type = product->plan->result;
    if (type == MATRIX_F64)
        return read_double(product, source, item, lane);
    uint32_t bits = read_lane(product, source, place / 32, lane) >> place % 32;
    if (type == MATRIX_I32)
        return (int32_t)bits;
    bits = type == MATRIX_F16 ? number_widen_half(bits) : type == MATRIX_BF16 ? bits << 16 : bits;
    return float_from_bits(modify_addend(bits, step_source(product->step, source)->mods));
}

/* ---- Multiplying ---- */

/* The lanes at which the row of A and the first column of B for some results start. */
typedef struct Corner {
    unsigned a, b;
} Corner;

static inline Corner mfma_corner(const Product *product, unsigned item, unsigned group) {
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

#define for_tile(row, column)                                                                      \
    _Pragma("GCC unroll 4") for (size_t row = 0; (row) < TILE_ROWS; (row)++)                       \
        _Pragma("GCC unroll 4") for (size_t column = 0; (column) < TILE_COLUMNS; (column)++)

/* Four rows at a time keep the host's registers full. They lie `step` apart in A. */
static inline void multiply_tile(const MatrixPlan *plan, const float *restrict a, size_t step,
                                 const float *restrict b, float *restrict dots) {
    for_tile (row, column)
        dots[row * MAX_LANES + column] = a[row * step] * b[column];
    for (unsigned k = 1; k < plan->depth; k++) {
        const float *rows = a + plan->places[0][k], *columns = b + plan->places[1][k];
        for_tile (row, column)
            dots[row * MAX_LANES + column] += rows[row * step] * columns[column];
    }
}

VECTORIZED static void multiply_tiles(Product *product) {
    const MatrixPlan *plan = product->plan;
    const float *a = (const float *)product->factors[0], *b = (const float *)product->factors[1];
    unsigned size = plan->size, lanes = product->wave->machine->lanes;
    unsigned step = plan->family == MATRIX_WMMA_REPEATED ? lanes / TILE_COLUMNS : 1;
    for (unsigned item = 0; item < plan->result_items; item += TILE_ROWS)
        for (unsigned group = 0; group * size < lanes; group++) {
            Corner corner = find_corner(product, item, group);
            for (unsigned column = 0; column < size; column += TILE_COLUMNS)
                multiply_tile(plan, a + corner.a, step, b + corner.b + column,
                              (float *)product->dots + item * MAX_LANES + group * size + column);
        }
}

static double add_terms(const Product *product, unsigned item, unsigned lane, double sum) {
    const MatrixPlan *plan = product->plan;
    Corner corner = find_corner(product, item, lane / plan->size);
    const unsigned starts[2] = {corner.a, corner.b + lane % plan->size};
    double scale = 1;
    for (unsigned k = 0; k < plan->depth; k++) {
        double terms[2];
        for (unsigned side = 0; side < 2; side++) {
            unsigned place = plan->places[side][k] + starts[side];
            terms[side] = plan->result == MATRIX_F64
                              ? read_double(product, side, 0, place)
                              : product->factors[side][place / MAX_LANES][place % MAX_LANES];
        }
        if (plan->scaled_block && k % plan->scaled_block == 0)
            scale = read_scale(product, 0, starts[0], k) * read_scale(product, 1, starts[1], k);
        sum = plan->factors[0].type == MATRIX_F32
                  ? fmaf((float)terms[0], (float)terms[1], (float)sum)
                  : fma(terms[0] * scale, terms[1], sum);
    }
    return sum;
}

/* ---- Writing ---- */

VECTORIZED static void add_floats(const Product *product, Words *restrict results) {
    unsigned source = addend_source(product), mods = step_source(product->step, source)->mods;
    for (unsigned item = 0; item < product->plan->result_items; item++) {
        Words buffer;
        const uint32_t *addends = read_dword(product, source, item, buffer);
        for_whole_groups (group, lane, product->lanes)
            results[item][lane] = float_bits(float_from_bits(modify_addend(addends[lane], mods)) +
                                             product->dots[item][lane]);
    }
}

static inline void add_in_place(uint32_t *restrict words, const float *restrict dots,
                                uint64_t lanes) {
    for_whole_groups (group, lane, lanes)
        words[lane] = float_bits(float_from_bits(words[lane]) + dots[lane]);
}

/* The usual case, which needs no copy: defined floats, and a result that replaces the addend. */
VECTORIZED static void accumulate(const Product *product) {
    Vgpr *vgprs = wave_vgpr(product->wave, product->step->inst.operands[0].reg);
    for (unsigned item = 0; item < product->plan->result_items; item++)
        add_in_place(vgprs[item].lanes[VALUE], product->dots[item], product->lanes);
}

static bool is_tiled(const MatrixPlan *plan) {
    return plan->size >= TILE_COLUMNS && plan->factors[0].type != MATRIX_F32 &&
           plan->result != MATRIX_F64 && !plan->scaled_block;
}

static uint64_t encode(const Product *product, double sum) {
    switch (product->plan->result) {
    case MATRIX_F64:
        return double_bits(sum);
    case MATRIX_F32:
        return float_bits((float)sum);
    case MATRIX_I32:
        return (uint32_t)(product->step->inst.mods.flags & INST_CLAMP
                              ? number_to_integer(sum, 32, true)
                              : (int64_t)sum);
    }
    return product->plan->result == MATRIX_F16 ? half_from_double(sum) : bfloat_from_double(sum);
}

static void compute(Product *product, Words *results) {
    const MatrixPlan *plan = product->plan;
    bool tiled = is_tiled(plan);
    if (plan->result != MATRIX_F64)
        read_factors(product);
    if (tiled)
        multiply_tiles(product);
    if (tiled && plan->result == MATRIX_F32) {
        add_floats(product, results);
        return;
    }
    memset(results, 0, product->step->inst.operands[0].dwords * sizeof *results);
    for (unsigned item = 0; item < plan->result_items; item++)
        for_each_lane (lane, product->lanes) {
            double addend = read_addend(product, item, lane);
            uint64_t bits = encode(product, tiled ? addend + product->dots[item][lane]
                                                  : add_terms(product, item, lane, addend));
            unsigned place = result_place(product, item);
            results[place / 32][lane] |= (uint32_t)bits << place % 32;
            if (plan->result == MATRIX_F64)
                results[place / 32 + 1][lane] = bits >> 32;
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
    IsaOperand result = step->inst.operands[0], addend = *step_source(step, addend_source(product));
    if (!undefined && is_tiled(plan) && plan->result == MATRIX_F32 && addend.reg == result.reg &&
        !(addend.mods & (MOD_NEG | MOD_NEG_HI | MOD_ABS))) {
        product->copy = VALUE;
        read_factors(product);
        multiply_tiles(product);
        accumulate(product);
        return;
    }
    _Alignas(32) Words words[2][MAX_RESULT_DWORDS];
    for (product->copy = VALUE; product->copy <= (undefined ? TWIN : VALUE); product->copy++)
        compute(product, words[product->copy]);
    bool halves = plan->family == MATRIX_WMMA_REPEATED && plan->result_bits == 16;
    uint32_t bits = halves ? 0xffffU << result_place(product, 0) : UINT32_MAX;
    for (unsigned dword = 0; dword < result.dwords; dword++)
        emu_vgpr_write(wave_vgpr(wave, result.reg) + dword, machine->all_lanes, bits,
                       words[VALUE][dword], undefined ? words[TWIN][dword] : NULL);
}

/* A kernel tends to have one kind, so the last plan is kept. */
void emu_matrix_prepare(Machine *machine, Step *step) {
    const Step *last = machine->last_matrix;
    bool same =
        last && last->inst.op == step->inst.op && last->inst.mods.raw == step->inst.mods.raw;
    step->matrix = same ? last->matrix : emu_matrix_plan(machine, step);
    machine->last_matrix = step;
    if (step->matrix)
        step->execute = execute;
}
