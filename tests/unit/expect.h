/* The unit tests' only tool. A test's main ends with `return expect_failures != 0;`. */
#ifndef WAVEC_TESTS_EXPECT_H
#define WAVEC_TESTS_EXPECT_H

#include <stdio.h>

static int expect_failures;

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0                                                                         \
                 : (void)(expect_failures++, fprintf(stderr, "%s:%d: expected %s\n", __FILE__,     \
                                                     __LINE__, #condition)))

#endif
