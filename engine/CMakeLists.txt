# Each folder is one library and links only what lies below it.
set(layers core device decode hdf5 ops stream datasets)
if(H5PRISM_PROGRAMS)
    list(APPEND layers protocol service)
endif()
foreach(layer ${layers})
    add_subdirectory(${layer})
endforeach()

# Most of a file's compile time would go into these headers. Without optimisation, GCC rejects some intrinsics
# if they are included after fmt.
set(headers algorithm chrono filesystem functional map memory mutex thread immintrin.h fmt/format.h)
list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
target_precompile_headers(h5prism_core PRIVATE ${headers})
list(REMOVE_ITEM layers core)
if(NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
    foreach(layer ${layers})
        target_precompile_headers(h5prism_${layer} REUSE_FROM h5prism_core)
    endforeach()
endif()

# What other projects link. include/ holds its headers.
add_library(h5prism_engine INTERFACE)
add_library(h5prism::engine ALIAS h5prism_engine)
target_link_libraries(h5prism_engine INTERFACE h5prism_datasets)
target_include_directories(h5prism_engine INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_options(h5prism_engine INTERFACE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--expt-relaxed-constexpr>)
