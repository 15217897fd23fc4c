/* C's side of bench/python. It prints seconds.
 *   bench_python_run RECORDING METHOD          a warm run in memory
 *   bench_python_run RECORDING METHOD FOLDER   reading; a run that writes; writing those rows */
#include <stdio.h>

#include "support/blas.h"
#include "support/folder.h"
#include "support/recording_files.h"
#include "support/replay.h"
#include "timing.h"

static double lap(void) {
    static double last_ns;
    const double before_ns = last_ns;
    last_ns = now_ns();
    return (last_ns - before_ns) * 1e-9;
}

int main(int argc, char **argv) {
    require(argc == 3 || argc == 4, "usage: bench_python_run RECORDING METHOD [FOLDER]");
    blas_use_one_thread();
    failure why = {""};
    recording data = {0};
    table estimates = {0};
    const replay_method *method = replay_method_named(argv[2], &why);
    lap();
    require(method && recording_read(argv[1], &data, stderr, &why), why.message);
    if (argc == 4) {
        printf("%.9f ", lap());
        results_writer writer = {argv[3], .layout = &ESTIMATE_CSV};
        const bool ran =
            folder_make(argv[3], &why) &&
            replay_run(method, &data, &(replay_options){.writer = &writer}, NULL, &why);
        require(results_writer_close(&writer, ran, &why), why.message);
        printf("%.9f ", lap());
    }
    require(replay_run(method, &data, &(replay_options){0}, &estimates, &why), why.message);
    if (argc == 3)
        table_free(&estimates);
    file_path again;
    lap();
    require(argc == 3 ? replay_run(method, &data, &(replay_options){0}, &estimates, &why)
                      : path_join(argv[3], "again", &again, &why) &&
                            results_write(&estimates, again.text, &why),
            why.message);
    printf("%.9f\n", lap());
    table_free(&estimates);
    recording_free(&data);
    return 0;
}
