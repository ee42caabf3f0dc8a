#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

constexpr std::size_t largest_rank = 6;
constexpr std::size_t most_listed = 8;

std::optional<Refusal> unfit_tensor(const Operation& operation) {
  for (const Tensors& tensors : {operation.outputs, operation.inputs}) {
    for (const TensorRef& tensor : tensors) {
      // The shape of a scalar is an empty constant.
      if (tensor && tensor->size() == 0 && !tensor->constant) {
        return Refusal{"empty-tensor", fmt::format("{} has no elements, which TOSA forbids", tensor->label()),
                       "Remove the operator."};
      }
      if (tensor && tensor->rank() > largest_rank) {
        return Refusal{"rank",
                       fmt::format("{} has {} axes, and TOSA allows {}", tensor->label(), tensor->rank(), largest_rank),
                       "Merge neighbouring axes."};
      }
    }
  }
  return std::nullopt;
}

Refusal unknown(const Operation& operation, const Options& options) {
  if (!options.disabled_passes.empty()) {
    return {"no-legalisation", "no pass that is switched on legalises it", "Leave out --disable-pass, or replace it."};
  }
  const bool is_float = std::ranges::any_of(operation.outputs,
                                            [](const TensorRef& output) { return output->element() == DataType::f32; });
  return is_float ? Refusal{"data-type", "it is not legalised in float", "Quantise this part of the model."}
                  : Refusal{"no-legalisation", "no pass legalises it",
                            "Move it out of the model, or compile for an Ethos-U, which keeps it on the CPU."};
}

Step check(const Step& step, const PassContext& context, Record& record, const Pipeline& legalisations) {
  // Only what they declined before is left for them to match.
  std::map<int, Refusal> declined;
  for (const Pass& pass : legalisations) {
    Record again;
    pass.run(step, context, again);
    for (const Declined& entry : again.declined) {
      declined.emplace(entry.operation->id, entry.refusal);
    }
  }
  std::vector<std::string> lines;
  for (const OperationRef& operation : step.module.main().operations) {
    std::optional<Refusal> refusal = unfit_tensor(*operation);
    if (!refusal && operation->op.family() != "tosa") {
      refusal = declined.contains(operation->id) ? declined[operation->id] : unknown(*operation, context.options);
    }
    if (refusal) {
      lines.push_back(fmt::format("{}: {}.{}{}", operation->label(), refusal->reason,
                                  refusal->remedy.empty() ? "" : " ", refusal->remedy));
    }
  }
  if (!lines.empty()) {
    const std::string cause = fmt::format("{} cannot become TOSA", count_of(std::ssize(lines), "operator"));
    if (lines.size() > most_listed) {
      lines[most_listed] = fmt::format("And {} more.", lines.size() - most_listed);
      lines.resize(most_listed + 1);
    }
    throw Unsupported(cause, fmt::to_string(fmt::join(lines, "\n")));
  }
  record.outcome = count_of(std::ssize(step.module.main().operations), "operator");
  return step;
}

}  // namespace

Pass check_tosa(Pipeline legalisations) {
  return {.name = "check-tosa",
          .summary = "Refuses whatever is left that is not TOSA, and says why",
          .run = [legalisations = std::move(legalisations)](
                     const Step& step, const PassContext& context,
                     Record& record) { return check(step, context, record, legalisations); },
          .is_required = true};
}

}  // namespace npuscope::passes
