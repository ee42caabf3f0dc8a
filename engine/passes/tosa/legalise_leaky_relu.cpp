#include <algorithm>

#include "operators/tfl/binary.h"
#include "operators/tfl/unary.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"

namespace npuscope::passes {
namespace {

using Kind = TosaBuilder::Kind;

// One side of zero. The other side's values are 0.
struct Side {
  TensorRef values;
  double reach = 0;
};

Side scaled(TosaBuilder& build, const TensorRef& values, double reach, Multiplier multiplier) {
  return {build.rescale(build.within_shift(values, {reach}, multiplier), 0, multiplier, {DataType::i32}),
          reach * multiplier.real() + 1};
}

void finish(TosaBuilder& build, Kind joining, const Side& positive, const Side& negative) {
  build.finish(build.to_output(build.binary(joining, positive.values, negative.values),
                               {std::max(positive.reach, negative.reach)}));
}

void legalise_prelu(TosaBuilder& build, const Operation& operation) {
  require_quantized(*operation.input());
  const TensorRef x = build.widened(operation.input());
  const TensorRef slopes = build.widened(operation.input(1));
  const double reach = reach_of(*operation.input());
  const Side positive = scaled(build, build.binary(Kind::maximum, x, 0), reach, tfl::prelu_positive_scaling(operation));
  const Side negative = scaled(build, build.product(build.binary(Kind::minimum, x, 0), slopes),
                               reach * reach_of(*operation.input(1)), tfl::product_scaling(operation));
  finish(build, Kind::add, positive, negative);
}

void legalise_lines(TosaBuilder& build, const Operation& operation, const tfl::Unary& unary) {
  const TensorRef x = build.widened(operation.input());
  const double reach = reach_of(*operation.input());
  if (unary.kind != tfl::Unary::Kind::leaky_relu) {
    const auto kind = unary.kind == tfl::Unary::Kind::abs ? tosa::Unary::Kind::abs : tosa::Unary::Kind::negate;
    build.finish(build.to_output(build.unary(kind, x), {reach}, unary.positive_slope(operation)));
    return;
  }
  const Side positive = scaled(build, build.binary(Kind::maximum, x, 0), reach, unary.positive_slope(operation));
  const Side negative = scaled(build, build.binary(Kind::minimum, x, 0), reach, unary.negative_slope(operation));
  finish(build, unary.alpha < 0 ? Kind::sub : Kind::add, positive, negative);
}

void legalise(TosaBuilder& build, const Operation& operation) {
  const auto* binary = operation.op.as<tfl::Binary>();
  const auto* unary = operation.op.as<tfl::Unary>();
  if (binary != nullptr && binary->kind == tfl::Binary::Kind::prelu) {
    legalise_prelu(build, operation);
  } else if (unary != nullptr && unary->kind <= tfl::Unary::Kind::leaky_relu &&
             is_quantized(operation.input()->element())) {
    legalise_lines(build, operation, *unary);
  }
}

}  // namespace

Pass legalise_leaky_relu() {
  return {.name = "legalise-leaky-relu",
          .summary = "Scales the two sides of each PReLU, leaky ReLU, absolute value and negation apart",
          .run = legalising(legalise)};
}

}  // namespace npuscope::passes
