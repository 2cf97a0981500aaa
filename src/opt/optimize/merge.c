/* Joins the loads, or the stores, of a block that lie near each other into wider ones.
 *
 * Accesses with one base gather in a group until something that may conflict comes by. The group is
 * then sorted by offset and cut greedily. A joined load stands where the first of its parts stood,
 * a joined store where the last did. What is left over in LDS goes in pairs. The number of open
 * groups and their size are bounded, so the step is linear.
 */
#include "opt/hardware.h"
#include "opt/optimize/optimize.h"

enum {
    MAX_GROUPS = 12,
    MAX_MEMBERS = 64,
    /* Instructions that a vector access may move over, since its registers live that much longer.
     */
    MAX_DISTANCE = 128,
    LDS_OFFSET_LIMIT = 1 << 16,
    PAIR_OFFSET_LIMIT = 256, /* in elements, or in strides of them */
    PAIR_STRIDE = 64,
    KEPT_FLAGS = MEM_NONTEMPORAL | MEM_LAST_USE
};

typedef struct Member {
    Inst *inst; /* NULL once it is merged */
    int64_t offset;
    uint32_t size, position;
} Member;

typedef struct Group {
    Inst *base; /* NULL for a constant address */
    bool is_store, is_scalar;
    MemAccess mem; /* what holds for every member */
    uint32_t count, last_position;
    int64_t written_begin,
        written_end; /* all that stores from the same base have touched since its first load */
    Member members[MAX_MEMBERS];
} Group;

/* An LDS base plus a constant, from which other offsets are in reach. */
typedef struct Anchor {
    Inst *value;
    int64_t offset;
} Anchor;

typedef struct Merger {
    Function *function;
    Group *groups[MAX_GROUPS]; /* the open ones first, oldest first */
    uint32_t open;
    WordMap anchors;
} Merger;

static Inst *split_address(Inst *address, int64_t *offset) {
    const Inst *constant = match_sum(address) ? ir_arg(address, 1) : address;
    *offset = constant->op == OP_CONST ? sign_extend(constant->imm, constant->type->bits) : 0;
    if (constant->op != OP_CONST || *offset != (int32_t)*offset) {
        *offset = 0;
        return address;
    }
    return constant == address ? NULL : ir_arg(address, 0);
}

/* A base may be a load that has been merged since. */
static Inst *resolved(Inst *base) {
    return base ? ir_resolve(base) : NULL;
}

static void weaken(MemAccess *mem, const MemAccess *other) {
    mem->flags &= other->flags;
    mem->object = mem->object == other->object ? mem->object : 0;
    mem->scopes = mem->scopes && other->scopes ? mem->scopes | other->scopes : 0;
    mem->noalias &= other->noalias;
}

/* ---- One wider access ---- */

static const Member *place_of(const Group *group, const Member *members, uint32_t count) {
    const Member *place = members;
    for (uint32_t i = 1; i < count; i++)
        if ((members[i].position > place->position) == group->is_store)
            place = &members[i];
    return place;
}

static Inst *address_of(Builder *builder, const Group *group, const Member *member) {
    const Inst *old = ir_arg(member->inst, 0);
    if (!group->base)
        return ir_const(builder->function, old->type, (uint64_t)member->offset);
    uint32_t flags = old->op == OP_OR ? FLAG_NUW | FLAG_NSW : old->flags & (FLAG_NUW | FLAG_NSW);
    return optimize_offset(builder, group->base, member->offset, flags);
}

/* The best that any member's alignment, or the base's, says of an offset. */
static uint32_t align_of(const Group *group, int64_t offset) {
    uint32_t align =
        optimize_align_at(1U << (group->base ? MIN(group->base->low_zeros, 6) : 6), offset);
    for (uint32_t i = 0; i < group->count && align < 16; i++) {
        const Member *member = &group->members[i];
        if (member->inst)
            align =
                MAX(align, optimize_align_at(member->inst->mem->align, offset - member->offset));
    }
    return align;
}

static const Type *type_of_size(const Builder *builder, uint32_t size) {
    return type_int(&builder->function->module->types, size * UINT64_C(8));
}

