/* The text of instructions, and random constants, conversions and expressions. */
#include "generator.h"
#include "ir/text.h"
#include "support/floats.h"

/* ---- Text ---- */

static const char *type_name(Generator *g, const Type *type) {
    void **slot = word_map_slot(g->arena, &g->type_names, (uintptr_t)type);
    if (!*slot) {
        Buffer text = {.arena = g->arena};
        ir_print_type(type, &text);
        buffer_char(&text, '\0');
        *slot = text.at;
    }
    return *slot;
}

/* Says whether all its values are uniform. */
static bool append_formatted(Generator *g, Buffer *out, const char *format, va_list arguments) {
    bool is_uniform = true;
    for (; *format; format++) {
        if (*format != '$') {
            buffer_char(out, *format);
        } else if (*++format == 't') {
            buffer_text(out, type_name(g, va_arg(arguments, const Type *)));
        } else if (*format == 's') {
            buffer_text(out, va_arg(arguments, const char *));
        } else if (*format == 'u') {
            buffer_decimal(out, va_arg(arguments, unsigned));
        } else {
            Value value = va_arg(arguments, Value);
            if (*format == 'w') {
                buffer_text(out, type_name(g, value.type));
                buffer_char(out, ' ');
            }
            buffer_text(out, value.text);
            is_uniform &= value.is_uniform;
        }
    }
    return is_uniform;
}

void append_text(Generator *g, Buffer *out, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    append_formatted(g, out, format, arguments);
    va_end(arguments);
}

Value emit(Generator *g, const Type *type, const char *format, ...) {
    Buffer *out = &g->label->text;
    Value result = {.type = type};
    buffer_text(out, "  ");
    if (type) {
        result.text = str_format(g->arena, "%%v%u", g->names++).at;
        append_text(g, out, "$v = ", result);
    }
    va_list arguments;
    va_start(arguments, format);
    result.is_uniform = append_formatted(g, out, format, arguments);
    va_end(arguments);
    buffer_char(out, '\n');
    return result;
}

/* ---- Types and constants ---- */

static unsigned width_of(const Type *type) {
    return type_scalar(type)->bits;
}

static bool is_float(const Type *type) {
    return type_is_float(type_scalar(type));
}

static unsigned length_of(const Type *type) {
    return type->kind == KIND_VECTOR ? (unsigned)type->count : 0;
}

const Type *shaped_like(Generator *g, const Type *element, const Type *shape) {
    return length_of(shape) ? type_vector(&g->types, element, shape->count) : element;
}

const Type *any_type(Generator *g) {
    return g->palette[below(g, g->palette_count)];
}

static Value splat(Generator *g, const Type *type, const char *text) {
    if (length_of(type))
        text = str_format(g->arena, "splat (%s %s)", type_name(g, type->element), text).at;
    return (Value){type, text, true};
}

static const char *integer_text(Generator *g, unsigned width, uint64_t high, uint64_t low) {
    if (width > 64)
        return str_format(g->arena, "u0x%llx%016llx",
                          (unsigned long long)(high & low_bits(width - 64)),
                          (unsigned long long)low)
            .at;
    return str_format(g->arena, "%lld", (long long)sign_extend(low, width)).at;
}

static const char *float_text(Generator *g, const Type *type, double value) {
    if (type == &type_half)
        return str_format(g->arena, "0xH%04X", half_from_double(value)).at;
    if (type == &type_bfloat)
        return str_format(g->arena, "0xR%04X", bfloat_from_double(value)).at;
    if (type == &type_float)
        value = g->flushes && value > 0 && value < 0x1p-100 ? 0x1p-100 : (float)value;
    return str_format(g->arena, "0x%016llX", (unsigned long long)double_bits(value)).at;
}

Value number(Generator *g, const Type *type, uint64_t value) {
    return splat(g, type,
                 is_float(type) ? float_text(g, type_scalar(type), (double)value)
                                : integer_text(g, width_of(type), 0, value));
}

