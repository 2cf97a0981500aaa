/* Intrinsics that read or change the state of the wave: control, special registers, the float mode,
 * and the counters and semaphores of the data shares. All keep their order. */
#include "gcn/select/intrinsics.h"

enum { HWREG_TRAP_STATUS = 3, HWREG_SHADER_CYCLES = 29, HWREG_SHADER_CYCLES_HIGH = 30 };
enum { MESSAGE_INTERRUPT = 1, MESSAGE_GET_DOORBELL = 128, MESSAGE_GET_REALTIME = 131 };
enum { TRAP_ABORT = 2, TRAP_DEBUG = 3 };

MInst *intrinsic_emit_control(Selector *s, unsigned op, uint64_t field) {
    const IsaInfo *info = isa_info(op);
    MOperand result = info->def_count ? mir_new_temp(s->machine, BANK_SGPR, info->slots[0].dwords)
                                      : operand_none();
    MInst *inst = select_emit(s, op, info->def_count, info->def_count, &result);
    inst->mods.offset = (uint16_t)field;
    inst->flags |= MINST_ORDERED;
    return inst;
}

static MOperand read_state(Selector *s, unsigned op, uint64_t field) {
    return select_result(intrinsic_emit_control(s, op, field), 0);
}

/* The first argument, if any, is the immediate field; the last is M0 if the instruction reads it.
 */
void intrinsic_control(Selector *s, unsigned op) {
    uint32_t count = s->inst->arg_count;
    bool reads_m0 = isa_info(op)->flags & ISA_READS_M0;
    if (reads_m0 && ir_arg(s->inst, --count)->op != OP_UNDEF)
        select_set_m0(s, select_arg(s, count));
    if (op == S_SENDMSG_RTN_B32 && s->inst->type->bits != 32)
        op = S_SENDMSG_RTN_B64;
    uint64_t field = count ? select_immediate(s, 0) : 0;
    const MInst *inst =
        intrinsic_emit_control(s, op, isa_info(op)->format == FMT_SOP1 ? field & 0xff : field);
    if (inst->def_count && 32U * inst->operands[0].dwords != s->inst->type->bits)
        select_unsupported(s);
    if (inst->def_count)
        select_define(s, select_result(inst, 0));
}

void intrinsic_wait_for_export(Selector *s, unsigned op) {
    /* RDNA 3 waits unless bit 0 is set, and later processors if bit 1 is. */
    intrinsic_emit_control(s, op, 2);
}

void intrinsic_sleep_for(Selector *s, unsigned op) {
    ALU_INST(s, op, select_arg(s, 0))->flags |= MINST_ORDERED;
}

static void move_in_order(Selector *s, MOperand to, MOperand from) {
    EMIT(s, to.dwords == 2 ? S_MOV_B64 : S_MOV_B32, 1, to, from)->flags |= MINST_ORDERED;
}

/* Where s_trap 2 may do nothing, the wave itself asks the queue to abort, and halts. */
static void abort_queue(Selector *s) {
    enum { DOORBELL_MASK = 0x3ff, QUEUE_ABORT = 0x400, HALT_FATAL = 5 };
    MOperand doorbell = read_state(s, S_SENDMSG_RTN_B32, MESSAGE_GET_DOORBELL);
    doorbell = ALU(s, S_AND_B32, doorbell, select_number(DOORBELL_MASK));
    select_set_m0(s, ALU(s, S_OR_B32, doorbell, select_number(QUEUE_ABORT)));
    intrinsic_emit_control(s, S_SENDMSG, MESSAGE_INTERRUPT);
    intrinsic_emit_control(s, S_SETHALT, HALT_FATAL);
}

/* Where the trap handler cannot find the queue by itself, abi-lower has added it as an argument. */
static void call_trap_handler(Selector *s, unsigned op, unsigned cause) {
    uint32_t count = s->inst->arg_count;
    bool has_queue = count && ir_arg(s->inst, count - 1)->type->bits == 64;
    if (has_queue)
        move_in_order(s, operand_reg(0, 2), select_in(s, BANK_SGPR, select_arg(s, count - 1)));
    intrinsic_emit_control(s, op, cause)->flags |= has_queue ? MINST_GLUED : 0;
}

void intrinsic_trap(Selector *s, unsigned op) {
    bool has_handler = s->target->os == OS_HSA && target_has(s->target, FEATURE_TRAP_HANDLER);
    bool is_debug = s->inst->op == OP_DEBUG_TRAP;
    if (has_handler)
        call_trap_handler(s, op, is_debug ? TRAP_DEBUG : TRAP_ABORT);
    else if (is_debug)
        warn(s->machine->context, "llvm.debugtrap does nothing without a trap handler");
    else
        intrinsic_emit_control(s, S_ENDPGM, 0);
    if (has_handler && !is_debug && target_has(s->target, FEATURE_TRAP2_NOP_BUG))
        abort_queue(s);
}

