/* The type rules of single instructions: LLVM's, which the readers apply to their input, and those
 * of legal form (ir/legal_ops.def). */
#include "ir/text.h"

#define REQUIRE(condition, problem) ((condition) ? NULL : (problem))

static const char wrong_count[] = "it has the wrong number of operands";
static const char wrong_signature[] = "its operands or its result have the wrong type";

static const Type *arg_type(const Inst *inst, uint32_t index) {
    return ir_arg(inst, index)->type;
}

static bool is_int(const Type *type) {
    return type_scalar(type)->kind == KIND_INT;
}

static bool is_float(const Type *type) {
    return type_is_float(type_scalar(type));
}

static bool is_pointer(const Type *type) {
    return type_scalar(type)->kind == KIND_POINTER;
}

static bool is_sized(const Type *type) {
    return type->bits || type_is_aggregate(type);
}

static uint64_t lanes(const Type *type) {
    return type->kind == KIND_VECTOR ? type->count : 0;
}

static bool is_mask_for(const Type *mask, const Type *type) {
    return type_scalar(mask) == &type_i1 && lanes(mask) == lanes(type);
}

static bool is_pair(const Type *type) {
    return type->kind == KIND_STRUCT && type->count == 2;
}

/* ---- Signatures, as ir/ops.def spells them ---- */

static inline bool fits_letter(char letter, const Type *type, const Type **shared) {
    static const Type *const fixed[128] = {
        ['v'] = &type_void,   ['1'] = &type_i1,      ['b'] = &type_i8,   ['h'] = &type_i16,
        ['i'] = &type_i32,    ['l'] = &type_i64,     ['e'] = &type_half, ['f'] = &type_float,
        ['d'] = &type_double, ['m'] = &type_metadata};
    switch (letter) {
    case 'I':
    case 'F':
    case 'T':
        *shared = *shared ? *shared : type;
        return *shared == type && (letter == 'I'   ? is_int(type)
                                   : letter == 'F' ? is_float(type)
                                                   : is_sized(type));
    case 'p':
        return type->kind == KIND_POINTER;
    case '#':
        return type->kind == KIND_INT && type->bits <= 64;
    case '?':
        return is_sized(type);
    case '*':
        return is_sized(type) || type == &type_void;
    default:
        return type == fixed[letter & 127];
    }
}

static const char *signature_problem(const Inst *inst, const char *signature, const Type **shared) {
    if (!fits_letter(signature[0], inst->type, shared))
        return wrong_signature;
    const char *letter = signature + 2;
    for (uint32_t i = 0; *letter != '*' && (*letter || i < inst->arg_count); i++, letter++) {
        if (!*letter || i == inst->arg_count)
            return wrong_count;
        const Inst *arg = ir_arg(inst, i);
        if (!fits_letter(*letter, arg->type, shared))
            return wrong_signature;
        if (*letter == '#' && arg->op != OP_CONST)
            return "an operand that must be a constant is not one";
    }
    for (uint32_t i = 0; *letter == '*' && i < inst->arg_count; i++)
        if (!is_sized(arg_type(inst, i)) && arg_type(inst, i) != &type_metadata)
            return wrong_signature;
    return NULL;
}

static bool subvector_fits(const Type *whole, const Type *part, uint64_t index) {
    return lanes(whole) && lanes(part) && whole->element == part->element &&
           index <= whole->count && part->count <= whole->count - index;
}

static bool masked_access_fits(const Inst *inst) {
    bool stores = inst->op == OP_MASKED_STORE || inst->op == OP_MASKED_SCATTER;
    bool gathers = inst->op == OP_MASKED_GATHER || inst->op == OP_MASKED_SCATTER;
    const Type *data = stores ? arg_type(inst, 0) : inst->type;
    const Type *address = arg_type(inst, stores);
    return lanes(data) && is_mask_for(arg_type(inst, stores + 1U), data) && is_pointer(address) &&
           lanes(address) == (gathers ? lanes(data) : 0);
}

