/* C against PyTorch's stored results. write_parity_case.py renews them with the weights. */
#include <stdio.h>
#include <stdlib.h>

#include "harness.h"
#include "support/geometry.h"
#include "support/swarm/episode.h"

enum { ROBOTS = 6, FRAMES = 250, ESTIMATE = 14, WIDEST_ROW = 128, COLUMNS = 4 + ESTIMATE };

static bool read_row(FILE *file, double row[COLUMNS]) {
    char line[512], *place = line;
    do {
        if (!fgets(line, sizeof line, file))
            return false;
    } while (*line == '#');
    for (int i = 0; i < COLUMNS; i++)
        row[i] = strtod(place, &place);
    return true;
}

static void simulate(uint32_t kind, uint64_t seed, float *estimates) {
    float *unused = calloc((size_t)FRAMES * ROBOTS * ROBOTS * WIDEST_ROW, sizeof(float));
    memset(estimates, 0, sizeof(float[FRAMES][ROBOTS][ESTIMATE]));
    const episode request = {seed,   kind,   ROBOTS, FRAMES, 0,        "models/neurio.safetensors",
                             unused, unused, unused, unused, estimates};
    char message[256];
    REQUIRE(episode_simulate(&request, message, sizeof message), "%s", message);
    free(unused);
}

START_TEST(c_matches_pytorch_within_a_millimetre_and_a_hundredth_of_a_degree) {
    static float estimates[FRAMES][ROBOTS][ESTIMATE];
    FILE *file = fopen("tests/neurio/parity.txt", "r");
    ck_assert_ptr_nonnull(file);
    int rows = 0;
    for (double row[COLUMNS], kind = -1; read_row(file, row); rows++) {
        if (row[0] != kind)
            simulate((uint32_t)row[0], (uint64_t)row[1], &estimates[0][0][0]);
        kind = row[0];
        const double *stored = row + 4;
        double own[ESTIMATE], squares = 0;
        for (int i = 0; i < ESTIMATE; i++) {
            own[i] = (double)estimates[(int)row[2]][(int)row[3]][i];
            squares += i < 9 ? pow(own[i] - stored[i], 2) : 0;
        }
        REQUIRE(distance3(own + 9, stored + 9) < 1e-3 && sqrt(squares / 2) < 0.01 * DEGREE,
                "row %d: %g m, %g degrees", rows, distance3(own + 9, stored + 9),
                sqrt(squares / 2) / DEGREE);
        REQUIRE(fabs(own[12] / stored[12] - 1) < 0.01 && fabs(own[13] / stored[13] - 1) < 0.01,
                "row %d: the variances differ", rows);
    }
    ck_assert_int_gt(rows, 100);
    (void)fclose(file);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, c_matches_pytorch_within_a_millimetre_and_a_hundredth_of_a_degree);
}
