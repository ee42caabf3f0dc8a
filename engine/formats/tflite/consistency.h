#pragma once

#include "graph/module.h"

// What a well-formed file can still get wrong. Each check throws, and names the operator where there is one.
namespace npuscope::tflite {

// A scale of 0 passes: converters give it to pruned channels, and to tensors that are not quantised.
void check_quantization(const TensorType& type);

// Each graph that is called exists and fits its caller, and no call leads back to itself or too deep.
void check_calls(const Module& module);

// Each output, and each input of a known operator, gets its values from somewhere.
void check_sources(const Graph& graph, const Module& module);

}  // namespace npuscope::tflite
