/* The generic IR: LLVM's instructions and intrinsics in SSA form, and later their legal form.
 *
 * A value is its instruction. Constants, globals and parameters are values outside all blocks, and
 * belong to one function. There are no use lists: a replaced value forwards to its replacement,
 * and ir_arg follows that. Use counts are always right. The readers turn getelementptr into ptradd,
 * and constant expressions into instructions of the entry block.
 */
#ifndef WAVEC_IR_IR_H
#define WAVEC_IR_IR_H

#include "ir/module.h"
#include "support/bits.h"

typedef enum Op {
#define OP(name, text, signature, flags) OP_##name,
#include "ir/ops.def"
#undef OP
    OP_COUNT
} Op;

/* An operation with none of the first five flags is a function of its arguments that cannot trap.
 */
enum {
    OPF_READS = 1 << 0,
    OPF_WRITES = 1 << 1,
    OPF_EFFECT = 1 << 2, /* stays, and keeps its order among other effects and memory accesses */
    OPF_CONVERGENT = 1 << 3, /* depends on which lanes are active: stays in its block */
    OPF_TERMINATOR = 1 << 4,
    OPF_DIVERGENT = 1 << 5, /* whatever its arguments */
    OPF_UNIFORM = 1 << 6,   /* likewise */
    OPF_PINNED = 1 << 7,    /* stays where it is, and keeps the divergence bit that it was given */
    OPF_COMMUTES = 1 << 8,  /* in its first two arguments */
    OPF_ELEMENTWISE = 1 << 9,
    OPF_LEGAL = 1 << 10,
    OPF_OPAQUE = 1 << 11, /* never split; an intrinsic has `callee` */
    OPF_FAMILY = 1 << 12, /* the text is a prefix of several intrinsics' names */
    OPF_ABI = 1 << 13,
    OPF_MEMORY = OPF_READS | OPF_WRITES | OPF_EFFECT,
    OPF_IMPURE = OPF_MEMORY | OPF_CONVERGENT | OPF_TERMINATOR | OPF_PINNED
};

typedef struct OpInfo {
    const char *text, *signature;
    uint32_t flags;
} OpInfo;

extern const OpInfo op_table[OP_COUNT];

static inline bool op_is(unsigned op, unsigned flags) {
    return (op_table[op].flags & flags) != 0;
}

/* LLVM's numbers. A float predicate is a set of the bits EQUAL, GREATER, LESS and UNORDERED. */
typedef enum Predicate {
    FCMP_FALSE,
    FCMP_OEQ,
    FCMP_OGT,
    FCMP_OGE,
    FCMP_OLT,
    FCMP_OLE,
    FCMP_ONE,
    FCMP_ORD,
    FCMP_UNO,
    FCMP_UEQ,
    FCMP_UGT,
    FCMP_UGE,
    FCMP_ULT,
    FCMP_ULE,
    FCMP_UNE,
    FCMP_TRUE,
    ICMP_EQ = 32,
    ICMP_NE,
    ICMP_UGT,
    ICMP_UGE,
    ICMP_ULT,
    ICMP_ULE,
    ICMP_SGT,
    ICMP_SGE,
    ICMP_SLT,
    ICMP_SLE
} Predicate;

Predicate predicate_inverted(Predicate predicate);
Predicate predicate_swapped(Predicate predicate);

/* Inst.flags */
enum {
    FLAG_NUW = 1 << 0,
    FLAG_NSW = 1 << 1,   /* on ptradd: inbounds or nusw */
    FLAG_EXACT = 1 << 2, /* also "disjoint" on or, and "nneg" on zext and uitofp */
    FLAG_NNAN = 1 << 3,
    FLAG_NINF = 1 << 4,
    FLAG_NSZ = 1 << 5,
    FLAG_ARCP = 1 << 6,
    FLAG_CONTRACT = 1 << 7,
    FLAG_AFN = 1 << 8,
    FLAG_REASSOC = 1 << 9,
    FLAG_ULP_1 = 1 << 10,   /* !fpmath allows at least 1 ulp, */
    FLAG_ULP_2 = 1 << 11,   /* 2 ulp, */
    FLAG_ULP_2_5 = 1 << 12, /* 2.5 ulp */
    FLAG_STRICT = 1 << 13,  /* a constrained operation: not folded, and ordered with mode changes */
    FLAG_DIVERGENT = 1 << 14, /* may differ between lanes; on a branch: its condition */
    FLAG_FAST = 0x7f << 3,
    FLAG_UNROLL = FLAG_NUW,   /* on the branch back to a loop's start: the source asks for that, */
    FLAG_NO_UNROLL = FLAG_NSW /* or against it */
};

