#pragma once

#include <optional>
#include <vector>

#include "graph/rewriter.h"
#include "operators/npu/kernel.h"
#include "operators/tosa/conversion.h"

// TOSA's rescales, in the terms of the NPU's kernels.
namespace npuscope::passes::from_tosa {

// The end of a kernel: the work of a rescale, or with only a type, none.
struct OutputStage {
  TensorType type;
  std::vector<Multiplier> multipliers;  // none (times 1), one, or one for each channel
  Rounding rounding = Rounding::natural;
  std::int32_t zero = 0;

  [[nodiscard]] Multiplier multiplier() const { return multipliers.empty() ? Multiplier{} : multipliers.front(); }
  [[nodiscard]] bool is_per_channel() const { return multipliers.size() > 1; }
  [[nodiscard]] npu::Kernel ending(npu::Kernel kernel) const;
  // For a stage that is not per channel.
  [[nodiscard]] std::int64_t apply(std::int64_t value) const;
};

// The value of a one-element operand, such as a zero point. Throws Unsupported if it is computed.
std::int32_t parameter(const Operation& operation, std::size_t index);

// The types as which a rescale reads and writes its bits.
DataType read_type(const Op<tosa::Rescale>& rescale);
DataType written_type(const Op<tosa::Rescale>& rescale);
std::int32_t input_zero_of(const Op<tosa::Rescale>& rescale);
OutputStage stage_of(const Op<tosa::Rescale>& rescale);

// True if its parameters are constant, and its tensors have the types as which it takes them.
bool is_plain(const Op<tosa::Rescale>& rescale);

// Values that are a tensor of 8 or 16 bits, less a zero point, and then scaled.
struct Narrow {
  TensorRef source;  // perhaps in another shape
  std::int32_t zero = 0;
  std::vector<OutputStage> scalings;  // in order

  [[nodiscard]] double real() const;
  [[nodiscard]] std::int64_t apply(std::int64_t stored) const;
};

// Looks back through the reshapes, casts, rescales and left shifts that widen `tensor`.
std::optional<Narrow> narrow_origin(const Rewriter& rewriter, TensorRef tensor);

// Adds a lone rescale of int8, uint8, int16 or int32 values.
TensorRef add_rescale(Rewriter& rewriter, const TensorRef& input, std::int32_t input_zero, const OutputStage& stage);

}  // namespace npuscope::passes::from_tosa
