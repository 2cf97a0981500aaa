/* Memory clauses under XNACK. Consecutive scalar accesses, or vector ones, form a clause, which the
 * hardware replays as a whole after a page fault. So none of them may overwrite what one of them
 * reads, and no store may follow a load. */
#ifndef WAVEC_GCN_LATE_CLAUSES_H
#define WAVEC_GCN_LATE_CLAUSES_H

#include "gcn/late/insert.h"

/* All zeros is no clause. */
typedef struct Clause {
    uint8_t kind;
    bool has_results, is_spoiled;
    uint64_t read[LATE_REGISTERS / 64], written[LATE_REGISTERS / 64];
} Clause;

/* Whether something must come between the clause and the instruction. */
bool clause_forbids(const Clause *clause, const IsaInst *inst);
/* The instruction extends the clause, starts another, or ends it. */
void clause_add(Clause *clause, const IsaInst *inst);

/* Inserts an s_nop wherever a clause would break the rule. */
void clauses_break(MFunction *function);

#endif
