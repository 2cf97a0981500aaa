/* The simplifier's driver. A recipe is put in normal form, evaluated if its arguments are
 * constants, given its known bits, offered to the folds of its operation, and looked up among the
 * values built so far. Each step takes constant time: folds nest only a few deep.
 *
 * One hash table serves the whole function. An entry that does not dominate the place of a look-up
 * is overwritten, since the block order rarely returns to its subtree.
 */
#include "ir/cfg.h"
#include "opt/simplify/fold.h"

enum {
    MAX_DEPTH = 12,
    FIRST_CAPACITY = 64,
    /* These make a value less defined, so a merged value keeps only those that both have. */
    PERMISSIONS = FLAG_STRICT - 1
};

static void grow_values(Simplifier *simplifier, Arena *arena, uint32_t index) {
    uint32_t old = simplifier->capacity;
    uint32_t capacity = MAX(index + index / 2, old * 2) + FIRST_CAPACITY;
    KnownBits *known = NEW_RAW(arena, KnownBits, capacity);
    Inst **values = NEW_RAW(arena, Inst *, capacity);
    if (old) {
        memcpy(known, simplifier->known, old * sizeof *known);
        memcpy(values, simplifier->values, old * sizeof *values);
    }
    memset(known + old, 0, (capacity - old) * sizeof *known);
    simplifier->known = known;
    simplifier->values = values;
    simplifier->capacity = capacity;
}

/* Keeps what is known of a new value, or adds it to what was known of an old one. */
static void record(const Node *node, Inst *inst) {
    Simplifier *simplifier = node->builder->simplifier;
    uint32_t index = inst->id - simplifier->first_id;
    if (index >= simplifier->capacity)
        grow_values(simplifier, node->builder->function->scratch, index);
    simplifier->values[index] = inst;
    if (node->width - 1 >= 64)
        return;
    simplifier->known[index] = node->known;
    unsigned unused = 64 - node->width;
    unsigned high_zeros = leading_zeros(~node->known.zeros & node->ones) - unused;
    unsigned high_ones = leading_zeros(~node->known.ones & node->ones) - unused;
    unsigned sign_bits = MAX(MAX(high_zeros, high_ones), node->sign_bits);
    unsigned low_zeros = trailing_zeros(~node->known.zeros);
    inst->high_zeros = (uint8_t)MAX(inst->high_zeros, high_zeros);
    inst->sign_bits = (uint8_t)MAX(inst->sign_bits, sign_bits);
    inst->low_zeros = (uint8_t)MAX(inst->low_zeros, low_zeros);
}

/* ---- Value numbering ---- */

/* Pointers stay out of the hash, and the sum lets the first two arguments change places. */
static uint32_t hash_node(const Node *node) {
    uint64_t hash = node->op | node->width << 10;
    if (!op_is(node->op, OPF_OPAQUE))
        hash += node->imm << 24;
    uint32_t next = 0;
    if (op_is(node->op, OPF_COMMUTES)) {
        hash += hash_mix(1, node->a->id) + hash_mix(1, node->b->id);
        next = 2;
    }
    hash = hash_mix(hash, 0);
    for (; next < node->count; next++)
        hash = hash_mix(hash, node->args[next]->id);
    return (uint32_t)hash;
}

static bool is_same(const Node *node, const Inst *inst) {
    if (inst->op != node->op || inst->type != node->type || inst->imm != node->imm ||
        inst->arg_count != node->count || !inst->block)
        return false;
    uint32_t next = 0;
    if (op_is(node->op, OPF_COMMUTES) && ir_arg(inst, 0) == node->b && ir_arg(inst, 1) == node->a)
        next = 2;
    for (; next < node->count; next++)
        if (ir_arg(inst, next) != node->args[next])
            return false;
    return true;
}

static void grow_table(Simplifier *simplifier, Arena *arena) {
    uint32_t mask = simplifier->table_mask * 4 + 3;
    Numbered *table = NEW_ARRAY(arena, Numbered, (size_t)mask + 1);
    for (uint32_t i = 0; i <= simplifier->table_mask; i++) {
        Numbered entry = simplifier->table[i];
        if (!entry.id)
            continue;
        uint32_t slot = entry.hash & mask;
        while (table[slot].id)
            slot = (slot + 1) & mask;
        table[slot] = entry;
    }
    simplifier->table = table;
    simplifier->table_mask = mask;
}

static Inst *create(const Node *node, Inst *existing) {
    if (!existing)
        return build_raw(node->builder, &(Recipe){node->op, node->flags, node->type, node->imm,
                                                  node->count, node->args});
    existing->flags = (uint16_t)node->flags;
    existing->imm = node->imm;
    if (node->count >= 2) {
        existing->args[0] = node->a;
        existing->args[1] = node->b;
    }
    return existing;
}

