/* Random statements without control flow: assignments, memory, cross-lane operations and calls. */
#include "generator.h"
#include "ir/text.h"

enum { LARGEST_STRIDE = 4096 };

static const Type *pointer_in(Generator *g, uint32_t space) {
    return type_pointer(&g->types, space);
}

static Value offset_by(Generator *g, Value base, unsigned bytes) {
    return bytes ? emit(g, base.type, "getelementptr inbounds i8, $w, i32 $u", base, bytes) : base;
}

/* The type, or one of whole bytes that holds it. */
static const Type *storable(Generator *g, const Type *type) {
    unsigned width = type_scalar(type)->bits;
    return width % 8 ? shaped_like(g, type_int(&g->types, align_up(width, 8)), type) : type;
}

void assign(Generator *g, Value value) {
    unsigned index = below(g, g->variable_count);
    for (unsigned tries = 0; tries < 4 * g->variable_count; tries++) {
        bool fits = value.is_uniform || !(g->uniform_variables >> index & 1) || tries > 8;
        if ((g->region.writable >> index & 1) && fits) {
            g->variables[index] = blend(g, g->variables[index], value);
            break;
        }
        index = (index + 1) % g->variable_count;
    }
    vec_push(g->arena, &g->pool, value);
}

void output(Generator *g, Value value) {
    const Type *type = storable(g, value.type);
    unsigned size = (unsigned)type_store_size(type);
    unsigned align = one_in(g, 8) ? 1U << below(g, 3) : MIN(type->align, 16);
    unsigned offset = (unsigned)align_up(g->settings->stride, align);
    if (offset + size > LARGEST_STRIDE)
        return;
    g->settings->stride = offset + size;
    value = without_nans(g, convert(g, value, type));
    emit(g, NULL, "store $w, $w, align $u", value, offset_by(g, g->out, offset), align);
}

/* ---- Memory ---- */

typedef struct Address {
    Value pointer;
    unsigned align;
} Address;

/* Of `size` bytes in the area, at a multiple of `unit`, which is a power of two. */
static Address address_in(Generator *g, const Area *area, unsigned size, unsigned unit) {
    unsigned slots = (area->size - size) / unit + 1;
    Address address = {area->base, MIN(unit, 16)};
    unsigned span = one_in(g, 3) ? 1 : 1U << (63 - leading_zeros(slots)) >> one_in(g, 2);
    span = MAX(span, 1);
    unsigned fixed = below(g, slots - span + 1);
    if (span > 1) {
        Value index = small_index(g, span);
        if (one_in(g, 3)) {
            index = binary_number(g, one_in(g, 2) ? "add nuw nsw" : "add", index, fixed);
            fixed = 0;
        }
        if (one_in(g, 2))
            index = convert(g, index, &type_i64);
        address.pointer = emit(g, area->base.type, "getelementptr $s[$u x i8], $w, $w",
                               one_in(g, 4) ? "" : "inbounds ", unit, area->base, index);
    }
    address.pointer = offset_by(g, address.pointer, fixed * unit);
    return address;
}

static Address address_for(Generator *g, const Area *area, const Type *type) {
    unsigned unit = !area->element && one_in(g, 6) ? 1U << below(g, 3) : type->align;
    return address_in(g, area, (unsigned)type_store_size(type), unit);
}

static Value to_flat(Generator *g, Value pointer) {
    if (pointer.type->space == SPACE_FLAT)
        return pointer;
    return emit(g, pointer_in(g, SPACE_FLAT), "addrspacecast $w to ptr", pointer);
}

/* The same memory through a buffer resource. */
static Value to_buffer(Generator *g, const Area *area) {
    enum { RAW_BOUNDS = 0x31000000, FORMAT = 0x27000 };
    bool is_rdna = target_has(&g->target, FEATURE_WORKGROUP_PROCESSOR);
    Value resource =
        emit(g, pointer_in(g, SPACE_BUFFER_RESOURCE),
             "call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc($w, i16 0, i64 $u, i32 $u)",
             area->base, area->size, is_rdna ? RAW_BOUNDS | FORMAT : FORMAT);
    return emit(g, pointer_in(g, SPACE_BUFFER_POINTER), "addrspacecast $w to ptr addrspace(7)",
                resource);
}

