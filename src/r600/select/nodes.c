/* Makes nodes and values, meets the demands on the channels and registers of operands, and removes
 * the nodes that no effect needs. */
#include "r600/select/selector.h"

uint32_t r600_new_value(Selector *s) {
    R600Function *machine = s->machine;
    uint32_t id = machine->values.count;
    vec_push(machine->arena, &machine->values,
             (Value){.home = id, .channel = NO_CHANNEL, .sign_bits = 1});
    return id;
}

Node *r600_new_node(Selector *s, NodeKind kind, unsigned op, const Operand *sources,
                    unsigned count) {
    R600Function *machine = s->machine;
    Node *node = NEW_RAW(machine->arena, Node, 1);
    *node = (Node){(uint8_t)kind, (uint8_t)op, R600_NOP, (uint8_t)count,
                   .sources = arena_copy(machine->arena, sources, count * sizeof *sources)};
    vec_push(machine->arena, &machine->nodes, node);
    return node;
}

/* A block has the number of the step that it will be. */
static uint32_t open_block(const Selector *s) {
    return s->machine->steps.count;
}

Operand r600_define(Selector *s, Node *node, unsigned index, uint32_t id) {
    Value *value = &s->machine->values.at[id];
    if (value->definition)
        node->earlier = value->definition;
    node->results[index] = id;
    value->definition = node;
    value->block = open_block(s);
    return value_operand(id);
}

Operand r600_plain(Selector *s, Operand operand) {
    unsigned modifiers = operand.modifiers;
    operand.modifiers = 0;
    if (!modifiers)
        return operand;
    if (modifiers == MODIFIER_ABSOLUTE)
        return OP2_CONST(AND_INT, operand, ~SIGN_BIT);
    return modifiers == MODIFIER_NEGATE ? OP2_CONST(XOR_INT, operand, SIGN_BIT)
                                        : OP2_CONST(OR_INT, operand, SIGN_BIT);
}

Operand r600_copy(Selector *s, Operand operand) {
    operand = r600_plain(s, operand);
    return r600_define(s, r600_new_node(s, NODE_ALU, R600_MOV, &operand, 1), 0, r600_new_value(s));
}

/* A group has two ports to the constant cache, and room for four literals. */
Node *r600_new_alu(Selector *s, unsigned op, const Operand *sources, unsigned count) {
    Operand fitted[2 * R600_CHANNELS], ports[2];
    unsigned port_count = 0, literals = 0;
    if (!r600_has(s->chip, op))
        r600_unsupported(s);
    for (unsigned i = 0; i < count; i++) {
        Operand source = sources[i];
        bool fits = !operand_needs_literal(source) || literals++ < R600_LITERALS;
        if (source.kind == OPERAND_CONSTANT) {
            unsigned port = 0;
            while (port < port_count && !operands_share_port(ports[port], source))
                port++;
            fits = port < COUNT_OF(ports);
            if (fits && port == port_count)
                ports[port_count++] = source;
        }
        if (!fits && count > 3 && op != R600_CUBE)
            source = r600_in_channel(s, source, i / 2);
        else if (!fits)
            source = r600_in_channel(s, source, NO_CHANNEL);
        fitted[i] = source;
    }
    return r600_new_node(s, NODE_ALU, op, fitted, count);
}

unsigned r600_high_zeros(const Selector *s, Operand operand) {
    if (operand.kind == OPERAND_LITERAL)
        return leading_zeros(operand.number) - 32;
    return operand.kind == OPERAND_VALUE && !operand.modifiers
               ? value_of(s->machine, operand)->high_zeros
               : 0;
}

unsigned r600_sign_bits(const Selector *s, Operand operand) {
    if (operand.kind == OPERAND_LITERAL)
        return leading_zeros(operand.number & SIGN_BIT ? ~operand.number : operand.number) - 32;
    return operand.kind == OPERAND_VALUE && !operand.modifiers
               ? value_of(s->machine, operand)->sign_bits
               : 1;
}

