/* Takes values out of the allocator's sight, where so many live across so many blocks that their
 * live sets would take quadratic time. Most of them would be spilled anyway.
 *
 * A parked value has slots of its own, from its definition to its last use in the order of the
 * blocks. It is stored where it is defined, and loaded in each other block that reads it. The slots
 * are OPERAND_REG, with their class as the `value`. They count from REG_COUNT until the regions are
 * known, and then take the start of theirs.
 */
#include "gcn/regalloc/regalloc.h"
#include "opt/nest.h"

/* By temporary. */
typedef struct Parked {
    bool is_parked;
    uint32_t home, last; /* blocks */
    uint8_t first, end;  /* the dwords that other blocks read */
    uint32_t slot;
    uint32_t next;            /* in its list of Parker.ending */
    uint32_t copy, copied_in; /* its latest load, and that block's index plus 1 */
} Parked;

typedef struct Parker {
    MFunction *function;
    uint32_t temp_count; /* before any was added */
    Parked *temps;
    uint32_t *ending;                /* by block: the temporaries whose `last` it is */
    Nest loops;                      /* around the block in hand */
    U32Vec unused[2][UINT8_MAX + 1]; /* slots for vectors and for scalars, by their size */
    MInstVec insts;
} Parker;

static Parked *parked(const Parker *parker, MOperand operand) {
    bool is_known = operand.kind == OPERAND_TEMP && operand.value < parker->temp_count;
    return is_known && parker->temps[operand.value].is_parked ? &parker->temps[operand.value]
                                                              : NULL;
}

static MBlock *reading_block(const MFunction *function, MBlock *block, const MInst *inst,
                             uint32_t index) {
    if (inst->op != M_PHI)
        return block;
    return class_preds(operand_class(function, inst->operands[0]), block)->at[index - 1];
}

/* A part of several dwords starts at a multiple of 4, so that each read of it stays aligned. */
static void add_use(Parked *temp, MOperand use, const MBlock *block) {
    temp->last = MAX(temp->last, block->index);
    if (block->index == temp->home)
        return;
    temp->first = temp->end ? MIN(temp->first, use.offset) : use.offset;
    temp->end = (uint8_t)MAX(temp->end, use.offset + use.dwords);
    if (temp->end - temp->first > 1)
        temp->first -= temp->first % 4;
}

static uint8_t part_size(const Parked *temp) {
    return (uint8_t)(temp->end - temp->first);
}

static void find_uses(const Parker *parker, MBlock *block) {
    for (uint32_t i = 0; i < block->insts.count; i++) {
        const MInst *inst = block->insts.at[i];
        for (uint32_t k = 0; k < inst->operand_count; k++) {
            Parked *temp = parked(parker, inst->operands[k]);
            if (temp && k < inst->def_count)
                temp->home = block->index;
            else if (temp)
                add_use(temp, inst->operands[k], reading_block(parker->function, block, inst, k));
        }
    }
}

static void end_at(const Parker *parker, uint32_t temp, uint32_t block) {
    parker->temps[temp].next = parker->ending[block];
    parker->ending[block] = temp;
}

static void take_slots(Parker *parker, MOperand result) {
    MFunction *function = parker->function;
    bool is_scalar = mir_temp(function, result)->bank == BANK_SGPR;
    Parked *temp = &parker->temps[result.value];
    U32Vec *unused = &parker->unused[is_scalar][part_size(temp)];
    uint32_t *count = is_scalar ? &function->parked_scalars : &function->parked_vectors;
    temp->slot = unused->count ? vec_pop(unused) : (*count += part_size(temp)) - part_size(temp);
    if (REG_COUNT + *count > LOCATION_LIMIT)
        ir_fail_at(function->function, 0, "too many values are live at once");
    end_at(parker, result.value, MAX(temp->last, temp->home));
}

static void choose_slots(Parker *parker, const MBlock *block) {
    MFunction *function = parker->function;
    nest_advance(&parker->loops, block->index);
    if (block->loop && block->loop->header == block)
        vec_push(function->scratch, &parker->loops,
                 (NestLevel){block->index, block->loop->last->index});
    for (uint32_t i = 0; i < block->insts.count; i++)
        for (uint32_t k = 0; k < block->insts.at[i]->def_count; k++)
            if (parked(parker, block->insts.at[i]->operands[k]))
                take_slots(parker, block->insts.at[i]->operands[k]);
    for (uint32_t index = parker->ending[block->index], next; index; index = next) {
        const Parked *temp = &parker->temps[index];
        next = temp->next;
        const NestLevel *loop = nest_outermost_without(&parker->loops, temp->home);
        bool is_scalar = function->temps.at[index].bank == BANK_SGPR;
        if (loop && loop->last > block->index)
            end_at(parker, index, loop->last);
        else
            vec_push(function->scratch, &parker->unused[is_scalar][part_size(temp)], temp->slot);
    }
}

static MOperand slots_of(const Parker *parker, MOperand value) {
    const Parked *temp = parked(parker, value);
    MOperand slots = operand_reg(REG_COUNT + temp->slot, part_size(temp));
    slots.value = mir_temp(parker->function, value)->bank == BANK_SGPR ? CLASS_LANE : CLASS_STACK;
    return slots;
}

static MInst *new_load(const Parker *parker, MOperand source) {
    MFunction *function = parker->function;
    Temp temp = *mir_temp(function, source);
    MOperand slots = slots_of(parker, source);
    MOperand operands[] = {mir_new_temp(function, temp.bank, slots.dwords), slots};
    mir_temp(function, operands[0])->flags = temp.flags;
    return mir_new(function, M_COPY, 1, 2, operands);
}

