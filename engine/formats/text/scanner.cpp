#include "formats/text/scanner.h"

#include <algorithm>
#include <utility>

#include "base/limits.h"
#include "base/spelling.h"

namespace npuscope::text {
namespace {

constexpr std::string_view punctuation = "=,:[]{}";
constexpr std::string_view word_ends = "=,:[]{} \t\r\n\"#";

}  // namespace

Scanner::Scanner(std::string_view text) : text_(text) {
  for (; position_ < text_.size(); skip_line()) {
    if (peek().starts_with('@')) {
      const std::string_view reference = take("a reference");
      const std::size_t end = std::min(text_.find('\n', position_), text_.size());
      definitions_[reference] = {position_, static_cast<std::int64_t>(end - position_)};
    }
  }
  position_ = 0;
}

void Scanner::check_references() const {
  std::int64_t length = 0;
  for (std::size_t at = text_.find('@'); at != std::string_view::npos; at = text_.find('@', at)) {
    const std::size_t start = std::exchange(at, std::min(text_.find_first_of(word_ends, at), text_.size()));
    const auto found = definitions_.find(text_.substr(start, at - start));
    if (found != definitions_.end() && found->second.position != at) {
      last_seen_ = start;
      length += found->second.length;
      require(length <= limits::file_bytes, "with its references written out, it passes the limit of {} bytes",
              limits::file_bytes);
    }
  }
  last_seen_ = 0;
}

void Scanner::skip_line() { position_ = std::min(text_.find('\n', position_), text_.size() - 1) + 1; }

bool Scanner::next_line() {
  while (position_ < text_.size() && (at_line_end() || peek().starts_with('@'))) {
    skip_line();
  }
  return position_ < text_.size();
}

std::string Scanner::place() const {
  const std::string_view before = text_.substr(0, last_seen_);
  return fmt::format("line {}, column {}", std::ranges::count(before, '\n') + 1, last_seen_ - before.rfind('\n'));
}

std::string_view Scanner::peek() const {
  const std::size_t start = std::min(text_.find_first_not_of(" \t\r", position_), text_.size());
  const std::string_view rest = text_.substr(start);
  if (rest.empty() || rest.front() == '\n' || rest.front() == '#') {
    return {};
  }
  if (rest.front() != '"') {
    return rest.substr(0, punctuation.find(rest.front()) == std::string_view::npos ? rest.find_first_of(word_ends) : 1);
  }
  std::size_t end = 1;
  while (end < rest.size() && rest[end] != '"' && rest[end] != '\n') {
    end += rest[end] == '\\' ? 2 : 1;
  }
  return rest.substr(0, end + 1);
}

std::string_view Scanner::take(std::string_view what) {
  const std::string_view token = peek();
  last_seen_ = token.empty() ? position_ : token.data() - text_.data();
  require(!token.empty(), "the line ends where {} is expected", what);
  position_ = last_seen_ + token.size();
  return token;
}

bool Scanner::accept(std::string_view token) {
  const bool found = peek() == token;
  if (found) {
    take(token);
  }
  return found;
}

void Scanner::expect(std::string_view token) {
  if (!accept(token)) {
    const std::string wanted = fmt::format("'{}'", token);
    fail("{} is expected, not '{}'", wanted, abbreviated(take(wanted)));
  }
}

std::string Scanner::quoted() {
  const std::string_view token = take("text in quotes");
  require(token.size() >= 2 && token.front() == '"' && token.back() == '"', "text in quotes is expected");
  std::string text;
  for (std::size_t i = 1; i + 1 < token.size(); ++i) {
    const bool is_escaped = token[i] == '\\';
    i += is_escaped ? 1 : 0;
    if (is_escaped && token[i] == 'x') {
      text += static_cast<char>(hex_byte(token.substr(i + 1, 2)));
      i += 2;
    } else {
      text += token[i];
    }
  }
  return text;
}

std::string Scanner::string() {
  return following_reference([&] { return quoted(); });
}

Bytes Scanner::hex() {
  return following_reference([&] {
    expect("hex");
    const std::string digits = quoted();
    Bytes bytes;
    for (std::size_t i = 0; i < digits.size(); i += 2) {
      bytes.push_back(hex_byte(std::string_view(digits).substr(i, 2)));
    }
    return bytes;
  });
}

bool Scanner::is_at_hex() {
  const std::size_t start = position_;
  const bool found = following_reference([&] { return peek() == "hex"; });
  position_ = start;
  return found;
}

}  // namespace npuscope::text
