/* Calls of intrinsics. A name means the row of ir/ops.def, of the table of upgrades below, or of
 * those in older.c and vectors.c, with the longest text that starts it. It is looked up at its
 * first call. */
#include "read/reader.h"

typedef enum Action {
    ACTION_UNKNOWN,
    ACTION_OPERATION, /* `number` is the Op */
    ACTION_DROP,
    ACTION_IDENTITY, /* gives its first argument */
    ACTION_UNDEFINED,
    ACTION_TRUE,
    ACTION_IS_CONSTANT,
    ACTION_OBJECT_SIZE,
    ACTION_ATOMIC, /* `number` is the AtomicOp */
    ACTION_OLDER,  /* `number` is a row of older.c, */
    ACTION_VECTOR  /* or of vectors.c */
} Action;

typedef struct Upgrade {
    char name[40];
    uint8_t action;
    uint16_t number;
} Upgrade;

/* Without "llvm.". */
static const Upgrade upgrades[] = {
    {"assume", ACTION_DROP, 0},
    {"dbg.addr", ACTION_DROP, 0},
    {"dbg.assign", ACTION_DROP, 0},
    {"dbg.declare", ACTION_DROP, 0},
    {"dbg.label", ACTION_DROP, 0},
    {"dbg.value", ACTION_DROP, 0},
    {"donothing", ACTION_DROP, 0},
    {"sideeffect", ACTION_DROP, 0},
    {"fake.use", ACTION_DROP, 0},
    {"pseudoprobe", ACTION_DROP, 0},
    {"prefetch", ACTION_DROP, 0},
    {"var.annotation", ACTION_DROP, 0},
    {"codeview.annotation", ACTION_DROP, 0},
    {"invariant.end", ACTION_DROP, 0},
    {"experimental.noalias.scope.decl", ACTION_DROP, 0},
    {"amdgcn.unreachable", ACTION_DROP, 0},
    {"expect", ACTION_IDENTITY, 0},
    {"expect.with.probability", ACTION_IDENTITY, 0},
    {"annotation", ACTION_IDENTITY, 0},
    {"ptr.annotation", ACTION_IDENTITY, 0},
    {"ssa.copy", ACTION_IDENTITY, 0},
    {"launder.invariant.group", ACTION_IDENTITY, 0},
    {"strip.invariant.group", ACTION_IDENTITY, 0},
    {"invariant.start", ACTION_UNDEFINED, 0},
    {"experimental.convergence.anchor", ACTION_UNDEFINED, 0},
    {"experimental.convergence.entry", ACTION_UNDEFINED, 0},
    {"experimental.convergence.loop", ACTION_UNDEFINED, 0},
    {"experimental.widenable.condition", ACTION_TRUE, 0},
    {"allow.runtime.check", ACTION_TRUE, 0},
    {"allow.ubsan.check", ACTION_TRUE, 0},
    {"is.constant", ACTION_IS_CONSTANT, 0},
    {"objectsize", ACTION_OBJECT_SIZE, 0},
    {"flt.rounds", ACTION_OPERATION, OP_GET_ROUNDING},
    {"experimental.stepvector", ACTION_OPERATION, OP_STEPVECTOR},
    {"experimental.vector.extract", ACTION_OPERATION, OP_VECTOR_EXTRACT},
    {"experimental.vector.insert", ACTION_OPERATION, OP_VECTOR_INSERT},
    {"experimental.vector.reverse", ACTION_OPERATION, OP_VECTOR_REVERSE},
    {"amdgcn.ldexp", ACTION_OPERATION, OP_LDEXP},
    {"amdgcn.alignbit", ACTION_OPERATION, OP_FSHR},
    {"amdgcn.atomic.inc", ACTION_ATOMIC, ATOMIC_UINC_WRAP},
    {"amdgcn.atomic.dec", ACTION_ATOMIC, ATOMIC_UDEC_WRAP},
    {"amdgcn.atomic.cond.sub", ACTION_ATOMIC, ATOMIC_USUB_COND},
    {"amdgcn.atomic.cond.sub.u32", ACTION_ATOMIC, ATOMIC_USUB_COND},
    {"amdgcn.ds.fadd", ACTION_ATOMIC, ATOMIC_FADD},
    {"amdgcn.ds.fmin", ACTION_ATOMIC, ATOMIC_FMIN},
    {"amdgcn.ds.fmax", ACTION_ATOMIC, ATOMIC_FMAX},
    {"amdgcn.flat.atomic.fadd", ACTION_ATOMIC, ATOMIC_FADD},
    {"amdgcn.flat.atomic.fmin", ACTION_ATOMIC, ATOMIC_FMIN},
    {"amdgcn.flat.atomic.fmax", ACTION_ATOMIC, ATOMIC_FMAX},
    {"amdgcn.global.atomic.fadd", ACTION_ATOMIC, ATOMIC_FADD},
    {"amdgcn.global.atomic.fmin", ACTION_ATOMIC, ATOMIC_FMIN},
    {"amdgcn.global.atomic.fmax", ACTION_ATOMIC, ATOMIC_FMAX},
    {"amdgcn.flat.atomic.fmin.num", ACTION_ATOMIC, ATOMIC_FMIN},
    {"amdgcn.flat.atomic.fmax.num", ACTION_ATOMIC, ATOMIC_FMAX},
    {"amdgcn.global.atomic.fmin.num", ACTION_ATOMIC, ATOMIC_FMIN},
    {"amdgcn.global.atomic.fmax.num", ACTION_ATOMIC, ATOMIC_FMAX},
    {"amdgcn.global.atomic.csub", ACTION_ATOMIC, ATOMIC_USUB_SAT},
};

