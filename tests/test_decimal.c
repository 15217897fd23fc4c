/* Numbers as text. */
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"
#include "support/decimal.h"

static decimal parsed(const char *text) {
    decimal number;
    REQUIRE(decimal_parse(text, strlen(text), &number), "refused %s", text);
    return number;
}

START_TEST(reading_and_writing_agree_with_the_c_library) {
    random_source random = random_seeded(1);
    for (int trial = 0; trial < 20000; trial++) {
        const double value = random_normal(&random, pow(10, random_uniform(&random, -30, 30)));
        char text[128];
        snprintf(text, sizeof text, trial % 2 ? "%.*e" : "%.*f", trial % 25, value);
        const double expected = strtod(text, NULL);
        ASSERT_AT_MOST(fabs(decimal_value(parsed(text)) - expected), 3e-16 * fabs(expected));
        *decimal_print_scientific(text, value) = 0;
        ASSERT_AT_MOST(fabs(strtod(text, NULL) - value), 1e-11 * fabs(value));
        *decimal_print_fixed(text, value) = 0;
        ASSERT_AT_MOST(fabs(strtod(text, NULL) - value), 1e-9 + 1e-11 * fabs(value));
    }
}
END_TEST

START_TEST(unix_time_keeps_its_nanoseconds) {
    int64_t time_ns;
    char text[DECIMAL_ROOM];
    ck_assert(decimal_scaled(parsed("1785983341.713892001"), 9, &time_ns));
    *decimal_print_scaled(text, time_ns, 9) = 0;
    ck_assert_str_eq(text, "1785983341.713892001");
    ck_assert(decimal_scaled(parsed("-2,5E-9"), 9, &time_ns) && time_ns == -3);
    ck_assert(!decimal_scaled(parsed("1785983341713892001"), 9, &time_ns));
}
END_TEST

START_TEST(what_is_not_a_number_is_refused) {
    const char *texts[] = {"",      "-",       ".",   "1e",   "1e+", "e5",
                           "1.2.3", "1,234.5", "1 2", "0x10", "5m",  "--1"};
    decimal number;
    ck_assert(!decimal_parse(texts[_i], strlen(texts[_i]), &number));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, reading_and_writing_agree_with_the_c_library);
    tcase_add_test(tests, unix_time_keeps_its_nanoseconds);
    tcase_add_loop_test(tests, what_is_not_a_number_is_refused, 0, 12);
}
