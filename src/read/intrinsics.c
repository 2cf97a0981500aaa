/* Calls of intrinsics. A name means the row of ir/ops.def, or of the table of upgrades below, with
 * the longest text that starts it. It is looked up at its first call. */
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
    ACTION_ATOMIC /* `number` is the AtomicOp */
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
    {"amdgcn.global.atomic.csub", ACTION_ATOMIC, ATOMIC_USUB_SAT},
};

struct Intrinsic {
    Str name;
    bool is_resolved, is_constrained;
    uint8_t action;
    uint16_t number;
    WordMap callees; /* by function type: text may call one name with several */
};

Intrinsic *intrinsic_create(Reader *reader, Str name) {
    Intrinsic *intrinsic = NEW(reader->temporary, Intrinsic);
    intrinsic->name = name;
    return intrinsic;
}

/* Whether the text is empty, or begins with the type of an overload and not with more of a name. */
static bool is_overload_suffix(Str text) {
    static const char spelled[][7] = {"bf16", "sl_", "s_", "half", "float", "double", "ptr", "pf"};
    if (!str_consume(&text, "."))
        return !text.length;
    for (size_t i = 0; i < COUNT_OF(spelled); i++)
        if (str_starts_with(text, spelled[i]))
            return true;
    return text.length > 1 && text.at[0] && strchr("vipfa", text.at[0]) && text.at[1] >= '0' &&
           text.at[1] <= '9';
}

/* The length of `text` if it names the intrinsic, else 0. */
static size_t match(Str name, const char *text, bool is_family) {
    size_t length = 0;
    while (length < name.length && text[length] && text[length] == name.at[length])
        length++;
    if (text[length])
        return 0;
    Str rest = {name.at + length, name.length - length};
    return (is_family && str_starts_with(rest, ".")) || is_overload_suffix(rest) ? length : 0;
}

static bool has_constrained_form(unsigned op) {
    return (op >= OP_FADD && op <= OP_FREM) || op == OP_FCMP ||
           (op >= OP_FPTRUNC && op <= OP_SITOFP);
}

static void resolve(Intrinsic *intrinsic) {
    enum { PREFIX = sizeof "llvm." - 1 };
    Str name = {intrinsic->name.at + PREFIX, intrinsic->name.length - PREFIX};
    intrinsic->is_resolved = true;
    intrinsic->is_constrained = str_consume(&name, "experimental.constrained.");
    size_t best = 0;
    for (unsigned op = OP_ADD; op < OP_COUNT; op++) {
        const char *text = op_table[op].text;
        if (*op_table[op].signature && op_is_intrinsic(op))
            text += PREFIX;
        else if (!intrinsic->is_constrained || !has_constrained_form(op))
            continue;
        size_t length = match(name, text, op_is(op, OPF_FAMILY));
        if (op == OP_FCMP && !length)
            length = match(name, "fcmps", false);
        if (length > best) {
            best = length;
            intrinsic->action = ACTION_OPERATION;
            intrinsic->number = (uint16_t)op;
        }
    }
    for (size_t i = 0; !intrinsic->is_constrained && i < COUNT_OF(upgrades); i++) {
        size_t length = match(name, upgrades[i].name, false);
        if (length > best) {
            best = length;
            intrinsic->action = upgrades[i].action;
            intrinsic->number = upgrades[i].number;
        }
    }
}

bool intrinsic_is_dropped(Intrinsic *intrinsic) {
    if (!intrinsic->is_resolved)
        resolve(intrinsic);
    return intrinsic->action == ACTION_DROP;
}

static _Noreturn void wrong_signature(Reader *reader, const Intrinsic *intrinsic) {
    reader_fail(reader, "'%.*s' is called with the wrong types", STR_ARG(intrinsic->name));
}

static const Global *callee_of(Reader *reader, Intrinsic *intrinsic, const Type *type) {
    void **slot = word_map_slot(reader->temporary, &intrinsic->callees, (uintptr_t)type);
    if (!*slot) {
        Global *global = module_add_global(reader->module, GLOBAL_FUNCTION, (Str){0});
        global->name = intrinsic->name;
        global->is_declaration = true;
        module_add_function(reader->module, global, type);
        *slot = global;
    }
    return *slot;
}

