#pragma once

#include <charconv>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/error.h"
#include "base/text.h"

namespace npuscope::text {

// The words and values of graph text, a line at a time. Errors are placed by the caller, with place().
class Scanner {
 public:
  explicit Scanner(std::string_view text);

  // Throws if the text, with each reference written out, would pass the limit for a file.
  void check_references() const;

  // Moves to the next statement. False at the end of the text.
  bool next_line();
  [[nodiscard]] bool at_line_end() const { return peek().empty(); }
  // "line 3, column 17": the token that was last looked at.
  [[nodiscard]] std::string place() const;

  [[nodiscard]] std::string_view peek() const;
  std::string_view take(std::string_view what);
  bool accept(std::string_view token);
  void expect(std::string_view token);

  template <class T>
  T number() {
    const std::string_view token = take("a number");
    T value{};
    const auto [end, error] = std::from_chars(token.begin(), token.end(), value);
    if (error != std::errc() || end != token.end()) {
      fail("'{}' is not {} in range", abbreviated(token), std::is_integral_v<T> ? "a whole number" : "a number");
    }
    return value;
  }

  // A list in brackets, or one number without.
  template <class T>
  std::vector<T> numbers() {
    return following_reference([&] {
      if (!accept("[")) {
        return std::vector{number<T>()};
      }
      std::vector<T> values;
      while (!accept("]")) {
        if (!values.empty()) {
          expect(",");
        }
        values.push_back(number<T>());
      }
      return values;
    });
  }

  std::string string();
  Bytes hex();
  [[nodiscard]] bool is_at_hex();

 private:
  // Runs `read` here, or at the definition if the next token is a reference such as @3.
  template <class Read>
  std::invoke_result_t<Read> following_reference(const Read& read) {
    if (!peek().starts_with('@')) {
      return read();
    }
    const std::string_view reference = take("a reference");
    const auto definition = definitions_.find(reference);
    require(definition != definitions_.end(), "{} is not defined", abbreviated(reference));
    const std::size_t resume = std::exchange(position_, definition->second.position);
    expect("=");
    auto value = read();
    position_ = resume;
    return value;
  }

  struct Definition {
    std::size_t position = 0;
    std::int64_t length = 0;
  };

  void skip_line();
  std::string quoted();

  std::string_view text_;
  std::size_t position_ = 0;
  mutable std::size_t last_seen_ = 0;
  std::map<std::string_view, Definition> definitions_;
};

}  // namespace npuscope::text
