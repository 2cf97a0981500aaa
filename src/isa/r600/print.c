/* Instructions as text. The names are the manuals'; registers are written as llc does. */
#include "isa/r600/isa.h"

static const char channel_names[] = "XYZW01?_";

static void print_register(uint32_t number, uint32_t relative, Buffer *text) {
    buffer_printf(text, relative ? "T[AR+%u]" : "T%u", number);
}

static void print_swizzled(uint32_t number, uint32_t relative, const uint32_t *selects,
                           unsigned count, Buffer *text) {
    print_register(number, relative, text);
    buffer_char(text, '.');
    for (unsigned i = 0; i < count; i++)
        buffer_char(text, channel_names[selects[i]]);
}

static void print_location(const R600Source *source, const uint32_t *literals, Buffer *text) {
    static const char names[][10] = {[0] = "OQA",
                                     [SOURCE_QUEUE_POP - SOURCE_QUEUE] = "OQAP",
                                     [SOURCE_WAVE_ID - SOURCE_QUEUE] = "WAVE_ID",
                                     [SOURCE_ENGINE_ID - SOURCE_QUEUE] = "SE_ID",
                                     [SOURCE_ZERO - SOURCE_QUEUE] = "0",
                                     "1.0",
                                     "1",
                                     "-1",
                                     "0.5",
                                     [SOURCE_PREVIOUS_SCALAR - SOURCE_QUEUE] = "PS"};
    uint32_t select = source->select;
    char channel = channel_names[source->channel];
    if (select < SOURCE_CACHE)
        print_swizzled(select, source->relative, &source->channel, 1, text);
    else if (select < SOURCE_CACHE_END)
        buffer_printf(text, "KC%u[%u].%c", (select - SOURCE_CACHE) / 32, select % 32, channel);
    else if (select == SOURCE_LITERAL)
        buffer_printf(text, "0x%x", literals[source->channel]);
    else if (select == SOURCE_PREVIOUS_VECTOR)
        buffer_printf(text, "PV.%c", channel);
    else if (select - SOURCE_QUEUE < COUNT_OF(names) && *names[select - SOURCE_QUEUE])
        buffer_text(text, names[select - SOURCE_QUEUE]);
    else
        buffer_printf(text, "SOURCE%u", select);
}

static void print_if(uint32_t condition, const char *word, Buffer *text) {
    if (condition)
        buffer_text(text, word);
}

static void print_number_if(uint32_t number, const char *name, Buffer *text) {
    if (number)
        buffer_printf(text, " %s:%u", name, number);
}

void r600_print_alu(const R600Alu *alu, const uint32_t *literals, Buffer *text) {
    static const char scales[][6] = {"", " *2", " *4", " /2"};
    const R600OpInfo *info = &r600_ops[alu->op];
    bool has_target = info->kind == ALU_FLOAT || info->kind == ALU_INTEGER || alu->writes;
    buffer_text(text, info->name);
    if (has_target)
        buffer_text(text, alu->writes ? " " : " _");
    if (alu->writes)
        print_swizzled(alu->target, alu->relative, &alu->channel, 1, text);
    for (unsigned i = 0; i < info->sources; i++) {
        const R600Source *source = &alu->sources[i];
        buffer_text(text, i || has_target ? ", " : " ");
        print_if(source->negate, "-", text);
        print_if(source->absolute, "|", text);
        print_location(source, literals, text);
        print_if(source->absolute, "|", text);
    }
    buffer_text(text, scales[alu->scale]);
    print_if(alu->clamp, " clamp", text);
    print_if(alu->predicate, alu->predicate == PREDICATE_ONE ? " if_set" : " if_clear", text);
    print_if(alu->updates_mask, " update_mask", text);
    print_if(alu->updates_predicate, " update_predicate", text);
    print_number_if(alu->swizzle, "bank_swizzle", text);
}

typedef struct Name {
    uint8_t number;
    char text[23];
} Name;

#define NAME(name, opcode) {opcode, #name},
static const Name fetch_names[] = {R600_FETCH_OPS(NAME){0}}, rat_names[] = {R600_RAT_OPS(NAME){0}};

static void print_name(const Name *name, uint32_t number, Buffer *text) {
    while (*name->text && name->number != number)
        name++;
    if (*name->text)
        buffer_text(text, name->text);
    else
        buffer_printf(text, "OPERATION%u", number);
}

void r600_print_fetch(const R600Fetch *fetch, Buffer *text) {
    bool is_vertex = fetch->op == FETCH_VERTEX;
    print_name(fetch_names, fetch->op, text);
    buffer_char(text, ' ');
    print_swizzled(fetch->target, fetch->target_relative, fetch->target_selects, 4, text);
    buffer_text(text, ", ");
    print_swizzled(fetch->source, fetch->source_relative, fetch->source_selects, is_vertex ? 1 : 4,
                   text);
    buffer_printf(text, " resource:%u", fetch->resource);
    if (is_vertex) {
        buffer_printf(text, " format:%u", fetch->format);
        print_if(fetch->is_signed, " signed", text);
        print_number_if(fetch->offset, "offset", text);
        return;
    }
    buffer_printf(text, " sampler:%u coordinates:", fetch->sampler);
    for (unsigned i = 0; i < R600_CHANNELS; i++)
        buffer_char(text, fetch->normalized >> i & 1 ? 'N' : 'U');
    if (fetch->offsets[0] | fetch->offsets[1] | fetch->offsets[2])
        buffer_printf(text, " offsets:%d,%d,%d", (int)sign_extend(fetch->offsets[0], 5),
                      (int)sign_extend(fetch->offsets[1], 5),
                      (int)sign_extend(fetch->offsets[2], 5));
}

