/* Prints random instructions of every row of the table, each with the bytes that we encode:
 *
 *   isa-samples CPU FEATURES SAMPLES [refused]
 *
 * It fails unless both decoding the bytes and assembling the text give the same bytes again, and
 * unless every row has a sample. With "refused" it prints instead what isa_check refuses, and why.
 */
#include <stdio.h>
#include <stdlib.h>

#include "isa/syntax.h"
#include "object/asm.h"

typedef struct Sampler {
    char **arguments;
    Target target;
    Arena *arena;
    uint64_t state;
    bool shows_refused;
    unsigned failures;
    Str text;
    const Fragment *fragment;
} Sampler;

static unsigned below(Sampler *sampler, unsigned limit) {
    sampler->state = sampler->state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)((sampler->state >> 33) % limit);
}

static bool one_in(Sampler *sampler, unsigned count) {
    return !below(sampler, count);
}

static unsigned random_scalar(Sampler *sampler, unsigned dwords) {
    static const uint8_t special[] = {REG_VCC, REG_VCC,         REG_VCC + 1,   REG_EXEC,
                                      REG_M0,  REG_NULL,        REG_TTMP0 + 4, REG_FLAT_SCRATCH,
                                      REG_SCC, REG_SHARED_BASE, REG_EXEC + 1,  REG_XNACK_MASK};
    if (one_in(sampler, 6))
        return special[below(sampler, COUNT_OF(special))];
    return below(sampler, 100) & ~(dwords > 2 ? 3 : dwords - 1);
}

static IsaOperand random_operand(Sampler *sampler, const IsaSlot *slot, unsigned dwords) {
    unsigned kind = 0, reg = REG_LITERAL;
    while (!(kind & slot->accepts))
        kind = one_in(sampler, 2) ? ACCEPT_VGPR : 1U << below(sampler, 5);
    if (slot->type == ISA_MASK && !one_in(sampler, 3))
        reg = REG_VCC;
    else if (kind == ACCEPT_SGPR)
        reg = random_scalar(sampler, dwords);
    else if (kind == ACCEPT_INLINE)
        reg = one_in(sampler, 2) ? REG_INLINE_ZERO + below(sampler, 81)
                                 : REG_INLINE_HALF + below(sampler, 9);
    else if (kind != ACCEPT_LITERAL)
        reg = (kind == ACCEPT_AGPR ? REG_AGPR0 : REG_VGPR0) +
              (below(sampler, one_in(sampler, 4) ? 256 : 128) &
               (dwords > 1 && !one_in(sampler, 4) ? ~1U : ~0U));
    return (IsaOperand){(uint16_t)reg, (uint8_t)dwords, 0};
}

static uint32_t random_literal(Sampler *sampler, const IsaInfo *info) {
    static const uint32_t values[] = {0x1234,     0xfe0b,     0x7fff,     0xffffff38,
                                      0x40490fdb, 0xaf123456, 0x3f800000, 1};
    bool has_half = false;
    for (unsigned i = info->def_count; i < info->operand_count; i++)
        has_half |= isa_is_half(info->slots[i].type);
    bool is_move = info == isa_info(S_MOV_B32) || info == isa_info(V_MOV_B32);
    return values[below(sampler, has_half
                                     ? 3U + (info->slots[1].type == ISA_B16 &&
                                             isa_is_half(info->slots[info->operand_count - 1].type))
                                 : is_move ? 8
                                           : 6)];
}

static void vary_wide_matrix(Sampler *sampler, IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    if (info->traits & (TRAIT_SCALED | TRAIT_REUSE))
        inst->mods.matrix.reuse = below(sampler, 4) & 3;
    if (info->traits & TRAIT_SCALED)
        inst->mods.matrix.scale_formats = below(sampler, 16) & 15;
    if (!isa_has_factor_formats(info))
        return;
    inst->mods.matrix.cbsz = (uint8_t)below(sampler, 6);
    inst->mods.matrix.blgp = (uint8_t)below(sampler, 6);
    for (unsigned i = 1; i < 3; i++)
        inst->operands[i].dwords = (uint8_t)isa_operand_dwords(&sampler->target, inst, i);
}

