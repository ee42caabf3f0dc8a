#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

#include "backend/allocate.h"
#include "backend/commands.h"
#include "backend/compress_weights.h"
#include "backend/io_regions.h"
#include "backend/prefetch.h"
#include "backend/scheduling/expand.h"
#include "base/text.h"
#include "passes/pass.h"
#include "plan/sram.h"

namespace npuscope::backend {
namespace {

// With no budget, SRAM is not spent on the last fraction of speed.
constexpr double tolerated_slowdown = 1.01;
// A dedicated SRAM can be left out altogether, so "the least" needs a bound on the time that this costs.
constexpr double tolerated_spill = 1.5;
constexpr int most_repairs = 6;

struct Attempt {
  double gaps = 1;
  double share = 1;  // of the budget, for feature maps and the weights that go with them
};
constexpr std::array<Attempt, 4> attempts{{{8, 1}, {1, 1}, {3, 1}, {3, 0.85}}};
// Each attempt may compress the weights again, so a large model gets only the first.
constexpr double most_weights_to_retry = 1 << 20;
// Nor are more attempts made once so many tasks have been placed and timed.
constexpr std::size_t most_tasks_to_retry = 1000;
// Beyond this ratio, the search's guess is trusted to say that one choice is slower than another.
constexpr double clearly_slower = 1.25;
// Where making a plan fit costs more than this, a second look is taken.
constexpr double tolerated_repair = 1.08;
constexpr double task_bytes = 48;  // of commands, on average

double flash_of(const Plan& plan) {
  std::set<const ethosu::EncodedWeights*> counted;
  double bytes = 0;
  for (const Task& task : plan.tasks) {
    const bool has_new_weights = task.weights && counted.insert(task.weights.get()).second;
    bytes += task_bytes + static_cast<double>(has_new_weights ? task.weights->bytes() : 0);
  }
  return bytes;
}

class Scheduler {
 public:
  Scheduler(const Step& step, const PassContext& context)
      : graph_(step.module.main()),
        context_(context),
        is_dedicated_(context.memory.dedicated_sram()),
        whole_(with_lifetimes(*step.plan, graph_)),
        shared_(shared_with_host(whole_, graph_)),
        outside_(outside_arena(whole_, graph_, context.options)),
        units_(units_of(whole_)),
        prices_(whole_, units_, context.memory) {}

  Plan schedule() {
    const std::optional<std::int64_t> budget = given_budget();
    const bool wants_size = context_.options.optimise == Options::Goal::size;
    if (wants_size && !is_dedicated_) {
      return smallest();
    }
    std::int64_t target = budget.value_or(unlimited);
    if (wants_size || !budget) {
      target = least_budget_within(wants_size ? tolerated_spill : tolerated_slowdown, target);
    }
    std::optional<Plan> plan = fastest_plan(target, budget.value_or(unlimited));
    return plan ? std::move(*plan) : smallest();
  }

 private:
  struct Candidate {
    Search* search = nullptr;
    Choice choice;
  };

  static Plan with_lifetimes(Plan plan, const Graph& graph) {
    find_lifetimes(plan, graph);
    return plan;
  }

  [[nodiscard]] std::optional<std::int64_t> given_budget() const {
    std::optional<std::int64_t> budget = context_.memory.arena_cache_size;
    if (std::optional<std::int64_t> hard = context_.options.max_sram) {
      // The variables that the plan leaves to the runtime count against it too.
      for (const TensorRef& tensor :
           is_dedicated_ || context_.options.separate_io_regions ? Tensors() : graph_.tensors()) {
        const bool is_new_state = std::ranges::find(graph_.states, tensor, &State::after) != graph_.states.end();
        *hard -= !tensor->constant && !is_new_state && !whole_.areas.contains(tensor->id)
                     ? round_up(tensor->type.bytes(), 16)
                     : 0;
      }
      budget = std::clamp<std::int64_t>(*hard, 0, budget.value_or(unlimited));
    }
    return budget ? std::optional(std::min(*budget, unlimited)) : std::nullopt;
  }

  // With a dedicated SRAM, whole tensors of up to `largest` bytes lie there, and the rest spill to the arena.
  Search& search_with(std::int64_t largest) {
    std::vector<bool> in_sram(whole_.buffers.size());
    for (std::size_t i = 0; i < in_sram.size(); ++i) {
      const Buffer& buffer = whole_.buffers[i];
      in_sram[i] = !buffer.is_constant() && !outside_[i] && (!is_dedicated_ || (!shared_[i] && buffer.size <= largest));
    }
    return searches_.try_emplace(in_sram, whole_, graph_, units_, prices_, in_sram, is_dedicated_, context_.progress)
        .first->second;
  }

