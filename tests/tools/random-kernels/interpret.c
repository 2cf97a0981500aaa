/* Runs a kernel as the reader leaves it, sharing nothing with the passes. It fails on any program
 * whose results the language leaves open, so that shrinking cannot drift into one.
 *
 * A wave runs in lockstep, always at the earliest block of the text at which a lane waits. For the
 * generator's structured code that is the maximal convergence that cross-lane operations expect.
 */
#include "machine.h"

uint32_t leaf_count(const Frame *f, const Type *type) {
    uint64_t count = type->kind == KIND_VECTOR ? type->count : type->bits > 0;
    for (uint32_t i = 0; type_is_aggregate(type) && i < type->count && count <= MOST_LEAVES; i++)
        count += leaf_count(f, type_member(type, i));
    if (count > MOST_LEAVES || (type_scalar(type)->bits > 128 && type->kind != KIND_POINTER))
        undefined(f, "a value is too large for the interpreter");
    return (uint32_t)count;
}

static Cell *new_rows(const Frame *f, const Type *type) {
    return NEW_RAW(f->machine->arena, Cell, leaf_count(f, type) * f->lanes);
}

Bits pointer_to(uint32_t object) {
    return (Bits)(object + 1) << 32;
}

static void fill_constant(const Frame *f, const Inst *value, Cell *rows) {
    if (value->op == OP_AGGREGATE) {
        for (uint32_t i = 0; i < value->arg_count; i++) {
            fill_constant(f, ir_arg(value, i), rows);
            rows += leaf_count(f, ir_arg(value, i)->type) * f->lanes;
        }
        return;
    }
    Cell cell = {.poison = value->op == OP_UNDEF};
    if (value->op == OP_CONST)
        cell.bits = (Bits)ir_const_word(value, 1) << 64 | ir_const_word(value, 0);
    else if (value->op == OP_GLOBAL)
        cell.bits = pointer_to(f->machine->object_of[value->global->index]);
    for (uint32_t i = leaf_count(f, value->type) * f->lanes; i--;)
        rows[i] = cell;
}

Cell *rows_of(const Frame *f, const Inst *value) {
    Cell **rows = &f->values[value->id];
    if (!*rows) {
        *rows = new_rows(f, value->type);
        if (!value->block && value->op != OP_PARAM)
            fill_constant(f, value, *rows);
    }
    return *rows;
}

Cell *operand(const Frame *f, uint32_t index) {
    return rows_of(f, ir_arg(f->at, index));
}

Bits known_bits(const Frame *f, Cell cell) {
    if (cell.poison)
        undefined(f, "a value that is not defined decides what happens");
    return cell.bits;
}

static void copy_rows(const Frame *f, Cell *to, const Cell *from, uint32_t count) {
    for (uint32_t row = 0; row < count * f->lanes; row += f->lanes)
        for_each_lane (lane, f)
            to[row + lane] = from[row + lane];
}

/* ---- Vectors and aggregates ---- */

static void elementwise(const Frame *f, Cell *out) {
    static const Cell zero;
    const Inst *inst = f->at;
    Operation operation = {f->function, inst, inst->op, type_scalar(ir_arg(inst, 0)->type),
                           type_scalar(inst->type)};
    for (uint32_t row = 0; row < leaf_count(f, inst->type) * f->lanes; row += f->lanes) {
        const Cell *rows[3] = {0};
        for (uint32_t i = 0; i < MIN(inst->arg_count, 3); i++)
            rows[i] = operand(f, i) + (leaf_count(f, ir_arg(inst, i)->type) > 1 ? row : 0);
        for_each_lane (lane, f)
            out[row + lane] =
                scalar_evaluate(&operation, rows[0][lane], rows[1] ? rows[1][lane] : zero,
                                rows[2] ? rows[2][lane] : zero);
    }
}

static void with_overflow(const Frame *f, Cell *out) {
    static const uint16_t ops[] = {OP_ADD, OP_SUB, OP_MUL};
    unsigned kind = f->at->op - OP_UADD_OVERFLOW;
    const Type *type = ir_arg(f->at, 0)->type;
    const Type *element = type_scalar(type);
    Operation operation = {f->function, f->at, ops[kind / 2], element, element};
    uint32_t end = leaf_count(f, type) * f->lanes;
    for (uint32_t row = 0; row < end; row += f->lanes) {
        for_each_lane (lane, f) {
            Cell a = operand(f, 0)[row + lane];
            Cell b = operand(f, 1)[row + lane];
            out[row + lane] = scalar_evaluate(&operation, a, b, (Cell){0});
            out[end + row + lane] =
                (Cell){scalar_overflows(operation.op, kind % 2, element->bits, a.bits, b.bits),
                       a.poison || b.poison};
        }
    }
}

