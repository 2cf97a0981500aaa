/* Instruction selection: the walk over the blocks, with phis, tuples and control flow.
 *
 * Needs legal form with final divergence bits. Every generic instruction is visited once, after its
 * operands; a phi's sources are filled in at the end of each predecessor.
 */
#include "gcn/select/select.h"

#include "gcn/abi.h"
#include "gcn/passes.h"
#include "gcn/select/selector.h"

/* The signatures of intrinsics leave some result types open, and a handler knows only the real
 * ones. */
static MOperand checked_result(Selector *s, MOperand result, const Type *type) {
    result = select_resolve(s, result);
    if (op_is(s->inst->op, OPF_OPAQUE) && !op_is(s->inst->op, OPF_ABI) &&
        result.dwords != select_dwords(s, type))
        select_unsupported(s);
    return result;
}

void select_define(Selector *s, MOperand result) {
    s->values[s->inst->id].operand = operand_packed(checked_result(s, result, s->inst->type));
}

void select_define_fields(Selector *s, const MOperand *fields, uint32_t count) {
    const Type *type = s->inst->type;
    if (type->kind != KIND_STRUCT || type->count != count)
        select_unsupported(s);
    s->values[s->inst->id].operand.value = s->fields.count;
    for (uint32_t i = 0; i < count; i++)
        vec_push(s->machine->scratch, &s->fields, checked_result(s, fields[i], type->fields[i]));
}

void select_unsupported(const Selector *s) {
    const Inst *inst = s->inst;
    const char *processor = s->target->processor->name;
    if (inst->op == OP_OTHER_INTRINSIC)
        ir_fail(s->function, inst, "the intrinsic '%.*s' is not supported on %s",
                STR_ARG(inst->callee->name), processor);
    if (op_is(inst->op, OPF_OPAQUE) && !op_is(inst->op, OPF_ABI) && inst->callee)
        ir_fail(s->function, inst, "%s does not support %.*s", processor,
                STR_ARG(inst->callee->name));
    ir_fail(s->function, inst, "%s does not support %s with a %u-bit result", processor,
            op_table[inst->op].text, inst->type->bits);
}

uint64_t select_immediate(const Selector *s, uint32_t index) {
    if (index >= s->inst->arg_count || ir_arg(s->inst, index)->op != OP_CONST)
        ir_fail(s->function, s->inst, "argument %u of %s must be a constant", index + 1,
                op_table[s->inst->op].text);
    return ir_const_word(ir_arg(s->inst, index), 0);
}

static Bank bank_of(const Inst *value) {
    if (value->type->bits == 1 || !select_is_vector(value))
        return BANK_SGPR;
    return value->mark & MARK_ACCUMULATOR ? BANK_AGPR : BANK_VGPR;
}

/* The machine phi of a generic one, made when its first predecessor ends. */
static MInst *machine_phi(Selector *s, const Inst *phi) {
    MOperand *result = &s->values[phi->id].operand;
    if (result->kind == OPERAND_TEMP)
        return mir_temp(s->machine, *result)->def;
    *result = phi->type->bits == 1 && select_is_vector(phi)
                  ? mir_new_mask(s->machine)
                  : mir_new_temp(s->machine, bank_of(phi), select_dwords(s, phi->type));
    MInst *inst = mir_new(s->machine, M_PHI, 1, phi->arg_count + 1, NULL);
    inst->operands[0] = *result;
    inst->location = phi->location;
    mir_temp(s->machine, *result)->def = inst;
    vec_push(s->machine->arena, &s->machine->blocks.at[phi->block->index]->insts, inst);
    return inst;
}

static void fill_phis(Selector *s) {
    const Block *target = s->block->succs.at[0];
    if (target->preds.count == 1 || target->first->op != OP_PHI)
        return;
    uint32_t edge = ir_pred_index(s->block, 0);
    for_each_phi (phi, target) {
        MInst *inst = machine_phi(s, phi);
        MOperand source = select_resolve(s, select_value(s, ir_arg(phi, edge)));
        if (phi->type->bits == 1 && !select_is_vector(phi))
            source = select_uniform_bool(s, source);
        bool is_register = source.kind == OPERAND_TEMP || source.kind == OPERAND_REG;
        if (is_register && !select_is_in(s, source, bank_of(phi)))
            source = select_move(s, bank_of(phi), source);
        inst->operands[1 + edge] = source;
    }
}

static void select_branch(Selector *s) {
    if (ir_is_divergent(s->inst)) {
        EMIT(s, M_BRANCH_MASK, 0, select_resolve(s, select_arg(s, 0)));
        return;
    }
    select_to_scc(s, select_arg(s, 0));
    select_emit(s, M_BRANCH_SCC, 0, 0, NULL);
}

static void select_loop_exit(Selector *s) {
    MOperand source = select_resolve(s, select_arg(s, 0));
    if (s->inst->type->bits == 1) {
        MOperand kept = mir_new_mask(s->machine);
        EMIT(s, M_KEEP_MASK, 1, kept, source);
        source = kept;
    } else if (!select_is_in(s, source, BANK_AGPR) && !select_is_in(s, source, BANK_VGPR)) {
        source = mir_copy(&s->builder, BANK_VGPR, source);
    } else if (source.kind == OPERAND_TEMP) {
        /* Later parts must not be taken from the scalar sources of a concatenation. */
        const Temp *temp = mir_temp(s->machine, source);
        if (temp->def && temp->def->op == M_CONCAT)
            source = mir_copy(&s->builder, (Bank)temp->bank, source);
    }
    select_define(s, source);
}

