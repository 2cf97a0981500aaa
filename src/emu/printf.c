/* Does the runtime's part of printf, in the three ways that compilers ask for.
 *
 * OpenCL, and HIP with -mprintf-kind=buffered, append records to a buffer whose formats are in the
 * metadata (AMDGPUUsage, "amdhsa.printf"). HIP otherwise makes hostcalls: a wave takes a packet
 * from one stack, fills it, pushes it on another, and spins until the host has answered.
 */
#include "emu/printf.h"

enum { BUFFER_BYTES = 1 << 20, BUFFER_HEADER_BYTES = 8 };
enum { RECORD_HAS_HASH = 2, RECORD_SIZE_SHIFT = 2 };

/* The hostcall buffer as the device library declares it; this one holds its parts itself. */
typedef struct PacketHeader {
    uint64_t next, lanes;
    uint32_t service, control;
} PacketHeader;

enum { MAX_PACKETS = 32, PACKET_SLOTS = 8, SERVICE_PRINTF = 2, CONTROL_READY = 1 };

typedef struct Hostcalls {
    uint64_t headers_address, payloads_address, doorbell_address, free, ready, index_mask;
    uint64_t doorbell[8];
    PacketHeader headers[MAX_PACKETS];
    uint64_t payloads[][MAX_LANES][PACKET_SLOTS];
} Hostcalls;

/* A message comes in pieces. The first slot of each says which, and how many more are filled. */
enum { PIECE_BEGINS = 1, PIECE_ENDS = 2, PIECE_LENGTH_SHIFT = 5, PIECE_ID_SHIFT = 8 };

struct Printing {
    const MetadataNode *formats;
    uint8_t *buffer;
    Hostcalls *hostcalls;
    unsigned packets;
    VEC(Buffer) messages; /* by their ids */
    U32Vec unused_ids;
};

static Printing *printing_of(Machine *machine) {
    if (!machine->printing)
        machine->printing = NEW(machine->arena, Printing);
    return machine->printing;
}

static uint64_t map_buffer(Machine *machine, const char *name, void *bytes, size_t size) {
    uint64_t address = region_address(machine->regions.count);
    vec_push(machine->arena, &machine->regions, (Region){name, address, size, 0, bytes});
    return address;
}

uint64_t emu_printf_map_buffer(Machine *machine) {
    Printing *printing = printing_of(machine);
    printing->formats = load_field(machine->kernel.note, "amdhsa.printf", NODE_LIST);
    if (printing->buffer || !printing->formats)
        return 0;
    printing->buffer = arena_zeroed(machine->arena, BUFFER_BYTES);
    memcpy(printing->buffer + 4, &(uint32_t){BUFFER_BYTES}, 4);
    return map_buffer(machine, "the printf buffer", printing->buffer, BUFFER_BYTES);
}

uint64_t emu_printf_map_hostcalls(Machine *machine) {
    Printing *printing = printing_of(machine);
    if (printing->hostcalls)
        return 0;
    unsigned items = machine->block[0] * machine->block[1] * machine->block[2];
    for (printing->packets = 2; printing->packets * machine->lanes < items;)
        printing->packets *= 2;
    size_t size = sizeof(Hostcalls) + printing->packets * sizeof printing->hostcalls->payloads[0];
    Hostcalls *calls = printing->hostcalls = arena_zeroed(machine->arena, size);
    uint64_t address = map_buffer(machine, "the hostcall buffer", calls, size);
    calls->headers_address = address + offsetof(Hostcalls, headers);
    calls->payloads_address = address + offsetof(Hostcalls, payloads);
    calls->doorbell_address = address + offsetof(Hostcalls, doorbell);
    calls->index_mask = printing->packets - 1;
    /* The bits above a packet's index are a tag, which keeps the first from being null. */
    for (unsigned i = 0; i < printing->packets; i++) {
        calls->headers[i].next = calls->free;
        calls->free = printing->packets + i;
    }
    return address;
}

static Str after(Str text, size_t count) {
    return (Str){text.at + MIN(count, text.length), text.length - MIN(count, text.length)};
}

/* The format comes first, padded to eight bytes. */
static void print_with_format(Machine *machine, Str bytes) {
    Str format = {bytes.at, strnlen(bytes.at, bytes.length)};
    emu_printf_format(&machine->run->printed, format,
                      (PrintfArguments){.bytes = after(bytes, align_up(format.length + 1, 8))});
}

/* ---- The buffer ---- */

/* What follows the prefix in the entry that has it. */
static bool find_format(const Printing *printing, Str prefix, Str *rest) {
    for (uint32_t i = 0; i < printing->formats->count; i++) {
        *rest = printing->formats->items[i].text;
        if (str_consume(rest, prefix.at))
            return true;
    }
    return false;
}