static const char *random_scalar(Generator *g, const Type *type) {
    static const double floats[] = {0.0,
                                    -0.0,
                                    0.5,
                                    -0.5,
                                    1,
                                    -1,
                                    2,
                                    -2,
                                    4,
                                    -4,
                                    0.1,
                                    3,
                                    255,
                                    65504,
                                    0x1p-14,
                                    0x1p-24,
                                    0x1p-126,
                                    0x1p-140,
                                    1e30,
                                    0x1p31,
                                    -0x1p31,
                                    __builtin_inf(),
                                    -__builtin_inf()};
    uint64_t low = random_next(&g->random);
    uint64_t high = random_next(&g->random);
    if (type_is_float(type))
        return float_text(g, type,
                          one_in(g, 3) ? (double)(int32_t)low / 0x1p24 : ANY_OF(g, floats));
    unsigned bit = one_in(g, 2) ? below(g, type->bits) : (8U << below(g, 3)) % type->bits;
    unsigned __int128 value = (unsigned __int128)1 << bit;
    switch (below(g, 8)) {
    case 0:
        value = below(g, 3) - (unsigned __int128)1;
        break;
    case 1:
    case 2:
        value = below(g, 90) - (unsigned __int128)20;
        break;
    case 3:
        value = one_in(g, 3) ? -value : value;
        break;
    case 4:
        value = (value - 1) << (one_in(g, 3) ? 8 * below(g, 4) : 0);
        break;
    case 5:
        value = ((unsigned __int128)1 << (type->bits - 1)) - below(g, 2);
        break;
    default:
        value = (unsigned __int128)high << 64 | low;
    }
    return integer_text(g, type->bits, (uint64_t)(value >> 64), (uint64_t)value);
}

static Value constant(Generator *g, const Type *type) {
    if (!length_of(type) || one_in(g, 2))
        return splat(g, type, random_scalar(g, type_scalar(type)));
    Buffer text = {.arena = g->arena};
    for (unsigned i = 0; i < type->count; i++)
        append_text(g, &text, "$s$t $s", i ? ", " : "<", type->element,
                    random_scalar(g, type->element));
    buffer_bytes(&text, ">", 2);
    return (Value){type, text.at, true};
}

/* ---- Conversions ---- */

Value binary(Generator *g, const char *op, Value a, Value b) {
    return emit(g, a.type, "$s $w, $v", op, a, b);
}

Value binary_number(Generator *g, const char *op, Value a, uint64_t b) {
    return binary(g, op, a, number(g, a.type, b));
}

static Value cast(Generator *g, const char *op, Value value, const Type *type) {
    return value.type == type ? value : emit(g, type, "$s $w to $t", op, value, type);
}

static Value compare(Generator *g, const char *how, Value a, Value b) {
    return emit(g, shaped_like(g, &type_i1, a.type), "$s $w, $v", how, a, b);
}

static Value choose(Generator *g, Value which, Value a, Value b) {
    return emit(g, a.type, "select $w, $w, $w", which, a, b);
}

static Value call_unary(Generator *g, const char *name, const Type *type, Value a) {
    return emit(g, type, "call $t @llvm.$s($w)", type, name, a);
}

static Value call_binary(Generator *g, const char *name, const Type *type, Value a, Value b) {
    return emit(g, type, "call $t @llvm.$s($w, $w)", type, name, a, b);
}

static Value without_denormals(Generator *g, Value value) {
    if (!g->flushes || type_scalar(value.type) != &type_float)
        return value;
    Value least = splat(g, value.type, float_text(g, &type_float, 0x1p-100));
    Value is_tiny = compare(g, "fcmp olt", call_unary(g, "fabs", value.type, value), least);
    return choose(g, is_tiny, number(g, value.type, 0), value);
}

Value without_nans(Generator *g, Value value) {
    if (!is_float(value.type))
        return value;
    value = without_denormals(g, value);
    return choose(g, compare(g, "fcmp ord", value, value), value, number(g, value.type, 7));
}

static Value reinterpret(Generator *g, Value value, const Type *type) {
    return without_nans(g, cast(g, "bitcast", without_nans(g, value), type));
}

static const Type *integers_like(Generator *g, const Type *type) {
    return shaped_like(g, type_int(&g->types, width_of(type)), type);
}