struct Intrinsic {
    Str name;
    bool is_resolved, is_constrained, is_predicated;
    uint8_t action;
    uint16_t number;
    const Global *callee; /* the latest */
    WordMap callees;      /* by function type: text may call one name with several */
};

Intrinsic *intrinsic_create(Reader *reader, Str name) {
    Intrinsic *intrinsic = NEW(reader->temporary, Intrinsic);
    intrinsic->name = name;
    return intrinsic;
}

/* Whether the text is empty, or begins with the type of an overload and not with more of a name. */
static bool is_overload_suffix(Str text) {
    static const char spelled[][7] = {"bf16", "sl_", "s_", "half", "float", "double", "ptr", "pf"};
    if (!str_consume(&text, ".") || !text.length) /* old names could end in a dot */
        return !text.length;
    for (size_t i = 0; i < COUNT_OF(spelled); i++)
        if (spelled[i][0] == text.at[0] && str_starts_with(text, spelled[i]))
            return true;
    return text.length > 1 && text.at[0] && strchr("vipfab", text.at[0]) && text.at[1] >= '0' &&
           text.at[1] <= '9';
}

static bool choose(Intrinsic *intrinsic, Action action, unsigned number) {
    intrinsic->action = (uint8_t)action;
    intrinsic->number = (uint16_t)number;
    return true;
}

/* The same operation in another mode: `name` follows the mode's prefix. */
static bool resolve_variant(Intrinsic *intrinsic, Str name) {
    char whole[64] = "llvm.";
    size_t prefix = strlen(whole);
    if (name.length > sizeof whole - prefix)
        return false;
    Op op = str_is(name, "fcmps") ? OP_FCMP : op_named(name);
    if (op < OP_ADD || op > OP_INTTOPTR || op == OP_SELECT || op == OP_FREEZE ||
        (op == OP_TRUNC && intrinsic->is_constrained)) {
        memcpy(whole + prefix, name.at, name.length);
        op = op_named((Str){whole, prefix + name.length});
    }
    return op_is(op, OPF_ELEMENTWISE) && choose(intrinsic, ACTION_OPERATION, op);
}

