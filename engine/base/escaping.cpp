#include "base/escaping.h"

#include "base/text.h"

namespace npuscope {

std::string printable_lines(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    (result += printable(text.substr(0, end))) += '\n';
    text.remove_prefix(end + 1);
  }
  result += printable(text);
  return result;
}

std::string markup_text(std::string_view text) {
  std::string result;
  for (const char c : printable_lines(text)) {
    switch (c) {
      case '&': result += "&amp;"; break;
      case '<': result += "&lt;"; break;
      case '>': result += "&gt;"; break;
      case '"': result += "&quot;"; break;
      default: result += c;
    }
  }
  return result;
}

}  // namespace npuscope
