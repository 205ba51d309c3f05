# The CMake package: static libraries, the public headers, the example, and what find_package(h5prism) reads.

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME engine)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/h5prism)

foreach(name engine datasets stream ops hdf5 decode device core codecs gpu_runtime)
    set_target_properties(h5prism_${name} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS h5prism_${name} EXPORT h5prism INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endforeach()
install(EXPORT h5prism NAMESPACE h5prism:: FILE h5prism-targets.cmake DESTINATION ${config_folder})

install(CODE "set(source [[${PROJECT_SOURCE_DIR}]])\nset(staged [[${CMAKE_CURRENT_BINARY_DIR}/include]])")
install(SCRIPT stage_headers.cmake)
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/include/ TYPE INCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/tests/example TYPE DOC)

# The static libraries fit only the libraries that they were compiled against, so the package names those.
get_property(found GLOBAL PROPERTY H5PRISM_FOUND)
foreach(name ${found})
    list(APPEND library_files ${H5PRISM_${name}_LIBRARY})
endforeach()
include(CMakePackageConfigHelpers)
configure_file(h5prism-config.cmake.in h5prism-config.cmake @ONLY)
write_basic_package_version_file(h5prism-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/h5prism-config.cmake
    ${CMAKE_CURRENT_BINARY_DIR}/h5prism-config-version.cmake DESTINATION ${config_folder})