/* Whether its first `length` characters are a row's whole name. */
static bool resolve_start(Intrinsic *intrinsic, size_t length) {
    Str name = {intrinsic->name.at, length};
    bool is_whole = is_overload_suffix((Str){name.at + length, intrinsic->name.length - length});
    Op op = op_named(name);
    if (op && (is_whole || op_is(op, OPF_FAMILY)))
        return choose(intrinsic, ACTION_OPERATION, op);
    if (!is_whole || !str_consume(&name, "llvm.") || !name.length)
        return false;
    for (size_t i = 0; name.length < sizeof upgrades->name && i < COUNT_OF(upgrades); i++)
        if (upgrades[i].name[name.length - 1] == name.at[name.length - 1] &&
            str_is(name, upgrades[i].name))
            return choose(intrinsic, upgrades[i].action, upgrades[i].number);
    unsigned row = older_find_intrinsic(name);
    if (row)
        return choose(intrinsic, ACTION_OLDER, row);
    row = vector_find_intrinsic(name);
    if (row)
        return choose(intrinsic, ACTION_VECTOR, row);
    intrinsic->is_constrained = str_consume(&name, "experimental.constrained.");
    intrinsic->is_predicated = !intrinsic->is_constrained && str_consume(&name, "vp.");
    if ((intrinsic->is_constrained || intrinsic->is_predicated) && resolve_variant(intrinsic, name))
        return true;
    return intrinsic->is_constrained = intrinsic->is_predicated = false;
}

static void resolve(Intrinsic *intrinsic) {
    Str name = intrinsic->name;
    intrinsic->is_resolved = true;
    for (size_t end = MIN(name.length, UINT8_MAX); end > strlen("llvm."); end--)
        if ((end == name.length || name.at[end] == '.') && resolve_start(intrinsic, end))
            return;
}

bool intrinsic_is_dropped(Intrinsic *intrinsic) {
    if (!intrinsic->is_resolved)
        resolve(intrinsic);
    return intrinsic->action == ACTION_DROP;
}

void intrinsic_reject(Reader *reader, const CallSite *site) {
    reader_fail(reader, "'%.*s' is called with the wrong types",
                STR_ARG(site->target->intrinsic->name));
}

/* The declared type may be variadic, or that of an older form. */
static const Type *called_type(Reader *reader, const CallSite *site) {
    const Type *declared = site->info.type;
    if (declared && (reader->is_dump || (!declared->variadic && declared->count == site->count)))
        return declared;
    const Type **types = NEW_RAW(reader->local, const Type *, site->count);
    for (uint32_t i = 0; i < site->count; i++)
        types[i] = site->args[i]->type;
    return reader_function_type(reader, site->type, types, site->count, false);
}

static const Global *callee_of(Reader *reader, Intrinsic *intrinsic, const Type *type) {
    if (intrinsic->callee && intrinsic->callee->type == type)
        return intrinsic->callee;
    if (intrinsic->callee)
        *word_map_slot(reader->temporary, &intrinsic->callees, (uintptr_t)intrinsic->callee->type) =
            (void *)intrinsic->callee;
    Global *global = word_map_get(&intrinsic->callees, (uintptr_t)type);
    if (!global) {
        global = module_add_global(reader->module, GLOBAL_FUNCTION, (Str){0});
        global->name = intrinsic->name;
        global->is_declaration = true;
        module_add_function(reader->module, global, type);
    }
    return intrinsic->callee = global;
}

static Inst *take_argument(CallSite *site, uint32_t index) {
    Inst *taken = site->args[index];
    memmove(&site->args[index], &site->args[index + 1], (--site->count - index) * sizeof(Inst *));
    return taken;
}

