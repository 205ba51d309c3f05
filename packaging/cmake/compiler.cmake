# Compiler settings, and the function that makes a library of a folder.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

find_program(H5PRISM_CCACHE ccache)
if(H5PRISM_CCACHE)
    foreach(language CXX CUDA HIP)
        set(CMAKE_${language}_COMPILER_LAUNCHER ${H5PRISM_CCACHE})
    endforeach()
endif()

# Designated initialisers leave members at their defaults on purpose.
add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wno-missing-field-initializers>"
    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wshadow=local;-fvect-cost-model=dynamic;-fno-semantic-interposition;-fno-trapping-math>")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 raises these inside its own std::string and std::optional.
    add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict;-Wno-maybe-uninitialized>")
endif()
add_link_options(LINKER:--as-needed)
if(H5PRISM_SANITIZE)
    add_compile_options(
        "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${H5PRISM_SANITIZE};-fno-sanitize-recover=all;-g1>")
    add_link_options(-fsanitize=${H5PRISM_SANITIZE})
endif()

# Makes h5prism_<name> of the sources in and below the current folder. Files named *.cu and
# *_gpu.cpp are left out of a build without a GPU toolkit, which gets *_no_gpu.cpp instead.
function(h5prism_library name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.cu *.hpp)
    h5prism_filter_gpu_sources(sources)
    add_library(h5prism_${name} STATIC ${sources})
    target_include_directories(h5prism_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
    target_compile_features(h5prism_${name} PUBLIC cxx_std_20)
    target_link_libraries(h5prism_${name} PRIVATE fmt::fmt)
    set_target_properties(h5prism_${name} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()

# Compiles the target's sources in each folder as one file, so that the templates they share are built once.
# The private names in a folder must therefore differ. CMake leaves out a source that has options of its own.
function(h5prism_compile_by_folder target)
    set_target_properties(${target} PROPERTIES
        UNITY_BUILD ${H5PRISM_UNITY} UNITY_BUILD_MODE GROUP UNITY_BUILD_RELOCATABLE ON)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "\\.cpp$")
    foreach(source ${sources})
        cmake_path(GET source PARENT_PATH folder)
        cmake_path(GET folder FILENAME group)
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
endfunction()
