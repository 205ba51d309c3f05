h5prism_library(device)
target_link_libraries(h5prism_device PUBLIC h5prism_core PRIVATE h5prism_gpu_runtime ${CMAKE_DL_LIBS})