/* Removes the arguments that a mode adds, and gives a comparison's predicate. */
static uint64_t take_mode(Reader *reader, const Intrinsic *intrinsic, CallSite *site) {
    if (intrinsic->is_predicated)
        vector_unpredicate(reader, intrinsic->number, site);
    const Metadata *first = NULL;
    while (site->count && site->args[site->count - 1]->op == OP_METADATA)
        first = site->args[--site->count]->metadata;
    site->flags |= intrinsic->is_constrained ? FLAG_STRICT : 0;
    if (intrinsic->number != OP_FCMP && intrinsic->number != OP_ICMP)
        return 0;
    const Spelling *list =
        intrinsic->number == OP_FCMP ? float_predicate_spellings : int_predicate_spellings;
    const Spelling *predicate = first ? spelling_find(list, first->string) : NULL;
    if (!predicate)
        intrinsic_reject(reader, site);
    return predicate->value;
}

/* Alignments are attributes of the pointers, or `align` if an older form had it as an argument. */
static void describe_accesses(Reader *reader, Inst *inst, const CallSite *site, uint32_t align) {
    unsigned count = op_payload(inst->op) == PAYLOAD_TWO_ACCESSES ? 2 : 1;
    bool is_masked = inst->op >= OP_MASKED_LOAD && inst->op <= OP_MASKED_SCATTER;
    inst->mem = NEW_RAW(reader->arena, MemAccess, count);
    for (unsigned i = 0; i < count; i++) {
        unsigned pointer = is_masked ? inst->type == &type_void : i;
        MemAccess *access = &inst->mem[i];
        *access = ir_plain_access(inst, i);
        if (pointer < site->attributes->count)
            access->align = MAX(1, site->attributes->params[pointer].info.align);
        access->align = MAX(access->align, align);
        if (!is_masked && inst->arg_count == 4 && !ir_is_const(ir_arg(inst, 3), 0))
            access->flags = MEM_VOLATILE;
    }
}

/* Takes away the arguments that only older forms had, and gives the alignment among them, or 0. */
static uint32_t modernize(Reader *reader, Op op, CallSite *site) {
    const Inst *bytes = NULL;
    if ((op == OP_LIFETIME_START || op == OP_LIFETIME_END) && site->count == 2)
        take_argument(site, 0);
    else if (op >= OP_MASKED_LOAD && op <= OP_MASKED_SCATTER && site->count == 4)
        bytes = take_argument(site, site->type == &type_void ? 2 : 1);
    else if (op >= OP_MEMCPY && op <= OP_MEMSET_INLINE && site->count == 5)
        bytes = take_argument(site, 3);
    if (bytes && bytes->op != OP_CONST)
        intrinsic_reject(reader, site);
    return bytes ? reader_alignment(reader, MAX(ir_const_word(bytes, 0), 1)) : 0;
}

static Inst *call_operation(Reader *reader, Intrinsic *intrinsic, CallSite *site) {
    Op op = intrinsic->number;
    if (op == OP_IMAGE_SAMPLE && site->type == &type_void)
        op = OP_IMAGE_PREFETCH;
    bool has_mode = intrinsic->is_constrained || intrinsic->is_predicated;
    uint64_t imm = has_mode ? take_mode(reader, intrinsic, site) : 0;
    uint32_t align = modernize(reader, op, site);
    Inst *inst = reader_append(reader, op, site->type, site->count, site->args);
    inst->flags = (uint16_t)site->flags;
    inst->imm = imm;
    Payload payload = op_payload(op);
    if (payload == PAYLOAD_CALLEE)
        inst->callee = callee_of(reader, intrinsic, called_type(reader, site));
    else if (payload != PAYLOAD_IMM)
        describe_accesses(reader, inst, site, align);
    annotation_apply(reader, &site->attributes->result, inst);
    return reader_check(reader, inst);
}

Inst *intrinsic_call_operation(Reader *reader, Op op, CallSite *site) {
    void **slot = word_map_slot(reader->temporary, &reader->plain_intrinsics, op);
    if (!*slot) {
        *slot = intrinsic_create(reader, str_of(op_table[op].text));
        choose(*slot, ACTION_OPERATION, op);
    }
    site->info.type = NULL;
    return call_operation(reader, *slot, site);
}

