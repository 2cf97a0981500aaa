/* Matches the rules, and holds the guards and helpers that they name.
 *
 * In a rule, (NAME ...) after `if` calls guard_NAME with generic values, and in the result it calls
 * make_NAME with operands, unless NAME is an instruction.
 */
#include "gcn/select/rules.h"

#include "gcn/select/selector.h"

/* ---- Guards ---- */

#define GUARD(name, ...)                                                                           \
    static bool guard_##name(__attribute__((unused)) const Selector *s, __VA_ARGS__)

GUARD(is_u24, const Inst *a) {
    return a->high_zeros >= 8;
}

GUARD(is_i24, const Inst *a) {
    return a->sign_bits > 8 || a->high_zeros > 8;
}

GUARD(is_vector, const Inst *a) {
    return select_is_vector(a);
}

GUARD(is_scalar, const Inst *a) {
    return !select_is_vector(a);
}

GUARD(is_variable, const Inst *a) {
    return a->op != OP_CONST;
}

/* An address, a branch or a descriptor depends on it. */
GUARD(wants_scalar, const Inst *it) {
    return (it->mark & MARK_WANTS_SCALAR) != 0;
}

static bool takes_bus(const Selector *s, const Inst *a) {
    return a->op == OP_CONST ? isa_inline_constant(s->target, a->imm, ISA_B32) == REG_LITERAL
                             : !select_is_vector(a);
}

/* No vector instruction can read both. */
GUARD(crowd_bus, const Inst *a, const Inst *b) {
    return !target_has(s->target, FEATURE_TWO_CONSTANT_BUS) && takes_bus(s, a) && takes_bus(s, b);
}

GUARD(clamps_integers, const Inst *it) {
    (void)it;
    return target_has(s->target, FEATURE_INTEGER_CLAMP);
}

GUARD(max_keeps_denormals, const Inst *it) {
    (void)it;
    return target_has(s->target, FEATURE_MIN_MAX_KEEP_DENORMALS);
}

GUARD(has_truth_tables, const Inst *it) {
    (void)it;
    return isa_has(s->target, V_BITOP3_B32);
}

GUARD(is_below, const Inst *constant, uint64_t limit) {
    return constant->imm < limit;
}

GUARD(is_one_bit, const Inst *constant) {
    return is_power_of_two(constant->imm);
}

GUARD(is_low_mask, const Inst *mask) {
    return is_power_of_two(mask->imm + 1) && mask->imm < UINT32_MAX;
}

GUARD(is_field, const Inst *offset, const Inst *mask) {
    return offset->imm < 32 && guard_is_low_mask(s, mask);
}

GUARD(are_complements, const Inst *a, const Inst *b) {
    return (a->imm ^ b->imm) == UINT32_MAX;
}

GUARD(is_disjoint, const Inst *either) {
    return (either->flags & FLAG_EXACT) != 0;
}

GUARD(has_no_nans, const Inst *operation) {
    return (operation->flags & FLAG_NNAN) != 0;
}

GUARD(is_literal, const Inst *constant) {
    return isa_inline_constant(s->target, constant->imm, ISA_F32) == REG_LITERAL;
}

GUARD(is_negated_inline, const Inst *constant) {
    int64_t value = sign_extend(constant->imm, 32);
    return value < -16 && value >= -64;
}

/* A 64-bit constant that no operand can hold. */
GUARD(is_wide, const Inst *constant) {
    return constant->imm >> 31 &&
           isa_inline_constant(s->target, constant->imm, ISA_B64) == REG_LITERAL;
}

/* Taking them by halves would save no move. */
GUARD(are_whole, const Inst *a, const Inst *b) {
    return !(b->op == OP_CONST && guard_is_wide(s, b)) &&
           !(a->op == OP_CONCAT && b->op == OP_CONCAT);
}

