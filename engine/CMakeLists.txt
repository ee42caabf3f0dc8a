include(${PROJECT_SOURCE_DIR}/cmake/Layers.cmake)

find_package(fmt REQUIRED)
find_package(gemmlowp REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(inih REQUIRED IMPORTED_TARGET inih)

file(CONFIGURE OUTPUT common_headers.cpp CONTENT "")
add_library(npuscope_common_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/common_headers.cpp)
target_link_libraries(npuscope_common_headers PRIVATE fmt::fmt)
target_precompile_headers(
  npuscope_common_headers PRIVATE <algorithm> <array> <cmath> <filesystem> <functional> <map> <memory> <numeric>
  <optional> <ranges> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/format.h> <fmt/ranges.h>)

npuscope_layer(base)
npuscope_layer(numerics gemmlowp::gemmlowp)
npuscope_layer(kernels)
npuscope_layer(ethosu PkgConfig::inih)

add_library(npuscope::engine ALIAS ${previous_layer})