static Inst *extract(Builder *builder, Inst *whole, const Inst *load, uint32_t at) {
    uint32_t bits = load->mem->size * 8;
    if (bits >= 32)
        return build_slice(builder, load->type, whole, at * 8);
    Inst *dword = build_slice(builder, &type_i32, whole, at / 4 * 32);
    Op op = load->mem->flags & MEM_SIGN_EXTEND ? OP_SBFE : OP_UBFE;
    return build_slice(builder, load->type,
                       build_field(builder, op, dword, at % 4 * UINT64_C(8), bits), 0);
}

static void replace_load(Member *member, Inst *value) {
    optimize_inherit_facts(value, member->inst);
    /* Tells optimize_combine that the users may fold. */
    value->mark = 1;
    ir_replace(member->inst, value);
    member->inst = NULL;
}

static void remove_store(Member *member) {
    ir_remove(member->inst);
    member->inst = NULL;
}

static Inst *dword_of(Builder *builder, const Member *member) {
    Inst *value = ir_arg(member->inst, 1);
    return value->type == &type_i32
               ? value
               : build_halves(builder, value, ir_undef(builder->function, &type_i16));
}

/* The data of the next two bytes, which are one store or two. Advances `*next`. */
static Inst *next_half(Builder *builder, const Member **next) {
    const Member *member = (*next)++;
    Inst *value = ir_arg(member->inst, 1);
    if (member->size == 1) {
        Inst *low = dword_of(builder, member);
        value = build_ternary(builder, OP_PERM, dword_of(builder, (*next)++), low,
                              ir_const(builder->function, &type_i32, 0x0c0c0400));
        value->mark = 1;
    }
    return build_slice(builder, &type_i16, value, 0);
}

static Inst *gather_data(Builder *builder, const Member *members, uint32_t count) {
    Inst *parts[MAX_MEMBERS];
    uint32_t length = 0;
    for (const Member *next = members; next < members + count; length++) {
        if (next->size >= 4) {
            parts[length] = ir_arg(next++->inst, 1);
            continue;
        }
        Inst *low = next_half(builder, &next);
        if (next == members + count)
            return low;
        parts[length] = build_halves(builder, low, next_half(builder, &next));
    }
    Inst *data = build_concat(builder, length, parts);
    data->mark = 1;
    return data;
}

static void join(Merger *merger, const Group *group, Member *members, uint32_t count,
                 uint32_t size) {
    Inst *place = place_of(group, members, count)->inst;
    Builder builder = builder_before(merger->function, place);
    MemAccess mem = *members->inst->mem;
    for (uint32_t i = 1; i < count; i++)
        weaken(&mem, members[i].inst->mem);
    mem.flags &= ~MEM_SIGN_EXTEND;
    mem.size = size;
    mem.align = align_of(group, members->offset);
    Inst *address = address_of(&builder, group, members);
    if (group->is_store) {
        build_store(&builder, address, gather_data(&builder, members, count), &mem);
        for (uint32_t i = 0; i < count; i++)
            remove_store(&members[i]);
        return;
    }
    Inst *whole = build_load(&builder, type_of_size(&builder, MAX(size, 4)), address, &mem);
    builder.before = whole->next;
    Inst *parts[MAX_MEMBERS];
    for (uint32_t i = 0; i < count; i++)
        parts[i] = extract(&builder, whole, members[i].inst,
                           (uint32_t)(members[i].offset - members->offset));
    for (uint32_t i = 0; i < count; i++) {
        /* Loads of one place may share a value, but not the !range or !align of one of them. */
        Inst *load = members[i].inst;
        if ((i && members[i - 1].offset == members[i].offset) ||
            (i + 1 < count && members[i + 1].offset == members[i].offset))
            load->high_zeros = load->sign_bits = load->low_zeros = 0;
        replace_load(&members[i], parts[i]);
    }
}

static uint32_t widest_access(const Merger *merger, const Group *group, uint32_t align) {
    return group->is_scalar
               ? 64
               : hardware_largest_access(merger->function->target, group->mem.space, align);
}

/* A scalar load may read some dwords in vain: in a gap, or past the end within its aligned block.
 */
