/* The intrinsics of shaders: reductions, kill, exports and textures. */
#include "r600/select/selector.h"

static const Operand *vector_arg(Selector *s, uint32_t index) {
    if (ir_arg(s->inst, index)->type != &type_i128)
        r600_unsupported(s);
    return arg_parts(s, index);
}

static uint32_t number_arg(Selector *s, uint32_t index, uint32_t largest) {
    uint32_t number = arg_word(s, index).number;
    if (number > largest)
        ir_fail(s->function, s->inst, "argument %u of '%s' is at most %u", index + 1,
                op_table[s->inst->op].text, largest);
    return number;
}

/* With each operand in the channel of its unit, the read ports always suffice. */
void r600_select_dot(Selector *s, Operand *out) {
    Operand sources[2 * R600_CHANNELS];
    for (unsigned i = 0; i < COUNT_OF(sources); i++) {
        sources[i] = vector_arg(s, i % 2)[i / 2];
        if (sources[i].kind == OPERAND_VALUE)
            sources[i] = r600_in_channel(s, sources[i], i / 2);
    }
    Node *node = r600_new_alu(s, R600_DOT4, sources, COUNT_OF(sources));
    *out = r600_define(s, node, 0, r600_new_value(s));
}

void r600_select_cube(Selector *s, Operand *out) {
    Operand x = r600_in_channel(s, vector_arg(s, 0)[0], NO_CHANNEL);
    Operand y = r600_in_channel(s, vector_arg(s, 0)[1], NO_CHANNEL);
    Operand z = r600_in_channel(s, vector_arg(s, 0)[2], NO_CHANNEL);
    Node *node = r600_new_alu(s, R600_CUBE, (Operand[]){z, y, z, x, x, z, y, z}, 2 * R600_CHANNELS);
    for (unsigned i = 0; i < R600_CHANNELS; i++)
        out[i] = r600_in_channel(s, r600_define(s, node, i, r600_new_value(s)), i);
}

void r600_select_kill(Selector *s, Operand *out) {
    (void)out;
    if (s->function->convention != CONVENTION_PS)
        ir_fail(s->function, s->inst, "only a pixel shader can kill");
    Node *node = r600_new_alu(s, R600_KILLGT, (Operand[]){literal(0), arg_word(s, 0)}, 2);
    node->writes = 1 << ORDER_OUTPUT | 1 << ORDER_GLOBAL;
    node->is_live = true;
}

void r600_select_export(Selector *s, Operand *out) {
    (void)out;
    enum { LAST_BASE = 8191, LAST_TYPE = 2, LAST_STREAM = 3, WHOLE_ARRAY = 4095 };
    R600Control control = {CF_EXPORT, .base = number_arg(s, 1, LAST_BASE)};
    Operand words[R600_CHANNELS];
    memcpy(words, vector_arg(s, 0), sizeof words);
    if (s->inst->op == OP_R600_EXPORT) {
        control.type = number_arg(s, 2, LAST_TYPE);
        control.element_size = R600_CHANNELS - 1;
    } else {
        control.op = CF_MEM_STREAM0 + number_arg(s, 2, LAST_STREAM);
        control.mask = number_arg(s, 3, (uint32_t)low_bits(R600_CHANNELS));
        control.array_size = WHOLE_ARRAY;
        for (unsigned i = 0; i < R600_CHANNELS; i++)
            words[i] = control.mask >> i & 1 ? words[i] : NO_OPERAND;
    }
    r600_gather(s, words, control.op == CF_EXPORT);
    Node *node = r600_new_node(s, NODE_CONTROL, 0, words, R600_CHANNELS);
    node->control = arena_copy(s->machine->arena, &control, sizeof control);
    node->writes = 1 << ORDER_OUTPUT;
    node->is_live = true;
}

void r600_select_texture(Selector *s, Operand *out) {
    enum { LAST_RESOURCE = 255, LAST_SAMPLER = 31, RESOURCE = 4, SAMPLER, NORMALIZED };
    /* In the order of the intrinsics. */
    static const uint8_t ops[] = {
        FETCH_SAMPLE,          FETCH_SAMPLE_C,       FETCH_SAMPLE_L, FETCH_SAMPLE_C_L,
        FETCH_SAMPLE_LB,       FETCH_SAMPLE_C_LB,    FETCH_LD,       FETCH_GET_TEXTURE_RESINFO,
        FETCH_GET_GRADIENTS_H, FETCH_GET_GRADIENTS_V};
    if (s->inst->type != &type_i128)
        r600_unsupported(s);
    R600Fetch fetch = {ops[s->inst->op - OP_R600_TEX], number_arg(s, RESOURCE, LAST_RESOURCE),
                       .sampler = number_arg(s, SAMPLER, LAST_SAMPLER)};
    for (unsigned i = 0; i < COUNT_OF(fetch.offsets); i++)
        fetch.offsets[i] = arg_word(s, 1 + i).number % 32;
    for (unsigned i = 0; i < R600_CHANNELS; i++)
        fetch.normalized |= (arg_word(s, NORMALIZED + i).number & 1) << i;
    Operand words[R600_CHANNELS];
    memcpy(words, vector_arg(s, 0), sizeof words);
    r600_gather(s, words, true);
    Node *node = r600_new_node(s, NODE_FETCH, 0, words, R600_CHANNELS);
    node->fetch = arena_copy(s->machine->arena, &fetch, sizeof fetch);
    node->reads = 1 << ORDER_GLOBAL;
    Bundle *bundle = NULL;
    for (unsigned i = 0; i < R600_CHANNELS; i++) {
        out[i] = r600_define(s, node, i, r600_new_value(s));
        r600_add_to_bundle(s, &bundle, out[i].number);
    }
}
