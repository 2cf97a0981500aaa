/* The emulator of R600 to Cayman. */
#ifndef WAVEC_EMU_R600_R600_H
#define WAVEC_EMU_R600_R600_H

#include "emu/emu.h"

/* As emu_run, for an object that r600_is_object accepts. */
void r600_emulate(Context *context, EmuRun *run);

#endif
