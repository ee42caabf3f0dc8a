#include "analysis/tosa_softmax.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "operators/tosa/binary.h"
#include "operators/tosa/reduce.h"

namespace npuscope {
namespace {

constexpr std::size_t most_stages = 96;

bool is(const Operation* operation, std::string_view name) {
  return operation != nullptr && operation->op.name() == fmt::format("tosa.{}", name);
}

bool is_along_rows(const Operation& operation) {
  const auto* reduce = operation.op.as<tosa::Reduce>();
  return reduce != nullptr && reduce->axis + 1 == std::ssize(operation.input()->shape());
}

bool is_stage(const Operation& operation) {
  return operation.op.family() == "tosa" && (operation.op.traits().elementwise || is_along_rows(operation)) &&
         is_integer(operation.output()->element());
}

class Links {
 public:
  explicit Links(const Operations& operations) : operations_(operations) {
    for (std::size_t i = 0; i < operations.size(); ++i) {
      for (const TensorRef& output : operations[i]->outputs) {
        positions_[output->id] = i;
      }
      for (const TensorRef& input : operations[i]->inputs) {
        if (input) {
          readers_[input->id].push_back(operations[i].get());
        }
      }
    }
  }

  [[nodiscard]] const Operation* writer(const TensorRef& tensor) const {
    const auto found = positions_.find(tensor->id);
    return found == positions_.end() ? nullptr : operations_[found->second].get();
  }
  [[nodiscard]] std::size_t position(const Operation& operation) const { return positions_.at(operation.output()->id); }

  // The first operation of that name that reads what `source` writes. Null if there is none, or no source.
  [[nodiscard]] const Operation* reader(const Operation* source, std::string_view name) const {
    const auto all = source == nullptr ? readers_.end() : readers_.find(source->output()->id);
    if (all == readers_.end()) {
      return nullptr;
    }
    const auto found = std::ranges::find_if(all->second, [&](const Operation* one) { return is(one, name); });
    return found == all->second.end() ? nullptr : *found;
  }

  // The stages that `last` needs, back to `start`, in order. Empty if they are not all stages.
  [[nodiscard]] Operations between(const TensorRef& start, const Operation& last) const {
    std::set<std::size_t> seen{position(last)};
    for (std::vector<const Operation*> open{&last}; !open.empty();) {
      const Operation& operation = *open.back();
      open.pop_back();
      if (!is_stage(operation) || seen.size() > most_stages) {
        return {};
      }
      for (const TensorRef& input : operation.inputs) {
        if (const Operation* source = writer(input);
            source != nullptr && input->id != start->id && seen.insert(position(*source)).second) {
          open.push_back(source);
        }
      }
    }
    Operations stages;
    stages.reserve(seen.size());
    for (const std::size_t position : seen) {
      stages.push_back(operations_[position]);
    }
    return stages;
  }

 private:
  const Operations& operations_;
  std::map<int, std::size_t> positions_;
  std::map<int, std::vector<const Operation*>> readers_;
};

// Goes back from the sum's terms, through a table, to where the row's maximum is taken off.
TensorRef start_of(const Links& links, TensorRef tensor) {
  bool has_table = false;
  for (std::size_t step = 0; step < most_stages; ++step) {
    const Operation* writer = links.writer(tensor);
    if (writer == nullptr || !is_stage(*writer)) {
      return has_table && writer == nullptr && !tensor->constant ? tensor : nullptr;
    }
    if (is(writer, "sub") && is(links.writer(writer->input(1)), "reduce_max")) {
      const Operation* widening = links.writer(writer->input());
      const bool is_widened =
          (is(widening, "rescale") || is(widening, "cast")) && is_quantized(widening->input()->element());
      return has_table ? (is_widened ? widening : writer)->input() : nullptr;
    }
    has_table = has_table || is(writer, "table");
    const Tensors operands = row_operands(*writer);
    tensor = operands.front()->size() < operands.back()->size() ? operands.back() : operands.front();
  }
  return nullptr;
}

// The shift that takes the sum's normalisation out again. Its amount is a constant less the leading zeros.
const Operation* last_shift(const Links& links, const Operations& operations, const Operation& zeros) {
  std::set<int> amounts;
  const std::size_t first = links.position(zeros);
  const Operation* last = nullptr;
  for (const OperationRef& operation : operations | std::views::drop(first) | std::views::take(4 * most_stages)) {
    if ((is(operation.get(), "sub") && operation->input(1)->id == zeros.output()->id) ||
        (is(operation.get(), "minimum") && amounts.contains(operation->input()->id))) {
      amounts.insert(operation->output()->id);
    } else if (is(operation.get(), "arithmetic_right_shift") && amounts.contains(operation->input(1)->id)) {
      last = operation.get();
    }
  }
  return last;
}

std::int64_t first_value(const Tensor& tensor, const Values& values) {
  return (tensor.constant ? tensor.constant : values.at(tensor.id))->as<std::int64_t>().at(0);
}

class Explainer {
 public:
  Explainer(const Operations& operations, const Values& values)
      : operations_(operations), values_(values), links_(operations), start_(operations.front()->input()) {}

