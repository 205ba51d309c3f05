h5prism_benchmark(http h5prism::engine)
