add_custom_target(bench_ssh)
add_dependencies(bench_ssh h5prism-cli)
