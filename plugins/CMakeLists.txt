add_executable(round_once round_once.cpp)
target_link_libraries(round_once PRIVATE npuscope::engine)
set_target_properties(round_once PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_test(NAME plugins.round_once COMMAND round_once ${CMAKE_CURRENT_SOURCE_DIR}/ties.txt)
set_tests_properties(plugins.round_once PROPERTIES PASS_REGULAR_EXPRESSION "pass round-once: operator 0 .* element \\[")
