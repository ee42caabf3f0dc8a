#include "backend/allocate.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <random>
#include <utility>

#include "backend/commands.h"
#include "backend/io_regions.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "passes/pass.h"

namespace npuscope::backend {
namespace {

// How many pairs of buffers the search may look at in all, beyond its first few orders.
constexpr std::int64_t patience = 3'000'000;
constexpr int most_tries = 3000;

// Places the buffers of one region, each at the lowest address that is free for its whole life, and looks for the
// order in which that leaves the least room unused.
class Packer {
 public:
  Packer(const Plan& plan, int region, const std::vector<bool>& shared, const std::vector<bool>& outside,
         std::int64_t host_alignment) {
    std::vector<std::size_t> by_birth;
    for (std::size_t i = 0; i < plan.buffers.size(); ++i) {
      if (plan.buffers[i].region() == region && !outside[i]) {
        by_birth.push_back(i);
      }
    }
    std::ranges::stable_sort(by_birth, {}, [&](std::size_t i) { return plan.buffers[i].first_task; });
    std::vector<std::size_t> item_of(plan.buffers.size(), none);
    for (std::size_t i = 0; i < by_birth.size(); ++i) {
      item_of[by_birth[i]] = i;
    }
    items_.reserve(by_birth.size());
    for (const std::size_t index : by_birth) {
      const Buffer& buffer = plan.buffers[index];
      Item item{index, round_up(buffer.size, 16), shared[index] ? host_alignment : 16, buffer.first_task,
                buffer.last_task};
      if (buffer.lead) {
        item.overwrites = item_of[buffer.lead->input];
        item.lead = buffer.lead->bytes;
      }
      item.outlived_by = items_.empty() ? none : items_.size() - 1;
      while (item.outlived_by != none && items_[item.outlived_by].last <= item.last) {
        item.outlived_by = items_[item.outlived_by].outlived_by;
      }
      items_.push_back(item);
      std::int64_t together = item.size;
      for_each_neighbour(items_.size() - 1, [&](std::size_t other) {
        together += (items_[other].overwrites == none ? items_[other].size : 0) - (item.size - clearance(item, other));
        ++pairs_;
      });
      floor_ = std::max(floor_, together);
    }
  }

  // Returns the region's size.
  std::int64_t pack(Plan& plan, std::int64_t enough) {
    enough = std::max(enough, floor_);
    Layout best;
    // Each plain order is tried even if one is enough, since a tighter layout leaves more room for prefetching.
    const auto try_by = [&](auto urgency) {
      if (best.order.empty() || best.size > floor_) {
        std::vector<std::size_t> order(items_.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) { return urgency(items_[i]); });
        Layout layout = laid_out(std::move(order), enough);
        if (best.order.empty() || layout.size < best.size) {
          best = std::move(layout);
        }
      }
    };
    try_by([](const Item& item) { return item.size; });
    try_by([](const Item& item) { return item.last; });
    try_by([](const Item& item) { return item.size * static_cast<std::int64_t>(item.last - item.first + 1); });
    try_by([](const Item& item) { return -static_cast<std::int64_t>(item.first); });
    improve(best, enough);
    for (std::size_t i = 0; i < items_.size(); ++i) {
      plan.buffers[items_[i].buffer].address = best.addresses[i];
    }
    return best.size;
  }

 private:
  static constexpr std::size_t none = std::numeric_limits<std::size_t>::max();

  struct Item {
    std::size_t buffer = 0;
    std::int64_t size = 0;
    std::int64_t alignment = 16;
    std::size_t first = 0;
    std::size_t last = 0;
    std::size_t overwrites = none;  // the item that it may overlap, if it starts `lead` bytes below
    std::int64_t lead = 0;
    std::size_t outlived_by = none;  // the nearest earlier item that dies later
  };
  struct Layout {
    std::vector<std::size_t> order;
    std::vector<std::size_t> ranks;  // of each item in the order
    std::vector<std::int64_t> addresses;
    std::int64_t size = 0;
    std::int64_t excess = 0;  // summed over the items that reach past the goal
  };

