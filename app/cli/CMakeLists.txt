file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(h5prism-cli ${sources})
target_link_libraries(h5prism-cli PRIVATE h5prism_service CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
# CLI11 is most of this file, runs once, and takes twice as long to compile when optimised.
set_source_files_properties(parser.cpp PROPERTIES
    COMPILE_DEFINITIONS H5PRISM_VERSION="${PROJECT_VERSION}" COMPILE_OPTIONS -Og)
