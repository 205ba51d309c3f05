h5prism_library(ops)
target_link_libraries(h5prism_ops PUBLIC h5prism_device PRIVATE h5prism_gpu_runtime hwy::hwy)
