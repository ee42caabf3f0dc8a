#include "operators/tfl/slicing.h"
#include "passes/building.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

void lower(Rewriter& rewriter, const Op<tfl::Slicing>& op) {
  if (!accepts_moved_type(rewriter, *op)) {
    return;
  }
  const TensorRef& source = op.input(op.attributes().source_input());
  Tensors results;
  for (const tfl::Slicing::Part& part : op.attributes().cut(*op)) {
    const bool is_whole = part.slice.size == source->shape() && std::ranges::count(part.slice.step, -1) == 0;
    results.push_back(
        standing_for(rewriter, *op.output(results.size()), is_whole ? source : rewriter.add(part.slice, {source})));
  }
  rewriter.replace(results);
}

}  // namespace

Pass lower_slices() {
  return {.name = "lower-slices",
          .summary = "Makes views of slices, splits, unpacks and reversals, which their readers then read in place",
          .run = for_each<tfl::Slicing>(lower)};
}

}  // namespace npuscope::passes