static Value float_to_integer(Generator *g, Value value, const Type *type) {
    unsigned width = width_of(type);
    bool is_signed = one_in(g, 2);
    if (one_in(g, 2))
        return convert(g, reinterpret(g, value, integers_like(g, value.type)), type);
    if (has(g, USE_INTRINSICS) && width <= 64 && one_in(g, 2))
        return call_unary(g, is_signed ? "fptosi.sat" : "fptoui.sat", type, value);
    Value magnitude = call_unary(g, "fabs", value.type, value);
    Value limit = number(g, value.type, UINT64_C(1) << MIN(width - is_signed, 63));
    Value small = choose(g, compare(g, "fcmp olt", magnitude, limit), is_signed ? value : magnitude,
                         number(g, value.type, 0));
    return cast(g, is_signed ? "fptosi" : "fptoui", small, type);
}

/* Between types of one length. */
static Value convert_elements(Generator *g, Value value, const Type *type) {
    unsigned from = width_of(value.type);
    unsigned to = width_of(type);
    bool is_signed = one_in(g, 2);
    if (is_float(value.type) && is_float(type)) {
        if (from == to && value.type != type)
            value = cast(g, "fpext", value, shaped_like(g, &type_float, type));
        return without_denormals(
            g, cast(g, width_of(value.type) < to ? "fpext" : "fptrunc", value, type));
    }
    if (is_float(value.type))
        return float_to_integer(g, value, type);
    if (is_float(type) && (type_scalar(type) == &type_bfloat || one_in(g, 3)))
        return reinterpret(g, convert(g, value, integers_like(g, type)), type);
    if (is_float(type))
        return cast(g, is_signed ? "sitofp" : "uitofp", value, type);
    return cast(g, from > to ? "trunc" : is_signed ? "sext" : "zext", value, type);
}

static Value element_index(Generator *g, unsigned length) {
    return one_in(g, 4) ? small_index(g, length) : number(g, &type_i32, below(g, length));
}

static Value shuffle(Generator *g, Value a, Value b, unsigned length) {
    Buffer mask = {.arena = g->arena};
    unsigned choices = 2 * length_of(a.type);
    unsigned start = below(g, choices);
    unsigned step = below(g, 4);
    for (unsigned i = 0; i < length; i++)
        append_text(g, &mask, "$si32 $u", i ? ", " : "",
                    step == 3 ? below(g, choices) : (start + i * step) % choices);
    buffer_char(&mask, '\0');
    return emit(g, type_vector(&g->types, a.type->element, length),
                "shufflevector $w, $w, <$u x i32> <$s>", a, b, length, mask.at);
}

static Value vector_to_scalar(Generator *g, Value value) {
    static const char *const reductions[] = {
        "vector.reduce.add",  "vector.reduce.mul",  "vector.reduce.and",
        "vector.reduce.or",   "vector.reduce.xor",  "vector.reduce.smin",
        "vector.reduce.smax", "vector.reduce.umin", "vector.reduce.umax"};
    const Type *element = value.type->element;
    if (!has(g, USE_INTRINSICS) || !one_in(g, 4) || (g->flushes && element == &type_float))
        return emit(g, element, "extractelement $w, $w", value,
                    element_index(g, length_of(value.type)));
    if (!is_float(element))
        return call_unary(g, ANY_OF(g, reductions), element, value);
    const char *name = one_in(g, 2) ? "vector.reduce.fadd" : "vector.reduce.fmul";
    return call_binary(g, name, element, constant(g, element), value);
}

Value convert(Generator *g, Value value, const Type *type) {
    unsigned from = length_of(value.type);
    unsigned to = length_of(type);
    if (value.type == type)
        return value;
    if (value.type->bits == type->bits && from != to && !one_in(g, 4))
        return reinterpret(g, value, type);
    if (from && to && from != to)
        value = shuffle(g, value, value, to);
    else if (from && !to)
        value = vector_to_scalar(g, value);
    if (from || !to)
        return convert_elements(g, value, type);
    value = convert_elements(g, value, type->element);
    Value others = constant(g, type);
    value = emit(g, type, "insertelement $w, $w, i32 0", others, value);
    return emit(g, type, "shufflevector $w, $t poison, <$u x i32> zeroinitializer", value, type,
                to);
}

