#include "ethosu/calculator.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "kernels/extent_shape.h"
#include "kernels/movement.h"

namespace npuscope::ethosu {
namespace {

using kernels::Combination;
using kernels::Extent;
using Kind = kernels::Filter::Kind;

kernels::Finish finish_of(const Arithmetic& arithmetic, std::span<const ScaleRecord> records) {
  const DataType type = arithmetic.clip_type.value_or(arithmetic.output_type);
  const auto within = [&](std::int64_t value) { return std::clamp(value, lowest_of(type), highest_of(type)); };
  kernels::Finish finish = kernels::Finish::none();
  if (size_of(type) < 4) {
    finish = {type, arithmetic.output_zero, within(arithmetic.low), within(arithmetic.high)};
  }
  if (!arithmetic.scales_output()) {
    return finish;
  }
  finish.rounding = arithmetic.rounding;
  finish.multipliers = {arithmetic.output_scale.value_or(Multiplier{})};
  if (arithmetic.reads_scale_records()) {
    finish.multipliers.clear();
    for (const ScaleRecord& record : records) {
      finish.multipliers.push_back(record.multiplier);
      finish.biases.push_back(record.bias);
    }
  }
  return finish;
}

std::optional<Combination> combination_of(const Arithmetic& arithmetic) {
  switch (arithmetic.function) {
    case Function::mul: return Combination::mul;
    case Function::add: return Combination::add;
    case Function::sub: return Combination::sub;
    case Function::min: return Combination::min;
    case Function::max: return Combination::max;
    default: break;
  }
  const bool is_pointwise = arithmetic.function == Function::average_pool && arithmetic.window == kernels::Window{};
  return is_pointwise && !arithmetic.reads_scale_records() ? std::optional(Combination::first) : std::nullopt;
}

std::pair<kernels::Term, kernels::Term> terms_of(const Arithmetic& arithmetic, DataType input2_type) {
  kernels::Term a{arithmetic.input_type, arithmetic.input_zero};
  kernels::Term b = is_elementwise(arithmetic.function) ? kernels::Term{input2_type, arithmetic.input2_zero} : a;
  if (arithmetic.swap_operands && is_elementwise(arithmetic.function)) {
    std::swap(a, b);
  }
  if (arithmetic.operand_scaling == OperandScaling::both) {
    a.multiplier.value = arithmetic.operand_a.value & 0xFFFF;
    b.multiplier.value = arithmetic.operand_b;
    return {a, b};
  }
  const int headroom = operand_headroom(arithmetic.input_type);
  kernels::Term& scaled = arithmetic.operand_scaling == OperandScaling::first ? a : b;
  scaled.raise = headroom;
  scaled.multiplier = {arithmetic.operand_a.value, arithmetic.operand_a.shift + headroom};
  scaled.rounding = arithmetic.operand_rounding;
  (&scaled == &a ? b : a).multiplier.value = 1U << (headroom - 1);
  return {a, b};
}

std::optional<Kind> filter_kind_of(const Arithmetic& arithmetic, std::int64_t output_depth) {
  switch (arithmetic.function) {
    case Function::conv: return Kind::convolution;
    case Function::depthwise: return Kind::depthwise;
    case Function::max_pool: return Kind::maximum;
    case Function::average_pool: return arithmetic.window.is_padded() ? std::nullopt : std::optional(Kind::sum);
    case Function::reduce_sum:
      return arithmetic.window == kernels::Window{} && output_depth == 1 ? std::optional(Kind::convolution)
                                                                         : std::nullopt;
    default: return std::nullopt;
  }
}

bool maps_bytes(const Arithmetic& arithmetic) {
  const bool is_unary = is_elementwise(arithmetic.function) ? !has_second_input(arithmetic.function)
                                                            : combination_of(arithmetic).has_value();
  return is_unary && arithmetic.upscale == Upscale::none && size_of(arithmetic.input_type) == 1 &&
         size_of(arithmetic.clip_type.value_or(arithmetic.output_type)) == 1;
}

std::array<std::uint8_t, 256> results_by_byte(Arithmetic arithmetic) {
  std::array<std::uint8_t, 256> bytes{};
  std::iota(bytes.begin(), bytes.end(), 0);
  const Array every{arithmetic.input_type, {256}, {bytes.begin(), bytes.end()}};
  arithmetic.activation = Activation::none;
  const std::vector<std::int32_t> results = compute(arithmetic, {every.as<std::int32_t>()}, {1, 1, 256});
  std::ranges::transform(results, bytes.begin(), [](std::int32_t result) { return static_cast<std::uint8_t>(result); });
  return bytes;
}

// Twice as tall and as wide, or less by one. Zeros are stored as the zero point.
Array upscaled(const Array& input, const Extent& to, const Arithmetic& arithmetic) {
  Array result = kernels::broadcast_to(Array::filled(input.type, {1}, arithmetic.input_zero), shape_of(to));
  const std::int64_t pixel = to.depth * size_of(input.type);
  const std::int64_t step = arithmetic.upscale == Upscale::zeros ? 2 : 1;
  for (std::int64_t y = 0; y < to.height; y += step) {
    for (std::int64_t x = 0; x < to.width; x += step) {
      std::copy_n(&input.bytes[(y / 2 * input.shape[2] + x / 2) * pixel], pixel,
                  &result.bytes[(y * to.width + x) * pixel]);
    }
  }
  return result;
}

Array looked_up(const Array& indices, DataType type, ByteView table) {
  const std::int64_t lowest = lowest_of(indices.type);
  if (table.size() == 256) {
    std::array<std::uint8_t, 256> by_byte{};
    std::ranges::rotate_copy(table, table.begin() - lowest, by_byte.begin());
    return kernels::look_up(by_byte, indices, type);
  }
  std::vector<std::int32_t> values = indices.as<std::int32_t>();
  for (std::int32_t& value : values) {
    value = look_up(value - lowest, type, table);
  }
  return Array::of(type, indices.shape, values);
}

}  // namespace

Calculator::Calculator(const Arithmetic& arithmetic, DataType input2_type, std::int64_t input_depth,
                       std::int64_t output_depth, DecodedWeights weights)
    : arithmetic_(arithmetic), weights_(std::move(weights)) {
  if (arithmetic.activation == Activation::tanh || arithmetic.activation == Activation::sigmoid ||
      size_of(arithmetic.input_type) > 2) {
    return;
  }
  if (maps_bytes(arithmetic)) {
    by_byte_ = results_by_byte(arithmetic);
    return;
  }
  kernels::Finish finish = finish_of(arithmetic, weights_.scale_records);
  if (const std::optional<Combination> combination = combination_of(arithmetic)) {
    const auto [a, b] = terms_of(arithmetic, input2_type);
    elementwise_ = kernels::PackedElementwise::make(*combination, a, b, finish);
  }
  if (const std::optional<Kind> kind = filter_kind_of(arithmetic, output_depth); kind && !elementwise_) {
    const std::vector<std::int16_t> ones(arithmetic.function == Function::reduce_sum ? input_depth : 0, 1);
    filter_ = kernels::PackedFilter::make({*kind, arithmetic.window, arithmetic.input_type, arithmetic.input_zero,
                                           mixes_channels(arithmetic.function) ? input_depth : output_depth,
                                           output_depth, ones.empty() ? weights_.weights : ones},
                                          std::move(finish));
  }
}

std::optional<Array> Calculator::packed(const kernels::Window& window, const Array& input, const Array* input2,
                                        const Extent& output) const {
  if (by_byte_ && input.size() == output.size()) {
    return kernels::look_up(*by_byte_, input, arithmetic_.clip_type.value_or(arithmetic_.output_type));
  }
  // Whether an average is padded decides how it is scaled.
  const bool averages_otherwise = arithmetic_.function == Function::average_pool && window.is_padded();
  if ((!filter_ && !elementwise_) || averages_otherwise) {
    return std::nullopt;
  }
  if (input2 != nullptr) {
    return arithmetic_.swap_operands ? elementwise_->run(*input2, input, shape_of(output))
                                     : elementwise_->run(input, *input2, shape_of(output));
  }
  const kernels::Geometry geometry{
      {window.y.inputs(output.height), window.x.inputs(output.width), input.shape[3]}, window, output};
  const std::optional<Array> larger =
      arithmetic_.upscale == Upscale::none ? std::nullopt : std::optional(upscaled(input, geometry.input, arithmetic_));
  const Array& source = larger ? *larger : input;
  return filter_ ? filter_->run(source, geometry, shape_of(output))
                 : elementwise_->run(source, source, shape_of(output));
}

Array Calculator::compute(const kernels::Window& window, const Array& input, const Array* input2, const Extent& output,
                          ByteView table) const {
  table = table.first(arithmetic_.table_bytes());
  if (std::optional<Array> result = packed(window, input, input2, output)) {
    if (!table.empty()) {
      return looked_up(*result, arithmetic_.output_type, table);
    }
    return result->type == arithmetic_.output_type
               ? std::move(*result)
               : Array::of(arithmetic_.output_type, result->shape, result->as<std::int32_t>());
  }
  const auto elements = [&](const Array& array) {
    const bool is_broadcast = is_elementwise(arithmetic_.function) && array.size() != output.size();
    return is_broadcast ? kernels::broadcast_to(array, shape_of(output)).as<std::int32_t>() : array.as<std::int32_t>();
  };
  Arithmetic arithmetic = arithmetic_;
  arithmetic.window = window;
  return Array::of(arithmetic.output_type, shape_of(output),
                   ethosu::compute(arithmetic,
                                   {elements(input), input.shape[3],
                                    input2 != nullptr ? elements(*input2) : std::vector<std::int32_t>(),
                                    weights_.weights, weights_.scale_records, table},
                                   output));
}

}  // namespace npuscope::ethosu
