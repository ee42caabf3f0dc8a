#pragma once

#include "graph/operation.h"

// Operators that pick parts of a tensor by indices, which may be computed at run time.
namespace npuscope::tfl {

// Inputs: a tensor, and indices along `axis`. The first `batch_dims` axes of the two go together.
struct Gather {
  std::int32_t axis = 0;
  std::int32_t batch_dims = 0;

  [[nodiscard]] std::string_view name() const { return "tfl.gather"; }
  void fields(Fields& field);
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// Inputs: a tensor, and indices whose last axis holds coordinates on the tensor's first axes.
struct GatherNd {
  [[nodiscard]] std::string_view name() const { return "tfl.gather_nd"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

// Inputs: a list of rows, then the table. An int8 table may give float32 rows.
struct EmbeddingLookup {
  [[nodiscard]] std::string_view name() const { return "tfl.embedding_lookup"; }
  [[nodiscard]] Shape infer(const Operation& operation) const;
  [[nodiscard]] Array evaluate(const Call& call) const;
};

}  // namespace npuscope::tfl