/* The metadata spells control characters as C does, and a colon in octal. */
static Str unescape(Arena *arena, Str text) {
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    Buffer out = {.arena = arena};
    for (; text.length; text = after(text, 1)) {
        while (str_consume(&text, "\\72"))
            buffer_char(&out, ':');
        const char *letter = text.length > 1 && text.at[0] == '\\' && text.at[1]
                                 ? strchr(letters, text.at[1])
                                 : NULL;
        text = after(text, letter != NULL);
        if (text.length)
            buffer_char(&out, (char)(letter ? meanings[letter - letters] : text.at[0]));
    }
    return (Str){out.at, out.length};
}

/* These two return the size of the record, or 0 if it is none. */
static size_t print_opencl(Machine *machine, uint32_t id, Str bytes) {
    Str format;
    uint64_t count, size, total = 0;
    if (!find_format(machine->printing, str_format(machine->arena, "%u:", id), &format) ||
        !str_to_u64(str_split(&format, ':'), &count))
        return 0;
    PrintfArguments arguments = {bytes, format, true};
    for (; count && str_to_u64(str_split(&format, ':'), &size); count--)
        total += MIN(size, BUFFER_BYTES);
    arguments.sizes.length -= format.length;
    emu_printf_format(&machine->run->printed, unescape(machine->arena, format), arguments);
    return sizeof id + total;
}

static size_t print_hip(Machine *machine, uint32_t control, Str bytes) {
    size_t size = control >> RECORD_SIZE_SHIFT;
    if (size < sizeof control + sizeof(uint64_t) || size - sizeof control > bytes.length)
        return 0;
    bytes.length = size - sizeof control;
    unsigned long long hash = load_little_endian(bytes.at, sizeof hash);
    Str format;
    if (!(control & RECORD_HAS_HASH))
        print_with_format(machine, bytes);
    else if (find_format(machine->printing, str_format(machine->arena, "0:0:%llx,", hash), &format))
        emu_printf_format(&machine->run->printed, format,
                          (PrintfArguments){.bytes = after(bytes, sizeof hash)});
    return size;
}

void emu_printf_drain(Machine *machine) {
    const Printing *printing = machine->printing;
    if (!printing || !printing->buffer)
        return;
    size_t used = MIN(load_little_endian(printing->buffer, 4), BUFFER_BYTES - BUFFER_HEADER_BYTES);
    Str rest = {(const char *)printing->buffer + BUFFER_HEADER_BYTES, used}, format;
    bool is_hip = find_format(printing, STR("0:0:"), &format);
    for (size_t size = 1; size && rest.length >= sizeof(uint32_t); rest = after(rest, size))
        size = (is_hip ? print_hip : print_opencl)(machine, load_little_endian(rest.at, 4),
                                                   after(rest, 4));
    memset(printing->buffer, 0, 4);
    memset(printing->buffer + BUFFER_HEADER_BYTES, 0, used);
}

/* ---- Hostcalls ---- */

/* Returns the answer: the piece's own first slot for the next, and at the end the bytes printed. */
static uint64_t receive_piece(Wave *wave, unsigned lane, const uint64_t slots[PACKET_SLOTS]) {
    Machine *machine = wave->machine;
    Printing *printing = machine->printing;
    uint64_t id = slots[0] >> PIECE_ID_SHIFT;
    if (slots[0] & PIECE_BEGINS) {
        if (!printing->unused_ids.count) {
            vec_push(machine->arena, &printing->unused_ids, printing->messages.count);
            vec_push(machine->arena, &printing->messages, (Buffer){.arena = machine->arena});
        }
        id = vec_pop(&printing->unused_ids);
    }
    if (id >= printing->messages.count)
        emu_wave_fault(wave, lane, "a hostcall continues a message that has not begun");
    Buffer *message = &printing->messages.at[id];
    size_t size = (slots[0] >> PIECE_LENGTH_SHIFT & 7) * sizeof *slots;
    if (size)
        memcpy(buffer_extend(message, size), slots + 1, size);
    if (!(slots[0] & PIECE_ENDS))
        return id << PIECE_ID_SHIFT;
    size_t before = machine->run->printed.length;
    if (message->length > sizeof *slots) /* the first slot chooses the stream */
        print_with_format(machine, after((Str){message->at, message->length}, sizeof *slots));
    message->length = 0;
    vec_push(machine->arena, &printing->unused_ids, id);
    return machine->run->printed.length - before;
}

void emu_printf_serve(Wave *wave) {
    const Printing *printing = wave->machine->printing;
    Hostcalls *calls = printing->hostcalls;
    for (unsigned count = 0; calls && calls->ready && count < printing->packets; count++) {
        unsigned index = calls->ready & (printing->packets - 1);
        PacketHeader *header = &calls->headers[index];
        if (header->service != SERVICE_PRINTF)
            emu_wave_fault(wave, NO_LANE, "the emulator does not serve hostcalls of kind %u",
                           header->service);
        for_each_lane (lane, header->lanes)
            calls->payloads[index][lane][0] =
                receive_piece(wave, lane, calls->payloads[index][lane]);
        header->control &= ~(uint32_t)CONTROL_READY;
        calls->ready = header->next;
        wave->machine->changes++;
    }
}
