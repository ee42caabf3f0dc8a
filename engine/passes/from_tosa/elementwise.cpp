#include <algorithm>
#include <bit>
#include <utility>

#include "base/error.h"
#include "operators/tosa/unary.h"
#include "passes/building.h"
#include "passes/from_tosa/lowerings.h"

namespace npuscope::passes::from_tosa {
namespace {

using npu::Function;
using Kind = tosa::Binary::Kind;

// Arithmetic on int32 as TOSA defines it, from kernels that saturate and that round each right shift.
class Integers {
 public:
  explicit Integers(Rewriter& rewriter) : rewriter_(rewriter) {}

  TensorRef constant(std::int64_t value) { return rewriter_.constant(Array::filled(DataType::i32, {}, value)); }
  TensorRef wide(const TensorRef& value) {
    return value->element() == DataType::i32 ? value : widened(rewriter_, value, 0);
  }
  TensorRef apply(Function function, const TensorRef& a, const TensorRef& b, DataType type = DataType::i32) {
    return add_elementwise(rewriter_, shifting(function), {a, b}, {type});
  }

  // The low `bits`, as a signed number of `type`.
  TensorRef wrapped(const TensorRef& value, int bits, DataType type) {
    if (bits == 32) {
      return value;
    }
    const TensorRef spare = constant(32 - bits);
    return apply(Function::shr, apply(Function::shl, value, spare), spare, type);
  }

  // Taking half a step away first turns rounding into flooring. Where that saturates, the result is the same.
  TensorRef floored(const TensorRef& value, const TensorRef& shift, DataType type = DataType::i32) {
    return apply(Function::shr, apply(Function::add, value, half_steps_down(shift)), shift, type);
  }

  TensorRef shifted_in_zeros(const TensorRef& value, const TensorRef& shift, int bits, DataType type) {
    const TensorRef sign = floored(value, constant(31));
    const TensorRef place = apply(Function::sub, constant(bits - 1), shift);
    const TensorRef copies = apply(Function::shl, apply(Function::shl, sign, place), constant(1));
    return wrapped(apply(Function::sub, floored(value, shift), copies), bits, type);
  }

  // The low 32 bits of a product, from 16-bit halves so that no step saturates.
  TensorRef wrapping_product(const TensorRef& a, const TensorRef& b) {
    const TensorRef sixteen = constant(16);
    const auto low = [&](const TensorRef& value) { return wrapped(value, 16, DataType::i32); };
    const TensorRef a_low = low(a);
    const TensorRef b_low = low(b);
    const TensorRef first = low(apply(Function::mul, apply(Function::shr, a, sixteen), b_low));
    const TensorRef second = apply(Function::mul, a_low, apply(Function::shr, b, sixteen));
    const TensorRef lows = apply(Function::mul, a_low, b_low);
    const TensorRef carry = floored(lows, sixteen);
    const TensorRef bottom = apply(Function::sub, lows, apply(Function::shl, carry, sixteen));
    const TensorRef top = apply(Function::add, apply(Function::add, first, second), carry);
    return apply(Function::add, apply(Function::shl, top, sixteen), bottom);
  }

 private:
  TensorRef half_steps_down(const TensorRef& shift) {
    if (!shift->constant) {
      return apply(Function::shr, apply(Function::shl, constant(-1), shift), constant(1));
    }
    Shape halves = shift->constant->as<std::int64_t>();
    for (std::int64_t& value : halves) {
      value = -((std::int64_t{1} << value) / 2);
    }
    return rewriter_.constant(Array::of(DataType::i32, shift->shape(), halves));
  }

