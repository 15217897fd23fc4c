include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/dinekf)
install(TARGETS ${libraries} EXPORT dinekf)
install(DIRECTORY include/dinekf TYPE INCLUDE)
install(EXPORT dinekf NAMESPACE dinekf:: FILE dinekfConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(dinekfConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/dinekfConfigVersion.cmake DESTINATION ${package_dir})

# dinekf.pc finds its prefix from its own place, so `cmake --install --prefix` works.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
get_property(modules TARGET dinekf_static PROPERTY DINEKF_MODULES)
list(JOIN modules " " modules)
configure_file(cmake/dinekf.pc.in dinekf.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/dinekf.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
