h5prism_library(stream)
target_link_libraries(h5prism_stream PUBLIC h5prism_hdf5 h5prism_decode PRIVATE hwy::hwy)

# Scaled values must have the same bits on every processor, so no multiplication is fused with an addition.
set_source_files_properties(unpacking.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
