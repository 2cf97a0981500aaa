/* Allocas: fixed ones get offsets in the frame, the others move the stack pointer.
 *
 * Allocas with lifetime markers share bytes where they are never live together. Liveness is a
 * forward dataflow over bit sets; offsets are first fit, largest first. A kernel's frame is at
 * address 0. A function's is aligned to 16 bytes, and an object that needs more is padded.
 */
#include <stdlib.h>

#include "gcn/abi/lower.h"

enum { LARGEST_FRAME = 1 << 24, MOST_SHARING = 256, SHARING_WORDS = MOST_SHARING / 64 };

typedef struct SlotSet {
    uint64_t words[SHARING_WORDS];
} SlotSet;

typedef struct Slot {
    Inst *alloca;
    uint64_t size, align, offset; /* with the padding; the offset is within the shared area */
    bool has_start, is_always_live;
    SlotSet conflicts;
} Slot;

typedef struct Sharing {
    Lowering *lowering;
    Slot *slots;
    uint32_t count;    /* the first slots, which take part */
    WordMap by_alloca; /* by id + 1 */
    Slot **marked;     /* the slot of each marker, or NULL */
} Sharing;

static const Type *private_pointer(Lowering *lowering) {
    return type_pointer(lowering->types, SPACE_PRIVATE);
}

static void note_stack_address(Inst *address) {
    address->low_zeros = (uint8_t)trailing_zeros(STACK_ALIGN);
    address->high_zeros = (uint8_t)(32 - trailing_zeros(LARGEST_FRAME));
}

Inst *abi_frame_address(Lowering *lowering, uint64_t offset) {
    if (function_is_entry(lowering->function))
        return ir_const(lowering->function, private_pointer(lowering), offset);
    Inst *frame = abi_input(lowering, INPUT_FRAME, private_pointer(lowering));
    note_stack_address(frame);
    return abi_offset_pointer(&lowering->entry, frame, offset);
}

Inst *abi_stack_end(Lowering *lowering, Builder *builder) {
    Inst *end = abi_build(builder, OP_GET_STACK, private_pointer(lowering), 0, 0, NULL);
    note_stack_address(end);
    return end;
}

static Inst *round_up(Builder *builder, Inst *value, uint64_t align) {
    value = build_binary_const(builder, OP_ADD, value, align - 1);
    return build_binary_const(builder, OP_AND, value, ~(align - 1));
}

static Inst *align_pointer(Builder *builder, Inst *pointer, uint64_t align) {
    if (align <= STACK_ALIGN)
        return pointer;
    Inst *address = round_up(builder, build_unary(builder, OP_PTRTOINT, &type_i32, pointer), align);
    return build_unary(builder, OP_INTTOPTR, pointer->type, address);
}

/* The size and alignment that an object's place in the frame has. */
static Slot slot_for(const Lowering *lowering, uint64_t size, uint64_t align) {
    Slot slot = {.size = size, .align = MAX(align, size > 2 ? 4 : 1)};
    if (align > STACK_ALIGN && !function_is_entry(lowering->function)) {
        slot.size += align - STACK_ALIGN;
        slot.align = STACK_ALIGN;
    }
    return slot;
}

static Inst *slot_address(Lowering *lowering, uint64_t offset, uint64_t align) {
    Inst *address = abi_frame_address(lowering, offset);
    return address->op == OP_CONST ? address : align_pointer(&lowering->entry, address, align);
}

static uint64_t grow_frame(Lowering *lowering, uint64_t size, uint64_t align) {
    uint64_t offset = align_up(lowering->frame_bytes, align);
    lowering->frame_bytes = offset + size;
    if (lowering->frame_bytes > LARGEST_FRAME)
        ir_fail(lowering->function, NULL, "the stack frame (%llu bytes) is too large",
                (unsigned long long)lowering->frame_bytes);
    return offset;
}

Inst *abi_frame_slot(Lowering *lowering, uint64_t size, uint64_t align) {
    Slot slot = slot_for(lowering, size, align);
    return slot_address(lowering, grow_frame(lowering, slot.size, slot.align), align);
}

