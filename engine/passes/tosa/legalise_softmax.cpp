#include <cmath>

#include "numerics/softmax.h"
#include "operators/tfl/softmax.h"
#include "operators/tosa/reduce.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"

namespace npuscope::passes {
namespace {

using Kind = TosaBuilder::Kind;

// The scale of a number with this many fraction bits. Each stage's note is its formula.
float fixed(int fraction_bits) { return std::ldexp(1.0F, -fraction_bits); }

TensorRef along_rows(TosaBuilder& build, tosa::Reduce::Kind kind, const TensorRef& input) {
  return build.add(tosa::Reduce{kind, static_cast<std::int32_t>(input->rank() - 1)}, {input}, {DataType::i32});
}

TensorRef below_row_maximum(TosaBuilder& build, const TensorRef& input) {
  const float scale = input->scale();
  const TensorRef x = build.as("x = the input, as int32", scale).widened(input);
  const TensorRef maxima = along_rows(build.as("max = the largest x of the row", scale), tosa::Reduce::Kind::max, x);
  return build.as("below = x − max", scale).binary(Kind::sub, x, maxima);
}

// Sixteen bits of each value, less `offset`. Neighbouring samples may differ by at most 32767, so the values are the
// even samples, and each odd one lies halfway.
std::vector<std::int64_t> half_table(const std::vector<std::int64_t>& values, int first_bit, std::int64_t offset) {
  std::vector<std::int64_t> samples(513);
  for (std::size_t i = 0; i <= values.size(); ++i) {
    samples[2 * i] = (values[std::min(i, values.size() - 1)] >> first_bit & 0xFFFF) - offset;
  }
  for (std::size_t i = 1; i < samples.size(); i += 2) {
    samples[i] = (samples[i - 1] + samples[i + 1]) >> 1;
  }
  return samples;
}

// TOSA's tables hold 16 bits, so two of them make up TFLite's 31.
TensorRef exponentials(TosaBuilder& build, const TensorRef& below, const std::vector<std::int64_t>& values) {
  const TensorRef entry = build.as("entry = below + 127").binary(Kind::add, below, 127);
  const TensorRef index = build.as("index = entry × 256").rescale(entry, 0, Scaling::power_of_two(8), {DataType::i16});
  const TensorRef upper =
      build.as("upper = the high half of e, by table", fixed(22)).interpolated(index, half_table(values, 16, 0));
  const TensorRef lower = build.as("lower = the low half of e less 32768, by table", fixed(38))
                              .interpolated(index, half_table(values, 0, 32768));
  const TensorRef high = build.as("high = upper << 9", fixed(31)).binary(Kind::logical_left_shift, upper, 9);
  const TensorRef centred = build.as("centred = lower >> 7", fixed(31)).rounded_shift(lower, build.constant(7));
  const TensorRef low = build.as("low = centred + 32768", fixed(31)).binary(Kind::add, centred, 32768);
  return build.as("e = high + low, which is exp(beta × below)", fixed(31)).binary(Kind::add, high, low);
}

// 1 / 2d with 31 fraction bits, for d from 1/2 up to 1.
TensorRef reciprocal(TosaBuilder& build, const TensorRef& d) {
  const TensorRef slope = build.as("slope = d × −32/17", fixed(29)).product(d, build.constant(-1010580540), 31);
  TensorRef estimate =
      build.as("r0 = slope + 48/17, a first guess at 1 / d", fixed(29)).binary(Kind::add, slope, 1515870810);
  for (int step = 1; step <= 3; ++step) {
    const auto stage = [&](std::string_view formula, int fraction_bits) -> TosaBuilder& {
      return build.as(fmt::format(fmt::runtime(formula), step, step - 1), fixed(fraction_bits));
    };
    const TensorRef product = stage("product{0} = r{1} × d", 29).product(estimate, d, 31);
    const TensorRef error = stage("error{0} = 1 − product{0}", 29).binary(Kind::sub, build.constant(1 << 29), product);
    const TensorRef narrow = stage("step{0} = r{1} × error{0}", 27).product(estimate, error, 31);
    const TensorRef correction =
        stage("correction{0} = step{0}, with two more fraction bits", 29).binary(Kind::mul, narrow, 4);
    estimate = stage("r{0} = r{1} + correction{0}", 29).binary(Kind::add, estimate, correction);
  }
  // TFLite's last doubling saturates when the sum is a power of two. TOSA's would overflow.
  const TensorRef most = build.as("most = min(r3, 2)", fixed(29)).binary(Kind::minimum, estimate, 1 << 30);
  const TensorRef less = build.as("less = r3, held below 2", fixed(29)).binary(Kind::minimum, estimate, (1 << 30) - 1);
  return build.as("reciprocal = (most + less) / 4", fixed(31)).binary(Kind::add, most, less);
}

struct RowSums {
  TensorRef zeros;
  TensorRef mantissa;  // the sum, with its highest bit at bit 30
};

RowSums row_sums(TosaBuilder& build, const TensorRef& terms, int fraction_bits) {
  const TensorRef sum =
      along_rows(build.as("sum = the row's terms, added", fixed(fraction_bits)), tosa::Reduce::Kind::sum, terms);
  const TensorRef zeros = build.as("zeros = the leading zeros of sum").unary(tosa::Unary::Kind::clz, sum);
  const TensorRef headroom = build.as("headroom = zeros − 1").binary(Kind::sub, zeros, 1);
  return {zeros,
          build.as("d = sum << headroom, from 1/2 up to 1", fixed(31)).binary(Kind::logical_left_shift, sum, headroom)};
}

TensorRef softmax_8_bit(TosaBuilder& build, const Operation& operation, float beta) {
  const TensorRef& input = operation.input();
  const TensorType output = signed_type(operation.output()->type);
  const std::int64_t length = input->shape().back();
  if (length >= 4096) {
    build.rewriter().warn(fmt::format("in a row of {}, exponentials that sum to 4096 overflow, as in TFLite", length));
  }
  const TensorRef exp = exponentials(build, below_row_maximum(build, input), softmax8_exp_table(beta, input->scale()));
  const TensorRef terms =
      build.as("term = e, with 12 bits of room for the sum", fixed(19)).rounded_shift(exp, build.constant(12));
  const RowSums sums = row_sums(build, terms, 19);
  const TensorRef inverse = reciprocal(build, sums.mantissa);
  TensorRef scaled = build.as("scaled = e × reciprocal", fixed(31)).product(exp, inverse, 31);
  const int bits = 8 * size_of(output.element);
  const int offset = 12 + 31 - bits;
  TensorRef shift =
      build.as(fmt::format("shift = {} − zeros", offset)).binary(Kind::sub, build.constant(offset), sums.zeros);
  if (bits == 8 && length >= 512) {
    // Once the exponentials sum to 512 the shift passes 31, which is TOSA's limit.
    const TensorRef allowed = build.as("allowed = min(shift, 31)").binary(Kind::minimum, shift, 31);
    const TensorRef excess = build.as("excess = shift − allowed").binary(Kind::sub, shift, allowed);
    scaled = build.as("scaled = scaled >> excess", fixed(31)).binary(Kind::arithmetic_right_shift, scaled, excess);
    shift = allowed;
  }
  const TensorRef steps = build.as("steps = scaled >> shift, rounded", fixed(bits)).rounded_shift(scaled, shift);
  return build.as("y = steps, counted from the lowest value")
      .rescale(steps, 0, Scaling::power_of_two(0), output, static_cast<std::int32_t>(lowest_of(output.element)));
}

// `position` saturates to int16. The result has 15 fraction bits.
TensorRef by_table(TosaBuilder& build, const TensorRef& position, const std::vector<std::int64_t>& samples,
                   std::string formula) {
  const TensorRef index = build.rescale(position, 0, Scaling::power_of_two(0), {DataType::i16});
  const TensorRef fine = build.interpolated(index, samples);
  return build.as(std::move(formula), fixed(15)).rounded_shift(fine, build.constant(7));
}

TensorRef softmax_16_bit(TosaBuilder& build, const Operation& operation, float beta) {
  const Multiplier multiplier = softmax16_input_multiplier(beta, operation.input()->scale());
  TensorRef below = below_row_maximum(build, operation.input());
  if (multiplier.shift >= 3 && multiplier.shift < 19) {
    // Anything lower is far off the table's end too, and would be too large for a rescale.
    below = build.binary(Kind::maximum, below, -(1 << (multiplier.shift - 3)));
  }
  const TensorRef power = build.as("power = beta × below, in the table's units", 10.0F / 65535)
                              .rescale(below, 0, multiplier, {DataType::i32});
  const TensorRef exp =
      by_table(build, build.binary(Kind::add, power, 32767), softmax16_exp_table(), "e = exp(power), by table");
  const RowSums sums = row_sums(build, exp, 15);
  const TensorRef mantissa =
      build.as("mantissa = 2d, rounded to 16 bits", fixed(16)).rounded_shift(sums.mantissa, build.constant(14));
  const TensorRef inverse = by_table(build, build.binary(Kind::sub, mantissa, 3 << 15), softmax16_reciprocal_table(),
                                     "reciprocal = 1 / mantissa, by table");
  const TensorRef scaled = build.as("scaled = e × reciprocal", fixed(30)).product(exp, inverse);
  const TensorRef shift = build.as("shift = 31 − zeros").binary(Kind::sub, build.constant(31), sums.zeros);
  const TensorRef steps = build.as("steps = scaled >> shift, rounded", fixed(15)).rounded_shift(scaled, shift);
  return build.as("y = steps, as int16").rescale(steps, 0, Scaling::power_of_two(0), operation.output()->type);
}

void legalise(TosaBuilder& build, const Operation& operation) {
  if (const auto* softmax = operation.op.as<tfl::Softmax>()) {
    require_quantized(*operation.input());
    const bool is_wide = operation.input()->element() == DataType::i16;
    build.finish((is_wide ? softmax_16_bit : softmax_8_bit)(build, operation, softmax->beta));
  }
}

}  // namespace

Pass legalise_softmax() {
  return {.name = "legalise-softmax",
          .summary = "Expands each softmax into tables, a sum and a reciprocal, which for 8 bits is by Newton-Raphson",
          .run = legalising(legalise)};
}

}  // namespace npuscope::passes