static void reduce(const Frame *f, Cell *out) {
    static const uint16_t ops[] = {OP_ADD,  OP_MUL,  OP_AND,  OP_OR,   OP_XOR, OP_SMIN,
                                   OP_SMAX, OP_UMIN, OP_UMAX, OP_FADD, OP_FMUL};
    const Inst *inst = f->at;
    Operation operation = {f->function, inst, ops[inst->op - OP_REDUCE_ADD], inst->type,
                           inst->type};
    const Cell *rows = operand(f, inst->arg_count - 1);
    uint64_t count = ir_arg(inst, inst->arg_count - 1)->type->count;
    for_each_lane (lane, f) {
        out[lane] = operand(f, 0)[lane];
        for (uint32_t i = inst->arg_count == 1; i < count; i++)
            out[lane] =
                scalar_evaluate(&operation, out[lane], rows[i * f->lanes + lane], (Cell){0});
    }
}

static void cast_bits(const Frame *f, Cell *out) {
    const Type *from = type_scalar(ir_arg(f->at, 0)->type);
    uint32_t width = type_scalar(f->at->type)->bits;
    const Cell *rows = operand(f, 0);
    for (uint32_t done = 0, step; done < f->at->type->bits; done += step) {
        step = MIN(width - done % width, from->bits - done % from->bits);
        for_each_lane (lane, f) {
            Cell part = rows[done / from->bits * f->lanes + lane];
            Cell *whole = &out[done / width * f->lanes + lane];
            if (done % width == 0)
                *whole = (Cell){0};
            whole->bits |= (part.bits >> done % from->bits & bits_mask(step)) << done % width;
            whole->poison |= part.poison || scalar_is_vague(f->function, from, part.bits);
        }
    }
}

static void index_vector(const Frame *f, Cell *out) {
    bool inserts = f->at->op == OP_INSERT_ELEMENT;
    uint32_t count = leaf_count(f, ir_arg(f->at, 0)->type);
    const Cell *rows = operand(f, 0);
    if (inserts)
        copy_rows(f, out, rows, count);
    for_each_lane (lane, f) {
        Bits index = known_bits(f, operand(f, inserts ? 2 : 1)[lane]);
        if (index >= count)
            undefined(f, "an index is out of range");
        if (inserts)
            out[(size_t)index * f->lanes + lane] = operand(f, 1)[lane];
        else
            out[lane] = rows[(size_t)index * f->lanes + lane];
    }
}

static void shuffle(const Frame *f, Cell *out) {
    uint32_t count = leaf_count(f, ir_arg(f->at, 0)->type);
    for (uint32_t i = 0; i < f->at->type->count; i++, out += f->lanes) {
        uint32_t index = (uint32_t)MAX(f->at->mask[i], 0);
        copy_rows(f, out, operand(f, index / count) + index % count * f->lanes, 1);
        for_each_lane (lane, f)
            out[lane].poison |= f->at->mask[i] < 0;
    }
}

static void index_aggregate(const Frame *f, Cell *out) {
    const Type *type = ir_arg(f->at, 0)->type;
    uint32_t first = 0;
    for (uint32_t i = 0; i < f->at->imm; i++)
        first += leaf_count(f, type_member(type, i)) * f->lanes;
    uint32_t count = leaf_count(f, type_member(type, f->at->imm));
    if (f->at->op == OP_EXTRACT_VALUE) {
        copy_rows(f, out, operand(f, 0) + first, count);
    } else {
        copy_rows(f, out, operand(f, 0), leaf_count(f, type));
        copy_rows(f, out + first, operand(f, 1), count);
    }
}

/* ---- Across lanes ---- */

static bool is_active(const Frame *f, int64_t lane) {
    return lane >= 0 && lane < MOST_LANES && (f->active >> lane & 1);
}

