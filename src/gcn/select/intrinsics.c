/* The table of intrinsics: dispatch, the arguments that must be uniform, and its description. */
#include "gcn/select/intrinsics.h"

#include "gcn/passes.h"
#include "gcn/select/select.h"

#define HANDLER_NUMBER(name) HANDLER_##name,
enum { HANDLER_NONE, INTRINSIC_HANDLERS(HANDLER_NUMBER) };

typedef struct Row {
    uint8_t handler, scalar_args;
    uint16_t opcode, other_opcode, also_needed;
} Row;

typedef struct Member {
    uint16_t op, opcode;
    uint8_t handler;
    char name[35];
} Member;

static const Row rows[OP_COUNT] = {
#define ROW(op, handler, opcode) [OP_##op] = {HANDLER_##handler, 0, opcode, 0, 0},
#define ROW_OR(op, handler, opcode, other) [OP_##op] = {HANDLER_##handler, 0, opcode, other, 0},
#define ROW_AND(op, handler, opcode, also) [OP_##op] = {HANDLER_##handler, 0, opcode, 0, also},
#define SCALAR(op, handler, opcode, args) [OP_##op] = {HANDLER_##handler, args, opcode, 0, 0},
#define MEMBER(op, name, handler, opcode)
#include "gcn/select/intrinsics.def"
#undef ROW
#undef ROW_OR
#undef ROW_AND
#undef SCALAR
#undef MEMBER
};

static const Member members[] = {
#define ROW(op, handler, opcode)
#define ROW_OR(op, handler, opcode, other)
#define ROW_AND(op, handler, opcode, also)
#define SCALAR(op, handler, opcode, args)
#define MEMBER(op, name, handler, opcode) {OP_##op, opcode, HANDLER_##handler, name},
#include "gcn/select/intrinsics.def"
};

uint32_t select_scalar_args(const Inst *inst) {
    if (inst->op == OP_INDEX_READ || inst->op == OP_INDEX_WRITE)
        return 2;
    if (inst->op == OP_CALL)
        return 1;
    uint32_t args = rows[inst->op].scalar_args;
    /* A descriptor of the wrong size is left for its handler to refuse. */
    if (args && ir_arg(inst, trailing_zeros(args))->type->bits != 128)
        return 0;
    for (uint32_t i = 1; rows[inst->op].handler == HANDLER_image && i < MIN(inst->arg_count, 32);
         i++)
        args |= (uint32_t)(ir_arg(inst, i)->type->bits >= 128) << i;
    return args;
}

/* ISA_INVALID if the processor has neither. */
static unsigned opcode_on(const Target *target, const Row *row) {
    if (row->also_needed && !isa_has(target, row->also_needed))
        return ISA_INVALID;
    if (isa_has(target, row->opcode))
        return row->opcode;
    return row->other_opcode && isa_has(target, row->other_opcode) ? row->other_opcode
                                                                   : ISA_INVALID;
}

/* The row of the member of a family that has the longest name at the start of `suffix`. */
static Row member_row(const Target *target, unsigned op, Str suffix) {
    Row row = {0};
    size_t least_left = SIZE_MAX;
    for (const Member *member = members; member < members + COUNT_OF(members); member++) {
        Str rest = suffix;
        if (member->op != op || !intrinsic_consume(&rest, member->name) || rest.length > least_left)
            continue;
        if (rest.length < least_left || !isa_has(target, row.opcode))
            row = (Row){.handler = member->handler, .opcode = member->opcode};
        least_left = rest.length;
    }
    return row;
}

bool select_intrinsic(Selector *s) {
    Row row = rows[s->inst->op];
    if (!row.handler && op_is(s->inst->op, OPF_FAMILY))
        row = member_row(s->target, s->inst->op, intrinsic_suffix(s));
    unsigned opcode = row.handler ? opcode_on(s->target, &row) : ISA_INVALID;
    switch (opcode ? row.handler : HANDLER_NONE) {
#define HANDLER_CASE(name)                                                                         \
    case HANDLER_##name:                                                                           \
        intrinsic_##name(s, opcode);                                                               \
        return true;
        INTRINSIC_HANDLERS(HANDLER_CASE)
    default:
        return false;
    }
}

