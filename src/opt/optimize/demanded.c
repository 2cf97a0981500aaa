/* Drops the work that goes into bits which nothing reads.
 *
 * A backward sweep finds the bits of each value that its users read (of a tuple: the dwords); what
 * goes around a loop is read whole, unless it is a 64-bit counter. A forward sweep then replaces
 * values by cheaper ones that agree in those bits. The other bits change, so what was known of them
 * is forgotten, and so are the users' promises not to wrap.
 */
#include "opt/hardware.h"
#include "opt/optimize/optimize.h"

typedef struct Demands {
    Function *function;
    uint64_t *bits; /* by value */
} Demands;

static uint64_t all_of(const Inst *value) {
    unsigned width = value->type->bits;
    return low_bits(!width ? 64 : width > 64 ? width / 32 : width);
}

static uint64_t up_to_highest(uint64_t bits) {
    return low_bits(64 - leading_zeros(bits));
}

static uint64_t to_dwords(uint64_t bits) {
    return ((uint32_t)bits != 0) | (uint64_t)(bits >> 32 != 0) << 1;
}

static uint64_t from_dwords(uint64_t dwords) {
    return (dwords & 1 ? UINT32_MAX : 0) | (dwords & 2 ? ~(uint64_t)UINT32_MAX : 0);
}

static uint64_t of_shifted(const Inst *inst, uint64_t read) {
    const Inst *count = ir_arg(inst, 1);
    unsigned width = inst->type->bits;
    if (count->op != OP_CONST)
        return inst->op == OP_SHL ? up_to_highest(read) : ~low_bits(trailing_zeros(read));
    unsigned by = count->imm & (width - 1);
    if (inst->op == OP_SHL)
        return read >> by;
    bool reads_sign = inst->op == OP_ASHR && read > low_bits(width - by);
    return read << by | (uint64_t)reads_sign << (width - 1);
}

static uint64_t of_field(const Inst *inst, uint64_t read) {
    const Inst *offset = ir_arg(inst, 1);
    const Inst *width = ir_arg(inst, 2);
    if (offset->op != OP_CONST || width->op != OP_CONST || !width->imm ||
        offset->imm + width->imm > 31)
        return UINT64_MAX;
    uint64_t field = low_bits((unsigned)width->imm);
    return ((read & field) | (read > field ? field / 2 + 1 : 0)) << offset->imm;
}

static uint64_t of_whole(const Inst *slice, uint64_t read) {
    if (ir_arg(slice, 0)->type->bits <= 64)
        return read << slice->imm;
    uint64_t dwords = slice->type->bits > 64 ? read : to_dwords(read);
    return slice->imm / 32 < 64 ? dwords << slice->imm / 32 : 0;
}

static void demand(Demands *demands, const Inst *value, uint64_t bits) {
    demands->bits[value->id] |= bits & all_of(value);
}

static void demand_parts(Demands *demands, const Inst *concat, uint64_t read) {
    for (uint32_t i = 0, at = 0; i < concat->arg_count; i++) {
        const Inst *part = ir_arg(concat, i);
        uint64_t bits = concat->type->bits <= 64 ? read >> at : read >> at / 32;
        demand(demands, part,
               concat->type->bits > 64 && part->type->bits <= 64 ? from_dwords(bits) : bits);
        at += part->type->bits;
    }
}

/* The bits of argument `index` that decide the bits `read` of the result. */
static uint64_t of_argument(const Inst *inst, uint32_t index, uint64_t read) {
    const Inst *last = ir_arg(inst, inst->arg_count - 1);
    bool by_constant = last->op == OP_CONST && last->type->bits <= 64;
    switch (inst->op) {
    case OP_AND:
        return by_constant ? read & last->imm : read;
    case OP_OR:
        return by_constant ? read & ~last->imm : read;
    case OP_XOR:
        return read;
    case OP_SELECT:
        return index ? read : 1;
    case OP_ADD:
    case OP_SUB:
        return up_to_highest(read);
    case OP_MUL:
        /* What makes the operands small is worth keeping, unless a 24-bit multiply does anyway. */
        return read >> 24 ? UINT64_MAX : up_to_highest(read);
    case OP_MUL_U24:
    case OP_MUL_I24:
    case OP_MULHI_U24:
    case OP_MULHI_I24:
        return low_bits(24);
    case OP_MAD_U64:
    case OP_MAD_I64:
        return index == 2 ? up_to_highest(read) : UINT64_MAX;
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
        return index ? inst->type->bits - 1 : of_shifted(inst, read);
    case OP_SBFE:
        return index ? UINT64_MAX : of_field(inst, read);
    case OP_FSHR:
        if (index == 2 || !by_constant)
            return index == 2 ? 31 : UINT64_MAX;
        return read << (last->imm & 31) >> (index ? 0 : 32);
    case OP_ZEXT:
        return read;
    case OP_SEXT:
        return read | (read > all_of(last) ? all_of(last) / 2 + 1 : 0);
    case OP_SLICE:
        return of_whole(inst, read);
    case OP_STORE:
        return index && inst->mem->size < 4 ? low_bits(inst->mem->size * 8) : UINT64_MAX;
    default:
        return UINT64_MAX;
    }
}

