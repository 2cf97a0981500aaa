/* The kernel descriptor: the values of its .amdhsa_* directives, and its 64 bytes. */
#ifndef WAVEC_OBJECT_DESCRIPTOR_H
#define WAVEC_OBJECT_DESCRIPTOR_H

#include "object/object.h"

typedef enum DescriptorField {
#define FIELD(name, text, bit, width, initial, where) KD_##name,
#include "object/descriptor.def"
#undef FIELD
    KD_COUNT
} DescriptorField;

enum { DESCRIPTOR_BYTES = 64, DESCRIPTOR_RSRC1 = 48, DESCRIPTOR_RSRC2 = 52 };

typedef struct Descriptor {
    uint32_t fields[KD_COUNT];
} Descriptor;

/* What an .amdhsa_kernel block starts from. */
Descriptor descriptor_defaults(const Target *target);
bool descriptor_has(const Target *target, DescriptorField field);
/* By the name after ".amdhsa_"; KD_COUNT if the processor has no such field. */
DescriptorField descriptor_find(const Target *target, Str name);
/* The numbered SGPRs that a kernel can have, whichever of the others it reserves. */
unsigned descriptor_most_sgprs(const Target *target);
/* SGPRs with VCC and the others that are reserved above them. */
unsigned descriptor_sgpr_count(const Target *target, const Descriptor *descriptor);
/* Gives NULL, or the name of a field whose value does not fit. The user SGPR count is raised to
 * what the enabled inputs need. The offset of the code stays 0. */
const char *descriptor_encode(const Target *target, const Descriptor *descriptor,
                              uint8_t bytes[DESCRIPTOR_BYTES]);
/* The block from .amdhsa_kernel to .end_amdhsa_kernel. The name is printed as it is. */
void descriptor_print(const Target *target, const Descriptor *descriptor, unsigned version,
                      Str name, Buffer *out);
/* Appends the bytes with the relocation to the kernel, and defines "KERNEL.kd" with the kernel's
 * binding and visibility. A kernel of default visibility becomes protected. */
void descriptor_add(Object *object, ObjectSection *section, ObjectSymbol *kernel,
                    const uint8_t bytes[DESCRIPTOR_BYTES]);

#endif