static uint32_t size_for(const Merger *merger, const Group *group, uint32_t length, uint32_t used,
                         uint32_t align, uint32_t parts) {
    if (!group->is_scalar)
        return (length % 4 && length != 2) || used < length ? 0 : length;
    uint32_t size = MAX(1U << (64 - leading_zeros(length - 1)), 4);
    if (length > 8 && length <= 12 && isa_has(merger->function->target, S_LOAD_B96))
        size = 12;
    bool is_safe = size == length || size <= align ||
                   ((group->mem.flags & MEM_SPECULATABLE) && size - length <= 4);
    uint32_t tolerated = size <= 16 || (size == 32 && parts > 2) ? size / 2 : size / 4;
    return is_safe && size - used <= tolerated ? size : 0;
}

/* A part that is not aligned like this in the whole would have to be copied out of it. */
static uint32_t register_alignment(const Merger *merger, const Group *group, uint32_t size) {
    if (group->is_scalar)
        return size > 8 ? 16 : size;
    return MIN(size, target_has(merger->function->target, FEATURE_ALIGNED_VGPRS) ? 8U : 4U);
}

/* Joins as many members as it can from `first` on, and returns how many that was. */
static uint32_t join_run(Merger *merger, Group *group, uint32_t first) {
    Member *members = &group->members[first];
    uint32_t align = align_of(group, members->offset);
    uint32_t widest = widest_access(merger, group, align);
    bool packs_bytes = isa_has(merger->function->target, V_PERM_B32);
    uint32_t length = 0;
    uint32_t used = 0;
    uint32_t best = 0;
    uint32_t best_size = 0;
    for (uint32_t i = 0; first + i < group->count; i++) {
        uint64_t at = (uint64_t)members[i].offset - (uint64_t)members->offset;
        uint32_t size = members[i].size;
        if (at >= widest || at + size > widest || at % register_alignment(merger, group, size) ||
            (group->is_store && (at != length || (size == 1 && !packs_bytes))))
            break;
        uint32_t end = MAX(length, (uint32_t)at + size);
        used += end - MAX(length, (uint32_t)at);
        length = end;
        uint32_t joined = i ? size_for(merger, group, length, used, align, i + 1) : 0;
        if (joined && (joined != 12 || !hardware_is_first_generation(merger->function->target))) {
            best = i + 1;
            best_size = joined;
        }
    }
    if (best)
        join(merger, group, members, best, best_size);
    return MAX(best, 1);
}

/* ---- LDS ---- */

static bool pair_fits(int64_t first, int64_t second, uint32_t size) {
    int64_t stride = (int64_t)size * PAIR_STRIDE;
    int64_t unit = first % stride || second % stride ? size : stride;
    return first >= 0 && !(first % size) && !(second % size) && second / unit < PAIR_OFFSET_LIMIT;
}

/* The anchor last made for this base, if it may be used at the builder's place. */
static Anchor *find_anchor(Merger *merger, const Group *group, Builder *builder) {
    void **slot = word_map_slot(merger->function->scratch, &merger->anchors,
                                group->base ? group->base->id : UINT32_MAX);
    Anchor *anchor = *slot = *slot ? *slot : NEW(merger->function->scratch, Anchor);
    if (anchor->value && anchor->value->block && anchor->value->block != builder->block)
        anchor->value = NULL;
    return anchor;
}

/* It stands right after the base, or first in the block, so that any access there may use it. */
static void move_anchor(Builder builder, const Group *group, Anchor *anchor, int64_t offset) {
    Inst *base = group->base;
    anchor->offset = offset;
    if (!base) {
        anchor->value = ir_const(builder.function, &type_i32, (uint64_t)offset);
        return;
    }
    builder.before = base->block == builder.block && base->op != OP_PHI
                         ? base->next
                         : ir_first_non_phi(builder.block);
    anchor->value = optimize_offset(&builder, base, offset, 0);
}

