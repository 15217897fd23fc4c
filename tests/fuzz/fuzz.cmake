add_custom_target(fuzzers)
foreach(name calls packet recording weights)
  add_executable(fuzz_${name} tests/fuzz/${name}.c)
  target_include_directories(fuzz_${name} PRIVATE src)
  target_link_libraries(fuzz_${name} PRIVATE dinekf_support -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endforeach()

# Tracing every comparison of the numerical loops would cost most of the runs.
target_compile_options(dinekf_objects PRIVATE -fno-sanitize-coverage=trace-cmp)
set_property(SOURCE src/neurio/kernels/layers.c APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
