#pragma once

#include "operators/tosa/options.h"

namespace npuscope::tosa {

struct Concat {
  std::int32_t axis = 0;

  [[nodiscard]] std::string_view name() const { return "tosa.concat"; }
  void fields(Fields& field) { field("axis", axis); }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// (input, padding, pad_const [1]). The padding lists before and after for each axis in turn.
struct Pad {
  [[nodiscard]] std::string_view name() const { return "tosa.pad"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// (input, shape)
struct Reshape {
  [[nodiscard]] std::string_view name() const { return "tosa.reshape"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

struct Reverse {
  std::int32_t axis = 0;

  [[nodiscard]] std::string_view name() const { return "tosa.reverse"; }
  void fields(Fields& field) { field("axis", axis); }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// (input, start, size)
struct Slice {
  [[nodiscard]] std::string_view name() const { return "tosa.slice"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// (input, multiples)
struct Tile {
  [[nodiscard]] std::string_view name() const { return "tosa.tile"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

struct Transpose {
  Shape perms;

  [[nodiscard]] std::string_view name() const { return "tosa.transpose"; }
  void fields(Fields& field) { field("perms", perms); }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

struct Identity {
  [[nodiscard]] std::string_view name() const { return "tosa.identity"; }
  [[nodiscard]] Traits traits() const { return {.elementwise = true}; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::tosa
