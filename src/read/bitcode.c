#include "read/reader.h"

void read_bitcode(Reader *reader, Str input) {
    (void)input;
    reader_fail(reader, "bitcode is not supported yet");
}
