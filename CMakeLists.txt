cmake_minimum_required(VERSION 3.25)
project(npuscope VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "A debugger for neural-network compilation")

option(NPUSCOPE_WINDOW "Build the Qt program" ON)
option(NPUSCOPE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(NPUSCOPE_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Fusing a multiply with an add would change float results from one machine to the next.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # g++ 12 raises these inside the standard library, on correct code.
  add_compile_options(-Wno-restrict -Wno-array-bounds -Wno-stringop-overflow -Wno-stringop-overread
                      -Wno-maybe-uninitialized)
endif()
if(NPUSCOPE_WERROR)
  add_compile_options(-Werror)
endif()

include(GNUInstallDirs)
add_subdirectory(engine)
if(NPUSCOPE_WINDOW)
  add_subdirectory(resources)
endif()
add_subdirectory(app)
if(NPUSCOPE_TESTS)
  enable_testing()
  add_subdirectory(plugins)
  add_subdirectory(tests)
endif()
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(packaging)
endif()
