/* Searches in the generated tables. */
#include "isa/tables.h"

unsigned isa_matrix_passes(const Target *target, unsigned op) {
    return isa_form(target, op)->passes;
}

unsigned isa_mnemonic_search(Str name) {
    unsigned low = 0, high = name.length ? isa_mnemonic_count : 0;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        Str text = isa_mnemonic(middle);
        int order = memcmp(text.at, name.at, MIN(text.length, name.length));
        if (order < 0 || (!order && text.length < name.length))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

IsaOp isa_find(Str name) {
    unsigned index = isa_mnemonic_search(name);
    for (; index < isa_mnemonic_count && str_equal(isa_mnemonic(index), name); index++)
        if (str_is(name, isa_info(isa_mnemonics[index].op)->name))
            return (IsaOp)isa_mnemonics[index].op;
    return ISA_INVALID;
}

IsaOp isa_by_opcode(const Target *target, IsaFormat format, unsigned opcode) {
    const IsaOrder *order = &isa_orders[target->generation];
    unsigned low = 0, high = order->count;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (isa_form(target, order->ops[middle])->opcode < opcode)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < order->count && isa_form(target, order->ops[low])->opcode == opcode; low++)
        if (isa_form(target, order->ops[low])->format == format && isa_has(target, order->ops[low]))
            return (IsaOp)order->ops[low];
    return ISA_INVALID;
}
