/* Legalization: from the generic IR of a shaped function to legal form (ir/legal_ops.def).
 *
 * The blocks are emptied and then filled again in order, each source instruction being built anew
 * through the simplifier. A block ends by handing its values to the phis of its successors, which
 * the first predecessor creates. What turns out to be unused is removed at the end, so the other
 * files build the general case and leave constants and dead halves to take care of themselves.
 *
 * At -O0 the commonest instructions pass the simplifier by, and the source has no divergence bits.
 */
#include "opt/legalize/legalize.h"

#include "opt/passes.h"

/* An edge into a block that has phis. */
typedef struct Edge Edge;
struct Edge {
    Block *to;
    uint32_t index; /* among its predecessors */
    Edge *next;
};

/* ---- Phis. A source phi's `forward` is the list of its legal phis, whose `imm` is a Shape ---- */

static Shape phi_shape(Legalizer *l, const Inst *phi, const Inst *first_value) {
    if (legal_phi_stays_whole(l, phi))
        return SHAPE_WHOLE;
    bool loose_bytes = type_scalar(phi->type)->bits == 8 && first_value->op == FORM_LIST &&
                       first_value->args[0]->block;
    return loose_bytes ? SHAPE_LANES : SHAPE_WORDS;
}

static Inst *create_phis(Legalizer *l, const Inst *source, Shape shape) {
    Inst **phis = legal_array(l, l->parts.count);
    for (uint32_t i = 0; i < l->parts.count; i++) {
        phis[i] = ir_new(l->function, OP_PHI, l->parts.at[i]->type, source->arg_count, NULL);
        phis[i]->flags = l->is_hasty ? FLAG_DIVERGENT : source->flags & FLAG_DIVERGENT;
        phis[i]->location = source->location;
        ir_insert(source->block, NULL, phis[i]);
    }
    Inst *list = legal_list(l, l->parts.count, phis);
    list->imm = shape;
    return list;
}

static void feed_phi(Legalizer *l, Inst *source, uint32_t index) {
    Inst *value = legal_arg(l, source, index);
    Shape shape = source->forward ? (Shape)source->forward->imm : phi_shape(l, source, value);
    legal_scatter(l, source->type, value, shape);
    if (!source->forward)
        source->forward = create_phis(l, source, shape);
    for (uint32_t i = 0; i < l->parts.count; i++)
        ir_set_arg(source->forward->args[i], index, l->parts.at[i]);
    l->parts.count = 0;
}

/* A phi that has all its arguments knows what they all do, and may be just one of them. */
static Inst *settle_phi(Inst *phi) {
    Inst *first = phi->args[0];
    uint8_t high_zeros = UINT8_MAX, sign_bits = UINT8_MAX, low_zeros = UINT8_MAX;
    bool same = true;
    for (uint32_t i = 0; i < phi->arg_count; i++) {
        const Inst *arg = phi->args[i];
        if (!arg)
            return phi;
        same &= arg == first;
        high_zeros = MIN(high_zeros, arg->high_zeros);
        sign_bits = MIN(sign_bits, arg->sign_bits);
        low_zeros = MIN(low_zeros, arg->low_zeros);
    }
    if (same) {
        ir_replace(phi, first);
        return first;
    }
    phi->high_zeros = high_zeros;
    phi->sign_bits = sign_bits;
    phi->low_zeros = low_zeros;
    return phi;
}

static Inst *phi_value(Legalizer *l, const Inst *source) {
    Inst *list = source->forward;
    Inst **parts = list->args;
    for (uint32_t i = 0; i < list->arg_count; i++)
        parts[i] = settle_phi(parts[i]);
    return legal_gather(l, source->type, &parts, (Shape)list->imm);
}

/* ---- Values of any type ---- */

static Inst *select_any(Legalizer *l, const Inst *source) {
    Inst *condition = legal_arg(l, source, 0);
    Inst *if_true = legal_arg(l, source, 1), *if_false = legal_arg(l, source, 2);
    const Type *type = source->type;
    if (type->bits && type->bits <= 64 && type->kind != KIND_VECTOR)
        return legal_emit(l, OP_SELECT, if_true->type, source->flags & FLAG_FAST, 3,
                          (Inst *[]){condition, if_true, if_false});
    legal_scatter(l, type, if_true, SHAPE_WORDS);
    uint32_t count = l->parts.count;
    legal_scatter(l, type, if_false, SHAPE_WORDS);
    Inst **parts = l->parts.at;
    for (uint32_t i = 0; i < count; i++)
        parts[i] = legal_select(l, condition, parts[i], parts[count + i]);
    l->parts.count = 0;
    return legal_gather(l, type, &parts, SHAPE_WORDS);
}

