#include "analysis/report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "analysis/peak.h"
#include "analysis/placement.h"
#include "analysis/resolver.h"
#include "base/text.h"

namespace npuscope {
namespace {

using Tone = Note::Tone;

constexpr std::size_t most_notes = 12;

double percent(std::int64_t part, std::int64_t whole) {
  return 100 * static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1));
}

Note target_of(const ReportSubject& subject) {
  const Options& options = subject.options;
  const std::string target =
      fmt::format("{}, {} at {:g} MHz, {}", subject.accelerator, printable(subject.memory.system_config),
                  subject.memory.core_clock / 1e6, printable(subject.memory.memory_mode));
  if (options.accelerator.empty() && !subject.is_compiled_file()) {
    return {fmt::format("DEFAULT TARGET: {}. No NPU was chosen, and the result runs on no other.", target),
            Tone::warning};
  }
  if (options.system_config.empty() || options.memory_mode.empty()) {
    const std::string_view with_mode =
        options.system_config.empty() ? "system and the memory mode are DEFAULTS" : "memory mode is a DEFAULT";
    const std::string_view assumed = options.memory_mode.empty() ? with_mode : "system is a DEFAULT";
    return {fmt::format("For {}. The {}.", target, assumed), Tone::warning};
  }
  return {fmt::format("For {}.", target)};
}

std::vector<LayerRow> rows_of(const ReportSubject& subject) {
  const ProgramMap& map = *subject.map;
  std::map<std::string, std::size_t> firsts;
  for (std::size_t i = 0; i < map.roles.size(); ++i) {
    if (map.timeline.entries[i].lane == TimelineEntry::Lane::npu) {
      firsts.try_emplace(map.roles[i].name, i);
    }
  }
  std::vector<LayerRow> rows;
  for (LayerCost& cost : subject.is_compiled_file()
                             ? layer_costs(map.timeline, map.flow, subject.labels)
                             : layer_costs(map.timeline, subject.stages.front().step.module.main())) {
    std::string name = cost.sources.empty() ? cost.title : layer_name(cost.sources);
    const auto first = firsts.find(name);
    const std::size_t command = first != firsts.end()
                                    ? first->second
                                    : std::ranges::find(map.roles, name, &CommandRole::name) - map.roles.begin();
    rows.push_back({std::move(name), std::move(cost), std::min(command, map.roles.size() - 1)});
  }
  for (std::size_t i = 0; i < map.roles.size(); ++i) {
    if (!map.timeline.entries[i].job) {
      rows.push_back({map.roles[i].name, std::nullopt, i});
    }
  }
  return rows;
}

void add_section(Report& report, ReportSection section) {
  if (section.notes.size() > most_notes + 1) {
    const std::size_t more = section.notes.size() - most_notes;
    section.notes.resize(most_notes);
    section.notes.push_back({fmt::format("And {} more.", more)});
  }
  if (!section.notes.empty()) {
    report.sections.push_back(std::move(section));
  }
}

ReportSection fault_section(const ReportSubject& subject) {
  ReportSection section{"Check of the commands"};
  for (const ProgramFault& found : subject.faults) {
    section.notes.push_back(
        {.text = fmt::format("{} [{}]: {}.", found.fault.is_certain ? "Fault" : "Likely fault", found.fault.rule,
                             found.text),
         .tone = found.fault.is_certain ? Tone::bad : Tone::warning,
         .command = found.stream && found.offset ? subject.map->entry_at(*found.stream, *found.offset) : std::nullopt});
  }
  if (section.notes.empty() && !subject.map->flow.streams.empty()) {
    section.notes.push_back({"No fault found. The rules are Vela's, and were not tried on silicon.", Tone::good});
  }
  return section;
}

