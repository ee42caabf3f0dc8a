#include "operators/tfl/pad.h"
#include "operators/tfl/reshape.h"
#include "operators/tfl/transpose.h"
#include "passes/building.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

void lower(Rewriter& rewriter, const OperationRef& operation, const Options& /*options*/) {
  if (operation->op.as<tfl::Reshape>() && accepts_moved_type(rewriter, *operation)) {
    replace_reshaped(rewriter, *operation, operation->input());
  } else if (const auto* pad = operation->op.as<tfl::Pad>(); pad && accepts_type(rewriter, *operation)) {
    rewriter.replace(rewriter.add(pad->as_view(*operation), {operation->input()}, operation->output()->type));
  } else if (const auto* transpose = operation->op.as<tfl::Transpose>();
             transpose && accepts_moved_type(rewriter, *operation)) {
    replace_reshaped(rewriter, *operation,
                     transposed(rewriter, operation->input(), transpose->as_view(*operation).order));
  }
}

}  // namespace

Pass lower_movement() {
  return {.name = "lower-movement",
          .summary = "Makes views of reshapes, pads and transposes",
          .run = for_each_operation(lower)};
}

}  // namespace npuscope::passes