static void vary_vector_alu(Sampler *sampler, IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    IsaMods *mods = &inst->mods;
    mods->encoding = (uint8_t)(one_in(sampler, 3) ? ENC_AUTO : below(sampler, ENC_DUAL));
    mods->flags = one_in(sampler, 6) ? INST_CLAMP : 0;
    if (isa_takes_matrix_modifiers(info) && mods->encoding <= ENC_LONG)
        vary_wide_matrix(sampler, inst);
    mods->omod = (uint8_t)(one_in(sampler, 6) ? below(sampler, 4) : 0);
    for (unsigned i = 0; i < isa_named_end(info); i++) {
        if (info->format == FMT_VOP3P && i >= inst->def_count && !isa_is_accvgpr_move(inst->op))
            inst->operands[i].mods = MOD_SEL_HI;
        while (one_in(sampler, 4))
            inst->operands[i].mods ^= 1U << below(sampler, info->format == FMT_VOP3P ? 6 : 4);
    }
    if (mods->encoding == ENC_SDWA) {
        mods->sdwa.dst = (uint8_t)below(sampler, 7);
        mods->sdwa.unused = (uint8_t)below(sampler, 3);
        mods->sdwa.src0 = (uint8_t)below(sampler, 7);
        mods->sdwa.src1 = (uint8_t)below(sampler, 7);
    } else if (isa_is_dpp8(mods->encoding)) {
        mods->dpp8 = below(sampler, 1 << 24);
    } else if (isa_is_dpp(mods->encoding)) {
        mods->dpp.control = (uint16_t)(0xf0 + below(sampler, 0x80));
        mods->dpp.row_mask = (uint8_t)below(sampler, 16);
        mods->dpp.bank_mask = (uint8_t)below(sampler, 16);
    }
    if (isa_is_dpp(mods->encoding) && one_in(sampler, 2))
        mods->flags |= one_in(sampler, 2) ? INST_BOUND_CTRL : INST_FETCH_INACTIVE;
}

static void resize(Sampler *sampler, IsaInst *inst, unsigned slot, unsigned dwords) {
    inst->operands[slot] =
        dwords ? random_operand(
                     sampler,
                     &isa_info(inst->op)->slots[MIN(slot, isa_info(inst->op)->operand_count - 1U)],
                     dwords)
               : (IsaOperand){REG_NONE, 0, 0};
}

static void vary_image(Sampler *sampler, IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    unsigned base = info->def_count;
    inst->mods.offset = 0;
    inst->mods.image.dmask = (uint8_t)below(sampler, 16);
    inst->mods.image.dim = (uint8_t)below(sampler, 8);
    if (isa_is_ray(inst->op))
        inst->mods =
            (IsaMods){.flags = isa_ray_flags(&sampler->target) | (inst->mods.flags & INST_A16),
                      .image.dmask = 15};
    resize(sampler, inst, base, isa_is_ray(inst->op) ? 4 : 8);
    resize(sampler, inst, base + 1, info->flags & ISA_SAMPLES ? 4 : 0);
    resize(sampler, inst, info->flags & ISA_STORES ? base + 1 : 0,
           MAX(isa_image_data_dwords(inst), isa_unpacked_dwords(&sampler->target, inst)));
    unsigned rest = isa_image_address_dwords(&sampler->target, inst);
    bool is_split = one_in(sampler, 2);
    inst->operand_count = (uint8_t)(base + 2);
    for (unsigned i = 0; rest; i++) {
        unsigned dwords =
            is_split ? isa_address_part_dwords(&sampler->target, inst->op, i, rest) : rest;
        resize(sampler, inst, inst->operand_count++, dwords);
        rest -= dwords;
    }
}

static void vary_graphics(Sampler *sampler, IsaInst *inst) {
    bool is_packed = inst->mods.flags & INST_COMPRESSED;
    inst->mods.offset =
        (int32_t)(one_in(sampler, 4) ? 0 : below(sampler, inst->op == EXP ? 64 : 132));
    while (inst->op == EXP && !isa_export_group(&sampler->target, (unsigned)inst->mods.offset))
        inst->mods.offset--;
    inst->mods.raw =
        inst->op == EXP || one_in(sampler, 2) ? 0 : below(sampler, 1U << below(sampler, 6));
    for (unsigned i = 0; inst->op == EXP && i < 4; i++) {
        if (one_in(sampler, 4) || (is_packed && i > 1))
            resize(sampler, inst, i, 0);
        else
            inst->mods.raw |= is_packed ? 3U << 2 * i : 1U << i;
    }
}

