#include "operators/view/views.h"
#include "passes/building.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

void expand(Rewriter& rewriter, const Op<view::Pad>& op) {
  const view::Pad& pad = op.attributes();
  TensorRef padded = op.input();
  for (std::size_t axis = padded->rank(); axis-- > 0;) {
    Tensors parts;
    const auto add_border = [&](std::int64_t length) {
      Shape shape = padded->shape();
      shape[axis] = length;
      if (length > 0) {
        Array border = Array::of(padded->element(), shape, std::vector(element_count(shape), pad.value));
        parts.push_back(rewriter.constant(std::move(border), op.output()->type.quantization));
      }
    };
    add_border(pad.before[axis]);
    parts.push_back(padded);
    add_border(pad.after[axis]);
    padded = joined(rewriter, parts, axis);
  }
  replace_reshaped(rewriter, *op, padded);
}

}  // namespace

Pass pad_to_copies() {
  return {.name = "pad-to-copies",
          .summary = "Makes each remaining pad a concatenation with constant borders",
          .run = for_each<view::Pad>(expand),
          .is_required = true};
}

}  // namespace npuscope::passes
