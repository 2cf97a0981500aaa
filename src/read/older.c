/* The IR of LLVM 3.5 and its time: its address spaces, its kernels and its intrinsics. The older
 * syntax is in the readers. */
#include "read/reader.h"
#include "support/floats.h"

/* ---- Address spaces ---- */

Numbering older_numbering(Reader *reader, Str layout, bool has_typed_pointers) {
    bool has_private_stack = false;
    bool has_wide_2 = false;
    while (layout.length) {
        Str part = str_split(&layout, '-');
        has_private_stack |= str_is(part, "A5");
        has_wide_2 |= str_starts_with(part, "p2:64");
        if (str_starts_with(part, "po"))
            reader_fail(reader, "a data layout whose null pointers are all ones is not supported");
    }
    if (!has_typed_pointers)
        return NUMBERING_TODAY;
    return !has_private_stack ? NUMBERING_PRIVATE_0
           : has_wide_2       ? NUMBERING_CONSTANT_2
                              : NUMBERING_TODAY;
}

uint32_t older_space(const Reader *reader, uint64_t written) {
    static const uint8_t spaces[][6] = {
        [NUMBERING_TODAY] = {SPACE_FLAT, SPACE_GLOBAL, SPACE_REGION, SPACE_LOCAL, SPACE_CONSTANT,
                             SPACE_PRIVATE},
        [NUMBERING_CONSTANT_2] = {SPACE_FLAT, SPACE_GLOBAL, SPACE_CONSTANT, SPACE_LOCAL,
                                  SPACE_REGION, SPACE_PRIVATE},
        [NUMBERING_PRIVATE_0] = {SPACE_PRIVATE, SPACE_GLOBAL, SPACE_CONSTANT, SPACE_LOCAL,
                                 SPACE_FLAT, SPACE_REGION}};
    return written < COUNT_OF(spaces[0]) ? spaces[reader->numbering][written]
                                         : (uint32_t)MIN(written, UINT32_MAX);
}

/* ---- Kernels and shaders ---- */

static bool may_be_kernel(const Function *function) {
    return function && function->type->element == &type_void && !function->type->variadic &&
           (function->convention == CONVENTION_C || function_is_kernel(function));
}

/* The function, and then nodes that each hold a name and what is today an attachment of that name.
 */
static void mark_listed_kernel(Reader *reader, const Metadata *entry) {
    const Node *first = entry && entry->count ? (const Node *)entry->items[0] : NULL;
    const Constant *symbol = first && first->metadata.kind == METADATA_INT ? first->constant : NULL;
    if (!symbol || symbol->kind != CONSTANT_GLOBAL || !may_be_kernel(symbol->global->function) ||
        ((Entity *)symbol->global)->reader != reader)
        return;
    symbol->global->function->convention = CONVENTION_KERNEL;
    for (uint32_t i = 1; i < entry->count; i++) {
        const Metadata *property = entry->items[i];
        if (!property || !property->count || !property->items[0] ||
            str_is(property->items[0]->string, "dbg"))
            continue;
        Node *rest = NEW(reader->arena, Node);
        rest->metadata =
            (Metadata){METADATA_NODE, property->count - 1, .items = property->items + 1};
        metadata_attach_to_global(reader, symbol->global, property->items[0]->string, rest);
    }
}

void older_mark_entries(Reader *reader) {
    static const Spelling stages[] = {{"0", CONVENTION_PS},
                                      {"1", CONVENTION_VS},
                                      {"2", CONVENTION_GS},
                                      {"3", CONVENTION_KERNEL},
                                      {"", 0}};
    const Metadata *kernels = metadata_find(&reader->module->metadata, "opencl.kernels");
    for (uint32_t i = 0; kernels && i < kernels->count; i++)
        mark_listed_kernel(reader, kernels->items[i]);
    for (uint32_t i = 0; i < reader->entities.count && !reader->is_dump; i++) {
        Function *function = reader->entities.at[i]->global.function;
        if (!function || function->convention != CONVENTION_C || function->global->is_declaration)
            continue;
        const Str *number = attribute_find(function->attributes, "ShaderType");
        const Spelling *stage = number ? spelling_find(stages, *number) : NULL;
        if (stage && (stage->value != CONVENTION_KERNEL || may_be_kernel(function)))
            function->convention = stage->value;
    }
}

