#include "operators/npu/kernel.h"

#include <array>

#include "kernels/movement.h"
#include "operators/centred.h"
#include "operators/checks.h"
#include "operators/feature_maps.h"
#include "operators/npu/calculation.h"
#include "operators/prepared.h"

namespace npuscope::npu {
namespace {

constexpr auto function_names =
    std::to_array<std::string_view>({"conv", "depthwise", "max_pool", "average_pool", "reduce_sum", "mul", "add", "sub",
                                     "min", "max", "leaky_relu", "abs", "clz", "shr", "shl"});
constexpr auto upscale_names = std::to_array<std::string_view>({"none", "nearest", "zeros"});
constexpr auto operand_scaling_names = std::to_array<std::string_view>({"none", "first", "second"});
constexpr auto rounding_names = std::to_array<std::string_view>({"twice", "truncate", "natural"});
constexpr auto built_in_names = std::to_array<std::string_view>({"none", "tanh", "sigmoid"});

void list_field(Fields& field, std::string_view name, std::initializer_list<int*> members) {
  std::vector<std::int64_t> values;
  for (const int* member : members) {
    values.push_back(*member);
  }
  field(name, values);
  require(values.size() == members.size(), "{} needs {} values", name, members.size());
  auto next = values.begin();
  for (int* member : members) {
    require(*next > -(1 << 30) && *next < 1 << 30, "{} = {} is out of range", name, *next);
    *member = static_cast<int>(*next++);
  }
}

void multiplier_fields(Fields& field, std::vector<Multiplier>& multipliers) {
  std::vector<std::int64_t> values;
  std::vector<std::int64_t> shifts;
  for (const Multiplier& multiplier : multipliers) {
    values.push_back(multiplier.value);
    shifts.push_back(multiplier.shift);
  }
  field("multiplier", values);
  field("shift", shifts);
  require(values.size() == shifts.size(), "there are {} multipliers but {} shifts", values.size(), shifts.size());
  multipliers.clear();
  for (std::size_t i = 0; i < values.size(); ++i) {
    require(std::in_range<std::uint32_t>(values[i]) && shifts[i] >= 0 && shifts[i] < 64,
            "the multiplier {} with shift {} does not fit the registers", values[i], shifts[i]);
    multipliers.push_back({static_cast<std::uint32_t>(values[i]), static_cast<int>(shifts[i])});
  }
}

void clamp_field(Fields& field, std::optional<std::pair<std::int64_t, std::int64_t>>& clamp) {
  std::vector<std::int64_t> bounds;
  if (clamp) {
    bounds = {clamp->first, clamp->second};
  }
  field("clamp", bounds);
  require(bounds.empty() || (bounds.size() == 2 && bounds[0] <= bounds[1]), "clamp needs a low and a high value");
  clamp = bounds.empty() ? std::nullopt : std::optional(std::pair(bounds[0], bounds[1]));
}

void check_feature_map(const Tensor& tensor) {
  require_rank(tensor, 4);
  require_element(tensor, {DataType::i8, DataType::u8, DataType::i16, DataType::i32});
}

std::int64_t output_depth(const Kernel& kernel, const Operation& operation) {
  const std::int64_t depth = operation.input()->shape()[3];
  if (!ethosu::has_weights(kernel.function)) {
    return kernel.function == Function::reduce_sum ? 1 : depth;
  }
  const Tensor& weights = *operation.input(1);
  require_rank(weights, 4);
  require_element(weights, {DataType::i8, DataType::u8});
  const bool depthwise = kernel.function == Function::depthwise;
  const std::int64_t channels = depthwise ? depth : weights.shape()[0];
  const Shape expected{depthwise ? 1 : channels, kernel.window.y.taps, kernel.window.x.taps, depth};
  require(weights.constant && weights.shape() == expected, "the weights must be a constant of shape {}",
          shape_text(expected));
  if (const TensorRef bias = operation.optional_input(2)) {
    require(bias->constant && is_integer(bias->element()) && bias->size() == channels,
            "the bias must be {} constant integers", channels);
  }
  return channels;
}

Shape sliding_shape(const Kernel& kernel, const Operation& operation) {
  const Shape& input = operation.input()->shape();
  const auto outputs = [&](const kernels::Slide& slide, std::int64_t inputs) {
    require(slide.taps > 0 && slide.stride > 0 && slide.dilation > 0 && slide.pad_before >= 0,
            "kernel, stride and dilation must be positive, and no pad before negative");
    return slide.outputs(kernel.upscale == ethosu::Upscale::none ? inputs : 2 * inputs);
  };
  return {input[0], outputs(kernel.window.y, input[1]), outputs(kernel.window.x, input[2]),
          output_depth(kernel, operation)};
}

Shape elementwise_shape(const Kernel& kernel, const Operation& operation) {
  const Tensor& first = *operation.input();
  if (!ethosu::has_second_input(kernel.function)) {
    return first.shape();
  }
  const Tensor& second = *operation.input(1);
  check_feature_map(second);
  require_same_element(first, second);
  Shape shape = broadcast(first.shape(), second.shape());
  const auto is_whole = [&](const Tensor& input) { return extent_of(input.shape()) == extent_of(shape); };
  require(is_whole(first) || is_whole(second), "only one of the inputs can be broadcast");
  return shape;
}

}  // namespace

std::string Kernel::name() const {
  return fmt::format("npu.{}", function_names.at(static_cast<std::size_t>(function)));
}

void Kernel::fields(Fields& field) {
  if (!ethosu::is_elementwise(function)) {
    list_field(field, "kernel", {&window.y.taps, &window.x.taps});
    list_field(field, "stride", {&window.y.stride, &window.x.stride});
    list_field(field, "dilation", {&window.y.dilation, &window.x.dilation});
    list_field(field, "pad", {&window.y.pad_before, &window.x.pad_before, &window.y.pad_after, &window.x.pad_after});
    field("upscale", upscale, upscale_names);
  }
  field("input_zero", input_zero);
  if (ethosu::has_second_input(function)) {
    field("input2_zero", input2_zero);
  }
  if (ethosu::has_weights(function)) {
    field("weight_zero", weight_zero);
  }
  field("output_zero", output_zero);
  if (ethosu::scales_operands(function)) {
    field("scaled_operand", operand_scaling, operand_scaling_names);
    field("operand_multiplier", operand_multiplier.value);
    field("operand_shift", operand_multiplier.shift);
    require(operand_multiplier.shift >= 0 && operand_multiplier.shift < 64, "operand_shift is out of range");
  }
  multiplier_fields(field, multipliers);
  field("rounding", rounding, rounding_names);
  clamp_field(field, clamp);
  field("built_in", built_in, built_in_names);
  table.fields(field);
}

bool Kernel::is_pointwise() const {
  return function == Function::average_pool && window == kernels::Window{} && upscale == ethosu::Upscale::none;
}

Traits Kernel::traits() const { return {.elementwise = ethosu::is_elementwise(function) || is_pointwise()}; }

void Kernel::clamp_to(std::int64_t low, std::int64_t high, DataType type) {
  const bool is_open = low <= lowest_of(type) && high >= highest_of(type);
  clamp = is_open ? std::nullopt : std::optional(std::pair(low, high));
}

Shape Kernel::infer(const Operation& operation) const {
  check_feature_map(*operation.input());
  const DataType output = operation.output()->element();
  require_element(*operation.output(), {DataType::i8, DataType::u8, DataType::i16, DataType::i32});
  if (!table.empty()) {
    table.check(output);
    require(built_in == ethosu::Activation::none, "it cannot have both a table and a built-in function");
  }
  Shape shape =
      ethosu::is_elementwise(function) ? elementwise_shape(*this, operation) : sliding_shape(*this, operation);
  require(multipliers.size() <= 1 || (ethosu::has_weights(function) && std::ssize(multipliers) == shape[3]),
          "{} multipliers do not suit it", multipliers.size());
  return shape;
}

ethosu::Arithmetic Kernel::arithmetic(DataType input_type, const Shape& input, DataType output_type,
                                      const Shape& output, std::optional<int> pad_top) const {
  const DataType clip_type = table.empty() ? output_type : table.index_type(output_type);
  // The clamp registers have 16 bits, and a 32-bit output ignores them.
  const DataType register_type = clip_type == DataType::i32 ? DataType::i16 : clip_type;
  const auto bound = [&](std::int64_t value) {
    return static_cast<std::int32_t>(std::clamp(value, lowest_of(register_type), highest_of(register_type)));
  };
  ethosu::Arithmetic result{
      .function = function,
      .input_type = input_type,
      .output_type = output_type,
      .input_zero = input_zero,
      .input2_zero = input2_zero,
      .output_zero = output_zero,
      .window = window,
      .upscale = upscale,
      .operand_scaling = operand_scaling,
      .operand_a = operand_multiplier,
      .rounding = rounding,
      .activation = table.empty() ? built_in : ethosu::Activation::table,
      .clip_type = clip_type == output_type ? std::nullopt : std::optional(clip_type),
      .low = bound(clamp ? clamp->first : lowest_of(clip_type)),
      .high = bound(clamp ? clamp->second : highest_of(clip_type)),
  };
  constexpr auto unscaled = std::to_array(
      {Function::conv, Function::depthwise, Function::min, Function::max, Function::clz, Function::shr, Function::shl});
  if (std::ranges::count(unscaled, function) == 0) {
    result.output_scale = multipliers.empty() ? Multiplier{} : multipliers.front();
  }
  if (!ethosu::is_elementwise(function)) {
    // The hardware works out the input's size from the pads, so the pad after must be the exact overhang.
    const auto trim = [&](kernels::Slide& slide, std::int64_t inputs, std::int64_t outputs) {
      slide.pad_after = 0;
      const std::int64_t positions = upscale == ethosu::Upscale::none ? inputs : 2 * inputs;
      slide.pad_after = static_cast<int>(std::max<std::int64_t>(slide.inputs(outputs) - positions, 0));
    };
    result.window.y.pad_before = pad_top.value_or(window.y.pad_before);
    trim(result.window.y, input[1], output[1]);
    trim(result.window.x, input[2], output[2]);
  }
  return result;
}

std::vector<std::int16_t> Kernel::weights(const Operation& operation, std::int64_t first,
                                          std::optional<std::int64_t> count) const {
  const Array& all = *operation.input(1)->constant;
  const std::size_t axis = function == Function::depthwise ? 3 : 0;
  if (count.value_or(all.shape[axis]) == all.shape[axis]) {
    return centred<std::int16_t>(all, weight_zero);
  }
  Shape begin(4, 0);
  Shape shape = all.shape;
  begin[axis] = first;
  shape[axis] = *count;
  return centred<std::int16_t>(kernels::slice(all, begin, {1, 1, 1, 1}, shape), weight_zero);
}

std::vector<ethosu::ScaleRecord> Kernel::scale_records(const Operation& operation) const {
  std::vector<ethosu::ScaleRecord> records(operation.output()->shape()[3]);
  const auto biases = operation.optional_input(2) ? operation.constant_input(2) : Shape(records.size(), 0);
  for (std::size_t channel = 0; channel < records.size(); ++channel) {
    records[channel] = {biases[channel],
                        multipliers.empty() ? Multiplier{} : multipliers[channel % multipliers.size()]};
  }
  return records;
}

Array Kernel::evaluate(const Call& call) const {
  const TensorType& output = call.output().type;
  if (element_count(output.shape) == 0) {
    return Array::zeros(output.element, output.shape);
  }
  const auto ready = prepared(call, true, [&] {
    ethosu::DecodedWeights own;
    if (ethosu::has_weights(function)) {
      own = {weights(call.operation), scale_records(call.operation)};
    }
    return std::pair(calculator_for(*this, call.values, output, std::move(own)),
                     table.empty() ? Bytes() : table.bytes(output.element));
  });
  return calculate(*this, ready->first, call.values, output, ready->second);
}

}  // namespace npuscope::npu
