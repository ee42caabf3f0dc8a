#include "formats/tosa/mlir_scanner.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/limits.h"
#include "base/spelling.h"
#include "base/text.h"

namespace npuscope::tosa::mlir {
namespace {

void check_depth(std::int64_t depth) {
  require(depth <= limits::bracket_depth, "brackets are nested more than {} deep", limits::bracket_depth);
}

bool is_in_word(char c) { return is_digit(c) || is_letter(c) || c == '_' || c == '.' || c == '$'; }

}  // namespace

Scanner::Nesting::Nesting(Scanner& scanner) : depth_(scanner.depth_) {
  check_depth(depth_ + 1);
  ++depth_;
}

std::size_t Scanner::position() {
  while (true) {
    position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
    const std::string_view rest = text_.substr(position_);
    // A fence comes along when text is copied from Markdown.
    if (!rest.starts_with("//") && !rest.starts_with("```")) {
      return last_seen_ = position_;
    }
    position_ = std::min(text_.find_first_of("\r\n", position_), text_.size());
  }
}

std::string Scanner::place() const {
  const std::string_view before = text_.substr(0, last_seen_);
  return fmt::format("line {}, column {}", std::ranges::count(before, '\n') + 1, last_seen_ - before.rfind('\n'));
}

char Scanner::peek() { return at_end() ? '\0' : text_[position_]; }

std::string_view Scanner::take(std::size_t end) {
  const std::string_view token = text_.substr(position_, end - position_);
  position_ = end;
  return token;
}

bool Scanner::accept(std::string_view token) {
  const std::string_view rest = text_.substr(position());
  if (!rest.starts_with(token) ||
      (is_in_word(token.back()) && rest.size() > token.size() && is_in_word(rest[token.size()]))) {
    return false;
  }
  position_ += token.size();
  return true;
}

bool Scanner::accept_letter(char letter) {
  const bool found = peek() == letter;
  position_ += found ? 1 : 0;
  return found;
}

void Scanner::expect(std::string_view token) {
  if (!accept(token)) {
    unexpected(fmt::format("'{}'", token));
  }
}

void Scanner::unexpected(std::string_view wanted) {
  require(!at_end(), "the text ends where {} is expected", wanted);
  const std::string_view rest = text_.substr(position_, 24);
  fail("{} is expected, not '{}'", wanted, printable(rest.substr(0, rest.find_first_of(" \t\r\n"))));
}

std::string_view Scanner::word() {
  const bool has_sigil = std::string_view("%#!@^").find(peek()) != std::string_view::npos;
  const std::size_t start = position_ + (has_sigil ? 1 : 0);
  std::size_t end = start;
  while (end < text_.size() && (is_in_word(text_[end]) || (text_[position_] == '%' && text_[end] == '-'))) {
    ++end;
  }
  if (end == start) {
    unexpected("a name");
  }
  return take(end);
}

std::string_view Scanner::digits() {
  if (!is_digit(peek())) {
    unexpected("a whole number");
  }
  return take(std::min(text_.find_first_not_of("0123456789", position_), text_.size()));
}

std::string_view Scanner::literal() {
  const auto continues = [&](std::size_t at) {
    const bool may_be_sign = at == position_ || text_[at - 1] == 'e' || text_[at - 1] == 'E';
    return is_in_word(text_[at]) || (may_be_sign && (text_[at] == '-' || text_[at] == '+'));
  };
  std::size_t end = position();
  while (end < text_.size() && continues(end)) {
    ++end;
  }
  if (end == position_) {
    unexpected("a number");
  }
  return take(end);
}

std::string_view Scanner::raw_string() {
  if (peek() != '"') {
    unexpected("text in quotes");
  }
  std::size_t end = position_ + 1;
  while (end < text_.size() && text_[end] != '"' && text_[end] != '\n') {
    end += text_[end] == '\\' ? 2 : 1;
  }
  require(end < text_.size() && text_[end] == '"', "the text in quotes does not end on its line");
  const std::string_view token = take(end + 1);
  return token.substr(1, token.size() - 2);
}

std::string Scanner::string() {
  const std::string_view raw = raw_string();
  std::string text;
  for (std::size_t i = 0; i < raw.size(); ++i) {
    if (raw[i] != '\\') {
      text += raw[i];
    } else if (const std::size_t named = std::string_view("\"\\nt").find(raw[++i]); named != std::string_view::npos) {
      text += "\"\\\n\t"[named];
    } else {
      text += static_cast<char>(hex_byte(raw.substr(i++, 2)));
    }
  }
  return text;
}

std::string Scanner::key() { return peek() == '"' ? string() : std::string(word()); }

void Scanner::skip_brackets() {
  constexpr std::string_view openers = "([{<";
  constexpr std::string_view closers = ")]}>";
  if (openers.find(peek()) == std::string_view::npos) {
    unexpected("a bracket");
  }
  std::string awaited;
  do {
    const char next = peek();
    if (next == '"') {
      raw_string();
    } else if (const std::size_t kind = openers.find(next); kind != std::string_view::npos) {
      awaited += closers[kind];
      check_depth(std::ssize(awaited));
      ++position_;
    } else if (at_end() || closers.find(next) != std::string_view::npos) {
      expect({&awaited.back(), 1});
      awaited.pop_back();
    } else if (!accept("->")) {
      ++position_;
    }
  } while (!awaited.empty());
}

void Scanner::skip_any(char bracket) {
  if (peek() == bracket) {
    skip_brackets();
  }
}

void Scanner::skip_location() {
  if (accept("loc")) {
    skip_brackets();
  }
}

std::int64_t integer_of(std::string_view literal) {
  const bool is_negative = literal.starts_with('-');
  std::string_view digits = literal.substr(is_negative ? 1 : 0);
  const bool is_hex = digits.starts_with("0x");
  digits.remove_prefix(is_hex ? 2 : 0);
  std::uint64_t size = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), size, is_hex ? 16 : 10);
  if (error != std::errc() || end != digits.end() || (!is_hex && size > (1ULL << 63) - (is_negative ? 0 : 1))) {
    fail("'{}' is not a whole number in range", abbreviated(literal));
  }
  return static_cast<std::int64_t>(is_negative ? 0 - size : size);
}

double real_of(std::string_view literal) {
  double value = 0;
  const auto [end, error] = std::from_chars(literal.begin(), literal.end(), value);
  if (error != std::errc() || end != literal.end()) {
    fail("'{}' is not a number in range", abbreviated(literal));
  }
  return value;
}

std::string bytes_of_hex(std::string_view text) {
  require(text.starts_with("0x"), "values in quotes start with 0x");
  std::string bytes;
  bytes.reserve(text.size() / 2);
  for (std::size_t i = 2; i < text.size(); i += 2) {
    bytes += static_cast<char>(hex_byte(text.substr(i, 2)));
  }
  return bytes;
}

}  // namespace npuscope::tosa::mlir
