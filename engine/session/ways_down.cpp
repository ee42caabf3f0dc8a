#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "analysis/peak.h"
#include "base/error.h"
#include "base/spelling.h"
#include "session/reporting.h"

namespace npuscope {
namespace {

// Each costs a compilation, or two.
constexpr std::size_t most_suspects = 3;

// As --ignore-ops spells it.
std::string kind_of(const Operation& operation) {
  std::string name = operation.op.title();
  name.erase(0, name.find('.') + 1);
  return upper_case(name);
}

std::int64_t bytes_on_cpu(const Operation& operation) {
  std::int64_t bytes = 0;
  for (const Tensors& tensors : {operation.inputs, operation.outputs}) {
    for (const TensorRef& tensor : tensors) {
      bytes += tensor && !tensor->constant ? tensor->type.bytes() : 0;
    }
  }
  return bytes;
}

bool has_float_interface(const Graph& graph) {
  return std::ranges::count(graph.inputs, DataType::f32, &Tensor::element) > 0 ||
         std::ranges::count(graph.outputs, DataType::f32, &Tensor::element) > 0;
}

// The CPU needs only an operator's own tensors, where a lowering may need wider ones inside. So these are the
// operators during which the budget is passed, those with the most alive beyond their own tensors first.
Operations suspects_of(const Session& session, std::int64_t budget) {
  const Plan& plan = *session.stages().back().step.plan;
  const std::vector<std::int64_t> bytes = tensor_bytes_by_task(plan, sram_region(session.memory_system()));
  const std::int64_t peak = std::ranges::max(bytes);
  std::map<int, std::int64_t> alive;
  for (std::size_t task = 0; task < plan.tasks.size(); ++task) {
    const Operation& operation = *plan.tasks[task].operation;
    for (const int origin : operation.stays_on_cpu ? std::vector<int>() : operation.origins) {
      alive[origin] = std::max(alive[origin], bytes[task]);
    }
  }
  std::map<int, int> parts;
  for (const OperationRef& operation : session.stages().back().step.module.main().operations) {
    for (const int origin : operation->op.family() == "npu" ? operation->origins : std::vector<int>()) {
      ++parts[origin];
    }
  }
  Operations suspects = session.stages().front().step.module.main().operations;
  std::erase_if(suspects, [&](const OperationRef& source) {
    return source->op.family() != "tfl" || alive[source->id] < std::min(budget + 1, peak) ||
           bytes_on_cpu(*source) >= alive[source->id];
  });
  std::ranges::stable_sort(suspects, std::greater(), [&](const OperationRef& source) {
    return std::pair(parts[source->id] > 1, alive[source->id] - bytes_on_cpu(*source));
  });
  suspects.resize(std::min(suspects.size(), most_suspects));
  return suspects;
}

class Trials {
 public:
  Trials(const Session& session, std::int64_t budget, const Progress& progress)
      : session_(session),
        budget_(budget),
        progress_(progress),
        now_(summarize(*session.stages().back().step.program, session.memory_system())),
        base_(session.options()),
        base_sram_(now_.sram_bytes) {}

  std::vector<Alternative> run() && {
    if (!base_.strip_float_io && has_float_interface(session_.stages().front().step.module.main())) {
      strip_float_interface();
    }
    move_operators();
    // Time on the CPU is unknown, so whatever avoids it counts as cheaper.
    std::ranges::stable_sort(ways_, {}, [&](const Alternative& way) {
      return std::tuple(std::max(way.summary.sram_bytes, budget_), way.moved, way.summary.cycles);
    });
    return std::move(ways_);
  }

 private:
  // True if it needs less, and is then the last of the ways.
  bool attempt(const std::string& flag, const Options& options) {
    progress_.report("Trying " + flag, tried_++, 2 * most_suspects + 1);
    try {
      Session other = session_.with(options);
      ProgramSummary summary = summarize(*other.run_all({progress_.stop}).step.program, other.memory_system());
      if (summary.sram_bytes < base_sram_) {
        ways_.push_back({base_flags_ + flag, std::move(summary)});
        return true;
      }
    } catch (const InputError&) {
      // What does not compile is no way down.
      return false;
    }
    return false;
  }

  void strip_float_interface() {
    Options options = base_;
    options.strip_float_io = true;
    // If that helps, but not enough, the other trials build on it.
    if (attempt("--strip-float-io", options) && ways_.back().summary.sram_bytes > budget_) {
      base_ = options;
      base_sram_ = ways_.back().summary.sram_bytes;
      base_cpu_operators_ = std::ssize(ways_.back().summary.cpu_operations);
      base_flags_ = "--strip-float-io ";
    }
  }

  // True if it then fits.
  bool fits_ignoring(const std::string& name, const OperationRef& suspect) {
    Options options = base_;
    options.ignore_ops.push_back(name);
    // A shell would take # for a comment.
    if (!attempt(name.starts_with('#') ? fmt::format("--ignore-ops '{}'", name) : "--ignore-ops " + name, options)) {
      return false;
    }
    Alternative& way = ways_.back();
    way.moved = std::ssize(way.summary.cpu_operations) - base_cpu_operators_;
    way.moved_operator = way.moved == 1 ? suspect : nullptr;
    return way.summary.sram_bytes <= budget_;
  }

  void move_operators() {
    const Operations& sources = session_.stages().front().step.module.main().operations;
    std::set<std::string> kinds;
    for (const OperationRef& suspect : suspects_of(session_, budget_)) {
      const std::string kind = kind_of(*suspect);
      const bool has_kin = std::ranges::count_if(sources, [&](const OperationRef& source) {
                             return source->op.title() == suspect->op.title();
                           }) > 1;
      if ((has_kin && fits_ignoring(fmt::format("#{}", suspect->id), suspect)) ||
          (kinds.insert(kind).second && fits_ignoring(kind, suspect))) {
        return;
      }
    }
  }

  const Session& session_;
  std::int64_t budget_;
  const Progress& progress_;
  ProgramSummary now_;
  Options base_;
  std::int64_t base_sram_;
  std::int64_t base_cpu_operators_ = std::ssize(now_.cpu_operations);
  std::string base_flags_;
  std::size_t tried_ = 0;
  std::vector<Alternative> ways_;
};

}  // namespace

std::vector<Alternative> try_for_less_sram(const Session& session, const Progress& progress) {
  const std::optional<std::int64_t>& budget = session.options().max_sram;
  return session.is_compiled_file() || !budget ? std::vector<Alternative>() : Trials(session, *budget, progress).run();
}

}  // namespace npuscope
