#include <fmt/format.h>

#include <cmath>

#include "numerics/softmax.h"
#include "operators/tfl/softmax.h"
#include "passes/building.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

using npu::Function;

constexpr std::int64_t least_bands = 16;

// An int32 with this many fraction bits. The scale is only an annotation, for whoever reads the values.
TensorType fixed(int fraction_bits) {
  return {DataType::i32, {}, Quantization::of(std::ldexp(1.0F, -fraction_bits), 0)};
}

TensorType plain_integer() { return fixed(0); }

// Adds the stages in order. Each one's note is its formula, and starts with the name that later formulas use.
class Stages {
 public:
  Stages(Rewriter& rewriter, const Op<tfl::Softmax>& op) : rewriter_(rewriter) {
    const Shape shape = grid_of(op.input()->size() / op.input()->shape().back(), op.input()->shape().back());
    // A softmax of a feature map keeps its shape, and so needs no reshapes, unless that has only a few long rows and
    // could not run in narrow bands.
    const Shape& own = op.input()->shape();
    const bool is_map = own.size() == 4 && own[0] == 1 && (own[1] >= least_bands || own[2] <= shape[2]);
    rows_ = is_map ? op.input() : reshaped(rewriter, op.input(), shape);
  }

  [[nodiscard]] const TensorRef& rows() const { return rows_; }
  TensorRef constant(std::int64_t value) { return scalar(rewriter_, DataType::i32, value); }

  TensorRef add(const npu::Kernel& kernel, Tensors inputs, TensorType type, std::string formula) {
    return rewriter_.add(kernel, std::move(inputs), std::move(type), std::move(formula));
  }

  // The result is shifted right by `shift`, with ties rounded up.
  TensorRef add(Function function, Tensors inputs, TensorType type, std::string formula, int shift = 0) {
    return add(shifting(function, shift), std::move(inputs), std::move(type), std::move(formula));
  }

  // Pools cannot work across channels, so each row is laid along the width.
  TensorRef row_maxima() {
    Shape shape = rows_->shape();
    const std::int64_t length = shape[3];
    const std::int64_t pixels = shape[1] * shape[2];
    const Shape laid_out =
        pixels <= longest_axis ? Shape{shape[0], pixels, length, 1} : Shape{shape[0] * shape[1], shape[2], length, 1};
    npu::Kernel pool{Function::max_pool};
    pool.window.x.taps = static_cast<int>(length);
    const TensorRef maxima =
        add(pool, {reshaped(rewriter_, rows_, laid_out)}, rows_->type, "max = the largest x of the row");
    shape[3] = 1;
    return reshaped(rewriter_, maxima, shape);
  }

 private:
  Rewriter& rewriter_;
  TensorRef rows_;
};

// 1 / (1 + fraction) with 31 fraction bits, by three Newton-Raphson steps on half of the denominator.
TensorRef reciprocal(Stages& stages, const TensorRef& fraction) {
  const TensorRef half = stages.add(Function::add, {fraction, stages.constant(highest_of(DataType::i32))}, fixed(31),
                                    "d = (1 + fraction) / 2", 1);
  const TensorRef slope =
      stages.add(Function::mul, {half, stages.constant(-1010580540)}, fixed(29), "slope = d × −32/17", 31);
  TensorRef estimate = stages.add(Function::add, {slope, stages.constant(1515870810)}, fixed(29),
                                  "r0 = slope + 48/17, a first guess at 1 / d");
  const TensorRef one = stages.constant(1 << 29);
  const TensorRef two = stages.constant(2);
  for (int step = 1; step <= 3; ++step) {
    const auto formula = [&](std::string_view pattern) { return fmt::format(fmt::runtime(pattern), step, step - 1); };
    const TensorRef product =
        stages.add(Function::mul, {estimate, half}, fixed(29), formula("product{0} = r{1} × d"), 31);
    const TensorRef error = stages.add(Function::sub, {one, product}, fixed(29), formula("error{0} = 1 − product{0}"));
    const TensorRef narrow =
        stages.add(Function::mul, {estimate, error}, fixed(27), formula("step{0} = r{1} × error{0}"), 31);
    const TensorRef correction = stages.add(Function::shl, {narrow, two}, fixed(29),
                                            formula("correction{0} = step{0}, with two more fraction bits"));
    estimate = stages.add(Function::add, {estimate, correction}, fixed(29), formula("r{0} = r{1} + correction{0}"));
  }
  // A multiplication saturates where a shift would wrap, which happens when the sum is a power of two.
  return stages.add(Function::mul, {estimate, two}, fixed(31), "reciprocal = r3 / 2, which is 1 / (1 + fraction)");
}

