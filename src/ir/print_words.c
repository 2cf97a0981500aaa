/* How the text form spells flags and enumerations, and what it leaves unsaid. */
#include "ir/text.h"

/* clang-format off */
const Spelling flag_spellings[] = {
    {"nuw", FLAG_NUW}, {"nsw", FLAG_NSW}, {"exact", FLAG_EXACT}, {"disjoint", FLAG_EXACT},
    {"nneg", FLAG_EXACT}, {"inbounds", FLAG_NSW}, {"nusw", FLAG_NSW}, {"samesign", 0},
    {"nonnull", 0},
    {"fast", FLAG_FAST}, {"reassoc", FLAG_REASSOC}, {"nnan", FLAG_NNAN}, {"ninf", FLAG_NINF},
    {"nsz", FLAG_NSZ}, {"arcp", FLAG_ARCP}, {"contract", FLAG_CONTRACT}, {"afn", FLAG_AFN},
    {"ulp1", FLAG_ULP_1}, {"ulp2", FLAG_ULP_2}, {"ulp2.5", FLAG_ULP_2_5}, {"strict", FLAG_STRICT},
    {"divergent", FLAG_DIVERGENT}, {"", 0}};

const Spelling int_predicate_spellings[] = {
    {"eq", ICMP_EQ}, {"ne", ICMP_NE}, {"ugt", ICMP_UGT}, {"uge", ICMP_UGE}, {"ult", ICMP_ULT},
    {"ule", ICMP_ULE}, {"sgt", ICMP_SGT}, {"sge", ICMP_SGE}, {"slt", ICMP_SLT}, {"sle", ICMP_SLE},
    {"", 0}};

const Spelling float_predicate_spellings[] = {
    {"false", FCMP_FALSE}, {"oeq", FCMP_OEQ}, {"ogt", FCMP_OGT}, {"oge", FCMP_OGE},
    {"olt", FCMP_OLT}, {"ole", FCMP_OLE}, {"one", FCMP_ONE}, {"ord", FCMP_ORD}, {"uno", FCMP_UNO},
    {"ueq", FCMP_UEQ}, {"ugt", FCMP_UGT}, {"uge", FCMP_UGE}, {"ult", FCMP_ULT}, {"ule", FCMP_ULE},
    {"une", FCMP_UNE}, {"true", FCMP_TRUE}, {"", 0}};

const Spelling ordering_spellings[] = {
    {"unordered", ORDER_UNORDERED}, {"monotonic", ORDER_MONOTONIC}, {"acquire", ORDER_ACQUIRE},
    {"release", ORDER_RELEASE}, {"acq_rel", ORDER_ACQ_REL}, {"seq_cst", ORDER_SEQ_CST}, {"", 0}};

const Spelling scope_spellings[] = {
    {"singlethread", SCOPE_THREAD}, {"wavefront", SCOPE_WAVE}, {"workgroup", SCOPE_WORKGROUP},
    {"cluster", SCOPE_CLUSTER}, {"agent", SCOPE_AGENT}, {"", 0}};

const Spelling atomic_spellings[] = {
    {"xchg", ATOMIC_XCHG}, {"add", ATOMIC_ADD}, {"sub", ATOMIC_SUB}, {"and", ATOMIC_AND},
    {"nand", ATOMIC_NAND}, {"or", ATOMIC_OR}, {"xor", ATOMIC_XOR}, {"max", ATOMIC_MAX},
    {"min", ATOMIC_MIN}, {"umax", ATOMIC_UMAX}, {"umin", ATOMIC_UMIN}, {"fadd", ATOMIC_FADD},
    {"fsub", ATOMIC_FSUB}, {"fmax", ATOMIC_FMAX}, {"fmin", ATOMIC_FMIN},
    {"uinc_wrap", ATOMIC_UINC_WRAP}, {"udec_wrap", ATOMIC_UDEC_WRAP},
    {"usub_cond", ATOMIC_USUB_COND}, {"usub_sat", ATOMIC_USUB_SAT}, {"fmaximum", ATOMIC_FMAXIMUM},
    {"fminimum", ATOMIC_FMINIMUM}, {"", 0}};