static void sweep_backwards(Demands *demands) {
    Function *function = demands->function;
    for (uint32_t index = function->blocks.count; index--;) {
        for_each_inst_reverse (inst, function->blocks.at[index]) {
            uint64_t read = demands->bits[inst->id];
            if (inst->op == OP_CONCAT) {
                demand_parts(demands, inst, read);
            } else if (read || ir_has_effect(inst)) {
                for (uint32_t i = 0; i < inst->arg_count; i++)
                    if (ir_arg(inst, i)->block)
                        demand(demands, ir_arg(inst, i),
                               inst->op == OP_PHI ? read : of_argument(inst, i, read));
            }
        }
    }
}

/* A counter that LLVM has widened for the sake of addresses, which may have ended up in 32 bits. */
static bool is_wide_counter(const Inst *phi) {
    return phi->type == &type_i64 && match_other_operand(ir_arg(phi, 1), OP_ADD, phi);
}

/* The first sweep guesses that wide counters pass only their lower halves around the loop. */
static void find_demands(Demands *demands) {
    Function *function = demands->function;
    InstVec counters = {0};
    for (uint32_t i = 0; i < function->loops.count; i++) {
        for_each_phi (phi, function->loops.at[i]->header) {
            demand(demands, ir_arg(phi, 1), is_wide_counter(phi) ? UINT32_MAX : UINT64_MAX);
            if (is_wide_counter(phi))
                vec_push(function->scratch, &counters, phi);
        }
    }
    for (unsigned sweep = 1;; sweep++) {
        sweep_backwards(demands);
        uint32_t guesses = counters.count;
        uint64_t read = 0;
        for (uint32_t i = 0; i < guesses; i++)
            read |= demands->bits[counters.at[i]->id];
        if (!(read >> 32))
            return;
        counters.count = 0;
        for (uint32_t i = 0; i < guesses; i++) {
            Inst *phi = counters.at[i];
            if (sweep > 1 || demands->bits[phi->id] >> 32)
                demand(demands, ir_arg(phi, 1), UINT64_MAX);
            else
                counters.at[counters.count++] = phi;
        }
    }
}

/* ---- Cheaper values ---- */

static Inst *with_undefined_high(Builder *builder, Inst *low) {
    return build_halves(builder, low, ir_undef(builder->function, low->type));
}

static Inst *narrow_wide_shift(Builder *builder, const Inst *inst, uint64_t read) {
    Inst *value = ir_arg(inst, 0);
    Inst *count = ir_arg(inst, 1);
    bool only_low = !(read >> 32);
    if (count->op != OP_CONST && count->high_zeros < 27)
        return NULL;
    if (count->op == OP_CONST && count->imm - 1 >= 31)
        return NULL;
    if (inst->op == OP_SHL && only_low)
        return with_undefined_high(builder,
                                   build_binary(builder, OP_SHL, build_low(builder, value), count));
    if (inst->op == OP_SHL || !only_low)
        return NULL;
    if (count->op == OP_CONST && !(read << count->imm >> 32))
        return with_undefined_high(
            builder, build_binary(builder, OP_LSHR, build_low(builder, value), count));
    if (!ir_is_divergent(inst))
        return NULL;
    return with_undefined_high(builder, build_ternary(builder, OP_FSHR, build_high(builder, value),
                                                      build_low(builder, value), count));
}

static Inst *narrow_wide(Builder *builder, const Inst *inst, uint64_t read) {
    if (inst->op == OP_SHL || inst->op == OP_LSHR || inst->op == OP_ASHR)
        return narrow_wide_shift(builder, inst, read);
    if (read >> 32)
        return NULL;
    Inst *low;
    switch (inst->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        low = build_binary(builder, inst->op, build_low(builder, ir_arg(inst, 0)),
                           build_low(builder, ir_arg(inst, 1)));
        break;
    case OP_SELECT:
        low = build_select(builder, ir_arg(inst, 0), build_low(builder, ir_arg(inst, 1)),
                           build_low(builder, ir_arg(inst, 2)));
        break;
    case OP_MAD_U64:
    case OP_MAD_I64:
        low = build_binary(builder, OP_MUL, ir_arg(inst, 0), ir_arg(inst, 1));
        low = build_binary(builder, OP_ADD, low, build_low(builder, ir_arg(inst, 2)));
        break;
    default:
        return NULL;
    }
    return with_undefined_high(builder, low);
}

