#include "formats/tflite/archive.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/error.h"

namespace npuscope::tflite {
namespace {

constexpr std::uint32_t end_signature = 0x06054B50;
constexpr std::uint32_t entry_signature = 0x02014B50;
constexpr std::int64_t end_record_bytes = 22;
constexpr std::int64_t entry_bytes = 46;

struct Directory {
  std::int64_t position = 0;
  std::vector<std::int64_t> offset_fields;  // where offsets are stored: the directory's own, then each file's
};

std::optional<std::int64_t> find_end_record(ByteView file) {
  const std::int64_t last = std::ssize(file) - end_record_bytes;
  for (std::int64_t comment = 0; comment <= std::min<std::int64_t>(last, 0xFFFF); ++comment) {
    const std::uint8_t* record = &file[last - comment];
    if (load<std::uint32_t>(record) == end_signature && std::cmp_equal(load<std::uint16_t>(record + 20), comment)) {
      return last - comment;
    }
  }
  return std::nullopt;
}

std::optional<Directory> find_directory(ByteView file) {
  const std::optional<std::int64_t> end = find_end_record(file);
  if (!end) {
    return std::nullopt;
  }
  const Directory empty{*end - load<std::uint32_t>(&file[*end + 12]), {*end + 16}};
  Directory directory = empty;
  for (std::int64_t entry = directory.position; entry != *end;) {
    if (entry < 0 || entry + entry_bytes > *end || load<std::uint32_t>(&file[entry]) != entry_signature) {
      return std::nullopt;
    }
    directory.offset_fields.push_back(entry + 42);
    const auto length = [&](int field) { return load<std::uint16_t>(&file[entry + field]); };
    entry += entry_bytes + length(28) + length(30) + length(32);
  }
  return directory;
}

void move_offsets(Bytes& archive, std::int64_t distance) {
  const std::optional<Directory> directory = find_directory(archive);
  require(directory.has_value(), "the appended archive is not a ZIP file");
  for (const std::int64_t field : directory->offset_fields) {
    store(&archive[field], static_cast<std::uint32_t>(load<std::uint32_t>(&archive[field]) + distance));
  }
}

}  // namespace

Bytes detach_archive(ByteView file) {
  const std::optional<Directory> directory = find_directory(file);
  if (!directory) {
    return {};
  }
  const auto offset_at = [&](std::int64_t field) -> std::int64_t { return load<std::uint32_t>(&file[field]); };
  const std::int64_t first = offset_at(std::ranges::min(directory->offset_fields, {}, offset_at));
  const std::int64_t start = directory->position - (offset_at(directory->offset_fields.front()) - first);
  if (start < 0) {
    return {};
  }
  Bytes archive(file.begin() + start, file.end());
  move_offsets(archive, -first);
  return archive;
}

void attach_archive(Bytes& file, Bytes archive) {
  if (!archive.empty()) {
    move_offsets(archive, std::ssize(file));
    file.insert(file.end(), archive.begin(), archive.end());
  }
}

}  // namespace npuscope::tflite
