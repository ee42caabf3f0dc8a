#include "fuzz/mutations.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <limits>
#include <set>
#include <vector>

namespace npuscope::fuzz {
namespace {

constexpr auto edges = std::to_array<std::int64_t>({-1,
                                                    -2,
                                                    -4,
                                                    -128,
                                                    -129,
                                                    -32768,
                                                    15,
                                                    16,
                                                    17,
                                                    31,
                                                    32,
                                                    33,
                                                    63,
                                                    64,
                                                    65,
                                                    127,
                                                    128,
                                                    255,
                                                    256,
                                                    32767,
                                                    32768,
                                                    65535,
                                                    65536,
                                                    1 << 24,
                                                    1 << 30,
                                                    0x7fff'ffff,
                                                    0x8000'0000,
                                                    -0x8000'0000LL,
                                                    0xffff'ffff,
                                                    std::numeric_limits<std::int64_t>::max(),
                                                    std::numeric_limits<std::int64_t>::min()});

constexpr auto real_edges =
    std::to_array<std::string_view>({"0", "-0.5", "1e-45", "1e-30", "1e-10", "1e-5", "0.003", "0.5", "1", "1.5", "37",
                                     "1e5", "1e10", "3e38", "inf", "nan"});

template <class List>
const auto& one_of(const List& list, std::minstd_rand& random) {
  return list[random() % std::size(list)];
}

std::int64_t some_integer(std::minstd_rand& random) {
  return random() % 2 == 0 ? static_cast<std::int64_t>(random() % 10) : one_of(edges, random);
}

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         std::string_view("_.%-").find(letter) != std::string_view::npos;
}

bool is_number(std::string_view word) { return word.find_first_not_of("0123456789.e-") == std::string_view::npos; }

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (const auto* start = text.begin(); (start = std::find_if(start, text.end(), is_in_word)) != text.end();) {
    // MLIR joins a shape's sizes with the letter x.
    const bool is_size = std::isdigit(static_cast<unsigned char>(*start)) != 0;
    const auto* end = std::find_if(start, text.end(), [&](char c) { return !is_in_word(c) || (is_size && c == 'x'); });
    words.emplace_back(start, end);
    start = end != text.end() && *end == 'x' ? end + 1 : end;
  }
  return words;
}

std::string replacement_for(std::string_view word, const std::vector<std::string_view>& distinct,
                            std::minstd_rand& random) {
  if (is_number(word)) {
    return word.find_first_of(".e") == std::string_view::npos ? std::to_string(some_integer(random))
                                                              : std::string(one_of(real_edges, random));
  }
  constexpr auto types = std::to_array<std::string_view>({"i8", "u8", "i16", "i32", "i64", "i48", "f32", "bool", "i1"});
  if (std::ranges::count(types, word) > 0) {
    return std::string(one_of(types, random));
  }
  std::vector<std::string_view> alike;
  std::ranges::copy_if(distinct, std::back_inserter(alike),
                       [&](std::string_view other) { return other[0] == word[0]; });
  return std::string(one_of(alike.size() > 1 ? alike : distinct, random));
}

}  // namespace

void change_word(std::string& text, std::minstd_rand& random) {
  const std::vector<std::string_view> words = words_of(text);
  if (words.empty()) {
    return;
  }
  const std::set<std::string_view> sorted(words.begin(), words.end());
  const std::vector<std::string_view> distinct(sorted.begin(), sorted.end());
  const bool everywhere = random() % 3 == 0;
  const std::string_view chosen = one_of(everywhere ? distinct : words, random);
  const std::string replacement = replacement_for(chosen, distinct, random);
  std::string result;
  const char* copied = text.data();
  for (const std::string_view word : words) {
    if (everywhere ? word == chosen : word.data() == chosen.data()) {
      result.append(copied, word.data() - copied).append(replacement);
      copied = word.data() + word.size();
    }
  }
  text = result.append(text, copied - text.data());
}

void change_field(std::string& bytes, std::minstd_rand& random) {
  const std::size_t size = random() % 3 == 0 ? 2 : 4;
  if (bytes.size() < size) {
    return;
  }
  const std::size_t chosen = random() % (bytes.size() / size) * size;
  const std::string old = bytes.substr(chosen, size);
  const std::int64_t value =
      random() % 5 == 0
          ? std::bit_cast<std::int32_t>(std::strtof(std::string(one_of(real_edges, random)).c_str(), nullptr))
          : some_integer(random);
  const bool everywhere = random() % 6 == 0;
  for (std::size_t place = 0; place + size <= bytes.size(); place += size) {
    if (everywhere ? bytes.compare(place, size, old) == 0 : place == chosen) {
      bytes.replace(place, size, reinterpret_cast<const char*>(&value), size);
    }
  }
}

}  // namespace npuscope::fuzz
