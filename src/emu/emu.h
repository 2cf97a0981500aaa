/* The emulator: runs one dispatch of a code object, and checks what its waves do. */
#ifndef WAVEC_EMU_EMU_H
#define WAVEC_EMU_EMU_H

#include "support/text.h"
#include "wavec.h"

typedef enum EmuCheck {
    EMU_CHECK_WAITS = 1 << 0,
    EMU_CHECK_HAZARDS = 1 << 1,
    EMU_CHECK_UNDEFINED = 1 << 2,
    EMU_CHECK_UNDEFINED_STORES = 1 << 3,
    EMU_CHECK_BARRIERS = 1 << 4,
    EMU_CHECK_REPLAY = 1 << 5,
    EMU_CHECK_ALL = (1 << 6) - 1
} EmuCheck;

#define NO_BUFFER UINT64_MAX

typedef struct ShaderRun {
    Str stage;                  /* empty for a kernel */
    uint64_t vgprs, attributes; /* the indices of arguments, or NO_BUFFER */
    uint64_t wave_size, exec, mode;
    uint64_t result_sgprs, result_vgprs; /* how many to report */
} ShaderRun;

typedef struct EmuRun {
    Str object;
    const wavec_dispatch *dispatch;
    uint64_t seed, step_limit;
    unsigned checks;
    bool trace, cycles, coverage, open_memory, races;
    ShaderRun shader;

    bool faulted; /* the error was the kernel's */
    Buffer report, printed;
} EmuRun;

/* Fails on a bad object or dispatch, and on a fault of the kernel. */
void emu_run(Context *context, EmuRun *run);
uint64_t emu_argument_address(size_t index);

#endif