static Inst *number(Node *node, Inst *existing) {
    Builder *builder = node->builder;
    Simplifier *simplifier = builder->simplifier;
    if (simplifier->table_count * 2 > simplifier->table_mask)
        grow_table(simplifier, builder->function->scratch);
    uint32_t hash = hash_node(node);
    uint32_t slot = hash & simplifier->table_mask;
    for (; simplifier->table[slot].id; slot = (slot + 1) & simplifier->table_mask) {
        if (simplifier->table[slot].hash != hash)
            continue;
        Inst *other = simplifier->values[simplifier->table[slot].id - 1];
        if (!is_same(node, other))
            continue;
        if (other->block != builder->block && !block_dominates(other->block, builder->block))
            break;
        other->flags &= (uint16_t)(node->flags | ~(uint32_t)PERMISSIONS);
        return FOLDED(NUMBERED, other);
    }
    Inst *inst = create(node, existing);
    record(node, inst);
    simplifier->table_count += !simplifier->table[slot].id;
    simplifier->table[slot] = (Numbered){hash, inst->id - simplifier->first_id + 1};
    return inst;
}

/* ---- Folding ---- */

static Inst *apply_folds(Node *node) {
    switch (node->op) {
    case OP_ADD:
        return fold_add(node);
    case OP_SUB:
        return fold_sub(node);
    case OP_MUL:
        return fold_mul(node);
    case OP_MUL_U24:
    case OP_MUL_I24:
        return fold_mul_24(node);
    case OP_UMULH:
    case OP_SMULH:
        return fold_mul_high(node);
    case OP_MAD_U64:
    case OP_MAD_I64:
        return fold_mad(node);
    case OP_EXTRACT_VALUE:
        return fold_carry_result(node);
    case OP_SMIN:
    case OP_SMAX:
    case OP_UMIN:
    case OP_UMAX:
        return fold_min_max(node);
    case OP_UADD_SAT:
    case OP_USUB_SAT:
    case OP_SADD_SAT:
    case OP_SSUB_SAT:
        return fold_saturating(node);
    case OP_ABS:
        return fold_abs(node);
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return fold_logic(node);
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
        return fold_shift(node);
    case OP_UBFE:
    case OP_SBFE:
        return fold_field(node);
    case OP_FSHR:
        return fold_funnel(node);
    case OP_PERM:
        return fold_perm(node);
    case OP_SLICE:
        return fold_slice(node);
    case OP_CONCAT:
        return fold_concat(node);
    case OP_ZEXT:
    case OP_SEXT:
        return fold_extend(node);
    case OP_INDEX_READ:
    case OP_INDEX_WRITE:
        return fold_index(node);
    case OP_ICMP:
        return fold_icmp(node);
    case OP_SELECT:
        return fold_select(node);
    case OP_FNEG:
    case OP_FABS:
    case OP_PK_FNEG:
        return fold_sign(node);
    case OP_FADD:
    case OP_FSUB:
    case OP_FMUL:
    case OP_FMA:
        return fold_float_arithmetic(node);
    case OP_CANONICALIZE:
        return fold_canonicalize(node);
    case OP_FCMP:
        return fold_fcmp(node);
    case OP_UITOFP:
    case OP_SITOFP:
        return fold_int_to_float(node);
    case OP_FLOOR:
    case OP_CEIL:
    case OP_FTRUNC:
    case OP_ROUNDEVEN:
        return fold_rounding(node);
    default:
        return NULL;
    }
}

static void move_constant_right(Node *node) {
    if (node->count < 2 || node->a->op != OP_CONST || node->b->op == OP_CONST)
        return;
    if (node->op == OP_ICMP || node->op == OP_FCMP)
        node->imm = predicate_swapped((Predicate)node->imm);
    else if (!op_is(node->op, OPF_COMMUTES))
        return;
    Inst *constant = node->a;
    node->a = node->b;
    node->b = constant;
}

/* Whether an undefined argument may stay one: the operation only moves bits, or is not ours. */
static bool carries_undefined(Op op) {
    return op == OP_SLICE || op == OP_CONCAT || op == OP_SELECT || op == OP_INDEX_WRITE ||
           op == OP_EXTRACT_VALUE;
}

static Inst *define_arguments(const Node *node) {
    Inst *args[NODE_MAX_ARGS];
    for (uint32_t i = 0; i < node->count; i++) {
        Inst *arg = node->args[i];
        args[i] = arg->op == OP_UNDEF ? ir_const(node->builder->function, arg->type, 0) : arg;
    }
    return build(node->builder,
                 &(Recipe){node->op, node->flags, node->type, node->imm, node->count, args});
}