/* If the upper half has changed meanwhile, the moment of that change is as good an answer. */
static MOperand read_split_cycles(Selector *s) {
    MOperand before = read_state(s, S_GETREG_B32, HWREG(HWREG_SHADER_CYCLES_HIGH, 0, 32));
    MOperand low = read_state(s, S_GETREG_B32, HWREG(HWREG_SHADER_CYCLES, 0, 32));
    MOperand high = read_state(s, S_GETREG_B32, HWREG(HWREG_SHADER_CYCLES_HIGH, 0, 32));
    ALU(s, S_CMP_EQ_U32, before, high);
    return select_pair(s, ALU(s, S_CSELECT_B32, low, select_number(0)), high);
}

void intrinsic_cycle_counter(Selector *s, unsigned op) {
    op = isa_has(s->target, S_GET_SHADER_CYCLES_U64) ? S_GET_SHADER_CYCLES_U64 : op;
    if (op != S_GETREG_B32)
        select_define(s, read_state(s, op, 0));
    else if (target_has(s->target, FEATURE_SHADER_CYCLES))
        select_define(s, select_pair(s, read_state(s, op, HWREG(HWREG_SHADER_CYCLES, 0, 20)),
                                     select_number(0)));
    else
        select_define(s, read_split_cycles(s));
}

/* The LangRef asks for 0 where there is no such clock. */
void intrinsic_steady_counter(Selector *s, unsigned op) {
    if (op == S_MEMREALTIME)
        select_define(s, read_state(s, op, 0));
    else if (isa_has(s->target, S_SENDMSG_RTN_B64))
        select_define(s, read_state(s, S_SENDMSG_RTN_B64, MESSAGE_GET_REALTIME));
    else
        select_define(s, operand_const(s->target, 0, 2));
}

void intrinsic_program_counter(Selector *s, unsigned op) {
    MOperand address = read_state(s, op, 0);
    /* RDNA 4 does not extend the sign of the 48 bits. */
    if (target_has(s->target, FEATURE_TEMPORAL_HINTS) && !target_has(s->target, FEATURE_LITERAL64))
        address = select_pair(s, select_part(s, address, 0, 1),
                              ALU(s, S_SEXT_I32_I16, select_part(s, address, 1, 1)));
    select_define(s, address);
}

/* The wave's number in its workgroup, or that of the last wave that left an ordered section. */
void intrinsic_wave_number(Selector *s, unsigned op) {
    enum { WAVE_FIELD = 5 << 16 | 25 };
    MOperand result = mir_new_temp(s->machine, BANK_SGPR, 1);
    MOperand operands[] = {result, operand_reg(REG_EXITING_WAVE, 1)};
    if (op == S_BFE_U32 && target_has(s->target, FEATURE_ARCHITECTED_SGPRS))
        result = ALU(s, op, operand_reg(REG_TTMP0 + 8, 1), select_number(WAVE_FIELD));
    else if (op == S_MOV_B32 && select_fits(s, op, 1, 2, operands, (IsaMods){0}))
        select_emit(s, op, 1, 2, operands)->flags |= MINST_ORDERED;
    else
        select_unsupported(s);
    select_define(s, result);
}

/* ---- Special registers ---- */

void intrinsic_scratch_base(Selector *s, unsigned op) {
    MOperand low = ALU(s, op, operand_reg(REG_SCRATCH_BASE, 1));
    select_define(s, select_pair(s, low, ALU(s, op, operand_reg(REG_SCRATCH_BASE + 1, 1))));
}

static MOperand named_register(const Selector *s, const Type *type) {
    static const struct {
        char name[16];
        uint8_t reg, dwords;
    } registers[] = {{"m0", REG_M0, 1},
                     {"exec", REG_EXEC, 2},
                     {"exec_lo", REG_EXEC, 1},
                     {"exec_hi", REG_EXEC + 1, 1},
                     {"flat_scratch", REG_FLAT_SCRATCH, 2},
                     {"flat_scratch_lo", REG_FLAT_SCRATCH, 1},
                     {"flat_scratch_hi", REG_FLAT_SCRATCH + 1, 1}};
    Str name = intrinsic_metadata_name(ir_arg(s->inst, 0));
    for (unsigned i = 0; i < COUNT_OF(registers); i++) {
        if (!str_is(name, registers[i].name))
            continue;
        /* FLAT_SCRATCH follows the SGPRs, where they leave room for it. */
        unsigned reg = registers[i].reg, sgprs = s->target->processor->sgprs;
        bool is_flat_scratch = reg < REG_VCC;
        reg += is_flat_scratch ? sgprs - REG_FLAT_SCRATCH : 0;
        if (is_flat_scratch && (sgprs == REG_VCC || !target_has(s->target, FEATURE_FLAT)))
            ir_fail(s->function, s->inst, "%s has no register \"%.*s\"", s->target->processor->name,
                    STR_ARG(name));
        if (type->bits != 32U * registers[i].dwords)
            ir_fail(s->function, s->inst, "the register \"%.*s\" has %u bits", STR_ARG(name),
                    32U * registers[i].dwords);
        return operand_reg(reg, registers[i].dwords);
    }
    ir_fail(s->function, s->inst, "there is no register \"%.*s\"", STR_ARG(name));
}

