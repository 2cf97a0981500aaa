/* Reads the shape and the types of a matrix instruction from its name, and lays out its factors as
 * the matrix chapters of the manuals do (CDNA 4, 7.1 and 7.5; RDNA 3, 7.9; RDNA 4, 7.12). */
#include <stdlib.h>

#include "emu/matrix.h"

static const struct {
    char name[5];
    uint8_t bits;
} types[MATRIX_TYPE_COUNT] = {{"fp8", 8},   {"bf8", 8},  {"fp6", 6},   {"bf6", 6},  {"fp4", 4},
                              {"f64", 64},  {"f32", 32}, {"xf32", 32}, {"i32", 32}, {"f16", 16},
                              {"bf16", 16}, {"i8", 8},   {"iu8", 8},   {"iu4", 4}};

static MatrixType find_type(Str name) {
    MatrixType type = 0;
    while (type < MATRIX_TYPE_COUNT && !str_is(name, types[type].name))
        type++;
    return type;
}

/* The name is v_KIND_RESULT_MxNxK, perhaps a count of blocks, then the types of A and B. */
static bool read_name(const Step *step, MatrixPlan *plan) {
    Str name = str_of(step->info->name);
    str_split(&name, '_');
    str_split(&name, '_');
    plan->scaled_block = str_consume(&name, "scale_")     ? 32
                         : str_consume(&name, "scale16_") ? 16
                                                          : 0;
    plan->result = find_type(str_split(&name, '_'));
    char *rest;
    plan->size = strtoul(name.at, &rest, 10);
    plan->depth = strtoul(strchr(rest + 1, 'x') + 1, &rest, 10);
    MatrixType a = MATRIX_TYPE_COUNT, b = MATRIX_TYPE_COUNT;
    for (name = str_of(rest); name.length;) {
        a = b;
        b = find_type(str_split(&name, '_'));
    }
    if (strstr(rest, "f8f6f4")) {
        a = step->inst.mods.matrix.cbsz;
        b = step->inst.mods.matrix.blgp;
        if (a > MATRIX_FP4 || b > MATRIX_FP4)
            return false;
    }
    plan->factors[0].type = a == MATRIX_TYPE_COUNT ? b : a;
    plan->factors[1].type = b;
    return b != MATRIX_TYPE_COUNT && plan->result != MATRIX_TYPE_COUNT;
}

static void lay_out(const Machine *machine, MatrixPlan *plan, unsigned side) {
    MatrixFactor *factor = &plan->factors[side];
    unsigned width = plan->size * plan->blocks, thinning = plan->sparse && !side ? 2 : 1;
    factor->bits = types[factor->type].bits;
    /* Where a factor would not fill a register of each lane, the last lanes hold nothing. */
    unsigned most = MAX(plan->depth / thinning * factor->bits / 32, 1);
    factor->groups = plan->family == MATRIX_WMMA_REPEATED ? 1 : MIN(machine->lanes / width, most);
    factor->items = plan->depth / factor->groups;
    factor->run = factor->items;
    if (plan->family == MATRIX_MFMA ? thinning == 1 : !plan->sparse)
        factor->run = MIN(factor->items, factor->bits >= 8 ? 128 / factor->bits : 32);
    for (unsigned group = 0; group < factor->groups; group++)
        for (unsigned item = 0; item < factor->items; item++) {
            unsigned k =
                (item / factor->run * factor->groups + group) * factor->run + item % factor->run;
            /* In wave64, RDNA 4 deals to the groups 0, 2, 1 and 3 in turn. */
            unsigned held = plan->family == MATRIX_WMMA && factor->groups == 4 && factor->bits < 16
                                ? group / 2 + group % 2 * 2
                                : group;
            plan->places[side][k] = item * MAX_LANES + held * width;
        }
}

const MatrixPlan *emu_matrix_plan(const Machine *machine, const Step *step) {
    MatrixPlan *plan = NEW(machine->arena, MatrixPlan);
    if (!read_name(step, plan))
        return NULL;
    plan->family = step->info->format == FMT_MFMA      ? MATRIX_MFMA
                   : is_among(&machine->target, RDNA3) ? MATRIX_WMMA_REPEATED
                                                       : MATRIX_WMMA;
    plan->sparse = step->info->flags & ISA_TIED;
    plan->result_bits = types[plan->result].bits;
    unsigned room = plan->family == MATRIX_WMMA_REPEATED ? 32 : plan->result_bits;
    plan->result_items = step->inst.operands[0].dwords * 32 / room;
    plan->blocks = plan->result_items * machine->lanes / (plan->size * plan->size);
    lay_out(machine, plan, 0);
    lay_out(machine, plan, 1);
    return plan;
}
