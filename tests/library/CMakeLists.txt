# These tests include only the public headers.
h5prism_test(library ${CMAKE_CURRENT_SOURCE_DIR} h5prism::engine)

# A program that was written from the manual of 0.1.0. expected.txt is what it printed with that release.
add_executable(released_program released/main.cpp released/datasets.cpp released/tensors.cpp)
target_link_libraries(released_program PRIVATE h5prism::engine h5prism::libhdf5)
add_dependencies(tests released_program)
add_test(NAME library.released_program
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/released/check.sh $<TARGET_FILE:released_program>)
