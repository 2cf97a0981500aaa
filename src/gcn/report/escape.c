/* Names and source lines are any bytes. Here they become text for a terminal, JSON or HTML. */
#include "gcn/report/parts.h"

/* The length of the printable UTF-8 character that the text starts with, or 0. */
static size_t printable_length(Str text) {
    static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    uint8_t first = (uint8_t)text.at[0];
    if (first < 0x80)
        return first >= ' ' && first != 0x7f;
    size_t length = leading_zeros((uint64_t)(uint8_t)~first << 56);
    if (length < 2 || length > 4 || length > text.length)
        return 0;
    uint32_t point = first & 0x7f >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text.at[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (text.at[i] & 0x3f);
    }
    bool is_surrogate = point >= 0xd800 && point <= 0xdfff;
    return point >= least[length] && point <= 0x10ffff && !is_surrogate ? length : 0;
}

void report_escape(Buffer *out, Str text, Markup markup) {
    while (text.length) {
        size_t length = printable_length(text);
        uint8_t first = (uint8_t)text.at[0];
        if (markup == MARKUP_JSON && (!length || strchr("\"\\<", first)))
            buffer_printf(out, "\\u%04x", first < 0x80 ? first : 0xfffd);
        else if (!length)
            buffer_printf(out, "\\x%02x", first);
        else if (markup == MARKUP_HTML && strchr("&<>\"'", first))
            buffer_printf(out, "&#%d;", first);
        else
            buffer_bytes(out, text.at, length);
        text.at += MAX(length, 1);
        text.length -= MAX(length, 1);
    }
}