/* What the letter "?" leaves open. */
static bool intrinsic_fits(const Inst *inst) {
    const Type *type = inst->type;
    const Type *first = inst->arg_count ? arg_type(inst, 0) : type;
    if (op_is(inst->op, OPF_ELEMENTWISE) && lanes(type) != lanes(first))
        return false;
    if (inst->op >= OP_UADD_OVERFLOW && inst->op <= OP_SMUL_OVERFLOW)
        return is_pair(type) && type->fields[0] == first && is_mask_for(type->fields[1], first);
    if (inst->op == OP_REDUCE_FADD || inst->op == OP_REDUCE_FMUL)
        return lanes(arg_type(inst, 1)) && arg_type(inst, 1)->element == type;
    if (inst->op >= OP_REDUCE_ADD && inst->op <= OP_REDUCE_FMAXIMUM)
        return lanes(first) && first->element == type;
    if (inst->op >= OP_LRINT && inst->op <= OP_FPTOSI_SAT)
        return is_int(type);
    if (inst->op >= OP_MEMCPY && inst->op <= OP_MEMSET_INLINE)
        return arg_type(inst, 2)->kind == KIND_INT;
    if (inst->op >= OP_MASKED_LOAD && inst->op <= OP_MASKED_SCATTER)
        return masked_access_fits(inst);
    switch (inst->op) {
    case OP_SCMP:
    case OP_UCMP:
        return is_int(type) && type_scalar(type)->bits > 1;
    case OP_FREXP_EXP:
        return is_int(type);
    case OP_BSWAP:
        return type_scalar(type)->bits % 16 == 0;
    case OP_PTRMASK:
        return is_pointer(type) && is_int(arg_type(inst, 1)) &&
               lanes(arg_type(inst, 1)) == lanes(type);
    case OP_FPTRUNC_ROUND:
        return is_float(type) && type->bits < first->bits;
    case OP_POWI:
        return arg_type(inst, 1)->kind == KIND_INT;
    case OP_LDEXP:
        return is_int(arg_type(inst, 1)) && lanes(arg_type(inst, 1)) == lanes(type);
    case OP_FREXP:
        return is_pair(type) && type->fields[0] == first && is_int(type->fields[1]) &&
               lanes(type->fields[1]) == lanes(first);
    case OP_MODF:
    case OP_SINCOS:
        return is_pair(type) && type->fields[0] == first && type->fields[1] == first;
    case OP_DIV_SCALE:
        return is_pair(type) && type->fields[0] == first && type->fields[1] == &type_i1;
    case OP_IS_FPCLASS:
        return is_mask_for(type, first);
    case OP_VECTOR_EXTRACT:
        return subvector_fits(first, type, ir_arg(inst, 1)->imm);
    case OP_VECTOR_INSERT:
        return subvector_fits(type, arg_type(inst, 1), ir_arg(inst, 2)->imm);
    case OP_VECTOR_REVERSE:
    case OP_STEPVECTOR:
        return lanes(type);
    case OP_MUL_U24:
    case OP_MUL_I24:
    case OP_BALLOT:
    case OP_LANES_ICMP:
    case OP_LANES_FCMP:
        return type == &type_i32 || type == &type_i64;
    default:
        return true;
    }
}

/* ---- LLVM's instructions ---- */

