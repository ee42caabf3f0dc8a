#include "passes/ethosu/rows.h"

#include "passes/building.h"

namespace npuscope::passes {

TensorRef as_rows(Rewriter& rewriter, const TensorRef& input, const Shape& kept) {
  const Shape& shape = input->shape();
  Shape outer;
  Shape reduced;
  Shape inner;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (kept[axis] != shape[axis]) {
      outer.insert(outer.end(), inner.begin(), inner.end());
      inner.clear();
    }
    (kept[axis] != shape[axis] ? reduced : inner).push_back(static_cast<std::int64_t>(axis));
  }
  Shape order;
  Shape sizes{1};
  for (const Shape& group : {outer, reduced, inner}) {
    sizes.push_back(1);
    for (const std::int64_t axis : group) {
      order.push_back(axis);
      sizes.back() *= shape[axis];
    }
  }
  sizes[0] = sizes[1] / largest_factor(sizes[1], longest_axis);
  sizes[1] /= sizes[0];
  return reshaped(rewriter, transposed(rewriter, input, order), sizes);
}

TensorRef row_maxima(Rewriter& rewriter, const TensorRef& rows) {
  if (const std::int64_t length = rows->shape()[2]; length > longest_axis) {
    Tensors parts;
    for (std::int64_t first = 0; first < length; first += longest_axis) {
      parts.push_back(row_maxima(rewriter, sliced(rewriter, rows, 2, first, std::min(longest_axis, length - first))));
    }
    return row_maxima(rewriter, joined(rewriter, parts, 2));
  }
  npu::Kernel pool{npu::Function::max_pool};
  pool.window.x.taps = static_cast<int>(rows->shape()[2]);
  return rewriter.add(pool, {rows});
}

TensorRef mirrored(Rewriter& rewriter, const TensorRef& values) {
  const DataType type = values->element();
  const TensorRef ends = rewriter.constant(Array::filled(type, {}, lowest_of(type) + highest_of(type)));
  return add_elementwise(rewriter, {npu::Function::sub}, {ends, values}, {type});
}

}  // namespace npuscope::passes
