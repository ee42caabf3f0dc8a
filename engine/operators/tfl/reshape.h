#pragma once

#include "operators/view/views.h"

namespace npuscope::tfl {

// The output's declared shape decides, as in TFLite Micro; a second input that gives the shape is not read.
struct Reshape {
  enum class Kind : std::uint8_t { reshape, squeeze, expand_dims };

  Kind kind = Kind::reshape;
  std::vector<std::int64_t> dimensions;

  [[nodiscard]] std::string_view name() const {
    constexpr auto names = std::to_array<std::string_view>({"tfl.reshape", "tfl.squeeze", "tfl.expand_dims"});
    return names.at(static_cast<std::size_t>(kind));
  }
  void fields(Fields& field) {
    if (kind != Kind::expand_dims) {
      field(kind == Kind::reshape ? "new_shape" : "squeeze_dims", dimensions);
    }
  }
  [[nodiscard]] Shape infer(const Operation& operation) const { return view::Reshape{}.infer(operation); }
  [[nodiscard]] Array evaluate(const Call& call) const { return view::Reshape{}.evaluate(call); }
};

}  // namespace npuscope::tfl