TensorRef lower_8_bit(Stages& stages, const Op<tfl::Softmax>& op) {
  const TensorType& output = op.output()->type;
  const double step = double{op.attributes().beta} * op.input()->scale();
  const npu::Kernel look_up{
      .function = Function::sub,
      .output_zero = 127,
      .table = {softmax8_exp_table(op.attributes().beta, op.input()->scale()), {"exp", 0, step, 127, 0x1p-31, 0}}};
  const TensorRef maxima = stages.row_maxima();
  const TensorRef exp = stages.add(look_up, {stages.rows(), maxima}, fixed(31), "e = exp(beta × (x − max)), by table");
  const TensorRef terms =
      stages.add(Function::shr, {exp, stages.constant(12)}, fixed(19), "term = e, with 12 bits of room for the sum");
  const TensorRef sum = stages.add(Function::reduce_sum, {terms}, fixed(19), "sum = the row's terms, added");
  const TensorRef zeros = stages.add(Function::clz, {sum}, plain_integer(), "zeros = the leading zeros of sum");
  const int offset = 12 + 31 - 8 * size_of(output.element);
  const TensorRef right_shift = stages.add(Function::sub, {stages.constant(offset), zeros}, plain_integer(),
                                           fmt::format("shift = {} − zeros", offset));
  const TensorRef one = stages.constant(1);
  const TensorRef headroom = stages.add(Function::sub, {zeros, one}, plain_integer(), "headroom = zeros − 1");
  const TensorRef mantissa =
      stages.add(Function::shl, {sum, headroom}, fixed(30), "mantissa = sum << headroom, from 1 up to 2");
  const TensorRef excess =
      stages.add(Function::sub, {mantissa, stages.constant(1 << 30)}, fixed(30), "excess = mantissa − 1");
  const TensorRef fraction =
      stages.add(Function::shl, {excess, one}, fixed(31), "fraction = excess, with one more fraction bit");
  const TensorRef scaled =
      stages.add(Function::mul, {exp, reciprocal(stages, fraction)}, fixed(31), "scaled = e × reciprocal", 31);

  const auto zero = static_cast<std::int32_t>(lowest_of(output.element));
  if (output.element != DataType::i16) {
    const npu::Kernel finish{.function = Function::shr, .output_zero = zero, .rounding = Rounding::natural};
    return stages.add(finish, {scaled, right_shift}, output, "y = scaled >> shift, rounded");
  }
  // The zero point of a 16-bit output is too large for its register.
  const TensorRef steps =
      stages.add(Function::shr, {scaled, right_shift}, fixed(16), "steps = scaled >> shift, rounded");
  return stages.add(Function::add, {steps, stages.constant(zero)}, output, "y = steps − 32768");
}

TensorRef lower_16_bit(Stages& stages, const Op<tfl::Softmax>& op) {
  const auto with_table = [](Function function, const std::vector<std::int64_t>& entries, npu::TableMeaning meaning) {
    return npu::Kernel{.function = function, .table = {entries, std::move(meaning)}};
  };
  const TensorType q15{DataType::i16, {}, Quantization::of(0x1p-15F, 0)};
  const Multiplier multiplier = softmax16_input_multiplier(op.attributes().beta, op.input()->scale());
  const double table_step = 10.0 / 65535;

  const TensorRef maxima = stages.row_maxima();
  const TensorRef below = stages.add(Function::sub, {stages.rows(), maxima},
                                     {DataType::i32, {}, Quantization::of(op.input()->scale(), 0)}, "below = x − max");
  const TensorRef power = stages.add({.function = Function::mul, .multipliers = {{1, multiplier.shift}}},
                                     {below, stages.constant(multiplier.value)},
                                     {DataType::i32, {}, Quantization::of(static_cast<float>(table_step), 0)},
                                     "power = beta × below, in the table's units");
  const TensorRef exp =
      stages.add(with_table(Function::add, softmax16_exp_table(), {"exp", 0, table_step, 32767, 0x1p-15, 0}),
                 {power, stages.constant(32767)}, q15, "e = exp(power), by table");
  const TensorRef sum = stages.add(Function::reduce_sum, {exp}, fixed(15), "sum = the row's e, added");
  const TensorRef zeros = stages.add(Function::clz, {sum}, plain_integer(), "zeros = the leading zeros of sum");
  const TensorRef right_shift =
      stages.add(Function::sub, {stages.constant(31), zeros}, plain_integer(), "shift = 31 − zeros");
  const TensorRef leading =
      stages.add(Function::shl, {stages.constant(1), right_shift}, fixed(15), "leading = the highest bit of sum");
  const TensorRef rest = stages.add(Function::sub, {sum, leading}, fixed(15), "rest = sum − leading");
  const TensorRef wide =
      stages.add(Function::shl, {rest, zeros}, fixed(31), "fraction = rest << zeros, from 0 up to 1");
  const TensorRef fraction =
      stages.add(Function::shr, {wide, stages.constant(15)}, fixed(16), "index = fraction, rounded to 16 bits");
  const TensorRef inverse =
      stages.add(with_table(Function::sub, softmax16_reciprocal_table(), {"1/(1+x)", 0, 0x1p-16, -32768, 0x1p-15, 0}),
                 {fraction, stages.constant(32768)}, q15, "reciprocal = 1 / (1 + index), by table");
  const TensorRef scaled = stages.add(Function::mul, {exp, inverse}, fixed(30), "scaled = e × reciprocal");
  return stages.add(Function::shr, {scaled, right_shift}, op.output()->type, "y = scaled >> shift, rounded");
}

void lower(Rewriter& rewriter, const Op<tfl::Softmax>& op, const Options& options) {
  if (!accepts_type(rewriter, *op)) {
    return;
  }
  if (const std::int64_t length = op.input()->shape().back();
      length >= 4096 && op.input()->element() != DataType::i16) {
    const std::string risk = fmt::format(
        "in a row of {}, exponentials that sum to 4096 overflow the reference kernel, and the NPU's result is not "
        "known",
        length);
    if (options.exact) {
      rewriter.decline({"exact", risk, "Use int16, or shorter rows."});
      return;
    }
    rewriter.warn(risk);
  }
  Stages stages(rewriter, op);
  replace_reshaped(rewriter, *op,
                   op.input()->element() == DataType::i16 ? lower_16_bit(stages, op) : lower_8_bit(stages, op));
}

}  // namespace

Pass lower_softmax() {
  return {.name = "lower-softmax",
          .summary = "Expands each softmax into integer stages: 31 for 8 bits, 14 for 16 bits",
          .run = for_each<tfl::Softmax>(lower)};
}

}  // namespace npuscope::passes
