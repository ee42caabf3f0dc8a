#include "base/text.h"

#include <fmt/format.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>

namespace npuscope {
namespace {

// Invisible characters that reorder text or break its line could disguise a name, and XML forbids some noncharacters.
bool is_printable(UChar32 code) {
  const bool is_noncharacter = U_IS_UNICODE_NONCHAR(code);
  return code >= 0 && !is_noncharacter && u_iscntrl(code) == 0;
}

// The length of the printable character that starts `text`, or 0.
std::size_t printable_length(std::string_view text) {
  if (text.front() >= ' ' && text.front() <= '~') {
    return 1;
  }
  std::size_t length = 0;
  UChar32 code = 0;
  U8_NEXT(text, length, text.size(), code);  // NOLINT(bugprone-inc-dec-in-conditions): ICU's macro
  return is_printable(code) ? length : 0;
}

}  // namespace

std::string printable(std::string_view text, std::string_view also) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length == 0) {
      result += fmt::format("\\x{:02x}", static_cast<std::uint8_t>(text.front()));
    } else if (also.find(text.front()) != std::string_view::npos) {
      result += '\\';
    }
    result += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string abbreviated(std::string_view text, std::size_t length) {
  if (text.size() <= length) {
    return printable(text);
  }
  std::size_t head = length / 2;
  std::size_t tail = text.size() - length / 2;
  while (head > 0 && U8_IS_TRAIL(text[head])) {
    --head;
  }
  while (tail < text.size() && U8_IS_TRAIL(text[tail])) {
    ++tail;
  }
  return printable(text.substr(0, head)) + "…" + printable(text.substr(tail));
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string size_text(std::int64_t bytes) {
  return bytes < 1024 ? fmt::format("{} B", bytes) : fmt::format("{:.1f} KiB", static_cast<double>(bytes) / 1024);
}

}  // namespace npuscope
