# The Python package's native parts: one library, its declarations for cffi, and the command.
# The tests import the package from BUILD/python, where it links to its sources.

if(NOT (SKBUILD OR DINEKF_TESTS OR DINEKF_BENCHMARKS))
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/dinekf)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/dinekf/*)
list(FILTER sources EXCLUDE REGEX "__pycache__$")
foreach(source ${sources})
  get_filename_component(name ${source} NAME)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

# Python calls by name, so all is kept. Other libraries in its process may use the same names.
add_library(dinekf_python_library SHARED tools/python/bindings.c tools/support/swarm/episode.c)
target_link_libraries(dinekf_python_library PRIVATE
  -Wl,--whole-archive $<TARGET_FILE:dinekf_support> $<TARGET_FILE:dinekf_static>
  -Wl,--no-whole-archive dinekf_support)
target_link_options(dinekf_python_library PRIVATE -Wl,-Bsymbolic)
set_target_properties(dinekf_python_library PROPERTIES
  OUTPUT_NAME dinekf_python LIBRARY_OUTPUT_DIRECTORY ${package})

add_executable(dinekf_python_command $<TARGET_OBJECTS:dinekf_command>)
target_link_libraries(dinekf_python_command PRIVATE dinekf_python_library m)
set_target_properties(dinekf_python_command PROPERTIES
  OUTPUT_NAME dinekf-command RUNTIME_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN)

# cffi knows the standard types itself, so empty files stand in for their headers.
set(stand_ins ${PROJECT_BINARY_DIR}/python/stand-ins)
foreach(name stdbool stddef stdint stdio)
  file(CONFIGURE OUTPUT ${stand_ins}/${name}.h CONTENT "")
endforeach()
file(GLOB headers include/dinekf/*.h tools/support/*.h tools/python/*.h)
add_custom_command(OUTPUT ${package}/declarations.txt
  COMMAND ${CMAKE_C_COMPILER} -E -P -dD -undef -nostdinc "-D__attribute__(x)=" -I${stand_ins}
          -Iinclude -Itools tools/python/bindings.h -o ${package}/declarations.txt
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DEPENDS ${headers} VERBATIM)
add_custom_target(dinekf_python ALL DEPENDS dinekf_python_command ${package}/declarations.txt)

if(DINEKF_BENCHMARKS)
  add_executable(bench_python_run bench/python_run.c bench/timing.c)
  target_link_libraries(bench_python_run PRIVATE dinekf_support)
endif()

if(SKBUILD)
  install(TARGETS dinekf_python_library dinekf_python_command DESTINATION dinekf COMPONENT python)
  install(FILES ${package}/declarations.txt DESTINATION dinekf COMPONENT python)

  # The full notices of the libraries that the wheel carries, where the system keeps them.
  set(notices ${SKBUILD_METADATA_DIR}/licenses/bundled)
  foreach(name libopenblas0-pthread liblapacke libjsmn-dev libcsv3 libgomp1)
    install(FILES /usr/share/doc/${name}/copyright RENAME ${name}
            DESTINATION ${notices} COMPONENT python OPTIONAL)
  endforeach()
  foreach(name GPL-3 LGPL-2.1)
    install(FILES /usr/share/common-licenses/${name}
            DESTINATION ${notices} COMPONENT python OPTIONAL)
  endforeach()
endif()
