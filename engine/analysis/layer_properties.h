#pragma once

#include "analysis/constant_histogram.h"
#include "analysis/dataflow.h"
#include "analysis/properties.h"

// What there is to know about a compiled file's layer, beyond its operands.
namespace npuscope {

// Its commands, and the registers of its first kernel.
std::vector<Property> layer_properties(const Dataflow& flow, const Layer& layer);

struct DecodedConstants {
  std::vector<Property> properties;
  std::vector<ConstantHistogram> histograms;
};

// Its weights, biases, multipliers and table. Slow, and throws if the bytes are damaged.
DecodedConstants decoded_constants(const Dataflow& flow, const Layer& layer);

}  // namespace npuscope
