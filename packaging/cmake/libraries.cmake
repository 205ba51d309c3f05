# Finds the libraries. What an older distribution lacks is decided here and in
# engine/hdf5/library/*compat.hpp, and nowhere else.

find_package(Threads REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(hwy CONFIG REQUIRED)
# On x86, SIMD code is built for AVX-512, AVX2 and the baseline; the steps between only cost build time.
target_compile_definitions(hwy::hwy INTERFACE HWY_DISABLED_TARGETS=0x18FF)
if(H5PRISM_PROGRAMS)
    find_package(CLI11 CONFIG REQUIRED)
    find_package(nlohmann_json CONFIG REQUIRED)
    # Only h5prism-mpi links it, and is left out without it.
    find_package(MPI 3.0 COMPONENTS C)
endif()
if(H5PRISM_WINDOW)
    find_package(Qt6 6.4 REQUIRED COMPONENTS Widgets Charts Svg Test)
    if(Qt6_VERSION VERSION_LESS 6.8)
        # This moc fails on <concepts> unless it has already seen the library's configuration.
        set(CMAKE_AUTOMOC_MOC_OPTIONS --include cstddef)
    endif()
endif()

# Defines h5prism::<name> if the header and one of the libraries are found.
function(h5prism_find name header)
    cmake_parse_arguments(arg "OPTIONAL" "" "NAMES;SUFFIXES" ${ARGN})
    if(NOT arg_OPTIONAL)
        set(required REQUIRED)
    endif()
    find_path(H5PRISM_${name}_HEADERS ${header} PATH_SUFFIXES ${arg_SUFFIXES} ${required})
    find_library(H5PRISM_${name}_LIBRARY NAMES ${arg_NAMES} ${required})
    if(H5PRISM_${name}_HEADERS AND H5PRISM_${name}_LIBRARY)
        add_library(h5prism::${name} UNKNOWN IMPORTED GLOBAL)
        set_target_properties(h5prism::${name} PROPERTIES
            IMPORTED_LOCATION ${H5PRISM_${name}_LIBRARY}
            INTERFACE_INCLUDE_DIRECTORIES ${H5PRISM_${name}_HEADERS})
        set_property(GLOBAL APPEND PROPERTY H5PRISM_FOUND ${name})
    endif()
endfunction()

h5prism_find(libhdf5 hdf5.h NAMES hdf5 hdf5_serial SUFFIXES hdf5/serial)
h5prism_find(openblas cblas.h NAMES openblas SUFFIXES openblas)
h5prism_find(curl curl/curl.h NAMES curl)
h5prism_find(deflate libdeflate.h NAMES deflate)
h5prism_find(zstd zstd.h NAMES zstd)
h5prism_find(lz4 lz4.h NAMES lz4)
h5prism_find(szip szlib.h NAMES sz)
h5prism_find(bzip2 bzlib.h NAMES bz2)
h5prism_find(zfp zfp.h NAMES zfp)
h5prism_find(blosc blosc.h NAMES blosc)
h5prism_find(blosc2 b2nd.h NAMES blosc2 OPTIONAL)
# pocketfft is one header. It has no package of its own, and comes with that of Gemmi.
find_path(H5PRISM_pocketfft_HEADERS pocketfft_hdronly.h PATH_SUFFIXES gemmi/third_party REQUIRED)

add_library(h5prism_codecs INTERFACE)
foreach(codec deflate zstd lz4 szip bzip2 zfp blosc)
    target_link_libraries(h5prism_codecs INTERFACE h5prism::${codec})
endforeach()
if(TARGET h5prism::blosc2)
    target_link_libraries(h5prism_codecs INTERFACE h5prism::blosc2)
    target_compile_definitions(h5prism_codecs INTERFACE H5PRISM_HAS_BLOSC2)
else()
    message(NOTICE "Blosc2 was not found: this build cannot read data compressed with it.")
endif()

file(STRINGS ${H5PRISM_libhdf5_HEADERS}/H5public.h old_hdf5 REGEX "define H5_VERS_MAJOR +1")
if(old_hdf5)
    message(NOTICE "HDF5 is older than 2.0: this build cannot read HDF5's own complex class, "
        "and before 1.12 its newer references.")
endif()
