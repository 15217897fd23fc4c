# The network: its part of the library, the simulator that trains it and its tests.

set(default_weights ${PROJECT_SOURCE_DIR}/models/neurio.safetensors)
add_custom_command(OUTPUT default_weights.c
  COMMAND ${CMAKE_COMMAND} -DINPUT=${default_weights} -DOUTPUT=default_weights.c
          -P ${CMAKE_CURRENT_LIST_DIR}/embed.cmake
  DEPENDS ${default_weights} ${CMAKE_CURRENT_LIST_DIR}/embed.cmake VERBATIM)
target_sources(dinekf_objects PRIVATE
  ${PROJECT_BINARY_DIR}/default_weights.c
  src/api/neurio.c
  src/api/neurio_weights.c
  src/neurio/crew.c
  src/neurio/election.c
  src/neurio/features.c
  src/neurio/graph.c
  src/neurio/gravity.c
  src/neurio/head.c
  src/neurio/imu_track.c
  src/neurio/kernels/choose.c
  src/neurio/network.c
  src/neurio/poses.c
  src/neurio/pruning.c
  src/neurio/ranking.c
  src/neurio/safetensors.c
  src/neurio/slots.c
  src/neurio/votes.c)
# Lets the compiler vectorise code that clamps its arguments.
set_source_files_properties(src/neurio/kernels/layers.c src/neurio/votes.c
  PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

# The layers, once for each instruction set.
function(dinekf_kernels name)
  set(target dinekf_kernels_${name})
  add_library(${target} OBJECT src/neurio/kernels/layers.c)
  target_include_directories(${target} PRIVATE include src)
  target_compile_definitions(${target} PRIVATE KERNELS=${target})
  target_compile_options(${target} PRIVATE -ffp-contract=fast ${ARGN})
  if(MINGW AND CMAKE_C_COMPILER_ID STREQUAL GNU) # it does not align the stack for wide vectors
    target_compile_options(${target} PRIVATE -Wa,-muse-unaligned-vector-move)
  endif()
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden)
  foreach(library ${libraries})
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${target}>)
  endforeach()
endfunction()

dinekf_kernels(portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set(avx512 -mfma -mavx512f -mavx512vl -mavx512dq -mavx512bw -mprefer-vector-width=512)
  dinekf_kernels(avx2 -mfma -mavx2)
  dinekf_kernels(avx512 ${avx512})
  dinekf_kernels(bfloat16 ${avx512} -mavx512bf16)
  target_compile_definitions(dinekf_objects PRIVATE DINEKF_X86_KERNELS)
endif()

if(DINEKF_THREADS)
  find_package(OpenMP REQUIRED COMPONENTS C)
  set_source_files_properties(src/neurio/crew.c PROPERTIES COMPILE_FLAGS ${OpenMP_C_FLAGS})
  set(thread_flags ${OpenMP_C_FLAGS})
  foreach(library ${libraries})
    target_link_libraries(${library} PRIVATE ${thread_flags})
  endforeach()
endif()
find_path(JSMN_INCLUDE_DIR jsmn.h REQUIRED)
target_include_directories(dinekf_objects SYSTEM PRIVATE ${JSMN_INCLUDE_DIR})

if(TARGET dinekf_support)
  target_sources(dinekf_support PRIVATE
    tools/support/replay_neurio.c
    tools/support/swarm/feed.c
    tools/support/swarm/links.c
    tools/support/swarm/plans.c
    tools/support/swarm/scenes.c
    tools/support/swarm/swarm.c
    tools/support/swarm/trajectory.c)

  add_library(dinekf_training SHARED tools/support/swarm/episode.c)
  target_link_libraries(dinekf_training PRIVATE dinekf_support)
endif()

if(tests_everything)
  add_library(neurio_trial STATIC tests/neurio/trial.c)
  target_link_libraries(neurio_trial PUBLIC test_harness)
  foreach(name inputs kernels parity replay simulator stream team weights)
    dinekf_test(neurio_${name} tests/neurio/test_${name}.c)
    target_link_libraries(test_neurio_${name} PRIVATE neurio_trial)
  endforeach()
  target_sources(test_neurio_parity PRIVATE tools/support/swarm/episode.c)
  target_link_options(test_neurio_stream PRIVATE -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc)

  dinekf_test(neurio_scale tests/neurio/test_scale.c CONFIGURATIONS long)
  target_link_libraries(test_neurio_scale PRIVATE neurio_trial)

  set(DINEKF_TORCH_PYTHON "" CACHE FILEPATH "A Python with PyTorch and pytest, to test training")
  if(DINEKF_TORCH_PYTHON)
    add_test(NAME neurio_training COMMAND ${DINEKF_TORCH_PYTHON} -m pytest -q tests/neurio
             WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(neurio_training PROPERTIES
      ENVIRONMENT DINEKF_TRAINING_LIBRARY=$<TARGET_FILE:dinekf_training>)
  endif()
endif()