static bool cast_fits(unsigned op, const Type *from, const Type *to) {
    if (op == OP_BITCAST)
        return from->bits && from->bits == to->bits &&
               (is_pointer(from) || is_pointer(to) ? type_scalar(from) == type_scalar(to) : true);
    if (lanes(from) != lanes(to))
        return false;
    switch (op) {
    case OP_TRUNC:
        return is_int(from) && is_int(to) && from->bits > to->bits;
    case OP_ZEXT:
    case OP_SEXT:
        return is_int(from) && is_int(to) && from->bits < to->bits;
    case OP_FPTRUNC:
        return is_float(from) && is_float(to) && from->bits > to->bits;
    case OP_FPEXT:
        return is_float(from) && is_float(to) && from->bits < to->bits;
    case OP_FPTOUI:
    case OP_FPTOSI:
        return is_float(from) && is_int(to);
    case OP_UITOFP:
    case OP_SITOFP:
        return is_int(from) && is_float(to);
    case OP_PTRTOINT:
        return is_pointer(from) && is_int(to);
    case OP_INTTOPTR:
        return is_int(from) && is_pointer(to);
    default:
        return is_pointer(from) && is_pointer(to) && from != to;
    }
}

static const char *access_problem(const Inst *inst) {
    const MemAccess *access = inst->mem;
    if (!access || access->space > SPACE_BUFFER_STRIDED || access->ordering > ORDER_SEQ_CST ||
        access->scope > SCOPE_SYSTEM || access->atomic >= ATOMIC_OP_COUNT)
        return "its memory access is malformed";
    if (inst->op == OP_FENCE)
        return REQUIRE(access->ordering >= ORDER_ACQUIRE, "a fence must acquire or release");
    if (!is_power_of_two(access->align))
        return "the alignment must be a power of two";
    bool updates = inst->op == OP_ATOMIC || inst->op == OP_CMPXCHG;
    unsigned refused = inst->op == OP_LOAD ? ORDER_RELEASE : ORDER_ACQUIRE;
    return REQUIRE(updates ? access->ordering >= ORDER_MONOTONIC
                           : access->ordering != refused && access->ordering != ORDER_ACQ_REL,
                   "it cannot have this ordering");
}

static const char *memory_problem(const Inst *inst) {
    const Type *data = inst->arg_count > 1 ? arg_type(inst, 1) : inst->type;
    if (arg_type(inst, 0)->kind != KIND_POINTER)
        return "the address must be a pointer";
    if (!is_sized(data))
        return "the value's type has no size";
    const char *problem = access_problem(inst);
    if (problem || inst->mem->ordering == ORDER_NONE)
        return problem;
    if (data->bits < 8 || !is_power_of_two(data->bits))
        return "an atomic value must have a power of two of bytes";
    if (inst->op == OP_CMPXCHG)
        return REQUIRE(arg_type(inst, 2) == data && !lanes(data) && !is_float(data) &&
                           is_pair(inst->type) && inst->type->fields[0] == data,
                       "it takes two integers or pointers of one type");
    if (inst->op != OP_ATOMIC)
        return NULL;
    unsigned atomic = inst->mem->atomic;
    if ((atomic >= ATOMIC_FADD && atomic <= ATOMIC_FMIN) || atomic >= ATOMIC_FMAXIMUM)
        return REQUIRE(inst->type == data && is_float(data), "the value must be a float");
    return REQUIRE(inst->type == data && (atomic == ATOMIC_XCHG || data->kind == KIND_INT),
                   "the value must be an integer");
}

static const char *call_problem(const Inst *inst) {
    const Type *type = inst->call->type;
    uint32_t first = inst->op == OP_CALL;
    if (inst->call->abi || !inst->call->params) /* lowered, or read from a dump of that */
        return REQUIRE(inst->arg_count >= first, wrong_count);
    if (inst->arg_count < first + type->count ||
        (!type->variadic && inst->arg_count > first + type->count))
        return "it has the wrong number of arguments";
    if (first && arg_type(inst, 0)->kind != KIND_POINTER)
        return "the callee must be a pointer";
    for (uint32_t i = 0; i + first < inst->arg_count; i++) {
        const Type *passed = arg_type(inst, first + i);
        if (!is_sized(passed) || (i < type->count && passed != type->fields[i]))
            return "an argument has the wrong type";
    }
    return REQUIRE(inst->type == type->element, wrong_signature);
}