/* -1 if there is none. */
static int64_t dpp_source(const Frame *f, int64_t lane, uint64_t control) {
    int64_t row = lane & ~15;
    int64_t distance = (int64_t)(control & 15);
    if (control <= 0xff)
        return (lane & ~3) | (int64_t)(control >> 2 * (lane & 3) & 3);
    if (control > 0x100 && control <= 0x10f)
        return (lane & 15) + distance < 16 ? lane + distance : -1;
    if (control > 0x110 && control <= 0x11f)
        return (lane & 15) >= distance ? lane - distance : -1;
    if (control > 0x120 && control <= 0x12f)
        return row | ((lane - distance) & 15);
    if (control != 0x140 && control != 0x141)
        undefined(f, "the interpreter lacks this DPP control");
    return lane ^ (control == 0x140 ? 15 : 7);
}

static Cell move_dpp(const Frame *f, uint64_t lane, uint32_t row) {
    const Inst *inst = f->at;
    int64_t source = dpp_source(f, (int64_t)lane, ir_arg(inst, 2)->imm);
    Cell old = operand(f, 0)[row + lane];
    if (!(ir_arg(inst, 3)->imm >> lane / 16 & 1) || !(ir_arg(inst, 4)->imm >> lane / 4 % 4 & 1))
        return old;
    return is_active(f, source)   ? operand(f, 1)[row + source]
           : ir_arg(inst, 5)->imm ? (Cell){0}
                                  : old;
}

/* An operand that must be the same in every lane. */
static Bits uniform_operand(const Frame *f, uint32_t index) {
    const Cell *cells = operand(f, index);
    Bits first = known_bits(f, cells[trailing_zeros(f->active)]);
    for_each_lane (lane, f)
        if (known_bits(f, cells[lane]) != first)
            undefined(f, "an operand is not uniform");
    return first;
}

static Cell permute_rows(const Frame *f, uint64_t lane, uint32_t row) {
    uint64_t choice = (uint64_t)uniform_operand(f, lane & 8 ? 3 : 2) >> 4 * (lane & 7) & 15;
    uint64_t source = ((lane & ~UINT64_C(15)) ^ (f->at->op == OP_PERMLANEX16 ? 16 : 0)) | choice;
    if (is_active(f, (int64_t)source))
        return operand(f, 1)[row + source];
    if (ir_arg(f->at, 4)->imm)
        undefined(f, "an inactive lane is read");
    return ir_arg(f->at, 5)->imm ? (Cell){0} : operand(f, 0)[row + lane];
}

static Cell read_lane(const Frame *f, uint64_t lane, uint32_t row) {
    unsigned first = trailing_zeros(f->active);
    bool permutes = f->at->op == OP_DS_BPERMUTE;
    Bits source = permutes                        ? known_bits(f, operand(f, 0)[lane]) / 4
                  : f->at->op == OP_READFIRSTLANE ? first
                                                  : known_bits(f, operand(f, 1)[lane]);
    if (!is_active(f, (int64_t)source) || (permutes && source / 32 != lane / 32) ||
        (f->at->op == OP_READLANE && source != operand(f, 1)[first].bits))
        undefined(f, "a lane that is read is inactive, out of reach or not uniform");
    return operand(f, permutes)[row + (size_t)source];
}

static Cell combine_lanes(const Frame *f) {
    Cell result = {0};
    const Cell *values = operand(f, 0);
    bool is_ballot = f->at->op == OP_BALLOT;
    bool is_least =
        !is_ballot && str_starts_with(f->at->callee->name, "llvm.amdgcn.wave.reduce.umin");
    if (!is_ballot && !is_least &&
        !str_starts_with(f->at->callee->name, "llvm.amdgcn.wave.reduce.umax"))
        undefined(f, "the interpreter lacks this reduction");
    result.bits = is_least ? bits_mask(f->at->type->bits) : 0;
    for_each_lane (lane, f) {
        Bits value = known_bits(f, values[lane]);
        result.bits = is_ballot  ? result.bits | value << lane
                      : is_least ? MIN(result.bits, value)
                                 : MAX(result.bits, value);
    }
    return result;
}