void intrinsic_read_register(Selector *s, unsigned op) {
    (void)op;
    MOperand reg = named_register(s, s->inst->type);
    MOperand result = mir_new_temp(s->machine, BANK_SGPR, reg.dwords);
    move_in_order(s, result, reg);
    select_define(s, result);
}

void intrinsic_write_register(Selector *s, unsigned op) {
    (void)op;
    MOperand reg = named_register(s, ir_arg(s->inst, 1)->type);
    MOperand value = select_resolve(s, select_arg(s, 1));
    if (value.kind != OPERAND_CONST || (value.reg == REG_LITERAL && value.dwords == 2))
        value = select_in(s, BANK_SGPR, value);
    move_in_order(s, reg, value);
    /* Copies that were made for other lanes must not be used again. */
    select_forget_shared(s);
}

/* ---- The float mode ---- */

static void write_state(Selector *s, uint64_t field, MOperand value) {
    value = select_resolve(s, value);
    MInst *inst = value.kind == OPERAND_CONST
                      ? EMIT(s, S_SETREG_IMM32_B32, 0, select_number(value.value))
                      : EMIT(s, S_SETREG_B32, 0, select_in(s, BANK_SGPR, value));
    inst->mods.offset = (uint16_t)field;
    inst->flags |= MINST_ORDERED;
}

void intrinsic_setreg(Selector *s, unsigned op) {
    (void)op;
    write_state(s, select_immediate(s, 0), select_arg(s, 1));
}

/* The value of llvm.get.rounding for the four rounding bits of MODE, less 4 if it is above 3. Those
 * are the pairs of different modes, in the hardware's order, single precision first. */
static unsigned rounding_number(unsigned bits) {
    unsigned single = bits & 3;
    unsigned other = bits >> 2;
    return single == other ? (single + 1) & 3 : 4 + 3 * single + other - (other > single);
}

/* Nibble `index` of a table. */
static MOperand look_up(Selector *s, uint64_t table, MOperand index) {
    MOperand shift = ALU(s, S_LSHL_B32, index, select_number(2));
    MOperand pair = select_pair(s, select_number((uint32_t)table), select_number(table >> 32));
    return ALU(s, S_AND_B32, select_part(s, ALU(s, S_LSHR_B64, pair, shift), 0, 1),
               select_number(15));
}

void intrinsic_get_rounding(Selector *s, unsigned op) {
    uint64_t table = 0;
    for (unsigned bits = 0; bits < 16; bits++)
        table |= (uint64_t)rounding_number(bits) << 4 * bits;
    MOperand number = look_up(s, table, read_state(s, op, HWREG(HWREG_MODE, 0, 4)));
    MOperand extended = ALU(s, S_ADD_I32, number, select_number(4));
    ALU(s, S_CMP_LT_U32, number, select_number(4));
    select_define(s, ALU(s, S_CSELECT_B32, number, extended));
}

void intrinsic_set_rounding(Selector *s, unsigned op) {
    (void)op;
    uint64_t table = 0;
    for (unsigned bits = 0; bits < 16; bits++)
        table |= (uint64_t)bits << 4 * rounding_number(bits);
    MOperand value = select_arg(s, 0);
    uint64_t known;
    if (select_constant(s, value, &known))
        value = select_number(table >> 4 * (MIN(known, known - 4) & 15) & 15);
    else
        value =
            look_up(s, table, ALU(s, S_MIN_U32, value, ALU(s, S_SUB_I32, value, select_number(4))));
    write_state(s, HWREG(HWREG_MODE, 0, 4), value);
}

enum {
    FIELD_FLOAT_MODE = HWREG(HWREG_MODE, 0, 19),
    FIELD_ENVIRONMENT = HWREG(HWREG_MODE, 0, 23),
    FIELD_EXCEPTIONS = HWREG(HWREG_TRAP_STATUS, 0, 5)
};

