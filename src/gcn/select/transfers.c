/* Memory intrinsics on ordinary pointers: loads that transpose, special atomics and prefetches. */
#include "gcn/select/intrinsics.h"
#include "isa/layout.h"

/* The address in argument `arg`, for an instruction of this opcode's format. */
static Address address_for(Selector *s, unsigned op, uint32_t arg, unsigned *space) {
    unsigned format = isa_info(op)->format;
    *space = format == FMT_DS ? SPACE_LOCAL : format == FMT_FLAT ? SPACE_FLAT : SPACE_GLOBAL;
    if (ir_arg(s->inst, arg)->type->bits != (format == FMT_DS ? 32 : 64))
        select_unsupported(s);
    return select_address_in(s, *space, ir_arg(s->inst, arg), 0);
}

/* An access at the first argument, which defines the result if the instruction has one. `data` may
 * be OPERAND_NONE. */
static MInst *emit_transfer(Selector *s, unsigned op, MOperand data, MemAccess mem) {
    const IsaInfo *info = isa_info(op);
    unsigned space;
    Address address = address_for(s, op, 0, &space);
    MOperand operands[5];
    uint32_t count = 0;
    if (info->def_count) {
        unsigned dwords = isa_slot_dwords(s->target, &info->slots[0]);
        operands[count++] = mir_new_temp(s->machine, BANK_VGPR, dwords);
        select_define(s, operands[0]);
    }
    for (uint32_t i = 0; i < address.count; i++)
        operands[count++] = address.operands[i];
    if (data.kind != OPERAND_NONE) {
        if (data.dwords != info->slots[count].dwords)
            select_unsupported(s);
        operands[count++] = select_in(s, BANK_VGPR, data);
    }
    MInst *inst = select_emit(s, op, info->def_count, count, operands);
    mem.size = 4U * (info->def_count ? operands[0].dwords : MAX(data.dwords, 2));
    mem.align = 1;
    mem.space = (uint8_t)space;
    inst->mem = arena_copy(s->machine->arena, &mem, sizeof mem);
    inst->mods = address.mods;
    inst->flags |= op_is(s->inst->op, OPF_EFFECT) ? MINST_ORDERED : 0;
    return inst;
}

void intrinsic_transposed_load(Selector *s, unsigned op) {
    emit_transfer(s, op, operand_none(), (MemAccess){0});
}

void intrinsic_returning_atomic(Selector *s, unsigned op) {
    MInst *inst = emit_transfer(s, op, select_arg(s, 1), (MemAccess){0});
    inst->mods.flags |= isa_info(op)->flags & ISA_OPTIONAL_RESULT ? INST_GLC : 0;
}

/* The last argument is a length, in lines of 128 bytes less one, of which five bits count. */
void intrinsic_scalar_prefetch(Selector *s, unsigned op) {
    enum { LENGTH_MASK = 31 };
    bool is_buffer = op == S_BUFFER_PREFETCH_DATA;
    MOperand base = select_arg(s, 0);
    MOperand length = select_resolve(s, select_arg(s, s->inst->arg_count - 1));
    IsaMods mods = {0};
    if (is_buffer)
        mods.offset = (int32_t)intrinsic_immediate(s, 1, select_buffer_offset_max(s));
    /* LDS and private memory do not go through the scalar cache. */
    if (!is_buffer && base.dwords != 2)
        return;
    if (base.dwords != isa_info(op)->slots[0].dwords)
        select_unsupported(s);
    if (length.kind == OPERAND_CONST) {
        mods.raw = length.value & LENGTH_MASK;
        length = operand_none();
    } else {
        length = select_in(s, BANK_SGPR, length);
    }
    MInst *inst = EMIT(s, op, 0, select_in(s, BANK_SGPR, base), length);
    inst->mods = mods;
    inst->flags |= MINST_ORDERED;
}