static Inst *take_argument(CallSite *site, uint32_t index) {
    Inst *taken = site->args[index];
    memmove(&site->args[index], &site->args[index + 1], (--site->count - index) * sizeof(Inst *));
    return taken;
}

/* Removes the rounding and exception arguments, and gives a comparison's predicate. */
static uint64_t unconstrain(Reader *reader, const Intrinsic *intrinsic, CallSite *site) {
    const Metadata *first = NULL;
    while (site->count && site->args[site->count - 1]->op == OP_METADATA)
        first = site->args[--site->count]->metadata;
    site->flags |= FLAG_STRICT;
    if (intrinsic->number != OP_FCMP)
        return 0;
    const Spelling *predicate =
        first ? spelling_find(float_predicate_spellings, first->string) : NULL;
    if (!predicate)
        wrong_signature(reader, intrinsic);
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

static Inst *call_operation(Reader *reader, Intrinsic *intrinsic, CallSite *site) {
    Op op = intrinsic->number;
    uint64_t imm = intrinsic->is_constrained ? unconstrain(reader, intrinsic, site) : 0;
    uint32_t align = 0;
    if ((op == OP_LIFETIME_START || op == OP_LIFETIME_END) && site->count == 2)
        take_argument(site, 0);
    if (op >= OP_MASKED_LOAD && op <= OP_MASKED_SCATTER && site->count == 4) {
        const Inst *bytes = take_argument(site, site->type == &type_void ? 2 : 1);
        if (bytes->op != OP_CONST)
            wrong_signature(reader, intrinsic);
        align = reader_alignment(reader, MAX(ir_const_word(bytes, 0), 1));
    }
    Inst *inst = reader_append(reader, op, site->type, site->count, site->args);
    inst->flags = (uint16_t)site->flags;
    inst->imm = imm;
    Payload payload = op_payload(op);
    if (payload == PAYLOAD_CALLEE && site->info.type->count != site->count && !reader->is_dump)
        wrong_signature(reader, intrinsic);
    if (payload == PAYLOAD_CALLEE)
        inst->callee = callee_of(reader, intrinsic, site->info.type);
    else if (payload != PAYLOAD_IMM)
        describe_accesses(reader, inst, site, align);
    annotation_apply(reader, &site->attributes->result, inst);
    return reader_check(reader, inst);
}

/* The pointer and the value, then in some forms an ordering, an unused scope and "volatile". They
 * always meant the hardware's instruction, whatever the memory. */
static Inst *call_atomic(Reader *reader, const Intrinsic *intrinsic, const CallSite *site) {
    if (site->count < 2 || site->type != site->args[1]->type)
        wrong_signature(reader, intrinsic);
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
        wrong_signature(reader, intrinsic);
    if (intrinsic->action == ACTION_IS_CONSTANT)
        return site->count && site->args[0]->op == OP_CONST;
    if (intrinsic->action == ACTION_OBJECT_SIZE)
        return site->count > 1 && ir_is_const(site->args[1], 1) ? 0 : UINT64_MAX;
    return 1;
}

Inst *intrinsic_call(Reader *reader, Intrinsic *intrinsic, CallSite *site) {
    if (intrinsic_is_dropped(intrinsic) && site->type != &type_void)
        wrong_signature(reader, intrinsic);
    switch (intrinsic->action) {
    case ACTION_UNKNOWN:
        reader_fail(reader, "the intrinsic '%.*s' is not supported", STR_ARG(intrinsic->name));
    case ACTION_OPERATION:
        return call_operation(reader, intrinsic, site);
    case ACTION_DROP:
        return NULL;
    case ACTION_IDENTITY:
        if (!site->count || site->args[0]->type != site->type)
            wrong_signature(reader, intrinsic);
        return site->args[0];
    case ACTION_UNDEFINED:
        if (site->type != &type_token && site->type->kind != KIND_POINTER)
            wrong_signature(reader, intrinsic);
        return ir_undef(reader->function, site->type);
    case ACTION_ATOMIC:
        return call_atomic(reader, intrinsic, site);
    default:
        return ir_const(reader->function, site->type, answer(reader, intrinsic, site));
    }
}