static void vary_memory(Sampler *sampler, IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    const Layout *layout =
        isa_family(&sampler->target)
            ->layouts[isa_has_sample_layout(&sampler->target, inst->op) ? LAYOUT_SAMPLE
                                                                        : info->format];
    unsigned first = info->def_count;
    for (unsigned flag = 0; flag < FLAG_COUNT; flag++)
        if (layout->fields[flag].width && one_in(sampler, 4))
            inst->mods.flags |= 1U << flag;
    if (info->flags & ISA_OPTIONAL_RESULT && inst->mods.flags >> INST_TH_SHIFT & 1)
        inst->mods.flags ^= INST_GLC | 1U << INST_TH_SHIFT;
    /* LLVM mistakes the hint of such an atomic for a bypass. */
    if (info->flags & ISA_OPTIONAL_RESULT && inst->mods.flags & INST_GLC &&
        (inst->mods.flags & INST_SCOPE) == INST_SCOPE)
        inst->mods.flags &= ~(uint32_t)INST_TH;
    /* The text of gfx90a's write-back cannot show a cache bit. */
    if (inst->op == BUFFER_WBL2 && !target_has(&sampler->target, FEATURE_SCOPE_BITS))
        inst->mods.flags = 0;
    if (info->format == FMT_TENSOR) {
        for (unsigned i = one_in(sampler, 2) ? 2 : 4; i < 4; i++)
            resize(sampler, inst, i, 0);
        return;
    }
    if (info->format > FMT_IMAGE) {
        vary_graphics(sampler, inst);
        return;
    }
    if (isa_has_raw_data(inst->op))
        inst->mods.raw = below(sampler, 32);
    if (info->format == FMT_SMEM && info->operand_count && !info->slots[0].dwords)
        resize(sampler, inst, 0, 0);
    if (info->operand_count == first && info->format != FMT_DS)
        return;
    inst->mods.offset =
        (int32_t)below(sampler, 1U << below(sampler, 22)) * (one_in(sampler, 5) ? -1 : 1);
    if (info->format == FMT_IMAGE) {
        vary_image(sampler, inst);
    } else if (info->format >= FMT_BUFFER) {
        inst->mods.format = (uint8_t)(info->format == FMT_TBUFFER ? below(sampler, 128) : 0);
        resize(sampler, inst, first, isa_buffer_address_dwords(inst));
        if (isa_unpacked_dwords(&sampler->target, inst))
            resize(sampler, inst, first ? 0 : 3, isa_unpacked_dwords(&sampler->target, inst));
        inst->operands[0].dwords += first && inst->mods.flags & INST_TFE;
    } else if (info->format != FMT_DS) {
        if (info->format == FMT_FLAT)
            resize(sampler, inst, first + 1, 2);
        if (one_in(sampler, 2))
            resize(sampler, inst, first + 1, 0);
        if (info->format == FMT_GLOBAL || info->format == FMT_FLAT)
            resize(sampler, inst, first, inst->operands[first + 1].dwords ? 1 : 2);
        if (info->traits & TRAIT_NO_ADDRESS || (info->format == FMT_SCRATCH && one_in(sampler, 2)))
            resize(sampler, inst, first, 0);
        if (info->format == FMT_SMEM && one_in(sampler, 2))
            inst->mods.encoding = ENC_LONG;
    }
}

