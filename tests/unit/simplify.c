/* Random legal expressions must keep their values through the simplifier, what it claims to know of
 * them must be true, and every fold must apply at least once.
 *
 * The reference is each recipe on constant arguments, which only the evaluator sees; the tests that
 * run code check that against the emulator. An argument gives the number of programs. */
#include <stdlib.h>

#include "../tools/random.h"
#include "ir/cfg.h"
#include "opt/match.h"
#include "opt/simplify.h"
#include "support/floats.h"
#include "unit/expect.h"

enum { STEPS = 24, INPUTS = 8, SAMPLES = 6, MAX_FOLDS = 256 };

/* A signature is the result, then the arguments: b h i l t are 1, 16, 32, 64 and 128 bits; w is one
 * of h, i and l, and n one of h and i, the same throughout; s is a shift count; c a carry chain. */
typedef struct Shape {
    Op op;
    const char *signature;
} Shape;

static const Shape integer_shapes[] = {
    {OP_ADD, "www"},        {OP_SUB, "www"},          {OP_AND, "www"},
    {OP_OR, "www"},         {OP_XOR, "www"},          {OP_AND, "bbb"},
    {OP_OR, "bbb"},         {OP_XOR, "bbb"},          {OP_SHL, "wws"},
    {OP_LSHR, "wws"},       {OP_ASHR, "wws"},         {OP_MUL, "nnn"},
    {OP_UMULH, "iii"},      {OP_SMULH, "iii"},        {OP_MUL_U24, "iii"},
    {OP_MUL_I24, "iii"},    {OP_MULHI_U24, "iii"},    {OP_MAD_U64, "liil"},
    {OP_MAD_I64, "liil"},   {OP_SMIN, "nnn"},         {OP_SMAX, "nnn"},
    {OP_UMIN, "nnn"},       {OP_UMAX, "nnn"},         {OP_UADD_SAT, "nnn"},
    {OP_USUB_SAT, "nnn"},   {OP_SADD_SAT, "nnn"},     {OP_SSUB_SAT, "nnn"},
    {OP_ABS, "ii"},         {OP_CTPOP, "ii"},         {OP_FFBH, "ii"},
    {OP_FFBL, "ii"},        {OP_UBFE, "iiii"},        {OP_SBFE, "iiii"},
    {OP_FSHR, "iiii"},      {OP_PERM, "iiii"},        {OP_ICMP, "bww"},
    {OP_ICMP, "bbb"},       {OP_SELECT, "wbww"},      {OP_SELECT, "bbbb"},
    {OP_ZEXT, "nb"},        {OP_SEXT, "nb"},          {OP_ZEXT, "ih"},
    {OP_SEXT, "ih"},        {OP_SLICE, "hi"},         {OP_SLICE, "hl"},
    {OP_SLICE, "il"},       {OP_SLICE, "wt"},         {OP_CONCAT, "ihh"},
    {OP_CONCAT, "lii"},     {OP_CONCAT, "tll"},       {OP_CONCAT, "tili"},
    {OP_INDEX_READ, "iti"}, {OP_INDEX_WRITE, "ttii"}, {OP_ADD_CARRY, "ciib"},
    {OP_SUB_BORROW, "ciib"}};

static const Shape float_shapes[] = {{OP_FADD, "www"}, {OP_FSUB, "www"},    {OP_FMUL, "www"},
                                     {OP_FMA, "wwww"}, {OP_FNEG, "ww"},     {OP_FABS, "ww"},
                                     {OP_FLOOR, "ww"}, {OP_FTRUNC, "ww"},   {OP_CANONICALIZE, "ww"},
                                     {OP_FCMP, "bww"}, {OP_SITOFP, "ii"},   {OP_UITOFP, "li"},
                                     {OP_ZEXT, "ib"},  {OP_SELECT, "wbww"}, {OP_XOR, "bbb"}};

typedef struct Step {
    Recipe recipe;
    Inst *constants[3]; /* or NULL, where `sources` names an earlier step */
    unsigned sources[3];
    Inst *value;
} Step;

typedef struct Test {
    uint64_t seed;
    Function *function;
    Builder builder, evaluator;
    const Type *carry_type;
    bool floats;
    Step steps[INPUTS + 2 * STEPS];
    unsigned count;
    uint64_t hits[MAX_FOLDS], compared;
    unsigned programs;
} Test;

