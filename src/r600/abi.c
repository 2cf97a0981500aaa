/* The conventions of R600 to Cayman, as llc and Mesa's drivers have them.
 *
 * A kernel's arguments are in constant buffer 0, and a shader's each in a register. Variables in
 * LDS and allocas get constant addresses; other variables lie with the code. Loads from the address
 * spaces that stand for constant buffers become pure operations. Afterwards an access is in the
 * global, local or private space, or in the constant one, which then means the code.
 *
 * A function that is no entry point cannot be called. Like llc, we compile it as a kernel, and drop
 * its result.
 */
#include "opt/expand/expand.h"
#include "r600/machine.h"
#include "r600/origins.h"

enum { SPACE_PARAMETERS = 6, SPACE_FIRST_BUFFER = 8, BUFFER_COUNT = 16 };
enum { IMAGE_SIZE_BYTES = 12, IMAGE_FORMAT_BYTES = 8, LARGEST_ARGUMENTS = 1 << 16 };

typedef struct Parameter {
    uint32_t offset; /* in the buffer */
    uint32_t resource;
    bool is_image, is_sampler;
} Parameter;

typedef struct Lowering {
    Function *function;
    Builder entry;
    Parameter *parameters;
    uint32_t implicit_offset;
    uint64_t frame_bytes, lds_bytes;
    InstVec marked; /* aggregates, and the variables in LDS that start where the others end */
} Lowering;

static Inst *dword(const Builder *b, uint64_t value) {
    return ir_const(b->function, &type_i32, value);
}

static Inst *input(Builder *b, uint32_t number, uint32_t channel) {
    return build_unary(b, OP_R600_INPUT, &type_i32, dword(b, number * R600_CHANNELS + channel));
}

static Inst *from_dwords(Builder *b, const Type *type, Inst **words, uint32_t count) {
    TypeTable *types = &b->function->module->types;
    Inst *bits = words[0];
    if (count > 1) {
        bits =
            expand_operation(b, OP_AGGREGATE, type_vector(types, &type_i32, count), count, words);
        if (type->bits == count * 32 && type_scalar(type)->kind != KIND_POINTER)
            return type == bits->type ? bits : build_unary(b, OP_BITCAST, type, bits);
        bits = expand_to_bits(b, bits);
    }
    return expand_from_bits(b, type, expand_resize(b, type_int(types, type->bits), bits));
}

typedef struct Place {
    uint32_t buffer, align;
    Inst *address;
} Place;

static Inst *read_bits(Builder *b, const Type *type, Place place) {
    uint32_t size = (uint32_t)type_store_size(type), count = (size + 3) / 4;
    bool is_aligned = place.align >= 4, straddles = !is_aligned && size > place.align;
    Inst *first = is_aligned ? place.address : build_binary_const(b, OP_AND, place.address, ~3U);
    Inst **words = NEW_RAW(b->function->scratch, Inst *, count + 1);
    for (uint32_t i = 0; i < count; i++)
        words[i] = build_binary(b, OP_R600_CONSTANT, dword(b, place.buffer),
                                i ? build_binary_const(b, OP_ADD, first, i * UINT64_C(4)) : first);
    if (is_aligned)
        return from_dwords(b, type, words, count);
    Inst *shift = build_binary_const(b, OP_SHL, build_binary_const(b, OP_AND, place.address, 3), 3);
    Inst *last =
        build_binary_const(b, OP_AND, build_binary_const(b, OP_ADD, place.address, size - 1), ~3U);
    words[count] = build_binary(b, OP_R600_CONSTANT, dword(b, place.buffer), last);
    for (uint32_t i = 0; i < count; i++)
        words[i] = straddles ? build_ternary(b, OP_FSHR, words[i + 1], words[i], shift)
                             : build_binary(b, OP_LSHR, words[i], shift);
    return from_dwords(b, type, words, count);
}

/* An aggregate that is being read. */
typedef struct Partial {
    const Type *type;
    uint64_t offset;
    InstVec members;
} Partial;

