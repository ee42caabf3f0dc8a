#include "operators/tosa/gather.h"

#include <algorithm>

#include "operators/tosa/rules.h"

namespace npuscope::tosa {
namespace {

using enum DataType;

// The shape [N,W,C] of the rows that the indices pick.
Shape picked_shape(const Operation& operation) {
  require_kept_type(operation, {i8, i16, i32, f32});
  const Tensor& values = *operation.input(0);
  const Tensor& indices = *operation.input(1);
  require_element(indices, {i32});
  require_rank(values, 3);
  require_rank(indices, 2);
  require(indices.shape()[0] == values.shape()[0], "the indices have {} batches, but the values have {}",
          indices.shape()[0], values.shape()[0]);
  return {values.shape()[0], indices.shape()[1], values.shape()[2]};
}

// For each index, the row of the first input that it picks, counted over all batches.
std::vector<std::int64_t> picked_rows(const Call& call) {
  const std::int64_t count = call.input(0).shape()[1];
  const std::int64_t width = call.input(1).shape()[1];
  std::vector<std::int64_t> rows = call.value(1).as<std::int64_t>();
  for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
    require<NoResult>(rows[i] >= 0 && rows[i] < count, "element [{},{}] of the indices is {}, outside 0 to {}",
                      i / width, i % width, rows[i], count - 1);
    rows[i] += i / width * count;
  }
  return rows;
}

void copy_row(const Array& from, std::int64_t source, Array& to, std::int64_t target) {
  const std::int64_t bytes = from.shape[2] * size_of(from.type);
  std::copy_n(from.bytes.begin() + source * bytes, bytes, to.bytes.begin() + target * bytes);
}

}  // namespace

Shape Gather::infer(const Operation& operation) const {
  require_operands(operation, 2);
  return picked_shape(operation);
}

Array Gather::evaluate(const Call& call) const {
  const std::vector<std::int64_t> rows = picked_rows(call);
  Array result = Array::zeros(call.output().element(), call.output().shape());
  for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
    copy_row(call.value(), rows[i], result, i);
  }
  return result;
}

Shape Scatter::infer(const Operation& operation) const {
  require_operands(operation, 3);
  const Shape picked = picked_shape(operation);
  const Tensor& updates = *operation.input(2);
  require_same_element(updates, *operation.input());
  require(updates.shape() == picked, "{} has the shape {}, but the indices pick {}", updates.label(),
          shape_text(updates.shape()), shape_text(picked));
  return operation.input()->shape();
}

Array Scatter::evaluate(const Call& call) const {
  const std::vector<std::int64_t> rows = picked_rows(call);
  const std::int64_t count = call.input(0).shape()[1];
  const std::int64_t width = call.input(1).shape()[1];
  Array result = call.value();
  std::vector<bool> is_written(call.input().shape()[0] * count);
  for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
    require<NoResult>(!is_written[rows[i]], "element [{},{}] of the indices repeats the index {}", i / width, i % width,
                      rows[i] % count);
    is_written[rows[i]] = true;
    copy_row(call.value(2), i, result, rows[i]);
  }
  return result;
}

}  // namespace npuscope::tosa