/* False if it is no such operation. */
static bool per_lane_result(const Frame *f, uint64_t lane, uint32_t row, Cell *out) {
    switch (f->at->op) {
    case OP_WORKITEM_ID_X:
        *out = (Cell){f->first_item + lane, false};
        return true;
    case OP_WORKGROUP_ID_X:
        *out = (Cell){f->machine->group, false};
        return true;
    case OP_MBCNT_LO:
    case OP_MBCNT_HI: {
        uint64_t below = low_bits((unsigned)lane) >> (f->at->op == OP_MBCNT_HI ? 32 : 0);
        unsigned count = population(below & (uint64_t)known_bits(f, operand(f, 0)[lane]));
        *out = (Cell){(uint32_t)(count + known_bits(f, operand(f, 1)[lane])), false};
        return true;
    }
    case OP_READFIRSTLANE:
    case OP_READLANE:
    case OP_DS_BPERMUTE:
        *out = read_lane(f, lane, row);
        return true;
    case OP_PERMLANE16:
    case OP_PERMLANEX16:
        *out = permute_rows(f, lane, row);
        return true;
    case OP_INVERSE_BALLOT:
        *out = (Cell){uniform_operand(f, 0) >> lane & 1, false};
        return true;
    case OP_WRITELANE:
        *out = uniform_operand(f, 1) == lane ? (Cell){uniform_operand(f, 0), false}
                                             : operand(f, 2)[lane];
        return true;
    case OP_UPDATE_DPP:
        *out = move_dpp(f, lane, row);
        return true;
    case OP_ALLOCA: {
        uint64_t size = (uint64_t)known_bits(f, operand(f, 0)[lane]);
        *out = (Cell){pointer_to(add_object(f->machine, size, (uint32_t)f->at->imm)), false};
        return true;
    }
    default:
        return false;
    }
}

/* ---- Control ---- */

static bool run(Frame *f);

static Frame begin_frame(Machine *m, const Function *function, uint32_t first_item, uint32_t lanes,
                         uint64_t active) {
    Frame f = {.machine = m,
               .function = function,
               .first_item = first_item,
               .lanes = lanes,
               .values = NEW_ARRAY(m->arena, Cell *, function->value_count),
               .phi_inputs = NEW_ARRAY(m->arena, Cell *, function->value_count),
               .waiting = NEW_ARRAY(m->arena, uint64_t, function->blocks.count),
               .active = active,
               .alive = active};
    f.waiting[0] = active;
    return f;
}

static const Function *callee_at(const Frame *f, Bits pointer) {
    const Module *module = f->function->module;
    for (uint32_t i = 0; i < module->globals.count; i++) {
        const Function *callee = module->globals.at[i]->function;
        if (callee && callee->blocks.count && pointer == pointer_to(f->machine->object_of[i]) &&
            callee->type == f->at->call->type && callee->convention == f->at->call->convention &&
            f->depth < MOST_CALL_DEPTH)
            return callee;
    }
    undefined(f, "a call has no callee of its type, or is too deep");
}

static Cell *argument(const Frame *f, const ParamInfo *info, uint32_t index) {
    Cell *rows = operand(f, index + 1);
    if ((info->flags ^ f->at->call->params[index].flags) & ATTR_BYVAL)
        undefined(f, "a call and its callee disagree on byval");
    if (!(info->flags & ATTR_BYVAL))
        return rows;
    Cell *copies = NEW_RAW(f->machine->arena, Cell, f->lanes);
    uint32_t align = MAX(info->align, 1);
    for_each_lane (lane, f) {
        copies[lane] =
            (Cell){pointer_to(add_object(f->machine, info->pointee->size, align)), false};
        Place from = locate(f, lane, rows[lane], info->pointee->size, align, false);
        Place to = locate(f, lane, copies[lane], info->pointee->size, align, true);
        for (uint32_t i = 0; i < info->pointee->size; i++)
            store_cell(f, to, i, 1, load_cell(from, i, 1));
    }
    return copies;
}

static void call(const Frame *f, Cell *out) {
    const Cell *targets = operand(f, 0);
    for (uint64_t left = f->active; left;) {
        Bits target = known_bits(f, targets[trailing_zeros(left)]);
        uint64_t together = 0;
        for_each_lane (lane, f)
            together |= (uint64_t)(known_bits(f, targets[lane]) == target) << lane;
        left &= ~together;
        const Function *callee = callee_at(f, target);
        Frame inner = begin_frame(f->machine, callee, f->first_item, f->lanes, together);
        inner.depth = f->depth + 1;
        inner.result = out;
        for (uint32_t i = 0; i < callee->type->count; i++)
            inner.values[callee->params[i]->id] = argument(f, &callee->param_info[i], i);
        if (!run(&inner))
            undefined(&inner, "the interpreter has barriers only in kernels");
    }
}

