#pragma once

#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/bytes.h"
#include "numerics/data_type.h"

namespace npuscope {

using Choices = std::span<const std::string_view>;

// One attribute of an operator, free of its C++ type. An enumeration is an integer with `choices`.
struct Attribute {
  using Value = std::variant<bool, std::int64_t, float, double, std::string, std::vector<std::int64_t>, Bytes>;

  std::string name;
  Value value;
  Choices choices;
  int width = 0;  // of an integer, in bytes
};

using Attributes = std::vector<Attribute>;

// As graph text spells it.
std::string value_text(const Attribute& attribute);

// An operator lists its members to this once, in fields(). Printing, parsing, TFLite options and the inspector all
// go through that list: to collect the members, or to assign them.
class Fields {
 public:
  Fields() = default;
  explicit Fields(Attributes to_assign) : attributes_(std::move(to_assign)), assigning_(true) {}

  void operator()(std::string_view name, bool& member);
  void operator()(std::string_view name, std::int32_t& member);
  void operator()(std::string_view name, std::uint32_t& member);
  void operator()(std::string_view name, std::int64_t& member);
  void operator()(std::string_view name, float& member);
  void operator()(std::string_view name, double& member);
  void operator()(std::string_view name, std::string& member);
  void operator()(std::string_view name, std::vector<std::int64_t>& member);
  void operator()(std::string_view name, Bytes& member);
  void operator()(std::string_view name, DataType& member);
  template <class Enum>
  void operator()(std::string_view name, Enum& member, Choices choices) {
    member = static_cast<Enum>(choice(name, static_cast<std::int64_t>(member), choices));
  }

  [[nodiscard]] Attributes collected() && { return std::move(attributes_); }

 private:
  template <class T>
  void visit(std::string_view name, T& member, Choices choices = {}, int width = 0);
  template <class T>
  void visit_integer(std::string_view name, T& member);
  std::int64_t choice(std::string_view name, std::int64_t value, Choices choices);

  Attributes attributes_;
  bool assigning_ = false;
  std::size_t next_ = 0;
};

}  // namespace npuscope
