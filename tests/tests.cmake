enable_testing()
pkg_check_modules(check REQUIRED IMPORTED_TARGET check)
pkg_check_modules(test_lapack REQUIRED IMPORTED_TARGET lapacke openblas)

add_library(test_harness STATIC tests/harness.c tests/dense.c tests/scenario.c)
target_include_directories(test_harness PUBLIC tests src)
target_link_libraries(test_harness PUBLIC dinekf_support PkgConfig::check PkgConfig::test_lapack)

# dinekf_test(NAME SOURCE...) adds one Check program.
function(dinekf_test name)
  add_executable(test_${name} ${ARGN})
  target_link_libraries(test_${name} PRIVATE test_harness)
  set_target_properties(test_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
  add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()

foreach(name lie models dense_filter fusion packet arguments startup recovery radios time imu aids
             peers study decimal joint)
  dinekf_test(${name} tests/test_${name}.c)
endforeach()

dinekf_test(relative tests/test_relative.c tests/contest.c)

file(GLOB examples CONFIGURE_DEPENDS examples/*.c)
foreach(source ${examples})
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE dinekf m)
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY examples)
endforeach()
