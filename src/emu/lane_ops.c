/* Finds the row of lane_ops.def for an opcode. */
#include "emu/lane_ops.h"

#include "emu/rows.h"
#include "isa/isa.h"

static LaneOp find_row(unsigned op, bool clamps) {
    switch (op) {
#define LANE(traits, result, ...)                                                                  \
    CASES(__VA_ARGS__)                                                                             \
    return (LaneOp){emu_lane_kernel(LANE_NAME(ROW_, __VA_ARGS__, ), clamps), traits, 0};
#include "emu/lane_ops.def"
    }
    return (LaneOp){0};
}

/* A comparison is named v_cmp_PREDICATE_TYPE. */
static LaneOp find_comparison(Str name) {
    static const char predicates[][4] = {"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                         "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"};
    static const struct {
        char name[4];
        uint16_t row;
    } types[] = {{"f16", V_CMP_LT_F16}, {"f32", V_CMP_LT_F32}, {"f64", V_CMP_LT_F64},
                 {"i16", V_CMP_LT_I16}, {"i32", V_CMP_LT_I32}, {"i64", V_CMP_LT_I64},
                 {"u16", V_CMP_LT_U16}, {"u32", V_CMP_LT_U32}, {"u64", V_CMP_LT_U64}};
    str_split(&name, '_');
    str_split(&name, '_');
    Str predicate = str_split(&name, '_');
    if (str_is(predicate, "ne"))
        predicate = STR("lg");
    if (str_is(predicate, "tru"))
        predicate = STR("t");
    LaneOp found = {0};
    for (unsigned i = 0; i < COUNT_OF(types); i++)
        if (str_is(name, types[i].name))
            found = find_row(types[i].row, false);
    for (; found.predicate < COUNT_OF(predicates); found.predicate++)
        if (str_is(predicate, predicates[found.predicate]))
            return found;
    return (LaneOp){0};
}

LaneOp emu_lane_op_find(unsigned op, bool clamps) {
    LaneOp found = {0};
    if (isa_info(op)->format == FMT_VOPC)
        found = find_comparison(str_of(isa_info(op)->name));
    return found.kernel ? found : find_row(op, clamps);
}
