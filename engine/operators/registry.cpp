#include "operators/registry.h"

#include <map>

#include "operators/npu/copy.h"
#include "operators/npu/kernel.h"
#include "operators/tfl/accumulate.h"
#include "operators/tfl/arg_extreme.h"
#include "operators/tfl/batch_matmul.h"
#include "operators/tfl/binary.h"
#include "operators/tfl/cast.h"
#include "operators/tfl/control_flow.h"
#include "operators/tfl/convolution.h"
#include "operators/tfl/division.h"
#include "operators/tfl/fully_connected.h"
#include "operators/tfl/gather.h"
#include "operators/tfl/joining.h"
#include "operators/tfl/logic.h"
#include "operators/tfl/lstm.h"
#include "operators/tfl/normalization.h"
#include "operators/tfl/opaque.h"
#include "operators/tfl/pad.h"
#include "operators/tfl/pool.h"
#include "operators/tfl/reduce.h"
#include "operators/tfl/requantize.h"
#include "operators/tfl/resampling.h"
#include "operators/tfl/reshape.h"
#include "operators/tfl/resize_bilinear.h"
#include "operators/tfl/resources.h"
#include "operators/tfl/shapes.h"
#include "operators/tfl/sigmoid.h"
#include "operators/tfl/slicing.h"
#include "operators/tfl/softmax.h"
#include "operators/tfl/space_blocks.h"
#include "operators/tfl/svdf.h"
#include "operators/tfl/transpose.h"
#include "operators/tfl/transpose_conv.h"
#include "operators/tfl/unary.h"
#include "operators/tosa/binary.h"
#include "operators/tosa/conversion.h"
#include "operators/tosa/convolution.h"
#include "operators/tosa/gather.h"
#include "operators/tosa/layout.h"
#include "operators/tosa/opaque.h"
#include "operators/tosa/pool.h"
#include "operators/tosa/reduce.h"
#include "operators/tosa/resize.h"
#include "operators/tosa/unary.h"
#include "operators/view/views.h"

namespace npuscope {
namespace {

// One operator for each value of the enumeration that starts T, up to `last`.
template <class T, class Enum>
void add_kinds(std::vector<Operator>& operators, Enum last) {
  for (int kind = 0; kind <= static_cast<int>(last); ++kind) {
    operators.emplace_back(T{static_cast<Enum>(kind)});
  }
}

std::vector<Operator> list_operators() {
  std::vector<Operator> operators{
      tfl::BatchMatMul{},   tfl::Concatenation{},  tfl::Pack{},       tfl::ResizeBilinear{}, tfl::Transpose{},
      tfl::TransposeConv{}, tfl::FullyConnected{}, tfl::Opaque{},     tfl::Softmax{},        view::Concat{},
      view::Pad{},          view::Reshape{},       view::Transpose{}, view::Slice{},         npu::Copy{},
  };
  add_kinds<tfl::Binary>(operators, tfl::Binary::Kind::prelu);
  add_kinds<tfl::ArgExtreme>(operators, true);
  add_kinds<tfl::Requantize>(operators, tfl::Requantize::Kind::relu_0_to_1);
  add_kinds<tfl::Resampling>(operators, tfl::Resampling::Kind::resize_nearest);
  add_kinds<tfl::Slicing>(operators, tfl::Slicing::Kind::unpack);
  add_kinds<tfl::Unary>(operators, tfl::Unary::Kind::round);
  add_kinds<tfl::Convolution>(operators, true);
  add_kinds<tfl::Pad>(operators, true);
  add_kinds<tfl::Pool>(operators, true);
  add_kinds<tfl::Reduce>(operators, tfl::Reduce::Kind::min);
  add_kinds<tfl::Reshape>(operators, tfl::Reshape::Kind::expand_dims);
  add_kinds<tfl::Sigmoid>(operators, true);
  operators.emplace_back(tfl::Lstm{});
  add_kinds<npu::Kernel>(operators, npu::Function::shl);
  return operators;
}

// These are simulated, but never lowered.
std::vector<Operator> with_cpu_operators(std::vector<Operator> operators) {
  operators.insert(
      operators.end(),
      {tfl::AddN{}, tfl::AssignVariable{}, tfl::CallOnce{}, tfl::Cast{}, tfl::Dequantize{}, tfl::EmbeddingLookup{},
       tfl::Gather{}, tfl::GatherNd{}, tfl::If{}, tfl::L2Normalization{}, tfl::LogSoftmax{}, tfl::Progression{},
       tfl::ReadVariable{}, tfl::ShapeOf{}, tfl::Svdf{}, tfl::VarHandle{}, tfl::While{}, tfl::ZerosLike{}});
  add_kinds<tfl::Broadcast>(operators, true);
  add_kinds<tfl::Comparison>(operators, tfl::Comparison::Kind::greater_equal);
  add_kinds<tfl::Division>(operators, tfl::Division::Kind::pow);
  add_kinds<tfl::Logical>(operators, tfl::Logical::Kind::negation);
  add_kinds<tfl::Product>(operators, tfl::Product::Kind::any);
  add_kinds<tfl::Select>(operators, true);
  add_kinds<tfl::SpaceAndBatch>(operators, true);
  add_kinds<tfl::SpaceAndDepth>(operators, true);
  return operators;
}

std::vector<Operator> with_tosa_operators(std::vector<Operator> operators) {
  operators.insert(operators.end(), {tosa::ArgMax{}, tosa::Cast{}, tosa::Clamp{}, tosa::Concat{}, tosa::Gather{},
                                     tosa::Identity{}, tosa::MatMul{}, tosa::Pad{}, tosa::Rescale{}, tosa::Reshape{},
                                     tosa::Resize{}, tosa::Reverse{}, tosa::Scatter{}, tosa::Select{}, tosa::Slice{},
                                     tosa::Table{}, tosa::Tile{}, tosa::Transpose{}, tosa::TransposeConv{}});
  operators.emplace_back(tosa::Opaque{});
  add_kinds<tosa::Binary>(operators, tosa::Binary::Kind::greater_equal);
  add_kinds<tosa::Convolution>(operators, tosa::Convolution::Kind::conv3d);
  add_kinds<tosa::Pool>(operators, tosa::Pool::Kind::max_pool2d);
  add_kinds<tosa::Reduce>(operators, tosa::Reduce::Kind::sum);
  add_kinds<tosa::Unary>(operators, tosa::Unary::Kind::tanh);
  return operators;
}

}  // namespace

const std::vector<Operator>& all_operators() {
  static const std::vector<Operator> operators = with_tosa_operators(with_cpu_operators(list_operators()));
  return operators;
}

const Operator* find_operator(std::string_view name) {
  static const auto by_name = [] {
    std::map<std::string, const Operator*, std::less<>> map;
    for (const Operator& op : all_operators()) {
      map[op.name()] = &op;
    }
    return map;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

Attributes given_attributes(const Operator& op) {
  const Attributes defaults = find_operator(op.name())->attributes();
  Attributes given;
  auto next_default = defaults.begin();
  for (Attribute& attribute : op.attributes()) {
    if (attribute.value != next_default++->value) {
      given.push_back(std::move(attribute));
    }
  }
  return given;
}

}  // namespace npuscope
