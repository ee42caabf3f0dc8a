#include <fmt/format.h>

#include "operators/tfl/joining.h"
#include "passes/building.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

TensorRef on_output_scale(Rewriter& rewriter, const TensorRef& input, const Tensor& output) {
  std::vector<std::int64_t> table = tfl::concatenation_table(*input, output);
  if (!table.empty()) {
    const npu::Kernel kernel{
        .table = {std::move(table), {"identity", 0, input->scale(), input->zero(), output.scale(), output.zero()}}};
    return add_elementwise(rewriter, kernel, {input}, output.type);
  }
  if (is_quantized(input->element()) && input->type.quantization != output.type.quantization) {
    rewriter.warn(
        fmt::format("its input {} has another quantisation than its output. TFLite Micro copies it unchanged, and so "
                    "does this compilation. Put a QUANTIZE before it",
                    input->label()));
  }
  return input;
}

void lower_concatenation(Rewriter& rewriter, const Op<tfl::Concatenation>& op) {
  const Tensor& output = *op.output();
  // The activation goes before the join, where each part's own kernel can take it over.
  npu::Kernel activation;
  if (op.attributes().activation != tfl::Activation::none) {
    const tfl::Range range = tfl::activation_range(op.attributes().activation, output);
    activation.clamp_to(range.low, range.high, output.element());
  }
  Tensors parts;
  for (const TensorRef& input : op->inputs) {
    if (input->size() > 0) {
      const TensorRef part = on_output_scale(rewriter, input, output);
      parts.push_back(activation.clamp ? add_elementwise(rewriter, activation, {part}, output.type) : part);
    }
  }
  replace_reshaped(rewriter, *op, joined(rewriter, parts, resolve_axis(op.attributes().axis, output.rank())));
}

void lower_pack(Rewriter& rewriter, const Op<tfl::Pack>& op) {
  const std::size_t axis = op.attributes().new_axis(*op);
  Shape shape = op.input()->shape();
  shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
  Tensors parts;
  for (const TensorRef& input : op->inputs) {
    parts.push_back(reshaped(rewriter, input, shape));
  }
  replace_reshaped(rewriter, *op, joined(rewriter, parts, axis));
}

void lower(Rewriter& rewriter, const OperationRef& operation, const Options& /*options*/) {
  const auto concatenation = Op<tfl::Concatenation>::match(operation);
  const auto pack = Op<tfl::Pack>::match(operation);
  if ((!concatenation && !pack) || !accepts_moved_type(rewriter, *operation)) {
    return;
  }
  if (pack) {
    lower_pack(rewriter, *pack);
  } else {
    lower_concatenation(rewriter, *concatenation);
  }
}

}  // namespace

Pass lower_joins() {
  return {.name = "lower-joins",
          .summary = "Makes views of concatenations and packs, with any activation or rescaling taken out",
          .run = for_each_operation(lower)};
}

}  // namespace npuscope::passes
