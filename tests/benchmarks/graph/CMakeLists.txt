# Built with the tests, and run by hand.
find_package(PkgConfig REQUIRED)
pkg_check_modules(graphviz REQUIRED IMPORTED_TARGET libgvc)

# A program of its own, for the same reasons as npuscope-layout.
add_executable(plain_dot plain_dot.cpp)
target_link_libraries(plain_dot PRIVATE PkgConfig::graphviz)

add_executable(graph_benchmark graph_benchmark.cpp)
target_link_libraries(graph_benchmark PRIVATE npuscope_window)
target_compile_options(graph_benchmark PRIVATE -O0)
add_dependencies(graph_benchmark plain_dot npuscope-layout)
