#include <algorithm>

#include "ethosu/stream.h"

namespace npuscope::ethosu {
namespace {

void normalise_operands(Arithmetic& arithmetic) {
  if (!has_second_input(arithmetic.function)) {
    arithmetic.input2_zero = 0;
    arithmetic.swap_operands = false;
  }
  if (!scales_operands(arithmetic.function)) {
    arithmetic.operand_scaling = OperandScaling::both;
    arithmetic.operand_a = {};
    arithmetic.operand_b = 1;
  }
  if (arithmetic.operand_scaling == OperandScaling::both) {
    arithmetic.operand_a.shift = 0;
    arithmetic.operand_rounding = Rounding::twice;
  } else {
    arithmetic.operand_b = 1;
  }
}

void normalise_output(Arithmetic& arithmetic) {
  std::optional<Multiplier>& scale = arithmetic.output_scale;
  if (!arithmetic.scales_output() && scale && scale->real() == 1) {
    scale.reset();
  } else if (arithmetic.scales_output() && is_elementwise(arithmetic.function)) {
    scale = scale.value_or(Multiplier{});
  }

  if (arithmetic.clip_type == arithmetic.output_type) {
    arithmetic.clip_type.reset();
  }
  const DataType clip_type = arithmetic.clip_type.value_or(arithmetic.output_type);
  if (size_of(clip_type) == 4) {
    arithmetic.output_zero = 0;
    arithmetic.low = lowest_of(DataType::i16);
    arithmetic.high = highest_of(DataType::i16);
  } else {
    arithmetic.low = std::clamp<std::int64_t>(arithmetic.low, lowest_of(clip_type), highest_of(clip_type));
    arithmetic.high = std::clamp<std::int64_t>(arithmetic.high, lowest_of(clip_type), highest_of(clip_type));
  }
}

// Each layout implies one of the strides.
void normalise(FeatureMap& map, DataType type) {
  if (map.layout == Layout::nhwc) {
    map.stride_c = size_of(type);
  } else {
    map.stride_x = brick_depth * size_of(type);
  }
}

void normalise(CoreStreams& streams, bool used) {
  if (!used) {
    streams = {};
  } else if (streams.cores[1].length == 0) {
    streams.cores[1] = {};
  }
}

void normalise(Kernel& kernel) {
  Arithmetic& arithmetic = kernel.arithmetic;
  const Function function = arithmetic.function;
  if (is_elementwise(function)) {
    arithmetic.window = {};
    kernel.blocks.part_kernel = false;
  }
  normalise_operands(arithmetic);
  normalise_output(arithmetic);
  if (!mixes_channels(function)) {
    kernel.input_depth = kernel.extent.depth;
  }
  normalise(kernel.input, arithmetic.input_type);
  normalise(kernel.output, arithmetic.output_type);
  if (!has_second_input(function)) {
    kernel.input2.reset();
    kernel.blocks.input2_start = 0;
  } else if (kernel.input2 && kernel.input2->scalar) {
    kernel.input2 = SecondInput{.type = kernel.input2->type, .scalar = kernel.input2->scalar};
  } else if (kernel.input2) {
    normalise(kernel.input2->map, kernel.input2->type);
  }
  normalise(kernel.weights, has_weights(function));
  normalise(kernel.scales, arithmetic.reads_scale_records());
  if (arithmetic.activation != Activation::table) {
    kernel.table_slot = 0;
  }
}

}  // namespace

Job normalised(Job job) {
  if (auto* kernel = std::get_if<Kernel>(&job)) {
    normalise(*kernel);
  }
  return job;
}

}  // namespace npuscope::ethosu