  // The items that are alive with this one. Lists of them would take quadratic memory.
  template <typename Visit>
  void for_each_neighbour(std::size_t index, Visit visit) const {
    const Item& item = items_[index];
    for (std::size_t other = index - 1; other != none;) {
      if (items_[other].last >= item.first) {
        visit(other--);
      } else {
        other = items_[other].outlived_by;
      }
    }
    for (std::size_t other = index + 1; other < items_.size() && items_[other].first <= item.last; ++other) {
      visit(other);
    }
  }

  // How far below `upper` an item must start.
  static std::int64_t clearance(const Item& lower, std::size_t upper) {
    return lower.overwrites == upper ? lower.lead : lower.size;
  }

  // The lowest that is clear of the neighbours which come before it in the order.
  std::int64_t address_for(std::size_t index, const Layout& layout) {
    const Item& item = items_[index];
    barred_.clear();
    for_each_neighbour(index, [&](std::size_t other) {
      if (layout.ranks[other] < layout.ranks[index]) {
        barred_.emplace_back(layout.addresses[other] - clearance(item, other),
                             layout.addresses[other] + clearance(items_[other], index));
      }
    });
    std::ranges::sort(barred_, {}, &Range::first);
    std::int64_t address = 0;
    for (auto range = barred_.begin(); range != barred_.end() && range->first < address; ++range) {
      if (range->second > address) {
        address = round_up(range->second, item.alignment);
      }
    }
    return address;
  }

  void count_in(Layout& layout, std::size_t index, std::int64_t goal) const {
    const std::int64_t end = layout.addresses[index] + items_[index].size;
    layout.size = std::max(layout.size, end);
    layout.excess += std::max<std::int64_t>(end - goal, 0);
  }

  Layout laid_out(std::vector<std::size_t> order, std::int64_t goal) {
    Layout layout{std::move(order), std::vector<std::size_t>(items_.size()), std::vector<std::int64_t>(items_.size())};
    for (std::size_t rank = 0; rank < items_.size(); ++rank) {
      layout.ranks[layout.order[rank]] = rank;
    }
    for (const std::size_t index : layout.order) {
      layout.addresses[index] = address_for(index, layout);
      count_in(layout, index, goal);
    }
    return layout;
  }

  // Gives an item the rank of another, and marks those whose address that may change.
  void move_in_order(Layout& layout, std::size_t moved, std::size_t other) {
    const std::size_t from = layout.ranks[moved];
    const std::size_t to = layout.ranks[other];
    const std::size_t low = std::min(from, to);
    const std::size_t high = std::max(from, to);
    is_stale_[moved] = 1;
    for_each_neighbour(moved, [&](std::size_t i) {
      is_stale_[i] |= static_cast<char>(low <= layout.ranks[i] && layout.ranks[i] <= high);
    });
    const auto start = layout.order.begin();
    std::rotate(start + low, start + (to < from ? high : low + (low < high ? 1 : 0)), start + high + 1);
    for (std::size_t rank = low; rank <= high; ++rank) {
      layout.ranks[layout.order[rank]] = rank;
    }
  }

  // Places the stale items again. It gives up once the layout has `size` bytes and more than `excess`.
  void settle(Layout& layout, std::int64_t goal, std::int64_t size, std::int64_t excess) {
    layout.size = layout.excess = 0;
    for (const std::size_t index : layout.order) {
      if (is_stale_[index] != 0) {
        const std::int64_t address = address_for(index, layout);
        if (std::exchange(layout.addresses[index], address) != address) {
          for_each_neighbour(index, [&](std::size_t other) { is_stale_[other] = 1; });
        }
      }
      count_in(layout, index, goal);
      if (layout.size >= size && layout.excess > excess) {
        return;
      }
    }
  }