static void take_edge(Frame *f, uint32_t succ, uint64_t lanes) {
    const Block *to = f->at->block->succs.at[succ];
    uint32_t pred = ir_pred_index(f->at->block, succ);
    f->waiting[to->index] |= lanes;
    f->active = lanes;
    for_each_phi (phi, to) {
        if (!f->phi_inputs[phi->id])
            f->phi_inputs[phi->id] = new_rows(f, phi->type);
        copy_rows(f, f->phi_inputs[phi->id], rows_of(f, ir_arg(phi, pred)),
                  leaf_count(f, phi->type));
    }
}

static void terminate(Frame *f) {
    const Inst *inst = f->at;
    uint64_t left = f->active;
    if (inst->op == OP_UNREACHABLE)
        undefined(f, "'unreachable' is reached");
    if (inst->op == OP_RETURN) {
        if (inst->arg_count)
            copy_rows(f, f->result, operand(f, 0), leaf_count(f, ir_arg(inst, 0)->type));
        f->alive &= ~left;
        return;
    }
    for (uint32_t succ = inst->block->succs.count; --succ && left;) {
        const Cell *values = operand(f, 0);
        Bits wanted = inst->op == OP_SWITCH ? operand(f, succ)->bits : 0;
        uint64_t lanes = 0;
        f->active = left;
        for_each_lane (lane, f)
            lanes |= (uint64_t)(known_bits(f, values[lane]) == wanted) << lane;
        take_edge(f, succ, lanes);
        left &= ~lanes;
    }
    take_edge(f, 0, left);
}

static void execute_other(const Frame *f, Cell *out) {
    unsigned op = f->at->op;
    if (op >= OP_UADD_OVERFLOW && op <= OP_SMUL_OVERFLOW) {
        with_overflow(f, out);
    } else if (op >= OP_REDUCE_ADD && op <= OP_REDUCE_FMUL) {
        reduce(f, out);
    } else if (op_is(op, OPF_ELEMENTWISE)) {
        elementwise(f, out);
    } else if (op == OP_BALLOT || op == OP_WAVE_REDUCE) {
        Cell result = combine_lanes(f);
        for_each_lane (lane, f)
            out[lane] = result;
    } else {
        for (uint32_t i = 0; i < MAX(leaf_count(f, f->at->type), 1); i++)
            for_each_lane (lane, f)
                if (!per_lane_result(f, lane, i * f->lanes, &out[i * f->lanes + lane]))
                    undefined(f, "the interpreter lacks this operation");
    }
}

static void execute(const Frame *f) {
    Cell *out = rows_of(f, f->at);
    switch (f->at->op) {
    case OP_PHI:
        copy_rows(f, out, f->phi_inputs[f->at->id], leaf_count(f, f->at->type));
        break;
    case OP_LOAD:
    case OP_STORE:
        load_or_store(f);
        break;
    case OP_MEMCPY:
    case OP_MEMMOVE:
    case OP_MEMSET:
        copy_or_set(f);
        break;
    case OP_ATOMIC:
    case OP_CMPXCHG:
        update(f, out);
        break;
    case OP_PTRADD:
        add_offsets(f, out);
        break;
    case OP_BITCAST:
        cast_bits(f, out);
        break;
    case OP_EXTRACT_ELEMENT:
    case OP_INSERT_ELEMENT:
        index_vector(f, out);
        break;
    case OP_SHUFFLE:
        shuffle(f, out);
        break;
    case OP_EXTRACT_VALUE:
    case OP_INSERT_VALUE:
        index_aggregate(f, out);
        break;
    case OP_CALL:
        call(f, out);
        break;
    case OP_MAKE_BUFFER_RSRC:
        copy_rows(f, out, operand(f, 0), 1);
        break;
    case OP_FENCE:
        break;
    default:
        execute_other(f, out);
    }
}

static void enter_earliest_block(Frame *f) {
    const Block *earliest = NULL;
    for_each_block (block, f->function)
        if (f->waiting[block->index] &&
            (!earliest || block->last->location < earliest->last->location))
            earliest = block;
    CHECK(f->function->context, earliest);
    f->active = f->waiting[earliest->index];
    f->waiting[earliest->index] = 0;
    f->at = earliest->first;
}