Value blend(Generator *g, Value a, Value b) {
    static const char *const mixers[] = {"add", "xor", "sub"};
    b = convert(g, b, a.type);
    return binary(g, !is_float(a.type) ? ANY_OF(g, mixers) : one_in(g, 2) ? "fadd" : "fsub", a, b);
}

/* ---- Expressions ---- */

static Value existing(Generator *g, const Type *type) {
    enum { TRIES = 12, RECENT = 6 };
    Value found = {0};
    for (unsigned i = 0; i < TRIES && found.type != type; i++) {
        unsigned span = one_in(g, 2) ? MIN(RECENT, g->pool.count) : g->pool.count;
        Value value = g->variable_count && one_in(g, 2)
                          ? g->variables[below(g, g->variable_count)]
                          : g->pool.at[g->pool.count - 1 - below(g, span)];
        if ((value.is_uniform || !g->wants_uniform) && value.type->kind != KIND_POINTER)
            found = value;
    }
    return found.type ? convert(g, found, type) : constant(g, type);
}

/* With bits that the compiler knows, which selects its special cases. */
static Value partly_known(Generator *g, Value value) {
    static const char *const ops[] = {"lshr", "ashr", "shl"};
    unsigned width = width_of(value.type);
    if (is_float(value.type) || width < 8 || !one_in(g, 5))
        return value;
    unsigned count =
        one_in(g, 2) ? below(g, width) : (8 * below(g, 16) + below(g, 3) + width - 1) % width;
    value = binary_number(g, ANY_OF(g, ops), value, count);
    return one_in(g, 4) ? binary(g, one_in(g, 2) ? "or" : "and", value, constant(g, value.type))
                        : value;
}

static Value operand(Generator *g, const Type *type, unsigned depth) {
    return one_in(g, 3) ? constant(g, type) : expression(g, type, depth);
}

Value small_index(Generator *g, unsigned limit) {
    Value value = existing(g, &type_i32);
    return is_power_of_two(limit) ? binary_number(g, "and", value, limit - 1)
                                  : binary_number(g, "urem", value, limit);
}

static Value shift_count(Generator *g, const Type *type, unsigned depth) {
    unsigned width = width_of(type);
    if (!one_in(g, 3))
        return number(g, type, (one_in(g, 3) ? 8 * below(g, 8) : below(g, width)) % width);
    unsigned mask = (1U << (63 - leading_zeros(width))) - 1;
    unsigned some = below(g, mask + 1); /* so that parts of the count are known */
    Value count = binary_number(g, "and", expression(g, type, depth), one_in(g, 2) ? mask : some);
    return one_in(g, 4) ? binary_number(g, "or", count, below(g, mask + 1) & ~some) : count;
}

static Value comparison(Generator *g, const Type *shape, unsigned depth) {
    const Type *type = shaped_like(g, type_scalar(any_type(g)), shape);
    if (type->bits > 1024)
        type = shaped_like(g, &type_i32, shape);
    Value a = expression(g, type, depth);
    if (is_float(type) && has(g, USE_INTRINSICS) && one_in(g, 6)) {
        unsigned classes = below(g, 1024);
        classes = (classes & ~1U) | (classes >> 1 & 1); /* both kinds of NaN, or neither */
        return call_binary(g, "is.fpclass", shaped_like(g, &type_i1, type), a,
                           number(g, &type_i32, classes));
    }
    unsigned predicate = is_float(type) ? below(g, FCMP_TRUE + 1) : below(g, 10);
    if (!is_float(type) && predicate < 2 && !one_in(g, 4))
        a = binary_number(g, "and", a, 1 + below(g, 3));
    Value b = predicate < 2 && one_in(g, 2) ? number(g, type, 0) : operand(g, type, depth);
    return emit(
        g, shaped_like(g, &type_i1, type), "$s $s $w, $v", is_float(type) ? "fcmp" : "icmp",
        (is_float(type) ? float_predicate_spellings : int_predicate_spellings)[predicate].word, a,
        b);
}

Value condition(Generator *g) {
    if (one_in(g, 3))
        return expression(g, &type_i1, 2);
    if (one_in(g, 2))
        return comparison(g, &type_i1, 1);
    Value index = small_index(g, 8);
    return compare(g, "icmp ult", index, number(g, &type_i32, 1 + below(g, 7)));
}