typedef enum Ordering {
    ORDER_NONE,
    ORDER_UNORDERED,
    ORDER_MONOTONIC,
    ORDER_ACQUIRE,
    ORDER_RELEASE,
    ORDER_ACQ_REL,
    ORDER_SEQ_CST
} Ordering;

typedef enum Scope {
    SCOPE_THREAD,
    SCOPE_WAVE,
    SCOPE_WORKGROUP,
    SCOPE_CLUSTER,
    SCOPE_AGENT,
    SCOPE_SYSTEM
} Scope;

/* In the order of the bitcode format. */
typedef enum AtomicOp {
    ATOMIC_XCHG,
    ATOMIC_ADD,
    ATOMIC_SUB,
    ATOMIC_AND,
    ATOMIC_NAND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_MAX,
    ATOMIC_MIN,
    ATOMIC_UMAX,
    ATOMIC_UMIN,
    ATOMIC_FADD,
    ATOMIC_FSUB,
    ATOMIC_FMAX,
    ATOMIC_FMIN,
    ATOMIC_UINC_WRAP,
    ATOMIC_UDEC_WRAP,
    ATOMIC_USUB_COND,
    ATOMIC_USUB_SAT,
    ATOMIC_FMAXIMUM,
    ATOMIC_FMINIMUM,
    ATOMIC_OP_COUNT
} AtomicOp;

/* MemAccess.flags */
enum {
    MEM_VOLATILE = 1 << 0,
    MEM_NONTEMPORAL = 1 << 1,
    MEM_INVARIANT = 1 << 2,     /* nothing writes it while the kernel runs */
    MEM_NOT_CLOBBERED = 1 << 3, /* nothing in the kernel can have written it before this load */
    MEM_ONE_SPACE = 1 << 4,     /* a "-one-as" scope */
    MEM_SIGN_EXTEND = 1 << 5,
    MEM_SPECULATABLE = 1 << 6,    /* cannot fault */
    MEM_NO_FINE_GRAINED = 1 << 7, /* !amdgpu.no.fine.grained.memory, and so on */
    MEM_NO_REMOTE = 1 << 8,
    MEM_IGNORE_DENORMALS = 1 << 9,
    MEM_NOT_PRIVATE = 1 << 10, /* !noalias.addrspace rules the private space out */
    MEM_FENCE_LOCAL = 1 << 11, /* a fence with either of these orders only those spaces */
    MEM_FENCE_GLOBAL = 1 << 12,
    MEM_LAST_USE = 1 << 13
};

/* Each memory instruction of the readers has its own; a pass copies it before it shares it. */
typedef struct MemAccess {
    uint32_t size;  /* bytes */
    uint32_t align; /* bytes */
    uint16_t flags;
    uint8_t space;    /* spaces that we do not know are read as SPACE_GLOBAL */
    uint8_t ordering; /* of a cmpxchg: success and failure merged */
    uint8_t scope;
    uint8_t atomic; /* AtomicOp */
    uint8_t format; /* TypeKind of an atomic's elements; 16-bit floats in an i32 are a pair */
    /* Accesses with different non-zero objects do not overlap. */
    uint16_t object;
    /* Nor do two where one has a scope, and its scopes are all in the other's `noalias`. */
    uint32_t scopes, noalias;
    uint32_t pair_offsets[2];
} MemAccess;

bool mem_may_alias(const MemAccess *a, const MemAccess *b);

/* Neither volatile nor atomic. */
static inline bool mem_is_simple(const MemAccess *mem) {
    return !(mem->flags & MEM_VOLATILE) && mem->ordering == ORDER_NONE;
}

typedef struct CallInfo {
    const Type *type; /* of the function */
    uint32_t convention;
    bool tail, must_tail;
    bool side_effects;     /* inline assembly, */
    Str text, constraints; /* likewise */
    const Attributes *attributes;
    const ParamInfo *params; /* one for each argument but the callee */
    ParamInfo result;
    const struct AbiCall *abi; /* where the arguments go, after abi-lower */
} CallInfo;

