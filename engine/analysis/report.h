#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/check_program.h"
#include "analysis/layer_costs.h"
#include "analysis/program_map.h"
#include "analysis/summary.h"
#include "analysis/verify.h"
#include "passes/options.h"

// What a user should know about one compilation, in words. The window and the HTML file say the same.
namespace npuscope {

struct Note {
  enum class Tone : std::uint8_t { plain, good, warning, bad };

  std::string text;
  Tone tone = Tone::plain;
  OperationRef operation;              // an imported one that it is about; may be null
  std::optional<std::size_t> command;  // or an entry of the timeline
};

struct ReportSection {
  std::string title;
  std::vector<Note> notes;
};

// A finished session, as far as a report needs it.
struct ReportSubject {
  std::string name;
  std::vector<Stage> stages;
  Options options;
  std::string accelerator;
  ethosu::MemorySystem memory;
  std::vector<std::string> warnings;
  std::vector<ProgramFault> faults;
  std::vector<LayerLabel> labels;  // for a compiled file; may be empty
  std::shared_ptr<const ProgramMap> map;

  [[nodiscard]] bool is_compiled_file() const { return stages.front().step.program != nullptr; }
  [[nodiscard]] const Program& program() const { return *stages.back().step.program; }
};

// A line of the table of costs.
struct LayerRow {
  std::string name;
  std::optional<LayerCost> cost;  // absent on the CPU
  std::size_t command = 0;        // its first
};

struct Report {
  ReportSubject subject;
  ProgramSummary summary;
  Note target;                   // a warning if any of it is a default
  std::vector<LayerRow> layers;  // the dearest first, and then the CPU's
  std::vector<ReportSection> sections;

  // "0.31 ms on the NPU · SRAM 21.6 KiB · flash 39 KiB"
  [[nodiscard]] std::string totals() const;
  // The memory that is the SRAM. Null if there is a dedicated one, and nothing uses it.
  [[nodiscard]] const MemoryRegion* sram() const;
  [[nodiscard]] std::string cell(std::size_t row, std::size_t column) const;
};

inline constexpr std::array<std::string_view, 6> layer_columns{
    "Layer, dearest first", "Limited by", "Kernels", "Cycles", "ms", "Share"};

Report report_on(ReportSubject subject);

// The same model, really compiled with other flags.
struct Alternative {
  std::string flags;
  ProgramSummary summary;
  std::int64_t moved = 0;       // how many operators they put on the CPU
  OperationRef moved_operator;  // null unless that is one

  [[nodiscard]] std::string text(std::int64_t budget) const;
};

inline constexpr std::string_view no_way_down =
    "No flag that was tried needs less. Shrink the tensors at the peak: a smaller input, an earlier stride or fewer "
    "channels.";

struct Fit {
  Note verdict;
  bool lacks_sram = false;
  bool lacks_flash = false;
  ReportSection section;  // what is needed, why, and the ways down
};

// Budgets are in bytes. `alternatives` is null while they have not been tried.
Fit fit_of(const Report& report, std::optional<std::int64_t> sram, std::optional<std::int64_t> flash,
           const std::vector<Alternative>* alternatives);

// Where either is a compiled file, both are run, to match their layers.
ReportSection change_against(const Report& report, const Report& baseline, const Progress& progress = {});

ReportSection verification_section(const Verification& verification);

}  // namespace npuscope
