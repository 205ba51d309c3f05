# Each script installs or fetches h5prism into an empty folder, and uses it there as a user would.
set(names programs library fetch_content)
find_program(H5PRISM_DPKG dpkg-deb)
if(H5PRISM_CARRY_FROM AND H5PRISM_DPKG)
    list(APPEND names debian)
endif()

foreach(name ${names})
    add_test(NAME package.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.sh)
    set_property(TEST package.${name} PROPERTY RESOURCE_LOCK staging_folder)
    set_property(TEST package.${name} PROPERTY ENVIRONMENT
        SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} CMAKE=${CMAKE_COMMAND} CXX=${CMAKE_CXX_COMPILER}
        PREFIX_PATH=${CMAKE_PREFIX_PATH} CARRY_FROM=${H5PRISM_CARRY_FROM} GPU=${H5PRISM_GPU}
        CUDACXX=${CMAKE_CUDA_COMPILER} WINDOW=$<BOOL:${H5PRISM_WINDOW}> PYTHON=${Python3_EXECUTABLE})
endforeach()
