#include "analysis/runtime_defects.h"

#include <fmt/format.h>

#include <algorithm>

#include "operators/tfl/accumulate.h"
#include "operators/tfl/joining.h"
#include "operators/tfl/opaque.h"
#include "operators/tfl/space_blocks.h"

namespace npuscope {
namespace {

bool has_narrow_bias(const Operation& operation) {
  const std::string name = operation.op.name();
  const TensorRef bias = operation.optional_input(name == "tfl.transpose_conv" ? 3 : 2);
  return (name == "tfl.transpose_conv" || name == "tfl.depthwise_conv_2d") && bias != nullptr &&
         bias->element() == DataType::i32 && operation.output()->element() == DataType::i16;
}

std::optional<std::string> kernel_defect(const Operation& operation) {
  const TensorRef input = operation.optional_input(0);
  if (operation.stays_on_cpu && operation.op.name() == "tfl.relu6" && input->type != operation.output()->type) {
    return "TFLite Micro ignores its output's quantisation, and npuscope does not, so a board gives other results. "
           "Let it run on the NPU";
  }
  const auto* concatenation = operation.op.as<tfl::Concatenation>();
  if (operation.stays_on_cpu && concatenation != nullptr && concatenation->activation != tfl::Activation::none) {
    return "TFLite Micro has no concatenation with an activation. Let it run on the NPU";
  }
  if (operation.op.name() == "tfl.div" && is_quantized(input->element())) {
    return "TFLite Micro shifts by more than 31 bits where a quotient is far below one step, and then gives any value, "
           "while npuscope gives 0. Multiply by a reciprocal instead";
  }
  if (operation.stays_on_cpu && has_narrow_bias(operation)) {
    return "TFLite Micro reads its int32 bias as int64, so a board gives other results. Let it run on the NPU";
  }
  if (!input || input->element() != DataType::i8 || input->zero() == 0) {
    return std::nullopt;
  }
  const auto* blocks = operation.op.as<tfl::SpaceAndBatch>();
  if (blocks && !blocks->to_space && operation.output()->size() > input->size()) {
    return fmt::format(
        "TFLite Micro pads with a value that it never sets, usually 0, and npuscope with the zero point {}, so a board "
        "may give other results. Pad with an operator of its own",
        input->zero());
  }
  if (operation.op.as<tfl::AddN>()) {
    return fmt::format(
        "TFLite Micro's sum is off by {} input steps, the zero point, and npuscope simulates that. Use a chain of ADD",
        -input->zero());
  }
  return std::nullopt;
}

// The runtime reserves a planned variable only for as long as an operator still names it or the NPU's scratch.
std::optional<std::string> exposed_variable(const Module& module) {
  const Graph& graph = module.main();
  if (graph.operations.empty() || tfl::is_ethosu(*graph.operations.back())) {
    return std::nullopt;
  }
  const Operation& last = *graph.operations.back();
  const auto offset_of = [&](const TensorRef& tensor) {
    const bool is_planned = tensor && tensor->is_variable && module.arena_offsets.contains(tensor->id);
    return is_planned ? module.arena_offsets.at(tensor->id) : -1;
  };
  for (const TensorRef& tensor : graph.tensors()) {
    if (const std::int64_t offset = offset_of(tensor);
        offset >= 0 && std::ranges::count(last.inputs, offset, offset_of) == 0) {
      return fmt::format(
          "the variable {} lies in the planned arena, where TFLite Micro may overwrite it with the scratch memory of a "
          "later operator, such as {}. Compile its source with npuscope, which saves states last",
          tensor->label(), last.label());
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<std::string> runtime_defects(const Module& module) {
  std::vector<std::string> warnings;
  for (const Graph& graph : module.graphs) {
    for (const OperationRef& operation : graph.operations) {
      if (const std::optional<std::string> defect = kernel_defect(*operation)) {
        warnings.push_back(fmt::format("{}: {}", operation->label(), *defect));
      }
    }
  }
  if (std::optional<std::string> defect = exposed_variable(module)) {
    warnings.push_back(std::move(*defect));
  }
  return warnings;
}

}  // namespace npuscope
