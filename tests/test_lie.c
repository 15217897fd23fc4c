/* One battery of laws, run on both groups. */
#include "dense.h"
#include "harness.h"

typedef void unary(const double *in, double *out);

typedef struct {
    size_t tangent_size, element_size;
    unary *exp, *log, *inverse, *adjoint;
    void (*compose)(const double *a, const double *b, double *product);
    unary *left, *right, *left_inverse, *right_inverse;
} group;

static const group GROUPS[] = {
    {3, 9, dinekf_so3_exp, dinekf_so3_log, dinekf_so3_inverse, dinekf_so3_adjoint,
     dinekf_so3_compose, dinekf_so3_left_jacobian, dinekf_so3_right_jacobian,
     dinekf_so3_left_jacobian_inverse, dinekf_so3_right_jacobian_inverse},
    {9, 15, dinekf_se23_exp, dinekf_se23_log, dinekf_se23_inverse, dinekf_se23_adjoint,
     dinekf_se23_compose, dinekf_se23_left_jacobian, dinekf_se23_right_jacobian,
     dinekf_se23_left_jacobian_inverse, dinekf_se23_right_jacobian_inverse},
};

/* The ends of the range, and both sides of each switch between formulas. */
static const double ANGLES[] = {0,      1e-200, 1e-10, 1e-5,  0.0035,    0.0632,
                                0.0633, 0.5,    1.999, 2.001, PI - 1e-5, PI - 1e-10};
static const double IDENTITY[15] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
enum { TRIALS = 300 };

static void draw_tangent(random_source *random, int trial, double tangent[9]) {
    const double angle = trial < 10 * COUNT_OF(ANGLES) ? ANGLES[trial % COUNT_OF(ANGLES)]
                                                       : random_uniform(random, 0, PI);
    random_direction(random, 3, tangent);
    for (int i = 0; i < 9; i++)
        tangent[i] = i < 3 ? tangent[i] * angle : random_uniform(random, -1, 1);
}

static void draw_element(const group *g, random_source *random, int trial, double element[15]) {
    double tangent[9];
    draw_tangent(random, trial, tangent);
    g->exp(tangent, element);
}

START_TEST(composition_is_associative_and_has_inverses) {
    const group *g = &GROUPS[_i];
    random_source random = random_seeded(1);
    for (int trial = 0; trial < TRIALS; trial++) {
        double a[15], b[15], c[15], left[15], right[15];
        draw_element(g, &random, trial, a);
        draw_element(g, &random, TRIALS, b);
        draw_element(g, &random, TRIALS, c);
        g->compose(a, b, left);
        g->compose(left, c, left);
        g->compose(b, c, right);
        g->compose(a, right, right);
        ASSERT_CLOSE(left, right, g->element_size, 4e-15);
        g->inverse(a, left);
        g->compose(left, a, left);
        ASSERT_CLOSE(left, IDENTITY, g->element_size, 2e-15);
    }
}
END_TEST

START_TEST(log_undoes_exp_to_rounding) {
    const group *g = &GROUPS[_i];
    random_source random = random_seeded(2);
    for (int trial = 0; trial < TRIALS; trial++) {
        double tangent[9], element[15], back[9];
        draw_tangent(&random, trial, tangent);
        g->exp(tangent, element);
        g->log(element, back);
        ASSERT_CLOSE(tangent, back, g->tangent_size, 3e-15);
        ASSERT_CLOSE(tangent, back, 3, 2e-15 * largest_difference(tangent, IDENTITY + 9, 3));
    }
}
END_TEST

START_TEST(half_turns_survive_log_and_quaternions) {
    random_source random = random_seeded(3);
    for (int trial = 0; trial < TRIALS; trial++) {
        double q[4] = {trial == 0, trial == 1, trial == 2, 0}, rotation[9], tangent[3], back[9];
        if (trial > 2)
            random_direction(&random, trial % 2 ? 3 : 4, q);
        dinekf_so3_from_quaternion(q, rotation);
        dinekf_so3_log(rotation, tangent);
        dinekf_so3_exp(tangent, back);
        ASSERT_CLOSE(rotation, back, 9, 2e-15);
        dinekf_so3_to_quaternion(rotation, q);
        ck_assert(q[3] >= 0);
        dinekf_so3_from_quaternion(q, back);
        ASSERT_CLOSE(rotation, back, 9, 2e-15);
    }
}
END_TEST

START_TEST(quaternions_are_hamilton_xyzw) {
    const double quarter_turn_about_z[4] = {0, 0, 2, 2}, expected[9] = {0, -1, 0, 1, 0, 0, 0, 0, 1};
    double rotation[9];
    dinekf_so3_from_quaternion(quarter_turn_about_z, rotation);
    ASSERT_CLOSE(rotation, expected, 9, 1e-16);
}
END_TEST

