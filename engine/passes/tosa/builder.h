#pragma once

#include <fmt/format.h>

#include "numerics/multiplier.h"
#include "operators/tfl/options.h"
#include "operators/tosa/binary.h"
#include "operators/tosa/unary.h"
#include "passes/pass.h"

// Pieces that the passes to TOSA are built from.
namespace npuscope::passes {

// TOSA computes only with signed values, so a uint8 tensor's "signed form" is int8, with every value 128 lower.
TensorType signed_type(TensorType type);
std::int32_t signed_zero(const Tensor& tensor);

// The largest magnitude that some values can have: one for all, or one for each channel.
using Reach = std::vector<double>;
// How far a quantised value can lie from its zero point.
double reach_of(const Tensor& tensor);

// From sums to output steps.
struct Scaling {
  std::vector<Multiplier> multipliers;  // one, or one for each index of the last axis
  Rounding rounding = Rounding::twice;

  Scaling(Multiplier multiplier, Rounding how = Rounding::twice) : multipliers{multiplier}, rounding(how) {}
  Scaling(std::vector<Multiplier> each, Rounding how) : multipliers(std::move(each)), rounding(how) {}
  // Multiplies by 2^bits. TOSA defines the result only below 2^29.
  static Scaling power_of_two(int bits) { return {Multiplier{1U << 30, 30 - bits}, Rounding::natural}; }
};

// Adds TOSA operations in place of one visited operation. Elementwise inputs may differ in rank.
class TosaBuilder {
 public:
  using Kind = tosa::Binary::Kind;

  TosaBuilder(Rewriter& rewriter, const Operation& visited, const Options& options)
      : rewriter_(rewriter), visited_(visited), options_(options) {}

  [[nodiscard]] Rewriter& rewriter() const { return rewriter_; }
  [[nodiscard]] const Options& options() const { return options_; }

  // The next operation gets this note, and its output this scale.
  TosaBuilder& as(std::string note, float scale = 0);
  TensorRef add(Operator op, Tensors inputs, TensorType type);

  TensorRef constant(std::int64_t value);  // int32, of rank 0
  TensorRef list(DataType type, const std::vector<std::int64_t>& values);
  TensorRef shape(const Shape& values) { return list(DataType::i64, values); }

  TensorRef binary(Kind kind, const TensorRef& a, const TensorRef& b);
  TensorRef binary(Kind kind, const TensorRef& a, std::int64_t b) { return binary(kind, a, constant(b)); }
  TensorRef unary(tosa::Unary::Kind kind, const TensorRef& input);
  // Both round ties up.
  TensorRef product(const TensorRef& a, const TensorRef& b, int shift = 0);
  TensorRef rounded_shift(const TensorRef& value, const TensorRef& bits);
  TensorRef select(const TensorRef& condition, const TensorRef& where_true, const TensorRef& where_false);
  TensorRef cast(const TensorRef& input, DataType type);

  TensorRef signed_form(const TensorRef& tensor);
  // `value` as it is, or moved up to uint8 if `type` is that.
  TensorRef stored_form(const TensorRef& value, const TensorType& type);
  // `entries` has the stored value of `output` for each of the 256 values of `input`. The result is in signed form.
  TensorRef looked_up(const TensorRef& input, std::vector<std::int64_t> entries, const TensorType& output);
  // Between 513 samples, for an int16 input. The int32 result has 7 fraction bits.
  TensorRef interpolated(const TensorRef& input, const std::vector<std::int64_t>& samples);

  // (input − input_zero) × scaling + output_zero, saturated. Both sides are signed.
  TensorRef rescale(TensorRef input, std::int32_t input_zero, const Scaling& scaling, const TensorType& output,
                    std::int32_t output_zero = 0);
  // The same for a multiplier of 15 bits, which is all that TOSA has for int48. It rounds once.
  TensorRef rescale16(const TensorRef& input, const std::vector<Multiplier>& multipliers, const TensorType& output,
                      std::int32_t output_zero = 0);
  // A quantised tensor less its zero point, times 2^bits, as int32.
  TensorRef widened(const TensorRef& tensor, int bits = 0);
  // From int32 or int48 to the signed form of the visited operation's output.
  TensorRef to_output(TensorRef sums, const Reach& reach, const Scaling& scaling = Scaling::power_of_two(0));
  // A rescale defines no result for an int32 that is wider than its shift. Any such value saturates an output, so it is
  // cut to fit. Nothing is added unless the scales are extreme.
  TensorRef within_shift(const TensorRef& values, const Reach& reach, const Scaling& scaling);
  // `value` is the signed form of the visited operation's output.
  TensorRef activated(const TensorRef& value, tfl::Activation activation);

  // Ends the rewrite. `value` has the output's elements, in signed or stored form and in any shape.
  void finish(const TensorRef& value, Promise promise = Promise::exact());

 private:
  TensorRef add_elementwise(Operator op, Tensors inputs, DataType type, const TensorRef& last = nullptr);
  TensorRef narrowed(const TensorRef& sums);
  TensorRef add_rescale(const TensorRef& input, std::int32_t input_zero, const Scaling& scaling, bool scale32,
                        const TensorType& output, std::int32_t output_zero);

  Rewriter& rewriter_;
  const Operation& visited_;
  const Options& options_;
  std::string note_;
  float scale_ = 0;
};

// Leaves the visited operation as it is, and records why.
[[noreturn]] void refuse(std::string rule, std::string reason, std::string remedy);
// Refuses unless the tensor is int8, uint8 or int16.
void require_quantized(const Tensor& tensor);
// The zero point of the tensor's signed form, as an operand. TOSA allows one only for int8.
TensorRef zero_operand(TosaBuilder& build, const Tensor& tensor);

// The body of a pass that visits every operation, and may refuse().
Pass::Run legalising(void (*legalise)(TosaBuilder&, const Operation&));

}  // namespace npuscope::passes
