#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <utility>

#include "base/error.h"
#include "operators/tosa/layout.h"
#include "operators/tosa/unary.h"
#include "passes/building.h"
#include "passes/ethosu/every_input.h"
#include "passes/from_tosa/lowerings.h"
#include "passes/pass.h"

// Whatever elementwise operators compute from one value with 256 levels is a table. That value, the index, is an 8-bit
// tensor, or as in a softmax how far one lies below the maximum of its row.
namespace npuscope::passes {
namespace {

using namespace from_tosa;

bool is_8_bit(const Tensor& tensor) { return tensor.element() == DataType::i8 || tensor.element() == DataType::u8; }

struct BelowMaximum {
  TensorRef values;  // of 8 bits
  tosa::Reduce maximum;
};

// Matches widened − reduce_max(widened).
std::optional<BelowMaximum> below_maximum(const Rewriter& rewriter, const TensorRef& tensor) {
  const auto sub = rewriter.producer<tosa::Binary>(tensor);
  if (!sub || sub->attributes().kind != tosa::Binary::Kind::sub) {
    return std::nullopt;
  }
  const auto reduce = rewriter.producer<tosa::Reduce>(sub->input(1));
  if (!reduce || reduce->attributes().kind != tosa::Reduce::Kind::max || reduce->input()->id != sub->input(0)->id) {
    return std::nullopt;
  }
  const std::optional<Narrow> narrow = narrow_origin(rewriter, sub->input(0));
  if (!narrow || !is_8_bit(*narrow->source) || !narrow->scalings.empty()) {
    return std::nullopt;
  }
  return BelowMaximum{narrow->source, reduce->attributes()};
}

// Finds the tensors that are functions of one index, and chooses those to look up.
class Functions {
 public:
  explicit Functions(const Module& module) {
    Record unused;
    Rewriter::run(
        module, [&](const Rewriter& rewriter, const OperationRef& operation) { follow(rewriter, operation); }, unused);
    std::set<int> needed;
    for (const TensorRef& result : module.main().results()) {
      needed.insert(result->id);
    }
    for (const OperationRef& operation : module.main().operations | std::views::reverse) {
      const Function* function = operation->outputs.empty() ? nullptr : of(*operation->output());
      if (function != nullptr && !needed.contains(operation->output()->id)) {
        continue;
      }
      if (function != nullptr && function->gains_as(*operation->output())) {
        chosen_.insert(operation->output()->id);
        continue;
      }
      for (const TensorRef& input : operation->inputs) {
        needed.insert(input ? input->id : -1);
      }
    }
  }

  [[nodiscard]] bool contains(const Tensor& tensor) const { return of(tensor) != nullptr; }
  [[nodiscard]] bool is_chosen(const Tensor& tensor) const { return chosen_.contains(tensor.id); }

 private:
  struct Function {
    int index = 0;
    bool is_costly = false;     // more than the output stage of a kernel
    bool interpolates = false;  // has a 16-bit table

    // Widening is otherwise free, within the kernel that reads it.
    [[nodiscard]] bool gains_as(const Tensor& result) const {
      return is_8_bit(result) ? is_costly : result.element() == DataType::i32 && interpolates;
    }
  };

  [[nodiscard]] const Function* of(const Tensor& tensor) const {
    const auto found = functions_.find(tensor.id);
    return found == functions_.end() ? nullptr : &found->second;
  }

  void follow(const Rewriter& rewriter, const OperationRef& operation) {
    const Operator& op = operation->op;
    if (op.family() != "tosa" || !op.traits().elementwise || operation->output()->size() == 0) {
      return;
    }
    const bool is_table = op.as<tosa::Table>() != nullptr;
    const bool is_free =
        op.as<tosa::Rescale>() != nullptr || op.as<tosa::Clamp>() != nullptr || op.as<tosa::Identity>() != nullptr;
    Function result{.is_costly = !is_free || !is_8_bit(*operation->output()),
                    .interpolates = is_table && !is_8_bit(*operation->input())};
    std::set<int> indices;
    for (const TensorRef& input : operation->inputs) {
      if (input->constant && (input->size() == 1 || (is_table && input == operation->input(1)))) {
        continue;
      }
      if (input->constant || input->shape() != operation->output()->shape()) {
        return;
      }
      if (const Function* earlier = of(*input)) {
        indices.insert(earlier->index);
        result.is_costly |= earlier->is_costly;
        result.interpolates |= earlier->interpolates;
      } else if (is_8_bit(*input) || is_below_maximum(rewriter, input)) {
        indices.insert(input->id);
      } else {
        return;
      }
    }
    if (indices.size() == 1) {
      result.index = *indices.begin();
      functions_[operation->output()->id] = result;
    }
  }

