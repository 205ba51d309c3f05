# The parser is a library of its own, so that tests can call it.
add_library(h5prism_cli_parser STATIC parser.cpp)
target_link_libraries(h5prism_cli_parser PUBLIC h5prism_protocol PRIVATE CLI11::CLI11)
target_compile_definitions(h5prism_cli_parser PRIVATE H5PRISM_VERSION="${PROJECT_VERSION}")
# CLI11 is most of its code, runs once, and takes twice as long to compile when optimised.
target_compile_options(h5prism_cli_parser PRIVATE -Og)

# h5prism-mpi links all but `main` and the commands, which register themselves.
file(GLOB own CONFIGURE_DEPENDS main.cpp commands/*.cpp)
file(GLOB common CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM common ${own} ${CMAKE_CURRENT_SOURCE_DIR}/parser.cpp)
add_library(h5prism_cli_common STATIC ${common})
h5prism_compile_by_folder(h5prism_cli_common)
target_link_libraries(h5prism_cli_common
    PUBLIC h5prism_cli_parser h5prism_service fmt::fmt nlohmann_json::nlohmann_json)

add_executable(h5prism-cli ${own})
target_link_libraries(h5prism-cli PRIVATE h5prism_cli_common)
