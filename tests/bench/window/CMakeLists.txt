if(H5PRISM_WINDOW)
    h5prism_benchmark(window h5prism_ui Qt6::Test)
    add_dependencies(bench_window h5prism-cli)
endif()
