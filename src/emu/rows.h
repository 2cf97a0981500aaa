/* Turns the list of opcodes in a row of a .def file into case labels. */
#ifndef WAVEC_EMU_ROWS_H
#define WAVEC_EMU_ROWS_H

#define CASES_1(op) case op:
#define CASES_2(op, ...) CASES_1(op) CASES_1(__VA_ARGS__)
#define CASES_3(op, ...) CASES_1(op) CASES_2(__VA_ARGS__)
#define CASES_4(op, ...) CASES_1(op) CASES_3(__VA_ARGS__)
#define CASES_5(op, ...) CASES_1(op) CASES_4(__VA_ARGS__)
#define CASES_6(op, ...) CASES_1(op) CASES_5(__VA_ARGS__)
#define CASES_7(op, ...) CASES_1(op) CASES_6(__VA_ARGS__)
#define EIGHTH(a, b, c, d, e, f, g, chosen, ...) chosen
#define CASES(...)                                                                                 \
    EIGHTH(__VA_ARGS__, CASES_7, CASES_6, CASES_5, CASES_4, CASES_3, CASES_2,                      \
           CASES_1, )(__VA_ARGS__)

#endif
