/* wavec: compiles LLVM IR for AMD GPUs, and runs the result on an emulator.
 *
 * The library has no global state. Objects may be used from any thread, one thread at a time;
 * a const object may be shared. A function that returns a new object returns NULL only when
 * memory runs out.
 */
#ifndef WAVEC_H
#define WAVEC_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(__GNUC__)
#define WAVEC_API __attribute__((visibility("default")))
#else
#define WAVEC_API
#endif

typedef enum wavec_status {
    WAVEC_OK = 0,
    WAVEC_ERROR = 1, /* bad input, a bad option, or no memory */
    WAVEC_FAULT = 3  /* the kernel did something that it may not */
} wavec_status;

WAVEC_API const char *wavec_version(void);
/* The names that "mcpu" takes, from index 0 until NULL. */
WAVEC_API const char *wavec_processor_name(size_t index);

/* ---- Options: named settings, checked by the call that uses them ---- */

typedef struct wavec_options wavec_options;

WAVEC_API wavec_options *wavec_options_new(void);
/* Copies both strings. The names are the command-line flags without their dashes; a switch takes
 * the value "1" or "0". Returns WAVEC_ERROR only when memory runs out. */
WAVEC_API wavec_status wavec_options_set(wavec_options *options, const char *name,
                                         const char *value);
WAVEC_API void wavec_options_free(wavec_options *options);

/* ---- Results. Each accessor takes NULL as the result "out of memory" ---- */

typedef struct wavec_result wavec_result;

WAVEC_API wavec_status wavec_result_status(const wavec_result *result);
/* The output, followed by a NUL that `size` does not count; empty after an error. */
WAVEC_API const void *wavec_result_data(const wavec_result *result, size_t *size);
/* Errors, warnings and requested dumps, as lines of text; never NULL. */
WAVEC_API const char *wavec_result_messages(const wavec_result *result);
WAVEC_API void wavec_result_free(wavec_result *result);

/* The library owns the next two structs, and may add members at their ends. They, and all strings,
 * live as long as the result. */

typedef enum wavec_severity { WAVEC_SEVERITY_ERROR, WAVEC_SEVERITY_WARNING } wavec_severity;

typedef struct wavec_diagnostic {
    wavec_severity severity;
    const char *file;      /* an input's name, or "wavec" */
    unsigned line, column; /* from 1; both are 0 if unknown, as in bitcode */
    const char *text;
} wavec_diagnostic;

/* The errors and warnings among the messages, from index 0 until NULL. */
WAVEC_API const wavec_diagnostic *wavec_result_diagnostic(const wavec_result *result, size_t index);

/* What a kernel or shader needs, together with the functions that it calls. */
typedef struct wavec_kernel {
    const char *name;
    unsigned sgprs, vgprs, agprs;      /* as the metadata counts them: AGPRs are among the VGPRs */
    unsigned sgpr_spills, vgpr_spills; /* of the kernel's own code */
    unsigned scratch_bytes;            /* for each work-item */
    unsigned dynamic_stack;            /* 1 if it may need more scratch than that */
    unsigned lds_bytes;                /* for each workgroup, without dynamic LDS */
    unsigned code_bytes, instructions; /* of the kernel's own code */
    unsigned wave_size;
    unsigned occupancy, max_occupancy; /* waves per SIMD, and the most that the processor holds */
    /* What keeps it lower: "vgprs", "sgprs", "lds", "workgroup-size", "waves-per-eu" or "none". */
    const char *limit;
} wavec_kernel;

/* The kernels that were compiled from IR, from index 0 until NULL. */
WAVEC_API const wavec_kernel *wavec_result_kernel(const wavec_result *result, size_t index);

typedef enum wavec_text {
    WAVEC_TEXT_STATS,  /* with the option "stats", whose value is "text" or "json" */
    WAVEC_TEXT_REPORT, /* with the switch "report": an HTML page */
    WAVEC_TEXT_PRINTF  /* of wavec_run: what the kernel printed */
} wavec_text;

/* Followed by a NUL that `size` does not count; empty if there is none. `size` may be NULL. */
WAVEC_API const char *wavec_result_text(const wavec_result *result, wavec_text which, size_t *size);

/* ---- Compiling ---- */

/* `input` is LLVM text IR or bitcode; `name` stands for it in messages. `options` may be NULL. */
WAVEC_API wavec_result *wavec_compile(const wavec_options *options, const char *name,
                                      const void *input, size_t size);

typedef enum wavec_input_kind {
    WAVEC_INPUT_MODULE, /* all of it is compiled */
    WAVEC_INPUT_LIBRARY /* IR from which only the definitions in use are taken, such as ocml.bc */
} wavec_input_kind;

typedef struct wavec_input {
    const char *name;
    const void *data;
    size_t size;
    wavec_input_kind kind;
} wavec_input;

/* Links IR inputs into one module, and compiles that. With the "filetype" "hsaco", an input may
 * also be a relocatable object. */
WAVEC_API wavec_result *wavec_compile_inputs(const wavec_options *options,
                                             const wavec_input *inputs, size_t count);

/* ---- Running on the emulator ---- */

typedef enum wavec_argument_kind {
    WAVEC_ARGUMENT_VALUE,  /* `size` bytes at `data`, passed by value */
    WAVEC_ARGUMENT_BUFFER, /* `size` bytes at `data`, which the kernel reads and writes in place */
    WAVEC_ARGUMENT_LOCAL,  /* `size` bytes of LDS */
    WAVEC_ARGUMENT_MEMORY  /* a buffer that takes no parameter: other arguments hold its address */
} wavec_argument_kind;

typedef struct wavec_argument {
    wavec_argument_kind kind;
    void *data;
    size_t size;
} wavec_argument;

typedef struct wavec_dispatch {
    const char *kernel;
    unsigned grid[3];  /* in work-items; 0 stands for an axis that is not used */
    unsigned block[3]; /* likewise */
    unsigned lds;      /* bytes of dynamic LDS */
    const wavec_argument *arguments;
    size_t argument_count;
    unsigned offset[3]; /* OpenCL's global offset */
} wavec_dispatch;

/* Where the kernel sees the buffer of the argument with this index. */
WAVEC_API unsigned long long wavec_argument_address(size_t index);

/* Runs a kernel of a relocatable or linked code object. The result's data are lines of "NAME
 * NUMBER" that count what ran. Options: "seed", "steps", "trace", "cycles", "coverage",
 * "open-memory", "races", "no-check", and "shader" with its options, as for wavec-run. */
WAVEC_API wavec_result *wavec_run(const wavec_options *options, const char *name,
                                  const void *object, size_t size, const wavec_dispatch *dispatch);

#ifdef __cplusplus
}
#endif

#endif
