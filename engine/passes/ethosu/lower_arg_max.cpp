#include <utility>

#include "operators/npu/copy.h"
#include "operators/tfl/arg_extreme.h"
#include "passes/building.h"
#include "passes/ethosu/rows.h"
#include "passes/ethosu/shared_lowerings.h"
#include "passes/pass.h"

namespace npuscope::passes {
namespace {

using npu::Function;

// −index where an element equals its row's maximum, and less than any of those elsewhere.
TensorRef ranks_of(Rewriter& rewriter, const TensorRef& rows) {
  Shape shape = rows->shape();
  Shape one_per_row = shape;
  one_per_row[2] = 1;
  Shape one_row{shape[2], 1};
  if (shape[3] == 1) {
    // Elementwise kernels are fastest along the channels.
    shape.pop_back();
    one_per_row.pop_back();
    one_row.pop_back();
  }
  std::vector<std::int64_t> falling(shape[2]);
  std::ranges::generate(falling, [next = 0]() mutable { return next--; });

  const TensorType type{DataType::i16};
  const TensorRef maxima = reshaped(rewriter, row_maxima(rewriter, rows), one_per_row);
  const TensorRef below = add_elementwise(rewriter, {.function = Function::sub, .clamp = std::pair(-1, 0)},
                                          {reshaped(rewriter, rows, shape), maxima}, type);
  const TensorRef penalty = add_elementwise(
      rewriter, {Function::mul}, {below, rewriter.constant(Array::filled(type.element, {}, longest_search))}, type);
  const TensorRef ranks = add_elementwise(
      rewriter, {Function::add}, {penalty, rewriter.constant(Array::of(type.element, one_row, falling))}, type);
  return reshaped(rewriter, ranks, rows->shape());
}

void lower(Rewriter& rewriter, const Op<tfl::ArgExtreme>& op) {
  if (!accepts_type(rewriter, *op)) {
    return;
  }
  const std::size_t axis = op.attributes().axis(*op);
  const std::int64_t length = op.input()->shape()[axis];
  if (length > longest_search) {
    rewriter.decline({"axis-length", fmt::format("it searches {} elements, and its indices have 15 bits here", length),
                      "Search the axis in parts."});
    return;
  }
  const TensorRef best =
      negated_first_maxima(rewriter, op.attributes().smallest ? mirrored(rewriter, op.input()) : op.input(), axis);
  TensorRef index = widened(rewriter, best, 0, -1);
  if (op.output()->element() == DataType::i64) {
    const TensorRef halves = joined(rewriter, {index, widened(rewriter, best, 0, 0)}, 1);
    index = rewriter.add(npu::Copy{}, {halves}, {DataType::i64});
  }
  replace_reshaped(rewriter, *op, index);
}

}  // namespace

TensorRef negated_first_maxima(Rewriter& rewriter, const TensorRef& input, std::size_t axis) {
  Shape kept = input->shape();
  kept[axis] = 1;
  const TensorRef ranks = ranks_of(rewriter, as_rows(rewriter, input, kept));
  return reshaped(rewriter, row_maxima(rewriter, ranks), {element_count(kept), 1});
}

Pass lower_arg_max() {
  return {.name = "lower-arg-max",
          .summary = "Finds the first index of a maximum or a minimum with two pools",
          .run = for_each<tfl::ArgExtreme>(lower)};
}

}  // namespace npuscope::passes