static const char *members_problem(const Inst *inst) {
    const Type *type = inst->type;
    if ((!lanes(type) && !type_is_aggregate(type)) || inst->arg_count != type->count)
        return "it has the wrong number of members";
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (arg_type(inst, i) != type_member(type, i))
            return "a member has the wrong type";
    return NULL;
}

static const char *switch_problem(const Inst *inst) {
    if (!inst->arg_count || arg_type(inst, 0)->kind != KIND_INT)
        return "the value must be an integer";
    for (uint32_t i = 1; i < inst->arg_count; i++)
        if (ir_arg(inst, i)->op != OP_CONST || arg_type(inst, i) != arg_type(inst, 0))
            return "each case must be a constant of the value's type";
    return NULL;
}

static const char *shuffle_problem(const Inst *inst, const Type *a, const Type *b) {
    if (!lanes(a) || a != b || !lanes(inst->type) || inst->type->element != a->element)
        return "it takes two vectors of one type";
    for (uint32_t i = 0; i < inst->type->count; i++)
        if (inst->mask[i] < -1 || inst->mask[i] >= (int64_t)(2 * a->count))
            return "an index of the mask is out of range";
    return NULL;
}

static const char *phi_problem(const Inst *inst) {
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (arg_type(inst, i) != inst->type)
            return "an incoming value has the wrong type";
    return REQUIRE(is_sized(inst->type), "its type has no size");
}

static const char *one_operand_problem(const Inst *inst, const Type *a) {
    const Type *type = inst->type;
    if (op_is_cast(inst->op))
        return REQUIRE(cast_fits(inst->op, a, type), "it cannot convert between these types");
    switch (inst->op) {
    case OP_LOAD:
        return memory_problem(inst);
    case OP_BRANCH:
        return REQUIRE(a == &type_i1, "the condition must be an i1");
    case OP_FNEG:
        return REQUIRE(a == type && is_float(a), "it takes a float");
    case OP_FREEZE:
    case OP_LOOP_EXIT:
        return REQUIRE(a == type && is_sized(a), wrong_signature);
    case OP_ALLOCA:
        return REQUIRE(a == &type_i32 && is_pointer(type) && is_power_of_two(inst->imm),
                       "it needs an i32 size and a power of two as its alignment");
    case OP_VA_ARG:
        return REQUIRE(a->kind == KIND_POINTER && is_sized(type), wrong_signature);
    case OP_EXTRACT_VALUE:
        return REQUIRE(type_is_aggregate(a) && inst->imm < a->count &&
                           type_member(a, inst->imm) == type,
                       "the aggregate has no such member");
    default:
        return wrong_count;
    }
}

static const char *two_operands_problem(const Inst *inst, const Type *a, const Type *b) {
    const Type *type = inst->type;
    if (op_is_binary(inst->op) && inst->op < OP_FADD)
        return REQUIRE(a == b && a == type && is_int(a), "it takes two integers of one type");
    if (op_is_binary(inst->op))
        return REQUIRE(a == b && a == type && is_float(a), "it takes two floats of one type");
    switch (inst->op) {
    case OP_PTRADD:
        return REQUIRE(a == type && is_pointer(a) && is_int(b) && lanes(a) == lanes(b) &&
                           type_scalar(b)->bits == type_scalar(a)->index_bits,
                       "it takes a pointer and an offset of its index width");
    case OP_ICMP:
        return REQUIRE(a == b && (is_int(a) || is_pointer(a)) && is_mask_for(type, a) &&
                           inst->imm >= ICMP_EQ && inst->imm <= ICMP_SLE,
                       "it takes two integers or pointers of one type");
    case OP_FCMP:
        return REQUIRE(a == b && is_float(a) && is_mask_for(type, a) && inst->imm <= FCMP_TRUE,
                       "it takes two floats of one type");
    case OP_STORE:
    case OP_ATOMIC:
        return memory_problem(inst);
    case OP_EXTRACT_ELEMENT:
        return REQUIRE(lanes(a) && a->element == type && b->kind == KIND_INT,
                       "it takes a vector and an integer");
    case OP_SHUFFLE:
        return shuffle_problem(inst, a, b);
    case OP_INSERT_VALUE:
        return REQUIRE(a == type && type_is_aggregate(a) && inst->imm < a->count &&
                           type_member(a, inst->imm) == b,
                       "the aggregate has no such member of this type");
    default:
        return wrong_count;
    }
}

