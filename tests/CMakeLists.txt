find_package(GTest CONFIG REQUIRED)
find_package(Python3 REQUIRED)
include(GoogleTest)
add_custom_target(tests)
add_custom_target(benchmarks)

add_subdirectory(support)

# Makes test_<name> of the sources in `folder`, linked to the libraries that follow.
function(h5prism_test name folder)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.cu)
    h5prism_filter_gpu_sources(sources)
    add_executable(test_${name} ${sources})
    target_link_libraries(test_${name} PRIVATE ${ARGN} h5prism_test_support GTest::gtest_main)
    # Optimising GoogleTest's macros takes longer than running them.
    target_compile_options(test_${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Og>)
    set(discovery TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
    gtest_discover_tests(test_${name} ${discovery} TEST_FILTER -*GpuRunsOut* PROPERTIES TIMEOUT 300)
    # Such a test takes all of the GPU's memory.
    gtest_discover_tests(test_${name} ${discovery} TEST_FILTER *GpuRunsOut* PROPERTIES RUN_SERIAL ON)
    add_dependencies(tests test_${name})
endfunction()

add_subdirectory(engine)
add_subdirectory(library)
add_subdirectory(cli)
if(TARGET h5prism-mpi)
    add_subdirectory(mpi)
endif()
add_subdirectory(example)
add_dependencies(test_cli example)
if(H5PRISM_WINDOW)
    add_subdirectory(ui)
endif()
if(NOT H5PRISM_SANITIZE) # Users' programs would have to be built with the sanitizers too.
    add_subdirectory(package)
endif()
add_subdirectory(bench)
