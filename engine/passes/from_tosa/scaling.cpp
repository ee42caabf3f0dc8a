#include "passes/from_tosa/scaling.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "operators/tosa/binary.h"
#include "operators/tosa/layout.h"
#include "passes/building.h"

namespace npuscope::passes::from_tosa {
namespace {

using npu::Function;

DataType as_unsigned(DataType type) {
  if (type == DataType::i8) {
    return DataType::u8;
  }
  return type == DataType::i16 ? DataType::u16 : type;
}

std::int32_t zero_as(DataType type, std::int32_t stored) {
  if (type == DataType::i8) {
    return static_cast<std::int8_t>(stored);
  }
  return is_signed(type) ? stored : stored & static_cast<std::int32_t>(highest_of(type));
}

std::optional<int> constant_left_shift(const Rewriter& rewriter, const TensorRef& result) {
  const auto op = rewriter.producer<tosa::Binary>(result);
  if (!op || op->attributes().kind != tosa::Binary::Kind::logical_left_shift || !op->input(1)->constant ||
      op->input(1)->size() != 1 || parameter(**op, 1) < 0) {
    return std::nullopt;
  }
  return parameter(**op, 1);
}

// A 32-bit MUL has one shift, so each run of channels that share theirs is a kernel.
TensorRef from_int32(Rewriter& rewriter, const TensorRef& input, const OutputStage& stage) {
  const std::vector<Multiplier> all = stage.multipliers.empty() ? std::vector{Multiplier{}} : stage.multipliers;
  Tensors parts;
  for (auto next = all.begin(); next != all.end();) {
    const std::int64_t first = next - all.begin();
    const int shift = next->shift;
    Shape values;
    for (; next != all.end() && next->shift == shift; ++next) {
      values.push_back(next->value);
    }
    const std::int64_t count = std::ssize(values);
    npu::Kernel kernel = stage.ending({Function::mul});
    kernel.multipliers = {{1, shift}};
    const TensorRef part = stage.is_per_channel() ? sliced(rewriter, input, input->rank() - 1, first, count) : input;
    const TensorRef factors = rewriter.constant(Array::of(DataType::i32, count > 1 ? Shape{count} : Shape{}, values));
    parts.push_back(add_elementwise(rewriter, kernel, {part, factors}, stage.type));
  }
  return parts.size() == 1 ? parts.front() : joined(rewriter, parts, input->rank() - 1);
}

// Only a convolution has a multiplier for each channel.
TensorRef by_depthwise(Rewriter& rewriter, const TensorRef& input, std::int32_t zero, const OutputStage& stage) {
  const std::int64_t depth = input->shape().back();
  const Shape pixels = grid_of(input->size() / depth, depth);
  const TensorRef ones = rewriter.constant(Array::filled(DataType::i8, {1, 1, 1, depth}, 1));
  const TensorRef result = rewriter.add(stage.ending({.function = Function::depthwise, .input_zero = zero}),
                                        {reshaped(rewriter, input, pixels), ones}, stage.type);
  return reshaped(rewriter, result, input->shape());
}

}  // namespace

npu::Kernel OutputStage::ending(npu::Kernel kernel) const {
  kernel.multipliers = multipliers;
  kernel.rounding = multipliers.empty() ? kernel.rounding : rounding;
  kernel.output_zero = zero;
  return kernel;
}

std::int64_t OutputStage::apply(std::int64_t value) const {
  return std::clamp(scale(value, multiplier(), rounding) + zero, lowest_of(type.element), highest_of(type.element));
}

std::int32_t parameter(const Operation& operation, std::size_t index) {
  return static_cast<std::int32_t>(operation.constant_input(index).at(0));
}

DataType read_type(const Op<tosa::Rescale>& rescale) {
  const DataType type = rescale.input()->element();
  return rescale.attributes().input_unsigned ? as_unsigned(type) : type;
}

DataType written_type(const Op<tosa::Rescale>& rescale) {
  const DataType type = rescale.output()->element();
  return rescale.attributes().output_unsigned ? as_unsigned(type) : type;
}

std::int32_t input_zero_of(const Op<tosa::Rescale>& rescale) {
  return zero_as(read_type(rescale), parameter(*rescale, 3));
}

OutputStage stage_of(const Op<tosa::Rescale>& rescale) {
  const bool twice = rescale.attributes().rounding_mode == tosa::RoundingMode::double_round;
  OutputStage stage{.type = rescale.output()->type,
                    .rounding = twice ? Rounding::twice : Rounding::natural,
                    .zero = zero_as(written_type(rescale), parameter(*rescale, 4))};
  stage.type.element = written_type(rescale);
  const Shape values = rescale->constant_input(1);
  const Shape shifts = rescale->constant_input(2);
  for (std::size_t i = 0; i < values.size(); ++i) {
    require<Unsupported>(values[i] >= 0 && shifts.at(i) >= 2 && shifts[i] <= 62,
                         "TOSA gives no result for the multiplier {} with the shift {}", values[i], shifts.at(i));
    stage.multipliers.push_back({static_cast<std::uint32_t>(values[i]), static_cast<int>(shifts[i])});
  }
  if (std::ranges::count(stage.multipliers, stage.multiplier()) == std::ssize(stage.multipliers)) {
    const Multiplier only = stage.multiplier();
    stage.multipliers.assign(only.real() == 1 ? 0 : 1, only);
  }
  return stage;
}

bool is_plain(const Op<tosa::Rescale>& rescale) {
  const auto is_constant = [](const TensorRef& operand) { return operand->constant != nullptr; };
  return read_type(rescale) == rescale.input()->element() && written_type(rescale) == rescale.output()->element() &&
         std::all_of(rescale->inputs.begin() + 1, rescale->inputs.end(), is_constant);
}

double Narrow::real() const {
  double product = 1;
  for (const OutputStage& scaling : scalings) {
    product *= scaling.multiplier().real();
  }
  return product;
}

std::int64_t Narrow::apply(std::int64_t stored) const {
  std::int64_t value = stored - zero;
  for (const OutputStage& scaling : scalings) {
    value = scaling.apply(value);
  }
  return value;
}

std::optional<Narrow> narrow_origin(const Rewriter& rewriter, TensorRef tensor) {
  Narrow narrow;
  std::optional<int> shift;
  while (tensor->element() == DataType::i32) {
    const auto rescale = rewriter.producer<tosa::Rescale>(tensor);
    if (rescale && is_plain(*rescale) && !stage_of(*rescale).is_per_channel()) {
      if (OutputStage stage = stage_of(*rescale); !stage.multipliers.empty()) {
        if (shift) {
          return std::nullopt;
        }
        narrow.scalings.insert(narrow.scalings.begin(), std::move(stage));
      }
      narrow.zero = input_zero_of(*rescale);
    } else if (const std::optional<int> left = constant_left_shift(rewriter, tensor); left && !shift) {
      shift = left;
    } else if (!rewriter.producer<tosa::Reshape>(tensor) && !rewriter.producer<tosa::Cast>(tensor)) {
      return std::nullopt;
    }
    tensor = rewriter.producer(tensor)->input();
  }
  // A shift is a scaling only where it cannot wrap: before any other, and within the headroom.
  if (!is_quantized(tensor->element()) || shift.value_or(0) > ethosu::operand_headroom(tensor->element())) {
    return std::nullopt;
  }
  if (shift) {
    narrow.scalings.insert(narrow.scalings.begin(), OutputStage{{DataType::i32}, {{1U << *shift, 0}}});
  }
  narrow.source = tensor;
  return narrow;
}

TensorRef add_rescale(Rewriter& rewriter, const TensorRef& input, std::int32_t input_zero, const OutputStage& stage) {
  if (input->element() == DataType::i32) {
    return from_int32(rewriter, input, stage);
  }
  if (stage.is_per_channel()) {
    return by_depthwise(rewriter, input, input_zero, stage);
  }
  if (stage.type.element != DataType::i32) {
    return add_elementwise(rewriter, stage.ending({.input_zero = input_zero}), {input}, stage.type);
  }
  // No multiplier is known to act on the way from a narrow input to 32 bits.
  const TensorRef wide = widened(rewriter, input, input_zero);
  return stage.multipliers.empty() ? wide : from_int32(rewriter, wide, stage);
}

}  // namespace npuscope::passes::from_tosa
