#include <map>
#include <set>

#include "base/error.h"
#include "base/plugin_error.h"
#include "base/spelling.h"
#include "base/text.h"
#include "operators/tfl/joining.h"
#include "operators/tfl/opaque.h"
#include "passes/ethosu/constraints.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

bool is_ignored(const Operation& operation, const Options& options) {
  const std::string title = operation.op.title();
  return std::ranges::any_of(options.ignore_ops, [&](const std::string& name) {
    return name == fmt::format("#{}", operation.origins.empty() ? operation.id : operation.origins.front()) ||
           "tfl." + lower_case(name) == title;
  });
}

// TFLite updates a variable in place, where the NPU writes its new value at the end of the inference. That is the
// same only if nothing else looks at the variable. Returns the ids of those for which it is not.
std::set<int> variables_for_cpu(const Graph& graph) {
  std::set<int> seen;
  std::set<int> shared;
  const auto mention = [&](const Tensors& tensors, bool updates_them) {
    for (const TensorRef& tensor : tensors) {
      if (tensor && tensor->is_variable && (!seen.insert(tensor->id).second || !updates_them)) {
        shared.insert(tensor->id);
      }
    }
  };
  mention(graph.inputs, false);
  mention(graph.outputs, false);
  for (const OperationRef& operation : graph.operations) {
    const bool updates = !operation->op.traits().state_inputs.empty();
    mention(operation->inputs, updates);
    mention(operation->outputs, updates);
  }
  // Graph text can also state a new value that any operator computes, which only the NPU can then save.
  for (const State& state : graph.states) {
    if (!state.after->is_variable) {
      shared.erase(state.before->id);
    }
  }
  return shared;
}

bool is_list(const Tensor& tensor) {
  return tensor.constant && tensor.rank() == 1 &&
         (tensor.element() == DataType::i32 || tensor.element() == DataType::i64);
}

// No lowering need allow for an axis of 0. A concatenation drops its empty parts, and a list of axes may be empty.
bool works_on_nothing(const Operation& operation) {
  const auto is_empty = [](const TensorRef& tensor) { return tensor && tensor->size() == 0; };
  const auto is_empty_data = [&](const TensorRef& tensor) { return is_empty(tensor) && !is_list(*tensor); };
  return std::ranges::all_of(operation.outputs, is_empty) ||
         (operation.op.as<tfl::Concatenation>() == nullptr && std::ranges::any_of(operation.inputs, is_empty_data));
}

std::optional<Refusal> held_back(const Operation& operation, const std::set<int>& variables, const Options& options) {
  if (is_ignored(operation, options)) {
    return Refusal{"ignored", "--ignore-ops names it", "Leave it out of --ignore-ops."};
  }
  if (operation.op.as<tfl::Opaque>() == nullptr && !operation.outputs.empty() && works_on_nothing(operation)) {
    return empty_tensor();
  }
  for (const Tensors& tensors : {operation.inputs, operation.outputs}) {
    for (const TensorRef& tensor : tensors) {
      if (tensor && variables.contains(tensor->id) && operation.op.family() == "tfl" &&
          operation.op.as<tfl::Opaque>() == nullptr) {
        return Refusal{"shared-state", fmt::format("the variable {} is not its alone to update", tensor->label()),
                       "Give each recurrent layer states of its own, and read only its output."};
      }
    }
  }
  return std::nullopt;
}

bool is_tosa(const OperationRef& operation) { return operation->op.family() == "tosa"; }

Step alone(const OperationRef& operation, const Module& module) {
  Module single{.graphs = {{.outputs = operation->outputs, .operations = {operation}}},
                .next_tensor_id = module.next_tensor_id,
                .next_operation_id = module.next_operation_id};
  return {std::move(single)};
}

Refusal no_lowering(const Operation& operation) {
  if (operation.op.title() == "tfl.dequantize") {
    return {"float-interface", "it gives float32, which the NPU cannot write",
            "Quantise what is on its float side. At the model's edge, --strip-float-io removes it."};
  }
  const auto is_float = [](const TensorRef& tensor) { return tensor && tensor->element() == DataType::f32; };
  if (std::ranges::any_of(operation.inputs, is_float) && std::ranges::any_of(operation.outputs, is_float)) {
    return {"data-type", "it computes in f32, and the NPU takes int8, uint8 or int16",
            "Quantise this part of the model."};
  }
  const auto* opaque = operation.op.as<tfl::Opaque>();
  if (opaque && !opaque->why.empty()) {
    return {"unusual-operands", opaque->why, "Convert the model with full integer quantisation and fixed shapes."};
  }
  return {"no-lowering", fmt::format("no enabled pass lowers {}", printable(operation.op.title())),
          "Replace it with operators that the NPU runs, or keep it at the start or the end of the model."};
}

