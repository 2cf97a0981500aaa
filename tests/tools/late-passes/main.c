/* Runs the passes on physical code over functions written in assembly, and prints the result:
 *
 *   late-passes CPU FEATURES pair,waits,hazards FILE
 *
 * A label that starts with a dot begins a block, and any other a kernel, or a plain function if its
 * name starts with "function". Directives and comments are skipped. A line may start with "soft",
 * "glued", "constant" (a load of such memory) or "asm" (statements separated by |). */
#include <stdio.h>
#include <stdlib.h>

#include "cli/files.h"
#include "gcn/passes.h"
#include "object/asm.h"

typedef struct Job {
    char **arguments;
    Arena *arena;
    Target target;
    Options options;
    MFunction *function;
    VEC(Str) labels; /* by block */
    StrMap blocks;
    Buffer out;
} Job;

static Str trimmed(Str text) {
    while (str_consume(&text, " ") || str_consume(&text, "\t"))
        continue;
    while (text.length && strchr(" \t", text.at[text.length - 1]))
        text.length--;
    return text;
}

static MBlock *block_named(Job *job, Str label) {
    void **slot = str_map_slot(job->arena, &job->blocks, label);
    if (!*slot)
        *slot = NEW(job->arena, MBlock);
    return *slot;
}

static void begin_block(Job *job, Str label) {
    MBlock *block = label.length ? block_named(job, label) : NEW(job->arena, MBlock);
    block->index = job->function->blocks.count;
    vec_push(job->arena, &job->function->blocks, block);
    vec_push(job->arena, &job->labels, label);
}

static CodeInst read_assembly(Job *job, Str line) {
    char *text = arena_copy(job->arena, line.at, line.length);
    for (size_t i = 0; i < line.length; i++)
        text[i] = text[i] == '|' ? '\n' : text[i];
    CodeAsm *assembly = NEW(job->arena, CodeAsm);
    assembly->text = line;
    assembly->fragment = asm_fragment(job->arena, &job->target, STR(""), (Str){text, line.length});
    return (CodeInst){.kind = CODE_ASM, .assembly = assembly};
}

static CodeInst read_instruction(Job *job, Str line) {
    static const MemAccess constant = {.space = SPACE_CONSTANT};
    if (str_consume(&line, "asm "))
        return read_assembly(job, line);
    CodeInst code = {.flags = str_consume(&line, "soft ")    ? CODE_SOFT_WAIT
                              : str_consume(&line, "glued ") ? CODE_GLUED
                                                             : 0};
    code.mem = str_consume(&line, "constant ") ? &constant : NULL;
    code.inst = asm_fragment(job->arena, &job->target, STR(""), line)->insts[0];
    if (code.inst.op == S_ENDPGM || code.inst.op == S_SETPC_B64) {
        code.kind = CODE_RETURN;
    } else if (code.inst.op == S_SWAPPC_B64) {
        code.kind = CODE_CALL;
    } else if (isa_info(code.inst.op)->flags & ISA_BRANCH) {
        str_split(&line, ' ');
        code.kind = CODE_BRANCH;
        code.target = block_named(job, line);
    }
    return code;
}

static void connect_blocks(Job *job) {
    MBlockVec *blocks = &job->function->blocks;
    for (uint32_t b = 0; b < blocks->count; b++) {
        MBlock *block = blocks->at[b];
        const CodeInst *last = block->code.count ? &vec_last(&block->code) : NULL;
        if (b + 1 < blocks->count &&
            !(last && (last->kind == CODE_RETURN || last->inst.op == S_BRANCH)))
            vec_push(job->arena, &block->wave_succs, blocks->at[b + 1]);
        if (!last || last->kind != CODE_BRANCH)
            continue;
        vec_push(job->arena, &block->wave_succs, last->target);
        MLoop *loop = NEW(job->arena, MLoop);
        *loop = (MLoop){.header = last->target, .last = block};
        for (uint32_t inner = last->target->index; inner <= b; inner++)
            if (!blocks->at[inner]->loop)
                blocks->at[inner]->loop = loop;
    }
}

static void print_function(Job *job) {
    for (uint32_t b = 0; b < job->function->blocks.count; b++) {
        const CodeVec *code = &job->function->blocks.at[b]->code;
        if (job->labels.at[b].length)
            buffer_printf(&job->out, "%.*s:\n", STR_ARG(job->labels.at[b]));
        for (const CodeInst *at = code->at; at && at < code->at + code->count; at++) {
            buffer_text(&job->out, "  ");
            if (at->kind == CODE_ASM)
                buffer_printf(&job->out, "asm %.*s", STR_ARG(at->assembly->text));
            else
                isa_print(&job->target, &at->inst,
                          at->kind == CODE_BRANCH ? job->labels.at[at->target->index] : STR(""),
                          &job->out);
            buffer_char(&job->out, '\n');
        }
    }
}

static void finish_function(Job *job) {
    if (!job->function)
        return;
    connect_blocks(job);
    if (strstr(job->arguments[3], "pair"))
        pair_instructions(job->function);
    if (strstr(job->arguments[3], "waits"))
        insert_waits(job->function);
    if (strstr(job->arguments[3], "hazards"))
        resolve_hazards(job->function);
    print_function(job);
}

static void read_line(Job *job, Str line) {
    if (line.length && line.at[line.length - 1] == ':') {
        line.length--;
        if (!str_starts_with(line, ".")) {
            finish_function(job);
            job->function = NEW(job->arena, MFunction);
            *job->function = (MFunction){.target = &job->target,
                                         .options = &job->options,
                                         .context = job->arena->context,
                                         .arena = job->arena,
                                         .scratch = job->arena,
                                         .is_entry = !str_starts_with(line, "function"),
                                         .used[BANK_VGPR] = 8};
            job->labels.count = 0;
            job->blocks = (StrMap){0};
        }
        if (job->function)
            begin_block(job, line);
    } else if (line.length && line.at[0] != '.' && job->function) {
        CodeInst code = read_instruction(job, line);
        vec_push(job->arena, &vec_last(&job->function->blocks)->code, code);
        if (code.kind == CODE_BRANCH)
            begin_block(job, STR(""));
    }
}

static void run(Context *context, void *argument) {
    Job *job = argument;
    job->arena = job->out.arena = arena_create(context);
    job->target =
        target_create(context, STR("amdgcn"), str_of(job->arguments[1]), str_of(job->arguments[2]));
    job->options.level = strstr(job->arguments[3], "optimize") ? 3 : 0;
    size_t size;
    char *bytes;
    if (!read_file("late-passes", job->arguments[4], &bytes, &size))
        fail(context, "cannot read it");
    Str text = str_copy(job->arena, (Str){bytes, size});
    free(bytes);
    while (text.length) {
        Str line = str_split(&text, '\n');
        read_line(job, trimmed(str_split(&line, ';')));
    }
    finish_function(job);
    printf("%.*s", (int)job->out.length, job->out.length ? job->out.at : "");
}

int main(int count, char **arguments) {
    if (count != 5) {
        fputs("usage: late-passes CPU FEATURES [pair,waits,hazards,optimize] FILE\n", stderr);
        return 2;
    }
    Context context = {.file = arguments[4]};
    bool finished = context_try(&context, run, &(Job){.arguments = arguments});
    fputs(context.messages ? context.messages : "", stderr);
    free(context.messages);
    context_release(&context);
    return !finished;
}