GUARD(is_signed_range, const Inst *low, const Inst *high) {
    return sign_extend(low->imm, low->type->bits) <= sign_extend(high->imm, high->type->bits);
}

GUARD(is_unsigned_range, const Inst *low, const Inst *high) {
    return low->imm <= high->imm;
}

/* Numbers in the order of their bits, the upper one above zero. */
GUARD(is_float_range, const Inst *low, const Inst *high) {
    uint64_t sign = UINT64_C(1) << (low->type->bits - 1);
    uint64_t infinity = low->type->bits == 16 ? 0x7c00 : 0x7f800000;
    return high->imm && high->imm <= infinity && (low->imm & ~sign) <= infinity &&
           ((low->imm & sign) || low->imm < high->imm);
}

/* In a VGPR, and in no need of a modifier. */
GUARD(is_plain, const Inst *a) {
    return select_is_vector(a) && a->op != OP_FNEG && a->op != OP_FABS;
}

/* Made by an instruction of its own, whose output modifiers mean what they should. */
static bool is_arithmetic(const Inst *a) {
    switch (a->op) {
    case OP_FADD:
    case OP_FSUB:
    case OP_FMUL:
    case OP_FMA:
    case OP_FMAD:
    case OP_CANONICALIZE:
    case OP_FPEXT:
    case OP_FPTRUNC:
    case OP_UITOFP:
    case OP_SITOFP:
    case OP_RCP:
    case OP_HW_SQRT:
    case OP_HW_EXP2:
    case OP_DIV_FIXUP:
    case OP_PK_FADD:
    case OP_PK_FMUL:
    case OP_PK_FMA:
        return true;
    default:
        return false;
    }
}

static MInst *definition(const Selector *s, const Inst *value) {
    MOperand operand = s->values[value->id].operand;
    return operand.kind == OPERAND_TEMP ? mir_temp(s->machine, operand)->def : NULL;
}

/* Whether the instruction that computes `a`, for one user alone, can take an output modifier. */
static bool takes_modifier(const Selector *s, const Inst *a, uint32_t flags, uint8_t omod) {
    if (a->uses != 1 || a->block != s->block || !is_arithmetic(a))
        return false;
    const MInst *def = definition(s, a);
    if (!def || mir_is_pseudo(def->op) || (def->mods.flags & INST_CLAMP) ||
        (omod && def->mods.omod))
        return false;
    IsaMods mods = def->mods;
    mods.flags |= flags;
    mods.omod |= omod;
    return select_fits(s, def->op, def->def_count, def->operand_count, def->operands, mods);
}

GUARD(takes_clamp, const Inst *a) {
    return s->function->mode.dx10_clamp && takes_modifier(s, a, INST_CLAMP, 0);
}

/* The hardware ignores omod in IEEE mode and with denormals, and it loses the sign of zero. */
GUARD(takes_omod, const Inst *product, const Inst *a) {
    return !s->function->mode.ieee && s->function->mode.flush_f32 && (product->flags & FLAG_NSZ) &&
           takes_modifier(s, a, 0, 1);
}

/* The half that a float was widened from, within its neg and abs; else NULL. */
static const Inst *widened_from(const Inst *value) {
    while (value->op == OP_FNEG || value->op == OP_FABS)
        value = ir_arg(value, 0);
    return value->op == OP_FPEXT ? ir_arg(value, 0) : NULL;
}

GUARD(has_widened, const Inst *a, const Inst *b, const Inst *c) {
    return (widened_from(a) || widened_from(b) || widened_from(c)) &&
           isa_has(s->target, V_FMA_MIX_F32);
}

GUARD(has_widened_mad, const Inst *a, const Inst *b, const Inst *c) {
    return (widened_from(a) || widened_from(b) || widened_from(c)) &&
           isa_has(s->target, V_MAD_MIX_F32);
}

GUARD(is_widened_once, const Inst *a) {
    return a->op == OP_FPEXT && a->uses == 1 && a->block == s->block &&
           isa_has(s->target, V_FMA_MIX_F32);
}

