h5prism_library(protocol)
target_link_libraries(h5prism_protocol PUBLIC h5prism_core cereal::cereal)
