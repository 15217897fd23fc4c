# The library, compiled once and linked both shared and static.

add_library(dinekf_objects OBJECT
  src/api/filter_aids.c
  src/api/filter_imu.c
  src/api/filter_lifetime.c
  src/api/filter_packets.c
  src/api/filter_results.c
  src/api/filter_settings.c
  src/api/filter_setup.c
  src/api/fusion.c
  src/api/joint_input.c
  src/api/joint_lifetime.c
  src/api/joint_results.c
  src/api/lie.c
  src/api/radios.c
  src/api/relative.c
  src/api/report.c
  src/api/settings.c
  src/api/site.c
  src/api/status.c
  src/filter/aids.c
  src/filter/bank.c
  src/filter/belief.c
  src/filter/estimator.c
  src/filter/fix.c
  src/filter/heading_search.c
  src/filter/history.c
  src/filter/imu_watch.c
  src/filter/joint/batch.c
  src/filter/joint/frame.c
  src/filter/joint/gauge.c
  src/filter/joint/guard.c
  src/filter/joint/hedge.c
  src/filter/joint/ties.c
  src/filter/joint/trail.c
  src/filter/links.c
  src/filter/mirror.c
  src/filter/models/bearing.c
  src/filter/models/heading.c
  src/filter/models/models.c
  src/filter/models/position.c
  src/filter/models/range.c
  src/filter/models/tdoa.c
  src/filter/models/velocity.c
  src/filter/navigation.c
  src/filter/offsets.c
  src/filter/peer_aids.c
  src/filter/priors.c
  src/filter/radio_noise.c
  src/filter/recovery.c
  src/filter/startup.c
  src/filter/summary.c
  src/fusion/neighbours.c
  src/fusion/packet.c
  src/fusion/pair.c
  src/fusion/peers.c
  src/fusion/weights.c
  src/lie/se23.c
  src/lie/so3.c
  src/linalg/covariance.c
  src/linalg/lapack.c)
target_include_directories(dinekf_objects PUBLIC include src)
target_compile_definitions(dinekf_objects PRIVATE DINEKF_BUILDING_SHARED)
target_compile_options(dinekf_objects PRIVATE -ffp-contract=fast)
set_target_properties(dinekf_objects PROPERTIES C_VISIBILITY_PRESET hidden)

add_library(dinekf SHARED $<TARGET_OBJECTS:dinekf_objects>)
add_library(dinekf_static STATIC $<TARGET_OBJECTS:dinekf_objects>)
set_target_properties(dinekf PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${DINEKF_ABI_VERSION})
set_target_properties(dinekf_static PROPERTIES OUTPUT_NAME dinekf)
foreach(library dinekf dinekf_static)
  add_library(dinekf::${library} ALIAS ${library})
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE m)
endforeach()

# Makes the library depend on pkg-config modules, here and in the installed dinekf.pc.
function(dinekf_requires)
  foreach(module ${ARGN})
    pkg_check_modules(${module} REQUIRED ${module})
    target_include_directories(dinekf_objects SYSTEM PRIVATE ${${module}_INCLUDE_DIRS})
    target_link_libraries(dinekf PRIVATE ${${module}_LINK_LIBRARIES})
    target_link_libraries(dinekf_static PRIVATE ${${module}_LINK_LIBRARIES})
    set_property(TARGET dinekf APPEND PROPERTY DINEKF_MODULES ${module})
  endforeach()
endfunction()

dinekf_requires(lapacke openblas)