/* There were no calls then, so every function that was not inlined away was a kernel. */
void older_infer_kernels(Reader *reader) {
    if (reader->numbering != NUMBERING_PRIVATE_0 || reader->is_library)
        return;
    for (uint32_t i = 0; i < reader->entities.count; i++) {
        const Function *function = reader->entities.at[i]->global.function;
        if (function && function_is_kernel(function))
            return;
    }
    for (uint32_t i = 0; i < reader->entities.count; i++) {
        const Entity *entity = reader->entities.at[i];
        const Global *global = &entity->global;
        if (!entity->is_referenced && !global->is_declaration &&
            global->linkage == LINKAGE_EXTERNAL && may_be_kernel(global->function))
            global->function->convention = CONVENTION_KERNEL;
    }
}

/* ---- Intrinsics ---- */

/* A formula is an argument (a letter), a constant, or (OPERATION FORMULA...). Constants are
 * "false", i32 numbers, and floats. An operation is a row of ir/ops.def or a float predicate. A
 * cast gives the type of the call, and so does an intrinsic. */
typedef struct OldIntrinsic {
    char name[24]; /* after "llvm." */
    uint8_t count; /* of its arguments; rows of one name are together, and differ in this */
    const char *formula;
} OldIntrinsic;

#define PRODUCT(i) "(llvm.amdgcn.fmul.legacy (extractelement a " #i ") (extractelement b " #i "))"

static const OldIntrinsic old_intrinsics[] = {
    {"AMDGPU.abs", 1, "(llvm.abs a false)"},
    {"AMDGPU.barrier.global", 0, NULL},
    {"AMDGPU.barrier.local", 0, NULL},
    {"AMDGPU.bfe.i32", 3, "(llvm.amdgcn.sbfe a b c)"},
    {"AMDGPU.bfe.u32", 3, "(llvm.amdgcn.ubfe a b c)"},
    {"AMDGPU.bfi", 3, "(or (and a b) (and (xor a 0xffffffff) c))"},
    {"AMDGPU.bfm", 2, "(shl (sub (shl 1 (and a 31)) 1) (and b 31))"},
    {"AMDGPU.brev", 1, "(llvm.bitreverse a)"},
    {"AMDGPU.clamp", 3, "(llvm.minnum (llvm.maxnum a b) c)"},
    {"AMDGPU.class", 2, "(llvm.amdgcn.class a b)"},
    {"AMDGPU.cvt.f32.ubyte0", 1, "(uitofp (and a 255))"},
    {"AMDGPU.cvt.f32.ubyte1", 1, "(uitofp (and (lshr a 8) 255))"},
    {"AMDGPU.cvt.f32.ubyte2", 1, "(uitofp (and (lshr a 16) 255))"},
    {"AMDGPU.cvt.f32.ubyte3", 1, "(uitofp (lshr a 24))"},
    {"AMDGPU.div.fixup", 3, "(llvm.amdgcn.div.fixup a b c)"},
    /* LLVM 3.5 had no operand for the flag, and left it to chance. */
    {"AMDGPU.div.fmas", 3, "(llvm.amdgcn.div.fmas a b c false)"},
    {"AMDGPU.div.fmas", 4, "(llvm.amdgcn.div.fmas a b c d)"},
    {"AMDGPU.div.scale", 3, "(llvm.amdgcn.div.scale a b c)"},
    {"AMDGPU.dp4", 2,
     "(fadd (fadd " PRODUCT(0) " " PRODUCT(1) ") (fadd " PRODUCT(2) " " PRODUCT(3) "))"},
    {"AMDGPU.fract", 1, "(llvm.amdgcn.fract a)"},
    {"AMDGPU.imad24", 3, "(add (llvm.amdgcn.mul.i24 a b) c)"},
    {"AMDGPU.imax", 2, "(llvm.smax a b)"},
    {"AMDGPU.imin", 2, "(llvm.smin a b)"},
    {"AMDGPU.imul24", 2, "(llvm.amdgcn.mul.i24 a b)"},
    {"AMDGPU.ldexp", 2, "(llvm.ldexp a b)"},
    {"AMDGPU.lrp", 3, "(fadd (fmul a b) (fmul (fsub 1.0 a) c))"},
    {"AMDGPU.rcp", 1, "(llvm.amdgcn.rcp a)"},
    {"AMDGPU.rsq", 1, "(llvm.amdgcn.rsq a)"},
    {"AMDGPU.rsq.clamped", 1, "(llvm.amdgcn.rsq.clamp a)"},
    {"AMDGPU.trig.preop", 2, "(llvm.amdgcn.trig.preop a b)"},
    {"AMDGPU.trunc", 1, "(llvm.trunc a)"},
    {"AMDGPU.umad24", 3, "(add (llvm.amdgcn.mul.u24 a b) c)"},
    {"AMDGPU.umax", 2, "(llvm.umax a b)"},
    {"AMDGPU.umin", 2, "(llvm.umin a b)"},
    {"AMDGPU.umul24", 2, "(llvm.amdgcn.mul.u24 a b)"},
    {"AMDIL.abs", 1, "(llvm.abs a false)"},
    {"AMDIL.clamp", 3, "(llvm.minnum (llvm.maxnum a b) c)"},
    {"AMDIL.exp", 1, "(llvm.exp2 a)"},
    {"AMDIL.fraction", 1, "(llvm.amdgcn.fract a)"},
    {"AMDIL.max", 2, "(select (oge a b) a b)"},
    {"AMDIL.min", 2, "(select (olt a b) a b)"},
    {"AMDIL.round.nearest", 1, "(llvm.rint a)"},
    {"SI.export", 9, NULL},
    {"SI.sendmsg", 2, "(llvm.amdgcn.s.sendmsg a b)"},
    {"SI.tbuffer.store", 13, NULL},
    {"r600.read.tgid.x", 0, "(llvm.amdgcn.workgroup.id.x)"},
    {"r600.read.tgid.y", 0, "(llvm.amdgcn.workgroup.id.y)"},
    {"r600.read.tgid.z", 0, "(llvm.amdgcn.workgroup.id.z)"},
    {"r600.read.tidig.x", 0, "(llvm.amdgcn.workitem.id.x)"},
    {"r600.read.tidig.y", 0, "(llvm.amdgcn.workitem.id.y)"},
    {"r600.read.tidig.z", 0, "(llvm.amdgcn.workitem.id.z)"},
};

