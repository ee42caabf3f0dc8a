#pragma once

#include "graph/operation.h"

// Operators that trade blocks of neighbouring pixels for channels or for batches.
namespace npuscope::tfl {

struct SpaceAndDepth {
  bool to_space = false;
  std::int32_t block_size = 0;

  [[nodiscard]] std::string_view name() const { return to_space ? "tfl.depth_to_space" : "tfl.space_to_depth"; }
  void fields(Fields& field) { field("block_size", block_size); }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// Inputs: [N,H,W,C] or [N,H,C]; the block's size on each spatial axis; what is padded or cropped before and after each.
struct SpaceAndBatch {
  bool to_space = false;

  [[nodiscard]] std::string_view name() const { return to_space ? "tfl.batch_to_space_nd" : "tfl.space_to_batch_nd"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::tfl
