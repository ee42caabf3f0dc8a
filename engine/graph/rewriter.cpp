#include "graph/rewriter.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <set>
#include <stdexcept>

#include "base/error.h"
#include "base/lazily_at.h"

namespace npuscope {
namespace {

// Neither list repeats itself. When a long chain fuses, one of them is short.
std::vector<int> united(const std::vector<int>& first, const std::vector<int>& second) {
  std::vector<int> all = first;
  std::ranges::copy_if(second, std::back_inserter(all),
                       [&](int origin) { return std::ranges::count(first, origin) == 0; });
  return all;
}

}  // namespace

Rewriter::Rewriter(const Module& module, Record& record) : module_(module), record_(record) {
  const std::size_t count = module.main().operations.size();
  kept_.reserve(count);
  producers_.reserve(count);
  uses_.reserve(3 * count);
  for (const OperationRef& operation : module.main().operations) {
    for (const TensorRef& input : operation->inputs) {
      if (input) {
        ++uses_[input->id];
      }
    }
  }
  for (const TensorRef& result : module.main().results()) {
    ++uses_[result->id];
    results_.insert(result->id);
  }
}

Module Rewriter::run(const Module& module, const Visitor& visit, Record& record) {
  Rewriter rewriter(module, record);
  for (const OperationRef& operation : module.main().operations) {
    rewriter.visit_one(operation, visit);
  }
  std::erase(rewriter.kept_, nullptr);
  rewriter.module_.graphs.front().operations = std::move(rewriter.kept_);
  return std::move(rewriter.module_);
}

void Rewriter::visit_one(OperationRef operation, const Visitor& visit) {
  const auto is_substituted = [&](const TensorRef& input) { return input && substitutes_.contains(input->id); };
  if (std::ranges::any_of(operation->inputs, is_substituted)) {
    Operation rewired = *operation;
    for (TensorRef& input : rewired.inputs) {
      input = is_substituted(input) ? substitutes_.at(input->id) : input;
    }
    operation = share(std::move(rewired));
  }
  visited_ = operation;
  pending_.clear();
  first_new_tensor_ = module_.next_tensor_id;
  replaced_ = false;
  if (!operation->stays_on_cpu) {
    lazily_at([&] { return operation->label(); }, [&] { visit(*this, operation); });
  }
  if (!replaced_) {
    module_.next_tensor_id = first_new_tensor_;
    keep(operation);
  }
}

OperationRef Rewriter::producer(const TensorRef& tensor) const {
  const auto found = producers_.find(tensor->id);
  return found == producers_.end() ? nullptr : kept_[found->second];
}

int Rewriter::use_count(const TensorRef& tensor) const {
  const auto found = uses_.find(tensor->id);
  return found == uses_.end() ? 0 : found->second;
}

TensorRef Rewriter::constant(Array value, Quantization quantization) {
  return share(Tensor{.id = module_.next_tensor_id++,
                      .type = {value.type, value.shape, std::move(quantization)},
                      .constant = share(std::move(value))});
}

TensorRef Rewriter::add(Operator op, Tensors inputs, TensorType type, std::string note) {
  Tensor output{.id = module_.next_tensor_id++, .type = std::move(type)};
  Operation operation{
      .op = std::move(op), .inputs = std::move(inputs), .outputs = {share(output)}, .note = std::move(note)};
  output.type.shape = operation.op.infer(operation).at(0);
  element_count(output.type.shape);
  operation.outputs = {share(std::move(output))};
  pending_.push_back(std::move(operation));
  return pending_.back().output();
}

TensorRef Rewriter::add(Operator op, Tensors inputs) {
  TensorType type = inputs.at(0)->type;
  return add(std::move(op), std::move(inputs), std::move(type));
}

// Makes `value` stand for `output`. Where it can, the new operation writes the old tensor, so no reader changes.
TensorRef Rewriter::bind(const TensorRef& output, const TensorRef& value) {
  if (value->element() != output->element() || value->shape() != output->shape()) {
    throw std::logic_error(fmt::format("{} is replaced by {}", type_text(output->type), type_text(value->type)));
  }
  if (is_new(value)) {
    for (Operation& operation : pending_) {
      std::ranges::replace(operation.inputs, value, output);
      std::ranges::replace(operation.outputs, value, output);
    }
    return output;
  }
  if (is_graph_result(output) || (!value->constant && value->type != output->type)) {
    throw std::logic_error(fmt::format("{} cannot be forwarded from {}", output->label(), value->label()));
  }
  if (value->constant) {
    Tensor folded = *output;
    folded.constant = value->constant;
    return substitutes_[output->id] = share(std::move(folded));
  }
  uses_[value->id] += use_count(output);
  return substitutes_[output->id] = value;
}

void Rewriter::keep(const OperationRef& operation) {
  for (const TensorRef& output : operation->outputs) {
    producers_[output->id] = kept_.size();
  }
  kept_.push_back(operation);
}

void Rewriter::release_inputs(const Operation& operation, std::vector<std::size_t>& unused) {
  for (const TensorRef& input : operation.inputs) {
    if (!input || --uses_[input->id] > 0) {
      continue;
    }
    const OperationRef source = producer(input);
    if (source && !source->stays_on_cpu && !source->op.traits().has_effects &&
        std::ranges::all_of(source->outputs, [&](const TensorRef& output) { return use_count(output) == 0; })) {
      unused.push_back(producers_.at(input->id));
    }
  }
}

Operations Rewriter::remove_unused_producers() {
  std::vector<std::size_t> unused;
  release_inputs(*visited_, unused);
  for (std::size_t done = 0; done < unused.size(); ++done) {
    release_inputs(*kept_[unused[done]], unused);
  }
  std::ranges::sort(unused);
  Operations removed;
  for (const std::size_t position : unused) {
    removed.push_back(std::move(kept_[position]));
  }
  return removed;
}

Operations Rewriter::commit_pending(const Operations& removed, const Tensors& results) {
  std::vector<int> origins;
  for (const OperationRef& operation : removed) {
    origins = united(origins, operation->origins);
  }
  Operations added;
  for (Operation& operation : pending_) {
    // The same operator writing the same tensor is the same operation, changed.
    const bool is_update = operation.outputs == results && operation.op.name() == visited_->op.name();
    operation.id = is_update ? visited_->id : module_.next_operation_id++;
    operation.origins =
        is_update && origins.size() > visited_->origins.size() ? united(visited_->origins, origins) : origins;
    if (is_update && operation.note.empty()) {
      operation.note = visited_->note;
    }
    added.push_back(share(std::move(operation)));
    keep(added.back());
  }
  return added;
}

void Rewriter::replace(const Tensors& values, Promise promise) {
  Rewrite rewrite{.before = visited_->outputs, .promise = std::move(promise)};
  for (std::size_t i = 0; i < rewrite.before.size(); ++i) {
    rewrite.after.push_back(bind(rewrite.before[i], values.at(i)));
  }
  for (const Operation& operation : pending_) {
    for (const TensorRef& input : operation.inputs) {
      if (input) {
        ++uses_[input->id];
      }
    }
  }
  rewrite.removed = remove_unused_producers();
  rewrite.removed.push_back(visited_);
  rewrite.added = commit_pending(rewrite.removed, rewrite.after);
  record_.rewrites.push_back(std::move(rewrite));
  replaced_ = true;
}

void Rewriter::decline(Refusal refusal) { record_.declined.push_back({visited_, std::move(refusal)}); }

void Rewriter::warn(const std::string& warning) {
  record_.warnings.push_back(fmt::format("{}: {}", visited_->label(), warning));
}

}  // namespace npuscope
