#include "operators/tfl/joining.h"
#include "passes/building.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"

namespace npuscope::passes {
namespace {

TensorRef on_output_scale(TosaBuilder& build, const TensorRef& input, const Tensor& output) {
  // TFLite rescales in float, which only a table reproduces.
  if (std::vector<std::int64_t> table = tfl::concatenation_table(*input, output); !table.empty()) {
    return build.looked_up(input, std::move(table), output.type);
  }
  if (is_quantized(input->element()) && input->type.quantization != output.type.quantization) {
    build.rewriter().warn(
        fmt::format("its input {} has another quantisation than its output. TFLite Micro copies it unchanged, and so "
                    "does this conversion. Put a QUANTIZE before it",
                    input->label()));
  }
  return build.signed_form(input);
}

void legalise(TosaBuilder& build, const Operation& operation) {
  Tensors parts;
  if (const auto* concatenation = operation.op.as<tfl::Concatenation>()) {
    const Tensor& output = *operation.output();
    for (const TensorRef& input : operation.inputs) {
      if (input->size() > 0) {
        parts.push_back(on_output_scale(build, input, output));
      }
    }
    const TensorRef whole = joined(build.rewriter(), parts, resolve_axis(concatenation->axis, output.rank()));
    build.finish(build.activated(whole, concatenation->activation));
  } else if (const auto* pack = operation.op.as<tfl::Pack>()) {
    const std::size_t axis = pack->new_axis(operation);
    Shape shape = operation.output()->shape();
    shape[axis] = 1;
    for (const TensorRef& input : operation.inputs) {
      parts.push_back(reshaped(build.rewriter(), input, shape));
    }
    build.finish(joined(build.rewriter(), parts, axis));
  }
}

}  // namespace

Pass legalise_joins() {
  return {.name = "legalise-joins",
          .summary = "Makes views of concatenations and packs, with any rescaling before and activation after",
          .run = legalising(legalise)};
}

}  // namespace npuscope::passes