struct Inst {
    uint16_t op;
    uint16_t flags;
    /* What is known of an integer or pointer: at least this many. 0 says nothing. */
    uint8_t high_zeros, sign_bits, low_zeros;
    uint8_t mark; /* the running pass's, which leaves it 0 */
    uint32_t id;  /* below Function.value_count */
    uint32_t uses;
    uint32_t arg_count;
    uint32_t location; /* in Module.locations; 0 is unknown */
    const Type *type;
    Block *block;
    Inst *prev, *next;
    Inst **args; /* read them with ir_arg */
    union {
        uint64_t imm;
        const uint64_t *words;
        MemAccess *mem;
        Global *global;
        const Global *callee;
        CallInfo *call;
        const int32_t *mask;
        const Metadata *metadata;
        Inst *forward;
    };
};

typedef VEC(Inst *) InstVec;

typedef struct Loop Loop;
struct Loop {
    Block *header, *latch; /* the first and the last of its blocks */
    Loop *parent;
    uint32_t index, depth; /* an outermost loop has depth 1 */
    bool divergent_exit;   /* lanes may leave while others stay */
};

/* An edge is listed once in each of its blocks, so a target may appear twice. A phi has one
 * argument for each entry of `preds`. Phis come first, and a terminator last. */
struct Block {
    uint32_t index; /* in Function.blocks */
    Inst *first, *last;
    BlockVec preds, succs;
    uint32_t pred_guesses[2]; /* ir_pred_index's own */
    /* From ir/cfg.h */
    Block *dominator;
    uint32_t tree_begin, tree_end; /* its subtree, in a preorder of the dominator tree */
    Loop *loop;                    /* the innermost */
    Block *edge_room[2][2];        /* where `preds` and `succs` start out */
};

