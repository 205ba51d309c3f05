h5prism_test(ui ${CMAKE_CURRENT_SOURCE_DIR} h5prism_ui Qt6::Test)
target_precompile_headers(test_ui PRIVATE <QtWidgets> <QTest> <gmock/gmock.h> <filesystem>)
add_dependencies(test_ui h5prism h5prism-cli)
set_source_files_properties(state_file_test.cpp PROPERTIES
    COMPILE_DEFINITIONS H5PRISM_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
add_subdirectory(remote)