static Inst *read_buffer(Builder *b, const Type *type, Place place) {
    Arena *scratch = b->function->scratch;
    if (type->size > LARGEST_ARGUMENTS || (!type->bits && !type_is_aggregate(type)))
        ir_fail_at(b->function, b->location, "a value of this type cannot be in a constant buffer");
    VEC(Partial) stack = {0};
    vec_push(scratch, &stack, (Partial){.type = type});
    for (;;) {
        Partial top = vec_last(&stack);
        uint32_t done = top.members.count;
        if (type_is_aggregate(top.type) && top.type->size && done < top.type->count) {
            vec_push(scratch, &stack,
                     (Partial){type_member(top.type, done),
                               .offset = top.offset + type_member_offset(top.type, done)});
            continue;
        }
        Inst *value;
        if (top.type->bits) {
            uint64_t both = place.align | top.offset;
            Inst *address = top.offset ? build_binary_const(b, OP_ADD, place.address, top.offset)
                                       : place.address;
            value =
                read_bits(b, top.type, (Place){place.buffer, (uint32_t)(both & -both), address});
        } else {
            value = done ? expand_operation(b, OP_AGGREGATE, top.type, done, top.members.at)
                         : ir_zero(b->function, top.type);
        }
        if (!--stack.count)
            return value;
        vec_push(scratch, &vec_last(&stack).members, value);
    }
}

static Inst *read_argument(Builder *b, const Type *type, uint32_t offset) {
    return read_buffer(b, type, (Place){0, offset % 2 ? 1 : offset % 4 ? 2 : 4, dword(b, offset)});
}

/* ---- Parameters ---- */

/* The list with this name in the kernel's entry of !opencl.kernels, or NULL. */
static const Metadata *described(const Function *function, const char *name) {
    const Metadata *kernels = metadata_find(&function->module->metadata, "opencl.kernels");
    for (uint32_t i = 0; kernels && i < kernels->count; i++) {
        const Metadata *kernel = kernels->items[i];
        if (!kernel || !kernel->count || !kernel->items[0] ||
            kernel->items[0]->global != function->global)
            continue;
        for (uint32_t j = 1; j < kernel->count; j++) {
            const Metadata *list = kernel->items[j];
            if (list && list->count == function->type->count + 1 && list->items[0] &&
                str_is(list->items[0]->string, name))
                return list;
        }
    }
    return NULL;
}

static bool says(const Metadata *list, uint32_t parameter, const char *word) {
    return list && list->items[parameter + 1] && str_is(list->items[parameter + 1]->string, word);
}

/* An image is followed by its size and its format. Images to read, images to write and samplers
 * are each numbered from 0. */
static void lay_out_arguments(Lowering *l) {
    const Function *function = l->function;
    const Metadata *types = described(function, "kernel_arg_type");
    const Metadata *accesses = described(function, "kernel_arg_access_qual");
    uint32_t counts[3] = {0};
    uint64_t offset = 0;
    for (uint32_t i = 0; i < function->type->count; i++) {
        const ParamInfo *info = &function->param_info[i];
        bool is_reference = info->flags & ATTR_BYREF;
        const Type *type = is_reference ? info->pointee : function->params[i]->type;
        offset = align_up(offset, is_reference && info->align ? info->align : type->align);
        Parameter *parameter = &l->parameters[i];
        parameter->offset = R600_ARGUMENTS_OFFSET + (uint32_t)offset;
        parameter->is_image = says(types, i, "image2d_t") || says(types, i, "image3d_t");
        parameter->is_sampler = says(types, i, "sampler_t");
        if (parameter->is_image || parameter->is_sampler)
            parameter->resource =
                counts[parameter->is_sampler ? 2 : says(accesses, i, "write_only")]++;
        offset += type->size + (parameter->is_image ? IMAGE_SIZE_BYTES + IMAGE_FORMAT_BYTES : 0);
        if (offset > LARGEST_ARGUMENTS - 2 * R600_ARGUMENTS_OFFSET)
            ir_fail(function, NULL, "the arguments do not fit in a constant buffer");
    }
    l->implicit_offset = R600_ARGUMENTS_OFFSET + (uint32_t)align_up(offset, 4);
}

static Inst *shader_input(Lowering *l, uint32_t index) {
    const Type *type = l->function->params[index]->type;
    if (!type->bits || type->bits > R600_CHANNELS * 32 || index >= USABLE_REGISTERS)
        ir_fail(l->function, NULL, "parameter %u does not fit in a register", index);
    Inst *words[R600_CHANNELS];
    uint32_t count = (type->bits + 31) / 32;
    for (uint32_t i = 0; i < count; i++)
        words[i] = input(&l->entry, index, i);
    return from_dwords(&l->entry, type, words, count);
}

static void replace_parameters(Lowering *l) {
    Function *function = l->function;
    for (uint32_t i = 0; i < function->type->count; i++) {
        Inst *param = function->params[i];
        if (!param->uses)
            continue;
        if (function_is_shader(function))
            ir_replace(param, shader_input(l, i));
        else if (function->param_info[i].flags & ATTR_BYREF)
            ir_replace(param, ir_const(function, param->type, l->parameters[i].offset));
        else
            ir_replace(param, read_argument(&l->entry, param->type, l->parameters[i].offset));
    }
}

