/* Inputs, constant buffers, and the three memories.
 *
 * Global memory is read by vertex fetches and written through random access target 0, by dwords;
 * a byte or a short is a masked write. A fetch that may follow a write first waits for all writes
 * to be acknowledged. LDS takes ALU instructions. Private memory is a frame of registers.
 */
#include "r600/select/selector.h"

typedef struct Address {
    Operand base;
    uint32_t offset;
} Address;

/* Splits off a constant of at most `limit`. Unless the sum may wrap, the base must not be negative.
 */
static Address split_address(Selector *s, const Inst *address, uint32_t limit, bool may_wrap) {
    if (address->op == OP_ADD && ir_arg(address, 1)->op == OP_CONST &&
        ir_arg(address, 1)->imm <= limit &&
        (may_wrap || (address->flags & FLAG_NUW) || ir_arg(address, 0)->high_zeros))
        return (Address){*r600_parts(s, ir_arg(address, 0)), (uint32_t)ir_arg(address, 1)->imm};
    return (Address){*r600_parts(s, address), 0};
}

static Operand address_plus(Selector *s, uint32_t offset) {
    Address address = split_address(s, ir_arg(s->inst, 0), UINT32_MAX, true);
    return OP2_CONST(ADD_INT, address.base, address.offset + offset);
}

static bool extends_sign(const Selector *s) {
    return s->inst->op == OP_LOAD && (s->inst->mem->flags & MEM_SIGN_EXTEND);
}

static void note_extension(Selector *s, Operand loaded) {
    uint32_t size = s->inst->mem->size;
    if (size >= 4)
        return;
    value_of(s->machine, loaded)->high_zeros = (uint8_t)(extends_sign(s) ? 0 : 32 - size * 8);
    value_of(s->machine, loaded)->sign_bits = (uint8_t)(32 - size * 8 + extends_sign(s));
}

/* Of a byte or a short within its dword. */
static Operand bit_place(Selector *s) {
    return s->inst->mem->align >= 4 ? literal(0) : OP2_CONST(LSHL_INT, arg_word(s, 0), 3);
}

static Operand size_mask(const Selector *s) {
    return literal((uint32_t)low_bits(s->inst->mem->size * 8));
}

static void keep_order(Node *node, Resource resource, bool writes) {
    *(writes ? &node->writes : &node->reads) |= (uint8_t)(1 << resource);
    node->is_live |= writes;
}

/* ---- Inputs and fetches ---- */

void r600_select_input(Selector *s, Operand *out) {
    Operand place = arg_word(s, 0);
    uint32_t number = place.number / R600_CHANNELS, channel = place.number % R600_CHANNELS;
    if (place.kind != OPERAND_LITERAL || number >= s->machine->input_registers)
        r600_unsupported(s);
    Bundle **bundle = &s->inputs[number];
    for (unsigned i = 0; *bundle && i < (*bundle)->count; i++) {
        *out = value_operand((*bundle)->members[i]);
        if (value_of(s->machine, *out)->channel == channel)
            return;
    }
    *out = value_operand(r600_new_value(s));
    Value *value = value_of(s->machine, *out);
    value->number = (uint8_t)number;
    value->channel = (uint8_t)channel;
    value->high_zeros = s->inst->high_zeros;
    r600_add_to_bundle(s, bundle, out->number);
    (*bundle)->is_input = true;
}

void r600_select_address(Selector *s, Operand *out) {
    *out = (Operand){OPERAND_SYMBOL, .number = ir_arg(s->inst, 0)->global->index};
}

/* `size` is 1, 2, 4, 8 or 16. */
static Node *fetch(Selector *s, unsigned resource, Address address, uint32_t size, Operand *out) {
    static const uint8_t formats[] = {FORMAT_8, FORMAT_16, FORMAT_32, FORMAT_32_32,
                                      FORMAT_32_32_32_32};
    Operand index = r600_in_channel(s, r600_plain(s, address.base), NO_CHANNEL);
    bool is_mega = s->chip->family != FAMILY_CAYMAN;
    Node *node = r600_new_node(s, NODE_FETCH, 0, &index, 1);
    node->fetch = NEW(s->machine->arena, R600Fetch);
    *node->fetch = (R600Fetch){FETCH_VERTEX,
                               resource,
                               .type = FETCH_WITHOUT_INDEX_OFFSET,
                               .format = formats[trailing_zeros(size)],
                               .number = NUMBER_INTEGER,
                               .is_signed = extends_sign(s),
                               .offset = address.offset,
                               .is_mega = is_mega,
                               .mega_count = is_mega ? size - 1 : 0};
    Bundle *bundle = NULL;
    for (unsigned i = 0; i < (size + 3) / 4; i++) {
        out[i] = r600_define(s, node, i, r600_new_value(s));
        if (size > 4)
            r600_add_to_bundle(s, &bundle, out[i].number);
    }
    return node;
}

