#include "backend/scheduling/expand.h"

#include <fmt/format.h>

#include <algorithm>

#include "backend/scheduling/table_slots.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"

namespace npuscope::backend {
namespace {

class Expander {
 public:
  Expander(Plan whole, const std::vector<Unit>& units, Search& search, Prices& prices, bool has_dedicated_sram)
      : plan_(std::move(whole)),
        units_(units),
        search_(search),
        prices_(prices),
        has_dedicated_sram_(has_dedicated_sram) {
    plan_.tasks.clear();
    plan_.is_scheduled = true;
    for (std::size_t i = 0; i < plan_.buffers.size(); ++i) {
      plan_.buffers[i].is_fast = has_dedicated_sram && search.footprints().is_in_sram(i);
    }
  }

  Plan expand(const Choice& choice) && {
    for (const Group& group : choice.groups) {
      group.step == 0 ? add_whole(group) : add_cascade(group);
      require(plan_.tasks.size() <= limits::npu_operations, "it needs more than {} commands", limits::npu_operations);
    }
    for (std::size_t unit = 0; has_dedicated_sram_ && unit < units_.size(); ++unit) {
      explain_spill(unit);
    }
    plan_.tasks = with_table_loads(std::move(plan_.tasks), *plan_.accelerator);
    return std::move(plan_);
  }

 private:
  void explain(std::size_t unit, std::string decision) {
    plan_.decisions[units_[unit].whole->operation->id].push_back(std::move(decision));
  }

  void explain_spill(std::size_t unit) {
    if (units_[unit].commands.empty()) {
      return;
    }
    const std::size_t buffer = units_[unit].commands.front().outputs.front().buffer;
    if (!plan_.buffers[buffer].is_fast) {
      explain(unit, fmt::format("writes its {} to the slow memory, {}", size_text(plan_.buffers[buffer].size),
                                search_.footprints().is_shared_with_host(buffer)
                                    ? "where the CPU can reach them"
                                    : "to leave the dedicated SRAM to smaller tensors and weights"));
    }
  }

  // Its size is known only once the weights are compressed.
  std::size_t add_load(const Task& kernel, bool runs_ahead) {
    plan_.buffers.push_back(
        {.owner = kernel.operation->input(1), .holds_weights = true, .is_fast = has_dedicated_sram_});
    plan_.tasks.push_back({.kind = Task::Kind::load_weights,
                           .operation = kernel.operation,
                           .staging = plan_.buffers.size() - 1,
                           .runs_ahead = runs_ahead});
    return plan_.buffers.size() - 1;
  }

  // A shorter stripe or slice keeps the block, and so the order of the weights, but may need other banks.
  void add_kernel(Task task, const ethosu::BlockConfig& blocks, std::optional<std::size_t> staging) {
    task.blocks = ethosu::fit_blocks(*plan_.accelerator, kernel_of(plan_, task), blocks).value();
    task.staging = staging;
    plan_.tasks.push_back(std::move(task));
  }

  void add_whole(const Group& group) {
    const Unit& unit = units_[group.first];
    if (unit.whole->kind == Task::Kind::cpu) {
      plan_.tasks.push_back(*unit.whole);
      return;
    }
    const Mode mode = search_.mode_of(group);
    if (group.channels == 0) {
      const auto staging = mode.is_staged ? std::optional(add_load(*unit.whole, false)) : std::nullopt;
      for (std::size_t command = 0; command < unit.commands.size(); ++command) {
        // All batches share their weights, and so their block.
        add_kernel(unit.commands[command], prices_.of(group.first, mode, unit.weight_bytes > 0 ? 0 : command).blocks,
                   staging);
      }
      return;
    }
    const std::int64_t depth = unit.commands.front().outputs.front().shape[3];
    for (std::int64_t channel = 0; channel < depth; channel += group.channels) {
      const auto staging = mode.is_staged ? std::optional(add_load(*unit.whole, channel > 0)) : std::nullopt;
      add_kernel(depth_slice(unit.commands.front(), channel, std::min(channel + group.channels, depth)),
                 prices_.of(group.first, mode).blocks, staging);
    }
    explain(group.first,
            fmt::format("runs in {} slices of {} channels, so that one's weights load while another is computed",
                        divide_up(depth, group.channels), group.channels));
  }

