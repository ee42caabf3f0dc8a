#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/layer_constants.h"
#include "analysis/peak.h"
#include "analysis/report.h"
#include "base/text.h"

namespace npuscope {
namespace {

using Tone = Note::Tone;

constexpr std::size_t most_listed = 6;

std::string exact_size(std::int64_t bytes) {
  return bytes < 1024 ? count_of(bytes, "byte") : fmt::format("{} ({} bytes)", size_text(bytes), bytes);
}

void explain_planned_peak(const Report& report, const Plan& plan, std::vector<Note>& notes) {
  const ReportSubject& subject = report.subject;
  const Peak peak = peak_of(plan, sram_region(subject.memory), subject.stages.front().step.module.main());
  if (peak.alive.empty()) {
    return;
  }
  notes.push_back({.text = peak.text(report.summary.sram_bytes) + ". Alive there:", .operation = peak.operation});
  for (const AliveBuffer& buffer : std::span(peak.alive).first(std::min(peak.alive.size(), most_listed))) {
    notes.push_back({.text = "– " + buffer.text(), .operation = buffer.writer});
  }
  if (peak.alive.size() > most_listed) {
    notes.push_back({fmt::format("– and {} smaller.", peak.alive.size() - most_listed)});
  }
}

// For a compiled file, which has no plan.
void explain_peak(const Report& report, const MemoryRegion& region, std::vector<Note>& notes) {
  const ProgramMap& map = *report.subject.map;
  const MemoryUse use = region.use_at(region.peak);
  if (use.blocks.empty() || map.roles.empty()) {
    return;
  }
  notes.push_back({.text = fmt::format("The peak in the {} is {}, during {}. Alive there:", region.name(),
                                       size_text(use.bytes), map.roles[region.peak].name),
                   .command = region.peak});
  for (const std::size_t index : std::span(use.blocks).first(std::min(use.blocks.size(), most_listed))) {
    const MemoryBlock& block = region.blocks[index];
    notes.push_back({.text = fmt::format("– {}, {}: {}{}", size_text(block.size()), name_of(block.kind), block.name,
                                         block.padding > 0 ? ", with " + size_text(block.padding) + " of padding" : ""),
                     .command = block.tensor ? std::nullopt : std::optional(block.first)});
  }
  if (use.blocks.size() > most_listed) {
    notes.push_back({fmt::format("– and {} smaller.", use.blocks.size() - most_listed)});
  }
}

void explain_flash(const Report& report, std::vector<Note>& notes) {
  const ProgramMap& map = *report.subject.map;
  std::map<std::string, std::pair<std::int64_t, std::size_t>> by_name;
  // Stripes, and the steps of an LSTM, share their weights.
  std::set<std::pair<const Array*, std::int64_t>> counted;
  for (std::size_t i = 0; i < map.roles.size(); ++i) {
    const CommandRole& role = map.roles[i];
    const Layer& layer = map.flow.layers[role.layer];
    std::int64_t& bytes = by_name.try_emplace(role.name, 0, i).first->second.first;
    if (!layer.stream) {
      for (const TensorRef& input : map.flow.graph.operations[role.layer]->inputs) {
        if (input && input->constant && counted.emplace(input->constant.get(), 0).second) {
          bytes += std::ssize(input->constant->bytes);
        }
      }
    } else if (const auto& weights = layer.pieces.empty() ? std::nullopt : layer.pieces.front().weights;
               weights &&
               counted.emplace(map.flow.streams[*layer.stream].constants.get(), weights->cores[0].address).second) {
      bytes += encoded_bytes(layer);
    }
  }
  std::vector<std::pair<std::int64_t, std::size_t>> sizes;
  for (const auto& [name, size] : by_name) {
    if (size.first > 0) {
      sizes.push_back(size);
    }
  }
  std::ranges::sort(sizes, std::greater());
  sizes.resize(std::min(sizes.size(), most_listed));
  if (!sizes.empty()) {
    notes.push_back({"The largest weights, which pruning or fewer channels would shrink:"});
  }
  for (const auto& [bytes, entry] : sizes) {
    notes.push_back({.text = fmt::format("– {}: {}", size_text(bytes), map.roles[entry].name), .command = entry});
  }
}

void add_ways_down(const Report& report, std::int64_t budget, const std::vector<Alternative>& ways,
                   std::vector<Note>& notes) {
  for (const Alternative& way : ways) {
    notes.push_back(
        {way.text(budget), way.summary.sram_bytes <= budget ? Tone::good : Tone::plain, way.moved_operator});
  }
  if (ways.empty()) {
    notes.push_back({report.subject.is_compiled_file()
                         ? "A compiled file cannot be made smaller. Open its source to try other flags."
                         : std::string(no_way_down)});
  }
}

}  // namespace

std::string Alternative::text(std::int64_t budget) const {
  const std::string what = moved_operator ? layer_name({moved_operator}) : count_of(moved, "more operator");
  return fmt::format("Way down: {} gives {}, which {}, with {:.3f} ms on the NPU{}.", flags,
                     size_text(summary.sram_bytes), summary.sram_bytes <= budget ? "fits" : "is still too much",
                     summary.milliseconds,
                     moved > 0 ? fmt::format(" and the unknown time of {} on the CPU", what) : "");
}

Fit fit_of(const Report& report, std::optional<std::int64_t> sram, std::optional<std::int64_t> flash,
           const std::vector<Alternative>* alternatives) {
  const ProgramSummary& summary = report.summary;
  Fit fit{.lacks_sram = sram && summary.sram_bytes > *sram,
          .lacks_flash = flash && summary.flash_bytes > *flash,
          .section = {"Memory"}};
  const bool fails = fit.lacks_sram || fit.lacks_flash;
  std::string margins;
  for (const auto& [name, needed, budget] :
       {std::tuple("SRAM", summary.sram_bytes, sram), std::tuple("Flash", summary.flash_bytes, flash)}) {
    if (budget) {
      margins += fmt::format(" {}: {} {}.", name, exact_size(std::abs(*budget - needed)),
                             needed > *budget ? "short" : "to spare");
    }
  }
  fit.verdict = margins.empty() ? Note{"No budget is given."}
                                : Note{(fails ? "No, it does not fit." : "Yes, it fits.") + margins,
                                       fails ? Tone::bad : Tone::good};

  const std::int64_t file_bytes = std::ssize(report.subject.program().file);
  if (!fails && flash && file_bytes > *flash) {
    fit.verdict = {fmt::format("Its data fits, but the whole file is {} more than the flash.{}",
                               exact_size(file_bytes - *flash), margins),
                   Tone::warning};
  }
  std::vector<Note>& notes = fit.section.notes;
  notes.push_back({fmt::format("SRAM: {}, before the runtime's own use.{}", exact_size(summary.sram_bytes),
                               report.subject.memory.dedicated_sram()
                                   ? fmt::format(" The arena, of {}, is in {}.", size_text(summary.arena_bytes),
                                                 name_of(report.subject.memory.arena.kind))
                                   : ""),
                   fit.lacks_sram ? Tone::bad : Tone::plain});
  if (fit.lacks_sram && alternatives != nullptr) {
    add_ways_down(report, sram.value_or(0), *alternatives, notes);
  }
  if (const Plan* plan = report.subject.stages.back().step.plan.get(); plan != nullptr && fit.lacks_sram) {
    explain_planned_peak(report, *plan, notes);
  } else if (const MemoryRegion* region = report.sram(); region != nullptr && fit.lacks_sram) {
    explain_peak(report, *region, notes);
  }
  notes.push_back(
      {fmt::format("Flash: {} of commands, and of constants for the NPU and the CPU. The whole file has {}.",
                   exact_size(summary.flash_bytes), exact_size(file_bytes)),
       fit.lacks_flash ? Tone::bad : Tone::plain});
  if (fit.lacks_flash) {
    explain_flash(report, notes);
  }
  return fit;
}

}  // namespace npuscope