static void add_loads(Parker *parker, const MBlock *block, MInst *inst) {
    for (uint32_t k = inst->def_count; k < inst->operand_count; k++) {
        Parked *temp = parked(parker, inst->operands[k]);
        if (!temp || temp->home == block->index)
            continue;
        if (temp->copied_in != block->index + 1) {
            vec_push(parker->function->scratch, &parker->insts,
                     new_load(parker, inst->operands[k]));
            temp->copy = vec_last(&parker->insts)->operands[0].value;
            temp->copied_in = block->index + 1;
        }
        inst->operands[k].value = temp->copy;
        inst->operands[k].offset -= temp->first;
    }
}

static void add_stores(Parker *parker, const MInst *inst) {
    MFunction *function = parker->function;
    for (const MOperand *result = inst->operands; result < inst->operands + inst->def_count;
         result++) {
        const Parked *temp = parked(parker, *result);
        if (!temp)
            continue;
        MOperand part = {result->value, REG_NONE, OPERAND_TEMP, .offset = temp->first,
                         .dwords = part_size(temp)};
        MOperand operands[] = {slots_of(parker, *result), part};
        vec_push(function->scratch, &parker->insts, mir_new(function, M_COPY, 1, 2, operands));
    }
}

/* Copies go around each run of glued instructions. A shader may set its EXEC anywhere in its first
 * block, so the stores of that one wait for the end. */
static void rewrite_block(Parker *parker, MBlock *block) {
    MFunction *function = parker->function;
    MInst **insts = block->insts.at;
    uint32_t phis = block_phi_count(block), last = block->insts.count - 1, stored = 0;
    bool stores_last = !block->index && function_is_shader(function->function);
    parker->insts.count = 0;
    for (uint32_t first = phis, end; first <= last; first = end) {
        for (; stored < first && !stores_last; stored++)
            add_stores(parker, insts[stored]);
        for (end = first; end == first || (end <= last && (insts[end]->flags & MINST_GLUED)); end++)
            add_loads(parker, block, insts[end]);
        for (uint32_t i = first; i < MIN(end, last); i++)
            vec_push(function->scratch, &parker->insts, insts[i]);
    }
    for (; stored < last; stored++)
        add_stores(parker, insts[stored]);
    vec_push(function->scratch, &parker->insts, insts[last]);
    block_replace_insts(function, block, phis, &parker->insts);
}

static void rewrite_phi(const Parker *parker, MBlock *block, MInst *phi) {
    for (uint32_t k = 1; k < phi->operand_count; k++) {
        const Parked *temp = parked(parker, phi->operands[k]);
        MBlock *pred = reading_block(parker->function, block, phi, k);
        if (!temp || temp->home == pred->index)
            continue;
        MInst *load = new_load(parker, phi->operands[k]);
        block_add_last(parker->function, pred, load);
        phi->operands[k].value = load->operands[0].value;
        phi->operands[k].offset -= temp->first;
    }
}

void park_values(MFunction *function, const bool *units) {
    Arena *scratch = function->scratch;
    Parker *parker = NEW(scratch, Parker);
    parker->function = function;
    parker->temp_count = function->temps.count;
    parker->temps = NEW_ARRAY(scratch, Parked, function->temps.count);
    parker->ending = NEW_ARRAY(scratch, uint32_t, function->blocks.count);
    const uint32_t *first_unit = function->liveness->first_unit;
    for (uint32_t temp = 1; temp < function->temps.count; temp++)
        for (uint32_t unit = first_unit[temp]; unit < first_unit[temp + 1]; unit++)
            parker->temps[temp].is_parked |= units[unit];
    MBlock **blocks = function->blocks.at;
    for (uint32_t b = 0; b < function->blocks.count; b++)
        find_uses(parker, blocks[b]);
    for (uint32_t temp = 1; temp < function->temps.count; temp++)
        parker->temps[temp].is_parked = parker->temps[temp].end != 0;
    for (uint32_t b = 0; b < function->blocks.count; b++)
        choose_slots(parker, blocks[b]);
    for (uint32_t b = 0; b < function->blocks.count; b++)
        rewrite_block(parker, blocks[b]);
    for (uint32_t b = 0; b < function->blocks.count; b++)
        for (uint32_t i = 0; blocks[b]->insts.at[i]->op == M_PHI; i++)
            rewrite_phi(parker, blocks[b], blocks[b]->insts.at[i]);
}

static void narrow_region(Region *region, uint32_t slots) {
    region->first += slots;
    region->count -= slots;
}

void parking_close_slots(MFunction *function) {
    Region *regions = function->allocation->regions;
    if (!function->parked_scalars && !function->parked_vectors)
        return;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const MInstVec *insts = &function->blocks.at[b]->insts;
        for (uint32_t i = 0; i < insts->count; i++) {
            MInst *inst = insts->at[i];
            for (MOperand *at = inst->operands; at < inst->operands + inst->operand_count; at++)
                if (inst_is_copy(inst) && at->kind == OPERAND_REG && at->reg >= REG_COUNT)
                    at->reg = (uint16_t)(regions[at->value].first + at->reg - REG_COUNT);
        }
    }
    narrow_region(&regions[CLASS_LANE], function->parked_scalars);
    narrow_region(&regions[CLASS_STACK], function->parked_vectors);
}

void parking_open_slots(MFunction *function) {
    Allocation *allocation = function->allocation;
    narrow_region(&allocation->regions[CLASS_LANE], -function->parked_scalars);
    narrow_region(&allocation->regions[CLASS_STACK], -function->parked_vectors);
    allocation->stack_slots += function->parked_vectors;
}