void intrinsic_get_environment(Selector *s, unsigned op) {
    if (s->inst->op == OP_GET_FPMODE) {
        /* Bits 10 and 11 are not about floats. */
        select_define(
            s, ALU(s, S_AND_B32, read_state(s, op, FIELD_FLOAT_MODE), select_number(0x7f3ff)));
        return;
    }
    MOperand mode = read_state(s, op, FIELD_ENVIRONMENT);
    select_define(s, select_pair(s, mode, read_state(s, op, FIELD_EXCEPTIONS)));
}

void intrinsic_set_environment(Selector *s, unsigned op) {
    (void)op;
    write_state(s, FIELD_ENVIRONMENT, select_part(s, select_arg(s, 0), 0, 1));
    write_state(s, FIELD_EXCEPTIONS, select_part(s, select_arg(s, 0), 1, 1));
}

/* ---- The data shares ---- */

static void finish_share_access(MInst *inst, bool is_global, uint32_t offset) {
    inst->mods.offset = (int32_t)offset;
    inst->mods.flags = is_global ? INST_GDS : 0;
    inst->flags |= MINST_ORDERED | MINST_GLUED;
}

void intrinsic_append(Selector *s, unsigned op) {
    bool is_global = s->inst->callee->type->fields[0]->space == SPACE_REGION;
    if (ir_arg(s->inst, 0)->type->bits != 32 || (is_global && !target_has(s->target, FEATURE_GDS)))
        select_unsupported(s);
    MOperand result = mir_new_temp(s->machine, BANK_VGPR, 1);
    select_set_m0(s, select_arg(s, 0));
    finish_share_access(EMIT(s, op, 1, result), is_global, 0);
    select_define(s, result);
}

/* Before RDNA 3, each stage has ordered counters of its own. */
static uint32_t ordered_stage(const Selector *s) {
    switch (isa_has(s->target, DS_ADD_GS_REG_RTN) ? CONVENTION_CS : s->function->convention) {
    case CONVENTION_PS:
        return 1;
    case CONVENTION_VS:
        return 2;
    case CONVENTION_GS:
        return 3;
    case CONVENTION_HS:
    case CONVENTION_LS:
    case CONVENTION_ES:
        ir_fail(s->function, s->inst, "this stage has no ordered counters");
    default:
        return 0;
    }
}

void intrinsic_ordered_count(Selector *s, unsigned op) {
    uint32_t index = (uint32_t)select_immediate(s, 5);
    uint32_t releases = (uint32_t)select_immediate(s, 6);
    uint32_t is_done = (uint32_t)select_immediate(s, 7);
    uint32_t dwords = target_has(s->target, FEATURE_WORKGROUP_PROCESSOR) ? index >> 24 : 1;
    if (dwords < 1 || dwords > 4 || (index & 0xffffc0) || (is_done && !releases))
        ir_fail(s->function, s->inst, "the index, count or flags of %s are invalid",
                op_table[s->inst->op].text);
    uint32_t control = releases | is_done << 1 | ordered_stage(s) << 2 |
                       (s->inst->op == OP_DS_ORDERED_SWAP) << 4 | (dwords - 1) << 6;
    MOperand value = select_in(s, BANK_VGPR, select_arg(s, 1));
    MOperand result = mir_new_temp(s->machine, BANK_VGPR, 1);
    select_set_m0(s, select_arg(s, 0));
    finish_share_access(EMIT(s, op, 1, result, value), true, (index & 0x3f) << 2 | control << 8);
    select_define(s, result);
}

/* The resource is the sum of the offset and of bits 16 to 21 of M0. */
void intrinsic_wave_sync(Selector *s, unsigned op) {
    uint32_t count = s->inst->arg_count - 1;
    MOperand data = operand_none();
    /* Where tuples are aligned, so must this one register be. */
    if (count && target_has(s->target, FEATURE_ALIGNED_VGPRS))
        data = operand_slice(
            s->target, select_concat(s, BANK_VGPR, SOURCES(select_arg(s, 0), select_number(0))), 0,
            1);
    else if (count)
        data = select_in(s, BANK_VGPR, select_arg(s, 0));
    uint64_t resource = 0;
    if (select_constant(s, select_arg(s, count), &resource))
        select_set_m0(s, select_number(0));
    else
        select_set_m0(s, ALU(s, S_LSHL_B32, select_arg(s, count), select_number(16)));
    finish_share_access(select_emit(s, op, 0, count, &data), true, resource & 63);
    intrinsic_emit_control(s, S_WAITCNT, 0)->flags |= MINST_GLUED;
}