/* NULL if it finds none. */
static const Area *any_area(Generator *g, bool writes, unsigned size) {
    for (unsigned tries = 0; g->area_count && tries < 8; tries++) {
        const Area *area = &g->areas[below(g, g->area_count)];
        if ((area->is_writable || !writes) && area->size >= size)
            return area;
    }
    return NULL;
}

/* Sometimes one that is either of two, through a flat pointer. */
static Area vary(Generator *g, const Area *area, bool writes) {
    Area result = *area;
    if (has(g, USE_BUFFERS) && area->base.type->space == SPACE_GLOBAL && one_in(g, 3)) {
        result.base = to_buffer(g, area);
        return result;
    }
    if (!has(g, USE_FLAT) || !one_in(g, 3))
        return result;
    const Area *other = any_area(g, writes, area->size);
    result.base = to_flat(g, area->base);
    if (other && one_in(g, 2)) {
        Value which = condition(g);
        result.base = emit(g, result.base.type, "select $w, $w, $w", which, result.base,
                           to_flat(g, other->base));
    }
    return result;
}

static Value load_from(Generator *g, const Area *area, const Type *type) {
    Address address = address_for(g, area, type);
    const char *how = one_in(g, 16) ? "volatile " : "";
    return without_nans(
        g, emit(g, type, "load $s$t, $w, align $u", how, type, address.pointer, address.align));
}

Value load_input(Generator *g, const Type *type) {
    return convert(g, load_from(g, &g->areas[0], storable(g, type)), type);
}

static void load_or_store(Generator *g, const Type *type, Value pointer, unsigned align,
                          bool writes) {
    if (writes)
        emit(g, NULL, "store $w, $w, align $u", without_nans(g, expression(g, type, 1)), pointer,
             align);
    else
        assign(g, without_nans(g, emit(g, type, "load $t, $w, align $u", type, pointer, align)));
}

static void access_memory(Generator *g) {
    bool writes = one_in(g, 2);
    const Type *type = storable(g, any_type(g));
    const Area *found = any_area(g, writes, (unsigned)type->size);
    if (!found)
        return;
    Area area = vary(g, found, writes);
    type = area.element ? area.element : type;
    unsigned size = (unsigned)type->size;
    unsigned count = one_in(g, 3) ? 2 + below(g, 3) : 1;
    count = MIN(count, area.size / size);
    if (count == 1 && !writes) {
        assign(g, load_from(g, &area, type));
        return;
    }
    Address first =
        count > 1 ? address_in(g, &area, count * size, type->align) : address_for(g, &area, type);
    for (unsigned i = 0; i < count; i++)
        load_or_store(g, type, offset_by(g, first.pointer, i * size), first.align, writes);
}

Value writable_pointer(Generator *g, unsigned size, bool is_flat) {
    const Area *area = any_area(g, true, size);
    if (!area)
        return (Value){0};
    Value pointer = address_in(g, area, size, 16).pointer;
    return is_flat ? to_flat(g, pointer) : pointer;
}

void access_at(Generator *g, Value pointer) {
    const Type *type = storable(g, any_type(g));
    type = type->size <= 16 ? type : &type_i32;
    load_or_store(g, type, pointer, type->align, one_in(g, 2));
}

/* How a family of addresses is computed: base + ((x + shift) * scale + rest) * unit, where x is
 * 0 to 3 less the bias, which each address adds back at some stage. */
typedef struct Family {
    Value base, x;
    unsigned unit, scale;
    uint32_t bias;
    bool may_wrap, is_wide, steps_outside;
} Family;

