set(test_plugins depth_to_space mish round_once signal_window)

function(add_test_plugin name source)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE npuscope::plugin)
  set_target_properties(${name} PROPERTIES PREFIX "" C_STANDARD 99 C_EXTENSIONS OFF C_VISIBILITY_PRESET hidden
                                           CXX_VISIBILITY_PRESET hidden)
  target_compile_options(${name} PRIVATE -O0 -pedantic)
  set(test_plugins ${test_plugins} ${name} PARENT_SCOPE)
endfunction()

add_test_plugin(probe probe.cpp)
foreach(fault IN ITEMS newer no_symbol undefined_symbol fails empty own_name bad_name unknown_after too_late no_size
                       taken_code)
  add_test_plugin(start_${fault} bad_start.c)
  target_compile_definitions(start_${fault} PRIVATE FAULT_${fault} FAULT="${fault}")
endforeach()
set_target_properties(${test_plugins} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
add_custom_target(all_test_plugins DEPENDS ${test_plugins})

# Its plugins_test.cpp finds them in NPUSCOPE_PLUGINS.
function(npuscope_test_with_plugins target)
  add_dependencies(${target} all_test_plugins)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "plugins_test.cpp$")
  set_source_files_properties(${sources} PROPERTIES COMPILE_DEFINITIONS NPUSCOPE_PLUGINS="${PROJECT_BINARY_DIR}/plugins")
endfunction()
