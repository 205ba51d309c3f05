# Each folder is one benchmark: bench.py times the peers and prints the table, and a program times h5prism.
function(h5prism_benchmark name)
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
    add_executable(bench_${name} ${sources})
    target_link_libraries(bench_${name} PRIVATE ${ARGN} fmt::fmt)
    add_dependencies(benchmarks bench_${name})
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
endforeach()