static Value family_address(Generator *g, const Family *f, unsigned shift, unsigned rest) {
    const char *flag = f->may_wrap ? "" : f->bias ? " nsw" : " nuw nsw";
    const char *add = str_format(g->arena, "add%s", flag).at;
    Value index = binary_number(g, add, f->x, shift + (f->steps_outside ? 0 : f->bias));
    if (f->scale > 1)
        index = binary_number(g, str_format(g->arena, "mul%s", flag).at, index, f->scale);
    if (one_in(g, 2) && !f->steps_outside) {
        index = binary_number(g, add, index, rest);
        rest = 0;
    }
    if (f->is_wide)
        index = emit(g, &type_i64, "$s $w to i64",
                     f->steps_outside || f->scale % 2 ? "sext" : "zext", index);
    const char *inside = f->steps_outside || f->may_wrap ? ""
                         : f->bias                       ? "inbounds "
                                                         : "inbounds nuw ";
    Value pointer =
        emit(g, f->base.type, "getelementptr $s[$u x i8], $w, $w", inside, f->unit, f->base, index);
    rest += f->steps_outside ? f->bias * f->scale : 0;
    return emit(g, pointer.type, "getelementptr $s[$u x i8], $w, i32 $u", inside, f->unit, pointer,
                rest);
}

/* Accesses at related addresses, whose index has no bounds that the compiler could know. */
static void access_family(Generator *g) {
    static const uint32_t biases[] = {0, 0, 1, 3, 40, 0x7ffffffe, 0x80000001, 0xfffffffe};
    bool writes = one_in(g, 2);
    const Type *type = storable(g, type_scalar(any_type(g)));
    const Area *found = any_area(g, writes, 8 * (unsigned)type->size);
    if (!found || (found->element && found->element != type))
        return;
    Area area = vary(g, found, writes);
    unsigned slots = area.size / (unsigned)type->size;
    Family family = {.base = area.base, .unit = (unsigned)type->size, .bias = ANY_OF(g, biases)};
    family.scale = 1 + below(g, one_in(g, 2) ? MIN(slots / 8, 4) : slots / 8);
    family.may_wrap = family.bias > 100 || one_in(g, 3);
    family.steps_outside =
        family.bias < 100 && one_in(g, 4) && area.base.type->space != SPACE_BUFFER_POINTER;
    family.is_wide = one_in(g, 2);
    family.x = g->region.round.type && one_in(g, 2) ? g->region.round : small_index(g, 4);
    family.x = binary_number(g, "sub", family.x, family.bias);
    if (!g->result && !one_in(g, 4))
        family.x = binary(g, "xor", family.x, (Value){&type_i32, "%zero", true});
    unsigned room = slots - 7 * family.scale;
    unsigned near = below(g, room);
    for (unsigned count = 1 + below(g, 5); count--;) {
        unsigned shift = below(g, 5);
        unsigned rest = one_in(g, 4) ? below(g, room) : (near + below(g, 2)) % room;
        load_or_store(g, type, family_address(g, &family, shift, rest), type->align,
                      writes && !one_in(g, 3));
        if (one_in(g, 6))
            access_memory(g);
    }
}

static void copy_memory(Generator *g) {
    unsigned size = 1 + below(g, 40);
    const Area *to = any_area(g, true, size);
    const Area *from = any_area(g, false, size);
    if (!to || !from)
        return;
    Value length = one_in(g, 4) ? small_index(g, size + 1) : number(g, &type_i32, size);
    Address target = address_in(g, to, size, 1U << below(g, 5));
    if (one_in(g, 3)) {
        emit(g, NULL, "call void @llvm.memset($t align $u $v, $w, $w, i1 false)",
             target.pointer.type, target.align, target.pointer, expression(g, &type_i8, 0), length);
        return;
    }
    Address source = address_in(g, from, size, 1U << below(g, 5));
    emit(g, NULL, "call void @llvm.$s($t align $u $v, $t align $u $v, $w, i1 false)",
         to == from || one_in(g, 4) ? "memmove" : "memcpy", target.pointer.type, target.align,
         target.pointer, source.pointer.type, source.align, source.pointer, length);
}

