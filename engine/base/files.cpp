#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <list>
#include <random>
#include <ranges>
#include <system_error>
#include <tuple>
#include <utility>

#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace npuscope {
namespace {

namespace fs = std::filesystem;

constexpr int most_links = 40;  // as in Linux
constexpr mode_t new_file_mode = 0666;

[[noreturn]] void fail_to(std::string_view action, const fs::path& path, int error) {
  fail("{}: cannot {}: {}", printable(path.string()), action, std::generic_category().message(error));
}

class Descriptor {
 public:
  Descriptor() = default;
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(); }

  bool open(const fs::path& path, int flags) {
    number_ = ::open(path.c_str(), flags | O_CLOEXEC, new_file_mode);
    return is_open();
  }
  void close() {
    if (is_open()) {
      ::close(std::exchange(number_, -1));
    }
  }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_ = -1;
};

// A file on its destination's disk, which takes the destination's name on commit(). Where the file system allows, it
// has no name until it needs one, so that it vanishes if the process is killed.
class StagedFile {
 public:
  explicit StagedFile(const fs::path& path) : path_(path), destination_(destination_of(path)) {
    std::error_code error;
    require(!fs::is_directory(destination_, error) && destination_.has_filename(), "{}: cannot write: it is a folder",
            printable(path.string()));
    // Renaming onto a device would replace it.
    require(!fs::is_other(path, error), "{}: cannot write: it is not an ordinary file", printable(path.string()));
    if (destination_.filename().native().size() > NAME_MAX) {
      fail_to("write", path_, ENAMETOOLONG);
    }
    check(faccessat(AT_FDCWD, destination_.c_str(), W_OK, AT_EACCESS) == 0 || errno == ENOENT);
    for (folder_ = destination_.parent_path(); folder_.has_relative_path() && !fs::exists(folder_, error);
         folder_ = folder_.parent_path()) {
      new_folders_.push_back(folder_);
    }
  }
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile() {
    if (!temporary_.empty()) {
      unlink(temporary_.c_str());
    }
    for (const fs::path& folder : new_folders_) {
      rmdir(folder.c_str());
    }
  }

  void write(ByteView content) {
    // A name is given through /proc.
    if (access("/proc/self/fd", X_OK) != 0 || !file_.open(folder_, O_WRONLY | O_TMPFILE)) {
      take_name([&](const fs::path& name) { return file_.open(name, O_WRONLY | O_CREAT | O_EXCL); });
    }
    // Only root may give a file away, and some file systems have no permissions.
    if (struct stat old{}; stat(destination_.c_str(), &old) == 0) {
      std::ignore = fchown(file_.number(), old.st_uid, old.st_gid) == 0 || fchown(file_.number(), -1, old.st_gid) == 0;
      fchmod(file_.number(), old.st_mode & ACCESSPERMS);
    }
    while (!content.empty()) {
      const ssize_t count = ::write(file_.number(), content.data(), content.size());
      check(count > 0 || errno == EINTR);
      content = content.subspan(std::max<ssize_t>(count, 0));
    }
    check(fsync(file_.number()) == 0);
  }

  // Does all that still needs room on the disk.
  void close() {
    if (temporary_.empty()) {
      const std::string own = fmt::format("/proc/self/fd/{}", file_.number());
      take_name([&](const fs::path& name) {
        return linkat(AT_FDCWD, own.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
      });
    }
    file_.close();
    for (const fs::path& folder : std::views::reverse(new_folders_)) {
      check(mkdir(folder.c_str(), ACCESSPERMS) == 0 || errno == EEXIST);
    }
  }

  void commit() {
    check(std::rename(temporary_.c_str(), destination_.c_str()) == 0);
    temporary_.clear();
    new_folders_.clear();
  }

 private:
  void check(bool succeeded) const {
    if (!succeeded) {
      fail_to("write", path_, errno);
    }
  }

  // Random, since processes in different containers share their ids.
  void take_name(const std::function<bool(const fs::path&)>& create) {
    std::random_device random;
    const fs::path name = folder_ / fmt::format(".npuscope-{:08x}{:08x}.part", random(), random());
    check(create(name));
    temporary_ = name;
  }

  fs::path path_;  // as the user spelt it
  fs::path destination_;
  fs::path folder_;                    // the nearest that exists
  std::vector<fs::path> new_folders_;  // innermost first
  fs::path temporary_;
  Descriptor file_;
};

}  // namespace

Bytes read_file(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) {
    fail_to("open", path, error.value());
  }
  const std::string name = printable(path.string());
  require(fs::is_regular_file(status), "{}: it is {}", name,
          fs::is_directory(status) ? "a folder, not a file" : "not an ordinary file");
  Descriptor file;
  if (!file.open(path, O_RDONLY)) {
    fail_to("open", path, errno);
  }
  const std::uintmax_t size = fs::file_size(path, error);
  require(size <= limits::file_bytes, "{}: it has {} bytes, and the limit is {}", name, size, limits::file_bytes);
  Bytes bytes(size);
  for (std::span<std::uint8_t> rest = bytes; !rest.empty();) {
    const ssize_t count = read(file.number(), rest.data(), rest.size());
    if (count < 0 && errno != EINTR) {
      fail_to("read", path, errno);
    }
    require(count != 0, "{}: it became shorter while it was read", name);
    rest = rest.subspan(std::max<ssize_t>(count, 0));
  }
  return bytes;
}

void write_files(const std::vector<FileToWrite>& files, const std::function<void()>& meanwhile) {
  std::list<StagedFile> staged;
  for (const FileToWrite& file : files) {
    staged.emplace_back(file.path);
  }
  // A file without a name must be held open, and a process may hold only so many.
  long may_hold = sysconf(_SC_OPEN_MAX) / 2;
  auto given = files.begin();
  for (StagedFile& file : staged) {
    file.write((given++)->content);
    if (may_hold-- <= 0) {
      file.close();
    }
  }
  if (meanwhile) {
    meanwhile();
  }
  std::ranges::for_each(staged, &StagedFile::close);
  std::ranges::for_each(staged, &StagedFile::commit);
}

void write_file(const fs::path& path, ByteView content) {
  StagedFile file(path);
  file.write(content);
  file.close();
  file.commit();
}

fs::path destination_of(const fs::path& path) {
  std::error_code error;
  fs::path place = fs::absolute(path, error);
  for (int links = 0; !error && links < most_links; ++links) {
    place = fs::weakly_canonical(place, error);
    // That leaves a link to a file that does not exist yet.
    if (std::error_code absent; !fs::is_symlink(place, absent)) {
      break;
    }
    place = place.parent_path() / fs::read_symlink(place, error);
  }
  if (error) {
    fail_to("write", path, error.value());
  }
  return place;
}

void require_distinct(const fs::path& input, const fs::path& output) {
  if (std::error_code error; fs::equivalent(input, destination_of(output), error)) {
    throw InputError(fmt::format("{}: writing it would replace an input", printable(output.string())),
                     "Choose another name.");
  }
}

}  // namespace npuscope
