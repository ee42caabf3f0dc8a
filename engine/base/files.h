#pragma once

#include <filesystem>
#include <vector>

#include "base/bytes.h"

namespace npuscope {

Bytes read_file(const std::filesystem::path& path);

struct FileToWrite {
  std::filesystem::path path;
  Bytes content;
};

// No file is replaced until all of them are safely on disk under temporary names. Missing folders are created.
void write_files(const std::vector<FileToWrite>& files);
void write_file(const std::filesystem::path& path, ByteView content);

// Throws if `output` is `input` under any name.
void require_distinct(const std::filesystem::path& input, const std::filesystem::path& output);

}  // namespace npuscope
