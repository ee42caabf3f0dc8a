#include "analysis/check_rewrite.h"

#include <fmt/ranges.h>

#include <iterator>
#include <numeric>

#include "base/error.h"
#include "kernels/movement.h"
#include "operators/tfl/no_result.h"
#include "simulate/simulator.h"

namespace npuscope {
namespace {

// The tensors that `operations` and `results` need from outside, constants aside.
Tensors free_inputs(const Operations& operations, const Tensors& results) {
  Tensors free;
  std::set<int> known;
  const auto need = [&](const Tensors& tensors) {
    std::ranges::copy_if(tensors, std::back_inserter(free), [&](const TensorRef& tensor) {
      return tensor && !tensor->constant && known.insert(tensor->id).second;
    });
  };
  for (const OperationRef& operation : operations) {
    need(operation->inputs);
    for (const TensorRef& output : operation->outputs) {
      known.insert(output->id);
    }
  }
  need(results);
  return free;
}

ArrayRef value_of(const TensorRef& tensor, const Values& values) {
  if (!tensor || tensor->constant) {
    return tensor ? tensor->constant : nullptr;
  }
  return values.at(tensor->id);
}

Values run(const Operations& operations, Values values, ResultCache* cache) {
  for (const OperationRef& operation : operations) {
    std::vector<ArrayRef> operands;
    for (const TensorRef& input : operation->inputs) {
      operands.push_back(value_of(input, values));
    }
    const auto compute = [&] { return evaluate(*operation, operands); };
    const std::vector<ArrayRef> results =
        cache != nullptr ? cache->results({operation.get()}, operands, compute) : compute();
    for (std::size_t i = 0; i < results.size(); ++i) {
      values[operation->outputs[i]->id] = results[i];
    }
  }
  return values;
}

// Returns the added side's values. Where the removed side has no result, nothing was promised, and there are none.
std::optional<Values> compare_sides(const Rewrite& rewrite, const Values& inputs, RewriteCheck& check,
                                    ResultCache* cache = nullptr) {
  Values before;
  try {
    before = run(rewrite.removed, inputs, cache);
  } catch (const tfl::NoResult&) {
    return std::nullopt;
  }
  Values after = run(rewrite.added, inputs, cache);
  for (std::size_t i = 0; i < rewrite.before.size() && !check.difference; ++i) {
    check.difference = first_difference(*value_of(rewrite.before[i], before), *value_of(rewrite.after[i], after),
                                        rewrite.promise.steps);
    check.tensor = check.difference ? rewrite.before[i] : nullptr;
  }
  return after;
}

std::int64_t levels_of(const Tensor& tensor) { return std::int64_t{1} << 8 * size_of(tensor.element()); }

// For each element of `shape`, the index of the element of `tensor` that is broadcast to it.
std::vector<std::int64_t> sources(const Tensor& tensor, const Shape& shape) {
  std::vector<std::int64_t> indices(tensor.size());
  std::iota(indices.begin(), indices.end(), 0);
  return kernels::broadcast_to(Array::of(DataType::i32, tensor.shape(), indices), shape).as<std::int64_t>();
}

// A value for `tensor`: `elements`, over and over.
ArrayRef repeated(const Tensor& tensor, const std::vector<std::int64_t>& elements) {
  const Bytes once = Array::of(tensor.element(), {std::ssize(elements)}, elements).bytes;
  Array all = Array::zeros(tensor.element(), tensor.shape());
  for (std::size_t done = 0; done < all.bytes.size(); done += once.size()) {
    std::copy_n(once.begin(), std::min(once.size(), all.bytes.size() - done), &all.bytes[done]);
  }
  return share(std::move(all));
}

// Fills inputs so that, over all rounds, the output's elements see every combination of their values.
class Sweep {
 public:
  // `first` has as many elements as the output, perhaps on fewer axes. `second` may be null.
  Sweep(TensorRef first, TensorRef second, const Shape& output) : first_(std::move(first)), second_(std::move(second)) {
    const bool is_broadcast = second_ && second_->size() < first_->size();
    groups_ = is_broadcast ? second_->size() : 1;
    group_of_ = is_broadcast ? sources(*second_, output)
                             : std::vector<std::int64_t>(std::min(first_->size(), most_combinations));
    const std::int64_t inner_levels = levels_of(*first_) * (second_ && !is_broadcast ? levels_of(*second_) : 1);
    inner_rounds_ = divide_up(inner_levels, first_->size() / groups_);
    outer_rounds_ = is_broadcast ? divide_up(levels_of(*second_), groups_) : 1;
  }

  [[nodiscard]] std::int64_t rounds() const { return inner_rounds_ * outer_rounds_; }

