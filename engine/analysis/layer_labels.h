#pragma once

#include <string>
#include <vector>

#include "analysis/matching.h"

namespace npuscope {

// The reference's operators that a layer does the work of, in running order. There are several where they were fused,
// or where values cannot tell them apart; and none where nothing is known.
struct LayerLabel {
  Operations operations;
  bool writes_result = false;  // of the last of them; otherwise it is a step on the way
};

// One for each operation of `other`.
std::vector<LayerLabel> label_layers(const TracedGraph& reference, const TracedGraph& other, const Matching& matching);

// "#3 tfl.conv_2d + #4 tfl.logistic"
std::string title_of(const Operations& operations);

}  // namespace npuscope
