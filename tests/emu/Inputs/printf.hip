// HIP's printf, with the few functions of the device library that it needs.
#define __device__ __attribute__((device))
#define LIBRARY extern "C" __device__ __attribute__((used))
typedef unsigned long long u64;
extern "C" __device__ int printf(const char *, ...);

static __device__ u64 hidden(unsigned offset) {
    return ((const u64 *)__builtin_amdgcn_implicitarg_ptr())[offset / 8];
}

LIBRARY __attribute__((address_space(1))) char *__printf_alloc(unsigned bytes) {
    u64 buffer = hidden(72);
    unsigned offset = __atomic_fetch_add((unsigned *)buffer, bytes, __ATOMIC_RELAXED);
    return (__attribute__((address_space(1))) char *)(buffer + 8 + offset);
}

struct Header {
    u64 next, lanes;
    unsigned service, control;
};

struct Hostcalls {
    Header *headers;
    u64 (*payloads)[64][8];
    u64 doorbell, free, ready, index_mask;
};

// With one wave, the packet on top of the free stack is always to be had.
static __device__ u64 send(u64 piece, const u64 *slots, unsigned count, bool last) {
    Hostcalls *calls = (Hostcalls *)hidden(80);
    u64 index = calls->free & calls->index_mask;
    u64 *own = calls->payloads[index][__builtin_amdgcn_workitem_id_x()];
    own[0] = piece | count << 5 | last << 1;
    for (unsigned i = 0; i < count; i++)
        own[1 + i] = slots[i];
    calls->headers[index] = {0, __builtin_amdgcn_read_exec(), 2, 1};
    __atomic_store_n(&calls->ready, calls->free, __ATOMIC_RELEASE);
    while (__atomic_load_n(&calls->headers[index].control, __ATOMIC_ACQUIRE) & 1)
        __builtin_amdgcn_s_sleep(1);
    return own[0];
}

LIBRARY u64 __ockl_printf_begin(u64 stream) {
    return send(1, &stream, 1, false);
}

LIBRARY u64 __ockl_printf_append_args(u64 piece, unsigned count, u64 a, u64, u64, u64, u64, u64,
                                      u64, unsigned last) {
    return send(piece, &a, count, last);
}

LIBRARY u64 __ockl_printf_append_string_n(u64 piece, const char *text, u64 length, unsigned last) {
    for (u64 at = 0; at < length; at += 8) {
        u64 slot = 0;
        for (u64 i = at; i < length && i < at + 8; i++)
            slot |= (u64)(unsigned char)text[i] << 8 * (i - at);
        piece = send(piece, &slot, 1, last && at + 8 >= length);
    }
    return piece;
}

extern "C" __attribute__((global)) void show(const char *format) {
    int item = __builtin_amdgcn_workitem_id_x();
    printf("%s: %d [%*.1f] %llx\n", "a longer text", -item, 6, item + 0.25, 1ULL << 40);
    printf(format, item);
}
