/* bench/run neurio: whole frames of the network, beside the same in PyTorch and ONNX Runtime. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "peak.h"
#include "support/random.h"
#include "swarm_frames.h"
#include "timing.h"

enum { SETTLING_FRAMES = 55, MOST_FRAMES = 500 };

typedef struct {
    const char *name;
    uint32_t robots, neighbours; /* 0 for all */
    int threads, vector_bits;
    double least_ratio, budget_ms; /* 0 for no budget */
    bool changes;                  /* each frame keeps another half of the measurements */
} bench_case;

typedef struct {
    double median, slowest, factors, bytes;
} case_result;

static const bench_case CASES[] = {
    {"400, 49 neighbours", 400, 49, 2, 512, 4, 20, false},
    {"4000, 49 neighbours", 4000, 49, 2, 512, 4, 0, false},
    {"2, complete", 2, 0, 2, 512, 4, 0, false},
    {"10, complete", 10, 0, 2, 512, 4, 0, false},
    {"10, complete, one thread", 10, 0, 1, 512, 4, 0.4, false},
    {"37, complete", 37, 0, 2, 512, 4, 0, false},
    {"72, complete", 72, 0, 2, 512, 4, 0, false},
    {"144, complete", 144, 0, 2, 512, 4, 20, false},
    {"72, changing every frame", 72, 0, 2, 512, 4, 0, true},
    {"10, complete, AVX2", 10, 0, 2, 256, 2, 0, false},
    {"144, complete, AVX2", 144, 0, 2, 256, 2, 0, false},
    {"400, 49 neighbours, AVX2", 400, 49, 2, 256, 2, 0, false},
};
enum { CASE_COUNT = sizeof CASES / sizeof *CASES };

static void drop_half(table *rows, size_t row_size, random_source *random) {
    char *bytes = rows->rows;
    size_t kept = 0;
    for (size_t i = 0; i < rows->count; i++)
        if (random_chance(random, 0.5))
            memmove(bytes + kept++ * row_size, bytes + i * row_size, row_size);
    rows->count = kept;
}

static case_result time_case(const dinekf_neurio_weights *weights, const bench_case *c) {
    swarm_plan plan = swarm_plan_clean(c->robots, c->robots);
    plan.neighbours = c->neighbours;
    plan.half_extent *= cbrt(fmax(c->robots / 400.0, 1)); /* so that neighbours change as often */
    swarm_frames frames = frames_open(plan);
    /* Neighbours change as robots move, and a link keeps its room for two seconds. */
    const size_t links = (size_t)c->robots * (c->neighbours ? 4 * c->neighbours : c->robots - 1);
    const int count = c->robots > 1000 ? 25 : c->robots > 40 ? 100 : MOST_FRAMES;
    dinekf_neurio *stream;
    require_ok(dinekf_neurio_create(weights, c->robots, links, &stream));
    require_ok(dinekf_neurio_set(stream, "threads", c->threads));
    require_ok(dinekf_neurio_set(stream, "vector_bits", c->vector_bits));
    random_source random = random_seeded(1);
    dinekf_neurio_inputs inputs = {.size = sizeof inputs};
    double times[MOST_FRAMES], factors = 0;
    for (int frame = -SETTLING_FRAMES; frame < count; frame++) {
        frames_next(&frames);
        if (c->changes) {
            drop_half(&frames.rows.bearings, sizeof(bearing_row), &random);
            drop_half(&frames.rows.ranges, sizeof(range_row), &random);
        }
        times[frame < 0 ? 0 : frame] = time_network_frame(stream, &frames, c->robots);
        require_ok(dinekf_neurio_last_inputs(stream, &inputs));
        factors += frame < 0 ? 0 : (double)inputs.factor_count / count;
    }
    dinekf_neurio_destroy(stream);
    frames_close(&frames);
    return (case_result){quantile(times, (size_t)count, 0.5), quantile(times, (size_t)count, 0.99),
                         factors, (double)dinekf_neurio_size(c->robots, links)};
}

/* ONNX Runtime has no such switch, so it keeps its wider vectors. */
static void hold_pytorch_to_avx2(void) {
    setenv("ATEN_CPU_CAPABILITY", "avx2", 1);
    setenv("ONEDNN_MAX_CPU_ISA", "AVX2", 1);
    setenv("MKL_ENABLE_INSTRUCTIONS", "AVX2", 1);
}

static bool report(const bench_case *c, case_result ours) {
    enum { SINGLE, HALF, ONNX, LAYERS_ALONE, PER_NODE, PER_FACTOR, NUMBERS };
    double peer[NUMBERS];
    char arguments[64];
    if (c->vector_bits == 256)
        hold_pytorch_to_avx2();
    snprintf(arguments, sizeof arguments, "network_peers.py %u %.0f %d", c->robots,
             ours.factors / c->robots, c->threads);
    ask_python(arguments, peer, NUMBERS);
    const double ratio = fmin(fmin(peer[SINGLE], peer[HALF]), peer[ONNX]) / ours.median;
    const double operations = peer[PER_NODE] * c->robots + peer[PER_FACTOR] * ours.factors;
    const bool met =
        ratio >= c->least_ratio && (c->budget_ms == 0 || ours.median * 1e-6 <= c->budget_ms);
    printf("%-25s %7.0f %8.3f %8.3f %7.1f %4.0f%% %8.2f %8.2f %8.2f %8.2f %6.1f  %g", c->name,
           ours.factors, ours.median * 1e-6, ours.slowest * 1e-6, ours.bytes * 1e-6,
           100 * operations / ours.median / measure_peak(c->threads, c->vector_bits),
           peer[SINGLE] * 1e-6, peer[HALF] * 1e-6, peer[ONNX] * 1e-6, peer[LAYERS_ALONE] * 1e-6,
           ratio, c->least_ratio);
    if (c->budget_ms > 0)
        printf(", within %g ms", c->budget_ms);
    puts(met ? "" : "  MISSED");
    fflush(stdout);
    return met;
}

int main(void) {
    dinekf_neurio_weights *weights;
    require_ok(dinekf_neurio_weights_default(&weights));
    printf("\nWhole frames, in ms. The peak of two cores is %.0f GFLOP/s, or %.0f with AVX2.\n"
           "(layers) is ONNX Runtime on the learned layers alone, without the votes. It has no "
           "goal.\n",
           measure_peak(2, 512), measure_peak(2, 256));
    printf("%-25s %7s %8s %8s %7s %5s %8s %8s %8s %8s %6s  %s\n", "robots", "factors", "median",
           "99%", "MB", "peak", "PyTorch", "bf16", "ONNX", "(layers)", "ratio", "goal");
    case_result results[CASE_COUNT];
    bool met = true;
    for (int i = 0; i < CASE_COUNT; i++) {
        results[i] = time_case(weights, &CASES[i]);
        met &= report(&CASES[i], results[i]);
    }
    const double scale = 10 * results[0].factors / results[1].factors;
    const double time = scale * results[1].median / results[0].median;
    const double memory = results[1].bytes / results[0].bytes;
    const bool is_linear = time <= 12 && memory <= 12;
    printf("Ten times the links take %.1f times the time and %.1f times the memory; the goal is at "
           "most 12%s\n",
           time, memory, is_linear ? "" : "  MISSED");
    dinekf_neurio_weights_destroy(weights);
    return met && is_linear ? EXIT_SUCCESS : EXIT_FAILURE;
}
