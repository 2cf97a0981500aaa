/* Loads, stores and atomics. A value is packed and then cut into the largest accesses that its
 * address space takes at its alignment, whatever its type. Aggregates go member by member, and
 * neighbouring accesses are merged later. */
#include "opt/legalize/legalize.h"

typedef struct Access {
    Inst *address;
    MemAccess mem; /* `align` is that of `address` */
    bool is_load;
    bool is_scalar; /* it can be a scalar load */
} Access;

static uint32_t align_at(const Access *access, uint64_t offset) {
    return offset ? (uint32_t)MIN(access->mem.align, offset & -offset) : access->mem.align;
}

static Inst *address_at(Legalizer *l, const Access *access, uint64_t offset) {
    if (!offset || access->address->op == OP_UNDEF)
        return access->address;
    Inst *args[] = {access->address, ir_const(l->function, access->address->type, offset)};
    return legal_emit(l, OP_ADD, access->address->type, FLAG_NUW, 2, args);
}

/* Below a dword's alignment, one slow LDS access is better than many. */
static uint32_t largest_access(const Legalizer *l, const Access *access, uint32_t align) {
    if (access->is_scalar && align >= 4)
        return 64;
    if (access->mem.space == SPACE_LOCAL && align < 4 && legal_has(l, FEATURE_UNALIGNED_ACCESS) &&
        legal_has(l, FEATURE_GLOBAL_INSTS))
        return hardware_misplaces_long_lds(l->function->target) ? 4 : 16;
    return hardware_largest_access(l->function->target, access->mem.space, align);
}

/* A load may be longer than `left` if it stays within the aligned block that it starts in. */
static uint32_t piece_size(const Legalizer *l, const Access *access, uint32_t offset,
                           uint32_t left) {
    uint32_t align = align_at(access, offset), largest = largest_access(l, access, align);
    if (left >= largest)
        return largest;
    bool is_scalar = access->is_scalar && align >= 4;
    uint32_t above = 1U << (64 - leading_zeros(left - 1));
    if (is_scalar &&
        (access->mem.space == SPACE_CONSTANT || (access->mem.flags & MEM_SPECULATABLE)))
        above = MAX(above, 4);
    if (is_scalar && left == 12 && isa_has(l->function->target, S_LOAD_B96))
        return left;
    bool fills = is_scalar ? above - left <= MAX(above / 4, 3) : left < 8;
    if (access->is_load && mem_is_simple(&access->mem) && above <= align && fills)
        return above;
    if (left >= 12 && left < 16 && !is_scalar && !hardware_is_first_generation(l->function->target))
        return 12;
    return 1U << (63 - leading_zeros(left));
}

static MemAccess piece_access(const Access *access, uint32_t offset, uint32_t size) {
    MemAccess mem = access->mem;
    mem.size = size;
    mem.align = align_at(access, offset);
    return mem;
}

static void check_indivisible(Legalizer *l, const Access *access, uint32_t bytes) {
    if (!is_power_of_two(bytes) || bytes > 8 || access->mem.align < bytes)
        ir_fail(l->function, l->source,
                "an atomic access must have 1, 2, 4 or 8 bytes, and be aligned to its size");
}

static Inst *load_piece(Legalizer *l, const Access *access, uint32_t offset, uint32_t size,
                        bool with_sign) {
    MemAccess mem = piece_access(access, offset, size);
    mem.flags |= with_sign ? MEM_SIGN_EXTEND : 0;
    const Type *type = type_int(&l->function->module->types, MAX(size, 4) * 8);
    Inst *load = build_load(&l->builder, type, address_at(l, access, offset), &mem);
    if (size < 4) {
        load->high_zeros = (uint8_t)(with_sign ? 0 : 32 - size * 8);
        load->sign_bits = (uint8_t)(32 - size * 8 + with_sign);
    }
    return load;
}

static Inst *load_in_pieces(Legalizer *l, const Access *access, uint32_t bytes, uint32_t stride) {
    uint32_t rest = bytes % stride;
    bool regular = stride >= 4 && (!rest || piece_size(l, access, bytes - rest, rest) >= rest);
    Inst **parts = legal_array(l, (bytes + 3) / 4 + LARGEST_TUPLE);
    uint32_t count = 0;
    for (uint32_t offset = 0, size; offset < bytes; offset += size) {
        size = piece_size(l, access, offset, bytes - offset);
        size = regular && bytes - offset >= stride ? stride : size;
        Inst *piece = load_piece(l, access, offset, size, false);
        if (regular) {
            parts[count++] = piece;
        } else if (offset % 4) {
            piece = legal_op_const(l, OP_SHL, piece, offset % 4 * 8);
            parts[count - 1] = legal_op2(l, OP_OR, piece, parts[count - 1]);
        } else {
            for (unsigned i = 0; i < (size + 3) / 4; i++)
                parts[count++] = legal_word(l, piece, i);
        }
    }
    return legal_bundle(l, count, parts);
}

/* What the source states of a short load, in terms of the dword that it is extended to. */
static void inherit_range(const Inst *source, Inst *load, bool with_sign) {
    if (source->type->kind != KIND_INT)
        return;
    unsigned added = 32 - source->type->bits;
    if (source->high_zeros)
        load->high_zeros = load->sign_bits = (uint8_t)(added + source->high_zeros);
    else if (with_sign && source->sign_bits)
        load->sign_bits = (uint8_t)(added + source->sign_bits);
    load->low_zeros = source->low_zeros;
}