ReportSection cpu_section(const Report& report) {
  const Operations& on_cpu = report.summary.cpu_operations;
  if (on_cpu.empty()) {
    return {"On the CPU", {{"Nothing: every operator runs on the NPU.", Tone::good}}};
  }
  ReportSection section{
      "On the CPU",
      {{fmt::format("{}, beside {} on the NPU. The CPU's time is not estimated, and may be far more than the NPU's.",
                    count_of(std::ssize(on_cpu), "operator"), count_of(report.summary.streams, "segment")),
        Tone::warning}}};
  const std::vector<Stage>& stages = report.subject.stages;
  if (const auto placed = std::ranges::find(stages, "place", &Stage::pass); placed != stages.end()) {
    for (const Finding& finding : placement_of(placed->step.module).findings) {
      section.notes.push_back({.text = finding.text(), .operation = finding.operations.front()});
    }
    return section;
  }
  std::map<std::string, int> counts;
  for (const OperationRef& operation : on_cpu) {
    ++counts[printable(operation->op.title())];
  }
  for (const auto& [title, count] : counts) {
    section.notes.push_back({fmt::format("{} × {}: the file does not say why. Open its source to see.", count, title)});
  }
  return section;
}

void advise_on_limit(const Report& report, ethosu::Limit limit, std::string_view remedy, ReportSection& advice) {
  std::int64_t cycles = 0;
  std::int64_t most = 0;
  const LayerRow* worst = nullptr;
  for (const LayerRow& row : report.layers) {
    const std::int64_t own =
        row.cost && row.cost->cycles_by_limit.contains(limit) ? row.cost->cycles_by_limit.at(limit) : 0;
    cycles += own;
    worst = own > most ? &row : worst;
    most = std::max(most, own);
  }
  // Less than a tenth is not worth a change of model or board.
  if (const double share = percent(cycles, report.summary.cycles); worst != nullptr && share >= 10) {
    advice.notes.push_back({.text = fmt::format("{:.0f}% of the NPU's time is {}{}, most of all in {}. {}", share,
                                                limit == ethosu::Limit::waiting ? "spent " : "limited by ",
                                                name_of(limit), worst->name, remedy),
                            .command = worst->command});
  }
}

void advise_on_padding(const Report& report, ReportSection& advice) {
  for (const MemoryRegion& region : report.subject.map->regions) {
    const MemoryUse use = region.use_at(region.peak);
    if (percent(use.padding, use.bytes) >= 5) {
      const MemoryBlock& worst = region.blocks[std::ranges::max(
          use.blocks, {}, [&](std::size_t block) { return region.blocks[block].padding; })];
      advice.notes.push_back(
          {.text = fmt::format("{} of the peak in the {} ({:.0f}%) is padding, most of all in {}. Channels are stored "
                               "in sixteens: going down to a multiple of 16 frees it, and going up takes no more room.",
                               size_text(use.padding), region.name(), percent(use.padding, use.bytes), worst.name),
           .command = worst.first});
    }
  }
}

bool has_float_wrappers(const Graph& graph) {
  return std::ranges::any_of(graph.operations, [&](const OperationRef& operation) {
    const auto is_float_of = [](const TensorRef& tensor, const Tensors& interface) {
      return tensor->element() == DataType::f32 && std::ranges::count(interface, tensor) > 0;
    };
    return (operation->op.title() == "tfl.quantize" && is_float_of(operation->input(), graph.inputs)) ||
           (operation->op.title() == "tfl.dequantize" && is_float_of(operation->output(), graph.outputs));
  });
}

ReportSection advice_section(const Report& report) {
  ReportSection advice{"Advice"};
  if (has_float_wrappers(report.subject.program().module.main())) {
    advice.notes.push_back(
        {"The CPU converts a float input or output, which takes time and room. If the firmware can give and take the "
         "quantised values, compile the source with --strip-float-io."});
  }
  advise_on_limit(report, ethosu::Limit::flash,
                  "More MACs would not help there; fewer or sparser weights, or a faster memory for them, would.",
                  advice);
  advise_on_limit(report, ethosu::Limit::dram, "More MACs would not help there; keeping its data in SRAM would.",
                  advice);
  advise_on_limit(report, ethosu::Limit::sram, "Smaller feature maps, or fewer passes over them, would help.", advice);
  advise_on_limit(report, ethosu::Limit::waiting, "The timeline shows the transfers that it waits for.", advice);
  advise_on_limit(report, ethosu::Limit::macs, "An NPU with more MACs, or fewer channels, would help.", advice);
  advise_on_limit(report, ethosu::Limit::output, "That time goes by the number of elements written.", advice);
  advise_on_padding(report, advice);
  return advice;
}

