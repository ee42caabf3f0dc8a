find_package(fmt REQUIRED)
find_package(GTest REQUIRED)

file(GLOB_RECURSE engine_tests CONFIGURE_DEPENDS engine/*.cpp support/*.cpp)
add_executable(engine_tests ${engine_tests})
target_include_directories(engine_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(engine_tests PRIVATE npuscope::engine GTest::gmock GTest::gtest_main)
target_compile_options(engine_tests PRIVATE -O0)
target_precompile_headers(engine_tests PRIVATE <gmock/gmock.h> <gtest/gtest.h> <fmt/format.h> <filesystem> <random>)
set_target_properties(engine_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

include(GoogleTest)
gtest_discover_tests(engine_tests DISCOVERY_MODE PRE_TEST)