/* ---- Helpers: constants ---- */

static uint32_t bits_of(const Selector *s, MOperand constant) {
    uint64_t bits = 0;
    CHECK(s->machine->context, select_constant(s, constant, &bits));
    return (uint32_t)bits;
}

static MOperand make_ones(Selector *s, MOperand mask) {
    return select_number(population(bits_of(s, mask)));
}

static MOperand make_low_zeros(Selector *s, MOperand constant) {
    return select_number(trailing_zeros(bits_of(s, constant)));
}

static MOperand make_difference(Selector *s, MOperand a, MOperand b) {
    return select_number(bits_of(s, a) - bits_of(s, b));
}

/* The second source of s_bfe. */
static MOperand make_field(Selector *s, MOperand offset, MOperand width) {
    return select_number((bits_of(s, offset) & 31) | (bits_of(s, width) & 31) << 16);
}

/* ---- Helpers: parts and extensions ---- */

static MOperand make_lo(Selector *s, MOperand a) {
    return select_part(s, a, 0, 1);
}

static MOperand make_hi(Selector *s, MOperand a) {
    return select_part(s, a, 1, 1);
}

static MOperand make_pair(Selector *s, MOperand low, MOperand high) {
    return select_pair(s, low, high);
}

/* With an upper half that does not matter. */
static MOperand make_widen(Selector *s, MOperand low) {
    return select_pair(s, low, operand_undef(1));
}

static MOperand make_zext(Selector *s, MOperand half) {
    return select_zero_extend(s, half);
}

static MOperand make_scalar_sext(Selector *s, MOperand half) {
    uint64_t bits;
    return select_constant(s, half, &bits) ? select_number((uint32_t)sign_extend(bits, 16))
                                           : ALU(s, S_SEXT_I32_I16, half);
}

static MOperand make_vector_sext(Selector *s, MOperand half) {
    uint64_t bits;
    return select_constant(s, half, &bits)
               ? select_number((uint32_t)sign_extend(bits, 16))
               : ALU(s, V_BFE_I32, half, select_number(0), select_number(16));
}

static MOperand make_vector_and(Selector *s, MOperand a, MOperand b) {
    return select_logic(s, OP_AND, true, a, b);
}

static MOperand make_scalar_and(Selector *s, MOperand a, MOperand b) {
    return select_logic(s, OP_AND, false, a, b);
}

static MOperand make_scalar_or(Selector *s, MOperand a, MOperand b) {
    return select_logic(s, OP_OR, false, a, b);
}

static MOperand make_scalar_xor(Selector *s, MOperand a, MOperand b) {
    return select_logic(s, OP_XOR, false, a, b);
}

/* ---- Helpers: any logic of three values ---- */

typedef struct Inputs {
    const Inst *values[3];
    unsigned count;
} Inputs;

/* The truth table of a value over the inputs, which it may add to; -1 if they do not suffice. */
static int tabulate(const Selector *s, const Inst *value, Inputs *inputs, unsigned depth) {
    static const uint8_t columns[] = {0xf0, 0xcc, 0xaa};
    if (ir_is_const(value, low_bits(value->type->bits)))
        return 0xff;
    for (unsigned i = 0; i < inputs->count; i++)
        if (inputs->values[i] == value)
            return columns[i];
    bool is_logic = value->op == OP_AND || value->op == OP_OR || value->op == OP_XOR;
    if (depth && is_logic &&
        (value == s->inst ||
         (value->uses == 1 && value->block == s->block && select_is_vector(value)))) {
        Inputs before = *inputs;
        int a = tabulate(s, ir_arg(value, 0), inputs, depth - 1);
        int b = tabulate(s, ir_arg(value, 1), inputs, depth - 1);
        if (a >= 0 && b >= 0)
            return value->op == OP_AND ? a & b : value->op == OP_OR ? a | b : a ^ b;
        *inputs = before;
    }
    if (inputs->count == 3 || value == s->inst)
        return -1;
    inputs->values[inputs->count] = value;
    return columns[inputs->count++];
}

