add_executable(update_manual update_manual.cpp generated.cpp)
target_link_libraries(update_manual PRIVATE npuscope::engine)

find_package(PkgConfig REQUIRED)
pkg_check_modules(cmark REQUIRED IMPORTED_TARGET libcmark)

add_executable(manual_tests commands.cpp commands_test.cpp generated.cpp generated_test.cpp help.cpp page.cpp
                            references_test.cpp scratch.cpp)
target_link_libraries(manual_tests PRIVATE npuscope::engine PkgConfig::cmark GTest::gmock GTest::gtest_main)
target_compile_definitions(manual_tests PRIVATE NPUSCOPE_SOURCE="${PROJECT_SOURCE_DIR}"
                           NPUSCOPE_BUILD="${PROJECT_BINARY_DIR}" NPUSCOPE_HAS_WINDOW=$<BOOL:${NPUSCOPE_WINDOW}>)
set_target_properties(manual_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_dependencies(manual_tests examples npuscope-cli round_once update_manual)
if(NPUSCOPE_WINDOW)
  add_dependencies(manual_tests npuscope npuscope-layout window_benchmark)
endif()
foreach(target IN ITEMS manual_tests update_manual)
  target_compile_options(${target} PRIVATE -O0)
endforeach()

# As one test, since a list that was discovered at build time would miss a new page.
add_test(NAME Manual COMMAND manual_tests)
