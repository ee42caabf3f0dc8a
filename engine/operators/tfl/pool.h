#pragma once

#include "operators/tfl/options.h"

namespace npuscope::tfl {

// Pools stored values: like TFLite, it takes no notice of a difference in quantisation between input and output.
struct Pool {
  bool average = false;
  Padding padding = Padding::same;
  std::int32_t stride_x = 1;
  std::int32_t stride_y = 1;
  std::int32_t width = 1;
  std::int32_t height = 1;
  Activation activation = Activation::none;

  [[nodiscard]] std::string_view name() const { return average ? "tfl.average_pool_2d" : "tfl.max_pool_2d"; }
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;

  [[nodiscard]] kernels::Window window(const Operation& operation) const;
};

}  // namespace npuscope::tfl