static unsigned known_zeros(const Selector *s, unsigned op, const Operand *sources) {
    unsigned a = r600_high_zeros(s, sources[0]), b = r600_high_zeros(s, sources[1]);
    const Operand *last = &sources[MAX(r600_ops[op].sources, 1) - 1];
    unsigned count = last->kind == OPERAND_LITERAL ? last->number % 32 : 0;
    switch (op) {
    case R600_AND_INT:
    case R600_MIN_UINT:
        return MAX(a, b);
    case R600_OR_INT:
    case R600_XOR_INT:
    case R600_MAX_UINT:
        return MIN(a, b);
    case R600_ADD_INT:
        return MAX(MIN(a, b), 1) - 1;
    case R600_CNDE_INT:
        return MIN(b, r600_high_zeros(s, sources[2]));
    case R600_LSHR_INT:
        return MIN(a + count, 32);
    case R600_BFE_UINT:
        return count ? 32 - count : 0;
    case R600_ADDC_UINT:
    case R600_SUBB_UINT:
        return 31;
    case R600_BCNT_INT:
        return 26;
    case R600_FLT32_TO_FLT16:
        return 16;
    default:
        return 0;
    }
}

static unsigned known_signs(const Selector *s, unsigned op, const Operand *sources) {
    unsigned a = r600_sign_bits(s, sources[0]), b = r600_sign_bits(s, sources[1]);
    if ((op >= R600_SETE_INT && op <= R600_SETGE_UINT) ||
        (op >= R600_SETE_DX10 && op <= R600_SETNE_DX10))
        return 32;
    switch (op) {
    case R600_NOT_INT:
        return a;
    case R600_AND_INT:
    case R600_OR_INT:
    case R600_XOR_INT:
    case R600_MIN_INT:
    case R600_MAX_INT:
        return MIN(a, b);
    case R600_SUB_INT:
        return is_literal(sources[0], 0)
                   ? r600_high_zeros(s, sources[1]) + (r600_high_zeros(s, sources[1]) == 31)
                   : 1;
    case R600_CNDE_INT:
        return MIN(b, r600_sign_bits(s, sources[2]));
    case R600_ASHR_INT:
        return sources[1].kind == OPERAND_LITERAL ? MIN(a + sources[1].number % 32, 32) : a;
    case R600_BFE_INT:
        return sources[2].kind == OPERAND_LITERAL && sources[2].number % 32
                   ? 33 - sources[2].number % 32
                   : 1;
    default:
        return 1;
    }
}

Operand r600_emit(Selector *s, unsigned op, const Operand sources[3]) {
    unsigned count = r600_ops[op].sources;
    uint64_t hash = op;
    for (unsigned i = 0; i < count; i++)
        hash = hash_mix(hash, sources[i].number * UINT64_C(64) + sources[i].kind * UINT64_C(4) +
                                  sources[i].channel);
    Node **known = &s->numbered[hash % NUMBERED_NODES];
    if (*known && (*known)->op == op &&
        !memcmp((*known)->sources, sources, count * sizeof *sources) &&
        s->machine->values.at[(*known)->results[0]].block == open_block(s))
        return value_operand((*known)->results[0]);
    *known = r600_new_alu(s, op, sources, count);
    Operand result = r600_define(s, *known, 0, r600_new_value(s));
    unsigned zeros = known_zeros(s, op, sources), signs = known_signs(s, op, sources);
    value_of(s->machine, result)->high_zeros = (uint8_t)zeros;
    value_of(s->machine, result)->sign_bits = (uint8_t)MAX(MAX(zeros, signs), 1);
    return result;
}

const Node *r600_made_by(const Selector *s, Operand operand, unsigned op) {
    if (operand.kind != OPERAND_VALUE || value_of(s->machine, operand)->role != ROLE_VALUE)
        return NULL;
    const Node *node = value_of(s->machine, operand)->definition;
    return node && node->kind == NODE_ALU && node->op == op ? node : NULL;
}

/* ---- Channels and bundles ---- */

/* A demand on a value of another block would last too long. */
static bool is_local(const Selector *s, Operand operand) {
    if (operand.kind != OPERAND_VALUE || operand.modifiers)
        return false;
    const Value *value = value_of(s->machine, operand);
    return value->role == ROLE_VALUE && value->definition && value->block == open_block(s);
}

static bool can_take_channel(const Selector *s, Operand operand, unsigned channel) {
    if (operand.kind != OPERAND_VALUE || operand.modifiers)
        return false;
    const Value *value = value_of(s->machine, operand);
    if (value->channel == channel || channel == NO_CHANNEL)
        return true;
    for (unsigned i = 0; value->bundle && i < value->bundle->count; i++)
        if (s->machine->values.at[value->bundle->members[i]].channel == channel)
            return false;
    return value->channel == NO_CHANNEL && is_local(s, operand);
}