static Value division(Generator *g, Value a, unsigned depth) {
    static const char *const ops[] = {"udiv", "urem", "sdiv", "srem"};
    const Type *type = a.type;
    unsigned kind = below(g, COUNT_OF(ops));
    unsigned width = width_of(type);
    if (one_in(g, 2) && width > 8) {
        unsigned bits = 1 + below(g, one_in(g, 2) ? 7 : MIN(width, 64) - 2);
        uint64_t divisor =
            one_in(g, 4) ? UINT64_C(1) << bits : 2 + (random_next(&g->random) & low_bits(bits));
        return binary_number(g, ops[kind], a, one_in(g, 5) ? -divisor : divisor);
    }
    Value b = expression(g, type, depth);
    if (one_in(g, 2)) {
        uint64_t count = below(g, width);
        b = binary_number(g, kind < 2 ? "lshr" : "ashr", b, count);
        a = one_in(g, 2) ? binary_number(g, kind < 2 ? "lshr" : "ashr", a, count) : a;
    }
    Value is_bad = compare(g, "icmp ult", kind < 2 ? b : binary_number(g, "add", b, 1),
                           number(g, type, kind < 2 ? 1 : 2));
    return binary(g, ops[kind], a, choose(g, is_bad, number(g, type, 1), b));
}

/* Operands that leave room, so that the flags are true. */
static Value flagged(Generator *g, Value a, Value b) {
    unsigned width = width_of(a.type);
    unsigned kept = width > 48 && one_in(g, 2) ? 24 : (width - 1) / 2;
    a = binary_number(g, "and", a, low_bits(kept));
    b = binary_number(g, "and", b, low_bits(kept));
    switch (below(g, 6)) {
    case 4:
        return binary_number(g, one_in(g, 2) ? "lshr exact" : "ashr exact",
                             binary_number(g, "shl", binary(g, "sub", a, b), kept), kept / 2);
    case 5:
        return binary(g, "sub nuw", binary_number(g, "or", a, UINT64_C(1) << kept), b);
    case 0:
        return binary(g, "add nuw nsw", a, b);
    case 1:
        return binary(g, "sub nsw", a, b);
    case 2:
        return binary(g, "mul nuw nsw", a, b);
    default:
        return binary(g, "or disjoint", binary_number(g, "shl nuw nsw", a, kept), b);
    }
}

/* An operation that may give poison, which a select then leaves aside. */
static Value guarded(Generator *g, Value a, Value b) {
    const Type *type = a.type;
    Value width = number(g, type, width_of(type));
    Value zero = number(g, type, 0);
    Value count = binary_number(g, "and", b, 2 * width_of(type) - 1);
    switch (below(g, 4)) {
    case 0:
        return choose(g, compare(g, "icmp ult", count, width),
                      binary(g, one_in(g, 2) ? "shl" : "lshr", a, count), zero);
    case 1:
        return choose(
            g, compare(g, "icmp eq", a, zero), one_in(g, 2) ? width : constant(g, type),
            call_binary(g, one_in(g, 2) ? "ctlz" : "cttz", type, a, number(g, &type_i1, 1)));
    case 2:
        return choose(g, compare(g, "icmp uge", a, b), binary(g, "sub nuw", a, b),
                      binary(g, "sub", a, b));
    default:
        return choose(g, compare(g, "icmp slt", a, zero), binary(g, "sub", zero, a),
                      binary(g, "sub nsw", a, binary_number(g, "lshr", b, 1)));
    }
}

/* (x + k) * stride + base for several k, as in an unrolled loop. */
static Value series(Generator *g, Value x, Value stride) {
    Value base = existing(g, x.type);
    Value result = x;
    for (unsigned count = 2 + below(g, 3); count--;) {
        Value product = binary(g, "mul", binary_number(g, "add", x, below(g, 5)), stride);
        result = binary(g, "xor", result, binary(g, "add", product, base));
    }
    return result;
}