unsigned older_find_intrinsic(Str name) {
    if (!name.length || !strchr("ASr", name.at[0]))
        return 0;
    for (unsigned i = 0; i < COUNT_OF(old_intrinsics); i++)
        if (old_intrinsics[i].name[0] == name.at[0] && str_is(name, old_intrinsics[i].name))
            return i + 1;
    return 0;
}

static Str take_word(const char **formula) {
    Str word = {*formula, strcspn(*formula, " )")};
    *formula += word.length;
    return word;
}

static Inst *leaf(Reader *reader, const CallSite *site, Str word) {
    uint64_t number;
    if (str_is(word, "false"))
        return ir_const(reader->function, &type_i1, 0);
    if (str_is(word, "1.0"))
        return ir_const(reader->function, &type_float, float_bits(1));
    if (str_to_u64(word, &number))
        return ir_const(reader->function, &type_i32, number);
    return site->args[word.at[0] - 'a'];
}

static Inst *evaluate(Reader *reader, const CallSite *site, const char **formula) {
    if (**formula != '(')
        return leaf(reader, site, take_word(formula));
    ++*formula;
    Str name = take_word(formula);
    Inst *args[4] = {0};
    uint32_t count = 0;
    while (*(*formula)++ == ' ')
        args[count++] = evaluate(reader, site, formula);
    const Spelling *predicate = spelling_find(float_predicate_spellings, name);
    if (predicate)
        return reader_operation(reader, OP_FCMP, 0, NULL, predicate->value, count, args);
    return reader_build(reader, op_named(name), site->type, count, args);
}

static uint32_t number_at(Reader *reader, const CallSite *site, uint32_t index) {
    if (site->args[index]->op != OP_CONST || site->args[index]->type != &type_i32)
        intrinsic_reject(reader, site);
    return (uint32_t)site->args[index]->imm;
}

static Inst *cast(Reader *reader, Inst *value, const Type *element, uint32_t count) {
    const Type *type = count > 1 ? reader_vector_type(reader, element, count) : element;
    return reader_build(reader, OP_BITCAST, type, 1, &value);
}

static Inst *upgrade_export(Reader *reader, const CallSite *site) {
    enum { CHANNELS, VALID_MASK, DONE, TARGET, PACKED, X, Y, Z, W };
    Inst *const *old = site->args;
    Inst *done = ir_const(reader->function, &type_i1, number_at(reader, site, DONE) != 0);
    Inst *valid = ir_const(reader->function, &type_i1, number_at(reader, site, VALID_MASK) != 0);
    if (!number_at(reader, site, PACKED)) {
        Inst *args[] = {old[TARGET], old[CHANNELS], old[X], old[Y], old[Z], old[W], done, valid};
        return reader_build(reader, OP_EXPORT, &type_void, COUNT_OF(args), args);
    }
    Inst *low = cast(reader, old[X], &type_half, 2);
    Inst *args[] = {old[TARGET], old[CHANNELS], low, cast(reader, old[Y], &type_half, 2),
                    done,        valid};
    return reader_build(reader, OP_EXPORT_PACKED, &type_void, COUNT_OF(args), args);
}

