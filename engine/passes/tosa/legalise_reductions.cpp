#include "operators/tfl/arg_extreme.h"
#include "operators/tfl/reduce.h"
#include "operators/tosa/reduce.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"

namespace npuscope::passes {
namespace {

void legalise_reduce(TosaBuilder& build, const Operation& operation, const tfl::Reduce& reduce) {
  using Kind = tosa::Reduce::Kind;
  require_quantized(*operation.input());
  const bool adds = reduce.kind == tfl::Reduce::Kind::mean || reduce.kind == tfl::Reduce::Kind::sum;
  const Kind extreme = reduce.kind == tfl::Reduce::Kind::max ? Kind::max : Kind::min;
  const Shape kept = reduce.kept_shape(operation);
  TensorRef value = adds ? build.widened(operation.input()) : build.signed_form(operation.input());
  for (std::size_t axis = 0; axis < kept.size(); ++axis) {
    if (kept[axis] != value->shape()[axis]) {
      value =
          build.add(tosa::Reduce{adds ? Kind::sum : extreme, static_cast<std::int32_t>(axis)}, {value}, value->type);
    }
  }
  const double terms = static_cast<double>(operation.input()->size()) / static_cast<double>(value->size());
  build.finish(adds ? build.to_output(value, {terms * reach_of(*operation.input())}, reduce.sum_multiplier(operation))
                    : value);
}

void legalise_arg_extreme(TosaBuilder& build, const Operation& operation, const tfl::ArgExtreme& extreme) {
  require_quantized(*operation.input());
  if (operation.output()->element() != DataType::i32) {
    refuse("data-type", "its indices are int64, which TOSA 1.0 lacks", "Convert the model with output_type=tf.int32.");
  }
  TensorRef values = build.signed_form(operation.input());
  if (extreme.smallest) {
    // Unlike negation, this reverses the order without saturating.
    values = build.unary(tosa::Unary::Kind::bitwise_not, values);
  }
  build.finish(build.add(tosa::ArgMax{static_cast<std::int32_t>(extreme.axis(operation))}, {values}, {DataType::i32}));
}

void legalise(TosaBuilder& build, const Operation& operation) {
  if (const auto* reduce = operation.op.as<tfl::Reduce>()) {
    legalise_reduce(build, operation, *reduce);
  } else if (const auto* extreme = operation.op.as<tfl::ArgExtreme>()) {
    legalise_arg_extreme(build, operation, *extreme);
  }
}

}  // namespace

Pass legalise_reductions() {
  return {.name = "legalise-reductions",
          .summary = "Reduces one axis at a time for each mean, sum, maximum and minimum, and legalises arg max",
          .run = legalising(legalise)};
}

}  // namespace npuscope::passes
