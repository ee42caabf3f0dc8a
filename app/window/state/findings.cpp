#include "window/state/findings.h"

#include <map>

#include "analysis/board_dump.h"
#include "analysis/compare.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "formats/npy.h"
#include "window/widgets/plain_text.h"

namespace npuscope::window {
namespace {

QString tr(const char* text) { return QObject::tr(text); }

OperationRef operation_with(const Compilation& model, std::size_t id) {
  const Operations& operations = model.graph(0).operations;
  const auto found = std::ranges::find(
      operations, id, [](const OperationRef& operation) { return static_cast<std::size_t>(operation->id); });
  return found == operations.end() ? nullptr : *found;
}

// `model` is the open one. Its operations are the comparison's first's, or else its layers are the second's.
void add_differences(const Comparison& comparison, const Compilation* model, bool is_first, Findings& findings) {
  const auto link = [&](const Operations& first, const std::optional<Location>& location) -> OperationRef {
    if (model == nullptr || (is_first ? first.empty() : !location)) {
      return nullptr;
    }
    return operation_with(*model, is_first ? first.back()->id : location->layer);
  };
  const auto command = [](const std::optional<Location>& location) {
    return location && location->offset ? QString("0x%1").arg(*location->offset, 4, 16, QChar('0')) : QString();
  };
  findings.headings = {tr("Where"), tr("What differs"), tr("Command")};
  if (const std::optional<Fault>& fault = comparison.fault) {
    const Operations sources =
        fault->location && !fault->is_in_first ? comparison.labels[fault->location->layer].operations : Operations();
    findings.lines.push_back(
        {{sources.empty() ? tr("Fault") : to_qt(layer_name(sources)), to_qt(fault->message), command(fault->location)},
         fault->is_in_first ? nullptr : link(sources, fault->location)});
  }
  for (const LayerDifference& layer : comparison.layers) {
    findings.lines.push_back(
        {{to_qt(layer_name(layer.operations)), to_qt(layer.difference.text()), command(layer.location)},
         link(layer.operations, layer.location)});
  }
  for (const auto& [output, difference] : comparison.outputs) {
    findings.lines.push_back({{tr("Output %1").arg(output), to_qt(difference.text()), {}}});
  }
  findings.agrees = comparison.agrees();
  findings.verdict =
      findings.agrees ? tr("No difference: the outputs are equal bit for bit, and so are the %1 layers that both have.")
                            .arg(comparison.operations_found)
                      : tr("The first difference is at %1: %2")
                            .arg(findings.lines.front().cells[0], findings.lines.front().cells[1]);
  if (!comparison.not_checked.empty()) {
    findings.verdict += tr(" Seeded values stood in for %1 that cannot be simulated.")
                            .arg(to_qt(count_of(std::ssize(comparison.not_checked), "operator")));
  }
}

Findings::Line cost_line(const std::string& title, std::int64_t before, std::int64_t after, OperationRef operation) {
  return {{to_qt(title), grouped(before), grouped(after), (after > before ? "+" : "") + grouped(after - before)},
          std::move(operation)};
}

// Two compilers fuse differently, so a layer goes by its operator with weights, or else by its first.
int leading_operator(const Operations& sources) {
  const auto rank = [](const OperationRef& operation) {
    const TensorRef weights = operation->optional_input(1);
    return std::pair(!weights || !weights->constant || size_of(weights->element()) != 1, operation->id);
  };
  return std::ranges::min(sources, {}, rank)->id;
}

void add_costs(const std::vector<LayerCost>& before, const std::vector<LayerCost>& after, const Compilation& model,
               Findings& findings) {
  struct Row {
    const LayerCost* layer = nullptr;
    std::array<std::int64_t, 2> cycles{};
  };
  std::map<std::string, Row> rows;
  for (const int side : {0, 1}) {
    for (const LayerCost& layer : side == 0 ? before : after) {
      Row& row = rows[layer.sources.empty() ? layer.title : std::to_string(leading_operator(layer.sources))];
      row.layer = &layer;
      row.cycles[side] += layer.cycles;
    }
  }
  std::vector<Row> sorted;
  std::ranges::transform(rows, std::back_inserter(sorted), [](const auto& entry) { return entry.second; });
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const Row& row) { return std::abs(row.cycles[1] - row.cycles[0]); });
  for (const auto& [layer, cycles] : sorted) {
    const bool is_own = model.flow ? cycles[1] > 0 && !layer->layers.empty() : layer->source != nullptr;
    findings.costs.push_back(
        cost_line(layer->title, cycles[0], cycles[1],
                  is_own ? operation_with(model, model.flow ? layer->layers.front() : layer->source->id) : nullptr));
  }
}

}  // namespace