static Inst *fold(Node *node, bool has_literals) {
    uint32_t constants = 0;
    bool undefined = false;
    for (uint32_t i = 0; has_literals && i < node->count; i++) {
        constants += node->args[i]->op == OP_CONST && node->args[i]->type->bits <= 64;
        undefined |= node->args[i]->op == OP_UNDEF;
    }
    if (undefined && !carries_undefined(node->op))
        return FOLDED(UNDEFINED_INPUT, define_arguments(node));
    if (constants)
        move_constant_right(node);
    if (node->width - 1 < 64) {
        uint64_t bits;
        if (constants == node->count && fold_evaluate(node, &bits))
            return FOLDED(CONSTANT, node_const(node, bits));
        known_bits_infer(node);
        if ((node->known.zeros | node->known.ones) == node->ones)
            return FOLDED(KNOWN_VALUE, node_const(node, node->known.ones));
    }
    Simplifier *simplifier = node->builder->simplifier;
    if (simplifier->depth >= MAX_DEPTH)
        return NULL;
    simplifier->depth++;
    Inst *value = apply_folds(node);
    simplifier->depth--;
    return value;
}

static void note_load(Inst *load) {
    unsigned width = load->type->bits;
    unsigned loaded = load->mem->size * 8;
    if (loaded >= width)
        return;
    if (!(load->mem->flags & MEM_SIGN_EXTEND))
        load->high_zeros = (uint8_t)MAX(load->high_zeros, width - loaded);
    else
        load->sign_bits = (uint8_t)MAX(load->sign_bits, width - loaded + 1);
}

static Inst *simplify(Builder *builder, const Recipe *recipe, Inst *existing) {
    uint32_t properties = op_table[recipe->op].flags;
    if ((properties & (OPF_IMPURE | OPF_LEGAL)) != OPF_LEGAL || (recipe->flags & FLAG_STRICT) ||
        recipe->count > NODE_MAX_ARGS || recipe->op == OP_PHI) {
        Inst *inst = existing ? existing : build_raw(builder, recipe);
        if (inst->op == OP_LOAD && inst->type->kind == KIND_INT)
            note_load(inst);
        return inst;
    }
    Node node; /* its argument array is too long to clear each time */
    node.builder = builder;
    node.type = recipe->type;
    node.op = recipe->op;
    node.flags = recipe->flags;
    node.count = recipe->count;
    node.width = recipe->type->bits;
    node.imm = recipe->imm;
    node.ones = low_bits(node.width);
    node.known = (KnownBits){0, 0};
    node.sign_bits = 1;
    node.args[0] = node.args[1] = node.args[2] = NULL;
    bool has_literals = false;
    for (uint32_t i = 0; i < recipe->count; i++) {
        Inst *arg = recipe->args[i];
        if (arg->op == OP_FORWARD)
            arg = existing ? ir_arg(existing, i) : ir_resolve(arg);
        has_literals |= arg->op <= OP_UNDEF;
        node.args[i] = arg;
    }
    Inst *value = NULL;
    if (node.count && !(properties & (OPF_OPAQUE | OPF_ABI)))
        value = fold(&node, has_literals);
    return value ? value : number(&node, existing);
}

static Inst *simplify_recipe(Builder *builder, const Recipe *recipe) {
    return simplify(builder, recipe, NULL);
}

Inst *simplify_existing(Builder *builder, Inst *inst) {
    CHECK(builder->function->context, inst->id >= builder->simplifier->first_id);
    Recipe recipe = {inst->op, inst->flags, inst->type, inst->imm, inst->arg_count, inst->args};
    return simplify(builder, &recipe, inst);
}

static void attach(Builder *builder, uint32_t first_id) {
    Function *function = builder->function;
    Simplifier *simplifier = NEW(function->scratch, Simplifier);
    simplifier->first_id = first_id;
    simplifier->table_mask = (uint32_t)low_bits(64 - leading_zeros(function->value_count | 63));
    simplifier->table = NEW_ARRAY(function->scratch, Numbered, (size_t)simplifier->table_mask + 1);
    grow_values(simplifier, function->scratch, function->value_count * 3 / 4);
    builder->simplifier = simplifier;
    builder->simplify = simplify_recipe;
}

void simplifier_attach(Builder *builder) {
    attach(builder, builder->function->value_count);
}

void simplifier_attach_to_existing(Builder *builder, uint32_t first_id) {
    attach(builder, first_id);
}

KnownBits simplify_known_bits(const Builder *builder, const Inst *value) {
    return known_of(builder->simplifier, value);
}

Inst *node_rebuild(const Node *node, Op op, Inst *a, Inst *b, Inst *c) {
    uint32_t count = 1U + (b != NULL) + (c != NULL);
    uint32_t flags = node->flags & PERMISSIONS;
    return build(node->builder, &(Recipe){op, flags, node->type, 0, count, (Inst *[]){a, b, c}});
}

const char *simplify_fold_name(unsigned fold) {
    static const char names[][24] = {
#define FOLD(name) #name,
#include "opt/simplify/folds.def"
#undef FOLD
    };
    return fold < FOLD_COUNT ? names[fold] : NULL;
}

uint32_t simplify_fold_hits(const Builder *builder, unsigned fold) {
    return builder->simplifier->hits[fold];
}