static MOperand make_truth_table(Selector *s, MOperand root) {
    Inputs inputs = {0};
    int table = -1;
    for (unsigned depth = 4; table < 0; depth--)
        table = tabulate(s, select_generic(s, root), &inputs, depth);
    MOperand sources[3];
    for (unsigned i = 0; i < 3; i++)
        sources[i] = i < inputs.count ? select_value(s, inputs.values[i]) : select_number(0);
    MInst *inst = select_alu_inst(s, V_BITOP3_B32, 0, 3, sources);
    inst->mods.raw = (uint8_t)table;
    return select_result(inst, 0);
}

/* ---- Helpers: carries ---- */

static MOperand make_scalar_add64(Selector *s, MOperand a, MOperand b) {
    return select_add64(s, false, a, b);
}

static MOperand make_vector_add64(Selector *s, MOperand a, MOperand b) {
    return select_add64(s, true, a, b);
}

static MOperand make_scalar_sub64(Selector *s, MOperand a, MOperand b) {
    return select_carry_chain(s, S_SUB_U32, S_SUBB_U32, a, b);
}

static MOperand make_vector_sub64(Selector *s, MOperand a, MOperand b) {
    return select_carry_chain(s, V_SUB_CO_U32, V_SUB_CO_CI_U32, a, b);
}

static MOperand make_vector_mul64(Selector *s, MOperand a, MOperand b) {
    MOperand cross = ALU(s, V_MUL_LO_U32, make_lo(s, a), make_hi(s, b));
    cross = ALU(s, V_ADD_NC_U32, cross, ALU(s, V_MUL_LO_U32, make_hi(s, a), make_lo(s, b)));
    MOperand addend = select_pair(s, select_number(0), cross);
    return ALU(s, V_MAD_U64_U32, make_lo(s, a), make_lo(s, b), addend);
}

/* Keeps only what the instruction left in SCC. */
static MOperand make_scc(__attribute__((unused)) Selector *s, MOperand result) {
    (void)result;
    return operand_none();
}

static MOperand make_borrow64(Selector *s, MOperand a, MOperand b) {
    return make_scc(s, make_scalar_sub64(s, a, b));
}

/* ---- Helpers: floats ---- */

/* 1.0 in the format of a value. */
static MOperand make_one(Selector *s, MOperand value) {
    unsigned bits = select_generic(s, value)->type->bits;
    return bits == 64 ? select_pair(s, select_number(0), select_number(0x3ff00000))
                      : select_number(bits == 32 ? 0x3f800000 : 0x3c00);
}

static MOperand make_neg(__attribute__((unused)) Selector *s, MOperand a) {
    a.mods ^= MOD_NEG;
    return a;
}

static MOperand make_clamp(Selector *s, MOperand a) {
    definition(s, select_generic(s, a))->mods.flags |= INST_CLAMP;
    return a;
}

static MOperand make_omod(Selector *s, MOperand a, MOperand omod) {
    definition(s, select_generic(s, a))->mods.omod = (uint8_t)bits_of(s, omod);
    return a;
}

static MOperand make_from_vcc(Selector *s, MOperand result) {
    select_fix_last_source(s, result, REG_VCC);
    return result;
}

static MOperand mixed_source(Selector *s, MOperand source) {
    const Inst *value = select_generic(s, source);
    if (!value)
        return source;
    uint8_t mods = 0;
    value = select_strip_signs(value, 32, true, &mods);
    if (value->op == OP_FPEXT) {
        value = select_strip_signs(ir_arg(value, 0), 16, true, &mods);
        mods |= MOD_SEL_HI;
    }
    source = select_value(s, value);
    if ((mods & MOD_SEL_HI) && value->op == OP_SLICE && value->imm % 32) {
        source = select_part(s, select_value(s, ir_arg(value, 0)), (unsigned)value->imm / 32, 1);
        mods |= MOD_HI;
    }
    source.mods = mods;
    return source;
}

