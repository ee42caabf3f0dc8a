#include "operators/tfl/resampling.h"
#include "passes/building.h"
#include "passes/ethosu/shared_lowerings.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

void lower(Rewriter& rewriter, const Op<tfl::Resampling>& op) {
  if (!accepts_moved_type(rewriter, *op)) {
    return;
  }
  const auto sources = [&](std::size_t axis) { return op.attributes().sources(*op, axis); };
  TensorRef result = op.input();
  if (op.attributes().kind == tfl::Resampling::Kind::resize_nearest && is_quantized(result->element()) &&
      doubles(sources(1), result->shape()[1]) && doubles(sources(2), result->shape()[2])) {
    rewriter.replace(rewriter.add(npu::Kernel{.upscale = ethosu::Upscale::nearest}, {result}));
    return;
  }
  for (std::size_t axis = result->rank(); axis-- > 0;) {
    result = rearranged(rewriter, result, axis, sources(axis));
  }
  replace_reshaped(rewriter, *op, result);
}

}  // namespace

bool doubles(const Shape& sources, std::int64_t inputs) {
  std::int64_t position = 0;
  return std::ssize(sources) == 2 * inputs &&
         std::ranges::all_of(sources, [&](std::int64_t source) { return source == position++ / 2; });
}

Pass lower_resampling() {
  return {.name = "lower-resampling",
          .summary = "Makes each tile, mirror pad and nearest resize a join of slices, or the hardware's own upscaling",
          .run = for_each<tfl::Resampling>(lower)};
}

}  // namespace npuscope::passes
