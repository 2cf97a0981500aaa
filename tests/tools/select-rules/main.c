/* select-rules [RUNS [SEED]]: makes tests of every selection rule, from its pattern, and runs them.
 *
 * A test is a kernel that stores one instance of the pattern. Its operands are random: divergent,
 * uniform or constant, and often behind a negation, a field or an extension that the selector may
 * fold. An instance that the rule does not take is dropped. The others run on the emulator and are
 * compared with meaning.c. It fails on a wrong value, and on a rule with no run on any processor.
 */
#include <stdio.h>
#include <stdlib.h>

#include "../random.h"
#include "gcn/abi.h"
#include "gcn/passes.h"
#include "gcn/select/rules.h"
#include "gcn/select/select.h"
#include "gcn/select/selector.h"
#include "gcn/text.h"
#include "ir/text.h"
#include "meaning.h"
#include "opt/passes.h"
#include "read/read.h"
#include "wavec.h"

#define RULE_TEXTS
#include "gcn/select/rules.inc"

enum {
    GROUPS = 12,
    LANES = 35,
    ITEMS = GROUPS * LANES,
    INPUTS = 4,
    MAX_NODES = 96,
    ATTEMPTS = 1500
};

static const struct {
    const char *cpu, *features;
} targets[] = {{"gfx600", ""},
               {"gfx700", ""},
               {"gfx803", ""},
               {"gfx900", ""},
               {"gfx908", ""},
               {"gfx942", ""},
               {"gfx950", ""},
               {"gfx1010", "+wavefrontsize64"},
               {"gfx1030", ""},
               {"gfx1100", ""},
               {"gfx1100", "+wavefrontsize64,-real-true16"},
               {"gfx1150", ""},
               {"gfx1201", ""},
               {"gfx1250", ""}};

typedef struct Test {
    uint64_t seed;
    unsigned target, op, class;
    const RuleVariant *variant;
    bool has_loose_mode;
    Builder builder;
    Inst *inputs[2][INPUTS]; /* uniform, divergent */
    unsigned next_input;
    Inst *nodes[MAX_NODES], *root;
    unsigned node_count;
    uint64_t data[ITEMS][INPUTS], results[ITEMS];
    bool ran;
} Test;

static uint64_t random_value(Test *test, unsigned width) {
    static const double floats[] = {0, -0.0, 1, -1, 0.5, 2, -4, 3, 0.25, 1e300 * 1e8, 100};
    uint64_t bits = random_next(&test->seed);
    switch (random_under(&test->seed, 10)) {
    case 0:
        return bits % 5;
    case 1:
        return bits % 140 - 70;
    case 2:
        return low_bits(bits % width + 1) + (bits >> 63);
    case 3:
        return bits >> 63 ? 0xff00ff : ~UINT64_C(0xff00ff);
    case 4:
        return float_to_bits(floats[bits % COUNT_OF(floats)], MAX(width, 16));
    case 5:
    case 6:
        return float_to_bits((double)sign_extend(bits, 24) / 2e6, MAX(width, 16));
    case 7:
        return width < 32 ? bits
                          : random_value(test, width / 2) << width / 2 |
                                (random_value(test, width / 2) & low_bits(width / 2));
    default:
        return bits;
    }
}

/* ---- The kernel ---- */

static const Type *type_of(unsigned bits) {
    return bits == 1 ? &type_i1 : bits == 16 ? &type_i16 : bits == 32 ? &type_i32 : &type_i64;
}

static Inst *constant(Test *test, unsigned bits, uint64_t value) {
    return ir_const(test->builder.function, type_of(bits), value);
}

static Inst *node(Test *test, unsigned op, unsigned bits, uint64_t imm, uint32_t count,
                  Inst *const *args) {
    CHECK(test->builder.function->context, test->node_count < MAX_NODES);
    uint32_t flags = op == OP_FMUL ? FLAG_NSZ : op == OP_FLOOR ? FLAG_NNAN : 0;
    Recipe recipe = {op, test->has_loose_mode ? flags : 0, type_of(bits), imm, count, args};
    return test->nodes[test->node_count++] = build_raw(&test->builder, &recipe);
}

#define NODE(test, op, bits, imm, ...)                                                             \
    node(test, op, bits, imm, sizeof((Inst *[]){__VA_ARGS__}) / sizeof(Inst *),                    \
         (Inst *[]){__VA_ARGS__})

static Inst *input(Test *test, unsigned bits, bool is_divergent) {
    Inst *whole = test->inputs[is_divergent][test->next_input++ % INPUTS];
    if (bits == 64)
        return whole;
    Inst *dword = NODE(test, OP_SLICE, 32, 0, whole);
    if (bits == 1)
        return NODE(test, OP_ICMP, 1, ICMP_ULT, dword, constant(test, 32, 0x3f000000));
    return bits == 32 ? dword
                      : NODE(test, OP_SLICE, 16, random_under(&test->seed, 3) ? 0 : 16, dword);
}