/* The carry of a sum, as multi-word arithmetic takes it; perhaps of a widening product. */
static Value with_carry(Generator *g, Value a, Value b) {
    if (a.type == &type_i64 && one_in(g, 2)) {
        Value x = cast(g, "zext", existing(g, &type_i32), a.type);
        a = binary(g, "mul nuw", x, cast(g, "zext", existing(g, &type_i32), a.type));
    }
    Value sum = binary(g, "add", a, b);
    Value carry = cast(g, "zext", compare(g, "icmp ult", sum, b), a.type);
    return binary(g, "xor", sum,
                  binary(g, one_in(g, 2) ? "add" : "sub", existing(g, a.type), carry));
}

static Value with_overflow(Generator *g, Value a, Value b) {
    static const char *const names[] = {"uadd.with.overflow", "sadd.with.overflow",
                                        "usub.with.overflow", "ssub.with.overflow",
                                        "umul.with.overflow", "smul.with.overflow"};
    const Type *flag = shaped_like(g, &type_i1, a.type);
    const Type *both = type_struct(&g->types, (const Type *[]){a.type, flag}, 2, false);
    Value pair = call_binary(g, ANY_OF(g, names), both, a, b);
    Value result = emit(g, a.type, "extractvalue $w, 0", pair);
    return blend(g, result, emit(g, flag, "extractvalue $w, 1", pair));
}

static Value integer_intrinsic(Generator *g, Value a, unsigned depth) {
    static const char *const two[] = {"smin",     "smax",     "umin",     "umax", "uadd.sat",
                                      "sadd.sat", "usub.sat", "ssub.sat", "scmp", "ucmp"};
    static const char *const flagged_ops[] = {"abs", "ctlz", "cttz"};
    static const char *const one[] = {"ctpop", "bitreverse", "bswap"};
    const Type *type = a.type;
    unsigned kind = below(g, 10);
    if (kind == 0)
        return call_binary(g, ANY_OF(g, flagged_ops), type, a, number(g, &type_i1, 0));
    if (kind == 1)
        return call_unary(g, one[below(g, width_of(type) % 16 ? 2 : 3)], type, a);
    Value b = kind == 2 ? shift_count(g, type, depth) : operand(g, type, depth);
    if (kind == 2)
        return call_binary(g, one_in(g, 2) ? "ushl.sat" : "sshl.sat", type, a, b);
    if (kind == 3)
        return with_overflow(g, a, b);
    if (kind > 5)
        return call_binary(g, ANY_OF(g, two), type, a, b);
    Value count = operand(g, type, depth);
    return emit(g, type, "call $t @llvm.fsh$s($w, $w, $w)", type, kind == 4 ? "l" : "r", a,
                one_in(g, 3) ? a : b, count);
}

static Value integer_operation(Generator *g, const Type *type, unsigned depth) {
    static const char *const ops[] = {"and", "or", "xor", "add", "sub", "mul", "add", "xor"};
    static Value (*const idioms[])(Generator *, Value, Value) = {flagged, flagged, guarded,
                                                                 guarded, series,  with_carry};
    static const char *const shifts[] = {"shl", "lshr", "ashr"};
    unsigned width = width_of(type);
    if (width == 1 && !one_in(g, 3))
        return comparison(g, type, depth);
    Value a = expression(g, type, depth);
    unsigned kind = width < 3 ? 12 : below(g, 16);
    if (kind == 0 && has(g, USE_DIVISION) && type->bits <= 128)
        return division(g, a, depth);
    if (kind < 4 && has(g, USE_INTRINSICS))
        return integer_intrinsic(g, a, depth);
    Value b = kind < 7 ? shift_count(g, type, depth) : operand(g, type, depth);
    if (kind < 7)
        return binary(g, ANY_OF(g, shifts), a, b);
    if (kind == 7 || (kind == 9 && one_in(g, 2)))
        return ANY_OF(g, idioms)(g, a, b);
    return kind == 8 ? binary(g, "sub", b, a) : binary(g, ANY_OF(g, ops), a, b);
}

