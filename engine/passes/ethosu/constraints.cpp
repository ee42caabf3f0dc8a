#include "passes/ethosu/constraints.h"

#include <fmt/format.h>

#include <numeric>

#include "ethosu/unconfirmed.h"
#include "operators/feature_maps.h"
#include "passes/building.h"

namespace npuscope::passes {
namespace {

using ethosu::Function;
using Verdict = std::optional<Refusal>;

Tensors feature_maps(const npu::Kernel& kernel, const Operation& operation) {
  Tensors maps{operation.input(), operation.output()};
  if (ethosu::has_second_input(kernel.function)) {
    maps.push_back(operation.input(1));
  }
  return maps;
}

Verdict axis_lengths(const npu::Kernel& kernel, const Operation& operation) {
  for (const TensorRef& map : feature_maps(kernel, operation)) {
    if (const std::int64_t longest = *std::max_element(map->shape().begin() + 1, map->shape().end());
        longest > longest_axis) {
      return Refusal{"axis-length",
                     fmt::format("it has an axis of {}, and the NPU takes at most {}", longest, longest_axis),
                     "Split the tensor along that axis."};
    }
  }
  return std::nullopt;
}

Verdict slides(const npu::Kernel& kernel, const Operation& /*operation*/) {
  for (const kernels::Slide& slide : {kernel.window.y, kernel.window.x}) {
    if (slide.stride > longest_stride || (slide.stride > 1 && kernel.upscale != ethosu::Upscale::none)) {
      return Refusal{"stride", fmt::format("its stride is {}, and the NPU takes 1 to {}", slide.stride, longest_stride),
                     "Use two layers with smaller strides."};
    }
    if (slide.dilation > (ethosu::has_weights(kernel.function) ? widest_dilation : 1)) {
      return Refusal{"dilation", fmt::format("its dilation is {}, and the NPU takes 1 or 2", slide.dilation),
                     "Use a smaller dilation."};
    }
    if (std::max(slide.pad_before, slide.pad_after) > widest_padding) {
      return Refusal{
          "padding",
          fmt::format("it pads by {}, and the NPU by at most 127", std::max(slide.pad_before, slide.pad_after)),
          "Use a smaller kernel."};
    }
    // Vela never emits a window that lies wholly in the padding, so its result is not known.
    if (std::max(slide.pad_before, slide.pad_after) >= slide.span() && kernel.upscale == ethosu::Upscale::none) {
      return Refusal{"padding", "its padding is as wide as its kernel", "Pad with an operator of its own."};
    }
  }
  return std::nullopt;
}

Verdict kernel_size(const npu::Kernel& kernel, const Operation& /*operation*/) {
  const std::int64_t height = kernel.window.y.span();
  const std::int64_t width = kernel.window.x.span();
  const auto refusal = [&](const std::string& limit) {
    return Refusal{"kernel-size", fmt::format("its kernel spans {}×{}, and the NPU takes {}", height, width, limit),
                   "Use two layers with smaller kernels."};
  };
  if (ethosu::has_weights(kernel.function) && (height > tallest_convolution || height * width > largest_convolution)) {
    return refusal(fmt::format("{} rows and {} positions", tallest_convolution, largest_convolution));
  }
  if (kernel.function == Function::average_pool && kernel.window.is_padded() &&
      std::max(height, width) > largest_padded_average) {
    return refusal("8×8 for a padded average");
  }
  if (height > tallest_pool || height * width > 65536) {
    return refusal("256 rows and 65536 positions");
  }
  return std::nullopt;
}

Verdict zero_points(const npu::Kernel& kernel, const Operation& operation) {
  const auto fits = [](std::int32_t zero, DataType type) {
    const DataType range = type == DataType::u8 ? DataType::u8 : DataType::i8;
    return type == DataType::i32 ? zero == 0 : zero >= lowest_of(range) && zero <= highest_of(range);
  };
  const DataType input = operation.input()->element();
  const DataType output = operation.output()->element();
  for (const auto& [zero, type] :
       {std::pair(kernel.input_zero, input), std::pair(kernel.input2_zero, input),
        std::pair(kernel.output_zero, kernel.table.empty() ? output : kernel.table.index_type(output))}) {
    if (!fits(zero, type)) {
      return Refusal{"zero-point", fmt::format("the NPU does not take the zero point {} for {}", zero, name_of(type)),
                     "Quantise 16-bit tensors symmetrically."};
    }
  }
  return std::nullopt;
}

Verdict confirmed_use(const npu::Kernel& kernel, const Operation& operation) {
  const Tensor& input = *operation.input();
  const Tensor& output = *operation.output();
  const std::optional<std::string> use = ethosu::unconfirmed_use(
      {.arithmetic = kernel.arithmetic(input.element(), input.shape(), output.element(), output.shape()),
       .extent = extent_of(output.shape())});
  if (!use) {
    return std::nullopt;
  }
  return Refusal{"unconfirmed", fmt::format("it needs {}, whose result on the NPU is not known", *use), ""};
}

Verdict accumulators(const npu::Kernel& kernel, const Operation& operation) {
  if (!ethosu::has_weights(kernel.function)) {
    return std::nullopt;
  }
  for (const ethosu::ScaleRecord& record : kernel.scale_records(operation)) {
    if (record.bias < -(std::int64_t{1} << 39) || record.bias >= std::int64_t{1} << 39) {
      return Refusal{"bias-range", fmt::format("it has a bias of {}, and the NPU takes 40 bits", record.bias),
                     "Quantise again with a larger scale for the weights."};
    }
  }
  // Below this, no input can overflow a 32-bit sum of 8-bit products, nor a 40-bit sum of 16-bit ones.
  constexpr std::int64_t largest_sum = std::int64_t{127} * 65536;
  const std::int64_t channels = operation.output()->shape()[3];
  const std::int64_t length = operation.input(1)->size() / channels;
  if (length * 255 <= largest_sum || kernel.function == Function::depthwise) {
    return std::nullopt;
  }
  const std::vector<std::int16_t> weights = kernel.weights(operation);
  for (auto filter = weights.begin(); filter != weights.end(); filter += length) {
    const std::int64_t sum = std::transform_reduce(filter, filter + length, std::int64_t{0}, std::plus(),
                                                   [](int weight) { return std::abs(weight); });
    if (sum > largest_sum) {
      return Refusal{"weight-sum",
                     fmt::format("a filter's absolute weights sum to {}, and the NPU takes {}", sum, largest_sum),
                     "Split the layer's input channels."};
    }
  }
  return std::nullopt;
}

}  // namespace

Refusal empty_tensor() { return {"empty-tensor", "one of its tensors has no elements", "Remove the operator."}; }

std::optional<Refusal> broken_constraint(const Operation& operation) {
  for (const Tensors& tensors : {operation.inputs, operation.outputs}) {
    if (std::ranges::any_of(tensors, [](const TensorRef& tensor) { return tensor && tensor->size() == 0; })) {
      return empty_tensor();
    }
  }
  if (const auto* kernel = operation.op.as<npu::Kernel>()) {
    for (const auto rule : {axis_lengths, slides, kernel_size, zero_points, accumulators, confirmed_use}) {
      if (Verdict refusal = rule(*kernel, operation)) {
        return refusal;
      }
    }
  }
  return std::nullopt;
}

}  // namespace npuscope::passes
