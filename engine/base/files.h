#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "base/bytes.h"

namespace npuscope {

Bytes read_file(const std::filesystem::path& path);

struct FileToWrite {
  std::filesystem::path path;
  Bytes content;
};

// No file is replaced, and no missing folder is made, until all of them are safely on disk. A replaced file keeps its
// permissions, and a link is written through. `meanwhile` runs just before that, and can call it off by throwing.
void write_files(const std::vector<FileToWrite>& files, const std::function<void()>& meanwhile = {});
void write_file(const std::filesystem::path& path, ByteView content);

// Where writing to `path` would lead, past any links and any folders that do not exist yet.
std::filesystem::path destination_of(const std::filesystem::path& path);

// Throws if `output` is `input` under any name.
void require_distinct(const std::filesystem::path& input, const std::filesystem::path& output);

}  // namespace npuscope