  // It looks no further once it has found one of `few_enough` cycles.
  std::optional<Candidate> fastest_within(const Budget& budget, double few_enough = 0) {
    std::optional<Candidate> best;
    const Search* previous = nullptr;
    for (const std::int64_t largest :
         {budget.bytes, budget.bytes / 2, budget.bytes / 4, budget.bytes / 10, std::int64_t{0}}) {
      Search& search = search_with(largest);
      std::optional<Choice> choice =
          std::exchange(previous, &search) == &search ? std::nullopt : search.fastest_within(budget);
      if (choice && best && choice->cycles >= best->choice.cycles) {
        break;
      }
      if (choice) {
        best = {&search, std::move(*choice)};
      }
      if (best && best->choice.cycles <= few_enough) {
        break;
      }
    }
    return best;
  }

  // To within a few percent.
  std::int64_t least_budget_within(double slowdown, std::int64_t most) {
    // Without a budget, prefetching gets no more than the room that the largest operation leaves.
    std::int64_t enough = most < unlimited ? most : fastest_within({most})->choice.peak;
    const Choice fastest = fastest_within({enough})->choice;
    const double allowed = slowdown * fastest.cycles;
    const auto suffices = [&](std::int64_t budget) {
      if (is_dedicated_ && budget >= 2 * fastest.peak) {
        return true;
      }
      const std::optional<Candidate> trial = fastest_within({budget}, allowed);
      return trial && trial->choice.cycles <= allowed;
    };
    for (std::int64_t too_little = 0; enough - too_little > enough / 16 + 16;) {
      if (const std::int64_t middle = (enough + too_little) / 2; suffices(middle)) {
        enough = middle;
      } else {
        too_little = middle;
      }
    }
    return enough;
  }

  // The search only guesses at compressed sizes and at gaps between buffers. This finds out.
  Plan realised(const Candidate& candidate, std::int64_t budget) {
    Plan plan = expand(whole_, units_, candidate.choice, *candidate.search, prices_, is_dedicated_);
    plan.sram_budget = budget;
    tasks_realised_ += plan.tasks.size();
    encoder_.encode(plan, context_.progress);
    give_addresses(plan, graph_, context_.options, is_dedicated_);
    return plan;
  }

  [[nodiscard]] bool is_worth_realising(const Candidate& candidate) const {
    return std::ranges::none_of(fitting_, [&](const Candidate& known) {
      return candidate.choice.cycles > clearly_slower * known.choice.cycles ||
             (known.search == candidate.search && std::ranges::equal(known.choice.groups, candidate.choice.groups, {},
                                                                     &Group::decisions, &Group::decisions));
    });
  }

  std::optional<Candidate> candidate_for(std::int64_t aim, double gaps) {
    std::optional<Candidate> candidate = fastest_within({.bytes = aim, .gaps = gaps, .counts_drift = true});
    return candidate ? candidate : fastest_within({aim, gaps});
  }

  // A few bytes less may cost a whole cascade. This looks for what fits between a slow choice and one that is too
  // large.
  std::optional<Plan> fitted_between(const Candidate& slow, const Candidate& too_large, double gaps,
                                     std::int64_t target, std::int64_t limit) {
    const auto if_fitting = [&](const std::optional<Candidate>& candidate) -> std::optional<Plan> {
      if (candidate && is_worth_realising(*candidate)) {
        if (Plan plan = realised(*candidate, target); sram_bytes(plan, context_.memory) <= limit) {
          fitting_.push_back(*candidate);
          return plan;
        }
      }
      return std::nullopt;
    };
    const auto is_faster = [&](const Choice& choice) { return tolerated_repair * choice.cycles < slow.choice.cycles; };
    std::int64_t low = slow.choice.peak;
    std::int64_t high = too_large.choice.peak;
    // It may be enough to set less aside for weights.
    if (const std::optional<Choice> lean = too_large.search->fastest_within({high, gaps, high / 8 * 7, true});
        lean && is_faster(*lean)) {
      if (std::optional<Plan> plan = if_fitting(Candidate{too_large.search, *lean})) {
        return plan;
      }
    }
    for (int halving = 0; halving < 3 && high - low > 16; ++halving) {
      const std::int64_t middle = (low + high) / 2;
      const std::optional<Candidate> candidate = candidate_for(middle, gaps);
      if (!candidate || !is_faster(candidate->choice)) {
        low = middle;
      } else if (std::optional<Plan> plan = if_fitting(candidate)) {
        return plan;
      } else {
        high = candidate->choice.peak;
      }
    }
    return std::nullopt;
  }

