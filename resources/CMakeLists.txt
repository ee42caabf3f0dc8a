add_executable(make_example make_example.cpp)
target_link_libraries(make_example PRIVATE npuscope::engine)
set_target_properties(make_example PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(example ${CMAKE_CURRENT_BINARY_DIR}/example.tflite)
set(compiled_example ${CMAKE_CURRENT_BINARY_DIR}/compiled_example.tflite)
add_custom_command(OUTPUT ${example} ${compiled_example} COMMAND make_example ${example} ${compiled_example}
                   DEPENDS make_example)
configure_file(bundled.qrc.in bundled.qrc)

find_package(Qt6 REQUIRED COMPONENTS Core)
qt_add_resources(bundled ${CMAKE_CURRENT_BINARY_DIR}/bundled.qrc)
add_library(npuscope_resources STATIC ${bundled})
target_link_libraries(npuscope_resources PRIVATE Qt6::Core)
