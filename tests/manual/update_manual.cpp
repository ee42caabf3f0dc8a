// update_manual DOCS: rewrites the parts of the manual that come from the code.

#include <filesystem>
#include <iostream>

#include "base/error.h"
#include "base/files.h"
#include "generated.h"

int main(int argc, char** argv) {
  using namespace npuscope;
  if (argc != 2) {
    std::cerr << "usage: update_manual DOCS\n";
    return 2;
  }
  try {
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(argv[1])) {
      if (path.extension() != ".md") {
        continue;
      }
      const Bytes file = read_file(path);
      const std::string page(file.begin(), file.end());
      if (const std::string current = at(path.string(), [&] { return manual::regenerated(page); }); current != page) {
        write_file(path, bytes_of(current));
        std::cout << "Wrote " << path.string() << '\n';
      }
    }
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
  }
}
