/* The table of intrinsics: dispatch, the arguments that must be uniform, and its description. */
#include "gcn/select/intrinsics.h"

#include "gcn/passes.h"
#include "gcn/select/select.h"

#define HANDLER_NUMBER(name) HANDLER_##name,
enum { HANDLER_NONE, INTRINSIC_HANDLERS(HANDLER_NUMBER) };

typedef struct Row {
    uint8_t handler, scalar_args;
    uint16_t opcode, other_opcode;
} Row;

static const Row rows[OP_COUNT] = {
#define ROW(op, handler, opcode) [OP_##op] = {HANDLER_##handler, 0, opcode, 0},
#define ROW_OR(op, handler, opcode, other) [OP_##op] = {HANDLER_##handler, 0, opcode, other},
#define SCALAR(op, handler, opcode, args) [OP_##op] = {HANDLER_##handler, args, opcode, 0},
#define MATRIX(op, name, opcode)
#include "gcn/select/intrinsics.def"
#undef ROW
#undef ROW_OR
#undef SCALAR
#undef MATRIX
};

static const struct {
    uint16_t op, opcode;
    char name[28];
} matrices[] = {
#define ROW(op, handler, opcode)
#define ROW_OR(op, handler, opcode, other)
#define SCALAR(op, handler, opcode, args)
#define MATRIX(op, name, opcode) {OP_##op, opcode, name},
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
    if (isa_has(target, row->opcode))
        return row->opcode;
    return row->other_opcode && isa_has(target, row->other_opcode) ? row->other_opcode
                                                                   : ISA_INVALID;
}

bool select_intrinsic(Selector *s) {
    const Row *row = &rows[s->inst->op];
    unsigned opcode = row->handler ? opcode_on(s->target, row) : ISA_INVALID;
    if (s->inst->type->kind == KIND_STRUCT && s->inst->type->count != 2)
        return false;
    switch (opcode ? row->handler : HANDLER_NONE) {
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

unsigned intrinsic_matrix_opcode(const Selector *s) {
    Str suffix = intrinsic_suffix(s);
    for (unsigned i = 0; i < COUNT_OF(matrices); i++) {
        Str rest = suffix;
        if (matrices[i].op == s->inst->op && intrinsic_consume(&rest, matrices[i].name) &&
            !intrinsic_consume(&rest, "1k"))
            return matrices[i].opcode;
    }
    select_unsupported(s);
}

/* ---- The table in the manual ---- */

static const char *const described[] = {"gfx900", "gfx906", "gfx908",
                                        "gfx90a", "gfx942", "gfx1100"};

static void describe(const Target *targets, const char *name, const char *suffix, const Row *row,
                     Buffer *out) {
    buffer_printf(out, "| `%s%s%s` |", name, *suffix ? "." : "", suffix);
    for (unsigned i = 0; i < COUNT_OF(described); i++)
        buffer_text(out, !row->opcode || opcode_on(&targets[i], row) ? " yes |" : " no |");
    buffer_char(out, '\n');
}

void select_describe_intrinsics(Context *context, Buffer *out) {
    Target targets[COUNT_OF(described)];
    buffer_text(out, "| Intrinsic |");
    for (unsigned i = 0; i < COUNT_OF(described); i++) {
        targets[i] =
            target_create(context, STR("amdgcn-amd-amdhsa"), str_of(described[i]), STR(""));
        buffer_printf(out, " %s |", described[i]);
    }
    buffer_text(out, "\n|---|");
    for (unsigned i = 0; i < COUNT_OF(described); i++)
        buffer_text(out, "---|");
    buffer_char(out, '\n');
    for (unsigned op = 0; op < OP_COUNT; op++) {
        const char *name = op_table[op].text;
        if (op == OP_RAY_STACK || op == OP_KEEP_LANES) /* refused, and no intrinsic */
            continue;
        bool is_listed = op == OP_WAVE_ID || op == OP_EXITING_WAVE_ID;
        is_listed |= !rows[op].handler && !str_starts_with(str_of(name), "llvm.amdgcn.");
        for (unsigned i = 0; i < COUNT_OF(matrices); i++) {
            if (matrices[i].op == op)
                describe(targets, name, matrices[i].name, &(Row){.opcode = matrices[i].opcode},
                         out);
            is_listed |= matrices[i].op == op;
        }
        if (!is_listed)
            describe(targets, name, op_is(op, OPF_FAMILY) ? "*" : "", &rows[op], out);
    }
}
