/* What the first generations lack: byte permutes, the rounding of doubles, and the class of a half.
 */
#include "opt/legalize/legalize.h"

Inst *legal_permute(Legalizer *l, Inst *word, uint32_t selector) {
    enum { SWAP_ALL = 0x00010203 };
    if (isa_has(l->function->target, V_PERM_B32))
        return legal_op3(l, OP_PERM, word, word, legal_i32(l, selector));
    if (selector == SWAP_ALL) {
        Inst *odd = legal_op3(l, OP_FSHR, word, word, legal_i32(l, 8));
        Inst *even = legal_op3(l, OP_FSHR, word, word, legal_i32(l, 24));
        odd = legal_op_const(l, OP_AND, odd, 0xff00ff00);
        return legal_op2(l, OP_OR, odd, legal_op_const(l, OP_AND, even, 0x00ff00ff));
    }
    Inst *result = legal_i32(l, 0);
    for (unsigned place = 0; place < 32; place += 8) {
        unsigned index = selector >> place & 0xff;
        if (index >= 4)
            continue;
        Inst *byte = legal_op3(l, OP_UBFE, word, legal_i32(l, index * 8), legal_i32(l, 8));
        result = legal_op2(l, OP_OR, legal_op_const(l, OP_SHL, byte, place), result);
    }
    return result;
}

/* A sum with 2^52 has no places left for a fraction. The other roundings step from that one. */
Inst *legal_round_double(Legalizer *l, Op op, Inst *x) {
    Inst *magnitude = real_op1(l, OP_FABS, x), *shifter = real_const(l, x->type, 0x1p52);
    Inst *is_small = legal_compare(l, FCMP_OLT, magnitude, shifter), *start = magnitude;
    if (op == OP_FLOOR || op == OP_CEIL) {
        shifter = legal_copy_sign(l, (Number){shifter, 64}, (Number){x, 64});
        start = x;
    }
    Inst *zero = legal_i32(l, 0);
    shifter = legal_pair(l, zero, legal_select(l, is_small, legal_word(l, shifter, 1), zero));
    Inst *whole = real_op2(l, OP_FSUB, real_op2(l, OP_FADD, start, shifter), shifter);
    if (op != OP_ROUNDEVEN) {
        Inst *missed = legal_compare(l, op == OP_CEIL ? FCMP_OLT : FCMP_OGT, whole, start);
        Inst *step = real_const(l, x->type, op == OP_CEIL ? 1 : -1);
        whole =
            real_op2(l, OP_FADD, whole, legal_select(l, missed, step, real_const(l, x->type, 0)));
    }
    return legal_copy_sign(l, (Number){whole, 64}, (Number){x, 64});
}

Inst *legal_float_of_same_class(Legalizer *l, Inst *half) {
    Inst *word = legal_word(l, half, 0), *magnitude = legal_op_const(l, OP_AND, word, INT16_MAX);
    Inst *moved = legal_op_const(l, OP_SHL, magnitude, 13);
    moved = legal_select(l, legal_compare_const(l, ICMP_UGE, magnitude, 0x7c00),
                         legal_op_const(l, OP_OR, moved, 0x70000000), moved);
    return legal_copy_sign(l, (Number){moved, 32}, (Number){half, 16});
}
