file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(command sum stats compare contract)
    list(APPEND sources ../cli/commands/${command}.cpp)
endforeach()
add_executable(h5prism-mpi ${sources})
target_link_libraries(h5prism-mpi PRIVATE h5prism_cli_common MPI::MPI_C)
# Without these, mpi.h also declares the C++ bindings, which are in another library.
set_source_files_properties(world.cpp PROPERTIES COMPILE_DEFINITIONS "MPICH_SKIP_MPICXX;OMPI_SKIP_MPICXX")