static const char *synchronization(Generator *g) {
    static const char *const choices[] = {
        "syncscope(\"agent\") monotonic", "syncscope(\"workgroup\") monotonic", "monotonic",
        "syncscope(\"agent\") acq_rel",   "syncscope(\"wavefront\") acquire",   "seq_cst"};
    return ANY_OF(g, choices);
}

/* Each operation has two counters of each width. */
static void update_counter(Generator *g) {
    static const char *const ops[] = {"add", "sub", "and",  "or",  "xor",
                                      "max", "min", "umax", "umin"};
    const Type *type = has(g, USE_WIDE) && one_in(g, 3) && !for_vliw(g) ? &type_i64 : &type_i32;
    unsigned kind = below(g, COUNT_OF(ops));
    Value pointer = offset_by(g, (Value){pointer_in(g, SPACE_GLOBAL), "%counters", true},
                              kind * 24 + (type == &type_i64 ? 8 : 0));
    if (one_in(g, 3))
        pointer =
            emit(g, pointer.type, "getelementptr $t, $w, $w", type, pointer, small_index(g, 2));
    Value value = expression(g, type, 1);
    emit(g, type, "atomicrmw $s $w, $w $s", ops[kind], pointer, value, synchronization(g));
}

static void draw_ticket(Generator *g) {
    const Type *type = one_in(g, 2) && !for_vliw(g) ? &type_i64 : &type_i32;
    Value counters = {pointer_in(g, SPACE_GLOBAL), "%counters", true};
    Value step = one_in(g, 2) ? number(g, type, 1 + below(g, 9))
                              : convert(g, (Value){&type_i32, "%choices", true}, type);
    Value sum = offset_by(g, counters, TICKET_OFFSET - 8);
    Value source = offset_by(g, counters, TICKET_OFFSET);
    static const char *const ops[] = {"add", "add", "sub", "xor", "or", "and", "umax", "min"};
    Value ticket = emit(g, type, "atomicrmw $s $w, $w syncscope(\"agent\") monotonic",
                        ANY_OF(g, ops), source, step);
    emit(g, type, "atomicrmw add $w, $w syncscope(\"agent\") monotonic", sum, ticket);
    g->has_ticket = true;
}

static void update_own_memory(Generator *g) {
    static const uint8_t ops[] = {
        ATOMIC_XCHG, ATOMIC_ADD,      ATOMIC_SUB,       ATOMIC_AND,       ATOMIC_NAND,
        ATOMIC_OR,   ATOMIC_XOR,      ATOMIC_MAX,       ATOMIC_MIN,       ATOMIC_UMAX,
        ATOMIC_UMIN, ATOMIC_USUB_SAT, ATOMIC_UINC_WRAP, ATOMIC_UDEC_WRAP, ATOMIC_USUB_COND};
    const Area *found = any_area(g, true, 8);
    const Type *type = type_scalar(any_type(g));
    if (!found || !found->takes_atomics)
        return;
    if (type->bits < 8 || type->bits > (for_vliw(g) ? 32U : 64U) || !is_power_of_two(type->bits) ||
        type == &type_bfloat)
        type = &type_i32;
    Area area = vary(g, found, true);
    if (area.base.type->space == SPACE_BUFFER_POINTER && type->bits < 32)
        type = &type_i32;
    Value pointer = address_in(g, &area, (unsigned)type->size, type->align).pointer;
    Value value = expression(g, type, 1);
    const char *order = synchronization(g);
    if (type_is_float(type)) { /* whole numbers: hardware may flush, and round its own way */
        static const char *const float_ops[] = {"fadd", "fsub", "fmax", "fmin"};
        value = emit(g, type, "uitofp $w to $t", small_index(g, 512), type);
        emit(g, NULL, "store $w, $w", number(g, type, 1 + below(g, 500)), pointer);
        assign(g, emit(g, type, "atomicrmw $s $w, $w $s", ANY_OF(g, float_ops), pointer, value,
                       order));
    } else if (one_in(g, 4)) {
        Value guess = one_in(g, 2) ? emit(g, type, "load atomic $t, $w monotonic, align $u", type,
                                          pointer, type->align)
                                   : expression(g, type, 0);
        const Type *both = type_struct(&g->types, (const Type *[]){type, &type_i1}, 2, false);
        Value pair = emit(g, both, "cmpxchg $w, $w, $w $s monotonic", pointer, guess, value, order);
        assign(g, emit(g, type, "extractvalue $w, 0", pair));
        assign(g, emit(g, &type_i1, "extractvalue $w, 1", pair));
    } else {
        assign(g, emit(g, type, "atomicrmw $s $w, $w $s",
                       spelling_of(atomic_spellings, ANY_OF(g, ops)), pointer, value, order));
    }
    assign(g, emit(g, type, "load $t, $w", type, pointer));
}

