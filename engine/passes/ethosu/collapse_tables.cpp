#include <algorithm>

#include "operators/npu/kernel.h"
#include "passes/ethosu/every_input.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

// The tensors that an elementwise kernel reads, if all its other inputs are single constants and all have 8 bits.
Tensors variable_inputs(const Op<npu::Kernel>& op) {
  Tensors inputs;
  for (const TensorRef& input : op->inputs) {
    const bool suits = input && (input->constant ? input->size() == 1 : input->shape() == op.output()->shape());
    if (!suits || !op.attributes().traits().elementwise || size_of(op.output()->element()) != 1 ||
        input->element() != op.output()->element()) {
      return {};
    }
    if (!input->constant && std::ranges::count(inputs, input) == 0) {
      inputs.push_back(input);
    }
  }
  return inputs;
}

bool only_rescales(const npu::Kernel& kernel) { return kernel.is_pointwise() && kernel.table.empty() && !kernel.clamp; }

// Empty unless the chain is one function between two changes of scale, or x times its sigmoid.
npu::TableMeaning meaning_of(const Operations& chain, const Tensor& input) {
  const Tensor& output = *chain.back()->output();
  const npu::Kernel& first = *chain.front()->op.as<npu::Kernel>();
  const npu::Kernel& last = *chain.back()->op.as<npu::Kernel>();
  if (chain.size() != 2 || input.type.quantization.empty() || output.type.quantization.empty()) {
    return {};
  }
  npu::TableMeaning meaning;
  if (only_rescales(first) || only_rescales(last)) {
    meaning = (only_rescales(first) ? last : first).table.meaning;
  } else if (first.table.meaning.function == "sigmoid" && last.function == npu::Function::mul &&
             std::ranges::count(chain.back()->inputs, input.id, &Tensor::id) == 1) {
    meaning.function = "x·sigmoid(x)";
  }
  return meaning.function.empty() ? meaning : npu::TableMeaning{meaning.function, meaning.parameter, input.scale(),
                                                                input.zero(),     output.scale(),    output.zero()};
}

void collapse(Rewriter& rewriter, const OperationRef& operation, const Options& /*options*/) {
  const auto last = Op<npu::Kernel>::match(operation);
  Operations chain;
  TensorRef root;
  for (TensorRef input : last ? variable_inputs(*last) : Tensors()) {
    const auto producer = rewriter.producer<npu::Kernel>(input);
    const Tensors sources = producer ? variable_inputs(*producer) : Tensors();
    if (sources.size() == 1 && rewriter.use_count(input) == std::ranges::count(operation->inputs, input)) {
      chain.push_back(rewriter.producer(input));
      input = sources.front();
    }
    if (root && root != input) {
      return;
    }
    root = input;
  }
  if (!chain.empty()) {
    chain.push_back(operation);
    const npu::Kernel kernel{.table = {results_for_every_input(chain, *root), meaning_of(chain, *root)}};
    rewriter.replace(rewriter.add(kernel, {root}, operation->output()->type));
  }
}

}  // namespace

Pass collapse_tables() {
  return {
      .name = "collapse-tables",
      .summary =
          "Replaces any chain of 8-bit kernels that is a function of one tensor, such as x·sigmoid(x), with one table",
      .run = for_each_operation(collapse)};
}

}  // namespace npuscope::passes
