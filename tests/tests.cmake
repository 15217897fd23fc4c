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

foreach(name lie startup recovery radios time imu aids peers)
  dinekf_test(${name} tests/test_${name}.c)
endforeach()