static void select_abi(Selector *s) {
    const Inst *inst = s->inst;
    uint32_t count = inst->type->kind == KIND_STRUCT ? (uint32_t)inst->type->count : 1;
    MOperand *args = NEW_RAW(s->machine->scratch, MOperand, inst->arg_count + count);
    MOperand *results = args + inst->arg_count;
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        unsigned op = ir_arg(inst, i)->op;
        args[i] = op == OP_GLOBAL || op == OP_METADATA ? operand_none()
                                                       : select_resolve(s, select_arg(s, i));
    }
    results[0] = operand_none();
    abi_select(&s->builder, inst, args, results);
    s->scc = 0;
    if (inst->op == OP_CALL)
        select_forget_shared(s);
    if (inst->type->kind == KIND_STRUCT)
        select_define_fields(s, results, count);
    else
        select_define(s, results[0]);
}

static void select_tuple(Selector *s) {
    MOperand parts[32];
    CHECK(s->machine->context, s->inst->arg_count <= COUNT_OF(parts));
    for (uint32_t i = 0; i < s->inst->arg_count; i++)
        parts[i] = select_arg(s, i);
    select_define(s, select_concat(s, bank_of(s->inst), s->inst->arg_count, parts));
}

static void select_operation(Selector *s) {
    const Inst *inst = s->inst;
    MOperand result = select_by_rules(s, inst);
    if (result.kind == OPERAND_TEMP)
        s->values[inst->id].operand = result;
    else if (result.kind != OPERAND_NONE)
        select_define(s, result);
    else if (op_is(inst->op, OPF_ABI))
        select_abi(s);
    else if (!select_compound(s) && !select_intrinsic(s))
        select_unsupported(s);
}

static bool is_high_product(const Inst *slice) {
    const Inst *whole = ir_arg(slice, 0);
    return slice->imm == 32 && slice->type == &type_i32 && whole->uses == 1 &&
           (whole->op == OP_MAD_U64 || whole->op == OP_MAD_I64) &&
           ir_is_const(ir_arg(whole, 2), 0) && whole->block == slice->block &&
           select_is_vector(whole) && select_is_vector(slice);
}

void select_one(Selector *s, const Inst *inst) {
    s->inst = inst;
    s->position++;
    s->builder.location = inst->location;
    switch (inst->op) {
    case OP_PHI:
        if (inst->arg_count == 1)
            select_define(s, select_arg(s, 0));
        break;
    case OP_JUMP:
        fill_phis(s);
        select_emit(s, M_JUMP, 0, 0, NULL);
        break;
    case OP_BRANCH:
        select_branch(s);
        break;
    case OP_LOOP_EXIT:
        select_loop_exit(s);
        break;
    case OP_EXTRACT_VALUE:
        if (ir_arg(inst, 0)->op == OP_UNDEF)
            select_define(s, operand_undef(select_dwords(s, inst->type)));
        else
            select_define(s,
                          s->fields.at[s->values[ir_arg(inst, 0)->id].operand.value + inst->imm]);
        break;
    case OP_SLICE:
        if (inst->imm % 32 || is_high_product(inst))
            select_operation(s);
        else
            select_define(s, select_part(s, select_arg(s, 0), (unsigned)inst->imm / 32,
                                         select_dwords(s, inst->type)));
        break;
    case OP_CONCAT:
        if (inst->type->bits == 32)
            select_operation(s);
        else
            select_tuple(s);
        break;
    case OP_LOAD:
    case OP_STORE:
    case OP_LOAD_PAIR:
    case OP_STORE_PAIR:
    case OP_ATOMIC:
    case OP_CMPXCHG:
    case OP_FENCE:
        select_memory(s);
        break;
    default:
        select_operation(s);
    }
}

/* Whether only the next instruction uses it, as an address, and will likely take it apart. */
static bool is_mere_offset(const Inst *inst) {
    return inst->op == OP_ADD && inst->uses == 1 && ir_arg(inst, 1)->op == OP_CONST &&
           (inst->next->op == OP_LOAD || inst->next->op == OP_STORE) &&
           ir_arg(inst->next, 0) == inst;
}

MOperand select_address_value(Selector *s, const Inst *address) {
    const Inst *access = s->inst;
    if (address == s->deferred) {
        s->deferred = NULL;
        s->position--;
        select_one(s, address);
        s->inst = access;
        s->builder.location = access->location;
    }
    return select_value(s, address);
}

void select_counting_rules(MFunction *function, uint32_t *hits) {
    Selector *s = NEW(function->scratch, Selector);
    s->builder.function = s->machine = function;
    s->function = function->function;
    s->target = function->target;
    s->values = NEW_ARRAY(function->scratch, Value, s->function->value_count);
    s->hoisted_dwords = NEW_ARRAY(function->scratch, uint8_t, s->function->loops.count);
    s->hits = hits;
    s->shortcuts = NEW_ARRAY(function->scratch, Shortcut, 1 << SHORTCUT_BITS);
    select_assign_banks(s);
    vec_reserve(function->arena, &function->temps,
                function->temps.count + s->function->value_count);
    for_each_block (block, s->function) {
        s->block = block;
        s->scc = 0;
        s->builder.insts = &function->blocks.at[block->index]->insts;
        for_each_inst (inst, block) {
            if (is_mere_offset(inst)) {
                s->deferred = inst;
                s->position++;
                s->scc = select_is_vector(inst) ? s->scc : 0;
            } else {
                select_one(s, inst);
            }
        }
    }
    select_tidy(s);
}

void select_instructions(MFunction *function) {
    select_counting_rules(function, NULL);
}
