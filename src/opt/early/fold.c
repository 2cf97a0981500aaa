/* Folds of the generic IR: those that decide branches, or that show where a pointer points. All
 * other algebra waits for the simplifier, which sees it in legal form. */
#include "opt/simplify/fold.h"
#include "opt/early/early.h"
#include "opt/match.h"

enum { DEEPEST = 16 /* steps along a chain of values */ };

static bool is_number(const Inst *value) {
    return value && value->op == OP_CONST && value->type->bits <= 64;
}

Place early_place(const Inst *pointer) {
    Place place = {pointer, pointer, 0};
    for (unsigned depth = 0; depth < DEEPEST; depth++) {
        const Inst *at = place.object;
        if (at->op != OP_PTRADD && at->op != OP_ADDRSPACECAST)
            break;
        place.object = ir_arg(at, 0);
        const Inst *step = at->op == OP_PTRADD ? ir_arg(at, 1) : NULL;
        int64_t offset = is_number(step) ? sign_extend(step->imm, step->type->bits) : 0;
        if (place.base == at && (!step || is_number(step)) && offset == (int32_t)offset) {
            place.base = place.object;
            place.offset += offset;
        }
    }
    return place;
}

uint32_t early_taken_successor(const Inst *terminator, const Inst *constant) {
    if (terminator->op == OP_BRANCH)
        return !constant->imm;
    for (uint32_t i = 1; i < terminator->arg_count; i++)
        if (ir_arg(terminator, i)->imm == constant->imm)
            return i;
    return 0;
}

/* ---- Constants ---- */

static bool is_hardware_number(const Type *type) {
    return type->kind == KIND_INT
               ? is_power_of_two(type->bits) && type->bits <= 64
               : type->kind == KIND_HALF || type->kind == KIND_FLOAT || type->kind == KIND_DOUBLE;
}

/* Whether legal form's operation of this name gives the same. */
static bool means_the_same(const Inst *inst, Inst *const *args) {
    uint32_t from = args[0]->type->bits;
    switch (inst->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_ZEXT:
    case OP_SEXT:
    case OP_ICMP:
    case OP_SMIN:
    case OP_SMAX:
    case OP_UMIN:
    case OP_UMAX:
    case OP_ABS:
    case OP_CTPOP:
    case OP_SHL: /* a count that is too large gives poison */
    case OP_LSHR:
    case OP_ASHR:
    case OP_FADD:
    case OP_FSUB:
    case OP_FMUL:
    case OP_FNEG:
    case OP_FABS:
    case OP_FCMP:
    case OP_FPEXT:
        return true;
    case OP_UITOFP:
    case OP_SITOFP:
        return from <= 32;
    case OP_FPTOUI:
    case OP_FPTOSI:
        return inst->type->bits <= 32;
    default:
        return false;
    }
}

static bool divide(Op op, uint64_t a, uint64_t b, unsigned width, uint64_t *result) {
    int64_t x = sign_extend(a, width);
    int64_t y = sign_extend(b, width);
    if (!b || (y == -1 && (op == OP_SDIV || op == OP_SREM)))
        return false;
    *result = op == OP_UDIV   ? a / b
              : op == OP_UREM ? a % b
                              : (uint64_t)(op == OP_SDIV ? x / y : x % y);
    return true;
}

Inst *early_evaluate(Function *function, const Inst *inst, Inst *const *args) {
    if (inst->op == OP_SELECT && is_number(args[0]))
        return args[2 - args[0]->imm];
    if (!inst->arg_count || !is_hardware_number(inst->type) || (inst->flags & FLAG_STRICT))
        return NULL;
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (!is_number(args[i]) || !is_hardware_number(args[i]->type))
            return NULL;
    uint64_t bits = args[0]->imm;
    bool is_known = inst->op == OP_TRUNC || inst->op == OP_BITCAST || inst->op == OP_FREEZE;
    if (inst->op >= OP_UDIV && inst->op <= OP_SREM) {
        is_known = divide(inst->op, bits, args[1]->imm, inst->type->bits, &bits);
    } else if (means_the_same(inst, args)) {
        Node node = {.op = inst->op,
                     .count = inst->arg_count,
                     .width = inst->type->bits,
                     .imm = inst->imm,
                     .a = args[0]};
        memcpy(node.args, args, inst->arg_count * sizeof(Inst *));
        is_known = fold_evaluate(&node, &bits);
    }
    return is_known ? ir_const(function, inst->type, bits) : NULL;
}

