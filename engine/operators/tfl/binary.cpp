#include "operators/tfl/binary.h"

#include <cmath>

#include "kernels/movement.h"
#include "operators/checks.h"
#include "operators/tfl/packed.h"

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
    case Binary::Kind::mul: return a * b;
    case Binary::Kind::maximum: return std::max(a, b);
    case Binary::Kind::minimum: return std::min(a, b);
    case Binary::Kind::squared_difference: return (a - b) * (a - b);
    default: return a >= 0 ? a : a * b;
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
  if (kind == Binary::Kind::prelu) {
    const Multiplier positive = prelu_positive_scaling(call.operation);
    const Multiplier negative = product_scaling(call.operation);
    return combined<std::int64_t, std::int64_t>(call, [&](std::int64_t a, std::int64_t b) {
      return scale(apply(kind, a - zero_a, b - zero_b), a >= zero_a ? positive : negative, Rounding::twice);
    });
  }
  if (kind == Binary::Kind::maximum || kind == Binary::Kind::minimum) {
    // TFLite compares the stored values, whatever their scales.
    return combined<std::int64_t, std::int64_t>(
        call, [&, zero = call.output().zero()](std::int64_t a, std::int64_t b) { return apply(kind, a, b) - zero; });
  }
  const SumScaling scaling = sum_scaling(call.operation);
  return combined<std::int64_t, std::int32_t>(call, [&](std::int32_t a, std::int32_t b) {
    return scale(apply<std::int64_t>(kind, scale_as_tflite((a - zero_a) << scaling.headroom, scaling.first),
                                     scale_as_tflite((b - zero_b) << scaling.headroom, scaling.second)),
                 scaling.output, Rounding::twice);
  });
}

std::optional<kernels::PackedElementwise> packed_binary(const Call& call, const Binary& binary) {
  using kernels::Combination;
  kernels::Term a{call.input(0).element(), call.input(0).zero()};
  kernels::Term b{call.input(1).element(), call.input(1).zero()};
  kernels::Finish finish = finish_for(call.output(), binary.activation);
  switch (binary.kind) {
    case Binary::Kind::add:
    case Binary::Kind::sub: {
      const SumScaling scaling = sum_scaling(call.operation);
      a.raise = b.raise = scaling.headroom;
      a.multiplier = scaling.first;
      b.multiplier = scaling.second;
      finish.multipliers = {scaling.output};
      return kernels::PackedElementwise::make(binary.kind == Binary::Kind::add ? Combination::add : Combination::sub, a,
                                              b, finish);
    }
    case Binary::Kind::mul:
      finish.multipliers = {product_scaling(call.operation)};
      return kernels::PackedElementwise::make(Combination::mul, a, b, finish);
    case Binary::Kind::maximum:
    case Binary::Kind::minimum:
      a.zero = b.zero = finish.zero = 0;
      return kernels::PackedElementwise::make(
          binary.kind == Binary::Kind::maximum ? Combination::max : Combination::min, a, b, finish);
    default: return std::nullopt;
  }
}

}  // namespace

std::string_view Binary::name() const {
  constexpr auto names = std::to_array<std::string_view>(
      {"tfl.add", "tfl.sub", "tfl.mul", "tfl.maximum", "tfl.minimum", "tfl.squared_difference", "tfl.prelu"});
  return names.at(static_cast<std::size_t>(kind));
}

void Binary::fields(Fields& field) {
  if (kind <= Kind::mul) {
    field("activation", activation, activation_names);
  }
  if (kind <= Kind::sub) {
    field("pot_scale_int16", pot_scale_int16);
  }
}

Shape Binary::infer(const Operation& operation) const {
  require_input_count(operation, 2);
  const DataType type = operation.input()->element();
  if (type == DataType::i32 || type == DataType::i64) {
    require_same_element(*operation.input(0), *operation.output());
    require_same_element(*operation.input(1), *operation.output());
    require<Unsupported>(type == DataType::i32 || activation == Activation::none,
                         "it is not known here for int64 with an activation");
    require<Unsupported>(operation.output()->type.quantization.empty(), "it is not known here for quantised int32");
  } else {
    require_activation_type(operation, 0);
    if (kind != Kind::prelu || type != DataType::i16 || operation.input(1)->element() != DataType::i8) {
      require_activation_type(operation, 1);
    }
  }
  return broadcast(operation.input(0)->shape(), operation.input(1)->shape());
}

Array Binary::evaluate(const Call& call) const {
  if (call.input().element() == DataType::f32) {
    return activated(call, combined<float, float>(call, [&](float a, float b) { return apply(kind, a, b); }),
                     activation);
  }
  if (call.input().element() == DataType::i64) {
    __extension__ using Wide = __int128;
    return call.result(combined<std::int64_t, std::int64_t>(
        call, [&](std::int64_t a, std::int64_t b) { return static_cast<std::int64_t>(apply<Wide>(kind, a, b)); }));
  }
  if (call.input().element() == DataType::i32) {
    const auto wrapped = [&](std::int64_t a, std::int64_t b) { return static_cast<std::int32_t>(apply(kind, a, b)); };
    return activated(call, combined<std::int64_t, std::int64_t>(call, wrapped), activation);
  }
  if (auto result = packed_elementwise(call, [&] { return packed_binary(call, *this); })) {
    return std::move(*result);
  }
  return activated(call, quantized_steps(call, kind), activation);
}

SumScaling sum_scaling(const Operation& operation) {
  const double first = operation.input(0)->scale();
  const double second = operation.input(1)->scale();
  const double common = 2 * std::max(first, second);
  const bool is_wide = operation.input()->element() == DataType::i16;
  SumScaling scaling{is_wide ? 15 : 20, Multiplier::of(first / common), Multiplier::of(second / common)};
  const double output = operation.output()->scale();
  if (operation.op.as<Binary>()->kind == Binary::Kind::squared_difference) {
    scaling.headroom = is_wide ? 0 : 7;
    scaling.output = Multiplier::of(common * common / std::ldexp(output, 2 * scaling.headroom));
  } else {
    scaling.output = Multiplier::of(common / std::ldexp(output, scaling.headroom));
  }
  return scaling;
}

Multiplier product_scaling(const Operation& operation) {
  return Multiplier::of(double{operation.input(0)->scale()} * operation.input(1)->scale() /
                        operation.output()->scale());
}

Multiplier prelu_positive_scaling(const Operation& prelu) {
  return Multiplier::of(double{prelu.input()->scale()} / prelu.output()->scale());
}

}  // namespace npuscope::tfl