/* The body may add blocks. A counter of its own lets the cache misses of several blocks overlap. */
#define for_each_block(b, function)                                                                \
    for (uint32_t b##_place = 0, b##_once = 1; b##_once; b##_once = 0)                             \
        for (Block * b;                                                                            \
             b##_place < (function)->blocks.count && (b = (function)->blocks.at[b##_place], true); \
             b##_place++)
/* The body may remove or replace `inst` itself, and insert before it. */
#define for_each_inst(inst, block) for (Inst *inst = (block)->first; inst; inst = inst->next)
#define for_each_inst_reverse(inst, block) for (Inst *inst = (block)->last; inst; inst = inst->prev)
#define for_each_phi(inst, block)                                                                  \
    for (Inst *inst = (block)->first; inst && inst->op == OP_PHI; inst = inst->next)

static inline Inst *ir_resolve(Inst *value) {
    while (value->op == OP_FORWARD)
        value = value->forward;
    return value;
}

Inst *ir_arg_slow(const Inst *inst, uint32_t index);

static inline Inst *ir_arg(const Inst *inst, uint32_t index) {
    Inst *arg = inst->args[index];
    return __builtin_expect(arg->op == OP_FORWARD, 0) ? ir_arg_slow(inst, index) : arg;
}

static inline bool ir_is_divergent(const Inst *value) {
    return (value->flags & FLAG_DIVERGENT) != 0;
}

static inline bool ir_is_const(const Inst *value, uint64_t bits) {
    return value->op == OP_CONST && value->type->bits <= 64 && value->imm == bits;
}

/* Word `index` of a constant of any width. */
static inline uint64_t ir_const_word(const Inst *constant, uint32_t index) {
    if (constant->type->bits <= 64)
        return index ? 0 : constant->imm;
    return index < bitset_words(constant->type->bits) ? constant->words[index] : 0;
}

/* Whether it must stay though nothing uses its result. */
static inline bool ir_has_effect(const Inst *inst) {
    return op_is(inst->op, OPF_WRITES | OPF_EFFECT | OPF_TERMINATOR) ||
           (inst->op == OP_LOAD && !mem_is_simple(inst->mem));
}

/* Whether an instruction is divergent by its operation and its arguments' bits. Not for phis. */
static inline bool ir_derives_divergence(const Inst *inst) {
    uint32_t flags = op_table[inst->op].flags;
    if (flags & (OPF_DIVERGENT | OPF_UNIFORM | OPF_PINNED))
        return flags & OPF_PINNED ? ir_is_divergent(inst) : (flags & OPF_DIVERGENT) != 0;
    if (inst->op == OP_LOAD &&
        (inst->mem->space == SPACE_PRIVATE || inst->mem->space == SPACE_FLAT))
        return true;
    for (uint32_t i = 0; i < inst->arg_count; i++)
        if (ir_is_divergent(ir_arg(inst, i)))
            return true;
    return false;
}

/* ---- Values ---- */

/* In no block yet. A NULL `args`, or NULL among them, is to be filled by ir_set_arg. */
Inst *ir_new(Function *function, Op op, const Type *type, uint32_t count, Inst *const *args);
/* The same, for the two callers that make nearly all. */
static inline Inst *ir_new_inline(Function *function, Op op, const Type *type, uint32_t count,
                                  Inst *const *args) {
    Inst *inst = arena_alloc(function->arena, sizeof(Inst) + count * sizeof(Inst *));
    Inst **own = (Inst **)(inst + 1);
    *inst = (Inst){.op = (uint16_t)op,
                   .id = function->value_count++,
                   .arg_count = count,
                   .type = type,
                   .args = own};
    for (uint32_t i = 0; i < count; i++) {
        Inst *arg = args ? args[i] : NULL;
        if (arg) {
            arg = ir_resolve(arg);
            arg->uses++;
        }
        own[i] = arg;
    }
    return inst;
}

/* A scalar of any width. These three and ir_global are interned, constants up to 64 bits only. */
Inst *ir_const(Function *function, const Type *type, uint64_t bits);
Inst *ir_undef(Function *function, const Type *type);
Inst *ir_zero(Function *function, const Type *type);
/* Copies as many words as the type has, and clears the bits beyond it. */
Inst *ir_const_wide(Function *function, const Type *type, const uint64_t *words);
Inst *ir_global(Function *function, Global *global);

void ir_set_arg(Inst *inst, uint32_t index, Inst *value);
/* Amortized constant time only for a phi that grows by this call alone. */
void ir_add_arg(Function *function, Inst *inst, Inst *value);
/* Before `before`, or at the end of the block if that is NULL. */
static inline void ir_insert(Block *block, Inst *before, Inst *inst) {
    inst->block = block;
    inst->next = before;
    inst->prev = before ? before->prev : block->last;
    *(inst->prev ? &inst->prev->next : &block->first) = inst;
    *(before ? &before->prev : &block->last) = inst;
}

/* Takes it out of its block, to be inserted elsewhere. Its own `prev` and `next` stay. */
void ir_unlink(Inst *inst);
/* Unlinks it and gives up its arguments. */
void ir_remove(Inst *inst);
/* Removes `old`, if it is in a block, and makes all its uses mean `value`. */
void ir_replace(Inst *old, Inst *value);
/* Removes every instruction that no effect depends on. */
void ir_remove_dead(Function *function);
/* Likewise in one walk backwards, which leaves what a loop carries round for nothing. */
void ir_remove_unused(Function *function);

/* ---- Blocks. None of these keeps the order, dominators or loops up to date ---- */

/* Makes an empty block that is in no function. */
void ir_init_block(Block *block);
Block *ir_new_block(Function *function);
Inst *ir_first_non_phi(const Block *block);
/* The caller gives the phis of `to` their new argument. */
void ir_add_edge(Function *function, Block *from, Block *to);
/* The place in to->preds of the edge that is from->succs[succ]. */
uint32_t ir_pred_index(const Block *from, uint32_t succ);
/* Puts a block that has `to` as a successor in the place of another predecessor. */
void ir_set_pred(Block *to, uint32_t index, Block *pred);
/* Drops the edge and its phi arguments; the last predecessor of the target takes its place. */
void ir_remove_edge(Block *from, uint32_t succ);
/* A new block on the edge, holding a jump. */
Block *ir_split_edge(Function *function, Block *from, uint32_t succ);
/* Moves `first`, all after it and the outgoing edges to a new block. The old one is left without a
 * terminator. */
Block *ir_split_block(Function *function, Inst *first);

/* "FILE:LINE:COLUMN: error: in function 'NAME': TEXT". `inst` may be NULL. */
_Noreturn void ir_fail(const Function *function, const Inst *inst, const char *format, ...)
    PRINTF_LIKE(3, 4);
_Noreturn void ir_fail_at(const Function *function, uint32_t location, const char *format, ...)
    PRINTF_LIKE(3, 4);

#endif
