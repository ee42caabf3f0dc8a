#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/compare.h"
#include "analysis/report.h"
#include "base/error.h"
#include "base/text.h"

namespace npuscope {
namespace {

constexpr std::size_t most_listed = 10;

struct Change {
  std::int64_t before = 0;
  std::int64_t now = 0;
  std::optional<std::size_t> command;
};

using Changes = std::map<std::string, Change>;

Note total_change(std::string_view what, std::int64_t before, std::int64_t now) {
  if (before == now) {
    return {fmt::format("{}: {}, unchanged.", what, now)};
  }
  const std::string share =
      before == 0 ? ""
                  : fmt::format(", {:+.1f}%", 100 * static_cast<double>(now - before) / static_cast<double>(before));
  return {fmt::format("{}: {} → {} ({:+}{}).", what, before, now, now - before, share),
          now < before ? Note::Tone::good : Note::Tone::warning};
}

Changes changes_by_name(const Report& report, const Report& baseline) {
  Changes changes;
  for (const LayerRow& row : baseline.layers) {
    changes[row.name].before += row.cost ? row.cost->cycles : 0;
  }
  for (const LayerRow& row : report.layers) {
    changes[row.name].now += row.cost ? row.cost->cycles : 0;
    changes[row.name].command = row.command;
  }
  return changes;
}

Changes changes_by_value(const Report& report, const Report& baseline, const Progress& progress) {
  const auto file_of = [](const ReportSubject& subject) {
    return ComparedFile{subject.name, {subject.program().module, nullptr, subject.stages.back().step.program}};
  };
  const ProgramMap& map = *report.subject.map;
  const Comparison comparison = compare_files(file_of(report.subject), file_of(baseline.subject),
                                              seeded_frames(report.subject.program().module.main()), progress);
  std::map<std::size_t, std::size_t> last_commands;
  for (std::size_t i = 0; i < map.roles.size(); ++i) {
    last_commands[map.roles[i].layer] = i;
  }
  Changes changes;
  for (const CostChange& cost : cost_changes(map.timeline, comparison.first, baseline.subject.map->timeline,
                                             comparison.second, comparison.labels)) {
    const auto command = cost.first_layers.empty() ? last_commands.end() : last_commands.find(cost.first_layers.back());
    const bool is_known = command != last_commands.end();
    Change& change = changes[is_known ? map.roles[command->second].name : "Work that has no counterpart here"];
    change.before += cost.second;
    change.now += cost.first;
    change.command = is_known ? std::optional(command->second) : std::nullopt;
  }
  return changes;
}

}  // namespace

ReportSection change_against(const Report& report, const Report& baseline, const Progress& progress) {
  const ProgramSummary& before = baseline.summary;
  const ProgramSummary& now = report.summary;
  ReportSection section{
      "Against the baseline",
      {{fmt::format("The baseline is {}, for {}, {}, {}: {}.", printable(baseline.subject.name),
                    baseline.subject.accelerator, printable(baseline.subject.memory.system_config),
                    printable(baseline.subject.memory.memory_mode), baseline.totals())},
       total_change("NPU cycles", before.cycles, now.cycles),
       total_change("SRAM bytes", before.sram_bytes, now.sram_bytes),
       total_change("Flash bytes", before.flash_bytes, now.flash_bytes),
       total_change("CPU operators", std::ssize(before.cpu_operations), std::ssize(now.cpu_operations))}};
  if (now.cpu_operations.size() > before.cpu_operations.size()) {
    section.notes[1].tone = Note::Tone::plain;
    section.notes[1].text += " Work that moved to the CPU is not in that figure.";
  }
  Changes changes;
  try {
    changes = report.subject.is_compiled_file() || baseline.subject.is_compiled_file()
                  ? changes_by_value(report, baseline, progress)
                  : changes_by_name(report, baseline);
  } catch (const InputError& error) {
    section.notes.push_back({fmt::format("Their layers cannot be matched: {}", error.what())});
  }
  std::vector<std::pair<std::string, Change>> sorted(changes.begin(), changes.end());
  std::erase_if(sorted, [](const auto& named) { return named.second.before == named.second.now; });
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const auto& named) { return std::abs(named.second.now - named.second.before); });
  for (const auto& [name, change] : std::span(sorted).first(std::min(sorted.size(), most_listed))) {
    section.notes.push_back({.text = fmt::format("– {:+} cycles ({} → {}): {}", change.now - change.before,
                                                 change.before, change.now, name),
                             .command = change.command});
  }
  if (sorted.size() > most_listed) {
    section.notes.push_back({fmt::format("– and {} smaller changes.", sorted.size() - most_listed)});
  }
  return section;
}

}  // namespace npuscope