  std::map<int, StageMeaning> explain() && {
    names_[start_->id] = "x";
    const bool is_ours = std::ranges::any_of(operations_, [](const OperationRef& one) { return !one->note.empty(); });
    if (!is_ours) {
      name_landmarks();
      name_newton_steps();
      find_scales();
    }
    std::map<int, StageMeaning> meanings;
    int unnamed = 0;
    for (const OperationRef& operation : operations_) {
      const Tensor& output = *operation->output();
      const std::string& note = operation->note;
      if (!note.empty()) {
        names_[output.id] = note.substr(0, note.find(' '));
      } else if (!names_.contains(output.id)) {
        names_[output.id] = fmt::format("t{}", ++unnamed);
      }
      meanings[output.id] = {note.empty() ? formula_of(*operation) : note,
                             is_ours ? output.type.quantization : quantization_of(*operation)};
    }
    return meanings;
  }

 private:
  [[nodiscard]] bool is_fixed(const TensorRef& tensor) const {
    return tensor->id != start_->id && links_.writer(tensor) == nullptr;
  }

  const Operation* name(const Operation* operation, const std::string& text, std::string gloss = {}) {
    if (operation != nullptr && names_.try_emplace(operation->output()->id, text).second) {
      glosses_[operation->output()->id] = std::move(gloss);
    }
    return operation;
  }

  [[nodiscard]] const Operation* first(std::string_view kind) const {
    const auto found = std::ranges::find_if(operations_, [&](const OperationRef& one) { return is(one.get(), kind); });
    return found == operations_.end() ? nullptr : found->get();
  }

  void name_landmarks() {
    name(operations_.back().get(), "y");
    if (const Operation* maximum = name(first("reduce_max"), "max")) {
      name(links_.writer(maximum->input()), "wide");
      name(links_.reader(maximum, "sub"), "below");
    }
    name(links_.writer(first("table")->input()), "index");
    const Operation* sum = name(first("reduce_sum"), "sum");
    name(first("clz"), "zeros");
    divisor_ = name(links_.reader(sum, "logical_left_shift"), "d", "from 1/2 up to 1");
    if (divisor_ != nullptr) {
      name(links_.writer(divisor_->input(1)), "headroom");
    }
    for (const OperationRef& operation : operations_) {
      product_ = is(operation.get(), "mul") ? operation.get() : product_;
      last_shift_ = is(operation.get(), "arithmetic_right_shift") ? operation.get() : last_shift_;
    }
    if (product_ != nullptr) {
      // The exponentials come before the sum, and the reciprocal after it.
      const Operation* left = links_.writer(product_->input(0));
      const bool is_left = left != nullptr && links_.position(*left) < links_.position(*sum);
      exp_ = name(links_.writer(product_->input(is_left ? 0 : 1)), "e", "which is exp(beta × (x − max))");
      reciprocal_ = links_.writer(product_->input(is_left ? 1 : 0));
      name(product_, "scaled");
    }
    name(links_.writer(sum->input()), "term", "to leave room for the sum");
    name(last_shift_, "steps");
    name(links_.writer(last_shift_->input(1)), "shift");
  }