/* The stack pointer belongs to the wave, so every lane gets what the greediest asks for. */
void abi_make_alloca_uniform(Function *function, Inst *alloca) {
    Inst *args[] = {ir_arg(alloca, 0), ir_const(function, &type_i32, 0)};
    if (args[0]->op == OP_CONST || args[0]->op == OP_UNDEF)
        return;
    const Type *parameters[] = {&type_i32, &type_i32};
    Global *intrinsic = NEW(function->arena, Global);
    *intrinsic =
        (Global){.name = STR("llvm.amdgcn.wave.reduce.umax.i32"),
                 .kind = GLOBAL_FUNCTION,
                 .is_declaration = true,
                 .type = type_function(&function->module->types, &type_i32, parameters, 2, false)};
    Builder builder = builder_before(function, alloca);
    Inst *largest = abi_build(&builder, OP_WAVE_REDUCE, &type_i32, 0, 2, args);
    largest->callee = intrinsic;
    ir_set_arg(alloca, 0, largest);
}

void abi_lower_alloca(Lowering *lowering, Inst *inst) {
    Inst *size = ir_arg(inst, 0);
    if (size->op == OP_UNDEF)
        ir_set_arg(inst, 0, size = ir_const(lowering->function, &type_i32, 0));
    if (size->op == OP_CONST && !inst->block->loop) {
        vec_push(lowering->function->scratch, &lowering->allocas, inst);
        return;
    }
    Builder builder = builder_before(lowering->function, inst);
    lowering->info->frame.is_dynamic = true;
    Inst *address = align_pointer(&builder, abi_stack_end(lowering, &builder), inst->imm);
    size = round_up(&builder, size, STACK_ALIGN);
    Inst *end = build_binary(&builder, OP_PTRADD, address, size);
    abi_build(&builder, OP_SET_STACK, &type_void, 0, 1, &end);
    abi_replace(&builder, inst, address);
}

/* ---- Sharing ---- */

static int compare_slots(const void *first, const void *second) {
    const Slot *a = first, *b = second;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return a->alloca->id < b->alloca->id ? -1 : 1;
}

/* Gives false if some marker's object is unknown. */
static bool match_markers(Sharing *sharing) {
    const InstVec *markers = &sharing->lowering->markers;
    for (uint32_t i = 0; i < markers->count; i++) {
        Inst *pointer = ir_arg(markers->at[i], 0);
        bool is_partial = false;
        for (; pointer->op == OP_ADDRSPACECAST || pointer->op == OP_PTRADD ||
               pointer->op == OP_BITCAST;
             pointer = ir_arg(pointer, 0))
            is_partial |= pointer->op == OP_PTRADD;
        if (pointer->op == OP_PHI || pointer->op == OP_SELECT)
            return false;
        Slot *slot = word_map_get(&sharing->by_alloca, pointer->id + 1);
        sharing->marked[i] = slot;
        if (slot) {
            slot->has_start |= markers->at[i]->op == OP_LIFETIME_START;
            slot->is_always_live |= is_partial;
        }
    }
    return true;
}

static bool add_all(SlotSet *to, const SlotSet *from) {
    uint64_t added = 0;
    for (unsigned i = 0; i < SHARING_WORDS; i++) {
        added |= from->words[i] & ~to->words[i];
        to->words[i] |= from->words[i];
    }
    return added != 0;
}

/* One sweep over the blocks; the markers are in their order. Gives whether a loop must be redone.
 */
static bool propagate_liveness(Sharing *sharing, SlotSet *live_in) {
    const InstVec *markers = &sharing->lowering->markers;
    uint32_t next = 0;
    bool changed = false;
    for_each_block (block, sharing->lowering->function) {
        SlotSet live = live_in[block->index];
        for (; next < markers->count && markers->at[next]->block == block; next++) {
            Slot *slot = sharing->marked[next];
            if (slot && markers->at[next]->op == OP_LIFETIME_END) {
                bitset_remove(live.words, (size_t)(slot - sharing->slots));
            } else if (slot) {
                add_all(&slot->conflicts, &live);
                bitset_add(live.words, (size_t)(slot - sharing->slots));
            }
        }
        for (uint32_t i = 0; i < block->succs.count; i++) {
            const Block *next_block = block->succs.at[i];
            changed |=
                add_all(&live_in[next_block->index], &live) && next_block->index <= block->index;
        }
    }
    return changed;
}

