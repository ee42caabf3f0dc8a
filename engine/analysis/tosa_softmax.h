#pragma once

#include <map>
#include <string>
#include <vector>

#include "graph/module.h"
#include "simulate/simulator.h"

// A TOSA file has neither a softmax operator nor scales, so both are worked out from the structure.
namespace npuscope {

// The operations of each softmax along a last axis, in order. The first reads its input, and the last writes its
// result. A fragment may start at the tables of exponentials.
std::vector<Operations> find_tosa_softmaxes(const Graph& graph);

// The operands that hold values of the row, as against multipliers, zero points and tables.
Tensors row_operands(const Operation& operation);

struct StageMeaning {
  std::string formula;  // starts with the name that later formulas use
  Quantization quantization;
};

// By the id of each operation's output. `values` has every tensor that is not constant. Operations that npuscope
// made keep their own formulas and scales.
std::map<int, StageMeaning> explain_tosa_softmax(const Operations& operations, const Values& values);

// The shift of a tosa.mul, and otherwise 0.
int product_shift(const Operation& operation, const Values& values);

}  // namespace npuscope