Findings against_baseline(const Compilation& model, const Compilation& baseline, const Inputs& inputs,
                          const Progress& progress) {
  const std::vector<Frame> frames = inputs.frames_for(model.graph(0));
  Findings findings;
  // A source says what is right, and has the names.
  const bool is_first = !model.flow;
  const Comparison comparison = is_first ? compare_files(model.as_given(), baseline.as_given(), frames, progress)
                                         : compare_files(baseline.as_given(), model.as_given(), frames, progress);
  add_differences(comparison, &model, is_first, findings);
  if (!model.summary || !baseline.summary) {
    return findings;
  }
  if (model.flow && baseline.flow) {
    for (const CostChange& change :
         cost_changes(baseline.timeline, comparison.first, model.timeline, comparison.second, comparison.labels)) {
      findings.costs.push_back(
          cost_line(change.title, change.first, change.second,
                    change.second_layers.empty() ? nullptr : operation_with(model, change.second_layers.front())));
    }
  } else if (model.flow) {
    findings.labels = comparison.labels;
    add_costs(baseline.layers, layer_costs(model.timeline, comparison.second, comparison.labels), model, findings);
  } else if (baseline.flow) {
    add_costs(layer_costs(baseline.timeline, comparison.second, comparison.labels), model.layers, model, findings);
  } else {
    // Equal sources may still be compiled to different numbers.
    if (findings.agrees) {
      add_differences(compare_files(model.as_given(), baseline.as_compiled(), frames, progress), &model, true,
                      findings);
    }
    if (findings.agrees) {
      add_differences(compare_files(model.as_given(), model.as_compiled(), frames, progress), &model, true, findings);
    }
    add_costs(baseline.layers, model.layers, model, findings);
  }
  if (!findings.costs.empty()) {
    findings.costs.insert(findings.costs.begin(),
                          cost_line("All layers", baseline.summary->cycles, model.summary->cycles, nullptr));
  }
  return findings;
}

Findings against_dump(const Compilation& model, const QString& path, const Inputs& inputs, const Progress& progress) {
  const Bytes file = read_file(native(path));
  const auto lowered =
      std::ranges::find_if(model.stages(), [](const Stage& stage) { return stage.step.plan != nullptr; });
  const DumpVerdict verdict = at(path.toStdString(), [&] {
    return explain_dump(model.stages().front().step,
                        lowered == model.stages().end() ? std::nullopt : std::optional(lowered->step.module),
                        inputs.frames_for(model.graph(0)), npy::has_magic(file) ? npy::read(file).bytes : file,
                        progress);
  });
  Findings findings{.agrees = !verdict.difference, .headings = {tr("Suspect"), tr("Finding"), tr("Verdict")}};
  if (findings.agrees) {
    findings.verdict = tr("No difference: the board's bytes equal the model's output.");
    return findings;
  }
  findings.verdict = tr("The board differs in output %1: %2.")
                         .arg(verdict.difference->first)
                         .arg(to_qt(verdict.difference->second.text()));
  if (inputs.given.empty()) {
    findings.verdict += tr(" These are seeded inputs: load those that the board had, with File > Load Inputs.");
  } else if (std::ranges::none_of(verdict.suspects, &Suspect::is_confirmed)) {
    findings.verdict +=
        tr(" To find the layer, select one in the middle, choose Run > Expose the Selected Tensor, export, and compare "
           "that build's dump.");
  }
  for (const Suspect& suspect : verdict.suspects) {
    findings.lines.push_back(
        {{to_qt(suspect.name), to_qt(suspect.explanation), suspect.is_confirmed ? tr("the cause") : tr("possible")}});
  }
  for (const std::string& name : verdict.ruled_out) {
    findings.lines.push_back({{to_qt(name), {}, tr("ruled out")}});
  }
  return findings;
}

}  // namespace npuscope::window
