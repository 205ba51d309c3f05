h5prism_test(cli . nlohmann_json::nlohmann_json h5prism_protocol)
add_dependencies(test_cli h5prism-cli)
target_compile_definitions(test_cli PRIVATE
    H5PRISM_CLI="$<TARGET_FILE:h5prism-cli>" H5PRISM_PYTHON="${Python3_EXECUTABLE}"
    H5PRISM_SOURCE="${PROJECT_SOURCE_DIR}")
target_precompile_headers(test_cli PRIVATE <gmock/gmock.h> <nlohmann/json.hpp> <filesystem> <random>)
