h5prism_library(hdf5)
h5prism_compile_by_folder(h5prism_hdf5)
target_link_libraries(h5prism_hdf5 PUBLIC h5prism_core PRIVATE h5prism::libhdf5 h5prism_codecs hwy::hwy
    ${CMAKE_DL_LIBS})

# libcurl is loaded when the first URL is read, so it is not linked.
cmake_path(GET H5PRISM_curl_LIBRARY PARENT_PATH folder)
set_source_files_properties(remote/curl_library.cpp remote/exchange.cpp remote/network.cpp PROPERTIES
    COMPILE_DEFINITIONS H5PRISM_CURL_FOLDER="${folder}"
    COMPILE_OPTIONS "-idirafter;${H5PRISM_curl_HEADERS}")

# Highway includes this file again for each instruction set.
set_source_files_properties(filters/shuffle.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