static const char *three_operands_problem(const Inst *inst, const Type *a, const Type *b,
                                          const Type *c) {
    switch (inst->op) {
    case OP_SELECT:
        return REQUIRE(b == c && b == inst->type && is_sized(b) &&
                           (a == &type_i1 || is_mask_for(a, b)),
                       "it takes a condition and two values of one type");
    case OP_INSERT_ELEMENT:
        return REQUIRE(a == inst->type && lanes(a) && a->element == b && c->kind == KIND_INT,
                       "it takes a vector, an element of it and an integer");
    case OP_CMPXCHG:
        return memory_problem(inst);
    default:
        return wrong_count;
    }
}

const char *ir_generic_problem(const Function *function, const Inst *inst) {
    const char *signature = op_table[inst->op].signature;
    if (inst->op == OP_OTHER_INTRINSIC)
        signature = "*:*";
    if (*signature) {
        const char *problem = signature_problem(inst, signature, &(const Type *){NULL});
        return problem ? problem : REQUIRE(intrinsic_fits(inst), wrong_signature);
    }
    if (inst->op > OP_INSERT_VALUE)
        return ir_legal_problem(inst);
    switch (inst->op) {
    case OP_PHI:
        return phi_problem(inst);
    case OP_AGGREGATE:
        return members_problem(inst);
    case OP_SWITCH:
        return switch_problem(inst);
    case OP_CALL:
    case OP_ASM:
        return call_problem(inst);
    case OP_RETURN:
        if (inst->imm) /* abi-lower has given it its registers */
            return NULL;
        return REQUIRE(inst->arg_count < 2 &&
                           function->type->element ==
                               (inst->arg_count ? arg_type(inst, 0) : &type_void),
                       "the value must have the function's result type");
    case OP_FENCE:
        return inst->arg_count ? wrong_count : access_problem(inst);
    case OP_JUMP:
    case OP_UNREACHABLE:
        return REQUIRE(!inst->arg_count, wrong_count);
    default:
        break;
    }
    switch (inst->arg_count) {
    case 1:
        return one_operand_problem(inst, arg_type(inst, 0));
    case 2:
        return two_operands_problem(inst, arg_type(inst, 0), arg_type(inst, 1));
    case 3:
        return three_operands_problem(inst, arg_type(inst, 0), arg_type(inst, 1),
                                      arg_type(inst, 2));
    default:
        return wrong_count;
    }
}

/* ---- Legal form ---- */

enum { W1 = 1, W16 = 2, W32 = 4, W64 = 8, TUPLE = 16, FLOATS = W16 | W32 | W64, ANY = 31 };

/* `widths` says what T may be. An operation without a row may have any legal types. */
typedef struct LegalRule {
    char signature[7];
    uint8_t widths;
} LegalRule;

