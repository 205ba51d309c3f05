h5prism_library(hdf5)
target_link_libraries(h5prism_hdf5 PUBLIC h5prism_core PRIVATE h5prism::libhdf5 h5prism_codecs hwy::hwy)