static MOperand mix(Selector *s, unsigned op, MOperand a, MOperand b, MOperand c) {
    a = mixed_source(s, a);
    b = mixed_source(s, b);
    c = mixed_source(s, c);
    return ALU(s, op, a, b, c);
}

static MOperand make_fma_mix(Selector *s, MOperand a, MOperand b, MOperand c) {
    return mix(s, V_FMA_MIX_F32, a, b, c);
}

static MOperand make_mad_mix(Selector *s, MOperand a, MOperand b, MOperand c) {
    return mix(s, V_MAD_MIX_F32, a, b, c);
}

#include "gcn/select/rules.inc"

/* ---- Matching ---- */

static bool is_fusable(const Inst *node, const Inst *root) {
    return node->uses == 1 && node->block == root->block &&
           select_is_vector(node) == select_is_vector(root);
}

static bool step_matches(const RuleStep *step, Inst **nodes) {
    Inst *node = ir_arg(nodes[step->parent], step->arg);
    switch (step->kind) {
    case STEP_SAME:
        return node == nodes[step->slot];
    case STEP_CONSTANT:
        if (node->op != OP_CONST)
            return false;
        break;
    case STEP_NUMBER:
        if (!ir_is_const(node, (uint64_t)step->number & low_bits(node->type->bits)))
            return false;
        break;
    case STEP_FUSED:
    case STEP_SHARED:
        if (node->op != step->op || (step->imm != RULE_ANY_IMM && node->imm != step->imm))
            return false;
        if (step->kind == STEP_FUSED && !is_fusable(node, nodes[0]))
            return false;
        break;
    }
    nodes[step->slot] = node;
    return !step->bits || node->type->bits == step->bits;
}

static unsigned opcode_of(const Selector *s, const RuleAction *action) {
    return action->opcodes[s->target->wave_size == 64];
}

static bool is_available(const Selector *s, const Rule *rule) {
    const RuleAction *actions = &rule_actions[rule->first_action];
    for (uint32_t rest = rule->instructions; rest; rest &= rest - 1)
        if (!select_available(s, opcode_of(s, &actions[trailing_zeros(rest)])))
            return false;
    return true;
}

/* For a result that is one instruction on matched values; else NULL. */
static const MInst *plain_result(Selector *s, const Rule *rule, Inst *const *nodes) {
    const Inst *values[RULE_MAX_NODES];
    const RuleAction *action = &rule_actions[rule->first_action];
    unsigned count = 0;
    for (; action->kind == ACTION_NODE && count + 1 < rule->action_count; action++)
        values[count++] = nodes[action->value];
    bool is_plain = count + 1 == rule->action_count && action->kind == ACTION_INSTRUCTION;
    return is_plain && !action->value ? select_plain_values(s, opcode_of(s, action), count, values)
                                      : NULL;
}

static MOperand rule_result(Selector *s, const Rule *rule, Inst *const *nodes) {
    const MInst *plain = plain_result(s, rule, nodes);
    if (plain)
        return plain->def_count ? plain->operands[0] : operand_none();
    MOperand stack[RULE_MAX_NODES];
    MOperand *top = stack;
    const RuleAction *action = &rule_actions[rule->first_action];
    for (const RuleAction *end = action + rule->action_count; action < end; action++, top++) {
        top -= action->count;
        if (action->kind == ACTION_NODE)
            *top = select_value(s, nodes[action->value]);
        else if (action->kind == ACTION_INSTRUCTION)
            *top = select_alu(s, opcode_of(s, action), action->value, action->count, top);
        else if (action->kind == ACTION_NUMBER)
            *top = select_number(action->value);
        else
            *top = call_helper(s, action->value, top);
    }
    return stack[0];
}

