# find_package(npuscope) gives npuscope::npuscope, the engine, and npuscope::plugin, the header for plugins.
# With COMPONENTS plugin it gives only the second, and needs no other library.
include(CMakeFindDependencyMacro)

foreach(_npuscope_component IN LISTS npuscope_FIND_COMPONENTS)
  if(_npuscope_component MATCHES "^(engine|plugin)$")
    set(npuscope_${_npuscope_component}_FOUND TRUE)
  elseif(npuscope_FIND_REQUIRED_${_npuscope_component})
    set(npuscope_FOUND FALSE)
    set(npuscope_NOT_FOUND_MESSAGE "It has no component ${_npuscope_component}, only engine and plugin.")
    return()
  endif()
endforeach()

include("${CMAKE_CURRENT_LIST_DIR}/npuscope-plugin.cmake")
if(TARGET npuscope::npuscope OR (npuscope_FIND_COMPONENTS AND NOT "engine" IN_LIST npuscope_FIND_COMPONENTS))
  return()
endif()

find_dependency(FlatBuffers)
find_dependency(fmt)
find_dependency(hwy)
find_dependency(TBB)
find_dependency(PkgConfig)
pkg_check_modules(npuscope_libraries QUIET IMPORTED_TARGET icu-uc inih libzip stb)
if(NOT npuscope_libraries_FOUND)
  set(npuscope_FOUND FALSE)
  set(npuscope_NOT_FOUND_MESSAGE "It needs ICU, inih, libzip and stb, and pkg-config does not find them all.")
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/npuscope-engine.cmake")
foreach(_npuscope_library flatbuffers::flatbuffers fmt::fmt hwy::hwy TBB::tbb PkgConfig::npuscope_libraries
                          ${CMAKE_DL_LIBS})
  set_property(TARGET npuscope::npuscope APPEND PROPERTY INTERFACE_LINK_LIBRARIES "$<LINK_ONLY:${_npuscope_library}>")
endforeach()
