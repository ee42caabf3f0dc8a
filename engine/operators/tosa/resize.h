#pragma once

#include "operators/tosa/options.h"

namespace npuscope::tosa {

// (input, scale [y_n, y_d, x_n, x_d], offset [y, x], border [y, x]). A bilinear result in integers is y_n × x_n times
// too large: i32 from i8, and i48 from i16.
struct Resize {
  ResizeMode mode = ResizeMode::nearest_neighbor;

  [[nodiscard]] std::string_view name() const { return "tosa.resize"; }
  void fields(Fields& field) { field("mode", mode, resize_mode_names); }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::tosa