static Inst *freeze(Legalizer *l, const Inst *source) {
    Inst *value = legal_arg(l, source, 0);
    if (value->block)
        return value;
    Shape shape = value->op == FORM_LIST ? SHAPE_LANES : SHAPE_WORDS;
    legal_scatter(l, source->type, value, shape);
    Inst **parts = l->parts.at;
    for (uint32_t i = 0; i < l->parts.count; i++)
        if (parts[i]->op == OP_UNDEF)
            parts[i] = ir_const(l->function, parts[i]->type, 0);
    l->parts.count = 0;
    return legal_gather(l, source->type, &parts, shape);
}

static Inst *bit_cast(Legalizer *l, const Inst *source) {
    const Type *from = ir_arg(source, 0)->type, *to = source->type;
    Inst *value = legal_arg(l, source, 0);
    if (from->kind != KIND_VECTOR || (to->kind == KIND_VECTOR && to->count == from->count))
        return value;
    value = legal_pack(l, from, value);
    bool needs_one_value = to->kind != KIND_VECTOR || to->count == 1;
    if (value->op == FORM_BUNDLE && to->bits <= 64 && needs_one_value)
        return legal_span(l, value, 0, 2);
    return value;
}

/* A link in a chain of insertions takes over the list of the link before it. */
static Inst *insert_member(Legalizer *l, const Inst *source) {
    const Inst *before = ir_arg(source, 0);
    Inst *list = legal_arg(l, source, 0);
    if (before->op != OP_INSERT_VALUE || before->uses != 1) {
        size_t size = list->arg_count * sizeof(Inst *);
        list = legal_list(l, list->arg_count, arena_copy(l->function->scratch, list->args, size));
    }
    list->args[source->imm] = legal_arg(l, source, 1);
    return list;
}

/* ---- Dispatch ---- */

/* A dword that has this i16 as its upper half, if one costs nothing; else NULL. */
static Inst *dword_ending_in(Legalizer *l, const Inst *half) {
    if (half->op == OP_CONST)
        return legal_i32(l, (uint32_t)half->imm << 16);
    bool is_upper = half->op == OP_SLICE && half->imm == 16 && ir_arg(half, 0)->type == &type_i32;
    return is_upper ? ir_arg(half, 0) : NULL;
}

/* Upper halves are chosen where they are. */
static Inst *select_lane(Legalizer *l, const Operation *operation) {
    Inst *condition = operation->args[0];
    unsigned bits = operation->type->bits;
    Number if_true = {operation->args[1], bits}, if_false = {operation->args[2], bits};
    if (bits == 16 && (if_true.at->op == OP_SLICE || if_false.at->op == OP_SLICE)) {
        Inst *first = dword_ending_in(l, if_true.at), *second = dword_ending_in(l, if_false.at);
        if (first && second)
            return build_slice(&l->builder, &type_i16, legal_select(l, condition, first, second),
                               16);
    }
    return number_select(l, condition, if_true, if_false).at;
}

Inst *legal_scalar(Legalizer *l, const Operation *operation) {
    switch (operation->op) {
    case OP_SELECT:
        return select_lane(l, operation);
    case OP_PTRADD:
    case OP_PTRMASK:
    case OP_ADDRSPACECAST:
    case OP_CAST_NONNULL:
    case OP_IS_SHARED:
    case OP_IS_PRIVATE:
        return legal_pointer(l, operation);
    case OP_FPTRUNC:
    case OP_FPEXT:
    case OP_FPTOUI:
    case OP_FPTOSI:
    case OP_UITOFP:
    case OP_SITOFP:
    case OP_FPTOUI_SAT:
    case OP_FPTOSI_SAT:
    case OP_FPTRUNC_ROUND:
    case OP_FROM_FP16:
    case OP_TO_FP16:
    case OP_LRINT:
    case OP_LLRINT:
    case OP_LROUND:
    case OP_LLROUND:
        return legal_convert(l, operation);
    default:
        return type_is_float(operation->types[0]) ? legal_float(l, operation)
                                                  : legal_integer(l, operation);
    }
}

