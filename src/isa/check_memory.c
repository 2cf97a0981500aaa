/* The rules of memory instructions and exports: operand sizes, addressing modes, cache bits. */
#include "isa/check.h"

static bool compares_image(const IsaInst *inst) {
    return inst->op == IMAGE_ATOMIC_CMPSWAP || inst->op == IMAGE_ATOMIC_FCMPSWAP;
}

/* What a memory instruction's operand must be; a size of 0 stands for "off". */
static unsigned memory_operand_dwords(const Target *target, const IsaInst *inst, unsigned slot) {
    const IsaInfo *info = isa_info(inst->op);
    const IsaOperand *sources = inst->operands + inst->def_count;
    unsigned source = slot - info->def_count, unpacked = isa_unpacked_dwords(target, inst);
    unsigned dwords = info->slots[slot].dwords ? isa_slot_dwords(target, &info->slots[slot]) : 0;
    bool is_result = slot < info->def_count || slot >= isa_named_end(info);
    bool is_off = !is_result && sources[source].reg == REG_NONE;
    switch (info->format) {
    case FMT_SMEM:
        return source == 1 && is_off ? 0 : dwords;
    case FMT_FLAT:
        if (source > 1 || !target_has(target, FEATURE_FLAT_SCALAR_BASE))
            return dwords;
        return sources[1].reg == REG_NONE ? dwords : source + 1;
    case FMT_TENSOR:
        return source > 1 && sources[2].reg == REG_NONE ? 0 : dwords;
    case FMT_GLOBAL:
        if (source == 0)
            return info->traits & TRAIT_NO_ADDRESS ? 0 : sources[1].reg == REG_NONE ? 2 : 1;
        return source == 1 && is_off ? 0 : dwords;
    case FMT_SCRATCH:
        return source <= 1 && is_off ? 0 : dwords;
    case FMT_BUFFER:
    case FMT_TBUFFER:
        if (source == 0)
            return isa_buffer_address_dwords(inst);
        if (unpacked && source != 1 && source != 2)
            dwords = unpacked;
        return source == 2 && is_off ? 0 : dwords + (is_result && inst->mods.flags & INST_TFE);
    case FMT_IMAGE:
        if (is_result && slot)
            return 3;
        /* A status dword comes with lwe too, though LLVM's syntax need not show it. */
        if (is_result && (inst->mods.flags & (INST_LWE | INST_TFE)) == INST_LWE &&
            inst->operands[0].dwords == isa_image_data_dwords(inst) + 1)
            return inst->operands[0].dwords;
        if (source == 0)
            return isa_is_ray(inst->op) ? 4 : 8;
        if (source == 1 && !(info->flags & ISA_STORES))
            return info->flags & ISA_SAMPLES ? 4 : 0;
        if (source == 2)
            return sources[2].dwords;
        return unpacked ? unpacked
                        : isa_image_data_dwords(inst) >> (is_result && compares_image(inst));
    case FMT_EXPORT:
        return !is_off;
    default:
        return dwords;
    }
}

static const char *check_memory_operands(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    unsigned skipped = info->def_count - inst->def_count, banks = 0;
    for (unsigned slot = skipped; slot < info->operand_count; slot++) {
        IsaOperand operand = inst->operands[slot - skipped];
        unsigned dwords = memory_operand_dwords(target, inst, slot);
        unsigned accepts = info->slots[slot].accepts;
        if (!target_has(target, FEATURE_UNIFIED_VGPRS))
            accepts &= ~(unsigned)ACCEPT_AGPR;
        /* Transposed six-bit data need no alignment. */
        if (!slot && dwords == 3 && info->flags & ISA_CROSS_LANE && isa_is_vector(operand.reg))
            operand.reg &= (uint16_t)~1U;
        if (!dwords) {
            REQUIRE(operand.reg == REG_NONE, "an operand must be off");
            continue;
        }
        PASS(isa_check_operand(target, operand, accepts, dwords));
        if (accepts & ACCEPT_AGPR)
            banks |= isa_is_agpr(operand.reg) ? ACCEPT_AGPR : ACCEPT_VGPR;
    }
    REQUIRE(population(banks) < 2, "the data and the result must be in one bank");
    if (inst->def_count > 1) {
        IsaInst repeated = *inst;
        isa_fill_repeats(&repeated);
        REQUIRE(!memcmp(repeated.operands, inst->operands, inst->def_count * sizeof(IsaOperand)),
                "a further result must be the address that it rewrites");
    }
    if (inst->def_count && info->flags & ISA_OVERWRITES_DATA)
        REQUIRE(inst->operands[0].reg == inst->operands[1 + isa_data_source(info)].reg,
                "the result must start where the data does");
    return NULL;
}