static Inst *query_image(const Lowering *l, Builder *b, const Inst *inst) {
    const Inst *image = ir_arg(inst, 0);
    const Parameter *parameter = image->op == OP_PARAM ? &l->parameters[image->imm] : NULL;
    if (!parameter ||
        !(inst->op == OP_R600_SAMPLER_ID ? parameter->is_sampler : parameter->is_image))
        ir_fail(l->function, inst, "'%s' needs a parameter that !opencl.kernels describes as such",
                op_table[inst->op].text);
    if (inst->op == OP_R600_SAMPLER_ID || inst->op == OP_R600_IMAGE_ID)
        return dword(b, parameter->resource);
    uint32_t offset = parameter->offset + (uint32_t)image->type->size;
    return read_argument(b, inst->type,
                         offset + (inst->op == OP_R600_IMAGE_FORMAT ? IMAGE_SIZE_BYTES : 0));
}

/* ---- Variables ---- */

static uint64_t take(uint64_t *used, uint64_t size, uint64_t align) {
    uint64_t address = align_up(*used, MAX(align, 4));
    *used = address + size;
    return address;
}

static void place_variable(Lowering *l, Inst *value, const Inst *user) {
    Function *function = l->function;
    uint32_t offset = 0;
    const Global *global = r600_resolve_alias(function->module, value->global, &offset);
    if (!global || global->function || (global->space == SPACE_LOCAL && global != value->global))
        ir_fail(function, user, "the address of '%.*s' cannot be taken",
                STR_ARG(value->global->name));
    if (global->space != SPACE_LOCAL) {
        if (global->space != SPACE_CONSTANT &&
            !(global->is_constant && global->space <= SPACE_GLOBAL))
            ir_fail(function, user, "the variable '%.*s' must be constant, or in LDS",
                    STR_ARG(global->name));
        Inst *symbol = ir_new(function, OP_GLOBAL, value->type, 0, NULL);
        symbol->global = value->global;
        ir_replace(value, build_unary(&l->entry, OP_ADDRESS, value->type, symbol));
    } else if (!global->type->size) {
        value->mark = 1;
        vec_push(function->scratch, &l->marked, value);
    } else {
        if (!global->is_declaration && !global->is_undefined)
            ir_fail(function, user, "the LDS variable '%.*s' cannot have an initializer",
                    STR_ARG(global->name));
        uint64_t address =
            take(&l->lds_bytes, global->type->size, MAX(global->align, global->type->align));
        ir_replace(value, ir_const(function, value->type, address));
    }
}

/* A constant aggregate may come to hold an address, which is an instruction. Such ones, and those
 * around them, move to the entry block. */
static void place_variables(Lowering *l, Inst *user) {
    Function *function = l->function;
    InstVec stack = {0};
    for (Inst *value = user; value; value = stack.count ? vec_pop(&stack) : NULL) {
        Inst *inner = NULL;
        bool is_computed = false;
        for (uint32_t i = 0; i < value->arg_count; i++) {
            Inst *arg = ir_arg(value, i);
            if (arg->op == OP_GLOBAL && !arg->mark)
                place_variable(l, arg, user);
            else if (arg->op == OP_AGGREGATE && !arg->block && !arg->mark && !inner)
                inner = arg;
            is_computed |= ir_arg(value, i)->block != NULL;
        }
        if (inner) {
            inner->mark = 1;
            vec_push(function->scratch, &l->marked, inner);
            vec_push(function->scratch, &stack, value);
            vec_push(function->scratch, &stack, inner);
        } else if (is_computed && !value->block) {
            ir_insert(l->entry.block, l->entry.before, value);
        }
    }
}

static void place_unsized(Lowering *l) {
    uint64_t align = 4;
    for (uint32_t i = 0; i < l->marked.count; i++) {
        const Inst *value = l->marked.at[i];
        if (value->op == OP_GLOBAL)
            align = MAX(align, MAX(value->global->align, value->global->type->align));
    }
    l->lds_bytes = align_up(l->lds_bytes, align);
    for (uint32_t i = 0; i < l->marked.count; i++) {
        Inst *value = l->marked.at[i];
        value->mark = 0;
        if (value->op == OP_GLOBAL)
            ir_replace(value, ir_const(l->function, value->type, l->lds_bytes));
    }
    if (l->lds_bytes > R600_LDS_BYTES)
        ir_fail(l->function, NULL, "it needs more than %d bytes of LDS", R600_LDS_BYTES);
}

