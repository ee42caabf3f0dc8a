#include "operators/tfl/batch_matmul.h"

#include <numeric>

#include "kernels/movement.h"
#include "operators/centred.h"
#include "operators/checks.h"
#include "operators/tfl/packed.h"

namespace npuscope::tfl {
namespace {

// [batches, rows, K] × [batches, columns, K]
template <class Sum>
std::vector<Sum> multiplied(const Array& left, Sum left_zero, const Array& right, Sum right_zero) {
  const std::vector<Sum> a = left.as<Sum>();
  const std::vector<Sum> b = right.as<Sum>();
  const std::size_t rank = left.shape.size();
  const std::int64_t depth = left.shape.back();
  const std::int64_t rows = left.shape[rank - 2];
  const std::int64_t columns = right.shape[rank - 2];
  std::vector<Sum> sums;
  for (std::int64_t row = 0; row < element_count(left.shape, 0, rank - 1); ++row) {
    for (std::int64_t column = row / rows * columns; column < (row / rows + 1) * columns; ++column) {
      Sum sum = 0;
      for (std::int64_t k = 0; k < depth; ++k) {
        sum += (a[row * depth + k] - left_zero) * (b[column * depth + k] - right_zero);
      }
      sums.push_back(sum);
    }
  }
  return sums;
}

// Each matrix on the right is the weights of a 1×1 convolution.
std::optional<Array> packed_product(const Call& call, const Array& left, const Array& right,
                                    const kernels::Finish& finish) {
  const std::size_t rank = left.shape.size();
  const kernels::Geometry geometry{
      {1, left.shape[rank - 2], left.shape.back()}, {}, {1, left.shape[rank - 2], right.shape[rank - 2]}};
  if (!kernels::centred_bound(right.type, call.input(1).zero()) || left.size() == 0 || right.size() == 0) {
    return std::nullopt;
  }
  const std::vector<std::int16_t> weights = centred<std::int16_t>(right, call.input(1).zero());
  const std::int64_t matrix_bytes = geometry.input.size() * size_of(left.type);
  const std::int64_t matrix_weights = geometry.input.depth * geometry.output.depth;
  Array result{call.output().element(), call.output().shape()};
  for (std::int64_t batch = 0; batch < element_count(left.shape, 0, rank - 2); ++batch) {
    const auto filter =
        kernels::PackedFilter::make({.input_type = left.type,
                                     .input_zero = call.input(0).zero(),
                                     .input_depth = geometry.input.depth,
                                     .output_depth = geometry.output.depth,
                                     .weights = std::span(weights).subspan(batch * matrix_weights, matrix_weights)},
                                    finish);
    const auto first = left.bytes.begin() + batch * matrix_bytes;
    const std::optional<Array> product =
        filter ? filter->run({left.type, {geometry.input.size()}, {first, first + matrix_bytes}}, geometry,
                             {geometry.output.size()})
               : std::nullopt;
    if (!product) {
      return std::nullopt;
    }
    result.bytes.insert(result.bytes.end(), product->bytes.begin(), product->bytes.end());
  }
  return result;
}

}  // namespace

void BatchMatMul::fields(Fields& field) {
  field("adjoint_left", adjoint_left);
  field("adjoint_right", adjoint_right);
  field("asymmetric_quantize_inputs", asymmetric_quantize_inputs);
}

Shape BatchMatMul::depth_last_order(const Operation& operation, std::size_t input) const {
  Shape order(operation.input(input)->rank());
  require(order.size() >= 2, "input {} has fewer than two axes", input);
  std::iota(order.begin(), order.end(), 0);
  if (input == 0 ? adjoint_left : !adjoint_right) {
    std::swap(order[order.size() - 2], order.back());
  }
  return order;
}

Shape BatchMatMul::infer(const Operation& operation) const {
  require_activation_type(operation, 0);
  require_activation_type(operation, 1);
  const auto length = [&](std::size_t input, std::size_t from_end) {
    const Shape order = depth_last_order(operation, input);
    return operation.input(input)->shape()[order[order.size() - from_end]];
  };
  require(length(0, 1) == length(1, 1), "rows of {} cannot multiply columns of {}", length(0, 1), length(1, 1));
  const Shape& left = operation.input(0)->shape();
  const Shape& right = operation.input(1)->shape();
  Shape shape = broadcast({left.begin(), left.end() - 2}, {right.begin(), right.end() - 2});
  shape.insert(shape.end(), {length(0, 2), length(1, 2)});
  return shape;
}

Multiplier BatchMatMul::multiplier(const Operation& operation) const {
  return Multiplier::of(double{operation.input(0)->scale()} * operation.input(1)->scale() /
                        operation.output()->scale());
}

Array BatchMatMul::evaluate(const Call& call) const {
  const auto arranged = [&](std::size_t input) {
    const Array matrices = kernels::transpose(call.value(input), depth_last_order(call.operation, input));
    Shape shape = infer(call.operation);
    std::copy(matrices.shape.end() - 2, matrices.shape.end(), shape.end() - 2);
    return kernels::broadcast_to(matrices, shape);
  };
  if (call.output().element() == DataType::f32) {
    return call.result(multiplied<float>(arranged(0), 0, arranged(1), 0));
  }
  const bool wide_sums = call.output().element() == DataType::i16;
  const Multiplier ratio = wide_sums ? multiplier(call.operation).reduced_to_15_bits() : multiplier(call.operation);
  const Array left = arranged(0);
  const Array right = arranged(1);
  kernels::Finish finish = finish_for(call.output(), Activation::none, ratio);
  finish.rounding = wide_sums ? Rounding::natural : Rounding::twice;
  if (std::optional<Array> result = packed_product(call, left, right, finish)) {
    return std::move(*result);
  }
  auto sums = multiplied<std::int64_t>(left, call.input(0).zero(), right, call.input(1).zero());
  for (std::int64_t& sum : sums) {
    sum = scale(sum, ratio, finish.rounding);
  }
  return activated(call, std::move(sums), Activation::none);
}

}  // namespace npuscope::tfl