static const char *check_scalar_memory(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    REQUIRE(!inst->mods.flags || info->flags & (ISA_LOADS | ISA_STORES),
            "no cache bits are allowed");
    unsigned data = inst->def_count           ? inst->operands[0].reg
                    : inst->operand_count > 2 ? inst->operands[2].reg
                                              : 0;
    REQUIRE(data < REG_M0 || data == REG_NULL, "the data cannot be in M0 or EXEC");
    if (inst->operand_count == inst->def_count)
        return NULL;
    if (inst->mods.flags & INST_SCALE_OFFSET)
        REQUIRE(info->slots[info->def_count].dwords == 2 &&
                    inst->operands[inst->def_count + 1].reg != REG_NONE &&
                    inst->operands[inst->def_count + 1].reg != REG_NULL,
                "there is no offset to scale");
    REQUIRE(inst->operands[inst->def_count].reg != REG_NULL, "the address cannot be null");
    REQUIRE(inst->mods.offset >= 0 || info->slots[info->def_count].dwords <= 2 ||
                target->generation == GEN_GFX7,
            "a buffer's offset must not be negative");
    return NULL;
}

static const char *check_lds(const Target *target, const IsaInst *inst) {
    uint32_t traits = isa_info(inst->op)->traits;
    bool is_permute = inst->op == DS_PERMUTE_B32 || inst->op == DS_BPERMUTE_B32;
    if (inst->mods.flags & INST_GDS && !(traits & TRAIT_GDS))
        REQUIRE(target_has(target, FEATURE_GDS) && !is_permute && inst->operand_count &&
                    inst->op != DS_BVH_STACK_RTN_B32,
                "gds is not allowed here");
    if (traits & TRAIT_GDS && inst->operand_count && target_has(target, FEATURE_ALIGNED_VGPRS))
        REQUIRE(inst->operands[0].reg % 2 == 0, "the data must be in an even register");
    REQUIRE(inst->op != DS_NOP || !inst->mods.offset, "ds_nop takes no offset");
    return NULL;
}

static bool can_load_to_lds(const Target *target, const IsaInfo *info) {
    if (info->slots[0].dwords > 2 && !isa_has(target, GLOBAL_LOAD_LDS_DWORDX4))
        return false;
    return info->traits & TRAIT_LDS_FLAG ||
           (info->traits & TRAIT_LDS && info->format == FMT_BUFFER);
}

static const char *check_flat(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    const IsaOperand *sources = inst->operands + inst->def_count;
    if (!inst->operand_count)
        return inst->mods.offset || inst->mods.flags & ((inst->op == TENSOR_STOP ? 0 : INST_TH) |
                                                        INST_SCALE_OFFSET)
                   ? "a modifier is not allowed here"
                   : NULL;
    REQUIRE(sources[1].reg == REG_NONE || sources[1].reg < REG_NULL,
            "the scalar address cannot be null or EXEC");
    REQUIRE(inst->mods.offset >= 0 || info->format != FMT_FLAT ||
                target_has(target, FEATURE_TEMPORAL_HINTS),
            "a flat offset must not be negative");
    REQUIRE(inst->op != TENSOR_SAVE || sources[1].reg != REG_NONE, "an operand is missing");
    if (inst->mods.flags & INST_SCALE_OFFSET)
        REQUIRE(sources[0].dwords == 1, "there is no offset to scale");
    if (info->format != FMT_SCRATCH)
        return NULL;
    unsigned addresses = (sources[0].reg != REG_NONE ? 1U : 0U) + (sources[1].reg != REG_NONE);
    REQUIRE(addresses == 1 || target_has(target, addresses ? FEATURE_SCRATCH_BOTH_ADDRESSES
                                                           : FEATURE_SCRATCH_NO_ADDRESS),
            "exactly one of the two addresses must be off");
    return NULL;
}

static const char *check_buffer(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    uint32_t flags = inst->mods.flags;
    if (!inst->operand_count) {
        bool has_scope = target_has(target, FEATURE_SCOPE_BITS) || inst->op == BUFFER_WBL2;
        return flags & ~(has_scope ? INST_GLC | INST_SC1 : 0U) ? "a modifier is not allowed here"
                                                               : NULL;
    }
    REQUIRE(!(flags & INST_ADDR64) || !(flags & (INST_OFFEN | INST_IDXEN)),
            "addr64 takes neither an index nor an offset");
    REQUIRE(!(flags & INST_TFE) ||
                (inst->def_count && info->format == FMT_BUFFER && !(info->flags & ISA_STORES)),
            "tfe is not allowed here");
    REQUIRE(!(info->traits & TRAIT_LDS) || !(flags & (INST_OFFEN | INST_IDXEN)),
            "the instruction takes no address");
    return NULL;
}

