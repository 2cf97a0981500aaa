/* emit_function: encodes the code once, which gives every offset, and then copies the words into
 * the object or prints the instructions. If a branch cannot reach its target, islands are added and
 * the code is encoded again.
 */
#include "gcn/emit/output.h"
#include "gcn/report/report.h"
#include "object/asm.h"

/* A branch or a use of a symbol; `end` is the dword after the instruction. */
typedef struct Fixup {
    CodeInst *inst;
    uint32_t end, index; /* the latter in its block */
    bool is_branch;
} Fixup;

typedef struct Encoded {
    U32Vec words;
    VEC(Fixup) fixups;
    uint32_t *block_starts;
    bool *is_target;
    U32Vec lines; /* pairs of a location and the dword where it starts */
} Encoded;

static _Noreturn void fail_to_encode(const MFunction *function, const CodeInst *code) {
    Buffer text = {.arena = function->scratch};
    isa_print(function->target, &code->inst, (Str){0}, &text);
    const char *reason = isa_check(function->target, &code->inst);
    ir_fail_at(function->function, code->location, "internal error: cannot encode '%.*s': %s",
               (int)text.length, text.at, reason ? reason : "a field does not fit");
}

static bool is_short_branch(const CodeInst *code) {
    return code->kind == CODE_BRANCH && code->inst.op != S_ADD_U32;
}

static void encode_special(const MFunction *function, CodeInst *code, uint32_t index,
                           Encoded *encoded) {
    Arena *scratch = function->scratch;
    if (code->kind != CODE_ASM) {
        vec_push(scratch, &encoded->fixups,
                 (Fixup){code, encoded->words.count, index, is_short_branch(code)});
        return;
    }
    const Fragment *fragment = code->assembly->fragment;
    uint32_t dwords = (fragment->size + 3) / 4;
    if (!dwords)
        return;
    vec_reserve(scratch, &encoded->words, (uint64_t)encoded->words.count + dwords);
    encoded->words.at[encoded->words.count + dwords - 1] = 0;
    memcpy(encoded->words.at + encoded->words.count, fragment->bytes, fragment->size);
    encoded->words.count += dwords;
}

static void encode_block(const MFunction *function, const CodeVec *block, bool with_lines,
                         Encoded *encoded) {
    U32Vec *words = &encoded->words;
    for (CodeInst *code = block->at, *end = code + block->count; code != end; code++) {
        if (with_lines) {
            vec_push(function->scratch, &encoded->lines, code->location);
            vec_push(function->scratch, &encoded->lines, words->count);
        }
        if (code->kind != CODE_ASM) {
            vec_reserve(function->scratch, words, (uint64_t)words->count + ISA_MAX_DWORDS);
            unsigned dwords = isa_encode(function->target, &code->inst, words->at + words->count);
            if (!dwords)
                fail_to_encode(function, code);
            words->count += dwords;
        }
        if (code->kind == CODE_BRANCH || code->kind == CODE_SYMBOL || code->kind == CODE_ASM)
            encode_special(function, code, (uint32_t)(code - block->at), encoded);
    }
}

/* Gives the sum of the distances of the branches that do not reach. */
static uint64_t encode(const MFunction *function, bool with_lines, Encoded *encoded) {
    Arena *scratch = function->scratch;
    uint32_t blocks = function->blocks.count;
    *encoded = (Encoded){.block_starts = NEW_RAW(scratch, uint32_t, blocks),
                         .is_target = NEW_ARRAY(scratch, bool, blocks)};
    uint64_t count = ISA_MAX_DWORDS;
    for (uint32_t i = 0; i < blocks; i++)
        count += 2 * (uint64_t)function->blocks.at[i]->code.count;
    vec_reserve(scratch, &encoded->words, count);
    for (uint32_t i = 0; i < blocks; i++) {
        encoded->block_starts[i] = encoded->words.count;
        if (function->blocks.at[i]->code.count)
            encode_block(function, &function->blocks.at[i]->code, with_lines, encoded);
    }
    uint64_t far_dwords = 0;
    for (uint32_t i = 0; i < encoded->fixups.count; i++) {
        Fixup fixup = encoded->fixups.at[i];
        uint32_t *last = &encoded->words.at[fixup.end - 1];
        if (fixup.inst->kind == CODE_SYMBOL) {
            *last = 0;
            continue;
        }
        uint32_t target = fixup.inst->target->index;
        int64_t distance = (int64_t)encoded->block_starts[target] - fixup.end;
        if (!fixup.is_branch) {
            /* It counts from the end of s_getpc, which starts the block, and only dwords follow. */
            *last = fixup.inst->inst.literal = (uint32_t)(4 * (distance + fixup.index + 1));
            continue;
        }
        if (distance != (int16_t)distance)
            far_dwords += (uint64_t)MAX(distance, -distance);
        *last = (*last & ~(uint32_t)UINT16_MAX) | (uint16_t)distance;
        encoded->is_target[target] = true;
    }
    return far_dwords;
}