static bool is_fence(const Inst *inst) {
    return inst && inst->op == OP_FENCE;
}

/* Until the function has returned (true), or is at a barrier. */
static bool run(Frame *f) {
    while (f->alive) {
        if (!f->at || !f->at->next)
            enter_earliest_block(f);
        else
            f->at = f->at->next;
        if (++f->machine->steps > MOST_STEPS)
            undefined(f, "the kernel runs too long");
        if (f->at->op == OP_BARRIER) {
            if (f->active != low_bits(f->lanes) || !is_fence(f->at->prev) || !is_fence(f->at->next))
                undefined(f, "a barrier lacks work-items, or the fences around it");
            return false;
        }
        if (f->at->next)
            execute(f);
        else
            terminate(f);
    }
    return true;
}

/* ---- The launch ---- */

static void add_variables(Machine *m, const Module *module) {
    Object *out = &m->objects.at[BUFFER_OUT];
    out->visitors = NEW_ARRAY(m->arena, Visitors, out->size);
    for (uint32_t i = 0; i < module->globals.count; i++) {
        const Global *global = module->globals.at[i];
        m->object_of[i] =
            add_object(m, global->type->size, MAX(global->align, global->type->align));
        Object *object = &vec_last(&m->objects);
        if (global->space == SPACE_LOCAL) {
            object->visitors = NEW_ARRAY(m->arena, Visitors, object->size);
        } else if (global->data) {
            object->bytes = (uint8_t *)global->data;
            object->undefined = NULL;
        }
        object->is_read_only = global->space != SPACE_LOCAL;
    }
    m->shared_objects = m->objects.count;
}

static void pass_arguments(const Frame *f, const Memory *memory) {
    for (uint32_t i = 0; i < f->function->type->count; i++) {
        const Inst *param = f->function->params[i];
        Cell *rows = rows_of(f, param);
        for (uint32_t leaf = 0; leaf < leaf_count(f, param->type); leaf++) {
            Cell cell = {pointer_to(i), false};
            if (i >= BUFFER_COUNT) {
                uint32_t size = element_size(f, param->type);
                cell = load_cell((Place){.bytes = (uint8_t *)memory->scalars[i - BUFFER_COUNT]},
                                 leaf * size, size);
            }
            for_each_lane (lane, f)
                rows[leaf * f->lanes + lane] = cell;
        }
    }
}

static void run_group(Machine *m, const Function *kernel, const Memory *memory) {
    const Settings *settings = m->settings;
    uint32_t count = (settings->block + settings->wave - 1) / settings->wave;
    Frame *waves = NEW_RAW(m->arena, Frame, count);
    add_variables(m, kernel->module);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t lanes = MIN(settings->wave, settings->block - i * settings->wave);
        waves[i] = begin_frame(m, kernel, i * settings->wave, lanes, low_bits(lanes));
        pass_arguments(&waves[i], memory);
    }
    for (bool done = false; !done;) {
        done = run(&waves[0]);
        for (uint32_t i = 1; i < count; i++)
            if (run(&waves[i]) != done || (!done && waves[i].at != waves[0].at))
                undefined(&waves[i], "the waves do not meet at one barrier");
        for (uint32_t i = 0; !done && i < m->shared_objects; i++)
            if (m->objects.at[i].visitors)
                memset(m->objects.at[i].visitors, 0, m->objects.at[i].size * sizeof(Visitors));
    }
}

void interpret(const Function *kernel, const Settings *settings, Memory *memory) {
    Machine m = {.arena = arena_create(kernel->context), .settings = settings};
    for (m.group = 0; m.group < settings->groups; m.group++) {
        m.objects.count = m.objects.capacity = 0;
        m.object_of = NEW_RAW(m.arena, uint32_t, kernel->module->globals.count);
        for (unsigned i = 0; i < BUFFER_COUNT; i++)
            vec_push(m.arena, &m.objects,
                     (Object){.bytes = memory->buffers[i],
                              .size = (uint32_t)memory->sizes[i],
                              .align = 256,
                              .is_read_only = i == BUFFER_IN});
        run_group(&m, kernel, memory);
        arena_reset(m.arena);
    }
}