static Inst *place_alloca(Lowering *l, const Inst *alloca) {
    const Inst *size = ir_arg(alloca, 0);
    if (size->op != OP_CONST || alloca->block->loop)
        ir_fail(l->function, alloca, "there is no stack for a dynamic alloca");
    return ir_const(l->function, alloca->type, take(&l->frame_bytes, size->imm, alloca->imm));
}

/* ---- Instructions ---- */

static bool is_in_work_group(const Type *pointer) {
    return type_scalar(pointer)->space == SPACE_LOCAL ||
           type_scalar(pointer)->space == SPACE_PRIVATE;
}

/* The flat form of an address in LDS or private memory has this bit set, so that it is not null. */
#define FLAT_BIT UINT32_C(0x80000000)

static Inst *cast_space(const Lowering *l, Builder *b, const Inst *cast) {
    Inst *bits = expand_to_bits(b, ir_arg(cast, 0));
    bool widens = is_in_work_group(ir_arg(cast, 0)->type);
    if (widens != is_in_work_group(cast->type)) {
        if (bits->type != &type_i32)
            ir_fail(l->function, cast, "a vector of pointers cannot change its space");
        Inst *is_null = build_compare(b, ICMP_EQ, bits, dword(b, widens ? UINT32_MAX : 0));
        Inst *moved = build_binary_const(b, OP_ADD, bits, FLAT_BIT);
        bits = build_select(b, is_null, dword(b, widens ? 0 : UINT32_MAX), moved);
    }
    return expand_from_bits(b, cast->type, bits);
}

static void narrow_access(const Lowering *l, Builder *b, Inst *inst, AddressSpace space) {
    if (space == SPACE_PRIVATE && inst->mem->ordering != ORDER_NONE)
        ir_fail(l->function, inst, "an atomic cannot reach private memory through a flat pointer");
    Inst *bits = build_binary_const(b, OP_ADD, expand_to_bits(b, ir_arg(inst, 0)), FLAT_BIT);
    ir_set_arg(inst, 0,
               expand_from_bits(b, type_pointer(&l->function->module->types, space), bits));
    inst->mem->space = (uint8_t)space;
}

/* Gives the value of a load that is no access any more. */
static Inst *lower_access(const Lowering *l, Builder *b, Inst *inst, unsigned origin) {
    Inst *pointer = ir_arg(inst, 0);
    uint32_t space = pointer->type->space;
    if (is_in_work_group(pointer->type))
        return NULL;
    if (space == SPACE_REGION || space >= SPACE_FIRST_BUFFER + BUFFER_COUNT)
        ir_fail(l->function, inst, "address space %u is not supported", space);
    if (origin & (origin - 1))
        ir_fail(
            l->function, inst,
            "the pointer may be into several kinds of memory, which no one instruction reaches");
    if (origin >= ORIGIN_LOCAL) {
        narrow_access(l, b, inst, origin == ORIGIN_LOCAL ? SPACE_LOCAL : SPACE_PRIVATE);
        return NULL;
    }
    bool in_buffer = space >= SPACE_PARAMETERS || origin == ORIGIN_ARGUMENTS;
    if (inst->op != OP_LOAD && (in_buffer || origin == ORIGIN_CODE))
        ir_fail(l->function, inst, "constant memory cannot be written");
    if (in_buffer) {
        uint32_t buffer = space < SPACE_FIRST_BUFFER ? 0 : space - SPACE_FIRST_BUFFER;
        return read_buffer(b, inst->type,
                           (Place){buffer, inst->mem->align, expand_to_bits(b, pointer)});
    }
    inst->mem->space = origin == ORIGIN_CODE ? SPACE_CONSTANT : SPACE_GLOBAL;
    if (inst->op == OP_LOAD && (space == SPACE_CONSTANT || origin == ORIGIN_CODE))
        inst->mem->flags |= MEM_INVARIANT;
    return NULL;
}

static Inst *system_value(const Lowering *l, Builder *b, const Inst *inst) {
    if (function_is_shader(l->function))
        ir_fail(l->function, inst, "a shader has no '%s'", op_table[inst->op].text);
    if (inst->op == OP_R600_IMPLICITARG_PTR) {
        if (inst->type->space != SPACE_PARAMETERS + 1)
            ir_fail(l->function, inst, "the implicit arguments are in address space 7");
        return ir_const(l->function, inst->type, l->implicit_offset);
    }
    Inst *value;
    if (inst->op >= OP_LEGACY_GROUPS_X)
        value = read_argument(b, &type_i32, (inst->op - OP_LEGACY_GROUPS_X) * 4U);
    else if (inst->op >= OP_WORKGROUP_ID_X)
        value = input(b, 1, inst->op - OP_WORKGROUP_ID_X);
    else
        value = input(b, 0, inst->op - OP_WORKITEM_ID_X);
    if (inst->op <= OP_WORKITEM_ID_Z || inst->op >= OP_LEGACY_LOCAL_SIZE_X)
        value->high_zeros = inst->op <= OP_WORKITEM_ID_Z ? 22 : 21;
    return value;
}