bool intrinsic_consume(Str *name, const char *words) {
    Str rest = *name;
    if (!str_consume(&rest, words) || (rest.length && !str_consume(&rest, ".")))
        return false;
    *name = rest;
    return true;
}

Str intrinsic_suffix(const Selector *s) {
    Str name = s->inst->callee ? s->inst->callee->name : STR("");
    return intrinsic_consume(&name, op_table[s->inst->op].text) ? name : STR("");
}

Str intrinsic_metadata_name(const Inst *arg) {
    const Metadata *node = arg->op == OP_METADATA ? arg->metadata : NULL;
    if (node && node->kind == METADATA_NODE)
        node = node->count ? node->items[0] : NULL;
    return node && node->kind == METADATA_STRING ? node->string : STR("");
}

unsigned intrinsic_immediate(const Selector *s, uint32_t index, unsigned most) {
    uint64_t value = select_immediate(s, index);
    if (value > most)
        ir_fail(s->function, s->inst, "argument %u of %s must be at most %u", index + 1,
                op_table[s->inst->op].text, most);
    return (unsigned)value;
}

/* ---- The table in the manual ---- */

static const char described[][8] = {"gfx600",  "gfx700",  "gfx803",  "gfx900", "gfx906",
                                    "gfx908",  "gfx90a",  "gfx942",  "gfx950", "gfx1010",
                                    "gfx1030", "gfx1100", "gfx1201", "gfx1250"};
enum { DESCRIBED = COUNT_OF(described) };

/* Lists runs of neighbouring processors. `member` is NULL outside a family of members. */
static void describe(const Target *targets, unsigned op, const char *member, Buffer *out) {
    bool has[DESCRIBED + 1] = {0};
    unsigned count = 0;
    for (unsigned i = 0; i < DESCRIBED; i++) {
        Row row = member ? member_row(&targets[i], op, str_of(member)) : rows[op];
        has[i] = !row.handler || opcode_on(&targets[i], &row);
        has[i] &= row.handler != HANDLER_unsigned_fp8 || target_has(&targets[i], FEATURE_FP8_E5M3);
        count += has[i];
    }
    const char *suffix = member ? member : op_is(op, OPF_FAMILY) ? "*" : "";
    buffer_printf(out, "| `%s%s%s` |", op_table[op].text, *suffix ? "." : "", suffix);
    const char *separator = " ";
    for (unsigned i = 0; i < DESCRIBED && count < DESCRIBED; i++) {
        bool starts = !i || !has[i - 1];
        if (has[i] && (starts || !has[i + 1])) {
            buffer_printf(out, "%s%s", starts ? separator : " to ", described[i]);
            separator = ", ";
        }
    }
    buffer_text(out, count == DESCRIBED ? " all |\n" : " |\n");
}

static bool is_first_of_its_name(const Member *member) {
    const Member *first = members;
    while (first->op != member->op || strcmp(first->name, member->name) != 0)
        first++;
    return first == member;
}

/* Whether an operation without members belongs in the table. Those without a row are lowered
 * before selection. */
static bool is_described(unsigned op) {
    if (op == OP_WAVE_ID || op == OP_EXITING_WAVE_ID)
        return false;
    if (rows[op].handler)
        return str_starts_with(str_of(op_table[op].text), "llvm.");
    return str_starts_with(str_of(op_table[op].text), "llvm.amdgcn.") && !op_is(op, OPF_OPAQUE);
}

void select_describe_intrinsics(Context *context, Buffer *out) {
    Target targets[DESCRIBED];
    for (unsigned i = 0; i < DESCRIBED; i++)
        targets[i] =
            target_create(context, STR("amdgcn-amd-amdhsa"), str_of(described[i]), STR(""));
    buffer_text(out, "| Intrinsic | Processors |\n|---|---|\n");
    for (unsigned op = 0; op < OP_COUNT; op++) {
        for (const Member *member = members; member < members + COUNT_OF(members); member++)
            if (member->op == op && is_first_of_its_name(member))
                describe(targets, op, member->name, out);
        if (is_described(op))
            describe(targets, op, NULL, out);
    }
}
