/* The resources of each finished function: as a record, as comments, as a table and as JSON. */
#include "gcn/abi/state.h"
#include "gcn/report/parts.h"

/* On a tie the earlier cause is named: the allocator spends the registers that the others leave. */
static void find_occupancy(const MFunction *function, wavec_kernel *kernel) {
    const Target *target = function->target;
    const AbiFunction *info = abi_function(function->function);
    unsigned group_size = function->function->max_workgroup_size;
    const struct {
        const char *name;
        unsigned waves;
    } causes[] = {{"workgroup-size", target_waves_for_lds(target, 0, group_size)},
                  {"lds", target_waves_for_lds(target, kernel->lds_bytes, group_size)},
                  {"waves-per-eu", info->max_waves},
                  {"vgprs", target_waves_for_vgprs(target, kernel->vgprs)},
                  {"sgprs", target_waves_for_sgprs(target, info->usage.registers[BANK_SGPR])}};
    kernel->occupancy = kernel->max_occupancy = target->processor->max_waves;
    kernel->limit = "none";
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        if (causes[i].waves < kernel->occupancy) {
            kernel->occupancy = causes[i].waves;
            kernel->limit = causes[i].name;
        }
    }
}

static wavec_kernel facts_of(const MFunction *function, const ReportedCode *code) {
    const AbiFunction *info = abi_function(function->function);
    const uint16_t *registers = info->usage.registers;
    wavec_kernel kernel = {.sgprs = code->sgprs,
                           .vgprs = code->vgprs,
                           .agprs = registers[BANK_AGPR],
                           .sgpr_spills = function->sgpr_spills,
                           .vgpr_spills = function->vgpr_spills,
                           .scratch_bytes = info->usage.stack_bytes,
                           .dynamic_stack = info->usage.has_dynamic_stack,
                           .lds_bytes = info->lds_bytes,
                           .code_bytes = (unsigned)code->bytes,
                           .wave_size = function->target->wave_size};
    for (uint32_t i = 0; i < function->blocks.count; i++)
        kernel.instructions += function->blocks.at[i]->code.count;
    if (function->is_entry) {
        find_occupancy(function, &kernel);
        return kernel;
    }
    kernel.sgprs = registers[BANK_SGPR] + 2 * info->usage.uses_vcc;
    kernel.vgprs = target_has(function->target, FEATURE_UNIFIED_VGPRS) && kernel.agprs
                       ? (unsigned)align_up(registers[BANK_VGPR], 4) + kernel.agprs
                       : MAX(registers[BANK_VGPR], kernel.agprs);
    return kernel;
}

/* Tools read these by llc's spelling. */
static void print_comments(const MFunction *function, const wavec_kernel *facts, Buffer *out) {
    const Usage *usage = &abi_function(function->function)->usage;
    buffer_printf(out, "; %s info:\n; codeLenInByte = %u\n; TotalNumSgprs: %u\n; NumVgprs: %u\n",
                  function->is_entry ? "Kernel" : "Function", facts->code_bytes, facts->sgprs,
                  facts->agprs ? usage->registers[BANK_VGPR] : facts->vgprs);
    if (target_has(function->target, FEATURE_AGPRS))
        buffer_printf(out, "; NumAgprs: %u\n; TotalNumVgprs: %u\n", facts->agprs, facts->vgprs);
    buffer_printf(out, "; ScratchSize: %u\n", facts->scratch_bytes);
    if (function->is_entry)
        buffer_printf(out,
                      "; LDSByteSize: %u bytes/workgroup (compile time only)\n; Occupancy: %u\n",
                      facts->lds_bytes, facts->occupancy);
}

void report_function(const MFunction *function, const ReportedCode *code, Buffer *assembly) {
    Report *report = function->function->module->report;
    wavec_kernel facts = facts_of(function, code);
    if (assembly)
        print_comments(function, &facts, assembly);
    if (!report || !(function->is_entry || report->has_page))
        return;
    facts.name = str_copy(report->arena, function->function->global->name).at;
    if (function->is_entry)
        vec_push(report->arena, &report->kernels, facts);
    if (report->has_page)
        report_add_to_page(report, function, &facts);
}

Str report_as_text(const Report *report) {
    Buffer out = {.arena = report->arena};
    buffer_text(&out, "vgprs agprs sgprs  spills v/s  scratch     lds    code  waves  "
                      "limit           kernel\n");
    for (uint32_t i = 0; i < report->kernels.count; i++) {
        const wavec_kernel *kernel = &report->kernels.at[i];
        buffer_printf(&out, "%5u %5u %5u %7u/%-3u %8u%c %6u %7u  %2u/%-2u  %-14s  ", kernel->vgprs,
                      kernel->agprs, kernel->sgprs, kernel->vgpr_spills, kernel->sgpr_spills,
                      kernel->scratch_bytes, kernel->dynamic_stack ? '+' : ' ', kernel->lds_bytes,
                      kernel->code_bytes, kernel->occupancy, kernel->max_occupancy, kernel->limit);
        report_escape(&out, str_of(kernel->name), MARKUP_NONE);
        buffer_char(&out, '\n');
    }
    return (Str){out.at, out.length};
}

Str report_as_json(const Report *report) {
    Buffer out = {.arena = report->arena};
    buffer_text(&out, "{\"kernels\": [");
    for (uint32_t i = 0; i < report->kernels.count; i++) {
        const wavec_kernel *kernel = &report->kernels.at[i];
        buffer_printf(&out, "%s\n  {\"name\": \"", i ? "," : "");
        report_escape(&out, str_of(kernel->name), MARKUP_JSON);
        buffer_printf(&out,
                      "\", \"sgprs\": %u, \"vgprs\": %u, \"agprs\": %u, \"sgpr_spills\": %u, "
                      "\"vgpr_spills\": %u, \"scratch_bytes\": %u, \"dynamic_stack\": %s, "
                      "\"lds_bytes\": %u, \"code_bytes\": %u, \"instructions\": %u, "
                      "\"wave_size\": %u, \"occupancy\": %u, \"max_occupancy\": %u, "
                      "\"limit\": \"%s\"}",
                      kernel->sgprs, kernel->vgprs, kernel->agprs, kernel->sgpr_spills,
                      kernel->vgpr_spills, kernel->scratch_bytes,
                      kernel->dynamic_stack ? "true" : "false", kernel->lds_bytes,
                      kernel->code_bytes, kernel->instructions, kernel->wave_size,
                      kernel->occupancy, kernel->max_occupancy, kernel->limit);
    }
    buffer_text(&out, "\n]}\n");
    return (Str){out.at, out.length};
}
