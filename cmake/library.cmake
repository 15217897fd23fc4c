# The library, compiled once and linked both shared and static.

foreach(switch FLOAT COMPACT)
  if(DINEKF_${switch})
    add_compile_definitions(DINEKF_${switch})
  endif()
endforeach()
foreach(part HEAP NETWORK)
  if(NOT DINEKF_${part})
    add_compile_definitions(DINEKF_NO_${part})
  endif()
endforeach()

set(core_sources src/core.c)
if(NOT DINEKF_COMPACT)
  file(STRINGS src/core.c core_sources REGEX "^#include")
  list(TRANSFORM core_sources REPLACE "#include \"(.*)\"" "src/\\1")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/core.c)
endif()
add_library(dinekf_objects OBJECT ${core_sources})
target_include_directories(dinekf_objects PUBLIC include src)
target_compile_options(dinekf_objects PRIVATE -ffp-contract=fast)
set_target_properties(dinekf_objects PROPERTIES C_VISIBILITY_PRESET hidden)

add_library(dinekf_static STATIC $<TARGET_OBJECTS:dinekf_objects>)
set_target_properties(dinekf_static PROPERTIES OUTPUT_NAME dinekf)
set(libraries dinekf_static)
if(has_shared_libraries)
  list(APPEND libraries dinekf)
  add_library(dinekf SHARED $<TARGET_OBJECTS:dinekf_objects>)
  set_target_properties(dinekf PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${DINEKF_ABI_VERSION})
  target_compile_definitions(dinekf_objects PRIVATE DINEKF_BUILDING_SHARED)
  if(UNIX AND NOT APPLE)
    target_link_options(dinekf PRIVATE -Wl,--version-script=${PROJECT_SOURCE_DIR}/abi/dinekf.map)
    set_property(TARGET dinekf PROPERTY LINK_DEPENDS ${PROJECT_SOURCE_DIR}/abi/dinekf.map)
  endif()
endif()

if(DINEKF_SYMBOL_PREFIX)
  set(prefix_header ${PROJECT_BINARY_DIR}/include/dinekf/prefix.h)
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${CMAKE_COMMAND} -DPREFIX=${DINEKF_SYMBOL_PREFIX}
                  -DOUTPUT=${prefix_header} -P ${CMAKE_CURRENT_LIST_DIR}/prefix.cmake)
  add_compile_options(--include=${prefix_header})
  target_compile_options(dinekf_objects PRIVATE --include=${prefix_header})
  install(FILES ${prefix_header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/dinekf)
  set(user_flags -DDINEKF_PREFIXED)
endif()

foreach(library ${libraries})
  add_library(dinekf::${library} ALIAS ${library})
  target_include_directories(${library} INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${PROJECT_BINARY_DIR}/include>"
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_definitions(${library} INTERFACE ${user_flags})
  target_link_libraries(${library} PRIVATE m)
endforeach()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)

# Makes the library depend on pkg-config modules, here and in the installed dinekf.pc.
function(dinekf_requires)
  find_package(PkgConfig REQUIRED)
  foreach(module ${ARGN})
    pkg_check_modules(${module} REQUIRED ${module})
    target_include_directories(dinekf_objects SYSTEM PRIVATE ${${module}_INCLUDE_DIRS})
    foreach(library ${libraries})
      target_link_libraries(${library} PRIVATE ${${module}_LINK_LIBRARIES})
    endforeach()
    set_property(TARGET dinekf_static APPEND PROPERTY DINEKF_MODULES ${module})
  endforeach()
endfunction()

if(DINEKF_JOINT)
  target_sources(dinekf_objects PRIVATE
    src/api/joint_input.c
    src/api/joint_lifetime.c
    src/api/joint_results.c
    src/filter/joint/batch.c
    src/filter/joint/frame.c
    src/filter/joint/gauge.c
    src/filter/joint/guard.c
    src/filter/joint/hedge.c
    src/filter/joint/ties.c
    src/filter/joint/trail.c
    src/linalg/lapack.c)
  dinekf_requires(lapacke openblas)
endif()
if(DINEKF_JOINT AND DINEKF_NETWORK)
  target_sources(dinekf_objects PRIVATE src/api/relative.c)
endif()
