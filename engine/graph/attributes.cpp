#include "graph/attributes.h"

#include <fmt/ranges.h>

#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace npuscope {

std::string value_text(const Attribute& attribute) {
  return std::visit(
      [&]<class T>(const T& value) {
        if constexpr (std::is_same_v<T, std::int64_t>) {
          return attribute.choices.empty() ? fmt::to_string(value) : std::string(attribute.choices[value]);
        } else if constexpr (std::is_same_v<T, std::string>) {
          return fmt::format("\"{}\"", printable(value, "\"\\"));
        } else if constexpr (std::is_same_v<T, Bytes>) {
          return fmt::format("hex \"{:02x}\"", fmt::join(value, ""));
        } else if constexpr (std::is_same_v<T, std::vector<std::int64_t>>) {
          return fmt::format("[{}]", fmt::join(value, ","));
        } else {
          return fmt::format("{}", value);
        }
      },
      attribute.value);
}

template <class T>
void Fields::visit(std::string_view name, T& member, Choices choices, int width) {
  if (assigning_) {
    member = std::get<T>(std::move(attributes_.at(next_++).value));
  } else {
    attributes_.push_back({std::string(name), member, choices, width});
  }
}

template <class T>
void Fields::visit_integer(std::string_view name, T& member) {
  std::int64_t wide = member;
  visit(name, wide, {}, sizeof(T));
  require(std::in_range<T>(wide), "{} = {} is out of range", name, wide);
  member = static_cast<T>(wide);
}

std::int64_t Fields::choice(std::string_view name, std::int64_t value, Choices choices) {
  visit(name, value, choices, 1);
  require<Unsupported>(value >= 0 && value < std::ssize(choices), "{} = {} is not a known choice", name, value);
  return value;
}

void Fields::operator()(std::string_view name, bool& member) { visit(name, member); }
void Fields::operator()(std::string_view name, std::int32_t& member) { visit_integer(name, member); }
void Fields::operator()(std::string_view name, std::uint32_t& member) { visit_integer(name, member); }
void Fields::operator()(std::string_view name, std::int64_t& member) { visit_integer(name, member); }
void Fields::operator()(std::string_view name, float& member) { visit(name, member); }
void Fields::operator()(std::string_view name, double& member) { visit(name, member); }
void Fields::operator()(std::string_view name, std::string& member) { visit(name, member); }
void Fields::operator()(std::string_view name, std::vector<std::int64_t>& member) { visit(name, member); }
void Fields::operator()(std::string_view name, Bytes& member) { visit(name, member); }

void Fields::operator()(std::string_view name, DataType& member) {
  static const auto names = [] {
    std::vector<std::string_view> all;
    for (int type = 0; type <= static_cast<int>(DataType::f8e5m2); ++type) {
      all.push_back(name_of(static_cast<DataType>(type)));
    }
    return all;
  }();
  (*this)(name, member, names);
}

}  // namespace npuscope