static IsaInst plain_inst(Sampler *sampler, unsigned op) {
    const IsaInfo *info = isa_info(op);
    IsaInst inst = {.op = (uint16_t)op,
                    .def_count = info->def_count,
                    .operand_count = info->operand_count,
                    .literal = random_literal(sampler, info)};
    for (unsigned i = 0; i < info->operand_count; i++)
        resize(sampler, &inst, i, isa_slot_dwords(&sampler->target, &info->slots[i]));
    if (info->format == FMT_VOPC && info->flags & ISA_WRITES_EXEC && !one_in(sampler, 3))
        inst.operands[0].reg =
            target_has(&sampler->target, FEATURE_CMPX_EXEC_ONLY) ? REG_EXEC : REG_VCC;
    for (unsigned i = 0; i < info->operand_count; i++) {
        if (inst.operands[i].reg != REG_LITERAL || info->slots[i].dwords != 2 ||
            !target_has(&sampler->target, FEATURE_LITERAL64))
            continue;
        inst.literal &= INT32_MAX; /* the text cannot ask for 32 bits of another */
        if (one_in(sampler, 2)) {
            inst.operands[i].reg = REG_LITERAL64;
            inst.mods.literal_high = one_in(sampler, 3) ? 0 : random_literal(sampler, info);
        }
    }
    isa_fill_repeats(&inst);
    return inst;
}

/* VOPD3 is taken only where the text would be. */
static IsaInst random_dual(Sampler *sampler, IsaInst half) {
    unsigned op = isa_dual_op(below(sampler, DUAL_OPCODES), one_in(sampler, 2));
    IsaInst halves[2] = {half, plain_inst(sampler, op ? op : V_MOV_B32)}, dual;
    bool has_long = target_has(&sampler->target, FEATURE_LONG_VOPD);
    for (unsigned i = 0; has_long && i < 2; i++) {
        IsaOperand *source = &halves[i].operands[1 + below(sampler, 2)];
        source->mods = isa_is_vgpr(source->reg) && one_in(sampler, 4) ? MOD_NEG : 0;
        if (halves[i].op == V_BITOP3_B32) {
            halves[i].operands[3] = (IsaOperand){REG_INLINE_ZERO, 1, 0};
            halves[i].mods.raw = below(sampler, 256);
        }
    }
    unsigned x = below(sampler, 2);
    isa_join_dual(&halves[x], &halves[1 - x], &dual);
    dual.mods.dual.is_long = has_long && isa_check_encoding(&sampler->target, &dual);
    return dual;
}

static IsaInst random_inst(Sampler *sampler, unsigned op) {
    const IsaInfo *info = isa_info(op);
    IsaInst inst = plain_inst(sampler, op);
    if (isa_any_dual_opcode(op) != ISA_NOT_DUAL && target_has(&sampler->target, FEATURE_VOPD) &&
        one_in(sampler, 2))
        return random_dual(sampler, inst);
    if (info->format == FMT_SOPK || info->format == FMT_SOPP || isa_has_immediate_source(op)) {
        inst.mods.offset = (int32_t)below(sampler, 1U << below(sampler, 17));
    } else if (info->format == FMT_MFMA) {
        inst.mods.matrix.cbsz = (uint8_t)below(sampler, 8);
        inst.mods.matrix.abid = (uint8_t)below(sampler, 16);
        inst.mods.matrix.blgp = (uint8_t)(one_in(sampler, 2) ? below(sampler, 8) : 0);
        for (unsigned i = 1; i < info->operand_count && !info->slots[1].dwords; i++) {
            resize(sampler, &inst, i, isa_operand_dwords(&sampler->target, &inst, i));
            inst.operands[i].mods =
                (uint8_t)(i > 3 ? below(sampler, 64) & (MOD_HI | MOD_SEL_HI) : 0);
            inst.mods.matrix.abid = 0;
        }
    } else if (info->format >= FMT_DS || info->format == FMT_SMEM) {
        vary_memory(sampler, &inst);
    } else if (info->format >= FMT_VOP1) {
        vary_vector_alu(sampler, &inst);
        if (info->traits & TRAIT_ATTRIBUTE || isa_form(&sampler->target, op)->format == FMT_INTERP)
            vary_graphics(sampler, &inst);
        if (info->traits & TRAIT_TRUTH_TABLE)
            inst.mods.raw = below(sampler, 256);
        if (info->traits & TRAIT_SCALE_SELECT)
            inst.mods.raw = below(sampler, 16);
        if (isa_is_swap(info) && one_in(sampler, 2))
            inst.mods.flags |= one_in(sampler, 2) ? INST_BOUND_CTRL : INST_FETCH_INACTIVE;
    }
    isa_fill_repeats(&inst);
    if (inst.def_count && !isa_has_result(&inst)) {
        inst.def_count = 0;
        memmove(inst.operands, inst.operands + 1, --inst.operand_count * sizeof(IsaOperand));
    }
    return inst;
}