/* The pointer and the value, then in some forms an ordering, an unused scope and "volatile". They
 * always meant the hardware's instruction, whatever the memory. */
static Inst *call_atomic(Reader *reader, const Intrinsic *intrinsic, const CallSite *site) {
    if (site->count < 2 || site->type != site->args[1]->type)
        intrinsic_reject(reader, site);
    MemAccess access = {
        .ordering = ORDER_SEQ_CST, .scope = SCOPE_AGENT, .atomic = (uint8_t)intrinsic->number};
    static const uint8_t orderings[] = {
        [2] = ORDER_MONOTONIC, [4] = ORDER_ACQUIRE, [5] = ORDER_RELEASE, [6] = ORDER_ACQ_REL};
    for (unsigned i = 0; site->count > 2 && i < COUNT_OF(orderings); i++)
        if (orderings[i] && ir_is_const(site->args[2], i))
            access.ordering = orderings[i];
    if (site->count > 4 && !ir_is_const(site->args[4], 0))
        access.flags |= MEM_VOLATILE;
    uint32_t space = site->args[0]->type->space;
    if (space != SPACE_LOCAL)
        access.flags |= MEM_NO_FINE_GRAINED;
    if (space != SPACE_LOCAL && access.atomic == ATOMIC_FADD && site->type == &type_float)
        access.flags |= MEM_IGNORE_DENORMALS;
    if (space == SPACE_FLAT)
        access.flags |= MEM_NOT_PRIVATE;
    const Type *type = site->type;
    if (type->kind == KIND_VECTOR && type->element == &type_i16)
        type = reader_vector_type(reader, &type_bfloat, type->count);
    Inst *value = reader_operation(reader, OP_BITCAST, 0, type, 0, 1, &site->args[1]);
    Inst *old =
        reader_memory(reader, OP_ATOMIC, type, 2, (Inst *[]){site->args[0], value}, &access);
    return reader_operation(reader, OP_BITCAST, 0, site->type, 0, 1, &old);
}

/* The answer of a query that needs no code. */
static uint64_t answer(Reader *reader, const Intrinsic *intrinsic, const CallSite *site) {
    if (site->type->kind != KIND_INT)
        intrinsic_reject(reader, site);
    if (intrinsic->action == ACTION_IS_CONSTANT)
        return site->count && site->args[0]->op == OP_CONST;
    if (intrinsic->action == ACTION_OBJECT_SIZE)
        return site->count > 1 && ir_is_const(site->args[1], 1) ? 0 : UINT64_MAX;
    return 1;
}

Inst *intrinsic_call(Reader *reader, Intrinsic *intrinsic, CallSite *site) {
    if (intrinsic_is_dropped(intrinsic) && site->type != &type_void)
        intrinsic_reject(reader, site);
    switch (intrinsic->action) {
    case ACTION_UNKNOWN:
        reader_fail(reader, "the intrinsic '%.*s' is not supported", STR_ARG(intrinsic->name));
    case ACTION_OPERATION:
        return call_operation(reader, intrinsic, site);
    case ACTION_DROP:
        return NULL;
    case ACTION_IDENTITY:
        if (!site->count || site->args[0]->type != site->type)
            intrinsic_reject(reader, site);
        return site->args[0];
    case ACTION_UNDEFINED:
        if (site->type != &type_token && site->type->kind != KIND_POINTER)
            intrinsic_reject(reader, site);
        return ir_undef(reader->function, site->type);
    case ACTION_ATOMIC:
        return call_atomic(reader, intrinsic, site);
    case ACTION_OLDER:
        return older_call_intrinsic(reader, intrinsic->number, site);
    case ACTION_VECTOR:
        return vector_call_intrinsic(reader, intrinsic->number, site);
    default:
        return ir_const(reader->function, site->type, answer(reader, intrinsic, site));
    }
}
