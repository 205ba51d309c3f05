# A project of its own, because libFuzzer needs Clang. run.sh builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(h5prism_fuzzers LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
cmake_path(SET engine NORMALIZE ${PROJECT_SOURCE_DIR}/../../engine)
include(${engine}/../packaging/cmake/libraries.cmake)
include_directories(${engine}/..)
add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

# Makes <name>_fuzzer of its file here and the engine's files that follow.
function(h5prism_fuzzer name)
    list(TRANSFORM ARGN REPLACE ".+" "${engine}/\\0.cpp" OUTPUT_VARIABLE patterns)
    file(GLOB sources ${patterns})
    add_executable(${name}_fuzzer ${name}_fuzzer.cpp ${sources})
    target_link_libraries(${name}_fuzzer PRIVATE core h5prism_codecs hwy::hwy)
endfunction()

set(core process_limits dtype error expression_text host_memory number_text selection shape source tensor url)
list(TRANSFORM core REPLACE ".+" "${engine}/core/\\0.cpp")
add_library(core STATIC ${core})
target_link_libraries(core PUBLIC fmt::fmt)

h5prism_fuzzer(source)
h5prism_fuzzer(remote_name protocol/hosts)
h5prism_fuzzer(message protocol/frame)
h5prism_fuzzer(einsum ops/contract/einsum)
h5prism_fuzzer(expression datasets/expression/tokens datasets/expression/parser)
h5prism_fuzzer(chunk hdf5/filters/pipeline hdf5/filters/*_codecs hdf5/filters/blosc2
    hdf5/filters/fletcher32 hdf5/filters/lz77 hdf5/filters/packed_bits hdf5/filters/shuffle)