static Inst *number_in(Function *function, const Global *global, uint64_t offset,
                       const Type *type) {
    uint64_t bits = 0;
    for (uint64_t i = type_store_size(type); global->data && i--;)
        bits = bits << 8 | global->data[offset + i];
    return ir_const(function, type, bits);
}

/* From the initializer of a variable that nothing can change. */
static Inst *fold_load(Function *function, const Inst *load) {
    enum { MOST_ELEMENTS = 16 };
    Place place = early_place(ir_arg(load, 0));
    const Global *global = place.base->op == OP_GLOBAL ? place.base->global : NULL;
    const Type *scalar = type_scalar(load->type);
    if (!global || global->kind != GLOBAL_VARIABLE || !global->is_constant ||
        global->is_declaration || global->is_externally_initialized ||
        global_is_replaceable(global) || global->is_undefined || global->addresses.count ||
        !mem_is_simple(load->mem) || !is_hardware_number(scalar) || place.offset < 0 ||
        (uint64_t)place.offset + load->mem->size > global->type->size)
        return NULL;
    if (scalar == load->type)
        return number_in(function, global, (uint64_t)place.offset, scalar);
    if (load->type->count > MOST_ELEMENTS || scalar->bits % 8)
        return NULL;
    Inst *elements[MOST_ELEMENTS];
    for (uint32_t i = 0; i < load->type->count; i++)
        elements[i] =
            number_in(function, global, (uint64_t)place.offset + i * scalar->size, scalar);
    return ir_new(function, OP_AGGREGATE, load->type, (uint32_t)load->type->count, elements);
}

/* ---- Values that are taken apart and put together, as promotion leaves them ---- */

static Inst *member_of(Function *function, Inst *whole, uint64_t index) {
    if (index >= whole->type->count)
        return NULL;
    for (unsigned depth = 0; depth < DEEPEST; depth++, whole = ir_arg(whole, 0)) {
        if (whole->op == OP_AGGREGATE)
            return ir_arg(whole, (uint32_t)index);
        if (whole->op == OP_ZERO || whole->op == OP_UNDEF)
            return (whole->op == OP_ZERO ? ir_zero : ir_undef)(function,
                                                               type_member(whole->type, index));
        bool is_element = whole->op == OP_INSERT_ELEMENT && is_number(ir_arg(whole, 2));
        if (!is_element && whole->op != OP_INSERT_VALUE)
            break;
        if (index == (is_element ? ir_arg(whole, 2)->imm : whole->imm))
            return ir_arg(whole, 1);
    }
    return NULL;
}

/* The vector whose elements these are, in their order. */
static Inst *reassembled(const Inst *aggregate) {
    Inst *whole = NULL;
    for (uint32_t i = 0; i < aggregate->arg_count; i++) {
        const Inst *member = ir_arg(aggregate, i);
        if (member->op != OP_EXTRACT_ELEMENT || !ir_is_const(ir_arg(member, 1), i) ||
            (whole && whole != ir_arg(member, 0)))
            return NULL;
        whole = ir_arg(member, 0);
    }
    return whole && whole->type == aggregate->type ? whole : NULL;
}

static Inst *fold_bitcast(Function *function, Inst *cast, Inst *value) {
    if (value->op == OP_BITCAST)
        ir_set_arg(cast, 0, value = ir_arg(value, 0));
    if (value->type == cast->type)
        return value;
    if (value->op == OP_UNDEF)
        return ir_undef(function, cast->type);
    if (cast->type == &type_i64 && value->op == OP_AGGREGATE && value->type->element == &type_i32 &&
        is_number(ir_arg(value, 0)) && is_number(ir_arg(value, 1)))
        return ir_const(function, &type_i64, ir_arg(value, 0)->imm | ir_arg(value, 1)->imm << 32);
    if (value->type != &type_i64 || value->op != OP_CONST || cast->type->element != &type_i32)
        return NULL;
    Inst *halves[] = {ir_const(function, &type_i32, value->imm),
                      ir_const(function, &type_i32, value->imm >> 32)};
    return ir_new(function, OP_AGGREGATE, cast->type, 2, halves);
}

/* The value that `cast` gives back by undoing `first`. */
static Inst *undone(const Inst *cast, const Inst *value, Op first) {
    if (value->op != first || ir_arg(value, 0)->type != cast->type)
        return NULL;
    bool is_lossless = cast->op == OP_ADDRSPACECAST ? type_scalar(value->type)->space == SPACE_FLAT
                                                    : value->type->bits >= cast->type->bits;
    return is_lossless ? ir_arg(value, 0) : NULL;
}