  void name_newton_steps() {
    const Operation* slope = name(links_.reader(divisor_, "mul"), "slope");
    const Operation* estimate = name(links_.reader(slope, "add"), "r0", "a first guess at 1 / d");
    has_estimates_ = estimate != nullptr;
    for (int step = 1; step <= 9; ++step) {
      const Operation* product = links_.reader(estimate, "mul");
      const Operation* error = links_.reader(product, "sub");
      const Operation* narrow = links_.reader(error, "mul");
      const Operation* correction = links_.reader(narrow, "mul");
      estimate = links_.reader(correction, "add");
      if (estimate == nullptr) {
        break;
      }
      name(product, fmt::format("product{}", step));
      name(error, fmt::format("error{}", step));
      name(narrow, fmt::format("step{}", step));
      name(correction, fmt::format("correction{}", step));
      name(estimate, fmt::format("r{}", step), "nearer to 1 / d");
    }
    name(reciprocal_, "reciprocal");
  }

  // By how much a stage multiplies its scale, if it only moves the point.
  [[nodiscard]] double point_move(const Operation& operation) const {
    const bool is_left = is(&operation, "logical_left_shift");
    if ((!is_left && !is(&operation, "arithmetic_right_shift")) || !is_fixed(operation.input(1))) {
      return 1;
    }
    const auto amount = static_cast<double>(first_value(*operation.input(1), values_));
    return std::exp2(is_left ? -amount : amount);
  }

  [[nodiscard]] double scale_of(const TensorRef& tensor) const {
    const auto found = scales_.find(tensor->id);
    return found == scales_.end() ? 0 : found->second;
  }

  // 0 for a plain integer.
  [[nodiscard]] double forward_scale(const Operation& operation) const {
    const Tensors operands = row_operands(operation);
    const std::size_t side = is_fixed(operands.front()) ? operands.size() - 1 : 0;
    const double scale = scale_of(operands[side]);
    if (&operation == divisor_) {
      return 0x1p-31;
    }
    if (is(&operation, "table") || is(&operation, "clz")) {
      return is(&operation, "table") ? 0x1p-22 : 0;
    }
    if (!is(&operation, "mul")) {
      return scale * point_move(operation);
    }
    const int shift = product_shift(operation, values_);
    const TensorRef& other = operands[1 - side];
    if (!is_fixed(other)) {
      return std::ldexp(scale * scale_of(other), shift);
    }
    // The one constant with a fraction is the first guess's slope. Whole ones add fraction bits.
    return shift > 0 ? std::ldexp(scale, shift - 29)
                     : scale / static_cast<double>(std::max<std::int64_t>(first_value(*other, values_), 1));
  }

  // The exponentials fill 31 bits, or 15 where a table gives the reciprocal. The rest follows from them.
  void find_scales() {
    if (exp_ == nullptr) {
      return;
    }
    scales_[exp_->output()->id] = has_estimates_ ? 0x1p-31 : 0x1p-15;
    const std::size_t position = links_.position(*exp_);
    for (std::size_t i = position + 1; i-- > 0;) {
      const Operation& operation = *operations_[i];
      const double scale = scale_of(operation.output());
      if (scale > 0 && operation.op.as<tosa::Binary>() != nullptr) {
        for (const TensorRef& operand : row_operands(operation)) {
          scales_[operand->id] = is_fixed(operand) ? 0 : scale / point_move(operation);
        }
      }
    }
    const bool is_narrow = size_of(operations_.back()->output()->element()) != 2;
    const double wide_step = has_estimates_ ? 0x1p-16 : 0x1p-15;
    const double step = is_narrow ? 0x1p-8 : wide_step;
    for (const OperationRef& operation : operations_ | std::views::drop(position + 1)) {
      scales_[operation->output()->id] = operation.get() == last_shift_ ? step : forward_scale(*operation);
    }
  }

  [[nodiscard]] Quantization quantization_of(const Operation& operation) const {
    const auto scale = static_cast<float>(scale_of(operation.output()));
    if (!std::isnormal(scale)) {
      return {};
    }
    return Quantization::of(scale, is(&operation, "rescale") ? first_value(*operation.input(4), values_) : 0);
  }

