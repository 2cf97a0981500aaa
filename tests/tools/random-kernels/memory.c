/* The interpreter's memory, which knows what is initialized and who has touched it. */
#include "machine.h"

uint32_t add_object(Machine *m, uint64_t size, uint32_t align) {
    if (size > 1 << 16)
        fail(m->arena->context, "an object is too large for the interpreter");
    Object object = {.bytes = NEW_RAW(m->arena, uint8_t, size),
                     .undefined = memset(NEW_RAW(m->arena, bool, size), true, size),
                     .size = (uint32_t)size,
                     .align = align};
    vec_push(m->arena, &m->objects, object);
    return m->objects.count - 1;
}

static void note_visit(const Frame *f, Visitors *visitors, uint16_t item, bool writes) {
    if ((visitors->writer != NOBODY && visitors->writer != item) ||
        (writes && visitors->reader != NOBODY && visitors->reader != item))
        undefined(f, "work-items race for memory");
    if (writes)
        visitors->writer = item;
    else
        visitors->reader = visitors->reader == NOBODY || visitors->reader == item ? item : SEVERAL;
}

Place locate(const Frame *f, uint64_t lane, Cell pointer, uint64_t size, uint32_t align,
             bool writes) {
    const Machine *m = f->machine;
    uint32_t index = (uint32_t)(known_bits(f, pointer) >> 32) - 1;
    uint32_t offset = (uint32_t)pointer.bits;
    uint32_t item = f->first_item + (uint32_t)lane;
    if (index >= m->objects.count || offset + size > m->objects.at[index].size)
        undefined(f, "an access is out of bounds");
    const Object *object = &m->objects.at[index];
    uint64_t share = (uint64_t)m->settings->block * m->settings->stride;
    if (offset % align || align > object->align || (writes && object->is_read_only) ||
        (index == BUFFER_OUT &&
         (offset < m->group * share || offset + size > (m->group + 1) * share)) ||
        (index == BUFFER_COUNTERS && f->at->op != OP_ATOMIC))
        undefined(f, "an access is misaligned, or to memory that is not the group's");
    for (uint32_t i = 0; object->visitors && i < size; i++)
        note_visit(f, &object->visitors[offset + i], (uint16_t)(item + 1), writes);
    return (Place){object->bytes + offset, object->undefined ? object->undefined + offset : NULL,
                   index, offset};
}

Cell load_cell(Place place, uint32_t offset, uint32_t size) {
    Bits bits = 0;
    memcpy(&bits, place.bytes + offset, size);
    return (Cell){bits, place.undefined && memchr(place.undefined + offset, true, size)};
}

void store_cell(const Frame *f, Place place, uint32_t offset, uint32_t size, Cell cell) {
    Bits bits = place.undefined ? cell.bits : known_bits(f, cell);
    memcpy(place.bytes + offset, &bits, size);
    if (place.undefined)
        memset(place.undefined + offset, cell.poison, size);
}

uint32_t element_size(const Frame *f, const Type *type) {
    const Type *element = type_scalar(type);
    if (!element->bits || element->bits % 8 || element->kind == KIND_POINTER)
        undefined(f, "the interpreter's memory holds only numbers of whole bytes");
    return element->bits / 8;
}

void load_or_store(const Frame *f) {
    bool stores = f->at->op == OP_STORE;
    const Inst *value = stores ? ir_arg(f->at, 1) : f->at;
    uint32_t size = element_size(f, value->type);
    uint32_t count = leaf_count(f, value->type);
    const Cell *pointers = operand(f, 0);
    Cell *rows = rows_of(f, value);
    for_each_lane (lane, f) {
        Place place = locate(f, lane, pointers[lane], size * count, f->at->mem->align, stores);
        for (uint32_t i = 0; i < count; i++) {
            Cell *cell = &rows[i * f->lanes + lane];
            if (stores)
                store_cell(
                    f, place, i * size, size,
                    (Cell){cell->bits,
                           cell->poison ||
                               scalar_is_vague(f->function, type_scalar(value->type), cell->bits)});
            else
                *cell = load_cell(place, i * size, size);
        }
    }
}

void copy_or_set(const Frame *f) {
    bool sets = f->at->op == OP_MEMSET;
    for_each_lane (lane, f) {
        uint32_t size = (uint32_t)MIN(known_bits(f, operand(f, 2)[lane]), INT32_MAX);
        Cell source = operand(f, 1)[lane];
        Place to = locate(f, lane, operand(f, 0)[lane], size, f->at->mem[0].align, true);
        Place from = sets ? to : locate(f, lane, source, size, f->at->mem[1].align, false);
        bool descends = from.object == to.object && from.offset < to.offset;
        if (f->at->op == OP_MEMCPY && from.object == to.object && from.offset != to.offset &&
            MAX(from.offset, to.offset) - MIN(from.offset, to.offset) < size)
            undefined(f, "the ends of a memcpy overlap");
        for (uint32_t i = 0; i < size; i++) {
            uint32_t at = descends ? size - 1 - i : i;
            store_cell(f, to, at, 1, sets ? source : load_cell(from, at, 1));
        }
    }
}