static Inst *field_of(Test *test, Inst *value) {
    bool is_signed = random_under(&test->seed, 2);
    unsigned width = 8 * (1 + random_under(&test->seed, 3));
    unsigned offset = width * random_under(&test->seed, 32 / width);
    Inst *field =
        !offset && !is_signed
            ? NODE(test, OP_AND, 32, 0, value, constant(test, 32, low_bits(width)))
        : offset + width == 32
            ? NODE(test, is_signed ? OP_ASHR : OP_LSHR, 32, 0, value, constant(test, 32, offset))
            : NODE(test, is_signed ? OP_SBFE : OP_UBFE, 32, 0, value, constant(test, 32, offset),
                   constant(test, 32, width));
    *(is_signed ? &field->sign_bits : &field->high_zeros) = (uint8_t)(32 - width + is_signed);
    return field;
}

/* Two elements, from anywhere in one value or from two. */
static Inst *pair_of(Test *test, Inst *value) {
    unsigned half = value->type->bits / 2;
    Inst *low = NODE(test, OP_SLICE, half, half * random_under(&test->seed, 2), value);
    Inst *high = NODE(test, OP_SLICE, half, half * random_under(&test->seed, 2), value);
    Inst *choices[] = {low, high, NODE(test, OP_FNEG, half, 0, high),
                       input(test, half, ir_is_divergent(value)),
                       constant(test, half, random_value(test, half))};
    return NODE(test, OP_CONCAT, 2 * half, 0, choices[random_under(&test->seed, 5)],
                choices[random_under(&test->seed, 4)]);
}

static Inst *random_operand(Test *test, unsigned bits) {
    bool is_vector = test->class >= RULE_CLASSES / 2;
    if (!random_under(&test->seed, 6))
        return constant(test, bits, random_value(test, bits));
    bool is_divergent = is_vector && random_under(&test->seed, 4);
    Inst *value = input(test, bits, is_divergent);
    switch (bits == 1 ? 0 : random_under(&test->seed, 12)) {
    case 1:
        return NODE(test, OP_FNEG, bits, 0,
                    random_under(&test->seed, 2) ? value : NODE(test, OP_FABS, bits, 0, value));
    case 2:
        return NODE(test, OP_FABS, bits, 0, value);
    case 3:
    case 4:
        return bits == 32 ? field_of(test, value) : value;
    case 5:
        return is_vector ? NODE(test, OP_FADD, bits, 0, value, input(test, bits, true)) : value;
    case 6:
        return is_vector && bits == 32 ? NODE(test, OP_FPEXT, 32, 0, input(test, 16, true)) : value;
    case 7:
        return bits == 32 ? NODE(test, random_under(&test->seed, 2) ? OP_ZEXT : OP_SEXT, 32, 0,
                                 input(test, 16, is_divergent))
                          : value;
    case 8:
        return bits >= 32 ? pair_of(test, value) : value;
    default:
        return value;
    }
}

/* Builds the operation in a slot. An operand is as wide as its user, unless its step says. */
static Inst *instantiate(Test *test, RuleStep shape, unsigned bits, Inst **slots) {
    Inst *args[4] = {0};
    const RuleStep *steps = &select_rule_steps[test->variant->first_step];
    for (const RuleStep *step = steps; step < steps + test->variant->step_count; step++) {
        if (step->parent != shape.slot)
            continue;
        unsigned width = step->bits ? step->bits : bits;
        if (step->kind == STEP_FUSED || step->kind == STEP_SHARED)
            slots[step->slot] = instantiate(test, *step, width, slots);
        else if (step->kind == STEP_ANY)
            slots[step->slot] = random_operand(test, width);
        else if (step->kind != STEP_SAME)
            slots[step->slot] = constant(test, width,
                                         step->kind == STEP_NUMBER ? (uint64_t)step->number
                                                                   : random_value(test, width));
        args[step->arg] = slots[step->slot];
    }
    Inst *inst = node(test, shape.op, bits, shape.imm == RULE_ANY_IMM ? 0 : shape.imm,
                      shape.arg_count, args);
    if (shape.op == OP_OR && strstr(select_rule_texts[test->variant->rule], "is_disjoint"))
        inst->flags |= FLAG_EXACT;
    return inst;
}