  static bool is_below_maximum(const Rewriter& rewriter, const TensorRef& tensor) {
    try {
      return below_maximum(rewriter, tensor).has_value();
    } catch (const Unsupported&) {
      return false;  // lower-tosa says what is wrong with the rescale.
    }
  }

  std::map<int, Function> functions_;
  std::set<int> chosen_;
};

// The TOSA operations that lead to `last`, in running order, and the tensors from which they start.
std::pair<Operations, Tensors> chain_to(const Rewriter& rewriter, const OperationRef& last,
                                        const Functions& functions) {
  Operations chain;
  Tensors starts;
  std::set<int> seen;
  std::vector<std::pair<OperationRef, std::size_t>> path{{last, 0}};
  while (!path.empty()) {
    const OperationRef operation = path.back().first;
    const std::size_t next = path.back().second++;
    if (next == operation->inputs.size()) {
      chain.push_back(operation);
      path.pop_back();
    } else if (const TensorRef& input = operation->input(next); !input->constant && seen.insert(input->id).second) {
      if (functions.contains(*input) && rewriter.producer(input)->op.family() == "tosa") {
        path.emplace_back(rewriter.producer(input), 0);
      } else {
        starts.push_back(input);
      }
    }
  }
  return {chain, starts};
}

void tabulate_chain(Rewriter& rewriter, const OperationRef& last, const Functions& functions) {
  const auto [chain, starts] = chain_to(rewriter, last, functions);
  const TensorRef& index = starts.front();
  const std::optional<BelowMaximum> below = functions.contains(*index) ? std::nullopt : below_maximum(rewriter, index);
  if (starts.size() > 1 || (!below && !is_8_bit(*index))) {
    return;
  }
  const TensorType& output = last->output()->type;
  const std::int64_t lowest = below ? -255 : lowest_of(index->element());
  npu::Kernel kernel;
  try {
    kernel.table.entries = results_for_every_input(chain, *index, lowest);
  } catch (const InputError& error) {
    rewriter.decline({"no-result", "for some 8-bit value, " + error.cause(), ""});
    return;
  }
  const auto offset = static_cast<std::int32_t>(lowest_of(kernel.table.index_type(output.element)) - lowest);
  Tensors inputs{index};
  if (below) {
    kernel.function = npu::Function::sub;
    kernel.output_zero = offset;
    inputs = {reshaped(rewriter, below->values, index->shape())};
    inputs.push_back(add_reduction(rewriter, inputs[0], below->maximum));
  } else {
    if (offset != 0) {
      kernel.input_zero = static_cast<std::int32_t>(lowest);
      kernel.output_zero = kernel.input_zero + offset;
    }
    if (output.element == DataType::i32) {
      // A table of 32-bit entries is known only after a subtraction.
      kernel.function = npu::Function::sub;
      inputs.push_back(rewriter.constant(Array::zeros(index->element(), {})));
    }
  }
  replace_reshaped(rewriter, *last, add_elementwise(rewriter, kernel, inputs, output));
}

Step run(const Step& step, const PassContext& context, Record& record) {
  const Functions functions(step.module);
  return for_each_operation([&](Rewriter& rewriter, const OperationRef& operation, const Options& /*options*/) {
    if (is_simple_tosa(*operation) && functions.is_chosen(*operation->output())) {
      tabulate_chain(rewriter, operation, functions);
    }
  })(step, context, record);
}

}  // namespace

Pass tabulate_tosa() {
  return {.name = "tabulate-tosa",
          .summary = "Replaces what TOSA operators compute from one 8-bit value, such as a softmax's exp, with a table",
          .run = run};
}

}  // namespace npuscope::passes