static Cell atomic_result(const Frame *f, Cell old, Cell value) {
    static const uint16_t ops[ATOMIC_OP_COUNT] = {
        [ATOMIC_ADD] = OP_ADD,     [ATOMIC_SUB] = OP_SUB,          [ATOMIC_AND] = OP_AND,
        [ATOMIC_OR] = OP_OR,       [ATOMIC_XOR] = OP_XOR,          [ATOMIC_MAX] = OP_SMAX,
        [ATOMIC_MIN] = OP_SMIN,    [ATOMIC_UMAX] = OP_UMAX,        [ATOMIC_UMIN] = OP_UMIN,
        [ATOMIC_FADD] = OP_FADD,   [ATOMIC_FSUB] = OP_FSUB,        [ATOMIC_FMAX] = OP_MAXNUM,
        [ATOMIC_FMIN] = OP_MINNUM, [ATOMIC_USUB_SAT] = OP_USUB_SAT};
    const Type *type = f->at->type;
    Cell result = {.poison = old.poison || value.poison};
    switch (f->at->mem->atomic) {
    case ATOMIC_XCHG:
        result = value;
        break;
    case ATOMIC_NAND:
        result.bits = ~(old.bits & value.bits);
        break;
    case ATOMIC_UINC_WRAP:
        result.bits = old.bits >= value.bits ? 0 : old.bits + 1;
        break;
    case ATOMIC_UDEC_WRAP:
        result.bits = !old.bits || old.bits > value.bits ? value.bits : old.bits - 1;
        break;
    case ATOMIC_USUB_COND:
        result.bits = old.bits >= value.bits ? old.bits - value.bits : old.bits;
        break;
    default:
        result =
            scalar_evaluate(&(Operation){f->function, f->at, ops[f->at->mem->atomic], type, type},
                            old, value, (Cell){0});
    }
    result.poison |= scalar_is_vague(f->function, type, result.bits);
    return result;
}

static void note_counter(const Frame *f, Place place, uint32_t size) {
    unsigned atomic = f->at->mem->atomic;
    uint16_t use = (uint16_t)(atomic << 8 | size);
    for (uint32_t i = place.offset; i < place.offset + size; i++) {
        uint16_t *seen = &f->machine->counter_uses[i];
        if ((*seen && *seen != use) || atomic == ATOMIC_XCHG || atomic == ATOMIC_NAND ||
            atomic > ATOMIC_UMIN)
            undefined(f, "a counter depends on the order of its updates");
        *seen = use;
    }
}

static bool is_fixed_counter(const Inst *atomic) {
    const Inst *pointer = ir_arg(atomic, 0);
    return atomic->op == OP_ATOMIC && pointer->op == OP_PTRADD &&
           ir_arg(pointer, 0)->op == OP_PARAM && ir_arg(pointer, 0)->imm == BUFFER_COUNTERS &&
           ir_arg(pointer, 1)->op == OP_CONST;
}

/* One instruction may draw tickets from the last counter, always by the same step, if all it does
 * with them is to put them into another counter. The set of tickets is then the same in any order.
 */
static bool draws_ticket(const Frame *f, Place place, Cell step) {
    Machine *m = f->machine;
    const Inst *next = f->at->next;
    if (place.offset < TICKET_OFFSET)
        return false;
    if (m->ticket && (m->ticket != f->at || m->ticket_step != step.bits))
        undefined(f, "the tickets depend on the order of their drawing");
    m->ticket = f->at;
    m->ticket_step = step.bits;
    return f->at->uses == 1 && next->arg_count == 2 && ir_arg(next, 1) == f->at &&
           is_fixed_counter(f->at) && is_fixed_counter(next);
}

void update(const Frame *f, Cell *out) {
    const Type *type = ir_arg(f->at, 1)->type;
    uint32_t size = element_size(f, type);
    if (type->kind == KIND_VECTOR)
        undefined(f, "the interpreter lacks atomics on vectors");
    for_each_lane (lane, f) {
        Place place = locate(f, lane, operand(f, 0)[lane], size, f->at->mem->align, true);
        Cell old = out[lane] = load_cell(place, 0, size);
        Cell value = operand(f, 1)[lane];
        if (f->at->op == OP_CMPXCHG) {
            bool succeeds = known_bits(f, old) == known_bits(f, value);
            out[f->lanes + lane] = (Cell){succeeds, false};
            store_cell(f, place, 0, size, succeeds ? operand(f, 2)[lane] : old);
            continue;
        }
        store_cell(f, place, 0, size, atomic_result(f, old, value));
        if (place.object == BUFFER_COUNTERS) {
            note_counter(f, place, size);
            out[lane].poison = !draws_ticket(f, place, value);
        }
    }
}

void add_offsets(const Frame *f, Cell *out) {
    const Cell *pointers = operand(f, 0);
    const Cell *offsets = operand(f, 1);
    unsigned width = ir_arg(f->at, 1)->type->bits;
    if (f->at->type->kind == KIND_VECTOR)
        undefined(f, "the interpreter lacks vectors of pointers");
    for_each_lane (lane, f) {
        Cell base = pointers[lane];
        uint32_t object = (uint32_t)(base.bits >> 32) - 1;
        SignedBits step = bits_signed(offsets[lane].bits, width);
        SignedBits offset = (uint32_t)base.bits + step;
        uint32_t size =
            object < f->machine->objects.count ? f->machine->objects.at[object].size : 0;
        bool is_inside = (uint32_t)base.bits <= size && offset >= 0 && offset <= size &&
                         (step >= 0 || !(f->at->flags & FLAG_NUW));
        bool may_leave = !f->at->flags && step > -FARTHEST && step < FARTHEST;
        out[lane] = (Cell){pointer_to(object) | (uint32_t)offset,
                           base.poison || offsets[lane].poison || (!is_inside && !may_leave)};
    }
}