static const char kernel_text[] =
    "define amdgpu_kernel void @test(ptr addrspace(4) %%in, ptr addrspace(1) %%out) %s {\n"
    "  %%group = call i32 @llvm.amdgcn.workgroup.id.x()\n"
    "  %%lane = call i32 @llvm.amdgcn.workitem.id.x()\n"
    "  %%first = mul i32 %%group, %u\n"
    "  %%item = add i32 %%first, %%lane\n"
    "  %%shared = getelementptr [4 x i64], ptr addrspace(4) %%in, i32 %%first\n"
    "  %%own = getelementptr [4 x i64], ptr addrspace(4) %%in, i32 %%item\n"
    "  %%to = getelementptr i64, ptr addrspace(1) %%out, i32 %%item\n"
    "  %%a = load volatile i64, ptr addrspace(4) %%shared\n"
    "  %%b = load volatile i64, ptr addrspace(4) %%own\n"
    "  store i64 0, ptr addrspace(1) %%to\n"
    "  ret void\n"
    "}\n"
    "declare i32 @llvm.amdgcn.workgroup.id.x()\n"
    "declare i32 @llvm.amdgcn.workitem.id.x()\n";

static Function *legal_kernel(Context *context, const Test *test) {
    const char *attributes =
        test->has_loose_mode
            ? "\"amdgpu-ieee\"=\"false\" \"denormal-fp-math-f32\"=\"preserve-sign\""
            : "";
    Module *module =
        read_module(context, str_format(arena_create(context), kernel_text, attributes, LANES));
    module->options = (Options){.level = 2, .file_type = FILE_OBJECT, .code_object_version = 5};
    module_configure(module, STR("amdgcn-amd-amdhsa"), str_of(targets[test->target].cpu),
                     str_of(targets[test->target].features));
    Function *function = abi_prepare_module(module).at[0];
    shape_cfg(function);
    abi_lower(function);
    analyze_uniformity(function);
    legalize(function);
    return function;
}

/* Each volatile load of the text stands for INPUTS loads; the pattern goes before the store. */
static void insert_pattern(Test *test, Function *function) {
    for_each_inst (inst, function->blocks.at[0]) {
        test->builder = builder_before(function, inst);
        if (inst->op == OP_LOAD && (inst->mem->flags & MEM_VOLATILE)) {
            inst->mem->flags &= ~MEM_VOLATILE;
            for (unsigned i = 0; i < INPUTS; i++)
                test->inputs[ir_is_divergent(inst)][i] = build_load(
                    &test->builder, &type_i64,
                    build_binary_const(&test->builder, OP_ADD, ir_arg(inst, 0), 8 * i), inst->mem);
        }
        if (inst->op != OP_STORE)
            continue;
        Inst *slots[RULE_MAX_NODES];
        unsigned bits = (unsigned[]){1, 16, 32, 64}[test->class % 4];
        RuleStep shape = {.op = (uint16_t)test->op,
                          .imm = test->variant->imm,
                          .arg_count = test->variant->arg_count};
        test->node_count = 0;
        Inst *value = test->root = instantiate(test, shape, bits, slots);
        if (bits < 32)
            value = build_unary(&test->builder, OP_ZEXT, &type_i32, value);
        if (bits < 64)
            value = build_concat(&test->builder, 2, (Inst *[]){value, constant(test, 32, 0)});
        ir_set_arg(inst, 1, value);
    }
    ir_remove_dead(function);
    /* A value that is only stored would be computed by the vector unit. */
    if (test->class < RULE_CLASSES / 2 && random_under(&test->seed, 2))
        test->root->mark = MARK_WANTS_SCALAR;
}

/* ---- The run ---- */

static Outcome expected(const Test *test, const Inst *value, unsigned item) {
    if (value->op == OP_CONST)
        return (Outcome){value->imm, true, false};
    for (unsigned i = 0; i < 2 * INPUTS; i++)
        if (value == test->inputs[i / INPUTS][i % INPUTS])
            return (Outcome){test->data[i < INPUTS ? item - item % LANES : item][i % INPUTS], true,
                             false};
    uint64_t args[4] = {0};
    for (uint32_t i = 0; i < value->arg_count; i++) {
        Outcome arg = expected(test, ir_arg(value, i), item);
        if (!arg.is_known)
            return arg;
        args[i] = arg.bits;
    }
    return meaning_of(value, args, item % LANES % test->builder.function->target->wave_size);
}

