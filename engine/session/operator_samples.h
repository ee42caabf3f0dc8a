#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/module.h"
#include "numerics/data_type.h"

// Models of one TFLite or TOSA operator.
namespace npuscope {

// A small instance of an operator such as "tfl.add", if it takes this type and the operands that are tried.
std::optional<Module> operator_sample(std::string_view name, DataType type);
bool has_float_or_boolean_sample(std::string_view name);

struct EdgeSample {
  std::string title;
  std::string text;
};

// Instances past what one NPU command takes, as graph text.
std::vector<EdgeSample> edge_samples();

}  // namespace npuscope
