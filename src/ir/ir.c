/* Creating, linking and replacing values. */
#include "ir/ir.h"

#include <stdio.h>

const OpInfo op_table[OP_COUNT] = {
#define OP(name, text, signature, flags) {text, signature, flags},
#include "ir/ops.def"
#undef OP
};

Predicate predicate_inverted(Predicate predicate) {
    static const uint8_t inverse[] = {ICMP_NE,  ICMP_EQ,  ICMP_ULE, ICMP_ULT, ICMP_UGE,
                                      ICMP_UGT, ICMP_SLE, ICMP_SLT, ICMP_SGE, ICMP_SGT};
    return predicate < ICMP_EQ ? predicate ^ FCMP_TRUE : inverse[predicate - ICMP_EQ];
}

Predicate predicate_swapped(Predicate predicate) {
    static const uint8_t swapped[] = {ICMP_EQ,  ICMP_NE,  ICMP_ULT, ICMP_ULE, ICMP_UGT,
                                      ICMP_UGE, ICMP_SLT, ICMP_SLE, ICMP_SGT, ICMP_SGE};
    if (predicate >= ICMP_EQ)
        return swapped[predicate - ICMP_EQ];
    return (predicate & FCMP_UEQ) | (predicate & FCMP_OGT) << 1 | (predicate & FCMP_OLT) >> 1;
}

static unsigned memories_of(const MemAccess *mem) {
    enum { GLOBAL = 1, REGION = 2, LOCAL = 4, PRIVATE = 8 };
    switch (mem->space) {
    case SPACE_FLAT:
        return GLOBAL | LOCAL | (mem->flags & MEM_NOT_PRIVATE ? 0 : PRIVATE);
    case SPACE_REGION:
        return REGION;
    case SPACE_LOCAL:
        return LOCAL;
    case SPACE_PRIVATE:
        return PRIVATE;
    default:
        return GLOBAL;
    }
}

bool mem_may_alias(const MemAccess *a, const MemAccess *b) {
    if (!(memories_of(a) & memories_of(b)))
        return false;
    if (a->object && b->object && a->object != b->object)
        return false;
    return !(a->scopes && !(a->scopes & ~b->noalias)) && !(b->scopes && !(b->scopes & ~a->noalias));
}

Inst *ir_arg_slow(const Inst *inst, uint32_t index) {
    Inst *value = inst->args[index];
    Inst *end = ir_resolve(value);
    while (value != end) {
        Inst *next = value->forward;
        value->forward = end;
        value = next;
    }
    return inst->args[index] = end;
}

Inst *ir_new(Function *function, Op op, const Type *type, uint32_t count, Inst *const *args) {
    return ir_new_inline(function, op, type, count, args);
}

/* Values whose keys collide are chained through `next`. */
static Inst *intern(Function *function, Op op, const Type *type, uint64_t imm, bool *is_new) {
    uint64_t key = hash_mix((uintptr_t)type + op, imm);
    void **slot = word_map_slot(function->arena, &function->constants, key);
    Inst *value = *slot;
    while (value && (value->op != op || value->type != type || value->imm != imm))
        value = value->next;
    *is_new = !value;
    if (!value) {
        value = ir_new(function, op, type, 0, NULL);
        value->imm = imm;
        value->next = *slot;
        *slot = value;
    }
    return value;
}

Inst *ir_const(Function *function, const Type *type, uint64_t bits) {
    if (type->bits > 64) {
        uint64_t *words = NEW_ARRAY(function->arena, uint64_t, bitset_words(type->bits));
        words[0] = bits;
        return ir_const_wide(function, type, words);
    }
    CHECK(function->context, type->bits && type->kind != KIND_VECTOR);
    bits &= low_bits(type->bits);
    bool is_new;
    Inst *constant = intern(function, OP_CONST, type, bits, &is_new);
    if (is_new) {
        unsigned unused = 64 - type->bits;
        int64_t value = sign_extend(bits, type->bits);
        constant->high_zeros = (uint8_t)(leading_zeros(bits) - unused);
        constant->sign_bits = (uint8_t)(leading_zeros((uint64_t)(value ^ value >> 63)) - unused);
        constant->low_zeros = (uint8_t)MIN(trailing_zeros(bits), type->bits);
    }
    return constant;
}

Inst *ir_const_wide(Function *function, const Type *type, const uint64_t *words) {
    if (type->bits <= 64)
        return ir_const(function, type, words[0]);
    size_t count = bitset_words(type->bits);
    uint64_t *copy = arena_copy(function->arena, words, count * sizeof *words);
    copy[count - 1] &= low_bits(type->bits - 64 * (unsigned)(count - 1));
    Inst *constant = ir_new(function, OP_CONST, type, 0, NULL);
    constant->words = copy;
    return constant;
}