  // Aims lower until the plan really fits `limit`. Empty if it never does, or cannot beat an earlier one.
  std::optional<Plan> fitted(const Attempt& attempt, std::int64_t target, std::int64_t limit) {
    auto aim = static_cast<std::int64_t>(attempt.share * static_cast<double>(target));
    std::optional<Candidate> too_large;
    for (int repair = 0; repair <= most_repairs; ++repair) {
      std::optional<Candidate> candidate =
          candidate_for(repair == most_repairs && is_dedicated_ ? 0 : aim, attempt.gaps);
      if (candidate && too_large && candidate->choice.cycles > tolerated_repair * too_large->choice.cycles) {
        if (std::optional<Plan> plan = fitted_between(*candidate, *too_large, attempt.gaps, target, limit)) {
          return plan;
        }
      }
      if (!candidate || !is_worth_realising(*candidate)) {
        break;
      }
      Plan plan = realised(*candidate, target);
      if (sram_bytes(plan, context_.memory) <= limit) {
        fitting_.push_back(*candidate);
        return plan;
      }
      const std::int64_t excess =
          std::clamp(sram_bytes(plan, context_.memory) - limit, limit / 256 << repair, limit / 16 << repair);
      aim = std::max<std::int64_t>(candidate->choice.peak - excess - 16, 0);
      too_large = std::move(candidate);
    }
    return std::nullopt;
  }

  // The search can only guess how well a plan's weights will be prefetched, so a few are timed.
  std::optional<Plan> fastest_plan(std::int64_t target, std::int64_t limit) {
    double weight_bytes = 0;
    for (const Unit& unit : units_) {
      weight_bytes += unit.weight_bytes;
    }
    std::optional<Plan> best;
    double lowest = 0;
    for (const Attempt& attempt : attempts) {
      if (tasks_realised_ > most_tasks_to_retry) {
        break;
      }
      std::optional<Plan> plan = fitted(attempt, target, limit);
      if (!plan) {
        continue;
      }
      if (!best && (weight_bytes > most_weights_to_retry || tasks_realised_ > most_tasks_to_retry)) {
        return plan;
      }
      // A percent of flash counts as much as a percent of time.
      const double cost =
          static_cast<double>(cycles_with_prefetching(*plan, graph_, context_.memory)) * flash_of(*plan);
      if (!best || cost < lowest) {
        best = std::move(plan);
        lowest = cost;
      }
    }
    return best;
  }

  // The tightest schedule may be hard to pack, and one a little looser may come out smaller.
  Plan smallest() {
    const std::int64_t least = search_with(0).footprints().least_peak();
    Plan best = realised(*fastest_within({least}), least);
    for (std::int64_t slack = least / 64 + 16; least + slack < sram_bytes(best, context_.memory); slack *= 2) {
      const Candidate candidate = *fastest_within({least + slack});
      Plan plan = realised(candidate, candidate.choice.peak);
      if (sram_bytes(plan, context_.memory) <= sram_bytes(best, context_.memory)) {
        best = std::move(plan);
      }
    }
    return best;
  }

  const Graph& graph_;
  const PassContext& context_;
  bool is_dedicated_;
  Plan whole_;
  std::vector<bool> shared_;
  std::vector<bool> outside_;
  std::vector<Unit> units_;
  Prices prices_;
  std::map<std::vector<bool>, Search> searches_;
  std::vector<Candidate> fitting_;
  std::size_t tasks_realised_ = 0;
  WeightEncoder encoder_;
};

Step run(const Step& step, const PassContext& context, Record& record) {
  Plan plan = Scheduler(step, context).schedule();
  // The addresses were a trial. The same ones are found again, as a step that can be looked at.
  plan.arena_bytes.reset();
  plan.fast_bytes = 0;
  for (Buffer& buffer : plan.buffers) {
    buffer.address.reset();
  }
  record.outcome = count_of(std::ssize(plan.tasks), "task");
  return {step.module, std::make_shared<const Plan>(std::move(plan))};
}

}  // namespace

Pass schedule() {
  return {.name = "schedule",
          .summary = "Cuts operations into stripes and slices that fit the SRAM, and chooses their blocks",
          .run = run,
          .is_required = true};
}

}  // namespace npuscope::backend
