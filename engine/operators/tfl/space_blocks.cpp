#include "operators/tfl/space_blocks.h"

#include <algorithm>

#include "kernels/movement.h"
#include "operators/checks.h"

namespace npuscope::tfl {
namespace {

constexpr std::int64_t largest_block = 1 << 14;

void require_movable(const Operation& operation) {
  require_element(*operation.input(),
                  {DataType::f32, DataType::i8, DataType::u8, DataType::i16, DataType::i32, DataType::i64});
  require_same_element(*operation.input(), *operation.output());
}

// Reads `input` as `split`, reorders those axes, and reads the result as `joined`.
Array shuffled(Array input, Shape split, const Shape& order, Shape joined) {
  input.shape = std::move(split);
  Array result = kernels::transpose(input, order);
  result.shape = std::move(joined);
  return result;
}

// The operands of SpaceAndBatch, with a width of 1 where the tensor has none.
struct Blocks {
  Shape input;
  Shape size;    // [y,x]
  Shape before;  // [N,H,W,C]
  Shape after;

  explicit Blocks(const Operation& operation) : input(operation.input()->shape()), size(operation.constant_input(1)) {
    Shape margins = operation.constant_input(2);
    require<Unsupported>(input.size() == 3 || input.size() == 4, "it is not known here for {} axes", input.size());
    require(size.size() == input.size() - 2 && margins.size() == 2 * size.size(),
            "{} block sizes and {} margins do not suit the shape {}", size.size(), margins.size(), shape_text(input));
    require(std::ranges::min(size) > 0 && std::ranges::max(size) <= largest_block && std::ranges::min(margins) >= 0 &&
                std::ranges::max(margins) <= highest_of(DataType::i32),
            "blocks of {} with margins of {} are not possible", shape_text(size), shape_text(margins));
    if (input.size() == 3) {
      input.insert(input.begin() + 2, 1);
      size.push_back(1);
      margins.resize(4);
    }
    before = {0, margins[0], margins[2], 0};
    after = {0, margins[1], margins[3], 0};
  }

  [[nodiscard]] std::int64_t pixels() const { return size[0] * size[1]; }
  [[nodiscard]] Shape uncropped() const {
    return {input[0] / pixels(), input[1] * size[0], input[2] * size[1], input[3]};
  }
  [[nodiscard]] Shape with_margins(Shape shape, int sign) const {
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      shape[axis] += sign * (before[axis] + after[axis]);
    }
    return shape;
  }
  [[nodiscard]] Shape cropped() const { return with_margins(uncropped(), -1); }
  [[nodiscard]] Shape padded() const { return with_margins(input, 1); }
};

}  // namespace

Shape SpaceAndDepth::infer(const Operation& operation) const {
  require_movable(operation);
  require_rank(*operation.input(), 4);
  const Shape& in = operation.input()->shape();
  const std::int64_t side = block_size;
  require(side > 0 && side <= largest_block &&
              (to_space ? in[3] % (side * side) == 0 : in[1] % side == 0 && in[2] % side == 0),
          "blocks of {} do not divide the shape {}", side, shape_text(in));
  return to_space ? Shape{in[0], in[1] * side, in[2] * side, in[3] / (side * side)}
                  : Shape{in[0], in[1] / side, in[2] / side, in[3] * side * side};
}

Array SpaceAndDepth::evaluate(const Call& call) const {
  const Shape& in = call.input().shape();
  const std::int64_t side = block_size;
  const Shape split = to_space ? Shape{in[0] * in[1], in[2], side, in[3] / side}
                               : Shape{in[0] * in[1] / side, side, in[2] / side, side * in[3]};
  return shuffled(call.value(), split, {0, 2, 1, 3}, call.output().shape());
}

Shape SpaceAndBatch::infer(const Operation& operation) const {
  require_movable(operation);
  const Blocks blocks(operation);
  Shape shape = to_space ? blocks.cropped() : blocks.padded();
  require(to_space ? blocks.input[0] % blocks.pixels() == 0
                   : shape[1] % blocks.size[0] == 0 && shape[2] % blocks.size[1] == 0,
          "blocks of {} do not divide the shape {}", shape_text(blocks.size),
          shape_text(to_space ? blocks.input : shape));
  if (!to_space) {
    shape = {shape[0] * blocks.pixels(), shape[1] / blocks.size[0], shape[2] / blocks.size[1], shape[3]};
  }
  if (operation.input()->rank() == 3) {
    shape.erase(shape.begin() + 2);
  }
  return shape;
}

Array SpaceAndBatch::evaluate(const Call& call) const {
  const Blocks blocks(call.operation);
  const Array input{call.value().type, blocks.input, call.value().bytes};
  const std::int64_t height = blocks.size[0];
  const std::int64_t width = blocks.size[1];
  if (to_space) {
    const Shape& in = blocks.input;
    const Array whole = shuffled(input, {height, width, in[0] / blocks.pixels(), in[1], in[2], in[3]},
                                 {2, 3, 0, 4, 1, 5}, blocks.uncropped());
    return {input.type, call.output().shape(),
            kernels::slice(whole, blocks.before, {1, 1, 1, 1}, blocks.cropped()).bytes};
  }
  // The padding is the zero point, as in LiteRT. TFLite Micro pads with a value that it never sets.
  const Shape in = blocks.padded();
  const Array background = Array::filled(input.type, in, is_quantized(input.type) ? call.output().zero() : 0);
  return shuffled(kernels::paste(input, blocks.before, background),
                  {in[0], in[1] / height, height, in[2] / width, width, in[3]}, {2, 4, 0, 1, 3, 5},
                  call.output().shape());
}

}  // namespace npuscope::tfl
