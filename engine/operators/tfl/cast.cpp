#include "operators/tfl/cast.h"

#include <algorithm>
#include <cmath>

#include "operators/checks.h"
#include "operators/tfl/no_result.h"

namespace npuscope::tfl {
namespace {

// Narrow integers are reached by way of int32. Beyond its range, processors disagree.
std::vector<std::int64_t> truncated(const std::vector<double>& reals, DataType type) {
  const DataType reach = size_of(type) < 4 && is_signed(type) ? DataType::i32 : type;
  std::vector<std::int64_t> integers;
  integers.reserve(reals.size());
  for (const double real : reals) {
    require<NoResult>(
        std::trunc(real) >= static_cast<double>(lowest_of(reach)) && real < static_cast<double>(highest_of(reach)) + 1,
        "{} does not fit {}", real, name_of(type));
    integers.push_back(static_cast<std::int64_t>(real));
  }
  return integers;
}

}  // namespace

void Cast::fields(Fields& field) {
  field("from", from);
  field("to", to);
}

Shape Cast::infer(const Operation& operation) const {
  for (const DataType type : {operation.input()->element(), operation.output()->element()}) {
    require_numeric(type);
  }
  return operation.input()->shape();
}

Array Cast::evaluate(const Call& call) const {
  const DataType type = call.output().element();
  if (is_integer(call.input().element()) && type != DataType::boolean) {
    return call.result(call.value().as<std::int64_t>());
  }
  std::vector<double> reals = call.value().as<double>();
  if (type == DataType::boolean) {
    std::ranges::replace_if(reals, [](double real) { return real != 0; }, 1);
  }
  return is_integer(type) ? call.result(truncated(reals, type)) : call.result(reals);
}

Shape Dequantize::infer(const Operation& operation) const {
  const Tensor& input = *operation.input();
  require_element(input, {DataType::i8, DataType::u8, DataType::i16, DataType::f16});
  require_element(*operation.output(), {DataType::f32});
  const Quantization& quantization = input.type.quantization;
  require<Unsupported>(input.element() == DataType::f16 || !quantization.empty(), "its input has no scale");
  if (quantization.is_per_channel()) {
    const std::int64_t channels = input.shape()[resolve_axis(quantization.axis, input.rank())];
    require(channels == std::ssize(quantization.scales), "its input has {} scales for {} channels",
            quantization.scales.size(), channels);
  }
  return input.shape();
}

Array Dequantize::evaluate(const Call& call) const {
  const Tensor& input = call.input();
  if (input.element() == DataType::f16) {
    return call.result(call.value().as<float>());
  }
  std::vector<float> reals(input.size());
  const Quantization& quantization = input.type.quantization;
  const std::size_t run =
      quantization.is_per_channel() ? dense_strides(input.shape())[resolve_axis(quantization.axis, input.rank())] : 1;
  const std::vector<std::int32_t> stored = call.value().as<std::int32_t>();
  for (std::size_t i = 0; i < reals.size(); ++i) {
    const std::size_t channel = i / run % quantization.scales.size();
    reals[i] = quantization.scales[channel] * static_cast<float>(stored[i] - quantization.zero(channel));
  }
  return call.result(reals);
}

}  // namespace npuscope::tfl
