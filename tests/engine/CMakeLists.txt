# One program a folder, so that a change relinks little.
file(GLOB folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(REMOVE_ITEM folders CMakeLists.txt core)

# These encode what the own decoders are tested on.
h5prism_find(lzf lzf.h NAMES lzf SUFFIXES liblzf)
h5prism_find(lzo lzo/lzo1x.h NAMES lzo2)
add_library(h5prism_engine_test INTERFACE)
target_link_libraries(h5prism_engine_test INTERFACE h5prism_service h5prism_codecs h5prism::lzf h5prism::lzo
    h5prism_gpu_runtime hwy::hwy)
target_compile_definitions(h5prism_engine_test INTERFACE H5PRISM_PYTHON="${Python3_EXECUTABLE}")

h5prism_test(core core h5prism_engine_test)
foreach(folder ${folders})
    h5prism_test(${folder} ${folder} h5prism_engine_test)
    if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
        target_precompile_headers(test_${folder} REUSE_FROM test_core)
    endif()
endforeach()

# The GPU's inflater is tried on what each deflate library writes. Every toolchain has zlib's library, but not
# its header, and Debian 12 has no zlib-ng.
find_library(H5PRISM_zlib_LIBRARY NAMES libz.so.1 z REQUIRED)
target_link_libraries(test_decode PRIVATE ${H5PRISM_zlib_LIBRARY})
h5prism_find(zlibng zlib-ng.h NAMES z-ng OPTIONAL)
if(TARGET h5prism::zlibng)
    target_link_libraries(test_decode PRIVATE h5prism::zlibng)
endif()

target_precompile_headers(test_core PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:<gmock/gmock.h$<ANGLE-R>;<filesystem$<ANGLE-R>;<random$<ANGLE-R>>")

add_library(nvml_stand_in MODULE device/stand_in/nvml.cpp)
target_compile_features(nvml_stand_in PRIVATE cxx_std_20)
set_target_properties(nvml_stand_in PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
add_dependencies(test_device nvml_stand_in)
