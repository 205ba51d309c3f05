h5prism_library(test_support)
target_link_libraries(h5prism_test_support PUBLIC h5prism_core h5prism::libhdf5 fmt::fmt GTest::gmock)
