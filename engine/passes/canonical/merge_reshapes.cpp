#include "operators/view/views.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

void merge(Rewriter& rewriter, const Op<view::Reshape>& outer) {
  const auto inner = rewriter.producer<view::Reshape>(outer.input());
  const TensorRef& source = inner ? inner->input() : outer.input();
  if (source->type == outer.output()->type && !rewriter.is_graph_result(outer.output())) {
    rewriter.replace(source);
  } else if (inner) {
    rewriter.replace(rewriter.add(view::Reshape{}, {source}, outer.output()->type));
  }
}

}  // namespace

Pass merge_reshapes() {
  return {.name = "merge-reshapes",
          .summary = "Joins reshapes in a row, and removes those that change nothing",
          .run = for_each<view::Reshape>(merge)};
}

}  // namespace npuscope::passes
