#include <algorithm>
#include <utility>

#include "numerics/tables.h"
#include "operators/tfl/custom.h"
#include "operators/tfl/sigmoid.h"
#include "operators/tfl/unary.h"
#include "passes/ethosu/every_input.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"

namespace npuscope::passes {
namespace {

void legalise(TosaBuilder& build, const Operation& operation) {
  const auto* unary = operation.op.as<tfl::Unary>();
  const bool is_custom =
      tfl::table_function_of(operation) != nullptr && operation.input()->element() == operation.output()->element();
  if ((unary == nullptr && operation.op.as<tfl::Sigmoid>() == nullptr && !is_custom) ||
      !is_quantized(operation.input()->element())) {
    return;
  }
  const TensorRef& input = operation.input();
  const TensorType& output = operation.output()->type;
  if (input->element() != DataType::i16) {
    build.finish(build.looked_up(input, results_for_every_input({share(operation)}, *input), output));
  } else if (unary != nullptr && (unary->kind == tfl::Unary::Kind::exp || unary->kind == tfl::Unary::Kind::log)) {
    const std::vector<std::int64_t> samples = unary->table16(operation);
    if (has_steep_step(samples)) {
      refuse("table-slope", "its table jumps by over 32767 between two samples, which TOSA forbids",
             "Use int8 here, or a larger output scale.");
    }
    build.finish(build.rescale(build.interpolated(input, samples), 0, Scaling::power_of_two(-7), output));
  }
}

}  // namespace

Pass legalise_tables() {
  return {.name = "legalise-tables",
          .summary = "Replaces each function of one value, such as sigmoid, tanh or hard-swish, with a table",
          .run = legalising(legalise)};
}

}  // namespace npuscope::passes
