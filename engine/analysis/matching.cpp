#include "analysis/matching.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <set>
#include <unordered_map>

#include "analysis/likeness.h"
#include "analysis/stripes.h"
#include "base/error.h"

namespace npuscope {
namespace {

// The nearness at which values alone pair two tensors, and that at which a layer in the right place is beyond doubt.
constexpr double likely_nearness = 0.75;
constexpr double certain_nearness = 0.9;
constexpr double least_move_nearness = 0.2;
constexpr std::size_t most_candidates = 64;
constexpr std::size_t most_fused = 6;

// The element's width and the count. A damaged stream's count may be past every limit.
using Size = std::pair<int, double>;

Size size_key(const Tensor& tensor) {
  return {size_of(tensor.element()),
          std::accumulate(tensor.shape().begin(), tensor.shape().end(), 1.0,
                          [](double count, std::int64_t length) { return count * static_cast<double>(length); })};
}

// The names that only one computed tensor has.
std::map<std::string, TensorRef> by_unique_name(const Graph& graph) {
  std::map<std::string, TensorRef> tensors;
  for (const OperationRef& operation : graph.operations) {
    for (const TensorRef& output : operation->outputs) {
      if (const auto [entry, is_new] = tensors.try_emplace(output->name, output); !is_new) {
        entry->second = nullptr;
      }
    }
  }
  std::erase_if(tensors, [](const auto& entry) { return entry.first.empty() || !entry.second; });
  return tensors;
}

// A compiler may move a later ReLU forward, past a pool or a concatenation.
bool differs_only_by_clamp(const Array& expected, const Array& found) {
  if (!is_numeric(expected.type)) {
    return false;
  }
  const std::vector<double> got = Array{expected.type, expected.shape, found.bytes}.as<double>();
  const auto [low, high] = std::ranges::minmax(got);
  return std::ranges::equal(expected.as<double>(), got,
                            [&, low = low, high = high](double a, double b) { return std::clamp(a, low, high) == b; });
}

bool transposes(const Operation& operation) {
  const auto* recovered = operation.op.as<RecoveredOperator>();
  return recovered != nullptr && recovered->kernel &&
         (stripes::is_turned(recovered->kernel->input) || stripes::is_turned(recovered->kernel->output));
}

struct Candidate {
  TensorRef tensor;
  double nearness = 0;
  bool is_in_place = false;  // the same kind of operation, on the same inputs

  [[nodiscard]] double score() const { return nearness + (is_in_place ? 1 - likely_nearness : 0); }
};

// What an operation of the reference reads, through operators that a compiler may fold into it.
struct Feeding {
  std::set<int> partners;
  bool has_gap = false;  // something on the way computes a result that has no partner
};

class Matcher {
 public:
  Matcher(const TracedGraph& reference, const TracedGraph& other) : reference_(reference), other_(other) {
    index_other();
    find_namesakes();
  }

  Matching match() {
    for (std::size_t i = 0; i < reference_.graph().inputs.size(); ++i) {
      const Tensor& input = *reference_.graph().inputs[i];
      match_exactly(input);
      pair(input, Agreement::equal, {other_.graph().inputs.at(i)});
    }
    // All that agrees is set aside first, so that none of it is taken for something that differs.
    for (const OperationRef& operation : reference_.graph().operations) {
      for (const TensorRef& output : operation->outputs) {
        match_exactly(*output);
      }
    }
    for (const OperationRef& operation : reference_.graph().operations) {
      refresh(*operation);
      for (const TensorRef& output : operation->outputs) {
        match_the_rest(*operation, *output);
      }
    }
    return std::move(result_);
  }

 private:
  void index_other() {
    std::map<int, std::uint64_t> sums;
    const auto add = [&](const TensorRef& tensor) {
      if (const ArrayRef value = other_.value(*tensor)) {
        const Fingerprint fingerprint = fingerprint_of(*value);
        sums[tensor->id] = fingerprint.sum;
        by_fingerprint_[fingerprint.sum].push_back({tensor});
      }
    };
    std::ranges::for_each(other_.graph().inputs, add);
    for (const OperationRef& operation : other_.graph().operations) {
      for (const TensorRef& output : operation->outputs) {
        add(output);
        unpaired_[size_key(*output)][output->id] = output;
      }
    }
    // What is read as one feature map may be one tensor of the reference.
    std::set<Tensors> seen;
    for (const Layer& layer : other_.flow().layers) {
      for (const Tensors& parts : layer.operands) {
        if (parts.size() > 1 && seen.insert(parts).second) {
          std::uint64_t sum = 0;
          for (const TensorRef& part : parts) {
            sum += sums[part->id];
          }
          by_fingerprint_[sum].push_back(parts);
        }
      }
    }
  }

