#include <map>

#include "operators/tfl/cast.h"
#include "operators/tfl/requantize.h"
#include "operators/tfl/unary.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"

namespace npuscope::passes {
namespace {

TensorRef real(TosaBuilder& build, float value) {
  return build.rewriter().constant(Array::of(DataType::f32, {}, std::vector{value}));
}

void legalise_quantize(TosaBuilder& build, const Operation& operation) {
  const Tensor& output = *operation.output();
  require_quantized(output);
  const TensorRef steps = build.product(operation.input(), real(build, 1 / output.scale()));
  const tosa::Clamp in_range{static_cast<double>(lowest_of(output.element()) - output.zero()),
                             static_cast<double>(highest_of(output.element()) - output.zero())};
  build.finish(
      build.to_output(build.cast(build.add(in_range, {steps}, steps->type), DataType::i32), {reach_of(output)}),
      Promise::within(1, "TOSA multiplies by the scale's reciprocal, and rounds ties to even"));
}

void legalise_dequantize(TosaBuilder& build, const Operation& operation) {
  const TensorRef& input = operation.input();
  require_quantized(*input);
  if (input->type.quantization.is_per_channel()) {
    refuse("per-channel", "its input has a scale for each channel", "Quantise the layer that reads it.");
  }
  build.finish(build.product(build.cast(build.widened(input), DataType::f32), real(build, input->scale())));
}

void legalise(TosaBuilder& build, const Operation& operation) {
  static const std::map<tfl::Unary::Kind, tosa::Unary::Kind> exact{{tfl::Unary::Kind::abs, tosa::Unary::Kind::abs},
                                                                   {tfl::Unary::Kind::neg, tosa::Unary::Kind::negate},
                                                                   {tfl::Unary::Kind::floor, tosa::Unary::Kind::floor},
                                                                   {tfl::Unary::Kind::ceil, tosa::Unary::Kind::ceil}};
  const auto* requantize = operation.op.as<tfl::Requantize>();
  const auto* unary = operation.op.as<tfl::Unary>();
  if (operation.op.as<tfl::Dequantize>() != nullptr) {
    legalise_dequantize(build, operation);
  } else if (requantize != nullptr && operation.input()->element() == DataType::f32) {
    if (requantize->kind == tfl::Requantize::Kind::quantize) {
      legalise_quantize(build, operation);
    } else {
      build.finish(build.activated(operation.input(), requantize->activation()));
    }
  } else if (unary != nullptr && !is_quantized(operation.input()->element()) && exact.contains(unary->kind)) {
    build.finish(build.unary(exact.at(unary->kind), operation.input()));
  }
}

}  // namespace

Pass legalise_float() {
  return {.name = "legalise-float",
          .summary = "Legalises the edges between float and quantised values, and the float functions that are exact",
          .run = legalising(legalise)};
}

}  // namespace npuscope::passes
