#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "operators/npu/copy.h"
#include "operators/tosa/opaque.h"
#include "passes/building.h"
#include "passes/ethosu/constraints.h"
#include "passes/ethosu/shared_lowerings.h"
#include "passes/from_tosa/lowerings.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

using namespace from_tosa;

std::optional<Refusal> unfit_type(DataType type) {
  if (is_quantized(type) || type == DataType::i32) {
    return std::nullopt;
  }
  if (type == DataType::boolean) {
    return Refusal{"data-type", "it has a boolean tensor, and the NPU cannot compare or select",
                   "Express the choice with MAXIMUM, MINIMUM or CLAMP, or cut it off and run it in your own code."};
  }
  if (type == DataType::i48) {
    return Refusal{"data-type", "it has a tensor of 48 bits, which the NPU holds only within a convolution",
                   "Give each int16 convolution one rescale as its only reader, and use int8 for matmul and resize."};
  }
  return Refusal{"data-type",
                 fmt::format("it computes in {}, and the NPU takes int8, uint8, int16 or int32", name_of(type)),
                 "Quantise this part of the model, or cut it off and run it in your own code."};
}

Refusal no_lowering(const Operation& operation) {
  return {"no-lowering", fmt::format("the NPU has nothing that computes {}", printable(operation.op.title())),
          "Replace it with operators that the NPU runs, or cut it off and run it in your own code."};
}

std::optional<Refusal> obstacle(const OperationRef& operation) {
  if (const auto* opaque = operation->op.as<tosa::Opaque>()) {
    return Refusal{"unusual-operands", printable(opaque->why), "Export the model again, as whole and valid TOSA 1.0."};
  }
  if (!is_simple_tosa(*operation)) {
    return no_lowering(*operation);
  }
  const auto rescale = Op<tosa::Rescale>::match(operation);
  const DataType input = rescale ? read_type(*rescale) : operation->input()->element();
  if (is_quantized(input) && is_weighted(*operation) && has_computed_weights(*operation)) {
    return Refusal{"constant-weights", "its weights or its bias are computed at run time",
                   "Freeze the weights and the bias before converting."};
  }
  if (operation->input()->size() == 0 || operation->output()->size() == 0) {
    return empty_tensor();
  }
  const std::optional<Refusal> refusal = unfit_type(input);
  return refusal ? refusal : unfit_type(rescale ? written_type(*rescale) : operation->output()->element());
}

// The same bits, with or without a sign.
TensorRef reinterpreted(Rewriter& rewriter, const TensorRef& tensor, DataType type) {
  if (tensor->element() == type) {
    return tensor;
  }
  const TensorRef copy = rewriter.add(npu::Copy{}, {reshaped(rewriter, tensor, {tensor->size(), 1})}, {type});
  return reshaped(rewriter, copy, tensor->shape());
}

TensorRef add_operator(Rewriter& rewriter, const OperationRef& operation, const Ranges& ranges) {
  if (is_weighted(*operation)) {
    return add_weighted(rewriter, operation, {operation->output()->type});
  }
  if (const auto rescale = Op<tosa::Rescale>::match(operation)) {
    const TensorRef input = reinterpreted(rewriter, rescale->input(), read_type(*rescale));
    return reinterpreted(rewriter, add_rescale(rewriter, input, input_zero_of(*rescale), stage_of(*rescale)),
                         rescale->output()->element());
  }
  if (const auto pool = Op<tosa::Pool>::match(operation)) {
    return add_pool(rewriter, *pool);
  }
  if (const auto resize = Op<tosa::Resize>::match(operation)) {
    return add_resize(rewriter, *resize);
  }
  if (const auto* reduce = operation->op.as<tosa::Reduce>()) {
    return add_reduction(rewriter, operation->input(), *reduce);
  }
  if (const auto* search = operation->op.as<tosa::ArgMax>()) {
    const std::int64_t length = operation->input()->shape()[search->axis];
    require<Unsupported>(length <= longest_search, "it searches {} elements, and its indices have 15 bits here",
                         length);
    return widened(rewriter, negated_first_maxima(rewriter, operation->input(), search->axis), 0, -1);
  }
  const TensorRef moved = add_movement(rewriter, *operation);
  return moved ? moved : add_elementwise_operator(rewriter, operation, ranges);
}

void lower(Rewriter& rewriter, const OperationRef& operation, const Ranges& ranges) {
  if (std::optional<Refusal> refusal = obstacle(operation)) {
    rewriter.decline(std::move(*refusal));
    return;
  }
  try {
    if (const TensorRef result = add_operator(rewriter, operation, ranges)) {
      replace_reshaped(rewriter, *operation, result);
    } else {
      rewriter.decline(no_lowering(*operation));
    }
  } catch (const Unsupported& error) {
    rewriter.decline({"unusual-operands", error.cause(), "Export the model with constant parameters in range."});
  }
}

// A .tflite has no CPU kernels for TOSA. Placement only marks, so that its findings can be shown.
void require_all_placed(const Graph& graph) {
  const auto is_refused = [](const OperationRef& operation) {
    return operation->stays_on_cpu && operation->op.family() == "tosa";
  };
  const auto first = std::ranges::find_if(graph.operations, is_refused);
  if (first == graph.operations.end()) {
    return;
  }
  const Refusal refusal = (*first)->stays_on_cpu.value_or(Refusal{});
  const auto count = std::ranges::count_if(graph.operations, is_refused);
  throw InputError(fmt::format("{} cannot run on the NPU, and TOSA has no CPU to fall back on: {} [{}]",
                               (*first)->label(), refusal.reason, refusal.rule),
                   refusal.remedy + (count > 1 ? fmt::format(" `npuscope-cli info` lists all {}.", count) : ""));
}

Step run(const Step& step, const PassContext& context, Record& record) {
  require_all_placed(step.module.main());
  const Ranges ranges(step.module.main());
  return for_each_operation([&](Rewriter& rewriter, const OperationRef& operation, const Options& /*options*/) {
    if (operation->op.family() == "tosa") {
      lower(rewriter, operation, ranges);
    }
  })(step, context, record);
}

}  // namespace

Pass lower_tosa() {
  return {
      .name = "lower-tosa",
      .summary = "Makes kernels and views of each remaining TOSA operator, and stops at one that the NPU cannot run",
      .run = run,
      .is_required = true};
}

}  // namespace npuscope::passes
