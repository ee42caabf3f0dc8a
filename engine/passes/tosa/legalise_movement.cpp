#include "operators/tfl/pad.h"
#include "operators/tfl/resampling.h"
#include "operators/tfl/reshape.h"
#include "operators/tfl/slicing.h"
#include "operators/tfl/space_blocks.h"
#include "operators/tfl/transpose.h"
#include "passes/building.h"
#include "passes/pass.h"
#include "passes/tosa/builder.h"

namespace npuscope::passes {
namespace {

void legalise_slicing(Rewriter& rewriter, const Operation& operation, const tfl::Slicing& slicing) {
  Tensors results;
  for (const tfl::Slicing::Part& part : slicing.cut(operation)) {
    const TensorRef slice = rewriter.add(part.slice, {operation.input(slicing.source_input())});
    results.push_back(standing_for(rewriter, *operation.output(results.size()), slice));
  }
  rewriter.replace(results);
}

TensorRef resampled(Rewriter& rewriter, const Operation& operation, const tfl::Resampling& resampling) {
  TensorRef result = operation.input();
  for (std::size_t axis = result->rank(); axis-- > 0;) {
    result = rearranged(rewriter, result, axis, resampling.sources(operation, axis));
  }
  return result;
}

TensorRef blocks_and_depth(Rewriter& rewriter, const TensorRef& input, const tfl::SpaceAndDepth& blocks) {
  const Shape& in = input->shape();
  const std::int64_t side = blocks.block_size;
  const Shape split = blocks.to_space ? Shape{in[0] * in[1], in[2], side, in[3] / side}
                                      : Shape{in[0] * in[1] / side, side, in[2] / side, side * in[3]};
  return transposed(rewriter, reshaped(rewriter, input, split), {0, 2, 1, 3});
}

TensorRef blocks_and_batch(Rewriter& rewriter, const Operation& operation, const tfl::SpaceAndBatch& blocks) {
  // Three axes count as four, with a width of 1.
  const auto as_map = [](Shape shape) {
    shape.insert(shape.begin() + 2, 4 - shape.size(), 1);
    return shape;
  };
  const Shape in = as_map(operation.input()->shape());
  const Shape out = as_map(operation.output()->shape());
  Shape block = operation.constant_input(1);
  Shape margins = operation.constant_input(2);
  block.resize(2, 1);
  margins.resize(4);
  if (blocks.to_space) {
    const TensorRef split = reshaped(rewriter, operation.input(), {block[0], block[1], out[0], in[1], in[2], in[3]});
    const TensorRef whole = reshaped(rewriter, transposed(rewriter, split, {2, 3, 0, 4, 1, 5}),
                                     {out[0], in[1] * block[0], in[2] * block[1], in[3]});
    return rewriter.add(view::Slice{{0, margins[0], margins[2], 0}, out, {1, 1, 1, 1}}, {whole});
  }
  const Tensor& output = *operation.output();
  const view::Pad pad{{0, margins[0], margins[2], 0},
                      {0, margins[1], margins[3], 0},
                      static_cast<double>(is_quantized(output.element()) ? output.zero() : 0)};
  const TensorRef padded = rewriter.add(pad, {reshaped(rewriter, operation.input(), in)});
  return transposed(rewriter, reshaped(rewriter, padded, {in[0], out[1], block[0], out[2], block[1], in[3]}),
                    {2, 4, 0, 1, 3, 5});
}

void legalise(TosaBuilder& build, const Operation& operation) {
  Rewriter& rewriter = build.rewriter();
  if (operation.op.as<tfl::Reshape>() != nullptr) {
    build.finish(operation.input());
  } else if (const auto* pad = operation.op.as<tfl::Pad>()) {
    build.finish(rewriter.add(pad->as_view(operation), {operation.input()}));
  } else if (const auto* transpose = operation.op.as<tfl::Transpose>()) {
    build.finish(transposed(rewriter, operation.input(), transpose->as_view(operation).order));
  } else if (const auto* slicing = operation.op.as<tfl::Slicing>()) {
    legalise_slicing(rewriter, operation, *slicing);
  } else if (const auto* resampling = operation.op.as<tfl::Resampling>()) {
    build.finish(resampled(rewriter, operation, *resampling));
  } else if (const auto* depth = operation.op.as<tfl::SpaceAndDepth>()) {
    build.finish(blocks_and_depth(rewriter, operation.input(), *depth));
  } else if (const auto* batch = operation.op.as<tfl::SpaceAndBatch>()) {
    build.finish(blocks_and_batch(rewriter, operation, *batch));
  }
}

}  // namespace

Pass legalise_movement() {
  return {.name = "legalise-movement",
          .summary = "Makes views of reshapes, slices, pads, transposes, tiles and the other operators that only move",
          .run = legalising(legalise)};
}

}  // namespace npuscope::passes