const Spelling access_flag_spellings[] = {
    {"volatile", MEM_VOLATILE}, {"nontemporal", MEM_NONTEMPORAL}, {"invariant", MEM_INVARIANT},
    {"not_clobbered", MEM_NOT_CLOBBERED}, {"one_space", MEM_ONE_SPACE},
    {"sign_extend", MEM_SIGN_EXTEND}, {"speculatable", MEM_SPECULATABLE},
    {"no_fine_grained", MEM_NO_FINE_GRAINED}, {"no_remote", MEM_NO_REMOTE},
    {"ignore_denormals", MEM_IGNORE_DENORMALS}, {"not_private", MEM_NOT_PRIVATE},
    {"fence_local", MEM_FENCE_LOCAL}, {"fence_global", MEM_FENCE_GLOBAL},
    {"last_use", MEM_LAST_USE}, {"", 0}};

const Spelling attribute_spellings[] = {
    {"alwaysinline", ATTR_ALWAYS_INLINE}, {"noinline", ATTR_NO_INLINE},
    {"norecurse", ATTR_NO_RECURSE}, {"noreturn", ATTR_NO_RETURN}, {"convergent", ATTR_CONVERGENT},
    {"strictfp", ATTR_STRICT_FP}, {"optnone", ATTR_OPT_NONE}, {"optsize", ATTR_OPT_SIZE},
    {"minsize", ATTR_OPT_SIZE}, {"readnone", ATTR_NO_READ | ATTR_NO_WRITE},
    {"writeonly", ATTR_NO_READ}, {"readonly", ATTR_NO_WRITE}, {"inreg", ATTR_INREG},
    {"zeroext", ATTR_ZERO_EXT}, {"signext", ATTR_SIGN_EXT}, {"byval", ATTR_BYVAL},
    {"byref", ATTR_BYREF}, {"sret", ATTR_SRET}, {"noalias", ATTR_NO_ALIAS},
    {"nonnull", ATTR_NON_NULL}, {"naked", ATTR_NAKED}, {"", 0}};

const Spelling linkage_spellings[] = {
    {"external", LINKAGE_EXTERNAL}, {"internal", LINKAGE_INTERNAL}, {"private", LINKAGE_PRIVATE},
    {"weak", LINKAGE_WEAK}, {"linkonce", LINKAGE_LINKONCE}, {"common", LINKAGE_COMMON},
    {"appending", LINKAGE_APPENDING}, {"extern_weak", LINKAGE_EXTERN_WEAK},
    {"available_externally", LINKAGE_AVAILABLE_EXTERNALLY}, {"weak_odr", LINKAGE_WEAK},
    {"linkonce_odr", LINKAGE_LINKONCE}, {"", 0}};

const Spelling visibility_spellings[] = {
    {"default", VISIBILITY_DEFAULT}, {"hidden", VISIBILITY_HIDDEN},
    {"protected", VISIBILITY_PROTECTED}, {"", 0}};

const Spelling convention_spellings[] = {
    {"amdgpu_kernel", CONVENTION_KERNEL}, {"ccc", CONVENTION_C}, {"fastcc", CONVENTION_FAST},
    {"coldcc", CONVENTION_COLD}, {"spir_func", CONVENTION_SPIR_FUNC},
    {"spir_kernel", CONVENTION_SPIR_KERNEL}, {"amdgpu_vs", CONVENTION_VS},
    {"amdgpu_gs", CONVENTION_GS}, {"amdgpu_ps", CONVENTION_PS}, {"amdgpu_cs", CONVENTION_CS},
    {"amdgpu_hs", CONVENTION_HS}, {"amdgpu_ls", CONVENTION_LS}, {"amdgpu_es", CONVENTION_ES},
    {"amdgpu_gfx", CONVENTION_GFX}, {"amdgpu_cs_chain", CONVENTION_CS_CHAIN},
    {"amdgpu_cs_chain_preserve", CONVENTION_CS_CHAIN_PRESERVE}, {"amdgpu_gfx_whole_wave",
    CONVENTION_GFX_WHOLE_WAVE}, {"preserve_mostcc", 14}, {"preserve_allcc", 15}, {"tailcc", 18}, {"", 0}};
