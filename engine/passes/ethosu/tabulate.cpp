#include <numeric>

#include "numerics/tables.h"
#include "operators/tfl/sigmoid.h"
#include "passes/building.h"
#include "passes/passes.h"

namespace npuscope::passes {
namespace {

// The table is the reference operator's own result for each of the 256 inputs, so it cannot differ from it.
std::vector<std::int64_t> results_for_every_input(Operation operation) {
  const auto over_every_value = [](const TensorRef& tensor) {
    return share(Tensor{.type = {tensor->element(), {256}, tensor->type.quantization}});
  };
  operation.inputs = {over_every_value(operation.input())};
  operation.outputs = {over_every_value(operation.output())};
  std::vector<std::int64_t> inputs(256);
  std::iota(inputs.begin(), inputs.end(), lowest_of(operation.input()->element()));
  return evaluate(operation, {share(Array::of(operation.input()->element(), {256}, inputs))})[0]->as<std::int64_t>();
}

void lower(Rewriter& rewriter, const Op<tfl::Sigmoid>& op) {
  if (!accepts_type(rewriter, *op)) {
    return;
  }
  const Tensor& input = *op.input();
  const Tensor& output = *op.output();
  const bool is_tanh = op.attributes().is_tanh;
  npu::Kernel kernel;
  if (input.element() == DataType::i16) {
    kernel.multipliers = {sigmoid16_input_multiplier(input.scale(), is_tanh)};
    kernel.rounding = Rounding::natural;
    kernel.built_in = is_tanh ? ethosu::Activation::tanh : ethosu::Activation::sigmoid;
  } else {
    kernel.table = {results_for_every_input(*op),
                    {is_tanh ? "tanh" : "sigmoid", 0, input.scale(), input.zero(), output.scale(), output.zero()}};
  }
  replace_reshaped(rewriter, *op, add_elementwise(rewriter, kernel, {op.input()}, output.type));
}

}  // namespace

Pass tabulate() {
  return {.name = "tabulate",
          .summary = "Replaces each function of one value with a lookup table",
          .run = for_each<tfl::Sigmoid>(lower)};
}

}  // namespace npuscope::passes
