/* Ray tracing, in open memory only. The manuals do not give the formats of a hierarchy's nodes, and
 * open memory holds none. The results are a digest of the sources instead, which is all that a
 * comparison of two objects needs. */
#include "emu/access.h"

static uint64_t digest_sources(const Wave *wave, const Step *step, unsigned lane, Copy copy) {
    uint64_t digest = 0;
    for (unsigned i = 0; i < step_source_count(step); i++) {
        IsaOperand source = *step_source(step, i);
        for (unsigned dword = 0; source.reg != REG_NONE && dword < source.dwords; dword++) {
            IsaOperand one = {source.reg + dword, 1, 0};
            digest = hash_mix(digest, is_vector_register(one.reg)
                                          ? vgpr_get(wave_vgpr(wave, one.reg), lane, copy)
                                          : emu_scalar_read(wave, one, ISA_B32, copy));
        }
    }
    return hash_mix(digest, step->inst.mods.offset);
}

static void execute(Wave *wave, const Step *step) {
    for_each_lane (lane, wave_exec(wave)) {
        uint64_t value = digest_sources(wave, step, lane, VALUE);
        uint64_t twin = digest_sources(wave, step, lane, TWIN);
        for (unsigned i = 0; i < step->inst.def_count; i++)
            for (unsigned dword = 0; dword < step->inst.operands[i].dwords; dword++) {
                value = hash_mix(value, dword);
                twin = hash_mix(twin, dword);
                vgpr_set(wave_vgpr(wave, step->inst.operands[i].reg) + dword, lane, value >> 32,
                         twin >> 32);
            }
    }
    Queue queue = is_among(&wave->machine->target, SINCE_RDNA4) ? QUEUE_RAYS : QUEUE_MEMORY;
    emu_waits_issue(wave, 1U << (step->unit == UNIT_LDS ? QUEUE_LDS : queue));
}

void emu_stand_in_prepare(const Machine *machine, Step *step) {
    if (machine->open && strstr(step->info->name, "_bvh"))
        step->execute = execute;
}
