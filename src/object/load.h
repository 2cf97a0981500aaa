/* Loads a code object, relocatable or linked, as the image that a runtime would put in memory.
 * The bytes are untrusted: anything malformed is an error. */
#ifndef WAVEC_OBJECT_LOAD_H
#define WAVEC_OBJECT_LOAD_H

#include "isa/target.h"

typedef enum NodeKind { NODE_NIL, NODE_BOOL, NODE_NUMBER, NODE_TEXT, NODE_LIST, NODE_MAP } NodeKind;

/* A value of the MessagePack metadata. The items of a map are key, value, key, value. */
typedef struct MetadataNode {
    NodeKind kind;
    uint32_t count;
    int64_t number;
    Str text;
    struct MetadataNode *items;
} MetadataNode;

MetadataNode *load_metadata(Arena *arena, Str bytes);
/* Each takes NULL for a map, and gives NULL, 0 or no text if the key is absent or of another kind.
 */
const MetadataNode *load_field(const MetadataNode *map, const char *key, NodeKind kind);
uint64_t load_number(const MetadataNode *map, const char *key);
Str load_text(const MetadataNode *map, const char *key);

typedef enum LoadedKind {
    LOADED_DATA,
    LOADED_FUNCTION,
    LOADED_HEADED_KERNEL, /* starts with an amd_kernel_code_t, as for mesa3d */
    LOADED_UNDEFINED      /* has an address past the image, so that only a use of it faults */
} LoadedKind;

typedef struct LoadedSymbol {
    Str name;
    uint64_t offset, size; /* in the image */
    LoadedKind kind;
} LoadedSymbol;

typedef struct LoadedObject {
    Target target; /* the wave size is that of each kernel */
    uint8_t *image;
    uint64_t size, writable_from;
    VEC(LoadedSymbol) symbols;
    VEC(MetadataNode) notes; /* the metadata; a linker keeps that of each object */
    Str config;              /* the section .AMDGPU.config */
} LoadedObject;

typedef struct LoadAddresses {
    uint64_t image;
    uint32_t scratch_resource[2]; /* the values of SCRATCH_RSRC_DWORD0 and 1 */
} LoadAddresses;

LoadedObject *load_object(Arena *arena, Str bytes, LoadAddresses addresses);
/* NULL if the object does not define it. */
const LoadedSymbol *load_symbol(const LoadedObject *object, Str name);

/* What the hardware puts in user SGPRs, in this order. */
typedef enum UserInput {
    USER_SCRATCH_RESOURCE,
    USER_DISPATCH,
    USER_QUEUE,
    USER_KERNARGS,
    USER_DISPATCH_ID,
    USER_FLAT_SCRATCH,
    USER_PRIVATE_SIZE,
    USER_INPUT_COUNT
} UserInput;

/* Bits of the MODE register. Its low four hold the rounding of f32, then that of f64 and f16. */
enum {
    MODE_ROUND_WIDE_SHIFT = 2,
    MODE_DENORMAL_IN_F32 = 1 << 4,
    MODE_DENORMAL_OUT_F32 = 1 << 5,
    MODE_DENORMAL_IN_WIDE = 1 << 6,
    MODE_DENORMAL_OUT_WIDE = 1 << 7,
    MODE_DX10_CLAMP = 1 << 8,
    MODE_IEEE = 1 << 9,
    MODE_REPLAYS_GROUPS = 1 << 25, /* gfx1250 */
    MODE_INDEXING = 1 << 27
};

typedef struct LoadedKernel {
    const LoadedSymbol *code;     /* NULL in a stripped object */
    const MetadataNode *metadata; /* its entry of amdhsa.kernels, or NULL */
    const MetadataNode *note;     /* the metadata that holds it */
    uint64_t entry;
    uint32_t lds_bytes, private_bytes, kernarg_bytes;
    uint32_t vgprs, agprs, sgprs; /* as allocated; `sgprs` includes VCC where that takes some */
    uint32_t mode;                /* the MODE register at the start */
    uint32_t user_inputs;         /* a bit for each UserInput */
    uint32_t user_sgprs, preload_offset, preload_dwords;
    uint32_t workitem_dimensions;
    uint8_t wave_size;
    bool workgroup_id[3], workgroup_info, scratch_enabled, dynamic_stack, workgroup_processor;
} LoadedKernel;

LoadedKernel load_kernel(Arena *arena, const LoadedObject *object, Str name);

/* The little-endian number in `size` bytes. */
static inline uint64_t load_little_endian(const void *bytes, unsigned size) {
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

#endif
