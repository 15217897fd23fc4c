#include "harness.h"

#include <stdlib.h>

double largest_difference(const double *a, const double *b, size_t count) {
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = isnan(a[i] - b[i]) ? (double)INFINITY : fmax(largest, fabs(a[i] - b[i]));
    return largest;
}

int main(int argc, char **argv) {
    Suite *suite = suite_create(argc > 0 ? argv[0] : "dinekf");
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 300);
    add_tests(tests);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