static void run(Context *context, Test *test, Str object) {
    for (unsigned i = 0; i < ITEMS * INPUTS; i++)
        test->data[i / INPUTS][i % INPUTS] =
            random_under(&test->seed, 8) || !i
                ? random_value(test, 16U << random_under(&test->seed, 3))
                : test->data[(i - 1) / INPUTS][(i - 1) % INPUTS];
    wavec_argument arguments[] = {{WAVEC_ARGUMENT_BUFFER, test->data, sizeof test->data},
                                  {WAVEC_ARGUMENT_BUFFER, test->results, sizeof test->results}};
    wavec_dispatch dispatch = {.kernel = "test",
                               .grid = {ITEMS},
                               .block = {LANES},
                               .arguments = arguments,
                               .argument_count = 2};
    wavec_result *result = wavec_run(NULL, "test", object.at, object.length, &dispatch);
    Str messages = str_copy(arena_create(context), str_of(wavec_result_messages(result)));
    bool ok = wavec_result_status(result) == WAVEC_OK;
    wavec_result_free(result);
    if (!ok)
        fail(context, "%s", messages.at);
    for (unsigned item = 0; item < ITEMS; item++) {
        Outcome outcome = expected(test, test->root, item);
        if (outcome.is_known &&
            !outcome_matches(outcome, test->results[item], test->root->type->bits))
            fail(context, "item %u is 0x%llx, not 0x%llx; its inputs start 0x%llx 0x%llx", item,
                 (unsigned long long)test->results[item], (unsigned long long)outcome.bits,
                 (unsigned long long)test->data[item][0], (unsigned long long)test->data[item][1]);
        test->ran |= outcome.is_known;
    }
}

static void attempt(Context *context, void *argument) {
    static void (*const later_passes[])(MFunction *) = {
        build_wave_cfg,    analyze_liveness,   spill_registers, assign_registers, lower_to_code,
        simplify_branches, lower_memory_model, insert_waits,    resolve_hazards,  emit_function};
    Test *test = argument;
    Function *function = legal_kernel(context, test);
    insert_pattern(test, function);
    MFunction *machine = mir_create(function);
    uint32_t *hits = NEW_ARRAY(function->arena, uint32_t, select_rule_count);
    if (ir_is_divergent(test->root) < (test->class >= RULE_CLASSES / 2))
        return;
    mir_mirror_blocks(machine);
    abi_begin_function(machine);
    select_counting_rules(machine, hits);
    if (!hits[test->variant->rule])
        return;
    Buffer text = {.arena = function->arena};
    ir_print_function(function, &text);
    mir_print(machine, &text);
    context_log(context, text.at, text.length);
    mir_verify(machine, MIR_SELECTED);
    for (unsigned i = 0; i < COUNT_OF(later_passes); i++)
        later_passes[i](machine);
    run(context, test, emit_module(function->module));
}

typedef enum Verdict { VERDICT_MISSED, VERDICT_RAN, VERDICT_LACKING, VERDICT_WRONG } Verdict;

static Verdict try_once(Test *test) {
    Context context = {.file = targets[test->target].cpu};
    test->ran = false;
    test->has_loose_mode = !random_under(&test->seed, 4);
    bool ok = context_try(&context, attempt, test);
    Verdict verdict = ok ? (test->ran ? VERDICT_RAN : VERDICT_MISSED)
                      : strstr(context.messages, "does not support") ? VERDICT_LACKING
                                                                     : VERDICT_WRONG;
    if (verdict == VERDICT_WRONG)
        printf("FAILED %s\n%s\n", select_rule_texts[test->variant->rule], context.messages);
    free(context.messages);
    context_release(&context);
    return verdict;
}

int main(int argc, char **argv) {
    static Test test;
    unsigned wanted = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 6;
    unsigned total = 0;
    unsigned failures = 0;
    test.seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    for (unsigned key = 0; key < OP_COUNT * RULE_CLASSES; key++) {
        test.op = key / RULE_CLASSES;
        test.class = key % RULE_CLASSES;
        for (unsigned first = select_rule_index[key], end; first < select_rule_index[key + 1];
             first = end) {
            for (end = first; end < select_rule_index[key + 1] &&
                              select_rule_variants[end].rule == select_rule_variants[first].rule;)
                end++;
            unsigned runs = 0;
            Verdict verdict = VERDICT_MISSED;
            for (unsigned i = 0; i < ATTEMPTS + wanted && runs < wanted && verdict != VERDICT_WRONG;
                 i++) {
                test.target = (test.target + 1) % COUNT_OF(targets);
                test.variant = &select_rule_variants[first + random_under(&test.seed, end - first)];
                verdict = try_once(&test);
                runs += verdict == VERDICT_RAN;
            }
            if (!runs && verdict != VERDICT_WRONG)
                printf("NEVER RUN %s\n", select_rule_texts[test.variant->rule]);
            failures += !runs || verdict == VERDICT_WRONG;
            total += runs;
        }
    }
    printf("%u rules, %u runs, %u failures\n", select_rule_count, total, failures);
    return failures != 0;
}