  [[nodiscard]] std::string text_of(const TensorRef& tensor) const {
    return is_fixed(tensor) ? fmt::to_string(first_value(*tensor, values_)) : names_.at(tensor->id);
  }

  [[nodiscard]] std::string formula_of(const Operation& operation) const {
    static const std::map<std::string, std::string_view> patterns{
        {"tosa.add", "{} + {}"},
        {"tosa.sub", "{} − {}"},
        {"tosa.mul", "{} × {}"},
        {"tosa.minimum", "min({}, {})"},
        {"tosa.maximum", "max({}, {})"},
        {"tosa.logical_left_shift", "{} << {}"},
        {"tosa.arithmetic_right_shift", "{} >> {}"},
        {"tosa.reduce_max", "the largest {} of the row"},
        {"tosa.reduce_sum", "each {} of the row, added"},
        {"tosa.clz", "the leading zeros of {}"},
        {"tosa.table", "a table's value at {}"},
        {"tosa.cast", "{0}, as {2}"},
        {"tosa.rescale", "{0}, rescaled to {2}"},
    };
    const Tensors operands = row_operands(operation);
    const auto pattern = patterns.find(operation.op.name());
    std::string text =
        fmt::format(fmt::runtime(pattern == patterns.end() ? "{3} of {0}" : pattern->second), text_of(operands.front()),
                    text_of(operands.back()), name_of(operation.output()->element()), operation.op.name());
    const auto* binary = operation.op.as<tosa::Binary>();
    const int shift = product_shift(operation, values_);
    text += shift > 0 ? fmt::format(" >> {}", shift) : "";
    text += shift > 0 || (binary != nullptr && binary->round) ? ", rounded" : "";
    const auto gloss = glosses_.find(operation.output()->id);
    text += gloss == glosses_.end() || gloss->second.empty() ? "" : ", " + gloss->second;
    return names_.at(operation.output()->id) + " = " + text;
  }

  const Operations& operations_;
  const Values& values_;
  Links links_;
  TensorRef start_;
  const Operation* exp_ = nullptr;
  const Operation* divisor_ = nullptr;
  const Operation* reciprocal_ = nullptr;
  const Operation* product_ = nullptr;
  const Operation* last_shift_ = nullptr;
  bool has_estimates_ = false;
  std::map<int, std::string> names_;
  std::map<int, std::string> glosses_;
  std::map<int, double> scales_;
};

}  // namespace

Tensors row_operands(const Operation& operation) {
  if (operation.op.family() != "tosa") {
    return operation.inputs;
  }
  return {operation.inputs.begin(), operation.inputs.begin() + (operation.op.as<tosa::Binary>() != nullptr ? 2 : 1)};
}

int product_shift(const Operation& operation, const Values& values) {
  return is(&operation, "mul") ? static_cast<int>(first_value(*operation.input(2), values)) : 0;
}

std::vector<Operations> find_tosa_softmaxes(const Graph& graph) {
  const Links links(graph.operations);
  std::vector<Operations> found;
  for (const OperationRef& zeros : graph.operations) {
    const Operation* sum = is(zeros.get(), "clz") ? links.writer(zeros->input()) : nullptr;
    if (!is(sum, "reduce_sum") || !is_along_rows(*sum) || sum->input()->size() == 0) {
      continue;
    }
    const TensorRef start = start_of(links, sum->input());
    const Operation* shift = last_shift(links, graph.operations, *zeros);
    if (!start || start->constant || shift == nullptr || shift->output()->shape() != start->shape()) {
      continue;
    }
    const Operation* rescale = links.reader(shift, "rescale");
    Operations stages = links.between(start, rescale == nullptr ? *shift : *rescale);
    const auto has_rows = [&](const OperationRef& stage) {
      return stage->output()->shape() == start->shape() || stage->output()->shape() == sum->output()->shape();
    };
    if (!stages.empty() && stages.front()->input()->id == start->id && std::ranges::all_of(stages, has_rows)) {
      found.push_back(std::move(stages));
    }
  }
  return found;
}

std::map<int, StageMeaning> explain_tosa_softmax(const Operations& operations, const Values& values) {
  return Explainer(operations, values).explain();
}

}  // namespace npuscope
