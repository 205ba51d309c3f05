h5prism_benchmark(sum h5prism::engine)