/* The commonest instructions only lose their types. Gives the legal operation, or OP_COUNT. */
static Op direct_form(const Legalizer *l, const Inst *source) {
    const Type *type = source->type;
    bool is_real = type == &type_float || type == &type_double;
    switch (source->op) {
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_SUB:
        return type == &type_i32 || type == &type_i64 ? source->op : OP_COUNT;
    case OP_ADD:
        return type == &type_i32 && (source->uses == 1 || l->is_hasty) ? OP_ADD : OP_COUNT;
    case OP_MUL:
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
        return type == &type_i32 ? source->op : OP_COUNT;
    case OP_FADD:
    case OP_FMUL:
        return is_real ? source->op : OP_COUNT;
    case OP_FSUB:
    case OP_FMULADD:
    case OP_FMA:
        return is_real && l->is_hasty ? legal_native_float_op(l, source->op, type, source->flags)
                                      : OP_COUNT;
    case OP_PTRADD:
        return l->is_hasty && type->kind == KIND_POINTER && type->index_bits == type->bits &&
                       ir_arg(source, 1)->type->bits == type->bits
                   ? OP_ADD
                   : OP_COUNT;
    case OP_ICMP:
        return l->is_hasty && ir_arg(source, 0)->type == &type_i32 ? OP_ICMP : OP_COUNT;
    case OP_SELECT:
        return l->is_hasty && (type == &type_i32 || type == &type_float) ? OP_SELECT : OP_COUNT;
    default:
        return OP_COUNT;
    }
}

/* Whether an operation on these is likely to stay what it is in the simplifier. */
static bool has_little_to_fold(Op op, uint32_t count, Inst *const *args) {
    const Inst *last = args[count - 1];
    if (!args[0]->block || args[1]->op == OP_UNDEF || last->op == OP_UNDEF)
        return false;
    if (op == OP_ADD)
        return last->block || args[0]->op != OP_ADD;
    if (op == OP_MUL)
        return last->block != NULL;
    return last->type != &type_i64 || (op != OP_AND && op != OP_OR && op != OP_XOR && op != OP_SUB);
}

static Inst *lower_directly(Legalizer *l, const Inst *source, Op op) {
    Inst *args[3] = {legal_arg(l, source, 0), legal_arg(l, source, 1),
                     source->arg_count > 2 ? legal_arg(l, source, 2) : NULL};
    uint32_t flags = source->flags & (FLAG_NUW | FLAG_NSW | FLAG_EXACT | FLAG_FAST | FLAG_STRICT);
    Recipe recipe = {op, flags, args[1]->type, 0, source->arg_count, args};
    if (source->op == OP_PTRADD)
        recipe.flags = legal_offset_flags(flags, args[1]);
    if (op == OP_ICMP) {
        recipe.type = &type_i1;
        recipe.imm = source->imm;
    }
    bool is_raw = l->is_hasty && has_little_to_fold(op, source->arg_count, args);
    return is_raw ? build_raw(&l->builder, &recipe) : build(&l->builder, &recipe);
}