/* A shader's buffer is indexed by vectors, so a dword at any address is one of four. */
void r600_select_constant(Selector *s, Operand *out) {
    enum { LARGEST_BUFFER = 1 << 16, LAST_BUFFER = 15 };
    Operand buffer = arg_word(s, 0), at = arg_word(s, 1), words[R600_CHANNELS];
    if (buffer.kind != OPERAND_LITERAL || buffer.number > LAST_BUFFER)
        r600_unsupported(s);
    if (at.kind == OPERAND_LITERAL) {
        *out = (Operand){OPERAND_CONSTANT, 0, at.number / 4 % R600_CHANNELS, (uint8_t)buffer.number,
                         at.number / 16};
        *out = at.number < LARGEST_BUFFER ? *out : literal(0);
        return;
    }
    const Inst *sum = ir_arg(s->inst, 1);
    Address address = split_address(s, sum, UINT16_MAX, false);
    if (!buffer.number && !function_is_shader(s->function)) {
        fetch(s, RESOURCE_ARGUMENTS, address, 4, out);
    } else if ((address.offset ? ir_arg(sum, 0) : sum)->low_zeros >= 4) {
        fetch(s, buffer.number, (Address){OP2_CONST(LSHR_INT, address.base, 4), address.offset}, 4,
              out);
    } else {
        fetch(s, buffer.number, (Address){OP2_CONST(LSHR_INT, at, 4), 0}, 16, words);
        Operand is_odd = OP2_CONST(AND_INT, at, 4), low = choose(s, is_odd, words[1], words[0]);
        Operand high = choose(s, is_odd, words[3], words[2]);
        *out = choose(s, OP2_CONST(AND_INT, at, 8), high, low);
    }
}

/* ---- Global memory ---- */

static void wait_for_writes(Selector *s) {
    if (!s->has_unacknowledged)
        return;
    Node *node = r600_new_node(s, NODE_CONTROL, 0, NULL, 0);
    node->control = NEW(s->machine->arena, R600Control);
    node->control->op = CF_WAIT_ACK;
    keep_order(node, ORDER_GLOBAL, true);
    s->has_unacknowledged = false;
    s->machine->waits_for_writes = true;
}

/* The most of `left` bytes that one fetch or write moves. */
static uint32_t piece_size(uint32_t left) {
    return left >= 16 ? 16 : left == 12 ? 8 : left;
}

static void load_global(Selector *s, Operand *out) {
    const MemAccess *mem = s->inst->mem;
    bool is_invariant =
        mem->space == SPACE_CONSTANT || ((mem->flags & MEM_INVARIANT) && mem_is_simple(mem));
    bool is_unwritten = is_invariant || ((mem->flags & MEM_NOT_CLOBBERED) && mem_is_simple(mem));
    if (!is_unwritten)
        wait_for_writes(s);
    Address address = split_address(s, ir_arg(s->inst, 0), UINT16_MAX - mem->size, false);
    for (uint32_t done = 0, size; done < mem->size; done += size) {
        size = piece_size(mem->size - done);
        Node *node = fetch(s, mem->space == SPACE_CONSTANT ? RESOURCE_CODE : RESOURCE_GLOBAL,
                           (Address){address.base, address.offset + done}, size, out + done / 4);
        if (!is_invariant)
            keep_order(node, ORDER_GLOBAL, !mem_is_simple(mem));
        node->may_pass_writes = is_unwritten;
    }
    note_extension(s, *out);
}

/* `words` are four of data, and four of index. */
static R600Control *write_target(Selector *s, unsigned operation, Operand *words) {
    if (!r600_has_compute(s->chip))
        ir_fail(s->function, s->inst, "%s cannot write to global memory", s->chip->name);
    r600_gather(s, words, false);
    r600_gather(s, words + R600_CHANNELS, false);
    bool is_raw = operation == RAT_STORE_RAW;
    Node *node = r600_new_node(s, NODE_CONTROL, 0, words, 2 * R600_CHANNELS);
    node->control = NEW(s->machine->arena, R600Control);
    *node->control = (R600Control){
        is_raw ? CF_MEM_RAT_CACHELESS : CF_MEM_RAT, .type = WRITE_INDEXED, .mask = 15,
        .operation = is_raw && s->chip->family == FAMILY_CAYMAN ? RAT_STORE_DWORD : operation};
    keep_order(node, ORDER_GLOBAL, true);
    s->has_written = s->has_unacknowledged = true;
    return node->control;
}

