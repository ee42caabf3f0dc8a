#include "analysis/parse_size.h"

#include <charconv>
#include <cmath>
#include <map>
#include <string>

#include "base/spelling.h"

namespace npuscope {

std::optional<std::int64_t> parse_size(std::string_view text) {
  std::string word = lower_case(text);
  std::erase(word, ' ');
  if (word.starts_with("0x")) {
    const char* const end = word.data() + word.size();
    std::int64_t value = 0;
    const auto [rest, error] = std::from_chars(word.data() + 2, end, value, 16);
    return error == std::errc() && rest == end && value >= 0 ? std::optional(value) : std::nullopt;
  }
  const std::size_t unit = std::min(word.find_first_not_of("0123456789.,"), word.size());
  const std::string number = word.substr(0, unit);
  const double value = number_in(number).value_or(-1);
  const std::map<std::string_view, int> shifts{{"", 0},     {"b", 0},  {"k", 10},  {"kb", 10},
                                               {"kib", 10}, {"m", 20}, {"mb", 20}, {"mib", 20}};
  const auto shift = shifts.find(std::string_view(word).substr(unit));
  const bool is_in_range = value >= 0 && value < 0x1p40;
  if (shift == shifts.end() || !is_in_range ||
      (shift->second == 0 && (value != std::floor(value) || may_be_thousands(number)))) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(std::ldexp(value, shift->second));
}

}  // namespace npuscope