START_TEST(exp_is_the_matrix_exponential) {
    const group *g = &GROUPS[_i];
    random_source random = random_seeded(4);
    for (int trial = 0; trial < TRIALS; trial++) {
        double t[9], element[15], dense[25], expected[15];
        draw_tangent(&random, trial, t);
        const double algebra[25] = {0,    -t[2], t[1],  t[3], t[6], t[2], 0,   -t[0],
                                    t[4], t[7],  -t[1], t[0], 0,    t[5], t[8]};
        dense_exponential(5, algebra, dense);
        for (size_t row = 0; row < 3; row++) {
            memcpy(expected + 3 * row, dense + 5 * row, 3 * sizeof(double));
            expected[9 + row] = dense[5 * row + 3];
            expected[12 + row] = dense[5 * row + 4];
        }
        g->exp(t, element);
        ASSERT_CLOSE(element, expected, g->element_size, 3e-15);
    }
}
END_TEST

START_TEST(adjoint_moves_a_tangent_across_an_element) {
    const group *g = &GROUPS[_i];
    random_source random = random_seeded(5);
    for (int trial = 0; trial < TRIALS; trial++) {
        double x[15], tangent[9], adjoint[81], left[15], right[15];
        draw_element(g, &random, trial, x);
        draw_tangent(&random, TRIALS, tangent);
        g->exp(tangent, right);
        g->compose(x, right, right);
        g->adjoint(x, adjoint);
        dense_multiply(g->tangent_size, g->tangent_size, 1, adjoint, tangent, tangent);
        g->exp(tangent, left);
        g->compose(left, x, left);
        ASSERT_CLOSE(left, right, g->element_size, 2e-14);
    }
}
END_TEST

static void differentiate_exp(const group *g, const double tangent[9], bool left, double *out) {
    const double step = 1e-5;
    for (size_t column = 0; column < g->tangent_size; column++) {
        double moved[9], ahead[15], behind[15], change[9];
        memcpy(moved, tangent, sizeof moved);
        moved[column] += step;
        g->exp(moved, ahead);
        moved[column] -= 2 * step;
        g->exp(moved, behind);
        g->inverse(behind, behind);
        g->compose(left ? ahead : behind, left ? behind : ahead, ahead);
        g->log(ahead, change);
        for (size_t row = 0; row < g->tangent_size; row++)
            out[row * g->tangent_size + column] = change[row] / (2 * step);
    }
}

START_TEST(jacobians_match_finite_differences_and_invert) {
    const group *g = &GROUPS[_i];
    const size_t n = g->tangent_size;
    random_source random = random_seeded(6);
    for (int trial = 0; trial < 2 * TRIALS; trial++) {
        const bool left = trial % 2;
        double tangent[9], jacobian[81], other[81], identity[81];
        draw_tangent(&random, trial / 2, tangent);
        (left ? g->left : g->right)(tangent, jacobian);
        differentiate_exp(g, tangent, left, other);
        ASSERT_CLOSE(jacobian, other, n * n, 1e-9);
        (left ? g->left_inverse : g->right_inverse)(tangent, other);
        dense_multiply(n, n, n, jacobian, other, other);
        dense_identity(n, identity);
        ASSERT_CLOSE(other, identity, n * n, 2e-15);
    }
}
END_TEST

START_TEST(ten_million_compositions_stay_a_rotation) {
    double step[9], chain[9], identity[9];
    dinekf_so3_exp((double[]){0.3, -0.2, 0.1}, step);
    dense_identity(3, chain);
    for (int i = 0; i < 10000000; i++)
        dinekf_so3_compose(chain, step, chain);
    dense_congruence(3, 3, chain, IDENTITY, identity);
    ASSERT_CLOSE(identity, IDENTITY, 9, 1e-15);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, composition_is_associative_and_has_inverses, 0, 2);
    tcase_add_loop_test(tests, log_undoes_exp_to_rounding, 0, 2);
    tcase_add_loop_test(tests, exp_is_the_matrix_exponential, 0, 2);
    tcase_add_loop_test(tests, adjoint_moves_a_tangent_across_an_element, 0, 2);
    tcase_add_loop_test(tests, jacobians_match_finite_differences_and_invert, 0, 2);
    tcase_add_test(tests, half_turns_survive_log_and_quaternions);
    tcase_add_test(tests, quaternions_are_hamilton_xyzw);
    tcase_add_test(tests, ten_million_compositions_stay_a_rotation);
}
