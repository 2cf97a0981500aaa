/* Memory intrinsics on ordinary pointers: loads that transpose or are shared, special atomics,
 * copies that run apart from the wave, and prefetches. */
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

/* A load for a cluster takes the mask of its workgroups, which is the last argument, in M0. */
static MInst *emit_with_mask(Selector *s, unsigned op, uint32_t count, const MOperand *operands) {
    bool reads_m0 = (isa_info(op)->flags & ISA_READS_M0) != 0;
    if (reads_m0)
        select_set_m0(s, select_arg(s, s->inst->arg_count - 1));
    MInst *inst = select_emit(s, op, isa_info(op)->def_count, count, operands);
    inst->flags |=
        (reads_m0 ? MINST_GLUED : 0) | (op_is(s->inst->op, OPF_EFFECT) ? MINST_ORDERED : 0);
    return inst;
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
    MInst *inst = emit_with_mask(s, op, count, operands);
    mem.size = 4U * (info->def_count ? operands[0].dwords : MAX(data.dwords, 2));
    mem.align = 1;
    mem.space = (uint8_t)space;
    inst->mem = arena_copy(s->machine->arena, &mem, sizeof mem);
    inst->mods = address.mods;
    return inst;
}

void intrinsic_plain_access(Selector *s, unsigned op) {
    emit_transfer(s, op, operand_none(), (MemAccess){0});
}

/* The second argument is a cache policy. */
void intrinsic_hinted_access(Selector *s, unsigned op) {
    MInst *inst = emit_transfer(s, op, operand_none(), (MemAccess){0});
    inst->mods.flags |= intrinsic_cache_bits(s->target, inst, select_immediate(s, 1));
}

void intrinsic_returning_atomic(Selector *s, unsigned op) {
    MInst *inst = emit_transfer(s, op, select_arg(s, 1), (MemAccess){0});
    inst->mods.flags |= isa_info(op)->flags & ISA_OPTIONAL_RESULT ? INST_GLC : 0;
}

/* An unknown name counts as the widest scope. */
static uint8_t named_scope(const Inst *arg) {
    static const char names[][14] = {[SCOPE_THREAD] = "singlethread",
                                     [SCOPE_WAVE] = "wavefront",
                                     [SCOPE_WORKGROUP] = "workgroup",
                                     [SCOPE_CLUSTER] = "cluster",
                                     [SCOPE_AGENT] = "agent"};
    uint8_t scope = 0;
    while (scope < SCOPE_SYSTEM && !str_is(intrinsic_metadata_name(arg), names[scope]))
        scope++;
    return scope;
}

/* Neighbouring lanes access 128 bytes as one. The last arguments are C's memory order and a scope.
 */
void intrinsic_cooperative_atomic(Selector *s, unsigned op) {
    static const uint8_t orderings[] = {ORDER_MONOTONIC, ORDER_ACQUIRE, ORDER_ACQUIRE,
                                        ORDER_RELEASE,   ORDER_ACQ_REL, ORDER_SEQ_CST};
    bool is_store = s->inst->op == OP_COOPERATIVE_STORE;
    unsigned size = (is_store ? ir_arg(s->inst, 1) : s->inst)->type->bits / 8;
    uint64_t order = MIN(select_immediate(s, s->inst->arg_count - 2), COUNT_OF(orderings) - 1);
    if (size != 4 && size != 8 && size != 16)
        select_unsupported(s);
    bool is_flat = s->inst->callee->type->fields[0]->space == SPACE_FLAT;
    op = select_access(is_flat ? UNIT_FLAT : UNIT_GLOBAL, is_store, size);
    emit_transfer(s, op, is_store ? select_arg(s, 1) : operand_none(),
                  (MemAccess){.ordering = orderings[order],
                              .scope = named_scope(ir_arg(s->inst, s->inst->arg_count - 1))});
}

/* The instruction's offset moves both addresses. The program waits for the copy itself. */
void intrinsic_async_copy(Selector *s, unsigned op) {
    int64_t offset = sign_extend(select_immediate(s, 2), 32);
    int32_t limit = select_offset_limit(s, UNIT_GLOBAL);
    if (ir_arg(s->inst, 0)->type->bits != 64 || ir_arg(s->inst, 1)->type->bits != 32)
        select_unsupported(s);
    if (offset < -limit || offset >= limit)
        ir_fail(s->function, s->inst, "the offset of %s is out of range",
                op_table[s->inst->op].text);
    MOperand operands[3];
    select_global_base(s, ir_arg(s->inst, 0), operands);
    operands[2] = select_in(s, BANK_VGPR, select_arg(s, 1));
    MInst *inst = emit_with_mask(s, op, 3, operands);
    inst->mods.offset = (int32_t)offset;
    inst->mods.flags = intrinsic_cache_bits(s->target, inst, select_immediate(s, 3));
}

/* Two groups of a descriptor, or four; they are taken from the first active lane. */
void intrinsic_tensor_copy(Selector *s, unsigned op) {
    MOperand groups[4] = {operand_none(), operand_none(), operand_none(), operand_none()};
    uint32_t count = s->inst->arg_count - 1;
    for (uint32_t i = 0; i < count; i++) {
        if ((count != 2 && count != 4) || select_arg(s, i).dwords != isa_info(op)->slots[i].dwords)
            select_unsupported(s);
        groups[i] = select_in(s, BANK_SGPR, select_arg(s, i));
    }
    MInst *inst = emit_with_mask(s, op, 4, groups);
    inst->mods.flags = intrinsic_cache_bits(s->target, inst, select_immediate(s, count));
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