static void barrier(Generator *g) {
    emit(g, NULL, "fence syncscope(\"workgroup\") release");
    emit(g, NULL, "call void @llvm.amdgcn.s.barrier()");
    emit(g, NULL, "fence syncscope(\"workgroup\") acquire");
}

/* Between two barriers nobody writes. */
static void read_neighbours(Generator *g) {
    Area all = {.base = g->shared, .size = g->settings->block * AREA_BYTES};
    if (!has(g, USE_LDS) || (g->has_own_area && one_in(g, 2))) {
        Value item = small_index(g, g->settings->block);
        Value offset = emit(g, &type_i32, "mul $w, %stride", item);
        all.base = emit(g, g->out.type, "getelementptr i8, ptr addrspace(1) %group, $w", offset);
        all.size = AREA_BYTES;
    }
    barrier(g);
    for (unsigned count = 1 + below(g, 3); count--;) {
        const Type *type = storable(g, any_type(g));
        assign(g, load_from(g, &all, type->size <= AREA_BYTES ? type : &type_i32));
    }
    barrier(g);
}

static void add_area(Generator *g, Area area) {
    if (g->area_count < MOST_AREAS)
        g->areas[g->area_count++] = area;
}

static void fill(Generator *g, const Area *area) {
    if (!area->element && (!has(g, USE_COPIES) || one_in(g, 2))) {
        Value words = convert(g, expression(g, &type_i32, 0), type_vector(&g->types, &type_i32, 4));
        for (unsigned offset = 0; offset < area->size; offset += 16) {
            Value value = binary_number(g, "mul", words, offset * 0x1234567 + 1);
            emit(g, NULL, "store $w, $w, align 16", value, offset_by(g, area->base, offset));
        }
    } else if (!area->element || area->size > 8 * area->element->size) {
        emit(g, NULL, "call void @llvm.memset($t align 16 $v, i8 $u, i32 $u, i1 false)",
             area->base.type, area->base, below(g, 100), area->size);
    } else {
        for (unsigned offset = 0; offset < area->size; offset += (unsigned)area->element->size) {
            Value value = without_nans(g, expression(g, area->element, 0));
            emit(g, NULL, "store $w, $w, align $u", value, offset_by(g, area->base, offset),
                 MIN(area->element->align, 16));
        }
    }
}

void add_private_area(Generator *g) {
    const Type *element = storable(g, any_type(g));
    Area area = {.size = 16U << below(g, 3), .is_writable = true};
    const Type *type = type_array(&g->types, &type_i8, area.size);
    if (element->size * 8 == element->bits && element->size <= 16 && !one_in(g, 3)) {
        type = type_array(&g->types, element, 1 + below(g, one_in(g, 4) ? 40 : 8));
        area.size = (uint32_t)type->size;
        area.element = element;
    }
    unsigned padding = one_in(g, 24) ? 16 * below(g, for_vliw(g) ? 32 : 400) : 0;
    if (padding)
        type = type_array(&g->types, &type_i8, padding + area.size);
    area.base = emit(g, pointer_in(g, SPACE_PRIVATE), "alloca $t, align 16, addrspace(5)", type);
    area.base = offset_by(g, area.base, padding);
    area.base.is_uniform = false;
    fill(g, &area);
    add_area(g, area);
}