static Operand dword_index(Selector *s, uint32_t offset) {
    Address address = split_address(s, ir_arg(s->inst, 0), INT32_MAX, false);
    if (address.offset % 4 || s->inst->mem->align < 4)
        address = (Address){arg_word(s, 0), 0};
    return OP2_CONST(ADD_INT, OP2_CONST(LSHR_INT, address.base, 2), (address.offset + offset) / 4);
}

static void store_global(Selector *s, const Operand *value) {
    const MemAccess *mem = s->inst->mem;
    for (uint32_t done = 0, size; done < mem->size; done += size) {
        Operand words[2 * R600_CHANNELS] = {[R600_CHANNELS] = dword_index(s, done)};
        size = piece_size(mem->size - done);
        if (size >= 4) {
            memcpy(words, value + done / 4, size / 4 * sizeof *words);
            write_target(s, RAT_STORE_RAW, words)->mask = (uint32_t)low_bits(size / 4);
        } else {
            Operand place = bit_place(s);
            words[0] = OP2(LSHL_INT, OP2(AND_INT, *value, size_mask(s)), place);
            words[3] = OP2(LSHL_INT, size_mask(s), place);
            write_target(s, RAT_MSKOR, words);
        }
    }
}

/* Each lane of each wave on the chip has an element of the return buffer. */
static Operand return_element(Selector *s) {
    enum { WAVES_IN_ENGINE = 256, LANES = 64 };
    Operand all = literal(UINT32_MAX);
    Node *count = r600_new_alu(s, R600_MBCNT_32LO_ACCUM_PREV_INT, &all, 1);
    Operand lane = r600_in_channel(s, r600_define(s, count, 0, r600_new_value(s)), 0);
    Operand engine = {OPERAND_SPECIAL, .number = SOURCE_ENGINE_ID},
            wave = {OPERAND_SPECIAL, .number = SOURCE_WAVE_ID};
    return OP3(MULADD_UINT24, OP3(MULADD_UINT24, engine, literal(WAVES_IN_ENGINE), wave),
               literal(LANES), lane);
}

static void update_global(Selector *s, unsigned operation, Operand *out) {
    bool returns = s->inst->uses;
    Operand words[2 * R600_CHANNELS] = {arg_word(s, s->inst->arg_count - 1),
                                        [R600_CHANNELS] = dword_index(s, 0)};
    if (s->inst->op == OP_CMPXCHG)
        words[r600_expected_channel(s->chip)] = arg_word(s, 1);
    if (returns)
        words[1] = return_element(s);
    R600Control *control = write_target(s, returns ? operation | RAT_RETURNS : operation, words);
    if (!returns) {
        control->mask = operation == RAT_STORE_RAW ? 1 : control->mask;
        return;
    }
    wait_for_writes(s);
    keep_order(fetch(s, RESOURCE_RETURNS, (Address){words[1], 0}, 4, out), ORDER_GLOBAL, false);
}

void r600_select_typed_store(Selector *s, Operand *out) {
    (void)out;
    enum { LAST_TARGET = 11 };
    Operand words[2 * R600_CHANNELS], target = arg_word(s, 2);
    if (ir_arg(s->inst, 0)->type != &type_i128 || target.number > LAST_TARGET)
        r600_unsupported(s);
    for (unsigned i = 0; i < COUNT_OF(words); i++)
        words[i] = arg_parts(s, i / R600_CHANNELS)[i % R600_CHANNELS];
    write_target(s, RAT_STORE_TYPED, words)->target = target.number;
}

/* ---- LDS ---- */

static Operand access_lds(Selector *s, unsigned op, Operand address, Operand first,
                          Operand second) {
    Operand sources[] = {r600_plain(s, address), r600_plain(s, first), r600_plain(s, second), {0}};
    unsigned count = r600_ops[op].sources;
    if (!r600_has_compute(s->chip))
        ir_fail(s->function, s->inst, "%s has no LDS", s->chip->name);
    bool returns = r600_ops[op].kind == ALU_LDS_RETURN;
    sources[count] = (Operand){OPERAND_SPECIAL, .number = SOURCE_QUEUE_POP};
    Node *node = r600_new_alu(s, op, sources, count + returns);
    keep_order(node, ORDER_LDS, s->inst->op != OP_LOAD || !mem_is_simple(s->inst->mem));
    if (!returns)
        return NO_OPERAND;
    node->opener = (uint8_t)op;
    node->op = R600_MOV;
    return r600_define(s, node, 0, r600_new_value(s));
}