static void join_pair(Merger *merger, const Group *group, Member *first, Member *second) {
    Member both[] = {*first, *second};
    Builder builder = builder_before(merger->function, place_of(group, both, 2)->inst);
    uint32_t size = first->size;
    Anchor from = {group->base ? group->base : ir_const(merger->function, &type_i32, 0), 0};
    if (!pair_fits(first->offset, second->offset, size)) {
        Anchor *anchor = find_anchor(merger, group, &builder);
        if (!anchor->value ||
            !pair_fits(first->offset - anchor->offset, second->offset - anchor->offset, size))
            move_anchor(builder, group, anchor, first->offset);
        from = *anchor;
    }
    MemAccess *mem = arena_copy(merger->function->arena, first->inst->mem, sizeof *mem);
    weaken(mem, second->inst->mem);
    mem->size = 2 * size;
    mem->align = size;
    mem->pair_offsets[0] = (uint32_t)(first->offset - from.offset);
    mem->pair_offsets[1] = (uint32_t)(second->offset - from.offset);
    if (group->is_store) {
        Inst *args[] = {from.value, ir_arg(first->inst, 1), ir_arg(second->inst, 1)};
        build(&builder, &(Recipe){OP_STORE_PAIR, 0, &type_void, (uintptr_t)mem, 3, args});
        remove_store(first);
        remove_store(second);
        return;
    }
    Inst *whole = build(&builder, &(Recipe){OP_LOAD_PAIR, 0, type_of_size(&builder, 2 * size),
                                            (uintptr_t)mem, 1, &from.value});
    Inst *low = extract(&builder, whole, first->inst, 0);
    replace_load(second, extract(&builder, whole, second->inst, size));
    replace_load(first, low);
}

static bool can_pair(const Group *group, const Member *member) {
    return member->inst && (member->size == 4 || member->size == 8) &&
           align_of(group, member->offset) >= member->size;
}

static void finish_lds(Merger *merger, Group *group) {
    Member *waiting = NULL;
    for (Member *member = group->members; member < group->members + group->count; member++) {
        if (!can_pair(group, member))
            continue;
        bool joins = waiting && waiting->size == member->size && member->offset > waiting->offset &&
                     pair_fits(0, member->offset - waiting->offset, member->size);
        if (joins)
            join_pair(merger, group, waiting, member);
        waiting = joins ? NULL : member;
    }
    /* Offsets out of reach share an anchor, where there are several. */
    for (Member *member = group->members; member < group->members + group->count; member++) {
        if (!member->inst || !group->base || (uint64_t)member->offset < LDS_OFFSET_LIMIT)
            continue;
        Builder builder = builder_before(merger->function, member->inst);
        Anchor *anchor = find_anchor(merger, group, &builder);
        if (!anchor->value || (uint64_t)(member->offset - anchor->offset) >= LDS_OFFSET_LIMIT)
            move_anchor(builder, group, anchor, member->offset);
        Inst *rest =
            ir_const(merger->function, &type_i32, (uint64_t)(member->offset - anchor->offset));
        ir_set_arg(member->inst, 0, build_binary(&builder, OP_ADD, anchor->value, rest));
    }
}

/* ---- Groups ---- */

static void close_group(Merger *merger, uint32_t index) {
    Group *group = merger->groups[index];
    group->base = resolved(group->base);
    for (uint32_t first = 0; first + 1 < group->count;)
        first += join_run(merger, group, first);
    if (group->mem.space == SPACE_LOCAL && !hardware_is_first_generation(merger->function->target))
        finish_lds(merger, group);
    merger->open--;
    memmove(&merger->groups[index], &merger->groups[index + 1],
            (merger->open - index) * sizeof(Group *));
    merger->groups[merger->open] = group;
}

static bool overlaps(const Group *group, int64_t offset, uint32_t size) {
    for (uint32_t i = 0; i < group->count; i++)
        if (offset < group->members[i].offset + group->members[i].size &&
            group->members[i].offset < offset + size)
            return true;
    return false;
}

static void note_written(Group *loads, int64_t offset, uint32_t size) {
    loads->written_begin = MIN(loads->written_begin, offset);
    loads->written_end = MAX(loads->written_end, offset + size);
}

/* Stores that are still open may yet move below the first load of a new group. */
static void note_open_stores(const Merger *merger, Group *loads) {
    loads->written_begin = INT32_MAX;
    loads->written_end = INT32_MIN;
    for (uint32_t i = 0; i < merger->open && !loads->is_store; i++) {
        const Group *stores = merger->groups[i];
        bool is_near = stores->is_store && resolved(stores->base) == resolved(loads->base) &&
                       mem_may_alias(&stores->mem, &loads->mem);
        for (uint32_t at = 0; is_near && at < stores->count; at++)
            note_written(loads, stores->members[at].offset, stores->members[at].size);
    }
}