/* Loads only the dwords from the first that is read to the last. */
static Inst *narrow_load(Builder *builder, const Inst *load, uint64_t read) {
    uint32_t total = load->type->bits / 32;
    uint64_t dwords = total > 2 ? read : to_dwords(read);
    uint32_t first = trailing_zeros(dwords);
    uint32_t count = 64 - leading_zeros(dwords) - first;
    MemAccess mem = *load->mem;
    if (optimize_is_scalar_load(load)) {
        count = count == 1 ? 1 : 1U << (64 - leading_zeros(count - 1));
        first = MIN(first, total - MIN(count, total));
    }
    mem.size = count * 4;
    mem.align = optimize_align_at(mem.align, first * INT64_C(4));
    const Target *target = builder->function->target;
    bool exists = optimize_is_scalar_load(load) ||
                  (mem.size <= hardware_largest_access(target, mem.space, mem.align) &&
                   (count != 3 || !hardware_is_first_generation(target)));
    if (count >= total || !mem_is_simple(&mem) || !exists)
        return NULL;
    Inst *address =
        optimize_offset(builder, ir_arg(load, 0), first * INT64_C(4), FLAG_NUW | FLAG_NSW);
    Inst *parts[32];
    for (uint32_t i = 0; i <= total - count; i++)
        parts[i] = ir_undef(builder->function, &type_i32);
    parts[first] = build_load(
        builder, type_int(&builder->function->module->types, count * UINT64_C(32)), address, &mem);
    return build_concat(builder, total - count + 1, parts);
}

static Inst *cheaper_with_constant(Builder *builder, const Inst *inst, uint64_t read) {
    Inst *value = ir_arg(inst, 0);
    uint64_t constant = ir_arg(inst, 1)->imm;
    switch (inst->op) {
    case OP_AND:
        return read & ~constant ? NULL : value;
    case OP_OR:
    case OP_XOR:
        return read & constant ? NULL : value;
    case OP_ADD:
        return up_to_highest(read) & constant ? NULL : value;
    case OP_ASHR:
        if (constant >= inst->type->bits || read > low_bits(inst->type->bits - (unsigned)constant))
            return NULL;
        return build_binary(builder, OP_LSHR, value, ir_arg(inst, 1));
    case OP_SBFE:
        if (of_field(inst, read) == UINT64_MAX || read >> ir_arg(inst, 2)->imm)
            return NULL;
        return build_binary(builder, OP_LSHR, value, ir_arg(inst, 1));
    default:
        return NULL;
    }
}

static Inst *cheaper_value(Builder *builder, const Inst *inst, uint64_t read) {
    unsigned width = inst->type->bits;
    if (!read && width && !ir_has_effect(inst))
        return ir_undef(builder->function, inst->type);
    if (inst->op == OP_PHI && width == 64 && !(read >> 32)) {
        Inst *low = optimize_phi_half(builder->function, inst, 0);
        builder->before = ir_first_non_phi(inst->block);
        return with_undefined_high(builder, low);
    }
    if (inst->op == OP_LOAD)
        return width >= 64 && read ? narrow_load(builder, inst, read) : NULL;
    if (width > 64 || !width || !optimize_is_pure(inst))
        return NULL;
    bool has_constant = inst->arg_count >= 2 && ir_arg(inst, 1)->op == OP_CONST;
    Inst *value = has_constant ? cheaper_with_constant(builder, inst, read) : NULL;
    if (value)
        return value;
    if (width == 64)
        return narrow_wide(builder, inst, read);
    if ((inst->op == OP_ZEXT || inst->op == OP_SEXT) && ir_arg(inst, 0)->type == &type_i16 &&
        !(read >> 16))
        return with_undefined_high(builder, ir_arg(inst, 0));
    if (inst->op == OP_MUL && width == 32 && !(read >> 24) && ir_is_divergent(inst))
        return build_binary(builder, OP_MUL_U24, ir_arg(inst, 0), ir_arg(inst, 1));
    return NULL;
}

/* Whether an argument is to have other values than before in some bits. */
static bool has_changed_argument(const Inst *inst, const uint64_t *changed) {
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (bitset_has(changed, ir_arg(inst, i)->id))
            return true;
    return false;
}

static void forget(Inst *inst, bool is_read_whole) {
    inst->flags &= ~(FLAG_NUW | FLAG_NSW | FLAG_EXACT);
    if (!is_read_whole)
        inst->high_zeros = inst->sign_bits = inst->low_zeros = 0;
}

void optimize_demanded_bits(Function *function) {
    Demands demands = {function, NEW_ARRAY(function->scratch, uint64_t, function->value_count)};
    find_demands(&demands);
    uint32_t value_count = function->value_count;
    uint64_t *changed = NEW_ARRAY(function->scratch, uint64_t, bitset_words(function->value_count));
    OptimizeReplacements replacements = {0};
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            if (inst->id >= value_count)
                continue;
            uint64_t read = demands.bits[inst->id];
            bool is_read_whole = read == all_of(inst) || inst->type == &type_void;
            bool changes = replacements.count && has_changed_argument(inst, changed);
            if (changes)
                forget(inst, is_read_whole);
            if (is_read_whole)
                continue;
            Builder builder = builder_before(function, inst);
            Inst *value = cheaper_value(&builder, inst, read);
            if (value)
                vec_push(function->scratch, &replacements, (OptimizeReplacement){inst, value});
            if (value || changes)
                bitset_add(changed, inst->id);
        }
    }
    optimize_replace_all(&replacements);
}
