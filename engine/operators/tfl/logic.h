#pragma once

#include "graph/operation.h"

// Operators that make, combine or obey booleans. Their inputs broadcast against each other.
namespace npuscope::tfl {

struct Comparison {
  enum class Kind : std::uint8_t { equal, not_equal, less, less_equal, greater, greater_equal };

  Kind kind = Kind::equal;

  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

struct Logical {
  enum class Kind : std::uint8_t { both, either, negation };

  Kind kind = Kind::both;

  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// Inputs: the condition, then the values for true and for false. In the first version, a list of conditions goes
// with the first axis rather than the last.
struct Select {
  bool is_second_version = false;

  [[nodiscard]] std::string_view name() const { return is_second_version ? "tfl.select_v2" : "tfl.select"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::tfl