Operand r600_in_channel(Selector *s, Operand operand, unsigned channel) {
    uint8_t modifiers = operand.modifiers;
    operand.modifiers = 0;
    if (!can_take_channel(s, operand, channel))
        operand = channel == NO_CHANNEL ? r600_emit(s, R600_MOV, (Operand[3]){operand})
                                        : r600_copy(s, operand);
    if (channel != NO_CHANNEL)
        value_of(s->machine, operand)->channel = (uint8_t)channel;
    operand.modifiers = modifiers;
    return operand;
}

void r600_add_to_bundle(Selector *s, Bundle **bundle, uint32_t value) {
    if (!*bundle)
        *bundle = NEW(s->machine->arena, Bundle);
    (*bundle)->members[(*bundle)->count++] = value;
    s->machine->values.at[value].bundle = *bundle;
}

static bool is_swizzle_constant(Operand operand) {
    return is_literal(operand, 0) || is_literal(operand, float_bits(1));
}

static bool repeats(const Operand *words, unsigned index) {
    for (unsigned i = 0; i < index; i++)
        if (operands_equal(words[i], words[index]))
            return true;
    return false;
}

static bool is_one_register(const Selector *s, const Operand *words, bool has_swizzle) {
    const Value *first = NULL;
    for (unsigned i = 0; i < R600_CHANNELS; i++) {
        if (words[i].kind == OPERAND_NONE || (has_swizzle && is_swizzle_constant(words[i])))
            continue;
        if (!can_take_channel(s, words[i], has_swizzle ? NO_CHANNEL : i) ||
            (!has_swizzle && repeats(words, i)))
            return false;
        const Value *value = value_of(s->machine, words[i]);
        if (first && value != first && (!first->bundle || first->bundle != value->bundle))
            return false;
        first = value;
    }
    return true;
}

void r600_gather(Selector *s, Operand words[R600_CHANNELS], bool has_swizzle) {
    for (unsigned i = 0; i < R600_CHANNELS; i++)
        words[i] = r600_plain(s, words[i]);
    bool is_together = is_one_register(s, words, has_swizzle);
    Bundle *bundle = NULL;
    for (unsigned i = 0; i < R600_CHANNELS; i++) {
        if (words[i].kind == OPERAND_NONE ||
            (has_swizzle && (is_together || is_swizzle_constant(words[i]))))
            continue;
        if (!is_together && (!is_local(s, words[i]) || value_of(s->machine, words[i])->bundle))
            words[i] = r600_copy(s, words[i]);
        words[i] = r600_in_channel(s, words[i], i);
        if (!is_together)
            r600_add_to_bundle(s, &bundle, words[i].number);
    }
}

/* ---- Dead nodes ---- */

static void mark_live(R600Function *machine) {
    Arena *scratch = machine->function->scratch;
    NodeVec work = {0};
    for (uint32_t i = 0; i < machine->nodes.count; i++)
        if (machine->nodes.at[i]->is_live)
            vec_push(scratch, &work, machine->nodes.at[i]);
    while (work.count) {
        const Node *node = vec_pop(&work);
        for (unsigned i = 0; i < node->source_count; i++) {
            if (node->sources[i].kind != OPERAND_VALUE ||
                value_of(machine, node->sources[i])->readers++)
                continue;
            for (Node *at = value_of(machine, node->sources[i])->definition; at; at = at->earlier) {
                if (!at->is_live && at->kind != NODE_REMOVED)
                    vec_push(scratch, &work, at);
                at->is_live = at->kind != NODE_REMOVED;
            }
        }
    }
}

/* Also drops the results that nothing reads, and finds the values that leave their block. */
void r600_remove_dead_nodes(R600Function *machine) {
    mark_live(machine);
    uint32_t kept = 0;
    for (uint32_t index = 0; index < machine->steps.count; index++) {
        Step *step = &machine->steps.at[index];
        uint32_t first = kept;
        for (uint32_t i = 0; i < step->count; i++) {
            Node *node = machine->nodes.at[step->first + i];
            if (!node->is_live)
                continue;
            machine->nodes.at[kept++] = node;
            for (unsigned j = 0; j < R600_CHANNELS; j++)
                if (!machine->values.at[node->results[j]].readers)
                    node->results[j] = 0;
            for (unsigned j = 0; j < node->source_count; j++)
                if (node->sources[j].kind == OPERAND_VALUE)
                    value_of(machine, node->sources[j])->leaves_block |=
                        value_of(machine, node->sources[j])->block != index;
        }
        step->first = first;
        step->count = kept - first;
    }
    machine->nodes.count = kept;
}
