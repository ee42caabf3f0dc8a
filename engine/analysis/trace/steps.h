#pragma once

#include "analysis/trace/element_trace.h"

// The steps that the NPU's kernels and TFLite's share. Each carries on from the trace's result so far.
namespace npuscope::trace {

// An operand's stored values.
struct Operand {
  Shape shape;
  std::vector<std::int32_t> values;
  std::int32_t zero = 0;

  static Operand of(const Array& array, std::int32_t zero) { return {array.shape, array.as<std::int32_t>(), zero}; }
  // The term that it gives to an element of a result of shape `result`, to which it is broadcast.
  [[nodiscard]] TraceTerm term_for(std::size_t operand, const Shape& result, std::int64_t index) const;
};

// A kernel that slides over an [N,H,W,C] input.
struct Sliding {
  Operand input;
  Shape output;
  kernels::Window window;
  ethosu::Upscale upscale = ethosu::Upscale::none;
  std::int64_t channels_read = 1;     // by each output element
  bool is_depthwise = true;           // which decides the order of the weights
  std::vector<std::int16_t> weights;  // may be empty

  // Padding gives none.
  [[nodiscard]] std::vector<TraceTerm> terms_for(std::int64_t index) const;
};

void add_step(ElementTrace& trace, std::string name, std::string detail, std::int64_t value);

void add_sum(ElementTrace& trace, bool is_weighted);
void add_maximum(ElementTrace& trace);
void add_average(ElementTrace& trace);
void add_bias(ElementTrace& trace, std::int64_t bias);
// Three steps: the multiplier, the shift and the rounding.
void add_scaling(ElementTrace& trace, Multiplier multiplier, Rounding rounding);
void add_zero_point(ElementTrace& trace, std::int64_t zero);
void add_clamp(ElementTrace& trace, std::int64_t low, std::int64_t high);

// "7 less -128", or "7" where the zero point is 0.
std::string centring_text(const TraceTerm& term);

Tracer npu_tracer(const Operation& operation, const ValueOf& value_of);

}  // namespace npuscope::trace
