find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(npuscope-cli ${sources})
target_link_libraries(npuscope-cli PRIVATE npuscope_app_common nlohmann_json::nlohmann_json)
target_precompile_headers(npuscope-cli PRIVATE <filesystem> <fmt/format.h> <nlohmann/json.hpp>)
# The work is done in the engine; these files only parse and print.
target_compile_options(npuscope-cli PRIVATE -O0)
install(TARGETS npuscope-cli)