void add_kernel_areas(Generator *g) {
    add_area(g, (Area){.base = {pointer_in(g, SPACE_GLOBAL), "%in", true}, .size = INPUT_BYTES});
    if (one_in(g, 4)) {
        append_text(g, &g->module, "@table = internal addrspace(4) constant [16 x i32] [");
        for (unsigned i = 0; i < 16; i++)
            append_text(g, &g->module, "$si32 $u", i ? ", " : "", below(g, INT32_MAX));
        append_text(g, &g->module, "], align 16\n");
        add_area(g, (Area){.base = {pointer_in(g, SPACE_CONSTANT), "@table", true}, .size = 64});
    }
    Area own = {.base = g->out, .size = AREA_BYTES, .is_writable = true, .takes_atomics = true};
    g->has_own_area = one_in(g, 2);
    g->has_barriers = (has(g, USE_LDS) || g->has_own_area) && one_in(g, 2);
    if (g->has_own_area) {
        g->settings->stride = AREA_BYTES;
        add_area(g, own);
    }
    unsigned share = g->target.processor->lds_bytes / 2, bytes = g->settings->block * AREA_BYTES;
    for (unsigned count = has(g, USE_LDS) ? 1 + one_in(g, 3) : 0; count--;) {
        unsigned padding = one_in(g, 8) ? 16 * below(g, 1000) : 0;
        padding = padding + bytes <= share ? padding : 0;
        Value variable = {pointer_in(g, SPACE_LOCAL), count ? "@more" : "@shared", true};
        append_text(g, &g->module, "$v = internal addrspace(3) global [$u x i8] poison, align 16\n",
                    variable, padding + bytes);
        g->shared = offset_by(g, variable, padding);
        own.base = emit(g, variable.type, "getelementptr inbounds [$u x i8], $w, $w", AREA_BYTES,
                        g->shared, g->item);
        fill(g, &own);
        add_area(g, own);
    }
}

/* ---- Across lanes ---- */

static Value ballot(Generator *g, Value flag) {
    const Type *type = type_int(&g->types, g->settings->wave);
    Value mask = emit(g, type, "call $t @llvm.amdgcn.ballot($w)", type, flag);
    mask.is_uniform = true;
    return mask;
}

static Value lanes_below(Generator *g, Value low, Value high) {
    Value count = emit(g, &type_i32, "call i32 @llvm.amdgcn.mbcnt.lo($w, i32 0)", low);
    if (g->settings->wave == 64)
        count = emit(g, &type_i32, "call i32 @llvm.amdgcn.mbcnt.hi($w, $w)", high, count);
    count.is_uniform = false;
    return count;
}

/* From a lane of the same half wave if that is active, else from itself. */
static Value permute(Generator *g, Value value) {
    Value all = number(g, &type_i32, UINT32_MAX);
    Value own = lanes_below(g, all, all);
    Value other = binary(g, "xor", own, small_index(g, 32));
    Value active = ballot(g, number(g, &type_i1, 1));
    Value shifted = binary(g, "lshr", active, convert(g, other, active.type));
    Value source =
        emit(g, &type_i32, "select $w, $w, $w", convert(g, shifted, &type_i1), other, own);
    return emit(g, &type_i32, "call i32 @llvm.amdgcn.ds.bpermute($w, $w)",
                binary_number(g, "shl", source, 2), value);
}

