/* The part of LLVM's C interface that tinygrad calls, for its LLVM_PATH.
 *
 * tinygrad parses, verifies, optimizes and emits a module in four calls. Here a module is only its
 * text until the last of them, which does all the work and reports every error.
 */
#include "adapter.h"

enum { LLVM_ASSEMBLY_FILE = 0, LLVM_ERROR = 0, LLVM_WARNING = 1 };

typedef void (*DiagnosticHandler)(const wavec_diagnostic *diagnostic, void *argument);

typedef struct LlvmContext {
    DiagnosticHandler handler;
    void *argument;
} LlvmContext;

/* A memory buffer; once it has a context, a module. */
typedef struct Bytes {
    const LlvmContext *context;
    char *name, *data;
    size_t size;
} Bytes;

typedef struct Machine {
    char *triple, *processor, *features;
} Machine;

/* The target and the pass builder's options hold nothing, but may not be NULL. */
static const char token;

static char *copy_text(const char *text) {
    return adapter_copy(text ? text : "", text ? strlen(text) : 0);
}

/* ---- What needs no work here ---- */

#define INITIALIZER(name)                                                                          \
    EXPORT(void LLVMInitializeAMDGPU##name(void)) {                                                \
    }
INITIALIZER(Target)
INITIALIZER(TargetInfo)
INITIALIZER(TargetMC)
INITIALIZER(AsmParser)
INITIALIZER(AsmPrinter)

#define PASS_SWITCH(name)                                                                          \
    EXPORT(void LLVMPassBuilderOptionsSet##name(const void *options, int on)) {                    \
        (void)options, (void)on;                                                                   \
    }
PASS_SWITCH(LoopUnrolling)
PASS_SWITCH(LoopVectorization)
PASS_SWITCH(SLPVectorization)
PASS_SWITCH(VerifyEach)

EXPORT(const void *LLVMCreatePassBuilderOptions(void)) {
    return &token;
}

EXPORT(void LLVMDisposePassBuilderOptions(const void *options)) {
    (void)options;
}

EXPORT(int LLVMVerifyModule(const Bytes *module, int action, char **error)) {
    (void)module, (void)action;
    if (error)
        *error = NULL;
    return 0;
}

EXPORT(void *LLVMRunPasses(Bytes *module, const char *passes, const Machine *machine,
                           const void *options)) {
    (void)module, (void)passes, (void)machine, (void)options;
    return NULL;
}

/* ---- Targets ---- */

EXPORT(int LLVMGetTargetFromTriple(const char *triple, const void **target, char **error)) {
    *target = &token;
    if (strncmp(triple, "amdg", strlen("amdg")) == 0)
        return 0;
    return adapter_fail(error, "LLVM_PATH names wavec, which compiles for AMD GPUs only");
}

EXPORT(void LLVMDisposeTargetMachine(Machine *machine)) {
    if (machine) {
        free(machine->triple);
        free(machine->processor);
        free(machine->features);
    }
    free(machine);
}

EXPORT(Machine *LLVMCreateTargetMachine(const void *target, const char *triple,
                                        const char *processor, const char *features, int level,
                                        int relocation_model, int code_model)) {
    (void)target, (void)level, (void)relocation_model, (void)code_model;
    Machine *machine = malloc(sizeof *machine);
    if (!machine)
        return NULL;
    *machine = (Machine){copy_text(triple), copy_text(processor), copy_text(features)};
    if (machine->triple && machine->processor && machine->features)
        return machine;
    LLVMDisposeTargetMachine(machine);
    return NULL;
}

/* ---- Contexts and diagnostics ---- */

EXPORT(LlvmContext *LLVMContextCreate(void)) {
    return calloc(1, sizeof(LlvmContext));
}

EXPORT(void LLVMContextDispose(LlvmContext *context)) {
    free(context);
}

EXPORT(void LLVMContextSetDiagnosticHandler(LlvmContext *context, DiagnosticHandler handler,
                                            void *argument)) {
    if (context)
        *context = (LlvmContext){handler, argument};
}

EXPORT(int LLVMGetDiagInfoSeverity(const wavec_diagnostic *diagnostic)) {
    return diagnostic->severity == WAVEC_SEVERITY_ERROR ? LLVM_ERROR : LLVM_WARNING;
}

EXPORT(char *LLVMGetDiagInfoDescription(const wavec_diagnostic *diagnostic)) {
    return copy_text(diagnostic->text);
}

EXPORT(void LLVMDisposeMessage(char *message)) {
    free(message);
}

/* ---- Buffers and modules ---- */

EXPORT(void LLVMDisposeMemoryBuffer(Bytes *buffer)) {
    if (buffer) {
        free(buffer->name);
        free(buffer->data);
    }
    free(buffer);
}

EXPORT(Bytes *LLVMCreateMemoryBufferWithMemoryRangeCopy(const char *data, size_t size,
                                                        const char *name)) {
    Bytes *buffer = malloc(sizeof *buffer);
    if (!buffer)
        return NULL;
    *buffer = (Bytes){NULL, copy_text(name), adapter_copy(data, size), size};
    if (buffer->name && buffer->data)
        return buffer;
    LLVMDisposeMemoryBuffer(buffer);
    return NULL;
}

EXPORT(const char *LLVMGetBufferStart(const Bytes *buffer)) {
    return buffer->data;
}

EXPORT(size_t LLVMGetBufferSize(const Bytes *buffer)) {
    return buffer->size;
}

EXPORT(int LLVMParseIRInContext(const LlvmContext *context, Bytes *buffer, Bytes **module,
                                char **error)) {
    *module = buffer;
    if (!buffer)
        return adapter_fail(error, wavec_result_messages(NULL));
    buffer->context = context;
    return 0;
}

EXPORT(char *LLVMPrintModuleToString(const Bytes *module)) {
    return adapter_copy(module->data, module->size);
}

EXPORT(void LLVMDisposeModule(Bytes *module)) {
    LLVMDisposeMemoryBuffer(module);
}

/* tinygrad's loader cannot relocate a call, so all functions are inlined. */
EXPORT(int LLVMTargetMachineEmitToMemoryBuffer(const Machine *machine, const Bytes *module,
                                               int file_type, char **error, Bytes **output)) {
    *output = NULL;
    if (!machine || !module->context)
        return adapter_fail(error, wavec_result_messages(NULL));
    /* clang-format off */
    const char *const settings[] = {
        "mtriple", machine->triple,
        "mcpu", machine->processor,
        "mattr", machine->features,
        "amdgpu-early-inline-all", "1",
        "filetype", file_type == LLVM_ASSEMBLY_FILE ? "asm" : "obj",
        NULL};
    /* clang-format on */
    wavec_result *result = adapter_compile(settings, module->name, module->data, module->size);
    bool ok = wavec_result_status(result) == WAVEC_OK;
    const LlvmContext *context = module->context;
    for (size_t i = 0; ok && context->handler && wavec_result_diagnostic(result, i); i++)
        context->handler(wavec_result_diagnostic(result, i), context->argument);
    size_t size;
    const char *data = wavec_result_data(result, &size);
    *output = ok ? LLVMCreateMemoryBufferWithMemoryRangeCopy(data, size, module->name) : NULL;
    if (!*output)
        adapter_fail(error, wavec_result_messages(ok ? NULL : result));
    wavec_result_free(result);
    return !*output;
}
