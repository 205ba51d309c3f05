h5prism_library(ops)
target_link_libraries(h5prism_ops PUBLIC h5prism_device PRIVATE h5prism_gpu_runtime hwy::hwy ${CMAKE_DL_LIBS})
set_source_files_properties(fft/fft.cpp fft/vector_fft.cpp PROPERTIES
    COMPILE_OPTIONS "-isystem${H5PRISM_pocketfft_HEADERS}")

# cuFFT and both BLAS libraries are loaded when first needed: linking them would slow every command's start,
# and OpenBLAS would start its threads before the worker is forked.
cmake_path(GET H5PRISM_openblas_LIBRARY PARENT_PATH folder)
set_source_files_properties(contract/blas_cpu.cpp PROPERTIES
    COMPILE_DEFINITIONS H5PRISM_OPENBLAS_FOLDER="${folder}"
    COMPILE_OPTIONS "-idirafter;${H5PRISM_openblas_HEADERS}")
if(H5PRISM_GPU STREQUAL CUDA)
    set_source_files_properties(contract/blas_gpu.cpp fft/cufft_gpu.cpp PROPERTIES
        COMPILE_DEFINITIONS H5PRISM_CUDA_FOLDER="${CUDAToolkit_LIBRARY_DIR}")
endif()

# A square root that must set errno does not vectorise.
set_source_files_properties(elementwise/kernels.cpp PROPERTIES COMPILE_OPTIONS -fno-math-errno
    SKIP_PRECOMPILE_HEADERS ON)
