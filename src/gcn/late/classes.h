/* What the rows of hazards.def say about instructions: the classes that one belongs to. */
#ifndef WAVEC_GCN_LATE_CLASSES_H
#define WAVEC_GCN_LATE_CLASSES_H

#include "gcn/late/insert.h"

typedef uint64_t Classes;

#define IS_ANY (UINT64_C(1) << 0)
#define IS_SALU (UINT64_C(1) << 1)
#define IS_SMEM (UINT64_C(1) << 2)
#define IS_VALU (UINT64_C(1) << 3) /* but not MFMA or v_nop */
#define IS_V_NOP (UINT64_C(1) << 4)
#define IS_VMEM (UINT64_C(1) << 5)
#define IS_DS (UINT64_C(1) << 6)
#define IS_EXPORT (UINT64_C(1) << 7)
#define IS_LDS_DIRECT (UINT64_C(1) << 8)
#define IS_XDL (UINT64_C(1) << 9) /* before CDNA 3, also those on single-precision factors */
#define IS_SGEMM (UINT64_C(1) << 10)
#define IS_DGEMM (UINT64_C(1) << 11)
#define IS_MFMA (IS_XDL | IS_SGEMM | IS_DGEMM)
#define IS_WMMA (UINT64_C(1) << 12)
#define IS_DPP (UINT64_C(1) << 13)
#define IS_NOT_TRANSCENDENTAL (UINT64_C(1) << 14)
#define IS_DIV_FMAS (UINT64_C(1) << 15)
#define IS_DOUBLE_FMA (UINT64_C(1) << 16)
#define IS_AGPR_READ (UINT64_C(1) << 17)
#define IS_AGPR_WRITE (UINT64_C(1) << 18)
#define IS_PERMLANE (UINT64_C(1) << 19)
#define SELECTS_LANE (UINT64_C(1) << 20)
#define READS_ONE_LANE (UINT64_C(1) << 21)
#define WRITES_MASK (UINT64_C(1) << 22) /* a compare or a carry, not to EXEC alone */
#define READS_M0_EARLY (UINT64_C(1) << 23)
#define IS_GETREG_OR_SETREG (UINT64_C(1) << 24)
#define IS_TRAP_RETURN (UINT64_C(1) << 25)
#define IS_DENORM_MODE (UINT64_C(1) << 26)
#define IS_SCALAR_WORK (UINT64_C(1) << 27) /* it passes through the scalar ALU, for a result */
#define IS_BUFFER_SMEM (UINT64_C(1) << 28)
#define IS_VMEM_NOT_FLAT (UINT64_C(1) << 29)
#define HAS_ODD_OFFSET (UINT64_C(1) << 30) /* a buffer access with bit 1 or 2 of its offset */
#define IS_WAIT (UINT64_C(1) << 31)        /* on a counter */
#define DRAINS_STORES (UINT64_C(1) << 32)
#define DRAINS_SCALAR_LOADS (UINT64_C(1) << 33)
#define DRAINS_ACCESS_SOURCES (UINT64_C(1) << 34)
#define DRAINS_VECTOR_RESULTS (UINT64_C(1) << 35)
#define DRAINS_SCALAR_RESULTS (UINT64_C(1) << 36)
#define IS_COEXECUTED (UINT64_C(1) << 37) /* vector work that can run beside a matrix one */

/* The field of s_waitcnt_depctr that counts accesses which have not read their sources. */
enum { DEPCTR_ACCESS_SOURCES = 0x1c };

Classes classes_of(const Target *target, const IsaInst *inst);
/* IS_XDL, IS_SGEMM or IS_DGEMM. */
Classes classes_of_matrix(const Target *target, unsigned op);

#endif
