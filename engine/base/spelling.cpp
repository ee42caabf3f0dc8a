#include "base/spelling.h"

#include <unicode/normalizer2.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace npuscope {

std::string lower_case(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; });
  return result;
}

std::string upper_case(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), [](char c) { return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c; });
  return result;
}

std::string caseless(std::string_view name) {
  UErrorCode status = U_ZERO_ERROR;
  std::string result;
  return icu::Normalizer2::getNFKCCasefoldInstance(status)
      ->normalize(icu::UnicodeString::fromUTF8(name), status)
      .toUTF8String(result);
}

std::uint8_t hex_byte(std::string_view digits) {
  std::uint8_t byte = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), byte, 16);
  if (digits.size() != 2 || error != std::errc() || end != digits.end()) {
    fail("'{}' is not a pair of hexadecimal digits", printable(digits));
  }
  return byte;
}

std::string suffix_of(const std::filesystem::path& path) { return lower_case(path.extension().string()); }

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\f\v";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

bool may_be_thousands(std::string_view number) {
  number.remove_prefix(number.find_first_of("+-") == 0 ? 1 : 0);
  const std::size_t mark = number.find_first_of(",.");
  return mark >= 1 && mark <= 3 && number.front() != '0' && number.size() == mark + 4 &&
         std::ranges::count_if(number, is_digit) == std::ssize(number) - 1;
}

std::optional<double> number_in(std::string_view text) {
  std::string plain(text.substr(text.starts_with('+') ? 1 : 0));
  if (!may_be_thousands(plain)) {
    std::ranges::replace(plain, ',', '.');
  }
  double value = 0;
  const auto [end, error] = std::from_chars(plain.data(), plain.data() + plain.size(), value);
  return error == std::errc() && end == plain.data() + plain.size() ? std::optional(value) : std::nullopt;
}

}  // namespace npuscope
