# What `cmake --install` copies, in the components `engine`, `programs` and `mpi`. The archive and the Debian
# package hold `programs`.

include(GNUInstallDirs)
include(engine.cmake)
if(H5PRISM_PROGRAMS)
    include(programs.cmake)
    include(packages.cmake)
endif()
# It must run with the MPI that it was built against, so it keeps that path, and is installed only on request.
if(TARGET h5prism-mpi)
    set_target_properties(h5prism-mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
    install(TARGETS h5prism-mpi COMPONENT mpi EXCLUDE_FROM_ALL)
endif()
