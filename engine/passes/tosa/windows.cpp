#include "passes/tosa/windows.h"

#include <algorithm>

#include "passes/building.h"
#include "passes/tosa/builder.h"

namespace npuscope::passes {

FittedWindow fitted_window(Rewriter& rewriter, TensorRef input, const kernels::Window& window) {
  require_level_8k(window);
  FittedWindow fitted{std::move(input)};
  for (const std::size_t axis : {1, 2}) {
    const kernels::Slide& slide = axis == 1 ? window.y : window.x;
    const std::int64_t length = fitted.input->shape()[axis];
    const std::int64_t end = slide.inputs(slide.outputs(length)) + slide.pad_after;
    fitted.input = sliced(rewriter, fitted.input, axis, 0, std::min(length, end));
    fitted.kernel.push_back(slide.taps);
    fitted.stride.push_back(slide.stride);
    fitted.dilation.push_back(slide.dilation);
    fitted.pad.insert(fitted.pad.end(), {slide.pad_before, std::max<std::int64_t>(end - length, 0)});
  }
  return fitted;
}

void require_level_8k(const kernels::Window& window) {
  constexpr std::int64_t limit = 8192;
  for (const kernels::Slide& slide : {window.y, window.x}) {
    if (std::int64_t{slide.taps} * slide.dilation > limit || slide.stride > limit) {
      refuse(
          "kernel-size",
          fmt::format("its kernel spans {} with a stride of {}, and TOSA allows {}", slide.span(), slide.stride, limit),
          "Use smaller kernels, one after another.");
    }
  }
}

}  // namespace npuscope::passes