static bool is_system_value(unsigned op) {
    return (op >= OP_WORKITEM_ID_X && op <= OP_WORKGROUP_ID_Z) ||
           (op >= OP_LEGACY_GROUPS_X && op <= OP_LEGACY_LOCAL_SIZE_Z) ||
           op == OP_R600_IMPLICITARG_PTR;
}

static _Noreturn void refuse_call(const Lowering *l, const Inst *call) {
    const Inst *target = ir_arg(call, 0);
    Str name = target->op == OP_GLOBAL ? target->global->name : STR("a pointer");
    ir_fail(l->function, call, "there are no calls, and that of '%.*s' cannot be inlined",
            STR_ARG(name));
}

static void lower_instruction(Lowering *l, Inst *inst, unsigned origin) {
    Builder b = builder_before(l->function, inst);
    Inst *value = NULL;
    switch (inst->op) {
    case OP_LOAD:
    case OP_STORE:
    case OP_ATOMIC:
    case OP_CMPXCHG:
        value = lower_access(l, &b, inst, origin);
        break;
    case OP_ALLOCA:
        value = place_alloca(l, inst);
        break;
    case OP_ADDRSPACECAST:
        value = cast_space(l, &b, inst);
        break;
    case OP_RETURN:
        expand_operation(&b, OP_RETURN, &type_void, 0, NULL);
        /* fall through */
    case OP_LIFETIME_START:
    case OP_LIFETIME_END:
        ir_remove(inst);
        break;
    case OP_R600_IMAGE_SIZE:
    case OP_R600_IMAGE_FORMAT:
    case OP_R600_IMAGE_ID:
    case OP_R600_SAMPLER_ID:
        value = query_image(l, &b, inst);
        break;
    case OP_FPTOSI_SAT:
        /* The selector makes only a strict conversion saturate. */
        inst->flags |= FLAG_STRICT;
        break;
    default:
        value = is_system_value(inst->op) ? system_value(l, &b, inst) : NULL;
    }
    if (value)
        ir_replace(inst, value);
}

static void record_sizes(const Lowering *l) {
    Function *function = l->function;
    Attributes *attributes = arena_copy(function->arena, function->attributes, sizeof *attributes);
    StringAttribute *strings = NEW_RAW(function->arena, StringAttribute, attributes->count + 2);
    uint32_t frame_bytes = (uint32_t)MIN(l->frame_bytes, INT32_MAX);
    strings[0] = (StringAttribute){STR(ATTRIBUTE_FRAME_BYTES),
                                   str_format(function->arena, "%u", frame_bytes)};
    strings[1] = (StringAttribute){STR(ATTRIBUTE_LDS_BYTES),
                                   str_format(function->arena, "%u", (unsigned)l->lds_bytes)};
    for (uint32_t i = 0; i < attributes->count; i++)
        strings[i + 2] = attributes->strings[i];
    attributes->strings = strings;
    attributes->count += 2;
    function->attributes = attributes;
}

/* An instruction of the input, and the origin of its first argument. */
typedef struct Source {
    Inst *inst;
    uint8_t origin;
} Source;

void r600_lower_abi(Function *function) {
    Lowering l = {function,
                  .parameters = NEW_ARRAY(function->scratch, Parameter, function->type->count)};
    ir_remove_dead(function);
    const uint8_t *origins = r600_find_origins(function);
    VEC(Source) sources = {0};
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            if (inst->op == OP_CALL)
                refuse_call(&l, inst);
            inst->flags |= FLAG_DIVERGENT;
            vec_push(function->scratch, &sources,
                     (Source){inst, inst->arg_count ? origins[ir_arg(inst, 0)->id] : 0});
        }
    }
    if (!function_is_shader(function))
        lay_out_arguments(&l);
    l.entry = builder_before(function, function->blocks.at[0]->first);
    for (uint32_t i = 0; i < sources.count; i++)
        place_variables(&l, sources.at[i].inst);
    place_unsized(&l);
    for (uint32_t i = 0; i < sources.count; i++)
        lower_instruction(&l, sources.at[i].inst, sources.at[i].origin);
    l.entry = builder_before(function, function->blocks.at[0]->first);
    replace_parameters(&l);
    record_sizes(&l);
}
