/* What the mocks of the HSA and HIP runtimes share: device memory, and the emulator as the GPU.
 * A call that a real runtime would refuse, or crash on, ends the process with a message. */
#ifndef WAVEC_TESTS_MOCK_DEVICE_H
#define WAVEC_TESTS_MOCK_DEVICE_H

#include "object/load.h"
#include "wavec.h"

enum { MOST_ARGUMENTS = 256 };

#define REQUIRE(condition) ((condition) ? (void)0 : mock_fail(#condition))
_Noreturn void mock_fail(const char *what);

void *mock_allocate(size_t size);
void mock_free(void *memory);
/* A buffer if the parameter is a pointer to an allocation, and otherwise a value. */
wavec_argument mock_argument(const MetadataNode *parameter, void *value);

typedef struct MockCode {
    Context context;
    Str bytes;
    LoadedObject *object;
} MockCode;

/* Takes a copy of a linked code object. */
MockCode *mock_load(const void *bytes, size_t size);
void mock_unload(MockCode *code);
LoadedKernel mock_kernel(MockCode *code, const char *name);
/* The kernel's printf goes to stdout. */
void mock_launch(const MockCode *code, const wavec_dispatch *dispatch);

#endif