static uint64_t random_float(Test *test, unsigned width) {
    static const uint64_t ones[] = {0x3c00, 0x3f800000, 0, UINT64_C(0x3ff0000000000000)};
    uint64_t one = ones[width / 16 - 1];
    uint64_t choices[] = {0, one, one + (random_next(&test->seed) & low_bits(width * 3 / 4))};
    return choices[random_under(&test->seed, 3)] | (random_next(&test->seed) & 1) << (width - 1);
}

static Inst *random_constant(Test *test, const Type *type) {
    static const uint64_t usual[] = {
        0,  0,  0,  1,    1,      2,          8,          16,         16,         24,
        31, 32, 63, 0xff, 0xffff, UINT64_MAX, UINT64_MAX, UINT32_MAX, 0xffff0000, 0x03020100};
    uint64_t words[2] = {random_next(&test->seed), random_next(&test->seed)};
    unsigned bit = random_under(&test->seed, MIN(type->bits, 64));
    uint64_t choices[] = {words[0], words[0] >> bit, UINT64_C(1) << bit, low_bits(bit),
                          ~low_bits(bit)};
    words[0] = random_under(&test->seed, 2) ? choices[random_under(&test->seed, COUNT_OF(choices))]
                                            : usual[random_under(&test->seed, COUNT_OF(usual))];
    if (test->floats && type->bits >= 16 && type->bits <= 64)
        words[0] = random_float(test, type->bits);
    return ir_const_wide(test->function, type, words);
}

static const Type *type_of_letter(const Test *test, char letter, const Type *varying) {
    static const char letters[] = "bhilt";
    static const Type *const types[] = {&type_i1, &type_i16, &type_i32, &type_i64, &type_i128};
    if (letter == 'c')
        return test->carry_type;
    if (letter == 'w')
        return varying;
    if (letter == 'n' || letter == 's')
        return varying == &type_i64 ? &type_i32 : varying;
    return types[strchr(letters, letter) - letters];
}

/* Mostly the latest values of the type, so that operations nest and share operands. */
static unsigned random_source(Test *test, const Type *type) {
    for (unsigned at = test->count - 1;; at = at ? at - 1 : test->count - 1)
        if (test->steps[at].value->type == type && random_under(&test->seed, 2))
            return at;
}

static void add_step(Test *test, Step step) {
    Inst *args[3];
    for (uint32_t i = 0; i < step.recipe.count; i++)
        args[i] = step.constants[i] ? step.constants[i] : test->steps[step.sources[i]].value;
    Recipe recipe = step.recipe;
    recipe.args = args;
    /* At -O0 some values pass the simplifier by, so no fold may count on their being simplified. */
    bool is_raw = recipe.count > 1 && args[0]->block && args[1]->op != OP_UNDEF &&
                  !random_under(&test->seed, 8);
    step.value = (is_raw ? build_raw : build)(&test->builder, &recipe);
    EXPECT(step.value->type == recipe.type);
    test->steps[test->count++] = step;
}

static void add_random_step(Test *test, const Shape *shape, const Type *varying) {
    Step step = {.recipe = {.op = shape->op,
                            .type = type_of_letter(test, shape->signature[0], varying),
                            .count = (uint32_t)strlen(shape->signature) - 1}};
    const Type *type = NULL;
    for (uint32_t i = 0; i < step.recipe.count; i++) {
        type = type_of_letter(test, shape->signature[i + 1], varying);
        bool is_count = shape->signature[i + 1] == 's' || (shape->op == OP_SBFE && i);
        if (random_under(&test->seed, 8) < (is_count ? 6U : i ? 3U : 1U))
            step.constants[i] = random_constant(test, type);
        else
            step.sources[i] = random_source(test, type);
    }
    if (shape->op == OP_ICMP)
        step.recipe.imm = ICMP_EQ + random_under(&test->seed, type == &type_i1 ? 2 : 10);
    if (shape->op == OP_FCMP)
        step.recipe.imm = random_under(&test->seed, FCMP_TRUE + 1);
    if (shape->op == OP_SLICE)
        step.recipe.imm =
            random_under(&test->seed, type->bits / step.recipe.type->bits) * step.recipe.type->bits;
    add_step(test, step);
    if (step.recipe.type != test->carry_type)
        return;
    uint32_t field = random_under(&test->seed, 2);
    add_step(test,
             (Step){{OP_EXTRACT_VALUE, 0, type_member(test->carry_type, field), field, 1, NULL},
                    .sources = {test->count - 1}});
}

