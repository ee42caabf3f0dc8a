#include <cmath>

#include "numerics/functions.h"
#include "operators/tfl/unary.h"
#include "passes/ethosu/halves.h"
#include "passes/pass.h"

// A 16-bit table would be thousands of steps out near zero, so this follows inverse_square_root() kernel by kernel.
namespace npuscope::passes {
namespace {

using npu::Function;

class Arithmetic32 {
 public:
  explicit Arithmetic32(Rewriter& rewriter) : rewriter_(rewriter) {}

  TensorRef constant(std::int64_t value) { return rewriter_.constant(Array::filled(DataType::i32, {}, value)); }

  TensorRef operator()(Function function, Tensors inputs, int shift = 0) {
    return add_elementwise(rewriter_, shifting(function, shift), std::move(inputs), {DataType::i32});
  }

  TensorRef fixed_product(const TensorRef& a, const TensorRef& b) { return (*this)(Function::mul, {a, b}, 31); }

 private:
  Rewriter& rewriter_;
};

// 1 / √value with inverse_sqrt_fraction_bits, for positive values.
TensorRef inverse_root(Arithmetic32& add, const TensorRef& value) {
  const TensorRef zeros = add(Function::clz, {value});
  const TensorRef fours = add(Function::sub, {zeros, add.constant(4)}, 1);
  const TensorRef raise = add(Function::mul, {add(Function::sub, {fours, add.constant(1)}), add.constant(2)});
  const TensorRef half_input = add(Function::shl, {value, raise});
  // The first step starts from 1, which leaves 3/2 less half of the input, rounded to 25 fraction bits.
  const TensorRef first =
      add(Function::sub, {add.constant(3 << 24), add.fixed_product(half_input, add.constant(1 << 28))});
  TensorRef root = add(Function::mul, {first, add.constant(8)});
  for (int step = 1; step < 5; ++step) {
    const TensorRef cube =
        add(Function::mul, {add.fixed_product(add.fixed_product(root, root), root), add.constant(64)});
    const TensorRef next =
        add(Function::sub, {add.fixed_product(root, add.constant(3 << 27)), add.fixed_product(half_input, cube)});
    root = add(Function::mul, {next, add.constant(8)});
  }
  const TensorRef mantissa = add.fixed_product(root, add.constant(std::llround(std::ldexp(std::sqrt(0.5), 31))));
  return add(Function::shr,
             {mantissa, add(Function::sub, {add.constant(31 + 11 - inverse_sqrt_fraction_bits), fours})});
}

void lower(Rewriter& rewriter, const Op<tfl::Unary>& op) {
  if (op.attributes().kind != tfl::Unary::Kind::rsqrt || op.input()->element() != DataType::i16 ||
      !is_symmetric(rewriter, *op.output())) {
    return;
  }
  const TensorType& output = op.output()->type;
  const auto clamped = [&](std::int64_t low, std::int64_t high) {
    return add_elementwise(rewriter, {.input_zero = op.input()->zero(), .clamp = std::pair(low, high)}, {op.input()},
                           {DataType::i16});
  };
  Arithmetic32 add(rewriter);
  const TensorRef root = inverse_root(add, widened(rewriter, clamped(1, 32767), 0));
  const TensorRef result =
      rescaled(rewriter, root, inverse_sqrt_multiplier(op.input()->scale(), op.output()->scale()), output);
  // The highest value for an input of 0 or less, and 0, which no result is below, for the rest.
  const TensorRef minus_one_unless_positive =
      add_elementwise(rewriter, {Function::sub},
                      {clamped(0, 1), rewriter.constant(Array::filled(DataType::i16, {}, 1))}, {DataType::i16});
  const TensorRef floor = add_elementwise(
      rewriter, {Function::mul},
      {minus_one_unless_positive, rewriter.constant(Array::filled(DataType::i16, {}, -32767))}, {DataType::i16});
  replace_reshaped(rewriter, *op, add_elementwise(rewriter, {Function::max}, {result, floor}, output));
}

}  // namespace

Pass lower_rsqrt() {
  return {.name = "lower-rsqrt",
          .summary = "Computes each 16-bit reciprocal square root by Newton-Raphson steps, as TFLite Micro does",
          .run = for_each<tfl::Unary>(lower)};
}

}  // namespace npuscope::passes