static bool conflict(const Sharing *sharing, uint32_t first, uint32_t second) {
    const Slot *a = &sharing->slots[first], *b = &sharing->slots[second];
    return !a->has_start || !b->has_start || a->is_always_live || b->is_always_live ||
           bitset_has(a->conflicts.words, second) || bitset_has(b->conflicts.words, first);
}

static bool overlap(const Slot *a, const Slot *b) {
    return a->offset < b->offset + b->size && b->offset < a->offset + a->size;
}

/* Gives the size of the area. `by_offset` keeps the placed slots sorted. */
static uint64_t place_sharing_slots(Sharing *sharing, bool *is_shared) {
    uint32_t by_offset[MOST_SHARING];
    uint64_t size = 0;
    for (uint32_t i = 0; i < sharing->count; i++) {
        Slot *slot = &sharing->slots[i];
        for (uint32_t j = 0; j < i; j++) {
            const Slot *other = &sharing->slots[by_offset[j]];
            if (overlap(slot, other) && conflict(sharing, i, by_offset[j]))
                slot->offset = align_up(other->offset + other->size, slot->align);
        }
        uint32_t place = i;
        for (; place && sharing->slots[by_offset[place - 1]].offset > slot->offset; place--)
            by_offset[place] = by_offset[place - 1];
        by_offset[place] = i;
        *is_shared |= slot->offset < size;
        size = MAX(size, slot->offset + slot->size);
    }
    return size;
}

/* Accesses to different allocas may now overlap. */
static void forget_private_objects(Function *function) {
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            bool is_access = inst->op == OP_LOAD || inst->op == OP_STORE || inst->op == OP_ATOMIC ||
                             inst->op == OP_CMPXCHG;
            if (is_access &&
                (inst->mem->space == SPACE_PRIVATE || inst->mem->space == SPACE_FLAT)) {
                inst->mem->object = 0;
                inst->mem->scopes = inst->mem->noalias = 0;
            }
        }
    }
}

/* Places the largest slots, if their lifetimes are known. Gives how many. */
static uint32_t share_slots(Lowering *lowering, Slot *slots, uint32_t count) {
    Function *function = lowering->function;
    Sharing sharing = {.lowering = lowering,
                       .slots = slots,
                       .count = MIN(count, MOST_SHARING),
                       .marked = NEW_RAW(function->scratch, Slot *, lowering->markers.count)};
    uint64_t align = 1;
    for (uint32_t i = 0; i < sharing.count; i++) {
        *word_map_slot(function->scratch, &sharing.by_alloca, slots[i].alloca->id + 1) = &slots[i];
        align = MAX(align, slots[i].align);
    }
    if (!match_markers(&sharing))
        return 0;
    SlotSet *live_in = NEW_ARRAY(function->scratch, SlotSet, function->blocks.count);
    while (propagate_liveness(&sharing, live_in))
        continue;
    bool is_shared = false;
    uint64_t base = grow_frame(lowering, place_sharing_slots(&sharing, &is_shared), align);
    for (uint32_t i = 0; i < sharing.count; i++)
        slots[i].offset += base;
    if (is_shared)
        forget_private_objects(function);
    return sharing.count;
}

void abi_lay_out_allocas(Lowering *lowering) {
    uint32_t count = 0;
    Slot *slots = NEW_RAW(lowering->function->scratch, Slot, lowering->allocas.count);
    for (uint32_t i = 0; i < lowering->allocas.count; i++) {
        Inst *alloca = lowering->allocas.at[i];
        if (!alloca->uses) {
            ir_remove(alloca);
            continue;
        }
        slots[count] = slot_for(lowering, MAX(ir_arg(alloca, 0)->imm, 1), alloca->imm);
        slots[count++].alloca = alloca;
    }
    uint32_t placed = 0;
    if (count > 1)
        qsort(slots, count, sizeof *slots, compare_slots);
    if (count > 1 && lowering->markers.count && lowering->function->module->options.level)
        placed = share_slots(lowering, slots, count);
    for (uint32_t i = count; i-- > placed;)
        slots[i].offset = grow_frame(lowering, slots[i].size, slots[i].align);
    for (uint32_t i = 0; i < lowering->markers.count; i++)
        ir_remove(lowering->markers.at[i]);
    for (uint32_t i = 0; i < count; i++)
        abi_replace(&lowering->entry, slots[i].alloca,
                    slot_address(lowering, slots[i].offset, slots[i].alloca->imm));
}