static void load_lds(Selector *s, Operand *out) {
    uint32_t size = s->inst->mem->size;
    unsigned op = size >= 4   ? R600_LDS_READ_RET
                  : size == 1 ? R600_LDS_UBYTE_READ_RET
                              : R600_LDS_USHORT_READ_RET;
    if (size < 4 && extends_sign(s))
        op = size == 1 ? R600_LDS_BYTE_READ_RET : R600_LDS_SHORT_READ_RET;
    for (uint32_t done = 0; done < size; done += 4)
        out[done / 4] = access_lds(s, op, address_plus(s, done), NO_OPERAND, NO_OPERAND);
    note_extension(s, *out);
}

static void store_lds(Selector *s, const Operand *value) {
    uint32_t size = s->inst->mem->size;
    unsigned op = size >= 4   ? R600_LDS_WRITE
                  : size == 1 ? R600_LDS_BYTE_WRITE
                              : R600_LDS_SHORT_WRITE;
    for (uint32_t done = 0; done < size; done += 4)
        access_lds(s, op, address_plus(s, done), value[done / 4], NO_OPERAND);
}

/* ---- The frame ---- */

/* A read if `value` is OPERAND_NONE. The cell is that of dword `number`, `index` rows further. */
static Operand access_cell(Selector *s, uint32_t number, Operand index, Operand value) {
    uint32_t width = s->machine->frame_width;
    if (number / width >= s->machine->frame_rows)
        return literal(0);
    Operand cell = {OPERAND_CELL, index.kind ? MODIFIER_INDEXED : 0,
                    (uint8_t)(R600_CHANNELS - 1 - number % width), 0, number / width};
    value = r600_plain(s, value);
    if (index.kind && value.kind == OPERAND_CONSTANT)
        value = r600_copy(s, value);
    Operand sources[] = {index, value.kind ? value : cell};
    Node *node = r600_new_node(s, NODE_ALU, R600_MOV, sources + !index.kind, index.kind ? 2 : 1);
    node->opener = index.kind ? R600_MOVA_INT : R600_NOP;
    keep_order(node, ORDER_FRAME, value.kind);
    if (!value.kind)
        return r600_define(s, node, 0, r600_new_value(s));
    node->cell = cell;
    return value;
}

/* The dword around an address. In a wide frame, a write rewrites all dwords of the row. */
static Operand access_frame(Selector *s, uint32_t offset, Operand value) {
    uint32_t width = s->machine->frame_width;
    Operand address = address_plus(s, offset);
    if (address.kind == OPERAND_LITERAL)
        return access_cell(s, address.number / 4, NO_OPERAND, value);
    if (width == 1) {
        Address split = split_address(s, ir_arg(s->inst, 0), s->machine->frame_rows * 4 - 1, true);
        split.offset += offset;
        if (split.offset % 4 || split.offset / 4 >= s->machine->frame_rows)
            split = (Address){address, 0};
        return access_cell(s, split.offset / 4, OP2_CONST(ASHR_INT, split.base, 2), value);
    }
    Operand row = OP2_CONST(LSHR_INT, address, 2 + trailing_zeros(width));
    Operand column = OP2_CONST(AND_INT, address, (width - 1) * 4), result = NO_OPERAND;
    for (uint32_t i = 0; i < width; i++) {
        Operand old = access_cell(s, i, row, NO_OPERAND),
                is_other = OP2_CONST(XOR_INT, column, i * 4);
        if (value.kind)
            access_cell(s, i, row, choose(s, is_other, old, value));
        result = i ? choose(s, is_other, result, old) : old;
    }
    return result;
}

static void load_private(Selector *s, Operand *out) {
    uint32_t size = s->inst->mem->size;
    for (uint32_t done = 0; done < size; done += 4)
        out[done / 4] = access_frame(s, done, NO_OPERAND);
    if (size < 4)
        *out = r600_alu(s, extends_sign(s) ? R600_BFE_INT : R600_BFE_UINT, *out, bit_place(s),
                        literal(size * 8));
}

static void store_private(Selector *s, const Operand *value) {
    uint32_t size = s->inst->mem->size;
    if (size < 4) {
        Operand place = bit_place(s), old = access_frame(s, 0, NO_OPERAND),
                mask = OP2(LSHL_INT, size_mask(s), place);
        access_frame(s, 0, OP3(BFI_INT, mask, OP2(LSHL_INT, *value, place), old));
    }
    for (uint32_t i = 0; i < size / 4; i++)
        access_frame(s, i * 4, value[i]);
}