/* Some processors mispredict a branch by 0x3f dwords; a no-op after it makes it longer. Gives
 * whether it added any, which may have brought other branches to that length. */
static bool pad_branches(MFunction *function, const Encoded *encoded) {
    enum { BAD_DISTANCE = 0x3f };
    bool changed = false;
    uint32_t block = function->blocks.count - 1;
    for (uint32_t i = encoded->fixups.count; i--;) {
        Fixup fixup = encoded->fixups.at[i];
        if (!fixup.is_branch || (uint16_t)encoded->words.at[fixup.end - 1] != BAD_DISTANCE)
            continue;
        while (encoded->block_starts[block] >= fixup.end)
            block--;
        CodeVec *code = &function->blocks.at[block]->code;
        CodeInst nop = *code_append(function->arena, code, S_NOP, 0, 0, NULL);
        CodeInst *place = code->at + fixup.index + 1;
        memmove(place + 1, place, (code->count - fixup.index - 2) * sizeof nop);
        *place = nop;
        changed = true;
    }
    return changed;
}

static void lay_out(MFunction *function, bool with_lines, Encoded *encoded) {
    bool has_islands = false;
    for (;;) {
        uint64_t far_dwords = encode(function, with_lines, encoded);
        if (far_dwords) {
            if (has_islands)
                ir_fail(function->function, NULL, "a branch cannot reach its target");
            emit_add_islands(function, far_dwords);
            has_islands = true;
        } else if (!target_has(function->target, FEATURE_BRANCH_3F_BUG) ||
                   !pad_branches(function, encoded)) {
            return;
        }
    }
}

static void copy_words(Output *output, const Encoded *encoded) {
    ObjectSection *section = output->object_section;
    uint64_t start = section->data.length;
    for (uint32_t i = 0; i < encoded->fixups.count; i++) {
        const CodeInst *code = encoded->fixups.at[i].inst;
        if (code->kind != CODE_SYMBOL)
            continue;
        ObjectSymbol *symbol = object_symbol(output->object, output_name(output, code->global));
        vec_push(output->arena, &section->relocations,
                 (ObjectRelocation){start + 4 * ((uint64_t)encoded->fixups.at[i].end - 1),
                                    code->relocation, symbol, (int32_t)code->inst.literal});
    }

    output_bytes(output, encoded->words.at, 4 * (uint64_t)encoded->words.count);
}

static void print_label(const Output *output, uint32_t block, Buffer *out) {
    buffer_text(out, ".LBB");
    buffer_decimal(out, output->function_count);
    buffer_char(out, '_');
    buffer_decimal(out, block);
}

static void print_symbol(Output *output, const CodeInst *code, Buffer *out) {
    static const char suffixes[][16] = {
        [RELOC_ABS32_LO] = "@abs32@lo",           [RELOC_ABS32_HI] = "@abs32@hi",
        [RELOC_GOTPCREL32_LO] = "@gotpcrel32@lo", [RELOC_GOTPCREL32_HI] = "@gotpcrel32@hi",
        [RELOC_REL32_LO] = "@rel32@lo",           [RELOC_REL32_HI] = "@rel32@hi"};
    output_print_name(out, output_name(output, code->global));
    buffer_text(out, suffixes[code->relocation]);
    if (code->inst.literal)
        buffer_printf(out, "%+d", (int32_t)code->inst.literal);
}

static void print_code(Output *output, const MFunction *function, const Encoded *encoded) {
    Buffer *text = &output->text;
    Buffer symbol = {.arena = function->scratch};
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        if (encoded->is_target[i]) {
            print_label(output, i, text);
            buffer_text(text, ":\n");
        }
        const CodeVec *block = &function->blocks.at[i]->code;
        for (uint32_t j = 0; j < block->count; j++) {
            const CodeInst *code = &block->at[j];
            if (output->lines && !output_ends_as_object(output))
                emit_line(output, code->location, 0);
            if (code->kind == CODE_ASM) {
                buffer_printf(text, "\t;;#ASMSTART\n\t%.*s\n\t;;#ASMEND\n",
                              STR_ARG(code->assembly->text));
                continue;
            }
            symbol.length = 0;
            if (is_short_branch(code))
                print_label(output, code->target->index, &symbol);
            else if (code->kind == CODE_SYMBOL)
                print_symbol(output, code, &symbol);
            buffer_char(text, '\t');
            isa_print(function->target, &code->inst, (Str){symbol.at, symbol.length}, text);
            buffer_char(text, '\n');
        }
    }
}