  void explain_cascade(const Group& group, const Cascade& cascade, const Savings& savings) {
    const Group plain = search_.uncascaded(group);
    const double change = 100 * (group.cycles / std::max(plain.cycles, 1.0) - 1);
    const std::string trade =
        fmt::format("{} {} of SRAM, and {} {:.1f}% of {} cycles", savings.bytes >= 0 ? "saves" : "takes",
                    size_text(std::abs(savings.bytes)), change >= 0 ? "costs" : "saves", std::abs(change),
                    group.first == group.last ? "its" : "their");
    for (std::size_t unit = group.first; unit <= group.last; ++unit) {
      const Pace& pace = cascade.paces()[group.last - unit];
      const std::string company =
          group.first == group.last
              ? ""
              : fmt::format(", cascaded with the {} before it and the {} after", unit - group.first, group.last - unit);
      explain(unit, fmt::format("runs in {} of {}{}: {}", count_of(pace.stripes(units_[unit].rows), "stripe"),
                                count_of(std::min(pace.step, units_[unit].rows), "row"), company, trade));
      const Reach& output = units_[unit].reaches.back();
      if (const Buffer& buffer = plan_.buffers[output.buffer]; buffer.is_ring) {
        explain(unit, fmt::format("writes a rolling buffer of {}, {}",
                                  count_of(buffer.lap_bytes() / output.period, "row"), size_text(buffer.size)));
      } else if (buffer.lead) {
        explain(unit, fmt::format("writes over the rows of {} that have been used",
                                  plan_.buffers[buffer.lead->input].owner->label()));
      }
    }
  }

  void add_cascade(const Group& group) {
    const Footprints::Draft draft = search_.draft_of(group);
    const Cascade& cascade = draft.cascade();
    const Savings savings = draft.savings();
    for (const auto& [index, bytes] : savings.rings) {
      Buffer& buffer = plan_.buffers[index];
      buffer.is_ring = bytes < buffer.size;
      buffer.in_bricks = buffer.in_bricks || (buffer.is_ring && cascade.sweep_of(index)->needs_bricks);
      buffer.size = bytes;
      buffer.is_fast = has_dedicated_sram_;
    }
    if (savings.overlap) {
      plan_.buffers[savings.overlap->output].lead = savings.overlap->lead;
    }
    explain_cascade(group, cascade, savings);

    std::vector<std::optional<std::size_t>> stagings(cascade.paces().size());
    for (std::int64_t round = cascade.first_round(); round <= cascade.last_round(); ++round) {
      for (std::size_t index = group.first; index <= group.last; ++index) {
        const Unit& unit = units_[index];
        const Pace& pace = cascade.paces()[group.last - index];
        const Mode mode = search_.mode_of(group, draft, index);
        const std::int64_t end = std::min(pace.end(round), unit.rows);
        for (std::int64_t begin = std::max<std::int64_t>(pace.end(round - 1), 0); begin < end;) {
          std::optional<std::size_t>& staging = stagings[group.last - index];
          if (mode.is_staged && !staging) {
            staging = add_load(*unit.whole, false);
          }
          const std::int64_t stop = std::min(end, next_wrap(unit, begin));
          add_kernel(unit.stripe(begin, stop), prices_.of(index, mode).blocks, staging);
          begin = stop;
        }
      }
    }
  }

  // Tiles wrap only rows of bricks. A stripe stops at the end of any other ring.
  [[nodiscard]] std::int64_t next_wrap(const Unit& unit, std::int64_t begin) const {
    std::int64_t wrap = unit.rows;
    for (const Reach& reach : unit.reaches) {
      if (const Buffer& buffer = plan_.buffers[reach.buffer]; buffer.is_ring && !buffer.in_bricks) {
        const std::int64_t left = buffer.size - (reach.base + reach.first_row(begin) * reach.period) % buffer.size;
        wrap = std::min(wrap, begin + divide_up(left / reach.period, reach.slide.stride));
      }
    }
    return wrap;
  }

  Plan plan_;
  const std::vector<Unit>& units_;
  Search& search_;
  Prices& prices_;
  bool has_dedicated_sram_;
};

}  // namespace

Plan expand(const Plan& whole, const std::vector<Unit>& units, const Choice& choice, Search& search, Prices& prices,
            bool has_dedicated_sram) {
  return Expander(whole, units, search, prices, has_dedicated_sram).expand(choice);
}

}  // namespace npuscope::backend
