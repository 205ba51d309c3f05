# The program itself is timed.
add_custom_target(bench_mpi)
if(TARGET h5prism-mpi)
    add_dependencies(bench_mpi h5prism-mpi)
endif()
