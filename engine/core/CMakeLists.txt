h5prism_library(core)
target_link_libraries(h5prism_core PUBLIC Threads::Threads)