static uint32_t look_of(const Inst *root, bool may_fuse) {
    const Inst *first = ir_arg(root, 0);
    const Inst *second = root->arg_count > 1 ? ir_arg(root, 1) : first;
    uint32_t look = first->op | (uint32_t)second->op << LOOK_ARG_BITS |
                    (rule_class(false, first->type->bits) & 3) << LOOK_CLASS_SHIFT |
                    (uint32_t)root->imm << LOOK_IMM_SHIFT;
    if (may_fuse && is_fusable(first, root))
        look |= LOOK_FUSABLE;
    if (may_fuse && is_fusable(second, root))
        look |= LOOK_FUSABLE << LOOK_ARG_BITS;
    return look;
}

/* The first variant from `first` on that has this look and that the processor can do; or `after`.
 */
static unsigned next_variant(const Selector *s, uint32_t look, unsigned first, unsigned after) {
    for (; first < after; first++)
        if ((look & select_rule_looks[first].mask) == select_rule_looks[first].bits &&
            is_available(s, &rules[select_rule_variants[first].rule]))
            break;
    return first;
}

/* The first rule of the class that applies, or -1. */
static inline int find_rule(const Selector *s, Inst **nodes, bool is_vector, bool may_fuse) {
    const Inst *root = nodes[0];
    unsigned bits = root->type->bits;
    if (bits != 32 && bits != 1 && bits != 64 && bits != 16)
        return -1;
    unsigned group = root->op * RULE_CLASSES + rule_class(is_vector, bits);
    unsigned first = select_rule_index[group], after = select_rule_index[group + 1];
    if (first == after)
        return -1;
    uint32_t look = look_of(root, may_fuse);
    Shortcut *shortcut =
        &s->shortcuts[(look * 0x9e3779b1U + group * 0x85ebca6bU) >> (32 - SHORTCUT_BITS)];
    if (shortcut->look != look || shortcut->group != group)
        *shortcut =
            (Shortcut){look, (uint16_t)group, (uint16_t)next_variant(s, look, first, after)};
    for (unsigned v = shortcut->variant; v < after; v = next_variant(s, look, v + 1, after)) {
        const RuleVariant *variant = &select_rule_variants[v];
        const RuleStep *step = &select_rule_steps[variant->first_step];
        const RuleStep *end = step + variant->step_count;
        while (step < end && step_matches(step, nodes))
            step++;
        unsigned guards = rules[variant->rule].guards;
        if (step == end && (!guards || guards_hold(s, guards, nodes)))
            return variant->rule;
    }
    return -1;
}

bool select_has_scalar_rule(const Selector *s, const Inst *inst) {
    Inst *nodes[RULE_MAX_NODES];
    nodes[0] = (Inst *)inst;
    return find_rule(s, nodes, false, false) >= 0;
}

/* A result of the instruction just made, as a value of type i1. */
static MOperand finish_boolean(Selector *s, const Inst *inst, MOperand result) {
    if (result.kind == OPERAND_NONE)
        return select_from_scc(s);
    Temp *temp = mir_temp(s->machine, result);
    if (select_is_vector(inst))
        temp->flags |= TEMP_MASK;
    else if (mir_op_flags(temp->def->op) & ISA_WRITES_SCC)
        s->scc = result.value;
    return result;
}

MOperand select_by_rules(Selector *s, const Inst *inst) {
    Inst *nodes[RULE_MAX_NODES];
    nodes[0] = (Inst *)inst;
    int rule = find_rule(s, nodes, select_is_vector(inst), true);
    if (rule < 0)
        return operand_none();
    if (s->hits)
        s->hits[rule]++;
    MOperand result = rule_result(s, &rules[rule], nodes);
    return inst->type->bits == 1 ? finish_boolean(s, inst, result) : result;
}