static void print_masked_data(const R600Control *control, Buffer *text) {
    uint32_t selects[R600_CHANNELS];
    for (unsigned i = 0; i < R600_CHANNELS; i++)
        selects[i] = control->mask >> i & 1 ? i : SELECT_NONE;
    buffer_char(text, ' ');
    print_swizzled(control->data, control->relative, selects, R600_CHANNELS, text);
}

static void print_locks(const R600Control *control, Buffer *text) {
    for (unsigned i = 0; i < COUNT_OF(control->locks); i++) {
        const R600Lock *lock = &control->locks[i];
        if (lock->lines)
            buffer_printf(text, " KC%u[CB%u:%u-%u]", i, lock->buffer, lock->first_line * R600_LINE,
                          (lock->first_line + lock->lines) * R600_LINE - 1);
    }
}

void r600_print_control(const R600Control *control, Buffer *text) {
    static const char export_types[][6] = {"PIXEL", "POS", "PARAM", "TYPE3"};
    buffer_text(text, r600_controls[control->op].name);
    switch (r600_controls[control->op].form) {
    case CF_FORM_FLOW:
        if (control->address)
            buffer_printf(text, " @%u", control->address);
        print_number_if(control->pops, "pop", text);
        print_number_if(control->condition, "condition", text);
        break;
    case CF_FORM_EXPORT:
        buffer_printf(text, " %s %u, ", export_types[control->type], control->base);
        print_swizzled(control->data, control->relative, control->selects, R600_CHANNELS, text);
        break;
    case CF_FORM_STREAM:
        buffer_printf(text, " %u,", control->base);
        print_masked_data(control, text);
        break;
    case CF_FORM_RAT:
        buffer_char(text, ' ');
        if (control->operation == (RAT_STORE_RAW | RAT_RETURNS))
            buffer_text(text, "XCHG");
        else
            print_name(rat_names, control->operation % RAT_RETURNS, text);
        print_if(control->operation & RAT_RETURNS, "_RTN", text);
        print_masked_data(control, text);
        buffer_printf(text, ", T%u", control->index);
        print_number_if(control->target, "rat", text);
        break;
    default:
        buffer_printf(text, " @%u count:%u", control->address, control->count + 1);
        print_locks(control, text);
    }
    print_number_if(control->burst, "burst", text);
    print_if(control->mark, " mark", text);
    print_if(control->ends, " end_of_program", text);
}

/* Gives the number of groups. */
static uint32_t print_alu_clause(const R600Chip *chip, Str code, const R600Control *control,
                                 Buffer *text) {
    uint32_t groups = 0, end = r600_clause_end(control);
    for (uint32_t address = control->address; address < end; groups++) {
        uint32_t start = address;
        R600Group group;
        uint8_t units[R600_UNITS];
        if (!r600_decode_group(chip, code, &address, end, &group) ||
            !r600_group_units(chip, &group, units)) {
            buffer_printf(text, "\t%10u  ; not a valid group\n", start);
            break;
        }
        for (unsigned i = 0; i < group.count; i++) {
            buffer_printf(text, "\t%10.0u  %c: ", i ? 0 : start, "xyzwt"[units[i]]);
            r600_print_alu(&group.slots[i], group.literals, text);
            buffer_char(text, '\n');
        }
    }
    return groups;
}

static void print_fetch_clause(Str code, const R600Control *control, Buffer *text) {
    for (uint32_t address = control->address; address < r600_clause_end(control); address += 2) {
        R600Fetch fetch;
        r600_decode_fetch(code, address, &fetch);
        buffer_printf(text, "\t%10u  ", address);
        r600_print_fetch(&fetch, text);
        buffer_char(text, '\n');
    }
}

void r600_print_program(const R600Chip *chip, Str code, Buffer *text) {
    uint32_t groups = 0, fetches = 0, address = 0;
    for (bool ended = false; !ended && address < code.length / 8; address++) {
        R600Control control;
        buffer_printf(text, "\t%-4u ", address);
        if (!r600_decode_control(chip, r600_slot_at(code, address), &control) ||
            r600_clause_end(&control) > code.length / 8) {
            buffer_text(text, "; not a valid instruction\n");
            break;
        }
        r600_print_control(&control, text);
        buffer_char(text, '\n');
        if (r600_controls[control.op].form == CF_FORM_ALU) {
            groups += print_alu_clause(chip, code, &control, text);
        } else if (r600_controls[control.op].form == CF_FORM_FETCH) {
            print_fetch_clause(code, &control, text);
            fetches += control.count + 1;
        }
        ended = r600_ends_program(&control);
    }
    buffer_printf(text, "\t; groups: %u, fetches: %u, control flow: %u\n", groups, fetches,
                  address);
}
