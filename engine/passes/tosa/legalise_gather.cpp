#include <algorithm>

#include "operators/tfl/gather.h"
#include "operators/tosa/gather.h"
#include "passes/building.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"

namespace npuscope::passes {
namespace {

TensorRef int32_indices(TosaBuilder& build, const TensorRef& indices) {
  if (indices->element() != DataType::i64) {
    return build.cast(indices, DataType::i32);
  }
  if (!indices->constant) {
    refuse("data-type", "its indices are int64, which TOSA 1.0 lacks", "Give it int32 indices.");
  }
  // An index that is out of range stays so.
  std::vector<std::int64_t> values = indices->constant->as<std::int64_t>();
  for (std::int64_t& value : values) {
    value = std::clamp<std::int64_t>(value, -1, highest_of(DataType::i32));
  }
  return build.rewriter().constant(Array::of(DataType::i32, indices->shape(), values));
}

void legalise(TosaBuilder& build, const Operation& operation) {
  const auto* gather = operation.op.as<tfl::Gather>();
  if (gather == nullptr) {
    return;
  }
  Rewriter& rewriter = build.rewriter();
  const Shape& shape = operation.input()->shape();
  const TensorRef indices = int32_indices(build, operation.input(1));
  const std::size_t axis = resolve_axis(gather->axis, shape.size());
  const std::size_t shared = resolve_axis(gather->batch_dims, indices->rank() + (gather->batch_dims < 0 ? 0 : 1));
  const std::int64_t batches = element_count(shape, 0, shared);
  const std::int64_t outer = element_count(shape, shared, axis);
  const std::int64_t inner = element_count(shape, axis + 1, shape.size());
  const std::int64_t picks = indices->size() / batches;
  // With the picked axis in front, one list of indices serves a whole batch.
  const auto exchanged = [&](const TensorRef& values, const Shape& from, const Shape& to) {
    const bool moves = from[1] > 1 && from[2] > 1;
    return reshaped(rewriter, moves ? transposed(rewriter, reshaped(rewriter, values, from), {0, 2, 1, 3}) : values,
                    to);
  };
  const TensorRef rows = exchanged(build.signed_form(operation.input()), {batches, outer, shape[axis], inner},
                                   {batches, shape[axis], outer * inner});
  const TensorRef picked = build.add(tosa::Gather{}, {rows, reshaped(rewriter, indices, {batches, picks})}, rows->type);
  build.finish(exchanged(picked, {batches, picks, outer, inner}, operation.output()->shape()));
}

}  // namespace

Pass legalise_gather() {
  return {
      .name = "legalise-gather", .summary = "Makes each gather TOSA's own, on three axes", .run = legalising(legalise)};
}

}  // namespace npuscope::passes