Inst *ir_undef(Function *function, const Type *type) {
    bool is_new;
    return intern(function, OP_UNDEF, type, 0, &is_new);
}

Inst *ir_zero(Function *function, const Type *type) {
    bool is_new;
    if (type->bits && type->kind != KIND_VECTOR)
        return ir_const(function, type, 0);
    return intern(function, OP_ZERO, type, 0, &is_new);
}

Inst *ir_global(Function *function, Global *global) {
    bool is_new;
    const Type *type = type_pointer(&function->module->types, global->space);
    return intern(function, OP_GLOBAL, type, (uintptr_t)global, &is_new);
}

void ir_set_arg(Inst *inst, uint32_t index, Inst *value) {
    if (inst->args[index])
        ir_arg(inst, index)->uses--;
    value = ir_resolve(value);
    value->uses++;
    inst->args[index] = value;
}

/* Arguments that have outgrown their record follow a word that holds their capacity. */
void ir_add_arg(Function *function, Inst *inst, Inst *value) {
    uint32_t count = inst->arg_count;
    if (inst->args == (Inst **)(inst + 1) || ((uint64_t *)inst->args)[-1] == count) {
        uint64_t capacity = (uint64_t)count * 2 + 1;
        uint64_t *grown = NEW_RAW(function->arena, uint64_t, capacity + 1);
        grown[0] = capacity;
        inst->args = memcpy(grown + 1, inst->args, count * sizeof(Inst *));
    }
    inst->args[inst->arg_count++] = NULL;
    ir_set_arg(inst, count, value);
}

void ir_unlink(Inst *inst) {
    *(inst->prev ? &inst->prev->next : &inst->block->first) = inst->next;
    *(inst->next ? &inst->next->prev : &inst->block->last) = inst->prev;
    inst->block = NULL;
}

void ir_remove(Inst *inst) {
    if (inst->block)
        ir_unlink(inst);
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (inst->args[i])
            ir_arg(inst, i)->uses--;
    inst->arg_count = 0;
}

void ir_replace(Inst *old, Inst *value) {
    value = ir_resolve(value);
    if (value == old)
        return;
    ir_remove(old);
    value->uses += old->uses;
    old->uses = 0;
    old->op = OP_FORWARD;
    old->forward = value;
}

void ir_remove_unused(Function *function) {
    for (uint32_t b = function->blocks.count; b--;)
        for_each_inst_reverse (inst, function->blocks.at[b])
            if (!inst->uses && !ir_has_effect(inst))
                ir_remove(inst);
}

static bool leads_back(const Function *function) {
    for_each_block (block, function)
        for (uint32_t i = 0; i < block->succs.count; i++)
            if (block->succs.at[i]->index <= block->index)
                return true;
    return false;
}

void ir_remove_dead(Function *function) {
    if (!leads_back(function)) {
        ir_remove_unused(function);
        return;
    }
    InstVec work = {0};
    for (uint32_t b = function->blocks.count; b--;) {
        for_each_inst_reverse (root, function->blocks.at[b]) {
            if (root->mark || !ir_has_effect(root))
                continue;
            root->mark = 1;
            vec_push(function->scratch, &work, root);
            while (work.count) {
                Inst *inst = vec_pop(&work);
                for (uint32_t i = 0; i < inst->arg_count; i++) {
                    Inst *arg = ir_arg(inst, i);
                    if (arg->block && !arg->mark) {
                        arg->mark = 1;
                        vec_push(function->scratch, &work, arg);
                    }
                }
            }
        }
    }
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            if (!inst->mark)
                ir_remove(inst);
            inst->mark = 0;
        }
    }
}

static _Noreturn void fail_in(const Function *function, uint32_t location, const char *text) {
    const Module *module = function->module;
    const Location *place = &module->locations.at[location ? location : function->global->location];
    Location at = *place;
    Str name = function->global->name;
    for (uint32_t i = 0; i < module->input_spans.count; i++)
        if (module->input_spans.at[i].first <= (size_t)(place - module->locations.at))
            function->context->file = module->input_spans.at[i].name;
    if (!at.source_file || !at.source_line)
        fail_at(function->context, at.line, at.column, "in function '%.*s': %s", STR_ARG(name),
                text);
    fail_at(function->context, at.line, at.column, "in function '%.*s' (%.*s:%u): %s",
            STR_ARG(name), STR_ARG(module->source_files.at[at.source_file - 1].name),
            at.source_line, text);
}

void ir_fail(const Function *function, const Inst *inst, const char *format, ...) {
    FORMAT_MESSAGE(text, format);
    fail_in(function, inst ? inst->location : 0, text);
}

void ir_fail_at(const Function *function, uint32_t location, const char *format, ...) {
    FORMAT_MESSAGE(text, format);
    fail_in(function, location, text);
}
