#include <utility>

#include "numerics/tables.h"
#include "operators/tfl/sigmoid.h"
#include "operators/tfl/unary.h"
#include "passes/building.h"
#include "passes/ethosu/every_input.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

npu::Kernel built_in(const tfl::Sigmoid& sigmoid, const Tensor& input) {
  return {.multipliers = {sigmoid16_input_multiplier(input.scale(), sigmoid.is_tanh)},
          .rounding = Rounding::natural,
          .built_in = sigmoid.is_tanh ? ethosu::Activation::tanh : ethosu::Activation::sigmoid};
}

npu::TableMeaning meaning_of(const Operation& operation) {
  const auto* unary = operation.op.as<tfl::Unary>();
  const std::string name = operation.op.name().substr(4);
  const Tensor& input = *operation.input();
  const Tensor& output = *operation.output();
  return {name == "logistic" ? "sigmoid" : name,
          unary ? unary->alpha : 0,
          input.scale(),
          input.zero(),
          output.scale(),
          output.zero()};
}

void lower(Rewriter& rewriter, const OperationRef& operation, const Options& /*options*/) {
  const auto* sigmoid = operation->op.as<tfl::Sigmoid>();
  const auto* unary = operation->op.as<tfl::Unary>();
  if ((sigmoid == nullptr && unary == nullptr) || !accepts_type(rewriter, *operation)) {
    return;
  }
  const TensorRef& input = operation->input();
  npu::Kernel kernel;
  if (input->element() != DataType::i16) {
    kernel.table = {results_for_every_input({operation}, *input), meaning_of(*operation)};
  } else if (sigmoid) {
    kernel = built_in(*sigmoid, *input);
  } else if (unary->kind == tfl::Unary::Kind::exp || unary->kind == tfl::Unary::Kind::log) {
    kernel.table = {unary->table16(*operation), meaning_of(*operation)};
    if (has_steep_step(kernel.table.entries)) {
      rewriter.decline({"table-slope", "its table jumps by over 32767 between two samples, which TFLite's kernel wraps",
                        "Use int8 here, or a larger output scale."});
      return;
    }
  } else {
    return;
  }
  replace_reshaped(rewriter, *operation, add_elementwise(rewriter, kernel, {input}, operation->output()->type));
}

}  // namespace

Pass tabulate() {
  return {.name = "tabulate",
          .summary = "Replaces each function of one value, such as sigmoid, tanh or hard-swish, with a lookup table",
          .run = for_each_operation(lower)};
}

}  // namespace npuscope::passes
