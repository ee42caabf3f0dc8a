#include <cmath>

#include "operators/tfl/requantize.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"

namespace npuscope::passes {
namespace {

void legalise(TosaBuilder& build, const Operation& operation) {
  const auto* requantize = operation.op.as<tfl::Requantize>();
  if (requantize == nullptr || operation.input()->element() == DataType::f32) {
    return;
  }
  const Tensor& input = *operation.input();
  const Tensor& output = *operation.output();
  TensorRef value = build.signed_form(operation.input());
  if (value->type != signed_type(output.type)) {
    const Multiplier multiplier = requantize->multiplier(operation);
    const bool can_pass_the_shift =
        is_quantized(input.element()) && reach_of(input) >= std::ldexp(1, multiplier.shift - 1);
    value = can_pass_the_shift
                ? build.to_output(build.widened(operation.input()), {reach_of(input)}, multiplier)
                : build.rescale(value, signed_zero(input), multiplier, signed_type(output.type), signed_zero(output));
  }
  build.finish(build.activated(value, requantize->activation()));
}

}  // namespace

Pass legalise_requantize() {
  return {.name = "legalise-requantize",
          .summary = "Makes each change of scale a rescale, and each ReLU a clamp",
          .run = legalising(legalise)};
}

}  // namespace npuscope::passes
