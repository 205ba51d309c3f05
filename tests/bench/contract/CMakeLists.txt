h5prism_benchmark(contract h5prism::engine)