/* clang-format on */

const Spelling *spelling_find(const Spelling *list, Str word) {
    if (!word.length || word.length >= sizeof list->word)
        return NULL;
    for (; list->word[0]; list++)
        if (list->word[0] == word.at[0] && !list->word[word.length] &&
            list->word[word.length - 1] && !memcmp(list->word, word.at, word.length))
            return list;
    return NULL;
}

const char *spelling_of(const Spelling *list, uint32_t value) {
    while (list->word[0] && list->value != value)
        list++;
    return list->word;
}

Op op_named(Str text) {
    static const uint8_t lengths[OP_COUNT] = {
#define OP(name, text, signature, flags) sizeof(text) - 1,
#include "ir/ops.def"
#undef OP
    };
    if (!text.length || text.length > UINT8_MAX)
        return OP_FORWARD;
    size_t last = text.length - 1;
    for (const uint8_t *at = lengths;
         (at = memchr(at, (int)text.length, (size_t)(lengths + OP_COUNT - at))); at++) {
        const char *candidate = op_table[at - lengths].text;
        if (candidate[last] == text.at[last] && !memcmp(candidate, text.at, last))
            return (Op)(at - lengths);
    }
    return OP_FORWARD;
}

Payload op_payload(unsigned op) {
    switch (op) {
    case OP_LOAD:
    case OP_STORE:
    case OP_ATOMIC:
    case OP_CMPXCHG:
    case OP_FENCE:
    case OP_VA_ARG:
    case OP_LOAD_PAIR:
    case OP_STORE_PAIR:
    case OP_MEMSET:
    case OP_MEMSET_INLINE:
    case OP_MASKED_LOAD:
    case OP_MASKED_STORE:
    case OP_MASKED_GATHER:
    case OP_MASKED_SCATTER:
        return PAYLOAD_ACCESS;
    case OP_MEMCPY:
    case OP_MEMCPY_INLINE:
    case OP_MEMMOVE:
        return PAYLOAD_TWO_ACCESSES;
    case OP_CALL:
    case OP_ASM:
        return PAYLOAD_CALL;
    case OP_SHUFFLE:
        return PAYLOAD_MASK;
    default:
        return op_is(op, OPF_OPAQUE | OPF_FAMILY) && op_is_intrinsic(op) ? PAYLOAD_CALLEE
                                                                         : PAYLOAD_IMM;
    }
}

MemAccess ir_plain_access(const Inst *inst, unsigned index) {
    MemAccess access = {.align = 1, .scope = SCOPE_SYSTEM};
    const Type *data = inst->type;
    if (inst->op == OP_MASKED_STORE || inst->op == OP_MASKED_SCATTER)
        index = 1;
    if (index >= inst->arg_count)
        return access;
    if (inst->op == OP_MASKED_STORE || inst->op == OP_MASKED_SCATTER)
        data = ir_arg(inst, 0)->type;
    else if ((inst->op == OP_STORE || inst->op == OP_CMPXCHG) && inst->arg_count > 1)
        data = ir_arg(inst, 1)->type;
    uint32_t space = type_scalar(ir_arg(inst, index)->type)->space;
    access.space = (uint8_t)(space <= SPACE_BUFFER_STRIDED ? space : SPACE_GLOBAL);
    access.size = (uint32_t)type_store_size(data);
    if (inst->op == OP_ATOMIC || inst->op == OP_CMPXCHG)
        access.format = type_scalar(data)->kind;
    return access;
}
