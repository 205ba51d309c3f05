# Each folder is one library and links only what lies below it.
foreach(layer core protocol device hdf5 ops stream datasets service)
    add_subdirectory(${layer})
endforeach()

add_library(h5prism::engine ALIAS h5prism_datasets)