  // Takes an item that sticks out, or one near it, and lets it choose before one of its neighbours.
  void improve(Layout& best, std::int64_t goal) {
    // NOLINTNEXTLINE(cert-msc32-c, cert-msc51-cpp, bugprone-random-generator-seed): equal input gives equal bytes
    std::mt19937 random(1);
    std::vector<std::size_t> neighbours;
    const auto beside = [&](std::size_t index) {
      neighbours.clear();
      for_each_neighbour(index, [&](std::size_t other) { neighbours.push_back(other); });
      if (neighbours.empty()) {
        return index;
      }
      const auto chosen = neighbours.begin() + static_cast<std::ptrdiff_t>(random() % neighbours.size());
      std::ranges::nth_element(neighbours, chosen);
      return *chosen;
    };
    Layout current = best;
    Layout trial;
    std::vector<std::size_t> too_high;
    const std::int64_t tries = std::min<std::int64_t>(most_tries, patience / (pairs_ + std::ssize(items_) + 1));
    const std::int64_t most_in_vain = tries * 2 / 3;
    for (std::int64_t tried = 0, last_gain = 0; tried < tries && tried - last_gain <= most_in_vain && best.size > goal;
         ++tried) {
      too_high.clear();
      for (std::size_t i = 0; i < items_.size(); ++i) {
        if (current.addresses[i] + items_[i].size > goal) {
          too_high.push_back(i);
        }
      }
      trial = current;
      is_stale_.assign(items_.size(), 0);
      std::size_t moved = too_high[random() % too_high.size()];
      for (auto moves = 1 + random() % 2; moves > 0; --moves) {
        for (auto hops = random() % 3; hops > 0; --hops) {
          moved = beside(moved);
        }
        move_in_order(trial, moved, beside(moved));
      }
      settle(trial, goal, best.size, current.excess);
      if (trial.size < best.size) {
        best = trial;
        last_gain = tried;
      }
      if (trial.excess <= current.excess) {
        std::swap(current, trial);
      }
    }
  }

  using Range = std::pair<std::int64_t, std::int64_t>;  // open at both ends

  std::vector<Item> items_;  // by birth
  std::int64_t pairs_ = 0;
  std::int64_t floor_ = 0;  // no layout is smaller
  std::vector<Range> barred_;
  std::vector<char> is_stale_;
};

Step run(const Step& step, const PassContext& context, Record& record) {
  Plan plan = *step.plan;
  give_addresses(plan, step.module.main(), context.options, context.memory.dedicated_sram());
  require(*plan.arena_bytes <= limits::tensor_elements, "its arena needs {} bytes, and the limit is {}",
          *plan.arena_bytes, limits::tensor_elements);
  record.outcome = plan.fast_bytes > 0 ? "SRAM " + size_text(plan.fast_bytes) : "arena " + size_text(*plan.arena_bytes);
  return {step.module, std::make_shared<const Plan>(std::move(plan))};
}

}  // namespace

void give_addresses(Plan& plan, const Graph& graph, const Options& options, bool has_dedicated_sram) {
  find_lifetimes(plan, graph);
  const std::vector<bool> shared = shared_with_host(plan, graph);
  const std::vector<bool> outside = outside_arena(plan, graph, options);
  const auto packer = [&](int region) { return Packer(plan, region, shared, outside, options.cpu_tensor_alignment); };
  plan.arena_bytes = packer(ethosu::arena_region).pack(plan, has_dedicated_sram ? 0 : plan.sram_budget);
  plan.fast_bytes = packer(ethosu::fast_region).pack(plan, plan.sram_budget);
}

Pass allocate() {
  return {.name = "allocate",
          .summary = "Gives each buffer an address, sharing bytes between buffers that are never needed together",
          .run = run,
          .is_required = true};
}

}  // namespace npuscope::backend