  // Casting to the element type wraps each count into its range.
  [[nodiscard]] Values inputs(std::int64_t round) const {
    std::vector<std::int64_t> next(groups_, round % inner_rounds_ * (first_->size() / groups_));
    std::vector<std::int64_t> counts;
    counts.reserve(group_of_.size());
    for (const std::int64_t group : group_of_) {
      counts.push_back(next[group]++);
    }
    Values values{{first_->id, repeated(*first_, counts)}};
    if (second_) {
      if (second_->size() < first_->size()) {
        counts.resize(groups_);
        std::iota(counts.begin(), counts.end(), round / inner_rounds_ * groups_);
      } else {
        std::ranges::transform(counts, counts.begin(),
                               [bits = 8 * size_of(first_->element())](std::int64_t count) { return count >> bits; });
      }
      values[second_->id] = repeated(*second_, counts);
    }
    return values;
  }

 private:
  TensorRef first_;
  TensorRef second_;
  std::int64_t groups_ = 1;  // output elements in one group share their element of a broadcast input
  std::vector<std::int64_t> group_of_;
  std::int64_t inner_rounds_ = 1;
  std::int64_t outer_rounds_ = 1;
};

std::optional<Sweep> sweep_for(const Rewrite& rewrite, Tensors inputs) {
  const auto is_elementwise = [](const OperationRef& operation) { return operation->op.traits().elementwise; };
  // An input that only one side reads was computed from the others, and cannot vary on its own.
  if (inputs.empty() || inputs.size() > 2 || !std::ranges::all_of(rewrite.removed, is_elementwise) ||
      free_inputs(rewrite.removed, rewrite.before).size() != inputs.size() ||
      free_inputs(rewrite.added, rewrite.after).size() != inputs.size()) {
    return std::nullopt;
  }
  std::ranges::stable_sort(inputs, std::greater(), &Tensor::size);
  std::int64_t combinations = 1;
  for (const TensorRef& input : inputs) {
    if (!is_quantized(input->element())) {
      return std::nullopt;
    }
    combinations *= levels_of(*input);
  }
  if (combinations > most_combinations || inputs.front()->size() != rewrite.before.front()->size() ||
      inputs.front()->size() == 0) {
    return std::nullopt;
  }
  return Sweep(inputs.front(), inputs.size() > 1 ? inputs.back() : nullptr, rewrite.before.front()->shape());
}

std::string inputs_at(const Shape& element, const Shape& shape, const Tensors& inputs, const Values& values) {
  const Strides strides = dense_strides(shape);
  const std::int64_t index = std::inner_product(element.begin(), element.end(), strides.begin(), std::int64_t{0});
  std::vector<std::string> parts;
  for (const TensorRef& input : inputs) {
    const std::int64_t own = input->size() == element_count(shape) ? index : sources(*input, shape)[index];
    parts.push_back(fmt::format("{} = {}", input->label(), values.at(input->id)->as<std::int64_t>()[own]));
  }
  return fmt::to_string(fmt::join(parts, " and "));
}

}  // namespace

RewriteCheck check_rewrite(const Rewrite& rewrite, Values& values, ResultCache* cache, std::int64_t most_rounds) {
  if (rewrite.before.empty()) {
    return {};  // It only removed what nothing reads.
  }
  Values own;
  Tensors inputs;
  for (const Tensors& side :
       {free_inputs(rewrite.removed, rewrite.before), free_inputs(rewrite.added, rewrite.after)}) {
    for (const TensorRef& input : side) {
      if (own.emplace(input->id, values.at(input->id)).second) {
        inputs.push_back(input);
      }
    }
  }
  RewriteCheck check;
  std::optional<Values> added = compare_sides(rewrite, own, check, cache);
  if (!added) {
    // Later rewrites of the same pass may read these.
    for (const OperationRef& operation : rewrite.added) {
      for (const TensorRef& output : operation->outputs) {
        values.emplace(output->id, random_values({output}, output->id).front());
      }
    }
    return {.had_no_result = true};
  }
  values.merge(*added);
  if (const std::optional<Sweep> sweep = sweep_for(rewrite, inputs); sweep && !check.difference) {
    const std::int64_t stride = divide_up(sweep->rounds(), most_rounds);
    check.is_exhaustive = stride == 1;
    for (std::int64_t round = 0; round < sweep->rounds() && !check.difference; round += stride) {
      own = sweep->inputs(round);
      check.is_exhaustive &= compare_sides(rewrite, own, check).has_value();
    }
    if (check.difference) {
      check.inputs = inputs_at(check.difference->element, check.tensor->shape(), inputs, own);
    }
  }
  return check;
}

}  // namespace npuscope
