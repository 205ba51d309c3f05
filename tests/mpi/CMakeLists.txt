file(GLOB scripts CONFIGURE_DEPENDS *_test.py)
foreach(script ${scripts})
    cmake_path(GET script STEM name)
    add_test(NAME mpi.${name} COMMAND ${Python3_EXECUTABLE} -B ${script})
    set(environment
        H5PRISM_CLI=$<TARGET_FILE:h5prism-cli>
        H5PRISM_MPI=$<TARGET_FILE:h5prism-mpi>
        H5PRISM_MPIRUN=${MPIEXEC_EXECUTABLE}
        PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/support:${PROJECT_SOURCE_DIR}/tests/cli/python)
    set_tests_properties(mpi.${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
