#include "operators/tosa/conversion.h"
#include "operators/tosa/layout.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

// True if it only adds `amount` to each value.
bool adds(const Op<tosa::Rescale>& op, std::int64_t amount) {
  for (std::size_t i = 1; i < op->inputs.size(); ++i) {
    if (!op.input(i)->constant || op.input(i)->size() != 1) {
      return false;
    }
  }
  const auto operand = [&](std::size_t index) { return op->constant_input(index).front(); };
  return operand(1) == 1 << 30 && operand(2) == 30 && operand(4) - operand(3) == amount;
}

void cancel(Rewriter& rewriter, const Op<tosa::Rescale>& down) {
  const auto up = rewriter.producer<tosa::Rescale>(down.input());
  if (!up || down.input()->element() != DataType::u8 || up->input()->element() != DataType::i8 ||
      down.output()->element() != DataType::i8 || up->attributes().input_unsigned ||
      down.attributes().output_unsigned || !adds(*up, 128) || !adds(down, -128)) {
    return;
  }
  const bool stands = up->input()->type == down.output()->type && !rewriter.is_graph_result(down.output());
  rewriter.replace(stands ? up->input() : rewriter.add(tosa::Identity{}, {up->input()}, down.output()->type));
}

}  // namespace

Pass cancel_sign_changes() {
  return {.name = "cancel-sign-changes",
          .summary = "Removes each move to uint8 and back, so that only the model's inputs and outputs are unsigned",
          .run = for_each<tosa::Rescale>(cancel)};
}

}  // namespace npuscope::passes
