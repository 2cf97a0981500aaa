/* What the scheduler assumes of each instruction's time. GCN issues an instruction of a wave every
 * fourth cycle, which hides the ALU's latency. RDNA issues one each cycle, into a pipeline that a
 * dependent instruction must wait out. */
#include "gcn/schedule/graph.h"

typedef struct Latencies {
    uint16_t memory, lds, scalar_load;
    uint8_t scalar, vector, to_scalar, transcendental, matrix_pass;
} Latencies;

static const Latencies gcn = {96, 20, 16, 1, 1, 3, 4, 1};
static const Latencies rdna = {336, 48, 40, 2, 5, 5, 10, 4};

static Timing pseudo_timing(const MInst *inst, uint32_t flags, const Latencies *latencies) {
    if (inst->op == M_SCHED_GROUP || inst->op == M_SCHED_STRATEGY)
        return (Timing){.classes = IS_HINT};
    if ((flags & ISA_LOADS) && inst->def_count)
        return (Timing){IS_MEMORY | IS_MEMORY_READ, latencies->memory, .slots = 1};
    /* Most copies of temporaries give no instruction. */
    if (inst->op == M_CONCAT || inst->op == M_SPLIT)
        return (Timing){0};
    return (Timing){.latency = inst->op == M_COPY ? latencies->vector : 1, .slots = 1};
}

static Timing access_timing(const MInst *inst, uint32_t flags, unsigned any, uint16_t latency) {
    unsigned classes =
        any | (flags & ISA_LOADS ? any << 1 : 0) | (flags & ISA_STORES ? any << 2 : 0);
    return (Timing){(uint16_t)classes, inst->def_count ? latency : 1, .slots = 1};
}

static Timing matrix_timing(const Target *target, const MInst *inst, const Latencies *latencies) {
    enum { WMMA_SLOTS = 32 };
    if (isa_info(inst->op)->format != FMT_MFMA)
        return (Timing){IS_ALU | IS_MATRIX, WMMA_SLOTS, .slots = WMMA_SLOTS};
    unsigned busy = isa_matrix_passes(target, inst->op) * latencies->matrix_pass;
    return (Timing){IS_ALU | IS_MATRIX, (uint16_t)(busy + 3), 1, PIPE_MATRIX, (uint8_t)busy};
}

Timing schedule_timing(const MFunction *function, const MInst *inst, uint32_t flags) {
    bool is_rdna = target_has(function->target, FEATURE_WORKGROUP_PROCESSOR);
    const Latencies *latencies = is_rdna ? &rdna : &gcn;
    if (mir_is_pseudo(inst->op))
        return pseudo_timing(inst, flags, latencies);
    unsigned format = isa_info(inst->op)->format;
    if (format == FMT_SMEM)
        return (Timing){IS_SCALAR_LOAD, latencies->scalar_load, .slots = 1};
    if (format < FMT_VOP1)
        return (Timing){IS_ALU | IS_SCALAR_ALU, latencies->scalar, .slots = 1};
    if (format == FMT_DS)
        return access_timing(inst, flags, IS_LDS, latencies->lds);
    if (flags & (ISA_LOADS | ISA_STORES))
        return access_timing(inst, flags, IS_MEMORY, latencies->memory);
    if (flags & ISA_MATRIX)
        return matrix_timing(function->target, inst, latencies);
    if ((flags & ISA_TRANSCENDENTAL) && is_rdna)
        return (Timing){IS_ALU | IS_TRANSCENDENTAL, latencies->transcendental, 1,
                        PIPE_TRANSCENDENTAL, 4};
    if (flags & ISA_TRANSCENDENTAL)
        return (Timing){IS_ALU | IS_TRANSCENDENTAL, latencies->transcendental + 1,
                        .slots = latencies->transcendental};
    const MOperand *last = inst->def_count ? &inst->operands[inst->def_count - 1] : NULL;
    bool to_scalar =
        last && last->kind == OPERAND_TEMP && mir_temp(function, *last)->bank == BANK_SGPR;
    return (Timing){IS_ALU | IS_VECTOR_ALU, to_scalar ? latencies->to_scalar : latencies->vector,
                    .slots = 1};
}
