#include "page.h"

#include <cmark.h>

#include <cctype>
#include <memory>
#include <utility>

#include "base/files.h"

namespace npuscope::manual {
namespace {

std::string anchor_of(cmark_node* node) {
  std::string anchor;
  for (cmark_node* child = cmark_node_first_child(node); child != nullptr; child = cmark_node_next(child)) {
    const char* literal = cmark_node_get_literal(child);
    for (const unsigned char letter : literal != nullptr ? literal : anchor_of(child)) {
      if (std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == ' ') {
        anchor += letter == ' ' ? '-' : static_cast<char>(std::tolower(letter));
      }
    }
  }
  return anchor;
}

void collect(cmark_node* node, Page& page) {
  const int line = cmark_node_get_start_line(node);
  switch (cmark_node_get_type(node)) {
    case CMARK_NODE_CODE_BLOCK:
      page.code.push_back({cmark_node_get_literal(node), line, true, cmark_node_get_fence_info(node)});
      break;
    case CMARK_NODE_CODE: page.code.push_back({cmark_node_get_literal(node), line}); break;
    case CMARK_NODE_LINK:
    case CMARK_NODE_IMAGE: page.links.emplace_back(cmark_node_get_url(node)); break;
    case CMARK_NODE_HEADING: page.anchors.insert(anchor_of(node)); break;
    default: break;
  }
  for (cmark_node* child = cmark_node_first_child(node); child != nullptr; child = cmark_node_next(child)) {
    collect(child, page);
  }
}

}  // namespace

Page parse_page(std::filesystem::path path, std::string text) {
  Page page{std::move(path), std::move(text)};
  const std::unique_ptr<cmark_node, decltype(&cmark_node_free)> document(
      cmark_parse_document(page.text.data(), page.text.size(), CMARK_OPT_SOURCEPOS), cmark_node_free);
  collect(document.get(), page);
  return page;
}

const std::vector<Page>& all_pages() {
  static const std::vector<Page> pages = [] {
    const std::filesystem::path source = NPUSCOPE_SOURCE;
    std::set<std::filesystem::path> paths{"README.md"};
    for (const std::filesystem::path& path : std::filesystem::directory_iterator(source / "docs")) {
      if (path.extension() == ".md") {
        paths.insert("docs" / path.filename());
      }
    }
    std::vector<Page> all;
    all.reserve(paths.size());
    for (const std::filesystem::path& path : paths) {
      all.push_back(parse_page(path, text_in(source / path)));
    }
    return all;
  }();
  return pages;
}

std::string text_in(const std::filesystem::path& path) {
  const Bytes file = read_file(path);
  return {file.begin(), file.end()};
}

}  // namespace npuscope::manual