/* Small whole numbers, for which it makes no difference whether it is fused. */
static Value multiply_add(Generator *g, Value addend) {
    const Type *type = addend.type;
    Value factors[2];
    for (unsigned i = 0; i < 2; i++) {
        Value small = binary_number(g, "ashr", existing(g, shaped_like(g, &type_i32, type)), 27);
        const Type *first = one_in(g, 3) ? shaped_like(g, &type_half, type) : type;
        factors[i] = convert(g, cast(g, "sitofp", small, first), type);
    }
    if (one_in(g, 3))
        return emit(g, type, "call $t @llvm.fmuladd($w, $w, $w)", type, factors[0], factors[1],
                    addend);
    Value product = binary(g, "fmul contract", factors[0], factors[1]);
    const char *op = one_in(g, 2) ? "fadd contract" : "fsub contract";
    return one_in(g, 2) ? binary(g, op, product, addend) : binary(g, op, addend, product);
}

static Value float_operation(Generator *g, const Type *type, unsigned depth) {
    static const char *const ops[] = {"fadd", "fsub", "fmul"};
    static const char *const one[] = {"fabs",      "fabs", "floor", "ceil",        "trunc",
                                      "roundeven", "rint", "round", "canonicalize"};
    static const char *const two[] = {"minnum",  "maxnum",  "minnum",     "maxnum",
                                      "minimum", "maximum", "minimumnum", "maximumnum"};
    bool is_bfloat = type_scalar(type) == &type_bfloat;
    unsigned kind = has(g, USE_INTRINSICS) ? below(g, 16) : 6 + below(g, 10);
    Value a = expression(g, type, depth);
    if (kind < 2)
        return call_unary(g, ANY_OF(g, one), type, a);
    if (kind == 2 && !is_bfloat) {
        Value exponent = existing(g, shaped_like(g, &type_i32, type));
        return call_binary(g, "ldexp", type, a,
                           binary_number(g, "ashr", exponent, 20 + below(g, 9)));
    }
    if (kind == 6)
        return emit(g, type, "fneg $w", a);
    Value b = operand(g, type, depth);
    if (kind == 3)
        return call_binary(g, "copysign", type, a, without_nans(g, b));
    if (kind < 6)
        return call_binary(g, ANY_OF(g, two), type, a, b);
    if (kind == 7 && has(g, USE_DIVISION) && !is_bfloat)
        return one_in(g, 3) ? call_unary(g, "sqrt", type, a) : binary(g, "fdiv", b, a);
    if (kind == 10 && !is_bfloat)
        return multiply_add(g, a);
    if (kind > 9 || is_bfloat)
        return binary(g, ANY_OF(g, ops), a, b);
    return emit(g, type, "call $t @llvm.fma($w, $w, $w)", type, a, b, operand(g, type, depth));
}

static Value vector_operation(Generator *g, const Type *type, unsigned depth) {
    if (type->count <= 4 && one_in(g, 4)) {
        Value built = {type, "poison", true};
        for (unsigned i = 0; i < type->count; i++)
            built = emit(g, type, "insertelement $w, $w, i64 $u", built,
                         operand(g, type->element, depth), i);
        return built;
    }
    Value a = expression(g, type, depth);
    if (one_in(g, 2))
        return shuffle(g, a, operand(g, type, depth), length_of(type));
    Value element = operand(g, type->element, depth);
    return emit(g, type, "insertelement $w, $w, $w", a, element, element_index(g, length_of(type)));
}

Value expression(Generator *g, const Type *type, unsigned depth) {
    if (!depth-- || one_in(g, 5))
        return partly_known(g, existing(g, type));
    unsigned kind = below(g, 40);
    Value value;
    if (kind < 4) {
        value = convert(g, expression(g, any_type(g), depth), type);
    } else if (kind < 8) {
        Value which = expression(g, kind == 4 ? &type_i1 : shaped_like(g, &type_i1, type), depth);
        Value a = operand(g, type, depth);
        value = choose(g, which, a, operand(g, type, depth));
    } else if (kind == 8) {
        value = emit(g, type, "freeze $w", expression(g, type, depth));
    } else if (kind < 18 && length_of(type)) {
        value = vector_operation(g, type, depth);
    } else {
        value = without_denormals(
            g, (is_float(type) ? float_operation : integer_operation)(g, type, depth));
    }
    vec_push(g->arena, &g->pool, value);
    return value;
}
