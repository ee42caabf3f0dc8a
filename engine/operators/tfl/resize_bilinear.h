#pragma once

#include "graph/operation.h"

namespace npuscope::tfl {

struct ResizeBilinear {
  std::int32_t unused_height = 0;  // the second input has taken the place of these two
  std::int32_t unused_width = 0;
  bool align_corners = false;
  bool half_pixel_centers = false;

  // An output position is (1 − fraction) of the input at `lower`, and `fraction` of the input at `upper`.
  template <class Fraction>
  struct Blend {
    std::int64_t lower = 0;
    std::int64_t upper = 0;
    Fraction fraction = 0;
  };
  static constexpr int fraction_bits = 10;

  [[nodiscard]] std::string_view name() const { return "tfl.resize_bilinear"; }
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;

  // Along one axis, as the int8 and int16 kernels work them out. Float and uint8 use float fractions.
  [[nodiscard]] std::vector<Blend<std::int64_t>> fixed_blends(std::int64_t inputs, std::int64_t outputs) const;
};

}  // namespace npuscope::tfl
