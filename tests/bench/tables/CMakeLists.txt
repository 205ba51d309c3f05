# The window's benchmark program does the timing.
add_custom_target(bench_tables)
if(H5PRISM_WINDOW)
    add_dependencies(bench_tables bench_window)
endif()
