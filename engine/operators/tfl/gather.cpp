#include "operators/tfl/gather.h"

#include <algorithm>

#include "operators/checks.h"
#include "operators/tfl/no_result.h"

namespace npuscope::tfl {
namespace {

void require_gatherable(const Tensor& source, const Tensor& indices) {
  require_sized(source.element());
  require_element(indices, {DataType::i16, DataType::i32, DataType::i64});
}

std::int64_t in_range(std::int64_t index, std::int64_t count) {
  require<NoResult>(index >= 0 && index < count, "the index {} lies outside an axis of {}", index, count);
  return index;
}

// Copies parts of `source` to a result, one after the other. A part spans the axes from `first_axis` on.
class Picker {
 public:
  Picker(const Array& source, std::size_t first_axis, const Shape& shape)
      : source_(source),
        part_bytes_(element_count(source.shape, first_axis, source.shape.size()) * size_of(source.type)),
        result_{source.type, shape} {}

  void pick(std::int64_t part) {
    const auto start = source_.bytes.begin() + part * part_bytes_;
    result_.bytes.insert(result_.bytes.end(), start, start + part_bytes_);
  }
  [[nodiscard]] Array result() && { return std::move(result_); }

 private:
  const Array& source_;
  std::int64_t part_bytes_;
  Array result_;
};

std::int64_t batch_axes(const Gather& gather, const Tensor& indices) {
  return gather.batch_dims + (gather.batch_dims < 0 ? std::ssize(indices.shape()) : 0);
}

}  // namespace

void Gather::fields(Fields& field) {
  field("axis", axis);
  field("batch_dims", batch_dims);
}

Shape Gather::infer(const Operation& operation) const {
  require_gatherable(*operation.input(0), *operation.input(1));
  require_same_element(*operation.input(), *operation.output());
  Shape shape = operation.input(0)->shape();
  const Shape& indices = operation.input(1)->shape();
  const auto picked = static_cast<std::int64_t>(resolve_axis(axis, shape.size()));
  const std::int64_t shared = batch_axes(*this, *operation.input(1));
  require(shared >= 0 && shared <= std::min<std::int64_t>(picked, std::ssize(indices)) &&
              std::equal(shape.begin(), shape.begin() + shared, indices.begin()),
          "batch_dims = {} does not suit the shapes {} and {}", batch_dims, shape_text(shape), shape_text(indices));
  shape.insert(shape.erase(shape.begin() + picked), indices.begin() + shared, indices.end());
  return shape;
}

Array Gather::evaluate(const Call& call) const {
  const Shape& shape = call.input().shape();
  const std::size_t picked = resolve_axis(axis, shape.size());
  const std::size_t shared = batch_axes(*this, call.input(1));
  const std::vector<std::int64_t> indices = call.value(1).as<std::int64_t>();
  const std::int64_t indices_per_batch = element_count(call.input(1).shape(), shared, call.input(1).rank());
  const std::int64_t rows_per_batch = element_count(shape, shared, picked);
  const std::int64_t rows = call.output().size() == 0 ? 0 : element_count(shape, 0, picked);
  Picker picker(call.value(), picked + 1, call.output().shape());
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t i = 0; i < indices_per_batch; ++i) {
      picker.pick(row * shape[picked] + in_range(indices[row / rows_per_batch * indices_per_batch + i], shape[picked]));
    }
  }
  return std::move(picker).result();
}

Shape GatherNd::infer(const Operation& operation) const {
  require_gatherable(*operation.input(0), *operation.input(1));
  require_same_element(*operation.input(), *operation.output());
  const Shape& source = operation.input(0)->shape();
  Shape shape = operation.input(1)->shape();
  require(!shape.empty() && shape.back() <= std::ssize(source), "indices of {} do not suit a tensor of {}",
          shape_text(shape), shape_text(source));
  const std::int64_t coordinates = shape.back();
  shape.pop_back();
  shape.insert(shape.end(), source.begin() + coordinates, source.end());
  return shape;
}

Array GatherNd::evaluate(const Call& call) const {
  const Shape& source = call.input(0).shape();
  const Shape& layout = call.input(1).shape();
  const std::vector<std::int64_t> indices = call.value(1).as<std::int64_t>();
  auto next = indices.begin();
  Picker picker(call.value(), layout.back(), call.output().shape());
  for (std::int64_t left = element_count(layout, 0, layout.size() - 1); left > 0; --left) {
    std::int64_t part = 0;
    for (std::int64_t axis = 0; axis < layout.back(); ++axis) {
      part = part * source[axis] + in_range(*next++, source[axis]);
    }
    picker.pick(part);
  }
  return std::move(picker).result();
}

Shape EmbeddingLookup::infer(const Operation& operation) const {
  const Tensor& table = *operation.input(1);
  require_gatherable(table, *operation.input(0));
  require_rank(*operation.input(0), 1);
  require(table.rank() >= 2, "its table has the shape {}, and needs two axes", shape_text(table.shape()));
  if (table.element() == DataType::i8 && operation.output()->element() == DataType::f32) {
    require<Unsupported>(table.type.quantization.scales.size() == 1 && table.zero() == 0,
                         "float32 rows are known here only from a symmetric table with one scale");
  } else {
    require_same_element(table, *operation.output());
  }
  Shape shape = table.shape();
  shape[0] = operation.input(0)->size();
  return shape;
}

Array EmbeddingLookup::evaluate(const Call& call) const {
  Picker picker(call.value(1), 1, call.output().shape());
  for (const std::int64_t row : call.value(0).as<std::int64_t>()) {
    picker.pick(in_range(row, call.input(1).shape()[0]));
  }
  Array rows = std::move(picker).result();
  if (rows.type == call.output().element()) {
    return rows;
  }
  std::vector<float> reals = rows.as<float>();
  const float step = call.input(1).scale();
  for (float& real : reals) {
    real *= step;
  }
  return call.result(reals);
}

}  // namespace npuscope::tfl