static Inst *load_value(Legalizer *l, const Access *access, const Type *type) {
    uint32_t bytes = (uint32_t)type_store_size(type), first = piece_size(l, access, 0, bytes);
    Inst *packed;
    if (first < bytes) {
        packed = load_in_pieces(l, access, bytes, first);
    } else {
        bool with_sign = first < 4 && first * 8 == type->bits && type == l->source->type &&
                         legal_load_wants_sign(l, l->source);
        packed = load_piece(l, access, 0, first, with_sign);
        if (first < 4 && first * 8 == type->bits && type == l->source->type)
            inherit_range(l->source, packed, with_sign);
    }
    if (type->bits > 64)
        return packed;
    packed = legal_span(l, packed, 0, words_for(type->bits));
    return type->bits > 32 ? packed : legal_from_words(l, type->bits, &packed);
}

static Inst *bytes_of(Legalizer *l, Inst *packed, uint32_t offset, uint32_t size) {
    if (packed->type == &type_i16 && !offset)
        return packed;
    Inst *words = legal_span(l, packed, offset / 4, (size + 3) / 4);
    return legal_op_const(l, OP_LSHR, words, offset % 4 * 8);
}

static void store_value(Legalizer *l, const Access *access, const Type *type, Inst *value) {
    uint32_t bytes = (uint32_t)type_store_size(type);
    Inst *packed = legal_pack(l, type, value);
    if (type->bits % 8)
        packed =
            number_resize(l, (Number){packed, type->bits}, words_for(type->bits) * 32, EXTEND_ZERO)
                .at;
    for (uint32_t offset = 0, size; offset < bytes; offset += size) {
        size = piece_size(l, access, offset, bytes - offset);
        Inst *piece = value->op == FORM_LIST && size * 8 == type->element->bits && size < 4
                          ? value->args[offset / size]
                          : bytes_of(l, packed, offset, size);
        MemAccess mem = piece_access(access, offset, size);
        if (piece->op != OP_UNDEF || !mem_is_simple(&mem))
            build_store(&l->builder, address_at(l, access, offset), piece, &mem);
    }
}

/* `value` is NULL for a load. */
static Inst *transfer(Legalizer *l, const Access *access, const Type *type, Inst *value) {
    if (!type_is_aggregate(type)) {
        if (!type->bits)
            legal_unsupported(l);
        if (!value)
            return load_value(l, access, type);
        store_value(l, access, type, value);
        return value;
    }
    Inst **members = legal_array(l, type->count);
    for (uint32_t i = 0; i < type->count; i++) {
        Access member = *access;
        member.address = address_at(l, access, type_member_offset(type, i));
        member.mem.align = align_at(access, type_member_offset(type, i));
        members[i] = transfer(l, &member, type_member(type, i), value ? value->args[i] : NULL);
    }
    return legal_list(l, (uint32_t)type->count, members);
}

static Inst *atomic(Legalizer *l, Access *access) {
    const Inst *source = l->source;
    const Type *type = ir_arg(source, 1)->type;
    if (type->bits != 32 && type->bits != 64)
        legal_unsupported(l);
    check_indivisible(l, access, type->bits / 8);
    Inst *args[3] = {access->address};
    for (uint32_t i = 1; i < source->arg_count; i++)
        args[i] = legal_span(l, legal_pack(l, type, legal_arg(l, source, i)), 0, type->bits / 32);
    MemAccess *mem = arena_copy(l->function->arena, &access->mem, sizeof *mem);
    mem->size = type->bits / 8;
    mem->format = type_is_float(type_scalar(type)) ? type_scalar(type)->kind : KIND_INT;
    Inst *old = build(&l->builder, &(Recipe){source->op, 0, args[1]->type, (uintptr_t)mem,
                                             source->arg_count, args});
    if (source->op == OP_ATOMIC)
        return old;
    return legal_list_of_two(l, old, legal_compare(l, ICMP_EQ, old, args[1]));
}

static bool can_be_scalar(const Inst *source, const Access *access) {
    const MemAccess *mem = &access->mem;
    if (!access->is_load || ir_is_divergent(source) || ir_is_divergent(access->address) ||
        !mem_is_simple(mem))
        return false;
    return mem->space == SPACE_CONSTANT ||
           (mem->space == SPACE_GLOBAL && (mem->flags & (MEM_INVARIANT | MEM_NOT_CLOBBERED)));
}

Inst *legal_memory(Legalizer *l) {
    const Inst *source = l->source;
    Access access = {legal_arg(l, source, 0), *source->mem, source->op == OP_LOAD, false};
    if (ir_arg(source, 0)->type->bits > 64)
        ir_fail(l->function, source, "memory cannot be accessed through address space %u",
                ir_arg(source, 0)->type->space);
    if (access.mem.space == SPACE_CONSTANT32) {
        access.address = legal_widen_address(l, access.address);
        access.mem.space = SPACE_CONSTANT;
    }
    if (access.mem.space == SPACE_CONSTANT && !access.is_load)
        access.mem.space = SPACE_GLOBAL;
    access.mem.align = MAX(access.mem.align, 1U << MIN(access.address->low_zeros, 4));
    access.is_scalar = can_be_scalar(source, &access);
    if (source->op == OP_ATOMIC || source->op == OP_CMPXCHG)
        return atomic(l, &access);
    const Type *type = access.is_load ? source->type : ir_arg(source, 1)->type;
    if (access.mem.ordering != ORDER_NONE)
        check_indivisible(l, &access, (uint32_t)type_store_size(type));
    return transfer(l, &access, type, access.is_load ? NULL : legal_arg(l, source, 1));
}