/* ---- The rules ---- */

static void check_access(const Selector *s) {
    const MemAccess *mem = s->inst->mem;
    if (mem->align < MIN(mem->size, 4) || (mem->ordering != ORDER_NONE && mem->size > 4))
        ir_fail(s->function, s->inst, "%s has no %saccess of %u bytes that is aligned to %u",
                s->chip->name, mem->ordering != ORDER_NONE ? "atomic " : "", mem->size, mem->align);
}

/* Only global writes complete out of order, so a release waits for those. */
static void release(Selector *s) {
    if (s->inst->mem->ordering >= ORDER_RELEASE)
        r600_select_barrier(s, NULL);
}

static void acquire(Selector *s) {
    if (s->inst->mem->ordering >= ORDER_ACQUIRE && s->machine->nodes.count > s->block_start)
        vec_last(&s->machine->nodes)->writes |= 1 << ORDER_GLOBAL | 1 << ORDER_LDS;
}

void r600_select_load(Selector *s, Operand *out) {
    check_access(s);
    if (s->inst->mem->space == SPACE_LOCAL)
        load_lds(s, out);
    else if (s->inst->mem->space == SPACE_PRIVATE)
        load_private(s, out);
    else
        load_global(s, out);
    acquire(s);
}

void r600_select_store(Selector *s, Operand *out) {
    (void)out;
    check_access(s);
    release(s);
    if (s->inst->mem->space == SPACE_LOCAL)
        store_lds(s, arg_parts(s, 1));
    else if (s->inst->mem->space == SPACE_PRIVATE)
        store_private(s, arg_parts(s, 1));
    else
        store_global(s, arg_parts(s, 1));
    acquire(s);
}

typedef struct AtomicRow {
    uint8_t target, lds, lds_returning;
} AtomicRow;

#define ROW(atomic, target, lds)                                                                   \
    [ATOMIC_##atomic] = {RAT_##target, R600_LDS_##lds, R600_LDS_##lds##_RET}

void r600_select_atomic(Selector *s, Operand *out) {
    static const AtomicRow rows[ATOMIC_OP_COUNT + 1] = {
        [ATOMIC_XCHG] = {RAT_STORE_RAW, R600_LDS_WRITE, R600_LDS_XCHG_RET},
        ROW(ADD, ADD, ADD),
        ROW(SUB, SUB, SUB),
        ROW(AND, AND, AND),
        ROW(OR, OR, OR),
        ROW(XOR, XOR, XOR),
        ROW(MAX, MAX_INT, MAX_INT),
        ROW(MIN, MIN_INT, MIN_INT),
        ROW(UMAX, MAX_UINT, MAX_UINT),
        ROW(UMIN, MIN_UINT, MIN_UINT),
        ROW(UINC_WRAP, INC_UINT, INC),
        ROW(UDEC_WRAP, DEC_UINT, DEC),
        [ATOMIC_OP_COUNT] = {RAT_CMPXCHG_INT, R600_LDS_CMP_STORE, R600_LDS_CMP_XCHG_RET}};
    const Inst *inst = s->inst;
    AtomicRow row = rows[inst->op == OP_CMPXCHG ? ATOMIC_OP_COUNT : inst->mem->atomic];
    check_access(s);
    if (!row.target || inst->mem->size != 4)
        r600_unsupported(s);
    release(s);
    if (inst->mem->space == SPACE_LOCAL)
        *out = access_lds(s, inst->uses ? row.lds_returning : row.lds, arg_word(s, 0),
                          arg_word(s, 1), arg_word(s, inst->arg_count - 1));
    else
        update_global(s, row.target, out);
    acquire(s);
}

/* A fence is a node that keeps the order, and has no instruction. */
void r600_select_barrier(Selector *s, Operand *out) {
    (void)out;
    wait_for_writes(s);
    bool is_barrier = s->inst->op == OP_R600_BARRIER || s->inst->op == OP_BARRIER;
    Node *node = r600_new_alu(s, is_barrier ? R600_GROUP_BARRIER : R600_NOP, NULL, 0);
    keep_order(node, ORDER_GLOBAL, true);
    keep_order(node, ORDER_LDS, true);
}

/* There is no assembler, but the empty statement is a common fence for the compiler. */
void r600_select_assembly(Selector *s, Operand *out) {
    if (s->inst->call->text.length || s->inst->type != &type_void)
        ir_fail(s->function, s->inst, "inline assembly is not supported on %s", s->chip->name);
    r600_select_barrier(s, out);
}