static Value move_dpp(Generator *g, Value value) {
    unsigned kind = below(g, 5);
    unsigned control = kind == 0   ? below(g, 256)
                       : kind == 1 ? 0x140 + below(g, 2)
                                   : 0x101 + 0x10 * (kind - 2) + below(g, 15);
    unsigned masks = one_in(g, 3) ? below(g, 256) : 255;
    Value old = one_in(g, 3) ? number(g, value.type, 0) : expression(g, value.type, 0);
    Value result = emit(g, value.type,
                        "call $t @llvm.amdgcn.update.dpp($w, $w, i32 $u, i32 $u, i32 $u, i1 $u)",
                        value.type, old, value, control, masks & 15, masks >> 4, below(g, 2));
    result.is_uniform = false;
    return result;
}

static Value permute_rows(Generator *g, Value value) {
    Value old = one_in(g, 2) ? value : expression(g, value.type, 0);
    Value choices[] = {number(g, &type_i32, random_next(&g->random)),
                       g->result ? number(g, &type_i32, 0x76543210)
                                 : (Value){&type_i32, "%choices", true}};
    unsigned first = below(g, 2);
    const char *name = one_in(g, 2) ? "permlane16" : "permlanex16";
    Value result = emit(g, value.type, "call $t @llvm.amdgcn.$s($w, $w, $w, $w, i1 false, i1 $u)",
                        value.type, name, old, value, choices[first], choices[!first], below(g, 2));
    result.is_uniform = false;
    return result;
}

/* From a uniform value back to the lanes. */
static Value to_lanes(Generator *g, Value value) {
    Value result;
    if (one_in(g, 2)) {
        Value mask = binary_number(g, "lshr", ballot(g, condition(g)), below(g, 3));
        result = emit(g, &type_i1, "call i1 @llvm.amdgcn.inverse.ballot($w)", mask);
    } else {
        Value first =
            emit(g, value.type, "call $t @llvm.amdgcn.readfirstlane($w)", value.type, value);
        Value old = expression(g, value.type, 0);
        result = emit(g, value.type, "call $t @llvm.amdgcn.writelane($w, i32 $u, $w)", value.type,
                      first, below(g, 16), old);
    }
    result.is_uniform = false;
    return result;
}

static Value read_lane(Generator *g) {
    const Type *type = any_type(g);
    if (type->bits != 16 && type->bits != 32 && type->bits != 64)
        type = &type_i32;
    if (type_scalar(type)->bits < 16 || !is_power_of_two(type_scalar(type)->bits))
        type = &type_i32;
    Value value = expression(g, type, 1);
    if (one_in(g, 2)) {
        value = emit(g, type, "call $t @llvm.amdgcn.readfirstlane($w)", type, value);
    } else {
        Value active = ballot(g, number(g, &type_i1, 1));
        Value zeros = emit(g, active.type, "call $t @llvm.ctlz($w, i1 true)", active.type, active);
        Value last = binary_number(g, "xor", convert(g, zeros, &type_i32), g->settings->wave - 1);
        value = emit(g, type, "call $t @llvm.amdgcn.readlane($w, $w)", type, value, last);
    }
    value.is_uniform = true;
    return value;
}

static Value cross_lanes(Generator *g) {
    unsigned kind = below(g, 10);
    if (kind < 2)
        return read_lane(g);
    if (kind < 5) {
        Value mask = ballot(g, condition(g));
        if (kind < 4)
            return kind == 2 ? mask
                             : emit(g, mask.type, "call $t @llvm.ctpop($w)", mask.type, mask);
        Value high = convert(g, binary_number(g, "lshr", mask, g->settings->wave - 32), &type_i32);
        return lanes_below(g, convert(g, mask, &type_i32), high);
    }
    Value value = expression(g, &type_i32, 1);
    if (kind < 7 && target_has(&g->target, FEATURE_DPP))
        return kind == 5 ? permute(g, value) : move_dpp(g, value);
    if (kind == 8 && target_has(&g->target, FEATURE_WORKGROUP_PROCESSOR))
        return permute_rows(g, value);
    if (kind > 7)
        return to_lanes(g, value);
    return emit(g, &type_i32, "call i32 @llvm.amdgcn.wave.reduce.$s.i32($w, i32 0)",
                one_in(g, 2) ? "umin" : "umax", value);
}

