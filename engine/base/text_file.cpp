#include "base/text_file.h"

#include <unicode/ucnv.h>

#include <ranges>

#include "base/error.h"
#include "base/spelling.h"

namespace npuscope {
namespace {

std::string as_utf8(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  std::int32_t mark = 0;
  const char* encoding = ucnv_detectUnicodeSignature(bytes.data(), static_cast<int>(bytes.size()), &mark, &status);
  bytes.remove_prefix(mark);
  std::string text(bytes.size(), '\0');
  do {
    status = U_ZERO_ERROR;
    text.resize(ucnv_convert("UTF-8", encoding == nullptr ? "UTF-8" : encoding, text.data(), std::ssize(text),
                             bytes.data(), static_cast<int>(bytes.size()), &status));
  } while (status == U_BUFFER_OVERFLOW_ERROR);
  require(U_SUCCESS(status) != 0, "it cannot be read as text: {}", u_errorName(status));
  return text;
}

}  // namespace

std::string decoded_text(ByteView file) {
  std::string text = file.empty() ? "" : as_utf8(text_of(file));
  std::size_t length = 0;
  char previous = 0;
  for (const char c : text) {
    if (c != '\n' || previous != '\r') {
      text[length++] = c == '\r' ? '\n' : c;
    }
    previous = c;
  }
  text.resize(length);
  return text;
}

std::vector<TextLine> lines_of(ByteView file) {
  const std::string text = decoded_text(file);
  if (text.find('\0') != std::string::npos) {
    throw InputError("it is not a text file", "Save it as UTF-8, or as UTF-16 with a byte-order mark.");
  }
  std::vector<TextLine> lines;
  for (std::int64_t number = 1; const auto part : std::views::split(text, '\n')) {
    if (const std::string_view line = trimmed({part.begin(), part.end()}); !line.empty()) {
      lines.push_back({number, std::string(line)});
    }
    ++number;
  }
  return lines;
}

}  // namespace npuscope
