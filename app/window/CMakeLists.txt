add_executable(h5prism main.cpp options.cpp)
target_link_libraries(h5prism PRIVATE h5prism_ui)
target_compile_definitions(h5prism PRIVATE H5PRISM_VERSION="${PROJECT_VERSION}")
# The window is of no use without its engine.
add_dependencies(h5prism h5prism-cli)
