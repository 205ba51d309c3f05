h5prism_test(remote_ui ${CMAKE_CURRENT_SOURCE_DIR} h5prism_ui Qt6::Test)
target_sources(test_remote_ui PRIVATE ../sample_file.cpp ../soak.cpp ../window_fixture.cpp)
target_compile_definitions(test_remote_ui PRIVATE
    H5PRISM_PYTHON="${Python3_EXECUTABLE}" H5PRISM_SUPPORT="${PROJECT_SOURCE_DIR}/tests/support")
add_dependencies(test_remote_ui h5prism h5prism-cli)