  // Compilers keep the names of the tensors that the CPU sees.
  void find_namesakes() {
    const std::map<std::string, TensorRef> theirs = by_unique_name(other_.graph());
    for (const auto& [name, tensor] : by_unique_name(reference_.graph())) {
      if (const auto found = theirs.find(name); found != theirs.end() && found->second->type == tensor->type) {
        namesakes_[tensor->id] = found->second;
      }
    }
    for (std::size_t i = 0; i < reference_.graph().outputs.size(); ++i) {
      namesakes_[reference_.graph().outputs[i]->id] = other_.graph().outputs.at(i);
    }
    for (const OperationRef& operation : reference_.graph().operations) {
      for (TensorRef tensor : operation->outputs) {
        if (const auto namesake = namesakes_.find(tensor->id); namesake != namesakes_.end()) {
          while (reference_.producer(*tensor) >= 0 && reference_.role(reference_.producer(*tensor)) == Role::reshape) {
            tensor = reference_.operation(reference_.producer(*tensor)).input();
          }
          reserved_[namesake->second->id] = tensor->id;
        }
      }
    }
  }

  [[nodiscard]] ArrayRef expected(const Tensor& tensor) const {
    const auto found = revised_.find(tensor.id);
    return found == revised_.end() ? reference_.value(tensor) : found->second;
  }

  [[nodiscard]] bool is_matched(const Tensor& tensor) const { return result_.matches.contains(tensor.id); }

  Match& pair(const Tensor& tensor, Agreement agreement, const Tensors& partners) {
    Match& match = result_.matches[tensor.id];
    match.agreement = agreement;
    match.partners.insert(match.partners.begin(), partners.begin(), partners.end());
    match.expected = expected(tensor);
    match.is_after_difference = revised_.contains(tensor.id);
    for (const TensorRef& partner : partners) {
      paired_.insert(partner->id);
      unpaired_[size_key(*partner)].erase(partner->id);
    }
    return match;
  }

  // True if some writer of `parts` was still free.
  bool claim(const Tensor& tensor, const Tensors& parts) {
    const int ours = reference_.producer(tensor);
    bool was_free = false;
    for (const TensorRef& part : parts) {
      if (const int theirs = other_.producer(*part); ours >= 0 && theirs >= 0) {
        was_free = result_.writers.try_emplace(theirs, ours).second || was_free;
      }
    }
    return was_free;
  }

  bool match_exactly(const Tensor& tensor) {
    const ArrayRef value = expected(tensor);
    const Fingerprint fingerprint = value ? fingerprint_of(*value) : Fingerprint();
    const auto bucket = by_fingerprint_.find(fingerprint.sum);
    if (!fingerprint.is_telling || bucket == by_fingerprint_.end()) {
      return false;
    }
    std::vector<Tensors> groups(
        bucket->second.begin(),
        bucket->second.begin() + std::min<std::ptrdiff_t>(std::ssize(bucket->second), most_candidates));
    const auto is_equal = [&](const Tensors& parts) {
      return parts.size() == 1 && other_.value(*parts.front())->bytes == value->bytes;
    };
    const bool has_equal = std::ranges::any_of(groups, is_equal);
    // Operators with the same stored result take their layers in running order.
    std::ranges::stable_sort(groups, {}, [&](const Tensors& parts) { return other_.producer(*parts.back()); });
    const int position = reference_.producer(tensor);
    // A single tensor in another order may well be the input or the result of a transpose.
    if (has_equal || position < 0 || only_moves(reference_.role(position))) {
      std::erase_if(groups, [&](const Tensors& parts) { return parts.size() == 1 && !is_equal(parts); });
    }
    // A reshape costs no command, so one that copies the same values is there for something else.
    bool has_writer = position < 0 || reference_.role(position) == Role::reshape;
    for (const Tensors& parts : groups) {
      pair(tensor, has_equal ? Agreement::equal : Agreement::rearranged, parts);
      has_writer = has_writer || claim(tensor, parts);
    }
    return !groups.empty();
  }