/* NULL if an argument is unknown, or the evaluator declines: a NaN, an index out of range. */
static Inst *evaluate(Test *test, Recipe recipe, Inst *const *args) {
    for (uint32_t i = 0; i < recipe.count; i++)
        if (!args[i])
            return NULL;
    recipe.args = args;
    Inst *result = build(&test->evaluator, &recipe);
    return result->op == OP_CONST || result->type == test->carry_type ? result : NULL;
}

static void check_claims(const Test *test, const Inst *inst, Inst *const *args, const Inst *value) {
    unsigned width = inst->type->bits;
    if (!width || width > 64)
        return;
    KnownBits known = simplify_known_bits(&test->builder, inst);
    EXPECT(!(value->imm & known.zeros) && !(~value->imm & known.ones));
    EXPECT(value->sign_bits >= inst->sign_bits);
    if (inst->op == OP_OR && (inst->flags & FLAG_EXACT))
        EXPECT(!(args[0]->imm & args[1]->imm));
    if (inst->op == OP_ADD && (inst->flags & FLAG_NUW))
        EXPECT(value->imm >= args[0]->imm);
    if (inst->op == OP_ADD && (inst->flags & FLAG_NSW))
        EXPECT(!((value->imm ^ args[0]->imm) >> (width - 1) &
                 (value->imm ^ args[1]->imm) >> (width - 1)));
}

static Inst *value_of(Test *test, Inst *const *values, Inst *inst) {
    if (inst->op == OP_UNDEF)
        return random_constant(test, inst->type);
    return inst->op == OP_CONST ? inst : values[inst->id];
}

static void run_sample(Test *test, uint32_t value_count) {
    Inst **values = NEW_ARRAY(test->function->scratch, Inst *, value_count);
    Inst *args[32];
    for_each_inst (inst, test->builder.block) {
        for (uint32_t i = 0; i < inst->arg_count; i++)
            args[i] = value_of(test, values, ir_arg(inst, i));
        Recipe recipe = {inst->op, 0, inst->type, inst->imm, inst->arg_count, NULL};
        values[inst->id] =
            inst->op == OP_INPUT ? random_constant(test, inst->type) : evaluate(test, recipe, args);
        if (values[inst->id])
            check_claims(test, inst, args, values[inst->id]);
    }
    Inst *expected[COUNT_OF(test->steps)];
    for (unsigned at = 0; at < test->count; at++) {
        const Step *step = &test->steps[at];
        for (uint32_t i = 0; i < step->recipe.count; i++)
            args[i] = step->constants[i] ? step->constants[i] : expected[step->sources[i]];
        Inst *actual = value_of(test, values, step->value);
        expected[at] = at < INPUTS ? actual : evaluate(test, step->recipe, args);
        if (!expected[at] || !actual || actual->op != OP_CONST)
            continue;
        test->compared++;
        if (ir_const_word(actual, 0) != ir_const_word(expected[at], 0) ||
            ir_const_word(actual, 1) != ir_const_word(expected[at], 1)) {
            fprintf(stderr, "program %u: step %u, a %s of %u bits, became a wrong %s\n",
                    test->programs, at, op_table[step->recipe.op].text, actual->type->bits,
                    op_table[step->value->op].text);
            expect_failures++;
            return;
        }
    }
}

static void begin_program(Test *test, Module *module) {
    static const Type *const inputs[INPUTS] = {&type_i128, &type_i1,  &type_i1,  &type_i16,
                                               &type_i64,  &type_i64, &type_i32, &type_i32};
    Global *global = module_add_global(module, GLOBAL_FUNCTION, (Str){0});
    const Type *type = type_function(&module->types, &type_void, NULL, 0, false);
    Function *function = module_add_function(module, global, type);
    function->target = &module->target;
    function->mode.ieee = true;
    test->function = function;
    test->builder = builder_at_end(function, ir_new_block(function));
    cfg_analyze(function);
    test->evaluator = builder_at_end(function, ir_new_block(function));
    simplifier_attach(&test->builder);
    simplifier_attach(&test->evaluator);
    test->carry_type = type_struct(&module->types, (const Type *[]){&type_i32, &type_i1}, 2, false);
    test->count = 0;
    for (unsigned i = 0; i < INPUTS; i++) {
        uint32_t flags = random_under(&test->seed, 2) ? FLAG_DIVERGENT : 0;
        add_step(test, (Step){.recipe = {OP_INPUT, flags, inputs[i], i, 0, NULL}});
    }
}

static void count_hits(Test *test) {
    for (unsigned fold = 0; simplify_fold_name(fold); fold++)
        test->hits[fold] += simplify_fold_hits(&test->builder, fold);
}