/* The first `channels` dwords. Three come in a vector of four. */
static Inst *stored_channels(Reader *reader, const CallSite *site, Inst *data, uint32_t channels) {
    static const int32_t in_order[] = {0, 1, 2, 3};
    uint32_t dwords = data->type->bits / 32;
    if (!channels || channels > dwords || dwords > COUNT_OF(in_order))
        intrinsic_reject(reader, site);
    data = cast(reader, data, &type_i32, dwords);
    if (channels < dwords)
        data = reader_permute(reader, data, data, channels, in_order);
    return cast(reader, data, &type_i32, channels);
}

static Inst *upgrade_typed_store(Reader *reader, const CallSite *site) {
    enum {
        RESOURCE,
        DATA,
        CHANNELS,
        ADDRESS,
        SCALAR_OFFSET,
        OFFSET,
        DATA_FORMAT,
        NUMBER_FORMAT,
        HAS_OFFSET,
        HAS_INDEX,
        GLC,
        SLC,
        TFE
    };
    Function *function = reader->function;
    Inst *const *old = site->args;
    bool has_offset = number_at(reader, site, HAS_OFFSET);
    bool has_index = number_at(reader, site, HAS_INDEX);
    if ((has_offset && has_index) || number_at(reader, site, TFE))
        reader_fail(reader, "'llvm.SI.tbuffer.store' takes neither tfe, nor both offen and idxen");
    uint32_t format = FORMAT_IS_SPLIT | (number_at(reader, site, DATA_FORMAT) & 15) |
                      (number_at(reader, site, NUMBER_FORMAT) & 7) << 4;
    uint32_t policy = (number_at(reader, site, GLC) & 1) | (number_at(reader, site, SLC) & 1) << 1;
    Inst *args[7] = {stored_channels(reader, site, old[DATA], number_at(reader, site, CHANNELS))};
    uint32_t count = 1;
    args[count++] = cast(reader, old[RESOURCE], &type_i32, 4);
    if (has_index)
        args[count++] = old[ADDRESS];
    args[count++] =
        has_offset ? reader_build(reader, OP_ADD, NULL, 2, (Inst *[]){old[ADDRESS], old[OFFSET]})
                   : old[OFFSET];
    args[count++] = old[SCALAR_OFFSET];
    args[count++] = ir_const(function, &type_i32, format);
    args[count++] = ir_const(function, &type_i32, policy);
    return reader_build(reader, has_index ? OP_STRUCT_TYPED_STORE : OP_RAW_TYPED_STORE, &type_void,
                        count, args);
}

/* It ordered memory too, which s_barrier does not on later processors. */
static Inst *upgrade_barrier(Reader *reader) {
    MemAccess fence = {.ordering = ORDER_RELEASE, .scope = SCOPE_WORKGROUP};
    reader_memory(reader, OP_FENCE, &type_void, 0, NULL, &fence);
    Inst *barrier = reader_build(reader, OP_BARRIER, &type_void, 0, (Inst *[]){NULL});
    fence.ordering = ORDER_ACQUIRE;
    reader_memory(reader, OP_FENCE, &type_void, 0, NULL, &fence);
    return barrier;
}

Inst *older_call_intrinsic(Reader *reader, unsigned row, CallSite *site) {
    const OldIntrinsic *old = &old_intrinsics[row - 1];
    if (old->count != site->count && row < COUNT_OF(old_intrinsics) &&
        !strcmp(old->name, old[1].name))
        old++;
    if (old->count != site->count)
        intrinsic_reject(reader, site);
    const char *formula = old->formula;
    Inst *value = formula                          ? evaluate(reader, site, &formula)
                  : !old->count                    ? upgrade_barrier(reader)
                  : strcmp(old->name, "SI.export") ? upgrade_typed_store(reader, site)
                                                   : upgrade_export(reader, site);
    if (value->type != site->type)
        intrinsic_reject(reader, site);
    annotation_apply(reader, &site->attributes->result, value);
    return value;
}
