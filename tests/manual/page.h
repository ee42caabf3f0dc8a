#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace npuscope::manual {

struct Code {
  std::string text;
  int line = 0;
  bool is_block = false;
  std::string language;  // of a fenced block
};

struct Page {
  std::filesystem::path path;  // from the checkout
  std::string text;
  std::vector<Code> code;          // blocks and spans, in order
  std::vector<std::string> links;  // pictures too
  std::set<std::string> anchors;   // as GitHub makes them from headings
};

Page parse_page(std::filesystem::path path, std::string text);

// README.md, and then every page in docs.
const std::vector<Page>& all_pages();

std::string text_in(const std::filesystem::path& path);

}  // namespace npuscope::manual