std::optional<Refusal> try_lowering(const OperationRef& operation, const Module& module, const Pipeline& lowerings,
                                    const PassContext& context) {
  Step step = alone(operation, module);
  Record record;
  try {
    for (const Pass& pass : lowerings) {
      step = pass.run(step, context, record);
    }
  } catch (const PluginError&) {
    throw;
  } catch (const InputError& error) {
    return Refusal{"unusual-operands", error.cause(), ""};
  }
  for (const OperationRef& result : step.module.main().operations) {
    if (result->op.family() == "tfl") {
      const auto declined = std::ranges::find(record.declined, result, &Declined::operation);
      return declined == record.declined.end() ? no_lowering(*operation) : declined->refusal;
    }
    if (std::optional<Refusal> broken = broken_constraint(*result)) {
      return broken;
    }
  }
  for (const Rewrite& rewrite : record.rewrites) {
    if (context.options.exact && !rewrite.promise.is_exact()) {
      return Refusal{"exact",
                     fmt::format("on the NPU it may be off by {}: {}", rewrite.promise.steps, rewrite.promise.reason),
                     "Compile without --exact."};
    }
  }
  return std::nullopt;
}

// The refusals of TOSA operators, by origin. What a fused kernel breaks is charged to the first operator in it.
std::map<int, Refusal> try_tosa(const Module& module, const Pipeline& lowerings, const PassContext& context) {
  Step step{module};
  Record record;
  for (const Pass& pass : lowerings) {
    step = pass.run(step, context, record);
  }
  std::map<int, Refusal> reasons;
  for (const Declined& declined : record.declined) {
    reasons.insert_or_assign(declined.operation->id, declined.refusal);
  }
  std::map<int, Refusal> refusals;
  for (const OperationRef& result : step.module.main().operations) {
    if (is_tosa(result)) {
      refusals.emplace(result->origins.at(0), reasons.at(result->id));
    } else if (std::optional<Refusal> broken = broken_constraint(*result)) {
      refusals.emplace(result->origins.at(0), std::move(*broken));
    }
  }
  return refusals;
}

Step mark(const Step& step, const Pipeline& lowerings, const PassContext& context, Record& record) {
  Module module = step.module;
  Operations& operations = module.graphs.front().operations;
  const std::set<int> variables = variables_for_cpu(module.main());
  const auto refuse = [&](OperationRef& operation, const Refusal& refusal) {
    Operation marked = *operation;
    marked.stays_on_cpu = refusal;
    operation = share(std::move(marked));
    record.declined.push_back({operation, refusal});
  };
  for (OperationRef& operation : operations) {
    if (is_tosa(operation)) {
      continue;
    }
    std::optional<Refusal> refusal = held_back(*operation, variables, context.options);
    if (!refusal) {
      refusal = try_lowering(operation, step.module, lowerings, context);
    }
    if (refusal) {
      require(operation->op.family() == "tfl", "{}: the NPU cannot run it: {}", operation->label(), refusal->reason);
      refuse(operation, *refusal);
    }
  }
  if (std::ranges::any_of(operations, is_tosa)) {
    const std::map<int, Refusal> refusals = try_tosa(module, lowerings, context);
    for (OperationRef& operation : operations) {
      if (is_tosa(operation) && refusals.contains(operation->origins.at(0))) {
        refuse(operation, refusals.at(operation->origins.at(0)));
      }
    }
  }
  record.outcome = fmt::format("{} of {} on the NPU", operations.size() - record.declined.size(), operations.size());
  return {std::move(module)};
}

}  // namespace

Pass place(Pipeline lowerings) {
  return {.name = "place",
          .summary = "Decides which operators run on the NPU, and says why each of the others cannot",
          .run = [lowerings = std::move(lowerings)](const Step& step, const PassContext& context,
                                                    Record& record) { return mark(step, lowerings, context, record); },
          .is_required = true};
}

}  // namespace npuscope::passes
