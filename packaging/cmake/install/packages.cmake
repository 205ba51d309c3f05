# CPack's archive and Debian package. Both hold their own libraries, so both need the pinned build.

if(NOT H5PRISM_CARRY_FROM)
    return()
endif()

set(CPACK_GENERATOR TXZ DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};h5prism;programs;/")
set(CPACK_PACKAGE_FILE_NAME h5prism-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The h5prism project")
set(CPACK_THREADS 0)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE zstd)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.34)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, fontconfig-config, libx11-data, shared-mime-info, xkb-data")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS openssh-client)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "A window and a command line that show every value of an HDF5 file, and sum,\nconvert, contract and compare datasets on the GPU or the CPU.")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
