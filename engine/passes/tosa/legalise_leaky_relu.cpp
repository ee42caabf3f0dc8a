#include "operators/tfl/binary.h"
#include "operators/tfl/unary.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"

namespace npuscope::passes {
namespace {

using Kind = TosaBuilder::Kind;

TensorRef scaled(TosaBuilder& build, const TensorRef& value, Multiplier multiplier) {
  return build.rescale(value, 0, multiplier, {DataType::i32});
}

void legalise_prelu(TosaBuilder& build, const Operation& operation) {
  require_quantized(*operation.input());
  const TensorRef x = build.widened(operation.input());
  const TensorRef slopes = build.widened(operation.input(1));
  const TensorRef positive = scaled(build, build.binary(Kind::maximum, x, 0), tfl::prelu_positive_scaling(operation));
  const TensorRef negative =
      scaled(build, build.product(build.binary(Kind::minimum, x, 0), slopes), tfl::product_scaling(operation));
  build.finish(build.to_output(build.binary(Kind::add, positive, negative)));
}

void legalise_lines(TosaBuilder& build, const Operation& operation, const tfl::Unary& unary) {
  const TensorRef x = build.widened(operation.input());
  if (unary.kind != tfl::Unary::Kind::leaky_relu) {
    const auto kind = unary.kind == tfl::Unary::Kind::abs ? tosa::Unary::Kind::abs : tosa::Unary::Kind::negate;
    build.finish(build.to_output(build.unary(kind, x), unary.positive_slope(operation)));
    return;
  }
  const TensorRef positive = scaled(build, build.binary(Kind::maximum, x, 0), unary.positive_slope(operation));
  const TensorRef negative = scaled(build, build.binary(Kind::minimum, x, 0), unary.negative_slope(operation));
  build.finish(build.to_output(build.binary(unary.alpha < 0 ? Kind::sub : Kind::add, positive, negative)));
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
