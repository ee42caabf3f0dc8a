#include "operators/tfl/binary.h"

#include "kernels/movement.h"
#include "operators/checks.h"

namespace npuscope::tfl {
namespace {

template <class Result, class Value, class Combine>
std::vector<Result> combined(const Call& call, const Combine& combine) {
  const auto a = kernels::broadcast_to(call.value(0), broadcast(call.value(0).shape, call.value(1).shape));
  const std::vector<Value> first = a.as<Value>();
  const std::vector<Value> second = kernels::broadcast_to(call.value(1), a.shape).as<Value>();
  std::vector<Result> results(first.size());
  std::ranges::transform(first, second, results.begin(), combine);
  return results;
}

template <class Value>
Value apply(Binary::Kind kind, Value a, Value b) {
  switch (kind) {
    case Binary::Kind::add: return a + b;
    case Binary::Kind::sub: return a - b;
    default: return a * b;
  }
}

std::vector<std::int64_t> quantized_steps(const Call& call, Binary::Kind kind) {
  const std::int32_t zero_a = call.input(0).zero();
  const std::int32_t zero_b = call.input(1).zero();
  if (kind == Binary::Kind::mul) {
    const Multiplier multiplier = product_scaling(call.operation);
    return combined<std::int64_t, std::int64_t>(call, [&](std::int64_t a, std::int64_t b) {
      return scale((a - zero_a) * (b - zero_b), multiplier, Rounding::twice);
    });
  }
  const SumScaling scaling = sum_scaling(call.operation);
  return combined<std::int64_t, std::int32_t>(call, [&](std::int32_t a, std::int32_t b) {
    return scale(apply<std::int64_t>(kind, scale_as_tflite((a - zero_a) << scaling.headroom, scaling.first),
                                     scale_as_tflite((b - zero_b) << scaling.headroom, scaling.second)),
                 scaling.output, Rounding::twice);
  });
}

}  // namespace

std::string_view Binary::name() const {
  constexpr auto names = std::to_array<std::string_view>({"tfl.add", "tfl.sub", "tfl.mul"});
  return names.at(static_cast<std::size_t>(kind));
}

void Binary::fields(Fields& field) {
  field("activation", activation, activation_names);
  if (kind != Kind::mul) {
    field("pot_scale_int16", pot_scale_int16);
  }
}

Shape Binary::infer(const Operation& operation) const {
  require_same_element(*operation.input(0), *operation.input(1));
  if (operation.input()->element() == DataType::i32) {
    require_same_element(*operation.input(), *operation.output());
    require<Unsupported>(operation.output()->type.quantization.empty(), "it is not known here for quantised int32");
  } else {
    require_activation_type(operation, 0);
    require_activation_type(operation, 1);
  }
  return broadcast(operation.input(0)->shape(), operation.input(1)->shape());
}

Array Binary::evaluate(const Call& call) const {
  if (call.input().element() == DataType::f32) {
    return activated(call, combined<float, float>(call, [&](float a, float b) { return apply(kind, a, b); }),
                     activation);
  }
  if (call.input().element() == DataType::i32) {
    const auto wrapped = [&](std::int64_t a, std::int64_t b) { return static_cast<std::int32_t>(apply(kind, a, b)); };
    return activated(call, combined<std::int64_t, std::int64_t>(call, wrapped), activation);
  }
  return activated(call, quantized_steps(call, kind), activation);
}

SumScaling sum_scaling(const Operation& add_or_sub) {
  const double first = add_or_sub.input(0)->scale();
  const double second = add_or_sub.input(1)->scale();
  const double common = 2 * std::max(first, second);
  const int headroom = add_or_sub.input()->element() == DataType::i16 ? 15 : 20;
  return {headroom, Multiplier::of(first / common), Multiplier::of(second / common),
          Multiplier::of(common / std::ldexp(double{add_or_sub.output()->scale()}, headroom))};
}

Multiplier product_scaling(const Operation& mul) {
  const float first = mul.input(0)->scale();
  const float second = mul.input(1)->scale();
  const float output = mul.output()->scale();
  // uint8 follows LiteRT, which works this out in float.
  return Multiplier::of(mul.input()->element() == DataType::u8 ? first * second / output
                                                               : double{first} * second / output);
}

}  // namespace npuscope::tfl