static Str text_of(Sampler *sampler, const IsaInst *inst) {
    Buffer text = {.arena = sampler->arena};
    isa_print(&sampler->target, inst, STR(""), &text);
    return (Str){text.at, text.length};
}

static void complain(Sampler *sampler, const char *problem, Str text, Str other) {
    fprintf(stderr, "%s: %.*s // %.*s\n", problem, STR_ARG(text), STR_ARG(other));
    sampler->failures++;
}

static void assemble(Context *context, void *argument) {
    Sampler *sampler = argument;
    (void)context;
    sampler->fragment = asm_fragment(sampler->arena, &sampler->target, STR(""), sampler->text);
}

static void show(Sampler *sampler, const IsaInst *inst, const char *problem) {
    uint32_t words[ISA_MAX_DWORDS], again[ISA_MAX_DWORDS];
    unsigned count = isa_encode(&sampler->target, inst, words);
    Str text = text_of(sampler, inst);
    printf("%.*s ;", STR_ARG(text));
    for (unsigned i = 0; i < count; i++)
        printf(" %08x", words[i]);
    printf(problem ? " ; %s\n" : "%s\n", problem ? problem : "");
    IsaInst decoded;
    if (problem)
        return;
    if (isa_decode(&sampler->target, words, count, &decoded) != count)
        complain(sampler, "does not decode", text, STR(""));
    else if (isa_check_encoding(&sampler->target, &decoded) ||
             isa_encode(&sampler->target, &decoded, again) != count ||
             memcmp(words, again, count * sizeof *words) != 0)
        complain(sampler, "decodes differently", text, text_of(sampler, &decoded));
    sampler->text = text;
    if (!context_try(sampler->arena->context, assemble, sampler))
        complain(sampler, "does not assemble", text, STR(""));
    else if (sampler->fragment->size != count * sizeof *words ||
             memcmp(words, sampler->fragment->bytes, sampler->fragment->size) != 0)
        complain(sampler, "assembles differently", text,
                 text_of(sampler, sampler->fragment->insts));
}

static void run(Context *context, void *argument) {
    enum { ATTEMPTS = 400 };
    Sampler *sampler = argument;
    unsigned samples = (unsigned)strtoul(sampler->arguments[3], NULL, 10);
    sampler->arena = arena_create(context);
    sampler->target = target_create(context, STR("amdgcn"), str_of(sampler->arguments[1]),
                                    str_of(sampler->arguments[2]));
    for (unsigned op = 1; op < ISA_OP_COUNT; op++) {
        if (!isa_has(&sampler->target, op))
            continue;
        unsigned wanted = isa_any_dual_opcode(op) == ISA_NOT_DUAL ? samples : samples * 20,
                 shown = 0;
        for (unsigned attempt = 0; shown < wanted && attempt < wanted * ATTEMPTS; attempt++) {
            IsaInst inst = random_inst(sampler, op);
            const char *problem = isa_check_encoding(&sampler->target, &inst);
            if (!problem != sampler->shows_refused) {
                show(sampler, &inst, problem);
                shown++;
            }
        }
        if (!shown && !sampler->shows_refused)
            complain(sampler, "no sample", str_of(isa_info(op)->name), STR(""));
        arena_reset(sampler->arena);
    }
}

int main(int count, char **arguments) {
    if (count < 4) {
        fputs("usage: isa-samples CPU FEATURES SAMPLES [refused]\n", stderr);
        return 2;
    }
    Context context = {.file = "isa-samples"};
    Sampler sampler = {.arguments = arguments, .state = 1, .shows_refused = count > 4};
    bool finished = context_try(&context, run, &sampler);
    fputs(context.messages ? context.messages : "", stderr);
    free(context.messages);
    context_release(&context);
    return !finished || sampler.failures;
}
