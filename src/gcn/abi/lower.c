/* abi_lower: one walk over the function replaces system values and globals, and gathers the allocas
 * and calls. The frame is laid out next, and the calls, which may add to it, come last.
 */
#include "gcn/abi/lower.h"

Inst *abi_build(Builder *builder, Op op, const Type *type, uint64_t imm, uint32_t count,
                Inst *const *args) {
    return build_raw(builder,
                     &(Recipe){.op = op, .type = type, .imm = imm, .count = count, .args = args});
}

Inst *abi_offset_pointer(Builder *builder, Inst *pointer, uint64_t offset) {
    if (!offset)
        return pointer;
    Function *function = builder->function;
    const Type *index = type_int(&function->module->types, type_index_bits(pointer->type->space));
    if (pointer->op == OP_CONST)
        return ir_const(function, pointer->type, pointer->imm + offset);
    Inst *sum = build_binary(builder, OP_PTRADD, pointer, ir_const(function, index, offset));
    if ((int64_t)offset > 0)
        sum->flags |= FLAG_NUW | FLAG_NSW;
    return sum;
}

static MemAccess access_of(const Type *type, const Inst *base, uint64_t offset, uint32_t align) {
    uint32_t space = base->type->space;
    return (MemAccess){.size = (uint32_t)type_store_size(type),
                       .align = (uint32_t)1 << trailing_zeros(offset | align),
                       .space = (uint8_t)(space <= SPACE_CONSTANT32 ? space : SPACE_GLOBAL)};
}

Inst *abi_load_memory(Builder *builder, const Type *type, Inst *base, uint64_t offset,
                      uint32_t align) {
    MemAccess mem = access_of(type, base, offset, align);
    return build_load(builder, type, abi_offset_pointer(builder, base, offset), &mem);
}

void abi_store_memory(Builder *builder, Inst *value, Inst *base, uint64_t offset, uint32_t align) {
    MemAccess mem = access_of(value->type, base, offset, align);
    build_store(builder, abi_offset_pointer(builder, base, offset), value, &mem);
}

void abi_replace(Builder *builder, Inst *old, Inst *value) {
    if (value->type != old->type)
        value = value->op == OP_UNDEF ? ir_undef(builder->function, old->type)
                                      : build_unary(builder, OP_ADDRSPACECAST, old->type, value);
    ir_replace(old, value);
}

static Inst *address_of(Lowering *lowering, Builder *builder, Inst *value) {
    Function *function = lowering->function;
    if (abi_in_data_share(value->global)) {
        int64_t offset = 0;
        const Global *variable = abi_resolve_alias(value->global, &offset);
        const LdsUse *use = word_map_get(&lowering->lds, variable->index + 1);
        CHECK(function->context, use != NULL);
        return ir_const(function, value->type, use->address + (uint64_t)offset);
    }
    if (value->global->space == SPACE_PRIVATE || value->type->bits > 64)
        ir_fail_at(function, builder->location, "the global '%.*s' cannot be in address space %u",
                   STR_ARG(value->global->name), value->global->space);
    return abi_build(builder, OP_ADDRESS, value->type, 0, 1, &value);
}

/* Gives a constant aggregate a place in a block, where its members can be instructions. */
static Inst *place_aggregate(Lowering *lowering, Builder *builder, const Inst *constant,
                             InstVec *pending) {
    Inst *copy =
        ir_new(lowering->function, OP_AGGREGATE, constant->type, constant->arg_count, NULL);
    for (uint32_t i = 0; i < constant->arg_count; i++)
        ir_set_arg(copy, i, ir_arg(constant, i));
    ir_insert(builder->block, builder->before, copy);
    vec_push(lowering->function->scratch, pending, copy);
    return copy;
}

void abi_lower_globals(Lowering *lowering, Inst *inst) {
    InstVec pending = {0};
    for (; inst->op != OP_ADDRESS; inst = vec_pop(&pending)) {
        for (uint32_t i = inst->op == OP_CALL; i < inst->arg_count; i++) {
            Inst *arg = ir_arg(inst, i);
            if (arg->op != OP_GLOBAL && !abi_may_hide_global(arg))
                continue;
            Inst *place = inst->op == OP_PHI ? inst->block->preds.at[i]->last : inst;
            Builder builder = builder_before(lowering->function, place);
            ir_set_arg(inst, i,
                       arg->op == OP_GLOBAL ? address_of(lowering, &builder, arg)
                                            : place_aggregate(lowering, &builder, arg, &pending));
        }
        if (!pending.count)
            return;
    }
}

