/* Intrinsics of the whole wave that need control flow. */
#ifndef WAVEC_OPT_EXPAND_WAVES_H
#define WAVEC_OPT_EXPAND_WAVES_H

#include "opt/expand/expand.h"

/* A call of the intrinsic `name`, or of the operation's own text if that is NULL. */
Inst *expand_intrinsic(Builder *builder, Op op, const char *name, const Type *type, uint32_t count,
                       Inst **args);

void expand_cluster_barrier(Function *function, Inst *inst);
/* Of OP_GWS_INIT to OP_GWS_SEMA_RELEASE_ALL. */
void expand_wave_sync(Function *function, Inst *inst);

#endif
