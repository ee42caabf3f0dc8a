#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace npuscope::tosa::mlir {

// The words and punctuation of MLIR text. Errors are placed by the caller, with place().
class Scanner {
 public:
  // Lives while one bracket is read by recursion. Throws past the limit on their depth.
  class Nesting {
   public:
    explicit Nesting(Scanner& scanner);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --depth_; }

   private:
    int& depth_;
  };

  explicit Scanner(std::string_view text) : text_(text) {}

  // Where the next token starts.
  std::size_t position();
  void move_to(std::size_t position) { last_seen_ = position_ = position; }
  // "line 3, column 17": the token that was last looked at.
  [[nodiscard]] std::string place() const;

  // The next token's first character, or 0 at the end.
  char peek();
  bool at_end() { return position() == text_.size(); }
  // A word is not accepted as the start of a longer one.
  bool accept(std::string_view token);
  bool accept_letter(char letter);
  void expect(std::string_view token);
  [[noreturn]] void unexpected(std::string_view wanted);

  // Such as func.func, %12, #loc3 or !quant.uniform.
  std::string_view word();
  std::string_view digits();
  // A number as it is written, or true or false.
  std::string_view literal();
  // What stands between quotes, as it is written or with its escapes undone.
  std::string_view raw_string();
  std::string string();
  // A word, or text in quotes.
  std::string key();
  // Passes an opening bracket of any kind, and all up to its partner.
  void skip_brackets();
  // The same, if the next token is `bracket`.
  void skip_any(char bracket);
  void skip_location();

  // Reads items with commas between them, up to `close`.
  template <class Read>
  void list(std::string_view close, const Read& read) {
    if (accept(close)) {
      return;
    }
    do {
      read();
    } while (accept(","));
    expect(close);
  }

 private:
  std::string_view take(std::size_t end);

  std::string_view text_;
  std::size_t position_ = 0;
  std::size_t last_seen_ = 0;
  int depth_ = 0;
};

// Decimal, or hexadecimal after 0x.
std::int64_t integer_of(std::string_view literal);
double real_of(std::string_view literal);
// Of "0x00FF".
std::string bytes_of_hex(std::string_view text);

}  // namespace npuscope::tosa::mlir