  Rewriter& rewriter_;
};

int bits_of(const Tensor& tensor) { return 8 * size_of(tensor.element()); }

int product_shift(const Op<tosa::Binary>& op) {
  const int shift = parameter(*op, 2);
  require<Unsupported>(shift >= 0 && shift < 64, "TOSA gives no result for a shift of {}", shift);
  return shift;
}

void check_constant_shifts(const Op<tosa::Binary>& op) {
  for (const std::int64_t shift : op.input(1)->constant ? op->constant_input(1) : Shape()) {
    require<Unsupported>(shift >= 0 && shift < bits_of(*op.input()), "TOSA gives no result for a shift of {}", shift);
  }
}

// An unshifted int32 product wraps in TOSA, and saturates on the NPU.
TensorRef add_int32_product(Rewriter& rewriter, const Op<tosa::Binary>& op, const Ranges& ranges) {
  Integers integers(rewriter);
  if (ranges.largest(*op.input(0)) * ranges.largest(*op.input(1)) <= static_cast<double>(highest_of(DataType::i32))) {
    return integers.apply(Function::mul, op.input(0), op.input(1));
  }
  for (const std::size_t index : {0, 1}) {
    const Tensor& factor = *op.input(index);
    const auto value = static_cast<std::uint32_t>(factor.constant && factor.size() == 1 ? parameter(*op, index) : 0);
    if (std::has_single_bit(value)) {
      return integers.apply(Function::shl, op.input(1 - index), integers.constant(std::countr_zero(value)));
    }
  }
  return integers.wrapping_product(op.input(0), op.input(1));
}

TensorRef add_shift(Rewriter& rewriter, const Op<tosa::Binary>& op) {
  check_constant_shifts(op);
  Integers integers(rewriter);
  const DataType type = op.output()->element();
  const int bits = bits_of(*op.output());
  const TensorRef value = integers.wide(op.input(0));
  const TensorRef shift = op.input(1)->constant
                              ? rewriter.constant(Array::of(DataType::i32, op.input(1)->shape(), op->constant_input(1)))
                              : integers.wide(op.input(1));
  if (op.attributes().kind == Kind::logical_left_shift) {
    return integers.wrapped(integers.apply(Function::shl, value, shift), bits, type);
  }
  if (op.attributes().kind == Kind::logical_right_shift) {
    return integers.shifted_in_zeros(value, shift, bits, type);
  }
  return op.attributes().round ? integers.apply(Function::shr, value, shift, type)
                               : integers.floored(value, shift, type);
}

TensorRef add_binary(Rewriter& rewriter, const Op<tosa::Binary>& op, const Ranges& ranges) {
  if (TensorRef result = add_single_kernel(rewriter, op, {op.output()->type})) {
    return result;
  }
  const Kind kind = op.attributes().kind;
  switch (kind) {
    case Kind::mul: return add_int32_product(rewriter, op, ranges);
    case Kind::maximum:
    case Kind::minimum:
      return add_elementwise(rewriter, {kind == Kind::maximum ? Function::max : Function::min},
                             {op.input(0), op.input(1)}, op.output()->type);
    case Kind::arithmetic_right_shift:
    case Kind::logical_left_shift:
    case Kind::logical_right_shift: return add_shift(rewriter, op);
    default: return nullptr;
  }
}

TensorRef add_unary(Rewriter& rewriter, const Op<tosa::Unary>& op) {
  const TensorRef& input = op.input();
  const TensorType& type = op.output()->type;
  const auto taken_from = [&](std::int64_t value, npu::Kernel kernel) {
    kernel.function = Function::sub;
    return add_elementwise(rewriter, kernel, {rewriter.constant(Array::filled(type.element, {}, value)), input}, type);
  };
  switch (op.attributes().kind) {
    case tosa::Unary::Kind::abs: return add_elementwise(rewriter, {Function::max}, {input, taken_from(0, {})}, type);
    case tosa::Unary::Kind::negate:
      return taken_from(0, {.input2_zero = parameter(*op, 1), .output_zero = parameter(*op, 2)});
    case tosa::Unary::Kind::bitwise_not: return taken_from(-1, {});
    case tosa::Unary::Kind::clz: return add_elementwise(rewriter, {Function::clz}, {input}, type);
    default: return nullptr;
  }
}

TensorRef add_clamp(Rewriter& rewriter, const Op<tosa::Clamp>& op) {
  const auto low = static_cast<std::int64_t>(op.attributes().min_val);
  const auto high = static_cast<std::int64_t>(op.attributes().max_val);
  npu::Kernel kernel;
  kernel.clamp_to(low, high, op.input()->element());
  return kernel.clamp ? add_elementwise(rewriter, kernel, {op.input()}, op.output()->type) : op.input();
}

TensorRef add_cast(Rewriter& rewriter, const Operation& operation) {
  const TensorRef& input = operation.input();
  const Tensor& output = *operation.output();
  if (input->element() == output.element()) {
    return input;
  }
  if (bits_of(output) > bits_of(*input)) {
    return add_rescale(rewriter, input, 0, {output.type});
  }
  Integers integers(rewriter);
  return integers.wrapped(integers.wide(input), bits_of(output), output.element());
}

// The hardware rounds TOSA's 7 bits of fraction away, so both neighbours are looked up, and blended in 32 bits.
TensorRef add_interpolation(Rewriter& rewriter, const TensorRef& input, const Shape& samples) {
  const auto narrow = [&](const npu::Kernel& kernel, const Tensors& inputs) {
    return add_elementwise(rewriter, kernel, inputs, {DataType::i16});
  };
  const TensorRef index = narrow({.input_zero = 64, .multipliers = {{1, 7}}, .rounding = Rounding::natural}, {input});
  const TensorRef start = narrow({.multipliers = {{128, 0}}}, {index});
  Shape following(samples.begin() + 1, samples.end());
  following.push_back(samples.back());
  const TensorRef base = narrow({.table = {samples}}, {start});
  const TensorRef slope = narrow({Function::sub}, {narrow({.table = {following}}, {start}), base});
  Integers integers(rewriter);
  const TensorRef rise = integers.apply(Function::mul, slope, narrow({Function::sub}, {input, start}));
  return integers.apply(Function::add, widened(rewriter, base, 0, 128), rise);
}

}  // namespace

TensorRef add_single_kernel(Rewriter& rewriter, const Op<tosa::Binary>& op, const OutputStage& stage) {
  const tosa::Binary& binary = op.attributes();
  const bool is_wide = op.input()->element() == DataType::i32;
  npu::Kernel kernel;
  if (binary.kind == Kind::add || binary.kind == Kind::sub) {
    kernel = shifting(binary.kind == Kind::add ? Function::add : Function::sub);
  } else if (binary.kind == Kind::mul && (!is_wide || product_shift(op) > 0)) {
    kernel = shifting(Function::mul, is_wide ? product_shift(op) : 0);
  } else if (binary.kind == Kind::arithmetic_right_shift && binary.round && is_wide) {
    check_constant_shifts(op);
    kernel = shifting(Function::shr);
  } else {
    return nullptr;
  }
  kernel.output_zero = stage.zero;
  return add_elementwise(rewriter, kernel, {op.input(0), op.input(1)}, stage.type);
}

TensorRef add_elementwise_operator(Rewriter& rewriter, const OperationRef& operation, const Ranges& ranges) {
  if (const auto binary = Op<tosa::Binary>::match(operation)) {
    return add_binary(rewriter, *binary, ranges);
  }
  if (const auto unary = Op<tosa::Unary>::match(operation)) {
    return add_unary(rewriter, *unary);
  }
  if (const auto clamp = Op<tosa::Clamp>::match(operation)) {
    return add_clamp(rewriter, *clamp);
  }
  if (operation->op.as<tosa::Cast>() != nullptr) {
    return add_cast(rewriter, *operation);
  }
  if (operation->op.as<tosa::Table>() == nullptr) {
    return nullptr;
  }
  const TensorRef& input = operation->input();
  const Shape entries = operation->constant_input(1);
  return input->element() == DataType::i16
             ? add_interpolation(rewriter, input, entries)
             : add_elementwise(rewriter, {.table = {entries}}, {input}, operation->output()->type);
}

}  // namespace npuscope::passes::from_tosa
