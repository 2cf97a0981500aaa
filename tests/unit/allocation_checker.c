/* check_allocation accepts what the allocator makes, with and without spills, and rejects it once
 * a source, a result, a move or a claim about a block's entry is corrupted. */
#include <stdlib.h>

#include "expect.h"
#include "gcn/regalloc/regalloc.h"
#include "gcn/text.h"
#include "read/read.h"

/* A loop whose scalars and vectors trade places, around a tuple that is taken apart. */
static const char machine_text[] =
    "machine global=0 blocks=4 entry=1 sgprs=102 vgprs=256 vectors=256 waves=10\n"
    "b0: to=b1 wave_to=b1\n"
    "  %1:s2@s4.fixed, %2:v1@v0.fixed = entry\n"
    "  %3:s4 = s_load_b128 %1, off\n"
    "  %4:v4 = global_load_b128 %2, %3[0+2]\n"
    "  %5:v4 = global_load_b128 %2, %3[0+2] ! offset=16\n"
    "  %6:v4 = global_load_b128 %2, %3[0+2] ! offset=32\n"
    "  %7:v4 = global_load_b128 %2, %3[0+2] ! offset=48\n"
    "  jump\n"
    "b1: loop=b2 from=b0+b2 to=b2+b3 wave_from=b0+b2 wave_to=b2+b3\n"
    "  %8:s1 = phi %3[2+1], %9\n"
    "  %9:s1 = phi %3[3+1], %8\n"
    "  %10:v1 = phi %4[0+1], %11\n"
    "  %11:v1 = phi %4[1+1], %12\n"
    "  %12:v1 = v_add_nc_u32 %9, %10\n"
    "  %13:v4 = concat %12, %5[2+1], %11, %10\n"
    "  global_store_b128 %2, %3[0+2], %13\n"
    "  s_cmp_lt_u32 %8, %9\n"
    "  branch_scc\n"
    "b2: from=b1 to=b1 wave_from=b1 wave_to=b1\n"
    "  jump\n"
    "b3: from=b1 wave_from=b1\n"
    "  global_store_b128 %2, %3[0+2], %7\n"
    "  global_store_b128 %2, %3[0+2], %6\n"
    "  global_store_b128 %2, %3[0+2], %5\n"
    "  return\n"
    "end\n";

static MFunction *allocate(Context *context, unsigned stress_vgprs) {
    Module *module = read_module(context, STR("define amdgpu_kernel void @k() { ret void }"));
    module->options = (Options){.verify = true, .stress_vgprs = stress_vgprs};
    module_configure(module, STR("amdgcn-amd-amdhsa"), STR("gfx900"), STR(""));
    Str text = str_of(machine_text);
    uint32_t line = 1;
    MFunction *function = mir_parse(module, &text, &line);
    mir_verify(function, MIR_WAVE);
    analyze_liveness(function);
    spill_registers(function);
    assign_registers(function);
    return function;
}

static void run_checker(Context *context, void *function) {
    (void)context;
    check_allocation(function);
}

static bool is_accepted(MFunction *function) {
    return context_try(function->context, run_checker, function);
}

/* Points a location at one that is far from all that are in use. */
static void expect_rejected(MFunction *function, uint16_t *location, unsigned *tried) {
    uint16_t right = *location;
    *location = right < REG_VGPR0 ? 64 : REG_VGPR0 + 128;
    EXPECT(!is_accepted(function));
    *location = right;
    ++*tried;
}

static void corrupt_everything(MFunction *function) {
    unsigned operands = 0, claims = 0, moves = 0;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const MBlock *block = function->blocks.at[b];
        const PlacementVec *entry = &function->allocation->entries[b];
        for (uint32_t i = 0; i < entry->count; i++)
            expect_rejected(function, &entry->at[i].location, &claims);
        for (uint32_t i = block_phi_count(block); i < block->insts.count; i++) {
            MInst *inst = block->insts.at[i];
            for (uint32_t k = 0; k < inst->operand_count; k++)
                if (inst->operands[k].reg != REG_NONE)
                    expect_rejected(function, &inst->operands[k].reg,
                                    inst->op == M_MOVE ? &moves : &operands);
        }
    }
    EXPECT(operands >= 30 && claims >= 30 && moves >= 8);
}

/* Two sources that trade places are both in live registers of the right class. */
static void swap_sources(MFunction *function) {
    const MInstVec *insts = &function->blocks.at[1]->insts;
    MOperand *compared = insts->at[insts->count - 2]->operands;
    EXPECT(insts->at[insts->count - 2]->op == S_CMP_LT_U32);
    MOperand first = compared[0];
    compared[0] = compared[1];
    compared[1] = first;
    EXPECT(!is_accepted(function));
}

static void test(Context *context, void *argument) {
    (void)argument;
    for (unsigned stress = 0; stress <= 12; stress += 12) {
        MFunction *function = allocate(context, stress);
        EXPECT((function->allocation->stack_slots > 0) == (stress > 0));
        EXPECT(is_accepted(function));
        corrupt_everything(function);
        EXPECT(is_accepted(function));
        swap_sources(function);
    }
}

int main(void) {
    Context context = {0};
    if (!context_try(&context, test, NULL) || expect_failures) {
        fputs(context.messages ? context.messages : "", stderr);
        expect_failures++;
    }
    context_release(&context);
    free(context.messages);
    return expect_failures != 0;
}
