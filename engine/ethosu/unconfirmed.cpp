#include "ethosu/unconfirmed.h"

#include <algorithm>
#include <array>

namespace npuscope::ethosu {
namespace {

struct Use {
  bool made;
  const char* name;
};

template <std::size_t count>
std::optional<std::string> first_made(const std::array<Use, count>& uses) {
  const auto found = std::ranges::find_if(uses, &Use::made);
  return found == uses.end() ? std::nullopt : std::optional<std::string>(found->name);
}

std::optional<std::string> in_window(const Kernel& kernel) {
  const Arithmetic& arithmetic = kernel.arithmetic;
  const kernels::Window& window = arithmetic.window;
  const bool wide = size_of(arithmetic.input_type) == 4;
  const bool reduces = arithmetic.function == Function::reduce_sum;
  const bool divides = arithmetic.function == Function::average_pool && window.is_padded();
  return first_made(std::to_array<Use>({
      {std::max(window.y.stride, window.x.stride) > 3, "a stride above 3"},
      {!has_weights(arithmetic.function) && std::max(window.y.dilation, window.x.dilation) > 1, "dilated pooling"},
      {has_weights(arithmetic.function) && arithmetic.output_scale, "a convolution with one scale for all channels"},
      {wide && !reduces, "convolution or pooling of 32-bit values"},
      {divides && std::max(window.y.taps, window.x.taps) > 8, "a padded average over more than 8×8"},
      {reduces && (window != kernels::Window{} || kernel.extent.depth != 1), "REDUCE_SUM with a window or a depth"},
      {reduces && wide && kernel.input.layout != Layout::nhwc, "REDUCE_SUM of 32-bit values in NHCWB16"},
  }));
}

std::optional<std::string> in_operands(const Kernel& kernel) {
  const Arithmetic& arithmetic = kernel.arithmetic;
  const bool wide = size_of(arithmetic.input_type) == 4;
  const bool adds = scales_operands(arithmetic.function);
  const bool scales_both = adds && arithmetic.operand_scaling == OperandScaling::both;
  const bool scales_one = adds && !scales_both;
  const bool multiplies = arithmetic.output_scale.value_or(Multiplier{}).value != 1;
  return first_made(std::to_array<Use>({
      {arithmetic.upscale != Upscale::none, "an upscaled elementwise operation"},
      {kernel.input2 && size_of(kernel.input2->type) != size_of(arithmetic.input_type), "inputs of unequal widths"},
      {arithmetic.function >= Function::clz && !wide, "CLZ or a shift of fewer than 32 bits"},
      {scales_both && arithmetic.operand_a.value != arithmetic.operand_b, "two different 16-bit operand scales"},
      {scales_one && arithmetic.operand_rounding != Rounding::twice, "an operand that is not rounded twice"},
      {adds && wide && (scales_one || arithmetic.operand_b != 1 || multiplies), "a scaled sum of 32-bit values"},
      {wide && arithmetic.input2_zero != 0, "a zero point on a 32-bit input"},
  }));
}

std::optional<std::string> in_any(const Arithmetic& arithmetic) {
  const bool built_in = arithmetic.activation == Activation::tanh || arithmetic.activation == Activation::sigmoid;
  const DataType clip_type = arithmetic.clip_type.value_or(arithmetic.output_type);
  const bool wide_table = arithmetic.activation == Activation::table && clip_type == DataType::i8 &&
                          arithmetic.output_type == DataType::i32;
  return first_made(std::to_array<Use>({
      {arithmetic.rounding == Rounding::truncate, "rounding by truncation"},
      {size_of(arithmetic.input_type) == 4 && arithmetic.input_zero != 0, "a zero point on a 32-bit input"},
      {!arithmetic.scales_output() && arithmetic.output_scale.value_or(Multiplier{}).real() != 1,
       "a scale on an operation that has none"},
      {built_in && arithmetic.output_type != DataType::i16, "the built-in tanh or sigmoid without int16 output"},
      {clip_type != arithmetic.output_type && !wide_table, "a clip type other than the output's"},
  }));
}

}  // namespace

std::optional<std::string> unconfirmed_use(const Kernel& kernel) {
  if (auto use = in_any(kernel.arithmetic)) {
    return use;
  }
  return is_elementwise(kernel.arithmetic.function) ? in_operands(kernel) : in_window(kernel);
}

}  // namespace npuscope::ethosu
