#include "session/folder.h"

#include "base/error.h"
#include "base/text.h"

namespace npuscope {

namespace fs = std::filesystem;

void write_folder(const fs::path& folder, std::vector<FileToWrite> files, const std::vector<std::string>& inputs) {
  std::error_code error;
  require(!folder.empty(), "the folder has no name");
  require(!fs::exists(folder, error) || fs::is_directory(folder, error), "{}: it is a file, not a folder",
          printable(folder.string()));
  for (FileToWrite& file : files) {
    file.path = folder / file.path;
    for (const std::string& input : inputs) {
      require_distinct(input, file.path);
    }
  }
  write_files(files);
}

}  // namespace npuscope