/* ---- Calls ---- */

static void call(Generator *g) {
    const Callee *callee = &g->callees.at[below(g, g->callees.count)];
    const Type *type = callee->type;
    Buffer arguments = {.arena = g->arena};
    for (unsigned i = 0; i < type->count; i++) {
        bool is_pointer = type->fields[i]->kind == KIND_POINTER;
        const Area *area = is_pointer ? any_area(g, true, AREA_BYTES) : NULL;
        if (is_pointer && (!area || (callee->copies && area->base.type->space != SPACE_PRIVATE)))
            return;
        if (is_pointer && callee->copies) {
            append_text(g, &arguments, ", ptr addrspace(5) " BYVAL " $v", area->base);
            continue;
        }
        append_text(g, &arguments, "$s$w", i ? ", " : "",
                    area ? to_flat(g, area->base) : expression(g, type->fields[i], 0));
    }
    buffer_char(&arguments, '\0');
    Value target = {pointer_in(g, SPACE_FLAT), callee->name, true};
    if (callee->twin)
        target = emit(g, target.type, "select $w, ptr $s, ptr $s", condition(g), callee->name,
                      callee->twin);
    Value result = emit(g, type->element, "call $t $v($s)", type->element, target, arguments.at);
    result.is_uniform = false;
    if (type->element->kind != KIND_STRUCT)
        assign(g, result);
    for (unsigned i = 0; type->element->kind == KIND_STRUCT && i < type->element->count; i++)
        assign(g, emit(g, type->element->fields[i], "extractvalue $w, $u", result, i));
}

static void compute(Generator *g) {
    unsigned index = below(g, g->variable_count);
    Value *variable = &g->variables[index];
    if (variable->type->kind == KIND_POINTER) {
        access_at(g, *variable);
        return;
    }
    g->wants_uniform = g->uniform_variables >> index & 1;
    if (!(g->region.writable >> index & 1)) {
        assign(g, expression(g, variable->type, 2));
    } else if (one_in(g, 6)) { /* a swap, for the copies at edges */
        Value *other = &g->variables[below(g, g->variable_count)];
        Value old = *variable;
        if (other->type == old.type && (g->region.writable >> (other - g->variables) & 1)) {
            *variable = *other;
            *other = old;
        }
    } else {
        Value value = expression(g, variable->type, 1 + below(g, 3));
        *variable = one_in(g, 3) ? value : blend(g, *variable, value);
    }
}

void simple_statement(Generator *g) {
    bool in_kernel = !g->result;
    unsigned kind = below(g, 27);
    g->wants_uniform = one_in(g, 4);
    if (kind < 4)
        access_memory(g);
    else if (kind == 4 && has(g, USE_COPIES))
        copy_memory(g);
    else if (kind == 5 && has(g, USE_ATOMICS) && in_kernel)
        update_counter(g);
    else if ((kind == 6 || kind == 7) && has(g, USE_ATOMICS))
        update_own_memory(g);
    else if ((kind == 8 || kind == 9) && g->has_barriers && g->region.all_arrive)
        read_neighbours(g);
    else if (kind >= 10 && kind <= 12 && has(g, USE_LANES) && g->region.converges)
        assign(g, cross_lanes(g));
    else if ((kind == 13 || kind == 14) && g->callees.count)
        call(g);
    else if (kind == 16 && has(g, USE_ATOMICS) && in_kernel && !g->has_ticket)
        draw_ticket(g);
    else if (kind == 17 || kind == 18)
        access_family(g);
    else if (kind == 15 && in_kernel)
        output(g, expression(g, any_type(g), 2));
    else
        compute(g);
}