static Inst *lower(Legalizer *l, Inst *source) {
    Op direct = direct_form(l, source);
    if (direct != OP_COUNT)
        return lower_directly(l, source, direct);
    switch (source->op) {
    case OP_ADD:
    case OP_ICMP: {
        Inst *special = source->op == OP_ADD ? legal_special_sum(l) : legal_carry_of_sum(l);
        return special ? special : legal_elementwise(l);
    }
    case OP_PHI:
        return phi_value(l, source);
    case OP_AGGREGATE:
        return legal_constant(l, source);
    case OP_SELECT:
        return ir_arg(source, 0)->type == &type_i1 ? select_any(l, source) : legal_elementwise(l);
    case OP_FREEZE:
        return freeze(l, source);
    case OP_BITCAST:
        return bit_cast(l, source);
    case OP_EXTRACT_VALUE:
        return legal_arg(l, source, 0)->args[source->imm];
    case OP_INSERT_VALUE:
        return insert_member(l, source);
    case OP_LOAD:
    case OP_STORE:
    case OP_ATOMIC:
    case OP_CMPXCHG:
        return legal_memory(l);
    case OP_EXTRACT_ELEMENT:
    case OP_INSERT_ELEMENT:
    case OP_SHUFFLE:
    case OP_VECTOR_EXTRACT:
    case OP_VECTOR_INSERT:
    case OP_VECTOR_REVERSE:
    case OP_STEPVECTOR:
        return legal_vector(l);
    case OP_UADD_OVERFLOW:
    case OP_SADD_OVERFLOW:
    case OP_USUB_OVERFLOW:
    case OP_SSUB_OVERFLOW:
    case OP_UMUL_OVERFLOW:
    case OP_SMUL_OVERFLOW:
    case OP_FREXP:
    case OP_MODF:
    case OP_SINCOS:
    case OP_FROM_FP16:
    case OP_TO_FP16:
    case OP_FDIV_FAST:
    case OP_CAST_NONNULL:
    case OP_IS_SHARED:
    case OP_IS_PRIVATE:
        return legal_elementwise(l);
    default:
        if (op_is(source->op, OPF_ELEMENTWISE))
            return legal_elementwise(l);
        if (source->op >= OP_REDUCE_ADD && source->op <= OP_REDUCE_FMAXIMUM)
            return legal_reduction(l);
        return legal_intrinsic(l);
    }
}

/* Ranges and alignments that the source states, of a value that nothing else shares. */
static void inherit_facts(const Inst *source, Inst *value) {
    if (value->op != source->op || value->type->bits != source->type->bits ||
        !op_is(source->op, OPF_IMPURE | OPF_ABI) ||
        (source->op == OP_PHI && value->block != source->block))
        return;
    value->high_zeros = MAX(value->high_zeros, source->high_zeros);
    value->sign_bits = MAX(value->sign_bits, MAX(source->sign_bits, source->high_zeros));
    value->low_zeros = MAX(value->low_zeros, source->low_zeros);
}

static void begin_instruction(Legalizer *l, const Inst *source) {
    l->source = source;
    l->strict = source->flags & FLAG_STRICT;
    l->builder.location = source->location;
}

static void feed_successors(Legalizer *l, const Edge *edge, Inst *const *first) {
    for (; edge; edge = edge->next) {
        for (Inst *phi = first[edge->to->index]; phi->op == OP_PHI; phi = phi->next) {
            begin_instruction(l, phi);
            if (phi->uses)
                feed_phi(l, phi, edge->index);
        }
    }
}

static void fill_block(Legalizer *l, Block *block, const Edge *edges, Inst *const *first) {
    l->builder.block = block;
    for (Inst *source = first[block->index]; source; source = source->next) {
        if (!source->next)
            feed_successors(l, edges, first);
        if (source->uses || ir_has_effect(source)) {
            begin_instruction(l, source);
            Inst *value = l->values[source->id] = lower(l, source);
            if (source->high_zeros | source->sign_bits | source->low_zeros)
                inherit_facts(source, value);
        }
        /* Constants outlive the source instructions, and so must their use counts. */
        for (uint32_t i = 0; i < source->arg_count; i++) {
            Inst *arg = ir_arg(source, i);
            arg->uses -= !arg->block;
        }
    }
}

void legalize(Function *function) {
    Arena *scratch = function->scratch;
    Legalizer l = {.builder = {.function = function},
                   .function = function,
                   .is_hasty = !function->module->options.level,
                   .source_count = function->value_count,
                   .values = NEW_ARRAY(scratch, Inst *, function->value_count)};
    Inst **first = NEW_RAW(scratch, Inst *, function->blocks.count);
    Edge **edges = NEW_ARRAY(scratch, Edge *, function->blocks.count);
    for_each_block (block, function) {
        for (uint32_t i = 0; block->first->op == OP_PHI && i < block->preds.count; i++) {
            Edge **list = &edges[block->preds.at[i]->index];
            *list = arena_copy(scratch, &(Edge){block, i, *list}, sizeof(Edge));
        }
        for_each_phi (phi, block)
            phi->forward = NULL;
        first[block->index] = block->first;
        block->first = block->last = NULL;
    }
    legal_prepare_survey(&l, first);
    simplifier_attach(&l.builder);
    for_each_block (block, function)
        fill_block(&l, block, edges[block->index], first);
    (l.is_hasty ? ir_remove_unused : ir_remove_dead)(function);
}
