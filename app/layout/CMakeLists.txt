# Graphviz is linked here alone: it is not thread-safe, cannot be interrupted, and its licence (EPL) does not mix with
# QCustomPlot's (GPL) in one program.
find_package(PkgConfig REQUIRED)
pkg_check_modules(graphviz REQUIRED IMPORTED_TARGET libgvc)

add_executable(npuscope-layout bands.cpp dot.cpp main.cpp)
target_link_libraries(npuscope-layout PRIVATE PkgConfig::graphviz)
install(TARGETS npuscope-layout)