/* clang-format off */
static const LegalRule legal_rules[OP_COUNT] = {
    [OP_JUMP] = {"v:", 0},                  [OP_BRANCH] = {"v:1", 0},
    [OP_LOOP_EXIT] = {"T:T", ANY},          [OP_SELECT] = {"T:1TT", ANY},
    [OP_AND] = {"T:TT", ANY},               [OP_OR] = {"T:TT", ANY},
    [OP_XOR] = {"T:TT", ANY},               [OP_ICMP] = {"1:TT", W1 | FLOATS},
    [OP_ADD] = {"T:TT", FLOATS},            [OP_SUB] = {"T:TT", FLOATS},
    [OP_SHL] = {"T:T?", FLOATS},            [OP_LSHR] = {"T:T?", FLOATS},
    [OP_ASHR] = {"T:T?", FLOATS},           [OP_MUL] = {"T:TT", W16 | W32},
    [OP_SMIN] = {"T:TT", W16 | W32},        [OP_SMAX] = {"T:TT", W16 | W32},
    [OP_UMIN] = {"T:TT", W16 | W32},        [OP_UMAX] = {"T:TT", W16 | W32},
    [OP_UADD_SAT] = {"T:TT", W16 | W32},    [OP_SADD_SAT] = {"T:TT", W16 | W32},
    [OP_USUB_SAT] = {"T:TT", W16 | W32},    [OP_SSUB_SAT] = {"T:TT", W16 | W32},
    [OP_ABS] = {"i:i", 0},                  [OP_CTPOP] = {"i:i", 0},
    [OP_BITREVERSE] = {"i:i", 0},           [OP_FSHR] = {"i:iii", 0},
    [OP_UBFE] = {"i:iii", 0},               [OP_SBFE] = {"i:iii", 0},
    [OP_MUL_U24] = {"i:ii", 0},             [OP_MUL_I24] = {"i:ii", 0},
    [OP_UMULH] = {"i:ii", 0},               [OP_SMULH] = {"i:ii", 0},
    [OP_MAD_U64] = {"l:iil", 0},            [OP_MAD_I64] = {"l:iil", 0},
    [OP_ADD_CARRY] = {"?:ii1", 0},          [OP_SUB_BORROW] = {"?:ii1", 0},
    [OP_FFBH] = {"i:i", 0},                 [OP_FFBL] = {"i:i", 0},
    [OP_ZEXT] = {"T:?", W16 | W32},         [OP_SEXT] = {"T:?", W16 | W32},
    [OP_FADD] = {"T:TT", FLOATS},           [OP_FSUB] = {"T:TT", FLOATS},
    [OP_FMUL] = {"T:TT", FLOATS},           [OP_FMA] = {"T:TTT", FLOATS},
    [OP_FMIN] = {"T:TT", FLOATS},           [OP_FMAX] = {"T:TT", FLOATS},
    [OP_FNEG] = {"T:T", FLOATS},            [OP_FABS] = {"T:T", FLOATS},
    [OP_FCMP] = {"1:TT", FLOATS},           [OP_LDEXP] = {"T:T?", FLOATS},
    [OP_FPTRUNC] = {"T:?", W16 | W32},      [OP_FPEXT] = {"T:?", W32 | W64},
    [OP_FPTOUI] = {"T:?", W16 | W32},       [OP_FPTOSI] = {"T:?", W16 | W32},
    [OP_UITOFP] = {"?:T", W16 | W32},       [OP_SITOFP] = {"?:T", W16 | W32},
    [OP_READFIRSTLANE] = {"i:i", 0},        [OP_READLANE] = {"i:ii", 0},
    [OP_SLICE] = {"?:?", 0},                [OP_CONCAT] = {"?:?*", 0},
    [OP_INDEX_READ] = {"i:?i", 0},          [OP_INDEX_WRITE] = {"T:Tii", ANY},
    [OP_LOAD] = {"?:?", 0},                 [OP_STORE] = {"v:??", 0},
    [OP_LOAD_PAIR] = {"?:i", 0},            [OP_STORE_PAIR] = {"v:iTT", W32 | W64},
    [OP_ATOMIC] = {"T:?T", W32 | W64},      [OP_CMPXCHG] = {"T:?TT", W32 | W64},
    [OP_EXTRACT_VALUE] = {"?:?", 0},        [OP_FENCE] = {"v:", 0},
    [OP_MINIMUM] = {"T:TT", FLOATS},        [OP_MAXIMUM] = {"T:TT", FLOATS},
    [OP_MUL_WIDE] = {"l:ll", 0},            [OP_TO_BFLOAT] = {"h:i", 0},
    [OP_MAD_CARRY] = {"?:iil", 0}};
