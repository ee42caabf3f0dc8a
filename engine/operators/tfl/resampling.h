#pragma once

#include "graph/operation.h"

namespace npuscope::tfl {

// Operators that pick, along each axis on its own, which input position each output position copies.
struct Resampling {
  enum class Kind : std::uint8_t { tile, mirror_pad, resize_nearest };

  Kind kind = Kind::tile;
  bool symmetric = false;  // mirror_pad: the edge itself is mirrored too
  bool align_corners = false;
  bool half_pixel_centers = false;

  [[nodiscard]] std::string_view name() const;
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;

  // For each position of the output along `axis`, the input's.
  [[nodiscard]] Shape sources(const Operation& operation, std::size_t axis) const;
};

// The shape that a resize gives: its input's, with the height and width of its second input.
Shape resized_shape(const Operation& resize);

}  // namespace npuscope::tfl
