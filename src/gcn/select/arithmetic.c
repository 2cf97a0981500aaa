/* Intrinsics that compute: single instructions, small floats and dot products. */
#include "gcn/select/intrinsics.h"
#include "isa/layout.h"

/* The arguments are the sources; one more says whether to clamp. */
void intrinsic_plain(Selector *s, unsigned op) {
    MOperand sources[3];
    uint32_t count = isa_info(op)->operand_count - isa_info(op)->def_count;
    for (uint32_t i = 0; i < count; i++) {
        if (i == s->inst->arg_count || select_arg(s, i).dwords != isa_info(op)->slots[i + 1].dwords)
            select_unsupported(s);
        sources[i] = select_arg(s, i);
    }
    bool clamps = s->inst->arg_count > count && select_immediate(s, count);
    select_define(s, select_alu(s, op, clamps ? INST_CLAMP : 0, count, sources));
}

void intrinsic_either_width(Selector *s, unsigned op) {
    unsigned wide = op == S_WQM_B32 ? S_WQM_B64 : S_QUADMASK_B64;
    if (s->inst->type->bits != 32 && s->inst->type->bits != 64)
        select_unsupported(s);
    intrinsic_plain(s, s->inst->type->bits == 64 ? wide : op);
}

void intrinsic_tanh(Selector *s, unsigned op) {
    const Type *type = s->inst->callee->type->element;
    if (type->kind != KIND_FLOAT && type->kind != KIND_HALF && type->kind != KIND_BFLOAT)
        select_unsupported(s);
    intrinsic_plain(s, type->kind == KIND_FLOAT  ? op
                       : type->kind == KIND_HALF ? V_TANH_F16
                                                 : V_TANH_BF16);
}

void intrinsic_truth_table(Selector *s, unsigned op) {
    if (s->inst->type->bits != 16 && s->inst->type->bits != 32)
        select_unsupported(s);
    MInst *inst = ALU_INST(s, op, select_arg(s, 0), select_arg(s, 1), select_arg(s, 2));
    inst->mods.raw = (uint8_t)select_immediate(s, 3);
    select_define(s, select_result(inst, 0));
}

/* The second argument chooses a byte of the source, or a half if the result is a pair. */
void intrinsic_from_fp8(Selector *s, unsigned op) {
    bool is_pair = isa_info(op)->slots[0].dwords == 2;
    unsigned part = intrinsic_immediate(s, 1, is_pair ? 1 : 3);
    bool has_sdwa = target_has(s->target, FEATURE_SDWA);
    MOperand source = select_resolve(s, select_arg(s, 0));
    if (source.kind == OPERAND_CONST) {
        source = select_number(source.value >> (is_pair ? 16 : 8) * part);
        part = 0;
    }
    MInst *inst = ALU_INST(s, op, source);
    if (part && has_sdwa) {
        inst->mods.encoding = ENC_SDWA;
        inst->mods.sdwa.dst = inst->mods.sdwa.src1 = SDWA_DWORD;
        inst->mods.sdwa.src0 = (uint8_t)(is_pair ? SDWA_WORD1 : part);
    } else if (part) {
        inst->operands[1].mods =
            is_pair ? MOD_HI : (part & 2 ? MOD_HI : 0) | (part & 1 ? MOD_SEL_HI : 0);
    }
    select_define(s, select_result(inst, 0));
}

void intrinsic_to_fp8(Selector *s, unsigned op) {
    bool takes_byte = isa_selects_byte(op);
    unsigned byte = intrinsic_immediate(s, 3, 3) * (takes_byte ? 1 : 2);
    MOperand second = takes_byte ? select_resolve(s, select_arg(s, 1)) : select_arg(s, 1);
    MInst *inst = ALU_INST(s, op, select_arg(s, 0), second, select_arg(s, 2));
    inst->operands[0].mods |= byte & 2 ? MOD_HI : 0;
    inst->operands[3].mods |= byte & 1 ? MOD_HI : 0;
    select_define(s, select_result(inst, 0));
}

