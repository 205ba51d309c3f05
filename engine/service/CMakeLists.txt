h5prism_library(service)
h5prism_compile_by_folder(h5prism_service)
target_link_libraries(h5prism_service PUBLIC h5prism_protocol h5prism_datasets)
target_link_libraries(h5prism_service PRIVATE h5prism::zstd)
set_source_files_properties(ssh/identity.cpp PROPERTIES COMPILE_DEFINITIONS H5PRISM_VERSION="${PROJECT_VERSION}")
# These hold code for every message, and optimising that takes minutes. Arrays are copied whole in any case.
set_source_files_properties(ssh/identity.cpp ssh/renaming.cpp PROPERTIES COMPILE_OPTIONS -Og SKIP_PRECOMPILE_HEADERS ON)