  // Evaluates the operation again if one of its inputs now has the other graph's value.
  void refresh(const Operation& operation) {
    const auto is_revised = [&](const TensorRef& input) { return input && revised_.contains(input->id); };
    if (std::ranges::none_of(operation.inputs, is_revised) || operation.op.as<RecoveredOperator>() != nullptr ||
        operation.op.traits().has_effects) {
      return;
    }
    std::vector<ArrayRef> inputs;
    for (const TensorRef& input : operation.inputs) {
      inputs.push_back(input ? expected(*input) : nullptr);
      if (input && !inputs.back()) {
        return;
      }
    }
    std::vector<ArrayRef> results;
    try {
      results = evaluate(operation, inputs);
    } catch (const InputError&) {
      return;  // Wrong values may be no valid indices or divisors.
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Tensor& output = *operation.output(i);
      if (const ArrayRef own = reference_.value(output);
          !own || is_matched(output) || own->bytes == results[i]->bytes) {
        revised_.erase(output.id);
      } else {
        revised_[output.id] = results[i];
      }
    }
  }

  void match_the_rest(const Operation& operation, const Tensor& tensor) {
    const auto namesake = namesakes_.find(tensor.id);
    if (namesake != namesakes_.end()) {
      settle(tensor, namesake->second, true);
    } else if (!is_matched(tensor) && !(revised_.contains(tensor.id) && match_exactly(tensor))) {
      match_nearly(operation, tensor);
    }
    if (is_matched(tensor)) {
      confirm_inputs(operation, result_.matches.at(tensor.id));
    }
  }

  // If a layer is right only when it is given a partner's values, that partner does stand for its input.
  void confirm_inputs(const Operation& operation, const Match& match) {
    if (match.agreement != Agreement::equal || !match.is_after_difference ||
        reference_.role(operation.id) != Role::weighted || !fingerprint_of(*match.expected).is_telling) {
      return;
    }
    const auto is_open = [&](const Tensor& tensor) {
      const auto found = result_.matches.find(tensor.id);
      if (found != result_.matches.end() && found->second.agreement == Agreement::different) {
        found->second.is_certain = true;
        return false;
      }
      return revised_.contains(tensor.id) && reference_.role(reference_.producer(tensor)) != Role::weighted;
    };
    std::ignore = reference_.behind(operation.id, is_open);
  }

  // Pairs the two. If they differ, the reference goes on from the partner's values.
  void settle(const Tensor& tensor, const TensorRef& partner, bool is_certain) {
    const ArrayRef found = other_.value(*partner);
    const ArrayRef own = reference_.value(tensor);
    claim(tensor, {partner});
    if (!found || !own) {
      pair(tensor, Agreement::unknown, {partner});
      return;
    }
    if (own->bytes == found->bytes) {
      revised_.erase(tensor.id);
    }
    if (expected(tensor)->bytes == found->bytes) {
      pair(tensor, Agreement::equal, {partner});
      return;
    }
    pair(tensor, Agreement::different, {partner}).is_certain = is_certain;
    if (own->bytes.size() == found->bytes.size()) {
      revised_[tensor.id] = share(Array{own->type, own->shape, found->bytes});
    }
  }

  [[nodiscard]] Feeding feeding_of(const Operation& operation) const {
    Feeding feeding;
    const auto is_folded = [&](const Tensor& tensor) {
      const Role role = reference_.role(reference_.producer(tensor));
      return only_moves(role) || (!is_matched(tensor) && role != Role::weighted);
    };
    for (const int position : reference_.behind(operation.id, is_folded)) {
      feeding.has_gap = feeding.has_gap || (position != operation.id && !only_moves(reference_.role(position)));
      for (const TensorRef& input : reference_.operation(position).inputs) {
        if (input && is_matched(*input)) {
          for (const TensorRef& partner : result_.matches.at(input->id).partners) {
            feeding.partners.insert(partner->id);
          }
        }
      }
    }
    return feeding;
  }

  [[nodiscard]] bool is_in_place(const Operation& operation, const Feeding& feeding, int theirs) const {
    const Operation& candidate = other_.operation(theirs);
    const Role role = reference_.role(operation.id);
    const bool is_same_kind =
        candidate.op.title() == operation.op.title() ||
        (candidate.op.as<RecoveredOperator>() != nullptr && role == other_.role(theirs) && role != Role::other);
    if (!is_same_kind) {
      return false;
    }
    const auto is_on_the_way = [&](const Tensor& tensor) {
      return !feeding.partners.contains(tensor.id) && other_.producer(tensor) >= 0 &&
             (only_moves(other_.role(other_.producer(tensor))) || (feeding.has_gap && !paired_.contains(tensor.id)));
    };
    bool is_fed = false;
    for (const int position : other_.behind(theirs, is_on_the_way)) {
      for (const TensorRef& input : other_.operation(position).inputs) {
        if (!input || input->constant || input->is_variable || is_on_the_way(*input)) {
          continue;
        }
        if (!feeding.partners.contains(input->id)) {
          return false;
        }
        is_fed = true;
      }
    }
    return is_fed;
  }