/* HIP passes a kernel's pointer through memory as a global one, and reads it back as a flat one. */
static Inst *fold_pointer_of_bits(Inst *cast, Inst *bits) {
    Inst *pointer = bits->op == OP_PTRTOINT && bits->type == &type_i64 ? ir_arg(bits, 0) : NULL;
    if (!pointer || pointer->type->bits != 64 || cast->type->space != SPACE_FLAT ||
        (pointer->type->space != SPACE_GLOBAL && pointer->type->space != SPACE_CONSTANT))
        return undone(cast, bits, OP_PTRTOINT);
    cast->op = OP_ADDRSPACECAST;
    ir_set_arg(cast, 0, pointer);
    return NULL;
}

/* ---- Arithmetic ---- */

static Inst *fold_offset(Function *function, Inst *inst, Inst *pointer, const Inst *offset) {
    uint64_t earlier;
    if (is_number(offset) && match_const_op(pointer, OP_PTRADD, &earlier)) {
        inst->flags &= pointer->flags;
        offset = ir_const(function, offset->type, earlier + offset->imm);
        pointer = ir_arg(pointer, 0);
        ir_set_arg(inst, 0, pointer);
        ir_set_arg(inst, 1, (Inst *)offset);
    }
    return ir_is_const(offset, 0) ? pointer : NULL;
}

static Inst *fold_identity(const Inst *inst, Inst *a, Inst *b) {
    if (op_is(inst->op, OPF_COMMUTES) && is_number(a)) {
        Inst *constant = a;
        a = b;
        b = constant;
    }
    if (!is_number(b))
        return NULL;
    if (inst->op == OP_MUL || inst->op == OP_AND)
        return !b->imm ? b : (inst->op == OP_MUL ? b->imm == 1 : match_all_ones(b)) ? a : NULL;
    return !b->imm ? a : inst->op == OP_OR && match_all_ones(b) ? b : NULL;
}

/* A boolean that was widened to be stored or returned, and a local's address against null. */
static Inst *fold_comparison(Function *function, const Inst *inst, const Inst *a, const Inst *b) {
    if ((inst->imm != ICMP_EQ && inst->imm != ICMP_NE) || !ir_is_const(b, 0))
        return NULL;
    if (inst->imm == ICMP_NE && a->op == OP_ZEXT && ir_arg(a, 0)->type == &type_i1)
        return ir_arg(a, 0);
    if (a->op == OP_ADDRSPACECAST && a->type->space == SPACE_FLAT && ir_arg(a, 0)->op == OP_ALLOCA)
        return ir_const(function, &type_i1, inst->imm == ICMP_NE);
    return NULL;
}

Inst *early_fold(Function *function, Inst *inst) {
    if (inst->op == OP_AGGREGATE)
        return reassembled(inst);
    if (!inst->arg_count || inst->arg_count > EARLY_MAX_ARGS)
        return NULL;
    Inst *args[EARLY_MAX_ARGS] = {0};
    for (uint32_t i = 0; i < inst->arg_count; i++)
        args[i] = ir_arg(inst, i);
    Inst *value = args[0]->op == OP_CONST ? early_evaluate(function, inst, args) : NULL;
    if (!value && args[1])
        value = early_fold_selects(function, inst);
    if (value)
        return value;
    switch (inst->op) {
    case OP_LOAD:
        return fold_load(function, inst);
    case OP_EXTRACT_VALUE:
        return member_of(function, args[0], inst->imm);
    case OP_EXTRACT_ELEMENT:
        return is_number(args[1]) ? member_of(function, args[0], args[1]->imm) : NULL;
    case OP_BITCAST:
        return fold_bitcast(function, inst, args[0]);
    case OP_INTTOPTR:
        return fold_pointer_of_bits(inst, args[0]);
    case OP_TRUNC:
        return undone(inst, args[0], args[0]->op == OP_SEXT ? OP_SEXT : OP_ZEXT);
    case OP_ADDRSPACECAST:
        return undone(inst, args[0], OP_ADDRSPACECAST);
    case OP_PTRADD:
        return fold_offset(function, inst, args[0], args[1]);
    case OP_ICMP:
        return fold_comparison(function, inst, args[0], args[1]);
    case OP_SELECT:
        return args[1] == args[2] ? args[1] : NULL;
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return fold_identity(inst, args[0], args[1]);
    default:
        return NULL;
    }
}
