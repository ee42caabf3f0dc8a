include(${PROJECT_SOURCE_DIR}/cmake/Layers.cmake)

find_package(FlatBuffers REQUIRED)
find_package(fmt REQUIRED)
find_package(gemmlowp REQUIRED)
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(icu REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(inih REQUIRED IMPORTED_TARGET inih)
pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(stb REQUIRED IMPORTED_TARGET stb)

# Debian's static FlatBuffers cannot go into a shared library.
set(flatbuffers flatbuffers::flatbuffers)
if(CMAKE_POSITION_INDEPENDENT_CODE AND TARGET flatbuffers::flatbuffers_shared)
  set(flatbuffers flatbuffers::flatbuffers_shared)
endif()

file(CONFIGURE OUTPUT common_headers.cpp CONTENT "")
add_library(npuscope_common_headers OBJECT ${CMAKE_CURRENT_BINARY_DIR}/common_headers.cpp)
target_link_libraries(npuscope_common_headers PRIVATE fmt::fmt)
target_precompile_headers(
  npuscope_common_headers PRIVATE <algorithm> <array> <cmath> <filesystem> <functional> <map> <memory> <numeric>
  <optional> <ranges> <set> <span> <string> <unordered_map> <variant> <vector> <fmt/format.h> <fmt/ranges.h>)

npuscope_layer(base PkgConfig::icu TBB::tbb)
npuscope_layer(numerics gemmlowp::gemmlowp)
npuscope_layer(kernels hwy::hwy)
npuscope_layer(ethosu PkgConfig::inih)
npuscope_layer(graph)
npuscope_layer(operators)
npuscope_layer(plan)
npuscope_layer(simulate)
npuscope_layer(formats ${flatbuffers} PkgConfig::libzip PkgConfig::stb)
npuscope_layer(passes)
npuscope_layer(backend)
npuscope_layer(analysis)
npuscope_layer(session ${flatbuffers} ${CMAKE_DL_LIBS})
target_include_directories(npuscope_session PRIVATE include)

set(schemas ${CMAKE_CURRENT_SOURCE_DIR}/formats/tflite/model.fbs ${CMAKE_CURRENT_SOURCE_DIR}/formats/raw/executorch.fbs
            ${CMAKE_CURRENT_SOURCE_DIR}/formats/tosa/tosa_graph.fbs)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/model_generated.h ${generated}/executorch_generated.h ${generated}/tosa_graph_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums --gen-object-api --no-warnings -o ${generated} ${schemas}
  DEPENDS ${schemas})
add_custom_target(npuscope_schemas DEPENDS ${generated}/model_generated.h)
add_dependencies(npuscope_formats npuscope_schemas)
target_include_directories(npuscope_formats SYSTEM PRIVATE ${generated})

add_library(npuscope::engine ALIAS ${previous_layer})
add_subdirectory(api)
