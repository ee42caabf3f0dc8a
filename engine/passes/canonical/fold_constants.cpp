#include <algorithm>
#include <ranges>
#include <set>

#include "base/error.h"
#include "operators/tfl/shapes.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

Module without_dead_operations(Module module, Record& record) {
  Graph& graph = module.graphs.front();
  std::set<int> needed;
  const auto need = [&](const Tensors& tensors) {
    for (const TensorRef& tensor : tensors) {
      if (tensor) {
        needed.insert(tensor->id);
      }
    }
  };
  need(graph.results());
  for (OperationRef& operation : graph.operations | std::views::reverse) {
    if (operation->op.traits().has_effects ||
        std::ranges::any_of(operation->outputs, [&](const TensorRef& output) { return needed.contains(output->id); })) {
      need(operation->inputs);
    } else {
      record.rewrites.push_back({.removed = {std::exchange(operation, nullptr)}});
    }
  }
  std::erase(graph.operations, nullptr);
  return module;
}

std::int64_t bytes_of(const Tensors& tensors) {
  std::int64_t bytes = 0;
  for (const TensorRef& tensor : tensors) {
    bytes += tensor ? tensor->type.bytes() : 0;
  }
  return bytes;
}

void fold(Rewriter& rewriter, const OperationRef& operation, const Options& /*options*/) {
  // Compiling fixes every shape, so SHAPE needs no value.
  const auto is_known = [&](const TensorRef& input) {
    return !input || input->constant || operation->op.as<tfl::ShapeOf>();
  };
  if (operation->op.traits().has_effects || !std::ranges::all_of(operation->inputs, is_known)) {
    return;
  }
  if (std::ranges::any_of(operation->outputs,
                          [&](const TensorRef& output) { return rewriter.is_graph_result(output); })) {
    rewriter.decline({"graph-output", "its result is an output of the model, which an operator must write", ""});
    return;
  }
  const std::int64_t before = bytes_of(operation->inputs);
  if (const std::int64_t after = bytes_of(operation->outputs); after > 2 * before + 1024) {
    rewriter.decline(
        {"larger-result", fmt::format("its result would take {} bytes of flash in place of {}", after, before), ""});
    return;
  }
  std::vector<ArrayRef> values;
  for (const TensorRef& input : operation->inputs) {
    values.push_back(input ? input->constant : nullptr);
  }
  try {
    values = evaluate(*operation, values);
  } catch (const InputError& error) {
    rewriter.decline({"no-result", error.cause(), ""});
    return;
  }
  Tensors results;
  for (const ArrayRef& value : values) {
    results.push_back(rewriter.constant(*value));
  }
  rewriter.replace(results);
}

Step run(const Step& step, const PassContext& context, Record& record) {
  return for_each_operation(fold)({without_dead_operations(step.module, record)}, context, record);
}

}  // namespace

Pass fold_constants() {
  return {.name = "fold-constants",
          .summary = "Computes now what does not depend on the inputs, and removes what nothing reads",
          .run = run};
}

}  // namespace npuscope::passes
