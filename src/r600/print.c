/* A function between the passes, as text for people. Nothing reads it back. */
#include "r600/machine.h"

static void print_value(const R600Function *machine, uint32_t id, Buffer *text) {
    const Value *value = home_of(machine, id);
    if (machine->registers)
        buffer_printf(text, "T%u", value->number);
    else
        buffer_printf(text, "%c%u", value->role != ROLE_VALUE ? '$' : '%', value->home);
    if (value->channel != NO_CHANNEL)
        buffer_printf(text, ".%c", "XYZW"[value->channel]);
}

static void print_operand(const R600Function *machine, Operand operand, Buffer *text) {
    const char *bar = operand.modifiers & MODIFIER_ABSOLUTE ? "|" : "";
    char channel = "XYZW"[operand.channel];
    buffer_printf(text, " %s%s", operand.modifiers & MODIFIER_NEGATE ? "-" : "", bar);
    switch (operand.kind) {
    case OPERAND_VALUE:
        print_value(machine, operand.number, text);
        break;
    case OPERAND_LITERAL:
        buffer_printf(text, "0x%x", operand.number);
        break;
    case OPERAND_SYMBOL:
        buffer_printf(text, "@%.*s",
                      STR_ARG(machine->function->module->globals.at[operand.number]->name));
        break;
    case OPERAND_CONSTANT:
        buffer_printf(text, "CB%u[%u].%c", operand.buffer, operand.number, channel);
        break;
    case OPERAND_SPECIAL:
        buffer_printf(text, "SOURCE%u", operand.number);
        break;
    case OPERAND_CELL:
        buffer_printf(text, "frame[%s%u].%c", operand.modifiers & MODIFIER_INDEXED ? "AR+" : "",
                      operand.number, channel);
        break;
    default:
        buffer_char(text, '_');
    }
    buffer_text(text, bar);
}

/* `slot` is the part of an ALU node to print, or NULL for all of it. */
static void print_node(const R600Function *machine, const Node *node, const Slot *slot,
                       Buffer *text) {
    if (!slot && node_has_opener(node))
        buffer_printf(text, "%s, ", r600_ops[node->opener].name);
    buffer_text(text, node->kind == NODE_ALU     ? r600_ops[slot ? slot->op : node->op].name
                      : node->kind == NODE_FETCH ? "FETCH"
                                                 : r600_controls[node->control->op].name);
    for (unsigned i = 0; i < (slot ? 1 : R600_CHANNELS); i++)
        if (slot ? slot->result : node->results[i])
            print_operand(
                machine, (Operand){OPERAND_VALUE, .number = slot ? slot->result : node->results[i]},
                text);
    if (node->kind == NODE_ALU && node->cell.kind && (!slot || slot->op == R600_MOV))
        print_operand(machine, node->cell, text);
    buffer_text(text, " <-");
    for (unsigned i = 0; i < (slot ? r600_ops[slot->op].sources : node->source_count); i++)
        print_operand(machine, (slot ? slot->sources : node->sources)[i], text);
    buffer_char(text, '\n');
}

void r600_print(const R600Function *machine, Buffer *text) {
    static const char names[][9] = {"block", "alu",    "fetch", "control",  "if",
                                    "else",  "end if", "loop",  "end loop", "break"};
    buffer_printf(text, "; r600 function @%.*s\n", STR_ARG(machine->function->global->name));
    for (uint32_t i = 0; i < machine->steps.count; i++) {
        const Step *step = &machine->steps.at[i];
        if (step->kind != STEP_BLOCK || step->count)
            buffer_printf(text, "; %s\n", names[step->kind]);
        for (uint32_t at = step->first; at < step->first + step->count; at++) {
            const Slot *slot = step->kind == STEP_BLOCK ? NULL : &machine->slots.at[at];
            buffer_text(text, ";   ");
            if (step->kind == STEP_ALU)
                buffer_printf(text, "%c%c ", "xyzwt"[slot->unit], slot->ends_group ? '*' : ':');
            print_node(machine, slot ? slot->node : machine->nodes.at[at],
                       step->kind == STEP_ALU ? slot : NULL, text);
        }
    }
}