  // True if the candidate is rather the result of an operator that was fused behind this one.
  bool belongs_further_on(const Operation& operation, const Tensor& tensor, const Candidate& candidate) {
    const ArrayRef found = other_.value(*candidate.tensor);
    std::set<int> followers(reference_.consumers(tensor).begin(), reference_.consumers(tensor).end());
    for (std::size_t tried = 0; found && tried < most_fused && !followers.empty(); ++tried) {
      const Operation& follower = reference_.operation(followers.extract(followers.begin()).value());
      if (follower.id <= operation.id || reference_.role(follower.id) == Role::weighted || follower.outputs.empty() ||
          is_matched(*follower.output())) {
        continue;
      }
      refresh(follower);
      const Tensor& result = *follower.output();
      if (const ArrayRef value = expected(result);
          value && size_key(result) == size_key(tensor) && value->bytes != expected(tensor)->bytes) {
        const double near = nearness(*value, *found);
        if (value->bytes == found->bytes ? fingerprint_of(*value).is_telling
                                         : near > std::max(candidate.nearness, likely_nearness)) {
          return true;
        }
      }
      followers.insert(reference_.consumers(result).begin(), reference_.consumers(result).end());
    }
    return false;
  }

  [[nodiscard]] std::optional<Candidate> best_candidate(const Operation& operation, const Tensor& tensor) const {
    const auto same_size = unpaired_.find(size_key(tensor));
    if (same_size == unpaired_.end() || same_size->second.empty()) {
      return std::nullopt;
    }
    const ArrayRef value = expected(tensor);
    const bool is_telling = value && fingerprint_of(*value).is_telling;
    const Feeding feeding = feeding_of(operation);
    std::optional<Candidate> best;
    std::size_t tried = 0;
    for (const auto& [id, other] : same_size->second) {
      if (++tried > most_candidates) {
        break;
      }
      if (const auto owner = reserved_.find(id); owner != reserved_.end() && owner->second != tensor.id) {
        continue;
      }
      const ArrayRef found = other_.value(*other);
      const Candidate candidate{other, value && found ? nearness(*value, *found) : 0,
                                is_in_place(operation, feeding, other_.producer(*other))};
      if ((candidate.is_in_place || (is_telling && candidate.nearness >= likely_nearness)) &&
          (!best || candidate.score() > best->score())) {
        best = candidate;
      }
    }
    return best;
  }

  void match_nearly(const Operation& operation, const Tensor& tensor) {
    const Role role = reference_.role(operation.id);
    const std::optional<Candidate> best = role == Role::reshape ? std::nullopt : best_candidate(operation, tensor);
    // Many moves are only addressing, so a copy of the right size proves little.
    const bool is_weak =
        best && role == Role::movement && best->nearness < least_move_nearness &&
        !(operation.op.name() == "tfl.transpose" && transposes(other_.operation(other_.producer(*best->tensor))));
    if (!best || is_weak || (expected(tensor) && belongs_further_on(operation, tensor, *best))) {
      return;
    }
    // A transpose in several steps passes through other orders.
    const ArrayRef found = other_.value(*best->tensor);
    if (const ArrayRef value = expected(tensor); role == Role::movement && value && found &&
                                                 value->bytes != found->bytes &&
                                                 fingerprint_of(*value).sum == fingerprint_of(*found).sum) {
      return;
    }
    // A pool or a move may take two steps, and two compilers lower all but convolutions in their own ways.
    const bool is_one_step = operation.op.as<RecoveredOperator>() != nullptr
                                 ? role == Role::weighted && size_of(tensor.element()) <= 2
                                 : role != Role::pool && role != Role::movement;
    settle(tensor, best->tensor,
           best->is_in_place && is_one_step && !feeding_of(operation).has_gap && best->nearness >= certain_nearness &&
               !differs_only_by_clamp(*expected(tensor), *found));
  }

  const TracedGraph& reference_;
  const TracedGraph& other_;
  Matching result_;
  Values revised_;  // the reference's values, where they follow from a difference
  std::unordered_map<std::uint64_t, std::vector<Tensors>> by_fingerprint_;
  std::set<int> paired_;
  std::map<Size, std::map<int, TensorRef>> unpaired_;
  std::map<int, TensorRef> namesakes_;
  std::map<int, int> reserved_;  // for a namesake, the only tensor that it may stand for, reshapes aside
};

}  // namespace

Matching match_tensors(const TracedGraph& reference, const TracedGraph& other) {
  return Matcher(reference, other).match();
}

}  // namespace npuscope
