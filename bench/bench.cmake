# The benchmarks link the default build of the library. Only the peers are built for this CPU.
enable_language(CXX)
find_package(PkgConfig REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
pkg_check_modules(bench_lapack REQUIRED IMPORTED_TARGET lapacke openblas)

add_library(bench_eigen STATIC bench/eigen_filter.cpp)
target_link_libraries(bench_eigen PRIVATE Eigen3::Eigen)
target_compile_options(bench_eigen PRIVATE -O3 -march=native -w)

add_executable(bench_filter bench/filter.c bench/flight.c bench/fusion.c bench/timing.c)
target_link_libraries(bench_filter PRIVATE dinekf_support bench_eigen PkgConfig::bench_lapack)

add_executable(bench_joint bench/joint.c bench/swarm_frames.c bench/timing.c)
target_link_libraries(bench_joint PRIVATE dinekf_support PkgConfig::bench_lapack)

find_package(OpenMP REQUIRED COMPONENTS C)
add_executable(bench_neurio bench/neurio.c bench/peak.c bench/swarm_frames.c bench/timing.c)
target_link_libraries(bench_neurio PRIVATE dinekf_support OpenMP::OpenMP_C)
set_source_files_properties(bench/peak.c PROPERTIES COMPILE_OPTIONS "-march=native;-ffp-contract=fast")
