/* The decoder on random dwords, and the assembler on damaged text: both must end in a result or an
 * error. What decodes to a valid instruction must print as text that assembles to it again. */
#include <stdlib.h>

#include "object/asm.h"
#include "unit/expect.h"

typedef struct Trial {
    Arena *arena;
    Target target;
    uint64_t state;
    Str text;
    const Fragment *fragment;
    unsigned rounds;
} Trial;

static const char sample[] =
    ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"\n"
    ".macro twice op, r=1, rest:vararg\n.rept 2\n\\op v[\\r], \\rest\n.endr\n.endm\n"
    ".globl k\n.type k,@function\nk: n = (3 << 1) % 4\n"
    "1: twice v_add_f32, n, -|v1|, 0x1.8p1 clamp\n"
    ".irp i, 1, 2\n.if \\i == n /* two */\ns_cbranch_scc1 1b\n.else\ns_nop \\i\n.endif\n.endr\n"
    "v_dual_mov_b32 v0, s[n] :: v_dual_fmaak_f32 v1, v2, v3, 1.5\n"
    "image_sample v[0:1], [v4, v6], s[0:7], s[8:11] dmask:3 dim:2D\n"
    "tbuffer_load_format_x v0, off, s[0:3], 0 format:[BUF_FMT_32_FLOAT] offset:4\n"
    "ds_swizzle_b32 v0, v1 offset:swizzle(BITMASK_PERM, \"01pi0\")\n"
    "v_mov_b16 v0.h, v1.l dpp8:[0,1,2,3,4,5,6,7]\n"
    "s_add_u32 s0, s0, far@rel32@lo+4\ns_waitcnt vmcnt(0)\n.size k, .-k\n"
    ".section .rodata.x,\"aG\",@progbits,k,comdat\n.p2align 6\n.quad k - ., m\n.asciz \"\\101\"\n"
    ".amdhsa_kernel k\n.amdhsa_next_free_vgpr max(m, 2)\n.amdhsa_next_free_sgpr 8\n"
    ".end_amdhsa_kernel\n.set m, n + 1\n.comm c, 4, 2\n"
    ".amdgpu_metadata\n---\na:\n  - b: 'c'\n    d: [1, {e: -2}]\n  - !str 3\n...\n"
    ".end_amdgpu_metadata\n";

static uint32_t next_random(Trial *trial) {
    trial->state = trial->state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(trial->state >> 32);
}

static void assemble_statement(Context *context, void *argument) {
    Trial *trial = argument;
    (void)context;
    trial->fragment = asm_fragment(trial->arena, &trial->target, STR(""), trial->text);
}

static void assemble_file(Context *context, void *argument) {
    Trial *trial = argument;
    (void)context;
    asm_disassemble(trial->arena, asm_object(trial->arena, &trial->target, 5, trial->text),
                    STR(""));
}

/* On gfx1250 the text of a 64-bit operand cannot ask for a negative literal of 32 bits. */
static bool has_exact_text(const Target *target, const IsaInst *inst) {
    for (unsigned i = 0; i < inst->operand_count; i++)
        if (inst->operands[i].reg == REG_LITERAL && inst->operands[i].dwords == 2 &&
            inst->literal >> 31)
            return !target_has(target, FEATURE_LITERAL64);
    return true;
}

static void try_dwords(Context *context, Trial *trial, const char *cpu) {
    unsigned valid = 0;
    trial->target = target_create(context, STR("amdgcn"), str_of(cpu), STR(""));
    for (unsigned round = 0; round < 10 * trial->rounds; round++) {
        uint32_t words[ISA_MAX_DWORDS];
        for (unsigned i = 0; i < ISA_MAX_DWORDS; i++)
            words[i] = next_random(trial) & (next_random(trial) | (i ? 0 : 0xfffc0000));
        IsaInst inst;
        if (!isa_decode(&trial->target, words, 1 + round % ISA_MAX_DWORDS, &inst))
            continue;
        Buffer text = {.arena = trial->arena};
        isa_print(&trial->target, &inst, STR(""), &text);
        trial->text = (Str){text.at, text.length};
        if (!isa_check(&trial->target, &inst) && has_exact_text(&trial->target, &inst)) {
            size_t size = isa_encode(&trial->target, &inst, words) * sizeof *words;
            bool is_same = context_try(context, assemble_statement, trial) &&
                           trial->fragment->size == size &&
                           !memcmp(trial->fragment->bytes, words, size);
            if (!is_same)
                fprintf(stderr, "%s: %.*s\n", cpu, STR_ARG(trial->text));
            EXPECT(is_same);
            valid++;
        }
        arena_reset(trial->arena);
    }
    EXPECT(valid > trial->rounds);
}

static void try_text(Context *context, Trial *trial) {
    enum { LENGTH = sizeof sample - 1 };
    unsigned refused = 0;
    trial->target = target_create(context, STR("amdgcn-amd-amdhsa"), STR("gfx1100"), STR(""));
    for (unsigned round = 0; round < trial->rounds; round++) {
        char *text = arena_copy(trial->arena, sample, LENGTH);
        for (unsigned edits = round % 4; edits; edits--) {
            unsigned size = 1 + next_random(trial) % 6, from = next_random(trial) % (LENGTH - size);
            memcpy(text + next_random(trial) % (LENGTH - size), sample + from, size);
        }
        trial->text = (Str){text, round % 16 == 1 ? next_random(trial) % LENGTH : LENGTH};
        bool is_accepted = context_try(context, assemble_file, trial);
        EXPECT(is_accepted || round % 4);
        refused += !is_accepted;
        context->messages_length = 0;
        arena_reset(trial->arena);
    }
    EXPECT(refused > trial->rounds / 4);
}

static void run(Context *context, void *argument) {
    Trial *trial = argument;
    trial->arena = arena_create(context);
    try_dwords(context, trial, "gfx704");
    try_dwords(context, trial, "gfx803");
    try_dwords(context, trial, "gfx908");
    try_dwords(context, trial, "gfx950");
    try_dwords(context, trial, "gfx1030");
    try_dwords(context, trial, "gfx1200");
    try_dwords(context, trial, "gfx1250");
    try_dwords(context, trial, "gfx942");
    try_dwords(context, trial, "gfx1100");
    try_text(context, trial);
}

int main(int count, char **arguments) {
    Context context = {.file = "trial"};
    Trial trial = {.state = 1,
                   .rounds = count > 1 ? (unsigned)strtoul(arguments[1], NULL, 10) : 2000};
    EXPECT(context_try(&context, run, &trial));
    free(context.messages);
    context_release(&context);
    return expect_failures != 0;
}
