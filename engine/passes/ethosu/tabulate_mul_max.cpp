#include "operators/tfl/binary.h"
#include "passes/building.h"
#include "passes/ethosu/every_input.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

// The single constant that `product` multiplies `x` by, or null.
TensorRef factor_of(const Op<tfl::Binary>& product, const TensorRef& x) {
  const TensorRef& other = product.input(0) == x ? product.input(1) : product.input(0);
  const bool matches = product.attributes().kind == tfl::Binary::Kind::mul &&
                       std::ranges::count(product->inputs, x) == 1 && other->constant && other->size() == 1;
  return matches ? other : nullptr;
}

void merge(Rewriter& rewriter, const OperationRef& operation, const Options& /*options*/) {
  const auto maximum = Op<tfl::Binary>::match(operation);
  if (!maximum || maximum->attributes().kind != tfl::Binary::Kind::maximum) {
    return;
  }
  for (const std::size_t side : {0, 1}) {
    const TensorRef& x = operation->input(side);
    const TensorRef& scaled = operation->input(1 - side);
    const auto product = rewriter.producer<tfl::Binary>(scaled);
    const TensorRef factor = product && !x->constant ? factor_of(*product, x) : nullptr;
    if (!factor) {
      continue;
    }
    if (size_of(x->element()) != 1) {
      rewriter.decline({"data-type", "only 8-bit values fit a table exactly, so the pair stays two kernels", ""});
      return;
    }
    // The table is the pair's own result, so any slope will do: one above 1, or −1 for an absolute value.
    const Tensor& output = *operation->output();
    const double slope = factor->scale() * (factor->constant->as<double>().front() - factor->zero());
    const npu::Kernel kernel{.table = {results_for_every_input({rewriter.producer(scaled), operation}, *x),
                                       {"max(x, a·x)", slope, x->scale(), x->zero(), output.scale(), output.zero()}}};
    replace_reshaped(rewriter, *operation, add_elementwise(rewriter, kernel, {x}, output.type));
    return;
  }
}

}  // namespace

Pass tabulate_mul_max() {
  return {.name = "tabulate-mul-max",
          .summary = "Replaces max(x, a·x), a leaky ReLU or an absolute value spelled out, with one table",
          .run = for_each_operation(merge)};
}

}  // namespace npuscope::passes