/* Whether the group can stay open, so that its later loads move up over the access, or its stores
 * down over it. */
static bool lets_pass(Group *group, const Inst *access, Inst *base, int64_t offset) {
    const MemAccess *mem = access->mem;
    bool only_reads = access->op == OP_LOAD && mem_is_simple(mem);
    if (((group->mem.flags | mem->flags) & MEM_INVARIANT) || (only_reads && !group->is_store) ||
        !mem_may_alias(&group->mem, mem))
        return true;
    if (resolved(base) != resolved(group->base) || mem->space != group->mem.space ||
        !mem_is_simple(mem))
        return false;
    if (group->is_store)
        return !overlaps(group, offset, mem->size);
    note_written(group, offset, mem->size);
    return true;
}

static bool has_room(const Group *group, const Member *member) {
    bool is_written =
        member->offset < group->written_end && member->offset > group->written_begin - member->size;
    return group->count < MAX_MEMBERS && !is_written &&
           (group->is_scalar || member->position - group->last_position <= MAX_DISTANCE);
}

/* A load that joins must be as far from the stores that the group has let pass as its members. */
static bool belongs(const Group *group, const Inst *access, Inst *base) {
    const MemAccess *a = &group->mem;
    const MemAccess *b = access->mem;
    return resolved(group->base) == resolved(base) && group->is_store == (access->op == OP_STORE) &&
           a->space == b->space && group->is_scalar == optimize_is_scalar_load(access) &&
           a->object == b->object && a->scopes == b->scopes && a->noalias == b->noalias &&
           !((a->flags ^ b->flags) & (KEPT_FLAGS | MEM_INVARIANT));
}

static void add_member(Merger *merger, Inst *access, Inst *base, Member member) {
    uint32_t index = 0;
    while (index < merger->open && !belongs(merger->groups[index], access, base))
        index++;
    Group *group = index < merger->open ? merger->groups[index] : NULL;
    if (group && !has_room(group, &member)) {
        close_group(merger, index);
        group = NULL;
    }
    if (!group) {
        if (merger->open == MAX_GROUPS)
            close_group(merger, 0);
        Group **next = &merger->groups[merger->open++];
        group = *next = *next ? *next : NEW_RAW(merger->function->scratch, Group, 1);
        group->base = base;
        group->is_store = access->op == OP_STORE;
        group->is_scalar = optimize_is_scalar_load(access);
        group->mem = *access->mem;
        group->count = 0;
        note_open_stores(merger, group);
    }
    group->mem.flags &= access->mem->flags;
    group->last_position = member.position;
    uint32_t at = group->count++;
    for (; at && group->members[at - 1].offset > member.offset; at--)
        group->members[at] = group->members[at - 1];
    group->members[at] = member;
}

static void visit(Merger *merger, Inst *inst, uint32_t position) {
    /* A relaxed atomic or a volatile access orders only what it may touch. */
    bool is_access = match_access(inst);
    bool is_unordered = is_access && inst->mem->ordering <= ORDER_MONOTONIC;
    int64_t offset = 0;
    Inst *base = is_unordered ? split_address(ir_arg(inst, 0), &offset) : NULL;
    bool only_reads = !op_is(inst->op, OPF_WRITES | OPF_EFFECT) && !is_access;
    for (uint32_t i = merger->open; i--;) {
        Group *group = merger->groups[i];
        if (is_unordered ? !lets_pass(group, inst, base, offset)
                         : group->is_store || !(only_reads || (group->mem.flags & MEM_INVARIANT)))
            close_group(merger, i);
    }
    if (is_unordered && mem_is_simple(inst->mem) && inst->mem->space != SPACE_REGION)
        add_member(merger, inst, base, (Member){inst, offset, inst->mem->size, position});
}

void optimize_merge_accesses(Function *function) {
    Merger merger = {.function = function};
    for_each_block (block, function) {
        uint32_t position = 0;
        for_each_inst (inst, block) {
            position++;
            if (op_is(inst->op, OPF_MEMORY))
                visit(&merger, inst, position);
        }
        while (merger.open)
            close_group(&merger, merger.open - 1);
    }
}
