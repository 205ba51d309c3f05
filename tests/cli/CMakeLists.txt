h5prism_test(cli . nlohmann_json::nlohmann_json h5prism_cli_parser)
add_dependencies(test_cli h5prism-cli)
target_compile_definitions(test_cli PRIVATE
    H5PRISM_CLI="$<TARGET_FILE:h5prism-cli>" H5PRISM_PYTHON="${Python3_EXECUTABLE}"
    H5PRISM_SOURCE="${PROJECT_SOURCE_DIR}")
target_precompile_headers(test_cli PRIVATE <gmock/gmock.h> <nlohmann/json.hpp> <filesystem> <random>)

# Tests whose inputs and right answers come from h5py, NumPy or netCDF4-python.
file(GLOB scripts CONFIGURE_DEPENDS python/*_test.py)
foreach(script ${scripts})
    cmake_path(GET script STEM name)
    add_test(NAME cli.python.${name} COMMAND ${Python3_EXECUTABLE} -B ${script})
    # unittest prints an "s" for each test that it skips, so a script that ran none is not shown as passed.
    set_tests_properties(cli.python.${name} PROPERTIES SKIP_REGULAR_EXPRESSION "^s+\n-+\nRan "
        ENVIRONMENT H5PRISM_CLI=$<TARGET_FILE:h5prism-cli> TIMEOUT 300)
endforeach()