static Section code_section(const Output *output, const Global *global) {
    Section section = output_plain_section(".text", SECTION_ALLOC | SECTION_EXECUTE);
    section.group = global->comdat;
    if (global->section.length)
        section.name = global->section;
    else if (global->comdat.length)
        section.name = str_format(output->arena, ".text.%.*s", STR_ARG(global->name));
    return section;
}

static void end_function(Output *output, Str name, uint64_t size) {
    if (output->object) {
        output_size(output, name, size);
    } else {
        buffer_printf(&output->text, ".Lfunc_end%u:\n\t.size\t", output->function_count);
        output_print_name(&output->text, name);
        buffer_printf(&output->text, ", .Lfunc_end%u-", output->function_count);
        output_print_name(&output->text, name);
        buffer_char(&output->text, '\n');
    }
    if (output->lines)
        emit_end_function_lines(output, name, size);
    output->function_count++;
}

/* A second symbol has the blocks of VGPRs that the function needs, less one, in bits 3 to 5. */
static void tag_with_vgpr_blocks(Output *output, const MFunction *function, unsigned block) {
    const Global *global = function->function->global;
    unsigned vgprs = MAX(function->used[BANK_VGPR], abi_function(function->function)->shader.vgprs);
    unsigned blocks = (vgprs + block - 1) / block;
    if (blocks > DYNAMIC_VGPR_BLOCKS)
        ir_fail(function->function, NULL, "it needs more than %d blocks of %u VGPRs",
                DYNAMIC_VGPR_BLOCKS, block);
    Str name = output_name(output, global);
    Str tagged = str_format(output->arena, "_dvgpr$%.*s", STR_ARG(name));
    output_declare(output, global, tagged);
    output_alias(output, tagged, name, (uint64_t)(blocks - 1) << 3);
}

void emit_function(MFunction *function) {
    enum { KERNEL_ALIGN = 256, TAGGED_ALIGN = 64, FUNCTION_ALIGN = 4 };
    const Global *global = function->function->global;
    Output *output = output_of(function->function->module);
    CodeVec *last = &vec_last(&function->blocks)->code;
    if (abi_falls_through(function) && !abi_function(function->function)->chain.extras) {
        CHECK(function->context, last->count && vec_last(last).kind == CODE_RETURN);
        last->count--;
    }
    Encoded encoded;
    bool with_lines = output->lines && output_ends_as_object(output);
    lay_out(function, with_lines, &encoded);
    abi_finish_function(function);
    output_switch(output, code_section(output, global));
    Str name = output_name(output, global);
    unsigned block =
        function_is_chain(function->function) ? abi_dynamic_vgprs(function->function) : 0;
    unsigned align = function->is_entry ? KERNEL_ALIGN : block ? TAGGED_ALIGN : FUNCTION_ALIGN;
    output_align(output, MAX(global->align, align));
    output_type(output, name, SYMBOL_FUNCTION);
    output_label(output, name);
    uint64_t header = 0, size = 4 * (uint64_t)encoded.words.count;
    KernelFacts kernel = {0};
    if (function->is_entry) {
        kernel = emit_kernel_facts(function, size);
        header = function_is_kernel(function->function) ? emit_kernel_header(output, &kernel) : 0;
    }
    for (uint32_t i = 0; i < encoded.lines.count; i += 2)
        emit_line(output, encoded.lines.at[i], header + 4 * (uint64_t)encoded.lines.at[i + 1]);
    if (output->object)
        copy_words(output, &encoded);
    else
        print_code(output, function, &encoded);
    end_function(output, name, header + size);
    if (block)
        tag_with_vgpr_blocks(output, function, block);
    emit_properties(output, function->is_entry ? &kernel : NULL);
    if (function->target->os == OS_PAL && abi_is_pipeline_function(function->function))
        emit_pal_function(output, function);
    ReportedCode reported = {header + size, kernel.sgprs, kernel.vgprs};
    report_function(function, &reported, output->object ? NULL : &output->text);
}