static void lower_inst(Lowering *lowering, Inst *inst) {
    Function *function = lowering->function;
    Builder builder = builder_before(function, inst);
    switch (inst->op) {
    case OP_ALLOCA:
        abi_lower_alloca(lowering, inst);
        break;
    case OP_LIFETIME_START:
    case OP_LIFETIME_END:
        vec_push(function->scratch, &lowering->markers, inst);
        break;
    case OP_CALL:
        vec_push(function->scratch, &lowering->calls, inst);
        break;
    case OP_ASM:
        abi_lower_asm_statement(lowering, inst);
        break;
    case OP_VA_START:
    case OP_VA_END:
    case OP_VA_COPY:
    case OP_VA_ARG:
        abi_lower_variadic(lowering, inst);
        break;
    case OP_TRAP:
    case OP_UBSAN_TRAP:
        if (abi_trap_needs_queue(lowering->target))
            ir_add_arg(function, inst, abi_queue_for_trap(lowering));
        break;
    case OP_STACK_SAVE:
        lowering->info->frame.is_dynamic = true;
        abi_replace(&builder, inst, abi_stack_end(lowering, &builder));
        break;
    case OP_STACK_RESTORE:
        if (ir_arg(inst, 0)->type->space != SPACE_PRIVATE)
            ir_fail(function, inst, "llvm.stackrestore takes a pointer to address space 5");
        lowering->info->frame.is_dynamic = true;
        abi_build(&builder, OP_SET_STACK, &type_void, 0, 1, (Inst *[]){ir_arg(inst, 0)});
        ir_remove(inst);
        break;
    default:
        if (inst->op >= OP_WORKITEM_ID_X && inst->op <= OP_FRAME_ADDRESS)
            abi_replace(&builder, inst, abi_lower_intrinsic(lowering, &builder, inst));
        else if (inst->op >= OP_IMPLICIT_BUFFER_PTR && inst->op <= OP_INIT_QUADS)
            abi_lower_shader_intrinsic(lowering, inst);
        break;
    }
}

static void prepare_lds(Lowering *lowering) {
    Function *function = lowering->function;
    const AbiFunction *info = lowering->info;
    for (uint32_t i = 0; i < info->lds.count; i++)
        *word_map_slot(function->scratch, &lowering->lds, info->lds.at[i].variable->index + 1) =
            &info->lds.at[i];
    if (!info->has_no_kernel)
        return;
    warn(function->context, "'%.*s' uses LDS, but no kernel of the module calls it; it will trap",
         STR_ARG(function->global->name));
    abi_build(&lowering->entry, OP_TRAP, &type_void, 0, 0, NULL);
}

void abi_lower(Function *function) {
    Block *entry = function->blocks.at[0];
    Builder start = builder_before(function, entry->first);
    Inst *anchor = build_unary(&start, OP_FREEZE, &type_i32, ir_undef(function, &type_i32));
    Lowering lowering = {.function = function,
                         .info = abi_function(function),
                         .target = function->target,
                         .types = &function->module->types,
                         .entry = builder_before(function, anchor)};
    lowering.entry.location = 0;
    prepare_lds(&lowering);
    if (function_is_entry(function))
        lowering.frame_bytes = abi_saved_vgpr_bytes(function);
    if (function_is_kernel(function))
        abi_lower_kernel_args(&lowering);
    else if (function_is_shader(function) || function_is_chain(function))
        abi_lower_shader_parameters(&lowering);
    else
        abi_lower_parameters(&lowering);
    Inst *exit = NULL;
    for_each_block (block, function) {
        for (Inst *inst = block == entry ? anchor->next : block->first; inst; inst = inst->next) {
            if (abi_may_name_global(inst) && inst->op != OP_ASM)
                abi_lower_globals(&lowering, inst);
            lower_inst(&lowering, inst);
        }
        exit = block->last->op == OP_RETURN ? block->last : exit;
    }
    abi_lay_out_allocas(&lowering);
    const bool *may_jump = abi_find_tail_calls(&lowering, exit);
    for (uint32_t i = 0; i < lowering.calls.count; i++)
        abi_lower_call(&lowering, lowering.calls.at[i], may_jump[i]);
    if (lowering.jumps.count)
        abi_lower_jumps(&lowering, exit);
    else if (exit)
        abi_lower_return(&lowering, exit);
    ir_remove(anchor);
    Frame *frame = &lowering.info->frame;
    frame->local_bytes = (uint32_t)align_up(lowering.frame_bytes, 4);
    frame->align = STACK_ALIGN;
    frame->uses_frame_pointer =
        !function_is_entry(function) && (frame->has_calls || frame->is_dynamic);
}
