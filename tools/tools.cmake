# The support library and the command. Both see only the public header.

find_library(CSV_LIBRARY csv REQUIRED)

add_library(dinekf_support STATIC
  tools/support/blas.c
  tools/support/decimal.c
  tools/support/failure.c
  tools/support/folder.c
  tools/support/kalibr.c
  tools/support/methods.c
  tools/support/motion.c
  tools/support/network_replay.c
  tools/support/qdekf.c
  tools/support/random.c
  tools/support/range_watch.c
  tools/support/recording.c
  tools/support/recording_files.c
  tools/support/replay_distributed.c
  tools/support/replay_joint.c
  tools/support/replay_relative.c
  tools/support/results.c
  tools/support/results_writer.c
  tools/support/room.c
  tools/support/scenes.c
  tools/support/score.c
  tools/support/sheet_read.c
  tools/support/sheet_write.c
  tools/support/study.c
  tools/support/table.c
  tools/support/team.c
  tools/support/team_report.c
  tools/support/timeline.c)
target_include_directories(dinekf_support PUBLIC tools)
target_include_directories(dinekf_support SYSTEM PRIVATE ${openblas_INCLUDE_DIRS})
target_compile_definitions(dinekf_support PUBLIC _POSIX_C_SOURCE=200809L)
target_link_libraries(dinekf_support PUBLIC dinekf_static m PRIVATE ${CSV_LIBRARY})

add_executable(dinekf_command
  tools/command/evaluate.c
  tools/command/main.c
  tools/command/options.c
  tools/command/progress.c
  tools/command/run.c
  tools/command/simulate.c
  tools/command/study.c)
target_link_libraries(dinekf_command PRIVATE dinekf_support)
set_target_properties(dinekf_command PROPERTIES OUTPUT_NAME dinekf)
install(TARGETS dinekf_command)