/* The format E5M3, which has no sign, is asked for by the clamp bit. */
void intrinsic_unsigned_fp8(Selector *s, unsigned op) {
    if (!target_has(s->target, FEATURE_FP8_E5M3))
        select_unsupported(s);
    if (isa_reads_byte(op))
        intrinsic_from_fp8(s, op);
    else
        intrinsic_to_fp8(s, op);
    vec_last(s->builder.insts)->mods.flags |= INST_CLAMP;
}

/* The arguments are the old value if the result is tied, the sources, and constants that choose a
 * byte (an i32) or a half (an i1): of the first source, of the result, or of both in that order. */
void intrinsic_convert(Selector *s, unsigned op) {
    const IsaInfo *info = isa_info(op);
    uint32_t count = info->operand_count - 1U;
    bool is_tied = (info->flags & ISA_TIED) != 0;
    MOperand sources[4];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t arg = (i + is_tied) % count;
        if (count > s->inst->arg_count || select_arg(s, arg).dwords != info->slots[i + 1].dwords)
            select_unsupported(s);
        sources[i] = select_resolve(s, select_arg(s, arg));
    }
    MInst *inst = select_alu_inst(s, op, 0, count, sources);
    for (uint32_t arg = count; arg < s->inst->arg_count; arg++) {
        unsigned part = intrinsic_immediate(s, arg, 3);
        bool is_of_result = is_tied && arg + 1 == s->inst->arg_count;
        if (is_of_result && ir_arg(s->inst, arg)->type->bits == 1)
            part *= 2;
        inst->operands[is_of_result ? 3 : 1].mods |= part & 1 ? MOD_HI : 0;
        inst->operands[is_of_result ? 0 : 2].mods |= part & 2 ? MOD_HI : 0;
    }
    select_define(s, select_result(inst, 0));
}

/* The rest of the intrinsic's name is the rest of the mnemonic. */
static unsigned opcode_by_name(Selector *s, const char *prefix) {
    Str suffix = intrinsic_suffix(s);
    Buffer name = {.arena = s->machine->scratch};
    buffer_text(&name, prefix);
    for (size_t i = 0; i < suffix.length; i++)
        buffer_char(&name, suffix.at[i] == '.' ? '_' : suffix.at[i]);
    unsigned op = isa_find((Str){name.at, name.length});
    if (!isa_has(s->target, op))
        select_unsupported(s);
    return op;
}

void intrinsic_scaled(Selector *s, unsigned op) {
    (void)op;
    intrinsic_convert(s, opcode_by_name(s, "v_cvt_scalef32_"));
}

/* The last argument says which lanes and bytes hold the scales. */
void intrinsic_block_scaled(Selector *s, unsigned op) {
    op = opcode_by_name(s, "v_cvt_scale_");
    if (select_arg(s, 0).dwords != isa_info(op)->slots[1].dwords)
        select_unsupported(s);
    MInst *inst =
        ALU_INST(s, op, select_resolve(s, select_arg(s, 0)), select_resolve(s, select_arg(s, 1)));
    inst->mods.raw = intrinsic_immediate(s, 2, 15);
    select_define(s, select_result(inst, 0));
}

static MOperand with_sign(MOperand source, bool is_signed) {
    source.mods |= is_signed ? MOD_NEG : 0;
    return source;
}

void intrinsic_signed_dot(Selector *s, unsigned op) {
    bool marks = op == V_DOT4_I32_IU8 || op == V_DOT8_I32_IU4;
    select_define(s, ALU_WITH(s, op, select_immediate(s, 3) ? INST_CLAMP : 0,
                              with_sign(select_arg(s, 0), marks),
                              with_sign(select_arg(s, 1), marks), select_arg(s, 2)));
}

void intrinsic_mixed_dot(Selector *s, unsigned op) {
    select_define(s,
                  ALU_WITH(s, op, select_immediate(s, 5) ? INST_CLAMP : 0,
                           with_sign(select_arg(s, 1), select_immediate(s, 0)),
                           with_sign(select_arg(s, 3), select_immediate(s, 2)), select_arg(s, 4)));
}