static const char *check_image(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    unsigned first = inst->def_count + 2U, count = inst->operand_count - first;
    unsigned rest = isa_image_address_dwords(target, inst), dmask = inst->mods.image.dmask;
    REQUIRE(count == 1 || target_has(target, FEATURE_IMAGE_NSA), "the address must be one tuple");
    for (unsigned i = 0; i < count; i++) {
        IsaOperand address = inst->operands[first + i];
        bool is_split = count > 1 || target_has(target, FEATURE_TEMPORAL_HINTS);
        unsigned dwords = is_split ? isa_address_part_dwords(target, inst->op, i, rest) : rest;
        REQUIRE(rest, "too many addresses");
        rest -= dwords;
        if (!target_has(target, FEATURE_IMAGE_DIM) || (dwords > 12 && address.dwords == 16) ||
            (dwords > 4 && address.dwords == 8))
            dwords = MAX(dwords, address.dwords);
        PASS(isa_check_operand(target, address, ACCEPT_VGPR, dwords));
    }
    REQUIRE(!rest, "too few addresses");
    REQUIRE(inst->def_count < 3 || !(inst->mods.flags & INST_A16), "a16 is not allowed here");
    if (!inst->def_count && info->flags & ISA_SAMPLES)
        REQUIRE(target_has(target, FEATURE_RAYS) &&
                    !(inst->mods.flags & (INST_TFE | INST_LWE | INST_D16)),
                "the sample needs a result");
    if (isa_is_ray(inst->op))
        REQUIRE(dmask == 15 && !inst->mods.image.dim &&
                    (inst->mods.flags & ~(uint32_t)INST_A16) == isa_ray_flags(target),
                "a ray intersection takes no modifier but a16");
    if (target_has(target, FEATURE_IMAGE_DIM) && inst->mods.image.dim >= DIM_2D_MSAA)
        REQUIRE(inst->op == IMAGE_GET_RESINFO ||
                    !(info->flags & ISA_SAMPLES || info->traits & TRAIT_LEVEL),
                "a multisample image has no levels and no sampler");
    else
        REQUIRE(inst->op != IMAGE_MSAA_LOAD && inst->op != IMAGE_MSAA_LOAD_X,
                "the image must be a multisample one");
    REQUIRE(!(info->traits & TRAIT_GATHERS) || inst->op == IMAGE_MSAA_LOAD ||
                ~inst->mods.flags & (INST_D16 | INST_TFE),
            "a gather cannot have both d16 and tfe");
    REQUIRE(!(info->traits & TRAIT_GATHERS) || is_power_of_two(dmask),
            "a gather takes one channel");
    if (info->flags & ISA_OPTIONAL_RESULT) {
        unsigned narrow = compares_image(inst) ? 3 : 1;
        REQUIRE(dmask == narrow || dmask == (narrow == 3 ? 15U : 3U), "wrong dmask for an atomic");
    }
    REQUIRE(!(inst->mods.flags & INST_D16) || !(info->traits & TRAIT_NO_D16),
            "d16 is not allowed here");
    return NULL;
}

static const char *check_hint(const IsaInst *inst) {
    uint32_t flags = isa_info(inst->op)->flags,
             hint = (inst->mods.flags & INST_TH) >> INST_TH_SHIFT;
    if (flags & ISA_OPTIONAL_RESULT)
        REQUIRE(!(hint & 1) && !(hint & 4 && inst->def_count), "no such hint for an atomic");
    REQUIRE(hint != 7 || isa_is_store(isa_info(inst->op)), "no such hint for a load");
    return NULL;
}

static const char *check_export(const IsaInst *inst) {
    unsigned enabled = 0;
    bool is_packed = inst->mods.flags & INST_COMPRESSED;
    for (unsigned i = 0; i < 4; i++)
        enabled |= inst->operands[i].reg == REG_NONE ? 0 : is_packed ? 3U << 2 * i : 1U << i;
    REQUIRE(enabled == inst->mods.raw, "the enable mask must match the sources");
    return NULL;
}

const char *isa_check_memory(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    REQUIRE(!(inst->mods.flags & INST_LDS) || can_load_to_lds(target, info),
            "lds is not allowed here");
    PASS(check_memory_operands(target, inst));
    if (inst->def_count && info->traits & TRAIT_FLOAT_ADD)
        REQUIRE(target_has(target, FEATURE_ATOMIC_FADD_RETURN), "this atomic cannot return here");
    if (inst->mods.flags & INST_TH)
        PASS(check_hint(inst));
    if (info->flags & ISA_OVERWRITES_DATA && info->format == FMT_BUFFER &&
        target_has(target, FEATURE_SDWA))
        REQUIRE(!(inst->mods.flags & INST_DLC), "dlc is not allowed here");
    switch (info->format) {
    case FMT_SMEM:
        return check_scalar_memory(target, inst);
    case FMT_DS:
        return check_lds(target, inst);
    case FMT_BUFFER:
    case FMT_TBUFFER:
        return check_buffer(target, inst);
    case FMT_IMAGE:
        return check_image(target, inst);
    case FMT_EXPORT:
        return check_export(inst);
    case FMT_TENSOR:
        return inst->mods.offset ? "the instruction takes no offset" : NULL;
    case FMT_LDS_DIRECT:
        return inst->mods.offset && !(info->traits & TRAIT_ATTRIBUTE) ? "it takes no attribute"
                                                                      : NULL;
    default:
        return check_flat(target, inst);
    }
}
