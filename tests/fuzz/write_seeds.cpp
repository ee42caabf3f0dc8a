// write_seeds FOLDER [MODEL...]: fills a subfolder for each target, from the samples and from any further models.
#include <cstdio>
#include <fstream>

#include "base/error.h"
#include "base/files.h"
#include "formats/model_file.h"
#include "fuzz/samples.h"
#include "fuzz/seeds.h"

int main(int argc, char** argv) try {
  using namespace npuscope;
  require(argc > 1, "give a folder for the seeds");
  std::vector<Module> modules = fuzz::sample_modules();
  for (const char* path : std::span(argv + 2, argv + argc)) {
    modules.push_back(at(path, [&] { return read_model(read_file(path)); }));
  }
  for (const auto& [target, seeds] : fuzz::seeds_from(modules)) {
    const std::filesystem::path folder = std::filesystem::path(argv[1]) / target;
    std::filesystem::create_directories(folder);
    int number = 0;
    for (const Bytes& seed : seeds) {
      std::ofstream(folder / std::to_string(number++), std::ios::binary) << text_of(seed);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
