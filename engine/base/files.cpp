#include "base/files.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <list>
#include <memory>
#include <system_error>

#include "base/error.h"
#include "base/limits.h"

namespace npuscope {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

void require_success(bool succeeded, const fs::path& path, std::string_view action) {
  if (!succeeded) {
    fail("{}: cannot {}: {}", path.string(), action, std::generic_category().message(errno));
  }
}

// A file beside its destination, which takes the destination's name on commit() and is otherwise removed.
class StagedFile {
 public:
  explicit StagedFile(const fs::path& destination) {
    static std::atomic<int> serial = 0;
    std::error_code error;
    // Renaming onto a link or a device would replace it, not write through it.
    destination_ = fs::is_symlink(destination, error) ? fs::weakly_canonical(destination, error) : destination;
    require(!fs::exists(destination_, error) || fs::is_regular_file(destination_, error),
            "{}: cannot write: it is not an ordinary file", destination.string());
    if (destination_.has_parent_path()) {
      fs::create_directories(destination_.parent_path(), error);
      require(!error, "{}: cannot create its folder: {}", destination.string(), error.message());
    }
    temporary_ = destination_.parent_path() / fmt::format(".npuscope-{}-{}.part", getpid(), serial++);
  }
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile() { std::remove(temporary_.c_str()); }

  void write(ByteView content) const {
    const File file(std::fopen(temporary_.c_str(), "wbx"));
    require_success(file != nullptr, destination_, "write");
    const bool written = content.empty() || std::fwrite(content.data(), content.size(), 1, file.get()) == 1;
    require_success(written && std::fflush(file.get()) == 0 && fsync(fileno(file.get())) == 0, destination_, "write");
  }
  void commit() const {
    require_success(std::rename(temporary_.c_str(), destination_.c_str()) == 0, destination_, "write");
  }

 private:
  fs::path destination_;
  fs::path temporary_;
};

}  // namespace

Bytes read_file(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  require(!error, "{}: cannot open: {}", path.string(), error.message());
  require(fs::is_regular_file(status), "{}: it is {}", path.string(),
          fs::is_directory(status) ? "a folder, not a file" : "not an ordinary file");
  const File file(std::fopen(path.c_str(), "rb"));
  require_success(file != nullptr, path, "open");
  const std::uintmax_t size = fs::file_size(path, error);
  require(size <= limits::file_bytes, "{}: it has {} bytes, and the limit is {}", path.string(), size,
          limits::file_bytes);
  Bytes bytes(size);
  require_success(size == 0 || std::fread(bytes.data(), size, 1, file.get()) == 1, path, "read");
  return bytes;
}

void write_files(const std::vector<FileToWrite>& files) {
  std::list<StagedFile> staged;
  for (const FileToWrite& file : files) {
    staged.emplace_back(file.path).write(file.content);
  }
  for (const StagedFile& file : staged) {
    file.commit();
  }
}

void write_file(const fs::path& path, ByteView content) {
  const StagedFile file(path);
  file.write(content);
  file.commit();
}

void require_distinct(const fs::path& input, const fs::path& output) {
  if (std::error_code error; fs::equivalent(input, output, error)) {
    throw InputError(fmt::format("{}: writing it would replace an input", output.string()), "Choose another name.");
  }
}

}  // namespace npuscope
