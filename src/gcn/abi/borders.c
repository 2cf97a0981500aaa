/* What the conventions add around a function's own prologue and epilogue. */
#include "gcn/abi/state.h"

void abi_complete_code(MFunction *function) {
    (void)function;
}
