#include "session/operator_support.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/spelling.h"
#include "base/text.h"
#include "formats/text/graph_text.h"
#include "operators/registry.h"
#include "passes/building.h"
#include "passes/ethosu/constraints.h"
#include "session/operator_samples.h"
#include "session/pipeline.h"
#include "session/session.h"

namespace npuscope {
namespace {

struct Verdict {
  std::optional<Refusal> refusal;
  int steps = 0;  // by which the NPU may be off

  [[nodiscard]] std::string cell(std::string_view elsewhere = "CPU") const {
    if (refusal) {
      return fmt::format("{} (`{}`)", elsewhere, refusal->rule);
    }
    return steps == 0 ? "NPU" : "NPU, within " + count_of(steps, "step");
  }
};

// The samples' inputs are partly constant, and must not be folded away.
Session session_of(Module module, const Options& options, Pipeline pipeline) {
  std::erase_if(pipeline, [](const Pass& pass) { return pass.name == "fold-constants"; });
  return {"a sample", std::move(module), options, std::move(pipeline)};
}

Verdict verdict_on(Module module, const Options& options) {
  Pipeline pipeline = ethosu_pipeline(options);
  pipeline.erase(std::ranges::find(pipeline, "plan-storage", &Pass::name), pipeline.end());
  Session session = session_of(std::move(module), options, std::move(pipeline));
  for (const OperationRef& operation : session.run_through("place").step.module.main().operations) {
    if (operation->stays_on_cpu) {
      return {.refusal = operation->stays_on_cpu};
    }
  }
  session.run_all();
  Verdict verdict;
  for (const Stage& stage : session.stages()) {
    for (const Rewrite& rewrite : stage.record.rewrites) {
      verdict.steps = std::max(verdict.steps, rewrite.promise.steps);
    }
  }
  return verdict;
}

bool is_legalised(Module module) {
  const Options options{.target = Options::Target::tosa};
  try {
    session_of(std::move(module), options, tosa_pipeline(options)).run_all();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

// The names of a family's operators, by the titles that users know: CONV_2D, or `tosa.conv2d`.
std::map<std::string, std::string> operators_of(std::string_view family) {
  std::map<std::string, std::string> names;
  for (const Operator& op : all_operators()) {
    const std::string name(op.name());
    if (op.family() == family && !name.ends_with(".opaque")) {
      const std::string title = upper_case(name.substr(family.size() + 1));
      names[family == "tfl" ? title : fmt::format("`{}`", name)] = name;
    }
  }
  return names;
}

struct Family {
  std::string_view prefix;
  std::array<DataType, 3> types;
  std::string_view headings;
  std::string_view refused;  // in a cell
  std::string_view invalid;  // in a cell
  std::string_view others;   // leads the list of those that are never lowered
};

constexpr Family tflite_family{
    "tfl",
    {DataType::i8, DataType::u8, DataType::i16},
    "int8 | uint8 | int16",
    "CPU",
    "CPU, not simulated",
    "These are simulated, and stay on the CPU unless their inputs are constant and they are folded"};
constexpr Family tosa_family{
    "tosa",
    {DataType::i8, DataType::i16, DataType::i32},
    "int8 | int16 | int32",
    "simulated only",
    "",
    "These are simulated, and stop a compilation unless they are folded into a constant or a table"};

std::string operators_text(const Family& family, const Options& options) {
  std::string text = fmt::format("| operator | {} |\n|---|---|---|---|\n", family.headings);
  std::vector<std::string> others;
  std::vector<std::string> untried;
  for (const auto& [title, name] : operators_of(family.prefix)) {
    std::vector<std::string> cells;
    bool is_tried = false;
    bool is_lowered = false;
    for (const DataType type : family.types) {
      if (std::optional<Module> sample = operator_sample(name, type)) {
        const Verdict verdict = at(title, [&] { return verdict_on(std::move(*sample), options); });
        cells.push_back(verdict.cell(family.refused));
        is_tried = true;
        is_lowered = is_lowered || !verdict.refusal;
      } else {
        cells.emplace_back(family.invalid);
      }
    }
    if (is_lowered) {
      text += fmt::format("| {} | {} |\n", title, fmt::join(cells, " | "));
    } else {
      (is_tried || has_float_or_boolean_sample(name) ? others : untried).push_back(title);
    }
  }
  text += fmt::format("\n{}: {}.\n", family.others, fmt::join(others, ", "));
  if (!untried.empty()) {
    text += fmt::format("\nThese are simulated, but no instance was tried, so ask `info` where they run: {}.\n",
                        fmt::join(untried, ", "));
  }
  return text;
}

std::string legalised_text() {
  std::vector<std::string> entries;
  for (const auto& [title, name] : operators_of(tflite_family.prefix)) {
    std::vector<std::string_view> types;
    for (const DataType type : tflite_family.types) {
      if (std::optional<Module> sample = operator_sample(name, type); sample && is_legalised(std::move(*sample))) {
        types.push_back(name_of(type));
      }
    }
    if (!types.empty()) {
      entries.push_back(types.size() == tflite_family.types.size()
                            ? title
                            : fmt::format("{} (only {})", title, fmt::join(types, " and ")));
    }
  }
  return fmt::format("These are legalised in int8, uint8 and int16: {}.\n", fmt::join(entries, ", "));
}

std::string limits_text() {
  std::string text = "| rule | of one command | at most |\n|---|---|---|\n";
  const auto row = [&](std::string_view rule, std::string_view what, std::int64_t most) {
    text += fmt::format("| `{}` | {} | {} |\n", rule, what, most);
  };
  row("axis-length", "height, width or depth", passes::longest_axis);
  row("stride", "stride", passes::longest_stride);
  row("dilation", "dilation", passes::widest_dilation);
  row("padding", "padding on one side", passes::widest_padding);
  row("kernel-size", "rows of a convolution's kernel", passes::tallest_convolution);
  row("kernel-size", "positions of a convolution's kernel", passes::largest_convolution);
  row("kernel-size", "rows of a pool", passes::tallest_pool);
  row("kernel-size", "rows or columns of a padded average", passes::largest_padded_average);
  return text;
}

std::string edges_text(const Options& options) {
  std::string text = "| instance | runs on | why | remedy |\n|---|---|---|---|\n";
  for (const EdgeSample& sample : edge_samples()) {
    const Verdict verdict = at(sample.title, [&] { return verdict_on(text::parse(sample.text), options); });
    const Refusal refusal = verdict.refusal.value_or(Refusal{});
    text += fmt::format("| {} | {} | {} | {} |\n", sample.title, verdict.cell(), refusal.reason, refusal.remedy);
  }
  return text;
}

}  // namespace

OperatorSupport operator_support(const Options& options) {
  const Options placing{.accelerator = options.accelerator,
                        .exact = options.exact,
                        .disabled_passes = options.disabled_passes,
                        .plugins = options.plugins};
  return {.tflite = operators_text(tflite_family, placing),
          .tosa = operators_text(tosa_family, placing),
          .legalised = legalised_text(),
          .limits = limits_text() + "\n" + edges_text(placing)};
}

std::string operator_support_report(const Options& options) {
  const OperatorSupport support = operator_support(options);
  return fmt::format(
      "# Supported operators\n\n"
      "npuscope made this page by placing a small instance of each operator on an {}. \"NPU\" alone means that "
      "the instance is computed exactly. For your own model, `npuscope-cli info MODEL` says where each operator runs, "
      "and why.\n\n"
      "## TFLite\n\n{}\nAny other operator stays on the CPU, and is not simulated.\n\n"
      "## TOSA\n\n{}\n"
      "## From TFLite to TOSA\n\n{}\n"
      "## Constraints\n\nAn operator past one of these is rewritten where it can be, and otherwise stays on the "
      "CPU.\n\n{}",
      options.accelerator.empty() ? default_accelerator : options.accelerator, support.tflite, support.tosa,
      support.legalised, support.limits);
}

}  // namespace npuscope