/* A few shapes at a time, so that those which fold together meet often. */
static void run_program(Context *context, void *argument) {
    static const Type *const widths[] = {&type_i16, &type_i32, &type_i32, &type_i64};
    Test *test = argument;
    begin_program(test, module_create(context));
    test->floats = random_under(&test->seed, 8) == 0;
    const Shape *shapes[10];
    size_t count = 3 + random_under(&test->seed, COUNT_OF(shapes) - 2);
    for (size_t i = 0; i < count; i++)
        shapes[i] = test->floats
                        ? &float_shapes[random_under(&test->seed, COUNT_OF(float_shapes))]
                        : &integer_shapes[random_under(&test->seed, COUNT_OF(integer_shapes))];
    const Type *usual = widths[random_under(&test->seed, COUNT_OF(widths))];
    for (unsigned i = 0; i < STEPS; i++)
        add_random_step(test, shapes[random_under(&test->seed, count)],
                        random_under(&test->seed, 4)
                            ? usual
                            : widths[random_under(&test->seed, COUNT_OF(widths))]);
    uint32_t value_count = test->function->value_count;
    for (unsigned i = 0; i < SAMPLES; i++)
        run_sample(test, value_count);
    count_hits(test);
}

/* What random programs cannot check, or hardly ever build. */
static void run_rare_folds(Context *context, void *argument) {
    Test *test = argument;
    begin_program(test, module_create(context));
    Builder *builder = &test->builder;
    Function *function = test->function;
    Inst *half = test->steps[3].value;
    Inst *x = test->steps[INPUTS - 1].value;
    Inst *undefined = ir_undef(function, &type_i32);
    Inst *wide = build_halves(builder, undefined, undefined);
    EXPECT(wide->op == OP_UNDEF && build_high(builder, wide) == undefined);
    EXPECT(build_binary(builder, OP_OR, undefined, x) == x);
    Inst *first = build_unary(builder, OP_FFBH, &type_i32, x);
    Inst *is_zero = build_compare(builder, ICMP_EQ, x, ir_const(function, &type_i32, 0));
    EXPECT(build_select(builder, is_zero, ir_const(function, &type_i32, UINT32_MAX), first) ==
           first);
    Inst *both = build_binary(builder, OP_OR, build_unary(builder, OP_ZEXT, &type_i32, half),
                              build_shift(builder, OP_SHL, x, 16));
    EXPECT(build_slice(builder, &type_i16, both, 0) == half);
    EXPECT(build_slice(builder, &type_i16, both, 16) == build_slice(builder, &type_i16, x, 0));
    EXPECT(build_select(builder, build_compare(builder, ICMP_EQ, x, both), x, both) == both);
    EXPECT(build_select(builder, build_compare(builder, ICMP_SLT, x, both), both, x) ==
           build_binary(builder, OP_SMAX, x, both));
    Inst *scaled = x;
    for (unsigned i = 0; i < 2; i++) {
        Inst *factors[] = {scaled, ir_const(function, &type_i32, float_bits(3))};
        scaled = build(builder, &(Recipe){OP_FMUL, FLAG_REASSOC, &type_i32, 0, 2, factors});
    }
    EXPECT(ir_arg(scaled, 0) == x && ir_is_const(ir_arg(scaled, 1), float_bits(9)));
    Inst *byte = build_shift(builder, OP_LSHR, x, 24);
    Inst *small = build_compare(builder, ICMP_SLT, build_slice(builder, &type_i16, byte, 0),
                                ir_const(function, &type_i16, 9));
    EXPECT(small == build_compare(builder, ICMP_SLT, byte, ir_const(function, &type_i32, 9)));
    count_hits(test);
}

static void run(Test *test, void (*body)(Context *, void *)) {
    Context context = {.file = "simplify"};
    EXPECT(context_try(&context, body, test));
    if (context.messages)
        fputs(context.messages, stderr);
    context_release(&context);
    free(context.messages);
}

int main(int count, char **arguments) {
    static Test test;
    unsigned long programs = count > 1 ? strtoul(arguments[1], NULL, 10) : 20000;
    run(&test, run_rare_folds);
    for (; test.programs < programs && expect_failures < 10; test.programs++)
        run(&test, run_program);
    EXPECT(test.compared > programs * SAMPLES * STEPS);
    for (unsigned fold = 0; simplify_fold_name(fold); fold++) {
        if (!test.hits[fold]) {
            fprintf(stderr, "the fold %s never applied\n", simplify_fold_name(fold));
            expect_failures++;
        }
    }
    return expect_failures != 0;
}
