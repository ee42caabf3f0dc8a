#pragma once

#include <vector>

#include "analysis/matching.h"
#include "analysis/sources.h"

namespace npuscope {

// The reference's operators that a layer does the work of, in running order. There are several where they were fused,
// or where values cannot tell them apart; and none where nothing is known.
struct LayerLabel {
  Operations operations;
  bool writes_result = false;  // of the last of them; otherwise it is a step on the way
};

// One for each operation of `other`.
std::vector<LayerLabel> label_layers(const TracedGraph& reference, const TracedGraph& other, const Matching& matching);

}  // namespace npuscope