/* clang-format on */

static unsigned width_class(const Type *type) {
    if (type->kind != KIND_INT)
        return 0;
    uint32_t bits = type->bits;
    return bits == 1 ? W1 : bits == 16 ? W16 : bits % 32 ? 0 : bits > 64 ? TUPLE : bits / 8;
}

static bool is_legal_type(const Type *type) {
    for (uint32_t i = 0; type->kind == KIND_STRUCT && i < type->count; i++)
        if (!width_class(type->fields[i]))
            return false;
    return width_class(type) || type->kind == KIND_STRUCT || type->kind == KIND_VOID ||
           type->kind == KIND_METADATA;
}

static bool concat_fits(const Inst *inst) {
    uint64_t bits = 0;
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        uint32_t part = arg_type(inst, i)->bits;
        if (inst->type == &type_i32 ? part != 16 : part % 32 != 0)
            return false;
        bits += part;
    }
    return bits == inst->type->bits;
}

/* How the sizes of an operation's operands and result must relate. */
static bool legal_sizes_fit(const Inst *inst) {
    uint32_t bits = inst->type->bits;
    uint32_t first = inst->arg_count ? arg_type(inst, 0)->bits : 0;
    switch (inst->op) {
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
    case OP_LDEXP:
        return arg_type(inst, 1)->bits == MIN(bits, 32U);
    case OP_ICMP:
        return inst->imm >= ICMP_EQ && inst->imm <= (first == 1 ? ICMP_NE : ICMP_SLE);
    case OP_FCMP:
        return inst->imm <= FCMP_TRUE;
    case OP_ZEXT:
    case OP_SEXT:
        return first && first < bits;
    case OP_FPTRUNC:
        return first == 2 * bits;
    case OP_FPEXT:
        return 2 * first == bits;
    case OP_FPTOUI:
    case OP_FPTOSI:
    case OP_UITOFP:
    case OP_SITOFP:
        return bits == first || bits + first == 96;
    case OP_SLICE:
        return bits >= 16 && inst->imm % MIN(bits, 32U) == 0 && inst->imm < first &&
               inst->imm + bits <= first;
    case OP_CONCAT:
        return concat_fits(inst);
    case OP_EXTRACT_VALUE:
        return !one_operand_problem(inst, arg_type(inst, 0));
    case OP_LOAD:
    case OP_STORE:
        bits = inst->op == OP_LOAD ? bits : arg_type(inst, 1)->bits;
        return inst->mem->size > 2 ? inst->mem->size * 8 == bits : bits == 16 || bits == 32;
    default:
        return true;
    }
}

const char *ir_legal_problem(const Inst *inst) {
    if (!op_is(inst->op, OPF_LEGAL))
        return "legal form has no such operation";
    if (!is_legal_type(inst->type))
        return "its type is not legal";
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        const Inst *arg = ir_arg(inst, i);
        if (!is_legal_type(arg->type) && arg->op != OP_GLOBAL)
            return "an operand's type is not legal";
    }
    if (inst->op == OP_PHI)
        return phi_problem(inst);
    const LegalRule *rule = &legal_rules[inst->op];
    const Type *shared = NULL;
    const char *problem =
        *rule->signature ? signature_problem(inst, rule->signature, &shared) : NULL;
    if (!problem && op_payload(inst->op) == PAYLOAD_ACCESS)
        problem = access_problem(inst);
    if (problem)
        return problem;
    return REQUIRE((!shared || (width_class(shared) & rule->widths)) && legal_sizes_fit(inst),
                   "it is not legal at these widths");
}
