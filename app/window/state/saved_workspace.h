#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "passes/options.h"

// What a .npuscope file holds. docs/formats.md gives the format.
namespace npuscope::window {

struct SavedWorkspace {
  static constexpr const char* format_name = "npuscope-workspace";
  static constexpr std::int64_t most_bytes = 1 << 20;

  std::string model;
  std::string baseline;
  Options options;
  std::string pass;
  std::optional<std::size_t> rewrite;
  std::string view;
  std::vector<std::string> inputs;
  std::string seed = "1";  // as text, since JSON's numbers have only 53 bits
  std::int64_t frame = 0;
  std::optional<int> operation;
  std::optional<int> tensor;
  std::optional<std::size_t> command;
  std::optional<std::int64_t> max_sram;
  std::optional<std::int64_t> max_flash;
  std::vector<std::string> plugin_names;  // only to tell the user: a file must not be able to run code
};

SavedWorkspace parse_workspace(ByteView file);
std::string workspace_text(const SavedWorkspace& saved);

}  // namespace npuscope::window
