# The support library and the command. Both see only the public header.

add_library(dinekf_support STATIC
  tools/support/failure.c
  tools/support/random.c
  tools/support/recording.c
  tools/support/table.c
  tools/support/timeline.c)
target_include_directories(dinekf_support PUBLIC tools)
target_compile_definitions(dinekf_support PUBLIC _POSIX_C_SOURCE=200809L)
target_link_libraries(dinekf_support PUBLIC dinekf_static m)
