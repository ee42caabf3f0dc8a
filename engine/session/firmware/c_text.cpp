#include "session/firmware/c_text.h"

#include <fmt/format.h>

#include "base/spelling.h"

namespace npuscope::firmware {
namespace {

constexpr std::size_t longest_identifier = 48;
constexpr std::size_t bytes_per_line = 20;

bool is_alphanumeric(char c) { return is_digit(c) || is_letter(c); }

}  // namespace

std::string c_identifier(std::string_view name) {
  std::string identifier;
  for (const char c : lower_case(name.substr(name.size() - std::min(name.size(), longest_identifier)))) {
    if (is_alphanumeric(c)) {
      identifier += c;
    } else if (!identifier.empty() && identifier.back() != '_') {
      identifier += '_';
    }
  }
  if (identifier.ends_with('_')) {
    identifier.pop_back();
  }
  return identifier.empty() ? "model" : (is_digit(identifier.front()) ? "m" : "") + identifier;
}

std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    // Octal, since a hexadecimal escape would swallow the digits after it. "?" could start a trigraph.
    if (is_alphanumeric(c) || std::string_view(" _-+.,:;/()[]").find(c) != std::string_view::npos) {
      literal += c;
    } else {
      literal += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    }
  }
  return literal + '"';
}

std::string c_bytes(ByteView bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text = bytes.empty() ? "\n  0" : "";
  text.reserve(6 * bytes.size());
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    text += i % bytes_per_line == 0 ? "\n  0x" : "0x";
    text += {digits[bytes[i] >> 4], digits[bytes[i] & 15], ','};
  }
  return text + '\n';
}

std::string filled(std::string_view pattern, const std::map<std::string_view, std::string>& values) {
  std::string text;
  for (std::size_t start = pattern.find('@'); start != std::string_view::npos; start = pattern.find('@')) {
    const std::size_t end = pattern.find('@', start + 1);
    text.append(pattern.substr(0, start)).append(values.at(pattern.substr(start + 1, end - start - 1)));
    pattern.remove_prefix(end + 1);
  }
  return text.append(pattern);
}

}  // namespace npuscope::firmware