ReportSection firmware_section(const Report& report) {
  const ReportSubject& subject = report.subject;
  ReportSection section{"For the firmware"};
  section.notes.push_back({fmt::format("Arena: {} bytes of {}, and what TFLite Micro itself allocates there.",
                                       report.summary.arena_bytes, name_of(subject.memory.arena.kind))});
  for (const MemoryRegion& region : subject.map->regions) {
    if (region.number == ethosu::fast_region) {
      section.notes.push_back(
          {fmt::format("Dedicated SRAM: a second buffer of {} bytes, given to the driver.", region.size)});
    }
  }
  section.notes.push_back({fmt::format("Resolver: {}.", fmt::join(resolver_calls(subject.program().module), ", "))});
  return section;
}

}  // namespace

std::string Report::totals() const {
  return fmt::format("{:.3f} ms estimated{} · SRAM {} · flash {}", summary.milliseconds,
                     summary.cpu_operations.empty()
                         ? ""
                         : fmt::format(", plus {}", count_of(std::ssize(summary.cpu_operations), "CPU operator")),
                     size_text(summary.sram_bytes), size_text(summary.flash_bytes));
}

const MemoryRegion* Report::sram() const {
  const std::vector<MemoryRegion>& regions = subject.map->regions;
  const auto found = std::ranges::find(regions, sram_region(subject.memory), &MemoryRegion::number);
  return found == regions.end() ? nullptr : &*found;
}

std::string Report::cell(std::size_t row, std::size_t column) const {
  const std::optional<LayerCost>& cost = layers[row].cost;
  if (column == 0) {
    return layers[row].name;
  }
  if (!cost) {
    if (column == 1) {
      return "CPU";
    }
    return column == 3 ? "unknown" : "";
  }
  switch (column) {
    case 1: return std::string(name_of(cost->limit));
    case 2: return std::to_string(cost->commands);
    case 3: return std::to_string(cost->cycles);
    case 4: return fmt::format("{:.3f}", 1e3 * static_cast<double>(cost->cycles) / subject.memory.core_clock);
    default: return fmt::format("{:.1f}%", percent(cost->cycles, summary.cycles));
  }
}

Report report_on(ReportSubject subject) {
  Report report{std::move(subject)};
  report.summary = summarize(report.subject.program(), report.subject.memory);
  report.target = target_of(report.subject);
  report.layers = rows_of(report.subject);
  const bool check_comes_first = report.subject.is_compiled_file() || !report.subject.faults.empty();
  if (check_comes_first) {
    add_section(report, fault_section(report.subject));
  }
  add_section(report, cpu_section(report));
  add_section(report, advice_section(report));
  ReportSection warnings{"Warnings and inexact results"};
  for (const std::string& warning : report.subject.warnings) {
    warnings.notes.push_back({warning + ".", Tone::warning});
  }
  add_section(report, std::move(warnings));
  add_section(report, firmware_section(report));
  if (!check_comes_first) {
    add_section(report, fault_section(report.subject));
  }
  return report;
}

ReportSection verification_section(const Verification& verification) {
  ReportSection section{"Verification"};
  if (verification.breach) {
    section.notes.push_back({verification.breach->message, Tone::bad, verification.breach->source});
  } else {
    section.notes.push_back(
        {fmt::format("Every pass kept its promise on the inputs that were tried. {}",
                     verification.exact ? "All promise to be exact, against TFLite Micro's reference kernels."
                                        : "Some promise only a bound, which the warnings give."),
         Tone::good});
  }
  for (const std::string& skipped : verification.not_checked) {
    section.notes.push_back({fmt::format("Not checked, as it cannot be simulated: {}.", skipped), Tone::warning});
  }
  return section;
}

}  // namespace npuscope
